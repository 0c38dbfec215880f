/* Opens and reads tables. */
#include "front/snowflake/table.h"

#include "base/suggest.h"
#include "db/duckdb/vector.h"
#include "db/sql.h"
#include "front/snowflake/function.h"

static DbName
physical_name(SfSession *session, const SfObject *object)
{
    if (object->temporary)
        return (DbName){.name = sf_format(session, "table %s", sf_object_path(session, object)),
                        .temporary = true};
    return (DbName){sf_physical_schema(session, object->database, object->schema), object->name};
}

const char *
sf_table_sql(SfSession *session, const SfObject *object)
{
    return db_quoted_table(session->db, session->statement, physical_name(session, object));
}

int
sf_table_column(const SfTable *table, const char *name)
{
    for (int i = 0; i < table->columns.count; i++)
        if (text_equal(table->columns.items[i].name, name))
            return i;
    return -1;
}

Status
sf_table_columns(SfSession *session, const SfTable *table, const SfNames *names, IntList *columns,
                 Error *err)
{
    *columns = (IntList){0};
    for (int i = 0; !names->count && i < table->columns.count; i++)
        *LIST_ADD(session->statement, columns) = i;
    for (int i = 0; i < names->count; i++) {
        const SfName *name = &names->items[i];
        const char *wanted = name->parts.items[name->parts.count - 1];
        int index = sf_table_column(table, wanted);
        for (int k = 0; k < i; k++)
            if (columns->items[k] == index)
                return sf_error(name->at, err, "the column %s is named twice", wanted);
        *LIST_ADD(session->statement, columns) = index;
        if (index >= 0)
            continue;
        Suggestion guess = suggest_for(wanted);
        for (int k = 0; k < table->columns.count; k++)
            suggest_offer(&guess, sf_spell_name(session->statement, table->columns.items[k].name));
        error_format(err, "%s has no column %s", table->object->name, wanted);
        suggest_append(&guess, err);
        return sf_place_error(name->at, ERR_USAGE, err);
    }
    return OK;
}

/* DuckDB ignores case and has a column `rowid` of its own, so such names get a suffix that spells
 * their case. It depends only on the name, so that it survives other columns' being dropped. */
static const char *
alternative_name(SfSession *session, const char *name)
{
    unsigned long long lower = 0;
    for (const char *at = name; *at; at++)
        lower = lower * 3 + (*at >= 'a' && *at <= 'z');
    return sf_format(session, "%s#%llx", name, lower);
}

void
sf_column_place(SfSession *session, const SfTable *table, SfColumn *column)
{
    const char *stored = sf_quote_name(session, column->name);
    bool taken = text_equal_nocase(column->name, "rowid");
    for (int i = 0; i < table->columns.count; i++)
        taken |= &table->columns.items[i] != column &&
                 text_equal_nocase(table->columns.items[i].stored, stored);
    column->stored =
        taken ? sf_quote_name(session, alternative_name(session, column->name)) : stored;
    column->physical = sf_type_physical(column->type, session->width == SF_WIDE_COLUMNS);
}

static bool
can_hold(Type physical, SfType type)
{
    if (type.kind == SF_NUMBER && !type.scale)
        return physical.kind == TYPE_INT || (physical.kind == TYPE_DECIMAL && !physical.scale);
    return type_equal(physical, sf_type_physical(type, false));
}

static SfColumn
describe_column(SfSession *session, const SfTable *declared, const DbColumn *found)
{
    SfColumn column = {.name = sf_fold_name(session->statement, found->name)};
    bool is_variant =
        strstr(found->native_type, DUCK_VARIANT_TYPE) && !strpbrk(found->native_type, "[(");
    Type physical = is_variant ? TYPE_OF(TYPE_BINARY) : found->type;
    for (int i = 0; i < declared->columns.count; i++) {
        const SfColumn *other = &declared->columns.items[i];
        if (text_equal(other->name, found->name) ||
            text_equal(alternative_name(session, other->name), found->name) ||
            (text_equal(other->name, column.name) && !column.type.kind))
            column = *other;
    }
    if (!column.type.kind || !can_hold(physical, column.type))
        column.type =
            found->type.kind == TYPE_JSON ? sf_type(SF_VARIANT) : sf_type_of_physical(found->type);
    column.at = (SfPlace){0};
    column.stored = sf_quote_name(session, found->name);
    column.physical = physical;
    column.not_null = found->not_null;
    column.needs_cast = found->type.kind != TYPE_INT &&
                        !text_equal(found->native_type, sf_physical_sql(session, physical));
    return column;
}

Status
sf_table_open(SfSession *session, const SfObject *object, SfTable **opened, Error *err)
{
    DbTable *found;
    TRY(db_describe(session->db, session->statement, physical_name(session, object), &found, err));
    if (!found)
        return error_set(err, ERR_RUN, "the warehouse has lost the table %s",
                         sf_object_path(session, object));
    SfTable declared = {0}, *table = NEW(session->statement, SfTable);
    const char *definition = sf_property(object, "definition");
    if (definition) {
        SfParser p = sf_parser_of(session->statement, object->name, definition, err);
        do
            sf_parse_table_item(&p, &declared);
        while (sf_accept(&p, ","));
        TRY(p.status);
    }
    *table = (SfTable){object, sf_table_sql(session, object), .constraints = declared.constraints};
    for (int i = 0; i < found->columns.count; i++)
        *LIST_ADD(session->statement, &table->columns) =
            describe_column(session, &declared, &found->columns.items[i]);
    *opened = table;
    return OK;
}

Status
sf_table_find(SfSession *session, SfName name, SfTable **table, Error *err)
{
    const SfObject *object;
    TRY(sf_catalog_find(session, &sf_object_table, name, true, &object, err));
    if (object->kind != &sf_object_table)
        return sf_error(name.at, err, "%s is a %s, not a table", object->name, object->kind->name);
    return sf_table_open(session, object, table, err);
}

const char *
sf_column_type_sql(SfSession *session, const SfColumn *column)
{
    bool is_variant = sf_is_semi_structured(column->type) && column->physical.kind == TYPE_BINARY;
    return is_variant ? DUCK_VARIANT_TYPE : sf_physical_sql(session, column->physical);
}

SfTerm
sf_column_term(SfBinder *b, const SfColumn *column, const char *stored)
{
    SfTerm term = {stored, column->type, .varies = true};
    if (column->physical.kind == TYPE_JSON) {
        term = sf_derive(term, sf_type(SF_TEXT), sf_sql(b, "CAST(to_json(%s) AS VARCHAR)", stored));
        return SF_CALL(b, term.at, "PARSE_JSON", term);
    }
    /* Asks for the wide attempt now, rather than after some rows have been printed. */
    Error err;
    if (!b->wide && column->physical.kind == TYPE_DECIMAL &&
        sf_type_physical(column->type, true).size > SF_NARROW_DIGITS && !column->type.scale)
        sf_keep(b, error_set(&err, ERR_RUN, "column %s " SF_OVERFLOW, column->name), &err);
    if (column->needs_cast || (column->physical.kind == TYPE_DECIMAL && !column->physical.scale))
        term.sql = sf_exact(b, term);
    return term;
}

void
sf_table_bind(SfBinder *b, const SfTable *table, const char *stored, SfRelation *relation)
{
    Buf names = {0};
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        SfTerm *term = &sf_relation_add(b, relation, column->name, column->type)->term;
        buf_printf(&names, "%s%s", i ? ", " : "", term->sql);
        *term = sf_column_term(b, column, term->sql);
    }
    relation->sql =
        sf_sql(b, "%s AS %s(%s)", stored, sf_fresh_name(b), buf_finish(&names, b->arena));
    relation->table_sql = stored == table->sql ? relation->sql : NULL;
}

Status
sf_table_save(SfSession *session, const SfTable *table, Error *err)
{
    SfObject *object = sf_object_copy(session, table->object);
    sf_property_set(session, object, "definition", sf_table_definition(session, table));
    return sf_catalog_put(session, object, err);
}
