/* window: adds columns that depend on other rows of the same partition. Rows keep their order.
 *
 * The work is one pass over rows that come partition by partition. The input is like that already
 * when partitions are runs of neighbours, and then it streams, unless something looks ahead.
 * Otherwise rows are sorted by partition for the pass, and back by position after it.
 *
 * When a small state for each partition tells all about its earlier rows, no sorting is needed:
 * rows stream past a hash table of those states. If that outgrows the budget it takes no more
 * partitions, and only the rows of the others are sorted for the pass. */
#include "base/key_table.h"
#include "steps/relational/group.h"

#include <stdlib.h>

enum { LIMIT_OFFSET_ROWS = 100000 };

typedef struct {
    TextList by;
    CallConfigs add;
    GroupingConfig grouping;
} WindowConfig;

static const Option window_options[] = {
    {OPTION(WindowConfig, by, OPT_COLUMN), .list = true,
     .help = "The columns that rows of one partition share. With none, all rows are one."},
    {OPTION(WindowConfig, add, OPT_STRUCT), .required = true, .list = true, .members = call_options,
     .size = sizeof(CallConfig),
     .help = "The columns to add, as in {n: row_number(), before: lag(price), total: sum(price), "
             "so_far: running_sum(price)}."},
    {OPTION_GROUP(WindowConfig, grouping, grouping_options)},
    {0},
};

typedef enum { ADD_ROW_NUMBER, ADD_LAG, ADD_LEAD, ADD_IS_LAST, ADD_RUNNING, ADD_WHOLE } AddedKind;
static const char *const function_names[] = {"row_number", "lag", "lead", "is_last", NULL};

typedef struct {
    AddedKind kind;
    int index;           /* a column of the Arguments, or an aggregate */
    int64_t start, step; /* of row numbers; `step` is also the distance to another row */
    int128 period;       /* how many row numbers there are before they start again, or 0 */
    Value fallback;
    int latest; /* for a lag by one row: the running aggregate that holds the value */
} Added;

typedef struct {
    KeyParts parts;
    Arguments arguments;
    LIST(Added) added;
    Aggregates running, whole;
    size_t behind, ahead; /* rows that must be at hand */

    /* The pass. Its batches have the Arguments, a partition's number and a position. */
    Neighbours neighbours;
    Arena carry_arena;
    Batch *carry;   /* the last rows seen */
    size_t pending; /* how many of them are not done */
    int64_t partition, row_number;
    Groups so_far;
    const Groups *totals; /* the whole-partition aggregates, with the present one at `total` */
    size_t total;

    /* The table of partitions. Each has the running aggregates' states, then a count of rows. */
    bool has_table, table_is_full;
    KeyTable keys;
    Groups states;
    size_t count_offset, charged_bytes;

    /* When it does not stream. */
    Neighbours input_runs;
    SortCursor by_partition;
    Grouper *grouper;
    Sorter *by_position;
} Window;

/* ---- Binding ---- */

static Status
bind_other_row(Step *step, const Call *call, Added *added, Field *field, Error *err)
{
    Window *window = step->state;
    Value distance = {.integer = 1};
    TRY(call_check_count(step, call, 1, 3, err));
    TRY(arguments_add(step, &window->arguments, call, call->arguments.items[0], TYPE_NULL,
                      &added->index, err));
    *field = window->arguments.schema.items[added->index];
    TRY(call_constant(step, call, 1, TYPE_OF(TYPE_INT), &distance, err));
    if (distance.null || distance.integer < 0 || distance.integer > LIMIT_OFFSET_ROWS)
        return call_error(step, call, err, "the distance must be from 0 to %d rows",
                          LIMIT_OFFSET_ROWS);
    added->step = added->kind == ADD_LAG ? -distance.integer : distance.integer;
    added->fallback.null = true;
    if (added->step == -1) {
        added->latest = window->running.list.count;
        aggregates_add_field(step, &window->running, added->index, field, AGGREGATE_LAST);
    }
    return call_constant(step, call, 2, field->type, &added->fallback, err);
}

static Status
bind_row_number(Step *step, const Call *call, Added *added, Error *err)
{
    Value start = {.integer = 1}, increment = {.integer = 1}, last = {.null = true};
    TRY(call_check_count(step, call, 0, 3, err));
    TRY(call_constant(step, call, 0, TYPE_OF(TYPE_INT), &start, err));
    TRY(call_constant(step, call, 1, TYPE_OF(TYPE_INT), &increment, err));
    added->start = start.integer;
    added->step = increment.integer;
    TRY(call_constant(step, call, 2, TYPE_OF(TYPE_INT), &last, err));
    int128 reach = (int128)last.integer - start.integer;
    if (!last.null && reach * added->step > 0)
        added->period = reach / added->step + 1;
    return OK;
}

static Status
bind_aggregate(Step *step, Call *call, Added *added, Field *field, Error *err)
{
    Window *window = step->state;
    Str prefix = STR("running_");
    bool runs = str_starts_with(str_of(call->function), prefix);
    Aggregates *aggregates = runs ? &window->running : &window->whole;
    call->function += runs ? prefix.len : 0;
    *added = (Added){runs ? ADD_RUNNING : ADD_WHOLE, aggregates->list.count};
    TRY(aggregates_add_call(step, aggregates, &window->arguments, call,
                            &((const WindowConfig *)step->config)->grouping.aggregates,
                            function_names, err));
    *field = aggregates->list.items[added->index].output;
    if (runs && aggregates->list.items[added->index].feed == FEED_SORTED)
        return call_error(step, call, err, "this needs its values sorted, so it cannot be running");
    return OK;
}

static Status
bind_added(Step *step, const CallConfig *config, Error *err)
{
    Window *window = step->state;
    Call call;
    TRY(call_parse(step, config, &call, err));
    Added added = {0};
    while (function_names[added.kind] && !text_equal(function_names[added.kind], call.function))
        added.kind++;
    if (function_names[added.kind] && (call.distinct || call.ignore_nulls || call.filter))
        return call_error(step, &call, err, "%s takes no distinct, ignore nulls or filter",
                          call.function);
    Field field = {.type.kind = added.kind == ADD_IS_LAST ? TYPE_BOOL : TYPE_INT};
    if (added.kind == ADD_ROW_NUMBER) {
        TRY(bind_row_number(step, &call, &added, err));
    } else if (added.kind == ADD_IS_LAST) {
        TRY(call_check_count(step, &call, 0, 0, err));
        added.step = 1;
    } else if (added.kind == ADD_LAG || added.kind == ADD_LEAD) {
        TRY(bind_other_row(step, &call, &added, &field, err));
    } else {
        TRY(bind_aggregate(step, &call, &added, &field, err));
    }
    if (added.kind != ADD_ROW_NUMBER) {
        size_t *reach = added.step < 0 ? &window->behind : &window->ahead;
        *reach = MAX(*reach, (size_t)llabs(added.step));
    }
    *LIST_ADD(step->arena, &window->added) = added;
    field.name = schema_free_name(step->arena, step_output(step), config->name);
    *LIST_ADD(step->arena, step_output(step)) = field;
    return OK;
}

static Status
window_bind(Step *step, Error *err)
{
    const WindowConfig *config = step->config;
    Window *window = step->state;
    const Schema *output = step_pass_through(step);
    window->arguments = arguments_new(step);
    TRY(key_parts_bind(step, &config->by, config->grouping.ignore_case, &window->parts, err));
    for (int i = 0; i < config->add.count; i++)
        TRY(bind_added(step, &config->add.items[i], err));
    window->so_far.aggregates = &window->running;
    if (window->whole.list.count)
        window->grouper = grouper_new(step->settings, &window->whole, window->parts.count);
    if (window->grouper || window->ahead || (config->by.count && !config->grouping.neighbours)) {
        window->by_partition.sorter = sorter_new(step->settings, &window->arguments.schema);
        window->by_position = sorter_new(step->settings, output);
        window->has_table = !window->grouper && !window->ahead && window->behind <= 1;
        if (!window->has_table && !config->grouping.neighbours)
            step_always_holds(step);
    }
    window->states.aggregates = &window->running;
    window->count_offset = window->running.state_bytes;
    window->running.state_bytes += sizeof(int64_t);
    return OK;
}

/* ---- Values ---- */

/* `rank` counts the partition's rows from 1. */
static inline Status
row_number_value(const Added *added, int64_t rank, Value *value, Error *err)
{
    int128 count = rank - 1;
    if (added->period && count >= added->period)
        count %= added->period;
    int128 number = added->start + added->step * count;
    *value = (Value){.integer = (int64_t)number};
    if (value->integer != number)
        return error_set(err, ERR_RUN, "a row number is too large for an int");
    return OK;
}

/* The input's columns of `batch`, and empty slots for the added ones. */
static Batch *
output_for(Step *step, const Batch *batch)
{
    Batch input = *batch;
    input.count = step->inputs.items[0]->count;
    return batch_extend(&input, ((Window *)step->state)->added.count);
}

/* Puts a column of NULLs in the slot of an added one. */
static Column *
begin_column(Step *step, Batch *out, int added)
{
    int index = step->inputs.items[0]->count + added;
    Column *column = column_new_null(out->arena, step_output(step)->items[index].type, out->rows);
    batch_set(out, index, column);
    return column;
}

/* ---- The pass ---- */

/* Rows `from` to before `to` of `all` are being done. */
typedef struct {
    Batch *all;
    const int64_t *partitions;
    size_t from, to;
} Span;

static void
fill_from_other_rows(const Added *added, const Span *span, Column *column)
{
    const Column *values =
        added->kind == ADD_IS_LAST ? NULL : batch_column(span->all, added->index);
    for (size_t row = span->from; row < span->to; row++) {
        size_t other = row + (size_t)added->step; /* wraps to a huge number before the first row */
        bool exists = other < span->all->rows && span->partitions[other] == span->partitions[row];
        Value value = !values  ? (Value){.boolean = !exists}
                      : exists ? column_get(values, other)
                               : added->fallback;
        column_put(column, row - span->from, value);
    }
}

static Status
start_partition(Window *window, int64_t partition, Error *err)
{
    window->partition = partition;
    window->row_number = 0;
    window->so_far.count = window->so_far.states.len = 0;
    arena_reset(&window->so_far.home);
    groups_grow(&window->so_far, 1);
    if (!window->grouper || (window->totals && ++window->total < window->totals->count))
        return OK;
    window->total = 0;
    return grouper_next(window->grouper, &window->totals, err);
}

static Status
fill_cell(Window *window, const Added *added, const Span *span, size_t row, const uint8_t *skips,
          Column *column, Error *err)
{
    Arena *arena = span->all->arena;
    size_t at = row - span->from;
    Value value = {0};
    if (added->kind == ADD_ROW_NUMBER) {
        TRY(row_number_value(added, window->row_number, &value, err));
    } else if (added->kind == ADD_RUNNING) {
        const Aggregate *aggregate = &window->running.list.items[added->index];
        char *group = groups_at(&window->so_far, 0);
        if (aggregate->argument >= 0)
            value = column_get(batch_column(span->all, aggregate->argument), row);
        if (!skips || !skips[row])
            aggregate_add(aggregate, group, value, window->row_number, &window->so_far.home);
        TRY(aggregate_result(aggregate, group, arena, &value, err));
    } else if (at && window->row_number > 1) {
        value = column_get(column, at - 1);
    } else {
        TRY(aggregate_result(&window->whole.list.items[added->index],
                             groups_at(window->totals, window->total), arena, &value, err));
    }
    column_put(column, at, value);
    return OK;
}

/* Fills the added columns of `out`, which has the span's rows. */
static Status
fill_span(Step *step, const Span *span, Batch *out, Error *err)
{
    Window *window = step->state;
    int count = window->added.count;
    Column **columns = RAW_ARRAY(out->arena, Column *, count);
    const uint8_t **skips = NEW_ARRAY(out->arena, const uint8_t *, count);
    IntList by_row = {0};
    for (int i = 0; i < count; i++) {
        const Added *added = &window->added.items[i];
        columns[i] = begin_column(step, out, i);
        if (added->kind == ADD_RUNNING)
            skips[i] = aggregate_skips(&window->running.list.items[added->index], span->all);
        if (added->kind == ADD_LAG || added->kind == ADD_LEAD || added->kind == ADD_IS_LAST)
            fill_from_other_rows(added, span, columns[i]);
        else
            *LIST_ADD(out->arena, &by_row) = i;
    }
    for (size_t row = span->from; by_row.count && row < span->to; row++) {
        if (span->partitions[row] != window->partition)
            TRY(start_partition(window, span->partitions[row], err));
        window->row_number++;
        for (const int *i = by_row.items; i < by_row.items + by_row.count; i++)
            TRY(fill_cell(window, &window->added.items[*i], span, row, skips[*i], columns[*i],
                          err));
    }
    return OK;
}

/* Puts the carried rows before the new ones, and carries on those that later rows need. No rows
 * means the end. */
static Span
advance(Window *window, Rows rows)
{
    Arena *arena = rows.batch->arena;
    size_t count = rows.batch->rows;
    int width = rows.batch->count;
    Column *partitions = column_new(arena, TYPE_OF(TYPE_INT), count);
    int64_t partition = window->neighbours.runs;
    const uint8_t *starts = neighbours_mark(&window->neighbours, arena, rows.keys, count);
    for (size_t row = 0; row < count; row++)
        partitions->ints[row] = partition += starts[row];
    Column *positions = NEW(arena, Column);
    *positions = (Column){.type = TYPE_OF(TYPE_INT), .ints = (int64_t *)rows.positions};
    Batch *all = batch_extend(rows.batch, 2);
    batch_set(all, width, partitions);
    batch_set(all, width + 1, positions);
    if (window->carry)
        all = batch_concat(arena, (Batch *[]){batch_copy(arena, window->carry), all}, 2);

    Span span = {all, batch_column(all, width)->ints, all->rows - count - window->pending};
    window->pending = count ? MIN(window->ahead, all->rows - span.from) : 0;
    span.to = all->rows - window->pending;
    size_t carried = MIN(window->pending + window->behind, all->rows);
    arena_reset(&window->carry_arena);
    window->carry =
        carried ? batch_copy(&window->carry_arena, batch_slice(all, all->rows - carried, carried))
                : NULL;
    return span;
}

/* ---- The table of partitions ---- */

static Status
fill_from_states(Window *window, const Added *added, Batch *batch, const uint32_t *ids,
                 const int64_t *ranks, Column *column, Error *err)
{
    if (added->kind == ADD_ROW_NUMBER) {
        for (size_t row = 0; row < batch->rows; row++) {
            Value value;
            TRY(row_number_value(added, ranks[row], &value, err));
            column->ints[row] = value.integer;
        }
        column->nulls = NULL;
        return OK;
    }
    bool runs = added->kind == ADD_RUNNING;
    if (!runs && !added->step) {
        *column = *batch_column(batch, added->index);
        return OK;
    }
    const Aggregate *aggregate = &window->running.list.items[runs ? added->index : added->latest];
    TRY(groups_run(&window->states, aggregate, ids, batch, ranks, !runs, column, err));
    for (size_t row = 0; !runs && !added->fallback.null && row < batch->rows; row++)
        if (ranks[row] == 1)
            column_put(column, row, added->fallback);
    return OK;
}

/* `ids` are the partitions of the rows of `batch`. */
static Status
apply_states(Step *step, Batch *batch, const uint32_t *ids, Batch *out, Error *err)
{
    Window *window = step->state;
    int64_t *ranks = RAW_ARRAY(batch->arena, int64_t, batch->rows);
    groups_prefetch(&window->states, ids, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        ranks[row] =
            ++*(int64_t *)(void *)(groups_at(&window->states, ids[row]) + window->count_offset);
    for (int i = 0; i < window->added.count; i++)
        TRY(fill_from_states(window, &window->added.items[i], batch, ids, ranks,
                             begin_column(step, out, i), err));
    return OK;
}

static Status
push_to_table(Task *task, Rows rows, Error *err)
{
    Step *step = task->step;
    Window *window = step->state;
    uint32_t *ids = RAW_ARRAY(task->arena, uint32_t, rows.batch->rows);
    key_table_insert(&window->keys, rows.keys, rows.batch->rows, ids);
    groups_grow(&window->states, window->keys.count);
    Batch *out = output_for(step, rows.batch);
    TRY(apply_states(step, rows.batch, ids, out, err));
    task_emit(task, PORT_MAIN, out);

    /* With room to double. */
    size_t size_bytes = key_table_size_bytes(&window->keys) + groups_size_bytes(&window->states);
    Budget *budget = step->settings->budget;
    window->table_is_full = window->keys.count > INT32_MAX / 2 ||
                            size_bytes > budget->limit_bytes / 8 ||
                            !budget_track(budget, &window->charged_bytes, 2 * size_bytes);
    return OK;
}

/* Does the rows of the partitions that are in the table, and leaves the others in `*rows`. */
static Status
push_to_full_table(Task *task, Rows *rows, Error *err)
{
    Window *window = task->step->state;
    size_t count = rows->batch->rows, known_count = 0;
    uint32_t *ids = RAW_ARRAY(task->arena, uint32_t, count);
    uint8_t *is_known = RAW_ARRAY(task->arena, uint8_t, count);
    key_table_find(&window->keys, rows->keys, count, ids);
    for (size_t row = 0; row < count; row++) {
        is_known[row] = ids[row] != KEY_MISSING;
        ids[known_count] = ids[row];
        known_count += is_known[row];
    }
    Rows known = rows_filter(*rows, is_known, true);
    Rows out = {output_for(task->step, known.batch), NULL, known.positions};
    TRY(apply_states(task->step, known.batch, ids, out.batch, err));
    task_end_turn(task);
    *rows = rows_filter(*rows, is_known, false);
    return sorter_add(window->by_position, task->worker_index, out, err);
}

static void
free_table(Step *step)
{
    Window *window = step->state;
    key_table_free(&window->keys);
    groups_free(&window->states);
    budget_track(step->settings->budget, &window->charged_bytes, 0);
}

/* ---- The step ---- */

static Status
window_push(Task *task, Batch *batch, Error *err)
{
    Step *step = task->step;
    Window *window = step->state;
    TRY(arguments_compute(task, &window->arguments, &batch, err));
    if (!batch->rows)
        return OK;
    Rows rows = {batch, key_encode(task->arena, batch, window->parts.items, window->parts.count),
                 positions_next(task, &((SorterLocal *)task->local)->numbering, batch->rows)};
    if (!window->by_position) {
        TRY(task_wait_turn(task, err));
        Span span = advance(window, rows);
        Batch *out = output_for(step, batch);
        TRY(fill_span(step, &span, out, err));
        task_emit(task, PORT_MAIN, out);
        return OK;
    }
    if (window->has_table) {
        TRY(task_wait_turn(task, err));
        if (!window->table_is_full)
            return push_to_table(task, rows, err);
        TRY(push_to_full_table(task, &rows, err));
    }
    if (((const WindowConfig *)step->config)->grouping.neighbours) {
        TRY(task_wait_turn(task, err));
        rows.keys = neighbours_number(&window->input_runs, task->arena, rows.keys, batch->rows);
        task_end_turn(task);
    }
    if (window->grouper)
        TRY(grouper_add(window->grouper, task->worker_index, rows, err));
    rows.keys = keys_framed(task->arena, rows.keys, NULL, rows.batch->rows);
    return sorter_add(window->by_partition.sorter, task->worker_index, rows, err);
}

static Status
window_finish(Step *step, Error *err)
{
    Window *window = step->state;
    SortCursor *cursor = &window->by_partition;
    free_table(step);
    if (!cursor->sorter)
        return OK;
    if (window->grouper)
        TRY(grouper_seal(window->grouper, err));
    TRY(sorter_seal(cursor->sorter, err));
    do {
        cursor->at = cursor->count;
        TRY(sort_cursor_fill(cursor, err));
        Span span = advance(window, cursor->rows);
        Batch *done = batch_slice(span.all, span.from, span.to - span.from);
        Rows out = {output_for(step, done), NULL, batch_column(done, done->count - 1)->ints};
        TRY(fill_span(step, &span, out.batch, err));
        TRY(sorter_add(window->by_position, 0, out, err));
    } while (cursor->count);
    sort_cursor_free(cursor);
    return sorter_seal(window->by_position, err);
}

static Status
window_claim(Task *task, bool *claimed, Error *err)
{
    return sorter_claim(((Window *)task->step->state)->by_position, task, claimed, err);
}

static Status
window_produce(Task *task, Error *err)
{
    task_emit(task, PORT_MAIN,
              sorter_claimed(((Window *)task->step->state)->by_position, task).batch);
    return OK;
}

static void
window_close(Step *step)
{
    Window *window = step->state;
    neighbours_free(&window->neighbours);
    neighbours_free(&window->input_runs);
    arena_free(&window->carry_arena);
    groups_free(&window->so_far);
    free_table(step);
    sort_cursor_free(&window->by_partition);
    grouper_free(window->grouper);
    sorter_free(window->by_position);
}

static const Str *
window_keys(const Step *step, int input, Batch *batch)
{
    const KeyParts *parts = &((const Window *)step->state)->parts;
    return key_encode(batch->arena, batch, parts->items, parts->count);
}

static Spread
window_spread(const Step *step)
{
    const WindowConfig *config = step->config;
    return spread_by_key(config->by.count, config->grouping.neighbours, window_keys);
}

const StepType step_type_window = {
    .name = "window",
    .help = "Adds row numbers, values of nearby rows, and running or whole-partition aggregates.",
    .options = window_options,
    .config_size = sizeof(WindowConfig),
    .state_size = sizeof(Window),
    .local_size = sizeof(SorterLocal),
    .ordered = true,
    .bind = window_bind,
    .push = window_push,
    .finish = window_finish,
    .claim = window_claim,
    .produce = window_produce,
    .close = window_close,
    .spread = window_spread,
};
