/* What the commands that run a pipeline have in common. */
#include "base/file.h"
#include "base/process.h"
#include "cli/cli.h"
#include "cli/events.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/spark.h"
#include "engine/hooks.h"

#include <unistd.h>

Status
cli_load(Cli *cli, const char *path, const Front **front, Node **document, Error *err)
{
    FrontInput input = {.arena = cli->arena,
                        .settings = &cli->settings,
                        .scope = cli->settings.scope,
                        .path = path,
                        .arguments = &cli->flags,
                        .converting = cli->converting};
    return front_load(&input, front, document, err);
}

void
cli_add_step_type(Cli *cli, const StepType *type)
{
    LIST(const StepType *) types = {0};
    for (const StepType *const *each = cli->settings.step_types; *each; each++)
        *LIST_ADD(cli->arena, &types) = *each;
    *LIST_ADD(cli->arena, &types) = type;
    *LIST_ADD(cli->arena, &types) = NULL;
    cli->settings.step_types = types.items;
}

Status
cli_print(Str text, Error *err)
{
    return file_write(STDOUT_FILENO, "standard output", text, err);
}

Status
cli_add_print_step(const Cli *cli, Node *document, Error *err)
{
    const char *format = cli_flag(cli, "format");
    Node *step = NULL;
    if (!format || text_equal(format, "table"))
        step = plan_document_add_step(document, "print", NULL, 0);
    else if (text_equal(format, "csv"))
        step = plan_document_add_step(document, "write_csv", "-", 0);
    else if (text_equal(format, "jsonl"))
        step = plan_document_add_step(document, "write_json", "-", 0);
    else
        return error_set(err, ERR_USAGE, "--format takes table, csv or jsonl, not '%s'", format);
    step->file = NULL; /* its errors are no fault of the user's file */
    return OK;
}

/* Writes the --report file, and gives the status of the whole. */
static Status
report(const Cli *cli, const Outcome *outcome, Error *err)
{
    Error failure;
    events_end(cli->settings.observer, outcome);
    if (cli->report && report_write(cli->report, outcome, &failure) != OK && outcome->status == OK)
        return error_set(err, ERR_RUN, "the run succeeded, but: %s", failure.message);
    return outcome->status;
}

static Status
run_plan_within(Cli *cli, const Plan *plan, int last, Hooks *hooks, Error *err)
{
    int64_t start_ns = process_clock_ns();
    ClusterOptions spark;
    TRY(cli_cluster_options(cli, &spark, err));
    Cluster *cluster = NULL;
    Run *run = run_new(plan, &cli->settings, NULL);
    if (last >= 0)
        run_only_up_to(run, last);
    Status st = run_bind(run, err);
    cli->unbound = st == OK ? NULL : run_unbound_step(run)->plan->type;
    if (st == OK && spark.master)
        st = cluster_attach(run, &spark, &cluster, err);
    if (st == OK) {
        Progress *progress = progress_start(run, &cli->settings);
        st = run_execute(run, err);
        progress_stop(progress);
    }
    Outcome outcome = {run, st, err, (double)(process_clock_ns() - start_ns) / 1e9};
    report_summarise(cli, &outcome);
    st = report(cli, &outcome, err);
    if (hooks)
        hooks_add_steps(hooks, run);
    run_free(run);
    cluster_free(cluster);
    return st;
}

Status
cli_run_plan(Cli *cli, const Plan *plan, int last, Error *err)
{
    return run_plan_within(cli, plan, last, NULL, err);
}

static Status
run_job(Cli *cli, const Node *document, Error *err)
{
    int64_t start_ns = process_clock_ns();
    Result result = {0};
    Status st = call_document(&(Callee){.settings = &cli->settings, .scope = cli->settings.scope},
                              document, &result, err);
    if (st == OK && result.failed)
        st = error_set(err, ERR_RUN, "%s: the job ended on a test that was false", document->file);
    Outcome outcome = {NULL, st, err, (double)(process_clock_ns() - start_ns) / 1e9, &result};
    st = report(cli, &outcome, err);
    result_free(&result);
    return st;
}

Status
cli_run_document(Cli *cli, const Node *document, Error *err)
{
    if (document_is_job(document))
        return run_job(cli, document, err);
    Hooks hooks;
    TRY(hooks_begin(&hooks, cli->arena,
                    &(Callee){.settings = &cli->settings, .scope = cli->settings.scope}, document,
                    err));
    Plan *plan = NULL;
    Status st =
        plan_build(cli->arena, document, cli->settings.step_types, hooks.callee.scope, &plan, err);
    if (st == OK)
        st = run_plan_within(cli, plan, -1, &hooks, err);
    return hooks_end(&hooks, st, false, err);
}
