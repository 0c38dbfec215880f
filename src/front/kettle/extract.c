/* Lowers the fields, sources and extra columns of the steps for workbooks, JSON and XML. */
#include "front/kettle/extract.h"

#include "front/kettle/files.h"

void
kettle_add_extracted(KettleStep *step, Node *reader,
                     void (*describe)(KettleStep *step, const Setting *field, Node *column))
{
    SettingList fields = setting_list(step->settings, "fields/field");
    Node *columns = node_add(reader, "columns", NODE_LIST);
    TextList repeated = {0};
    Schema taken = {0};
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        field.name = schema_free_name(step->arena, &taken, field.name ? field.name : "");
        schema_add(step->arena, &taken, field.name, TYPE_OF(TYPE_NULL));
        Node *column = kettle_field_add(columns, &field);
        node_add_text(column, "trim", kettle_trim_name(field.trim));
        if (describe)
            describe(step, fields.items[i], column);
        if (!setting_is_on(fields.items[i], "repeat"))
            continue;
        *LIST_ADD(step->arena, &repeated) = field.name;
        if (java_type_stored(field.type).kind == TYPE_TEXT) /* empty text repeats too */
            kettle_field_compute(
                kettle_add_entries(step), &field,
                KETTLE_FILL(step, "nullif($1, '')", kettle_column(step, field.name)));
    }
    kettle_add_repeats(step, repeated);
}

void
kettle_finish_extraction(KettleStep *step, const char *row_number)
{
    if (row_number)
        kettle_add_row_number(step, row_number, false);
    kettle_file_facts(step, step->settings, "source_file()");
    kettle_add_limit(step, setting_int(step->settings, "limit", 0));
}

static bool
reads_url(const Setting *settings)
{
    setting_ignore(settings, "readurl IsAFile");
    return setting_is_on(settings, "IsInFields") && setting_is_on(settings, "readurl") &&
           !setting_is_on(settings, "IsAFile");
}

Node *
kettle_add_document_reader(KettleStep *step, const char *type, const char *tag)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "addresultfile");
    const char *column = kettle_get(step, settings, tag);
    bool is_in_field = setting_is_on(settings, "IsInFields");
    if (reads_url(settings)) {
        Node *request = kettle_add(step, "http", NULL);
        node_add_text(request, "url_column", column ? column : "");
        column = kettle_private_name(step, "document", 0);
        node_add_text(request, "as", column);
    }
    Node *reader = kettle_add(step, type, NULL);
    bool is_optional = setting_is_on(settings, "doNotFailIfNoFile");
    if (!is_in_field)
        kettle_files_listed(step, reader, setting_find(settings, "file"));
    else if (setting_is_on(settings, "IsAFile"))
        kettle_files_from_field(reader, column, true);
    else
        node_add_text(reader, "column", column ? column : "");
    if (is_in_field)
        setting_ignore(settings, "file");
    const Node *files = node_get(reader, "files");
    if (files && files->child.count == 1 && !is_optional)
        node_remove(files->child.items[0], "optional");
    if (setting_is_on(settings, "IsIgnoreEmptyFile") && !node_get(reader, "column"))
        node_add_bool(reader, "skip_empty", true);
    return reader;
}

void
kettle_finish_documents(KettleStep *step, const char *tag)
{
    const Setting *settings = step->settings;
    TextList dropped = {0};
    if (reads_url(settings))
        kettle_private_column(step, &dropped, "document");
    if (setting_is_on(settings, "removeSourceField") && setting_is_on(settings, "IsInFields"))
        *LIST_ADD(step->arena, &dropped) = kettle_get(step, settings, tag);
    kettle_add_drop(step, &dropped);
    const char *file = kettle_get_template(step, settings, "include_field");
    const char *number = kettle_get_template(step, settings, "rownum_field");
    if (setting_is_on(settings, "include") && file)
        kettle_add_file_column(step, file, 250);
    kettle_finish_extraction(step, setting_is_on(settings, "rownum") ? number : NULL);
}

Node *
kettle_add_spelt(KettleStep *step, Node *writer)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    node_add_bool(writer, "java_formats", true);
    Node *columns = fields.count ? node_add(writer, "columns", NODE_LIST) : NULL;
    for (int i = 0; i < fields.count; i++) {
        const Setting *from = fields.items[i];
        KettleField field = kettle_field_read(step, from);
        Node *column = node_add(columns, NULL, NODE_MAP);
        node_add_text(column, "name", field.name ? field.name : "");
        node_add_text(column, "as", kettle_get_template(step, from, "element"));
        if (field.pattern)
            node_add_printf(column, "format", "java:%s", field.pattern);
        node_add_text(column, "decimal_mark", field.decimal);
        node_add_text(column, "group_mark", field.group);
        node_add_text(column, "currency", field.currency);
        node_add_text(column, "null_text", kettle_get(step, from, "nullif"));
        if (setting_is(from, "content_type", "Attribute") || setting_is_on(from, "attribute"))
            node_add_bool(column, "attribute", true);
        node_add_text(column, "attribute_of", kettle_get(step, from, "attributeParentName"));
    }
    return columns;
}

const char *
kettle_markup_path(KettleStep *step, const char *part)
{
    KettleOutputName name = kettle_output_name_read(step, setting_find(step->settings, "file"));
    if (setting_is_on(step->settings, "file/servlet_output"))
        return "-";
    if (!name.name)
        kettle_refuse(step, "it names no file");
    return kettle_output_path(step, &name, part);
}
