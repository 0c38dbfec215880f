/* Creates, fills and drops the hidden tables of objects. */
#include "front/snowflake/own_table.h"

#include "db/sql.h"

enum { BATCH_ROWS = 256 };

static const struct {
    const char *name, *columns;
} kinds[] = {
    /* A file is its pieces, then a row with no content, whose position is its size. */
    [SF_OWN_FILES] = {"files", "path VARCHAR, position BIGINT, content BLOB USING COMPRESSION "
                               "uncompressed, modified_ns BIGINT, checksum VARCHAR"},
    [SF_OWN_LOADS] =
        {"loads", "job BIGINT, truncations VARCHAR, file VARCHAR, checksum VARCHAR, size BIGINT, "
                  "modified_ns BIGINT, loaded_at TIMESTAMPTZ, status VARCHAR, rows_parsed BIGINT, "
                  "rows_loaded BIGINT, errors BIGINT, first_error VARCHAR"},
    [SF_OWN_REJECTS] =
        {"rejects", "job BIGINT, error VARCHAR, file VARCHAR, line BIGINT, column_name VARCHAR, "
                    "row_number BIGINT, record VARCHAR"},
    /* The columns of the stream's table follow. */
    [SF_OWN_CHANGES] = {"changes", "\"$inserted\" BOOLEAN, \"$row\" UUID"},
};

static SfOwnTable
name_table(SfSession *session, const SfObject *owner, SfOwnKind kind)
{
    bool temporary = owner && owner->temporary;
    DbName name = {temporary ? NULL : SF_OWN_SCHEMA,
                   sf_format(session, "%s of %s", kinds[kind].name,
                             owner ? sf_property(owner, "id") : "the user"),
                   temporary};
    return (SfOwnTable){name, db_quoted_table(session->db, session->statement, name)};
}

Status
sf_own_table(SfSession *session, const SfObject *owner, SfOwnKind kind, SfOwnTable *table,
             Error *err)
{
    *table = name_table(session, owner, kind);
    TRY(db_describe(session->db, session->statement, table->name, &table->described, err));
    if (table->described)
        return OK;
    if (!table->name.temporary)
        TRY(db_execute(session->db, "CREATE SCHEMA IF NOT EXISTS " SF_OWN_SCHEMA, NULL, NULL, err));
    TRY(db_executef(session->db, err, "CREATE %sTABLE %s (%s)",
                    table->name.temporary ? "TEMP " : "", table->sql, kinds[kind].columns));
    return db_describe(session->db, session->statement, table->name, &table->described, err);
}

Status
sf_own_tables_drop(SfSession *session, const SfObject *owner, Error *err)
{
    for (SfOwnKind kind = 0; kind < COUNT_OF(kinds); kind++)
        TRY(sf_executef(session, err, "DROP TABLE IF EXISTS %s",
                        name_table(session, owner, kind).sql));
    return OK;
}

Status
sf_append_begin(SfSession *session, const SfOwnTable *table, SfAppender *appender, Error *err)
{
    *appender = (SfAppender){db_table_schema(session->statement, table->described)};
    session->executed = true;
    return db_load_open(session->db, table->described, &appender->schema, &appender->load, err);
}

static Status
send(SfAppender *appender, Error *err)
{
    Status st = appender->batch ? db_load_batch(appender->load, appender->batch, err) : OK;
    appender->batch = NULL;
    arena_reset(&appender->arena);
    return st;
}

Status
sf_append(SfAppender *appender, const Value *row, Error *err)
{
    Arena *arena = &appender->arena;
    const Schema *schema = &appender->schema;
    if (!appender->batch) {
        appender->batch = batch_new(arena, 0, schema->count);
        for (int i = 0; i < schema->count; i++)
            batch_set(appender->batch, i,
                      column_new_null(arena, schema->items[i].type, BATCH_ROWS));
    }
    Batch *batch = appender->batch;
    for (int i = 0; i < schema->count; i++) {
        Value value = row[i];
        if (!value.null && type_is_stored_as_text(schema->items[i].type))
            value.text = arena_str(arena, value.text);
        column_put((Column *)batch->slots[i].column, batch->rows, value);
    }
    return ++batch->rows == BATCH_ROWS ? send(appender, err) : OK;
}

Status
sf_append_end(SfAppender *appender, Status status, Error *err)
{
    if (status == OK)
        status = send(appender, err);
    if (status == OK)
        status = db_load_finish(appender->load, err);
    db_load_close(appender->load);
    arena_free(&appender->arena);
    return status;
}
