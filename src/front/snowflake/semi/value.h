/* VARIANTs as Snowflake's values, and what the functions on them share. */
#pragma once

#include "front/snowflake/convert.h"
#include "front/snowflake/function.h"
#include "json/variant.h"

/* What a VARIANT is cast to. */
typedef struct {
    SfType type;
    bool wide, try;
    const SfFormat *format; /* for text that is parsed; NULL is AUTO */
    bool doubts_epochs;     /* text such as 45322 or 20240131 is no count of seconds since 1970 */
} SfTarget;

/* The value as DuckDB holds it; any text is in the arena. Fails as sf_text_to_value does. */
MUST_USE Status sf_variant_to_value(Arena *arena, Variant from, const SfTarget *to, Value *value,
                                    Error *err);
/* The same into a column that has NULL flags, where a failure leaves NULL. */
static inline MUST_USE Status
sf_variant_put(Arena *arena, Variant from, const SfTarget *to, Column *column, size_t row,
               Error *err)
{
    /* The commonest casts: text to text, and a whole number of one byte, which has three digits. */
    VariantKind kind = variant_kind(from);
    column->nulls[row] = false;
    if (kind == VARIANT_TEXT && to->type.kind == SF_TEXT) {
        column->texts[row] = arena_str(arena, variant_bytes(from));
    } else if (kind == VARIANT_INTEGER && from.len == 2 && column->type.kind == TYPE_INT &&
               to->type.size > 2) {
        column->ints[row] = ((uint8_t)from.ptr[1] ^ 0x80) - 0x80; /* the byte has a sign */
    } else if (!from.len) {
        column_put(column, row, (Value){.null = true});
    } else {
        Value value;
        Status st = sf_variant_to_value(arena, from, to, &value, err);
        column_put(column, row, value);
        return st;
    }
    return OK;
}

/* `value` is held as `physical`; if it is semi-structured, it is opened. */
MUST_USE Status sf_variant_from_value(Arena *arena, SfKind kind, Type physical, Value value,
                                      Variant *made, Error *err);
/* As TYPEOF names it. */
const char *sf_variant_type_name(Variant value);

/* A kernel for which VARIANTs are opened and sealed. Its arguments of the letters `.`, `v`, `a` and
 * `o` arrive as a Variant in `text`, which for the first two may be missing; any other NULL gives
 * NULL. A semi-structured result is a Variant in `text`, and NULL if that is missing. */
typedef struct {
    const char *takes;
    DuckRowFunction compute;
    const void *context;
} SfSemiKernel;

SfTerm sf_semi_kernel(SfBinder *b, const char *key, SfSemiKernel kernel, const SfTerm *args,
                      int count, SfType gives);
/* The `bind` of a function whose `kernel` is such a one. Its context is the name as called. */
SfTerm sf_bind_semi(SfBinder *b, SfCall *call);

#define SEMI_FUNCTION(names, takes, gives, compute, ...)                                           \
    {                                                                                              \
        names, takes, gives, .bind = sf_bind_semi, .kernel = compute, __VA_ARGS__                  \
    }

static inline Variant
sf_arg(const DuckRow *row, int index)
{
    return row->args[index].text;
}

/* The values of an array or an object, with room for `extra` more. */
Variants sf_elements(Arena *arena, Variant container, int extra);

/* lists.c: registers samovar_array(BLOB[]) and samovar_elements(array), which are inverses. */
MUST_USE Status sf_lists_register(Db *db, Error *err);
