/* sql: a DuckDB query over streams. Each input is loaded into a temporary table, which spills, and
 * the query runs when the last has ended. The database is a scratch one, unless the query names a
 * table that is no input: then it is the warehouse, as it was before the run. In a
 * scratch one, only the columns that the query's plan reads are loaded. */
#include "db/sql.h"
#include "db/duckdb/duckdb_driver.h"
#include "steps/common/session.h"
#include "steps/db/load_sink.h"
#include "steps/db/query_source.h"

typedef struct {
    const char *query;
    bool parallel;
} SqlConfig;

typedef struct {
    const char *view; /* quoted; the user's names for the input all lead to it */
    DbTable *table;
    IntList loaded; /* of the input's columns */
    DbLoad *load;
} SqlInput;

typedef struct {
    QuerySource source;
    Session *warehouse; /* NULL when it is not needed */
    SqlInput *inputs;
} SqlState;

static const Option sql_options[] = {
    {OPTION(SqlConfig, query, OPT_SQL), .required = true,
     .help = "A DuckDB query. The first input is the table `input`, and each is a table under its "
             "step's name."},
    {OPTION(SqlConfig, parallel, OPT_BOOL),
     .help =
         "Use all cores, though rows that the query does not order may then come in any order."},
    {0},
};

/* Another name for the table of an input, unless an earlier input has taken it. */
static Status
add_alias(Step *step, const char *alias, const SqlInput *input, Error *err)
{
    Db *db = ((SqlState *)step->state)->source.db;
    return db_executef(db, err, "CREATE TEMPORARY VIEW IF NOT EXISTS %s AS FROM %s",
                       db_quoted(db, step->arena, alias), input->view);
}

static Status
create_inputs(Step *step, Error *err)
{
    SqlState *state = step->state;
    Db *db = state->source.db;
    for (int i = 0; i < step->inputs.count; i++) {
        const PlanInput *from = &step->plan->inputs.items[i];
        const char *name = run_step(step->run, from->step)->name;
        SqlInput *input = &state->inputs[i];
        *input = (SqlInput){.view = arena_printf(step->arena, "samovar_input_%d", i)};
        TRY(db_create_staging(db, step->arena,
                              db_table_from_schema(step->arena, (DbName){0}, step->inputs.items[i]),
                              &input->table, err));
        TRY(db_executef(db, err, "CREATE TEMPORARY VIEW %s AS FROM %s", input->view,
                        db_quoted_table(db, step->arena, input->table->name)));
        if (i == 0)
            TRY(add_alias(step, "input", input, err));
        TRY(add_alias(step,
                      from->port ? arena_printf(step->arena, "%s_%s", name, from->port) : name,
                      input, err));
    }
    return OK;
}

/* The plan as text, in which each scan lists its columns. NULL if DuckDB gives none. */
static Status
explain(Step *step, const char **plan, Error *err)
{
    const SqlConfig *config = step->config;
    Db *db = ((SqlState *)step->state)->source.db;
    Batch *rows = NULL;
    /* The columns of a PIVOT depend on its rows. */
    if (db_sql_after_word(&db_driver_duckdb, config->query, "pivot pivot_wider explain"))
        return OK;
    /* Otherwise the tables, still empty, would drop out of it. */
    TRY(db_executef(db, err, "SET disabled_optimizers = 'statistics_propagation'"));
    Status st = db_query_all(db, step->arena,
                             arena_printf(step->arena, "EXPLAIN (FORMAT json) %s", config->query),
                             NULL, NULL, &rows, err);
    if (st == OK && rows->rows == 1 && rows->count == 2)
        *plan = db_result_text(rows, 1, 0);
    TRY(st == ERR_USAGE ? OK : st);
    return db_executef(db, err, "RESET disabled_optimizers");
}

static bool
plan_may_read(const char *plan, const char *column)
{
    for (const char *at = column; *at; at++)
        if (!char_is_alnum(*at) && !strchr("_ .-", *at))
            return true; /* it may be spelt with escapes there */
    for (const char *at = plan; (at = strstr(at, column)); at++)
        if (!char_is_alpha(at[strlen(column)]))
            return true;
    return false;
}

/* Columns that are left out stay in the view, as errors. `plan` may be NULL. */
static Status
open_load(Step *step, SqlInput *input, const Schema *schema, const char *plan, Error *err)
{
    Db *db = ((SqlState *)step->state)->source.db;
    Arena *arena = step->arena;
    Schema *loaded = NEW(arena, Schema);
    Buf selected = {0};
    for (int i = 0; i < schema->count; i++) {
        const DbColumn *column = &input->table->columns.items[i];
        buf_add_text(&selected, i ? ", " : "");
        if (!plan || plan_may_read(plan, column->name) ||
            (i + 1 == schema->count && !loaded->count)) {
            *LIST_ADD(arena, &input->loaded) = i;
            *LIST_ADD(arena, loaded) = schema->items[i];
        } else {
            buf_printf(&selected, "error('a column was not loaded')::%s AS ", column->native_type);
        }
        db_sql_identifier(db, &selected, column->name);
    }
    const char *columns = buf_finish(&selected, arena);
    if (loaded->count < schema->count) {
        TRY(db_create_staging(db, arena, db_table_from_schema(arena, (DbName){0}, loaded),
                              &input->table, err));
        TRY(db_executef(db, err, "CREATE OR REPLACE TEMPORARY VIEW %s AS SELECT %s FROM %s",
                        input->view, columns, db_quoted_table(db, arena, input->table->name)));
    }
    return db_load_open(db, input->table, loaded, &input->load, err);
}

static Status
sql_connect(Step *step, Status (*open)(Session *, Db **, Error *), Error *err)
{
    const SqlConfig *config = step->config;
    SqlState *state = step->state;
    DbOptions options = session_options(step->settings);
    options.threads = config->parallel ? options.threads : 1;
    TRY(state->warehouse ? open(state->warehouse, &state->source.db, err)
                         : duck_open_scratch(&options, &state->source.db, err));
    return create_inputs(step, err);
}

static Status
refuse_stale_tables(Step *step, Error *err)
{
    const SqlConfig *config = step->config;
    Session *warehouse = ((SqlState *)step->state)->warehouse;
    PlannedTables planned = session_planned_tables(warehouse);
    bool stale = session_has_unplanned_writes(warehouse);
    for (int i = 0; i < planned.count; i++)
        stale |=
            db_sql_mentions(&db_driver_duckdb, config->query, planned.items[i].table->name.name);
    if (!stale)
        return OK;
    return error_context(
        err, ERR_USAGE,
        "the query would not see what earlier steps write to the warehouse; read its "
        "tables with read_table, and name those steps in 'from'. Among its inputs");
}

static Status
sql_bind(Step *step, Error *err)
{
    const SqlConfig *config = step->config;
    SqlState *state = step->state;
    if (!db_sql_starts_with(&db_driver_duckdb, config->query, DB_QUERY_WORDS))
        return error_set(err, ERR_USAGE, "this is no query; run it with the step 'execute'");
    step->inputs_in_sequence = true;
    state->inputs = NEW_ARRAY(step->arena, SqlInput, step->inputs.count);
    TRY(sql_connect(step, NULL, err));
    Status st = query_source_bind(step, state->source.db, config->query, err);
    if (st != ERR_USAGE || !str_starts_with(str_of(err->message), STR("Catalog Error")))
        return step_blame(step, config->query, st, err);
    if (step->settings->mode == MODE_CHECK)
        return error_context(err, ERR_OFFLINE, "this needs the warehouse, or else is a mistake");
    query_source_close(step);
    TRY(session_bind(step, NULL, false, &state->warehouse, err));
    TRY(refuse_stale_tables(step, err));
    TRY(sql_connect(step, session_open_to_bind, err));
    st = query_source_bind(step, state->source.db, config->query, err);
    query_source_close(step);
    return step_blame(step, config->query, st, err);
}

static Status
sql_open(Step *step, Error *err)
{
    SqlState *state = step->state;
    const char *plan = NULL;
    TRY(state->warehouse ? sql_connect(step, session_open_reader, err) : explain(step, &plan, err));
    for (int i = 0; i < step->inputs.count; i++)
        TRY(open_load(step, &state->inputs[i], step->inputs.items[i], plan, err));
    return OK;
}

static Status
sql_push(Task *task, Batch *batch, Error *err)
{
    const SqlInput *input = &((const SqlState *)task->step->state)->inputs[task->input];
    return load_sink_push(task, input->load,
                          batch_project(batch, input->loaded.items, input->loaded.count), &batch,
                          err);
}

static Status
sql_finish(Step *step, Error *err)
{
    return query_source_start(step, ((const SqlConfig *)step->config)->query, NULL,
                              arena_printf(step->arena, "the result of '%s'", step->name), err);
}

const StepType step_type_sql = {
    .name = "sql",
    .help = "Runs a DuckDB query over the rows of one or more steps.",
    .options = sql_options,
    .config_size = sizeof(SqlConfig),
    .state_size = sizeof(SqlState),
    .local_size = sizeof(QueryBlock),
    .input = INPUT_MANY,
    .ordered = true,
    .bind = sql_bind,
    .open = sql_open,
    .push = sql_push,
    .finish = sql_finish,
    .claim = query_source_claim,
    .produce = query_source_produce,
    .close = query_source_close,
};
