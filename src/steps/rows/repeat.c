/* repeat: gives each row several times. */
#include "engine/spread.h"
#include "steps/common/step_expr.h"

enum { ROWS_AT_ONCE = 8192 };

typedef struct {
    const char *times, *index_as;
} RepeatConfig;

typedef struct {
    const Expr *times;
} RepeatState;

static const Option repeat_options[] = {
    {OPTION(RepeatConfig, times, OPT_EXPR), .required = true,
     .help = "How often a row is given. NULL or less than 1 leaves it out."},
    {OPTION(RepeatConfig, index_as, OPT_TEXT), .help = "A column that numbers the copies, from 0."},
    {0},
};

static Status
repeat_bind(Step *step, Error *err)
{
    const RepeatConfig *config = step->config;
    RepeatState *state = step->state;
    Schema *output = step_pass_through(step);
    ExprEnv env = step_expr_env(step, output);
    TRY(step_expr(step, NULL, config->times, &state->times, err));
    TRY(expr_convert(&env, &state->times, TYPE_OF(TYPE_INT), NULL, err));
    if (config->index_as)
        step_add_column(step, config->index_as, TYPE_OF(TYPE_INT));
    return OK;
}

static Status
repeat_push(Task *task, Batch *batch, Error *err)
{
    const RepeatState *state = task->step->state;
    Batch *counted = batch_extend(batch, 1);
    batch_set(counted, batch->count, expr_eval(state->times, batch, NULL, &task->errors));
    TRY(task_reject(task, batch, &counted, err));
    const int64_t *times = batch_column(counted, batch->count)->ints;
    ArenaMark mark = arena_mark(task->arena);
    int64_t index = 0;
    for (uint32_t row = 0; row < counted->rows;) {
        uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, ROWS_AT_ONCE);
        Column *indexes = column_new(task->arena, TYPE_OF(TYPE_INT), ROWS_AT_ONCE);
        size_t rows = 0;
        for (; row < counted->rows && rows < ROWS_AT_ONCE; row++, index = 0) {
            for (; index < times[row] && rows < ROWS_AT_ONCE; rows++) {
                pick[rows] = row;
                indexes->ints[rows] = index++;
            }
            if (index < times[row])
                break;
        }
        Batch *out = batch_pick(counted, pick, rows);
        batch_set(out, batch->count, indexes);
        out->count = step_output(task->step)->count;
        task_emit(task, PORT_MAIN, out);
        if (row < counted->rows)
            TRY(task_flush(task, mark, err));
    }
    return OK;
}

const StepType step_type_repeat = {
    .name = "repeat",
    .help = "Gives each row several times.",
    .options = repeat_options,
    .config_size = sizeof(RepeatConfig),
    .state_size = sizeof(RepeatState),
    .bind = repeat_bind,
    .push = repeat_push,
    .spread = spread_rows,
};
