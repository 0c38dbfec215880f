/* limit: the first rows of a stream. Once it has them, its source stops unless others need it. */
#include "engine/spread.h"

typedef struct {
    int64_t rows, skip;
} LimitConfig;

typedef struct {
    int64_t skipped, passed;
} LimitState;

static const Option limit_options[] = {
    {OPTION(LimitConfig, rows, OPT_INT), .required = true, .max = INT64_MAX,
     .help = "How many rows to pass on."},
    {OPTION(LimitConfig, skip, OPT_INT), .max = INT64_MAX, .help = "How many to leave out first."},
    {0},
};

static Status
limit_bind(Step *step, Error *err)
{
    const LimitConfig *config = step->config;
    step_pass_through(step);
    step->rows_needed = config->rows + MIN(config->skip, INT64_MAX - config->rows);
    return OK;
}

static Status
limit_push(Task *task, Batch *batch, Error *err)
{
    const LimitConfig *config = task->step->config;
    LimitState *state = task->step->state;
    TRY(task_wait_turn(task, err));
    int64_t skipped = MIN((int64_t)batch->rows, config->skip - state->skipped);
    int64_t passed = MIN((int64_t)batch->rows - skipped, config->rows - state->passed);
    state->skipped += skipped;
    state->passed += passed;
    task_emit(task, PORT_MAIN, batch_slice(batch, (size_t)skipped, (size_t)passed));
    if (state->passed == config->rows)
        task_enough(task);
    return OK;
}

static Spread
limit_spread(const Step *step)
{
    return (Spread){SPREAD_NONE, "it counts rows from the first", .stops_early = true};
}

const StepType step_type_limit = {
    .name = "limit",
    .help = "Passes on the first rows only.",
    .options = limit_options,
    .config_size = sizeof(LimitConfig),
    .state_size = sizeof(LimitState),
    .ordered = true,
    .bind = limit_bind,
    .push = limit_push,
    .spread = limit_spread,
};
