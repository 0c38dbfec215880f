/* Reads "name = value" lines, with comments, continuation lines and backslash escapes. */
#include "plan/properties.h"

#include "base/buf.h"
#include "data/scan.h"
#include "data/utf16.h"

typedef struct {
    const char *at, *end;
} Cursor;

static bool
at_one_of(const Cursor *cursor, const char *characters)
{
    for (; cursor->at < cursor->end && *characters; characters++)
        if (*cursor->at == *characters)
            return true;
    return false;
}

static void
skip(Cursor *cursor, const char *characters)
{
    while (at_one_of(cursor, characters))
        cursor->at++;
}

/* Reads "uXXXX", or gives -1. */
static int32_t
read_unit(Cursor *cursor)
{
    if (cursor->end - cursor->at < 5 || *cursor->at != 'u')
        return -1;
    Str digits = {cursor->at + 1, 4};
    int32_t unit = scan_digits_in_base(&digits, 16, 4);
    if (digits.len)
        return -1;
    cursor->at += 5;
    return unit;
}

/* The cursor is just past a backslash. */
static void
add_escape(Cursor *cursor, Buf *out)
{
    static const char letters[] = "tnrf", meanings[] = "\t\n\r\f";
    int32_t code = read_unit(cursor);
    if (utf16_is_high(code) && at_one_of(cursor, "\\")) {
        cursor->at++;
        code = utf16_join(code, read_unit(cursor));
    }
    if (code >= 0) {
        buf_add_code_point(out, code);
    } else if (at_one_of(cursor, "\r\n")) {
        cursor->at += at_one_of(cursor, "\r");
        cursor->at += at_one_of(cursor, "\n");
        skip(cursor, " \t\f");
    } else if (at_one_of(cursor, letters)) {
        buf_add_char(out, meanings[strchr(letters, *cursor->at++) - letters]);
    } else if (cursor->at < cursor->end) {
        buf_add_char(out, *cursor->at++);
    }
}

static inline Str
read_until(Arena *arena, Cursor *cursor, const char *enders)
{
    static const bool is_special[256] = {
        ['\\'] = true, ['='] = true,  [':'] = true,  [' '] = true,
        ['\t'] = true, ['\f'] = true, ['\r'] = true, ['\n'] = true};
    const char *start = cursor->at;
    for (;; cursor->at++) {
        const char *at = cursor->at;
        while (at < cursor->end && !is_special[(uint8_t)*at])
            at++;
        cursor->at = at;
        if (at == cursor->end || *at == '\\' || at_one_of(cursor, enders))
            break;
    }
    Str plain = {start, (size_t)(cursor->at - start)};
    if (!at_one_of(cursor, "\\"))
        return plain;
    Buf out = {0};
    buf_add_str(&out, plain);
    while (cursor->at < cursor->end && !at_one_of(cursor, enders)) {
        if (*cursor->at++ == '\\')
            add_escape(cursor, &out);
        else
            buf_add_char(&out, cursor->at[-1]);
    }
    return buf_finish_str(&out, arena);
}

bool
properties_next(Arena *arena, Str *text, Str *name, Str *value)
{
    Cursor cursor = {text->ptr, text->ptr + text->len};
    for (skip(&cursor, " \t\f\r\n"); at_one_of(&cursor, "#!"); skip(&cursor, " \t\f\r\n"))
        while (cursor.at < cursor.end && !at_one_of(&cursor, "\r\n"))
            cursor.at++;
    if (cursor.at == cursor.end)
        return false;
    *name = read_until(arena, &cursor, "=: \t\f\r\n");
    skip(&cursor, " \t\f");
    cursor.at += at_one_of(&cursor, "=:");
    skip(&cursor, " \t\f");
    *value = read_until(arena, &cursor, "\r\n");
    *text = (Str){cursor.at, (size_t)(cursor.end - cursor.at)};
    return true;
}

PairList
properties_parse(Arena *arena, Str text)
{
    PairList pairs = {0};
    for (Str name, value; properties_next(arena, &text, &name, &value);)
        *LIST_ADD(arena, &pairs) =
            (Pair){.name = arena_text(arena, name), .value = arena_text(arena, value)};
    return pairs;
}
