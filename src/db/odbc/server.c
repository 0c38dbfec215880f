/* The servers behind ODBC: their type names and their few differences. */
#include "db/odbc/odbc.h"
#include "db/sqlite/sqlite.h"

enum {
    SQL_SERVER_TIME = -154,
    SQL_SERVER_OFFSET = -155,
    KEY_CHARACTERS = 255,
    BOUNDED_CHARACTERS = 2000
};

/* `bounded_text` takes a length in characters. */
static void
add_name(Buf *sql, Type type, bool in_key, const char *bounded_text, const char *const *names)
{
    int characters = type.size ? type.size : in_key ? KEY_CHARACTERS : 0;
    if (type.kind == TYPE_DECIMAL)
        buf_printf(sql, "DECIMAL(%d,%d)", type.size ? type.size : DECIMAL_MAX_DIGITS, type.scale);
    else if (type.kind == TYPE_BIGDEC)
        buf_add_text(sql, "DECIMAL(31,10)");
    else if (type.kind == TYPE_TEXT && characters && characters <= BOUNDED_CHARACTERS)
        buf_printf(sql, "%s(%d)", bounded_text, characters);
    else
        buf_add_text(sql, names[type.kind] ? names[type.kind] : names[TYPE_TEXT]);
}

#define NAMES(bool_, int_, double_, text, binary, time, timestamp, instant)                        \
    (const char *const[TYPE_KIND_COUNT])                                                           \
    {                                                                                              \
        [TYPE_BOOL] = (bool_), [TYPE_INT] = (int_), [TYPE_DOUBLE] = (double_),                     \
        [TYPE_TEXT] = (text), [TYPE_BINARY] = (binary), [TYPE_DATE] = "DATE",                      \
        [TYPE_TIME] = (time), [TYPE_TIMESTAMP] = (timestamp), [TYPE_INSTANT] = (instant)           \
    }

static void
sql_server_name(Buf *sql, Type type, bool in_key)
{
    add_name(sql, type, in_key, "NVARCHAR",
             NAMES("BIT", "BIGINT", "FLOAT", "NVARCHAR(MAX)", "VARBINARY(MAX)", "TIME", "DATETIME2",
                   "DATETIMEOFFSET"));
}

static void
oracle_name(Buf *sql, Type type, bool in_key)
{
    add_name(sql, type, in_key, "NVARCHAR2",
             NAMES("NUMBER(1)", "NUMBER(19)", "BINARY_DOUBLE", "NCLOB", "BLOB", "VARCHAR2(18)",
                   "TIMESTAMP(9)", "TIMESTAMP(9) WITH LOCAL TIME ZONE"));
}

static void
postgres_name(Buf *sql, Type type, bool in_key)
{
    add_name(sql, type, false, "VARCHAR",
             NAMES("BOOLEAN", "BIGINT", "DOUBLE PRECISION", "TEXT", "BYTEA", "TIME", "TIMESTAMP",
                   "TIMESTAMPTZ"));
}

static void
standard_name(Buf *sql, Type type, bool in_key)
{
    add_name(sql, type, in_key, "VARCHAR",
             NAMES("BOOLEAN", "BIGINT", "DOUBLE PRECISION", "CLOB", "BLOB", "TIME", "TIMESTAMP",
                   "TIMESTAMP"));
}

const OdbcServer *
odbc_server_named(const char *name)
{
    static const OdbcServer servers[] = {
        {"Microsoft SQL Server",
         "SET QUOTED_IDENTIFIER ON; SET ANSI_WARNINGS ON; SET ANSI_NULL_DFLT_ON ON; SET TEXTSIZE "
         "2147483647",
         "SELECT SCHEMA_NAME()", true, false, sql_server_name, KEY_BY_OUTPUT, true},
        {"Oracle",
         "ALTER SESSION SET TIME_ZONE = 'UTC' NLS_NUMERIC_CHARACTERS = '.,' NLS_DATE_FORMAT = "
         "'YYYY-MM-DD HH24:MI:SS'",
         "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM DUAL", false, false, oracle_name,
         KEY_NOT_RETURNED, true, .counts_met_rows = true},
        {"DB2", NULL, "SELECT TRIM(CURRENT SCHEMA) FROM SYSIBM.SYSDUMMY1", true, false,
         standard_name, KEY_BY_FINAL_TABLE, .counts_met_rows = true},
        {"PostgreSQL", "SET TIME ZONE 'UTC'; SET intervalstyle = postgres",
         "SELECT current_schema()::text", true, true, postgres_name, KEY_BY_RETURNING,
         .counts_met_rows = true},
        {"SQLite", NULL, NULL, true, true, sqlite_type_name, KEY_BY_ROWID, .counts_met_rows = true,
         .blames_row = sqlite_blames_row},
        /* Otherwise its catalogue would not show a table made since the transaction began. */
        {"MySQL", "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", NULL, false, false,
         standard_name, KEY_NOT_RETURNED},
        {"", NULL, NULL, false, false, standard_name, KEY_NOT_RETURNED},
    };
    const OdbcServer *server = servers;
    while (!str_starts_with(str_of(name), str_of(server->name)))
        server++;
    return server;
}

Type
odbc_type_of(const OdbcServer *server, int sql_type, int64_t size, int digits,
             const char *native_name)
{
    if (server->type_name == sqlite_type_name && sqlite_type_of(native_name).kind != TYPE_NULL)
        return sqlite_type_of(native_name);
    if (sql_type == SQL_SERVER_OFFSET || text_equal_nocase(native_name, "timestamptz") ||
        (strcasestr(native_name, " WITH ") && strcasestr(native_name, "TIMESTAMP")))
        return TYPE_OF(TYPE_INSTANT);
    if (text_equal_nocase(native_name, "bool")) /* PostgreSQL's driver calls it text */
        return TYPE_OF(TYPE_BOOL);
    switch (sql_type) {
    case SQL_BIT:
        return TYPE_OF(TYPE_BOOL);
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
        return TYPE_OF(TYPE_INT);
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
        /* Oracle reports a NUMBER with no precision so. */
        return TYPE_OF(text_equal_nocase(native_name, "NUMBER") ? TYPE_BIGDEC : TYPE_DOUBLE);
    case SQL_DECIMAL:
    case SQL_NUMERIC:
        if (size < 1 || size > DECIMAL_MAX_DIGITS || digits < 0 || digits > size)
            return TYPE_OF(TYPE_BIGDEC);
        return (Type){TYPE_DECIMAL, (int)size, digits};
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return TYPE_OF(TYPE_BINARY);
    case SQL_TYPE_DATE:
        return TYPE_OF(TYPE_DATE);
    case SQL_TYPE_TIME:
    case SQL_SERVER_TIME:
        return TYPE_OF(TYPE_TIME);
    case SQL_TYPE_TIMESTAMP:
        return TYPE_OF(TYPE_TIMESTAMP);
    default:
        return TYPE_OF(TYPE_TEXT);
    }
}
