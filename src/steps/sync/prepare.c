/* Gets a sync ready: the tables, the key, the watermark, and which way the rows will go. */
#include "data/cast.h"
#include "db/census.h"
#include "db/sql.h"
#include "steps/sync/sync.h"

static Status
describe_source(Step *step, Error *err)
{
    SyncState *state = step->state;
    TRY(session_open_reader(state->source_session, &state->source, err));
    TRY(db_describe(state->source, step->arena, state->source_name, &state->source_table, err));
    return state->source_table
               ? OK
               : db_refuse_table(state->source, step->arena, state->source_name, err);
}

static bool
is_unique(const DbTable *table, const TextList *key)
{
    for (int i = -1; i < table->unique_keys.count; i++) {
        const IntList *unique = i < 0 ? &table->primary_key : &table->unique_keys.items[i];
        int covered = 0;
        for (int j = 0; j < unique->count; j++)
            for (int k = 0; k < key->count; k++)
                covered += db_table_find(table, key->items[k]) == unique->items[j] &&
                           (i < 0 || table->columns.items[unique->items[j]].not_null);
        if (unique->count && covered == unique->count)
            return true;
    }
    return false;
}

/* The primary key, or else a unique key that cannot be NULL. */
static TextList
own_key(Arena *arena, const DbTable *table)
{
    for (int i = -1; i < table->unique_keys.count; i++) {
        const IntList *unique = i < 0 ? &table->primary_key : &table->unique_keys.items[i];
        TextList names = {0};
        for (int j = 0; j < unique->count; j++)
            *LIST_ADD(arena, &names) = table->columns.items[unique->items[j]].name;
        if (is_unique(table, &names))
            return names;
    }
    return (TextList){0};
}

/* With `native`, in the source's own types and collations. */
static DbTable *
copy_shape(Step *step, const TextList *key, bool native)
{
    const SyncState *state = step->state;
    DbTable *table = NEW(step->arena, DbTable);
    table->name = state->target_name;
    for (int i = 0; i < state->source_table->columns.count; i++) {
        const DbColumn *column = &state->source_table->columns.items[i];
        *LIST_ADD(step->arena, &table->columns) = (DbColumn){
            .name = column->name,
            .type = column->type,
            .not_null = column->not_null,
            .native_type = native ? column->native_type : NULL,
            .collation = native && !db_is_row_by_row(state->target) ? column->collation : NULL};
    }
    for (int i = 0; is_unique(state->source_table, key) && i < key->count; i++)
        *LIST_ADD(step->arena, &table->primary_key) = db_table_find(table, key->items[i]);
    /* Its index would be rebuilt in memory at each opening, and no statement of ours uses it. */
    if (db_is_columnar(state->target))
        table->primary_key = (IntList){0};
    return table;
}

/* The source's own types are kept if the target has them: an enum or a collation may be missing. */
static Status
create_target(Step *step, const TextList *key, Error *err)
{
    SyncState *state = step->state;
    Db *db = state->target;
    if (db_url(db)->driver == db_url(state->source)->driver) {
        bool guarded = db_has_savepoints(db);
        if (guarded)
            TRY(db_savepoint(db, err));
        Status st = db_ensure_table(db, step->arena, copy_shape(step, key, true),
                                    &state->target_table, NULL, err);
        if (guarded)
            TRY(db_savepoint_end(db, st == OK, err));
        if (st == OK || !guarded)
            return st;
    }
    return db_ensure_table(db, step->arena, copy_shape(step, key, false), &state->target_table,
                           NULL, err);
}

/* Names can meet in the target: without their schemas, in another letter case, or cut short. */
static Status
claim_target(Step *step, Error *err)
{
    const SyncState *state = step->state;
    const char *source =
        arena_printf(step->arena, "%s in %s", db_name_shown(step->arena, state->source_table->name),
                     db_url(state->source)->shown);
    const char *first = session_claim_table(state->target_session, state->target_table, source);
    if (text_equal(first, source))
        return OK;
    return error_set(err, ERR_RUN,
                     "%s and %s would both go to table %s; sync one of them on its own, with "
                     "--into or --to-schema. Nothing was committed",
                     first, source, db_name_shown(step->arena, state->target_table->name));
}

static Status
match_columns(Step *step, Error *err)
{
    const SyncConfig *config = step->config;
    SyncState *state = step->state;
    for (int i = 0; i < state->source_table->columns.count; i++) {
        const DbColumn *column = &state->source_table->columns.items[i];
        if (db_table_find(state->target_table, column->name) < 0) {
            db_table_refuse_column(step->arena, state->target_table, column->name, err);
            if (!config->add_columns)
                return error_context(err, ERR_RUN, "a new column needs --add-columns");
            TRY(db_add_column(state->target, state->target_table->name,
                              &(DbColumn){.name = column->name, .type = column->type}, err));
            TRY(db_describe(state->target, step->arena, state->target_name, &state->target_table,
                            err));
            state->reads_all = true; /* old rows need the new column too */
        }
        const DbColumn *into =
            &state->target_table->columns.items[db_table_find(state->target_table, column->name)];
        if (into->generated)
            continue;
        schema_add(step->arena, &state->read, column->name, column->type);
        schema_add(step->arena, &state->written, into->name, into->type);
    }
    return OK;
}

static const char *
select_sql(Step *step, const Db *db, DbName table, const Schema *columns, const char *filter)
{
    Buf sql = {0};
    for (int i = 0; i < columns->count; i++)
        buf_printf(&sql, "%s%s", i ? ", " : "SELECT ",
                   db_quoted(db, step->arena, columns->items[i].name));
    buf_printf(&sql, " FROM %s%s", db_quoted_table(db, step->arena, table), filter);
    return buf_finish(&sql, step->arena);
}

Status
sync_count(Step *step, Db *db, DbName table, const char *filter, const DbParams *params,
           int64_t *count, Error *err)
{
    Batch *result = NULL;
    const char *sql = arena_printf(step->arena, "SELECT count(*) FROM %s%s",
                                   db_quoted_table(db, step->arena, table), filter);
    TRY(db_query_all(db, step->arena, sql, params, NULL, &result, err));
    const Column *column = batch_column(result, 0);
    const Cast *to_int = NULL;
    Value value;
    TRY(cast_new(step->arena, column->type, TYPE_OF(TYPE_INT), NULL, &to_int, err));
    TRY(cast_value(to_int, step->arena, column_get(column, 0), &value, err));
    *count = value.integer;
    return OK;
}

/* The key's columns in one side's table, of which `copied` are the copied ones. */
static IntList
key_in(Step *step, const DbTable *table, const Schema *copied)
{
    const SyncState *state = step->state;
    IntList columns = {0};
    for (int i = 0; i < state->key.count; i++)
        *LIST_ADD(step->arena, &columns) =
            db_table_find(table, copied->items[state->key.items[i]].name);
    return columns;
}

static Status
refuse_repeated_keys(Step *step, Error *err)
{
    SyncState *state = step->state;
    Schema key = {0};
    for (int i = 0; i < state->key.count; i++)
        *LIST_ADD(step->arena, &key) = state->read.items[state->key.items[i]];
    IntList columns = key_in(step, state->source_table, &state->read);
    bool are_distinct;
    TRY(census_check_distinct(state->source, state->source_table, &columns, &are_distinct, err));
    if (are_distinct)
        return OK;
    Buf grouping = {0};
    for (int i = 0; i < key.count; i++)
        buf_printf(&grouping, "%s%s", i ? ", " : " GROUP BY ",
                   db_quoted(state->source, step->arena, key.items[i].name));
    buf_add_text(&grouping, " HAVING count(*) > 1");
    const char *sql = select_sql(step, state->source, state->source_table->name, &key,
                                 buf_finish(&grouping, step->arena));
    Batch *repeated = NULL;
    TRY(db_query_open(state->source, sql, &state->source_query, err));
    TRY(db_query_start(state->source_query, NULL, err));
    TRY(db_query_next(state->source_query, step->arena, &repeated, err));
    if (repeated) {
        error_format(err, "the key does not identify a row: several have");
        for (int i = 0; i < key.count; i++) {
            const Column *column = batch_column(repeated, i);
            Value value = column_get(column, 0);
            error_append(err, " %s = %s", key.items[i].name,
                         value.null ? "NULL"
                                    : SHOW(value_to_text(step->arena, column->type, value)));
        }
        return ERR_RUN;
    }
    db_query_close(state->source_query);
    state->source_query = NULL;
    return OK;
}

static Status
choose_key(Step *step, const TextList *names, Error *err)
{
    SyncState *state = step->state;
    for (int i = 0; i < names->count; i++) {
        int *column = LIST_ADD(step->arena, &state->key);
        TRY(step_column_of(step, &state->read, names->items[i], column, err));
        LIST_ADD(step->arena, &state->rows.key)->column = *column;
    }
    return !names->count || is_unique(state->source_table, names) ? OK
                                                                  : refuse_repeated_keys(step, err);
}

/* The filter for one side, by the watermark's column there. */
static const char *
filter_for(Step *step, const Db *db, bool older, DbParams *params)
{
    const SyncState *state = step->state;
    if (state->reads_all)
        return "";
    const Schema *schema = db == state->source ? &state->read : &state->written;
    return watermark_filter(&state->watermark, db, step->arena,
                            schema->items[state->watermark_column].name, older, params);
}

/* Old rows that the target lacks came later than the overlap allows, and so need a full read. */
static Status
settle_watermark(Step *step, Error *err)
{
    const SyncConfig *config = step->config;
    SyncState *state = step->state;
    if (!state->key.count)
        return error_set(err, ERR_USAGE,
                         "an incremental sync needs a key, and the table has none; give --key");
    TRY(step_column_of(step, &state->read, config->watermark.column, &state->watermark_column,
                       err));
    TRY(watermark_load(
        &state->watermark, state->target, step->arena,
        arena_printf(step->arena, "sync %s", db_name_shown(step->arena, state->target_name)),
        arena_printf(step->arena, "%s in %s", config->table, db_url(state->source)->shown),
        &state->read.items[state->watermark_column], config->watermark.overlap,
        run_started_at(step->run), err));
    state->reads_all |= state->watermark.bound.null || config->delete || config->verify;
    if (state->reads_all)
        return OK;
    DbParams ours = {0}, theirs = {0};
    int64_t in_target = 0;
    TRY(sync_count(step, state->source, state->source_table->name,
                   filter_for(step, state->source, true, &ours), &ours, &state->older_rows, err));
    TRY(sync_count(step, state->target, state->target_table->name,
                   filter_for(step, state->target, true, &theirs), &theirs, &in_target, err));
    if (in_target < state->older_rows) {
        step_note(step, "%s: the target lacked rows from before the watermark, so all were read",
                  config->table);
        state->reads_all = true;
        state->older_rows = 0;
    }
    return OK;
}

static Status
start_query(Step *step, Db *db, bool whole, DbQuery **query, Error *err)
{
    const SyncState *state = step->state;
    bool is_source = db == state->source;
    const Schema *expected = is_source ? &state->read : &state->written;
    DbParams params = {0};
    const char *filter = whole ? "" : filter_for(step, db, false, &params);
    db_query_close(*query);
    TRY(db_query_open(db,
                      select_sql(step, db,
                                 (is_source ? state->source_table : state->target_table)->name,
                                 expected, filter),
                      query, err));
    TRY(db_query_start(*query, &params, err));
    /* What a query gives can differ from the description, as for an SQLite column with no type. */
    for (int i = 0; is_source && i < expected->count; i++)
        expected->items[i].type = db_query_schema(*query)->items[i].type;
    return OK;
}

Status
sync_sum_target(Step *step, TargetRows *sums, Error *err)
{
    SyncState *state = step->state;
    TRY(start_query(step, state->target, true, &state->target_query, err));
    return target_rows_scan(sums, state->target_query, NULL, &state->abandoned, err);
}

static Status
sum_source(Step *step, Arena *arena, TargetRows *sums, Error *err)
{
    SyncState *state = step->state;
    for (Batch *batch = NULL;; arena_reset(arena)) {
        TRY(db_query_next(state->source_query, arena, &batch, err));
        if (!batch)
            return OK;
        target_rows_add_to_sums(sums,
                                db_load_check(state->load, batch, &(RowErrors){.arena = arena}));
    }
}

/* With no key a changed row cannot be told from a new one, so the table is equal or is reloaded. */
static Status
settle_keyless(Step *step, Error *err)
{
    const SyncConfig *config = step->config;
    SyncState *state = step->state;
    TargetRows source = {0};
    Arena arena = {0};
    TRY(target_rows_scan(&state->rows, state->target_query, state->first_rows, &state->abandoned,
                         err));
    Status st = sum_source(step, &arena, &source, err);
    arena_free(&arena);
    TRY(st);
    if (source.count == state->rows.count && source.checksum == state->rows.checksum) {
        state->mode = SYNC_SAME;
        state->accepted = source.count;
        step->counters.rows_read = source.count;
        state->checksum = source.checksum;
        return OK;
    }
    if (!config->delete)
        return error_set(err, ERR_RUN,
                         "table %s differs from the target and has no key; give --key, or --delete "
                         "to reload it whole",
                         config->table);
    state->counts.deleted = state->rows.count;
    TRY(db_truncate(state->target, state->target_table->name, err));
    return start_query(step, state->source, true, &state->source_query, err);
}

static void *
scan_target(void *argument)
{
    SyncState *state = argument;
    state->scan_status = target_rows_scan(&state->rows, state->target_query, state->first_rows,
                                          &state->abandoned, &state->scan_error);
    state->scanned = true;
    return NULL;
}

static Status
choose_mode(Step *step, Error *err)
{
    const SyncConfig *config = step->config;
    SyncState *state = step->state;
    state->rows.index.is_seldom_searched = true;
    IntList key = key_in(step, state->target_table, &state->written);
    if (state->reads_all && key.count)
        TRY(census_reserve_all(state->target, state->target_table, &key, &state->rows.index, err));
    TRY(start_query(step, state->target, false, &state->target_query, err));
    TRY(db_query_next(state->target_query, step->arena, &state->first_rows, err));
    if (!state->first_rows && state->reads_all)
        return OK;
    if (!state->key.count)
        return settle_keyless(step, err);
    state->mode = SYNC_MERGE;
    state->rows.budget = step->settings->budget;
    state->rows.keeps_keys = config->delete;
    /* Without the index, the database must be able to delete, and we to account for every row. */
    state->rows.must_fit = db_is_row_by_row(state->target) || config->verify ||
                           (config->delete &&step_tolerates_errors(step));
    state->early = spool_new(step->settings->budget);
    state->scanning = pthread_create(&state->scanner, NULL, scan_target, state) == 0;
    if (!state->scanning)
        scan_target(state);
    return OK;
}

Status
sync_prepare(Step *step, Error *err)
{
    const SyncConfig *config = step->config;
    SyncState *state = step->state;
    TRY(session_db(state->target_session, &state->target, err));
    TRY(db_take_named_lock(state->target, "samovar sync", err));
    TRY(describe_source(step, err));
    TextList key = config->key.count ? config->key : own_key(step->arena, state->source_table);
    TRY(db_describe(state->target, step->arena, state->target_name, &state->target_table, err));
    state->reads_all = !state->target_table || !config->watermark.column;
    if (!state->target_table)
        TRY(create_target(step, &key, err));
    TRY(claim_target(step, err));
    if (!key.count)
        key = own_key(step->arena, state->target_table);
    TRY(match_columns(step, err));
    TRY(choose_key(step, &key, err));
    if (config->watermark.column)
        TRY(settle_watermark(step, err));
    TRY(start_query(step, state->source, false, &state->source_query, err));
    TRY(db_load_open(state->target, state->target_table, &state->read, &state->load, err));
    state->origin =
        run_add_input(step->run, arena_printf(step->arena, "table %s", config->table), "row");
    return choose_mode(step, err);
}
