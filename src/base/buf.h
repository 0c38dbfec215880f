/* A growing byte buffer on the heap. A zeroed Buf is empty; release it with buf_free. Its capacity
 * is followed by TEXT_PADDING bytes that may be read or scribbled on. */
#pragma once

#include "base/arena.h"

typedef struct {
    char *data;
    size_t len, capacity;
} Buf;

void buf_grow(Buf *buf, size_t extra_bytes);

/* Room for `extra_bytes` more. Write there, then add to `len`. */
static inline char *
buf_reserve(Buf *buf, size_t extra_bytes)
{
    if (__builtin_expect(buf->capacity - buf->len <= extra_bytes, 0))
        buf_grow(buf, extra_bytes);
    return buf->data + buf->len;
}

static inline void
buf_add(Buf *buf, const void *bytes, size_t size_bytes)
{
    char *to = buf_reserve(buf, size_bytes);
    if (size_bytes)
        memcpy(to, bytes, size_bytes);
    buf->len += size_bytes;
}

static inline void
buf_add_char(Buf *buf, char c)
{
    *buf_reserve(buf, 1) = c;
    buf->len++;
}

static inline void
buf_add_str(Buf *buf, Str text)
{
    buf_add(buf, text.ptr, text.len);
}

static inline void
buf_add_text(Buf *buf, const char *text)
{
    buf_add_str(buf, str_of(text));
}

static inline Str
buf_str(const Buf *buf)
{
    return (Str){buf->data ? buf->data : "", buf->len};
}

void buf_printf(Buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* Adds `text` between two `quote`s, doubling those inside it, as SQL and CSV do. */
void buf_add_quoted(Buf *buf, Str text, char quote);
/* In UTF-8. */
void buf_add_code_point(Buf *buf, int32_t code);
/* Two lower-case digits a byte. */
void buf_add_hex(Buf *buf, Str bytes);
/* The content with a NUL after it, valid until the next change. */
const char *buf_text(Buf *buf);
/* Moves the content into the arena, NUL-terminated, and frees the buffer. */
char *buf_finish(Buf *buf, Arena *arena);
/* The same with its length, for content that may hold a NUL. */
Str buf_finish_str(Buf *buf, Arena *arena);
void buf_free(Buf *buf);

/* What buf_add_quoted would add, in the arena. */
const char *text_quoted(Arena *arena, const char *text, char quote);
