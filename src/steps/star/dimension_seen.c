/* The side table samovar_seen_DIMENSION, which says when each member was last seen. That tells a
 * late row from a change. A member is named by the id of its first version, so no collation
 * matters. One that has no row there takes the latest date of its versions, facts and children. */
#include "steps/star/dimension.h"

#include "db/sql.h"

#include <inttypes.h>

enum { SEEN_FORMAT = 1, WRITE_ROWS = 8192 };
enum { SEEN_MEMBER, SEEN_DATE, SEEN_VERSION };

static bool
has_side_table(const Dimension *dimension)
{
    return dimension->seen.columns.count > 0;
}

/* Checked before the columns are, since a newer format may have others. */
static Status
check_format(const StarTable *seen, Step *step, Db *db, Error *err)
{
    DbTable *stored = NULL;
    TRY(db_describe(db, step->arena, seen->name, &stored, err));
    if (!stored)
        return OK;
    Schema schema = {0};
    schema_add(step->arena, &schema, "format_version", TYPE_OF(TYPE_INT));
    Value format = {0};
    TRY(star_query_row(db,
                       arena_printf(step->arena, "SELECT MAX(%s) FROM %s",
                                    db_quoted(db, step->arena, "format_version"),
                                    db_quoted_table(db, step->arena, stored->name)),
                       &schema, &format, err));
    if (format.integer > SEEN_FORMAT)
        return error_set(err, ERR_RUN,
                         "%s has format %" PRId64 ", and this program knows only up to %d; "
                         "upgrade Samovar",
                         seen->shown, format.integer, SEEN_FORMAT);
    return OK;
}

Status
seen_open(Dimension *dimension, Error *err)
{
    const StarTable *table = &dimension->table;
    bool date_matters = dimension->has_history || dimension->overwrite.count || dimension->retire;
    if (dimension->valid_from < 0 || !date_matters)
        return OK;
    Step *step = table->step;
    StarTable *seen = &dimension->seen;
    seen->name = table->stored ? table->stored->name : table->name;
    seen->name.name = arena_printf(step->arena, "samovar_seen_%s", seen->name.name);
    seen->shown = db_name_shown(step->arena, seen->name);
    Type date = table->schema.items[dimension->valid_from].type;
    star_table_add(step->arena, seen, (StarColumn){"first_id", USE_ID, TYPE_OF(TYPE_INT), NULL});
    star_table_add(step->arena, seen, (StarColumn){"last_seen", USE_TRACKED, date, NULL});
    star_table_add(step->arena, seen,
                   (StarColumn){"format_version", USE_TRACKED, {TYPE_INT, 16, 0}, NULL});
    TRY(check_format(seen, step, table->db, err));
    if (table->created)
        TRY(db_drop_table(table->db, seen->name, err));
    TRY(star_table_open(seen, step, table->db, err));
    if (seen->schema.items[SEEN_DATE].type.kind != date.kind)
        return error_set(err, ERR_RUN,
                         "%s holds dates of another type than %s does; drop it, and it will be "
                         "rebuilt",
                         seen->shown, table->shown);
    return OK;
}

static Member *
member_of_id(const Dimension *dimension, const Column *ids, size_t row)
{
    uint32_t member = dimension_member_of(dimension, dimension_find(dimension, ids, row));
    return member == NO_MEMBER ? NULL : dimension_member(dimension, member);
}

static Status
take_sightings(void *context, Batch *rows, Error *err)
{
    Dimension *dimension = context;
    const Column *ids = batch_column(rows, SEEN_MEMBER), *dates = batch_column(rows, SEEN_DATE);
    dimension->seen_is_empty = false;
    for (size_t row = 0; row < rows->rows; row++) {
        Member *member = member_of_id(dimension, ids, row);
        if (!member)
            continue;
        member->seen_stored = true;
        if (!column_is_null(dates, row))
            member_see(dimension, member, stamp_get(dates, row));
    }
    return OK;
}

Status
seen_read(Dimension *dimension, Error *err)
{
    dimension->seen_is_empty = true;
    if (!has_side_table(dimension))
        return OK;
    /* If the dimension was emptied, its ids are about to mean other members. */
    if (!dimension->version_count)
        return dimension->seen.load && !dimension->seen.created
                   ? db_truncate(dimension->seen.db, dimension->seen.stored->name, err)
                   : OK;
    return star_table_read(&dimension->seen, "", take_sightings, dimension, err);
}

/* ---- Recovering ---- */

bool
seen_is_incomplete(const Dimension *dimension)
{
    for (uint32_t i = 0; has_side_table(dimension) && i < dimension->keys.count; i++)
        if (!dimension_member(dimension, i)->seen_stored)
            return true;
    return false;
}

static void
recover(const Dimension *dimension, const Column *ids, size_t row, Stamp date)
{
    Member *member = member_of_id(dimension, ids, row);
    if (member && !member->seen_stored)
        member_see(dimension, member, date);
}

static Status
take_fact_dates(void *context, Batch *rows, Error *err)
{
    const Column *ids = batch_column(rows, 0), *dates = batch_column(rows, 1);
    for (size_t row = 0; row < rows->rows; row++)
        if (!column_is_null(dates, row))
            recover(context, ids, row, stamp_get(dates, row));
    return OK;
}

Status
seen_recover_from_facts(Dimension *dimension, const StarTable *facts, int reference, int date,
                        Error *err)
{
    Arena arena = {0};
    Schema schema = {0};
    schema_add(&arena, &schema, facts->schema.items[reference].name, TYPE_OF(TYPE_INT));
    schema_add(&arena, &schema, facts->schema.items[date].name,
               dimension->table.schema.items[dimension->valid_from].type);
    const char *key = star_table_quoted(facts, &arena, reference);
    const char *sql = arena_printf(&arena, "SELECT %s, MAX(%s) FROM %s GROUP BY %s", key,
                                   star_table_quoted(facts, &arena, date),
                                   db_quoted_table(facts->db, &arena, facts->stored->name), key);
    Status status = star_query(facts->db, sql, &schema, take_fact_dates, dimension, err);
    arena_free(&arena);
    return error_context(err, status, "rebuilding %s from %s", dimension->seen.shown, facts->shown);
}

void
seen_recover_parents(const Dimension *child)
{
    const StarTable *table = &child->table;
    for (int i = 0; child->valid_from >= 0 && i < table->references.count; i++) {
        int column = table->references.items[i];
        const Dimension *parent = table->columns.items[column].parent;
        if (!seen_is_incomplete(parent) ||
            parent->table.schema.items[parent->valid_from].type.kind !=
                table->schema.items[child->valid_from].type.kind)
            continue;
        bool follows_parent = table->columns.items[column].use != USE_UNTRACKED;
        for (uint32_t number = 0; number < child->version_count; number++) {
            const Version *version = dimension_version(child, number);
            const Member *member = dimension_member(child, version->member);
            recover(parent, &child->values[column], number,
                    follows_parent && member->newest == number ? *member->last_seen
                                                               : *version->from);
        }
    }
}

/* ---- Writing ---- */

typedef struct {
    const Dimension *dimension;
    uint32_t next;
} MemberCursor;

static bool
needs_writing(const Member *member)
{
    return member->newest != NO_VERSION && (member->seen_changed || !member->seen_stored);
}

static Status
next_sightings(void *context, Arena *arena, Batch **rows, Error *err)
{
    MemberCursor *cursor = context;
    const Dimension *dimension = cursor->dimension;
    const Field *fields = dimension->seen.schema.items;
    Column *ids = column_new(arena, fields[SEEN_MEMBER].type, WRITE_ROWS);
    Column *dates = column_new_null(arena, fields[SEEN_DATE].type, WRITE_ROWS);
    size_t count = 0;
    for (; cursor->next < dimension->keys.count && count < WRITE_ROWS; cursor->next++) {
        const Member *member = dimension_member(dimension, cursor->next);
        if (!needs_writing(member))
            continue;
        ids->ints[count] = dimension_id(dimension, member_history(dimension, member).first);
        if (*member->last_seen != STAMP_MIN)
            column_put(dates, count, stamp_value(dates->type, *member->last_seen));
        count++;
    }
    *rows = NULL;
    if (!count)
        return OK;
    *rows = batch_new(arena, count, dimension->seen.schema.count);
    batch_set(*rows, SEEN_MEMBER, ids);
    batch_set(*rows, SEEN_DATE, dates);
    batch_set(*rows, SEEN_VERSION,
              column_new_constant(arena, fields[SEEN_VERSION].type, count,
                                  (Value){.integer = SEEN_FORMAT}));
    return OK;
}

Status
seen_write(Dimension *dimension, Error *err)
{
    const StarTable *seen = &dimension->seen;
    MemberCursor cursor = {dimension, 0};
    while (cursor.next < dimension->keys.count &&
           !needs_writing(dimension_member(dimension, cursor.next)))
        cursor.next++;
    if (!seen->load || cursor.next == dimension->keys.count)
        return OK;
    if (!dimension->seen_is_empty) {
        IntList by = {(int[]){SEEN_MEMBER}, 1}, changed = {(int[]){SEEN_DATE, SEEN_VERSION}, 2};
        return star_table_merge(seen, &by, &changed, true, next_sightings, &cursor, err);
    }
    Arena arena = {0};
    Status status = OK;
    for (; status == OK && cursor.next < dimension->keys.count; arena_reset(&arena)) {
        Batch *rows = NULL;
        status = next_sightings(&cursor, &arena, &rows, err);
        if (status == OK && rows)
            status = star_table_append(seen, rows, err);
    }
    arena_free(&arena);
    return status == OK ? db_load_finish(seen->load, err) : status;
}
