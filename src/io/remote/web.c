/* Files on HTTP servers: GET, PUT and DELETE. */
#include "io/remote/request.h"

static void
http_aim(Request *request)
{
    Buf path = {0};
    for (const char *at = request->path; *at; at++)
        buf_printf(&path, *at == ' ' ? "%%20" : "%c", *at);
    request_aim_plainly(request, buf_finish(&path, &request->scratch));
    CURL_SET(request->handle, FOLLOWLOCATION,
             (long)(!request->upload && !text_equal(request->method, "DELETE")));
    CURL_SET(request->handle, FORBID_REUSE, (long)(request->no_body && request->method));
    CURL_SET(request->handle, MAXREDIRS, 20L);
}

/* Many servers mishandle HEAD, so only the GET that follows may fail. With no size, the file is
 * downloaded once, which suits an answer that is made for each request. */
static Status
http_look(Place *place, const char *path, Listed *found, Error *err)
{
    Request request = {place, "open", path, .no_body = true};
    Status st = request_run(&request, err);
    if (request.absent) {
        request.method = "GET";
        request.absent = false;
        st = request_run(&request, err);
    }
    *found = (Listed){path, request.absent ? PATH_ABSENT : PATH_FILE, -1};
    bool dislikes_head =
        request.code == CURLE_OK && (request.status / 100 == 4 || request.status == 501);
    return dislikes_head && st == ERR_RUN ? OK : st;
}

static Status
http_publish(Upload *upload, Error *err)
{
    return request_run(&(Request){&upload->place, "write", upload->place.path, .upload = upload,
                                  .size_bytes = upload->size_bytes},
                       err);
}

const Protocol protocol_http = {
    "http https",           "ca_file", .aim = http_aim, .look = http_look, .remove = request_delete,
    .publish = http_publish};
