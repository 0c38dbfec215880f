/* Reads a table's keys, and says when they are worth hashing. */
#include "db/census.h"

#include "data/key.h"
#include "db/driver.h"

/* A key takes up to KEY_BYTES, and all of them at most one part in MEMORY_PARTS of the memory. */
enum { KEY_BYTES = 64, MEMORY_PARTS = 4 };

bool
census_can_compare(const Db *db, const DbTable *table, const IntList *key)
{
    for (int i = 0; i < key->count; i++)
        if (!db_column_is_exact(db, &table->columns.items[key->items[i]]))
            return false;
    return key->count > 0 && db_is(db, DB_DUCKDB);
}

bool
census_fits(const Db *db, const KeyTable *keys, size_t count)
{
    return count * KEY_BYTES + key_table_size_bytes(keys) < db->options.memory_bytes / MEMORY_PARTS;
}

/* A table of integers sees as it grows whether they lie close enough to need no hashing. */
void
census_reserve(const DbTable *table, const IntList *key, size_t count, KeyTable *keys)
{
    if (key->count != 1 || table->columns.items[key->items[0]].type.kind != TYPE_INT)
        key_table_reserve(keys, count);
}

static Status
reserve_if_all_fit(Db *db, const DbTable *table, const IntList *key, KeyTable *keys, bool *fit,
                   Error *err)
{
    int64_t rows = -1;
    if (db_is(db, DB_DUCKDB))
        TRY(db_count_columnar(db, table, &rows, err));
    *fit = rows >= 0 && census_fits(db, keys, (size_t)rows);
    if (*fit)
        census_reserve(table, key, (size_t)rows, keys);
    return OK;
}

Status
census_reserve_all(Db *db, const DbTable *table, const IntList *key, KeyTable *keys, Error *err)
{
    bool fit;
    return reserve_if_all_fit(db, table, key, keys, &fit, err);
}

Status
census_scan(Db *db, const DbTable *table, const IntList *key, CensusTaker *take, void *context,
            bool *is_complete, Error *err)
{
    Buf sql = {0};
    buf_add_text(&sql, "SELECT ");
    db_sql_columns(db, &sql, NULL, table, key);
    buf_add_text(&sql, " FROM ");
    db_sql_table(db, &sql, table->name);
    DbQuery *query = NULL;
    Status st = db_query_open(db, buf_text(&sql), &query, err);
    if (st == OK)
        st = db_query_start(query, NULL, err);
    Arena arena = {0};
    Batch *batch = NULL;
    while (st == OK && (st = db_query_next(query, &arena, &batch, err)) == OK && batch &&
           take(context, key_encode_first(batch, key->count), batch->rows,
                RAW_ARRAY(&arena, uint32_t, batch->rows)))
        arena_reset(&arena);
    *is_complete = st == OK && !batch;
    arena_free(&arena);
    db_query_close(query);
    buf_free(&sql);
    return st == ERR_ROW ? OK : st;
}

typedef struct {
    const Db *db;
    KeyTable keys;
} Distinct;

static bool
take_if_new(void *context, const Str *keys, size_t count, uint32_t *ids)
{
    Distinct *distinct = context;
    size_t expected = distinct->keys.count + count;
    key_table_insert(&distinct->keys, keys, count, ids);
    return distinct->keys.count == expected && census_fits(distinct->db, &distinct->keys, 0);
}

Status
census_check_distinct(Db *db, const DbTable *table, const IntList *key, bool *are_distinct,
                      Error *err)
{
    Distinct distinct = {db, .keys.is_seldom_searched = true};
    *are_distinct = false;
    if (census_can_compare(db, table, key))
        TRY(reserve_if_all_fit(db, table, key, &distinct.keys, are_distinct, err));
    Status st =
        *are_distinct ? census_scan(db, table, key, take_if_new, &distinct, are_distinct, err) : OK;
    key_table_free(&distinct.keys);
    return st;
}
