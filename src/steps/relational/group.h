/* The group step's parts, which pivot shares: it differs only in how it names its aggregates. */
#pragma once

#include "steps/relational/grouper.h"
#include "steps/relational/sorter.h"

typedef struct {
    bool neighbours, ignore_case;
    AggregateConfig aggregates;
} GroupingConfig;

extern const Option grouping_options[];

typedef struct {
    const GroupingConfig *config;
    KeyParts parts;
    Arguments arguments;
    Aggregates aggregates; /* the keys first */
    bool row_when_empty;
    Neighbours neighbours;
    Groups open;      /* when streaming: the group that may go on */
    Grouper *grouper; /* otherwise */

    /* What is left to emit is in `open`, or in one of these. */
    GroupTables *tables;
    Sorter *sorter;
} Group;

typedef struct {
    SorterLocal sorter;
    const char **groups; /* NULL if it has a slice instead */
    size_t count;
} GroupLocal;

/* Bind is group_begin, group_add_call for each, then group_end. */
MUST_USE Status group_begin(Step *step, const TextList *keys, const GroupingConfig *config,
                            Error *err);
MUST_USE Status group_add_call(Step *step, const Call *call, Error *err);
MUST_USE Status group_end(Step *step, Error *err);

Status group_push(Task *task, Batch *batch, Error *err);
Status group_finish(Step *step, Error *err);
Status group_claim(Task *task, bool *claimed, Error *err);
Status group_produce(Task *task, Error *err);
void group_close(Step *step);

#define GROUP_CALLBACKS                                                                            \
    .state_size = sizeof(Group), .local_size = sizeof(GroupLocal), .ordered = true,                \
    .push = group_push, .finish = group_finish, .claim = group_claim, .produce = group_produce,    \
    .close = group_close
