/* route and deal: send rows to named ports, by condition or in turn. */
#include "engine/spread.h"
#include "steps/common/step_expr.h"

typedef struct {
    const char *port, *when;
} Route;

typedef struct {
    LIST(Route) ports;
    bool all;
} RouteConfig;

typedef struct {
    TextList ports;
} DealConfig;

typedef struct {
    IntList ports;
    LIST(const Expr *) conditions;
    size_t dealt;
} RouteState;

static const Option route_members[] = {
    {OPTION(Route, port, OPT_TEXT), .required = true, .help = "The port, read as `step.port`."},
    {OPTION(Route, when, OPT_EXPR), .required = true, .help = "Which rows go there."},
    {0},
};

static const Option route_options[] = {
    {OPTION(RouteConfig, ports, OPT_STRUCT), .list = true, .required = true,
     .members = route_members, .size = sizeof(Route),
     .help = "The ports and their conditions, tried in order."},
    {OPTION(RouteConfig, all, OPT_BOOL),
     .help = "Sends a row to every port that it matches, not just the first."},
    {0},
};

static const Option deal_options[] = {
    {OPTION(DealConfig, ports, OPT_TEXT), .list = true, .required = true,
     .help = "The ports, read as `step.port`."},
    {0},
};

static Status
add_port(Step *step, const char *name, Error *err)
{
    RouteState *state = step->state;
    for (int i = 0; i < step->ports.count; i++)
        if (text_equal(step->ports.items[i]->name, name))
            return step_blame(step, name,
                              error_set(err, ERR_USAGE, "there is a port '%s' already", name), err);
    *LIST_ADD(step->arena, &state->ports) = step_add_port(step, name, step_output(step));
    return OK;
}

static Status
route_bind(Step *step, Error *err)
{
    const RouteConfig *config = step->config;
    RouteState *state = step->state;
    step_pass_through(step);
    for (int i = 0; i < config->ports.count; i++) {
        const Route *route = &config->ports.items[i];
        TRY(add_port(step, route->port, err));
        TRY(step_condition(step, NULL, route->when, LIST_ADD(step->arena, &state->conditions),
                           err));
    }
    return OK;
}

static void
emit_flagged(Task *task, int port, const Batch *batch, const uint8_t *flags, bool wanted)
{
    if (port == PORT_MAIN || step_port_is_used(task->step, port))
        task_emit(task, port, batch_filter(batch, flags, wanted));
}

static Status
route_to_all(Task *task, Batch *batch, Error *err)
{
    const RouteState *state = task->step->state;
    const uint8_t **holds = RAW_ARRAY(task->arena, const uint8_t *, state->ports.count);
    TRY(task_test(task, state->conditions.items, state->ports.count, &batch, holds, err));
    uint8_t *matched = arena_zalloc(task->arena, batch->rows);
    for (int i = 0; i < state->ports.count; i++) {
        emit_flagged(task, state->ports.items[i], batch, holds[i], true);
        for (size_t row = 0; row < batch->rows; row++)
            matched[row] |= holds[i][row];
    }
    emit_flagged(task, PORT_MAIN, batch, matched, false);
    return OK;
}

/* A condition sees only the rows that the earlier ones left. Bad rows are dealt with once, at the
 * end, so that the first is the one reported. */
static Status
route_to_first(Task *task, Batch *batch, Error *err)
{
    const RouteState *state = task->step->state;
    uint32_t *open = RAW_ARRAY(task->arena, uint32_t, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        open[row] = (uint32_t)row;
    Batch *rest = batch;
    for (int i = 0; i < state->ports.count && rest->rows; i++) {
        int first_error = task->errors.list.count;
        const uint8_t *holds = expr_test(state->conditions.items[i], rest, &task->errors);
        if (first_error == task->errors.list.count && !memchr(holds, 1, rest->rows))
            continue;
        enum { OPEN, TAKEN, BAD };
        uint8_t *fates = memcpy(arena_alloc(task->arena, rest->rows), holds, rest->rows);
        for (int j = first_error; j < task->errors.list.count; j++)
            fates[task->errors.list.items[j].row] = BAD;
        row_errors_remap(&task->errors, first_error, open);
        emit_flagged(task, state->ports.items[i], rest, fates, TAKEN);
        for (size_t row = 0, kept = 0; row < rest->rows; row++) {
            open[kept] = open[row];
            kept += fates[row] == OPEN;
        }
        rest = batch_filter(rest, fates, OPEN);
    }
    task_emit(task, PORT_MAIN, rest);
    return task_reject(task, batch, NULL, err);
}

static Status
route_push(Task *task, Batch *batch, Error *err)
{
    const RouteConfig *config = task->step->config;
    return config->all ? route_to_all(task, batch, err) : route_to_first(task, batch, err);
}

static Status
deal_bind(Step *step, Error *err)
{
    const DealConfig *config = step->config;
    if (!config->ports.count)
        return error_set(err, ERR_USAGE, "name at least one port");
    step_pass_through(step);
    for (int i = 0; i < config->ports.count; i++)
        TRY(add_port(step, config->ports.items[i], err));
    return OK;
}

static Status
deal_push(Task *task, Batch *batch, Error *err)
{
    RouteState *state = task->step->state;
    size_t count = (size_t)state->ports.count;
    TRY(task_wait_turn(task, err));
    for (size_t first = 0; first < MIN(count, batch->rows); first++) {
        uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, batch->rows / count + 1);
        size_t rows = 0;
        for (size_t row = first; row < batch->rows; row += count)
            pick[rows++] = (uint32_t)row;
        task_emit(task, state->ports.items[(state->dealt + first) % count],
                  batch_pick(batch, pick, rows));
    }
    state->dealt += batch->rows;
    return OK;
}

const StepType step_type_route = {
    .name = "route",
    .help = "Sends each row to the first port whose condition is true, given as {port: condition}. "
            "The rest go on to the next step.",
    .options = route_options,
    .config_size = sizeof(RouteConfig),
    .state_size = sizeof(RouteState),
    .bind = route_bind,
    .push = route_push,
    .spread = spread_rows,
};

const StepType step_type_deal = {
    .name = "deal",
    .help = "Deals the rows to its ports in turn, like cards.",
    .options = deal_options,
    .config_size = sizeof(DealConfig),
    .state_size = sizeof(RouteState),
    .ordered = true,
    .bind = deal_bind,
    .push = deal_push,
};
