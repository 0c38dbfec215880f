/* DimensionLookup and CombinationLookup. */
#include "front/kettle/database.h"

enum { KEY_LENGTH = 9 };

static bool
makes_keys_itself(const KettleDbStep *db)
{
    const Setting *key = setting_find(db->step->settings, "fields/return");
    bool old_flag = setting_is_on_or(key, "use_autoinc", true);
    return setting_text(key, "creation_method") ? setting_is(key, "creation_method", "autoinc")
                                                : old_flag;
}

/* MySQL and SQLite take a key of 0 as a request for a new one. */
static int
unknown_key(const KettleDbStep *db)
{
    DbFamily family = db->connection.family;
    return (family == DB_MYSQL || family == DB_SQLITE) && makes_keys_itself(db);
}

static Node *
add_natural_key(const KettleDbStep *db, const char *compare)
{
    SettingList keys = setting_list(db->step->settings, "fields/key");
    Node *list = node_add(db->node, "key", NODE_LIST);
    for (int i = 0; i < keys.count; i++)
        node_add_text(kettle_db_assign_field(db, list, keys.items[i], "lookup", "name"), "compare",
                      compare);
    return list;
}

static void
add_surrogate(const KettleDbStep *db)
{
    const Setting *settings = db->step->settings;
    node_add_text(db->node, "surrogate", kettle_db_column(db, settings, "fields/return/name"));
    const char *sequence = kettle_get(db->step, settings, "sequence");
    const char *schema = node_get_text(db->node, "schema");
    if (makes_keys_itself(db))
        node_add_text(db->node, "keys", "auto");
    else if (sequence && !setting_is(settings, "fields/return/creation_method", "tablemax"))
        node_add_text(db->node, "sequence",
                      schema && !strchr(sequence, '.')
                          ? kettle_printf(db->step, "%s.%s", schema, sequence)
                          : sequence);
    else
        node_add_text(db->node, "keys", "max");
}

static const char *
key_name(KettleStep *step)
{
    const char *name = kettle_get(step, step->settings, "fields/return/rename");
    return name ? name : kettle_get(step, step->settings, "fields/return/name");
}

static const char *
date_of_row(KettleStep *step)
{
    return setting_text(step->settings, "fields/date/name")
               ? kettle_cast(step, kettle_column_at(step, step->settings, "fields/date/name"),
                             JAVA_DATE)
               : "now()";
}

static const char *
start_choice(const Setting *settings)
{
    const char *choice = setting_text_or(settings, "start_date_alternative", "none");
    return setting_is_on(settings, "use_start_date_alternative") ? choice : "none";
}

static void
lower_lookup(KettleDbStep *db)
{
    KettleStep *step = db->step;
    const Setting *settings = step->settings;
    bool preloads = setting_is_on(settings, "preload_cache");
    const char *start = start_choice(settings);
    kettle_db_add_on_table(db, "lookup_table", settings);
    Node *key = add_natural_key(db, NULL);
    for (int end = 0; end < 2; end++) {
        Node *bound = kettle_db_assign(
            key, kettle_db_column(db, settings, end ? "fields/date/to" : "fields/date/from"),
            date_of_row(step));
        node_add_text(bound, "compare", end ? ">" : "<=");
        if (preloads || (!end && (text_equal(start, "null") || text_equal(start, "column_value"))))
            node_add_bool(bound, "or_null", true);
    }
    if (preloads)
        node_add_bool(db->node, "load_all", true);
    Node *columns = node_add(db->node, "columns", NODE_LIST);
    Node *surrogate = node_add(columns, NULL, NODE_MAP);
    node_add_text(surrogate, "name", key_name(step));
    node_add_text(surrogate, "column", kettle_db_column(db, settings, "fields/return/name"));
    node_add_text(surrogate, "type", "int");
    node_add_int(surrogate, "length", KEY_LENGTH);
    node_add_int(surrogate, "default", unknown_key(db));
    SettingList fields = setting_list(settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        Node *column = node_add(columns, NULL, NODE_MAP);
        const Setting *field = fields.items[i];
        node_add_text(column, "name",
                      kettle_get(step, field, setting_text(field, "name") ? "name" : "lookup"));
        node_add_text(column, "column", kettle_db_column(db, field, "lookup"));
    }
    setting_ignore(settings, "fields min_year max_year sequence");
}

static void
add_attributes(const KettleDbStep *db)
{
    static const Pair stamps[] = {{"DateInsertedOrUpdated", "written_at"},
                                  {"DateInserted", "inserted_at"},
                                  {"DateUpdated", "updated_at"}};
    SettingList fields = setting_list(db->step->settings, "fields/field");
    Node *columns = node_add(db->node, "columns", NODE_LIST);
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        const char *column = kettle_db_column(db, field, "lookup"), *stamp = NULL;
        setting_ignore(field, "name");
        for (size_t j = 0; j < COUNT_OF(stamps); j++)
            stamp = setting_is(field, "update", stamps[j].name) ? stamps[j].value : stamp;
        if (stamp) {
            Node *list = node_get(db->node, stamp);
            node_add_text(list ? list : node_add(db->node, stamp, NODE_LIST), NULL, column);
        } else if (!setting_is(field, "update", "LastVersion")) {
            bool everywhere =
                setting_is(field, "update", "Punch through") || setting_is(field, "update", "Y");
            node_add_text(kettle_db_assign_field(db, columns, field, "lookup", "name"), "change",
                          everywhere                              ? "everywhere"
                          : setting_is(field, "update", "Update") ? "overwrite"
                                                                  : NULL);
        } else if (node_get(db->node, "current")) {
            kettle_refuse(db->step, "two last-version flags are not supported");
        } else {
            node_add_text(db->node, "current", column);
        }
    }
}

static void
add_dates(const KettleDbStep *db)
{
    KettleStep *step = db->step;
    const Setting *settings = step->settings;
    const char *start = start_choice(settings);
    node_add_text(db->node, "date", date_of_row(step));
    node_add_text(db->node, "valid_from", kettle_db_column(db, settings, "fields/date/from"));
    node_add_text(db->node, "valid_to", kettle_db_column(db, settings, "fields/date/to"));
    long long first_year = setting_int(settings, "min_year", 1900);
    if (text_equal(start, "null"))
        node_add_text(db->node, "starts", "(null)");
    else if (text_equal(start, "column_value"))
        node_add_text(db->node, "starts",
                      kettle_column_at(step, settings, "start_date_field_name"));
    else if (!text_equal(start, "sysdate"))
        node_add_printf(db->node, "first_from", "'%04lld-01-01 00:00:00'::timestamp", first_year);
    node_add_printf(db->node, "open_until", "'%04lld-12-31 23:59:59.999'::timestamp",
                    (long long)setting_int(settings, "max_year", 2199));
}

void
kettle_lower_dimension_lookup(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleDbStep db = kettle_db_begin(step);
    setting_ignore(settings, "cache_size preload_cache start_date_field_name");
    if (!setting_is_on(settings, "update")) {
        lower_lookup(&db);
        return;
    }
    Node *dimension = kettle_db_add_on_table(&db, "dimension", settings);
    add_natural_key(&db, "=");
    add_attributes(&db);
    add_surrogate(&db);
    node_add_text(dimension, "as", key_name(step));
    node_add_int(dimension, "length", KEY_LENGTH);
    node_add_text(dimension, "version", kettle_db_column(&db, settings, "fields/return/version"));
    node_add_int(dimension, "unknown_key", unknown_key(&db));
    add_dates(&db);
}

/* With no surrogate key, all that is left is to add the combinations that the table lacks. */
static void
add_missing_combinations(KettleDbStep *db)
{
    KettleStep *step = db->step;
    kettle_db_add_on_table(db, "upsert", step->settings);
    node_add_copy(db->node, "columns", add_natural_key(db, NULL));
    node_add_bool(db->node, "no_update", true);
    setting_ignore(step->settings, "cache_size preloadCache crcfield fields/return");
}

void
kettle_lower_combination_lookup(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleDbStep db = kettle_db_begin(step);
    if (!text_equal_nocase(step->type, "CombinationLookup") && !key_name(step)) {
        add_missing_combinations(&db);
        return;
    }
    Node *combination = kettle_db_add_on_table(&db, "combination", settings);
    Node *key = add_natural_key(&db, NULL);
    TextList members = kettle_names(step, "fields/key", "name"), columns = {0};
    for (int i = 0; i < members.count; i++)
        *LIST_ADD(step->arena, &columns) = kettle_column(step, members.items[i]);
    if (setting_is_on(settings, "crc"))
        kettle_db_assign(
            key, kettle_db_column(&db, settings, "crcfield"),
            kettle_printf(step, "java_row_hash(%s)", kettle_join(step, &columns, ", ")));
    add_surrogate(&db);
    node_add_text(combination, "as", key_name(step));
    node_add_int(combination, "length", KEY_LENGTH + 1);
    node_add_text(combination, "inserted_at", kettle_db_column(&db, settings, "last_update_field"));
    setting_ignore(settings, "cache_size preloadCache crcfield");
    if (setting_is_on(settings, "replace"))
        kettle_add_drop(step, &members);
}
