/* A feed's files as the splits of a cluster: runs of whole files, and byte ranges of large ones.
 *
 * No byte says by itself whether it is inside quotes, so the driver passes over a large file once
 * with the format's own splitter, and notes how its cursor stands at each cut. A task sets its own
 * cursor so, and from there makes the very chunks, with the very lines, that one machine would. */
#include "base/keyring.h"
#include "base/parcel.h"
#include "io/remote.h"
#include "io/zip.h"
#include "steps/common/file_cursor.h"

#include <stdlib.h>

typedef struct {
    int first_file, end_file;
    /* For a range of the first file. An offset of 0 is its start, or its end. */
    int64_t offset, line, stop_offset;
    size_t tail_bytes;
} FileSplit;

/* ---- The driver ---- */

static const char *
with_password(Arena *arena, const char *path)
{
    UrlParts url;
    const char *password = url_split(path, &url) ? keyring_find(&url) : NULL;
    return password ? arena_printf(arena, "%.*s://%.*s:%s@%.*s%s", STR_ARG(url.scheme),
                                   STR_ARG(url.login), password, STR_ARG(url.host), url.rest)
                    : path;
}

static Str
pack_files(Arena *arena, const FileList *files)
{
    Buf out = {0};
    for (int i = 0; i < files->count; i++) {
        PARCEL_PUT(&out, files->items[i]);
        parcel_put_text(&out, with_password(arena, files->items[i].path));
    }
    return buf_finish_str(&out, arena);
}

static void
add_split(FileFeed *feed, Splits *splits, FileSplit split, Str splitter)
{
    Buf out = {0};
    PARCEL_PUT(&out, split);
    parcel_put_str(&out, splitter);
    *LIST_ADD(feed->step->arena, &splits->each) = buf_finish_str(&out, feed->step->arena);
}

static Status
skip_chunk(FileFeed *feed, Error *err)
{
    Arena scratch = {0};
    Lane *lane = &feed->lanes[0];
    Status st = cursor_cut_chunk(feed, &feed->cursor, lane, &scratch, err);
    lane->bytes.len = 0;
    memset(&lane->chunks, 0, sizeof lane->chunks);
    arena_free(&scratch);
    return st;
}

static Status
open_file(FileFeed *feed, int index, Error *err)
{
    feed->cursor.next_file = index;
    feed->cursor.end_file = index + 1;
    return cursor_find_input(feed, &feed->cursor, err);
}

/* A fault in the file ends the cutting: a task meets it again, after any bad rows before it. */
static Status
cut_ranges(FileFeed *feed, int index, int64_t split_bytes, Splits *splits, Error *err)
{
    Cursor *cursor = &feed->cursor;
    int64_t size_bytes = feed->files.items[index].size_bytes;
    int64_t even_bytes = size_bytes / ((size_bytes - 1) / split_bytes + 1);
    FileSplit range = {index, index + 1};
    Str splitter = {0};
    bool goes_on =
        open_file(feed, index, err) == OK && cursor->text && input_is_verbatim(cursor->input);
    while (goes_on && size_bytes - range.offset > split_bytes) {
        goes_on = skip_chunk(feed, err) == OK && cursor->text;
        if (!goes_on || cursor->next.offset - range.offset < even_bytes)
            continue;
        range.stop_offset = cursor->next.offset;
        add_split(feed, splits, range, splitter);
        range = (FileSplit){index, index + 1,       cursor->next.offset, cursor->next.line,
                            0,     cursor->tail.len};
        splitter = arena_str(feed->step->arena, (Str){cursor->state, feed->format->state_size});
    }
    add_split(feed, splits, range, splitter);
    cursor_close_file(cursor);
    return process_check_stop(err);
}

static bool
is_cut_in_ranges(const FileFeed *feed, int index, int64_t split_bytes)
{
    const FileEntry *file = &feed->files.items[index];
    return feed->format->split && file->size_bytes > split_bytes && !path_is_remote(file->path);
}

static Status
cut(void *subject, int64_t split_bytes, Splits *splits, Error *err)
{
    FileFeed *feed = subject;
    const FileList *files = &feed->files;
    splits->common = pack_files(feed->step->arena, files);
    for (int first = 0, end = 0; first < files->count; first = end) {
        if (is_cut_in_ranges(feed, first, split_bytes)) {
            TRY(cut_ranges(feed, end++, split_bytes, splits, err));
            continue;
        }
        int64_t room_bytes = split_bytes;
        do
            room_bytes -= files->items[end++].size_bytes + FILE_COST_BYTES;
        while (end < files->count && files->items[end].size_bytes <= room_bytes);
        add_split(feed, splits, (FileSplit){first, end}, STR(""));
    }
    return OK;
}

Spread
file_feed_spread(const Step *step)
{
    FileFeed *feed = step->state ? *(FileFeed **)step->state : NULL;
    if (step->plan->inputs.count && step->plan->inputs.items[0].step >= 0)
        return spread_none("rows name its files");
    Spread spread = {SPREAD_SOURCE,
                     feed && !feed->format->split ? "by file" : "by file and byte range",
                     .subject = feed, .cut = cut};
    FileList files = {0};
    Error failure;
    Status st = feed ? file_feed_files(feed, &files, &failure) : OK;
    if (st != OK && st != ERR_OFFLINE)
        return spread_none("its files cannot be listed");
    for (int i = 0; i < files.count; i++) {
        if (files.items[i].size_bytes < 0)
            return spread_none("it reads what can be read only once");
        /* Workers get the libraries that are loaded here. */
        if (compression_of_path(files.items[i].path) == COMPRESSION_ZIP &&
            zip_preload(&failure) != OK)
            return spread_none("it needs a library that is missing");
        if (path_is_remote(files.items[i].path))
            spread.environment = "AWS_";
        spread.size_bytes += files.items[i].size_bytes;
    }
    return spread;
}

/* ---- A task ---- */

FileList
file_split_list(Step *step)
{
    FileList files = {0};
    for (Parcel common = {step->arena, step->share->common}; common.rest.len;) {
        FileEntry *file = LIST_ADD(step->arena, &files);
        PARCEL_TAKE(&common, *file);
        file->path = keyring_take(step->arena, parcel_take_text(&common));
    }
    return files;
}

/* A range of another file than the driver cut would lose rows, or double them. Times are compared
 * only roughly, since network file systems round them. */
static Status
check_unchanged(Arena *arena, const FileEntry *file, Error *err)
{
    if (path_is_remote(file->path))
        return OK;
    FileList found = {0};
    TRY(file_list_add_matching(arena, &found, &(FileQuery){file->path}, err));
    if (!found.count)
        return error_set(err, ERR_RUN,
                         "there is no file at %s on a worker; workers must see the driver's files "
                         "under the same paths",
                         file->path);
    if (found.items[0].size_bytes != file->size_bytes ||
        llabs(found.items[0].modified_ns - file->modified_ns) >= 1000000000)
        return error_set(err, ERR_RUN,
                         "%s has changed since the run began, or is another file on a worker",
                         file->path);
    return OK;
}

static Status
seek(FileFeed *feed, const FileSplit *range, Str splitter, Error *err)
{
    static const InputOptions as_it_is = {COMPRESSION_NONE, .binary = true};
    Cursor *cursor = &feed->cursor;
    const FileEntry *file = &feed->files.items[range->first_file];
    TRY(skip_chunk(feed, err)); /* for the header */
    cursor_close_file(cursor);
    ByteSource *raw = NULL;
    const char *name = NULL;
    TRY(file_entry_open_at(file, range->offset, &raw, err));
    TRY(input_open(raw, file->path, &as_it_is, &cursor->input, err));
    TRY(input_next(cursor->input, &cursor->text, &name, err));
    cursor->next.offset = range->offset;
    cursor->next.line = range->line;
    memcpy(cursor->state, splitter.ptr, splitter.len);
    return source_read(cursor->text, &cursor->tail, range->tail_bytes, &cursor->ended, err);
}

Status
file_split_enter(FileFeed *feed, Error *err)
{
    Parcel parcel = {.rest = feed->step->share->split};
    FileSplit split;
    PARCEL_TAKE(&parcel, split);
    for (int i = split.first_file; i < split.end_file; i++)
        TRY(check_unchanged(feed->step->arena, &feed->files.items[i], err));
    feed->files.count = split.end_file;
    feed->cursor.next_file = feed->cursor.end_file = split.first_file;
    if (split.offset || split.stop_offset)
        TRY(open_file(feed, split.first_file, err));
    if (split.offset)
        TRY(seek(feed, &split, parcel_take_str(&parcel), err));
    feed->stop_offset = split.stop_offset;
    return OK;
}
