/* Finds the rows of a feed that a dimension needs to see, without knowing what it has stored.
 *
 * A *run* is successive rows of one member with the same values, which are sure to get the version
 * that the first one gets. They are if they have its date. If the first is later than all that the
 * dimension has seen of the member, it gets the current version, and so do later ones. All that
 * those do is to move the member's last sighting on, to the run's *end*.
 *
 * A row is kept if it starts a run in any role. Runs are numbered by kept row, then by the role's
 * place in the model's order. This holds only for facts that are new. */
#pragma once

#include "steps/star/split.h"

typedef struct {
    const StarModel *model;
    Arena *arena;
    const Stamp *floors; /* by dimension: it has seen nothing later before these rows */
    Buf *members;        /* by dimension: each member's latest run */
    Buf ends;            /* a Stamp for each run; STAMP_MAX if it ends where it starts */
    Buf values;
    uint32_t kept_count;
} Runs;

void runs_init(Runs *runs, Arena *arena, const StarModel *model, const Stamp *floors);
/* Takes a batch after split_plan, and gives the rows to keep. Fills `numbers` with the run of each
 * row and role, or NO_ROW where there is no member. */
Batch *runs_add(Runs *runs, const Split *split, uint32_t *numbers);
void runs_free(Runs *runs);

/* A dimension's place in the model's list. */
int star_dimension_index(const StarModel *model, const Dimension *dimension);
