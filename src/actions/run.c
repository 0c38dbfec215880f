/* run and pipeline: entries that are a file of their own, or steps written in the job. */
#include "engine/run.h"
#include "actions/arguments.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    const char *file;
    PairList params;
    Arguments arguments;
    bool inherit, clear_rows, clear_files;
} RunConfig;

typedef struct {
    const Node *steps;
    bool require_rows, strict;
} PipelineConfig;

static const Option run_options[] = {
    {OPTION(RunConfig, file, OPT_PATH), .required = true,
     .help = "The file. It is also looked for beside the job."},
    {OPTION_PAIRS(RunConfig, params), .help = "Values for it. An empty one leaves its default."},
    {OPTION(RunConfig, inherit, OPT_BOOL), .fallback = "true",
     .help = "The job's variables override its defaults too."},
    {OPTION_GROUP(RunConfig, arguments, argument_options)},
    {OPTION(RunConfig, clear_rows, OPT_BOOL), .help = "First drops the rows left so far."},
    {OPTION(RunConfig, clear_files, OPT_BOOL), .help = "First empties the list of files."},
    {0},
};

static const Option pipeline_options[] = {
    {OPTION(PipelineConfig, steps, OPT_NODE), .required = true, .help = "The list of steps."},
    {OPTION(PipelineConfig, require_rows, OPT_BOOL),
     .help = "Makes it a test, which is true if the last step gives a row."},
    {OPTION(PipelineConfig, strict, OPT_BOOL),
     .help = "A bad row fails the entry, even with `--rejects`."},
    {0},
};

static const char *
run_callee(const Action *action)
{
    return call_find_file(action->arena, action->file, ((const RunConfig *)action->config)->file);
}

static void
describe_previous(const Action *action, Scope *scope)
{
    const Result *result = action->result;
    const struct {
        const char *name;
        int64_t value;
    } facts[] = {{"previous.ok", !action->previous_failed},
                 {"previous.exit_status", result->exit_status},
                 {"previous.entries", result->entries},
                 {"previous.rows", (int64_t)result_row_count(result)},
                 {"previous.files", result_files(result).count}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        scope_set(scope, facts[i].name, arena_printf(action->arena, "%" PRId64, facts[i].value));
}

static Status
run_file(Action *action, Error *err)
{
    const RunConfig *config = action->config;
    Scope *scope = scope_new(action->arena, action->scope);
    scope->overriding = config->inherit ? OVERRIDE_FILLED : OVERRIDE_OWN;
    describe_previous(action, scope);
    TextList arguments = {0};
    TRY(action_arguments(action, &config->arguments, &arguments, err));
    for (int i = 0;; i++) { /* the job's own hold unless there are any here */
        const char *name = arena_printf(action->arena, "arg.%d", i + 1);
        const char *inherited = scope_get(action->scope, name);
        if (i >= arguments.count && !inherited)
            break;
        scope_set(scope, name,
                  i < arguments.count ? arguments.items[i]
                  : arguments.count   ? ""
                                      : inherited);
    }
    for (int i = 0; i < config->params.count; i++) {
        Pair pair = config->params.items[i];
        scope_set(scope, pair.name, pair.value ? pair.value : "");
    }
    if (config->clear_rows)
        result_set_rows(action->result, NULL);
    if (config->clear_files)
        result_clear_files(action->result);
    Status st = call_file(&(Callee){action->settings, action->call, scope}, run_callee(action),
                          action->result, err);
    action->result->errors = 0;
    return st;
}

static Status
run_check_file(Action *action, Error *err)
{
    const char *path = run_callee(action);
    return access(path, F_OK) == 0 ? OK : error_set(err, ERR_OFFLINE, "%s is not here", path);
}

static Node *
pipeline_document(const Action *action)
{
    const PipelineConfig *config = action->config;
    Node *document = plan_document_new(action->arena, action->file);
    node_add_copy(document, "steps", config->steps);
    if (config->require_rows && config->steps->kind == NODE_LIST)
        plan_document_add_step(document, "result_rows", NULL, config->steps->line);
    return document;
}

static Status
pipeline_run(Action *action, Error *err)
{
    const PipelineConfig *config = action->config;
    Result *result = action->result, before = result_copy(result);
    Settings settings = *action->settings;
    if (config->strict || config->require_rows)
        settings.rejects = NULL;
    Status st = call_document(&(Callee){&settings, action->call, action->scope},
                              pipeline_document(action), result, err);
    if (config->require_rows) {
        result->failed |= !result_row_count(result);
        result_share_rows(result, &before);
    }
    result_free(&before);
    return st;
}

typedef struct {
    Status status;
    Error *err;
} FirstProblem;

static void
keep_worst(void *context, const char *step, Status status, const char *message)
{
    FirstProblem *first = context;
    if (first->status == OK || (first->status == ERR_OFFLINE && status != ERR_OFFLINE))
        first->status = error_set(first->err, status, "%s", message);
}

static Status
pipeline_check(Action *action, Error *err)
{
    Plan *plan = NULL;
    TRY(plan_build(action->arena, pipeline_document(action), action->settings->step_types,
                   action->scope, &plan, err));
    FirstProblem first = {OK, err};
    Run *run = run_new(plan, action->settings, NULL);
    run_check(run, keep_worst, &first);
    run_free(run);
    return first.status;
}

const ActionType action_type_run = {
    .name = "run",
    .help = "Runs a pipeline or a job, in any supported format.",
    .options = run_options,
    .config_size = sizeof(RunConfig),
    .run = run_file,
    .check = run_check_file,
    .callee = run_callee,
};

const ActionType action_type_pipeline = {
    .name = "pipeline",
    .help = "Runs steps that are written in the job.",
    .options = pipeline_options,
    .config_size = sizeof(PipelineConfig),
    .run = pipeline_run,
    .check = pipeline_check,
};
