/* Binds what stands around SELECTs: WITH, set operations and VALUES. */
#include "front/snowflake/bind/scope.h"

/* A recursive CTE is bound again until its types hold what it gives; scales stop growing at 12. */
enum { MOST_TYPE_ROUNDS = 16 };

static SfRows
bind_values(SfBinder *b, const SfQuery *query)
{
    int height = query->items.count, width = query->items.items[0]->args.count;
    SfRows rows = {0};
    for (int row = 0; row < height; row++)
        if (query->items.items[row]->args.count != width)
            sf_fail(b, query->items.items[row]->at, "this row has %d values, and the first has %d",
                    query->items.items[row]->args.count, width);
    if (b->status != OK)
        return (SfRows){""};
    SfTerm *cells = NEW_ARRAY(b->arena, SfTerm, (size_t)width * (size_t)height);
    for (int i = 0; i < width; i++) {
        SfTerm *column = cells + (size_t)i * (size_t)height;
        for (int row = 0; row < height; row++)
            column[row] = sf_bind_over(b, NULL, query->items.items[row]->args.items[i], "VALUES");
        SfType type = sf_unify(b, column, height);
        column[0].sql = sf_exact(b, column[0]);
        *LIST_ADD(b->arena, &rows.fields) = (SfField){sf_sql(b, "COLUMN%d", i + 1), type};
    }
    Buf sql = {0};
    for (int row = 0; row < height; row++)
        for (int i = 0; i < width; i++)
            buf_printf(&sql, "%s%s",
                       i     ? ", "
                       : row ? "), ("
                             : "VALUES (",
                       cells[(size_t)i * (size_t)height + (size_t)row].sql);
    buf_add_char(&sql, ')');
    rows.sql = buf_finish(&sql, b->arena);
    return rows;
}

static int
find_field(const SfFields *fields, const char *name)
{
    for (int i = 0; i < fields->count; i++)
        if (text_equal(fields->items[i].name, name))
            return i;
    return -1;
}

static const char *
project(SfBinder *b, const SfRows *rows, const SfFields *fields, bool by_name, SfPlace at)
{
    SfRelation source = {0};
    sf_relation_of_rows(b, rows, &source);
    Buf list = {0};
    for (int i = 0; i < fields->count && b->status == OK; i++) {
        int index = by_name ? find_field(&rows->fields, fields->items[i].name) : i;
        SfTerm term = index < 0 ? sf_null(at) : source.columns.items[index].term;
        term.at = at;
        buf_printf(&list, "%s%s", i ? ", " : "",
                   sf_exact(b, sf_cast(b, term, fields->items[i].type)));
    }
    return sf_sql(b, "SELECT %s FROM %s", buf_finish(&list, b->arena), source.sql);
}

const char *
sf_rows_as(SfBinder *b, const SfRows *rows, const SfFields *fields, SfPlace at)
{
    if (rows->fields.count != fields->count)
        sf_fail(b, at, "the query has %d columns, and must have %d", rows->fields.count,
                fields->count);
    return project(b, rows, fields, false, at);
}

/* Widens `fields` to hold an operand's. True if any changed. */
static bool
merge_fields(SfBinder *b, SfFields *fields, const SfFields *more, bool by_name, SfPlace at)
{
    bool changed = false;
    if (!by_name && fields->count && more->count != fields->count)
        sf_fail(b, at, "this query has %d columns, and the first has %d", more->count,
                fields->count);
    for (int i = 0; i < more->count && b->status == OK; i++) {
        int index = by_name ? find_field(fields, more->items[i].name) : i;
        if (index < 0 || index == fields->count) {
            *LIST_ADD(b->arena, fields) = more->items[i];
            continue;
        }
        fields->items[index].is_literal &= more->items[i].is_literal;
        SfType *type = &fields->items[index].type, before = *type;
        if (!sf_type_common(before, more->items[i].type, type))
            sf_fail(b, at, "column %d is %s here, and %s before", i + 1,
                    sf_kind_name(more->items[i].type.kind), sf_kind_name(before.kind));
        changed |=
            type->kind != before.kind || type->size != before.size || type->scale != before.scale;
    }
    return changed;
}

/* A set operation that compares VARIANTs by value, where DuckDB would compare their bytes. */
static const char *
combine_by_value(SfBinder *b, const char *operation, const SfRows *left, const SfRows *right)
{
    SfRelation sides[2] = {0};
    const char *keys[2] = {"", ""};
    SfRows both = {sf_sql(b, "(%s) UNION ALL (%s)", left->sql, right->sql), left->fields};
    bool unites = text_equal(operation, "UNION");
    sf_relation_of_rows(b, unites ? &both : left, &sides[0]);
    sf_relation_of_rows(b, right, &sides[1]);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < left->fields.count; i++)
            keys[side] = sf_sql(b, "%s%s%s", keys[side], i ? ", " : "",
                                sf_sort_key(b, sides[side].columns.items[i].term));
    const char *sql = sf_sql(b, "SELECT DISTINCT ON (%s) * FROM %s", keys[0], sides[0].sql);
    return unites ? sql
                  : sf_sql(b, "%s %s JOIN %s ON row(%s) IS NOT DISTINCT FROM row(%s)", sql,
                           text_equal(operation, "INTERSECT") ? "SEMI" : "ANTI", sides[1].sql,
                           keys[0], keys[1]);
}

static SfRows
bind_set(SfBinder *b, const SfQuery *query)
{
    SfRows rows = {0}, *operands = NEW_ARRAY(b->arena, SfRows, query->operands.count);
    for (int i = 0; i < query->operands.count; i++) {
        operands[i] = sf_bind_query(b, query->operands.items[i]);
        merge_fields(b, &rows.fields, &operands[i].fields, query->by_name,
                     query->operands.items[i]->at);
    }
    bool by_value = false;
    for (int i = 0;
         i < rows.fields.count && text_is_among(query->operation, "UNION INTERSECT EXCEPT"); i++)
        by_value |= sf_is_semi_structured(rows.fields.items[i].type);
    Buf sql = {0};
    for (int i = 0; i < query->operands.count; i++) {
        SfRows next = {
            project(b, &operands[i], &rows.fields, query->by_name, query->operands.items[i]->at),
            rows.fields};
        if (by_value)
            rows.sql = i ? combine_by_value(b, query->operation, &rows, &next) : next.sql;
        else
            buf_printf(&sql, "%s (%s) ", i ? query->operation : "", next.sql);
    }
    rows.sql = by_value ? rows.sql : buf_finish(&sql, b->arena);
    return rows;
}

static void
name_columns(SfBinder *b, const SfCte *cte, SfFields *fields)
{
    if (cte->columns.count && cte->columns.count != fields->count)
        sf_fail(b, cte->at, "%s names %d columns, and its query has %d", cte->name,
                cte->columns.count, fields->count);
    for (int i = 0; i < cte->columns.count && b->status == OK; i++)
        fields->items[i].name = cte->columns.items[i];
}

static bool
names_table(const SfFrom *from, const char *name)
{
    if (!from)
        return false;
    if (from->kind == SF_FROM_NAME)
        return from->name.parts.count == 1 && text_equal(from->name.parts.items[0], name);
    return names_table(from->left, name) || names_table(from->right, name) ||
           (from->kind == SF_FROM_QUERY && names_table(from->query->from, name));
}

static bool
is_recursive(SfBinder *b, const SfCte *cte)
{
    const SfQuery *query = cte->query;
    if (query->kind != SF_QUERY_SET || !text_equal(query->operation, "UNION ALL"))
        return false;
    const SfQuery *last = query->operands.items[query->operands.count - 1];
    while (last->kind == SF_QUERY_NESTED)
        last = last->operands.items[0];
    const SfSession *session = b->session;
    return names_table(last->from, cte->name) &&
           (cte->recursive || !sf_catalog_get(session, &sf_object_table, session->database,
                                              session->schema, cte->name));
}

/* All operands but the last are the anchor. */
static const char *
bind_recursive(SfBinder *b, const SfCte *cte, SfBoundCte *bound)
{
    SfQuery anchor = *cte->query;
    const SfQuery *step = anchor.operands.items[--anchor.operands.count];
    if (anchor.order_by.count || anchor.limit || anchor.with.count)
        sf_fail(b, cte->at, "ORDER BY, LIMIT and WITH are not supported in a recursive CTE");
    SfRows first = bind_set(b, &anchor), next = {""};
    merge_fields(b, &bound->fields, &first.fields, false, cte->at);
    name_columns(b, cte, &bound->fields);
    for (int i = 0; i < bound->fields.count; i++) {
        SfType *type = &bound->fields.items[i].type;
        type->size = sf_type(type->kind).size;
    }
    b->ctes = bound;
    for (int round = 0; b->status == OK; round++) {
        next = sf_bind_query(b, step);
        if (!merge_fields(b, &bound->fields, &next.fields, false, step->at))
            break;
        if (round == MOST_TYPE_ROUNDS)
            sf_fail(b, step->at, "the types of %s do not settle; cast its columns", cte->name);
    }
    return sf_sql(b, "%s UNION ALL %s", sf_rows_as(b, &first, &bound->fields, cte->at),
                  sf_rows_as(b, &next, &bound->fields, step->at));
}

static const char *
bind_with(SfBinder *b, const SfQuery *query)
{
    Buf sql = {0};
    for (int i = 0; i < query->with.count; i++) {
        const SfCte *cte = &query->with.items[i];
        SfBoundCte *bound = NEW(b->arena, SfBoundCte);
        *bound = (SfBoundCte){b->ctes, cte->name, sf_fresh_name(b)};
        const char *body;
        if (is_recursive(b, cte)) {
            body = bind_recursive(b, cte, bound);
        } else {
            SfRows rows = sf_bind_query(b, cte->query);
            name_columns(b, cte, &rows.fields);
            bound->fields = rows.fields;
            body = rows.sql;
        }
        b->ctes = bound;
        buf_printf(&sql, "%s%s AS (%s) ", i ? ", " : "WITH RECURSIVE ", bound->sql_name, body);
    }
    return buf_finish(&sql, b->arena);
}

/* ORDER BY and LIMIT after a set operation or brackets see the result's columns. */
static SfRows
bind_ordered(SfBinder *b, const SfQuery *query)
{
    SfQuery *inner = NEW(b->arena, SfQuery);
    *inner = (SfQuery){query->kind, query->at, .operation = query->operation,
                       .by_name = query->by_name, .operands = query->operands};
    SfExpr *star = &(SfExpr){SF_EXPR_STAR, query->at};
    SfQuery outer = {SF_QUERY_SELECT,
                     query->at,
                     .items = {&star, 1},
                     .from = &(SfFrom){SF_FROM_QUERY, query->at, .query = inner},
                     .order_by = query->order_by,
                     .limit = query->limit,
                     .offset = query->offset};
    return sf_bind_select(b, &outer);
}

SfRows
sf_bind_query(SfBinder *b, const SfQuery *query)
{
    if (!sf_bind_enter(b, query->at))
        return (SfRows){""};
    SfBoundCte *outer_ctes = b->ctes;
    const char *with = bind_with(b, query);
    SfRows rows;
    if (query->kind == SF_QUERY_SELECT)
        rows = sf_bind_select(b, query);
    else if (query->kind == SF_QUERY_VALUES)
        rows = bind_values(b, query);
    else if (query->order_by.count || query->limit || query->offset)
        rows = bind_ordered(b, query);
    else if (query->kind == SF_QUERY_SET)
        rows = bind_set(b, query);
    else
        rows = sf_bind_query(b, query->operands.items[0]);
    if (query->kind != SF_QUERY_SELECT)
        rows.nest = NULL;
    if (*with)
        rows.sql = sf_sql(b, "%sFROM (%s)", with, rows.sql);
    b->ctes = outer_ctes;
    sf_bind_leave(b);
    return rows;
}
