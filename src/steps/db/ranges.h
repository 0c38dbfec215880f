/* Cuts a table into ranges of one column, for several connections that see one snapshot of it. The
 * database chooses the bounds and compares with them, so its collation cannot make ranges overlap.
 * The ranges, one after another, give the rows in the column's order. */
#pragma once

#include "engine/spread.h"
#include "steps/db/access.h"

typedef struct {
    Db *db;
    const char *sql;
    DbParams params;
} Range;
typedef LIST(Range) Ranges;

/* `ranges` holds one, with a connection of its own if `wanted` is more than 1. This sets its query
 * and adds others, up to `wanted` in all, whose connections the caller closes, even on failure.
 * Where a snapshot cannot be shared there stays one. */
MUST_USE Status ranges_cut(Step *step, Session *session, DbName name, const char *column,
                           int wanted, Ranges *ranges, Error *err);

/* The same for the tasks of a cluster, which connect later. They see one state of the table for as
 * long as `guard` is open: PostgreSQL lends them its snapshot, and MySQL holds writers off. */
MUST_USE Status ranges_split(Step *step, Db *guard, DbName name, const char *column, int wanted,
                             Splits *splits, Error *err);
/* In such a task: its range's number, from 1; and the query, for a range that has its connection.
 */
int ranges_split_number(const Step *step);
MUST_USE Status ranges_enter_split(Step *step, Range *range, Error *err);
