/* Steps that watch rows go by: log, fail and wait. */
#include "base/log.h"
#include "base/process.h"
#include "data/cast.h"
#include "data/number.h"
#include "engine/step.h"

typedef struct {
    const char *message, *times;
    TextList columns;
    int64_t rows, allow, milliseconds, seconds;
    bool important;
} WatchConfig;

typedef struct {
    IntList columns;
    int64_t seen;
} WatchState;

static const Option log_options[] = {
    {OPTION(WatchConfig, message, OPT_TEXT), .help = "Goes before each row's values."},
    {OPTION(WatchConfig, columns, OPT_COLUMN), .list = true,
     .help = "Which to show; all by default."},
    {OPTION(WatchConfig, rows, OPT_INT), .max = INT64_MAX, .help = "Shows only so many rows."},
    {OPTION(WatchConfig, important, OPT_BOOL), .help = "Shows them even under --quiet."},
    {0},
};

static const Option fail_options[] = {
    {OPTION(WatchConfig, message, OPT_TEXT), .fallback = "a row reached it",
     .help = "What to say."},
    {OPTION(WatchConfig, allow, OPT_INT), .max = INT64_MAX, .help = "How many rows may pass."},
    {0},
};

static const Option wait_options[] = {
    {OPTION(WatchConfig, milliseconds, OPT_INT), .max = INT32_MAX, .help = "How long."},
    {OPTION(WatchConfig, seconds, OPT_INT), .max = INT32_MAX, .help = "The same, in seconds."},
    {OPTION(WatchConfig, times, OPT_TEXT), .fallback = "1",
     .help = "Waits that long so many times over; not at all if this is no whole number."},
    {0},
};

static Status
watch_bind(Step *step, Error *err)
{
    const WatchConfig *config = step->config;
    WatchState *state = step->state;
    int count = step_pass_through(step)->count;
    step->needs_all_rows = true;
    for (int i = 0; i < config->columns.count; i++)
        TRY(step_column(step, config->columns.items[i], LIST_ADD(step->arena, &state->columns),
                        err));
    for (int i = 0; !config->columns.count && i < count; i++)
        *LIST_ADD(step->arena, &state->columns) = i;
    return OK;
}

static void
describe_row(Task *task, Batch *batch, size_t row, Buf *out)
{
    const char *message = ((const WatchConfig *)task->step->config)->message;
    const IntList *columns = &((const WatchState *)task->step->state)->columns;
    buf_printf(out, "%s%s", message ? message : "", message && columns->count ? ": " : "");
    for (int i = 0; i < columns->count; i++) {
        const Field *field = &step_output(task->step)->items[columns->items[i]];
        Value value = column_get(batch_column(batch, columns->items[i]), row);
        buf_printf(out, "%s%s = %s", i ? ", " : "", field->name,
                   value.null ? "NULL" : SHOW(value_to_text(task->arena, field->type, value)));
    }
}

static Status
log_push(Task *task, Batch *batch, Error *err)
{
    const WatchConfig *config = task->step->config;
    WatchState *state = task->step->state;
    task_emit(task, PORT_MAIN, batch);
    if (task->step->settings->quiet && !config->important)
        return OK;
    TRY(task_wait_turn(task, err));
    Buf lines = {0};
    for (size_t row = 0; row < batch->rows && (!config->rows || state->seen < config->rows);
         row++) {
        buf_printf(&lines, "%s%s: ", row ? "\n" : "", task->step->name);
        describe_row(task, batch, row, &lines);
        state->seen++;
    }
    if (lines.len)
        log_line("%s", buf_text(&lines));
    buf_free(&lines);
    return OK;
}

static Status
fail_push(Task *task, Batch *batch, Error *err)
{
    const WatchConfig *config = task->step->config;
    WatchState *state = task->step->state;
    TRY(task_wait_turn(task, err));
    int64_t before = state->seen;
    state->seen += (int64_t)batch->rows;
    if (before <= config->allow && state->seen > config->allow) {
        Buf text = {0};
        describe_row(task, batch, (size_t)(config->allow - before), &text);
        return error_set(err, ERR_RUN, "%s", buf_finish(&text, task->arena));
    }
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
wait_push(Task *task, Batch *batch, Error *err)
{
    const WatchConfig *config = task->step->config;
    TRY(task_wait_turn(task, err));
    int64_t times = 0, wait_ms = 0;
    if (!int_parse(str_of(config->times), &times) || times > INT32_MAX)
        times = 0;
    if (__builtin_mul_overflow(config->milliseconds + config->seconds * 1000, times, &wait_ms))
        return error_set(err, ERR_USAGE, "the wait is too long");
    for (size_t row = 0; wait_ms > 0 && row < batch->rows; row++)
        TRY(process_sleep_ms(wait_ms, err));
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

#define WATCHER                                                                                    \
    .config_size = sizeof(WatchConfig), .state_size = sizeof(WatchState), .ordered = true,         \
    .bind = watch_bind

const StepType step_type_log = {
    .name = "log",
    .help = "Prints each row on standard error, and passes it on.",
    .options = log_options,
    WATCHER,
    .push = log_push,
};

const StepType step_type_fail = {
    .name = "fail",
    .help = "Fails the run if a row reaches it.",
    .options = fail_options,
    WATCHER,
    .push = fail_push,
};

const StepType step_type_wait = {
    .name = "wait",
    .help = "Waits for each row. With `row_by_row`, that spaces out the work of the steps below.",
    .options = wait_options,
    WATCHER,
    .push = wait_push,
};
