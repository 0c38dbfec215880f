/* select, rename and drop: three ways to choose columns and their names. No value is touched. */
#include "engine/spread.h"
#include "engine/step.h"

#include <stdlib.h>

typedef struct {
    const char *column, *as;
} Choice;

typedef LIST(Choice) Choices;

typedef struct {
    Choices columns, rename;
    TextList drop;
    bool others, sort_others, if_present;
} SelectConfig;

typedef struct {
    IntList sources;
} SelectState;

static const Option choice_options[] = {
    {OPTION(Choice, column, OPT_COLUMN), .required = true, .help = "The input column."},
    {OPTION(Choice, as, OPT_TEXT), .help = "Its new name."},
    {0},
};

#define CHOICE_LIST                                                                                \
    .kind = OPT_STRUCT, .list = true, .members = choice_options, .size = sizeof(Choice)

static const Option select_options[] = {
    {.name = "columns",
     .offset = offsetof(SelectConfig, columns),
     CHOICE_LIST,
     .required = true,
     .help = "The columns to keep, in order: names, or {old: new}."},
    {OPTION(SelectConfig, others, OPT_BOOL), .help = "Keeps the other columns too, after these."},
    {OPTION(SelectConfig, sort_others, OPT_BOOL),
     .help = "Puts those in the order of their names."},
    {0},
};

static const Option rename_options[] = {
    {.name = "columns",
     .offset = offsetof(SelectConfig, rename),
     CHOICE_LIST,
     .required = true,
     .help = "The new names, as {old: new}."},
    {OPTION(SelectConfig, if_present, OPT_BOOL), .help = "Passes over names that the input lacks."},
    {0},
};

static const Option drop_options[] = {
    {.name = "columns",
     .kind = OPT_COLUMN,
     .offset = offsetof(SelectConfig, drop),
     .list = true,
     .required = true,
     .help = "The columns to leave out."},
    {0},
};

static Status
keep(Step *step, int source, const char *name, Error *err)
{
    SelectState *state = step->state;
    Schema *output = step_output(step);
    Field field = step->inputs.items[0]->items[source];
    field.name = name ? name : field.name;
    int earlier = schema_find(output, field.name);
    if (earlier >= 0 && text_equal(output->items[earlier].name, field.name))
        return step_blame(step, name ? name : output->items[earlier].name,
                          error_set(err, ERR_USAGE, "two columns would be named '%s'", field.name),
                          err);
    *LIST_ADD(step->arena, output) = field;
    *LIST_ADD(step->arena, &state->sources) = source;
    return OK;
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp((*(const Field *const *)a)->name, (*(const Field *const *)b)->name);
}

static Status
select_bind(Step *step, Error *err)
{
    const SelectConfig *config = step->config;
    int count = step->inputs.items[0]->count, index = 0;
    bool *settled = NEW_ARRAY(step->arena, bool, count);
    const char **names = NEW_ARRAY(step->arena, const char *, count);
    for (int i = 0; i < config->columns.count; i++) {
        TRY(step_column(step, config->columns.items[i].column, &index, err));
        TRY(keep(step, index, config->columns.items[i].as, err));
        settled[index] = true;
    }
    for (int i = 0; i < config->drop.count; i++) {
        TRY(step_column(step, config->drop.items[i], &index, err));
        settled[index] = true;
    }
    for (int i = 0; i < config->rename.count; i++) {
        const Choice *choice = &config->rename.items[i];
        if (config->if_present && schema_find(step->inputs.items[0], choice->column) < 0)
            continue;
        TRY(step_column(step, choice->column, &index, err));
        if (!choice->as || names[index])
            return step_blame(
                step, choice->column,
                error_set(err, ERR_USAGE, "'%s' needs one new name, as {old: new}", choice->column),
                err);
        names[index] = choice->as;
    }
    const Field *fields = step->inputs.items[0]->items;
    const Field **order = NEW_ARRAY(step->arena, const Field *, count);
    for (int i = 0; i < count; i++)
        order[i] = &fields[i];
    if (config->sort_others)
        qsort((void *)order, (size_t)count, sizeof *order, compare_names);
    for (int i = 0; i < count && (config->others || !config->columns.count); i++)
        if (!settled[order[i] - fields])
            TRY(keep(step, (int)(order[i] - fields), names[order[i] - fields], err));
    return OK;
}

static Status
select_push(Task *task, Batch *batch, Error *err)
{
    const SelectState *state = task->step->state;
    task_emit(task, PORT_MAIN, batch_project(batch, state->sources.items, state->sources.count));
    return OK;
}

#define SELECTING                                                                                  \
    .config_size = sizeof(SelectConfig), .state_size = sizeof(SelectState), .bind = select_bind,   \
    .push = select_push

const StepType step_type_select = {
    .name = "select",
    .help = "Keeps some columns, in the order given, and may rename them.",
    .options = select_options,
    SELECTING,
    .spread = spread_rows,
};

const StepType step_type_rename = {
    .name = "rename",
    .help = "Renames some columns, and keeps all where they stand.",
    .options = rename_options,
    SELECTING,
    .spread = spread_rows,
};

const StepType step_type_drop = {
    .name = "drop",
    .help = "Leaves out some columns.",
    .options = drop_options,
    SELECTING,
    .spread = spread_rows,
};
