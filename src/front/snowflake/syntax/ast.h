/* The syntax tree of expressions and queries. Names are already folded to upper case, unless they
 * were quoted. Everything lives in the parser's arena. */
#pragma once

#include "front/snowflake/syntax/lexer.h"
#include "front/snowflake/syntax/type.h"

typedef struct SfExpr SfExpr;
typedef struct SfQuery SfQuery;
typedef struct SfFrom SfFrom;
typedef LIST(SfExpr *) SfExprs;

/* a.b.c. The schema of `db..t` is PUBLIC. */
typedef struct {
    SfPlace at;
    TextList parts;
    const char *variable; /* IDENTIFIER($variable), which has no parts until it is resolved */
} SfName;
typedef LIST(SfName) SfNames;

/* NAME = value. A value in brackets is a list of values, with no names, or of options. */
typedef struct SfOption SfOption;
typedef LIST(SfOption) SfOptions;
struct SfOption {
    SfPlace at;
    const char *name;  /* in upper case */
    SfTokenKind token; /* what the value began with */
    const char *value; /* a dotted name is as sf_name_parse reads it; NULL for a list */
    SfOptions list;
    Str written; /* the value as it stands in the source */
};

typedef struct {
    SfExpr *expr;
    bool descending, nulls_first;
} SfOrderItem;
typedef LIST(SfOrderItem) SfOrder;

typedef struct {
    enum { SF_UNBOUNDED, SF_CURRENT_ROW, SF_OFFSET } kind;
    bool following;
    SfExpr *offset;
} SfFrameEdge;

typedef struct {
    SfExprs partition;
    SfOrder order;
    const char *frame; /* "ROWS", "RANGE" or NULL */
    SfFrameEdge start, end;
} SfWindow;

typedef enum {
    SF_EXPR_NULL,
    SF_EXPR_BOOLEAN,       /* text: TRUE or FALSE */
    SF_EXPR_NUMBER,        /* text */
    SF_EXPR_STRING,        /* text */
    SF_EXPR_COLUMN,        /* name */
    SF_EXPR_POSITION,      /* name: its table, if any; text: the digits of $1 */
    SF_EXPR_VARIABLE,      /* text */
    SF_EXPR_STAR,          /* name: its table, if any; text: the pattern of ILIKE; star */
    SF_EXPR_PATH,          /* args: the value, then each step; `:a` and `['a']` are both strings */
    SF_EXPR_CAST,          /* args[0], type, try */
    SF_EXPR_CALL,          /* name, args. Operators and [..] and {..} are calls too: "+", "CASE" */
    SF_EXPR_SUBQUERY,      /* query */
    SF_EXPR_EXISTS,        /* query */
    SF_EXPR_COMPARE_QUERY, /* args[0], text: such as "= ANY", query */
    SF_EXPR_ROW,           /* (a, b): args */
    SF_EXPR_INTERVAL,      /* text */
    SF_EXPR_LAMBDA,        /* args: the parameters (columns, with `type` if given), then the body */
    SF_EXPR_DEFAULT
} SfExprKind;

struct SfExpr {
    SfExprKind kind;
    SfPlace at;
    Str written;
    int height;
    const char *text;
    SfName name;
    SfExprs args;
    SfType type;
    SfQuery *query;
    const char *label; /* of an argument, label => value; of a select item, its alias */
    bool try, distinct, ignore_nulls, from_last;
    SfOrder within_group;
    SfWindow *window;
    struct {
        SfNames exclude;
        SfExprs replace, rename; /* each labelled; those to rename are columns */
    } star;
};

typedef enum {
    SF_FROM_NAME,     /* name */
    SF_FROM_QUERY,    /* query */
    SF_FROM_FUNCTION, /* call, in TABLE(...) or after LATERAL */
    SF_FROM_STAGE,    /* location: "@stage/path"; options: (file_format => 'f', ...) */
    SF_FROM_JOIN,     /* left, join, right, then on or using or natural */
    SF_FROM_PIVOT,    /* left, call, key, then values or query or neither (ANY), fallback */
    SF_FROM_UNPIVOT,  /* left, value, key, values (columns), include_nulls */
    SF_FROM_SAMPLE    /* left, amount, by_rows, seed */
} SfFromKind;

struct SfFrom {
    SfFromKind kind;
    SfPlace at;
    const char *alias;
    TextList column_aliases;
    SfName name;
    SfQuery *query;
    SfExpr *call;
    const char *location;
    SfOptions options;
    SfFrom *left, *right;
    const char *join; /* INNER, LEFT, RIGHT or FULL */
    SfExpr *on, *fallback, *amount, *seed;
    SfNames using;
    SfName key, value;
    SfExprs values;
    bool lateral, natural, include_nulls, by_rows;
};

typedef struct {
    SfPlace at;
    const char *name;
    TextList columns;
    SfQuery *query;
    bool recursive; /* without the keyword it still is, unless a table has its name */
} SfCte;

typedef enum { SF_QUERY_SELECT, SF_QUERY_VALUES, SF_QUERY_SET, SF_QUERY_NESTED } SfQueryKind;

struct SfQuery {
    SfQueryKind kind;
    SfPlace at;
    LIST(SfCte) with;
    /* SELECT. VALUES has its rows in `items`. */
    bool distinct, group_by_all;
    SfExprs items;
    SfFrom *from;
    SfExpr *where, *having, *qualify;
    SfExprs group_by;     /* ROLLUP, CUBE and "GROUPING SETS" are calls, whose sets are rows */
    int highest_position; /* the largest n of any $n in it */
    /* SET: UNION, UNION ALL, EXCEPT or INTERSECT over the operands. NESTED has one operand. */
    const char *operation;
    bool by_name;
    LIST(SfQuery *) operands;
    SfOrder order_by;
    SfExpr *limit, *offset;
};

/* Whether the select list is a bare `*`. */
static inline bool
sf_selects_everything(const SfQuery *query)
{
    const SfExpr *item = query->items.count == 1 ? query->items.items[0] : NULL;
    return item && item->kind == SF_EXPR_STAR && str_ends_with(item->written, STR("*"));
}
