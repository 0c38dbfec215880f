/* BSON documents as JSON text. */
#include "steps/mongo/json.h"

#include "base/limits.h"
#include "base/utf8.h"
#include "data/calendar.h"
#include "data/json_text.h"
#include "data/number.h"
#include "data/radix.h"

#include <math.h>

static bool
add_extended(Buf *out, const bson_t *document, size_t skip_start, size_t skip_end)
{
    size_t length = 0;
    char *json = libmongoc.bson_as_relaxed_extended_json(document, &length);
    if (!json)
        return false;
    buf_add(out, json + skip_start, length - skip_start - skip_end);
    libmongoc.bson_free(json);
    return true;
}

/* For a value that has no plain form, such as a regular expression. */
static bool
add_extended_value(Buf *out, const bson_value_t *value)
{
    bson_t *holder = libmongoc.bson_new();
    bool ok = libmongoc.bson_append_value(holder, "v", 1, value) &&
              add_extended(out, holder, strlen("{ \"v\" : "), strlen(" }"));
    libmongoc.bson_destroy(holder);
    return ok;
}

static char *
print_date(char *to, Moment moment)
{
    *to++ = '"';
    char *end = timestamp_print(to, moment);
    to[strlen("2024-01-31")] = 'T';
    *end++ = 'Z';
    *end++ = '"';
    return end;
}

static bool
add_scalar(Arena *arena, Buf *out, const bson_value_t *value)
{
    char *to = buf_reserve(out, CALENDAR_TEXT_BYTES + NUMBER_TEXT_BYTES), *end = NULL;
    switch (value->value_type) {
    case BSON_TYPE_UTF8:
        json_add_string(out, (Str){value->value.v_utf8.str, value->value.v_utf8.len});
        return true;
    case BSON_TYPE_OID:
        json_add_string(
            out, radix_encode(arena, RADIX_HEX,
                              (Str){(const char *)value->value.v_oid.bytes, sizeof(bson_oid_t)}));
        return true;
    case BSON_TYPE_BINARY:
        json_add_string(out, radix_encode(arena, RADIX_BASE64,
                                          (Str){(const char *)value->value.v_binary.data,
                                                value->value.v_binary.data_len}));
        return true;
    case BSON_TYPE_BOOL:
        end = stpcpy(to, value->value.v_bool ? "true" : "false");
        break;
    case BSON_TYPE_NULL:
    case BSON_TYPE_UNDEFINED:
        end = stpcpy(to, "null");
        break;
    case BSON_TYPE_INT32:
        end = int_print(to, value->value.v_int32);
        break;
    case BSON_TYPE_INT64:
        end = int_print(to, value->value.v_int64);
        break;
    case BSON_TYPE_DOUBLE:
        end = isfinite(value->value.v_double) ? double_print(to, value->value.v_double) : NULL;
        break;
    case BSON_TYPE_DECIMAL128:
        libmongoc.bson_decimal128_to_string(&value->value.v_decimal128, to);
        end = char_is_digit(to[*to == '-']) ? to + strlen(to) : NULL;
        break;
    case BSON_TYPE_DATE_TIME: {
        Moment moment = moment_from_units(value->value.v_datetime, 1000);
        end = seconds_in_range(moment.seconds) ? print_date(to, moment) : NULL;
        break;
    }
    default:
        break;
    }
    if (!end)
        return add_extended_value(out, value);
    out->len += (size_t)(end - to);
    return true;
}

static bool
add_container(Arena *arena, Buf *out, bson_iter_t *iter, bool is_array, int depth)
{
    buf_add_char(out, is_array ? '[' : '{');
    for (bool is_first = true; libmongoc.bson_iter_next(iter); is_first = false) {
        if (!is_first)
            buf_add_char(out, ',');
        if (!is_array) {
            json_add_string(out, str_of(libmongoc.bson_iter_key(iter)));
            buf_add_char(out, ':');
        }
        const bson_value_t *value = libmongoc.bson_iter_value(iter);
        if (!value)
            return false;
        bool holds_array = value->value_type == BSON_TYPE_ARRAY;
        bson_iter_t inner;
        if (holds_array || value->value_type == BSON_TYPE_DOCUMENT
                ? depth >= LIMIT_NESTING || !libmongoc.bson_iter_recurse(iter, &inner) ||
                      !add_container(arena, out, &inner, holds_array, depth + 1)
                : !add_scalar(arena, out, value))
            return false;
    }
    buf_add_char(out, is_array ? ']' : '}');
    return !iter->err_off;
}

bool
mongo_print(Arena *arena, Buf *out, const bson_t *document, bool extended)
{
    if (extended)
        return add_extended(out, document, 0, 0);
    bson_iter_t iter;
    ArenaMark mark = arena_mark(arena);
    bool ok =
        libmongoc.bson_iter_init(&iter, document) && add_container(arena, out, &iter, false, 1);
    arena_release(arena, mark);
    return ok && utf8_is_valid(out->data, out->len);
}
