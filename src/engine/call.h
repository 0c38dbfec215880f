/* Jobs and pipelines that run one another: who called whom, the variables that they set for each
 * other, and the result that passes between them. */
#pragma once

#include "engine/result.h"
#include "engine/settings.h"

#include <pthread.h>

typedef struct Run Run;
typedef struct Hooks Hooks;

/* One running job or pipeline. Use call_init and call_free. */
typedef struct CallFrame CallFrame;
struct CallFrame {
    CallFrame *parent;
    int depth;
    bool is_job;
    atomic_int branch_count; /* a job's, that run in parallel now */
    pthread_mutex_t lock;    /* for what follows */
    PairList variables;      /* set while it runs; on the heap */
    Result given, made;      /* a pipeline's: what came from before it, and what it hands on */
};

/* `parent` may be NULL. ERR_RUN past LIMIT_PIPELINE_DEPTH; nothing then needs freeing. */
MUST_USE Status call_init(CallFrame *call, CallFrame *parent, bool is_job, Error *err);
void call_free(CallFrame *call);
/* Whether other runs of this process may commit while this call runs. */
bool call_has_peers(const CallFrame *call);

/* How far up a variable is seen: in the nearest job, in the one that called it too, or in all. */
typedef enum { REACH_JOB, REACH_PARENT, REACH_ROOT } Reach;
#define REACH_CHOICES CHOICES("job", "parent", "root")

/* Copies both. Thread-safe. */
void call_set_variable(CallFrame *call, Reach reach, const char *name, const char *value);
/* A scope inside `outer` with the variables that have been set for the call so far. */
Scope *call_scope(CallFrame *call, Arena *arena, Scope *outer);

/* A job or pipeline to run. */
typedef struct {
    const Settings *settings;
    CallFrame *caller; /* or NULL */
    Scope *scope;
    Run *commits_with; /* a pipeline joins this run's commit; NULL: it has its own */
    Hooks *hooks;      /* set by hooks_begin */
} Callee;

/* Runs it. `result` holds what it is given, and then what it leaves, also when it fails. A job that
 * ends on a false test sets result->failed and gives OK. */
MUST_USE Status call_document(const Callee *callee, const Node *document, Result *result,
                              Error *err);
/* The same for a file of any supported format. */
MUST_USE Status call_file(const Callee *callee, const char *path, Result *result, Error *err);

/* `path`, or the file of that name beside `caller_file` if only that one exists. */
const char *call_find_file(Arena *arena, const char *caller_file, const char *path);
