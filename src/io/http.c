/* Runs requests on libcurl's multi interface, which holds the open connections. */
#include "io/http.h"

#include "base/limits.h"
#include "base/mem.h"
#include "base/process.h"
#include "io/libcurl.h"

typedef struct {
    HttpExchange *exchange;
    CURL *handle;
    const char *cause;
    Buf content, head;
} Transfer;

static bool
is_token(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!char_is_alnum(*c) && !strchr("!#$%&'*+-.^_`|~", *c))
            return false;
    return *text;
}

bool
http_add_header(Arena *arena, HttpExchange *exchange, const char *name, Str value)
{
    const char *line =
        arena_printf(arena, "%s%s%.*s", name, value.len ? ": " : ";", STR_ARG(value));
    if (!is_token(name) || strpbrk(line, "\r\n") || (value.len && memchr(value.ptr, 0, value.len)))
        return false;
    *LIST_ADD(arena, &exchange->headers) = line;
    return true;
}

static size_t
take_content(char *bytes, size_t unit, size_t size_bytes, void *buffer)
{
    buf_add(buffer, bytes, size_bytes);
    return ((Buf *)buffer)->len > LIMIT_RECORD_BYTES ? 0 : size_bytes;
}

static size_t
take_head(char *bytes, size_t unit, size_t size_bytes, void *buffer)
{
    if (str_starts_with((Str){bytes, size_bytes}, STR("HTTP/")))
        ((Buf *)buffer)->len = 0;
    return take_content(bytes, unit, size_bytes, buffer);
}

static void
prepare(Arena *scratch, const HttpOptions *options, Transfer *transfer)
{
    const HttpExchange *exchange = transfer->exchange;
    CURL *handle = transfer->handle =
        curl_transfer_new(scratch, "http,https", options->timeout_ms, &transfer->cause);
    bool is_get = text_equal(exchange->method, "GET"),
         is_head = text_equal(exchange->method, "HEAD");
    CURL_SET(handle, URL, exchange->url);
    CURL_SET(handle, PRIVATE, transfer);
    CURL_SET(handle, USERAGENT, "samovar");
    CURL_SET(handle, ACCEPT_ENCODING, "");
    CURL_SET(handle, HTTPHEADER, curl_list_of(scratch, &exchange->headers));
    CURL_SET(handle, NOBODY, (long)is_head);
    CURL_SET(handle, FOLLOWLOCATION, (long)(is_get || is_head));
    CURL_SET(handle, MAXREDIRS, 20L);
    if (!is_get && !is_head) {
        CURL_SET(handle, CUSTOMREQUEST, exchange->method);
        if (exchange->body.ptr || *exchange->method == 'P') {
            CURL_SET(handle, POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body.len);
            CURL_SET(handle, POSTFIELDS, exchange->body.ptr ? exchange->body.ptr : "");
        }
    }
    CURL_SET(handle, USERNAME, options->user);
    CURL_SET(handle, PASSWORD, options->user ? options->password : NULL);
    CURL_SET(handle, PROXY, options->proxy);
    if (options->ca_file)
        CURL_SET(handle, CAINFO, options->ca_file);
    CURL_SET(handle, WRITEFUNCTION, take_content);
    CURL_SET(handle, WRITEDATA, &transfer->content);
    CURL_SET(handle, HEADERFUNCTION, take_head);
    CURL_SET(handle, HEADERDATA, &transfer->head);
}

static void
conclude(Arena *arena, CURL *handle, CURLcode code)
{
    Transfer *transfer = NULL;
    long status = 0;
    curl_off_t micros = 0;
    (libcurl.curl_easy_getinfo)(handle, CURLINFO_PRIVATE, &transfer);
    (libcurl.curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &status);
    (libcurl.curl_easy_getinfo)(handle, CURLINFO_TOTAL_TIME_T, &micros);
    HttpExchange *exchange = transfer->exchange;
    exchange->status = status;
    exchange->elapsed_ms = micros / 1000;
    exchange->content = arena_str(arena, buf_str(&transfer->content));
    exchange->head = arena_str(arena, buf_str(&transfer->head));
    exchange->is_outage = code != CURLE_OK && code != CURLE_WRITE_ERROR &&
                          code != CURLE_URL_MALFORMAT && code != CURLE_UNSUPPORTED_PROTOCOL &&
                          code != CURLE_TOO_MANY_REDIRECTS;
    if (code == CURLE_WRITE_ERROR)
        exchange->failure = arena_printf(arena, "the answer is larger than the limit of %zu MB",
                                         LIMIT_RECORD_BYTES >> 20);
    else if (code != CURLE_OK)
        exchange->failure = arena_printf(
            arena, "%s", *transfer->cause ? transfer->cause : libcurl.curl_easy_strerror(code));
}

Status
http_perform(HttpClient *client, const HttpOptions *options, Arena *arena, HttpExchange *exchanges,
             size_t count, Error *err)
{
    TRY(curl_start(err));
    CURLM *all = client->transfers =
        client->transfers ? client->transfers : libcurl.curl_multi_init();
    if (!all)
        mem_exhausted();
    Arena scratch = {0};
    Transfer *transfers = NEW_ARRAY(&scratch, Transfer, count);
    for (size_t i = 0; i < count; i++) {
        transfers[i].exchange = &exchanges[i];
        if (!exchanges[i].failure && !is_token(exchanges[i].method))
            exchanges[i].failure = "the method is not a word such as GET";
        if (exchanges[i].failure)
            continue;
        prepare(&scratch, options, &transfers[i]);
        libcurl.curl_multi_add_handle(all, transfers[i].handle);
    }
    int running = 1;
    while (libcurl.curl_multi_perform(all, &running) == CURLM_OK && running)
        libcurl.curl_multi_poll(all, NULL, 0, 200, NULL);
    int left = 0;
    for (const CURLMsg *done; (done = libcurl.curl_multi_info_read(all, &left));)
        conclude(arena, done->easy_handle, done->data.result);
    for (size_t i = 0; i < count; i++) {
        libcurl.curl_multi_remove_handle(all, transfers[i].handle);
        buf_free(&transfers[i].content);
        buf_free(&transfers[i].head);
    }
    arena_free(&scratch);
    return running ? error_set(err, ERR_RUN, "libcurl cannot go on") : process_check_stop(err);
}

void
http_client_close(HttpClient *client)
{
    if (client->transfers)
        libcurl.curl_multi_cleanup(client->transfers);
    client->transfers = NULL;
}
