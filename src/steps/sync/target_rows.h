/* What a sync knows of its target's rows: each one's key, a hash of its values, and whether the
 * source has shown that key yet. */
#pragma once

#include "base/buf.h"
#include "base/key_table.h"
#include "data/key.h"
#include "data/spool.h"
#include "db/db.h"

typedef struct {
    /* Set by the caller. */
    Budget *budget;
    KeyParts key;    /* with none, only the count and the checksum are kept */
    bool keeps_keys; /* in `keys`, for deleting */
    bool must_fit;   /* fail, rather than give the index up, when it outgrows the budget */

    int64_t count;
    uint64_t checksum; /* the sum of the rows' hashes */
    bool is_indexed;
    KeyTable index;
    Buf hashes, met; /* by id: a uint64_t and a TargetRowState */
    Spool *keys;
    size_t charged_bytes;
} TargetRows;

typedef enum { ROW_UNMET, ROW_MET, ROW_SPARED /* its source row was rejected */ } TargetRowState;

/* A hash of each row's first `count` columns, as ints. */
Column *row_hashes(Batch *batch, int count);

/* Adds the rows to the count and the checksum, and returns their hashes. */
const Column *target_rows_add_to_sums(TargetRows *rows, Batch *batch);
/* Adds `first`, which may be NULL, and then the rest of the started query's rows. It stops early
 * once `*abandoned` is set. */
MUST_USE Status target_rows_scan(TargetRows *rows, DbQuery *query, Batch *first,
                                 const atomic_bool *abandoned, Error *err);

/* Marks the keys of source rows as met, and flags the rows that are new or differ. A NULL hash
 * stands for a rejected row. Returns how many keys the target lacked. */
size_t target_rows_compare(TargetRows *rows, Batch *source, const Column *hashes, uint8_t *differs);
/* Flags those of the kept keys that the source did not show. */
const uint8_t *target_rows_unmet(const TargetRows *rows, Batch *keys);
/* The sum of the hashes of the rows in that state. */
uint64_t target_rows_checksum(const TargetRows *rows, TargetRowState state);

void target_rows_free(TargetRows *rows);
