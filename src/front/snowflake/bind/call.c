/* Binds calls through the function table: arguments, windows and templates. */
#include "base/suggest.h"
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/date_part.h"

#define FAMILY(name) extern const SfFunction sf_functions_##name[];
#include "front/snowflake/functions.def"
#undef FAMILY

static const SfFunction *const families[] = {
#define FAMILY(name) sf_functions_##name,
#include "front/snowflake/functions.def"
#undef FAMILY
};

static bool
takes_count(const char *takes, int count)
{
    int least = (int)strcspn(takes, "?*"), most = (int)strlen(takes) - !!strchr(takes, '?');
    return count >= least - (takes[least] == '*') && (count <= most || strchr(takes, '*'));
}

/* A negative count matches any. */
static const SfFunction *
find_function(const char *name, int count)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const SfFunction *function = families[i]; function->names; function++)
            if (text_is_among(name, function->names) &&
                (count < 0 || takes_count(function->takes, count)))
                return function;
    return NULL;
}

static char
letter_of(const char *takes, int index)
{
    char letter = '.';
    for (; *takes && *takes != '*' && index >= 0; takes++) {
        letter = *takes == '?' ? letter : *takes;
        index -= *takes != '?';
    }
    return letter;
}

static SfType
type_of_letter(char letter)
{
    static const char letters[] = " bifTxdhs  voa";
    const char *at = strchr(letters, letter == 't' ? 'T' : letter);
    return sf_type(at ? (SfKind)(at - letters) : SF_NULL);
}

SfTerm
sf_coerce_letter(SfBinder *b, SfTerm value, char letter)
{
    SfKind kind = value.type.kind;
    if (letter == 'n') {
        if (kind == SF_TEXT && value.literal)
            sf_number_term(b, value.at, value.literal, &value);
        return sf_is_numeric(value.type)
                   ? value
                   : sf_coerce(b, value, sf_type(kind == SF_NULL ? SF_NUMBER : SF_FLOAT));
    }
    if (letter == 'm' || letter == 's')
        return sf_is_timestamp(value.type) || (letter == 'm' && sf_is_temporal(value.type))
                   ? value
                   : sf_coerce(b, value, sf_type(SF_TIMESTAMP_NTZ));
    SfType type = type_of_letter(letter);
    if (type.kind == SF_NULL || (type.kind == kind && kind != SF_NUMBER))
        return value;
    value = sf_coerce(b, value, type);
    if (letter == 'i' && b->wide && !value.literal)
        value.sql = sf_sql(b, "CAST(%s AS BIGINT)", value.sql);
    return value;
}

static void
coerce_arguments(SfBinder *b, SfCall *call)
{
    SfTerms common = {0};
    for (int i = 0; i < call->count; i++) {
        char letter = letter_of(call->function->takes, i);
        if (letter == '=')
            *LIST_ADD(b->arena, &common) = call->args[i];
        else
            call->args[i] = sf_coerce_letter(b, call->args[i], letter);
    }
    sf_unify(b, common.items, common.count);
    for (int i = 0, k = 0; i < call->count; i++)
        if (letter_of(call->function->takes, i) == '=')
            call->args[i] = common.items[k++];
}

static const char *
placeholder(SfBinder *b, const SfCall *call, char mark)
{
    if (mark >= '1' && mark <= '9')
        return mark - '1' < call->count ? call->args[mark - '1'].sql : "NULL";
    if (mark == '*')
        return sf_join_terms(b, call->args, call->count, ", ");
    if (mark == 'd')
        return call->expr && call->expr->distinct ? "DISTINCT " : "";
    return mark == 'o' ? call->order : mark == 'w' ? call->over : NULL;
}

/* A volatile argument that the template repeats is computed once, as a lambda's parameter. */
SfTerm
sf_apply(SfBinder *b, const SfCall *call, SfType gives, const char *template)
{
    for (int i = 0; i < MIN(call->count, 9) && !strstr(template, "$w"); i++) {
        const char mark[] = {'$', (char)('1' + i), 0}, *first = strstr(template, mark);
        SfTerm arg = call->args[i];
        if (!arg.is_volatile || !first || !strstr(first + 2, mark))
            continue;
        call->args[i] = (SfTerm){sf_fresh_name(b), arg.type};
        SfTerm term = sf_apply(b, call, gives, template);
        term.sql = sf_sql(b, "list_transform([%s], lambda %s: %s)[1]", arg.sql, call->args[i].sql,
                          term.sql);
        call->args[i] = arg;
        sf_absorb(&term, arg);
        return term;
    }
    Buf sql = {0};
    buf_add_char(&sql, '(');
    for (const char *at = template; *at; at++) {
        const char *filling = *at == '$' ? placeholder(b, call, at[1]) : NULL;
        buf_add_str(&sql, filling ? str_of(filling) : (Str){at, 1});
        at += filling != NULL;
    }
    buf_add_char(&sql, ')');
    SfTerm term = {buf_finish(&sql, b->arena), gives, call->at};
    for (int i = 0; i < call->count; i++)
        sf_absorb(&term, call->args[i]);
    return term;
}

static SfTerm
finish_call(SfBinder *b, SfCall *call)
{
    const SfFunction *function = call->function;
    coerce_arguments(b, call);
    if (b->status != OK)
        return sf_null(call->at);
    SfType gives = char_is_digit(function->gives) ? call->args[function->gives - '1'].type
                                                  : type_of_letter(function->gives);
    bool is_volatile = function->flags & SF_VOLATILE;
    SfTerm term;
    if (function->bind)
        term = function->bind(b, call);
    else if (function->kernel)
        term = sf_kernel(b, function->names,
                         (DuckScalar){function->kernel, .is_volatile = is_volatile}, call->args,
                         call->count, gives);
    else
        term = sf_apply(b, call, gives, function->sql);
    for (int i = 0; i < call->count; i++)
        sf_absorb(&term, call->args[i]);
    sf_absorb(&term, (SfTerm){.varies = is_volatile, .is_volatile = is_volatile});
    term.at = call->at;
    return term;
}

SfTerm
sf_call(SfBinder *b, SfPlace at, const char *name, const SfTerm *args, int count)
{
    SfCall call = {find_function(name, count),         NULL,  name, at,
                   NEW_ARRAY(b->arena, SfTerm, count), count, "",   ""};
    for (int i = 0; i < count; i++)
        call.args[i] = args[i];
    return call.function ? finish_call(b, &call) : sf_fail(b, at, "%s is not supported", name);
}

static SfTerm
refuse_unknown(SfBinder *b, const SfExpr *expr)
{
    const char *name = sf_name_shown(b->arena, &expr->name);
    Suggestion guess = suggest_for(name);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const SfFunction *function = families[i]; function->names; function++)
            for (Str rest = str_of(function->names), word; str_split(&rest, ' ', &word);)
                suggest_offer(&guess, arena_text(b->arena, word));
    Error why;
    error_format(&why, "the function %s does not exist or is not supported", name);
    if (guess.best)
        suggest_append(&guess, &why);
    return sf_fail(b, expr->at, "%s", why.message);
}

static void
add_star_arguments(SfBinder *b, const SfExpr *star, unsigned flags, SfTerms *args)
{
    SfBoundColumns columns = {0};
    sf_expand_star(b, star, &columns);
    for (int i = 0; i < columns.count; i++) {
        if (flags & SF_STAR_PAIRS)
            *LIST_ADD(b->arena, args) = sf_text_term(b, star->at, columns.items[i].name);
        *LIST_ADD(b->arena, args) = columns.items[i].term;
    }
}

static void
bind_arguments(SfBinder *b, SfCall *call)
{
    const SfExprs *written = &call->expr->args;
    const SfFunction *function = find_function(call->name, written->count);
    function = function ? function : call->function;
    SfTerms args = {0};
    for (int i = 0; i < written->count; i++) {
        const SfExpr *arg = written->items[i];
        char letter = letter_of(function->takes, i);
        SfTerm term = sf_null(arg->at);
        if (arg->label && letter != '_')
            sf_fail(b, arg->at, "%s takes no named arguments", call->name);
        if (arg->kind == SF_EXPR_STAR && letter != '_') {
            add_star_arguments(b, arg, function->flags, &args);
            continue;
        }
        if (letter != '_')
            term = letter == 'u' ? sf_bind_date_part(b, arg) : sf_bind_expr(b, arg);
        *LIST_ADD(b->arena, &args) = term;
    }
    call->args = args.items;
    call->count = args.count;
    call->function = find_function(call->name, args.count);
    if (!call->function) {
        sf_fail(b, call->at, "%s does not take %d argument%s", call->name, args.count,
                args.count == 1 ? "" : "s");
        call->function = function;
    }
}

static const char *
bind_frame_edge(SfBinder *b, SfFrameEdge edge)
{
    const char *side = edge.following ? "FOLLOWING" : "PRECEDING";
    if (edge.kind != SF_OFFSET)
        return edge.kind == SF_CURRENT_ROW ? "CURRENT ROW" : sf_sql(b, "UNBOUNDED %s", side);
    if (edge.offset->kind == SF_EXPR_INTERVAL)
        return sf_sql(b, "%s %s", sf_interval_sql(b, edge.offset), side);
    return sf_sql(b, "%lld %s",
                  (long long)sf_constant_int(b, sf_bind_expr(b, edge.offset), "a frame's edge"),
                  side);
}

static const char *
bind_window(SfBinder *b, const SfCall *call, SfTerm *whole)
{
    const SfWindow *window = call->expr->window;
    SfTerms keys = {0};
    for (int i = 0; i < window->partition.count; i++) {
        SfTerm key = sf_bind_expr(b, window->partition.items[i]);
        sf_absorb(whole, key);
        key.sql = sf_sort_key(b, key);
        *LIST_ADD(b->arena, &keys) = key;
    }
    const char *order = sf_bind_order(b, &window->order, whole), *frame = "";
    if (window->frame)
        frame = sf_sql(b, " %s BETWEEN %s AND %s", window->frame, bind_frame_edge(b, window->start),
                       bind_frame_edge(b, window->end));
    else if (call->function->flags & SF_WHOLE_FRAME)
        frame = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
    return sf_sql(b, " OVER (%s%s%s%s)", keys.count ? "PARTITION BY " : "",
                  sf_join_terms(b, keys.items, keys.count, ", "), order, frame);
}

static void
check_form(SfBinder *b, const SfCall *call)
{
    const SfExpr *expr = call->expr;
    unsigned flags = call->function->flags;
    const char *barring = !b->scope      ? "this statement"
                          : expr->window ? b->scope->bars_windows
                                         : b->scope->bars_aggregates;
    if (!(flags & (SF_AGGREGATE | SF_WINDOW))) {
        if (expr->window || expr->distinct || expr->within_group.count || expr->ignore_nulls)
            sf_fail(b, call->at, "%s is neither an aggregate nor a window function", call->name);
    } else if (!expr->window && !(flags & SF_AGGREGATE)) {
        sf_fail(b, call->at, "%s needs OVER (...)", call->name);
    } else if (barring) {
        sf_fail(b, call->at, "%s%s cannot stand in %s", call->name, expr->window ? " OVER" : "",
                barring);
    } else if (expr->distinct && call->function->sql && !call->function->bind &&
               !strstr(call->function->sql, "$d")) {
        sf_fail(b, call->at, "%s does not take DISTINCT", call->name);
    } else if (expr->from_last) {
        sf_fail(b, call->at, "FROM LAST is not supported; reverse the order");
    }
}

/* Columns inside an aggregate need no place in GROUP BY, so their uses are forgotten. */
static SfTerm
bind_over_rows(SfBinder *b, SfCall *call)
{
    const SfExpr *expr = call->expr;
    SfScope *scope = b->scope, before = *scope;
    SfTerm parts = {.varies = true, .aggregate = !expr->window, .window = expr->window != NULL};
    scope->bars_windows = call->name;
    if (!expr->window) {
        scope->bars_aggregates = call->name;
        scope->aliases_first = false;
    }
    bind_arguments(b, call);
    call->order = expr->ignore_nulls && expr->window
                      ? " IGNORE NULLS"
                      : sf_bind_order(b, &expr->within_group, &parts);
    call->over = expr->window ? bind_window(b, call, &parts) : "";
    scope->bars_windows = before.bars_windows;
    scope->bars_aggregates = before.bars_aggregates;
    scope->aliases_first = before.aliases_first;
    SfTerm term = finish_call(b, call);
    if (!expr->window) {
        scope->uses.count = before.uses.count;
        scope->spans.count = before.spans.count;
        *LIST_ADD(b->arena, &scope->aggregates) = term.sql;
    }
    sf_absorb(&term, parts);
    return term;
}

SfTerm
sf_bind_call(SfBinder *b, const SfExpr *expr)
{
    const char *name = expr->name.parts.count == 1 ? expr->name.parts.items[0] : "";
    SfCall call = {find_function(name, -1), expr, name, expr->at, .order = "", .over = ""};
    SfTerm term;
    if (!call.function)
        return sf_bind_user_call(b, expr, &term) ? term : refuse_unknown(b, expr);
    check_form(b, &call);
    if (b->status != OK)
        return sf_null(expr->at);
    if (call.function->flags & (SF_AGGREGATE | SF_WINDOW))
        return bind_over_rows(b, &call);
    bind_arguments(b, &call);
    return finish_call(b, &call);
}
