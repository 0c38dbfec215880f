/* union: the rows of several steps as one stream. The engine settles their order; this step gives
 * them the same columns. */
#include "data/cast.h"
#include "engine/spread.h"
#include "engine/step.h"

enum { BY_NAME, BY_POSITION };
enum { NAMES_FIRST, NAMES_LAST };

typedef struct {
    int by, names;
    bool fill, mixed_as_text, in_sequence;
} UnionConfig;

/* How one input gives one output column. */
typedef struct {
    int index; /* -1: it has none */
    const Cast *cast;
} Source;

typedef struct {
    Source **sources; /* by input, then by output column */
} UnionState;

static const Option union_options[] = {
    {OPTION(UnionConfig, by, OPT_CHOICE), CHOICES("name", "position"),
     .help = "How the inputs' columns are matched."},
    {OPTION(UnionConfig, names, OPT_CHOICE), CHOICES("first", "last"),
     .help = "Which input gives the columns their names, order and formats."},
    {OPTION(UnionConfig, fill, OPT_BOOL), .help = "Gives NULL where an input lacks a column."},
    {OPTION(UnionConfig, mixed_as_text, OPT_BOOL),
     .help = "Makes a column text where the inputs' types have nothing in common."},
    {OPTION(UnionConfig, in_sequence, OPT_BOOL),
     .help = "Takes each input whole before the next. Otherwise branches of one source rejoin in "
             "that source's order."},
    {0},
};

static const char *
input_name(const Step *step, int input)
{
    return run_step(step->run, step->plan->inputs.items[input].step)->name;
}

static int
find_match(const UnionConfig *config, const Schema *schema, const Field *field, int position)
{
    bool in_place =
        position < schema->count &&
        (config->by == BY_POSITION || text_equal(schema->items[position].name, field->name));
    if (in_place)
        return position;
    return config->by == BY_NAME ? schema_find(schema, field->name) : -1;
}

static Status
widen_output(Step *step, int input, Error *err)
{
    const Schema *schema = step->inputs.items[input];
    Schema *output = step_output(step);
    for (int i = 0; i < schema->count; i++) {
        const Field *field = &schema->items[i];
        int match = find_match(step->config, output, field, i);
        if (match < 0) {
            *LIST_ADD(step->arena, output) = *field;
            continue;
        }
        Field *merged = &output->items[match];
        if (type_common(merged->type, field->type, &merged->type))
            continue;
        if (((const UnionConfig *)step->config)->mixed_as_text)
            *merged = (Field){.name = merged->name, .type = TYPE_OF(TYPE_TEXT)};
        else
            return error_set(
                err, ERR_USAGE,
                "column '%s' is %s in '%s' but %s in an earlier input; cast one of them",
                field->name, TYPE_NAME(field->type), input_name(step, input),
                TYPE_NAME(merged->type));
    }
    return OK;
}

static Status
bind_sources(Step *step, int input, Source *sources, Error *err)
{
    const UnionConfig *config = step->config;
    const Schema *schema = step->inputs.items[input], *output = step_output(step);
    for (int i = 0; i < output->count; i++) {
        const Field *field = &output->items[i];
        int index = sources[i].index = find_match(config, schema, field, i);
        if (index < 0 && !config->fill)
            return error_set(err, ERR_USAGE,
                             "'%s' has no column '%s'; a union with 'fill: true' gives it NULL",
                             input_name(step, input), field->name);
        if (index >= 0 && !type_equal(schema->items[index].type, field->type))
            TRY(cast_new(step->arena, schema->items[index].type, field->type, NULL,
                         &sources[i].cast, err));
    }
    return OK;
}

static Status
union_bind(Step *step, Error *err)
{
    const UnionConfig *config = step->config;
    UnionState *state = step->state;
    step->inputs_in_sequence = config->in_sequence;
    int leader = config->names == NAMES_LAST ? step->inputs.count - 1 : 0;
    for (int i = 0; i < step->inputs.items[leader]->count; i++)
        *LIST_ADD(step->arena, step_output(step)) = step->inputs.items[leader]->items[i];
    for (int i = 0; i < step->inputs.count; i++)
        if (i != leader)
            TRY(widen_output(step, i, err));
    state->sources = RAW_ARRAY(step->arena, Source *, step->inputs.count);
    for (int i = 0; i < step->inputs.count; i++) {
        state->sources[i] = NEW_ARRAY(step->arena, Source, step_output(step)->count);
        TRY(bind_sources(step, i, state->sources[i], err));
    }
    return OK;
}

static Status
union_push(Task *task, Batch *batch, Error *err)
{
    const UnionState *state = task->step->state;
    const Schema *output = step_output(task->step);
    Batch *out = batch_derive(batch, output->count);
    for (int i = 0; i < output->count; i++) {
        const Source *source = &state->sources[task->input][i];
        const Field *field = &output->items[i];
        if (source->index < 0)
            batch_set(out, i, column_new_null(task->arena, field->type, batch->rows));
        else if (source->cast)
            batch_set(out, i,
                      cast_apply(source->cast, task->arena, batch_column(batch, source->index),
                                 batch->rows, field->name, &task->errors));
        else
            out->slots[i] = batch->slots[source->index];
    }
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_union = {
    .name = "union",
    .help = "Puts the rows of several steps into one stream: `union: [a, b]`.",
    .options = union_options,
    .config_size = sizeof(UnionConfig),
    .state_size = sizeof(UnionState),
    .input = INPUT_MANY,
    .bind = union_bind,
    .push = union_push,
    .spread = spread_rows,
};
