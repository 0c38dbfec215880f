/* Which rows of a merge's staging table have a key that the target lacks. In DuckDB, hashing the
 * keys here takes a fraction of the time of the grouping, the join and the sort that would tell. */
#pragma once

#include "base/buf.h"
#include "base/key_table.h"
#include "db/table.h"

typedef struct {
    bool is_taken; /* and so no key is repeated, and the rest holds */
    Buf is_new;    /* a byte for each staged row */
    size_t new_count;
} Census;

/* `key` are columns of `staging`, whose last column is the rank. No census is taken if it would not
 * pay or fit, if only the database can compare the keys, or if one is repeated. */
MUST_USE Status census_take(Db *db, const DbTable *staging, const IntList *key,
                            const DbTable *target, Census *census, Error *err);
/* Runs `head`, which is an INSERT ... SELECT ... FROM the staging table, on the new rows in their
 * order. */
MUST_USE Status census_insert_new(Db *db, const Census *census, const char *head, Error *err);
void census_free(Census *census);

/* `*are_distinct` is false if a key of the table is repeated, or if only the database can tell. */
MUST_USE Status census_check_distinct(Db *db, const DbTable *table, const IntList *key,
                                      bool *are_distinct, Error *err);
/* Makes room for a key for each row of the table, if it is DuckDB's and they take only a small
 * share of the memory. That spares the growing. */
MUST_USE Status census_reserve(Db *db, const DbTable *table, KeyTable *keys, Error *err);
