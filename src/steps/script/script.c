/* script: JavaScript for each row. Variables last from row to row, so batches take turns in the one
 * engine; they are encoded before the turn and decoded after it. runtime/program.js is the other
 * half, and says which columns the script reads and may change. */
#include "data/json_text.h"
#include "data/number.h"
#include "steps/common/column_spec.h"
#include "steps/script/crossing.h"
#include "steps/script/engine.h"
#include "json/value.h"

typedef struct {
    ColumnSpec spec;
    const char *variable;
    bool beside;
} ScriptColumn;

typedef struct {
    const char *code, *start, *end;
    LIST(ScriptColumn) columns;
    PairList libraries;
    int values;
    int64_t time_limit;
} ScriptConfig;

typedef struct {
    ScriptEngine *engine;
    IntList sent, received; /* of the input's columns, and of the output's */
    Crossing *sending, *receiving;
    bool stopped;
} ScriptState;

static const Option script_column_options[] = {
    {OPTION_GROUP(ScriptColumn, spec, column_spec_options)},
    {OPTION(ScriptColumn, variable, OPT_TEXT),
     .help = "The variable that holds it; the column's name by default."},
    {OPTION(ScriptColumn, beside, OPT_BOOL),
     .help = "Keeps an input column of that name, and numbers this one."},
    {0},
};

static const Option library_options[] = {
    {OPTION(Pair, name, OPT_TEXT), .required = true, .help = "Its name."},
    {OPTION(Pair, value, OPT_TEXT), .help = "Its code."},
    {0},
};

static const Option script_options[] = {
    {OPTION(ScriptConfig, code, OPT_TEXT), .fallback = "",
     .help = "JavaScript, run for each row. The row's columns are variables."},
    {OPTION(ScriptConfig, columns, OPT_STRUCT), .list = true, .members = script_column_options,
     .size = sizeof(ScriptColumn),
     .help =
         "The variables that become columns, with their types. A name that exists is replaced."},
    {OPTION(ScriptConfig, start, OPT_TEXT), .help = "Run once, before the first row's script."},
    {OPTION(ScriptConfig, end, OPT_TEXT), .help = "Run once, after the last row."},
    {OPTION(ScriptConfig, libraries, OPT_STRUCT), .list = true, .members = library_options,
     .size = sizeof(Pair), .help = "Named code, for LoadScriptFromTab."},
    {OPTION(ScriptConfig, values, OPT_CHOICE), CHOICES("plain", "wrapped", "objects"),
     .help = "Columns arrive as plain values, in wrapper objects as Java gives them, or as objects "
             "with getString() and setValue()."},
    {OPTION_TIME_LIMIT(ScriptConfig)},
    {0},
};

/* Gives the output's index of each declared column. */
static IntList
declare_columns(Step *step)
{
    const ScriptConfig *config = step->config;
    Schema *output = step_pass_through(step);
    IntList places = {0};
    for (int i = 0; i < config->columns.count; i++) {
        const ScriptColumn *column = &config->columns.items[i];
        Field field = column_spec_typed_field(&column->spec);
        int index = column->beside ? -1 : schema_find(output, field.name);
        if (index < 0 && !column->beside && column->variable)
            index = schema_find(output, column->variable);
        if (index < 0) {
            field.name = schema_free_name(step->arena, output, field.name);
            index = output->count;
            *LIST_ADD(step->arena, output) = field;
        } else {
            const Field *old = &output->items[index];
            field.name = old->name;
            if (config->values && (java_pattern_of(old) || !field.format.mask))
                field.format = java_field_retyped(step->arena, old, java_type_of(&field)).format;
            output->items[index] = field;
        }
        *LIST_ADD(step->arena, &places) = index;
    }
    return places;
}

static void
describe_fields(Buf *json, Arena *arena, const char *key, const Schema *schema)
{
    buf_printf(json, "\"%s\":[", key);
    for (int i = 0; i < schema->count; i++) {
        buf_add_text(json, i ? "," : "");
        crossing_describe(json, arena, &schema->items[i]);
    }
    buf_add_text(json, "],");
}

static void
describe_program(Step *step, const IntList *places, Buf *json)
{
    const ScriptConfig *config = step->config;
    Arena *arena = step->arena;
    buf_add_char(json, '{');
    describe_fields(json, arena, "input", step->inputs.items[0]);
    describe_fields(json, arena, "output", step_output(step));
    buf_add_text(json, "\"variables\":[");
    for (int i = 0; i < places->count; i++) {
        const ScriptColumn *column = &config->columns.items[i];
        buf_printf(json, "%s[%d,", i ? "," : "", places->items[i]);
        json_add_text(json, column->variable ? column->variable : column->spec.name);
        buf_add_char(json, ']');
    }
    buf_add_text(json, "],\"libraries\":{");
    for (int i = 0; i < config->libraries.count; i++) {
        buf_add_text(json, i ? "," : "");
        json_add_text(json, config->libraries.items[i].name);
        buf_add_char(json, ':');
        json_add_text(json, config->libraries.items[i].value);
    }
    const Pair texts[] = {{"code", config->code},
                          {"start", config->start},
                          {"end", config->end},
                          {"name", step->name}};
    buf_add_char(json, '}');
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buf_printf(json, ",\"%s\":", texts[i].name);
        json_add_text(json, texts[i].value);
    }
    buf_printf(json, ",\"values\":%d,\"time_limit\":%d}", config->values, (int)config->time_limit);
}

static Status
take_crossings(Step *step, Str array, const Schema *schema, IntList *indexes, Crossing **crossings,
               Error *err)
{
    *crossings = NEW_ARRAY(step->arena, Crossing, schema->count);
    for (JsonWalk walk = json_walk(array); json_next(&walk);) {
        int64_t index = 0;
        if (!int_parse(walk.value, &index) || index < 0 || index >= schema->count ||
            indexes->count == schema->count)
            return error_set(err, ERR_RUN, "the script's runtime named no column");
        TRY(crossing_init(&(*crossings)[indexes->count], step->arena, &schema->items[index], err));
        *LIST_ADD(step->arena, indexes) = (int)index;
    }
    return OK;
}

static Status
script_bind(Step *step, Error *err)
{
    const ScriptConfig *config = step->config;
    ScriptState *state = step->state;
    IntList places = declare_columns(step);
    ScriptHost host = {.name = step->name,
                       .settings = step->settings,
                       .scope = step->scope,
                       .call = run_call(step->run),
                       .time_limit_s = config->time_limit};
    TRY(script_engine_new(&host, &state->engine, err));
    Buf json = {0};
    Str answer = {0};
    describe_program(step, &places, &json);
    Status st = script_engine_call(state->engine, "prepare", &json, step->arena, &answer, err);
    buf_free(&json);
    if (st != OK)
        return step_blame(step, config->code, st == ERR_OFFLINE ? st : ERR_USAGE, err);
    if (script_engine_uses_java(state->engine))
        step->commit_point = "runs a script in a JVM";
    JsonMembers lists = json_members(step->arena, answer);
    TRY(take_crossings(step, lists.items[0].value, step->inputs.items[0], &state->sent,
                       &state->sending, err));
    return take_crossings(step, lists.items[1].value, step_output(step), &state->received,
                          &state->receiving, err);
}

static uint32_t
row_number(Str text, const Batch *batch)
{
    int64_t row = 0;
    return int_parse(text, &row) && row >= 0 && (size_t)row < batch->rows ? (uint32_t)row : 0;
}

/* The answer is [whether to stop, failed rows and reasons, each output row's input row,
 * columns...]. */
enum { ANSWER_STOP, ANSWER_ERRORS, ANSWER_ROWS, ANSWER_COLUMNS };

static Status
emit_answer(Task *task, Batch *batch, const JsonMembers *answer, Error *err)
{
    const ScriptState *state = task->step->state;
    for (JsonWalk walk = json_walk(answer->items[ANSWER_ERRORS].value); json_next(&walk);) {
        uint32_t row = row_number(walk.value, batch);
        json_next(&walk);
        row_errors_add(&task->errors, row, NULL, "%.*s",
                       STR_ARG(json_unquote(task->arena, walk.value)));
    }
    TRY(task_reject(task, batch, NULL, err));

    Str sources = answer->items[ANSWER_ROWS].value;
    uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, sources.len / 2);
    size_t rows = 0;
    for (JsonWalk walk = json_walk(sources); json_next(&walk);)
        pick[rows++] = row_number(walk.value, batch);
    Batch *in = batch_pick(batch, pick, rows);
    Batch *out = batch_extend(in, step_output(task->step)->count - in->count);
    for (int i = 0; i < state->received.count; i++) {
        int index = state->received.items[i];
        const Crossing *crossing = &state->receiving[i];
        bool had =
            index < in->count && type_equal(in->slots[index].column->type, crossing->field->type);
        batch_set(out, index,
                  crossing_receive(crossing, task->arena, answer->items[ANSWER_COLUMNS + i].value,
                                   rows, had ? batch_column(in, index) : NULL, &task->errors));
    }
    return task_emit_valid(task, in, out, err);
}

static Status
script_push(Task *task, Batch *batch, Error *err)
{
    ScriptState *state = task->step->state;
    Buf *json = task->local;
    json->len = 0;
    buf_printf(json, "[%zu,%s", batch->rows, step_tolerates_errors(task->step) ? "true" : "false");
    for (int i = 0; i < state->sent.count; i++) {
        buf_add_char(json, ',');
        crossing_send(&state->sending[i], json, task->arena,
                      batch_column(batch, state->sent.items[i]), batch->rows);
    }
    buf_add_char(json, ']');

    TRY(task_wait_turn(task, err));
    if (state->stopped)
        return OK;
    Str text = {0};
    TRY(script_engine_call(state->engine, "run", json, task->arena, &text, err));
    if (str_starts_with(text, STR("[true"))) {
        state->stopped = true;
        task_enough(task);
    }
    task_end_turn(task);
    JsonMembers answer = json_members(task->arena, text);
    if (answer.count != ANSWER_COLUMNS + state->received.count)
        return error_set(err, ERR_RUN, "the script has broken its runtime");
    return emit_answer(task, batch, &answer, err);
}

static Status
script_finish(Step *step, Error *err)
{
    Buf nothing = {0};
    Str unused = {0};
    Status st = script_engine_call(((ScriptState *)step->state)->engine, "finish", &nothing,
                                   step->arena, &unused, err);
    buf_free(&nothing);
    return st;
}

static void
script_close_local(void *local)
{
    buf_free(local);
}

static void
script_close(Step *step)
{
    script_engine_free(((ScriptState *)step->state)->engine);
}

const StepType step_type_script = {
    .name = "script",
    .help = "Runs JavaScript for each row, and makes columns of its variables.",
    .options = script_options,
    .config_size = sizeof(ScriptConfig),
    .state_size = sizeof(ScriptState),
    .local_size = sizeof(Buf),
    .ordered = true,
    .bind = script_bind,
    .push = script_push,
    .finish = script_finish,
    .close_local = script_close_local,
    .close = script_close,
};
