/* compute: adds or replaces columns. Each entry sees the results of those before it. */
#include "base/limits.h"
#include "engine/spread.h"
#include "steps/common/column_spec.h"
#include "steps/common/step_expr.h"

typedef struct {
    ColumnSpec spec;
    const char *expr;
    bool ignore_case, temporary, beside, each;
} Entry;

typedef struct {
    LIST(Entry) columns;
    bool independent;
    const char *in_place_of;
} ComputeConfig;

typedef struct {
    const Expr *expr;
    const char *name;
    int slot;
} Assignment;

typedef struct {
    LIST(Assignment) assignments;
    int slot_count;
    IntList kept;
    bool independent;
    /* While binding. */
    Schema schema;
    bool *dropped;
} ComputeState;

static const Option entry_options[] = {
    {.name = "name",
     .offset = offsetof(Entry, spec.name),
     .required = true,
     .help = "The column. One that exists is replaced where it stands."},
    {OPTION(Entry, expr, OPT_EXPR), .takes_null = true,
     .help = "Its value. By default the column as it is, to change its type or format."},
    {OPTION_GROUP(Entry, spec, column_spec_options + 1)},
    {OPTION(Entry, ignore_case, OPT_BOOL),
     .help = "Comparisons and keys on it ignore letter case."},
    {OPTION(Entry, temporary, OPT_BOOL), .help = "Only for later entries: left out of the output."},
    {OPTION(Entry, each, OPT_BOOL),
     .help = "Replaces every column in turn, for which `name` stands in the expression."},
    {OPTION(Entry, beside, OPT_BOOL),
     .help = "If the name is taken, adds a column such as name_1 instead."},
    {0},
};

static const Option compute_options[] = {
    {OPTION(ComputeConfig, columns, OPT_STRUCT), .list = true, .required = true,
     .members = entry_options, .size = sizeof(Entry), .help = "Names and their expressions."},
    {OPTION(ComputeConfig, independent, OPT_BOOL),
     .help = "Every entry sees the input as it came, not the results of those before it."},
    {OPTION(ComputeConfig, in_place_of, OPT_COLUMN),
     .help = "A column that the new ones take the place of. They are then independent."},
    {0},
};

static Status
bind_entry(Step *step, const Entry *entry, const Schema *schema, const Expr **expr, Field *field,
           Error *err)
{
    const ColumnSpec *spec = &entry->spec;
    const char *text = entry->expr ? entry->expr : expr_quote_name(step->arena, spec->name);
    int index = 0;
    if (!entry->expr)
        TRY(step_column_of(step, schema, spec->name, &index, err));
    TRY(step_expr(step, schema, text, expr, err));
    *field = *expr_field(*expr);
    /* A column that is made from itself keeps the letter case of its name. */
    if (!entry->expr || !text_equal_nocase(field->name, spec->name))
        field->name = spec->name;
    field->format = format_inherit(spec->format, &field->format);
    if (spec->type.kind != TYPE_NULL) {
        ExprEnv env = step_expr_env(step, schema);
        TRY(step_blame(step, spec->name, expr_convert(&env, expr, spec->type, &field->format, err),
                       err));
        /* A format that it only inherited described the old type. */
        if (field->type.kind != spec->type.kind && field->type.kind != TYPE_TEXT)
            field->format =
                format_inherit(spec->format, &(Format){.timezone = field->format.timezone});
        field->type = spec->type;
    }
    if (spec->length || spec->precision) {
        field->length = (int)spec->length;
        field->precision = (int)spec->precision;
    }
    field->ignore_case |= entry->ignore_case;
    return OK;
}

static Status
assign(Step *step, const Entry *entry, Error *err)
{
    ComputeState *state = step->state;
    Schema *schema = &state->schema;
    Assignment assignment = {.name = entry->spec.name,
                             .slot = entry->beside ? -1 : schema_find(schema, entry->spec.name)};
    Field field = {0};
    TRY(bind_entry(step, entry, state->independent ? step->inputs.items[0] : schema,
                   &assignment.expr, &field, err));
    if (entry->temporary && assignment.slot >= 0 && !state->dropped[assignment.slot])
        return step_blame(step, assignment.name,
                          error_set(err, ERR_USAGE,
                                    "'%s' exists, so a temporary column needs another name",
                                    field.name),
                          err);
    if (assignment.slot < 0) {
        field.name = entry->beside ? schema_free_name(step->arena, schema, assignment.name)
                                   : assignment.name;
        assignment.slot = schema->count;
        LIST_ADD(step->arena, schema)->name = field.name;
    }
    if (schema->count > LIMIT_COLUMNS)
        return error_set(err, ERR_USAGE, "a stream may have at most %d columns", LIMIT_COLUMNS);
    schema->items[assignment.slot] = field;
    state->dropped[assignment.slot] = entry->temporary;
    *LIST_ADD(step->arena, &state->assignments) = assignment;
    return OK;
}

static Status
assign_each(Step *step, const Entry *entry, Error *err)
{
    ComputeState *state = step->state;
    Schema *schema = &state->schema, view = schema_copy(step->arena, schema);
    if (state->independent)
        return error_set(err, ERR_USAGE, "`each` does not go with independent entries");
    for (int slot = 0; slot < view.count; slot++)
        view.items[slot].name = "";
    for (int slot = 0; slot < view.count; slot++) {
        Assignment assignment = {.name = schema->items[slot].name, .slot = slot};
        view.items[slot].name = entry->spec.name;
        TRY(bind_entry(step, entry, &view, &assignment.expr, &schema->items[slot], err));
        view.items[slot].name = "";
        schema->items[slot].name = assignment.name;
        *LIST_ADD(step->arena, &state->assignments) = assignment;
    }
    return OK;
}

static void
keep_slots(Step *step, int from, int to)
{
    ComputeState *state = step->state;
    for (int slot = from; slot < to; slot++) {
        if (state->dropped[slot])
            continue;
        *LIST_ADD(step->arena, &state->kept) = slot;
        *LIST_ADD(step->arena, step_output(step)) = state->schema.items[slot];
    }
}

static Status
compute_bind(Step *step, Error *err)
{
    const ComputeConfig *config = step->config;
    ComputeState *state = step->state;
    int inputs = step->inputs.items[0]->count, place = inputs;
    state->schema = schema_copy(step->arena, step->inputs.items[0]);
    state->dropped = NEW_ARRAY(step->arena, bool, inputs + config->columns.count);
    state->independent = config->independent || config->in_place_of;
    if (config->in_place_of) {
        TRY(step_column(step, config->in_place_of, &place, err));
        state->schema.items[place].name = "";
        state->dropped[place] = true;
    }
    for (int i = 0; i < config->columns.count; i++) {
        const Entry *entry = &config->columns.items[i];
        TRY(entry->each ? assign_each(step, entry, err) : assign(step, entry, err));
    }
    state->slot_count = state->schema.count;
    keep_slots(step, 0, place);
    keep_slots(step, inputs, state->slot_count);
    keep_slots(step, place, inputs);
    return OK;
}

static Status
compute_push(Task *task, Batch *batch, Error *err)
{
    const ComputeState *state = task->step->state;
    Batch *out = batch_extend(batch, state->slot_count - batch->count);
    Batch *seen = state->independent ? batch : out;
    for (int i = 0; i < state->assignments.count; i++) {
        const Assignment *assignment = &state->assignments.items[i];
        int source = expr_column_index(assignment->expr);
        if (source >= 0)
            out->slots[assignment->slot] = seen->slots[source];
        else
            batch_set(out, assignment->slot,
                      expr_eval(assignment->expr, seen, assignment->name, &task->errors));
    }
    if (state->kept.count < out->count || state->independent)
        out = batch_project(out, state->kept.items, state->kept.count);
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_compute = {
    .name = "compute",
    .help = "Adds or replaces columns, given as {name: expression}. Each sees those before it.",
    .options = compute_options,
    .config_size = sizeof(ComputeConfig),
    .state_size = sizeof(ComputeState),
    .bind = compute_bind,
    .push = compute_push,
    .spread = spread_rows,
};
