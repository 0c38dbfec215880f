/* A sum of doubles that is the same in any order of adding and merging.
 *
 * The exponent range is cut into bins of 64 bits, and each bin's share of every term is added
 * exactly. The three highest bins that any term reaches are kept, so the result is the correctly
 * rounded sum unless terms differ by a factor of more than 2^76. A zeroed RealSum is 0. */
#pragma once

#include "data/type.h"

enum { REAL_SUM_BINS = 3 };

typedef struct __attribute__((packed, aligned(8))) {
    int128 bins[REAL_SUM_BINS]; /* bins[i] is bin number top - i */
    int64_t count;
    int top;
    uint8_t specials; /* which of +Infinity, -Infinity and NaN were added */
} RealSum;

void real_sum_add(RealSum *sum, double value);
void real_sum_merge(RealSum *sum, const RealSum *other);
double real_sum_value(const RealSum *sum);
