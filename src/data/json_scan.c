/* The parts of the JSON grammar that are not inline, and its error messages. */
#include "data/json_scan.h"

#include "base/limits.h"
#include "data/utf8.h"

#include <inttypes.h>

#define QUOTED(number) #number
#define AS_TEXT(number) QUOTED(number)

const char json_too_deep[] = "values are nested more than " AS_TEXT(LIMIT_NESTING) " deep";
const char json_after_element[] = "expected ',' or ']'";
const char json_after_member[] = "expected ',' or '}'";

const char *
json_fail(JsonFault *fault, const char *at, const char *problem)
{
    *fault = (JsonFault){at, problem};
    return NULL;
}

/* Names what other languages allow at that place, and JSON does not. */
static const char *
likely_cause(bool after_comma, Str rest)
{
    static const struct {
        const char *start, *cause;
    } causes[] = {
        {"NaN", "JSON has no NaN; write null"}, {"Infinity", "JSON has no Infinity; write null"},
        {"True", "JSON spells it true"},        {"False", "JSON spells it false"},
        {"None", "JSON spells it null"},        {"'", "JSON strings take double quotes"},
        {"//", "JSON has no comments"},         {"/*", "JSON has no comments"},
        {"#", "JSON has no comments"},          {"```", "remove the Markdown fence"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (str_starts_with(rest, str_of(causes[i].start)))
            return causes[i].cause;
    }
    bool closes = str_starts_with(rest, STR("]")) || str_starts_with(rest, STR("}"));
    return closes && after_comma ? "remove the last comma" : NULL;
}

void
json_fault_describe(const JsonFault *fault, Str text, int64_t line, int64_t column, Error *err)
{
    enum { CONTEXT_BYTES = 24 };
    const char *end = text.ptr + text.len, *at = MIN(fault->at, end);
    bool cut_short = at == end;
    while (cut_short && at > text.ptr && json_is_space(at[-1]))
        at--;
    if (!line && text.len && memchr(text.ptr, '\n', text.len))
        line = 1;
    /* Text starts in the middle of a line when an array was cut after a comma. */
    Str before = str_trim((Str){text.ptr, (size_t)(at - text.ptr)});
    bool after_comma = before.len ? str_ends_with(before, STR(",")) : column > 1;
    const char *line_start = text.ptr;
    for (const char *c = text.ptr; c < at; c++) {
        column += !utf8_is_continuation(*c);
        if (*c == '\n') {
            line++;
            column = 1;
            line_start = c + 1;
        }
    }
    const char *from = at - MIN(at - line_start, CONTEXT_BYTES), *to = at;
    while (from < at && utf8_is_continuation(*from))
        from++;
    while (to < end && *to != '\n' && (to - at < CONTEXT_BYTES || utf8_is_continuation(*to)))
        to++;

    error_format(err, "broken JSON at ");
    if (line)
        error_append(err, "line %" PRId64 ", ", line);
    error_append(err, "column %" PRId64 ": %s%s, near '%s'", column, fault->problem,
                 cut_short ? ", but the text ends" : "",
                 SHOW(str_trim((Str){from, (size_t)(to - from)})));
    const char *cause = likely_cause(after_comma, (Str){at, (size_t)(end - at)});
    if (cause)
        error_append(err, "; %s", cause);
}

const char *
json_skip_long_space(const char *at, const char *end)
{
    while (at < end && json_is_space(*at)) {
        at++;
#ifdef __SSE2__
        __m128i blanks = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(' '));
        at += __builtin_ctz(~(unsigned)_mm_movemask_epi8(blanks));
#endif
    }
    return MIN(at, end);
}

int
json_code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = char_digit_value(at[i]);
        if (digit >= 16)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static const char *
scan_escape(const char *at, const char *end, JsonFault *fault)
{
    if (at + 1 == end)
        return end;
    if (at[1] != 'u') {
        bool known = at[1] && strchr("\"\\/bfnrt", at[1]);
        return known ? at + 2 : json_fail(fault, at, "unknown escape; write a backslash as \\\\");
    }
    int unit = json_code_unit(at, end);
    if (unit < 0)
        return json_fail(fault, at, "\\u needs four hexadecimal digits");
    if (unit < 0xD800 || unit > 0xDFFF)
        return at + 6;
    int low = json_code_unit(at + 6, end);
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return json_fail(fault, at, "half of a surrogate pair is not a character");
    return at + 12;
}

const char *
json_scan_string_rest(const char *at, const char *end, JsonFault *fault)
{
    while (at < end) {
        unsigned plain = json_plain_bytes(at);
        if (plain)
            at += plain;
        else if (*at == '"')
            return at + 1;
        else if (*at == '\n' || *at == '\r')
            return json_fail(fault, at, "expected '\"' before the end of the line");
        else if (*at != '\\')
            return json_fail(fault, at, "a control character in a string must be escaped");
        else if (!(at = scan_escape(at, end, fault)))
            return NULL;
    }
    return json_fail(fault, end, "expected '\"'");
}

JSON_INLINE const char *
scan_key(const char *at, const char *end, Str *key, bool *escaped, JsonFault *fault)
{
    const char *start = json_skip_space(at, end);
    if (start == end || *start != '"')
        return json_fail(fault, start, "expected a key in double quotes");
    if (!(at = json_scan_string(start, end, escaped, fault)))
        return NULL;
    *key = (Str){start, (size_t)(at - start)};
    at = json_skip_space(at, end);
    if (at == end || *at != ':')
        return json_fail(fault, at, "expected ':'");
    at++;
    return json_skip_space(at + (at < end && *at == ' '), end);
}

const char *
json_scan_key(const char *at, const char *end, Str *key, bool *escaped, JsonFault *fault)
{
    return scan_key(at, end, key, escaped, fault);
}

JSON_INLINE const char *
scan_scalar(const char *at, const char *end, JsonFault *fault)
{
    bool escaped;
    if (*at == '"')
        return json_scan_string(at, end, &escaped, fault);
    if (char_is_digit(*at) || *at == '-')
        return json_scan_number(at, end, fault);
    return json_scan_word(at, end, fault);
}

const char *
json_scan_value(const char *at, const char *end, int depth, JsonFault *fault)
{
    char closers[LIMIT_NESTING];
    int open = 0;
    for (;;) {
        Str key;
        bool escaped;
        if (open && closers[open - 1] == '}' && !(at = scan_key(at, end, &key, &escaped, fault)))
            return NULL;
        if ((at = json_skip_space(at, end)) == end)
            return json_fail(fault, at, "expected a value");
        if (*at == '{' || *at == '[') {
            if (depth + open >= LIMIT_NESTING)
                return json_fail(fault, at, json_too_deep);
            closers[open++] = *at == '{' ? '}' : ']';
            at = json_skip_space(at + 1, end);
            if (at == end || *at != closers[open - 1])
                continue;
        } else if (!(at = scan_scalar(at, end, fault))) {
            return NULL;
        }
        while (open && (at = json_skip_space(at, end)) < end && *at == closers[open - 1]) {
            at++;
            open--;
        }
        if (!open)
            return at;
        if (at == end || *at != ',')
            return json_fail(fault, at,
                             closers[open - 1] == '}' ? json_after_member : json_after_element);
        at++;
    }
}

bool
json_scan_end(const char *at, const char *end, JsonFault *fault)
{
    if (!at)
        return false;
    at = json_skip_space(at, end);
    return at == end || json_fail(fault, at, "expected nothing after the value");
}
