/* PostgreSQL's types against ours. */
#include "data/cast.h"
#include "db/postgres/connection.h"

/* The modifier of varchar and numeric counts the four bytes of a length. */
enum { MODIFIER_BIAS = 4, NAME_BYTES = 63, LONGEST_VARCHAR = 10485760 };

static const struct {
    const char *name;
    Oid oid;
} kinds[TYPE_KIND_COUNT] = {
    [TYPE_NULL] = {"text", 0},
    [TYPE_BOOL] = {"boolean", OID_BOOL},
    [TYPE_INT] = {"bigint", OID_INT8},
    [TYPE_DOUBLE] = {"double precision", OID_FLOAT8},
    [TYPE_DECIMAL] = {"numeric", OID_NUMERIC},
    [TYPE_BIGDEC] = {"numeric", OID_NUMERIC},
    [TYPE_TEXT] = {"text", 0},
    [TYPE_BINARY] = {"bytea", OID_BYTEA},
    [TYPE_JSON] = {"json", 0},
    [TYPE_DATE] = {"date", OID_DATE},
    [TYPE_TIME] = {"time", OID_TIME},
    [TYPE_TIMESTAMP] = {"timestamp", OID_TIMESTAMP},
    [TYPE_INSTANT] = {"timestamptz", OID_TIMESTAMPTZ},
};

static PgType
numeric_type(int modifier)
{
    if (modifier < MODIFIER_BIAS)
        return (PgType){.type = TYPE_OF(TYPE_BIGDEC)};
    modifier -= MODIFIER_BIAS;
    int digits = modifier >> 16, scale = ((modifier & 0x7FF) ^ 0x400) - 0x400; /* 11 bits, signed */
    if (digits <= DECIMAL_MAX_DIGITS && scale >= 0 && scale <= digits)
        return (PgType){.type = {TYPE_DECIMAL, digits, scale}, .binary = true};
    return (PgType){.type = TYPE_OF(TYPE_BIGDEC),
                    .fit = {.has_scale = true, .scale = scale, .whole_digits = digits - scale}};
}

static PgType
time_type(TypeKind kind, int decimals)
{
    return (PgType){
        {.tick_nanos = fit_tick_nanos(decimals < 0 ? 6 : decimals)}, TYPE_OF(kind), true};
}

PgType
pg_type_of(Oid oid, int modifier)
{
    switch (oid) {
    case OID_BOOL:
        return (PgType){.type = TYPE_OF(TYPE_BOOL), .binary = true};
    case OID_INT2:
        return (PgType){.type = {TYPE_INT, 16, 0}, .binary = true};
    case OID_INT4:
        return (PgType){.type = {TYPE_INT, 32, 0}, .binary = true};
    case OID_INT8:
        return (PgType){.type = TYPE_OF(TYPE_INT), .binary = true};
    case OID_OID:
        return (PgType){{.has_range = true, .highest = UINT32_MAX}, TYPE_OF(TYPE_INT), false};
    case OID_FLOAT4: /* as text, which has the fewest digits */
        return (PgType){{.single_precision = true}, TYPE_OF(TYPE_DOUBLE), false};
    case OID_FLOAT8:
        return (PgType){.type = TYPE_OF(TYPE_DOUBLE), .binary = true};
    case OID_NUMERIC:
        return numeric_type(modifier);
    case OID_TEXT:
    case OID_VARCHAR:
    case OID_BPCHAR:
        return (PgType){{.no_nul = true}, {TYPE_TEXT, MAX(modifier - MODIFIER_BIAS, 0), 0}, true};
    case OID_NAME:
        return (PgType){{.no_nul = true, .max_bytes = NAME_BYTES}, TYPE_OF(TYPE_TEXT), true};
    case OID_BYTEA:
        return (PgType){.type = TYPE_OF(TYPE_BINARY), .binary = true};
    case OID_JSON:
    case OID_JSONB:
        return (PgType){.type = TYPE_OF(TYPE_JSON), .binary = oid == OID_JSON};
    case OID_DATE:
        return (PgType){.type = TYPE_OF(TYPE_DATE), .binary = true};
    case OID_TIME:
        return time_type(TYPE_TIME, modifier);
    case OID_TIMESTAMP:
        return time_type(TYPE_TIMESTAMP, modifier);
    case OID_TIMESTAMPTZ:
        return time_type(TYPE_INSTANT, modifier);
    default:
        return (PgType){{.no_nul = true}, TYPE_OF(TYPE_TEXT), false};
    }
}

Oid
pg_oid_of(Type type)
{
    return kinds[type.kind].oid;
}

void
pg_type_name(Buf *sql, Type type, bool in_key)
{
    if (type.kind == TYPE_INT && type.size)
        buf_add_text(sql, type.size <= 16 ? "smallint" : "integer");
    else if (type.kind == TYPE_DECIMAL)
        buf_printf(sql, "numeric(%d,%d)", type.size ? type.size : DECIMAL_MAX_DIGITS, type.scale);
    else if (type.kind == TYPE_TEXT && type.size && type.size <= LONGEST_VARCHAR)
        buf_printf(sql, "varchar(%d)", type.size);
    else
        buf_add_text(sql, type.kind == TYPE_JSON && in_key ? "jsonb" : kinds[type.kind].name);
}

void
pg_value_text(Buf *text, Type type, Value value)
{
    if (type.kind == TYPE_BINARY) {
        buf_add_text(text, "\\x");
        buf_add_hex(text, value.text);
    } else if (type_is_stored_as_text(type)) {
        buf_add_str(text, value.text);
    } else {
        char printed[VALUE_TEXT_BYTES];
        buf_add(text, printed, (size_t)(value_print(printed, type, value) - printed));
    }
}

bool
pg_literal(Buf *sql, Type type, Value value)
{
    if (type.kind != TYPE_BINARY && type.kind != TYPE_DOUBLE && !type_is_temporal(type))
        return false;
    buf_add_char(sql, '\'');
    pg_value_text(sql, type, value);
    buf_printf(sql, "'::%s", kinds[type.kind].name);
    return true;
}
