/* join: every pair of matching rows, in the order of the main input and then of the other. */
#include "steps/common/step_expr.h"
#include "steps/relational/join_table.h"
#include "steps/relational/ordering.h"
#include "steps/relational/sorter.h"

enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_CROSS, JOIN_SEMI, JOIN_ANTI };
enum { PAIRS_AT_ONCE = 4096 };

typedef struct {
    int stream, type;
    MatchConfig match;
    const char *where;
    bool sorted;
    Ordering ordering;
} JoinConfig;

static const Option join_options[] = {
    {OPTION(JoinConfig, stream, OPT_STREAM), .required = true,
     .help = "The step to join with: the right side."},
    {OPTION(JoinConfig, type, OPT_CHOICE),
     CHOICES("inner", "left", "right", "full", "cross", "semi", "anti"),
     .help = "As in SQL. Semi and anti keep the rows that have a match, or have none."},
    {OPTION_GROUP(JoinConfig, match, match_options)},
    {OPTION(JoinConfig, where, OPT_EXPR),
     .help = "A condition that a pair must also meet to be a match."},
    {OPTION(JoinConfig, sorted, OPT_BOOL),
     .help = "Gives the rows in key order, as a merge join does."},
    {OPTION_GROUP(JoinConfig, ordering, ordering_options)},
    {0},
};

typedef struct {
    KeySide sides[2];
    IntList columns;
    const Expr *condition;
    bool filters, keeps_left, keeps_right;
    JoinTable *table;
    atomic_uchar *right_matched;
    size_t charged_bytes, next_right_batch;
    Sorter *sorter;
} Join;

typedef struct {
    SorterLocal sorter;
    size_t right_batch;
} JoinLocal;

static Status
join_bind(Step *step, Error *err)
{
    const JoinConfig *config = step->config;
    Join *join = step->state;
    const Schema *other = step->inputs.items[config->stream];
    if (config->type == JOIN_CROSS && config->match.on.count)
        return error_set(err, ERR_USAGE, "a cross join takes no `on`");
    if (config->type != JOIN_CROSS && !config->match.on.count && !config->where)
        return error_set(err, ERR_USAGE,
                         "say which rows match with `on` or `where`, or write `type: cross`");
    TRY(key_sides_bind(step, &config->match, other, join->sides, err));
    join->filters = config->type == JOIN_SEMI || config->type == JOIN_ANTI;
    join->keeps_left = config->type == JOIN_LEFT || config->type == JOIN_FULL;
    join->keeps_right = config->type == JOIN_RIGHT || config->type == JOIN_FULL;

    bool needs_pairs = !join->filters || config->where;
    Schema *output = step_pass_through(step), pair = schema_copy(step->arena, output);
    for (int i = 0; needs_pairs && i < other->count; i++) {
        Field field = other->items[i];
        field.name = schema_free_name(step->arena, &pair, field.name);
        *LIST_ADD(step->arena, &pair) = field;
        *LIST_ADD(step->arena, &join->columns) = i;
    }
    if (config->where)
        TRY(step_condition(step, &pair, config->where, &join->condition, err));
    if (!join->filters)
        *output = pair;

    join->table =
        join_table_new(step, join->sides, &join->columns, needs_pairs ? KEEP_ALL : KEEP_FIRST);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < config->match.on.count; i++)
            ordering_apply(&config->ordering, &join->sides[side].cast_parts.items[i]);
    if (config->sorted) {
        join->sorter = sorter_new(step->settings, output);
        step_always_holds(step);
    }
    return OK;
}

static const Str *
ordered_keys(const KeySide *side, Batch *batch)
{
    return key_encode_ordered(batch->arena, key_side_cast(side, batch, NULL),
                              side->cast_parts.items, side->cast_parts.count);
}

/* `out` starts with the columns of the main input. */
static Status
emit(Task *task, Batch *out, Error *err)
{
    const Join *join = task->step->state;
    if (!join->sorter) {
        task_emit(task, PORT_MAIN, out);
        return OK;
    }
    JoinLocal *local = task->local;
    Rows rows = {out, ordered_keys(&join->sides[SIDE_MAIN], out),
                 positions_next(task, &local->sorter.numbering, out->rows)};
    return sorter_add(join->sorter, task->worker_index, rows, err);
}

static Batch *
pair_up(const Batch *batch, const Matches *matches)
{
    Batch *pairs =
        batch_extend(batch_pick(batch, matches->own, matches->count), matches->stored->count);
    for (int i = 0; i < matches->stored->count; i++)
        pairs->slots[batch->count + i] = (Slot){matches->stored->slots[i].column, matches->other};
    return pairs;
}

static void
apply_condition(Task *task, const Batch *batch, Matches *matches)
{
    const Join *join = task->step->state;
    const uint8_t *passed = expr_test(join->condition, pair_up(batch, matches), &task->errors);
    row_errors_remap(&task->errors, 0, matches->own);
    size_t kept = 0;
    for (size_t i = 0; i < matches->count; i++) {
        matches->own[kept] = matches->own[i];
        matches->other[kept] = matches->other[i];
        kept += passed[i];
    }
    matches->count = kept;
}

static void
note_matches(const Join *join, const Matches *matches, uint8_t *left_matched)
{
    for (size_t i = 0; i < matches->count; i++)
        left_matched[matches->own[i]] = 1;
    for (size_t i = 0; join->keeps_right && i < matches->count; i++) {
        size_t row = matches->other[i];
        atomic_uchar *flag =
            &join->right_matched[matches->numbers ? (size_t)matches->numbers[row] : row];
        if (!atomic_load_explicit(flag, memory_order_relaxed))
            atomic_store_explicit(flag, 1, memory_order_relaxed);
    }
}

/* Puts the unmatched rows from `row` to before `end` in their places among the pairs. */
static void
add_unmatched(Arena *arena, Matches *matches, const uint8_t *matched, size_t row, size_t end)
{
    uint32_t *own = RAW_ARRAY(arena, uint32_t, matches->count + end - row);
    uint32_t *other = RAW_ARRAY(arena, uint32_t, matches->count + end - row);
    size_t count = 0;
    for (size_t pair = 0; row <= end; row++) {
        for (; pair < matches->count && matches->own[pair] == row; pair++) {
            own[count] = (uint32_t)row;
            other[count++] = matches->other[pair];
        }
        if (row < end && !matched[row]) {
            own[count] = (uint32_t)row;
            other[count++] = NO_ROW;
        }
    }
    matches->own = own;
    matches->other = other;
    matches->count = count;
}

static Status
emit_pairs(Task *task, Batch *batch, Search *search, uint8_t *matched, Error *err)
{
    const Join *join = task->step->state;
    for (ArenaMark mark = arena_mark(task->arena);;) {
        size_t first_row = search->row;
        Matches matches;
        TRY(join_table_pairs(search, task->arena, PAIRS_AT_ONCE, &matches, err));
        if (join->condition)
            apply_condition(task, batch, &matches);
        /* Earlier pairs of the row are gone already, so it cannot be set aside: the run fails. */
        if (task->errors.list.count)
            return OK;
        note_matches(join, &matches, matched);
        if (join->keeps_left)
            add_unmatched(task->arena, &matches, matched, first_row, search->row);
        if (!join->filters)
            TRY(emit(task, pair_up(batch, &matches), err));
        if (search->row == batch->rows)
            return OK;
        TRY(task_flush(task, mark, err));
    }
}

static Status
join_push(Task *task, Batch *batch, Error *err)
{
    const JoinConfig *config = task->step->config;
    const Join *join = task->step->state;
    if (task->input == config->stream)
        return join_table_add(join->table, task, batch, err);

    Search search = join_table_search(join->table, task, batch);
    if (task->errors.list.count) {
        TRY(task_reject(task, batch, &batch, err));
        search = join_table_search(join->table, task, batch);
    }
    uint8_t *matched = NEW_ARRAY(task->arena, uint8_t, batch->rows);
    if (!join->filters || join->condition) {
        TRY(emit_pairs(task, batch, &search, matched, err));
    } else {
        Matches matches;
        TRY(join_table_single(&search, task->arena, &matches, err));
        for (size_t row = 0; row < batch->rows; row++)
            matched[row] = matches.other[row] != NO_ROW;
    }
    if (!join->filters || task->errors.list.count)
        return OK;
    return emit(task, batch_filter(batch, matched, config->type == JOIN_SEMI), err);
}

static Status
join_input_done(Step *step, int input, Error *err)
{
    Join *join = step->state;
    if (!input)
        return OK;
    if (join->keeps_right) {
        size_t rows = join_table_row_count(join->table);
        TRY(budget_charge(step->settings->budget, rows, "a flag for each row to join with", err));
        join->charged_bytes = rows;
        join->right_matched = NEW_ARRAY(step->arena, atomic_uchar, rows);
    }
    return join_table_seal(join->table, err);
}

/* The unmatched rows of one batch of the other side, after NULLs for the main input's columns. */
static Status
unmatched_right(Step *step, size_t index, Arena *arena, Rows *rows, Error *err)
{
    const Join *join = step->state;
    const Schema *left = step->inputs.items[0];
    Batch *right;
    size_t first;
    TRY(join_table_batch(join->table, index, arena, &right, &first, err));
    Batch *out = batch_derive(right, left->count + right->count);
    for (int i = 0; i < left->count; i++)
        batch_set(out, i, column_new_null(arena, left->items[i].type, right->rows));
    memcpy(out->slots + left->count, right->slots, (size_t)right->count * sizeof(Slot));
    *rows = (Rows){out, join->sorter ? ordered_keys(&join->sides[SIDE_OTHER], right) : NULL,
                   positions_from(arena, INT64_MAX / 2 + (int64_t)first, 1, right->rows)};
    *rows = rows_filter(*rows, (const uint8_t *)join->right_matched + first, 0);
    return OK;
}

static Status
join_finish(Step *step, Error *err)
{
    Join *join = step->state;
    if (!join->sorter)
        return OK;
    Arena arena = {0};
    Status st = OK;
    size_t count = join->keeps_right ? join_table_batch_count(join->table) : 0;
    for (size_t i = 0; st == OK && i < count; i++, arena_reset(&arena)) {
        Rows rows;
        if ((st = unmatched_right(step, i, &arena, &rows, err)) == OK)
            st = sorter_add(join->sorter, 0, rows, err);
    }
    arena_free(&arena);
    return st == OK ? sorter_seal(join->sorter, err) : st;
}

static Status
join_claim(Task *task, bool *claimed, Error *err)
{
    Join *join = task->step->state;
    if (join->sorter)
        return sorter_claim(join->sorter, task, claimed, err);
    *claimed = join->keeps_right && join->next_right_batch < join_table_batch_count(join->table);
    ((JoinLocal *)task->local)->right_batch = join->next_right_batch++;
    return OK;
}

static Status
join_produce(Task *task, Error *err)
{
    const Join *join = task->step->state;
    const JoinLocal *local = task->local;
    Rows rows;
    if (join->sorter)
        rows = sorter_claimed(join->sorter, task);
    else
        TRY(unmatched_right(task->step, local->right_batch, task->arena, &rows, err));
    task_emit(task, PORT_MAIN, rows.batch);
    return OK;
}

static void
join_close(Step *step)
{
    Join *join = step->state;
    budget_refund(step->settings->budget, join->charged_bytes);
    join_table_free(join->table);
    sorter_free(join->sorter);
}

static const Str *
join_keys(const Step *step, int input, Batch *batch)
{
    return ordered_keys(&((const Join *)step->state)->sides[input ? SIDE_OTHER : SIDE_MAIN], batch);
}

static Spread
join_spread(const Step *step)
{
    const JoinConfig *config = step->config;
    bool streams = !config->sorted && config->type != JOIN_RIGHT && config->type != JOIN_FULL;
    if (!config->match.on.count)
        return streams ? spread_rows(step) : spread_none("it has no key to split by");
    return (Spread){config->sorted ? SPREAD_BY_ORDER : SPREAD_BY_KEY, .keys = join_keys,
                    .takes_side_whole = streams};
}

const StepType step_type_join = {
    .name = "join",
    .help = "Pairs each row with every matching row of another stream. Names that clash get _1.",
    .options = join_options,
    .config_size = sizeof(JoinConfig),
    .state_size = sizeof(Join),
    .local_size = sizeof(JoinLocal),
    .bind = join_bind,
    .push = join_push,
    .input_done = join_input_done,
    .finish = join_finish,
    .claim = join_claim,
    .produce = join_produce,
    .close = join_close,
    .spread = join_spread,
};
