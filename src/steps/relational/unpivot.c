/* unpivot: turns columns into rows. Each input row gives one row for each label. */
#include "data/cast.h"
#include "engine/spread.h"
#include "engine/step.h"

enum { ROWS_AT_ONCE = 8192 };

typedef struct {
    const char *column, *label, *into;
} UnpivotColumn;

typedef struct {
    LIST(UnpivotColumn) columns;
    const char *label_as, *value_as;
    bool drop_nulls;
} UnpivotConfig;

static const Option column_options[] = {
    {OPTION(UnpivotColumn, column, OPT_COLUMN), .required = true, .help = "An input column."},
    {OPTION(UnpivotColumn, label, OPT_TEXT),
     .help = "Its label, if that is not its name. Columns with one label share a row."},
    {OPTION(UnpivotColumn, into, OPT_TEXT),
     .help = "The output column for its values, in place of `value_as`."},
    {0},
};

static const Option unpivot_options[] = {
    {OPTION(UnpivotConfig, columns, OPT_STRUCT), .required = true, .list = true,
     .members = column_options, .size = sizeof(UnpivotColumn),
     .help = "The columns to turn into rows, or a map from them to labels. The others repeat."},
    {OPTION(UnpivotConfig, label_as, OPT_TEXT), .fallback = "name",
     .help = "The name of the column of labels."},
    {OPTION(UnpivotConfig, value_as, OPT_TEXT), .fallback = "value",
     .help = "The name of the column of values."},
    {OPTION(UnpivotConfig, drop_nulls, OPT_BOOL),
     .help = "Leaves out a row whose values are all NULL."},
    {0},
};

typedef struct {
    int column, label, target;
    const Cast *cast; /* or NULL */
} Cell;

typedef struct {
    IntList repeated;
    LIST(Str) labels;
    Schema targets;
    LIST(Cell) cells;
} Unpivot;

static Status
bind_cell(Step *step, const UnpivotColumn *column, Error *err)
{
    Unpivot *unpivot = step->state;
    Cell cell = {0};
    TRY(step_column(step, column->column, &cell.column, err));
    const Field *field = &step->inputs.items[0]->items[cell.column];
    Str label = str_of(column->label ? column->label : field->name);
    while (cell.label < unpivot->labels.count &&
           !str_equal(unpivot->labels.items[cell.label], label))
        cell.label++;
    if (cell.label == unpivot->labels.count)
        *LIST_ADD(step->arena, &unpivot->labels) = arena_str(step->arena, label);

    const char *into =
        column->into ? column->into : ((const UnpivotConfig *)step->config)->value_as;
    cell.target = schema_find(&unpivot->targets, into);
    if (cell.target < 0) {
        cell.target = unpivot->targets.count;
        *LIST_ADD(step->arena, &unpivot->targets) = *field;
        unpivot->targets.items[cell.target].name = into;
    }
    Type *type = &unpivot->targets.items[cell.target].type;
    if (!type_common(*type, field->type, type))
        return error_set(err, ERR_USAGE, "'%s' is %s, but '%s' already holds %s; cast one of them",
                         field->name, TYPE_NAME(field->type), into, TYPE_NAME(*type));
    for (int i = 0; i < unpivot->cells.count; i++)
        if (unpivot->cells.items[i].label == cell.label &&
            unpivot->cells.items[i].target == cell.target)
            return error_set(err, ERR_USAGE, "two columns go into '%s' under the label '%s'", into,
                             SHOW(label));
    *LIST_ADD(step->arena, &unpivot->cells) = cell;
    return OK;
}

static Status
unpivot_bind(Step *step, Error *err)
{
    const UnpivotConfig *config = step->config;
    Unpivot *unpivot = step->state;
    const Schema *input = step->inputs.items[0];
    Schema *output = step_output(step);
    bool *turned = NEW_ARRAY(step->arena, bool, input->count);
    if (!config->columns.count)
        return error_set(err, ERR_USAGE, "list the columns to turn into rows");
    for (int i = 0; i < config->columns.count; i++)
        TRY(bind_cell(step, &config->columns.items[i], err));
    for (int i = 0; i < unpivot->cells.count; i++) {
        Cell *cell = &unpivot->cells.items[i];
        Type from = input->items[cell->column].type, to = unpivot->targets.items[cell->target].type;
        turned[cell->column] = true;
        if (!type_equal(from, to))
            TRY(cast_new(step->arena, from, to, NULL, &cell->cast, err));
    }
    for (int i = 0; i < input->count; i++) {
        if (turned[i])
            continue;
        *LIST_ADD(step->arena, &unpivot->repeated) = i;
        *LIST_ADD(step->arena, output) = input->items[i];
    }
    schema_add(step->arena, output, schema_free_name(step->arena, output, config->label_as),
               TYPE_OF(TYPE_TEXT));
    for (int i = 0; i < unpivot->targets.count; i++) {
        Field field = unpivot->targets.items[i];
        field.name = schema_free_name(step->arena, output, field.name);
        *LIST_ADD(step->arena, output) = field;
    }
    return OK;
}

/* `batch` has the repeated columns and then one for each cell. */
static Batch *
turn(Task *task, Batch *batch)
{
    const Unpivot *unpivot = task->step->state;
    size_t labels = (size_t)unpivot->labels.count, rows = batch->rows * labels;
    uint32_t *sources = RAW_ARRAY(task->arena, uint32_t, rows);
    Column *names = column_new(task->arena, TYPE_OF(TYPE_TEXT), rows);
    for (size_t row = 0; row < rows; row++) {
        sources[row] = (uint32_t)(row / labels);
        names->texts[row] = unpivot->labels.items[row % labels];
    }
    int first = unpivot->repeated.count;
    Batch *out = batch_pick(batch, sources, rows);
    out->count = first;
    out = batch_extend(out, 1 + unpivot->targets.count);
    batch_set(out, first, names);
    for (int i = 0; i < unpivot->targets.count; i++)
        batch_set(out, first + 1 + i,
                  column_new_null(task->arena, unpivot->targets.items[i].type, rows));
    uint8_t *filled = NEW_ARRAY(task->arena, uint8_t, rows);
    for (int i = 0; i < unpivot->cells.count; i++) {
        const Cell *cell = &unpivot->cells.items[i];
        const Column *from = batch_column(batch, first + i);
        Column *to = (Column *)out->slots[first + 1 + cell->target].column;
        for (size_t row = 0, at = (size_t)cell->label; row < batch->rows; row++, at += labels) {
            column_put(to, at, column_get(from, row));
            filled[at] |= !to->nulls[at];
        }
    }
    const UnpivotConfig *config = task->step->config;
    return config->drop_nulls ? batch_filter(out, filled, true) : out;
}

static Status
unpivot_push(Task *task, Batch *batch, Error *err)
{
    const Unpivot *unpivot = task->step->state;
    const Field *fields = task->step->inputs.items[0]->items;
    Batch *cells =
        batch_extend(batch_project(batch, unpivot->repeated.items, unpivot->repeated.count),
                     unpivot->cells.count);
    for (int i = 0; i < unpivot->cells.count; i++) {
        const Cell *cell = &unpivot->cells.items[i];
        const Column *column = batch_column(batch, cell->column);
        if (cell->cast)
            column = cast_apply(cell->cast, task->arena, column, batch->rows,
                                fields[cell->column].name, &task->errors);
        batch_set(cells, unpivot->repeated.count + i, column);
    }
    TRY(task_reject(task, batch, &cells, err));
    size_t stride = ROWS_AT_ONCE / (size_t)unpivot->labels.count + 1;
    ArenaMark mark = arena_mark(task->arena);
    for (size_t start = 0; start < cells->rows; start += stride) {
        if (start)
            TRY(task_flush(task, mark, err));
        task_emit(task, PORT_MAIN,
                  turn(task, batch_slice(cells, start, MIN(stride, cells->rows - start))));
    }
    return OK;
}

const StepType step_type_unpivot = {
    .name = "unpivot",
    .help = "Turns columns into rows, each with a label and a value.",
    .options = unpivot_options,
    .config_size = sizeof(UnpivotConfig),
    .state_size = sizeof(Unpivot),
    .bind = unpivot_bind,
    .push = unpivot_push,
    .spread = spread_rows,
};
