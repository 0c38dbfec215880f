/* Which version of a member a row means.
 *
 *  1. A known fact keeps its version, if the values agree and the row is no newer than the member's
 *     last sighting.
 *  2. Else the version in effect at the row's date serves, or another of exactly that date, if its
 *     tracked values are the row's.
 *  3. Else the row becomes a version. If that puts it after the current one although the member was
 *     seen later, a copy of the current one follows, dated at that sighting.
 *
 * So the current version is always the one with the greatest date, then the greatest id. */
#include "steps/star/dimension.h"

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

static inline Value
id_value(const Dimension *dimension, uint32_t version)
{
    if (version == NO_VERSION)
        return (Value){.null = true};
    return (Value){.integer = dimension_id(dimension, version)};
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
    for (size_t i = before; i < dimension->keys.count; i++)
        *(Member *)array_extend(&dimension->member_array, sizeof(Member)) =
            (Member){.last_seen = STAMP_MIN, .newest = NO_VERSION};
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

static inline Str
version_tracked(const Version *version)
{
    if (version->tracked_bytes <= sizeof version->tracked.bytes)
        return (Str){version->tracked.bytes, version->tracked_bytes};
    uint32_t length;
    memcpy(&length, version->tracked.longer, sizeof length);
    return (Str){version->tracked.longer + sizeof length, length};
}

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

static void
keep_value(Dimension *dimension, int column, uint32_t version, Value value)
{
    if (type_is_stored_as_text(dimension->values[column].type))
        value.text = value.text.len ? arena_str(&dimension->arena, value.text) : (Str){0};
    column_put(&dimension->values[column], version, value);
}

static bool
holds_value(const Dimension *dimension, int column, uint32_t version, Value value)
{
    Value held = column_get(&dimension->values[column], version);
    if (held.null || value.null)
        return held.null == value.null;
    Type type = dimension->values[column].type;
    if (type_is_stored_as_text(type))
        return str_equal(held.text, value.text);
    return memcmp(&held.decimal, &value.decimal, type_width(type)) == 0;
}

static Value
row_value(const RoleRows *role, int column, size_t row)
{
    const RoleRows *parent = role->parents[column];
    if (parent)
        return id_value(parent->dimension, parent->versions[row]);
    return column_get(batch_column(role->rows, column), row);
}

/* ---- Histories ---- */

/* How many of the member's versions are dated `date` or earlier. */
static inline uint32_t
count_until(const Dimension *dimension, const Member *member, Stamp date)
{
    History history = member_history(dimension, member);
    uint32_t low = 0, high = history.count;
    if (high && dimension_version(dimension, member->newest)->from <= date)
        return high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (dimension_version(dimension, history.versions[middle])->from <= date)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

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
    start_tie_key(dimension, version->member, version->from, version_tracked(version));
    const IntList *references = &dimension->tracked_references;
    for (int i = 0; i < references->count; i++)
        extend_tie_key(dimension, column_get(&dimension->values[references->items[i]], number));
    uint32_t tie = key_table_insert_one(&dimension->ties, buf_str(&dimension->tie_key));
    if (tie * sizeof number == dimension->tie_versions.len)
        buf_add(&dimension->tie_versions, &number, sizeof number);
    ((uint32_t *)(void *)dimension->tie_versions.data)[tie] = number;
}

static uint32_t
find_tie(const RoleRows *role, size_t row, Stamp date)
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
    uint32_t at = count_until(dimension, member, date);
    History *history = own_history(dimension, member);
    uint32_t count = history->count, *versions = history->versions;
    if ((count & (count - 1)) == 0) {
        uint32_t *larger = RAW_ARRAY(&dimension->arena, uint32_t, (size_t)count * 2);
        versions = history->versions = memcpy(larger, versions, count * sizeof number);
    }
    memmove(versions + at + 1, versions + at, (count - at) * sizeof number);
    versions[at] = number;
    member->newest = versions[history->count++];
    if (at && dimension->valid_from >= 0 &&
        dimension_version(dimension, versions[at - 1])->from == date)
        add_tie(dimension, versions[at - 1]);
}

/* Adds a version whose held values the caller is to fill in. */
static uint32_t
add_version(Dimension *dimension, uint32_t owner, Stamp date, Str tracked, VersionSource source)
{
    if (dimension->version_count == dimension->value_capacity)
        values_grow(dimension);
    Version *version = array_extend(&dimension->version_array, sizeof *version);
    *version = (Version){.from = date, .member = owner};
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

/* When a retired version ended; STAMP_MAX for any other. */
static inline Stamp
retired_at(const Dimension *dimension, uint32_t version)
{
    if (!dimension_version(dimension, version)->retired)
        return STAMP_MAX;
    return stamp_get(&dimension->values[dimension->valid_to], version);
}

static void
set_retired_at(Dimension *dimension, uint32_t version, Stamp date)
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
        uint32_t version = add_version(dimension, members[row], date, tracked[row],
                                       (VersionSource){rows, (uint32_t)row});
        for (int i = 0; i < dimension->held.count; i++) {
            int column = dimension->held.items[i];
            keep_value(dimension, column, version, column_get(batch_column(rows, column), row));
        }
        /* An end that is the next version's start leaves no gap, so it may count as one too. */
        if (dimension->valid_to >= 0)
            dimension_version(dimension, version)->retired =
                is_real_end(batch_column(rows, dimension->valid_to), row);
        Member *member = dimension_member(dimension, members[row]);
        member->last_seen = MAX(member->last_seen, date);
        if (member->history)
            own_history(dimension, member)->overwritten = member->newest;
    }
    buf_add(&dimension->stored_ids, ids->ints, rows->rows * sizeof *ids->ints);
    if (rows->rows)
        dimension->next_id = MAX(ids->ints[rows->rows - 1], 0) + 1;
    dimension->stored_count = dimension->written_count = dimension->version_count;
}

/* ---- Resolving ---- */

static void
touch(Dimension *dimension, uint32_t number)
{
    Member *member = dimension_member(dimension, number);
    if (dimension_needs_settling(dimension) && !member->touched) {
        member->touched = true;
        buf_add(&dimension->touched, &number, sizeof number);
    }
}

static inline bool
parents_match(const RoleRows *role, size_t row, uint32_t number)
{
    const Dimension *dimension = role->dimension;
    for (int i = 0; i < dimension->tracked_references.count; i++) {
        int column = dimension->tracked_references.items[i];
        const Column *held = &dimension->values[column];
        const RoleRows *parent = role->parents[column];
        Value id = id_value(parent->dimension, parent->versions[row]);
        if (held->nulls[number] != id.null || held->ints[number] != id.integer)
            return false;
    }
    return true;
}

static bool
matches(const RoleRows *role, size_t row, uint32_t number)
{
    const Version *version = dimension_version(role->dimension, number);
    return star_keys_equal(version_tracked(version), role->tracked[row]) &&
           parents_match(role, row, number);
}

static void
restore_version(Dimension *dimension, uint32_t displaced, Stamp date)
{
    Version original = *dimension_version(dimension, displaced);
    uint32_t copy = add_version(dimension, original.member, date, version_tracked(&original),
                                (VersionSource){NULL, displaced});
    for (int i = 0; i < dimension->held.count; i++) {
        Column *column = &dimension->values[dimension->held.items[i]];
        column_put(column, copy, column_get(column, displaced));
    }
    set_retired_at(dimension, copy, retired_at(dimension, displaced));
    dimension->new_versions++;
}

/* `before` is the version that precedes the new one, or NO_VERSION. */
static uint32_t
open_version(RoleRows *role, size_t row, Stamp date, uint32_t before)
{
    Dimension *dimension = role->dimension;
    const Member *member = dimension_member(dimension, role->members[row]);
    bool is_late = date < member->last_seen;
    *(member->newest != NO_VERSION ? &dimension->new_versions : &dimension->new_members) += 1;
    dimension->late_versions += is_late;

    Stamp ends = before == NO_VERSION ? STAMP_MAX : retired_at(dimension, before);
    bool displaces = is_late && before == member->newest && ends > member->last_seen;
    uint32_t version = add_version(dimension, role->members[row], date, role->tracked[row],
                                   (VersionSource){role->rows, (uint32_t)row});
    for (int i = 0; i < dimension->held.count; i++) {
        int column = dimension->held.items[i];
        keep_value(dimension, column, version, row_value(role, column, row));
    }
    set_retired_at(dimension, version, ends > date ? ends : STAMP_MAX);
    if (displaces)
        restore_version(dimension, before, member->last_seen);
    touch(dimension, role->members[row]);
    return version;
}

static uint32_t
find_or_open_version(RoleRows *role, size_t row, const Member *member, Stamp date)
{
    const Dimension *dimension = role->dimension;
    if (member->newest == NO_VERSION)
        return open_version(role, row, date, NO_VERSION);
    uint32_t earlier = count_until(dimension, member, date);
    uint32_t in_effect = member_history(dimension, member).versions[earlier ? earlier - 1 : 0];
    if (dimension->reuse && retired_at(dimension, in_effect) > date) {
        if (matches(role, row, in_effect))
            return in_effect;
        uint32_t tie = find_tie(role, row, date);
        if (tie != NO_VERSION)
            return tie;
    }
    return open_version(role, row, date, earlier ? in_effect : NO_VERSION);
}

static void
overwrite(RoleRows *role, size_t row, const Member *member)
{
    Dimension *dimension = role->dimension;
    uint32_t latest = member_history(dimension, member).overwritten;
    bool changed = false;
    for (int i = 0; i < dimension->overwrite.count; i++) {
        int column = dimension->overwrite.items[i];
        Value value = row_value(role, column, row);
        if (!holds_value(dimension, column, latest, value)) {
            keep_value(dimension, column, latest, value);
            changed = true;
        }
    }
    if (changed) {
        Version *holder = dimension_version(dimension, latest);
        dimension->overwrites += !holder->changed && latest < dimension->written_count;
        holder->changed = true;
        touch(dimension, role->members[row]);
    }
}

/* Asks for the memory that rows shortly after `row` will need. Unless it is inlined, GCC takes it
 * for a function without effect and drops the call. */
static inline __attribute__((always_inline)) void
prefetch(const RoleRows *role, size_t row)
{
    enum { FAR = 24, NEAR = 8, CACHED_MEMBERS = 1024 };
    const Dimension *dimension = role->dimension;
    if (dimension->keys.count < CACHED_MEMBERS || row + FAR >= role->rows->rows)
        return;
    const uint32_t *ahead = role->members + row;
    if (ahead[FAR] == NO_MEMBER || ahead[NEAR] == NO_MEMBER)
        return;
    __builtin_prefetch(dimension_member(dimension, ahead[FAR]));
    __builtin_prefetch(&dimension_member(dimension, ahead[FAR])->digest_bytes);
    const Member *near = dimension_member(dimension, ahead[NEAR]);
    if (near->newest != NO_VERSION && !near->has_digest)
        __builtin_prefetch(dimension_version(dimension, near->newest));
}

/* Whether the rules are sure to choose the newest version. */
static inline bool
repeats_newest(const RoleRows *role, size_t row, const Member *member, Stamp date, uint32_t hint)
{
    return member->has_digest &&
           (date > member->last_seen || hint == member->newest ||
            (date == member->last_seen && hint == NO_VERSION)) &&
           star_keys_equal((Str){member->digest, member->digest_bytes}, role->tracked[row]) &&
           parents_match(role, row, member->newest);
}

static __attribute__((noinline)) uint32_t
choose_version(RoleRows *role, size_t row, Member *member, Stamp date, uint32_t hint)
{
    const Dimension *dimension = role->dimension;
    bool keeps_hint = date <= member->last_seen &&
                      dimension_member_of(dimension, hint) == role->members[row] &&
                      matches(role, row, hint);
    uint32_t chosen = keeps_hint ? hint : find_or_open_version(role, row, member, date);
    const Version *newest = dimension_version(dimension, member->newest);
    Str tracked = version_tracked(newest);
    member->has_digest =
        dimension->reuse && !newest->retired && tracked.len <= sizeof member->digest;
    if (member->has_digest) {
        memcpy(member->digest, tracked.ptr, sizeof member->digest); /* it is padded */
        member->digest_bytes = (uint8_t)tracked.len;
    }
    return chosen;
}

void
dimension_resolve(RoleRows *role, size_t row, uint32_t hint)
{
    Dimension *dimension = role->dimension;
    prefetch(role, row);
    if (role->members[row] == NO_MEMBER) {
        role->versions[row] = NO_VERSION;
        return;
    }
    Member *member = dimension_member(dimension, role->members[row]);
    Stamp date = role->dates ? stamp_get(role->dates, row) : 0;
    role->versions[row] = repeats_newest(role, row, member, date, hint)
                              ? member->newest
                              : choose_version(role, row, member, date, hint);
    member->present = true;
    dimension->feed_date = MAX(dimension->feed_date, date);
    if (date < member->last_seen)
        return;
    member->seen_changed |= date > member->last_seen;
    member->last_seen = date;
    if (dimension->overwrite.count)
        overwrite(role, row, member);
}

/* ---- Ends and flags ---- */

Stamp
dimension_latest(const Dimension *dimension)
{
    Stamp latest = STAMP_MIN;
    for (uint32_t number = 0; number < dimension->version_count; number++) {
        const Version *version = dimension_version(dimension, number);
        latest = MAX(latest, dimension_member(dimension, version->member)->last_seen);
        if (version->retired)
            latest = MAX(latest, retired_at(dimension, number));
    }
    return latest;
}

void
dimension_retire_absent(Dimension *dimension, Stamp date)
{
    for (uint32_t number = 0; number < dimension->keys.count; number++) {
        const Member *member = dimension_member(dimension, number);
        if (member->present || member->newest == NO_VERSION || member->last_seen >= date ||
            dimension_version(dimension, member->newest)->retired)
            continue;
        set_retired_at(dimension, member->newest, date);
        dimension_version(dimension, member->newest)->changed = true;
        dimension->retirements++;
        touch(dimension, number);
    }
}

static void
settle_value(Dimension *dimension, int column, uint32_t version, Value value)
{
    if (column < 0 || holds_value(dimension, column, version, value))
        return;
    column_put(&dimension->values[column], version, value);
    dimension_version(dimension, version)->changed = true;
}

static void
settle_member(Dimension *dimension, Member *member)
{
    History history = member_history(dimension, member);
    for (uint32_t i = 0; i < history.count; i++) {
        uint32_t version = history.versions[i];
        Stamp ends = retired_at(dimension, version);
        bool is_newest = i + 1 == history.count;
        if (!is_newest)
            ends = MIN(ends, dimension_version(dimension, history.versions[i + 1])->from);
        if (dimension->valid_to >= 0)
            settle_value(dimension, dimension->valid_to, version,
                         stamp_value(dimension->values[dimension->valid_to].type, ends));
        settle_value(dimension, dimension->current, version,
                     (Value){.boolean = is_newest && ends == STAMP_MAX});
        for (int j = 0; j < dimension->overwrite.count; j++) {
            int column = dimension->overwrite.items[j];
            settle_value(dimension, column, version,
                         column_get(&dimension->values[column], history.overwritten));
        }
    }
    member->touched = false;
}

void
dimension_settle(Dimension *dimension)
{
    const uint32_t *touched = (const uint32_t *)(void *)dimension->touched.data;
    for (size_t i = 0; i < dimension->touched.len / sizeof *touched; i++)
        settle_member(dimension, dimension_member(dimension, touched[i]));
    dimension->touched.len = 0;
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
