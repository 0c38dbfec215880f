/* Runs. Each is recorded before its process starts, and a thread then follows it to its end. */
#pragma once

#include "server/connections.h"
#include "server/server.h"

#define RUNS_FOLDER STATE_FOLDER "/runs"

typedef struct {
    /* {path, params, options, rejects}, or {task}; a schedule's also has its rules for retries. */
    const Node *what;
    const char *cause; /* "manual", "schedule" or "retry" */
    int64_t schedule;  /* or 0 */
    int64_t attempt;
    const char *file; /* whose arrival started it, or NULL */
} RunOrder;

/* What stands for a secret parameter's value in the history and in answers. */
#define HIDDEN_VALUE "********"
/* Adds `params`, which may be NULL, to a message, with that in place of passwords. */
void runs_show_params(Arena *arena, Buf *out, const char *key, const Node *params);

/* Adds it to the history as running. It may be part of a larger transaction. */
MUST_USE Status runs_record(Server *server, Arena *arena, const RunOrder *order, int64_t *id,
                            Error *err);
/* Starts what was recorded and committed. If it cannot, the run is recorded as failed. */
void runs_launch(Server *server, const RunOrder *order, int64_t id);
/* Whether as many are going on as are allowed. */
bool runs_are_full(Server *server);

/* Records as failed those that an earlier server left running. */
MUST_USE Status runs_recover(Server *server, Error *err);
/* Once the server is `stopping`, which stops them. */
void runs_wait_for_all(Server *server);

/* The latest counters of a run that is going on, or NULL. */
const char *runs_progress(Server *server, Arena *arena, int64_t id);
/* Does nothing if it is not going on. */
void runs_stop(Server *server, int64_t id);
/* Where its "log" or "rejects" are kept. */
const char *runs_file(Arena *arena, int64_t id, const char *kind);
