/* Casts, explicit and implicit. DuckDB's own serve only where they agree with Snowflake's. */
#include "data/cast.h"
#include "data/number.h"
#include "db/sql.h"
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/storage.h"

#define BIT(kind) (1U << (kind))
#define NUMBERS (BIT(SF_NUMBER) | BIT(SF_FLOAT))
#define TIMESTAMPS (BIT(SF_TIMESTAMP_NTZ) | BIT(SF_TIMESTAMP_LTZ) | BIT(SF_TIMESTAMP_TZ))
#define SEMI_STRUCTURED (BIT(SF_VARIANT) | BIT(SF_OBJECT) | BIT(SF_ARRAY))

enum { EXACT_FLOAT_DIGITS = 15 };

typedef struct {
    SfType from, to;
    bool wide;
    SfCastRules rules;
} Conversion;

/* The kinds that a kind converts to, besides itself. */
static unsigned
targets(SfKind from, bool implicit)
{
    unsigned always = BIT(SF_TEXT) | BIT(SF_VARIANT);
    switch (from) {
    case SF_BOOLEAN:
        return always | (implicit ? 0 : NUMBERS);
    case SF_NUMBER:
    case SF_FLOAT:
        return always | NUMBERS | BIT(SF_BOOLEAN) | (implicit ? 0 : TIMESTAMPS);
    case SF_TEXT:
        return implicit ? ~(SEMI_STRUCTURED | BIT(SF_BINARY)) : ~0U;
    case SF_BINARY:
    case SF_TIME:
        return implicit && from == SF_BINARY ? 0 : always;
    case SF_DATE:
        return always | TIMESTAMPS;
    case SF_OBJECT:
    case SF_ARRAY:
        return implicit ? BIT(SF_VARIANT) : always | SEMI_STRUCTURED;
    case SF_NULL:
    case SF_VARIANT:
        return ~0U;
    default:
        return always | TIMESTAMPS | BIT(SF_DATE) | BIT(SF_TIME);
    }
}

static Status
convert_value(const Conversion *how, Arena *arena, Value from, Value *to, Error *err)
{
    if (how->from.kind == SF_NUMBER && how->to.kind == SF_NUMBER)
        return sf_number_to_value(sf_number_digits(sf_type_physical(how->from, how->wide), from),
                                  how->from.scale, how->to, how->wide, to, err);
    Str text = from.text;
    if (how->from.kind != SF_TEXT)
        text = sf_value_to_text(arena, how->from, how->wide, how->rules.format, from);
    if (how->from.kind == SF_BINARY && from.text.len && !text.len)
        return error_set(err, ERR_ROW, "the bytes are not UTF-8");
    return sf_text_to_value(arena, text, how->to, how->wide,
                            how->from.kind == SF_TEXT ? how->rules.format : NULL, to, err);
}

static Status
convert_row(DuckRow *row, Error *err)
{
    const Conversion *how = row->context;
    Status st = convert_value(how, row->arena, row->args[0], &row->result, err);
    if (st == ERR_ROW && how->rules.try) {
        row->result.null = true;
        return OK;
    }
    return st != OK && how->rules.column ? error_context(err, st, "column %s", how->rules.column)
                                         : st;
}

static SfTerm
native_cast(SfBinder *b, SfTerm value, SfType to, const char *sql)
{
    return sf_derive(value, to, sf_sql(b, "CAST(%s AS %s)", sql, sf_type_sql(b, to)));
}

/* A literal is converted now. If that fails, the error waits until a row needs the value. */
static SfTerm
convert_in_c(SfBinder *b, SfTerm value, SfType to, SfCastRules rules)
{
    Conversion *how = NEW(b->arena, Conversion);
    *how = (Conversion){value.type, to, b->wide, rules};
    Value known;
    Error ignored;
    if (value.literal &&
        (value.type.kind == SF_TEXT || (value.type.kind == to.kind && !rules.format)) &&
        sf_text_to_value(b->arena, str_of(value.literal), to, b->wide, rules.format, &known,
                         &ignored) == OK) {
        Buf sql = {0};
        Type physical = sf_type_physical(to, b->wide);
        db_sql_literal(b->session->db, &sql, physical, known);
        SfTerm folded = native_cast(b, value, to, buf_finish(&sql, b->arena));
        if (to.kind <= SF_TEXT)
            folded.literal = arena_text(b->arena, value_to_text(b->arena, physical, known));
        return folded;
    }
    const char *key =
        sf_sql(b, "cast %d %d [%s] [%s]", value.type.kind, rules.try,
               rules.format ? rules.format->text : "", rules.column ? rules.column : "");
    return sf_kernel(b, key, (DuckScalar){convert_row, how}, &value, 1, to);
}

static SfTerm
retyped(SfTerm value, SfType to)
{
    value.type = to;
    return value;
}

static SfTerm
number_to_number(SfBinder *b, SfTerm value, SfType to, SfCastRules rules)
{
    SfType from = value.type;
    int whole_digits = from.size - from.scale + (to.scale < from.scale);
    bool fits = whole_digits <= to.size - to.scale ||
                (!to.scale && !b->wide && to.size > SF_NARROW_DIGITS + 1);
    if (fits && from.scale == to.scale)
        return retyped(value, to);
    if (value.literal || (!fits && (rules.column || rules.try)))
        return convert_in_c(b, value, to, rules);
    if (fits || to.scale)
        return native_cast(b, value, to, value.sql);
    return native_cast(b, value, to, sf_sql(b, "CAST(%s AS DECIMAL(%d,0))", value.sql, to.size));
}

static SfTerm
to_moment(SfBinder *b, SfTerm value, SfType to)
{
    const char *sql = value.sql;
    if (sf_is_numeric(value.type))
        sql = sf_sql(b, "make_timestamp(CAST(%s * 1000000::BIGINT AS BIGINT))", sql);
    else if (value.type.kind > SF_TIMESTAMP_NTZ && to.kind <= SF_TIMESTAMP_NTZ)
        sql = sf_sql(b, "make_timestamp(epoch_us(%s))", sql);
    if (to.kind != SF_DATE && to.scale < MIN(value.type.scale, 6)) {
        int64_t unit = (int64_t)decimal_powers[6 - to.scale];
        const char *day = value.type.kind == SF_TIME ? "DATE '1970-01-01' + " : "";
        sql = sf_sql(b, "time_bucket(to_microseconds(%lld), %s%s)", (long long)unit, day, sql);
    }
    return native_cast(b, value, to, sql);
}

static SfTerm
convert_variant(SfBinder *b, SfTerm value, SfType to, SfCastRules rules)
{
    if (!to.element && (value.type.kind == to.kind ||
                        (to.kind == SF_VARIANT && sf_is_semi_structured(value.type))))
        return retyped(value, to);
    bool bounded = to.kind == SF_TEXT || (to.kind == SF_NUMBER && !to.scale);
    SfType unbounded = bounded ? sf_type(to.kind) : to;
    SfTerm cast = sf_variant_cast(b, value, unbounded, rules.try);
    sf_absorb(&cast, value);
    cast.at = value.at;
    return bounded ? sf_convert(b, retyped(cast, unbounded), to, rules) : retyped(cast, to);
}

SfTerm
sf_convert(SfBinder *b, SfTerm value, SfType to, SfCastRules rules)
{
    SfType from = value.type;
    if (to.kind == SF_NULL || b->status != OK)
        return retyped(value, to);
    if (from.kind != to.kind && !(targets(from.kind, rules.implicit) & BIT(to.kind)))
        return sf_fail(b, value.at, "%s%s%s%s does not convert to %s%s",
                       rules.column ? "column " : "", rules.column ? rules.column : "",
                       rules.column ? ": " : "", sf_kind_name(from.kind), sf_kind_name(to.kind),
                       from.kind == SF_TEXT && sf_is_semi_structured(to)
                           ? " by itself; use PARSE_JSON or TO_VARIANT"
                           : "");
    if (from.kind == SF_NULL)
        return native_cast(b, value, to,
                           value.varies ? sf_sql(b, "CAST(%s AS VARCHAR)", value.sql) : "NULL");
    if (sf_is_semi_structured(from) || sf_is_semi_structured(to))
        return convert_variant(b, value, to, rules);
    if (rules.format && (from.kind == SF_TEXT) != (to.kind == SF_TEXT))
        return convert_in_c(b, value, to, rules);
    if (from.kind == SF_NUMBER && to.kind == SF_NUMBER)
        return number_to_number(b, value, to, rules);
    if (from.kind == to.kind && (sf_is_temporal(to) ? to.scale >= MIN(from.scale, 6)
                                                    : to.kind != SF_TEXT || !to.size ||
                                                          (from.size && from.size <= to.size)))
        return retyped(value, to);
    if (to.kind == SF_TEXT && !to.size &&
        (from.kind == SF_BOOLEAN || from.kind == SF_DATE ||
         (from.kind == SF_NUMBER && !from.scale)))
        return native_cast(b, value, to, value.sql);
    if (from.kind == SF_TEXT || to.kind == SF_TEXT)
        return convert_in_c(b, value, to, rules);
    if (to.kind == SF_BOOLEAN)
        return sf_derive(value, to, sf_sql(b, "(%s <> 0)", value.sql));
    if (sf_is_temporal(to))
        return to_moment(b, value, to);
    if (from.kind != SF_FLOAT || to.scale)
        return native_cast(b, value, to, value.sql);
    value = native_cast(b, value, sf_type(SF_NUMBER), sf_sql(b, "round(%s)", value.sql));
    return number_to_number(b, value, to, rules);
}

SfTerm
sf_cast(SfBinder *b, SfTerm value, SfType to)
{
    return sf_convert(b, value, to, (SfCastRules){0});
}

SfTerm
sf_coerce(SfBinder *b, SfTerm value, SfType to)
{
    return sf_convert(b, value, to, (SfCastRules){.implicit = true});
}

/* The smallest NUMBER that holds it exactly, as Snowflake types a literal; failing that, FLOAT. */
bool
sf_number_term(SfBinder *b, SfPlace at, const char *text, SfTerm *term)
{
    char spelt[NUMBER_TEXT_BYTES];
    int128 digits;
    for (int scale = 0; scale < DECIMAL_MAX_DIGITS; scale++) {
        if (!decimal_parse(str_of(text), scale, ROUND_NEVER, &digits))
            continue;
        int size = scale + 1;
        while (!decimal_fits(digits, size))
            size++;
        text = arena_text(b->arena,
                          (Str){spelt, (size_t)(decimal_print(spelt, digits, scale) - spelt)});
        *term =
            (SfTerm){digits < 0 ? sf_sql(b, "(%s)", text) : text, sf_number(size, scale), at, text};
        if (size > SF_NARROW_DIGITS)
            term->sql = sf_sql(b, "CAST(CAST('%s' AS DECIMAL(%d,%d)) AS %s)", text, size, scale,
                               sf_type_sql(b, term->type));
        return true;
    }
    double real;
    if (!double_parse(str_of(text), &real))
        return false;
    *term = (SfTerm){sf_sql(b, "CAST('%s' AS DOUBLE)", text), sf_type(SF_FLOAT), at, text};
    return true;
}

/* Among numbers, a text literal is the number that it spells. */
static SfType
common_type(SfBinder *b, SfTerm *terms, int count)
{
    bool numeric = false;
    for (int i = 0; i < count; i++)
        numeric |= sf_is_numeric(terms[i].type);
    SfType common = {SF_NULL};
    for (int i = 0; i < count; i++) {
        if (numeric && terms[i].type.kind == SF_TEXT && terms[i].literal)
            sf_number_term(b, terms[i].at, terms[i].literal, &terms[i]);
        SfKind before = common.kind;
        if (!sf_type_common(common, terms[i].type, &common))
            sf_fail(b, terms[i].at, "%s does not mix with %s; cast one of them",
                    sf_kind_name(terms[i].type.kind), sf_kind_name(before));
    }
    return common;
}

SfType
sf_unify(SfBinder *b, SfTerm *terms, int count)
{
    SfType common = common_type(b, terms, count);
    for (int i = 0; i < count; i++)
        terms[i] = sf_cast(b, terms[i], common);
    return common;
}

void
sf_make_comparable(SfBinder *b, SfTerm *terms, int count)
{
    SfType common = common_type(b, terms, count);
    int digits = 0;
    for (int i = 0; i < count; i++)
        digits = MAX(digits, terms[i].type.kind == SF_NUMBER ? terms[i].type.size : 0);
    if (common.kind == SF_VARIANT && digits)
        common =
            digits > EXACT_FLOAT_DIGITS ? sf_number(DECIMAL_MAX_DIGITS, 12) : sf_type(SF_FLOAT);
    for (int i = 0; i < count; i++)
        if (common.kind != SF_NUMBER || terms[i].type.kind != SF_NUMBER) /* those compare exactly */
            terms[i] = sf_cast(b, terms[i], common);
}
