/* Rewrites the SQL of a grouped query's results for keys that are VARIANTs. Like the check of
 * GROUP BY, it relies on an expression having the same SQL wherever it stands. */
#include "front/snowflake/bind/scope.h"

typedef struct {
    Str from;
    const char *to;
} Rewrite;

typedef LIST(Rewrite) Rewrites;

static bool
is_name_char(char c)
{
    return char_is_alnum(c) || c == '_' || c == '.';
}

/* The longest that matches whole names at `at`, or NULL. */
static const Rewrite *
find_rewrite(const Rewrites *rewrites, const char *at)
{
    const Rewrite *found = NULL;
    for (int i = 0; i < rewrites->count; i++) {
        Str from = rewrites->items[i].from;
        if (strncmp(at, from.ptr, from.len) == 0 && (!found || from.len > found->from.len) &&
            !(is_name_char(at[from.len - 1]) && is_name_char(at[from.len])))
            found = &rewrites->items[i];
    }
    return found;
}

/* A quoted text, a name or one character. */
static size_t
token_length(const char *at)
{
    const char *close = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
    size_t length = close ? (size_t)(close - at) + 1 : 1;
    while (is_name_char(*at) && is_name_char(at[length]))
        length++;
    return length;
}

static const char *
rewrite(SfBinder *b, const Rewrites *rewrites, const char *sql)
{
    Buf out = {0};
    while (*sql) {
        const Rewrite *found = find_rewrite(rewrites, sql);
        size_t length = found ? found->from.len : token_length(sql);
        buf_add_str(&out, found ? str_of(found->to) : (Str){sql, length});
        sql += length;
    }
    return buf_finish(&out, b->arena);
}

const char *
sf_over_variant_keys(SfBinder *b, const SfScope *scope, const SfTerms *keys, const char *sql)
{
    Rewrites to_values = {0}, to_keys = {0};
    for (int i = 0; i < keys->count; i++) {
        SfTerm key = keys->items[i];
        if (!key.varies)
            continue;
        const char *grouped = sf_sort_key(b, key), *value = key.sql;
        /* ROLLUP's totals have no key. */
        if (sf_is_semi_structured(key.type))
            value = sf_sql(b, "(CASE WHEN grouping(%s) = 0 THEN min(%s) END)", grouped, key.sql);
        *LIST_ADD(b->arena, &to_values) = (Rewrite){str_of(key.sql), value};
        *LIST_ADD(b->arena, &to_keys) = (Rewrite){str_of(key.sql), grouped};
    }
    for (int i = 0; i < scope->aggregates.count; i++) {
        const char *call = scope->aggregates.items[i];
        bool names_keys = str_starts_with(str_of(call), STR("(grouping("));
        *LIST_ADD(b->arena, &to_values) =
            (Rewrite){str_of(call), names_keys ? rewrite(b, &to_keys, call) : call};
    }
    return rewrite(b, &to_values, sql);
}
