/* The engine's own state.
 *
 * A run is a series of *stages* (schedule.c). A stage has one producer: a source, a blocking step
 * that has all its input, or the rows held back on a hop. Workers claim the producer's blocks one
 * by one, and each takes its block through all the stage's *stops* in order (stage.c). Where order
 * matters a stop has a Turn, which blocks pass in sequence. A worker only ever waits for an earlier
 * block, so there is no deadlock. */
#pragma once

#include "base/buf.h"
#include "data/spool.h"
#include "engine/job_run.h"
#include "engine/rejects_file.h"
#include "engine/run.h"
#include "engine/spread.h"

#include <pthread.h>

typedef struct Vertex Vertex;

typedef enum {
    FLOW_NONE, /* nothing comes this way in the present stage */
    FLOW_LIVE, /* rows go straight on */
    FLOW_HOLD  /* the step below is not ready for them, so they are spooled */
} Flow;

typedef struct {
    Vertex *from, *to;
    int number; /* among the run's hops */
    int port, input;
    Flow flow;
    Spool *held;
    bool done;
} Hop;

typedef LIST(Hop *) Hops;

/* A step in the running graph. */
struct Vertex {
    Step step; /* first, so that a Step is its Vertex */
    const StepType *type;
    Hops in; /* in the order in which they must arrive: side inputs first */
    Hops out;
    LIST(const Vertex *) waits; /* from step_wait_for */
    Task **tasks;               /* by worker */
    const Node *blamed;
    void *stand_in; /* these two are from step_stand_in */
    bool (*is_ready)(const Step *step);
    bool included, bound, opened;
    bool finished; /* has had all its input */
    bool done;     /* has given all its output */
    bool awaited, enough, wanted, holds_bad_rows;
    /* For the present stage. */
    bool emits;
    bool never_holds;  /* from step_never_holds */
    bool always_holds; /* from step_always_holds */
    bool is_silent;    /* although it `emits`, it holds all rows, or a step above it does */
    bool keeps_blocks; /* what it emits is in step with the producer's blocks */
};

typedef struct {
    const char *name, *unit;
} InputName;

struct Run {
    const Plan *plan;
    const Settings *settings;
    Run *parent;
    CallFrame call;
    Moment started_at;
    Arena arena;
    Commit *commit;
    Rejects *rejects;
    Vertex *vertices;
    int last; /* the step given to run_only_up_to, or -1 */
    int hop_count;
    Worker *workers;
    uint64_t next_block;
    pthread_mutex_t lock; /* for what follows */
    Arena shared;
    LIST(InputName) input_names;
    TextList notes;
};

typedef struct {
    _Alignas(64) atomic_uint_fast64_t block; /* whose turn it is */
} Turn;

/* What a block goes through: a step, or the spool of a held hop. */
typedef struct {
    Turn turn;
    Vertex *vertex;
    Hop *holder;
    bool rejoins; /* several of its inputs are live */
    bool skips_turn;
} Stop;

typedef struct {
    Run *run;
    Vertex *producer; /* stops[0], or NULL when `replayed` is */
    Hop *replayed;
    Stop *stops;
    int stop_count;
    int last_rejoin; /* the position of the last stop that rejoins, or -1 */
    int held_count;
    bool one_thread, may_reject;
    Turn rejects_turn;

    pthread_mutex_t claim_lock;
    bool has_claimed, exhausted;
    size_t next_held;
    int started;

    pthread_mutex_t lock; /* for what follows, and for sleeping on a turn */
    pthread_cond_t turned;
    atomic_int sleepers;
    atomic_uint_fast64_t last_block; /* later blocks are abandoned */
    uint64_t enough_block;
    Status status; /* the failure of last_block, if any */
    Error error;
} Stage;

struct Worker {
    _Alignas(64) Stage *stage;
    int index;
    pthread_t thread;
    Arena arena;
    Buf *queues; /* by hop: the Batch pointers that wait there */
    uint64_t block;
    int position;                /* the stop that is running */
    bool last_push;              /* its last for this block */
    Buf rejoined;                /* what a rejoining stop has emitted */
    uint32_t next_order;         /* see Batch.order */
    Buf rejected, rejected_text; /* this block's entries for the rejects file */
    bool blamed;                 /* the block's error already names its step */
    int64_t excluded_ns;         /* time that is not the running step's own */
};

static inline Vertex *
vertex_of(const Step *step)
{
    return (Vertex *)step;
}

/* The i-th vertex in the order of their needs. */
static inline Vertex *
run_vertex(const Run *run, int i)
{
    return &run->vertices[run->plan->order.items[i]];
}

/* Whether the rows of that input are counted, and rejected, by another process. */
static inline bool
vertex_leaves_input(const Vertex *vertex, int input)
{
    return vertex->stand_in || (input && vertex->step.share && vertex->step.share->repeats_sides);
}

/* run.c */
MUST_USE Status vertex_blame(const Vertex *vertex, Status status, Error *err);
/* Ends a call to the step made outside any stage: counts its time, and blames it for a failure. */
MUST_USE Status vertex_called(Vertex *vertex, int64_t start_ns, Status status, Error *err);
MUST_USE Status vertex_open(Vertex *vertex, Error *err);

/* schedule.c */
MUST_USE Status schedule_run(Run *run, Error *err);
/* Works out which steps' rows are still of use to anything. */
void schedule_mark_wanted(Run *run);

/* stage.c */
MUST_USE Status stage_run(Stage *stage, Error *err);
/* Takes the waiting batches through the stops from `position` on. */
MUST_USE Status worker_drain(Worker *worker, int position, bool block_ends, Error *err);
MUST_USE Status turn_wait(Worker *worker, Turn *turn, Error *err);
void turn_pass(Worker *worker, Turn *turn);
/* Abandons the blocks after `block`. Call it with the stage's lock held. */
void stage_end_after(Stage *stage, uint64_t block, Status status, const Error *err);

/* task.c */
void task_emit_rejoined(Task *task);
void worker_enqueue(Worker *worker, const Hop *hop, const Batch *batch);

/* reject.c */
MUST_USE Status task_fail_on_errors(Task *task, Batch *in, Error *err);
MUST_USE Status worker_write_rejects(Worker *worker, Error *err);
Schema reject_schema(Step *step);
