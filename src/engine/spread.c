/* The engine's part in a run that is spread over a cluster. */
#include "engine/spread.h"

#include "engine/internal.h"

Spread
spread_rows(const Step *step)
{
    return (Spread){SPREAD_ROWS};
}

void
run_join_driver(Run *run, Moment started_at, ByteSink *rejects)
{
    run->started_at = started_at;
    rejects_divert(run->rejects, rejects);
}

static void
drop_hops_between_stand_ins(Hops *hops)
{
    int kept = 0;
    for (int i = 0; i < hops->count; i++)
        if (!hops->items[i]->from->stand_in || !hops->items[i]->to->stand_in)
            hops->items[kept++] = hops->items[i];
    hops->count = kept;
}

void
step_stand_in(Step *step, const StepType *type, bool (*is_ready)(const Step *step), void *context)
{
    Vertex *vertex = vertex_of(step);
    vertex->type = type;
    vertex->stand_in = context;
    vertex->is_ready = is_ready;
    for (int i = 0; i < run_step_count(step->run); i++) {
        drop_hops_between_stand_ins(&step->run->vertices[i].in);
        drop_hops_between_stand_ins(&step->run->vertices[i].out);
    }
}

void *
step_stand_in_context(const Step *step)
{
    return vertex_of(step)->stand_in;
}

Status
step_relay(Step *step, Status status)
{
    static const Node nowhere = {0};
    if (status != OK)
        vertex_of(step)->blamed = &nowhere;
    return status;
}

Status
run_add_rejects(Run *run, Str entries, Error *err)
{
    return rejects_write(run->rejects, entries, err);
}

int
run_input_count(Run *run)
{
    return run->input_names.count;
}

const char *
run_input_unit(Run *run, int input)
{
    return run->input_names.items[input - 1].unit;
}
