/* The job entries that use a database. */
#include "expr/expr.h"
#include "front/kettle/connection.h"
#include "front/kettle/entry.h"

static KettleConnection
connection_at(KettleEntry *entry, const Setting *from, const char *path)
{
    return kettle_connection(entry->file, setting_text(from, path), entry->name,
                             entry->settings->line);
}

/* These flags are spelt T and F. */
static bool
is_true(const KettleEntry *entry, const char *path)
{
    return setting_is(entry->settings, path, "T");
}

void
kettle_entry_sql(KettleEntry *entry)
{
    KettleConnection connection = connection_at(entry, entry->settings, "connection");
    bool expands = is_true(entry, "useVariableSubstitution"),
         in_file = is_true(entry, "sqlfromfile");
    const char *sql = setting_text_or(entry->settings, "sql", "");
    const char *path = kettle_entry_path(entry, "sqlfilename");
    sql = expands ? kettle_sql_template(entry->file, sql) : kettle_literal(entry->file, sql);
    Node *execute =
        kettle_pipeline_add(entry, kettle_pipeline(entry), "execute", in_file ? NULL : sql);
    node_add_text(execute, "file", in_file ? path : NULL);
    if (in_file && expands)
        node_add_bool(execute, "expand", true);
    if (is_true(entry, "sendOneStatement"))
        node_add_bool(execute, "whole", true);
    kettle_connection_add(&connection, execute);
}

static const char *
table_at(KettleEntry *entry, const KettleConnection *connection, const Setting *from,
         const char *path)
{
    const char *table = kettle_template(entry->file, setting_text_or(from, path, ""));
    const char *schema = kettle_template(entry->file, setting_text(from, "schemaname"));
    schema = schema ? schema : connection->schema;
    return schema ? arena_printf(entry->arena, "%s.%s", schema, table) : table;
}

static Node *
add_table_test(KettleEntry *entry, Node *pipeline, const KettleConnection *connection,
               const char *table)
{
    node_add_text(kettle_pipeline_add(entry, pipeline, "values", NULL), "columns", "seed");
    Node *test =
        kettle_pipeline_add(entry, pipeline, "has_table", expr_quote_text(entry->arena, table));
    node_add_text(test, "connection", connection->url);
    return test;
}

/* True if the table is there, with those columns. */
static void
lower_existence(KettleEntry *entry, SettingList columns)
{
    KettleConnection connection = connection_at(entry, entry->settings, "connection");
    const char *table = kettle_table_name(
        entry->arena, &connection, table_at(entry, &connection, entry->settings, "tablename"));
    Node *pipeline = kettle_pipeline(entry);
    node_add_bool(pipeline, "require_rows", true);
    add_table_test(entry, pipeline, &connection, table);
    kettle_pipeline_add(entry, pipeline, "filter", "found");
    for (int i = 0; i < columns.count; i++) {
        const char *name =
            kettle_template(entry->file, setting_text_or(columns.items[i], "name", ""));
        kettle_pipeline_add(entry, pipeline, "drop", "found");
        Node *test =
            kettle_pipeline_add(entry, pipeline, "has_table", expr_quote_text(entry->arena, table));
        node_add_text(test, "connection", connection.url);
        node_add_text(
            test, "column",
            expr_quote_text(entry->arena, kettle_identifier(entry->arena, &connection, name)));
        kettle_pipeline_add(entry, pipeline, "filter", "found");
    }
}

void
kettle_entry_table_exists(KettleEntry *entry)
{
    lower_existence(entry, (SettingList){0});
}

void
kettle_entry_columns_exist(KettleEntry *entry)
{
    lower_existence(entry, setting_list(entry->settings, "fields/field"));
}

/* Asking about any table makes the connection. */
void
kettle_entry_check_connections(KettleEntry *entry)
{
    SettingList all = setting_list(entry->settings, "connections/connection");
    if (!all.count) {
        kettle_action(entry, "succeed", NULL);
        return;
    }
    Node *pipeline = kettle_pipeline(entry);
    for (int i = 0; i < all.count; i++) {
        KettleConnection connection = connection_at(entry, all.items[i], "name");
        add_table_test(entry, pipeline, &connection, "any");
        setting_ignore(all.items[i], "waitfor waittime");
    }
}

void
kettle_entry_truncate_tables(KettleEntry *entry)
{
    KettleConnection connection = connection_at(entry, entry->settings, "connection");
    SettingList tables = setting_list(entry->settings, "fields/field");
    Node *execute = kettle_pipeline_add(entry, kettle_pipeline(entry), "execute", "");
    Node *names = node_add(execute, "truncate", NODE_LIST);
    for (int i = 0; i < tables.count; i++)
        if (setting_text(tables.items[i], "name"))
            node_add_text(names, NULL,
                          kettle_table_name(entry->arena, &connection,
                                            table_at(entry, &connection, tables.items[i], "name")));
    setting_ignore(entry->settings, "fields");
    node_add_text(execute, "connection", connection.url);
}

static const char *
comparator(const Setting *settings)
{
    static const Pair comparators[] = {{"rows_count_different", "<>"},
                                       {"rows_count_smaller", "<"},
                                       {"rows_count_smaller_equal", "<="},
                                       {"rows_count_greater", ">"},
                                       {"rows_count_greater_equal", ">="}};
    for (size_t i = 0; i < COUNT_OF(comparators); i++)
        if (setting_is(settings, "success_condition", comparators[i].name))
            return comparators[i].value;
    return "=";
}

static Node *
add_row_test(KettleEntry *entry, const char *count_path)
{
    const Setting *settings = entry->settings;
    KettleConnection connection = connection_at(entry, settings, "connection");
    const char *table = kettle_table_name(entry->arena, &connection,
                                          table_at(entry, &connection, settings, "tablename"));
    const char *sql = setting_text_or(settings, "custom_sql", "");
    sql = setting_is_on(settings, "is_usevars") ? kettle_sql_template(entry->file, sql)
                                                : kettle_literal(entry->file, sql);
    bool custom = setting_is_on(settings, "is_custom_sql");
    Node *test = kettle_action(entry, "test_rows", custom ? NULL : table);
    node_add_text(test, "query", custom ? sql : NULL);
    node_add_text(test, "connection", connection.url);
    node_add_text(test, "compare", comparator(settings));
    node_add_text(test, "rows", kettle_entry_template(entry, count_path));
    if (setting_is_on(settings, "clear_result_rows") && custom)
        node_add_bool(test, "clear_rows", true);
    if (setting_is_on(settings, "add_rows_result") && custom) {
        Node *then = plan_document_new(entry->arena, test->file);
        Node *read = kettle_pipeline_add(entry, then, "read_table", NULL);
        node_add_text(read, "query", sql);
        kettle_connection_add(&connection, read);
        kettle_pipeline_add(entry, then, "result_rows", NULL);
        node_add_copy(test, "then", node_get(then, "steps"));
    }
    return test;
}

void
kettle_entry_eval_table_content(KettleEntry *entry)
{
    (void)add_row_test(entry, "limit");
}

void
kettle_entry_wait_for_sql(KettleEntry *entry)
{
    Node *test = add_row_test(entry, "rows_count_value");
    const char *every = kettle_entry_template(entry, "check_cycle_time");
    node_add_bool(test, "wait", true);
    node_add_text(test, "every_seconds", every ? every : "60");
    node_add_text(test, "timeout_seconds", kettle_entry_template(entry, "maximum_timeout"));
    if (setting_is_on(entry->settings, "success_on_timeout"))
        node_add_bool(test, "succeed_on_timeout", true);
}
