/* Escaping text for XML, HTML and URLs, and back. */
#include "base/utf8.h"
#include "data/scan.h"
#include "data/utf8.h"
#include "expr/function.h"

#include <utf8proc.h>

enum { XML, HTML, LONGEST_ENTITY = 10 };

/* HTML 4's names, in runs of consecutive characters; "-" marks a gap. XML has the first three runs.
 */
static const struct {
    int32_t first;
    const char *names;
} entities[] = {
    {34, "quot"},
    {38, "amp apos"},
    {60, "lt - gt"},
    {160, "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg "
          "plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 "
          "iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml "
          "Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave "
          "Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil "
          "egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde "
          "ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml"},
    {338, "OElig oelig - - - - - - - - - - - - Scaron scaron"},
    {376, "Yuml"},
    {402, "fnof"},
    {710, "circ"},
    {732, "tilde"},
    {913, "Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho "
          "- Sigma Tau Upsilon Phi Chi Psi Omega - - - - - - - alpha beta gamma delta epsilon zeta "
          "eta theta iota kappa lambda mu nu xi omicron pi rho sigmaf sigma tau upsilon phi chi "
          "psi omega - - - - - - - thetasym upsih - - - piv"},
    {8194, "ensp emsp - - - - - thinsp - - zwnj zwj lrm rlm - - - ndash mdash - - - lsquo rsquo "
           "sbquo - ldquo rdquo bdquo - dagger Dagger bull - - - hellip - - - - - - - - - permil - "
           "prime Prime - - - - - lsaquo rsaquo - - - oline - - - - - frasl"},
    {8364, "euro"},
    {8465, "image - - - - - - weierp - - - real - - - - - trade"},
    {8501, "alefsym"},
    {8592, "larr uarr rarr darr harr"},
    {8629, "crarr"},
    {8656, "lArr uArr rArr dArr hArr"},
    {8704, "forall - part exist - empty - nabla isin notin - ni - - - prod - sum minus - - - - "
           "lowast - - radic - - prop infin - ang - - - - - - and or cap cup int - - - - - - - - "
           "there4 - - - - - - - sim - - - - - - - - cong - - asymp"},
    {8800, "ne equiv - - le ge"},
    {8834, "sub sup nsub - sube supe"},
    {8853, "oplus - otimes"},
    {8869, "perp"},
    {8901, "sdot"},
    {8968, "lceil rceil lfloor rfloor"},
    {9001, "lang rang"},
    {9674, "loz"},
    {9824, "spades - - clubs - hearts diams"},
};
enum { XML_RUNS = 3 };

/* Finds the name of `*code` or, if that is negative, the code of `*name`. */
static bool
find_entity(int language, int32_t *code, Str *name)
{
    for (size_t run = 0; run < (language == XML ? XML_RUNS : COUNT_OF(entities)); run++) {
        int32_t at = entities[run].first;
        if (*code >= 0 && at > *code)
            break;
        for (Str names = str_of(entities[run].names), word; str_split(&names, ' ', &word); at++) {
            if (word.ptr[0] == '-' || (at == '\'' && language == HTML) ||
                (*code >= 0 ? at != *code : !str_equal(word, *name)))
                continue;
            *code = at;
            *name = word;
            return true;
        }
    }
    return false;
}

static Status
finish(RowCall *call, const Buf *text, Value *out)
{
    TRY(row_check_size(call, text->len));
    out->text = arena_str(call->arena, buf_str(text));
    return OK;
}

static Status
escape(RowCall *call, const Value *args, Value *out)
{
    Buf *text = row_buffer(call);
    for (size_t at = 0; at < args[0].text.len;) {
        int32_t code = utf8_next(args[0].text, &at);
        Str name = {0};
        if ((code > 0x7F || strchr("\"&'<>", code)) &&
            find_entity(call->expr->variant, &code, &name))
            buf_printf(text, "&%.*s;", STR_ARG(name));
        else if (code > 0x7F)
            buf_printf(text, "&#%d;", code);
        else
            buf_add_char(text, (char)code);
    }
    return finish(call, text, out);
}

/* -1 unless all of it is digits of that base. */
static int64_t
parse_digits(Str digits, int base)
{
    bool any = digits.len;
    int32_t number = scan_digits_in_base(&digits, base, 7);
    return any && !digits.len ? number : -1;
}

static int32_t
entity_code(int language, Str name)
{
    int32_t code = -1;
    if (name.len < 2 || name.ptr[0] != '#')
        return find_entity(language, &code, &name) ? code : -1;
    bool is_hex = char_lower(name.ptr[1]) == 'x';
    int64_t number = parse_digits(str_slice(name, 1 + (size_t)is_hex, name.len), is_hex ? 16 : 10);
    return number <= 0x10FFFF && utf8proc_codepoint_valid((int32_t)number) ? (int32_t)number : -1;
}

static Status
unescape(RowCall *call, const Value *args, Value *out)
{
    Buf *text = row_buffer(call);
    for (const char *at = args[0].text.ptr, *end = args[0].text.len ? at + args[0].text.len : at;
         at != end; at++) {
        const char *close =
            *at == '&' ? memchr(at, ';', (size_t)MIN(end - at, LONGEST_ENTITY + 2)) : NULL;
        int32_t code =
            close ? entity_code(call->expr->variant, (Str){at + 1, (size_t)(close - at - 1)}) : -1;
        if (code < 0) {
            buf_add_char(text, *at);
            continue;
        }
        buf_add_code_point(text, code);
        at = close;
    }
    return finish(call, text, out);
}

enum { UTF8, LATIN1 };

static Status
bind_url(Binder *binder, Expr *call, Error *err)
{
    const char *encoding = function_text_arg(call, 1);
    call->variant = text_equal_nocase(encoding, "ISO-8859-1") ? LATIN1 : UTF8;
    if (call->variant == UTF8 && !text_equal_nocase(encoding, "UTF-8") &&
        !text_equal_nocase(encoding, "UTF8"))
        return error_set(err, ERR_USAGE, "the encoding must be UTF-8 or ISO-8859-1");
    return OK;
}

static Status
url_encode(RowCall *call, const Value *args, Value *out)
{
    Buf *text = row_buffer(call);
    for (size_t at = 0; at < args[0].text.len;) {
        int32_t code = call->expr->variant == LATIN1 ? utf8_next(args[0].text, &at)
                                                     : (uint8_t)args[0].text.ptr[at++];
        char c = (char)code;
        if (code > 0xFF)
            return row_undefined(call, args);
        if (char_is_alnum(c) || (c && strchr(" .-*_", c)))
            buf_add_char(text, c == ' ' ? '+' : c);
        else
            buf_printf(text, "%%%02X", (unsigned)code);
    }
    return finish(call, text, out);
}

static Status
url_decode(RowCall *call, const Value *args, Value *out)
{
    Buf *text = row_buffer(call);
    Str from = args[0].text;
    for (size_t at = 0; at < from.len; at++) {
        if (from.ptr[at] != '%') {
            buf_add_char(text, from.ptr[at] == '+' ? ' ' : from.ptr[at]);
            continue;
        }
        int64_t byte = at + 2 < from.len ? parse_digits(str_slice(from, at + 1, at + 3), 16) : -1;
        if (byte < 0)
            return row_undefined(call, args);
        if (call->expr->variant == LATIN1)
            buf_add_code_point(text, (int32_t)byte);
        else
            buf_add_char(text, (char)byte);
        at += 2;
    }
    return utf8_is_valid(buf_text(text), text->len) ? finish(call, text, out)
                                                    : row_undefined(call, args);
}

#define URL "text, encoding const text = 'UTF-8' -> text"

static const Function functions[] = {
    {"escape_xml", "text -> text", "With entities for markup and for all beyond ASCII.",
     .row = escape},
    {"escape_html", "text -> text", "The same, with the names of HTML 4.", .row = escape,
     .variant = HTML},
    {"unescape_xml", "text -> text", "With characters for XML's entities.", .row = unescape},
    {"unescape_html", "text -> text", "With characters for those of HTML 4.", .row = unescape,
     .variant = HTML},
    {"url_encode", URL, "As a value in a URL's query, with `+` for a space.", .row = url_encode,
     .bind = bind_url},
    {"url_decode", URL, "The text that such a value stands for.", .row = url_decode,
     .bind = bind_url},
    {0},
};

const FunctionFamily function_family_escape = {"Digests and encodings", functions};
