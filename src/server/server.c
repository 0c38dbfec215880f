/* Opening and closing the server, and what it says about itself. */
#include "base/file.h"
#include "data/zone.h"
#include "server/connections.h"
#include "server/runs.h"
#include "server/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int64_t
server_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The lock is on the file that keeps the state out of version control. */
static Status
claim_state(Server *server, Error *err)
{
    if ((mkdir(STATE_FOLDER, 0700) != 0 && errno != EEXIST) ||
        (mkdir(RUNS_FOLDER, 0700) != 0 && errno != EEXIST))
        return error_system(err, "cannot create %s/" STATE_FOLDER, server->root);
    struct stat info;
    if (lstat(STATE_FOLDER, &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
        chmod(STATE_FOLDER, 0700) != 0)
        return error_set(err, ERR_RUN, "%s/" STATE_FOLDER " is not a folder of yours",
                         server->root);
    server->lock_fd =
        open(STATE_FOLDER "/.gitignore", O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (server->lock_fd < 0)
        return error_system(err, "cannot write in %s/" STATE_FOLDER, server->root);
    if (lockf(server->lock_fd, F_TLOCK, 0) != 0)
        return error_set(err, ERR_RUN, "another server is serving %s", server->root);
    return file_write(server->lock_fd, STATE_FOLDER "/.gitignore", STR("*\n"), err);
}

Status
server_open(Server *server, const char *folder, Error *err)
{
    server->lock_fd = -1;
    server->started_ms = server_now_ms();
    pthread_mutex_init(&server->files_lock, NULL);
    pthread_mutex_init(&server->runs_lock, NULL);
    pthread_cond_init(&server->run_ended, NULL);
    char *root = chdir(folder) == 0 ? realpath(".", NULL) : NULL;
    if (!root) {
        error_format_errno(err, "cannot serve %s", folder);
        return ERR_USAGE;
    }
    server->root = arena_text(&server->arena, str_of(root));
    free(root);
    TRY(claim_state(server, err));
    TRY(store_open(server, err));
    return runs_recover(server, err);
}

void
server_close(Server *server)
{
    db_close(server->store);
    if (server->lock_fd >= 0)
        close(server->lock_fd);
    arena_free(&server->arena);
}

Status
info_get(Request *request, Error *err)
{
    message_open(&request->out, NULL, '{');
    message_text(&request->out, "version", SAMOVAR_VERSION);
    message_text(&request->out, "project", basename(request->server->root));
    message_text(&request->out, "timezone", zone_local_name(request->arena));
    message_close(&request->out, '}');
    return OK;
}

#define PATH_LABEL                                                                                 \
    "'{path=\"' || replace(replace(replace(path, '\\', '\\\\'), '\"', '\\\"'), char(10), '\\n') "  \
    "|| "

/* Each query gives what follows the name on a line. */
static const struct {
    const char *name, *type, *help, *sql;
} metrics[] = {
    {"runs_total", "counter", "Runs that have ended.",
     "SELECT " PATH_LABEL "'\",status=\"' || status || '\"} ' || count(*) FROM runs"
     " WHERE status <> 'running' GROUP BY path, status"},
    {"runs_active", "gauge", "Runs that are going on.",
     "SELECT ' ' || count(*) FROM runs WHERE status = 'running'"},
    {"run_seconds_total", "counter", "Time that runs took.",
     "SELECT " PATH_LABEL "'\"} ' || (total(finished - started) / 1000) FROM runs GROUP BY path"},
    {"rows_read_total", "counter", "Rows that runs read.",
     "SELECT " PATH_LABEL "'\"} ' || sum(rows_read) FROM runs GROUP BY path"},
    {"rows_written_total", "counter", "Rows that runs wrote.",
     "SELECT " PATH_LABEL "'\"} ' || sum(rows_written) FROM runs GROUP BY path"},
    {"rows_rejected_total", "counter", "Rows that runs rejected.",
     "SELECT " PATH_LABEL "'\"} ' || sum(rows_rejected) FROM runs GROUP BY path"},
    {"last_success_timestamp_seconds", "gauge", "When a file last ran well.",
     "SELECT " PATH_LABEL "'\"} ' || (max(finished) / 1000) FROM runs"
     " WHERE status = 'succeeded' GROUP BY path"},
    {"turns_skipped_total", "counter", "Turns that schedules left out.",
     "SELECT " PATH_LABEL
     "'\"} ' || sum(skipped) FROM (SELECT json_extract(spec, '$.path') AS path,"
     " skipped FROM schedules) GROUP BY path"},
    {"schedules", "gauge", "Schedules and tasks.", "SELECT ' ' || count(*) FROM schedules"},
};

static void
begin_metric(Buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP samovar_%s %s\n# TYPE samovar_%s %s\n", name, help, name, type);
}

Status
metrics_get(Request *request, Error *err)
{
    const Server *server = request->server;
    Buf *out = &request->out;
    request->content_type = "text/plain; version=0.0.4; charset=utf-8";
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        TextList lines = {0};
        TRY(store_list(server, request->arena, metrics[i].sql, NULL, &lines, err));
        begin_metric(out, metrics[i].name, metrics[i].type, metrics[i].help);
        for (int j = 0; j < lines.count; j++)
            buf_printf(out, "samovar_%s%s\n", metrics[i].name, lines.items[j]);
    }
    begin_metric(out, "requests_total", "counter", "HTTP requests.");
    buf_printf(out, "samovar_requests_total %" PRId64 "\n", (int64_t)server->requests);
    begin_metric(out, "refusals_total", "counter", "Requests answered with 401 or 403.");
    buf_printf(out, "samovar_refusals_total %" PRId64 "\n", (int64_t)server->refusals);
    return OK;
}
