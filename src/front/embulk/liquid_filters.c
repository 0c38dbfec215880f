/* Liquid's filters. One that is not here is refused, where Liquid would pass the value on. */
#include "base/buf.h"
#include "base/suggest.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "data/number.h"
#include "data/utf8.h"
#include "front/embulk/liquid_value.h"

#include <math.h>
#include <time.h>

typedef struct {
    Arena *arena;
    const LiquidValue *arguments;
    LiquidValue *value;
    int variant;
    Error *err;
} Call;

enum { AT_START = 1, AT_END = 2 };
enum { EVERY, FIRST_ONLY };

static Status
give(const Call *call, Str text)
{
    *call->value = liquid_text(arena_text(call->arena, text));
    return OK;
}

static Status
give_buffer(const Call *call, Buf *text)
{
    bool too_long = text->len + call->arena->size_bytes > LIQUID_LIMIT_BYTES;
    *call->value = liquid_text(buf_finish(text, call->arena));
    return too_long ? error_set(call->err, ERR_USAGE, "the text grows past the limit of %zu MB",
                                LIQUID_LIMIT_BYTES >> 20)
                    : OK;
}

static Status
fall_back(const Call *call)
{
    if (!liquid_is_true(*call->value) || (!*call->value->text && !call->value->list.count))
        *call->value = call->arguments[0];
    return OK;
}

static Status
change_case(const Call *call)
{
    Str text = str_of(call->value->text);
    size_t upper = call->variant == CASE_UPPER ? text.len : utf8_skip(text, call->variant != 0);
    Buf out = {0};
    buf_add_str(&out, utf8_change_case(call->arena, str_slice(text, 0, upper), CASE_UPPER));
    buf_add_str(&out, utf8_change_case(call->arena, str_slice(text, upper, text.len), CASE_LOWER));
    return give_buffer(call, &out);
}

static Status
attach(const Call *call)
{
    const char *own = call->value->text, *other = call->arguments[0].text;
    Buf out = {0};
    buf_add_text(&out, call->variant == AT_END ? own : other);
    buf_add_text(&out, call->variant == AT_END ? other : own);
    return give_buffer(call, &out);
}

static Status
strip(const Call *call)
{
    Str text = str_of(call->value->text), inner = str_trim(text);
    size_t start = inner.len ? (size_t)(inner.ptr - text.ptr) : 0;
    return give(call,
                str_slice(text, call->variant & AT_START ? start : 0,
                          call->variant & AT_END || !inner.len ? start + inner.len : text.len));
}

static Status
strip_newlines(const Call *call)
{
    Buf out = {0};
    for (const char *at = call->value->text; *at; at++)
        if (*at != '\n' && (*at != '\r' || at[1] != '\n'))
            buf_add_char(&out, *at);
    return give_buffer(call, &out);
}

static Status
replace(const Call *call)
{
    const char *at = call->value->text, *old = call->arguments[0].text, *found;
    Buf out = {0};
    while (*old && out.len < LIQUID_LIMIT_BYTES && (found = strstr(at, old))) {
        buf_add(&out, at, (size_t)(found - at));
        buf_add_text(&out, call->arguments[1].text);
        at = found + strlen(old);
        if (call->variant == FIRST_ONLY)
            break;
    }
    buf_add_text(&out, at);
    return give_buffer(call, &out);
}

static Status
url_encode(const Call *call)
{
    Buf out = {0};
    for (const char *at = call->value->text; *at; at++) {
        if (char_is_alnum(*at) || strchr(" _.-~*", *at))
            buf_add_char(&out, *at == ' ' ? '+' : *at);
        else
            buf_printf(&out, "%%%02X", (uint8_t)*at);
    }
    return give_buffer(call, &out);
}

/* As in Ruby: a space splits at any run of space, and empty pieces at the end are dropped. */
static Status
split(const Call *call)
{
    const char *at = call->value->text, *mark = call->arguments[0].text;
    bool words = text_equal(mark, " ");
    LiquidValue list = {LIQUID_LIST};
    Buf joined = {0};
    while (*at) {
        const char *end = words   ? at + strcspn(at, " \t\r\n")
                          : *mark ? strstr(at, mark)
                                  : at + utf8_skip((Str){at, strnlen(at, 4)}, 1);
        Str piece = end ? (Str){at, (size_t)(end - at)} : str_of(at);
        if (piece.len || !words)
            *LIST_ADD(call->arena, &list.list) = liquid_text(arena_text(call->arena, piece));
        buf_add_str(&joined, piece);
        at += piece.len + (at[piece.len] ? strlen(mark) : 0);
    }
    while (list.list.count && !*list.list.items[list.list.count - 1].text)
        list.list.count--;
    list.text = buf_finish(&joined, call->arena);
    *call->value = list;
    return OK;
}

static Status
join(const Call *call)
{
    const LiquidValue *list = call->value;
    Buf out = {0};
    for (int i = 0; i < list->list.count && out.len < LIQUID_LIMIT_BYTES; i++) {
        if (i)
            buf_add_text(&out, call->arguments[0].kind ? call->arguments[0].text : " ");
        buf_add_text(&out, list->list.items[i].text);
    }
    return list->kind == LIQUID_LIST ? give_buffer(call, &out) : OK;
}

static Status
pick_end(const Call *call)
{
    int count = call->value->list.count;
    *call->value = count ? call->value->list.items[call->variant == AT_END ? count - 1 : 0]
                         : liquid_text(NULL);
    return OK;
}

static Status
measure(const Call *call)
{
    int64_t characters = (int64_t)utf8_length(str_of(call->value->text));
    *call->value = liquid_int(
        call->arena, call->value->kind == LIQUID_LIST ? call->value->list.count : characters);
    return OK;
}

static Status
slice(const Call *call)
{
    Str text = str_of(call->value->text);
    int64_t start = liquid_to_int(call->arguments[0]);
    int64_t count = call->arguments[1].kind ? liquid_to_int(call->arguments[1]) : 1;
    if (call->value->kind == LIQUID_LIST)
        return error_set(call->err, ERR_USAGE, "it takes text here; give `for` a limit and offset");
    start += start < 0 ? (int64_t)utf8_length(text) : 0;
    if (start < 0 || count < 0)
        return give(call, STR(""));
    text = str_slice(text, utf8_skip(text, (size_t)start), text.len);
    return give(call, str_slice(text, 0, utf8_skip(text, (size_t)count)));
}

static Status
calculate_real(const Call *call)
{
    double a = 0, b = 0;
    if (!double_parse(str_of(call->value->text), &a))
        a = 0;
    if (!double_parse(str_of(call->arguments[0].text), &b))
        b = 0;
    char text[NUMBER_TEXT_BYTES];
    double result = call->variant == '+'   ? a + b
                    : call->variant == '-' ? a - b
                    : call->variant == '*' ? a * b
                    : call->variant == '/' ? a / b
                                           : a - b * floor(a / b);
    Str spelt = {text, (size_t)(double_print(text, result) - text)};
    *call->value = (LiquidValue){LIQUID_NUMBER, arena_text(call->arena, spelt)};
    return OK;
}

static Status
calculate(const Call *call)
{
    if (strchr(call->value->text, '.') || strchr(call->arguments[0].text, '.'))
        return calculate_real(call);
    int128 a = liquid_to_int(*call->value), b = liquid_to_int(call->arguments[0]);
    if (!b && (call->variant == '/' || call->variant == '%'))
        return error_set(call->err, ERR_USAGE, "division by zero");
    int128 quotient = b ? a / b - (a % b && (a < 0) != (b < 0)) : 0;
    int128 result = call->variant == '+'   ? a + b
                    : call->variant == '-' ? a - b
                    : call->variant == '*' ? a * b
                    : call->variant == '/' ? quotient
                                           : a - b * quotient;
    if (result != (int64_t)result)
        return error_set(call->err, ERR_USAGE, "the result has more than 64 bits");
    *call->value = liquid_int(call->arena, (int64_t)result);
    return OK;
}

static Status
convert(const Call *call, TypeKind from, TypeKind to, const char *mask, Value *value)
{
    const Cast *cast = NULL;
    Format format = {.mask = mask, .timezone = "local"};
    TRY(cast_new(call->arena, TYPE_OF(from), TYPE_OF(to), &format, &cast, call->err));
    return cast_value(cast, call->arena, *value, value, call->err) == OK ? OK : ERR_USAGE;
}

static Status
spell_date(const Call *call)
{
    const char *text = call->value->text;
    Value value = {0};
    if (!*text || !*call->arguments[0].text)
        return OK;
    if (text_equal_nocase(text, "now") || text_equal_nocase(text, "today")) {
        value.moment.seconds = time(NULL);
    } else if (!int_parse(str_of(text), &value.moment.seconds)) {
        value.text = str_of(text);
        TRY(convert(call, TYPE_TEXT, TYPE_INSTANT, NULL, &value));
    } else if (!seconds_in_range(value.moment.seconds)) {
        return error_set(call->err, ERR_USAGE, "%s is not in the years 1 to 9999", text);
    }
    const char *mask = arena_printf(call->arena, "ruby:%s", call->arguments[0].text);
    TRY(convert(call, TYPE_INSTANT, TYPE_TEXT, mask, &value));
    return give(call, value.text);
}

static const struct {
    const char *name;
    Status (*apply)(const Call *call);
    int variant;
} filters[] = {
    {"default", fall_back},
    {"downcase", change_case, CASE_LOWER},
    {"upcase", change_case, CASE_UPPER},
    {"capitalize", change_case, CASE_TITLE},
    {"append", attach, AT_END},
    {"prepend", attach, AT_START},
    {"strip", strip, AT_START | AT_END},
    {"lstrip", strip, AT_START},
    {"rstrip", strip, AT_END},
    {"strip_newlines", strip_newlines},
    {"replace", replace, EVERY},
    {"replace_first", replace, FIRST_ONLY},
    {"remove", replace, EVERY},
    {"remove_first", replace, FIRST_ONLY},
    {"url_encode", url_encode},
    {"split", split},
    {"join", join},
    {"first", pick_end, AT_START},
    {"last", pick_end, AT_END},
    {"size", measure},
    {"slice", slice},
    {"plus", calculate, '+'},
    {"minus", calculate, '-'},
    {"times", calculate, '*'},
    {"divided_by", calculate, '/'},
    {"modulo", calculate, '%'},
    {"date", spell_date},
};

Status
liquid_filter(Arena *arena, const char *name, const LiquidValue *arguments, LiquidValue *value,
              Error *err)
{
    Suggestion guess = suggest_for(name);
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        Call call = {arena, arguments, value, filters[i].variant, err};
        if (text_equal(filters[i].name, name))
            return error_context(err, filters[i].apply(&call), "filter %s", name);
        suggest_offer(&guess, filters[i].name);
    }
    error_format(err, "the Liquid filter '%s' is not supported", name);
    suggest_append(&guess, err);
    return ERR_USAGE;
}
