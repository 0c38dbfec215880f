/* The rows of a merge into DuckDB, held here rather than in a staging table, which DuckDB would
 * fill and scan on one thread. Their keys are hashed (census.h) to tell the new rows from the known
 * ones, and then each kind streams into one statement. */
#pragma once

#include "db/load.h"

typedef struct HeldRows HeldRows;

/* Takes in what is sent to the load from now on, without the last column, which is the rank. */
HeldRows *held_rows_new(DbLoad *load);
/* NULL is fine. */
void held_rows_free(HeldRows *held);

/* Finds the rows whose key the target lacks. `*is_sorted` is false if that would not pay or fit,
 * or if a key is NULL or repeated. `key` are columns of the load. */
MUST_USE Status held_rows_sort_out(HeldRows *held, const IntList *key, const DbTable *target,
                                   bool *is_sorted, Error *err);

/* The first two are for rows that have been sorted out. The last are given ranks again. */
typedef enum { HELD_KNOWN, HELD_NEW, HELD_ALL } HeldKind;
size_t held_rows_count(const HeldRows *held, HeldKind kind);
/* Sends those rows in their order, to a load that needs no casts, and finishes it. */
MUST_USE Status held_rows_send(HeldRows *held, HeldKind kind, DbLoad *load, Error *err);
