/* Snowflake's rules for reading and spelling values. */
#include "front/snowflake/convert.h"

#include "data/cast.h"
#include "data/number.h"
#include "data/scan.h"
#include "data/utf8.h"
#include "front/snowflake/syntax/lexer.h"

#include <math.h>

/* Whole numbers from here on count a unit a thousand times smaller than the one before. */
#define LAST_EPOCH_SECOND INT64_C(31536000000)

static Status
refuse(Str text, SfType to, const SfFormat *format, Error *err)
{
    error_format(err, "'%s' is not recognized as %s", SHOW(text), sf_kind_name(to.kind));
    if (format)
        error_append(err, " in the format '%s'", SHOW(str_of(format->text)));
    return ERR_ROW;
}

Status
sf_number_to_value(int128 digits, int scale, SfType to, bool wide, Value *value, Error *err)
{
    int128 result = digits;
    if ((scale != to.scale && !decimal_rescale(digits, scale, to.scale, ROUND_HALF_UP, &result)) ||
        !decimal_fits(result, to.size)) {
        char text[NUMBER_TEXT_BYTES];
        return error_set(err, ERR_ROW, "%.*s is out of range for NUMBER(%d,%d)",
                         (int)(decimal_print(text, digits, scale) - text), text, to.size, to.scale);
    }
    *value = (Value){.decimal = result};
    if (sf_type_physical(to, wide).kind != TYPE_INT)
        return OK;
    *value = (Value){.integer = (int64_t)result};
    return value->integer == result ? OK : error_set(err, ERR_RUN, "a number " SF_OVERFLOW);
}

/* Drops the group marks and the currency sign that the format has. */
static Str
undress_number(Arena *arena, Str text, const char *format)
{
    char *bare = arena_text_begin(arena, text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if ((text.ptr[i] != ',' || !strpbrk(format, ",Gg")) &&
            (text.ptr[i] != '$' || !strchr(format, '$')))
            bare[len++] = text.ptr[i];
    return arena_text_end(arena, len);
}

static bool
read_float(Str text, double *real)
{
    if (double_parse(text, real))
        return true;
    bool negative = scan_sign(&text);
    *real = str_is_among_nocase(text, "nan") ? NAN : negative ? -INFINITY : INFINITY;
    return str_is_among_nocase(text, "nan inf infinity");
}

/* 01/02/2024 is in January. Snowflake knows no such form with dashes or points. */
static bool
read_auto(Str text, Reading *reading)
{
    int64_t count, per_second = 1;
    if (int_parse(text, &count)) {
        while (per_second < NANOS_PER_SECOND && count / per_second >= LAST_EPOCH_SECOND)
            per_second *= 1000;
        *reading = (Reading){moment_from_units(count, per_second), true, true};
        return seconds_in_range(reading->local.seconds);
    }
    Str rest = text;
    if (scan_while(&rest, char_is_digit).len <= 2 &&
        (scan_char(&rest, '-') || scan_char(&rest, '.')) && char_is_digit(scan_peek(rest, 0)))
        return false;
    return reading_parse(text, ORDER_MONTH_FIRST, false, zone_utc(), reading) == FAULT_NONE;
}

static Status
read_temporal(Str text, SfType to, const SfFormat *format, Value *value, Error *err)
{
    Reading reading;
    if (format ? mask_parse(&format->date, text, &reading) != FAULT_NONE
               : !read_auto(text, &reading) ||
                     !(to.kind == SF_TIME ? reading.has_time : reading.has_date))
        return refuse(text, to, format, err);
    Moment moment = reading.local;
    if (to.kind == SF_DATE) {
        value->integer = floor_div(moment.seconds, SECONDS_PER_DAY);
        return OK;
    }
    moment.nanos -= moment.nanos % (int64_t)decimal_powers[9 - to.scale];
    if (moment.nanos % 1000)
        return error_set(err, ERR_RUN, "'%s' has nanoseconds, which are not supported; use %s(6)",
                         SHOW(text), sf_kind_name(to.kind));
    if (to.kind > SF_TIMESTAMP_NTZ && reading.region)
        zone_to_instant(reading.region, moment.seconds, ZONE_DEFAULT, &moment.seconds);
    else if (to.kind > SF_TIMESTAMP_NTZ && reading.has_offset)
        moment.seconds -= reading.offset;
    if (to.kind == SF_TIMESTAMP_TZ && moment.seconds != reading.local.seconds)
        return error_set(err, ERR_RUN,
                         "'%s': a TIMESTAMP_TZ outside UTC is not supported; use TIMESTAMP_LTZ",
                         SHOW(text));
    if (to.kind == SF_TIME)
        value->integer =
            floor_mod(moment.seconds, SECONDS_PER_DAY) * NANOS_PER_SECOND + moment.nanos;
    else
        value->moment = moment;
    return OK;
}

static Status
recode(Arena *arena, TypeKind from, TypeKind to, const SfFormat *format, Value *value, Error *err)
{
    const char *encoding = format ? format->encoding : "HEX";
    Format spelling = {.mask = encoding[0] == 'H' ? "hex" : encoding[0] == 'B' ? "base64" : NULL};
    const Cast *cast;
    TRY(cast_new(arena, TYPE_OF(from), TYPE_OF(to), &spelling, &cast, err));
    return cast_value(cast, arena, *value, value, err);
}

Status
sf_text_to_value(Arena *arena, Str text, SfType to, bool wide, const SfFormat *format, Value *value,
                 Error *err)
{
    *value = (Value){0};
    Str bare = str_trim(text);
    if (format && format->number)
        bare = undress_number(arena, bare, format->text);
    int128 digits;
    switch (to.kind) {
    case SF_BOOLEAN:
        value->boolean = str_is_among_nocase(bare, "true t yes y on 1");
        return value->boolean || str_is_among_nocase(bare, "false f no n off 0")
                   ? OK
                   : refuse(text, to, format, err);
    case SF_NUMBER:
        if (!decimal_parse(bare, to.scale, ROUND_HALF_UP, &digits))
            return refuse(text, to, format, err);
        return sf_number_to_value(digits, to.scale, to, wide, value, err);
    case SF_FLOAT:
        return read_float(bare, &value->real) ? OK : refuse(text, to, format, err);
    case SF_BINARY:
        value->text = text;
        return recode(arena, TYPE_TEXT, TYPE_BINARY, format, value, err);
    case SF_TEXT:
        value->text = text;
        if (to.size && text.len > (size_t)to.size && utf8_length(text) > (size_t)to.size)
            return error_set(err, ERR_ROW, "'%s' is too long for VARCHAR(%d)", SHOW(text), to.size);
        return OK;
    default:
        return read_temporal(bare, to, format, value, err);
    }
}

static Str
spell_float(Arena *arena, const SfFormat *format, double real)
{
    int128 digits;
    if (!isfinite(real))
        return isnan(real) ? STR("NaN") : real < 0 ? STR("-inf") : STR("inf");
    if (format) {
        int scale = fabs(real) < 1e20 ? 17 : 0;
        if (decimal_from_double(real, scale, ROUND_HALF_UP, &digits))
            return sf_number_mask_print(arena, format->number, digits, scale);
    }
    Str text = value_to_text(arena, TYPE_OF(TYPE_DOUBLE), (Value){.real = real});
    return str_ends_with(text, STR(".0")) ? str_slice(text, 0, text.len - 2) : text;
}

static Str
spell_temporal(Arena *arena, SfType from, const SfFormat *format, Value value)
{
    Moment moment = from.kind == SF_DATE   ? (Moment){value.integer * SECONDS_PER_DAY}
                    : from.kind == SF_TIME ? moment_from_units(value.integer, NANOS_PER_SECOND)
                                           : value.moment;
    char *start = arena_text_begin(arena, format ? format->date.text_bytes : CALENDAR_TEXT_BYTES),
         *end;
    if (format) {
        end = mask_print(&format->date, 0, start, moment, zone_state(zone_utc(), 0));
    } else if (from.kind == SF_DATE) {
        end = date_print(start, value.integer);
    } else if (from.kind == SF_TIME) {
        end = time_print(start, moment.seconds * NANOS_PER_SECOND);
    } else {
        end = timestamp_print(start, (Moment){moment.seconds});
        *end++ = '.';
        end = uint_print_padded(end, (uint64_t)moment.nanos / 1000000, 3);
        if (from.kind != SF_TIMESTAMP_NTZ)
            end = mempcpy(end, " Z", 2);
    }
    return arena_text_end(arena, (size_t)(end - start));
}

Str
sf_value_to_text(Arena *arena, SfType from, bool wide, const SfFormat *format, Value value)
{
    Type physical = sf_type_physical(from, wide);
    Error ignored;
    if (from.kind == SF_FLOAT)
        return spell_float(arena, format, value.real);
    if (sf_is_temporal(from))
        return spell_temporal(arena, from, format, value);
    if (from.kind == SF_NUMBER && format)
        return sf_number_mask_print(arena, format->number, sf_number_digits(physical, value),
                                    from.scale);
    if (from.kind != SF_BINARY)
        return value_to_text(arena, physical, value);
    /* Neither HEX nor BASE64 can fail; UTF-8 is left to the caller. */
    if (recode(arena, TYPE_BINARY, TYPE_TEXT, format, &value, &ignored) != OK)
        return (Str){0};
    return format && format->encoding[0] != 'H' ? value.text : str_of(sf_upper(arena, value.text));
}
