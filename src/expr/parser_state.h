/* The parser's state, and its small steps. parser.c reads operators, and parser_value.c values. */
#pragma once

#include "expr/function.h"
#include "expr/lexer.h"

typedef enum {
    LEVEL_ANY,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MATCH, /* IN, BETWEEN, LIKE */
    LEVEL_CONCAT,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_POWER,
    LEVEL_SIGN,
    LEVEL_CAST
} Level;

typedef struct {
    Binder *binder;
    Str source;
    Token token;           /* the next one */
    const char *place;     /* what an error is about */
    const Expr *bare_null; /* the latest word `null`, and the token after it */
    const char *after_null;
    int depth;
    const Expr *const *args;
    int arg_count;
    Error *err;
} Parser;

/* A value, and the operators after it that bind tighter than `level`. */
MUST_USE Status expr_parse_above(Parser *parser, Level level, const Expr **out);
MUST_USE Status expr_parse_value(Parser *parser, const Expr **out);
/* After AS or ::. Only the first, which is `in_brackets`, may have a format. */
MUST_USE Status expr_parse_cast_target(Parser *parser, bool in_brackets, const Expr **expr);
/* Reads the interval that stands next, and adds it to `*date` or takes it off, as `sign` says. */
MUST_USE Status expr_parse_interval_after(Parser *parser, Token sign, const Expr **date);
bool parser_at_interval(const Parser *parser);

/* ---- Tokens ---- */

static inline Token
peek(const Parser *parser)
{
    return token_scan(parser->source, parser->token.text.ptr + parser->token.text.len);
}

static inline Token
take(Parser *parser)
{
    Token taken = parser->token;
    parser->token = peek(parser);
    return taken;
}

static inline Str
take_content(Parser *parser)
{
    return token_content(parser->binder->arena, take(parser));
}

/* Quoted tokens never match, as their quotes are part of their text. */
static inline bool
token_is(Token token, const char *word)
{
    return str_equal_nocase(token.text, str_of(word));
}

static inline bool
accept(Parser *parser, const char *word)
{
    bool found = token_is(parser->token, word);
    if (found)
        take(parser);
    return found;
}

static inline Status
unexpected(Parser *parser, const char *wanted)
{
    Token token = parser->token;
    parser->place = token.text.ptr;
    if (token.kind == TOKEN_UNCLOSED)
        return error_set(parser->err, ERR_USAGE, "this %s is never closed",
                         token.text.ptr[0] == '/' ? "comment" : "quote");
    if (token.kind == TOKEN_END)
        return error_set(parser->err, ERR_USAGE, "expected %s, but the expression ends", wanted);
    return error_set(parser->err, ERR_USAGE, "expected %s, not %s%s", wanted, SHOW(token.text),
                     str_equal(token.text, STR("&"))   ? "; write `and`"
                     : str_equal(token.text, STR("!")) ? "; write `not`"
                                                       : "");
}

static inline Status
expect(Parser *parser, const char *word)
{
    return accept(parser, word) ? OK : unexpected(parser, word);
}

/* ---- Building ---- */

static inline Status
call_at(Parser *parser, Token where, const char *name, const ExprList *args, const Expr **out)
{
    parser->place = where.text.ptr;
    return function_call(parser->binder, name, args->items, args->count, out, parser->err);
}

static inline void
add(Parser *parser, ExprList *list, const Expr *expr)
{
    *LIST_ADD(parser->binder->arena, list) = expr;
}

static inline ExprList
list_of(Parser *parser, const Expr *first)
{
    ExprList list = {0};
    add(parser, &list, first);
    return list;
}

static inline Status
wrap(Parser *parser, Token where, const char *name, const Expr **expr)
{
    ExprList args = list_of(parser, *expr);
    return call_at(parser, where, name, &args, expr);
}

static inline Status
parse_into(Parser *parser, Level level, ExprList *list)
{
    const Expr *expr = NULL;
    TRY(expr_parse_above(parser, level, &expr));
    add(parser, list, expr);
    return OK;
}

/* One or more, and the closing bracket. */
static inline Status
parse_list(Parser *parser, ExprList *list)
{
    do
        TRY(parse_into(parser, LEVEL_ANY, list));
    while (accept(parser, ","));
    return expect(parser, ")");
}
