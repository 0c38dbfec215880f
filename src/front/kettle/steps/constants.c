/* The steps whose values are written in the file: DataGrid, RowGenerator and Constant. */
#include "front/kettle/compute.h"

static void
add_cell(Node *row, const KettleField *field, const char *text, bool is_empty_string)
{
    bool is_text = field->type == JAVA_STRING || field->type == JAVA_NONE;
    if (!node_add_text(row, NULL, !is_empty_string ? text : is_text ? "" : NULL))
        node_add(row, NULL, NODE_NULL);
}

void
kettle_lower_data_grid(KettleStep *step)
{
    Node *source = kettle_add(step, "values", NULL);
    Node *rows = kettle_main(source, NODE_LIST);
    SettingList lines = setting_list(step->settings, "data/line");
    SettingList *items = NEW_ARRAY(step->arena, SettingList, lines.count);
    for (int line = 0; line < lines.count; line++) {
        items[line] = setting_list(lines.items[line], "item");
        node_add(rows, NULL, NODE_LIST);
    }
    Node *columns = node_add(source, "columns", NODE_LIST);
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        bool is_empty = setting_is_on(fields.items[i], "set_empty_string");
        const char *null_if = kettle_get(step, fields.items[i], "field_null_if");
        if (!field.name)
            continue;
        kettle_field_add(columns, &field);
        for (int line = 0; line < lines.count; line++) {
            const char *text =
                i < items[line].count ? kettle_get(step, items[line].items[i], "") : NULL;
            bool is_blank = text && !null_if && !text[strspn(text, " \t\r\n")];
            bool is_null_word = null_if && text_equal_nocase(text, null_if);
            add_cell(rows->child.items[line], &field, text, is_empty || is_blank || is_null_word);
        }
    }
    setting_ignore(step->settings, "data"); /* items beyond the last field */
}

typedef struct {
    KettleField field;
    const char *text;
    bool is_empty_string;
} Constant;
typedef LIST(Constant) Constants;

/* The fields that have names, each with its one value. */
static Constants
read_constants(KettleStep *step)
{
    Constants constants = {0};
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        Constant constant = {kettle_field_read(step, fields.items[i]),
                             kettle_get(step, fields.items[i], "nullif"),
                             setting_is_on(fields.items[i], "set_empty_string")};
        if (constant.field.name)
            *LIST_ADD(step->arena, &constants) = constant;
    }
    return constants;
}

void
kettle_lower_row_generator(KettleStep *step)
{
    if (setting_is_on(step->settings, "never_ending"))
        kettle_refuse(step, "a stream that never ends is not supported; schedule the file instead");
    setting_ignore(step->settings, "interval_in_ms row_time_field last_time_field");
    Node *source = kettle_add(step, "values", NULL);
    Node *row = node_add(kettle_main(source, NODE_LIST), NULL, NODE_LIST);
    Node *columns = node_add(source, "columns", NODE_LIST);
    Constants constants = read_constants(step);
    for (int i = 0; i < constants.count; i++) {
        const Constant *each = &constants.items[i];
        kettle_field_add(columns, &each->field);
        add_cell(row, &each->field, each->text, each->is_empty_string);
    }
    const char *limit = kettle_get_template(step, step->settings, "limit");
    if (!limit)
        kettle_refuse(step, "its number of rows is not set");
    node_add_text(source, "repeat", limit);
}

/* Constant has parsers of its own, and only numbers and dates heed the mask. */
static const char *
constant_expr(KettleStep *step, KettleField field, const char *text)
{
    const char *literal = kettle_quote(step, text);
    if (field.type == JAVA_BOOLEAN)
        return text_is_among_nocase(text, "Y true") ? "true" : "false";
    if (field.type == JAVA_INTEGER || field.type == JAVA_BIGNUMBER)
        return arena_printf(step->arena, "cast(%s as %s)", literal,
                            TYPE_NAME(java_type_stored(field.type)));
    if (field.type == JAVA_TIMESTAMP)
        return arena_printf(step->arena, "to_instant(cast(%s as timestamp), 'local')", literal);
    if (field.type != JAVA_NUMBER && field.type != JAVA_DATE)
        return literal;
    if (field.type == JAVA_DATE && !field.pattern)
        field.pattern = "M/d/yy h:mm a";
    return kettle_parse(step, arena_printf(step->arena, "java_lenient(%s)", literal), &field);
}

void
kettle_lower_constant(KettleStep *step)
{
    Constants constants = read_constants(step);
    Node *columns = constants.count ? kettle_add_entries(step) : NULL;
    for (int i = 0; i < constants.count; i++) {
        KettleField field = constants.items[i].field;
        const char *text = constants.items[i].text;
        bool is_empty = constants.items[i].is_empty_string;
        field.type = field.type ? field.type : JAVA_STRING;
        const char *expr = is_empty ? "''" : text ? constant_expr(step, field, text) : "null";
        bool is_typed = !is_empty && text && field.type != JAVA_BINARY;
        Node *column = kettle_append(columns, field.name,
                                     is_typed ? expr : kettle_cast(step, expr, field.type));
        field.decimal = field.group = field.currency = NULL;
        kettle_field_describe(column, &field);
    }
}
