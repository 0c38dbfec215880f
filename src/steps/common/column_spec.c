/* The option tables of a declared column. */
#include "steps/common/column_spec.h"

const Option format_options[] = {
    {.name = "format",
     .offset = offsetof(Format, mask),
     .help = "How values are spelt as text, such as %d.%m.%Y."},
    {OPTION(Format, timezone, OPT_TEXT), .help = "The zone of times that name none. Default: UTC."},
    {OPTION(Format, locale, OPT_TEXT), .help = "The language of month and day names."},
    {OPTION(Format, decimal_mark, OPT_TEXT), .help = "What stands before a number's fraction."},
    {OPTION(Format, group_mark, OPT_TEXT), .help = "What separates thousands."},
    {OPTION(Format, currency, OPT_TEXT), .help = "The currency sign of a number format."},
    {OPTION(Format, default_date, OPT_TEXT), .help = "The date of times whose format has none."},
    {OPTION(Format, lenient, OPT_BOOL), .help = "Lets the format accept what it would refuse."},
    {0},
};

const Option column_spec_options[] = {
    {OPTION(ColumnSpec, name, OPT_TEXT), .required = true, .help = "The column's name."},
    {OPTION(ColumnSpec, type, OPT_TYPE), .help = "Its type."},
    {OPTION_GROUP(ColumnSpec, format, format_options)},
    {OPTION(ColumnSpec, length, OPT_INT), .max = INT32_MAX, .help = "Its width when displayed."},
    {OPTION(ColumnSpec, precision, OPT_INT), .min = -1, .max = INT32_MAX,
     .help = "Its decimals when displayed."},
    {0},
};

static const char *
either(const char *own, const char *fallback)
{
    return own ? own : fallback;
}

Format
format_inherit(Format own, const Format *fallback)
{
    return (Format){
        .mask = either(own.mask, fallback->mask),
        .timezone = either(own.timezone, fallback->timezone),
        .locale = either(own.locale, fallback->locale),
        .decimal_mark = either(own.decimal_mark, fallback->decimal_mark),
        .group_mark = either(own.group_mark, fallback->group_mark),
        .currency = either(own.currency, fallback->currency),
        .default_date = either(own.default_date, fallback->default_date),
        .lenient = own.lenient || fallback->lenient,
    };
}

Field
column_spec_field(const ColumnSpec *spec)
{
    return (Field){.name = spec->name,
                   .type = spec->type,
                   .format = spec->format,
                   .length = (int)spec->length,
                   .precision = (int)spec->precision};
}

Field
column_spec_typed_field(const ColumnSpec *spec)
{
    Field field = column_spec_field(spec);
    field.type = field.type.kind == TYPE_NULL ? TYPE_OF(TYPE_TEXT) : field.type;
    return field;
}
