/* The fast loops for numbers. Each takes the values that fit 64-bit arithmetic, and leaves the rest
 * to cast_number.c. */
#include "data/cast_internal.h"

#include "base/process.h"
#include "data/number.h"

#include <immintrin.h>
#include <math.h>

#define EXACT_IN_DOUBLE (UINT64_C(1) << 53)

/* A number as `digits` / 10^`scale`. */
typedef struct {
    uint64_t digits;
    int scale;
    bool negative;
} Short;

static inline int64_t
signed_digits(Short number)
{
    uint64_t flip = -(uint64_t)number.negative;
    return (int64_t)((number.digits ^ flip) - flip);
}

static ALWAYS_INLINE bool
read_short(const Cast *cast, Str text, bool whole, Short *number)
{
    if (!text.len)
        return false;
    *number = (Short){.negative = text.ptr[0] == '-'};
    const char *digits = text.ptr + number->negative;
    size_t count = text.len - number->negative;
    if (cast->rules.inferred && ((digits[0] == '0' && count > 1 && char_is_digit(digits[1])) ||
                                 (count > 15 && cast->to.kind == TYPE_DOUBLE)))
        return false;
    return whole ? digits_read(digits, count, &number->digits)
                 : digits_read_decimal(digits, count, cast->marks.decimal.ptr[0], &number->digits,
                                       &number->scale);
}

static ALWAYS_INLINE bool
int_to_int(const Cast *cast, int64_t value, int64_t *to)
{
    *to = value;
    return !cast->to.size || value >> (cast->to.size - 1) == value >> 63;
}

static ALWAYS_INLINE bool
fits_decimal(const Cast *cast, int128 value)
{
    return decimal_fits(value, cast->to.size ? cast->to.size : DECIMAL_MAX_DIGITS);
}

static ALWAYS_INLINE bool
text_to_int(const Cast *cast, Str text, int64_t *to)
{
    Short number;
    return read_short(cast, text, true, &number) && int_to_int(cast, signed_digits(number), to);
}

static ALWAYS_INLINE bool
text_to_decimal(const Cast *cast, Str text, int128 *to)
{
    Short number;
    if (!read_short(cast, text, false, &number))
        return false;
    unsigned missing = (unsigned)(cast->to.scale - number.scale);
    if (missing > 18)
        return false;
    *to = (int128)signed_digits(number) * (int64_t)digit_powers[missing];
    return fits_decimal(cast, *to);
}

static ALWAYS_INLINE bool
text_to_double(const Cast *cast, Str text, double *to)
{
    Short number;
    if (!read_short(cast, text, false, &number))
        return false;
    if (number.digits > EXACT_IN_DOUBLE)
        return double_parse(text, to);
    *to = copysign((double)(int64_t)number.digits / exact_powers[number.scale],
                   (double)-(int)number.negative);
    return true;
}

static ALWAYS_INLINE bool
text_to_bigdec(const Cast *cast, Str text, Str *to)
{
    Short number;
    *to = text;
    return read_short(cast, text, false, &number) && text.ptr[number.negative] != '0' &&
           cast->marks.decimal.ptr[0] == '.';
}

static ALWAYS_INLINE bool
int_to_double(const Cast *cast, int64_t value, double *to)
{
    *to = (double)value;
    return (uint64_t)value + EXACT_IN_DOUBLE <= 2 * EXACT_IN_DOUBLE;
}

static ALWAYS_INLINE bool
int_to_decimal(const Cast *cast, int64_t value, int128 *to)
{
    return decimal_multiply(value, decimal_powers[cast->to.scale], to) && fits_decimal(cast, *to);
}

static ALWAYS_INLINE bool
decimal_to_decimal(const Cast *cast, int128 value, int128 *to)
{
    return decimal_rescale(value, cast->from.scale, cast->to.scale, cast->rules.rounding, to) &&
           fits_decimal(cast, *to);
}

static ALWAYS_INLINE bool
decimal_to_int(const Cast *cast, int128 value, int64_t *to)
{
    return decimal_rescale(value, cast->from.scale, 0, cast->rules.rounding, &value) &&
           value == (int64_t)value && int_to_int(cast, (int64_t)value, to);
}

static ALWAYS_INLINE bool
decimal_to_real(const Cast *cast, int128 value, double *to)
{
    *to = decimal_to_double(value, cast->from.scale);
    return true;
}

static ALWAYS_INLINE bool
double_to_decimal(const Cast *cast, double value, int128 *to)
{
    return decimal_from_double(value, cast->to.scale, cast->rules.rounding, to) &&
           fits_decimal(cast, *to);
}

static ALWAYS_INLINE bool
double_to_int(const Cast *cast, double value, int64_t *to)
{
    if (!(fabs(value) < 0x1p52))
        return false;
    int64_t whole = (int64_t)value;
    double part = fabs(value - (double)whole);
    if (part != 0 && !cast->rules.rounding)
        return false;
    if (part != 0 &&
        rounding_goes_up(cast->rules.rounding, value < 0, (part > 0.5) - (part < 0.5), whole & 1))
        whole += value < 0 ? -1 : 1;
    return int_to_int(cast, whole, to);
}

STEP_KERNEL(texts_to_ints, Str, int64_t, text_to_int)
STEP_KERNEL(texts_to_decimals, Str, int128, text_to_decimal)
STEP_KERNEL(texts_to_doubles, Str, double, text_to_double)
STEP_KERNEL(texts_to_bigdecs, Str, Str, text_to_bigdec)
STEP_KERNEL(ints_to_ints, int64_t, int64_t, int_to_int)
STEP_KERNEL(ints_to_doubles, int64_t, double, int_to_double)
STEP_KERNEL(ints_to_decimals, int64_t, int128, int_to_decimal)
STEP_KERNEL(decimals_to_decimals, int128, int128, decimal_to_decimal)
STEP_KERNEL(decimals_to_ints, int128, int64_t, decimal_to_int)
STEP_KERNEL(decimals_to_doubles, int128, double, decimal_to_real)
STEP_KERNEL(doubles_to_decimals, double, int128, double_to_decimal)
STEP_KERNEL(doubles_to_ints, double, int64_t, double_to_int)

/* Four texts of 1 to 8 digits each, as digits_read takes one. */
static ALWAYS_INLINE __attribute__((target(TARGET_AVX2))) bool
four_texts_to_ints(const Str *texts, bool refuses_zeros, int64_t *to)
{
    __m256i front = _mm256_loadu_si256((const void *)texts);
    __m256i back = _mm256_loadu_si256((const void *)(texts + 2));
    __m256i counts = _mm256_permute4x64_epi64(_mm256_unpackhi_epi64(front, back), 0xd8);
    __m256i unused = _mm256_sub_epi64(_mm256_set1_epi64x(8), counts);
    if (!_mm256_testz_si256(unused, _mm256_set1_epi64x(~7)))
        return false;
    __m256i words =
        _mm256_set_epi64x((int64_t)word_load(texts[3].ptr), (int64_t)word_load(texts[2].ptr),
                          (int64_t)word_load(texts[1].ptr), (int64_t)word_load(texts[0].ptr)) ^
        _mm256_set1_epi8('0');
    __m256i values = _mm256_sllv_epi64(words, _mm256_slli_epi64(unused, 3));
    __m256i faults = _mm256_subs_epu8(values, _mm256_set1_epi8(9));
    if (refuses_zeros)
        faults |= _mm256_cmpeq_epi64(words & _mm256_set1_epi64x(0xff), _mm256_setzero_si256()) &
                  _mm256_cmpgt_epi64(counts, _mm256_set1_epi64x(1));
    __m256i twos = _mm256_maddubs_epi16(values, _mm256_set1_epi16(1 << 8 | 10));
    __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    _mm256_storeu_si256((void *)to,
                        _mm256_add_epi64(_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)),
                                         _mm256_srli_epi64(fours, 32)));
    return _mm256_testz_si256(faults, faults);
}

/* For integers of 32 bits or more, which hold any 8 digits. After another kind of value it goes on
 * one at a time for a while, as more are likely. */
static __attribute__((target(TARGET_AVX2))) size_t
texts_to_ints_avx2(const Cast *restrict cast, Arena *arena, const void *restrict from,
                   void *restrict to, size_t row, size_t rows)
{
    enum { PAUSE_ROWS = 32 };
    for (;;) {
        while (row + 4 <= rows && four_texts_to_ints((const Str *)from + row, cast->rules.inferred,
                                                     (int64_t *)to + row))
            row += 4;
        size_t end = MIN(row + PAUSE_ROWS, rows);
        row = texts_to_ints(cast, arena, from, to, row, end);
        if (row < end || row == rows)
            return row;
    }
}

static ALWAYS_INLINE char *
print_int(const Cast *cast, char *to, const void *values, size_t row)
{
    uint64_t magnitude = digits_write_sign(&to, ((const int64_t *)values)[row]);
    return digits_write(to, magnitude);
}

static ALWAYS_INLINE char *
print_decimal(const Cast *cast, char *to, const void *values, size_t row)
{
    return decimal_print(to, ((const int128 *)values)[row], cast->from.scale);
}

static ALWAYS_INLINE char *
print_double(const Cast *cast, char *to, const void *values, size_t row)
{
    double value = ((const double *)values)[row];
    return cast->style == STYLE_JAVA_PLAIN ? double_print_java(to, value) : double_print(to, value);
}

/* Under a mask such as 0.00 or #.#, when `digits` needs no more rounding. */
static ALWAYS_INLINE char *
print_rounded(const NumberMask *mask, char *to, bool negative, int128 digits, int scale)
{
    if (!mask->least_whole && scale && digits < decimal_powers[scale])
        return NULL;
    *to = '-';
    to = decimal_print(to + negative, digits, scale);
    if (scale)
        to[-scale - 1] = mask->decimal_mark.ptr[0];
    int decimals = scale;
    for (; decimals > mask->least_decimals && to[-1] == '0'; decimals--)
        to--;
    return to - (scale && !decimals);
}

/* A value that is clearly nearer one neighbour than the other. */
static ALWAYS_INLINE char *
print_masked_double(const Cast *cast, char *to, const void *values, size_t row)
{
    const NumberMask *mask = cast->number_mask;
    double value = ((const double *)values)[row];
    int scale = mask->most_decimals;
    double scaled = fabs(value) * exact_powers[scale];
    if (!(scaled < 1e15))
        return NULL;
    int64_t digits = (int64_t)(scaled + 0.5);
    if (fabs(scaled - (double)digits) >= 0.5 - scaled * 0x1p-51 - 0x1p-51)
        return NULL;
    return print_rounded(mask, to, signbit(value), digits, scale);
}

/* A value with no more decimals than the mask shows. */
static ALWAYS_INLINE char *
print_masked_decimal(const Cast *cast, char *to, const void *values, size_t row)
{
    int128 value = ((const int128 *)values)[row];
    int scale = MAX(cast->from.scale, cast->number_mask->least_decimals);
    if (!decimal_multiply(value, decimal_powers[scale - cast->from.scale], &value))
        return NULL;
    return print_rounded(cast->number_mask, to, value < 0, value < 0 ? -value : value, scale);
}

PRINT_KERNEL(ints_to_texts, NUMBER_TEXT_BYTES, print_int)
PRINT_KERNEL(decimals_to_texts, NUMBER_TEXT_BYTES, print_decimal)
PRINT_KERNEL(doubles_to_texts, NUMBER_TEXT_BYTES, print_double)
PRINT_KERNEL(decimals_to_masked_texts, NUMBER_TEXT_BYTES, print_masked_decimal)
PRINT_KERNEL(doubles_to_masked_texts, NUMBER_TEXT_BYTES, print_masked_double)

static Kernel *
masked_printer(const Cast *cast)
{
    const NumberMask *mask = cast->number_mask;
    if (mask->group_size || mask->exponent_digits || mask->always_point || mask->least_whole > 1)
        return NULL;
    if (cast->from.kind == TYPE_INT && !mask->least_decimals)
        return ints_to_texts;
    if (cast->from.kind == TYPE_DECIMAL && cast->from.scale <= mask->most_decimals &&
        mask->least_decimals <= DECIMAL_MAX_DIGITS)
        return decimals_to_masked_texts;
    return cast->from.kind == TYPE_DOUBLE && mask->most_decimals <= 15 ? doubles_to_masked_texts
                                                                       : NULL;
}

Kernel *
cast_number_kernel(const Cast *cast)
{
    static Kernel *const kernels[TYPE_TEXT + 1][TYPE_TEXT + 1] = {
        [TYPE_TEXT] = {[TYPE_INT] = texts_to_ints,
                       [TYPE_DOUBLE] = texts_to_doubles,
                       [TYPE_DECIMAL] = texts_to_decimals,
                       [TYPE_BIGDEC] = texts_to_bigdecs},
        [TYPE_INT] = {[TYPE_INT] = ints_to_ints,
                      [TYPE_DOUBLE] = ints_to_doubles,
                      [TYPE_DECIMAL] = ints_to_decimals,
                      [TYPE_TEXT] = ints_to_texts},
        [TYPE_DOUBLE] = {[TYPE_INT] = doubles_to_ints,
                         [TYPE_DECIMAL] = doubles_to_decimals,
                         [TYPE_TEXT] = doubles_to_texts},
        [TYPE_DECIMAL] = {[TYPE_INT] = decimals_to_ints,
                          [TYPE_DOUBLE] = decimals_to_doubles,
                          [TYPE_DECIMAL] = decimals_to_decimals,
                          [TYPE_TEXT] = decimals_to_texts}};
    const Marks *marks = &cast->marks;
    if (cast->number_mask ? !number_mask_is_simple(cast->number_mask) : marks->decimal.len > 1)
        return NULL;
    if (cast->to.kind == TYPE_TEXT && cast->number_mask)
        return masked_printer(cast);
    if (cast->to.kind == TYPE_TEXT &&
        (marks->group.len || (marks->decimal.ptr[0] != '.' && cast->from.kind != TYPE_INT)))
        return NULL;
    Kernel *kernel = kernels[cast->from.kind][cast->to.kind];
    bool holds_eight_digits = !cast->to.size || cast->to.size >= 32;
    return kernel == texts_to_ints && holds_eight_digits && process_simd_level() != SIMD_NONE
               ? texts_to_ints_avx2
               : kernel;
}
