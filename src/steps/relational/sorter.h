/* An external merge sort of rows, by key and then by position. Every step of this family spills
 * through it.
 *
 * Workers add rows in parallel. Each sorts a run at a time and stores it in pages, in memory while
 * the budget allows and then in a temporary file. After sorter_seal, sorter_take cuts the next
 * range of keys out of all runs, which is quick, and sorter_order sorts that slice, which several
 * workers can do at once. No key may be a proper prefix of another (see keys_framed). */
#pragma once

#include "steps/relational/record.h"

typedef struct Sorter Sorter;

/* Both are borrowed. */
Sorter *sorter_new(const Settings *settings, const Schema *schema);
/* NULL is fine. */
void sorter_free(Sorter *sorter);

const Settings *sorter_settings(const Sorter *sorter);
/* Before any rows: only the first `rows` of the result are wanted, so others may be dropped. */
void sorter_want_first(Sorter *sorter, size_t rows);

/* Copies the rows. Calls with different `worker`s may run at once. */
MUST_USE Status sorter_add(Sorter *sorter, int worker, Rows rows, Error *err);
MUST_USE Status sorter_seal(Sorter *sorter, Error *err);
/* The same for one of so many that are read at once, and so share the memory for their pages. */
MUST_USE Status sorter_seal_among(Sorter *sorter, size_t sorters, Error *err);

typedef struct {
    const Record **records;
    size_t count;         /* 0 at the end */
    const Record *before; /* the last of the slice before, or NULL */
    bool has_copies;      /* otherwise the records themselves last as long as the sorter */
} Slice;

/* One thread at a time. The slice lasts as long as both `arena` and the sorter do. */
MUST_USE Status sorter_take(Sorter *sorter, Arena *arena, Slice *slice, Error *err);
Rows sorter_order(const Sorter *sorter, Arena *arena, Slice slice);
/* For the rows of that slice: 1 for each that is the first with its key. */
uint8_t *slice_starts(Slice slice, Rows rows);

typedef struct ReadAhead ReadAhead;

/* Reads a sealed sorter from one thread (sort_cursor.c). Set `sorter`, and zero the rest. */
typedef struct {
    Sorter *sorter;
    Arena arena;       /* for the reader, and emptied with each slice */
    bool stays_packed; /* set it to get `slice`, in order, and no `rows` */
    Slice slice;
    Rows rows;
    size_t at, count;
    ReadAhead *ahead;
} SortCursor;

/* Moves on to the next slice. At the end `count` is 0. */
MUST_USE Status sort_cursor_advance(SortCursor *cursor, Error *err);

/* The same once `at` has reached `count`. */
static inline MUST_USE Status
sort_cursor_fill(SortCursor *cursor, Error *err)
{
    return cursor->at < cursor->count ? OK : sort_cursor_advance(cursor, err);
}

/* Frees the sorter too. */
void sort_cursor_free(SortCursor *cursor);

/* For a step that emits what is in a sorter. Its `local` starts with this, and its claim and
 * produce call these. A NULL sorter has no rows. */
typedef struct {
    Numbering numbering;
    Slice slice;
} SorterLocal;

MUST_USE Status sorter_claim(Sorter *sorter, Task *task, bool *claimed, Error *err);
Rows sorter_claimed(const Sorter *sorter, Task *task);
