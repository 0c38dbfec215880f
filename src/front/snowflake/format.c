/* Snowflake's format models. Those for dates are translated to strftime masks. */
#include "base/buf.h"
#include "data/decimal.h"
#include "data/number.h"
#include "data/scan.h"
#include "front/snowflake/convert.h"
#include "front/snowflake/syntax/lexer.h"

struct SfNumberMask {
    Str whole, fraction; /* 9, 0 and commas before and after the point */
    bool has_point, dollar, compact, plus, trailing_minus;
};

/* Longer names stand before their prefixes. */
static const struct {
    const char *name, *strftime;
} elements[] = {
    {"YYYY", "%Y"}, {"UUUU", "%Y"}, {"YY", "%y"},     {"MMMM", "%B"},     {"MON", "%b"},
    {"MM", "%m"},   {"DD", "%d"},   {"DY", "%a"},     {"HH24", "%H"},     {"HH12", "%I"},
    {"HH", "%H"},   {"MI", "%M"},   {"SS", "%S"},     {"AM", "%p"},       {"PM", "%p"},
    {"FF0", ""},    {"FF1", "%1N"}, {"FF2", "%2N"},   {"FF3", "%3N"},     {"FF4", "%4N"},
    {"FF5", "%5N"}, {"FF6", "%6N"}, {"FF7", "%7N"},   {"FF8", "%8N"},     {"FF9", "%9N"},
    {"FF", "%9N"},  {"%", "%%"},    {"TZHTZM", "%z"}, {"TZH:TZM", "%:z"}, {"TZD", "%Z"},
};

static Status
compile_date(Arena *arena, Str rest, SfFormat *format, Error *err)
{
    Buf mask = {0};
    for (bool quoted = false; rest.len;) {
        size_t i = quoted ? COUNT_OF(elements) : 0;
        while (i < COUNT_OF(elements) && !scan_str_nocase(&rest, str_of(elements[i].name)))
            i++;
        if (i < COUNT_OF(elements)) {
            buf_add_text(&mask, elements[i].strftime);
        } else if (scan_char(&rest, '"')) {
            quoted = !quoted;
        } else {
            buf_printf(&mask, "%c%s", rest.ptr[0], rest.ptr[0] == '%' ? "%" : "");
            scan_skip(&rest, 1);
        }
    }
    return mask_compile(arena, SYNTAX_STRFTIME, str_of(buf_finish(&mask, arena)), &(Format){0},
                        &format->date, err);
}

static bool
is_digit_place(char c)
{
    return c == '9' || c == '0' || c == ',' || char_lower(c) == 'g';
}

static Status
compile_number(Arena *arena, Str rest, SfFormat *format, Error *err)
{
    SfNumberMask *mask = NEW(arena, SfNumberMask);
    mask->compact = scan_str_nocase(&rest, STR("FM"));
    mask->plus = scan_str_nocase(&rest, STR("S"));
    mask->dollar = scan_char(&rest, '$');
    mask->whole = scan_while(&rest, is_digit_place);
    mask->has_point = scan_char(&rest, '.') || scan_str_nocase(&rest, STR("D"));
    mask->fraction = scan_while(&rest, char_is_digit);
    mask->trailing_minus = scan_str_nocase(&rest, STR("MI"));
    format->number = mask;
    if (rest.len || mask->fraction.len > DECIMAL_MAX_DIGITS)
        return error_set(err, ERR_USAGE, "the number format '%s' is not supported from '%s' on",
                         SHOW(str_of(format->text)), SHOW(rest));
    return OK;
}

Status
sf_format_compile(Arena *arena, SfKind kind, const char *text, const SfFormat **compiled,
                  Error *err)
{
    *compiled = NULL;
    const char *upper = sf_upper(arena, str_of(text));
    if (text_is_among(upper, "AUTO TM9"))
        return OK;
    SfFormat *format = NEW(arena, SfFormat);
    format->text = text;
    *compiled = format;
    if (sf_is_temporal(sf_type(kind)))
        return compile_date(arena, str_of(text), format, err);
    if (sf_is_numeric(sf_type(kind)))
        return compile_number(arena, str_of(text), format, err);
    format->encoding = upper;
    if (kind != SF_BINARY || !text_is_among(upper, "HEX BASE64 UTF-8 UTF8"))
        return error_set(err, ERR_USAGE, "'%s' is no format for %s", SHOW(str_of(text)),
                         sf_kind_name(kind));
    return OK;
}

/* Fills the places of `mask->whole` from the right; gives where the number starts. */
static size_t
fill_whole(const SfNumberMask *mask, Str digits, char *places, bool *fits)
{
    const char *zero = mask->whole.len ? memchr(mask->whole.ptr, '0', mask->whole.len) : NULL;
    size_t start = mask->whole.len;
    while (start && (digits.len || (zero && mask->whole.ptr + start > zero))) {
        start--;
        if (!char_is_digit(mask->whole.ptr[start]))
            places[start] = ',';
        else
            places[start] = digits.len ? digits.ptr[--digits.len] : '0';
    }
    *fits = !digits.len;
    return start;
}

Str
sf_number_mask_print(Arena *arena, const SfNumberMask *mask, int128 digits, int scale)
{
    int decimals = (int)mask->fraction.len;
    char spelt[NUMBER_TEXT_BYTES], *places = arena_zalloc(arena, mask->whole.len + 1);
    bool in_range = decimal_rescale(digits, scale, decimals, ROUND_HALF_UP, &digits), fits;
    digits = in_range ? digits : 0;
    const char *end = decimal_print(spelt, digits < 0 ? -digits : digits, decimals);
    Str fraction = {end - decimals, (size_t)decimals};
    Str whole = {spelt, (size_t)(fraction.ptr - spelt) - (decimals > 0)};
    if (decimals && str_equal(whole, STR("0")))
        whole.len = 0;
    int start = (int)fill_whole(mask, whole, places, &fits);
    size_t width = mask->whole.len + mask->has_point + mask->fraction.len + mask->dollar + 1;
    if (!fits || !in_range)
        return (Str){memset(arena_alloc(arena, width), '#', width), width};
    while (
        fraction.len && fraction.ptr[fraction.len - 1] == '0' &&
        !memchr(mask->fraction.ptr + fraction.len - 1, '0', mask->fraction.len - fraction.len + 1))
        fraction.len--;
    const char *sign = digits < 0 ? "-" : mask->plus ? "+" : mask->compact ? "" : " ";
    return str_of(arena_printf(arena, "%*s%s%s%s%s%.*s%*s%s", mask->compact ? 0 : start, "",
                               mask->trailing_minus ? "" : sign, mask->dollar ? "$" : "",
                               places + start, mask->has_point ? "." : "", STR_ARG(fraction),
                               mask->compact ? 0 : decimals - (int)fraction.len, "",
                               mask->trailing_minus ? sign : ""));
}
