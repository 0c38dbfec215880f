/* The key of a database step: conditions that compare columns of a table with an input row.
 *
 * A *probe* is a batch with the input's side of each condition, and then a column of booleans that
 * marks the rows which can match nothing. */
#pragma once

#include "steps/db/access.h"

typedef enum {
    COMPARE_DEFAULT,
    COMPARE_EQUAL,
    COMPARE_SAME, /* equal, or both NULL */
    COMPARE_LESS,
    COMPARE_AT_MOST,
    COMPARE_GREATER,
    COMPARE_AT_LEAST,
    COMPARE_UNEQUAL,
    COMPARE_LIKE,
    COMPARE_IS_NULL,
    COMPARE_IS_NOT_NULL
} Comparator;

typedef struct {
    const char *column, *value;
    int compare;
    bool or_null;
} KeyOption;
typedef LIST(KeyOption) KeyOptions;
extern const Option key_options[];

typedef struct {
    KeyOption option; /* its `compare` is never the default */
    const Expr *source;
    int slot;   /* in a probe */
    int column; /* this and the rest are set when it is opened */
    Fit fit;
} Condition;
typedef LIST(Condition) Conditions;

/* `usual` stands for a comparator that is not given. */
MUST_USE Status conditions_bind(Step *step, const KeyOptions *options, Comparator usual,
                                Conditions *conditions, Error *err);
/* `purpose` is that of the values compared for equality. */
MUST_USE Status conditions_open(Step *step, const Access *access, const Db *db,
                                const DbTable *table, FitPurpose purpose, Conditions *conditions,
                                Error *err);

bool condition_is_equality(const Condition *condition);
bool conditions_are_equalities(const Conditions *conditions);

Batch *conditions_probe(const Conditions *conditions, Batch *batch, RowErrors *errors);

static inline const uint8_t *
probe_hopeless(Batch *probe)
{
    return batch_column(probe, probe->count - 1)->bools;
}

/* Adds "1 = 1 AND ..." with a question mark for each parameter that conditions_add_params gives. */
void conditions_add_sql(const Conditions *conditions, const Db *db, Buf *sql);
void conditions_add_params(const Conditions *conditions, Batch *probe, size_t row, Arena *arena,
                           DbParams *params);
/* Whether a value of the table, of the type of the condition's fit, meets it. Not for LIKE. */
bool condition_holds(const Condition *condition, Value stored, Value probed);
/* "id = 7, name = 'Ada'", for messages. */
const char *conditions_describe(const Conditions *conditions, Batch *probe, size_t row);
