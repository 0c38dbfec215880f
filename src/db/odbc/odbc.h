/* What the files of the ODBC driver share. */
#pragma once

#include "base/dynlib.h"
#include "db/text_rows.h"
#include "db/watch.h"

#include <sql.h>
#include <sqlext.h>

#define ODBC_FUNCTIONS(X)                                                                          \
    X(SQLAllocHandle)                                                                              \
    X(SQLFreeHandle)                                                                               \
    X(SQLSetEnvAttr)                                                                               \
    X(SQLSetConnectAttr)                                                                           \
    X(SQLSetStmtAttr)                                                                              \
    X(SQLCancel)                                                                                   \
    X(SQLDriverConnect)                                                                            \
    X(SQLDisconnect)                                                                               \
    X(SQLEndTran)                                                                                  \
    X(SQLGetInfo)                                                                                  \
    X(SQLGetDiagRec)                                                                               \
    X(SQLPrepare)                                                                                  \
    X(SQLExecDirect)                                                                               \
    X(SQLExecute)                                                                                  \
    X(SQLFreeStmt)                                                                                 \
    X(SQLNumResultCols)                                                                            \
    X(SQLDescribeCol)                                                                              \
    X(SQLColAttribute)                                                                             \
    X(SQLBindParameter)                                                                            \
    X(SQLRowCount)                                                                                 \
    X(SQLMoreResults)                                                                              \
    X(SQLFetch)                                                                                    \
    X(SQLGetData)                                                                                  \
    X(SQLTables)                                                                                   \
    X(SQLPrimaryKeys)                                                                              \
    X(SQLColumns)
DYNLIB_DECLARE(libodbc, ODBC_FUNCTIONS)

/* ODBC passes small numbers where a pointer is declared. */
#define AS_ATTRIBUTE(number)                                                                       \
    ((SQLPOINTER)(uintptr_t)(number)) /* NOLINT(performance-no-int-to-ptr) */

/* What differs between the servers behind ODBC. */
typedef struct {
    const char *name;         /* how SQL_DBMS_NAME starts */
    const char *on_connect;   /* a statement, or NULL */
    const char *schema_query; /* gives the default schema, or NULL */
    bool has_transactional_ddl, has_savepoints;
    void (*type_name)(Buf *sql, Type type, bool in_key);
    KeyReturn key_return;
    bool keeps_nul;       /* other drivers may end a text at that character */
    bool counts_met_rows; /* as in DbDialect */
    /* Where the driver gives no SQLSTATE of use: whether that error of the server's blames a row.
     */
    bool (*blames_row)(int native_code);
} OdbcServer;

/* The last one suits any server that follows the SQL standard. */
const OdbcServer *odbc_server_named(const char *name);
Type odbc_type_of(const OdbcServer *server, int sql_type, int64_t size, int digits,
                  const char *native_name);

typedef struct {
    SQLHENV environment;
    SQLHDBC connection;
    const OdbcServer *server;
    const char *default_schema;
    DbDriver driver;       /* ours, with this server's dialect */
    bool blames_in_arrays; /* it tells which set of an array of parameters failed */
    bool lacks_transactions;
    DbWatch watch;
    pthread_mutex_t running_lock;
    SQLHSTMT running; /* the statement that a stop request cancels, or NULL */
} OdbcState;

typedef struct {
    SQLHSTMT statement;
    const char *direct_sql; /* a statement that is not prepared, or NULL */
    bool *is_single;        /* for each column: whether it is a four-byte float */
    TextDecoder decoder;
    Arena parameters;
    bool has_rows;
    bool only_changes; /* such as an INSERT, whose caller fetches nothing */
} OdbcQuery;

/* OK if `code` is a success; else the handle's diagnostics. */
MUST_USE Status odbc_check(SQLRETURN code, SQLSMALLINT kind, SQLHANDLE handle, Error *err);

/* Brackets the calls on the query that a stop request should cancel. The end gives `st`, or the
 * stop that caused it. */
void odbc_running_begin(const DbQuery *query);
MUST_USE Status odbc_running_end(const DbQuery *query, Status st, Error *err);

/* param.c. What is bound lives in the query's `parameters`. */
MUST_USE Status odbc_bind_values(DbQuery *query, const DbParams *params, Error *err);
/* Binds each column as an array. False if some value needs a statement of its own. */
bool odbc_bind_columns(DbQuery *query, Batch *rows);

/* load.c */
MUST_USE Status odbc_load_send(DbLoad *load, DbPacket *packet, Error *err);

/* query.c. With no `sql`, the statement is left for a catalogue function to run. */
MUST_USE Status odbc_query_open(DbQuery *query, const char *sql, Error *err);
MUST_USE Status odbc_query_start(DbQuery *query, const DbParams *params, Error *err);
/* Takes the result of what was just run on the statement. */
MUST_USE Status odbc_query_began(DbQuery *query, SQLRETURN code, Error *err);
MUST_USE Status odbc_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows,
                                 size_t *count, Error *err);
Batch *odbc_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count,
                         RowErrors *errors);
void odbc_query_close(DbQuery *query);

/* catalog.c */
MUST_USE Status odbc_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err);
MUST_USE Status odbc_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names,
                                 Error *err);
