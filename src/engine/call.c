/* Calls: their variables, and running a pipeline as one. job_run.c runs jobs. */
#include "base/limits.h"
#include "base/log.h"
#include "base/mem.h"
#include "engine/hooks.h"
#include "engine/internal.h"

#include <inttypes.h>
#include <unistd.h>

Status
call_init(CallFrame *call, CallFrame *parent, bool is_job, Error *err)
{
    *call = (CallFrame){.parent = parent,
                        .depth = parent ? parent->depth + 1 : 1,
                        .is_job = is_job,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    if (call->depth > LIMIT_PIPELINE_DEPTH)
        return error_set(err, ERR_RUN,
                         "jobs and pipelines call one another more than %d deep; does one call "
                         "itself?",
                         LIMIT_PIPELINE_DEPTH);
    return OK;
}

void
call_free(CallFrame *call)
{
    for (int i = 0; i < call->variables.count; i++)
        free((char *)call->variables.items[i].name);
    free(call->variables.items);
    result_free(&call->given);
    result_free(&call->made);
}

/* The value lies after the name, in one block. */
static void
set_own(CallFrame *call, const char *name, const char *value)
{
    size_t name_bytes = strlen(name) + 1, value_bytes = strlen(value) + 1;
    char *block = memcpy(mem_alloc(name_bytes + value_bytes), name, name_bytes);
    Pair pair = {block, memcpy(block + name_bytes, value, value_bytes)};
    pthread_mutex_lock(&call->lock);
    PairList *all = &call->variables;
    int at = 0;
    while (at < all->count && !text_equal(all->items[at].name, name))
        at++;
    if (at < all->count)
        free((char *)all->items[at].name);
    else
        all->items = mem_realloc(all->items, sizeof(Pair) * (size_t)++all->count);
    all->items[at] = pair;
    pthread_mutex_unlock(&call->lock);
}

bool
call_has_peers(const CallFrame *call)
{
    const CallFrame *parent = call->parent;
    return parent && (!parent->is_job || parent->branch_count || call_has_peers(parent));
}

void
call_set_variable(CallFrame *call, Reach reach, const char *name, const char *value)
{
    for (int jobs = 0; call && (reach == REACH_ROOT || jobs <= (int)reach); call = call->parent) {
        set_own(call, name, value);
        jobs += call->is_job;
    }
}

Scope *
call_scope(CallFrame *call, Arena *arena, Scope *outer)
{
    Scope *scope = scope_new(arena, outer);
    pthread_mutex_lock(&call->lock);
    for (int i = 0; i < call->variables.count; i++) {
        Pair pair = call->variables.items[i];
        *LIST_ADD(arena, &scope->variables) =
            (Pair){arena_text(arena, str_of(pair.name)), arena_text(arena, str_of(pair.value))};
    }
    pthread_mutex_unlock(&call->lock);
    return scope;
}

/* A pipeline that fails has changed nothing, so it hands on nothing new. */
static void
take_result(Run *run, Status status, Result *result)
{
    result->rows_read = result->rows_written = result->rows_rejected = 0;
    for (int i = 0; i < run_step_count(run); i++) {
        const Counters *counters = &run_step(run, i)->counters;
        result->rows_read += counters->rows_read;
        result->rows_written += status == OK ? counters->rows_written : 0;
        result->rows_rejected += counters->rows_rejected;
    }
    if (run->call.made.rows && status == OK)
        result_share_rows(result, &run->call.made);
    if (status == OK)
        result_add_files(result, &run->call.made);
    for (int i = 0; status == OK && !run->settings->quiet && i < run->notes.count; i++)
        log_line("%s", run->notes.items[i]);
    if (!run->parent && result->rows_rejected && run_rejects_path(run))
        log_line("Rejected rows: %" PRId64 "; see %s", result->rows_rejected,
                 run_rejects_path(run));
}

static Status
call_plan(const Callee *callee, const Plan *plan, Result *result, Error *err)
{
    Run *run = run_new(plan, callee->settings, callee->commits_with);
    Status st = call_init(&run->call, callee->caller, false, err);
    run->call.given = result_copy(result);
    if (st == OK)
        st = run_bind(run, err);
    if (st == OK)
        st = run_execute(run, err);
    /* A child's files appear now: later steps may read them, and thousands cannot stay open. */
    Commit *own = commit_new(plan->file, callee->settings->has_committed);
    for (int i = 0; run->parent && i < plan->steps.count; i++)
        commit_move(run->commit, run_step(run, i), own);
    if (st == OK)
        st = commit_publish(own, NULL, err);
    take_result(run, st, result);
    hooks_add_steps(callee->hooks, run);
    run_free(run);
    commit_free(own);
    return st;
}

static Status
call_body(Arena *arena, const Callee *callee, const Node *document, Result *result, Error *err)
{
    const Settings *settings = callee->settings;
    Status st = OK;
    if (document_is_job(document)) {
        Job *job = NULL;
        st = job_build(arena, document, settings->action_types, callee->scope, &job, err);
        if (st == OK)
            st = job_run(callee, job, result, err);
    } else {
        Plan *plan = NULL;
        st = plan_build(arena, document, settings->step_types, callee->scope, &plan, err);
        if (st == OK)
            st = call_plan(callee, plan, result, err);
        result->failed = false;
    }
    return st;
}

Status
call_document(const Callee *callee, const Node *document, Result *result, Error *err)
{
    Arena arena = {0};
    Hooks hooks;
    Status st = hooks_begin(&hooks, &arena, callee, document, err);
    if (st == OK) {
        st = call_body(&arena, &hooks.callee, document, result, err);
        st = hooks_end(&hooks, st, result->failed, err);
    }
    result->failed |= st != OK;
    arena_free(&arena);
    return st;
}

Status
call_file(const Callee *callee, const char *path, Result *result, Error *err)
{
    Arena arena = {0};
    Node *document = NULL;
    Settings settings = *callee->settings;
    settings.rejects_begun |= callee->caller != NULL;
    Status st = settings.load(&arena, &settings, path, callee->scope, &document, err);
    result->failed &= document != NULL;
    if (st == OK && document)
        st = call_document(callee, document, result, err);
    result->failed |= st != OK;
    arena_free(&arena);
    return st;
}

const char *
call_find_file(Arena *arena, const char *caller_file, const char *path)
{
    const char *slash = caller_file ? strrchr(caller_file, '/') : NULL;
    if (!slash || *path == '/' || access(path, F_OK) == 0)
        return path;
    const char *beside =
        arena_printf(arena, "%.*s/%s", (int)(slash - caller_file), caller_file, path);
    return access(beside, F_OK) == 0 ? beside : path;
}
