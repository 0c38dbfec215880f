/* The queries of a matcher. Each selects the matcher's columns and then, unless it is for one key,
 * what tells whose rows they are. */
#include "steps/db/matcher_fetch.h"

#include "data/key.h"
#include "data/number.h"

/* A list of integers becomes a range if they fill this much of it. */
enum { DENSE_ONE_IN = 4 };
/* To a column store, a query and a key in its list cost as much as reading so many rows, and
 * reading one as much as scanning SCANS_A_ROW. */
enum { QUERY_COST = 1000, LISTED_KEY_COST = 50, SCANS_A_ROW = 20 };

typedef struct {
    Matcher *matcher;
    size_t first_id;
    Status (*find_owners)(Matcher *matcher, Batch *result, size_t first_id, Matches **owners,
                          Error *err);
    bool is_for_listed_keys;
} Fetch;

static Status
read_rows(const Fetch *fetch, DbQuery *query, Arena *arena, Error *err)
{
    for (Batch *result;; arena_reset(arena)) {
        Status st = db_query_next(query, arena, &result, err);
        if (st != OK || !result)
            return st == ERR_ROW ? ERR_RUN : st; /* it is the table's row that is bad */
        Matches **owners = RAW_ARRAY(arena, Matches *, result->rows);
        TRY(fetch->find_owners(fetch->matcher, result, fetch->first_id, owners, err));
        TRY(matcher_take_result(fetch->matcher, result, owners, err));
    }
}

/* Runs and frees the text. */
static Status
run_query(const Fetch *fetch, Buf *sql, Error *err)
{
    DbQuery *query;
    Arena arena = {0};
    const Matcher *matcher = fetch->matcher;
    buf_add_text(sql, matcher->trusts_order ? "" : matcher->order_sql);
    bool looks_on = matcher->is_rising && fetch->is_for_listed_keys;
    Status st =
        db_query_open(looks_on ? matcher->onlooker : matcher->spec.db, buf_text(sql), &query, err);
    if (st == OK)
        st = db_query_start(query, NULL, err);
    if (st == OK)
        st = read_rows(fetch, query, &arena, err);
    db_query_close(query);
    arena_free(&arena);
    buf_free(sql);
    return st;
}

/* ---- One key ---- */

static Status
own_all(Matcher *matcher, Batch *result, size_t id, Matches **owners, Error *err)
{
    for (size_t row = 0; row < result->rows; row++)
        owners[row] = matcher_known(matcher)[id];
    return OK;
}

static Status
prepare_by_row(Matcher *matcher, int param_count, Error *err)
{
    Db *db = matcher->spec.db;
    Buf sql = {0};
    buf_printf(&sql, "SELECT %s FROM %s WHERE ", matcher->selected, matcher->table_sql);
    conditions_add_sql(&matcher->sent, db, &sql);
    buf_add_text(&sql, matcher->order_sql);
    if (matcher->spec.enough && !matcher->local.count && !db_is(db, DB_OTHER))
        buf_printf(&sql, " LIMIT %zu", matcher->spec.enough);
    const char *text = buf_finish(&sql, &matcher->arena);
    return db_query_open(db, db_sql_with_placeholders(db, &matcher->arena, text, NULL, param_count),
                         &matcher->by_row, err);
}

static Status
fetch_one(Matcher *matcher, Batch *probe, size_t row, size_t id, Arena *scratch, Error *err)
{
    DbParams params = {0};
    conditions_add_params(&matcher->sent, probe, row, scratch, &params);
    if (!matcher->by_row)
        TRY(prepare_by_row(matcher, params.count, err));
    TRY(db_query_start(matcher->by_row, &params, err));
    *matcher_known(matcher)[id] = (Matches){0};
    return read_rows(&(Fetch){matcher, id, own_all}, matcher->by_row, scratch, err);
}

/* For every key, or only for those that have several rows. */
static Status
fetch_each(Matcher *matcher, Batch *probe, size_t first_id, bool only_several, Error *err)
{
    Arena scratch = {0};
    Status st = OK;
    for (size_t row = 0; row < probe->rows && st == OK; row++)
        if (!only_several || matcher_known(matcher)[first_id + row]->count > 1)
            st = fetch_one(matcher, probe, row, first_id + row, &scratch, err);
    arena_free(&scratch);
    return st;
}

/* ---- Keys that we can compare ---- */

static Status
take_keys(const Matcher *matcher, Batch *result, Batch **keys, Error *err)
{
    *keys = batch_derive(result, matcher->keys.count);
    for (int i = 0; i < matcher->keys.count; i++) {
        const Fit *fit = &matcher->keys.items[i].fit;
        (*keys)->slots[i] = result->slots[result->count - matcher->keys.count + i];
        TRY(result_retype(*keys, i, fit->type, fit->name, err));
    }
    return OK;
}

static Status
own_by_key(Matcher *matcher, Batch *result, size_t first_id, Matches **owners, Error *err)
{
    Batch *keys;
    TRY(take_keys(matcher, result, &keys, err));
    uint32_t *ids = RAW_ARRAY(result->arena, uint32_t, result->rows);
    key_table_find(&matcher->known, key_encode_first(keys, keys->count), keys->rows, ids);
    for (size_t row = 0; row < result->rows; row++)
        owners[row] = ids[row] == KEY_MISSING || ids[row] < first_id
                          ? NULL
                          : matcher_known(matcher)[ids[row]];
    return OK;
}

static Buf
select_with_keys(const Matcher *matcher)
{
    Buf sql = {0};
    buf_printf(&sql, "SELECT %s", matcher->selected);
    for (int i = 0; i < matcher->keys.count; i++) {
        buf_add_text(&sql, ", ");
        db_sql_identifier(matcher->spec.db, &sql, matcher->keys.items[i].fit.name);
        buf_printf(&sql, " AS samovar_%d", i);
    }
    buf_printf(&sql, " FROM %s WHERE ", matcher->table_sql);
    conditions_add_sql(&matcher->constant, matcher->spec.db, &sql);
    return sql;
}

/* Whether the values are integers that fill enough of their range. */
static bool
find_range(const Column *values, size_t rows, int64_t *low, int64_t *high)
{
    if (values->type.kind != TYPE_INT)
        return false;
    *low = INT64_MAX;
    *high = INT64_MIN;
    for (size_t row = 0; row < rows; row++) {
        *low = MIN(*low, values->ints[row]);
        *high = MAX(*high, values->ints[row]);
    }
    return (uint64_t)*high - (uint64_t)*low < rows * DENSE_ONE_IN;
}

size_t
matcher_fetch_cost(const Matcher *matcher, Batch *probe)
{
    int64_t low, high;
    if (find_range(batch_column(probe, matcher->keys.items[0].slot), probe->rows, &low, &high))
        return QUERY_COST;
    return QUERY_COST + probe->rows * LISTED_KEY_COST +
           (size_t)MAX(matcher->table_rows, 0) / SCANS_A_ROW;
}

/* The `*count` distinct values that are not NULL. `*with_null` counts that too. */
static const Column *
distinct_values(Batch *column, size_t *count, size_t *with_null)
{
    KeyTable seen = {0};
    uint32_t *ids = RAW_ARRAY(column->arena, uint32_t, column->rows);
    key_table_insert(&seen, key_encode_first(column, column->count), column->rows, ids);
    key_table_free(&seen);
    const Column *all = batch_column(column, 0);
    *count = *with_null = 0;
    for (size_t row = 0; row < column->rows; row++)
        if (ids[row] == *with_null && ++*with_null && !column_is_null(all, row))
            ids[(*count)++] = (uint32_t)row;
    return column_gather(column->arena, all, ids, *count);
}

/* The column is one of these values. With several key columns this lets more rows through than
 * were asked for; they find no owner. Returns whether it became a range. */
static bool
add_list(const Db *db, Buf *sql, const char *name, Batch *column, bool is_distinct)
{
    const Column *all = batch_column(column, 0);
    size_t count = column->rows, distinct = count;
    const Column *values =
        is_distinct && !all->nulls ? all : distinct_values(column, &count, &distinct);
    buf_add_text(sql, " AND (");
    if (count < distinct)
        buf_printf(sql, "%s IS NULL%s", name, count ? " OR " : "");
    buf_add_text(sql, count ? name : "");
    int64_t low, high;
    bool is_range = count && find_range(values, count, &low, &high);
    if (is_range) {
        buf_printf(sql, " BETWEEN %lld AND %lld", (long long)low, (long long)high);
    } else if (count) {
        for (size_t row = 0; row < count; row++) {
            buf_add_text(sql, row ? "," : " IN (");
            db_sql_literal(db, sql, values->type, column_get(values, row));
        }
        buf_add_char(sql, ')');
    }
    buf_add_char(sql, ')');
    return is_range;
}

static Status
fetch_by_list(Matcher *matcher, Batch *keys, size_t first_id, Error *err)
{
    const Db *db = matcher->spec.db;
    Buf sql = select_with_keys(matcher);
    for (int i = 0; i < keys->count; i++)
        matcher->is_passing |=
            add_list(db, &sql, db_quoted(db, keys->arena, matcher->keys.items[i].fit.name),
                     batch_project(keys, &i, 1), keys->count == 1) &&
            keys->count == 1;
    return run_query(&(Fetch){matcher, first_id, own_by_key, true}, &sql, err);
}

static Status
own_by_learning(Matcher *matcher, Batch *result, size_t first_id, Matches **owners, Error *err)
{
    Batch *keys;
    TRY(take_keys(matcher, result, &keys, err));
    const uint32_t *ids = matcher_learn(matcher, keys);
    for (size_t row = 0; row < result->rows; row++)
        owners[row] = matcher_known(matcher)[ids[row]];
    size_t size_bytes = MAX(matcher_size_bytes(matcher), matcher->charged_bytes);
    TRY(budget_charge(matcher->spec.budget, size_bytes - matcher->charged_bytes,
                      "a table loaded with 'load_all'", err));
    matcher->charged_bytes = size_bytes;
    return OK;
}

Status
matcher_fetch_all(Matcher *matcher, Error *err)
{
    Buf sql = select_with_keys(matcher);
    return run_query(&(Fetch){matcher, 0, own_by_learning}, &sql, err);
}

/* ---- Keys that only the database can compare ---- */

static Status
own_by_number(Matcher *matcher, Batch *result, size_t first_id, Matches **owners, Error *err)
{
    TRY(result_retype(result, result->count - 1, TYPE_OF(TYPE_INT), "samovar", err));
    const int64_t *numbers = batch_column(result, result->count - 1)->ints;
    for (size_t row = 0; row < result->rows; row++)
        owners[row] = matcher_known(matcher)[first_id + (size_t)numbers[row]];
    return OK;
}

/* Makes staged keys that differ only in what the database ignores share the first one's Matches. */
static Status
unite_equal_keys(Matcher *matcher, Batch *keys, size_t first_id, Error *err)
{
    Arena *arena = keys->arena;
    const char *staged = matcher->staging.name, *columns = "samovar_0";
    for (int i = 1; i < keys->count; i++)
        columns = arena_printf(arena, "%s, samovar_%d", columns, i);
    Batch *sets;
    TRY(db_query_all(matcher->spec.db, arena,
                     arena_printf(arena,
                                  "SELECT min(samovar_%d), count(*) FROM %s GROUP BY %s HAVING "
                                  "count(*) > 1",
                                  keys->count, staged, columns),
                     NULL, NULL, &sets, err));
    if (!sets->rows)
        return OK;
    int64_t *sizes = NEW_ARRAY(arena, int64_t, keys->rows);
    for (int i = 0; i < 2; i++)
        TRY(result_retype(sets, i, TYPE_OF(TYPE_INT), "samovar", err));
    for (size_t row = 0; row < sets->rows; row++)
        sizes[batch_column(sets, 0)->ints[row]] = batch_column(sets, 1)->ints[row];
    int64_t *sorted = RAW_ARRAY(arena, int64_t, keys->rows);
    TRY(db_query_ints(matcher->spec.db, arena,
                      arena_printf(arena, "SELECT samovar_%d FROM %s ORDER BY %s, 1", keys->count,
                                   staged, columns),
                      keys->rows, sorted, err));
    Matches **matches = matcher_known(matcher) + first_id;
    for (size_t at = 0; at < keys->rows; at++)
        for (size_t i = 1; i < (size_t)sizes[sorted[at]] && at + i < keys->rows; i++)
            matches[sorted[at + i]] = matches[sorted[at]];
    return OK;
}

static Status
fetch_by_join(Matcher *matcher, Batch *probe, size_t first_id, Error *err)
{
    Batch *keys = matcher_keys_of(matcher, probe), *numbered = batch_extend(keys, 1);
    Column *numbers = column_new(keys->arena, TYPE_OF(TYPE_INT), keys->rows);
    for (size_t row = 0; row < keys->rows; row++)
        numbers->ints[row] = (int64_t)row;
    batch_set(numbered, keys->count, numbers);
    TRY(staging_fill(&matcher->staging, numbered, err));
    Buf sql = {0};
    buf_printf(&sql, "SELECT %s, samovar_%d FROM %s, %s WHERE ", matcher->selected, keys->count,
               matcher->staging.name, matcher->table_sql);
    conditions_add_sql(&matcher->constant, matcher->spec.db, &sql);
    buf_add_text(&sql, " AND ");
    staging_add_join(&matcher->staging, &matcher->keys, keys, &sql);
    TRY(run_query(&(Fetch){matcher, first_id, own_by_number}, &sql, err));
    /* A join may give a key's rows in any order, and the first of them counts. */
    if (!*matcher->order_sql)
        TRY(fetch_each(matcher, probe, first_id, true, err));
    return matcher->spec.writes ? unite_equal_keys(matcher, keys, first_id, err) : OK;
}

Status
matcher_fetch(Matcher *matcher, Batch *probe, size_t first_id, Error *err)
{
    if (matcher->method == MATCH_BY_LIST && probe->rows > 1)
        return fetch_by_list(matcher, matcher_keys_of(matcher, probe), first_id, err);
    bool joins = matcher->method == MATCH_BY_JOIN &&
                 probe->rows >= (matcher->spec.writes ? 2 : STAGING_LEAST_ROWS);
    if (joins)
        TRY(staging_prepare(&matcher->staging, &joins, err));
    if (!joins)
        return fetch_each(matcher, probe, first_id, false, err);
    Status st = fetch_by_join(matcher, probe, first_id, err);
    /* A key that the staging table cannot hold, as under a narrow character set, is found by no
     * query, but it is no fault of a lookup's. */
    return st == ERR_ROW && !matcher->spec.writes && db_is(matcher->spec.db, DB_MYSQL)
               ? fetch_each(matcher, probe, first_id, false, err)
               : st;
}
