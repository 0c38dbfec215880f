/* Evaluates Liquid's expressions straight from their text. */
#include "front/embulk/liquid_value.h"

#include "data/number.h"

#include <inttypes.h>

enum { MAX_RANGE = 100000, MAX_BRACKETS = 64 };

LiquidValue
liquid_int(Arena *arena, int64_t value)
{
    return (LiquidValue){LIQUID_NUMBER, arena_printf(arena, "%" PRId64, value)};
}

int64_t
liquid_to_int(LiquidValue value)
{
    int64_t number = 0;
    return int_parse(str_trim(str_of(value.text)), &number) ? number : 0;
}

static int
compare(LiquidValue a, LiquidValue b)
{
    double x = 0, y = 0;
    if (a.kind == LIQUID_NUMBER && double_parse(str_of(a.text), &x) &&
        double_parse(str_of(b.text), &y))
        return (x > y) - (x < y);
    return strcmp(a.text, b.text);
}

bool
liquid_equal(LiquidValue a, LiquidValue b)
{
    return a.kind == b.kind && compare(a, b) == 0;
}

static bool
is_name_char(char c)
{
    return char_is_alnum(c) || c == '_' || c == '-';
}

static void
skip_space(const char **at)
{
    while (char_is_space(**at))
        ++*at;
}

bool
liquid_take(const char **at, const char *token)
{
    skip_space(at);
    size_t length = strlen(token);
    if (strncmp(*at, token, length) != 0 || (char_is_alpha(*token) && is_name_char((*at)[length])))
        return false;
    *at += length;
    return true;
}

const char *
liquid_take_name(Arena *arena, const char **at)
{
    skip_space(at);
    const char *start = *at;
    while (is_name_char(**at))
        ++*at;
    return arena_text(arena, (Str){start, (size_t)(*at - start)});
}

static Status
expected(const char *what, const char *at, Error *err)
{
    return error_set(err, ERR_USAGE, "expected %s at '%s'", what, SHOW(str_trim(str_of(at))));
}

Status
liquid_end(const char *at, Error *err)
{
    skip_space(&at);
    return *at ? expected("the end of the tag", at, err) : OK;
}

static LiquidValue
variable(const LiquidEnv *env, const char *name)
{
    for (int i = env->variables.count - 1; i >= 0; i--)
        if (text_equal(env->variables.items[i].name, name))
            return env->variables.items[i].value;
    return liquid_text(NULL);
}

/* `owner` is the name that the value was found by, if no member has been taken of it yet. */
static Status
take_member(LiquidEnv *env, const char *owner, LiquidValue key, LiquidValue *value, Error *err)
{
    const char *dotted = owner ? arena_printf(env->arena, "%s.%s", owner, key.text) : NULL;
    if (text_equal(owner, "env")) {
        const char *given = scope_get(env->scope, key.text);
        *value = liquid_text(given ? given : scope_get(env->scope, dotted));
    } else if (text_equal(owner, "forloop")) {
        *value = variable(env, dotted);
    } else if (key.kind == LIQUID_NUMBER) {
        int64_t index = liquid_to_int(key), count = value->list.count;
        index += index < 0 ? count : 0;
        *value = index >= 0 && index < count ? value->list.items[index] : liquid_text(NULL);
    } else if (value->kind != LIQUID_NIL && text_is_among(key.text, "size first last")) {
        return liquid_filter(env->arena, key.text, NULL, value, err);
    } else {
        *value = liquid_text(NULL);
    }
    return OK;
}

static Status read_term(LiquidEnv *env, const char **at, int depth, LiquidValue *value, Error *err);

static Status
read_range(LiquidEnv *env, const char **at, int depth, LiquidValue *value, Error *err)
{
    LiquidValue from, to;
    TRY(read_term(env, at, depth + 1, &from, err));
    if (!liquid_take(at, ".."))
        return expected("'..'", *at, err);
    TRY(read_term(env, at, depth + 1, &to, err));
    if (!liquid_take(at, ")"))
        return expected("')'", *at, err);
    int128 count = (int128)liquid_to_int(to) - liquid_to_int(from) + 1;
    if (count > MAX_RANGE)
        return error_set(err, ERR_USAGE, "a range may have at most %d numbers", MAX_RANGE);
    *value = (LiquidValue){LIQUID_LIST, ""};
    for (int i = 0; i < count; i++)
        *LIST_ADD(env->arena, &value->list) = liquid_int(env->arena, liquid_to_int(from) + i);
    return OK;
}

static Status
read_variable(LiquidEnv *env, const char **at, int depth, LiquidValue *value, Error *err)
{
    const char *name = liquid_take_name(env->arena, at);
    if (!*name)
        return expected("a value", *at, err);
    if (text_equal(name, "true") || text_equal(name, "false"))
        *value = liquid_bool(*name == 't');
    else if (text_equal(name, "empty") || text_equal(name, "blank"))
        *value = liquid_text("");
    else
        *value = variable(env, name);
    for (; **at == '[' || (**at == '.' && (*at)[1] != '.'); name = NULL) {
        LiquidValue key;
        if (*(*at)++ == '.') {
            key = liquid_text(liquid_take_name(env->arena, at));
        } else {
            TRY(read_term(env, at, depth + 1, &key, err));
            if (!liquid_take(at, "]"))
                return expected("']'", *at, err);
        }
        TRY(take_member(env, name, key, value, err));
    }
    return OK;
}

static Status
read_term(LiquidEnv *env, const char **at, int depth, LiquidValue *value, Error *err)
{
    if (depth > MAX_BRACKETS)
        return error_set(err, ERR_USAGE, "brackets are nested deeper than %d", MAX_BRACKETS);
    if (liquid_take(at, "("))
        return read_range(env, at, depth, value, err);
    const char *start = *at;
    if (*start == '"' || *start == '\'') {
        const char *end = strchr(start + 1, *start);
        if (!end)
            return expected("a closing quote", start, err);
        *value = liquid_text(arena_text(env->arena, (Str){start + 1, (size_t)(end - start - 1)}));
        *at = end + 1;
        return OK;
    }
    if (!char_is_digit(start[*start == '-']))
        return read_variable(env, at, depth, value, err);
    for (++*at; char_is_digit(**at) || (**at == '.' && char_is_digit((*at)[1]));)
        ++*at;
    Str digits = {start, (size_t)(*at - start)};
    *value = (LiquidValue){LIQUID_NUMBER, arena_text(env->arena, digits)};
    return OK;
}

Status
liquid_term(LiquidEnv *env, const char **at, LiquidValue *value, Error *err)
{
    return read_term(env, at, 0, value, err);
}

Status
liquid_filtered(LiquidEnv *env, const char **at, LiquidValue *value, Error *err)
{
    TRY(liquid_term(env, at, value, err));
    while (liquid_take(at, "|")) {
        const char *name = liquid_take_name(env->arena, at);
        LiquidValue arguments[LIQUID_MAX_ARGUMENTS] = {liquid_text(NULL), liquid_text(NULL)};
        for (int i = 0; i < LIQUID_MAX_ARGUMENTS && liquid_take(at, i ? "," : ":"); i++)
            TRY(liquid_term(env, at, &arguments[i], err));
        TRY(liquid_filter(env->arena, name, arguments, value, err));
    }
    return OK;
}

static bool
contains(LiquidValue whole, LiquidValue part)
{
    for (int i = 0; i < whole.list.count; i++)
        if (liquid_equal(whole.list.items[i], part))
            return true;
    return whole.kind == LIQUID_TEXT && part.kind != LIQUID_NIL && strstr(whole.text, part.text);
}

static Status
read_comparison(LiquidEnv *env, const char **at, bool *holds, Error *err)
{
    static const struct {
        const char *token;
        bool less, equal, greater;
    } operators[] = {{"==", 0, 1, 0}, {"!=", 1, 0, 1}, {"<>", 1, 0, 1}, {"<=", 1, 1, 0},
                     {">=", 0, 1, 1}, {"<", 1, 0, 0},  {">", 0, 0, 1}};
    LiquidValue left, right;
    TRY(liquid_term(env, at, &left, err));
    *holds = liquid_is_true(left);
    if (liquid_take(at, "contains")) {
        TRY(liquid_term(env, at, &right, err));
        *holds = contains(left, right);
        return OK;
    }
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (!liquid_take(at, operators[i].token))
            continue;
        TRY(liquid_term(env, at, &right, err));
        int order = compare(left, right);
        if (operators[i].less == operators[i].greater)
            *holds = liquid_equal(left, right) == operators[i].equal;
        else if (left.kind == LIQUID_NIL || right.kind == LIQUID_NIL)
            *holds = false;
        else if (left.kind != right.kind)
            return error_set(err, ERR_USAGE,
                             "cannot compare text with a number; convert it with `| plus: 0`");
        else
            *holds = order < 0 ? operators[i].less
                     : order   ? operators[i].greater
                               : operators[i].equal;
        break;
    }
    return OK;
}

/* `and` and `or` have no precedence, and group to the right: the first that decides counts. */
Status
liquid_condition(LiquidEnv *env, const char **at, bool *holds, Error *err)
{
    for (bool decided = false;;) {
        bool part = false;
        TRY(read_comparison(env, at, &part, err));
        if (!decided)
            *holds = part;
        if (liquid_take(at, "and"))
            decided |= !part;
        else if (liquid_take(at, "or"))
            decided |= part;
        else
            return OK;
    }
}
