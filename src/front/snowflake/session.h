/* A session: one connection to the warehouse, with a current schema, variables and a transaction.
 *
 * Every statement runs inside a DuckDB transaction, its own unless the user began one, so its data
 * and its catalog changes commit together. A statement whose whole numbers overflow 64 bits is
 * undone and run again, wider (see SfWidth), so it must leave other effects to sf_on_commit. */
#pragma once

#include "db/db.h"
#include "engine/settings.h"
#include "front/snowflake/syntax/ast.h"

typedef struct SfSession SfSession;
typedef struct SfStatement SfStatement;
typedef struct SfObject SfObject;
typedef LIST(const SfObject *) SfObjects;

typedef struct {
    const char *name;
    SfType type;
    bool is_literal; /* the select list spells its value out */
} SfField;
typedef LIST(SfField) SfFields;

/* A bound query: DuckDB's SQL, and what its columns are, by position. */
typedef struct {
    const char *sql;
    SfFields fields;
    const struct SfNest *nest; /* if each row is made from one of that nest, by itself */
} SfRows;

typedef enum {
    SF_NARROW,       /* whole numbers are BIGINT */
    SF_WIDE_VALUES,  /* they are DECIMAL(38,0) in expressions */
    SF_WIDE_COLUMNS, /* and in the columns that the statement writes */
} SfWidth;

typedef struct {
    const char *name;
    SfType type;
    const char *sql, *text; /* as a DuckDB literal, and as text; `text` is NULL for NULL */
} SfVariable;

typedef enum { SF_BEFORE_COMMIT, SF_AFTER_COMMIT, SF_AFTER_ROLLBACK } SfMoment;
typedef Status (*SfHook)(SfSession *session, void *context, Error *err);
typedef struct {
    SfMoment moment;
    SfHook call;
    void *context;
} SfPendingHook;

typedef struct {
    const char *id;
    SfRows rows;
} SfKeptResult;

/* Prints a started query, whose columns have the names of `fields`. */
typedef Status (*SfPrinter)(void *context, DbQuery *query, const SfFields *fields, Error *err);

struct SfSession {
    Arena arena;      /* lasts as long as the session */
    Arena *statement; /* lasts as long as the running statement */
    const Settings *settings;
    DbUrl url;
    Db *db;
    /* For `check`: the warehouse is an empty one in memory, and no rows are read or written. */
    bool checking;
    SfPrinter print; /* NULL: results are computed and dropped */
    void *print_context;

    const char *database, *schema; /* either may be NULL */
    const char *role, *warehouse;
    LIST(SfVariable) variables;
    SfObjects objects, committed_objects;

    bool in_transaction; /* one that the user began */
    bool aborted;        /* and that a failed statement rolled back */
    LIST(SfPendingHook) hooks;
    SfWidth width;
    Moment now;    /* when the statement began */
    int depth;     /* of statements that run statements */
    bool executed; /* the statement has reached DuckDB, so a failure must roll back */
    bool printed;  /* and has begun to print, so it cannot be run again */
    int serial;    /* for names that are used once */
    int statement_count;
    bool keeps_results; /* for RESULT_SCAN */
    LIST(SfKeptResult) results;
    struct Rejects *rejects;           /* the file that --rejects names, once COPY has opened it */
    LIST(struct SfCounter *) counters; /* sequences in use by the statement */
};

/* Opens the warehouse that `settings` names; under MODE_CHECK, an empty one in memory. */
MUST_USE Status sf_session_open(const Settings *settings, SfSession **session, Error *err);
/* Rolls back an open transaction. NULL is fine. */
void sf_session_close(SfSession *session);

/* Parses the whole source, then runs its statements until one fails. May be called from within a
 * statement that has SF_OWN_TRANSACTION. */
MUST_USE Status sf_run_script(SfSession *session, const SfSource *source, Error *err);
MUST_USE Status sf_run_statement(SfSession *session, const SfStatement *statement, Error *err);

/* Makes DuckDB's message one for the user, and notes that the transaction is lost. */
MUST_USE Status sf_duckdb_outcome(SfSession *session, Status status, Error *err);

/* For BEGIN, COMMIT and ROLLBACK. */
MUST_USE Status sf_begin(SfSession *session, Error *err);
MUST_USE Status sf_commit(SfSession *session, Error *err);
MUST_USE Status sf_rollback(SfSession *session, Error *err);
/* Calls `call` at that moment of the current transaction, if it comes. `context` must live in the
 * session's arena. */
void sf_on_commit(SfSession *session, SfMoment moment, SfHook call, void *context);

/* DuckDB's SQL, within the statement's transaction. `changed_rows` may be NULL. */
MUST_USE Status sf_execute(SfSession *session, const char *sql, int64_t *changed_rows, Error *err);
MUST_USE Status sf_executef(SfSession *session, Error *err, const char *format, ...) PRINTF_LIKE(3);
/* A small result, in the statement's arena. */
MUST_USE Status sf_fetch(SfSession *session, const char *sql, Batch **rows, Error *err);

/* A name and a text in DuckDB's SQL, in the statement's arena. A NULL text is NULL. */
const char *sf_quote_name(SfSession *session, const char *name);
const char *sf_quote_text(SfSession *session, const char *text);
/* printf into the statement's arena. */
const char *sf_format(SfSession *session, const char *format, ...) PRINTF_LIKE(2);
const char *sf_number_text(SfSession *session, int64_t number);
/* Sets the message, with the place, and gives ERR_USAGE. */
MUST_USE Status sf_error(SfPlace at, Error *err, const char *format, ...) PRINTF_LIKE(3);

/* NULL if it is not set. */
const SfVariable *sf_variable(const SfSession *session, const char *name);
/* Gives IDENTIFIER($variable) its parts; leaves other names alone. */
MUST_USE Status sf_name_resolve(SfSession *session, SfName *name, Error *err);

/* ---- What a statement gives back (result.c) ---- */

MUST_USE Status sf_result(SfSession *session, const SfRows *rows, Error *err);
/* The identifier of the statement with that number, for LAST_QUERY_ID. */
const char *sf_query_id(Arena *arena, int number);
/* "Table T successfully created.": a line on standard error, unless the run is quiet. */
void sf_notice(SfSession *session, const char *format, ...) PRINTF_LIKE(2);

/* A small result that is built in C, from text. `columns` has commas between; a name that ends in
 * `#` is a number, in `?` a boolean and in `@` a TIMESTAMP_LTZ: "name,size#,created_on@". */
typedef struct {
    SfSession *session;
    SfFields fields;
    TextList cells;
} SfListing;
SfListing sf_listing(SfSession *session, const char *columns);
/* Takes one `const char *` for each column, which it borrows; NULL is NULL. */
void sf_listing_add(SfListing *listing, ...);
SfRows sf_listing_rows(const SfListing *listing);
MUST_USE Status sf_listing_show(const SfListing *listing, Error *err);
