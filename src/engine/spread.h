/* What a step says and sees when a run is spread over a cluster (docs/scale.md).
 *
 * The *driver* binds the whole plan, asks each step's type how it spreads, and alone commits. A
 * *task* binds a few of the steps anew, in another process, and gives each its Share. A task
 * changes nothing outside, so it may run twice. */
#pragma once

#include "engine/step.h"
#include "io/stream.h"

typedef enum {
    SPREAD_NONE,     /* it runs as one task, on the driver */
    SPREAD_SOURCE,   /* its rows are those of its splits, one after another */
    SPREAD_ROWS,     /* it takes each row by itself, and side inputs whole */
    SPREAD_FILE,     /* the same, but it writes parts of a file, which the driver joins */
    SPREAD_BY_KEY,   /* it needs the rows of a key together, and keeps the order of its input */
    SPREAD_BY_ORDER, /* it needs them together, and gives them in the order of the keys */
} SpreadKind;

/* What a source's tasks are told: all of them, and each one. */
typedef struct {
    Str common;
    LIST(Str) each;
} Splits;

/* A StepType's `spread` gives one. `check` also asks a step that could not be bound, whose state
 * may be NULL, and then uses only `kind` and `how`. */
struct Spread {
    SpreadKind kind;
    const char *how;  /* "by file"; for SPREAD_NONE, why not. May be NULL */
    bool stops_early; /* it may want only the first of its input's rows */
    void *subject;    /* for the callbacks that take one */

    /* SPREAD_SOURCE. `cut` fills the splits, in the step's arena, in place of `open`. */
    int64_t size_bytes;      /* -1 if it is not known */
    const char *environment; /* tasks need the variables whose names start so; may be NULL */
    Status (*cut)(void *subject, int64_t split_bytes, Splits *splits, Error *err);
    /* Optional: the tasks have succeeded. It fails if their splits may not make one whole. */
    Status (*release)(void *subject, Error *err);

    /* SPREAD_FILE: between `open` and `finish`, adds what one task wrote to its Share's `part`. */
    Status (*add_part)(void *subject, ByteSource *part, Error *err);

    /* The last two kinds. Keys are ordered ones for SPREAD_BY_ORDER. */
    const Str *(*keys)(const Step *step, int input, Batch *batch);
    bool takes_side_whole; /* SPREAD_ROWS will do too */
    bool takes_first_only; /* of the rows of a key, so the others need not be shuffled */
};

struct Share {
    Str common, split; /* of a source */
    ByteSink *part;
    int task_number; /* within its stage, from 0 */
    /* Each input ends with a column of the rows' ranks, by which the output is put back in order.
     * It is no part of any key, and the output must have it. */
    bool is_ranked;
    bool repeats_sides; /* another task counts the side inputs' rows, and rejects the bad ones */
};

Spread spread_rows(const Step *step);

static inline Spread
spread_none(const char *why)
{
    return (Spread){SPREAD_NONE, why};
}

/* How many columns of an input are the pipeline's own. */
static inline int
step_input_width(const Step *step, int input)
{
    return step->inputs.items[input]->count - (step->share && step->share->is_ranked);
}

/* ---- In a task, before run_bind ---- */

/* Takes the driver's start for its own, and writes its entries for the rejects file to the sink. */
void run_join_driver(Run *run, Moment started_at, ByteSink *rejects);

/* ---- On the driver ---- */

/* After run_bind, lets another type's callbacks stand in for the step's own, but for `close`. Hops
 * between two such steps are taken away, and the engine counts none of their rows. The step gives
 * no rows until `is_ready`. */
void step_stand_in(Step *step, const StepType *type, bool (*is_ready)(const Step *step),
                   void *context);
void *step_stand_in_context(const Step *step);
/* Lets the error of a stand-in's callback pass as it is, since it names its step already. */
MUST_USE Status step_relay(Step *step, Status status);
MUST_USE Status run_add_rejects(Run *run, Str entries, Error *err);

/* How many inputs run_add_input has named, and the unit of one. */
int run_input_count(Run *run);
const char *run_input_unit(Run *run, int input);
