/* Reads DuckDB's vectors into columns: the common types in loops, the others a value at a time. */
#include "data/calendar.h"
#include "data/decimal.h"
#include "db/duckdb/connection.h"
#include "db/server/fit.h"

static inline int128
integer_at(duckdb_type stored_as, const void *data, size_t row)
{
    switch (stored_as) {
    case DUCKDB_TYPE_TINYINT:
        return ((const int8_t *)data)[row];
    case DUCKDB_TYPE_SMALLINT:
        return ((const int16_t *)data)[row];
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_DATE:
        return ((const int32_t *)data)[row];
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_UTINYINT:
        return ((const uint8_t *)data)[row];
    case DUCKDB_TYPE_USMALLINT:
        return ((const uint16_t *)data)[row];
    case DUCKDB_TYPE_UINTEGER:
        return ((const uint32_t *)data)[row];
    case DUCKDB_TYPE_UBIGINT:
        return ((const uint64_t *)data)[row];
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT:
    case DUCKDB_TYPE_UUID: {
        int128 value; /* DuckDB aligns these to only 8 bytes */
        memcpy(&value, (const char *)data + row * sizeof value, sizeof value);
        return value;
    }
    default:
        return ((const int64_t *)data)[row];
    }
}

/* DuckDB stores a big number's magnitude big-endian after three bytes, all inverted if negative. */
static duckdb_value
bignum_value(Arena *arena, Str stored)
{
    bool negative = !(stored.ptr[0] & 0x80);
    uint8_t *bytes = arena_alloc(arena, stored.len);
    for (size_t i = 3; i < stored.len; i++)
        bytes[i - 3] = (uint8_t)(negative ? ~stored.ptr[i] : stored.ptr[i]);
    return duck.duckdb_create_bignum((duckdb_bignum){bytes, stored.len - 3, negative});
}

static duckdb_value
value_at(duckdb_type id, Arena *arena, const void *data, size_t row)
{
    const duckdb_uhugeint *wide = data;
    const duckdb_string_t *strings = data;
    switch (id) {
    case DUCKDB_TYPE_HUGEINT:
        return duck.duckdb_create_hugeint(((const duckdb_hugeint *)data)[row]);
    case DUCKDB_TYPE_UHUGEINT:
        return duck.duckdb_create_uhugeint(wide[row]);
    case DUCKDB_TYPE_UUID: /* stored with the top bit flipped, to sort as signed */
        return duck.duckdb_create_uuid(
            (duckdb_uhugeint){wide[row].lower, wide[row].upper ^ UINT64_C(1) << 63});
    case DUCKDB_TYPE_INTERVAL:
        return duck.duckdb_create_interval(((const duckdb_interval *)data)[row]);
    case DUCKDB_TYPE_TIME_TZ:
        return duck.duckdb_create_time_tz_value(((const duckdb_time_tz *)data)[row]);
    case DUCKDB_TYPE_BIT: {
        Str bits = duck_string(&strings[row]);
        return duck.duckdb_create_bit((duckdb_bit){(uint8_t *)bits.ptr, bits.len});
    }
    default:
        return bignum_value(arena, duck_string(&strings[row]));
    }
}

static Str
text_at(const DuckType *type, Arena *arena, const void *data, size_t row)
{
    if (type->id == DUCKDB_TYPE_VARCHAR || type->id == DUCKDB_TYPE_BLOB)
        return duck_string((const duckdb_string_t *)data + row);
    if (type->id == DUCKDB_TYPE_ENUM)
        return str_of(type->labels.items[integer_at(type->stored_as, data, row)]);
    duckdb_value value = value_at(type->id, arena, data, row);
    char *spelt = duck.duckdb_get_varchar(value);
    Str text = arena_str(arena, str_of(spelt));
    duck.duckdb_free(spelt);
    duck.duckdb_destroy_value(&value);
    return text;
}

bool
duck_read_value(const DuckType *type, Arena *arena, const void *data, size_t row, Value *value)
{
    *value = (Value){0};
    if (type_is_stored_as_text(type->ours)) {
        Error ignored;
        value->text = text_at(type, arena, data, row);
        return type->id != DUCKDB_TYPE_BLOB || type->ours.kind != TYPE_JSON ||
               duck_variant_to_json(arena, value->text, &value->text, &ignored) == OK;
    }
    if (type->ours.kind == TYPE_DOUBLE) {
        value->real = type->id == DUCKDB_TYPE_FLOAT ? fit_widen_float(((const float *)data)[row])
                                                    : ((const double *)data)[row];
        return true;
    }
    int128 number = integer_at(type->stored_as, data, row);
    switch (type->ours.kind) {
    case TYPE_DECIMAL:
        value->decimal = number;
        return decimal_fits(number, DECIMAL_MAX_DIGITS);
    case TYPE_TIME:
        value->integer = (int64_t)number * (NANOS_PER_SECOND / duck_units_per_second(type));
        return value->integer < NANOS_PER_DAY;
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        value->moment = moment_from_units((int64_t)number, duck_units_per_second(type));
        /* The extremes stand for the infinities. */
        return seconds_in_range(value->moment.seconds) && number != INT64_MAX &&
               number > -INT64_MAX;
    default:
        value->integer = (int64_t)number;
        return type->ours.kind != TYPE_DATE || days_in_range(value->integer);
    }
}

static void
refuse(const DuckTarget *target, size_t row)
{
    Type type = target->column->type;
    column_set_null(target->arena, target->column, target->rows, target->at + row);
    row_errors_add(target->errors, target->at + row, target->name,
                   "the value %s; cast it to VARCHAR in the query",
                   type.kind == TYPE_JSON      ? "is a damaged or newer VARIANT"
                   : type.kind == TYPE_DECIMAL ? "has more than 38 digits"
                   : type.kind == TYPE_TIME    ? "is 24:00:00"
                                               : "is infinite or outside the years 1 to 9999");
}

static void
read_nested(const DuckType *type, duckdb_vector vector, const uint64_t *validity, size_t count,
            const DuckTarget *target)
{
    Buf json = {0};
    for (size_t row = 0; row < count; row++, json.len = 0) {
        if (duck_is_null(validity, row))
            continue;
        if (duck_read_json(type, target->arena, vector, row, &json))
            target->column->texts[target->at + row] = arena_str(target->arena, buf_str(&json));
        else
            refuse(target, row);
    }
    buf_free(&json);
}

static void
read_each(const DuckType *type, const void *data, const uint64_t *validity, size_t count,
          const DuckTarget *target)
{
    size_t width = type_width(type->ours);
    char *to = (char *)target->column->values + target->at * width;
    for (size_t row = 0; row < count; row++) {
        Value value;
        if (duck_is_null(validity, row))
            continue;
        if (!duck_read_value(type, target->arena, data, row, &value)) {
            refuse(target, row);
            continue;
        }
        if (type_is_stored_as_text(type->ours))
            value.text = arena_str(target->arena, value.text);
        memcpy(to + row * width, &value.decimal, width);
    }
}

void
duck_read_vector(const DuckType *type, duckdb_vector vector, size_t count, const DuckTarget *target)
{
    const uint64_t *validity = duck.duckdb_vector_get_validity(vector);
    const void *data = duck.duckdb_vector_get_data(vector);
    Column *column = target->column;
    size_t at = target->at;
    if (type->members.count) {
        read_nested(type, vector, validity, count, target);
    } else if (type->id == DUCKDB_TYPE_BIGINT || type->id == DUCKDB_TYPE_DOUBLE) {
        memcpy(column->ints + at, data, count * sizeof(int64_t));
    } else if (type->id == DUCKDB_TYPE_INTEGER) {
        for (size_t row = 0; row < count; row++)
            column->ints[at + row] = ((const int32_t *)data)[row];
    } else if (type->id == DUCKDB_TYPE_VARCHAR) {
        for (size_t row = 0; row < count; row++)
            if (!duck_is_null(validity, row))
                column->texts[at + row] =
                    arena_str(target->arena, duck_string((const duckdb_string_t *)data + row));
    } else if (type->id != DUCKDB_TYPE_SQLNULL) {
        read_each(type, data, validity, count, target);
    }
    bool all_null = type->id == DUCKDB_TYPE_SQLNULL;
    for (size_t row = 0; (validity || all_null) && row < count; row++)
        if (all_null || duck_is_null(validity, row))
            column_set_null(target->arena, column, target->rows, at + row);
}
