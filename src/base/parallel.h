/* Independent pieces of work on several threads, for what a step does between stages. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* `thread` is below the number asked for, and no two calls that run at once share it. */
typedef Status (*ParallelWork)(void *context, size_t index, int thread, Error *err);

/* Does each index below `count`, on up to `threads` threads of which the caller is one. A failure
 * keeps further pieces from starting, and the one with the lowest index is returned. */
MUST_USE Status parallel_for(size_t count, int threads, ParallelWork work, void *context,
                             Error *err);
