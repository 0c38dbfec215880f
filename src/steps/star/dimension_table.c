/* A dimension's table and history view in the database. */
#include "steps/star/dimension.h"

#include "db/sql.h"

#include <inttypes.h>

enum { WRITE_ROWS = 8192, EARLY_ROWS = 4 * WRITE_ROWS };

/* ---- The history view ---- */

/* "LEAD(column) OVER (...)": that column of the member's next version. */
static void
add_next(const Dimension *dimension, Arena *arena, Buf *sql, int column)
{
    const StarTable *table = &dimension->table;
    buf_printf(sql, "LEAD(%s) OVER (PARTITION BY ", star_table_quoted(table, arena, column));
    for (int i = 0; i < table->key.count; i++)
        buf_printf(sql, "%s%s", i ? ", " : "",
                   star_table_quoted(table, arena, table->key.items[i]));
    buf_add_text(sql, " ORDER BY ");
    if (dimension->valid_from >= 0)
        buf_printf(sql, "%s, ", star_table_quoted(table, arena, dimension->valid_from));
    buf_printf(sql, "%s)", star_table_quoted(table, arena, table->id));
}

static const char *
history_query(const Dimension *dimension, Arena *arena)
{
    const StarTable *table = &dimension->table;
    Buf sql = {0};
    buf_add_text(&sql, "SELECT d.*");
    bool dated = dimension->valid_from >= 0;
    if (dated && db_table_find(table->stored, "valid_from") < 0)
        buf_printf(&sql, ", %s AS valid_from",
                   star_table_quoted(table, arena, dimension->valid_from));
    if (dated && db_table_find(table->stored, "valid_to") < 0) {
        buf_add_text(&sql, ", ");
        if (dimension->valid_to >= 0)
            buf_add_text(&sql, star_table_quoted(table, arena, dimension->valid_to));
        else
            add_next(dimension, arena, &sql, dimension->valid_from);
        buf_add_text(&sql, " AS valid_to");
    }
    if (db_table_find(table->stored, "is_current") < 0) {
        buf_add_text(&sql, ", (");
        if (dimension->valid_to >= 0)
            buf_add_text(&sql, star_table_quoted(table, arena, dimension->valid_to));
        else
            add_next(dimension, arena, &sql, table->id);
        buf_add_text(&sql, " IS NULL) AS is_current");
    }
    buf_printf(&sql, " FROM %s d", db_quoted_table(table->db, arena, table->stored->name));
    return buf_finish(&sql, arena);
}

static Status
ensure_history_view(const Dimension *dimension, Error *err)
{
    const StarTable *table = &dimension->table;
    Arena *arena = table->step->arena;
    DbName name = table->stored->name;
    name.name = arena_printf(arena, "%s_history", name.name);
    const char *view = db_quoted_table(table->db, arena, name);
    if (table->created) {
        TRY(db_define(table->db, arena_printf(arena, "DROP VIEW IF EXISTS %s", view), err));
    } else {
        DbTable *existing = NULL;
        TRY(db_describe(table->db, arena, name, &existing, err));
        if (existing)
            return OK;
    }
    return db_define(
        table->db,
        arena_printf(arena, "CREATE VIEW %s AS %s", view, history_query(dimension, arena)), err);
}

Status
dimension_open(Dimension *dimension, Step *step, Db *db, Error *err)
{
    StarTable *table = &dimension->table;
    table->is_dimension = true;
    TRY(star_table_open(table, step, db, err));
    values_open(dimension);
    dimension->next_id = 1;
    dimension->keys.is_seldom_searched = true;
    if (dimension->valid_from >= 0) {
        const Field *date = &table->schema.items[dimension->valid_from];
        TypeKind kind = date->type.kind;
        if (kind != TYPE_INT && kind != TYPE_DATE && kind < TYPE_TIMESTAMP)
            return error_set(err, ERR_USAGE,
                             "%s.%s dates the versions, so it must be a date, a timestamp or an "
                             "integer, not %s",
                             table->shown, date->name, TYPE_NAME(date->type));
    }
    if (table->load && (dimension->has_history || dimension->valid_from >= 0))
        TRY(error_context(err, ensure_history_view(dimension, err), "creating the view %s_history",
                          table->shown));
    return seen_open(dimension, err);
}

/* ---- Reading ---- */

static Status
take_versions(void *context, Batch *rows, Error *err)
{
    Dimension *dimension = context;
    const Column *ids = batch_column(rows, dimension->table.id);
    uint32_t count = dimension->version_count;
    int64_t last = count ? dimension_id(dimension, count - 1) : INT64_MIN;
    for (size_t row = 0; row < rows->rows; last = ids->ints[row++])
        if (column_is_null(ids, row) || ids->ints[row] <= last || ids->ints[row] > INT64_MAX / 2)
            return error_set(err, ERR_RUN,
                             "its surrogate key %s is NULL, repeated or too large in some rows; "
                             "give each row a number of its own",
                             dimension->table.columns.items[dimension->table.id].name);
    dimension_add_stored(dimension, rows);
    values_forget_written(dimension);
    TRY(values_keep(dimension, rows->arena, err));
    return dimension_charge(dimension, err);
}

Status
dimension_read(Dimension *dimension, Error *err)
{
    const StarTable *table = &dimension->table;
    Arena arena = {0};
    const char *order =
        arena_printf(&arena, "ORDER BY %s", star_table_quoted(table, &arena, table->id));
    Status status = star_table_read(table, order, take_versions, dimension, err);
    arena_free(&arena);
    return status == OK ? seen_read(dimension, err) : status;
}

/* ---- Writing ---- */

typedef struct {
    Dimension *dimension;
    uint32_t next, end;
} VersionCursor;

static Status
next_changed(void *context, Arena *arena, Batch **rows, Error *err)
{
    VersionCursor *cursor = context;
    Dimension *dimension = cursor->dimension;
    uint32_t *pick = RAW_ARRAY(arena, uint32_t, WRITE_ROWS);
    size_t count = 0;
    for (; cursor->next < cursor->end && count < WRITE_ROWS; cursor->next++) {
        Version *version = dimension_version(dimension, cursor->next);
        if (version->changed)
            pick[count++] = cursor->next;
        version->changed = false;
    }
    *rows = count ? batch_new(arena, count, dimension->table.columns.count) : NULL;
    if (count)
        values_fill(dimension, pick, *rows);
    return OK;
}

static Status
update_versions(Dimension *dimension, Arena *arena, Error *err)
{
    VersionCursor cursor = {dimension, 0, dimension->written_count};
    while (cursor.next < cursor.end && !dimension_version(dimension, cursor.next)->changed)
        cursor.next++;
    if (cursor.next == cursor.end)
        return OK;
    IntList by = {0}, changed = {0};
    *LIST_ADD(arena, &by) = dimension->table.id;
    for (int i = 0; i < dimension->table.columns.count; i++) {
        ColumnUse use = dimension->table.columns.items[i].use;
        if (use == USE_OVERWRITE || use == USE_VALID_TO || use == USE_CURRENT)
            *LIST_ADD(arena, &changed) = i;
    }
    return star_table_merge(&dimension->table, &by, &changed, false, next_changed, &cursor, err);
}

static Status
append_versions(Dimension *dimension, Error *err)
{
    Arena arena = {0};
    Status status = OK;
    for (; status == OK && dimension->written_count < dimension->version_count;
         arena_reset(&arena)) {
        Batch *rows = NULL;
        if ((status = values_unwritten(dimension, WRITE_ROWS, &arena, &rows, err)) != OK)
            break;
        for (size_t row = 0; row < rows->rows; row++)
            dimension_version(dimension, dimension->written_count++)->changed = false;
        dimension->has_unfinished_load = dimension->table.load != NULL;
        status = star_table_append(&dimension->table, rows, err);
    }
    arena_free(&arena);
    values_forget_written(dimension);
    return status;
}

Status
dimension_end_batch(Dimension *dimension, Arena *arena, Error *err)
{
    TRY(values_keep(dimension, arena, err));
    /* A new table has no foreign keys, so the database can take final rows while more are made. */
    if (dimension->table.created && !dimension_needs_settling(dimension) &&
        dimension->version_count - dimension->written_count >= EARLY_ROWS)
        TRY(append_versions(dimension, err));
    return dimension_charge(dimension, err);
}

Status
dimension_write(Dimension *dimension, Error *err)
{
    if (dimension->touched.len) {
        dimension_settle(dimension);
        /* First, so that a unique index on the current rows is never broken. */
        Arena arena = {0};
        Status status = update_versions(dimension, &arena, err);
        arena_free(&arena);
        TRY(status);
    }
    TRY(append_versions(dimension, err));
    if (!dimension->has_unfinished_load)
        return OK;
    dimension->has_unfinished_load = false;
    return error_context(err, db_load_finish(dimension->table.load, err), "writing %s",
                         dimension->table.shown);
}

static void
add_count(Buf *text, int64_t count, const char *what)
{
    if (count)
        buf_printf(text, ", %" PRId64 " %s", count, what);
}

void
dimension_note(const Dimension *dimension)
{
    Buf text = {0};
    buf_printf(&text, "%s: %" PRId64 " new member%s", dimension->table.shown,
               dimension->new_members, dimension->new_members == 1 ? "" : "s");
    add_count(&text, dimension->new_versions,
              dimension->new_versions == 1 ? "new version" : "new versions");
    add_count(&text, dimension->late_versions,
              "from late rows (earlier facts keep their versions)");
    add_count(&text, dimension->overwrites, "overwritten");
    add_count(&text, dimension->retirements, "retired");
    step_note(dimension->table.step, "%s", buf_text(&text));
    buf_free(&text);
}
