/* Decodes PostgreSQL's binary values into columns. */
#include "data/calendar.h"
#include "data/decimal.h"
#include "db/postgres/connection.h"

/* A signed big-endian number of 2, 4 or 8 bytes. */
static inline int64_t
read_int(const char *at, size_t size_bytes)
{
    uint64_t word;
    memcpy(&word, at, sizeof word); /* cells are padded */
    return (int64_t)be64toh(word) >> (64 - 8 * size_bytes);
}

/* The form is: count of digits, weight of the first, sign, scale, digits. */
static bool
read_numeric(Str cell, int scale, int128 *value)
{
    int64_t count = read_int(cell.ptr, 2), weight = read_int(cell.ptr + 2, 2);
    int64_t sign = read_int(cell.ptr + 4, 2);
    if ((sign && sign != PG_NUMERIC_NEGATIVE) || cell.len != (size_t)(8 + 2 * count))
        return false;
    int128 sum = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t digit = read_int(cell.ptr + 8 + 2 * i, 2), power = 4 * (weight - i) + scale;
        int128 part = 0;
        if (power < -3 || power >= DECIMAL_MAX_DIGITS)
            return false;
        if (power < 0)
            part = digit / (int64_t)decimal_powers[-power];
        else if (!decimal_multiply(digit, decimal_powers[power], &part))
            return false;
        sum += part;
    }
    *value = sign ? -sum : sum;
    return true;
}

static bool
read_value(Str cell, Column *column, size_t row)
{
    if (column->type.kind == TYPE_DECIMAL)
        return read_numeric(cell, column->type.scale, &column->decimals[row]);
    if (!cell.len || cell.len > 8)
        return false;
    int64_t number = read_int(cell.ptr, cell.len);
    switch (column->type.kind) {
    case TYPE_BOOL:
        column->bools[row] = number != 0;
        return true;
    case TYPE_DATE:
        column->ints[row] = number + PG_EPOCH_DAYS;
        return days_in_range(column->ints[row]);
    case TYPE_TIME:
        column->ints[row] = number * 1000;
        return column->ints[row] < NANOS_PER_DAY;
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        column->moments[row] = moment_from_units(number, PG_MICROS_PER_SECOND);
        column->moments[row].seconds += (int64_t)PG_EPOCH_DAYS * SECONDS_PER_DAY;
        return seconds_in_range(column->moments[row].seconds);
    default: /* an int, or the bits of a double */
        memcpy(&column->ints[row], &number, sizeof number);
        return true;
    }
}

static Str
describe_misfit(TypeKind kind, Str cell)
{
    if (kind == TYPE_DECIMAL)
        return STR("NaN");
    if (kind == TYPE_TIME)
        return STR("24:00:00");
    int64_t number = cell.len == 4 || cell.len == 8 ? read_int(cell.ptr, cell.len) : 0;
    if (number == (cell.len == 4 ? INT32_MAX : INT64_MAX))
        return STR("infinity");
    if (number == (cell.len == 4 ? INT32_MIN : INT64_MIN))
        return STR("-infinity");
    return number < 0 ? STR("a year BC") : STR("a year after 9999");
}

/* From \x and two digits a byte. */
static void
unhex_cells(const CellColumn *from)
{
    for (size_t row = 0; row < from->rows; row++) {
        Str hex = from->cells[row];
        if (hex.len < 2)
            continue;
        size_t size_bytes = hex.len / 2 - 1;
        char *bytes = arena_zalloc(from->arena, size_bytes);
        for (size_t i = 0; i < 2 * size_bytes; i++) {
            int nibble = char_digit_value(hex.ptr[2 + i]);
            bytes[i / 2] = (char)(bytes[i / 2] | nibble << (i % 2 ? 0 : 4));
        }
        from->cells[row] = (Str){bytes, size_bytes};
    }
}

static Column *
decode_column(const DbQuery *query, int index, const CellColumn *from)
{
    const PgQuery *state = query->state;
    Type type = from->field->type;
    if (!state->in_copy && type.kind == TYPE_BINARY)
        unhex_cells(from);
    if (!state->in_copy || !state->types[index].binary || type_is_stored_as_text(type))
        return cells_parse(from);
    Column *column = cells_new_column(from);
    for (size_t row = 0; row < from->rows; row++)
        if (from->cells[row].ptr && !read_value(from->cells[row], column, row))
            cells_refuse(from, column, row, describe_misfit(type.kind, from->cells[row]));
    return column;
}

Batch *
pg_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count, RowErrors *errors)
{
    return cells_decode(query, arena, rows, count, errors, decode_column);
}
