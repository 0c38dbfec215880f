/* execute and execute_first: SQL statements, run once in the run's transaction. */
#include "base/file.h"
#include "steps/db/statement.h"

typedef struct {
    const char *sql, *file, *lock;
    TextList truncate;
    Access access;
    CountColumns counts;
    bool whole, expand;
} ExecuteConfig;

typedef struct {
    Session *session;
    TextList statements;
    RowCounts counts;
    bool has_run, has_emitted;
} ExecuteState;

static const Option execute_options[] = {
    {OPTION(ExecuteConfig, sql, OPT_SQL),
     .help = "Statements in the database's own SQL, with semicolons between."},
    {OPTION(ExecuteConfig, file, OPT_PATH), .help = "A file of statements, in place of `sql`."},
    {OPTION(ExecuteConfig, expand, OPT_BOOL),
     .help = "Paste parameters into the file's text, as they are."},
    {OPTION(ExecuteConfig, whole, OPT_BOOL),
     .help = "The text is one statement with a body, such as CREATE PROCEDURE."},
    {OPTION(ExecuteConfig, lock, OPT_TEXT),
     .help =
         "A name that only one run at a time holds in this database, from now until it commits."},
    {OPTION(ExecuteConfig, truncate, OPT_TEXT), .list = true,
     .help = "Tables to empty first with TRUNCATE, which some databases commit at once."},
    {OPTION_GROUP(ExecuteConfig, access, access_options)},
    {0},
};

static const Option execute_first_options[] = {
    {.kind = OPT_GROUP, .members = execute_options},
    {OPTION_GROUP(ExecuteConfig, counts, count_column_options)},
    {0},
};

/* A name that is not set stays as it is written. */
static const char *
paste_parameters(Step *step, const char *text)
{
    Buf pasted = {0};
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        const char *name = arena_text(step->arena, (Str){start + 2, (size_t)(end - start - 2)});
        const char *value = scope_get(step->scope, name);
        buf_add(&pasted, text, (size_t)((value ? start : end + 1) - text));
        buf_add_text(&pasted, value);
    }
    buf_add_text(&pasted, text);
    return buf_finish(&pasted, step->arena);
}

static Status
bind_script(Step *step, Error *err)
{
    const ExecuteConfig *config = step->config;
    ExecuteState *state = step->state;
    if (config->sql ? config->file != NULL
                    : !config->file && !config->lock && !config->truncate.count)
        return error_set(err, ERR_USAGE, "give either 'sql' or 'file'");
    TRY(session_bind(step, config->access.connection, true, &state->session, err));
    const char *script = config->sql ? config->sql : "";
    if (config->file) {
        Str content;
        if (file_slurp(step->arena, config->file, &content, err) != OK)
            return step->settings->mode == MODE_CHECK ? ERR_OFFLINE : ERR_RUN;
        script = content.ptr + (str_starts_with(content, STR("\xEF\xBB\xBF")) ? 3 : 0);
        script = config->expand ? paste_parameters(step, script) : script;
    }
    return script_split(&config->access, session_url(state->session)->driver, step->arena, script,
                        config->whole, &state->statements, err);
}

static Status
execute_bind(Step *step, Error *err)
{
    if (step->inputs.items[0])
        step_pass_through(step);
    return bind_script(step, err);
}

static Status
execute_push(Task *task, Batch *batch, Error *err)
{
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
truncate_tables(Step *step, Arena *arena, Db *db, Error *err)
{
    const ExecuteConfig *config = step->config;
    ExecuteState *state = step->state;
    TextList statements = {0};
    for (int i = 0; i < config->truncate.count; i++) {
        DbName name;
        DbTable *table;
        if (!*config->truncate.items[i])
            continue;
        TRY(db_name_parse(arena, config->truncate.items[i], &name, err));
        TRY(table_require(db, arena, name, &table, err));
        *LIST_ADD(arena, &statements) =
            arena_printf(arena, "%s %s", db_is(db, DB_SQLITE) ? "DELETE FROM" : "TRUNCATE TABLE",
                         db_quoted_table(db, arena, table->name));
    }
    return script_run(&config->access, db, &statements, &state->counts, err);
}

static Status
execute_once(Step *step, Error *err)
{
    const ExecuteConfig *config = step->config;
    ExecuteState *state = step->state;
    if (state->has_run)
        return OK;
    state->has_run = true;
    Db *db;
    TRY(session_db(state->session, &db, err));
    if (config->lock)
        TRY(db_take_named_lock(db, config->lock, err));
    Arena scratch = {0};
    Status st = truncate_tables(step, &scratch, db, err);
    arena_free(&scratch);
    TRY(st);
    TRY(script_run(&config->access, db, &state->statements, &state->counts, err));
    for (int kind = 0; kind < COUNT_READ; kind++)
        step->counters.rows_written += state->counts.rows[kind];
    return OK;
}

/* Later steps cannot be bound before the tables that they use are defined. */
static Status
execute_first_bind(Step *step, Error *err)
{
    const ExecuteConfig *config = step->config;
    ExecuteState *state = step->state;
    count_columns_declare(step, &config->counts);
    TRY(bind_script(step, err));
    table_use_declare(step, (TableReach){.goes_first = true});
    bool defines = config->lock != NULL;
    for (int i = 0; i < state->statements.count; i++)
        defines |= !db_sql_starts_with(session_url(state->session)->driver,
                                       state->statements.items[i], "insert update delete truncate");
    return defines && step->settings->mode == MODE_RUN ? execute_once(step, err) : OK;
}

static Status
execute_first_claim(Task *task, bool *claimed, Error *err)
{
    ExecuteState *state = task->step->state;
    *claimed = !state->has_emitted;
    state->has_emitted = true;
    return OK;
}

static Status
execute_first_produce(Task *task, Error *err)
{
    const ExecuteConfig *config = task->step->config;
    const ExecuteState *state = task->step->state;
    task_emit(task, PORT_MAIN,
              count_columns_add(&config->counts, batch_new(task->arena, 1, 0), &state->counts));
    return OK;
}

const StepType step_type_execute = {
    .name = "execute",
    .help = "Runs SQL statements in the run's transaction: in the order of the pipeline or, when "
            "it has an input, after the last row.",
    .options = execute_options,
    .config_size = sizeof(ExecuteConfig),
    .state_size = sizeof(ExecuteState),
    .input = INPUT_OPTIONAL,
    .writes = true,
    .bind = execute_bind,
    .push = execute_push,
    .finish = execute_once,
};

const StepType step_type_execute_first = {
    .name = "execute_first",
    .help = "Runs SQL statements before the steps written below it look at their tables, and gives "
            "one row.",
    .options = execute_first_options,
    .config_size = sizeof(ExecuteConfig),
    .state_size = sizeof(ExecuteState),
    .input = INPUT_NONE,
    .writes = true,
    .bind = execute_first_bind,
    .open = execute_once,
    .claim = execute_first_claim,
    .produce = execute_first_produce,
};
