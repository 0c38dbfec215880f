/* Plays a batch against the rows that its keys found, and then sends only the outcome: deletions,
 * updates and insertions, one statement each. */
#include "steps/db/isolate.h"
#include "steps/db/load_sink.h"
#include "steps/db/upsert.h"

typedef enum { DID_NOTHING, DID_MISS, DID_INSERT, DID_UPDATE, DID_DELETE, DID_REFUSE } Outcome;

/* What is still to be sent for one key. Its Matches' mark is its position, plus one. */
typedef struct {
    Matches *matches;
    Outcome kind;
    uint32_t first_row; /* gives the key, and the values that are only inserted */
    uint32_t last_row;  /* gives the others */
} Change;

typedef struct {
    Task *task;
    UpsertState *state;
    Batch *probe, *values;
    uint8_t *actions, *outcomes;
    /* Why a row's values could not be inserted, or set. They only matter if it comes to that. */
    const RowError **insert_faults, **update_faults;
    Value *scratch;
    Change *changes;
    int change_count;
    bool remembers; /* what the matcher has found is kept for later batches */
} Play;

static Batch *
values_of(const Play *play, const uint32_t *first, const uint32_t *last, size_t count)
{
    Batch *rows = batch_pick(play->values, first, count);
    memcpy(rows->slots, batch_pick(play->values, last, count)->slots,
           sizeof(Slot) * (size_t)play->state->updated_count);
    return rows;
}

static Status
send_kind(Play *play, Outcome kind, Error *err)
{
    UpsertState *state = play->state;
    uint32_t *first = RAW_ARRAY(play->task->arena, uint32_t, play->change_count);
    uint32_t *last = RAW_ARRAY(play->task->arena, uint32_t, play->change_count);
    size_t count = 0;
    for (int i = 0; i < play->change_count; i++) {
        first[count] = play->changes[i].first_row;
        last[count] = play->changes[i].last_row;
        count += play->changes[i].kind == kind;
    }
    if (!count)
        return OK;
    Batch *rows = values_of(play, first, last, count);
    if (kind == DID_INSERT)
        return inserter_run(&state->inserter, rows, NULL, err);
    rows->count = kind == DID_UPDATE ? state->updated_count : 0;
    return changer_run(kind == DID_UPDATE ? &state->updater : &state->deleter,
                       batch_pick(play->probe, first, count), rows, err);
}

static Status
send_changes(Play *play, Error *err)
{
    UpsertState *state = play->state;
    if (state->defers) {
        MatchesList changing = {RAW_ARRAY(play->task->arena, Matches *, play->change_count)};
        for (; changing.count < play->change_count; changing.count++)
            changing.items[changing.count] = play->changes[changing.count].matches;
        TRY(matcher_order_changes(&state->matcher, &changing, err));
    }
    state->updater.staging.keys_rise = state->deleter.staging.keys_rise =
        state->matcher.is_rising && state->matcher.is_passing;
    TRY(send_kind(play, DID_DELETE, err));
    TRY(send_kind(play, DID_UPDATE, err));
    TRY(send_kind(play, DID_INSERT, err));
    for (int i = 0; i < play->change_count; i++)
        play->changes[i].matches->mark = 0;
    play->change_count = 0;
    return OK;
}

/* A second update of a key replaces the first, unless each row's own fate is to be reported. */
static Status
plan_change(Play *play, Matches *matches, Outcome kind, size_t row, Error *err)
{
    play->outcomes[row] = kind;
    Change *earlier = matches->mark ? &play->changes[matches->mark - 1] : NULL;
    if (earlier && kind == DID_UPDATE && (earlier->kind == DID_UPDATE || matches->count == 1) &&
        !step_tolerates_errors(play->task->step)) {
        earlier->last_row = (uint32_t)row;
        return OK;
    }
    if (earlier)
        TRY(send_changes(play, err));
    play->changes[play->change_count++] = (Change){matches, kind, (uint32_t)row, (uint32_t)row};
    matches->mark = play->change_count;
    return OK;
}

static bool
differs(const Play *play, const Matches *matches)
{
    const UpsertConfig *config = play->task->step->config;
    for (const Stored *stored = matches->first; stored; stored = stored->next) {
        for (int i = 0; i < play->state->updated_count; i++)
            if (!fit_same(&play->state->fits[i], stored->values[i], play->scratch[i]))
                return true;
        if (config->compare_first)
            break;
    }
    return false;
}

static Status
play_row(Play *play, Matches *matches, size_t row, Error *err)
{
    UpsertState *state = play->state;
    RowAction action = play->actions[row];
    if (action == DO_UPSERT)
        action = matches->count ? DO_UPDATE : DO_INSERT;
    play->outcomes[row] = action == DO_NOTHING || matches->count ? DID_NOTHING : DID_MISS;
    if (action == DO_NOTHING || (action != DO_INSERT && !matches->count))
        return OK;
    if (action == DO_DELETE) {
        *matches = (Matches){.mark = matches->mark, .round = matches->round};
        return plan_change(play, matches, DID_DELETE, row, err);
    }
    if ((action == DO_INSERT ? play->insert_faults : play->update_faults)[row]) {
        play->insert_faults[row] =
            action == DO_INSERT ? play->insert_faults[row] : play->update_faults[row];
        play->outcomes[row] = DID_REFUSE;
        return OK;
    }
    for (int i = 0; i < state->updated_count; i++)
        play->scratch[i] = column_get(batch_column(play->values, i), row);
    if (action == DO_INSERT) {
        matcher_add(&state->matcher, matches, play->scratch);
        return plan_change(play, matches, DID_INSERT, row, err);
    }
    if (!differs(play, matches))
        return OK;
    for (int i = 0; play->remembers && i < state->updated_count; i++)
        play->scratch[i] = matcher_keep(&state->matcher, i, play->scratch[i]);
    for (Stored *stored = matches->first; stored; stored = stored->next)
        memcpy(stored->values, play->scratch, sizeof(Value) * (size_t)state->updated_count);
    return plan_change(play, matches, DID_UPDATE, row, err);
}

static Status
play_rows(void *context, size_t start, size_t count, Error *err)
{
    Play *play = context;
    Matcher *matcher = &play->state->matcher;
    bool at_once = true;
    if (count > 1)
        TRY(matcher_takes(matcher, count, &at_once, err));
    for (size_t end = start + count, step = at_once ? count : 1; start < end; start += step) {
        Matches **found;
        play->change_count = 0;
        if (!play->remembers)
            matcher_forget(matcher);
        TRY(matcher_find(matcher, batch_slice(play->probe, start, step), &found, err));
        for (size_t i = 0; i < step; i++) {
            matcher_look_ahead(found, i, step);
            TRY(play_row(play, found[i], start + i, err));
        }
        TRY(send_changes(play, err));
    }
    return OK;
}

static void
undo(void *context)
{
    UpsertState *state = ((Play *)context)->state;
    matcher_undo(&state->matcher);
    changer_undo(&state->updater);
    changer_undo(&state->deleter);
}

static const Column *
read_actions(Task *task, Batch *batch)
{
    static const char *const words[] = {"upsert", "insert", "update", "delete"};
    const UpsertState *state = task->step->state;
    Column *actions = column_new(task->arena, TYPE_OF(TYPE_BOOL), batch->rows);
    memset(actions->bools, (int)state->usual, batch->rows);
    const Column *given =
        state->action ? expr_eval(state->action, batch, NULL, &task->errors) : NULL;
    for (size_t row = 0; given && row < batch->rows; row++) {
        uint8_t action = 0;
        while (action < DO_NOTHING && !str_equal_nocase(given->texts[row], str_of(words[action])))
            action++;
        actions->bools[row] = action;
        if (action == DO_NOTHING && !column_is_null(given, row))
            row_errors_add(&task->errors, row, NULL,
                           "the action '%s' is not insert, update, delete or upsert",
                           SHOW(given->texts[row]));
    }
    return actions;
}

static void
fit_values(Play *play, Batch *batch)
{
    const UpsertState *state = play->state;
    Arena *arena = play->task->arena;
    RowErrors faults = {.arena = arena}, checked = {.arena = arena};
    play->values = fits_apply(state->fits, state->columns.count, batch, &faults);
    if (state->columns.count)
        inserter_check(&state->inserter, play->values, &checked);
    for (int i = 0; i < checked.list.count; i++)
        *LIST_ADD(arena, &faults.list) = checked.list.items[i];
    play->insert_faults = NEW_ARRAY(arena, const RowError *, batch->rows);
    play->update_faults = NEW_ARRAY(arena, const RowError *, batch->rows);
    for (int i = faults.list.count; i-- > 0;) {
        const RowError *fault = &faults.list.items[i];
        play->insert_faults[fault->row] = fault;
        for (int j = 0; j < state->updated_count; j++)
            if (text_equal(fault->column, state->fits[j].name))
                play->update_faults[fault->row] = fault;
    }
}

/* Notes the rows that were refused here, counts the others, and says which matched. */
static const Column *
settle(const Play *play, size_t rows)
{
    Task *task = play->task;
    const UpsertConfig *config = task->step->config;
    UpsertState *state = play->state;
    for (int i = 0; i < task->errors.list.count; i++)
        play->outcomes[task->errors.list.items[i].row] = DID_NOTHING;
    Column *found = column_new(task->arena, TYPE_OF(TYPE_BOOL), rows);
    int64_t counts[DID_REFUSE + 1] = {0};
    for (size_t row = 0; row < rows; row++) {
        Outcome outcome = play->outcomes[row];
        counts[outcome]++;
        found->bools[row] = outcome != DID_MISS && outcome != DID_INSERT;
        if (outcome == DID_REFUSE)
            row_errors_add(&task->errors, row, play->insert_faults[row]->column, "%s",
                           play->insert_faults[row]->message);
        else if (outcome == DID_MISS && config->must_match)
            row_errors_add(&task->errors, row, NULL, "table %s has no row with %s",
                           state->table->name.name,
                           conditions_describe(&state->conditions, play->probe, row));
    }
    state->inserted += counts[DID_INSERT];
    state->updated += counts[DID_UPDATE];
    state->deleted += counts[DID_DELETE];
    task->step->counters.rows_written +=
        counts[DID_INSERT] + counts[DID_UPDATE] + counts[DID_DELETE];
    return found;
}

Status
upsert_push(Task *task, Batch *batch, Error *err)
{
    const UpsertConfig *config = task->step->config;
    UpsertState *state = task->step->state;
    Batch *probe = batch_extend(conditions_probe(&state->conditions, batch, &task->errors), 1);
    batch_set(probe, probe->count - 1, read_actions(task, batch));
    TRY(reject_from_both(task, &batch, &probe, err));
    Play play = {.task = task,
                 .state = state,
                 .probe = probe,
                 .actions = batch_column(probe, probe->count - 1)->bools,
                 .outcomes = arena_zalloc(task->arena, batch->rows),
                 .scratch = RAW_ARRAY(task->arena, Value, state->updated_count),
                 .changes = RAW_ARRAY(task->arena, Change, batch->rows)};
    probe->count--;
    fit_values(&play, batch);
    TRY(task_wait_turn(task, err));
    play.remembers = db_is_columnar(state->db) && !table_use_is_volatile(task->step);
    /* With actions, a deletion may make room for a later row. */
    state->defers = state->inserter.defers = state->updater.defers = state->deleter.defers =
        !state->action &&
        isolate_may_defer(task->step, state->db, state->table, &state->updater.spec.columns);
    state->matcher.sole_writer =
        state->defers && isolate_is_alone(task->step) ? state->session : NULL;
    TRY(isolate(task,
                &(Isolation){state->db, &play, play_rows, undo,
                             .one_by_one = state->matcher.method == MATCH_BY_ROW,
                             .cannot_undo = state->table->not_atomic, .defers = state->defers},
                batch->rows, err));
    const Column *found = settle(&play, batch->rows);
    Batch *out = batch_extend(batch, config->found_as != NULL);
    if (config->found_as)
        batch_set(out, batch->count, found);
    return task_emit_valid(task, batch, out, err);
}
