/* Where each step of a plan runs: on the driver, or in a *stage* of tasks. A stage is a first step
 * and the row-wise steps that follow it. Rows pass between stages, and to the driver, in parts. */
#pragma once

#include "engine/run.h"
#include "engine/spread.h"

enum { ON_DRIVER = -1 };

typedef struct {
    Spread spread; /* SPREAD_NONE, with the reason, for every step on the driver */
    int stage;
    bool is_shared; /* a star on the driver, for which tasks work: see stars.c */
} Placement;

typedef struct {
    Arena *arena;
    const Run *run;
    Placement *places;    /* by step */
    LIST(IntList) stages; /* their steps, each after those that it needs */
} Layout;

/* The run has been bound, or checked. */
Layout layout_of(Arena *arena, const Run *run, int64_t split_bytes);

/* Whether that input is searched whole, like a lookup's table. */
bool layout_is_side(const PlanStep *step, int input);
/* How the step runs, for `check`. */
const char *layout_describe(const Layout *layout, int step);
