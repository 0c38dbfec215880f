/* samovar check: says whether each file can run, without running it or connecting anywhere. */
#include "base/keyring.h"
#include "base/process.h"
#include "cli/cli.h"
#include "cli/migration.h"
#include "cli/report.h"
#include "cli/spark.h"
#include "cluster/layout.h"
#include "engine/job_run.h"
#include "io/file_list.h"
#include "io/remote.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    const char *step, *message;
} Finding;
typedef LIST(Finding) Findings;

typedef struct {
    Arena arena;
    Findings problems, unjudged, commit_points, places;
    int64_t split_bytes; /* 0 without --spark */
    TextList callees;
} Verdict;

typedef struct {
    Cli *cli;
    bool jsonl, has_folder;
    ClusterOptions spark;
    Migration migration;
    TextList named; /* the files checked by name, by their real paths */
} Checker;

/* Whether a value was refused that is still a reference: what runs the file may set it. */
static bool
blames_unset_variable(const char *message)
{
    const char *value = strstr(message, ": '${");
    return value && char_is_alpha(value[strlen(": '${")]) && strstr(value, "}' is not ");
}

static void
add_finding(void *context, const char *step, Status status, const char *message)
{
    Verdict *verdict = context;
    Findings *list = status == ERR_OFFLINE || blames_unset_variable(message) ? &verdict->unjudged
                                                                             : &verdict->problems;
    Finding finding = {step ? arena_text(&verdict->arena, str_of(step)) : NULL,
                       keyring_hidden(&verdict->arena, str_of(message))};
    *LIST_ADD(&verdict->arena, list) = finding;
}

static void
find_commit_points(const Run *run, Verdict *verdict)
{
    for (int i = 0; i < run_step_count(run); i++) {
        const Step *step = run_step(run, i);
        if (step->commit_point)
            *LIST_ADD(&verdict->arena, &verdict->commit_points) =
                (Finding){step->name, arena_text(&verdict->arena, str_of(step->commit_point))};
    }
}

static void
find_places(const Run *run, Verdict *verdict)
{
    Layout layout = layout_of(&verdict->arena, run, verdict->split_bytes);
    for (int i = 0; i < run_step_count(run); i++)
        *LIST_ADD(&verdict->arena, &verdict->places) =
            (Finding){run_step(run, i)->name, layout_describe(&layout, i)};
}

static Status
judge(const Front *front, const FrontInput *input, Verdict *verdict, Error *err)
{
    Node *document = NULL;
    Plan *plan = NULL;
    if (!front->check)
        TRY(front->lower(input, &document, err));
    if (verdict->split_bytes && (front->check || document_is_job(document)))
        return error_set(err, ERR_USAGE, "--spark takes a pipeline, not a job or a script");
    if (front->check)
        return front->check(input, err);
    if (document_is_job(document)) {
        Job *job = NULL;
        TRY(job_build(input->arena, document, input->settings->action_types, input->scope, &job,
                      err));
        job_check(input->arena, job, input->settings, add_finding, verdict, &verdict->callees);
        return OK;
    }
    TRY(plan_build(input->arena, document, input->settings->step_types, input->scope, &plan, err));
    Run *run = run_new(plan, input->settings, NULL);
    run_check(run, add_finding, verdict);
    find_commit_points(run, verdict);
    if (verdict->split_bytes && !verdict->problems.count)
        find_places(run, verdict);
    run_free(run);
    return OK;
}

static void
add_json_findings(Buf *out, const char *key, const Findings *findings)
{
    buf_printf(out, ",\"%s\":[", key);
    for (int i = 0; i < findings->count; i++) {
        buf_add_text(out, i ? ",{\"step\":" : "{\"step\":");
        report_add_json_text(out, findings->items[i].step);
        buf_add_text(out, ",\"message\":");
        report_add_json_text(out, findings->items[i].message);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
}

/* A front end reports its step beside the message, and the engine within it. */
static void
add_problem(Buf *out, const Finding *problem)
{
    if (problem->step && !strstr(problem->message, "step '") &&
        !strstr(problem->message, "entry '"))
        buf_printf(out, "  '%s': %s\n", problem->step, problem->message);
    else
        buf_printf(out, "  %s\n", problem->message);
}

static Status
print_verdict(const Checker *checker, const char *path, const Verdict *verdict, Error *err)
{
    Buf out = {0};
    bool ok = !verdict->problems.count;
    if (checker->jsonl) {
        buf_add_text(&out, "{\"file\":");
        report_add_json_text(&out, path);
        buf_printf(&out, ",\"ok\":%s", ok ? "true" : "false");
        add_json_findings(&out, "problems", &verdict->problems);
        add_json_findings(&out, "unjudged", &verdict->unjudged);
        if (verdict->commit_points.count)
            add_json_findings(&out, "commit_points", &verdict->commit_points);
        if (verdict->places.count)
            add_json_findings(&out, "spark", &verdict->places);
        buf_add_text(&out, "}\n");
    } else {
        buf_printf(&out, "%s: %s\n", keyring_hidden(checker->cli->arena, str_of(path)),
                   ok ? "ok" : "cannot run");
        for (int i = 0; i < verdict->problems.count; i++)
            add_problem(&out, &verdict->problems.items[i]);
        for (int i = 0; i < verdict->unjudged.count; i++)
            buf_printf(&out, "  not judged from here on: %s\n", verdict->unjudged.items[i].message);
        for (int i = 0; i < verdict->commit_points.count; i++)
            buf_printf(&out, "  commit point: step '%s': %s\n",
                       verdict->commit_points.items[i].step,
                       verdict->commit_points.items[i].message);
        for (int i = 0; i < verdict->places.count; i++)
            buf_printf(&out, "  step '%s': %s\n", verdict->places.items[i].step,
                       verdict->places.items[i].message);
    }
    Status st = cli_print(buf_str(&out), err);
    buf_free(&out);
    return st;
}

static bool
is_yaml(const char *path)
{
    return str_ends_with(str_of(path), STR(".yml")) || str_ends_with(str_of(path), STR(".yaml"));
}

static void
count_verdict(Migration *migration, const char *path, const Verdict *verdict)
{
    migration->files++;
    migration->failures += verdict->problems.count > 0;
    migration->partly_judged += !verdict->problems.count && verdict->unjudged.count;
    for (int i = 0; i < verdict->problems.count; i++)
        migration_add_cause(migration, path, verdict->problems.items[i].message);
}

/* Whether it exists, and this is the first time that it is named. */
static bool
is_new_file(Checker *checker, const char *path)
{
    char *full = realpath(path, NULL);
    bool is_new = full != NULL;
    for (int i = 0; is_new && i < checker->named.count; i++)
        is_new = !text_equal(checker->named.items[i], full);
    if (is_new)
        *LIST_ADD(checker->cli->arena, &checker->named) =
            arena_text(checker->cli->arena, str_of(full));
    free(full);
    return is_new;
}

/* A file that was only found in a folder is passed over if it is not a pipeline at all. */
static Status
check_file(Checker *checker, const char *path, bool named, Error *err)
{
    Cli *cli = checker->cli;
    Verdict verdict = {.split_bytes = checker->spark.master ? checker->spark.split_bytes : 0};
    FrontInput input = {.arena = &verdict.arena,
                        .settings = &cli->settings,
                        .scope = scope_new(&verdict.arena, cli->settings.scope),
                        .path = path,
                        .arguments = &cli->flags,
                        .on_problem = add_finding,
                        .context = &verdict};
    const Front *front = NULL;
    Status st = front_detect(&input, &front, err);
    if (st == OK)
        st = judge(front, &input, &verdict, err);
    if (st != OK && !(st == ERR_OFFLINE ? verdict.unjudged.count : verdict.problems.count))
        add_finding(&verdict, NULL, st, err->message);
    st = OK;
    if (front || named || (!input.tree && is_yaml(path))) {
        count_verdict(&checker->migration, path, &verdict);
        st = print_verdict(checker, path, &verdict, err);
    }
    /* A job that was asked for by name is only as good as what it runs. */
    for (int i = 0; st == OK && named && i < verdict.callees.count; i++)
        if (is_new_file(checker, verdict.callees.items[i]))
            st = check_file(checker, verdict.callees.items[i], true, err);
    arena_free(&verdict.arena);
    return st;
}

static bool
may_be_pipeline(const FileEntry *entry)
{
    static const char *const endings[] = {".liquid", ".ktr", ".kjb", ".sql"};
    enum { LARGEST_MODEL = 1 << 20 }; /* larger JSON files are data */
    bool known = is_yaml(entry->path) || (str_ends_with(str_of(entry->path), STR(".json")) &&
                                          entry->size_bytes <= LARGEST_MODEL);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        known |= text_equal_nocase(strrchr(entry->path, '.'), endings[i]);
    return known && entry->size_bytes >= 0;
}

static Status
check_path(Checker *checker, const char *path, Error *err)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return check_file(checker, path, true, err);
    if (!S_ISDIR(info.st_mode))
        return is_new_file(checker, path) ? check_file(checker, path, true, err) : OK;
    checker->has_folder = true;
    FileList files = {0};
    TRY(file_list_add(checker->cli->arena, &files, path, err));
    for (int i = 0; i < files.count; i++) {
        TRY(process_check_stop(err));
        if (may_be_pipeline(&files.items[i]))
            TRY(check_file(checker, files.items[i].path, false, err));
    }
    return OK;
}

static Status
check_paths(Cli *cli, Error *err)
{
    remote_stay_offline();
    const char *format = cli_flag(cli, "format");
    Checker checker = {
        .cli = cli, .jsonl = text_equal(format, "jsonl"), .migration.arena = cli->arena};
    if (format && !checker.jsonl && !text_equal(format, "text"))
        return error_set(err, ERR_USAGE, "--format takes text or jsonl, not '%s'", format);
    TRY(cli_cluster_options(cli, &checker.spark, err));
    cli->settings.mode = MODE_CHECK;
    for (int i = 0; i < cli->operands.count; i++)
        TRY(check_path(&checker, cli->operands.items[i], err));
    Migration *migration = &checker.migration;
    if (!migration->files)
        return error_set(err, ERR_USAGE, "found no pipelines there");
    if (checker.has_folder && !checker.jsonl) {
        Buf out = {0};
        migration_print(migration, &out);
        TRY(cli_print(str_of(buf_finish(&out, cli->arena)), err));
    }
    if (migration->failures)
        return error_set(err, ERR_USAGE, "%d of %d cannot run", migration->failures,
                         migration->files);
    return OK;
}

const Command command_check = {
    .name = "check",
    .usage = "PATH...",
    .help = "Says whether each file, or each under a folder, can run. Connects to nothing.",
    .min_operands = 1,
    .max_operands = -1,
    .flags = (const Flag[]){{"format", 0, "F", "text (the default) or jsonl"},
                            FLAGS_OF_DIALECTS,
                            {"spark", 0, NULL, "say how each step would run on a Spark cluster"},
                            FLAG_SPLIT_SIZE,
                            {0}},
    .run = check_paths,
};
