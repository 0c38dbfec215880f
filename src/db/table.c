/* Describes, creates and alters tables, in standard SQL unless the driver has its own way. */
#include "base/suggest.h"
#include "data/utf8.h"
#include "db/driver.h"

/* Embedded databases have no limit of their own. PostgreSQL's is the least of the servers'. */
size_t
db_longest_name_bytes(const Db *db)
{
    return db->driver->url_form == DB_URL_FILE ? 1000 : 63;
}

/* PostgreSQL cuts a long name without an error, so two tables could become one. */
static Status
check_length(const Db *db, const char *name, Error *err)
{
    if (!name || !db_is(db, DB_POSTGRES) || strlen(name) <= db_longest_name_bytes(db))
        return OK;
    return error_set(err, ERR_USAGE, "PostgreSQL would cut the name '%s' to %zu bytes; shorten it",
                     name, db_longest_name_bytes(db));
}

static Status
check_table_name(const Db *db, DbName name, Error *err)
{
    TRY(check_length(db, name.schema, err));
    return check_length(db, name.name, err);
}

int
db_table_find(const DbTable *table, const char *name)
{
    int found = -1, alike = 0;
    for (int i = 0; i < table->columns.count; i++) {
        if (text_equal(table->columns.items[i].name, name))
            return i;
        if (text_equal_nocase(table->columns.items[i].name, name)) {
            found = i;
            alike++;
        }
    }
    return alike == 1 ? found : -1;
}

void
db_table_refuse_column(Arena *arena, const DbTable *table, const char *name, Error *err)
{
    Suggestion guess = suggest_for(name);
    for (int i = 0; i < table->columns.count; i++)
        suggest_offer(&guess, table->columns.items[i].name);
    error_format(err, "table %s has no column '%s'", db_name_shown(arena, table->name), name);
    suggest_append(&guess, err);
}

DbTable *
db_table_from_schema(Arena *arena, DbName name, const Schema *schema)
{
    DbTable *table = NEW(arena, DbTable);
    table->name = name;
    for (int i = 0; i < schema->count; i++)
        *LIST_ADD(arena, &table->columns) =
            (DbColumn){.name = schema->items[i].name, .type = schema->items[i].type};
    return table;
}

Schema
db_table_schema(Arena *arena, const DbTable *table)
{
    Schema schema = {0};
    for (int i = 0; i < table->columns.count; i++)
        schema_add(arena, &schema, table->columns.items[i].name, table->columns.items[i].type);
    return schema;
}

Status
db_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err)
{
    if (name.names_database && !db->catalog)
        return error_set(err, ERR_USAGE,
                         "%s has three parts, which only the warehouse takes; write schema.table",
                         db_name_shown(arena, name));
    *table = NULL;
    db_lock(db);
    Status st = db_flush(db, err);
    if (st == OK)
        st = db->driver->describe(db, arena, name, table, err);
    db_unlock(db);
    return st;
}

Status
db_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err)
{
    *names = (DbNameList){0};
    db_lock(db);
    Status st = db->driver->list_tables(db, arena, schema, names, err);
    db_unlock(db);
    return st;
}

Status
db_list_all_tables(Db *db, Arena *arena, DbNameList *names, Error *err)
{
    Batch *rows = NULL;
    TRY(db_list_tables(db, arena, NULL, names, err));
    if (!db->driver->dialect.is_one_database)
        return OK;
    TRY(db_query_all(
        db, arena,
        "SELECT table_schema::text, table_name::text FROM information_schema.tables"
        " WHERE table_type = 'BASE TABLE' AND table_schema NOT IN"
        " (coalesce(current_schema(), ''), 'pg_catalog', 'information_schema') ORDER BY 1, 2",
        NULL, NULL, &rows, err));
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(arena, names) =
            (DbName){.schema = db_result_text(rows, 0, row), .name = db_result_text(rows, 1, row)};
    return OK;
}

Status
db_refuse_table(Db *db, Arena *arena, DbName name, Error *err)
{
    DbNameList names;
    TRY(db_list_tables(db, arena, name.schema, &names, err));
    Suggestion guess = suggest_for(name.name);
    for (int i = 0; i < names.count; i++)
        suggest_offer(&guess, names.items[i].name);
    error_format(err, "%s has no table %s", db->url->shown, db_name_shown(arena, name));
    suggest_append(&guess, err);
    return ERR_RUN;
}

Status
db_define(Db *db, const char *sql, Error *err)
{
    db_lock(db);
    Status st = db->driver->define ? db->driver->define(db, sql, err)
                                   : db_execute(db, sql, NULL, NULL, err);
    db_unlock(db);
    return st;
}

/* Runs and frees a statement that defines or alters `table`. */
static Status
define(Db *db, DbName table, Buf *sql, Error *err)
{
    Status st = table.temporary ? db_execute(db, buf_text(sql), NULL, NULL, err)
                                : db_define(db, buf_text(sql), err);
    buf_free(sql);
    return st;
}

static Buf
statement_on(const Db *db, const char *verb, DbName table)
{
    Buf sql = {0};
    buf_printf(&sql, "%s ", verb);
    db_sql_table(db, &sql, table);
    return sql;
}

static void
add_type(const Db *db, Buf *sql, const DbColumn *column, bool in_key)
{
    if (column->native_type)
        buf_add_text(sql, column->native_type);
    else
        db->driver->dialect.type_name(sql, column->type, in_key);
    if (column->collation && *column->collation) {
        buf_add_text(sql, " COLLATE ");
        db_sql_identifier(db, sql, column->collation);
    }
}

void
db_sql_definition(const Db *db, Buf *sql, const DbColumn *column, bool in_key)
{
    db_sql_identifier(db, sql, column->name);
    buf_add_char(sql, ' ');
    add_type(db, sql, column, in_key);
    if (column->not_null)
        buf_add_text(sql, " NOT NULL");
    if (column->auto_increment && db->driver->dialect.auto_increment)
        buf_printf(sql, " %s", db->driver->dialect.auto_increment);
    else if (column->default_sql)
        buf_printf(sql, " DEFAULT %s", column->default_sql);
}

static bool
list_holds(const IntList *list, int value)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == value)
            return true;
    return false;
}

static bool
is_in_key(const DbTable *table, int column)
{
    for (int i = 0; i < table->unique_keys.count; i++)
        if (list_holds(&table->unique_keys.items[i], column))
            return true;
    return list_holds(&table->primary_key, column);
}

static void
add_key(const Db *db, Buf *sql, const char *kind, const DbTable *table, const IntList *key)
{
    if (!key->count)
        return;
    buf_printf(sql, ", %s (", kind);
    db_sql_columns(db, sql, NULL, table, key);
    buf_add_char(sql, ')');
}

static Status
create_schema(Db *db, Arena *arena, DbName table, Error *err)
{
    if (!table.schema || !db->driver->dialect.has_schemas)
        return OK;
    bool found = false;
    if (db->driver->has_schema) {
        db_lock(db);
        Status st = db->driver->has_schema(db, arena, table.schema, &found, err);
        db_unlock(db);
        if (st != OK || found)
            return st;
    }
    Buf sql = statement_on(db, "CREATE SCHEMA IF NOT EXISTS", (DbName){.name = table.schema});
    return define(db, table, &sql, err);
}

static Status
create_table(Db *db, Arena *arena, const DbTable *wanted, DbTable **table, Error *err)
{
    const char *shown = db_name_shown(arena, wanted->name);
    if (!wanted->columns.count)
        return error_set(err, ERR_USAGE, "cannot create table %s with no columns", shown);
    for (int i = 0; !wanted->name.temporary && i < wanted->columns.count; i++)
        TRY(check_length(db, wanted->columns.items[i].name, err));
    TRY(create_schema(db, arena, wanted->name, err));
    Buf sql = statement_on(db, wanted->name.temporary ? "CREATE TEMPORARY TABLE" : "CREATE TABLE",
                           wanted->name);
    for (int i = 0; i < wanted->columns.count; i++) {
        buf_add_text(&sql, i ? ", " : " (");
        db_sql_definition(db, &sql, &wanted->columns.items[i], is_in_key(wanted, i));
    }
    add_key(db, &sql, "PRIMARY KEY", wanted, &wanted->primary_key);
    for (int i = 0; i < wanted->unique_keys.count; i++)
        add_key(db, &sql, "UNIQUE", wanted, &wanted->unique_keys.items[i]);
    if (wanted->joined_on.count && db->driver->dialect.join_index)
        db->driver->dialect.join_index(db, &sql, wanted);
    if (wanted->constraint_sql)
        buf_printf(&sql, ", %s", wanted->constraint_sql);
    buf_printf(&sql, ") %s", wanted->options_sql ? wanted->options_sql : "");
    if (!wanted->options_sql && db->table_options)
        buf_printf(&sql, " %s", db->table_options);
    TRY(error_context(err, define(db, wanted->name, &sql, err), "cannot create table %s", shown));
    TRY(db_describe(db, arena, wanted->name, table, err));
    return *table ? OK : error_set(err, ERR_RUN, "table %s is gone since it was created", shown);
}

Status
db_ensure_table(Db *db, Arena *arena, const DbTable *wanted, DbTable **table, bool *created,
                Error *err)
{
    TRY(check_table_name(db, wanted->name, err));
    db_lock(db);
    Status st = db_describe(db, arena, wanted->name, table, err);
    bool missing = st == OK && !*table;
    if (missing)
        st = create_table(db, arena, wanted, table, err);
    if (created)
        *created = missing;
    db_unlock(db);
    return st;
}

static const char *
scratch_name(Db *db, Arena *arena, const char *purpose)
{
    db_lock(db);
    int number = ++db->staging_count;
    db_unlock(db);
    return arena_printf(arena, "samovar_%s_%d", purpose, number);
}

Status
db_create_temporary(Db *db, Arena *arena, const char *name, const DbTable *like, DbTable **table,
                    Error *err)
{
    DbTable bare = {.name = {.name = name, .temporary = true}, .joined_on = like->joined_on};
    for (int i = 0; i < like->columns.count; i++) {
        const DbColumn *column = &like->columns.items[i];
        *LIST_ADD(arena, &bare.columns) = (DbColumn){.name = column->name,
                                                     .type = column->type,
                                                     .native_type = column->native_type,
                                                     .collation = column->collation};
    }
    return create_table(db, arena, &bare, table, err);
}

Status
db_create_staging(Db *db, Arena *arena, const DbTable *like, DbTable **table, Error *err)
{
    return db_create_temporary(db, arena, scratch_name(db, arena, "staging"), like, table, err);
}

Status
db_replace_begin(Db *db, Arena *arena, const DbTable *wanted, DbTable **table, Error *err)
{
    DbTable *old, fresh = *wanted;
    TRY(check_table_name(db, wanted->name, err));
    TRY(db_describe(db, arena, wanted->name, &old, err));
    if (old)
        fresh.name.name =
            arena_printf(arena, "%s_%.*s", scratch_name(db, arena, "new"),
                         (int)utf8_skip(str_of(wanted->name.name), 14), wanted->name.name);
    if (old && !db->driver->dialect.has_transactional_ddl) { /* a killed run leaves its table */
        TRY(db_take_named_lock(db, db_name_shown(arena, fresh.name), err));
        TRY(db_drop_table(db, fresh.name, err));
    }
    return create_table(db, arena, &fresh, table, err);
}

Status
db_replace_end(Db *db, const DbTable *table, DbName name, Error *err)
{
    if (text_equal_nocase(table->name.name, name.name))
        return OK;
    if (db->driver->swap_tables) {
        db_lock(db);
        Status st = db->driver->swap_tables(db, table->name, name, err);
        db_unlock(db);
        return st;
    }
    TRY(db_drop_table(db, name, err));
    Buf sql = statement_on(db, "ALTER TABLE", table->name);
    buf_add_text(&sql, " RENAME TO ");
    db_sql_identifier(db, &sql, name.name);
    return define(db, name, &sql, err);
}

Status
db_add_column(Db *db, DbName table, const DbColumn *column, Error *err)
{
    TRY(check_length(db, column->name, err));
    Buf sql = statement_on(db, "ALTER TABLE", table);
    buf_add_text(&sql, " ADD COLUMN ");
    db_sql_definition(db, &sql, column, false);
    return define(db, table, &sql, err);
}

Status
db_widen_column(Db *db, DbName table, const DbColumn *column, Error *err)
{
    if (db->driver->widen_column)
        return db->driver->widen_column(db, table, column, err);
    Buf sql = statement_on(db, "ALTER TABLE", table);
    buf_add_text(&sql, " ALTER COLUMN ");
    db_sql_identifier(db, &sql, column->name);
    buf_add_text(&sql, " TYPE ");
    add_type(db, &sql, column, false);
    return define(db, table, &sql, err);
}

Status
db_truncate(Db *db, DbName table, Error *err)
{
    Buf sql = statement_on(db, "DELETE FROM", table);
    Status st = db_execute(db, buf_text(&sql), NULL, NULL, err);
    buf_free(&sql);
    return st;
}

Status
db_drop_table(Db *db, DbName table, Error *err)
{
    if (db->driver->drop_table && !table.temporary) {
        db_lock(db);
        Status st = db->driver->drop_table(db, table, err);
        db_unlock(db);
        return st;
    }
    bool says_temporary = table.temporary && db->driver->drop_table; /* or it would commit */
    Buf sql = statement_on(
        db, says_temporary ? "DROP TEMPORARY TABLE IF EXISTS" : "DROP TABLE IF EXISTS", table);
    return define(db, table, &sql, err);
}
