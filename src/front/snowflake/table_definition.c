/* A table's list of columns and constraints: parsed, checked and spelt. */
#include "front/snowflake/table.h"

static void
skip_constraint_properties(SfParser *p)
{
    while (sf_accept(p, "NOT ENFORCED") || sf_accept(p, "NOT DEFERRABLE") ||
           sf_accept_any(p, "DEFERRABLE INITIALLY DEFERRED IMMEDIATE ENABLE DISABLE VALIDATE "
                            "NOVALIDATE RELY NORELY ENFORCED") ||
           ((sf_accept(p, "ON DELETE") || sf_accept(p, "ON UPDATE")) &&
            (sf_accept_any(p, "CASCADE RESTRICT") || sf_accept(p, "SET NULL") ||
             sf_accept(p, "SET DEFAULT") || sf_accept(p, "NO ACTION"))))
        continue;
}

/* Inline, it is on the columns `own`. False, having taken nothing, if no constraint stands here. */
static bool
parse_constraint(SfParser *p, SfTable *table, const SfNames *own)
{
    SfConstraint constraint = {sf_here(p)};
    if (sf_accept(p, "CONSTRAINT"))
        constraint.name = sf_parse_identifier(p);
    if (sf_accept(p, "CHECK (")) {
        constraint.kind = SF_CHECK;
        constraint.check = sf_parse_expr_text(p);
        sf_expect(p, ")");
    } else if (sf_accept(p, "UNIQUE")) {
        constraint.kind = SF_UNIQUE;
    } else if (sf_accept(p, "FOREIGN KEY") || (own && sf_peek(p, "REFERENCES"))) {
        constraint.kind = SF_FOREIGN_KEY;
    } else if (!sf_accept(p, "PRIMARY KEY")) {
        if (constraint.name)
            sf_parse_expected(p, "PRIMARY KEY, UNIQUE, FOREIGN KEY or CHECK");
        return false;
    }
    if (constraint.kind != SF_CHECK)
        constraint.columns = own ? *own : sf_parse_column_list(p);
    if (constraint.kind == SF_FOREIGN_KEY) {
        sf_expect(p, "REFERENCES");
        constraint.parent = sf_parse_name(p);
        if (sf_peek(p, "("))
            constraint.parent_columns = sf_parse_column_list(p);
    }
    skip_constraint_properties(p);
    *LIST_ADD(p->arena, &table->constraints) = constraint;
    return true;
}

static void
parse_autoincrement(SfParser *p, SfColumn *column)
{
    column->autoincrement = column->not_null = true;
    column->start = column->step = 1;
    if (sf_accept(p, "(")) {
        column->start = sf_parse_integer(p);
        sf_expect(p, ",");
        column->step = sf_parse_integer(p);
        sf_expect(p, ")");
    }
    for (const char *word; (word = sf_accept_any(p, "START INCREMENT"));) {
        sf_accept_any(p, "WITH BY =");
        *(word[0] == 'S' ? &column->start : &column->step) = sf_parse_integer(p);
    }
    column->ordered = text_equal(sf_accept_any(p, "ORDER NOORDER"), "ORDER");
    if (!sf_is_numeric(column->type) || !column->step)
        sf_parse_fail(p, column->at,
                      "AUTOINCREMENT needs a number column, and a step other than 0");
}

void
sf_parse_table_item(SfParser *p, SfTable *table)
{
    if (parse_constraint(p, table, NULL))
        return;
    SfColumn column = {sf_here(p)};
    column.name = sf_parse_identifier(p);
    SfNames own = {0};
    *LIST_ADD(p->arena, &own) = (SfName){column.at};
    *LIST_ADD(p->arena, &own.items[0].parts) = column.name;
    if (p->token.kind == SF_TOKEN_WORD && !sf_peek(p, "COMMENT"))
        column.type = sf_parse_type(p);
    for (;;) {
        if (sf_peek(p, "AS") || sf_peek(p, "GENERATED"))
            sf_parse_fail(p, sf_here(p), "a computed column is not supported; use a view");
        sf_refuse_words(p, "COLLATE MASKING TAG");
        if (sf_accept(p, "NOT NULL"))
            column.not_null = true;
        else if (sf_accept(p, "DEFAULT"))
            column.fallback = sf_parse_expr_text(p);
        else if (sf_accept_any(p, "AUTOINCREMENT IDENTITY"))
            parse_autoincrement(p, &column);
        else if (sf_accept(p, "COMMENT"))
            column.comment = sf_parse_string(p);
        else if (!sf_accept(p, "NULL") && !parse_constraint(p, table, &own))
            break;
    }
    if (sf_table_column(table, column.name) >= 0)
        sf_parse_fail(p, column.at, "there are two columns called %s", column.name);
    *LIST_ADD(p->arena, &table->columns) = column;
}

const char *
sf_spell_columns(Arena *arena, const SfNames *names)
{
    Buf text = {0};
    for (int i = 0; i < names->count; i++)
        buf_printf(&text, "%s%s", i ? ", " : "(",
                   sf_spell_name(arena, names->items[i].parts.items[0]));
    buf_add_char(&text, ')');
    return buf_finish(&text, arena);
}

static void
add_column(Arena *arena, Buf *text, const SfColumn *column)
{
    buf_printf(text, "%s %s", sf_spell_name(arena, column->name),
               sf_type_name(arena, column->type));
    if (column->not_null)
        buf_add_text(text, " NOT NULL");
    if (column->fallback)
        buf_printf(text, " DEFAULT %s", column->fallback);
    if (column->autoincrement)
        buf_printf(text, " autoincrement start %lld increment %lld %s", (long long)column->start,
                   (long long)column->step, column->ordered ? "order" : "noorder");
    if (column->comment)
        buf_printf(text, " COMMENT %s", sf_spell_text(arena, column->comment));
}

static void
add_constraint(Arena *arena, Buf *text, const SfConstraint *constraint)
{
    static const char *const words[] = {"primary key ", "unique ", "foreign key ", "check "};
    if (constraint->name)
        buf_printf(text, "constraint %s ", sf_spell_name(arena, constraint->name));
    buf_add_text(text, words[constraint->kind]);
    if (constraint->kind == SF_CHECK)
        buf_printf(text, "(%s)", constraint->check);
    else
        buf_add_text(text, sf_spell_columns(arena, &constraint->columns));
    if (constraint->kind != SF_FOREIGN_KEY)
        return;
    for (int i = 0; i < constraint->parent.parts.count; i++)
        buf_printf(text, "%s%s", i ? "." : " references ",
                   sf_spell_name(arena, constraint->parent.parts.items[i]));
    buf_add_text(text, sf_spell_columns(arena, &constraint->parent_columns));
}

const char *
sf_table_definition(SfSession *session, const SfTable *table)
{
    Buf text = {0};
    for (int i = 0; i < table->columns.count + table->constraints.count; i++) {
        buf_add_text(&text, i ? ",\n\t" : "\t");
        if (i < table->columns.count)
            add_column(session->statement, &text, &table->columns.items[i]);
        else
            add_constraint(session->statement, &text,
                           &table->constraints.items[i - table->columns.count]);
    }
    return buf_finish(&text, session->statement);
}

static bool
same_columns(const SfNames *a, const SfNames *b)
{
    int shared = 0;
    for (int i = 0; i < a->count; i++)
        for (int k = 0; k < b->count; k++)
            shared += text_equal(a->items[i].parts.items[0], b->items[k].parts.items[0]);
    return shared == a->count && shared == b->count;
}

static Status
open_parent(SfSession *session, SfTable *table, SfConstraint *key, SfTable **parent, Error *err)
{
    SfObject *named;
    TRY(sf_catalog_qualify(session, &sf_object_table, key->parent, &named, err));
    const SfObject *own = table->object;
    if (key->parent.parts.count == 1 &&
        (text_equal(named->name, own->name) ||
         sf_catalog_get(session, own->kind, own->database, own->schema, named->name))) {
        named->database = own->database;
        named->schema = own->schema;
    }
    key->parent = (SfName){key->parent.at};
    const char *parts[] = {named->database, named->schema, named->name};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *LIST_ADD(session->statement, &key->parent.parts) = parts[i];
    *parent = table;
    return text_equal(sf_object_path(session, named), sf_object_path(session, own))
               ? OK
               : sf_table_find(session, key->parent, parent, err);
}

static Status
settle_foreign_key(SfSession *session, SfTable *table, SfConstraint *key, const IntList *own,
                   Error *err)
{
    SfTable *parent;
    TRY(open_parent(session, table, key, &parent, err));
    bool declared = false;
    for (int i = 0; i < parent->constraints.count; i++) {
        const SfConstraint *other = &parent->constraints.items[i];
        if (!key->parent_columns.count && other->kind == SF_PRIMARY_KEY)
            key->parent_columns = other->columns;
        declared |= other->kind <= SF_UNIQUE && same_columns(&other->columns, &key->parent_columns);
    }
    if (!declared || key->parent_columns.count != own->count)
        return sf_error(key->parent.at, err,
                        "a foreign key must match a primary or unique key of %s",
                        parent->object->name);
    IntList theirs;
    TRY(sf_table_columns(session, parent, &key->parent_columns, &theirs, err));
    for (int i = 0; i < own->count; i++) {
        const SfColumn *mine = &table->columns.items[own->items[i]],
                       *other = &parent->columns.items[theirs.items[i]];
        if (mine->type.kind != other->type.kind)
            return sf_error(key->at, err, "%s is %s, but the key %s that it refers to is %s",
                            mine->name, sf_kind_name(mine->type.kind), other->name,
                            sf_kind_name(other->type.kind));
    }
    return OK;
}

Status
sf_table_settle_constraints(SfSession *session, SfTable *table, int first, Error *err)
{
    for (int i = first; i < table->constraints.count; i++) {
        SfConstraint *constraint = &table->constraints.items[i];
        for (int k = 0; k < i; k++) {
            const SfConstraint *other = &table->constraints.items[k];
            if (constraint->kind == SF_PRIMARY_KEY && other->kind == SF_PRIMARY_KEY)
                return sf_error(constraint->at, err, "the table has a primary key already");
            if (constraint->name && text_equal(constraint->name, other->name))
                return sf_error(constraint->at, err, "the table has a constraint %s already",
                                other->name);
        }
        IntList columns;
        TRY(sf_table_columns(session, table, &constraint->columns, &columns, err));
        for (int k = 0; constraint->kind == SF_PRIMARY_KEY && k < columns.count; k++)
            table->columns.items[columns.items[k]].not_null = true;
        if (constraint->kind == SF_FOREIGN_KEY)
            TRY(settle_foreign_key(session, table, constraint, &columns, err));
    }
    return OK;
}
