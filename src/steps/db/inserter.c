/* Inserts by bulk load, by statements of many rows where the database makes keys that we need, or
 * by a prepared statement for each row. */
#include "steps/db/inserter.h"

#include "steps/db/staging.h"

enum { STATEMENT_BYTES = 512 * 1024 };

int
table_free_auto_column(const DbTable *table, const IntList *given)
{
    int found = -1;
    for (int i = table->columns.count; i-- > 0;)
        found = table->columns.items[i].auto_increment ? i : found;
    for (int i = 0; i < given->count; i++)
        found = given->items[i] == found ? -1 : found;
    return found;
}

Batch *
batch_of_values(Arena *arena, const DbTable *table, const IntList *columns,
                const Value *const *rows, size_t count)
{
    Batch *batch = batch_new(arena, count, columns->count);
    for (int i = 0; i < columns->count; i++) {
        Column *values =
            column_new_null(arena, table->columns.items[columns->items[i]].type, count);
        for (size_t row = 0; row < count; row++)
            column_put(values, row, rows[row][i]);
        batch_set(batch, i, values);
    }
    return batch;
}

static bool
chooses_keys(const Inserter *inserter)
{
    return inserter->spec.keys <= KEYS_MAX;
}

static const DbColumn *
key_column(const Inserter *inserter)
{
    return &inserter->spec.table->columns.items[inserter->spec.key_column];
}

Status
inserter_open(Inserter *inserter, const InserterSpec *spec, Error *err)
{
    *inserter = (Inserter){.spec = *spec};
    Arena *arena = &inserter->arena;
    if (spec->sequence)
        TRY(db_name_parse(arena, spec->sequence, &inserter->sequence, err));
    else if (spec->keys == KEYS_BY_TABLE)
        inserter->spec.keys = key_column(inserter)->auto_increment ? KEYS_AUTO : KEYS_MAX;
    Schema *given = NEW(arena, Schema);
    for (int i = 0; i < spec->columns.count; i++) {
        const DbColumn *column = &spec->table->columns.items[spec->columns.items[i]];
        schema_add(arena, given, column->name, column->type);
    }
    inserter->schema = schema_copy(arena, given);
    if (chooses_keys(inserter))
        schema_add(arena, &inserter->schema, key_column(inserter)->name, TYPE_OF(TYPE_INT));
    Buf sql = {0};
    buf_printf(&sql, "INSERT INTO %s (", db_quoted_table(spec->db, arena, spec->table->name));
    for (int i = 0; i < inserter->schema.count; i++)
        buf_printf(&sql, "%s%s", i ? ", " : "",
                   db_quoted(spec->db, arena, inserter->schema.items[i].name));
    buf_add_text(&sql, ")");
    inserter->head_sql = buf_finish(&sql, arena);
    /* MySQL's bulk load skips ids, and by how many would depend on the size of batches. */
    inserter->keeps_ids_dense = db_is(spec->db, DB_MYSQL) && !chooses_keys(inserter) &&
                                table_free_auto_column(spec->table, &spec->columns) >= 0;
    return db_load_open(spec->db, spec->table, given, &inserter->checks, err);
}

void
inserter_check(const Inserter *inserter, Batch *rows, RowErrors *errors)
{
    RowErrors found = {.arena = rows->arena};
    (void)db_load_check(inserter->checks, rows, &found);
    if (!found.list.count)
        return;
    /* A value that did not fit is NULL by now, and is not to be blamed for that too. */
    uint8_t *noted = arena_zalloc(rows->arena, rows->rows);
    for (int i = 0; i < errors->list.count; i++)
        noted[errors->list.items[i].row] = 1;
    const DbTable *table = inserter->spec.table;
    for (int i = 0; i < found.list.count; i++) {
        RowError error = found.list.items[i];
        int column = error.column ? db_table_find(table, error.column) : -1;
        bool is_made = column >= 0 && table->columns.items[column].auto_increment &&
                       !db_is(inserter->spec.db, DB_POSTGRES);
        if (!noted[error.row] && !is_made)
            *LIST_ADD(errors->arena, &errors->list) = error;
    }
}

static Status
choose_keys(Inserter *inserter, Batch **rows, int64_t *keys, Error *err)
{
    Db *db = inserter->spec.db;
    Arena *arena = (*rows)->arena;
    size_t count = (*rows)->rows;
    Column *chosen = column_new(arena, TYPE_OF(TYPE_INT), count);
    if (inserter->spec.sequence) {
        TRY(db_next_values(db, arena, inserter->sequence, count, chosen->ints, err));
    } else {
        int64_t last = inserter->next_key - 1;
        if (!inserter->next_key)
            TRY(db_query_ints(db, arena,
                              arena_printf(arena, "SELECT max(%s) FROM %s",
                                           db_quoted(db, arena, key_column(inserter)->name),
                                           db_quoted_table(db, arena, inserter->spec.table->name)),
                              1, &last, err));
        if (last >= INT64_MAX - (int64_t)count)
            return error_set(err, ERR_RUN, "column %s has no keys left",
                             key_column(inserter)->name);
        for (size_t row = 0; row < count; row++)
            chosen->ints[row] = ++last;
        inserter->next_key = last + 1;
    }
    if (keys)
        memcpy(keys, chosen->ints, count * sizeof *keys);
    *rows = batch_extend(*rows, 1);
    batch_set(*rows, (*rows)->count - 1, chosen);
    return OK;
}

static Status
insert_each(Inserter *inserter, Batch *rows, Error *err)
{
    Db *db = inserter->spec.db;
    if (!inserter->by_row) {
        Buf sql = {0};
        buf_printf(&sql, "%s VALUES (", inserter->head_sql);
        for (int i = 0; i < rows->count; i++) {
            buf_add_text(&sql, i ? ", " : "");
            db_sql_placeholder(db, &sql, i + 1);
        }
        buf_add_char(&sql, ')');
        TRY(db_query_open(db, buf_finish(&sql, &inserter->arena), &inserter->by_row, err));
    }
    for (size_t row = 0; row < rows->rows; row++) {
        DbParams params = {0};
        params_add_row(rows->arena, &params, rows, row);
        TRY(db_query_start(inserter->by_row, &params, err));
    }
    return OK;
}

static Status
insert_by_literals(Inserter *inserter, Batch *rows, int64_t *keys, bool one_by_one, Error *err)
{
    Db *db = inserter->spec.db;
    Buf sql = {0};
    Status st = OK;
    for (size_t row = 0, first = 0; row < rows->rows && st == OK; row++) {
        buf_add_text(&sql, row == first ? "VALUES (" : ",(");
        for (int i = 0; i < rows->count; i++) {
            const Column *values = batch_column(rows, i);
            buf_add_text(&sql, i ? "," : "");
            db_sql_literal(db, &sql, values->type, column_get(values, row));
        }
        buf_add_char(&sql, ')');
        if (row + 1 < rows->rows && sql.len < STATEMENT_BYTES && !one_by_one)
            continue;
        st = keys ? db_insert_for_keys(db, rows->arena, inserter->head_sql, buf_text(&sql),
                                       inserter->spec.table->name, key_column(inserter)->name,
                                       row + 1 - first, keys + first, err)
                  : db_executef(db, err, "%s %s", inserter->head_sql, buf_text(&sql));
        first = row + 1;
        sql.len = 0;
    }
    buf_free(&sql);
    return st;
}

/* A NULL for an auto-increment column asks for a key, which a bulk load cannot do. */
static bool
asks_for_keys(const Inserter *inserter, Batch *rows)
{
    const InserterSpec *spec = &inserter->spec;
    for (int i = 0; i < spec->columns.count; i++) {
        if (!spec->table->columns.items[spec->columns.items[i]].auto_increment)
            continue;
        const uint8_t *nulls = batch_column(rows, i)->nulls;
        if (nulls && memchr(nulls, 1, rows->rows))
            return true;
    }
    return false;
}

Status
inserter_run(Inserter *inserter, Batch *rows, int64_t *keys, Error *err)
{
    const InserterSpec *spec = &inserter->spec;
    if (!rows->rows)
        return OK;
    if (spec->keys == KEYS_AUTO && keys) {
        /* Keys come in order only if the database makes them all. */
        bool one_by_one = spec->one_by_one || db_is(spec->db, DB_OTHER) ||
                          table_free_auto_column(spec->table, &spec->columns) != spec->key_column;
        return insert_by_literals(inserter, rows, keys, one_by_one, err);
    }
    if (chooses_keys(inserter))
        TRY(choose_keys(inserter, &rows, keys, err));
    if (spec->one_by_one || rows->rows == 1)
        return insert_each(inserter, rows, err);
    if (inserter->keeps_ids_dense || asks_for_keys(inserter, rows))
        return insert_by_literals(inserter, rows, NULL, false, err);
    return (inserter->defers ? load_soon : load_now)(spec->db, spec->table, &inserter->schema,
                                                     &inserter->load, rows, err);
}

void
inserter_forget(Inserter *inserter)
{
    inserter->next_key = 0;
}

void
inserter_close(Inserter *inserter)
{
    db_query_close(inserter->by_row);
    db_load_close(inserter->load);
    db_load_close(inserter->checks);
    arena_free(&inserter->arena);
}
