/* Binds one SELECT: its items, clauses and grouping. */
#include "data/number.h"
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/flatten/nest.h"

typedef struct {
    SfBinder *b;
    const SfQuery *query;
    SfScope scope;
    SfBoundColumns outputs;
    SfTerms keys; /* of GROUP BY */
    bool aggregates, has_variant_key;
} Select;

static void
enter_clause(Select *select, const char *bars_aggregates, const char *bars_windows)
{
    select->scope.bars_aggregates = bars_aggregates;
    select->scope.bars_windows = bars_windows;
}

static const char *
output_name(SfBinder *b, const SfExpr *item)
{
    if (item->label)
        return item->label;
    if (item->kind == SF_EXPR_POSITION)
        return sf_sql(b, "$%s", item->text);
    SfName name = item->name;
    Error ignored;
    if (item->kind == SF_EXPR_COLUMN && sf_name_resolve(b->session, &name, &ignored) == OK)
        return name.parts.items[name.parts.count - 1];
    return sf_upper(b->arena, item->written);
}

static void
bind_items(Select *select)
{
    SfBinder *b = select->b;
    for (int i = 0; i < select->scope.aliases.count; i++) {
        SfAlias *item = &select->scope.aliases.items[i];
        if (item->expr->kind == SF_EXPR_STAR) {
            sf_expand_star(b, item->expr, &select->outputs);
            continue;
        }
        SfTerm term = sf_bind_alias(b, &select->scope, item);
        *LIST_ADD(b->arena, &select->outputs) = (SfBoundColumn){output_name(b, item->expr), term};
    }
    for (int i = 0; i < select->outputs.count; i++)
        select->aggregates |= select->outputs.items[i].term.aggregate;
}

/* In GROUP BY and ORDER BY, a whole number is the position of a select item. */
static SfTerm
bind_key(Select *select, const SfExpr *expr)
{
    int64_t position;
    if (expr->kind != SF_EXPR_NUMBER || !int_parse(str_of(expr->text), &position))
        return sf_bind_expr(select->b, expr);
    if (position < 1 || position > select->outputs.count)
        return sf_fail(select->b, expr->at, "there is no select item %s", expr->text);
    return select->outputs.items[position - 1].term;
}

static void
add_key(Select *select, Buf *sql, SfTerm key)
{
    if (key.aggregate || key.window)
        sf_fail(select->b, key.at, "an aggregate or a window function cannot be a key of GROUP BY");
    *LIST_ADD(select->b->arena, &select->keys) = key;
    select->has_variant_key |= sf_is_semi_structured(key.type);
    buf_add_text(sql, key.varies ? sf_sort_key(select->b, key)
                                 : sf_exact(select->b, key)); /* never a position */
}

static void
add_grouping(Select *select, Buf *sql, const SfExpr *expr)
{
    const char *name =
        expr->kind == SF_EXPR_CALL && expr->name.parts.count == 1 ? expr->name.parts.items[0] : "";
    bool is_set = text_equal(name, "GROUPING SETS") || text_is_among(name, "ROLLUP CUBE");
    if (!is_set && expr->kind != SF_EXPR_ROW) {
        add_key(select, sql, bind_key(select, expr));
        return;
    }
    buf_printf(sql, "%s(", name);
    for (int i = 0; i < expr->args.count; i++) {
        buf_add_text(sql, i ? ", " : "");
        add_grouping(select, sql, expr->args.items[i]);
    }
    buf_add_char(sql, ')');
}

static const char *
bind_group_by(Select *select)
{
    const SfQuery *query = select->query;
    Buf sql = {0};
    enter_clause(select, "GROUP BY", "GROUP BY");
    for (int i = 0; i < query->group_by.count; i++) {
        buf_add_text(&sql, i ? ", " : " GROUP BY ");
        add_grouping(select, &sql, query->group_by.items[i]);
    }
    for (int i = 0; query->group_by_all && i < select->outputs.count; i++) {
        SfTerm term = select->outputs.items[i].term;
        if (!term.aggregate && !term.window) {
            buf_add_text(&sql, sql.len ? ", " : " GROUP BY ");
            add_key(select, &sql, term);
        }
    }
    select->aggregates |= sql.len > 0;
    return buf_finish(&sql, select->b->arena);
}

static const char *
bind_filter(Select *select, const char *keyword, const SfExpr *expr)
{
    if (!expr)
        return "";
    SfTerm term = sf_coerce(select->b, sf_bind_expr(select->b, expr), sf_type(SF_BOOLEAN));
    select->aggregates |= term.aggregate;
    return sf_sql(select->b, " %s %s", keyword, term.sql);
}

static const char *
bind_order_by(Select *select)
{
    Buf sql = {0};
    select->scope.aliases_first = true;
    for (int i = 0; i < select->query->order_by.count; i++) {
        const SfOrderItem *item = &select->query->order_by.items[i];
        SfTerm key = bind_key(select, item->expr);
        select->aggregates |= key.aggregate;
        sf_add_order_key(select->b, &sql, key, item);
    }
    return buf_finish(&sql, select->b->arena);
}

static bool
is_key(const Select *select, const char *sql)
{
    for (int i = 0; i < select->keys.count; i++)
        if (text_equal(select->keys.items[i].sql, sql))
            return true;
    return false;
}

static void
check_grouping(Select *select)
{
    const SfScope *scope = &select->scope;
    bool *covered = NEW_ARRAY(select->b->arena, bool, scope->uses.count);
    for (int i = 0; i < scope->spans.count; i++) {
        const SfSpan *span = &scope->spans.items[i];
        if (is_key(select, span->sql))
            memset(covered + span->first_use, true, (size_t)(span->end_use - span->first_use));
    }
    for (int i = 0; i < scope->uses.count; i++) {
        const SfUse *use = &scope->uses.items[i];
        if (!covered[i] && !is_key(select, use->sql))
            sf_fail(select->b, use->at, "%s must be in GROUP BY, or inside an aggregate",
                    use->name ? use->name : "this column");
    }
}

static const char *
bind_limit(SfBinder *b, const char *keyword, const SfExpr *expr)
{
    SfTerm term = expr ? sf_bind_over(b, NULL, expr, keyword) : sf_null((SfPlace){0});
    if (term.type.kind == SF_NULL || text_equal(term.literal, ""))
        return "";
    int64_t count = sf_constant_int(b, term, keyword);
    if (count < 0)
        sf_fail(b, term.at, "%s cannot be negative", keyword);
    return sf_sql(b, " %s %lld", keyword, (long long)count);
}

const char *
sf_bind_limits(SfBinder *b, const SfQuery *query)
{
    return sf_sql(b, "%s%s", bind_limit(b, "LIMIT", query->limit),
                  bind_limit(b, "OFFSET", query->offset));
}

static const char *
for_each_group(Select *select, const char *sql)
{
    return select->has_variant_key
               ? sf_over_variant_keys(select->b, &select->scope, &select->keys, sql)
               : sql;
}

static const char *
bind_clauses(Select *select)
{
    const SfQuery *query = select->query;
    SfScope *scope = &select->scope, items = *scope;
    enter_clause(select, "WHERE; use HAVING", "WHERE; use QUALIFY");
    const char *where = bind_filter(select, "WHERE", query->where);
    scope->aliases_settle_ties = true;
    const char *group_by = bind_group_by(select);
    scope->uses.count = items.uses.count;
    scope->spans.count = items.spans.count;
    enter_clause(select, NULL, "HAVING; use QUALIFY");
    const char *having = bind_filter(select, "HAVING", query->having);
    enter_clause(select, NULL, NULL);
    const char *qualify = bind_filter(select, "QUALIFY", query->qualify);
    const char *order_by = bind_order_by(select);
    if (select->aggregates || query->having)
        check_grouping(select);
    return sf_sql(select->b, "%s%s%s", where, group_by,
                  for_each_group(select, sf_sql(select->b, "%s%s%s", having, qualify, order_by)));
}

static Select
new_select(SfBinder *b, const SfQuery *query, SfScope *outer)
{
    Select select = {b, query, {.outer = outer}};
    for (int i = 0; i < query->items.count; i++)
        LIST_ADD(b->arena, &select.scope.aliases)->expr = query->items.items[i];
    return select;
}

/* A path of a grouping key must be computed from the key, and not by the key's source. */
static bool
forget_origins(const SfRelation *relation)
{
    bool any = false;
    for (int i = 0; relation && i < relation->columns.count; i++) {
        any |= relation->columns.items[i].term.origin != NULL;
        relation->columns.items[i].term.origin = NULL;
    }
    return any;
}

static const char *
item_sql(const Select *select, SfTerm item)
{
    for (int i = 0; i < select->scope.aliases.count; i++)
        if (select->scope.aliases.items[i].computed_in_from == item.sql)
            return select->scope.aliases.items[i].term.sql;
    return item.sql;
}

/* The FROM clause, or nothing. */
static const char *
emit_from(Select *select, const char *users)
{
    SfBinder *b = select->b;
    const char *before = "", *after = "";
    for (int i = 0; i < select->scope.aliases.count; i++) {
        const SfAlias *alias = &select->scope.aliases.items[i];
        if (alias->computed_in_from) {
            before = sf_sql(b, "(SELECT *, %s AS %s FROM %s", alias->computed_in_from,
                            alias->term.sql, before);
            after = sf_sql(b, "%s)", after);
        }
    }
    if (!select->query->from && !*before)
        return "";
    users = sf_sql(b, "%s %s", users, before);
    return sf_sql(b, " FROM %s%s%s", before, sf_relation_sql(b, select->scope.relation, users),
                  after);
}

static const char *
distinct_sql(SfBinder *b, const SfFields *fields)
{
    Buf keys = {0};
    bool has_variant = false;
    for (int i = 0; i < fields->count; i++) {
        SfTerm item = {sf_sql(b, "item%d", i + 1), fields->items[i].type};
        has_variant |= sf_is_semi_structured(item.type);
        buf_printf(&keys, "%s%s", i ? ", " : "", sf_sort_key(b, item));
    }
    const char *list = buf_finish(&keys, b->arena);
    return has_variant ? sf_sql(b, "DISTINCT ON (%s) ", list) : "DISTINCT ";
}

static bool
takes_rows_singly(const Select *select)
{
    for (int i = 0; i < select->outputs.count; i++) {
        SfTerm term = select->outputs.items[i].term;
        if (term.aggregate || term.window || term.is_volatile)
            return false;
    }
    return true;
}

SfRows
sf_bind_select(SfBinder *b, const SfQuery *query)
{
    Select select = new_select(b, query, b->scope);
    int outer_position = b->highest_position;
    b->highest_position = query->highest_position;
    b->scope = &select.scope;
    const SfRelation *relation = select.scope.relation =
        query->from ? sf_bind_from(b, query->from) : NULL;
    select.scope.from_is_bound = true;
    bind_items(&select);
    const char *clauses = bind_clauses(&select);
    if (select.has_variant_key && forget_origins(select.scope.relation)) {
        select = new_select(b, query, select.scope.outer);
        select.scope.relation = relation;
        select.scope.from_is_bound = true;
        bind_items(&select);
        clauses = bind_clauses(&select);
    }

    SfRows rows = {0};
    Buf items = {0};
    for (int i = 0; i < select.outputs.count; i++) {
        const SfBoundColumn *output = &select.outputs.items[i];
        *LIST_ADD(b->arena, &rows.fields) =
            (SfField){output->name, output->term.type, output->term.literal != NULL};
        buf_printf(&items, "%s%s AS item%d", i ? ", " : "",
                   for_each_group(&select, item_sql(&select, output->term)), i + 1);
    }
    const char *list = buf_finish(&items, b->arena);
    const char *from = emit_from(&select, sf_sql(b, "%s%s", list, clauses));
    b->scope = select.scope.outer;
    b->highest_position = outer_position;
    if (!rows.fields.count)
        sf_fail(b, query->at, "the query has no columns");
    clauses = sf_sql(b, "%s%s", clauses, sf_bind_limits(b, query));
    rows.sql = sf_sql(b, "SELECT %s%s%s%s", query->distinct ? distinct_sql(b, &rows.fields) : "",
                      list, from, clauses);
    if (!query->distinct && !*clauses && takes_rows_singly(&select))
        rows.nest = sf_plain_nest(relation, list, from);
    return rows;
}
