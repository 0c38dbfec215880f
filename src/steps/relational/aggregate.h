/* Aggregate functions. Each has a small state, zeroed at first, to which values are added. Text in
 * a state lives in an arena, `home`, that the caller keeps with it. */
#pragma once

#include "steps/relational/call.h"

typedef enum {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    AGGREGATE_SINGLE,
    AGGREGATE_STRING_AGG,
    AGGREGATE_STDDEV,
    AGGREGATE_STDDEV_POP,
    AGGREGATE_PERCENTILE,
    AGGREGATE_PERCENTILE_EXCLUSIVE,
    AGGREGATE_PERCENTILE_NEAREST
} AggregateKind;

typedef enum {
    STATE_COUNT,
    STATE_EXACT,   /* a sum of ints or decimals */
    STATE_REAL,    /* a sum of doubles in any order */
    STATE_RUNNING, /* a sum or a spread of doubles in input order */
    STATE_KEPT,    /* one value */
    STATE_PERCENTILE
} StateKind;

/* The order in which a group's values must be added. Only FEED_ANY states can be merged. */
typedef enum { FEED_ANY, FEED_IN_ORDER, FEED_SORTED } Feed;

typedef struct {
    AggregateKind kind;
    StateKind state;
    Feed feed;
    int argument, filter; /* columns of the Arguments, or -1 */
    Type input;
    Field output;
    bool keeps_nulls;
    bool is_narrow;                         /* a kept value, or each term of a sum, fits 64 bits */
    bool distinct, ignore_case, descending; /* for FEED_SORTED */
    Str separator;
    double fraction;
    size_t offset; /* of its state among those of a group */
} Aggregate;

typedef struct {
    LIST(Aggregate) list;
    size_t state_bytes;
} Aggregates;

typedef struct {
    bool sum_in_order, truncate_average;
} AggregateConfig;

extern const Option aggregate_options[];

/* ---- In bind (aggregate_bind.c) ---- */

/* `other_names`, which ends with NULL or is NULL, joins the suggestions for an unknown function. */
MUST_USE Status aggregates_add_call(Step *step, Aggregates *aggregates, Arguments *arguments,
                                    const Call *call, const AggregateConfig *config,
                                    const char *const *other_names, Error *err);
/* A column's value as it is, NULL included. `kind` is AGGREGATE_FIRST or AGGREGATE_LAST. */
void aggregates_add_field(Step *step, Aggregates *aggregates, int column, const Field *field,
                          AggregateKind kind);
/* The same for a column of the input, such as a group's key. */
void aggregates_add_column(Step *step, Aggregates *aggregates, int column, AggregateKind kind);

/* ---- States. `group` points at all the states of one group ---- */

size_t aggregate_state_bytes(const Aggregate *aggregate);

/* 1 for each row that the aggregate passes over. It may be NULL when there is none. */
const uint8_t *aggregate_skips(const Aggregate *aggregate, Batch *batch);
/* `position` is positive, and says which of two values came first. */
void aggregate_add(const Aggregate *aggregate, char *group, Value value, int64_t position,
                   Arena *home);
/* The text of the result is copied to `arena`. */
MUST_USE Status aggregate_result(const Aggregate *aggregate, const char *group, Arena *arena,
                                 Value *value, Error *err);

/* How many values a count or a percentile has had. */
static inline int64_t *
aggregate_count(const Aggregate *aggregate, char *group)
{
    return (int64_t *)(void *)(group + aggregate->offset);
}

/* In place of being fed, a percentile that has counted its values may be given two of them: the one
 * at this rank, from 0, and the next, if any. */
size_t percentile_rank(const Aggregate *aggregate, const char *group);
void percentile_set(const Aggregate *aggregate, char *group, double low, double high);
/* Such a percentile has a number that its caller may use. */
int64_t *percentile_scratch(const Aggregate *aggregate, char *group);

/* The states of many groups, by id. Set `aggregates` and zero the rest. */
typedef struct {
    const Aggregates *aggregates;
    size_t count;
    Buf states;
    Arena home;
} Groups;

static inline char *
groups_at(const Groups *groups, size_t id)
{
    return groups->states.data + id * groups->aggregates->state_bytes;
}

/* Adds empty groups until there are `count`. */
void groups_grow(Groups *groups, size_t count);
/* Leaves it empty and ready again. */
void groups_free(Groups *groups);
size_t groups_size_bytes(const Groups *groups);
/* Asks for the states of those groups, if there are too many for the cache. */
void groups_prefetch(const Groups *groups, const uint32_t *ids, size_t count);
/* Adds row i to group ids[i]; a row with the next unused id starts a group. Aggregates that are not
 * FEED_ANY are passed over, unless the rows come `in_order`; but a percentile counts its values, as
 * it must before it is fed them. */
void groups_update(Groups *groups, const uint32_t *ids, Batch *batch, const int64_t *positions,
                   bool in_order);
/* Adds row i to one aggregate of group ids[i], which exists, and puts the result so far in
 * `results`, which has `nulls`. If it `lags`, that is the result before the row. */
MUST_USE Status groups_run(Groups *groups, const Aggregate *aggregate, const uint32_t *ids,
                           Batch *batch, const int64_t *positions, bool lags, Column *results,
                           Error *err);
/* Merges another group, updated out of order, into this one. New text goes to `home`, so threads
 * with homes of their own may merge into different groups at once. */
void group_merge(const Aggregates *aggregates, char *group, const char *other, Arena *home);
/* A group as bytes, and back: `group` has room for its states, and borrows text from `packed`. */
Str groups_pack(const Groups *groups, size_t id, Arena *arena);
void groups_unpack(const Aggregates *aggregates, Str packed, char *group);
/* Forgets all groups but the last, which becomes group 0. */
void groups_keep_last(Groups *groups);
/* The position of a group's first row, or its last, if its first aggregate keeps a column. */
int64_t group_position(const char *group);
/* The first `count` groups. */
const char **groups_list(const Groups *groups, size_t count, Arena *arena);
/* A column for each aggregate. */
MUST_USE Status groups_results(const Aggregates *aggregates, const char *const *groups,
                               size_t count, Arena *arena, Batch **batch, Error *err);
