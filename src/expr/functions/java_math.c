/* Arithmetic as Kettle's Calculator and as Java do it. Doubles follow IEEE 754, so they may become
 * infinite. Integers fail where Java's would wrap around. */
#include "data/bigdec.h"
#include "data/calendar.h"
#include "expr/functions/java_cast.h"

#include <math.h>

enum { QUOTIENT_DIGITS = 34 };

#define EACH_ROW(result)                                                                           \
    for (size_t row = 0; row < eval->rows; row++) {                                                \
        double x = xs[row & a.mask], y = ys[row & b.mask];                                         \
        to[row] = (result);                                                                        \
    }                                                                                              \
    break

static const Column *
run_doubles(const Expr *call, Eval *eval)
{
    Operand a = eval_operand(call->args[0], eval), b = eval_operand(call->args[1], eval);
    Column *out = column_new(eval->arena, expr_type(call), eval->rows);
    const double *xs = a.column->doubles, *ys = b.column->doubles;
    double *restrict to = out->doubles;
    switch (call->variant) {
    case '+':
        EACH_ROW(x + y);
    case '-':
        EACH_ROW(x - y);
    case '*':
        EACH_ROW(x * y);
    case '/':
        EACH_ROW(x / y);
    default:
        EACH_ROW(fmod(x, y));
    }
    eval_spread_nulls(eval, out, a, b);
    return out;
}

/* Exact if the quotient ends, which it does within `longest` digits or never. */
static Status
divide_big(RowCall *call, Str a, Str b, Str *quotient)
{
    size_t longest = a.len + 3 * b.len;
    if (longest > QUOTIENT_DIGITS) {
        Str product = {0};
        TRY(bigdec_divide(call->arena, a, b, (int)longest, ROUND_DOWN, quotient, call->err));
        TRY(bigdec_multiply(call->arena, *quotient, b, &product, call->err));
        if (!bigdec_compare(product, a))
            return OK;
    }
    return bigdec_divide(call->arena, a, b, QUOTIENT_DIGITS, ROUND_HALF_EVEN, quotient, call->err);
}

/* A whole product, quotient or remainder loses its decimals. */
static Status
compute_big(RowCall *call, const Value *args, Value *out)
{
    Str a = args[0].text, b = args[1].text;
    if (call->expr->variant == '*')
        TRY(bigdec_multiply(call->arena, a, b, &out->text, call->err));
    else if (!bigdec_sign(b))
        return error_context(call->err, row_undefined(call, args), "division by zero");
    else if (call->expr->variant == '/')
        TRY(divide_big(call, a, b, &out->text));
    else
        TRY(bigdec_remainder(call->arena, a, b, &out->text, call->err));
    if (!bigdec_scale(bigdec_trim(out->text)))
        out->text = bigdec_trim(out->text);
    return OK;
}

static Status
bind_in_type(Binder *binder, Expr *call, JavaType type, Error *err)
{
    char sign = (char)call->variant;
    TRY(expr_java_cast(binder, &call->args[0], type, err));
    TRY(expr_java_cast(binder, &call->args[1], type, err));
    call->field.type = java_type_stored(type);
    if (type == JAVA_NUMBER) {
        call->vector = run_doubles;
        return OK;
    }
    if (type == JAVA_BIGNUMBER && sign != '+' && sign != '-') {
        call->row = compute_big;
        return OK;
    }
    if (type == JAVA_INTEGER || type == JAVA_BIGNUMBER)
        return function_rewrite(
            binder, call, sign == '/' ? "$1 // $2" : arena_printf(binder->arena, "$1 %c $2", sign),
            err);
    if (sign == '+' && (type == JAVA_STRING || type == JAVA_BOOLEAN))
        return function_rewrite(
            binder, call, type == JAVA_STRING ? "$1 || $2" : "if($1 = $2 or $1 <> $2, $1 or $2)",
            err);
    return error_set(err, ERR_USAGE, "cannot compute %c on a %s", sign, java_type_name(type));
}

static Status
bind_by_left(Binder *binder, Expr *call, Error *err)
{
    JavaType a = java_type_of(&call->args[0]->field), b = java_type_of(&call->args[1]->field);
    bool is_number = type_is_number(expr_type(call->args[0]));
    if (call->variant == '*' && a == JAVA_STRING && type_is_number(expr_type(call->args[1])))
        return function_rewrite(binder, call, "repeat(java_text($1), java_cast($2, 'Integer'))",
                                err);
    if (call->variant == '*' && b == JAVA_STRING && is_number)
        return function_rewrite(binder, call, "java_multiply($2, $1)", err);
    return bind_in_type(binder, call, call->variant == '-' && !is_number ? JAVA_INTEGER : a, err);
}

static Status
bind_operator(Binder *binder, Expr *call, Error *err)
{
    const char *sign = function_text_arg(call, 1);
    call->args[1] = call->args[--call->count];
    TypeKind a = expr_type(call->args[0]).kind, b = expr_type(call->args[1]).kind;
    bool is_equality = text_equal(sign, "==") || text_equal(sign, "!=");
    if (is_equality && (a == TYPE_NULL || b == TYPE_NULL))
        return function_rewrite(
            binder, call,
            *sign == '=' ? "$1 is null and $2 is null" : "$1 is not null or $2 is not null", err);
    if (is_equality)
        return function_rewrite(binder, call,
                                *sign == '=' ? "java_bare($1) is not distinct from java_bare($2)"
                                             : "java_bare($1) is distinct from java_bare($2)",
                                err);
    if (text_equal(sign, "+") && (a == TYPE_TEXT || b == TYPE_TEXT))
        return function_rewrite(
            binder, call, "coalesce(java_string($1), 'null') || coalesce(java_string($2), 'null')",
            err);
    if (!type_is_number(TYPE_OF(a)) || !type_is_number(TYPE_OF(b)))
        return error_set(err, ERR_USAGE, "Java has no %s for a %s and a %s", SHOW(str_of(sign)),
                         java_type_name(java_type_of(&call->args[0]->field)),
                         java_type_name(java_type_of(&call->args[1]->field)));
    for (int i = 0; i < 2; i++)
        TRY(function_call(binder, "java_unbox", &call->args[i], 1, &call->args[i], err));
    if (*sign == '<' || *sign == '>')
        return function_rewrite(
            binder, call, arena_printf(binder->arena, "$1 %c%s $2", *sign, sign[1] ? "=" : ""),
            err);
    if (strlen(sign) != 1 || !strchr("+-*/%", *sign))
        return error_set(err, ERR_USAGE, "'%s' is not an operator", SHOW(str_of(sign)));
    call->variant = (unsigned char)*sign;
    return bind_in_type(binder, call, a == TYPE_INT && b == TYPE_INT ? JAVA_INTEGER : JAVA_NUMBER,
                        err);
}

static const Column *
run_unbox(const Expr *call, Eval *eval)
{
    const Column *in = eval_column(call->args[0], eval);
    for (size_t row = 0; in->nulls && row < eval->rows; row++)
        if (in->nulls[row])
            row_errors_add(eval->errors, row, eval->name, "%s is NULL where Java needs a value",
                           call->field.name ? call->field.name : "a result");
    return in;
}

static Status
bind_unbox(Binder *binder, Expr *call, Error *err)
{
    call->field = call->args[0]->field;
    return OK;
}

static Status
bind_only(Binder *binder, Expr *call, Error *err)
{
    const char *type = java_type_name(java_type_of(&call->args[0]->field));
    const char *types = function_text_arg(call, 1);
    if (expr_type(call->args[0]).kind != TYPE_NULL && !text_is_among(type, types))
        return error_set(err, ERR_USAGE, "only real Java can do this with a value of type %s",
                         type);
    return function_rewrite(binder, call, "$1", err);
}

static Status
bind_equals(Binder *binder, Expr *call, Error *err)
{
    bool alike = java_type_of(&call->args[0]->field) == java_type_of(&call->args[1]->field);
    return function_rewrite(
        binder, call, alike ? "java_operator($1, '==', $2)" : "$1 is null and $2 is null", err);
}

static Status
square_root(RowCall *call, const Value *args, Value *out)
{
    out->real = sqrt(args[0].real);
    return OK;
}

static Status
week_of_year(RowCall *call, const Value *args, Value *out)
{
    out->integer = days_week(floor_div(args[0].moment.seconds, SECONDS_PER_DAY), 7, 1).week;
    return OK;
}

static Status
working_days(RowCall *call, const Value *args, Value *out)
{
    bool backwards = expr_compare_values(TYPE_OF(TYPE_TIMESTAMP), args[0], args[1]) > 0;
    Moment from = args[backwards].moment, to = args[!backwards].moment;
    int64_t first = floor_div(from.seconds, SECONDS_PER_DAY);
    int64_t days = (to.seconds - from.seconds - (to.nanos < from.nanos)) / SECONDS_PER_DAY + 1;
    int64_t count = days / 7 * 5;
    for (int64_t day = first; day < first + days % 7; day++)
        count += days_weekday(day) <= 5;
    out->integer = backwards ? -count : count;
    return OK;
}

#define BY_LEFT(name, sign, help)                                                                  \
    {                                                                                              \
        name, "a any, b any -> any", help, .bind = bind_by_left, .variant = (sign)                 \
    }

static const Function functions[] = {
    BY_LEFT("java_add", '+', "`a + b`, with `b` converted to the type of `a`. It also joins text."),
    BY_LEFT("java_subtract", '-', "The same for `a - b`. Dates give milliseconds."),
    BY_LEFT("java_multiply", '*', "The same for `a * b`. It also repeats text."),
    BY_LEFT("java_divide", '/', "The same for `a / b`. Integers give an integer."),
    BY_LEFT("java_remainder", '%', "The same for `a % b`."),
    {"java_sqrt", "x double -> double", "The square root, or NaN.", .row = square_root},
    {"java_operator", "a any, operator const text, b any -> any",
     "One of Java's `+ - * / % < <= > >= == !=`.", .bind = bind_operator},
    {"java_equals", "a any, b any -> bool", "Whether their types and values are the same.",
     .bind = bind_equals},
    {"java_only", "value any, types const text -> same",
     "The value, whose Java type must be among those words.", .bind = bind_only},
    {"java_unbox", "value any -> same", "The value; NULL fails the row.", .vector = run_unbox,
     .bind = bind_unbox},
    {"java_week", "date timestamp -> int", "The week of the year, as the United States count it.",
     .row = week_of_year},
    {"java_working_days", "from timestamp, to timestamp -> int",
     "The Mondays to Fridays between them, both ends included.", .row = working_days},
    {0},
};

const FunctionFamily function_family_java_math = {"Kettle's arithmetic", functions};
