/* Reads the staged keys into a hash table, and passes the target's keys by it. */
#include "db/census.h"

#include "data/key.h"
#include "db/driver.h"

/* DuckDB is quicker to scan a target that has this many rows for each staged one. */
enum { MOST_TARGET_ROWS_EACH = 8 };
/* A key takes up to KEY_BYTES, and all of them at most one part in MEMORY_PARTS of the memory. */
enum { KEY_BYTES = 64, MEMORY_PARTS = 4 };

typedef struct {
    Db *db;
    Census *census;
    int key_count;
    KeyTable keys;
    int64_t last_rank;
} Count;

static void
take_keys(Count *count, Batch *batch, uint32_t *ids)
{
    size_t expected = count->keys.count + batch->rows;
    key_table_insert(&count->keys, key_encode_first(batch, count->key_count), batch->rows, ids);
    count->census->is_taken &=
        count->keys.count == expected &&
        key_table_size_bytes(&count->keys) <= count->db->options.memory_bytes / MEMORY_PARTS;
}

static void
take_staged(Count *count, Batch *batch, uint32_t *ids)
{
    Census *census = count->census;
    const int64_t *ranks = batch_column(batch, count->key_count)->ints;
    for (size_t row = 0; row < batch->rows; count->last_rank = ranks[row++])
        census->is_taken &= ranks[row] > count->last_rank;
    take_keys(count, batch, ids);
    memset(buf_reserve(&census->is_new, batch->rows), 1, batch->rows);
    census->new_count = census->is_new.len += batch->rows;
}

static void
take_target(Count *count, Batch *batch, uint32_t *ids)
{
    Census *census = count->census;
    key_table_find(&count->keys, key_encode_first(batch, count->key_count), batch->rows, ids);
    for (size_t row = 0; row < batch->rows; row++) {
        if (ids[row] == KEY_MISSING)
            continue;
        census->new_count -= (size_t)census->is_new.data[ids[row]];
        census->is_new.data[ids[row]] = 0;
    }
}

static Status
scan(Count *count, const char *columns, DbName table, void (*take)(Count *, Batch *, uint32_t *),
     Error *err)
{
    Arena arena = {0};
    DbQuery *query = NULL;
    const char *sql = arena_printf(&arena, "SELECT %s FROM %s", columns,
                                   db_quoted_table(count->db, &arena, table));
    Status st = db_query_open(count->db, sql, &query, err);
    if (st == OK)
        st = db_query_start(query, NULL, err);
    for (Batch *batch = NULL; st == OK && count->census->is_taken; arena_reset(&arena)) {
        st = db_query_next(query, &arena, &batch, err);
        if (st != OK || !batch)
            break;
        take(count, batch, RAW_ARRAY(&arena, uint32_t, batch->rows));
    }
    arena_free(&arena);
    db_query_close(query);
    count->census->is_taken &= st == OK;
    return st == ERR_ROW ? OK
                         : st; /* a key that our types cannot hold is the database's to match */
}

/* `*rows` is -1 if the table is not DuckDB's, or its keys would not fit. */
static Status
count_if_keys_fit(Db *db, const DbTable *table, int64_t *rows, Error *err)
{
    *rows = -1;
    if (db_is(db, DB_DUCKDB))
        TRY(db_count_columnar(db, table, rows, err));
    if (*rows > (int64_t)(db->options.memory_bytes / MEMORY_PARTS / KEY_BYTES))
        *rows = -1;
    return OK;
}

Status
census_reserve(Db *db, const DbTable *table, KeyTable *keys, Error *err)
{
    int64_t rows;
    TRY(count_if_keys_fit(db, table, &rows, err));
    if (rows > 0)
        key_table_reserve(keys, (size_t)rows);
    return OK;
}

static bool
is_exact(const Db *db, const DbTable *table, const IntList *key)
{
    for (int i = 0; i < key->count; i++)
        if (!db_column_is_exact(db, &table->columns.items[key->items[i]]))
            return false;
    return key->count > 0;
}

Status
census_check_distinct(Db *db, const DbTable *table, const IntList *key, bool *are_distinct,
                      Error *err)
{
    Census census = {0};
    Count count = {db, &census, key->count};
    if (is_exact(db, table, key))
        TRY(census_reserve(db, table, &count.keys, err));
    census.is_taken = count.keys.slot_count > 0;
    Buf columns = {0};
    db_sql_columns(db, &columns, NULL, table, key);
    Status st =
        census.is_taken ? scan(&count, buf_text(&columns), table->name, take_keys, err) : OK;
    *are_distinct = census.is_taken;
    buf_free(&columns);
    key_table_free(&count.keys);
    return st;
}

Status
census_take(Db *db, const DbTable *staging, const IntList *key, const DbTable *target,
            Census *census, Error *err)
{
    *census = (Census){0};
    int64_t staged_rows = -1, target_rows = -1;
    if (is_exact(db, staging, key))
        TRY(count_if_keys_fit(db, staging, &staged_rows, err));
    if (staged_rows >= 0)
        TRY(db_count_columnar(db, target, &target_rows, err));
    census->is_taken = target_rows >= 0 && target_rows / MOST_TARGET_ROWS_EACH <= staged_rows;
    if (!census->is_taken)
        return OK;
    Count count = {db, census, key->count, .last_rank = -1};
    key_table_reserve(&count.keys, (size_t)staged_rows);
    Buf columns = {0};
    db_sql_columns(db, &columns, NULL, staging, key);
    size_t key_bytes = columns.len;
    buf_add_text(&columns, ", ");
    db_sql_identifier(db, &columns, staging->columns.items[staging->columns.count - 1].name);
    Status st = scan(&count, buf_text(&columns), staging->name, take_staged, err);
    columns.len = key_bytes;
    if (st == OK && census->is_taken)
        st = scan(&count, buf_text(&columns), target->name, take_target, err);
    buf_free(&columns);
    key_table_free(&count.keys);
    return st;
}

Status
census_insert_new(Db *db, const Census *census, const char *head, Error *err)
{
    if (!census->new_count)
        return OK;
    if (census->new_count == census->is_new.len)
        return db_execute(db, head, NULL, NULL, err);
    Arena arena = {0};
    Schema schema = {0};
    schema_add(&arena, &schema, "samovar_is_new", TYPE_OF(TYPE_BOOL));
    Batch *flags = batch_new(&arena, census->is_new.len, 1);
    batch_set(flags, 0, &(Column){.type = TYPE_OF(TYPE_BOOL), .values = census->is_new.data});
    DbLoad *load = NULL;
    Status st = db_load_open(db, db_table_from_schema(&arena, (DbName){.name = "flags"}, &schema),
                             &schema, &load, err);
    if (st == OK) {
        db->driver->load_redirect(load, arena_printf(&arena, "%s POSITIONAL JOIN (", head),
                                  ") AS flags WHERE flags.samovar_is_new");
        st = db_load_batch(load, flags, err);
    }
    if (st == OK)
        st = db_load_finish(load, err);
    db_load_close(load);
    arena_free(&arena);
    return st;
}

void
census_free(Census *census)
{
    buf_free(&census->is_new);
}
