/* read_parquet: Parquet files, one after another, through a scratch DuckDB. */
#include "base/file.h"
#include "db/duckdb/duckdb_driver.h"
#include "io/remote.h"
#include "steps/common/file_feed.h"
#include "steps/common/session.h"
#include "steps/db/query_source.h"

#include <unistd.h>

enum { COPY_BYTES = 1 << 20 };

typedef struct {
    TextList path;
} ReadParquetConfig;

typedef struct {
    QuerySource source;
    IntList copies; /* temporary files that hold what could be read only once */
    const char *sql, *origin;
} ReadParquetState;

static const Option read_parquet_options[] = {
    {OPTION(ReadParquetConfig, path, OPT_PATH), .required = true, .list = true,
     .help = "Files, folders or globs; - is standard input. Columns are matched by name."},
    {0},
};

/* Parquet is read from its end, so a pipe or a remote file is first copied to a file. So is a
 * file with a backslash in its path, which DuckDB's globs take for a slash. */
static Status
copy_to_file(Step *step, const FileEntry *entry, const char **path, Error *err)
{
    ReadParquetState *state = step->state;
    int fd;
    TRY(file_open_temp(&fd, err));
    *LIST_ADD(step->arena, &state->copies) = fd;
    *path = arena_printf(step->arena, "/proc/self/fd/%d", fd);
    ByteSource *source = NULL;
    Buf bytes = {0};
    Status st = file_entry_open(entry, &source, err);
    for (bool ended = false; st == OK && !ended; bytes.len = 0) {
        st = source_read(source, &bytes, COPY_BYTES, &ended, err);
        if (st == OK)
            st = file_write(fd, "a temporary file", buf_str(&bytes), err);
    }
    buf_free(&bytes);
    source_close(source);
    return st;
}

/* A literal that DuckDB takes for exactly this local file, and not for a glob or a URL. */
static void
add_path(Buf *sql, const char *path)
{
    buf_add_text(sql, *path == '/' ? "'" : "'./");
    for (; *path; path++) {
        if (strchr("*?[", *path))
            buf_printf(sql, "[%c]", *path);
        else
            buf_printf(sql, *path == '\'' ? "'%c" : "%c", *path);
    }
    buf_add_char(sql, '\'');
}

static Status
write_query(Step *step, const FileList *files, Error *err)
{
    ReadParquetState *state = step->state;
    Buf sql = {0};
    Status st = OK;
    for (int i = 0; i < files->count && st == OK; i++) {
        const char *path = files->items[i].path;
        if (files->items[i].size_bytes < 0 || path_is_remote(path) || strchr(path, '\\'))
            st = step->settings->mode == MODE_CHECK
                     ? error_set(err, ERR_OFFLINE, "this needs its input")
                     : copy_to_file(step, &files->items[i], &path, err);
        buf_add_text(&sql, i ? ", " : "FROM read_parquet([");
        add_path(&sql, path);
    }
    buf_add_text(&sql, "], union_by_name = true, hive_partitioning = false)");
    state->sql = buf_finish(&sql, step->arena);
    return st;
}

static Status
read_parquet_bind(Step *step, Error *err)
{
    const ReadParquetConfig *config = step->config;
    ReadParquetState *state = step->state;
    FileList files = {0};
    TRY(file_feed_list(step, &(FileFeedConfig){.path = config->path}, &files, err));
    state->origin = files.count == 1 ? file_entry_name(&files.items[0]) : config->path.items[0];
    TRY(write_query(step, &files, err));
    DbOptions options = session_options(step->settings);
    TRY(duck_open_scratch(&options, &state->source.db, err));
    return query_source_bind(step, state->source.db, state->sql, err);
}

static Status
read_parquet_open(Step *step, Error *err)
{
    const ReadParquetState *state = step->state;
    return query_source_start(step, state->sql, NULL, state->origin, err);
}

static void
read_parquet_close(Step *step)
{
    const ReadParquetState *state = step->state;
    query_source_close(step);
    for (int i = 0; i < state->copies.count; i++)
        close(state->copies.items[i]);
}

const StepType step_type_read_parquet = {
    .name = "read_parquet",
    .help = "Reads Parquet files. Lists, structs and maps become JSON.",
    .extensions = "parquet",
    .options = read_parquet_options,
    .config_size = sizeof(ReadParquetConfig),
    .state_size = sizeof(ReadParquetState),
    .local_size = sizeof(QueryBlock),
    .input = INPUT_NONE,
    .bind = read_parquet_bind,
    .open = read_parquet_open,
    .claim = query_source_claim,
    .produce = query_source_produce,
    .close = read_parquet_close,
};
