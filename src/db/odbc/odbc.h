/* What the files of the ODBC driver share. */
#pragma once

#include "base/dynlib.h"
#include "db/text_rows.h"

#include <sql.h>
#include <sqlext.h>

#define ODBC_FUNCTIONS(X)                                                                          \
    X(SQLAllocHandle)                                                                              \
    X(SQLFreeHandle)                                                                               \
    X(SQLSetEnvAttr)                                                                               \
    X(SQLSetConnectAttr)                                                                           \
    X(SQLDriverConnect)                                                                            \
    X(SQLDisconnect)                                                                               \
    X(SQLEndTran)                                                                                  \
    X(SQLGetInfo)                                                                                  \
    X(SQLGetDiagRec)                                                                               \
    X(SQLPrepare)                                                                                  \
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

/* What differs between the servers behind ODBC. */
typedef struct {
    const char *name;         /* how SQL_DBMS_NAME starts */
    const char *on_connect;   /* a statement, or NULL */
    const char *schema_query; /* gives the default schema, or NULL */
    bool has_transactional_ddl, has_savepoints;
    void (*type_name)(Buf *sql, Type type, bool in_key);
    KeyReturn key_return;
    bool keeps_nul; /* other drivers may end a text at that character */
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
    DbDriver driver; /* ours, with this server's dialect */
} OdbcState;

typedef struct {
    SQLHSTMT statement;
    TextDecoder decoder;
    Arena parameters;
    bool has_rows;
} OdbcQuery;

/* OK if `code` is a success; else the handle's diagnostics. */
MUST_USE Status odbc_check(SQLRETURN code, SQLSMALLINT kind, SQLHANDLE handle, Error *err);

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
void odbc_load_check(const DbLoad *load, Batch *rows, RowErrors *errors);
