/* What the binder's own files share: scopes, and the names in them. */
#pragma once

#include "base/buf.h"
#include "front/snowflake/convert.h"
#include "front/snowflake/function.h"

/* A select item with an alias. It is bound when first needed, and once. */
typedef struct {
    const SfExpr *expr;
    SfTerm term;
    bool binding, bound;
    /* Once a volatile item is used by name, FROM computes this, and `term` is only its name. */
    const char *computed_in_from;
} SfAlias;

/* A column that was used outside any aggregate. */
typedef struct {
    SfPlace at;
    const char *name, *sql;
} SfUse;

/* An expression, and the uses within it: it covers them if it is a key of GROUP BY. */
typedef struct {
    const char *sql;
    int first_use, end_use;
} SfSpan;

struct SfScope {
    SfScope *outer;
    const SfRelation *relation; /* or NULL */
    LIST(SfAlias) aliases;
    bool from_is_bound;
    /* The clause being bound, where it may not hold these. */
    const char *bars_aggregates, *bars_windows;
    bool aliases_first, aliases_settle_ties;
    LIST(SfUse) uses;
    LIST(SfSpan) spans;
    TextList aggregates; /* the SQL of each call */
};

struct SfBoundCte {
    SfBoundCte *next;
    const char *name, *sql_name;
    SfFields fields;
};

/* names.c */
SfTerm sf_bind_column(SfBinder *b, const SfExpr *expr);
SfTerm sf_bind_position(SfBinder *b, const SfExpr *expr);
SfTerm sf_bind_alias(SfBinder *b, SfScope *owner, SfAlias *alias);
typedef LIST(SfBoundColumn) SfBoundColumns;
/* Adds the columns that a `*` stands for. */
void sf_expand_star(SfBinder *b, const SfExpr *star, SfBoundColumns *columns);
/* The only column with that name that needs no qualifier; NULL after failing. */
SfBoundColumn *sf_relation_find(SfBinder *b, const SfRelation *relation, const SfName *name);
const char *sf_name_shown(Arena *arena, const SfName *name);

/* binder.c. False, after failing, past the limit; otherwise call sf_bind_leave. */
bool sf_bind_enter(SfBinder *b, SfPlace at);
void sf_bind_leave(SfBinder *b);
/* Adds to `term` what `part` holds. */
void sf_absorb(SfTerm *term, SfTerm part);
/* The terms' SQL with `separator` between. */
const char *sf_join_terms(SfBinder *b, const SfTerm *terms, int count, const char *separator);

/* cast.c. `column`, which may be NULL, is for errors. */
typedef struct {
    bool try, implicit;
    const SfFormat *format;
    const char *column;
} SfCastRules;
SfTerm sf_convert(SfBinder *b, SfTerm value, SfType to, SfCastRules rules);
/* False if the text is no number. */
bool sf_number_term(SfBinder *b, SfPlace at, const char *text, SfTerm *term);
/* Converts the terms so that DuckDB compares them as Snowflake does. */
void sf_make_comparable(SfBinder *b, SfTerm *terms, int count);

/* expression.c: " ORDER BY ...", or nothing. `whole` absorbs the keys. */
const char *sf_bind_order(SfBinder *b, const SfOrder *order, SfTerm *whole);
void sf_add_order_key(SfBinder *b, Buf *sql, SfTerm key, const SfOrderItem *item);

/* variant_keys.c. Equal VARIANTs, such as 100 and 1e2, may differ in their bytes, so they are
 * grouped by their sort keys. This makes SQL that is computed for each group take one of the
 * group's values wherever it names such a key. */
const char *sf_over_variant_keys(SfBinder *b, const SfScope *scope, const SfTerms *keys,
                                 const char *sql);

/* select.c */
SfRows sf_bind_select(SfBinder *b, const SfQuery *query);
const char *sf_bind_limits(SfBinder *b, const SfQuery *query);

/* query.c: the rows, with each column converted to the type of that field. */
const char *sf_rows_as(SfBinder *b, const SfRows *rows, const SfFields *fields, SfPlace at);

/* reshape.c: PIVOT, UNPIVOT and SAMPLE. */
void sf_bind_reshape(SfBinder *b, const SfFrom *from, SfRelation *relation);

/* statements/function.c: binds stored SQL as its object would, in its schema and seeing only
 * `parameters`. */
SfRows sf_bind_stored_query(SfBinder *b, const SfObject *object, const SfQuery *query,
                            const SfRelation *parameters);
/* Functions that users define. Both are false if there is none of that name. */
bool sf_bind_user_call(SfBinder *b, const SfExpr *call, SfTerm *term);
bool sf_bind_user_table(SfBinder *b, const SfExpr *call, const SfRelation *left,
                        SfRelation *relation);

/* information.c: false if the name is not one of INFORMATION_SCHEMA. */
bool sf_bind_information(SfBinder *b, const SfName *name, SfRelation *relation);
