/* Chooses the conversion for a pair of types, runs it over columns and words its errors. */
#include "data/cast_internal.h"

#include "data/json_text.h"
#include "data/number.h"
#include "data/radix.h"
#include "data/scan.h"

static void
read_style(Arena *arena, const char *mask, Cast *cast)
{
    static const struct {
        const char *name; /* a prefix if it ends in a colon */
        Style style;
    } styles[] = {{"ruby:", STYLE_PATTERN},
                  {"java:", STYLE_JAVA},
                  {"java-nanos:", STYLE_JAVA_NANOS},
                  {"java-plain", STYLE_JAVA_PLAIN},
                  {"truncate", STYLE_TRUNCATE},
                  {"day-first", STYLE_DAY_FIRST},
                  {"month-first", STYLE_MONTH_FIRST},
                  {"hex", STYLE_HEX},
                  {"base64", STYLE_BASE64}};
    if (!mask || !*mask)
        return;
    cast->mask = arena_text(arena, str_of(mask));
    cast->pattern = str_of(cast->mask);
    cast->style = STYLE_PATTERN;
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        Str name = str_of(styles[i].name);
        if ((str_ends_with(name, STR(":")) || name.len == cast->pattern.len) &&
            scan_str(&cast->pattern, name)) {
            cast->style = styles[i].style;
            return;
        }
    }
}

bool
cast_pattern_is_for_dates(Str pattern)
{
    for (Str piece; str_split(&pattern, '%', &piece) && pattern.len;)
        if (char_is_alpha(pattern.ptr[0]) || char_is_alpha(scan_peek(pattern, 1)))
            return true;
    return false;
}

static bool
is_bytes(Type type)
{
    return type.kind >= TYPE_TEXT && type.kind <= TYPE_JSON;
}

static Status
no_conversion(const Cast *cast, const char *advice, Error *err)
{
    return error_set(err, ERR_USAGE, "%s cannot be converted to %s%s", TYPE_NAME(cast->from),
                     TYPE_NAME(cast->to), advice);
}

/* Makes `cast` end at text, and go on from there by a second cast with `onward` as its format. */
static Status
go_through_text(Arena *arena, Cast *cast, const Format *onward, Error *err)
{
    Type target = cast->to;
    cast->to = TYPE_OF(TYPE_TEXT);
    return cast_new_with(arena, cast->to, target, onward, cast->rules, &cast->then, err);
}

static Status
setup_direct(Arena *arena, Cast *cast, const Format *format, Error *err)
{
    Type from = cast->from, to = cast->to, subject = from.kind == TYPE_TEXT ? to : from;
    bool has_text = from.kind == TYPE_TEXT || to.kind == TYPE_TEXT;
    if (has_text && subject.kind == TYPE_BOOL) {
        cast_setup_bool(cast);
        return OK;
    }
    Status status;
    if (type_is_temporal(subject) && (has_text || type_is_temporal(to)))
        status = cast_setup_time(arena, cast, format, err);
    else if (has_text ? type_is_number(subject) : MAX(from.kind, to.kind) <= TYPE_BIGDEC)
        status = cast_setup_number(arena, cast, format, err);
    else
        return no_conversion(cast, "", err);
    return cast->mask ? error_context(err, status, "format '%s'", SHOW(str_of(cast->mask)))
                      : status;
}

/* A number stands for a date as its digits do under the format: %Y%m%d, or %s for seconds. */
static Status
setup_number_and_time(Arena *arena, Cast *cast, const Format *format, Error *err)
{
    Format dated = *format, none = {0};
    if (cast_is_java(cast))
        dated.mask = "%Q";
    else if (cast->style != STYLE_PATTERN)
        return no_conversion(cast, " without a format, such as %s for seconds since 1970", err);
    bool to_time = type_is_temporal(cast->to);
    TRY(go_through_text(arena, cast, to_time ? &dated : &none, err));
    cast->mask = NULL;
    cast->style = STYLE_PLAIN;
    if (!to_time)
        read_style(arena, dated.mask, cast);
    return setup_direct(arena, cast, to_time ? &none : &dated, err);
}

static Status
setup_to_json(Arena *arena, Cast *cast, const Format *format, Error *err)
{
    Cast *quoting = NEW(arena, Cast);
    *quoting = (Cast){.from = TYPE_OF(TYPE_TEXT), .to = cast->to};
    cast->to = quoting->from;
    cast->then = quoting;
    if (type_is_temporal(cast->from)) {
        quoting->convert = cast_scalar_text_to_json;
        return setup_direct(arena, cast, format, err);
    }
    cast_setup_bytes(quoting); /* refuses NaN */
    *cast = (Cast){.from = cast->from, .to = cast->to, .then = quoting};
    return setup_direct(arena, cast, &(Format){0}, err);
}

static Status
setup(Arena *arena, Cast *cast, const Format *format, Error *err)
{
    Type from = cast->from, to = cast->to;
    if (from.kind == TYPE_NULL || type_equal(from, to))
        return OK;
    if (to.kind == TYPE_NULL || (from.kind == TYPE_DATE && to.kind == TYPE_TIME))
        return no_conversion(cast, "", err);
    if (to.kind == TYPE_TEXT && to.size && from.kind != TYPE_TEXT)
        TRY(go_through_text(arena, cast, NULL, err));
    if (is_bytes(from) && is_bytes(to)) {
        cast_setup_bytes(cast);
        return OK;
    }
    if (from.kind == TYPE_JSON) {
        cast->convert = cast_json_to_scalar_text;
        return go_through_text(arena, cast, format, err);
    }
    if (to.kind == TYPE_JSON)
        return setup_to_json(arena, cast, format, err);
    if (type_is_number(from) ? type_is_temporal(to) : type_is_temporal(from) && type_is_number(to))
        return setup_number_and_time(arena, cast, format, err);
    return setup_direct(arena, cast, format, err);
}

Status
cast_new_with(Arena *arena, Type from, Type to, const Format *format, CastRules rules,
              const Cast **cast, Error *err)
{
    static const Format plain = {0};
    format = format ? format : &plain;
    Cast *made = NEW(arena, Cast);
    *made = (Cast){.from = from, .to = to, .rules = rules, .lenient = format->lenient};
    read_style(arena, format->mask, made);
    *cast = made;
    return setup(arena, made, format, err);
}

Status
cast_new(Arena *arena, Type from, Type to, const Format *format, const Cast **cast, Error *err)
{
    return cast_new_with(arena, from, to, format, (CastRules){0}, cast, err);
}

static void
describe_spelling(const Cast *cast, Str shown, Error *err)
{
    static const char *const nouns[TYPE_KIND_COUNT] = {
        [TYPE_BOOL] = "true or false", [TYPE_INT] = "an integer",
        [TYPE_DOUBLE] = "a number",    [TYPE_DECIMAL] = "a number",
        [TYPE_BIGDEC] = "a number",    [TYPE_TEXT] = "a single value",
        [TYPE_BINARY] = "binary data", [TYPE_DATE] = "a date",
        [TYPE_TIME] = "a time",        [TYPE_TIMESTAMP] = "a timestamp",
        [TYPE_INSTANT] = "a timestamp"};
    error_append(err, "is not %s", nouns[cast->to.kind]);
    if (cast->from.kind != TYPE_TEXT)
        return;
    if (cast_is_java(cast) && !cast->pattern.len)
        error_append(err, " in Kettle's default format");
    else if (cast->mask)
        error_append(err, " in the format '%s'", SHOW(str_of(cast->mask)));
    else if (type_is_temporal(cast->to) && str_trim(shown).len)
        error_append(err, "; say how it is spelt with `format:`");
    else if (type_is_number(cast->to) && char_is_digit(scan_peek(shown, shown.len - 1)) &&
             memchr(shown.ptr, ',', shown.len))
        error_append(err, "; say what its marks mean with `decimal_mark:` and `group_mark:`");
}

static void
describe_cause(const Cast *cast, Fault fault, Str shown, Error *err)
{
    static const char *const causes[] = {
        [FAULT_NOT_UTF8] = "(in hex) is not UTF-8 text; use `format: hex` or `format: base64`",
        [FAULT_NO_SUCH_DATE] = "is not a date or time that exists",
        [FAULT_AMBIGUOUS_DATE] =
            "is ambiguous; add `format: day-first`, `format: month-first` or a mask like %d/%m/%Y",
        [FAULT_HAS_TIME] = "has a time of day, which a date would lose; use the type timestamp",
        [FAULT_HAS_DATE] = "has a date, which a time would lose; use the type timestamp",
        [FAULT_UNLIKE_SAMPLE] = "would not keep its meaning"};
    Error cause;
    if (fault == FAULT_SPELLING)
        describe_spelling(cast, shown, err);
    else if (fault == FAULT_RANGE)
        error_append(err, "is out of range for %s", TYPE_NAME(cast->to));
    else if (fault == FAULT_INEXACT)
        error_append(err, "does not fit %s without rounding", TYPE_NAME(cast->to));
    else if (fault == FAULT_TOO_LONG)
        error_append(err, "is too long for %s", TYPE_NAME(cast->to));
    else if (fault == FAULT_SKIPPED_TIME)
        error_append(err, "does not exist in %s, where the clocks went forward",
                     zone_name(cast->date_mask.zone));
    else if (fault != FAULT_NOT_JSON)
        error_append(err, "%s", causes[fault]);
    else if (json_validate(shown, &cause) != OK)
        error_append(err, "is not JSON: %s", cause.message);
}

static __attribute__((cold)) void
describe(const Cast *cast, Arena *arena, Fault fault, Value value, Error *err)
{
    Str shown = fault == FAULT_NOT_JSON ? value.text : value_to_text(arena, cast->from, value);
    error_format(err, "'%s' ", SHOW(shown));
    describe_cause(cast, fault, shown, err);
    if (cast->rules.inferred)
        error_append(err,
                     "; the type %s was inferred from earlier rows, so declare this column's type"
                     " (`samovar guess FILE` prints types that fit every row)",
                     TYPE_NAME(cast->to));
}

static void
store(Column *column, size_t row, Value value)
{
    size_t width = type_width(column->type);
    if (width == 16)
        memcpy(&column->decimals[row], &value, 16);
    else if (width == 8)
        memcpy(&column->ints[row], &value, 8);
    else
        column->bools[row] = value.boolean;
}

/* Under Kettle's rules, empty text is no value of any other type. */
static Fault
convert_one(const Cast *cast, Arena *arena, Value from, Value *to)
{
    to->null =
        cast_is_java(cast) && cast->from.kind == TYPE_TEXT && !from.text.len && !is_bytes(cast->to);
    return to->null ? FAULT_NONE : cast->convert(cast, arena, from, to);
}

/* The first row from `row` on whose flag is `until`, or else `rows`. */
static size_t
nulls_run_end(const uint8_t *nulls, size_t row, size_t rows, bool until)
{
    const uint8_t *found = memchr(nulls + row, until, rows - row);
    return found ? (size_t)(found - nulls) : rows;
}

static Column *
convert_rows(const Cast *cast, Arena *arena, const Column *from, size_t rows, const char *name,
             RowErrors *errors)
{
    Column *to = column_new(arena, cast->to, rows);
    if (from->nulls)
        to->nulls = memcpy(arena_alloc(arena, rows), from->nulls, rows);
    for (size_t row = 0; row < rows; row++) {
        if (cast->kernel &&
            (row = cast->kernel(cast, arena, from->values, to->values, row, rows)) == rows)
            break;
        if (column_is_null(from, row)) {
            row = nulls_run_end(from->nulls, row, rows, false) - 1;
            continue;
        }
        Value value = column_get(from, row), result = {0};
        Fault fault = convert_one(cast, arena, value, &result);
        if (fault || result.null)
            column_set_null(arena, to, rows, row);
        else
            store(to, row, result);
        if (fault && errors) {
            Error err;
            describe(cast, arena, fault, value, &err);
            row_errors_add(errors, row, name, "%s", err.message);
        }
    }
    size_t width = type_width(to->type);
    for (size_t row = 0, end; from->nulls && row < rows;
         row = nulls_run_end(from->nulls, end, rows, true)) {
        end = nulls_run_end(from->nulls, row, rows, false);
        memset((char *)to->values + row * width, 0, (end - row) * width);
    }
    return to;
}

const Column *
cast_apply(const Cast *cast, Arena *arena, const Column *from, size_t rows, const char *name,
           RowErrors *errors)
{
    for (; cast; cast = cast->then) {
        if (cast->from.kind == TYPE_NULL) {
            from = column_new_null(arena, cast->to, rows);
        } else if (cast->convert) {
            from = convert_rows(cast, arena, from, rows, name, errors);
        } else if (!type_equal(from->type, cast->to)) {
            Column *retyped = NEW(arena, Column);
            *retyped = (Column){cast->to, .values = from->values, .nulls = from->nulls};
            from = retyped;
        }
    }
    return from;
}

Status
cast_value(const Cast *cast, Arena *arena, Value from, Value *to, Error *err)
{
    from.null |= cast->from.kind == TYPE_NULL;
    if (type_is_stored_as_text(cast->from) && !from.null)
        from.text = arena_str(arena, from.text);
    for (; cast && !from.null; cast = cast->then) {
        Value result = {0};
        Fault fault = cast->convert ? convert_one(cast, arena, from, &result) : FAULT_NONE;
        if (fault) {
            describe(cast, arena, fault, from, err);
            return ERR_ROW;
        }
        from = cast->convert ? result : from;
    }
    *to = from.null ? (Value){.decimal = 0, .null = true} : from;
    return OK;
}

char *
value_print(char *to, Type type, Value value)
{
    switch (type.kind) {
    case TYPE_BOOL:
        return value.boolean ? mempcpy(to, "true", 4) : mempcpy(to, "false", 5);
    case TYPE_INT:
        return int_print(to, value.integer);
    case TYPE_DOUBLE:
        return double_print(to, value.real);
    case TYPE_DECIMAL:
        return decimal_print(to, value.decimal, type.scale);
    case TYPE_DATE:
        return date_print(to, value.integer);
    case TYPE_TIME:
        return time_print(to, value.integer);
    case TYPE_TIMESTAMP:
        return timestamp_print(to, value.moment);
    case TYPE_INSTANT:
        return mempcpy(timestamp_print(to, value.moment), "+00:00", 6);
    default:
        return to;
    }
}

Str
value_to_text(Arena *arena, Type type, Value value)
{
    if (value.null)
        return arena_str(arena, STR(""));
    if (type_is_stored_as_text(type))
        return type.kind == TYPE_BINARY ? radix_encode(arena, RADIX_HEX, value.text) : value.text;
    char *text = arena_text_begin(arena, VALUE_TEXT_BYTES);
    return arena_text_end(arena, (size_t)(value_print(text, type, value) - text));
}
