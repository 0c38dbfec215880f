/* Inserts batches into a table, each in the quickest way that suits it, and gives new rows their
 * keys. Hold the connection's lock around inserter_run. */
#pragma once

#include "db/load.h"
#include "steps/db/access.h"

typedef enum { KEYS_BY_TABLE, KEYS_MAX, KEYS_AUTO, KEYS_NONE } KeySource;

typedef struct {
    Db *db;
    const DbTable *table;
    IntList columns; /* of the table, one for each column of a batch */
    /* KEYS_BY_TABLE is the sequence if there is one, else KEYS_AUTO if the table can. */
    KeySource keys;
    int key_column;
    const char *sequence;
    bool one_by_one; /* a statement for each row */
} InserterSpec;

typedef struct {
    InserterSpec spec;
    Arena arena;
    DbName sequence;
    Schema schema;  /* the spec's columns, then the key if we choose it */
    DbLoad *checks; /* never sent to */
    DbLoad *load;
    DbQuery *by_row;
    const char *head_sql;
    int64_t next_key; /* 0 until it has been read */
    bool keeps_ids_dense;
    bool defers; /* the caller's to set: rows may wait until the connection is next used */
} Inserter;

MUST_USE Status inserter_open(Inserter *inserter, const InserterSpec *spec, Error *err);
/* Notes the values that the table would refuse, as far as is known here. Thread-safe. */
void inserter_check(const Inserter *inserter, Batch *rows, RowErrors *errors);
/* The rows have their columns' types. `keys`, which may be NULL, receives each row's key. */
MUST_USE Status inserter_run(Inserter *inserter, Batch *rows, int64_t *keys, Error *err);
/* After a rollback, or a write by another step. */
void inserter_forget(Inserter *inserter);
void inserter_close(Inserter *inserter);

/* The table's auto-increment column, if it is not among `given`; else -1. */
int table_free_auto_column(const DbTable *table, const IntList *given);
/* A batch of those columns, whose values each row starts with. Text is borrowed. */
Batch *batch_of_values(Arena *arena, const DbTable *table, const IntList *columns,
                       const Value *const *rows, size_t count);
