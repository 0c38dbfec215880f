/* The SQLite driver: connections, locks and errors. */
#include "base/log.h"
#include "base/process.h"
#include "db/insert_load.h"
#include "db/sqlite/sqlite.h"

#include <unistd.h>

DYNLIB_DEFINE(libsqlite, "libsqlite3.so.0", SQLITE_FUNCTIONS)

enum { WAIT_MS = 20, PATIENCE_MS = 60 * 1000, STEPS_BETWEEN_CHECKS = 10000 };

bool
sqlite_blames_row(int code)
{
    return code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG;
}

Status
sqlite_error(const Db *db, Error *err)
{
    sqlite3 *handle = ((const SqliteState *)db->state)->handle;
    TRY(process_check_stop(err));
    int code = libsqlite.sqlite3_errcode(handle);
    bool bad_row = sqlite_blames_row(code);
    /* ON CONFLICT ROLLBACK ends the transaction, so the run cannot go on without that row. */
    if (bad_row && db->in_transaction && libsqlite.sqlite3_get_autocommit(handle))
        bad_row = false;
    return error_set(err,
                     bad_row                ? ERR_ROW
                     : code == SQLITE_ERROR ? ERR_USAGE
                                            : ERR_RUN,
                     "%s", libsqlite.sqlite3_errmsg(handle));
}

static int
wait_for_lock(void *context, int waits)
{
    const Db *db = context;
    if (waits * WAIT_MS == 1000 && !db->options.quiet)
        log_line("Waiting for another process to finish with %s", db->url->shown);
    usleep(WAIT_MS * 1000);
    bool patient = ((const SqliteState *)db->state)->beginning || waits < PATIENCE_MS / WAIT_MS;
    return patient && !process_stop_requested();
}

static int
should_stop(void *context)
{
    return process_stop_requested();
}

static Status
sqlite_open(Db *db, Error *err)
{
    SqliteState *state = db->state;
    TRY(libsqlite_load(err));
    const char *path = db->url->database;
    bool missing = !text_equal(path, ":memory:") && access(path, F_OK) != 0;
    if (missing && db->options.must_exist)
        return error_set(err, ERR_RUN, "there is no such file");
    /* Even a reader opens the file for writing where it may, to roll back a crashed writer. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (libsqlite.sqlite3_open_v2(missing && db->options.read_only ? ":memory:" : path,
                                  &state->handle, flags, NULL) != SQLITE_OK)
        return error_set(err, ERR_RUN, "%s", libsqlite.sqlite3_errmsg(state->handle));
    libsqlite.sqlite3_busy_handler(state->handle, wait_for_lock, db);
    libsqlite.sqlite3_progress_handler(state->handle, STEPS_BETWEEN_CHECKS, should_stop, NULL);
    /* Or a misspelt "column" would silently be that text. */
    libsqlite.sqlite3_db_config(state->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    libsqlite.sqlite3_db_config(state->handle, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    return db_execute(db, "PRAGMA cache_size = -32768", NULL, NULL, err);
}

static void
sqlite_close(Db *db)
{
    /* A file that a failed run made stays, empty: another process may already have it open. */
    if (((SqliteState *)db->state)->handle)
        libsqlite.sqlite3_close_v2(((SqliteState *)db->state)->handle);
}

/* A writer takes the lock at once, so that two loads queue and neither works on stale rows. */
static Status
sqlite_begin(Db *db, Error *err)
{
    SqliteState *state = db->state;
    state->beginning = true;
    Status st =
        db_execute(db, db->options.read_only ? "BEGIN" : "BEGIN IMMEDIATE", NULL, NULL, err);
    state->beginning = false;
    return st;
}

const DbDriver db_driver_sqlite = {
    .name = "SQLite",
    .schemes = "sqlite sqlite3",
    .url_form = DB_URL_FILE,
    .dialect = {.identifier_quote = '"',
                .has_savepoints = true,
                .has_transactional_ddl = true,
                .temporary_schema = "temp",
                .null_safe_equal = "IS",
                .before_exact = "",
                .after_exact = " COLLATE BINARY",
                .type_name = sqlite_type_name},
    .state_size = sizeof(SqliteState),
    .query_size = sizeof(SqliteQuery),
    .open = sqlite_open,
    .close = sqlite_close,
    .begin = sqlite_begin,
    .query_open = sqlite_query_open,
    .query_start = sqlite_query_start,
    .query_fetch = sqlite_query_fetch,
    .query_decode = sqlite_query_decode,
    .query_close = sqlite_query_close,
    .describe = sqlite_describe,
    .list_tables = sqlite_list_tables,
    .widen_column = sqlite_widen_column,
    .load_check = sqlite_load_check,
    .load_size = sizeof(InsertLoad),
    .load_open = insert_load_open,
    .load_encode = insert_load_encode,
    .load_send = insert_load_send,
    .load_flush = insert_load_flush,
    .load_close = insert_load_close,
};
