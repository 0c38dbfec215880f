/* Text as Java's String and Kettle's steps treat it. Positions count UTF-16 code units, from 0; a
 * cut through a surrogate pair keeps the character whole. */
#include "data/java_value.h"
#include "data/utf16.h"
#include "data/utf8.h"
#include "expr/function.h"

#include <utf8proc.h>

static int
units_of(char byte)
{
    return !utf8_is_continuation(byte) + ((uint8_t)byte >= 0xF0);
}

static int64_t
unit_count(Str text)
{
    int64_t count = 0;
    for (size_t at = 0; at < text.len; at++)
        count += units_of(text.ptr[at]);
    return count;
}

static size_t
unit_offset(Str text, int64_t units)
{
    size_t at = 0;
    for (; at < text.len && (units > 0 || utf8_is_continuation(text.ptr[at])); at++)
        units -= units_of(text.ptr[at]);
    return at;
}

static Str
unit_range(Str text, int64_t from, int64_t to)
{
    return str_slice(text, unit_offset(text, from), unit_offset(text, to));
}

static bool
has_at(Str text, size_t at, Str part)
{
    return part.len && str_starts_with(str_slice(text, at, text.len), part);
}

static Status
length(RowCall *call, const Value *args, Value *out)
{
    out->integer = unit_count(args[0].text);
    return OK;
}

static Status
compare_to(RowCall *call, const Value *args, Value *out)
{
    Str a = args[0].text, b = args[1].text;
    size_t at = 0;
    while (at < a.len && at < b.len && a.ptr[at] == b.ptr[at])
        at++;
    if (at == a.len || at == b.len) {
        out->integer = unit_count(str_slice(a, at, a.len)) - unit_count(str_slice(b, at, b.len));
        return OK;
    }
    while (utf8_is_continuation(a.ptr[at]))
        at--;
    int32_t x = utf8_next(a, &(size_t){at}), y = utf8_next(b, &(size_t){at});
    int32_t units = (x > 0xFFFF ? 0xD7C0 + (x >> 10) : x) - (y > 0xFFFF ? 0xD7C0 + (y >> 10) : y);
    out->integer = units ? units : x - y;
    return OK;
}

static Status
substring(RowCall *call, const Value *args, Value *out)
{
    int64_t count = unit_count(args[0].text), from = args[1].integer;
    int64_t to = call->expr->count > 2 ? args[2].integer : count;
    if (from < 0 || to > count || from > to)
        return row_undefined(call, args);
    out->text = unit_range(args[0].text, from, to);
    return OK;
}

static Status
cut(RowCall *call, const Value *args, Value *out)
{
    int64_t count = unit_count(args[0].text), from = args[1].integer, to = args[2].integer;
    out->text = args[0].text;
    if (count && from >= 0 && to >= 0) {
        out->null = from > count || to < from;
        out->text = to && !out->null ? unit_range(out->text, from, to) : out->text;
    } else if (count && from <= 0 && to < 0) {
        out->null = from < -count || from < to;
        out->text = out->null ? out->text : unit_range(out->text, count + to, count + from);
    }
    return OK;
}

enum { FIRST, LAST };

static Status
index_of(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text, part = args[1].text;
    bool last = call->expr->variant == LAST;
    size_t found = SIZE_MAX, at = last ? 0 : unit_offset(text, args[2].integer);
    for (; at <= text.len && (last || found == SIZE_MAX); at++)
        if (!part.len || has_at(text, at, part))
            found = at;
    out->integer = found == SIZE_MAX ? -1 : unit_count(str_slice(text, 0, found));
    return OK;
}

static Status
trim_controls(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text;
    while (text.len && (uint8_t)text.ptr[0] <= ' ')
        text = str_slice(text, 1, text.len);
    while (text.len && (uint8_t)text.ptr[text.len - 1] <= ' ')
        text.len--;
    out->text = text;
    return OK;
}

/* The filler repeats from the left end of a right pad, and up to the right end of a left one. */
static Status
pad(RowCall *call, const Value *args, Value *out)
{
    Str text = out->text = args[0].text, filler = args[2].text;
    int64_t width = unit_count(filler), missing = MAX(args[1].integer, 0) - unit_count(text);
    if (!text.len || !width || missing <= 0)
        return OK;
    TRY(row_check_size(call, (uint128)missing * 4 + text.len));
    Buf *padded = row_buffer(call);
    bool before = call->expr->variant == FIRST;
    buf_add_str(padded, before ? unit_range(filler, width - missing % width, width) : text);
    for (int64_t i = 0; i < missing / width; i++)
        buf_add_str(padded, filler);
    buf_add_str(padded, before ? text : unit_range(filler, 0, missing % width));
    out->text = arena_str(call->arena, buf_str(padded));
    return OK;
}

static Status
init_cap(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text;
    char *to = NULL;
    size_t used = 0;
    TRY(row_text_begin(call, (uint128)text.len * 2, &to));
    bool in_word = false;
    for (size_t at = 0; at < text.len;) {
        int32_t code = utf8_next(text, &at);
        int32_t changed = in_word        ? utf8proc_tolower(code)
                          : code == 0xDF ? 'S'
                                         : utf8proc_toupper(code);
        used += (size_t)utf8proc_encode_char(changed, (uint8_t *)to + used);
        utf8proc_category_t kind = utf8proc_category(code);
        in_word = (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO) ||
                  kind == UTF8PROC_CATEGORY_ND || code == '_';
    }
    out->text = arena_text_end(call->arena, used);
    return OK;
}

/* Takes off what stands before the first separator that is not between quotes. */
static Str
take_piece(Str *rest, Str separator, Str quote)
{
    size_t at = 0;
    for (bool quoted = false; at < rest->len && (quoted || !has_at(*rest, at, separator));) {
        bool is_quote = has_at(*rest, at, quote);
        quoted ^= is_quote;
        at += is_quote ? quote.len : 1;
    }
    Str piece = str_slice(*rest, 0, at);
    *rest = str_slice(*rest, MIN(at + separator.len, rest->len), rest->len);
    return piece;
}

static Status
piece_at(RowCall *call, const Value *args, Value *out)
{
    Str rest = args[0].text;
    int64_t index = 0;
    for (; rest.len && index <= args[3].integer; index++)
        out->text = take_piece(&rest, args[1].text, args[2].text);
    out->null = index <= args[3].integer || !out->text.len;
    return OK;
}

static Status
piece_with(RowCall *call, const Value *args, Value *out)
{
    out->null = true;
    for (Str rest = args[0].text; rest.len && out->null;) {
        out->text = take_piece(&rest, args[1].text, args[2].text);
        out->null = !str_starts_with(out->text, args[3].text);
    }
    return OK;
}

/* Whether the text is `word`, in any case, and then only spaces. */
static bool
is_padded(Str text, Str word)
{
    while (text.len > word.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    return str_equal_nocase(text, word);
}

static Status
blanked(RowCall *call, const Value *args, Value *out)
{
    *out = args[0];
    if (args[2].text.len && (!out->text.len || is_padded(out->text, args[1].text)))
        *out = args[2];
    if (args[1].text.len ? is_padded(out->text, args[1].text) : !str_trim(out->text).len)
        out->text = (Str){0};
    return OK;
}

static Status
hash_code(RowCall *call, const Value *args, Value *out)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < args[0].text.len;) {
        uint32_t code = (uint32_t)utf8_next(args[0].text, &at);
        if (code > 0xFFFF)
            hash = hash * 31 + 0xD7C0 + (code >> 10);
        hash = hash * 31 + (code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
    }
    out->integer = (int32_t)hash;
    return OK;
}

static Status
in_list(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text, list = args[1].text;
    for (size_t at = 0; at < list.len && !out->boolean; at++) {
        size_t matched = 0;
        bool differs = false;
        for (; at < list.len && (list.ptr[at] != ';' || (at && list.ptr[at - 1] == '\\')); at++)
            if (list.ptr[at] != '\\')
                differs = differs || matched == text.len || text.ptr[matched++] != list.ptr[at];
        out->boolean = !differs && matched == text.len;
    }
    return OK;
}

/* A constant list with nothing escaped is taken apart once. */
static Status
bind_in_list(Binder *binder, Expr *call, Error *err)
{
    const Expr *list = call->args[1];
    const char *parts =
        list->kind == EXPR_CONSTANT ? arena_text(binder->arena, list->value.text) : "";
    if (!*parts || strlen(parts) != list->value.text.len || strpbrk(parts, "\\$"))
        return OK;
    Buf text = {0};
    for (Str rest = str_of(parts), part; rest.len && str_split(&rest, ';', &part);) {
        buf_add_text(&text, text.len ? ", " : "$1 in (");
        buf_add_quoted(&text, part, '\'');
    }
    buf_add_char(&text, ')');
    return function_rewrite(binder, call, buf_finish(&text, binder->arena), err);
}

static Status
to_hex(RowCall *call, const Value *args, Value *out)
{
    Buf *hex = row_buffer(call);
    bool wide = args[1].integer > 2;
    for (size_t at = 0; at < args[0].text.len;) {
        unsigned code = (unsigned)utf8_next(args[0].text, &at);
        if (code > 0xFF && !wide)
            return row_undefined(call, args);
        if (code > 0xFFFF)
            buf_printf(hex, "%04X", 0xD7C0 + (code >> 10));
        buf_printf(hex, "%0*X", wide ? 4 : 2, code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
    }
    out->text = arena_str(call->arena, buf_str(hex));
    return OK;
}

static Status
from_hex(RowCall *call, const Value *args, Value *out)
{
    Buf *text = row_buffer(call);
    Str hex = args[0].text;
    int32_t code = 0, high = 0;
    for (size_t at = 0; at < hex.len; at++) {
        int digit = char_digit_value(hex.ptr[at]);
        if (digit >= 16)
            return row_undefined(call, args);
        code = code * 16 + digit;
        if ((hex.len - at - 1) % (args[1].integer > 2 ? 4 : 2))
            continue;
        bool is_high = utf16_is_high(code), is_low = utf16_is_low(code);
        if (is_low != (high != 0) || (is_high && at + 1 == hex.len))
            return row_undefined(call, args);
        if (!is_high)
            buf_add_code_point(text, high ? utf16_join(high, code) : code);
        high = is_high ? code : 0;
        code = 0;
    }
    out->text = arena_str(call->arena, buf_str(text));
    return OK;
}

static Status
byte_list(RowCall *call, const Value *args, Value *out)
{
    Buf *list = row_buffer(call);
    for (size_t at = 0; at < args[0].text.len; at++)
        buf_printf(list, at ? "-%d" : "%d", (uint8_t)args[0].text.ptr[at]);
    out->text = arena_str(call->arena, buf_str(list));
    return OK;
}

typedef struct {
    Str pattern;
    const Cast *cast;
} TimeReader;

static Status
time_of_day(RowCall *call, const Value *args, Value *out)
{
    if (!args[0].text.len)
        return OK;
    Str pattern = args[1].text.len ? args[1].text : STR("HH:mm:ss");
    TimeReader *reader = call->scratch;
    if (!reader || !str_equal(reader->pattern, pattern)) {
        Format format = {.mask =
                             java_mask(call->arena, JAVA_DATE, arena_text(call->arena, pattern))};
        reader = NEW(call->arena, TimeReader);
        reader->pattern = pattern;
        if (cast_new(call->arena, TYPE_OF(TYPE_TEXT), TYPE_OF(TYPE_INSTANT), &format, &reader->cast,
                     call->err) != OK)
            return ERR_ROW;
        call->scratch = reader;
    }
    Value time = {0};
    TRY(cast_value(reader->cast, call->arena, args[0], &time, call->err));
    out->integer = time.moment.seconds * 1000 + time.moment.nanos / 1000000;
    return OK;
}

static const Function functions[] = {
    {"java_units", "text -> int", "The number of UTF-16 code units.", .row = length},
    {"java_compare_to", "a text, b text -> int",
     "The difference of the first units that differ, or else of the lengths.", .row = compare_to},
    {"java_substring", "text, from int, to int? -> text",
     "The units from `from`, counted from 0, to before `to`.", .row = substring},
    {"java_cut", "text, from int, to int -> text",
     "The same, as far as there is text. Negative places count from the end.", .row = cut},
    {"java_index_of", "text, part text, from int = 0 -> int", "Where the part first stands, or -1.",
     .row = index_of},
    {"java_last_index_of", "text, part text -> int", "Where it last stands, or -1.",
     .row = index_of, .variant = LAST},
    {"java_trim", "text -> text", "Without spaces and control characters at either end.",
     .row = trim_controls},
    {"java_lpad", "text, length int, fill text -> text",
     "Filled at the start, unless it is empty. Never cut.", .row = pad},
    {"java_rpad", "text, length int, fill text -> text", "The same at the end.", .row = pad,
     .variant = LAST},
    {"java_upper", "text -> text", "In upper case, with SS for a sharp s.",
     .rewrite = "upper(replace($1, '\u00DF', 'ss'))"},
    {"java_initcap", "text -> text",
     "Upper case after all but letters, digits and `_`; else lower.", .row = init_cap},
    {"java_in_list", "text, list text -> bool",
     "Whether it is one of the list's parts, which `;` separates.", .row = in_list,
     .bind = bind_in_list},
    {"java_hex", "text, digits int -> text", "Each unit as 2 or 4 hex digits.", .row = to_hex},
    {"java_unhex", "text, digits int -> text", "The text that those stand for.", .row = from_hex},
    {"java_time_of_day", "text, pattern text -> int",
     "A time read with a pattern, in milliseconds; 0 for none.", .row = time_of_day,
     .sees_nulls = true},
    {"java_spaces", "-> text", "The characters that Java takes for white space.",
     .rewrite = "' "
                "\t\r\n\v\f\x1c\x1d\x1e\x1f\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008"
                "\u2009\u200A\u2028\u2029\u205F\u3000'"},
    {"java_byte_list", "binary -> text", "Its bytes in decimal, with `-` between them.",
     .row = byte_list},
    {"java_hash", "text -> int", "Its `hashCode`.", .row = hash_code},
    {"java_collation_key", "text -> text",
     "Text that sorts as Java's collator does when it ignores case, accents and spaces.",
     .rewrite = "translate(replace(lower(strip_accents($1)), '\u00DF', 'ss'), "
                "'_,;:!?/.`^~''\"()[]{}@' || chr(36) || '*\\&#%+<=>| -\t\r\n', "
                "'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35"
                "\36\37')"},
    {"java_piece", "text, separator text, quote text, index int -> text",
     "One piece, counted from 0, or NULL if it is empty. Quotes hide separators, and stay.",
     .row = piece_at},
    {"java_piece_with", "text, separator text, quote text, start text -> text",
     "The first piece that starts so, or NULL.", .row = piece_with},
    {"java_blank", "text, null_text text, default text -> text",
     "The default, or else empty text, where it is `null_text` in any case, or blank.",
     .row = blanked, .sees_nulls = true},
    {0},
};

const FunctionFamily function_family_java_text = {"Kettle's text", functions};
