/* Big decimals. Parsing, comparing and rounding work on the digits themselves; arithmetic is done
 * in 128 bits where that suffices, and otherwise by GMP. */
#include "data/bigdec.h"

#include "base/limits.h"
#include "data/number.h"
#include "data/numeral.h"
#include "data/wide.h"

static Numeral
parts_of(Str value)
{
    Numeral numeral;
    return numeral_scan(value, &numeral) ? numeral : (Numeral){0}; /* NULL's empty text is zero */
}

/* The numeral with exactly `scale` decimals, or with none and rounded to a negative `scale`. */
static Str
write_rounded(Arena *arena, const Numeral *numeral, int64_t scale, Rounding rounding)
{
    int64_t point = numeral_point(numeral), kept = point + scale, end = point + MAX(scale, 0);
    /* One spare digit in front takes a carry. */
    int64_t start = MIN(MIN(numeral_first_significant(numeral), kept), point - 1) - 1;
    char *text = arena_text_begin(arena, (size_t)(end - start) + 2), *first = text + 1;
    char *at = first + (end - start) + (scale > 0), *stop = at;
    int carry = numeral_rounds_up(numeral, kept, rounding), any = 0;
    for (int64_t place = end - 1; place >= start; place--) {
        int digit = place < kept ? numeral_digit(numeral, place) + carry : 0;
        carry = place < kept ? digit == 10 : carry;
        any |= digit % 10;
        *--at = (char)('0' + digit % 10);
        if (place == point)
            *--at = '.';
    }
    while (first + 1 < stop && first[0] == '0' && first[1] != '.')
        first++;
    if (numeral->negative && any)
        *--first = '-';
    arena_text_end(arena, (size_t)(stop - text));
    return (Str){first, (size_t)(stop - first)};
}

bool
bigdec_parse(Arena *arena, Str text, Str *value)
{
    Numeral numeral;
    if (!numeral_scan(text, &numeral))
        return false;
    int64_t scale = MAX(numeral_digit_count(&numeral) - numeral_point(&numeral), 0);
    if (MAX(numeral_point(&numeral), 0) + scale > LIMIT_NUMBER_DIGITS)
        return false;
    bool is_plain = !numeral.has_exponent && text.ptr[0] != '+' && text.ptr[text.len - 1] != '.' &&
                    numeral_digit(&numeral, 0) && numeral.whole.len;
    *value = is_plain ? text : write_rounded(arena, &numeral, scale, ROUND_DOWN);
    return true;
}

int
bigdec_scale(Str value)
{
    const char *point = value.len ? memchr(value.ptr, '.', value.len) : NULL;
    return point ? (int)(value.ptr + value.len - point - 1) : 0;
}

int
bigdec_sign(Str value)
{
    for (size_t i = 0; i < value.len; i++)
        if (value.ptr[i] != '0' && value.ptr[i] != '.')
            return value.ptr[0] == '-' ? -1 : 1;
    return 0;
}

Str
bigdec_trim(Str value)
{
    if (!bigdec_scale(value))
        return value;
    while (value.ptr[value.len - 1] == '0')
        value.len--;
    value.len -= value.ptr[value.len - 1] == '.';
    return value;
}

int
bigdec_compare(Str a, Str b)
{
    int sign = bigdec_sign(a), other = bigdec_sign(b);
    if (sign != other || !sign)
        return (sign > other) - (sign < other);
    size_t a_whole = parts_of(a).whole.len, b_whole = parts_of(b).whole.len;
    int order = (a_whole > b_whole) - (a_whole < b_whole);
    if (!order)
        order = str_compare(bigdec_trim(a), bigdec_trim(b));
    return sign * ((order > 0) - (order < 0));
}

Str
bigdec_round(Arena *arena, Str value, int scale, Rounding rounding)
{
    Numeral numeral = parts_of(value);
    scale = MAX(MIN(scale, LIMIT_NUMBER_DIGITS), -LIMIT_NUMBER_DIGITS);
    return write_rounded(arena, &numeral, scale, rounding);
}

/* With at most `digits` significant digits. */
static Str
bigdec_round_digits(Arena *arena, Str value, int digits, Rounding rounding)
{
    Numeral numeral = parts_of(value);
    int64_t first = numeral_first_significant(&numeral);
    if (numeral_digit_count(&numeral) - first <= digits)
        return value;
    Str rounded =
        write_rounded(arena, &numeral, first + digits - numeral_point(&numeral), rounding);
    /* A carry, as from 9.99 to 10.0, leaves one digit too many. */
    numeral = parts_of(rounded);
    if (numeral.fraction.len &&
        numeral_digit_count(&numeral) - numeral_first_significant(&numeral) > digits)
        rounded.len -= numeral.fraction.len == 1 ? 2 : 1;
    return rounded;
}

/* Initialises `number` to the value times 10^scale, where `scale` is at least the value's own. */
static void
wide_init_from(Arena *arena, mpz_t number, Str value, int scale)
{
    char *digits = arena_text_begin(arena, value.len + 1), *end = digits;
    for (size_t i = 0; i < value.len; i++)
        if (value.ptr[i] != '.')
            *end++ = value.ptr[i];
    *end = '\0';
    mpz_init_set_str(number, value.len ? digits : "0", 10);
    wide_shift(number, scale - bigdec_scale(value));
}

/* Gives `number` / 10^scale as text, and clears both numbers. */
static Status
wide_finish(Arena *arena, mpz_t number, mpz_t spent, int64_t scale, Str *result, Error *err)
{
    char *digits = mpz_get_str(arena_alloc(arena, mpz_sizeinbase(number, 10) + 2), 10, number);
    mpz_clears(number, spent, NULL);
    Numeral numeral = parts_of(str_of(digits));
    numeral.exponent = (int)-scale;
    if (MAX(numeral_point(&numeral), 0) + MAX(scale, 0) > LIMIT_NUMBER_DIGITS)
        return error_set(err, ERR_ROW, "the result has more than %d digits", LIMIT_NUMBER_DIGITS);
    *result = write_rounded(arena, &numeral, MAX(scale, 0), ROUND_DOWN);
    return OK;
}

static bool
as_decimal(Str value, int scale, int128 *decimal)
{
    return scale <= DECIMAL_MAX_DIGITS && decimal_parse(value, scale, ROUND_NEVER, decimal);
}

static Status
from_decimal(Arena *arena, int128 decimal, int scale, Str *result)
{
    char *text = arena_text_begin(arena, NUMBER_TEXT_BYTES);
    *result = arena_text_end(arena, (size_t)(decimal_print(text, decimal, scale) - text));
    return OK;
}

static Status
add_signed(Arena *arena, Str a, Str b, int sign, Str *sum, Error *err)
{
    int scale = MAX(bigdec_scale(a), bigdec_scale(b));
    int128 left, right;
    if (as_decimal(a, scale, &left) && as_decimal(b, scale, &right) &&
        decimal_add(left, sign * right, &left))
        return from_decimal(arena, left, scale, sum);
    mpz_t x, y;
    wide_init_from(arena, x, a, scale);
    wide_init_from(arena, y, b, scale);
    (sign < 0 ? mpz_sub : mpz_add)(x, x, y);
    return wide_finish(arena, x, y, scale, sum, err);
}

Status
bigdec_add(Arena *arena, Str a, Str b, Str *sum, Error *err)
{
    return add_signed(arena, a, b, 1, sum, err);
}

Status
bigdec_subtract(Arena *arena, Str a, Str b, Str *difference, Error *err)
{
    return add_signed(arena, a, b, -1, difference, err);
}

Status
bigdec_multiply(Arena *arena, Str a, Str b, Str *product, Error *err)
{
    int a_scale = bigdec_scale(a), b_scale = bigdec_scale(b), scale = a_scale + b_scale;
    int128 left, right;
    if (scale <= DECIMAL_MAX_DIGITS && as_decimal(a, a_scale, &left) &&
        as_decimal(b, b_scale, &right) && decimal_multiply(left, right, &left))
        return from_decimal(arena, left, scale, product);
    mpz_t x, y;
    wide_init_from(arena, x, a, a_scale);
    wide_init_from(arena, y, b, b_scale);
    mpz_mul(x, x, y);
    return wide_finish(arena, x, y, scale, product, err);
}

static Status
check_divisor(Str divisor, Error *err)
{
    return bigdec_sign(divisor) ? OK : error_set(err, ERR_ROW, "division by zero");
}

static Status
divide_at(Arena *arena, Str a, Str b, int64_t scale, Rounding rounding, Str *quotient, bool *exact,
          Error *err)
{
    TRY(check_divisor(b, err));
    if (scale > LIMIT_NUMBER_DIGITS || scale < -LIMIT_NUMBER_DIGITS)
        return error_set(err, ERR_ROW, "the result has more than %d digits", LIMIT_NUMBER_DIGITS);
    mpz_t x, y;
    wide_init_from(arena, x, a, bigdec_scale(a));
    wide_init_from(arena, y, b, bigdec_scale(b));
    *exact = wide_divide(x, y, scale - bigdec_scale(a) + bigdec_scale(b), rounding);
    TRY(wide_finish(arena, x, y, scale, quotient, err));
    if (!*exact && rounding == ROUND_NEVER)
        return error_set(err, ERR_ROW, "%s / %s has no exact result", SHOW(a), SHOW(b));
    return OK;
}

Status
bigdec_divide_to(Arena *arena, Str a, Str b, int scale, Rounding rounding, Str *quotient,
                 Error *err)
{
    bool exact;
    return divide_at(arena, a, b, scale, rounding, quotient, &exact, err);
}

/* How many digits of a / b stand before the point, counting from its first that is not 0. */
static int64_t
quotient_magnitude(Str a, Str b)
{
    Numeral top = parts_of(a), bottom = parts_of(b);
    int64_t i = numeral_first_significant(&top), j = numeral_first_significant(&bottom);
    int64_t magnitude = (numeral_point(&top) - i) - (numeral_point(&bottom) - j);
    for (; i < numeral_digit_count(&top) || j < numeral_digit_count(&bottom); i++, j++)
        if (numeral_digit(&top, i) != numeral_digit(&bottom, j))
            return magnitude + (numeral_digit(&top, i) > numeral_digit(&bottom, j));
    return magnitude + 1;
}

Status
bigdec_divide(Arena *arena, Str a, Str b, int digits, Rounding rounding, Str *quotient, Error *err)
{
    int implied = MAX(bigdec_scale(a) - bigdec_scale(b), 0);
    int64_t scale = bigdec_sign(a) ? digits - quotient_magnitude(a, b) : implied;
    bool exact;
    TRY(divide_at(arena, a, b, scale, rounding, quotient, &exact, err));
    *quotient = bigdec_round_digits(arena, *quotient, digits, ROUND_DOWN);
    int needed = MAX(bigdec_scale(bigdec_trim(*quotient)), implied);
    if (exact && needed < bigdec_scale(*quotient))
        *quotient = bigdec_round(arena, *quotient, needed, ROUND_DOWN);
    return OK;
}

Status
bigdec_remainder(Arena *arena, Str a, Str b, Str *remainder, Error *err)
{
    TRY(check_divisor(b, err));
    int scale = MAX(bigdec_scale(a), bigdec_scale(b));
    mpz_t x, y;
    wide_init_from(arena, x, a, scale);
    wide_init_from(arena, y, b, scale);
    mpz_tdiv_r(x, x, y);
    return wide_finish(arena, x, y, scale, remainder, err);
}
