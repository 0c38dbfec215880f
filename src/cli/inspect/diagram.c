/* A file as a diagram. Faults are part of the answer, beside all that could still be read. */
#include "cli/inspect/inspect.h"
#include "cli/tidy.h"
#include "data/number.h"
#include "engine/job_run.h"
#include "plan/picture.h"
#include "plan/plan_step.h"

#include <stdlib.h>

typedef struct {
    Inquiry *inquiry;
    const char *path;
    const Node *shown; /* the document as `convert` prints it, which holds no imported password */
    const Plan *plan;
    Picture picture;
    Buf steps, hops, problems; /* the items of those lists */
} Drawing;

static void
add_problem(void *context, const char *step, Status status, const char *message)
{
    Drawing *drawing = context;
    int index = 0;
    Error unused;
    if (drawing->plan && step && plan_find_step(drawing->plan, step, &index, &unused) == OK) {
        const char *fault = drawing->plan->steps.items[index].fault;
        if (fault && fault != message) /* it was reported before binding */
            return;
        step = drawing->plan->steps.items[drawing->picture.boxes[index]].name;
    }
    size_t length = strlen(drawing->path);
    bool placed = strncmp(message, drawing->path, length) == 0 && message[length] == ':' &&
                  char_is_digit(message[length + 1]);
    char *rest = NULL;
    int64_t line = placed ? strtoll(message + length + 1, &rest, 10) : 0;
    Buf *out = &drawing->problems;
    message_open(out, NULL, '{');
    message_text(out, "step", step);
    if (placed)
        message_int(out, "line", line);
    else
        message_raw(out, "line", NULL);
    message_text(out, "message", placed ? rest + strspn(rest, ": ") : message);
    message_bool(out, "unjudged", status == ERR_OFFLINE);
    message_close(out, '}');
}

static const char *
summary_of(Arena *arena, const Node *head)
{
    Buf words = {0};
    if (!head || head->text)
        return head ? head->text : "";
    for (int i = 0; i < head->child.count; i++) {
        const Node *item = head->child.items[i];
        const char *word = head->kind == NODE_MAP ? item->key
                           : item->child.count    ? item->child.items[0]->text
                                                  : item->text;
        if (word)
            buf_printf(&words, "%s%s", words.len ? ", " : "", word);
    }
    return buf_finish(&words, arena);
}

static const Node *
head_of(Arena *arena, const Node *entry, const Option *shared)
{
    return plan_entry_split(arena, entry, shared, node_new(arena, NODE_MAP, NULL, 0),
                            node_new(arena, NODE_MAP, NULL, 0));
}

static const Node *
shown_entry(const Drawing *drawing, int index)
{
    const Node *list = node_get(drawing->shown, document_is_job(drawing->shown) ? "job" : "steps");
    return list && index < list->child.count ? list->child.items[index]
                                             : node_new(drawing->inquiry->arena, NODE_MAP, NULL, 0);
}

/* Leaves its object open. */
static void
begin_box(Buf *out, const char *name, const char *type, int index, const Node *entry)
{
    const Node *at = node_get(entry, "at");
    double x = 0, y = 0;
    message_open(out, NULL, '{');
    message_text(out, "name", name);
    message_text(out, "type", type);
    message_int(out, "index", index);
    message_int(out, "line", entry->line);
    if (at && at->child.count == 2 && double_parse(str_of(at->child.items[0]->text), &x) &&
        double_parse(str_of(at->child.items[1]->text), &y))
        buf_printf(out, ",\"position\":[%.10g,%.10g]", x, y);
    message_node(out, "options", entry);
}

static void
add_hop(Buf *out, const char *from, const char *to, const char *port, const char *kind)
{
    message_open(out, NULL, '{');
    message_text(out, "from", from);
    message_text(out, "to", to);
    message_text(out, "port", port);
    message_text(out, "kind", kind);
    message_close(out, '}');
}

static const Schema *
schema_of(const Run *run, int index, const char *port)
{
    if (!run || index < 0 || !run_step_is_bound(run, index))
        return NULL;
    const Step *step = run_step(run, index);
    for (int i = 0; i < step->ports.count; i++)
        if (text_equal(step->ports.items[i]->name, port))
            return &step->ports.items[i]->schema;
    return NULL;
}

/* Of a box's steps, the one that says most about it: its reader or writer, or else its first. */
static const PlanStep *
chief_of(const Drawing *drawing, int box)
{
    const PlanStep *chief = NULL;
    for (int i = 0; i < drawing->plan->steps.count; i++) {
        const PlanStep *step = &drawing->plan->steps.items[i];
        if (drawing->picture.boxes[i] != box || (i != box && step->type->input == INPUT_MANY))
            continue;
        if (!chief || step->type->writes ||
            (text_is_among(chief->type->name, "compute select") &&
             !text_is_among(step->type->name, "compute select drop rename")))
            chief = step;
    }
    return chief;
}

static void
add_step(Drawing *drawing, const Run *run, int index)
{
    Arena *arena = drawing->inquiry->arena;
    Buf *out = &drawing->steps;
    const PlanStep *planned = &drawing->plan->steps.items[index], *chief = chief_of(drawing, index);
    const PlanInput *input = chief->inputs.count ? chief->inputs.items : &(PlanInput){.step = -1};
    begin_box(out, planned->name, chief->type->name, index, shown_entry(drawing, index));
    const Node *entry = shown_entry(drawing, (int)(chief - drawing->plan->steps.items));
    message_text(out, "summary", summary_of(arena, head_of(arena, entry, plan_step_options)));
    inquiry_add_columns(out, "input", schema_of(run, input->step, input->port));
    inquiry_add_columns(out, "columns", schema_of(run, index, NULL));
    message_open(out, "ports", '[');
    const Step *step = schema_of(run, index, NULL) ? run_step(run, index) : NULL;
    for (int i = PORT_ERRORS; step && i < step->ports.count; i++) {
        message_open(out, NULL, '{');
        message_text(out, "name", step->ports.items[i]->name);
        inquiry_add_columns(out, "columns", &step->ports.items[i]->schema);
        message_close(out, '}');
    }
    buf_add_text(out, "]}");
}

static void
draw_pipeline(Drawing *drawing, const Node *document)
{
    Arena *arena = drawing->inquiry->arena;
    const Settings *settings = &drawing->inquiry->cli->settings;
    Plan *plan = NULL;
    Error err;
    Status st =
        plan_build_draft(arena, document, settings->step_types, settings->scope, &plan, &err);
    if (st != OK)
        add_problem(drawing, NULL, st, err.message);
    for (int i = 0; plan && i < plan->steps.count; i++)
        plan = plan->steps.items[i].name ? plan : NULL;
    if (!plan)
        return;
    drawing->plan = plan;
    drawing->picture = picture_of(arena, plan);
    for (int i = 0; i < plan->steps.count; i++)
        if (plan->steps.items[i].fault)
            add_problem(drawing, plan->steps.items[i].name, ERR_USAGE, plan->steps.items[i].fault);
    Run *run = st == OK ? run_new(plan, settings, NULL) : NULL;
    if (run)
        run_check(run, add_problem, drawing);
    for (int i = 0; i < plan->steps.count; i++)
        if (drawing->picture.boxes[i] == i)
            add_step(drawing, run, i);
    for (int i = 0; i < drawing->picture.hops.count; i++) {
        const PictureHop *hop = &drawing->picture.hops.items[i];
        add_hop(&drawing->hops, plan->steps.items[hop->from].name, plan->steps.items[hop->to].name,
                hop->port, hop->kind);
    }
    if (run)
        run_free(run);
}

/* Copies an entry to a job's list. One that cannot be read becomes a `pass` with the same hops. */
static void
add_readable_entry(Drawing *drawing, const Node *entry, Node *list)
{
    Arena *arena = drawing->inquiry->arena;
    const Settings *settings = &drawing->inquiry->cli->settings;
    Node *shared = node_new(arena, NODE_MAP, entry->file, entry->line);
    Node *options = node_new(arena, NODE_MAP, entry->file, entry->line);
    const Node *head = plan_entry_split(arena, entry, job_entry_options, shared, options);
    Node *alone = node_new(arena, NODE_MAP, entry->file, entry->line);
    Node *copy = node_add_copy(node_add(alone, "job", NODE_LIST), NULL, entry);
    for (int i = 0; i < shared->child.count; i++)
        node_remove(copy, shared->child.items[i]->key);
    Error err;
    Job *job = NULL;
    if (job_build(arena, alone, settings->action_types, settings->scope, &job, &err) == OK) {
        node_add_copy(list, NULL, entry);
        return;
    }
    if (!node_get(shared, "name"))
        node_add_text(shared, "name", head ? head->key : "entry");
    node_add(shared, "pass", NODE_NULL);
    node_add_copy(list, NULL, shared);
    add_problem(drawing, node_get_text(shared, "name"), ERR_USAGE, err.message);
}

static void
draw_job(Drawing *drawing, Node *document)
{
    static const char *const kinds[] = {"success", "failure", "always"};
    Arena *arena = drawing->inquiry->arena;
    const Settings *settings = &drawing->inquiry->cli->settings;
    const Node *written = node_remove(document, "job");
    Node *list = node_add(document, "job", NODE_LIST);
    for (int i = 0; i < written->child.count; i++)
        add_readable_entry(drawing, written->child.items[i], list);
    Job *job = NULL;
    Error err;
    Status st = job_build(arena, document, settings->action_types, settings->scope, &job, &err);
    if (st == OK)
        job_check(arena, job, settings, add_problem, drawing, &(TextList){0});
    else
        add_problem(drawing, NULL, st, err.message);
    for (int i = 0; job && i < job->entries.count && job->entries.items[i].name; i++) {
        const JobEntry *entry = &job->entries.items[i];
        const Node *head = head_of(arena, shown_entry(drawing, i), job_entry_options);
        const char *name = picture_entry_name(arena, job, i);
        begin_box(&drawing->steps, name, head ? head->key : "pass", i, shown_entry(drawing, i));
        message_text(&drawing->steps, "summary", summary_of(arena, head));
        buf_add_text(&drawing->steps, ",\"input\":null,\"columns\":null,\"ports\":[]}");
        for (int j = 0; j < entry->hops.count; j++)
            add_hop(&drawing->hops, name,
                    picture_entry_name(arena, job, entry->hops.items[j].entry), NULL,
                    kinds[entry->hops.items[j].when]);
    }
}

static const char *
dialect_of(Arena *arena, const Front *front)
{
    const char *name = front ? front->name : front_native.name;
    char *word = arena_text(arena, (Str){name, strcspn(name, " ")});
    *word = char_lower(*word);
    return text_equal(word, "dw-etl") ? "star" : word;
}

static void
add_params(Arena *arena, Buf *out, const Node *document)
{
    PlanNames names = {0};
    Error unused;
    OptionReader reader = {.arena = arena, .ignore_unknown = true};
    if (!document || options_parse(&reader, plan_name_options, document, &names, &unused) != OK)
        names.params.count = 0;
    for (int i = 0; i < names.params.count; i++)
        if (name_is_secret(names.params.items[i].name))
            names.params.items[i].value = NULL;
    message_pairs(out, "params", &names.params);
}

static void
add_list(Buf *out, const char *key, Buf *items)
{
    message_open(out, key, '[');
    buf_add_str(out, buf_str(items));
    message_close(out, ']');
    buf_free(items);
}

static const Node *
lower_for_showing(const Front *front, FrontInput input, const Node *document)
{
    Node *shown = NULL;
    Error unused;
    if (front == &front_native)
        return node_add_copy(node_new(input.arena, NODE_LIST, NULL, 0), NULL, document);
    input.converting = true;
    input.on_problem = NULL;
    if (front->lower(&input, &shown, &unused) != OK)
        return NULL;
    document_hide_passwords(shown);
    return shown;
}

Status
inspect_diagram(Inquiry *inquiry, Error *err)
{
    FrontInput input;
    TRY(inquiry_source(inquiry, &input, err));
    inquiry->cli->settings.mode =
        message_flag(inquiry->request, "connect") ? MODE_PREVIEW : MODE_CHECK;
    Drawing drawing = {inquiry, input.path};
    const Front *front = NULL;
    Node *document = NULL;
    input.on_problem = add_problem;
    input.context = &drawing;
    Status st = front_detect(&input, &front, err);
    if (st == OK && front->check) { /* a script has faults, but no steps; it must not really run */
        inquiry->cli->settings.mode = MODE_CHECK;
        st = front->check(&input, err);
    } else if (st == OK) {
        st = front->lower(&input, &document, err);
    }
    if (st != OK && !drawing.problems.len)
        add_problem(&drawing, NULL, st, err->message);
    drawing.shown = document ? lower_for_showing(front, input, document) : NULL;
    bool is_job = document_is_job(document);
    if (document && is_job)
        draw_job(&drawing, document);
    else if (document)
        draw_pipeline(&drawing, document);

    Buf *out = &inquiry->out;
    message_open(out, NULL, '{');
    message_text(out, "dialect", dialect_of(inquiry->arena, front));
    message_text(out, "kind", is_job ? "job" : "pipeline");
    message_bool(out, "editable",
                 front ? front == &front_native
                       : text_is_among(strrchr(input.path, '.'), ".yml .yaml"));
    add_params(inquiry->arena, out, drawing.shown);
    add_list(out, "steps", &drawing.steps);
    add_list(out, "hops", &drawing.hops);
    add_list(out, "problems", &drawing.problems);
    message_close(out, '}');
    return OK;
}
