/* Aggregates and window functions. */
#include "front/snowflake/bind/scope.h"

static SfTerm
over_rows(SfTerm term)
{
    term.varies = true;
    return term;
}

/* COUNT(*) counts rows. With several values, or `t.*`, it counts those where none is NULL. */
static SfTerm
bind_count(SfBinder *b, SfCall *call)
{
    SfTerms values = {0};
    for (int i = 0; i < call->count; i++) {
        const SfExpr *arg = call->expr->args.items[i];
        SfBoundColumns columns = {0};
        if (arg->kind != SF_EXPR_STAR)
            *LIST_ADD(b->arena, &columns) = (SfBoundColumn){.term = sf_bind_expr(b, arg)};
        else if (arg->written.len > 1 || call->expr->distinct)
            sf_expand_star(b, arg, &columns);
        for (int k = 0; k < columns.count; k++)
            *LIST_ADD(b->arena, &values) = columns.items[k].term;
    }
    for (int i = 0; i < values.count && call->expr->distinct; i++)
        values.items[i].sql = sf_sort_key(b, values.items[i]);
    call->args = values.items;
    call->count = values.count;
    const char *template = values.count ? "count($d$1)$w" : "count(*)$w";
    if (values.count > 1) {
        template = "count($dCASE WHEN $1 THEN $2 END)$w";
        const char *row = sf_sql(b, "row(%s)", sf_join_terms(b, values.items, values.count, ", "));
        values.items[0].sql = sf_sql(
            b, "%s IS NOT NULL", sf_join_terms(b, values.items, values.count, " IS NOT NULL AND "));
        values.items[1].sql = row;
    }
    return sf_apply(b, call, sf_number(18, 0), template);
}

static SfTerm
bind_sum(SfBinder *b, SfCall *call)
{
    SfType type = call->args[0].type;
    if (type.kind == SF_NUMBER)
        type = sf_number(type.size + 12, type.scale);
    SfTerm sum = over_rows(sf_apply(b, call, type, "sum($d$1)$w"));
    if (type.kind == SF_NUMBER && !type.scale)
        sum.sql = sf_exact(b, sum);
    return sum;
}

static SfTerm
bind_average(SfBinder *b, SfCall *call)
{
    if (call->args[0].type.kind == SF_FLOAT)
        return sf_apply(b, call, call->args[0].type, "avg($d$1)$w");
    return SF_CALL(b, call->at, "/", bind_sum(b, call),
                   over_rows(sf_apply(b, call, sf_number(18, 0), "count($d$1)$w")));
}

static SfTerm
bind_ratio(SfBinder *b, SfCall *call)
{
    return SF_CALL(b, call->at, "/", call->args[0], bind_sum(b, call));
}

/* `sql` is "min" or "max". MIN_BY and MAX_BY have the value to order by second. */
static SfTerm
bind_extreme(SfBinder *b, SfCall *call)
{
    SfTerm value = call->args[0], key = call->args[call->count - 1];
    const char *name = call->function->sql;
    if (call->count == 1 && !sf_is_semi_structured(value.type))
        return sf_apply(b, call, value.type, sf_sql(b, "%s($1)$w", name));
    return (SfTerm){
        sf_sql(b, "(arg_%s_null(%s, %s)%s)", name, value.sql, sf_sort_key(b, key), call->over),
        value.type};
}

static SfTerm
bind_mode(SfBinder *b, SfCall *call)
{
    SfTerm value = call->args[0], key = value;
    if (!sf_is_semi_structured(value.type))
        return sf_apply(b, call, value.type, "mode($1)$w");
    key.sql = sf_sort_key(b, value);
    SfCall keyed = *call;
    keyed.args = (SfTerm[]){value, key};
    keyed.count = 2;
    return sf_apply(b, &keyed, value.type, "(list($1)$w)[list_position(list($2)$w, mode($2)$w)]");
}

/* (n * sum(x * x) - sum(x) * sum(x)) / (n * (n - 1)), or over n * n for a population. */
static SfTerm
exact_variance(SfBinder *b, SfCall *call)
{
    SfPlace at = call->at;
    SfTerm value = call->args[0], sum = bind_sum(b, call);
    SfTerm count = over_rows(sf_apply(b, call, sf_number(18, 0), "count($1)$w"));
    SfTerm freedom = over_rows(sf_apply(b, call, count.type,
                                        strstr(call->name, "POP") ? "nullif(count($1)$w, 0)"
                                                                  : "nullif(count($1)$w - 1, 0)"));
    SfCall squares = *call;
    SfTerm square = SF_CALL(b, at, "*", value, value);
    squares.args = &square;
    SfTerm spread = SF_CALL(b, at, "-", SF_CALL(b, at, "*", count, bind_sum(b, &squares)),
                            SF_CALL(b, at, "*", sum, sum));
    return SF_CALL(b, at, "/", spread, SF_CALL(b, at, "*", count, freedom));
}

static SfTerm
bind_variance(SfBinder *b, SfCall *call)
{
    enum { EXACT_SQUARE_SCALE = 6 };
    SfType type = call->args[0].type;
    if (type.kind == SF_NUMBER && type.scale <= EXACT_SQUARE_SCALE && !call->expr->distinct &&
        !call->args[0].is_volatile)
        return exact_variance(b, call);
    SfTerm variance = over_rows(sf_apply(b, call, sf_type(SF_FLOAT), call->function->sql));
    return type.kind == SF_FLOAT ? variance
                                 : sf_cast(b, variance,
                                           sf_number(DECIMAL_MAX_DIGITS,
                                                     MAX(type.scale, MIN(2 * type.scale + 6, 12))));
}

static SfType
with_three_more_decimals(SfType type)
{
    return sf_number(type.size + 3, MIN(type.scale + 3, DECIMAL_MAX_DIGITS - 1));
}

/* Values between two NUMBERs get three more decimals. DuckDB would cut them, not round. */
static SfTerm
bind_percentile(SfBinder *b, SfCall *call)
{
    const SfOrder *order = &call->expr->within_group;
    bool median = call->name[0] == 'M', discrete = text_equal(call->name, "PERCENTILE_DISC");
    if (order->count != !median)
        return sf_fail(b, call->at, "%s %s WITHIN GROUP (ORDER BY one value)", call->name,
                       median ? "takes no" : "needs");
    SfTerm value =
        median ? call->args[0] : sf_coerce_letter(b, sf_bind_expr(b, order->items[0].expr), 'n');
    SfType type = value.type;
    if (type.kind == SF_NUMBER && !discrete) {
        type = with_three_more_decimals(type);
        value = sf_cast(b, value, median ? type : with_three_more_decimals(type));
    }
    const char *fraction = median ? "0.5" : sf_constant_text(b, call->args[0], "the percentile");
    const char *sign = !median && order->items[0].descending ? "-" : "";
    SfTerm found = {sf_sql(b, "(%s quantile_%s(%s %s, %s)%s)", sign, discrete ? "disc" : "cont",
                           sign, value.sql, fraction ? fraction : "NULL", call->over),
                    value.type};
    return sf_cast(b, over_rows(found), type);
}

/* DuckDB orders distinct values only by themselves, which here are already text. */
static SfTerm
bind_listagg(SfBinder *b, SfCall *call)
{
    const SfOrder *order = &call->expr->within_group;
    const char *separator = call->count > 1 ? "$2" : "''";
    if (!call->expr->distinct || !order->count)
        return sf_apply(b, call, sf_type(SF_TEXT),
                        sf_sql(b, "coalesce(string_agg($d$1, %s$o)$w, '')", separator));
    SfTerm key = sf_bind_expr(b, order->items[0].expr);
    if (order->count > 1 || !text_equal(sf_coerce_letter(b, key, 't').sql, call->args[0].sql))
        return sf_fail(b, call->at, "with DISTINCT, LISTAGG can be ordered only by its own value");
    key.sql = sf_sort_key(b, key);
    SfCall keyed = *call;
    keyed.args = (SfTerm[]){call->args[0], call->args[call->count - 1], key};
    keyed.count = 3;
    return sf_apply(b, &keyed, sf_type(SF_TEXT),
                    sf_sql(b,
                           "coalesce(list_aggregate(list_transform(list_sort(list(DISTINCT {k: $3, "
                           "t: $1})$w, '%s'), lambda e: e.t), 'string_agg', %s), '')",
                           order->items[0].descending ? "DESC" : "ASC", separator));
}

/* LAG(value, offset, default) */
static SfTerm
bind_neighbour(SfBinder *b, SfCall *call)
{
    return sf_apply(b, call, call->args[0].type, sf_sql(b, "%s($*$o)$w", call->name));
}

#define VALUE_WINDOW (SF_WINDOW | SF_WHOLE_FRAME)

const SfFunction sf_functions_aggregate[] = {
    {"COUNT", "__*", .flags = SF_AGGREGATE, .bind = bind_count},
    {"COUNT_IF", "b", 'i', "count(CASE WHEN $1 THEN 1 END)$w", SF_AGGREGATE},
    {"APPROX_COUNT_DISTINCT HLL", ".", 'i', "count(DISTINCT $1)$w", SF_AGGREGATE},
    {"SUM", "n", .flags = SF_AGGREGATE, .bind = bind_sum},
    {"AVG", "n", .flags = SF_AGGREGATE, .bind = bind_average},
    {"MIN", ".", .sql = "min", .flags = SF_AGGREGATE, .bind = bind_extreme},
    {"MAX", ".", .sql = "max", .flags = SF_AGGREGATE, .bind = bind_extreme},
    {"MIN_BY", "..", .sql = "min", .flags = SF_AGGREGATE, .bind = bind_extreme},
    {"MAX_BY", "..", .sql = "max", .flags = SF_AGGREGATE, .bind = bind_extreme},
    {"ANY_VALUE", ".", '1', "first($d$1)$w", SF_AGGREGATE},
    {"MODE", ".", .flags = SF_AGGREGATE, .bind = bind_mode},
    {"MEDIAN PERCENTILE_CONT PERCENTILE_DISC", "n", .flags = SF_AGGREGATE, .bind = bind_percentile},
    {"LISTAGG", "t?t", .flags = SF_AGGREGATE, .bind = bind_listagg},
    {"BOOLAND_AGG", "b", 'b', "bool_and($1)$w", SF_AGGREGATE},
    {"BOOLOR_AGG", "b", 'b', "bool_or($1)$w", SF_AGGREGATE},
    {"BITAND_AGG", "i", 'i', "bit_and(CAST($1 AS BIGINT))$w", SF_AGGREGATE},
    {"BITOR_AGG", "i", 'i', "bit_or(CAST($1 AS BIGINT))$w", SF_AGGREGATE},
    {"STDDEV STDDEV_SAMP", "f", 'f', "stddev_samp($d$1)$w", SF_AGGREGATE},
    {"STDDEV_POP", "f", 'f', "stddev_pop($d$1)$w", SF_AGGREGATE},
    {"VARIANCE VAR_SAMP VARIANCE_SAMP", "n", .sql = "var_samp($d$1)$w", .flags = SF_AGGREGATE,
     .bind = bind_variance},
    {"VAR_POP VARIANCE_POP", "n", .sql = "var_pop($d$1)$w", .flags = SF_AGGREGATE,
     .bind = bind_variance},
    {"CORR", "ff", 'f', "corr($*)$w", SF_AGGREGATE},
    {"COVAR_POP", "ff", 'f', "covar_pop($*)$w", SF_AGGREGATE},
    {"COVAR_SAMP", "ff", 'f', "covar_samp($*)$w", SF_AGGREGATE},
    {"GROUPING GROUPING_ID", "..*", 'i', "grouping($*)", SF_AGGREGATE},
    {"ROW_NUMBER", "", 'i', "row_number()$w", SF_WINDOW},
    {"RANK", "", 'i', "rank()$w", SF_WINDOW},
    {"DENSE_RANK", "", 'i', "dense_rank()$w", SF_WINDOW},
    {"PERCENT_RANK", "", 'f', "percent_rank()$w", SF_WINDOW},
    {"CUME_DIST", "", 'f', "cume_dist()$w", SF_WINDOW},
    {"NTILE", "i", 'i', "ntile($1)$w", SF_WINDOW},
    {"LAG LEAD", "=?i=", .flags = SF_WINDOW, .bind = bind_neighbour},
    {"FIRST_VALUE", ".", '1', "first_value($1$o)$w", VALUE_WINDOW},
    {"LAST_VALUE", ".", '1', "last_value($1$o)$w", VALUE_WINDOW},
    {"NTH_VALUE", ".i", '1', "nth_value($*$o)$w", VALUE_WINDOW},
    {"RATIO_TO_REPORT", "n", .flags = VALUE_WINDOW, .bind = bind_ratio},
    {0},
};
