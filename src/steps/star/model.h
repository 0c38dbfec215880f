/* What a star step loads, worked out from its options and its input at bind. */
#pragma once

#include "steps/star/calendar_table.h"
#include "steps/star/config.h"
#include "steps/star/facts.h"

/* One use of a dimension. Each adds its key to the input, as a column that the fact and other
 * dimensions can be filled from. */
typedef struct {
    const DimensionConfig *config;
    const char *key_name;
    Dimension *dimension;    /* either this, with its sources */
    Source *sources;         /* one for each of the dimension's columns */
    CalendarTable *calendar; /* or this, with its input */
    int calendar_input;
    const Cast *calendar_cast; /* for dates that come as text */
    int output;                /* the key's column in the step's output */
} Role;

typedef struct {
    /* The *working* schema: the input, the key of each role, and the date of the feed. */
    Schema schema;
    int input_count;
    Value feed_date; /* a timestamp: the option, or else the time of the run */
    bool uses_feed_date;
    LIST(Role) roles;
    IntList order;                /* the roles that have a Dimension, parents first */
    LIST(Dimension *) dimensions; /* likewise */
    LIST(CalendarTable *) calendars;
    Facts *facts;    /* NULL if only dimensions are loaded */
    int fact_output; /* the column of the output that takes the fact's id, or -1 */
    LIST(StarTable *) tables;
} StarModel;

/* Fills the zeroed model, and the step's output schema. Errors are ERR_USAGE. */
MUST_USE Status star_model_bind(StarModel *model, Step *step, Error *err);
/* Compiles the casts from the input, once the tables' schemas are known. */
MUST_USE Status star_model_bind_sources(StarModel *model, Error *err);
