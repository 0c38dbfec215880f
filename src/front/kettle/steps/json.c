/* JsonInput and JsonOutput, as zip_json and to_json. */
#include "front/kettle/extract.h"

static void
describe_path(KettleStep *step, const Setting *field, Node *column)
{
    node_add_text(column, "path", kettle_get_template(step, field, "path"));
}

void
kettle_lower_json_input(KettleStep *step)
{
    const Setting *settings = step->settings;
    Node *reader = kettle_add_document_reader(step, "zip_json", "valueField");
    node_add_bool(reader, "java_numbers", true);
    if (!setting_is_on_or(settings, "defaultPathLeafToNull", true))
        node_add_bool(reader, "keep_missing", false);
    if (!setting_is_on(settings, "ignoreMissingPath"))
        node_add_bool(reader, "require_paths", true);
    node_add_bool(reader, "skip_null_rows", !setting_is_on(settings, "includeNulls"));
    kettle_add_extracted(step, reader, describe_path);
    kettle_finish_documents(step, "valueField");
}

static void
add_gatherer(KettleStep *step, Node *gatherer, int64_t rows)
{
    const char *key = kettle_get_template(step, step->settings, "jsonBloc");
    node_add_text(gatherer, "key", key ? key : "");
    if (rows > 0)
        node_add_int(gatherer, "rows", rows);
    kettle_add_spelt(step, gatherer);
}

void
kettle_lower_json_output(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(
        settings, "addtoresult file/create_parent_folder file/DoNotOpenNewFileInit file/haspartno");
    int64_t rows = kettle_number(step->file, settings, "nrRowsInBloc", 0);
    const char *name = kettle_get_template(step, settings, "outputValue");
    bool only_writes = setting_is(settings, "operation_type", "writetofile");
    bool writes = only_writes || setting_is(settings, "operation_type", "both");
    name = name && !only_writes ? name : kettle_private_name(step, "json", 0);
    /* A step that only writes passes on the rows that it was given. */
    const char *input =
        only_writes ? kettle_reference(step, kettle_add(step, "union", NULL), NULL) : NULL;
    add_gatherer(step, kettle_add(step, "to_json", name), rows);
    if (!writes) {
        setting_ignore(settings, "file encoding");
        return;
    }
    /* The name has a number unless the size, as it is written, is a number below 1. */
    bool numbered = setting_int(settings, "nrRowsInBloc", 1) > 0;
    const char *path = kettle_markup_path(step, rows > 0 ? "_{}" : numbered ? "_0" : NULL);
    bool splits = rows > 0 && !text_equal(path, "-");
    Node *writer = kettle_add(step, "write_text", path);
    node_add_text(node_add(writer, "columns", NODE_LIST), NULL, name);
    node_add_text(writer, "newline", "none");
    node_add_text(writer, "encoding", kettle_get_template(step, settings, "encoding"));
    node_add_bool(writer, "needs_rows", true);
    if (setting_is_on(settings, "file/append"))
        node_add_bool(writer, "append", true);
    if (splits)
        node_add_int(writer, "rows_per_file", 1);
    if (input)
        kettle_continue_from(step, input);
}
