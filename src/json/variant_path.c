/* Reads and prints the paths into a VARIANT, such as a.b[0]."c d". */
#include "data/number.h"
#include "json/variant.h"

static bool
is_name_byte(char c)
{
    return char_is_word(c) || c == '$';
}

/* A doubled quote stands for one. NULL if it does not close. */
static const char *
scan_quoted(Arena *arena, const char *at, const char *end, Str *key)
{
    char quote = *at++, *to = arena_text_begin(arena, (size_t)(end - at));
    for (size_t length = 0; at < end; to[length++] = *at++) {
        if (*at == quote && (++at == end || *at != quote)) {
            *key = arena_text_end(arena, length);
            return at;
        }
    }
    return NULL;
}

static const char *
scan_step(Arena *arena, const char *at, const char *end, bool first, VariantStep *step)
{
    const char *start;
    if (*at == '[') {
        start = ++at;
        if (at < end && (*at == '\'' || *at == '"')) {
            at = scan_quoted(arena, at, end, &step->key);
        } else {
            while (at < end && char_is_digit(*at))
                at++;
            at = int_parse((Str){start, (size_t)(at - start)}, &step->index) ? at : NULL;
        }
        return at && at < end && *at == ']' ? at + 1 : NULL;
    }
    if (*at == '.' || *at == ':')
        at++;
    else if (!first)
        return NULL;
    if (at < end && *at == '"')
        return scan_quoted(arena, at, end, &step->key);
    for (start = at; at < end && is_name_byte(*at);)
        at++;
    step->key = (Str){start, (size_t)(at - start)};
    return at > start ? at : NULL;
}

Status
variant_path_parse(Arena *arena, Str text, VariantPath *path, Error *err)
{
    *path = (VariantPath){0};
    for (const char *at = text.ptr; text.len && at < text.ptr + text.len;) {
        if (!(at =
                  scan_step(arena, at, text.ptr + text.len, at == text.ptr, LIST_ADD(arena, path))))
            return error_set(err, ERR_ROW, "'%s' is not a path such as a.b[0].\"c d\"", SHOW(text));
    }
    return OK;
}

void
variant_step_print(Buf *path, const VariantStep *step)
{
    Str key = step->key;
    bool plain = key.len && !char_is_digit(key.ptr[0]);
    for (size_t i = 0; i < key.len; i++)
        plain &= is_name_byte(key.ptr[i]);
    if (plain) {
        buf_add(path, ".", path->len > 0);
        buf_add_str(path, key);
        return;
    }
    buf_add_char(path, '[');
    if (key.ptr) {
        buf_add_quoted(path, key, '\'');
    } else {
        char *to = buf_reserve(path, NUMBER_TEXT_BYTES);
        path->len += (size_t)(int_print(to, step->index) - to);
    }
    buf_add_char(path, ']');
}
