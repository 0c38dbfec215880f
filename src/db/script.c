/* Reads just enough of users' SQL to cut it into statements and tell what kind each is. */
#include "db/driver.h"

/* Past the first `closer`, or the end of the text. */
static const char *
skip_past(const char *at, Str closer)
{
    for (; *at; at++)
        if (strncmp(at, closer.ptr, closer.len) == 0)
            return at + closer.len;
    return at;
}

static bool
starts_line_comment(const DbDialect *dialect, const char *at)
{
    bool dashes = at[0] == '-' && at[1] == '-';
    return dialect->hash_comments ? *at == '#' || (dashes && (uint8_t)at[2] <= ' ') : dashes;
}

/* MySQL runs what is in a comment that starts with !, and MariaDB also with M!. */
static bool
starts_block_comment(const DbDialect *dialect, const char *at)
{
    return at[0] == '/' && at[1] == '*' &&
           !(dialect->hash_comments && at[2 + (at[2] == 'M')] == '!');
}

static const char *
skip_block_comment(const DbDialect *dialect, const char *at)
{
    at += 2;
    for (size_t depth = 1; depth && *at;) {
        bool opens = dialect->nested_comments && at[0] == '/' && at[1] == '*';
        bool closes = at[0] == '*' && at[1] == '/';
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    }
    return at;
}

static const char *
skip_blank(const DbDialect *dialect, const char *at)
{
    for (;;) {
        if (char_is_space(*at))
            at++;
        else if (starts_line_comment(dialect, at))
            at = skip_past(at, STR("\n"));
        else if (starts_block_comment(dialect, at))
            at = skip_block_comment(dialect, at);
        else
            return at;
    }
}

static const char *
skip_quoted(const char *at, bool backslash_escapes)
{
    char quote = *at++;
    for (; *at; at++) {
        if ((*at == '\\' && backslash_escapes && at[1]) || (*at == quote && at[1] == quote))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return at;
}

static const char *
skip_word(const char *at)
{
    while (char_is_word(*at))
        at++;
    return at;
}

static const char *
token_end(const DbDialect *dialect, const char *at)
{
    if (*at == '\'' || *at == '"' || *at == dialect->identifier_quote)
        return skip_quoted(at, dialect->backslash_escapes && *at != dialect->identifier_quote);
    if (dialect->dollar_quotes && char_lower(*at) == 'e' && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (dialect->dollar_quotes && *at == '$' && !char_is_digit(at[1])) {
        const char *end = skip_word(at + 1);
        if (*end == '$')
            return skip_past(end + 1, (Str){at, (size_t)(end + 1 - at)});
    }
    if (!char_is_word(*at))
        return at + 1;
    const char *end = skip_word(at);
    while (dialect->dollar_quotes && *end == '$' && !char_is_digit(*at)) /* part of the name */
        end = skip_word(end + 1);
    return end;
}

bool
db_sql_next_token(const DbDriver *driver, const char **at, Str *token)
{
    const char *start = skip_blank(&driver->dialect, *at);
    *at = *start ? token_end(&driver->dialect, start) : start;
    *token = (Str){start, (size_t)(*at - start)};
    return *start;
}

static bool
defines_routine(const DbDriver *driver, const char *statement)
{
    Str token;
    if (!db_sql_next_token(driver, &statement, &token) || !str_is_among_nocase(token, "create"))
        return false;
    while (db_sql_next_token(driver, &statement, &token) &&
           !str_is_among_nocase(token, "; table view index schema"))
        if (str_is_among_nocase(token, "trigger procedure function event"))
            return true;
    return false;
}

/* Past a routine's definition, whose body may hold semicolons between BEGIN and END. */
static const char *
skip_routine(const DbDriver *driver, const char *at)
{
    int depth = 0;
    Str token, before = {0};
    for (const char *next = at; db_sql_next_token(driver, &next, &token);
         at = next, before = token) {
        if (str_is_among_nocase(token, ";") && depth <= 0)
            break;
        if (str_is_among_nocase(before, "end") &&
            str_is_among_nocase(token, "if loop while repeat for"))
            depth++; /* that END closed something which was not counted */
        else if (str_is_among_nocase(token, "end") && !str_is_among_nocase(before, "."))
            depth--;
        else if (str_is_among_nocase(token, "begin case") && !str_is_among_nocase(before, ". end"))
            depth++;
    }
    return at;
}

TextList
db_sql_split(const DbDriver *driver, Arena *arena, const char *script)
{
    TextList statements = {0};
    Str statement = {0}, token;
    for (bool more = true; more;) {
        more = db_sql_next_token(driver, &script, &token);
        if (more && token.ptr[0] != ';') {
            if (!statement.ptr && defines_routine(driver, token.ptr))
                script = skip_routine(driver, script);
            statement.ptr = statement.ptr ? statement.ptr : token.ptr;
            statement.len = (size_t)(script - statement.ptr);
        } else if (statement.ptr) {
            *LIST_ADD(arena, &statements) = arena_text(arena, statement);
            statement = (Str){0};
        }
    }
    return statements;
}

bool
db_sql_starts_with(const DbDriver *driver, const char *statement, const char *words)
{
    Str token;
    return db_sql_next_token(driver, &statement, &token) && str_is_among_nocase(token, words);
}

bool
db_sql_only_reads(const DbDriver *driver, const char *statement)
{
    if (!db_sql_starts_with(driver, statement, DB_QUERY_WORDS))
        return false;
    for (Str token; db_sql_next_token(driver, &statement, &token);)
        if (str_is_among_nocase(token,
                                "insert update delete merge create nextval setval checkpoint"))
            return false;
    return true;
}

TextList
db_sql_bracketed_parts(const DbDriver *driver, Arena *arena, const char *statement)
{
    TextList parts = {0};
    const char *start = NULL;
    int depth = 0;
    for (Str token; db_sql_next_token(driver, &statement, &token);) {
        char c = token.ptr[0];
        if (depth == 1 && (c == ',' || c == ')')) {
            *LIST_ADD(arena, &parts) = arena_text(arena, (Str){start, (size_t)(token.ptr - start)});
            if (c == ')')
                break;
        }
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
        if (depth == 1 && (c == ',' || c == '('))
            start = statement;
    }
    return parts;
}

const char *
db_sql_after_word(const DbDriver *driver, const char *text, const char *word)
{
    for (Str token; db_sql_next_token(driver, &text, &token);)
        if (str_is_among_nocase(token, word))
            return skip_blank(&driver->dialect, text);
    return NULL;
}

bool
db_sql_mentions(const DbDriver *driver, const char *statement, const char *name)
{
    for (Str token; db_sql_next_token(driver, &statement, &token);) {
        if (token.ptr[0] == driver->dialect.identifier_quote && token.len > 1)
            token = str_slice(token, 1, token.len - 1);
        if (str_equal_nocase(token, str_of(name)))
            return true;
    }
    return false;
}

const char *
db_sql_find_mark(const DbDriver *driver, const char *sql)
{
    for (Str token; db_sql_next_token(driver, &sql, &token);)
        if (token.ptr[0] == '?')
            return token.ptr;
    return NULL;
}
