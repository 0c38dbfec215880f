/* Java's .properties format. */
#pragma once

#include "plan/scope.h"

/* Names and values in the order written. Every text is a valid file, so this cannot fail. */
PairList properties_parse(Arena *arena, Str text);
/* Takes the next of them off `*text`; false at the end. They point into it, unless they have
 * escapes. */
bool properties_next(Arena *arena, Str *text, Str *name, Str *value);
