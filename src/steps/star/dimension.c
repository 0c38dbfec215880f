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
#include "steps/star/history.h"

/* ---- Resolving ---- */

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
    uint32_t copy =
        history_add_version(dimension, original.member, date, version_tracked(&original),
                            (VersionSource){NULL, displaced});
    for (int i = 0; i < dimension->held.count; i++) {
        Column *column = &dimension->values[dimension->held.items[i]];
        column_put(column, copy, column_get(column, displaced));
    }
    history_set_retired_at(dimension, copy, retired_at(dimension, displaced));
    dimension->new_versions++;
}

/* `before` is the version that precedes the new one, or NO_VERSION. */
static uint32_t
open_version(RoleRows *role, size_t row, Stamp date, uint32_t before)
{
    Dimension *dimension = role->dimension;
    const Member *member = dimension_member(dimension, role->members[row]);
    bool is_late = date < member_last_seen(dimension, member);
    *(member->newest != NO_VERSION ? &dimension->new_versions : &dimension->new_members) += 1;
    dimension->late_versions += is_late;

    Stamp ends = before == NO_VERSION ? STAMP_MAX : retired_at(dimension, before);
    bool displaces =
        is_late && before == member->newest && ends > member_last_seen(dimension, member);
    uint32_t version = history_add_version(dimension, role->members[row], date, role->tracked[row],
                                           (VersionSource){role->rows, (uint32_t)row});
    for (int i = 0; i < dimension->held.count; i++) {
        int column = dimension->held.items[i];
        history_keep_value(dimension, column, version, row_value(role, column, row));
    }
    history_set_retired_at(dimension, version, ends > date ? ends : STAMP_MAX);
    if (displaces)
        restore_version(dimension, before, member_last_seen(dimension, member));
    touch(dimension, role->members[row]);
    return version;
}

static uint32_t
find_or_open_version(RoleRows *role, size_t row, const Member *member, Stamp date)
{
    const Dimension *dimension = role->dimension;
    if (member->newest == NO_VERSION)
        return open_version(role, row, date, NO_VERSION);
    uint32_t earlier = history_count_until(dimension, member, date);
    uint32_t in_effect = member_history(dimension, member).versions[earlier ? earlier - 1 : 0];
    if (dimension->reuse && retired_at(dimension, in_effect) > date) {
        if (matches(role, row, in_effect))
            return in_effect;
        uint32_t tie = history_find_tie(role, row, date);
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
            history_keep_value(dimension, column, latest, value);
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
    __builtin_prefetch((const char *)dimension_member(dimension, ahead[FAR] + 1) - 1);
    const Member *near = dimension_member(dimension, ahead[NEAR]);
    if (near->newest != NO_VERSION && !near->has_digest)
        __builtin_prefetch(dimension_version(dimension, near->newest));
}

/* Whether the rules are sure to choose the newest version. */
static inline bool
repeats_newest(const RoleRows *role, size_t row, const Member *member, Stamp date, uint32_t hint)
{
    Stamp last_seen = member_last_seen(role->dimension, member);
    return member->has_digest &&
           (date > last_seen || hint == member->newest ||
            (date == last_seen && hint == NO_VERSION)) &&
           star_keys_equal((Str){member->digest, member->digest_bytes}, role->tracked[row]) &&
           parents_match(role, row, member->newest);
}

static __attribute__((noinline)) uint32_t
choose_version(RoleRows *role, size_t row, Member *member, Stamp date, uint32_t hint)
{
    const Dimension *dimension = role->dimension;
    bool keeps_hint = date <= member_last_seen(dimension, member) &&
                      dimension_member_of(dimension, hint) == role->members[row] &&
                      matches(role, row, hint);
    uint32_t chosen = keeps_hint ? hint : find_or_open_version(role, row, member, date);
    const Version *newest = dimension_version(dimension, member->newest);
    Str tracked = version_tracked(newest);
    member->has_digest =
        dimension->reuse && !newest->retired && tracked.len <= sizeof member->digest;
    if (member->has_digest) {
        /* It is padded, but to read a page of versions before it is written costs a fault. */
        if (tracked.len <= sizeof newest->tracked.bytes)
            memcpy(member->digest, tracked.ptr, sizeof newest->tracked.bytes);
        else
            memcpy(member->digest, tracked.ptr, sizeof member->digest);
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
    if (date < member_last_seen(dimension, member))
        return;
    member->seen_changed |= member_see(dimension, member, date);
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
        latest =
            MAX(latest, member_last_seen(dimension, dimension_member(dimension, version->member)));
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
        if (member->present || member->newest == NO_VERSION ||
            member_last_seen(dimension, member) >= date ||
            dimension_version(dimension, member->newest)->retired)
            continue;
        history_set_retired_at(dimension, member->newest, date);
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
            ends = MIN(ends, version_from(dimension, history.versions[i + 1]));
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
