/* Runs requests on libcurl, judges their failures, and keeps connections for the next ones. */
#include "io/remote/request.h"

#include "base/limits.h"
#include "base/mem.h"
#include "base/percent.h"
#include "base/process.h"
#include "io/xml_text.h"

#include <pthread.h>
#include <unistd.h>

enum {
    KEPT_SETS = 16,
    BUFFER_BYTES = 512 << 10,
    /* libcurl may read 100 of these at a go, and more would push the rows out of the cache. */
    WEB_READ_BYTES = 64 << 10,
    FIRST_WAIT_MS = 100,
    LONGEST_WAIT_MS = 20000,
    LONGEST_ASKED_WAIT_S = 120
};

/* Sets of open connections that no request is using. Logging in costs more than a small file. */
static struct {
    pthread_mutex_t lock;
    CURLM *sets[KEPT_SETS];
    int count;
} idle = {PTHREAD_MUTEX_INITIALIZER};

static atomic_bool offline;

void
remote_stay_offline(void)
{
    offline = true;
}

static CURLM *
take_connections(void)
{
    pthread_mutex_lock(&idle.lock);
    CURLM *set = idle.count ? idle.sets[--idle.count] : libcurl.curl_multi_init();
    pthread_mutex_unlock(&idle.lock);
    if (!set)
        mem_exhausted();
    return set;
}

static void
keep_connections(CURLM *set)
{
    pthread_mutex_lock(&idle.lock);
    bool fits = idle.count < KEPT_SETS;
    if (fits)
        idle.sets[idle.count++] = set;
    pthread_mutex_unlock(&idle.lock);
    if (!fits)
        libcurl.curl_multi_cleanup(set);
}

static bool
is_web(const Request *request)
{
    return request->place->protocol == &protocol_http || request->place->protocol == &protocol_s3;
}

static size_t
take_body(char *bytes, size_t unit, size_t size_bytes, void *context)
{
    Request *request = context;
    buf_add(&request->body, bytes, size_bytes);
    return request->body.len > LIMIT_RECORD_BYTES ? 0 : size_bytes;
}

static size_t
take_header(char *bytes, size_t unit, size_t size_bytes, void *context)
{
    Request *request = context;
    Str value = {bytes, size_bytes}, name = {0};
    if (str_starts_with(value, STR("HTTP/")))
        request->etag = NULL;
    str_split(&value, ':', &name);
    if (str_equal_nocase(name, STR("etag")))
        request->etag = arena_text(request->place->arena, str_trim(value));
    if (str_equal_nocase(name, STR("x-amz-bucket-region")))
        request->region = arena_text(request->place->arena, str_trim(value));
    return size_bytes;
}

static size_t
give_bytes(char *to, size_t unit, size_t room_bytes, void *context)
{
    Request *request = context;
    size_t size = MIN(room_bytes, (size_t)(request->size_bytes - request->sent_bytes));
    ssize_t got = pread(request->upload->fd, to, size, request->offset + request->sent_bytes);
    if (got < 0 || (size && !got))
        return CURL_READFUNC_ABORT;
    request->sent_bytes += got;
    return (size_t)got;
}

static int
rewind_bytes(void *context, curl_off_t offset, int origin)
{
    ((Request *)context)->sent_bytes = offset;
    return CURL_SEEKFUNC_OK;
}

void
request_aim_plainly(Request *request, const char *encoded_path)
{
    const Place *place = request->place;
    Arena *arena = &request->scratch;
    /* Only a user named in the URL is looked for in ~/.netrc. */
    bool looks_up = place->user && !place->password;
    CURL_SET(request->handle, URL,
             arena_printf(arena, "%s://%s%s%s/%s", place->scheme,
                          looks_up ? percent_encode(arena, place->user) : "", looks_up ? "@" : "",
                          place->host, encoded_path));
    if (place->password) {
        CURL_SET(request->handle, USERNAME, place->user ? place->user : "");
        CURL_SET(request->handle, PASSWORD, place->password);
    } else {
        CURL_SET(request->handle, NETRC, (long)CURL_NETRC_OPTIONAL);
    }
}

static void
set_body(Request *request)
{
    CURL *handle = request->handle;
    CURL_SET(handle, NOBODY, (long)request->no_body);
    CURL_SET(handle, CUSTOMREQUEST, request->method);
    if (request->text)
        CURL_SET(handle, POSTFIELDS, request->text);
    if (!request->upload)
        return;
    CURL_SET(handle, UPLOAD, 1L);
    CURL_SET(handle, UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    CURL_SET(handle, INFILESIZE_LARGE, (curl_off_t)request->size_bytes);
    CURL_SET(handle, READFUNCTION, give_bytes);
    CURL_SET(handle, READDATA, request);
    CURL_SET(handle, SEEKFUNCTION, rewind_bytes);
    CURL_SET(handle, SEEKDATA, request);
}

Status
request_begin(Request *request, Error *err)
{
    const Place *place = request->place;
    if (!is_web(request) && strpbrk(request->path, "\r\n"))
        return error_set(err, ERR_RUN, "cannot %s %s%s: its name has a line break", request->doing,
                         place->root, SHOW(str_of(request->path)));
    if (offline)
        return error_set(err, ERR_OFFLINE, "`check` does not connect to %s", place->root);
    TRY(curl_start(err));
    /* A redirect never leads from HTTPS to HTTP. */
    const char *protocols = place->protocol == &protocol_s3 || text_equal(place->scheme, "http")
                                ? "http,https"
                                : place->scheme;
    CURL *handle = request->handle =
        curl_transfer_new(&request->scratch, protocols, place->timeout_ms, &request->cause);
    request->sent_bytes = 0;
    request->etag = request->region = NULL;
    CURL_SET(handle, USERAGENT, "samovar");
    CURL_SET(handle, NOPROGRESS, (long)request->tidying);
    CURL_SET(handle, BUFFERSIZE, (long)(is_web(request) ? WEB_READ_BYTES : BUFFER_BYTES));
    CURL_SET(handle, FILETIME, (long)(!request->upload && !request->commands[0]));
    CURL_SET(handle, WRITEFUNCTION, take_body);
    CURL_SET(handle, WRITEDATA, request);
    CURL_SET(handle, HEADERFUNCTION, take_header);
    CURL_SET(handle, HEADERDATA, request);
    const char *ca_file =
        place->settings.ca_file ? place->settings.ca_file : place_variable("SSL_CERT_FILE");
    if (ca_file)
        CURL_SET(handle, CAINFO, ca_file);
    set_body(request);
    place->protocol->aim(request);
    request->connections = take_connections();
    libcurl.curl_multi_add_handle(request->connections, handle);
    return OK;
}

bool
request_advance(Request *request, bool wait)
{
    int running = 0, left = 0;
    if (wait)
        libcurl.curl_multi_poll(request->connections, NULL, 0, 200, NULL);
    if (libcurl.curl_multi_perform(request->connections, &running) == CURLM_OK && running)
        return false;
    const CURLMsg *done = libcurl.curl_multi_info_read(request->connections, &left);
    request->code = done ? done->data.result : CURLE_FAILED_INIT;
    return true;
}

bool
request_is_delivering(Request *request)
{
    curl_off_t length = -1, modified = -1;
    (libcurl.curl_easy_getinfo)(request->handle, CURLINFO_RESPONSE_CODE, &request->status);
    (libcurl.curl_easy_getinfo)(request->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    (libcurl.curl_easy_getinfo)(request->handle, CURLINFO_FILETIME_T, &modified);
    request->length_bytes = length;
    request->modified_seconds = modified;
    return !is_web(request) || request->status < 300;
}

void
request_abandon(Request *request)
{
    if (request->connections)
        libcurl.curl_multi_remove_handle(request->connections, request->handle);
    arena_free(&request->scratch);
    if (request->connections)
        keep_connections(request->connections);
    request->connections = NULL;
    buf_free(&request->body);
}

/* The code in an S3 error document, or a NULL pointer. Its other parts may repeat credentials. */
static Str
s3_fault(const Request *request)
{
    Str rest = request->content;
    XmlTag tag;
    bool found = request->place->protocol == &protocol_s3 && xml_find_tag(&rest, "Error", &tag) &&
                 xml_find_tag(&rest, "Code", &tag) && xml_next_tag(&rest, &tag);
    return found ? tag.before : (Str){0};
}

static bool
is_cut_short(const Request *request)
{
    return request->ending && request->status < 300 &&
           !memmem(request->content.ptr, request->content.len, request->ending,
                   strlen(request->ending));
}

static bool
may_pass(const Request *request)
{
    long status = request->status;
    switch (request->code) {
    case CURLE_OK: /* S3 may report a fault after it has answered 200 */
        return status < 300 || status == 408 || status == 429 || (status >= 500 && status != 501) ||
               str_equal(s3_fault(request), STR("RequestTimeout")) ||
               str_equal(s3_fault(request), STR("OperationAborted"));
    case CURLE_COULDNT_CONNECT:
        return true;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_SSH:
        return !request->commands[0];
    default:
        return request->place->protocol == &protocol_ftp && status / 100 == 4;
    }
}

static Status
describe_failure(const Request *request, Error *err)
{
    const Place *place = request->place;
    /* The query of a signed link is as good as a password. */
    size_t shown = strcspn(request->path, place->protocol == &protocol_http ? "?" : "");
    error_format(err, "cannot %s %s%.*s: ", request->doing, place->root, (int)shown, request->path);
    Str fault = s3_fault(request);
    if (request->code == CURLE_OK && !fault.len && is_cut_short(request))
        error_append(err, "the answer is cut short, or is not from S3");
    else if (request->code == CURLE_OK)
        error_append(err, "the server answered %ld%s%s", request->status, fault.len ? " " : "",
                     SHOW(fault));
    else
        error_append(err, "%s",
                     *request->cause ? request->cause : libcurl.curl_easy_strerror(request->code));
    if (request->code == CURLE_PEER_FAILED_VERIFICATION && place->protocol == &protocol_sftp)
        error_append(err,
                     "; the server's key is not the one in %s. Log in once with ssh to check it",
                     place->settings.known_hosts);
    else if (request->code == CURLE_PEER_FAILED_VERIFICATION)
        error_append(err,
                     "; to trust a private authority, name its certificate in the setting ca_file");
    if (request->code == CURLE_OK && (request->status == 401 || request->status == 403))
        error_append(err, "; check the credentials, and what they allow");
    if (request->failures > 1)
        error_append(err, " (tried %d times)", request->failures);
    return ERR_RUN;
}

/* S3 refuses a request that was signed for the wrong region, and names the right one. */
static bool
follows_region(Request *request)
{
    const char *region = request->region;
    PlaceSettings *settings = &request->place->settings;
    if (!region || !settings->region || text_equal(region, settings->region) ||
        request->failures > 1 || region[strspn(region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return false;
    settings->region = region;
    return true;
}

Status
request_conclude(Request *request, bool *again, Error *err)
{
    const Place *place = request->place;
    *again = false;
    bool fine = request_is_delivering(request) && request->code == CURLE_OK;
    request->content = arena_str(place->arena, buf_str(&request->body));
    Status st = OK;
    if (!fine || s3_fault(request).ptr || is_cut_short(request)) {
        request->failures++;
        request->absent = is_web(request) ? request->status == 404 || request->status == 410
                                          : request->code == CURLE_REMOTE_FILE_NOT_FOUND ||
                                                (request->code == CURLE_REMOTE_ACCESS_DENIED &&
                                                 request->status == 550);
        *again = follows_region(request) ||
                 (may_pass(request) && request->failures <= place->retries && !request->tidying);
        st = *again ? OK : describe_failure(request, err);
        if (process_stop_requested() && !request->tidying)
            st = process_check_stop(err);
    }
    curl_off_t asked_s = 0;
    (libcurl.curl_easy_getinfo)(request->handle, CURLINFO_RETRY_AFTER, &asked_s);
    request_abandon(request);
    if (st != OK || !*again)
        return st;
    int64_t wait_ms =
        MIN((int64_t)FIRST_WAIT_MS << MIN(request->failures - 1, 16), LONGEST_WAIT_MS);
    wait_ms = MAX(wait_ms, MIN(MAX(asked_s, 0), LONGEST_ASKED_WAIT_S) * 1000);
    return process_sleep_ms(wait_ms + process_clock_ns() % wait_ms / 2, err);
}

Status
request_run(Request *request, Error *err)
{
    for (bool again = true; again;) {
        TRY(request_begin(request, err));
        for (bool wait = false; !request_advance(request, wait);)
            wait = true;
        TRY(request_conclude(request, &again, err));
    }
    return OK;
}

Status
request_look(Place *place, const char *path, Listed *found, Error *err)
{
    Request request = {place, "open", path, .no_body = true};
    Status st = request_run(&request, err);
    *found = (Listed){path, st == OK ? PATH_FILE : PATH_ABSENT, request.length_bytes,
                      MIN(MAX(request.modified_seconds, 0), INT64_MAX / 1000000000) * 1000000000};
    return request.absent ? OK : st;
}

Status
request_delete(Place *place, const char *path, Error *err)
{
    Request request = {place, "delete", path, "DELETE"};
    Status st = request_run(&request, err);
    return request.absent ? OK : st;
}
