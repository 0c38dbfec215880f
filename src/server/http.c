/* HTTP, through CivetWeb. Every request passes here: the Host and Origin checks, the token, the
 * size limit, and then its route or an embedded file. CivetWeb itself serves nothing. */
#include "base/dynlib.h"
#include "base/log.h"
#include "base/percent.h"
#include "server/assets.h"
#include "server/server.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <inttypes.h>
#include <unistd.h>

#define CIVETWEB_FUNCTIONS(X)                                                                      \
    X(mg_init_library)                                                                             \
    X(mg_start)                                                                                    \
    X(mg_stop)                                                                                     \
    X(mg_get_server_ports)                                                                         \
    X(mg_get_request_info)                                                                         \
    X(mg_get_context)                                                                              \
    X(mg_get_user_data)                                                                            \
    X(mg_get_header)                                                                               \
    X(mg_get_cookie)                                                                               \
    X(mg_get_builtin_mime_type)                                                                    \
    X(mg_get_response_code_text)                                                                   \
    X(mg_read)                                                                                     \
    X(mg_write)
DYNLIB_DECLARE(civetweb, CIVETWEB_FUNCTIONS)
DYNLIB_DEFINE(civetweb, "libcivetweb.so.1", CIVETWEB_FUNCTIONS)

enum { LARGEST_BODY_BYTES = 8 << 20, READ_BYTES = 64 << 10 };

static const char security_headers[] =
    "Content-Security-Policy: default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n";

static const struct {
    const char *method, *path;
    Handler *handler;
} routes[] = {
#define ROUTE(method, path, handler) {method, path, handler},
#include "server/routes.def"
#undef ROUTE
};

typedef struct {
    Request request;
    struct mg_connection *connection;
    const struct mg_request_info *info;
    const char *headers; /* further ones for the answer */
} Exchange;

static const char *
header(const Exchange *exchange, const char *name)
{
    return civetweb.mg_get_header(exchange->connection, name);
}

/* Takes the same time wherever the two differ. */
static bool
is_token(const Server *server, const char *given)
{
    size_t length = strlen(server->token);
    if (!given || strlen(given) != length)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(given[i] ^ server->token[i]);
    return !difference;
}

/* Browsers share cookies among the ports of a host. */
static const char *
cookie_name(const Exchange *exchange)
{
    return arena_printf(exchange->request.arena, "samovar_%d", exchange->info->server_port);
}

static bool
has_token(const Exchange *exchange)
{
    const Server *server = exchange->request.server;
    const char *bearer = header(exchange, "Authorization"), *cookies = header(exchange, "Cookie");
    if (bearer && str_starts_with(str_of(bearer), STR("Bearer ")))
        return is_token(server, bearer + strlen("Bearer "));
    char value[256];
    return cookies &&
           civetweb.mg_get_cookie(cookies, cookie_name(exchange), value, sizeof value) > 0 &&
           is_token(server, value);
}

/* A name that we do not know may be another site's, pointed at this address. An address cannot. */
static bool
is_our_host(const Request *request, const char *host)
{
    bool bracketed = *host == '[';
    const char *name = arena_text(
        request->arena, (Str){host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":")});
    struct in6_addr address;
    bool known = text_equal_nocase(name, "localhost") ||
                 inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1;
    for (int i = 0; i < request->server->host_names.count; i++)
        known |= text_equal_nocase(name, request->server->host_names.items[i]);
    return known;
}

static Status
check_site(Exchange *exchange, Error *err)
{
    Request *request = &exchange->request;
    const Server *server = request->server;
    const char *host = header(exchange, "Host"), *origin = header(exchange, "Origin");
    if (!host || !is_our_host(request, host))
        return request_refuse(request, 403, err,
                              "this server does not go by the name '%s'; allow it with --host",
                              SHOW(str_of(host)));
    bool secure = text_equal_nocase(origin, arena_printf(request->arena, "https://%s", host));
    bool plain = text_equal_nocase(origin, arena_printf(request->arena, "http://%s", host));
    if (origin && !(server->behind_proxy ? secure || plain : server->certificate ? secure : plain))
        return request_refuse(request, 403, err, "requests from other sites are refused");
    return OK;
}

static const Node *
parse_query(Arena *arena, const char *query)
{
    Node *map = node_new(arena, NODE_MAP, NULL, 0);
    char *text = arena_text(arena, str_of(query));
    for (char *plus = text; (plus = strchr(plus, '+'));)
        *plus = ' ';
    for (Str rest = str_of(text), value, name; str_split(&rest, '&', &value);)
        if (str_split(&value, '=', &name) && value.len)
            node_add_text(map, percent_decode(arena, name), percent_decode(arena, value));
    return map;
}

static Status
read_body(Exchange *exchange, Error *err)
{
    Request *request = &exchange->request;
    Buf body = {0};
    bool fits = exchange->info->content_length <= LARGEST_BODY_BYTES;
    for (int got = 1; fits && got > 0; fits = body.len <= LARGEST_BODY_BYTES) {
        got = civetweb.mg_read(exchange->connection, buf_reserve(&body, READ_BYTES), READ_BYTES);
        body.len += (size_t)MAX(got, 0);
    }
    request->raw_body = buf_finish_str(&body, request->arena);
    if (!fits)
        return request_refuse(request, 413, err, "a request may hold at most %d MiB",
                              LARGEST_BODY_BYTES >> 20);
    if (!request->raw_body.len)
        request->raw_body = STR("{}");
    else if (!str_starts_with(str_of(header(exchange, "Content-Type")), STR("application/json")))
        return error_set(err, ERR_USAGE, "send the body as application/json");
    Node *object = NULL;
    TRY(message_parse(request->arena, request->raw_body, &object, err));
    request->body = object;
    return OK;
}

/* Sets the request's name to what the star stands for, or else to the path's last part. */
static bool
matches(Request *request, const char *pattern, const char *path)
{
    const char *star = strchr(pattern, '*');
    if (!star) {
        request->name = strrchr(pattern, '/') + 1;
        return text_equal(pattern, path);
    }
    size_t before = (size_t)(star - pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    Str name = {path + before, strcspn(path + before, "/")};
    request->name = arena_text(request->arena, name);
    return name.len && text_equal(name.ptr + name.len, star + 1);
}

static const WebAsset *
find_asset(const char *path)
{
    const WebAsset *volatile first = web_assets;
    for (const WebAsset *asset = first; asset->path; asset++)
        if (text_equal(asset->path, path))
            return asset;
    return NULL;
}

static Status
serve_asset(Exchange *exchange, const char *path, Error *err)
{
    Request *request = &exchange->request;
    const WebAsset *asset = find_asset(path);
    if (!asset && !strchr(path, '.'))
        asset = find_asset("/index.html");
    if (!asset)
        return request_refuse(request, 404, err, "there is no such page");
    request->content_type = civetweb.mg_get_builtin_mime_type(asset->path);
    exchange->headers = asset->gzipped ? "Content-Encoding: gzip\r\n" : "";
    buf_add(&request->out, asset->data, asset->size_bytes);
    return OK;
}

/* Moves the token from the link to a cookie. The page that follows is loaded by a page of ours
 * rather than by a redirect, which would withhold a strict cookie if the link was on another site.
 */
static void
sign_in(Exchange *exchange)
{
    Request *request = &exchange->request;
    const Server *server = request->server;
    bool secure =
        server->certificate ||
        (server->behind_proxy && text_equal(header(exchange, "X-Forwarded-Proto"), "https"));
    exchange->headers =
        arena_printf(request->arena, "Set-Cookie: %s=%s; Path=/; HttpOnly; SameSite=Strict%s\r\n",
                     cookie_name(exchange), server->token, secure ? "; Secure" : "");
    request->content_type = "text/html";
    if (text_equal(header(exchange, "Sec-Fetch-Site"), "cross-site")) {
        buf_add_text(&request->out, "<!doctype html><meta http-equiv=refresh content='0;url=/'>");
        return;
    }
    request->status = 303;
    exchange->headers = arena_printf(request->arena, "%sLocation: /\r\n", exchange->headers);
}

static Status
answer(Exchange *exchange, Error *err)
{
    Request *request = &exchange->request;
    const char *method = exchange->info->request_method;
    const char *path = exchange->info->local_uri ? exchange->info->local_uri : "";
    bool is_get = text_equal(method, "GET");
    if (is_get && text_equal(path, "/healthz")) {
        request->content_type = "text/plain";
        buf_add_text(&request->out, "ok\n");
        return OK;
    }
    TRY(check_site(exchange, err));
    request->body = parse_query(request->arena, exchange->info->query_string);
    request->raw_body = STR("{}");
    if (is_get && text_equal(path, "/") &&
        is_token(request->server, node_get_text(request->body, "token"))) {
        sign_in(exchange);
        return OK;
    }
    if (!has_token(exchange))
        return request_refuse(request, 401, err, "open the link that `samovar serve` printed");
    if (text_is_among(method, "POST PUT"))
        TRY(read_body(exchange, err));
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (text_equal(routes[i].method, method) && matches(request, routes[i].path, path))
            return routes[i].handler(request, err);
    if (is_get && !str_starts_with(str_of(path), STR("/api/")))
        return serve_asset(exchange, path, err);
    return request_refuse(request, 404, err, "there is no such request");
}

static void
send_answer(Exchange *exchange)
{
    Request *request = &exchange->request;
    if (!request->out.len && !request->content_type)
        buf_add_text(&request->out, "{}");
    const char *head = arena_printf(
        request->arena,
        "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nConnection: "
        "close\r\n%s%s\r\n",
        request->status, civetweb.mg_get_response_code_text(exchange->connection, request->status),
        request->content_type ? request->content_type : "application/json", request->out.len,
        security_headers, exchange->headers);
    civetweb.mg_write(exchange->connection, head, strlen(head));
    civetweb.mg_write(exchange->connection, buf_text(&request->out), request->out.len);
}

static int
handle(struct mg_connection *connection)
{
    Arena arena = {0};
    Server *server = civetweb.mg_get_user_data(civetweb.mg_get_context(connection));
    Exchange exchange = {{.server = server, .arena = &arena, .status = 200},
                         connection,
                         civetweb.mg_get_request_info(connection),
                         ""};
    Request *request = &exchange.request;
    Error err;
    Status st = answer(&exchange, &err);
    if (st != OK) {
        request->status = request->status != 200 ? request->status : st == ERR_USAGE ? 400 : 500;
        request->content_type = NULL;
        request->out.len = 0;
        message_open(&request->out, NULL, '{');
        message_text(&request->out, "error", err.message);
        message_close(&request->out, '}');
    }
    server->requests++;
    server->refusals += request->status == 401 || request->status == 403;
    send_answer(&exchange);
    buf_free(&request->out);
    arena_free(&arena);
    return request->status;
}

/* Faults in starting are worth showing; those of single connections are not. */
static int
log_fault(const struct mg_connection *connection, const char *message)
{
    const struct mg_request_info *info = civetweb.mg_get_request_info(connection);
    if (!info || !info->remote_port)
        log_line("%s", message);
    return 1;
}

Status
http_start(Server *server, Error *err)
{
    TRY(civetweb_load(err));
    bool tls = server->certificate;
    const char *place = arena_printf(&server->arena, "%s:%" PRId64, server->address, server->port);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", arena_printf(&server->arena, "%s%s", place, tls ? "s" : ""),
        "num_threads", "24",
        "tcp_nodelay", "1",
        "request_timeout_ms", "10000",
        "access_control_allow_origin", "",
        "access_control_allow_methods", "",
        "ssl_protocol_version", "4", /* TLS 1.2 and later */
        tls ? "ssl_certificate" : NULL, server->certificate,
        NULL};
    /* clang-format on */
    struct mg_callbacks callbacks = {.begin_request = handle, .log_message = log_fault};
    if (!civetweb.mg_init_library(tls ? MG_FEATURES_TLS : MG_FEATURES_DEFAULT) && tls)
        return error_set(err, ERR_RUN, "cannot load OpenSSL, which --tls-cert needs");
    server->http = civetweb.mg_start(&callbacks, server, options);
    struct mg_server_port port = {0};
    if (!server->http || civetweb.mg_get_server_ports(server->http, 1, &port) < 1)
        return error_set(err, ERR_RUN, "cannot listen on %s; %s", place,
                         tls ? "check --port and --tls-cert" : "choose another --port");
    server->port = port.port;
    return OK;
}

static void *
stop_listening(void *context)
{
    civetweb.mg_stop(context);
    return NULL;
}

static void
knock(const Server *server)
{
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons((uint16_t)server->port)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    if (inet_pton(AF_INET, server->address, &own.sin_addr) == 1)
        (void)connect(fd, (struct sockaddr *)&own, sizeof own);
    close(fd);
}

/* CivetWeb notices a stop only every two seconds, unless a connection wakes it. */
void
http_stop(Server *server)
{
    enum { HEAD_START_MICROSECONDS = 20000 };
    pthread_t stopper;
    if (!server->http)
        return;
    if (pthread_create(&stopper, NULL, stop_listening, server->http) != 0) {
        stop_listening(server->http);
        return;
    }
    usleep(HEAD_START_MICROSECONDS);
    knock(server);
    pthread_join(stopper, NULL);
}
