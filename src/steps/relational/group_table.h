/* The workers' tables of groups, and how they become one list when all fit in memory.
 *
 * No group is moved. One that several workers have is merged into that of the first of them, its
 * *home*, and is listed by the worker whose row decides its place.
 *
 *     group_tables_merge, group_tables_list, then group_tables_take until it gives none */
#pragma once

#include "base/key_table.h"
#include "steps/relational/aggregate.h"
#include "steps/relational/radix.h"

/* Set `groups.aggregates`, and zero the rest. */
typedef struct {
    _Alignas(64) KeyTable keys;
    Groups groups;
    /* Once merged, by id. */
    char **homes;    /* NULL for a group that is its own */
    uint8_t *yields; /* 1 if another worker lists the group */
    /* Positions and homes, in order. */
    RadixEntry *listed;
    size_t listed_count, taken;
} GroupTable;

typedef struct {
    GroupTable *items; /* one for each thread */
    int count;
    bool has_key; /* if not, there is one group at most; otherwise see group_position */
} GroupTables;

/* Leaves it empty and ready again. */
void group_table_free(GroupTable *table);

MUST_USE Status group_tables_merge(GroupTables *tables, Error *err);
MUST_USE Status group_tables_list(GroupTables *tables, Error *err);
/* The next groups in the order of their positions, up to `most`. Returns how many. */
size_t group_tables_take(GroupTables *tables, const char **groups, size_t most);
