/* Turns UTF-8 into UTF-16. */
#include "data/utf16.h"

#include "data/utf8.h"

size_t
utf16_encode(Str text, uint16_t *units)
{
    size_t count = 0;
    for (size_t at = 0; at < text.len;) {
        int32_t code = utf8_next(text, &at);
        if (code > 0xFFFF) {
            units[count++] = (uint16_t)(0xD800 + ((code - 0x10000) >> 10));
            code = 0xDC00 + (code & 0x3FF);
        }
        units[count++] = (uint16_t)code;
    }
    return count;
}
