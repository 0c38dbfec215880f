/* VARIANTs as text, and as keys that sort. */
#include "data/calendar.h"
#include "data/cast.h"
#include "data/number.h"
#include "json/variant.h"

#include <math.h>

static void
print_string(Buf *to, Str text)
{
    /* json_escape reads past the end, so it is given a copy behind the room that it writes to. */
    size_t room = 6 * text.len + 32;
    char *start = buf_reserve(to, room + text.len);
    memcpy(start + room, text.ptr, text.len);
    *start = '"';
    char *end = json_escape(start + 1, (Str){start + room, text.len});
    *end++ = '"';
    to->len += (size_t)(end - start);
}

/* With milliseconds, or as many decimals as it has. */
static void
print_moment(Buf *to, Moment moment, bool is_instant)
{
    char text[CALENDAR_TEXT_BYTES];
    int length = (int)(timestamp_print(text, (Moment){moment.seconds}) - text);
    int decimals = moment.nanos % 1000 ? 9 : moment.nanos % 1000000 ? 6 : 3;
    buf_printf(to, "\"%.*s.%0*d%s\"", length, text, decimals,
               (int)(moment.nanos / decimal_powers[9 - decimals]), is_instant ? " Z" : "");
}

static void
print_scalar(Buf *to, Variant variant, VariantStyle style)
{
    Value value;
    Type type = variant_scalar(variant, &value);
    bool strict = style == VARIANT_STRICT, is_double = type.kind == TYPE_DOUBLE;
    if (value.null) {
        buf_add_text(to, variant.len || strict ? "null" : "undefined");
    } else if (type.kind == TYPE_TEXT) {
        print_string(to, value.text);
    } else if (type.kind == TYPE_BINARY) {
        buf_add_char(to, '"');
        for (size_t i = 0; i < value.text.len; i++)
            buf_printf(to, "%02X", (uint8_t)value.text.ptr[i]);
        buf_add_char(to, '"');
    } else if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_INSTANT) {
        print_moment(to, value.moment, type.kind == TYPE_INSTANT);
    } else if (is_double && isfinite(value.real) && !strict) {
        buf_printf(to, "%.15e", value.real);
    } else {
        bool quoted = type_is_temporal(type) || (is_double && strict && !isfinite(value.real));
        buf_add(to, "\"", quoted);
        char *start = buf_reserve(to, VALUE_TEXT_BYTES);
        to->len += (size_t)(value_print(start, type, value) - start);
        buf_add(to, "\"", quoted);
    }
}

static void
break_line(Buf *to, VariantStyle style, size_t depth)
{
    if (style != VARIANT_INDENTED)
        return;
    buf_add_char(to, '\n');
    memset(buf_reserve(to, 2 * depth), ' ', 2 * depth);
    to->len += 2 * depth;
}

static void
print_value(Buf *to, Variant value, VariantStyle style, size_t depth)
{
    VariantView view = variant_view(value);
    if (!view.body) {
        print_scalar(to, value, style);
        return;
    }
    buf_add_char(to, view.is_object ? '{' : '[');
    for (size_t i = 0; i < view.count; i++) {
        VariantEntry entry = variant_entry(&view, i);
        buf_add(to, ",", i > 0);
        break_line(to, style, depth + 1);
        if (view.is_object) {
            print_string(to, entry.key);
            buf_add_text(to, style == VARIANT_INDENTED ? ": " : ":");
        }
        print_value(to, entry.value, style, depth + 1);
    }
    if (view.count)
        break_line(to, style, depth);
    buf_add_char(to, view.is_object ? '}' : ']');
}

Str
variant_to_text(Arena *arena, Variant value, VariantStyle style)
{
    Buf text = {0};
    print_value(&text, value, style, 0);
    return buf_finish_str(&text, arena);
}

/* ---- Sort keys. Each ends where it must, so those of a container's entries can be joined. ---- */

static void
add_text_key(Buf *key, Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        buf_add_char(key, text.ptr[i]);
        buf_add(key, "\1", !text.ptr[i]);
    }
    buf_add(key, "\0\0", 2);
}

/* The sign, the place of the first digit, and the digits; inverted below zero. */
static void
add_number_key(Buf *key, bool negative, int128 magnitude, int exponent)
{
    buf_add_char(key, (char)(!magnitude ? 2 : negative ? 1 : 3));
    if (!magnitude)
        return;
    char text[NUMBER_TEXT_BYTES + 3];
    char *end = decimal_print(text + 2, magnitude, 0);
    int place = 1024 + exponent + (int)(end - text);
    text[0] = (char)(place >> 8);
    text[1] = (char)place;
    while (end[-1] == '0')
        end--;
    *end++ = 0;
    for (const char *at = text; at < end; at++)
        buf_add_char(key, (char)(negative ? ~*at : *at));
}

static void
add_scalar_key(Buf *key, Variant variant)
{
    Value value;
    Type type = variant_scalar(variant, &value);
    if (value.null)
        return;
    if (type_is_stored_as_text(type)) {
        add_text_key(key, value.text);
    } else if (type.kind == TYPE_DOUBLE && !isfinite(value.real)) {
        buf_add_char(key, (char)(isnan(value.real) ? 5 : value.real > 0 ? 4 : 0));
    } else if (type.kind == TYPE_DOUBLE) {
        Shortest shortest = double_shortest(value.real);
        add_number_key(key, value.real < 0, shortest.digits, shortest.exponent);
    } else {
        int128 digits = type.kind == TYPE_DECIMAL ? value.decimal
                        : type.kind == TYPE_BOOL  ? value.boolean
                                                  : value.integer;
        if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_INSTANT)
            digits = digits * NANOS_PER_SECOND + value.moment.nanos;
        add_number_key(key, digits < 0, digits < 0 ? -digits : digits, -type.scale);
    }
}

static void
add_key(Buf *key, Variant value)
{
    static const char ranks[] = {
        [VARIANT_BOOL] = 1,      [VARIANT_INTEGER] = 2, [VARIANT_DECIMAL] = 2,
        [VARIANT_DOUBLE] = 2,    [VARIANT_INSTANT] = 3, [VARIANT_ZONED] = 3,
        [VARIANT_TIMESTAMP] = 4, [VARIANT_TIME] = 5,    [VARIANT_DATE] = 6,
        [VARIANT_TEXT] = 7,      [VARIANT_BINARY] = 8,  [VARIANT_OBJECT] = 9,
        [VARIANT_ARRAY] = 10,    [VARIANT_NULL] = 11,   [VARIANT_MISSING] = 12,
        [VARIANT_PACKED] = 12};
    buf_add_char(key, ranks[variant_kind(value)]);
    VariantView view = variant_view(value);
    if (!view.body) {
        add_scalar_key(key, value);
        return;
    }
    for (size_t i = 0; i < view.count; i++) {
        VariantEntry entry = variant_entry(&view, i);
        buf_add_char(key, 1);
        size_t start = key->len;
        if (view.is_object)
            add_text_key(key, entry.key);
        for (; start < key->len; start++) /* as in Snowflake, the greater key comes first */
            key->data[start] = (char)~key->data[start];
        add_key(key, entry.value);
    }
    buf_add_char(key, 0);
}

Str
variant_sort_key(Arena *arena, Variant value)
{
    Buf key = {0};
    add_key(&key, value);
    return buf_finish_str(&key, arena);
}
