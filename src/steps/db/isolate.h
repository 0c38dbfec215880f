/* Finds the rows that a database refuses. A batch is tried whole under a savepoint; if that fails
 * it is undone and tried again in halves, down to single rows. */
#pragma once

#include "steps/common/session.h"

typedef struct {
    Db *db;
    void *context;
    /* Writes those rows of the batch. ERR_ROW means that one of them is at fault. */
    Status (*attempt)(void *context, size_t start, size_t count, Error *err);
    void (*undo)(void *context); /* optional: called after an attempt that failed */
    bool one_by_one;
    bool cannot_undo; /* the table keeps what a rollback should take back */
    size_t first_row;
    bool defers; /* from isolate_may_defer */
} Isolation;

/* Call it in the step's turn; it takes the connection's lock. Refused rows are noted in
 * task->errors, for task_reject; if that would stop the run, rows after the first of them are not
 * tried. */
MUST_USE Status isolate(Task *task, const Isolation *isolation, size_t rows, Error *err);

/* Whether the step's inserts into the table, and its updates of those columns, may pile up over
 * many batches and then happen in any order. That pays in a column store, where each statement
 * scans the table and a refused row ends the run in any case. Ask for each batch. */
bool isolate_may_defer(const Step *step, Db *db, const DbTable *table, const IntList *updated);
/* For a step that defers: whether another connection sees the rows that it has not changed just as
 * its own does. It would also see what a parallel branch of a job has committed since. */
bool isolate_is_alone(const Step *step);
/* In finish: completes what was deferred. */
MUST_USE Status isolate_finish(Db *db, Error *err);
