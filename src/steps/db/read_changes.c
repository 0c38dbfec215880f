/* read_changes: the rows of a table or query that are new since the last successful run. The
 * watermark lives in the database that the rows go to, and commits with them. */
#include "db/sql.h"
#include "steps/common/session.h"
#include "steps/common/watermark.h"
#include "steps/db/query_source.h"

typedef struct {
    const char *table, *query, *connection, *target, *watermark_name;
    WatermarkConfig watermark;
} ReadChangesConfig;

typedef struct {
    QuerySource source;
    Session *session, *target_session;
    Db *target;
    const char *sql;
    int column;
    Watermark mark;
    bool ended;
} ReadChangesState;

static const Option read_changes_options[] = {
    {OPTION(ReadChangesConfig, table, OPT_TEXT), .help = "The table or view, or schema.table."},
    {OPTION(ReadChangesConfig, query, OPT_SQL), .help = "A query, in place of a table."},
    {OPTION_CONNECTION(ReadChangesConfig)},
    {OPTION_GROUP(ReadChangesConfig, watermark, watermark_options)},
    {OPTION(ReadChangesConfig, target, OPT_CONNECTION),
     .help =
         "The database that the rows go to, which keeps the watermark; the warehouse by default."},
    {OPTION(ReadChangesConfig, watermark_name, OPT_TEXT), .required = true,
     .help = "Tells this watermark from others on the same source: the name of the table that is "
             "fed, say."},
    {0},
};

static Status
read_changes_bind(Step *step, Error *err)
{
    const ReadChangesConfig *config = step->config;
    ReadChangesState *state = step->state;
    DbName name = {0};
    if (!config->table == !config->query || !config->watermark.column)
        return error_set(err, ERR_USAGE, "give 'incremental', and either 'table' or 'query'");
    if (config->table)
        TRY(db_name_parse(step->arena, config->table, &name, err));
    TRY(session_bind(step, config->connection, false, &state->session, err));
    TRY(session_bind(step, config->target, true, &state->target_session, err));
    Db *db = NULL;
    TRY(session_open_to_bind(state->session, &db, err));
    TextList statements = db_sql_split(session_url(state->session)->driver, step->arena,
                                       config->query ? config->query : "");
    state->sql =
        statements.count == 1
            ? arena_printf(step->arena, "SELECT * FROM (%s\n) changes", statements.items[0])
        : config->table
            ? arena_printf(step->arena, "SELECT * FROM %s", db_quoted_table(db, step->arena, name))
            : NULL;
    Status st = state->sql ? query_source_bind(step, db, state->sql, err)
                           : error_set(err, ERR_USAGE, "the query must be one statement");
    db_close(db);
    TRY(st);
    return step_column_of(step, step_output(step), config->watermark.column, &state->column, err);
}

static Status
read_changes_open(Step *step, Error *err)
{
    const ReadChangesConfig *config = step->config;
    ReadChangesState *state = step->state;
    const Field *field = &step_output(step)->items[state->column];
    const char *name =
        config->table ? arena_printf(step->arena, "table %s", config->table) : "the query";
    const char *source =
        arena_printf(step->arena, "%s in %s", config->table ? config->table : config->query,
                     session_url(state->session)->shown);
    TRY(session_db(state->target_session, &state->target, err));
    TRY(watermark_load(&state->mark, state->target, step->arena, config->watermark_name, source,
                       field, config->watermark.overlap, run_started_at(step->run), err));
    TRY(session_open_reader(state->session, &state->source.db, err));
    DbParams params = {0};
    const char *filter =
        watermark_filter(&state->mark, state->source.db, step->arena, field->name, false, &params);
    return query_source_start(step, arena_printf(step->arena, "%s%s", state->sql, filter), &params,
                              name, err);
}

/* After the rows comes one empty block, which stores the mark. */
static Status
read_changes_claim(Task *task, bool *claimed, Error *err)
{
    ReadChangesState *state = task->step->state;
    if (state->ended)
        return OK;
    TRY(query_source_claim(task, claimed, err));
    state->ended = !*claimed;
    *claimed = true;
    return OK;
}

static Status
read_changes_produce(Task *task, Error *err)
{
    ReadChangesState *state = task->step->state;
    Batch *batch = NULL;
    if (((const QueryBlock *)task->local)->count)
        TRY(query_source_decode(task, &batch, err));
    TRY(task_wait_turn(task, err));
    if (!batch)
        return task->step->settings->mode == MODE_RUN
                   ? watermark_save(&state->mark, state->target, task->arena, err)
                   : OK;
    watermark_observe(&state->mark, batch_column(batch, state->column), batch->rows);
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

const StepType step_type_read_changes = {
    .name = "read_changes",
    .help = "Reads the rows that are new since the last run, and an overlap before them. Feed a "
            "merge or a star with it, which take a row twice unharmed.",
    .options = read_changes_options,
    .config_size = sizeof(ReadChangesConfig),
    .state_size = sizeof(ReadChangesState),
    .local_size = sizeof(QueryBlock),
    .input = INPUT_NONE,
    .ordered = true,
    .bind = read_changes_bind,
    .open = read_changes_open,
    .claim = read_changes_claim,
    .produce = read_changes_produce,
    .close = query_source_close,
};
