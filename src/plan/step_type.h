/* What a kind of step is: a name, an option table and callbacks. engine/step.h has the functions
 * that the callbacks call. Every callback but `bind` is optional. They come in this order:
 *
 *     bind         once. Resolves columns and sets the output schema. Changes nothing outside.
 *     open         once, after every step is bound and before this step's first row.
 *     push         for each batch of each input, on any worker, in parallel. Side inputs
 *                  (OPT_STREAM) arrive whole, one after another, before the main input.
 *     input_done   after the last batch of each input.
 *     finish       once, when all inputs are done. It flushes, and cannot emit.
 *     claim        under a lock, in block order: takes the next block of work, if there is one.
 *     produce      right after `claim`, on the same worker, in parallel: emits that block's rows.
 *     close_local  for each worker's state, and then
 *     close        always, even if `bind` failed. Releases; never writes.
 *
 * So a source has claim and produce; a row-wise step has push; and a blocking step, such as sort,
 * collects in push and then acts as a source. A step may emit from both push and produce. */
#pragma once

#include "data/batch.h"
#include "plan/option.h"

typedef struct Step Step;
typedef struct Task Task;
typedef struct Spread Spread;

typedef enum {
    INPUT_ONE,      /* `from`, or else the step above. Several are first joined by a `union` */
    INPUT_NONE,     /* a source */
    INPUT_OPTIONAL, /* a source, unless `from` is given */
    INPUT_MANY      /* each `from` is an input; rows of one source rejoin in its order */
} InputRule;

typedef struct {
    const char *name;
    const char *help; /* a sentence or two */
    /* For read_X and write_X: the file endings, such as "csv tsv", that choose it. */
    const char *extensions;
    const Option *options;
    size_t config_size;
    size_t state_size; /* zeroed, as step->state */
    size_t local_size; /* zeroed, for each worker, as task->local */
    InputRule input;
    bool ordered;  /* its push calls task_wait_turn */
    bool writes;   /* changes something outside: preview passes its rows on and does not run it */
    bool previews; /* writes, but looks at the run's mode itself, so preview does run it */

    Status (*bind)(Step *step, Error *err);
    Status (*open)(Step *step, Error *err);
    Status (*push)(Task *task, Batch *batch, Error *err);
    Status (*input_done)(Step *step, int input, Error *err);
    Status (*finish)(Step *step, Error *err);
    Status (*claim)(Task *task, bool *claimed, Error *err);
    Status (*produce)(Task *task, Error *err);
    void (*close_local)(void *local);
    void (*close)(Step *step);
    /* How it runs on a cluster (engine/spread.h). Without this it runs there as one task. */
    Spread (*spread)(const Step *step);
} StepType;
