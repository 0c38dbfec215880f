/* execute_each: SQL statements for each row, with its values as parameters. */
#include "data/java_value.h"
#include "steps/db/isolate.h"
#include "steps/db/load_sink.h"
#include "steps/db/shortcut.h"

enum { PASTE_NO, PASTE_BARE, PASTE_QUOTED };

typedef struct {
    const char *sql, *sql_from;
    TextList params;
    Access access;
    CountColumns counts;
    int paste;
    bool whole;
} ExecuteEachConfig;

typedef struct {
    const char *sql;
    int mark_count;
    DbQuery *query;
} Prepared;

typedef struct {
    Session *session;
    Db *db;
    Parameters parameters; /* or the one that gives the SQL */
    bool *quotes;          /* by parameter: it is pasted as a literal */
    LIST(Prepared) prepared;
    DbLoad *load; /* if one can stand for the statement */
} ExecuteEachState;

static const Option execute_each_options[] = {
    {OPTION(ExecuteEachConfig, sql, OPT_SQL),
     .help = "Statements in the database's own SQL, with a ? for each parameter."},
    {OPTION(ExecuteEachConfig, params, OPT_EXPR), .list = true, .help = "The values for them."},
    {OPTION(ExecuteEachConfig, paste, OPT_CHOICE), CHOICES("no", "bare", "quoted"),
     .help = "Put each value's text in place of its ?, even within quotes, which it cannot end. "
             "`quoted` makes literals of the values that are text."},
    {OPTION(ExecuteEachConfig, sql_from, OPT_EXPR), .help = "Gives each row's own statements."},
    {OPTION(ExecuteEachConfig, whole, OPT_BOOL), .help = "The text is one statement with a body."},
    {OPTION_GROUP(ExecuteEachConfig, access, access_options)},
    {OPTION_GROUP(ExecuteEachConfig, counts, count_column_options)},
    {0},
};

static Status
bind_statements(Step *step, Error *err)
{
    const ExecuteEachConfig *config = step->config;
    ExecuteEachState *state = step->state;
    const DbDriver *driver = session_url(state->session)->driver;
    TextList statements;
    int marks = 0;
    TRY(script_split(&config->access, driver, step->arena, config->sql, config->whole, &statements,
                     err));
    for (int i = 0; !config->paste && i < statements.count; i++) {
        int count = config->params.count ? statement_mark_count(driver, statements.items[i]) : 0;
        *LIST_ADD(step->arena, &state->prepared) = (Prepared){statements.items[i], count, NULL};
        marks += count;
    }
    for (const char *at = config->sql; config->paste && (at = strchr(at, '?')); at++)
        marks++;
    /* Several statements may each take all the parameters. */
    int count = config->params.count;
    if (config->paste ? marks > count : count && (marks < count || marks % count))
        return error_set(err, ERR_USAGE, "the SQL has %d question marks for %d parameters", marks,
                         count);
    return OK;
}

static Status
execute_each_bind(Step *step, Error *err)
{
    const ExecuteEachConfig *config = step->config;
    ExecuteEachState *state = step->state;
    step_pass_through(step);
    count_columns_declare(step, &config->counts);
    if (!config->sql == !config->sql_from || (config->sql_from && config->params.count))
        return error_set(err, ERR_USAGE, "give either 'sql', with any 'params', or 'sql_from'");
    TextList values = config->params;
    if (config->sql_from)
        *LIST_ADD(step->arena, &values) = config->sql_from;
    TRY(parameters_bind(step, &config->access, &values, &state->parameters, err));
    state->quotes = NEW_ARRAY(step->arena, bool, values.count);
    for (int i = 0; (config->paste || config->sql_from) && i < values.count; i++) {
        Fit *fit = &state->parameters.fits[i];
        const Field *field = expr_field(fit->source);
        state->quotes[i] = config->paste == PASTE_QUOTED && field->type.kind == TYPE_TEXT;
        *fit = (Fit){fit->name, fit->source, TYPE_OF(TYPE_TEXT), .places = -1};
        TRY(config->access.jdbc
                ? java_cast_new(step->arena, field, JAVA_STRING, &fit->casts[0], err)
                : cast_new(step->arena, field->type, fit->type, &field->format, &fit->casts[0],
                           err));
    }
    TRY(session_bind(step, config->access.connection, true, &state->session, err));
    bool names_all = config->sql && !db_sql_after_word(session_url(state->session)->driver,
                                                       config->sql, "call exec execute");
    table_use_declare(step, (TableReach){.sql = names_all ? config->sql : NULL});
    return config->sql ? bind_statements(step, err) : OK;
}

static Status
execute_each_open(Step *step, Error *err)
{
    ExecuteEachState *state = step->state;
    TRY(session_db(state->session, &state->db, err));
    if (state->prepared.count == 1 && !table_use_is_volatile(step))
        TRY(shortcut_open_insert(step, state->db, state->prepared.items[0].sql, &state->parameters,
                                 &state->load, err));
    for (int i = 0, first = 0; i < state->prepared.count; i++) {
        Prepared *prepared = &state->prepared.items[i];
        Type *types = RAW_ARRAY(step->arena, Type, prepared->mark_count);
        for (int j = 0; j < prepared->mark_count; j++)
            types[j] = state->parameters.types[first++ % state->parameters.count];
        prepared->sql = db_sql_with_placeholders(state->db, step->arena, prepared->sql, types,
                                                 prepared->mark_count);
    }
    return OK;
}

/* What the value has escaped already stays so; a quote or backslash that stands alone is doubled.
 */
static void
add_within_quotes(Buf *sql, Str value, bool backslash_escapes)
{
    for (size_t i = 0; i < value.len; i++) {
        char c = value.ptr[i];
        bool is_last = i + 1 == value.len, escapes = c == '\\' && backslash_escapes;
        buf_add_char(sql, c);
        if (!is_last && (escapes || (c == '\'' && value.ptr[i + 1] == c)))
            buf_add_char(sql, value.ptr[++i]);
        else if (escapes || c == '\'')
            buf_add_char(sql, c);
    }
}

static const char *
paste_values(const ExecuteEachState *state, const char *sql, Batch *values, size_t row)
{
    Buf pasted = {0};
    bool quoted = false, backslash_escapes = db_is(state->db, DB_MYSQL);
    for (int next = 0; *sql; sql++) {
        quoted ^= *sql == '\'';
        if (*sql == '\\' && quoted && backslash_escapes && sql[1] && sql[1] != '?')
            buf_add_char(&pasted, *sql++);
        if (*sql != '?')
            buf_add_char(&pasted, *sql);
        else if (quoted)
            add_within_quotes(&pasted, batch_column(values, next++)->texts[row], backslash_escapes);
        else if (state->quotes[next])
            db_sql_literal(state->db, &pasted, TYPE_OF(TYPE_TEXT),
                           (Value){.text = batch_column(values, next++)->texts[row]});
        else
            buf_add_str(&pasted, batch_column(values, next++)->texts[row]);
    }
    return buf_finish(&pasted, values->arena);
}

typedef struct {
    Task *task;
    Batch *values;
    RowCounts *counts;
} Execution;

static Status
run_prepared(const Execution *execution, size_t row, Error *err)
{
    const ExecuteEachConfig *config = execution->task->step->config;
    ExecuteEachState *state = execution->task->step->state;
    Arena *arena = execution->task->arena;
    DbParams all = {0};
    params_add_row(arena, &all, execution->values, row);
    for (int i = 0, next = 0; i < state->prepared.count; i++) {
        Prepared *prepared = &state->prepared.items[i];
        DbParams params = {0};
        for (int j = 0; j < prepared->mark_count; j++)
            *LIST_ADD(arena, &params) = all.items[next++ % all.count];
        TRY(statement_run(&config->access, state->db, prepared->sql, &params, &prepared->query,
                          &execution->counts[row], err));
    }
    return OK;
}

static Status
statements_of(const Execution *execution, size_t row, TextList *statements, Error *err)
{
    const ExecuteEachConfig *config = execution->task->step->config;
    const ExecuteEachState *state = execution->task->step->state;
    Arena *arena = execution->task->arena;
    const char *sql = config->sql;
    if (config->paste)
        sql = paste_values(state, sql, execution->values, row);
    else if (config->sql_from)
        sql = arena_text(arena, batch_column(execution->values, 0)->texts[row]);
    return script_split(&config->access, db_url(state->db)->driver, arena, sql, config->whole,
                        statements, err);
}

static Status
run_row(void *context, size_t row, size_t count, Error *err)
{
    const Execution *execution = context;
    const ExecuteEachConfig *config = execution->task->step->config;
    const ExecuteEachState *state = execution->task->step->state;
    TextList statements;
    Status st = state->prepared.count ? run_prepared(execution, row, err)
                                      : statements_of(execution, row, &statements, err);
    if (st == OK && !state->prepared.count)
        st = script_run(&config->access, state->db, &statements, &execution->counts[row], err);
    return st == ERR_USAGE ? ERR_ROW : st; /* the row's values may be what makes the SQL wrong */
}

/* A commit would take the savepoint with it. */
static bool
any_commits(const Execution *execution)
{
    const ExecuteEachConfig *config = execution->task->step->config;
    const ExecuteEachState *state = execution->task->step->state;
    size_t rows = config->sql_from ? execution->values->rows : MIN(execution->values->rows, 1);
    for (size_t row = 0; step_tolerates_errors(execution->task->step) && row < rows; row++) {
        TextList statements;
        Error ignored;
        if (statements_of(execution, row, &statements, &ignored) != OK)
            continue;
        for (int i = 0; i < statements.count; i++)
            if (statement_commits(&config->access, state->db, statements.items[i]))
                return true;
    }
    return false;
}

/* A batch with a value that does not fit is left to the statement, and the database's verdict. */
static Status
run_rows(Execution *execution, Error *err)
{
    Task *task = execution->task;
    const ExecuteEachState *state = task->step->state;
    RowErrors misfits = {.arena = task->arena};
    Batch *rows = state->load ? db_load_check(state->load, execution->values, &misfits) : NULL;
    TRY(task_wait_turn(task, err));
    if (!rows || misfits.list.count)
        return isolate(task,
                       &(Isolation){state->db, execution, run_row, .one_by_one = true,
                                    .cannot_undo = any_commits(execution)},
                       execution->values->rows, err);
    for (size_t row = 0; row < rows->rows; row++)
        execution->counts[row].rows[COUNT_INSERTED] = 1;
    return db_load_send(state->load, db_load_encode(state->load, rows), err);
}

static Status
execute_each_push(Task *task, Batch *batch, Error *err)
{
    const ExecuteEachConfig *config = task->step->config;
    const ExecuteEachState *state = task->step->state;
    Batch *values =
        fits_apply(state->parameters.fits, state->parameters.count, batch, &task->errors);
    TRY(reject_from_both(task, &batch, &values, err));
    Execution execution = {task, values, NEW_ARRAY(task->arena, RowCounts, batch->rows)};
    TRY(run_rows(&execution, err));
    for (size_t row = 0; row < batch->rows; row++)
        for (int kind = 0; kind < COUNT_READ; kind++)
            task->step->counters.rows_written += execution.counts[row].rows[kind];
    return task_emit_valid(task, batch, count_columns_add(&config->counts, batch, execution.counts),
                           err);
}

static Status
execute_each_finish(Step *step, Error *err)
{
    const ExecuteEachState *state = step->state;
    return state->load ? db_load_finish(state->load, err) : OK;
}

static void
execute_each_close(Step *step)
{
    const ExecuteEachState *state = step->state;
    for (int i = 0; i < state->prepared.count; i++)
        db_query_close(state->prepared.items[i].query);
    db_load_close(state->load);
}

const StepType step_type_execute_each = {
    .name = "execute_each",
    .help = "Runs SQL statements for each row, and passes the rows on.",
    .options = execute_each_options,
    .config_size = sizeof(ExecuteEachConfig),
    .state_size = sizeof(ExecuteEachState),
    .ordered = true,
    .writes = true,
    .bind = execute_each_bind,
    .open = execute_each_open,
    .push = execute_each_push,
    .finish = execute_each_finish,
    .close = execute_each_close,
};
