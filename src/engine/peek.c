/* Looks ahead, during bind, at the first row that a step will get: the steps above it run once
 * more, as a preview of their own. */
#include "engine/internal.h"

typedef struct {
    Arena *arena;
    Batch **row;
} Peek;

static Status
peek_bind(Step *step, Error *err)
{
    return OK;
}

static Status
peek_push(Task *task, Batch *batch, Error *err)
{
    const Peek *peek = task->step->config;
    TRY(task_wait_turn(task, err));
    if (!*peek->row)
        *peek->row = batch_copy(peek->arena, batch_slice(batch, 0, 1));
    task_enough(task);
    return OK;
}

/* A preview would pass over a step that writes, and could then give another row. */
static Status
check_repeatable(const Run *run, Error *err)
{
    for (int i = 0; i < run->plan->steps.count; i++) {
        const PlanStep *planned = &run->plan->steps.items[i];
        if (run->vertices[i].included && (planned->type->writes || planned->after.count))
            return error_set(err, ERR_USAGE,
                             "its columns depend on the rows of '%s', which writes or waits, and "
                             "so cannot run ahead; move that step to an earlier pipeline",
                             planned->name);
    }
    return OK;
}

Status
step_peek(Step *step, Batch **row, Error *err)
{
    static const StepType peek_type = {.ordered = true, .bind = peek_bind, .push = peek_push};
    *row = NULL;
    Plan plan = *step->run->plan;
    int index = (int)((Vertex *)step - step->run->vertices);
    plan.steps.items = RAW_ARRAY(step->arena, PlanStep, plan.steps.count);
    memcpy(plan.steps.items, step->run->plan->steps.items,
           (size_t)plan.steps.count * sizeof(PlanStep));
    Peek peek = {step->arena, row};
    plan.steps.items[index].type = &peek_type;
    plan.steps.items[index].config = &peek;
    Settings settings = *step->settings;
    settings.mode = MODE_PREVIEW;
    settings.quiet = true;
    settings.observer = NULL;
    settings.profile = NULL;
    settings.bytes_read = NULL;
    settings.has_committed = NULL;
    Run *run = run_new(&plan, &settings, NULL);
    run_only_up_to(run, index);
    run->call.given = step->run->call.given; /* borrowed */
    Status st = check_repeatable(run, err);
    if (st == OK && step->settings->mode == MODE_CHECK)
        st = error_set(err, ERR_OFFLINE, "its columns depend on the rows that it gets");
    if (st == OK)
        st = run_bind(run, err);
    if (st == OK)
        st = run_execute(run, err);
    run->call.given = (Result){0};
    run_free(run);
    return st;
}
