/* Spells and writes the entries of the rejects file. */
#include "engine/rejects_file.h"

#include "base/file.h"
#include "base/keyring.h"
#include "base/mem.h"
#include "data/cast.h"
#include "data/json_text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

struct Rejects {
    Arena arena;
    const char *path;
    Observer *observer;
    ByteSink *diverted;
    bool named, csv, silent, used;
    pthread_mutex_t lock;
    int fd;
};

static const char *
implied_path(Arena *arena, const Plan *plan)
{
    if (plan->rejects)
        return plan->rejects;
    const char *file = plan->file ? basename(plan->file) : "samovar";
    return arena_printf(arena, "%.*s.rejects.jsonl", (int)strcspn(file, "."), file);
}

Rejects *
rejects_new(const Plan *plan, const Settings *settings)
{
    Rejects *rejects = mem_alloc(sizeof *rejects);
    *rejects = (Rejects){.named = settings->rejects != NULL,
                         .silent = settings->mode != MODE_RUN,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .observer = settings->observer,
                         .fd = -1};
    rejects->path = rejects->named ? settings->rejects : implied_path(&rejects->arena, plan);
    rejects->csv = str_ends_with(str_of(rejects->path), STR(".csv"));
    return rejects;
}

void
rejects_free(Rejects *rejects)
{
    if (rejects->fd >= 0)
        close(rejects->fd);
    arena_free(&rejects->arena);
    free(rejects);
}

void
rejects_divert(Rejects *rejects, ByteSink *sink)
{
    rejects->diverted = sink;
}

static const char csv_header[] = "step,file,line,column,reason,row\n", json_start[] = "{\"step\":";

/* The file is emptied before the run reads anything, so a slip would destroy an input. */
static Status
refuse_other_data(const char *path, Error *err)
{
    struct stat info;
    if (str_starts_with(str_of(path), STR("/dev/")) || stat(path, &info) != 0 ||
        !S_ISREG(info.st_mode) || !info.st_size)
        return OK;
    char start[sizeof csv_header] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "cannot read the rejects file %s", path);
    Status st = file_read(fd, path, start, sizeof start - 1, &(size_t){0}, err);
    close(fd);
    if (st != OK || text_equal(start, csv_header) ||
        str_starts_with(str_of(start), str_of(json_start)))
        return st;
    return error_set(err, ERR_USAGE,
                     "--rejects would empty %s, which holds other data; name another file, or "
                     "remove that one",
                     path);
}

static Status
open_file(Rejects *rejects, int mode, Error *err)
{
    if (mode == O_TRUNC)
        TRY(refuse_other_data(rejects->path, err));
    TRY(file_make_parent(rejects->path, err));
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | mode;
    rejects->fd = open(rejects->path, flags, 0666);
    if (rejects->fd < 0)
        return error_system(err, "cannot write the rejects file %s", rejects->path);
    if (!rejects->csv || lseek(rejects->fd, 0, SEEK_END) > 0 ||
        (rejects->named && mode == O_APPEND))
        return OK;
    return file_write(rejects->fd, rejects->path, str_of(csv_header), err);
}

Status
rejects_begin(const Settings *settings, Error *err)
{
    if (!settings->rejects || settings->rejects_begun || settings->mode != MODE_RUN)
        return OK;
    Rejects *rejects = rejects_new(NULL, settings);
    Status st = open_file(rejects, O_TRUNC, err);
    rejects_free(rejects);
    return st;
}

static void
add_json_or_null(Buf *out, Str text)
{
    if (text.ptr)
        json_add_string(out, text);
    else
        buf_add_text(out, "null");
}

static void
add_row(Buf *out, const RejectedRow *entry)
{
    Arena *arena = entry->batch->arena;
    buf_add_char(out, '{');
    for (int i = 0; i < entry->batch->count; i++) {
        const Column *column = batch_column(entry->batch, i);
        Value value = column_get(column, entry->row);
        Str text = value_to_text(arena, column->type, value);
        bool bare = column->type.kind == TYPE_DOUBLE
                        ? isfinite(value.real)
                        : type_is_number(column->type) || column->type.kind == TYPE_BOOL;
        /* A column that names the row's file must not give away the signature of its URL. */
        if (entry->input && text.len && text.len == strlen(entry->input) &&
            text_equal(keyring_hidden(arena, text), entry->input))
            text = str_of(entry->input);
        buf_add_text(out, i ? "," : "");
        bool raw = entry->batch->count != entry->schema->count;
        json_add_text(out, raw ? "record" : entry->schema->items[i].name);
        buf_add_char(out, ':');
        if (value.null || bare)
            buf_add_str(out, value.null ? STR("null") : text);
        else
            json_add_string(out, text);
    }
    buf_add_char(out, '}');
}

/* People open these in spreadsheets, which take some first characters as the start of a formula. */
static void
add_csv_cell(Buf *out, Arena *arena, Str text, char end)
{
    if (text.len && strchr("=+-@\t\r", text.ptr[0]))
        text = str_of(arena_printf(arena, "'%.*s", STR_ARG(text)));
    if (text.len)
        buf_add_quoted(out, text, '"');
    buf_add_char(out, end);
}

static void
add_json_entry(const RejectedRow *entry, Buf *out)
{
    buf_add_text(out, json_start);
    json_add_text(out, entry->step);
    if (entry->input) {
        buf_add_text(out, ",\"file\":");
        json_add_text(out, entry->input);
        buf_printf(out, ",\"line\":%" PRId64, entry->line);
    }
    buf_add_text(out, ",\"column\":");
    add_json_or_null(out, entry->column);
    buf_add_text(out, ",\"reason\":");
    add_json_or_null(out, entry->reason);
    buf_add_text(out, ",\"row\":");
    add_row(out, entry);
    buf_add_text(out, "}\n");
}

void
rejects_format(const Rejects *rejects, const RejectedRow *given, Buf *out)
{
    Arena *arena = given->batch->arena;
    RejectedRow shown = *given, *entry = &shown;
    if (given->reason.len && memchr(given->reason.ptr, '?', given->reason.len))
        shown.reason = str_of(keyring_hidden(arena, given->reason));
    if (rejects->observer && rejects->observer->wants_rejected) {
        Buf line = {0};
        add_json_entry(entry, &line);
        rejects->observer->rejected(rejects->observer, buf_str(&line));
        buf_free(&line);
    }
    if (rejects->csv) {
        Buf row = {0};
        add_row(&row, entry);
        add_csv_cell(out, arena, str_of(entry->step), ',');
        add_csv_cell(out, arena, str_of(entry->input), ',');
        buf_printf(out, "%.0" PRId64 ",", entry->line);
        add_csv_cell(out, arena, entry->column, ',');
        add_csv_cell(out, arena, entry->reason, ',');
        add_csv_cell(out, arena, buf_str(&row), '\n');
        buf_free(&row);
        return;
    }
    add_json_entry(entry, out);
}

Status
rejects_write(Rejects *rejects, Str entries, Error *err)
{
    if (rejects->silent)
        return OK;
    if (rejects->diverted)
        return rejects->diverted->write(rejects->diverted, entries, err);
    pthread_mutex_lock(&rejects->lock);
    Status st = rejects->fd < 0 ? open_file(rejects, O_APPEND, err) : OK;
    if (st == OK)
        st = file_write(rejects->fd, rejects->path, entries, err);
    rejects->used |= st == OK;
    pthread_mutex_unlock(&rejects->lock);
    return st;
}

Status
rejects_sync(Rejects *rejects, Error *err)
{
    struct stat info;
    if (rejects->used && fstat(rejects->fd, &info) == 0 && S_ISREG(info.st_mode) &&
        fdatasync(rejects->fd) != 0)
        return error_system(err, "cannot write the rejects file %s", rejects->path);
    return OK;
}

const char *
rejects_used_path(const Rejects *rejects)
{
    return rejects->used ? rejects->path : NULL;
}
