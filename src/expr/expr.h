/* Expressions: SQL-like text, compiled once against a schema and then evaluated a batch at a time.
 * A compiled expression lives in the arena given and is only read, so all threads may share it.
 * Steps compile theirs through steps/common/step_expr.h. docs/expressions.md has the language. */
#pragma once

#include "base/buf.h"
#include "data/batch.h"
#include "data/row_errors.h"

typedef struct Expr Expr;

/* What an expression may refer to. */
typedef struct {
    Arena *arena;
    const Schema *schema; /* NULL: no columns */
    Moment now;           /* what now() gives */
    /* For source_file(): the name of an origin's input, or NULL. Optional; must be thread-safe. */
    const char *(*input_name)(void *context, int input);
    void *context;
    bool is_generated; /* nobody typed the text, so an error gives no advice on quoting */
} ExprEnv;

/* Errors are ERR_USAGE, and show the place in the text. */
MUST_USE Status expr_compile(const ExprEnv *env, const char *text, const Expr **expr, Error *err);
/* The same for an expression that must be boolean. */
MUST_USE Status expr_compile_condition(const ExprEnv *env, const char *text, const Expr **expr,
                                       Error *err);
/* Replaces `*expr` by one that converts its result. `format` is as for cast_new; NULL means that of
 * the expression's own field. */
MUST_USE Status expr_convert(const ExprEnv *env, const Expr **expr, Type type, const Format *format,
                             Error *err);

/* The result's type. A bare column also keeps its name, format, length and so on. */
const Field *expr_field(const Expr *expr);
/* The index of the column, if the expression is nothing but that column; else -1. */
int expr_column_index(const Expr *expr);
/* True, with its value, if the expression is the same for every row. */
bool expr_is_constant(const Expr *expr, Value *value);
/* Sets `used[i]` for each column i that the expression reads. */
void expr_mark_columns(const Expr *expr, bool *used);

/* The result for each row, in the batch's arena; it may be one of the batch's own columns. A bad
 * row gives NULL and is noted in `errors` under `name`. Both of those may be NULL. */
const Column *expr_eval(const Expr *expr, Batch *batch, const char *name, RowErrors *errors);
/* For a condition: 1 for each row where it is true, and 0 where it is false or NULL. */
const uint8_t *expr_test(const Expr *condition, Batch *batch, RowErrors *errors);

/* For front ends that write expressions: a column's name, and a text literal. An option's text also
 * needs scope_escape, if it may hold "${". */
const char *expr_quote_name(Arena *arena, const char *name);
const char *expr_quote_text(Arena *arena, const char *text);

typedef struct {
    const char *name, *usage, *help, *family;
} FunctionHelp;
typedef LIST(FunctionHelp) FunctionHelpList;
/* The functions of the reference. */
FunctionHelpList expr_list_functions(Arena *arena);
/* Writes the function reference as Markdown: a heading and a table for each family. */
void expr_print_functions(Buf *out);
