/* Finds the rows of a table in memory by key. Any number of threads build it, and then search it.
 *
 *     key_range_extend   for each batch, beforehand
 *     row_index_open
 *     row_index_add      for each batch, in parallel
 *     row_index_seal
 *
 * Keys are those of key_encode, as a column in which NULL marks one that can match nothing. */
#pragma once

#include "base/key_table.h"
#include "data/column.h"

#include <stdatomic.h>

/* The least and greatest key, read as integers, while all are of that size. */
typedef struct {
    bool has_keys, is_mixed;
    int64_t low, high;
} KeyRange;

KeyRange key_range_of(const Column *keys, size_t rows);
void key_range_extend(KeyRange *range, KeyRange other);

typedef struct {
    size_t rows;
    /* Each key leads to one of its rows: through `places`, by its distance from `low`, when keys
     * are integers that lie close together, and otherwise through `table`. */
    uint32_t *places; /* the row + 1, or 0 */
    uint64_t low, place_count;
    KeyTable table;
    atomic_bool has_repeats;
    uint32_t *names; /* until it is sealed: for each row, the one that its key leads to */
    /* Once sealed, these are NULL if no key repeats. */
    uint32_t *members; /* the rows of each key side by side, and its last marked with LAST_MEMBER */
    uint32_t *starts;  /* from the row that a key leads to, to its first member */
} RowIndex;

#define LAST_MEMBER ((uint32_t)1 << 31)

/* At most what an index of so many rows will take. */
size_t row_index_size_bytes(size_t rows, KeyRange range);
/* `rows` is below LAST_MEMBER. */
void row_index_open(RowIndex *index, size_t rows, KeyRange range);
/* The keys of the rows from `first` on. Their bytes must last as long as the index. */
void row_index_add(RowIndex *index, const Column *keys, size_t first, size_t count);
/* Lists the rows of each key in their order, or in the opposite one. */
void row_index_seal(RowIndex *index, bool last_first);
/* Each key's first match, or NO_ROW. If no key repeats, a match is simply its row. */
void row_index_find(const RowIndex *index, const Column *keys, size_t count, uint32_t *matches);

/* Gives a match's row, and moves on to the next match of its key, or to NO_ROW. */
static inline uint32_t
row_index_follow(const RowIndex *index, uint32_t *match)
{
    uint32_t member = index->members ? index->members[*match] : *match | LAST_MEMBER;
    *match = member & LAST_MEMBER ? NO_ROW : *match + 1;
    return member & ~LAST_MEMBER;
}

/* A zeroed index is fine. */
void row_index_free(RowIndex *index);
