/* Creates and queries the server's tables. Every commit reaches the disk. */
#include "server/store.h"

#include "data/cast.h"
#include "server/connections.h"

#include <fcntl.h>
#include <unistd.h>

#define STORE_PATH STATE_FOLDER "/history.sqlite"
enum { FORMAT_VERSION = 1 };

static const char *const definitions[] = {
    ("CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL,"
     " params TEXT NOT NULL, cause TEXT NOT NULL, schedule INTEGER, attempt INTEGER NOT NULL,"
     " file TEXT, status TEXT NOT NULL, started INTEGER NOT NULL, finished INTEGER,"
     " rows_read INTEGER DEFAULT 0, rows_written INTEGER DEFAULT 0, rows_rejected INTEGER DEFAULT "
     "0,"
     " error TEXT, retry_at INTEGER, unreported INTEGER, progress TEXT)"),
    "CREATE INDEX runs_of_path ON runs (path)",
    "CREATE INDEX runs_of_schedule ON runs (schedule)",
    "CREATE INDEX runs_going ON runs (path) WHERE status = 'running'",
    "CREATE INDEX runs_to_retry ON runs (retry_at) WHERE retry_at IS NOT NULL",
    "CREATE INDEX runs_to_report ON runs (unreported) WHERE unreported IS NOT NULL",
    ("CREATE TABLE schedules (id INTEGER PRIMARY KEY AUTOINCREMENT, spec TEXT NOT NULL,"
     " next INTEGER, task TEXT UNIQUE, shown_params TEXT, skipped INTEGER DEFAULT 0,"
     " last_skipped INTEGER)"),
    "CREATE TABLE arrivals (schedule INTEGER, path TEXT, stamp TEXT, PRIMARY KEY (schedule, path))",
    "PRAGMA user_version = 1",
};

Status
store_list(const Server *server, Arena *arena, const char *sql, const DbParams *params,
           TextList *values, Error *err)
{
    Batch *batch = NULL;
    *values = (TextList){0};
    if (db_query_all(server->store, arena, sql, params, NULL, &batch, err) != OK)
        return ERR_RUN;
    for (size_t row = 0; row < batch->rows; row++) {
        const Column *column = batch_column(batch, 0);
        Value value = column_get(column, row);
        const char *text =
            value.null ? NULL : arena_text(arena, value_to_text(arena, column->type, value));
        *LIST_ADD(arena, values) = text;
    }
    return OK;
}

Status
store_get(const Server *server, Arena *arena, const char *sql, const DbParams *params,
          const char **value, Error *err)
{
    TextList values = {0};
    TRY(store_list(server, arena, sql, params, &values, err));
    *value = values.count ? values.items[0] : NULL;
    return OK;
}

Status
store_add_list(Request *request, const char *key, const char *sql, const DbParams *params,
               Error *err)
{
    TextList values = {0};
    TRY(store_list(request->server, request->arena, sql, params, &values, err));
    message_open(&request->out, key, '[');
    for (int i = 0; i < values.count; i++)
        message_raw(&request->out, NULL, values.items[i]);
    message_close(&request->out, ']');
    return OK;
}

Status
store_begin(const Server *server, Error *err)
{
    db_lock(server->store);
    Status st = db_execute(server->store, "BEGIN IMMEDIATE", NULL, NULL, err);
    if (st != OK)
        db_unlock(server->store);
    return st;
}

Status
store_end(const Server *server, Status status, Error *err)
{
    Error unused;
    if (status == OK)
        status = db_execute(server->store, "COMMIT", NULL, NULL, err);
    if (status != OK)
        (void)!db_execute(server->store, "ROLLBACK", NULL, NULL, &unused);
    db_unlock(server->store);
    return status;
}

static Status
create_tables(const Server *server, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        TRY(db_execute(server->store, definitions[i], NULL, NULL, err));
    return OK;
}

Status
store_open(Server *server, Error *err)
{
    const char *version = NULL;
    /* Schedules may hold secret parameters. SQLite gives its side files the same mode. */
    int fd = open(STORE_PATH, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(err, "cannot open " STORE_PATH);
    close(fd);
    TRY(db_url_parse(&server->arena, "sqlite:" STORE_PATH, &server->store_url, err));
    TRY(db_open(&server->store_url, &(DbOptions){0}, &server->store, err));
    TRY(store_get(server, &server->arena, "PRAGMA user_version", NULL, &version, err));
    if (message_count(version, 0) > FORMAT_VERSION)
        return error_set(err, ERR_RUN, STORE_PATH " was written by a newer Samovar");
    TRY(db_execute(server->store, "PRAGMA journal_mode = WAL", NULL, NULL, err));
    TRY(db_execute(server->store, "PRAGMA synchronous = FULL", NULL, NULL, err));
    TRY(db_execute(server->store, "PRAGMA cache_size = -2048", NULL, NULL, err));
    if (message_count(version, 0))
        return OK;
    TRY(store_begin(server, err));
    return store_end(server, create_tables(server, err), err);
}
