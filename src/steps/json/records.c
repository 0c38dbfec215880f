/* Walks from each top-level value down the root path to its records. A chunk may start and end in
 * the middle of the array that is being split, so the walk can stop there and be taken up again.
 * The scanning functions return the position after what they read, or NULL with a fault. */
#include "steps/json/records.h"

enum { TABLE_BYTES = 2 << 20 };

typedef struct {
    const char *at;
    int64_t line;
} LinePlace;

typedef struct {
    JsonRecords *records;
    const FileChunk *chunk;
    JsonCut start;
    bool lines;
    Error *err;
    const char *end;
    LinePlace counted;
    JsonFault fault;
    bool found_root;
    bool suspended; /* by the end of the chunk, or else by `status` */
    Status status;
} Reader;

/* What was read before a line or a document, in case that turns out to be broken. */
typedef struct {
    LinePlace place;
    int rows, errors;
} Checkpoint;

static int64_t
line_at(Reader *reader, const char *at)
{
    LinePlace *counted = &reader->counted;
    while (counted->at < at) {
        const char *line_break = memchr(counted->at, '\n', (size_t)(at - counted->at));
        counted->line += line_break != NULL;
        counted->at = line_break ? line_break + 1 : at;
    }
    return counted->line;
}

static void
add_row(Reader *reader, Str text, int64_t line)
{
    JsonRecords *records = reader->records;
    *LIST_ADD(records->errors->arena, &records->texts) = text;
    *LIST_ADD(records->errors->arena, &records->origins) = origin_at(reader->chunk->input, line);
}

static size_t
last_row(const Reader *reader)
{
    return (size_t)reader->records->texts.count - 1;
}

static const char *
read_record(Reader *reader, const char *at, int depth)
{
    JsonRecords *records = reader->records;
    Str text = {at, (size_t)(reader->end - at)};
    if (!(text.len = json_shred_first(records->shredder, text, depth, &reader->fault)))
        return NULL;
    add_row(reader, text, line_at(reader, at));
    if (records->objects_only && *at != '{')
        row_errors_add(records->errors, last_row(reader), NULL,
                       "the record is %s, not an object: %s", json_kind_name(json_kind(text)),
                       SHOW(text));
    return at + text.len;
}

/* Only where no row so far can be taken back. */
static Status
flush_if_large(Reader *reader)
{
    JsonRecords *records = reader->records;
    const JsonTable *table = json_shredder_table(records->shredder, 0);
    bool large = records->flush && table->count * table->row_bytes > TABLE_BYTES;
    return large ? records->flush(records, reader->err) : OK;
}

/* From after the opening bracket or a comma. */
static const char *
read_elements(Reader *reader, const char *at, int depth)
{
    for (;; at++) {
        at = json_skip_space(at, reader->end);
        reader->status = reader->lines ? OK : flush_if_large(reader);
        if (reader->status != OK || (at == reader->end && !reader->chunk->last && at[-1] == ',')) {
            reader->suspended = true;
            return NULL;
        }
        if (!(at = read_record(reader, at, depth)))
            return NULL;
        at = json_skip_space(at, reader->end);
        if (at == reader->end || (*at != ',' && *at != ']'))
            return json_fail(&reader->fault, at, json_after_element);
        if (*at == ']')
            return at + 1;
    }
}

static const char *read_value(Reader *reader, const char *at, int depth);

/* The items of a container on the root path, from after its opening bracket or, once `passed`, from
 * after the item that the path takes. */
static const char *
read_items(Reader *reader, const char *at, int depth, bool is_object, bool passed)
{
    const JsonStep *step = &reader->records->layout->root.steps.items[depth];
    const char *end = reader->end;
    for (int64_t index = 0;; index++) {
        at = json_skip_space(at, end);
        if (at < end && *at == (is_object ? '}' : ']'))
            return at + 1;
        if (index || passed) {
            if (at == end || *at != ',')
                return json_fail(&reader->fault, at,
                                 is_object ? json_after_member : json_after_element);
            at++;
        }
        Str key = {0};
        bool escaped;
        if (is_object && !(at = json_scan_key(at, end, &key, &escaped, &reader->fault)))
            return NULL;
        bool taken = is_object ? json_step_takes_key(step, key)
                               : !passed && json_step_takes_index(step, index);
        if (taken && passed)
            return json_fail(&reader->fault, key.ptr, "a key on the way to `root` comes twice");
        passed |= taken;
        at = taken ? read_value(reader, json_skip_space(at, end), depth + 1)
                   : json_scan_value(at, end, depth + 1, &reader->fault);
        if (!at)
            return NULL;
    }
}

/* A value that the first `depth` steps of the root path lead to. */
static const char *
read_value(Reader *reader, const char *at, int depth)
{
    const JsonLayout *layout = reader->records->layout;
    char first = at < reader->end ? *at : '\0';
    if (depth < layout->root.steps.count)
        return first == '{' || first == '['
                   ? read_items(reader, at + 1, depth, first == '{', false)
                   : json_scan_value(at, reader->end, depth, &reader->fault);
    reader->found_root = true;
    if (first != '[' || !layout->split_arrays)
        return read_record(reader, at, depth);
    at = json_skip_space(at + 1, reader->end);
    return at < reader->end && *at == ']' ? at + 1 : read_elements(reader, at, depth + 1);
}

static const char *
read_top_value(Reader *reader, const char *at, int64_t line)
{
    reader->found_root = false;
    const char *after = read_value(reader, at, 0);
    if (!after)
        return NULL;
    if (*at != '{' && *at != '[' && after < reader->end && !json_is_space(*after))
        return json_fail(&reader->fault, after, "expected nothing after the value");
    if (!reader->found_root) {
        json_shred_nothing(reader->records->shredder);
        add_row(reader, (Str){at, (size_t)(after - at)}, line);
        row_errors_add(reader->records->errors, last_row(reader), NULL,
                       "the document has nothing at `root` %s", reader->records->layout->root.text);
    }
    return after;
}

/* The rest of the top-level value that the chunk starts in. */
static const char *
resume(Reader *reader)
{
    int depth = reader->records->layout->root.steps.count;
    const char *at = read_elements(reader, reader->chunk->text.ptr, depth + 1);
    while (at && depth--)
        at = read_items(reader, at, depth, reader->start.objects >> depth & 1, true);
    return at;
}

static const char *
line_end(const Reader *reader, const char *at)
{
    const char *line_break = memchr(at, '\n', (size_t)(reader->end - at));
    return line_break ? line_break : reader->end;
}

/* Where a broken line ends, or NULL if it is the start of an indented value. */
static const char *
broken_line_end(const Reader *reader, const char *start)
{
    const char *end = line_end(reader, start);
    Str line = str_trim((Str){start, (size_t)(end - start)});
    bool open = line.len && memchr("{[,", line.ptr[line.len - 1], 3);
    return open && end + 1 < reader->end && memchr(" \t\"", end[1], 3) ? NULL : end;
}

/* A broken document ends before the next unindented one, or with its file. */
static const char *
broken_document_end(const Reader *reader, const char *start)
{
    if (*start != '{' || reader->records->layout->root.steps.count)
        return NULL;
    const char *end = json_find_document_end(start, start, reader->end);
    Str rest = {start, (size_t)(reader->end - start)};
    while (json_is_space(rest.ptr[rest.len - 1]))
        rest.len--;
    if (!end && (reader->chunk->last || str_ends_with(rest, STR("}"))))
        return start + rest.len;
    return end;
}

static Status
fail(const Reader *reader)
{
    const FileChunk *chunk = reader->chunk;
    json_fault_describe(&reader->fault, chunk->text, chunk->line, reader->start.column + 1,
                        reader->err);
    return error_context(reader->err, ERR_RUN, "%s", chunk->name);
}

static void
roll_back(Reader *reader, const Checkpoint *checkpoint)
{
    JsonRecords *records = reader->records;
    for (; records->texts.count > checkpoint->rows; records->texts.count--)
        json_shred_undo(records->shredder);
    records->origins.count = checkpoint->rows;
    records->errors->list.count = checkpoint->errors;
    reader->counted = checkpoint->place;
}

/* Makes one bad row of the broken line or document, and gives the position after it. */
static Status
recover(Reader *reader, const Checkpoint *checkpoint, const char **after)
{
    Error *err = reader->err;
    const char *start = checkpoint->place.at;
    *after = reader->lines ? broken_line_end(reader, start) : broken_document_end(reader, start);
    if (!*after)
        return fail(reader);
    roll_back(reader, checkpoint);
    reader->fault.at = MIN(reader->fault.at, *after);
    Str text = {start, (size_t)(*after - start)};
    if (reader->lines) {
        /* The fault must not depend on the next line, which may be in another chunk. */
        for (const char *at = start; at && (at = json_skip_space(at, *after)) < *after;)
            at = json_scan_value(at, *after, 0, &reader->fault);
        text.len -= text.len && text.ptr[text.len - 1] == '\r';
    }
    Str before = {reader->chunk->text.ptr, (size_t)(start - reader->chunk->text.ptr)};
    json_fault_describe(&reader->fault, text, checkpoint->place.line,
                        json_column_after(before, reader->start.column) + 1, err);
    if (reader->records->stop_on_broken)
        return error_context(err, ERR_RUN, "%s", reader->chunk->name);
    json_shred_nothing(reader->records->shredder);
    add_row(reader, text, checkpoint->place.line);
    row_errors_add(reader->records->errors, last_row(reader), NULL, "%s", err->message);
    return OK;
}

/* Rewrites the text in place, and gives its new length. */
static size_t
mend_escapes(char *text, size_t length, BadEscapes mode)
{
    const char *at = text, *end = text + length, *escape;
    char *to = text;
    while ((escape = memchr(at, '\\', (size_t)(end - at))) && escape + 1 < end) {
        bool known = json_code_unit(escape, end) >= 0 || strchr("\"\\/bfnrt\n", escape[1]);
        size_t kept = (size_t)(escape - at) + (known ? 2 : 0);
        const char *next = escape + (known || mode == ESCAPES_DROP ? 2 : 1);
        while (!known && mode == ESCAPES_DROP && next < end && (*next & 0xC0) == 0x80)
            next++;
        to = (char *)memmove(to, at, kept) + kept;
        at = next;
    }
    memmove(to, at, (size_t)(end - at));
    return (size_t)(to - text) + (size_t)(end - at);
}

Status
json_records_add(JsonRecords *records, FileChunk chunk, JsonCut start, bool lines, Error *err)
{
    const char *at = chunk.text.ptr;
    if (records->layout->bad_escapes != ESCAPES_REFUSE)
        chunk.text.len = mend_escapes((char *)at, chunk.text.len, records->layout->bad_escapes);
    Reader reader = {records, &chunk, start, lines, err, at + chunk.text.len, {at, chunk.line}};
    if (start.in_array && !(at = resume(&reader)))
        return reader.suspended ? reader.status : fail(&reader);
    Checkpoint checkpoint = {0};
    while ((at = json_skip_space(at, reader.end)) < reader.end) {
        int64_t line = line_at(&reader, at);
        /* Text after a value belongs with it, until a new line of JSON Lines or a new document. */
        bool fresh = lines ? line != checkpoint.place.line : *at == '{' || *at == '[';
        if (fresh || !checkpoint.place.at) {
            TRY(flush_if_large(&reader));
            checkpoint =
                (Checkpoint){{at, line}, records->texts.count, records->errors->list.count};
        }
        at = read_top_value(&reader, at, line);
        if (reader.suspended)
            return reader.status;
        if (!at) {
            TRY(recover(&reader, &checkpoint, &at));
            checkpoint.place.at = NULL; /* going back to it twice would never end */
        }
    }
    return OK;
}
