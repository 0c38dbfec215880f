/* What the parser of operators (expression.c) and that of their operands (operand.c) share. */
#pragma once

#include "front/snowflake/syntax/parser.h"

SfExpr *sf_parse_operand(SfParser *p);
/* An expression with no comparison, NOT, AND or OR outside brackets. */
SfExpr *sf_parse_sum(SfParser *p);
/* A node of that kind for the query that stands here. */
SfExpr *sf_parse_query_expr(SfParser *p, SfExprKind kind, SfPlace at);
/* Adds the expressions up to `close` as arguments, and takes that. Gives `expr`. */
SfExpr *sf_parse_list_into(SfParser *p, SfExpr *expr, const char *close);

SfExpr *sf_expr_text(SfParser *p, SfExprKind kind, SfPlace at, const char *text);
SfExpr *sf_expr_call(SfParser *p, const char *name, SfPlace at);
SfExpr *sf_expr_call_on(SfParser *p, const char *name, SfExpr *first);
/* Adds an argument, and extends the node to the last token taken. Gives `expr`. */
SfExpr *sf_expr_add(SfParser *p, SfExpr *expr, SfExpr *arg);
