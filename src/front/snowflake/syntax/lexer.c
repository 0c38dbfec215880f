/* Tokens, and the spelling of names, texts and places. */
#include "front/snowflake/syntax/lexer.h"

#include "base/buf.h"
#include "data/scan.h"
#include "data/utf16.h"
#include "data/utf8.h"

#include <utf8proc.h>

enum { SHOWN_BEFORE = 80, SHOWN_AFTER = 40 };

static const char reserved[] =
    "ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP ELSE "
    "EXISTS FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE "
    "MINUS NOT NULL OF ON OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME "
    "START TABLE TABLESAMPLE THEN TO TRIGGER UNION UNIQUE UPDATE VALUES WHENEVER WHERE WITH";

bool
sf_is_reserved(const char *word)
{
    return text_is_among(word, reserved);
}

const char *
sf_upper(Arena *arena, Str text)
{
    return arena_text(arena, utf8_change_case(arena, arena_str(arena, text), CASE_UPPER));
}

static bool
starts_word(char c)
{
    return char_is_alpha(c) || c == '_';
}

static bool
continues_word(char c)
{
    return starts_word(c) || char_is_digit(c) || c == '$';
}

static bool
continues_location(char c)
{
    return !char_is_space(c) && !strchr(";(),", c);
}

static bool
continues_line(char c)
{
    return c != '\n' && c != '\r';
}

/* False for a comment that never ends. */
static bool
skip_space(Str *rest)
{
    for (;;) {
        scan_while(rest, char_is_space);
        if (scan_str(rest, STR("\xC2\xA0")) || scan_str(rest, STR("\xEF\xBB\xBF")))
            continue; /* a no-break space, as pasted from a web page, or a byte order mark */
        if (scan_str(rest, STR("--")) || scan_str(rest, STR("//"))) {
            scan_while(rest, continues_line);
            continue;
        }
        if (!str_starts_with(*rest, STR("/*")))
            return true;
        const char *end = memmem(rest->ptr + 2, rest->len - 2, "*/", 2);
        if (!end)
            return false;
        scan_skip(rest, (size_t)(end - rest->ptr) + 2);
    }
}

/* Eats exactly `count` digits of that base. */
static bool
scan_code(Str *rest, size_t count, int base, int32_t *code)
{
    *code = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = char_digit_value(scan_peek(*rest, i));
        if (digit >= base)
            return false;
        *code = *code * base + digit;
    }
    scan_skip(rest, count);
    return true;
}

/* After a backslash. False for a character that text cannot hold. */
static bool
add_escape(Str *rest, Buf *text)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    char letter = scan_peek(*rest, 0);
    int32_t code = 0, low;
    if (!scan_code(rest, 3, 8, &code)) {
        scan_skip(rest, rest->len > 0);
        if ((letter != 'x' && letter != 'u') ||
            !scan_code(rest, letter == 'x' ? 2 : 4, 16, &code)) {
            const char *known = letter ? strchr(letters, letter) : NULL;
            buf_add_char(text, known ? meanings[known - letters] : letter);
            return letter != '0';
        }
    }
    if (utf16_is_high(code) && scan_str(rest, STR("\\u")) && scan_code(rest, 4, 16, &low))
        code = utf16_join(code, low);
    buf_add_code_point(text, code);
    return code && utf8proc_codepoint_valid(code);
}

static SfToken
scan_quoted(Arena *arena, Str *rest, char quote, SfTokenKind kind)
{
    Buf text = {0};
    const char *fault = NULL;
    scan_skip(rest, 1);
    while (!fault && (!scan_char(rest, quote) || scan_peek(*rest, 0) == quote)) {
        if (!rest->len) {
            fault = "this quote is never closed";
        } else if (quote == '\'' && scan_char(rest, '\\')) {
            fault = add_escape(rest, &text) ? NULL : "a NUL or half a character is not supported";
        } else {
            buf_add_char(&text, rest->ptr[0]);
            scan_skip(rest, 1);
        }
    }
    const char *value = buf_finish(&text, arena);
    return fault ? (SfToken){SF_TOKEN_BAD, fault} : (SfToken){kind, value};
}

static SfToken
scan_dollar(Arena *arena, Str *rest)
{
    if (scan_str(rest, STR("$$"))) {
        const char *end = rest->len ? memmem(rest->ptr, rest->len, "$$", 2) : NULL;
        if (!end)
            return (SfToken){SF_TOKEN_BAD, "this $$ is never closed"};
        Str text = {rest->ptr, (size_t)(end - rest->ptr)};
        scan_skip(rest, text.len + 2);
        return (SfToken){SF_TOKEN_STRING, arena_text(arena, text)};
    }
    scan_skip(rest, 1);
    if (char_is_digit(scan_peek(*rest, 0)))
        return (SfToken){SF_TOKEN_POSITION, arena_text(arena, scan_while(rest, char_is_digit))};
    if (!starts_word(scan_peek(*rest, 0)))
        return (SfToken){SF_TOKEN_SYMBOL, "$"};
    return (SfToken){SF_TOKEN_VARIABLE, sf_upper(arena, scan_while(rest, continues_word))};
}

static SfToken
scan_number(Arena *arena, Str *rest)
{
    const char *start = rest->ptr;
    scan_while(rest, char_is_digit);
    if (scan_char(rest, '.'))
        scan_while(rest, char_is_digit);
    Str exponent = *rest;
    if (scan_str_nocase(&exponent, STR("e"))) {
        scan_sign(&exponent);
        if (scan_while(&exponent, char_is_digit).len)
            *rest = exponent;
    }
    return (SfToken){SF_TOKEN_NUMBER, arena_text(arena, (Str){start, (size_t)(rest->ptr - start)})};
}

static SfToken
scan_word(Arena *arena, Str *rest)
{
    Str after = *rest, word = scan_while(&after, continues_word);
    if (str_starts_with(after, STR("://")))
        return (SfToken){SF_TOKEN_LOCATION,
                         arena_text(arena, scan_while(rest, continues_location))};
    *rest = after;
    if (str_equal_nocase(word, STR("x")) && scan_peek(*rest, 0) == '\'')
        return scan_quoted(arena, rest, '\'', SF_TOKEN_HEX);
    return (SfToken){SF_TOKEN_WORD, sf_upper(arena, word)};
}

static SfToken
scan_token(Arena *arena, Str *rest)
{
    static const char *const pairs[] = {"::", "||", "<=", ">=", "<>", "!=", "=>", "->", ":="};
    char first = rest->ptr[0];
    if (starts_word(first))
        return scan_word(arena, rest);
    if (char_is_digit(first) || (first == '.' && char_is_digit(scan_peek(*rest, 1))))
        return scan_number(arena, rest);
    if (first == '\'' || first == '"')
        return scan_quoted(arena, rest, first, first == '"' ? SF_TOKEN_QUOTED : SF_TOKEN_STRING);
    if (first == '$')
        return scan_dollar(arena, rest);
    if (first == '@')
        return (SfToken){SF_TOKEN_LOCATION,
                         arena_text(arena, scan_while(rest, continues_location))};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (scan_str(rest, str_of(pairs[i])))
            return (SfToken){SF_TOKEN_SYMBOL, pairs[i]};
    if (first <= ' ' || first > '~')
        return (SfToken){SF_TOKEN_BAD, "this character may stand only inside quotes"};
    const char *symbol = arena_text(arena, str_slice(*rest, 0, 1));
    scan_skip(rest, 1);
    return (SfToken){SF_TOKEN_SYMBOL, symbol};
}

SfToken
sf_lex(Arena *arena, Str text, size_t offset)
{
    Str rest = str_slice(text, offset, text.len);
    bool closed = skip_space(&rest);
    size_t start = text.len - rest.len;
    SfToken token = {SF_TOKEN_END, ""};
    if (!closed)
        token = (SfToken){SF_TOKEN_BAD, "this comment is never closed"};
    else if (rest.len)
        token = scan_token(arena, &rest);
    token.start = start;
    token.end = text.len - rest.len;
    return token;
}

/* The source with the value of each PASSWORD = 'x', or the like, as stars, up to `end`. */
static Str
hide_secrets(Arena *arena, Str text, size_t end)
{
    static const char secrets[] = "PASSWORD AWS_KEY_ID AWS_SECRET_KEY AWS_TOKEN AZURE_SAS_TOKEN "
                                  "MASTER_KEY SECRET_STRING OAUTH_CLIENT_SECRET";
    Str copy = arena_str(arena, str_slice(text, 0, end));
    ArenaMark mark = arena_mark(arena);
    bool secret = false;
    for (SfToken token = {SF_TOKEN_SYMBOL}; token.kind != SF_TOKEN_END && token.end < end;
         arena_release(arena, mark)) {
        token = sf_lex(arena, text, token.end);
        bool broken = token.kind == SF_TOKEN_BAD,
             equals = token.kind == SF_TOKEN_SYMBOL && token.text[0] == '=';
        if (secret && token.kind != SF_TOKEN_SYMBOL && token.start < end)
            memset((char *)copy.ptr + token.start, '*',
                   (broken ? end : MIN(token.end, end)) - token.start);
        secret = (secret && equals) ||
                 (token.kind == SF_TOKEN_WORD && text_is_among(token.text, secrets));
        token.end = broken ? end : token.end;
    }
    return copy;
}

size_t
sf_place_line(SfPlace at)
{
    size_t line = 1;
    for (size_t i = 0; i < at.offset; i++)
        line += at.source->text.ptr[i] == '\n';
    return line;
}

Status
sf_place_error(SfPlace at, Status status, Error *err)
{
    if (!at.source || status == OK)
        return status;
    Str text = at.source->text;
    size_t line = sf_place_line(at), start = at.offset, end = at.offset;
    while (start && text.ptr[start - 1] != '\n')
        start--;
    size_t column = utf8_length(str_slice(text, start, at.offset)) + 1;
    if (column > SHOWN_BEFORE)
        start += utf8_skip(str_slice(text, start, at.offset), column - SHOWN_BEFORE);
    size_t most = end + utf8_skip(str_slice(text, end, text.len), SHOWN_AFTER);
    while (end < most && text.ptr[end] != '\n' && text.ptr[end] != '\r')
        end++;
    Arena arena = {0};
    Str shown = hide_secrets(&arena, text, end);
    error_append(err, "\n  ");
    for (size_t i = start; i < end; i++)
        error_append(err, "%c", (uint8_t)shown.ptr[i] < ' ' ? ' ' : shown.ptr[i]);
    arena_free(&arena);
    error_append(err, "\n  %*s^", (int)utf8_length(str_slice(text, start, at.offset)), "");
    if (at.source->name)
        return error_context(err, status, "%s:%zu:%zu", at.source->name, line, column);
    return error_context(err, status, "line %zu, column %zu", line, column);
}

const char *
sf_spell_name(Arena *arena, const char *name)
{
    bool plain = starts_word(name[0]) && !sf_is_reserved(name);
    for (const char *at = name; *at; at++)
        plain &= continues_word(*at) && (*at < 'a' || *at > 'z');
    if (plain)
        return name;
    Buf spelt = {0};
    buf_add_quoted(&spelt, str_of(name), '"');
    return buf_finish(&spelt, arena);
}

const char *
sf_spell_text(Arena *arena, const char *text)
{
    Buf spelt = {0};
    buf_add_char(&spelt, '\'');
    for (const char *at = text; *at; at++) {
        if (*at == '\'' || *at == '\\')
            buf_add_char(&spelt, *at);
        buf_add_char(&spelt, *at);
    }
    buf_add_char(&spelt, '\'');
    return buf_finish(&spelt, arena);
}

bool
sf_like(const char *pattern, const char *text)
{
    const char *star = NULL, *resume = NULL;
    while (*text) {
        if (*pattern == '%') {
            star = ++pattern;
            resume = text;
        } else if (*pattern == '_' || char_lower(*pattern) == char_lower(*text)) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "%")];
}
