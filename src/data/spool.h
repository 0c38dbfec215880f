/* A store of batches that are read back by number. It keeps them in memory while the budget allows,
 * and the rest in a temporary file. Adding and reading are thread-safe; batches are numbered in the
 * order in which they were added. Origins are kept. */
#pragma once

#include "base/budget.h"
#include "base/buf.h"
#include "data/batch.h"

typedef struct Spool Spool;

Spool *spool_new(Budget *budget);
/* Frees it, with its file. NULL is fine. */
void spool_free(Spool *spool);

/* Copies the batch. */
MUST_USE Status spool_add(Spool *spool, Batch *batch, Error *err);
/* The same, and `number`, if given, receives the batch's number. */
MUST_USE Status spool_keep(Spool *spool, Batch *batch, size_t *number, Error *err);
/* The same, but straight to the file. */
MUST_USE Status spool_spill(Spool *spool, Batch *batch, size_t *number, Error *err);

size_t spool_batch_count(const Spool *spool);
size_t spool_row_count(const Spool *spool);
/* Whether a batch is in memory. Its text then lasts as long as the spool, whatever the arena. */
bool spool_is_in_memory(Spool *spool, size_t number);

/* The batch lasts as long as both `arena` and the spool do. */
MUST_USE Status spool_get(Spool *spool, size_t number, Arena *arena, Batch **batch, Error *err);

/* A batch as the bytes that a spool keeps, added to `out`. Only the same program can read them. */
void spool_pack(Buf *out, Batch *batch);
/* The batch points into `bytes`, which are padded and start on a 16-byte boundary. */
Batch *spool_unpack(Arena *arena, char *bytes);
