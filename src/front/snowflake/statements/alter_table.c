/* ALTER TABLE, and COMMENT ON COLUMN. A statement is a list of changes, each with its function. */
#include "front/snowflake/statement.h"
#include "front/snowflake/stream.h"

typedef struct Change Change;
struct Change {
    Status (*apply)(SfSession *session, SfTable *table, const Change *change, Error *err);
    SfPlace at;
    SfName name; /* of a column, a constraint or another table */
    const char *text;
    SfType type;
    bool flag; /* IF [NOT] EXISTS; SET rather than DROP */
    SfTable added;
    SfConstraint constraint;
};
typedef LIST(Change) Changes;

static Status
find_column(SfSession *session, SfTable *table, const Change *change, SfColumn **column, Error *err)
{
    IntList found;
    TRY(sf_table_columns(session, table, &(SfNames){(SfName *)&change->name, 1}, &found, err));
    *column = &table->columns.items[found.items[0]];
    return OK;
}

static Status
set_not_null(SfSession *session, const SfTable *table, const SfColumn *column, Error *err)
{
    return sf_executef(session, err, "ALTER TABLE %s ALTER %s %s NOT NULL", table->sql,
                       column->stored, column->not_null ? "SET" : "DROP");
}

/* The old rows are filled by a change of type, since DuckDB alters no table after an UPDATE. */
static Status
add_column(SfSession *session, SfTable *table, SfColumn column, Error *err)
{
    if (sf_table_column(table, column.name) >= 0 || column.type.kind == SF_NULL)
        return sf_error(column.at, err,
                        column.type.kind ? "the column %s already exists"
                                         : "the column %s needs a type",
                        column.name);
    sf_column_place(session, table, &column);
    *LIST_ADD(session->statement, &table->columns) = column;
    const char *type = sf_column_type_sql(session, &column);
    TRY(sf_executef(session, err, "ALTER TABLE %s ADD %s %s", table->sql, column.stored, type));
    if (column.fallback || column.autoincrement) {
        SfBinder b = sf_binder(session, err);
        const char *value = sf_write_default(&b, table, &column);
        TRY(b.status);
        TRY(sf_executef(session, err, "ALTER TABLE %s ALTER %s TYPE %s USING %s", table->sql,
                        column.stored, type, value));
        TRY(sf_column_set_default(session, table, &column, err));
    }
    return column.not_null ? set_not_null(session, table, &column, err) : OK;
}

static Status
apply_add(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    const SfColumn *column = change->added.columns.items;
    if (column && change->flag && sf_table_column(table, column->name) >= 0)
        return OK;
    if (column)
        TRY(add_column(session, table, *column, err));
    int first = table->constraints.count;
    for (int i = 0; i < change->added.constraints.count; i++)
        *LIST_ADD(session->statement, &table->constraints) = change->added.constraints.items[i];
    TRY(sf_table_settle_constraints(session, table, first, err));
    for (int i = first; i < table->constraints.count; i++) {
        const SfConstraint *key = &table->constraints.items[i];
        for (int k = 0; key->kind == SF_PRIMARY_KEY && k < key->columns.count; k++)
            TRY(set_not_null(
                session, table,
                &table->columns.items[sf_table_column(table, key->columns.items[k].parts.items[0])],
                err));
    }
    return OK;
}

static const char **
name_in(const SfNames *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (text_equal(names->items[i].parts.items[0], name))
            return &names->items[i].parts.items[0];
    return NULL;
}

static void
remove_constraint(SfTable *table, int index)
{
    SfConstraint *at = &table->constraints.items[index];
    memmove(at, at + 1, (size_t)(--table->constraints.count - index) * sizeof *at);
}

static Status
apply_drop_column(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfColumn *column;
    if (change->flag && sf_table_column(table, change->name.parts.items[0]) < 0)
        return OK;
    TRY(find_column(session, table, change, &column, err));
    TRY(sf_streams_rename_column(session, table, column->stored, NULL, err));
    TRY(sf_executef(session, err, "ALTER TABLE %s DROP %s", table->sql, column->stored));
    for (int i = table->constraints.count - 1; i >= 0; i--)
        if (name_in(&table->constraints.items[i].columns, column->name))
            remove_constraint(table, i);
    memmove(column, column + 1,
            (size_t)(&table->columns.items[--table->columns.count] - column) * sizeof *column);
    return OK;
}

static Status
apply_drop_constraint(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    const SfConstraint *wanted = &change->constraint;
    for (int i = 0; i < table->constraints.count; i++) {
        const SfConstraint *key = &table->constraints.items[i];
        bool same = key->kind == wanted->kind &&
                    (!wanted->columns.count || wanted->columns.count == key->columns.count);
        for (int k = 0; k < wanted->columns.count; k++)
            same &= name_in(&key->columns, wanted->columns.items[k].parts.items[0]) != NULL;
        if (wanted->name ? text_equal(key->name, wanted->name) : same) {
            remove_constraint(table, i);
            return OK;
        }
    }
    return sf_error(change->at, err, "%s has no such constraint", table->object->name);
}

static Status
apply_rename_column(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfColumn *column;
    TRY(find_column(session, table, change, &column, err));
    if (sf_table_column(table, change->text) >= 0)
        return sf_error(change->at, err, "the column %s already exists", change->text);
    SfColumn old = *column;
    for (int i = 0; i < table->constraints.count; i++) {
        const char **name = name_in(&table->constraints.items[i].columns, old.name);
        if (name)
            *name = change->text;
    }
    SfObject *object = sf_object_copy(session, table->object);
    sf_property_set(session, object, sf_format(session, "next %s", change->text),
                    sf_property(object, sf_format(session, "next %s", old.name)));
    table->object = object;
    column->name = change->text;
    sf_column_place(session, table, column);
    column->physical = old.physical;
    TRY(sf_follow_column_rename(session, table, old.name, column->name, err));
    TRY(sf_streams_rename_column(session, table, old.stored, column->stored, err));
    return sf_executef(session, err, "ALTER TABLE %s RENAME %s TO %s", table->sql, old.stored,
                       column->stored);
}

static Status
apply_not_null(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfColumn *column;
    TRY(find_column(session, table, change, &column, err));
    column->not_null = change->flag;
    return set_not_null(session, table, column, err);
}

static Status
apply_default(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfColumn *column;
    TRY(find_column(session, table, change, &column, err));
    column->at = change->at;
    column->fallback = change->text;
    column->autoincrement = false;
    return sf_column_set_default(session, table, column, err);
}

static Status
apply_column_comment(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfColumn *column;
    TRY(find_column(session, table, change, &column, err));
    column->comment = change->text;
    return OK;
}

/* As in Snowflake, only a number's digits or a text's length may change. */
static Status
apply_type(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfColumn *column;
    TRY(find_column(session, table, change, &column, err));
    SfColumn old = *column;
    if (old.type.kind != change->type.kind || old.type.scale != change->type.scale)
        return sf_error(change->at, err,
                        "%s cannot change from %s to %s; only a length or a precision can",
                        old.name, sf_type_name(session->statement, old.type),
                        sf_type_name(session->statement, change->type));
    column->type = change->type;
    column->physical = sf_type_physical(column->type, session->width == SF_WIDE_COLUMNS);
    SfBinder b = sf_binder(session, err);
    const char *value = sf_write_value(&b, column, sf_column_term(&b, &old, old.stored));
    TRY(b.status);
    return sf_executef(session, err, "ALTER TABLE %s ALTER %s TYPE %s USING %s", table->sql,
                       old.stored, sf_physical_sql(session, column->physical), value);
}

static Status
apply_comment(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfObject *object = sf_object_copy(session, table->object);
    sf_property_set(session, object, "comment", change->text);
    table->object = object;
    return OK;
}

static Status
apply_swap(SfSession *session, SfTable *table, const Change *change, Error *err)
{
    SfTable *other;
    TRY(sf_table_find(session, change->name, &other, err));
    const SfObject *a = table->object, *b = other->object;
    if (a == b || a->temporary != b->temporary)
        return sf_error(change->at, err, "SWAP needs two tables, both temporary or neither");
    SfObject *aside = sf_object_copy(session, a), *new_a = sf_object_copy(session, a),
             *new_b = sf_object_copy(session, b);
    aside->name = "samovar swap";
    TRY(sf_catalog_copy(session, a, aside, true, err));
    TRY(sf_catalog_copy(session, b, new_a, true, err));
    TRY(sf_catalog_copy(session, aside, new_b, true, err));
    SfTable *swapped;
    TRY(sf_table_open(session, new_a, &swapped, err));
    *table = *swapped;
    return OK;
}

static void
parse_column_change(SfParser *p, Change *change)
{
    sf_accept(p, "COLUMN");
    *LIST_ADD(p->arena, &change->name.parts) = sf_parse_identifier(p);
    if ((change->flag = sf_accept(p, "SET NOT NULL") || sf_accept(p, "NOT NULL")) ||
        sf_accept(p, "DROP NOT NULL")) {
        change->apply = apply_not_null;
    } else if (sf_accept(p, "DROP DEFAULT")) {
        change->apply = apply_default;
    } else if (sf_accept(p, "SET DEFAULT")) {
        change->apply = apply_default;
        change->text = sf_parse_expr_text(p);
    } else if (sf_peek(p, "COMMENT") || sf_accept(p, "UNSET COMMENT")) {
        change->apply = apply_column_comment;
        change->text = sf_accept(p, "COMMENT") ? sf_parse_string(p) : NULL;
    } else {
        if (!sf_accept(p, "SET DATA TYPE") && sf_accept_any(p, "TYPE SET UNSET"))
            sf_refuse_words(p, "MASKING TAG PROJECTION");
        change->apply = apply_type;
        change->type = sf_parse_type(p);
    }
}

static void
parse_drop(SfParser *p, Change *change)
{
    change->apply = apply_drop_constraint;
    if (sf_accept(p, "CONSTRAINT")) {
        change->constraint.name = sf_parse_identifier(p);
    } else if (sf_peek(p, "UNIQUE") || sf_accept(p, "FOREIGN KEY")) {
        change->constraint.kind = sf_accept(p, "UNIQUE") ? SF_UNIQUE : SF_FOREIGN_KEY;
        change->constraint.columns = sf_parse_column_list(p);
    } else if (!sf_accept(p, "PRIMARY KEY")) {
        sf_accept(p, "COLUMN");
        change->apply = apply_drop_column;
        change->flag = sf_accept(p, "IF EXISTS");
        *LIST_ADD(p->arena, &change->name.parts) = sf_parse_identifier(p);
    }
    sf_accept_any(p, "CASCADE RESTRICT");
}

static Change *
new_change(SfParser *p, Changes *changes)
{
    Change *change = LIST_ADD(p->arena, changes);
    change->at = change->name.at = sf_here(p);
    return change;
}

static void
parse_change_list(SfParser *p, const char *verb, Changes *changes)
{
    if (sf_peek(p, "COLUMN ("))
        sf_take(p);
    bool bracketed = sf_accept(p, "(");
    do {
        Change *change = new_change(p, changes);
        if (text_equal(verb, "ADD")) {
            sf_accept(p, "COLUMN");
            change->apply = apply_add;
            change->flag = sf_accept(p, "IF NOT EXISTS");
            sf_parse_table_item(p, &change->added);
        } else if (text_equal(verb, "DROP")) {
            parse_drop(p, change);
        } else {
            parse_column_change(p, change);
        }
    } while (sf_accept(p, ","));
    if (bracketed)
        sf_expect(p, ")");
}

static void
parse_alter_table(SfParser *p, SfStatement *statement)
{
    Changes *changes = statement->body;
    const char *verb, *comment = NULL;
    sf_parse_target(p, statement);
    if (sf_accept(p, "DROP CLUSTERING KEY"))
        return;
    if ((verb = sf_accept_any(p, "ADD DROP ALTER MODIFY"))) {
        parse_change_list(p, verb, changes);
    } else if (sf_accept(p, "RENAME COLUMN")) {
        Change *change = new_change(p, changes);
        change->apply = apply_rename_column;
        *LIST_ADD(p->arena, &change->name.parts) = sf_parse_identifier(p);
        sf_expect(p, "TO");
        change->text = sf_parse_identifier(p);
    } else if (sf_accept(p, "SWAP WITH")) {
        Change *change = new_change(p, changes);
        change->apply = apply_swap;
        change->name = sf_parse_name(p);
    } else if (sf_accept(p, "UNSET COMMENT")) {
        new_change(p, changes)->apply = apply_comment;
    } else if (sf_accept(p, "SET") || sf_peek(p, "CLUSTER BY")) {
        sf_parse_properties(p, &comment);
        if (comment)
            *new_change(p, changes) = (Change){apply_comment, .text = comment};
    } else {
        sf_parse_fail(p, sf_here(p), "ALTER TABLE ... %s is not supported", p->token.text);
    }
}

static Status
run_alter_table(SfSession *session, const SfStatement *statement, Error *err)
{
    const Changes *changes = statement->body;
    const SfObject *object;
    SfTable *table;
    TRY(sf_find_target(session, statement, &sf_object_table, &object, err));
    if (!object)
        return OK;
    TRY(sf_table_open(session, object, &table, err));
    bool reshapes = false;
    for (int i = 0; i < changes->count; i++)
        reshapes |= changes->items[i].apply != apply_swap;
    if (reshapes)
        TRY(sf_streams_verify(session, table, err));
    for (int i = 0; i < changes->count; i++)
        TRY(changes->items[i].apply(session, table, &changes->items[i], err));
    if (reshapes)
        TRY(sf_streams_accept(session, table, err));
    TRY(sf_write_end(session, table, err));
    return sf_table_save(session, table, err);
}

const SfStatementKind sf_statement_alter_table = {.starts = "ALTER TABLE",
                                                  .flags = SF_DDL,
                                                  .body_size = sizeof(Changes),
                                                  .parse = parse_alter_table,
                                                  .run = run_alter_table};

static void
parse_column_comment(SfParser *p, SfStatement *statement)
{
    Change *change = new_change(p, statement->body);
    change->apply = apply_column_comment;
    change->name = statement->name = sf_parse_name(p);
    if (--statement->name.parts.count < 1)
        sf_parse_fail(p, change->at, "expected table.column");
    sf_expect(p, "IS");
    change->text = sf_parse_string(p);
}

const SfStatementKind sf_statement_column_comment = {.starts = "COMMENT ON COLUMN",
                                                     .flags = SF_DDL,
                                                     .body_size = sizeof(Changes),
                                                     .parse = parse_column_comment,
                                                     .run = run_alter_table};
