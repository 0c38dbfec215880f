/* filter: keeps the rows for which a condition is true. The others go to the port `else`. */
#include "engine/spread.h"
#include "steps/common/step_expr.h"

typedef struct {
    const char *condition;
} FilterConfig;

typedef struct {
    const Expr *condition;
    int else_port;
} FilterState;

static const Option filter_options[] = {
    {OPTION(FilterConfig, condition, OPT_EXPR), .required = true,
     .help = "Rows are kept where this is true; not where it is false or NULL."},
    {0},
};

static Status
filter_bind(Step *step, Error *err)
{
    const FilterConfig *config = step->config;
    FilterState *state = step->state;
    state->else_port = step_add_port(step, "else", step_pass_through(step));
    return step_condition(step, NULL, config->condition, &state->condition, err);
}

static Status
filter_push(Task *task, Batch *batch, Error *err)
{
    const FilterState *state = task->step->state;
    const uint8_t *holds = NULL;
    TRY(task_test(task, &state->condition, 1, &batch, &holds, err));
    task_emit(task, PORT_MAIN, batch_filter(batch, holds, true));
    if (step_port_is_used(task->step, state->else_port))
        task_emit(task, state->else_port, batch_filter(batch, holds, false));
    return OK;
}

const StepType step_type_filter = {
    .name = "filter",
    .help = "Keeps the rows for which a condition is true. The others go to the port `else`.",
    .options = filter_options,
    .config_size = sizeof(FilterConfig),
    .state_size = sizeof(FilterState),
    .bind = filter_bind,
    .push = filter_push,
    .spread = spread_rows,
};
