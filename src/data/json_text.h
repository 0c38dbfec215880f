/* What conversions need to know of JSON text. The text must be padded (TEXT_PADDING). */
#pragma once

#include "base/buf.h"

/* ERR_ROW, with the cause, unless `text` is one JSON value, with or without space around it. */
MUST_USE Status json_validate(Str text, Error *err);

/* `text` as a JSON string, quotes included. */
Str json_quote(Arena *arena, Str text);
/* The content of a valid JSON string, which is given with its quotes. The result may be a part of
 * `quoted`. */
Str json_unquote(Arena *arena, Str quoted);

/* These add a JSON string, from text that need not be padded. The second spells NULL as null. */
void json_add_string(Buf *out, Str text);
void json_add_text(Buf *out, const char *text);
