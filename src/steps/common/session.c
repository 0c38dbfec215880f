/* One connection and transaction for each database of a run, as a participant in its commit. */
#include "steps/common/session.h"

#include "base/mem.h"
#include "db/phrase.h"
#include "db/receipt.h"
#include "engine/run.h"
#include "steps/common/table_use.h"

#include <pthread.h>

struct Session {
    Arena arena;
    DbUrl url;
    DbOptions options;
    RunMode mode;
    atomic_bool *lacked_database;
    atomic_bool writes;
    atomic_int writer_count; /* in any mode */
    /* Keeps a DuckDB file open from binding until a step connects, since opening it is slow. */
    Db *_Atomic placeholder;
    pthread_mutex_t lock; /* guards the rest */
    Db *db;
    Db *for_binding;       /* kept for the next step that binds */
    bool has_waiting_step; /* so another program may have to write to the file first */
    bool db_is_read_only;
    PlannedTables planned;
    PairList claims; /* tables and their sources */
};

DbOptions
session_options(const Settings *settings)
{
    return (DbOptions){.quiet = settings->quiet,
                       .threads = settings->threads,
                       .memory_bytes = settings->budget->limit_bytes};
}

static Status
session_prepare(void *state, Error *err)
{
    Session *session = state;
    return session->db ? db_flush(session->db, err) : OK;
}

static Status
session_commit(void *state, Error *err)
{
    Session *session = state;
    return session->db ? db_commit(session->db, err) : OK;
}

static void
session_close(void *state)
{
    Session *session = state;
    db_close(session->db);
    db_close(session->for_binding);
    db_close(session->placeholder);
    pthread_mutex_destroy(&session->lock);
    arena_free(&session->arena);
    free(session);
}

static bool
has_written(void *state)
{
    Session *session = state;
    return session->db && session->writes;
}

static Status
write_receipt(void *state, const char *id, bool needed, bool *written, Error *err)
{
    return db_receipt_write(((Session *)state)->db, id, needed, written, err);
}

static Status
find_receipt(void *state, const char *id, bool *found, Error *err)
{
    Db *db = NULL;
    TRY(session_open_reader(state, &db, err));
    Status st = db_receipt_find(db, id, found, err);
    db_close(db);
    return st;
}

static void
forget_receipt(void *state, const char *id)
{
    db_receipt_forget(((Session *)state)->db, id);
}

static bool
in_doubt(void *state)
{
    return db_commit_in_doubt(((Session *)state)->db);
}

static const Receipts receipts = {has_written, write_receipt, find_receipt, forget_receipt,
                                  in_doubt};

/* Keeps `fresh` if the commit has no session with its database yet. */
static Session *
find_or_join(Commit *commit, Session *fresh)
{
    static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER; /* children bind in parallel */
    pthread_mutex_lock(&joining);
    Session *found = commit_find(commit, fresh->url.identity);
    if (found)
        session_close(fresh);
    else
        commit_join(commit, &(Participant){.key = fresh->url.identity,
                                           .label = fresh->url.shown,
                                           .state = fresh,
                                           .prepare = session_prepare,
                                           .receipts = &receipts,
                                           .commit = session_commit,
                                           .close = session_close});
    pthread_mutex_unlock(&joining);
    return found ? found : fresh;
}

static void
drop_placeholder(Session *session)
{
    db_close(atomic_exchange(&session->placeholder, NULL));
}

/* This needs the session's lock. */
static void
hold_place(Session *session)
{
    const DbUrl *url = &session->url;
    if (session->placeholder || session->db || session->has_waiting_step ||
        session->mode != MODE_RUN || db_family(url) != DB_DUCKDB || url->on_connect)
        return;
    DbOptions options = session->options;
    options.read_only = !session->writes;
    options.must_exist = true;
    Error ignored; /* the next attempt reports it */
    Db *db = NULL;
    if (db_open(url, &options, &db, &ignored) == OK)
        session->placeholder = db;
}

void
session_leave_files(const Step *step)
{
    for (int i = 0; i < run_step_count(step->run); i++) {
        for (const TableUse *use = run_step(step->run, i)->table_uses; use; use = use->next)
            drop_placeholder(use->session);
    }
}

static void
note_use(Session *session, const Step *step, bool writes)
{
    pthread_mutex_lock(&session->lock);
    for (int i = 0; i < run_step_count(step->run); i++)
        session->has_waiting_step |= run_step(step->run, i)->plan->after.count > 0;
    session->writer_count += writes;
    if (writes && step->settings->mode == MODE_RUN && !session->writes) {
        session->writes = true;
        drop_placeholder(session);
    }
    pthread_mutex_unlock(&session->lock);
}

Status
session_bind(Step *step, const char *connection, bool writes, Session **session, Error *err)
{
    const Settings *settings = step->settings;
    Session *fresh = mem_alloc(sizeof *fresh);
    *fresh = (Session){.options = session_options(settings),
                       .mode = settings->mode,
                       .lacked_database = settings->lacked_database,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    const char *url =
        connection ? connection : db_url_of_warehouse(step->arena, settings->warehouse);
    Status st = db_url_parse(&fresh->arena, url, &fresh->url, err);
    if (st != OK) {
        session_close(fresh);
        return connection ? step_blame(step, connection, st, err) : st;
    }
    *session = find_or_join(step->commit, fresh);
    TableUse *use = NEW(step->arena, TableUse);
    *use =
        (TableUse){.session = *session, .step = step, .writes = writes, .next = step->table_uses};
    step->table_uses = use;
    note_use(*session, step, writes);
    return OK;
}

static Status
open_own(Session *session, bool read_only, Db **db, Error *err)
{
    if (session->mode == MODE_CHECK)
        return error_set(err, ERR_OFFLINE, "this needs a connection to %s", session->url.shown);
    DbOptions options = session->options;
    options.read_only = read_only;
    Status st = db_open(&session->url, &options, db, err);
    if (st != OK && st != ERR_CANCELLED && session->lacked_database)
        *session->lacked_database = true;
    return st;
}

Status
session_open_reader(Session *session, Db **db, Error *err)
{
    Status st = open_own(session, !session->writes, db, err);
    drop_placeholder(session);
    return st;
}

Status
session_open_to_bind(Session *session, Db **db, Error *err)
{
    pthread_mutex_lock(&session->lock);
    hold_place(session);
    pthread_mutex_unlock(&session->lock);
    return open_own(session, true, db, err);
}

Status
session_borrow_to_bind(Session *session, Db **db, Error *err)
{
    pthread_mutex_lock(&session->lock);
    *db = session->db ? session->db : session->for_binding;
    if (!session->db)
        session->for_binding = NULL;
    pthread_mutex_unlock(&session->lock);
    if (!*db)
        TRY(session_open_to_bind(session, db, err));
    db_lock(*db);
    return OK;
}

void
session_give_back(Session *session, Db *db)
{
    db_unlock(db);
    pthread_mutex_lock(&session->lock);
    if (db == session->db) {
        db = NULL;
    } else if (!session->for_binding && session->url.host) { /* a file is not kept from writers */
        session->for_binding = db;
        db = NULL;
    }
    pthread_mutex_unlock(&session->lock);
    db_close(db);
}

int
session_writer_count(Session *session)
{
    return session->writer_count;
}

static const char *
copy_text(Arena *arena, const char *text)
{
    return text ? arena_text(arena, str_of(text)) : NULL;
}

void
session_plan_table(Session *session, const DbTable *table, bool replaces)
{
    pthread_mutex_lock(&session->lock);
    Arena *arena = &session->arena;
    DbTable *copy = NEW(arena, DbTable);
    copy->name.schema = copy_text(arena, table->name.schema);
    copy->name.name = copy_text(arena, table->name.name);
    for (int i = 0; i < table->columns.count; i++)
        *LIST_ADD(arena, &copy->columns) =
            (DbColumn){.name = copy_text(arena, table->columns.items[i].name),
                       .type = table->columns.items[i].type};
    *LIST_ADD(arena, &session->planned) = (PlannedTable){copy, replaces};
    pthread_mutex_unlock(&session->lock);
}

PlannedTables
session_planned_tables(Session *session)
{
    pthread_mutex_lock(&session->lock);
    PlannedTables planned = session->planned;
    pthread_mutex_unlock(&session->lock);
    return planned;
}

bool
session_has_unplanned_writes(Session *session)
{
    return session->writer_count > session_planned_tables(session).count;
}

const char *
session_claim_table(Session *session, const DbTable *table, const char *source)
{
    pthread_mutex_lock(&session->lock);
    Arena *arena = &session->arena;
    const char *name = copy_text(arena, db_name_shown(arena, table->name));
    const char *first = pairs_get(&session->claims, name);
    if (!first) {
        first = copy_text(arena, source);
        *LIST_ADD(arena, &session->claims) = (Pair){name, first};
    }
    pthread_mutex_unlock(&session->lock);
    return first;
}

static Status
open_shared(Session *session, Error *err)
{
    Db *db;
    session->db_is_read_only = !session->writes;
    TRY(open_own(session, !session->writes, &db, err));
    drop_placeholder(session);
    Status st = db_begin(db, err);
    if (st == OK)
        session->db = db;
    else
        db_close(db);
    return st;
}

Status
session_db(Session *session, Db **db, Error *err)
{
    pthread_mutex_lock(&session->lock);
    Status st = session->db ? OK : open_shared(session, err);
    if (st == OK && session->writes && session->db_is_read_only)
        st = error_set(err, ERR_RUN, "cannot write to %s, which this run opened only to read",
                       session->url.shown);
    *db = session->db;
    pthread_mutex_unlock(&session->lock);
    return st;
}

const DbUrl *
session_url(const Session *session)
{
    return &session->url;
}
