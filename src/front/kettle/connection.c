/* Finds a connection's settings, in the file or beside Kettle's own. */
#include "base/file.h"
#include "base/obfuscated.h"
#include "front/kettle/address.h"
#include "plan/properties.h"

#include <stdlib.h>

static const char *
variable_or_environment(const KettleFile *file, const char *name)
{
    const char *value = scope_get(file->scope, name);
    return value ? value : getenv(name);
}

static const char *
under_home(const KettleFile *file, const char *path)
{
    const char *home = getenv("KETTLE_HOME") ? getenv("KETTLE_HOME") : getenv("HOME");
    return arena_printf(file->arena, "%s/%s", home ? home : ".", path);
}

static const Setting *
find_among(const Setting *parent, const char *name)
{
    SettingList all = setting_list(parent, "connection");
    for (int i = all.count; i-- > 0;)
        if (setting_is(all.items[i], "name", name))
            return all.items[i];
    return NULL;
}

static const Setting *
find_settings(KettleFile *file, const char *name)
{
    const char *path = setting_text_or(file->root, "info/shared_objects_file",
                                       setting_text(file->root, "shared_objects_file"));
    path = path ? kettle_value(file, path) : variable_or_environment(file, "KETTLE_SHARED_OBJECTS");
    path = path ? scope_map_path(file->scope, file->arena, path)
                : under_home(file, ".kettle/shared.xml");
    Str xml;
    Setting *shared = NULL;
    Error err;
    if (file_slurp(file->arena, path, &xml, &err) == OK &&
        settings_parse(file->arena, path, xml, &shared, &err) != OK) {
        kettle_file_refuse(file, NULL, 0, "%s", err.message);
        shared = NULL;
    }
    const Setting *found = find_among(shared, name);
    return found ? found : find_among(file->root, name);
}

static const char *
attribute(const Setting *settings, const char *code)
{
    SettingList all = setting_list(settings, "attributes/attribute");
    for (int i = 0; i < all.count; i++)
        if (setting_is(all.items[i], "code", code))
            return setting_text(all.items[i], "attribute");
    return NULL;
}

static bool
attribute_is_on(const Setting *settings, const char *code)
{
    return text_equal_nocase(attribute(settings, code), "Y");
}

static KettleAddress
read_address(KettleFile *file, const char *name, const Setting *settings)
{
    KettleAddress address = {
        .file = file,
        .name = name,
        .type = setting_text_or(settings, "type", "GENERIC"),
        .host = setting_text(settings, "server"),
        .port = attribute(settings, "PORT_NUMBER") ? attribute(settings, "PORT_NUMBER")
                                                   : setting_text(settings, "port"),
        .database = setting_text(settings, "database"),
        .user = setting_text(settings, "username"),
        .password = obfuscated_decode(file->arena, setting_text(settings, "password")),
        .on_connect = attribute(settings, "SQL_CONNECT")};
    Str prefix = str_of(arena_printf(file->arena, "EXTRA_OPTION_%s.", address.type));
    SettingList all = setting_list(settings, "attributes/attribute");
    for (int i = 0; i < all.count; i++) {
        const char *code = setting_text(all.items[i], "code");
        const char *value = setting_text(all.items[i], "attribute");
        if (value && !text_equal(value, "><EMPTY><") && str_starts_with(str_of(code), prefix))
            *LIST_ADD(file->arena, &address.options) = (Pair){code + prefix.len, value};
    }
    if (text_equal_nocase(attribute(settings, "MSSQLUseIntegratedSecurity"), "true"))
        *LIST_ADD(file->arena, &address.options) = (Pair){"integratedSecurity", "true"};
    if (attribute_is_on(settings, "IS_CLUSTERED"))
        address.problem = "a clustered database is not supported";
    return address;
}

/* The JDBC URL of a JNDI name, whose user and password go to the address; or NULL. */
static const char *
read_jndi(KettleAddress *address)
{
    KettleFile *file = address->file;
    Arena *arena = file->arena;
    const char *root = variable_or_environment(file, "KETTLE_JNDI_ROOT");
    const char *name = kettle_value(file, address->database ? address->database : "");
    const char *paths[] = {arena_printf(arena, "%s/jdbc.properties", root ? root : "simple-jndi"),
                           under_home(file, "simple-jndi/jdbc.properties"),
                           under_home(file, ".kettle/simple-jndi/jdbc.properties"),
                           under_home(file, ".pentaho/simple-jndi/default.properties")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Str text;
        Error ignored;
        if (file_slurp(arena, paths[i], &text, &ignored) != OK)
            continue;
        PairList all = properties_parse(arena, text);
        const char *url = pairs_get(&all, arena_printf(arena, "%s/url", name));
        if (!url)
            continue;
        address->options = (PairList){0};
        address->user = pairs_get(&all, arena_printf(arena, "%s/user", name));
        address->password = pairs_get(&all, arena_printf(arena, "%s/password", name));
        return url;
    }
    return NULL;
}

/* Says what this machine lacks to reach it, if anything. */
static const char *
complete_address(KettleAddress *address, const Setting *settings)
{
    KettleFile *file = address->file;
    if (setting_is(settings, "access", "ODBC")) {
        address->data_source = address->database;
    } else if (setting_is(settings, "access", "JNDI")) {
        const char *url = read_jndi(address);
        if (!url)
            return "its JNDI name is not in simple-jndi/jdbc.properties";
        kettle_address_parse(address, url);
    } else if (text_equal_nocase(address->type, "GENERIC")) {
        const char *url = kettle_value(file, attribute(settings, "CUSTOM_URL"));
        if (url && strstr(url, "${"))
            return "its JDBC URL has a variable that is not set";
        kettle_address_parse(address, url);
    }
    /* A job may yet set them. */
    bool is_final =
        file->input->settings->mode == MODE_CHECK || !text_equal_nocase(file->root->tag, "job");
    const char *parts[] = {address->host, address->port, address->database};
    for (size_t i = 0; is_final && !file->input->converting && i < COUNT_OF(parts); i++)
        if (parts[i] && strstr(kettle_value(file, parts[i]), "${"))
            return "its address has a variable that is not set";
    return NULL;
}

static KettleConnection
read_conventions(KettleFile *file, const Setting *settings)
{
    return (KettleConnection){
        .family = kettle_family(setting_text(settings, "type")),
        .boolean_letters = settings && !attribute_is_on(settings, "SUPPORTS_BOOLEAN_DATA_TYPE"),
        .no_timestamps = settings && !attribute_is_on(settings, "SUPPORTS_TIMESTAMP_DATA_TYPE"),
        .lower_case = attribute_is_on(settings, "FORCE_IDENTIFIERS_TO_LOWERCASE"),
        .upper_case = attribute_is_on(settings, "FORCE_IDENTIFIERS_TO_UPPERCASE"),
        .schema = kettle_template(file, attribute(settings, "PREFERRED_SCHEMA_NAME"))};
}

/* The command line's URL comes before the file's own, and that of a calling file after it. */
static const char *
given_url(const KettleFile *file, const char *name, const Setting *settings)
{
    const Scope *scope = file->scope;
    while (settings && scope->outer)
        scope = scope->outer;
    return scope_connection(scope, name);
}

/* A converted file keeps the name, so that --connection works for it too. */
static const char *
named_url(KettleFile *file, const char *name, const char *url)
{
    Node *named = kettle_section(file, "connections");
    if (!node_get(named, name))
        node_add_text(named, name, url);
    return kettle_literal(file, name);
}

KettleConnection
kettle_connection(KettleFile *file, const char *name, const char *user, int line)
{
    if (!name) {
        kettle_file_refuse(file, user, line, "no database connection is chosen");
        return (KettleConnection){0};
    }
    const Setting *settings = find_settings(file, name);
    KettleConnection connection = read_conventions(file, settings);
    const char *given = given_url(file, name, settings), *lack = "it is not defined";
    DbUrl url;
    Error ignored;
    if (given && db_url_parse(file->arena, given, &url, &ignored) == OK)
        connection.family = db_family(&url);
    KettleAddress address = read_address(file, name, settings);
    if (settings && !(lack = complete_address(&address, settings)) && !address.problem) {
        KettleConnection own = connection;
        kettle_address_resolve(&address, given ? &own : &connection);
        connection.tinyint_as_int |= own.tinyint_as_int;
    }
    if (given)
        connection.url = kettle_literal(file, name);
    else if (lack && file->input->settings->mode == MODE_CHECK)
        connection.url =
            connection.family == DB_MYSQL ? "mysql://unknown/" : "postgresql://unknown/";
    else if (lack || address.problem)
        kettle_file_refuse(file, user, line,
                           "the connection '%s' cannot be used: %s; give --connection NAME=URL",
                           name, lack ? lack : address.problem);
    else if (file->input->converting)
        connection.url = named_url(file, name, connection.url);
    /* Kettle's steps all run at once. */
    if (!node_get(file->document, "concurrent") && !text_equal_nocase(file->root->tag, "job"))
        node_add_bool(file->document, "concurrent", true);
    return connection;
}

void
kettle_connection_add(const KettleConnection *connection, Node *step)
{
    node_add_text(step, "connection", connection->url);
    node_add_bool(step, "jdbc", true);
    if (connection->boolean_letters)
        node_add_bool(step, "boolean_letters", true);
    if (connection->no_timestamps)
        node_add_bool(step, "no_timestamps", true);
    if (connection->tinyint_as_int)
        node_add_bool(step, "tinyint_as_int", true);
}

/* Each quote becomes `quote`, or is left out if that is 0. Variables stay as they are. */
static const char *
respelt(Arena *arena, const KettleConnection *connection, const char *text, char quote)
{
    if (!text)
        return NULL;
    Buf name = {0};
    bool in_variable = false;
    for (Str rest = str_trim(str_of(text)); rest.len; rest = str_slice(rest, 1, rest.len)) {
        char c = rest.ptr[0];
        in_variable = in_variable ? c != '}' : str_starts_with(rest, STR("${"));
        if (!in_variable && char_is_alpha(c) && (connection->lower_case || connection->upper_case))
            c = (char)(connection->lower_case ? char_lower(c) : char_upper(c));
        if (!in_variable && strchr("\"`[]", c))
            c = quote;
        if (c)
            buf_add_char(&name, c);
    }
    return buf_finish(&name, arena);
}

const char *
kettle_identifier(Arena *arena, const KettleConnection *connection, const char *text)
{
    return respelt(arena, connection, text, 0);
}

const char *
kettle_table_name(Arena *arena, const KettleConnection *connection, const char *text)
{
    return respelt(arena, connection, text, '"');
}
