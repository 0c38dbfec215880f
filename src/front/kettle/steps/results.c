/* Steps that pass rows, files and variables between the entries of a job. */
#include "front/kettle/compute.h"
#include "front/kettle/reach.h"

void
kettle_lower_rows_to_result(KettleStep *step)
{
    kettle_add(step, "result_rows", NULL);
}

void
kettle_lower_rows_from_result(KettleStep *step)
{
    Node *columns = node_add(kettle_add(step, "previous_rows", NULL), "columns", NODE_LIST);
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        kettle_field_add(columns, &field);
    }
}

void
kettle_lower_files_to_result(KettleStep *step)
{
    Node *added =
        kettle_add(step, "result_files", kettle_get(step, step->settings, "filename_field"));
    char *kind =
        arena_text(step->arena, str_of(setting_text_or(step->settings, "file_type", "GENERAL")));
    for (char *at = kind; *at; at++)
        *at = char_lower(*at);
    node_add_text(added, "kind", kind);
}

void
kettle_lower_files_from_result(KettleStep *step)
{
    static const Pair computed[] = {
        {"type", "initcap(kind)"},     {"filename", "regexp_extract(path, '[^/]*$')"},
        {"path", "'file://' || path"}, {"parentorigin", "origin"},
        {"origin", "origin"},          {"comment", "cast(null as text)"},
        {"timestamp", "now()"}};
    kettle_add(step, "previous_files", NULL);
    Node *entries = kettle_add_entries(step), *names = kettle_add_listing(step, "select");
    for (size_t i = 0; i < COUNT_OF(computed); i++) {
        kettle_set(entries, computed[i].name, computed[i].value);
        node_add_text(names, NULL, computed[i].name);
    }
}

void
kettle_lower_set_variable(KettleStep *step)
{
    Node *list = kettle_add_listing(step, "set");
    bool formats = setting_is_on(step->settings, "use_formatting");
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        const char *column = kettle_column_at(step, field, "field_name");
        Node *variable = node_add(list, NULL, NODE_MAP);
        if (!node_add_text(variable, "name", kettle_get(step, field, "variable_name")))
            kettle_refuse(step, "a variable has no name");
        node_add_printf(variable, "expr", formats ? "java_text(%s)" : "java_text(java_plain(%s))",
                        column);
        node_add_text(variable, "otherwise", kettle_get_template(step, field, "default_value"));
        node_add_text(variable, "reach", kettle_reach(setting_text(field, "variable_type"), false));
    }
}

/* Kettle's own folders are URLs, which shows once they are values. */
static const char *
variable_text(KettleStep *step, const Setting *field)
{
    const char *text = kettle_template(step->file, setting_text_or(field, "variable", ""));
    Str name = {text, strcspn(text, "?")};
    bool is_folder = str_starts_with(name, STR("${Internal.")) &&
                     (str_ends_with(name, STR(".Filename.Directory")) ||
                      str_ends_with(name, STR(".Current.Directory")));
    return kettle_quote(step, kettle_printf(step, "%s%s", is_folder ? "file://" : "", text));
}

/* A field with no length of its own gets that of the longest value. */
void
kettle_lower_get_variable(KettleStep *step)
{
    kettle_start_with_one_row(step);
    SettingList fields = setting_list(step->settings, "fields/field");
    Node *entries = kettle_add_entries(step), *lengths = NULL;
    TextList each = {0};
    for (int i = 0; i < fields.count; i++)
        *LIST_ADD(step->arena, &each) =
            KETTLE_FILL(step, "length($1)", variable_text(step, fields.items[i]));
    const char *length = kettle_join(step, &each, ", ");
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        field.type = field.type ? field.type : JAVA_STRING;
        const char *value = kettle_parse(step, variable_text(step, fields.items[i]), &field);
        node_add_bool(kettle_field_compute(entries, &field, value), "beside", true);
        if (field.length > 0 || !field.name || field.type == JAVA_DATE ||
            field.type == JAVA_TIMESTAMP)
            continue;
        lengths = lengths ? lengths : kettle_add_entries(step);
        kettle_set(lengths, field.name,
                   KETTLE_FILL(step, "java_length($1, greatest(0, $2))",
                               kettle_column(step, field.name), length));
    }
}
