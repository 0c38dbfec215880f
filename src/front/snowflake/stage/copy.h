/* COPY INTO a table (copy.c), the rows that it loads and refuses (copy_rows.c), and what it
 * remembers (copy_history.c). COPY INTO a stage is in unload.c. */
#pragma once

#include "front/snowflake/own_table.h"
#include "front/snowflake/stage/scan.h"
#include "front/snowflake/table.h"

/* The statement. One of the two has a location, and the source is that, a name or a query. */
typedef struct {
    const char *to_location, *from_location;
    SfName table;
    SfNames columns;
    SfQuery *query;
    SfOptions options;
} SfCopySyntax;

MUST_USE Status sf_unload(SfSession *session, const SfStatement *statement, Error *err);

typedef struct {
    int file;
    int64_t row, line;
    const char *column; /* or NULL */
    const char *reason;
    Str record;
    bool hopeless; /* the rest of the file could not be read */
} SfBadRow;
typedef LIST(SfBadRow) SfBadRows;

typedef struct {
    int64_t parsed, errors;
    const SfBadRow *first_error;
    bool failed;
} SfFileOutcome;

typedef enum { MATCH_NONE, MATCH_EXACT_CASE, MATCH_ANY_CASE } SfMatch;

typedef struct {
    SfSession *session;
    const SfCopySyntax *syntax;
    SfTable *table;
    IntList columns; /* those that are loaded */
    SfScan scan;
    int match; /* SfMatch */
    bool truncates;
    SfOwnTable loads;        /* the history, once the files have been filtered */
    SfBadRows bad;           /* in order of file and row */
    SfFileOutcome *outcomes; /* of the scan's files */
} SfCopy;

/* ---- copy_rows.c ---- */

/* The rows of `scan`, which is a copy of the statement's that the call changes, without bad ones.
 */
SfRows sf_copy_rows(SfBinder *b, const SfCopy *copy, SfScan *scan);
/* Reads the files and fills `bad`, with all such rows or the first. */
MUST_USE Status sf_copy_find_bad(SfCopy *copy, bool only_first, Error *err);

/* ---- copy_history.c ---- */

/* Gives the scan's files their checksums and, unless `force`, takes out those already loaded. */
MUST_USE Status sf_history_filter(SfCopy *copy, bool force, Error *err);
/* Records the outcomes and the bad rows, also in the file that --rejects names. */
MUST_USE Status sf_history_record(SfCopy *copy, Error *err);
const char *sf_outcome_status(const SfFileOutcome *outcome);
