/* MetaInject: one call of a template, with the rows of its inputs as lists of values (inject.h). */
#include "base/file.h"
#include "front/kettle/compute.h"
#include "front/kettle/header.h"
#include "front/kettle/inject.h"

/* NULL if it cannot be read here and now. */
static const Setting *
read_template(KettleStep *step, const char *path)
{
    Error unused;
    Str text = {0};
    Setting *root = NULL;
    const Scope *scope = step->file->scope;
    bool read =
        scope_expand(scope, step->arena, path, EXPAND_TEXT, &path, &unused) == OK &&
        file_slurp(step->arena, scope_map_path(scope, step->arena, path), &text, &unused) == OK &&
        settings_parse(step->arena, path, text, &root, &unused) == OK;
    return read ? root : NULL;
}

static void
add_values(KettleStep *step, const Setting *template, Node *params, Node *lists)
{
    SettingList all = setting_list(step->settings, "mappings/mapping");
    for (int i = 0; i < all.count; i++) {
        const Setting *mapping = all.items[i];
        const char *target = setting_text_or(mapping, "target_step_name", "");
        const char *key = setting_text_or(mapping, "target_attribute_key", "");
        const char *source = setting_text(mapping, "source_step");
        const char *field = kettle_get(step, mapping, "source_field");
        const char *name = kettle_literal(
            step->file, arena_printf(step->arena, INJECT_PREFIX "%s/%s", target, key));
        if (template)
            kettle_inject_check(step->file, step->name, template, target, key);
        if (!source) {
            node_add_text(params, name, kettle_quote(step, field));
            continue;
        }
        Node *list = node_add(lists, NULL, NODE_MAP);
        node_add_printf(list, "prefix", "%s/", name);
        node_add_text(list, "of", kettle_info_input(step, source));
        node_add_text(list, "expr", kettle_cast(step, kettle_column(step, field), JAVA_STRING));
    }
}

static void
add_step_name(KettleStep *step, Node *params, const char *variable, const char *tag)
{
    const char *name = kettle_get(step, step->settings, tag);
    if (name)
        node_add_text(params, variable, kettle_quote(step, name));
}

void
kettle_lower_meta_inject(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *path = kettle_child_path(step->file, settings, ".ktr");
    if (!path || setting_text(settings, "target_file") || setting_is_on(settings, "no_execution")) {
        kettle_refuse(step, "%s",
                      path ? "saving the injected file is not supported" : "it names no file");
        return;
    }
    const char *streamed = setting_text(settings, "stream_source_step");
    kettle_continue_from(
        step, streamed
                  ? kettle_info_input(step, streamed)
                  : kettle_reference(step, kettle_add_aside(step, "values", NULL, NULL), NULL));
    Node *call = kettle_add(step, "call", path), *params = node_add(call, "params", NODE_MAP);
    node_add_int(call, "group_rows", 0);
    add_values(step, read_template(step, path), params, node_add(call, "lists", NODE_LIST));
    if (streamed)
        add_step_name(step, params, INJECT_INPUT, "stream_target_step");
    add_step_name(step, params, INJECT_OUTPUT, "source_step");
    Node *columns = node_add(call, "columns", NODE_LIST);
    SettingList fields = setting_list(settings, "source_output_fields/source_output_field");
    for (int i = 0; i < fields.count; i++) {
        const Setting *each = fields.items[i];
        kettle_field_add(
            columns,
            &(KettleField){.name = kettle_get(step, each, "source_output_field_name"),
                           .type = java_type_parse(setting_text(each, "source_output_field_type")),
                           .length = kettle_size_read(each, "source_output_field_length"),
                           .precision = kettle_size_read(each, "source_output_field_precision")});
    }
    kettle_continue_from(step, kettle_reference(step, call, "rows"));
    setting_ignore(settings, "mappings stream_target_step");
}

/* Rows come to it from outside the file. */
void
kettle_lower_injector(KettleStep *step)
{
    if (kettle_has_input(step))
        setting_ignore(step->settings, "fields");
    else
        kettle_lower_rows_from_result(step);
}
