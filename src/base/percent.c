/* Percent-encoding. */
#include "base/percent.h"

#include "base/buf.h"

#include <stdlib.h>

const char *
percent_encode(Arena *arena, const char *text)
{
    Buf out = {0};
    for (; *text; text++) {
        bool plain = char_is_alnum(*text) || strchr("-._~", *text);
        buf_printf(&out, plain ? "%c" : "%%%02X", (unsigned char)*text);
    }
    return buf_finish(&out, arena);
}

const char *
percent_decode(Arena *arena, Str text)
{
    Buf out = {0};
    for (size_t i = 0; i < text.len; i++) {
        char digits[3] = {0};
        if (text.ptr[i] == '%' && i + 2 < text.len)
            memcpy(digits, text.ptr + i + 1, 2);
        bool encoded = strspn(digits, "0123456789abcdefABCDEF") == 2;
        buf_add_char(&out, (char)(encoded ? strtol(digits, NULL, 16) : text.ptr[i]));
        i += encoded ? 2 : 0;
    }
    return buf_finish(&out, arena);
}
