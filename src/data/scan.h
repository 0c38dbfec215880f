/* Steps for parsers that eat a text from its start. Each leaves `*text` alone when it gives false.
 */
#pragma once

#include "base/str.h"

#include <stdint.h>

static inline void
scan_skip(Str *text, size_t count)
{
    *text = str_slice(*text, count, text->len);
}

/* The character `at` places ahead, or NUL past the end. */
static inline char
scan_peek(Str text, size_t at)
{
    return at < text.len ? text.ptr[at] : '\0';
}

static inline bool
scan_char(Str *text, char wanted)
{
    bool found = text->len && text->ptr[0] == wanted;
    scan_skip(text, found);
    return found;
}

static inline bool
scan_str(Str *text, Str wanted)
{
    bool found = str_starts_with(*text, wanted);
    scan_skip(text, found ? wanted.len : 0);
    return found;
}

static inline bool
scan_str_nocase(Str *text, Str wanted)
{
    bool found =
        text->len >= wanted.len && str_equal_nocase(str_slice(*text, 0, wanted.len), wanted);
    scan_skip(text, found ? wanted.len : 0);
    return found;
}

/* Eats and gives the longest start whose characters all pass `test`. */
static inline Str
scan_while(Str *text, bool (*test)(char))
{
    size_t count = 0;
    while (count < text->len && test(text->ptr[count]))
        count++;
    Str taken = str_slice(*text, 0, count);
    scan_skip(text, count);
    return taken;
}

/* Eats a + or a -, if there is one, and says whether it was a minus. */
static inline bool
scan_sign(Str *text)
{
    return !scan_char(text, '+') && scan_char(text, '-');
}

/* Takes up to `most` digits of that base, and gives their value; 0 if there are none. */
static inline int32_t
scan_digits_in_base(Str *text, int base, int most)
{
    int32_t value = 0;
    for (; most && text->len; most--, *text = str_slice(*text, 1, text->len)) {
        int digit = char_digit_value(text->ptr[0]);
        if (digit >= base)
            break;
        value = value * base + digit;
    }
    return value;
}
