/* Kettle's fields as our columns. data/java_value.h maps the types, and has the default masks.
 *
 * A field's mask, marks, length, precision and case flag are set where it is born, as the options
 * of a column (steps/common/column_spec.h), and travel in its Field. To convert a value whose type
 * is only known at bind, use the functions java_cast, java_cast_like, java_text, java_parse_like
 * and java_format; from C, expr_java_cast or java_cast_new. Trimming is done at birth. */
#pragma once

#include "data/java_value.h"
#include "front/kettle/step.h"

typedef enum { KETTLE_TRIM_NONE, KETTLE_TRIM_LEFT, KETTLE_TRIM_RIGHT, KETTLE_TRIM_BOTH } KettleTrim;

/* The texts are as the document needs them (see file.h), and may be NULL. */
typedef struct {
    const char *name;
    JavaType type;
    const char *pattern, *decimal, *group, *currency, *locale, *timezone;
    int length, precision; /* -1 for none */
    KettleTrim trim;
    bool lenient;
} KettleField;

/* Reads the usual tags under a <field>: name, type, format, decimal, group, currency, length,
 * precision and trim_type. For other tags, fill the struct yourself. */
KettleField kettle_field_read(KettleStep *step, const Setting *field);
/* A length or a precision, or -1. */
int kettle_size_read(const Setting *from, const char *path);
KettleTrim kettle_trim_read(const Setting *from, const char *path);

/* "left", "right" or "both", as our options spell them; NULL for none. */
const char *kettle_trim_name(KettleTrim trim);

/* Adds to the list `columns` a map with the field's name, type (text for JAVA_NONE) and format, and
 * gives it. A reader given that column parses text as Kettle does. Trim is left to the caller. */
Node *kettle_field_add(Node *columns, const KettleField *field);
/* Adds only the format, length and precision to a column's map. */
void kettle_field_describe(Node *column, const KettleField *field);
/* Adds to the `columns` of a compute step: `expr` converted to the field's type by its own format
 * (left as it is for JAVA_NONE), and then described by the field. */
Node *kettle_field_compute(Node *columns, const KettleField *field, const char *expr);

/* Expressions. A column's name, from a text that is ready for the document. */
const char *kettle_column(KettleStep *step, const char *name);
/* `expr` as that type, by its own format; `expr` itself for JAVA_NONE. */
const char *kettle_cast(KettleStep *step, const char *expr, JavaType type);
/* `expr` with the field's pattern and marks, by which it is then converted. */
const char *kettle_formatted(KettleStep *step, const char *expr, const KettleField *field);
/* The text `expr` read with the field's trim, pattern and marks, as the field's type. */
const char *kettle_parse(KettleStep *step, const char *expr, const KettleField *field);
