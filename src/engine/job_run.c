/* Walks a job's hops, depth first. What is still to do is a list on the heap, and an entry's last
 * hop leaves nothing on it, so a loop may turn for ever. */
#include "engine/job_run.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/process.h"
#include "engine/hooks.h"
#include "engine/rejects_file.h"

#include <inttypes.h>
#include <time.h>

typedef struct {
    const Job *job;
    const Settings *settings;
    Hooks *hooks;
    CallFrame call;
    atomic_bool stopped;
    atomic_int_fast64_t rows_read, rows_written, rows_rejected;
} Runner;

/* One line of execution, from an entry to the ends of all that follows it. */
typedef struct {
    Runner *runner;
    int first;
    Result result;
    Status status;
    Error error;
    pthread_t thread;
    bool started;
} Walk;

typedef struct {
    int entry;
    Result result;
} Pending;

static Status
action_prepare(Action *action, const Job *job, const JobEntry *entry, Error *err)
{
    TRY(plan_scope_connect(action->scope, job->document, err));
    void *config = arena_zalloc(action->arena, entry->type->config_size);
    action->config = config;
    action->name = entry->name;
    action->file = job->file;
    OptionReader reader = {.arena = action->arena, .scope = action->scope};
    return options_parse(&reader, entry->type->options, entry->options, config, err);
}

static Status
act(Runner *runner, const JobEntry *entry, Arena *arena, Scope *outer, Result *result, Error *err)
{
    Action action = {.arena = arena,
                     .settings = runner->settings,
                     .scope = call_scope(&runner->call, arena, outer),
                     .call = &runner->call,
                     .result = result,
                     .previous_failed = result->failed,
                     .previous_errors = result->errors};
    result->failed = false;
    result->errors = result->rows_read = result->rows_written = result->rows_rejected = 0;
    TRY(action_prepare(&action, runner->job, entry, err));
    Status st = entry->type->run(&action, err);
    if (action.stops_job)
        runner->stopped = true;
    runner->rows_read += result->rows_read;
    runner->rows_written += result->rows_written;
    runner->rows_rejected += result->rows_rejected;
    return st;
}

/* The entry gets the row as its only previous row, and as the variables row.NAME and row.1. */
static Status
act_on_row(Runner *runner, const JobEntry *entry, Arena *arena, const Schema *schema, Batch *row,
           Result *result, Error *err)
{
    Scope *scope = scope_new(arena, runner->job->scope);
    for (int i = schema->count - 1; i >= 0; i--) {
        const char *text = NULL;
        TRY(result_cell_text(arena, &schema->items[i], row, i, 0, &text, err));
        scope_set(scope, arena_printf(arena, "row.%d", i + 1), text);
        scope_set(scope, arena_printf(arena, "row.%s", schema->items[i].name), text);
    }
    result_set_rows(result, result_rows_new(schema, runner->settings->budget));
    TRY(spool_add(result->rows->spool, row, err));
    return act(runner, entry, arena, scope, result, err);
}

static Status
act_on_rows(Runner *runner, const JobEntry *entry, Arena *arena, const ResultRows *rows,
            Result *result, Error *err)
{
    ArenaMark before = arena_mark(arena);
    result->failed = false;
    for (size_t i = 0, done = 0; rows && i < spool_batch_count(rows->spool); i++) {
        Batch *batch = NULL;
        TRY(spool_get(rows->spool, i, arena, &batch, err));
        ArenaMark mark = arena_mark(arena);
        for (size_t row = 0; row < batch->rows && !result->failed; row++) {
            TRY(process_check_stop(err));
            Status st = act_on_row(runner, entry, arena, &rows->schema, batch_slice(batch, row, 1),
                                   result, err);
            TRY(error_context(err, st, "for row %zu", ++done));
            arena_release(arena, mark);
        }
        arena_release(arena, before);
    }
    return OK;
}

static Status
act_as_told(Runner *runner, const JobEntry *entry, Arena *arena, Result *result, Error *err)
{
    if (!entry->for_each_row)
        return act(runner, entry, arena, runner->job->scope, result, err);
    Result given = result_copy(result);
    Status st = act_on_rows(runner, entry, arena, given.rows, result, err);
    if (!entry->type->callee) /* only what is called can leave rows of its own */
        result_share_rows(result, &given);
    result_free(&given);
    return st;
}

static Status
open_log(Runner *runner, const JobEntry *entry, Arena *arena, LogCopy **copy, Error *err)
{
    JobLog log = {0};
    OptionReader reader = {.arena = arena,
                           .scope = call_scope(&runner->call, arena, runner->job->scope)};
    TRY(options_parse(&reader, job_log_options, entry->log, &log, err));
    return log_copy_open(log.file, log.append, copy, err);
}

static void
log_outcome(const Runner *runner, const JobEntry *entry, const Result *result, int64_t start_ns)
{
    double seconds = (double)(process_clock_ns() - start_ns) / 1e9;
    if (runner->settings->quiet)
        return;
    if (result->failed)
        log_line("%s: false.", entry->name);
    else if (result->rows_read || result->rows_written)
        log_line("%s: read %" PRId64 " and wrote %" PRId64 " in %.2f s.", entry->name,
                 result->rows_read, result->rows_written, seconds);
    else
        log_line("%s: done in %.2f s.", entry->name, seconds);
}

static void
note_part(const Runner *runner, const JobEntry *entry, const Result *result)
{
    hooks_add_part(runner->hooks, (RunPart){.name = entry->name,
                                            .rows_out = (int64_t)result_row_count(result),
                                            .rows_read = result->rows_read,
                                            .rows_written = result->rows_written,
                                            .bad_rows = result->rows_rejected,
                                            .errors = result->errors,
                                            .files = result_files(result).count,
                                            .failed = result->failed});
}

static void
run_entry(Walk *walk, const JobEntry *entry, Arena *arena)
{
    Error *err = &walk->error;
    int64_t start_ns = process_clock_ns();
    LogCopy *copy = NULL;
    Observer *observer = walk->runner->call.parent ? NULL : walk->runner->settings->observer;
    if (observer)
        observer->entry(observer, walk->runner->job, entry, NULL);
    Status st = process_check_stop(err);
    if (st == OK && entry->log)
        st = open_log(walk->runner, entry, arena, &copy, err);
    if (st == OK)
        st = act_as_told(walk->runner, entry, arena, &walk->result, err);
    if (st == OK)
        log_outcome(walk->runner, entry, &walk->result, start_ns);
    if (st != OK && st != ERR_CANCELLED) {
        /* Said at once, since the job may go on and even succeed. */
        log_line("%s: failed: %s", entry->name, err->message);
        st =
            node_blame(entry->node, error_set(err, ERR_RUN, "entry '%s' failed", entry->name), err);
    }
    log_copy_close(copy);
    Profile *profile = walk->runner->settings->profile;
    if (profile && !entry->type->callee) /* what it calls has lines of its own */
        profile_add(profile, (ProfileLine){walk->runner->job->file, entry->name,
                                           .busy_ns = process_clock_ns() - start_ns});
    walk->result.failed |= st != OK;
    walk->result.errors += st != OK;
    walk->result.entries++;
    note_part(walk->runner, entry, &walk->result);
    if (observer)
        observer->entry(observer, walk->runner->job, entry, &walk->result);
    walk->status = st;
}

static bool
is_followed(const JobHop *hop, bool failed)
{
    return hop->when == HOP_ALWAYS || (hop->when == HOP_FAILURE) == failed;
}

static void *walk_on(void *argument);

static void
fail_walk(Walk *walk, Status status, const Error *err)
{
    walk->status = status;
    walk->error = *err;
    walk->result.failed = true;
    walk->result.errors++;
}

/* A branch that ends on an error fails the whole; one that ends on a false test does not. */
static void
run_branches(Walk *walk, const IntList *firsts, Arena *arena)
{
    Runner *runner = walk->runner;
    Walk *branches = NEW_ARRAY(arena, Walk, firsts->count);
    const ResultRows *given = walk->result.rows;
    Error err;
    for (int i = 0; i < firsts->count; i++) {
        Walk *branch = &branches[i];
        *branch = (Walk){runner, firsts->items[i], result_copy(&walk->result)};
        branch->started = ++runner->call.branch_count <= LIMIT_THREADS &&
                          pthread_create(&branch->thread, NULL, walk_on, branch) == 0;
        if (!branch->started)
            fail_walk(branch, error_set(&err, ERR_RUN, "too many parallel branches"), &err);
    }
    for (int i = 0; i < firsts->count; i++) {
        Walk *branch = &branches[i];
        if (branch->started)
            pthread_join(branch->thread, NULL);
        runner->call.branch_count--;
        if (branch->status != OK && walk->status != ERR_CANCELLED)
            fail_walk(walk, branch->status, &branch->error);
        if (branch->result.rows != given)
            result_share_rows(&walk->result, &branch->result);
        result_add_files(&walk->result, &branch->result);
        result_free(&branch->result);
    }
}

static void
add_pending(Buf *pending, int entry, const Result *result)
{
    Pending next = {entry, result_copy(result)};
    buf_add(pending, &next, sizeof next);
}

static void
follow_hops(Walk *walk, const JobEntry *entry, Arena *arena, Buf *pending)
{
    IntList next = {0};
    for (int i = 0; i < entry->hops.count; i++)
        if (is_followed(&entry->hops.items[i], walk->result.failed))
            *LIST_ADD(arena, &next) = entry->hops.items[i].entry;
    if (entry->parallel && next.count > 1) {
        run_branches(walk, &next, arena);
        return;
    }
    for (int i = next.count - 1; i >= 0; i--)
        add_pending(pending, next.items[i], &walk->result);
}

static void *
walk_on(void *argument)
{
    Walk *walk = argument;
    Arena arena = {0};
    Buf pending = {0};
    add_pending(&pending, walk->first, &walk->result);
    while (pending.len) {
        Pending next;
        pending.len -= sizeof next;
        memcpy(&next, pending.data + pending.len, sizeof next);
        if (walk->status == ERR_CANCELLED || walk->runner->stopped) {
            result_free(&next.result);
            continue;
        }
        result_free(&walk->result);
        walk->result = next.result;
        const JobEntry *entry = &walk->runner->job->entries.items[next.entry];
        run_entry(walk, entry, &arena);
        follow_hops(walk, entry, &arena, &pending);
        arena_reset(&arena);
    }
    buf_free(&pending);
    arena_free(&arena);
    return NULL;
}

static Status
wait_until_due(const Runner *runner, Error *err)
{
    int64_t now = time(NULL), due = now;
    TRY(job_schedule_next(&runner->job->schedule, now, &due, err));
    if (due > now && !runner->settings->quiet)
        log_line("Waiting %" PRId64 " s, as the job's schedule says.", due - now);
    return process_sleep_ms((due - now) * 1000, err);
}

Status
job_run(const Callee *callee, const Job *job, Result *result, Error *err)
{
    Settings settings = *callee->settings;
    settings.rejects_begun = true;
    Runner runner = {.job = job, .settings = &settings, .hooks = callee->hooks};
    if (callee->settings->mode != MODE_RUN)
        return error_set(err, ERR_USAGE, "%s is a job, which a preview does not run", job->file);
    if (!callee->caller)
        TRY(rejects_begin(callee->settings, err));
    TRY(call_init(&runner.call, callee->caller, true, err));
    bool scheduled = callee->caller || !callee->settings->run_once;
    Walk walk = {.runner = &runner};
    do {
        result_free(&walk.result);
        walk.result = result_copy(result);
        walk.result.failed = false;
        walk.status = scheduled ? wait_until_due(&runner, &walk.error) : OK;
        if (walk.status == OK)
            walk_on(&walk);
    } while (scheduled && job->schedule.repeat && walk.status != ERR_CANCELLED && !runner.stopped);
    result_free(result);
    *result = walk.result;
    result->rows_read = runner.rows_read;
    result->rows_written = runner.rows_written;
    result->rows_rejected = runner.rows_rejected;
    call_free(&runner.call);
    if (walk.status != OK)
        *err = walk.error;
    return walk.status;
}

static bool
has_reference(const Node *node)
{
    bool found = node->text && strstr(node->text, "${");
    for (int i = 0; i < node->child.count; i++)
        found |= has_reference(node->child.items[i]);
    return found;
}

void
job_check(Arena *arena, const Job *job, const Settings *settings, ProblemHandler handler,
          void *context, TextList *callees)
{
    for (int i = 0; i < job->entries.count; i++) {
        const JobEntry *entry = &job->entries.items[i];
        Action action = {.arena = arena,
                         .settings = settings,
                         .scope = scope_new(arena, job->scope),
                         .result = &(Result){0}};
        Error err;
        Status st = action_prepare(&action, job, entry, &err);
        if (st != OK && has_reference(entry->options)) /* an earlier entry may set it */
            st = ERR_OFFLINE;
        if (st == OK && entry->type->check)
            st = entry->type->check(&action, &err);
        if (st == OK && entry->type->callee)
            *LIST_ADD(arena, callees) = entry->type->callee(&action);
        if (st != OK)
            handler(context, entry->name, error_context(&err, st, "entry '%s'", entry->name),
                    err.message);
    }
}
