/* Reads the description of a Kettle field, and writes it as a column or a conversion. */
#include "front/kettle/fields.h"

#include "expr/expr.h"
#include "front/kettle/compute.h"

KettleTrim
kettle_trim_read(const Setting *from, const char *path)
{
    return setting_is(from, path, "left")    ? KETTLE_TRIM_LEFT
           : setting_is(from, path, "right") ? KETTLE_TRIM_RIGHT
           : setting_is(from, path, "both")  ? KETTLE_TRIM_BOTH
                                             : KETTLE_TRIM_NONE;
}

const char *
kettle_trim_name(KettleTrim trim)
{
    static const char *const names[] = {NULL, "left", "right", "both"};
    return names[trim];
}

int
kettle_size_read(const Setting *field, const char *path)
{
    int64_t size = setting_int(field, path, -1);
    return size < 0 || size > INT32_MAX ? -1 : (int)size;
}

KettleField
kettle_field_read(KettleStep *step, const Setting *field)
{
    const char *type = setting_text(field, "type");
    if (text_equal_nocase(type, "Serializable"))
        kettle_refuse(step, "fields of the type Serializable are not supported");
    return (KettleField){.name = kettle_get(step, field, "name"),
                         .type = java_type_parse(type),
                         .pattern = kettle_get(step, field, "format"),
                         .decimal = kettle_get(step, field, "decimal"),
                         .group = kettle_get(step, field, "group"),
                         .currency = kettle_get(step, field, "currency"),
                         .length = kettle_size_read(field, "length"),
                         .precision = kettle_size_read(field, "precision"),
                         .trim = kettle_trim_read(field, "trim_type")};
}

void
kettle_field_describe(Node *column, const KettleField *field)
{
    node_add_text(column, "format", java_mask(column->arena, field->type, field->pattern));
    if (!text_equal(field->decimal, "."))
        node_add_text(column, "decimal_mark", field->decimal);
    if (!text_equal(field->group, ","))
        node_add_text(column, "group_mark", field->group);
    if (field->pattern && strstr(field->pattern, "\u00A4"))
        node_add_text(column, "currency", field->currency);
    bool is_time = field->type == JAVA_DATE || field->type == JAVA_TIMESTAMP;
    node_add_text(column, "timezone", field->timezone ? field->timezone : is_time ? "local" : NULL);
    node_add_text(column, "locale", field->locale);
    if (field->lenient)
        node_add_bool(column, "lenient", true);
    if (field->length > 0)
        node_add_int(column, "length", field->length);
    if (field->length > 0 || field->precision > 0)
        node_add_int(column, "precision", MAX(field->precision, -1));
}

Node *
kettle_field_add(Node *columns, const KettleField *field)
{
    Node *column = node_add(columns, NULL, NODE_MAP);
    node_add_text(column, "name", field->name ? field->name : "");
    node_add_text(column, "type", TYPE_NAME(java_type_stored(field->type)));
    kettle_field_describe(column, field);
    return column;
}

static const char *
cast_text(Arena *arena, const char *expr, JavaType type)
{
    if (type == JAVA_STRING)
        return arena_printf(arena, "java_text(%s)", expr);
    return type ? arena_printf(arena, "java_cast(%s, '%s')", expr, java_type_name(type)) : expr;
}

Node *
kettle_field_compute(Node *columns, const KettleField *field, const char *expr)
{
    Node *column = kettle_set(columns, field->name, cast_text(columns->arena, expr, field->type));
    kettle_field_describe(column, field);
    return column;
}

const char *
kettle_column(KettleStep *step, const char *name)
{
    return expr_quote_name(step->arena, name ? name : "");
}

const char *
kettle_cast(KettleStep *step, const char *expr, JavaType type)
{
    return cast_text(step->arena, expr, type);
}

/* The text `expr` without the spaces, tabs and line ends at those sides. */
static const char *
trimmed(KettleStep *step, const char *expr, KettleTrim trim)
{
    static const char *const functions[] = {NULL, "ltrim", "rtrim", "trim"};
    return trim ? arena_printf(step->arena, "%s(%s, ' \t\r\n')", functions[trim], expr) : expr;
}

const char *
kettle_formatted(KettleStep *step, const char *expr, const KettleField *field)
{
    if (field->decimal || field->group || field->currency)
        expr = arena_printf(step->arena, "java_format(%s, %s, %s, %s, %s)", expr,
                            kettle_quote(step, field->pattern), kettle_quote(step, field->decimal),
                            kettle_quote(step, field->group), kettle_quote(step, field->currency));
    else if (field->pattern)
        expr = arena_printf(step->arena, "java_format(%s, %s)", expr,
                            kettle_quote(step, field->pattern));
    return expr;
}

const char *
kettle_parse(KettleStep *step, const char *expr, const KettleField *field)
{
    expr = trimmed(step, expr, field->trim);
    if (field->type == JAVA_STRING || field->type == JAVA_NONE)
        return expr;
    return kettle_cast(step, kettle_formatted(step, expr, field), field->type);
}
