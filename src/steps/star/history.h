/* What the rules of dimension.c use of history.c, which keeps the members and versions. */
#pragma once

#include "steps/star/dimension.h"

static inline Value
id_value(const Dimension *dimension, uint32_t version)
{
    if (version == NO_VERSION)
        return (Value){.null = true};
    return (Value){.integer = dimension_id(dimension, version)};
}

static inline Value
row_value(const RoleRows *role, int column, size_t row)
{
    const RoleRows *parent = role->parents[column];
    if (parent)
        return id_value(parent->dimension, parent->versions[row]);
    return column_get(batch_column(role->rows, column), row);
}

static inline Str
version_tracked(const Version *version)
{
    if (version->tracked_bytes <= sizeof version->tracked.bytes)
        return (Str){version->tracked.bytes, version->tracked_bytes};
    uint32_t length;
    memcpy(&length, version->tracked.longer, sizeof length);
    return (Str){version->tracked.longer + sizeof length, length};
}

/* How many of the member's versions are dated `date` or earlier. */
static inline uint32_t
history_count_until(const Dimension *dimension, const Member *member, Stamp date)
{
    History history = member_history(dimension, member);
    uint32_t low = 0, high = history.count;
    if (high && version_from(dimension, member->newest) <= date)
        return high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (version_from(dimension, history.versions[middle]) <= date)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* When a retired version ended; STAMP_MAX for any other. */
static inline Stamp
retired_at(const Dimension *dimension, uint32_t version)
{
    if (!dimension_version(dimension, version)->retired)
        return STAMP_MAX;
    return stamp_get(&dimension->values[dimension->valid_to], version);
}

/* Adds a version whose held values the caller is to fill in. */
uint32_t history_add_version(Dimension *dimension, uint32_t owner, Stamp date, Str tracked,
                             VersionSource source);
/* Sets a held value to a copy of `value`. */
void history_keep_value(Dimension *dimension, int column, uint32_t version, Value value);
/* STAMP_MAX says that it is not retired. */
void history_set_retired_at(Dimension *dimension, uint32_t version, Stamp date);
/* A version with the row's values that a later one of the same date hides, or NO_VERSION. */
uint32_t history_find_tie(const RoleRows *role, size_t row, Stamp date);
