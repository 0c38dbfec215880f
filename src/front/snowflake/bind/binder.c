/* The binder's state, and helpers for building terms. */
#include "base/limits.h"
#include "data/number.h"
#include "data/utf8.h"
#include "db/duckdb/vector.h"
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/storage.h"

SfBinder
sf_binder(SfSession *session, Error *err)
{
    return (SfBinder){session, session->statement, OK, err, .wide = session->width != SF_NARROW};
}

SfTerm
sf_null(SfPlace at)
{
    return (SfTerm){.sql = "NULL", .at = at};
}

SfTerm
sf_fail(SfBinder *b, SfPlace at, const char *format, ...)
{
    if (b->status == OK) {
        va_list args;
        va_start(args, format);
        b->status = sf_error(at, b->err, "%s", arena_vprintf(b->arena, format, args));
        va_end(args);
    }
    return sf_null(at);
}

bool
sf_keep(SfBinder *b, Status status, const Error *err)
{
    if (status != OK && b->status == OK) {
        b->status = status;
        *b->err = *err;
    }
    return status == OK;
}

bool
sf_bind_enter(SfBinder *b, SfPlace at)
{
    b->source_bytes = MAX(b->source_bytes, at.source ? at.source->text.len : 0);
    if (b->depth > LIMIT_EXPRESSION_DEPTH)
        sf_fail(b, at, "this is nested more than %d deep", LIMIT_EXPRESSION_DEPTH);
    /* Aliases, views and functions are expanded in place, so a short statement can grow without
     * end. */
    else if (b->arena->size_bytes > LIMIT_STATEMENT_BYTES + 256 * b->source_bytes)
        sf_fail(b, at,
                "the statement is too large once its aliases, views and functions are expanded");
    b->depth += b->status == OK;
    return b->status == OK;
}

void
sf_bind_leave(SfBinder *b)
{
    b->depth--;
}

const char *
sf_sql(SfBinder *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *sql = arena_vprintf(b->arena, format, args);
    va_end(args);
    return sql;
}

const char *
sf_fresh_name(SfBinder *b)
{
    return sf_sql(b, "_%d_", ++b->session->serial);
}

bool
sf_mentions(const char *sql, const char *fresh_name)
{
    return strstr(sql, fresh_name) != NULL;
}

const char *
sf_physical_sql(SfSession *session, Type type)
{
    Buf name = {0};
    duck_type_name(&name, type);
    return buf_finish(&name, session->statement);
}

const char *
sf_type_sql(SfBinder *b, SfType type)
{
    return sf_physical_sql(b->session, sf_type_physical(type, b->wide));
}

SfTerm
sf_derive(SfTerm from, SfType type, const char *sql)
{
    from.sql = sql;
    from.type = type;
    from.literal = from.origin = NULL;
    return from;
}

void
sf_absorb(SfTerm *term, SfTerm part)
{
    term->varies |= part.varies;
    term->aggregate |= part.aggregate;
    term->window |= part.window;
    term->is_volatile |= part.is_volatile;
}

const char *
sf_join_terms(SfBinder *b, const SfTerm *terms, int count, const char *separator)
{
    Buf sql = {0};
    for (int i = 0; i < count; i++)
        buf_printf(&sql, "%s%s", i ? separator : "", terms[i].sql);
    return buf_finish(&sql, b->arena);
}

SfTerm
sf_text_term(SfBinder *b, SfPlace at, const char *text)
{
    int length = (int)utf8_length(str_of(text));
    return (SfTerm){sf_quote_text(b->session, text), {SF_TEXT, MAX(length, 1)}, at, text};
}

const char *
sf_constant_text(SfBinder *b, SfTerm term, const char *what)
{
    if (term.literal || term.type.kind == SF_NULL)
        return term.literal;
    if (term.varies)
        sf_fail(b, term.at, "%s must be a constant", what);
    const char *sql = sf_sql(b, "SELECT %s", sf_cast(b, term, sf_type(SF_TEXT)).sql);
    Batch *rows;
    Error err;
    if (b->status != OK || !sf_keep(b, sf_fetch(b->session, sql, &rows, &err), &err))
        return NULL;
    return db_result_text(rows, 0, 0);
}

int64_t
sf_constant_int(SfBinder *b, SfTerm term, const char *what)
{
    const char *text = sf_constant_text(b, sf_coerce(b, term, sf_type(SF_NUMBER)), what);
    int64_t value = 0;
    if (!text || !int_parse(str_of(text), &value))
        sf_fail(b, term.at, "%s must be a whole number", what);
    return value;
}

const char *
sf_sort_key(SfBinder *b, SfTerm term)
{
    return sf_is_semi_structured(term.type) ? sf_variant_sort_key(b, term) : term.sql;
}

const char *
sf_exact(SfBinder *b, SfTerm term)
{
    return sf_sql(b, "CAST(%s AS %s)", term.sql, sf_type_sql(b, term.type));
}

SfTerm
sf_kernel(SfBinder *b, const char *key, DuckScalar scalar, const SfTerm *args, int count,
          SfType gives)
{
    SfTerm result = {
        .type = gives, .varies = scalar.is_volatile, .is_volatile = scalar.is_volatile};
    Type *types = NEW_ARRAY(b->arena, Type, count);
    Buf signature = {0}, list = {0};
    buf_printf(&signature, "%s %s", key, sf_type_name(b->arena, gives));
    for (int i = count - 1; i >= 0; i--) {
        types[i] = sf_type_physical(args[i].type, b->wide);
        buf_printf(&signature, " %s", TYPE_NAME(types[i]));
        sf_absorb(&result, args[i]);
        result.at = args[i].at;
    }
    for (int i = 0; i < count; i++)
        buf_printf(&list, "%s%s", i ? ", " : "", sf_exact(b, args[i]));
    key = buf_finish(&signature, b->arena);
    const char *name = pairs_get(&b->kernels, key);
    if (!name) {
        Error err;
        name = sf_sql(b, "sf%s", sf_fresh_name(b));
        *LIST_ADD(b->arena, &b->kernels) = (Pair){key, name};
        sf_keep(b,
                duck_scalar_register(b->session->db, name, scalar, types, count,
                                     sf_type_physical(gives, b->wide), &err),
                &err);
    }
    result.sql = sf_sql(b, "%s(%s)", name, buf_finish(&list, b->arena));
    return result;
}

const char *
sf_relation_sql(SfBinder *b, const SfRelation *relation, const char *users)
{
    if (!relation || b->status != OK)
        return "(SELECT 1)";
    return relation->emit ? relation->emit(b, relation, users) : relation->sql;
}

SfBoundColumn *
sf_relation_add(SfBinder *b, SfRelation *relation, const char *name, SfType type)
{
    SfBoundColumn *column = LIST_ADD(b->arena, &relation->columns);
    *column =
        (SfBoundColumn){name, {sf_fresh_name(b), type, .varies = true}, relation->columns.count};
    return column;
}

void
sf_relation_of_rows(SfBinder *b, const SfRows *rows, SfRelation *relation)
{
    Buf names = {0};
    for (int i = 0; i < rows->fields.count; i++) {
        const SfField *field = &rows->fields.items[i];
        buf_printf(&names, "%s%s", i ? ", " : "",
                   sf_relation_add(b, relation, field->name, field->type)->term.sql);
    }
    relation->sql =
        sf_sql(b, "(%s) AS %s(%s)", rows->sql, sf_fresh_name(b), buf_finish(&names, b->arena));
}

void
sf_match_arguments(SfBinder *b, const SfExpr *call, const char *names, const SfExpr **args)
{
    int count = 0, matched = 0;
    for (Str rest = str_of(names), name; str_split(&rest, ' ', &name); count++) {
        args[count] = NULL;
        for (int i = 0; i < call->args.count; i++) {
            const SfExpr *arg = call->args.items[i];
            if (!args[count] && (arg->label ? str_equal(name, str_of(arg->label)) : i == count))
                args[count] = arg;
        }
    }
    for (int i = 0; i < call->args.count; i++, matched = 0) {
        for (int k = 0; k < count; k++)
            matched += args[k] == call->args.items[i];
        if (!matched)
            sf_fail(b, call->args.items[i]->at, "%s takes each of these once, and no other: %s",
                    sf_name_shown(b->arena, &call->name), names);
    }
}
