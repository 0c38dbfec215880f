/* Calls a step's lowering, then connects its chain: fan-in, copy and distribute, errors. */
#include "front/kettle/wiring.h"

#include "front/kettle/compute.h"
#include "front/kettle/types.h"

typedef struct {
    const char *id;
    void (*lower)(KettleStep *step);
    int traits;
} KettleType;

static const KettleType types[] = {
#define KETTLE_STEP(type, function, traits) {type, kettle_lower_##function, traits},
#include "front/kettle/steps.def"
#undef KETTLE_STEP
};

static const KettleType *
find_type(const char *id)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal_nocase(types[i].id, id))
            return &types[i];
    return NULL;
}

int
kettle_traits(const char *type)
{
    return find_type(type) ? find_type(type)->traits : 0;
}

static bool
takes_no_input(const KettleStep *step, const Node *added)
{
    for (const StepType *const *type = step->file->input->settings->step_types; *type; type++)
        if (text_equal((*type)->name, added->child.items[0]->key))
            return (*type)->input == INPUT_NONE;
    return false;
}

/* Kettle mixes its inputs' rows by position, under the first one's names. */
static void
connect_input(KettleStep *step)
{
    TextList references = {0};
    for (int i = 0; i < step->in.count; i++)
        if (!step->in.items[i]->is_taken && step->in.items[i]->reference)
            *LIST_ADD(step->arena, &references) = step->in.items[i]->reference;
    if (!references.count || !step->head || takes_no_input(step, step->head))
        return;
    Node *steps = node_get(step->chain, "steps");
    int count = steps->child.count;
    node_add_text(step->head, "from", kettle_mixed(step, &references));
    for (int i = count; i > 0 && steps->child.count > count; i--) { /* the mixer goes on top */
        Node *mixer = steps->child.items[i];
        steps->child.items[i] = steps->child.items[i - 1];
        steps->child.items[i - 1] = mixer;
    }
}

static void
add_error_limits(KettleStep *step)
{
    static const Pair limits[] = {
        {"rows", "max_errors"}, {"percent", "max_pct_errors"}, {"min_rows", "min_pct_rows"}};
    Node *map = NULL;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        int64_t limit = kettle_number(step->file, step->error_handling, limits[i].value, 0);
        if (limit <= 0)
            continue;
        map = map ? map : node_add(step->fallible, "max_errors", NODE_MAP);
        node_add_int(map, limits[i].name, limit);
    }
}

static const char *
connect_errors(KettleStep *step)
{
    Setting *handling = step->error_handling;
    add_error_limits(step);
    if (step->faults) {
        kettle_file_refuse_unread(step->file, step->name, "error handling", handling);
        return step->faults;
    }
    Node *columns = node_add(step->fallible, "error_columns", NODE_MAP);
    node_add_text(columns, "count", setting_text(handling, "nr_valuename"));
    node_add_text(columns, "message", setting_text(handling, "descriptions_valuename"));
    node_add_text(columns, "column", setting_text(handling, "fields_valuename"));
    const char *errors =
        kettle_reword_errors(step, kettle_reference(step, step->fallible, "errors"), columns);
    const char *codes = kettle_get(step, handling, "codes_valuename");
    kettle_file_refuse_unread(step->file, step->name, "error handling", handling);
    if (!codes)
        return errors;
    Node *coder = kettle_add_aside(step, "compute", NULL, errors);
    node_add_text(kettle_main(coder, NODE_MAP), codes, kettle_quote(step, step->error_code));
    return kettle_reference(step, coder, NULL);
}

/* Shares out the rows of `reference` among the hops, a row to each in turn. */
static void
deal(KettleStep *step, const char *reference, const KettleHops *hops)
{
    Node *dealer = kettle_add_aside(step, "deal", NULL, reference);
    Node *ports = node_add(dealer, "ports", NODE_LIST);
    for (int i = 0; i < hops->count; i++)
        hops->items[i]->reference =
            kettle_reference(step, dealer, node_add_printf(ports, NULL, "to%d", i + 1)->text);
}

/* The copies of one target share its rows, unless each is to get them all. */
static void
deal_among_copies(KettleStep *step, const KettleHop *first)
{
    KettleHops same = {0};
    for (int i = 0; i < step->out.count; i++) {
        KettleHop *hop = step->out.items[i];
        if (hop->to->settings == first->to->settings &&
            text_equal(hop->reference, first->reference))
            *LIST_ADD(step->arena, &same) = hop;
    }
    bool shares = first->is_directed && (!step->targets_are_plain ||
                                         setting_is_on_or(step->settings, "distribute", true));
    if (same.count > 1 && first->reference && !first->to->is_mirror &&
        (shares || first->is_error || step->copies == first->to->copies))
        deal(step, first->reference, &same);
}

static void
connect_output(KettleStep *step)
{
    KettleHops plain = {0};
    bool directs = false, mirrors = false;
    const char *errors = kettle_has_error_hop(step) ? connect_errors(step) : NULL;
    for (int i = 0; i < step->out.count; i++) {
        KettleHop *hop = step->out.items[i];
        directs |= hop->is_directed;
        mirrors |= hop->to->is_mirror;
        if (hop->is_error)
            hop->reference = errors;
        else if (!hop->is_directed)
            *LIST_ADD(step->arena, &plain) = hop;
    }
    const char *output = kettle_reference(step, step->tail, NULL);
    if (directs) /* a step with targets sends nothing down its other hops */
        plain.count = 0;
    for (int i = 0; i < plain.count; i++)
        plain.items[i]->reference = output;
    if (plain.count > 1 && !mirrors && setting_is_on_or(step->settings, "distribute", true))
        deal(step, output, &plain);
    for (int i = 0; i < step->out.count; i++)
        deal_among_copies(step, step->out.items[i]);
}

static void
add_own_variables(const KettleStep *step, Node *added)
{
    if (!kettle_mentions(added, "Internal.Step."))
        return;
    Node *names = plan_document_new(step->arena, added->file);
    Node *variables = node_add(names, "variables", NODE_MAP);
    node_add_text(variables, "Internal.Step.Name", kettle_literal(step->file, step->name));
    node_add_int(variables, "Internal.Step.CopyNr", step->copy);
    node_add_int(variables, "Internal.Step.Unique.Number", step->copy);
    node_add_int(variables, "Internal.Step.Unique.Count", step->copies);
    kettle_enclose(added, names);
}

/* Each type has its own tag for "add filenames to result". */
static void
remember_files(const KettleStep *step)
{
    static const char *const tags[] = {"add_to_result_filenames",
                                       "file/add_to_result_filenames",
                                       "add_filename_result",
                                       "addresultfile",
                                       "isaddresult",
                                       "addfilenameresult",
                                       "addresult",
                                       "file/addtoresult",
                                       "file/AddToResult",
                                       "AddToResult"};
    bool wanted = false;
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        wanted |= setting_is_on(step->settings, tags[i]);
    const Node *chain = node_get(step->chain, "steps");
    for (int i = 0; wanted && chain && i < chain->child.count; i++) {
        Str type = str_of(chain->child.items[i]->child.items[0]->key);
        if (str_starts_with(type, STR("read")) || str_starts_with(type, STR("write")) ||
            str_is_among(type, "list_files zip_json xml_events"))
            node_add_bool(chain->child.items[i], "remember_files", true);
    }
}

static void
add_to_document(KettleStep *step)
{
    Node *at = node_add(step->tail, "at", NODE_LIST);
    node_add_int(at, NULL, setting_int(step->settings, "GUI/xloc", 0));
    node_add_int(at, NULL, setting_int(step->settings, "GUI/yloc", 0));
    const Node *chain = node_get(step->chain, "steps");
    Node *steps = node_get(step->file->document, "steps");
    for (int i = 0; i < chain->child.count; i++)
        add_own_variables(step, *LIST_ADD(step->arena, &steps->child) = chain->child.items[i]);
}

/* A reference to the step named `old`, or to one of its ports, with the step's label instead. */
static const char *
relabelled(const KettleStep *step, const char *reference, const char *old)
{
    size_t length = strlen(old);
    if (!reference || strncmp(reference, old, length) != 0 ||
        (reference[length] && reference[length] != '.'))
        return reference;
    return arena_printf(step->arena, "%s%s", step->label, reference + length);
}

static void
relabel_node(const KettleStep *step, Node *node, const char *old)
{
    node->text = relabelled(step, node->text, old);
    for (int i = 0; i < node->child.count; i++)
        relabel_node(step, node->child.items[i], old);
}

static void
rename_references(KettleStep *step, const char *old)
{
    relabel_node(step, step->chain, old);
    step->faults = relabelled(step, step->faults, old);
    for (int i = 0; i < step->out.count; i++)
        step->out.items[i]->reference = relabelled(step, step->out.items[i]->reference, old);
}

/* So that the steps below are judged too, although the file will not run. */
static void
pretend_lowered(KettleStep *step)
{
    for (int i = 0; i < step->out.count; i++)
        step->out.items[i]->reference = step->name;
}

void
kettle_lower_step(KettleStep *step)
{
    const KettleType *type = find_type(step->type);
    if (!type) {
        kettle_file_refuse(step->file, step->name, step->settings->line,
                           "the step type %s is not supported%s", step->type,
                           kettle_type_excuse(step->arena, step->type));
        pretend_lowered(step);
        return;
    }
    /* A reader that is set to take its documents from a field is no source. */
    bool is_source = (type->traits & KETTLE_SOURCE) && !setting_is_on(step->settings, "IsInFields");
    if (!kettle_has_input(step) && !is_source)
        return;
    int problems = step->file->problems.count;
    step->chain = plan_document_new(step->arena, step->file->input->path);
    type->lower(step);
    remember_files(step);
    setting_ignore(step->settings, "description distribute GUI attributes");
    if (step->file->problems.count == problems)
        kettle_file_refuse_unread(step->file, step->name, step->type, step->settings);
    if (step->file->problems.count > problems) {
        pretend_lowered(step);
        return;
    }
    /* The end of the chain bears the step's own name. */
    if (!step->tail || step->output)
        kettle_add(step, "union", NULL);
    Node *name = node_get(step->tail, "name");
    if (step->tail_is_named)
        rename_references(step, name->text);
    name->text = step->label;
    connect_input(step);
    connect_output(step);
    add_to_document(step);
}
