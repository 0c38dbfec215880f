/* The index of a sync's target. */
#include "steps/sync/target_rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

Column *
row_hashes(Batch *batch, int count)
{
    KeyPart *parts = NEW_ARRAY(batch->arena, KeyPart, count);
    for (int i = 0; i < count; i++)
        parts[i].column = i;
    const Str *encoded = key_encode(batch->arena, batch, parts, count);
    Column *hashes = column_new(batch->arena, TYPE_OF(TYPE_INT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        hashes->ints[row] = (int64_t)XXH3_64bits(encoded[row].ptr, encoded[row].len);
    return hashes;
}

void
target_rows_free(TargetRows *rows)
{
    key_table_free(&rows->index);
    buf_free(&rows->hashes);
    buf_free(&rows->met);
    spool_free(rows->keys);
    if (rows->charged_bytes)
        budget_refund(rows->budget, rows->charged_bytes);
    rows->keys = NULL;
    rows->charged_bytes = 0;
    rows->is_indexed = false;
}

static Status
charge(TargetRows *rows, Error *err)
{
    /* Half as much again, for the moment when the table doubles. */
    size_t needed =
        (key_table_size_bytes(&rows->index) + rows->hashes.capacity + rows->met.capacity) / 2 * 3;
    size_t more = needed - rows->charged_bytes;
    if (!more)
        return OK;
    if (rows->must_fit)
        TRY(budget_charge(rows->budget, more, "the target's keys", err));
    if (rows->must_fit || budget_try_charge(rows->budget, more))
        rows->charged_bytes = needed;
    else
        target_rows_free(rows);
    return OK;
}

static Batch *
key_columns(const TargetRows *rows, const Batch *batch)
{
    Batch *keys = batch_derive(batch, rows->key.count);
    for (int i = 0; i < keys->count; i++)
        keys->slots[i] = batch->slots[rows->key.items[i].column];
    return keys;
}

const Column *
target_rows_add_to_sums(TargetRows *rows, Batch *batch)
{
    const Column *hashes = row_hashes(batch, batch->count);
    rows->count += (int64_t)batch->rows;
    for (size_t row = 0; row < batch->rows; row++)
        rows->checksum += (uint64_t)hashes->ints[row];
    return hashes;
}

static Status
add_batch(TargetRows *rows, Batch *batch, Error *err)
{
    const Column *hashes = target_rows_add_to_sums(rows, batch);
    if (!rows->is_indexed)
        return OK;
    uint32_t *ids = RAW_ARRAY(batch->arena, uint32_t, batch->rows);
    const Str *keys = key_encode(batch->arena, batch, rows->key.items, rows->key.count);
    key_table_insert(&rows->index, keys, batch->rows, ids);
    for (size_t row = 0; row < batch->rows; row++) {
        if (ids[row] == rows->met.len) {
            buf_add(&rows->hashes, &hashes->ints[row], sizeof(uint64_t));
            buf_add_char(&rows->met, ROW_UNMET);
        } else { /* a repeated key: the sum matches no source row, so all its rows are rewritten */
            ((uint64_t *)rows->hashes.data)[ids[row]] += (uint64_t)hashes->ints[row];
        }
    }
    if (rows->keys)
        TRY(spool_spill(rows->keys, key_columns(rows, batch), NULL, err));
    return charge(rows, err);
}

Status
target_rows_scan(TargetRows *rows, DbQuery *query, Batch *first, const atomic_bool *abandoned,
                 Error *err)
{
    rows->is_indexed = rows->key.count > 0;
    rows->keys = rows->keeps_keys ? spool_new(rows->budget) : NULL;
    Status st = first ? add_batch(rows, first, err) : OK;
    Arena arena = {0};
    for (Batch *batch = NULL; st == OK && !*abandoned; arena_reset(&arena)) {
        st = db_query_next(query, &arena, &batch, err);
        if (st != OK || !batch)
            break;
        st = add_batch(rows, batch, err);
    }
    arena_free(&arena);
    key_table_expect_searches(&rows->index);
    return st;
}

size_t
target_rows_compare(TargetRows *rows, Batch *source, const Column *hashes, uint8_t *differs)
{
    uint32_t *ids = RAW_ARRAY(source->arena, uint32_t, source->rows);
    const Str *keys = key_encode(source->arena, source, rows->key.items, rows->key.count);
    key_table_find(&rows->index, keys, source->rows, ids);
    size_t lacking = 0;
    for (size_t row = 0; row < source->rows; row++) {
        bool rejected = column_is_null(hashes, row), known = ids[row] != KEY_MISSING;
        if (known)
            rows->met.data[ids[row]] = rejected ? ROW_SPARED : ROW_MET;
        lacking += !known && !rejected;
        differs[row] = !rejected && (!known || ((const int64_t *)rows->hashes.data)[ids[row]] !=
                                                   hashes->ints[row]);
    }
    return lacking;
}

const uint8_t *
target_rows_unmet(const TargetRows *rows, Batch *keys)
{
    KeyPart *parts = NEW_ARRAY(keys->arena, KeyPart, keys->count);
    for (int i = 0; i < keys->count; i++)
        parts[i].column = i;
    uint32_t *ids = RAW_ARRAY(keys->arena, uint32_t, keys->rows);
    key_table_find(&rows->index, key_encode(keys->arena, keys, parts, keys->count), keys->rows,
                   ids);
    uint8_t *unmet = arena_alloc(keys->arena, keys->rows);
    for (size_t row = 0; row < keys->rows; row++)
        unmet[row] = rows->met.data[ids[row]] == ROW_UNMET;
    return unmet;
}

uint64_t
target_rows_checksum(const TargetRows *rows, TargetRowState state)
{
    uint64_t sum = 0;
    for (size_t id = 0; id < rows->met.len; id++)
        if (rows->met.data[id] == (char)state)
            sum += ((const uint64_t *)rows->hashes.data)[id];
    return sum;
}
