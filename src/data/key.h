/* Turns some columns of a batch into one byte key a row, for hashing or for sorting.
 *
 * Two rows get the same key exactly when their values are equal, part by part. Here NULL equals
 * NULL, -0.0 equals 0.0, NaN equals NaN (and is the greatest double), and the big decimal 1.50
 * equals 1.5. Keys are comparable only if made in the same form, with the same options, from
 * columns of the same kind and scale: cast first. Keys are padded like a column's text, and last as
 * long as both the arena and the batch do. Their bytes may change between releases. */
#pragma once

#include "data/batch.h"

typedef struct {
    int column; /* its index in the batch */
    bool ignore_case, empty_is_null;
    /* For key_encode_ordered only. */
    bool descending;
    bool nulls_first; /* whatever the direction */
    bool utf16_order; /* text by UTF-16 code unit, as in Java, rather than by code point */
} KeyPart;

typedef LIST(KeyPart) KeyParts;

/* The part for a field, which knows whether it ignores case. */
static inline KeyPart
key_part_of(const Schema *schema, int column)
{
    const Field *field = &schema->items[column];
    return (KeyPart){
        .column = column, .ignore_case = field->ignore_case, .empty_is_null = field->empty_is_null};
}

/* The short form, for equality. With no parts every key is empty. */
const Str *key_encode(Arena *arena, Batch *batch, const KeyPart *parts, int count);
/* The same of the first `count` columns, as they are, in the batch's arena. */
const Str *key_encode_first(Batch *batch, int count);
/* Keys whose byte order is the rows' order. None is a proper prefix of another, so more bytes may
 * be appended to break ties. */
const Str *key_encode_ordered(Arena *arena, Batch *batch, const KeyPart *parts, int count);
/* 1 for each row that has a NULL in any part. It may be NULL when none has. */
const uint8_t *key_nulls(Arena *arena, Batch *batch, const KeyPart *parts, int count);
