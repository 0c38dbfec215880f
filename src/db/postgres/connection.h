/* The PostgreSQL driver's own declarations. libpq is loaded on first use, and used without
 * blocking, so that every wait notices a stop request and the read timeout. */
#pragma once

#include "base/dynlib.h"
#include "db/insert_load.h"
#include "db/server/cells.h"
#include "db/server/fit.h"
#include "db/server/settings.h"

#include <libpq-fe.h>

/* clang-format off */
#define PQ_FUNCTIONS(X)                                                                            \
    X(PQcancel) X(PQclear) X(PQcmdTuples) X(PQconnectdbParams) X(PQconsumeInput)                   \
    X(PQerrorMessage) X(PQfinish) X(PQflush) X(PQfmod) X(PQfname) X(PQfreeCancel) X(PQfreemem)     \
    X(PQftype) X(PQgetCancel) X(PQgetCopyData) X(PQgetResult) X(PQgetisnull) X(PQgetlength)        \
    X(PQgetvalue) X(PQisBusy) X(PQnfields) X(PQputCopyData) X(PQputCopyEnd) X(PQresultErrorField)  \
    X(PQresultErrorMessage) X(PQresultStatus) X(PQsendDescribePrepared) X(PQsendPrepare)           \
    X(PQsendQuery) X(PQsendQueryParams) X(PQsetNoticeReceiver) X(PQsetSingleRowMode)               \
    X(PQsetnonblocking) X(PQsocket) X(PQstatus) X(PQtransactionStatus)
/* clang-format on */
DYNLIB_DECLARE(pq, PQ_FUNCTIONS)

typedef struct {
    PGconn *conn;
    ServerSettings settings;
    DbQuery *streaming; /* the query whose rows are still arriving */
    bool is_committing; /* and so must not be interrupted */
    bool abandoned;     /* in mid-statement, so nothing more can be said on it */
} PgConnection;

/* ---- connection.c ---- */

MUST_USE Status pg_open(Db *db, Error *err);
void pg_close(Db *db);
/* Comes before each statement: drops the rows of a query that was not read whole. */
MUST_USE Status pg_ready(Db *db, Error *err);
/* Takes what a PQsend or PQput function returned, and waits until all is on its way. */
MUST_USE Status pg_sent(Db *db, int succeeded, Error *err);
/* Waits until more has arrived. */
MUST_USE Status pg_receive(Db *db, Error *err);
/* The next result, for the caller to clear; NULL after the last. */
MUST_USE Status pg_next_result(Db *db, PGresult **result, Error *err);
/* Reads a statement's remaining results, and fails if one is an error. The first error, or else the
 * last result, goes to `kept` for the caller to clear, unless that is NULL. */
MUST_USE Status pg_finish(Db *db, PGresult **kept, Error *err);
/* Runs statements that give no rows. */
MUST_USE Status pg_run(Db *db, const char *sql, Error *err);
/* The status and message of a result; OK unless it is an error. */
MUST_USE Status pg_result_status(Db *db, const PGresult *result, Error *err);
void pg_cancel(Db *db);

/* ---- type.c ---- */

enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_NAME = 19,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_OID = 26,
    OID_JSON = 114,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
    OID_JSONB = 3802,
};

/* Binary dates and times count from 2000-01-01, and numerics in digits of base 10,000. */
enum { PG_EPOCH_DAYS = 10957, PG_NUMERIC_BASE = 10000, PG_NUMERIC_NEGATIVE = 0x4000 };
#define PG_MICROS_PER_SECOND INT64_C(1000000)

typedef struct {
    ColumnFit fit;
    Type type;
    bool binary;       /* we read and write its binary form; other types travel as text */
    bool needs_insert; /* of a described column: COPY does not suit its table */
} PgType;

PgType pg_type_of(Oid oid, int modifier);
/* The type of a parameter; 0 leaves it to the server. */
Oid pg_oid_of(Type type);
void pg_type_name(Buf *sql, Type type, bool in_key);
bool pg_literal(Buf *sql, Type type, Value value);
/* As the server reads it. */
void pg_value_text(Buf *text, Type type, Value value);

/* ---- query.c, decode.c ---- */

typedef struct {
    const char *sql;
    const char *copy_sql; /* the same as a binary COPY, where it can be one */
    PgType *types;
    bool only_reads;
    bool in_copy, past_header, interrupted;
    PGresult *first_row;
    Buf packed;
} PgQuery;

Status pg_query_open(DbQuery *query, const char *sql, Error *err);
Status pg_query_start(DbQuery *query, const DbParams *params, Error *err);
Status pg_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
                      Error *err);
Batch *pg_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count,
                       RowErrors *errors);
/* Reads and drops the rows that are still to come. */
MUST_USE Status pg_query_drain(DbQuery *query, Error *err);
void pg_query_close(DbQuery *query);

/* ---- catalog.c ---- */

Status pg_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err);
Status pg_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err);
Status pg_widen_column(Db *db, DbName table, const DbColumn *column, Error *err);
Status pg_has_schema(Db *db, Arena *arena, const char *schema, bool *found, Error *err);

/* ---- load.c, encode.c ---- */

#define PG_COPY_HEADER STR("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0")

typedef struct {
    InsertLoad inserts; /* first, as db/insert_load.h expects */
    bool by_insert;
    const char *copy_sql;
    bool binary;
    bool in_copy;
    int id_column; /* of a batch: one that a sequence would otherwise fill; or -1 */
    _Atomic int64_t highest_id;
    Buf origins; /* of the rows of the running COPY */
} PgLoad;

Status pg_load_open(DbLoad *load, Error *err);
DbPacket *pg_load_encode(const DbLoad *load, Batch *rows);
Status pg_load_send(DbLoad *load, DbPacket *packet, Error *err);
Status pg_load_flush(DbLoad *load, Error *err);
void pg_load_close(DbLoad *load);
