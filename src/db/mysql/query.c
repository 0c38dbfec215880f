/* Runs statements on MySQL. They are prepared, since as text a FLOAT has only six digits, and their
 * rows stream. */
#include "base/log.h"
#include "base/mem.h"
#include "db/mysql/connection.h"

#include <mysqld_error.h>

static MyLink *
link_of(const DbQuery *query)
{
    return &((MyConnection *)query->db->state)->main;
}

static Status
statement_error(const DbQuery *query, Error *err)
{
    MYSQL_STMT *statement = ((const MyQuery *)query->state)->statement;
    if (!my.mysql_stmt_errno(statement)) /* a fetch leaves its error with the connection */
        return my_link_error(link_of(query), err);
    return my_error(query->db, my.mysql_stmt_errno(statement), my.mysql_stmt_sqlstate(statement),
                    my.mysql_stmt_error(statement), err);
}

/* A server may describe a column more or less tightly once it has a plan. The first description
 * stands if it holds the same values, since the pipeline was bound to it. */
static bool
holds_alike(Type known, Type found, bool has_params)
{
    return has_params ? type_equal(known, found)
                      : (known.kind == found.kind && known.scale == found.scale) ||
                            (known.kind == TYPE_JSON && found.kind == TYPE_TEXT);
}

static void
take_columns(DbQuery *query)
{
    MyQuery *state = query->state;
    MYSQL_RES *described = my.mysql_stmt_result_metadata(state->statement);
    int count = described ? (int)my.mysql_num_fields(described) : 0;
    if (count != query->schema.count) {
        query->schema = (Schema){0};
        state->slots = NEW_ARRAY(&query->arena, MySlot, count);
        state->binds = NEW_ARRAY(&query->arena, MYSQL_BIND, count);
    }
    for (int i = 0; i < count; i++) {
        const MYSQL_FIELD *from = &my.mysql_fetch_fields(described)[i];
        ArenaMark mark = arena_mark(&query->arena);
        Field field = my_field_of(&((MyConnection *)query->db->state)->main, &query->arena, from);
        if (i == query->schema.count)
            *LIST_ADD(&query->arena, &query->schema) = field;
        else if (holds_alike(query->schema.items[i].type, field.type,
                             my.mysql_stmt_param_count(state->statement)))
            arena_release(&query->arena, mark);
        else
            query->schema.items[i] = field;
        state->binds[i] = my_bind_slot(from, query->schema.items[i].type, &state->slots[i]);
    }
    my.mysql_free_result(described);
}

Status
my_query_open(DbQuery *query, const char *sql, Error *err)
{
    MyQuery *state = query->state;
    state->sql = arena_text(&query->arena, str_of(sql));
    if (db_sql_starts_with(query->db->driver, sql, "use savepoint release rollback"))
        return OK;
    TRY(my_before_naming(query->db, sql, err));
    TRY(my_ready(query->db, err));
    state->statement = my.mysql_stmt_init(link_of(query)->handle);
    if (!state->statement)
        mem_exhausted();
    my_link_busy(link_of(query), true);
    bool failed = my.mysql_stmt_prepare(state->statement, sql, strlen(sql));
    my_link_busy(link_of(query), false);
    if (!failed) {
        take_columns(query);
    } else if (my.mysql_stmt_errno(state->statement) == ER_UNSUPPORTED_PS) {
        my.mysql_stmt_close(state->statement);
        state->statement = NULL;
    } else {
        return statement_error(query, err);
    }
    return OK;
}

/* The server only warns when it cuts a GROUP_CONCAT, gives NULL for a long value, or gives up a
 * recursion. The library keeps no count of the warnings that follow prepared rows, so we must ask;
 * a statement that runs for each row is spared that unless it could have such a warning. */
static Status
refuse_incomplete(DbQuery *query, Error *err)
{
    const MyQuery *state = query->state;
    bool asks = my.mysql_warning_count(link_of(query)->handle) ||
                (query->schema.count &&
                 (!my.mysql_stmt_param_count(state->statement) ||
                  strcasestr(state->sql, "concat") || strcasestr(state->sql, "recursive")));
    if (!asks)
        return OK;
    Arena arena = {0};
    MyAnswer warnings;
    Status st = my_ask(link_of(query), &arena, "SHOW WARNINGS", &warnings, err);
    for (int i = 0; st == OK && i < warnings.rows.count; i++)
        if (text_is_among(warnings.rows.items[i][1], "1260 1301 1931"))
            st = error_set(err, ERR_RUN,
                           "the server's answer is incomplete: %s; raise that limit on the server, "
                           "or with ?on_connect=SET... in the URL",
                           warnings.rows.items[i][2]);
    arena_free(&arena);
    return st;
}

/* Drops the results that follow the first, as those of a procedure do. */
static Status
end_statement(DbQuery *query, Error *err)
{
    MYSQL_STMT *statement = ((MyQuery *)query->state)->statement;
    while (my.mysql_stmt_more_results(statement)) {
        if (my.mysql_stmt_next_result(statement) > 0)
            return statement_error(query, err);
        my.mysql_stmt_free_result(statement);
        if (my.mysql_errno(link_of(query)->handle)) /* it came among the rows */
            return my_link_error(link_of(query), err);
    }
    return refuse_incomplete(query, err);
}

static Status
execute(DbQuery *query, Arena *arena, const DbParams *params, Error *err)
{
    MyQuery *state = query->state;
    unsigned long wanted = my.mysql_stmt_param_count(state->statement);
    if (wanted != (unsigned long)params->count)
        return error_set(err, ERR_USAGE, "the statement has %lu parameters, but was given %d",
                         wanted, params->count);
    MYSQL_BIND *binds = NEW_ARRAY(arena, MYSQL_BIND, params->count);
    for (int i = 0; i < params->count; i++)
        TRY(my_bind_param(arena, &params->items[i], &binds[i], err));
    if ((wanted && my.mysql_stmt_bind_param(state->statement, binds)) ||
        my.mysql_stmt_execute(state->statement))
        return statement_error(query, err);
    take_columns(query);
    if (!query->schema.count) {
        query->changed_rows = MAX((int64_t)my.mysql_stmt_affected_rows(state->statement), 0);
        return end_statement(query, err);
    }
    if (my.mysql_stmt_bind_result(state->statement, state->binds))
        return statement_error(query, err);
    ((MyConnection *)query->db->state)->streaming = query;
    return OK;
}

Status
my_query_start(DbQuery *query, const DbParams *params, Error *err)
{
    MyQuery *state = query->state;
    MyLink *link = link_of(query);
    TRY(my_ready(query->db, err));
    TRY(my_before_running(query->db, state->sql, err));
    state->interrupted = false;
    if (!state->statement) {
        TRY(my_run(link, str_of(state->sql), err));
        query->changed_rows = MAX((int64_t)my.mysql_affected_rows(link->handle), 0);
        return OK;
    }
    Arena arena = {0};
    my_link_busy(link, true);
    Status st = execute(query, &arena, params, err);
    my_link_busy(link, false);
    arena_free(&arena);
    return st;
}

static Status
pack_long_value(DbQuery *query, int column, Error *err)
{
    MyQuery *state = query->state;
    unsigned long length = state->slots[column].length;
    uint32_t packed_length = htobe32((uint32_t)length);
    buf_add(&state->packed, &packed_length, sizeof packed_length);
    MYSQL_BIND bind = {.buffer_type = MYSQL_TYPE_STRING,
                       .buffer = buf_reserve(&state->packed, length),
                       .buffer_length = length};
    state->packed.len += length;
    return my.mysql_stmt_fetch_column(state->statement, &bind, (unsigned)column, 0)
               ? statement_error(query, err)
               : OK;
}

static Status
pack_row(DbQuery *query, size_t *count, Error *err)
{
    MyQuery *state = query->state;
    int outcome = my.mysql_stmt_fetch(state->statement);
    if (outcome && outcome != MYSQL_DATA_TRUNCATED) {
        ((MyConnection *)query->db->state)->streaming = NULL;
        state->interrupted = outcome != MYSQL_NO_DATA;
        return state->interrupted ? statement_error(query, err) : end_statement(query, err);
    }
    for (int i = 0; i < query->schema.count; i++) {
        const MySlot *slot = &state->slots[i];
        if (!slot->is_null && slot->length > sizeof slot->bytes)
            TRY(pack_long_value(query, i, err));
        else
            cells_add(&state->packed, slot->is_null ? NULL : slot->bytes, slot->length);
    }
    ++*count;
    return OK;
}

static Status
pack_rows(DbQuery *query, size_t wanted, size_t *count, Error *err)
{
    const MyConnection *connection = query->db->state;
    MyQuery *state = query->state;
    Status st = OK;
    state->packed.len = 0;
    if (connection->streaming != query)
        return OK;
    my_link_busy(link_of(query), true);
    while (st == OK && connection->streaming == query && *count < wanted &&
           state->packed.len < CELLS_FETCH_BYTES)
        st = pack_row(query, count, err);
    my_link_busy(link_of(query), false);
    return st;
}

Status
my_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
               Error *err)
{
    MyQuery *state = query->state;
    if (state->interrupted)
        return cells_interrupted(err);
    TRY(pack_rows(query, wanted, count, err));
    *rows = cells_take(&state->packed, arena);
    return OK;
}

Status
my_query_drain(DbQuery *query, Error *err)
{
    size_t count = 0;
    while (((MyConnection *)query->db->state)->streaming == query)
        TRY(pack_rows(query, SIZE_MAX, &count, err));
    ((MyQuery *)query->state)->interrupted |= count > 0;
    return OK;
}

void
my_query_close(DbQuery *query)
{
    Db *db = query->db;
    MyConnection *connection = db->state;
    MyQuery *state = query->state;
    if (connection->streaming == query && !db->in_transaction &&
        db_sql_only_reads(db->driver, state->sql))
        my_kill_query(db, my.mysql_thread_id(connection->main.handle));
    if (state->statement) { /* closing it speaks to the server */
        Error ignored;
        DbQuery *unread = connection->streaming;
        if (unread && my_query_drain(unread, &ignored) != OK)
            connection->streaming = NULL;
        my_load_wait(db);
        my.mysql_stmt_close(state->statement);
    }
    if (state->zero_dates)
        log_line("zero dates from %s read as NULL: %lld", db->url->shown, state->zero_dates);
    buf_free(&state->packed);
}
