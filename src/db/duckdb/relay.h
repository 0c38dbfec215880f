/* Lets DuckDB's threads share a large INSERT whose rows come from one ordered source of ours.
 *
 * DuckDB keeps the order of a table function in C by running the whole INSERT on one thread, and
 * half of that is compression. The scan of a table, though, it splits by row group and still keeps
 * in order. So the statement scans a *ruler*, a table of blank rows in memory, and a function gives
 * one of our rows for each. The threads take turns: one appends a row group, and compresses it
 * while the next appends. When the ruler runs out, the statement runs again. */
#pragma once

#include "db/db.h"
#include "db/duckdb/vector.h"

enum { DUCK_ROW_GROUP_ROWS = 122880 };

typedef struct {
    /* Puts the next rows in a vector for each column; none at the end. One call runs at a time. The
     * text that it points to must last until the next. */
    Status (*fill)(void *context, const duckdb_vector *vectors, size_t *rows, Error *err);
    void *context;
    int count;
    const char **names;
    const DuckType *types;
} DuckSource;

/* For a table function: makes the source's next rows its output. */
void duck_source_give(const DuckSource *source, duckdb_function_info info,
                      duckdb_data_chunk output);

/* Whether there are several threads, and a file, whose tables are compressed. */
bool duck_relay_helps(const Db *db);

/* Runs `before`, a subquery of the source's rows, and `after`, and counts those rows. The statement
 * must treat each row by itself. It neither takes the Db's lock nor flushes its loads. */
MUST_USE Status duck_relay(Db *db, const DuckSource *source, const char *before, const char *after,
                           int64_t *rows, Error *err);
