/* A receipt is a row of samovar_state that commits with a transaction, so that another process can
 * learn whether that one committed. */
#pragma once

#include "db/db.h"

/* `*written` is false if it cannot be: through ODBC, or without the right to. A missing table is
 * made only if `needed`. */
MUST_USE Status db_receipt_write(Db *db, const char *id, bool needed, bool *written, Error *err);
/* Waits for that transaction to end. Use a connection of its own. */
MUST_USE Status db_receipt_find(Db *db, const char *id, bool *found, Error *err);
/* After the commit. A receipt that stays does no harm, so this cannot fail. */
void db_receipt_forget(Db *db, const char *id);

/* Whether db_commit failed in a way that leaves its outcome unknown. */
bool db_commit_in_doubt(const Db *db);
