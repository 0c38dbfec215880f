/* Key ranges, and the snapshot that their readers share. */
#include "steps/db/ranges.h"

#include "base/parcel.h"

static Status
add_reader(Step *step, Session *session, Ranges *ranges, Error *err)
{
    return session_open_reader(session, &LIST_ADD(step->arena, ranges)->db, err);
}

static const char begin_snapshot[] = "BEGIN ISOLATION LEVEL REPEATABLE READ";

static Status
export_snapshot(Arena *arena, Db *db, const char **name, Error *err)
{
    Batch *snapshot;
    TRY(db_execute(db, begin_snapshot, NULL, NULL, err));
    TRY(db_query_all(db, arena, "SELECT pg_export_snapshot()", NULL, NULL, &snapshot, err));
    *name = db_result_text(snapshot, 0, 0);
    return OK;
}

static Status
import_snapshot(Db *db, const char *name, Error *err)
{
    TRY(db_execute(db, begin_snapshot, NULL, NULL, err));
    return db_executef(db, err, "SET TRANSACTION SNAPSHOT '%s'", name);
}

static Status
share_on_postgres(Step *step, Session *session, int wanted, Ranges *ranges, Error *err)
{
    const char *snapshot;
    TRY(export_snapshot(step->arena, ranges->items[0].db, &snapshot, err));
    for (int i = 1; i < wanted; i++) {
        TRY(add_reader(step, session, ranges, err));
        TRY(import_snapshot(ranges->items[i].db, snapshot, err));
    }
    return OK;
}

static Status
take_snapshots(Step *step, Session *session, int wanted, Ranges *ranges, Error *err)
{
    for (int i = 0; i < wanted; i++) {
        if (i)
            TRY(add_reader(step, session, ranges, err));
        Db *db = ranges->items[i].db;
        TRY(db_execute(db, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", NULL, NULL,
                       err));
        TRY(db_execute(db, "START TRANSACTION WITH CONSISTENT SNAPSHOT", NULL, NULL, err));
    }
    return OK;
}

/* Until that connection closes. False if the lock cannot be had. */
static bool
hold_off_writers(Db *guard, const char *table)
{
    Error refusal;
    return db_execute(guard, "SET SESSION lock_wait_timeout = 2", NULL, NULL, &refusal) == OK &&
           db_executef(guard, &refusal, "LOCK TABLES %s READ", table) == OK;
}

/* MySQL cannot export a snapshot, so writers are held off for the moment in which all take one. */
static Status
share_on_mysql(Step *step, Session *session, const char *table, int wanted, Ranges *ranges,
               Error *err)
{
    Db *guard;
    TRY(session_open_reader(session, &guard, err));
    Status st =
        hold_off_writers(guard, table) ? take_snapshots(step, session, wanted, ranges, err) : OK;
    db_close(guard);
    return st;
}

static Status
find_bounds(Arena *arena, Db *db, const char *table, const char *key, int count, DbParams *bounds,
            Error *err)
{
    int64_t rows;
    TRY(db_query_ints(db, arena, arena_printf(arena, "SELECT count(%s) FROM %s", key, table), 1,
                      &rows, err));
    for (int i = 1; rows && i < count; i++) {
        Batch *bound;
        TRY(db_query_all(db, arena,
                         arena_printf(arena,
                                      "SELECT %s FROM %s WHERE %s IS NOT NULL ORDER BY 1 LIMIT 1 "
                                      "OFFSET %lld",
                                      key, table, key, (long long)(rows * i / count)),
                         NULL, NULL, &bound, err));
        if (bound->rows)
            params_add_row(arena, bounds, bound, 0);
    }
    return OK;
}

/* A range is what no earlier one took, so each row is in just one whatever the bounds are. */
static void
write_queries(Arena *arena, const char *table, const char *key, const char *order,
              const DbParams *bounds, Ranges *ranges)
{
    while (ranges->count > bounds->count + 1)
        db_close(ranges->items[--ranges->count].db);
    for (int i = 0; i < ranges->count; i++) {
        Range *range = &ranges->items[i];
        range->params = (DbParams){bounds->items, MIN(i + 1, bounds->count)};
        Buf sql = {0};
        buf_printf(&sql, "SELECT * FROM %s WHERE 1 = 1", table);
        for (int j = 0; j < range->params.count; j++)
            buf_printf(&sql, " AND %s %s ?", key, j < i ? ">=" : "<");
        if (bounds->count && i == (db_is(range->db, DB_POSTGRES) ? ranges->count - 1 : 0))
            buf_printf(&sql, " OR %s IS NULL", key); /* where that database sorts them */
        buf_printf(&sql, " ORDER BY %s", order);
        range->sql = db_sql_with_placeholders(range->db, arena, buf_finish(&sql, arena), NULL,
                                              range->params.count);
    }
}

/* A table's name, its key and the order of its rows, as SQL. */
typedef struct {
    const char *table, *key, *order;
    bool not_atomic;
} Keyed;

static Status
describe_key(Step *step, Db *db, DbName name, const char *column, Keyed *keyed, Error *err)
{
    Arena *arena = step->arena;
    DbTable *table;
    int index;
    TRY(table_require(db, arena, name, &table, err));
    TRY(table_column(step, table, column, &index, err));
    const char *key = db_quoted(db, arena, table->columns.items[index].name);
    *keyed = (Keyed){db_quoted_table(db, arena, table->name), key, key, table->not_atomic};
    for (int i = 0; i < table->primary_key.count; i++)
        if (table->primary_key.items[i] != index)
            keyed->order = arena_printf(
                arena, "%s, %s", keyed->order,
                db_quoted(db, arena, table->columns.items[table->primary_key.items[i]].name));
    return OK;
}

Status
ranges_cut(Step *step, Session *session, DbName name, const char *column, int wanted,
           Ranges *ranges, Error *err)
{
    Db *db = ranges->items[0].db;
    Keyed keyed;
    TRY(describe_key(step, db, name, column, &keyed, err));
    if (wanted > 1 && db_is(db, DB_POSTGRES))
        TRY(share_on_postgres(step, session, wanted, ranges, err));
    else if (wanted > 1 && db_is(db, DB_MYSQL) && !keyed.not_atomic)
        TRY(share_on_mysql(step, session, keyed.table, wanted, ranges, err));
    DbParams bounds = {0};
    if (ranges->count > 1)
        TRY(find_bounds(step->arena, db, keyed.table, keyed.key, ranges->count, &bounds, err));
    write_queries(step->arena, keyed.table, keyed.key, keyed.order, &bounds, ranges);
    return OK;
}

/* ---- On a cluster ---- */

static Str
pack_range(Arena *arena, const Range *range, int number)
{
    Buf out = {0};
    parcel_put_int(&out, number);
    parcel_put_text(&out, range->sql);
    parcel_put_int(&out, range->params.count);
    for (int i = 0; i < range->params.count; i++) {
        const DbParam *bound = &range->params.items[i];
        PARCEL_PUT(&out, *bound);
        if (type_is_stored_as_text(bound->type))
            parcel_put_str(&out, bound->value.text);
    }
    return buf_finish_str(&out, arena);
}

Status
ranges_split(Step *step, Db *guard, DbName name, const char *column, int wanted, Splits *splits,
             Error *err)
{
    Arena *arena = step->arena;
    Keyed keyed;
    TRY(describe_key(step, guard, name, column, &keyed, err));
    const char *snapshot = NULL;
    if (db_is(guard, DB_POSTGRES))
        TRY(export_snapshot(arena, guard, &snapshot, err));
    else if (wanted == 1 || keyed.not_atomic || !hold_off_writers(guard, keyed.table))
        wanted = 1;
    splits->common = str_of(snapshot);
    DbParams bounds = {0};
    if (wanted > 1)
        TRY(find_bounds(arena, guard, keyed.table, keyed.key, wanted, &bounds, err));
    Ranges ranges = {0};
    while (ranges.count <= bounds.count)
        LIST_ADD(arena, &ranges)->db = guard;
    write_queries(arena, keyed.table, keyed.key, keyed.order, &bounds, &ranges);
    for (int i = 0; i < ranges.count; i++)
        *LIST_ADD(arena, &splits->each) = pack_range(arena, &ranges.items[i], i + 1);
    return OK;
}

int
ranges_split_number(const Step *step)
{
    return (int)parcel_take_int(&(Parcel){.rest = step->share->split});
}

Status
ranges_enter_split(Step *step, Range *range, Error *err)
{
    Parcel split = {step->arena, step->share->split};
    parcel_take_int(&split);
    range->sql = parcel_take_text(&split);
    for (int64_t left = parcel_take_int(&split); left > 0; left--) {
        DbParam *bound = LIST_ADD(step->arena, &range->params);
        PARCEL_TAKE(&split, *bound);
        if (type_is_stored_as_text(bound->type))
            bound->value.text = arena_str(step->arena, parcel_take_str(&split));
    }
    Str snapshot = step->share->common;
    return snapshot.len ? import_snapshot(range->db, arena_text(step->arena, snapshot), err) : OK;
}
