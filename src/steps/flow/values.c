/* values: a source of rows written in the pipeline itself, repeated as often as asked. */
#include "data/cast.h"
#include "steps/common/column_spec.h"

typedef struct {
    const Node *rows;
    ColumnSpecList columns;
    int64_t repeat;
} ValuesConfig;

typedef struct {
    Batch *table;
    int64_t next, total;
} ValuesState;

typedef struct {
    int64_t first, count;
} ValuesLocal;

static const Option values_options[] = {
    {OPTION(ValuesConfig, rows, OPT_NODE),
     .help = "The rows, each a list of values. Default: one row of NULLs."},
    {OPTION(ValuesConfig, columns, OPT_STRUCT), .list = true, .members = column_spec_options,
     .size = sizeof(ColumnSpec), .help = "The columns, with their types (default: text)."},
    {OPTION(ValuesConfig, repeat, OPT_INT), .fallback = "1", .max = (int64_t)1 << 40,
     .help = "How many times the rows are given."},
    {0},
};

static Status
parse_cell(Step *step, const Field *field, const Cast *cast, const Node *cell, Value *value,
           Error *err)
{
    *value = (Value){.null = true};
    if (cell->kind == NODE_NULL)
        return OK;
    if (cell->kind != NODE_TEXT)
        return error_set(err, ERR_USAGE, "line %d: a value cannot be a list or a map", cell->line);
    const char *text = NULL;
    TRY(scope_expand(step->scope, step->arena, cell->text, EXPAND_TEXT, &text, err));
    Value written = {.text = arena_str(step->arena, str_of(text))};
    if (cast_value(cast, step->arena, written, value, err) == OK)
        return OK;
    return error_context(err, ERR_USAGE, "line %d, column '%s'", cell->line, field->name);
}

static Status
bind_column(Step *step, int index, Error *err)
{
    const ValuesConfig *config = step->config;
    ValuesState *state = step->state;
    Field field = column_spec_typed_field(&config->columns.items[index]);
    *LIST_ADD(step->arena, step_output(step)) = field;
    const Cast *cast = NULL;
    TRY(cast_new(step->arena, TYPE_OF(TYPE_TEXT), field.type, &field.format, &cast, err));
    Column *column = column_new_null(step->arena, field.type, state->table->rows);
    for (int i = 0; config->rows && i < config->rows->child.count; i++) {
        const Node *row = config->rows->child.items[i];
        Value value;
        TRY(parse_cell(step, &field, cast, row->kind == NODE_LIST ? row->child.items[index] : row,
                       &value, err));
        column_put(column, (size_t)i, value);
    }
    batch_set(state->table, index, column);
    return OK;
}

static Status
values_bind(Step *step, Error *err)
{
    const ValuesConfig *config = step->config;
    ValuesState *state = step->state;
    if (config->rows && config->rows->kind != NODE_LIST)
        return error_set(err, ERR_USAGE, "the rows must be a list, such as [[1, a], [2, b]]");
    int rows = config->rows ? config->rows->child.count : 1;
    for (int i = 0; config->rows && i < rows; i++) {
        const Node *row = config->rows->child.items[i];
        int count = row->kind == NODE_LIST ? row->child.count : 1;
        if (count != config->columns.count)
            return error_set(err, ERR_USAGE, "line %d has %d values, but 'columns' names %d",
                             row->line, count, config->columns.count);
    }
    state->table = batch_new(step->arena, (size_t)rows, config->columns.count);
    state->total = rows * config->repeat;
    step->counters.work_total = state->total;
    for (int i = 0; i < config->columns.count; i++)
        TRY(bind_column(step, i, err));
    return OK;
}

static Status
values_claim(Task *task, bool *claimed, Error *err)
{
    ValuesState *state = task->step->state;
    ValuesLocal *local = task->local;
    local->first = state->next;
    local->count = MIN(state->total - state->next, (int64_t)task->step->settings->block_rows);
    task->step->counters.work_done = state->next += local->count;
    *claimed = local->count > 0;
    return OK;
}

static Status
values_produce(Task *task, Error *err)
{
    const ValuesLocal *local = task->local;
    Batch table = *((const ValuesState *)task->step->state)->table;
    table.arena = task->arena;
    uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, local->count);
    uint32_t next = (uint32_t)((size_t)local->first % table.rows);
    for (int64_t row = 0; row < local->count; row++) {
        pick[row] = next;
        next = next + 1 == table.rows ? 0 : next + 1;
    }
    Batch *out = batch_pick(&table, pick, (size_t)local->count);
    out->order = NULL;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

const StepType step_type_values = {
    .name = "values",
    .help = "Gives rows that are written in the pipeline.",
    .options = values_options,
    .config_size = sizeof(ValuesConfig),
    .state_size = sizeof(ValuesState),
    .local_size = sizeof(ValuesLocal),
    .input = INPUT_NONE,
    .bind = values_bind,
    .claim = values_claim,
    .produce = values_produce,
};
