/* The typed tree behind expr.h, and how to build one. A node is a constant, a column or a call.
 * Operators, CASE and casts are calls too. Nodes are typed as they are made, from the leaves up,
 * and a call whose arguments are all constant is replaced by its value. */
#pragma once

#include "data/cast.h"
#include "expr/expr.h"

typedef struct Eval Eval;
typedef struct RowCall RowCall;
typedef struct Function Function;

/* The two ways to compute a call: see eval.h. */
typedef const Column *(*VectorForm)(const Expr *call, Eval *eval);
typedef Status (*RowForm)(RowCall *call, const Value *args, Value *out);

typedef enum { EXPR_CONSTANT, EXPR_COLUMN, EXPR_CALL } ExprKind;

struct Expr {
    ExprKind kind;
    Field field;

    Value value;          /* EXPR_CONSTANT */
    const Column *single; /* EXPR_CONSTANT: the value as a column of one row */
    int column;           /* EXPR_COLUMN: its slot in the batch */
    bool is_shared;       /* EXPR_COLUMN: not of the schema, but made by expr_share */

    const Function *function; /* EXPR_CALL; NULL for the nodes that tree.c makes itself */
    const Expr **args;
    int count;
    VectorForm vector; /* used if it is set; else `row` */
    RowForm row;
    const void *data; /* whatever the bind hook prepared */
    int variant;      /* the function's, unless the bind hook changes it */

    int height;
    bool is_cheap; /* never fails, and costs less than picking the rows to run it on */
};

typedef LIST(const Expr *) ExprList;

/* The state of one compilation. */
typedef struct {
    const ExprEnv *env;
    Arena *arena;
    int shared_count;
} Binder;

/* Text is copied. */
const Expr *expr_constant(Binder *binder, Type type, Value value);
const Expr *expr_null(Binder *binder, Type type);
const Expr *expr_text(Binder *binder, Str text);
/* An int, an exact decimal or, with an exponent, a double. */
MUST_USE Status expr_number(Binder *binder, Str text, const Expr **out, Error *err);
const Expr *expr_column(Binder *binder, int index);

static inline Type
expr_type(const Expr *expr)
{
    return expr->field.type;
}

static inline bool
expr_is_text_literal(const Expr *expr)
{
    return expr->kind == EXPR_CONSTANT && expr_type(expr).kind == TYPE_TEXT && !expr->value.null;
}

/* A call with a copy of the argument list, and no form yet. Finish it with expr_finish. */
Expr *expr_new_call(Binder *binder, const Expr *const *args, int count);
/* Gives the call, or its value if that can be had now. One that fails is left to fail on the rows
 * that reach it. */
MUST_USE Status expr_finish(Binder *binder, Expr *call, const Expr **out, Error *err);

/* To use a value several times but compute it once: build a body from what expr_share returns, then
 * wrap it with expr_with_shared. */
const Expr *expr_share(Binder *binder, const Expr *value);
MUST_USE Status expr_with_shared(Binder *binder, const Expr *value, const Expr *shared,
                                 const Expr **body, Error *err);

/* ---- Conversions (coerce.c). Each replaces `*expr`, and fails with ERR_USAGE. ---- */

MUST_USE Status expr_cast(Binder *binder, const Expr **expr, Type type, const Format *format,
                          Rounding rounding, Error *err);
/* Whether an argument may be converted unasked: a text literal or NULL to anything, anything to
 * text, a number to a number, and a date to a timestamp to an instant. */
bool expr_can_coerce(const Expr *expr, Type type);
/* Gives it the kind and scale of `type`; `zone` serves times that name none. */
MUST_USE Status expr_coerce(Binder *binder, const Expr **expr, Type type, const char *zone,
                            Error *err);
/* Makes it some number, of the type that it has or spells. */
MUST_USE Status expr_coerce_number(Binder *binder, const Expr **expr, Error *err);
/* Coerces all to their common type. Text literals follow the others. */
MUST_USE Status expr_unify(Binder *binder, const Expr **exprs, int count, Type *common, Error *err);
/* The time zone of the first that has one, or NULL. */
const char *expr_first_zone(const Expr *const *exprs, int count);
