/* Which stored facts are held in memory. They are asked for by one column of the key, the probe:
 *
 *  - nothing is read for a batch that lies above every value so far;
 *  - a batch of neighbouring integers reads their range, and further ahead while the feed moves on
 *    in order, so that loading a table again takes little memory;
 *  - a scattered batch reads the facts with its own values;
 *  - once scattered reads have cost as much, the whole table is read, if the budget has room. */
#include "steps/star/facts.h"

#include "data/key.h"
#include "db/sql.h"

#include <inttypes.h>

enum {
    RANGE_ROWS = 1 << 16,     /* what a range should hold */
    DENSE_SPACING = 16,       /* integers further apart than this are scattered */
    ROWS_PER_READ = 1 << 16,  /* reading this many facts costs about as much as a scattered read */
    MAX_SCATTERED_READS = 32, /* and this many as much as the whole of a large table */
    ESTIMATED_KEY_BYTES = 96, /* of a fact's key and measures, in the window */
    BUDGET_SHARE = 3,         /* the whole table may take a third of what is free */
};

/* ---- Contents ---- */

const Str *
occurrences_number(Occurrences *occurrences, Arena *arena, const Str *keys, size_t rows)
{
    uint32_t *ids = RAW_ARRAY(arena, uint32_t, rows);
    key_table_insert(&occurrences->rows, keys, rows, ids);
    Str *numbered = RAW_ARRAY(arena, Str, rows);
    for (size_t row = 0; row < rows; row++) {
        if (ids[row] * sizeof(uint32_t) == occurrences->counts.len)
            buf_add(&occurrences->counts, &(uint32_t){0}, sizeof(uint32_t));
        uint32_t *count = (uint32_t *)(void *)occurrences->counts.data + ids[row];
        char *key = arena_text_begin(arena, keys[row].len + sizeof *count);
        if (keys[row].len)
            memcpy(key, keys[row].ptr, keys[row].len);
        memcpy(key + keys[row].len, count, sizeof *count);
        numbered[row] = arena_text_end(arena, keys[row].len + sizeof *count);
        ++*count;
    }
    return numbered;
}

void
occurrences_free(Occurrences *occurrences)
{
    key_table_free(&occurrences->rows);
    buf_free(&occurrences->counts);
}

KnownFact *
window_add(Facts *facts, int64_t id, Str measures, int64_t synced)
{
    Window *window = &facts->window;
    KnownFact *fact = (KnownFact *)(void *)buf_reserve(&window->facts, facts->fact_bytes);
    window->facts.len += facts->fact_bytes;
    fact->id = id;
    fact->synced = synced;
    fact->measures = arena_str(&window->arena, measures).ptr;
    fact->measure_bytes = (uint32_t)measures.len;
    return fact;
}

void
window_clear(Window *window)
{
    key_table_free(&window->keys);
    buf_free(&window->facts);
    arena_free(&window->arena);
    window->fetched = 0;
}

static size_t
window_size_bytes(const Window *window)
{
    return key_table_size_bytes(&window->keys) + window->facts.len + window->arena.size_bytes;
}

Status
window_charge(Facts *facts, Error *err)
{
    Budget *budget = facts->table.step->settings->budget;
    size_t size_bytes = window_size_bytes(&facts->window) +
                        key_table_size_bytes(&facts->occurrences.rows) +
                        facts->occurrences.counts.len;
    if (size_bytes > facts->charged_bytes)
        TRY(budget_charge(budget, size_bytes - facts->charged_bytes, facts->table.shown, err));
    else
        budget_refund(budget, facts->charged_bytes - size_bytes);
    facts->charged_bytes = size_bytes;
    return OK;
}

typedef struct {
    Facts *facts;
    Occurrences occurrences;
} Reading;

static Status
take_facts(void *context, Batch *rows, Error *err)
{
    Reading *reading = context;
    Facts *facts = reading->facts;
    const StarTable *table = &facts->table;
    const Str *keys = star_table_keys(table, stored_rows_by_member(table, rows));
    if (facts->is_counted)
        keys = occurrences_number(&reading->occurrences, rows->arena, keys, rows->rows);
    const Str *measures = star_table_tracked(table, rows);
    const int64_t *ids = table->id < 0 ? NULL : batch_column(rows, table->id)->ints;
    uint32_t *numbers = RAW_ARRAY(rows->arena, uint32_t, rows->rows);
    key_table_insert(&facts->window.keys, keys, rows->rows, numbers);
    for (size_t row = 0; row < rows->rows; row++) {
        if (numbers[row] != facts->window.fetched)
            continue; /* another tool stored the key twice */
        facts->window.fetched++;
        KnownFact *fact =
            window_add(facts, ids ? ids[row] : 0, measures[row], facts_sync_date(facts, rows, row));
        for (int i = 0; i < table->references.count; i++) {
            int at = table->references.items[i];
            fact->versions[i] =
                dimension_find(table->columns.items[at].parent, batch_column(rows, at), row);
        }
    }
    return window_charge(facts, err);
}

Status
window_read(Facts *facts, const char *where, Error *err)
{
    const StarTable *table = &facts->table;
    Arena arena = {0};
    if (facts->is_counted && table->id >= 0)
        where = arena_printf(&arena, "%s ORDER BY %s", where,
                             star_table_quoted(table, &arena, table->id));
    window_clear(&facts->window);
    Reading reading = {.facts = facts};
    Status status = star_table_read(table, where, take_facts, &reading, err);
    occurrences_free(&reading.occurrences);
    arena_free(&arena);
    if (facts->window.kind == WINDOW_NONE)
        facts->scattered_rows += facts->window.fetched;
    return status;
}

/* ---- Choosing ---- */

/* Higher is better. A measure repeats more than a member does, so it serves counted facts last. */
static int
probe_merit(const Facts *facts, int column)
{
    TypeKind kind = facts->table.schema.items[column].type.kind;
    if (facts->table.columns.items[column].parent)
        return facts->is_counted ? 4 : 1;
    if (kind == TYPE_INT || kind == TYPE_DATE)
        return 3;
    return kind == TYPE_TEXT || kind == TYPE_DECIMAL || kind >= TYPE_TIMESTAMP ? 2 : 0;
}

void
window_choose_probe(Facts *facts)
{
    int best = 0;
    facts->probe = -1;
    for (int i = 0; i < facts->table.key.count; i++) {
        int column = facts->table.key.items[i], merit = probe_merit(facts, column);
        if (merit > best) {
            best = merit;
            facts->probe = column;
        }
    }
    facts->probe_is_integer = best == 3 && !facts->is_counted;
}

static void
add_member_ids(const RoleRows *role, size_t row, Buf *list)
{
    const Dimension *dimension = role->dimension;
    History history = member_history(dimension, dimension_member(dimension, role->members[row]));
    for (uint32_t i = 0; i < history.count; i++)
        buf_printf(list, ", %" PRId64, dimension_id(dimension, history.versions[i]));
}

/* The facts that share a probe value with a row. A collation may add others, which is harmless. */
static const char *
where_listed(const Facts *facts, const FactRows *batch)
{
    const StarTable *table = &facts->table;
    Arena *arena = batch->rows->arena;
    size_t rows = batch->rows->rows;
    const RoleRows *role = NULL;
    for (int i = 0; i < table->references.count; i++)
        if (table->references.items[i] == facts->probe)
            role = batch->roles[i];
    Batch *probe = batch_project(batch->rows, &facts->probe, 1);
    if (role)
        batch_set(probe, 0, member_column(arena, role->members, rows));
    const Column *values = batch_column(probe, 0);

    KeyTable distinct = {0};
    uint32_t *numbers = RAW_ARRAY(arena, uint32_t, rows);
    key_table_insert(&distinct, key_encode(arena, probe, &(KeyPart){0}, 1), rows, numbers);
    key_table_free(&distinct);
    Buf list = {0};
    bool has_null = false;
    for (size_t row = 0, listed = 0; row < rows; row++) {
        if (numbers[row] != listed)
            continue;
        listed++;
        if (role ? role->members[row] == NO_MEMBER : column_is_null(values, row)) {
            has_null = true;
        } else if (role) {
            add_member_ids(role, row, &list);
        } else {
            buf_add_text(&list, ", ");
            db_sql_literal(table->db, &list, values->type, column_get(values, row));
        }
    }
    const char *name = star_table_quoted(table, arena, facts->probe);
    const char *in =
        list.len ? arena_printf(arena, "%s IN (%s)", name, buf_text(&list) + 2) : "1=0";
    buf_free(&list);
    return has_null ? arena_printf(arena, "WHERE %s OR %s IS NULL", in, name)
                    : arena_printf(arena, "WHERE %s", in);
}

static const char *
where_in_range(const Facts *facts, Arena *arena)
{
    const StarTable *table = &facts->table;
    Type type = table->schema.items[facts->probe].type;
    Buf sql = {0};
    buf_printf(&sql, "WHERE %s BETWEEN ", star_table_quoted(table, arena, facts->probe));
    db_sql_literal(table->db, &sql, type, (Value){.integer = facts->window.low});
    buf_add_text(&sql, " AND ");
    db_sql_literal(table->db, &sql, type,
                   (Value){.integer = MIN(facts->window.high, facts->highest)});
    return buf_finish(&sql, arena);
}

static size_t
allowed_bytes(const Facts *facts)
{
    const Budget *budget = facts->table.step->settings->budget;
    size_t others = MIN(budget->used_bytes - facts->charged_bytes, budget->limit_bytes);
    return budget->force_spill ? 0 : (budget->limit_bytes - others) / BUDGET_SHARE;
}

static bool
whole_is_cheaper(const Facts *facts)
{
    size_t rows = (size_t)(facts->stored_count + facts->new_count);
    if (facts->probe < 0)
        return true;
    return rows * (facts->fact_bytes + ESTIMATED_KEY_BYTES) < allowed_bytes(facts) &&
           (facts->scattered_reads > MIN(rows / ROWS_PER_READ, (size_t)MAX_SCATTERED_READS) ||
            facts->scattered_rows > rows);
}

/* Whether the window serves the batch, after any change that needs no reading. */
static bool
window_serves(Facts *facts, FactRows *batch)
{
    Window *window = &facts->window;
    if (window->kind == WINDOW_WHOLE)
        return facts->probe < 0 || window_size_bytes(window) <= allowed_bytes(facts);
    if (!batch->is_ranged)
        return false;
    if (batch->low > facts->highest) {
        window_clear(window);
        batch->needs_lookup = !batch->rises;
        window->kind = batch->rises ? WINDOW_NONE : WINDOW_RANGE;
        window->low = facts->highest + 1;
        window->high = INT64_MAX;
        return true;
    }
    return window->kind == WINDOW_RANGE && batch->low >= window->low &&
           batch->high <= window->high && window->keys.count < 2 * window->fetched + RANGE_ROWS;
}

static const char *
move_window(Facts *facts, const FactRows *batch)
{
    Window *window = &facts->window;
    int128 width = batch->is_ranged ? (int128)batch->high - batch->low + 1 : 0;
    bool is_dense = width > 0 && width <= (int128)DENSE_SPACING * batch->rows->rows;
    bool moves_on = window->kind == WINDOW_RANGE && width > 0 && batch->low >= window->low &&
                    batch->low <= (int128)window->high + facts->read_ahead &&
                    (is_dense || width <= (int128)facts->read_ahead * 4);
    facts->scattered_reads += !moves_on;
    if (!moves_on && whole_is_cheaper(facts)) {
        window->kind = WINDOW_WHOLE;
        return "";
    }
    if (!is_dense && !moves_on) {
        window->kind = WINDOW_NONE;
        return where_listed(facts, batch);
    }
    int128 ahead = !moves_on                          ? width
                   : window->fetched < RANGE_ROWS / 2 ? (int128)facts->read_ahead * 4
                                                      : facts->read_ahead;
    facts->read_ahead = (int64_t)MIN(MAX(ahead, width), INT64_MAX);
    int128 high = MAX(batch->low + ahead, batch->high);
    window->kind = WINDOW_RANGE;
    window->low = batch->low;
    window->high = high >= facts->highest ? INT64_MAX : (int64_t)high;
    return where_in_range(facts, batch->rows->arena);
}

void
facts_plan(Facts *facts, FactRows *batch)
{
    batch->needs_lookup = !facts->is_all_new;
    if (batch->needs_lookup && !window_serves(facts, batch))
        batch->where = move_window(facts, batch);
    if (facts->probe_is_integer)
        facts->highest = MAX(facts->highest, batch->high);
}

void
facts_skip_past(Facts *facts, int64_t high)
{
    facts->window.kind = WINDOW_NONE;
    if (facts->probe_is_integer)
        facts->highest = MAX(facts->highest, high);
}
