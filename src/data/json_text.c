/* Validates JSON text, and turns text into JSON strings and back. */
#include "data/json_text.h"

#include "data/json_scan.h"
#include "data/utf16.h"

#include <utf8proc.h>

Status
json_validate(Str text, Error *err)
{
    if (!text.len)
        return error_set(err, ERR_ROW, "empty text is not JSON");
    JsonFault fault;
    const char *end = text.ptr + text.len;
    if (json_scan_end(json_scan_value(text.ptr, end, 0, &fault), end, &fault))
        return OK;
    json_fault_describe(&fault, text, 0, 1, err);
    return ERR_ROW;
}

static const char escape_letters[] = "\"\\/bfnrt", escape_meanings[] = "\"\\/\b\f\n\r\t";

static char *
escape_byte(char *to, char c)
{
    const char *known = c ? strchr(escape_meanings, c) : NULL;
    *to++ = '\\';
    if (known) {
        *to++ = escape_letters[known - escape_meanings];
        return to;
    }
    const char code[] = {'u', '0', '0', (char)('0' + (c >> 4)), "0123456789abcdef"[c & 15]};
    return mempcpy(to, code, sizeof code);
}

char *
json_escape(char *to, Str text)
{
    for (size_t done = 0; done < text.len;) {
        size_t plain = json_plain_bytes(text.ptr + done);
        plain = MIN(plain, text.len - done);
        memmove(to, text.ptr + done, 16); /* the padding of the text may be `to` */
        to += plain;
        done += plain;
        if (plain < 16 && done < text.len)
            to = escape_byte(to, text.ptr[done++]);
    }
    return to;
}

Str
json_quote(Arena *arena, Str text)
{
    char *start = arena_text_begin(arena, text.len * 6 + 2);
    *start = '"';
    char *to = json_escape(start + 1, text);
    *to++ = '"';
    return arena_text_end(arena, (size_t)(to - start));
}

void
json_add_string(Buf *out, Str text)
{
    enum { PIECE_BYTES = 1024 };
    char padded[PIECE_BYTES + TEXT_PADDING];
    buf_add_char(out, '"');
    for (size_t at = 0; at < text.len; at += PIECE_BYTES) {
        Str piece = {padded, MIN(text.len - at, PIECE_BYTES)};
        memcpy(padded, text.ptr + at, piece.len);
        char *end = json_escape(buf_reserve(out, piece.len * 6), piece);
        out->len = (size_t)(end - out->data);
    }
    buf_add_char(out, '"');
}

Str
json_unquote(Arena *arena, Str quoted)
{
    const char *at = quoted.ptr + 1, *end = quoted.ptr + quoted.len - 1;
    const char *escape = memchr(at, '\\', (size_t)(end - at));
    if (!escape)
        return (Str){at, (size_t)(end - at)};

    char *start = arena_text_begin(arena, quoted.len), *to = start;
    for (; escape; escape = memchr(at, '\\', (size_t)(end - at))) {
        to = mempcpy(to, at, (size_t)(escape - at));
        if (escape[1] != 'u') {
            *to++ = escape_meanings[strchr(escape_letters, escape[1]) - escape_letters];
            at = escape + 2;
            continue;
        }
        int code = json_code_unit(escape, end);
        at = escape + 6;
        if (utf16_is_high(code)) {
            code = utf16_join(code, json_code_unit(at, end));
            at += 6;
        }
        to += utf8proc_encode_char(code, (utf8proc_uint8_t *)to);
    }
    to = mempcpy(to, at, (size_t)(end - at));
    return arena_text_end(arena, (size_t)(to - start));
}

void
json_add_text(Buf *out, const char *text)
{
    if (text)
        json_add_string(out, str_of(text));
    else
        buf_add_text(out, "null");
}
