/* Finds the rows of a table that match each row of a batch, in as few queries as give the same
 * result as one query a row. Keys are compared here only where that is provably how the database
 * compares them; otherwise they go to a staging table and the database joins. A column store
 * scans its table for each list of keys, so once the lists have cost as much as reading all of it
 * would, and the budget allows, it is read whole. Keys that keep rising cannot have been changed by
 * their own step, so they are fetched on another connection while its changes are being made.
 *
 * Hold the connection's lock around every call. */
#pragma once

#include "base/key_table.h"
#include "steps/db/staging.h"

typedef struct Stored Stored;
struct Stored {
    Stored *next;
    int mark;       /* the caller's own; 0 at first */
    Value values[]; /* of the spec's columns */
};

/* The rows that have one key. A step that writes may change them, to mirror what it wrote. */
typedef struct {
    Stored *first, *last;
    size_t count;   /* which may be more than were kept */
    int mark;       /* the caller's own; 0 at first */
    uint32_t round; /* of the last change to them that was sent */
} Matches;
typedef LIST(Matches *) MatchesList;

typedef struct {
    Db *db;
    const DbTable *table;
    const Conditions *conditions;
    IntList columns;      /* of the table */
    const char *order_by; /* SQL; by the primary key if NULL, and as stored if empty */
    bool ordered_by_last; /* that is the order of the last of `columns` */
    size_t enough;        /* rows of a key that the caller needs; 0 for all */
    bool writes;          /* so keys that the database finds equal must share their Matches */
    bool one_by_one;      /* a query for each key */
    bool load_all;        /* read the table once, and compare text by its bytes */
    Budget *budget;
} MatcherSpec;

typedef enum { MATCH_BY_ROW, MATCH_BY_LIST, MATCH_BY_JOIN, MATCH_IN_MEMORY } MatchMethod;

typedef struct {
    MatcherSpec spec;
    MatchMethod method;
    Arena arena;
    /* The conditions that the database tests; those of them that pick a Matches; and the others. */
    Conditions sent, keys, local;
    Conditions constant;  /* those sent that take no value */
    const char *selected; /* the spec's columns, then those of `local` */
    const char *table_sql, *order_sql;
    DbQuery *by_row;
    Staging staging;
    /* What has been found so far. */
    KeyTable known;
    Buf matches; /* a Matches * for each known key */
    Arena rows;
    size_t charged_bytes, most_rows;
    bool is_whole;      /* a key that is not known has no rows */
    bool stays_partial; /* the table is not to be read whole */
    bool is_passing; /* the last keys were nearly all new and close together, as in sorted input */
    int64_t table_rows; /* -1 until they are counted */
    size_t spent;       /* on queries, in rows that could have been read instead */
    uint32_t round;     /* rises when changes that were held back are completed */
    /* The caller's to set, while none but its own step can change the database, and that only the
     * rows of keys which it asked for. */
    Session *sole_writer;
    Db *onlooker;    /* sees what is committed */
    int64_t highest; /* of the keys asked for, if they are single integers */
    bool is_rising;  /* the last keys were all above those before, and were fetched there */
    /* A column store sorts slowly, so its own order is taken for as long as that is right. */
    bool trusts_order, met_disorder;
} Matcher;

MUST_USE Status matcher_open(Matcher *matcher, const MatcherSpec *spec, Error *err);
/* Whether a step that writes may give matcher_find that many rows at once. */
MUST_USE Status matcher_takes(Matcher *matcher, size_t rows, bool *at_once, Error *err);
/* Gives each row's Matches, which last until the next call. A row that can match nothing gets an
 * empty one of its own. */
MUST_USE Status matcher_find(Matcher *matcher, Batch *probe, Matches ***found, Error *err);
/* For a loop over the `count` rows that matcher_find gave: brings those ahead into the cache. */
static inline void
matcher_look_ahead(Matches *const *found, size_t row, size_t count)
{
    enum { AHEAD = 8 };
    if (row + 2 * AHEAD >= count)
        return;
    __builtin_prefetch(found[row + 2 * AHEAD]);
    const Stored *stored = found[row + AHEAD]->first;
    if (stored) {
        __builtin_prefetch(stored);
        __builtin_prefetch((const char *)stored + 64);
    }
}
/* `stored` or the first after it that meets the conditions which are tested here, or NULL. */
const Stored *matcher_next(const Matcher *matcher, const Stored *stored, Batch *probe, size_t row);
/* Adds a row with copies of those values. */
Stored *matcher_add(Matcher *matcher, Matches *matches, const Value *values);
/* A copy of a value of the spec's column at that position, that lasts as long as the rows. */
Value matcher_keep(Matcher *matcher, int position, Value value);
/* Call it before sending changes to those rows that may be held back. It completes the earlier
 * ones first if they touch the same rows, so that the order of what is held never matters. */
MUST_USE Status matcher_order_changes(Matcher *matcher, const MatchesList *changing, Error *err);
/* Drops what was found, since the table may have changed. */
void matcher_forget(Matcher *matcher);
/* The same, after a rollback. */
void matcher_undo(Matcher *matcher);
void matcher_close(Matcher *matcher);
