/* UserDefinedJavaClass, and the Java expressions that need a JVM. */
#include "front/kettle/compute.h"
#include "front/kettle/condition.h"
#include "front/kettle/source.h"

static void
add_classes(KettleStep *step, Node *java)
{
    SettingList definitions = setting_list(step->settings, "definitions/definition");
    Node *classes = node_add(java, "classes", NODE_LIST);
    for (int i = 0; i < definitions.count; i++) {
        const Setting *definition = definitions.items[i];
        const char *name = kettle_get(step, definition, "class_name"),
                   *source = kettle_get(step, definition, "class_source");
        if (setting_is(definition, "class_type", "TRANSFORM_CLASS") && !node_get(java, "code"))
            node_add_text(java, "code", source);
        else
            kettle_add_named(classes, name, source);
    }
}

static void
add_fields(KettleStep *step, Node *columns)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        kettle_field_add(
            columns,
            &(KettleField){.name = kettle_get(step, field, "field_name"),
                           .type = java_type_parse(setting_text_or(field, "field_type", "")),
                           .length = kettle_size_read(field, "field_length"),
                           .precision = kettle_size_read(field, "field_precision")});
    }
}

static void
connect_targets(KettleStep *step, Node *java)
{
    SettingList targets = setting_list(step->settings, "target_steps/target_step");
    Node *tags = node_add(java, "targets", NODE_LIST);
    for (int i = 0; i < targets.count; i++) {
        const char *tag = setting_text_or(targets.items[i], "step_tag", "target");
        node_add_text(tags, NULL, kettle_literal(step->file, tag));
        kettle_send_to(step, setting_text(targets.items[i], "step_name"),
                       kettle_reference(step, java, tag));
        setting_ignore(targets.items[i], "step_description");
    }
}

static void
connect_faults(KettleStep *step, Node *java)
{
    if (setting_int(step->error_handling, "max_errors", 0) > 0 ||
        setting_int(step->error_handling, "max_pct_errors", 0) > 0)
        kettle_refuse(step, "a limit on its error rows is not supported");
    kettle_send_faults(step, kettle_reference(step, java, "faults"),
                       (KettleFault){"fault_count", "fault_message", "fault_column", "fault_code"});
    Node *drop = kettle_add_aside(step, "drop", NULL, step->faults);
    const char *names[] = {"fault_count", "fault_message", "fault_column", "fault_code"};
    kettle_add_list(drop, "drop", &(TextList){.items = names, .count = COUNT_OF(names)});
    step->faults = kettle_reference(step, drop, NULL);
}

void
kettle_lower_java_class(KettleStep *step)
{
    Setting *settings = step->settings;
    SettingList infos = setting_list(settings, "info_steps/info_step"),
                parameters = setting_list(settings, "usage_parameters/usage_parameter");
    const char **references = NEW_ARRAY(step->arena, const char *, infos.count);
    for (int i = 0; i < infos.count; i++)
        references[i] = kettle_info_input(step, setting_text(infos.items[i], "step_name"));
    if (!kettle_has_input(step)) {
        kettle_start_with_one_row(step);
        kettle_add(step, "filter", "false");
    }
    Node *java = kettle_add(step, "java", NULL);
    add_classes(step, java);
    add_fields(step, node_add(java, "columns", NODE_LIST));
    node_add_bool(java, "clear", setting_is_on_or(settings, "clear_result_fields", true));
    Node *list = node_add(java, "inputs", NODE_LIST);
    for (int i = 0; i < infos.count; i++) {
        Node *input = node_add(list, NULL, NODE_MAP);
        node_add_text(input, "tag", kettle_get(step, infos.items[i], "step_tag"));
        node_add_text(input, "of", references[i]);
        setting_ignore(infos.items[i], "step_description");
    }
    list = node_add(java, "parameters", NODE_LIST);
    for (int i = 0; i < parameters.count; i++) {
        kettle_add_named(list, kettle_get(step, parameters.items[i], "parameter_tag"),
                         kettle_get_template(step, parameters.items[i], "parameter_value"));
        setting_ignore(parameters.items[i], "parameter_description");
    }
    connect_targets(step, java);
    if (kettle_has_error_hop(step))
        connect_faults(step, java);
}

Node *
kettle_add_java_fallback(Node *native)
{
    Node *java = node_add(native, "fallback", NODE_MAP);
    node_add(java, "java", NODE_NULL);
    return java;
}

void
kettle_janino_in_jvm(KettleStep *step, Node *native)
{
    Node *java = native ? kettle_add_java_fallback(native) : kettle_add(step, "java", NULL);
    Node *columns = node_add(java, "columns", NODE_LIST),
         *list = node_add(java, "formulas", NODE_LIST);
    Node *sizes = NULL;
    SettingList formulas = setting_list(step->settings, "formula");
    for (int i = 0; i < formulas.count; i++) {
        const Setting *formula = formulas.items[i];
        KettleField field = kettle_formula_field(step, formula);
        const char *replaced = kettle_get(step, formula, "replace_field");
        Node *entry = node_add(list, NULL, NODE_MAP);
        node_add_text(entry, "expr", kettle_get(step, formula, "formula_string"));
        if (replaced)
            node_add_text(entry, "replaces", replaced);
        else
            kettle_field_add(columns, &field);
        if (replaced) {
            sizes = sizes ? sizes : kettle_add_entries(step);
            kettle_formula_size(kettle_set(sizes, replaced, kettle_column(step, replaced)), &field);
        }
    }
    if (kettle_has_error_hop(step))
        connect_faults(step, java);
}

void
kettle_java_filter_in_jvm(KettleStep *step, const char *condition)
{
    Node *java = kettle_add(step, "java", NULL);
    node_add_text(java, "condition", kettle_literal(step->file, condition));
    kettle_branch(step, java);
}
