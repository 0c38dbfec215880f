/* Makes DuckDB's table for one of ours, with its defaults and its first rows. */
#include "front/snowflake/flatten/nest.h"
#include "front/snowflake/table.h"

/* What DuckDB cannot compute is an error there, so that a pipeline never writes a wrong NULL. */
static const char *
physical_default(SfBinder *b, const SfTable *table, const SfColumn *column)
{
    const char *message =
        sf_sql(b, "only samovar sql computes the default of column %s", column->name);
    const char *refusal = sf_sql(b, "error(%s)", sf_quote_text(b->session, message));
    if (!column->fallback)
        return column->autoincrement ? refusal : "NULL";
    SfParser p = sf_parser_of(b->arena, column->name, column->fallback, b->err);
    const SfExpr *expr = sf_parse_expr(&p);
    bool is_literal = expr->kind <= SF_EXPR_STRING && !sf_is_semi_structured(column->type);
    /* Binding checks a new default. That of a copy may name what is not copied yet. */
    const char *sql = is_literal || column->at.source ? sf_write_default(b, table, column) : NULL;
    if (expr->kind == SF_EXPR_CALL && expr->name.parts.count &&
        text_is_among(expr->name.parts.items[0], "CURRENT_TIMESTAMP CURRENT_DATE SYSDATE GETDATE"))
        return "now()";
    return is_literal && !b->kernels.count ? sql : refusal;
}

Status
sf_column_set_default(SfSession *session, const SfTable *table, const SfColumn *column, Error *err)
{
    SfBinder b = sf_binder(session, err);
    const char *sql = physical_default(&b, table, column);
    TRY(b.status);
    return sf_executef(session, err, "ALTER TABLE %s ALTER %s SET DEFAULT CAST(%s AS %s)",
                       table->sql, column->stored, sql, sf_physical_sql(session, column->physical));
}

static Status
create_physical(SfSession *session, const SfTable *table, const SfRows *rows, Error *err)
{
    SfBinder b = sf_binder(session, err);
    SfRelation source = {0};
    if (rows)
        sf_relation_of_rows(&b, rows, &source);
    Buf list = {0};
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        buf_add_text(&list, i ? ", " : "");
        if (rows && rows->fields.items[i].is_literal)
            source.columns.items[i].term =
                sf_literal_for_column(&b, column, source.columns.items[i].term);
        if (rows)
            buf_printf(&list, "CAST(%s AS %s) AS %s",
                       sf_write_value(&b, column, source.columns.items[i].term),
                       sf_column_type_sql(session, column), column->stored);
        else
            buf_printf(&list, "%s %s%s%s", column->stored, sf_column_type_sql(session, column),
                       column->not_null ? " NOT NULL" : "",
                       /* Large VARIANTs are packed, and DuckDB is slow to find that out. */
                       sf_is_semi_structured(column->type) ? " USING COMPRESSION uncompressed"
                                                           : "");
    }
    const char *columns = buf_finish(&list, b.arena),
               *temporary = table->object->temporary ? "TEMP " : "";
    TRY(b.status);
    if (!rows)
        return sf_executef(session, err, "CREATE OR REPLACE %sTABLE %s (%s)", temporary, table->sql,
                           columns);
    SfInsertSql sql = {sf_sql(&b, "INSERT INTO %s", table->sql),
                       sf_sql(&b, "CREATE OR REPLACE %sTABLE %s AS", temporary, table->sql),
                       sf_sql(&b, "SELECT %s FROM %s", columns, source.sql)};
    return sf_nest_insert(session, *temporary ? NULL : rows->nest, sql, &(int64_t){0}, err);
}

Status
sf_table_create(SfSession *session, SfObject *object, SfTable *table, const SfRows *rows,
                Error *err)
{
    table->object = object;
    table->sql = sf_table_sql(session, object);
    for (int i = 0; i < table->columns.count; i++)
        table->columns.items[i].stored = NULL;
    for (int i = 0; i < table->columns.count; i++)
        sf_column_place(session, table, &table->columns.items[i]);
    if (!object->temporary) {
        const char *schema = sf_physical_schema(session, object->database, object->schema);
        TRY(sf_executef(session, err, "CREATE SCHEMA IF NOT EXISTS %s",
                        sf_quote_name(session, schema)));
    }
    TRY(create_physical(session, table, rows, err));
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        if (rows && column->not_null)
            TRY(sf_executef(session, err, "ALTER TABLE %s ALTER %s SET NOT NULL", table->sql,
                            column->stored));
        if (column->fallback || column->autoincrement)
            TRY(sf_column_set_default(session, table, column, err));
    }
    sf_property_set(session, object, "definition", sf_table_definition(session, table));
    return sf_write_end(session, table, err);
}
