/* Follows a run's process: keeps its counters, a bounded log and its first rejected rows, and
 * records how it ended. */
#include "server/runs.h"

#include "base/file.h"
#include "base/keyring.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/process.h"
#include "server/child.h"
#include "server/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_HEAD_BYTES = 1 << 20, LOG_TAIL_BYTES = 64 << 10, LOGS_KEPT = 2000 };
enum { MOST_ACTIVE = 64, STOP_GRACE_SECONDS = 15, USUAL_RETRY_SECONDS = 60 };

struct ActiveRun {
    Server *server;
    int64_t id;
    Arena arena;
    RunOrder order;
    const char *rejects_path; /* that we gave to --rejects */
    int log_fd, rejects_fd;
    size_t logged_bytes;
    Buf tail;     /* of the log, once its head is full */
    Buf messages; /* the end of standard error */
    Buf line;     /* of the events, so far */
    int64_t read, written, rejected;
    int64_t stopped_ns;
    atomic_bool stop;
    /* Under the server's runs_lock. */
    Buf progress;
    ActiveRun *next;
};

const char *
runs_file(Arena *arena, int64_t id, const char *kind)
{
    return arena_printf(arena, RUNS_FOLDER "/%" PRId64 ".%s", id, kind);
}

/* A full disk costs the log, not the run. */
static void
append(ActiveRun *run, int *fd, const char *kind, Str bytes)
{
    Error ignored;
    if (*fd < 0)
        *fd = open(runs_file(&run->arena, run->id, kind), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                   0600);
    (void)!file_write(*fd, kind, bytes, &ignored);
}

static void
keep_end(Buf *kept, Str bytes)
{
    buf_add_str(kept, bytes);
    if (kept->len > 2 * (size_t)LOG_TAIL_BYTES) {
        memmove(kept->data, kept->data + kept->len - LOG_TAIL_BYTES, LOG_TAIL_BYTES);
        kept->len = LOG_TAIL_BYTES;
    }
}

/* Whether the line is an event of that kind, and if so its value. */
static bool
is_event(Str line, Str opening, Str *value)
{
    if (!str_starts_with(line, opening) || line.len == opening.len)
        return false;
    *value = str_slice(line, opening.len, line.len - 1);
    return true;
}

static void
take_event(ActiveRun *run, Str line)
{
    Str value = {0};
    if (is_event(line, STR("{\"progress\":"), &value)) {
        pthread_mutex_lock(&run->server->runs_lock);
        run->progress.len = 0;
        buf_add_str(&run->progress, value);
        pthread_mutex_unlock(&run->server->runs_lock);
    } else if (is_event(line, STR("{\"rejected\":"), &value)) {
        append(run, &run->rejects_fd, "rejects", value);
        append(run, &run->rejects_fd, "rejects", STR("\n"));
    } else if (is_event(line, STR("{\"end\":"), &value)) {
        ArenaMark mark = arena_mark(&run->arena);
        Node *totals = NULL;
        Error unused;
        if (message_parse(&run->arena, value, &totals, &unused) == OK) {
            run->read += message_count(node_get_text(totals, "rows_read"), 0);
            run->written += message_count(node_get_text(totals, "rows_written"), 0);
            run->rejected += message_count(node_get_text(totals, "rows_rejected"), 0);
        }
        arena_release(&run->arena, mark);
    }
}

static void
receive(void *context, ChildStream stream, Str bytes)
{
    ActiveRun *run = context;
    if (stream == CHILD_EVENTS) {
        for (Str piece; str_split(&bytes, '\n', &piece);) {
            buf_add_str(&run->line, piece);
            if (bytes.ptr) {
                take_event(run, buf_str(&run->line));
                run->line.len = 0;
            }
        }
        return;
    }
    if (stream == CHILD_ERR)
        keep_end(&run->messages, bytes);
    if (run->logged_bytes < LOG_HEAD_BYTES)
        append(run, &run->log_fd, "log", bytes);
    else
        keep_end(&run->tail, bytes);
    run->logged_bytes += bytes.len;
}

static int
choose_signal(void *context)
{
    ActiveRun *run = context;
    if (!run->stop && !run->server->stopping)
        return 0;
    if (!run->stopped_ns) {
        run->stopped_ns = process_clock_ns();
        return SIGTERM;
    }
    return (process_clock_ns() - run->stopped_ns) / 1000000000 >= STOP_GRACE_SECONDS ? SIGKILL : 0;
}

static bool
is_secret(Arena *arena, const Node *param)
{
    DbUrl url;
    UrlParts parts;
    Error unused;
    return *param->text &&
           (name_is_secret(param->key) || str_starts_with(str_of(param->text), STR("Encrypted ")) ||
            (url_split(param->text, &parts) && parts.password.ptr) ||
            !text_equal(keyring_hidden(arena, str_of(param->text)), param->text) ||
            (db_url_parse(arena, param->text, &url, &unused) == OK && url.password));
}

void
runs_show_params(Arena *arena, Buf *out, const char *key, const Node *params)
{
    message_open(out, key, '{');
    for (int i = 0; params && i < params->child.count; i++) {
        const Node *param = params->child.items[i];
        message_text(out, param->key, is_secret(arena, param) ? HIDDEN_VALUE : param->text);
    }
    message_close(out, '}');
}

/* Secrets go in `variables`, since anyone on the machine can read a command line. */
static const char *const *
list_arguments(ActiveRun *run, TextList *variables)
{
    Arena *arena = &run->arena;
    const Node *what = run->order.what;
    const char *task = node_get_text(what, "task"), *path = node_get_text(what, "path");
    const Node *params = node_get(what, "params");
    TextList list = {0};
    *LIST_ADD(arena, &list) = task ? "sql" : "run";
    *LIST_ADD(arena, &list) = "--events=3";
    *LIST_ADD(arena, &list) = task ? "-c" : "--once";
    for (int i = 0; params && i < params->child.count; i++) {
        const Node *param = params->child.items[i];
        const char *pair = arena_printf(arena, "%s=%s", param->key, param->text);
        bool secret = is_secret(arena, param);
        *LIST_ADD(arena, &list) = arena_printf(arena, "--param=%s", secret ? param->key : pair);
        if (secret)
            *LIST_ADD(arena, variables) = pair;
    }
    if (run->order.file)
        *LIST_ADD(arena, variables) = arena_printf(arena, "SAMOVAR_FILE=%s", run->order.file);
    server_add_options(arena, what, &list);
    if (message_flag(what, "rejects")) {
        run->rejects_path = arena_printf(arena, "%s.%" PRId64 ".rejects.jsonl", path, run->id);
        *LIST_ADD(arena, &list) = arena_printf(arena, "--rejects=%s", run->rejects_path);
    }
    if (!task)
        *LIST_ADD(arena, &list) = "--";
    *LIST_ADD(arena, &list) = task ? arena_printf(arena, "EXECUTE TASK %s", task) : path;
    *LIST_ADD(arena, &list) = NULL;
    return list.items;
}

/* A scheduled run that failed is either tried again or reported, by the scheduler. */
static void
record_end(ActiveRun *run, const char *status, const char *error)
{
    const RunOrder *order = &run->order;
    int64_t now_ms = server_now_ms();
    int64_t wait = message_count(node_get_text(order->what, "retry_seconds"), USUAL_RETRY_SECONDS);
    bool failed = order->schedule && text_equal(status, "failed");
    bool retry =
        failed && order->attempt <= message_count(node_get_text(order->what, "retries"), 0);
    Buf quoted = {0};
    message_text(&quoted, NULL, error); /* which also mends bytes that are not UTF-8 */
    const char *progress = runs_progress(run->server, &run->arena, run->id);
    Error err;
    if (db_execute(run->server->store,
                   "UPDATE runs SET status = ?, error = json_extract(?, '$'), finished = ?,"
                   " rows_read = ?, rows_written = ?, rows_rejected = ?, progress = ?,"
                   " retry_at = nullif(?, 0), unreported = nullif(?, 0) WHERE id = ?",
                   PARAMS(AS_TEXT(status), AS_TEXT(buf_text(&quoted)), AS_INT(now_ms),
                          AS_INT(run->read), AS_INT(run->written), AS_INT(run->rejected),
                          AS_TEXT(progress), AS_INT(retry ? now_ms + wait * 1000 : 0),
                          AS_INT(failed && !retry), AS_INT(run->id)),
                   NULL, &err) != OK)
        log_line("cannot record the end of run %" PRId64 ": %s", run->id, err.message);
    buf_free(&quoted);
}

static void
close_files(ActiveRun *run)
{
    struct stat info;
    if (run->tail.len) {
        append(run, &run->log_fd, "log", STR("\n[The log was too long. This is its end.]\n"));
        append(run, &run->log_fd, "log", buf_str(&run->tail));
    }
    if (run->log_fd >= 0)
        close(run->log_fd);
    if (run->rejects_fd >= 0)
        close(run->rejects_fd);
    if (run->rejects_path && lstat(run->rejects_path, &info) == 0 && !info.st_size)
        unlink(run->rejects_path);
    unlink(runs_file(&run->arena, run->id - LOGS_KEPT, "log"));
    unlink(runs_file(&run->arena, run->id - LOGS_KEPT, "rejects"));
}

static void
forget(ActiveRun *run)
{
    Server *server = run->server;
    pthread_mutex_lock(&server->runs_lock);
    ActiveRun **link = &server->runs;
    while (*link != run)
        link = &(*link)->next;
    *link = run->next;
    buf_free(&run->tail);
    buf_free(&run->messages);
    buf_free(&run->line);
    buf_free(&run->progress);
    arena_free(&run->arena);
    free(run);
    pthread_cond_broadcast(&server->run_ended);
    pthread_mutex_unlock(&server->runs_lock);
}

static void *
follow(void *argument)
{
    ActiveRun *run = argument;
    ChildSpec spec = {.receive = receive, .signal = choose_signal, .context = run};
    spec.arguments = list_arguments(run, &spec.variables);
    Error err;
    int status = -1;
    if (child_run(run->server, &spec, &status, &err) == OK && status)
        child_explain(status, buf_str(&run->messages), &err);
    close_files(run);
    if (status && run->stop)
        record_end(run, "stopped", NULL);
    else if (status && run->stopped_ns) /* nobody chose to lose it, so it is retried or reported */
        record_end(run, "failed", "the server was stopped during the run");
    else
        record_end(run, status ? "failed" : "succeeded", status ? err.message : NULL);
    forget(run);
    return NULL;
}

Status
runs_record(Server *server, Arena *arena, const RunOrder *order, int64_t *id, Error *err)
{
    Buf json = {0};
    runs_show_params(arena, &json, NULL, node_get(order->what, "params"));
    const char *params_json = buf_finish(&json, arena), *made = NULL;
    db_lock(server->store);
    Status st = db_execute(
        server->store,
        "INSERT INTO runs (path, params, cause, schedule, attempt, file, status, started)"
        " VALUES (?, ?, ?, nullif(?, 0), ?, ?, 'running', ?)",
        PARAMS(AS_TEXT(node_get_text(order->what, "path")), AS_TEXT(params_json),
               AS_TEXT(order->cause), AS_INT(order->schedule), AS_INT(order->attempt),
               AS_TEXT(order->file), AS_INT(server_now_ms())),
        NULL, err);
    if (st == OK)
        st = store_get(server, arena, "SELECT last_insert_rowid()", NULL, &made, err);
    db_unlock(server->store);
    *id = message_count(made, 0);
    return st;
}

void
runs_launch(Server *server, const RunOrder *order, int64_t id)
{
    ActiveRun *run = mem_alloc(sizeof *run);
    *run = (ActiveRun){server, id, .order = *order, .log_fd = -1, .rejects_fd = -1};
    run->order.what = node_add_copy(node_new(&run->arena, NODE_LIST, NULL, 0), NULL, order->what);
    run->order.file = order->file ? arena_text(&run->arena, str_of(order->file)) : NULL;
    pthread_mutex_lock(&server->runs_lock);
    run->next = server->runs;
    server->runs = run;
    pthread_mutex_unlock(&server->runs_lock);
    pthread_t thread;
    if (pthread_create(&thread, NULL, follow, run) == 0) {
        pthread_detach(thread);
        return;
    }
    record_end(run, "failed", "the system would not start another thread");
    forget(run);
}

bool
runs_are_full(Server *server)
{
    int count = 0;
    pthread_mutex_lock(&server->runs_lock);
    for (const ActiveRun *run = server->runs; run; run = run->next)
        count++;
    pthread_mutex_unlock(&server->runs_lock);
    return count >= MOST_ACTIVE;
}

/* Call it with the lock held. */
static ActiveRun *
find(const Server *server, int64_t id)
{
    ActiveRun *run = server->runs;
    while (run && run->id != id)
        run = run->next;
    return run;
}

const char *
runs_progress(Server *server, Arena *arena, int64_t id)
{
    pthread_mutex_lock(&server->runs_lock);
    const ActiveRun *run = find(server, id);
    const char *progress =
        run && run->progress.len ? arena_text(arena, buf_str(&run->progress)) : NULL;
    pthread_mutex_unlock(&server->runs_lock);
    return progress;
}

void
runs_stop(Server *server, int64_t id)
{
    pthread_mutex_lock(&server->runs_lock);
    ActiveRun *run = find(server, id);
    if (run)
        run->stop = true;
    pthread_mutex_unlock(&server->runs_lock);
}

/* They are not tried again: one may have committed just before the end. */
Status
runs_recover(Server *server, Error *err)
{
    return db_execute(server->store,
                      "UPDATE runs SET status = 'failed', finished = started,"
                      " unreported = CASE WHEN schedule THEN 1 END,"
                      " error = 'the server ended during the run, which was then told to stop'"
                      " WHERE status = 'running'",
                      NULL, NULL, err);
}

void
runs_wait_for_all(Server *server)
{
    pthread_mutex_lock(&server->runs_lock);
    while (server->runs)
        pthread_cond_wait(&server->run_ended, &server->runs_lock);
    pthread_mutex_unlock(&server->runs_lock);
}
