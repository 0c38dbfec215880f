/* Parses what stands between operators: literals, columns, calls, casts, intervals and CASE. */
#include "expr/parser_state.h"

#define QUOTING_ADVICE                                                                             \
    "text goes in 'single quotes', and at the start of a YAML value in both: \"'%s'\""

/* ---- Casts and intervals ---- */

static Status
parse_type(Parser *parser, Type *type)
{
    if (parser->token.kind != TOKEN_WORD)
        return unexpected(parser, "a type");
    Str name = take(parser).text;
    if (accept(parser, "(")) {
        while (parser->token.kind == TOKEN_NUMBER || token_is(parser->token, ","))
            take(parser);
        name.len = (size_t)(parser->token.text.ptr - name.ptr) + 1;
        TRY(expect(parser, ")"));
    }
    parser->place = name.ptr;
    TRY(type_parse(name, type, parser->err));
    if (type->kind == TYPE_DOUBLE)
        accept(parser, "precision");
    return OK;
}

static Status
parse_format(Parser *parser, Format *format)
{
    const struct {
        const char *word, **member;
    } parts[] = {
        {"format", &format->mask},
        {"timezone", &format->timezone},
        {"locale", &format->locale},
        {"decimal_mark", &format->decimal_mark},
        {"group_mark", &format->group_mark},
        {"currency", &format->currency},
        {"default_date", &format->default_date},
    };
    while (!accept(parser, ")")) {
        if (accept(parser, "lenient")) {
            format->lenient = true;
            continue;
        }
        size_t i = 0;
        while (i < COUNT_OF(parts) && !accept(parser, parts[i].word))
            i++;
        if (i == COUNT_OF(parts))
            return unexpected(parser, ") or FORMAT");
        if (parser->token.kind != TOKEN_TEXT)
            return unexpected(parser, "text in 'quotes'");
        *parts[i].member = take_content(parser).ptr;
    }
    return OK;
}

Status
expr_parse_cast_target(Parser *parser, bool in_brackets, const Expr **expr)
{
    Type type = {0};
    Format *format = NEW(parser->binder->arena, Format);
    format->timezone = (*expr)->field.format.timezone;
    TRY(parse_type(parser, &type));
    if (in_brackets)
        TRY(parse_format(parser, format));
    return expr_cast(parser->binder, expr, type, format, ROUND_HALF_UP, parser->err);
}

static Status
parse_cast(Parser *parser, Token name, const Expr **out)
{
    TRY(expr_parse_above(parser, LEVEL_ANY, out));
    TRY(expect(parser, "AS"));
    if (token_is(name, "cast"))
        return expr_parse_cast_target(parser, true, out);
    /* Only the cast is forgiven, not what computes its argument. */
    const Expr *value = *out, *shared = *out = expr_share(parser->binder, value);
    TRY(expr_parse_cast_target(parser, true, out));
    TRY(wrap(parser, name, "try", out));
    return expr_with_shared(parser->binder, value, shared, out, parser->err);
}

bool
parser_at_interval(const Parser *parser)
{
    if (!token_is(parser->token, "interval"))
        return false;
    Token next = peek(parser);
    return next.kind == TOKEN_TEXT || next.kind == TOKEN_NUMBER || token_is(next, "(");
}

/* INTERVAL 3 DAY, INTERVAL (n) DAY or INTERVAL '1 year 2 months', as counts and units in turn. */
static Status
parse_interval(Parser *parser, ExprList *parts)
{
    take(parser);
    Token first = parser->token;
    Str words =
        first.kind == TOKEN_TEXT ? str_trim(token_content(parser->binder->arena, first)) : (Str){0};
    if (words.len && memchr(words.ptr, ' ', words.len)) {
        for (Str word = {0}; str_split(&words, ' ', &word);)
            if (word.len)
                add(parser, parts, expr_text(parser->binder, word));
        if (parts->count % 2)
            return unexpected(parser, "an interval such as '1 year 2 months'");
        take(parser);
        return OK;
    }
    TRY(parse_into(parser, LEVEL_CAST, parts));
    if (parser->token.kind != TOKEN_WORD)
        return unexpected(parser, "a unit such as DAY");
    add(parser, parts, expr_text(parser->binder, take(parser).text));
    return OK;
}

static Status
apply_interval(Parser *parser, Token sign, const ExprList *parts, const Expr **date)
{
    for (int i = 0; i < parts->count; i += 2) {
        const Expr *args[] = {parts->items[i + 1], parts->items[i], *date};
        if (token_is(sign, "-"))
            TRY(wrap(parser, sign, "NEGATE", &args[1]));
        TRY(call_at(parser, sign, "date_add", &(ExprList){args, 3}, date));
    }
    return OK;
}

Status
expr_parse_interval_after(Parser *parser, Token sign, const Expr **date)
{
    ExprList parts = {0};
    TRY(parse_interval(parser, &parts));
    return apply_interval(parser, sign, &parts, date);
}

static Status
parse_leading_interval(Parser *parser, const Expr **out)
{
    ExprList parts = {0};
    TRY(parse_interval(parser, &parts));
    if (!token_is(parser->token, "+"))
        return unexpected(parser, "+ and a date (an interval cannot stand alone)");
    Token sign = take(parser);
    TRY(expr_parse_above(parser, LEVEL_ADD, out));
    return apply_interval(parser, sign, &parts, out);
}

/* ---- Values ---- */

static Status
parse_case(Parser *parser, const Expr **out)
{
    Token where = take(parser);
    const Expr *subject = NULL, *shared = NULL;
    if (!token_is(parser->token, "when")) {
        TRY(expr_parse_above(parser, LEVEL_ANY, &subject));
        shared = expr_share(parser->binder, subject);
    }
    ExprList args = {0};
    do {
        Token when = parser->token;
        const Expr *test[] = {shared, NULL};
        TRY(expect(parser, "WHEN"));
        TRY(expr_parse_above(parser, LEVEL_ANY, &test[1]));
        parser->place = when.text.ptr;
        if (subject)
            TRY(call_at(parser, when, "=", &(ExprList){test, 2}, &test[1]));
        TRY(expr_coerce(parser->binder, &test[1], TYPE_OF(TYPE_BOOL), NULL, parser->err));
        add(parser, &args, test[1]);
        TRY(expect(parser, "THEN"));
        TRY(parse_into(parser, LEVEL_ANY, &args));
    } while (token_is(parser->token, "when"));
    if (accept(parser, "else"))
        TRY(parse_into(parser, LEVEL_ANY, &args));
    TRY(expect(parser, "END"));
    TRY(call_at(parser, where, "CASE", &args, out));
    return expr_with_shared(parser->binder, subject, shared, out, parser->err);
}

/* After the opening bracket. SQL spells the arguments of a few functions with words. */
static Status
parse_call(Parser *parser, Token name, const Expr **out)
{
    if (token_is(name, "cast") || token_is(name, "try_cast"))
        return parse_cast(parser, name, out);
    ExprList args = {0};
    if (token_is(name, "extract") && token_is(peek(parser), "from")) {
        add(parser, &args, expr_text(parser->binder, take_content(parser)));
        take(parser);
        TRY(parse_list(parser, &args));
    } else if (token_is(name, "position")) {
        TRY(parse_into(parser, LEVEL_MATCH, &args));
        TRY(accept(parser, ",") ? OK : expect(parser, "IN"));
        TRY(parse_list(parser, &args));
    } else if (!accept(parser, ")")) {
        bool wordy = token_is(name, "substring");
        do
            TRY(parse_into(parser, LEVEL_ANY, &args));
        while (accept(parser, ",") || (wordy && accept(parser, args.count == 1 ? "from" : "for")));
        TRY(expect(parser, ")"));
    }
    return call_at(parser, name, token_content(parser->binder->arena, name).ptr, &args, out);
}

static Status
parse_column(Parser *parser, const Expr **out)
{
    static const Schema no_columns = {0};
    const Schema *schema = parser->binder->env->schema ? parser->binder->env->schema : &no_columns;
    Token first = parser->token;
    Buf path = {0};
    buf_add_str(&path, take_content(parser));
    while (token_is(parser->token, ".") &&
           (peek(parser).kind == TOKEN_WORD || peek(parser).kind == TOKEN_QUOTED)) {
        buf_add_str(&path, take(parser).text);
        buf_add_str(&path, take_content(parser));
    }
    const char *name = buf_finish(&path, parser->binder->arena);
    int index = -1;
    if (schema_require(schema, name, &index, parser->err) == OK) {
        *out = expr_column(parser->binder, index);
        return OK;
    }
    if (token_is(first, "current_date") || token_is(first, "current_timestamp"))
        return call_at(parser, first, name, &(ExprList){0}, out);
    if (!parser->binder->env->is_generated &&
        (first.kind == TOKEN_QUOTED || first.text.len == parser->source.len))
        error_append(parser->err, " (" QUOTING_ADVICE ")", name);
    return ERR_USAGE;
}

static Status
parse_word(Parser *parser, const Expr **out)
{
    Binder *binder = parser->binder;
    Token word = parser->token, next = peek(parser);
    Type type = {0};
    if (token_is(word, "case"))
        return parse_case(parser, out);
    if (parser_at_interval(parser))
        return parse_leading_interval(parser, out);
    if (accept(parser, "not")) {
        TRY(expr_parse_above(parser, LEVEL_NOT, out));
        return wrap(parser, word, "NOT", out);
    }
    if (accept(parser, "null")) {
        *out = parser->bare_null = expr_null(binder, type);
        parser->after_null = parser->token.text.ptr;
        return OK;
    }
    if (accept(parser, "true") || accept(parser, "false")) {
        *out =
            expr_constant(binder, TYPE_OF(TYPE_BOOL), (Value){.boolean = token_is(word, "true")});
        return OK;
    }
    if (token_is(next, "(")) {
        take(parser);
        take(parser);
        return parse_call(parser, word, out);
    }
    if (next.kind == TOKEN_TEXT && type_parse(word.text, &type, parser->err) == OK) {
        take(parser);
        *out = expr_text(binder, take_content(parser));
        return expr_coerce(binder, out, type, NULL, parser->err);
    }
    return parse_column(parser, out);
}

static Status
parse_symbol(Parser *parser, const Expr **out)
{
    Token symbol = parser->token, next = peek(parser);
    if (accept(parser, "(")) {
        TRY(expr_parse_above(parser, LEVEL_ANY, out));
        return expect(parser, ")");
    }
    if (accept(parser, "-") || accept(parser, "+")) {
        /* Read whole, as the least int has no positive counterpart. */
        if (next.kind == TOKEN_NUMBER && next.text.ptr == symbol.text.ptr + 1) {
            Str number = {symbol.text.ptr, take(parser).text.len + 1};
            return expr_number(parser->binder, number, out, parser->err);
        }
        TRY(expr_parse_above(parser, LEVEL_SIGN, out));
        return wrap(parser, symbol, token_is(symbol, "-") ? "NEGATE" : "PLUS", out);
    }
    int index = next.kind == TOKEN_NUMBER ? next.text.ptr[0] - '1' : -1;
    if (index < 0 || index >= parser->arg_count || !accept(parser, "$"))
        return unexpected(parser, "a value");
    take(parser);
    *out = parser->args[index];
    return OK;
}

/* YAML takes the quotes off '007' and '2024-10-31', which would then give 7 and 1983. */
static Status
parse_number(Parser *parser, const Expr **out)
{
    static const char date_shape[] = "9999-99-99";
    Str number = take(parser).text;
    const char *end = parser->source.ptr + parser->source.len;
    size_t len = 0;
    while (date_shape[len] && number.ptr + len < end &&
           (date_shape[len] == '-' ? number.ptr[len] == '-' : char_is_digit(number.ptr[len])))
        len++;
    Str text = date_shape[len] ? number : (Str){number.ptr, len};
    bool padded_alone = number.len == parser->source.len && number.len > 1 &&
                        number.ptr[0] == '0' && char_is_digit(number.ptr[1]);
    if (!date_shape[len] || padded_alone)
        return error_set(parser->err, ERR_USAGE,
                         "%s looks like text, not a number; " QUOTING_ADVICE, SHOW(text),
                         SHOW(text));
    return expr_number(parser->binder, number, out, parser->err);
}

Status
expr_parse_value(Parser *parser, const Expr **out)
{
    parser->place = parser->token.text.ptr;
    switch (parser->token.kind) {
    case TOKEN_NUMBER:
        return parse_number(parser, out);
    case TOKEN_TEXT:
        *out = expr_text(parser->binder, take_content(parser));
        return OK;
    case TOKEN_QUOTED:
        return parse_column(parser, out);
    case TOKEN_WORD:
        return parse_word(parser, out);
    default:
        return parse_symbol(parser, out);
    }
}
