/* Compiled date masks. Each syntax compiles to the same list of items, which one printer writes.
 * Each has its own parser, since they disagree on what text they accept. Use them through cast.h.
 */
#pragma once

#include "data/language.h"
#include "data/reading.h"
#include "data/schema.h"

typedef enum {
    /* Numbers. The first six are those that a Layout knows. */
    ITEM_YEAR,
    ITEM_MONTH,
    ITEM_DAY,
    ITEM_HOUR,
    ITEM_MINUTE,
    ITEM_SECOND,
    ITEM_MILLIS, /* a count, so 7 is seven thousandths */
    ITEM_SHORT_YEAR,
    ITEM_CENTURY,
    ITEM_DAY_OF_YEAR,
    ITEM_HOUR_1_TO_24,
    ITEM_HOUR_0_TO_11,
    ITEM_HOUR_1_TO_12,
    ITEM_WEEKDAY,   /* Monday is 1, Sunday 7 */
    ITEM_WEEKDAY_0, /* Sunday is 0 */
    ITEM_WEEKDAY_IN_MONTH,
    ITEM_WEEK,
    ITEM_WEEK_YEAR,
    ITEM_SHORT_WEEK_YEAR,
    ITEM_WEEK_OF_MONTH,
    ITEM_SUNDAY_WEEK, /* week 1 starts on the year's first Sunday */
    ITEM_MONDAY_WEEK,
    ITEM_EPOCH_SECONDS,
    ITEM_EPOCH_MILLIS,
    ITEM_FRACTION, /* the digits after a point, so 7 is seven tenths */
    /* Words and signs. */
    ITEM_MONTH_NAME,
    ITEM_WEEKDAY_NAME,
    ITEM_AM_PM,
    ITEM_ERA,
    ITEM_OFFSET,     /* by width: +09, +0900, +09:00 or +09:00:00 */
    ITEM_ISO_OFFSET, /* the same, but Z for UTC */
    ITEM_ZONE_NAME,
    ITEM_LITERAL,
    ITEM_KIND_COUNT
} MaskItemKind;

typedef struct {
    MaskItemKind kind;
    int width;
    char pad;          /* '0', ' ', or NUL for none */
    bool upper, lower; /* of a name's ASCII letters */
    NameList names;
    char literal;
} MaskItem;

typedef enum { SYNTAX_STRFTIME, SYNTAX_JAVA, SYNTAX_JAVA_NANOS } MaskSyntax;

typedef struct {
    MaskSyntax syntax;
    LIST(MaskItem) items;
    const Language *language;
    const Zone *zone;
    Civil default_date;
    int first_weekday, min_days; /* see days_week */
    int64_t century_start;       /* Java's two-digit years fall in the hundred years from then */
    bool lenient;
    size_t text_bytes; /* the room that mask_print needs */
} DateMask;

/* `pattern` has no prefix. Takes the zone, locale, default date and leniency from `format`. */
MUST_USE Status mask_compile(Arena *arena, MaskSyntax syntax, Str pattern, const Format *format,
                             DateMask *mask, Error *err);
Fault mask_parse(const DateMask *mask, Str text, Reading *reading);
/* Writes the items from `first_item` on, and returns the end. */
char *mask_print(const DateMask *mask, int first_item, char *to, Moment local,
                 const ZoneState *zone);

/* For the syntaxes. */

static inline bool
mask_has_number_at(const DateMask *mask, int index)
{
    return index < mask->items.count && mask->items.items[index].kind <= ITEM_FRACTION;
}

void mask_add_literal(Arena *arena, DateMask *mask, char literal);
/* The number that an item of `kind` shows; for a name, its place in its list, from 1. */
int64_t mask_number(const DateMask *mask, MaskItemKind kind, Moment local);
/* Eats any name of the kind that `item` prints. Gives its index, or -1. */
int mask_scan_name(const DateMask *mask, const MaskItem *item, Str *text);

/* Java's calendar is Julian before 15 October 1582. Year 0 is 1 BC. */
int64_t hybrid_days_from_civil(int year, int month, int day);

MUST_USE Status strftime_compile(Arena *arena, Str pattern, DateMask *mask, Error *err);
Fault strftime_parse(const DateMask *mask, Str text, Reading *reading);
MUST_USE Status java_date_compile(Arena *arena, Str pattern, DateMask *mask, Error *err);
Fault java_date_parse(const DateMask *mask, Str text, Reading *reading);
