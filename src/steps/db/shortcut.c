/* Checks a plain statement against its table, and opens the matcher or the load that stands for it.
 */
#include "steps/db/shortcut.h"

#include "db/plain_sql.h"

/* `*table` is NULL unless it is a table, which the name surely means in the user's SQL too. */
static Status
find_table(Step *step, Db *db, const PlainSql *plain, const Parameters *parameters, DbTable **table,
           Error *err)
{
    *table = NULL;
    if (!db_is(db, DB_DUCKDB) || plain->mark_count != parameters->count)
        return OK;
    DbTable *found = NULL, *hiding = NULL;
    int64_t rows = -1, has_path = 0;
    TRY(db_describe(db, step->arena, plain->table, &found, err));
    if (found)
        TRY(db_count_columnar(db, found, &rows, err));
    /* Only SQL of the user's own makes temporary tables, or changes the search path. */
    if (db_url(db)->on_connect ||
        session_writer_count(step->table_uses->session) > step->table_uses->writes) {
        TRY(db_describe(db, step->arena, (DbName){.name = plain->table.name, .temporary = true},
                        &hiding, err));
        TRY(db_query_ints(db, step->arena, "SELECT length(current_setting('search_path'))", 1,
                          &has_path, err));
    }
    *table = rows >= 0 && !hiding && !has_path ? found : NULL;
    return OK;
}

/* Whether the database takes such a value for the column as it is. */
static bool
suits(const Db *db, const DbColumn *column, Type type)
{
    TypeKind kind = type.kind;
    return kind == column->type.kind && !column->generated &&
           (kind == TYPE_INT || kind == TYPE_DATE || kind == TYPE_BOOL ||
            (kind == TYPE_TEXT && db_column_is_exact(db, column)) ||
            (kind == TYPE_DECIMAL && type.scale == column->type.scale));
}

Status
shortcut_open_query(Step *step, Db *db, const char *sql, const Parameters *parameters,
                    Matcher *matcher, Error *err)
{
    Arena *arena = step->arena;
    PlainSql plain;
    DbTable *table = NULL;
    if (plain_sql_select(db_url(db)->driver, arena, sql, &plain) && !table_use_is_volatile(step))
        TRY(find_table(step, db, &plain, parameters, &table, err));
    Conditions *conditions = NEW(arena, Conditions);
    MatcherSpec spec = {db,
                        table,
                        conditions,
                        .order_by = "",
                        .enough = SHORTCUT_MOST_ROWS,
                        .budget = step->settings->budget};
    IntList keys = {0};
    if (!table || !plain_sql_columns(arena, table, &plain.columns, &spec.columns) ||
        !plain_sql_columns(arena, table, &plain.marked, &keys))
        return OK;
    for (int i = 0; i < keys.count; i++) {
        const DbColumn *column = &table->columns.items[keys.items[i]];
        if (!suits(db, column, parameters->types[i]))
            return OK;
        *LIST_ADD(arena, conditions) = (Condition){.option.compare = COMPARE_EQUAL,
                                                   .source = parameters->fits[i].source,
                                                   .slot = i,
                                                   .column = keys.items[i],
                                                   .fit = {column->name, .type = column->type}};
    }
    return matcher_open(matcher, &spec, err);
}

Batch *
shortcut_probe(Batch *values)
{
    Column *hopeless =
        column_new_constant(values->arena, TYPE_OF(TYPE_BOOL), values->rows, (Value){0});
    for (int i = 0; i < values->count; i++) {
        const uint8_t *nulls = batch_column(values, i)->nulls;
        for (size_t row = 0; nulls && row < values->rows; row++)
            hopeless->bools[row] |= nulls[row];
    }
    Batch *probe = batch_extend(values, 1);
    batch_set(probe, values->count, hopeless);
    return probe;
}

/* Whether the database has more to check than NOT NULL, or defaults to work out. */
static Status
may_refuse_rows(Step *step, Db *db, const DbTable *table, const IntList *given, bool *may,
                Error *err)
{
    DbParams params = {0};
    Batch *rows = NULL;
    *LIST_ADD(step->arena, &params) = db_param_text(table->name.name);
    TRY(db_query_all(db, step->arena,
                     "SELECT 1 FROM duckdb_constraints() WHERE table_name = $1 AND constraint_type "
                     "<> 'NOT NULL' UNION ALL SELECT 1 FROM duckdb_indexes() WHERE table_name = $1",
                     &params, NULL, &rows, err));
    *may = rows->rows > 0;
    for (int i = 0; i < table->columns.count; i++) {
        const DbColumn *column = &table->columns.items[i];
        int uses = 0;
        for (int j = 0; j < given->count; j++)
            uses += given->items[j] == i;
        *may |=
            uses > 1 || (!uses && (column->not_null || column->default_sql || column->generated));
    }
    return OK;
}

Status
shortcut_open_insert(Step *step, Db *db, const char *sql, const Parameters *parameters,
                     DbLoad **load, Error *err)
{
    Arena *arena = step->arena;
    PlainSql plain;
    DbTable *table = NULL;
    IntList columns = {0};
    if (plain_sql_insert(db_url(db)->driver, arena, sql, &plain))
        TRY(find_table(step, db, &plain, parameters, &table, err));
    if (!table || !plain_sql_columns(arena, table, &plain.columns, &columns) ||
        columns.count != parameters->count)
        return OK;
    Schema *from = NEW(arena, Schema);
    for (int i = 0; i < columns.count; i++) {
        const DbColumn *column = &table->columns.items[columns.items[i]];
        if (!suits(db, column, parameters->types[i]))
            return OK;
        schema_add(arena, from, column->name, parameters->types[i]);
    }
    bool may_refuse = true;
    TRY(may_refuse_rows(step, db, table, &columns, &may_refuse, err));
    return may_refuse ? OK : db_load_open(db, table, from, load, err);
}
