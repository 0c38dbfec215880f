/* How much of a document some XPaths can see at once. A unit is an element such that each row, and
 * all that its columns read, is inside one unit or is an attribute of that unit's ancestors. In
 * doubt there is no unit. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    const char *prefix, *path;
    bool is_of_rows;
} PathPrefix;

typedef struct {
    int unit_depth;        /* the units are all elements at this depth, the root's being 1; or 0 */
    const char *unit_name; /* or else the outermost ones with this local name; or NULL */
    LIST(PathPrefix) prefixes; /* those used, if there are units */
} PathReach;

/* The paths must be valid XPath. */
PathReach path_reach(Arena *arena, const char *rows, const TextList *columns);
