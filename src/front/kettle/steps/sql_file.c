/* SQLFileOutput. Its `create`, `truncate` and `splitevery` stay unread, and so refuse the file. */
#include "front/kettle/database.h"
#include "front/kettle/files.h"

void
kettle_lower_sql_file_output(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleConnection connection = kettle_db_begin(step).connection;
    if (connection.url && connection.family == DB_OTHER)
        kettle_refuse(step, "statements for this kind of database are not supported");
    KettleOutputName name = kettle_output_name_read(step, setting_find(settings, "file"));
    const char *table = kettle_get_template(step, settings, "table");
    if (!name.name || !table) {
        kettle_refuse(step, "it names no file or no table");
        return;
    }
    TextList own = {0};
    const char *statement = kettle_private_column(step, &own, "statement");
    Node *added = kettle_add(step, "to_insert", kettle_table_name(step->arena, &connection, table));
    node_add_text(
        added, "schema",
        kettle_table_name(step->arena, &connection, kettle_get_template(step, settings, "schema")));
    node_add_text(added, "as", statement);
    node_add_bool(added, "java_formats", true);
    node_add_bool(added, "mysql", connection.family == DB_MYSQL);
    const char *dates = kettle_get(step, settings, "dateformat");
    if (dates)
        node_add_printf(added, "date_format", "java:%s", dates);
    Node *writer = kettle_add(step, "write_text", kettle_output_path(step, &name, ""));
    node_add_text(node_add(node_add(writer, "columns", NODE_LIST), NULL, NODE_MAP), "name",
                  statement);
    node_add_text(writer, "encoding", kettle_get_template(step, settings, "encoding"));
    node_add_text(writer, "newline", setting_is_on(settings, "StartNewLine") ? "lf" : "none");
    node_add_bool(writer, "header", false);
    node_add_bool(writer, "append", setting_is_on(settings, "file/append"));
    node_add_bool(writer, "needs_rows", setting_is_on(settings, "file/DoNotOpenNewFileInit"));
    setting_ignore(settings, "file/create_parent_folder file/haspartno");
    kettle_add_drop(step, &own);
}
