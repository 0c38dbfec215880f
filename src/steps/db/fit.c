/* Values on their way into a database: converted to the column's type, and compared with it. */
#include "data/cast.h"
#include "expr/eval.h"
#include "steps/db/access.h"

static bool
has_seconds(Type type)
{
    return type.kind >= TYPE_TIME && type.kind <= TYPE_INSTANT;
}

static Fit
fit_start(const Access *access, const Expr *source, const char *name)
{
    const Field *field = expr_field(source);
    /* A double that has a precision is rounded to it. This is Kettle's way. */
    bool rounds = access->jdbc && field->type.kind == TYPE_DOUBLE &&
                  (field->precision > 0 || (field->precision == 0 && field->length > 0));
    return (Fit){.name = name,
                 .source = source,
                 .type = field->type,
                 .empty_is_null = access->jdbc,
                 .places = rounds ? field->precision : -1};
}

static Status
add_cast(Step *step, const Access *access, Fit *fit, Type to, Rounding rounding, Error *err)
{
    if (type_equal(fit->type, to))
        return OK;
    Format format = expr_field(fit->source)->format;
    if (access->jdbc) /* it is the database that converts there, and it knows no masks */
        format = (Format){.timezone = "local"};
    if (fit->type.kind == TYPE_BOOL && to.kind == TYPE_TEXT &&
        (access->jdbc || access->boolean_letters))
        format.mask = access->boolean_letters ? "Y/N" : "1/0";
    Type from = fit->type;
    fit->type = to;
    return cast_new_with(step->arena, from, to, &format, (CastRules){.rounding = rounding},
                         &fit->casts[fit->casts[0] != NULL], err);
}

static Status
drop_zone(Step *step, const Access *access, Fit *fit, Error *err)
{
    return access->jdbc && fit->type.kind == TYPE_INSTANT
               ? add_cast(step, access, fit, TYPE_OF(TYPE_TIMESTAMP), ROUND_NEVER, err)
               : OK;
}

Status
fit_to_column(Step *step, const Access *access, const Db *db, const Expr *source,
              const DbColumn *column, FitPurpose purpose, Fit *fit, Error *err)
{
    *fit = fit_start(access, source, column->name);
    fit->padded = db_column_is_padded(column);
    fit->single = db_column_is_single(db, column);
    Type to = column->type;
    if (to.kind != TYPE_INSTANT)
        TRY(drop_zone(step, access, fit, err));
    if (purpose == FIT_ORDERED && (to.kind == TYPE_TEXT || !type_common(fit->type, to, &to)))
        to = to.kind == TYPE_DECIMAL ? TYPE_OF(TYPE_BIGDEC) : TYPE_OF(to.kind);
    bool rounds = purpose == FIT_ROUNDED || (purpose == FIT_STORE && access->jdbc);
    if (has_seconds(to) && purpose != FIT_ORDERED) {
        fit->cuts_seconds = rounds;
        fit->nanos_a_unit = (int64_t)decimal_powers[9 - db_column_second_decimals(db, column)];
    }
    Status st = add_cast(step, access, fit, to, rounds ? ROUND_HALF_UP : ROUND_NEVER, err);
    return error_context(err, st, "column %s", column->name);
}

Status
fit_to_parameter(Step *step, const Access *access, const Expr *source, Fit *fit, Error *err)
{
    *fit = fit_start(access, source, expr_field(source)->name);
    if (access->boolean_letters && fit->type.kind == TYPE_BOOL)
        return add_cast(step, access, fit, TYPE_OF(TYPE_TEXT), ROUND_NEVER, err);
    return drop_zone(step, access, fit, err);
}

static Column *
copy_column(Arena *arena, const Column *from, size_t rows)
{
    Column *copy = column_new(arena, from->type, rows);
    column_paste(arena, copy, rows, 0, from, rows);
    return copy;
}

static const Column *
round_doubles(Arena *arena, const Column *values, size_t rows, int places)
{
    Column *rounded = copy_column(arena, values, rows);
    for (size_t row = 0; places <= DECIMAL_MAX_DIGITS && row < rows; row++) {
        int128 scaled;
        if (decimal_from_double(values->doubles[row], places, ROUND_HALF_EVEN, &scaled))
            rounded->doubles[row] = decimal_to_double(scaled, places);
    }
    return rounded;
}

static const Column *
fit_seconds(const Fit *fit, Arena *arena, const Column *values, size_t rows, RowErrors *misfits)
{
    Column *changed = NULL;
    bool is_time = values->type.kind == TYPE_TIME;
    for (size_t row = 0; row < rows; row++) {
        int64_t nanos = is_time ? values->ints[row] : values->moments[row].nanos;
        int64_t excess = nanos ? nanos % fit->nanos_a_unit : 0;
        if (!excess)
            continue;
        changed = changed ? changed : copy_column(arena, values, rows);
        if (fit->cuts_seconds) {
            *(is_time ? &changed->ints[row] : &changed->moments[row].nanos) -= excess;
            continue;
        }
        Str shown = value_to_text(arena, values->type, column_get(values, row));
        row_errors_add(misfits, row, fit->name,
                       "'%s' has more decimals of a second than the column keeps", SHOW(shown));
        column_set_null(arena, changed, rows, row);
    }
    return changed ? changed : values;
}

const Column *
fit_apply(const Fit *fit, Batch *batch, RowErrors *errors, RowErrors *misfits)
{
    Arena *arena = batch->arena;
    const Column *values = expr_eval(fit->source, batch, fit->name, errors);
    if (fit->empty_is_null && values->type.kind == TYPE_TEXT)
        values = column_empty_as_null(arena, values, batch->rows);
    if (fit->places >= 0)
        values = round_doubles(arena, values, batch->rows, fit->places);
    for (size_t i = 0; i < COUNT_OF(fit->casts) && fit->casts[i]; i++)
        values = cast_apply(fit->casts[i], arena, values, batch->rows, fit->name, misfits);
    return fit->nanos_a_unit > 1 ? fit_seconds(fit, arena, values, batch->rows, misfits) : values;
}

Batch *
fits_apply(const Fit *fits, int count, Batch *batch, RowErrors *errors)
{
    Batch *fitted = batch_derive(batch, count);
    for (int i = 0; i < count; i++)
        batch_set(fitted, i, fit_apply(&fits[i], batch, errors, errors));
    return fitted;
}

static Value
as_compared(const Fit *fit, Value value)
{
    if (value.null)
        return value;
    if (fit->single && fit->type.kind == TYPE_DOUBLE)
        value.real = (float)value.real;
    if (fit->type.kind != TYPE_TEXT)
        return value;
    while (fit->padded && value.text.len && value.text.ptr[value.text.len - 1] == ' ')
        value.text.len--;
    value.null = fit->empty_is_null && !value.text.len;
    return value;
}

bool
fit_same(const Fit *fit, Value stored, Value fresh)
{
    stored = as_compared(fit, stored);
    fresh = as_compared(fit, fresh);
    return stored.null || fresh.null ? stored.null == fresh.null
                                     : expr_compare_values(fit->type, stored, fresh) == 0;
}

void
params_add_row(Arena *arena, DbParams *params, Batch *batch, size_t row)
{
    for (int i = 0; i < batch->count; i++) {
        const Column *values = batch_column(batch, i);
        *LIST_ADD(arena, params) = (DbParam){values->type, column_get(values, row)};
    }
}
