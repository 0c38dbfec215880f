/* The requests about runs. */
#include "base/file.h"
#include "io/text.h"
#include "server/runs.h"
#include "server/store.h"

#include <fcntl.h>
#include <unistd.h>

enum { USUAL_RUNS = 100, MOST_RUNS = 10000, LOG_PIECE_BYTES = 2 << 20 };

static Status
find_run(Request *request, int64_t id, const char *members, const char **json, Error *err)
{
    const char *sql = arena_printf(request->arena, "SELECT %s FROM runs WHERE id = ?", members);
    TRY(store_get(request->server, request->arena, sql, PARAMS(AS_INT(id)), json, err));
    return *json ? OK : request_refuse(request, 404, err, "there is no such run");
}

static Status
find_id(Request *request, int64_t *id, Error *err)
{
    const char *found = NULL;
    *id = message_count(request->name, 0);
    return find_run(request, *id, "id", &found, err);
}

Status
runs_post(Request *request, Error *err)
{
    Node *what = node_new(request->arena, NODE_MAP, NULL, 0);
    TRY(request_check_source(request, err));
    for (int i = 0; i < request->body->child.count; i++) {
        const Node *member = request->body->child.items[i];
        if (!text_is_among(member->key, "path params options rejects"))
            return error_set(err, ERR_USAGE, "a run takes no '%s'", member->key);
        node_add_copy(what, member->key, member);
    }
    if (access(node_get_text(what, "path"), F_OK) != 0)
        return request_refuse(request, 404, err, "there is no file %s",
                              node_get_text(what, "path"));
    if (runs_are_full(request->server))
        return request_refuse(request, 409, err, "too many runs are going on; try again later");
    RunOrder order = {what, "manual", .attempt = 1};
    int64_t id = 0;
    const char *json = NULL;
    TRY(runs_record(request->server, request->arena, &order, &id, err));
    runs_launch(request->server, &order, id);
    TRY(find_run(request, id, STORE_RUN_JSON, &json, err));
    buf_add_text(&request->out, json);
    return OK;
}

Status
runs_list(Request *request, Error *err)
{
    const Node *query = request->body;
    int64_t limit = message_count(node_get_text(query, "limit"), USUAL_RUNS);
    message_open(&request->out, NULL, '{');
    TRY(store_add_list(request, "runs",
                       "SELECT " STORE_RUN_JSON " FROM runs WHERE (?1 IS NULL OR path = ?1)"
                       " AND (?2 = 0 OR schedule = ?2) AND id < ?3 ORDER BY id DESC LIMIT ?4",
                       PARAMS(AS_TEXT(node_get_text(query, "path")),
                              AS_INT(message_count(node_get_text(query, "schedule"), 0)),
                              AS_INT(message_count(node_get_text(query, "before"), INT64_MAX)),
                              AS_INT(MIN(limit, MOST_RUNS))),
                       err));
    message_close(&request->out, '}');
    return OK;
}

Status
runs_get(Request *request, Error *err)
{
    int64_t id = message_count(request->name, 0);
    const char *live = runs_progress(request->server, request->arena, id);
    const char *json = NULL, *kept = NULL;
    TRY(find_run(request, id, STORE_RUN_JSON, &json, err));
    TRY(store_get(request->server, request->arena, "SELECT progress FROM runs WHERE id = ?",
                  PARAMS(AS_INT(id)), &kept, err));
    buf_add(&request->out, json, strlen(json) - 1);
    message_raw(&request->out, "progress", kept ? kept : live);
    message_close(&request->out, '}');
    return OK;
}

Status
runs_get_log(Request *request, Error *err)
{
    int64_t id = 0, offset = message_count(node_get_text(request->body, "offset"), 0);
    TRY(find_id(request, &id, err));
    char *bytes = arena_alloc(request->arena, LOG_PIECE_BYTES);
    int fd = open(runs_file(request->arena, id, "log"), O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : pread(fd, bytes, LOG_PIECE_BYTES, offset);
    if (fd >= 0)
        close(fd);
    if (got < 0)
        return error_system(err, "cannot read the log");
    Str text = text_whole_characters((Str){bytes, (size_t)got});
    message_open(&request->out, NULL, '{');
    message_str(&request->out, "text", text);
    message_int(&request->out, "offset", offset + (int64_t)text.len);
    message_close(&request->out, '}');
    return OK;
}

static void
add_rejected(Arena *arena, Buf *out, const Node *entry, const char *const *names, size_t count)
{
    message_open(out, NULL, '[');
    for (size_t i = 0; i < count; i++) {
        const Node *value = node_get(entry, names[i]);
        Buf json = {0};
        if (value && value->kind == NODE_MAP)
            message_node(&json, NULL, value);
        message_text(out, NULL, json.len ? buf_finish(&json, arena) : value ? value->text : NULL);
    }
    message_close(out, ']');
}

Status
runs_get_rejects(Request *request, Error *err)
{
    static const char *const names[] = {"step", "file", "line", "column", "reason", "row"};
    Buf *out = &request->out;
    int64_t id = message_count(request->name, 0), shown = 0;
    const char *total = NULL, *path = runs_file(request->arena, id, "rejects");
    Str lines = {0}, line;
    TRY(find_run(request, id, "rows_rejected", &total, err));
    if (access(path, F_OK) == 0)
        TRY(file_slurp(request->arena, path, &lines, err));
    buf_add_text(out, "{\"columns\":[");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        buf_printf(out, "%s{\"name\":\"%s\",\"type\":\"text\"}", i ? "," : "", names[i]);
    buf_add_text(out, "],\"rows\":[");
    for (; str_split(&lines, '\n', &line) && lines.ptr; shown++) {
        Node *entry = NULL;
        if (message_parse(request->arena, line, &entry, err) != OK) { /* a NUL, or too wide */
            entry = node_new(request->arena, NODE_MAP, NULL, 0);
            node_add_text(entry, "row", arena_text(request->arena, line));
        }
        add_rejected(request->arena, out, entry, names, COUNT_OF(names));
    }
    message_close(out, ']');
    message_bool(out, "truncated", shown < message_count(total, 0));
    message_close(out, '}');
    return OK;
}

Status
runs_post_stop(Request *request, Error *err)
{
    int64_t id = 0;
    TRY(find_id(request, &id, err));
    runs_stop(request->server, id);
    return OK;
}
