/* The values that a worker holds for a percentile or a count of distinct values. These two need
 * all of a group's values, but not in order, so they are only sorted if they outgrow the budget. */
#pragma once

#include "steps/relational/group_table.h"
#include "steps/relational/rows.h"

/* Zeroed at first. */
typedef struct {
    Buf ids;        /* the group of each value */
    Buf reals;      /* a percentile's values */
    KeyTable pairs; /* or each distinct value with its group's key */
} Holding;

bool aggregate_can_be_held(const Aggregate *aggregate);

/* `rows` has the aggregate's argument alone, and row i is of group ids[i]. Rows that `skips`, if
 * given, marks are left out. */
void holding_add(Holding *holding, const Aggregate *aggregate, Rows rows, const uint32_t *ids,
                 const uint8_t *skips);
size_t holding_count(const Holding *holding);
size_t holding_size_bytes(const Holding *holding);
/* Some of the values as rows for a sorter: each key is the group's, from `keys`, framed, and then
 * the value's. Only a percentile's have a column. */
Rows holding_rows(const Holding *holding, const Aggregate *aggregate, const KeyTable *keys,
                  size_t first, size_t count, Arena *arena);
/* Leaves it empty and ready again. */
void holding_free(Holding *holding);

/* Completes the aggregate's states from a holding for each table, and frees those. Distinct values
 * are counted before the tables are merged; percentiles are found after that. */
MUST_USE Status holdings_finish(Holding *holdings, const Aggregate *aggregate,
                                const GroupTables *tables, Error *err);
