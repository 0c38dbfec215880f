/* What dimension and combination share: dimension.c binds them, and versions.c keeps the table. */
#pragma once

#include "steps/db/changer.h"
#include "steps/db/inserter.h"
#include "steps/db/matcher.h"

/* What a column of the table is for. The first three are what a change of an attribute does. */
typedef enum {
    ROLE_VERSIONED,
    ROLE_OVERWRITTEN,
    ROLE_EVERYWHERE,
    ROLE_NATURAL_KEY,
    ROLE_FROM,
    ROLE_TO,
    ROLE_VERSION,
    ROLE_CURRENT,
    ROLE_INSERTED_AT,
    ROLE_UPDATED_AT,
    ROLE_WRITTEN_AT,
    ROLE_COUNT
} Role;

typedef struct {
    Assignment assignment;
    int change; /* Role */
} Attribute;

typedef struct {
    TableAccess target;
    KeyOptions key;
    LIST(Attribute) columns;
    const char *surrogate, *as, *sequence;
    int keys; /* KeySource */
    const char *date, *valid_from, *valid_to, *version, *current;
    const char *first_from, *open_until, *starts, *deleted;
    TextList inserted_at, updated_at, written_at;
    const char *unknown_key;
    int64_t length;
    bool one_by_one;
} DimensionConfig;

typedef struct {
    const char *name;
    Role role;
    const Expr *source; /* its value in a new row */
} DimensionColumn;

/* Values for each input row that go to no column as they are. They follow those of the columns. */
typedef enum {
    EXTRA_DATE,
    EXTRA_FIRST_FROM,
    EXTRA_NOT_CURRENT,
    EXTRA_DELETED,
    EXTRA_COUNT
} DimensionExtra;

typedef struct {
    Session *session;
    Db *db;
    DbName name;
    DbTable *table;
    Conditions conditions, by_surrogate;
    /* Natural keys come last. In a stored row, the surrogate key follows. */
    LIST(DimensionColumn) columns;
    IntList changing;   /* the positions of those that may be updated */
    int at[ROLE_COUNT]; /* the position of a column with that role, or -1 */
    const Expr *extras[EXTRA_COUNT];
    Fit *fits; /* of the columns, then the extras */
    int64_t unknown_key;
    bool has_begun, added_unknown;
    Matcher matcher;
    Inserter inserter;
    Changer updater;
} DimensionState;

MUST_USE Status dimension_push(Task *task, Batch *batch, Error *err);
