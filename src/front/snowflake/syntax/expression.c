/* Parses operators. From loosest to tightest: OR, AND, NOT, comparisons, + - ||, * / %, and signs.
 */
#include "front/snowflake/syntax/operand.h"

static SfExpr *
parse_signed(SfParser *p)
{
    SfPlace at = sf_here(p);
    const char *sign = sf_accept_any(p, "+ -");
    if (!sign)
        return sf_parse_operand(p);
    SfExpr *operand = sf_enter(p) ? parse_signed(p) : sf_expr_new(p, SF_EXPR_NULL, at);
    sf_leave(p);
    if (operand->kind == SF_EXPR_NUMBER && sign[0] == '-' && operand->text[0] != '-')
        return sf_expr_text(p, SF_EXPR_NUMBER, at, arena_printf(p->arena, "-%s", operand->text));
    return sf_expr_add(p, sf_expr_call(p, sign, at), operand);
}

/* A run of AND, OR or || is one call, so that a long one is not deep. */
static SfExpr *
parse_chain(SfParser *p, const char *operators, SfExpr *(*parse_operand)(SfParser *))
{
    SfExpr *expr = parse_operand(p);
    const char *last = NULL;
    for (const char *name; expr->kind != SF_EXPR_STAR && (name = sf_accept_any(p, operators));
         last = name) {
        if (!text_equal(name, last) || !text_is_among(name, "AND OR ||"))
            expr = sf_expr_call_on(p, name, expr);
        sf_expr_add(p, expr, parse_operand(p));
    }
    return expr;
}

static SfExpr *
parse_product(SfParser *p)
{
    return parse_chain(p, "* / %", parse_signed);
}

SfExpr *
sf_parse_sum(SfParser *p)
{
    return parse_chain(p, "+ - ||", parse_product);
}

/* After the opening bracket. */
static SfExpr *
compare_with_query(SfParser *p, SfExpr *left, const char *comparison)
{
    SfExpr *expr = sf_parse_query_expr(p, SF_EXPR_COMPARE_QUERY, left->at);
    expr->text = comparison;
    sf_expect(p, ")");
    return sf_expr_add(p, expr, left);
}

static SfExpr *
parse_in(SfParser *p, SfExpr *left)
{
    sf_expect(p, "(");
    if (sf_brackets_hold_query(p))
        return compare_with_query(p, left, "= ANY");
    return sf_parse_list_into(p, sf_expr_call_on(p, "IN", left), ")");
}

static SfExpr *
parse_like(SfParser *p, SfExpr *left, const char *name)
{
    const char *quantifier = sf_accept_any(p, "ANY ALL");
    SfExpr *patterns = sf_expr_new(p, SF_EXPR_ROW, sf_here(p));
    if (quantifier && sf_accept(p, "("))
        sf_parse_list_into(p, patterns, ")");
    else
        sf_expr_add(p, patterns, sf_parse_sum(p));
    SfExpr *escape = sf_accept(p, "ESCAPE") ? sf_parse_sum(p) : NULL;
    SfExpr *all = sf_expr_call(p, text_equal(quantifier, "ANY") ? "OR" : "AND", left->at);
    for (int i = 0; i < patterns->args.count; i++) {
        SfExpr *one = sf_expr_add(p, sf_expr_call_on(p, name, left), patterns->args.items[i]);
        sf_expr_add(p, all, escape ? sf_expr_add(p, one, escape) : one);
    }
    return all->args.count == 1 ? all->args.items[0] : all;
}

static SfExpr *
parse_is(SfParser *p, SfExpr *left)
{
    bool negated = sf_accept(p, "NOT");
    if (sf_accept(p, "DISTINCT FROM")) {
        SfExpr *same = sf_expr_add(p, sf_expr_call_on(p, "EQUAL_NULL", left), sf_parse_sum(p));
        return negated ? same : sf_expr_call_on(p, "NOT", same);
    }
    sf_expect(p, "NULL");
    return sf_expr_call_on(p, negated ? "IS_NOT_NULL" : "IS_NULL", left);
}

/* What may follow NOT. NULL if none of them stands here. */
static SfExpr *
parse_test(SfParser *p, SfExpr *left)
{
    const char *name;
    if (sf_accept(p, "IN"))
        return parse_in(p, left);
    if ((name = sf_accept_any(p, "LIKE ILIKE RLIKE REGEXP")))
        return parse_like(p, left, name);
    if (!sf_accept(p, "BETWEEN"))
        return NULL;
    SfExpr *call = sf_expr_add(p, sf_expr_call_on(p, "BETWEEN", left), sf_parse_sum(p));
    sf_expect(p, "AND");
    return sf_expr_add(p, call, sf_parse_sum(p));
}

static SfExpr *
parse_comparison(SfParser *p)
{
    SfExpr *left = sf_parse_sum(p), *test;
    while (left->kind != SF_EXPR_STAR) {
        const char *name = sf_accept_any(p, "= <> != < <= > >=");
        SfParser ahead = *p;
        if (name && (sf_peek(p, "ANY (") || sf_peek(p, "SOME (") || sf_peek(p, "ALL ("))) {
            const char *quantifier = text_equal(sf_take(p).text, "ALL") ? "ALL" : "ANY";
            sf_take(p);
            left = compare_with_query(p, left, arena_printf(p->arena, "%s %s", name, quantifier));
        } else if (name) {
            left = sf_expr_add(p, sf_expr_call_on(p, name, left), sf_parse_sum(p));
        } else if (sf_accept(p, "IS")) {
            left = parse_is(p, left);
        } else if ((test = parse_test(p, left))) {
            left = test;
        } else if (sf_accept(&ahead, "NOT") &&
                   sf_accept_any(&ahead, "IN LIKE ILIKE RLIKE REGEXP BETWEEN")) {
            sf_take(p);
            left = sf_expr_call_on(p, "NOT", parse_test(p, left));
        } else {
            break;
        }
    }
    return left;
}

static SfExpr *
parse_negation(SfParser *p)
{
    SfPlace at = sf_here(p);
    if (!sf_accept(p, "NOT"))
        return parse_comparison(p);
    SfExpr *operand = sf_enter(p) ? parse_negation(p) : sf_expr_new(p, SF_EXPR_NULL, at);
    sf_leave(p);
    return sf_expr_add(p, sf_expr_call(p, "NOT", at), operand);
}

static SfExpr *
parse_conjunction(SfParser *p)
{
    return parse_chain(p, "AND", parse_negation);
}

SfExpr *
sf_parse_expr(SfParser *p)
{
    SfExpr *expr = sf_enter(p) ? parse_chain(p, "OR", parse_conjunction)
                               : sf_expr_new(p, SF_EXPR_NULL, sf_here(p));
    sf_leave(p);
    return expr;
}

const char *
sf_parse_expr_text(SfParser *p)
{
    SfPlace at = sf_here(p);
    sf_parse_expr(p);
    return arena_text(p->arena, sf_written_since(p, at));
}

SfExprs
sf_parse_exprs(SfParser *p)
{
    SfExprs exprs = {0};
    do {
        SfExpr *expr = sf_parse_expr(p);
        *LIST_ADD(p->arena, &exprs) = expr;
    } while (sf_accept(p, ","));
    return exprs;
}
