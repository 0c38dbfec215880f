/* Hash aggregation, with sorters behind it. */
#include "steps/relational/grouper.h"

#include "base/key_table.h"
#include "base/mem.h"
#include "steps/relational/sorter.h"

enum { GROUPS_AT_ONCE = 1024, SMALL_TABLE_BYTES = 256 << 10, RECENT_BYTES = 16 << 20 };

/* Distinct values that an aggregate's sorter has had already. */
typedef struct {
    KeyTable keys;
    size_t rows; /* offered since it was last emptied */
    bool useless;
} Recent;

typedef struct {
    _Alignas(64) KeyTable keys;
    Groups groups;
    Recent *recent; /* by aggregate */
    size_t charged_bytes;
} Partial;

/* The values of an aggregate that is not FEED_ANY. */
typedef struct {
    Field field;
    Schema schema;
    SortCursor cursor;
} Feeder;

struct Grouper {
    const Settings *settings;
    const Aggregates *aggregates;
    Arena arena;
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
grouper_new(const Settings *settings, const Aggregates *aggregates)
{
    Grouper *grouper = mem_alloc(sizeof *grouper);
    *grouper = (Grouper){settings, aggregates, .finished.aggregates = aggregates};
    Arena *arena = &grouper->arena;
    grouper->partials = arena_zalloc_lines(arena, (size_t)settings->threads * sizeof(Partial));
    for (int i = 0; i < settings->threads; i++) {
        grouper->partials[i].groups.aggregates = aggregates;
        grouper->partials[i].recent = NEW_ARRAY(arena, Recent, aggregates->list.count);
    }
    grouper->feeders = NEW_ARRAY(arena, Feeder, aggregates->list.count);
    for (int i = 0; i < aggregates->list.count; i++) {
        Feeder *feeder = &grouper->feeders[i];
        if (aggregates->list.items[i].feed == FEED_ANY)
            continue;
        feeder->field.type = aggregates->list.items[i].input;
        feeder->schema = (Schema){&feeder->field, 1};
        feeder->cursor.sorter = sorter_new(settings, &feeder->schema);
        grouper->needs_sorting = true;
    }
    schema_add(arena, &grouper->state_schema, "states", TYPE_OF(TYPE_BINARY));
    grouper->states.sorter = sorter_new(settings, &grouper->state_schema);
    grouper->unpacked = arena_alloc(arena, aggregates->state_bytes);
    return grouper;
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
    key_table_free(&partial->keys);
    groups_free(&partial->groups);
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        empty_recent(&partial->recent[i]);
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
    size_t bytes = key_table_size_bytes(&partial->keys) + groups_size_bytes(&partial->groups);
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        bytes += key_table_size_bytes(&partial->recent[i].keys);
    return 2 * bytes;
}

static Status
spill_partial(Grouper *grouper, int worker, Error *err)
{
    Partial *partial = &grouper->partials[worker];
    Arena arena = {0};
    Status st = OK;
    for (size_t first = 0; st == OK && first < partial->groups.count; first += GROUPS_AT_ONCE) {
        size_t count = MIN(partial->groups.count - first, GROUPS_AT_ONCE);
        Column *states = column_new(&arena, TYPE_OF(TYPE_BINARY), count);
        Str *keys = RAW_ARRAY(&arena, Str, count);
        for (size_t i = 0; i < count; i++) {
            keys[i] = key_table_key(&partial->keys, (uint32_t)(first + i));
            states->texts[i] = groups_pack(&partial->groups, first + i, &arena);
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
store_values(Grouper *grouper, int worker, int index, Rows rows, Error *err)
{
    const Aggregate *aggregate = &grouper->aggregates->list.items[index];
    Arena *arena = rows.batch->arena;
    const uint8_t *skips = aggregate_skips(aggregate, rows.batch);
    rows.batch = batch_project(rows.batch, &aggregate->argument, 1);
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
    uint32_t *ids = RAW_ARRAY(rows.batch->arena, uint32_t, rows.batch->rows);
    key_table_insert(&partial->keys, rows.keys, rows.batch->rows, ids);
    groups_grow(&partial->groups, partial->keys.count);
    groups_update(&partial->groups, ids, rows.batch, rows.positions, false);
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        if (grouper->feeders[i].cursor.sorter)
            TRY(store_values(grouper, worker, i, rows, err));

    Budget *budget = grouper->settings->budget;
    size_t size_bytes = partial_bytes(grouper, partial);
    bool fits = size_bytes < budget->limit_bytes / (size_t)grouper->settings->threads &&
                partial->keys.count < INT32_MAX / 2 &&
                budget_track(budget, &partial->charged_bytes, size_bytes);
    if (!fits && (budget->force_spill || size_bytes > SMALL_TABLE_BYTES))
        return spill_partial(grouper, worker, err);
    return OK;
}

static void
merge_partial(Partial *into, const Partial *from)
{
    enum { RUN = 256 };
    for (size_t first = 0; first < from->groups.count; first += RUN) {
        size_t count = MIN(from->groups.count - first, RUN);
        Str keys[RUN];
        uint32_t ids[RUN];
        for (size_t i = 0; i < count; i++)
            keys[i] = key_table_key(&from->keys, (uint32_t)(first + i));
        key_table_insert(&into->keys, keys, count, ids);
        groups_grow(&into->groups, into->keys.count);
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(groups_at(&into->groups, ids[i]));
            __builtin_prefetch(groups_at(&into->groups, ids[i] + 1) - 1);
        }
        for (size_t i = 0; i < count; i++)
            groups_merge(&into->groups, ids[i], groups_at(&from->groups, first + i));
    }
}

/* What the tables were charged for doubling covers the merged one. */
const Groups *
grouper_in_memory(Grouper *grouper)
{
    size_t count = 0;
    for (int i = 0; i < grouper->settings->threads; i++)
        count += grouper->partials[i].groups.count;
    if (grouper->needs_sorting || count > INT32_MAX)
        return NULL;
    Partial *all = &grouper->partials[0];
    for (int i = 1; i < grouper->settings->threads; i++) {
        Partial *partial = &grouper->partials[i];
        merge_partial(all, partial);
        all->charged_bytes += partial->charged_bytes;
        partial->charged_bytes = 0;
        empty_partial(grouper, partial);
    }
    key_table_free(&all->keys);
    return &all->groups;
}

Status
grouper_seal(Grouper *grouper, Error *err)
{
    for (int i = 0; i < grouper->settings->threads; i++)
        TRY(spill_partial(grouper, i, err));
    for (int i = 0; i < grouper->aggregates->list.count; i++)
        if (grouper->feeders[i].cursor.sorter)
            TRY(sorter_seal(grouper->feeders[i].cursor.sorter, err));
    return sorter_seal(grouper->states.sorter, err);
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
        aggregate_add(aggregate, groups_at(&grouper->finished, id),
                      column_get(cursor->rows.batch->slots[0].column, cursor->at), position,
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
        groups_merge(&grouper->finished, id, grouper->unpacked);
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
