/* SQL is read in each database's way. A reading that leaves a quote open cannot be the meant one.
 */
#include "plan/quotes.h"

#include "base/buf.h"

typedef enum { STANDARD, MYSQL, POSTGRESQL, READING_COUNT } Reading;

char
quotes_after(char inside, char c)
{
    if (inside)
        return (char)(c == inside ? 0 : inside);
    return (char)(c && strchr("'\"`", c) ? c : 0);
}

size_t
quotes_comment_length(const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return strcspn(at, "\n");
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - at) : 0;
}

/* The length of the $tag$text$tag$ that starts here, or 0. */
static size_t
dollar_quoted_length(const char *at)
{
    size_t tag = 1;
    while (*at == '$' && (char_is_alnum(at[tag]) || at[tag] == '_'))
        tag++;
    if (*at != '$' || at[tag++] != '$')
        return 0;
    const char *end = memmem(at + tag, strlen(at + tag), at, tag);
    return end ? (size_t)(end - at) + tag : 0;
}

/* The length of what starts here and has no quotes that count, or 0. */
static size_t
hidden_length(const char *at, char inside, Reading reading)
{
    if (inside)
        return reading != STANDARD && at[0] == '\\' && (at[1] == inside || at[1] == '\\') ? 2 : 0;
    if (reading == MYSQL && *at == '#')
        return strcspn(at, "\n");
    size_t length = reading == POSTGRESQL ? dollar_quoted_length(at) : 0;
    return length ? length : quotes_comment_length(at);
}

/* Notes a byte for each ${name} that gets quoted: its open quote, a space for none, or ? where it
 * is hidden. Gives whether all quotes close. */
static bool
read_as(const char *sql, Reading reading, Buf *notes)
{
    char inside = 0;
    size_t hidden = 0;
    for (const char *at = sql; *at; at++) {
        hidden = hidden > 1 ? hidden - 1 : hidden_length(at, inside, reading);
        if (at[0] == '$' && at[1] == '{' && at[strcspn(at, "!}")] == '}')
            buf_add_char(notes, (char)(hidden ? '?' : inside ? inside : ' '));
        if (!hidden)
            inside = quotes_after(inside, *at);
    }
    return !inside;
}

bool
quotes_are_in_doubt(Arena *arena, const char *sql)
{
    const char *standard = NULL;
    for (Reading reading = STANDARD; reading < READING_COUNT; reading++) {
        Buf notes = {0};
        bool closes = read_as(sql, reading, &notes);
        const char *quotes = buf_finish(&notes, arena);
        standard = standard ? standard : quotes;
        for (size_t i = 0; closes && quotes[i]; i++)
            if (quotes[i] != '?' && quotes[i] != standard[i])
                return true;
    }
    return false;
}
