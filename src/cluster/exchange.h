/* The steps at the edges of a fragment. They have no options, and no pipeline can name them. */
#pragma once

#include "engine/spread.h"

/* Gives the rows of the parts in its Share's `split`. Its `common` is their packed schema. */
extern const StepType exchange_receive;
/* Writes its rows to its Share's `part`. */
extern const StepType exchange_send;
/* Drops the columns of ranks. */
extern const StepType exchange_unrank;

/* Adds the column of ranks for that input of a step. */
void schema_add_ranks(Arena *arena, Schema *schema, int input);
bool field_holds_ranks(const Field *field);

Str schema_pack(Arena *arena, const Schema *schema);
Schema schema_unpack(Arena *arena, Str packed);

/* In the push of an `ordered` step: writes the batch as a frame, in turn. */
MUST_USE Status exchange_write(Task *task, ByteSink *part, Batch *batch, Error *err);
