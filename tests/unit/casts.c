/* Conversions between types, with and without formats. */
#include "cast_support.h"

#include <inttypes.h>

static void
integers_are_exact(void **state)
{
    CHECK_CASES(
        {"text", "int", " +42 ", "42"}, {"text", "int", "25e2", "2500"},
        {"text", "int", "7.0", "7"}, {"text", "int", "007", "7"},
        {"text", "int", "-9223372036854775808", "-9223372036854775808"},
        {"text", "int", "9223372036854775808", "!out of range for int"},
        {"text", "int", "1e999999999999", "!out of range"}, {"text", "int", "0e999999999999", "0"},
        {"text", "int", "1.5", "!'1.5' does not fit int without rounding"},
        {"text", "int", "abc", "!'abc' is not an integer"}, {"text", "int", "", "!not an integer"},
        {"text", "int", "-", "!not an integer"}, {"text", "int", "NaN", "!not an integer"},
        {"text", "int", "1,234", "!group_mark"}, {"text", "int32", "-2147483648", "-2147483648"},
        {"text", "int32", "2147483648", "!out of range for int32"},
        {"int", "int8", "128", "!out of range"},
        {"double", "int", "4611686018427387904", "4611686018427387904"},
        {"double", "int", "9223372036854775808", "!out of range"},
        {"double", "int", "0.5", "!without rounding"}, {"double", "int", "NaN", "!not an integer"},
        {"double", "int", "-2.5", "-3", .rules = {ROUND_HALF_UP}},
        {"int", "double", "9007199254740993", "!without rounding"},
        {"int", "double", "9007199254740993", "9007199254740992.0", .rules = {ROUND_HALF_UP}},
        {"decimal(8,2)", "int", "3.00", "3"}, {"bool", "int", "true", "1"},
        {"int", "bool", "2", "!not true or false"}, {"double", "bool", "0", "false"});
}

static void
fractions_are_exact(void **state)
{
    CHECK_CASES(
        {"text", "decimal(8,2)", "1.5", "1.50"}, {"text", "decimal(8,2)", "-.5", "-0.50"},
        {"text", "decimal(8,2)", "1.230", "1.23"},
        {"text", "decimal(8,2)", "1.234", "!does not fit decimal(8,2) without rounding"},
        {"text", "decimal(8,2)", "1.235", "1.24", .rules = {ROUND_HALF_UP}},
        {"text", "decimal(8,2)", "1000000", "!out of range for decimal(8,2)"},
        {"text", "decimal(8,2)", "1.2.3", "!not a number"},
        {"text", "decimal(38,0)", "99999999999999999999999999999999999999",
         "99999999999999999999999999999999999999"},
        {"text", "decimal(38,38)", "1e-38", "0.00000000000000000000000000000000000001"},
        {"double", "decimal(8,2)", "0.1", "0.10"}, {"decimal(8,2)", "double", "0.10", "0.1"},
        {"decimal(8,2)", "decimal(4,1)", "999.90", "999.9"},
        {"decimal(8,2)", "bigdecimal", "1.50", "1.50"}, {"text", "bigdecimal", "-00.50e1", "-5.0"},
        {"text", "bigdecimal", "-0.0", "0.0"}, {"text", "bigdecimal", "1e999999", "!out of range"},
        {"text", "double", "1e21", "1e+21"}, {"text", "double", "1e-7", "1e-07"},
        {"text", "double", "-0", "-0.0"}, {"text", "double", "-inf", "-Infinity"},
        {"text", "double", "1e999", "!out of range"}, {"text", "double", "0x10", "!not a number"});
}

static void
marks_need_no_mask(void **state)
{
    CHECK_CASES({"text", "decimal(12,2)", "1.234.567,5", "1234567.50", {.group_mark = "."}},
                {"text", "double", "1,5", "1.5", {.decimal_mark = ","}},
                {"text", "double", "1.5", "!not a number", {.decimal_mark = ","}},
                {"text", "int", "12,34,567", "1234567", {.group_mark = ","}},
                {"text", "int", "1,23", "!not an integer", {.group_mark = ","}},
                {"text", "int", "1234,567", "!not an integer", {.group_mark = ","}},
                {"text", "int", "1\u00A0234", "1234", {.group_mark = " "}},
                {"text", "double", "-$1,234.5", "-1234.5", {.group_mark = ",", .currency = "$"}},
                {"decimal(12,2)", "text", "-1234.5", "-1.234,50", {.group_mark = "."}},
                {"double", "text", "1234.5", "1.234,50", {"#,##0.00", .decimal_mark = ","}},
                {"text", "int", "12.7", "!without rounding", {"#.#"}},
                {"text", "int", "12", "12", {"%d/%m/%Y"}},
                {"double", "text", "1", "!not a number format", {"%.2f"}});
}

static void
dates_are_read_as_people_write_them(void **state)
{
    CHECK_CASES(
        {"text", "date", "2024/01/31", "2024-01-31"}, {"text", "date", " 2024-1-5 ", "2024-01-05"},
        {"text", "date", "20240131", "2024-01-31"}, {"text", "date", "31 Jan 2024", "2024-01-31"},
        {"text", "date", "31-JAN-2024", "2024-01-31"},
        {"text", "date", "Sept. 3rd, 2024", "2024-09-03"},
        {"text", "date", "2024年1月31日", "2024-01-31"},
        {"text", "date", "31.01.2024", "2024-01-31"}, {"text", "date", "1/31/2024", "2024-01-31"},
        {"text", "date", "01/02/2024", "!`format: day-first`"},
        {"text", "date", "01/02/2024", "2024-02-01", {"day-first"}},
        {"text", "date", "01/02/24", "2024-01-02", {"month-first"}},
        {"text", "date", "31/01/24", "!ambiguous"},
        {"text", "date", "2024-02-30", "!not a date or time that exists"},
        {"text", "date", "0000-01-01", "!exists"}, {"text", "date", "2024-01", "!not a date"},
        {"text", "date", "2024-01-31 00:00:00", "2024-01-31"},
        {"text", "date", "2024-01-31 09:30:00", "!has a time of day"},
        {"text", "timestamp", "2024-01-31T09:30:00.250", "2024-01-31 09:30:00.25"},
        {"text", "timestamp", "9999-12-31 23:59:59.999999999", "9999-12-31 23:59:59.999999999"},
        {"text", "timestamp", "2024-01-31 09:30:00.1234567891", "!without rounding"},
        {"text", "timestamp", "Jan 31, 2024 12:05 am", "2024-01-31 00:05:00"},
        {"text", "timestamp", "2024-01-31 9:30 p.m.", "2024-01-31 21:30:00"},
        {"text", "timestamp", "2024-01-31 13:30 PM", "!not a timestamp"},
        {"text", "timestamp", "2024年1月31日 9時30分", "2024-01-31 09:30:00"},
        {"text", "timestamp", "20240131093000", "2024-01-31 09:30:00"},
        {"text", "timestamp", "09:30:00", "!not a timestamp"},
        {"text", "timestamp", "2024-01-31T09:30:00+09:00", "2024-01-31 00:30:00"},
        {"text", "instant", "20240131T093000Z", "2024-01-31 09:30:00+00:00"},
        {"text", "instant", "Wed, 31 Jan 2024 09:30:00 -0800", "2024-01-31 17:30:00+00:00"},
        {"text", "instant", "31/Jan/2024:09:30:00 +0530", "2024-01-31 04:00:00+00:00"},
        {"text",
         "instant",
         "Wed Jan 31 09:30:00 CST 2024",
         "2024-01-31 01:30:00+00:00",
         {.timezone = "Asia/Shanghai"}},
        {"text", "instant", "2024-07-01 12:00 Europe/Paris", "2024-07-01 10:00:00+00:00"},
        {"text", "instant", "9999-12-31 23:00:00-05:00", "!out of range"},
        {"text", "time", "9:05", "09:05:00"}, {"text", "time", "23:59:60", "!exists"},
        {"instant",
         "text",
         "2024-01-31 00:30:00",
         "2024-01-31 09:30:00+09:00",
         {.timezone = "JST"}},
        {"date", "instant", "2024-01-31", "2024-01-30 15:00:00+00:00", {.timezone = "Asia/Tokyo"}},
        {"timestamp", "date", "1960-01-31 09:30:00", "1960-01-31", .rules = {ROUND_HALF_UP}},
        {"timestamp", "time", "2024-01-31 09:30:00", "!has a date"},
        {"int", "date", "20240131", "2024-01-31", {"%Y%m%d"}},
        {"instant", "int", "1970-01-02", "86400", {"%s"}},
        {"int", "date", "1", "!without a format"},
        {"text", "date", "x", "!unknown time zone", {.timezone = "Mars/Olympus"}},
        {"text", "date", "x", "!not a date format", {"DD/MM/YYYY"}},
        {"text", "date", "x", "!unknown directive", {"%Y-%q"}},
        {"text", "date", "x", "!unknown locale", {"%B", .locale = "qq_QQ"}});
}

#define RUBY(mask, zone, input, expected)                                                          \
    {                                                                                              \
        "text", "instant", input, expected,                                                        \
        {                                                                                          \
            "ruby:" mask, zone, .lenient = true                                                    \
        }                                                                                          \
    }

/* Measured with Embulk's timestamp library, but for 30 February, fractional epochs and PDT, which
 * it gets wrong. */
static void
ruby_masks_parse_as_embulk_does(void **state)
{
    CHECK_CASES(
        RUBY("%Y-%m-%d", NULL, "2015-1-7", "2015-01-07 00:00:00+00:00"),
        RUBY("%Y-%m-%d", "Asia/Tokyo", "2015-10-07", "2015-10-06 15:00:00+00:00"),
        RUBY("%Y-%m-%d", NULL, "2015-10-07T01:02:03", "2015-10-07 00:00:00+00:00"),
        RUBY("%Y-%m-%d", NULL, "2015-02-30", "!exists"), RUBY("%Y-%m-%d", NULL, "2015-02-32", "!"),
        RUBY("%Y-%m-%d", NULL, "2015-13-01", "!"), RUBY("%Y-%m-%d", NULL, "", "!"),
        RUBY("%Y-%m-%d", NULL, " 2015-10-07", "!"),
        RUBY("%Y-%m-%d %H:%M:%S.%N %z", NULL, "2015-10-07 20:23:57 +0900", "!in the format"),
        RUBY("%H:%M", NULL, "12:30", "1970-01-01 12:30:00+00:00"),
        RUBY("%Q", NULL, "1444216137123", "2015-10-07 11:08:57.123+00:00"),
        RUBY("%s.%N", NULL, "1444216137.5", "2015-10-07 11:08:57.5+00:00"),
        RUBY("%s", NULL, "1.444216137E9", "2015-10-07 11:08:57+00:00"),
        RUBY("%s", "Asia/Tokyo", "-0.25", "1969-12-31 23:59:59.75+00:00"),
        RUBY("%FT%T%z", "Asia/Tokyo", "2015-10-07T20:23:57Z", "2015-10-07 20:23:57+00:00"),
        RUBY("%FT%T.%LZ", "Asia/Tokyo", "2015-10-07T20:23:57.123456Z",
             "2015-10-07 11:23:57.123456+00:00"),
        RUBY("%y-%m-%d", NULL, "69-01-01", "1969-01-01 00:00:00+00:00"),
        RUBY("%y-%m-%d", NULL, "68-01-01", "2068-01-01 00:00:00+00:00"),
        RUBY("%F %T", NULL, "2015-10-07 24:00:00", "2015-10-08 00:00:00+00:00"),
        RUBY("%F %T", NULL, "2015-06-30 23:59:60", "2015-06-30 23:59:59+00:00"),
        RUBY("%F %T", "America/New_York", "2021-03-14 02:30:00", "2021-03-14 07:30:00+00:00"),
        RUBY("%F %T", "America/New_York", "2021-11-07 01:30:00", "2021-11-07 05:30:00+00:00"),
        RUBY("%T.%3N %Z", NULL, "10:00:00.125 PDT", "1970-01-01 17:00:00.125+00:00"),
        {"text", "date", "2015-10-07T01", "!in the format '%F'", {"%F"}},
        {"text", "date", "15-10-07", "!in the format", {"%F"}},
        {"text", "timestamp", "12:30", "2020-02-03 12:30:00", {"%R", .default_date = "2020-02-03"}},
        {"text", "date", "3 FÉVRIER 2024", "2024-02-03", {"%d %B %Y", .locale = "fr_FR"}},
        {"instant",
         "text",
         "2015-10-07 11:08:57.123456",
         "20:08:57.123 123456 +09:00 JST",
         {"%T.%L %6N %:z %Z", "Asia/Tokyo"}});
}

static void
named_formats_follow_java(void **state)
{
    CHECK_CASES({"double", "text", "12345678.9", "1.23456789E7", {"java-plain"}},
                {"double", "text", "0.0001", "1.0E-4", {"java-plain"}},
                {"double", "text", "1e3", "1000.0", {"java-plain"}},
                {"text", "double", " 1.5d", "1.5", {"java-plain"}},
                {"text", "int", "-1.9", "-1", {"truncate"}},
                {"text", "int", "1.23456789E7", "12345678", {"truncate"}},
                {"text", "int", "9223372036854775808", "!out of range", {"truncate"}});
}

static void
text_binary_and_json_are_checked(void **state)
{
    CHECK_CASES(
        {"text", "bool", " YES ", "true"}, {"text", "bool", "false", "false"},
        {"text", "bool", "maybe", "!not true or false"},
        {"bool", "text", "false", "nein", {"ja/nein"}}, {"text", "text(3)", "日本語", "日本語"},
        {"text", "text(3)", "abcd", "!too long for text(3)"},
        {"int", "text(3)", "1234", "!too long"}, {"text", "binary", "é", "c3a9"},
        {"binary", "text", "c3a9", "é"}, {"binary", "text", "c328", "!not UTF-8"},
        {"binary", "text", "666f6f62", "Zm9vYg==", {"base64"}},
        {"text", "binary", "Zm9vYmE=", "666f6f6261", {"base64"}},
        {"text", "binary", "abc", "!not binary data", {"hex"}},
        {"text", "json", " [1, 2] ", "[1, 2]"}, {"text", "json", "{", "!is not JSON"},
        {"json", "int", "\"42\"", "42"}, {"json", "int", "null", ""}, {"json", "int", "[1]", "!"},
        {"date", "json", "2024-01-31", "\"2024-01-31\""}, {"double", "json", "NaN", "!not JSON"},
        {"bool", "date", "true", "!bool cannot be converted to date"});
}

static void
inferred_types_refuse_what_they_would_change(void **state)
{
    CHECK_CASES(
        {"text", "int", "007", "!declare", .rules.inferred = true},
        {"text", "int", "+15551234", "!declare", .rules.inferred = true},
        {"text", "int", "0", "0", .rules.inferred = true},
        {"text", "decimal(18,2)", "1.234", "!declare", .rules.inferred = true},
        {"text", "double", "12345678901234567", "!declare", .rules.inferred = true},
        {"text", "bool", "n", "!declare", .rules.inferred = true},
        {"text", "timestamp", "2024-01-31 09:30:00+09:00", "!declare", .rules.inferred = true},
        {"text", "instant", "2024-01-31 09:30:00", "!declare", .rules.inferred = true});
}

static void
runs_of_integers_convert_as_single_ones_do(void **state)
{
    enum { ROWS = 20000 };
    static const char *const types[] = {"int", "int32", "int16"};
    uint64_t seed = 1;
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        Arena arena = {0};
        Column *texts = column_new(&arena, TYPE_OF(TYPE_TEXT), ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            int64_t len = random_between(&seed, 1, next_random(&seed) % 200 ? 8 : 11);
            char *text = arena_printf(&arena, "%" PRIu64 "1234567890", next_random(&seed));
            if (next_random(&seed) % 100 == 0)
                text[random_between(&seed, 0, len - 1)] = "00-/:. \xB0"[next_random(&seed) % 8];
            texts->texts[row] = (Str){text, (size_t)len};
        }
        const Cast *cast;
        Error err;
        assert_int_equal(cast_new_with(&arena, texts->type, type_named(types[i / 2]), &(Format){0},
                                       (CastRules){.inferred = i % 2}, &cast, &err),
                         OK);
        const Column *numbers = cast_apply(cast, &arena, texts, ROWS, "c", NULL);
        for (size_t row = 0; row < ROWS; row++) {
            Value single;
            bool is_null = cast_value(cast, &arena, column_get(texts, row), &single, &err) != OK ||
                           single.null;
            assert_int_equal(column_is_null(numbers, row), is_null);
            assert_int_equal(numbers->ints[row], is_null ? 0 : single.integer);
        }
        arena_free(&arena);
    }
}

/* `converted` compares each fast loop with the plain conversion, on good text with one change. */
static void
fast_loops_agree_on_damaged_text(void **state)
{
    static const struct {
        const char *type, *mask, *text;
    } samples[] = {
        {"int", NULL, "-123456789012345678"},
        {"int16", NULL, "32760"},
        {"bool", NULL, "false"},
        {"decimal(9,3)", NULL, "-1234.56"},
        {"decimal(20,8)", NULL, "123456789.012345678"},
        {"double", NULL, "-0.12345678901234567"},
        {"bigdecimal", NULL, "-10.250"},
        {"double", "java:#,##0.0", "12345.678"},
        {"date", NULL, "2024-02-29"},
        {"time", NULL, "23:59:59.125"},
        {"instant", NULL, "2024-02-29T23:59:59.123456789+05:30"},
        {"timestamp", "%d/%m/%Y %H:%M:%S.%N%z", "29/02/2024 23:59:59.12-0800"},
        {"instant", "%F %T.%N %z", "2024-02-29 23:59:59.123456 +0900"},
        {"timestamp", "%Y%m%d%H%M%S%LZ", "20240229235959123Z"},
        {"instant", "java:yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "1584-02-29T23:59:59.120+01:00"}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Arena arena = {0};
        Type text_type = TYPE_OF(TYPE_TEXT), type = type_named(samples[i].type);
        const Cast *cast;
        Error err;
        assert_int_equal(cast_new(&arena, text_type, type, &(Format){samples[i].mask}, &cast, &err),
                         OK);
        int accepted = 0;
        for (int round = 0; round < 3000; round++) {
            char *text = arena_text(&arena, str_of(samples[i].text));
            int64_t len = (int64_t)strlen(text);
            if (round % 8)
                text[random_between(&seed, 0, len - 1)] =
                    "00123456789.-+:/ TZe\xC3"[random_between(&seed, 0, 20)];
            Value value = {
                .text = {text, (size_t)(round % 3 ? len : random_between(&seed, 0, len))}};
            accepted += converted(&arena, cast, text_type, type, value)[0] != '!';
        }
        assert_in_range(accepted, 100, 2999);
        arena_free(&arena);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_exact),
        cmocka_unit_test(fractions_are_exact),
        cmocka_unit_test(marks_need_no_mask),
        cmocka_unit_test(dates_are_read_as_people_write_them),
        cmocka_unit_test(ruby_masks_parse_as_embulk_does),
        cmocka_unit_test(named_formats_follow_java),
        cmocka_unit_test(text_binary_and_json_are_checked),
        cmocka_unit_test(inferred_types_refuse_what_they_would_change),
        cmocka_unit_test(runs_of_integers_convert_as_single_ones_do),
        cmocka_unit_test(fast_loops_agree_on_damaged_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
