/* read_table: the rows of a table or a query. It streams on a connection of its own, and so sees
 * the database as it was before the run. When it follows a step that writes there, it reads within
 * the run's transaction instead, whole, since that connection cannot stream while others write.
 * With an input, it waits for all of it, and runs the query with each row's values. */
#include "steps/db/load_sink.h"
#include "steps/db/ranges.h"
#include "steps/db/reader.h"
#include "steps/db/statement.h"

typedef struct {
    const char *table, *query, *split_by;
    TextList params;
    Access access;
    int64_t limit, readers;
    bool once;
} ReadTableConfig;

typedef struct {
    Session *session;
    DbName name;
    const char *sql;
    Parameters parameters;
    Shape shape;
    int input;
    bool owns_connections;
    ReadManner manner;
    Db *guard; /* while the tasks of a cluster read */
    bool relies_on_lock;
    Ranges ranges; /* one, unless the table is split */
    DbQuery **queries;
    Reader *readers;
    int current; /* the reader whose rows come next */
    int64_t rows, rows_of_query;
    /* The input's values, and how far they have been used. */
    Spool *values;
    Arena arena, params_arena;
    Batch *batch;
    size_t next_batch, next_row;
} ReadTableState;

typedef struct {
    ReaderBlock block;
    Batch *decoded; /* already, if the query may be started again meanwhile */
    RowErrors errors;
    int64_t first_row;
    size_t kept;
} ReadTableLocal;

static const Option read_table_options[] = {
    {OPTION(ReadTableConfig, table, OPT_TEXT), .help = "The table or view, or schema.table."},
    {OPTION(ReadTableConfig, query, OPT_SQL),
     .help = "A query in the database's own SQL, in place of a table."},
    {OPTION(ReadTableConfig, params, OPT_EXPR), .list = true,
     .help = "A value for each ? of the query. With `from` it runs for each row, and they are the "
             "row's columns by default."},
    {OPTION(ReadTableConfig, once, OPT_BOOL),
     .help = "With `from`, run the query once, with the values of all rows one after another."},
    {OPTION(ReadTableConfig, limit, OPT_INT), .max = INT64_MAX,
     .help = "The most rows to take from each run of the query; 0 for all."},
    {OPTION(ReadTableConfig, split_by, OPT_TEXT),
     .help = "Read the table in this column's order, in ranges on several connections."},
    {OPTION(ReadTableConfig, readers, OPT_INT), .min = 1, .max = 64, .fallback = "4",
     .help = "How many connections `split_by` uses."},
    {OPTION_GROUP(ReadTableConfig, access, access_options)},
    {0},
};

static const char *
select_all(Step *step, const Db *db, DbName name)
{
    return arena_printf(step->arena, "SELECT * FROM %s", db_quoted_table(db, step->arena, name));
}

/* Lets the step bind to tables that earlier steps have yet to make, by hiding each behind an empty
 * temporary one. Those have no schema, so `*name` loses its own if it is among them. */
static Status
mimic_planned_tables(Step *step, Db *db, DbName *name, Error *err)
{
    PlannedTables planned = session_planned_tables(((ReadTableState *)step->state)->session);
    DbName wanted = *name;
    for (int i = planned.count; i-- > 0;) {
        const DbTable *table = planned.items[i].table;
        if (!text_equal_nocase(table->name.schema, wanted.schema) ||
            (wanted.name && !text_equal_nocase(table->name.name, wanted.name)))
            continue;
        DbTable *found, *mimic;
        TRY(db_describe(db, step->arena, table->name, &found, err));
        if (found && !planned.items[i].replaces)
            continue;
        TRY(db_describe(db, step->arena, (DbName){.name = table->name.name, .temporary = true},
                        &mimic, err));
        if (!mimic)
            TRY(db_create_temporary(db, step->arena, table->name.name, table, &mimic, err));
        name->schema = NULL;
    }
    return OK;
}

static Status
bind_parameters(Step *step, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    const Schema *input = step->inputs.items[0];
    TextList values = config->params;
    bool has_marks =
        config->query && statement_mark_count(session_url(state->session)->driver, config->query);
    for (int i = 0; input && has_marks && !config->params.count && i < input->count; i++)
        *LIST_ADD(step->arena, &values) = expr_quote_name(step->arena, input->items[i].name);
    return parameters_bind(step, &config->access, &values, &state->parameters, err);
}

static Status
bind_columns(Step *step, Db *db, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    DbName name = state->name;
    DbTable *table = NULL;
    if (config->table)
        TRY(db_describe(db, step->arena, name, &table, err));
    state->sql = config->table ? select_all(step, db, table ? table->name : name)
                               : statement_trimmed(db_url(db)->driver, step->arena, config->query);
    if (step->plan->after.count && session_planned_tables(state->session).count)
        TRY(mimic_planned_tables(step, db, &name, err));
    const char *sql = config->table && name.schema != state->name.schema
                          ? select_all(step, db, name)
                          : state->sql;
    TRY(statement_describe(step, &config->access, db, sql, &state->parameters, &state->shape, err));
    return OK;
}

static Status start_without_input(Step *step, Error *err);

/* The columns of a procedure's result are only known once it has run. */
static Status
run_to_bind(Step *step, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    if (!config->access.jdbc || step->inputs.items[0] || step->plan->after.count ||
        step->settings->mode != MODE_RUN)
        return OK;
    TRY(statement_bind_writes(step, &config->access, err));
    TRY(start_without_input(step, err));
    Schema columns = db_query_schema_copy(step->arena, state->queries[0]);
    return shape_bind(step->arena, &config->access, session_url(state->session), &columns,
                      &state->shape, err);
}

static Status
read_table_bind(Step *step, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    if (!config->table == !config->query)
        return error_set(err, ERR_USAGE, "give either 'table' or 'query'");
    if (config->split_by && (config->query || step->inputs.items[0]))
        return error_set(err, ERR_USAGE, "'split_by' is for a 'table' with no input");
    if (config->table)
        TRY(table_access_name(step, &(TableAccess){.table = config->table}, &state->name, err));
    TRY(session_bind(step, config->access.connection, false, &state->session, err));
    if (config->query && db_sql_starts_with(session_url(state->session)->driver, config->query,
                                            "insert update delete merge")) {
        if (!config->access.jdbc)
            return error_set(err, ERR_USAGE,
                             "the query would change the database; run it with the step 'execute'");
        TRY(statement_bind_writes(step, &config->access, err));
    }
    TRY(bind_parameters(step, err));
    Db *db;
    bool mimics = step->plan->after.count && session_planned_tables(state->session).count;
    TRY(mimics ? session_open_to_bind(state->session, &db, err)
               : session_borrow_to_bind(state->session, &db, err));
    Status st = bind_columns(step, db, err);
    if (mimics)
        db_close(db);
    else
        session_give_back(state->session, db);
    if (st == OK && !state->shape.fields.count)
        st = run_to_bind(step, err);
    if (st == OK && !state->shape.fields.count)
        st = error_set(err, ERR_USAGE,
                       "the statement gives no rows; run it with the step 'execute'");
    shape_declare(step, &state->shape);
    return step_blame(step, config->query ? config->query : config->table, st, err);
}

static Status
start_reader(Step *step, int index, DbParams params, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    const Range *range = &state->ranges.items[index];
    reader_close(&state->readers[index]);
    if (!state->queries[index])
        TRY(db_query_open(range->db, range->sql, &state->queries[index], err));
    state->readers[index] =
        (Reader){.db = range->db,
                 .query = state->queries[index],
                 .params = params,
                 .budget = step->settings->budget,
                 .block_rows = step->settings->block_rows,
                 /* a shared connection must be left with nothing unread */
                 .most_rows = state->owns_connections && !state->values ? config->limit : 0,
                 .manner = index ? READ_BACKGROUND : state->manner};
    state->rows_of_query = 0;
    return reader_start(&state->readers[index], err);
}

static Status
connect_readers(Step *step, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    /* A reader of a SQLite file would keep our own writer out. */
    state->owns_connections =
        !table_use_follows_writes(step) && (db_family(session_url(state->session)) != DB_SQLITE ||
                                            !session_writer_count(state->session));
    bool whole = !state->owns_connections || (db_family(session_url(state->session)) != DB_DUCKDB &&
                                              table_use_is_written(step, state->sql));
    state->manner = whole ? READ_WHOLE : READ_STREAMING;
    Range *range = LIST_ADD(step->arena, &state->ranges);
    TRY(state->owns_connections ? session_open_reader(state->session, &range->db, err)
                                : session_db(state->session, &range->db, err));
    range->sql = statement_prepare_text(range->db, step->arena, state->sql, &state->parameters);
    if (step->share)
        TRY(ranges_enter_split(step, range, err));
    else if (config->split_by)
        TRY(ranges_cut(step, state->session, state->name, config->split_by,
                       whole || config->limit ? 1 : (int)config->readers, &state->ranges, err));
    state->queries = NEW_ARRAY(step->arena, DbQuery *, state->ranges.count);
    state->readers = NEW_ARRAY(step->arena, Reader, state->ranges.count);
    return OK;
}

static Status
check_parameter_count(const ReadTableState *state, const DbParams *params, Error *err)
{
    int marks = statement_mark_count(session_url(state->session)->driver, state->sql);
    return !state->parameters.count || marks == params->count
               ? OK
               : error_set(err, ERR_RUN, "the query has %d question marks for %d parameters", marks,
                           params->count);
}

static Status
start_without_input(Step *step, Error *err)
{
    ReadTableState *state = step->state;
    TRY(connect_readers(step, err));
    RowErrors errors = {.arena = step->arena};
    Batch *values = fits_apply(state->parameters.fits, state->parameters.count,
                               batch_new(step->arena, 1, 0), &errors);
    if (errors.list.count)
        return error_set(err, ERR_RUN, "%s", errors.list.items[0].message);
    params_add_row(step->arena, &state->ranges.items[0].params, values, 0);
    TRY(check_parameter_count(state, &state->ranges.items[0].params, err));
    for (int i = state->ranges.count; i-- > 0;)
        TRY(start_reader(step, i, state->ranges.items[i].params, err));
    return OK;
}

static Status
read_table_open(Step *step, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    const char *name =
        config->query ? "the query" : arena_printf(step->arena, "table %s", config->table);
    if (step->share)
        name = arena_printf(step->arena, "%s, range %d", name, ranges_split_number(step));
    state->input = run_add_input(step->run, name, "row");
    if (step->inputs.items[0]) {
        state->values = spool_new(step->settings->budget);
        return OK;
    }
    return state->readers ? OK : start_without_input(step, err);
}

static Status
read_table_push(Task *task, Batch *batch, Error *err)
{
    const ReadTableState *state = task->step->state;
    Batch *values =
        fits_apply(state->parameters.fits, state->parameters.count, batch, &task->errors);
    TRY(reject_from_both(task, &batch, &values, err));
    TRY(task_wait_turn(task, err));
    return values->rows ? spool_add(state->values, values, err) : OK;
}

static Status
read_table_finish(Step *step, Error *err)
{
    const ReadTableState *state = step->state;
    if (!state->values)
        return OK;
    if (((const ReadTableConfig *)step->config)->once && !spool_row_count(state->values))
        return error_set(err, ERR_RUN, "no row came to give the query its parameters");
    return connect_readers(step, err);
}

/* Starts the query with the next of the input's values, if any are left. */
static Status
start_again(Step *step, bool *started, Error *err)
{
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    DbParams params = {0};
    arena_reset(&state->params_arena);
    for (*started = false; !*started || config->once; *started = true) {
        if (!state->batch || state->next_row == state->batch->rows) {
            if (state->next_batch == spool_batch_count(state->values))
                break;
            if (!config->once)
                arena_reset(&state->arena);
            TRY(spool_get(state->values, state->next_batch++, &state->arena, &state->batch, err));
            state->next_row = 0;
        }
        params_add_row(&state->params_arena, &params, state->batch, state->next_row++);
    }
    if (!*started)
        return OK;
    TRY(check_parameter_count(state, &params, err));
    return start_reader(step, 0, params, err);
}

static bool
may_start_again(const ReadTableState *state)
{
    return state->values && (state->next_batch < spool_batch_count(state->values) ||
                             state->next_row < state->batch->rows);
}

static Status
claim_rows(Task *task, ReaderBlock *block, Error *err)
{
    const ReadTableConfig *config = task->step->config;
    ReadTableState *state = task->step->state;
    for (bool more = true; more;) {
        Reader *reader = &state->readers[state->current];
        *block = (ReaderBlock){0};
        if (reader->query && (!config->limit || state->rows_of_query < config->limit))
            TRY(reader_claim(reader, task->arena, block, err));
        if (block->count)
            break;
        if (state->values)
            TRY(start_again(task->step, &more, err));
        else
            more = ++state->current < state->ranges.count;
    }
    return OK;
}

static Status
read_table_claim(Task *task, bool *claimed, Error *err)
{
    const ReadTableConfig *config = task->step->config;
    ReadTableState *state = task->step->state;
    ReadTableLocal *local = task->local;
    *local = (ReadTableLocal){.errors.arena = task->arena, .first_row = state->rows + 1};
    TRY(claim_rows(task, &local->block, err));
    *claimed = local->block.count > 0;
    local->kept = local->block.count;
    if (config->limit)
        local->kept = MIN(local->kept, (size_t)(config->limit - state->rows_of_query));
    state->rows += (int64_t)local->kept;
    state->rows_of_query += (int64_t)local->kept;
    if (!*claimed || !may_start_again(state))
        return OK;
    TRY(reader_decode(&local->block, task->arena, &local->decoded, &local->errors, err));
    local->decoded = batch_copy(task->arena, local->decoded);
    return OK;
}

static Status
read_table_produce(Task *task, Error *err)
{
    const ReadTableState *state = task->step->state;
    ReadTableLocal *local = task->local;
    Batch *batch = local->decoded;
    if (!batch)
        TRY(reader_decode(&local->block, task->arena, &batch, &local->errors, err));
    TRY(shape_apply(&state->shape,
                    local->kept < batch->rows ? batch_slice(batch, 0, local->kept) : batch, &batch,
                    err));
    for (int i = 0; i < local->errors.list.count; i++) {
        RowError error = local->errors.list.items[i];
        if (error.row < local->kept)
            *LIST_ADD(task->arena, &task->errors.list) = error;
    }
    batch_set_origins(batch, origin_at(state->input, local->first_row));
    task->step->counters.rows_read += (int64_t)batch->rows;
    TRY(task_reject_as(task, step_output(task->step), batch, &batch, err));
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
cut_ranges(void *subject, int64_t split_bytes, Splits *splits, Error *err)
{
    Step *step = subject;
    const ReadTableConfig *config = step->config;
    ReadTableState *state = step->state;
    TRY(session_open_reader(state->session, &state->guard, err));
    TRY(ranges_split(step, state->guard, state->name, config->split_by, (int)config->readers,
                     splits, err));
    state->relies_on_lock = db_is(state->guard, DB_MYSQL) && splits->each.count > 1;
    return OK;
}

/* MySQL's lock ends with its connection, which has lain idle while the tasks ran. */
static Status
release_table(void *subject, Error *err)
{
    ReadTableState *state = ((Step *)subject)->state;
    if (state->relies_on_lock && db_executef(state->guard, err, "UNLOCK TABLES") != OK)
        return error_context(err, ERR_RUN,
                             "the lock that kept writers off was lost, so rows may have moved "
                             "between key ranges; run it again");
    db_close(state->guard);
    state->guard = NULL;
    return OK;
}

static Spread
read_table_spread(const Step *step)
{
    const ReadTableConfig *config = step->config;
    const ReadTableState *state = step->state;
    if (!config->split_by || config->limit || !state || !state->session)
        return spread_none("only a `table` with `split_by` and no `limit` is read in key ranges");
    DbFamily family = db_family(session_url(state->session));
    if (family != DB_POSTGRES && family != DB_MYSQL)
        return spread_none("only PostgreSQL and MySQL are read in key ranges");
    if (table_use_follows_writes(step) || table_use_is_written(step, config->table))
        return spread_none("this run also writes there");
    return (Spread){SPREAD_SOURCE,
                    family == DB_MYSQL ? "by key range, while writers to the table wait"
                                       : "by key range",
                    .subject = (Step *)step,
                    .size_bytes = -1,
                    .environment = family == DB_MYSQL ? "MYSQL_" : "PG",
                    .cut = cut_ranges,
                    .release = release_table};
}

static void
read_table_close(Step *step)
{
    ReadTableState *state = step->state;
    db_close(state->guard);
    for (int i = 0; i < state->ranges.count; i++) {
        if (state->readers) {
            reader_close(&state->readers[i]);
            db_query_close(state->queries[i]);
        }
        if (state->owns_connections)
            db_close(state->ranges.items[i].db);
    }
    spool_free(state->values);
    arena_free(&state->arena);
    arena_free(&state->params_arena);
}

const StepType step_type_read_table = {
    .name = "read_table",
    .help = "Reads a table, or the result of a query, from the warehouse or another database.",
    .options = read_table_options,
    .config_size = sizeof(ReadTableConfig),
    .state_size = sizeof(ReadTableState),
    .local_size = sizeof(ReadTableLocal),
    .input = INPUT_OPTIONAL,
    .ordered = true,
    .bind = read_table_bind,
    .open = read_table_open,
    .push = read_table_push,
    .finish = read_table_finish,
    .claim = read_table_claim,
    .produce = read_table_produce,
    .close = read_table_close,
    .spread = read_table_spread,
};
