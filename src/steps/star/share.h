/* A star load that is shared out among the tasks of a cluster. The input lies in *portions*, one
 * for each task, and tasks make three passes over it:
 *
 *     survey   Is every row good? Which fact keys and dates does the portion hold?
 *     gather   Keeps the rows that start a run of a member's values (runs.h). The driver loads
 *              those into the dimensions, in order, and notes the keys that they got.
 *     resolve  Gives each row the keys of its runs, which makes it a row of the fact table.
 *
 * A fact that is known already has a say in the versions that its row gets. So the last two passes
 * take only the leading portions in which every fact is new, and the step itself takes the rest.
 *
 * share.c is the driver's side and share_task.c the tasks'. No task sees the database. */
#pragma once

#include "base/key_table.h"
#include "engine/spread.h"
#include "steps/star/model.h"

typedef enum { PASS_SURVEY, PASS_GATHER, PASS_RESOLVE } StarPass;

/* What a survey finds. On its way to the driver it is followed by the latest Stamp of each
 * dimension, and then by the first and last day of each calendar. */
typedef struct {
    bool has_fault;
    bool is_ranged, rises; /* these four are as in FactRows */
    int64_t low, high;
} Survey;

typedef struct {
    int64_t rows;
    Survey survey;
    Stamp *floors; /* by dimension: nothing before this portion is dated later */
    /* The file that its gathering wrote: the run of each row and role, then each run's end. */
    const char *runs_path;
    const char *keys_path; /* the surrogate key of each run */
} Portion;

typedef struct {
    Arena *arena;
    Step *step;
    StarModel *model;
    LIST(Portion) portions;
    LIST(Str) reports;
    KeyTable fact_keys;
} StarShare;

extern const StepType step_type_star;
/* Makes one pass over its input. It has the star's options, and star_share_orders as its Share's
 * `common`. Its rows are the facts' keys, the rows that it keeps, or the facts. */
extern const StepType star_share_task;

/* The model of a star step once it is bound, or open; before that, NULL. */
StarModel *star_bound_model(const Step *step);
StarModel *star_open_model(const Step *step);

/* Why none of that step's work can be shared, or NULL. */
const char *star_share_obstacle(const Step *step);
/* False if it is plain without a survey that no portion can be shared. */
bool star_share_begin(StarShare *share, Arena *arena, Step *step);
/* The step's options without its connection. */
const void *star_share_config(const StarShare *share);
Str star_share_orders(const StarShare *share, StarPass pass);

/* Adds the next portion. Borrows the report. */
void star_share_add_survey(StarShare *share, int64_t rows, Str report);
/* How many leading portions the surveys alone show to hold only good rows and new facts. */
int star_share_count_rising(const StarShare *share);
/* The same for keys in any order. Offer every batch of the survey's keys, in order, while this says
 * that they are new; then call star_share_keep. */
bool star_share_keys_are_new(StarShare *share, int portion, Batch *keys);
/* Drops all but the first portions. */
void star_share_keep(StarShare *share, int count);

/* Loads gathered rows into the dimensions. `ends` and `keys` have an item for each row and role. */
MUST_USE Status star_share_load_members(StarShare *share, Batch *rows, const Stamp *ends,
                                        int64_t *keys, Error *err);
MUST_USE Status star_share_load_facts(StarShare *share, Batch *rows, Error *err);
