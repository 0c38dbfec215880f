/* A result is printed by a pipeline of two steps, whose source streams a started query. */
#include "cli/result.h"

#include "steps/db/query_source.h"

typedef struct {
    DbQuery *query;
    const char *const *names;
} StartedQuery;

static Status
result_bind(Step *step, Error *err)
{
    QuerySource *source = step->state;
    const StartedQuery *result = step->config;
    source->query = result->query;
    source->input = run_add_input(step->run, "the result", "row");
    query_source_declare(step, source->query);
    for (int i = 0; result->names && i < step_output(step)->count; i++)
        step_output(step)->items[i].name = result->names[i];
    return OK;
}

static const StepType result_type = {
    .name = "result",
    .options = (const Option[]){{0}},
    .state_size = sizeof(QuerySource),
    .local_size = sizeof(QueryBlock),
    .input = INPUT_NONE,
    .bind = result_bind,
    .claim = query_source_claim,
    .produce = query_source_produce,
};

Status
result_plan_new(Cli *cli, Plan **plan, Error *err)
{
    cli_add_step_type(cli, &result_type);
    Node *document = plan_document_new(cli->arena, "query");
    plan_document_add_step(document, result_type.name, NULL, 0)->file = NULL;
    TRY(cli_add_print_step(cli, document, err));
    return plan_build(cli->arena, document, cli->settings.step_types, cli->settings.scope, plan,
                      err);
}

Status
result_print(const Cli *cli, Plan *plan, DbQuery *query, const char *const *names, Error *err)
{
    Cli quiet = *cli;
    quiet.settings.profile = NULL; /* printing belongs to the statement's own line */
    quiet.settings.quiet = true;
    quiet.settings.rejects = NULL; /* which printing would empty */
    plan->steps.items[0].config = &(StartedQuery){query, names};
    Status st = cli_run_plan(&quiet, plan, -1, err);
    plan->steps.items[0].config = NULL;
    return st;
}
