/* Both ends of a shuffle, in tasks. Spark moves a few large blobs, and never sees a row. */
#pragma once

#include "cluster/task.h"

/* Deals the rows of the parts out to standard output, by the keys that `step` gives them as that
 * input. `number` orders the task among those that deal. */
MUST_USE Status shuffle_deal(const Step *step, int input, Parts parts, const Partitions *partitions,
                             int number, Error *err);

/* Keeps the blobs on standard input in a temporary file that lasts as the arena does. They come in
 * any order; the Share of each input's piece gets them in the order in which they were dealt. */
MUST_USE Status shuffle_gather(Arena *arena, Share *shares, Error *err);

/* A blob of standard input into `blob`, which is emptied first; `*found` is false at the end. */
MUST_USE Status blob_read(Buf *blob, bool *found, Error *err);
MUST_USE Status blob_write(int64_t partition, Str blob, Error *err);

/* On the driver: bounds that share the rows out about evenly, from a sample of the main input. */
MUST_USE Status shuffle_find_bounds(Arena *arena, const Step *step, Parts parts,
                                    Partitions *partitions, Error *err);
