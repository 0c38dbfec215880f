/* Plays a batch against the versions of its members, and then sends the outcome: the versions that
 * changed, and the new ones. A member's versions never overlap, in whatever order rows come. */
#include "steps/db/versions.h"
#include "data/cast.h"
#include "expr/eval.h"
#include "steps/db/isolate.h"
#include "steps/db/load_sink.h"

enum { STORED_AS_READ, STORED_CHANGED, STORED_NEW };

typedef LIST(Stored *) StoredList;

typedef struct {
    Task *task;
    const DimensionConfig *config;
    DimensionState *state;
    Batch *probe, *values;
    Value *row; /* the current one's values and extras */
    StoredList changed, added;
    MatchesList touched; /* the members that they belong to */
    Column *keys;
} Play;

static Value
extra(const Play *play, DimensionExtra which)
{
    return play->row[play->state->columns.count + (int)which];
}

static Value *
surrogate_of(const Play *play, Stored *stored)
{
    return &stored->values[play->state->columns.count];
}

/* Keys and version numbers are whole numbers, in a column of any numeric type. */
static int64_t
whole_of(Arena *arena, Type type, Value value)
{
    const Cast *cast;
    Error ignored;
    if (type.kind != TYPE_INT && (cast_new(arena, type, TYPE_OF(TYPE_INT), NULL, &cast, &ignored) ||
                                  cast_value(cast, arena, value, &value, &ignored)))
        return 0;
    return value.integer;
}

static Status
value_of_whole(Arena *arena, Type type, int64_t whole, Value *value, Error *err)
{
    *value = (Value){.integer = whole};
    if (type.kind == TYPE_INT)
        return OK;
    const Cast *cast;
    TRY(cast_new(arena, TYPE_OF(TYPE_INT), type, NULL, &cast, err));
    return cast_value(cast, arena, *value, value, err);
}

static int64_t
key_of(const Play *play, Stored *stored)
{
    return whole_of(play->task->arena, play->state->by_surrogate.items[0].fit.type,
                    *surrogate_of(play, stored));
}

static bool
is_before(const Play *play, Value a, Value b)
{
    return expr_compare_values(play->state->fits[play->state->at[ROLE_FROM]].type, a, b) < 0;
}

static bool
holds_at(const Play *play, Stored *stored, Value date)
{
    const DimensionState *state = play->state;
    if (play->config->unknown_key && stored->mark != STORED_NEW &&
        key_of(play, stored) == state->unknown_key)
        return false;
    if (state->at[ROLE_FROM] < 0)
        return true;
    Value from = stored->values[state->at[ROLE_FROM]], to = stored->values[state->at[ROLE_TO]];
    bool is_open = !play->config->open_until || !from.null; /* if it has no end */
    return (from.null || !is_before(play, date, from)) &&
           (to.null ? is_open : is_before(play, date, to));
}

static void
set_value(Play *play, Stored *stored, int position, Value value)
{
    if (stored->mark == STORED_AS_READ) {
        stored->mark = STORED_CHANGED;
        *LIST_ADD(play->task->arena, &play->changed) = stored;
    }
    stored->values[position] = matcher_keep(&play->state->matcher, position, value);
}

/* Sets the columns whose roles are in the set `roles`, and the times of update. */
static void
overwrite(Play *play, Stored *stored, unsigned roles)
{
    roles |= 1U << ROLE_UPDATED_AT | 1U << ROLE_WRITTEN_AT;
    for (int i = 0; i < play->state->changing.count; i++) {
        int at = play->state->changing.items[i];
        if (roles >> play->state->columns.items[at].role & 1)
            set_value(play, stored, at, play->row[at]);
    }
}

static void
end_version(Play *play, Stored *stored)
{
    const int *at = play->state->at;
    Value end = play->row[at[ROLE_FROM]], start = stored->values[at[ROLE_FROM]];
    if (!end.null && !start.null && is_before(play, end, start))
        end = play->row[at[ROLE_FROM]] = start;
    set_value(play, stored, at[ROLE_TO], end);
    if (at[ROLE_CURRENT] >= 0)
        set_value(play, stored, at[ROLE_CURRENT], extra(play, EXTRA_NOT_CURRENT));
    overwrite(play, stored, 0);
}

/* A late row's version ends where the next one starts, and is not the current one. */
static void
place_in_history(Play *play, const Matches *matches)
{
    const int *at = play->state->at;
    Value date = extra(play, EXTRA_DATE), first = extra(play, EXTRA_FIRST_FROM);
    Value *end = &play->row[at[ROLE_TO]];
    bool is_first = true, is_past = !end->null && !play->config->open_until;
    for (const Stored *other = matches->first; other; other = other->next) {
        Value from = other->values[at[ROLE_FROM]];
        is_first &= from.null && other->values[at[ROLE_TO]].null;
        if (from.null || !is_before(play, date, from) ||
            (play->config->starts && !is_before(play, play->row[at[ROLE_FROM]], from)))
            continue;
        is_past = true;
        if (end->null || is_before(play, from, *end))
            *end = from;
    }
    if (is_past && at[ROLE_CURRENT] >= 0)
        play->row[at[ROLE_CURRENT]] = extra(play, EXTRA_NOT_CURRENT);
    if (is_first && !first.null && is_before(play, first, date))
        play->row[at[ROLE_FROM]] = first;
}

static Status
add_version(Play *play, Matches *matches, Stored **added, Error *err)
{
    DimensionState *state = play->state;
    int version = state->at[ROLE_VERSION];
    if (state->at[ROLE_FROM] >= 0)
        place_in_history(play, matches);
    int64_t latest = 0;
    for (Stored *other = matches->first; version >= 0 && other; other = other->next)
        if (other->mark == STORED_NEW || !play->config->unknown_key ||
            key_of(play, other) != state->unknown_key)
            latest = MAX(latest, whole_of(play->task->arena, state->fits[version].type,
                                          other->values[version]));
    if (version >= 0)
        TRY(value_of_whole(play->task->arena, state->fits[version].type, latest + 1,
                           &play->row[version], err));
    Value date = extra(play, EXTRA_DATE);
    play->row[state->columns.count] = (Value){.null = true}; /* no surrogate key yet */
    *added = *LIST_ADD(play->task->arena, &play->added) =
        matcher_add(&state->matcher, matches, play->row);
    play->row[state->columns.count] = date;
    (*added)->mark = STORED_NEW;
    for (int i = 0; i < state->columns.count; i++)
        if (state->columns.items[i].role == ROLE_UPDATED_AT)
            (*added)->values[i] = (Value){.null = true};
    return OK;
}

/* Gives the version that the row belongs to, which for a deletion may be none. */
static Status
play_row(Play *play, Matches *matches, Stored **version, Error *err)
{
    const DimensionState *state = play->state;
    Stored *held = matches->first;
    while (held && !holds_at(play, held, extra(play, EXTRA_DATE)))
        held = held->next;
    *version = held;
    if (extra(play, EXTRA_DELETED).boolean) {
        if (held)
            end_version(play, held);
        return OK;
    }
    unsigned changes = held ? 0 : 1U << ROLE_EVERYWHERE;
    for (int i = 0; held && i < play->config->columns.count; i++)
        if (!fit_same(&state->fits[i], held->values[i], play->row[i]))
            changes |= 1U << state->columns.items[i].role;
    if (changes >> ROLE_EVERYWHERE & 1 && state->at[ROLE_EVERYWHERE] >= 0)
        for (Stored *other = matches->first; other; other = other->next)
            overwrite(play, other, 1U << ROLE_EVERYWHERE);
    if (held && changes >> ROLE_VERSIONED & 1) {
        Value end = held->values[state->at[ROLE_TO]], *open = &play->row[state->at[ROLE_TO]];
        if (!end.null && open->null) /* it was ended, though nothing may follow it */
            *open = end;
        end_version(play, held);
    } else if (held) {
        if (changes)
            overwrite(play, held, 1U << ROLE_OVERWRITTEN);
        return OK;
    }
    return add_version(play, matches, version, err);
}

static Batch *
batch_of_stored(const Play *play, const StoredList *list, IntList columns, int offset)
{
    const Value **rows = RAW_ARRAY(play->task->arena, const Value *, list->count);
    for (int i = 0; i < list->count; i++)
        rows[i] = list->items[i]->values + offset;
    return batch_of_values(play->task->arena, play->state->table, &columns, rows,
                           (size_t)list->count);
}

static Status
send_updates(const Play *play, Error *err)
{
    DimensionState *state = play->state;
    const StoredList *changed = &play->changed;
    Batch *keys = batch_of_stored(play, changed, (IntList){&state->by_surrogate.items[0].column, 1},
                                  state->columns.count);
    Batch *values = batch_derive(keys, state->changing.count);
    for (int i = 0; i < values->count; i++) {
        IntList column = {&state->updater.spec.columns.items[i], 1};
        values->slots[i] =
            batch_of_stored(play, changed, column, state->changing.items[i])->slots[0];
    }
    state->updater.staging.keys_rise = state->matcher.is_rising && state->matcher.is_passing;
    return changer_run(&state->updater, keys, values, err);
}

static Status
send_changes(Play *play, Error *err)
{
    DimensionState *state = play->state;
    Condition *key = &state->by_surrogate.items[0];
    if (state->inserter.defers)
        TRY(matcher_order_changes(&state->matcher, &play->touched, err));
    if (play->changed.count)
        TRY(send_updates(play, err));
    int64_t *keys = RAW_ARRAY(play->task->arena, int64_t, play->added.count);
    TRY(inserter_run(&state->inserter,
                     batch_of_stored(play, &play->added, state->inserter.spec.columns, 0), keys,
                     err));
    for (int i = 0; i < play->changed.count; i++)
        play->changed.items[i]->mark = STORED_AS_READ;
    for (int i = 0; i < play->added.count; i++) {
        play->added.items[i]->mark = STORED_AS_READ;
        TRY(value_of_whole(&state->matcher.rows, key->fit.type, keys[i],
                           surrogate_of(play, play->added.items[i]), err));
    }
    play->task->step->counters.rows_written += play->changed.count + play->added.count;
    return OK;
}

static Status
play_at_once(Play *play, size_t start, size_t count, Error *err)
{
    Matches **found;
    TRY(matcher_find(&play->state->matcher, batch_slice(play->probe, start, count), &found, err));
    const DimensionConfig *config = play->config;
    bool never_changes = !config->columns.count && !config->valid_from && !config->unknown_key;
    Stored **versions = RAW_ARRAY(play->task->arena, Stored *, count);
    play->changed = play->added = (StoredList){0};
    play->touched = (MatchesList){RAW_ARRAY(play->task->arena, Matches *, count)};
    for (size_t row = 0; row < count; row++) {
        matcher_look_ahead(found, row, count);
        versions[row] = found[row]->first;
        if (versions[row] && never_changes)
            continue;
        for (int i = 0; i < play->values->count; i++)
            play->row[i] = column_get(play->values->slots[i].column, start + row);
        int sent = play->changed.count + play->added.count;
        TRY(play_row(play, found[row], &versions[row], err));
        if (play->changed.count + play->added.count > sent)
            play->touched.items[play->touched.count++] = found[row];
    }
    TRY(send_changes(play, err));
    for (size_t row = 0; row < count; row++)
        column_put(play->keys, start + row,
                   (Value){.integer = versions[row] ? key_of(play, versions[row]) : 0,
                           .null = !versions[row]});
    return OK;
}

static Status
play_rows(void *context, size_t start, size_t count, Error *err)
{
    Play *play = context;
    bool at_once = true;
    if (count > 1)
        TRY(matcher_takes(&play->state->matcher, count, &at_once, err));
    for (size_t end = start + count, step = at_once ? count : 1; start < end; start += step)
        TRY(play_at_once(play, start, step, err));
    return OK;
}

static void
undo(void *context)
{
    DimensionState *state = ((Play *)context)->state;
    matcher_undo(&state->matcher);
    changer_undo(&state->updater);
    inserter_forget(&state->inserter);
}

static Status
add_unknown_member(const Play *play, Error *err)
{
    DimensionState *state = play->state;
    Arena *arena = play->task->arena;
    Db *db = state->db;
    const char *table = db_quoted_table(db, arena, state->table->name);
    const char *key = db_quoted(db, arena, state->by_surrogate.items[0].fit.name);
    long long unknown = state->unknown_key;
    int64_t found;
    TRY(db_query_ints(
        db, arena,
        arena_printf(arena, "SELECT count(*) FROM %s WHERE %s = %lld", table, key, unknown), 1,
        &found, err));
    if (found)
        return OK;
    state->added_unknown = true;
    int version = state->at[ROLE_VERSION];
    Status st = version < 0
                    ? db_executef(db, err, "INSERT INTO %s (%s) VALUES (%lld)", table, key, unknown)
                    : db_executef(db, err, "INSERT INTO %s (%s, %s) VALUES (%lld, 1)", table, key,
                                  db_quoted(db, arena, state->fits[version].name), unknown);
    return error_context(err, st == ERR_ROW ? ERR_RUN : st, "cannot add the unknown member");
}

static void
check_dates(Task *task, Batch *values)
{
    const DimensionState *state = task->step->state;
    if (state->at[ROLE_FROM] < 0)
        return;
    const Column *dates = batch_column(values, state->columns.count + EXTRA_DATE);
    const Column *ends = batch_column(values, state->at[ROLE_TO]);
    for (size_t row = 0; row < values->rows; row++) {
        if (column_is_null(dates, row))
            row_errors_add(&task->errors, row, NULL, "the row's date is NULL");
        else if (!column_is_null(ends, row) &&
                 expr_compare_values(dates->type, column_get(dates, row), column_get(ends, row)) >=
                     0)
            row_errors_add(&task->errors, row, NULL,
                           "the row's date is not before the end that open versions are given");
    }
}

Status
dimension_push(Task *task, Batch *batch, Error *err)
{
    DimensionState *state = task->step->state;
    int count = state->columns.count + EXTRA_COUNT;
    Batch *values = fits_apply(state->fits, count, batch, &task->errors);
    check_dates(task, values);
    TRY(reject_from_both(task, &batch, &values, err));
    for (int i = 0; i < count; i++)
        (void)batch_column(values, i);
    Play play = {.task = task,
                 .config = task->step->config,
                 .state = state,
                 .probe = conditions_probe(&state->conditions, batch, &task->errors),
                 .values = values,
                 .row = RAW_ARRAY(task->arena, Value, count),
                 .keys = column_new_null(task->arena, TYPE_OF(TYPE_INT), batch->rows)};
    TRY(task_wait_turn(task, err));
    if (!state->has_begun && play.config->unknown_key)
        TRY(add_unknown_member(&play, err));
    state->has_begun = true;
    if (table_use_is_volatile(task->step)) {
        matcher_forget(&state->matcher);
        inserter_forget(&state->inserter);
    }
    state->inserter.defers = state->updater.defers =
        isolate_may_defer(task->step, state->db, state->table, &state->updater.spec.columns);
    state->matcher.sole_writer =
        state->inserter.defers && !state->added_unknown && isolate_is_alone(task->step)
            ? state->session
            : NULL;
    TRY(isolate(task,
                &(Isolation){state->db, &play, play_rows, undo,
                             .one_by_one = state->matcher.method == MATCH_BY_ROW,
                             .cannot_undo = state->table->not_atomic,
                             .defers = state->inserter.defers},
                batch->rows, err));
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, play.keys);
    return task_emit_valid(task, batch, out, err);
}
