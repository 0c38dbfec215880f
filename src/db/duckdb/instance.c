/* Opens and closes DuckDB databases, one instance for each file. */
#include "base/log.h"
#include "base/mem.h"
#include "base/process.h"
#include "base/scratch.h"
#include "db/duckdb/connection.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EMPTY_FILE_BYTES = 3 * 4096, RETRY_US = 100 * 1000 };
#define MIN_MEMORY_BYTES ((size_t)128 << 20)
/* The oldest format with the fast text compression; DuckDB 1.3 and later open it. */
#define STORAGE_VERSION "v1.3.0"

/* File locks belong to the process, and so must the list of the files that it holds. */
static struct {
    pthread_mutex_t lock;
    DuckInstance *first;
} open_files = {PTHREAD_MUTEX_INITIALIZER, NULL};

static bool
file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static const char *
log_path(DuckInstance *instance)
{
    return arena_printf(&instance->arena, "%s.wal", instance->path);
}

static bool
holds_nothing(DuckInstance *instance)
{
    struct stat info;
    return stat(instance->path, &info) == 0 && info.st_size <= EMPTY_FILE_BYTES &&
           !file_exists(log_path(instance));
}

/* What a run leaves if it dies while DuckDB writes a new file's headers. DuckDB cannot open it. */
static bool
is_half_made(DuckInstance *instance)
{
    enum { MAGIC_AT = 8 };
    struct stat info;
    if (!holds_nothing(instance) || lstat(instance->path, &info) != 0 || !S_ISREG(info.st_mode) ||
        info.st_size == EMPTY_FILE_BYTES)
        return false;
    char magic[sizeof "DUCK"] = "";
    int fd = open(instance->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_half = pread(fd, magic, sizeof magic - 1, MAGIC_AT) == 0 ? !info.st_size
                                                                     : text_equal(magic, "DUCK");
    close(fd);
    return is_half;
}

static duckdb_config
make_config(DuckInstance *instance, const DbOptions *options, bool is_new)
{
    Arena *arena = &instance->arena;
    size_t memory_bytes = MAX(options->memory_bytes, MIN_MEMORY_BYTES);
    const DbUrlOption settings[] = {
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"temp_directory", instance->spill_folder},
        /* Compressing each row group at once, while it is in the cache, is a third faster. */
        {"write_buffer_row_group_count", "1"},
        {"access_mode", instance->read_only && instance->path ? "read_only" : NULL},
        {"storage_compatibility_version", is_new ? STORAGE_VERSION : NULL},
        {"threads", options->threads ? arena_printf(arena, "%d", options->threads) : NULL},
        {"memory_limit", options->memory_bytes ? arena_printf(arena, "%zuB", memory_bytes) : NULL},
    };
    duckdb_config config;
    if (duck.duckdb_create_config(&config) != DuckDBSuccess)
        mem_exhausted();
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].value)
            duck.duckdb_set_config(config, settings[i].name, settings[i].value);
    return config;
}

/* DuckDB creates a file before it locks it, so attempts to open take turns on the folder. */
static int
lock_folder(DuckInstance *instance)
{
    const char *path = instance->path, *slash = path ? strrchr(path, '/') : NULL;
    if (!slash)
        return -1;
    const char *folder = arena_text(&instance->arena, (Str){path, (size_t)(slash - path) + 1});
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

static Status
try_open(DuckInstance *instance, const DbOptions *options, bool *busy, Error *err)
{
    int folder = lock_folder(instance);
    if (instance->path && !instance->read_only && is_half_made(instance))
        unlink(instance->path);
    bool is_new = instance->path && !file_exists(instance->path);
    duckdb_config config = make_config(instance, options, is_new);
    /* Without the prefix, a CSV or Parquet file would open as a database in memory. */
    const char *name =
        instance->path ? arena_printf(&instance->arena, "duckdb:%s", instance->path) : NULL;
    char *message = NULL;
    Status st = OK;
    if (duck.duckdb_open_ext(name, &instance->database, config, &message) != DuckDBSuccess)
        st = error_set(err, ERR_RUN, "%s", message);
    if (st != OK && is_new && is_half_made(instance))
        unlink(instance->path);
    instance->created = st == OK && is_new && holds_nothing(instance);
    *busy = st != OK && strstr(err->message, "Conflicting lock");
    duck.duckdb_free(message);
    duck.duckdb_destroy_config(&config);
    if (folder >= 0)
        close(folder);
    return st;
}

static Status
open_in_turn(DuckInstance *instance, const DbUrl *url, const DbOptions *options, Error *err)
{
    for (bool told = options->quiet, busy;; told = true) {
        if (instance->path && (options->read_only || options->must_exist) &&
            (!file_exists(instance->path) || is_half_made(instance))) {
            if (options->must_exist)
                return error_set(err, ERR_RUN, "there is no such file");
            instance->stands_in = true;
            instance->path = NULL;
        }
        Status st = try_open(instance, options, &busy, err);
        if (!busy)
            return st;
        if (!told)
            log_line("waiting for %s, which another process is using", url->shown);
        usleep(RETRY_US);
        TRY(process_check_stop(err));
    }
}

static Status
set_up(DuckInstance *instance, Error *err)
{
    duckdb_connection connection;
    if (duck.duckdb_connect(instance->database, &connection) != DuckDBSuccess)
        return error_set(err, ERR_RUN, "DuckDB refused a connection");
    duckdb_result result;
    Status st = OK;
    if (duck.duckdb_query(connection,
                          "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; "
                          "SELECT current_database()",
                          &result) == DuckDBSuccess) {
        duckdb_data_chunk chunk = duck.duckdb_fetch_chunk(result);
        duckdb_vector names = duck.duckdb_data_chunk_get_vector(chunk, 0);
        instance->catalog =
            arena_text(&instance->arena, duck_string(duck.duckdb_vector_get_data(names)));
        duck.duckdb_destroy_data_chunk(&chunk);
        st = duck_feed_register(instance, connection, err);
        if (st == OK)
            st = duck_variant_register(connection, err);
    } else {
        st = error_set(err, ERR_RUN, "%s", duck.duckdb_result_error(&result));
    }
    duck.duckdb_destroy_result(&result);
    duck.duckdb_disconnect(&connection);
    return st;
}

static void
instance_free(DuckInstance *instance)
{
    /* While the lock is still held, so that no other process has begun to use the file. */
    if (instance->created && (!instance->has_committed || holds_nothing(instance))) {
        unlink(instance->path);
        unlink(log_path(instance));
    }
    duck.duckdb_close(&instance->database);
    pthread_mutex_destroy(&instance->feeds_lock);
    arena_free(&instance->arena);
    free(instance);
}

static Status
instance_new(const char *path, const DbUrl *url, const DbOptions *options, DuckInstance **made,
             Error *err)
{
    DuckInstance *instance = mem_alloc(sizeof *instance);
    *instance =
        (DuckInstance){.read_only = options->read_only, .feeds_lock = PTHREAD_MUTEX_INITIALIZER};
    instance->path = path ? arena_text(&instance->arena, str_of(path)) : NULL;
    Status st = scratch_open_temp(&instance->arena, &instance->spill_folder, err);
    if (st == OK)
        st = open_in_turn(instance, url, options, err);
    if (st == OK)
        st = set_up(instance, err);
    if (st != OK) {
        instance_free(instance);
        return st;
    }
    instance->next = open_files.first;
    *made = open_files.first = instance;
    return OK;
}

Status
duck_instance_acquire(const DbUrl *url, const DbOptions *options, DuckInstance **acquired,
                      Error *err)
{
    TRY(duck_load(err));
    const char *path =
        text_equal(url->database, ":memory:") ? NULL : strchr(url->identity, ':') + 1;
    pthread_mutex_lock(&open_files.lock);
    DuckInstance *instance = path ? open_files.first : NULL;
    while (instance && !text_equal(instance->path, path))
        instance = instance->next;
    Status st = OK;
    if (!instance)
        st = instance_new(path, url, options, &instance, err);
    else if (instance->read_only && !options->read_only)
        st = error_set(err, ERR_RUN, "this run is reading it, and did not say that it would write");
    if (st == OK) {
        instance->users++;
        *acquired = instance;
    }
    pthread_mutex_unlock(&open_files.lock);
    return st;
}

void
duck_instance_release(DuckInstance *instance, bool has_committed)
{
    pthread_mutex_lock(&open_files.lock);
    instance->has_committed |= has_committed;
    if (--instance->users == 0) {
        DuckInstance **link = &open_files.first;
        while (*link != instance)
            link = &(*link)->next;
        *link = instance->next;
        instance_free(instance);
    }
    pthread_mutex_unlock(&open_files.lock);
}
