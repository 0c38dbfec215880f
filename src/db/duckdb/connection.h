/* What the files of the DuckDB driver share. */
#pragma once

#include "db/duckdb/duckdb_driver.h"
#include "db/duckdb/instance.h"
#include "db/duckdb/vector.h"
#include "db/watch.h"

/* A Db's state. */
typedef struct {
    DuckInstance *instance;
    duckdb_connection connection;
    DuckFeed *running; /* the feed whose statement has the connection, or NULL */
    /* A fetch can work for long without returning, so a thread interrupts it on a stop request. */
    atomic_bool fetching;
    DbWatch watch;
} DuckConnection;

/* A DbQuery's state. */
typedef struct {
    duckdb_prepared_statement prepared;
    duckdb_result result;
    bool has_result;
    ArenaMark before_schema;
    DuckType *types; /* of the schema's fields */
} DuckQuery;

/* query.c */
MUST_USE Status duck_query_open(DbQuery *query, const char *sql, Error *err);
MUST_USE Status duck_query_start(DbQuery *query, const DbParams *params, Error *err);
MUST_USE Status duck_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows,
                                 size_t *count, Error *err);
Batch *duck_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count,
                         RowErrors *errors);
void duck_query_close(DbQuery *query);
/* Runs one statement, without the Db's lock and without flushing its loads. It adds the rows
 * that it changed to `changed`, which may be NULL. */
MUST_USE Status duck_execute(const DuckConnection *connection, const char *sql, int64_t *changed,
                             Error *err);
/* The same, for a query that gives one BIGINT. */
MUST_USE Status duck_fetch_number(const DuckConnection *connection, const char *sql,
                                  int64_t *number, Error *err);

/* catalog.c */
MUST_USE Status duck_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err);
MUST_USE Status duck_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names,
                                 Error *err);
/* The DuckDB type of a column, which was described or else has no native type. */
DuckType duck_column_type(const DbColumn *column);

/* variant_type.c */
MUST_USE Status duck_variant_register(duckdb_connection connection, Error *err);
MUST_USE Status duck_variant_to_json(Arena *arena, Str from, Str *to, Error *err);

/* feed.c */
MUST_USE Status duck_feed_register(DuckInstance *instance, duckdb_connection connection,
                                   Error *err);
MUST_USE Status duck_load_open(DbLoad *load, Error *err);
void duck_load_check(const DbLoad *load, Batch *rows, RowErrors *errors);
DbPacket *duck_load_encode(const DbLoad *load, Batch *rows);
MUST_USE Status duck_load_send(DbLoad *load, DbPacket *packet, Error *err);
MUST_USE Status duck_load_flush(DbLoad *load, Error *err);
void duck_load_close(DbLoad *load);
