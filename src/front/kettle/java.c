/* Compiles the Java expressions of Janino and JavaFilter: operators, and the usual methods of
 * String, Math, Date and the number classes. Types are resolved at bind, by java_operator. */
#include "front/kettle/source.h"

#include "data/scan.h"
#include "data/utf16.h"

#include <utf8proc.h>

#define BUILDER "if(java_type($1) = 'String', java_string($1), '')"
#define PARSE_INT                                                                                  \
    "if(java_matches(java_string($1), '[+-]?[0-9]+'), $1::int, error(concat($1, ' is not a whole " \
    "number')))"
#define ONLY(value, types) "java_only(java_unbox($" #value "), '" types "')"
#define FORMAT(types) "java_text(java_format(java_bare(" ONLY(2, types) "), $1))"
#define AS_INT(value) "trunc($" #value ")::int"

/* By name and number of arguments. $1 is the object, or else the first argument. */
static const struct {
    const char *name;
    int count;
    const char *pattern;
} methods[] = {
    {".equals", 2, "java_equals($1, $2)"},
    {".equalsIgnoreCase", 2, "(casefold($1) = casefold($2) is true)"},
    {".toString", 1, "java_string($1)"},
    {".hashCode", 1, "java_hash(java_only($1, 'String'))"},
    {".compareTo", 2,
     "if(java_type($1) = 'String', java_compare_to(java_string($1), java_string(java_unbox($2))), "
     "(java_compare($1, '>', $2)::int - java_compare($1, '<', $2)::int))"},
    {".length", 1, "java_units($1)"},
    {".isEmpty", 1, "($1 = '')"},
    {".trim", 1, "java_trim($1)"},
    {".toUpperCase", 1, "java_upper($1)"},
    {".toLowerCase", 1, "lower($1)"},
    {".contains", 2, "contains($1, java_unbox($2))"},
    {".startsWith", 2, "starts_with($1, java_unbox($2))"},
    {".endsWith", 2, "ends_with($1, java_unbox($2))"},
    {".indexOf", 2, "java_index_of($1, " ONLY(2, "String") ")"},
    {".indexOf", 3, "java_index_of($1, " ONLY(2, "String") ", $3)"},
    {".lastIndexOf", 2, "java_last_index_of($1, " ONLY(2, "String") ")"},
    {".substring", 2, "java_substring($1, java_unbox($2))"},
    {".substring", 3, "java_substring($1, java_unbox($2), java_unbox($3))"},
    {".charAt", 2, "java_substring($1, $2, $2 + 1)"},
    {".concat", 2, "($1 || java_unbox($2))"},
    {".append", 2, "($1 || coalesce(java_string($2), 'null'))"},
    {".reverse", 1, "reverse($1)"},
    {".replace", 3, "replace($1, java_unbox($2), java_unbox($3))"},
    {".replaceAll", 3, "java_replace($1, java_unbox($2), java_unbox($3))"},
    {".replaceFirst", 3, "java_replace_first($1, java_unbox($2), java_unbox($3))"},
    {".matches", 2, "java_matches($1, java_unbox($2))"},
    {".split", 2, "java_replace(java_split($1, $2), '(,\"\")+\\]\\z', ']')::json"},
    {".intValue", 1, AS_INT(1)},
    {".longValue", 1, AS_INT(1)},
    {".doubleValue", 1, "$1::double"},
    {".booleanValue", 1, "$1"},
    {".add", 2, "($1 + java_unbox($2))"},
    {".subtract", 2, "($1 - java_unbox($2))"},
    {".multiply", 2, "($1 * java_unbox($2))"},
    {".divide", 2, "($1 / java_unbox($2))"},
    {".negate", 1, "(- $1)"},
    {".abs", 1, "abs($1)"},
    {".signum", 1, "sign($1)"},
    {".getTime", 1, "epoch_ms(java_date($1))"},
    {".getYear", 1, "(year(java_date($1)) - 1900)"},
    {".getMonth", 1, "(month(java_date($1)) - 1)"},
    {".getDate", 1, "day(java_date($1))"},
    {".getDay", 1, "dayofweek(java_date($1))"},
    {".getHours", 1, "hour(java_date($1))"},
    {".getMinutes", 1, "minute(java_date($1))"},
    {".getSeconds", 1, "second(java_date($1))"},
    {".before", 2, "($1 < java_unbox($2))"},
    {".after", 2, "($1 > java_unbox($2))"},
    /* A format is its pattern, and a URL its text. */
    {"SimpleDateFormat.format", 2, FORMAT("Date Timestamp")},
    {"DecimalFormat.format", 2, FORMAT("Integer Number BigNumber")},
    {"SimpleDateFormat.parse", 2,
     "java_cast(java_lenient(java_format(java_bare(java_unbox($2)), $1)), 'Date')"},
    {".getQuery", 1, "java_group($1, '(?s)[^?#]*\\?([^#]*).*', 1)"},
    {".getHost", 1, "java_group($1, '(?s)[^:]*://(?:[^/?#]*@)?([^/?#:]*).*', 1)"},
    {".getPath", 1, "java_group($1, '(?s)[^:]*:(?://[^/?#]*)?([^?#]*).*', 1)"},

    {"new String", 1, "$1"},
    {"new StringBuffer", 0, "''"},
    {"new StringBuilder", 0, "''"},
    {"new StringBuffer", 1, BUILDER},
    {"new StringBuilder", 1, BUILDER},
    {"new SimpleDateFormat", 1, "$1"},
    {"new DecimalFormat", 1, "$1"},
    {"new URL", 1, "$1"},
    {"new Long", 1, PARSE_INT},
    {"new Integer", 1, PARSE_INT},
    {"new Double", 1, "$1::double"},
    {"new BigDecimal", 1, "$1::bigdecimal"},
    {"new Date", 0, "now()"},
    {"new Date", 1, "from_epoch_ms($1)"},
    {"Long.valueOf", 1, PARSE_INT},
    {"Long.parseLong", 1, PARSE_INT},
    {"Integer.valueOf", 1, PARSE_INT},
    {"Integer.parseInt", 1, PARSE_INT},
    {"Double.valueOf", 1, "$1::double"},
    {"Double.parseDouble", 1, "$1::double"},
    {"BigDecimal.valueOf", 1, "$1::bigdecimal"},
    {"Long.toString", 1, "java_string($1)"},
    {"Integer.toString", 1, "java_string($1)"},
    {"Double.toString", 1, "java_string($1::double)"},
    {"Boolean.valueOf", 1, "(lower(java_string($1)) = 'true')"},
    {"Boolean.parseBoolean", 1, "(lower($1) = 'true')"},
    {"URLEncoder.encode", 1, "url_encode($1)"},
    {"URLEncoder.encode", 2, "url_encode($1, $2)"},
    {"URLDecoder.decode", 1, "url_decode($1)"},
    {"URLDecoder.decode", 2, "url_decode($1, $2)"},
    {"UUID.randomUUID", 0, "uuid()"},
    {"System.currentTimeMillis", 0, "epoch_ms(now())"},
    {"Math.random", 0, "random()"},
    {"Math.abs", 1, "abs($1)"},
    {"Math.min", 2, "least($1, $2)"},
    {"Math.max", 2, "greatest($1, $2)"},
    {"Math.round", 1, "round_half_ceiling($1)::int"},
    {"Math.rint", 1, "round_even($1::double)"},
    {"Math.floor", 1, "floor($1::double)"},
    {"Math.ceil", 1, "ceil($1::double)"},
    {"Math.signum", 1, "sign($1)::double"},
    {"Math.sqrt", 1, "java_sqrt($1)"},
    {"Math.pow", 2, "power($1, $2)"},
    {"Math.exp", 1, "exp($1)"},
    {"Math.log", 1, "ln($1)"},
    {"Math.log10", 1, "log10($1)"},
    {"Math.sin", 1, "sin($1)"},
    {"Math.cos", 1, "cos($1)"},
    {"Math.tan", 1, "tan($1)"},
    {"Math.asin", 1, "asin($1)"},
    {"Math.acos", 1, "acos($1)"},
    {"Math.atan", 1, "atan($1)"},
    {"Math.atan2", 2, "atan2($1, $2)"},
    {"Math.toRadians", 1, "radians($1)"},
    {"Math.toDegrees", 1, "degrees($1)"},
    {"Math.PI", -1, "pi()"},
    {"Math.E", -1, "exp(1)"},
    {"Boolean.TRUE", -1, "true"},
    {"Boolean.FALSE", -1, "false"},
    {"Integer.MAX_VALUE", -1, "2147483647"},
    {"Long.MAX_VALUE", -1, "9223372036854775807"},
    {"BigDecimal.ZERO", -1, "0::bigdecimal"},
    {"BigDecimal.ONE", -1, "1::bigdecimal"},
};

static const char *parse(Source *source);

/* Fails the row for NULL, as Java does, unless it plainly is a literal. */
static const char *
unboxed(Source *source, const char *value)
{
    return *value == '\'' || char_is_digit(*value)
               ? value
               : KETTLE_FILL(source->step, "java_unbox($1)", value);
}

/* Notes that an expression is text only here, and in Java of that class. */
static const char *
standing_for(Source *source, const char *class_name, const char *value)
{
    *LIST_ADD(source->step->arena, &source->classes) = (Pair){value, class_name};
    return value;
}

/* That class, or empty text. */
static const char *
class_of(const Source *source, const char *value)
{
    for (int i = source->classes.count; i--;)
        if (source->classes.items[i].name == value)
            return source->classes.items[i].value;
    return "";
}

static bool
is_char(const Source *source, const char *value)
{
    return text_equal(class_of(source, value), "char");
}

/* Reads any arguments. `object` is NULL for a constructor, or a static method or field. */
static const char *
parse_call(Source *source, const char *name, const char *object)
{
    TextList args = {0};
    if (object)
        *LIST_ADD(source->step->arena, &args) = unboxed(source, object);
    bool is_call = source_takes(source, "("),
         takes_null = object || text_equal(name, "String.valueOf");
    for (bool first = true;
         is_call && !source_sees(source, ")") && (first || source_takes(source, ","));
         first = false) {
        const char *argument = parse(source);
        *LIST_ADD(source->step->arena, &args) = takes_null ? argument : unboxed(source, argument);
    }
    if (is_call)
        source_expects(source, ")");
    if (takes_null && !object && args.count == 1)
        return KETTLE_FILL(source->step, "coalesce(java_string($1), 'null')", args.items[0]);
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (text_equal(name, methods[i].name) && methods[i].count == (is_call ? args.count : -1))
            return source_checked(
                source, kettle_fill(source->step, methods[i].pattern, args.items, args.count));
    return source_fail(source, "%s%s needs real Java", name, is_call ? "()" : "");
}

static int32_t
take_escape(Source *source)
{
    static const char letters[] = "btnfr\"'\\", codes[] = "\b\t\n\f\r\"'\\";
    for (size_t i = 0; letters[i]; i++)
        if (scan_str(&source->rest, (Str){letters + i, 1}))
            return codes[i];
    bool is_hex = scan_str(&source->rest, STR("u"));
    int32_t code = scan_digits_in_base(&source->rest, is_hex ? 16 : 8, is_hex ? 4 : 3);
    if (utf16_is_high(code) && scan_str(&source->rest, STR("\\u")))
        code = utf16_join(code, scan_digits_in_base(&source->rest, 16, 4));
    if (!code || !utf8proc_codepoint_valid(code))
        source_fail(source, "a bad escape stands before '%s'", SHOW(source->rest));
    return code;
}

static const char *
parse_text(Source *source, const char *quote)
{
    Buf text = {0};
    while (source->rest.len && source->rest.ptr[0] != *quote) {
        if (scan_str(&source->rest, STR("\\"))) {
            buf_add_code_point(&text, take_escape(source));
        } else {
            buf_add_char(&text, source->rest.ptr[0]);
            source->rest = str_slice(source->rest, 1, source->rest.len);
        }
    }
    source_expects(source, quote);
    KettleStep *step = source->step;
    return kettle_quote(step, kettle_literal(step->file, buf_finish(&text, step->arena)));
}

static const char *
parse_number(Source *source, const char *digits)
{
    char suffix = source->rest.len ? char_lower(source->rest.ptr[0]) : '\0';
    if (suffix == 'f')
        return source_fail(source, "computing with a float needs real Java");
    if (suffix == 'l' || suffix == 'd')
        source->rest = str_slice(source->rest, 1, source->rest.len);
    if (strpbrk(digits, ".eE") || suffix == 'd')
        return KETTLE_FILL(source->step, "'$1'::double", digits);
    if (digits[0] == '0' && (digits[1] || suffix == 'x'))
        return source_fail(source, "write numbers in decimal");
    return digits;
}

/* Passes over the packages before a class, whose name is the first with a capital. */
static const char *
parse_class(Source *source, const char *name)
{
    while (name && *name == char_lower(*name) && source_takes(source, "."))
        name = source_name(source);
    return name ? name : source_fail(source, "expected a class at '%s'", SHOW(source->rest));
}

static const char *
parse_name(Source *source, const char *name)
{
    KettleStep *step = source->step;
    if (text_is_among(name, "true false null"))
        return name;
    if (text_equal(name, "new")) {
        const char *made = parse_class(source, source_name(source));
        const char *value = parse_call(source, kettle_printf(step, "new %s", made), NULL);
        return strstr(made, "Format") ? standing_for(source, made, value) : value;
    }
    /* A field is followed by a call, and a package by another name. */
    Source ahead = *source;
    bool has_member = source_takes(&ahead, ".") && source_name(&ahead);
    bool is_class = text_is_among(name, "String Math Long Integer Double Boolean System");
    if (!has_member || !(is_class || source_sees(&ahead, ".")))
        return kettle_column(step, name);
    const char *class_name = parse_class(source, name);
    source_expects(source, ".");
    const char *member = source_name(source);
    return parse_call(source, kettle_printf(step, "%s.%s", class_name, member ? member : ""), NULL);
}

static const char *
parse_operand(Source *source)
{
    const char *word = source_number(source);
    if (word)
        return parse_number(source, word);
    if (source_takes(source, "\""))
        return parse_text(source, "\"");
    if (source_takes(source, "'"))
        return standing_for(source, "char", parse_text(source, "'"));
    if (source_takes(source, "(")) {
        word = parse(source);
        source_expects(source, ")");
        return word;
    }
    word = source_name(source);
    return word ? parse_name(source, word)
                : source_fail(source, "expected a value at '%s'", SHOW(source->rest));
}

/* An array comes from split, and is JSON. */
static const char *
parse_members(Source *source, const char *value)
{
    for (; source_sees(source, ".") || source_sees(source, "["); source_deepen(source)) {
        if (source_takes(source, "[")) {
            value = KETTLE_FILL(source->step, "java_unbox(json_get($1, '[' || $2 || ']'))", value,
                                parse(source));
            source_expects(source, "]");
            continue;
        }
        source_takes(source, ".");
        const char *name = source_name(source);
        if (text_equal(name, "length") && !source_sees(source, "("))
            value = KETTLE_FILL(source->step, "json_length($1)", value);
        else
            value = parse_call(
                source,
                kettle_printf(source->step, "%s.%s", class_of(source, value), name ? name : ""),
                value);
        if (text_equal(name, "charAt"))
            standing_for(source, "char", value);
    }
    return value;
}

static const char *
take_prefix(Source *source)
{
    static const char *const casts[][2] = {{"int", "trunc(java_unbox($1))::int"},
                                           {"long", "trunc(java_unbox($1))::int"},
                                           {"double", "java_unbox($1)::double"},
                                           {"String", "$1"},
                                           {"Long", "$1"},
                                           {"Double", "$1"},
                                           {"Object", "$1"}};
    if (source_takes(source, "!"))
        return "(not java_unbox($1))";
    if (source_takes(source, "-"))
        return "(- java_unbox($1))";
    if (source_takes(source, "+"))
        return "java_unbox($1)";
    Source ahead = *source;
    const char *type = source_takes(&ahead, "(") ? source_name(&ahead) : NULL;
    for (size_t i = 0; type && i < COUNT_OF(casts); i++) {
        if (text_equal(type, casts[i][0]) && source_takes(&ahead, ")")) {
            *source = ahead;
            return casts[i][1];
        }
    }
    return NULL;
}

static const char *
parse_unary(Source *source)
{
    int depth = source->depth;
    source_deepen(source);
    const char *prefix = take_prefix(source);
    const char *value = prefix ? KETTLE_FILL(source->step, prefix, parse_unary(source))
                               : parse_members(source, parse_operand(source));
    source->depth = depth;
    return value;
}

#define LOGIC(word) "(java_unbox($1) " word " java_unbox($2))"

/* Those with no pattern are left to java_operator. A sign comes before any that it starts with. */
static const struct {
    const char *sign;
    int level;
    const char *pattern;
} operators[] = {
    {"||", 0, LOGIC("or")},
    {"&&", 1, LOGIC("and")},
    {"|", 2, LOGIC("or")},
    {"^", 3, "(" ONLY(1, "Boolean") " <> " ONLY(2, "Boolean") ")"},
    {"&", 4, LOGIC("and")},
    {"==", 5},
    {"!=", 5},
    {"<=", 6},
    {">=", 6},
    {"<", 6},
    {">", 6},
    {"+", 7},
    {"-", 7},
    {"*", 8},
    {"/", 8},
    {"%", 8},
};

/* A char is a number, except beside a String's + or when compared with another char. */
static void
check_chars(Source *source, const char **left, const char *sign, const char **right)
{
    int chars = is_char(source, *left) + is_char(source, *right);
    const char **other = is_char(source, *left) ? right : left;
    if (chars == 1 && text_equal(sign, "+"))
        *other = KETTLE_FILL(source->step, "java_only($1, 'String')", *other);
    else if (chars && (chars == 1 || !text_is_among(sign, "== !=")))
        source_fail(source, "computing with a char needs real Java");
}

static const char *
parse_binary(Source *source, int level)
{
    int depth = source->depth;
    const char *left = parse_unary(source);
    for (;; source_deepen(source)) {
        size_t i = 0;
        while (i < COUNT_OF(operators) && !source_sees(source, operators[i].sign))
            i++;
        if (i == COUNT_OF(operators) || operators[i].level < level)
            break;
        source_takes(source, operators[i].sign);
        const char *right = parse_binary(source, operators[i].level + 1);
        check_chars(source, &left, operators[i].sign, &right);
        left =
            KETTLE_FILL(source->step,
                        operators[i].pattern ? operators[i].pattern : "java_operator($1, '$3', $2)",
                        left, right, operators[i].sign);
    }
    source->depth = depth;
    return left;
}

static const char *
parse(Source *source)
{
    const char *value = parse_binary(source, 0);
    if (!source_takes(source, "?"))
        return value;
    source_deepen(source);
    const char *then = parse(source);
    source_expects(source, ":");
    const char *otherwise = parse(source);
    value = KETTLE_FILL(source->step, "if(java_unbox($1), $2, $3)", value, then, otherwise);
    source->depth--;
    return is_char(source, then) || is_char(source, otherwise) ? standing_for(source, "char", value)
                                                               : value;
}

const char *
kettle_java(KettleStep *step, const char *text)
{
    Source source = {step, str_of(text)};
    const char *value = parse(&source);
    if (text && !source.past_limit && (source.fault || str_trim(source.rest).len))
        return NULL;
    source_finish(&source);
    return value;
}
