/* The table function of a scan.
 *
 * DuckDB reads a C function on one thread when order matters, so the workers are our own. Each
 * takes a *turn*: a whole small file, or the next block of a large one, which is cut under the
 * lock. DuckDB's thread reads them in the order taken (db/duckdb/queue.h). */
#include "front/snowflake/stage/scan.h"

#include "db/duckdb/duckdb_driver.h"
#include "db/duckdb/function.h"
#include "db/duckdb/queue.h"

#include <pthread.h>

#define SMALL_FILE_BYTES (1 << 20)
#define RELAY_FROM_BYTES (8 << 20)     /* of files */
#define QUEUE_BYTES ((size_t)24 << 20) /* of rows that wait */
#define VECTOR_BYTES ((size_t)8 << 20) /* of rows that DuckDB is given at once */

typedef struct {
    Column **columns;
    int file;
    int64_t records;
} ParcelContents;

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

    pthread_mutex_t taking; /* guards these two */
    int next_file;
    ScanReader *large;

    DuckQueue queue;
} Running;

/* ---- Workers ---- */

typedef struct {
    Running *running;
    ScanParser *parser;
    ScanBlock block;
    Arena *names;
    Error err;
} Worker;

/* NULL when nothing is left. `*own` is the reader of a small file; else the block is filled. */
static DuckTurn *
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
    DuckTurn *turn = *own || running->large ? duck_queue_begin_turn(&running->queue) : NULL;
    if (running->large &&
        ((*st = scan_reader_next(running->large, &worker->block, &worker->err)) != OK ||
         worker->block.last)) {
        scan_reader_free(running->large);
        running->large = NULL;
    }
    if (!turn)
        duck_queue_close(&running->queue);
    pthread_mutex_unlock(&running->taking);
    return turn;
}

static Status
deliver_block(Worker *worker, DuckTurn *turn)
{
    DuckQueue *queue = &worker->running->queue;
    if (!duck_queue_wait_for_room(queue, turn))
        return ERR_CANCELLED;
    DuckParcel *parcel = duck_queue_blank(queue);
    ScanRows rows = {.arena = parcel->arena};
    Status st = scan_parse(worker->parser, &worker->block, &rows, &worker->err);
    ParcelContents *contents = NEW(&rows.arena, ParcelContents);
    *contents = (ParcelContents){rows.columns, worker->block.file, rows.records};
    *parcel = (DuckParcel){.arena = rows.arena, .rows = rows.count, .contents = contents};
    duck_queue_put(queue, turn, parcel, worker->block.last);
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
        DuckTurn *turn = take_turn(&worker, &own, &st);
        if (!turn)
            break;
        do {
            if (own)
                st = scan_reader_next(own, &worker.block, &worker.err);
            if (st == OK)
                st = deliver_block(&worker, turn);
        } while (own && st == OK && !worker.block.last);
        scan_reader_free(own);
        duck_queue_end_turn(&running->queue, turn, st == OK ? NULL : &worker.err);
    }
    scan_parser_free(worker.parser);
    buf_free(&worker.block.text);
    arena_free(&worker.block.arena);
    return NULL;
}

/* ---- DuckDB's thread ---- */

/* Row numbers go on from the file's earlier blocks. */
static void
number_rows(const Running *running, const ParcelContents *contents, size_t rows)
{
    const NestPlan *plan = running->source->plan;
    int64_t *before = &running->record_counts[contents->file];
    for (int i = 0; i < plan->level_starts[1]; i++)
        for (size_t row = 0; plan->outputs.items[i].from.root == SCAN_ROW_NUMBER && row < rows;
             row++)
            contents->columns[i]->ints[row] += *before;
    *before += contents->records;
}

static void
copy_rows(void *context, const DuckParcel *parcel, size_t first, size_t count,
          const duckdb_vector *vectors, size_t at)
{
    const Running *running = context;
    const ParcelContents *contents = parcel->contents;
    if (!first)
        number_rows(running, contents, parcel->rows);
    for (int i = 0; count && i <= running->source->plan->outputs.count; i++)
        duck_fill_vector(vectors[i], at, contents->columns[i], first, count, false);
}

/* May be called again. */
static void
stop(Running *running)
{
    duck_queue_stop(&running->queue);
    for (; running->thread_count; running->thread_count--)
        pthread_join(running->threads[running->thread_count - 1], NULL);
    duck_queue_clear(&running->queue);
    scan_reader_free(running->large);
    running->large = NULL;
}

static Status
fill_vectors(void *context, const duckdb_vector *vectors, size_t *rows, Error *err)
{
    Running *running = context;
    *rows = 0;
    if (running->thread_count)
        TRY(duck_queue_fill(&running->queue, vectors, rows, err));
    if (!*rows)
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
    *running = (Running){source, NEW_ARRAY(arena, pthread_t, wanted),
                         .names = NEW_ARRAY(arena, Arena, wanted),
                         .record_counts = NEW_ARRAY(arena, int64_t, scan->files.count),
                         .taking = PTHREAD_MUTEX_INITIALIZER};
    duck_queue_init(&running->queue,
                    &(DuckQueueSpec){copy_rows, running, QUEUE_BYTES, VECTOR_BYTES});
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
