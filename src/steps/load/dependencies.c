/* Samples the rows as value numbers, then groups them by each column in turn. */
#include "steps/load/dependencies.h"

#include "base/process.h"
#include "data/key.h"

#include <math.h>

enum { MOST_COLUMNS = 500, MOST_ROWS = 500000, MOST_COMPARISONS = 500000000 };

typedef struct {
    const Shape *root;
    Dependencies *found;
    size_t wanted_rows;
    KeyTable *values;
    uint32_t **ids; /* by column and row */
} Sample;

static Status
sample_push(Task *task, Batch *batch, Error *err)
{
    Sample *sample = ((const SourcePass *)task->step->config)->context;
    Dependencies *found = sample->found;
    TRY(task_wait_turn(task, err));
    size_t rows = MIN(batch->rows, sample->wanted_rows - found->rows);
    const SourceField *fields = ((const SourcePass *)task->step->config)->first->fields;
    for (int i = 0; i < batch->count; i++) {
        int after = 0;
        shape_find(sample->root, str_of(fields[i].key), &after);
        if (!after)
            return error_set(err, ERR_RUN, "the file changed while it was being read");
        const Str *keys = key_encode(task->arena, batch, &(KeyPart){.column = i}, 1);
        key_table_insert(&sample->values[after - 1], keys, rows,
                         sample->ids[after - 1] + found->rows);
        for (size_t row = 0; row < rows; row++)
            found->has_nulls[after - 1] |= column_is_null(batch_column(batch, i), row);
    }
    found->rows += rows;
    if (found->rows == sample->wanted_rows)
        task_enough(task);
    return OK;
}

static const StepType sample_type = {.name = "sample",
                                     .ordered = true,
                                     .writes = true,
                                     .previews = true,
                                     .bind = source_bind_nothing,
                                     .push = sample_push};

/* The rows of each value of a column, in the file's order. */
typedef struct {
    uint32_t *starts, *rows;
    size_t count;
    double variety;   /* how many equally common values would match as often */
    double roughness; /* the share of rows that differ from the one before */
} Groups;

static Groups
group_rows(Arena *arena, const uint32_t *ids, size_t rows, size_t count)
{
    Groups groups = {NEW_ARRAY(arena, uint32_t, count + 2), RAW_ARRAY(arena, uint32_t, rows),
                     count};
    double matches = 0;
    for (size_t row = 0; row < rows; row++) {
        groups.starts[ids[row] + 2]++;
        groups.roughness += (row && ids[row] != ids[row - 1]) / (double)rows;
    }
    for (size_t id = 2; id < count + 2; id++) {
        matches += (double)groups.starts[id] * groups.starts[id];
        groups.starts[id] += groups.starts[id - 1];
    }
    for (size_t row = 0; row < rows; row++)
        groups.rows[groups.starts[ids[row] + 1]++] = (uint32_t)row;
    groups.variety = (double)rows * (double)rows / matches;
    return groups;
}

static bool
determines(Arena *arena, const Groups *a, const Groups *b, const uint32_t *b_ids, size_t rows)
{
    const double least_evidence = 1.5, most_extra_values = 0.25, most_changes = 0.1;
    ArenaMark mark = arena_mark(arena);
    uint32_t *last_group = NEW_ARRAY(arena, uint32_t, b->count);
    double extra_values = 0, by_chance = 0, changes = 0;
    for (uint32_t group = 0; group < a->count; group++) {
        uint32_t start = a->starts[group], end = a->starts[group + 1];
        if (end - start < 2)
            continue;
        by_chance += b->variety * (1 - pow(1 - 1 / b->variety, end - start)) - 1;
        for (uint32_t at = start; at < end; at++) {
            uint32_t value = b_ids[a->rows[at]];
            extra_values += at > start && last_group[value] != group + 1;
            changes += at > start && value != b_ids[a->rows[at - 1]];
            last_group[value] = group + 1;
        }
    }
    arena_release(arena, mark);
    return by_chance >= least_evidence &&
           (extra_values <= MIN(most_extra_values * by_chance, (double)a->count / 2) ||
            changes <= most_changes * b->roughness * (double)(rows - a->count));
}

static Status
compare_columns(Arena *arena, const Sample *sample, Error *err)
{
    Dependencies *found = sample->found;
    Groups *groups = NEW_ARRAY(arena, Groups, found->count);
    for (int i = 0; i < found->count; i++)
        groups[i] = group_rows(arena, sample->ids[i], found->rows, found->distinct[i]);
    for (int a = 0; a < found->count; a++) {
        TRY(process_check_stop(err));
        for (int b = 0; b < found->count; b++)
            found->determines[a * found->count + b] =
                a != b && determines(arena, &groups[a], &groups[b], sample->ids[b], found->rows);
    }
    return OK;
}

Status
dependencies_find(const Guess *guess, Dependencies *found, Error *err)
{
    Arena *arena = guess->step->arena;
    int count = guess->root->members.count;
    if (count > MOST_COLUMNS)
        return error_set(err, ERR_RUN, "--star takes up to %d columns, not %d", MOST_COLUMNS,
                         count);
    *found = (Dependencies){0, count, NEW_ARRAY(arena, size_t, count),
                            NEW_ARRAY(arena, bool, count), NEW_ARRAY(arena, bool, count *count)};
    Sample sample = {guess->root, found, (size_t)MIN(MOST_ROWS, MOST_COMPARISONS / (count * count)),
                     NEW_ARRAY(arena, KeyTable, count), NEW_ARRAY(arena, uint32_t *, count)};
    for (int i = 0; i < count; i++)
        sample.ids[i] = NEW_ARRAY(arena, uint32_t, sample.wanted_rows);
    SourcePass pass = {guess->step, guess->config, (const StepType *const[]){&sample_type, NULL},
                       &sample, true};
    Status st = sources_read(&pass, &guess->sources, err);
    for (int i = 0; i < count; i++) {
        found->distinct[i] = MAX(sample.values[i].count, 1);
        key_table_free(&sample.values[i]);
    }
    TRY(st);
    return found->rows ? compare_columns(arena, &sample, err) : OK;
}
