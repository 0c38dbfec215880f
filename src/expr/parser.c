/* Parses an expression by precedence climbing. Each construct becomes a call of the function table
 * as soon as it is read, so there is no untyped tree. AND, OR, || and CASE are flat, whatever their
 * length. */
#include "expr/parser.h"

#include "base/limits.h"
#include "data/utf8.h"
#include "expr/parser_state.h"

/* `parse` is called after the operator's token, and replaces `*left`. */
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
    if (op->level == LEVEL_ADD && parser_at_interval(parser))
        return expr_parse_interval_after(parser, where, left);
    ExprList args = list_of(parser, *left);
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
    return expr_parse_cast_target(parser, false, left);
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

Status
expr_parse_above(Parser *parser, Level level, const Expr **out)
{
    if (++parser->depth > LIMIT_EXPRESSION_DEPTH)
        return error_set(parser->err, ERR_USAGE, "the expression is nested more than %d deep",
                         LIMIT_EXPRESSION_DEPTH);
    TRY(expr_parse_value(parser, out));
    for (const Operator *op; (op = find_operator(parser->token)) && op->level > level;)
        TRY(op->parse(parser, op, take(parser), out));
    parser->depth--;
    return OK;
}

static Status
parse_whole(Parser *parser, const Expr **out)
{
    parser->token = token_scan(parser->source, parser->source.ptr);
    TRY(expr_parse_above(parser, LEVEL_ANY, out));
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
