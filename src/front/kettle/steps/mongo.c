/* MongoDbInput and MongoDbOutput, as read_mongo and write_mongo. */
#include "front/kettle/compute.h"
#include "front/kettle/password.h"

/* The two types spell these tags differently. */
typedef struct {
    const char *host, *port, *database, *collection, *user, *password, *user_database;
} Tags;

static void
add_hosts(KettleStep *step, const Tags *tags, Buf *url)
{
    const char *host = setting_text_or(step->settings, tags->host, "localhost");
    const char *port = kettle_get_template(step, step->settings, tags->port);
    const char *now = kettle_value(step->file, host);
    Str rest = str_of(kettle_template(step->file, strpbrk(now, ",:") ? now : host)), each;
    while (str_split(&rest, ',', &each)) {
        buf_add_str(url, str_trim(each));
        if (port && !strpbrk(arena_text(step->arena, each), ":"))
            buf_printf(url, ":%s", port);
        buf_add_text(url, rest.ptr ? "," : "");
    }
    bool is_direct = !setting_is_on(step->settings, "use_all_replica_members") && !strchr(now, ',');
    const char *database = kettle_get_template(step, step->settings, tags->database);
    buf_printf(url, "/%s?directConnection=%s", database ? database : "",
               is_direct ? "true" : "false");
}

static void
add_url_option(KettleStep *step, Buf *url, const char *name, const char *tag)
{
    const char *now = kettle_value(step->file, setting_text(step->settings, tag));
    if (now && *now)
        buf_printf(url, "&%s=%s", name, kettle_get_template(step, step->settings, tag));
}

static Node *
add_step(KettleStep *step, const char *type, const Tags *tags)
{
    const Setting *settings = step->settings;
    const char *collection = kettle_get_template(step, settings, tags->collection);
    if (!collection || !setting_text(settings, tags->database))
        kettle_refuse(step, "it names no database or no collection");
    Node *node = kettle_add(step, type, collection);
    Buf url = {0};
    buf_add_text(&url, "mongodb://");
    add_hosts(step, tags, &url);
    buf_printf(&url, "&tls=%s",
               setting_is_on(settings, "use_ssl_socket_factory") ? "true" : "false");
    add_url_option(step, &url, "connectTimeoutMS", "connect_timeout");
    add_url_option(step, &url, "socketTimeoutMS", "socket_timeout");
    add_url_option(step, &url, "readPreference", "read_preference");
    add_url_option(step, &url, "w", "write_concern");
    add_url_option(step, &url, "wTimeoutMS", "w_timeout");
    if (setting_is_on(settings, "journaled_writes"))
        buf_add_text(&url, "&journal=true");
    const char *user = kettle_value(step->file, setting_text(settings, tags->user));
    if (user && *user) {
        add_url_option(step, &url, "authSource", tags->user_database);
        add_url_option(step, &url, "authMechanism", "auth_mech");
        node_add_text(node, "user", kettle_get_template(step, settings, tags->user));
        node_add_text(node, "password",
                      kettle_secret(step->file, "mongo", setting_text(settings, tags->password)));
    } else {
        setting_ignore(settings,
                       kettle_printf(step, "auth_mech %s %s", tags->password, tags->user_database));
    }
    node_add_text(node, "connection", buf_finish(&url, step->arena));
    return node;
}

/* Kettle takes the stages out of whatever surrounds them, such as db.orders.aggregate([...]). */
static const char *
stages_of(KettleStep *step, const char *text)
{
    const char *start = strchr(text, '{'), *end = strrchr(text, '}');
    if (!start || !end || end < start)
        return text;
    start -= start > text && start[-1] == '$';
    return arena_text(step->arena, (Str){start, (size_t)(end + 1 - start)});
}

static void
add_query(KettleStep *step, Node *reader)
{
    const char *query = setting_text(step->settings, "json_query");
    const char *projection = setting_text(step->settings, "fields_name");
    if (!setting_is_on(step->settings, "query_is_pipeline")) {
        node_add_text(reader, "filter", kettle_sql_template(step->file, query));
        node_add_text(reader, "projection", kettle_sql_template(step->file, projection));
    } else if (query) {
        node_add_text(reader, "pipeline", kettle_sql_template(step->file, stages_of(step, query)));
    } else {
        kettle_refuse(step, "its aggregation pipeline is empty");
    }
}

/* The path up to its [*], which must be the same in all fields that have one; or NULL. */
static const char *
expanded_array(KettleStep *step, const SettingList *fields)
{
    const char *array = NULL;
    for (int i = 0; i < fields->count; i++) {
        const char *path = kettle_get_template(step, fields->items[i], "field_path");
        const char *star = path ? strstr(path, "[*]") : NULL;
        if (!star)
            continue;
        const char *own = arena_text(step->arena, (Str){path, (size_t)(star - path)});
        if (strstr(star + 1, "[*]") || (array && !text_equal(array, own)))
            kettle_refuse(step, "its paths expand more than one array");
        array = own;
    }
    return array;
}

static const char *
from_root(KettleStep *step, const char *path)
{
    return str_starts_with(str_of(path), STR("$.")) ? path : kettle_printf(step, "$.%s", path);
}

static void
add_column(KettleStep *step, const Setting *field, Node *columns)
{
    setting_ignore(field, "indexed_vals");
    const char *path = kettle_get_template(step, field, "field_path");
    JavaType type = java_type_parse(setting_text_or(field, "field_type", ""));
    if (!path || type == JAVA_NONE || type == JAVA_BINARY || type == JAVA_TIMESTAMP) {
        kettle_refuse(step, "a field has no path, no type, or the type Binary or Timestamp");
        return;
    }
    const char *star = strstr(path, "[*]");
    Node *column = node_add(columns, NULL, NODE_MAP);
    node_add_text(column, "name", kettle_get(step, field, "field_name"));
    node_add_text(column, "type", type == JAVA_DATE ? "text" : TYPE_NAME(java_type_stored(type)));
    node_add_text(column, "path",
                  star ? kettle_printf(step, "@%s", star + strlen("[*]")) : from_root(step, path));
}

/* A Date field takes a date, or a number of milliseconds. */
static void
convert_dates(KettleStep *step, const SettingList *fields)
{
    Node *columns = NULL;
    for (int i = 0; i < fields->count; i++) {
        const char *name = kettle_get(step, fields->items[i], "field_name");
        if (!name || !setting_is(fields->items[i], "field_type", "Date"))
            continue;
        columns =
            columns ? columns : node_add(kettle_add(step, "compute", NULL), "columns", NODE_MAP);
        const char *column = kettle_column(step, name);
        node_add_printf(columns, name,
                        "coalesce(from_epoch_ms(try_cast(%s as double)), cast(%s as instant))",
                        column, column);
    }
}

static void
add_columns(KettleStep *step, const SettingList *fields)
{
    const char *array = expanded_array(step, fields);
    if (array) { /* an empty array gives no row, but a missing one gives a row of NULLs */
        Node *probe = kettle_add(step, "expand_json", "mongo_document");
        node_add_bool(probe, "keep", true);
        Node *column = node_add(node_add(probe, "columns", NODE_MAP), "mongo_array", NODE_MAP);
        node_add_text(column, "type", "text");
        node_add_text(column, "path", from_root(step, array));
        kettle_add(step, "filter", "mongo_array is null or mongo_array <> '[]'");
        kettle_add(step, "select", "mongo_document");
    }
    Node *expand =
        array ? kettle_add(step, "flatten", kettle_printf(step, "%s[]", from_root(step, array)))
              : kettle_add(step, "expand_json", "mongo_document");
    if (array)
        node_add_bool(expand, "outer", true);
    node_add_bool(expand, "java_numbers", true);
    node_add_bool(expand, "truncate", true);
    Node *columns = node_add(expand, "columns", NODE_LIST);
    for (int i = 0; i < fields->count; i++)
        add_column(step, fields->items[i], columns);
    convert_dates(step, fields);
}

void
kettle_lower_mongo_input(KettleStep *step)
{
    static const Tags tags = {"hostname",  "port",          "db_name",      "collection",
                              "auth_user", "auth_password", "auth_database"};
    /* Kettle reads incoming rows only under execute_for_each_row, which is refused as unread. */
    Node *reader = add_step(step, "read_mongo", &tags);
    add_query(step, reader);
    const char *name = kettle_get(step, step->settings, "json_field_name");
    SettingList fields = setting_list(step->settings, "mongo_fields/mongo_field");
    if (!setting_is_on_or(step->settings, "output_json", true) && fields.count) {
        node_add_text(reader, "as", "mongo_document");
        add_columns(step, &fields);
        return;
    }
    setting_ignore(step->settings, "mongo_fields");
    node_add_text(reader, "as", name ? name : "json");
    node_add_bool(reader, "extended", true);
}

/* The field's `update`, or NULL if an update leaves it alone. */
static const char *
update_of(KettleStep *step, const Setting *field)
{
    const char *operation =
        kettle_value(step->file, setting_text_or(field, "modifier_update_operation", "N/A"));
    bool on_insert = setting_is(field, "modifier_policy", "Insert");
    if (text_equal(operation, "N/A"))
        return NULL;
    if (on_insert && text_equal(operation, "$set"))
        return "set_on_insert";
    if (on_insert || setting_is(field, "modifier_policy", "Update"))
        kettle_refuse(step, "a modifier other than $set on insert has the policy Insert or Update");
    if (text_is_among(operation, "$set $inc $push"))
        return operation + 1;
    kettle_refuse(step, "the modifier %s is not supported", operation);
    return NULL;
}

static void
add_field(KettleStep *step, const Setting *field, Node *fields, bool updates, bool modifies)
{
    const char *name = kettle_get_template(step, field, "incoming_field_name");
    const char *path = kettle_get_template(step, field, "mongo_doc_path");
    bool is_key = setting_is_on(field, "update_match_field") && updates;
    bool is_json = setting_is_on(field, "json_field"),
         keeps_null = setting_is_on(field, "allow_null");
    if (setting_is_on(field, "use_incoming_field_name_as_mongo_field_name") && name) {
        if (!modifies &&
            strpbrk(kettle_value(step->file, setting_text(field, "incoming_field_name")), ".["))
            kettle_refuse(step, "a field's name holds a dot or a bracket");
        path = path ? kettle_printf(step, "%s.%s", path, name) : name;
    }
    if (is_key && is_json)
        kettle_refuse(step, "a match field is JSON");
    const char *update = modifies && !is_key ? update_of(step, field) : NULL;
    setting_ignore(field, "modifier_update_operation modifier_policy");
    if (modifies && !is_key && !update)
        return;
    Node *entry = node_add(fields, NULL, NODE_MAP);
    node_add_text(entry, "path", path ? path : "$");
    node_add_text(entry, "column", text_equal(name, path) ? NULL : name);
    node_add_text(entry, "update", update);
    node_add_text(entry, "key", is_key ? "true" : NULL);
    node_add_text(entry, "json", is_json ? "true" : NULL);
    node_add_text(entry, "keep_null", keeps_null ? "true" : NULL);
}

static void
add_indexes(KettleStep *step, Node *writer)
{
    SettingList all = setting_list(step->settings, "mongo_indexes/mongo_index");
    Node *indexes = all.count ? node_add(writer, "indexes", NODE_LIST) : NULL;
    for (int i = 0; i < all.count; i++) {
        Node *index = node_add(indexes, NULL, NODE_MAP);
        node_add_text(index, "keys", kettle_get(step, all.items[i], "path_to_fields"));
        node_add_bool(index, "unique", setting_is_on(all.items[i], "unique"));
        node_add_bool(index, "sparse", setting_is_on(all.items[i], "sparse"));
    }
}

void
kettle_lower_mongo_output(KettleStep *step)
{
    static const Tags tags = {"mongo_host",         "mongo_port", "mongo_db",
                              "mongo_collection",   "mongo_user", "mongo_password",
                              "mongo_auth_database"};
    const Setting *settings = step->settings;
    /* A write that fails stops the run, so no retry can change what a run that succeeds stores. */
    setting_ignore(settings, "batch_insert_size write_retries write_retry_delay");
    Node *writer = add_step(step, "write_mongo", &tags);
    kettle_errors_from(step, writer, "MongoDbOutput");
    node_add_bool(writer, "java_values", true);
    if (setting_is_on(settings, "truncate")) {
        node_add_bool(writer, "truncate", true);
        node_add_bool(writer, "needs_rows", true);
    }
    bool upserts = setting_is_on(settings, "upsert"), is_multi = setting_is_on(settings, "multi");
    bool updates = setting_is_on(settings, "update") || upserts || is_multi;
    bool modifies = setting_is_on(settings, "modifier_update") && updates;
    if (updates) {
        node_add_text(writer, "mode", modifies ? "update" : "replace");
        node_add_bool(writer, "upsert", upserts);
        node_add_bool(writer, "all_matches", is_multi);
    }
    SettingList all = setting_list(settings, "mongo_fields/mongo_field");
    Node *fields = node_add(writer, "fields", NODE_LIST);
    for (int i = 0; i < all.count; i++)
        add_field(step, all.items[i], fields, updates, modifies);
    if (!fields->child.count)
        kettle_refuse(step, "it has no fields to write");
    add_indexes(step, writer);
}
