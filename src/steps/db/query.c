/* query: joins each row with the result of a query that takes its values as parameters. Results
 * are gathered before they are passed on, since steps below may need the connection. */
#include "data/spool.h"
#include "steps/db/inserter.h"
#include "steps/db/isolate.h"
#include "steps/db/load_sink.h"
#include "steps/db/shortcut.h"

typedef struct {
    const char *sql, *sql_from;
    TextList params;
    Access access;
    int64_t limit;
    bool outer;
} QueryConfig;

typedef struct {
    Session *session;
    Db *db;
    const char *sql;
    Parameters parameters; /* or the one that gives the SQL */
    Shape shape;
    DbQuery *query;
    Matcher matcher; /* has a spec if it can stand for the query */
} QueryState;

static const Option query_options[] = {
    {OPTION(QueryConfig, sql, OPT_SQL), .required = true,
     .help = "A query in the database's own SQL, with a ? for each parameter."},
    {OPTION(QueryConfig, params, OPT_EXPR), .list = true, .help = "The values for them."},
    {OPTION(QueryConfig, sql_from, OPT_EXPR),
     .help = "Gives each row's own query; `sql` then only shows the columns."},
    {OPTION(QueryConfig, outer, OPT_BOOL), .help = "Keep a row whose result is empty, with NULLs."},
    {OPTION(QueryConfig, limit, OPT_INT), .max = INT64_MAX,
     .help = "The most rows to take from each result; 0 for all."},
    {OPTION_GROUP(QueryConfig, access, access_options)},
    {0},
};

static Status
query_bind(Step *step, Error *err)
{
    const QueryConfig *config = step->config;
    QueryState *state = step->state;
    step_pass_through(step);
    TextList values = config->sql_from ? (TextList){0} : config->params;
    if (config->sql_from)
        *LIST_ADD(step->arena, &values) = config->sql_from;
    TRY(parameters_bind(step, &config->access, &values, &state->parameters, err));
    if (config->sql_from && state->parameters.types[0].kind != TYPE_TEXT)
        return error_set(err, ERR_USAGE, "%s is not text", config->sql_from);
    TRY(session_bind(step, config->access.connection, false, &state->session, err));
    const DbDriver *driver = session_url(state->session)->driver;
    state->sql = statement_trimmed(driver, step->arena, config->sql);
    if (!db_sql_only_reads(driver, state->sql))
        TRY(statement_bind_writes(step, &config->access, err));
    table_use_declare(step, (TableReach){.sql = state->sql});
    Db *db;
    TRY(session_borrow_to_bind(state->session, &db, err));
    int marks = statement_mark_count(driver, state->sql);
    Status st = config->params.count && marks != config->params.count
                    ? error_set(err, ERR_USAGE, "the query has %d question marks for %d parameters",
                                marks, config->params.count)
                    : statement_describe(step, &config->access, db, state->sql,
                                         config->sql_from ? &(Parameters){0} : &state->parameters,
                                         &state->shape, err);
    session_give_back(state->session, db);
    shape_declare(step, &state->shape);
    return step_blame(step, config->sql, st, err);
}

static Status
query_open(Step *step, Error *err)
{
    const QueryConfig *config = step->config;
    QueryState *state = step->state;
    TRY(session_db(state->session, &state->db, err));
    return config->sql_from ? OK
                            : shortcut_open_query(step, state->db, state->sql, &state->parameters,
                                                  &state->matcher, err);
}

/* The results of a batch. Each has one more column: the input row that it belongs to. */
typedef struct {
    Task *task;
    Batch *values;
    Arena arena;
    LIST(Batch *) parts;
    size_t rows;
    int64_t read_rows;
    Spool *spool;
} Results;

static Status
set_aside(Results *results, Error *err)
{
    Status st = results->parts.count ? spool_add(results->spool,
                                                 batch_concat(&results->arena, results->parts.items,
                                                              (size_t)results->parts.count),
                                                 err)
                                     : OK;
    arena_reset(&results->arena);
    results->parts.items = NULL;
    results->parts.count = 0;
    results->rows = 0;
    return st;
}

static Status
add_owned_part(Results *results, Batch *part, const Column *owners, Error *err)
{
    enum { MOST_HELD_BYTES = 4 << 20 };
    part = batch_extend(part, 1);
    batch_set(part, part->count - 1, owners);
    *LIST_ADD(&results->arena, &results->parts) = part;
    results->rows += part->rows;
    return results->rows >= results->task->step->settings->block_rows ||
                   results->arena.size_bytes > MOST_HELD_BYTES
               ? set_aside(results, err)
               : OK;
}

static Status
add_part(Results *results, Batch *part, size_t row, Error *err)
{
    return add_owned_part(results, part,
                          column_new_constant(&results->arena, TYPE_OF(TYPE_INT), part->rows,
                                              (Value){.integer = (int64_t)row}),
                          err);
}

static Status
start_for_row(Task *task, Batch *values, size_t row, Error *err)
{
    const QueryConfig *config = task->step->config;
    QueryState *state = task->step->state;
    DbParams params = {0};
    if (config->sql_from) {
        db_query_close(state->query);
        const char *sql = arena_text(task->arena, batch_column(values, 0)->texts[row]);
        TRY(db_query_open(state->db, statement_trimmed(db_url(state->db)->driver, task->arena, sql),
                          &state->query, err));
    } else {
        params_add_row(task->arena, &params, values, row);
    }
    if (!state->query)
        TRY(db_query_open(
            state->db,
            statement_prepare_text(state->db, task->arena, state->sql, &state->parameters),
            &state->query, err));
    return db_query_start(state->query, &params, err);
}

static Status
run_for_row(void *context, size_t row, size_t count, Error *err)
{
    Results *results = context;
    const QueryConfig *config = results->task->step->config;
    const QueryState *state = results->task->step->state;
    Status st = start_for_row(results->task, results->values, row, err);
    TRY(st == ERR_USAGE ? ERR_ROW : st); /* the row's values may be what makes the SQL wrong */
    size_t taken = 0, most = config->limit ? (size_t)config->limit : SIZE_MAX;
    for (Batch *part; db_query_schema(state->query)->count;) {
        st = db_query_next(state->query, &results->arena, &part, err);
        TRY(st == ERR_ROW && taken ? ERR_RUN : st); /* too late to set the row aside */
        if (!part)
            break;
        if (taken == most)
            continue;
        TRY(shape_apply(&state->shape, batch_slice(part, 0, MIN(part->rows, most - taken)), &part,
                        err));
        taken += part->rows;
        TRY(add_part(results, part, row, err));
    }
    results->read_rows += (int64_t)taken;
    if (taken || !config->outer)
        return OK;
    const Schema *fields = &state->shape.fields;
    Batch *nulls = batch_new(&results->arena, 1, fields->count);
    for (int i = 0; i < fields->count; i++)
        batch_set(nulls, i, column_new_null(&results->arena, fields->items[i].type, 1));
    return add_part(results, nulls, row, err);
}

/* Adds what the matcher found for the rows from `*row` on, up to a block or to a row that it could
 * not answer. */
static Status
add_found(Results *results, Matches *const *found, size_t *row, Error *err)
{
    const Step *step = results->task->step;
    const QueryConfig *config = step->config;
    const QueryState *state = step->state;
    const MatcherSpec *spec = &state->matcher.spec;
    Arena *arena = &results->arena;
    Value *nulls = NEW_ARRAY(arena, Value, spec->columns.count);
    for (int i = 0; i < spec->columns.count; i++)
        nulls[i].null = true;
    LIST(const Value *) values = {0};
    LIST(int64_t) owners = {0};
    for (; *row < results->values->rows && (size_t)values.count < step->settings->block_rows &&
           found[*row]->count < SHORTCUT_MOST_ROWS;
         ++*row) {
        int64_t taken = 0;
        for (const Stored *match = found[*row]->first;
             match && (!config->limit || taken < config->limit); match = match->next, taken++)
            *LIST_ADD(arena, &values) = match->values;
        results->read_rows += taken;
        if (!taken && config->outer)
            *LIST_ADD(arena, &values) = nulls;
        while (owners.count < values.count)
            *LIST_ADD(arena, &owners) = (int64_t)*row;
    }
    if (!values.count)
        return OK;
    Batch *part =
        batch_of_values(arena, spec->table, &spec->columns, values.items, (size_t)values.count);
    TRY(shape_apply(&state->shape, part, &part, err));
    Column *column = column_new(arena, TYPE_OF(TYPE_INT), part->rows);
    memcpy(column->ints, owners.items, part->rows * sizeof(int64_t));
    return add_owned_part(results, part, column, err);
}

static Status
run_for_rows(Results *results, size_t start, size_t count, Error *err)
{
    const QueryState *state = results->task->step->state;
    return isolate(
        results->task,
        &(Isolation){state->db, results, run_for_row, .one_by_one = true, .first_row = start},
        count, err);
}

/* NULL if each row must run the query, which then also names the row that meets a bad value. */
static Matches **
find_at_once(Results *results)
{
    const Step *step = results->task->step;
    QueryState *state = step->state;
    Matches **found = NULL;
    Error ignored;
    if (!state->matcher.spec.db || table_use_is_volatile(step))
        return NULL;
    db_lock(state->db);
    if (matcher_find(&state->matcher, shortcut_probe(results->values), &found, &ignored) != OK) {
        matcher_forget(&state->matcher);
        found = NULL;
    }
    db_unlock(state->db);
    return found;
}

static Status
gather(Results *results, Batch *batch, Error *err)
{
    Task *task = results->task;
    Matches **found = find_at_once(results);
    if (!found)
        TRY(run_for_rows(results, 0, batch->rows, err));
    for (size_t row = 0; found && row < batch->rows;)
        TRY(found[row]->count < SHORTCUT_MOST_ROWS ? add_found(results, found, &row, err)
                                                   : run_for_rows(results, row++, 1, err));
    task->step->counters.rows_read += results->read_rows;
    TRY(task_reject(task, batch, NULL, err));
    return set_aside(results, err);
}

static Status
emit_joined(Task *task, Batch *batch, Spool *spool, Error *err)
{
    for (size_t i = 0; i < spool_batch_count(spool); i++) {
        ArenaMark mark = arena_mark(task->arena);
        Batch *part;
        TRY(spool_get(spool, i, task->arena, &part, err));
        part = batch_copy(task->arena, part);
        const int64_t *owners = batch_column(part, part->count - 1)->ints;
        uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, part->rows);
        for (size_t row = 0; row < part->rows; row++)
            pick[row] = (uint32_t)owners[row];
        Batch *out = batch_extend(batch_pick(batch, pick, part->rows), part->count - 1);
        memcpy(out->slots + batch->count, part->slots, sizeof(Slot) * (size_t)(part->count - 1));
        task_emit(task, PORT_MAIN, out);
        if (i + 1 < spool_batch_count(spool))
            TRY(task_flush(task, mark, err));
    }
    return OK;
}

static Status
query_push(Task *task, Batch *batch, Error *err)
{
    const QueryState *state = task->step->state;
    Batch *values =
        fits_apply(state->parameters.fits, state->parameters.count, batch, &task->errors);
    TRY(reject_from_both(task, &batch, &values, err));
    TRY(task_wait_turn(task, err));
    Results results = {task, values, .spool = spool_new(task->step->settings->budget)};
    Status st = gather(&results, batch, err);
    if (st == OK)
        st = emit_joined(task, batch, results.spool, err);
    spool_free(results.spool);
    arena_free(&results.arena);
    return st;
}

static void
query_close(Step *step)
{
    QueryState *state = step->state;
    db_query_close(state->query);
    matcher_close(&state->matcher);
}

const StepType step_type_query = {
    .name = "query",
    .help = "Runs a query for each row, and joins the row with each row of the result.",
    .options = query_options,
    .config_size = sizeof(QueryConfig),
    .state_size = sizeof(QueryState),
    .ordered = true,
    .bind = query_bind,
    .open = query_open,
    .push = query_push,
    .close = query_close,
};
