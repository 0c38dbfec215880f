/* Tables: their columns and constraints (table.c), and their making and writing (write/).
 *
 * DuckDB's table says which columns there are, since a pipeline may have made or changed it. The
 * object's property "definition" adds what DuckDB does not hold: Snowflake's types, defaults and
 * keys, as the column list of a CREATE TABLE. */
#pragma once

#include "base/buf.h"
#include "front/snowflake/binder.h"
#include "front/snowflake/syntax/parser.h"

typedef struct {
    SfPlace at;
    const char *name;
    SfType type;        /* SF_NULL: to be taken from a query */
    const char *stored; /* its name in DuckDB, quoted */
    Type physical;
    bool needs_cast; /* a pipeline gave it a DuckDB type that is not ours */
    bool not_null;
    const char *fallback; /* its DEFAULT, in Snowflake's SQL, or NULL */
    bool autoincrement, ordered;
    int64_t start, step;
    const char *comment;
} SfColumn;

typedef enum { SF_PRIMARY_KEY, SF_UNIQUE, SF_FOREIGN_KEY, SF_CHECK } SfConstraintKind;

typedef struct {
    SfPlace at;
    SfConstraintKind kind;
    const char *name; /* or NULL */
    SfNames columns;  /* each has one part */
    SfName parent;    /* of a foreign key; once stored, a full name */
    SfNames parent_columns;
    const char *check;
} SfConstraint;

typedef struct {
    const SfObject *object;
    const char *sql; /* its name in DuckDB's SQL */
    LIST(SfColumn) columns;
    LIST(SfConstraint) constraints;
    struct SfTracking *tracking; /* of a write, for streams */
} SfTable;

/* Both give a description in the statement's arena, which the caller may change. */
MUST_USE Status sf_table_open(SfSession *session, const SfObject *object, SfTable **table,
                              Error *err);
/* Fails for a name that is missing, or is not a table's. */
MUST_USE Status sf_table_find(SfSession *session, SfName name, SfTable **table, Error *err);
const char *sf_table_sql(SfSession *session, const SfObject *object);
/* The index of the column, or -1. */
int sf_table_column(const SfTable *table, const char *name);
/* The indexes of the named columns; of all, if there are no names. */
MUST_USE Status sf_table_columns(SfSession *session, const SfTable *table, const SfNames *names,
                                 IntList *columns, Error *err);
/* The table as a source. `stored` is SQL that gives rows with DuckDB's columns: its name, or a
 * query in brackets. */
void sf_table_bind(SfBinder *b, const SfTable *table, const char *stored, SfRelation *relation);

/* A column as a term, given SQL for what DuckDB stores. */
SfTerm sf_column_term(SfBinder *b, const SfColumn *column, const char *stored);
/* Gives the column the name and the type that DuckDB is to hold it under. */
void sf_column_place(SfSession *session, const SfTable *table, SfColumn *column);
/* Tells DuckDB the default, for pipelines that write to the table. */
MUST_USE Status sf_column_set_default(SfSession *session, const SfTable *table,
                                      const SfColumn *column, Error *err);

/* The type that DuckDB's column is created with. */
const char *sf_column_type_sql(SfSession *session, const SfColumn *column);

/* Adds one column or constraint of a CREATE TABLE's list. */
void sf_parse_table_item(SfParser *p, SfTable *table);
/* (A, "b") */
const char *sf_spell_columns(Arena *arena, const SfNames *names);
/* The list as GET_DDL spells it, and as it is stored. */
const char *sf_table_definition(SfSession *session, const SfTable *table);
/* Checks the constraints from number `first` on, and completes their names. */
MUST_USE Status sf_table_settle_constraints(SfSession *session, SfTable *table, int first,
                                            Error *err);
/* Creates DuckDB's table, and sets the definition in `object`, which is the caller's to put.
 * `rows`, which may be NULL, fill it. */
MUST_USE Status sf_table_create(SfSession *session, SfObject *object, SfTable *table,
                                const SfRows *rows, Error *err);
/* Stores a changed description. */
MUST_USE Status sf_table_save(SfSession *session, const SfTable *table, Error *err);

/* ---- Writing ---- */

/* Call before building SQL that writes to the table: it widens columns when that is needed. */
MUST_USE Status sf_write_begin(SfSession *session, SfTable *table, Error *err);
/* SQL for a value as the column stores it. */
const char *sf_write_value(SfBinder *b, const SfColumn *column, SfTerm value);
/* The same for the column's default. */
const char *sf_write_default(SfBinder *b, const SfTable *table, const SfColumn *column);
/* CREATE TABLE AS and UPDATE, unlike INSERT, read a text literal for such a column as JSON. */
SfTerm sf_literal_for_column(SfBinder *b, const SfColumn *column, SfTerm literal);
/* Call after writing: it enforces CHECK constraints. */
MUST_USE Status sf_write_end(SfSession *session, const SfTable *table, Error *err);

/* All of the above for INSERT. `rows` were bound by `b`, and go to `columns` by position. */
MUST_USE Status sf_write_insert(SfBinder *b, SfTable *table, const IntList *columns,
                                const SfRows *rows, int64_t *inserted);
/* Removes every row and gives the table a new property "truncated", which load history goes by. */
MUST_USE Status sf_write_truncate(SfSession *session, const SfTable *table, Error *err);

/* Computes the rows now, into a temporary table that lasts until the commit, and reads that. */
MUST_USE Status sf_rows_hold(SfSession *session, SfRows *rows, Error *err);
/* Shows what a statement changed: `columns` as for sf_listing, and a count for each. */
MUST_USE Status sf_show_counts(SfSession *session, const char *columns, const int64_t *counts,
                               Error *err);

/* The next value of a sequence, or with `column` of a table's AUTOINCREMENT. */
SfTerm sf_next_value(SfBinder *b, const SfObject *object, const SfColumn *column);
/* Stores how far the statement has counted. */
MUST_USE Status sf_counters_save(SfSession *session, Error *err);

/* ---- Describing (statements/describe.c) ---- */

/* A table's description; for a view or a stream, its columns. */
MUST_USE Status sf_source_open(SfSession *session, const SfObject *object, SfTable **table,
                               Error *err);
/* DESCRIBE, for any table source. */
MUST_USE Status sf_describe_source(SfSession *session, const SfObject *object, Error *err);
MUST_USE Status sf_count_rows(SfSession *session, const SfObject *object, const char **count,
                              Error *err);
/* Points foreign keys at the new name of a table, or of what holds it. */
MUST_USE Status sf_follow_rename(SfSession *session, const SfObject *from, const SfObject *to,
                                 Error *err);
/* The same for a column of the table, whose own description is the caller's to save. */
MUST_USE Status sf_follow_column_rename(SfSession *session, const SfTable *table, const char *from,
                                        const char *to, Error *err);
