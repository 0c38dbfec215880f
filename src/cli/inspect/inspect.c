/* samovar inspect: answers one request of the server's API, from standard input to standard output.
 */
#include "cli/inspect/inspect.h"

#include "base/file.h"
#include "base/limits.h"
#include "cli/catalog.h"

#include <fcntl.h>
#include <unistd.h>

Status
inquiry_source(Inquiry *inquiry, FrontInput *input, Error *err)
{
    Cli *cli = inquiry->cli;
    const Node *params = node_get(inquiry->request, "params");
    const Node *options = node_get(inquiry->request, "options");
    for (int i = 0; params && params->kind == NODE_MAP && i < params->child.count; i++)
        if (params->child.items[i]->text)
            scope_set(cli->settings.scope, params->child.items[i]->key,
                      params->child.items[i]->text);
    for (int i = 0; options && options->kind == NODE_MAP && i < options->child.count; i++)
        *LIST_ADD(cli->arena, &cli->flags) =
            (Pair){options->child.items[i]->key, options->child.items[i]->text};
    *input = (FrontInput){.arena = cli->arena,
                          .settings = &cli->settings,
                          .scope = cli->settings.scope,
                          .text = str_of(node_get_text(inquiry->request, "text")),
                          .arguments = &cli->flags};
    return message_need(inquiry->request, "path", &input->path, err);
}

/* When a job's own schedule is next due after the second `after`. */
static Status
inspect_schedule(Inquiry *inquiry, Error *err)
{
    Settings *settings = &inquiry->cli->settings;
    FrontInput input;
    Node *document = NULL;
    Job *job = NULL;
    settings->mode = MODE_CHECK;
    TRY(inquiry_source(inquiry, &input, err));
    TRY(front_load(&input, NULL, &document, err));
    int64_t after = message_count(node_get_text(inquiry->request, "after"), 0), next = after;
    if (document_is_job(document)) {
        TRY(job_build(inquiry->arena, document, settings->action_types, settings->scope, &job,
                      err));
        TRY(job_schedule_next(&job->schedule, after, &next, err));
    }
    if (!job || next == after)
        return error_set(err, ERR_USAGE, "%s has no schedule of its own", input.path);
    message_open(&inquiry->out, NULL, '{');
    message_int(&inquiry->out, "next", next);
    message_bool(&inquiry->out, "repeat", job->schedule.repeat);
    message_close(&inquiry->out, '}');
    return OK;
}

static Status
inspect_catalog(Inquiry *inquiry, Error *err)
{
    catalog_add(inquiry->arena, &inquiry->cli->settings, &inquiry->out);
    return OK;
}

static Status
inspect_schema(Inquiry *inquiry, Error *err)
{
    catalog_add_schema(inquiry->arena, &inquiry->cli->settings, &inquiry->out);
    return OK;
}

static const struct {
    const char *name;
    Inspector *answer;
} inspectors[] = {
    {"catalog", inspect_catalog}, {"schema", inspect_schema},     {"diagram", inspect_diagram},
    {"preview", inspect_preview}, {"lineage", inspect_lineage},   {"sample", inspect_sample},
    {"test", inspect_test},       {"tables", inspect_tables},     {"columns", inspect_columns},
    {"query", inspect_query},     {"schedule", inspect_schedule}, {"tasks", inspect_tasks},
    {"notify", inspect_notify},
};

static Status
read_request(Inquiry *inquiry, Error *err)
{
    enum { STEP_BYTES = 64 << 10 };
    Buf text = {0};
    Status st = OK;
    for (size_t got = STEP_BYTES; st == OK && got && text.len <= LIMIT_PIPELINE_BYTES;
         text.len += got)
        st = file_read(STDIN_FILENO, "standard input", buf_reserve(&text, STEP_BYTES), STEP_BYTES,
                       &got, err);
    Node *request = NULL;
    if (st == OK)
        st = message_parse(inquiry->arena, text.len ? buf_str(&text) : STR("{}"), &request, err);
    inquiry->request = request;
    buf_free(&text);
    return st;
}

static Status
inspect(Cli *cli, Error *err)
{
    size_t at = 0;
    while (at < COUNT_OF(inspectors) && !text_equal(inspectors[at].name, cli->operands.items[0]))
        at++;
    if (at == COUNT_OF(inspectors))
        return error_set(err, ERR_USAGE, "cannot inspect '%s'", cli->operands.items[0]);
    Inquiry inquiry = {cli, cli->arena};
    cli->settings.quiet = true;
    TRY(read_request(&inquiry, err));
    /* What a step prints must not mix with the answer. */
    int answer_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (answer_fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return error_system(err, "cannot use standard output");
    Status st = inspectors[at].answer(&inquiry, err);
    if (st == OK)
        st = file_write(answer_fd, "standard output", buf_str(&inquiry.out), err);
    buf_free(&inquiry.out);
    close(answer_fd);
    return st;
}

const Command command_inspect = {
    .name = "inspect",
    .usage = "catalog | diagram | preview | lineage | ... < REQUEST",
    .help = "Answers one request of the server's JSON API, for editors and other tools.",
    .min_operands = 1,
    .max_operands = 1,
    .run = inspect,
};
