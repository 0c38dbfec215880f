/* A dimension, held in memory during a load. A *member* is a natural key; a *version* is a row of
 * the table. Both are numbered from 0, versions in the order of their surrogate keys.
 *
 * dimension.c decides which version a row means. history.c keeps the members and versions, and
 * dimension_values.c their values. dimension_table.c reads and writes the table, and
 * dimension_seen.c the dates on which members were last seen. Nothing here is thread-safe. */
#pragma once

#include "base/key_table.h"
#include "data/spool.h"
#include "steps/star/table.h"

/* A date, timestamp or integer, as one number that keeps their order. Undated rows all have 0. */
typedef int128 Stamp;
#define STAMP_MAX ((Stamp)1 << 120)
#define STAMP_MIN (-STAMP_MAX)

static inline Stamp
stamp_get(const Column *dates, size_t row)
{
    if (dates->type.kind < TYPE_TIMESTAMP)
        return dates->ints[row];
    return (Stamp)dates->moments[row].seconds * ((int64_t)1 << 32) + dates->moments[row].nanos;
}

/* STAMP_MAX gives NULL. */
Value stamp_value(Type type, Stamp stamp);

/* In place of a member or a version: the reference is NULL, or names no row of the dimension. */
#define NO_MEMBER UINT32_MAX
#define NO_VERSION UINT32_MAX

typedef struct {
    union { /* the key of its tracked values: see version_tracked */
        char bytes[8];
        const char *longer; /* a 32-bit length, then the bytes */
    } tracked;
    uint32_t member;
    uint8_t tracked_bytes; /* more than fit: the key is `longer` */
    bool retired;          /* its valid_to is the day on which its member went missing */
    bool changed;          /* since it was written */
    Stamp from[];          /* one, in a dated dimension: see version_from */
} Version;

/* A member's versions. */
typedef struct {
    uint32_t *versions; /* by date, then id */
    uint32_t count;
    uint32_t first;       /* the one with the lowest id, by which the side table knows it */
    uint32_t overwritten; /* the one that holds the latest values of overwrite columns */
} History;

typedef struct {
    uint32_t newest;  /* NO_VERSION while it has none */
    uint32_t history; /* 1 + its place in Dimension.histories; 0 while it has at most one version */
    /* The newest version's tracked values, if they fit and it may be reused. Most rows repeat them,
     * and so touch no other memory. */
    char digest[22];
    uint8_t digest_bytes;
    bool has_digest : 1;
    bool present : 1; /* in this feed */
    bool touched : 1; /* is listed in Dimension.touched */
    bool seen_stored : 1, seen_changed : 1;
    Stamp last_seen[]; /* likewise */
} Member;

/* Where a new version's fixed values are: in a row of a batch, or with no batch, in the version
 * numbered `row`. */
typedef struct {
    Batch *rows;
    uint32_t row;
} VersionSource;

struct Dimension {
    StarTable table;
    StarTable seen; /* the side table; it has no columns if the dimension needs none */
    int valid_from, valid_to, current; /* columns, or -1 */
    IntList overwrite;
    IntList tracked_references;
    bool has_history, reuse, retire;

    /* From dimension_read on. Members, versions and listed numbers are arrays in the buffers. */
    KeyTable keys;
    Buf member_array, version_array, histories;
    Buf stored_ids; /* of the versions that were read; later ones count on from `next_id` */
    int64_t next_id;
    Buf touched; /* members whose ranges, flags or overwritten values are yet to be settled */
    uint32_t version_count, stored_count, written_count;
    bool has_unfinished_load;
    KeyTable ties; /* versions that share a member and a date, by those and their tracked values */
    Buf tie_versions, tie_key;
    Arena arena;
    size_t charged_bytes;
    bool seen_is_empty;
    Stamp feed_date; /* the latest in this feed; STAMP_MIN while it is empty */

    /* dimension_values.c */
    IntList held, fixed; /* columns; the id and valid_from are neither */
    Column *values;      /* by column. A held one has a row for each version */
    size_t value_capacity;
    Spool *pieces;    /* the fixed columns of versions before `spooled_count` */
    Buf piece_starts; /* each piece's first version */
    uint32_t spooled_count;
    Buf sources; /* a VersionSource for each version from there on */

    int64_t new_members, new_versions, late_versions, overwrites, retirements;
};

/* The rows of one batch, as one role of a dimension sees them. */
typedef struct RoleRows RoleRows;
struct RoleRows {
    Dimension *dimension;
    Batch *rows;
    const Str *keys, *tracked;
    const uint8_t *keyless; /* may be NULL */
    const Column *dates;    /* NULL if the dimension is undated */
    RoleRows **parents;     /* by column; NULL except for references */
    uint32_t *members, *versions;
};

/* What follows each member and version. Undated ones do without it, which saves a third. */
static inline size_t
dimension_date_bytes(const Dimension *dimension)
{
    return dimension->valid_from < 0 ? 0 : sizeof(Stamp);
}

static inline Member *
dimension_member(const Dimension *dimension, uint32_t member)
{
    return (Member *)(void *)(dimension->member_array.data +
                              member * (sizeof(Member) + dimension_date_bytes(dimension)));
}

static inline Version *
dimension_version(const Dimension *dimension, uint32_t version)
{
    return (Version *)(void *)(dimension->version_array.data +
                               version * (sizeof(Version) + dimension_date_bytes(dimension)));
}

static inline Stamp
member_last_seen(const Dimension *dimension, const Member *member)
{
    return dimension->valid_from < 0 ? 0 : *member->last_seen;
}

static inline Stamp
version_from(const Dimension *dimension, uint32_t version)
{
    return dimension->valid_from < 0 ? 0 : *dimension_version(dimension, version)->from;
}

/* Moves the member's last sighting on to `date`, if that is later, and says whether it was. */
static inline bool
member_see(const Dimension *dimension, Member *member, Stamp date)
{
    bool is_later = dimension->valid_from >= 0 && date > *member->last_seen;
    if (is_later)
        *member->last_seen = date;
    return is_later;
}

static inline History
member_history(const Dimension *dimension, const Member *member)
{
    if (member->history)
        return ((const History *)(void *)dimension->histories.data)[member->history - 1];
    uint32_t only = member->newest;
    return (History){(uint32_t *)&member->newest, only != NO_VERSION, only, only};
}

/* A version's surrogate key. */
static inline int64_t
dimension_id(const Dimension *dimension, uint32_t version)
{
    if (version < dimension->stored_count)
        return ((const int64_t *)(void *)dimension->stored_ids.data)[version];
    return dimension->next_id + (version - dimension->stored_count);
}

/* Whether a version may change after it is made. */
static inline bool
dimension_needs_settling(const Dimension *dimension)
{
    return dimension->valid_to >= 0 || dimension->current >= 0 || dimension->overwrite.count;
}

static inline uint32_t
dimension_member_of(const Dimension *dimension, uint32_t version)
{
    return version == NO_VERSION ? NO_MEMBER : dimension_version(dimension, version)->member;
}

/* ---- dimension.c ---- */

/* Fills role->versions[row], adding versions as needed. Its parents' must be filled. `hint` is the
 * version that the row's fact was loaded with, or NO_VERSION. */
void dimension_resolve(RoleRows *role, size_t row, uint32_t hint);
/* The latest date on which a member was seen or retired, or STAMP_MIN. */
Stamp dimension_latest(const Dimension *dimension);
/* Ends, at `date`, the members that were last seen before it and are not in this feed. */
void dimension_retire_absent(Dimension *dimension, Stamp date);
/* Brings valid_to, the current flag and overwritten values of touched members up to date. */
void dimension_settle(Dimension *dimension);

/* ---- history.c ---- */

/* The version that a row of a column of surrogate keys names. */
uint32_t dimension_find(const Dimension *dimension, const Column *ids, size_t row);
/* The surrogate keys of versions, and member numbers, as columns. */
Column *dimension_keys(const Dimension *dimension, Arena *arena, const uint32_t *versions,
                       size_t rows);
Column *member_column(Arena *arena, const uint32_t *members, size_t rows);
/* Stored rows, with the references in their key turned into member numbers. */
Batch *stored_rows_by_member(const StarTable *table, Batch *rows);

/* Fills role->members, adding members that have no version yet. */
void dimension_find_members(RoleRows *role);
/* Takes in rows of the table, which come in the order of their ids. */
void dimension_add_stored(Dimension *dimension, Batch *rows);

/* Charges the budget with what it has grown by. */
MUST_USE Status dimension_charge(Dimension *dimension, Error *err);
/* Frees what it holds in memory, and keeps the counts. */
void dimension_release(Dimension *dimension);

/* ---- dimension_values.c ---- */

void values_open(Dimension *dimension);
/* Makes room in the held columns for more versions. */
void values_grow(Dimension *dimension);
/* Copies the fixed values of the new versions, before the batches in `sources` go. */
MUST_USE Status values_keep(Dimension *dimension, Arena *arena, Error *err);
/* Once all versions are written: drops the fixed values, if nothing can need them again. */
void values_forget_written(Dimension *dimension);
/* Sets every column of `rows` but the fixed ones. `versions` is borrowed. */
void values_fill(const Dimension *dimension, const uint32_t *versions, Batch *rows);
/* About `wanted` rows for the table, from version `written_count` on. */
MUST_USE Status values_unwritten(const Dimension *dimension, size_t wanted, Arena *arena,
                                 Batch **rows, Error *err);
size_t values_size_bytes(const Dimension *dimension);
void values_release(Dimension *dimension);

/* ---- dimension_table.c ---- */

/* Opens the table, its side table and its history view, creating those that are missing. */
MUST_USE Status dimension_open(Dimension *dimension, Step *step, Db *db, Error *err);
/* Reads the versions and the side table. Its parents must have been read. */
MUST_USE Status dimension_read(Dimension *dimension, Error *err);
/* After the rows of a batch are resolved, and while it lasts. */
MUST_USE Status dimension_end_batch(Dimension *dimension, Arena *arena, Error *err);
/* Writes the versions that are new or changed. It may be called many times. */
MUST_USE Status dimension_write(Dimension *dimension, Error *err);
void dimension_note(const Dimension *dimension);

/* ---- dimension_seen.c ---- */

MUST_USE Status seen_open(Dimension *dimension, Error *err);
MUST_USE Status seen_read(Dimension *dimension, Error *err);
MUST_USE Status seen_write(Dimension *dimension, Error *err);
/* Whether the side table lacks members, as when another tool filled the dimension. These two
 * then find those members' dates in a fact table, and in the dimensions that refer to them. */
bool seen_is_incomplete(const Dimension *dimension);
MUST_USE Status seen_recover_from_facts(Dimension *dimension, const StarTable *facts, int reference,
                                        int date, Error *err);
void seen_recover_parents(const Dimension *child);
