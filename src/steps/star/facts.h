/* The fact table during a load: which rows are new facts, which change a stored one, and which
 * repeat one. For each batch, in order:
 *
 *     facts_plan      says whether stored facts must be read; if so, write everything first
 *     facts_identify  finds each row's fact
 *     facts_known     then facts_record, for each row, around the resolving of its dimensions
 *     facts_send      hands the new and changed facts over
 *
 * Only a *window* of the table is in memory (fact_window.c), and none at all while a single integer
 * key keeps rising. Nothing here is thread-safe. */
#pragma once

#include "data/spool.h"
#include "steps/star/dimension.h"

typedef struct {
    int64_t id;
    int64_t synced;       /* see facts_sync_date */
    const char *measures; /* the key of its tracked values */
    uint32_t measure_bytes;
    uint32_t versions[]; /* one for each of the table's references */
} KnownFact;

/* Tells identical rows apart by counting them. */
typedef struct {
    KeyTable rows;
    Buf counts;
} Occurrences;

typedef enum {
    WINDOW_NONE,  /* good for no later batch */
    WINDOW_RANGE, /* every fact whose probe column is from `low` to `high` */
    WINDOW_WHOLE,
} WindowKind;

typedef struct {
    WindowKind kind;
    int64_t low, high;
    KeyTable keys;
    Buf facts; /* KnownFacts, by the ids of `keys` */
    Arena arena;
    size_t fetched; /* how many of them came from the table */
} Window;

typedef struct {
    StarTable table;
    Source *sources;
    int sync_column; /* the untracked column that stores the date of its row, or -1 */
    bool is_counted; /* it has no key: all its tracked columns and an occurrence number serve */

    /* From facts_start on. */
    int probe; /* the column by which stored facts are asked for, or -1 */
    bool probe_is_integer;
    bool is_all_new; /* facts are counted and the table was empty, so no row can be known */
    int64_t stored_count, last_id;
    int64_t highest;    /* value of an integer probe column so far */
    int64_t read_ahead; /* the width of the next range */
    size_t scattered_reads, scattered_rows;
    size_t fact_bytes; /* of a KnownFact with its versions */
    Window window;
    Occurrences occurrences;
    Spool *appends, *updates; /* not yet written; NULL when there are none */
    size_t charged_bytes;

    int64_t new_count, updated_count, unchanged_count, outdated_count;
} Facts;

typedef enum { FACT_UNCHANGED, FACT_NEW, FACT_UPDATED } FactOutcome;

/* The facts of one batch. */
typedef struct {
    Batch *rows;
    RoleRows **roles;  /* for each of the table's references */
    bool rises;        /* each key is above the one before it, and they are single integers */
    bool is_ranged;    /* the probe column holds integers and no NULL */
    int64_t low, high; /* of those integers */
    bool needs_lookup;
    const char *where; /* the clause that selects the stored facts to read, or NULL */
    const Str *keys, *measures;
    uint32_t *numbers; /* in the window */
    uint8_t *outcomes;
    Column *ids;
} FactRows;

/* Looks at what the table holds. */
MUST_USE Status facts_start(Facts *facts, Error *err);
/* The work on a batch that needs no turn. `batch->rows` is set. */
void facts_prepare(const Facts *facts, FactRows *batch);

/* Sets batch->where. The roles' members must have been found. */
void facts_plan(Facts *facts, FactRows *batch);
/* In place of that, for new facts that will be sent unseen. `high` is as in FactRows. */
void facts_skip_past(Facts *facts, int64_t high);
MUST_USE Status facts_identify(Facts *facts, FactRows *batch, Error *err);
/* The row's fact as it stands, or NULL if it is new. */
static inline KnownFact *
facts_known(const Facts *facts, const FactRows *batch, size_t row)
{
    size_t at = batch->numbers[row] * facts->fact_bytes;
    return at < facts->window.facts.len ? (KnownFact *)(void *)(facts->window.facts.data + at)
                                        : NULL;
}
/* The row's value in the sync column, as a number that orders such values; INT64_MIN if none. */
int64_t facts_sync_date(const Facts *facts, Batch *rows, size_t row);
void facts_record(Facts *facts, FactRows *batch, size_t row);
/* The references of batch->rows must hold the surrogate keys. Sets batch->ids. */
MUST_USE Status facts_send(Facts *facts, FactRows *batch, Error *err);

/* Writes what was held back. The dimensions must have been written. */
MUST_USE Status facts_write(Facts *facts, Error *err);
void facts_note(const Facts *facts);
/* Frees what it holds in memory, and keeps the counts. */
void facts_release(Facts *facts);

/* ---- fact_window.c, for facts.c ---- */

void window_choose_probe(Facts *facts);
/* Adds a fact to the window, under the next unused number, and leaves its versions unset. */
KnownFact *window_add(Facts *facts, int64_t id, Str measures, int64_t synced);
/* Replaces the window's facts with the stored ones that `where` selects. */
MUST_USE Status window_read(Facts *facts, const char *where, Error *err);
void window_clear(Window *window);
/* Makes the budget's charge what the facts hold now. */
MUST_USE Status window_charge(Facts *facts, Error *err);

/* The keys, each followed by how often it has come before. */
const Str *occurrences_number(Occurrences *occurrences, Arena *arena, const Str *keys, size_t rows);
void occurrences_free(Occurrences *occurrences);
