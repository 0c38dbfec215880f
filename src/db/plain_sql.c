/* A parser for two shapes of statement, which gives up at the first token that it does not expect.
 */
#include "db/plain_sql.h"

#include "db/sql.h"

typedef struct {
    const DbDriver *driver;
    Arena *arena;
    const char *rest;
} Cursor;

static bool
take(Cursor *cursor, const char *word)
{
    const char *rest = cursor->rest;
    Str token;
    if (!db_sql_next_token(cursor->driver, &rest, &token) || !str_equal_nocase(token, str_of(word)))
        return false;
    cursor->rest = rest;
    return true;
}

static bool
is_at_end(Cursor *cursor)
{
    Str token;
    return !db_sql_next_token(cursor->driver, &cursor->rest, &token);
}

static bool
take_name(Cursor *cursor, const char **name)
{
    Str token;
    if (!db_sql_next_token(cursor->driver, &cursor->rest, &token))
        return false;
    bool is_quoted = token.len > 2 && token.ptr[0] == '"' && token.ptr[token.len - 1] == '"';
    *name = arena_text(cursor->arena, is_quoted ? str_slice(token, 1, token.len - 1) : token);
    if (is_quoted)
        return !strchr(*name, '"');
    return (char_is_alpha(**name) || **name == '_') && !strchr(*name, '\'') &&
           !db_sql_starts_with(cursor->driver, *name, "true false null");
}

static bool
take_table(Cursor *cursor, DbName *table)
{
    if (!take_name(cursor, &table->name))
        return false;
    if (!take(cursor, "."))
        return true;
    table->schema = table->name;
    return take_name(cursor, &table->name);
}

static bool
take_columns(Cursor *cursor, TextList *columns)
{
    const char *alias;
    do {
        if (!take_name(cursor, LIST_ADD(cursor->arena, columns)) ||
            (take(cursor, "as") && !take_name(cursor, &alias)))
            return false;
    } while (take(cursor, ","));
    return true;
}

bool
plain_sql_select(const DbDriver *driver, Arena *arena, const char *sql, PlainSql *plain)
{
    Cursor *cursor = &(Cursor){driver, arena, sql};
    *plain = (PlainSql){0};
    if (!take(cursor, "select") || !(take(cursor, "*") || take_columns(cursor, &plain->columns)) ||
        !take(cursor, "from") || !take_table(cursor, &plain->table) || !take(cursor, "where"))
        return false;
    do {
        if (!take_name(cursor, LIST_ADD(arena, &plain->marked)) || !take(cursor, "=") ||
            !take(cursor, "?"))
            return false;
        plain->mark_count++;
    } while (take(cursor, "and"));
    return is_at_end(cursor);
}

bool
plain_sql_insert(const DbDriver *driver, Arena *arena, const char *sql, PlainSql *plain)
{
    Cursor *cursor = &(Cursor){driver, arena, sql};
    *plain = (PlainSql){0};
    if (!take(cursor, "insert") || !take(cursor, "into") || !take_table(cursor, &plain->table) ||
        (take(cursor, "(") && !(take_columns(cursor, &plain->columns) && take(cursor, ")"))) ||
        !take(cursor, "values") || !take(cursor, "("))
        return false;
    do {
        if (!take(cursor, "?"))
            return false;
        plain->mark_count++;
    } while (take(cursor, ","));
    return take(cursor, ")") && is_at_end(cursor);
}

bool
plain_sql_columns(Arena *arena, const DbTable *table, const TextList *names, IntList *columns)
{
    for (int i = 0; i < (names->count ? names->count : table->columns.count); i++) {
        int column = names->count ? db_table_find(table, names->items[i]) : i;
        if (column < 0)
            return false;
        *LIST_ADD(arena, columns) = column;
    }
    return true;
}
