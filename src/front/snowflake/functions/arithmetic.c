/* Arithmetic with Snowflake's scales, and the numeric functions. A NUMBER's SQL always has its
 * scale, but may be narrower than its digits say: DuckDB then fails on overflow (syntax/type.h). */
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/date_part.h"

enum { MOST_GAINED_SCALE = 12, DIVISION_GAIN = 6 };

static Status
give_number(DuckRow *row, bool fits, int128 digits, Error *err)
{
    if (!fits || (row->gives.kind == TYPE_DECIMAL && !decimal_fits(digits, row->gives.size)))
        return error_set(err, ERR_ROW, "a number is out of range: it needs more than 38 digits");
    if (row->gives.kind == TYPE_DECIMAL)
        row->result.decimal = digits;
    else if ((row->result.integer = (int64_t)digits) != digits)
        return error_set(err, ERR_RUN, "a number " SF_OVERFLOW);
    return OK;
}

static int128
digits_of(const DuckRow *row, int index)
{
    return sf_number_digits(row->types[index], row->args[index]);
}

static Status
divide_numbers(DuckRow *row, Error *err)
{
    int128 quotient = 0;
    if (!digits_of(row, 1))
        return error_set(err, ERR_ROW, "division by zero");
    bool fits = decimal_divide(digits_of(row, 0), row->types[0].scale, digits_of(row, 1),
                               row->types[1].scale, row->gives.scale, ROUND_HALF_UP, &quotient);
    return give_number(row, fits, quotient, err);
}

static Status
multiply_numbers(DuckRow *row, Error *err)
{
    int128 product = 0;
    bool fits = decimal_multiply_to(digits_of(row, 0), row->types[0].scale, digits_of(row, 1),
                                    row->types[1].scale, row->gives.scale, ROUND_HALF_UP, &product);
    return give_number(row, fits, product, err);
}

/* Text or a VARIANT beside a NUMBER is not cut to that one's scale. True if both end as NUMBERs. */
static bool
make_numeric(SfBinder *b, SfTerm *args)
{
    for (int i = 0; i < 2; i++)
        if (args[i].type.kind == SF_TEXT && !args[i].literal && args[1 - i].type.kind == SF_NUMBER)
            args[i] = sf_coerce(b, args[i], sf_number(18, 5));
    for (int i = 0; i < 2; i++)
        args[i] = sf_coerce_letter(b, args[i], 'n');
    if (args[0].type.kind == SF_NUMBER && args[1].type.kind == SF_NUMBER)
        return true;
    for (int i = 0; i < 2; i++)
        args[i] = sf_coerce(b, args[i], sf_type(SF_FLOAT));
    return false;
}

/* Makes DuckDB compute in 64 bits where it can, and in 128 when the statement is wide. */
static SfTerm
native_operation(SfBinder *b, SfCall *call, SfType gives, const char *template)
{
    for (int i = 0; i < 2; i++) {
        SfTerm *arg = &call->args[i];
        if (b->wide && gives.size > SF_NARROW_DIGITS)
            arg->sql = sf_sql(b, "CAST(%s AS DECIMAL(38,%d))", arg->sql, arg->type.scale);
        else if (!gives.scale)
            arg->sql = sf_sql(b, "CAST(%s AS BIGINT)", arg->sql);
        else if (!arg->type.scale)
            arg->sql = sf_sql(b, "CAST(%s AS DECIMAL(%d,0))", arg->sql,
                              MIN(arg->type.size, SF_NARROW_DIGITS));
    }
    return sf_apply(b, call, gives, template);
}

static int
whole_digits(SfTerm term)
{
    return term.type.size - term.type.scale;
}

static SfTerm
bind_sum(SfBinder *b, SfCall *call)
{
    SfTerm *args = call->args;
    bool adds = call->name[0] == '+';
    if (args[0].type.kind == SF_DATE && !adds &&
        (args[1].type.kind == SF_DATE || args[1].type.kind == SF_TEXT)) {
        args[1] = sf_coerce(b, args[1], args[0].type);
        return sf_apply(b, call, sf_number(9, 0), "$1 - $2");
    }
    if (args[0].type.kind == SF_DATE || (adds && args[1].type.kind == SF_DATE)) {
        SfTerm *days = &args[args[0].type.kind == SF_DATE];
        days->sql = sf_sql(b, "CAST(%s AS INTEGER)", sf_coerce_letter(b, *days, 'i').sql);
        return sf_apply(b, call, sf_type(SF_DATE), call->function->sql);
    }
    if (sf_is_temporal(args[0].type) || sf_is_temporal(args[1].type))
        return sf_fail(
            b, call->at,
            "%s does not take a time or a timestamp; use DATEADD, DATEDIFF or an INTERVAL",
            call->name);
    if (!make_numeric(b, args))
        return sf_apply(b, call, sf_type(SF_FLOAT), call->function->sql);
    int scale = MAX(args[0].type.scale, args[1].type.scale);
    return native_operation(
        b, call, sf_number(MAX(whole_digits(args[0]), whole_digits(args[1])) + 1 + scale, scale),
        call->function->sql);
}

/* The operands come unbound, since an INTERVAL is no value. */
static SfTerm
bind_plus_or_minus(SfBinder *b, SfCall *call)
{
    SfExpr *const *written = call->expr ? call->expr->args.items : NULL;
    int interval = !written                                                       ? -1
                   : written[1]->kind == SF_EXPR_INTERVAL                         ? 1
                   : written[0]->kind == SF_EXPR_INTERVAL && call->name[0] == '+' ? 0
                                                                                  : -1;
    for (int i = 0; written && i < 2; i++)
        call->args[i] = i == interval ? call->args[i] : sf_bind_expr(b, written[i]);
    return interval < 0 ? bind_sum(b, call)
                        : sf_add_interval(b, call->args[1 - interval], written[interval],
                                          call->name[0] == '-');
}

static SfTerm
bind_product(SfBinder *b, SfCall *call)
{
    SfTerm *args = call->args;
    if (!make_numeric(b, args))
        return sf_apply(b, call, sf_type(SF_FLOAT), "$1 * $2");
    int first = args[0].type.scale, second = args[1].type.scale;
    int scale = MIN(first + second, MAX(MAX(first, second), MOST_GAINED_SCALE));
    SfType gives = sf_number(whole_digits(args[0]) + whole_digits(args[1]) + scale, scale);
    if (scale == first + second)
        return native_operation(b, call, gives, "$1 * $2");
    return sf_kernel(b, "*", (DuckScalar){multiply_numbers}, args, 2, gives);
}

static SfTerm
bind_quotient(SfBinder *b, SfCall *call)
{
    SfTerm *args = call->args;
    if (!make_numeric(b, args))
        return sf_apply(b, call, sf_type(SF_FLOAT),
                        "$1 / CASE WHEN $2 = 0 THEN error('division by zero') ELSE $2 END");
    int scale = MAX(args[0].type.scale, MIN(args[0].type.scale + DIVISION_GAIN, MOST_GAINED_SCALE));
    return sf_kernel(b, "/", (DuckScalar){divide_numbers}, args, 2,
                     sf_number(whole_digits(args[0]) + args[1].type.scale + scale, scale));
}

static SfTerm
bind_remainder(SfBinder *b, SfCall *call)
{
    SfTerm *args = call->args;
    const char *template = "$1 % CASE WHEN $2 = 0 THEN error('division by zero') ELSE $2 END";
    if (!make_numeric(b, args))
        return sf_apply(b, call, sf_type(SF_FLOAT), template);
    SfType gives = sf_unify(b, args, 2);
    for (int i = 0; i < 2; i++)
        args[i].sql = sf_exact(b, args[i]);
    return sf_apply(b, call, gives, template);
}

static SfTerm
bind_div0(SfBinder *b, SfCall *call)
{
    make_numeric(b, call->args);
    SfTerm quotient = sf_call(b, call->at, "/", call->args, 2);
    SfTerm test = sf_apply(b, call, sf_type(SF_BOOLEAN), call->function->sql);
    return sf_derive(quotient, quotient.type,
                     sf_sql(b, "(CASE WHEN %s THEN CAST(0 AS %s) ELSE %s END)", test.sql,
                            sf_type_sql(b, quotient.type), quotient.sql));
}

static Status
round_number(DuckRow *row, Error *err)
{
    int128 digits = digits_of(row, 0);
    int scale = row->types[0].scale,
        places = (int)MAX(MIN(digits_of(row, 1), DECIMAL_MAX_DIGITS), -DECIMAL_MAX_DIGITS - 1);
    bool fits = decimal_round(digits, scale, places, *(const Rounding *)row->context, &digits) &&
                decimal_rescale(digits, scale, row->gives.scale, ROUND_NEVER, &digits);
    return give_number(row, fits, digits, err);
}

static SfTerm
bind_rounding(SfBinder *b, SfCall *call)
{
    static const Rounding ways[] = {ROUND_HALF_UP, ROUND_CEILING, ROUND_FLOOR, ROUND_DOWN,
                                    ROUND_HALF_EVEN};
    static const char *const natives[] = {"round", "ceil", "floor", "trunc", "round_even"};
    int way = (int)strcspn("RCFT", (char[]){call->name[0], 0});
    const char *mode = call->count > 2 ? sf_constant_text(b, call->args[2], "the rounding mode")
                                       : "HALF_AWAY_FROM_ZERO";
    if (text_equal_nocase(mode, "HALF_TO_EVEN") && call->args[0].type.kind == SF_NUMBER)
        way = 4;
    else if (!text_equal_nocase(mode, "HALF_AWAY_FROM_ZERO"))
        return sf_fail(b, call->args[2].at,
                       "the rounding mode is HALF_AWAY_FROM_ZERO or, for a NUMBER, HALF_TO_EVEN");
    SfTerm args[] = {call->args[0], call->count > 1
                                        ? call->args[1]
                                        : (SfTerm){"0", sf_number(1, 0), .literal = "0"}};
    SfType type = args[0].type;
    if (type.kind == SF_FLOAT && (call->count == 1 || !way))
        return sf_apply(b, call, type,
                        call->count == 1 ? sf_sql(b, "%s($1)", natives[way])
                                         : "round($1, CAST($2 AS INTEGER))");
    if (type.kind == SF_FLOAT)
        return sf_apply(b, call, type,
                        sf_sql(b, "%s($1 * pow(10, $2)) / pow(10, $2)", natives[way]));
    int64_t places =
        args[1].varies || !args[1].literal ? type.scale : sf_constant_int(b, args[1], "the scale");
    if (args[1].literal && places >= type.scale)
        return args[0];
    int scale = (int)MAX(places, 0);
    SfType gives = sf_number(type.size - type.scale + 1 + scale, scale);
    if (args[1].literal && places >= 0 && (!way || (!places && way < 4)))
        return sf_apply(b, call, gives,
                        way ? sf_sql(b, "%s($1)", natives[way])
                            : sf_sql(b, "round($1, %d)", scale));
    return sf_kernel(b, natives[way], (DuckScalar){round_number, &ways[way]}, args, 2, gives);
}

/* TRUNC takes dates too. */
static SfTerm
bind_trunc(SfBinder *b, SfCall *call)
{
    if (sf_is_temporal(call->args[0].type) && call->count == 2)
        return SF_CALL(b, call->at, "DATE_TRUNC", call->args[1], call->args[0]);
    for (int i = 0; i < call->count; i++)
        call->args[i] = sf_coerce_letter(b, call->args[i], i ? 'i' : 'n');
    return bind_rounding(b, call);
}

const SfFunction sf_functions_arithmetic[] = {
    {"+", "__", .sql = "$1 + $2", .bind = bind_plus_or_minus},
    {"-", "__", .sql = "$1 - $2", .bind = bind_plus_or_minus},
    {"+", "n", '1', "$1"},
    {"- NEGATE", "n", '1', "0 - $1"},
    {"*", "..", .bind = bind_product},
    {"/", "..", .bind = bind_quotient},
    {"% MOD", "..", .bind = bind_remainder},
    {"DIV0", "..", .sql = "$2 = 0 AND $1 IS NOT NULL", .bind = bind_div0},
    {"DIV0NULL", "..", .sql = "coalesce($2, 0) = 0 AND $1 IS NOT NULL", .bind = bind_div0},
    {"ROUND", "n?it", .bind = bind_rounding},
    {"CEIL FLOOR", "n?i", .bind = bind_rounding},
    {"TRUNC TRUNCATE", ".?.", .bind = bind_trunc},
    {"ABS", "n", '1', "abs($1)"},
    {"SIGN", "n", 'i', "CAST(sign($1) AS BIGINT)"},
    {"POW POWER", "ff", 'f', "pow($*)"},
    {"SQUARE", "f", 'f', "$1 * $1"},
    {"SQRT", "f", 'f', "sqrt($1)"},
    {"CBRT", "f", 'f', "cbrt($1)"},
    {"EXP", "f", 'f', "exp($1)"},
    {"LN", "f", 'f', "ln($1)"},
    {"LOG", "ff", 'f', "log($*)"},
    {"PI", "", 'f', "pi()"},
    {"SIN", "f", 'f', "sin($1)"},
    {"COS", "f", 'f', "cos($1)"},
    {"TAN", "f", 'f', "tan($1)"},
    {"ASIN", "f", 'f', "asin($1)"},
    {"ACOS", "f", 'f', "acos($1)"},
    {"ATAN", "f", 'f', "atan($1)"},
    {"ATAN2", "ff", 'f', "atan2($*)"},
    {"DEGREES", "f", 'f', "degrees($1)"},
    {"RADIANS", "f", 'f', "radians($1)"},
    {"BITAND", "ii", 'i', "CAST($1 AS BIGINT) & CAST($2 AS BIGINT)"},
    {"BITOR", "ii", 'i', "CAST($1 AS BIGINT) | CAST($2 AS BIGINT)"},
    {"BITXOR", "ii", 'i', "xor(CAST($1 AS BIGINT), CAST($2 AS BIGINT))"},
    {"BITNOT", "i", 'i', "~CAST($1 AS BIGINT)"},
    {0},
};
