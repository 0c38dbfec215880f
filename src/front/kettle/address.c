/* From the settings and options of a JDBC driver to one of our URLs. */
#include "front/kettle/address.h"

#include "base/obfuscated.h"
#include "base/percent.h"
#include "data/zone.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

/* Options that cannot change what is read or written. */
static const char harmless_options[] =
    "defaultFetchSize useCursorFetch rewriteBatchedStatements useCompression useServerPrepStmts "
    "useUnicode characterEncoding characterSetResults charSet autoCommit autoReconnect "
    "allowMultiQueries allowPublicKeyRetrieval allowLoadLocalInfile cachePrepStmts "
    "prepStmtCacheSize prepStmtCacheSqlLimit connectTimeout socketTimeout loginTimeout "
    "tcpKeepAlive useOldAliasMetadataBehavior useLegacyDatetimeCode useJDBCCompliantTimezoneShift "
    "netTimeoutForStreamingResults maxAllowedPacket failOverReadOnly maxReconnects stringtype "
    "reWriteBatchedInserts defaultRowFetchSize prepareThreshold ApplicationName sslfactory "
    "enabledTLSProtocols defaultRowPrefetch sendStringParametersAsUnicode selectMethod useCursors "
    "useNTLMv2 date_string_format zeroDateBehavior";

DbFamily
kettle_family(const char *type)
{
    return text_is_among_nocase(type, "MYSQL MARIADB INFOBRIGHT INFINIDB")          ? DB_MYSQL
           : text_is_among_nocase(type, "POSTGRESQL GREENPLUM REDSHIFT KINGBASEES") ? DB_POSTGRES
           : text_equal_nocase(type, "SQLITE")                                      ? DB_SQLITE
           : text_equal_nocase(type, "DUCKDB")                                      ? DB_DUCKDB
                                                                                    : DB_OTHER;
}

static void
add_options(KettleAddress *address, Str text, char separator)
{
    Arena *arena = address->file->arena;
    for (Str value, name; str_split(&text, separator, &value);) {
        if (!str_split(&value, '=', &name) || !name.len)
            continue;
        Pair option = {arena_text(arena, str_trim(name)),
                       separator == '&' ? percent_decode(arena, value) : arena_text(arena, value)};
        if (text_equal_nocase(option.name, "user"))
            address->user = option.value;
        else if (text_equal_nocase(option.name, "password"))
            address->password = option.value;
        else if (text_is_among_nocase(option.name, "databaseName database"))
            address->database = option.value;
        else
            *LIST_ADD(arena, &address->options) = option;
    }
}

void
kettle_address_parse(KettleAddress *address, const char *jdbc_url)
{
    static const Pair types[] = {{"jdbc:mysql://", "MYSQL"},
                                 {"jdbc:mariadb://", "MARIADB"},
                                 {"jdbc:postgresql://", "POSTGRESQL"},
                                 {"jdbc:redshift://", "REDSHIFT"},
                                 {"jdbc:sqlserver://", "MSSQLNATIVE"},
                                 {"jdbc:jtds:sqlserver://", "MSSQL"},
                                 {"jdbc:db2://", "DB2"},
                                 {"jdbc:oracle:thin:@", "ORACLE"},
                                 {"jdbc:sqlite:", "SQLITE"},
                                 {"jdbc:duckdb:", "DUCKDB"}};
    Arena *arena = address->file->arena;
    const char *rest = NULL;
    for (size_t i = 0; !rest && i < COUNT_OF(types); i++) {
        address->type = types[i].value;
        if (str_starts_with(str_of(jdbc_url), str_of(types[i].name)))
            rest = jdbc_url + strlen(types[i].name);
    }
    address->host = address->port = NULL;
    address->database = rest;
    if (!rest)
        address->problem = "its JDBC URL is of a kind that has no driver here";
    if (!rest || text_is_among_nocase(address->type, "SQLITE DUCKDB ORACLE"))
        return;
    size_t end = strcspn(rest, "?;");
    Str database = {rest, end}, port = {0}, host = {0};
    str_split(&database, '/', &port);
    str_split(&port, ':', &host);
    address->host = arena_text(arena, host);
    address->port = arena_text(arena, port);
    address->database = arena_text(arena, database);
    if (rest[end])
        add_options(address, str_of(rest + end + 1), rest[end] == '?' ? '&' : ';');
}

static const char *
value_now(const KettleAddress *address, const char *text)
{
    return text ? kettle_value(address->file, text) : "";
}

/* A job's variables change as it runs, and a converted file is to keep its own. */
static bool
stays_variable(const KettleAddress *address, const char *text)
{
    const KettleFile *file = address->file;
    return text && (strstr(text, "${") || strstr(text, "%%")) &&
           (file->input->converting || text_equal_nocase(file->root->tag, "job"));
}

static const char *
url_part(const KettleAddress *address, const char *text)
{
    Arena *arena = address->file->arena;
    if (!stays_variable(address, text))
        return percent_encode(arena, value_now(address, text));
    return kettle_url_part(address->file, kettle_template(address->file, text));
}

static const char *
plain_part(const KettleAddress *address, const char *text)
{
    return stays_variable(address, text) ? kettle_template(address->file, text)
                                         : kettle_literal(address->file, value_now(address, text));
}

/* NULL if the password is to be written as it is. */
static const char *
password_variable(const KettleAddress *address)
{
    if (!address->file->input->converting || !address->password || !*address->password ||
        stays_variable(address, address->password))
        return NULL;
    Arena *arena = address->file->arena;
    return arena_printf(arena, "%s_PASSWORD", scope_env_name(arena, address->name));
}

static bool
keeps_local_time(const char *name)
{
    const Zone *zone, *local;
    Error ignored;
    if (zone_find(name, &zone, &ignored) != OK || zone_find("local", &local, &ignored) != OK)
        return false;
    int64_t now = time(NULL), later = now + (int64_t)182 * 86400;
    return zone_offset(zone, now) == zone_offset(local, now) &&
           zone_offset(zone, later) == zone_offset(local, later);
}

static const char *
tls_mode(const char *option, const char *value, const char *earlier)
{
    static const Pair modes[] = {{"disable disabled", "disable"},
                                 {"prefer preferred allow", "prefer"},
                                 {"require required trust", "require"},
                                 {"verify-ca verify_ca", "verify-ca"},
                                 {"verify-full verify_identity", "verify-full"}};
    bool on = !text_equal_nocase(value, "false");
    for (size_t i = 0; text_equal_nocase(option, "sslmode") && i < COUNT_OF(modes); i++)
        if (text_is_among_nocase(value, modes[i].name))
            return modes[i].value;
    if (text_equal_nocase(option, "verifyServerCertificate"))
        return on ? "verify-ca" : earlier;
    return on && text_equal(earlier, "prefer") ? "require" : earlier;
}

static void
refuse_option(KettleAddress *address, const char *name)
{
    /* No driver knows a name with a space in it. */
    if (!text_is_among_nocase(name, harmless_options) && !strchr(name, ' '))
        address->problem =
            arena_printf(address->file->arena, "its option %s is not supported", name);
}

/* PostgreSQL's Java driver puts each session in the zone of its own process. */
static void
add_local_zone(Buf *on_connect)
{
    char path[PATH_MAX];
    const char *zone = getenv("TZ");
    if (!zone && realpath("/etc/localtime", path) && strstr(path, "zoneinfo/"))
        zone = strstr(path, "zoneinfo/") + strlen("zoneinfo/");
    if (keeps_local_time("UTC"))
        zone = "UTC";
    else if (!zone || !char_is_alpha(*zone) || !strchr(zone, '/'))
        return;
    buf_add_text(on_connect, "SET TIME ZONE ");
    buf_add_quoted(on_connect, str_of(zone), '\'');
    buf_add_char(on_connect, ';');
}

static void
add_server_options(KettleAddress *address, KettleConnection *connection, Buf *url)
{
    const char *tls = "prefer";
    Buf on_connect = {0};
    if (connection->family == DB_MYSQL)
        buf_add_text(url, "timezone=server&");
    else if (!address->file->input->converting && !text_equal_nocase(address->type, "REDSHIFT"))
        add_local_zone(&on_connect);
    for (int i = 0; i < address->options.count; i++) {
        const char *name = address->options.items[i].name;
        const char *value = value_now(address, address->options.items[i].value);
        if (text_is_among_nocase(name, "ssl useSSL requireSSL sslmode verifyServerCertificate"))
            tls = tls_mode(name, value, tls);
        else if (text_is_among_nocase(name, "sslrootcert sslcert sslkey"))
            buf_printf(url, "%s=%s&", name, url_part(address, value));
        else if (text_equal_nocase(name, "zeroDateTimeBehavior") &&
                 !text_equal_nocase(value, "round"))
            buf_add_text(url, text_equal_nocase(value, "exception") ? "" : "zero_dates=null&");
        else if (text_equal_nocase(name, "tinyInt1isBit"))
            connection->tinyint_as_int = text_equal_nocase(value, "false");
        else if (text_is_among_nocase(name, "currentSchema searchpath"))
            buf_printf(&on_connect, "SET search_path = %s;", value);
        else if (text_equal_nocase(name, "sessionVariables"))
            buf_printf(&on_connect, "SET %s;", value);
        else if (!text_equal_nocase(name, "serverTimezone") || !keeps_local_time(value))
            refuse_option(address, name);
    }
    buf_printf(url, "sslmode=%s", tls);
    buf_add_text(&on_connect, address->on_connect);
    if (on_connect.len)
        buf_printf(url, "&on_connect=%s", url_part(address, buf_text(&on_connect)));
    buf_free(&on_connect);
}

static void
add_server_url(KettleAddress *address, KettleConnection *connection, Buf *url)
{
    Str options = str_of(value_now(address, address->database)), database = {0};
    if (str_split(&options, '?', &database) && options.ptr) { /* people put options there */
        address->database = arena_text(address->file->arena, database);
        add_options(address, options, '&');
    }
    const char *variable = password_variable(address), *port = value_now(address, address->port);
    buf_printf(url, "%s://%s:", connection->family == DB_MYSQL ? "mysql" : "postgresql",
               url_part(address, address->user));
    if (variable)
        buf_printf(url, "${%s!url}", variable);
    else
        buf_add_text(url, url_part(address, address->password));
    buf_printf(url, "@%s", url_part(address, address->host));
    if (*port && !text_is_among_nocase(port, "-1 0"))
        buf_printf(url, ":%s", url_part(address, address->port));
    buf_printf(url, "/%s?", url_part(address, address->database));
    add_server_options(address, connection, url);
}

static void
add_odbc_setting(Buf *url, const char *name, const char *value)
{
    if (!*value)
        return;
    bool is_variable = strstr(value, "${");
    buf_printf(url, ";%s={", name);
    for (; *value; value++)
        buf_add(url, *value == '}' && !is_variable ? "}}" : value,
                *value == '}' && !is_variable ? 2 : 1);
    buf_add_char(url, '}');
}

static void
add_sql_server(KettleAddress *address, const char *host, const char *port, Buf *url)
{
    const char *instance = NULL, *encrypt = "no";
    for (int i = 0; i < address->options.count; i++) {
        Pair option = address->options.items[i];
        bool on = text_is_among_nocase(value_now(address, option.value), "true require");
        if (text_is_among_nocase(option.name, "instance instanceName"))
            instance = plain_part(address, option.value);
        else if (text_is_among_nocase(option.name, "encrypt ssl"))
            encrypt = on ? "yes" : encrypt;
        else if (text_equal_nocase(option.name, "trustServerCertificate"))
            buf_add_text(url, on ? ";TrustServerCertificate=yes" : "");
        else if (text_equal_nocase(option.name, "integratedSecurity"))
            buf_add_text(url, on ? ";Trusted_Connection=yes" : "");
        else if (text_equal_nocase(option.name, "domain"))
            address->user = arena_printf(address->file->arena, "%s\\%s", option.value,
                                         address->user ? address->user : "");
        else
            refuse_option(address, option.name);
    }
    buf_printf(url, ";Encrypt=%s;Server=%s%s%s", encrypt, host,
               instance ? "\\"
               : *port  ? ","
                        : "",
               instance ? instance : port);
}

/* Installations name their drivers as they like, so a variable may say. */
static void
add_odbc_driver(KettleAddress *address, Buf *url)
{
    bool sql_server = text_is_among_nocase(address->type, "MSSQL MSSQLNATIVE AZURESQLDB");
    const char *driver = scope_get(
        address->file->scope, arena_printf(address->file->arena, "ODBC_DRIVER_%s", address->type));
    const char *usual = sql_server ? "ODBC Driver 18 for SQL Server" : address->type;
    buf_printf(url, "odbc:Driver={%s}", driver ? driver : usual);
    const char *host = plain_part(address, address->host),
               *port = plain_part(address, address->port);
    const char *database = plain_part(address, address->database);
    port = text_is_among_nocase(port, "-1 0") ? "" : port;
    if (sql_server)
        add_sql_server(address, host, port, url);
    for (int i = 0; !sql_server && i < address->options.count; i++)
        refuse_option(address, address->options.items[i].name);
    if (text_equal_nocase(address->type, "ORACLE")) {
        if (*host)
            database =
                arena_printf(address->file->arena,
                             "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=%s)(PORT=%s))"
                             "(CONNECT_DATA=(%s=%s)))",
                             host, *port ? port : "1521", *database == '/' ? "SERVICE_NAME" : "SID",
                             database + (*database == '/' || *database == ':'));
        add_odbc_setting(url, "DBQ", database);
        return;
    }
    add_odbc_setting(url, "Database", database);
    if (sql_server)
        return;
    add_odbc_setting(url, text_equal_nocase(address->type, "DB2") ? "Hostname" : "Server", host);
    add_odbc_setting(url, "Port", port);
}

static void
add_odbc_url(KettleAddress *address, Buf *url)
{
    Arena *arena = address->file->arena;
    if (address->data_source)
        buf_printf(url, "odbc:DSN=%s", plain_part(address, address->data_source));
    else
        add_odbc_driver(address, url);
    const char *variable = password_variable(address), *password = address->password;
    if (!stays_variable(address, password))
        password = obfuscated_decode(arena, value_now(address, password));
    add_odbc_setting(url, "UID", plain_part(address, address->user));
    add_odbc_setting(url, "PWD",
                     variable ? arena_printf(arena, "${%s}", variable)
                              : plain_part(address, password));
}

void
kettle_address_resolve(KettleAddress *address, KettleConnection *connection)
{
    Buf url = {0};
    connection->family = address->data_source ? DB_OTHER : kettle_family(address->type);
    if (connection->family == DB_MYSQL || connection->family == DB_POSTGRES) {
        add_server_url(address, connection, &url);
    } else {
        if (connection->family == DB_OTHER)
            add_odbc_url(address, &url);
        else
            buf_printf(&url, "%s:%s", connection->family == DB_SQLITE ? "sqlite" : "duckdb",
                       scope_map_path(address->file->scope, address->file->arena,
                                      plain_part(address, address->database)));
        if (address->on_connect)
            address->problem = "SQL on connecting is only supported for MySQL and PostgreSQL";
    }
    connection->url = buf_finish(&url, address->file->arena);
}
