/* Finds the valid name closest to a typo, by edit distance with transpositions, ignoring case. */
#include "base/suggest.h"

#include "base/str.h"

#include <stdint.h>

enum { LONGEST = 63 };

static size_t
edit_distance(Str a, Str b)
{
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            char x = char_lower(a.ptr[i - 1]), y = char_lower(b.ptr[j - 1]);
            int least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN(least, cost[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == char_lower(b.ptr[j - 2]) && y == char_lower(a.ptr[i - 2]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a.len][b.len];
}

/* Whether the typo is what other tools call `name`. */
static bool
is_other_word(const char *typo, const char *name)
{
    static const char *const words[][2] = {
        {"order_by", "sort"},   {"order", "sort"},      {"where", "filter"},
        {"mean", "avg"},        {"average", "avg"},     {"std", "stddev"},
        {"merge", "join"},      {"unique", "distinct"}, {"dedupe", "distinct"},
        {"explode", "flatten"}, {"unnest", "flatten"},  {"aggregate", "group"},
        {"derive", "compute"},  {"mutate", "compute"},  {"melt", "unpivot"},
        {"head", "limit"},      {"sep", "delimiter"},   {"separator", "delimiter"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal_nocase(typo, words[i][0]) && text_equal(name, words[i][1]))
            return true;
    return false;
}

Suggestion
suggest_for(const char *typo)
{
    return (Suggestion){.typo = typo, .best_distance = strlen(typo) / 3 + 2};
}

void
suggest_offer(Suggestion *suggestion, const char *name)
{
    if (suggestion->offered < (int)COUNT_OF(suggestion->first))
        suggestion->first[suggestion->offered] = name;
    suggestion->offered++;
    Str typo = str_of(suggestion->typo), valid = str_of(name);
    if (typo.len > LONGEST || valid.len > LONGEST)
        return;
    size_t distance = is_other_word(suggestion->typo, name) ? 0 : edit_distance(typo, valid);
    if (distance < suggestion->best_distance && distance < MAX(typo.len, valid.len)) {
        suggestion->best = name;
        suggestion->best_distance = distance;
    }
}

void
suggest_append(const Suggestion *suggestion, Error *err)
{
    if (suggestion->best) {
        error_append(err, "; did you mean '%s'?", suggestion->best);
        return;
    }
    int shown = MIN(suggestion->offered, (int)COUNT_OF(suggestion->first));
    for (int i = 0; i < shown; i++)
        error_append(err, "%s%s", i ? ", " : "; the choices are ", suggestion->first[i]);
    if (shown < suggestion->offered)
        error_append(err, " and %d more", suggestion->offered - shown);
}
