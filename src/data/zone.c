/* Finds zones by name, and converts between instants and wall-clock times. */
#include "data/zone.h"

#include "base/buf.h"
#include "base/file.h"
#include "data/calendar.h"
#include "data/digits.h"
#include "data/scan.h"
#include "data/zone_table.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Time from 1901 to 2446 is cut into slices of half a year, each of which knows its first period.
 */
enum { SLICE_BITS = 24, SLICE_COUNT = 1024 };
#define SLICES_START ((int64_t)INT32_MIN)

struct Zone {
    const char *name;
    ZoneTable table;
    const int *first_period; /* of each slice; NULL if there is only one period */
    const Zone *next;
};

const Zone *
zone_utc(void)
{
    static const ZonePeriod always = {INT64_MIN, {.abbreviation = "UTC"}};
    static const Zone utc = {"UTC", {{(ZonePeriod *)&always, 1}, INT64_MAX}};
    return &utc;
}

const char *
zone_name(const Zone *zone)
{
    return zone->name;
}

bool
zone_is_fixed(const Zone *zone)
{
    return !zone->first_period;
}

static int
period_from(const ZoneTable *table, int period, int64_t seconds)
{
    while (period + 1 < table->periods.count && table->periods.items[period + 1].start <= seconds)
        period++;
    return period;
}

const ZoneState *
zone_state(const Zone *zone, int64_t seconds)
{
    const ZoneTable *table = &zone->table;
    if (zone_is_fixed(zone))
        return &table->periods.items[0].state;
    if (seconds > table->cycle_start)
        seconds = table->cycle_start + (seconds - table->cycle_start) % ZONE_CYCLE_SECONDS;
    int period = 0;
    if (seconds >= SLICES_START)
        period = zone->first_period[MIN(((uint64_t)seconds - (uint64_t)SLICES_START) >> SLICE_BITS,
                                        SLICE_COUNT - 1)];
    return &table->periods.items[period_from(table, period, seconds)].state;
}

bool
zone_to_instant(const Zone *zone, int64_t local, unsigned rules, int64_t *seconds)
{
    int before = zone_offset(zone, local - SECONDS_PER_DAY);
    int after = zone_offset(zone, local + SECONDS_PER_DAY);
    *seconds = local - before;
    if (before == after)
        return true;
    bool before_holds = zone_offset(zone, local - before) == before;
    bool after_holds = zone_offset(zone, local - after) == after;
    if (after_holds && (!before_holds || rules & ZONE_OVERLAP_LATER))
        *seconds = local - after;
    if (before_holds != after_holds)
        return true;
    return !(rules & (before_holds ? ZONE_OVERLAP_FAILS : ZONE_GAP_FAILS));
}

static const struct {
    const char *name;
    int minutes;
} abbreviations[] = {
    {"Z", 0},      {"UT", 0},     {"UTC", 0},     {"GMT", 0},     {"WET", 0},    {"WEST", 60},
    {"BST", 60},   {"CET", 60},   {"CEST", 120},  {"MET", 60},    {"MEST", 120}, {"MEZ", 60},
    {"MESZ", 120}, {"WAT", 60},   {"EET", 120},   {"EEST", 180},  {"SAST", 120}, {"CAT", 120},
    {"EAT", 180},  {"MSK", 180},  {"PKT", 300},   {"IST", 330},   {"ICT", 420},  {"WIB", 420},
    {"HKT", 480},  {"SGT", 480},  {"AWST", 480},  {"JST", 540},   {"KST", 540},  {"ACST", 570},
    {"ACDT", 630}, {"AEST", 600}, {"AEDT", 660},  {"NZST", 720},  {"NZDT", 780}, {"BRST", -120},
    {"BRT", -180}, {"ART", -180}, {"NDT", -150},  {"NST", -210},  {"ADT", -180}, {"AST", -240},
    {"EDT", -240}, {"EST", -300}, {"CDT", -300},  {"CST", -360},  {"MDT", -360}, {"MST", -420},
    {"PDT", -420}, {"PST", -480}, {"AKDT", -480}, {"AKST", -540}, {"HST", -600},
};

/* +9, +09, +930, +0930, +09:30 or +09:30:15. */
static bool
scan_signed_offset(Str *text, int *offset)
{
    Str rest = *text;
    bool negative = scan_sign(&rest);
    int64_t hours, minutes = 0, seconds = 0;
    int count = rest.len < text->len ? digits_take(&rest, 4, &hours) : 0;
    if (!count)
        return false;
    if (count > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (scan_char(&rest, ':')) {
        if (digits_take(&rest, 2, &minutes) != 2 ||
            (scan_char(&rest, ':') && digits_take(&rest, 2, &seconds) != 2))
            return false;
    }
    if (hours > MOST_OFFSET_HOURS || minutes > 59 || seconds > 59)
        return false;
    *offset = (int)(hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1);
    *text = rest;
    return true;
}

/* With abbreviations in their usual meanings. */
static size_t
scan_offset(Str text, int *offset)
{
    Str rest = text, word = scan_while(&rest, char_is_alpha);
    if (!word.len)
        return scan_signed_offset(&rest, offset) ? text.len - rest.len : 0;
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++) {
        if (!str_equal_nocase(word, str_of(abbreviations[i].name)))
            continue;
        *offset = abbreviations[i].minutes * 60;
        if (!*offset && word.len > 1)
            scan_signed_offset(&rest, offset);
        return text.len - rest.len;
    }
    return 0;
}

size_t
zone_scan_offset_in(const Zone *zone, Str text, int *offset)
{
    enum { RECENT_PERIODS = 2 };
    Str rest = text, word = scan_while(&rest, char_is_alpha);
    size_t used = scan_offset(text, offset);
    int count = zone->table.periods.count;
    for (int i = MAX(count - RECENT_PERIODS, 0); i < count && word.len && used <= word.len; i++) {
        const ZoneState *state = &zone->table.periods.items[i].state;
        if (str_equal_nocase(word, str_of(state->abbreviation))) {
            *offset = state->offset;
            return word.len;
        }
    }
    return used;
}

static bool
read_file(Arena *arena, const char *path, ZoneTable *table)
{
    Arena scratch = {0};
    Str content;
    Error ignored; /* the caller says that the zone is unknown */
    bool found = file_slurp(&scratch, path, &content, &ignored) == OK &&
                 zone_table_from_file(arena, content, table);
    arena_free(&scratch);
    return found;
}

static bool
read_named(Arena *arena, const char *name, ZoneTable *table)
{
    const char *folder = getenv("TZDIR");
    Buf path = {0};
    buf_printf(&path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    bool found =
        char_is_alpha(name[0]) && !strchr(name, '.') && read_file(arena, buf_text(&path), table);
    buf_free(&path);
    return found;
}

static bool
read_offset(Arena *arena, const char *name, ZoneTable *table)
{
    int offset;
    if (!*name || scan_offset(str_of(name), &offset) != strlen(name))
        return false;
    zone_table_fixed(arena, offset, str_of(name), table);
    return true;
}

static bool
read_local(Arena *arena, ZoneTable *table)
{
    const char *name = getenv("TZ");
    if (!name && access("/etc/localtime", F_OK) == 0)
        name = "/etc/localtime";
    if (!name || !*name)
        return read_offset(arena, "UTC", table);
    name += *name == ':';
    if (*name == '/')
        return read_file(arena, name, table);
    return read_named(arena, name, table) || zone_table_from_rule(arena, str_of(name), table) ||
           read_offset(arena, name, table);
}

static Zone *
zone_read(Arena *arena, const char *name)
{
    ZoneTable table;
    if (text_equal(name, "local")
            ? !read_local(arena, &table)
            : !read_named(arena, name, &table) && !read_offset(arena, name, &table))
        return NULL;
    Zone *zone = NEW(arena, Zone);
    *zone = (Zone){arena_text(arena, str_of(name)), table};
    if (table.periods.count > 1) {
        int *first = RAW_ARRAY(arena, int, SLICE_COUNT), period = 0;
        for (int64_t slice = 0; slice < SLICE_COUNT; slice++)
            first[slice] = period =
                period_from(&table, period, SLICES_START + (slice << SLICE_BITS));
        zone->first_period = first;
    }
    return zone;
}

Status
zone_find(const char *name, const Zone **zone, Error *err)
{
    /* Zones that were read stay for the life of the process, and never change. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arena;
    static const Zone *known;

    *zone = zone_utc();
    if (!name || text_equal_nocase(name, "UTC"))
        return OK;
    pthread_mutex_lock(&lock);
    const Zone *found = known;
    while (found && !text_equal(found->name, name))
        found = found->next;
    Zone *added = found ? NULL : zone_read(&arena, name);
    if (added) {
        added->next = known;
        found = known = added;
    }
    pthread_mutex_unlock(&lock);
    if (!found)
        return error_set(
            err, ERR_USAGE,
            "unknown time zone '%s'; give a region such as Asia/Tokyo, or an offset "
            "such as +09:00",
            SHOW(str_of(text_equal(name, "local") && getenv("TZ") ? getenv("TZ") : name)));
    *zone = found;
    return OK;
}

const char *
zone_local_name(Arena *arena)
{
    enum { LINK_BYTES = 256 };
    const char *name = getenv("TZ");
    if (name && *name)
        return name + (*name == ':');
    char *link = arena_zalloc(arena, LINK_BYTES + 1);
    name = readlink("/etc/localtime", link, LINK_BYTES) > 0 ? strstr(link, "zoneinfo/") : NULL;
    return name ? name + strlen("zoneinfo/") : "local";
}
