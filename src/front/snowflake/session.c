/* Opens sessions, and runs statements in their transactions. */
#include "steps/common/session.h"
#include "base/limits.h"
#include "base/mem.h"
#include "base/process.h"
#include "base/utf8.h"
#include "front/snowflake/statement.h"
#include "front/snowflake/storage.h"
#include "front/snowflake/table.h"

#include <time.h>

static Status
connect_session(SfSession *session, Error *err)
{
    const Settings *settings = session->settings;
    const char *file = session->checking ? ":memory:" : settings->warehouse;
    DbOptions options = session_options(settings);
    options.read_only = settings->mode == MODE_PREVIEW;
    TRY(db_url_parse(&session->arena, db_url_of_warehouse(&session->arena, file), &session->url,
                     err));
    TRY(db_open(&session->url, &options, &session->db, err));
    TRY(sf_storage_open(session, err));
    return sf_catalog_load(session, err);
}

Status
sf_session_open(const Settings *settings, SfSession **opened, Error *err)
{
    SfSession *session = mem_alloc(sizeof *session);
    *session = (SfSession){.settings = settings,
                           .checking = settings->mode == MODE_CHECK,
                           .database = SF_DEFAULT_DATABASE,
                           .schema = "PUBLIC",
                           .role = "SYSADMIN"};
    session->statement = &session->arena;
    Status st = connect_session(session, err);
    if (st != OK)
        sf_session_close(session);
    *opened = st == OK ? session : NULL;
    return st;
}

void
sf_session_close(SfSession *session)
{
    if (!session)
        return;
    Error ignored;
    if (session->in_transaction && sf_rollback(session, &ignored) == OK)
        sf_notice(session, "The transaction was not committed, and is rolled back.");
    db_close(session->db);
    arena_free(&session->arena);
    free(session);
}

void
sf_on_commit(SfSession *session, SfMoment moment, SfHook call, void *context)
{
    *LIST_ADD(&session->arena, &session->hooks) = (SfPendingHook){moment, call, context};
}

static Status
call_hooks(SfSession *session, SfMoment moment, Error *err)
{
    Status st = OK;
    for (int i = 0; i < session->hooks.count && st == OK; i++)
        if (session->hooks.items[i].moment == moment)
            st = session->hooks.items[i].call(session, session->hooks.items[i].context, err);
    if (moment != SF_BEFORE_COMMIT)
        session->hooks.count = 0;
    return st;
}

/* A commit that failed has rolled back already, so DuckDB may have nothing to undo. */
static Status
undo(SfSession *session, Error *err)
{
    Error ignored;
    if (db_rollback(session->db, &ignored) != OK)
        session->executed = true;
    session->objects = session->committed_objects;
    return call_hooks(session, SF_AFTER_ROLLBACK, err);
}

static Status
finish(SfSession *session, Error *err)
{
    Status st = call_hooks(session, SF_BEFORE_COMMIT, err);
    if (st == OK)
        st = db_commit(session->db, err);
    if (st != OK) {
        Error ignored;
        return undo(session, &ignored) == OK ? st : ERR_RUN;
    }
    session->committed_objects = session->objects;
    return call_hooks(session, SF_AFTER_COMMIT, err);
}

Status
sf_begin(SfSession *session, Error *err)
{
    if (!session->in_transaction)
        TRY(db_begin(session->db, err));
    session->in_transaction = true;
    return OK;
}

Status
sf_commit(SfSession *session, Error *err)
{
    bool open = session->in_transaction, aborted = session->aborted;
    session->in_transaction = session->aborted = false;
    if (aborted)
        return error_set(
            err, ERR_RUN,
            "nothing was committed: a failed statement had rolled the transaction back");
    return open ? finish(session, err) : OK;
}

Status
sf_rollback(SfSession *session, Error *err)
{
    bool open = session->in_transaction && !session->aborted;
    session->in_transaction = session->aborted = false;
    return open ? undo(session, err) : OK;
}

static bool
is_overflow(const Error *err)
{
    static const char *const signs[] = {SF_OVERFLOW,
                                        "Overflow in",
                                        "Overflow on",
                                        "Could not cast value",
                                        "Failed to cast decimal",
                                        "Casting value",
                                        "out of range for the destination type"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(err->message, signs[i]))
            return true;
    return false;
}

static Status
attempt(SfSession *session, const SfStatement *statement, Error *err)
{
    const char *database = session->database, *schema = session->schema;
    session->executed = session->printed = false;
    session->counters.items = NULL;
    session->counters.count = 0;
    if (!session->in_transaction)
        TRY(db_begin(session->db, err));
    Status st = statement->kind->run(session, statement, err);
    if (st == OK)
        st = sf_counters_save(session, err);
    if (st == OK)
        return session->in_transaction ? OK : finish(session, err);
    session->database = database;
    session->schema = schema;
    if (session->in_transaction && !session->executed && (st == ERR_USAGE || st == ERR_OFFLINE))
        return st;
    Error ignored;
    session->aborted = session->in_transaction;
    if (session->aborted)
        error_append(err, "; the whole transaction is rolled back");
    return undo(session, &ignored) == OK ? st : ERR_RUN;
}

/* Inside a transaction there can be no second attempt, so the first is wide. */
static Status
run_in_transaction(SfSession *session, const SfStatement *statement, Error *err)
{
    if (session->aborted)
        return error_set(err, ERR_RUN,
                         "a failed statement rolled the transaction back; say ROLLBACK to go on");
    if (statement->kind->flags & SF_DDL)
        TRY(sf_commit(session, err));
    for (session->width = session->in_transaction ? SF_WIDE_VALUES : SF_NARROW;; session->width++) {
        Status st = attempt(session, statement, err);
        if (st == OK || !is_overflow(err) || session->width == SF_WIDE_COLUMNS)
            return st;
        if (session->printed || session->in_transaction) {
            error_append(
                err,
                session->printed
                    ? "; if a whole number passes 64 bits, run the query inside BEGIN and COMMIT"
                    : "; a column takes its first whole number past 64 bits only outside a "
                      "transaction");
            return st;
        }
    }
}

Status
sf_run_statement(SfSession *session, const SfStatement *statement, Error *err)
{
    TRY(process_check_stop(err));
    if (session->checking && statement->kind->flags & SF_OUTSIDE)
        return OK;
    if (session->depth >= LIMIT_PIPELINE_DEPTH)
        return sf_error(statement->at, err, "statements run one another more than %d deep",
                        LIMIT_PIPELINE_DEPTH);
    Arena arena = {0}, *outer = session->statement;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    session->now = (Moment){now.tv_sec, now.tv_nsec - now.tv_nsec % 1000000};
    session->statement = &arena;
    session->statement_count++;
    session->depth++;
    Status st = statement->kind->flags & SF_OWN_TRANSACTION
                    ? statement->kind->run(session, statement, err)
                    : run_in_transaction(session, statement, err);
    session->depth--;
    session->statement = outer;
    arena_free(&arena);
    bool has_place = st == OK || str_ends_with(str_of(err->message), STR("^"));
    return has_place ? st : sf_place_error(statement->at, st, err);
}

/* The profile names a statement by its line and first words: the rest may hold a secret. */
static Status
run_profiled(SfSession *session, const SfStatement *statement, Error *err)
{
    int64_t start_ns = process_clock_ns();
    Status st = sf_run_statement(session, statement, err);
    if (!session->settings->profile || session->depth)
        return st;
    Arena arena = {0};
    const char *name = arena_printf(&arena, "line %zu: %s", sf_place_line(statement->at),
                                    statement->phrase ? statement->phrase : "SELECT");
    profile_add(
        session->settings->profile,
        (ProfileLine){statement->at.source->name, name, .busy_ns = process_clock_ns() - start_ns});
    arena_free(&arena);
    return st;
}

/* Each statement is parsed twice, so that a long script is never in memory as trees. */
static Status
walk_script(SfSession *session, const SfSource *source, bool running, Error *err)
{
    Arena arena = {0};
    Status st = OK;
    for (size_t offset = 0; st == OK && offset < source->text.len; arena_reset(&arena)) {
        SfParser p = sf_parser(&arena, source, offset, err);
        const SfStatement *statement = sf_at_statement_end(&p) ? NULL : sf_parse_statement(&p);
        offset = p.token.end;
        st = p.status == OK && statement && running ? run_profiled(session, statement, err)
                                                    : p.status;
    }
    arena_free(&arena);
    return st;
}

Status
sf_run_script(SfSession *session, const SfSource *source, Error *err)
{
    Str text = source->text;
    if (text.len && (!utf8_is_valid(text.ptr, text.len) || memchr(text.ptr, 0, text.len)))
        return error_set(err, ERR_USAGE, "%s is not UTF-8 text",
                         source->name ? source->name : "the SQL");
    for (size_t i = 0; i < text.len && !session->keeps_results; i++)
        session->keeps_results = str_equal_nocase(
            str_slice(text, i, MIN(i + strlen("result_scan"), text.len)), STR("result_scan"));
    TRY(walk_script(session, source, false, err));
    return walk_script(session, source, true, err);
}

Status
sf_duckdb_outcome(SfSession *session, Status status, Error *err)
{
    static const char *const tails[] = {"\n\nLINE ", "\nLINE ", " when casting from source column",
                                        "\n\nUse \"SET "};
    if (status == OK)
        return OK;
    session->executed = true;
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        char *tail = strstr(err->message, tails[i]);
        if (tail)
            *tail = '\0';
    }
    char *ours = strstr(err->message, "Invalid Input Error: ");
    if (ours) {
        const char *rest = ours + strlen("Invalid Input Error: ");
        memmove(ours, rest, strlen(rest) + 1);
    }
    return status == ERR_ROW ? ERR_RUN : status;
}

Status
sf_execute(SfSession *session, const char *sql, int64_t *changed_rows, Error *err)
{
    session->executed = true;
    return sf_duckdb_outcome(session, db_execute(session->db, sql, NULL, changed_rows, err), err);
}

Status
sf_executef(SfSession *session, Error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *sql = arena_vprintf(session->statement, format, args);
    va_end(args);
    return sf_execute(session, sql, NULL, err);
}

Status
sf_fetch(SfSession *session, const char *sql, Batch **rows, Error *err)
{
    return sf_duckdb_outcome(
        session, db_query_all(session->db, session->statement, sql, NULL, NULL, rows, err), err);
}

const char *
sf_quote_name(SfSession *session, const char *name)
{
    return text_quoted(session->statement, name, '"');
}

const char *
sf_quote_text(SfSession *session, const char *text)
{
    return text ? text_quoted(session->statement, text, '\'') : "NULL";
}

const char *
sf_format(SfSession *session, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(session->statement, format, args);
    va_end(args);
    return text;
}

const char *
sf_number_text(SfSession *session, int64_t number)
{
    return sf_format(session, "%lld", (long long)number);
}

Status
sf_error(SfPlace at, Error *err, const char *format, ...)
{
    Arena arena = {0};
    va_list args;
    va_start(args, format);
    error_format(err, "%.1500s", arena_vprintf(&arena, format, args));
    va_end(args);
    arena_free(&arena);
    return sf_place_error(at, ERR_USAGE, err);
}

const SfVariable *
sf_variable(const SfSession *session, const char *name)
{
    for (int i = 0; i < session->variables.count; i++)
        if (text_equal(session->variables.items[i].name, name))
            return &session->variables.items[i];
    return NULL;
}

Status
sf_name_resolve(SfSession *session, SfName *name, Error *err)
{
    const char *wanted = name->variable;
    const SfVariable *variable = wanted ? sf_variable(session, wanted) : NULL;
    if (wanted && (!variable || !variable->text ||
                   !sf_name_parse(session->statement, variable->text, name->at, name)))
        return sf_error(name->at, err, "the session variable $%s does not hold a name", wanted);
    return OK;
}
