/* The connection of a mysql or postgresql plugin, as a URL. */
#include "front/embulk/jdbc.h"

#include "base/percent.h"

#define UNUSED(key)                                                                                \
    {                                                                                              \
        .name = (key), .offset = offsetof(JdbcConfig, unused)                                      \
    }

const Option jdbc_options[] = {
    {OPTION(JdbcConfig, host, OPT_TEXT), .required = true},
    {OPTION(JdbcConfig, port, OPT_TEXT)},
    {OPTION(JdbcConfig, user, OPT_TEXT), .required = true},
    {OPTION(JdbcConfig, password, OPT_TEXT)},
    {OPTION(JdbcConfig, database, OPT_TEXT), .required = true},
    {OPTION(JdbcConfig, schema, OPT_TEXT)},
    {OPTION(JdbcConfig, ssl, OPT_TEXT)},
    {OPTION(JdbcConfig, default_timezone, OPT_TEXT)},
    {OPTION(JdbcConfig, connect_timeout, OPT_TEXT)},
    {OPTION(JdbcConfig, options, OPT_NODE)},
    UNUSED("driver_path"),
    UNUSED("socket_timeout"),
    UNUSED("fetch_rows"),
    UNUSED("batch_size"),
    UNUSED("retry_limit"),
    UNUSED("retry_wait"),
    UNUSED("max_retry_wait"),
    UNUSED("application_name"),
    UNUSED("statement_timeout_millis"),
    UNUSED("use_legacy_datetime_code"),
    UNUSED("temp_schema"),
    UNUSED("temp_database"),
    UNUSED("transaction_isolation"),
    {0},
};

const Option jdbc_column_options[] = {
    {OPTION(JdbcColumnOption, name, OPT_TEXT)},
    {OPTION(JdbcColumnOption, type, OPT_TEXT)},
    {OPTION(JdbcColumnOption, value_type, OPT_TEXT)},
    {OPTION(JdbcColumnOption, timestamp_format, OPT_TEXT)},
    {OPTION(JdbcColumnOption, timezone, OPT_TEXT)},
    {0},
};

static const char *
ssl_mode(const JdbcConfig *config)
{
    const char *ssl = config->ssl;
    if (node_get_text(config->options, "sslmode"))
        return node_get_text(config->options, "sslmode");
    if (text_equal_nocase(ssl, "verify") ||
        text_equal(node_get_text(config->options, "verifyServerCertificate"), "true"))
        return "verify-full";
    bool required = text_equal_nocase(ssl, "enable") || text_equal_nocase(ssl, "true") ||
                    text_equal(node_get_text(config->options, "requireSSL"), "true");
    return required ? "require" : "prefer";
}

static const char *
search_path_option(Arena *arena, const char *schema)
{
    Buf option = {0};
    buf_add_text(&option, "-csearch_path=\"");
    for (; *schema; schema++)
        buf_printf(&option, "%s%c",
                   *schema == '"'           ? "\""
                   : strchr(" \\", *schema) ? "\\"
                                            : "",
                   *schema);
    buf_add_char(&option, '"');
    return buf_finish(&option, arena);
}

static const char *
url_text(const Lowering *lowering, const JdbcConfig *config, const char *password)
{
    Arena *arena = lowering->arena;
    const char *type = lowering->type;
    const char *zero_dates = node_get_text(config->options, "zeroDateTimeBehavior");
    Buf url = {0};
    buf_printf(&url, "%s://%s%s%s@", type, percent_encode(arena, config->user),
               *password ? ":" : "", password);
    buf_printf(&url, strchr(config->host, ':') && *config->host != '[' ? "[%s]" : "%s",
               config->host);
    if (config->port)
        buf_printf(&url, ":%s", config->port);
    buf_printf(&url, "/%s?sslmode=%s", percent_encode(arena, config->database),
               percent_encode(arena, ssl_mode(config)));
    const char *const passed[] = {"sslrootcert", "sslcert", "sslkey"};
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (node_get_text(config->options, passed[i]))
            buf_printf(&url, "&%s=%s", passed[i],
                       percent_encode(arena, node_get_text(config->options, passed[i])));
    if (config->connect_timeout)
        buf_printf(&url, "&connect_timeout=%s", percent_encode(arena, config->connect_timeout));
    if (config->schema && text_equal(type, "postgresql"))
        buf_printf(&url, "&options=%s",
                   percent_encode(arena, search_path_option(arena, config->schema)));
    if (text_equal_nocase(zero_dates, "convertToNull") || text_equal(zero_dates, "CONVERT_TO_NULL"))
        buf_add_text(&url, "&zero_dates=null");
    return buf_finish(&url, arena);
}

Status
jdbc_connect(Lowering *lowering, const JdbcConfig *config, const char *name, DbUrl *url, Error *err)
{
    Arena *arena = lowering->arena;
    const char *password = percent_encode(arena, config->password ? config->password : "");
    const char *text = url_text(lowering, config, password);
    const char *given = scope_connection(lowering->input->scope, name);
    TRY(node_blame(lowering->config, db_url_parse(arena, given ? given : text, url, err), err));
    if (lowering->input->converting && *password)
        text =
            url_text(lowering, config,
                     text_equal(name, "in") ? "${env.IN_PASSWORD!url}" : "${env.OUT_PASSWORD!url}");
    Node *connections = node_get(lowering->document, "connections");
    node_add_text(connections ? connections : node_add(lowering->document, "connections", NODE_MAP),
                  name, text);
    return OK;
}
