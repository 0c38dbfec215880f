/* What a server's column demands beyond its Type. Servers round or cut some such values without a
 * word, so they are found here, where they can still be rejected one by one. */
#pragma once

#include "db/driver.h"

/* DbColumn.details points at a struct that starts with this. All zero demands nothing. */
typedef struct {
    int64_t tick_nanos; /* times are multiples of it */
    bool has_range;     /* of ints, whole decimals or the seconds of a moment */
    int128 lowest, highest;
    bool or_zero;   /* which fits although it is outside that range */
    bool has_scale; /* of big decimals and doubles; it may be negative */
    int scale, whole_digits;
    bool single_precision, finite_only;
    size_t max_bytes;
    bool exact_bytes;    /* shorter values would be padded */
    const char *choices; /* such as enum('a','b'), where a number would be taken for a place */
    bool no_nul, no_four_byte_characters;
    const char *type_name; /* for messages, where the column has no native_type */
} ColumnFit;

/* The tick of a time with that many decimals, 0 to 9. */
int64_t fit_tick_nanos(int decimals);
/* The double with the fewest digits that stands for a float: 0.1 rather than 0.10000000149. */
double fit_widen_float(float value);
/* A driver's load_check. */
void fit_check(const DbLoad *load, Batch *rows, RowErrors *errors);
