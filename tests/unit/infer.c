/* Type inference: each column gets the expected type, however its values are split into blocks, and
 * every value then converts. */
#include "cast_support.h"

#include "data/infer.h"

typedef struct {
    const char *values; /* separated by | */
    const char *type;
    const char *first; /* the first value once converted, or a part of the doubt */
    char separator;
} Sample;

static const Sample samples[] = {
    {" 1 |-20||0", "int", "1"},
    {"|  ", "text"},
    {"1|007", "text"},
    {"+15551234|+4420", "text"},
    {"555 123 456", "text"},
    {"12345678901234567890", "decimal(38,0)", "12345678901234567890"},
    {"1.5|2|-0.25", "decimal(18,2)", "1.50"},
    {"1.234|2.500", "decimal(18,3)", "1.234"},
    {"1.5e3|0.1", "double", "1500.0"},
    {"1e3|12345678901234567890", "text"},
    {"1,5|2", "decimal(18,1)", "1.5"},
    {"1.234,5|12", "decimal(18,1)", "1234.5"},
    {"1,234|1,234,567", "int", "1234"},
    {"1 234,50", "decimal(18,2)", "1234.50"},
    {"1'234.50", "decimal(18,2)", "1234.50"},
    {"1,234|5", "text", "'1,234' can be read in two ways"},
    {"1,234|5", "decimal(18,3)", "1.234", ';'},
    /* The last value is as long as those before it, and nearly like them. */
    {"100|200|007", "text"},
    {"10.55|20.55|-3.5|01.5", "text"},
    {"10.55|20.55|1.555", "decimal(18,3)", "10.550"},
    {"10.55|20.55|1.5e", "text"},
    {"10.55|20.55|15.", "text"},
    {"100|200|1.5", "decimal(18,1)", "100.0"},
    {"1,5|2,5|1.5", "text"},
    {"2024-01-31|2024-02-29|2023-02-29", "text"},
    {"2024-01-31|2024-02-29|0000-01-01", "text"},
    {"2024-01-31T09:30:00Z|2024-01-31T09:30:00Z|2024-01-31", "text"},
    {"1,2,3", "text"},
    {"1.2.3", "text"},
    {"192.168.100.200|10.200.100.100", "text"},
    {"TRUE|false", "bool", "true"},
    {"Y|N", "text"},
    {"2024-01-31|Feb 3, 2024", "date", "2024-01-31"},
    {"2024-01-31|2024-02-30", "text"},
    {"01/02/2024|13/02/2024", "date", "2024-02-01"},
    {"01/02/2024 1:00 PM|02/13/2024", "timestamp", "2024-01-02 13:00:00"},
    {"01/01/2024|01/02/2024", "text", "'01/02/2024' can be read in two ways"},
    {"13/02/2024|02/13/2024", "text"},
    {"09:30|23:59:59.5", "time", "09:30:00"},
    {"24:00|09:30", "text"},
    {"2024-01-31T09:30:00+09:00", "instant", "2024-01-31 00:30:00+00:00"},
    {"2024-01-31T09:30:00Z|2024-01-31T09:30:00", "text"},
    {"9999-12-31T23:00:00-05:00", "text"},
};

static void
check_sample(Arena *arena, const Sample *sample, int split)
{
    Inference blocks[2] = {0};
    Str rest = str_of(sample->values), value;
    for (int i = 0; str_split(&rest, '|', &value); i++)
        infer_observe(&blocks[i >= split], value);
    infer_merge(&blocks[0], &blocks[1]);
    Inferred inferred = infer_result(arena, &blocks[0], sample->separator);
    if (!text_equal(TYPE_NAME(inferred.type), sample->type))
        fail_msg("%s is %s, not %s", sample->values, TYPE_NAME(inferred.type), sample->type);
    if (inferred.type.kind == TYPE_TEXT) {
        assert_true(sample->first ? strstr(inferred.doubt, sample->first) != NULL
                                  : !inferred.doubt);
        return;
    }
    const Cast *cast;
    Error err;
    assert_int_equal(cast_new_with(arena, TYPE_OF(TYPE_TEXT), inferred.type, &inferred.format,
                                   (CastRules){.inferred = true}, &cast, &err),
                     OK);
    rest = str_of(sample->values);
    for (int i = 0; str_split(&rest, '|', &value); i++) {
        const char *result =
            converted(arena, cast, TYPE_OF(TYPE_TEXT), inferred.type, (Value){.text = value});
        assert_true(!value.len || result[0] != '!');
        if (i == 0)
            assert_string_equal(result, sample->first);
    }
}

static void
columns_get_types_that_lose_nothing(void **state)
{
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        for (int split = 0; split < 3; split++)
            check_sample(&arena, &samples[i], split);
    arena_free(&arena);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(columns_get_types_that_lose_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
