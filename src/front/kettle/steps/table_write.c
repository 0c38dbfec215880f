/* The steps that write rows to a table: TableOutput, the bulk loaders, InsertUpdate, Update, Delete
 * and SynchronizeAfterMerge. */
#include "front/kettle/database.h"

static void
add_truncate(const KettleDbStep *db, bool truncates)
{
    if (!truncates)
        return;
    node_add_bool(db->node, "truncate", true);
    if (db->connection.family == DB_MYSQL)
        node_add_bool(db->node, "restart_keys", true);
}

static void
add_table_from(const KettleDbStep *db)
{
    KettleStep *step = db->step;
    const Setting *settings = step->settings;
    if (setting_is_on(settings, "tablename_in_field")) {
        node_add_text(db->node, "table_from", kettle_column_at(step, settings, "tablename_field"));
        if (!setting_is_on(settings, "tablename_in_table"))
            node_add_text(db->node, "except", kettle_get(step, settings, "tablename_field"));
    } else if (setting_is_on(settings, "partitioning_enabled") &&
               setting_text(settings, "partitioning_field")) {
        node_add_text(
            db->node, "table_from",
            KETTLE_FILL(step, "$1 || '_' || java_text(java_format($2, '$3'))",
                        kettle_quote(step, db->node->child.items[0]->text),
                        kettle_column_at(step, settings, "partitioning_field"),
                        setting_is_on(settings, "partitioning_daily") ? "yyyyMMdd" : "yyyyMM"));
    }
    setting_ignore(settings, "tablename_field tablename_in_table partitioning_enabled "
                             "partitioning_field partitioning_daily partitioning_monthly");
}

void
kettle_lower_table_output(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleDbStep db = kettle_db_begin(step);
    Node *insert = kettle_db_add_on_table(&db, "insert", settings);
    add_table_from(&db);
    add_truncate(&db, setting_is_on(settings, "truncate"));
    SettingList fields = setting_list(settings, "fields/field");
    Node *columns =
        setting_is_on(settings, "specify_fields") ? node_add(insert, "columns", NODE_LIST) : NULL;
    if (columns && !fields.count)
        kettle_refuse(step, "it is set to specify its fields, but lists none");
    for (int i = 0; columns && i < fields.count; i++)
        kettle_db_assign_field(&db, columns, fields.items[i], "column_name", "stream_name");
    if (setting_is_on(settings, "return_keys"))
        node_add_text(insert, "key_as", kettle_get(step, settings, "return_field"));
    if (setting_is_on(settings, "ignore_errors") && !kettle_has_error_hop(step))
        node_add_text(insert, "on_error", "reject");
    setting_ignore(settings, "fields return_field");
    /* On PostgreSQL, Kettle gives up batches when it handles errors. */
    bool batches = setting_is_on(settings, "use_batch") && db.connection.family != DB_POSTGRES &&
                   !setting_is_on(settings, "return_keys") && !setting_is(settings, "commit", "0");
    kettle_errors_from(step, insert, batches ? "TOP0002" : "TOP001");
}

#define AS_DAY "java_text(java_format($1, 'yyyy-MM-dd'))"

/* `as_day` is the pattern for a field that is set to load as DATE. */
static void
add_bulk_insert(KettleDbStep *db, bool truncates, const char *as_day)
{
    KettleStep *step = db->step;
    SettingList mappings = setting_list(step->settings, "mapping");
    Node *columns =
        node_add(kettle_db_add_on_table(db, "insert", step->settings), "columns", NODE_LIST);
    add_truncate(db, truncates);
    if (!mappings.count)
        kettle_refuse(step, "it lists no fields to load");
    for (int i = 0; i < mappings.count; i++) {
        const Setting *mapping = mappings.items[i];
        const char *field = setting_text(mapping, "field_name") ? "field_name" : "stream_name";
        if (setting_is(mapping, "date_mask", "DATE"))
            kettle_db_assign(columns, kettle_db_column(db, mapping, "stream_name"),
                             KETTLE_FILL(step, as_day, kettle_column_at(step, mapping, field)));
        else
            kettle_db_assign_field(db, columns, mapping, "stream_name", field);
        setting_ignore(mapping, "field_format_ok");
    }
}

void
kettle_lower_pg_bulk_loader(KettleStep *step)
{
    KettleDbStep db = kettle_db_begin(step);
    setting_ignore(step->settings, "PsqlPath delimiter enclosure stop_on_error");
    add_bulk_insert(&db, setting_is(step->settings, "load_action", "TRUNCATE"), AS_DAY);
}

void
kettle_lower_mysql_bulk_loader(KettleStep *step)
{
    KettleDbStep db = kettle_db_begin(step);
    setting_ignore(step->settings,
                   "fifo_file_name encoding enclosure delimiter escape_char bulk_size local");
    add_bulk_insert(&db, false, AS_DAY);
    if (setting_is_on(step->settings, "ignore"))
        node_add_text(db.node, "on_error", "reject");
}

void
kettle_lower_oracle_bulk_loader(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleDbStep db = kettle_db_begin(step);
    setting_ignore(settings, "bind_size read_size errors sqlldr control_file data_file log_file "
                             "bad_file discard_file direct_path erase_files encoding character_set "
                             "fail_on_warning fail_on_error parallel alt_rec_term");
    if (setting_is(settings, "load_method", "MANUAL"))
        kettle_refuse(step, "writing files for a manual load is not supported");
    bool truncates = setting_is(settings, "load_action", "TRUNCATE") ||
                     setting_is(settings, "load_action", "REPLACE");
    bool requires_empty = setting_is(settings, "load_action", "INSERT");
    add_bulk_insert(&db, truncates, "java_day($1)");
    if (requires_empty)
        node_add_bool(db.node, "require_empty", true);
    if (truncates || requires_empty)
        node_add_bool(db.node, "needs_rows", true);
}

static KettleDbStep
add_keyed(KettleStep *step, const char *type, const char *error_code)
{
    KettleDbStep db = kettle_db_begin(step);
    kettle_errors_from(step,
                       kettle_db_add_on_table(&db, type, setting_find(step->settings, "lookup")),
                       error_code);
    if (!kettle_db_add_key(&db, "=")->child.count)
        kettle_refuse(step, "it lists no keys");
    return db;
}

static void
add_values(const KettleDbStep *db, bool may_keep)
{
    SettingList values = setting_list(db->step->settings, "lookup/value");
    Node *columns = node_add(db->node, "columns", NODE_LIST);
    if (!values.count)
        kettle_refuse(db->step, "it lists no fields to write");
    for (int i = 0; i < values.count; i++) {
        Node *column = kettle_db_assign_field(db, columns, values.items[i], "name", "rename");
        if (!setting_is_on_or(values.items[i], "update", true) && may_keep)
            node_add_bool(column, "keep", true);
    }
}

void
kettle_lower_insert_update(KettleStep *step)
{
    KettleDbStep db = add_keyed(step, "upsert", "ISU001");
    add_values(&db, true);
    node_add_bool(db.node,
                  setting_is_on(step->settings, "update_bypassed") ? "no_update" : "compare_first",
                  true);
}

void
kettle_lower_update(KettleStep *step)
{
    KettleDbStep db = add_keyed(step, "update", "UPD001");
    add_values(&db, false);
    bool ignores = setting_is_on(step->settings, "error_ignored");
    const char *flag = kettle_get(step, step->settings, "ignore_flag_field");
    if (setting_is_on(step->settings, "skip_lookup")) {
        if (flag)
            kettle_append(kettle_add_entries(step), flag, "true");
        return;
    }
    node_add_bool(db.node, "compare_first", true);
    node_add_text(db.node, "found_as", flag);
    if (!ignores)
        node_add_bool(db.node, "must_match", true);
}

void
kettle_lower_delete(KettleStep *step)
{
    (void)add_keyed(step, "delete", "DEL001");
}

void
kettle_lower_synchronize_after_merge(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleDbStep db = add_keyed(step, "upsert", "SUYNC001");
    add_values(&db, true);
    if (!setting_is_on(settings, "tablename_in_field"))
        setting_ignore(settings, "tablename_field");
    else
        kettle_refuse(step, "a table name from a field is not supported");
    node_add_text(
        db.node, "action",
        KETTLE_FILL(step,
                    "case java_text($1) when $2 then 'insert' when $3 then 'update' "
                    "when $4 then 'delete' end",
                    kettle_column_at(step, settings, "operation_order_field"),
                    kettle_quote(step, kettle_get_template(step, settings, "order_insert")),
                    kettle_quote(step, kettle_get_template(step, settings, "order_update")),
                    kettle_quote(step, kettle_get_template(step, settings, "order_delete"))));
    if (setting_is_on(settings, "perform_lookup")) {
        node_add_bool(db.node, "must_match", true);
        node_add_bool(db.node, "compare_first", true);
    }
}
