/* Embulk's load.yml: the input, the filters and the output, in that order. */
#include "base/file.h"
#include "front/embulk/liquid.h"
#include "front/embulk/plugin.h"

#include <unistd.h>

enum { PREVIEW_ROWS = 15 };

typedef struct {
    const Node *in, *filters, *out, *exec;
} Sections;

static const Option section_options[] = {
    {OPTION(Sections, in, OPT_NODE), .required = true},
    {OPTION(Sections, filters, OPT_NODE)},
    {OPTION(Sections, out, OPT_NODE)},
    {OPTION(Sections, exec, OPT_NODE)},
    {0},
};

static bool
is_template(const FrontInput *input)
{
    return str_ends_with(str_of(input->path), STR(".liquid"));
}

static bool
embulk_detect(const FrontInput *input)
{
    return is_template(input) || (!node_get(input->tree, "steps") &&
                                  (node_get(input->tree, "in") || node_get(input->tree, "out")));
}

static const char *
argument(const FrontInput *input, const char *name)
{
    return input->arguments ? pairs_get(input->arguments, name) : NULL;
}

static void
merge_over(Node *config, const Node *diff)
{
    for (int i = 0; i < diff->child.count; i++) {
        const Node *given = diff->child.items[i];
        Node *own = node_get(config, given->key);
        if (own && own->kind == NODE_MAP && given->kind == NODE_MAP) {
            merge_over(own, given);
        } else if (given->kind != NODE_MAP || given->child.count) {
            node_remove(config, given->key);
            node_add_copy(config, given->key, given);
        }
    }
}

static Status
merge_diff(const FrontInput *input, Node *config, Error *err)
{
    const char *path = argument(input, "config-diff");
    if (!path || access(path, F_OK) != 0)
        return OK;
    Str text;
    Node *diff = NULL;
    if (file_slurp(input->arena, path, &text, err) != OK)
        return ERR_USAGE;
    TRY(node_parse_yaml(input->arena, path, text, &diff, err));
    if (diff->kind != NODE_MAP && diff->kind != NODE_NULL)
        return node_error(diff, err, "this is not a file that -c wrote");
    node_remove(diff, "format_version"); /* a bookmark's, which that step checks */
    merge_over(config, diff);
    return OK;
}

/* The rest of `exec` sizes threads, tasks and samples, which changes no row. */
static Status
check_executor(const Node *exec, Error *err)
{
    const char *type = node_get_text(exec, "type");
    if (!type || text_equal(type, "local"))
        return OK;
    return node_error(node_get(exec, "type"), err,
                      "the executor '%s' is not supported; remove it to run on this machine", type);
}

static Status
lower_output(Lowering *lowering, const Node *config, const Node *out, Error *err)
{
    const FrontInput *input = lowering->input;
    embulk_respell_json(lowering);
    if (input->settings->mode != MODE_PREVIEW)
        return out ? embulk_lower_plugin(lowering, ROLE_OUTPUT, out, err)
                   : node_error(config, err, "'out' is missing");
    /* Like Embulk's, a preview does not look at the output. */
    if (!argument(input, "format") && !argument(input, "step"))
        embulk_lower_preview(lowering, argument(input, "vertical"));
    return OK;
}

/* What can be said of the later plugins when the input's columns are not known. */
static Status
check_without_columns(Lowering *lowering, const Sections *sections, Error *err)
{
    Error own;
    Status st = OK;
    lowering->only_reads_options = true;
    for (int i = 0; st == OK && sections->filters && i < sections->filters->child.count; i++)
        st = embulk_lower_plugin(lowering, ROLE_FILTER, sections->filters->child.items[i], &own);
    if (st == OK && sections->out)
        st = embulk_lower_plugin(lowering, ROLE_OUTPUT, sections->out, &own);
    if (st != OK)
        *err = own;
    return st;
}

static Status
embulk_lower(const FrontInput *input, Node **document, Error *err)
{
    Node *config = (Node *)input->tree;
    if (is_template(input))
        TRY(liquid_parse_yaml(input->arena, input->scope, input->path, input->text, &config, err));
    if (config->kind != NODE_MAP)
        return node_error(config, err, "an Embulk file has the keys 'in', 'filters' and 'out'");
    *document = plan_document_new(input->arena, input->path);
    Lowering lowering = {.input = input,
                         .arena = input->arena,
                         .document = *document,
                         .last_path = node_get_text(node_get(config, "in"), "last_path")};
    Sections sections = {0};
    TRY(merge_diff(input, config, err));
    TRY(embulk_read_options(&lowering, section_options, config, NULL, &sections, err));
    TRY(check_executor(sections.exec, err));
    Status st = embulk_lower_plugin(&lowering, ROLE_INPUT, sections.in, err);
    if (st == ERR_OFFLINE)
        TRY(check_without_columns(&lowering, &sections, err));
    TRY(st);
    const Node *filters = sections.filters;
    if (filters && filters->kind != NODE_LIST)
        return node_error(filters, err, "'filters' is a list: start each with '- type:'");
    for (int i = 0; filters && i < filters->child.count; i++)
        TRY(embulk_lower_plugin(&lowering, ROLE_FILTER, filters->child.items[i], err));
    return lower_output(&lowering, config, sections.out, err);
}

static void
embulk_add_preview(Node *document)
{
    Node *step = plan_document_add_step(document, "print", NULL, 0);
    step->file = NULL;
    node_add_text(step, "null_text", "");
    node_add_text(step, "align", "right");
    node_add_text(step, "measure", "utf16");
}

const Front front_embulk = {.name = "embulk",
                            .detect = embulk_detect,
                            .lower = embulk_lower,
                            .add_preview = embulk_add_preview,
                            .preview_rows = PREVIEW_ROWS};
