/* Text to values and back, as Snowflake does it. Values are in the type sf_type_physical. */
#pragma once

#include "data/decimal.h"
#include "data/mask.h"
#include "front/snowflake/syntax/type.h"

typedef struct SfNumberMask SfNumberMask;

/* A compiled format, such as 'YYYY-MM-DD' or '999,999.00'. NULL stands for AUTO. */
typedef struct {
    const char *text;
    DateMask date;
    const SfNumberMask *number;
    const char *encoding; /* of binary: HEX, BASE64 or UTF-8 */
} SfFormat;

/* For values of `kind`. `*format` is NULL for 'AUTO'. */
MUST_USE Status sf_format_compile(Arena *arena, SfKind kind, const char *text,
                                  const SfFormat **format, Error *err);

/* `to` is not semi-structured. Text that does not convert is ERR_ROW; a whole number that needs
 * `wide` is ERR_RUN, with SF_OVERFLOW. The text need not be padded, and may be borrowed. */
MUST_USE Status sf_text_to_value(Arena *arena, Str text, SfType to, bool wide,
                                 const SfFormat *format, Value *value, Error *err);
Str sf_value_to_text(Arena *arena, SfType from, bool wide, const SfFormat *format, Value value);

/* The number `digits` / 10^`scale` as a NUMBER, rounded; it fails as sf_text_to_value does. */
MUST_USE Status sf_number_to_value(int128 digits, int scale, SfType to, bool wide, Value *value,
                                   Error *err);
/* The digits of a NUMBER that is held as `physical`. */
static inline int128
sf_number_digits(Type physical, Value value)
{
    return physical.kind == TYPE_INT ? value.integer : value.decimal;
}

/* format.c: `digits` / 10^`scale` under a number's mask. */
Str sf_number_mask_print(Arena *arena, const SfNumberMask *mask, int128 digits, int scale);
