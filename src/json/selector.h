/* What json_path_select gives for several paths, from one reading of each document.
 *
 * Paths made of names, indexes and wildcards are read by the shredder. Any other walks the text. */
#pragma once

#include "json/shred.h"

typedef struct JsonSelector JsonSelector;

/* `paths` is borrowed. The selector is shared by all threads. */
const JsonSelector *json_selector_new(Arena *arena, const JsonPath *paths, int count,
                                      bool keep_missing);
const JsonPlan *json_selector_plan(const JsonSelector *selector);

/* The values of the path with that index in `document`, the only one that the shredder holds. */
JsonValues json_selector_values(const JsonSelector *selector, int index,
                                const JsonShredder *shredder, Str document, Arena *arena);
