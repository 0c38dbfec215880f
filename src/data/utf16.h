/* UTF-16, in which Java, JSON's escapes, ODBC and old Excel files count. */
#pragma once

#include "base/str.h"

#include <stdint.h>

/* A character above U+FFFF is a high surrogate and then a low one. */
static inline bool
utf16_is_high(int32_t unit)
{
    return unit >= 0xD800 && unit < 0xDC00;
}

static inline bool
utf16_is_low(int32_t unit)
{
    return unit >= 0xDC00 && unit < 0xE000;
}

static inline int32_t
utf16_join(int32_t high, int32_t low)
{
    return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

/* Spells UTF-8 `text` in `units`, which has room for `text.len`. Gives how many it took. */
size_t utf16_encode(Str text, uint16_t *units);
