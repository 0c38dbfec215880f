/* Making nodes, folding constants, and sharing values. */
#include "expr/tree.h"

#include "base/limits.h"
#include "data/bigdec.h"
#include "data/number.h"
#include "expr/eval.h"
#include "expr/function.h"

const Expr *
expr_constant(Binder *binder, Type type, Value value)
{
    Expr *expr = NEW(binder->arena, Expr);
    if (value.null)
        value.decimal = 0;
    else if (type_is_stored_as_text(type))
        value.text.ptr = arena_text(binder->arena, value.text);
    *expr = (Expr){.kind = EXPR_CONSTANT, .field.type = type, .value = value, .is_cheap = true};
    expr->single = column_new_constant(binder->arena, type, 1, value);
    return expr;
}

const Expr *
expr_null(Binder *binder, Type type)
{
    return expr_constant(binder, type, (Value){.null = true});
}

const Expr *
expr_text(Binder *binder, Str text)
{
    return expr_constant(binder, TYPE_OF(TYPE_TEXT), (Value){.text = text});
}

Status
expr_number(Binder *binder, Str text, const Expr **out, Error *err)
{
    Value value = {0};
    Type type = TYPE_OF(TYPE_INT);
    bool valid = true;
    if (memchr(text.ptr, 'e', text.len) || memchr(text.ptr, 'E', text.len)) {
        type.kind = TYPE_DOUBLE;
        valid = double_parse(text, &value.real);
    } else if (!int_parse(text, &value.integer)) {
        type.kind = TYPE_BIGDEC;
        valid = bigdec_parse(binder->arena, text, &value.text);
    }
    if (!valid)
        return error_set(err, ERR_USAGE, "'%s' is not a number", SHOW(text));
    if (type.kind == TYPE_BIGDEC) {
        int scale = bigdec_scale(value.text);
        int digits = (int)value.text.len - (scale > 0) - (bigdec_sign(value.text) < 0);
        int128 fixed = 0;
        if (digits <= DECIMAL_MAX_DIGITS && decimal_parse(text, scale, ROUND_NEVER, &fixed)) {
            type = (Type){TYPE_DECIMAL, digits, scale};
            value.decimal = fixed;
        }
    }
    *out = expr_constant(binder, type, value);
    return OK;
}

static Expr *
new_column(Binder *binder, int index, const Field *field)
{
    Expr *expr = NEW(binder->arena, Expr);
    *expr = (Expr){.kind = EXPR_COLUMN, .field = *field, .column = index, .is_cheap = true};
    return expr;
}

const Expr *
expr_column(Binder *binder, int index)
{
    return new_column(binder, index, &binder->env->schema->items[index]);
}

Expr *
expr_new_call(Binder *binder, const Expr *const *args, int count)
{
    Expr *call = NEW(binder->arena, Expr);
    *call = (Expr){.kind = EXPR_CALL, .count = count};
    call->args = NEW_ARRAY(binder->arena, const Expr *, count);
    for (int i = 0; i < count; i++)
        call->args[i] = args[i];
    return call;
}

static const Expr *
fold(Binder *binder, const Expr *call)
{
    RowErrors errors = {.arena = binder->arena};
    const Column *result = expr_eval(call, batch_new(binder->arena, 1, 0), NULL, &errors);
    if (errors.list.count)
        return call;
    Expr *constant = (Expr *)expr_constant(binder, expr_type(call), column_get(result, 0));
    constant->field = call->field;
    return constant;
}

Status
expr_finish(Binder *binder, Expr *call, const Expr **out, Error *err)
{
    bool constant = !call->function || !call->function->varies;
    for (int i = 0; i < call->count; i++) {
        constant &= call->args[i]->kind == EXPR_CONSTANT;
        call->is_cheap &= call->args[i]->is_cheap;
        call->height = MAX(call->height, call->args[i]->height + 1);
    }
    if (call->height > LIMIT_EXPRESSION_CHAIN)
        return error_set(err, ERR_USAGE, "more than %d operations depend on one another",
                         LIMIT_EXPRESSION_CHAIN);
    *out = constant ? fold(binder, call) : call;
    return OK;
}

/* A shared value takes a slot past the schema's, in a private copy of the batch. So it follows the
 * rows when a branch picks some of them. */
const Expr *
expr_share(Binder *binder, const Expr *value)
{
    if (value->kind != EXPR_CALL)
        return value;
    int first = binder->env->schema ? binder->env->schema->count : 0;
    Expr *shared = new_column(binder, first + binder->shared_count++, &value->field);
    shared->is_shared = true;
    return shared;
}

static const Column *
run_with_shared(const Expr *call, Eval *eval)
{
    const Column *value = eval_column(call->args[0], eval);
    Eval inner = *eval;
    inner.batch = batch_extend(eval->batch, MAX(0, call->column + 1 - eval->batch->count));
    batch_set(inner.batch, call->column, value);
    return eval_column(call->args[1], &inner);
}

Status
expr_with_shared(Binder *binder, const Expr *value, const Expr *shared, const Expr **body,
                 Error *err)
{
    if (shared == value)
        return OK;
    Expr *call = expr_new_call(binder, (const Expr *[]){value, *body}, 2);
    call->field = (*body)->field;
    call->column = shared->column;
    call->vector = run_with_shared;
    return expr_finish(binder, call, body, err);
}

const Field *
expr_field(const Expr *expr)
{
    return &expr->field;
}

int
expr_column_index(const Expr *expr)
{
    return expr->kind == EXPR_COLUMN ? expr->column : -1;
}

bool
expr_is_constant(const Expr *expr, Value *value)
{
    *value = expr->value;
    return expr->kind == EXPR_CONSTANT;
}

void
expr_mark_columns(const Expr *expr, bool *used)
{
    if (expr->kind == EXPR_COLUMN && !expr->is_shared)
        used[expr->column] = true;
    for (int i = 0; i < expr->count; i++)
        expr_mark_columns(expr->args[i], used);
}
