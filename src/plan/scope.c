/* Looking names up, and replacing ${name} in text. */
#include "plan/scope.h"

#include "base/buf.h"
#include "base/keyring.h"
#include "base/limits.h"
#include "base/percent.h"
#include "base/suggest.h"
#include "data/cast.h"
#include "plan/quotes.h"

#include <stdlib.h>
#include <time.h>

const char *
pairs_get(const PairList *pairs, const char *name)
{
    for (int i = pairs ? pairs->count - 1 : -1; i >= 0; i--)
        if (text_equal(pairs->items[i].name, name))
            return pairs->items[i].value;
    return NULL;
}

bool
name_is_secret(const char *name)
{
    static const char *const endings[] = {"token", "api_key", "apikey", "passphrase", "_pass"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (length >= strlen(endings[i]) &&
            text_equal_nocase(name + length - strlen(endings[i]), endings[i]))
            return true;
    return strcasestr(name, "passw") || strcasestr(name, "pwd") || strcasestr(name, "secret");
}

Scope *
scope_new(Arena *arena, Scope *outer)
{
    Scope *scope = NEW(arena, Scope);
    *scope = (Scope){.outer = outer, .arena = arena};
    return scope;
}

void
scope_set(Scope *scope, const char *name, const char *value)
{
    value = arena_text(scope->arena, str_of(value));
    for (int i = scope->variables.count - 1; i >= 0; i--) {
        if (text_equal(scope->variables.items[i].name, name)) {
            scope->variables.items[i].value = value;
            return;
        }
    }
    name = arena_text(scope->arena, str_of(name));
    *LIST_ADD(scope->arena, &scope->variables) = (Pair){name, value};
}

const char *
scope_get(const Scope *scope, const char *name)
{
    const char *value = NULL;
    for (; scope && !value; scope = scope->outer)
        value = pairs_get(&scope->variables, name);
    return value || !str_starts_with(str_of(name), STR("env.")) ? value : getenv(name + 4);
}

const char *
scope_connection(const Scope *scope, const char *name)
{
    const char *url = NULL;
    for (; scope && !url; scope = scope->outer)
        url = pairs_get(&scope->connections, name);
    return url;
}

/* A slash and a backslash are the same here. */
static bool
path_starts_with(const char *path, const char *prefix)
{
    for (; *prefix; path++, prefix++)
        if ((*path == '\\' ? '/' : *path) != (*prefix == '\\' ? '/' : *prefix))
            return false;
    return true;
}

const char *
scope_map_path(const Scope *scope, Arena *arena, const char *path)
{
    if (str_starts_with(str_of(path), STR("file:/"))) {
        path += strlen("file:");
        path += path[1] == '/' ? 2 : 0;
        path += path[0] == '/' && char_is_alpha(path[1]) && path[2] == ':'; /* a Windows drive */
        path = percent_decode(arena, str_of(path));
    }
    const Pair *best = NULL;
    for (; scope; scope = scope->outer) {
        for (int i = 0; i < scope->path_maps.count; i++) {
            const Pair *map = &scope->path_maps.items[i];
            if (path_starts_with(path, map->name) &&
                (!best || strlen(map->name) > strlen(best->name)))
                best = map;
        }
    }
    if (!best)
        return keyring_take(arena, path);
    char *mapped = arena_printf(arena, "%s%s", best->value, path + strlen(best->name));
    bool from_windows = strchr(best->name, '\\') || (best->name[0] && best->name[1] == ':');
    for (char *at = mapped + strlen(best->value); from_windows && *at; at++)
        if (*at == '\\')
            *at = '/';
    return keyring_take(arena, mapped);
}

/* A number that reads back as the same text, so "007" is not one. */
static bool
is_plain_number(const char *value)
{
    value += *value == '-';
    size_t whole = strspn(value, "0123456789");
    if (!whole || (whole > 1 && *value == '0'))
        return false;
    size_t fraction = value[whole] == '.' ? strspn(value + whole + 1, "0123456789") : 0;
    return value[whole + (fraction ? fraction + 1 : 0)] == '\0';
}

/* `inside` is the quote that is open, or 0. */
static void
add_code_value(Buf *out, const char *value, char inside)
{
    if (inside) {
        for (; *value; value++) {
            buf_add_char(out, *value);
            if (*value == inside)
                buf_add_char(out, inside);
        }
    } else if (is_plain_number(value)) {
        buf_printf(out, *value == '-' ? "(%s)" : "%s", value);
    } else {
        buf_add_quoted(out, str_of(value), '\'');
    }
}

static void
add_html_value(Buf *out, const char *value)
{
    for (; *value; value++)
        buf_printf(out, strchr("<>&'\"", *value) ? "&#%d;" : "%c", *value);
}

static Status
unknown_parameter(const Scope *scope, const char *name, Error *err)
{
    if (str_starts_with(str_of(name), STR("env.")))
        return error_set(err, ERR_USAGE, "the environment variable %s is not set", name + 4);
    Suggestion guess = suggest_for(name);
    for (; scope; scope = scope->outer)
        for (int i = 0; i < scope->variables.count; i++)
            suggest_offer(&guess, scope->variables.items[i].name);
    error_format(err, "the parameter '%s' has no value (give it with -p %s=VALUE)", name, name);
    if (guess.best)
        suggest_append(&guess, err);
    return ERR_USAGE;
}

static Status
spell_now(Arena *arena, const char *mask, const char **text, Error *err)
{
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    const Cast *cast = NULL;
    Value spelt = {0};
    TRY(cast_new(arena, TYPE_OF(TYPE_INSTANT), TYPE_OF(TYPE_TEXT),
                 &(Format){.mask = mask, .timezone = "local"}, &cast, err));
    TRY(cast_value(cast, arena, (Value){.moment = {now.tv_sec, now.tv_nsec}}, &spelt, err));
    *text = arena_text(arena, spelt.text);
    return OK;
}

/* The names whose values are being expanded, innermost first. */
typedef struct Expanding Expanding;
struct Expanding {
    const char *name;
    const Expanding *outer;
};

/* Adds a value with the known names in it replaced, but for those that lead back to themselves. */
static void
add_nested(const Scope *scope, Arena *arena, const char *value, const Expanding *within,
           int *budget, Buf *out)
{
    const char *start = NULL, *end = NULL;
    while ((start = strstr(value, "${")) && (end = strchr(start, '}')) && --*budget > 0) {
        Expanding inner = {arena_text(arena, (Str){start + 2, (size_t)(end - start - 2)}), within};
        const char *known =
            str_starts_with(str_of(inner.name), STR("env.")) ? NULL : scope_get(scope, inner.name);
        for (const Expanding *each = within; each; each = each->outer)
            known = text_equal(each->name, inner.name) ? NULL : known;
        buf_add(out, value, (size_t)((known ? start : end + 1) - value));
        if (known)
            add_nested(scope, arena, known, &inner, budget, out);
        value = end + 1;
    }
    buf_add_text(out, value);
}

/* Adds the value of the ${...} at `*at`, and moves past it. */
static Status
add_reference(const Scope *scope, Arena *arena, const char **at, ExpandMode mode, char inside,
              Buf *out, Error *err)
{
    const char *end = strchr(*at, '}');
    if (!end)
        return error_set(err, ERR_USAGE, "'${' is not closed; write $${ for a plain ${");
    Str written = {*at + 2, (size_t)(end - *at - 2)};
    bool raw = str_cut_suffix(&written, STR("!raw")),
         in_url = str_cut_suffix(&written, STR("!url"));
    bool optional = str_cut_suffix(&written, STR("?"));
    const char *name = arena_text(arena, written);
    const char *value = scope_get(scope, name);
    if (!value && !optional && str_starts_with(written, STR("now:")))
        TRY(spell_now(arena, name + 4, &value, err));
    if (!value && !optional)
        return unknown_parameter(scope, name, err);
    if (value && optional && strstr(value, "${")) {
        Buf nested = {0};
        add_nested(scope, arena, value, &(Expanding){name}, &(int){LIMIT_NESTING}, &nested);
        value = buf_finish(&nested, arena);
    }
    if (value && name_is_secret(name) && *value != '/') /* which is a path, as in $PWD */
        keyring_note(value);
    if (!value)
        value = arena_printf(arena, "${%s}", name);
    if (in_url)
        value = percent_encode(arena, value);
    *at = end + 1;
    if (raw || mode == EXPAND_TEXT)
        buf_add_text(out, value);
    else if (mode == EXPAND_HTML)
        add_html_value(out, value);
    else if (mode == EXPAND_SQL && strchr(value, '\\'))
        return error_set(err, ERR_USAGE,
                         "the parameter '%s' holds a backslash, which databases read differently; "
                         "bind it as a query parameter",
                         name);
    else
        add_code_value(out, value, inside);
    return OK;
}

Status
scope_expand(const Scope *scope, Arena *arena, const char *text, ExpandMode mode, const char **out,
             Error *err)
{
    *out = text;
    if (!strstr(text, "${"))
        return OK;
    Buf buf = {0};
    Status st = OK;
    char inside = 0;
    for (const char *at = text; st == OK && *at;) {
        size_t comment =
            (mode == EXPAND_CODE || mode == EXPAND_SQL) && !inside ? quotes_comment_length(at) : 0;
        if (comment) {
            buf_add(&buf, at, comment);
            at += comment;
        } else if (at[0] == '$' && at[1] == '$' && at[2] == '{') {
            buf_add_text(&buf, "${");
            at += 3;
        } else if (at[0] == '$' && at[1] == '{') {
            st = add_reference(scope, arena, &at, mode, inside, &buf, err);
        } else {
            inside = quotes_after(inside, *at);
            buf_add_char(&buf, *at++);
        }
    }
    *out = buf_finish(&buf, arena);
    if (st == OK && mode == EXPAND_SQL && quotes_are_in_doubt(arena, text))
        return error_set(err, ERR_USAGE,
                         "databases differ on where its quotes end, so a parameter cannot be "
                         "quoted safely; write "
                         "'' for a quote in text, and -- for a comment");
    return st;
}

const char *
scope_escape(Arena *arena, const char *text)
{
    if (!text || !strstr(text, "${"))
        return text;
    Buf buf = {0};
    for (; *text; text++) {
        if (text[0] == '$' && text[1] == '{')
            buf_add_char(&buf, '$');
        buf_add_char(&buf, *text);
    }
    return buf_finish(&buf, arena);
}

const char *
scope_env_name(Arena *arena, const char *name)
{
    char *variable = arena_printf(arena, "env.%s", name);
    for (char *at = variable + strlen("env."); *at; at++)
        *at = (char)(char_is_alnum(*at) ? char_upper(*at) : '_');
    return variable;
}
