/* Time zones, from the system's tzdata. A zone is read once and then shared by all threads. Offsets
 * are seconds east of UTC; `local` is a wall-clock time in seconds, counted as if it were UTC. */
#pragma once

#include "data/type.h"

typedef struct Zone Zone;

enum { MOST_OFFSET_HOURS = 18 }; /* of an offset in text */

/* `name` is a region (Asia/Tokyo), an offset (+09:00, -0800, GMT+9), a common abbreviation (UTC,
 * JST, PDT), "local" for the process's own zone, or NULL for UTC. The zone lasts as long as the
 * process. Thread-safe, and cheap when repeated. ERR_USAGE for an unknown name. */
MUST_USE Status zone_find(const char *name, const Zone **zone, Error *err);
/* The name of the process's own zone, or "local" if it has none. */
const char *zone_local_name(Arena *arena);
const Zone *zone_utc(void);
const char *zone_name(const Zone *zone);
/* Whether its offset never changes. */
bool zone_is_fixed(const Zone *zone);

typedef struct {
    int offset;
    bool daylight;
    char abbreviation[11];
} ZoneState;

/* What holds at an instant, in seconds since 1970. */
const ZoneState *zone_state(const Zone *zone, int64_t seconds);

static inline int
zone_offset(const Zone *zone, int64_t seconds)
{
    return zone_state(zone, seconds)->offset;
}

/* What to make of a wall-clock time that a change of the clocks skipped or repeated. By default a
 * skipped time moves forward by the length of the gap, and a repeated one is the earlier. */
typedef enum {
    ZONE_DEFAULT = 0,
    ZONE_GAP_FAILS = 1,
    ZONE_OVERLAP_LATER = 2,
    ZONE_OVERLAP_FAILS = 4
} ZoneRules;

/* The instant of a wall-clock time. False only where `rules`, a sum of ZoneRules, says to fail. */
bool zone_to_instant(const Zone *zone, int64_t local, unsigned rules, int64_t *seconds);

/* Reads an offset at the start of `text`: Z, +09, +0900, +09:00, GMT-8 or an abbreviation such as
 * JST. Returns the bytes read, or 0. An abbreviation that `zone` uses means what it does there: CST
 * is China's time in Shanghai. */
size_t zone_scan_offset_in(const Zone *zone, Str text, int *offset);
