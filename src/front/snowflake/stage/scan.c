/* The table function of a scan.
 *
 * DuckDB reads a C function on one thread when order matters, so the workers are our own. Each
 * takes a *turn*: a whole small file, or the next block of a large one, which is cut under the
 * lock. Turns queue in the order taken, and DuckDB's thread empties the first. */
#include "front/snowflake/stage/scan.h"

#include "base/mem.h"
#include "db/duckdb/duckdb_driver.h"
#include "db/duckdb/function.h"

#include <pthread.h>

#define SMALL_FILE_BYTES (1 << 20)
#define RELAY_FROM_BYTES (8 << 20)     /* of files */
#define QUEUE_BYTES ((size_t)24 << 20) /* of rows that wait */
#define VECTOR_BYTES ((size_t)8 << 20) /* of rows that DuckDB is given at once */

typedef struct Parcel Parcel;
struct Parcel {
    ScanRows rows;
    Parcel *next;
    int file;
};

typedef struct Turn Turn;
struct Turn {
    Turn *next;
    Parcel *first, *last;
    bool done;
    Error *failure;
};

typedef struct {
    SfScan *scan;
    const NestPlan *plan;
    DuckSource columns; /* with nothing to fill them */
    pthread_mutex_t lock;
    Arena arena; /* holds each run of the scan, and stops it when the statement ends */
} Source;

typedef struct {
    const Source *source;
    pthread_t *threads;
    int thread_count;
    Arena *names; /* for each worker */
    atomic_int started;
    int64_t *record_counts;

    pthread_mutex_t taking; /* guards these two; taken before the other */
    int next_file;
    ScanReader *large;

    pthread_mutex_t lock;
    pthread_cond_t has_rows, has_room;
    Turn *first, *last;
    Parcel *spare;
    size_t queued_bytes;
    bool all_taken, stopping;

    /* Only DuckDB's thread uses these. */
    Parcel *reading, *read; /* it may point into those read, until it asks for more */
    size_t read_rows;
} Running;

static void
free_parcels(Parcel *parcel)
{
    for (Parcel *next; parcel; parcel = next) {
        next = parcel->next;
        arena_free(&parcel->rows.arena);
        free(parcel);
    }
}

/* ---- Workers ---- */

typedef struct {
    Running *running;
    ScanParser *parser;
    ScanBlock block;
    Arena *names;
    Error err;
} Worker;

/* NULL when nothing is left. `*own` is the reader of a small file; else the block is filled. */
static Turn *
take_turn(Worker *worker, ScanReader **own, Status *st)
{
    Running *running = worker->running;
    const SfScan *scan = running->source->scan;
    pthread_mutex_lock(&running->taking);
    if (!running->large && running->next_file < scan->files.count) {
        bool small = scan->files.items[running->next_file].size_bytes < SMALL_FILE_BYTES;
        *(small ? own : &running->large) =
            scan_reader_new(scan, running->next_file++, worker->names);
    }
    Turn *turn = *own || running->large ? mem_zalloc(sizeof *turn) : NULL;
    if (running->large &&
        ((*st = scan_reader_next(running->large, &worker->block, &worker->err)) != OK ||
         worker->block.last)) {
        scan_reader_free(running->large);
        running->large = NULL;
    }
    pthread_mutex_lock(&running->lock);
    if (turn)
        running->last = *(running->first ? &running->last->next : &running->first) = turn;
    running->all_taken = !turn;
    if (!turn)
        pthread_cond_signal(&running->has_rows);
    pthread_mutex_unlock(&running->lock);
    pthread_mutex_unlock(&running->taking);
    return turn;
}

/* Waits for room. NULL once the scan is stopping. */
static Parcel *
empty_parcel(Running *running, const Turn *turn)
{
    pthread_mutex_lock(&running->lock);
    while (!running->stopping && running->queued_bytes > QUEUE_BYTES &&
           (turn != running->first || turn->first))
        pthread_cond_wait(&running->has_room, &running->lock);
    Parcel *parcel = running->stopping ? NULL
                     : running->spare  ? running->spare
                                       : mem_zalloc(sizeof *parcel);
    if (parcel)
        running->spare = parcel->next;
    pthread_mutex_unlock(&running->lock);
    if (parcel) {
        arena_reset(&parcel->rows.arena);
        *parcel = (Parcel){.rows.arena = parcel->rows.arena};
    }
    return parcel;
}

static Status
deliver_block(Worker *worker, Turn *turn)
{
    Running *running = worker->running;
    Parcel *parcel = empty_parcel(running, turn);
    if (!parcel)
        return ERR_CANCELLED;
    parcel->file = worker->block.file;
    Status st = scan_parse(worker->parser, &worker->block, &parcel->rows, &worker->err);
    pthread_mutex_lock(&running->lock);
    turn->last = *(turn->first ? &turn->last->next : &turn->first) = parcel;
    running->queued_bytes += parcel->rows.arena.size_bytes;
    if (!worker->block.last)
        pthread_cond_signal(&running->has_rows);
    pthread_mutex_unlock(&running->lock);
    return st;
}

static void *
work(void *argument)
{
    Running *running = argument;
    Worker worker = {running, scan_parser_new(running->source->scan, running->source->plan),
                     .names = &running->names[running->started++]};
    Status st = OK;
    for (ScanReader *own = NULL; st == OK; own = NULL) {
        Turn *turn = take_turn(&worker, &own, &st);
        if (!turn)
            break;
        do {
            if (own)
                st = scan_reader_next(own, &worker.block, &worker.err);
            if (st == OK)
                st = deliver_block(&worker, turn);
        } while (own && st == OK && !worker.block.last);
        scan_reader_free(own);
        pthread_mutex_lock(&running->lock);
        turn->failure =
            st == OK ? NULL : memcpy(mem_alloc(sizeof(Error)), &worker.err, sizeof(Error));
        turn->done = true;
        pthread_cond_signal(&running->has_rows);
        pthread_mutex_unlock(&running->lock);
    }
    scan_parser_free(worker.parser);
    buf_free(&worker.block.text);
    arena_free(&worker.block.arena);
    return NULL;
}

/* ---- DuckDB's thread ---- */

/* Row numbers go on from the file's earlier blocks. */
static void
number_rows(const Running *running, const Parcel *parcel)
{
    const Source *source = running->source;
    int64_t *before = &running->record_counts[parcel->file];
    for (int i = 0; i < source->plan->level_starts[1]; i++)
        for (size_t row = 0; source->plan->outputs.items[i].from.root == SCAN_ROW_NUMBER &&
                             row < parcel->rows.count;
             row++)
            parcel->rows.columns[i]->ints[row] += *before;
    *before += parcel->rows.records;
}

/* NULL at the end, or with `*failure` set. */
static Parcel *
next_parcel(Running *running, const Error **failure)
{
    Parcel *parcel = NULL;
    pthread_mutex_lock(&running->lock);
    while (!parcel && !*failure && (running->first || !running->all_taken)) {
        Turn *turn = running->first;
        if (turn && (parcel = turn->first)) {
            turn->first = parcel->next;
            running->queued_bytes -= parcel->rows.arena.size_bytes;
        } else if (!turn || !turn->done) {
            pthread_cond_broadcast(&running->has_room);
            pthread_cond_wait(&running->has_rows, &running->lock);
        } else if (!(*failure = turn->failure)) {
            running->first = turn->next;
            free(turn);
        }
    }
    if (running->queued_bytes < QUEUE_BYTES / 2)
        pthread_cond_broadcast(&running->has_room);
    pthread_mutex_unlock(&running->lock);
    if (parcel) {
        parcel->next = NULL;
        number_rows(running, parcel);
    }
    return parcel;
}

static void
recycle(Running *running)
{
    pthread_mutex_lock(&running->lock);
    for (Parcel *parcel; (parcel = running->read);) {
        running->read = parcel->next;
        parcel->next = running->spare;
        running->spare = parcel;
    }
    pthread_mutex_unlock(&running->lock);
}

/* May be called again. */
static void
stop(Running *running)
{
    pthread_mutex_lock(&running->lock);
    running->stopping = true;
    pthread_cond_broadcast(&running->has_room);
    pthread_mutex_unlock(&running->lock);
    for (; running->thread_count; running->thread_count--)
        pthread_join(running->threads[running->thread_count - 1], NULL);
    for (Turn *turn; (turn = running->first); free(turn)) {
        running->first = turn->next;
        free_parcels(turn->first);
        free(turn->failure);
    }
    scan_reader_free(running->large);
    free_parcels(running->spare);
    free_parcels(running->reading);
    free_parcels(running->read);
    running->large = NULL;
    running->spare = running->reading = running->read = NULL;
}

static Status
fill_vectors(void *context, const duckdb_vector *vectors, size_t *rows, Error *err)
{
    Running *running = context;
    const Error *failure = NULL;
    size_t filled = 0, room = duck.duckdb_vector_size(), held_bytes = 0;
    recycle(running);
    while (filled < room && held_bytes < VECTOR_BYTES &&
           (running->reading || (running->reading = next_parcel(running, &failure)))) {
        Parcel *parcel = running->reading;
        size_t count = MIN(room - filled, parcel->rows.count - running->read_rows);
        for (int i = 0; count && i <= running->source->plan->outputs.count; i++)
            duck_fill_vector(vectors[i], filled, parcel->rows.columns[i], running->read_rows, count,
                             false);
        filled += count;
        if ((running->read_rows += count) < parcel->rows.count)
            break;
        parcel->next = running->read;
        running->read = parcel;
        running->reading = NULL;
        running->read_rows = 0;
        if (filled)
            held_bytes += parcel->rows.arena.size_bytes;
        else
            recycle(running);
    }
    *rows = filled;
    if (failure && !filled) /* else at the next call, in case a LIMIT is met by then */
        return error_set(err, ERR_RUN, "%s", failure->message);
    if (!filled)
        stop(running);
    return OK;
}

static void
give_rows(duckdb_function_info info, duckdb_data_chunk output)
{
    duck_source_give(duck.duckdb_function_get_init_data(info), info, output);
}

static void
release_running(void *object)
{
    Running *running = object;
    stop(running);
    for (int i = 0; i < running->started; i++)
        arena_free(&running->names[i]);
}

static Status
start(Source *source, DuckSource **started, Error *err)
{
    SfScan *scan = source->scan;
    Arena *arena = &source->arena;
    int wanted = scan->session->settings->threads;
    pthread_mutex_lock(&source->lock);
    Running *running = NEW(arena, Running);
    *running = (Running){source,
                         NEW_ARRAY(arena, pthread_t, wanted),
                         .names = NEW_ARRAY(arena, Arena, wanted),
                         .record_counts = NEW_ARRAY(arena, int64_t, scan->files.count),
                         .taking = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_rows = PTHREAD_COND_INITIALIZER,
                         .has_room = PTHREAD_COND_INITIALIZER};
    scan->record_counts = running->record_counts;
    arena_defer(arena, release_running, running);
    *started = memcpy(NEW(arena, DuckSource), &source->columns, sizeof(DuckSource));
    (*started)->fill = fill_vectors;
    (*started)->context = running;
    pthread_mutex_unlock(&source->lock);
    while (running->thread_count < wanted &&
           pthread_create(&running->threads[running->thread_count], NULL, work, running) == 0)
        running->thread_count++;
    return running->thread_count
               ? OK
               : error_set(err, ERR_RUN, "cannot start a thread to read the stage");
}

static void
start_function(duckdb_init_info info)
{
    DuckSource *started;
    Error err;
    if (start(duck.duckdb_init_get_extra_info(info), &started, &err) != OK)
        duck.duckdb_init_set_error(info, err.message);
    duck.duckdb_init_set_init_data(info, started, NULL);
    duck.duckdb_init_set_max_threads(info, 1);
}

static int64_t
size_in_bytes(const SfScan *scan)
{
    int64_t size_bytes = 0;
    for (int i = 0; i < scan->files.count; i++)
        size_bytes += scan->files.items[i].size_bytes;
    return size_bytes;
}

static void
describe(duckdb_bind_info info)
{
    enum { BYTES_A_ROW = 50 }; /* a guess, for the order of joins */
    const Source *source = duck.duckdb_bind_get_extra_info(info);
    for (int i = 0; i < source->columns.count; i++) {
        duckdb_logical_type type = duck_type_logical(&source->columns.types[i]);
        duck.duckdb_bind_add_result_column(info, source->columns.names[i], type);
        duck.duckdb_destroy_logical_type(&type);
    }
    duck.duckdb_bind_set_cardinality(info, (idx_t)(size_in_bytes(source->scan) / BYTES_A_ROW + 1),
                                     false);
}

static Status
open_relay(void *state, DuckSource **started, Error *err)
{
    Source *source = state;
    return size_in_bytes(source->scan) < RELAY_FROM_BYTES ? OK : start(source, started, err);
}

static Status
prepare_files(SfScan *scan, const NestPlan *plan, Error *err)
{
    if (!scan->fetched)
        TRY(sf_stage_fetch(scan->session, &scan->location, &scan->files, err));
    scan->fetched = true;
    for (int i = 0; plan->uses_root[SCAN_CONTENT_KEY] && i < scan->files.count; i++)
        TRY(sf_stage_checksum(scan->session, &scan->files.items[i], err));
    scan->headers = NEW_ARRAY(scan->session->statement, TextList, scan->files.count);
    scan->record_counts = NEW_ARRAY(scan->session->statement, int64_t, scan->files.count);
    return OK;
}

static void
release_source(void *source)
{
    arena_free(&((Source *)source)->arena);
}

const char *
sf_scan_emit(SfBinder *b, SfNest *nest, const NestPlan *plan, const char *users)
{
    Error err;
    if (!sf_keep(b, prepare_files(nest->state, plan, &err), &err))
        return "";
    Source *source = NEW(b->arena, Source);
    const char *name = sf_sql(b, "scan%s", sf_fresh_name(b));
    *source =
        (Source){nest->state, plan, nest_source(b->arena, nest, plan), PTHREAD_MUTEX_INITIALIZER};
    nest->relay = (NestRelay){open_relay, source};
    arena_defer(b->arena, release_source, source);
    duckdb_table_function function = duck.duckdb_create_table_function();
    duck.duckdb_table_function_set_name(function, name);
    duck.duckdb_table_function_set_extra_info(function, source, NULL);
    duck.duckdb_table_function_set_bind(function, describe);
    duck.duckdb_table_function_set_init(function, start_function);
    duck.duckdb_table_function_set_function(function, give_rows);
    if (duck.duckdb_register_table_function(duck_connection_of(b->session->db), function) !=
        DuckDBSuccess)
        sf_keep(b, error_set(&err, ERR_RUN, "DuckDB refused the function that reads a stage"),
                &err);
    duck.duckdb_destroy_table_function(&function);
    return sf_sql(b, "%s()", name);
}
