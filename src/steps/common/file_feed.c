/* Cuts files into chunks of whole records. A Cursor walks over a range of the files. The feed's own
 * cursor moves under the claim lock, one large file at a time; a run of small files is handed to
 * the worker's cursor, which moves in `produce`. */
#include "steps/common/file_cursor.h"

#include "base/limits.h"
#include "engine/run.h"
#include "io/encoding.h"
#include "io/remote/remote.h"
#include "io/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STREAM_HEAD_BYTES = 64 << 10, LONG_RECORD_BYTES = 8 << 20 };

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
    TRY(step_column(step, config->path_column, &made->path_index, err));
    if (step->inputs.items[0]->items[made->path_index].type.kind != TYPE_TEXT)
        return error_set(err, ERR_USAGE, "the column '%s' must be text, to name files",
                         config->path_column);
    return OK;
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

static Status
find_files(FileFeed *feed, Error *err)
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
    TRY(find_files(feed, err));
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
    TRY(find_files(feed, err));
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
            lines->ints[row] = origins[row] & (((int64_t)1 << ORIGIN_LINE_BITS) - 1);
        batch_set(batch, --slot, lines);
    }
    if (feed->config->file_column) {
        const int64_t *origins = batch_origins(batch);
        Column *names = column_new(batch->arena, TYPE_OF(TYPE_TEXT), batch->rows);
        size_t row = 0;
        for (int i = 0; i < block.count; i++) {
            Str name = arena_str(batch->arena, str_of(block.items[i].name));
            while (row < batch->rows && origins[row] >> ORIGIN_LINE_BITS == block.items[i].input)
                names->texts[row++] = name;
        }
        batch_set(batch, --slot, names);
    }
}

/* ---- Cutting ---- */

static void
count_progress(FileFeed *feed, Cursor *cursor)
{
    int64_t new_bytes = input_raw_bytes(cursor->input) - cursor->counted_bytes;
    cursor->counted_bytes += new_bytes;
    feed->step->counters.work_done += new_bytes;
    if (feed->step->settings->bytes_read)
        *feed->step->settings->bytes_read += new_bytes;
}

static Status
open_next_file(FileFeed *feed, Cursor *cursor, Error *err)
{
    int index = cursor->next_file++;
    const FileEntry *file = &feed->files.items[index];
    step_remember_file(feed->step, file->path);
    ByteSource *raw = feed->kept[index];
    feed->kept[index] = NULL;
    if (!raw)
        TRY(file_entry_open(file, &raw, err));
    cursor->counted_bytes = 0;
    return input_open(raw, file_entry_name(file), &feed->options, &cursor->input, err);
}

void
cursor_close_file(Cursor *cursor)
{
    input_close(cursor->input);
    cursor->input = NULL;
    cursor->text = NULL;
    cursor->tail.len = 0;
}

Status
cursor_find_input(FileFeed *feed, Cursor *cursor, Error *err)
{
    while (!cursor->text && (cursor->input || cursor->next_file < cursor->end_file)) {
        bool is_new = !cursor->input;
        const char *name = NULL;
        Status st = is_new ? open_next_file(feed, cursor, err) : OK;
        if (st == OK)
            st = input_next(cursor->input, &cursor->text, &name, err);
        if (st == ERR_RUN && is_new && feed->config->skip_unreadable) {
            step_note(feed->step, "a file was passed over: %s", err->message);
            input_close(cursor->input);
            cursor->input = NULL;
            cursor->text = NULL;
            continue;
        }
        TRY(st);
        if (!cursor->text) {
            count_progress(feed, cursor);
            cursor_close_file(cursor);
            continue;
        }
        cursor->ended = false;
        cursor->next = (FileChunk){.name = arena_text(cursor->arena, str_of(name)),
                                   .input = run_add_input(feed->step->run, name, "line"),
                                   .file = cursor->next_file - 1,
                                   .line = 1,
                                   .offset = (int64_t)input_mark_bytes(cursor->input),
                                   .first = true};
        memset(cursor->state, 0, feed->format->state_size);
    }
    return OK;
}

static Str
text_from(const Buf *bytes, size_t start)
{
    return str_slice(buf_str(bytes), start, bytes->len);
}

static Status
check_text(const FileFeed *feed, const FileChunk *chunk, Str text, Error *err)
{
    TextPlace place = {chunk->name, chunk->line, chunk->offset};
    return feed->format->binary ? OK : text_check_utf8(text, place, err);
}

/* Reads on, when what `bytes` holds from `start` on is less than one record. */
static Status
read_more(FileFeed *feed, Cursor *cursor, Buf *bytes, size_t start, Error *err)
{
    size_t held = bytes->len - start;
    const char *hint = feed->format->long_record_hint;
    if (held > LIMIT_RECORD_BYTES)
        return error_set(err, ERR_RUN,
                         "%s, line %" PRId64 ": the record is longer than the limit of %zu MB%s%s",
                         cursor->next.name, cursor->next.line, LIMIT_RECORD_BYTES >> 20,
                         hint ? "; " : "", hint ? hint : "");
    /* What is made of a record takes at least as much again. */
    size_t budget_bytes = feed->step->settings->budget->limit_bytes;
    if (held > MAX(budget_bytes / 2, LONG_RECORD_BYTES + feed->step->settings->block_bytes))
        return error_set(
            err, ERR_RUN,
            "%s, line %" PRId64
            ": the record does not fit in the memory budget of %zu MB; raise --memory%s%s",
            cursor->next.name, cursor->next.line, budget_bytes >> 20, hint ? "; " : "",
            hint ? hint : "");
    TRY(process_check_stop(err));
    size_t size_bytes = MAX(feed->step->settings->block_bytes, held / 4);
    return source_read(cursor->text, bytes, MIN(size_bytes, LIMIT_RECORD_BYTES + 64 - held),
                       &cursor->ended, err);
}

static void
move_past(const FileFeed *feed, Cursor *cursor, Str text)
{
    cursor->next.line += text_count_lines(text, feed->simd);
    cursor->next.offset += (int64_t)text.len;
}

/* Takes what comes before the input's records out of `bytes`. */
static Status
read_head(FileFeed *feed, Cursor *cursor, Buf *bytes, size_t start, Error *err)
{
    size_t used = FILE_NEEDS_MORE;
    while (used == FILE_NEEDS_MORE) {
        TRY(read_more(feed, cursor, bytes, start, err));
        FileHead head = {cursor->next.name, text_from(bytes, start), cursor->ended};
        Status st =
            feed->format->begin(feed->step, cursor->arena, &head, &used, &cursor->next.header, err);
        if (st != OK) /* a wrong encoding is the likelier cause */
            TRY(check_text(feed, &cursor->next, text_whole_characters(head.text), err));
        TRY(st);
    }
    Str head = {bytes->data + start, used};
    TRY(check_text(feed, &cursor->next, head, err));
    move_past(feed, cursor, head);
    bytes->len -= used;
    memmove(bytes->data + start, bytes->data + start + used, bytes->len - start);
    return OK;
}

Status
cursor_cut_chunk(FileFeed *feed, Cursor *cursor, Lane *lane, Arena *arena, Error *err)
{
    const FileFormat *format = feed->format;
    Buf *bytes = &lane->bytes;
    size_t start = bytes->len;
    size_t seen = cursor->tail.len;
    buf_add_str(bytes, buf_str(&cursor->tail));
    Str state = {cursor->state, format->state_size};
    cursor->next.state = memcpy(arena_alloc(arena, state.len), state.ptr, state.len);
    bool has_head = cursor->next.first && format->begin;
    TRY((has_head ? read_head : read_more)(feed, cursor, bytes, start, err));
    size_t size = 0;
    while (!cursor->ended) {
        Str text = text_from(bytes, start);
        if (format->split && text.len > seen)
            size = format->split(feed->step, cursor->next.header, cursor->state, text, seen);
        if (format->streams && text.len >= STREAM_HEAD_BYTES)
            size = text.len;
        if (size)
            break;
        seen = text.len;
        TRY(read_more(feed, cursor, bytes, start, err));
    }
    Str text = cursor->ended ? text_from(bytes, start) : (Str){bytes->data + start, size};
    cursor->tail.len = 0;
    buf_add_str(&cursor->tail, text_from(bytes, start + text.len));
    bytes->len = start + text.len;
    cursor->next.text = text;
    cursor->next.rest = format->streams && !cursor->ended ? cursor->text : NULL;
    cursor->ended |= format->streams;
    cursor->next.last = cursor->ended;
    *LIST_ADD(arena, &lane->chunks) = cursor->next;
    cursor->next.first = false;
    if (cursor->ended)
        cursor->text = NULL;
    else
        move_past(feed, cursor, text);
    count_progress(feed, cursor);
    if (feed->stop_offset && cursor->next.offset >= feed->stop_offset)
        cursor_close_file(cursor);
    return OK;
}

/* Fills the lane with a large input's next chunk, or with whole small inputs. */
static Status
fill_lane(FileFeed *feed, Cursor *cursor, Lane *lane, Arena *arena, Error *err)
{
    size_t block_bytes = feed->step->settings->block_bytes;
    lane->bytes.len = 0;
    memset(&lane->chunks, 0, sizeof lane->chunks);
    do {
        TRY(cursor_find_input(feed, cursor, err));
        if (!cursor->text)
            break;
        TRY(cursor_cut_chunk(feed, cursor, lane, arena, err));
    } while (!cursor->text && !cursor->next.rest &&
             lane->bytes.len + (size_t)lane->chunks.count * FILE_COST_BYTES < block_bytes);
    return OK;
}

/* The end of the run of files from `first` on that fit in one block together. */
static int
small_files_end(const FileFeed *feed, int first)
{
    int64_t room_bytes = (int64_t)feed->step->settings->block_bytes;
    int end = first;
    for (; end < feed->files.count; end++) {
        int64_t size_bytes = feed->files.items[end].size_bytes;
        if (size_bytes < 0 || size_bytes >= room_bytes)
            break;
        room_bytes -= size_bytes + FILE_COST_BYTES;
    }
    /* A stream is read in `produce`, so it must be the worker's own. */
    return end + (feed->format->streams && end == first && end < feed->files.count);
}

Status
file_feed_claim(FileFeed *feed, Task *task, bool *claimed, Error *err)
{
    TRY(find_files(feed, err));
    if (!feed->started && feed->step->share)
        TRY(file_split_enter(feed, err));
    for (int i = 0; !feed->started && i < feed->files.count; i++)
        feed->step->counters.work_total += MAX(feed->files.items[i].size_bytes, 0);
    feed->started = true;
    Lane *lane = &feed->lanes[task->worker_index];
    Cursor *cursor = &feed->cursor;
    for (*claimed = true;; cursor->end_file++) {
        TRY(fill_lane(feed, cursor, lane, task->arena, err));
        if (lane->chunks.count)
            return OK;
        int end = small_files_end(feed, cursor->end_file);
        if (end > cursor->end_file || end == feed->files.count) {
            *claimed = end > cursor->end_file;
            lane->cursor.next_file = cursor->end_file;
            lane->cursor.end_file = cursor->next_file = cursor->end_file = end;
            return OK;
        }
    }
}

static Status
parse_lane(FileFeed *feed, Lane *lane, Task *task, Error *err)
{
    const char *next = lane->bytes.data;
    for (int i = 0; i < lane->chunks.count; i++) {
        FileChunk *chunk = &lane->chunks.items[i];
        chunk->text.ptr = next;
        next += chunk->text.len;
        TRY(check_text(feed, chunk, chunk->text, err));
    }
    FileBlock block = {lane->chunks.items, lane->chunks.count};
    return block.count ? feed->format->parse(task, block, err) : OK;
}

Status
file_feed_produce(FileFeed *feed, Task *task, Error *err)
{
    Lane *lane = &feed->lanes[task->worker_index];
    Cursor *cursor = &lane->cursor;
    if (lane->chunks.count)
        return parse_lane(feed, lane, task, err);
    arena_reset(cursor->arena);
    /* Small files that were compressed may come to many blocks. */
    for (ArenaMark mark = arena_mark(task->arena);;) {
        TRY(fill_lane(feed, cursor, lane, task->arena, err));
        TRY(parse_lane(feed, lane, task, err));
        TRY(cursor_find_input(feed, cursor, err));
        if (!cursor->text)
            return OK;
        TRY(task_flush(task, mark, err));
    }
}

Status
file_feed_step_push(Task *task, Batch *batch, Error *err)
{
    return file_feed_take(*(FileFeed **)task->step->state, task, batch, err);
}

Status
file_feed_step_claim(Task *task, bool *claimed, Error *err)
{
    return file_feed_claim(*(FileFeed **)task->step->state, task, claimed, err);
}

Status
file_feed_step_produce(Task *task, Error *err)
{
    return file_feed_produce(*(FileFeed **)task->step->state, task, err);
}
