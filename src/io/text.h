/* Whole blocks of text: their lines, and whether they are UTF-8. */
#pragma once

#include "base/arena.h"
#include "base/process.h"

/* Counts LF, CRLF and lone CR. The text must be padded. */
int64_t text_count_lines(Str text, SimdLevel simd);

/* `text` without a character that its end cuts in two. */
Str text_whole_characters(Str text);

typedef struct {
    const char *name;
    int64_t line, offset; /* of the text's first byte */
} TextPlace;

/* ERR_RUN, naming the line and byte offset, unless the padded text is valid UTF-8. */
MUST_USE Status text_check_utf8(Str text, TextPlace place, Error *err);
/* The message for a byte that the encoding does not allow. */
MUST_USE Status text_bad_byte(TextPlace place, char byte, const char *encoding, Error *err);

/* Copies padded text, and gives its end. It scribbles on up to 16 bytes more. */
static inline char *
text_put_padded(char *to, Str text)
{
    for (size_t at = 0; at < text.len; at += 16)
        memcpy(to + at, text.ptr + at, 16);
    return to + text.len;
}
