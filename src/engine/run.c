/* A run from beginning to end: its graph of steps, binding, and the commit. */
#include "base/limits.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/process.h"
#include "base/suggest.h"
#include "engine/internal.h"

#include <time.h>

static Status
pass_bind(Step *step, Error *err)
{
    if (step->inputs.items[0])
        step_pass_through(step);
    return OK;
}

static Status
pass_push(Task *task, Batch *batch, Error *err)
{
    if (task->input == 0)
        task_emit(task, PORT_MAIN, batch);
    return OK;
}

/* Stands in for a step that writes, during a preview. */
static const StepType passing_type = {.bind = pass_bind, .push = pass_push};

Run *
run_new(const Plan *plan, const Settings *settings, Run *parent)
{
    Run *run = mem_alloc(sizeof *run);
    *run = (Run){.plan = plan,
                 .settings = settings,
                 .parent = parent,
                 .last = -1,
                 .call = {.depth = 1, .lock = PTHREAD_MUTEX_INITIALIZER},
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* Whole microseconds, which every database can store. */
    run->started_at = parent ? parent->started_at : (Moment){now.tv_sec, now.tv_nsec / 1000 * 1000};
    run->commit = parent ? parent->commit : commit_new(plan->file, settings->has_committed);
    run->rejects = parent ? parent->rejects : rejects_new(plan, settings);
    run->vertices = NEW_ARRAY(&run->arena, Vertex, plan->steps.count);
    run->workers = arena_zalloc_lines(&run->arena, sizeof(Worker) * (size_t)settings->threads);
    for (int i = 0; i < plan->steps.count; i++) {
        const PlanStep *planned = &plan->steps.items[i];
        Vertex *vertex = &run->vertices[i];
        vertex->included = true;
        vertex->step = (Step){.name = planned->name,
                              .config = planned->config,
                              .arena = &run->arena,
                              .settings = settings,
                              .scope = planned->scope,
                              .commit = run->commit,
                              .run = run,
                              .plan = planned,
                              .row_by_row = planned->row_by_row};
    }
    return run;
}

static void
close_type(Vertex *vertex, int threads)
{
    const StepType *type = vertex->stand_in ? vertex->step.plan->type : vertex->type;
    for (int i = 0; type->close_local && i < threads; i++)
        type->close_local(vertex->tasks[i]->local);
    if (type->close)
        type->close(&vertex->step);
}

static void
vertex_close(Vertex *vertex, int threads)
{
    for (int i = 0; i < vertex->in.count; i++)
        spool_free(vertex->in.items[i]->held);
    if (vertex->type)
        close_type(vertex, threads);
}

void
run_free(Run *run)
{
    for (int i = run->plan->steps.count - 1; i >= 0; i--)
        vertex_close(run_vertex(run, i), run->settings->threads);
    for (int i = 0; i < run->settings->threads; i++) {
        Worker *worker = &run->workers[i];
        for (int j = 0; worker->queues && j < run->hop_count; j++)
            buf_free(&worker->queues[j]);
        buf_free(&worker->rejoined);
        buf_free(&worker->rejected);
        buf_free(&worker->rejected_text);
        arena_free(&worker->arena);
    }
    if (!run->parent) {
        commit_free(run->commit);
        rejects_free(run->rejects);
    }
    call_free(&run->call);
    arena_free(&run->shared);
    arena_free(&run->arena);
    free(run);
}

void
run_only_up_to(Run *run, int step)
{
    run->last = step;
    for (int i = 0; i < run->plan->steps.count; i++)
        run->vertices[i].included = i == step;
    for (int i = run->plan->steps.count - 1; i >= 0; i--) {
        const Vertex *vertex = run_vertex(run, i);
        const PlanStep *planned = vertex->step.plan;
        for (int j = 0; vertex->included && j < planned->inputs.count; j++)
            if (planned->inputs.items[j].step >= 0)
                run->vertices[planned->inputs.items[j].step].included = true;
    }
}

Status
vertex_blame(const Vertex *vertex, Status status, Error *err)
{
    const Node *node = vertex->blamed ? vertex->blamed : vertex->step.plan->node;
    if (status == OK || status == ERR_CANCELLED || !node->file)
        return status;
    return node_blame(node, error_context(err, status, "step '%s'", vertex->step.name), err);
}

Status
vertex_called(Vertex *vertex, int64_t start_ns, Status status, Error *err)
{
    vertex->step.counters.busy_ns += process_clock_ns() - start_ns;
    return vertex_blame(vertex, status, err);
}

static Status
find_port(const Vertex *from, const char *name, int *port, Error *err)
{
    Suggestion guess = suggest_for(name ? name : "");
    for (*port = 0; *port < from->step.ports.count; ++*port) {
        const char *own = from->step.ports.items[*port]->name;
        if (text_equal(own, name))
            return OK;
        if (own)
            suggest_offer(&guess, own);
    }
    error_format(err, "step '%s' has no output '%s'", from->step.name, name);
    suggest_append(&guess, err);
    return ERR_USAGE;
}

static Status
connect_input(Run *run, Vertex *vertex, int input, Error *err)
{
    const PlanInput *planned = &vertex->step.plan->inputs.items[input];
    if (planned->step < 0)
        return OK;
    Hop *hop = NEW(&run->arena, Hop);
    *hop = (Hop){.from = &run->vertices[planned->step],
                 .to = vertex,
                 .input = input,
                 .number = run->hop_count++};
    vertex->blamed = planned->node;
    TRY(find_port(hop->from, planned->port, &hop->port, err));
    vertex->blamed = NULL;
    vertex->step.inputs.items[input] = &hop->from->step.ports.items[hop->port]->schema;
    *LIST_ADD(&run->arena, &vertex->in) = hop;
    *LIST_ADD(&run->arena, &hop->from->out) = hop;
    return OK;
}

static void
give_type(Run *run, Vertex *vertex)
{
    const StepType *type = vertex->step.plan->type;
    bool passed = run->settings->mode == MODE_PREVIEW && type->writes && !type->previews &&
                  vertex - run->vertices != run->last;
    vertex->type = passed ? &passing_type : type;
    vertex->step.state = arena_zalloc_lines(&run->arena, vertex->type->state_size);
    vertex->tasks = RAW_ARRAY(&run->arena, Task *, run->settings->threads);
    for (int i = 0; i < run->settings->threads; i++) {
        Worker *worker = &run->workers[i];
        worker->index = i;
        vertex->tasks[i] = arena_zalloc_lines(&run->arena, sizeof(Task));
        *vertex->tasks[i] =
            (Task){.step = &vertex->step,
                   .local = arena_zalloc_lines(&run->arena, vertex->type->local_size),
                   .arena = &worker->arena,
                   .errors.arena = &worker->arena,
                   .worker_index = i,
                   .worker = worker};
    }
}

static Status
bind_as_planned(Run *run, Vertex *vertex, Error *err)
{
    Step *step = &vertex->step;
    step->ports.count = 0;
    step_add_port(step, NULL, &(Schema){0});
    step_add_port(step, "errors", &(Schema){0});
    step->ports.items[PORT_ERRORS]->schema = reject_schema(step);
    give_type(run, vertex);
    return vertex->type->bind(step, err);
}

/* If the fallback fails too, the first fault stands, with what the fallback lacked. */
static Status
bind_fallback(Run *run, Vertex *vertex, Error *err)
{
    const PlanStep *fallback = vertex->step.plan->fallback;
    const Node *blamed = vertex->blamed;
    close_type(vertex, run->settings->threads);
    PlanStep *plan = NEW(&run->arena, PlanStep);
    *plan = *vertex->step.plan;
    plan->type = fallback->type;
    plan->config = vertex->step.config = fallback->config;
    plan->places = fallback->places;
    vertex->step.plan = plan;
    Error first = *err, second;
    Status st = bind_as_planned(run, vertex, &second);
    if (st == OK)
        return OK;
    vertex->blamed = blamed;
    return st == ERR_OFFLINE ? error_set(err, ERR_USAGE, "%s\nFor its fallback, %s", first.message,
                                         second.message)
                             : ERR_USAGE;
}

static Status
vertex_bind(Run *run, Vertex *vertex, Error *err)
{
    Step *step = &vertex->step;
    int count = step->plan->inputs.count;
    int first = step->plan->type->input == INPUT_MANY ? 0 : 1;
    for (int i = 0; i < count; i++)
        *LIST_ADD(&run->arena, &step->inputs) = NULL;
    for (int i = 0; i < count; i++)
        TRY(connect_input(run, vertex, (first + i) % count, err));
    for (int i = 0; i < step->plan->after.count; i++)
        run->vertices[step->plan->after.items[i]].awaited = true;
    Status st = bind_as_planned(run, vertex, err);
    TRY(st == ERR_USAGE && step->plan->fallback ? bind_fallback(run, vertex, err) : st);
    if (step_output(step)->count > LIMIT_COLUMNS)
        return error_set(err, ERR_USAGE, "more than the limit of %d columns", LIMIT_COLUMNS);
    vertex->blamed = NULL;
    vertex->bound = true;
    return OK;
}

Status
run_bind(Run *run, Error *err)
{
    for (int i = 0; i < run->plan->steps.count; i++) {
        Vertex *vertex = run_vertex(run, i);
        int64_t start_ns = process_clock_ns();
        if (vertex->included)
            TRY(vertex_called(vertex, start_ns, vertex_bind(run, vertex, err), err));
    }
    return OK;
}

void
run_check(Run *run, ProblemHandler handler, void *context)
{
    for (int i = 0; i < run->plan->steps.count; i++) {
        Vertex *vertex = run_vertex(run, i);
        const PlanStep *planned = vertex->step.plan;
        bool can_bind = true;
        for (int j = 0; j < planned->inputs.count; j++)
            can_bind &= planned->inputs.items[j].step < 0 ||
                        run->vertices[planned->inputs.items[j].step].bound;
        Error err;
        Status st = can_bind ? vertex_blame(vertex, vertex_bind(run, vertex, &err), &err) : OK;
        if (st != OK)
            handler(context, planned->name, st, err.message);
    }
}

Status
vertex_open(Vertex *vertex, Error *err)
{
    if (vertex->opened)
        return OK;
    vertex->opened = true;
    if (!vertex->type->open)
        return OK;
    int64_t start_ns = process_clock_ns();
    return vertex_called(vertex, start_ns, vertex->type->open(&vertex->step, err), err);
}

/* Whether nothing but bad rows reaches the step. */
static bool
gets_only_bad_rows(const Vertex *vertex)
{
    bool only = vertex->in.count > 0;
    for (int i = 0; only && i < vertex->in.count; i++) {
        const Hop *hop = vertex->in.items[i];
        bool is_side = hop->input > 0 && vertex->step.plan->type->input != INPUT_MANY;
        only = is_side || hop->port == PORT_ERRORS || hop->from->holds_bad_rows;
    }
    return only;
}

/* The files that error hops feed tell why a run failed, so they appear all the same. */
static void
keep_error_files(Run *run)
{
    for (int i = 0; i < run->plan->steps.count; i++) {
        Vertex *vertex = run_vertex(run, i);
        Step *step = &vertex->step;
        vertex->holds_bad_rows = gets_only_bad_rows(vertex);
        if (!vertex->holds_bad_rows || !step->counters.rows_written ||
            !commit_has_files(run->commit, step))
            continue;
        Error err;
        Status st =
            !vertex->finished && vertex->type->finish ? vertex->type->finish(step, &err) : OK;
        if (st == OK)
            st = commit_publish(run->commit, step, &err);
        log_line("step '%s': %s", step->name,
                 st == OK ? "its bad rows were written, although the run failed" : err.message);
    }
}

static void
profile_steps(const Run *run, Profile *profile)
{
    for (int i = 0; i < run->plan->steps.count; i++) {
        const Step *step = &run->vertices[i].step;
        if (run->vertices[i].included)
            profile_add(profile, (ProfileLine){.file = run->plan->file,
                                               .name = step->name,
                                               .has_rows = true,
                                               .rows_in = step->counters.rows_in,
                                               .rows_out = step->counters.rows_out,
                                               .busy_ns = step->counters.busy_ns});
    }
}

Status
run_execute(Run *run, Error *err)
{
    for (int i = 0; i < run->settings->threads; i++)
        run->workers[i].queues =
            arena_zalloc_lines(&run->arena, sizeof(Buf) * (size_t)run->hop_count);
    if (!run->parent && !run->call.parent)
        TRY(rejects_begin(run->settings, err));
    if (!run->parent)
        TRY(commit_recover_bookmarks(run->commit, err));
    Status st = schedule_run(run, err);
    Profile *profile = run->settings->profile;
    if (profile)
        profile_steps(run, profile);
    if (st != OK && st != ERR_CANCELLED)
        keep_error_files(run);
    if (st != OK || run->parent)
        return st;
    TRY(rejects_sync(run->rejects, err));
    TRY(process_check_stop(err));
    int64_t start_ns = process_clock_ns();
    st = commit_publish(run->commit, NULL, err);
    if (profile)
        profile_add(profile, (ProfileLine){run->plan->file, "(commit)",
                                           .busy_ns = process_clock_ns() - start_ns});
    return st;
}

const Plan *
run_plan(const Run *run)
{
    return run->plan;
}

bool
run_step_is_bound(const Run *run, int index)
{
    return run->vertices[index].bound;
}

int
run_step_count(const Run *run)
{
    return run->plan->steps.count;
}

Step *
run_step(const Run *run, int index)
{
    return &run->vertices[index].step;
}

const TextList *
run_notes(const Run *run)
{
    return &run->notes;
}

const char *
run_rejects_path(const Run *run)
{
    return rejects_used_path(run->rejects);
}

const Step *
run_unbound_step(const Run *run)
{
    int i = 0;
    while (i < run->plan->steps.count - 1 &&
           (run_vertex(run, i)->bound || !run_vertex(run, i)->included))
        i++;
    return &run_vertex(run, i)->step;
}
