/* Open addressing with linear probing. Keys go through in runs, and each pass over a run prefetches
 * what the next pass reads, so that cache misses overlap.
 *
 * Whenever a large table doubles, it takes places rather than slots if its keys allow; they need
 * the same memory. A key that has no place turns it back, until the next doubling. */
#include "base/key_table.h"

#include "base/mem.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { INLINE_BYTES = 15, LONG_KEY = 0xff, RUN_KEYS = 128, FIRST_SLOTS = 16 };
enum { CACHED_KEYS = 2048, CACHED_SLOTS = 1 << 20, PLACES_PER_SLOT = 2, AHEAD = 24 };

/* A short key is its bytes, then zeros, with its length in the last byte. A long one is a pointer
 * and a length, with LONG_KEY in the last byte. */
struct KeyEntry {
    union {
        uint64_t low;
        const char *long_bytes;
    };
    uint64_t high;
};

typedef struct {
    KeyEntry entry;
    uint32_t hash;
} Probe;

static inline bool
is_long(KeyEntry entry)
{
    return entry.high >> 56 == LONG_KEY;
}

static inline size_t
long_length(KeyEntry entry)
{
    return entry.high << 8 >> 8;
}

static __attribute__((noinline)) uint32_t
hash_long(Str key)
{
    return (uint32_t)XXH3_64bits(key.ptr, key.len);
}

static inline __attribute__((always_inline)) Probe
probe_for(Str key)
{
    static const unsigned char masks[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                            255, 255, 255, 255, 255, 255, 255, 255};
    if (key.len > INLINE_BYTES)
        return (Probe){{.long_bytes = key.ptr, .high = (uint64_t)LONG_KEY << 56 | key.len},
                       hash_long(key)};
    uint64_t words[2], mask[2];
    memcpy(words, key.len ? key.ptr : (const char *)masks, 16);
    memcpy(mask, masks + 16 - key.len, 16);
    words[0] &= mask[0];
    words[1] = (words[1] & mask[1]) | (uint64_t)key.len << 56;
    return (Probe){{.low = words[0], .high = words[1]}, (uint32_t)XXH3_64bits(words, 16)};
}

static inline bool
entry_equal(KeyEntry a, KeyEntry b)
{
    if (a.high != b.high)
        return false;
    return a.low == b.low || (is_long(a) && !memcmp(a.long_bytes, b.long_bytes, long_length(a)));
}

/* Atomic for the sake of key_table_place. */
static inline uint64_t
slot_at(const KeyTable *table, size_t at)
{
    return __atomic_load_n(&table->slots[at], __ATOMIC_ACQUIRE);
}

/* The slot that holds the key, or the free one where it belongs; and what it held. */
static inline uint64_t *
find_slot(const KeyTable *table, const Probe *probe, uint64_t *held)
{
    size_t mask = table->slot_count - 1;
    for (size_t at = probe->hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = *held = slot_at(table, at);
        if (!slot || (slot >> 32 == probe->hash &&
                      entry_equal(table->entries[(uint32_t)slot - 1], probe->entry)))
            return &table->slots[at];
    }
}

static inline uint32_t
find_id(const KeyTable *table, const Probe *probe)
{
    uint64_t held;
    find_slot(table, probe, &held);
    return (uint32_t)held - 1;
}

/* The key is nearly always in one of two slots; choosing needs no branch. 0 if it is in neither. */
static inline uint32_t
likely_number(const KeyTable *table, uint32_t hash)
{
    size_t mask = table->slot_count - 1;
    uint64_t first = slot_at(table, hash & mask), second = slot_at(table, (hash + 1) & mask);
    uint64_t slot = first >> 32 == hash ? first : second;
    return (uint32_t)slot & -(uint32_t)(slot >> 32 == hash);
}

static void
prepare_run(const KeyTable *table, const Str *keys, size_t count, Probe *probes)
{
    size_t mask = table->slot_count - 1;
    bool has_long = false;
    for (size_t i = 0; i < count; i++) {
        probes[i] = probe_for(keys[i]);
        has_long |= keys[i].len > INLINE_BYTES;
        __builtin_prefetch(&table->slots[probes[i].hash & mask]);
    }
    if (table->count < CACHED_KEYS)
        return;
    uint32_t numbers[RUN_KEYS];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = likely_number(table, probes[i].hash);
        __builtin_prefetch(&table->entries[numbers[i] - (numbers[i] != 0)]);
    }
    for (size_t i = 0; has_long && i < count; i++)
        if (numbers[i] && is_long(probes[i].entry))
            __builtin_prefetch(table->entries[numbers[i] - 1].long_bytes);
}

/* Beyond the cache, fewer pages gain more than shorter searches do. */
static size_t
capacity_of(size_t slot_count)
{
    return slot_count > CACHED_SLOTS ? slot_count / 3 * 2 : slot_count / 2;
}

void
key_table_free(KeyTable *table)
{
    free(table->slots);
    free(table->places);
    free(table->entries);
    arena_free(&table->long_keys);
    *table = (KeyTable){.is_seldom_searched = table->is_seldom_searched};
}

static void *
new_slots(size_t slot_count)
{
    uint64_t *slots = mem_zalloc(slot_count * sizeof *slots);
    mem_expect_random_access(slots);
    return slots;
}

static void
move_slots(KeyTable *table, size_t old_count)
{
    size_t slot_count = table->slot_count;
    uint64_t *slots = new_slots(slot_count);
    for (size_t i = 0; i < old_count; i++) {
        uint64_t slot = table->slots[i];
        if (!slot)
            continue;
        size_t at = slot >> 32 & (slot_count - 1);
        while (slots[at])
            at = (at + 1) & (slot_count - 1);
        slots[at] = slot;
    }
    free(table->slots);
    table->slots = slots;
}

/* ---- Places ---- */

/* The last place is that of the empty key, which stands for NULL among integers. */
static inline size_t
last_place(const KeyTable *table)
{
    return table->slot_count * PLACES_PER_SLOT - 1;
}

/* NULL for a key that has none. */
static inline uint32_t *
place_of(const KeyTable *table, Str key)
{
    uint64_t number;
    if (key.len != sizeof number)
        return key.len ? NULL : &table->places[last_place(table)];
    memcpy(&number, key.ptr, sizeof number);
    return number - table->low < last_place(table) ? &table->places[number - table->low] : NULL;
}

/* Gives the table places around its keys, if they allow it. */
static bool
take_places(KeyTable *table)
{
    if (table->count < CACHED_KEYS)
        return false;
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (const KeyEntry *entry = table->entries; entry < table->entries + table->count; entry++) {
        if (!entry->high)
            continue;
        low = MIN(low, (int64_t)entry->low);
        high = MAX(high, (int64_t)entry->low);
        if (entry->high >> 56 != sizeof low || (uint64_t)high - (uint64_t)low >= last_place(table))
            return false;
    }
    table->low = (uint64_t)low - (last_place(table) - ((uint64_t)high - (uint64_t)low)) / 2;
    free(table->slots);
    table->slots = NULL;
    table->places = new_slots(table->slot_count);
    for (uint32_t id = 0; id < table->count; id++)
        *place_of(table, key_table_key(table, id)) = id + 1;
    return true;
}

static inline uint32_t
find_by_place(const KeyTable *table, Str key)
{
    const uint32_t *place = place_of(table, key);
    return place ? *place - 1 : KEY_MISSING;
}

/* Takes keys for as long as they have places, and says how many. There must be room for all. */
static size_t
insert_by_place(KeyTable *table, const Str *keys, size_t count, uint32_t *ids)
{
    uint32_t *places[RUN_KEYS], used = (uint32_t)table->count;
    size_t placed = 0;
    for (; placed < count && (places[placed] = place_of(table, keys[placed])); placed++)
        __builtin_prefetch(places[placed], 1);
    for (size_t i = 0; i < placed; i++) {
        uint64_t number = table->low + (uint64_t)(places[i] - table->places);
        table->entries[used] =
            (KeyEntry){.low = keys[i].len ? number : 0, .high = (uint64_t)keys[i].len << 56};
        uint32_t held = *places[i];
        used += !held;
        *places[i] = held |= used & -(uint32_t)!held;
        ids[i] = held - 1;
    }
    table->count = used;
    return placed;
}

/* ---- Growing ---- */

/* For a table that has none, in place of its places if it has those. */
static void
fill_slots(KeyTable *table)
{
    free(table->places);
    table->places = NULL;
    table->slots = new_slots(table->slot_count);
    for (size_t first = 0; first < table->count; first += RUN_KEYS) {
        Str keys[RUN_KEYS];
        uint32_t ids[RUN_KEYS];
        size_t run = MIN(table->count - first, RUN_KEYS);
        for (size_t i = 0; i < run; i++)
            keys[i] = key_table_key(table, (uint32_t)(first + i));
        key_table_place(table, keys, run, (uint32_t)first, ids);
    }
}

static bool
only_appends(const KeyTable *table)
{
    return table->is_seldom_searched && !table->slots && !table->places;
}

void
key_table_reserve(KeyTable *table, size_t count)
{
    size_t slot_count = MAX(table->slot_count, FIRST_SLOTS);
    while (capacity_of(slot_count) < count)
        slot_count *= 2;
    if (slot_count == table->slot_count)
        return;
    if (slot_count > (size_t)1 << 32)
        mem_exhausted();
    size_t old_count = table->slot_count;
    table->slot_count = slot_count;
    table->entries =
        mem_realloc(table->entries, capacity_of(slot_count) * sizeof(KeyEntry) + TEXT_PADDING);
    mem_expect_random_access(table->entries);
    if (only_appends(table))
        return;
    free(table->places);
    table->places = NULL;
    if (take_places(table))
        return;
    if (table->slots)
        move_slots(table, old_count);
    else
        fill_slots(table);
}

void
key_table_expect_searches(KeyTable *table)
{
    if (table->count && only_appends(table) && !take_places(table))
        fill_slots(table);
}

/* ---- Finding and inserting ---- */

/* For a table that only appends, whose keys are rising integers. */
static uint32_t
find_in_order(const KeyTable *table, Str key)
{
    int64_t number;
    if (!table->count || key.len != sizeof number)
        return KEY_MISSING;
    memcpy(&number, key.ptr, sizeof number);
    size_t low = 0, high = table->count - 1;
    if (number > (int64_t)table->entries[high].low)
        return KEY_MISSING;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((int64_t)table->entries[middle].low < number)
            low = middle + 1;
        else
            high = middle;
    }
    return (int64_t)table->entries[low].low == number ? (uint32_t)low : KEY_MISSING;
}

void
key_table_find(const KeyTable *table, const Str *keys, size_t count, uint32_t *ids)
{
    if (table->places) {
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(place_of(table, keys[MIN(i + AHEAD, count - 1)]));
            ids[i] = find_by_place(table, keys[i]);
        }
        return;
    }
    if (!table->slots) {
        for (size_t i = 0; i < count; i++)
            ids[i] = find_in_order(table, keys[i]);
        return;
    }
    Probe probes[RUN_KEYS];
    for (size_t start = 0; start < count; start += RUN_KEYS) {
        size_t run = MIN(count - start, RUN_KEYS);
        prepare_run(table, keys + start, run, probes);
        for (size_t i = 0; i < run; i++)
            ids[start + i] = find_id(table, &probes[i]);
    }
}

/* For such a table: takes keys for as long as they rise, and says how many. A key may
 * also repeat the last one. */
static size_t
append_rising(KeyTable *table, const Str *keys, size_t count, uint32_t *ids)
{
    int64_t last = table->count ? (int64_t)table->entries[table->count - 1].low : 0, number;
    key_table_reserve(table, table->count + 1);
    for (size_t i = 0; i < count; i++, last = number) {
        if (keys[i].len != sizeof number)
            return i;
        memcpy(&number, keys[i].ptr, sizeof number);
        if (table->count && number < last)
            return i;
        if (table->count == capacity_of(table->slot_count))
            key_table_reserve(table, table->count + 1);
        if (!table->count || number > last)
            table->entries[table->count++] =
                (KeyEntry){.low = (uint64_t)number, .high = (uint64_t)sizeof number << 56};
        ids[i] = (uint32_t)table->count - 1;
    }
    return count;
}

static void
insert_by_hash(KeyTable *table, const Str *keys, size_t count, uint32_t *ids)
{
    Probe probes[RUN_KEYS];
    prepare_run(table, keys, count, probes);
    for (size_t i = 0; i < count; i++) {
        uint64_t held, *slot = find_slot(table, &probes[i], &held);
        if (!held) {
            KeyEntry entry = probes[i].entry;
            if (is_long(entry))
                entry.long_bytes = arena_str(&table->long_keys, keys[i]).ptr;
            table->entries[table->count++] = entry;
            *slot = (uint64_t)probes[i].hash << 32 | table->count;
        }
        ids[i] = (uint32_t)*slot - 1;
    }
}

void
key_table_insert(KeyTable *table, const Str *keys, size_t count, uint32_t *ids)
{
    size_t start = 0;
    if (only_appends(table)) {
        start = append_rising(table, keys, count, ids);
        if (start < count && !take_places(table))
            fill_slots(table);
    }
    for (; start < count; start += RUN_KEYS) {
        size_t run = MIN(count - start, RUN_KEYS);
        key_table_reserve(table, table->count + run);
        size_t done = table->places ? insert_by_place(table, keys + start, run, ids + start) : 0;
        if (done == run)
            continue;
        if (table->places)
            fill_slots(table);
        insert_by_hash(table, keys + start + done, run - done, ids + start + done);
    }
}

void
key_table_share(KeyTable *table, size_t count)
{
    key_table_reserve(table, count);
    table->count = count;
}

static inline uint32_t
place_key(KeyTable *table, const Probe *probe, uint32_t id)
{
    for (;;) {
        uint64_t held, *slot = find_slot(table, probe, &held);
        if (held)
            return (uint32_t)held - 1;
        table->entries[id] = probe->entry;
        if (__atomic_compare_exchange_n(slot, &held, (uint64_t)probe->hash << 32 | (id + 1), false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return id;
    }
}

void
key_table_place(KeyTable *table, const Str *keys, size_t count, uint32_t first_id, uint32_t *ids)
{
    Probe probes[RUN_KEYS];
    for (size_t start = 0; start < count; start += RUN_KEYS) {
        size_t run = MIN(count - start, RUN_KEYS);
        prepare_run(table, keys + start, run, probes);
        for (size_t i = 0; i < run; i++)
            ids[start + i] = place_key(table, &probes[i], first_id + (uint32_t)(start + i));
    }
}

/* Only short keys are read past their end. */
static Str
padded(Str key, char room[INLINE_BYTES + 1])
{
    if (!key.len || key.len > INLINE_BYTES)
        return key;
    return (Str){memcpy(room, key.ptr, key.len), key.len};
}

uint32_t
key_table_find_one(const KeyTable *table, Str key)
{
    if (table->places)
        return find_by_place(table, key);
    char room[INLINE_BYTES + 1] = {0};
    Probe probe = probe_for(padded(key, room));
    return table->slots ? find_id(table, &probe) : find_in_order(table, key);
}

uint32_t
key_table_insert_one(KeyTable *table, Str key)
{
    char room[INLINE_BYTES + 1] = {0};
    uint32_t id;
    key = padded(key, room);
    key_table_insert(table, &key, 1, &id);
    return id;
}

Str
key_table_key(const KeyTable *table, uint32_t id)
{
    const KeyEntry *entry = &table->entries[id];
    if (is_long(*entry))
        return (Str){entry->long_bytes, long_length(*entry)};
    return (Str){(const char *)entry, entry->high >> 56};
}

size_t
key_table_size_bytes(const KeyTable *table)
{
    return table->slot_count * sizeof(uint64_t) +
           capacity_of(table->slot_count) * sizeof(KeyEntry) + table->long_keys.size_bytes;
}
