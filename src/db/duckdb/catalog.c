/* Describes DuckDB's tables. It avoids duckdb_columns() and information_schema, which first build
 * every built-in view and so cost more than a small load does. */
#include "db/duckdb/connection.h"

DuckType
duck_column_type(const DbColumn *column)
{
    return column->details ? *(const DuckType *)column->details : duck_type_of(column->type);
}

/* Selects the rows of a catalog function that are about the table `name`. */
static Status
select_about(Db *db, Arena *arena, const char *select, DbName name, Batch **rows, Error *err)
{
    Buf sql = {0};
    buf_printf(&sql, "%s WHERE database_name = ", select);
    buf_add_quoted(&sql, str_of(name.temporary ? "temp" : db->catalog), '\'');
    buf_add_text(&sql, " AND lower(schema_name) = lower(");
    buf_add_quoted(&sql, str_of(name.schema ? name.schema : "main"), '\'');
    if (name.name) {
        buf_add_text(&sql, ") AND lower(table_name) = lower(");
        buf_add_quoted(&sql, str_of(name.name), '\'');
    }
    buf_add_text(&sql, name.name ? ")" : ") ORDER BY 1");
    return db_query_all(db, arena, buf_finish(&sql, arena), NULL, NULL, rows, err);
}

/* The quick way cannot read a name that holds a double quote. */
static Status
select_columns(Db *db, Arena *arena, DbName name, Batch **rows, Error *err)
{
    if (strchr(db_name_shown(arena, name), '"'))
        return select_about(db, arena,
                            "SELECT column_name, data_type, column_default, NOT is_nullable "
                            "FROM duckdb_columns()",
                            name, rows, err);
    Buf sql = {0};
    buf_add_text(&sql, "SELECT name, type, dflt_value, \"notnull\" FROM pragma_table_info(");
    buf_add_quoted(&sql, str_of(db_quoted_table(db, arena, name)), '\'');
    buf_add_char(&sql, ')');
    return db_query_all(db, arena, buf_finish(&sql, arena), NULL, NULL, rows, err);
}

static Status
read_columns(Db *db, Arena *arena, DbTable *table, Error *err)
{
    Batch *rows;
    TRY(select_columns(db, arena, table->name, &rows, err));
    for (size_t row = 0; row < rows->rows; row++) {
        const char *fallback = db_result_text(rows, 2, row);
        *LIST_ADD(arena, &table->columns) = (DbColumn){
            .name = db_result_text(rows, 0, row),
            .native_type = db_result_text(rows, 1, row),
            .default_sql = fallback,
            .not_null = batch_column(rows, 3)->bools[row],
            .auto_increment = str_starts_with(str_of(fallback), STR("nextval(")),
        };
    }
    return OK;
}

static Status
read_types(Db *db, Arena *arena, DbTable *table, Error *err)
{
    DbQuery *query;
    const char *sql = arena_printf(arena, "FROM %s", db_quoted_table(db, arena, table->name));
    TRY(db_query_open(db, sql, &query, err));
    duckdb_prepared_statement prepared = ((DuckQuery *)query->state)->prepared;
    Status st = OK;
    for (int i = 0; i < table->columns.count && st == OK; i++) {
        DuckType *type = NEW(arena, DuckType);
        st = duck_type_from_logical(
            arena, duck.duckdb_prepared_statement_column_logical_type(prepared, (idx_t)i), false,
            type, err);
        table->columns.items[i].type = type->ours;
        table->columns.items[i].details = type;
    }
    db_query_close(query);
    return st;
}

static IntList
key_columns(Db *db, Arena *arena, const DbTable *table, const char *constraint)
{
    TextList names = db_sql_bracketed_parts(db->driver, arena, constraint);
    IntList key = {0};
    for (int i = 0; i < names.count; i++) {
        DbName name;
        Error ignored;
        if (db_name_parse(arena, arena_text(arena, str_trim(str_of(names.items[i]))), &name,
                          &ignored) == OK)
            *LIST_ADD(arena, &key) = db_table_find(table, name.name);
    }
    return key;
}

/* Collations, generated columns and keys are read from the CREATE TABLE that DuckDB prints, which
 * has the columns first. */
static void
read_definition(Db *db, Arena *arena, DbTable *table, const char *create)
{
    TextList parts = db_sql_bracketed_parts(db->driver, arena, create);
    for (int i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        IntList key = {0};
        if (i < table->columns.count) {
            DbColumn *column = &table->columns.items[i];
            const char *collation = db_sql_after_word(db->driver, part, "collate");
            if (collation)
                column->collation = arena_text(arena, (Str){collation, strcspn(collation, " ")});
            const char *always = db_sql_after_word(db->driver, part, "generated");
            column->generated = always && db_sql_starts_with(db->driver, always, "always");
            *LIST_ADD(arena, &key) = i;
        } else if (db_sql_starts_with(db->driver, part, "primary unique")) {
            key = key_columns(db, arena, table, part);
        }
        if (key.count && db_sql_after_word(db->driver, part, "primary"))
            table->primary_key = key;
        else if (key.count && db_sql_after_word(db->driver, part, "unique"))
            *LIST_ADD(arena, &table->unique_keys) = key;
    }
}

Status
duck_describe(Db *db, Arena *arena, DbName name, DbTable **described, Error *err)
{
    DbTable *table = NEW(arena, DbTable);
    table->name = name;
    Status st = read_columns(db, arena, table, err);
    if (st == OK ? !table->columns.count
                 : st == ERR_USAGE && strstr(err->message, "does not exist"))
        return OK;
    TRY(st);
    TRY(read_types(db, arena, table, err));
    Batch *rows;
    TRY(select_about(db, arena, "SELECT table_name, sql FROM duckdb_tables()", name, &rows, err));
    if (rows->rows) { /* else it is a view */
        table->name.name = db_result_text(rows, 0, 0);
        read_definition(db, arena, table, db_result_text(rows, 1, 0));
    }
    *described = table;
    return OK;
}

Status
duck_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err)
{
    Batch *rows;
    TRY(select_about(db, arena, "SELECT table_name FROM duckdb_tables()",
                     (DbName){.schema = schema}, &rows, err));
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(arena, names) = (DbName){.schema = schema, .name = db_result_text(rows, 0, row)};
    return OK;
}
