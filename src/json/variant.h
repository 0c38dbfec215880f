/* The binary VARIANT: a JSON value, with exact decimals, dates, times and bytes as well.
 *
 * A value is a view of its bytes, and the empty view is no value: SQL's NULL, which an array holds
 * as `undefined`. The first byte has the format's version in its top two bits, then the width of
 * a container's numbers, then the kind. A length always comes from outside, so any part of a value
 * is itself a value, and equal values have equal bytes:
 *
 *     text, binary     the bytes
 *     number           the scale if it is a decimal, then the fewest bytes of the digits
 *     array, object    the entries, then where each ends, then their count
 *
 * An object's entry is the key's length, the key and the value; keys are in byte order. A large
 * value is *packed* when it is stored, which shares its repeated keys and texts. Only variant_open
 * takes one that may be packed. Damaged bytes give missing values, and never a read outside. */
#pragma once

#include "base/buf.h"
#include "data/json_scan.h"
#include "data/type.h"

typedef Str Variant;

/* The numbers are part of the format. */
typedef enum {
    VARIANT_MISSING,
    VARIANT_BOOL,
    VARIANT_INTEGER,
    VARIANT_DECIMAL, /* never ends in a zero */
    VARIANT_DOUBLE,
    VARIANT_TEXT,
    VARIANT_BINARY,
    VARIANT_DATE,
    VARIANT_TIME,
    VARIANT_TIMESTAMP,
    VARIANT_INSTANT,
    VARIANT_ZONED, /* an instant that was given with its offset */
    VARIANT_OBJECT,
    VARIANT_ARRAY,
    VARIANT_NULL,
    VARIANT_PACKED
} VariantKind;

enum { VARIANT_VERSION = 1 << 6 };

#define VARIANT_NONE ((Variant){0})
#define VARIANT_JSON_NULL STR("\x4e")

static inline VariantKind
variant_kind(Variant value)
{
    return value.len ? (VariantKind)(value.ptr[0] & 15) : VARIANT_MISSING;
}

/* Neither missing nor JSON's null. */
static inline bool
variant_is_something(Variant value)
{
    return value.len && variant_kind(value) != VARIANT_NULL;
}

/* The content of a text or a binary value. */
static inline Str
variant_bytes(Variant value)
{
    return (Str){value.ptr + 1, value.len - 1};
}

/* ---- Storing ---- */

/* The stored form: the value itself unless it is large. ERR_ROW past LIMIT_RECORD_BYTES. */
MUST_USE Status variant_seal(Arena *arena, Variant value, Str *stored, Error *err);
/* The reverse. Fails for bytes of another version, or that are no VARIANT. */
MUST_USE Status variant_open(Arena *arena, Str stored, Variant *value, Error *err);

/* ---- Containers ---- */

typedef struct {
    Str key; /* no pointer for an element of an array */
    Variant value;
} VariantEntry;
typedef LIST(Variant) Variants;
typedef LIST(VariantEntry) VariantEntries;

/* A container, taken apart once. Any other value has no entries. */
typedef struct {
    const char *body, *ends;
    size_t count, width;
    bool is_object;
} VariantView;

enum { VARIANT_LONG_KEY = 255, VARIANT_KEY_LENGTH_BYTES = 5 };

static inline size_t
variant_load(const char *at, size_t width)
{
    if (width == 1)
        return (uint8_t)*at;
    uint16_t two;
    uint32_t four;
    if (width == 2)
        return memcpy(&two, at, 2), two;
    return memcpy(&four, at, 4), four;
}

static inline VariantView
variant_view(Variant value)
{
    VariantKind kind = variant_kind(value);
    if (kind != VARIANT_OBJECT && kind != VARIANT_ARRAY)
        return (VariantView){0};
    size_t width = (size_t)1 << (value.ptr[0] >> 4 & 3);
    size_t count = value.len > width ? variant_load(value.ptr + value.len - width, width) : 0;
    if ((count + 1) * width >= value.len)
        return (VariantView){0};
    return (VariantView){value.ptr + 1, value.ptr + value.len - (count + 1) * width, count, width,
                         kind == VARIANT_OBJECT};
}

static inline Str
variant_entry_bytes(const VariantView *view, size_t index)
{
    size_t start = index ? variant_load(view->ends + (index - 1) * view->width, view->width) : 0;
    size_t end = variant_load(view->ends + index * view->width, view->width);
    if (start > end || end > (size_t)(view->ends - view->body))
        return VARIANT_NONE;
    return (Str){view->body + start, end - start};
}

/* Takes the key off an object's entry. */
static inline VariantEntry
variant_split_entry(Str entry)
{
    size_t skip = 1, length = entry.len ? (uint8_t)entry.ptr[0] : 0;
    if (length == VARIANT_LONG_KEY && entry.len >= VARIANT_KEY_LENGTH_BYTES) {
        length = variant_load(entry.ptr + 1, 4);
        skip = VARIANT_KEY_LENGTH_BYTES;
    }
    if (skip + length > entry.len)
        return (VariantEntry){STR("")};
    return (VariantEntry){{entry.ptr + skip, length},
                          {entry.ptr + skip + length, entry.len - skip - length}};
}

/* `index` is below the count. */
static inline VariantEntry
variant_entry(const VariantView *view, size_t index)
{
    Str bytes = variant_entry_bytes(view, index);
    return view->is_object ? variant_split_entry(bytes) : (VariantEntry){.value = bytes};
}

/* Both are missing for any other kind of value. */
Variant variant_member(Variant object, Str key);
/* With no exact match, the last in order that differs only in letter case. */
Variant variant_member_any_case(Variant object, Str key);
Variant variant_element(Variant array, int64_t index);

/* A step of a path: a key if that has a pointer, else an index. */
typedef struct {
    Str key;
    int64_t index;
    bool any_case; /* of the key */
} VariantStep;
typedef LIST(VariantStep) VariantPath;

static inline Variant
variant_step(Variant value, const VariantStep *step)
{
    if (step->any_case)
        return variant_member_any_case(value, step->key);
    return step->key.ptr ? variant_member(value, step->key) : variant_element(value, step->index);
}

static inline Variant
variant_follow(Variant value, const VariantPath *path)
{
    for (int i = 0; i < path->count && value.len; i++)
        value = variant_step(value, &path->items[i]);
    return value;
}

/* a.b[0]."c d"['e']; empty text has no steps. ERR_ROW if it is no path. */
MUST_USE Status variant_path_parse(Arena *arena, Str text, VariantPath *path, Error *err);
/* Adds the step to a path's text. */
void variant_step_print(Buf *path, const VariantStep *step);

Variant variant_array(Arena *arena, const Variant *elements, size_t count);
/* Sorts the entries, and leaves out those with no value. ERR_ROW if a key comes twice. */
MUST_USE Status variant_object(Arena *arena, VariantEntry *entries, size_t count, Variant *object,
                               Error *err);

/* ---- Scalars ---- */

/* `type` is neither JSON nor a big decimal. NULL gives the missing value. */
Variant variant_of_value(Arena *arena, Type type, Value value);
/* Takes those two as well. */
MUST_USE Status variant_of_any(Arena *arena, Type type, Value value, Variant *made, Error *err);
Variant variant_of_text(Arena *arena, Str text);
Variant variant_of_int(Arena *arena, int64_t integer);
/* A scalar as one of our values; text is borrowed. TYPE_NULL for nulls and containers. */
Type variant_scalar(Variant value, Value *scalar);

/* ---- Text ---- */

/* Zeroed but for its options. It may be used again and again. */
typedef struct {
    bool allow_duplicates; /* the last member with a key counts */
    bool strip_nulls;
    Buf bytes, entries, spare;
    Arena scratch;
    const char *end;
    JsonFault *fault;
} VariantParser;

/* Reads space and one value of padded text, and returns what follows it, or NULL with the fault.
 * Beyond JSON it takes bare keys, single quotes, holes in arrays, a last comma, `undefined`, NaN,
 * Infinity and numbers such as +1. or .5. The value lasts until the next call. */
const char *variant_parse_first(VariantParser *parser, const char *at, const char *end,
                                Variant *value, JsonFault *fault);
extern const char variant_duplicate_key[]; /* the problem of such a fault */
void variant_parser_free(VariantParser *parser);
/* The whole of any text, into the arena. Blank text is the missing value. ERR_ROW if broken. */
MUST_USE Status variant_parse(Arena *arena, Str text, bool allow_duplicates, Variant *value,
                              Error *err);

typedef enum {
    VARIANT_COMPACT,  /* as Snowflake's TO_JSON */
    VARIANT_INDENTED, /* as it shows results */
    VARIANT_STRICT    /* valid JSON: null for undefined, and doubles in their shortest spelling */
} VariantStyle;

Str variant_to_text(Arena *arena, Variant value, VariantStyle style);
/* Bytes that sort as the values do. Numbers of all kinds sort by their value. */
Str variant_sort_key(Arena *arena, Variant value);

/* ---- For the parser ---- */

enum { VARIANT_SCALAR_BYTES = 18 };
/* Each writes at `to` and returns the end. */
char *variant_put_number(char *to, int128 digits, int scale);
char *variant_put_double(char *to, double real);
char *variant_put_key(char *to, Str key);
/* Completes the container at `start`, whose entries end at `to`, with 4 * (count + 1) bytes at
 * most. Entry i begins starts[i] bytes after the container's first. */
char *variant_put_ends(char *start, char *to, VariantKind kind, const uint32_t *starts,
                       size_t count);
