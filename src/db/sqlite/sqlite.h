/* What the files of the SQLite driver share. */
#pragma once

#include "base/dynlib.h"
#include "data/spool.h"
#include "db/text_rows.h"

#include <sqlite3.h>

#define SQLITE_FUNCTIONS(X)                                                                        \
    X(sqlite3_open_v2)                                                                             \
    X(sqlite3_close_v2)                                                                            \
    X(sqlite3_db_config)                                                                           \
    X(sqlite3_busy_handler)                                                                        \
    X(sqlite3_progress_handler)                                                                    \
    X(sqlite3_errmsg)                                                                              \
    X(sqlite3_errcode)                                                                             \
    X(sqlite3_get_autocommit)                                                                      \
    X(sqlite3_prepare_v2)                                                                          \
    X(sqlite3_finalize)                                                                            \
    X(sqlite3_reset)                                                                               \
    X(sqlite3_step)                                                                                \
    X(sqlite3_stmt_readonly)                                                                       \
    X(sqlite3_changes64)                                                                           \
    X(sqlite3_total_changes64)                                                                     \
    X(sqlite3_bind_parameter_count)                                                                \
    X(sqlite3_bind_null)                                                                           \
    X(sqlite3_bind_int64)                                                                          \
    X(sqlite3_bind_double)                                                                         \
    X(sqlite3_bind_text64)                                                                         \
    X(sqlite3_bind_blob64)                                                                         \
    X(sqlite3_column_count)                                                                        \
    X(sqlite3_column_name)                                                                         \
    X(sqlite3_column_decltype)                                                                     \
    X(sqlite3_column_type)                                                                         \
    X(sqlite3_column_int64)                                                                        \
    X(sqlite3_column_double)                                                                       \
    X(sqlite3_column_blob)                                                                         \
    X(sqlite3_column_text)                                                                         \
    X(sqlite3_column_bytes)                                                                        \
    X(sqlite3_table_column_metadata)
DYNLIB_DECLARE(libsqlite, SQLITE_FUNCTIONS)

typedef struct {
    sqlite3 *handle;
    bool beginning; /* so a wait is for another writer, and has no end */
} SqliteState;

typedef struct {
    sqlite3_stmt *statement;
    TextDecoder decoder;
    bool has_row; /* one was stepped to, and is not fetched yet */
    bool has_undeclared;
    ArenaMark settled; /* what follows it is the schema of the last start */
    Budget no_memory;
    Spool *drained;
    size_t next_drained;
} SqliteQuery;

/* The connection's last error. */
MUST_USE Status sqlite_error(const Db *db, Error *err);

/* query.c */
MUST_USE Status sqlite_query_open(DbQuery *query, const char *sql, Error *err);
MUST_USE Status sqlite_query_start(DbQuery *query, const DbParams *params, Error *err);
MUST_USE Status sqlite_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows,
                                   size_t *count, Error *err);
Batch *sqlite_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count,
                           RowErrors *errors);
void sqlite_query_close(DbQuery *query);

/* type.c. A declared type that says nothing definite gives TYPE_NULL. */
Type sqlite_type_of(const char *declared);
void sqlite_type_name(Buf *sql, Type type, bool in_key);
/* Whether a failure with that result code is the fault of the row that was being written. */
bool sqlite_blames_row(int code);
void sqlite_load_check(const DbLoad *load, Batch *rows, RowErrors *errors);

/* catalog.c */
MUST_USE Status sqlite_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err);
MUST_USE Status sqlite_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names,
                                   Error *err);
MUST_USE Status sqlite_widen_column(Db *db, DbName table, const DbColumn *column, Error *err);
