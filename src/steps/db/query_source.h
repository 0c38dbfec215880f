/* Streams a query's rows as a step's output: fetched in claim, decoded in produce. The step's state
 * starts with a QuerySource, and its local with a QueryBlock. */
#pragma once

#include "db/db.h"
#include "engine/step.h"

typedef struct {
    Db *db; /* closed with the step; may be NULL */
    DbQuery *query;
    int input;
    int64_t rows;
} QuerySource;

typedef struct {
    DbRows *rows;
    size_t count;
    int64_t first_row;
} QueryBlock;

/* In bind: makes the query's columns the step's output. A repeated name gets a number. */
void query_source_declare(Step *step, const DbQuery *query);
/* The same for `sql`, without running it. */
MUST_USE Status query_source_bind(Step *step, Db *db, const char *sql, Error *err);
/* Runs `sql` on the source's `db`. `params` may be NULL. `name` says in errors where rows come
 * from. */
MUST_USE Status query_source_start(Step *step, const char *sql, const DbParams *params,
                                   const char *name, Error *err);
/* The claimed block's rows, without those that are set aside as bad. */
MUST_USE Status query_source_decode(Task *task, Batch **batch, Error *err);

/* Callbacks for the step's type. */
MUST_USE Status query_source_claim(Task *task, bool *claimed, Error *err);
MUST_USE Status query_source_produce(Task *task, Error *err);
void query_source_close(Step *step);
