/* Encodes rows for PostgreSQL's COPY. */
#include "data/calendar.h"
#include "data/decimal.h"
#include "db/postgres/connection.h"
#include "db/server/packet.h"

/* A cell's length, a numeric's header and digits, and the room that put_int scribbles on. */
enum { NUMERIC_DIGITS = 12, CELL_BYTES = 4 + 8 + 2 * NUMERIC_DIGITS + 8 };

static inline char *
put_int(char *to, int64_t number, size_t size_bytes)
{
    uint64_t word = htobe64((uint64_t)number << (64 - 8 * size_bytes));
    memcpy(to, &word, sizeof word);
    return to + size_bytes;
}

static inline char *
put_cell(char *to, int64_t number, size_t size_bytes)
{
    return put_int(put_int(to, (int64_t)size_bytes, 4), number, size_bytes);
}

/* Takes the remainder off `*rest`. 128-bit division is slow, and seldom needed. */
static inline int
take_digit(uint128 *rest, uint64_t base)
{
    uint128 quotient = *rest >> 64 ? *rest / base : (uint64_t)*rest / base;
    int digit = (int)(*rest - quotient * base);
    *rest = quotient;
    return digit;
}

static char *
put_numeric(char *to, int128 value, int scale)
{
    uint128 rest = (uint128)(value < 0 ? -value : value);
    int digits[NUMERIC_DIGITS], count = 0, odd_decimals = scale % 4;
    if (odd_decimals)
        digits[count++] = take_digit(&rest, (uint64_t)decimal_powers[odd_decimals]) *
                          (int)decimal_powers[4 - odd_decimals];
    while (rest)
        digits[count++] = take_digit(&rest, PG_NUMERIC_BASE);
    to = put_int(to, 8 + 2 * count, 4);
    to = put_int(to, count, 2);
    to = put_int(to, count - 1 - (scale + 3) / 4, 2);
    to = put_int(to, value < 0 ? PG_NUMERIC_NEGATIVE : 0, 2);
    to = put_int(to, scale, 2);
    while (count)
        to = put_int(to, digits[--count], 2);
    return to;
}

static inline char *
put_value(char *to, const Column *column, Type type, size_t row)
{
    if (column_is_null(column, row))
        return put_int(to, -1, 4);
    Value value = column_get(column, row);
    switch (type.kind) {
    case TYPE_BOOL:
        return put_cell(to, value.boolean, 1);
    case TYPE_INT:
    case TYPE_DOUBLE:
        return put_cell(to, value.integer, type.size ? (size_t)type.size / 8 : 8);
    case TYPE_DECIMAL:
        return put_numeric(to, value.decimal, type.scale);
    case TYPE_DATE:
        return put_cell(to, value.integer - PG_EPOCH_DAYS, 4);
    case TYPE_TIME:
        return put_cell(to, value.integer / 1000, 8);
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT: {
        int64_t seconds = value.moment.seconds - (int64_t)PG_EPOCH_DAYS * SECONDS_PER_DAY;
        return put_cell(to, seconds * PG_MICROS_PER_SECOND + value.moment.nanos / 1000, 8);
    }
    default:
        to = put_int(to, (int64_t)value.text.len, 4);
        return value.text.len ? mempcpy(to, value.text.ptr, value.text.len) : to;
    }
}

static void
note_highest_id(PgLoad *state, Batch *rows)
{
    const int64_t *ids = batch_column(rows, state->id_column)->ints;
    int64_t highest = 0, known = state->highest_id;
    for (size_t row = 0; row < rows->rows; row++)
        highest = MAX(highest, ids[row]);
    while (known < highest && !atomic_compare_exchange_weak(&state->highest_id, &known, highest))
        continue;
}

DbPacket *
pg_load_encode(const DbLoad *load, Batch *rows)
{
    PgLoad *state = load->state;
    if (state->id_column >= 0)
        note_highest_id(state, rows);
    if (state->by_insert)
        return insert_load_encode(load, rows);
    if (!state->binary)
        return packet_of_text(rows, &(PacketSpelling){"\\\\x", "+00"});
    size_t text_bytes;
    const Column **columns = packet_columns(rows, &text_bytes);
    const DbColumn *stored = load->table->columns.items;
    char *to = arena_text_begin(rows->arena,
                                text_bytes + rows->rows * (2 + (size_t)rows->count * CELL_BYTES));
    for (size_t row = 0; row < rows->rows; row++) {
        to = put_int(to, rows->count, 2);
        for (int i = 0; i < rows->count; i++)
            to = put_value(to, columns[i], stored[load->columns.items[i]].type, row);
    }
    return packet_end(rows, to);
}
