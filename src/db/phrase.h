/* What databases say in different words, beyond the dialect that their drivers describe. */
#pragma once

#include "db/sql.h"

typedef enum { DB_OTHER, DB_DUCKDB, DB_MYSQL, DB_POSTGRES, DB_SQLITE } DbFamily;

DbFamily db_family(const DbUrl *url);

static inline bool
db_is(const Db *db, DbFamily family)
{
    return db_family(db_url(db)) == family;
}

/* Whether two values of the column are equal in the database exactly when they are equal here. */
bool db_column_is_exact(const Db *db, const DbColumn *column);
/* Whether it pads text with spaces, as CHAR(n) does. */
bool db_column_is_padded(const DbColumn *column);
/* Whether it keeps a double in four bytes. */
bool db_column_is_single(const Db *db, const DbColumn *column);
/* How many decimals of a second it keeps. */
int db_column_second_decimals(const Db *db, const DbColumn *column);

/* `sql` with its `count` question marks written as the driver's placeholders. If `types` are given,
 * numbers and times keep them where the database would guess. */
const char *db_sql_with_placeholders(const Db *db, Arena *arena, const char *sql, const Type *types,
                                     int count);
/* `sql` with a literal of each type for its question marks, to learn the types of its columns. */
const char *db_sql_with_samples(const Db *db, Arena *arena, const char *sql, const Type *types,
                                int count);

/* Whether the statement would end a transaction, or cannot run in one. */
bool db_sql_needs_commit(const Db *db, const char *statement);

/* How an INSERT gives back the keys that the database made. */
typedef enum {
    KEY_BY_RETURNING,   /* INSERT ... RETURNING key */
    KEY_BY_LAST_ID,     /* LAST_INSERT_ID() afterwards */
    KEY_BY_ROWID,       /* the key at last_insert_rowid(), for one row */
    KEY_BY_OUTPUT,      /* INSERT ... OUTPUT INSERTED.key VALUES ... */
    KEY_BY_FINAL_TABLE, /* SELECT key FROM FINAL TABLE (INSERT ...) */
    KEY_NOT_RETURNED
} KeyReturn;
/* Runs `head` `values`, an INSERT of `count` rows cut before VALUES, and gives their keys in
 * `column`, in rising order. Other connections' rows never come into it. */
MUST_USE Status db_insert_for_keys(Db *db, Arena *arena, const char *head, const char *values,
                                   DbName table, const char *column, size_t count, int64_t *keys,
                                   Error *err);

/* Takes `count` values, in rising order, from a sequence. */
MUST_USE Status db_next_values(Db *db, Arena *arena, DbName sequence, size_t count, int64_t *values,
                               Error *err);
/* The integers in the first column of a query, which must give `count` rows. NULL gives 0. */
MUST_USE Status db_query_ints(Db *db, Arena *arena, const char *sql, size_t count, int64_t *values,
                              Error *err);
/* How many rows a table of a column store has, which is quick to tell; -1 if it is a view. */
MUST_USE Status db_count_columnar(Db *db, const DbTable *table, int64_t *rows, Error *err);
