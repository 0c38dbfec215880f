/* Binds FROM: names, subqueries, table functions and joins. */
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/storage.h"

#define SOURCE(name) extern const SfTableFunction sf_source_##name;
#include "front/snowflake/sources.def"
#undef SOURCE

static const SfTableFunction *const table_functions[] = {
#define SOURCE(name) &sf_source_##name,
#include "front/snowflake/sources.def"
#undef SOURCE
};

typedef struct {
    const SfRelation *left, *right; /* `right` wraps `left` where that is NULL */
    const char *keyword, *condition;
} Join;

static void
bind_cte(SfBinder *b, const SfBoundCte *cte, SfRelation *relation)
{
    sf_relation_of_rows(b, &(SfRows){sf_sql(b, "FROM %s", cte->sql_name), cte->fields}, relation);
}

/* Gives the object, if it is one of the catalog. */
static const SfObject *
bind_name(SfBinder *b, const SfFrom *from, const SfName *name, SfRelation *relation)
{
    for (const SfBoundCte *cte = b->ctes; cte && name->parts.count == 1; cte = cte->next) {
        if (text_equal(cte->name, name->parts.items[0])) {
            bind_cte(b, cte, relation);
            return NULL;
        }
    }
    if (sf_bind_information(b, name, relation))
        return NULL;
    const SfObject *object = NULL;
    Error err;
    bool dual = name->parts.count == 1 && text_equal(name->parts.items[0], "DUAL");
    sf_keep(b, sf_catalog_find(b->session, &sf_object_table, *name, !dual, &object, &err), &err);
    if (object)
        object->kind->bind(b, object, from, relation);
    else
        sf_relation_of_rows(b, &(SfRows){"SELECT NULL", {&(SfField){"COLUMN1"}, 1}}, relation);
    return object;
}

static void
apply_alias(SfBinder *b, const SfFrom *from, const char *table, const SfObject *object,
            SfRelation *relation)
{
    int renamed = 0;
    for (int i = 0; i < relation->columns.count && (from->alias || table); i++) {
        SfBoundColumn *column = &relation->columns.items[i];
        column->table = from->alias ? from->alias : table;
        column->object = from->alias ? NULL : object;
        if (renamed < from->column_aliases.count && !column->hidden)
            column->name = from->column_aliases.items[renamed++];
    }
    if (renamed < from->column_aliases.count)
        sf_fail(b, from->at, "%s names %d columns, and has %d", from->alias,
                from->column_aliases.count, renamed);
}

/* True if the relation's SQL includes `left`. */
static bool
bind_function(SfBinder *b, const SfFrom *from, const SfRelation *left, SfRelation *relation)
{
    const SfName *name = &from->call->name;
    const char *last = name->parts.count ? name->parts.items[name->parts.count - 1] : "";
    bool wraps_left = true, found = false;
    for (size_t i = 0; i < COUNT_OF(table_functions) && !found; i++) {
        found = text_is_among(last, table_functions[i]->names);
        wraps_left = !found || table_functions[i]->wraps_left;
        if (found)
            table_functions[i]->bind(b, from->call, wraps_left ? left : NULL, relation);
    }
    if (!found && !sf_bind_user_table(b, from->call, left, relation))
        sf_fail(b, from->call->at, "the table function %s does not exist or is not supported",
                sf_name_shown(b->arena, name));
    apply_alias(b, from, last, NULL, relation);
    return wraps_left;
}

/* Only a LATERAL subquery sees the tables before it, and none sees this query's aliases. */
static void
bind_subquery(SfBinder *b, const SfFrom *from, const SfRelation *left, SfRelation *relation)
{
    SfScope *select = b->scope;
    SfScope beside = {select && !select->from_is_bound && select->aliases.count ? select->outer
                                                                                : select,
                      from->lateral ? left : NULL};
    b->scope = &beside;
    SfRows rows = sf_bind_query(b, from->query);
    b->scope = select;
    sf_relation_of_rows(b, &rows, relation);
    if (from->lateral && left)
        relation->sql = sf_sql(b, "LATERAL %s", relation->sql);
    apply_alias(b, from, NULL, NULL, relation);
}

static const char *
emit_join(SfBinder *b, const SfRelation *relation, const char *users)
{
    const Join *join = relation->state;
    users = sf_sql(b, "%s %s", users, join->condition ? join->condition : "");
    const char *right = sf_relation_sql(b, join->right, users);
    if (!join->left)
        return join->condition ? sf_sql(b, "(FROM %s WHERE %s)", right, join->condition) : right;
    const char *left = sf_relation_sql(b, join->left, sf_sql(b, "%s %s", users, right));
    if (!join->condition && text_equal(join->keyword, "INNER"))
        return sf_sql(b, "(%s CROSS JOIN %s)", left, right);
    return sf_sql(b, "(%s %s JOIN %s ON %s)", left, join->keyword, right,
                  join->condition ? join->condition : "TRUE");
}

static SfNames
shared_names(SfBinder *b, const SfFrom *from, const SfRelation *left, const SfRelation *right)
{
    SfNames names = {0};
    for (int i = 0; i < left->columns.count; i++) {
        SfBoundColumn *mine = &left->columns.items[i];
        bool shared = false;
        for (int k = 0; k < right->columns.count && !mine->hidden && !mine->only_qualified; k++)
            shared |= !right->columns.items[k].hidden &&
                      text_equal(mine->name, right->columns.items[k].name);
        if (shared)
            *LIST_ADD(b->arena, &names) = (SfName){from->at, {&mine->name, 1}};
    }
    return names;
}

/* The merged columns come first, and each hides the two that it was made of. */
static const char *
bind_using(SfBinder *b, const SfFrom *from, const SfRelation *left, const SfRelation *right,
           SfRelation *joined)
{
    SfNames names = from->natural ? shared_names(b, from, left, right) : from->using;
    SfTerms tests = {0};
    for (int i = 0; i < names.count; i++) {
        SfBoundColumn *mine = sf_relation_find(b, left, &names.items[i]),
                      *theirs = sf_relation_find(b, right, &names.items[i]);
        if (!mine || !theirs)
            return NULL;
        SfPlace at = names.items[i].at;
        mine->term.at = theirs->term.at = at;
        *LIST_ADD(b->arena, &tests) = SF_CALL(b, at, "=", mine->term, theirs->term);
        SfTerm merged = text_equal(from->join, "RIGHT") ? theirs->term : mine->term;
        if (text_equal(from->join, "FULL"))
            merged = SF_CALL(b, at, "COALESCE", mine->term, theirs->term);
        *LIST_ADD(b->arena, &joined->columns) = (SfBoundColumn){mine->name, merged};
        mine->only_qualified = theirs->only_qualified = true;
    }
    return tests.count ? sf_join_terms(b, tests.items, tests.count, " AND ") : NULL;
}

static void
add_columns(SfBinder *b, SfRelation *to, const SfRelation *from)
{
    for (int i = 0; i < from->columns.count; i++)
        *LIST_ADD(b->arena, &to->columns) = from->columns.items[i];
}

static void
bind_join(SfBinder *b, const SfFrom *from, SfRelation *joined)
{
    SfRelation *left = sf_bind_from(b, from->left), *right = NEW(b->arena, SfRelation);
    bool wraps_left = false;
    if (b->status != OK)
        return;
    if (from->right->kind == SF_FROM_FUNCTION)
        wraps_left = bind_function(b, from->right, left, right);
    else if (from->right->kind == SF_FROM_QUERY)
        bind_subquery(b, from->right, left, right);
    else
        right = sf_bind_from(b, from->right);
    Join *join = NEW(b->arena, Join);
    *join = (Join){wraps_left ? NULL : left, right, from->join};
    if (from->natural || from->using.count)
        join->condition = bind_using(b, from, left, right, joined);
    add_columns(b, joined, left);
    add_columns(b, joined, right);
    if (from->on)
        join->condition = sf_bind_condition(b, joined, from->on, "a join's condition").sql;
    if (wraps_left && !text_equal(from->join, "INNER") &&
        (join->condition || !text_equal(from->join, "LEFT")))
        sf_fail(b, from->at,
                "an outer join with a lateral table function is not supported; FLATTEN has OUTER "
                "=> TRUE");
    if (wraps_left && !join->condition) { /* so that the next FLATTEN finds this one */
        *joined = (SfRelation){joined->columns, right->sql, right->emit, right->state};
    } else {
        joined->emit = emit_join;
        joined->state = join;
    }
    apply_alias(b, from, NULL, NULL, joined);
}

SfRelation *
sf_bind_from(SfBinder *b, const SfFrom *from)
{
    SfRelation *relation = NEW(b->arena, SfRelation);
    SfName name = from->name;
    Error err;
    if (!sf_keep(b, sf_name_resolve(b->session, &name, &err), &err) || !sf_bind_enter(b, from->at))
        return relation;
    if (from->kind == SF_FROM_NAME) {
        const SfObject *object = bind_name(b, from, &name, relation);
        apply_alias(b, from, name.parts.items[name.parts.count - 1], object, relation);
    } else if (from->kind == SF_FROM_QUERY) {
        bind_subquery(b, from, NULL, relation);
    } else if (from->kind == SF_FROM_FUNCTION) {
        bind_function(b, from, NULL, relation);
    } else if (from->kind == SF_FROM_JOIN) {
        bind_join(b, from, relation);
    } else {
        if (from->kind == SF_FROM_STAGE)
            sf_bind_stage(b, from, relation);
        else
            sf_bind_reshape(b, from, relation);
        apply_alias(b, from, NULL, NULL, relation);
    }
    sf_bind_leave(b);
    return relation;
}
