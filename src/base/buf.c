/* The growing byte buffer. */
#include "base/buf.h"

#include "base/mem.h"

#include <stdio.h>
#include <utf8proc.h>

void
buf_grow(Buf *buf, size_t extra_bytes)
{
    buf->capacity = MAX(2 * buf->capacity, buf->len + extra_bytes + 64);
    buf->data = mem_realloc(buf->data, buf->capacity + TEXT_PADDING);
}

void
buf_printf(Buf *buf, const char *format, ...)
{
    for (size_t room = 64;;) {
        va_list args;
        va_start(args, format);
        size_t needed = (size_t)vsnprintf(buf_reserve(buf, room), room + 1, format, args);
        va_end(args);
        if (needed <= room) {
            buf->len += needed;
            return;
        }
        room = needed;
    }
}

void
buf_add_quoted(Buf *buf, Str text, char quote)
{
    char *out = buf_reserve(buf, 2 * text.len + 2);
    *out++ = quote;
    for (size_t i = 0; i < text.len; i++) {
        *out++ = text.ptr[i];
        if (text.ptr[i] == quote)
            *out++ = quote;
    }
    *out++ = quote;
    buf->len = (size_t)(out - buf->data);
}

const char *
buf_text(Buf *buf)
{
    *buf_reserve(buf, 1) = '\0';
    return buf->data;
}

char *
buf_finish(Buf *buf, Arena *arena)
{
    char *text = arena_text(arena, buf_str(buf));
    buf_free(buf);
    return text;
}

void
buf_free(Buf *buf)
{
    free(buf->data);
    *buf = (Buf){0};
}

Str
buf_finish_str(Buf *buf, Arena *arena)
{
    size_t size_bytes = buf->len;
    return (Str){buf_finish(buf, arena), size_bytes};
}

void
buf_add_hex(Buf *buf, Str bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        buf_printf(buf, "%02x", (uint8_t)bytes.ptr[i]);
}

const char *
text_quoted(Arena *arena, const char *text, char quote)
{
    Buf out = {0};
    buf_add_quoted(&out, str_of(text), quote);
    return buf_finish(&out, arena);
}

void
buf_add_code_point(Buf *buf, int32_t code)
{
    uint8_t *to = (uint8_t *)buf_reserve(buf, 4);
    buf->len += (size_t)utf8proc_encode_char(code, to);
}
