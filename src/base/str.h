/* Borrowed views of text or bytes. A Str owns nothing and need not end in NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *ptr;
    size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
/* The two arguments of a "%.*s" conversion. */
#define STR_ARG(text) (int)(text).len, (text).ptr ? (text).ptr : ""

static inline Str
str_of(const char *text)
{
    return (Str){text, text ? strlen(text) : 0};
}

static inline Str
str_slice(Str text, size_t start, size_t end)
{
    return (Str){text.len ? text.ptr + start : text.ptr, end - start};
}

static inline bool
str_equal(Str a, Str b)
{
    return a.len == b.len && (!a.len || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool
str_starts_with(Str text, Str prefix)
{
    return text.len >= prefix.len && str_equal(str_slice(text, 0, prefix.len), prefix);
}

static inline bool
str_ends_with(Str text, Str suffix)
{
    return text.len >= suffix.len &&
           str_equal(str_slice(text, text.len - suffix.len, text.len), suffix);
}

/* Takes `suffix` off the end, and says whether it was there. */
static inline bool
str_cut_suffix(Str *text, Str suffix)
{
    bool found = str_ends_with(*text, suffix);
    text->len -= found ? suffix.len : 0;
    return found;
}

/* ASCII classes, whatever the locale. */
static inline bool
char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool
char_is_alpha(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool
char_is_alnum(char c)
{
    return char_is_alpha(c) || char_is_digit(c);
}

/* What a bare name is made of: those, the underscore, and all that is not ASCII. */
static inline bool
char_is_word(char c)
{
    return char_is_alnum(c) || c == '_' || (c & 0x80);
}

static inline bool
char_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char
char_lower(char c)
{
    return char_is_alpha(c) ? (char)(c | 0x20) : c;
}

static inline char
char_upper(char c)
{
    return char_is_alpha(c) ? (char)(c & ~0x20) : c;
}

/* 0 to 35 for a digit or a letter, and 36 for the rest: compare it with the base. */
static inline int
char_digit_value(char c)
{
    return char_is_digit(c) ? c - '0' : char_is_alpha(c) ? (c | 0x20) - 'a' + 10 : 36;
}

/* Byte order: negative, zero or positive. */
int str_compare(Str a, Str b);
/* Ignores the case of ASCII letters. */
bool str_equal_nocase(Str a, Str b);
Str str_trim(Str text);

/* Cuts `*rest` at the first `separator`, giving what stood before it. False once nothing is left;
 * a view with a NULL pointer has no pieces, and "" has one. */
bool str_split(Str *rest, char separator, Str *piece);

/* A value as a message shows it: cut to a readable length, with control characters escaped. */
typedef struct {
    char text[256];
} Shown;
Shown str_shown(Str value);
#define SHOW(value) (str_shown(value).text)

/* For NUL-terminated text. NULL equals only NULL. */
static inline bool
text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool
text_equal_nocase(const char *a, const char *b)
{
    return a && b ? str_equal_nocase(str_of(a), str_of(b)) : a == b;
}

/* Whether `text` is exactly one of `words`, which have spaces between. Either may be NULL. */
bool text_is_among(const char *text, const char *words);
bool text_is_among_nocase(const char *text, const char *words);
bool str_is_among(Str text, const char *words);
bool str_is_among_nocase(Str text, const char *words);
