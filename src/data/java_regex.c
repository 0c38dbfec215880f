/* Where Java differs from PCRE2: only ASCII letters match in any case unless (?u) is set, classes
 * nest and intersect, \b knows all letters, CR ends a line too, and some names and escapes. */
#include "data/java_regex.h"

#include "base/limits.h"
#include "data/scan.h"
#include "data/utf16.h"
#include "data/utf8.h"

typedef struct {
    Str rest;
    bool ignore_case, unicode_case, quoting, spaced;
    int depth;
} Translation;

#define WORD "[\\p{L}\\p{Nd}_]"

static const struct {
    const char *java, *pcre;
} properties[] = {
    {"Lower", "a-z"},
    {"Upper", "A-Z"},
    {"ASCII", "\\x00-\\x7f"},
    {"Alpha", "A-Za-z"},
    {"Digit", "0-9"},
    {"Alnum", "A-Za-z0-9"},
    {"Punct", "!-/:-@\\[-`{-~"},
    {"Graph", "!-~"},
    {"Print", "\\x20-~"},
    {"Blank", "\\x20\\t"},
    {"Cntrl", "\\x00-\\x1f\\x7f"},
    {"XDigit", "0-9A-Fa-f"},
    {"Space", "\\s"},
    {"javaLowerCase", "\\p{Ll}"},
    {"javaUpperCase", "\\p{Lu}"},
    {"javaLetter", "\\p{L}"},
    {"IsLetter", "\\p{L}"},
    {"javaDigit", "\\p{Nd}"},
    {"IsDigit", "\\p{Nd}"},
    {"IsPunctuation", "\\p{P}"},
    {"javaLetterOrDigit", "\\p{L}\\p{Nd}"},
    {"javaWhitespace", "\\s\\x1c-\\x1f\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}\\x{"
                       "2029}\\x{205f}\\x{3000}"},
    {"InBasicLatin", "\\x00-\\x7f"},
    {"InBasic_Latin", "\\x00-\\x7f"},
    {"InCombiningDiacriticalMarks", "\\x{300}-\\x{36f}"},
    {"InGreek", "\\x{370}-\\x{3ff}"},
    {"InCyrillic", "\\x{400}-\\x{4ff}"},
    {"InArabic", "\\x{600}-\\x{6ff}"},
    {"InHiragana", "\\x{3040}-\\x{309f}"},
    {"InKatakana", "\\x{30a0}-\\x{30ff}"},
    {"InCJKUnifiedIdeographs", "\\x{4e00}-\\x{9fff}"},
};

static Str
take(Translation *from, size_t bytes)
{
    Str taken = str_slice(from->rest, 0, MIN(bytes, from->rest.len));
    from->rest = str_slice(from->rest, taken.len, from->rest.len);
    return taken;
}

static Str
take_through(Translation *from, char last)
{
    const char *end = memchr(from->rest.ptr, last, from->rest.len);
    return take(from, end ? (size_t)(end - from->rest.ptr) + 1 : from->rest.len);
}

/* Passes over \Q and \E. False at the end of the pattern. */
static bool
has_more(Translation *from)
{
    while (scan_str(&from->rest, from->quoting ? STR("\\E") : STR("\\Q")))
        from->quoting = !from->quoting;
    return from->rest.len;
}

static bool
take_syntax(Translation *from, Str token)
{
    return has_more(from) && !from->quoting && scan_str(&from->rest, token);
}

/* Takes one character, plain or escaped, and gives its code; or else -1, and takes nothing. */
static int32_t
take_character(Translation *from)
{
    if (take_syntax(from, STR("\\u"))) {
        int32_t code = scan_digits_in_base(&from->rest, 16, 4);
        if (utf16_is_high(code) && scan_str(&from->rest, STR("\\u")))
            code = utf16_join(code, scan_digits_in_base(&from->rest, 16, 4));
        return code;
    }
    if (take_syntax(from, STR("\\x"))) {
        bool braced = scan_str(&from->rest, STR("{"));
        int32_t code = scan_digits_in_base(&from->rest, 16, braced ? 6 : 2);
        take(from, braced);
        return code;
    }
    if (take_syntax(from, STR("\\0")))
        return scan_digits_in_base(&from->rest, 8, 3);
    size_t at = 0;
    if (!from->quoting && from->rest.len > 1 && from->rest.ptr[0] == '\\') {
        static const char letters[] = "tnrfae", codes[] = "\t\n\r\f\a\x1b";
        char next = from->rest.ptr[++at];
        const char *known = next ? strchr(letters, next) : NULL;
        if (known && take(from, 2).len)
            return codes[known - letters];
        if (char_is_alnum(next))
            return -1;
    }
    int32_t code = from->rest.len ? utf8_next(from->rest, &at) : -1;
    take(from, at);
    return code;
}

static bool
keeps_case(const Translation *from, int32_t code)
{
    return code > 0x7F && from->ignore_case && !from->unicode_case;
}

/* An escape that stands for no single character. */
static void
add_escape(Translation *from, Buf *out)
{
    Str escape = take(from, 2);
    if (escape.len < 2 || char_lower(escape.ptr[1]) != 'p' || !scan_str(&from->rest, STR("{"))) {
        buf_add_str(out, escape);
        buf_add_str(out, take(from, escape.len == 2 && strchr("pPc", escape.ptr[1])));
        return;
    }
    Str name = take_through(from, '}');
    name.len -= name.len > 0;
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        if (str_equal(name, str_of(properties[i].java))) {
            buf_printf(out, "(?-i:[%s%s])", escape.ptr[1] == 'P' ? "^" : "", properties[i].pcre);
            return;
        }
    }
    (void)(scan_str(&name, STR("Is")) || scan_str(&name, STR("gc=")));
    buf_printf(out, "%.*s{%.*s}", STR_ARG(escape), STR_ARG(name));
}

static void add_class(Translation *from, Buf *out);

/* One member of a class: to `plain` if it can stand in brackets, else as an alternative. */
static void
add_member(Translation *from, Buf *plain, Buf *others)
{
    if (take_syntax(from, STR("["))) {
        buf_add_char(others, '|');
        add_class(from, others);
        return;
    }
    int32_t first = take_character(from), last = first;
    if (first < 0) {
        bool is_simple = from->rest.len > 1 && strchr("dDsSwW", from->rest.ptr[1]);
        buf_add_text(others, is_simple ? "" : "|");
        add_escape(from, is_simple ? plain : others);
        return;
    }
    if (!str_starts_with(from->rest, STR("-]")) && !str_starts_with(from->rest, STR("-[")) &&
        take_syntax(from, STR("-")))
        last = take_character(from);
    if (keeps_case(from, last))
        buf_printf(others, "|(?-i:[\\x{%x}-\\x{%x}])", (unsigned)first, (unsigned)last);
    else
        buf_printf(plain, "\\x{%x}-\\x{%x}", (unsigned)first, (unsigned)last);
}

/* Follows the opening bracket. What brackets cannot say is said with lookaheads. */
static void
add_class(Translation *from, Buf *out)
{
    bool negated = take_syntax(from, STR("^")), closed = false, simple = true;
    if (++from->depth > LIMIT_EXPRESSION_DEPTH)
        from->rest.len = 0;
    Buf tests = {0};
    for (bool first = true; !closed && has_more(from);) {
        Buf plain = {0}, others = {0};
        for (; has_more(from) && (first || !(closed = take_syntax(from, STR("]")))) &&
               !take_syntax(from, STR("&&"));
             first = false)
            if (!from->spaced || !take_syntax(from, STR(" ")))
                add_member(from, &plain, &others);
        simple &= closed && !others.len;
        if (simple)
            buf_printf(out, "[%s%s]", negated ? "^" : "", buf_text(&plain));
        else if (plain.len)
            buf_printf(&tests, "(?=[%s]%s)", buf_text(&plain), buf_text(&others));
        else if (others.len)
            buf_printf(&tests, "(?=%s)", buf_text(&others) + 1);
        buf_free(&plain);
        buf_free(&others);
    }
    if (!closed)
        buf_add_text(out, "[");
    else if (!simple)
        buf_printf(out, "(?:(?%c%s)(?s:.))", negated ? '!' : '=', buf_text(&tests));
    buf_free(&tests);
    from->depth--;
}

/* Follows "(?". PCRE2 has no u or d, and its U means something else. */
static void
add_flags(Translation *from, Buf *out)
{
    buf_add_text(out, "(?");
    for (bool on = true; from->rest.len && strchr("idmsuxU-", from->rest.ptr[0]);) {
        char flag = take(from, 1).ptr[0];
        on &= flag != '-';
        from->ignore_case |= flag == 'i' && on;
        from->spaced = flag == 'x' ? on : from->spaced;
        from->unicode_case = char_lower(flag) == 'u' ? on : from->unicode_case;
        if (!strchr("duU", flag))
            buf_add_char(out, flag);
    }
}

static void
add_character(const Translation *from, int32_t code, Buf *out)
{
    buf_printf(out, keeps_case(from, code) ? "(?-i:\\x{%x})" : "\\x{%x}", (unsigned)code);
}

void
java_regex_translate(Str pattern, bool ignore_case, bool literal, Buf *out)
{
    Translation from = {.rest = pattern, .ignore_case = ignore_case};
    Str start = literal || !pattern.len ? STR("") : pattern;
    buf_add_text(out, memmem(start.ptr, start.len, "(?d)", 4) ? "(*LF)" : "(*ANYCRLF)");
    buf_add_text(out, memmem(start.ptr, start.len, "(?U)", 4) ? "(*UCP)" : "");
    for (size_t at = 0; literal && at < pattern.len;)
        add_character(&from, utf8_next(pattern, &at), out);
    while (!literal && has_more(&from)) {
        char c = from.rest.ptr[0];
        int32_t code = 0;
        if (take_syntax(&from, STR("[")))
            add_class(&from, out);
        else if (take_syntax(&from, STR("(?")))
            add_flags(&from, out);
        else if (take_syntax(&from, STR("\\b")))
            buf_add_text(out, "(?:(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD "))");
        else if (take_syntax(&from, STR("\\B")))
            buf_add_text(out, "(?:(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD "))");
        else if (!from.quoting && from.spaced && c == '#')
            take_through(&from, '\n');
        else if (!from.quoting && !(c & 0x80) && (c != '\\' || from.rest.len == 1))
            buf_add_str(out, take(&from, 1));
        else if ((code = take_character(&from)) >= 0)
            add_character(&from, code, out);
        else
            add_escape(&from, out);
    }
}
