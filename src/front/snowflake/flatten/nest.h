/* A *nest* is a chain of FLATTENs, with the paths and casts that a query reads from it, as one
 * operation that gives typed columns. DuckDB never sees the values in between, which would be
 * copied for every row below them.
 *
 * Level 0 is a row's *roots*: VARIANT expressions on the sources to the left, or the parts of a
 * staged record. Each further level is a FLATTEN of a value of the level before. Terms carry an
 * `origin` in the nest, so that taking a path of one or casting it just asks for another output.
 * Only the outputs that the finished query mentions are computed.
 *
 * A cast is thus made before WHERE and CASE have spoken. So one that fails gives NULL and a note in
 * the row's *problems*, and its term raises the error if it is evaluated. */
#pragma once

#include "db/duckdb/relay.h"
#include "front/snowflake/semi/value.h"

typedef struct SfNest SfNest;

typedef enum {
    NEST_VALUE,
    NEST_THIS,
    NEST_KEY,
    NEST_PATH,
    NEST_INDEX,
    NEST_FIRST /* 1 in the first row that the level makes of each input, else 0 */
} NestPart;

typedef struct {
    SfNest *nest;
    int level, root; /* the root counts only at level 0 */
    NestPart part;
    VariantPath path;
} NestOrigin;

typedef struct {
    NestOrigin from;
    SfTarget to;
    const char *name;
    int number; /* by which the problems name it */
} NestOutput;

typedef struct {
    NestOrigin input;
    VariantPath path; /* from the input to the container; PATH starts with it */
    bool outer, recursive, objects, arrays;
} NestLevel;

/* What a query needs of a nest. Its rows have a column for each output, then the problems. */
typedef struct {
    const NestLevel *levels; /* level n is levels[n - 1] */
    int level_count, root_count;
    LIST(NestOutput) outputs; /* by rising level */
    int *level_starts;        /* the first output of each level, and then their count */
    Type *types;              /* of the columns */
    bool *uses_root;
} NestPlan;

/* A way to a nest's rows besides its SQL. `open` leaves `*source` NULL if a relay would not pay. */
typedef struct {
    Status (*open)(void *state, DuckSource **source, Error *err);
    void *state;
} NestRelay;

struct SfNest {
    LIST(NestLevel) levels;
    LIST(NestOutput) outputs;
    SfTerms roots;
    const char *problems;
    TextList sequences; /* the name of each level's SEQ */
    const SfRelation *left;
    /* SQL that gives the plan's columns under their names, and those of `left`. */
    const char *(*emit)(SfBinder *b, SfNest *nest, const NestPlan *plan, const char *users);
    void *state;
    const char *sql; /* what `emit` gave */
    NestRelay relay; /* which it may set */
};

/* ---- Binding (nest.c) ---- */

bool nest_origins_equal(const NestOrigin *a, const NestOrigin *b);
SfNest *sf_nest_new(SfBinder *b);
/* Makes the nest the relation's SQL. */
void sf_nest_attach(SfNest *nest, SfRelation *relation);
/* NULL unless the relation is a nest and nothing more. */
SfNest *sf_nest_of(const SfRelation *relation);
/* Adds a root, and gives its origin. */
NestOrigin *sf_nest_add_root(SfBinder *b, SfNest *nest, SfTerm value);
/* The term has the origin if it is a VARIANT. */
SfTerm sf_nest_output(SfBinder *b, NestOrigin from, SfTarget to);
/* For a term that has an origin. */
SfTerm sf_nest_path(SfBinder *b, SfTerm value, const VariantPath *path);
SfTerm sf_nest_cast(SfBinder *b, SfTerm value, SfTarget to);
/* The text of the row's first problem, or NULL. */
SfTerm sf_nest_first_problem(SfBinder *b, const SfNest *nest);
/* term.c: the path of any term. */
SfTerm sf_variant_follow(SfBinder *b, SfTerm value, const VariantPath *path);

/* expand.c: the `emit` of a nest whose roots are computed from `left`. */
const char *sf_nest_expand(SfBinder *b, SfNest *nest, const NestPlan *plan, const char *users);

/* table_source.c: its relay, if `left` is a table that gives nothing but `roots`. */
NestRelay sf_nest_table_relay(SfBinder *b, const SfNest *nest, const NestPlan *plan,
                              const char *roots, const char *users);

/* ---- Large inserts (insert.c) ---- */

/* The plan's columns, with nothing yet to fill them. */
DuckSource nest_source(Arena *arena, const SfNest *nest, const NestPlan *plan);
/* The relation's nest, if it has a relay, " FROM" it alone is `from`, and `list` has no subquery.
 */
const SfNest *sf_plain_nest(const SfRelation *relation, const char *list, const char *from);

typedef struct {
    const char *insert; /* INSERT INTO t */
    const char *create; /* CREATE TABLE t AS, if it is to be made; else NULL */
    const char *select;
} SfInsertSql;

/* The rows of `select` come from that nest, unless it is NULL. When checking, none are read. */
MUST_USE Status sf_nest_insert(SfSession *session, const SfNest *nest, SfInsertSql sql,
                               int64_t *inserted, Error *err);

/* ---- Running (walk.c) ---- */

typedef struct NestWalk NestWalk;

/* Where a row of roots came from, for its problems. The file may be NULL. */
typedef struct {
    const char *file;
    int64_t line;
} NestPlace;

NestWalk *nest_walk_new(const NestPlan *plan);
/* NULL is fine. */
void nest_walk_free(NestWalk *walk);
/* Starts on a row of roots, which are borrowed. The outputs' text goes to `arena`. */
void nest_walk_start(NestWalk *walk, const Variant *roots, Arena *arena, NestPlace place);
/* Puts the text of later outputs in another arena. */
void nest_walk_move(NestWalk *walk, Arena *arena);
/* Moves to the next row; false after the last. */
bool nest_walk_next(NestWalk *walk);
/* Passes all the rows that are left, and counts them. */
size_t nest_walk_count(NestWalk *walk);
/* Columns to put rows in. */
Column **nest_columns(const NestPlan *plan, Arena *arena, size_t rows);
/* Puts the current row there. Unless the walk has just started or been moved, `row` follows the
 * last that was put, and takes from it what has not changed. */
void nest_walk_put(NestWalk *walk, Column *const *columns, size_t row);
