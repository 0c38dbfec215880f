/* Rest, HTTP, HTTPPOST and WebServiceAvailable, as http. */
#include "front/kettle/compute.h"
#include "front/kettle/password.h"

static const char *
text_at(KettleStep *step, const Setting *from, const char *path)
{
    return KETTLE_FILL(step, "java_text($1)",
                       kettle_column(step, kettle_get_template(step, from, path)));
}

static void
add_pair(KettleStep *step, Node *request, const char *key, const Setting *from, const char *name,
         const char *field)
{
    Node *list = node_get(request, key);
    Node *pair = node_add(list ? list : node_add(request, key, NODE_LIST), NULL, NODE_MAP);
    node_add_text(pair, "name", kettle_get_template(step, from, name));
    node_add_text(pair, "expr", text_at(step, from, field));
}

static void
add_pairs(KettleStep *step, Node *request, const char *key, const char *path, const char *name,
          const char *field)
{
    SettingList items = setting_list(step->settings, path);
    for (int i = 0; i < items.count; i++)
        add_pair(step, request, key, items.items[i], name, field);
}

/* Kettle waits as long as it takes unless it is told otherwise; an hour stands for that. */
static void
add_timeout(KettleStep *step, Node *request, const char *first, const char *second)
{
    int64_t one = kettle_number(step->file, step->settings, first, 0);
    int64_t other = kettle_number(step->file, step->settings, second, 0);
    node_add_int(request, "timeout_ms", one > 0 ? MIN(MAX(one, other), INT32_MAX) : 3600000);
}

static Node *
add_request(KettleStep *step, const char *method)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "preemptive closeIdleConnectionsTime trustStorePassword httpPassword");
    const char *url = kettle_get_template(step, settings, "url"),
               *column = kettle_get_template(step, settings, "urlField");
    bool is_in_field = setting_is_on(settings, "urlInField");
    if (is_in_field ? !column : !url)
        kettle_refuse(step, "it names no URL");
    Node *request = kettle_add(step, "http", is_in_field ? NULL : url);
    node_add_text(request, "url_column", is_in_field ? column : NULL);
    node_add_text(request, "method", method);
    node_add_int(request, "parallel", 1); /* more could run into a server's limit */
    node_add_bool(request, "any_status", true);
    add_timeout(step, request, "socketTimeout", "connectionTimeout");
    node_add_text(request, "encoding", kettle_get_template(step, settings, "encoding"));
    if (node_add_text(request, "user", kettle_get_template(step, settings, "httpLogin")))
        node_add_text(
            request, "password",
            kettle_secret(step->file, step->name, setting_text(settings, "httpPassword")));
    const char *proxy = kettle_get_template(step, settings, "proxyHost"),
               *port = kettle_get_template(step, settings, "proxyPort");
    if (proxy)
        node_add_printf(request, "proxy", "%s:%s", proxy, port ? port : "8080");
    const char *name = kettle_get_template(step, settings, "result/name");
    node_add_text(request, "as", name ? name : "");
    node_add_text(request, "status_column", kettle_get_template(step, settings, "result/code"));
    node_add_text(request, "time_column",
                  kettle_get_template(step, settings, "result/response_time"));
    node_add_text(request, "headers_column",
                  kettle_get_template(step, settings, "result/response_header"));
    return request;
}

void
kettle_lower_rest(KettleStep *step)
{
    static const char *const types[][2] = {{"XML", "application/xml"},
                                           {"JSON", "application/json"},
                                           {"OCTET STREAM", "application/octet-stream"},
                                           {"XHTML", "application/xhtml+xml"},
                                           {"FORM URLENCODED", "application/x-www-form-urlencoded"},
                                           {"ATOM XML", "application/atom+xml"},
                                           {"SVG XML", "application/svg+xml"},
                                           {"TEXT XML", "text/xml"}};
    const Setting *settings = step->settings;
    const char *method = kettle_get_template(step, settings, "method"), *type = "text/plain";
    const char *method_column = kettle_get_template(step, settings, "methodFieldName");
    bool is_dynamic = setting_is_on(settings, "dynamicMethod");
    Node *request = add_request(step, method ? method : "GET");
    node_add_text(request, "method_column", is_dynamic ? method_column : NULL);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        type = setting_is(settings, "applicationType", types[i][0]) ? types[i][1] : type;
    node_add_text(request, "content_type", type);
    add_pairs(step, request, "headers", "headers/header", "name", "field");
    /* Kettle sends parameters and a body only with some methods. */
    if (is_dynamic || text_is_among(method, "POST PUT PATCH DELETE"))
        add_pairs(step, request, "query", "parameters/parameter", "name", "field");
    else
        setting_ignore(settings, "parameters matrixParameters");
    if (setting_text(settings, "bodyField") &&
        (is_dynamic || text_is_among(method, "POST PUT PATCH")))
        node_add_text(request, "body", text_at(step, settings, "bodyField"));
}

void
kettle_lower_http(KettleStep *step)
{
    Node *request = add_request(step, "GET");
    node_add_bool(request, "needs_login", true);
    add_pairs(step, request, "query", "lookup/arg", "parameter", "name");
    add_pairs(step, request, "headers", "lookup/header", "parameter", "name");
}

void
kettle_lower_http_post(KettleStep *step)
{
    const Setting *settings = step->settings;
    Node *request = add_request(step, "POST");
    node_add_bool(request, "needs_login", true);
    node_add_text(request, "content_type", "text/xml; charset=UTF-8");
    SettingList arguments = setting_list(settings, "lookup/arg");
    for (int i = 0; i < arguments.count; i++)
        add_pair(step, request, setting_is_on(arguments.items[i], "header") ? "headers" : "form",
                 arguments.items[i], "parameter", "name");
    add_pairs(step, request, "query", "lookup/query", "parameter", "name");
    bool is_file = setting_is_on(settings, "postafile");
    if (setting_text(settings, "requestEntity"))
        node_add_text(request, "body",
                      KETTLE_FILL(step, is_file ? "file_bytes($1)" : "$1",
                                  text_at(step, settings, "requestEntity")));
}

void
kettle_lower_web_service_available(KettleStep *step)
{
    const char *column = kettle_get_template(step, step->settings, "urlField");
    if (!column)
        kettle_refuse(step, "it names no URL");
    Node *request = kettle_add(step, "http", NULL);
    node_add_text(request, "url_column", column);
    node_add_text(request, "as", "");
    node_add_text(request, "reached_column",
                  kettle_get_template(step, step->settings, "resultfieldname"));
    add_timeout(step, request, "readTimeOut", "connectTimeOut");
}
