/* to_json: gathers rows into JSON arrays of objects. */
#include "base/limits.h"
#include "data/json_text.h"
#include "data/number.h"
#include "io/text.h"
#include "steps/common/spelling.h"

#include <math.h>

typedef struct {
    const char *as, *key;
    int64_t rows;
    SpeltConfig spelt;
} ToJsonConfig;

typedef struct {
    SpeltList members;
    Str *labels, opening;
    Buf text;
    int64_t rows; /* in `text` */
    size_t charged_bytes;
} ToJson;

static const Option to_json_options[] = {
    {OPTION(ToJsonConfig, as, OPT_TEXT), .fallback = "json", .help = "The column to add."},
    {OPTION_GROUP(ToJsonConfig, spelt, spelt_options)},
    {OPTION(ToJsonConfig, rows, OPT_INT), .max = INT64_MAX,
     .help =
         "How many rows each array takes; it comes with the last of them. Default: all. What is "
         "left at the end comes with a row of NULLs."},
    {OPTION(ToJsonConfig, key, OPT_TEXT), .help = "Puts each array in an object, under this key."},
    {0},
};

static Str
label(Arena *arena, const char *before, const char *name, const char *after)
{
    Str key = json_quote(arena, arena_str(arena, str_of(name)));
    return str_of(arena_printf(arena, "%s%.*s:%s", before, STR_ARG(key), after));
}

static Status
to_json_bind(Step *step, Error *err)
{
    const ToJsonConfig *config = step->config;
    ToJson *state = step->state;
    TRY(spelt_bind(step, &config->spelt, &state->members, err));
    state->labels = NEW_ARRAY(step->arena, Str, state->members.count);
    for (int i = 0; i < state->members.count; i++)
        state->labels[i] = label(step->arena, i ? "," : "", state->members.items[i].spec.as, "");
    state->opening = config->key ? label(step->arena, "{", config->key, "[") : STR("[");
    step_pass_through(step);
    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT));
    return OK;
}

static void
add_value(Task *task, Buf *out, const Column *column, const Column *texts, size_t row)
{
    bool is_java = ((const ToJsonConfig *)task->step->config)->spelt.java_formats;
    TypeKind kind = column->type.kind;
    bool is_unspellable = kind == TYPE_DOUBLE && !isfinite(column->doubles[row]);
    if (column_is_null(texts, row) || (is_unspellable && is_java))
        buf_add_str(out, STR("null"));
    else if (is_unspellable) /* as write_json has it */
        json_add_string(out, value_to_text(task->arena, column->type, column_get(column, row)));
    else if (kind == TYPE_DOUBLE && is_java)
        out->len =
            (size_t)(double_print_java(buf_reserve(out, NUMBER_TEXT_BYTES), column->doubles[row]) -
                     out->data);
    else if (kind == TYPE_INT)
        out->len =
            (size_t)(int_print(buf_reserve(out, NUMBER_TEXT_BYTES), column->ints[row]) - out->data);
    else if (type_is_number(column->type) || kind == TYPE_BOOL || (kind == TYPE_JSON && !is_java))
        buf_add_str(out, value_to_text(task->arena, column->type, column_get(column, row)));
    else
        buf_add_str(out, json_quote(task->arena, texts->texts[row]));
}

/* Each row as an object. This needs no order, so it is done before the turn. */
static const Str *
spell_objects(Task *task, Batch *batch, const Column **texts)
{
    const ToJson *state = task->step->state;
    const Column **columns = RAW_ARRAY(task->arena, const Column *, state->members.count);
    for (int i = 0; i < state->members.count; i++)
        columns[i] = batch_column(batch, state->members.items[i].source);
    Str *objects = RAW_ARRAY(task->arena, Str, batch->rows);
    Buf out = {0};
    for (size_t row = 0; row < batch->rows; row++, out.len = 0) {
        buf_add_char(&out, '{');
        for (int i = 0; i < state->members.count; i++) {
            out.len = (size_t)(text_put_padded(buf_reserve(&out, state->labels[i].len),
                                               state->labels[i]) -
                               out.data);
            add_value(task, &out, columns[i], texts[i], row);
        }
        buf_add_char(&out, '}');
        objects[row] = arena_str(task->arena, buf_str(&out));
    }
    buf_free(&out);
    return objects;
}

static Str
take_document(Task *task)
{
    ToJson *state = task->step->state;
    buf_add_text(&state->text, ((const ToJsonConfig *)task->step->config)->key ? "]}" : "]");
    Str text = arena_str(task->arena, buf_str(&state->text));
    state->text.len = 0;
    state->rows = 0;
    return text;
}

/* The array is there twice when it is given. */
static Status
charge_array(Step *step, Error *err)
{
    enum { STEP_BYTES = 1 << 20 };
    ToJson *state = step->state;
    if (state->text.len > 4 * LIMIT_RECORD_BYTES)
        return error_set(
            err, ERR_RUN,
            "the array is larger than the limit of %zu MB; set `rows`, or use write_json",
            LIMIT_RECORD_BYTES >> 18);
    if (2 * state->text.len < state->charged_bytes + STEP_BYTES)
        return OK;
    TRY(budget_charge(step->settings->budget, 2 * state->text.len - state->charged_bytes,
                      "the JSON array, which `rows` would make shorter,", err));
    state->charged_bytes = 2 * state->text.len;
    return OK;
}

static Status
to_json_push(Task *task, Batch *batch, Error *err)
{
    const ToJsonConfig *config = task->step->config;
    ToJson *state = task->step->state;
    const Column **texts = spelt_columns(task, &state->members, batch);
    if (task->errors.list.count) {
        TRY(task_reject(task, batch, &batch, err));
        texts = spelt_columns(task, &state->members, batch);
    }
    const Str *objects = spell_objects(task, batch, texts);
    TRY(task_wait_turn(task, err));
    Column *documents = column_new(task->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, batch->rows);
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        buf_add_str(&state->text, state->rows++ ? STR(",") : state->opening);
        buf_add_str(&state->text, objects[row]);
        TRY(charge_array(task->step, err));
        if (state->rows == config->rows) {
            pick[count] = (uint32_t)row;
            documents->texts[count++] = take_document(task);
        }
    }
    Batch *out = batch_extend(batch_pick(batch, pick, count), 1);
    batch_set(out, batch->count, documents);
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static Status
to_json_claim(Task *task, bool *claimed, Error *err)
{
    *claimed = ((ToJson *)task->step->state)->rows;
    if (*claimed)
        *(Str *)task->local = take_document(task);
    return OK;
}

static Status
to_json_produce(Task *task, Error *err)
{
    const Schema *schema = step_output(task->step);
    Batch *out = batch_new(task->arena, 1, schema->count);
    for (int i = 0; i < schema->count; i++) {
        Value value =
            i + 1 < schema->count ? (Value){.null = true} : (Value){.text = *(Str *)task->local};
        batch_set(out, i, column_new_constant(task->arena, schema->items[i].type, 1, value));
    }
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static void
to_json_close(Step *step)
{
    ToJson *state = step->state;
    budget_refund(step->settings->budget, state->charged_bytes);
    buf_free(&state->text);
}

const StepType step_type_to_json = {
    .name = "to_json",
    .help = "Gathers rows into JSON arrays of objects, such as the bodies of requests.",
    .options = to_json_options,
    .config_size = sizeof(ToJsonConfig),
    .state_size = sizeof(ToJson),
    .local_size = sizeof(Str),
    .ordered = true,
    .bind = to_json_bind,
    .push = to_json_push,
    .claim = to_json_claim,
    .produce = to_json_produce,
    .close = to_json_close,
};
