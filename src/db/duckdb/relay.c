/* Hands one source of rows from thread to thread, in the order of the ruler. */
#include "db/duckdb/relay.h"

#include "base/mem.h"
#include "data/calendar.h"
#include "db/duckdb/connection.h"
#include "db/duckdb/function.h"

#include <time.h>

enum { RULER_ROW_GROUPS = 16, PATIENCE_NS = 200 * 1000 * 1000 };

typedef struct {
    const DuckSource *source; /* NULL once the relay is over; DuckDB keeps the function */
    pthread_mutex_t lock;
    pthread_cond_t moved;
    int64_t turn;   /* the place on the ruler that is served next */
    int64_t finish; /* places from here on get no rows */
    bool filling, exhausted;
    int64_t rows;
} Relay;

static duckdb_vector *
new_vectors(const DuckSource *source)
{
    return mem_alloc((size_t)source->count * sizeof(duckdb_vector));
}

void
duck_source_give(const DuckSource *source, duckdb_function_info info, duckdb_data_chunk output)
{
    duckdb_vector *vectors = new_vectors(source);
    for (int i = 0; i < source->count; i++)
        vectors[i] = duck.duckdb_data_chunk_get_vector(output, (idx_t)i);
    size_t rows = 0;
    Error err;
    if (source->fill(source->context, vectors, &rows, &err) != OK)
        duck.duckdb_function_set_error(info, err.message);
    duck.duckdb_data_chunk_set_size(output, rows);
    free(vectors);
}

/* False if this place gets no rows. Nothing tells us when the thread ahead has failed or been set
 * aside, so one that sees no progress gives up, and leaves its rows to the next statement. */
static bool
take_turn(Relay *relay, int64_t place)
{
    pthread_mutex_lock(&relay->lock);
    while (place < relay->finish && (place != relay->turn || relay->filling)) {
        int64_t seen = relay->turn;
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + PATIENCE_NS) / NANOS_PER_SECOND;
        until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % NANOS_PER_SECOND;
        if (pthread_cond_timedwait(&relay->moved, &relay->lock, &until) != 0 &&
            seen == relay->turn && place != relay->turn && !relay->filling) {
            relay->finish = MIN(relay->finish, place);
            pthread_cond_broadcast(&relay->moved);
        }
    }
    bool has_turn = place < relay->finish;
    relay->filling |= has_turn;
    pthread_mutex_unlock(&relay->lock);
    return has_turn;
}

static void
pass_turn(Relay *relay, int64_t next, size_t rows)
{
    pthread_mutex_lock(&relay->lock);
    relay->filling = false;
    relay->turn = next;
    relay->rows += (int64_t)rows;
    relay->exhausted = !rows;
    if (!rows)
        relay->finish = 0;
    if (!rows || next % DUCK_ROW_GROUP_ROWS == 0)
        pthread_cond_broadcast(&relay->moved);
    pthread_mutex_unlock(&relay->lock);
}

static void
copy_long_texts(duckdb_vector vector, size_t rows)
{
    DuckInput input = duck_input(vector);
    for (size_t row = 0; row < rows; row++) {
        Str text = duck_input_text(input, row);
        if (text.len > DUCK_INLINE_BYTES)
            duck.duckdb_vector_assign_string_element_len(vector, row, text.ptr, text.len);
    }
}

static Status
fill_in_turn(Relay *relay, int64_t next, duckdb_vector output, size_t *rows, Error *err)
{
    const DuckSource *source = relay->source;
    duckdb_vector *vectors = new_vectors(source);
    for (int i = 0; i < source->count; i++)
        vectors[i] = duck.duckdb_struct_vector_get_child(output, (idx_t)i);
    Status st = source->fill(source->context, vectors, rows, err);
    /* The next thread goes on before this one has appended the last rows of its row group. */
    for (int i = 0; next % DUCK_ROW_GROUP_ROWS == 0 && i < source->count; i++)
        if (type_is_stored_as_text(source->types[i].ours))
            copy_long_texts(vectors[i], *rows);
    free(vectors);
    pass_turn(relay, next, st == OK ? *rows : 0);
    return st;
}

/* Gives a struct of the source's columns, and then whether the row is there at all. */
static Status
give_rows(void *context, Arena *arena, duckdb_data_chunk input, duckdb_vector output, Error *err)
{
    Relay *relay = context;
    size_t room = duck.duckdb_data_chunk_get_size(input), rows = 0;
    if (!relay->source || room != duck.duckdb_vector_size())
        return error_set(err, ERR_RUN, "this function is only for Samovar's own loads");
    const int64_t *marks = duck_input(duck.duckdb_data_chunk_get_vector(input, 0)).data;
    int64_t place = marks[0];
    if (take_turn(relay, place))
        TRY(fill_in_turn(relay, place + (int64_t)room, output, &rows, err));
    bool *present = duck.duckdb_vector_get_data(
        duck.duckdb_struct_vector_get_child(output, (idx_t)relay->source->count));
    memset(present, true, rows);
    memset(present + rows, false, room - rows);
    return OK;
}

/* DuckDB owns the relay from now on. */
static Status
register_function(Db *db, Arena *arena, Relay *relay, const char *name, Error *err)
{
    int count = relay->source->count;
    duckdb_logical_type *types = NEW_ARRAY(arena, duckdb_logical_type, count + 1);
    const char **names = NEW_ARRAY(arena, const char *, count + 1);
    for (int i = 0; i <= count; i++) {
        types[i] = i < count ? duck_type_logical(&relay->source->types[i])
                             : duck_logical_of(TYPE_OF(TYPE_BOOL));
        names[i] = arena_printf(arena, "c%d", i);
    }
    duckdb_logical_type mark = duck_logical_of(TYPE_OF(TYPE_INT)),
                        row = duck.duckdb_create_struct_type(types, names, (idx_t)count + 1);
    for (int i = 0; i <= count; i++)
        duck.duckdb_destroy_logical_type(&types[i]);
    DuckFunction function = {give_rows, relay, free, &mark, row, 1, .is_volatile = true};
    return duck_function_register(db, name, function, err);
}

static const char *
subquery_sql(Arena *arena, const DuckSource *source, const char *function, const char *ruler)
{
    Buf sql = {0};
    for (int i = 0; i < source->count; i++) {
        buf_printf(&sql, "%sr.given['c%d'] AS ", i ? ", " : "(SELECT ", i);
        buf_add_quoted(&sql, str_of(source->names[i]), '"');
    }
    buf_printf(&sql, " FROM (SELECT %s(rowid) AS given FROM %s.main.ruler) r WHERE r.given['c%d'])",
               function, ruler, source->count);
    return buf_finish(&sql, arena);
}

/* DuckDB gives a scan threads for its committed rows only. So another connection makes the table,
 * in a database that this one's transaction has not met yet. */
static Status
make_ruler(const DuckConnection *own, Arena *arena, const char **name, Error *err)
{
    *name = arena_printf(arena, "samovar_ruler_%p", (const void *)own);
    DuckConnection other = {own->instance};
    if (duck.duckdb_connect(own->instance->database, &other.connection) != DuckDBSuccess)
        return error_set(err, ERR_RUN, "DuckDB refused a connection");
    Status st = duck_execute(
        &other, arena_printf(arena, "ATTACH IF NOT EXISTS ':memory:' AS %s (HIDDEN true)", *name),
        NULL, err);
    if (st == OK)
        st = duck_execute(
            &other,
            arena_printf(
                arena,
                "CREATE TABLE IF NOT EXISTS %s.main.ruler AS SELECT NULL::BOOLEAN FROM range(%d)",
                *name, RULER_ROW_GROUPS * DUCK_ROW_GROUP_ROWS),
            NULL, err);
    duck.duckdb_disconnect(&other.connection);
    return st;
}

static Status
run_lap(const DuckConnection *connection, Relay *relay, const char *sql, Error *err)
{
    relay->turn = 0;
    relay->finish = INT64_MAX;
    TRY(duck_execute(connection, sql, NULL, err));
    return relay->turn ? OK : error_set(err, ERR_RUN, "DuckDB did not ask for the rows of a load");
}

bool
duck_relay_helps(const Db *db)
{
    return db->options.threads != 1 && ((const DuckConnection *)db->state)->instance->path;
}

Status
duck_relay(Db *db, const DuckSource *source, const char *before, const char *after, int64_t *rows,
           Error *err)
{
    Arena arena = {0};
    Relay *relay = mem_alloc(sizeof *relay);
    *relay = (Relay){source, .lock = PTHREAD_MUTEX_INITIALIZER, .moved = PTHREAD_COND_INITIALIZER};
    const char *name = arena_printf(&arena, "samovar_relay_%p", (void *)relay);
    Status st = register_function(db, &arena, relay, name, err);
    bool is_registered = st == OK;
    const char *ruler = NULL;
    if (st == OK)
        st = make_ruler(db->state, &arena, &ruler, err);
    while (st == OK && !relay->exhausted)
        st = run_lap(db->state, relay,
                     arena_printf(&arena, "%s%s%s", before,
                                  subquery_sql(&arena, source, name, ruler), after),
                     err);
    if (is_registered) {
        relay->source = NULL;
        *rows = relay->rows;
    }
    arena_free(&arena);
    return st;
}
