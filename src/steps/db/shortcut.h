/* The user's SQL for each row, done a batch at a time where it is plain enough (db/plain_sql.h) for
 * the result to be the same. It is for DuckDB, where a statement costs as much as a thousand rows.
 * Call these in open. */
#pragma once

#include "steps/db/matcher.h"
#include "steps/db/statement.h"

/* A key with this many rows may have more, which were not kept. */
enum { SHORTCUT_MOST_ROWS = 16 };

/* Opens a zeroed matcher that finds the query's rows, or leaves it so if there can be none. */
MUST_USE Status shortcut_open_query(Step *step, Db *db, const char *sql,
                                    const Parameters *parameters, Matcher *matcher, Error *err);
/* The probe for a batch of the parameters' values. */
Batch *shortcut_probe(Batch *values);

/* Opens a load that takes the parameters' values and can refuse only those that db_load_check does.
 * `*load` stays NULL if there can be none. */
MUST_USE Status shortcut_open_insert(Step *step, Db *db, const char *sql,
                                     const Parameters *parameters, DbLoad **load, Error *err);
