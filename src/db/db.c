/* Connections, transactions and queries: what is the same for every driver. */
#include "base/mem.h"
#include "db/driver.h"

enum { NEXT_ROWS = 8192 };
/* Held rows take at most one part in so many of the memory, and then go to disk. */
enum { HELD_PARTS = 4 };

static Status
connect_and_greet(Db *db, Error *err)
{
    TRY(db->driver->open(db, err));
    if (!db->url->on_connect)
        return OK;
    TextList statements = db_sql_split(db->driver, &db->arena, db->url->on_connect);
    for (int i = 0; i < statements.count; i++)
        TRY(error_context(err, db_execute(db, statements.items[i], NULL, NULL, err), "on_connect"));
    return OK;
}

Status
db_open(const DbUrl *url, const DbOptions *options, Db **opened, Error *err)
{
    Db *db = mem_alloc(sizeof *db);
    *db = (Db){.driver = url->driver,
               .url = url,
               .options = *options,
               .held_budget.limit_bytes = options->memory_bytes / HELD_PARTS,
               .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    db->state = arena_zalloc(&db->arena, db->driver->state_size);
    Status st = error_context(err, connect_and_greet(db, err), "cannot open %s", url->shown);
    if (st != OK)
        db_close(db);
    *opened = st == OK ? db : NULL;
    return st;
}

void
db_close(Db *db)
{
    if (!db)
        return;
    while (db->loads)
        db_load_close(db->loads);
    db->driver->close(db);
    pthread_mutex_destroy(&db->lock);
    arena_free(&db->arena);
    free(db);
}

const DbUrl *
db_url(const Db *db)
{
    return db->url;
}

bool
db_is_row_by_row(const Db *db)
{
    return db->driver->dialect.row_by_row;
}

bool
db_is_columnar(const Db *db)
{
    return db->driver->dialect.is_columnar;
}

void
db_lock(Db *db)
{
    pthread_mutex_lock(&db->lock);
}

void
db_unlock(Db *db)
{
    pthread_mutex_unlock(&db->lock);
}

Status
db_flush(Db *db, Error *err)
{
    db_lock(db);
    Status st = OK;
    for (DbLoad *load = db->loads; load && st == OK; load = load->next)
        st = db_load_finish(load, err);
    db_unlock(db);
    return st;
}

Status
db_begin(Db *db, Error *err)
{
    db_lock(db);
    db->in_transaction = true;
    Status st =
        db->driver->begin ? db->driver->begin(db, err) : db_execute(db, "BEGIN", NULL, NULL, err);
    db->in_transaction = st == OK;
    db_unlock(db);
    return st;
}

/* A refusal comes over a connection that still works. Any other failure may have hidden a yes. */
static Status
send_commit(Db *db, Error *err)
{
    Status st = db->driver->commit ? db->driver->commit(db, err)
                                   : db_execute(db, "COMMIT", NULL, NULL, err);
    Error ignored;
    if (st == OK || st == ERR_ROW || st == ERR_CANCELLED ||
        db_execute(db, "SELECT 1", NULL, NULL, &ignored) == OK)
        return st;
    db->commit_in_doubt = true;
    error_append(err, ". The commit may have taken effect all the same");
    return st;
}

Status
db_commit(Db *db, Error *err)
{
    db_lock(db);
    Status st = db_flush(db, err);
    if (st == OK)
        st = send_commit(db, err);
    if (st == OK) {
        db->in_transaction = false;
        db->has_committed = true;
    }
    db_unlock(db);
    return st;
}

Status
db_rollback(Db *db, Error *err)
{
    db_lock(db);
    Status st = db_execute(db, "ROLLBACK", NULL, NULL, err);
    db->in_transaction = false;
    db_unlock(db);
    return st;
}

bool
db_has_savepoints(const Db *db)
{
    return db->driver->dialect.has_savepoints;
}

Status
db_savepoint(Db *db, Error *err)
{
    return db_executef(db, err, "SAVEPOINT samovar_%d", ++db->savepoint_depth);
}

Status
db_savepoint_end(Db *db, bool keep, Error *err)
{
    int depth = db->savepoint_depth--;
    if (!keep)
        TRY(db_executef(db, err, "ROLLBACK TO SAVEPOINT samovar_%d", depth));
    return db_executef(db, err, "RELEASE SAVEPOINT samovar_%d", depth);
}

Status
db_take_named_lock(Db *db, const char *name, Error *err)
{
    if (!db->driver->take_named_lock)
        return OK;
    db_lock(db);
    Status st = db->driver->take_named_lock(db, name, err);
    db_unlock(db);
    return st;
}

Status
db_query_open(Db *db, const char *sql, DbQuery **opened, Error *err)
{
    *opened = NULL;
    DbQuery *query = mem_zalloc(sizeof *query);
    query->db = db;
    query->state = arena_zalloc(&query->arena, db->driver->query_size);
    db_lock(db);
    Status st = db_flush(db, err);
    if (st == OK)
        st = db->driver->query_open(query, sql, err);
    db_unlock(db);
    if (st == OK)
        *opened = query;
    else
        db_query_close(query);
    return st;
}

void
db_query_close(DbQuery *query)
{
    if (!query)
        return;
    db_lock(query->db);
    query->db->driver->query_close(query);
    db_unlock(query->db);
    arena_free(&query->arena);
    free(query);
}

const Schema *
db_query_schema(const DbQuery *query)
{
    return &query->schema;
}

int64_t
db_query_changed_rows(const DbQuery *query)
{
    return query->changed_rows;
}

Status
db_query_start(DbQuery *query, const DbParams *params, Error *err)
{
    Db *db = query->db;
    db_lock(db);
    query->changed_rows = 0;
    Status st = db_flush(db, err);
    if (st == OK)
        st = db->driver->query_start(query, params ? params : &(DbParams){0}, err);
    db->has_committed |= st == OK && !db->in_transaction;
    db_unlock(db);
    return st;
}

Status
db_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
               Error *err)
{
    *count = 0;
    db_lock(query->db);
    Status st = query->db->driver->query_fetch(query, arena, wanted, rows, count, err);
    db_unlock(query->db);
    return st;
}

Batch *
db_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count, RowErrors *errors)
{
    return query->db->driver->query_decode(query, arena, rows, count, errors);
}

Status
db_status_of_sqlstate(const char *code)
{
    Str class = {code, strnlen(code, 2)};
    if (str_is_among_nocase(class, "22 23 44")) /* bad data, a constraint, a view's check option */
        return ERR_ROW;
    return str_is_among_nocase(class, "3F 42") ? ERR_USAGE : ERR_RUN;
}

Status
db_first_row_error(const RowErrors *errors, Error *err)
{
    if (!errors->list.count)
        return OK;
    const RowError *first = &errors->list.items[0];
    return error_set(err, ERR_ROW, "column %s: %s", first->column, first->message);
}

Status
db_query_next(DbQuery *query, Arena *arena, Batch **batch, Error *err)
{
    DbRows *rows;
    size_t count;
    RowErrors errors = {.arena = arena};
    TRY(db_query_fetch(query, arena, NEXT_ROWS, &rows, &count, err));
    *batch = count ? db_query_decode(query, arena, rows, count, &errors) : NULL;
    return db_first_row_error(&errors, err);
}

static Status
discard_rows(DbQuery *query, Error *err)
{
    Arena arena = {0};
    DbRows *rows;
    Status st = OK;
    for (size_t count = (size_t)query->schema.count; count && st == OK; arena_reset(&arena))
        st = db_query_fetch(query, &arena, NEXT_ROWS, &rows, &count, err);
    arena_free(&arena);
    return st;
}

Status
db_execute(Db *db, const char *sql, const DbParams *params, int64_t *changed_rows, Error *err)
{
    DbQuery *query;
    db_lock(db);
    Status st = db_query_open(db, sql, &query, err);
    if (st == OK)
        st = db_query_start(query, params, err);
    if (st == OK)
        st = discard_rows(query, err);
    if (changed_rows)
        *changed_rows = st == OK ? query->changed_rows : 0;
    db_query_close(query);
    db_unlock(db);
    return st;
}

Status
db_executef(Db *db, Error *err, const char *format, ...)
{
    Arena arena = {0};
    va_list args;
    va_start(args, format);
    const char *sql = arena_vprintf(&arena, format, args);
    va_end(args);
    Status st = db_execute(db, sql, NULL, NULL, err);
    arena_free(&arena);
    return st;
}

static Status
gather_rows(DbQuery *query, Arena *arena, Batch **all, Error *err)
{
    LIST(Batch *) batches = {0};
    for (Batch *batch;; *LIST_ADD(arena, &batches) = batch) {
        TRY(db_query_next(query, arena, &batch, err));
        if (!batch)
            break;
    }
    if (batches.count) {
        *all = batch_concat(arena, batches.items, (size_t)batches.count);
        return OK;
    }
    *all = batch_new(arena, 0, query->schema.count);
    for (int i = 0; i < query->schema.count; i++)
        batch_set(*all, i, column_new(arena, query->schema.items[i].type, 0));
    return OK;
}

Schema
db_query_schema_copy(Arena *arena, const DbQuery *query)
{
    Schema copy = schema_copy(arena, &query->schema);
    for (int i = 0; i < copy.count; i++)
        copy.items[i].name = arena_text(arena, str_of(copy.items[i].name));
    return copy;
}

Status
db_query_all(Db *db, Arena *arena, const char *sql, const DbParams *params, Schema *schema,
             Batch **batch, Error *err)
{
    DbQuery *query;
    db_lock(db);
    Status st = db_query_open(db, sql, &query, err);
    if (st == OK)
        st = db_query_start(query, params, err);
    if (st == OK)
        st = gather_rows(query, arena, batch, err);
    if (st == OK && schema)
        *schema = db_query_schema_copy(arena, query);
    db_query_close(query);
    db_unlock(db);
    return st;
}

const char *
db_result_text(Batch *batch, int column, size_t row)
{
    const Column *values = batch_column(batch, column);
    return column_is_null(values, row) ? NULL : arena_text(batch->arena, values->texts[row]);
}
