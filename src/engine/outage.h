/* A failure that a row meets but did not cause: a server that is down, a full disk. Other rows
 * would fare no better, so `--rejects` does not set it aside. */
#pragma once

#include "engine/step.h"

/* Notes it as a bad row of `in` if the step itself has `on_error: reject` or an error hop.
 * Otherwise it fails the run, with ERR_RUN and the row's place. `message` may be that of `err`. */
MUST_USE Status task_note_outage(Task *task, Batch *in, size_t row, const char *column,
                                 const char *message, Error *err);
