/* The tokens that formulas and Java expressions share. */
#include "front/kettle/source.h"

#include "base/limits.h"
#include "data/scan.h"

enum { LONGEST_BYTES = 1 << 20 };

const char *
source_fail(Source *source, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!source->fault)
        source->fault = arena_vprintf(source->step->arena, format, args);
    va_end(args);
    source->rest.len = 0;
    return "null";
}

bool
source_sees(Source *source, const char *sign)
{
    source->rest = str_trim(source->rest);
    return str_starts_with(source->rest, str_of(sign));
}

bool
source_takes(Source *source, const char *sign)
{
    return source_sees(source, sign) && scan_str(&source->rest, str_of(sign));
}

void
source_expects(Source *source, const char *sign)
{
    if (!source_takes(source, sign))
        source_fail(source, "expected %s at '%s'", sign, SHOW(source->rest));
}

static const char *
take(Source *source, size_t length)
{
    Str taken = str_slice(source->rest, 0, length);
    source->rest = str_slice(source->rest, length, source->rest.len);
    return length ? arena_text(source->step->arena, taken) : NULL;
}

static char
char_at(const Source *source, size_t at)
{
    return at < source->rest.len ? source->rest.ptr[at] : '\0';
}

const char *
source_name(Source *source)
{
    source->rest = str_trim(source->rest);
    size_t at = 0;
    while (char_is_word(char_at(source, at)) && (at || !char_is_digit(char_at(source, at))))
        at++;
    return take(source, at);
}

const char *
source_number(Source *source)
{
    source->rest = str_trim(source->rest);
    size_t at = 0;
    if (!char_is_digit(char_at(source, char_at(source, 0) == '.')))
        return NULL;
    while (char_is_digit(char_at(source, at)) || char_at(source, at) == '.')
        at++;
    size_t digits = at + 1 + (char_at(source, at + 1) == '-' || char_at(source, at + 1) == '+');
    if (char_lower(char_at(source, at)) == 'e' && char_is_digit(char_at(source, digits)))
        for (at = digits; char_is_digit(char_at(source, at));)
            at++;
    return take(source, at);
}

void
source_deepen(Source *source)
{
    if (++source->depth > LIMIT_EXPRESSION_DEPTH) {
        source->past_limit = true;
        source_fail(source, "an expression may nest %d deep", LIMIT_EXPRESSION_DEPTH);
    }
}

const char *
source_checked(Source *source, const char *expr)
{
    return strlen(expr) <= LONGEST_BYTES
               ? expr
               : source_fail(source, "the expression is too involved; split it into several");
}

void
source_finish(Source *source)
{
    if (str_trim(source->rest).len)
        source_fail(source, "did not expect '%s'", SHOW(str_trim(source->rest)));
    if (source->fault)
        kettle_refuse(source->step, "%s", source->fault);
}
