/* Options that describe a column, shared by every step that declares some. */
#pragma once

#include "engine/step.h"

typedef struct {
    const char *name;
    Type type; /* TYPE_NULL when not declared */
    Format format;
    int64_t length, precision;
} ColumnSpec;

typedef LIST(ColumnSpec) ColumnSpecList;

/* format, timezone, locale, decimal_mark...: the members of a Format, for OPTION_GROUP. */
extern const Option format_options[];
/* name, type, length, precision and the format options. Use it as the members of a list, or as the
 * first OPTION_GROUP of a larger struct. */
extern const Option column_spec_options[];

/* `own`, with what it leaves unsaid taken from `fallback`. */
Format format_inherit(Format own, const Format *fallback);
Field column_spec_field(const ColumnSpec *spec);
/* The same, but text if it declares no type. */
Field column_spec_typed_field(const ColumnSpec *spec);
