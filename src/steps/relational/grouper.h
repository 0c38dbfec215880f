/* Computes aggregates by key, on all workers and within the budget.
 *
 * Each worker has a hash table of states, and empties it into a sorter when the budget says so;
 * states of one key are merged afterwards. An aggregate that needs its values in some order has a
 * sorter of its own, and is fed from it group by group. Those that can do without the order
 * use it only when the budget says so (holding.h). */
#pragma once

#include "steps/relational/group_table.h"
#include "steps/relational/rows.h"

typedef struct Grouper Grouper;

/* `aggregates`, of which there is at least one, is borrowed. Without `has_key`, all rows are one
 * group. */
Grouper *grouper_new(const Settings *settings, const Aggregates *aggregates, bool has_key);
void grouper_free(Grouper *grouper);

/* `rows` has the columns of the Arguments, and equality keys. A worker's positions must rise. */
MUST_USE Status grouper_add(Grouper *grouper, int worker, Rows rows, Error *err);

/* After the last row: all groups, ready for group_tables_take, if they can be had in memory.
 * Otherwise NULL. They last as long as the grouper. */
MUST_USE Status grouper_in_memory(Grouper *grouper, GroupTables **tables, Error *err);

/* Or else: seal it, and read the groups in the order of their framed keys. Each call gives some
 * that are complete, until the next call, and none at the end. */
MUST_USE Status grouper_seal(Grouper *grouper, Error *err);
MUST_USE Status grouper_next(Grouper *grouper, const Groups **groups, Error *err);
