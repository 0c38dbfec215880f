/* distinct: keeps the first row of each key, in input order.
 *
 * Rows stream past a table of the keys seen. If that outgrows the budget it is frozen, and the rest
 * of the input is sorted by key to find the repeats, and then back into order. */
#include "base/key_table.h"
#include "steps/relational/sorter.h"

typedef struct {
    TextList on;
    bool neighbours, ignore_case;
} DistinctConfig;

static const Option distinct_options[] = {
    {OPTION(DistinctConfig, on, OPT_COLUMN), .list = true,
     .help = "The columns that make two rows the same. By default, all."},
    {OPTION(DistinctConfig, neighbours, OPT_BOOL),
     .help = "Compares each row only with the one before it."},
    {OPTION(DistinctConfig, ignore_case, OPT_BOOL), .help = "Ignores letter case."},
    {0},
};

typedef struct {
    KeyParts parts;
    int duplicates_port;
    Neighbours neighbours;
    KeyTable seen;
    size_t charged_bytes;
    /* Once the table is frozen. */
    SortCursor by_key;
    Schema flagged; /* the input, and whether the row is a first one */
    Sorter *by_position;
} Distinct;

static Status
distinct_bind(Step *step, Error *err)
{
    const DistinctConfig *config = step->config;
    Distinct *distinct = step->state;
    const Schema *schema = step_pass_through(step);
    TRY(key_parts_bind(step, &config->on, config->ignore_case, &distinct->parts, err));
    for (int i = 0; !config->on.count && i < step_input_width(step, 0); i++)
        *LIST_ADD(step->arena, &distinct->parts) =
            (KeyPart){i, config->ignore_case || schema->items[i].ignore_case};
    distinct->duplicates_port = step_add_port(step, "duplicates", schema);
    distinct->flagged = schema_copy(step->arena, schema);
    schema_add(step->arena, &distinct->flagged, "first", TYPE_OF(TYPE_BOOL));
    return OK;
}

static void
emit_split(Task *task, Batch *batch, const uint8_t *firsts)
{
    const Distinct *distinct = task->step->state;
    task_emit(task, PORT_MAIN, batch_filter(batch, firsts, true));
    if (step_port_is_used(task->step, distinct->duplicates_port))
        task_emit(task, distinct->duplicates_port, batch_filter(batch, firsts, false));
}

static Status
defer(Step *step, int worker, Rows rows, const uint8_t *firsts, Error *err)
{
    const Distinct *distinct = step->state;
    Column flags = {.type = TYPE_OF(TYPE_BOOL), .bools = (uint8_t *)firsts};
    rows = (Rows){batch_extend(rows.batch, 1), NULL, rows.positions};
    batch_set(rows.batch, rows.batch->count - 1, &flags);
    if (!step_port_is_used(step, distinct->duplicates_port))
        rows = rows_filter(rows, firsts, true);
    return sorter_add(distinct->by_position, worker, rows, err);
}

static Status
push_frozen(Task *task, Batch *batch, const Str *keys, Error *err)
{
    const Distinct *distinct = task->step->state;
    uint32_t *ids = RAW_ARRAY(task->arena, uint32_t, batch->rows);
    uint8_t *unseen = RAW_ARRAY(task->arena, uint8_t, batch->rows);
    key_table_find(&distinct->seen, keys, batch->rows, ids);
    for (size_t row = 0; row < batch->rows; row++)
        unseen[row] = ids[row] == KEY_MISSING;
    Rows rows = {batch, keys_framed(task->arena, keys, NULL, batch->rows),
                 positions_next(task, &((SorterLocal *)task->local)->numbering, batch->rows)};
    TRY(defer(task->step, task->worker_index, rows_filter(rows, unseen, false),
              NEW_ARRAY(task->arena, uint8_t, batch->rows), err));
    return sorter_add(distinct->by_key.sorter, task->worker_index, rows_filter(rows, unseen, true),
                      err);
}

static const uint8_t *
insert_keys(Task *task, const Str *keys, size_t rows)
{
    Step *step = task->step;
    Distinct *distinct = step->state;
    uint32_t *ids = RAW_ARRAY(task->arena, uint32_t, rows);
    uint8_t *firsts = RAW_ARRAY(task->arena, uint8_t, rows);
    size_t next_id = distinct->seen.count;
    key_table_insert(&distinct->seen, keys, rows, ids);

    /* The charge covers the next doubling, during which the old table is there too. */
    size_t size_bytes = key_table_size_bytes(&distinct->seen);
    Budget *budget = step->settings->budget;
    if (distinct->seen.count > INT32_MAX / 2 ||
        !budget_track(budget, &distinct->charged_bytes, 3 * size_bytes)) {
        budget_track(budget, &distinct->charged_bytes, size_bytes);
        distinct->by_key.sorter = sorter_new(step->settings, step->inputs.items[0]);
        distinct->by_position = sorter_new(step->settings, &distinct->flagged);
    }
    task_end_turn(task);
    for (size_t row = 0; row < rows; row++)
        next_id += firsts[row] = ids[row] == next_id;
    return firsts;
}

static Status
distinct_push(Task *task, Batch *batch, Error *err)
{
    Distinct *distinct = task->step->state;
    const Str *keys = key_encode(task->arena, batch, distinct->parts.items, distinct->parts.count);
    TRY(task_wait_turn(task, err));
    if (distinct->by_position) {
        task_end_turn(task);
        return push_frozen(task, batch, keys, err);
    }
    const DistinctConfig *config = task->step->config;
    emit_split(task, batch,
               config->neighbours
                   ? neighbours_mark(&distinct->neighbours, task->arena, keys, batch->rows)
                   : insert_keys(task, keys, batch->rows));
    return OK;
}

static Status
distinct_finish(Step *step, Error *err)
{
    Distinct *distinct = step->state;
    SortCursor *cursor = &distinct->by_key;
    key_table_free(&distinct->seen);
    budget_track(step->settings->budget, &distinct->charged_bytes, 0);
    if (!cursor->sorter)
        return OK;
    TRY(sorter_seal(cursor->sorter, err));
    for (;; cursor->at = cursor->count) {
        TRY(sort_cursor_fill(cursor, err));
        if (!cursor->count)
            break;
        const uint8_t *firsts = neighbours_mark(&distinct->neighbours, &cursor->arena,
                                                cursor->rows.keys, cursor->count);
        TRY(defer(step, 0, cursor->rows, firsts, err));
    }
    sort_cursor_free(cursor);
    return sorter_seal(distinct->by_position, err);
}

static Status
distinct_claim(Task *task, bool *claimed, Error *err)
{
    return sorter_claim(((Distinct *)task->step->state)->by_position, task, claimed, err);
}

static Status
distinct_produce(Task *task, Error *err)
{
    Batch *batch = sorter_claimed(((Distinct *)task->step->state)->by_position, task).batch;
    const uint8_t *firsts = batch_column(batch, --batch->count)->bools;
    emit_split(task, batch, firsts);
    return OK;
}

static void
distinct_close(Step *step)
{
    Distinct *distinct = step->state;
    key_table_free(&distinct->seen);
    budget_track(step->settings->budget, &distinct->charged_bytes, 0);
    neighbours_free(&distinct->neighbours);
    sort_cursor_free(&distinct->by_key);
    sorter_free(distinct->by_position);
}

static const Str *
distinct_keys(const Step *step, int input, Batch *batch)
{
    const KeyParts *parts = &((const Distinct *)step->state)->parts;
    return key_encode(batch->arena, batch, parts->items, parts->count);
}

static Spread
distinct_spread(const Step *step)
{
    const DistinctConfig *config = step->config;
    Spread spread = spread_by_key(true, config->neighbours, distinct_keys);
    spread.takes_first_only = true;
    return spread;
}

const StepType step_type_distinct = {
    .name = "distinct",
    .help = "Keeps the first row of each key, in order. The others go to the port `duplicates`.",
    .options = distinct_options,
    .config_size = sizeof(DistinctConfig),
    .state_size = sizeof(Distinct),
    .local_size = sizeof(SorterLocal),
    .ordered = true,
    .bind = distinct_bind,
    .push = distinct_push,
    .finish = distinct_finish,
    .claim = distinct_claim,
    .produce = distinct_produce,
    .close = distinct_close,
    .spread = distinct_spread,
};
