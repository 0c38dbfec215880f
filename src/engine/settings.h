/* How to run, as the command line decides. Shared by a run and all its children. */
#pragma once

#include "base/budget.h"
#include "engine/profile.h"
#include "engine/result.h"
#include "plan/job.h"

typedef enum {
    MODE_RUN,
    MODE_PREVIEW, /* reads, and writes nothing anywhere */
    MODE_CHECK    /* only binds; a bind that would need a connection returns ERR_OFFLINE */
} RunMode;

/* Told what happens in a run, from any thread. */
typedef struct Observer Observer;
struct Observer {
    /* An entry of the outermost job: `result` is NULL when it begins. */
    void (*entry)(Observer *self, const Job *job, const JobEntry *entry, const Result *result);
    /* A row for the rejects file, as a line of JSON. */
    void (*rejected)(Observer *self, Str line);
    atomic_bool wants_rejected;
};

typedef struct Settings Settings;
struct Settings {
    RunMode mode;
    int threads;
    size_t block_bytes; /* of input that a source should take at once; at least one record */
    size_t block_rows;  /* the same for sources that count rows */
    Budget *budget;
    Scope *scope;          /* -p, --connection and --map-path */
    const char *warehouse; /* the DuckDB file that a step with no connection means */
    const char *encoding;  /* of files whose step declares none, or NULL */
    const char *rejects;   /* --rejects, or NULL */
    bool rejects_begun;    /* a job has emptied that file, and its entries add to it */
    Observer *observer;    /* or NULL */
    Profile *profile;      /* or NULL */
    bool quiet;
    bool run_once; /* the outermost job starts now, whatever its schedule */
    /* Set by the first commit of anything; may be NULL. */
    atomic_bool *has_committed;
    /* Set when a step cannot open a database; may be NULL. */
    atomic_bool *lacked_database;
    /* If not NULL, readers of files add their progress here too: that of the step that runs them.
     */
    atomic_int_fast64_t *bytes_read;
    const StepType *const *step_types;
    const ActionType *const *action_types;
    /* Reads any supported file as a document in our format, for child pipelines. A script that
     * has no such form is run instead, and leaves `*document` alone. */
    Status (*load)(Arena *arena, const Settings *settings, const char *path, Scope *scope,
                   Node **document, Error *err);
};
