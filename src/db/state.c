/* The table samovar_state: (format_version, topic, name, value). */
#include "db/state.h"

#include "db/load.h"
#include "db/sql.h"

enum { FORMAT_VERSION = 1 };
#define TABLE DB_STATE_TABLE

static Status
check_version(Db *db, Arena *arena, Error *err)
{
    const char *sql =
        arena_printf(arena, "SELECT 1 FROM %s WHERE %s > %d", db_quoted(db, arena, TABLE),
                     db_quoted(db, arena, "format_version"), FORMAT_VERSION);
    Batch *newer;
    TRY(db_query_all(db, arena, sql, NULL, NULL, &newer, err));
    if (newer->rows)
        return error_set(err, ERR_RUN,
                         "the table " TABLE " in %s was written by a newer Samovar; upgrade to "
                         "use this database",
                         db_url(db)->shown);
    return OK;
}

/* `verb`, and then the rows of the topic, or only the one with `name` if that is not NULL. */
static const char *
statement(Db *db, Arena *arena, const char *verb, const char *topic, const char *name,
          DbParams *params)
{
    Buf sql = {0};
    buf_printf(&sql, "%s FROM %s WHERE %s = ", verb, db_quoted(db, arena, TABLE),
               db_quoted(db, arena, "topic"));
    db_sql_placeholder(db, &sql, 1);
    *LIST_ADD(arena, params) = db_param_text(topic);
    if (name) {
        buf_printf(&sql, " AND %s = ", db_quoted(db, arena, "name"));
        db_sql_placeholder(db, &sql, 2);
        *LIST_ADD(arena, params) = db_param_text(name);
    }
    return buf_finish(&sql, arena);
}

static Status
read_entries(Db *db, Arena *arena, const char *topic, const char *name, DbStateList *entries,
             Error *err)
{
    *entries = (DbStateList){0};
    DbTable *table;
    TRY(db_describe(db, arena, (DbName){.name = TABLE}, &table, err));
    if (!table)
        return OK;
    TRY(check_version(db, arena, err));
    DbParams params = {0};
    const char *select = arena_printf(arena, "SELECT %s, %s", db_quoted(db, arena, "name"),
                                      db_quoted(db, arena, "value"));
    const char *sql = statement(db, arena, select, topic, name, &params);
    Batch *rows;
    TRY(db_query_all(db, arena, sql, &params, NULL, &rows, err));
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(arena, entries) =
            (DbStateEntry){db_result_text(rows, 0, row), db_result_text(rows, 1, row)};
    return OK;
}

Status
db_state_get(Db *db, Arena *arena, const char *topic, const char *name, const char **value,
             Error *err)
{
    DbStateList entries;
    TRY(read_entries(db, arena, topic, name, &entries, err));
    *value = entries.count ? entries.items[0].value : NULL;
    return OK;
}

Status
db_state_list(Db *db, Arena *arena, const char *topic, DbStateList *entries, Error *err)
{
    return read_entries(db, arena, topic, NULL, entries, err);
}

static Batch *
entries_batch(Arena *arena, const char *topic, const DbStateList *entries)
{
    size_t rows = (size_t)entries->count;
    Type text = TYPE_OF(TYPE_TEXT);
    Column *names = column_new(arena, text, rows), *values = column_new(arena, text, rows);
    for (size_t row = 0; row < rows; row++) {
        names->texts[row] = arena_str(arena, str_of(entries->items[row].name));
        values->texts[row] = arena_str(arena, str_of(entries->items[row].value));
    }
    Batch *batch = batch_new(arena, rows, 4);
    Value version = {.integer = FORMAT_VERSION}, about = {.text = arena_str(arena, str_of(topic))};
    batch_set(batch, 0, column_new_constant(arena, TYPE_OF(TYPE_INT), rows, version));
    batch_set(batch, 1, column_new_constant(arena, text, rows, about));
    batch_set(batch, 2, names);
    batch_set(batch, 3, values);
    return batch;
}

static Status
write_in(Db *db, Arena *arena, const char *topic, const char *name, const DbStateList *entries,
         Error *err)
{
    Schema schema = {0};
    schema_add(arena, &schema, "format_version", TYPE_OF(TYPE_INT));
    /* Some servers behind ODBC cannot compare unbounded text. */
    Type compared = {TYPE_TEXT, db_is_row_by_row(db) ? 2000 : 0, 0};
    schema_add(arena, &schema, "topic", compared);
    schema_add(arena, &schema, "name", compared);
    schema_add(arena, &schema, "value", TYPE_OF(TYPE_TEXT));
    DbTable *wanted = db_table_from_schema(arena, (DbName){.name = TABLE}, &schema), *table;
    bool created;
    TRY(db_ensure_table(db, arena, wanted, &table, &created, err));
    if (!created) {
        DbParams params = {0};
        const char *sql = statement(db, arena, "DELETE", topic, name, &params);
        TRY(check_version(db, arena, err));
        TRY(db_execute(db, sql, &params, NULL, err));
    }
    DbLoad *load;
    TRY(db_load_open(db, table, &schema, &load, err));
    Status st = db_load_batch(load, entries_batch(arena, topic, entries), err);
    if (st == OK)
        st = db_load_finish(load, err);
    db_load_close(load);
    return st;
}

static Status
write_entries(Db *db, const char *topic, const char *name, const DbStateList *entries, Error *err)
{
    Arena arena = {0};
    db_lock(db);
    Status st = write_in(db, &arena, topic, name, entries, err);
    db_unlock(db);
    arena_free(&arena);
    return st;
}

Status
db_state_lock(Db *db, Arena *arena, const char *name, Error *err)
{
    if (!db_is_row_by_row(db))
        return db_take_named_lock(db, name, err);
    /* Whoever inserts a key holds it to the end of the transaction, even once it is deleted. */
    DbTable wanted = {.name.name = "samovar_lock"}, *table = NULL;
    *LIST_ADD(arena, &wanted.columns) =
        (DbColumn){.name = "name", .type = {TYPE_TEXT, 100, 0}, .not_null = true};
    *LIST_ADD(arena, &wanted.primary_key) = 0;
    TRY(db_ensure_table(db, arena, &wanted, &table, NULL, err));
    const char *quoted = db_quoted_table(db, arena, table->name);
    DbParams params = {0};
    *LIST_ADD(arena, &params) = db_param_text(name);
    TRY(db_execute(db, arena_printf(arena, "INSERT INTO %s VALUES (?)", quoted), &params, NULL,
                   err));
    return db_executef(db, err, "DELETE FROM %s", quoted);
}

Status
db_state_put(Db *db, const char *topic, const char *name, const char *value, Error *err)
{
    DbStateEntry entry = {name, value};
    return write_entries(db, topic, name, &(DbStateList){&entry, value ? 1 : 0}, err);
}

Status
db_state_replace(Db *db, const char *topic, const DbStateList *entries, Error *err)
{
    return write_entries(db, topic, NULL, entries, err);
}
