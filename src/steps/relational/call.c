/* Splits a call into its parts. The expression compiler reads what is in them. */
#include "steps/relational/call.h"

const Option call_options[] = {
    {OPTION(CallConfig, name, OPT_TEXT), .required = true, .help = "The name of the new column."},
    {OPTION(CallConfig, value, OPT_EXPR), .required = true, .help = "A call, such as sum(price)."},
    {0},
};

/* Takes a word or a sign, and the space after it, off the front. */
static bool
cut_front(Str *text, const char *token)
{
    Str wanted = str_of(token);
    if (text->len < wanted.len || !str_equal_nocase(str_slice(*text, 0, wanted.len), wanted))
        return false;
    if (char_is_word(*token) && text->len > wanted.len && char_is_word(text->ptr[wanted.len]))
        return false;
    *text = str_trim(str_slice(*text, wanted.len, text->len));
    return true;
}

/* Takes off what stands before the next comma or closing bracket that is not nested or quoted. */
static Str
cut_expression(Str *text)
{
    size_t at = 0;
    char quote = 0;
    for (int depth = 0; at < text->len; at++) {
        char c = text->ptr[at];
        if (quote)
            quote = c == quote ? 0 : quote;
        else if (c == '\'' || c == '"' || c == '`')
            quote = c;
        else if (!depth && (c == ',' || c == ')'))
            break;
        else
            depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    }
    Str expression = str_trim(str_slice(*text, 0, at));
    *text = str_slice(*text, at, text->len);
    return expression;
}

static bool
parse(Arena *arena, Str text, Call *call)
{
    size_t length = 0;
    char *function = arena_text(arena, text);
    for (; char_is_word(function[length]); length++)
        function[length] = char_lower(function[length]);
    function[length] = '\0';
    call->function = function;
    if (!length || !cut_front(&text, function) || !cut_front(&text, "("))
        return false;
    call->distinct = cut_front(&text, "distinct");
    if (!cut_front(&text, "*") && !str_starts_with(text, STR(")"))) {
        do {
            Str argument = cut_expression(&text), suffix = STR(" ignore nulls");
            size_t rest = argument.len - MIN(argument.len, suffix.len);
            if (str_equal_nocase(str_slice(argument, rest, argument.len), suffix)) {
                call->ignore_nulls = true;
                argument.len = rest;
            }
            *LIST_ADD(arena, &call->arguments) = arena_text(arena, argument);
        } while (cut_front(&text, ","));
    }
    if (!cut_front(&text, ")"))
        return false;
    if (!cut_front(&text, "filter"))
        return !text.len;
    if (!cut_front(&text, "(") || !cut_front(&text, "where"))
        return false;
    call->filter = arena_text(arena, cut_expression(&text));
    return cut_front(&text, ")") && !text.len;
}

Status
call_blame(Step *step, const Call *call, Error *err)
{
    return step_blame(step, call->source, error_context(err, ERR_USAGE, "'%s'", call->name), err);
}

Status
call_parse(Step *step, const CallConfig *config, Call *call, Error *err)
{
    *call = (Call){.name = config->name, .source = config->value};
    if (parse(step->arena, str_trim(str_of(config->value)), call))
        return OK;
    return call_error(step, call, err,
                      "expected one call, such as sum(price), but found '%s'; to combine results, "
                      "add a compute step below",
                      SHOW(str_of(config->value)));
}

Status
call_check_count(Step *step, const Call *call, int least, int most, Error *err)
{
    int count = call->arguments.count, bound = count < least ? least : most;
    if (count >= least && count <= most)
        return OK;
    return call_error(step, call, err, "%s takes %s%d argument%s, not %d", call->function,
                      least == most   ? ""
                      : count < least ? "at least "
                                      : "at most ",
                      bound, bound == 1 ? "" : "s", count);
}

static Status
compile(Step *step, const Call *call, const char *text, Type type, const Expr **expr, Error *err)
{
    ExprEnv env = step_expr_env(step, step->inputs.items[0]);
    Status st = type.kind == TYPE_BOOL ? expr_compile_condition(&env, text, expr, err)
                                       : expr_compile(&env, text, expr, err);
    if (st == OK && type.kind != TYPE_NULL && !type_equal(expr_field(*expr)->type, type))
        st = expr_convert(&env, expr, type, NULL, err);
    return st == OK ? OK : call_blame(step, call, err);
}

Status
call_constant(Step *step, const Call *call, int index, Type type, Value *value, Error *err)
{
    if (index >= call->arguments.count)
        return OK;
    const Expr *expr;
    TRY(compile(step, call, call->arguments.items[index], type, &expr, err));
    if (!expr_is_constant(expr, value))
        return call_error(step, call, err, "argument %d of %s must be a constant %s", index + 1,
                          call->function, TYPE_NAME(type));
    return OK;
}

Arguments
arguments_new(Step *step)
{
    return (Arguments){.schema = schema_copy(step->arena, step->inputs.items[0])};
}

Status
arguments_add(Step *step, Arguments *arguments, const Call *call, const char *text, TypeKind type,
              int *column, Error *err)
{
    const Expr *expr;
    TRY(compile(step, call, text, TYPE_OF(type), &expr, err));
    *column = expr_column_index(expr);
    if (*column >= 0)
        return OK;
    *column = arguments->schema.count;
    Field *field = LIST_ADD(step->arena, &arguments->schema);
    *field = *expr_field(expr);
    field->name = call->name;
    *LIST_ADD(step->arena, &arguments->computed) = expr;
    return OK;
}

Status
arguments_compute(Task *task, const Arguments *arguments, Batch **batch, Error *err)
{
    Batch *in = *batch;
    const Column **columns = RAW_ARRAY(task->arena, const Column *, arguments->computed.count);
    for (int i = 0; i < arguments->computed.count; i++)
        columns[i] = expr_eval(arguments->computed.items[i], in,
                               arguments->schema.items[in->count + i].name, &task->errors);
    *batch = batch_extend(in, arguments->computed.count);
    for (int i = 0; i < arguments->computed.count; i++)
        batch_set(*batch, in->count + i, columns[i]);
    return task_reject(task, in, batch, err);
}
