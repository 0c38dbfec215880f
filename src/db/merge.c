/* Merges a staging table into its target with one UPDATE, one INSERT and perhaps one DELETE. In
 * their text the target is `t` and the staging table `s`. No statement names a temporary table
 * twice, which MySQL forbids. */
#include "db/merge.h"

#include "data/cast.h"
#include "db/census.h"
#include "db/driver.h"
#include "db/merge_held.h"
#include "db/merge_rows.h"
#include "db/phrase.h"

#include <inttypes.h>

struct DbMerge {
    Db *db;
    Arena *arena;
    DbMergeSpec spec;
    Schema numbered;  /* spec.from, then the rank */
    DbTable *staging; /* has those columns, in that order */
    DbLoad *load;
    IntList loaded, updated; /* of the staging table's columns */
    const char *target_sql, *rank_sql;
    const char *part_sql; /* stands for the staging table while a refused row is sought */
    HeldRows *held;       /* if set, the staging table is yet to be made, and may never be */
    DbMergeCounts by_row; /* when there is no staging table */
};

/* MySQL can merge on all of a table's unique keys, in one statement of its own. */
static bool
merges_natively(const DbMerge *merge)
{
    return merge->db->driver->dialect.update_by_join &&
           (merge->spec.any_unique_key || merge->spec.assignments.count);
}

static bool
key_is_only_unique_one(const DbMergeSpec *spec)
{
    const DbTable *target = spec->target;
    int shared = 0;
    for (int i = 0; i < spec->key.count; i++)
        for (int j = 0; j < target->primary_key.count; j++)
            shared += db_table_find(target, spec->from->items[spec->key.items[i]].name) ==
                      target->primary_key.items[j];
    return !target->unique_keys.count && shared == spec->key.count &&
           shared == target->primary_key.count;
}

/* MySQL's own merge would change rows that some other key matches, and miss those of ours. */
static Status
check_native_key(const DbMerge *merge, Error *err)
{
    const DbMergeSpec *spec = &merge->spec;
    if (spec->any_unique_key && !merges_natively(merge))
        return error_set(err, ERR_USAGE, "only MySQL can merge on any unique key");
    if (merges_natively(merge) && !spec->any_unique_key && !key_is_only_unique_one(spec))
        return error_set(
            err, ERR_USAGE,
            "MySQL makes assignments where any unique key matches, so the key must be "
            "the primary key of %s and its only unique one; or say 'any_unique_key: true'",
            db_name_shown(merge->arena, spec->target->name));
    return OK;
}

static Status
default_key(DbMerge *merge, Error *err)
{
    DbMergeSpec *spec = &merge->spec;
    const DbTable *target = spec->target;
    if (spec->assignments.count && db_is_row_by_row(merge->db))
        return error_set(err, ERR_USAGE, "%s takes no assignments in a merge",
                         merge->db->driver->name);
    if (spec->key.count ||
        (spec->any_unique_key && (target->primary_key.count || target->unique_keys.count)))
        return OK;
    if (!target->primary_key.count)
        return error_set(err, ERR_USAGE, "a merge needs a key, and table %s has no primary key",
                         db_name_shown(merge->arena, target->name));
    for (int i = 0; i < target->primary_key.count; i++)
        TRY(schema_require(spec->from, target->columns.items[target->primary_key.items[i]].name,
                           LIST_ADD(merge->arena, &spec->key), err));
    return OK;
}

static void
choose_columns(DbMerge *merge)
{
    const DbMergeSpec *spec = &merge->spec;
    bool *fixed = NEW_ARRAY(merge->arena, bool, spec->from->count);
    for (int i = 0; i < spec->key.count; i++)
        fixed[spec->key.items[i]] = true;
    for (int i = 0; i < spec->keep.count; i++)
        fixed[spec->keep.items[i]] = true;
    for (int i = 0; i < spec->from->count; i++) {
        *LIST_ADD(merge->arena, &merge->loaded) = i;
        if (!fixed[i])
            *LIST_ADD(merge->arena, &merge->updated) = i;
    }
}

/* The target's columns for the fields, as a load into the target would match them. */
static Status
staging_shape(DbMerge *merge, DbTable *shape, Error *err)
{
    DbLoad *direct;
    TRY(db_load_open(merge->db, merge->spec.target, merge->spec.from, &direct, err));
    for (int i = 0; i < direct->columns.count; i++)
        *LIST_ADD(merge->arena, &shape->columns) =
            merge->spec.target->columns.items[direct->columns.items[i]];
    db_load_close(direct);
    return OK;
}

/* Makes the table that `merge->staging` describes. */
static Status
create_staging(DbMerge *merge, Error *err)
{
    const DbTable *shape = merge->staging;
    TRY(db_create_staging(merge->db, merge->arena, shape, &merge->staging, err));
    /* So that the load's check names the row. */
    for (int i = 0; i < shape->columns.count; i++)
        merge->staging->columns.items[i].not_null = shape->columns.items[i].not_null;
    return OK;
}

Status
db_merge_open(Db *db, Arena *arena, const DbMergeSpec *spec, DbMerge **opened, Error *err)
{
    DbMerge *merge = *opened = NEW(arena, DbMerge);
    *merge = (DbMerge){.db = db,
                       .arena = arena,
                       .spec = *spec,
                       .numbered = schema_copy(arena, spec->from),
                       .target_sql = db_quoted_table(db, arena, spec->target->name)};
    const char *rank = schema_free_name(arena, spec->from, "samovar_rank");
    schema_add(arena, &merge->numbered, rank, TYPE_OF(TYPE_INT));
    merge->rank_sql = db_quoted(db, arena, rank);
    TRY(default_key(merge, err));
    TRY(check_native_key(merge, err));
    choose_columns(merge);
    if (db_is_row_by_row(db))
        return row_merge_open(db, arena, &merge->spec, &merge->updated, &merge->by_row,
                              &merge->load, err);

    DbTable *shape = merge->staging = NEW(arena, DbTable);
    *shape = (DbTable){spec->target->name, .joined_on = merge->spec.key};
    TRY(staging_shape(merge, shape, err));
    *LIST_ADD(arena, &shape->columns) = (DbColumn){.name = rank, .type = TYPE_OF(TYPE_INT)};
    bool holds = !spec->assignments.count && !spec->delete_missing && !spec->delete_matching &&
                 census_can_compare(db, shape, &merge->spec.key);
    if (!holds)
        TRY(create_staging(merge, err));
    TRY(db_load_open(db, merge->staging, &merge->numbered, &merge->load, err));
    merge->held = holds ? held_rows_new(merge->load) : NULL;
    return OK;
}

DbLoad *
db_merge_load(const DbMerge *merge)
{
    return merge->load;
}

Batch *
db_merge_number(const Batch *batch, int64_t first)
{
    Column *ranks = column_new(batch->arena, TYPE_OF(TYPE_INT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        ranks->ints[row] = first + (int64_t)row;
    Batch *numbered = batch_extend(batch, 1);
    batch_set(numbered, batch->count, ranks);
    return numbered;
}

static const char *
column_list(const DbMerge *merge, const char *alias, const IntList *columns)
{
    Buf sql = {0};
    db_sql_columns(merge->db, &sql, alias, merge->staging, columns);
    return buf_finish(&sql, merge->arena);
}

static const char *
column_sql(const DbMerge *merge, int column)
{
    return db_quoted(merge->db, merge->arena, merge->staging->columns.items[column].name);
}

static const char *
staging_sql(const DbMerge *merge)
{
    return merge->part_sql ? merge->part_sql
                           : db_quoted_table(merge->db, merge->arena, merge->staging->name);
}

/* The first staged row, `s`, that the clauses give, as "id = 7". NULL if there is none. */
static Status
describe_row(const DbMerge *merge, const char *clauses, const char **text, Error *err)
{
    const IntList *columns = merge->spec.key.count ? &merge->spec.key : &merge->loaded;
    const char *sql = arena_printf(merge->arena, "SELECT %s FROM %s AS s%s LIMIT 1",
                                   column_list(merge, "s", columns), staging_sql(merge), clauses);
    Batch *rows;
    TRY(db_query_all(merge->db, merge->arena, sql, NULL, NULL, &rows, err));
    Buf shown = {0};
    for (int i = 0; rows->rows && i < columns->count; i++) {
        const Column *column = batch_column(rows, i);
        Value value = column_get(column, 0);
        buf_printf(&shown, "%s%s = %s", i ? ", " : "",
                   merge->staging->columns.items[columns->items[i]].name,
                   value.null ? "NULL" : SHOW(value_to_text(merge->arena, column->type, value)));
    }
    *text = rows->rows ? buf_finish(&shown, merge->arena) : NULL;
    return OK;
}

static Status
refuse_equal_keys(const DbMerge *merge, const char *clauses, Error *err)
{
    const char *row = NULL;
    TRY(describe_row(merge, clauses, &row, err));
    if (!row)
        return OK;
    return error_set(err, ERR_RUN,
                     "the row with %s: that key is repeated, or %s takes keys as equal that "
                     "differ, as in letter case (if "
                     "the source only respelt one, sync with --delete). Nothing was committed",
                     row, db_name_shown(merge->arena, merge->spec.target->name));
}

static Status
has_rows(const DbMerge *merge, const char *clauses, bool *found, Error *err)
{
    const char *sql =
        arena_printf(merge->arena, "SELECT 1 FROM %s %s LIMIT 1", staging_sql(merge), clauses);
    Batch *rows;
    TRY(db_query_all(merge->db, merge->arena, sql, NULL, NULL, &rows, err));
    *found = rows->rows > 0;
    return OK;
}

/* Leaves each key's last row, ranked as its first. */
static Status
drop_duplicates(DbMerge *merge, Error *err)
{
    const char *key = column_list(merge, NULL, &merge->spec.key), *rank = merge->rank_sql;
    const char *repeated = arena_printf(merge->arena, " GROUP BY %s HAVING count(*) > 1", key);
    if (merge->spec.distinct_keys)
        return refuse_equal_keys(merge, repeated, err);
    bool any;
    TRY(has_rows(merge, repeated, &any, err));
    if (!any)
        return OK;
    DbTable *latest;
    merge->staging->joined_on = merge->spec.key;
    TRY(db_create_staging(merge->db, merge->arena, merge->staging, &latest, err));
    const char *columns = column_list(merge, NULL, &merge->loaded);
    TRY(db_executef(merge->db, err,
                    "INSERT INTO %s SELECT %s, samovar_first FROM (SELECT %s, %s, "
                    "min(%s) OVER (PARTITION BY %s) AS samovar_first, "
                    "max(%s) OVER (PARTITION BY %s) AS samovar_last FROM %s) AS s "
                    "WHERE %s = samovar_last",
                    db_quoted_table(merge->db, merge->arena, latest->name), columns, columns, rank,
                    rank, key, rank, key, staging_sql(merge), rank));
    merge->staging = latest;
    return OK;
}

/* Plain equality wherever no NULL was loaded, since some databases join on nothing else quickly. */
static Status
key_condition(DbMerge *merge, const char **condition, Error *err)
{
    Buf sql = {0};
    Status st = OK;
    for (int i = 0; i < merge->spec.key.count && st == OK; i++) {
        int column = merge->spec.key.items[i];
        const char *name = column_sql(merge, column);
        bool nulls = false;
        st = has_rows(merge, arena_printf(merge->arena, "WHERE %s IS NULL", name), &nulls, err);
        buf_add_text(&sql, i ? " AND " : "");
        if (nulls && merge->db->driver->dialect.joins_nulls_by_array)
            buf_printf(&sql, "ARRAY[t.%s] = ARRAY[s.%s]", name, name);
        else if (nulls)
            db_sql_same(merge->db, &sql, "t", "s", merge->staging->columns.items[column].name);
        else
            buf_printf(&sql, "t.%s = s.%s", name, name);
    }
    *condition = buf_finish(&sql, merge->arena);
    return st;
}

static void
add_same_bytes(const DbMerge *merge, Buf *sql, int column)
{
    const DbDialect *dialect = &merge->db->driver->dialect;
    const char *name = column_sql(merge, column);
    buf_printf(sql, "%st.%s%s %s %ss.%s%s", dialect->before_exact, name, dialect->after_exact,
               dialect->null_safe_equal, dialect->before_exact, name, dialect->after_exact);
}

/* That keys which the database takes as equal are spelt alike too. NULL if they must be. */
static const char *
same_spelling(const DbMerge *merge)
{
    Buf sql = {0};
    for (int i = 0; merge->db->driver->dialect.before_exact && i < merge->spec.key.count; i++) {
        const DbColumn *column = &merge->staging->columns.items[merge->spec.key.items[i]];
        if (column->type.kind != TYPE_TEXT || db_column_is_exact(merge->db, column))
            continue;
        buf_add_text(&sql, sql.len ? " AND " : "");
        add_same_bytes(merge, &sql, merge->spec.key.items[i]);
    }
    return sql.len ? buf_finish(&sql, merge->arena) : NULL;
}

/* Under a collation, equal values may still differ. Unless the database can compare their bytes,
 * every row then counts as changed. */
static const char *
changed_condition(const DbMerge *merge)
{
    Buf sql = {0};
    for (int i = 0; i < merge->updated.count; i++) {
        const DbColumn *column = &merge->staging->columns.items[merge->updated.items[i]];
        buf_add_text(&sql, i ? " AND " : "NOT (");
        if (merge->db->driver->dialect.before_exact && type_is_stored_as_text(column->type) &&
            column->type.kind != TYPE_BINARY)
            add_same_bytes(merge, &sql, merge->updated.items[i]);
        else if (column->collation)
            buf_add_text(&sql, "1 = 0");
        else
            db_sql_same(merge->db, &sql, "t", "s", column->name);
    }
    buf_add_char(&sql, ')');
    return buf_finish(&sql, merge->arena);
}

static void
add_overwrites(const DbMerge *merge, Buf *sql)
{
    for (int i = 0; i < merge->updated.count; i++) {
        const char *name = column_sql(merge, merge->updated.items[i]);
        buf_printf(sql, "%s%s%s = s.%s", i ? ", " : " SET ",
                   merge->db->driver->dialect.update_by_join ? "t." : "", name, name);
    }
}

static const char *
update_sql(const DbMerge *merge, const char *match)
{
    bool by_join = merge->db->driver->dialect.update_by_join;
    Buf sql = {0};
    buf_printf(&sql, "UPDATE %s AS t", merge->target_sql);
    if (by_join)
        buf_printf(&sql, ", %s AS s", staging_sql(merge));
    add_overwrites(merge, &sql);
    if (!by_join)
        buf_printf(&sql, " FROM %s AS s", staging_sql(merge));
    buf_printf(&sql, " WHERE %s AND %s", match, changed_condition(merge));
    return buf_finish(&sql, merge->arena);
}

static void
add_assignments(const DbMerge *merge, Buf *sql)
{
    for (int i = 0; i < merge->spec.assignments.count; i++)
        buf_printf(sql, "%s%s", i ? ", " : "", merge->spec.assignments.items[i]);
}

/* Here the target keeps its own name, which the assignments may use. */
static const char *
assigning_update_sql(const DbMerge *merge, const char *match)
{
    Buf sql = {0};
    buf_printf(&sql, "UPDATE %s SET ", merge->target_sql);
    add_assignments(merge, &sql);
    buf_printf(&sql, " FROM %s AS s", staging_sql(merge));
    for (int i = 0; i < merge->spec.key.count; i++) {
        const DbColumn *column = &merge->staging->columns.items[merge->spec.key.items[i]];
        const char *name = column_sql(merge, merge->spec.key.items[i]);
        buf_printf(&sql, " %s %s.%s %s s.%s", i ? "AND" : "WHERE", merge->target_sql, name,
                   column->not_null ? "=" : merge->db->driver->dialect.null_safe_equal, name);
    }
    return buf_finish(&sql, merge->arena);
}

/* The staged columns go under other names, so that an assignment's own are the target's. */
static const char *
native_merge_sql(const DbMerge *merge, const char *match)
{
    Buf sql = {0};
    buf_printf(&sql, "INSERT INTO %s (%s) SELECT ", merge->target_sql,
               column_list(merge, NULL, &merge->loaded));
    for (int i = 0; i < merge->loaded.count; i++)
        buf_printf(&sql, "%ssamovar_%d", i ? ", " : "", i);
    buf_printf(&sql, " FROM (SELECT %s", merge->rank_sql);
    for (int i = 0; i < merge->loaded.count; i++)
        buf_printf(&sql, ", %s AS samovar_%d", column_sql(merge, i), i);
    buf_printf(&sql, " FROM %s AS staged) AS s ORDER BY %s ON DUPLICATE KEY UPDATE ",
               staging_sql(merge), merge->rank_sql);
    add_assignments(merge, &sql);
    for (int i = 0; !merge->spec.assignments.count && i < merge->loaded.count; i++)
        buf_printf(&sql, "%s%s = VALUES(%s)", i ? ", " : "", column_sql(merge, i),
                   column_sql(merge, i));
    return buf_finish(&sql, merge->arena);
}

static const char *
insert_sql(const DbMerge *merge, const char *match)
{
    return arena_printf(merge->arena,
                        "INSERT INTO %s (%s) SELECT %s FROM %s AS s WHERE NOT EXISTS "
                        "(SELECT 1 FROM %s AS t WHERE %s) ORDER BY s.%s",
                        merge->target_sql, column_list(merge, NULL, &merge->loaded),
                        column_list(merge, "s", &merge->loaded), staging_sql(merge),
                        merge->target_sql, match, merge->rank_sql);
}

/* Whether the database would scan the target once for each staged row to see if it is new. */
static bool
lacks_join_index(const DbMerge *merge)
{
    const DbTable *target = merge->spec.target;
    for (int i = 0; i < merge->spec.key.count; i++) {
        int column = db_table_find(target, merge->spec.from->items[merge->spec.key.items[i]].name);
        if (target->primary_key.count && target->primary_key.items[0] == column)
            return false;
    }
    return merge->db->driver->dialect.join_index;
}

static const char *
insert_unmatched_sql(const DbMerge *merge, const char *match)
{
    const char *columns = column_list(merge, NULL, &merge->loaded);
    return arena_printf(
        merge->arena, "INSERT INTO %s (%s) SELECT %s FROM %s AS s WHERE %s IS NOT NULL ORDER BY %s",
        merge->target_sql, columns, columns, staging_sql(merge), merge->rank_sql, merge->rank_sql);
}

/* A statement that takes staged rows to the target. */
typedef const char *Change(const DbMerge *merge, const char *match);

/* `*outcome` is OK or ERR_ROW; after the latter the statement is undone. */
static Status
attempt(DbMerge *merge, const char *sql, int64_t *changed, Status *outcome, Error *err)
{
    Error undoing;
    TRY(db_savepoint(merge->db, err));
    *outcome = db_execute(merge->db, sql, NULL, changed, err);
    Status st = db_savepoint_end(merge->db, *outcome == OK, *outcome == OK ? err : &undoing);
    return *outcome == OK || (*outcome == ERR_ROW && st == OK) ? st : *outcome;
}

/* Applies the staged rows by halves, up to the first that is refused. `*row` is set only if that
 * gives the same `refusal`: rows that refer to later ones can fail apart and yet pass together. */
static Status
find_refused(DbMerge *merge, Change *change, const char *match, const Error *refusal,
             const char **row, Error *err)
{
    const char *whole = staging_sql(merge), *rank = merge->rank_sql;
    int64_t low = 0, high = 0;
    const char *sql = arena_printf(merge->arena, "SELECT max(%s) FROM %s", rank, whole);
    TRY(db_query_ints(merge->db, merge->arena, sql, 1, &high, err));
    while (low <= high) {
        int64_t middle = low + (high - low) / 2;
        Status outcome = OK;
        merge->part_sql = arena_printf(
            merge->arena, "(SELECT * FROM %s WHERE %s BETWEEN %" PRId64 " AND %" PRId64 ")", whole,
            rank, low, middle);
        TRY(attempt(merge, change(merge, match), NULL, &outcome, err));
        if (outcome == OK)
            low = middle + 1;
        else if (low < middle)
            high = middle;
        else
            return text_equal(err->message, refusal->message) ? describe_row(merge, "", row, err)
                                                              : OK;
    }
    return OK;
}

static Status
make_change(DbMerge *merge, Change *change, const char *match, int64_t *changed, Error *err)
{
    Db *db = merge->db;
    if (!db->in_transaction || !db_has_savepoints(db) || merge->spec.target->not_atomic)
        return db_execute(db, change(merge, match), NULL, changed, err);
    Status outcome = OK;
    TRY(attempt(merge, change(merge, match), changed, &outcome, err));
    if (outcome == OK)
        return OK;
    Error search; /* the refusal matters more than whatever stops the search */
    const char *row = NULL;
    Status st = db_savepoint(db, &search);
    if (st == OK)
        st = find_refused(merge, change, match, err, &row, &search);
    merge->part_sql = NULL;
    if (db_savepoint_end(db, false, &search) != OK || st != OK || !row)
        return outcome;
    return error_context(err, outcome, "the row with %s", row);
}

static Status
insert_new(DbMerge *merge, const char *match, int64_t *inserted, Error *err)
{
    if (!lacks_join_index(merge))
        return make_change(merge, insert_sql, match, inserted, err);
    /* A plain join can use the staging table's index. */
    TRY(db_executef(merge->db, err, "UPDATE %s AS t, %s AS s SET s.%s = NULL WHERE %s",
                    merge->target_sql, staging_sql(merge), merge->rank_sql, match));
    return make_change(merge, insert_unmatched_sql, match, inserted, err);
}

static const char *
delete_sql(const DbMerge *merge, const char *match)
{
    return arena_printf(merge->arena,
                        "DELETE %sFROM %s AS t WHERE NOT EXISTS (SELECT 1 FROM %s AS s WHERE %s)",
                        merge->db->driver->dialect.update_by_join ? "t " : "", merge->target_sql,
                        staging_sql(merge), match);
}

static const char *
delete_matching_sql(const DbMerge *merge, const char *match)
{
    if (merge->db->driver->dialect.update_by_join)
        return arena_printf(merge->arena, "DELETE t FROM %s AS t, %s AS s WHERE %s",
                            merge->target_sql, staging_sql(merge), match);
    return arena_printf(merge->arena,
                        "DELETE FROM %s AS t WHERE EXISTS (SELECT 1 FROM %s AS s WHERE %s)",
                        merge->target_sql, staging_sql(merge), match);
}

static Status
count_rows(const DbMerge *merge, int64_t *count, Error *err)
{
    Batch *result = NULL;
    TRY(db_query_all(merge->db, merge->arena,
                     arena_printf(merge->arena, "SELECT count(*) FROM %s", merge->target_sql), NULL,
                     NULL, &result, err));
    *count = batch_column(result, 0)->ints[0];
    return OK;
}

/* MySQL counts an update twice, so the two kinds are told apart by the table's growth. */
static Status
merge_natively(DbMerge *merge, DbMergeCounts *counts, Error *err)
{
    int64_t before = 0, after = 0, affected = 0;
    TRY(count_rows(merge, &before, err));
    TRY(make_change(merge, native_merge_sql, NULL, &affected, err));
    TRY(count_rows(merge, &after, err));
    *counts =
        (DbMergeCounts){.inserted = after - before, .updated = (affected - (after - before)) / 2};
    return OK;
}

/* Sends held rows of that kind to the table or, given `before`, into another statement. */
static Status
send_held(DbMerge *merge, HeldKind kind, const DbTable *table, const char *before,
          const char *after, int64_t *changed, Error *err)
{
    Schema schema = db_table_schema(merge->arena, merge->staging);
    schema.count -= kind != HELD_ALL;
    DbLoad *load;
    TRY(db_load_open(merge->db, table, &schema, &load, err));
    if (before)
        merge->db->driver->load_redirect(load, before, after);
    Status st = held_rows_send(merge->held, kind, load, err);
    *changed = before ? load->changed_rows : (int64_t)held_rows_count(merge->held, kind);
    db_load_close(load);
    return st;
}

/* The cast is for types that travel as text. */
static Status
update_from_held(DbMerge *merge, int64_t *updated, Error *err)
{
    Buf before = {0}, after = {0};
    buf_printf(&before, "UPDATE %s AS t", merge->target_sql);
    add_overwrites(merge, &before);
    for (int i = 0; i < merge->loaded.count; i++)
        buf_printf(&before, "%s%s::%s AS %s", i ? ", " : " FROM (SELECT ", column_sql(merge, i),
                   merge->staging->columns.items[i].native_type, column_sql(merge, i));
    buf_add_text(&before, " FROM (");
    buf_printf(&after, ")) AS s WHERE %s", changed_condition(merge));
    for (int i = 0; i < merge->spec.key.count; i++) {
        const char *name = column_sql(merge, merge->spec.key.items[i]);
        buf_printf(&after, " AND t.%s = s.%s", name, name);
    }
    return send_held(merge, HELD_KNOWN, merge->spec.target, buf_finish(&before, merge->arena),
                     buf_finish(&after, merge->arena), updated, err);
}

static void
drop_held(DbMerge *merge)
{
    held_rows_free(merge->held);
    merge->held = NULL;
}

/* Unless `*is_done`, the rows are in the staging table now. */
static Status
apply_held(DbMerge *merge, DbMergeCounts *counts, bool *is_done, Error *err)
{
    const DbMergeSpec *spec = &merge->spec;
    TRY(held_rows_sort_out(merge->held, &spec->key, spec->target, is_done, err));
    if (!*is_done) {
        TRY(create_staging(merge, err));
        return send_held(merge, HELD_ALL, merge->staging, NULL, NULL, &(int64_t){0}, err);
    }
    if (!spec->no_update && merge->updated.count && held_rows_count(merge->held, HELD_KNOWN))
        TRY(update_from_held(merge, &counts->updated, err));
    return spec->no_insert
               ? OK
               : send_held(merge, HELD_NEW, spec->target, NULL, NULL, &counts->inserted, err);
}

static Status
apply(DbMerge *merge, DbMergeCounts *counts, Error *err)
{
    const char *match;
    TRY(db_load_finish(merge->load, err));
    *counts = merge->by_row;
    if (!merge->staging)
        return OK;
    if (merges_natively(merge))
        return merge_natively(merge, counts, err);
    bool is_done = false;
    if (merge->held)
        TRY(apply_held(merge, counts, &is_done, err));
    drop_held(merge);
    if (is_done)
        return OK;
    TRY(drop_duplicates(merge, err));
    TRY(key_condition(merge, &match, err));
    if (merge->spec.delete_matching)
        return make_change(merge, delete_matching_sql, match, &counts->deleted, err);
    const char *alike = merge->spec.distinct_keys ? same_spelling(merge) : NULL;
    if (merge->spec.delete_missing) {
        const char *kept = alike ? arena_printf(merge->arena, "%s AND %s", match, alike) : match;
        TRY(db_execute(merge->db, delete_sql(merge, kept), NULL, &counts->deleted, err));
    } else if (alike) {
        TRY(refuse_equal_keys(merge,
                              arena_printf(merge->arena, ", %s AS t WHERE %s AND NOT (%s)",
                                           merge->target_sql, match, alike),
                              err));
    }
    if (merge->spec.assignments.count)
        TRY(make_change(merge, assigning_update_sql, match, &counts->updated, err));
    else if (!merge->spec.no_update && merge->updated.count)
        TRY(make_change(merge, update_sql, match, &counts->updated, err));
    if (!merge->spec.no_insert)
        TRY(insert_new(merge, match, &counts->inserted, err));
    return OK;
}

Status
db_merge_apply(DbMerge *merge, DbMergeCounts *counts, Error *err)
{
    *counts = (DbMergeCounts){0};
    db_lock(merge->db);
    Status st = apply(merge, counts, err);
    db_unlock(merge->db);
    return st;
}

void
db_merge_close(DbMerge *merge)
{
    if (!merge)
        return;
    db_load_close(merge->load);
    merge->load = NULL;
    drop_held(merge);
}
