/* Bulk loads into DuckDB.
 *
 * Workers turn batches into parcels, which are in DuckDB's layout already. Parcels queue up in the
 * order sent (queue.h), and one statement, INSERT ... SELECT * FROM samovar_feed(n), takes them
 * from the queue on a thread of its own. So DuckDB compresses and writes while the workers parse,
 * and rows keep their order. A small load never starts the thread: its statement runs when it is
 * flushed. A large one goes on, after its first row groups, as a relay (relay.h).
 *
 * A connection runs one statement at a time. While one load's is running the others queue, and the
 * first whose queue is full ends that statement and starts its own. */
#include "db/duckdb/connection.h"
#include "db/duckdb/queue.h"
#include "db/duckdb/relay.h"

#define START_BYTES ((size_t)1 << 20)
#define QUEUE_BYTES ((size_t)8 << 20)
#define RELAY_BYTES ((size_t)16 << 20) /* of values; a relay takes some 10 ms to set up */
#define LAP_ROWS ((size_t)1 << 16)
#define TAKE_OVER_BYTES ((size_t)32 << 20)

/* A parcel's contents are one of these for each column. */
typedef struct {
    char *values;
    uint8_t *nulls;
} ParcelColumn;

struct DbPacket {
    DuckParcel *parcel; /* NULL once it is sent */
};

struct DuckFeed {
    DbLoad *load;
    DuckConnection *connection;
    DuckType *targets; /* the columns' types */
    DuckSource source; /* its types are the same, or text for DuckDB to cast */
    const char *before, *after;
    bool may_relay;
    atomic_bool goes_in_laps;
    pthread_t thread, runner; /* in the background; and that or the caller's */

    DuckQueue queue; /* it is stopped once the statement has returned `status` */
    DuckTurn *turn;  /* of the rows for the next statement; NULL before the first */
    Status status;
    Error error;
    size_t scanned_rows; /* by the table function */
    bool lap_is_over;
};

/* ---- The table function ---- */

static void
copy_rows(void *context, const DuckParcel *parcel, size_t first, size_t count,
          const duckdb_vector *vectors, size_t at)
{
    const DuckSource *source = context;
    for (int i = 0; i < source->count; i++) {
        const ParcelColumn *column = (const ParcelColumn *)parcel->contents + i;
        size_t width = duck_type_width(&source->types[i]);
        memcpy((char *)duck.duckdb_vector_get_data(vectors[i]) + at * width,
               column->values + first * width, count * width);
        if (column->nulls)
            duck_write_nulls(vectors[i], at, column->nulls + first, count);
    }
}

static bool
awaits_relay(const DuckFeed *feed)
{
    size_t row_bytes = 0;
    for (int i = 0; i < feed->source.count; i++)
        row_bytes += duck_type_width(&feed->source.types[i]);
    return feed->may_relay && feed->scanned_rows % DUCK_ROW_GROUP_ROWS == 0 &&
           feed->scanned_rows * row_bytes >= RELAY_BYTES;
}

static void
feed_scan(duckdb_function_info info, duckdb_data_chunk output)
{
    DuckFeed *feed = duck.duckdb_function_get_bind_data(info);
    feed->lap_is_over |= feed->goes_in_laps && feed->scanned_rows >= LAP_ROWS;
    if (feed->lap_is_over || awaits_relay(feed))
        return;
    duck_source_give(&feed->source, info, output);
    feed->scanned_rows += duck.duckdb_data_chunk_get_size(output);
}

static void
feed_bind(duckdb_bind_info info)
{
    DuckInstance *instance = duck.duckdb_bind_get_extra_info(info);
    duckdb_value argument = duck.duckdb_bind_get_parameter(info, 0);
    int64_t number = duck.duckdb_get_int64(argument);
    duck.duckdb_destroy_value(&argument);
    pthread_mutex_lock(&instance->feeds_lock);
    DuckFeed *feed =
        number >= 0 && number < instance->feeds.count ? instance->feeds.items[number] : NULL;
    pthread_mutex_unlock(&instance->feeds_lock);
    /* Users' SQL is bound on another thread, or while no feed is listed. */
    if (!feed || !pthread_equal(feed->runner, pthread_self())) {
        duck.duckdb_bind_set_error(info, "samovar_feed is only for Samovar's own loads");
        return;
    }
    for (int i = 0; i < feed->source.count; i++) {
        duckdb_logical_type type = duck_type_logical(&feed->source.types[i]);
        duck.duckdb_bind_add_result_column(info, feed->source.names[i], type);
        duck.duckdb_destroy_logical_type(&type);
    }
    duck.duckdb_bind_set_bind_data(info, feed, NULL);
}

static void
feed_init(duckdb_init_info info)
{
    duck.duckdb_init_set_max_threads(info, 1);
}

Status
duck_feed_register(DuckInstance *instance, duckdb_connection connection, Error *err)
{
    duckdb_table_function function = duck.duckdb_create_table_function();
    duckdb_logical_type number = duck.duckdb_create_logical_type(DUCKDB_TYPE_BIGINT);
    duck.duckdb_table_function_set_name(function, "samovar_feed");
    duck.duckdb_table_function_add_parameter(function, number);
    duck.duckdb_table_function_set_extra_info(function, instance, NULL);
    duck.duckdb_table_function_set_bind(function, feed_bind);
    duck.duckdb_table_function_set_init(function, feed_init);
    duck.duckdb_table_function_set_function(function, feed_scan);
    duckdb_state state = duck.duckdb_register_table_function(connection, function);
    duck.duckdb_destroy_logical_type(&number);
    duck.duckdb_destroy_table_function(&function);
    return state == DuckDBSuccess ? OK
                                  : error_set(err, ERR_RUN, "DuckDB refused our load function");
}

/* ---- The statement ---- */

/* Puts `feed` in the first place of the instance's list that holds `old`, and gives its number. */
static int
swap_listed(DuckInstance *instance, const DuckFeed *old, DuckFeed *feed)
{
    pthread_mutex_lock(&instance->feeds_lock);
    int number = 0;
    while (number < instance->feeds.count && instance->feeds.items[number] != old)
        number++;
    if (number == instance->feeds.count)
        *LIST_ADD(&instance->arena, &instance->feeds) = NULL;
    instance->feeds.items[number] = feed;
    pthread_mutex_unlock(&instance->feeds_lock);
    return number;
}

static Status
scan_feed(DuckFeed *feed, Error *err)
{
    DuckInstance *instance = feed->connection->instance;
    feed->runner = pthread_self();
    feed->scanned_rows = 0;
    feed->lap_is_over = false;
    Buf sql = {0};
    buf_printf(&sql, "%sSELECT * FROM samovar_feed(%d)%s", feed->before,
               swap_listed(instance, NULL, feed), feed->after);
    Status st = duck_execute(feed->connection, buf_text(&sql), &feed->load->changed_rows, err);
    swap_listed(instance, feed, NULL);
    buf_free(&sql);
    return st;
}

/* Rows that a constraint may refuse stay on one thread, so that the first of them is named. */
static Status
load_rest(DuckFeed *feed, Error *err)
{
    Buf sql = {0};
    int64_t constraints, rows;
    buf_add_text(&sql, "SELECT count(*) FROM duckdb_constraints() "
                       "WHERE constraint_type <> 'NOT NULL' AND lower(table_name) = lower(");
    buf_add_quoted(&sql, str_of(feed->load->table->name.name), '\'');
    buf_add_char(&sql, ')');
    Status st = duck_fetch_number(feed->connection, buf_text(&sql), &constraints, err);
    buf_free(&sql);
    TRY(st);
    feed->may_relay = !constraints;
    return feed->may_relay ? duck_relay(feed->load->db, &feed->source, feed->before, "", &rows, err)
                           : scan_feed(feed, err);
}

static void *
run_statement(void *argument)
{
    DuckFeed *feed = argument;
    Status st = scan_feed(feed, &feed->error);
    while (st == OK && feed->lap_is_over)
        st = scan_feed(feed, &feed->error);
    if (st == OK && awaits_relay(feed))
        st = load_rest(feed, &feed->error);
    feed->status = st;
    duck_queue_stop(&feed->queue);
    return NULL;
}

static void
await_statement(DuckFeed *feed)
{
    if (feed->connection->running == feed) {
        pthread_join(feed->thread, NULL);
        feed->connection->running = NULL;
    }
}

/* Ends another load's statement, if one has the connection. */
static Status
free_connection(const DuckFeed *feed, Error *err)
{
    DuckFeed *running = feed->connection->running;
    return running && running != feed ? db_load_finish(running->load, err) : OK;
}

/* DuckDB names the key that breaks a constraint, but nothing of a row that fails a CHECK. That row
 * is among those that it read last, so they are fed again, to a query on another connection. */
static void
show_unchecked_row(DuckFeed *feed, Error *err)
{
    Arena *arena = &feed->load->arena;
    const char *start = arena_printf(
        arena, "Constraint Error: CHECK constraint failed on table %s with expression CHECK",
        feed->load->table->name.name);
    DuckConnection *own = feed->connection, other = {.instance = own->instance};
    if (!str_starts_with(str_of(err->message), str_of(start)) ||
        duck.duckdb_connect(own->instance->database, &other.connection) != DuckDBSuccess)
        return;
    duck_queue_rewind(&feed->queue);
    feed->connection = &other;
    feed->may_relay = false;
    feed->goes_in_laps = false;
    feed->before = "SELECT error('the row is ' || samovar_row::VARCHAR) FROM (";
    feed->after = arena_printf(arena, ") samovar_row WHERE NOT %s", err->message + strlen(start));
    run_statement(feed);
    feed->connection = own;
    duck.duckdb_disconnect(&other.connection);
    const char *row = feed->status == ERR_RUN ? strstr(feed->error.message, "the row is {") : NULL;
    if (row)
        error_append(err, "; %s", row);
}

/* ---- The driver's hooks ---- */

Status
duck_load_open(DbLoad *load, Error *err)
{
    Arena *arena = &load->arena;
    DuckFeed *feed = load->state = NEW(arena, DuckFeed);
    int count = load->columns.count;
    const char **names = NEW_ARRAY(arena, const char *, count);
    DuckType *sent = NEW_ARRAY(arena, DuckType, count);
    *feed = (DuckFeed){.load = load,
                       .connection = load->db->state,
                       .targets = NEW_ARRAY(arena, DuckType, count),
                       .source = {duck_queue_fill, &feed->queue, count, names, sent},
                       /* A default may count rows, and so must see them in order. */
                       .may_relay = duck_relay_helps(load->db) && !load->table->name.temporary &&
                                    count == load->table->columns.count,
                       .after = ""};
    /* Chunks are full, so that DuckDB sees the same whatever the size of our batches. */
    duck_queue_init(&feed->queue, &(DuckQueueSpec){copy_rows, &feed->source, QUEUE_BYTES, 0});
    for (int i = 0; i < count; i++) {
        const DbColumn *column = &load->table->columns.items[load->columns.items[i]];
        DuckType type = feed->targets[i] = duck_column_type(column);
        bool as_text = type_is_stored_as_text(type.ours) && type.ours.kind != TYPE_BINARY;
        names[i] = column->name;
        sent[i] = as_text
                      ? duck_type_of(TYPE_OF(type.ours.kind == TYPE_JSON ? TYPE_JSON : TYPE_TEXT))
                      : type;
    }
    Buf sql = {0};
    buf_add_text(&sql, "INSERT INTO ");
    db_sql_table(load->db, &sql, load->table->name);
    buf_add_text(&sql, " (");
    db_sql_columns(load->db, &sql, NULL, load->table, &load->columns);
    buf_add_text(&sql, ") ");
    feed->before = buf_finish(&sql, arena);
    return OK;
}

void
duck_load_redirect(DbLoad *load, const char *before, const char *after)
{
    DuckFeed *feed = load->state;
    feed->before = arena_text(&load->arena, str_of(before));
    feed->after = arena_text(&load->arena, str_of(after));
    feed->may_relay = false;
    load->unflushed = true;
}

void
duck_load_go_in_laps(DbLoad *load, bool wanted)
{
    ((DuckFeed *)load->state)->goes_in_laps = wanted;
}

void
duck_load_check(const DbLoad *load, Batch *rows, RowErrors *errors)
{
    const DuckFeed *feed = load->state;
    for (int i = 0; i < feed->source.count; i++)
        duck_check_column(&feed->targets[i], rows, i, feed->source.names[i], errors);
}

static void
drop_unsent(void *object)
{
    duck_parcels_free(((DbPacket *)object)->parcel);
}

DbPacket *
duck_load_encode(const DbLoad *load, Batch *rows)
{
    DuckFeed *feed = load->state;
    DuckParcel *parcel = duck_queue_blank(&feed->queue);
    Arena *arena = &parcel->arena;
    parcel->rows = rows->rows;
    ParcelColumn *columns = parcel->contents = NEW_ARRAY(arena, ParcelColumn, feed->source.count);
    for (int i = 0; i < feed->source.count; i++) {
        const Column *from = batch_column(rows, i);
        ParcelColumn *to = &columns[i];
        to->values = arena_alloc(arena, rows->rows * duck_type_width(&feed->source.types[i]));
        duck_write_values(&feed->source.types[i], from, rows->rows, arena, to->values);
        if (from->nulls)
            to->nulls = memcpy(arena_alloc(arena, rows->rows), from->nulls, rows->rows);
    }
    DbPacket *packet = NEW(rows->arena, DbPacket);
    packet->parcel = parcel;
    arena_defer(rows->arena, drop_unsent, packet);
    return packet;
}

Status
duck_load_send(DbLoad *load, DbPacket *packet, Error *err)
{
    DuckFeed *feed = load->state;
    DuckConnection *connection = feed->connection;
    if (!feed->turn)
        feed->turn = duck_queue_begin_turn(&feed->queue);
    bool failed =
        connection->running == feed && !duck_queue_wait_for_room(&feed->queue, feed->turn);
    size_t queued_bytes = duck_queue_put(&feed->queue, feed->turn, packet->parcel, false);
    packet->parcel = NULL;
    if (failed)
        return duck_load_flush(load, err);
    if (connection->running == feed ||
        queued_bytes < (connection->running ? TAKE_OVER_BYTES : START_BYTES))
        return OK;
    TRY(free_connection(feed, err));
    if (pthread_create(&feed->thread, NULL, run_statement, feed) != 0)
        return error_set(err, ERR_RUN, "cannot start a thread for the load");
    connection->running = feed;
    return OK;
}

Status
duck_load_flush(DbLoad *load, Error *err)
{
    DuckFeed *feed = load->state;
    TRY(free_connection(feed, err));
    if (feed->turn)
        duck_queue_end_turn(&feed->queue, feed->turn, NULL);
    feed->turn = NULL;
    duck_queue_close(&feed->queue);
    await_statement(feed);
    if (!feed->queue.is_stopped)
        run_statement(feed);
    Status st = feed->status;
    if (st != OK) {
        *err = feed->error;
        show_unchecked_row(feed, err);
    }
    duck_queue_reopen(&feed->queue);
    return st;
}

void
duck_load_close(DbLoad *load)
{
    DuckFeed *feed = load->state;
    duck_queue_stop(&feed->queue);
    await_statement(feed);
    duck_queue_clear(&feed->queue);
}
