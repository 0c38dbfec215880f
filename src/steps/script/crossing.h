/* How columns cross to a script and back: as JSON arrays of numbers, text, booleans and nulls. A
 * time is its milliseconds, bytes are hex, and `{}` coming back means "as it was". */
#pragma once

#include "base/buf.h"
#include "data/batch.h"
#include "data/java_value.h"

static inline int64_t
script_milliseconds(Moment moment)
{
    return moment.seconds * 1000 + moment.nanos / 1000000;
}

typedef struct {
    const Field *field;
    const Cast *to_instant, *from_instant; /* for a time */
    const Cast *to_text, *from_text;       /* for anything else */
} Crossing;

MUST_USE Status crossing_init(Crossing *crossing, Arena *arena, const Field *field, Error *err);
/* {"name": ..., "type": Java's name of it, "length": ..., "precision": ...} */
void crossing_describe(Buf *json, Arena *arena, const Field *field);

void crossing_send(const Crossing *crossing, Buf *json, Arena *arena, const Column *column,
                   size_t rows);
/* `before` has the values that `{}` stands for, and may be NULL. */
const Column *crossing_receive(const Crossing *crossing, Arena *arena, Str array, size_t rows,
                               const Column *before, RowErrors *errors);
