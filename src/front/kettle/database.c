/* Connections, tables and keys of database steps. */
#include "front/kettle/database.h"

KettleDbStep
kettle_db_begin(KettleStep *step)
{
    setting_ignore(step->settings, "commit use_batch useBatch");
    const char *name = setting_text(step->settings, "connection");
    /* A step that reads a replica and writes its source does both on the source here. */
    if (!name && (name = setting_text(step->settings, "connectionWrite")))
        setting_ignore(step->settings, "connectionRead");
    return (KettleDbStep){
        step, kettle_connection(step->file, name, step->name, step->settings->line), NULL};
}

Node *
kettle_db_add(KettleDbStep *db, const char *type, const char *main)
{
    db->node = kettle_add(db->step, type, main);
    kettle_connection_add(&db->connection, db->node);
    return db->node;
}

Node *
kettle_db_add_on_table(KettleDbStep *db, const char *type, const Setting *from)
{
    KettleStep *step = db->step;
    const char *table = kettle_get_template(step, from, "table");
    const char *schema = kettle_get_template(step, from, "schema");
    kettle_db_add(db, type, kettle_table_name(step->arena, &db->connection, table));
    node_add_text(
        db->node, "schema",
        kettle_table_name(step->arena, &db->connection, schema ? schema : db->connection.schema));
    return db->node;
}

const char *
kettle_db_column(const KettleDbStep *db, const Setting *from, const char *path)
{
    return kettle_identifier(db->step->arena, &db->connection, kettle_get(db->step, from, path));
}

Node *
kettle_db_assign(Node *list, const char *column, const char *value)
{
    Node *entry = node_add(list, NULL, NODE_MAP);
    node_add_text(entry, "column", column ? column : "");
    node_add_text(entry, "value", value);
    return entry;
}

Node *
kettle_db_assign_field(const KettleDbStep *db, Node *list, const Setting *from,
                       const char *column_path, const char *field_path)
{
    const char *column = kettle_db_column(db, from, column_path);
    const char *field = kettle_get(db->step, from, field_path);
    return kettle_db_assign(
        list, column, field && !text_equal(field, column) ? kettle_column(db->step, field) : NULL);
}

Node *
kettle_db_add_key(const KettleDbStep *db, const char *equal)
{
    static const Pair comparators[] = {{"= ~NULL", "same"},
                                       {"<>", "<>"},
                                       {"<", "<"},
                                       {"<=", "<="},
                                       {">", ">"},
                                       {">=", ">="},
                                       {"LIKE", "like"},
                                       {"BETWEEN", ">="},
                                       {"IS NULL", "is null"},
                                       {"IS NOT NULL", "is not null"}};
    Node *list = node_add(db->node, "key", NODE_LIST);
    SettingList keys = setting_list(db->step->settings, "lookup/key");
    for (int i = 0; i < keys.count; i++) {
        const Setting *key = keys.items[i];
        const char *condition = setting_text_or(key, "condition", "=");
        const char *compare = text_equal(condition, "=") ? equal : NULL;
        for (size_t j = 0; j < COUNT_OF(comparators); j++)
            if (text_equal_nocase(condition, comparators[j].name))
                compare = comparators[j].value;
        if (!compare)
            kettle_refuse(db->step, "the comparator %s is not supported", condition);
        node_add_text(kettle_db_assign_field(db, list, key, "field", "name"), "compare", compare);
        if (text_equal_nocase(condition, "BETWEEN"))
            node_add_text(kettle_db_assign_field(db, list, key, "field", "name2"), "compare", "<=");
        setting_ignore(key, "name2");
    }
    return list;
}

const char *
kettle_db_sql(KettleStep *step, const char *flag)
{
    const char *sql = setting_text_or(step->settings, "sql", "");
    return setting_is_on(step->settings, flag) ? kettle_sql_template(step->file, sql)
                                               : kettle_literal(step->file, sql);
}
