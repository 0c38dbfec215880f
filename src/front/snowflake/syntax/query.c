/* Parses queries and FROM clauses. */
#include "front/snowflake/syntax/parser.h"

#include "base/limits.h"

static bool
at_word(const SfParser *p, const char *words)
{
    return p->token.kind == SF_TOKEN_WORD && text_is_among(p->token.text, words);
}

/* Words that are not reserved, and still begin the next clause here. */
static bool
at_clause(const SfParser *p)
{
    SfParser ahead = *p;
    sf_take(&ahead);
    if (at_word(p, "LIMIT OFFSET"))
        return ahead.token.kind == SF_TOKEN_NUMBER || ahead.token.kind == SF_TOKEN_VARIABLE ||
               ahead.token.kind == SF_TOKEN_STRING || sf_peek(&ahead, "NULL");
    if (at_word(p, "FETCH"))
        return at_word(&ahead, "FIRST NEXT") || ahead.token.kind == SF_TOKEN_NUMBER;
    return at_word(p, "EXCEPT WHEN");
}

static bool
at_join_word(const SfParser *p)
{
    return at_word(p,
                   "JOIN INNER LEFT RIGHT FULL CROSS NATURAL USING ASOF LATERAL MATCH_RECOGNIZE") ||
           sf_peek(p, "PIVOT (") || sf_peek(p, "UNPIVOT (") || sf_peek(p, "UNPIVOT INCLUDE") ||
           sf_peek(p, "UNPIVOT EXCLUDE");
}

const char *
sf_parse_alias(SfParser *p)
{
    if (sf_accept(p, "AS") || (sf_at_identifier(p) && !at_clause(p) && !at_join_word(p)))
        return sf_parse_identifier(p);
    return NULL;
}

static TextList
parse_column_aliases(SfParser *p)
{
    SfNames names = sf_peek(p, "(") ? sf_parse_column_list(p) : (SfNames){0};
    TextList aliases = {0};
    for (int i = 0; i < names.count; i++)
        *LIST_ADD(p->arena, &aliases) = names.items[i].parts.items[0];
    return aliases;
}

static SfFrom *
new_from(SfParser *p, SfFromKind kind, SfFrom *left)
{
    SfFrom *from = NEW(p->arena, SfFrom);
    *from = (SfFrom){.kind = kind, .at = sf_here(p), .left = left};
    return from;
}

static SfQuery *
new_query(SfParser *p, SfQueryKind kind)
{
    SfQuery *query = NEW(p->arena, SfQuery);
    *query = (SfQuery){.kind = kind, .at = sf_here(p)};
    return query;
}

bool
sf_at_query(const SfParser *p)
{
    SfParser ahead = *p;
    for (int depth = 0; depth <= LIMIT_EXPRESSION_DEPTH && sf_accept(&ahead, "(");)
        depth++;
    return at_word(&ahead, "SELECT WITH");
}

SfQuery *
sf_parse_values(SfParser *p)
{
    SfQuery *query = new_query(p, SF_QUERY_VALUES);
    sf_expect(p, "VALUES");
    do {
        SfExpr *row = sf_expr_new(p, SF_EXPR_ROW, sf_here(p));
        sf_expect(p, "(");
        row->args = sf_parse_exprs(p);
        sf_expect(p, ")");
        *LIST_ADD(p->arena, &query->items) = row;
    } while (sf_peek(p, ", (") && sf_accept(p, ","));
    return query;
}

/* The inside of TABLE(...): a call, or a table's name as text. */
static void
parse_table_call(SfParser *p, SfFrom *from)
{
    SfExpr *call = sf_parse_expr(p);
    from->name.at = call->at;
    if (call->kind == SF_EXPR_CALL) {
        from->kind = SF_FROM_FUNCTION;
        from->call = call;
    } else if (call->kind == SF_EXPR_VARIABLE) {
        from->name.variable = call->text;
    } else if (call->kind != SF_EXPR_STRING ||
               !sf_name_parse(p->arena, call->text, call->at, &from->name)) {
        sf_parse_fail(p, call->at, "expected a table function, such as FLATTEN(...)");
    }
}

bool
sf_brackets_hold_query(const SfParser *p)
{
    if (!sf_at_query(p))
        return false;
    SfParser ahead = *p;
    if (!sf_accept(&ahead, "("))
        return true;
    for (int depth = 1; depth && ahead.token.kind != SF_TOKEN_END; sf_take(&ahead))
        depth += sf_peek(&ahead, "(") - sf_peek(&ahead, ")");
    return sf_peek(&ahead, ")") || at_word(&ahead, "UNION EXCEPT MINUS INTERSECT ORDER LIMIT");
}

static SfFrom *
parse_bare_table(SfParser *p)
{
    SfFrom *from = new_from(p, SF_FROM_NAME, NULL);
    from->lateral = sf_accept(p, "LATERAL");
    if (sf_accept(p, "TABLE (")) {
        parse_table_call(p, from);
        sf_expect(p, ")");
    } else if (sf_peek(p, "VALUES")) {
        from->kind = SF_FROM_QUERY;
        from->query = sf_parse_values(p);
    } else if (sf_accept(p, "(")) {
        if (sf_brackets_hold_query(p)) {
            from->kind = SF_FROM_QUERY;
            from->query = sf_parse_query(p);
        } else {
            from = sf_parse_from(p);
        }
        sf_expect(p, ")");
    } else if (p->token.kind == SF_TOKEN_LOCATION || p->token.kind == SF_TOKEN_STRING) {
        from->kind = SF_FROM_STAGE;
        from->location = sf_take(p).text;
        if (sf_accept(p, "(")) {
            from->options = sf_parse_options(p);
            sf_expect(p, ")");
        }
    } else if (from->lateral) {
        parse_table_call(p, from);
    } else {
        from->name = sf_parse_name(p);
        if (sf_peek(p, "AT (") || sf_peek(p, "BEFORE (") || sf_peek(p, "CHANGES ("))
            sf_parse_fail(p, sf_here(p), "time travel (%s) is not supported", p->token.text);
    }
    return from;
}

static SfFrom *
parse_pivot(SfParser *p, SfFrom *left)
{
    SfFrom *from = new_from(p, SF_FROM_PIVOT, left);
    from->call = sf_parse_expr(p);
    sf_expect(p, "FOR");
    from->key = sf_parse_name(p);
    sf_expect(p, "IN (");
    if (sf_accept(p, "ANY")) {
        if (sf_accept(p, "ORDER BY")) {
            from->query = new_query(p, SF_QUERY_NESTED);
            from->query->order_by = sf_parse_order(p);
        }
    } else if (sf_at_query(p)) {
        from->query = sf_parse_query(p);
    } else {
        do {
            SfExpr *value = sf_parse_expr(p);
            value->label = sf_parse_alias(p);
            *LIST_ADD(p->arena, &from->values) = value;
        } while (sf_accept(p, ","));
    }
    sf_expect(p, ")");
    if (sf_accept(p, "DEFAULT ON NULL"))
        from->fallback = sf_parse_expr(p);
    sf_expect(p, ")");
    return from;
}

static SfFrom *
parse_unpivot(SfParser *p, SfFrom *left)
{
    SfFrom *from = new_from(p, SF_FROM_UNPIVOT, left);
    from->include_nulls = !sf_accept(p, "EXCLUDE NULLS") && sf_accept(p, "INCLUDE NULLS");
    sf_expect(p, "(");
    *LIST_ADD(p->arena, &from->value.parts) = sf_parse_identifier(p);
    sf_expect(p, "FOR");
    *LIST_ADD(p->arena, &from->key.parts) = sf_parse_identifier(p);
    sf_expect(p, "IN (");
    do {
        SfExpr *column = sf_expr_new(p, SF_EXPR_COLUMN, sf_here(p));
        column->name = sf_parse_name(p);
        column->label = sf_parse_alias(p);
        *LIST_ADD(p->arena, &from->values) = column;
    } while (sf_accept(p, ","));
    sf_expect(p, ") )");
    return from;
}

static SfFrom *
parse_sample(SfParser *p, SfFrom *left)
{
    SfFrom *from = new_from(p, SF_FROM_SAMPLE, left);
    sf_accept_any(p, "BERNOULLI ROW SYSTEM BLOCK");
    sf_expect(p, "(");
    from->amount = sf_parse_expr(p);
    from->by_rows = sf_accept(p, "ROWS");
    sf_expect(p, ")");
    if (sf_accept_any(p, "SEED REPEATABLE"))
        from->seed = sf_parse_expr(p);
    return from;
}

SfFrom *
sf_parse_table(SfParser *p)
{
    int depth = p->depth;
    SfFrom *from = sf_enter(p) ? parse_bare_table(p) : new_from(p, SF_FROM_NAME, NULL);
    do {
        const char *alias = sf_parse_alias(p);
        if (alias) {
            from->alias = alias;
            from->column_aliases = parse_column_aliases(p);
        }
        sf_refuse_words(p, "MATCH_RECOGNIZE ASOF");
        if (sf_accept(p, "PIVOT ("))
            from = parse_pivot(p, from);
        else if (sf_accept(p, "UNPIVOT"))
            from = parse_unpivot(p, from);
        else if (sf_accept_any(p, "SAMPLE TABLESAMPLE"))
            from = parse_sample(p, from);
        else
            break;
    } while (sf_enter(p));
    p->depth = depth;
    return from;
}

/* NULL if no join follows. */
static SfFrom *
parse_join(SfParser *p, SfFrom *left)
{
    if (!at_word(p, "JOIN INNER LEFT RIGHT FULL CROSS NATURAL"))
        return NULL;
    SfFrom *join = new_from(p, SF_FROM_JOIN, left);
    join->natural = sf_accept(p, "NATURAL");
    join->join = sf_accept_any(p, "LEFT RIGHT FULL");
    if (join->join) {
        sf_accept(p, "OUTER");
    } else {
        join->join = "INNER";
        sf_accept_any(p, "INNER CROSS");
    }
    sf_expect(p, "JOIN");
    join->right = sf_parse_table(p);
    if (sf_accept(p, "ON"))
        join->on = sf_parse_expr(p);
    else if (sf_peek(p, "USING (") && sf_accept(p, "USING"))
        join->using = sf_parse_column_list(p);
    return join;
}

/* The FROM list may end in a comma. */
static bool
at_list_end(const SfParser *p)
{
    return sf_at_statement_end(p) || sf_peek(p, ")") || at_clause(p) ||
           at_word(p, "FROM WHERE GROUP HAVING QUALIFY ORDER UNION MINUS INTERSECT");
}

/* Joins apply left to right, so that a condition may use what stands before a comma. A comma binds
 * more loosely only where the result would differ: before a join that is outer on the right or
 * that matches columns by name. */
SfFrom *
sf_parse_from(SfParser *p)
{
    int depth = p->depth;
    SfFrom *from = sf_parse_table(p), *comma = NULL;
    while (sf_enter(p)) {
        SfFrom *join = parse_join(p, from);
        if (join && comma == from && comma->right->kind != SF_FROM_FUNCTION &&
            !comma->right->lateral &&
            (join->natural || join->using.count || text_is_among(join->join, "RIGHT FULL"))) {
            join->left = comma->right;
            comma->right = join;
        } else if (join) {
            from = join;
        } else if (sf_accept(p, ",") && !at_list_end(p)) {
            from = comma = new_from(p, SF_FROM_JOIN, from);
            comma->join = "INNER";
            comma->right = sf_parse_table(p);
        } else {
            break;
        }
    }
    p->depth = depth;
    return from;
}

/* A grouping set: (), (a, b) or a. */
static SfExpr *
parse_grouping_set(SfParser *p)
{
    SfPlace at = sf_here(p);
    return sf_accept(p, "( )") ? sf_expr_new(p, SF_EXPR_ROW, at) : sf_parse_expr(p);
}

static void
parse_group_by(SfParser *p, SfQuery *query)
{
    query->group_by_all = sf_accept(p, "ALL");
    while (!query->group_by_all && (!query->group_by.count || sf_accept(p, ","))) {
        SfPlace at = sf_here(p);
        SfExpr *key;
        if (sf_accept(p, "GROUPING SETS (")) {
            key = sf_expr_new(p, SF_EXPR_CALL, at);
            *LIST_ADD(p->arena, &key->name.parts) = "GROUPING SETS";
            do {
                SfExpr *set = parse_grouping_set(p);
                *LIST_ADD(p->arena, &key->args) = set;
            } while (sf_accept(p, ","));
            sf_expect(p, ")");
        } else {
            key = parse_grouping_set(p);
        }
        *LIST_ADD(p->arena, &query->group_by) = key;
    }
}

static SfQuery *
parse_select(SfParser *p)
{
    SfQuery *query = new_query(p, SF_QUERY_SELECT);
    int outer_position = p->highest_position;
    p->highest_position = 0;
    sf_expect(p, "SELECT");
    query->distinct = text_equal(sf_accept_any(p, "DISTINCT ALL"), "DISTINCT");
    SfParser ahead = *p;
    if (sf_accept(&ahead, "TOP") && ahead.token.kind == SF_TOKEN_NUMBER) {
        *p = ahead;
        query->limit = sf_expr_new(p, SF_EXPR_NUMBER, sf_here(p));
        query->limit->text = sf_take(p).text;
    }
    do {
        SfExpr *item = sf_parse_expr(p);
        item->label = item->kind == SF_EXPR_STAR ? NULL : sf_parse_alias(p);
        *LIST_ADD(p->arena, &query->items) = item;
    } while (sf_accept(p, ",") && !at_list_end(p));
    if (sf_accept(p, "FROM"))
        query->from = sf_parse_from(p);
    if (sf_accept(p, "WHERE"))
        query->where = sf_parse_expr(p);
    if (sf_peek(p, "START WITH") || sf_peek(p, "CONNECT BY"))
        sf_parse_fail(p, sf_here(p), "CONNECT BY is not supported; use WITH RECURSIVE");
    if (sf_accept(p, "GROUP BY"))
        parse_group_by(p, query);
    if (sf_accept(p, "HAVING"))
        query->having = sf_parse_expr(p);
    if (sf_accept(p, "QUALIFY"))
        query->qualify = sf_parse_expr(p);
    query->highest_position = p->highest_position;
    p->highest_position = MAX(outer_position, p->highest_position);
    return query;
}

/* TABLE t is SELECT * FROM t. */
static SfQuery *
parse_whole_table(SfParser *p)
{
    SfQuery *query = new_query(p, SF_QUERY_SELECT);
    SfExpr *star = sf_expr_new(p, SF_EXPR_STAR, sf_here(p));
    *LIST_ADD(p->arena, &query->items) = star;
    sf_take(p);
    query->from = new_from(p, SF_FROM_NAME, NULL);
    query->from->name = sf_parse_name(p);
    return query;
}

static SfQuery *
parse_operand(SfParser *p)
{
    if (sf_peek(p, "TABLE"))
        return parse_whole_table(p);
    if (!sf_peek(p, "("))
        return parse_select(p);
    SfQuery *query = new_query(p, SF_QUERY_NESTED);
    sf_take(p);
    SfQuery *inner = sf_parse_query(p);
    *LIST_ADD(p->arena, &query->operands) = inner;
    sf_expect(p, ")");
    return query;
}

/* A run of one operation is one node, so that a long UNION ALL is not deep. */
static SfQuery *
parse_set_chain(SfParser *p, const char *words, SfQuery *(*parse_next)(SfParser *))
{
    int depth = p->depth;
    SfQuery *query = parse_next(p), *set = NULL;
    for (const char *word; (word = sf_accept_any(p, words));) {
        const char *operation = text_equal(word, "MINUS") ? "EXCEPT" : word;
        if (text_equal(word, "UNION") && text_equal(sf_accept_any(p, "ALL DISTINCT"), "ALL"))
            operation = "UNION ALL";
        bool by_name = text_equal(word, "UNION") && sf_accept(p, "BY NAME");
        if ((!set || !text_equal(set->operation, operation) || set->by_name != by_name) &&
            sf_enter(p)) {
            set = new_query(p, SF_QUERY_SET);
            *set = (SfQuery){SF_QUERY_SET, query->at, .operation = operation, .by_name = by_name};
            *LIST_ADD(p->arena, &set->operands) = query;
            query = set;
        }
        SfQuery *operand = parse_next(p);
        *LIST_ADD(p->arena, &query->operands) = operand;
    }
    p->depth = depth;
    return query;
}

static SfQuery *
parse_intersection(SfParser *p)
{
    return parse_set_chain(p, "INTERSECT", parse_operand);
}

static void
parse_limits(SfParser *p, SfQuery *query)
{
    if (sf_accept(p, "LIMIT"))
        query->limit = sf_parse_expr(p);
    if (sf_accept(p, "OFFSET")) {
        query->offset = sf_parse_expr(p);
        sf_accept_any(p, "ROW ROWS");
    }
    if (sf_accept(p, "FETCH")) {
        sf_accept_any(p, "FIRST NEXT");
        query->limit = sf_parse_expr(p);
        sf_accept_any(p, "ROW ROWS");
        sf_accept(p, "ONLY");
    }
}

SfQuery *
sf_parse_query(SfParser *p)
{
    SfQuery *with = new_query(p, SF_QUERY_NESTED);
    if (sf_enter(p) && sf_accept(p, "WITH")) {
        bool recursive = sf_accept(p, "RECURSIVE");
        do {
            SfCte cte = {.at = sf_here(p), .recursive = recursive};
            cte.name = sf_parse_identifier(p);
            cte.columns = parse_column_aliases(p);
            sf_expect(p, "AS (");
            cte.query = sf_parse_query(p);
            sf_expect(p, ")");
            *LIST_ADD(p->arena, &with->with) = cte;
        } while (sf_accept(p, ",") && !sf_peek(p, "SELECT"));
    }
    SfQuery *query =
        p->status == OK ? parse_set_chain(p, "UNION EXCEPT MINUS", parse_intersection) : with;
    query->with = with->with;
    if (sf_accept(p, "ORDER BY"))
        query->order_by = sf_parse_order(p);
    parse_limits(p, query);
    query->highest_position = p->highest_position;
    sf_leave(p);
    return query;
}
