/* write_json: an object for each row, as JSON Lines or in one array. */
#include "data/cast.h"
#include "data/json_scan.h"
#include "data/number.h"
#include "io/compression.h"
#include "io/text.h"
#include "steps/common/file_sink.h"
#include "json/value.h"

#include <math.h>

enum { PIECE_BYTES = 4096 }; /* so that a long text does not reserve six times its size */

typedef enum { LAYOUT_AUTO, LAYOUT_LINES, LAYOUT_ARRAY } Layout;
typedef enum { NAN_TEXT, NAN_NULL, NAN_REFUSE } NanRule;

typedef struct {
    FileSinkConfig file;
    int layout, nan;
    const char *value;
    bool omit_nulls;
} WriteJsonConfig;

typedef struct {
    int index;
    Str label;        /* a comma, the key and a colon */
    const Cast *cast; /* to text, for what is written as a string but is not text */
} Member;

typedef struct {
    FileSink *sink;
    bool array;
    LIST(Member) members;
} WriteJsonState;

static const Option write_json_options[] = {
    {OPTION_GROUP(WriteJsonConfig, file, file_sink_options)},
    {OPTION(WriteJsonConfig, layout, OPT_CHOICE), CHOICES("auto", "lines", "array"),
     .help = "JSON Lines or one array. Default: an array if the file's name ends in .json."},
    {OPTION(WriteJsonConfig, value, OPT_COLUMN),
     .help = "Writes only this column's value for each row, in place of an object."},
    {OPTION(WriteJsonConfig, omit_nulls, OPT_BOOL), .help = "Leaves out the keys of NULLs."},
    {OPTION(WriteJsonConfig, nan, OPT_CHOICE), CHOICES("text", "null", "refuse"),
     .help = "What NaN and infinities, which JSON lacks, become: strings, null or bad rows."},
    {0},
};

static Status
add_member(Step *step, int index, Error *err)
{
    WriteJsonState *state = step->state;
    const Field *field = &step->inputs.items[0]->items[index];
    Str key = json_quote(step->arena, arena_str(step->arena, str_of(field->name)));
    const WriteJsonConfig *config = step->config;
    Member member = {index, config->value
                                ? (Str){0}
                                : str_of(arena_printf(step->arena, ",%.*s:", STR_ARG(key)))};
    if (type_is_temporal(field->type) || field->type.kind == TYPE_BINARY) {
        Format format = {.timezone = field->format.timezone};
        if (field->type.kind == TYPE_BINARY)
            format.mask = text_equal(field->format.mask, "base64") ? "base64" : "hex";
        TRY(cast_new(step->arena, field->type, TYPE_OF(TYPE_TEXT), &format, &member.cast, err));
    }
    *LIST_ADD(step->arena, &state->members) = member;
    return OK;
}

static Status
write_json_bind(Step *step, Error *err)
{
    const WriteJsonConfig *config = step->config;
    WriteJsonState *state = step->state;
    TRY(file_sink_bind(step, &config->file, &state->sink, err));
    Str name = compression_strip_ending(config->file.path);
    Str ending = str_slice(name, name.len - MIN(name.len, STR(".json").len), name.len);
    state->array = config->layout == LAYOUT_AUTO ? str_equal_nocase(ending, STR(".json"))
                                                 : config->layout == LAYOUT_ARRAY;
    if (state->array && config->file.append)
        return error_set(err, ERR_USAGE, "an array cannot be appended to; use `layout: lines`");
    const Schema *schema = step_pass_through(step);
    if (config->value) {
        int index;
        TRY(step_column(step, config->value, &index, err));
        return add_member(step, index, err);
    }
    for (int i = 0; i < schema->count; i++)
        TRY(add_member(step, i, err));
    return OK;
}

static Status
write_json_open(Step *step, Error *err)
{
    const WriteJsonState *state = step->state;
    TRY(file_sink_open(state->sink, err));
    return state->array ? file_sink_put(state->sink, STR("["), err)
                        : file_sink_start_line(state->sink, STR("\n"), err);
}

static __attribute__((noinline)) void
add_long_string(Buf *out, Str text)
{
    buf_add_char(out, '"');
    for (size_t at = 0; at < text.len; at += PIECE_BYTES) {
        Str piece = str_slice(text, at, MIN(at + PIECE_BYTES, text.len));
        out->len = (size_t)(json_escape(buf_reserve(out, piece.len * 6), piece) - out->data);
    }
    buf_add_char(out, '"');
}

static inline void
add_string(Buf *out, Str text)
{
    if (text.len > PIECE_BYTES) {
        add_long_string(out, text);
        return;
    }
    char *to = buf_reserve(out, text.len * 6 + 2);
    *to++ = '"';
    to = json_escape(to, text);
    *to++ = '"';
    out->len = (size_t)(to - out->data);
}

static bool
is_nan_or_infinite(const Column *column, size_t row)
{
    return column->type.kind == TYPE_DOUBLE && !isfinite(column->doubles[row]);
}

/* `out` has room for VALUE_TEXT_BYTES. */
static inline void
add_value(Buf *out, Arena *arena, const Column *column, size_t row)
{
    char *to = out->data + out->len;
    if (column->type.kind == TYPE_INT) {
        out->len = (size_t)(int_print(to, column->ints[row]) - out->data);
    } else if (column->type.kind == TYPE_TEXT) {
        add_string(out, column->texts[row]);
    } else if (type_is_stored_as_text(column->type)) {
        buf_add_str(out, json_compact(arena, str_trim(column->texts[row])));
    } else if (is_nan_or_infinite(column, row)) {
        add_string(out, value_to_text(arena, column->type, column_get(column, row)));
    } else {
        out->len = (size_t)(value_print(to, column->type, column_get(column, row)) - out->data);
    }
}

static void
add_row(Task *task, Buf *out, const Column *const *columns, size_t row)
{
    const WriteJsonConfig *config = task->step->config;
    const WriteJsonState *state = task->step->state;
    size_t start = out->len;
    for (int i = 0; i < state->members.count; i++) {
        bool null = column_is_null(columns[i], row) ||
                    (config->nan == NAN_NULL && is_nan_or_infinite(columns[i], row));
        if (!config->value && null && config->omit_nulls)
            continue;
        Str label = state->members.items[i].label;
        out->len = (size_t)(text_put_padded(buf_reserve(out, label.len + VALUE_TEXT_BYTES), label) -
                            out->data);
        if (null)
            buf_add_str(out, STR("null"));
        else
            add_value(out, task->arena, columns[i], row);
    }
    if (config->value)
        return;
    if (out->len == start)
        buf_add_char(out, ',');
    out->data[start] = '{';
    buf_add_char(out, '}');
}

/* Each member's values, noting those that cannot be written. */
static const Column **
member_columns(Task *task, Batch *batch)
{
    const WriteJsonConfig *config = task->step->config;
    const WriteJsonState *state = task->step->state;
    const Column **columns = RAW_ARRAY(task->arena, const Column *, state->members.count);
    for (int i = 0; i < state->members.count; i++) {
        const Member *member = &state->members.items[i];
        const char *name = task->step->inputs.items[0]->items[member->index].name;
        columns[i] = batch_column(batch, member->index);
        if (member->cast)
            columns[i] =
                cast_apply(member->cast, task->arena, columns[i], batch->rows, name, &task->errors);
        for (size_t row = 0; config->nan == NAN_REFUSE && row < batch->rows; row++) {
            if (is_nan_or_infinite(columns[i], row))
                row_errors_add(&task->errors, row, name,
                               "JSON has no %f; set `nan` to text or null",
                               columns[i]->doubles[row]);
        }
    }
    return columns;
}

static Status
write_json_push(Task *task, Batch *batch, Error *err)
{
    const WriteJsonState *state = task->step->state;
    const Column **columns = member_columns(task, batch);
    if (task->errors.list.count) {
        TRY(task_reject(task, batch, &batch, err));
        columns = member_columns(task, batch);
    }
    Buf *out = file_sink_buffer(state->sink, task);
    for (size_t row = 0; row < batch->rows; row++) {
        if (state->array)
            buf_add_str(out, row ? STR(",\n") : STR("\n"));
        add_row(task, out, columns, row);
        if (!state->array)
            buf_add_char(out, '\n');
    }
    return file_sink_write(state->sink, task, batch, state->array ? STR(",") : STR(""), err);
}

static Status
write_json_finish(Step *step, Error *err)
{
    const WriteJsonState *state = step->state;
    if (state->array)
        TRY(file_sink_put(state->sink, step->counters.rows_written ? STR("\n]\n") : STR("]\n"),
                          err));
    return file_sink_finish(state->sink, err);
}

static Spread
write_json_spread(const Step *step)
{
    return file_sink_spread(step->state ? ((WriteJsonState *)step->state)->sink : NULL);
}

const StepType step_type_write_json = {
    .name = "write_json",
    .help = "Writes an object for each row, as JSON Lines or in one array.",
    .extensions = "json jsonl ndjson",
    .options = write_json_options,
    .config_size = sizeof(WriteJsonConfig),
    .state_size = sizeof(WriteJsonState),
    .ordered = true,
    .writes = true,
    .bind = write_json_bind,
    .open = write_json_open,
    .push = write_json_push,
    .finish = write_json_finish,
    .spread = write_json_spread,
};
