/* Operations on text views. */
#include "base/str.h"

#include "base/error.h"

#include <stdio.h>
#include <utf8proc.h>

int
str_compare(Str a, Str b)
{
    size_t common = MIN(a.len, b.len);
    int order = common ? memcmp(a.ptr, b.ptr, common) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool
str_equal_nocase(Str a, Str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (char_lower(a.ptr[i]) != char_lower(b.ptr[i]))
            return false;
    return true;
}

Str
str_trim(Str text)
{
    while (text.len && char_is_space(text.ptr[0]))
        text = str_slice(text, 1, text.len);
    while (text.len && char_is_space(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

bool
str_split(Str *rest, char separator, Str *piece)
{
    if (!rest->ptr)
        return false;
    const char *at = memchr(rest->ptr, separator, rest->len);
    *piece = (Str){rest->ptr, at ? (size_t)(at - rest->ptr) : rest->len};
    *rest = at ? (Str){at + 1, rest->len - piece->len - 1} : (Str){0};
    return true;
}

Shown
str_shown(Str value)
{
    enum { SHOWN_BYTES = 120 };
    Shown shown;
    size_t used = 0, at = 0;
    while (at < value.len && used < SHOWN_BYTES) {
        const unsigned char *next = (const unsigned char *)value.ptr + at;
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t size = utf8proc_iterate(next, (utf8proc_ssize_t)(value.len - at), &code);
        if (size > 0 && code >= ' ' && code != 0x7f) {
            memcpy(shown.text + used, next, (size_t)size);
            used += (size_t)size;
            at += (size_t)size;
            continue;
        }
        const char *named = *next == '\n' ? "\\n" : *next == '\r' ? "\\r" : "\\t";
        if (*next == '\n' || *next == '\r' || *next == '\t')
            used += (size_t)snprintf(shown.text + used, 8, "%s", named);
        else
            used += (size_t)snprintf(shown.text + used, 8, "\\x%02X", *next);
        at++;
    }
    (void)snprintf(shown.text + used, 8, "%s", at < value.len ? "..." : "");
    return shown;
}

static bool
is_among(Str text, const char *words, bool (*equal)(Str, Str))
{
    for (Str rest = str_of(words), word; str_split(&rest, ' ', &word);)
        if (equal(word, text))
            return true;
    return false;
}

bool
str_is_among(Str text, const char *words)
{
    return is_among(text, words, str_equal);
}

bool
str_is_among_nocase(Str text, const char *words)
{
    return is_among(text, words, str_equal_nocase);
}

bool
text_is_among(const char *text, const char *words)
{
    return text && str_is_among(str_of(text), words);
}

bool
text_is_among_nocase(const char *text, const char *words)
{
    return text && str_is_among_nocase(str_of(text), words);
}
