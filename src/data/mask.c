/* What the syntaxes of date masks share: their settings, and the printer. */
#include "data/mask.h"

#include "data/digits.h"
#include "data/number.h"

static Status
read_default_date(const char *text, Civil *date, Error *err)
{
    Reading reading = {0};
    if (text && (reading_parse(str_of(text), ORDER_UNKNOWN, false, zone_utc(), &reading) ||
                 !reading.has_date))
        return error_set(err, ERR_USAGE, "default_date '%s' is not a date such as 2024-01-31",
                         SHOW(str_of(text)));
    *date = civil_from_days(floor_div(reading.local.seconds, SECONDS_PER_DAY));
    return OK;
}

Status
mask_compile(Arena *arena, MaskSyntax syntax, Str pattern, const Format *format, DateMask *mask,
             Error *err)
{
    *mask = (DateMask){.syntax = syntax, .lenient = format->lenient};
    TRY(zone_find(format->timezone, &mask->zone, err));
    TRY(language_find(arena, format->locale, &mask->language, err));
    TRY(read_default_date(format->default_date, &mask->default_date, err));
    TRY((syntax == SYNTAX_STRFTIME ? strftime_compile : java_date_compile)(arena, pattern, mask,
                                                                           err));
    mask->text_bytes = CALENDAR_TEXT_BYTES;
    for (int i = 0; i < mask->items.count; i++) {
        const MaskItem *item = &mask->items.items[i];
        mask->text_bytes += item->kind == ITEM_LITERAL    ? 1
                            : mask_has_number_at(mask, i) ? (size_t)item->width + 21
                                                          : LANGUAGE_NAME_BYTES;
    }
    return OK;
}

void
mask_add_literal(Arena *arena, DateMask *mask, char literal)
{
    *LIST_ADD(arena, &mask->items) = (MaskItem){ITEM_LITERAL, .literal = literal};
}

int
mask_scan_name(const DateMask *mask, const MaskItem *item, Str *text)
{
    if (item->kind == ITEM_MONTH_NAME)
        return language_scan_name(mask->language, NAMES_MONTH, NAMES_MONTH_ALONE_SHORT, text);
    if (item->kind == ITEM_WEEKDAY_NAME)
        return language_scan_name(mask->language, NAMES_WEEKDAY, NAMES_WEEKDAY_SHORT, text);
    return language_scan_name(mask->language, item->names, item->names, text);
}

Fault
mask_parse(const DateMask *mask, Str text, Reading *reading)
{
    *reading = (Reading){0};
    return (mask->syntax == SYNTAX_STRFTIME ? strftime_parse : java_date_parse)(mask, text,
                                                                                reading);
}

enum { FIRST_GREGORIAN_DAY = -141427, JULIAN_MARCH_OF_YEAR_0 = -719470 };

int64_t
hybrid_days_from_civil(int year, int month, int day)
{
    int64_t gregorian = days_from_civil(year, month, day);
    if (gregorian >= FIRST_GREGORIAN_DAY)
        return gregorian;
    int64_t years = year - (month <= 2), months = (month + 9) % 12;
    return JULIAN_MARCH_OF_YEAR_0 + floor_div(years * 1461, 4) + (153 * months + 2) / 5 + day - 1;
}

static Civil
hybrid_civil_from_days(int64_t days)
{
    if (days >= FIRST_GREGORIAN_DAY)
        return civil_from_days(days);
    int64_t quarters = 4 * (days - JULIAN_MARCH_OF_YEAR_0) + 3;
    int in_year = (int)floor_mod(quarters, 1461) / 4, months = (5 * in_year + 2) / 153;
    return (Civil){(int)floor_div(quarters, 1461) + (months >= 10), (months + 2) % 12 + 1,
                   in_year - (153 * months + 2) / 5 + 1};
}

/* The moment being printed. */
typedef struct {
    const DateMask *mask;
    Moment local;
    const ZoneState *zone;
    int64_t days;
    Civil date;
    int hour, seconds; /* of the day */
} Subject;

static int64_t
month_start(const Subject *subject, int year, int month)
{
    return subject->mask->syntax == SYNTAX_STRFTIME ? days_from_civil(year, month, 1)
                                                    : hybrid_days_from_civil(year, month, 1);
}

/* The week within a year or month, where days before its week 1 are in week 0. */
static int64_t
week_within(const Subject *subject, int year, int month, int first_weekday, int min_days)
{
    int64_t start = week_one_start(month_start(subject, year, month), first_weekday, min_days);
    return floor_div(subject->days - start, 7) + 1;
}

static Week
week_of(const Subject *subject)
{
    const DateMask *mask = subject->mask;
    Week week = {.year = subject->date.year + 2};
    while (week.week < 1)
        week.week = (int)week_within(subject, --week.year, 1, mask->first_weekday, mask->min_days);
    return week;
}

static int64_t
calendar_number(const Subject *subject, MaskItemKind kind)
{
    const DateMask *mask = subject->mask;
    Civil date = subject->date;
    switch (kind) {
    case ITEM_YEAR:
        return date.year;
    case ITEM_MONTH:
    case ITEM_MONTH_NAME:
        return date.month;
    case ITEM_DAY:
        return date.day;
    case ITEM_SHORT_YEAR:
        return date.year % 100;
    case ITEM_CENTURY:
        return date.year / 100;
    case ITEM_DAY_OF_YEAR:
        return subject->days - month_start(subject, date.year, 1) + 1;
    case ITEM_WEEKDAY_0:
        return days_weekday(subject->days) % 7;
    case ITEM_WEEKDAY_IN_MONTH:
        return (subject->days - month_start(subject, date.year, date.month)) / 7 + 1;
    case ITEM_WEEK:
        return week_of(subject).week;
    case ITEM_WEEK_YEAR:
        return week_of(subject).year;
    case ITEM_SHORT_WEEK_YEAR:
        return week_of(subject).year % 100;
    case ITEM_WEEK_OF_MONTH:
        return week_within(subject, date.year, date.month, mask->first_weekday, mask->min_days);
    case ITEM_SUNDAY_WEEK:
    case ITEM_MONDAY_WEEK:
        return week_within(subject, date.year, 1, kind == ITEM_SUNDAY_WEEK ? 7 : 1, 7);
    case ITEM_ERA:
        return date.year > 0 ? 2 : 1;
    default:
        return days_weekday(subject->days);
    }
}

/* For a name, its place in its list, from 1. */
static int64_t
item_number(const Subject *subject, MaskItemKind kind)
{
    int64_t epoch = subject->local.seconds - subject->zone->offset;
    switch (kind) {
    case ITEM_HOUR:
        return subject->hour;
    case ITEM_MINUTE:
        return subject->seconds / 60 % 60;
    case ITEM_SECOND:
        return subject->seconds % 60;
    case ITEM_MILLIS:
        return subject->local.nanos / 1000000;
    case ITEM_HOUR_1_TO_24:
        return subject->hour ? subject->hour : 24;
    case ITEM_HOUR_0_TO_11:
        return subject->hour % 12;
    case ITEM_HOUR_1_TO_12:
        return (subject->hour + 11) % 12 + 1;
    case ITEM_AM_PM:
        return subject->hour / 12 + 1;
    case ITEM_EPOCH_SECONDS:
        return epoch;
    case ITEM_EPOCH_MILLIS:
        return epoch * 1000 + subject->local.nanos / 1000000;
    default:
        return calendar_number(subject, kind);
    }
}

static char *
print_number(char *to, int64_t number, const MaskItem *item)
{
    uint64_t magnitude = digits_write_sign(&to, number);
    if (item->pad == '0' && item->width <= 8 && magnitude < digit_powers[item->width])
        return digits_write_fixed(to, (uint32_t)magnitude, item->width);
    for (int width = item->width; item->pad && width > 1; width--)
        if (width > 20 || magnitude < digit_powers[width - 1])
            *to++ = item->pad;
    return digits_write(to, magnitude);
}

static char *
print_fraction(char *to, int64_t nanos, int width)
{
    if (width > 9)
        memset(to, '0', (size_t)width);
    *to = (char)('0' + nanos / 100000000);
    digits_write_fixed(to + 1, (uint32_t)(nanos % 100000000), 8);
    return to + width;
}

static char *
print_offset(char *to, int offset, const MaskItem *item)
{
    if (!offset && item->kind == ITEM_ISO_OFFSET)
        return mempcpy(to, "Z", 1);
    unsigned seconds = (unsigned)(offset < 0 ? -offset : offset);
    unsigned parts[] = {seconds / 60 % 60, seconds % 60};
    *to = offset < 0 ? '-' : '+';
    to = digits_write_two(to + 1, seconds / 3600);
    for (int i = 0; i < item->width / 2; i++) {
        *to = ':';
        to = digits_write_two(to + (item->width > 2), parts[i]);
    }
    return to;
}

static char *
print_name(char *to, Str name, const MaskItem *item)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        *to++ = item->lower ? char_lower(c) : item->upper && char_is_alpha(c) ? (char)(c & ~32) : c;
    }
    return to;
}

static char *
print_item(char *to, const Subject *subject, const MaskItem *item)
{
    if (item->kind == ITEM_LITERAL)
        return mempcpy(to, &item->literal, 1);
    if (item->kind == ITEM_FRACTION)
        return print_fraction(to, subject->local.nanos, item->width);
    if (item->kind == ITEM_ZONE_NAME)
        return print_name(to, str_of(subject->zone->abbreviation), item);
    if (item->kind >= ITEM_OFFSET)
        return print_offset(to, subject->zone->offset, item);
    int64_t number = item_number(subject, item->kind);
    if (item->kind >= ITEM_MONTH_NAME)
        return print_name(to, subject->mask->language->names[item->names][number - 1], item);
    return print_number(to, number, item);
}

static Subject
subject_of(const DateMask *mask, Moment local, const ZoneState *zone)
{
    Subject subject = {mask, local, zone, .days = floor_div(local.seconds, SECONDS_PER_DAY)};
    subject.date = mask->syntax == SYNTAX_STRFTIME ? civil_from_days(subject.days)
                                                   : hybrid_civil_from_days(subject.days);
    subject.seconds = (int)(local.seconds - subject.days * SECONDS_PER_DAY);
    subject.hour = subject.seconds / 3600;
    return subject;
}

int64_t
mask_number(const DateMask *mask, MaskItemKind kind, Moment local)
{
    Subject subject = subject_of(mask, local, zone_state(zone_utc(), 0));
    return item_number(&subject, kind);
}

char *
mask_print(const DateMask *mask, int first_item, char *to, Moment local, const ZoneState *zone)
{
    Subject subject = subject_of(mask, local, zone);
    for (int i = first_item; i < mask->items.count; i++)
        to = print_item(to, &subject, &mask->items.items[i]);
    return to;
}
