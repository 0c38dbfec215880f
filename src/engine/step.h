/* What a step sees of the engine. plan/step_type.h gives the order of its callbacks.
 *
 * A row-wise step is about this much:
 *
 *     bind:  TRY(step_column(step, config->column, &state->index, err));
 *            step_pass_through(step);
 *            step_add_column(step, config->as, TYPE_OF(TYPE_INT));
 *     push:  Batch *out = batch_extend(batch, 1);
 *            batch_set(out, batch->count, work(task->arena, batch, &task->errors));
 *            return task_emit_valid(task, batch, out, err);
 *
 * The engine adds the pipeline's file, line and step name to every error. */
#pragma once

#include "data/row_errors.h"
#include "engine/call.h"
#include "engine/commit.h"
#include "engine/settings.h"

typedef struct Worker Worker;
typedef struct Share Share;

typedef struct {
    const char *name; /* NULL for port 0 */
    Schema schema;
    atomic_int_fast64_t rows; /* kept by the engine */
} Port;

/* Port 1 takes bad rows: the step's main input (a source's raw record), then the error columns. */
enum { PORT_MAIN = 0, PORT_ERRORS = 1 };

typedef struct {
    /* Kept by the engine. Bad rows are diverted to an error hop, or rejected to the file. */
    atomic_int_fast64_t rows_in, rows_out, rows_diverted, rows_rejected, busy_ns;
    atomic_int_fast64_t rows_read, rows_written; /* from and to the outside: the step adds these */
    atomic_int_fast64_t work_done, work_total;   /* for the progress bar, in any unit; optional */
} Counters;

struct Step {
    const char *name;
    const void *config;
    void *state;
    Arena *arena; /* lasts the run. Not for push or produce, which run in parallel */
    const Settings *settings;
    const Scope *scope;
    Commit *commit;
    Run *run;
    const PlanStep *plan;
    /* Input schemas. [0] is the main one, NULL if there is none; an OPT_STREAM holds an index. */
    LIST(const Schema *) inputs;
    LIST(Port *) ports;
    /* Set at bind by an INPUT_MANY step that wants each input whole before the next. */
    bool inputs_in_sequence;
    /* Set at bind by a step that must see every row, even if those below it have had enough. */
    bool needs_all_rows;
    /* Set at bind by a step that looks at no more than so many rows of its input; 0 is all. */
    int64_t rows_needed;
    /* The plan's `row_by_row`. Any step of the run may also set it, at bind. */
    bool row_by_row;
    struct TableUse *table_uses; /* see steps/common/table_use.h */
    /* Set at bind by a reader whose bad rows are raw records, even if it has an input. */
    bool rejects_records;
    /* Set at bind by a step whose work a later failure cannot undo: why, for `check`. */
    const char *commit_point;
    const Share *share; /* NULL except in a task of a cluster: see engine/spread.h */
    Counters counters;
};

/* One step on one worker. */
struct Task {
    Step *step;
    void *local;
    Arena *arena;     /* reset after each block; emitted batches must last that long */
    RowErrors errors; /* emptied by task_reject */
    int input;        /* which input the pushed batch belongs to */
    /* Rises with each block, through the whole run. A step that collects in parallel can restore
     * the order of its input from this and a count of its own pushes. */
    uint64_t block;
    int worker_index; /* below settings->threads */
    Worker *worker;
};

/* ---- In bind ---- */

/* The schema of the main output, empty at first. */
Schema *step_output(Step *step);
/* Makes it a copy of the main input's, and returns it. */
Schema *step_pass_through(Step *step);
/* Adds a column to the main output: as name_1, name_2... if the name is taken. */
Field *step_add_column(Step *step, const char *name, Type type);
/* Adds an output that other steps name as `step.name`, and returns its number. */
int step_add_port(Step *step, const char *name, const Schema *schema);

/* Holds the step back, unopened, until `earlier`, which is bound already, has given all its rows.
 * Unlike `after`, this publishes nothing. */
void step_wait_for(Step *step, const Step *earlier);

/* A step that has a `claim` is taken to hold rows back, so branches through it rejoin one after the
 * other, and not in their source's order. This says that it emits every row from `push`. */
void step_never_holds(Step *step);
/* The opposite: with these options its `push` emits nothing and waits for no turn. Workers then
 * need not keep in step, so one that stops to sort holds up no other. */
void step_always_holds(Step *step);
/* Makes the error point at the line where `value`, a text of the configuration, was written. */
MUST_USE Status step_blame(Step *step, const char *value, Status status, Error *err);
/* Finds a column of the main input, or of another schema; a miss blames `name`. */
MUST_USE Status step_column(Step *step, const char *name, int *index, Error *err);
MUST_USE Status step_column_of(Step *step, const Schema *schema, const char *name, int *index,
                               Error *err);
/* The same for a column of that input which must be text. */
MUST_USE Status step_text_column(Step *step, int input, const char *name, int *index, Error *err);

/* ---- From open on ---- */

/* Whether anything reads that port. */
bool step_port_is_used(const Step *step, int port);
/* How many of its first rows the steps below look at; INT64_MAX if that may be all. */
int64_t step_rows_wanted(const Step *step);
/* Whether bad rows are set aside (by an error hop, `on_error` or --rejects) rather than fatal. */
bool step_tolerates_errors(const Step *step);
/* A worker's `local`, for finish to gather. `worker` is below settings->threads. */
void *step_local(const Step *step, int worker);
/* Adds a line to the run's summary, which is printed after the commit. Thread-safe. */
void step_note(Step *step, const char *format, ...) PRINTF_LIKE(2);

/* Lists a file in the result that the run hands on. `kind` may be NULL. Thread-safe. */
void step_add_result_file(Step *step, const char *path, const char *kind);

/* The same for a file that the step reads or writes, if it has `remember_files`. */
void step_remember_file(Step *step, const char *path);

/* The run as a call: its caller, its variables, and the result that it was given. */
CallFrame *run_call(Run *run);

/* Names an input for origin_at, such as ("a.csv", "line") or ("table t", "row"). The name is
 * copied. Thread-safe. */
int run_add_input(Run *run, const char *name, const char *unit);
/* "a.csv, line 7", or empty text for an unknown origin. */
const char *run_describe_origin(Run *run, Arena *arena, int64_t origin);

/* The name given to run_add_input, or NULL for 0. */
const char *run_input_name(Run *run, int input);
/* When the outermost run began. Bind may ask too. */
Moment run_started_at(const Run *run);
/* The steps, in the plan's order of writing. */
int run_step_count(const Run *run);
Step *run_step(const Run *run, int index);

/* ---- In push and produce ---- */

/* Hands a batch on. Steps below see it after this call of push or produce has returned. */
void task_emit(Task *task, int port, Batch *batch);

/* Deals with the rows noted in task->errors, if any: fails the run (ERR_ROW, naming the first one's
 * origin), or sets those rows of `in` aside and takes them out of `*out`, which has the same rows
 * as `in` and may be NULL. A source's `in` has one text column, the raw record, and origins. */
MUST_USE Status task_reject(Task *task, Batch *in, Batch **out, Error *err);
/* The same for a source that has no raw record: `in` has the fields of `schema`. */
MUST_USE Status task_reject_as(Task *task, const Schema *schema, Batch *in, Batch **out,
                               Error *err);
/* For a failure that a row meets but did not cause: a server that is down, a full disk. Other rows
 * would fare no better, so `--rejects` does not set it aside. It is noted as a bad row of `in` if
 * the step itself has `on_error: reject` or an error hop. Otherwise it fails the run, with ERR_RUN
 * and the row's place. `message` may be that of `err`. */
MUST_USE Status task_note_outage(Task *task, Batch *in, size_t row, const char *column,
                                 const char *message, Error *err);
/* task_reject, then task_emit on the main port. */
MUST_USE Status task_emit_valid(Task *task, Batch *in, Batch *out, Error *err);

/* For a step whose output can be far larger than its input: takes what it has emitted through the
 * steps below now, and frees task->arena back to `mark`. Take the mark after the last batch_column
 * on anything older that is read again, since gathering allocates. */
MUST_USE Status task_flush(Task *task, ArenaMark mark, Error *err);

/* For an `ordered` step: waits until all earlier blocks have been through it. From then on it runs
 * alone, so do the work that can be parallel first. The turn ends with the block's last push, or
 * at task_end_turn if this is that push. */
MUST_USE Status task_wait_turn(Task *task, Error *err);
void task_end_turn(Task *task);

/* During a turn: this step wants no more rows, so its source may stop if nothing else does. */
void task_enough(Task *task);
