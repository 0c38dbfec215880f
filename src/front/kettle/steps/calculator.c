/* Calculator. The type of A picks the arithmetic, and the result's type is applied last. */
#include "front/kettle/compute.h"

#define DATE_DIFF(milliseconds)                                                                    \
    "(epoch_ms(to_local(java_date($1), 'local')) - epoch_ms(to_local(java_date($2), 'local'))) "   \
    "// " #milliseconds
#define DATE_ADD(unit) "date_add('" unit "', java_cast($2, 'Integer'), java_date($1))"
#define HUNDREDTH "java_divide(java_multiply($1, java_cast_like($2, $1)), 100)"
#define ROOT(square) "java_cast_like(java_sqrt(" square "), $1)"
#define AS_NUMBER(operand) "java_cast(" operand ", 'Number')"
#define ROUND(function, places) function "(java_bare($1), " places ")"
#define PLACES "java_cast($2, 'Integer')"
/* clang-format off */
#define ROUND_BY_MODE(mode, places)                                                                \
    "case java_cast(" mode ", 'Integer')"                                                          \
    " when -1 then " ROUND("round_half_ceiling", places)                                           \
    " when 0 then " ROUND("round_away", places)                                                    \
    " when 1 then " ROUND("trunc", places)                                                         \
    " when 2 then " ROUND("ceil", places)                                                          \
    " when 3 then " ROUND("floor", places)                                                         \
    " when 4 then " ROUND("round", places)                                                         \
    " when 5 then " ROUND("round_half_down", places)                                               \
    " when 6 then " ROUND("round_even", places)                                                    \
    " else error('the rounding mode must be from -1 to 6') end"
/* clang-format on */
#define CONTENT "file_bytes(java_string($1), $4)"

/* $1 to $3 are the fields A to C, and $4 says whether a missing file is an error. */
static const struct {
    const char *name;
    JavaType type; /* of the result, unless the file says */
    const char *pattern;
} calculations[] = {
    {"-", JAVA_NONE, "null"},
    {"CONSTANT", JAVA_STRING, "$1"},
    {"COPY_FIELD", JAVA_NONE, "$1"},
    {"NVL", JAVA_NONE, "java_as(coalesce(java_bare($1), java_cast_like($2, $1)), $1)"},
    {"ADD", JAVA_NUMBER, "java_add($1, $2)"},
    {"ADD3", JAVA_NUMBER, "java_add(java_add($1, $2), $3)"},
    {"SUBTRACT", JAVA_NUMBER, "java_subtract($1, $2)"},
    {"MULTIPLY", JAVA_NUMBER, "java_multiply($1, $2)"},
    {"DIVIDE", JAVA_NUMBER, "java_divide($1, $2)"},
    {"REMAINDER", JAVA_NUMBER, "java_remainder($1, $2)"},
    {"SQUARE", JAVA_NUMBER, "java_multiply($1, $1)"},
    {"SQUARE_ROOT", JAVA_NUMBER, ROOT(AS_NUMBER("$1"))},
    {"PERCENT_1", JAVA_NUMBER, "java_divide(java_multiply($1, 100), $2)"},
    {"PERCENT_2", JAVA_NUMBER, "java_subtract($1, " HUNDREDTH ")"},
    {"PERCENT_3", JAVA_NUMBER, "java_add($1, " HUNDREDTH ")"},
    {"COMBINATION_1", JAVA_NUMBER,
     "java_add($1, java_multiply(java_cast_like($2, $1), java_cast_like($3, $1)))"},
    {"COMBINATION_2", JAVA_NUMBER,
     ROOT(AS_NUMBER("$1") " * " AS_NUMBER("$1") " + " AS_NUMBER("$2") " * " AS_NUMBER("$2"))},
    {"ROUND_1", JAVA_INTEGER, ROUND("round_half_ceiling", "0")},
    {"ROUND_2", JAVA_NUMBER, ROUND("round_half_ceiling", PLACES)},
    {"ROUND_STD_1", JAVA_INTEGER, ROUND("round", "0")},
    {"ROUND_STD_2", JAVA_NUMBER, ROUND("round", PLACES)},
    {"ROUND_CUSTOM_1", JAVA_NUMBER, ROUND_BY_MODE("$2", "0")},
    {"ROUND_CUSTOM_2", JAVA_NUMBER, ROUND_BY_MODE("$3", PLACES)},
    {"CEIL", JAVA_INTEGER, ROUND("ceil", "0")},
    {"FLOOR", JAVA_INTEGER, ROUND("floor", "0")},
    {"ABS", JAVA_INTEGER, "abs($1)"},

    {"ADD_MONTHS", JAVA_DATE, DATE_ADD("month")},
    {"ADD_DAYS", JAVA_DATE, DATE_ADD("day")},
    {"ADD_HOURS", JAVA_DATE, DATE_ADD("hour")},
    {"ADD_MINUTES", JAVA_DATE, DATE_ADD("minute")},
    {"ADD_SECONDS", JAVA_DATE, DATE_ADD("second")},
    {"ADD_TIME_TO_DATE", JAVA_DATE,
     "date_add('millisecond', java_time_of_day(java_text($2), java_text($3)), java_date($1))"},
    {"REMOVE_TIME_FROM_DATE", JAVA_DATE, "date_trunc('day', java_date($1))"},
    {"YEAR_OF_DATE", JAVA_INTEGER, "year(java_date($1))"},
    {"YEAR_OF_DATE_ISO8601", JAVA_INTEGER, "isoyear(java_date($1))"},
    {"QUARTER_OF_DATE", JAVA_INTEGER, "quarter(java_date($1))"},
    {"MONTH_OF_DATE", JAVA_INTEGER, "month(java_date($1))"},
    {"WEEK_OF_YEAR", JAVA_INTEGER, "java_week(java_date($1))"},
    {"WEEK_OF_YEAR_ISO8601", JAVA_INTEGER, "week(java_date($1))"},
    {"DAY_OF_YEAR", JAVA_INTEGER, "dayofyear(java_date($1))"},
    {"DAY_OF_MONTH", JAVA_INTEGER, "day(java_date($1))"},
    {"DAY_OF_WEEK", JAVA_INTEGER, "dayofweek(java_date($1)) + 1"},
    {"HOUR_OF_DAY", JAVA_INTEGER, "hour(java_cast($1, 'Date'))"},
    {"MINUTE_OF_HOUR", JAVA_INTEGER, "minute(java_date($1))"},
    {"SECOND_OF_MINUTE", JAVA_INTEGER, "second(java_date($1))"},
    {"DATE_DIFF", JAVA_INTEGER, DATE_DIFF(86400000)},
    {"DATE_DIFF_HR", JAVA_INTEGER, DATE_DIFF(3600000)},
    {"DATE_DIFF_MN", JAVA_INTEGER, DATE_DIFF(60000)},
    {"DATE_DIFF_SEC", JAVA_INTEGER, DATE_DIFF(1000)},
    {"DATE_DIFF_MSEC", JAVA_INTEGER, DATE_DIFF(1)},
    {"DATE_WORKING_DIFF", JAVA_INTEGER, "java_working_days(java_date($2), java_date($1))"},

    {"STRING_LEN", JAVA_INTEGER, "java_units(or_empty(java_string($1)))"},
    {"INIT_CAP", JAVA_STRING, "java_initcap(java_string($1))"},
    {"UPPER_CASE", JAVA_STRING, "java_upper(java_string($1))"},
    {"LOWER_CASE", JAVA_STRING, "lower(java_string($1))"},
    {"REMOVE_CR", JAVA_STRING, "replace(java_string($1), chr(13), '')"},
    {"REMOVE_LF", JAVA_STRING, "replace(java_string($1), chr(10), '')"},
    {"REMOVE_CRLF", JAVA_STRING, "translate(java_string($1), chr(13) || chr(10), '')"},
    {"REMOVE_TAB", JAVA_STRING, "replace(java_string($1), chr(9), '')"},
    {"GET_ONLY_DIGITS", JAVA_STRING, "java_replace(java_or_null(java_string($1)), '\\P{Nd}+', '')"},
    {"REMOVE_DIGITS", JAVA_STRING, "java_replace(java_or_null(java_string($1)), '\\p{Nd}+', '')"},
    {"MASK_XML", JAVA_STRING, "escape_xml(java_string($1))"},
    {"UNESCAPE_XML", JAVA_STRING, "unescape_xml(java_string($1))"},
    {"ESCAPE_HTML", JAVA_STRING, "escape_html(java_string($1))"},
    {"UNESCAPE_HTML", JAVA_STRING, "unescape_html(java_string($1))"},
    {"ESCAPE_SQL", JAVA_STRING, "replace(java_string($1), '''', '''''')"},
    {"USE_CDATA", JAVA_STRING, "'<![CDATA[' || java_string($1) || ']]>'"},
    {"BYTE_TO_HEX_ENCODE", JAVA_STRING, "java_hex(java_text($1), 2)"},
    {"CHAR_TO_HEX_ENCODE", JAVA_STRING, "java_hex(java_or_null(java_text($1)), 4)"},
    {"HEX_TO_BYTE_DECODE", JAVA_STRING, "java_unhex(java_or_null(java_text($1)), 2)"},
    {"HEX_TO_CHAR_DECODE", JAVA_STRING, "java_unhex(java_or_null(java_text($1)), 4)"},
    {"LEVENSHTEIN_DISTANCE", JAVA_INTEGER, "java_levenshtein(java_string($1), java_string($2))"},
    {"DAMERAU_LEVENSHTEIN", JAVA_INTEGER, "damerau_levenshtein(java_string($1), java_string($2))"},
    {"NEEDLEMAN_WUNSH", JAVA_INTEGER, "-java_levenshtein(java_string($1), java_string($2))"},
    {"JARO", JAVA_NUMBER, "jaro(java_string($1), java_string($2))"},
    {"JARO_WINKLER", JAVA_NUMBER, "java_jaro_winkler(java_string($1), java_string($2))"},
    {"SOUNDEX", JAVA_STRING, "soundex(java_string($1))"},
    {"REFINED_SOUNDEX", JAVA_STRING, "refined_soundex(java_string($1))"},

    {"LOAD_FILE_CONTENT_BINARY", JAVA_BINARY, CONTENT},
    {"MD5", JAVA_STRING, "md5(" CONTENT ")"},
    {"SHA1", JAVA_STRING, "sha1(" CONTENT ")"},
    {"CRC32", JAVA_INTEGER, "coalesce(crc32(" CONTENT "), 0)"},
    {"ADLER32", JAVA_INTEGER, "coalesce(adler32(" CONTENT "), 0)"},
};

static KettleField
read_result(KettleStep *step, const Setting *calculation)
{
    KettleField field = {.name = kettle_get(step, calculation, "field_name"),
                         .type = java_type_parse(setting_text(calculation, "value_type")),
                         .pattern = kettle_get(step, calculation, "conversion_mask"),
                         .decimal = kettle_get(step, calculation, "decimal_symbol"),
                         .group = kettle_get(step, calculation, "grouping_symbol"),
                         .currency = kettle_get(step, calculation, "currency_symbol"),
                         .length = kettle_size_read(calculation, "value_length"),
                         .precision = kettle_size_read(calculation, "value_precision")};
    if (!setting_find(calculation, "conversion_mask")) /* a file from before there were masks */
        field.pattern = field.type == JAVA_INTEGER ? "0" : field.type == JAVA_NUMBER ? "0.0" : NULL;
    return field;
}

static void
add_calculation(KettleStep *step, Node *columns, const Setting *calculation)
{
    KettleField field = read_result(step, calculation);
    const char *name = setting_text_or(calculation, "calc_type", "-");
    size_t index = 0;
    while (index < COUNT_OF(calculations) && !text_equal_nocase(name, calculations[index].name))
        index++;
    if (!field.name) {
        setting_ignore(calculation, "");
        return;
    }
    if (index == COUNT_OF(calculations)) {
        kettle_refuse(step, "the calculation %s is not supported", name);
        return;
    }
    field.type = field.type ? field.type : calculations[index].type;
    if (!field.type)
        kettle_refuse(step, "the calculation %s needs a value type", name);
    const char *operands[4] = {[3] = setting_is_on(step->settings, "failIfNoFile") ? "true"
                                                                                   : "false"};
    for (int i = 0; i < 3; i++) {
        const char *operand =
            kettle_get(step, calculation, kettle_printf(step, "field_%c", 'a' + i));
        if (operand)
            operands[i] =
                (text_equal_nocase(name, "CONSTANT") ? kettle_quote : kettle_column)(step, operand);
        if (operand && text_equal_nocase(name, "REMAINDER"))
            operands[i] = kettle_cast(step, operands[i], field.type);
    }
    const char *result = kettle_fill(step, calculations[index].pattern, operands, 4);
    result = kettle_formatted(step, KETTLE_FILL(step, "java_bare($1)", result), &field);
    Node *entry = kettle_append_field(step, columns, &field, result);
    if (setting_is_on(calculation, "remove"))
        node_add_bool(entry, "temporary", true);
}

void
kettle_lower_calculator(KettleStep *step)
{
    kettle_refuse_switches(step, "KETTLE_BIGDECIMAL_DIVISION_PRECISION "
                                 "KETTLE_COMPATIBILITY_CALCULATION_TIMEZONE_DECOMPOSITION");
    Node *columns = kettle_add_entries(step);
    SettingList list = setting_list(step->settings, "calculation");
    setting_ignore(step->settings, "failIfNoFile");
    for (int i = 0; i < list.count; i++)
        add_calculation(step, columns, list.items[i]);
}
