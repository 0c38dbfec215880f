/* A dimension's members and their versions, as arrays in memory: finding them, and adding to them.
 */
#include "steps/star/history.h"

#include "base/mem.h"
#include "data/calendar.h"

Value
stamp_value(Type type, Stamp stamp)
{
    if (stamp == STAMP_MAX)
        return (Value){.null = true};
    if (type.kind < TYPE_TIMESTAMP)
        return (Value){.integer = (int64_t)stamp};
    return (Value){.moment = {(int64_t)(stamp >> 32), (int64_t)(stamp & UINT32_MAX)}};
}

/* ---- Keys and references ---- */

uint32_t
dimension_find(const Dimension *dimension, const Column *ids, size_t row)
{
    uint32_t count = dimension->version_count;
    if (column_is_null(ids, row) || !count)
        return NO_VERSION;
    int64_t id = ids->ints[row];
    uint64_t first = (uint64_t)dimension_id(dimension, 0), offset = (uint64_t)id - first;
    if ((uint64_t)dimension_id(dimension, count - 1) - first == count - 1)
        return offset < count ? (uint32_t)offset : NO_VERSION;
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (dimension_id(dimension, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && dimension_id(dimension, low) == id ? low : NO_VERSION;
}

Column *
dimension_keys(const Dimension *dimension, Arena *arena, const uint32_t *versions, size_t rows)
{
    Column *ids = column_new(arena, TYPE_OF(TYPE_INT), rows);
    for (size_t row = 0; row < rows; row++) {
        if (versions[row] == NO_VERSION)
            column_set_null(arena, ids, rows, row);
        else
            ids->ints[row] = dimension_id(dimension, versions[row]);
    }
    return ids;
}

Column *
member_column(Arena *arena, const uint32_t *members, size_t rows)
{
    Column *column = column_new(arena, TYPE_OF(TYPE_INT), rows);
    for (size_t row = 0; row < rows; row++)
        column->ints[row] = members[row];
    return column;
}

Batch *
stored_rows_by_member(const StarTable *table, Batch *rows)
{
    Batch *keyed = batch_extend(rows, 0);
    for (int i = 0; i < table->key.count; i++) {
        int at = table->key.items[i];
        const Dimension *parent = table->columns.items[at].parent;
        if (!parent)
            continue;
        const Column *ids = batch_column(rows, at);
        uint32_t *members = RAW_ARRAY(rows->arena, uint32_t, rows->rows);
        for (size_t row = 0; row < rows->rows; row++)
            members[row] = dimension_member_of(parent, dimension_find(parent, ids, row));
        batch_set(keyed, at, member_column(rows->arena, members, rows->rows));
    }
    return keyed;
}

static inline void *
array_extend(Buf *array, size_t item_bytes)
{
    char *item = buf_reserve(array, item_bytes);
    array->len += item_bytes;
    return item;
}

static uint32_t *
insert_members(Dimension *dimension, Arena *arena, const Str *keys, size_t rows)
{
    uint32_t *members = RAW_ARRAY(arena, uint32_t, rows);
    size_t before = dimension->keys.count, capacity = dimension->member_array.capacity;
    key_table_insert(&dimension->keys, keys, rows, members);
    for (size_t i = before; i < dimension->keys.count; i++) {
        Member *member = array_extend(&dimension->member_array,
                                      sizeof *member + dimension_date_bytes(dimension));
        *member = (Member){.newest = NO_VERSION};
        if (dimension->valid_from >= 0)
            *member->last_seen = STAMP_MIN;
    }
    if (dimension->member_array.capacity != capacity)
        mem_expect_random_access(dimension->member_array.data);
    return members;
}

void
dimension_find_members(RoleRows *role)
{
    const StarTable *table = &role->dimension->table;
    Arena *arena = role->rows->arena;
    size_t rows = role->rows->rows;
    if (!role->keys) {
        Batch *keyed = batch_extend(role->rows, 0);
        for (int i = 0; i < table->key.count; i++) {
            const RoleRows *parent = role->parents[table->key.items[i]];
            if (parent)
                batch_set(keyed, table->key.items[i], member_column(arena, parent->members, rows));
        }
        role->keys = star_table_keys(table, keyed);
    }
    role->members = insert_members(role->dimension, arena, role->keys, rows);
    role->versions = RAW_ARRAY(arena, uint32_t, rows);
    for (size_t row = 0; role->keyless && row < rows; row++)
        if (role->keyless[row])
            role->members[row] = NO_MEMBER;
}

/* ---- Values ---- */

static inline void
set_tracked(Dimension *dimension, Version *version, Str key)
{
    version->tracked_bytes = (uint8_t)MIN(key.len, UINT8_MAX);
    if (key.len > sizeof version->tracked.bytes) {
        uint32_t length = (uint32_t)key.len;
        char *to = arena_text_begin(&dimension->arena, sizeof length + key.len);
        memcpy(mempcpy(to, &length, sizeof length), key.ptr, key.len);
        version->tracked.longer = arena_text_end(&dimension->arena, sizeof length + key.len).ptr;
    } else if (key.len) {
        memcpy(version->tracked.bytes, key.ptr, sizeof version->tracked.bytes); /* it is padded */
    }
}

void
history_keep_value(Dimension *dimension, int column, uint32_t version, Value value)
{
    if (type_is_stored_as_text(dimension->values[column].type))
        value.text = value.text.len ? arena_str(&dimension->arena, value.text) : (Str){0};
    column_put(&dimension->values[column], version, value);
}

/* ---- Histories ---- */

static void
start_tie_key(Dimension *dimension, uint32_t member, Stamp date, Str tracked)
{
    dimension->tie_key.len = 0;
    buf_add(&dimension->tie_key, &member, sizeof member);
    buf_add(&dimension->tie_key, &date, sizeof date);
    buf_add_str(&dimension->tie_key, tracked);
}

static void
extend_tie_key(Dimension *dimension, Value reference)
{
    buf_add_char(&dimension->tie_key, (char)reference.null);
    buf_add(&dimension->tie_key, &reference.integer, sizeof reference.integer);
}

/* Indexes a version that a later one of the same date has hidden. */
static void
add_tie(Dimension *dimension, uint32_t number)
{
    const Version *version = dimension_version(dimension, number);
    start_tie_key(dimension, version->member, version_from(dimension, number),
                  version_tracked(version));
    const IntList *references = &dimension->tracked_references;
    for (int i = 0; i < references->count; i++)
        extend_tie_key(dimension, column_get(&dimension->values[references->items[i]], number));
    uint32_t tie = key_table_insert_one(&dimension->ties, buf_str(&dimension->tie_key));
    if (tie * sizeof number == dimension->tie_versions.len)
        buf_add(&dimension->tie_versions, &number, sizeof number);
    ((uint32_t *)(void *)dimension->tie_versions.data)[tie] = number;
}

uint32_t
history_find_tie(const RoleRows *role, size_t row, Stamp date)
{
    Dimension *dimension = role->dimension;
    if (!dimension->ties.count)
        return NO_VERSION;
    start_tie_key(dimension, role->members[row], date, role->tracked[row]);
    for (int i = 0; i < dimension->tracked_references.count; i++)
        extend_tie_key(dimension, row_value(role, dimension->tracked_references.items[i], row));
    uint32_t tie = key_table_find_one(&dimension->ties, buf_str(&dimension->tie_key));
    return tie == KEY_MISSING ? NO_VERSION
                              : ((const uint32_t *)(void *)dimension->tie_versions.data)[tie];
}

static History *
own_history(Dimension *dimension, Member *member)
{
    if (!member->history) {
        History only = member_history(dimension, member);
        buf_add(&dimension->histories, &only, sizeof only);
        member->history = (uint32_t)(dimension->histories.len / sizeof only);
    }
    return (History *)(void *)dimension->histories.data + member->history - 1;
}

static void
extend_history(Dimension *dimension, Member *member, uint32_t number, Stamp date)
{
    uint32_t at = history_count_until(dimension, member, date);
    History *history = own_history(dimension, member);
    uint32_t count = history->count, *versions = history->versions;
    if ((count & (count - 1)) == 0) {
        uint32_t *larger = RAW_ARRAY(&dimension->arena, uint32_t, (size_t)count * 2);
        versions = history->versions = memcpy(larger, versions, count * sizeof number);
    }
    memmove(versions + at + 1, versions + at, (count - at) * sizeof number);
    versions[at] = number;
    member->newest = versions[history->count++];
    if (at && dimension->valid_from >= 0 && version_from(dimension, versions[at - 1]) == date)
        add_tie(dimension, versions[at - 1]);
}

uint32_t
history_add_version(Dimension *dimension, uint32_t owner, Stamp date, Str tracked,
                    VersionSource source)
{
    if (dimension->version_count == dimension->value_capacity)
        values_grow(dimension);
    Version *version =
        array_extend(&dimension->version_array, sizeof *version + dimension_date_bytes(dimension));
    *version = (Version){.member = owner};
    if (dimension->valid_from >= 0)
        *version->from = date;
    set_tracked(dimension, version, tracked);
    *(VersionSource *)array_extend(&dimension->sources, sizeof source) = source;
    uint32_t number = dimension->version_count++;
    Member *member = dimension_member(dimension, owner);
    if (member->newest == NO_VERSION)
        member->newest = number;
    else
        extend_history(dimension, member, number, date);
    return number;
}

void
history_set_retired_at(Dimension *dimension, uint32_t version, Stamp date)
{
    if (dimension->valid_to < 0)
        return;
    Column *ends = &dimension->values[dimension->valid_to];
    column_put(ends, version, stamp_value(ends->type, date));
    dimension_version(dimension, version)->retired = date != STAMP_MAX;
}

/* Other tools write "never" as a day in 2199 or 9999. */
static bool
is_real_end(const Column *ends, size_t row)
{
    int64_t far_day = days_from_civil(2199, 1, 1);
    if (column_is_null(ends, row))
        return false;
    if (ends->type.kind >= TYPE_TIMESTAMP)
        return ends->moments[row].seconds < far_day * SECONDS_PER_DAY;
    return ends->type.kind != TYPE_DATE || ends->ints[row] < far_day;
}

void
dimension_add_stored(Dimension *dimension, Batch *rows)
{
    const StarTable *table = &dimension->table;
    const Str *keys = star_table_keys(table, stored_rows_by_member(table, rows));
    const Str *tracked = star_table_tracked(table, rows);
    const uint32_t *members = insert_members(dimension, rows->arena, keys, rows->rows);
    const Column *ids = batch_column(rows, table->id);
    const Column *dates =
        dimension->valid_from < 0 ? NULL : batch_column(rows, dimension->valid_from);
    for (size_t row = 0; row < rows->rows; row++) {
        Stamp date = !dates ? 0 : column_is_null(dates, row) ? STAMP_MIN : stamp_get(dates, row);
        uint32_t version = history_add_version(dimension, members[row], date, tracked[row],
                                               (VersionSource){rows, (uint32_t)row});
        for (int i = 0; i < dimension->held.count; i++) {
            int column = dimension->held.items[i];
            history_keep_value(dimension, column, version,
                               column_get(batch_column(rows, column), row));
        }
        /* An end that is the next version's start leaves no gap, so it may count as one too. */
        if (dimension->valid_to >= 0)
            dimension_version(dimension, version)->retired =
                is_real_end(batch_column(rows, dimension->valid_to), row);
        Member *member = dimension_member(dimension, members[row]);
        member_see(dimension, member, date);
        if (member->history)
            own_history(dimension, member)->overwritten = member->newest;
    }
    buf_add(&dimension->stored_ids, ids->ints, rows->rows * sizeof *ids->ints);
    if (rows->rows)
        dimension->next_id = MAX(ids->ints[rows->rows - 1], 0) + 1;
    dimension->stored_count = dimension->written_count = dimension->version_count;
}

/* ---- Memory ---- */

Status
dimension_charge(Dimension *dimension, Error *err)
{
    size_t size_bytes = key_table_size_bytes(&dimension->keys) +
                        key_table_size_bytes(&dimension->ties) + dimension->member_array.len +
                        dimension->version_array.len + dimension->histories.len +
                        dimension->stored_ids.len + dimension->touched.len +
                        dimension->arena.size_bytes + values_size_bytes(dimension);
    if (size_bytes <= dimension->charged_bytes)
        return OK;
    TRY(budget_charge(dimension->table.step->settings->budget,
                      size_bytes - dimension->charged_bytes, dimension->table.shown, err));
    dimension->charged_bytes = size_bytes;
    return OK;
}

void
dimension_release(Dimension *dimension)
{
    values_release(dimension);
    dimension->version_count = dimension->stored_count = dimension->written_count = 0;
    key_table_free(&dimension->keys);
    key_table_free(&dimension->ties);
    buf_free(&dimension->member_array);
    buf_free(&dimension->version_array);
    buf_free(&dimension->histories);
    buf_free(&dimension->stored_ids);
    buf_free(&dimension->touched);
    buf_free(&dimension->tie_versions);
    buf_free(&dimension->tie_key);
    arena_free(&dimension->arena);
    if (dimension->charged_bytes)
        budget_refund(dimension->table.step->settings->budget, dimension->charged_bytes);
    dimension->charged_bytes = 0;
}
