/* Binds the parameters of ODBC statements, singly or as arrays. They cross as query.c says. */
#include "data/utf16.h"
#include "db/odbc/odbc.h"

enum { SHORT_TEXT_UNITS = 2000 };

static Str
to_utf16(Arena *arena, Str text)
{
    SQLWCHAR *units = NEW_ARRAY(arena, SQLWCHAR, text.len + 1);
    return (Str){(const char *)units, utf16_encode(text, units) * sizeof *units};
}

typedef struct {
    SQLSMALLINT c_type, sql_type, digits;
    SQLULEN size;
    Str bytes;
} Binding;

static Binding
binding_of(Arena *arena, Type type, Value value)
{
    if (type.kind == TYPE_DOUBLE)
        return (Binding){SQL_C_DOUBLE,
                         SQL_DOUBLE,
                         0,
                         15,
                         {(char *)memcpy(NEW(arena, double), &value.real, 8), 8}};
    if (type.kind == TYPE_BOOL)
        return (Binding){SQL_C_CHAR, SQL_BIT, 0, 1, value.boolean ? STR("1") : STR("0")};
    Str text = type_is_stored_as_text(type) ? value.text : value_to_text(arena, type, value);
    text = (Str){arena_text(arena, text), text.len};
    SQLULEN size = MAX(text.len, 1);
    const char *point = strchr(text.ptr, '.');
    SQLSMALLINT digits = (SQLSMALLINT)(point ? strspn(point + 1, "0123456789") : 0);
    bool is_long = text.len > SHORT_TEXT_UNITS;
    switch (type.kind) {
    case TYPE_INT:
        return (Binding){SQL_C_CHAR, SQL_DECIMAL, 0, 19, text};
    case TYPE_DECIMAL:
    case TYPE_BIGDEC:
        return (Binding){SQL_C_CHAR, SQL_DECIMAL, digits, DECIMAL_MAX_DIGITS, text};
    case TYPE_BINARY:
        return (Binding){SQL_C_BINARY, is_long ? SQL_LONGVARBINARY : SQL_VARBINARY, 0, size, text};
    case TYPE_DATE:
        return (Binding){SQL_C_CHAR, SQL_TYPE_DATE, 0, 10, text};
    case TYPE_TIMESTAMP:
        return (Binding){SQL_C_CHAR, SQL_TYPE_TIMESTAMP, digits, MAX(size, 19), text};
    case TYPE_TIME: /* ODBC's own types have no fraction here, and no offset */
    case TYPE_INSTANT:
        return (Binding){SQL_C_CHAR, SQL_VARCHAR, 0, size, text};
    default:
        return (Binding){SQL_C_WCHAR, is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR, 0, size,
                         to_utf16(arena, text)};
    }
}

static bool
may_be_cut(const DbQuery *query, Type type, Value value)
{
    return type.kind == TYPE_TEXT && !value.null && value.text.len &&
           memchr(value.text.ptr, 0, value.text.len) &&
           !((const OdbcState *)query->db->state)->server->keeps_nul;
}

/* `binding.bytes` is the first value's room, and any others follow it. */
static SQLRETURN
bind_parameter(const OdbcQuery *state, int index, Binding binding, SQLLEN *lengths)
{
    return libodbc.SQLBindParameter(state->statement, (SQLUSMALLINT)(index + 1), SQL_PARAM_INPUT,
                                    binding.c_type, binding.sql_type, binding.size, binding.digits,
                                    (SQLPOINTER)binding.bytes.ptr, (SQLLEN)binding.bytes.len,
                                    lengths);
}

Status
odbc_bind_values(DbQuery *query, const DbParams *params, Error *err)
{
    OdbcQuery *state = query->state;
    arena_reset(&state->parameters);
    for (int i = 0; i < params->count; i++) {
        const DbParam *param = &params->items[i];
        if (may_be_cut(query, param->type, param->value))
            return error_set(err, ERR_ROW,
                             "'%s' holds a NUL character, at which the driver may cut it",
                             SHOW(param->value.text));
        Binding binding = binding_of(&state->parameters, param->type, param->value);
        SQLLEN *length = NEW(&state->parameters, SQLLEN);
        *length = param->value.null ? SQL_NULL_DATA : (SQLLEN)binding.bytes.len;
        TRY(odbc_check(bind_parameter(state, i, binding, length), SQL_HANDLE_STMT, state->statement,
                       err));
    }
    return OK;
}

static bool
bind_column(DbQuery *query, int index, const Column *column, size_t rows)
{
    OdbcQuery *state = query->state;
    Arena *arena = &state->parameters;
    Str *values = NEW_ARRAY(arena, Str, rows);
    SQLLEN *lengths = NEW_ARRAY(arena, SQLLEN, rows);
    Binding all = {0};
    for (size_t row = 0; row < rows; row++) {
        Value value = column_get(column, row);
        Binding one = binding_of(arena, column->type, value);
        if (one.size > SHORT_TEXT_UNITS || may_be_cut(query, column->type, value))
            return false;
        values[row] = one.bytes;
        lengths[row] = value.null ? SQL_NULL_DATA : (SQLLEN)one.bytes.len;
        all = (Binding){one.c_type,
                        one.sql_type,
                        MAX(all.digits, one.digits),
                        MAX(all.size, one.size),
                        {NULL, MAX(all.bytes.len, one.bytes.len)}};
    }
    if (all.c_type != SQL_C_DOUBLE) /* some drivers look for a terminator all the same */
        all.bytes.len += sizeof(SQLWCHAR);
    char *array = arena_zalloc(arena, rows * all.bytes.len);
    for (size_t row = 0; row < rows; row++)
        memcpy(array + row * all.bytes.len, values[row].ptr, values[row].len);
    all.bytes.ptr = array;
    return bind_parameter(state, index, all, lengths) == SQL_SUCCESS;
}

bool
odbc_bind_columns(DbQuery *query, Batch *rows)
{
    arena_reset(&((OdbcQuery *)query->state)->parameters);
    for (int i = 0; i < rows->count; i++)
        if (!bind_column(query, i, batch_column(rows, i), rows->rows))
            return false;
    return true;
}
