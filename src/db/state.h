/* What we remember about a target, such as watermarks and the files already loaded. It is kept in
 * the target's own table `samovar_state`, so it commits with the data. A value is found by a
 * `topic` ("watermark fact_sales") and a `name` within it. A table that a newer version of the
 * program wrote is refused. Reading never creates the table. */
#pragma once

#include "db/db.h"

typedef struct {
    const char *name, *value;
} DbStateEntry;
typedef LIST(DbStateEntry) DbStateList;

#define DB_STATE_TABLE "samovar_state"

/* `*value` is NULL when there is none. */
MUST_USE Status db_state_get(Db *db, Arena *arena, const char *topic, const char *name,
                             const char **value, Error *err);
MUST_USE Status db_state_list(Db *db, Arena *arena, const char *topic, DbStateList *entries,
                              Error *err);

/* Sets a value; NULL removes it. */
MUST_USE Status db_state_put(Db *db, const char *topic, const char *name, const char *value,
                             Error *err);
/* Makes `entries` all that the topic holds, in one bulk load. */
MUST_USE Status db_state_replace(Db *db, const char *topic, const DbStateList *entries, Error *err);

/* As db_take_named_lock, and through ODBC too, where it makes the empty table samovar_lock. */
MUST_USE Status db_state_lock(Db *db, Arena *arena, const char *name, Error *err);
