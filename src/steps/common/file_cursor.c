/* Cuts files into chunks of whole records. A Cursor walks over a range of the files. The feed's own
 * cursor moves under the claim lock, one large file at a time; a run of small files is handed to
 * the worker's cursor, which moves in `produce`. */
#include "steps/common/file_cursor.h"

#include "base/limits.h"
#include "io/text.h"

#include <inttypes.h>

enum { STREAM_HEAD_BYTES = 64 << 10 };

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
    TRY(file_feed_find(feed, err));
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
