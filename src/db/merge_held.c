/* Workers add their batches to a spool as they come, and sending one only notes its number. */
#include "db/merge_held.h"

#include "base/mem.h"
#include "base/process.h"
#include "data/key.h"
#include "data/spool.h"
#include "db/census.h"
#include "db/driver.h"
#include "db/merge.h"

/* DuckDB is quicker to scan a target that has this many rows for each held one. */
enum { MOST_TARGET_ROWS_EACH = 8 };

struct HeldRows {
    DbLoad *load;
    Spool *spool;
    Arena arena;
    LIST(size_t) sent; /* batches of the spool */
    size_t count, new_count;
    KeyTable keys;
    uint8_t *is_new; /* by row, which is also its key's id */
};

typedef struct {
    size_t number, rows;
    Status status;
    Error error;
} HeldPacket;

static DbPacket *
hold_batch(const DbLoad *load, Batch *rows)
{
    const HeldRows *held = load->diversion.context;
    HeldPacket *packet = NEW(rows->arena, HeldPacket);
    Batch *unranked = batch_new(rows->arena, rows->rows, rows->count - 1);
    memcpy(unranked->slots, rows->slots, sizeof(Slot) * (size_t)unranked->count);
    packet->rows = rows->rows;
    packet->status = spool_keep(held->spool, unranked, &packet->number, &packet->error);
    return (DbPacket *)packet;
}

static Status
note_sent(DbLoad *load, DbPacket *sent, Error *err)
{
    HeldRows *held = load->diversion.context;
    const HeldPacket *packet = (const HeldPacket *)sent;
    if (packet->status != OK) {
        *err = packet->error;
        return packet->status;
    }
    *LIST_ADD(&held->arena, &held->sent) = packet->number;
    held->count += packet->rows;
    return OK;
}

HeldRows *
held_rows_new(DbLoad *load)
{
    HeldRows *held = mem_alloc(sizeof *held);
    *held = (HeldRows){load, spool_new(&load->db->held_budget)};
    load->diversion = (DbDiversion){hold_batch, note_sent, held};
    return held;
}

void
held_rows_free(HeldRows *held)
{
    if (!held)
        return;
    spool_free(held->spool);
    arena_free(&held->arena);
    free(held);
}

static Status
get_batch(const HeldRows *held, int index, Arena *arena, Batch **batch, Error *err)
{
    arena_reset(arena);
    TRY(process_check_stop(err));
    return spool_get(held->spool, held->sent.items[index], arena, batch, err);
}

/* False if a key is NULL or repeated, or they outgrow their share. */
static bool
learn_keys(HeldRows *held, Batch *keys)
{
    for (int i = 0; i < keys->count; i++) {
        const uint8_t *nulls = batch_column(keys, i)->nulls;
        if (nulls && memchr(nulls, 1, keys->rows))
            return false;
    }
    size_t expected = held->keys.count + keys->rows;
    key_table_insert(&held->keys, key_encode_first(keys, keys->count), keys->rows,
                     RAW_ARRAY(keys->arena, uint32_t, keys->rows));
    return held->keys.count == expected && census_fits(held->load->db, &held->keys, 0);
}

static bool
mark_known(void *context, const Str *keys, size_t count, uint32_t *ids)
{
    HeldRows *held = context;
    key_table_find(&held->keys, keys, count, ids);
    for (size_t row = 0; row < count; row++) {
        if (ids[row] == KEY_MISSING)
            continue;
        held->new_count -= held->is_new[ids[row]];
        held->is_new[ids[row]] = 0;
    }
    return true;
}

static Status
compare_keys(HeldRows *held, const IntList *key, const DbTable *target, Arena *scratch,
             bool *is_sorted, Error *err)
{
    const DbTable *shape = held->load->table;
    held->keys.is_seldom_searched = true;
    census_reserve(shape, key, held->count, &held->keys);
    for (int i = 0; i < held->sent.count; i++) {
        Batch *batch = NULL;
        TRY(get_batch(held, i, scratch, &batch, err));
        if (!learn_keys(held, batch_project(batch, key->items, key->count)))
            return OK;
    }
    key_table_expect_searches(&held->keys);
    held->is_new = memset(arena_alloc(&held->arena, held->count), 1, held->count);
    held->new_count = held->count;
    IntList columns = {0};
    for (int i = 0; i < key->count; i++)
        *LIST_ADD(scratch, &columns) =
            db_table_find(target, shape->columns.items[key->items[i]].name);
    return census_scan(held->load->db, target, &columns, mark_known, held, is_sorted, err);
}

Status
held_rows_sort_out(HeldRows *held, const IntList *key, const DbTable *target, bool *is_sorted,
                   Error *err)
{
    Db *db = held->load->db;
    int64_t target_rows = -1;
    *is_sorted = false;
    if (census_fits(db, &held->keys, held->count))
        TRY(db_count_columnar(db, target, &target_rows, err));
    if (target_rows < 0 || (size_t)target_rows / MOST_TARGET_ROWS_EACH > held->count)
        return OK;
    Arena scratch = {0};
    Status st = compare_keys(held, key, target, &scratch, is_sorted, err);
    arena_free(&scratch);
    key_table_free(&held->keys);
    return st;
}

size_t
held_rows_count(const HeldRows *held, HeldKind kind)
{
    return kind == HELD_NEW ? held->new_count
                            : held->count - (kind == HELD_KNOWN ? held->new_count : 0);
}

static Status
send_batches(HeldRows *held, HeldKind kind, DbLoad *load, Arena *scratch, Error *err)
{
    size_t first = 0, left = held_rows_count(held, kind);
    for (int i = 0; left; i++) {
        Batch *batch = NULL;
        TRY(get_batch(held, i, scratch, &batch, err));
        Batch *rows = kind == HELD_ALL
                          ? db_merge_number(batch, (int64_t)first)
                          : batch_filter(batch, held->is_new + first, kind == HELD_NEW);
        TRY(db_load_send(load, db_load_encode(load, rows), err));
        first += batch->rows;
        left -= rows->rows;
    }
    return OK;
}

Status
held_rows_send(HeldRows *held, HeldKind kind, DbLoad *load, Error *err)
{
    Arena scratch = {0};
    Status st = send_batches(held, kind, load, &scratch, err);
    arena_free(&scratch);
    return st == OK ? db_load_finish(load, err) : st;
}
