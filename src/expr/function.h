/* The function table. A family is one file in functions/ and a line in functions.def. A
 * function is one entry, which gives at least one of `row`, `vector`, `rewrite` and `bind`:
 *
 *     {"repeat", "text, times int -> text", "The text, so many times.", .row = repeat},
 *     {"nullif", "a same, b same -> same", "...", .rewrite = "if($1 = $2, null, $1)"},
 *
 * A parameter is `[name] [const] type`, then `?` if it is optional, `= value` for a default, or
 * `...` for one or more. Arguments are coerced before `bind` or a form sees them. Besides the names
 * of types there are:
 *
 *     any      left as it is. As the result: set by `bind` or `rewrite`
 *     number   int, double, decimal or bigdecimal, left as it is
 *     same     all such arguments get their common type. As the result: that type, or else the
 *              first argument's
 *
 * A `timestamp` parameter takes a date as midnight, and an instant as the time in its field's zone.
 */
#pragma once

#include "expr/eval.h"

struct Function {
    const char *names; /* the name, then any aliases, with spaces between */
    const char *signature;
    const char *help; /* one line. NULL keeps it out of the reference, as for operators */
    RowForm row;
    VectorForm vector;
    const char *rewrite; /* an expression to use instead, in which $1, $2... are the arguments */
    /* Sees the arguments, with their fields and constant values. It may change them, the result's
     * field, the forms and `data`, or call function_rewrite. Fails with ERR_USAGE. */
    Status (*bind)(Binder *binder, Expr *call, Error *err);
    int variant;     /* tells apart the functions that share their code */
    bool sees_nulls; /* the row form is called for NULL arguments too */
    bool varies;     /* differs between rows whatever its arguments, so is never folded */
    bool is_cheap;   /* see Expr */
};

typedef struct {
    const char *title;
    const Function *functions; /* ends with {0} */
} FunctionFamily;

Str function_name(const Function *function);

/* Binds a call of the named function or operator. */
MUST_USE Status function_call(Binder *binder, const char *name, const Expr *const *args, int count,
                              const Expr **out, Error *err);

/* For a bind hook: makes `call` stand for `with`, or for an expression in which $1, $2... are its
 * arguments. An argument that is named twice is computed once, and for every row. */
void function_replace(Expr *call, const Expr *with);
MUST_USE Status function_rewrite(Binder *binder, Expr *call, const char *text, Error *err);

/* The text of a `const text` argument, with a NUL after it; NULL if that argument was left out. */
static inline const char *
function_text_arg(const Expr *call, int index)
{
    return index < call->count ? call->args[index]->value.text.ptr : NULL;
}

#define FAMILY(name) extern const FunctionFamily function_family_##name;
#include "expr/functions.def"
#undef FAMILY
