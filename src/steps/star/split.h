/* One batch of input, split among the tables of a star. */
#pragma once

#include "steps/star/model.h"

typedef struct {
    Batch *input;
    Batch *work;     /* in the model's working schema */
    RoleRows *roles; /* by role; zeroed for calendars */
    FactRows facts;
    const Stamp *run_ends; /* by row and role, if the rows stand for runs (runs.h); else NULL */
} Split;

/* These two run in parallel. The first casts the input, and notes every row that any table would
 * refuse; the second needs a batch without such rows. */
Split *split_new(const StarModel *model, Batch *input, RowErrors *errors);
void split_encode(const StarModel *model, Split *split);

/* These run alone, in the order of the input. After the first, split->facts.where says whether
 * stored facts are about to be read. The second resolves each row, and sends the facts. */
void split_plan(const StarModel *model, Split *split);
MUST_USE Status split_load(const StarModel *model, Split *split, Error *err);

/* The rows of the fact table, once the keys are in `work`. */
Batch *split_facts(const StarModel *model, Split *split);
/* The input with the keys, as `count` columns. */
Batch *split_output(const StarModel *model, const Split *split, int count);
