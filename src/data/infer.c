/* Tries each value under every reading that is still possible, and rules out those that fail. */
#include "data/infer.h"

#include "data/calendar.h"
#include "data/number.h"
#include "data/reading.h"
#include "data/scan.h"
#include "data/spelling.h"

#include <float.h>

/* For Inference.refused. */
enum { NOT_BOOL = 1, NOT_DAY_FIRST = 2, NOT_MONTH_FIRST = 4, NOT_ANY = 7 };
/* For Inference.seen. */
enum {
    SEEN_DATE = 1,
    SEEN_NO_DATE = 2,
    SEEN_TIME = 4,
    SEEN_ZONE = 8,
    SEEN_NO_ZONE = 16,
    SEEN_TWO_ORDERS = 32,
    SEEN_TWO_MARKS = 64,
    SEEN_POINT = 128
};

enum { LONGEST_NUMBER = 96 };

static const char mark_choice[] = "`decimal_mark:` or `group_mark:`";
static const char order_choice[] = "`format: day-first` or `format: month-first`";

static inline size_t
skip_digits(Str text, size_t at)
{
    while (at < text.len && char_is_digit(text.ptr[at]))
        at++;
    return at;
}

static void
keep_example(Inference *inference, Str text)
{
    if (!inference->example[0])
        memcpy(inference->example, text.ptr, MIN(text.len, sizeof inference->example - 1));
}

/* The group mark that `text` has besides a point and a comma, or NUL. */
static char
other_group_mark(Str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == '\'' || text.ptr[i] == ' ' || text.ptr[i] & 0x80)
            return text.ptr[i] == '\'' ? '\'' : ' ';
    return '\0';
}

static void
merge_numbers(InferNumbers *into, const InferNumbers *other)
{
    into->refused |= other->refused || (into->group_mark && other->group_mark &&
                                        into->group_mark != other->group_mark);
    into->group_mark = into->group_mark ? into->group_mark : other->group_mark;
    into->exponent |= other->exponent;
    into->past_int64 |= other->past_int64;
    into->past_double |= other->past_double;
    into->whole_digits = MAX(into->whole_digits, other->whole_digits);
    into->scale = MAX(into->scale, other->scale);
}

static void
observe_number(InferNumbers *numbers, Str text, char decimal_mark)
{
    char room[LONGEST_NUMBER], group_mark = other_group_mark(text);
    if (!group_mark)
        group_mark = decimal_mark == '.' ? ',' : '.';
    Marks marks = {{&decimal_mark, 1}, {&group_mark, 1}};
    Str plain;
    Numeral numeral;
    int64_t integer;
    if (numbers->refused || text.len > sizeof room ||
        !spelling_respell_number(text, &marks, room, &plain) || !numeral_scan(plain, &numeral) ||
        !spelling_is_quantity(plain, &numeral)) {
        numbers->refused = true;
        return;
    }
    merge_numbers(numbers, &(InferNumbers){
                               .group_mark = plain.len < text.len ? group_mark : '\0',
                               .exponent = numeral.has_exponent,
                               .past_int64 = numeral.whole.len > 18 && !int_parse(plain, &integer),
                               .past_double = (plain.len > 15 || numeral.has_exponent) &&
                                              !spelling_fits_double(plain, &numeral),
                               .whole_digits = (int)numeral.whole.len,
                               .scale = (int)numeral.fraction.len});
}

/* 24:00 is no time of day, and an offset can carry an instant past the year 9999. */
static bool
reading_is_in_range(const Reading *reading)
{
    return reading->has_date ? seconds_in_range(reading->local.seconds - reading->offset)
                             : reading->local.seconds < SECONDS_PER_DAY;
}

static void
observe_time(Inference *inference, Str text)
{
    Reading readings[2], *found = NULL;
    bool is_year_first = text.len > 4 && text.ptr[4] == '-' && skip_digits(text, 0) == 4;
    for (int i = 0; i < 2 && !(found && is_year_first); i++) {
        uint32_t flag = i ? NOT_MONTH_FIRST : NOT_DAY_FIRST;
        if (inference->refused & flag ||
            reading_parse(text, i ? ORDER_MONTH_FIRST : ORDER_DAY_FIRST, false, zone_utc(),
                          &readings[i]) ||
            !reading_is_in_range(&readings[i])) {
            inference->refused |= flag;
            continue;
        }
        if (found && found->local.seconds != readings[i].local.seconds) {
            inference->seen |= SEEN_TWO_ORDERS;
            keep_example(inference, text);
        }
        found = &readings[i];
    }
    if (found)
        inference->seen |= (found->has_date ? SEEN_DATE : SEEN_NO_DATE) |
                           (found->has_time ? SEEN_TIME : 0) |
                           (found->has_offset || found->region ? SEEN_ZONE : SEEN_NO_ZONE);
}

/* Bare digits are a number or a code, even where they would make a date. */
static void
observe_digits(Inference *inference, Str digits)
{
    InferNumbers numbers = {.whole_digits = (int)MIN(digits.len, LONGEST_NUMBER)};
    if (digits.len > DBL_DIG || digits.ptr[0] == '0')
        observe_number(&numbers, digits, '.');
    merge_numbers(&inference->point, &numbers);
    merge_numbers(&inference->comma, &numbers);
    inference->refused = NOT_ANY;
}

bool
infer_is_text(const Inference *inference)
{
    return inference->refused == NOT_ANY && inference->point.refused && inference->comma.refused;
}

static void
observe_any(Inference *inference, Str text)
{
    text = str_trim(text);
    inference->count += text.len > 0;
    if (!text.len || infer_is_text(inference))
        return;
    Str rest = text;
    if (scan_while(&rest, char_is_digit).len == text.len) {
        observe_digits(inference, text);
        return;
    }
    /* Y, N, T and F may as well be codes, and NO is Norway. */
    if (!str_equal_nocase(text, STR("true")) && !str_equal_nocase(text, STR("false")))
        inference->refused |= NOT_BOOL;
    observe_number(&inference->point, text, '.');
    observe_number(&inference->comma, text, ',');
    if (!inference->point.refused && !inference->comma.refused) {
        bool has_point = memchr(text.ptr, '.', text.len);
        if (has_point || memchr(text.ptr, ',', text.len)) {
            inference->seen |= SEEN_TWO_MARKS | (has_point ? SEEN_POINT : 0);
            keep_example(inference, text);
        }
    }
    observe_time(inference, text);
}

static inline int
two_digits(const char *at)
{
    return (at[0] - '0') * 10 + (at[1] - '0');
}

/* Whether it is such as -12.5, and no longer on either side than one seen in a column of numbers.
 */
static inline bool
is_usual_number(const Inference *inference, Str text)
{
    size_t sign = text.ptr[0] == '-', point = skip_digits(text, sign), whole = point - sign;
    if (text.len > DBL_DIG || !whole || (whole > 1 && text.ptr[sign] == '0') ||
        whole > (size_t)inference->point.whole_digits)
        return false;
    if (point == text.len)
        return inference->comma.refused || whole <= (size_t)inference->comma.whole_digits;
    size_t scale = text.len - point - 1;
    return inference->comma.refused && text.ptr[point] == '.' && scale &&
           scale <= (size_t)inference->point.scale && skip_digits(text, point + 1) == text.len;
}

/* Whether it is such as 2024-01-31, in a column that has had dates with no zone. */
static inline bool
is_usual_date(const Inference *inference, Str text)
{
    const char *at = text.ptr;
    const uint32_t needed = SEEN_DATE | SEEN_NO_ZONE;
    if (text.len != 10 || (inference->seen & needed) != needed || !inference->point.refused ||
        !inference->comma.refused || at[4] != '-' || at[7] != '-' || skip_digits(text, 0) != 4 ||
        skip_digits(text, 5) != 7 || skip_digits(text, 8) != 10)
        return false;
    return civil_is_valid(
        (Civil){two_digits(at) * 100 + two_digits(at + 2), two_digits(at + 5), two_digits(at + 8)});
}

size_t
infer_observe_all(Inference *inference, const Str *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Str text = texts[i];
        /* Most values tell nothing new. */
        if (text.len &&
            (inference->refused == NOT_ANY ? is_usual_number : is_usual_date)(inference, text)) {
            inference->count++;
            continue;
        }
        observe_any(inference, text);
        if (infer_is_text(inference))
            return i;
    }
    return count;
}

void
infer_observe(Inference *inference, Str text)
{
    infer_observe_all(inference, &text, 1);
}

void
infer_merge(Inference *into, const Inference *other)
{
    into->count += other->count;
    into->refused |= other->refused;
    into->seen |= other->seen;
    merge_numbers(&into->point, &other->point);
    merge_numbers(&into->comma, &other->comma);
    keep_example(into, str_of(other->example));
}

static Inferred
number_result(const InferNumbers *numbers, bool decimal_comma)
{
    enum { USUAL_DIGITS = 18, SPARE_DIGITS = 3 };
    static const char *const marks[128] = {[','] = ",", ['.'] = ".", [' '] = " ", ['\''] = "'"};
    Inferred result = {.format = {.decimal_mark = decimal_comma ? "," : NULL,
                                  .group_mark = marks[(int)numbers->group_mark]}};
    int digits = numbers->whole_digits + numbers->scale;
    /* 555 123 456 is more likely a telephone's number than an amount, and 192.168.100.200 an
     * address. */
    bool is_code = !numbers->scale && (numbers->group_mark == ' ' ||
                                       (numbers->group_mark == '.' && numbers->whole_digits > 9));
    if ((numbers->exponent && numbers->past_double) || is_code)
        return (Inferred){TYPE_OF(TYPE_TEXT)};
    if (numbers->exponent)
        result.type = TYPE_OF(TYPE_DOUBLE);
    else if (!numbers->scale && !numbers->past_int64)
        result.type = TYPE_OF(TYPE_INT);
    else if (digits <= DECIMAL_MAX_DIGITS)
        result.type = (Type){
            TYPE_DECIMAL, digits + SPARE_DIGITS <= USUAL_DIGITS ? USUAL_DIGITS : DECIMAL_MAX_DIGITS,
            numbers->scale};
    else
        return (Inferred){TYPE_OF(TYPE_TEXT)};
    return result;
}

static Inferred
doubtful(Arena *arena, const Inference *inference, Type family)
{
    const char *choice = type_is_number(family) ? mark_choice : order_choice;
    return (Inferred){
        TYPE_OF(TYPE_TEXT),
        .doubt = arena_printf(arena, "'%s' can be read in two ways; declare the type, with %s",
                              SHOW(str_of(inference->example)), choice),
        .doubted = family};
}

/* Every value suits both choices of marks, as 1.234 and 1,234 do. */
static Inferred
two_way_number_result(Arena *arena, const Inference *inference, char separator)
{
    bool has_point = inference->seen & SEEN_POINT, has_comma = inference->comma.scale > 0;
    if (!(inference->seen & SEEN_TWO_MARKS) || (!has_comma && separator != ';'))
        return number_result(&inference->point, false);
    if (!has_point && separator == ';')
        return number_result(&inference->comma, true);
    return doubtful(arena, inference, TYPE_OF(TYPE_DOUBLE));
}

static Inferred
time_result(Arena *arena, const Inference *inference)
{
    uint32_t seen = inference->seen, refused = inference->refused;
    Inferred result = {TYPE_OF(TYPE_TEXT)};
    if ((seen & SEEN_ZONE && seen & (SEEN_NO_ZONE | SEEN_NO_DATE)) ||
        (seen & SEEN_DATE && seen & SEEN_NO_DATE))
        return result;
    if (refused & (NOT_DAY_FIRST | NOT_MONTH_FIRST))
        result.format.mask = refused & NOT_DAY_FIRST ? "month-first" : "day-first";
    else if (seen & SEEN_TWO_ORDERS)
        return doubtful(arena, inference, TYPE_OF(TYPE_DATE));
    result.type.kind = seen & SEEN_NO_DATE ? TYPE_TIME
                       : seen & SEEN_ZONE  ? TYPE_INSTANT
                       : seen & SEEN_TIME  ? TYPE_TIMESTAMP
                                           : TYPE_DATE;
    return result;
}

Inferred
infer_result(Arena *arena, const Inference *inference, char separator)
{
    const InferNumbers *point = &inference->point, *comma = &inference->comma;
    if (!inference->count || infer_is_text(inference))
        return (Inferred){TYPE_OF(TYPE_TEXT)};
    if (!(inference->refused & NOT_BOOL))
        return (Inferred){TYPE_OF(TYPE_BOOL)};
    if (!point->refused && !comma->refused)
        return two_way_number_result(arena, inference, separator);
    if (!point->refused || !comma->refused)
        return number_result(point->refused ? comma : point, point->refused);
    return time_result(arena, inference);
}

Inferred
infer_result_marked(Arena *arena, const Inference *inference, char separator, char preferred)
{
    Inference marked = *inference;
    if (preferred && marked.seen & SEEN_TWO_MARKS && !marked.point.refused && !marked.comma.refused)
        (preferred == ',' ? &marked.point : &marked.comma)->refused = true;
    return infer_result(arena, &marked, separator);
}

void
infer_files_add(InferFiles *files, const Inference *file, const Inferred *own, char separator)
{
    if (!file->count)
        return;
    files->several_separators |= files->plain.count && files->separator != separator;
    files->separator = separator;
    files->in_doubt |= own->doubt != NULL;
    Inference plain = *file;
    plain.point = own->format.decimal_mark ? file->comma : file->point;
    plain.point.group_mark = '\0';
    plain.point.refused |= own->type.kind == TYPE_TEXT && !own->doubt;
    plain.comma.refused = true;
    plain.seen &= ~(uint32_t)(SEEN_TWO_ORDERS | SEEN_TWO_MARKS);
    if (type_is_temporal(own->type))
        plain.refused = NOT_BOOL;
    if (!own->doubt)
        plain.example[0] = '\0';
    infer_merge(&files->plain, &plain);
}

bool
infer_files_differ(Arena *arena, const InferFiles *files, const Inferred *together)
{
    return (files->several_separators || (together->type.kind == TYPE_TEXT && !together->doubt)) &&
           infer_result(arena, &files->plain, 0).type.kind != TYPE_TEXT;
}

Inferred
infer_files_result(Arena *arena, const InferFiles *files)
{
    Inferred result = infer_result(arena, &files->plain, 0);
    if (!files->in_doubt)
        return result;
    return doubtful(arena, &files->plain, result.type);
}

bool
infer_is_same_family(Type a, Type b)
{
    return (type_is_number(a) && type_is_number(b)) || (type_is_temporal(a) && type_is_temporal(b));
}
