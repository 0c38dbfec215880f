/* assert: checks rows, and passes on those that hold. One that does not is a row error. As in SQL,
 * a NULL passes every check but not_null.
 *
 * For `unique`, rows stream past a table of the keys seen. If that outgrows the budget it is
 * frozen: the rest of the input is sorted by key to find the repeats, then back into order, and
 * only then judged, so that bad rows come in the same order. */
#include "base/key_table.h"
#include "engine/step.h"
#include "steps/common/step_expr.h"
#include "steps/relational/join_table.h"
#include "steps/relational/sorter.h"
#include "steps/rows/key_runs.h"

#include <inttypes.h>

typedef struct {
    const char *column, *min, *max;
} Range;

typedef struct {
    TextList that, not_null, unique;
    LIST(Range) range;
    int references;
    MatchConfig match;
    int64_t min_rows, max_rows;
} AssertConfig;

typedef struct {
    const Expr *holds;
    const char *claim;
    KeyParts shown; /* the columns that it reads */
} Check;

typedef struct {
    LIST(Check) checks;
    IntList not_null;
    KeyParts unique;
    KeyRuns counted; /* the first keys, while they count up */
    KeyTable seen;
    Buf first_origins; /* by id in `seen` */
    size_t charged_bytes;
    KeySide sides[2];
    IntList no_columns;
    JoinTable *referenced;
    atomic_int_fast64_t passed;
    /* Once the table is frozen. */
    SortCursor by_key;
    Schema marked; /* the input, and for a repeat the origin of the first row with its key */
    Sorter *by_position;
    atomic_bool will_fail;
} AssertState;

static const Option range_options[] = {
    {OPTION(Range, column, OPT_COLUMN), .required = true, .help = "The column."},
    {OPTION(Range, min, OPT_TEXT), .help = "Its least value."},
    {OPTION(Range, max, OPT_TEXT), .help = "Its greatest value."},
    {0},
};

static const Option assert_options[] = {
    {OPTION(AssertConfig, that, OPT_EXPR), .list = true,
     .help = "Conditions that must not be false."},
    {OPTION(AssertConfig, not_null, OPT_COLUMN), .list = true,
     .help = "Columns that must have a value."},
    {OPTION(AssertConfig, unique, OPT_COLUMN), .list = true,
     .help = "Columns whose values, taken together, must not repeat. The later row fails."},
    {OPTION(AssertConfig, range, OPT_STRUCT), .list = true, .members = range_options,
     .size = sizeof(Range), .help = "Bounds, as {column: {min: 0, max: 100}}."},
    {OPTION(AssertConfig, references, OPT_STREAM),
     .help = "A step in which each row must have a match."},
    {OPTION_GROUP(AssertConfig, match, match_options)},
    {OPTION(AssertConfig, min_rows, OPT_INT), .max = INT64_MAX,
     .help = "The run fails if fewer rows pass."},
    {OPTION(AssertConfig, max_rows, OPT_INT), .min = -1, .max = INT64_MAX, .fallback = "-1",
     .help = "The run fails if more rows pass; -1 is no limit."},
    {0},
};

static Status
add_check(Step *step, const char *condition, const char *written, Error *err)
{
    AssertState *state = step->state;
    const Schema *schema = step->inputs.items[0];
    Check *check = LIST_ADD(step->arena, &state->checks);
    check->claim = condition;
    TRY(step_blame(step, written, step_condition(step, NULL, condition, &check->holds, err), err));
    bool *used = NEW_ARRAY(step->arena, bool, schema->count);
    expr_mark_columns(check->holds, used);
    for (int i = 0; i < schema->count; i++)
        if (used[i])
            *LIST_ADD(step->arena, &check->shown) = key_part_of(schema, i);
    return OK;
}

static Status
add_bound(Step *step, const char *column, const char *relation, const char *bound, Error *err)
{
    int index = 0;
    TRY(step_column(step, column, &index, err));
    if (!bound)
        return OK;
    const char *condition =
        arena_printf(step->arena, "%s %s %s", expr_quote_name(step->arena, column), relation,
                     expr_quote_text(step->arena, bound));
    TRY(add_check(step, condition, bound, err));
    AssertState *state = step->state;
    state->checks.items[state->checks.count - 1].claim =
        arena_printf(step->arena, "%s %s %s", column, relation, bound);
    return OK;
}

static Status
bind_reference(Step *step, Error *err)
{
    const AssertConfig *config = step->config;
    AssertState *state = step->state;
    if (!config->references != !config->match.on.count)
        return error_set(
            err, ERR_USAGE,
            "`references` and `on` go together: name a step, and the columns that must match");
    if (!config->references)
        return OK;
    TRY(key_sides_bind(step, &config->match, step->inputs.items[config->references], state->sides,
                       err));
    state->referenced = join_table_new(step, state->sides, &state->no_columns, KEEP_FIRST);
    return OK;
}

static Status
assert_bind(Step *step, Error *err)
{
    const AssertConfig *config = step->config;
    AssertState *state = step->state;
    step_pass_through(step);
    state->seen.is_seldom_searched = true;
    step->needs_all_rows = step->settings->mode == MODE_RUN;
    for (int i = 0; i < config->not_null.count; i++)
        TRY(step_column(step, config->not_null.items[i], LIST_ADD(step->arena, &state->not_null),
                        err));
    for (int i = 0; i < config->that.count; i++)
        TRY(add_check(step, config->that.items[i], config->that.items[i], err));
    for (int i = 0; i < config->range.count; i++) {
        const Range *range = &config->range.items[i];
        TRY(add_bound(step, range->column, ">=", range->min, err));
        TRY(add_bound(step, range->column, "<=", range->max, err));
    }
    TRY(key_parts_bind(step, &config->unique, config->match.ignore_case, &state->unique, err));
    if (!state->unique.count)
        step_never_holds(step);
    state->marked = schema_copy(step->arena, step_output(step));
    schema_add(step->arena, &state->marked, "first", TYPE_OF(TYPE_INT));
    return bind_reference(step, err);
}

static const char *
first_name(const Task *task, const KeyParts *parts)
{
    return parts->count ? task->step->inputs.items[0]->items[parts->items[0].column].name : NULL;
}

static const char *
values_of(const Task *task, Batch *batch, const KeyParts *parts, size_t row)
{
    return key_describe(batch, task->step->inputs.items[0], parts, row);
}

static void
check_values(Task *task, Batch *batch)
{
    const AssertState *state = task->step->state;
    for (int i = 0; i < state->not_null.count; i++) {
        int index = state->not_null.items[i];
        const uint8_t *nulls = batch_column(batch, index)->nulls;
        for (size_t row = 0; nulls && row < batch->rows; row++)
            if (nulls[row])
                row_errors_add(&task->errors, row, task->step->inputs.items[0]->items[index].name,
                               "a value is required, but it is NULL");
    }
    for (int i = 0; i < state->checks.count; i++) {
        const Check *check = &state->checks.items[i];
        const char *name = first_name(task, &check->shown);
        const Column *holds = expr_eval(check->holds, batch, name, &task->errors);
        for (size_t row = 0; row < batch->rows; row++)
            if (!holds->bools[row] && !column_is_null(holds, row))
                row_errors_add(&task->errors, row, name, "`%s` does not hold%s%s",
                               SHOW(str_of(check->claim)), name ? " for " : "",
                               name ? values_of(task, batch, &check->shown, row) : "");
    }
}

static Status
check_references(Task *task, Batch *batch, Error *err)
{
    const AssertState *state = task->step->state;
    const KeyParts *parts = &state->sides[SIDE_MAIN].parts;
    Search search = join_table_search(state->referenced, task, batch);
    Matches matches;
    TRY(join_table_single(&search, task->arena, &matches, err));
    for (size_t row = 0; row < batch->rows; row++)
        if (matches.other[row] == NO_ROW && !(search.unmatchable && search.unmatchable[row]))
            row_errors_add(&task->errors, row, first_name(task, parts),
                           "no referenced row matches %s", values_of(task, batch, parts, row));
    return OK;
}

static void
note_repeat(Task *task, Batch *batch, size_t row, int64_t first_origin)
{
    const AssertState *state = task->step->state;
    const char *first = run_describe_origin(task->step->run, task->arena, first_origin);
    row_errors_add(&task->errors, row, first_name(task, &state->unique), "%s is not unique%s%s",
                   values_of(task, batch, &state->unique, row), *first ? "; it came first in " : "",
                   first);
}

static Status
check_each(Task *task, Batch *batch, Error *err)
{
    check_values(task, batch);
    return ((AssertState *)task->step->state)->referenced ? check_references(task, batch, err) : OK;
}

/* The rows that take part in `unique`. One that failed another check does not take its key. */
typedef struct {
    const Str *all_keys;
    Str *keys;
    uint32_t *rows, *ids;
    size_t count, bad_count;
} Keyed;

static Keyed
find_keyed(Task *task, Batch *batch)
{
    const KeyParts *parts = &((AssertState *)task->step->state)->unique;
    const uint8_t *nulls = key_nulls(task->arena, batch, parts->items, parts->count);
    uint8_t *bad = arena_zalloc(task->arena, batch->rows);
    for (int i = 0; i < task->errors.list.count; i++)
        bad[task->errors.list.items[i].row] = 1;
    Keyed keyed = {key_encode(task->arena, batch, parts->items, parts->count),
                   RAW_ARRAY(task->arena, Str, batch->rows),
                   RAW_ARRAY(task->arena, uint32_t, batch->rows),
                   RAW_ARRAY(task->arena, uint32_t, batch->rows)};
    for (size_t row = 0; row < batch->rows; row++) {
        keyed.keys[keyed.count] = keyed.all_keys[row];
        keyed.rows[keyed.count] = (uint32_t)row;
        keyed.count += !bad[row] && !(nulls && nulls[row]);
        keyed.bad_count += bad[row];
    }
    return keyed;
}

static int64_t
first_origin(const AssertState *state, uint32_t id)
{
    return ((const int64_t *)(void *)state->first_origins.data)[id];
}

static void
insert_keys(Task *task, Batch *batch, const Keyed *keyed)
{
    Step *step = task->step;
    AssertState *state = step->state;
    const int64_t *origins = batch_origins(batch);
    size_t i = 0, next_id = state->seen.count;
    while (i < keyed->count &&
           key_runs_add(&state->counted, keyed->keys[i], origins ? origins[keyed->rows[i]] : 0))
        i++;
    key_table_insert(&state->seen, keyed->keys + i, keyed->count - i, keyed->ids + i);
    for (; i < keyed->count; i++) {
        bool repeats = keyed->ids[i] != next_id;
        if (!repeats) {
            int64_t origin = origins ? origins[keyed->rows[i]] : 0;
            repeats = key_runs_find(&state->counted, keyed->keys[i], &origin);
            buf_add(&state->first_origins, &origin, sizeof origin);
            next_id++;
        }
        if (repeats)
            note_repeat(task, batch, keyed->rows[i], first_origin(state, keyed->ids[i]));
    }
    /* The charge covers the next doubling, during which the old table is there too. */
    size_t size_bytes = key_table_size_bytes(&state->seen) + state->first_origins.capacity +
                        state->counted.runs.capacity;
    Budget *budget = step->settings->budget;
    if (state->seen.count > INT32_MAX / 2 ||
        !budget_track(budget, &state->charged_bytes, 3 * size_bytes)) {
        budget_track(budget, &state->charged_bytes, size_bytes);
        state->by_key.sorter = sorter_new(step->settings, step->inputs.items[0]);
        state->by_position = sorter_new(step->settings, &state->marked);
    }
}

static Rows
with_firsts(Rows rows, const Column *firsts)
{
    rows = (Rows){batch_extend(rows.batch, 1), NULL, rows.positions};
    batch_set(rows.batch, rows.batch->count - 1, firsts);
    return rows;
}

static void
count_deferred(AssertState *state, size_t rows, size_t failing)
{
    state->passed += (int64_t)(rows - failing);
    if (failing)
        state->will_fail = true;
}

static Status
push_frozen(Task *task, Batch *batch, const Keyed *keyed, Error *err)
{
    AssertState *state = task->step->state;
    task->errors.list.count = 0;
    key_table_find(&state->seen, keyed->keys, keyed->count, keyed->ids);
    Column *firsts = column_new_null(task->arena, TYPE_OF(TYPE_INT), batch->rows);
    uint8_t *unseen = NEW_ARRAY(task->arena, uint8_t, batch->rows);
    size_t repeats = 0;
    for (size_t i = 0; i < keyed->count; i++) {
        Value first = {.integer =
                           keyed->ids[i] == KEY_MISSING ? 0 : first_origin(state, keyed->ids[i])};
        first.null = keyed->ids[i] == KEY_MISSING &&
                     !key_runs_find(&state->counted, keyed->keys[i], &first.integer);
        unseen[keyed->rows[i]] = first.null;
        repeats += !first.null;
        column_put(firsts, keyed->rows[i], first);
    }
    count_deferred(state, batch->rows - (keyed->count - repeats), keyed->bad_count + repeats);
    Rows rows = {batch, keys_framed(task->arena, keyed->all_keys, NULL, batch->rows),
                 positions_next(task, &((SorterLocal *)task->local)->numbering, batch->rows)};
    TRY(sorter_add(state->by_position, task->worker_index,
                   rows_filter(with_firsts(rows, firsts), unseen, false), err));
    return sorter_add(state->by_key.sorter, task->worker_index, rows_filter(rows, unseen, true),
                      err);
}

static Status
assert_push(Task *task, Batch *batch, Error *err)
{
    AssertState *state = task->step->state;
    if (task->input)
        return join_table_add(state->referenced, task, batch, err);
    TRY(check_each(task, batch, err));
    if (state->unique.count) {
        Keyed keyed = find_keyed(task, batch);
        TRY(task_wait_turn(task, err));
        if (state->by_position) {
            task_end_turn(task);
            return push_frozen(task, batch, &keyed, err);
        }
        insert_keys(task, batch, &keyed);
    }
    Batch *out = batch_extend(batch, 0);
    TRY(task_reject(task, batch, &out, err));
    state->passed += (int64_t)out->rows;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static Status
mark_repeats(AssertState *state, Error *err)
{
    SortCursor *cursor = &state->by_key;
    Neighbours neighbours = {0};
    int64_t first = 0;
    Status st = sorter_seal(cursor->sorter, err);
    for (; st == OK && (st = sort_cursor_fill(cursor, err)) == OK && cursor->count;
         cursor->at = cursor->count) {
        const uint8_t *starts =
            neighbours_mark(&neighbours, &cursor->arena, cursor->rows.keys, cursor->count);
        const int64_t *origins = batch_origins(cursor->rows.batch);
        Column *firsts = column_new_null(&cursor->arena, TYPE_OF(TYPE_INT), cursor->count);
        size_t repeats = 0;
        for (size_t row = 0; row < cursor->count; row++) {
            repeats += !starts[row];
            if (starts[row])
                first = origins ? origins[row] : 0;
            else
                column_put(firsts, row, (Value){.integer = first});
        }
        count_deferred(state, cursor->count, repeats);
        st = sorter_add(state->by_position, 0, with_firsts(cursor->rows, firsts), err);
    }
    neighbours_free(&neighbours);
    sort_cursor_free(cursor);
    return st == OK ? sorter_seal(state->by_position, err) : st;
}

static Status
assert_claim(Task *task, bool *claimed, Error *err)
{
    return sorter_claim(((AssertState *)task->step->state)->by_position, task, claimed, err);
}

static Status
assert_produce(Task *task, Error *err)
{
    Batch *batch = sorter_claimed(((AssertState *)task->step->state)->by_position, task).batch;
    const Column *firsts = batch_column(batch, batch->count - 1);
    batch->count--;
    TRY(check_each(task, batch, err));
    for (size_t row = 0; row < batch->rows; row++)
        if (!column_is_null(firsts, row))
            note_repeat(task, batch, row, firsts->ints[row]);
    return task_emit_valid(task, batch, batch_extend(batch, 0), err);
}

static void
forget_keys(Step *step)
{
    AssertState *state = step->state;
    key_table_free(&state->seen);
    buf_free(&state->first_origins);
    buf_free(&state->counted.runs);
    budget_track(step->settings->budget, &state->charged_bytes, 0);
}

static Status
assert_input_done(Step *step, int input, Error *err)
{
    return input ? join_table_seal(((AssertState *)step->state)->referenced, err) : OK;
}

static Status
assert_finish(Step *step, Error *err)
{
    const AssertConfig *config = step->config;
    AssertState *state = step->state;
    forget_keys(step);
    if (state->by_position)
        TRY(mark_repeats(state, err));
    if (state->will_fail && !step_tolerates_errors(step))
        return OK; /* that row is the one to report */
    int64_t passed = state->passed;
    bool few = passed < config->min_rows, many = config->max_rows >= 0 && passed > config->max_rows;
    if (!step->needs_all_rows || (!few && !many))
        return OK;
    return error_set(err, ERR_RUN, "the row count is %" PRId64 ", but must be at %s %" PRId64,
                     passed, few ? "least" : "most", few ? config->min_rows : config->max_rows);
}

static void
assert_close(Step *step)
{
    AssertState *state = step->state;
    join_table_free(state->referenced);
    forget_keys(step);
    sort_cursor_free(&state->by_key);
    sorter_free(state->by_position);
}

const StepType step_type_assert = {
    .name = "assert",
    .help = "Checks each row. One that fails stops the run, or goes to the rejects.",
    .options = assert_options,
    .config_size = sizeof(AssertConfig),
    .state_size = sizeof(AssertState),
    .local_size = sizeof(SorterLocal),
    .ordered = true,
    .bind = assert_bind,
    .push = assert_push,
    .input_done = assert_input_done,
    .finish = assert_finish,
    .claim = assert_claim,
    .produce = assert_produce,
    .close = assert_close,
};
