/* The side that a lookup or a join searches: all rows of a stream, found by key.
 *
 * When they fit the budget they are columns in memory, under a RowIndex. Otherwise they are
 * sorted by key into small pages of a temporary file, of which only the last keys stay in memory.
 * Either way the main input streams past, so its order and its blocks do not depend on spilling. */
#pragma once

#include "data/cast.h"
#include "steps/relational/rows.h"

/* ---- Keys ---- */

typedef struct {
    const char *column, *other;
} KeyPair;

/* The options that say when two rows match. */
typedef struct {
    LIST(KeyPair) on;
    bool nulls_match, ignore_case, exact_case;
    int key_type; /* 0, or 1 + the side whose type a key is converted to */
} MatchConfig;

extern const Option match_options[];

enum { SIDE_MAIN, SIDE_OTHER };

/* How to make one side's keys comparable with the other's. */
typedef struct {
    const Schema *schema;
    KeyParts parts;      /* in the stream */
    KeyParts cast_parts; /* in what key_side_cast gives */
    const Cast **casts;  /* for each part, or NULL there */
    bool nulls_match;
} KeySide;

MUST_USE Status key_sides_bind(Step *step, const MatchConfig *config, const Schema *other,
                               KeySide sides[2], Error *err);
bool key_side_has(const KeySide *side, int column);
/* The key columns alone, in their common types. A value with no such form becomes NULL,
 * and a row error if `errors` is given. */
Batch *key_side_cast(const KeySide *side, Batch *batch, RowErrors *errors);

/* ---- The table ---- */

typedef struct JoinTable JoinTable;

/* Which rows of a key are wanted. With KEEP_FIRST or KEEP_LAST, that one is found first and others
 * may not be found at all. */
typedef enum { KEEP_ALL, KEEP_FIRST, KEEP_LAST } Keep;

/* It stores the `columns` of the other side. `sides` and `columns` are borrowed. */
JoinTable *join_table_new(Step *step, const KeySide sides[2], const IntList *columns, Keep keep);
void join_table_free(JoinTable *table);
/* In push. A row whose key cannot be cast is a bad row. */
MUST_USE Status join_table_add(JoinTable *table, Task *task, Batch *batch, Error *err);
MUST_USE Status join_table_seal(JoinTable *table, Error *err);

size_t join_table_row_count(const JoinTable *table);
/* The rows as they came, in order, a batch at a time. `first` is the number of its first row. */
size_t join_table_batch_count(const JoinTable *table);
MUST_USE Status join_table_batch(const JoinTable *table, size_t index, Arena *arena, Batch **batch,
                                 size_t *first, Error *err);

/* A search for the rows of one batch of the main input. */
typedef struct {
    const JoinTable *table;
    size_t rows;
    const Str *keys;
    const uint8_t *unmatchable; /* may be NULL */
    uint32_t *heads;            /* in memory: each row's next match */
    /* How far join_table_pairs has come. */
    size_t row, page, record;
    bool within_row;
} Search;

/* A key that cannot be cast is noted in task->errors. */
Search join_table_search(const JoinTable *table, Task *task, Batch *batch);

typedef struct {
    size_t count;
    uint32_t *own;          /* rows of the main batch */
    uint32_t *other;        /* rows of `stored` */
    const Batch *stored;    /* its slots have no picks */
    const int64_t *numbers; /* of the rows of `stored` in their stream; NULL if it is the whole */
    uint8_t *repeated;      /* join_table_single: whether more rows have the key; may be NULL */
} Matches;

/* One match a row, or NO_ROW. `own` is not set. */
MUST_USE Status join_table_single(Search *search, Arena *arena, Matches *matches, Error *err);
/* Up to `limit` more pairs, in order. Rows before search->row have had all theirs. */
MUST_USE Status join_table_pairs(Search *search, Arena *arena, size_t limit, Matches *matches,
                                 Error *err);
