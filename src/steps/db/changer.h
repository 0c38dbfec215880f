/* Updates or deletes the rows that match each row of a probe: by one join with the staged rows, or
 * by a statement for each. No two rows of a probe may match one row of the table. Hold the
 * connection's lock around changer_run. */
#pragma once

#include "steps/db/staging.h"

typedef struct {
    Db *db;
    const DbTable *table;
    const Conditions *conditions;
    IntList columns; /* to set; with none, rows are deleted */
    bool one_by_one;
} ChangerSpec;

typedef struct {
    ChangerSpec spec;
    Arena arena;
    const char *table_sql;
    DbQuery *by_row;
    Staging staging;
    bool defers; /* the caller's to set: changes may wait until the connection is next used */
} Changer;

void changer_open(Changer *changer, const ChangerSpec *spec);
/* `values` has the spec's columns, in their types. */
MUST_USE Status changer_run(Changer *changer, Batch *probe, Batch *values, Error *err);
/* After a rollback. */
void changer_undo(Changer *changer);
void changer_close(Changer *changer);
