/* What DuckDB offers beyond the driver interface. Each Db here must be a DuckDB one. */
#pragma once

#include "db/duckdb/library.h"
#include "db/load.h"

extern const DbDriver db_driver_duckdb;

/* Opens a database in memory, of the caller's own, which spills to the temporary folder. */
MUST_USE Status duck_open_scratch(const DbOptions *options, Db **db, Error *err);

/* For registering functions. Hold the Db's lock, and flush it, before using this. */
duckdb_connection duck_connection_of(const Db *db);

/* Makes the load's rows the input of another statement than INSERT: `before`, a SELECT that gives
 * them, and `after`. It runs at db_load_finish at the latest, even with no rows. */
void duck_load_redirect(DbLoad *load, const char *before, const char *after);
/* Whether that statement runs anew every so many rows. A join then works while more rows are made,
 * rather than wait for the last; but each lap scans the table, unless its keys lie together. */
void duck_load_go_in_laps(DbLoad *load, bool wanted);
