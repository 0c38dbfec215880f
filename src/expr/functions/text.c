/* Cutting, joining and searching text. Positions count characters, from 1. */
#include "data/utf8.h"
#include "expr/function.h"

enum { AT_START = 1, AT_END = 2 };

static char *
put(char *to, Str text)
{
    return text.len ? mempcpy(to, text.ptr, text.len) : to;
}

/* The offset of `part` in `text` from `from` on, or SIZE_MAX. */
static size_t
find(Str text, Str part, size_t from)
{
    if (!part.len)
        return from;
    const char *found = text.len - from < part.len
                            ? NULL
                            : memmem(text.ptr + from, text.len - from, part.ptr, part.len);
    return found ? (size_t)(found - text.ptr) : SIZE_MAX;
}

static size_t
count_parts(Str text, Str part)
{
    size_t count = 0;
    for (size_t at = 0; part.len && (at = find(text, part, at)) != SIZE_MAX; at += part.len)
        count++;
    return count;
}

/* The character that starts at byte `at`. */
static Str
char_at(Str text, size_t at)
{
    Str rest = str_slice(text, at, text.len);
    return str_slice(rest, 0, utf8_skip(rest, 1));
}

/* Characters from `start` up to `end`, counted from 0. What lies outside the text is left out. */
static Str
char_range(Str text, int128 start, int128 end)
{
    start = MAX(0, MIN(start, (int128)text.len));
    end = MAX(start, MIN(end, (int128)text.len));
    text = str_slice(text, utf8_skip(text, (size_t)start), text.len);
    return str_slice(text, 0, utf8_skip(text, (size_t)(end - start)));
}

static Status
length(RowCall *call, const Value *args, Value *out)
{
    out->integer = (int64_t)utf8_length(args[0].text);
    return OK;
}

static Status
change_case(RowCall *call, const Value *args, Value *out)
{
    out->text = utf8_change_case(call->arena, args[0].text, call->expr->variant);
    return OK;
}

static Status
trim(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text, set = args[1].text;
    if (set.len == 1) { /* the usual case, in which bytes will do */
        while (call->expr->variant & AT_START && text.len && text.ptr[0] == set.ptr[0])
            text = str_slice(text, 1, text.len);
        while (call->expr->variant & AT_END && text.len && text.ptr[text.len - 1] == set.ptr[0])
            text.len--;
        out->text = text;
        return OK;
    }
    while (call->expr->variant & AT_START && text.len && find(set, char_at(text, 0), 0) != SIZE_MAX)
        text = str_slice(text, char_at(text, 0).len, text.len);
    while (call->expr->variant & AT_END && text.len) {
        size_t last = text.len - 1;
        while (last && utf8_is_continuation(text.ptr[last]))
            last--;
        if (find(set, str_slice(text, last, text.len), 0) == SIZE_MAX)
            break;
        text.len = last;
    }
    out->text = text;
    return OK;
}

static Status
substring(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text;
    int128 start = args[1].integer;
    start += start < 0 ? (int128)utf8_length(text) : -1;
    int128 end = call->expr->count > 2 ? start + args[2].integer : MAX(start, (int128)text.len);
    out->text = char_range(text, MIN(start, end), MAX(start, end));
    return OK;
}

static Status
left(RowCall *call, const Value *args, Value *out)
{
    int128 count = args[1].integer;
    out->text =
        char_range(args[0].text, 0, count < 0 ? count + (int128)utf8_length(args[0].text) : count);
    return OK;
}

static Status
right(RowCall *call, const Value *args, Value *out)
{
    int128 count = args[1].integer, total = (int128)utf8_length(args[0].text);
    out->text = char_range(args[0].text, count < 0 ? -count : total - count, total);
    return OK;
}

static Status
join(RowCall *call, Str separator, const Value *parts, int count, Value *out)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].text.len + separator.len;
    char *start = NULL;
    TRY(row_text_begin(call, size, &start));
    char *to = start;
    for (int i = 0, joined = 0; i < count; i++)
        if (!parts[i].null)
            to = put(joined++ ? put(to, separator) : to, parts[i].text);
    out->text = arena_text_end(call->arena, (size_t)(to - start));
    return OK;
}

static Status
concat(RowCall *call, const Value *args, Value *out)
{
    return join(call, STR(""), args, call->expr->count, out);
}

static Status
concat_with(RowCall *call, const Value *args, Value *out)
{
    out->null = args[0].null;
    return join(call, args[0].text, args + 1, call->expr->count - 1, out);
}

static Status
replace(RowCall *call, const Value *args, Value *out)
{
    Str text = out->text = args[0].text, old = args[1].text, with = args[2].text;
    size_t count = count_parts(text, old), at = 0;
    if (!count)
        return OK;
    char *start = NULL;
    TRY(row_text_begin(call, text.len - count * old.len + (uint128)count * with.len, &start));
    char *to = start;
    for (size_t found = 0; count--; at = found + old.len) {
        found = find(text, old, at);
        to = put(put(to, str_slice(text, at, found)), with);
    }
    to = put(to, str_slice(text, at, text.len));
    out->text = arena_text_end(call->arena, (size_t)(to - start));
    return OK;
}

static Status
pad(RowCall *call, const Value *args, Value *out)
{
    Str text = out->text = char_range(args[0].text, 0, args[1].integer), fill = args[2].text;
    size_t missing = (size_t)MAX(args[1].integer, 0) - utf8_length(text);
    size_t fill_length = utf8_length(fill);
    if (!missing)
        return OK;
    if (!fill_length)
        return row_undefined(call, args);
    char *start = NULL;
    TRY(row_text_begin(call, text.len + (uint128)(missing / fill_length + 1) * fill.len, &start));
    char *to = call->expr->variant == AT_END ? put(start, text) : start;
    for (; missing >= fill_length; missing -= fill_length)
        to = put(to, fill);
    to = put(to, str_slice(fill, 0, utf8_skip(fill, missing)));
    to = call->expr->variant == AT_END ? to : put(to, text);
    out->text = arena_text_end(call->arena, (size_t)(to - start));
    return OK;
}

static Status
position(RowCall *call, const Value *args, Value *out)
{
    size_t at = find(args[0].text, args[1].text, 0);
    out->integer = at == SIZE_MAX ? 0 : (int64_t)utf8_length(str_slice(args[0].text, 0, at)) + 1;
    return OK;
}

static Status
has_part(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text, part = args[1].text;
    out->boolean = call->expr->variant == AT_START ? str_starts_with(text, part)
                   : call->expr->variant == AT_END ? str_ends_with(text, part)
                                                   : find(text, part, 0) != SIZE_MAX;
    return OK;
}

static Status
split_part(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text, separator = args[1].text;
    int64_t number = args[2].integer;
    if (number < 0)
        number +=
            1 + (int64_t)(separator.len ? count_parts(text, separator) + 1 : utf8_length(text));
    if (!separator.len) {
        out->text = char_range(text, (int128)number - 1, number);
        return OK;
    }
    for (size_t start = 0; number > 0; number--) {
        size_t end = find(text, separator, start);
        if (number == 1)
            out->text = str_slice(text, start, MIN(end, text.len));
        if (end == SIZE_MAX)
            break;
        start = end + separator.len;
    }
    return OK;
}

static Status
repeat(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text;
    size_t times = text.len ? (size_t)MAX(args[1].integer, 0) : 0;
    char *to = NULL;
    TRY(row_text_begin(call, (uint128)times * text.len, &to));
    for (size_t i = 0; i < times; i++)
        to = put(to, text);
    out->text = arena_text_end(call->arena, times * text.len);
    return OK;
}

static Status
reverse(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text;
    char *to = arena_text_begin(call->arena, text.len);
    for (size_t at = 0; at < text.len;) {
        Str character = char_at(text, at);
        at += character.len;
        put(to + text.len - at, character);
    }
    out->text = arena_text_end(call->arena, text.len);
    return OK;
}

static Status
translate(RowCall *call, const Value *args, Value *out)
{
    Str text = args[0].text, from = args[1].text;
    char *start = arena_text_begin(call->arena, 4 * text.len), *to = start;
    for (size_t at = 0; at < text.len;) {
        Str character = char_at(text, at);
        at += character.len;
        size_t found = find(from, character, 0);
        if (found != SIZE_MAX)
            character = char_at(args[2].text,
                                utf8_skip(args[2].text, utf8_length(str_slice(from, 0, found))));
        to = put(to, character);
    }
    out->text = arena_text_end(call->arena, (size_t)(to - start));
    return OK;
}

static const Function functions[] = {
    {"||", "text... -> text", .row = concat},
    {"length len char_length", "text -> int", "The number of characters.", .row = length},
    {"upper ucase", "text -> text", "In upper case.", .row = change_case, .variant = CASE_UPPER},
    {"lower lcase", "text -> text", "In lower case.", .row = change_case, .variant = CASE_LOWER},
    {"initcap", "text -> text", "With only the first letter of each word in upper case.",
     .row = change_case, .variant = CASE_TITLE},
    {"casefold", "text -> text", "A form that is equal for texts that differ only in case.",
     .row = change_case, .variant = CASE_FOLD},
    {"trim", "text, characters text = ' ' -> text", "Without those characters at either end.",
     .row = trim, .variant = AT_START | AT_END},
    {"ltrim", "text, characters text = ' ' -> text", "Without those characters at the start.",
     .row = trim, .variant = AT_START},
    {"rtrim", "text, characters text = ' ' -> text", "Without those characters at the end.",
     .row = trim, .variant = AT_END},
    {"substr substring", "text, start int, length int? -> text",
     "A part. The first character is 1, and the last -1.", .row = substring},
    {"left", "text, count int -> text", "The first characters; if negative, all but so many.",
     .row = left},
    {"right", "text, count int -> text", "The last characters; if negative, all but so many.",
     .row = right},
    {"concat", "parts text... -> text", "The parts joined, leaving out NULLs.", .row = concat,
     .sees_nulls = true},
    {"concat_ws", "separator text, parts text... -> text",
     "The same, with a separator between them.", .row = concat_with, .sees_nulls = true},
    {"replace", "text, old text, new text -> text", "With every `old` replaced.", .row = replace},
    {"translate", "text, from text, to text -> text",
     "With each character of `from` replaced by that of `to`, or else removed.", .row = translate},
    {"lpad", "text, length int, fill text = ' ' -> text",
     "Filled at the start, or cut, to that length.", .row = pad, .variant = AT_START},
    {"rpad", "text, length int, fill text = ' ' -> text",
     "Filled at the end, or cut, to that length.", .row = pad, .variant = AT_END},
    {"strpos instr", "text, part text -> int", "Where the part first stands, or 0.",
     .row = position},
    {"position", "part text, text -> int", "The same; also `position(part IN text)`.",
     .rewrite = "strpos($2, $1)"},
    {"contains", "text, part text -> bool", "Whether it has the part.", .row = has_part},
    {"starts_with", "text, part text -> bool", "Whether it starts with the part.", .row = has_part,
     .variant = AT_START},
    {"ends_with", "text, part text -> bool", "Whether it ends with the part.", .row = has_part,
     .variant = AT_END},
    {"split_part", "text, separator text, number int -> text",
     "One piece, or empty text. The first is 1, and the last -1.", .row = split_part},
    {"repeat", "text, times int -> text", "The text, so many times.", .row = repeat},
    {"reverse", "text -> text", "The characters backwards.", .row = reverse},
    {0},
};

const FunctionFamily function_family_text = {"Text", functions};
