/* MySQL's types against ours. */
#include "data/calendar.h"
#include "data/decimal.h"
#include "db/mysql/connection.h"

enum {
    BINARY_CHARSET = 63,
    CHARACTER_BYTES = 4,   /* results come in utf8mb4 */
    LONGEST_VARCHAR = 512, /* a row's varchars share 64 kB */
    LONGEST_KEY = 768,     /* characters that an index holds */
    USUAL_KEY = 255,       /* so that three fit in one */
    MOST_DECIMALS = 30,
    MOST_INDEXED = 8,
    UNSIGNED_BIGINT_DIGITS = 20
};

static Type
int_type(int bits, bool is_unsigned)
{
    bits += is_unsigned;
    if (bits > 64)
        return (Type){TYPE_DECIMAL, UNSIGNED_BIGINT_DIGITS, 0};
    return (Type){TYPE_INT, bits <= 8 ? 8 : bits <= 16 ? 16 : bits <= 32 ? 32 : 0, 0};
}

static bool
is_json(const MYSQL_FIELD *field)
{
    MARIADB_CONST_STRING format = {0};
    my.mariadb_field_attr(&format, field, MARIADB_FIELD_ATTR_FORMAT_NAME);
    return field->type == MYSQL_TYPE_JSON ||
           str_equal((Str){format.str, format.length}, STR("json"));
}

/* The length that a server gives for an expression is only a guess. */
static Type
type_of(const MYSQL_FIELD *field)
{
    bool is_unsigned = field->flags & UNSIGNED_FLAG, stored = field->org_table_length;
    int scale = (int)field->decimals, length = (int)MIN(field->length, (unsigned long)INT32_MAX);
    switch (field->type) {
    case MYSQL_TYPE_TINY:
        return int_type(stored ? 8 : 63, is_unsigned);
    case MYSQL_TYPE_YEAR:
        return int_type(16, false);
    case MYSQL_TYPE_SHORT:
        return int_type(stored ? 16 : 63, is_unsigned);
    case MYSQL_TYPE_INT24:
        return int_type(stored ? 24 : 63, is_unsigned);
    case MYSQL_TYPE_LONG:
        return int_type(stored ? 32 : 63, is_unsigned);
    case MYSQL_TYPE_LONGLONG:
        return int_type(64, is_unsigned);
    case MYSQL_TYPE_BIT:
        return length == 1 ? TYPE_OF(TYPE_BOOL) : int_type(MAX(length, 63), true);
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return TYPE_OF(TYPE_DOUBLE);
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: {
        int digits = length - (scale > 0) - !is_unsigned;
        if (digits > DECIMAL_MAX_DIGITS || digits < MAX(scale, 1))
            return TYPE_OF(TYPE_BIGDEC);
        return (Type){TYPE_DECIMAL, stored ? digits : DECIMAL_MAX_DIGITS, scale};
    }
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
        return TYPE_OF(TYPE_DATE);
    case MYSQL_TYPE_TIME:
        return TYPE_OF(TYPE_TIME);
    case MYSQL_TYPE_DATETIME:
        return TYPE_OF(TYPE_TIMESTAMP);
    case MYSQL_TYPE_TIMESTAMP:
        return TYPE_OF(TYPE_INSTANT);
    case MYSQL_TYPE_NULL:
        return TYPE_OF(TYPE_TEXT);
    default:
        if (is_json(field))
            return TYPE_OF(TYPE_JSON);
        if (field->charsetnr == BINARY_CHARSET)
            return TYPE_OF(TYPE_BINARY);
        stored = stored && !(field->flags & (BLOB_FLAG | ENUM_FLAG | SET_FLAG));
        return (Type){TYPE_TEXT, stored ? length / CHARACTER_BYTES : 0, 0};
    }
}

Field
my_field_of(const MyLink *link, Arena *arena, const MYSQL_FIELD *from)
{
    Field field = {.name = arena_text(arena, (Str){from->name, from->name_length}),
                   .type = type_of(from)};
    if (field.type.kind == TYPE_INSTANT && link->in_server_zone)
        field.type.kind = TYPE_TIMESTAMP;
    bool is_flag =
        (from->type == MYSQL_TYPE_TINY || from->type == MYSQL_TYPE_BIT) && from->length == 1;
    if (is_flag || from->type == MYSQL_TYPE_YEAR)
        field.length = (int)from->length;
    if (type_is_temporal(field.type))
        field.precision = (int)MIN(from->decimals, 6U);
    return field;
}

/* A type as the server spells it: a name, then perhaps (size,scale) and "unsigned". */
typedef struct {
    Str name;
    int size, scale; /* -1 if absent */
    bool is_unsigned;
} Spelling;

static int
take_number_after(const char **at, char before)
{
    if (**at != before || !char_is_digit((*at)[1]))
        return -1;
    int number = 0;
    for (++*at; char_is_digit(**at) && number < 1000000; ++*at)
        number = number * 10 + **at - '0';
    return number;
}

static Spelling
read_spelling(const char *text)
{
    Spelling spelling = {.name = {text, strcspn(text, "( ")}};
    text += spelling.name.len;
    spelling.size = take_number_after(&text, '(');
    spelling.scale = take_number_after(&text, ',');
    spelling.is_unsigned = strstr(text, " unsigned") != NULL;
    return spelling;
}

static void
set_range(ColumnFit *fit, int128 lowest, int128 highest)
{
    fit->has_range = true;
    fit->lowest = lowest;
    fit->highest = highest;
}

static void
fit_by_name(ColumnFit *fit, Spelling spelling, bool is_utf8)
{
    static const struct {
        const char *prefix;
        int int_bits, length_bits;
    } sizes[] = {
        {"tiny", 8, 8}, {"small", 16, 0}, {"medium", 24, 24}, {"", 32, 16}, {"big", 64, 0}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (!str_starts_with(spelling.name, str_of(sizes[i].prefix)))
            continue;
        Str rest = str_slice(spelling.name, strlen(sizes[i].prefix), spelling.name.len);
        int128 end = (int128)1 << (sizes[i].int_bits - !spelling.is_unsigned);
        if (str_equal(rest, STR("int")))
            set_range(fit, spelling.is_unsigned ? 0 : -end, end - 1);
        if (str_equal(rest, STR("blob")) || (is_utf8 && str_equal(rest, STR("text"))))
            fit->max_bytes = ((size_t)1 << sizes[i].length_bits) - 1;
    }
    if (str_equal(spelling.name, STR("bit")) && spelling.size > 0 && spelling.size <= 64)
        set_range(fit, 0, ((int128)1 << spelling.size) - 1);
    fit->or_zero = str_equal(spelling.name, STR("year"));
    if (fit->or_zero) /* 70 would become 1970 */
        set_range(fit, 1901, 2155);
    if (str_ends_with(spelling.name, STR("binary")) && spelling.size > 0)
        fit->max_bytes = (size_t)spelling.size;
    fit->exact_bytes = str_equal(spelling.name, STR("binary"));
    fit->single_precision = str_equal(spelling.name, STR("float"));
}

MyColumn
my_column_of(Type type, const char *native_type, const char *collation)
{
    Spelling spelling = read_spelling(native_type);
    ColumnFit fit = {.finite_only = true,
                     .has_scale = spelling.scale >= 0,
                     .scale = spelling.scale,
                     .whole_digits = spelling.size - spelling.scale};
    bool is_utf8 = str_starts_with(str_of(collation), STR("utf8"));
    fit.no_four_byte_characters = is_utf8 && !str_starts_with(str_of(collation), STR("utf8mb4"));
    fit_by_name(&fit, spelling, is_utf8);
    if (str_equal(spelling.name, STR("enum")) || str_equal(spelling.name, STR("set")))
        fit.choices = native_type;
    if (type_is_temporal(type))
        fit.tick_nanos = fit_tick_nanos(MIN(MAX(spelling.size, 0), 6));
    if (type.kind == TYPE_INSTANT) /* where it ends depends on the server's version */
        set_range(&fit, 1, UINT32_MAX);
    return (MyColumn){fit, str_equal(spelling.name, STR("bit")) ||
                               str_equal(spelling.name, STR("year"))};
}

void
my_type_name(Buf *sql, Type type, bool in_key)
{
    static const char *const names[TYPE_KIND_COUNT] = {
        [TYPE_NULL] = "longtext",
        [TYPE_BOOL] = "boolean",
        [TYPE_INT] = "bigint",
        [TYPE_DOUBLE] = "double",
        [TYPE_DECIMAL] = "decimal(65,30)",
        [TYPE_BIGDEC] = "decimal(65,30)",
        [TYPE_TEXT] = "longtext",
        [TYPE_BINARY] = "longblob",
        [TYPE_JSON] = "json",
        [TYPE_DATE] = "date",
        [TYPE_TIME] = "time(6)",
        [TYPE_TIMESTAMP] = "datetime(6)",
        [TYPE_INSTANT] = "timestamp(6) NULL", /* else older servers fill NULLs with the time */
    };
    bool is_text = type.kind == TYPE_TEXT || type.kind == TYPE_JSON || type.kind == TYPE_NULL;
    if (type.kind == TYPE_INT && type.size)
        buf_add_text(sql, type.size == 8 ? "tinyint" : type.size == 16 ? "smallint" : "int");
    else if (type.kind == TYPE_INSTANT && in_key)
        buf_add_text(sql, "timestamp(6)");
    else if (type.kind == TYPE_DECIMAL && type.scale <= MOST_DECIMALS)
        buf_printf(sql, "decimal(%d,%d)", type.size ? type.size : DECIMAL_MAX_DIGITS, type.scale);
    else if (is_text && type.size && type.size <= (in_key ? LONGEST_KEY : LONGEST_VARCHAR))
        buf_printf(sql, "varchar(%d)", type.size);
    else if (in_key && (is_text || type.kind == TYPE_BINARY))
        buf_printf(sql, "%s(%d)", is_text ? "varchar" : "varbinary", USUAL_KEY);
    else
        buf_add_text(sql, names[type.kind]);
}

/* Long values are indexed by their starts, and MySQL's JSON not at all. */
void
my_join_index(const Db *db, Buf *sql, const DbTable *table)
{
    int count = MIN(table->joined_on.count, MOST_INDEXED), added = 0;
    int prefix = LONGEST_KEY / (count + 1);
    for (int i = 0; i < count; i++) {
        const DbColumn *column = &table->columns.items[table->joined_on.items[i]];
        Buf type = {0};
        if (column->native_type)
            buf_add_text(&type, column->native_type);
        else
            my_type_name(&type, column->type, false);
        Spelling spelling = read_spelling(buf_text(&type));
        bool is_long = str_ends_with(spelling.name, STR("text")) ||
                       str_ends_with(spelling.name, STR("blob")) || spelling.size > prefix;
        buf_free(&type);
        if (column->type.kind == TYPE_JSON)
            continue;
        buf_add_text(sql, added++ ? ", " : ", INDEX (");
        db_sql_identifier(db, sql, column->name);
        if (is_long && type_is_stored_as_text(column->type) && column->type.kind != TYPE_BIGDEC)
            buf_printf(sql, "(%d)", prefix);
    }
    buf_add_text(sql, added ? ")" : "");
}

bool
my_literal(Buf *sql, Type type, Value value)
{
    if (type.kind != TYPE_INSTANT)
        return false;
    char text[CALENDAR_TEXT_BYTES];
    buf_printf(sql, "'%.*s'", (int)(timestamp_print(text, value.moment) - text), text);
    return true;
}
