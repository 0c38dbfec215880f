/* Writes SQL text in a driver's dialect. */
#include "data/cast.h"
#include "db/driver.h"

#include <math.h>

void
db_sql_identifier(const Db *db, Buf *sql, const char *name)
{
    buf_add_quoted(sql, str_of(name), db->driver->dialect.identifier_quote);
}

static void
add_qualifier(const Db *db, Buf *sql, const char *name)
{
    if (!name)
        return;
    db_sql_identifier(db, sql, name);
    buf_add_char(sql, '.');
}

void
db_sql_table(const Db *db, Buf *sql, DbName name)
{
    if (name.temporary) {
        add_qualifier(db, sql, db->driver->dialect.temporary_schema);
    } else if (name.schema) {
        add_qualifier(db, sql, db->catalog);
        add_qualifier(db, sql, name.schema);
    }
    db_sql_identifier(db, sql, name.name);
}

void
db_sql_columns(const Db *db, Buf *sql, const char *alias, const DbTable *table,
               const IntList *columns)
{
    for (int i = 0; i < (columns ? columns->count : table->columns.count); i++) {
        buf_printf(sql, "%s%s%s", i ? ", " : "", alias ? alias : "", alias ? "." : "");
        db_sql_identifier(db, sql, table->columns.items[columns ? columns->items[i] : i].name);
    }
}

/* A statement ends at a NUL, so that character is spelt out. */
static void
add_text_literal(const Db *db, Buf *sql, Str text)
{
    const DbDialect *dialect = &db->driver->dialect;
    bool joined = !dialect->backslash_escapes && text.len && memchr(text.ptr, 0, text.len);
    buf_add_text(sql, joined ? "('" : "'");
    for (size_t i = 0; i < text.len; i++) {
        if (!text.ptr[i]) {
            buf_add_text(sql, !joined                ? "\\0"
                              : db_is(db, DB_SQLITE) ? "' || char(0) || '"
                                                     : "' || chr(0) || '");
            continue;
        }
        if (text.ptr[i] == '\'' || (text.ptr[i] == '\\' && dialect->backslash_escapes))
            buf_add_char(sql, text.ptr[i]);
        buf_add_char(sql, text.ptr[i]);
    }
    buf_add_text(sql, joined ? "')" : "'");
}

void
db_sql_literal(const Db *db, Buf *sql, Type type, Value value)
{
    const DbDialect *dialect = &db->driver->dialect;
    if (value.null || type.kind == TYPE_NULL) {
        buf_add_text(sql, "NULL");
    } else if (dialect->literal && dialect->literal(sql, type, value)) {
        return;
    } else if (type.kind == TYPE_BINARY) {
        buf_add_text(sql, "X'");
        buf_add_hex(sql, value.text);
        buf_add_char(sql, '\'');
    } else {
        Arena arena = {0};
        Str text = value_to_text(&arena, type, value);
        bool bare = type.kind == TYPE_DOUBLE ? isfinite(value.real)
                                             : type.kind == TYPE_BOOL || type_is_number(type);
        if (bare) /* the space keeps a minus before it from starting a comment */
            buf_printf(sql, "%s%.*s", text.ptr[0] == '-' ? " " : "", STR_ARG(text));
        else
            add_text_literal(db, sql, text);
        arena_free(&arena);
    }
}

void
db_sql_placeholder(const Db *db, Buf *sql, int number)
{
    if (db->driver->dialect.numbered_placeholders)
        buf_printf(sql, "$%d", number);
    else
        buf_add_char(sql, '?');
}

void
db_sql_same(const Db *db, Buf *sql, const char *left, const char *right, const char *column)
{
    buf_printf(sql, "(%s.", left);
    db_sql_identifier(db, sql, column);
    buf_printf(sql, " %s %s.", db->driver->dialect.null_safe_equal, right);
    db_sql_identifier(db, sql, column);
    buf_add_char(sql, ')');
}

const char *
db_quoted(const Db *db, Arena *arena, const char *name)
{
    Buf sql = {0};
    db_sql_identifier(db, &sql, name);
    return buf_finish(&sql, arena);
}

const char *
db_quoted_table(const Db *db, Arena *arena, DbName name)
{
    Buf sql = {0};
    db_sql_table(db, &sql, name);
    return buf_finish(&sql, arena);
}
