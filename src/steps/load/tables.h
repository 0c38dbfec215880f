/* The tables of a load: one for the records, and a child for each array and each map in them. */
#pragma once

#include "data/cast.h"
#include "db/load.h"
#include "engine/step.h"
#include "steps/load/catalog.h"

typedef struct {
    Role role;
    Shape *shape; /* for ROLE_VALUE */
    const char *place;
    ScalarType found; /* in the files */
    const Cast *from_text;
} LoadColumn;

typedef struct {
    DbName name;
    const char *place;
    int parent; /* -1 for the first table */
    LIST(LoadColumn) columns;
    Schema schema; /* a field for each column, of the type that it has in the database */
    DbLoad *load;
    int64_t next_id, rows;
} LoadTable;

typedef struct {
    Step *step;
    Catalog *catalog;
    Spellings spellings;
    Shape *root;
    LIST(LoadTable *) tables; /* each is followed by all those below it */
    int value_count;          /* of Shape.column */
} LoadTables;

/* Lays out the tables for `root`, whose nodes get their `column` and `table`. Then creates them or
 * widens them, and opens a load on each. */
MUST_USE Status load_tables_open(LoadTables *tables, Error *err);
/* Also after a failure. */
void load_tables_close(LoadTables *tables);
