/* Parses an expression by precedence climbing. Each construct becomes a call of the function table
 * as soon as it is read, so there is no untyped tree. AND, OR, || and CASE are flat, whatever their
 * length. */
#include "expr/parser.h"

#include "base/limits.h"
#include "data/utf8.h"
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

#define QUOTING_ADVICE                                                                             \
    "text goes in 'single quotes', and at the start of a YAML value in both: \"'%s'\""

static Status parse_above(Parser *parser, Level level, const Expr **out);

/* ---- Tokens ---- */

static Token
peek(const Parser *parser)
{
    return token_scan(parser->source, parser->token.text.ptr + parser->token.text.len);
}

static Token
take(Parser *parser)
{
    Token taken = parser->token;
    parser->token = peek(parser);
    return taken;
}

static Str
take_content(Parser *parser)
{
    return token_content(parser->binder->arena, take(parser));
}

/* Quoted tokens never match, as their quotes are part of their text. */
static bool
token_is(Token token, const char *word)
{
    return str_equal_nocase(token.text, str_of(word));
}

static bool
accept(Parser *parser, const char *word)
{
    bool found = token_is(parser->token, word);
    if (found)
        take(parser);
    return found;
}

static Status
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

static Status
expect(Parser *parser, const char *word)
{
    return accept(parser, word) ? OK : unexpected(parser, word);
}

/* ---- Building ---- */

static Status
call_at(Parser *parser, Token where, const char *name, const ExprList *args, const Expr **out)
{
    parser->place = where.text.ptr;
    return function_call(parser->binder, name, args->items, args->count, out, parser->err);
}

static void
add(Parser *parser, ExprList *list, const Expr *expr)
{
    *LIST_ADD(parser->binder->arena, list) = expr;
}

static ExprList
list_of(Parser *parser, const Expr *first)
{
    ExprList list = {0};
    add(parser, &list, first);
    return list;
}

static Status
wrap(Parser *parser, Token where, const char *name, const Expr **expr)
{
    ExprList args = list_of(parser, *expr);
    return call_at(parser, where, name, &args, expr);
}

static Status
parse_into(Parser *parser, Level level, ExprList *list)
{
    const Expr *expr = NULL;
    TRY(parse_above(parser, level, &expr));
    add(parser, list, expr);
    return OK;
}

/* One or more, and the closing bracket. */
static Status
parse_list(Parser *parser, ExprList *list)
{
    do
        TRY(parse_into(parser, LEVEL_ANY, list));
    while (accept(parser, ","));
    return expect(parser, ")");
}

/* ---- Casts and intervals ---- */

static Status
parse_type(Parser *parser, Type *type)
{
    if (parser->token.kind != TOKEN_WORD)
        return unexpected(parser, "a type");
    Str name = take(parser).text;
    if (accept(parser, "(")) {
        while (parser->token.kind == TOKEN_NUMBER || token_is(parser->token, ","))
            take(parser);
        name.len = (size_t)(parser->token.text.ptr - name.ptr) + 1;
        TRY(expect(parser, ")"));
    }
    parser->place = name.ptr;
    TRY(type_parse(name, type, parser->err));
    if (type->kind == TYPE_DOUBLE)
        accept(parser, "precision");
    return OK;
}

static Status
parse_format(Parser *parser, Format *format)
{
    const struct {
        const char *word, **member;
    } parts[] = {
        {"format", &format->mask},
        {"timezone", &format->timezone},
        {"locale", &format->locale},
        {"decimal_mark", &format->decimal_mark},
        {"group_mark", &format->group_mark},
        {"currency", &format->currency},
        {"default_date", &format->default_date},
    };
    while (!accept(parser, ")")) {
        if (accept(parser, "lenient")) {
            format->lenient = true;
            continue;
        }
        size_t i = 0;
        while (i < COUNT_OF(parts) && !accept(parser, parts[i].word))
            i++;
        if (i == COUNT_OF(parts))
            return unexpected(parser, ") or FORMAT");
        if (parser->token.kind != TOKEN_TEXT)
            return unexpected(parser, "text in 'quotes'");
        *parts[i].member = take_content(parser).ptr;
    }
    return OK;
}

/* After AS or ::. Only the first may have a format. */
static Status
parse_cast_target(Parser *parser, bool in_brackets, const Expr **expr)
{
    Type type = {0};
    Format *format = NEW(parser->binder->arena, Format);
    format->timezone = (*expr)->field.format.timezone;
    TRY(parse_type(parser, &type));
    if (in_brackets)
        TRY(parse_format(parser, format));
    return expr_cast(parser->binder, expr, type, format, ROUND_HALF_UP, parser->err);
}

static Status
parse_cast(Parser *parser, Token name, const Expr **out)
{
    TRY(parse_above(parser, LEVEL_ANY, out));
    TRY(expect(parser, "AS"));
    if (token_is(name, "cast"))
        return parse_cast_target(parser, true, out);
    /* Only the cast is forgiven, not what computes its argument. */
    const Expr *value = *out, *shared = *out = expr_share(parser->binder, value);
    TRY(parse_cast_target(parser, true, out));
    TRY(wrap(parser, name, "try", out));
    return expr_with_shared(parser->binder, value, shared, out, parser->err);
}

static bool
at_interval(const Parser *parser)
{
    if (!token_is(parser->token, "interval"))
        return false;
    Token next = peek(parser);
    return next.kind == TOKEN_TEXT || next.kind == TOKEN_NUMBER || token_is(next, "(");
}

/* INTERVAL 3 DAY, INTERVAL (n) DAY or INTERVAL '1 year 2 months', as counts and units in turn. */
static Status
parse_interval(Parser *parser, ExprList *parts)
{
    take(parser);
    Token first = parser->token;
    Str words =
        first.kind == TOKEN_TEXT ? str_trim(token_content(parser->binder->arena, first)) : (Str){0};
    if (words.len && memchr(words.ptr, ' ', words.len)) {
        for (Str word = {0}; str_split(&words, ' ', &word);)
            if (word.len)
                add(parser, parts, expr_text(parser->binder, word));
        if (parts->count % 2)
            return unexpected(parser, "an interval such as '1 year 2 months'");
        take(parser);
        return OK;
    }
    TRY(parse_into(parser, LEVEL_CAST, parts));
    if (parser->token.kind != TOKEN_WORD)
        return unexpected(parser, "a unit such as DAY");
    add(parser, parts, expr_text(parser->binder, take(parser).text));
    return OK;
}

static Status
apply_interval(Parser *parser, Token sign, const ExprList *parts, const Expr **date)
{
    for (int i = 0; i < parts->count; i += 2) {
        const Expr *args[] = {parts->items[i + 1], parts->items[i], *date};
        if (token_is(sign, "-"))
            TRY(wrap(parser, sign, "NEGATE", &args[1]));
        TRY(call_at(parser, sign, "date_add", &(ExprList){args, 3}, date));
    }
    return OK;
}

static Status
parse_leading_interval(Parser *parser, const Expr **out)
{
    ExprList parts = {0};
    TRY(parse_interval(parser, &parts));
    if (!token_is(parser->token, "+"))
        return unexpected(parser, "+ and a date (an interval cannot stand alone)");
    Token sign = take(parser);
    TRY(parse_above(parser, LEVEL_ADD, out));
    return apply_interval(parser, sign, &parts, out);
}

/* ---- Values ---- */

static Status
parse_case(Parser *parser, const Expr **out)
{
    Token where = take(parser);
    const Expr *subject = NULL, *shared = NULL;
    if (!token_is(parser->token, "when")) {
        TRY(parse_above(parser, LEVEL_ANY, &subject));
        shared = expr_share(parser->binder, subject);
    }
    ExprList args = {0};
    do {
        Token when = parser->token;
        const Expr *test[] = {shared, NULL};
        TRY(expect(parser, "WHEN"));
        TRY(parse_above(parser, LEVEL_ANY, &test[1]));
        parser->place = when.text.ptr;
        if (subject)
            TRY(call_at(parser, when, "=", &(ExprList){test, 2}, &test[1]));
        TRY(expr_coerce(parser->binder, &test[1], TYPE_OF(TYPE_BOOL), NULL, parser->err));
        add(parser, &args, test[1]);
        TRY(expect(parser, "THEN"));
        TRY(parse_into(parser, LEVEL_ANY, &args));
    } while (token_is(parser->token, "when"));
    if (accept(parser, "else"))
        TRY(parse_into(parser, LEVEL_ANY, &args));
    TRY(expect(parser, "END"));
    TRY(call_at(parser, where, "CASE", &args, out));
    return expr_with_shared(parser->binder, subject, shared, out, parser->err);
}

/* After the opening bracket. SQL spells the arguments of a few functions with words. */
static Status
parse_call(Parser *parser, Token name, const Expr **out)
{
    if (token_is(name, "cast") || token_is(name, "try_cast"))
        return parse_cast(parser, name, out);
    ExprList args = {0};
    if (token_is(name, "extract") && token_is(peek(parser), "from")) {
        add(parser, &args, expr_text(parser->binder, take_content(parser)));
        take(parser);
        TRY(parse_list(parser, &args));
    } else if (token_is(name, "position")) {
        TRY(parse_into(parser, LEVEL_MATCH, &args));
        TRY(accept(parser, ",") ? OK : expect(parser, "IN"));
        TRY(parse_list(parser, &args));
    } else if (!accept(parser, ")")) {
        bool wordy = token_is(name, "substring");
        do
            TRY(parse_into(parser, LEVEL_ANY, &args));
        while (accept(parser, ",") || (wordy && accept(parser, args.count == 1 ? "from" : "for")));
        TRY(expect(parser, ")"));
    }
    return call_at(parser, name, token_content(parser->binder->arena, name).ptr, &args, out);
}

static Status
parse_column(Parser *parser, const Expr **out)
{
    static const Schema no_columns = {0};
    const Schema *schema = parser->binder->env->schema ? parser->binder->env->schema : &no_columns;
    Token first = parser->token;
    Buf path = {0};
    buf_add_str(&path, take_content(parser));
    while (token_is(parser->token, ".") &&
           (peek(parser).kind == TOKEN_WORD || peek(parser).kind == TOKEN_QUOTED)) {
        buf_add_str(&path, take(parser).text);
        buf_add_str(&path, take_content(parser));
    }
    const char *name = buf_finish(&path, parser->binder->arena);
    int index = -1;
    if (schema_require(schema, name, &index, parser->err) == OK) {
        *out = expr_column(parser->binder, index);
        return OK;
    }
    if (token_is(first, "current_date") || token_is(first, "current_timestamp"))
        return call_at(parser, first, name, &(ExprList){0}, out);
    if (!parser->binder->env->is_generated &&
        (first.kind == TOKEN_QUOTED || first.text.len == parser->source.len))
        error_append(parser->err, " (" QUOTING_ADVICE ")", name);
    return ERR_USAGE;
}

static Status
parse_word(Parser *parser, const Expr **out)
{
    Binder *binder = parser->binder;
    Token word = parser->token, next = peek(parser);
    Type type = {0};
    if (token_is(word, "case"))
        return parse_case(parser, out);
    if (at_interval(parser))
        return parse_leading_interval(parser, out);
    if (accept(parser, "not")) {
        TRY(parse_above(parser, LEVEL_NOT, out));
        return wrap(parser, word, "NOT", out);
    }
    if (accept(parser, "null")) {
        *out = parser->bare_null = expr_null(binder, type);
        parser->after_null = parser->token.text.ptr;
        return OK;
    }
    if (accept(parser, "true") || accept(parser, "false")) {
        *out =
            expr_constant(binder, TYPE_OF(TYPE_BOOL), (Value){.boolean = token_is(word, "true")});
        return OK;
    }
    if (token_is(next, "(")) {
        take(parser);
        take(parser);
        return parse_call(parser, word, out);
    }
    if (next.kind == TOKEN_TEXT && type_parse(word.text, &type, parser->err) == OK) {
        take(parser);
        *out = expr_text(binder, take_content(parser));
        return expr_coerce(binder, out, type, NULL, parser->err);
    }
    return parse_column(parser, out);
}

static Status
parse_symbol(Parser *parser, const Expr **out)
{
    Token symbol = parser->token, next = peek(parser);
    if (accept(parser, "(")) {
        TRY(parse_above(parser, LEVEL_ANY, out));
        return expect(parser, ")");
    }
    if (accept(parser, "-") || accept(parser, "+")) {
        /* Read whole, as the least int has no positive counterpart. */
        if (next.kind == TOKEN_NUMBER && next.text.ptr == symbol.text.ptr + 1) {
            Str number = {symbol.text.ptr, take(parser).text.len + 1};
            return expr_number(parser->binder, number, out, parser->err);
        }
        TRY(parse_above(parser, LEVEL_SIGN, out));
        return wrap(parser, symbol, token_is(symbol, "-") ? "NEGATE" : "PLUS", out);
    }
    int index = next.kind == TOKEN_NUMBER ? next.text.ptr[0] - '1' : -1;
    if (index < 0 || index >= parser->arg_count || !accept(parser, "$"))
        return unexpected(parser, "a value");
    take(parser);
    *out = parser->args[index];
    return OK;
}

/* YAML takes the quotes off '007' and '2024-10-31', which would then give 7 and 1983. */
static Status
parse_number(Parser *parser, const Expr **out)
{
    static const char date_shape[] = "9999-99-99";
    Str number = take(parser).text;
    const char *end = parser->source.ptr + parser->source.len;
    size_t len = 0;
    while (date_shape[len] && number.ptr + len < end &&
           (date_shape[len] == '-' ? number.ptr[len] == '-' : char_is_digit(number.ptr[len])))
        len++;
    Str text = date_shape[len] ? number : (Str){number.ptr, len};
    bool padded_alone = number.len == parser->source.len && number.len > 1 &&
                        number.ptr[0] == '0' && char_is_digit(number.ptr[1]);
    if (!date_shape[len] || padded_alone)
        return error_set(parser->err, ERR_USAGE,
                         "%s looks like text, not a number; " QUOTING_ADVICE, SHOW(text),
                         SHOW(text));
    return expr_number(parser->binder, number, out, parser->err);
}

static Status
parse_value(Parser *parser, const Expr **out)
{
    parser->place = parser->token.text.ptr;
    switch (parser->token.kind) {
    case TOKEN_NUMBER:
        return parse_number(parser, out);
    case TOKEN_TEXT:
        *out = expr_text(parser->binder, take_content(parser));
        return OK;
    case TOKEN_QUOTED:
        return parse_column(parser, out);
    case TOKEN_WORD:
        return parse_word(parser, out);
    default:
        return parse_symbol(parser, out);
    }
}

/* ---- Operators. Each parser is called after the operator's token, and replaces `*left`. ---- */

typedef struct Operator Operator;
struct Operator {
    const char *spelling;
    Level level;
    Status (*parse)(Parser *parser, const Operator *op, Token where, const Expr **left);
    const char *function; /* if it is not the spelling */
};

static const Operator *find_operator(Token token);

/* The bare word only: a value that merely happens to be NULL, or (null), compares as in SQL. */
static Status
refuse_null_comparison(Parser *parser, Token sign)
{
    parser->place = sign.text.ptr;
    bool is_unequal = token_is(sign, "<>") || token_is(sign, "!=");
    return error_set(parser->err, ERR_USAGE,
                     "a comparison with null is never true; write `is %snull`",
                     is_unequal ? "not " : "");
}

static Status
parse_binary(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    ExprList args = {0};
    if (op->level == LEVEL_ADD && at_interval(parser)) {
        TRY(parse_interval(parser, &args));
        return apply_interval(parser, where, &args, left);
    }
    add(parser, &args, *left);
    bool has_null = *left == parser->bare_null && where.text.ptr == parser->after_null;
    TRY(parse_into(parser, op->level, &args));
    has_null |= args.items[1] == parser->bare_null && parser->token.text.ptr == parser->after_null;
    if (op->level == LEVEL_COMPARE && has_null)
        return refuse_null_comparison(parser, where);
    if (op->level == LEVEL_MATCH && accept(parser, "escape"))
        TRY(parse_into(parser, op->level, &args));
    return call_at(parser, where, op->function ? op->function : op->spelling, &args, left);
}

static Status
parse_chain(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    ExprList args = list_of(parser, *left);
    do
        TRY(parse_into(parser, op->level, &args));
    while (accept(parser, op->spelling));
    return call_at(parser, where, op->spelling, &args, left);
}

static Status
parse_is(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    bool negated = accept(parser, "not");
    ExprList args = list_of(parser, *left);
    const char *name = "IS_DISTINCT";
    if (accept(parser, "null")) {
        name = "IS_NULL";
    } else if (accept(parser, "distinct")) {
        TRY(expect(parser, "FROM"));
        TRY(parse_into(parser, op->level, &args));
    } else if (token_is(parser->token, "true") || token_is(parser->token, "false")) {
        TRY(parse_into(parser, LEVEL_CAST, &args));
        negated = !negated;
    } else {
        return unexpected(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    }
    TRY(call_at(parser, where, name, &args, left));
    return negated ? wrap(parser, where, "NOT", left) : OK;
}

static Status
parse_in(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    ExprList args = list_of(parser, *left);
    TRY(expect(parser, "("));
    TRY(parse_list(parser, &args));
    return call_at(parser, where, "IN", &args, left);
}

static Status
parse_between(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    ExprList args = list_of(parser, *left);
    TRY(parse_into(parser, op->level, &args));
    TRY(expect(parser, "AND"));
    TRY(parse_into(parser, op->level, &args));
    return call_at(parser, where, "BETWEEN", &args, left);
}

static Status
parse_negated(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    const Operator *inner = find_operator(parser->token);
    if (!inner || inner == op || inner->level != LEVEL_MATCH)
        return unexpected(parser, "IN, BETWEEN or LIKE");
    TRY(inner->parse(parser, inner, take(parser), left));
    return wrap(parser, where, "NOT", left);
}

static Status
parse_short_cast(Parser *parser, const Operator *op, Token where, const Expr **left)
{
    return parse_cast_target(parser, false, left);
}

static const Operator operators[] = {
    {"OR", LEVEL_OR, parse_chain},
    {"AND", LEVEL_AND, parse_chain},
    {"IS", LEVEL_IS, parse_is},
    {"=", LEVEL_COMPARE, parse_binary},
    {"==", LEVEL_COMPARE, parse_binary, "="},
    {"<>", LEVEL_COMPARE, parse_binary},
    {"!=", LEVEL_COMPARE, parse_binary, "<>"},
    {"<", LEVEL_COMPARE, parse_binary},
    {"<=", LEVEL_COMPARE, parse_binary},
    {">", LEVEL_COMPARE, parse_binary},
    {">=", LEVEL_COMPARE, parse_binary},
    {"IN", LEVEL_MATCH, parse_in},
    {"BETWEEN", LEVEL_MATCH, parse_between},
    {"LIKE", LEVEL_MATCH, parse_binary},
    {"ILIKE", LEVEL_MATCH, parse_binary},
    {"NOT", LEVEL_MATCH, parse_negated},
    {"||", LEVEL_CONCAT, parse_chain},
    {"+", LEVEL_ADD, parse_binary},
    {"-", LEVEL_ADD, parse_binary},
    {"*", LEVEL_MULTIPLY, parse_binary},
    {"/", LEVEL_MULTIPLY, parse_binary},
    {"//", LEVEL_MULTIPLY, parse_binary},
    {"%", LEVEL_MULTIPLY, parse_binary},
    {"^", LEVEL_POWER, parse_binary, "power"},
    {"**", LEVEL_POWER, parse_binary, "power"},
    {"::", LEVEL_CAST, parse_short_cast},
};

static const Operator *
find_operator(Token token)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (token_is(token, operators[i].spelling))
            return &operators[i];
    return NULL;
}

/* A value, and the operators after it that bind tighter than `level`. */
static Status
parse_above(Parser *parser, Level level, const Expr **out)
{
    if (++parser->depth > LIMIT_EXPRESSION_DEPTH)
        return error_set(parser->err, ERR_USAGE, "the expression is nested more than %d deep",
                         LIMIT_EXPRESSION_DEPTH);
    TRY(parse_value(parser, out));
    for (const Operator *op; (op = find_operator(parser->token)) && op->level > level;)
        TRY(op->parse(parser, op, take(parser), out));
    parser->depth--;
    return OK;
}

static Status
parse_whole(Parser *parser, const Expr **out)
{
    parser->token = token_scan(parser->source, parser->source.ptr);
    TRY(parse_above(parser, LEVEL_ANY, out));
    return parser->token.kind == TOKEN_END ? OK : unexpected(parser, "an operator");
}

Status
parse_template(Binder *binder, Str text, const Expr *const *args, int count, const Expr **out,
               Error *err)
{
    Parser parser = {
        .binder = binder, .source = text, .args = args, .arg_count = count, .err = err};
    return parse_whole(&parser, out);
}

Status
expr_compile(const ExprEnv *env, const char *text, const Expr **expr, Error *err)
{
    Binder binder = {.env = env, .arena = env->arena};
    Parser parser = {.binder = &binder, .source = str_of(text), .place = text, .err = err};
    for (size_t at = 0; at < parser.source.len;)
        if (utf8_next(parser.source, &at) < 0)
            return error_set(err, ERR_USAGE, "the expression is not valid UTF-8");
    if (parse_whole(&parser, expr) == OK)
        return OK;
    token_show_place(parser.source, parser.place, err);
    return ERR_USAGE;
}

Status
expr_compile_condition(const ExprEnv *env, const char *text, const Expr **expr, Error *err)
{
    Binder binder = {.env = env, .arena = env->arena};
    TRY(expr_compile(env, text, expr, err));
    Type type = expr_type(*expr), boolean = TYPE_OF(TYPE_BOOL);
    if (expr_can_coerce(*expr, boolean))
        return expr_coerce(&binder, expr, boolean, NULL, err);
    error_format(err, "a condition must be true or false, but this is %s", TYPE_NAME(type));
    token_show_place(str_of(text), text, err);
    return ERR_USAGE;
}
