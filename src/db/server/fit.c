/* Finds the values that a server's column would round, cut or refuse. */
#include "db/server/fit.h"

#include "data/bigdec.h"
#include "data/cast.h"
#include "data/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

int64_t
fit_tick_nanos(int decimals)
{
    return (int64_t)decimal_powers[9 - decimals];
}

double
fit_widen_float(float value)
{
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        char text[NUMBER_TEXT_BYTES];
        double real;
        snprintf(text, sizeof text, "%.*g", digits, (double)value);
        if (double_parse(str_of(text), &real) && (float)real == value)
            return real;
    }
    return value;
}

static const char *
misfit_double(const ColumnFit *fit, double real)
{
    if (!isfinite(real))
        return fit->finite_only ? "is not a finite number" : NULL;
    if (fit->has_scale && real != 0 && -double_shortest(real).exponent > fit->scale)
        return "would be rounded";
    if (fit->single_precision && (float)real != real && fit_widen_float((float)real) != real)
        return "would be rounded";
    return NULL;
}

static const char *
misfit_bigdec(const ColumnFit *fit, Arena *arena, Str value)
{
    if (!fit->has_scale)
        return NULL;
    if ((fit->scale < 0 || bigdec_scale(value) > fit->scale) &&
        bigdec_compare(value, bigdec_round(arena, value, fit->scale, ROUND_DOWN)) != 0)
        return "would be rounded";
    int whole_digits = 0;
    for (size_t i = 0; i < value.len && value.ptr[i] != '.'; i++)
        whole_digits += whole_digits || value.ptr[i] > '0';
    return whole_digits > MAX(fit->whole_digits, 0) ? "is out of range" : NULL;
}

static bool
is_unlisted_number(const char *choices, Str text)
{
    int64_t number;
    if (!int_parse(str_trim(text), &number))
        return false;
    for (Str rest = str_of(choices), choice; str_split(&rest, '\'', &choice);)
        if (str_equal(choice, text))
            return false;
    return true;
}

static const char *
misfit_text(const ColumnFit *fit, Str text)
{
    if (fit->choices && is_unlisted_number(fit->choices, text))
        return "is none of the choices";
    if (fit->max_bytes && text.len > fit->max_bytes)
        return "is too long";
    if (fit->exact_bytes && text.len < fit->max_bytes)
        return "would be padded";
    if (fit->no_nul && text.len && memchr(text.ptr, 0, text.len))
        return "holds a NUL character, which cannot be stored";
    for (size_t i = 0; fit->no_four_byte_characters && i < text.len; i++)
        if ((uint8_t)text.ptr[i] >= 0xF0)
            return "holds a four-byte character, which needs utf8mb4";
    return NULL;
}

static const char *
misfit_number(const ColumnFit *fit, int128 number, int64_t nanos)
{
    if (fit->has_range && (number || !fit->or_zero) &&
        (number < fit->lowest || number > fit->highest))
        return "is out of range";
    return nanos && fit->tick_nanos && nanos % fit->tick_nanos ? "would be rounded" : NULL;
}

/* Why the value does not fit, or NULL. */
static const char *
misfit(const ColumnFit *fit, Arena *arena, const Column *values, size_t row)
{
    switch (values->type.kind) {
    case TYPE_INT:
        return misfit_number(fit, values->ints[row], 0);
    case TYPE_DECIMAL:
        return misfit_number(fit, values->decimals[row], 0);
    case TYPE_TIME:
        return misfit_number(fit, 0, values->ints[row]);
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return misfit_number(fit, values->moments[row].seconds, values->moments[row].nanos);
    case TYPE_DOUBLE:
        return misfit_double(fit, values->doubles[row]);
    case TYPE_BIGDEC:
        return misfit_bigdec(fit, arena, values->texts[row]);
    case TYPE_TEXT:
    case TYPE_JSON:
    case TYPE_BINARY:
        return misfit_text(fit, values->texts[row]);
    default:
        return NULL;
    }
}

void
fit_check(const DbLoad *load, Batch *rows, RowErrors *errors)
{
    for (int i = 0; i < load->columns.count; i++) {
        const DbColumn *column = &load->table->columns.items[load->columns.items[i]];
        const ColumnFit *fit = column->details;
        const Column *values = batch_column(rows, i);
        for (size_t row = 0; row < rows->rows; row++) {
            const char *why =
                column_is_null(values, row) ? NULL : misfit(fit, rows->arena, values, row);
            if (!why)
                continue;
            Str text = value_to_text(rows->arena, values->type, column_get(values, row));
            row_errors_add(errors, row, column->name,
                           "'%s' %s in a column of type %s; change the value or the column's type",
                           SHOW(text), why, column->native_type ?: fit->type_name);
        }
    }
}
