/* Checks columns against DuckDB's types, and writes them in its layout. */
#include "data/bigdec.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "db/duckdb/vector.h"
#include "db/server/fit.h"

#include <math.h>

static const char *
time_fault(const DuckType *type, int64_t seconds, int64_t nanos)
{
    int64_t per_second = duck_units_per_second(type);
    if (per_second == 1000000) /* a constant divisor, for the common case */
        return nanos % 1000 ? "is finer than the microseconds that the column holds; round it, or "
                              "store it as text"
                            : NULL;
    if (nanos % (NANOS_PER_SECOND / per_second))
        return "has a finer fraction of a second than the column holds";
    int128 units = (int128)seconds * per_second + nanos;
    return units >= INT64_MAX || units <= -INT64_MAX
               ? "is outside the years 1677 to 2262, which TIMESTAMP_NS holds"
               : NULL;
}

static bool
is_label(const DuckType *type, Str text)
{
    for (int i = 0; i < type->labels.count; i++)
        if (str_equal(str_of(type->labels.items[i]), text))
            return true;
    return false;
}

static const char *
range_fault(int128 value, int bits)
{
    return value < 0 || value >> bits ? "is outside the range of the unsigned column" : NULL;
}

/* Why the value does not fit, or NULL. */
static const char *
fault_of(const DuckType *type, const Column *column, size_t row)
{
    switch (type->id) {
    case DUCKDB_TYPE_UTINYINT:
    case DUCKDB_TYPE_USMALLINT:
    case DUCKDB_TYPE_UINTEGER:
        return range_fault(column->ints[row], 8 * (int)duck_type_width(type));
    case DUCKDB_TYPE_UBIGINT:
        return range_fault(column->decimals[row], 64);
    case DUCKDB_TYPE_FLOAT: {
        double real = column->doubles[row];
        return isfinite(real) && fit_widen_float((float)real) != real
                   ? "has more digits than a FLOAT column holds"
                   : NULL;
    }
    case DUCKDB_TYPE_ENUM:
        return is_label(type, column->texts[row]) ? NULL : "is not a value of the column's ENUM";
    case DUCKDB_TYPE_UHUGEINT:
    case DUCKDB_TYPE_BIGNUM:
        return bigdec_scale(bigdec_trim(column->texts[row])) ? "is not a whole number" : NULL;
    case DUCKDB_TYPE_TIME:
        return time_fault(type, 0, column->ints[row]);
    default:
        return time_fault(type, column->moments[row].seconds, column->moments[row].nanos);
    }
}

static bool
is_narrower_than_ours(const DuckType *type)
{
    switch (type->id) {
    case DUCKDB_TYPE_UTINYINT:
    case DUCKDB_TYPE_USMALLINT:
    case DUCKDB_TYPE_UINTEGER:
    case DUCKDB_TYPE_UBIGINT:
    case DUCKDB_TYPE_FLOAT:
    case DUCKDB_TYPE_ENUM:
    case DUCKDB_TYPE_UHUGEINT:
    case DUCKDB_TYPE_BIGNUM:
    case DUCKDB_TYPE_TIME:
        return true;
    default:
        return type->ours.kind == TYPE_TIMESTAMP || type->ours.kind == TYPE_INSTANT;
    }
}

/* Whole seconds fit every timestamp but TIMESTAMP_NS, whose range is short. */
static bool
has_only_whole_seconds(const DuckType *type, const Column *column, size_t rows)
{
    if ((type->ours.kind != TYPE_TIMESTAMP && type->ours.kind != TYPE_INSTANT) ||
        type->id == DUCKDB_TYPE_TIMESTAMP_NS)
        return false;
    int64_t nanos = 0;
    for (size_t row = 0; row < rows; row++)
        nanos |= column->moments[row].nanos;
    return !nanos;
}

void
duck_check_column(const DuckType *type, Batch *batch, int index, const char *name,
                  RowErrors *errors)
{
    if (!is_narrower_than_ours(type))
        return;
    const Column *column = batch_column(batch, index);
    if (has_only_whole_seconds(type, column, batch->rows))
        return;
    for (size_t row = 0; row < batch->rows; row++) {
        const char *fault = column_is_null(column, row) ? NULL : fault_of(type, column, row);
        if (fault)
            row_errors_add(errors, row, name, "'%s' %s",
                           SHOW(value_to_text(batch->arena, type->ours, column_get(column, row))),
                           fault);
    }
}

/* Short text lies in the view itself, with zeros after it; long text has four bytes there. */
static void
write_texts(const Str *texts, size_t rows, Arena *arena, void *data)
{
    static const uint64_t keep[] = {0,          0xff,         0xffff,         0xffffff,
                                    0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                    UINT64_MAX};
    uint64_t *views = data;
    Str last = {0}, copy = {0};
    for (size_t row = 0; row < rows; row++) {
        Str text = texts[row];
        uint32_t head = 0;
        uint64_t tail = 0;
        if (text.len) {
            memcpy(&head, text.ptr, sizeof head);
            memcpy(&tail, text.ptr + sizeof head, sizeof tail);
        }
        if (text.len <= DUCK_INLINE_BYTES) {
            head &= (uint32_t)keep[MIN(text.len, 4)];
            tail &= keep[MAX(text.len, 4) - 4];
        } else {
            if (text.ptr != last.ptr || text.len != last.len) /* parents' values come in runs */
                copy = arena ? arena_str(arena, text) : text;
            last = text;
            tail = (uintptr_t)copy.ptr;
        }
        views[2 * row] = (uint64_t)head << 32 | text.len;
        views[2 * row + 1] = tail;
    }
}

#define WRITE_NARROWED(narrow, values)                                                             \
    for (size_t row = 0; row < rows; row++)                                                        \
    ((narrow *)data)[row] = (narrow)(values)[row]

static void
write_integers(const Column *column, size_t rows, size_t width, void *data)
{
    bool decimal = column->type.kind == TYPE_DECIMAL;
    if (width == type_width(column->type))
        memcpy(data, column->values, rows * width);
    else if (width == 8)
        WRITE_NARROWED(int64_t, column->decimals);
    else if (width == 4 && decimal)
        WRITE_NARROWED(int32_t, column->decimals);
    else if (width == 4)
        WRITE_NARROWED(int32_t, column->ints);
    else if (width == 2 && decimal)
        WRITE_NARROWED(int16_t, column->decimals);
    else if (width == 2)
        WRITE_NARROWED(int16_t, column->ints);
    else
        WRITE_NARROWED(int8_t, column->ints);
}

void
duck_write_values(const DuckType *type, const Column *column, size_t rows, Arena *arena, void *data)
{
    int64_t *units = data, per_second = duck_units_per_second(type);
    int64_t unit_nanos = NANOS_PER_SECOND / per_second;
    if (type_is_stored_as_text(type->ours)) {
        write_texts(column->texts, rows, arena, data);
    } else if (type->id == DUCKDB_TYPE_FLOAT) {
        WRITE_NARROWED(float, column->doubles);
    } else if (type->ours.kind == TYPE_TIME) {
        for (size_t row = 0; row < rows; row++)
            units[row] = column->ints[row] / unit_nanos;
    } else if (type->ours.kind == TYPE_TIMESTAMP || type->ours.kind == TYPE_INSTANT) {
        for (size_t row = 0; row < rows; row++) {
            Moment moment = column->moments[row];
            units[row] = (int64_t)((int128)moment.seconds * per_second +
                                   (moment.nanos ? moment.nanos / unit_nanos : 0));
        }
    } else {
        write_integers(column, rows, duck_type_width(type), data);
    }
}

void
duck_write_nulls(duckdb_vector vector, size_t at, const uint8_t *nulls, size_t count)
{
    if (!nulls || !memchr(nulls, 1, count))
        return;
    duck.duckdb_vector_ensure_validity_writable(vector);
    uint8_t *validity = (uint8_t *)duck.duckdb_vector_get_validity(vector);
    for (size_t i = 0; i < count;) {
        size_t row = at + i;
        if (row % 8 == 0 && count - i >= 8) {
            uint64_t flags; /* the product gathers the low bit of each byte in the top one */
            memcpy(&flags, nulls + i, sizeof flags);
            validity[row / 8] = (uint8_t) ~(flags * UINT64_C(0x0102040810204080) >> 56);
            i += 8;
        } else {
            validity[row / 8] &= (uint8_t) ~(nulls[i++] << row % 8);
        }
    }
}
