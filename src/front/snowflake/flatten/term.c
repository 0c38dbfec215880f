/* Casts, paths, order and display of VARIANTs, as terms. Those of a column that a FLATTEN or a
 * stage gives are left to it. */
#include "data/number.h"
#include "front/snowflake/flatten/nest.h"
#include "front/snowflake/storage.h"

Status
sf_storage_open(SfSession *session, Error *err)
{
    return sf_lists_register(session->db, err);
}

typedef struct {
    SfKind from;
    SfTarget to;
} Conversion;

static Status
convert(DuckRow *row, Error *err)
{
    const Conversion *conversion = row->context;
    Variant value;
    TRY(sf_variant_from_value(row->arena, conversion->from, row->types[0], row->args[0], &value,
                              err));
    return sf_variant_to_value(row->arena, value, &conversion->to, &row->result, err);
}

SfTerm
sf_variant_cast(SfBinder *b, SfTerm value, SfType to, bool try)
{
    SfKind from = value.type.kind;
    if (from == SF_NULL)
        return sf_derive(value, to, sf_sql(b, "CAST(NULL AS %s)", sf_type_sql(b, to)));
    if (from >= SF_VARIANT && !to.element && (to.kind == from || to.kind == SF_VARIANT)) {
        value.type = to;
        return value;
    }
    if (to.kind == SF_OBJECT && from != SF_VARIANT)
        return sf_fail(b, value.at, "cannot cast %s to OBJECT%s", sf_kind_name(from),
                       from == SF_TEXT ? "; use PARSE_JSON" : "");
    SfTarget target = {to, b->wide, try};
    if (value.origin)
        return sf_nest_cast(b, value, target);
    Conversion *conversion = NEW(b->arena, Conversion);
    *conversion = (Conversion){from, target};
    const char *key = sf_sql(b, "variant %d to %s of %s %d", from, sf_type_name(b->arena, to),
                             to.element ? sf_type_name(b->arena, *to.element) : "", try);
    return sf_kernel(b, key, (DuckScalar){convert, conversion}, &value, 1, to);
}

static Status
follow(DuckRow *row, Error *err)
{
    row->result.text = variant_follow(sf_arg(row, 0), row->context);
    return OK;
}

/* False if the step is not known yet, or is one that GET must judge. */
static bool
read_step(SfTerm term, VariantStep *step)
{
    *step = (VariantStep){0};
    if (term.literal && term.type.kind == SF_TEXT)
        step->key = str_of(term.literal);
    return step->key.ptr || (term.literal && term.type.kind == SF_NUMBER &&
                             int_parse(str_of(term.literal), &step->index) && step->index >= 0);
}

SfTerm
sf_variant_follow(SfBinder *b, SfTerm value, const VariantPath *path)
{
    if (!path->count)
        return value;
    if (value.origin)
        return sf_nest_path(b, value, path);
    Buf key = {0};
    buf_add_text(&key, "path");
    for (int i = 0; i < path->count; i++)
        variant_step_print(&key, &path->items[i]);
    VariantPath *kept = NEW(b->arena, VariantPath);
    *kept = *path;
    return sf_semi_kernel(b, buf_finish(&key, b->arena), (SfSemiKernel){".", follow, kept}, &value,
                          1, sf_type(SF_VARIANT));
}

SfTerm
sf_variant_path(SfBinder *b, SfTerm value, const SfTerm *steps, int count)
{
    if (!sf_is_semi_structured(value.type) && value.type.kind != SF_NULL)
        return sf_fail(b, value.at, "a path needs a VARIANT, an OBJECT or an ARRAY, not %s%s",
                       sf_kind_name(value.type.kind),
                       value.type.kind == SF_TEXT ? "; use PARSE_JSON" : "");
    const SfType *element = count == 1 ? value.type.element : NULL;
    VariantPath path = {0};
    for (int i = 0; i < count; i++) {
        VariantStep step;
        if (read_step(steps[i], &step)) {
            *LIST_ADD(b->arena, &path) = step;
            continue;
        }
        value = SF_CALL(b, value.at, "GET", sf_variant_follow(b, value, &path), steps[i]);
        path = (VariantPath){0};
    }
    value = sf_variant_follow(b, value, &path);
    return element ? sf_variant_cast(b, value, *element, false) : value;
}

static Status
sort_key(DuckRow *row, Error *err)
{
    row->result.text = variant_sort_key(row->arena, sf_arg(row, 0));
    return OK;
}

const char *
sf_variant_sort_key(SfBinder *b, SfTerm value)
{
    return sf_semi_kernel(b, "sort key", (SfSemiKernel){"o", sort_key}, &value, 1,
                          sf_type(SF_BINARY))
        .sql;
}

static Status
show(DuckRow *row, Error *err)
{
    row->result.text = variant_to_text(row->arena, sf_arg(row, 0), VARIANT_INDENTED);
    return OK;
}

const char *
sf_variant_shown(SfBinder *b, SfTerm value)
{
    return sf_semi_kernel(b, "shown", (SfSemiKernel){"o", show}, &value, 1, sf_type(SF_TEXT)).sql;
}
