/* The DuckDB driver's descriptor, its dialect and its connections. */
#include "data/cast.h"
#include "db/duckdb/connection.h"

static void
interrupt_fetch(void *context)
{
    DuckConnection *state = context;
    if (state->fetching)
        duck.duckdb_interrupt(state->connection);
}

static Status
duck_open(Db *db, Error *err)
{
    DuckConnection *state = db->state;
    TRY(duck_instance_acquire(db->url, &db->options, &state->instance, err));
    db->catalog = state->instance->catalog; /* a schema may have the file's name */
    if (duck.duckdb_connect(state->instance->database, &state->connection) != DuckDBSuccess)
        return error_set(err, ERR_RUN, "DuckDB refused a connection");
    db_watch_start(&state->watch, interrupt_fetch, state);
    return OK;
}

static void
duck_close(Db *db)
{
    DuckConnection *state = db->state;
    if (!state->instance)
        return;
    db_watch_end(&state->watch);
    duck.duckdb_disconnect(&state->connection);
    duck_instance_release(state->instance, db->has_committed && !db->options.read_only);
}

Status
duck_open_scratch(const DbOptions *options, Db **db, Error *err)
{
    static const DbUrl url = {.driver = &db_driver_duckdb,
                              .database = ":memory:",
                              .shown = "a temporary database",
                              .identity = "duckdb::memory:"};
    return db_open(&url, options, db, err);
}

duckdb_connection
duck_connection_of(const Db *db)
{
    return ((const DuckConnection *)db->state)->connection;
}

static void
add_type_name(Buf *sql, Type type, bool in_key)
{
    duck_type_name(sql, type);
}

static bool
add_literal(Buf *sql, Type type, Value value)
{
    if (type.kind == TYPE_BINARY) {
        buf_add_char(sql, '\'');
        for (size_t i = 0; i < value.text.len; i++)
            buf_printf(sql, "\\x%02X", (uint8_t)value.text.ptr[i]);
    } else if (type.kind == TYPE_DOUBLE || type_is_temporal(type)) {
        char text[VALUE_TEXT_BYTES];
        buf_printf(sql, "'%.*s", (int)(value_print(text, type, value) - text), text);
    } else {
        return false;
    }
    buf_add_text(sql, "'::");
    duck_type_name(sql, type);
    return true;
}

const DbDriver db_driver_duckdb = {
    .name = "DuckDB",
    .schemes = "duckdb",
    .url_form = DB_URL_FILE,
    .dialect = {.identifier_quote = '"',
                .is_columnar = true,
                .dollar_quotes = true,
                .nested_comments = true,
                .has_schemas = true,
                .is_one_database = true,
                .has_transactional_ddl = true,
                .temporary_schema = "temp",
                .null_safe_equal = "IS NOT DISTINCT FROM",
                .type_name = add_type_name,
                .literal = add_literal},
    .state_size = sizeof(DuckConnection),
    .query_size = sizeof(DuckQuery),
    .open = duck_open,
    .close = duck_close,
    .query_open = duck_query_open,
    .query_start = duck_query_start,
    .query_fetch = duck_query_fetch,
    .query_decode = duck_query_decode,
    .query_close = duck_query_close,
    .describe = duck_describe,
    .list_tables = duck_list_tables,
    .load_open = duck_load_open,
    .load_check = duck_load_check,
    .load_encode = duck_load_encode,
    .load_send = duck_load_send,
    .load_redirect = duck_load_redirect,
    .load_flush = duck_load_flush,
    .load_close = duck_load_close,
};
