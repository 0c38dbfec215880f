/* FLATTEN, SPLIT_TO_TABLE and STRTOK_SPLIT_TO_TABLE: each adds a level to a nest. */
#include "front/snowflake/flatten/nest.h"
#include "front/snowflake/storage.h"

/* A nest over `left`, which also computes the paths that are read from the VARIANTs there. */
static SfNest *
nest_over(SfBinder *b, const SfRelation *left)
{
    SfNest *nest = sf_nest_new(b);
    nest->left = left;
    nest->emit = sf_nest_expand;
    for (int i = 0; left && i < left->columns.count; i++) {
        SfTerm *term = &left->columns.items[i].term;
        if (sf_is_semi_structured(term->type) && !term->origin)
            term->origin = sf_nest_add_root(b, nest, *term);
    }
    return nest;
}

/* A column, or a path of one whose steps are literals. */
static bool
is_plain_path(const SfExpr *expr)
{
    bool plain = expr->kind == SF_EXPR_PATH && is_plain_path(expr->args.items[0]);
    for (int i = 1; plain && i < expr->args.count; i++)
        plain = expr->args.items[i]->kind == SF_EXPR_STRING;
    return plain || expr->kind == SF_EXPR_COLUMN || expr->kind == SF_EXPR_POSITION;
}

/* `written`, which may be NULL, is what `input` was bound from. Gives the origin of the new level's
 * value. */
static NestOrigin
add_level(SfBinder *b, const SfRelation *left, const SfExpr *written, SfTerm input, NestLevel level,
          SfRelation *relation)
{
    SfNest *nest = sf_nest_of(left);
    const NestOrigin *origin = input.origin;
    if (!origin || origin->nest != nest || origin->level != nest->levels.count) {
        nest = nest_over(b, left);
        /* A path of a column that is now a root need not be taken out of it first. */
        origin = written && is_plain_path(written)
                     ? sf_bind_over(b, left, written, "FLATTEN").origin
                     : NULL;
        if (!origin || origin->nest != nest)
            origin = sf_nest_add_root(b, nest, input);
    }
    level.input = *origin;
    *LIST_ADD(b->arena, &nest->levels) = level;
    *LIST_ADD(b->arena, &nest->sequences) =
        sf_relation_add(b, relation, "SEQ", sf_number(SF_NARROW_DIGITS, 0))->term.sql;
    sf_nest_attach(nest, relation);
    return (NestOrigin){nest, nest->levels.count};
}

static SfTerm *
add_column(SfBinder *b, SfRelation *relation, const char *name, NestOrigin from, NestPart part,
           SfKind kind)
{
    SfType type = kind == SF_NUMBER ? sf_number(SF_NARROW_DIGITS, 0) : sf_type(kind);
    from.part = part;
    SfTerm *term = &sf_relation_add(b, relation, name, type)->term;
    *term = sf_nest_output(b, from, (SfTarget){type});
    return term;
}

static const char *
constant(SfBinder *b, const SfExpr *expr, SfKind kind, const char *what, const char *otherwise)
{
    if (!expr)
        return otherwise;
    SfTerm term = sf_coerce(b, sf_bind_over(b, NULL, expr, what), sf_type(kind));
    const char *text = sf_constant_text(b, term, what);
    return text ? text : otherwise;
}

static void
bind_flatten(SfBinder *b, const SfExpr *call, const SfRelation *left, SfRelation *relation)
{
    enum { INPUT, PATH, OUTER, RECURSIVE, MODE, COUNT };
    const SfExpr *args[COUNT];
    sf_match_arguments(b, call, "INPUT PATH OUTER RECURSIVE MODE", args);
    if (!args[INPUT]) {
        sf_fail(b, call->at, "FLATTEN needs its INPUT");
        return;
    }
    SfTerm input = sf_bind_over(b, left, args[INPUT], "FLATTEN");
    if (!sf_is_semi_structured(input.type) && input.type.kind != SF_NULL)
        sf_fail(b, args[INPUT]->at, "FLATTEN takes a VARIANT, an OBJECT or an ARRAY, not %s%s",
                sf_kind_name(input.type.kind),
                input.type.kind == SF_TEXT ? "; use PARSE_JSON or SPLIT" : "");
    const char *mode = sf_upper(b->arena, str_of(constant(b, args[MODE], SF_TEXT, "MODE", "BOTH")));
    if (!text_is_among(mode, "OBJECT ARRAY BOTH"))
        sf_fail(b, args[MODE]->at, "MODE is 'OBJECT', 'ARRAY' or 'BOTH'");
    NestLevel level = {
        .outer = text_equal_nocase(constant(b, args[OUTER], SF_BOOLEAN, "OUTER", ""), "true"),
        .recursive =
            text_equal_nocase(constant(b, args[RECURSIVE], SF_BOOLEAN, "RECURSIVE", ""), "true"),
        .objects = !text_equal(mode, "ARRAY"),
        .arrays = !text_equal(mode, "OBJECT")};
    Error err;
    if (variant_path_parse(b->arena, str_of(constant(b, args[PATH], SF_TEXT, "PATH", "")),
                           &level.path, &err) != OK)
        sf_fail(b, args[PATH]->at, "%s", err.message);
    NestOrigin from =
        add_level(b, left, args[INPUT], sf_variant_cast(b, input, sf_type(SF_VARIANT), false),
                  level, relation);
    add_column(b, relation, "KEY", from, NEST_KEY, SF_TEXT);
    add_column(b, relation, "PATH", from, NEST_PATH, SF_TEXT);
    add_column(b, relation, "INDEX", from, NEST_INDEX, SF_NUMBER);
    SfTerm *value = add_column(b, relation, "VALUE", from, NEST_VALUE, SF_VARIANT);
    if (input.type.element)
        *value = sf_cast(b, *value, *input.type.element);
    add_column(b, relation, "THIS", from, NEST_THIS, SF_VARIANT);
}

static void
bind_split(SfBinder *b, const SfExpr *call, const SfRelation *left, SfRelation *relation)
{
    bool tokens = !text_equal(call->name.parts.items[0], "SPLIT_TO_TABLE");
    SfTerm *args = NEW_ARRAY(b->arena, SfTerm, call->args.count);
    for (int i = 0; i < call->args.count; i++)
        args[i] = sf_bind_over(b, left, call->args.items[i], "a table function");
    SfTerm parts =
        sf_call(b, call->at, tokens ? "STRTOK_TO_ARRAY" : "SPLIT", args, call->args.count);
    NestOrigin from = add_level(b, left, NULL, parts, (NestLevel){.arrays = true}, relation);
    SfTerm *index = add_column(b, relation, "INDEX", from, NEST_INDEX, SF_NUMBER);
    index->sql = sf_sql(b, "(%s + 1)", index->sql);
    add_column(b, relation, "VALUE", from, NEST_VALUE, SF_TEXT);
}

const SfTableFunction sf_source_flatten = {"FLATTEN", true, bind_flatten};
const SfTableFunction sf_source_split = {"SPLIT_TO_TABLE STRTOK_SPLIT_TO_TABLE", true, bind_split};
