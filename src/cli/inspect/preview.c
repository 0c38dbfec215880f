/* The first rows of a step or a JSON file, taken by a last step that keeps them. */
#include "cli/inspect/inspect.h"
#include "data/cast.h"
#include "server/connections.h"

enum { USUAL_ROWS = 100, MOST_ROWS = 1000, USUAL_DOCUMENTS = 5 };

typedef struct {
    Arena arena;
    RowSample sample;
} Keeper;

static Status
keep_bind(Step *step, Error *err)
{
    Keeper *keeper = step->state;
    keeper->sample.schema = *step_pass_through(step);
    keeper->sample.limit = (size_t) * (const int64_t *)step->config;
    return OK;
}

static Status
keep_push(Task *task, Batch *batch, Error *err)
{
    Keeper *keeper = task->step->state;
    TRY(task_wait_turn(task, err));
    if (keeper->sample.count <= keeper->sample.limit)
        rows_keep(&keeper->arena, &keeper->sample, batch);
    return OK;
}

static void
keep_close(Step *step)
{
    arena_free(&((Keeper *)step->state)->arena);
}

static const StepType keep_type = {
    .name = "keep_for_preview",
    .options = (const Option[]){{.name = "rows", .kind = OPT_INT}, {0}},
    .config_size = sizeof(int64_t),
    .state_size = sizeof(Keeper),
    .ordered = true,
    .writes = true,
    .previews = true,
    .bind = keep_bind,
    .push = keep_push,
    .close = keep_close,
};

/* A step that could not be read says why, if the rows depend on it. */
static Status
refuse_faults(const Plan *plan, int last, Arena *arena, Error *err)
{
    bool *needed = NEW_ARRAY(arena, bool, plan->steps.count);
    const char *fault = NULL;
    needed[last] = true;
    for (int i = plan->order.count - 1; i >= 0; i--) {
        const PlanStep *step = &plan->steps.items[plan->order.items[i]];
        if (!needed[plan->order.items[i]])
            continue;
        fault = step->fault ? step->fault : fault;
        for (int j = 0; j < step->places.count; j++)
            TRY(connections_keep_private(step->places.items[j].value, err));
        for (int j = 0; j < step->inputs.count; j++)
            if (step->inputs.items[j].step >= 0)
                needed[step->inputs.items[j].step] = true;
    }
    return fault ? error_set(err, ERR_USAGE, "%s", fault) : OK;
}

typedef void Shower(Inquiry *inquiry, const RowSample *sample);

static Status
take_rows(Inquiry *inquiry, Node *document, const char *from, int64_t rows, Shower *show,
          Error *err)
{
    Arena *arena = inquiry->arena;
    Settings *settings = &inquiry->cli->settings;
    settings->mode = MODE_PREVIEW;
    cli_add_step_type(inquiry->cli, &keep_type);
    Node *limit = plan_document_add_step(document, "limit", NULL, 0);
    limit->file = NULL;
    node_add_text(limit, "name", "(preview)");
    node_add_int(limit, "rows", rows + 1);
    node_add_text(limit, "from", from);
    node_add_int(plan_document_add_step(document, keep_type.name, NULL, 0), "rows", rows);
    int last = node_get(document, "steps")->child.count - 1;

    Plan *plan = NULL;
    TRY(plan_build_draft(arena, document, settings->step_types, settings->scope, &plan, err));
    TRY(refuse_faults(plan, last, arena, err));
    Run *run = run_new(plan, settings, NULL);
    run_only_up_to(run, last);
    Status st = run_bind(run, err);
    if (st == OK)
        st = run_execute(run, err);
    if (st == OK)
        show(inquiry, &((Keeper *)run_step(run, last)->state)->sample);
    run_free(run);
    return st;
}

static int64_t
limit_of(const Inquiry *inquiry, int64_t usual)
{
    return MIN(message_count(node_get_text(inquiry->request, "limit"), usual), MOST_ROWS);
}

static void
show_rows(Inquiry *inquiry, const RowSample *sample)
{
    rows_write(inquiry->arena, sample, true, &inquiry->out);
}

Status
inspect_preview(Inquiry *inquiry, Error *err)
{
    FrontInput input;
    Node *document = NULL;
    inquiry->cli->settings.mode = MODE_PREVIEW;
    TRY(inquiry_source(inquiry, &input, err));
    TRY(front_load(&input, NULL, &document, err));
    if (document_is_job(document))
        return error_set(err, ERR_USAGE, "a job has no rows to preview");
    return take_rows(inquiry, document, node_get_text(inquiry->request, "step"),
                     limit_of(inquiry, USUAL_ROWS), show_rows, err);
}

static void
show_documents(Inquiry *inquiry, const RowSample *sample)
{
    message_open(&inquiry->out, NULL, '{');
    message_open(&inquiry->out, "documents", '[');
    for (size_t i = 0, shown = 0; i < (size_t)sample->batches.count; i++) {
        Batch *batch = sample->batches.items[i];
        for (size_t row = 0; row < batch->rows && shown < sample->limit; row++, shown++) {
            Value value = column_get(batch_column(batch, 0), row);
            message_raw(&inquiry->out, NULL,
                        value.null ? NULL : arena_text(inquiry->arena, value.text));
        }
    }
    buf_add_text(&inquiry->out, "]}");
}

Status
inspect_sample(Inquiry *inquiry, Error *err)
{
    const char *path = NULL;
    TRY(message_need(inquiry->request, "path", &path, err));
    Node *document = plan_document_new(inquiry->arena, NULL);
    Node *reader =
        plan_document_add_step(document, "read_json", scope_escape(inquiry->arena, path), 0);
    node_add_text(reader, "as", "document");
    return take_rows(inquiry, document, NULL, limit_of(inquiry, USUAL_DOCUMENTS), show_documents,
                     err);
}
