/* Hash aggregation, with sorters behind it. */
#include "steps/relational/grouper.h"

#include "base/mem.h"
#include "base/parallel.h"
#include "steps/relational/holding.h"
#include "steps/relational/sorter.h"

enum { GROUPS_AT_ONCE = 1024, SMALL_TABLE_BYTES = 256 << 10, RECENT_BYTES = 16 << 20 };
/* So that no hash table comes near the greatest id. */
#define LARGEST_TABLE_BYTES ((size_t)48 << 30)

/* Distinct values that an aggregate's sorter has had already. */
typedef struct {
    KeyTable keys;
    size_t rows; /* offered since it was last emptied */
    bool useless;
} Recent;

typedef struct {
    _Alignas(64) GroupTable *table;
    Recent *recent; /* by aggregate */
    size_t charged_bytes;
} Partial;

/* The values of an aggregate that is not FEED_ANY. */
typedef struct {
    Field field;
    Schema schema;
    SortCursor cursor;
    Holding *holdings; /* by worker; NULL if its values must be sorted */
} Feeder;

struct Grouper {
    const Settings *settings;
    const Aggregates *aggregates;
    Arena arena;
    GroupTables tables;
    Partial *partials;
    Feeder *feeders;
    Schema state_schema;
    SortCursor states;
    atomic_bool needs_sorting;
    /* While reading in key order. */
    Groups finished;
    char *unpacked;
    Buf key, value_key;
};

Grouper *
grouper_new(const Settings *settings, const Aggregates *aggregates, bool has_key)
{
    Grouper *grouper = mem_alloc(sizeof *grouper);
    *grouper = (Grouper){settings, aggregates, .finished.aggregates = aggregates};
    Arena *arena = &grouper->arena;
    grouper->partials = arena_zalloc_lines(arena, (size_t)settings->threads * sizeof(Partial));
    grouper->tables =
        (GroupTables){arena_zalloc_lines(arena, (size_t)settings->threads * sizeof(GroupTable)),
                      settings->threads, has_key};
    for (int i = 0; i < settings->threads; i++) {
        grouper->tables.items[i].groups.aggregates = aggregates;
        grouper->partials[i].table = &grouper->tables.items[i];
        grouper->partials[i].recent = NEW_ARRAY(arena, Recent, aggregates->list.count);
    }
    grouper->feeders = NEW_ARRAY(arena, Feeder, aggregates->list.count);
    for (int i = 0; i < aggregates->list.count; i++) {
        Feeder *feeder = &grouper->feeders[i];
        const Aggregate *aggregate = &aggregates->list.items[i];
        if (aggregate->feed == FEED_ANY)
            continue;
        feeder->field.type = aggregate->input;
        feeder->schema = (Schema){&feeder->field, aggregate->state != STATE_COUNT};
        feeder->cursor.sorter = sorter_new(settings, &feeder->schema);
        if (aggregate_can_be_held(aggregate))
            feeder->holdings = NEW_ARRAY(arena, Holding, settings->threads);
        else
            grouper->needs_sorting = true;
    }
    schema_add(arena, &grouper->state_schema, "states", TYPE_OF(TYPE_BINARY));
    grouper->states.sorter = sorter_new(settings, &grouper->state_schema);
    grouper->unpacked = arena_alloc(arena, aggregates->state_bytes);
    return grouper;
}

/* NULL if that aggregate has none. */
static Holding *
holding_of(const Grouper *grouper, const Partial *partial, int index)
{
    Holding *holdings = grouper->feeders[index].holdings;
    return holdings ? &holdings[partial - grouper->partials] : NULL;
}

static void
empty_recent(Recent *recent)
{
    recent->useless |= recent->keys.count > recent->rows / 4 * 3;
    recent->rows = 0;
    key_table_free(&recent->keys);
}

static void
empty_partial(Grouper *grouper, Partial *partial)
{
    group_table_free(partial->table);
    for (int i = 0; i < grouper->aggregates->list.count; i++) {
        empty_recent(&partial->recent[i]);
        if (grouper->feeders[i].holdings)
            holding_free(holding_of(grouper, partial, i));
    }
    budget_track(grouper->settings->budget, &partial->charged_bytes, 0);
}

void
grouper_free(Grouper *grouper)
{
    if (!grouper)
        return;
    for (int i = 0; i < grouper->settings->threads; i++)
        empty_partial(grouper, &grouper->partials[i]);
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        sort_cursor_free(&grouper->feeders[i].cursor);
    sort_cursor_free(&grouper->states);
    groups_free(&grouper->finished);
    buf_free(&grouper->key);
    buf_free(&grouper->value_key);
    arena_free(&grouper->arena);
    free(grouper);
}

/* With room to double. */
static size_t
partial_bytes(const Grouper *grouper, const Partial *partial)
{
    size_t bytes =
        key_table_size_bytes(&partial->table->keys) + groups_size_bytes(&partial->table->groups);
    for (int i = 0; i < grouper->aggregates->list.count; i++) {
        const Holding *holding = holding_of(grouper, partial, i);
        bytes +=
            holding ? holding_size_bytes(holding) : key_table_size_bytes(&partial->recent[i].keys);
    }
    return 2 * bytes;
}

static Status
spill_holding(Grouper *grouper, int worker, int index, Arena *arena, Error *err)
{
    const Partial *partial = &grouper->partials[worker];
    const Holding *holding = holding_of(grouper, partial, index);
    size_t count = holding ? holding_count(holding) : 0;
    for (size_t first = 0; first < count; first += GROUPS_AT_ONCE, arena_reset(arena)) {
        Rows rows =
            holding_rows(holding, &grouper->aggregates->list.items[index], &partial->table->keys,
                         first, MIN(count - first, GROUPS_AT_ONCE), arena);
        TRY(sorter_add(grouper->feeders[index].cursor.sorter, worker, rows, err));
    }
    return OK;
}

static Status
spill_partial(Grouper *grouper, int worker, Error *err)
{
    Partial *partial = &grouper->partials[worker];
    Arena arena = {0};
    Status st = OK;
    for (int i = 0; st == OK && i < grouper->aggregates->list.count; i++)
        st = spill_holding(grouper, worker, i, &arena, err);
    for (size_t first = 0; st == OK && first < partial->table->groups.count;
         first += GROUPS_AT_ONCE) {
        size_t count = MIN(partial->table->groups.count - first, GROUPS_AT_ONCE);
        Column *states = column_new(&arena, TYPE_OF(TYPE_BINARY), count);
        Str *keys = RAW_ARRAY(&arena, Str, count);
        for (size_t i = 0; i < count; i++) {
            keys[i] = key_table_key(&partial->table->keys, (uint32_t)(first + i));
            states->texts[i] = groups_pack(&partial->table->groups, first + i, &arena);
        }
        Rows rows = {batch_new(&arena, count, 1), keys_framed(&arena, keys, NULL, count),
                     positions_from(&arena, 0, 0, count)};
        batch_set(rows.batch, 0, states);
        st = sorter_add(grouper->states.sorter, worker, rows, err);
        arena_reset(&arena);
    }
    arena_free(&arena);
    empty_partial(grouper, partial);
    grouper->needs_sorting = true;
    return st;
}

/* Saves sorting most repeats. Those that it misses are dropped when the values are read back. */
static Rows
drop_recent(Recent *recent, Rows rows)
{
    if (key_table_size_bytes(&recent->keys) > RECENT_BYTES)
        empty_recent(recent);
    if (recent->useless)
        return rows;
    recent->rows += rows.batch->rows;
    size_t count = rows.batch->rows, next_id = recent->keys.count;
    uint32_t *ids = RAW_ARRAY(rows.batch->arena, uint32_t, count);
    uint8_t *firsts = RAW_ARRAY(rows.batch->arena, uint8_t, count);
    key_table_insert(&recent->keys, rows.keys, count, ids);
    for (size_t row = 0; row < count; row++)
        next_id += firsts[row] = ids[row] == next_id;
    return rows_filter(rows, firsts, true);
}

static Status
store_values(Grouper *grouper, int worker, int index, Rows rows, const uint32_t *ids, Error *err)
{
    const Aggregate *aggregate = &grouper->aggregates->list.items[index];
    Arena *arena = rows.batch->arena;
    const uint8_t *skips = aggregate_skips(aggregate, rows.batch);
    rows.batch = batch_project(rows.batch, &aggregate->argument, 1);
    if (grouper->feeders[index].holdings) {
        holding_add(&grouper->feeders[index].holdings[worker], aggregate, rows, ids, skips);
        return OK;
    }
    if (skips)
        rows = rows_filter(rows, skips, 0);
    KeyPart part = {.ignore_case = aggregate->ignore_case, .descending = aggregate->descending};
    const Str *tails =
        aggregate->feed == FEED_SORTED ? key_encode_ordered(arena, rows.batch, &part, 1) : NULL;
    rows.keys = keys_framed(arena, rows.keys, tails, rows.batch->rows);
    if (aggregate->distinct)
        rows = drop_recent(&grouper->partials[worker].recent[index], rows);
    return sorter_add(grouper->feeders[index].cursor.sorter, worker, rows, err);
}

Status
grouper_add(Grouper *grouper, int worker, Rows rows, Error *err)
{
    Partial *partial = &grouper->partials[worker];
    size_t count = rows.batch->rows;
    uint32_t *ids = NEW_ARRAY(rows.batch->arena, uint32_t, count);
    key_table_insert(&partial->table->keys, rows.keys,
                     grouper->tables.has_key ? count : MIN(count, 1), ids);
    groups_update(&partial->table->groups, ids, rows.batch, rows.positions, false);
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        if (grouper->feeders[i].cursor.sorter)
            TRY(store_values(grouper, worker, i, rows, ids, err));

    Budget *budget = grouper->settings->budget;
    size_t size_bytes = partial_bytes(grouper, partial);
    bool fits = size_bytes < MIN(budget->limit_bytes / (size_t)grouper->settings->threads,
                                 LARGEST_TABLE_BYTES) &&
                budget_track(budget, &partial->charged_bytes, size_bytes);
    if (!fits && (budget->force_spill || size_bytes > SMALL_TABLE_BYTES))
        return spill_partial(grouper, worker, err);
    return OK;
}

/* Distinct values are counted before the groups are merged, and percentiles found after. */
static Status
finish_holdings(Grouper *grouper, bool distinct, Error *err)
{
    for (int i = 0; i < grouper->aggregates->list.count; i++) {
        const Aggregate *aggregate = &grouper->aggregates->list.items[i];
        if (grouper->feeders[i].holdings && aggregate->distinct == distinct)
            TRY(holdings_finish(grouper->feeders[i].holdings, aggregate, &grouper->tables, err));
    }
    return OK;
}

/* What the tables were charged for doubling covers their merging. */
Status
grouper_in_memory(Grouper *grouper, GroupTables **tables, Error *err)
{
    *tables = NULL;
    if (grouper->needs_sorting)
        return OK;
    TRY(finish_holdings(grouper, true, err));
    TRY(group_tables_merge(&grouper->tables, err));
    TRY(finish_holdings(grouper, false, err));
    TRY(group_tables_list(&grouper->tables, err));
    /* The groups stay until the step closes, and later steps need the rest of the budget. */
    for (int i = 0; i < grouper->settings->threads; i++) {
        Partial *partial = &grouper->partials[i];
        budget_track(grouper->settings->budget, &partial->charged_bytes,
                     MIN(partial->charged_bytes, partial_bytes(grouper, partial)));
    }
    *tables = &grouper->tables;
    return OK;
}

static Status
spill_last(void *grouper, size_t worker, int thread, Error *err)
{
    return spill_partial(grouper, (int)worker, err);
}

Status
grouper_seal(Grouper *grouper, Error *err)
{
    int threads = grouper->settings->threads;
    bool is_large = grouper->partials[0].charged_bytes > SMALL_TABLE_BYTES;
    TRY(parallel_for((size_t)threads, is_large ? threads : 1, spill_last, grouper, err));
    size_t sorters = 1;
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        sorters += grouper->feeders[i].cursor.sorter != NULL;
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        if (grouper->feeders[i].cursor.sorter)
            TRY(sorter_seal_among(grouper->feeders[i].cursor.sorter, sorters, err));
    return sorter_seal_among(grouper->states.sorter, sorters, err);
}

static Status
feed_group(Grouper *grouper, int index, size_t id, Error *err)
{
    const Aggregate *aggregate = &grouper->aggregates->list.items[index];
    SortCursor *cursor = &grouper->feeders[index].cursor;
    grouper->value_key.len = 0;
    for (int64_t position = 1;; cursor->at++, position++) {
        TRY(sort_cursor_fill(cursor, err));
        if (!cursor->count ||
            !str_starts_with(cursor->rows.keys[cursor->at], buf_str(&grouper->key)))
            return OK;
        if (aggregate->distinct) {
            Str key = cursor->rows.keys[cursor->at];
            if (str_equal(key, buf_str(&grouper->value_key)))
                continue;
            grouper->value_key.len = 0;
            buf_add_str(&grouper->value_key, key);
        }
        const Batch *values = cursor->rows.batch;
        Value value = values->count ? column_get(values->slots[0].column, cursor->at) : (Value){0};
        aggregate_add(aggregate, groups_at(&grouper->finished, id), value, position,
                      &grouper->finished.home);
    }
}

/* The cursor of the states is at the group's first. */
static Status
read_group(Grouper *grouper, Error *err)
{
    SortCursor *cursor = &grouper->states;
    size_t id = grouper->finished.count;
    groups_grow(&grouper->finished, id + 1);
    grouper->key.len = 0;
    buf_add_str(&grouper->key, cursor->rows.keys[cursor->at]);
    while (cursor->count && str_equal(cursor->rows.keys[cursor->at], buf_str(&grouper->key))) {
        Str packed = cursor->rows.batch->slots[0].column->texts[cursor->at++];
        groups_unpack(grouper->aggregates, packed, grouper->unpacked);
        group_merge(grouper->aggregates, groups_at(&grouper->finished, id), grouper->unpacked,
                    &grouper->finished.home);
        TRY(sort_cursor_fill(cursor, err));
    }
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        if (grouper->feeders[i].cursor.sorter)
            TRY(feed_group(grouper, i, id, err));
    return OK;
}

Status
grouper_next(Grouper *grouper, const Groups **groups, Error *err)
{
    Groups *finished = &grouper->finished;
    *groups = finished;
    finished->count = finished->states.len = 0;
    arena_reset(&finished->home);
    TRY(sort_cursor_fill(&grouper->states, err));
    while (grouper->states.count && finished->count < GROUPS_AT_ONCE &&
           finished->home.size_bytes < SMALL_TABLE_BYTES)
        TRY(read_group(grouper, err));
    return OK;
}
