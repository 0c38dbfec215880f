/* Runs one task on a worker. */
#include "cluster/task.h"

#include "base/process.h"
#include "cluster/shuffle.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    Settings settings;
    const char *stage_stem, *stem;
    int number, known_inputs;
    Fragment fragment;
    Run *run;
    Share *shares;
    PartWriter **writers; /* by piece, then for the rejects */
} Attempt;

static Status
read_parcel(Arena *arena, Parcel *parcel, Error *err)
{
    Buf blob = {0};
    bool found = false;
    Status st = blob_read(&blob, &found, err);
    *parcel = (Parcel){arena, buf_finish_str(&blob, arena)};
    return st == OK && !found
               ? error_set(err, ERR_USAGE, "only `run --spark` gives this command its work")
               : st;
}

static void
take_surroundings(Attempt *attempt, Parcel *job)
{
    /* Where a worker lacks the driver's folder, relative paths are reported as missing. */
    if (chdir(parcel_take_text(job)) != 0)
        (void)!chdir("/proc/self/fd");
    for (const char *pair; (pair = parcel_take_text(job));) {
        size_t length = strcspn(pair, "=");
        setenv(arena_text(job->arena, (Str){pair, length}), pair + length + !!pair[length], 1);
    }
    attempt->stage_stem = parcel_take_text(job);
    Settings *settings = &attempt->settings;
    settings->threads = 1;
    settings->quiet = settings->rejects_begun = true;
    settings->block_bytes = (size_t)parcel_take_int(job);
    settings->block_rows = (size_t)parcel_take_int(job);
    size_t limit_bytes = (size_t)parcel_take_int(job);
    settings->budget->limit_bytes =
        limit_bytes ? limit_bytes : budget_default_bytes() / (size_t)process_core_count();
    settings->budget->force_spill = parcel_take_int(job);
    settings->encoding = parcel_take_text(job);
    settings->rejects = parcel_take_text(job);
}

static void
make_run(Attempt *attempt, Parcel *job)
{
    Arena *arena = attempt->arena;
    const char *rejects = parcel_take_text(job);
    Moment started_at;
    PARCEL_TAKE(job, started_at);
    attempt->fragment = fragment_take(job, attempt->settings.step_types);
    attempt->run =
        fragment_run_new(arena, &attempt->fragment, &attempt->settings, rejects, &attempt->shares);
    int count = attempt->fragment.count;
    attempt->writers = NEW_ARRAY(arena, PartWriter *, count + 1);
    for (int i = 0; i <= count; i++)
        attempt->writers[i] = part_writer_new(arena, task_part_path(arena, attempt->stem, i));
    for (int i = 0; i < count; i++) {
        attempt->shares[i].part = &attempt->writers[i]->sink;
        attempt->shares[i].task_number = attempt->number;
        const PlanStep *step = &attempt->fragment.items[i].step;
        /* The sides of a shuffled step are its task's own. */
        attempt->shares[i].repeats_sides =
            attempt->number > 0 && step->type->input != INPUT_MANY && step->inputs.count > 1 &&
            attempt->fragment.items[step->inputs.items[1].step].split.len;
    }
    run_join_driver(attempt->run, started_at, &attempt->writers[count]->sink);
    while (job->rest.len) {
        const char *name = parcel_take_text(job);
        attempt->known_inputs = run_add_input(attempt->run, name, parcel_take_text(job));
    }
}

static Status
deal(const Attempt *attempt, int input, Parcel *orders, Error *err)
{
    Partitions partitions = {.count = (int)parcel_take_int(orders)};
    partitions.by_range = parcel_take_int(orders);
    while (orders->rest.len)
        *LIST_ADD(attempt->arena, &partitions.bounds) = parcel_take_str(orders);
    TRY(run_bind(attempt->run, err));
    Parts parts = parts_take(&(Parcel){attempt->arena, attempt->shares[input].split});
    return shuffle_deal(run_step(attempt->run, attempt->fragment.count - 1), input, parts,
                        &partitions, attempt->number, err);
}

/* ---- Running a fragment ---- */

/* A task that fails leaves a link that names it, which spares the later ones their work. */
static const char *
failure_path(const Attempt *attempt)
{
    return arena_printf(attempt->arena, "%s.failed", attempt->stage_stem);
}

static Status
check_earlier_tasks(const Attempt *attempt, Error *err)
{
    char number[24] = "";
    if (readlink(failure_path(attempt), number, sizeof number - 1) > 0 &&
        strtol(number, NULL, 10) < attempt->number)
        return error_set(err, ERR_RUN, "an attempt at task %s failed; run it again", number);
    return OK;
}

static Status
run_fragment(const Attempt *attempt, Error *err)
{
    TRY(check_earlier_tasks(attempt, err));
    TRY(run_bind(attempt->run, err));
    for (int i = 0; i < attempt->fragment.count; i++) {
        Step *step = run_step(attempt->run, i);
        const char *columns = attempt->fragment.items[i].columns;
        if (columns && !text_equal(columns, fragment_columns(attempt->arena, step_output(step))))
            return node_blame(step->plan->node,
                              error_set(err, ERR_RUN,
                                        "step '%s': a worker finds other columns than the driver "
                                        "did; has the input changed?",
                                        step->name),
                              err);
    }
    TRY(run_execute(attempt->run, err));
    for (int i = 0; i <= attempt->fragment.count; i++)
        TRY(part_writer_close(attempt->writers[i], err));
    return OK;
}

static Str
pack_result(const Attempt *attempt, Status status, const Error *failure)
{
    Buf out = {0};
    parcel_put_int(&out, status);
    parcel_put_text(&out, status == OK ? NULL : failure->message);
    parcel_put_text(&out, attempt->stem);
    for (int i = 0; i < attempt->fragment.count; i++)
        PARCEL_PUT(&out, run_step(attempt->run, i)->counters);
    for (int i = 0; i <= attempt->fragment.count; i++)
        parcel_put_int(&out, attempt->writers[i]->size_bytes);
    for (int i = attempt->known_inputs + 1; i <= run_input_count(attempt->run); i++) {
        parcel_put_text(&out, run_input_name(attempt->run, i));
        parcel_put_text(&out, run_input_unit(attempt->run, i));
    }
    parcel_put_text(&out, NULL);
    const TextList *notes = run_notes(attempt->run);
    for (int i = 0; i < notes->count; i++)
        parcel_put_text(&out, notes->items[i]);
    parcel_put_text(&out, NULL);
    return buf_finish_str(&out, attempt->arena);
}

static Status
run_and_report(const Attempt *attempt, Error *err)
{
    TRY(shuffle_gather(attempt->arena, attempt->shares, err));
    Status st = run_fragment(attempt, err);
    if (st == ERR_CANCELLED)
        return st;
    if (st != OK)
        (void)!symlink(arena_printf(attempt->arena, "%d", attempt->number), failure_path(attempt));
    return blob_write(RESULT, pack_result(attempt, st, err), err);
}

Status
task_serve(Arena *arena, const Settings *own, Error *err)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* nothing waits for it once its executor is gone */
    Parcel job, orders;
    TRY(read_parcel(arena, &job, err));
    TRY(read_parcel(arena, &orders, err));
    uint64_t token = 0;
    if (getrandom(&token, sizeof token, 0) != sizeof token)
        return error_system(err, "cannot get random bytes");
    Attempt attempt = {arena, *own, .number = (int)parcel_take_int(&orders)};
    take_surroundings(&attempt, &job);
    attempt.stem =
        arena_printf(arena, "%s-%d-%016" PRIx64, attempt.stage_stem, attempt.number, token);
    make_run(&attempt, &job);
    int piece = (int)parcel_take_int(&orders);
    Str split = parcel_take_str(&orders);
    if (piece >= 0)
        attempt.shares[piece].split = split;
    Status st =
        orders.rest.len ? deal(&attempt, piece, &orders, err) : run_and_report(&attempt, err);
    run_free(attempt.run);
    return st;
}
