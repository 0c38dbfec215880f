/* What the JSON steps share: declared columns, and the shredding of an input column.
 *
 * A step that shreds a column has a JsonInput first in its state and a JsonWorker as its local.
 * When read_json feeds it directly, read_json validates with that step's shredder, and the step
 * finds its tables already filled, so each document is read once. */
#pragma once

#include "steps/common/column_spec.h"
#include "json/convert.h"

typedef struct {
    ColumnSpec spec;
    const char *path;
    const char *of, *index, *number, *key; /* flatten's: each names a level */
} JsonColumnSpec;

typedef LIST(JsonColumnSpec) JsonColumnSpecList;

/* Members for a list of JsonColumnSpec, without flatten's. */
extern const Option json_column_options[];

typedef struct {
    JsonRules rules;
    const char *timezone;
} JsonValueConfig;

extern const Option json_value_options[];

/* The path that a column declares or else its name, which is a plain key if it is no path. */
MUST_USE Status json_spec_path(Step *step, const JsonColumnSpec *spec, JsonPath *path, Error *err);
/* The field of a declared column, which is text unless it says otherwise. */
Field json_spec_field(const JsonColumnSpec *spec, const JsonValueConfig *values);
MUST_USE Status json_spec_bind(Step *step, const JsonColumnSpec *spec,
                               const JsonValueConfig *values, JsonPlan *plan, int level,
                               const JsonPath *path, JsonColumn *column, Error *err);
/* Adds a field to the step's output, unless its name is taken. */
MUST_USE Status json_add_output(Step *step, Field field, Error *err);

typedef struct {
    JsonPlan *plan;
    int column; /* of the input */
    bool keep, lenient_syntax;
    /* Set if all that the step reads is level 1, an array at these keys: see slices.h. */
    const JsonPath *only_array;
    int array_field; /* that array, in level 0 */
} JsonInput;

typedef struct {
    JsonShredder *shredder;
    const Column *shredded; /* what read_json left in the tables, during `block` */
    uint64_t block;
} JsonWorker;

void json_worker_close(void *local);
/* The worker's shredder, emptied. */
JsonShredder *json_worker_start(JsonWorker *worker, const JsonPlan *plan);

/* Finds the column, or without a name the only json one, and sets the output: the input, with the
 * declared columns in place of that one or, if it is kept, after it. */
MUST_USE Status json_input_bind(Step *step, const char *name, const JsonColumnSpecList *columns,
                                const JsonValueConfig *values, JsonInput *input, Error *err);
/* Gives level 0 a row for each of the batch's. Broken JSON is noted in task->errors; that, NULL
 * and blank text give a row in which everything is missing. */
const JsonShredder *json_input_shred(Task *task, const JsonInput *input, Batch *batch);
/* An output batch with the rows of `batch`. `*added` is its first of `count` slots to fill. */
Batch *json_input_widen(const JsonInput *input, const Batch *batch, int count, Slot **added);
