/* read_cube and write_cube: the files of serialized rows that Kettle's steps hand to each other. */
#include "base/utf8.h"
#include "io/cube.h"
#include "steps/common/file_feed.h"
#include "steps/common/file_sink.h"

enum { MOST_HEADER_BYTES = 4 << 20 };

typedef struct {
    FileFeed *feed;
    FileSink *sink;
    Schema fields;
    Str header;
    JavaType *types;
    const Cast **casts;
} Cube;

static void
note_types(Step *step)
{
    Cube *cube = step->state;
    cube->types = RAW_ARRAY(step->arena, JavaType, (size_t)cube->fields.count);
    cube->casts = RAW_ARRAY(step->arena, const Cast *, (size_t)cube->fields.count);
    for (int i = 0; i < cube->fields.count; i++)
        cube->types[i] = java_type_of(&cube->fields.items[i]);
}

/* ---- read_cube ---- */

static Status
begin(const Step *step, Arena *arena, const FileHead *head, size_t *used_bytes, const void **header,
      Error *err)
{
    Str expected = ((const Cube *)step->state)->header;
    *used_bytes = !head->whole && head->text.len < expected.len ? FILE_NEEDS_MORE : expected.len;
    if (*used_bytes == FILE_NEEDS_MORE || str_starts_with(head->text, expected))
        return OK;
    return error_set(err, ERR_RUN, "%s has other fields than the first file", head->name);
}

/* `columns` may be NULL. */
static void
read_row(const Cube *cube, CubeReader *reader, Column **columns, size_t row)
{
    for (int i = 0; i < cube->fields.count; i++) {
        Value value = cube_read_value(reader, cube->types[i]);
        if (!columns)
            continue;
        if (!value.null && columns[i]->type.kind == TYPE_TEXT)
            reader->is_damaged |= !utf8_is_valid(value.text.ptr, value.text.len);
        column_put(columns[i], row, value);
    }
}

/* Gives where the whole, sound rows end. */
static size_t
count_rows(const Cube *cube, Str text, size_t *rows)
{
    CubeReader reader = {text};
    size_t end = 0;
    for (; reader.rest.len; ++*rows) {
        read_row(cube, &reader, NULL, 0);
        if (reader.is_short || reader.is_damaged)
            break;
        end = text.len - reader.rest.len;
    }
    return end;
}

static size_t
split(const Step *step, const void *header, void *state, Str text, size_t seen_bytes)
{
    return count_rows(step->state, text, &(size_t){0});
}

static Status
parse_chunk(Task *task, const FileChunk *chunk, Error *err)
{
    const Cube *cube = task->step->state;
    size_t rows = 0;
    CubeReader reader = {chunk->text};
    reader.is_damaged = count_rows(cube, chunk->text, &rows) < chunk->text.len;
    Column **columns = RAW_ARRAY(task->arena, Column *, (size_t)cube->fields.count);
    for (int i = 0; i < cube->fields.count; i++)
        columns[i] = column_new_null(
            task->arena, cube->casts[i] ? TYPE_OF(TYPE_TEXT) : cube->fields.items[i].type, rows);
    Column *origins = column_new(task->arena, TYPE_OF(TYPE_INT), rows);
    for (size_t row = 0; row < rows && !reader.is_damaged; row++) {
        read_row(cube, &reader, columns, row);
        origins->ints[row] = origin_at(chunk->input, 1);
    }
    if (reader.is_damaged)
        return error_set(err, ERR_RUN, "%s is damaged or cut short", chunk->name);
    Batch *batch = batch_new(task->arena, rows, step_output(task->step)->count);
    batch->origin.column = origins;
    for (int i = 0; i < cube->fields.count; i++)
        batch_set(batch, i,
                  cube->casts[i] ? cast_apply(cube->casts[i], task->arena, columns[i], rows,
                                              cube->fields.items[i].name, &task->errors)
                                 : columns[i]);
    file_feed_fill_columns(cube->feed, (FileBlock){chunk, 1}, batch);
    task->step->counters.rows_read += (int64_t)rows;
    TRY(task_reject_as(task, step_output(task->step), batch, &batch, err));
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
parse(Task *task, FileBlock block, Error *err)
{
    for (int i = 0; i < block.count; i++)
        if (block.items[i].text.len)
            TRY(parse_chunk(task, &block.items[i], err));
    return OK;
}

static Status
read_cube_bind(Step *step, Error *err)
{
    static const FileFormat format = {
        .begin = begin, .split = split, .parse = parse, .binary = true};
    Cube *cube = step->state;
    FileSample sample = {0};
    TRY(file_feed_bind(step, step->config, &format, &cube->feed, err));
    TRY(file_feed_sample(cube->feed, MOST_HEADER_BYTES, &sample, err));
    if (!sample.count)
        return error_set(err, ERR_RUN, "the file is empty, so its fields are not known");
    const FileHead *head = &sample.items[0];
    CubeReader reader = {head->text};
    TRY(error_context(err, cube_read_fields(&reader, step->arena, &cube->fields, err), "%s",
                      head->name));
    if (reader.is_short || !cube->fields.count)
        return error_set(err, ERR_RUN, "%s is not a cube file, or is cut short", head->name);
    cube->header = str_slice(head->text, 0, head->text.len - reader.rest.len);
    note_types(step);
    for (int i = 0; i < cube->fields.count; i++) {
        cube->casts[i] = NULL;
        if (cube->types[i] == JAVA_BIGNUMBER)
            TRY(cast_new(step->arena, TYPE_OF(TYPE_TEXT), cube->fields.items[i].type, NULL,
                         &cube->casts[i], err));
    }
    *step_output(step) = schema_copy(step->arena, &cube->fields);
    return file_feed_add_columns(cube->feed, err);
}

const StepType step_type_read_cube = {
    .name = "read_cube",
    .help = "Reads the files of Kettle's Serialize to file step.",
    .options = file_feed_options,
    .config_size = sizeof(FileFeedConfig),
    .state_size = sizeof(Cube),
    .bind = read_cube_bind,
    FILE_FEED_STEP,
};

/* ---- write_cube ---- */

static Status
write_cube_bind(Step *step, Error *err)
{
    const FileSinkConfig *config = step->config;
    Cube *cube = step->state;
    if (config->append || config->encoding || config->bom)
        return error_set(err, ERR_USAGE, "a cube file takes no `append`, `encoding` or `bom`");
    cube->fields = *step_pass_through(step);
    note_types(step);
    for (int i = 0; i < cube->fields.count; i++) {
        cube->types[i] = cube->types[i] == JAVA_NONE ? JAVA_STRING : cube->types[i];
        TRY(java_cast_new(step->arena, &cube->fields.items[i], cube->types[i], &cube->casts[i],
                          err));
    }
    return file_sink_bind(step, config, &cube->sink, err);
}

static Status
write_cube_open(Step *step, Error *err)
{
    const Cube *cube = step->state;
    TRY(file_sink_open(cube->sink, err));
    Buf header = {0};
    cube_write_fields(&header, step->arena, &cube->fields);
    Status st = file_sink_put(cube->sink, buf_str(&header), err);
    buf_free(&header);
    return st;
}

static Status
write_cube_push(Task *task, Batch *batch, Error *err)
{
    const Cube *cube = task->step->state;
    Batch *stored = batch_extend(batch, batch->count);
    int count = batch->count;
    for (int i = 0; i < count; i++)
        batch_set(stored, count + i,
                  cast_apply(cube->casts[i], task->arena, batch_column(batch, i), batch->rows,
                             cube->fields.items[i].name, &task->errors));
    TRY(task_reject(task, batch, &stored, err));
    Buf *out = file_sink_buffer(cube->sink, task);
    for (size_t row = 0; row < stored->rows; row++)
        for (int i = 0; i < count; i++)
            cube_write_value(out, cube->types[i], column_get(batch_column(stored, count + i), row));
    stored->count = count;
    return file_sink_write(cube->sink, task, stored, STR(""), err);
}

static Status
write_cube_finish(Step *step, Error *err)
{
    return file_sink_finish(((const Cube *)step->state)->sink, err);
}

const StepType step_type_write_cube = {
    .name = "write_cube",
    .help = "Writes a file for read_cube, and passes the rows on. Kettle needs it in gzip.",
    .options = file_sink_options,
    .config_size = sizeof(FileSinkConfig),
    .state_size = sizeof(Cube),
    .ordered = true,
    .writes = true,
    .bind = write_cube_bind,
    .open = write_cube_open,
    .push = write_cube_push,
    .finish = write_cube_finish,
};
