/* The parser's helpers, and the parts that many statements share: names, types and options. */
#include "front/snowflake/syntax/parser.h"

#include "base/buf.h"
#include "base/limits.h"
#include "data/number.h"

static void
advance(SfParser *p, size_t offset)
{
    p->token = sf_lex(p->arena, p->source->text, offset);
    if (p->token.kind == SF_TOKEN_BAD)
        sf_parse_fail(p, sf_here(p), "%s", p->token.text);
}

SfParser
sf_parser(Arena *arena, const SfSource *source, size_t offset, Error *err)
{
    SfParser p = {.arena = arena, .source = source, .last_end = offset, .err = err};
    advance(&p, offset);
    return p;
}

SfParser
sf_parser_of(Arena *arena, const char *name, const char *text, Error *err)
{
    SfSource *source = NEW(arena, SfSource);
    *source = (SfSource){name, str_of(text)};
    return sf_parser(arena, source, 0, err);
}

SfPlace
sf_here(const SfParser *p)
{
    return (SfPlace){p->source, p->token.start};
}

Str
sf_written_since(const SfParser *p, SfPlace start)
{
    return str_slice(p->source->text, start.offset, MAX(start.offset, p->last_end));
}

SfToken
sf_take(SfParser *p)
{
    SfToken taken = p->token;
    if (taken.kind != SF_TOKEN_END) {
        p->last_end = taken.end;
        advance(p, taken.end);
    }
    return taken;
}

static bool
is_keyword(SfToken token)
{
    return token.kind == SF_TOKEN_WORD || token.kind == SF_TOKEN_SYMBOL;
}

bool
sf_peek(const SfParser *p, const char *phrase)
{
    SfToken token = p->token;
    for (Str rest = str_of(phrase), word; str_split(&rest, ' ', &word);) {
        if (word.ptr != phrase)
            token = sf_lex(p->arena, p->source->text, token.end);
        if (!is_keyword(token) || !str_equal(word, str_of(token.text)))
            return false;
    }
    return true;
}

bool
sf_accept(SfParser *p, const char *phrase)
{
    if (!sf_peek(p, phrase))
        return false;
    for (Str rest = str_of(phrase), word; str_split(&rest, ' ', &word);)
        sf_take(p);
    return true;
}

const char *
sf_accept_any(SfParser *p, const char *words)
{
    return is_keyword(p->token) && text_is_among(p->token.text, words) ? sf_take(p).text : NULL;
}

void
sf_expect(SfParser *p, const char *phrase)
{
    if (!sf_accept(p, phrase))
        sf_parse_expected(p, char_is_alpha(phrase[0]) ? phrase
                                                      : arena_printf(p->arena, "'%s'", phrase));
}

bool
sf_at_statement_end(const SfParser *p)
{
    return p->token.kind == SF_TOKEN_END || sf_peek(p, ";");
}

Str
sf_skip_statement(SfParser *p)
{
    SfPlace start = sf_here(p);
    while (!sf_at_statement_end(p))
        sf_take(p);
    return sf_written_since(p, start);
}

void
sf_parse_fail(SfParser *p, SfPlace at, const char *format, ...)
{
    if (p->status != OK)
        return;
    va_list args;
    va_start(args, format);
    error_format(p->err, "%s", arena_vprintf(p->arena, format, args));
    va_end(args);
    p->status = sf_place_error(at, ERR_USAGE, p->err);
    p->token = (SfToken){SF_TOKEN_END, "", p->token.start, p->token.start};
}

void
sf_parse_expected(SfParser *p, const char *what)
{
    if (p->token.kind == SF_TOKEN_END)
        sf_parse_fail(p, (SfPlace){p->source, p->last_end}, "expected %s, but the text ends", what);
    else
        sf_parse_fail(p, sf_here(p), "expected %s, found '%s'", what,
                      SHOW(str_slice(p->source->text, p->token.start, p->token.end)));
}

void
sf_refuse_words(SfParser *p, const char *words)
{
    if (p->token.kind == SF_TOKEN_WORD && text_is_among(p->token.text, words))
        sf_parse_fail(p, sf_here(p), "%s is not supported", p->token.text);
}

bool
sf_enter(SfParser *p)
{
    if (++p->depth > LIMIT_EXPRESSION_DEPTH)
        sf_parse_fail(p, sf_here(p), "this is nested more than %d deep", LIMIT_EXPRESSION_DEPTH);
    return p->status == OK;
}

void
sf_leave(SfParser *p)
{
    p->depth--;
}

bool
sf_at_identifier(const SfParser *p)
{
    return p->token.kind == SF_TOKEN_QUOTED ||
           (p->token.kind == SF_TOKEN_WORD && !sf_is_reserved(p->token.text));
}

const char *
sf_parse_identifier(SfParser *p)
{
    if (!sf_at_identifier(p))
        sf_parse_expected(p, "a name");
    return sf_take(p).text;
}

static void
parse_identifier_call(SfParser *p, SfName *name)
{
    if (p->token.kind == SF_TOKEN_VARIABLE) {
        name->variable = sf_take(p).text;
    } else {
        const char *text = sf_parse_string(p);
        if (!sf_name_parse(p->arena, text, name->at, name))
            sf_parse_fail(p, name->at, "'%s' is not a name", SHOW(str_of(text)));
    }
    sf_expect(p, ")");
}

static SfName
parse_dotted(SfParser *p)
{
    SfName name = {.at = sf_here(p)};
    *LIST_ADD(p->arena, &name.parts) = sf_parse_identifier(p);
    while (sf_peek(p, ".")) {
        SfParser ahead = *p;
        sf_take(&ahead);
        if (sf_peek(&ahead, "*") || ahead.token.kind == SF_TOKEN_POSITION)
            break;
        *p = ahead;
        if (name.parts.count == 1 && sf_accept(p, "."))
            *LIST_ADD(p->arena, &name.parts) = "PUBLIC";
        *LIST_ADD(p->arena, &name.parts) =
            p->token.kind == SF_TOKEN_WORD ? sf_take(p).text : sf_parse_identifier(p);
    }
    return name;
}

SfName
sf_parse_name(SfParser *p)
{
    SfName name = {.at = sf_here(p)};
    if (!sf_accept(p, "IDENTIFIER ("))
        return parse_dotted(p);
    parse_identifier_call(p, &name);
    return name;
}

bool
sf_name_parse(Arena *arena, const char *text, SfPlace at, SfName *name)
{
    Error ignored;
    SfParser p = sf_parser_of(arena, NULL, text, &ignored);
    *name = parse_dotted(&p);
    name->at = at;
    return p.status == OK && p.token.kind == SF_TOKEN_END;
}

SfNames
sf_parse_column_list(SfParser *p)
{
    SfNames names = {0};
    sf_expect(p, "(");
    do {
        *LIST_ADD(p->arena, &names) = parse_dotted(p);
        TextList *parts = &names.items[names.count - 1].parts;
        *parts = (TextList){&parts->items[parts->count - 1], 1};
    } while (sf_accept(p, ","));
    sf_expect(p, ")");
    return names;
}

const char *
sf_parse_string(SfParser *p)
{
    if (p->token.kind != SF_TOKEN_STRING)
        sf_parse_expected(p, "text in single quotes");
    return sf_take(p).text;
}

int64_t
sf_parse_integer(SfParser *p)
{
    bool negative = sf_accept(p, "-");
    int64_t value = 0;
    if (p->token.kind != SF_TOKEN_NUMBER || !int_parse(str_of(p->token.text), &value))
        sf_parse_expected(p, "a whole number");
    sf_take(p);
    return negative ? -value : value;
}

static int
parse_bound(SfParser *p, int least, int most)
{
    SfPlace at = sf_here(p);
    int64_t value = sf_parse_integer(p);
    if (value < least || value > most)
        sf_parse_fail(p, at, "this must be from %d to %d", least, most);
    return p->status == OK ? (int)value : least;
}

static void
parse_type_arguments(SfParser *p, SfType *type)
{
    if (type->kind == SF_NUMBER) {
        type->size = parse_bound(p, 1, DECIMAL_MAX_DIGITS);
        type->scale = sf_accept(p, ",") ? parse_bound(p, 0, MIN(type->size, 37)) : 0;
    } else if (type->kind == SF_TEXT || type->kind == SF_BINARY) {
        int size = parse_bound(p, 1, 8 * SF_TEXT_LENGTH);
        type->size = size == (type->kind == SF_TEXT ? SF_TEXT_LENGTH : SF_BINARY_LENGTH) ? 0 : size;
    } else if (type->kind == SF_TIME || sf_is_timestamp(*type)) {
        type->scale = parse_bound(p, 0, 9);
    } else if (type->kind == SF_FLOAT) {
        sf_parse_integer(p);
    } else if (type->kind == SF_ARRAY) {
        SfType *element = NEW(p->arena, SfType);
        if (sf_enter(p))
            *element = sf_parse_type(p);
        sf_leave(p);
        type->element = element;
    } else {
        sf_parse_fail(p, sf_here(p), "a structured %s is not supported", sf_kind_name(type->kind));
    }
    sf_expect(p, ")");
}

SfType
sf_parse_type(SfParser *p)
{
    static const char *const spellings[] = {
        [SF_BOOLEAN] = "BOOLEAN BOOL",
        [SF_NUMBER] = "NUMBER DECIMAL DEC NUMERIC INT INTEGER BIGINT SMALLINT TINYINT BYTEINT",
        [SF_FLOAT] = "FLOAT FLOAT4 FLOAT8 DOUBLE REAL",
        [SF_TEXT] = "VARCHAR STRING TEXT VARCHAR2 NVARCHAR NVARCHAR2 CHAR CHARACTER NCHAR",
        [SF_BINARY] = "BINARY VARBINARY",
        [SF_DATE] = "DATE",
        [SF_TIME] = "TIME",
        [SF_TIMESTAMP_NTZ] = "TIMESTAMP TIMESTAMP_NTZ TIMESTAMPNTZ DATETIME",
        [SF_TIMESTAMP_LTZ] = "TIMESTAMP_LTZ TIMESTAMPLTZ",
        [SF_TIMESTAMP_TZ] = "TIMESTAMP_TZ TIMESTAMPTZ",
        [SF_VARIANT] = "VARIANT",
        [SF_OBJECT] = "OBJECT",
        [SF_ARRAY] = "ARRAY",
    };
    sf_refuse_words(p, "GEOGRAPHY GEOMETRY VECTOR MAP FILE DECFLOAT");
    const char *word = NULL;
    SfKind kind = SF_NULL;
    while (!word && kind < SF_ARRAY)
        word = sf_accept_any(p, spellings[++kind]);
    SfType type = sf_type(kind);
    if (!word)
        sf_parse_expected(p, "a type");
    else if (text_equal(word, "DOUBLE"))
        sf_accept(p, "PRECISION");
    else if (text_is_among(word, "CHAR CHARACTER NCHAR") && !sf_accept(p, "VARYING"))
        type.size = 1;
    if (sf_accept(p, "("))
        parse_type_arguments(p, &type);
    if (kind == SF_TIMESTAMP_NTZ && sf_accept(p, "WITH TIME ZONE"))
        type.kind = SF_TIMESTAMP_TZ;
    else if (kind == SF_TIMESTAMP_NTZ && sf_accept(p, "WITH LOCAL TIME ZONE"))
        type.kind = SF_TIMESTAMP_LTZ;
    else if (kind == SF_TIMESTAMP_NTZ)
        sf_accept(p, "WITHOUT TIME ZONE");
    return type;
}

static bool
at_option(const SfParser *p)
{
    SfParser ahead = *p;
    return sf_take(&ahead).kind == SF_TOKEN_WORD && sf_accept_any(&ahead, "= =>");
}

static const char *
parse_option_name(SfParser *p)
{
    Buf name = {0};
    do {
        SfToken part = sf_take(p);
        bool quoted = part.kind == SF_TOKEN_QUOTED;
        buf_printf(&name, "%s%s", name.len ? "." : "",
                   quoted ? sf_spell_name(p->arena, part.text) : part.text);
    } while (sf_accept(p, "."));
    return buf_finish(&name, p->arena);
}

static SfOption
parse_option_value(SfParser *p)
{
    SfOption option = {.at = sf_here(p), .token = p->token.kind};
    if (sf_accept(p, "(")) {
        if (sf_enter(p) && at_option(p))
            option.list = sf_parse_options(p);
        else
            while (p->status == OK && !sf_peek(p, ")") && (!option.list.count || sf_accept(p, ",")))
                *LIST_ADD(p->arena, &option.list) = parse_option_value(p);
        sf_leave(p);
        sf_expect(p, ")");
    } else if (p->token.kind == SF_TOKEN_WORD || p->token.kind == SF_TOKEN_QUOTED) {
        option.value = parse_option_name(p);
    } else if (sf_accept(p, "-")) {
        option.token = p->token.kind;
        option.value = arena_printf(p->arena, "-%s", sf_take(p).text);
    } else {
        if (p->token.kind == SF_TOKEN_SYMBOL || p->token.kind == SF_TOKEN_END)
            sf_parse_expected(p, "a value");
        option.value = sf_take(p).text;
    }
    option.written = sf_written_since(p, option.at);
    return option;
}

SfOptions
sf_parse_options(SfParser *p)
{
    SfOptions options = {0};
    while (at_option(p)) {
        SfPlace at = sf_here(p);
        const char *name = sf_take(p).text;
        sf_take(p);
        SfOption option = parse_option_value(p);
        option.at = at;
        option.name = name;
        *LIST_ADD(p->arena, &options) = option;
        sf_accept(p, ",");
    }
    return options;
}

const SfOption *
sf_option(const SfOptions *options, const char *name)
{
    for (int i = options->count - 1; i >= 0; i--)
        if (text_equal(options->items[i].name, name))
            return &options->items[i];
    return NULL;
}
