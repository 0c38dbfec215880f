/* What upsert, update and delete share: upsert.c binds them, and upsert_batch.c does the work. */
#pragma once

#include "steps/db/changer.h"
#include "steps/db/inserter.h"
#include "steps/db/matcher.h"

typedef enum { DO_UPSERT, DO_INSERT, DO_UPDATE, DO_DELETE, DO_NOTHING } RowAction;

typedef struct {
    Assignment assignment;
    bool keep;
} UpsertColumn;

typedef struct {
    TableAccess target;
    KeyOptions key;
    LIST(UpsertColumn) columns;
    const char *action, *found_as;
    bool no_update, must_match, compare_first, one_by_one;
} UpsertConfig;

typedef struct {
    Session *session;
    Db *db;
    DbName name;
    DbTable *table;
    RowAction usual;
    const Expr *action;
    Conditions conditions;
    /* The columns that are updated come first, and the others are only inserted. */
    TextList names;
    LIST(const Expr *) sources;
    IntList columns;
    Fit *fits;
    int updated_count;
    bool one_by_one, defers;
    Matcher matcher;
    Inserter inserter;
    Changer updater, deleter;
    int64_t inserted, updated, deleted;
} UpsertState;

MUST_USE Status upsert_push(Task *task, Batch *batch, Error *err);
