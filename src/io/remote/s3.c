/* S3: signed requests, paged listings and multipart uploads. Every upload is multipart, whatever
 * its size, so that the server has accepted all its bytes before anything of a run is published. */
#include "base/percent.h"
#include "data/number.h"
#include "data/reading.h"
#include "io/remote/request.h"
#include "io/xml_text.h"

enum { PART_BYTES = 16 << 20, MOST_PARTS = 10000, LARGEST_PART_GB = 5, COMPLETION_PATIENCE = 10 };

static const char *
bucket_url(const Place *place, Arena *arena)
{
    const char *endpoint = place->settings.endpoint, *region = place->settings.region;
    if (endpoint)
        return arena_printf(arena, "%s%.*s/%s", strstr(endpoint, "://") ? "" : "https://",
                            (int)strlen(endpoint) - str_ends_with(str_of(endpoint), STR("/")),
                            endpoint, place->host);
    const char *domain =
        str_starts_with(str_of(region), STR("cn-")) ? "amazonaws.com.cn" : "amazonaws.com";
    /* A name with a dot is not covered by the certificate. */
    return strchr(place->host, '.')
               ? arena_printf(arena, "https://s3.%s.%s/%s", region, domain, place->host)
               : arena_printf(arena, "https://%s.s3.%s.%s", place->host, region, domain);
}

/* libcurl signs the path and the query as they are, so both are spelt in their canonical form. */
static void
s3_aim(Request *request)
{
    const Place *place = request->place;
    Arena *arena = &request->scratch;
    CURL *handle = request->handle;
    const char *query = request->query ? request->query : "";
    bool lists = strstr(query, "list-type=");
    CURL_SET(handle, URL,
             arena_printf(arena, "%s/%s%s%s", bucket_url(place, arena),
                          lists ? "" : place_encode(place, request->path), *query ? "?" : "",
                          query));
    CURL_SET(handle, PATH_AS_IS, 1L);
    TextList headers = {0};
    for (int i = 0; i < request->headers.count; i++)
        *LIST_ADD(arena, &headers) = request->headers.items[i];
    if (place->password) {
        *LIST_ADD(arena, &headers) = "x-amz-content-sha256: UNSIGNED-PAYLOAD";
        CURL_SET(handle, AWS_SIGV4, arena_printf(arena, "aws:amz:%s:s3", place->settings.region));
        CURL_SET(handle, USERNAME, place->user);
        CURL_SET(handle, PASSWORD, place->password);
    }
    if (place->token)
        *LIST_ADD(arena, &headers) = arena_printf(arena, "x-amz-security-token: %s", place->token);
    CURL_SET(handle, HTTPHEADER, curl_list_of(arena, &headers));
}

/* The text of the first element of that name, or "". */
static const char *
text_in(Arena *arena, Str xml, const char *name)
{
    XmlTag tag;
    Str content = {0};
    Buf text = {0};
    if (xml_find_tag(&xml, name, &tag) && xml_take_content(&xml, &tag, &content))
        xml_unescape(&text, content);
    return buf_finish(&text, arena);
}

/* To the second, as an object's header has it; 0 if it is unknown. */
static int64_t
time_ns(const char *text)
{
    Reading time;
    if (reading_parse(str_of(text), ORDER_UNKNOWN, false, zone_utc(), &time))
        return 0;
    int64_t seconds = time.local.seconds - time.offset;
    return seconds > 0 && seconds < INT64_MAX / NANOS_PER_SECOND ? seconds * NANOS_PER_SECOND : 0;
}

/* XML cannot hold every character of a key, so we ask for them form-encoded. Not all servers obey.
 */
static const char *
key_in(Arena *arena, Str item, const char *name, bool is_encoded)
{
    char *key = (char *)arena_text(arena, str_of(text_in(arena, item, name)));
    for (char *plus = key; is_encoded && (plus = strchr(plus, '+'));)
        *plus = ' ';
    return is_encoded ? percent_decode(arena, str_of(key)) : key;
}

static void
read_page(Arena *arena, Str page, Listing *listing)
{
    bool is_encoded = text_equal(text_in(arena, page, "EncodingType"), "url");
    XmlTag tag;
    Str item = {0};
    for (Str rest = page;
         xml_find_tag(&rest, "Contents", &tag) && xml_take_content(&rest, &tag, &item);) {
        Listed file = {key_in(arena, item, "Key", is_encoded), PATH_FILE,
                       .modified_ns = time_ns(text_in(arena, item, "LastModified"))};
        if (!int_parse(str_of(text_in(arena, item, "Size")), &file.size_bytes))
            file.size_bytes = -1;
        if (!str_ends_with(str_of(file.path), STR("/"))) /* else it only marks a folder */
            *LIST_ADD(arena, listing) = file;
    }
    for (Str rest = page;
         xml_find_tag(&rest, "CommonPrefixes", &tag) && xml_take_content(&rest, &tag, &item);) {
        Str folder = str_of(key_in(arena, item, "Prefix", is_encoded));
        if (folder.len)
            *LIST_ADD(arena, listing) =
                (Listed){arena_text(arena, str_slice(folder, 0, folder.len - 1)), PATH_FOLDER, -1};
    }
}

/* `*token` is empty for the first page, and again after the last. Any page may be empty. */
static Status
fetch_page(Place *place, const char *prefix, bool deep, const char *limit, const char **token,
           Str *page, Error *err)
{
    Arena *arena = place->arena;
    const char *query = arena_printf(
        arena, "%s%s%s%sencoding-type=url&list-type=2&%sprefix=%s",
        **token ? "continuation-token=" : "", percent_encode(arena, *token), **token ? "&" : "",
        deep ? "" : "delimiter=%2F&", limit, percent_encode(arena, prefix));
    Request request = {place, "list", prefix, .query = query, .ending = "</ListBucketResult>"};
    TRY(request_run(&request, err));
    *page = request.content;
    bool has_more = text_equal(text_in(arena, *page, "IsTruncated"), "true");
    const char *next = has_more ? text_in(arena, *page, "NextContinuationToken") : "";
    if (has_more && (!*next || text_equal(next, *token)))
        return error_set(err, ERR_RUN, "cannot list %s%s: the server gives no next page",
                         place->root, prefix);
    *token = next;
    return OK;
}

static Status
s3_list(Place *place, ListQuery query, Listing *listing, Error *err)
{
    const char *prefix = arena_printf(place->arena, "%s%s", query.folder, query.prefix),
               *token = "";
    do {
        Str page = {0};
        TRY(fetch_page(place, prefix, query.deep, "", &token, &page, err));
        read_page(place->arena, page, listing);
    } while (*token);
    return OK;
}

static Status
s3_look(Place *place, const char *path, Listed *found, Error *err)
{
    *found = (Listed){path, PATH_FOLDER, -1};
    if (!*path || str_ends_with(str_of(path), STR("/")))
        return OK;
    TRY(request_look(place, path, found, err));
    const char *prefix = arena_printf(place->arena, "%s/", path), *token = "";
    for (bool first = true; found->kind == PATH_ABSENT && (first || *token); first = false) {
        Str page = {0};
        TRY(fetch_page(place, prefix, true, first ? "max-keys=1&" : "", &token, &page, err));
        if (xml_find_tag(&page, "Contents", &(XmlTag){0}))
            *found = (Listed){path, PATH_FOLDER, -1};
    }
    return OK;
}

static void
add_header(Request *request, const char *name, const char *value)
{
    Arena *arena = request->place->arena;
    if (value)
        *LIST_ADD(arena, &request->headers) = arena_printf(arena, "%s: %s", name, value);
}

static void
describe_object(Request *request, const char *type)
{
    add_header(request, "content-type", type);
    add_header(request, "x-amz-acl", request->place->settings.acl);
    add_header(request, "x-amz-server-side-encryption", request->place->settings.encryption);
}

/* A folder is an empty object whose key ends in a slash. */
static Status
s3_make_folder(Place *place, const char *path, Error *err)
{
    Request request = {place, "create", arena_printf(place->arena, "%s/", path), "PUT", .text = ""};
    describe_object(&request, "application/x-directory");
    return request_run(&request, err);
}

static Status
s3_remove_folder(Place *place, const char *path, Error *err)
{
    return request_delete(place, arena_printf(place->arena, "%s/", path), err);
}

static Status
begin_upload(Upload *upload, Error *err)
{
    Place *place = &upload->place;
    Request request = {place, "write", place->path, .query = "uploads=", .text = ""};
    describe_object(&request, "application/octet-stream");
    TRY(request_run(&request, err));
    const char *id = text_in(place->arena, request.content, "UploadId");
    if (!*id)
        return error_set(err, ERR_RUN, "cannot write %s%s: the server did not begin an upload",
                         place->root, place->path);
    upload->pending = arena_printf(place->arena, "uploadId=%s", percent_encode(place->arena, id));
    return OK;
}

static Status
s3_send(Upload *upload, Error *err)
{
    Place *place = &upload->place;
    int64_t part_bytes = MAX(PART_BYTES, upload->size_bytes / MOST_PARTS + 1);
    if (part_bytes > (int64_t)LARGEST_PART_GB << 30)
        return error_set(err, ERR_RUN, "cannot write %s%s: S3 takes at most %d parts of %d GB",
                         place->root, place->path, MOST_PARTS, LARGEST_PART_GB);
    TRY(begin_upload(upload, err));
    Buf parts = {0};
    Status st = OK;
    buf_add_text(&parts, "<CompleteMultipartUpload>");
    for (int i = 0; st == OK && (!i || i * part_bytes < upload->size_bytes); i++) {
        Request request = {
            place,
            "write",
            place->path,
            .query = arena_printf(place->arena, "partNumber=%d&%s", i + 1, upload->pending),
            .upload = upload,
            .offset = i * part_bytes,
            .size_bytes = MIN(part_bytes, upload->size_bytes - i * part_bytes)};
        st = request_run(&request, err);
        buf_printf(&parts, "<Part><PartNumber>%d</PartNumber><ETag>", i + 1);
        if (st == OK && !(request.etag && xml_escape(&parts, str_of(request.etag), false)))
            st = error_set(err, ERR_RUN, "cannot write %s%s: the server did not confirm a part",
                           place->root, place->path);
        buf_add_text(&parts, "</ETag></Part>");
    }
    buf_add_text(&parts, "</CompleteMultipartUpload>");
    upload->receipt = buf_finish(&parts, place->arena);
    return st;
}

static Status
s3_publish(Upload *upload, Error *err)
{
    Place *place = &upload->place;
    Request request = {place,
                       "write",
                       place->path,
                       .query = upload->pending,
                       .text = upload->receipt,
                       .ending = "</CompleteMultipartUploadResult>"};
    add_header(&request, "content-type", "application/xml");
    place->timeout_ms *= COMPLETION_PATIENCE; /* joining the parts can take minutes */
    Status st = request_run(&request, err);
    place->timeout_ms /= COMPLETION_PATIENCE;
    if (st != OK && request.absent && request.failures > 1)
        error_append(err, "; an earlier answer was lost, so the whole object may be there");
    return st;
}

static void
s3_discard(Upload *upload)
{
    Error unused; /* parts that stay behind are no object, and the run has failed already */
    (void)!request_run(&(Request){&upload->place, "discard", upload->place.path, "DELETE",
                                  upload->pending, .tidying = true},
                       &unused);
}

const Protocol protocol_s3 = {
    .schemes = "s3 s3a s3n",
    .settings = "endpoint region profile acl encryption ca_file",
    .settle = aws_settle,
    .aim = s3_aim,
    .look = s3_look,
    .list = s3_list,
    .remove = request_delete,
    .send = s3_send,
    .publish = s3_publish,
    .discard = s3_discard,
    .make_folder = s3_make_folder,
    .remove_folder = s3_remove_folder,
};
