/* Connects to PostgreSQL, waits for it, and turns its errors into ours. */
#include "db/postgres/connection.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/process.h"
#include "data/calendar.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

DYNLIB_DEFINE(pq, "libpq.so.5", PQ_FUNCTIONS)

enum { WAKE_MS = 100 };
#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"
#define SESSION_SQL                                                                                \
    "SET datestyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex; "                    \
    "SET standard_conforming_strings = on; SET intervalstyle = postgres"

/* libpq's messages run over several lines. */
static void
append_on_one_line(Error *err, const char *text)
{
    const char *separator = "";
    for (Str rest = str_trim(str_of(text)), line; str_split(&rest, '\n', &line); separator = " ")
        error_append(err, "%s%.*s", separator, STR_ARG(str_trim(line)));
}

static Status
abandon(Db *db, const char *message, Error *err)
{
    PgConnection *state = db->state;
    state->abandoned = true;
    error_format(err, "lost the connection to %s: ", db->url->shown);
    append_on_one_line(err, message ? message : pq.PQerrorMessage(state->conn));
    return ERR_RUN;
}

Status
pg_result_status(Db *db, const PGresult *result, Error *err)
{
    if (pq.PQresultStatus(result) != PGRES_FATAL_ERROR)
        return OK;
    const char *code = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!code || !message)
        return abandon(db, pq.PQresultErrorMessage(result), err);
    if (text_equal(pq.PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "FATAL"))
        return abandon(db, message, err);
    error_format(err, "%s", message);
    static const int more[] = {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT};
    for (size_t i = 0; i < COUNT_OF(more); i++) {
        const char *text = pq.PQresultErrorField(result, more[i]);
        error_append(err, "%s", text ? ": " : "");
        append_on_one_line(err, text);
    }
    if (text_equal(code, "P0001")) /* a trigger raised an exception */
        return ERR_ROW;
    return text_equal(code, "42501") /* no privilege */ ? ERR_RUN : db_status_of_sqlstate(code);
}

void
pg_cancel(Db *db)
{
    char ignored[256];
    PGcancel *cancel = pq.PQgetCancel(((PgConnection *)db->state)->conn);
    if (cancel)
        pq.PQcancel(cancel, ignored, sizeof ignored);
    pq.PQfreeCancel(cancel);
}

/* Takes in whatever arrives, even while waiting to write, or both sides could wait for ever. */
static Status
wait_for(Db *db, short events, Error *err)
{
    PgConnection *state = db->state;
    struct pollfd socket = {.fd = pq.PQsocket(state->conn), .events = events};
    int64_t limit_ns = state->settings.read_timeout_s * NANOS_PER_SECOND;
    for (int64_t start_ns = process_clock_ns(); socket.fd >= 0;) {
        if (process_stop_requested() && !state->is_committing) {
            pg_cancel(db);
            state->abandoned = true;
            return process_check_stop(err);
        }
        int ready = poll(&socket, 1, WAKE_MS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            break;
        if (limit_ns && process_clock_ns() - start_ns > limit_ns)
            return abandon(db, "no answer within read_timeout", err);
    }
    return pq.PQconsumeInput(state->conn) ? OK : abandon(db, NULL, err);
}

Status
pg_receive(Db *db, Error *err)
{
    return wait_for(db, POLLIN, err);
}

Status
pg_sent(Db *db, int succeeded, Error *err)
{
    PgConnection *state = db->state;
    int unsent = -1;
    while (succeeded == 1 && (unsent = pq.PQflush(state->conn)) == 1)
        TRY(wait_for(db, POLLIN | POLLOUT, err));
    return unsent == 0 ? OK : abandon(db, NULL, err);
}

Status
pg_next_result(Db *db, PGresult **result, Error *err)
{
    PgConnection *state = db->state;
    *result = NULL;
    while (pq.PQisBusy(state->conn))
        TRY(pg_receive(db, err));
    *result = pq.PQgetResult(state->conn);
    return OK;
}

Status
pg_finish(Db *db, PGresult **kept, Error *err)
{
    PgConnection *state = db->state;
    PGresult *last = NULL, *result;
    Status st = OK;
    while (!state->abandoned) {
        Error later;
        Status waited = pg_next_result(db, &result, st == OK ? err : &later);
        st = st == OK ? waited : st;
        if (!result)
            break;
        ExecStatusType kind = pq.PQresultStatus(result);
        if (kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT || kind == PGRES_COPY_BOTH) {
            state->abandoned = true;
            st = error_set(err, ERR_USAGE,
                           "COPY cannot use STDIN or STDOUT here; use read_table or write_table");
        }
        pq.PQclear(st == OK ? last : result);
        if (st == OK) {
            last = result;
            st = pg_result_status(db, result, err);
        }
    }
    if (kept)
        *kept = last;
    else
        pq.PQclear(last);
    return st;
}

Status
pg_ready(Db *db, Error *err)
{
    PgConnection *state = db->state;
    TRY(process_check_stop(err));
    if (state->abandoned)
        return error_set(err, ERR_RUN, "the connection to %s was lost", db->url->shown);
    return state->streaming ? pg_query_drain(state->streaming, err) : OK;
}

Status
pg_run(Db *db, const char *sql, Error *err)
{
    TRY(pg_ready(db, err));
    TRY(pg_sent(db, pq.PQsendQuery(((PgConnection *)db->state)->conn, sql), err));
    return pg_finish(db, NULL, err);
}

static void
show_warning(void *argument, const PGresult *notice)
{
    if (text_equal(pq.PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED), "WARNING"))
        log_line("PostgreSQL warns: %s", pq.PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

/* Of two values for one keyword, libpq takes the later. It skips a NULL. */
typedef struct {
    Arena *arena;
    TextList keywords, values;
} Keywords;

static void
set(Keywords *all, const char *keyword, const char *value)
{
    *LIST_ADD(all->arena, &all->keywords) = keyword;
    *LIST_ADD(all->arena, &all->values) = value;
}

static const char *
option_or_variable(const DbUrl *url, const char *option, const char *otherwise,
                   const char *variable)
{
    const char *value = db_url_option(url, option);
    return value ? value : otherwise ? otherwise : getenv(variable);
}

static Status
set_security(Db *db, Keywords *all, Error *err)
{
    ServerSettings *settings = &((PgConnection *)db->state)->settings;
    const char *host = option_or_variable(db->url, "hostaddr", NULL, "PGHOSTADDR");
    host = host ? host : option_or_variable(db->url, "host", db->url->host, "PGHOST");
    TRY(server_settings_read(db->url, host, getenv("PGSSLMODE"), settings, err));
    if (settings->tls_by_default && option_or_variable(db->url, "service", NULL, "PGSERVICE")) {
        settings->tls_by_default = false; /* the service's file decides */
        return OK;
    }
    set(all, "sslmode", tls_mode_names[settings->tls]);
    const char *home = getenv("HOME");
    const char *usual = arena_printf(all->arena, "%s/.postgresql/root.crt", home ? home : "");
    /* Any public authority would pass verify-ca, which checks no name. */
    if (settings->tls == TLS_VERIFY_FULL && !settings->root_certificate &&
        !getenv("PGSSLROOTCERT") && access(usual, F_OK) != 0)
        set(all, "sslrootcert", SYSTEM_CERTIFICATES);
    return OK;
}

Status
pg_open(Db *db, Error *err)
{
    PgConnection *state = db->state;
    const DbUrl *url = db->url;
    Keywords all = {.arena = &db->arena};
    TRY(pq_load(err));
    set(&all, "host", url->host);
    set(&all, "port", url->port ? arena_printf(all.arena, "%d", url->port) : NULL);
    set(&all, "user", url->user);
    set(&all, "password", url->password);
    set(&all, "dbname", url->database);
    set(&all, "fallback_application_name", "samovar");
    set(&all, "keepalives_idle", "60");
    set(&all, "keepalives_interval", "10");
    for (int i = 0; i < url->options.count; i++)
        if (!text_equal_nocase(url->options.items[i].name, "read_timeout"))
            set(&all, url->options.items[i].name, url->options.items[i].value);
    TRY(set_security(db, &all, err));
    set(&all, "connect_timeout", arena_printf(all.arena, "%u", state->settings.connect_timeout_s));
    set(&all, "client_encoding", "UTF8");
    set(&all, NULL, NULL);

    state->conn = pq.PQconnectdbParams(all.keywords.items, all.values.items, 0);
    if (!state->conn)
        mem_exhausted();
    if (pq.PQstatus(state->conn) != CONNECTION_OK || pq.PQsetnonblocking(state->conn, 1) != 0) {
        error_format(err, "%s", "");
        append_on_one_line(err, pq.PQerrorMessage(state->conn));
        server_settings_advise(&state->settings, err);
        return ERR_RUN;
    }
    pq.PQsetNoticeReceiver(state->conn, show_warning, NULL);
    return pg_run(db, SESSION_SQL, err);
}

void
pg_close(Db *db)
{
    PgConnection *state = db->state;
    if (state->conn)
        pq.PQfinish(state->conn);
}
