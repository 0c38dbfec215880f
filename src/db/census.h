/* Hashes the keys of a DuckDB table here, which takes a fraction of the time of the grouping or the
 * join that would tell the same. */
#pragma once

#include "base/key_table.h"
#include "db/table.h"

/* Whether the table is DuckDB's, and its keys are equal just when their encodings are. */
bool census_can_compare(const Db *db, const DbTable *table, const IntList *key);
/* Whether that many keys, with those that are in `keys`, take only a small share of the memory. */
bool census_fits(const Db *db, const KeyTable *keys, size_t count);
/* Makes room for that many keys of those columns, where that spares the growing. */
void census_reserve(const DbTable *table, const IntList *key, size_t count, KeyTable *keys);
/* The same for each row of the table, if it is DuckDB's and they fit. */
MUST_USE Status census_reserve_all(Db *db, const DbTable *table, const IntList *key, KeyTable *keys,
                                   Error *err);

/* Takes encoded keys, and room for their ids. False ends the scan. */
typedef bool CensusTaker(void *context, const Str *keys, size_t count, uint32_t *ids);
/* `*is_complete` is false if it was ended, or if our types cannot hold some key. */
MUST_USE Status census_scan(Db *db, const DbTable *table, const IntList *key, CensusTaker *take,
                            void *context, bool *is_complete, Error *err);

/* `*are_distinct` is false if a key of the table is repeated, or if only the database can tell. */
MUST_USE Status census_check_distinct(Db *db, const DbTable *table, const IntList *key,
                                      bool *are_distinct, Error *err);
