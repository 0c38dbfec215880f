/* The tokens of an expression, and the quoting that gives them. */
#include "expr/lexer.h"

#include "data/utf8.h"
#include "expr/expr.h"

/* Stops at a comment that is not closed. */
static const char *
skip_blanks(const char *at, const char *end)
{
    for (;;) {
        Str rest = {at, (size_t)(end - at)};
        const char *close = NULL;
        if (at < end && char_is_space(*at))
            at++;
        else if (str_starts_with(rest, STR("--")))
            at = (close = memchr(at, '\n', rest.len)) ? close : end;
        else if (str_starts_with(rest, STR("/*")) &&
                 (close = memmem(at + 2, rest.len - 2, "*/", 2)))
            at = close + 2;
        else
            return at;
    }
}

/* Takes letters too, so that 12abc is refused whole. */
static size_t
number_length(Str rest)
{
    size_t len = 1;
    for (; len < rest.len; len++) {
        char c = rest.ptr[len];
        bool sign = (c == '+' || c == '-') && char_lower(rest.ptr[len - 1]) == 'e';
        if (!char_is_word(c) && c != '.' && !sign)
            break;
    }
    return len;
}

static Token
scan_quoted(Str rest)
{
    char quote = rest.ptr[0];
    for (size_t i = 1; i < rest.len; i++)
        if (rest.ptr[i] == quote && (++i == rest.len || rest.ptr[i] != quote))
            return (Token){quote == '\'' ? TOKEN_TEXT : TOKEN_QUOTED, {rest.ptr, i}};
    return (Token){TOKEN_UNCLOSED, rest};
}

Token
token_scan(Str source, const char *from)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "||", "::", "//", "**"};
    const char *end = source.ptr + source.len, *at = skip_blanks(from, end);
    Str rest = {at, (size_t)(end - at)};
    if (!rest.len)
        return (Token){TOKEN_END, rest};
    if (str_starts_with(rest, STR("/*")))
        return (Token){TOKEN_UNCLOSED, rest};
    if (*at == '\'' || *at == '"' || *at == '`')
        return scan_quoted(rest);
    if (char_is_digit(*at) || (*at == '.' && rest.len > 1 && char_is_digit(at[1])))
        return (Token){TOKEN_NUMBER, {at, number_length(rest)}};
    size_t len = 0;
    while (len < rest.len && char_is_word(at[len]))
        len++;
    if (len)
        return (Token){TOKEN_WORD, {at, len}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (str_starts_with(rest, str_of(pairs[i])))
            return (Token){TOKEN_SYMBOL, {at, 2}};
    return (Token){TOKEN_SYMBOL, {at, 1}};
}

Str
token_content(Arena *arena, Token token)
{
    char *content = arena_text(arena, token.text);
    if (token.kind != TOKEN_TEXT && token.kind != TOKEN_QUOTED)
        return (Str){content, token.text.len};
    size_t len = 0;
    for (size_t i = 1; i + 1 < token.text.len; i++) {
        content[len++] = token.text.ptr[i];
        i += token.text.ptr[i] == token.text.ptr[0];
    }
    content[len] = '\0';
    return (Str){content, len};
}

void
token_show_place(Str source, const char *at, Error *err)
{
    enum { CONTEXT_BYTES = 48 };
    const char *limit = source.ptr + source.len;
    while (at == limit && at > source.ptr && char_is_space(at[-1]))
        limit = --at;
    const char *start = at, *end = at;
    while (start > source.ptr && start[-1] != '\n' &&
           (at - start < CONTEXT_BYTES || utf8_is_continuation(*start)))
        start--;
    while (end < limit && *end != '\n' && (end - at < CONTEXT_BYTES || utf8_is_continuation(*end)))
        end++;
    const char *before = start > source.ptr && start[-1] != '\n' ? "..." : "";
    const char *after = end < limit && *end != '\n' ? "..." : "";
    size_t indent = strlen(before) + utf8_length((Str){start, (size_t)(at - start)});
    error_append(err, "\n    %s%.*s%s\n    %*s^", before, (int)(end - start), start, after,
                 (int)indent, "");
}

const char *
expr_quote_name(Arena *arena, const char *name)
{
    return text_quoted(arena, name, '"');
}

const char *
expr_quote_text(Arena *arena, const char *text)
{
    return text_quoted(arena, text, '\'');
}
