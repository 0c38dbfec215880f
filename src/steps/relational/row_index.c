/* Threads race for each key's place. Which of its rows wins does not matter: that row only names
 * the key, until sealing lists them all in order. */
#include "steps/relational/row_index.h"

#include "base/mem.h"

enum { PLACES_PER_ROW = 8, HASHED_BYTES_PER_ROW = 64, AHEAD = 16 };

static inline int64_t
key_number(Str key)
{
    int64_t number;
    memcpy(&number, key.ptr, sizeof number);
    return number;
}

KeyRange
key_range_of(const Column *keys, size_t rows)
{
    KeyRange range = {.low = INT64_MAX, .high = INT64_MIN};
    for (size_t row = 0; row < rows; row++) {
        if (column_is_null(keys, row))
            continue;
        if (keys->texts[row].len != sizeof(int64_t))
            return (KeyRange){.is_mixed = true};
        range.low = MIN(range.low, key_number(keys->texts[row]));
        range.high = MAX(range.high, key_number(keys->texts[row]));
    }
    range.has_keys = range.low <= range.high;
    return range;
}

void
key_range_extend(KeyRange *range, KeyRange other)
{
    range->is_mixed |= other.is_mixed;
    if (!other.has_keys)
        return;
    range->low = range->has_keys ? MIN(range->low, other.low) : other.low;
    range->high = range->has_keys ? MAX(range->high, other.high) : other.high;
    range->has_keys = true;
}

/* 0 if the keys must be hashed. */
static size_t
place_count_for(size_t rows, KeyRange range)
{
    uint64_t span = (uint64_t)range.high - (uint64_t)range.low;
    return range.has_keys && !range.is_mixed && span / PLACES_PER_ROW < rows ? span + 1 : 0;
}

size_t
row_index_size_bytes(size_t rows, KeyRange range)
{
    size_t places = place_count_for(rows, range);
    return (3 * rows + places) * sizeof(uint32_t) + (places ? 0 : rows * HASHED_BYTES_PER_ROW);
}

static uint32_t *
new_numbers(size_t count)
{
    uint32_t *numbers = mem_zalloc(count * sizeof *numbers);
    mem_expect_random_access(numbers);
    return numbers;
}

void
row_index_open(RowIndex *index, size_t rows, KeyRange range)
{
    index->rows = rows;
    index->names = mem_alloc(rows * sizeof *index->names);
    index->low = (uint64_t)range.low;
    index->place_count = place_count_for(rows, range);
    if (index->place_count)
        index->places = new_numbers(index->place_count);
    else
        key_table_share(&index->table, rows);
}

/* place_count or more for a key that has no place. */
static inline uint64_t
place_of(const RowIndex *index, Str key)
{
    return key.len == sizeof(int64_t) ? (uint64_t)key_number(key) - index->low : UINT64_MAX;
}

static inline __attribute__((always_inline)) void
prefetch_place(const RowIndex *index, const Column *keys, size_t row, size_t count)
{
    uint64_t place = place_of(index, keys->texts[MIN(row + AHEAD, count - 1)]);
    __builtin_prefetch(&index->places[MIN(place, index->place_count - 1)]);
}

void
row_index_add(RowIndex *index, const Column *keys, size_t first, size_t count)
{
    uint32_t *names = index->names + first;
    if (!index->places)
        key_table_place(&index->table, keys->texts, count, (uint32_t)first, names);
    bool repeats = false;
    for (size_t i = 0; i < count; i++) {
        if (column_is_null(keys, i)) {
            names[i] = NO_ROW; /* no search looks for it */
            continue;
        }
        if (index->places) {
            prefetch_place(index, keys, i, count);
            uint32_t *place = &index->places[place_of(index, keys->texts[i])];
            uint32_t held =
                __atomic_load_n(place, __ATOMIC_RELAXED); /* a common key is only read */
            if (!held)
                __atomic_compare_exchange_n(place, &held, (uint32_t)(first + i + 1), false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED);
            names[i] = held ? held - 1 : (uint32_t)(first + i);
        }
        repeats |= names[i] != first + i;
    }
    if (repeats)
        index->has_repeats = true;
}

/* A counting sort, which fills each key's members from the last. */
static void
list_members(RowIndex *index, bool last_first)
{
    const uint32_t *names = index->names;
    uint32_t *starts = index->starts = new_numbers(index->rows), total = 0;
    for (size_t row = 0; row < index->rows; row++)
        if (names[row] != NO_ROW)
            starts[names[row]]++;
    for (size_t row = 0; row < index->rows; row++)
        starts[row] = (total += starts[row]) | LAST_MEMBER;
    uint32_t *members = index->members = new_numbers(total);
    for (size_t i = 0; i < index->rows; i++) {
        size_t row = last_first ? i : index->rows - 1 - i;
        if (names[row] == NO_ROW)
            continue;
        uint32_t end = starts[names[row]], start = (end & ~LAST_MEMBER) - 1;
        members[start] = (uint32_t)row | (end & LAST_MEMBER);
        starts[names[row]] = start;
    }
}

void
row_index_seal(RowIndex *index, bool last_first)
{
    if (index->has_repeats)
        list_members(index, last_first);
    free(index->names);
    index->names = NULL;
}

void
row_index_find(const RowIndex *index, const Column *keys, size_t count, uint32_t *matches)
{
    if (!index->places)
        key_table_find(&index->table, keys->texts, count, matches);
    for (size_t i = 0; index->places && i < count; i++) {
        prefetch_place(index, keys, i, count);
        uint64_t place = place_of(index, keys->texts[i]);
        matches[i] = place < index->place_count ? index->places[place] - 1 : NO_ROW;
    }
    for (size_t i = 0; index->starts && i < count; i++)
        matches[i] = matches[i] == NO_ROW ? NO_ROW : index->starts[matches[i]];
    for (size_t i = 0; keys->nulls && i < count; i++)
        matches[i] = keys->nulls[i] ? NO_ROW : matches[i];
}

void
row_index_free(RowIndex *index)
{
    key_table_free(&index->table);
    free(index->places);
    free(index->starts);
    free(index->members);
    free(index->names);
}
