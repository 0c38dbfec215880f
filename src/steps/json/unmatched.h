/* Tells of declared paths that found no value in a whole run. A missing path is NULL and no error,
 * so nothing else would show that one is misspelt. */
#pragma once

#include "engine/step.h"

#include <stdatomic.h>

typedef struct {
    const char *name;
    atomic_bool tried, found;
} PathUse;

/* These two are thread-safe. `tries` is how many places were looked at. */
void path_use_add(PathUse *use, size_t tries, bool found);
/* A bad value was found too, so a batch with errors counts as a find. */
void path_use_add_column(PathUse *use, const Column *values, size_t rows, const RowErrors *errors);

/* Adds one line to the summary, if any was tried and never found. `what` is "column" or "level".
 * A task of a cluster sees only its share, and says nothing. */
void path_uses_note(Step *step, const char *what, const PathUse *uses, int count);
