/* Prepares and runs DuckDB statements, and streams their results. */
#include "base/process.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "db/duckdb/connection.h"

#include <unistd.h>

enum { FIRST_NAP_US = 20, LONGEST_NAP_US = 1000 };

struct DbRows {
    LIST(duckdb_data_chunk) chunks;
};

static Status
failure(const DuckConnection *connection, const char *message, Error *err)
{
    TRY(process_check_stop(err));
    Str text = str_of(message ? message : "DuckDB gave no reason");
    error_format(err, "%s", text.ptr);
    /* One of its threads failed and stopped the others, and we heard from one of those. */
    if (str_starts_with(text, STR("INTERRUPT")))
        return error_set(err, ERR_RUN, "the query failed part-way; --threads 1 shows why");
    if (str_starts_with(text, STR("Constraint")) || str_starts_with(text, STR("Conversion")))
        return ERR_ROW;
    if (str_starts_with(text, STR("Catalog")) && connection->instance->stands_in)
        return error_context(err, ERR_USAGE, "the database file does not exist yet");
    if (str_starts_with(text, STR("Parser")) || str_starts_with(text, STR("Binder")) ||
        str_starts_with(text, STR("Catalog")))
        return ERR_USAGE;
    return ERR_RUN;
}

/* Works on the statement until its result is ready. DuckDB's own wait would spin while its other
 * threads have the tasks, and would not notice a stop request. */
static Status
run_prepared(const DuckConnection *connection, duckdb_prepared_statement prepared,
             duckdb_result *result, Error *err)
{
    /* An interrupted commit would leave its outcome in doubt. */
    bool may_interrupt =
        duck.duckdb_prepared_statement_type(prepared) != DUCKDB_STATEMENT_TYPE_TRANSACTION;
    duckdb_pending_result pending;
    duckdb_pending_state state = DUCKDB_PENDING_RESULT_NOT_READY;
    if (duck.duckdb_pending_prepared_streaming(prepared, &pending) != DuckDBSuccess)
        state = DUCKDB_PENDING_ERROR;
    for (useconds_t nap_us = 0;
         !duck.duckdb_pending_execution_is_finished(state) && state != DUCKDB_PENDING_ERROR;) {
        if (may_interrupt && process_stop_requested())
            duck.duckdb_interrupt(connection->connection);
        if (state == DUCKDB_PENDING_NO_TASKS_AVAILABLE)
            usleep(nap_us = MIN(nap_us + nap_us / 4 + FIRST_NAP_US, LONGEST_NAP_US));
        state = duck.duckdb_pending_execute_task(pending);
    }
    Status st = OK;
    if (state == DUCKDB_PENDING_ERROR) {
        st = failure(connection, duck.duckdb_pending_error(pending), err);
    } else if (duck.duckdb_execute_pending(pending, result) != DuckDBSuccess) {
        st = failure(connection, duck.duckdb_result_error(result), err);
        duck.duckdb_destroy_result(result);
    }
    duck.duckdb_destroy_pending(&pending);
    return st;
}

static int64_t
changed_rows(duckdb_result result)
{
    duckdb_data_chunk chunk = duck.duckdb_fetch_chunk(result);
    if (!chunk)
        return 0;
    int64_t count =
        *(const int64_t *)duck.duckdb_vector_get_data(duck.duckdb_data_chunk_get_vector(chunk, 0));
    duck.duckdb_destroy_data_chunk(&chunk);
    return count;
}

static Status
run_and_count(const DuckConnection *connection, duckdb_prepared_statement prepared,
              int64_t *changed, Error *err)
{
    duckdb_result result;
    TRY(run_prepared(connection, prepared, &result, err));
    if (changed && duck.duckdb_result_return_type(result) == DUCKDB_RESULT_TYPE_CHANGED_ROWS)
        *changed += changed_rows(result);
    duck.duckdb_destroy_result(&result);
    return OK;
}

/* DuckDB makes several statements of a PIVOT. The first ones only find its columns. */
static Status
prepare(const DuckConnection *connection, const char *sql, duckdb_prepared_statement *prepared,
        Error *err)
{
    duckdb_extracted_statements parts;
    idx_t count = duck.duckdb_extract_statements(connection->connection, sql, &parts);
    const char *message = duck.duckdb_extract_statements_error(parts);
    Arena arena = {0};
    Status st = OK;
    if (!count && message)
        st = failure(connection, message, err);
    else if (!count || (count > 1 && db_sql_split(&db_driver_duckdb, &arena, sql).count > 1))
        st = error_set(err, ERR_USAGE, "expected exactly one SQL statement");
    for (idx_t i = 0; i < count && st == OK; i++) {
        duck.duckdb_destroy_prepare(prepared);
        if (duck.duckdb_prepare_extracted_statement(connection->connection, parts, i, prepared) !=
            DuckDBSuccess)
            st = failure(connection, duck.duckdb_prepare_error(*prepared), err);
        else if (i + 1 < count)
            st = run_and_count(connection, *prepared, NULL, err);
    }
    duck.duckdb_destroy_extracted(&parts);
    arena_free(&arena);
    return st;
}

Status
duck_execute(const DuckConnection *connection, const char *sql, int64_t *changed, Error *err)
{
    duckdb_prepared_statement prepared = NULL;
    Status st = prepare(connection, sql, &prepared, err);
    if (st == OK)
        st = run_and_count(connection, prepared, changed, err);
    duck.duckdb_destroy_prepare(&prepared);
    return st;
}

Status
duck_fetch_number(const DuckConnection *connection, const char *sql, int64_t *number, Error *err)
{
    duckdb_result result;
    Status st = OK;
    if (duck.duckdb_query(connection->connection, sql, &result) == DuckDBSuccess) {
        duckdb_data_chunk chunk = duck.duckdb_fetch_chunk(result);
        *number =
            *(int64_t *)duck.duckdb_vector_get_data(duck.duckdb_data_chunk_get_vector(chunk, 0));
        duck.duckdb_destroy_data_chunk(&chunk);
    } else {
        st = failure(connection, duck.duckdb_result_error(&result), err);
    }
    duck.duckdb_destroy_result(&result);
    return st;
}

static void
begin_schema(DbQuery *query, idx_t count)
{
    query->schema = (Schema){0};
    ((DuckQuery *)query->state)->types = NEW_ARRAY(&query->arena, DuckType, count);
}

static Status
add_field(DbQuery *query, const char *name, duckdb_logical_type logical, Error *err)
{
    DuckType *type = &((DuckQuery *)query->state)->types[query->schema.count];
    Status st =
        duck_type_from_logical(&query->arena, logical, query->db->options.for_display, type, err);
    schema_add(&query->arena, &query->schema, arena_text(&query->arena, str_of(name)), type->ours);
    return error_context(err, st, "column %s", name);
}

/* A statement that gives no rows still declares one column, for its outcome. */
static bool
only_reports_outcome(duckdb_prepared_statement prepared, const char *first_name)
{
    return duck.duckdb_prepared_statement_type(prepared) != DUCKDB_STATEMENT_TYPE_SELECT &&
           duck.duckdb_prepared_statement_column_count(prepared) == 1 &&
           (text_equal(first_name, "Count") || text_equal(first_name, "Success"));
}

Status
duck_query_open(DbQuery *query, const char *sql, Error *err)
{
    DuckQuery *state = query->state;
    TRY(prepare(query->db->state, sql, &state->prepared, err));
    state->before_schema = arena_mark(&query->arena);
    bool has_parameters = duck.duckdb_nparams(state->prepared) > 0;
    idx_t count = duck.duckdb_prepared_statement_column_count(state->prepared);
    begin_schema(query, count);
    Status st = OK;
    for (idx_t i = 0; i < count && st == OK; i++) {
        char *name = (char *)duck.duckdb_prepared_statement_column_name(state->prepared, i);
        duckdb_type id = duck.duckdb_prepared_statement_column_type(state->prepared, i);
        bool unknown = has_parameters && id == DUCKDB_TYPE_INVALID;
        if (!only_reports_outcome(state->prepared, name))
            st = add_field(
                query, name ? name : "",
                unknown ? duck.duckdb_create_logical_type(DUCKDB_TYPE_SQLNULL)
                        : duck.duckdb_prepared_statement_column_logical_type(state->prepared, i),
                err);
        duck.duckdb_free(name);
    }
    return st;
}

static duckdb_state
bind_moment(duckdb_prepared_statement prepared, idx_t number, Type type, Moment moment)
{
    duckdb_timestamp micros = {moment.seconds * 1000000 + moment.nanos / 1000};
    return type.kind == TYPE_INSTANT ? duck.duckdb_bind_timestamp_tz(prepared, number, micros)
                                     : duck.duckdb_bind_timestamp(prepared, number, micros);
}

/* What DuckDB has no exact type for goes as text, which it casts to suit the statement. */
static duckdb_state
bind_param(duckdb_prepared_statement prepared, idx_t number, Type type, Value value)
{
    if (value.null || type.kind == TYPE_NULL)
        return duck.duckdb_bind_null(prepared, number);
    switch (type.kind) {
    case TYPE_BOOL:
        return duck.duckdb_bind_boolean(prepared, number, value.boolean);
    case TYPE_INT:
        return duck.duckdb_bind_int64(prepared, number, value.integer);
    case TYPE_DOUBLE:
        return duck.duckdb_bind_double(prepared, number, value.real);
    case TYPE_DECIMAL:
        return duck.duckdb_bind_decimal(
            prepared, number,
            (duckdb_decimal){(uint8_t)duck_type_of(type).ours.size,
                             (uint8_t)type.scale,
                             {(uint64_t)value.decimal, (int64_t)(value.decimal >> 64)}});
    case TYPE_DATE:
        return duck.duckdb_bind_date(prepared, number, (duckdb_date){(int32_t)value.integer});
    case TYPE_BINARY:
        return duck.duckdb_bind_blob(prepared, number, value.text.len ? value.text.ptr : "",
                                     value.text.len);
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        if (value.moment.nanos % 1000 == 0)
            return bind_moment(prepared, number, type, value.moment);
        break;
    default:
        break;
    }
    char spelt[VALUE_TEXT_BYTES];
    Str text = type_is_stored_as_text(type)
                   ? value.text
                   : (Str){spelt, (size_t)(value_print(spelt, type, value) - spelt)};
    return duck.duckdb_bind_varchar_length(prepared, number, text.len ? text.ptr : "", text.len);
}

static void
drop_result(DuckQuery *state)
{
    if (state->has_result)
        duck.duckdb_destroy_result(&state->result);
    state->has_result = false;
}

Status
duck_query_start(DbQuery *query, const DbParams *params, Error *err)
{
    DuckQuery *state = query->state;
    drop_result(state);
    for (int i = 0; i < params->count; i++)
        if (bind_param(state->prepared, (idx_t)i + 1, params->items[i].type,
                       params->items[i].value) != DuckDBSuccess)
            return error_set(err, ERR_USAGE, "the statement cannot take parameter %d", i + 1);
    TRY(run_prepared(query->db->state, state->prepared, &state->result, err));
    state->has_result = true;

    duckdb_result_type kind = duck.duckdb_result_return_type(state->result);
    if (kind == DUCKDB_RESULT_TYPE_CHANGED_ROWS)
        query->changed_rows = changed_rows(state->result);
    /* The statement may have been bound again, to other types. */
    arena_release(&query->arena, state->before_schema);
    idx_t count =
        kind == DUCKDB_RESULT_TYPE_QUERY_RESULT ? duck.duckdb_column_count(&state->result) : 0;
    begin_schema(query, count);
    for (idx_t i = 0; i < count; i++)
        TRY(add_field(query, duck.duckdb_column_name(&state->result, i),
                      duck.duckdb_column_logical_type(&state->result, i), err));
    if (!count)
        drop_result(state);
    return OK;
}

static void
release_chunk(void *object)
{
    duckdb_data_chunk chunk = object;
    duck.duckdb_destroy_data_chunk(&chunk);
}

Status
duck_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
                 Error *err)
{
    DuckQuery *state = query->state;
    DuckConnection *connection = query->db->state;
    *rows = NEW(arena, DbRows);
    TRY(process_check_stop(err));
    while (state->has_result && *count < wanted) {
        connection->fetching = true;
        duckdb_data_chunk chunk = duck.duckdb_fetch_chunk(state->result);
        connection->fetching = false;
        if (!chunk) {
            const char *message = duck.duckdb_result_error(&state->result);
            Status st = message ? failure(connection, message, err) : OK;
            drop_result(state);
            return st;
        }
        arena_defer(arena, release_chunk, chunk);
        *LIST_ADD(arena, &(*rows)->chunks) = chunk;
        *count += duck.duckdb_data_chunk_get_size(chunk);
    }
    return OK;
}

Batch *
duck_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count, RowErrors *errors)
{
    const DuckQuery *state = query->state;
    Batch *batch = batch_new(arena, count, query->schema.count);
    for (int i = 0; i < batch->count; i++) {
        const Field *field = &query->schema.items[i];
        DuckTarget target = {arena, column_new(arena, field->type, count), count, 0, field->name,
                             errors};
        for (int k = 0; k < rows->chunks.count; k++) {
            duckdb_data_chunk chunk = rows->chunks.items[k];
            size_t size = duck.duckdb_data_chunk_get_size(chunk);
            duck_read_vector(&state->types[i], duck.duckdb_data_chunk_get_vector(chunk, (idx_t)i),
                             size, &target);
            target.at += size;
        }
        batch_set(batch, i, target.column);
    }
    return batch;
}

void
duck_query_close(DbQuery *query)
{
    DuckQuery *state = query->state;
    drop_result(state);
    duck.duckdb_destroy_prepare(&state->prepared);
}
