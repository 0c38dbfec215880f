/* Mapping and SimpleMapping, with MappingInput and MappingOutput. The child is lowered as a file of
 * its own, and its steps then join the caller's, each with a `scope` that holds the child's names.
 * So a mapping costs nothing when it runs. */
#include "base/file.h"
#include "base/limits.h"
#include "front/kettle/fields.h"
#include "front/kettle/header.h"
#include "front/kettle/wiring.h"

#include <unistd.h>

typedef struct {
    const Setting *definition;
    const char *reference;
} Inlet;

struct KettleMapping {
    LIST(Inlet) inlets;
    int depth;
    bool is_simple;
};

/* Renames by the connectors of a definition, from one tag to the other. */
static const char *
renamed(KettleStep *step, const char *reference, const Setting *definition, const char *from_tag,
        const char *to_tag, bool if_present)
{
    Node *added = NULL;
    SettingList connectors = setting_list(definition, "connector");
    for (int i = 0; i < connectors.count; i++) {
        const char *from = kettle_get(step, connectors.items[i], from_tag);
        const char *to = kettle_get(step, connectors.items[i], to_tag);
        if (!from || !to || text_equal(from, to))
            continue;
        added = added ? added : kettle_add_aside(step, "rename", NULL, reference);
        node_add_text(kettle_main(added, NODE_MAP), from, to);
    }
    if (added && if_present)
        node_add_bool(added, "if_present", true);
    return added ? kettle_reference(step, added, NULL) : reference;
}

static bool
is_simple(const KettleStep *step)
{
    return text_equal(step->type, "SimpleMapping");
}

/* Mapping uses a step that the definition names, whatever its "main path" says. */
static bool
is_main_path(const KettleStep *step, const Setting *definition, const char *own_tag)
{
    return is_simple(step) || !setting_text(definition, own_tag);
}

static void
read_inlets(KettleStep *step, KettleMapping *mapping)
{
    SettingList inputs = setting_list(step->settings, "mappings/input/mapping");
    for (int i = 0; i < inputs.count; i++)
        if (!is_main_path(step, inputs.items[i], "input_step"))
            *LIST_ADD(step->arena, &mapping->inlets) =
                (Inlet){inputs.items[i],
                        kettle_info_input(step, setting_text(inputs.items[i], "input_step"))};
    if (!kettle_has_input(step))
        return;
    const char *rest = kettle_reference(step, kettle_add(step, "union", NULL), NULL);
    int before = mapping->inlets.count;
    for (int i = 0; i < inputs.count; i++)
        if (is_main_path(step, inputs.items[i], "input_step"))
            *LIST_ADD(step->arena, &mapping->inlets) = (Inlet){inputs.items[i], rest};
    if (mapping->inlets.count == before)
        *LIST_ADD(step->arena, &mapping->inlets) = (Inlet){NULL, rest};
}

/* The child's only step of that type, or else the one of that name. */
static KettleStep *
find_end(const KettleFile *child, const char *type, const char *name)
{
    KettleStep *found = NULL;
    int count = 0;
    for (int i = 0; i < child->steps.count; i++) {
        KettleStep *step = child->steps.items[i];
        if (!text_equal(step->type, type))
            continue;
        if (text_equal_nocase(step->name, name))
            return step;
        count += step->in.count || step->out.count;
        found = step->in.count || step->out.count ? step : found;
    }
    return count == 1 ? found : NULL;
}

void
kettle_lower_mapping_input(KettleStep *step)
{
    const KettleMapping *mapping = step->file->mapping;
    SettingList fields = setting_list(step->settings, "fields/field");
    bool sorts = setting_is_on(step->settings, "fields/select_unspecified");
    TextList references = {0};
    for (int i = 0; mapping && i < mapping->inlets.count; i++) {
        Inlet inlet = mapping->inlets.items[i];
        if (find_end(step->file, step->type, setting_text(inlet.definition, "output_step")) == step)
            *LIST_ADD(step->arena, &references) = renamed(step, inlet.reference, inlet.definition,
                                                          "parent", "child", mapping->is_simple);
    }
    if (!references.count) { /* on its own, it stands for rows that only a caller knows */
        Node *added = kettle_add(step, mapping ? "values" : "previous_rows", NULL);
        if (mapping)
            kettle_main(added, NODE_LIST);
        Node *columns = node_add(added, "columns", NODE_LIST);
        for (int i = 0; i < fields.count; i++) {
            KettleField field = kettle_field_read(step, fields.items[i]);
            kettle_field_add(columns, &field);
        }
        return;
    }
    kettle_continue_from(step, kettle_mixed(step, &references));
    setting_ignore(step->settings, "fields");
    if (!sorts)
        return;
    Node *select = kettle_add(step, "select", NULL), *names = kettle_main(select, NODE_LIST);
    for (int i = 0; i < fields.count; i++)
        node_add_text(names, NULL, kettle_get(step, fields.items[i], "name"));
    node_add_bool(select, "others", true);
    node_add_bool(select, "sort_others", true);
}

void
kettle_lower_mapping_output(KettleStep *step)
{
    setting_ignore(step->settings, "fields");
}

/* The caller's names for the child, as a level of a step's `scope`. */
static Node *
given_names(KettleStep *step)
{
    Node *names = plan_document_new(step->arena, step->file->input->path);
    Node *variables = node_add(names, "variables", NODE_MAP);
    SettingList all = setting_list(step->settings, "mappings/parameters/variablemapping");
    for (int i = 0; i < all.count; i++) {
        const char *name = setting_text(all.items[i], "variable");
        const char *value = kettle_get_template(step, all.items[i], "input");
        if (name && value && !node_get(variables, name))
            node_add_text(variables, name, value);
    }
    return names;
}

/* The child's own, with its defaults out of the caller's reach unless it inherits. */
static Node *
own_names(KettleStep *step, const KettleFile *child, const Node *given)
{
    Node *names = plan_document_new(step->arena, child->input->path);
    Node *variables = node_add_copy(names, "variables", node_get(child->document, "variables"));
    Node *params = node_add(names, "params", NODE_MAP);
    const Node *declared = node_get(child->document, "params");
    bool inherits = setting_is_on_or(step->settings, "mappings/parameters/inherit_all_vars", true);
    for (int i = 0; declared && i < declared->child.count; i++) {
        const Node *each = declared->child.items[i];
        bool open = inherits || node_get(node_get(given, "variables"), each->key);
        node_add_copy(open ? params : variables, each->key, each);
    }
    if (node_get(child->document, "connections"))
        node_add_copy(names, "connections", node_get(child->document, "connections"));
    return names;
}

static void
adopt_steps(KettleStep *step, const KettleFile *child, const Node *given)
{
    const Node *own = own_names(step, child, given), *steps = node_get(child->document, "steps");
    Node *chain = node_get(step->chain, "steps");
    chain = chain ? chain : node_add(step->chain, "steps", NODE_LIST);
    for (int i = 0; i < steps->child.count; i++) {
        Node *adopted = *LIST_ADD(step->arena, &chain->child) = steps->child.items[i];
        node_remove(adopted, "at");
        kettle_enclose(adopted, own);
        kettle_enclose(adopted, given);
    }
}

static const char *
outlet(KettleStep *step, const KettleFile *child, const KettleMapping *mapping,
       const Setting *definition)
{
    const KettleStep *end =
        find_end(child, "MappingOutput", setting_text(definition, "input_step"));
    if (!end || !end->tail)
        return NULL;
    const char *reference = node_get_text(end->tail, "name");
    for (int i = 0; i < mapping->inlets.count; i++)
        if (setting_is_on(mapping->inlets.items[i].definition, "rename_on_output"))
            reference = renamed(step, reference, mapping->inlets.items[i].definition, "child",
                                "parent", true);
    return renamed(step, reference, definition, "parent", "child", true);
}

static void
connect_outlets(KettleStep *step, const KettleFile *child, const KettleMapping *mapping)
{
    SettingList outputs = setting_list(step->settings, "mappings/output/mapping");
    const char *main = outputs.count ? NULL : outlet(step, child, mapping, NULL);
    bool directs = false;
    step->targets_are_plain = true;
    for (int i = 0; i < outputs.count; i++) {
        const char *reference = outlet(step, child, mapping, outputs.items[i]);
        if (is_main_path(step, outputs.items[i], "output_step")) {
            main = main ? main : reference;
        } else if (reference) {
            kettle_send_to(step, setting_text(outputs.items[i], "output_step"), reference);
            directs = true;
        }
    }
    for (int i = 0; i < step->out.count; i++) {
        KettleHop *hop = step->out.items[i];
        if (directs && main && !hop->is_directed)
            kettle_send_to(step, hop->to->name, main);
        hop->is_directed |= !main;
    }
    if (!main) {
        Node *nothing = kettle_add_aside(step, "values", NULL, NULL);
        kettle_main(nothing, NODE_LIST);
        main = kettle_reference(step, nothing, NULL);
    }
    kettle_continue_from(step, main);
}

static Status
lower_child(KettleStep *step, KettleFile *child, const char *path, const Node *given, Error *err)
{
    FrontInput *input = NEW(step->arena, FrontInput);
    *input = *step->file->input;
    input->path = path;
    input->on_problem = NULL;
    child->input = input;
    TRY(plan_scope_new(step->arena, given, step->file->scope, &input->scope, err));
    input->scope->overriding =
        setting_is_on_or(step->settings, "mappings/parameters/inherit_all_vars", true)
            ? OVERRIDE_FILLED
            : OVERRIDE_OWN;
    TRY(file_slurp(step->arena, path, &input->text, err));
    return kettle_lower_transformation(child, err);
}

void
kettle_lower_mapping(KettleStep *step)
{
    KettleFile *file = step->file;
    KettleMapping mapping = {.depth = file->mapping ? file->mapping->depth + 1 : 1,
                             .is_simple = is_simple(step)};
    const char *path = kettle_child_path(file, step->settings, ".ktr");
    Error err;
    if (!path || mapping.depth > LIMIT_PIPELINE_DEPTH || file->runaway) {
        file->runaway = path != NULL;
        kettle_refuse(step, "%s",
                      path ? "mappings are nested too deep; does one call itself?"
                           : "it names no file");
        return;
    }
    if (scope_expand(file->scope, step->arena, path, EXPAND_TEXT, &path, &err) == OK)
        path = scope_map_path(file->scope, step->arena, path);
    if (access(path, F_OK) != 0) {
        kettle_file_defer(file, step->name, step->settings->line,
                          arena_printf(step->arena, "the mapping %s does not exist", path));
        return;
    }
    read_inlets(step, &mapping);
    const Node *given = given_names(step);
    KettleFile child = {.arena = step->arena,
                        .mapping = &mapping,
                        .prefix = arena_printf(step->arena, "%s/", step->label)};
    Status st = lower_child(step, &child, path, given, &err);
    file->runaway |= child.runaway;
    if (st != OK && !child.problems.count)
        kettle_refuse(step, "%s", err.message);
    for (int i = 0; i < child.problems.count; i++) {
        KettleProblem problem = child.problems.items[i];
        problem.line = step->settings->line;
        problem.step = problem.step ? arena_printf(step->arena, "%s/%s", step->name, problem.step)
                                    : step->name;
        *LIST_ADD(step->arena, &file->problems) = problem;
    }
    if (st != OK)
        return;
    if (mapping.is_simple &&
        !(find_end(&child, "MappingInput", NULL) && find_end(&child, "MappingOutput", NULL)))
        kettle_refuse(step, "%s must have one MappingInput and one MappingOutput", path);
    adopt_steps(step, &child, given);
    connect_outlets(step, &child, &mapping);
    setting_ignore(step->settings, "mappings allow_multiple_input allow_multiple_output");
}
