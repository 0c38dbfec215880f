/* Observes scalar values, and widens types so that no value changes. */
#include "steps/load/scalars.h"

#include "data/cast.h"
#include "data/json_scan.h"
#include "data/number.h"
#include "data/spelling.h"

#include <float.h>

enum { INT_DIGITS = 19, USUAL_DIGITS = 18, SPARE_DIGITS = 3, FAR_TOO_MANY_DIGITS = 1000 };

static const Extent text_extent = {.type.kind = TYPE_TEXT};

static int
int_digits(Type type)
{
    return type.size == 8 ? 3 : type.size == 16 ? 5 : type.size == 32 ? 10 : INT_DIGITS;
}

Extent
extent_of(Type type)
{
    Extent extent = {type, .scale = type.scale};
    if (type.kind == TYPE_BIGDEC)
        return text_extent;
    if (type.kind == TYPE_INT)
        extent.whole_digits = int_digits(type);
    else if (type.kind == TYPE_DECIMAL)
        extent.whole_digits = (type.size ? type.size : DECIMAL_MAX_DIGITS) - type.scale;
    else if (type.kind == TYPE_DOUBLE)
        extent.whole_digits = FAR_TOO_MANY_DIGITS;
    extent.past_double = type.kind != TYPE_DOUBLE && extent.whole_digits + extent.scale > DBL_DIG;
    return extent;
}

/* A decimal where one can hold the digits, else a double where that changes nothing. */
static Extent
settle_number(Extent extent)
{
    int digits = extent.whole_digits + extent.scale;
    if (digits > DECIMAL_MAX_DIGITS)
        return extent.past_double ? text_extent : extent_of(TYPE_OF(TYPE_DOUBLE));
    int size = digits + SPARE_DIGITS <= USUAL_DIGITS ? USUAL_DIGITS : DECIMAL_MAX_DIGITS;
    extent.type = (Type){TYPE_DECIMAL, size, extent.scale};
    return extent;
}

static int
clamp_digits(int64_t count)
{
    return (int)MAX(MIN(count, FAR_TOO_MANY_DIGITS), 0);
}

Extent
extent_of_number(Str text)
{
    Numeral numeral;
    int64_t integer;
    if (!numeral_scan(text, &numeral))
        return text_extent;
    int64_t point = numeral_point(&numeral);
    Extent extent = {
        TYPE_OF(TYPE_INT), clamp_digits(point), clamp_digits(numeral_digit_count(&numeral) - point),
        (text.len > DBL_DIG || numeral.has_exponent) && !spelling_fits_double(text, &numeral)};
    bool whole = !numeral.fraction.len && !numeral.has_exponent;
    return whole && (point < INT_DIGITS || int_parse(text, &integer)) ? extent
                                                                      : settle_number(extent);
}

Extent
extent_join(Extent a, Extent b)
{
    if (a.type.kind == TYPE_NULL || b.type.kind == TYPE_NULL)
        return a.type.kind == TYPE_NULL ? b : a;
    if (a.type.kind > b.type.kind)
        return extent_join(b, a);
    if (type_is_number(a.type) && type_is_number(b.type)) {
        Extent both = {TYPE_OF(TYPE_INT), MAX(a.whole_digits, b.whole_digits),
                       MAX(a.scale, b.scale), a.past_double || b.past_double};
        return b.type.kind == TYPE_INT ? both : settle_number(both);
    }
    bool widens = a.type.kind == TYPE_DATE && b.type.kind == TYPE_TIMESTAMP;
    return a.type.kind == b.type.kind || widens ? (Extent){TYPE_OF(b.type.kind)} : text_extent;
}

bool
extent_fits(Extent extent, Type type)
{
    TypeKind kind = extent.type.kind;
    if (kind == TYPE_NULL || (type.kind == TYPE_TEXT && kind != TYPE_BINARY))
        return true;
    if (type.kind == TYPE_INT)
        return kind == TYPE_INT && (!type.size || extent.whole_digits < int_digits(type));
    if (type.kind == TYPE_DECIMAL)
        return type_is_number(extent.type) && extent.scale <= type.scale &&
               extent.whole_digits <= extent_of(type).whole_digits;
    if (type.kind == TYPE_DOUBLE || type.kind == TYPE_BIGDEC)
        return type_is_number(extent.type) && (type.kind == TYPE_BIGDEC || !extent.past_double);
    return kind == type.kind || (kind == TYPE_DATE && type.kind == TYPE_TIMESTAMP);
}

/* Whether a time has a digit other than 0 after the sixth of its fraction. */
static inline bool
is_past_microseconds(Str text)
{
    const char *point = text.len > 15 ? memrchr(text.ptr, '.', text.len) : NULL;
    for (size_t at = 1; point && point + at < text.ptr + text.len && char_is_digit(point[at]); at++)
        if (at > 6 && point[at] != '0')
            return true;
    return false;
}

void
scalars_add_string(Scalars *scalars, Str content)
{
    scalars->has_strings = true;
    scalars->longest_bytes = MAX(scalars->longest_bytes, content.len);
    if (scalars->plain_strings)
        return;
    /* JSON has numbers and booleans of its own, so a string can only be an ISO date or time. */
    scalars->plain_strings = content.len < 10 || content.ptr[4] != '-' || content.ptr[7] != '-';
    if (scalars->plain_strings)
        return;
    infer_observe(&scalars->inference, content);
    scalars->past_microseconds |= is_past_microseconds(content);
}

void
scalars_add_token(Scalars *scalars, Str token)
{
    scalars->longest_bytes = MAX(scalars->longest_bytes, token.len);
    if (*token.ptr > '9') {
        if (scalars->typed.type.kind != TYPE_BOOL)
            scalars->typed = extent_join(scalars->typed, (Extent){TYPE_OF(TYPE_BOOL)});
        return;
    }
    /* Most numbers are no longer than one seen before. */
    const Extent *seen = &scalars->numbers;
    JsonFault unused;
    const char *whole = token.ptr + (*token.ptr == '-'), *end = token.ptr + token.len;
    const char *point = json_scan_digits(whole, end + 1, &unused), *last = point;
    if (point < end && *point == '.')
        last = json_scan_digits(point + 1, end + 1, &unused);
    if (last != end || token.len > DBL_DIG || point - whole > seen->whole_digits ||
        end - point > seen->scale + (seen->scale > 0))
        scalars->numbers = extent_join(*seen, extent_of_number(token));
}

void
scalars_add_typed(Scalars *scalars, const Column *column, size_t rows)
{
    TypeKind kind = column->type.kind;
    scalars->typed = extent_join(scalars->typed, extent_of(column->type));
    for (size_t row = 0; row < rows && kind == TYPE_TEXT; row++)
        scalars->longest_bytes = MAX(scalars->longest_bytes, column->texts[row].len);
    for (size_t row = 0; row < rows && kind >= TYPE_TIME; row++)
        if ((kind == TYPE_TIME ? column->ints[row] : column->moments[row].nanos) % 1000)
            scalars->past_microseconds = true;
}

void
scalars_add_numbers(Scalars *scalars, Arena *arena, const Column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (!column_is_null(column, row)) {
            Str text = value_to_text(arena, column->type, column_get(column, row));
            scalars->typed = extent_join(scalars->typed, extent_of_number(text));
        }
}

/* Whether it is a number but for a currency, a percent sign or an accountant's minus. */
static bool
is_amount(Str text)
{
    static const char *const marks[] = {"$", "€", "£", "¥", "₹", "%", "(", ")", "−", "-"};
    Str bare = str_trim(text);
    for (size_t before = 0; before != bare.len;) {
        before = bare.len;
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            Str mark = str_of(marks[i]);
            bare = str_slice(bare, str_starts_with(bare, mark) ? mark.len : 0, bare.len);
            bare.len -= str_ends_with(bare, mark) ? mark.len : 0;
            bare = str_trim(bare);
        }
    }
    Inference alone = {0};
    infer_observe(&alone, bare);
    return bare.len && bare.len < str_trim(text).len &&
           !(alone.point.refused && alone.comma.refused);
}

void
scalars_add_text(Scalars *scalars, const Column *column, size_t rows, char separator)
{
    Inference *inference = &scalars->inference;
    scalars->has_text = true;
    scalars->separator = (char)MAX(scalars->separator, separator);
    for (size_t row = 0; row < rows; row++)
        scalars->longest_bytes = MAX(scalars->longest_bytes, column->texts[row].len);
    if (infer_is_text(inference))
        return;
    size_t fitting = infer_observe_all(inference, column->texts, rows);
    for (size_t row = 0; row < fitting; row++)
        scalars->past_microseconds |= is_past_microseconds(column->texts[row]);
    Str misfit = fitting < rows ? column->texts[fitting] : (Str){0};
    if (misfit.len && misfit.len < sizeof scalars->amount && is_amount(misfit))
        memcpy(scalars->amount, misfit.ptr, misfit.len);
}

void
scalars_merge(Scalars *into, const Scalars *other)
{
    if (!infer_is_text(&into->inference))
        memcpy(into->amount, other->amount, sizeof into->amount);
    infer_merge(&into->inference, &other->inference);
    into->numbers = extent_join(into->numbers, other->numbers);
    into->typed = extent_join(into->typed, other->typed);
    into->has_text |= other->has_text;
    into->has_strings |= other->has_strings;
    into->plain_strings |= other->plain_strings;
    into->past_microseconds |= other->past_microseconds;
    into->separator = (char)MAX(into->separator, other->separator);
    into->longest_bytes = MAX(into->longest_bytes, other->longest_bytes);
}

/* A doubt is settled by one more value, that can be read in only the wanted way. */
static Inferred
infer_spelt(Arena *arena, const Scalars *scalars, Spellings given)
{
    static const char *const witnesses[][2] = {
        {"day-first", "31/12/2000"},   {"day-first", "31/12/2000 00:00:00 +00:00"},
        {"month-first", "12/31/2000"}, {"month-first", "12/31/2000 00:00:00 +00:00"},
        {"point", "1,000,000"},        {"comma", "1.000.000"}};
    const char *spellings[] = {given.date_order, given.earlier};
    char mark = !given.decimal_mark ? '\0' : text_equal(given.decimal_mark, "comma") ? ',' : '.';
    Inferred inferred = infer_result_marked(arena, &scalars->inference, scalars->separator, mark);
    for (size_t i = 0; inferred.doubt && i < COUNT_OF(spellings); i++) {
        for (size_t j = 0; j < COUNT_OF(witnesses); j++) {
            if (!text_equal(witnesses[j][0], spellings[i]))
                continue;
            Inference more = scalars->inference;
            infer_observe(&more, str_of(witnesses[j][1]));
            Inferred settled = infer_result(arena, &more, scalars->separator);
            if (settled.type.kind != TYPE_TEXT)
                return settled;
        }
    }
    return inferred;
}

Format
scalars_add_file(Arena *arena, Scalars *into, const Scalars *file, Spellings spellings)
{
    Inferred own = infer_spelt(arena, file, spellings);
    infer_files_add(&into->files, &file->inference, &own, file->separator);
    scalars_merge(into, file);
    return own.format;
}

static Extent
inferred_extent(const Scalars *scalars, const Inference *inference, const Inferred *inferred)
{
    const InferNumbers *numbers =
        inferred->format.decimal_mark ? &inference->comma : &inference->point;
    if (scalars->plain_strings || (scalars->has_strings && !type_is_temporal(inferred->type)))
        return text_extent;
    if (!inference->count)
        return (Extent){0};
    if (inferred->type.kind != TYPE_INT && inferred->type.kind != TYPE_DECIMAL)
        return extent_of(inferred->type);
    return (Extent){inferred->type, numbers->whole_digits, numbers->scale, numbers->past_double};
}

ScalarType
scalars_type(Arena *arena, const Scalars *scalars, Spellings given)
{
    Inferred inferred = infer_spelt(arena, scalars, given);
    const Inference *inference = &scalars->inference;
    bool by_file = !scalars->has_strings && infer_files_differ(arena, &scalars->files, &inferred);
    if (by_file) {
        inference = &scalars->files.plain;
        inferred = infer_files_result(arena, &scalars->files);
    }
    const Format *format = &inferred.format;
    ScalarType result = {inferred_extent(scalars, inference, &inferred),
                         *format,
                         inferred.doubt,
                         format->mask,
                         inference->example,
                         .by_file = by_file};
    if (*scalars->amount)
        result.amount = arena_printf(arena,
                                     "'%s' is not a plain number; to read it as one, give the "
                                     "column a type and a `format` in a pipeline",
                                     SHOW(str_of(scalars->amount)));
    if (!by_file && type_is_number(inferred.type) &&
        (format->group_mark || inferred.type.kind != TYPE_INT))
        result.spelling = format->decimal_mark ? "comma" : "point";
    result.extent = extent_join(result.extent, extent_join(scalars->numbers, scalars->typed));
    /* JSON's numbers would be misread with the marks of a flat file. */
    bool clash = scalars->numbers.type.kind && (format->decimal_mark || format->group_mark);
    if (clash || (scalars->past_microseconds && type_is_temporal(result.extent.type)))
        result.extent = text_extent;
    return result;
}
