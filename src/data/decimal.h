/* Fixed-point numbers: an int128 that is the value times 10^scale, with at most 38 digits. Scales
 * are 0 to 38. Whatever returns bool gives false if the result has more than 38 digits, or would
 * need rounding under ROUND_NEVER. */
#pragma once

#include "data/type.h"

typedef enum {
    ROUND_NEVER,
    ROUND_HALF_UP, /* ties away from zero, as SQL rounds */
    ROUND_HALF_EVEN,
    ROUND_HALF_DOWN,
    ROUND_HALF_CEILING, /* ties towards plus infinity, as Java's Math.round */
    ROUND_UP,           /* away from zero */
    ROUND_DOWN,         /* towards zero */
    ROUND_CEILING,
    ROUND_FLOOR
} Rounding;

/* Whether a magnitude that lost a non-zero part goes up by one. `against_half` compares that part
 * with one half: negative, zero or positive. `odd` describes the last digit kept. */
bool rounding_goes_up(Rounding rounding, bool negative, int against_half, bool odd);

extern const int128 decimal_powers[DECIMAL_MAX_DIGITS + 1]; /* of ten */

static inline bool
decimal_fits(int128 value, int digits)
{
    return value < decimal_powers[digits] && value > -decimal_powers[digits];
}

/* An optional sign, digits with an optional point, an optional exponent. */
MUST_USE bool decimal_parse(Str text, int scale, Rounding rounding, int128 *value);
/* With exactly `scale` decimals. Needs NUMBER_TEXT_BYTES (number.h) at `to`; returns the end. */
char *decimal_print(char *to, int128 value, int scale);

MUST_USE bool decimal_rescale(int128 value, int from_scale, int to_scale, Rounding rounding,
                              int128 *result);
/* Rounds to `places` decimals, which may be negative, and keeps the scale. */
MUST_USE bool decimal_round(int128 value, int scale, int places, Rounding rounding, int128 *result);

/* Of two values with one scale. To subtract, negate `b`. */
static inline MUST_USE bool
decimal_add(int128 a, int128 b, int128 *sum)
{
    return !__builtin_add_overflow(a, b, sum) && decimal_fits(*sum, DECIMAL_MAX_DIGITS);
}

/* The product's scale is the sum of the two. */
static inline MUST_USE bool
decimal_multiply(int128 a, int128 b, int128 *product)
{
    if (__builtin_expect(a == (int64_t)a && b == (int64_t)b, 1)) {
        *product = (int128)(int64_t)a * (int64_t)b;
        return true;
    }
    return !__builtin_mul_overflow(a, b, product) && decimal_fits(*product, DECIMAL_MAX_DIGITS);
}

/* These give a result of any `scale`, and never overflow on the way. `b` of a division is not 0. */
MUST_USE bool decimal_multiply_to(int128 a, int a_scale, int128 b, int b_scale, int scale,
                                  Rounding rounding, int128 *product);
MUST_USE bool decimal_divide(int128 a, int a_scale, int128 b, int b_scale, int scale,
                             Rounding rounding, int128 *quotient);

/* The nearest double. */
double decimal_to_double(int128 value, int scale);
/* Of the double's shortest spelling, so 0.1 is exactly 0.1. False for NaN and the infinities. */
MUST_USE bool decimal_from_double(double real, int scale, Rounding rounding, int128 *value);
