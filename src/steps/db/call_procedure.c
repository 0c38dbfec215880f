/* call_procedure: calls a stored procedure or function for each row. */
#include "steps/common/column_spec.h"
#include "steps/db/isolate.h"
#include "steps/db/load_sink.h"
#include "steps/db/statement.h"

enum { ARGUMENT_IN, ARGUMENT_OUT, ARGUMENT_INOUT };

typedef struct {
    ColumnSpec column;
    int direction;
} Argument;

typedef struct {
    const char *procedure;
    LIST(Argument) arguments;
    ColumnSpec result;
    Access access;
} CallConfig;

typedef struct {
    Session *session;
    Db *db;
    Parameters parameters;
    IntList outputs; /* for each value that comes back, its column */
    /* MySQL passes outputs through variables: these set them, and read them. */
    const char *before_sql, *call_sql, *after_sql;
    IntList before_params, call_params;
    DbQuery *before, *call;
} CallState;

static const Option argument_options[] = {
    {OPTION_GROUP(Argument, column, column_spec_options)},
    {OPTION(Argument, direction, OPT_CHOICE), CHOICES("in", "out", "inout"),
     .help = "An `out` argument is a new column of its `type`; `inout` replaces its column."},
    {0},
};

static const Option call_options[] = {
    {OPTION(CallConfig, procedure, OPT_TEXT), .required = true, .help = "Its name, as SQL."},
    {OPTION(CallConfig, arguments, OPT_STRUCT), .list = true, .members = argument_options,
     .size = sizeof(Argument), .help = "The columns that are its arguments, in order."},
    {OPTION(CallConfig, result, OPT_STRUCT), .members = column_spec_options,
     .size = sizeof(ColumnSpec), .help = "The new column for a function's result."},
    {OPTION_GROUP(CallConfig, access, access_options)},
    {0},
};

static void
add_output(Step *step, const ColumnSpec *column)
{
    Schema *output = step_output(step);
    Field field = column_spec_field(column);
    field.name = schema_free_name(step->arena, output, field.name);
    field.type = field.type.kind ? field.type : TYPE_OF(TYPE_TEXT);
    *LIST_ADD(step->arena, &((CallState *)step->state)->outputs) = output->count;
    *LIST_ADD(step->arena, output) = field;
}

static Status
call_bind(Step *step, Error *err)
{
    const CallConfig *config = step->config;
    CallState *state = step->state;
    TextList values = {0};
    step_pass_through(step);
    if (config->result.name)
        add_output(step, &config->result);
    for (int i = 0, index; i < config->arguments.count; i++) {
        const Argument *argument = &config->arguments.items[i];
        if (argument->direction == ARGUMENT_OUT) {
            add_output(step, &argument->column);
            continue;
        }
        TRY(step_column(step, argument->column.name, &index, err));
        *LIST_ADD(step->arena, &values) = expr_quote_name(step->arena, argument->column.name);
        if (argument->direction == ARGUMENT_INOUT)
            *LIST_ADD(step->arena, &state->outputs) = index;
    }
    TRY(parameters_bind(step, &config->access, &values, &state->parameters, err));
    TRY(session_bind(step, config->access.connection, true, &state->session, err));
    table_use_declare(step, (TableReach){0});
    DbFamily family = db_family(session_url(state->session));
    bool has_outputs = state->outputs.count > (config->result.name != NULL);
    if (has_outputs && (config->result.name || (family != DB_MYSQL && family != DB_POSTGRES)))
        return error_set(err, ERR_USAGE,
                         "output arguments need a procedure on MySQL or PostgreSQL");
    return OK;
}

/* On PostgreSQL a function is selected from, and takes no place for its outputs. */
static Status
is_function(Step *step, bool *function, Error *err)
{
    const CallConfig *config = step->config;
    const CallState *state = step->state;
    const char *dot = strrchr(config->procedure, '.');
    DbParams name = {0};
    *LIST_ADD(step->arena, &name) = db_param_text(dot ? dot + 1 : config->procedure);
    Batch *procedures;
    TRY(db_query_all(state->db, step->arena,
                     "SELECT 1 FROM pg_proc WHERE prokind = 'p' AND "
                     "lower(proname) = lower(btrim($1, '\"'))",
                     &name, NULL, &procedures, err));
    *function = !procedures->rows;
    return OK;
}

static const char *
argument_list(Step *step, bool skips_outputs)
{
    const CallConfig *config = step->config;
    CallState *state = step->state;
    Arena *arena = step->arena;
    bool mysql = db_is(state->db, DB_MYSQL);
    Buf list = {0}, before = {0}, after = {0};
    for (int i = 0, input = 0; i < config->arguments.count; i++) {
        int direction = config->arguments.items[i].direction;
        const char *place = direction == ARGUMENT_OUT ? "NULL" : "?";
        if (mysql && direction != ARGUMENT_IN) {
            buf_printf(&before, "%s@samovar_%d = %s", before.len ? ", " : "SET ", i, place);
            place = arena_printf(arena, "@samovar_%d", i);
            buf_printf(&after, "%s%s", after.len ? ", " : "SELECT ", place);
        }
        IntList *params = *place == '@' ? &state->before_params : &state->call_params;
        if (direction != ARGUMENT_OUT)
            *LIST_ADD(arena, params) = input++;
        if (direction != ARGUMENT_OUT || !skips_outputs)
            buf_printf(&list, "%s%s", list.len ? ", " : "", place);
    }
    state->before_sql = before.len ? buf_finish(&before, arena) : NULL;
    state->after_sql = after.len ? buf_finish(&after, arena) : NULL;
    return buf_finish(&list, arena);
}

static Status
call_open(Step *step, Error *err)
{
    const CallConfig *config = step->config;
    CallState *state = step->state;
    TRY(session_db(state->session, &state->db, err));
    bool function = config->result.name, odbc = db_is(state->db, DB_OTHER);
    if (db_is(state->db, DB_POSTGRES))
        TRY(is_function(step, &function, err));
    const char *call =
        arena_printf(step->arena, "%s(%s)", config->procedure, argument_list(step, function));
    if (function && db_is(state->db, DB_POSTGRES))
        call = arena_printf(step->arena, "SELECT * FROM %s", call);
    else if (function)
        call = arena_printf(step->arena, "SELECT %s%s", call,
                            odbc && strcasestr(db_url(state->db)->shown, "oracle") ? " FROM dual"
                                                                                   : "");
    else
        call = arena_printf(step->arena, odbc ? "{call %s}" : "CALL %s", call);
    state->call_sql =
        db_sql_with_placeholders(state->db, step->arena, call, NULL, state->call_params.count);
    return OK;
}

typedef struct {
    Task *task;
    Batch *values;
    Column **outputs;
} Calls;

/* Gives the first rows of the result, of which there may be none. */
static Status
run_with(const Calls *calls, const char *sql, DbQuery **prepared, const IntList *inputs, size_t row,
         Batch **result, Error *err)
{
    Arena *arena = calls->task->arena;
    DbParams params = {0};
    params_add_row(arena, &params, batch_project(calls->values, inputs->items, inputs->count), row);
    if (!*prepared)
        TRY(db_query_open(((CallState *)calls->task->step->state)->db, sql, prepared, err));
    TRY(db_query_start(*prepared, &params, err));
    TRY(db_query_next(*prepared, arena, result, err));
    for (Batch *more = *result; more;)
        TRY(db_query_next(*prepared, arena, &more, err));
    if (!*result)
        *result = batch_new(arena, 0, db_query_schema(*prepared)->count);
    return OK;
}

static Status
call_for_row(void *context, size_t row, size_t count, Error *err)
{
    const Calls *calls = context;
    Step *step = calls->task->step;
    CallState *state = step->state;
    Batch *result;
    if (state->before_sql)
        TRY(run_with(calls, state->before_sql, &state->before, &state->before_params, row, &result,
                     err));
    TRY(run_with(calls, state->call_sql, &state->call, &state->call_params, row, &result, err));
    if (state->after_sql) /* never prepared ahead, since its types are those of the values */
        TRY(db_query_all(state->db, calls->task->arena, state->after_sql, NULL, NULL, &result,
                         err));
    if (result->count < state->outputs.count)
        return error_set(err, ERR_RUN, "the call gave %d values, not %d", result->count,
                         state->outputs.count);
    for (int i = 0; result->rows && i < state->outputs.count; i++) {
        TRY(result_convert(result, i, &step_output(step)->items[state->outputs.items[i]], err));
        column_put(calls->outputs[i], row, column_get(batch_column(result, i), 0));
    }
    return OK;
}

static Status
call_push(Task *task, Batch *batch, Error *err)
{
    const CallState *state = task->step->state;
    const Schema *output = step_output(task->step);
    Batch *values =
        fits_apply(state->parameters.fits, state->parameters.count, batch, &task->errors);
    TRY(reject_from_both(task, &batch, &values, err));
    Calls calls = {task, values, RAW_ARRAY(task->arena, Column *, state->outputs.count)};
    Batch *out = batch_extend(batch, output->count - batch->count);
    for (int i = 0; i < state->outputs.count; i++) {
        int column = state->outputs.items[i];
        calls.outputs[i] = column_new_null(task->arena, output->items[column].type, batch->rows);
        batch_set(out, column, calls.outputs[i]);
    }
    TRY(task_wait_turn(task, err));
    TRY(isolate(task, &(Isolation){state->db, &calls, call_for_row, .one_by_one = true},
                batch->rows, err));
    return task_emit_valid(task, batch, out, err);
}

static void
call_close(Step *step)
{
    const CallState *state = step->state;
    db_query_close(state->before);
    db_query_close(state->call);
}

const StepType step_type_call_procedure = {
    .name = "call_procedure",
    .help = "Calls a stored procedure or function for each row, and adds what it gives back.",
    .options = call_options,
    .config_size = sizeof(CallConfig),
    .state_size = sizeof(CallState),
    .ordered = true,
    .writes = true,
    .bind = call_bind,
    .open = call_open,
    .push = call_push,
    .close = call_close,
};
