/* Converts between VARIANTs and Snowflake's other types, and runs kernels on VARIANTs. */
#include "front/snowflake/semi/value.h"

#include "data/calendar.h"
#include "data/cast.h"
#include "data/number.h"

const char *
sf_variant_type_name(Variant value)
{
    static const char *const names[] = {
        "NULL_VALUE", "BOOLEAN", "INTEGER",    "DECIMAL",       "DOUBLE",        "VARCHAR",
        "BINARY",     "DATE",    "TIME",       "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ",
        "OBJECT",     "ARRAY",   "NULL_VALUE", "NULL_VALUE"};
    return names[variant_kind(value)];
}

Variants
sf_elements(Arena *arena, Variant container, int extra)
{
    VariantView view = variant_view(container);
    Variants elements = {RAW_ARRAY(arena, Variant, view.count + (size_t)extra), (int)view.count};
    for (size_t i = 0; i < view.count; i++)
        elements.items[i] = variant_entry(&view, i).value;
    return elements;
}

Status
sf_variant_from_value(Arena *arena, SfKind kind, Type physical, Value value, Variant *made,
                      Error *err)
{
    if (kind >= SF_VARIANT && !value.null)
        return variant_open(arena, value.text, made, err);
    *made = variant_of_value(arena, physical, value);
    if (kind == SF_TIMESTAMP_TZ && made->len)
        *(char *)made->ptr = VARIANT_VERSION | VARIANT_ZONED;
    return OK;
}

static Status
refuse(Arena *arena, Variant from, SfType to, Error *err)
{
    return error_set(err, ERR_ROW, "cannot cast the VARIANT value %s to %s",
                     SHOW(variant_to_text(arena, from, VARIANT_COMPACT)), sf_type_name(arena, to));
}

static Status
cast_elements(Arena *arena, Variant *array, const SfTarget *to, Error *err)
{
    SfTarget each = {*to->type.element, .wide = true};
    Variants elements = sf_elements(arena, *array, 0);
    for (int i = 0; i < elements.count; i++) {
        Value value;
        TRY(sf_variant_to_value(arena, elements.items[i], &each, &value, err));
        TRY(sf_variant_from_value(arena, each.type.kind, sf_type_physical(each.type, true), value,
                                  &elements.items[i], err));
    }
    *array = variant_array(arena, elements.items, (size_t)elements.count);
    return OK;
}

static Status
to_semi_structured(Arena *arena, Variant from, const SfTarget *to, Value *value, Error *err)
{
    if (to->type.kind == SF_OBJECT && variant_kind(from) != VARIANT_OBJECT)
        return refuse(arena, from, to->type, err);
    if (to->type.kind == SF_ARRAY && variant_kind(from) != VARIANT_ARRAY)
        from = variant_array(arena, &from, 1);
    if (to->type.element)
        TRY(cast_elements(arena, &from, to, err));
    TRY(variant_seal(arena, from, &value->text, err));
    if (value->text.ptr == from.ptr)
        value->text = arena_str(arena, from);
    return OK;
}

static Str
scalar_text(Arena *arena, Variant from, Type type, Value scalar)
{
    if (type.kind == TYPE_TEXT)
        return arena_str(arena, scalar.text);
    if (type.kind == TYPE_NULL || type.kind == TYPE_INT || type.kind == TYPE_DECIMAL)
        return variant_to_text(arena, from, VARIANT_COMPACT);
    return sf_value_to_text(arena, sf_type_of_physical(type), false, NULL, scalar);
}

/* From a number or a boolean to either. */
static Status
to_arithmetic(Arena *arena, Variant from, const SfTarget *to, Value *value, Error *err)
{
    Value scalar;
    Type type = variant_scalar(from, &scalar);
    bool is_double = type.kind == TYPE_DOUBLE;
    int128 digits = type.kind == TYPE_BOOL ? scalar.boolean : sf_number_digits(type, scalar);
    if (to->type.kind == SF_BOOLEAN) {
        value->boolean = is_double ? scalar.real != 0 : digits != 0;
        return OK;
    }
    if (to->type.kind == SF_FLOAT) {
        value->real = is_double ? scalar.real : decimal_to_double(digits, type.scale);
        return OK;
    }
    if (is_double && !decimal_from_double(scalar.real, to->type.scale, ROUND_HALF_UP, &digits))
        return refuse(arena, from, to->type, err);
    return sf_number_to_value(digits, is_double ? to->type.scale : type.scale, to->type, to->wide,
                              value, err);
}

static bool
is_short_number(Str text)
{
    int64_t number;
    return text.len <= 8 && int_parse(text, &number) && number;
}

static Status
to_scalar(Arena *arena, Variant from, const SfTarget *to, Value *value, Error *err)
{
    SfKind kind = to->type.kind;
    Value scalar;
    Type type = variant_scalar(from, &scalar);
    bool is_number = type_is_number(type);
    if (kind == SF_TEXT) {
        value->text = scalar_text(arena, from, type, scalar);
        return OK;
    }
    if (kind == SF_BINARY && type.kind == TYPE_BINARY) {
        value->text = arena_str(arena, scalar.text);
        return OK;
    }
    if (kind <= SF_FLOAT && (is_number || type.kind == TYPE_BOOL))
        return to_arithmetic(arena, from, to, value, err);
    if (type.kind == TYPE_TEXT && to->doubts_epochs && !to->format && is_short_number(scalar.text))
        return error_set(err, ERR_ROW,
                         "'%s' would be a time in the 1970s; set the file format's DATE_FORMAT or "
                         "TIMESTAMP_FORMAT, or convert it in a select",
                         SHOW(scalar.text));
    if (type.kind == TYPE_TEXT)
        return sf_text_to_value(arena,
                                kind == SF_BINARY ? arena_str(arena, scalar.text) : scalar.text,
                                to->type, to->wide, to->format, value, err);
    bool is_moment = type.kind == TYPE_TIMESTAMP || type.kind == TYPE_INSTANT;
    if (is_moment && kind == SF_TIME) {
        type = TYPE_OF(TYPE_TIME);
        scalar.integer = floor_mod(scalar.moment.seconds, SECONDS_PER_DAY) * NANOS_PER_SECOND +
                         scalar.moment.nanos;
    }
    if (type.kind == TYPE_TIME ? kind != SF_TIME
        : is_number            ? !sf_is_timestamp(to->type)
                               : !type_is_temporal(type) || !sf_is_temporal(to->type))
        return refuse(arena, from, to->type, err);
    return sf_text_to_value(arena, value_to_text(arena, type, scalar), to->type, to->wide, NULL,
                            value, err);
}

Status
sf_variant_to_value(Arena *arena, Variant from, const SfTarget *to, Value *value, Error *err)
{
    *value = (Value){.null = to->type.kind == SF_VARIANT ? !from.len : !variant_is_something(from)};
    if (value->null)
        return OK;
    Status st = sf_is_semi_structured(to->type) ? to_semi_structured(arena, from, to, value, err)
                                                : to_scalar(arena, from, to, value, err);
    if (st != OK)
        *value = (Value){.null = true};
    return st == ERR_ROW && to->try ? OK : st;
}

/* ---- Kernels ---- */

typedef struct {
    SfSemiKernel kernel;
    char *letters;
    SfKind *kinds;
    bool seals;
} Semi;

static Status
run_semi(DuckRow *row, Error *err)
{
    const Semi *semi = row->context;
    Value *args = (Value *)row->args;
    for (int i = 0; i < row->count; i++) {
        char letter = semi->letters[i];
        if (args[i].null && letter != '.' && letter != 'v') {
            row->result.null = true;
            return OK;
        }
        if (letter == '.' || semi->kinds[i] >= SF_VARIANT)
            TRY(sf_variant_from_value(row->arena, semi->kinds[i], row->types[i], args[i],
                                      &args[i].text, err));
    }
    row->context = semi->kernel.context;
    Status st = semi->kernel.compute(row, err);
    row->context = semi;
    if (st != OK || !semi->seals)
        return st;
    row->result.null = !row->result.text.len;
    return variant_seal(row->arena, row->result.text, &row->result.text, err);
}

SfTerm
sf_semi_kernel(SfBinder *b, const char *key, SfSemiKernel kernel, const SfTerm *args, int count,
               SfType gives)
{
    Semi *semi = NEW(b->arena, Semi);
    *semi = (Semi){kernel, NEW_ARRAY(b->arena, char, count + 1), NEW_ARRAY(b->arena, SfKind, count),
                   sf_is_semi_structured(gives)};
    const char *letter = kernel.takes;
    for (int i = 0; i < count; i++) {
        letter += *letter == '?';
        semi->letters[i] = *letter;
        semi->kinds[i] = args[i].type.kind;
        letter += letter[1] != '*';
    }
    Buf unique = {0};
    buf_printf(&unique, "%s as %d of", key, gives.kind);
    for (int i = 0; i < count; i++)
        buf_printf(&unique, " %d", semi->kinds[i]);
    return sf_kernel(b, buf_finish(&unique, b->arena),
                     (DuckScalar){run_semi, semi, .sees_nulls = true}, args, count, gives);
}

SfTerm
sf_bind_semi(SfBinder *b, SfCall *call)
{
    static const char letters[] = "tibvao";
    static const SfKind kinds[] = {SF_TEXT, SF_NUMBER, SF_BOOLEAN, SF_VARIANT, SF_ARRAY, SF_OBJECT};
    const SfFunction *function = call->function;
    SfKind kind = kinds[strchr(letters, function->gives) - letters];
    return sf_semi_kernel(
        b, call->name, (SfSemiKernel){function->takes, function->kernel, call->name}, call->args,
        call->count, kind == SF_NUMBER ? sf_number(SF_NARROW_DIGITS, 0) : sf_type(kind));
}
