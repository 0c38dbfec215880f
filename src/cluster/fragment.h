/* A fragment: the few steps that the tasks of one stage run. It travels with its options resolved,
 * so a worker needs no pipeline file, and learns nothing of the steps that stay on the driver. */
#pragma once

#include "base/parcel.h"
#include "engine/run.h"
#include "engine/spread.h"

typedef struct {
    PlanStep step;       /* its inputs are earlier pieces */
    int origin;          /* its index in the driver's plan, or -1 */
    Str common, split;   /* for its Share; a task may bring another `split` */
    const char *columns; /* or NULL: what fragment_columns must say of its output */
    bool is_ranked;
} Piece;
typedef LIST(Piece) Fragment;

/* Both give the new piece's index. The copy has no inputs yet. */
int fragment_add_copy(Arena *arena, Fragment *fragment, const PlanStep *step, int origin);
int fragment_add_new(Arena *arena, Fragment *fragment, const StepType *type, const void *config);
void fragment_link(Arena *arena, Fragment *fragment, int to, int from, const char *port);

void fragment_put(Buf *out, const Fragment *fragment);
Fragment fragment_take(Parcel *parcel, const StepType *const *types);

/* A run of it, not yet bound, and its steps' Shares. It must be freed before the arena is. */
Run *fragment_run_new(Arena *arena, const Fragment *fragment, const Settings *settings,
                      const char *rejects, Share **shares);
/* The names and types, as text. */
const char *fragment_columns(Arena *arena, const Schema *schema);
