/* Temporary tables for joins with one batch. */
#include "steps/db/staging.h"

#include "db/driver.h"
#include "db/duckdb/duckdb_driver.h"

void
staging_add(Staging *staging, const DbColumn *like)
{
    DbColumn column = *like;
    column.name = arena_printf(&staging->arena, "samovar_%d", staging->schema.count);
    *LIST_ADD(&staging->arena, &staging->shape.columns) = column;
    schema_add(&staging->arena, &staging->schema, column.name, column.type);
}

/* Without an index here, MySQL compares every staged row with every row of a target that has no
 * index, or whose statistics say that it is empty, as they may just after it is refilled. */
void
staging_add_key(Staging *staging, const DbColumn *like)
{
    *LIST_ADD(&staging->arena, &staging->shape.joined_on) = staging->schema.count;
    staging_add(staging, like);
}

Status
staging_prepare(Staging *staging, bool *ready, Error *err)
{
    Db *db = staging->db;
    staging->refused |= db_is_row_by_row(db);
    if (staging->may_be_gone) {
        Arena scratch = {0};
        DbTable *found;
        Status st = db_describe(db, &scratch, staging->table->name, &found, err);
        arena_free(&scratch);
        TRY(st);
        staging->name = found ? staging->name : NULL;
        staging->may_be_gone = false;
    }
    *ready = staging->name;
    if (staging->name || staging->refused)
        return OK;
    if (db_has_savepoints(db))
        TRY(db_savepoint(db, err));
    Status st = db_create_staging(db, &staging->arena, &staging->shape, &staging->table, err);
    if (!db_has_savepoints(db) || st == ERR_CANCELLED)
        TRY(st);
    else /* a user may lack the right, and a replica refuses */
        TRY(db_savepoint_end(db, st == OK, err));
    staging->refused = st != OK;
    staging->has_rows = false;
    if (st == OK)
        staging->name = db_quoted_table(db, &staging->arena, staging->table->name);
    *ready = st == OK;
    return OK;
}

Status
load_soon(Db *db, const DbTable *table, const Schema *from, DbLoad **load, Batch *rows, Error *err)
{
    if (!*load)
        TRY(db_load_open(db, table, from, load, err));
    return db_load_batch(*load, rows, err);
}

Status
load_now(Db *db, const DbTable *table, const Schema *from, DbLoad **load, Batch *rows, Error *err)
{
    Status st = load_soon(db, table, from, load, rows, err);
    if (st == OK)
        st = db_load_finish(*load, err);
    if (st != OK) {
        db_load_close(*load);
        *load = NULL;
    }
    return st;
}

Status
staging_fill(Staging *staging, Batch *rows, Error *err)
{
    /* PostgreSQL would keep deleted rows until the commit, and MySQL's TRUNCATE commits. */
    if (staging->has_rows)
        TRY(db_executef(staging->db, err, "%s %s",
                        db_is(staging->db, DB_POSTGRES) ? "TRUNCATE" : "DELETE FROM",
                        staging->name));
    staging->has_rows = true;
    return load_now(staging->db, staging->table, &staging->schema, &staging->load, rows, err);
}

static bool
has_null(Batch *batch, int column)
{
    const uint8_t *nulls = batch_column(batch, column)->nulls;
    return nulls && memchr(nulls, 1, batch->rows);
}

bool
staging_can_stream(const Staging *staging, Batch *keys, int key_count)
{
    bool can = db_is(staging->db, DB_DUCKDB);
    for (int i = 0; can && i < key_count; i++) {
        const DbColumn *column = &staging->shape.columns.items[i];
        can = db_column_is_exact(staging->db, column) && !has_null(keys, i) &&
              (column->type.kind == TYPE_TEXT || !type_is_stored_as_text(column->type));
    }
    return can;
}

Status
staging_stream(Staging *staging, const char *before, const char *after, Batch *rows, Error *err)
{
    if (!staging->stream) {
        staging->shape.name.name = "samovar_stream";
        TRY(db_load_open(staging->db, &staging->shape, &staging->schema, &staging->stream, err));
        duck_load_redirect(staging->stream, before, after);
    }
    duck_load_go_in_laps(staging->stream, staging->keys_rise);
    return db_load_batch(staging->stream, rows, err);
}

/* Plain equality wherever no NULL is staged, since some databases join on nothing else quickly. */
void
staging_add_join(Staging *staging, const Conditions *equalities, Batch *keys, Buf *sql)
{
    for (int i = 0; i < equalities->count; i++) {
        buf_add_text(sql, i ? " AND " : "");
        db_sql_identifier(staging->db, sql, equalities->items[i].fit.name);
        buf_printf(sql, " %s samovar_%d",
                   has_null(keys, i) ? staging->db->driver->dialect.null_safe_equal : "=", i);
    }
}

void
staging_forget(Staging *staging)
{
    db_load_close(staging->load);
    db_load_close(staging->stream);
    staging->load = staging->stream = NULL;
    staging->may_be_gone = staging->name && staging->db->driver->dialect.has_transactional_ddl;
    staging->has_rows = true;
}

void
staging_close(Staging *staging)
{
    db_load_close(staging->load);
    db_load_close(staging->stream);
    arena_free(&staging->arena);
    *staging = (Staging){0};
}
