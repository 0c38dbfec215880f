/* A temporary table that carries one batch at a time to the database, to be joined with a table.
 * Its columns are samovar_0, samovar_1... Zero it, then set `db` and add the columns. */
#pragma once

#include "db/load.h"
#include "steps/db/conditions.h"

/* Fewer rows than this are quicker with a statement each. */
enum { STAGING_LEAST_ROWS = 6 };

typedef struct {
    Db *db;
    Arena arena;
    DbTable shape;
    Schema schema;
    DbTable *table;
    const char *name; /* quoted; set while the table exists */
    DbLoad *load, *stream;
    bool refused, has_rows, may_be_gone;
    bool keys_rise; /* the caller's to set: rows that are streamed come in the table's order */
} Staging;

/* Adds a column of the same type and collation. */
void staging_add(Staging *staging, const DbColumn *like);
/* The same for a column by which it is joined to the target. */
void staging_add_key(Staging *staging, const DbColumn *like);
/* Makes the table if need be. `*ready` is false if the database does not allow that. */
MUST_USE Status staging_prepare(Staging *staging, bool *ready, Error *err);
/* Replaces its rows. It must be ready. */
MUST_USE Status staging_fill(Staging *staging, Batch *rows, Error *err);
/* Adds the SQL that joins its first columns to those of the equalities, which `keys` gave them. */
void staging_add_join(Staging *staging, const Conditions *equalities, Batch *keys, Buf *sql);
/* Whether staging_stream can take these keys, the first columns of the staged rows. */
bool staging_can_stream(const Staging *staging, Batch *keys, int key_count);
/* Sends rows straight into a statement, with no table between: `before`, a SELECT that gives them,
 * and `after`, which must be the same each time. It runs when the connection is next used. */
MUST_USE Status staging_stream(Staging *staging, const char *before, const char *after, Batch *rows,
                               Error *err);
/* After a rollback, which may have taken the table with it. */
void staging_forget(Staging *staging);
void staging_close(Staging *staging);

/* Sends rows through `*load`, which is opened if it is NULL. */
MUST_USE Status load_soon(Db *db, const DbTable *table, const Schema *from, DbLoad **load,
                          Batch *rows, Error *err);
/* The same, and waits for the outcome. A load that failed is closed, so that the connection can go
 * on. */
MUST_USE Status load_now(Db *db, const DbTable *table, const Schema *from, DbLoad **load,
                         Batch *rows, Error *err);
