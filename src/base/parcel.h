/* Values packed into bytes for another process of this same program, which takes them out in the
 * order in which they were put. Nothing in this form is kept past a run. */
#pragma once

#include "base/buf.h"

void parcel_put_int(Buf *out, int64_t value);
void parcel_put_str(Buf *out, Str bytes);
/* NULL stays NULL. */
void parcel_put_text(Buf *out, const char *text);
/* For a value that holds no pointer that is followed afterwards. */
#define PARCEL_PUT(out, value) buf_add(out, &(value), sizeof(value))

/* Taking more than is left gives zeros, and sets `cut_short`. */
typedef struct {
    Arena *arena;
    Str rest;
    bool cut_short;
} Parcel;

int64_t parcel_take_int(Parcel *parcel);
/* A view of the parcel's own bytes. */
Str parcel_take_str(Parcel *parcel);
/* A copy in the arena. */
const char *parcel_take_text(Parcel *parcel);
void parcel_take_bytes(Parcel *parcel, void *to, size_t size_bytes);
#define PARCEL_TAKE(parcel, value) parcel_take_bytes(parcel, &(value), sizeof(value))
