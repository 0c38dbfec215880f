/* A run's databases. Everything that a run and its children write to or look up in one database
 * goes through one connection and one transaction, which is part of the run's commit.
 *
 *     bind:   TRY(session_bind(step, config->connection, true, &state->session, err));
 *     open:   TRY(session_db(state->session, &state->db, err));
 *     push:   db_load_send(...), or db_lock(db); several calls; db_unlock(db);
 *     close:  close loads and queries, but not the connection
 *
 * Binding connects to nothing. Outside MODE_RUN connections are read-only, and a warehouse that
 * does not exist reads as empty. In MODE_CHECK whatever would connect gives ERR_OFFLINE. */
#pragma once

#include "db/table.h"
#include "engine/step.h"

typedef struct Session Session;

/* The option `connection`, for a step's table. */
#define OPTION_CONNECTION(config)                                                                  \
    OPTION(config, connection, OPT_CONNECTION),                                                    \
        .help = "The database's URL, or the name of a connection; the warehouse by default."

/* Finds or joins the session of a URL; NULL means the warehouse. `writes` says that the step will
 * change that database. The session lasts as long as the commit. */
MUST_USE Status session_bind(Step *step, const char *connection, bool writes, Session **session,
                             Error *err);
/* The shared connection, in its transaction; the first call opens it. Thread-safe. Not for bind. */
MUST_USE Status session_db(Session *session, Db **db, Error *err);

/* A connection of the caller's own, for a source to stream on; it sees only what is committed. Not
 * for bind. */
MUST_USE Status session_open_reader(Session *session, Db **db, Error *err);
/* A read-only connection for bind. Close it there, since a later step may turn out to write. */
MUST_USE Status session_open_to_bind(Session *session, Db **db, Error *err);

/* The same, for one that changes nothing about the connection; it may be the shared one, if that
 * is open. Give it back before bind ends. */
MUST_USE Status session_borrow_to_bind(Session *session, Db **db, Error *err);
void session_give_back(Session *session, Db *db);
/* Lets go of the files that the run's binding has kept open. Call it before waiting on a pipe,
 * whose writer may be waiting for one of them. */
void session_leave_files(const Step *step);
/* How many steps have bound to write, in this run and in those that share its commit. */
int session_writer_count(Session *session);

/* A table that a step bound earlier will write, so that later ones can bind before it exists. */
typedef struct {
    const DbTable *table; /* as the step would create it */
    bool replaces;
} PlannedTable;
typedef LIST(PlannedTable) PlannedTables;
/* In bind. The table is copied. */
void session_plan_table(Session *session, const DbTable *table, bool replaces);
PlannedTables session_planned_tables(Session *session);
/* Whether a step bound earlier will write to tables that it has not named there. */
bool session_has_unplanned_writes(Session *session);

/* Notes that `source` fills a described table, and gives the source that was first to say so. */
const char *session_claim_table(Session *session, const DbTable *table, const char *source);

const DbUrl *session_url(const Session *session);
DbOptions session_options(const Settings *settings);
