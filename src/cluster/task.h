/* One task, and what passes between it and the driver.
 *
 * A task reads *blobs*, each a size and bytes, on its standard input: the job, which all tasks of a
 * stage share; its own orders; then any that a shuffle brought. It writes blobs behind a number on
 * its standard output: the partition that each is for, or RESULT. spark/driver.py carries them. */
#pragma once

#include "cluster/fragment.h"
#include "cluster/parts.h"

enum { RESULT = -1 };

typedef struct {
    Run *run;             /* the driver's: its settings, its start and the names of its inputs */
    const char *folder;   /* for parts */
    int stage;            /* numbers the job within the run */
    TextList environment; /* how the names of the variables to pass on start */
    int known_inputs;     /* how many of the run's inputs the rows may have come from */
    bool has_memory_limit;
} JobContext;

Str task_job(Arena *arena, const JobContext *context, const Fragment *fragment);

/* Orders to run the fragment. With a `piece` of -1, none gets a `split` of its own. */
Str task_orders(Arena *arena, int number, int piece, Str split);

/* How to deal rows out among partitions: by hash, or by ranges that end before these keys. */
typedef struct {
    int count;
    bool by_range;
    LIST(Str) bounds;
} Partitions;

/* Orders to deal a part out by the keys of the fragment's last step, as that input of it. The piece
 * that receives an input has that input's index. */
Str task_dealing_orders(Arena *arena, int number, int input, const Part *part,
                        const Partitions *partitions);

/* What a task that ran a fragment reports. */
typedef struct {
    Status status;
    const char *message;
    const char *stem; /* of the paths of its parts: see task_part_path */
    TextList input_names, input_units, notes;
    Counters *counters;  /* by piece */
    int64_t *part_bytes; /* by piece, then for the rejects */
} TaskResult;

TaskResult task_result_take(Arena *arena, Str bytes, int piece_count);
const char *task_part_path(Arena *arena, const char *stem, int piece);

/* Does the task on standard input. A fault in its rows is a result, since no retry would mend it.
 */
MUST_USE Status task_serve(Arena *arena, const Settings *own, Error *err);
