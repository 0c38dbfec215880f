/* Chooses the stages of a run, one after another, and tells each step when its inputs have ended.
 *
 * A step takes its inputs in a fixed order. Rows that reach a hop too early are held in a spool and
 * replayed later, so any acyclic plan runs; but a producer whose rows would be held is chosen only
 * when there is no other. The choice depends on the plan alone, never on timing. */
#include "base/process.h"
#include "engine/internal.h"

#include <inttypes.h>

static bool
has_waited(const Vertex *vertex)
{
    const IntList *after = &vertex->step.plan->after;
    for (int i = 0; i < after->count; i++) {
        const Vertex *awaited = &vertex->step.run->vertices[after->items[i]];
        if (awaited->included && !awaited->done)
            return false;
    }
    for (int i = 0; i < vertex->waits.count; i++)
        if (!vertex->waits.items[i]->done)
            return false;
    return true;
}

static bool
takes_many(const Vertex *vertex)
{
    return vertex->step.plan->type->input == INPUT_MANY;
}

static Status
check_error_limits(const Step *step, Error *err)
{
    const ErrorLimits *limits = &step->plan->max_errors;
    int64_t bad = step->counters.rows_diverted + step->counters.rows_rejected;
    int64_t all = step->counters.rows_in ? step->counters.rows_in : step->counters.rows_out + bad;
    if (limits->rows && bad > limits->rows)
        return error_set(err, ERR_RUN, "%" PRId64 " rows are bad, and the limit is %" PRId64, bad,
                         limits->rows);
    if (limits->percent && all >= limits->min_rows && bad * 100 > limits->percent * all)
        return error_set(err, ERR_RUN,
                         "%" PRId64 " of %" PRId64 " rows are bad, and the limit is %" PRId64 "%%",
                         bad, all, limits->percent);
    return OK;
}

static Status
mark_done(Vertex *vertex, Error *err)
{
    TRY(vertex_blame(vertex, check_error_limits(&vertex->step, err), err));
    vertex->done = true;
    return vertex->awaited ? commit_publish(vertex->step.commit, &vertex->step, err) : OK;
}

/* Passes on the end of each input, in order, and finishes the step after the last. */
static Status
settle(Vertex *vertex, Error *err)
{
    const StepType *type = vertex->type;
    if (!vertex->included || vertex->finished || !has_waited(vertex))
        return OK;
    for (int i = 0; i < vertex->in.count; i++) {
        Hop *hop = vertex->in.items[i];
        if (hop->done)
            continue;
        if (!hop->from->done || hop->held)
            return OK;
        hop->done = true;
        TRY(vertex_open(vertex, err));
        int64_t start_ns = process_clock_ns();
        if (type->input_done)
            TRY(vertex_called(vertex, start_ns, type->input_done(&vertex->step, hop->input, err),
                              err));
    }
    TRY(vertex_open(vertex, err));
    int64_t start_ns = process_clock_ns();
    if (type->finish)
        TRY(vertex_called(vertex, start_ns, type->finish(&vertex->step, err), err));
    vertex->finished = true;
    return type->claim ? OK : mark_done(vertex, err);
}

/* Decides the flow of each hop into the step. Returns how many are live. */
static int
route_into(Stage *stage, Vertex *vertex)
{
    bool may_rejoin = takes_many(vertex) && !vertex->step.inputs_in_sequence;
    bool blocked = !has_waited(vertex);
    int live = 0;
    for (int i = 0; i < vertex->in.count; i++) {
        Hop *hop = vertex->in.items[i];
        bool replayed = hop == stage->replayed, keeps_blocks = replayed || hop->from->keeps_blocks;
        hop->flow = FLOW_NONE;
        if (hop->done)
            continue;
        if (replayed || hop->from->emits) {
            bool open = !blocked && (replayed || !hop->held) && (!live || keeps_blocks);
            hop->flow = open ? FLOW_LIVE : FLOW_HOLD;
        }
        stage->held_count += hop->flow == FLOW_HOLD;
        blocked |= hop->flow != FLOW_LIVE || !may_rejoin || !keeps_blocks;
        if (hop->flow != FLOW_LIVE)
            continue;
        live++;
        if (hop->input == 0 || takes_many(vertex)) {
            vertex->emits = true;
            /* A step that can produce may hold rows back, as the memory budget decides. */
            vertex->keeps_blocks = keeps_blocks && (!vertex->type->claim || vertex->never_holds);
        }
    }
    return live;
}

static void
add_stop(Stage *stage, Vertex *vertex, Hop *holder, bool rejoins)
{
    if (rejoins)
        stage->last_rejoin = stage->stop_count;
    stage->stops[stage->stop_count++] =
        (Stop){.vertex = vertex, .holder = holder, .rejoins = rejoins};
    stage->one_thread |= vertex && vertex->step.row_by_row;
    stage->may_reject |= vertex && step_tolerates_errors(&vertex->step);
}

static bool
is_silent(const Stage *stage, const Hop *hop)
{
    return hop->flow == FLOW_NONE ||
           (hop != stage->replayed && hop->port != PORT_ERRORS && hop->from->is_silent);
}

/* Finds the stops that need no turns, since they hold all their rows or get none. */
static void
skip_needless_turns(Stage *stage)
{
    for (Stop *stop = stage->stops + 1; stop < stage->stops + stage->stop_count; stop++) {
        Vertex *vertex = stop->vertex;
        if (!vertex) {
            stop->skips_turn = is_silent(stage, stop->holder);
            continue;
        }
        bool gets_none = true;
        for (int i = 0; i < vertex->in.count; i++)
            gets_none &= is_silent(stage, vertex->in.items[i]);
        stop->skips_turn = vertex->is_silent =
            gets_none || (vertex->always_holds && !vertex->stand_in);
    }
}

/* Lays out the stage that this producer, or the rows held on this hop, would drive. */
static void
lay_out(Stage *stage, Vertex *producer, Hop *replayed)
{
    Run *run = stage->run;
    *stage = (Stage){.run = run,
                     .stops = stage->stops,
                     .producer = producer,
                     .replayed = replayed,
                     .last_rejoin = -1};
    add_stop(stage, producer, NULL, false);
    for (int i = 0; i < run->plan->steps.count; i++) {
        Vertex *vertex = run_vertex(run, i);
        vertex->emits = vertex->keeps_blocks = vertex == producer;
        vertex->is_silent = false;
        int live = route_into(stage, vertex);
        for (int j = 0; j < vertex->in.count; j++)
            if (vertex->in.items[j]->flow == FLOW_HOLD)
                add_stop(stage, NULL, vertex->in.items[j], false);
        if (live)
            add_stop(stage, vertex, NULL, live > 1);
    }
    skip_needless_turns(stage);
}

static bool
lay_out_replay(Stage *stage)
{
    for (int i = 0; i < stage->run->plan->steps.count; i++) {
        const Vertex *vertex = run_vertex(stage->run, i);
        for (int j = 0; j < vertex->in.count; j++) {
            Hop *hop = vertex->in.items[j];
            if (!hop->held)
                continue;
            lay_out(stage, NULL, hop);
            if (hop->flow == FLOW_LIVE)
                return true;
        }
    }
    return false;
}

static bool
lay_out_next(Stage *stage)
{
    if (lay_out_replay(stage))
        return true;
    Vertex *first = NULL;
    for (int i = 0; i < stage->run->plan->steps.count; i++) {
        Vertex *vertex = run_vertex(stage->run, i);
        if (!vertex->finished || vertex->done ||
            (vertex->is_ready && !vertex->is_ready(&vertex->step)))
            continue;
        lay_out(stage, vertex, NULL);
        if (!stage->held_count)
            return true;
        first = first ? first : vertex;
    }
    if (first)
        lay_out(stage, first, NULL);
    return first != NULL;
}

void
schedule_mark_wanted(Run *run)
{
    for (int i = run->plan->steps.count - 1; i >= 0; i--) {
        Vertex *vertex = run_vertex(run, i);
        if (!vertex->included)
            continue;
        bool wanted = vertex->type->writes || vertex->step.needs_all_rows || !vertex->out.count;
        for (int j = 0; j < vertex->out.count; j++)
            wanted |= vertex->out.items[j]->to->wanted;
        vertex->wanted = wanted && !vertex->enough;
    }
}

static Status
run_stage(Stage *stage, Error *err)
{
    for (int i = 0; i < stage->stop_count; i++) {
        Stop *stop = &stage->stops[i];
        if (stop->vertex)
            TRY(vertex_open(stop->vertex, err));
        if (stop->holder && !stop->holder->held)
            stop->holder->held = spool_new(stage->run->settings->budget);
    }
    schedule_mark_wanted(stage->run);
    if (stage->producer ? stage->producer->wanted : stage->replayed->to->wanted)
        TRY(stage_run(stage, err));
    if (stage->producer)
        return mark_done(stage->producer, err);
    spool_free(stage->replayed->held);
    stage->replayed->held = NULL;
    return OK;
}

/* Opens all that waits for nothing, so that a bad target fails the run before any row moves. */
static Status
open_early(Run *run, Error *err)
{
    for (int i = 0; i < run->plan->steps.count; i++) {
        Vertex *vertex = run_vertex(run, i);
        bool ready = vertex->included && has_waited(vertex);
        for (int j = 0; j < vertex->in.count; j++)
            ready &= vertex->in.items[j]->from->opened;
        if (ready)
            TRY(vertex_open(vertex, err));
    }
    return OK;
}

/* One that never became ready must not let the run commit without its rows. */
static Status
check_stand_ins(const Run *run, Error *err)
{
    for (int i = 0; i < run->plan->steps.count; i++)
        if (run->vertices[i].stand_in && !run->vertices[i].done)
            return error_set(err, ERR_RUN,
                             "step '%s' waits for its own rows; run it on one machine",
                             run->vertices[i].step.name);
    return OK;
}

Status
schedule_run(Run *run, Error *err)
{
    size_t most_stops = (size_t)run->plan->steps.count + (size_t)run->hop_count + 1;
    Stage stage = {.run = run, .stops = arena_zalloc_lines(&run->arena, most_stops * sizeof(Stop))};
    TRY(open_early(run, err));
    for (;;) {
        for (int i = 0; i < run->plan->steps.count; i++)
            TRY(settle(run_vertex(run, i), err));
        if (!lay_out_next(&stage))
            return check_stand_ins(run, err);
        TRY(run_stage(&stage, err));
    }
}
