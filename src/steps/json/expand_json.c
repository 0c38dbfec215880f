/* expand_json: typed columns from the JSON in one column. One row in, one row out. */
#include "engine/spread.h"
#include "steps/json/documents.h"
#include "steps/json/unmatched.h"

typedef struct {
    const char *column, *root;
    JsonColumnSpecList columns;
    bool keep, lenient_syntax;
    JsonValueConfig values;
} ExpandConfig;

typedef struct {
    JsonInput input;
    JsonColumn *columns;
    PathUse *uses;
} ExpandState;

static const Option expand_options[] = {
    {OPTION(ExpandConfig, column, OPT_COLUMN),
     .help = "The text or json column to read. Default: the only json column."},
    {OPTION(ExpandConfig, columns, OPT_STRUCT), .list = true, .required = true,
     .members = json_column_options, .size = sizeof(JsonColumnSpec),
     .help = "The new columns, which take the JSON column's place."},
    {OPTION(ExpandConfig, root, OPT_TEXT), .fallback = "$",
     .help = "Where paths start, unless they start with $."},
    {OPTION(ExpandConfig, keep, OPT_BOOL), .help = "Keeps the JSON column too."},
    {OPTION(ExpandConfig, lenient_syntax, OPT_BOOL),
     .help = "Accepts unquoted words, single quotes, surplus commas and text after the value."},
    {OPTION_GROUP(ExpandConfig, values, json_value_options)},
    {0},
};

static JsonPath
path_under(Arena *arena, const JsonPath *root, const JsonPath *path)
{
    if (path->from_root)
        return *path;
    JsonPath joined = {.text = path->text, .uses_root = root->uses_root || path->uses_root};
    for (int i = 0; i < root->steps.count; i++)
        *LIST_ADD(arena, &joined.steps) = root->steps.items[i];
    for (int i = 0; i < path->steps.count; i++)
        *LIST_ADD(arena, &joined.steps) = path->steps.items[i];
    return joined;
}

static Status
expand_bind(Step *step, Error *err)
{
    const ExpandConfig *config = step->config;
    ExpandState *state = step->state;
    JsonPath root, path;
    if (json_path_parse(step->arena, config->root, &root, err) != OK)
        return step_blame(step, config->root, ERR_USAGE, err);
    state->input = (JsonInput){.keep = config->keep, .lenient_syntax = config->lenient_syntax};
    TRY(json_input_bind(step, config->column, &config->columns, &config->values, &state->input,
                        err));
    state->columns = NEW_ARRAY(step->arena, JsonColumn, config->columns.count);
    state->uses = NEW_ARRAY(step->arena, PathUse, config->columns.count);
    for (int i = 0; i < config->columns.count; i++) {
        const JsonColumnSpec *spec = &config->columns.items[i];
        state->uses[i].name = spec->spec.name;
        TRY(json_spec_path(step, spec, &path, err));
        path = path_under(step->arena, &root, &path);
        TRY(json_spec_bind(step, spec, &config->values, state->input.plan, 0, &path,
                           &state->columns[i], err));
    }
    return OK;
}

static Status
expand_push(Task *task, Batch *batch, Error *err)
{
    const ExpandConfig *config = task->step->config;
    const ExpandState *state = task->step->state;
    const JsonShredder *shredder = json_input_shred(task, &state->input, batch);
    Slot *added;
    Batch *out = json_input_widen(&state->input, batch, config->columns.count, &added);
    for (int i = 0; i < config->columns.count; i++) {
        added[i] =
            (Slot){json_column_read(&state->columns[i], task->arena, shredder, &task->errors)};
        path_use_add_column(&state->uses[i], added[i].column, batch->rows, &task->errors);
    }
    return task_emit_valid(task, batch, out, err);
}

static Status
expand_finish(Step *step, Error *err)
{
    const ExpandConfig *config = step->config;
    path_uses_note(step, "column", ((ExpandState *)step->state)->uses, config->columns.count);
    return OK;
}

const StepType step_type_expand_json = {
    .name = "expand_json",
    .help = "Makes typed columns from the JSON in one column. Each row gives one row.",
    .options = expand_options,
    .config_size = sizeof(ExpandConfig),
    .state_size = sizeof(ExpandState),
    .local_size = sizeof(JsonWorker),
    .bind = expand_bind,
    .push = expand_push,
    .finish = expand_finish,
    .close_local = json_worker_close,
    .spread = spread_rows,
};
