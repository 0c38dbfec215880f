/* Integers, doubles and both kinds of decimal, against the C library and GMP's fractions. */
#include "cast_support.h"

#include "data/bigdec.h"
#include "data/number.h"

#include <gmp.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t
random_int(uint64_t *seed)
{
    return (int64_t)next_random(seed) >> random_between(seed, 0, 63);
}

static void
integers_match_printf(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        int64_t value = i ? random_int(&seed) : INT64_MIN, back;
        char expected[32], text[NUMBER_TEXT_BYTES];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        *int_print(text, value) = '\0';
        assert_string_equal(text, expected);
        assert_true(int_parse(str_of(text), &back) && back == value);
    }
}

static void
doubles_are_shortest_and_read_back(void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 30000; i++) {
        uint64_t bits = next_random(&seed);
        double value, back;
        memcpy(&value, &bits, sizeof value);
        if (i % 4)
            value = (double)random_int(&seed) / pow(10, (double)random_between(&seed, 0, 9));
        if (!isfinite(value))
            continue;
        char text[NUMBER_TEXT_BYTES];
        *(i % 2 ? double_print : double_print_java)(text, value) = '\0';
        assert_true(strtod(text, NULL) == value);
        assert_true(double_parse(str_of(text), &back) && back == value);
        int digits = snprintf(text, sizeof text, "%" PRIu64, double_shortest(value).digits);
        snprintf(text, sizeof text, "%.*e", digits - 2, value);
        assert_true(digits == 1 || strtod(text, NULL) != value);
    }
}

static Str
random_number(Arena *arena, uint64_t *seed, int most_digits, int scale)
{
    char digits[128] = "-";
    int count = (int)random_between(seed, 1, most_digits);
    for (int i = 1; i <= count; i++)
        digits[i] = "0123456789059"[random_between(seed, 0, 12)];
    Str number;
    const char *text = arena_printf(arena, "%se-%d", digits + next_random(seed) % 2, scale);
    assert_true(bigdec_parse(arena, str_of(text), &number));
    return number;
}

static void
fraction_init(Arena *arena, mpq_t fraction, Str number)
{
    char *digits = arena_text(arena, number), *point = strchr(digits, '.');
    if (point)
        memmove(point, point + 1, strlen(point));
    mpq_init(fraction);
    assert_int_equal(mpz_set_str(mpq_numref(fraction), digits, 10), 0);
    mpz_ui_pow_ui(mpq_denref(fraction), 10, (unsigned long)bigdec_scale(number));
    mpq_canonicalize(fraction);
}

/* `result` has `scale` decimals, and is `exact` rounded half to plus infinity. */
static void
assert_rounds_to(Arena *arena, const mpq_t exact, Str result, int scale)
{
    mpq_t miss;
    mpz_t power;
    fraction_init(arena, miss, result);
    mpq_sub(miss, miss, exact);
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, (unsigned long)scale);
    mpz_mul(mpq_numref(miss), mpq_numref(miss), power);
    mpq_canonicalize(miss);
    assert_int_equal(bigdec_scale(result), scale);
    assert_true(mpq_cmp_si(miss, -1, 2) > 0 && mpq_cmp_si(miss, 1, 2) <= 0);
    mpq_clear(miss);
    mpz_clear(power);
}

/* A decimal's result is the big decimal's, if that has at most 38 digits. */
static void
assert_same(bool fits, int128 decimal, Str expected)
{
    int128 parsed;
    assert_int_equal(fits, decimal_parse(expected, bigdec_scale(expected), ROUND_NEVER, &parsed));
    char text[NUMBER_TEXT_BYTES];
    assert_true(
        !fits ||
        str_equal(
            expected,
            (Str){text, (size_t)(decimal_print(text, decimal, bigdec_scale(expected)) - text)}));
}

static void
check_arithmetic(Arena *arena, Str a, Str b, int scale)
{
    int a_scale = bigdec_scale(a), b_scale = bigdec_scale(b);
    int128 left, right, decimal = 0;
    assert_true(decimal_parse(a, a_scale, ROUND_NEVER, &left));
    assert_true(decimal_parse(b, b_scale, ROUND_NEVER, &right));
    mpq_t x, y, exact;
    fraction_init(arena, x, a);
    fraction_init(arena, y, b);
    mpq_init(exact);
    Str result;
    Error err;
    int order = (mpq_cmp(x, y) > 0) - (mpq_cmp(x, y) < 0);
    assert_int_equal(bigdec_compare(a, b), order);
    assert_true(decimal_to_double(left, a_scale) == strtod(arena_text(arena, a), NULL));

    mpq_sub(exact, x, y);
    assert_int_equal(bigdec_subtract(arena, a, b, &result, &err), OK);
    assert_rounds_to(arena, exact, result, MAX(a_scale, b_scale));

    mpq_mul(exact, x, y);
    assert_int_equal(bigdec_multiply(arena, a, b, &result, &err), OK);
    assert_rounds_to(arena, exact, result, a_scale + b_scale);
    result = bigdec_round(arena, result, scale, ROUND_HALF_CEILING);
    assert_rounds_to(arena, exact, result, scale);
    bool fits =
        decimal_multiply_to(left, a_scale, right, b_scale, scale, ROUND_HALF_CEILING, &decimal);
    assert_same(fits, decimal, result);

    if (right) {
        mpq_div(exact, x, y);
        assert_int_equal(bigdec_divide_to(arena, a, b, scale, ROUND_HALF_CEILING, &result, &err),
                         OK);
        assert_rounds_to(arena, exact, result, scale);
        fits = decimal_divide(left, a_scale, right, b_scale, scale, ROUND_HALF_CEILING, &decimal);
        assert_same(fits, decimal, result);
    }
    mpq_clears(x, y, exact, NULL);
}

static void
arithmetic_matches_fractions(void **state)
{
    uint64_t seed = 3;
    Arena arena = {0};
    for (int i = 0; i < 10000; i++) {
        int most = i % 2 ? DECIMAL_MAX_DIGITS : 4;
        Str a = random_number(&arena, &seed, most, (int)random_between(&seed, 0, most));
        Str b = random_number(&arena, &seed, most, (int)random_between(&seed, 0, most));
        check_arithmetic(&arena, a, b, (int)random_between(&seed, 0, most));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

/* The table in the documentation of Java's RoundingMode, with Math.round added. */
static void
each_rounding_goes_its_way(void **state)
{
    static const char *const inputs[] = {"5.5", "2.5", "1.6", "1.1", "-1.1", "-2.5"};
    static const int expected[][6] = {
        [ROUND_HALF_UP] = {6, 3, 2, 1, -1, -3},   [ROUND_HALF_EVEN] = {6, 2, 2, 1, -1, -2},
        [ROUND_HALF_DOWN] = {5, 2, 2, 1, -1, -2}, [ROUND_HALF_CEILING] = {6, 3, 2, 1, -1, -2},
        [ROUND_UP] = {6, 3, 2, 2, -2, -3},        [ROUND_DOWN] = {5, 2, 1, 1, -1, -2},
        [ROUND_CEILING] = {6, 3, 2, 2, -1, -2},   [ROUND_FLOOR] = {5, 2, 1, 1, -2, -3}};
    for (Rounding rounding = ROUND_HALF_UP; rounding <= ROUND_FLOOR; rounding++) {
        for (size_t i = 0; i < COUNT_OF(inputs); i++) {
            int128 value;
            assert_true(decimal_parse(str_of(inputs[i]), 0, rounding, &value));
            assert_true(value == expected[rounding][i]);
            assert_true(decimal_parse(str_of(inputs[i]), 1, ROUND_NEVER, &value));
            assert_true(decimal_round(value, 1, 0, rounding, &value));
            assert_true(value == (int128)10 * expected[rounding][i]);
        }
    }
}

static void
quotients_have_the_digits_asked_for(void **state)
{
    static const char *const cases[][3] = {
        {"1", "3", "0.33333"},          {"200", "3", "66.667"},       {"1", "8", "0.125"},
        {"6.00", "2", "3.00"},          {"0.00", "7", "0.00"},        {"1234567", "1", "1234600"},
        {"999999", "100000", "10.000"}, {"-1", "3000", "-0.00033333"}};
    Arena arena = {0};
    Str result;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(bigdec_divide(&arena, str_of(cases[i][0]), str_of(cases[i][1]), 5,
                                       ROUND_HALF_UP, &result, &err),
                         OK);
        assert_string_equal(arena_text(&arena, result), cases[i][2]);
    }
    assert_int_equal(bigdec_remainder(&arena, STR("-7.5"), STR("2"), &result, &err), OK);
    assert_string_equal(arena_text(&arena, result), "-1.5");
    assert_int_equal(bigdec_divide(&arena, STR("1"), STR("0.0"), 5, ROUND_UP, &result, &err),
                     ERR_ROW);
    assert_string_equal(arena_text(&arena, bigdec_round(&arena, STR("51"), -3, ROUND_UP)), "1000");
    arena_free(&arena);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(integers_match_printf),
                                       cmocka_unit_test(doubles_are_shortest_and_read_back),
                                       cmocka_unit_test(arithmetic_matches_fractions),
                                       cmocka_unit_test(each_rounding_goes_its_way),
                                       cmocka_unit_test(quotients_have_the_digits_asked_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
