/* The server's handling of a request, with no socket: these functions stand in for CivetWeb's. The
 * input is a request as it is sent. Whatever needs a child process fails (sandbox.c). */
#include "base/percent.h"
#include "data/json_text.h"
#include "fuzz/fuzz.h"
#include "server/runs.h"

#include <civetweb.h>
#include <stdlib.h>

struct mg_connection {
    struct mg_request_info info;
    PairList headers;
    Str body;
    Buf answer;
};

static Server server = {.address = "127.0.0.1", .token = "token", .warehouse = "warehouse.duckdb"};
static int (*begin_request)(struct mg_connection *);

static void *
start(const struct mg_callbacks *callbacks, void *user_data, const char **options)
{
    begin_request = callbacks->begin_request;
    return &server;
}

static int
get_ports(const struct mg_context *context, int size, struct mg_server_port *ports)
{
    ports->port = 1;
    return 1;
}

static void *
get_server(const void *anything)
{
    return &server;
}

static const struct mg_request_info *
get_info(const struct mg_connection *connection)
{
    return &connection->info;
}

static const char *
get_header(const struct mg_connection *connection, const char *name)
{
    return pairs_get(&connection->headers, name);
}

static const char *
get_code_text(const struct mg_connection *connection, int code)
{
    return "Text";
}

static int
read_body(struct mg_connection *connection, void *to, size_t size_bytes)
{
    size_t count = MIN(size_bytes, connection->body.len);
    memcpy(to, connection->body.ptr, count);
    connection->body = str_slice(connection->body, count, connection->body.len);
    return (int)count;
}

static int
write_answer(struct mg_connection *connection, const void *bytes, size_t size_bytes)
{
    buf_add(&connection->answer, bytes, size_bytes);
    return (int)size_bytes;
}

void *
http_stand_in(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } stand_ins[] = {{"mg_start", start},
                     {"mg_get_server_ports", get_ports},
                     {"mg_get_context", get_server},
                     {"mg_get_user_data", get_server},
                     {"mg_get_request_info", get_info},
                     {"mg_get_header", get_header},
                     {"mg_get_response_code_text", get_code_text},
                     {"mg_read", read_body},
                     {"mg_write", write_answer}};
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (text_equal(stand_ins[i].name, name))
            return stand_ins[i].function;
    return NULL;
}

static void
parse_request(Arena *arena, Str input, struct mg_connection *connection)
{
    Str rest = str_of(fuzz_take_line(arena, &input)), method = {0}, path = {0};
    str_split(&rest, ' ', &method);
    str_split(&rest, '?', &path);
    connection->info.request_method = arena_text(arena, method);
    connection->info.local_uri = percent_decode(arena, path);
    connection->info.query_string = rest.ptr;
    *LIST_ADD(arena, &connection->headers) = (Pair){"Host", "localhost:1"};
    *LIST_ADD(arena, &connection->headers) = (Pair){"Authorization", "Bearer token"};
    *LIST_ADD(arena, &connection->headers) = (Pair){"Content-Type", "application/json"};
    for (Str name; (rest = str_of(fuzz_take_line(arena, &input))).len;)
        if (str_split(&rest, ':', &name))
            *LIST_ADD(arena, &connection->headers) = (Pair){
                arena_text(arena, name), rest.ptr ? arena_text(arena, str_trim(rest)) : NULL};
    connection->body = input;
    connection->info.content_length = (long long)input.len;
}

void
fuzz_http(Arena *arena, Str input)
{
    Error err;
    if (!begin_request) {
        fuzz_write("p.yml", STR("steps: [{values: [[1]]}]\n"));
        EXPECT(server_open(&server, ".", &err) == OK && http_start(&server, &err) == OK);
        EXPECT(db_execute(server.store, "PRAGMA synchronous = OFF", NULL, NULL, &err) == OK);
    }
    struct mg_connection connection = {.info.server_port = 1};
    parse_request(arena, input, &connection);
    int status = begin_request(&connection);
    runs_wait_for_all(&server);
    const char *answer = buf_text(&connection.answer), *body = strstr(answer, "\r\n\r\n");
    EXPECT(status >= 200 && status <= 599 && body);
    const char *type = strstr(answer, "Content-Type: ") + strlen("Content-Type: ");
    if (str_starts_with(str_of(type), STR("application/json")))
        EXPECT(fuzz_is_utf8(str_of(body)) && json_validate(str_of(body), &err) == OK);
    buf_free(&connection.answer);
}
