/* Parses what stands between operators: literals, names, calls and brackets, with their paths and
 * `::`. Special syntax becomes a plain call: EXTRACT(y FROM d) is DATE_PART. */
#include "front/snowflake/syntax/operand.h"

#include "base/limits.h"

SfExpr *
sf_expr_new(SfParser *p, SfExprKind kind, SfPlace at)
{
    SfExpr *expr = NEW(p->arena, SfExpr);
    *expr = (SfExpr){.kind = kind, .at = at, .written = sf_written_since(p, at)};
    return expr;
}

SfExpr *
sf_expr_add(SfParser *p, SfExpr *expr, SfExpr *arg)
{
    *LIST_ADD(p->arena, &expr->args) = arg;
    expr->written = sf_written_since(p, expr->at);
    expr->height = MAX(expr->height, arg->height + 1);
    if (expr->height > LIMIT_EXPRESSION_DEPTH)
        sf_parse_fail(p, arg->at, "this is nested more than %d deep", LIMIT_EXPRESSION_DEPTH);
    return expr;
}

SfExpr *
sf_expr_call(SfParser *p, const char *name, SfPlace at)
{
    SfExpr *call = sf_expr_new(p, SF_EXPR_CALL, at);
    call->name.at = at;
    *LIST_ADD(p->arena, &call->name.parts) = name;
    return call;
}

SfExpr *
sf_expr_call_on(SfParser *p, const char *name, SfExpr *first)
{
    return sf_expr_add(p, sf_expr_call(p, name, first->at), first);
}

SfExpr *
sf_expr_text(SfParser *p, SfExprKind kind, SfPlace at, const char *text)
{
    SfExpr *expr = sf_expr_new(p, kind, at);
    expr->text = text;
    return expr;
}

static SfExpr *
cast_of(SfParser *p, SfPlace at, SfExpr *value, SfType type)
{
    SfExpr *cast = sf_expr_add(p, sf_expr_new(p, SF_EXPR_CAST, at), value);
    cast->type = type;
    return cast;
}

SfExpr *
sf_parse_list_into(SfParser *p, SfExpr *expr, const char *close)
{
    SfExprs items = sf_peek(p, close) ? (SfExprs){0} : sf_parse_exprs(p);
    sf_expect(p, close);
    for (int i = 0; i < items.count; i++)
        sf_expr_add(p, expr, items.items[i]);
    return expr;
}

SfOrder
sf_parse_order(SfParser *p)
{
    SfOrder order = {0};
    do {
        SfOrderItem item = {.expr = sf_parse_expr(p)};
        item.descending = text_equal(sf_accept_any(p, "ASC DESC"), "DESC");
        item.nulls_first =
            sf_accept(p, "NULLS FIRST") || (!sf_accept(p, "NULLS LAST") && item.descending);
        *LIST_ADD(p->arena, &order) = item;
    } while (sf_accept(p, ","));
    return order;
}

static SfFrameEdge
parse_frame_edge(SfParser *p)
{
    if (sf_accept(p, "CURRENT ROW"))
        return (SfFrameEdge){SF_CURRENT_ROW};
    SfFrameEdge edge = {SF_UNBOUNDED};
    if (!sf_accept(p, "UNBOUNDED"))
        edge = (SfFrameEdge){SF_OFFSET, .offset = sf_parse_sum(p)};
    edge.following = sf_accept(p, "FOLLOWING");
    if (!edge.following)
        sf_expect(p, "PRECEDING");
    return edge;
}

static SfWindow *
parse_window(SfParser *p)
{
    SfWindow *window = NEW(p->arena, SfWindow);
    if (sf_accept(p, "PARTITION BY"))
        window->partition = sf_parse_exprs(p);
    if (sf_accept(p, "ORDER BY"))
        window->order = sf_parse_order(p);
    window->frame = sf_accept_any(p, "ROWS RANGE");
    if (window->frame) {
        bool between = sf_accept(p, "BETWEEN");
        window->start = parse_frame_edge(p);
        window->end.kind = SF_CURRENT_ROW;
        if (between) {
            sf_expect(p, "AND");
            window->end = parse_frame_edge(p);
        }
    }
    sf_expect(p, ")");
    return window;
}

static void
parse_null_treatment(SfParser *p, SfExpr *call)
{
    call->ignore_nulls |= !sf_accept(p, "RESPECT NULLS") && sf_accept(p, "IGNORE NULLS");
}

/* `x type` or `x`, as a lambda's parameter. */
static SfExpr *
parse_parameter(SfParser *p)
{
    SfExpr *parameter = sf_expr_new(p, SF_EXPR_COLUMN, sf_here(p));
    parameter->name.at = parameter->at;
    *LIST_ADD(p->arena, &parameter->name.parts) = sf_parse_identifier(p);
    if (p->token.kind == SF_TOKEN_WORD)
        parameter->type = sf_parse_type(p);
    return parameter;
}

/* NULL, having taken nothing, if no lambda stands here. */
static SfExpr *
try_lambda(SfParser *p)
{
    Error ignored;
    SfParser ahead = *p;
    ahead.err = &ignored;
    ahead.status = ERR_USAGE; /* a failure is then not worded, and takes the token */
    SfExpr *lambda = sf_expr_new(p, SF_EXPR_LAMBDA, sf_here(p));
    bool several = sf_accept(&ahead, "(");
    do {
        if (!sf_at_identifier(&ahead))
            return NULL;
        sf_expr_add(&ahead, lambda, parse_parameter(&ahead));
    } while (several && sf_accept(&ahead, ","));
    if ((several && !sf_accept(&ahead, ")")) || !sf_peek(&ahead, "->"))
        return NULL;
    p->token = ahead.token;
    sf_take(p);
    return sf_expr_add(p, lambda, sf_parse_expr(p));
}

SfExpr *
sf_parse_query_expr(SfParser *p, SfExprKind kind, SfPlace at)
{
    SfExpr *expr = sf_expr_new(p, kind, at);
    expr->query = sf_parse_query(p);
    return expr;
}

static SfExpr *
parse_argument(SfParser *p)
{
    SfParser ahead = *p;
    SfToken first = sf_take(&ahead);
    bool labelled = first.kind == SF_TOKEN_WORD && sf_accept(&ahead, "=>");
    if (labelled)
        *p = ahead;
    SfExpr *arg = try_lambda(p);
    if (!arg && (sf_peek(p, "SELECT") || sf_peek(p, "WITH")))
        arg = sf_parse_query_expr(p, SF_EXPR_SUBQUERY, sf_here(p));
    arg = arg ? arg : sf_parse_expr(p);
    arg->label = labelled ? first.text : NULL;
    return arg;
}

/* After the opening bracket. */
static SfExpr *
parse_call(SfParser *p, SfName name)
{
    SfExpr *call = sf_expr_new(p, SF_EXPR_CALL, name.at);
    call->name = name;
    call->distinct = text_equal(sf_accept_any(p, "DISTINCT ALL"), "DISTINCT");
    while (!sf_peek(p, ")") && p->status == OK && (!call->args.count || sf_accept(p, ",")))
        sf_expr_add(p, call, parse_argument(p));
    parse_null_treatment(p, call);
    sf_expect(p, ")");
    if (sf_peek(p, "FROM LAST OVER") || sf_peek(p, "FROM LAST IGNORE") ||
        sf_peek(p, "FROM FIRST OVER") || sf_peek(p, "FROM FIRST IGNORE")) {
        sf_take(p);
        call->from_last = text_equal(sf_take(p).text, "LAST");
    }
    parse_null_treatment(p, call);
    if (sf_accept(p, "WITHIN GROUP")) {
        sf_expect(p, "( ORDER BY");
        call->within_group = sf_parse_order(p);
        sf_expect(p, ")");
    }
    if (sf_accept(p, "OVER ("))
        call->window = parse_window(p);
    return call;
}

/* One item, or several in brackets. */
static SfExprs
parse_star_list(SfParser *p, bool labelled)
{
    SfExprs items = {0};
    bool several = sf_accept(p, "(");
    do {
        SfExpr *item = sf_parse_expr(p);
        if (labelled) {
            sf_accept(p, "AS");
            item->label = sf_parse_identifier(p);
        }
        *LIST_ADD(p->arena, &items) = item;
    } while (several && sf_accept(p, ","));
    if (several)
        sf_expect(p, ")");
    return items;
}

/* After the `*`. */
static SfExpr *
parse_star(SfParser *p, SfName table)
{
    SfExpr *star = sf_expr_new(p, SF_EXPR_STAR, table.at);
    star->name = table;
    if (sf_accept(p, "ILIKE"))
        star->text = sf_parse_string(p);
    SfExprs excluded = sf_accept(p, "EXCLUDE") ? parse_star_list(p, false) : (SfExprs){0};
    for (int i = 0; i < excluded.count; i++) {
        if (excluded.items[i]->kind != SF_EXPR_COLUMN)
            sf_parse_fail(p, excluded.items[i]->at, "EXCLUDE takes names of columns");
        *LIST_ADD(p->arena, &star->star.exclude) = excluded.items[i]->name;
    }
    if (sf_accept(p, "REPLACE"))
        star->star.replace = parse_star_list(p, true);
    if (sf_accept(p, "RENAME"))
        star->star.rename = parse_star_list(p, true);
    return star;
}

/* CASE x WHEN a is CASE_OF with x first. Both end with the ELSE value. */
static SfExpr *
parse_case(SfParser *p, SfPlace at)
{
    SfExpr *call = sf_expr_call(p, sf_peek(p, "WHEN") ? "CASE" : "CASE_OF", at);
    if (!sf_peek(p, "WHEN"))
        sf_expr_add(p, call, sf_parse_expr(p));
    do {
        sf_expect(p, "WHEN");
        sf_expr_add(p, call, sf_parse_expr(p));
        sf_expect(p, "THEN");
        sf_expr_add(p, call, sf_parse_expr(p));
    } while (sf_peek(p, "WHEN"));
    sf_expr_add(p, call,
                sf_accept(p, "ELSE") ? sf_parse_expr(p) : sf_expr_new(p, SF_EXPR_NULL, at));
    sf_expect(p, "END");
    return call;
}

static SfExpr *
parse_object(SfParser *p, SfPlace at)
{
    SfExpr *call = sf_expr_call(p, "OBJECT_CONSTRUCT", at);
    while (!sf_peek(p, "}") && p->status == OK && (!call->args.count || sf_accept(p, ","))) {
        SfPlace key_at = sf_here(p);
        if (p->token.kind == SF_TOKEN_STRING) {
            sf_expr_add(p, call, sf_expr_text(p, SF_EXPR_STRING, key_at, sf_take(p).text));
            sf_expect(p, ":");
            sf_expr_add(p, call, sf_parse_expr(p));
        } else {
            SfExpr *star = sf_parse_expr(p);
            if (star->kind != SF_EXPR_STAR)
                sf_parse_fail(p, key_at, "the key of an object must be text in single quotes");
            sf_expr_add(p, call, star);
        }
    }
    sf_expect(p, "}");
    return call;
}

/* After the opening bracket. */
static SfExpr *
parse_bracketed(SfParser *p, SfPlace at)
{
    SfExpr *expr =
        sf_brackets_hold_query(p) ? sf_parse_query_expr(p, SF_EXPR_SUBQUERY, at) : sf_parse_expr(p);
    if (sf_accept(p, ","))
        return sf_parse_list_into(p, sf_expr_add(p, sf_expr_new(p, SF_EXPR_ROW, at), expr), ")");
    sf_expect(p, ")");
    expr->at = at;
    return expr;
}

static SfExpr *
parse_interval(SfParser *p, SfPlace at)
{
    const char *text = sf_parse_string(p);
    const char *unit = sf_accept_any(p, "YEAR MONTH WEEK DAY HOUR MINUTE SECOND");
    return sf_expr_text(p, SF_EXPR_INTERVAL, at,
                        unit ? arena_printf(p->arena, "%s %s", text, unit) : text);
}

/* Forms that begin with a keyword. NULL if none does. */
static SfExpr *
parse_keyword_form(SfParser *p, SfPlace at)
{
    SfParser ahead = *p;
    const char *word = sf_take(&ahead).text;
    bool before_string = ahead.token.kind == SF_TOKEN_STRING;
    if (sf_accept_any(p, "NULL DEFAULT"))
        return sf_expr_new(p, word[0] == 'N' ? SF_EXPR_NULL : SF_EXPR_DEFAULT, at);
    if (sf_accept_any(p, "TRUE FALSE"))
        return sf_expr_text(p, SF_EXPR_BOOLEAN, at, word);
    if (sf_accept(p, "CASE"))
        return parse_case(p, at);
    if (before_string && sf_accept(p, "INTERVAL"))
        return parse_interval(p, at);
    if (before_string && text_is_among(word, "DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ")) {
        SfType type = sf_parse_type(p);
        return cast_of(p, at, sf_expr_text(p, SF_EXPR_STRING, at, sf_take(p).text), type);
    }
    if (!sf_peek(&ahead, "("))
        return sf_accept_any(p, "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER "
                                "LOCALTIME LOCALTIMESTAMP")
                   ? sf_expr_call(p, word, at)
                   : NULL;
    SfExpr *expr = NULL;
    if (sf_accept(p, "EXISTS (")) {
        expr = sf_parse_query_expr(p, SF_EXPR_EXISTS, at);
    } else if (sf_accept(p, "CAST (") || sf_accept(p, "TRY_CAST (")) {
        SfExpr *value = sf_parse_expr(p);
        sf_expect(p, "AS");
        expr = cast_of(p, at, value, sf_parse_type(p));
        expr->try = word[0] == 'T';
    } else if (sf_accept(p, "EXTRACT (")) {
        expr = sf_expr_add(p, sf_expr_call(p, "DATE_PART", at), sf_parse_sum(p));
        if (!sf_accept(p, ","))
            sf_expect(p, "FROM");
        sf_expr_add(p, expr, sf_parse_expr(p));
    } else if (sf_accept(p, "POSITION (")) {
        expr = sf_expr_add(p, sf_expr_call(p, word, at), sf_parse_sum(p));
        while (sf_accept_any(p, "IN ,"))
            sf_expr_add(p, expr, sf_parse_sum(p));
    } else if (text_is_among(word, "INSERT LIKE ILIKE RLIKE REGEXP")) {
        *p = ahead;
        sf_take(p);
        return parse_call(p, sf_expr_call(p, word, at)->name);
    }
    if (expr)
        sf_expect(p, ")");
    return expr;
}

static SfExpr *
parse_position(SfParser *p, SfName table)
{
    SfExpr *expr = sf_expr_text(p, SF_EXPR_POSITION, table.at, sf_take(p).text);
    expr->name = table;
    int position = 0;
    for (const char *digit = expr->text; *digit && position <= LIMIT_COLUMNS; digit++)
        position = position * 10 + (*digit - '0');
    if (position < 1 || position > LIMIT_COLUMNS)
        sf_parse_fail(p, expr->at, "a position must be from 1 to %d", LIMIT_COLUMNS);
    p->highest_position = MAX(p->highest_position, position);
    return expr;
}

static SfExpr *
parse_named(SfParser *p)
{
    SfName name = sf_parse_name(p);
    if (sf_accept(p, ". *"))
        return parse_star(p, name);
    if (sf_accept(p, "."))
        return parse_position(p, name);
    if (sf_peek(p, "( + )"))
        sf_parse_fail(p, sf_here(p), "the (+) form of outer joins is not supported");
    if (sf_accept(p, "("))
        return parse_call(p, name);
    SfExpr *column = sf_expr_new(p, SF_EXPR_COLUMN, name.at);
    column->name = name;
    return column;
}

static SfExpr *
parse_primary(SfParser *p)
{
    SfPlace at = sf_here(p);
    SfExpr *expr;
    switch (p->token.kind) {
    case SF_TOKEN_NUMBER:
        return sf_expr_text(p, SF_EXPR_NUMBER, at, sf_take(p).text);
    case SF_TOKEN_STRING:
    case SF_TOKEN_LOCATION:
        return sf_expr_text(p, SF_EXPR_STRING, at, sf_take(p).text);
    case SF_TOKEN_HEX:
        return sf_expr_call_on(p, "TO_BINARY",
                               sf_expr_text(p, SF_EXPR_STRING, at, sf_take(p).text));
    case SF_TOKEN_VARIABLE:
        return sf_expr_text(p, SF_EXPR_VARIABLE, at, sf_take(p).text);
    case SF_TOKEN_POSITION:
        return parse_position(p, (SfName){.at = at});
    case SF_TOKEN_WORD:
        if ((expr = parse_keyword_form(p, at)))
            return expr;
        break;
    default:
        break;
    }
    if (sf_at_identifier(p))
        return parse_named(p);
    if (sf_accept(p, "("))
        return parse_bracketed(p, at);
    if (sf_accept(p, "["))
        return sf_parse_list_into(p, sf_expr_call(p, "ARRAY_CONSTRUCT", at), "]");
    if (sf_accept(p, "{"))
        return parse_object(p, at);
    if (sf_accept(p, "*"))
        return parse_star(p, (SfName){.at = at});
    sf_parse_expected(p, "an expression");
    return sf_expr_new(p, SF_EXPR_NULL, at);
}

/* A key keeps its case, and may be any keyword. */
static SfExpr *
parse_path_key(SfParser *p)
{
    SfPlace at = sf_here(p);
    if (p->token.kind != SF_TOKEN_WORD && p->token.kind != SF_TOKEN_QUOTED)
        sf_parse_expected(p, "a key");
    SfToken key = sf_take(p);
    return sf_expr_text(
        p, SF_EXPR_STRING, at,
        key.kind == SF_TOKEN_QUOTED ? key.text : arena_text(p->arena, sf_written_since(p, at)));
}

SfExpr *
sf_parse_operand(SfParser *p)
{
    SfExpr *expr = parse_primary(p);
    for (;;) {
        expr->written = sf_written_since(p, expr->at);
        SfExpr *step;
        if (expr->kind == SF_EXPR_STAR) {
            return expr;
        } else if (sf_accept(p, "::")) {
            expr = cast_of(p, expr->at, expr, sf_parse_type(p));
            continue;
        } else if (sf_accept(p, ":") || (expr->kind == SF_EXPR_PATH && sf_accept(p, "."))) {
            step = parse_path_key(p);
        } else if (sf_accept(p, "[")) {
            step = sf_parse_expr(p);
            sf_expect(p, "]");
        } else {
            sf_refuse_words(p, "COLLATE");
            return expr;
        }
        if (expr->kind != SF_EXPR_PATH)
            expr = sf_expr_add(p, sf_expr_new(p, SF_EXPR_PATH, expr->at), expr);
        sf_expr_add(p, expr, step);
    }
}
