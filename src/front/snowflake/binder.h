/* The binder resolves names and types as Snowflake does, and writes DuckDB's SQL with every cast
 * explicit. Like the parser's, its failure is sticky: functions go on returning harmless values,
 * and the statement looks at `status` before it runs anything.
 *
 * Every column of every source gets a name that is used nowhere else (sf_fresh_name). So the SQL
 * needs no qualifiers, and a source can wrap those to its left in `(SELECT *, ... FROM left)`. */
#pragma once

#include "db/duckdb/scalar.h"
#include "front/snowflake/catalog.h"

/* A bound expression. Its SQL is safe as an operand. */
typedef struct {
    const char *sql;
    SfType type;
    SfPlace at;
    const char *literal; /* a number, a text or a boolean that is known now, as text; else NULL */
    bool varies;         /* with the row */
    bool aggregate, window, is_volatile; /* it holds such a call */
    /* For the source of a column, which may compute paths and casts of it itself. It reaches
     * sf_variant_path and sf_variant_cast, and no function's result has it. */
    void *origin;
} SfTerm;
typedef LIST(SfTerm) SfTerms;

typedef struct {
    const char *name;
    SfTerm term;
    int position;           /* it is $position of its source; 0 for none */
    bool hidden;            /* from `*`, as METADATA$ columns are */
    bool only_qualified;    /* USING has merged it with another */
    const char *table;      /* the alias; the binder sets this and the next */
    const SfObject *object; /* where it has none */
} SfBoundColumn;

/* What a FROM clause, or a part of one, gives. */
struct SfRelation {
    LIST(SfBoundColumn) columns;
    const char *sql; /* what may follow FROM */
    /* In place of `sql`: called once the whole query is bound. `users` is all the SQL that can
     * mention its columns, so it may leave out those for which sf_mentions is false. */
    const char *(*emit)(SfBinder *b, const SfRelation *relation, const char *users);
    void *state;
    const char *table_sql; /* the same as `sql`, while that is one stored table */
};

typedef struct SfScope SfScope;
typedef struct SfBoundCte SfBoundCte;

struct SfBinder {
    SfSession *session;
    Arena *arena; /* the statement's */
    Status status;
    Error *err;
    bool wide;     /* for sf_type_physical */
    bool consumes; /* the statement writes what it reads, which advances streams */
    SfScope *scope;
    SfBoundCte *ctes;
    int depth;
    int highest_position; /* the largest n of any $n in the query being bound */
    PairList kernels;     /* registered functions, by what they do */
    size_t source_bytes;  /* of the longest text that it has met */
};

SfBinder sf_binder(SfSession *session, Error *err);
/* Both give a NULL term, for the caller to return. */
SfTerm sf_fail(SfBinder *b, SfPlace at, const char *format, ...) PRINTF_LIKE(3);
SfTerm sf_null(SfPlace at);
/* Keeps the status of a call that filled `err` (a local Error); true if it was OK. */
bool sf_keep(SfBinder *b, Status status, const Error *err);

const char *sf_sql(SfBinder *b, const char *format, ...) PRINTF_LIKE(2);
const char *sf_fresh_name(SfBinder *b);
bool sf_mentions(const char *sql, const char *fresh_name);
/* DuckDB's name for the type, in this statement. */
const char *sf_type_sql(SfBinder *b, SfType type);
const char *sf_physical_sql(SfSession *session, Type type);

/* ---- Expressions ---- */

SfTerm sf_bind_expr(SfBinder *b, const SfExpr *expr);
/* With the columns of `relation` in scope, and no aggregates. `clause` is for errors. */
SfTerm sf_bind_over(SfBinder *b, const SfRelation *relation, const SfExpr *expr,
                    const char *clause);
/* The same, as a boolean. */
SfTerm sf_bind_condition(SfBinder *b, const SfRelation *relation, const SfExpr *expr,
                         const char *clause);
/* `from` with other SQL and another type; no longer a literal, and with no origin. */
SfTerm sf_derive(SfTerm from, SfType type, const char *sql);
SfTerm sf_text_term(SfBinder *b, SfPlace at, const char *text);
/* The text of a term that does not vary, which it computes now if it must; NULL for NULL. */
const char *sf_constant_text(SfBinder *b, SfTerm term, const char *what);
int64_t sf_constant_int(SfBinder *b, SfTerm term, const char *what);

/* `::`, and the conversions that Snowflake makes by itself. */
SfTerm sf_cast(SfBinder *b, SfTerm value, SfType to);
SfTerm sf_coerce(SfBinder *b, SfTerm value, SfType to);
/* Converts all to their common type, and gives it. */
SfType sf_unify(SfBinder *b, SfTerm *terms, int count);
/* SQL that orders as the value does, and SQL in exactly the type sf_type_physical. */
const char *sf_sort_key(SfBinder *b, SfTerm term);
const char *sf_exact(SfBinder *b, SfTerm term);

/* Calls a C function for each row; the arguments arrive as sf_type_physical. It is registered for
 * this statement, with its `context`; calls with the same `key` and types share a registration. */
SfTerm sf_kernel(SfBinder *b, const char *key, DuckScalar scalar, const SfTerm *args, int count,
                 SfType gives);

/* ---- Queries and sources ---- */

SfRows sf_bind_query(SfBinder *b, const SfQuery *query);
SfRelation *sf_bind_from(SfBinder *b, const SfFrom *from);
/* `sql` or `emit`. A NULL relation is one row with no columns. */
const char *sf_relation_sql(SfBinder *b, const SfRelation *relation, const char *users);
/* Adds a column with a fresh name, at the next position. */
SfBoundColumn *sf_relation_add(SfBinder *b, SfRelation *relation, const char *name, SfType type);
/* Makes a query the relation's SQL, and its fields the columns. */
void sf_relation_of_rows(SfBinder *b, const SfRows *rows, SfRelation *relation);

/* TABLE(name(...)) or LATERAL name(...): `const SfTableFunction sf_source_NAME` and a line in
 * sources.def. `bind` adds only its own columns. Aliases are applied afterwards. */
typedef struct {
    const char *names; /* with spaces between */
    /* The relation's SQL also gives the columns of `left`, which may be NULL, and its arguments
     * may use them: sf_bind_over(b, left, ...). Otherwise `left` is NULL. */
    bool wraps_left;
    void (*bind)(SfBinder *b, const SfExpr *call, const SfRelation *left, SfRelation *relation);
} SfTableFunction;

/* Puts a call's arguments, positional or labelled, in the order of `names` ("INPUT PATH OUTER").
 * Those not given are NULL. */
void sf_match_arguments(SfBinder *b, const SfExpr *call, const char *names, const SfExpr **args);
