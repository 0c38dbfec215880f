/* Fixed-point arithmetic in 128 bits. The rare product or dividend that is wider goes to GMP. */
#include "data/decimal.h"

#include "data/digits.h"
#include "data/number.h"
#include "data/numeral.h"
#include "data/wide.h"

#include <math.h>

#define E13 ((int128)10000000000000)
#define THIRTEEN_POWERS(first)                                                                     \
    (first), 10 * (first), 100 * (first), 1000 * (first), 10000 * (first), 100000 * (first),       \
        1000000 * (first), 10000000 * (first), 100000000 * (first), 1000000000 * (first),          \
        10000000000 * (first), 100000000000 * (first), 1000000000000 * (first)

const int128 decimal_powers[DECIMAL_MAX_DIGITS + 1] = {THIRTEEN_POWERS(1L), THIRTEEN_POWERS(E13),
                                                       THIRTEEN_POWERS((E13) * (E13))};

bool
rounding_goes_up(Rounding rounding, bool negative, int against_half, bool odd)
{
    switch (rounding) {
    case ROUND_HALF_UP:
        return against_half >= 0;
    case ROUND_HALF_EVEN:
        return against_half > 0 || (against_half == 0 && odd);
    case ROUND_HALF_DOWN:
        return against_half > 0;
    case ROUND_HALF_CEILING:
        return against_half > 0 || (against_half == 0 && !negative);
    case ROUND_UP:
        return true;
    case ROUND_CEILING:
        return !negative;
    case ROUND_FLOOR:
        return negative;
    default:
        return false;
    }
}

static uint128
magnitude_of(int128 value)
{
    return value < 0 ? -(uint128)value : (uint128)value;
}

bool
decimal_parse(Str text, int scale, Rounding rounding, int128 *value)
{
    Numeral numeral;
    if (!numeral_scan(text, &numeral))
        return false;
    int64_t first = numeral_first_significant(&numeral), kept = numeral_point(&numeral) + scale;
    *value = 0;
    if (first == numeral_digit_count(&numeral))
        return true;
    if (kept - first > DECIMAL_MAX_DIGITS ||
        (rounding == ROUND_NEVER && numeral_significant_end(&numeral) > kept))
        return false;
    int128 sum = 0;
    for (int64_t at = first; at < kept; at++)
        sum = sum * 10 + numeral_digit(&numeral, at);
    sum += numeral_rounds_up(&numeral, kept, rounding);
    *value = numeral.negative ? -sum : sum;
    return decimal_fits(sum, DECIMAL_MAX_DIGITS);
}

char *
decimal_print(char *to, int128 value, int scale)
{
    *to = '-';
    to += value < 0;
    uint128 magnitude = magnitude_of(value);
    if (magnitude < 100000000 && scale >= 1 && scale <= 7)
        return digits_write_decimal(to, (uint32_t)magnitude, scale);

    char digits[2 * NUMBER_TEXT_BYTES], *start = digits + DECIMAL_MAX_DIGITS, *end;
    if (magnitude <= UINT64_MAX) {
        end = digits_write(start, (uint64_t)magnitude);
    } else {
        end = digits_write(start, (uint64_t)(magnitude / digit_powers[19]));
        end = uint_print_padded(end, (uint64_t)(magnitude % digit_powers[19]), 19);
    }
    while (end - start <= scale)
        *--start = '0';
    to = mempcpy(to, start, (size_t)(end - start - scale));
    *to = '.';
    return scale ? mempcpy(to + 1, end - scale, (size_t)scale) : to;
}

static bool
divide_rounding(int128 dividend, int128 divisor, Rounding rounding, int128 *result)
{
    uint128 top = magnitude_of(dividend), bottom = magnitude_of(divisor);
    uint128 quotient = (top | bottom) >> 64 ? top / bottom : (uint64_t)top / (uint64_t)bottom;
    uint128 rest = top - quotient * bottom;
    bool negative = (dividend < 0) != (divisor < 0);
    if (rest) {
        if (rounding == ROUND_NEVER)
            return false;
        int against_half = (rest > bottom - rest) - (rest < bottom - rest);
        quotient += rounding_goes_up(rounding, negative, against_half, quotient & 1);
    }
    *result = (int128)(negative ? -quotient : quotient);
    return decimal_fits(*result, DECIMAL_MAX_DIGITS);
}

static void
wide_init_from(mpz_t number, int128 value)
{
    uint128 magnitude = magnitude_of(value);
    mpz_init(number);
    mpz_import(number, 1, 1, sizeof magnitude, 0, 0, &magnitude);
    if (value < 0)
        mpz_neg(number, number);
}

static bool
scale_widely(int128 a, int128 b, int places, int128 divisor, Rounding rounding, int128 *result)
{
    mpz_t top, factor, bottom;
    wide_init_from(top, a);
    wide_init_from(factor, b);
    wide_init_from(bottom, divisor);
    mpz_mul(top, top, factor);
    bool exact = wide_divide(top, bottom, places, rounding);
    bool fits = (exact || rounding != ROUND_NEVER) && mpz_sizeinbase(top, 2) < 128;
    *result = 0;
    if (fits)
        mpz_export(result, NULL, 1, sizeof *result, 0, 0, top);
    *result *= mpz_sgn(top);
    mpz_clears(top, factor, bottom, NULL);
    return fits && decimal_fits(*result, DECIMAL_MAX_DIGITS);
}

/* a * b * 10^places / divisor. */
static bool
scale_by(int128 a, int128 b, int places, int128 divisor, Rounding rounding, int128 *result)
{
    int128 top, bottom = divisor, *shifted = places < 0 ? &bottom : &top;
    int distance = places < 0 ? -places : places;
    if (distance <= DECIMAL_MAX_DIGITS && decimal_multiply(a, b, &top) &&
        decimal_multiply(*shifted, decimal_powers[distance], shifted))
        return divide_rounding(top, bottom, rounding, result);
    return scale_widely(a, b, places, divisor, rounding, result);
}

bool
decimal_rescale(int128 value, int from_scale, int to_scale, Rounding rounding, int128 *result)
{
    if (to_scale >= from_scale)
        return decimal_multiply(value, decimal_powers[to_scale - from_scale], result);
    return divide_rounding(value, decimal_powers[from_scale - to_scale], rounding, result);
}

bool
decimal_round(int128 value, int scale, int places, Rounding rounding, int128 *result)
{
    int dropped = scale - MAX(MIN(places, scale), -2 * DECIMAL_MAX_DIGITS);
    return scale_by(value, 1, -dropped, 1, rounding, result) &&
           scale_by(*result, 1, dropped, 1, rounding, result);
}

bool
decimal_multiply_to(int128 a, int a_scale, int128 b, int b_scale, int scale, Rounding rounding,
                    int128 *product)
{
    return scale_by(a, b, scale - a_scale - b_scale, 1, rounding, product);
}

bool
decimal_divide(int128 a, int a_scale, int128 b, int b_scale, int scale, Rounding rounding,
               int128 *quotient)
{
    return scale_by(a, 1, scale - a_scale + b_scale, b, rounding, quotient);
}

double
decimal_to_double(int128 value, int scale)
{
    if (magnitude_of(value) <= UINT64_C(1) << 53 && scale < (int)COUNT_OF(exact_powers))
        return (double)(int64_t)value / exact_powers[scale];
    char text[NUMBER_TEXT_BYTES];
    double real;
    Str printed = {text, (size_t)(decimal_print(text, value, scale) - text)};
    return double_parse(printed, &real) ? real : NAN;
}

bool
decimal_from_double(double real, int scale, Rounding rounding, int128 *value)
{
    if (!isfinite(real))
        return false;
    Shortest shortest = double_shortest(real);
    return scale_by(shortest.digits, real < 0 ? -1 : 1, shortest.exponent + scale, 1, rounding,
                    value);
}
