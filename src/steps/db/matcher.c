/* Chooses how to fetch the rows of a batch's keys, and keeps what was fetched. */
#include "steps/db/matcher.h"

#include "data/key.h"
#include "steps/db/matcher_fetch.h"

/* With more rows of one key than this, the database's index tests a range faster than we do. */
enum { MOST_ROWS_SCANNED = 2000 };
/* Past this many keys, those that sorted input has left behind are dropped. */
enum { MOST_PASSED_KEYS = 1 << 15 };
/* Fetches that have cost less than this are not worth a count of the table. */
enum { LEAST_COST_WEIGHED = 3000 };
/* A known key takes about KEY_BYTES beside its values, and a whole table at most one part in
 * BUDGET_PARTS of the budget. */
enum { KEY_BYTES = 100, BUDGET_PARTS = 4 };

static const DbColumn *
column_of(const Matcher *matcher, int column)
{
    return &matcher->spec.table->columns.items[column];
}

static MatchMethod
choose_method(const Matcher *matcher)
{
    const MatcherSpec *spec = &matcher->spec;
    bool has_key = false, exact = true, testable = true, has_like = false;
    for (int i = 0; i < spec->conditions->count; i++) {
        const Condition *condition = &spec->conditions->items[i];
        const DbColumn *column = column_of(matcher, condition->column);
        bool column_exact = db_column_is_exact(spec->db, column);
        has_like |= condition->option.compare == COMPARE_LIKE;
        if (condition_is_equality(condition)) {
            has_key = true;
            exact &= column_exact;
        } else if (condition->source) {
            testable &= column_exact && column->type.kind != TYPE_TEXT;
        }
    }
    if (spec->load_all && !has_like)
        return MATCH_IN_MEMORY;
    if (spec->one_by_one || !has_key || !testable || has_like || db_is(spec->db, DB_OTHER) ||
        (spec->writes && !conditions_are_equalities(spec->conditions)))
        return MATCH_BY_ROW;
    return exact ? MATCH_BY_LIST : MATCH_BY_JOIN;
}

static void
use_method(Matcher *matcher, MatchMethod method)
{
    Arena *arena = &matcher->arena;
    const MatcherSpec *spec = &matcher->spec;
    matcher->method = method;
    matcher->sent = matcher->keys = matcher->local = matcher->constant = (Conditions){0};
    Buf selected = {0};
    db_sql_columns(spec->db, &selected, NULL, spec->table, &spec->columns);
    for (int i = 0; i < spec->conditions->count; i++) {
        Condition condition = spec->conditions->items[i];
        if (method != MATCH_BY_ROW && condition.source && !condition_is_equality(&condition)) {
            *LIST_ADD(arena, &matcher->local) = condition;
            buf_printf(&selected, "%s%s", selected.len ? ", " : "",
                       db_quoted(spec->db, arena, condition.fit.name));
            continue;
        }
        *LIST_ADD(arena, &matcher->sent) = condition;
        Conditions *part = condition.source ? &matcher->keys : &matcher->constant;
        *LIST_ADD(arena, part) = condition;
    }
    buf_add_text(&selected, selected.len ? "" : "1");
    matcher->selected = buf_finish(&selected, arena);
    db_query_close(matcher->by_row);
    matcher->by_row = NULL;
}

static const char *
order_sql(Matcher *matcher)
{
    const MatcherSpec *spec = &matcher->spec;
    const IntList *primary = &spec->table->primary_key;
    if (spec->order_by && *spec->order_by)
        return arena_printf(&matcher->arena, " ORDER BY %s\n", spec->order_by);
    if (spec->order_by || !primary->count)
        return "";
    Buf sql = {0};
    buf_add_text(&sql, " ORDER BY ");
    db_sql_columns(spec->db, &sql, NULL, spec->table, primary);
    return buf_finish(&sql, &matcher->arena);
}

Status
matcher_open(Matcher *matcher, const MatcherSpec *spec, Error *err)
{
    *matcher = (Matcher){.spec = *spec,
                         .staging.db = spec->db,
                         .stays_partial = !db_is_columnar(spec->db),
                         .table_rows = -1,
                         .highest = INT64_MIN,
                         .round = 1};
    matcher->table_sql = db_quoted_table(spec->db, &matcher->arena, spec->table->name);
    matcher->order_sql = order_sql(matcher);
    use_method(matcher, choose_method(matcher));
    matcher->trusts_order =
        spec->ordered_by_last && db_is_columnar(spec->db) && matcher->method == MATCH_BY_LIST &&
        column_of(matcher, spec->columns.items[spec->columns.count - 1])->type.kind == TYPE_INT;
    for (int i = 0; i < matcher->keys.count; i++)
        staging_add_key(&matcher->staging, column_of(matcher, matcher->keys.items[i].column));
    staging_add(&matcher->staging, &(DbColumn){.type = TYPE_OF(TYPE_INT)});
    return matcher->method == MATCH_IN_MEMORY ? matcher_fetch_all(matcher, err) : OK;
}

Status
matcher_takes(Matcher *matcher, size_t rows, bool *at_once, Error *err)
{
    *at_once = matcher->method == MATCH_BY_LIST;
    return matcher->method == MATCH_BY_JOIN && rows >= STAGING_LEAST_ROWS
               ? staging_prepare(&matcher->staging, at_once, err)
               : OK;
}

static Type
stored_type(const Matcher *matcher, int position)
{
    const IntList *columns = &matcher->spec.columns;
    return position < columns->count ? column_of(matcher, columns->items[position])->type
                                     : matcher->local.items[position - columns->count].fit.type;
}

Value
matcher_keep(Matcher *matcher, int position, Value value)
{
    if (!value.null && type_is_stored_as_text(stored_type(matcher, position)))
        value.text = arena_str(&matcher->rows, value.text);
    return value;
}

static size_t
stored_bytes(const Matcher *matcher)
{
    return sizeof(Stored) +
           sizeof(Value) * (size_t)(matcher->spec.columns.count + matcher->local.count);
}

/* Its values are still to be set. */
static Stored *
add_row(Matcher *matcher, Matches *matches)
{
    Stored *stored = arena_alloc(&matcher->rows, stored_bytes(matcher));
    stored->next = NULL;
    stored->mark = 0;
    *(matches->last ? &matches->last->next : &matches->first) = stored;
    matches->last = stored;
    matches->count++;
    matcher->most_rows = MAX(matcher->most_rows, matches->count);
    return stored;
}

Stored *
matcher_add(Matcher *matcher, Matches *matches, const Value *values)
{
    Stored *stored = add_row(matcher, matches);
    for (int i = 0; i < matcher->spec.columns.count + matcher->local.count; i++) {
        Value *value = memcpy(&stored->values[i], &values[i], sizeof *value);
        if (!value->null && type_is_stored_as_text(stored_type(matcher, i)))
            value->text = arena_str(&matcher->rows, value->text);
    }
    return stored;
}

/* Sets one value of each of the rows that were kept. */
static void
take_column(Matcher *matcher, const Column *column, int position, Stored *const *kept, size_t rows)
{
    bool is_text = type_is_stored_as_text(column->type);
    for (size_t row = 0; row < rows; row++) {
        if (!kept[row])
            continue;
        Value *value = &kept[row]->values[position];
        *value = column_get(column, row);
        if (is_text && !value->null)
            value->text = arena_str(&matcher->rows, value->text);
    }
}

static bool
is_out_of_order(const Matcher *matcher, const Stored *stored, const Stored *before)
{
    int last = matcher->spec.columns.count - 1;
    return before && (before->values[last].null || stored->values[last].null ||
                      before->values[last].integer > stored->values[last].integer);
}

Status
matcher_take_result(Matcher *matcher, Batch *result, Matches *const *owners, Error *err)
{
    int count = matcher->spec.columns.count + matcher->local.count;
    for (int i = 0; i < count; i++)
        TRY(result_retype(result, i, stored_type(matcher, i), matcher->spec.table->name.name, err));
    size_t enough = matcher->local.count ? 0 : matcher->spec.enough;
    Stored **kept = NEW_ARRAY(result->arena, Stored *, result->rows);
    Stored **before = RAW_ARRAY(result->arena, Stored *, result->rows);
    for (size_t row = 0; row < result->rows; row++) {
        Matches *matches = owners[row];
        before[row] = matches ? matches->last : NULL;
        if (matches && enough && matches->count >= enough)
            matches->count++;
        else if (matches)
            kept[row] = add_row(matcher, matches);
    }
    for (int i = 0; i < count; i++)
        take_column(matcher, batch_column(result, i), i, kept, result->rows);
    for (size_t row = 0; matcher->trusts_order && row < result->rows; row++)
        matcher->met_disorder |= kept[row] && is_out_of_order(matcher, kept[row], before[row]);
    return OK;
}

Batch *
matcher_keys_of(const Matcher *matcher, Batch *probe)
{
    Batch *keys = batch_derive(probe, matcher->keys.count);
    for (int i = 0; i < keys->count; i++)
        keys->slots[i] = probe->slots[matcher->keys.items[i].slot];
    return keys;
}

uint32_t *
matcher_learn(Matcher *matcher, Batch *keys)
{
    uint32_t *ids = RAW_ARRAY(keys->arena, uint32_t, keys->rows);
    size_t before = matcher->known.count;
    key_table_insert(&matcher->known, key_encode_first(keys, keys->count), keys->rows, ids);
    Matches *fresh = NEW_ARRAY(&matcher->rows, Matches, matcher->known.count - before);
    buf_reserve(&matcher->matches, (matcher->known.count - before) * sizeof(Matches *));
    matcher->matches.len = matcher->known.count * sizeof(Matches *);
    for (size_t id = before; id < matcher->known.count; id++)
        matcher_known(matcher)[id] = fresh++;
    return ids;
}

size_t
matcher_size_bytes(const Matcher *matcher)
{
    return matcher->rows.size_bytes + matcher->matches.capacity +
           key_table_size_bytes(&matcher->known);
}

static void
drop_known(Matcher *matcher)
{
    key_table_free(&matcher->known);
    arena_reset(&matcher->rows);
    matcher->matches.len = 0;
    if (matcher->charged_bytes)
        budget_refund(matcher->spec.budget, matcher->charged_bytes);
    matcher->charged_bytes = 0;
    matcher->is_whole = false;
}

static void
forget_if_large(Matcher *matcher)
{
    if (matcher->is_passing && matcher->known.count > MOST_PASSED_KEYS)
        drop_known(matcher);
    size_t size_bytes = matcher_size_bytes(matcher);
    if (size_bytes <= matcher->charged_bytes)
        return;
    if (budget_try_charge(matcher->spec.budget, size_bytes - matcher->charged_bytes)) {
        matcher->charged_bytes = size_bytes;
    } else {
        matcher->stays_partial |= matcher->is_whole;
        drop_known(matcher);
    }
}

/* Whether to read the table whole rather than fetch these keys. */
static Status
weigh_fetch(Matcher *matcher, Batch *probe, bool *reads_whole, Error *err)
{
    const MatcherSpec *spec = &matcher->spec;
    *reads_whole = false;
    if (matcher->method != MATCH_BY_LIST || matcher->stays_partial)
        return OK;
    matcher->spent += matcher_fetch_cost(matcher, probe);
    if ((int64_t)matcher->spent < MAX(matcher->table_rows, LEAST_COST_WEIGHED))
        return OK;
    TRY(db_count_columnar(matcher->is_rising ? matcher->onlooker : spec->db, spec->table,
                          &matcher->table_rows, err));
    size_t rows = (size_t)matcher->table_rows;
    matcher->stays_partial =
        matcher->table_rows < 0 ||
        rows * (stored_bytes(matcher) + KEY_BYTES) > spec->budget->limit_bytes / BUDGET_PARTS;
    *reads_whole = !matcher->stays_partial && matcher->spent >= rows;
    return OK;
}

/* A table of such keys sees as it grows whether they lie close enough to need no hashing. */
static bool
has_integer_key(const Matcher *matcher)
{
    return matcher->keys.count == 1 && matcher->keys.items[0].fit.type.kind == TYPE_INT;
}

static Status
read_whole(Matcher *matcher, Error *err)
{
    drop_known(matcher);
    if (!has_integer_key(matcher))
        key_table_reserve(&matcher->known, (size_t)matcher->table_rows);
    Status st = matcher_fetch_all(matcher, err);
    matcher->is_whole = st == OK;
    if (st == OK || st == ERR_CANCELLED)
        return st;
    /* It did not fit, or a row that may never be asked for has a value that we cannot hold. */
    drop_known(matcher);
    arena_free(&matcher->rows);
    matcher->stays_partial = true;
    return OK;
}

static Status
note_rise(Matcher *matcher, Batch *keys, Error *err)
{
    matcher->is_rising = false;
    if (!has_integer_key(matcher) || !keys->rows)
        return OK;
    const Column *values = batch_column(keys, 0);
    int64_t before = matcher->highest, low = INT64_MAX, high = before;
    for (size_t row = 0; row < keys->rows; row++) {
        low = MIN(low, values->ints[row]);
        high = MAX(high, values->ints[row]);
    }
    matcher->highest = high;
    /* What `on_connect` makes, such as a temporary table, another connection would make anew. */
    if (!matcher->sole_writer || matcher->method != MATCH_BY_LIST || matcher->is_whole ||
        db_url(matcher->spec.db)->on_connect || before == INT64_MIN || low <= before ||
        (values->nulls && memchr(values->nulls, 1, keys->rows)))
        return OK;
    if (!matcher->onlooker)
        TRY(session_open_reader(matcher->sole_writer, &matcher->onlooker, err));
    matcher->is_rising = true;
    return OK;
}

/* The id of each row's key, once the new ones have been fetched. */
static Status
identify(Matcher *matcher, Batch *probe, uint32_t **ids, Error *err)
{
    Batch *keys = matcher_keys_of(matcher, probe);
    /* A key that is new here may equal one whose rows this step has changed since. */
    if (matcher->spec.writes && matcher->method != MATCH_BY_LIST)
        matcher_forget(matcher);
    if (matcher->method != MATCH_IN_MEMORY)
        forget_if_large(matcher);
    TRY(note_rise(matcher, keys, err));
    if (matcher->method == MATCH_IN_MEMORY || (matcher->is_whole && !matcher->spec.writes)) {
        *ids = RAW_ARRAY(probe->arena, uint32_t, probe->rows);
        key_table_find(&matcher->known, key_encode_first(keys, keys->count), keys->rows, *ids);
        return OK;
    }
    size_t first = matcher->known.count, count = 0;
    if (!first && !has_integer_key(matcher))
        key_table_reserve(&matcher->known, probe->rows);
    *ids = matcher_learn(matcher, keys);
    if (matcher->is_whole)
        return OK;
    uint32_t *pick = RAW_ARRAY(probe->arena, uint32_t, probe->rows);
    for (size_t row = 0; row < probe->rows; row++)
        if ((*ids)[row] == first + count)
            pick[count++] = (uint32_t)row;
    matcher->is_passing = false;
    if (!count)
        return OK;
    Batch *fresh = count < probe->rows ? batch_pick(probe, pick, count) : probe;
    bool reads_whole;
    TRY(weigh_fetch(matcher, fresh, &reads_whole, err));
    if (reads_whole) {
        TRY(read_whole(matcher, err));
        return identify(matcher, probe, ids, err);
    }
    TRY(matcher_fetch(matcher, fresh, first, err));
    matcher->is_passing &= count > probe->rows / 10 * 9;
    return OK;
}

Status
matcher_find(Matcher *matcher, Batch *probe, Matches ***found, Error *err)
{
    if (matcher->local.count && matcher->method != MATCH_IN_MEMORY &&
        matcher->most_rows > MOST_ROWS_SCANNED) {
        matcher_forget(matcher);
        use_method(matcher, MATCH_BY_ROW);
    }
    const uint8_t *hopeless = probe_hopeless(probe);
    Batch *hopeful = batch_filter(probe, hopeless, false);
    uint32_t *ids;
    TRY(identify(matcher, hopeful, &ids, err));
    if (matcher->met_disorder) {
        matcher->met_disorder = matcher->trusts_order = false;
        drop_known(matcher);
        TRY(identify(matcher, hopeful, &ids, err));
    }
    *found = RAW_ARRAY(probe->arena, Matches *, probe->rows);
    for (size_t row = 0; row < probe->rows; row++) {
        uint32_t id = hopeless[row] ? KEY_MISSING : *ids++;
        (*found)[row] = id == KEY_MISSING ? NEW(probe->arena, Matches) : matcher_known(matcher)[id];
    }
    return OK;
}

const Stored *
matcher_next(const Matcher *matcher, const Stored *stored, Batch *probe, size_t row)
{
    for (; stored; stored = stored->next) {
        bool holds = true;
        for (int i = 0; holds && i < matcher->local.count; i++) {
            const Condition *condition = &matcher->local.items[i];
            holds = condition_holds(condition, stored->values[matcher->spec.columns.count + i],
                                    column_get(batch_column(probe, condition->slot), row));
        }
        if (holds)
            break;
    }
    return stored;
}

Status
matcher_order_changes(Matcher *matcher, const MatchesList *changing, Error *err)
{
    bool meets = false;
    for (int i = 0; i < changing->count; i++)
        meets |= changing->items[i]->round == matcher->round;
    matcher->round += meets;
    for (int i = 0; i < changing->count; i++)
        changing->items[i]->round = matcher->round;
    return meets ? db_flush(matcher->spec.db, err) : OK;
}

void
matcher_forget(Matcher *matcher)
{
    if (matcher->method != MATCH_IN_MEMORY)
        drop_known(matcher);
    matcher->spent = 0;
}

void
matcher_undo(Matcher *matcher)
{
    matcher_forget(matcher);
    staging_forget(&matcher->staging);
}

void
matcher_close(Matcher *matcher)
{
    matcher->method = MATCH_BY_ROW;
    matcher_forget(matcher);
    db_query_close(matcher->by_row);
    db_close(matcher->onlooker);
    matcher->onlooker = NULL;
    staging_close(&matcher->staging);
    buf_free(&matcher->matches);
    arena_free(&matcher->rows);
    arena_free(&matcher->arena);
}
