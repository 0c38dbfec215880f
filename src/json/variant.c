/* Reads and builds VARIANTs. Numbers in the format are little-endian. */
#include "json/variant.h"

#include "data/calendar.h"
#include "data/decimal.h"
#include "data/number.h"
#include "data/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

/* ---- Containers ---- */

Variant
variant_member(Variant object, Str key)
{
    enum { FEW = 8 };
    VariantView view = variant_view(object);
    size_t low = 0, high = view.is_object ? view.count : 0;
    while (high - low > FEW) {
        size_t middle = (low + high) / 2;
        if (str_compare(variant_split_entry(variant_entry_bytes(&view, middle)).key, key) <= 0)
            low = middle;
        else
            high = middle;
    }
    /* An entry's first byte is its key's length, which rules most of them out. */
    size_t start = low ? variant_load(view.ends + (low - 1) * view.width, view.width) : 0;
    for (char length = (char)MIN(key.len, VARIANT_LONG_KEY); low < high;
         start = variant_load(view.ends + low++ * view.width, view.width)) {
        if (start >= (size_t)(view.ends - view.body) || view.body[start] != length)
            continue;
        VariantEntry entry = variant_split_entry(variant_entry_bytes(&view, low));
        size_t same = 0;
        while (entry.key.len == key.len && same < key.len && entry.key.ptr[same] == key.ptr[same])
            same++;
        if (same == key.len)
            return entry.value;
    }
    return VARIANT_NONE;
}

static bool
equal_in_any_case(Str a, Str b)
{
    size_t a_at = 0, b_at = 0;
    while (a_at < a.len && b_at < b.len)
        if (utf8proc_toupper(utf8_next(a, &a_at)) != utf8proc_toupper(utf8_next(b, &b_at)))
            return false;
    return a_at == a.len && b_at == b.len;
}

Variant
variant_member_any_case(Variant object, Str key)
{
    Variant found = variant_member(object, key);
    VariantView view = variant_view(object);
    for (size_t i = view.count; view.is_object && !found.len && i-- > 0;) {
        VariantEntry entry = variant_split_entry(variant_entry_bytes(&view, i));
        if (equal_in_any_case(entry.key, key))
            found = entry.value;
    }
    return found;
}

Variant
variant_element(Variant array, int64_t index)
{
    VariantView view = variant_view(array);
    return !view.is_object && (uint64_t)index < view.count
               ? variant_entry_bytes(&view, (size_t)index)
               : VARIANT_NONE;
}

char *
variant_put_key(char *to, Str key)
{
    *to++ = (char)MIN(key.len, VARIANT_LONG_KEY);
    if (key.len >= VARIANT_LONG_KEY)
        to = mempcpy(to, &(uint32_t){(uint32_t)key.len}, 4);
    return key.len ? mempcpy(to, key.ptr, key.len) : to;
}

char *
variant_put_ends(char *start, char *to, VariantKind kind, const uint32_t *starts, size_t count)
{
    size_t body_bytes = (size_t)(to - start - 1), largest = MAX(body_bytes, count);
    int width_code = (largest > UINT8_MAX) + (largest > UINT16_MAX);
    *start = (char)(VARIANT_VERSION | width_code << 4 | kind);
    for (size_t i = 1; i <= count + 1; i++) {
        uint32_t number = i < count ? starts[i] - 1 : (uint32_t)(i == count ? body_bytes : count);
        memcpy(to, &number, 4);
        to += 1 << width_code;
    }
    return to;
}

Variant
variant_array(Arena *arena, const Variant *elements, size_t count)
{
    uint32_t *starts = RAW_ARRAY(arena, uint32_t, count);
    size_t size_bytes = 1;
    for (size_t i = 0; i < count; i++) {
        starts[i] = (uint32_t)size_bytes;
        size_bytes += elements[i].len;
    }
    char *start = arena_text_begin(arena, size_bytes + 4 * (count + 1)), *to = start + 1;
    for (size_t i = 0; i < count; i++)
        to = elements[i].len ? mempcpy(to, elements[i].ptr, elements[i].len) : to;
    to = variant_put_ends(start, to, VARIANT_ARRAY, starts, count);
    return arena_text_end(arena, (size_t)(to - start));
}

static int
compare_keys(const void *a, const void *b)
{
    return str_compare(((const VariantEntry *)a)->key, ((const VariantEntry *)b)->key);
}

Status
variant_object(Arena *arena, VariantEntry *entries, size_t count, Variant *object, Error *err)
{
    size_t kept = 0, size_bytes = 5;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].value.len)
            entries[kept++] = entries[i];
        size_bytes += VARIANT_KEY_LENGTH_BYTES + entries[i].key.len + entries[i].value.len + 4;
    }
    if (kept)
        qsort(entries, kept, sizeof *entries, compare_keys);
    uint32_t *starts = RAW_ARRAY(arena, uint32_t, kept);
    char *start = arena_text_begin(arena, size_bytes), *to = start + 1;
    for (size_t i = 0; i < kept; i++) {
        if (i && str_equal(entries[i - 1].key, entries[i].key))
            return error_set(err, ERR_ROW, "an object cannot have the key '%s' twice",
                             SHOW(entries[i].key));
        starts[i] = (uint32_t)(to - start);
        to = variant_put_key(to, entries[i].key);
        to = mempcpy(to, entries[i].value.ptr, entries[i].value.len);
    }
    to = variant_put_ends(start, to, VARIANT_OBJECT, starts, kept);
    *object = arena_text_end(arena, (size_t)(to - start));
    return OK;
}

/* ---- Scalars ---- */

static char *
put_digits(char *to, int128 digits)
{
    memcpy(to, &digits, sizeof digits);
    for (int128 rest = digits < 0 ? ~digits : digits; rest > INT8_MAX; rest >>= 8)
        to++;
    return to + 1;
}

static int128
digits_of(Str bytes)
{
    if (bytes.len == 1)
        return (int8_t)bytes.ptr[0];
    if (!bytes.len || bytes.len > sizeof(int128))
        return 0;
    int128 digits = bytes.ptr[bytes.len - 1] & 0x80 ? -1 : 0;
    memcpy(&digits, bytes.ptr, bytes.len);
    return digits;
}

char *
variant_put_number(char *to, int128 digits, int scale)
{
    for (; scale && digits % 10 == 0; scale--)
        digits /= 10;
    *to++ = (char)(VARIANT_VERSION | (scale ? VARIANT_DECIMAL : VARIANT_INTEGER));
    if (scale)
        *to++ = (char)scale;
    return put_digits(to, digits);
}

char *
variant_put_double(char *to, double real)
{
    real = isnan(real) ? NAN : real + 0.0; /* one NaN and one zero */
    *to++ = VARIANT_VERSION | VARIANT_DOUBLE;
    return mempcpy(to, &real, sizeof real);
}

static char *
put_counted(char *to, VariantKind kind, int128 count)
{
    *to++ = (char)(VARIANT_VERSION | kind);
    return put_digits(to, count);
}

static char *
put_scalar(char *to, Type type, Value value)
{
    switch (type.kind) {
    case TYPE_BOOL:
        return put_counted(to, VARIANT_BOOL, value.boolean);
    case TYPE_INT:
        return variant_put_number(to, value.integer, 0);
    case TYPE_DECIMAL:
        return variant_put_number(to, value.decimal, type.scale);
    case TYPE_DOUBLE:
        return variant_put_double(to, value.real);
    case TYPE_DATE:
    case TYPE_TIME:
        return put_counted(to, type.kind == TYPE_DATE ? VARIANT_DATE : VARIANT_TIME, value.integer);
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return put_counted(to, type.kind == TYPE_INSTANT ? VARIANT_INSTANT : VARIANT_TIMESTAMP,
                           (int128)value.moment.seconds * NANOS_PER_SECOND + value.moment.nanos);
    default:
        *to++ = (char)(VARIANT_VERSION | (type.kind == TYPE_TEXT ? VARIANT_TEXT : VARIANT_BINARY));
        return value.text.len ? mempcpy(to, value.text.ptr, value.text.len) : to;
    }
}

Variant
variant_of_value(Arena *arena, Type type, Value value)
{
    if (value.null || type.kind == TYPE_NULL)
        return VARIANT_NONE;
    char *start = arena_text_begin(arena, VARIANT_SCALAR_BYTES +
                                              (type_is_stored_as_text(type) ? value.text.len : 0));
    return arena_text_end(arena, (size_t)(put_scalar(start, type, value) - start));
}

Status
variant_of_any(Arena *arena, Type type, Value value, Variant *made, Error *err)
{
    if (!value.null && (type.kind == TYPE_JSON || type.kind == TYPE_BIGDEC))
        return variant_parse(arena, value.text, true, made, err);
    *made = variant_of_value(arena, type, value);
    return OK;
}

Variant
variant_of_text(Arena *arena, Str text)
{
    return variant_of_value(arena, TYPE_OF(TYPE_TEXT), (Value){.text = text});
}

Variant
variant_of_int(Arena *arena, int64_t integer)
{
    return variant_of_value(arena, TYPE_OF(TYPE_INT), (Value){.integer = integer});
}

static Type
number_of(Str bytes, int scale, Value *scalar)
{
    int128 digits = digits_of(bytes);
    if (!scale && digits == (int64_t)digits) {
        scalar->integer = (int64_t)digits;
        return TYPE_OF(TYPE_INT);
    }
    scalar->decimal = digits;
    return (Type){TYPE_DECIMAL, DECIMAL_MAX_DIGITS, MIN(scale, DECIMAL_MAX_DIGITS)};
}

Type
variant_scalar(Variant value, Value *scalar)
{
    *scalar = (Value){0};
    VariantKind kind = variant_kind(value);
    Str bytes = value.len ? variant_bytes(value) : value;
    switch (kind) {
    case VARIANT_BOOL:
        scalar->boolean = digits_of(bytes) != 0;
        return TYPE_OF(TYPE_BOOL);
    case VARIANT_INTEGER:
        return number_of(bytes, 0, scalar);
    case VARIANT_DECIMAL:
        if (!bytes.len)
            break;
        return number_of(variant_bytes(bytes), (uint8_t)bytes.ptr[0], scalar);
    case VARIANT_DOUBLE:
        memcpy(&scalar->real, bytes.ptr, MIN(bytes.len, sizeof(double)));
        return TYPE_OF(TYPE_DOUBLE);
    case VARIANT_TEXT:
    case VARIANT_BINARY:
        scalar->text = bytes;
        return TYPE_OF(kind == VARIANT_TEXT ? TYPE_TEXT : TYPE_BINARY);
    case VARIANT_DATE:
    case VARIANT_TIME:
        scalar->integer = (int64_t)digits_of(bytes);
        return TYPE_OF(kind == VARIANT_DATE ? TYPE_DATE : TYPE_TIME);
    case VARIANT_TIMESTAMP:
    case VARIANT_INSTANT:
    case VARIANT_ZONED: {
        int128 nanos = digits_of(bytes), rest = nanos % NANOS_PER_SECOND;
        scalar->moment = (Moment){(int64_t)(nanos / NANOS_PER_SECOND) - (rest < 0),
                                  floor_mod((int64_t)rest, NANOS_PER_SECOND)};
        return TYPE_OF(kind == VARIANT_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_INSTANT);
    }
    default:
        break;
    }
    scalar->null = true;
    return TYPE_OF(TYPE_NULL);
}
