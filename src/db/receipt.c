/* Receipts. The writer holds a named lock, since a server may go on committing for a client that
 * has died. */
#include "db/receipt.h"

#include "db/driver.h"
#include "db/state.h"

#define TOPIC "receipt"

static Status
add_row(Db *db, const char *id, bool *written, Error *err)
{
    if (!db_has_savepoints(db)) {
        *written = true;
        return db_state_put(db, TOPIC, id, "committed", err);
    }
    TRY(db_savepoint(db, err));
    *written = db_state_put(db, TOPIC, id, "committed", err) == OK;
    /* This fails if more than that statement was lost. */
    return db_savepoint_end(db, *written, err);
}

Status
db_receipt_write(Db *db, const char *id, bool needed, bool *written, Error *err)
{
    *written = false;
    if (db_is_row_by_row(db) || db->commits_in_parts)
        return OK;
    Arena arena = {0};
    DbTable *table = NULL;
    Error refusal;
    Status st =
        needed ? OK : db_describe(db, &arena, (DbName){.name = DB_STATE_TABLE}, &table, &refusal);
    arena_free(&arena);
    if (st != OK && db->driver->dialect.has_transactional_ddl) { /* MySQL's is a lack of rights */
        *err = refusal;
        return st;
    }
    if (!needed && !table)
        return OK;
    TRY(db_take_named_lock(db, id, err));
    return add_row(db, id, written, err);
}

Status
db_receipt_find(Db *db, const char *id, bool *found, Error *err)
{
    TRY(db_take_named_lock(db, id, err));
    Arena arena = {0};
    const char *value = NULL;
    Status st = db_state_get(db, &arena, TOPIC, id, &value, err);
    *found = value != NULL;
    arena_free(&arena);
    return st;
}

void
db_receipt_forget(Db *db, const char *id)
{
    Error ignored;
    (void)!db_state_put(db, TOPIC, id, NULL, &ignored);
}

bool
db_commit_in_doubt(const Db *db)
{
    return db->commit_in_doubt;
}
