/* The documents of one vector, kept until their rows have been asked for. Where there are many rows
 * to each, a thread makes them ahead, since DuckDB gives a table of few rows only one thread. */
#pragma once

#include "front/snowflake/flatten/nest.h"

typedef struct Kept Kept;

/* `roots` are `count` rows of stored VARIANTs, in an arena that the call takes over. */
Kept *kept_new(const NestPlan *plan, Arena *arena, const Str *roots, size_t count,
               bool may_use_thread);
/* NULL is fine. */
void kept_free(Kept *kept);

/* The rows that one document makes. Ask for each, in order, before any rows. */
MUST_USE Status kept_count(Kept *kept, size_t document, size_t *rows, Error *err);
/* Or ask for none: then the last block may be empty. */
void kept_skip_counting(Kept *kept);

typedef struct {
    Column **columns;
    uint64_t first; /* the number of its first row among all */
    size_t count;
    bool last;
} KeptRows;

/* The block that holds this row, which lasts until the next call. Rows are asked for by one thread
 * at a time and never backwards, though some may be passed over. */
MUST_USE Status kept_rows(Kept *kept, uint64_t row, const KeptRows **rows, Error *err);
