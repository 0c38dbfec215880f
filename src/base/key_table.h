/* A hash table from byte keys to dense ids: 0, 1, 2... in order of first appearance. Callers keep
 * what belongs to a key in arrays of their own, by id.
 *
 * A zeroed KeyTable is empty. Any number of threads may find at once; inserting needs the table to
 * itself. Keys are copied. In the calls that take many keys, a non-empty key must be followed by
 * TEXT_PADDING readable bytes, as those from data/key.h and the text of a column are. */
#pragma once

#include "base/arena.h"

/* The id of a key that is not there. It equals NO_ROW, so ids can serve as a pick. */
#define KEY_MISSING UINT32_MAX

typedef struct KeyEntry KeyEntry;

typedef struct {
    size_t count;
    size_t slot_count; /* a power of two, well above `count` */
    uint64_t *slots;   /* 32 bits of hash, then id + 1; 0 when free */
    /* Instead of slots, while the keys are integers that lie close together: id + 1, or 0, by the
     * distance from `low`. */
    uint32_t *places;
    uint64_t low;
    KeyEntry *entries; /* by id */
    Arena long_keys;
    /* Set on an empty table on which find is rare. While its keys are rising integers, and so are
     * sure to be new, it then does without slots, and find is a binary search. */
    bool is_seldom_searched;
} KeyTable;

/* Leaves it empty and ready again. */
void key_table_free(KeyTable *table);
/* Makes room for `count` keys in all, to save growing. */
void key_table_reserve(KeyTable *table, size_t count);
/* For a table that was seldom searched while its keys came in: makes find quick from now on. */
void key_table_expect_searches(KeyTable *table);

void key_table_find(const KeyTable *table, const Str *keys, size_t count, uint32_t *ids);
/* Adds the keys that are new. A row is the first with its key exactly when its id is the next one
 * unused, counting from table->count as it was before the call. */
void key_table_insert(KeyTable *table, const Str *keys, size_t count, uint32_t *ids);

/* Another way to fill an empty table, which is then only searched: key_table_share makes room for
 * `count` ids, and then threads place keys at once, each under ids of its own. A key keeps the id
 * under which it was first placed, and `ids` receives that. Long keys are borrowed. */
void key_table_share(KeyTable *table, size_t count);
void key_table_place(KeyTable *table, const Str *keys, size_t count, uint32_t first_id,
                     uint32_t *ids);

/* The same as find and insert for one key, which need not be padded. */
uint32_t key_table_find_one(const KeyTable *table, Str key);
uint32_t key_table_insert_one(KeyTable *table, Str key);

/* A padded view, valid until the next insertion. */
Str key_table_key(const KeyTable *table, uint32_t id);
/* The memory that it holds, for a Budget. */
size_t key_table_size_bytes(const KeyTable *table);
