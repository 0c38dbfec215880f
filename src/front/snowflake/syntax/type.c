/* Names of Snowflake's types, their physical forms, and the type that two of them share. */
#include "front/snowflake/syntax/type.h"

static const struct {
    const char *name;
    TypeKind physical;
} kinds[] = {
    [SF_NULL] = {"NULL", TYPE_TEXT},
    [SF_BOOLEAN] = {"BOOLEAN", TYPE_BOOL},
    [SF_NUMBER] = {"NUMBER", TYPE_DECIMAL},
    [SF_FLOAT] = {"FLOAT", TYPE_DOUBLE},
    [SF_TEXT] = {"TEXT", TYPE_TEXT},
    [SF_BINARY] = {"BINARY", TYPE_BINARY},
    [SF_DATE] = {"DATE", TYPE_DATE},
    [SF_TIME] = {"TIME", TYPE_TIME},
    [SF_TIMESTAMP_NTZ] = {"TIMESTAMP_NTZ", TYPE_TIMESTAMP},
    [SF_TIMESTAMP_LTZ] = {"TIMESTAMP_LTZ", TYPE_INSTANT},
    [SF_TIMESTAMP_TZ] = {"TIMESTAMP_TZ", TYPE_INSTANT},
    [SF_VARIANT] = {"VARIANT", TYPE_BINARY},
    [SF_OBJECT] = {"OBJECT", TYPE_BINARY},
    [SF_ARRAY] = {"ARRAY", TYPE_BINARY},
};

const char *
sf_kind_name(SfKind kind)
{
    return kinds[kind].name;
}

const char *
sf_type_name(Arena *arena, SfType type)
{
    const char *name = sf_kind_name(type.kind);
    if (type.kind == SF_NUMBER)
        return arena_printf(arena, "NUMBER(%d,%d)", type.size, type.scale);
    if (type.kind == SF_TEXT)
        return arena_printf(arena, "VARCHAR(%d)", type.size ? type.size : SF_TEXT_LENGTH);
    if (type.kind == SF_BINARY)
        return arena_printf(arena, "BINARY(%d)", type.size ? type.size : SF_BINARY_LENGTH);
    if (type.kind == SF_TIME || sf_is_timestamp(type))
        return arena_printf(arena, "%s(%d)", name, type.scale);
    if (type.element)
        return arena_printf(arena, "ARRAY(%s)", sf_type_name(arena, *type.element));
    return name;
}

Type
sf_type_physical(SfType type, bool wide)
{
    if (type.kind != SF_NUMBER)
        return TYPE_OF(kinds[type.kind].physical);
    if (type.scale)
        return (Type){TYPE_DECIMAL, type.size, type.scale};
    if (wide && type.size > SF_NARROW_DIGITS)
        return (Type){TYPE_DECIMAL, DECIMAL_MAX_DIGITS, 0};
    return TYPE_OF(TYPE_INT);
}

SfType
sf_type_of_physical(Type type)
{
    if (type.kind == TYPE_DECIMAL)
        return sf_number(type.size, type.scale);
    if (type.kind == TYPE_INT || type.kind == TYPE_BIGDEC)
        return sf_type(SF_NUMBER);
    for (SfKind kind = SF_BOOLEAN; kind < SF_VARIANT; kind++)
        if (kinds[kind].physical == type.kind)
            return sf_type(kind);
    return sf_type(SF_TEXT);
}

static SfType
common_number(SfType a, SfType b)
{
    int scale = MAX(a.scale, b.scale);
    return sf_number(MAX(a.size - a.scale, b.size - b.scale) + scale, scale);
}

static SfType
common_of_kind(SfType a, SfType b)
{
    if (a.kind == SF_NUMBER)
        return common_number(a, b);
    return (SfType){a.kind, a.size && b.size ? MAX(a.size, b.size) : 0, MAX(a.scale, b.scale)};
}

bool
sf_type_common(SfType a, SfType b, SfType *common)
{
    if (a.kind > b.kind)
        return sf_type_common(b, a, common);
    if (a.kind == b.kind)
        *common = common_of_kind(a, b);
    else if (a.kind == SF_NULL)
        *common = b;
    else if (sf_is_semi_structured(a))
        *common = a.kind == SF_VARIANT ? a : sf_type(SF_VARIANT);
    else if (b.kind == SF_VARIANT)
        *common = a.kind == SF_NUMBER ? b : sf_type(a.kind);
    else if (a.kind == SF_NUMBER && b.kind == SF_TEXT)
        *common = common_number(a, sf_number(18, 5));
    else if (a.kind <= SF_FLOAT && b.kind <= SF_TEXT)
        *common = a.kind == SF_BOOLEAN ? a : sf_type(SF_FLOAT);
    else if (sf_is_temporal(b) && (a.kind == SF_TEXT || a.kind == SF_DATE || sf_is_timestamp(a)))
        *common = sf_type(b.kind);
    else
        return false;
    return a.kind != SF_DATE || b.kind != SF_TIME;
}
