/* CREATE TABLE, in all its forms, and TRUNCATE. */
#include "front/snowflake/own_table.h"
#include "front/snowflake/statement.h"
#include "front/snowflake/table.h"

typedef struct {
    SfTable table;
    SfQuery *query, *template;
    SfName like, clone;
    const char *comment;
} CreateTable;

static void
parse_create_table(SfParser *p, SfStatement *statement)
{
    CreateTable *create = statement->body;
    sf_parse_target(p, statement);
    sf_parse_properties(p, &create->comment);
    if (sf_accept(p, "LIKE")) {
        create->like = sf_parse_name(p);
    } else if (sf_accept(p, "CLONE")) {
        create->clone = sf_parse_name(p);
        sf_refuse_words(p, "AT BEFORE");
    } else if (sf_accept(p, "USING TEMPLATE")) {
        create->template = sf_parse_query(p);
    } else if (!sf_peek(p, "AS")) {
        sf_expect(p, "(");
        do
            sf_parse_table_item(p, &create->table);
        while (sf_accept(p, ",") && !sf_peek(p, ")"));
        sf_expect(p, ")");
    }
    sf_parse_properties(p, &create->comment);
    if (!create->like.at.source && !create->clone.at.source && sf_accept(p, "AS"))
        create->query = sf_parse_query(p);
}

/* The statement may run again, so its own list stays as it was parsed. */
static SfTable *
copy_description(Arena *arena, const SfTable *from)
{
    SfTable *table = NEW(arena, SfTable);
    for (int i = 0; i < from->columns.count; i++)
        *LIST_ADD(arena, &table->columns) = from->columns.items[i];
    for (int i = 0; i < from->constraints.count; i++)
        *LIST_ADD(arena, &table->constraints) = from->constraints.items[i];
    return table;
}

static Status
take_query_columns(SfSession *session, SfTable *table, const SfFields *fields, SfPlace at,
                   Error *err)
{
    bool listed = table->columns.count;
    if (listed && table->columns.count != fields->count)
        return sf_error(at, err, "the query has %d columns, and the table %d", fields->count,
                        table->columns.count);
    for (int i = 0; i < fields->count; i++) {
        SfField field = fields->items[i];
        if (!listed && sf_table_column(table, field.name) >= 0)
            return sf_error(at, err, "the query has two columns called %s; give one an alias",
                            field.name);
        if (!listed)
            LIST_ADD(session->statement, &table->columns)->name = field.name;
        if (table->columns.items[i].type.kind == SF_NULL)
            table->columns.items[i].type =
                field.type.kind == SF_NULL ? sf_type(SF_TEXT) : field.type;
    }
    return OK;
}

/* The template gives an array of objects such as INFER_SCHEMA's rows make. */
static Status
take_template_columns(SfSession *session, SfTable *table, SfQuery *template, Error *err)
{
    SfBinder b = sf_binder(session, err);
    SfParser p =
        sf_parser_of(b.arena, NULL,
                     "select value:COLUMN_NAME::text, value:TYPE::text, value:NULLABLE::text from "
                     "table(flatten(null)) order by value:ORDER_ID::int, index",
                     err);
    SfQuery *query = sf_parse_query(&p);
    *query->from->call->args.items[0] = (SfExpr){SF_EXPR_SUBQUERY, template->at, .query = template};
    SfRows rows = sf_bind_query(&b, query);
    Batch *columns;
    TRY(b.status);
    if (session->checking)
        return error_set(err, ERR_OFFLINE, "the table's columns depend on staged files");
    TRY(sf_fetch(session, rows.sql, &columns, err));
    for (size_t row = 0; row < columns->rows; row++) {
        const char *name = db_result_text(columns, 0, row), *type = db_result_text(columns, 1, row);
        if (!name || !type)
            return sf_error(template->at, err,
                            "each object of the template needs COLUMN_NAME and TYPE");
        p = sf_parser_of(b.arena, "the template's TYPE", type, err);
        *LIST_ADD(b.arena, &table->columns) =
            (SfColumn){.name = name,
                       .type = sf_parse_type(&p),
                       .not_null = text_equal(db_result_text(columns, 2, row), "false")};
        TRY(p.status);
    }
    return OK;
}

static Status
describe_new(SfSession *session, const CreateTable *create, SfTable **table, SfRows *rows,
             Error *err)
{
    *table = copy_description(session->statement, &create->table);
    if (create->like.at.source) {
        const SfObject *model;
        TRY(sf_catalog_find(session, &sf_object_table, create->like, true, &model, err));
        return sf_source_open(session, model, table, err);
    }
    if (create->template)
        return take_template_columns(session, *table, create->template, err);
    if (!create->query)
        return OK;
    SfBinder b = sf_binder(session, err);
    b.consumes = true;
    *rows = sf_bind_query(&b, create->query);
    TRY(b.status);
    return take_query_columns(session, *table, &rows->fields, create->query->at, err);
}

static Status
run_create_table(SfSession *session, const SfStatement *statement, Error *err)
{
    const CreateTable *create = statement->body;
    if (create->clone.at.source)
        return sf_create_clone(session, statement, &sf_object_table, create->clone, err);
    SfObject *object;
    SfTable *table;
    SfRows rows;
    TRY(sf_create_prepare(session, statement, &sf_object_table, &object, err));
    if (!object)
        return OK;
    TRY(describe_new(session, create, &table, &rows, err));
    if (!table->columns.count)
        return error_set(err, ERR_USAGE, "a table needs at least one column");
    for (int i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].type.kind == SF_NULL)
            return sf_error(table->columns.items[i].at, err, "the column %s needs a type",
                            table->columns.items[i].name);
    table->object = object;
    TRY(sf_table_settle_constraints(session, table,
                                    create->like.at.source ? table->constraints.count : 0, err));
    sf_property_set(session, object, "comment", create->comment);
    sf_property_set(session, object, "transient", statement->transient ? "true" : NULL);
    TRY(sf_table_create(session, object, table, create->query ? &rows : NULL, err));
    /* Only now, since the query may read the stage of the table that is replaced. */
    const SfObject *old =
        sf_catalog_get(session, object->kind, object->database, object->schema, object->name);
    if (old && old->temporary == object->temporary)
        TRY(sf_own_tables_drop(session, old, err));
    return sf_create_end(session, object, err);
}

const SfStatementKind sf_statement_create_table = {.starts = "CREATE TABLE",
                                                   .flags = SF_DDL,
                                                   .body_size = sizeof(CreateTable),
                                                   .parse = parse_create_table,
                                                   .run = run_create_table};

static Status
run_truncate(SfSession *session, const SfStatement *statement, Error *err)
{
    const SfObject *object;
    SfTable *table;
    TRY(sf_find_target(session, statement, &sf_object_table, &object, err));
    if (!object)
        return OK;
    TRY(sf_table_open(session, object, &table, err));
    TRY(sf_write_begin(session, table, err));
    TRY(sf_write_truncate(session, table, err));
    return sf_write_end(session, table, err);
}

const SfStatementKind sf_statement_truncate = {
    .starts = "TRUNCATE|TRUNCATE TABLE", .parse = sf_parse_target, .run = run_truncate};
