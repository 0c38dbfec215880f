/* step_counts: what the steps that it waits for have done. */
#include "engine/step.h"

static const char *const column_names[] = {"name", "rows", "rows_read", "rows_written",
                                           "milliseconds"};

static Status
counts_bind(Step *step, Error *err)
{
    if (!step->plan->after.count)
        return error_set(err, ERR_USAGE, "name the steps to count with `after`");
    for (size_t i = 0; i < COUNT_OF(column_names); i++)
        schema_add(step->arena, step_output(step), column_names[i],
                   i ? TYPE_OF(TYPE_INT) : TYPE_OF(TYPE_TEXT));
    for (int i = 0; i < step->plan->after.count; i++)
        run_step(step->run, step->plan->after.items[i])->needs_all_rows = true;
    return OK;
}

static Status
counts_claim(Task *task, bool *claimed, Error *err)
{
    bool *given = task->step->state;
    *claimed = !*given;
    *given = true;
    return OK;
}

static void
emit_port(Task *task, const Step *counted, const Port *port)
{
    const char *name =
        port->name ? arena_printf(task->arena, "%s.%s", counted->name, port->name) : counted->name;
    const Value facts[] = {{.text = arena_str(task->arena, str_of(name))},
                           {.integer = port->rows},
                           {.integer = port->name ? 0 : counted->counters.rows_read},
                           {.integer = port->name ? 0 : counted->counters.rows_written},
                           {.integer = port->name ? 0 : counted->counters.busy_ns / 1000000}};
    Batch *batch = batch_new(task->arena, 1, (int)COUNT_OF(facts));
    for (int i = 0; i < batch->count; i++) {
        Column *column = column_new_null(task->arena, step_output(task->step)->items[i].type, 1);
        column_put(column, 0, facts[i]);
        batch_set(batch, i, column);
    }
    task_emit(task, PORT_MAIN, batch);
}

static Status
counts_produce(Task *task, Error *err)
{
    const IntList *after = &task->step->plan->after;
    for (int i = 0; i < after->count; i++) {
        const Step *counted = run_step(task->step->run, after->items[i]);
        for (int port = 0; port < counted->ports.count; port++)
            emit_port(task, counted, counted->ports.items[port]);
    }
    return OK;
}

const StepType step_type_step_counts = {
    .name = "step_counts",
    .help = "Gives a row for each output of the steps named in `after`: its `name` and `rows`, and "
            "for a main output the step's `rows_read`, `rows_written` and `milliseconds` of work.",
    .state_size = sizeof(bool),
    .input = INPUT_NONE,
    .bind = counts_bind,
    .claim = counts_claim,
    .produce = counts_produce,
};
