/* Running a plan: run_new, run_bind, run_execute, run_free. */
#pragma once

#include "engine/step.h"

/* With a `parent`, the run shares that one's commit and rejects file, and does not commit. */
Run *run_new(const Plan *plan, const Settings *settings, Run *parent);
/* Closes every step, and undoes whatever was not committed. */
void run_free(Run *run);

/* Limits the run to that step and those that feed it. The step itself runs even in a preview.
 * Call it before run_bind. */
void run_only_up_to(Run *run, int step);

/* Binds each step, and fails at the first that does not. */
MUST_USE Status run_bind(Run *run, Error *err);

/* After that has failed: the step that did. */
const Step *run_unbound_step(const Run *run);

/* Binds every step that it can, and reports each that fails (ERR_OFFLINE included). Steps below a
 * failed one are passed over. */
typedef void (*ProblemHandler)(void *context, const char *step, Status status, const char *message);
void run_check(Run *run, ProblemHandler handler, void *context);

/* In a step's bind: the first row that its main input will give, in the step's arena, or NULL. The
 * steps above it then run twice, so none of them may write. ERR_OFFLINE in MODE_CHECK. */
MUST_USE Status step_peek(Step *step, Batch **row, Error *err);

/* Moves all the rows, and commits. */
MUST_USE Status run_execute(Run *run, Error *err);

const Plan *run_plan(const Run *run);
/* Whether that step has been bound, and so has its columns. */
bool run_step_is_bound(const Run *run, int index);

/* What steps said through step_note, and the rejects file if any row went there, or NULL. */
const TextList *run_notes(const Run *run);
const char *run_rejects_path(const Run *run);
