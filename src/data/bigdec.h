/* Arithmetic on TYPE_BIGDEC: text such as "-1.500", with no exponent, no plus, no needless leading
 * zero and no "-0". Its scale is the number of decimals written, and results have the scales that
 * Java's BigDecimal gives, but never a negative one. Results are put in the arena. A Status other
 * than OK is ERR_ROW, with a message; the limit is LIMIT_NUMBER_DIGITS. */
#pragma once

#include "data/decimal.h"

/* An optional sign, digits with an optional point, an optional exponent. The result may be a part
 * of `text`. */
MUST_USE bool bigdec_parse(Arena *arena, Str text, Str *value);

int bigdec_scale(Str value);
/* -1, 0 or 1. */
int bigdec_sign(Str value);
/* By value: 1.50 equals 1.5. */
int bigdec_compare(Str a, Str b);
/* Without trailing zeros after the point, so that equal values have equal text. A view of `value`.
 */
Str bigdec_trim(Str value);
/* With exactly `scale` decimals; a negative scale rounds to tens, hundreds... Not ROUND_NEVER. */
Str bigdec_round(Arena *arena, Str value, int scale, Rounding rounding);

MUST_USE Status bigdec_add(Arena *arena, Str a, Str b, Str *sum, Error *err);
MUST_USE Status bigdec_subtract(Arena *arena, Str a, Str b, Str *difference, Error *err);
MUST_USE Status bigdec_multiply(Arena *arena, Str a, Str b, Str *product, Error *err);
/* To `digits` significant digits. An exact quotient keeps no more zeros than `a` and `b` imply. */
MUST_USE Status bigdec_divide(Arena *arena, Str a, Str b, int digits, Rounding rounding,
                              Str *quotient, Error *err);
/* To exactly `scale` decimals. */
MUST_USE Status bigdec_divide_to(Arena *arena, Str a, Str b, int scale, Rounding rounding,
                                 Str *quotient, Error *err);
/* With the sign of `a`. */
MUST_USE Status bigdec_remainder(Arena *arena, Str a, Str b, Str *remainder, Error *err);
