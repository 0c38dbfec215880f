/* Rows with their keys and their positions in a step's input: what the steps of this family pass
 * between their parts. */
#pragma once

#include "data/key.h"
#include "engine/spread.h"

typedef struct {
    Batch *batch;
    const Str *keys; /* NULL: all empty */
    const int64_t *positions;
} Rows;

/* The rows for which `flags[row] == wanted`. */
Rows rows_filter(Rows rows, const uint8_t *flags, bool wanted);
/* `first`, `first + step`... */
const int64_t *positions_from(Arena *arena, int64_t first, int64_t step, size_t rows);

/* One worker's count of the rows pushed in its current block. Zeroed at first. */
typedef struct {
    uint64_t block;
    int64_t rows;
} Numbering;

/* Positions for the next `rows` pushed. They are positive, and rise in input order. */
const int64_t *positions_next(const Task *task, Numbering *numbering, size_t rows);

/* Equality keys behind their lengths, so that they can be sorted to bring equal ones together.
 * `tails`, if given, are ordered keys to append. */
const Str *keys_framed(Arena *arena, const Str *keys, const Str *tails, size_t rows);

/* Finds where runs of equal keys start, from one batch to the next. Zeroed at first. */
typedef struct {
    Buf last_key;
    int64_t runs;
} Neighbours;

/* 1 for each row whose key differs from that of the row before. */
uint8_t *neighbours_mark(Neighbours *neighbours, Arena *arena, const Str *keys, size_t rows);
/* Instead gives keys that number the runs, in rising order. */
const Str *neighbours_number(Neighbours *neighbours, Arena *arena, const Str *keys, size_t rows);
void neighbours_free(Neighbours *neighbours);

/* The key parts for some columns of the main input; a lone "*" stands for all. */
MUST_USE Status key_parts_bind(Step *step, const TextList *names, bool ignore_case, KeyParts *parts,
                               Error *err);
/* "id = 7, name = 'Ada'", for messages. */
const char *key_describe(Batch *batch, const Schema *schema, const KeyParts *parts, size_t row);

/* Keeps `*charged_bytes` of the budget in step with what something holds. False, with no change,
 * if the budget refuses. */
bool budget_track(Budget *budget, size_t *charged_bytes, size_t size_bytes);

/* For the `spread` of a step that takes the rows of each key, or of each run of one, by themselves.
 */
Spread spread_by_key(bool has_key, bool neighbours,
                     const Str *(*keys)(const Step *step, int input, Batch *batch));
