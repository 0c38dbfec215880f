/* A reader's files: the options that name them, finding and sampling them, and the columns that say
 * where a row came from. file_cursor.c cuts them into blocks. */
#include "steps/common/file_cursor.h"

#include "base/limits.h"
#include "engine/run.h"
#include "io/encoding.h"
#include "io/remote.h"
#include "io/text.h"
#include "steps/common/session.h"

#include <inttypes.h>
#include <stdlib.h>

#define QUERY_OPTION(member, option_kind)                                                          \
    .name = #member, .kind = (option_kind), .offset = offsetof(FileChoice, query.member)

const Option file_choice_options[] = {
    {QUERY_OPTION(path, OPT_PATH), .required = true, .help = "A file or, with `match`, a folder."},
    {QUERY_OPTION(match, OPT_TEXT), .help = "A regular expression for the names in that folder."},
    {QUERY_OPTION(exclude, OPT_TEXT), .help = "One for the names to leave out."},
    {QUERY_OPTION(subfolders, OPT_BOOL), .help = "Looks in the folders below it too."},
    {OPTION(FileChoice, optional, OPT_BOOL), .help = "Lets it name no file."},
    {0},
};

const Option file_feed_options[] = {
    {OPTION(FileFeedConfig, path, OPT_PATH), .list = true,
     .help = "Files, folders or globs to read, or - for standard input."},
    {OPTION(FileFeedConfig, prefix, OPT_PATH), .help = "Reads every file whose path starts so."},
    {OPTION(FileFeedConfig, path_match, OPT_TEXT),
     .help = "Reads only those in whose path this regular expression is found."},
    {OPTION(FileFeedConfig, files, OPT_STRUCT), .list = true, .members = file_choice_options,
     .size = sizeof(FileChoice), .help = "Files chosen by regular expressions."},
    {OPTION(FileFeedConfig, path_column, OPT_COLUMN),
     .help = "Reads the files that this column of the step `from` names."},
    {OPTION(FileFeedConfig, keep_input, OPT_BOOL),
     .help = "Starts each row with the columns of the row that named its file."},
    {OPTION(FileFeedConfig, encoding, OPT_TEXT), .help = "Their encoding. Default: UTF-8."},
    {OPTION(FileFeedConfig, compression, OPT_CHOICE), .choices = compression_names,
     .help = "How they are compressed. Default: told from their content."},
    {OPTION(FileFeedConfig, optional, OPT_BOOL), .help = "Lets a path match no file."},
    {OPTION(FileFeedConfig, skip_unreadable, OPT_BOOL),
     .help = "Passes over a file that cannot be opened, with a note."},
    {OPTION(FileFeedConfig, file_column, OPT_TEXT),
     .help = "Adds a column of this name with each row's file."},
    {OPTION(FileFeedConfig, line_column, OPT_TEXT),
     .help = "Adds a column of this name with the line on which each row starts."},
    {OPTION_GROUP(FileFeedConfig, history, file_history_options)},
    {0},
};

static void
cursor_free(Cursor *cursor)
{
    input_close(cursor->input);
    buf_free(&cursor->tail);
    arena_free(cursor->arena);
}

static void
feed_free(void *object)
{
    FileFeed *feed = object;
    cursor_free(&feed->cursor);
    for (int i = 0; i < feed->step->settings->threads; i++) {
        cursor_free(&feed->lanes[i].cursor);
        buf_free(&feed->lanes[i].bytes);
    }
    for (int i = 0; feed->kept && i < feed->files.count; i++)
        source_close(feed->kept[i]);
    arena_free(&feed->taken);
}

Status
file_feed_bind(Step *step, const FileFeedConfig *config, const FileFormat *format, FileFeed **feed,
               Error *err)
{
    const char *encoding = config->encoding ? config->encoding : step->settings->encoding;
    TRY(step_blame(step, config->encoding, encoding_check(encoding, err), err));
    FileFeed *made = *feed = NEW(step->arena, FileFeed);
    *made = (FileFeed){
        .step = step,
        .config = config,
        .format = format,
        .options = {config->compression, encoding, format->binary},
        .simd = process_simd_level(),
        .cursor = {.state = arena_alloc(step->arena, format->state_size), .arena = &made->headers},
        .lanes = NEW_ARRAY(step->arena, Lane, step->settings->threads)};
    for (int i = 0; i < step->settings->threads; i++)
        made->lanes[i].cursor = (Cursor){.state = arena_alloc(step->arena, format->state_size),
                                         .arena = &made->lanes[i].headers};
    arena_defer(step->arena, feed_free, made);
    step->rejects_records = true;
    if (!config->path_column)
        return config->keep_input ? error_set(err, ERR_USAGE, "`keep_input` needs `path_column`")
                                  : OK;
    if (!step->inputs.items[0])
        return error_set(err, ERR_USAGE, "`path_column` needs rows; name their step with `from`");
    return step_text_column(step, 0, config->path_column, &made->path_index, err);
}

/* ---- Finding the files ---- */

static Status
no_match(Step *step, const char *path, const char *problem, Error *err)
{
    Status st = step->settings->mode == MODE_CHECK ? ERR_OFFLINE : ERR_RUN;
    return step_blame(step, path, error_set(err, st, "%s %s", problem, path), err);
}

/* `check` reaches no server. */
static Status
may_look(Step *step, const char *path, Error *err)
{
    return step->settings->mode == MODE_CHECK && path && path_is_remote(path)
               ? no_match(step, path, "`check` does not connect to", err)
               : OK;
}

Status
file_choices_list(Step *step, const FileChoices *choices, FindKind kind, FileList *files,
                  Error *err)
{
    for (int i = 0; i < choices->count; i++) {
        FileQuery query = choices->items[i].query;
        query.kind = kind;
        TRY(may_look(step, query.path, err));
        int before = files->count;
        TRY(step_blame(step, query.path, file_list_add_matching(step->arena, files, &query, err),
                       err));
        const char *problem = query.match ? "no file matches in" : "there is no file at";
        if (files->count == before && !choices->items[i].optional)
            return no_match(step, query.path, problem, err);
        if (files->count == before && step->settings->mode != MODE_CHECK)
            step_note(step, "%s %s", problem, query.path);
    }
    return OK;
}

Status
file_feed_take(FileFeed *feed, Task *task, Batch *batch, Error *err)
{
    TRY(task_wait_turn(task, err));
    if (!feed->config->path_column)
        return OK;
    const Column *paths = batch_column(batch, feed->path_index);
    uint8_t *is_found = arena_alloc(task->arena, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        const char *path = arena_text(task->arena, paths->texts[row]);
        FileQuery query = {scope_map_path(task->step->scope, task->arena, path)};
        int before = feed->files.count;
        TRY(file_list_add_matching(&feed->taken, &feed->files, &query, err));
        is_found[row] = feed->files.count > before;
        if (!is_found[row] && !feed->config->optional)
            return error_set(err, ERR_RUN, "there is no file at '%s', which the column '%s' names",
                             SHOW(str_of(path)), feed->config->path_column);
    }
    if (feed->config->keep_input)
        *LIST_ADD(&feed->taken, &feed->naming) =
            batch_copy(&feed->taken, batch_filter(batch, is_found, true));
    return OK;
}

static Status
keep_matching(Step *step, const FileFeedConfig *config, FileList *files, Error *err)
{
    const char *match = arena_printf(step->arena, "(?s).*?(?:%s).*", config->path_match);
    Str root = str_of(config->history.path_root);
    int kept = 0;
    for (int i = 0; i < files->count; i++) {
        const char *path = files->items[i].path;
        bool wanted = false;
        TRY(name_is_wanted(path + (str_starts_with(str_of(path), root) ? root.len : 0), match, NULL,
                           &wanted, err));
        if (wanted)
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
    return OK;
}

Status
file_feed_list(Step *step, const FileFeedConfig *config, FileList *files, Error *err)
{
    if (!config->path.count && !config->prefix && !config->files.count && !config->optional)
        return error_set(err, ERR_USAGE, "`path` must name the files to read");
    for (int i = 0; i < config->path.count; i++) {
        const char *path = config->path.items[i];
        int before = files->count;
        TRY(may_look(step, path, err));
        TRY(file_list_add(step->arena, files, path, err));
        if (files->count == before && !config->optional)
            return no_match(step, path,
                            strpbrk(path, "*?[{") ? "no file matches" : "there is no file at", err);
    }
    TRY(file_choices_list(step, &config->files, FIND_FILES, files, err));
    int before = files->count;
    TRY(may_look(step, config->prefix, err));
    if (config->prefix)
        TRY(file_list_add_prefix(step->arena, files, config->prefix, err));
    if (config->prefix && files->count == before) {
        if (!config->optional)
            return no_match(step, config->prefix, "no file's path starts with", err);
        step_note(step, "no file's path starts with %s", config->prefix);
    }
    for (int i = 0; i < files->count; i++)
        if (files->items[i].size_bytes < 0)
            session_leave_files(step);
    return config->path_match ? keep_matching(step, config, files, err) : OK;
}

/* Reads these, which are borrowed, in place of what the options name. */
static void
file_feed_set_files(FileFeed *feed, FileList files)
{
    feed->files = files;
    feed->kept = NEW_ARRAY(feed->step->arena, ByteSource *, files.count + 1);
    feed->listed = true;
}

static Status
list_new_files(FileFeed *feed, FileList *files, Error *err)
{
    TRY(file_feed_list(feed->step, feed->config, files, err));
    if (files->count && files->items[files->count - 1].size_bytes >= 0)
        *LIST_ADD(feed->step->arena, &feed->stand_in) = files->items[files->count - 1];
    return file_history_apply(feed->step, &feed->config->history, files, err);
}

Status
file_feed_find(FileFeed *feed, Error *err)
{
    if (feed->listed)
        return OK;
    FileList files = feed->files;
    if (feed->step->share)
        files = file_split_list(feed->step);
    else if (!feed->config->path_column)
        TRY(list_new_files(feed, &files, err));
    if (feed->expects_files && !files.count)
        return error_set(err, ERR_RUN,
                         "the names of the files are read twice, but came only once; "
                         "take them from a file, not from a pipe");
    if (feed->naming.count) {
        Batch *all = batch_concat(&feed->taken, feed->naming.items, (size_t)feed->naming.count);
        feed->named_by = batch_copy(&feed->taken, all);
    }
    file_feed_set_files(feed, files);
    return OK;
}

Status
file_feed_files(FileFeed *feed, FileList *files, Error *err)
{
    TRY(file_feed_find(feed, err));
    *files = feed->files;
    return OK;
}

/* ---- Sampling ---- */

static Status
sample_input(FileFeed *feed, Input *input, size_t *room_bytes, FileSample *sample, Error *err)
{
    Arena *arena = feed->step->arena;
    while (*room_bytes) {
        ByteSource *source = NULL;
        FileHead head = {0};
        TRY(input_next(input, &source, &head.name, err));
        if (!source)
            break;
        Buf bytes = {0};
        Status st = source_read(source, &bytes, *room_bytes, &head.whole, err);
        *room_bytes -= bytes.len;
        bool is_large = bytes.len > LONG_RECORD_BYTES; /* too much so to have twice */
        head.text = is_large ? buf_str(&bytes) : arena_str(arena, buf_str(&bytes));
        if (is_large)
            arena_defer(arena, free, bytes.data);
        else
            buf_free(&bytes);
        TRY(st);
        head.name = arena_text(arena, str_of(head.name));
        if (!feed->format->binary) {
            const char *packing = compression_unsupported_content(head.text);
            if (packing)
                return error_set(err, ERR_RUN,
                                 "%s is packed with %s; unpack it first, or use gzip, zstd, bzip2 "
                                 "or zip",
                                 head.name, packing);
            head.text = head.whole ? head.text : text_whole_characters(head.text);
            TextPlace place = {head.name, 1, (int64_t)input_mark_bytes(input)};
            TRY(text_check_utf8(head.text, place, err));
        }
        if (head.text.len)
            *LIST_ADD(arena, sample) = head;
    }
    return OK;
}

Status
file_feed_sample(FileFeed *feed, size_t size_bytes, FileSample *sample, Error *err)
{
    if (feed->config->path_column)
        return error_set(err, ERR_USAGE,
                         "nothing can be guessed from files that a column names; declare all "
                         "columns and their types");
    TRY(file_feed_find(feed, err));
    *sample = (FileSample){0};
    const FileList *files = feed->files.count ? &feed->files : &feed->stand_in;
    for (int i = 0; i < files->count && size_bytes; i++) {
        const FileEntry *file = &files->items[i];
        if (file->size_bytes < 0 && feed->step->settings->mode == MODE_CHECK)
            return error_set(err, ERR_OFFLINE, "the columns depend on %s", file_entry_name(file));
        ByteSource *raw = NULL;
        if (!feed->kept[i])
            TRY(file_entry_open(file, &raw, err));
        if (raw && file->size_bytes < 0)
            feed->kept[i] = source_keep(raw);
        if (feed->kept[i])
            raw = source_preview(feed->kept[i]);
        Input *input = NULL;
        TRY(input_open(raw, file_entry_name(file), &feed->options, &input, err));
        Status st = sample_input(feed, input, &size_bytes, sample, err);
        input_close(input);
        TRY(st);
    }
    return OK;
}

Status
file_feed_sample_named(FileFeed *feed, size_t size_bytes, FileSample *sample, Error *err)
{
    Step *step = feed->step;
    if (!feed->config->path_column)
        return file_feed_sample(feed, size_bytes, sample, err);
    Batch *row = NULL;
    TRY(step_peek(step, &row, err));
    FileFeedConfig *config = NEW(step->arena, FileFeedConfig);
    *config = *feed->config;
    config->path_column = NULL;
    config->keep_input = false;
    if (row) {
        const char *path = arena_text(step->arena, batch_column(row, feed->path_index)->texts[0]);
        FileChoice first = {.query = {scope_map_path(step->scope, step->arena, path)}};
        config->path = (TextList){0};
        *LIST_ADD(step->arena, &config->files) = first;
        feed->expects_files = true;
    } else if (!config->path.count) {
        return error_set(err, ERR_RUN, "no row names a file, so the columns are not known");
    }
    FileFeed *ahead = NULL;
    TRY(file_feed_bind(step, config, feed->format, &ahead, err));
    return file_feed_sample(ahead, size_bytes, sample, err);
}

/* ---- The added columns ---- */

static Status
add_column(Step *step, const char *name, TypeKind kind, Error *err)
{
    if (name && schema_find(step_output(step), name) >= 0)
        return step_blame(step, name,
                          error_set(err, ERR_USAGE, "there is a column '%s' already", name), err);
    if (name)
        schema_add(step->arena, step_output(step), name, TYPE_OF(kind));
    return OK;
}

Status
file_feed_add_columns(FileFeed *feed, Error *err)
{
    if (feed->config->keep_input) {
        Arena *arena = feed->step->arena;
        Schema own = *step_output(feed->step), *output = step_pass_through(feed->step);
        for (int i = 0; i < own.count; i++) {
            own.items[i].name = schema_free_name(arena, output, own.items[i].name);
            *LIST_ADD(arena, output) = own.items[i];
        }
    }
    TRY(add_column(feed->step, feed->config->file_column, TYPE_TEXT, err));
    return add_column(feed->step, feed->config->line_column, TYPE_INT, err);
}

static void
fill_input_columns(const FileFeed *feed, FileBlock block, Batch *batch)
{
    const int64_t *origins = batch_origins(batch);
    uint32_t *pick = RAW_ARRAY(batch->arena, uint32_t, batch->rows);
    size_t row = 0;
    for (int i = 0; i < block.count; i++)
        while (row < batch->rows && origin_input(origins[row]) == block.items[i].input)
            pick[row++] = (uint32_t)block.items[i].file;
    int count = feed->named_by->count;
    memmove(batch->slots + count, batch->slots, (size_t)(batch->count - count) * sizeof(Slot));
    for (int i = 0; i < count; i++)
        batch->slots[i] = (Slot){feed->named_by->slots[i].column, pick};
}

void
file_feed_fill_columns(const FileFeed *feed, FileBlock block, Batch *batch)
{
    if (feed->named_by)
        fill_input_columns(feed, block, batch);
    int slot = batch->count;
    if (feed->config->line_column) {
        const int64_t *origins = batch_origins(batch);
        Column *lines = column_new(batch->arena, TYPE_OF(TYPE_INT), batch->rows);
        for (size_t row = 0; row < batch->rows; row++)
            lines->ints[row] = origin_line(origins[row]);
        batch_set(batch, --slot, lines);
    }
    if (feed->config->file_column) {
        const int64_t *origins = batch_origins(batch);
        Column *names = column_new(batch->arena, TYPE_OF(TYPE_TEXT), batch->rows);
        size_t row = 0;
        for (int i = 0; i < block.count; i++) {
            Str name = arena_str(batch->arena, str_of(block.items[i].name));
            while (row < batch->rows && origin_input(origins[row]) == block.items[i].input)
                names->texts[row++] = name;
        }
        batch_set(batch, --slot, names);
    }
}
