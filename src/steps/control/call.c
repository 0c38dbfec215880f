/* call: runs another file for each row, or each group of rows. It first takes all its input, so
 * that no query above it is still running, and then runs one child in each claim, in order. */
#include "base/limits.h"
#include "base/log.h"
#include "base/process.h"
#include "data/cast.h"
#include "steps/common/column_spec.h"
#include "steps/common/session.h"
#include "steps/common/step_expr.h"
#include "steps/control/result.h"

typedef struct {
    const char *name, *expr;
} Parameter;

typedef struct {
    const char *prefix, *expr;
    int of;
} ValueList;

typedef struct {
    const char *file, *group_by;
    LIST(Parameter) params;
    LIST(ValueList) lists;
    int64_t group_rows;
    ColumnSpecList columns;
    bool inherit, keep_going;
} CallConfig;

enum { PORT_ROWS = 2, PORT_FILES, PORT_OUTCOME };

typedef struct {
    const Expr **params, **lists;
    int *list_lengths;
    PairList listed;
    Arena listed_arena;
    int group_column;
    Spool *input;
    size_t next_batch, next_row;
    Arena arena; /* holds `batch` */
    Batch *batch;
} CallState;

typedef struct {
    Result group, result;
    const char *error;
    int64_t duration_ms;
} CallLocal;

static const Option parameter_options[] = {
    {OPTION(Parameter, name, OPT_TEXT), .required = true, .help = "The parameter."},
    {OPTION(Parameter, expr, OPT_EXPR), .required = true, .help = "Its value."},
    {0},
};

static const Option list_options[] = {
    {OPTION(ValueList, prefix, OPT_TEXT), .required = true,
     .help = "Stands before each row's number."},
    {OPTION(ValueList, of, OPT_STREAM), .required = true, .help = "The step that gives the rows."},
    {OPTION(ValueList, expr, OPT_EXPR), .required = true, .help = "A row's value."},
    {0},
};

static const Option call_options[] = {
    {OPTION(CallConfig, file, OPT_PATH), .required = true, .help = "A pipeline or a job."},
    {OPTION(CallConfig, params, OPT_STRUCT), .list = true, .members = parameter_options,
     .size = sizeof(Parameter), .help = "{name: expression}, taken from a group's first row."},
    {OPTION(CallConfig, lists, OPT_STRUCT), .list = true, .members = list_options,
     .size = sizeof(ValueList),
     .help = "Further parameters, one for each row of another step: PREFIX1, PREFIX2..."},
    {OPTION(CallConfig, inherit, OPT_BOOL), .fallback = "true",
     .help = "This file's parameters override the child's defaults too."},
    {OPTION(CallConfig, group_rows, OPT_INT), .fallback = "1", .max = INT64_MAX,
     .help = "How many rows each run gets as its `previous_rows`; 0 for all."},
    {OPTION(CallConfig, group_by, OPT_COLUMN),
     .help = "Instead: a run for each stretch of rows with the same value here."},
    {OPTION(CallConfig, columns, OPT_STRUCT), .list = true, .members = column_spec_options,
     .size = sizeof(ColumnSpec), .help = "The columns of the child's `result_rows`."},
    {OPTION(CallConfig, keep_going, OPT_BOOL),
     .help = "Each child commits on its own, and a failure only shows on the port `outcome`."},
    {0},
};

static void
add_ports(Step *step)
{
    static const char *const counts[] = {"milliseconds", "exit_status", "rows_read", "rows_written",
                                         "rows_rejected"};
    const CallConfig *config = step->config;
    Schema rows = {0}, files = result_files_schema(step->arena), outcome = {0};
    for (int i = 0; i < config->columns.count; i++)
        *LIST_ADD(step->arena, &rows) = column_spec_typed_field(&config->columns.items[i]);
    schema_add(step->arena, &outcome, "ok", TYPE_OF(TYPE_BOOL));
    schema_add(step->arena, &outcome, "error", TYPE_OF(TYPE_TEXT));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        schema_add(step->arena, &outcome, counts[i], TYPE_OF(TYPE_INT));
    step_add_port(step, "rows", &rows);
    step_add_port(step, "files", &files);
    step_add_port(step, "outcome", &outcome);
}

/* A child may write to any database that this file knows, so none may be opened just to read. */
static void
expect_writes(Step *step)
{
    Session *session = NULL;
    Error unused; /* a bad URL is reported by the step that uses it */
    (void)!session_bind(step, NULL, true, &session, &unused);
    for (const Scope *scope = step->scope; scope; scope = scope->outer)
        for (int i = 0; i < scope->connections.count; i++)
            (void)!session_bind(step, scope->connections.items[i].value, true, &session, &unused);
}

static Status
call_bind(Step *step, Error *err)
{
    const CallConfig *config = step->config;
    CallState *state = step->state;
    step_pass_through(step);
    add_ports(step);
    state->input = spool_new(step->settings->budget);
    state->params = NEW_ARRAY(step->arena, const Expr *, config->params.count);
    for (int i = 0; i < config->params.count; i++)
        TRY(step_expr(step, NULL, config->params.items[i].expr, &state->params[i], err));
    state->lists = NEW_ARRAY(step->arena, const Expr *, config->lists.count);
    state->list_lengths = NEW_ARRAY(step->arena, int, config->lists.count);
    for (int i = 0; i < config->lists.count; i++)
        TRY(step_expr(step, step->inputs.items[config->lists.items[i].of],
                      config->lists.items[i].expr, &state->lists[i], err));
    if (config->group_by)
        TRY(step_column(step, config->group_by, &state->group_column, err));
    step->commit_point = config->keep_going ? "each child commits on its own"
                                            : "each child's files appear when it ends";
    if (!config->keep_going)
        expect_writes(step);
    return OK;
}

static Status
add_to_list(Task *task, Batch *batch, Error *err)
{
    CallState *state = task->step->state;
    Arena *arena = &state->listed_arena;
    int index = task->input - 1; /* each list is one side input */
    const char *prefix = ((const CallConfig *)task->step->config)->lists.items[index].prefix,
               *text = NULL;
    for (size_t row = 0; row < batch->rows; row++) {
        if (++state->list_lengths[index] > LIMIT_COLUMNS)
            return error_set(err, ERR_RUN, "a list has more than the limit of %d values",
                             LIMIT_COLUMNS);
        TRY(expr_text_of(state->lists[index], batch_slice(batch, row, 1), prefix, &text, err));
        *LIST_ADD(arena, &state->listed) =
            (Pair){arena_printf(arena, "%s%d", prefix, state->list_lengths[index]),
                   arena_text(arena, str_of(text))};
    }
    return OK;
}

static Status
call_push(Task *task, Batch *batch, Error *err)
{
    TRY(task_wait_turn(task, err));
    if (task->input)
        return add_to_list(task, batch, err);
    return spool_add(((CallState *)task->step->state)->input, batch, err);
}

/* Leaves state->batch NULL after the last row. */
static Status
find_next_row(CallState *state, Error *err)
{
    if (state->batch && state->next_row < state->batch->rows)
        return OK;
    arena_reset(&state->arena);
    state->batch = NULL;
    state->next_row = 0;
    if (state->next_batch == spool_batch_count(state->input))
        return OK;
    return spool_get(state->input, state->next_batch++, &state->arena, &state->batch, err);
}

static Str
group_key(Task *task, Batch *batch, size_t row)
{
    const Column *column =
        batch_column(batch, ((const CallState *)task->step->state)->group_column);
    return value_to_text(task->arena, column->type, column_get(column, row));
}

static Status
take_group(Task *task, Spool *group, Error *err)
{
    const CallConfig *config = task->step->config;
    CallState *state = task->step->state;
    size_t left = config->group_rows && !config->group_by ? (size_t)config->group_rows : SIZE_MAX;
    Str key = config->group_by
                  ? arena_str(task->arena, group_key(task, state->batch, state->next_row))
                  : (Str){0};
    while (state->batch && left) {
        size_t start = state->next_row, end = start;
        while (end < state->batch->rows && end - start < left &&
               (!config->group_by || str_equal(key, group_key(task, state->batch, end))))
            end++;
        if (end == start)
            break;
        TRY(spool_add(group, batch_slice(state->batch, start, end - start), err));
        left -= end - start;
        state->next_row = end;
        TRY(find_next_row(state, err));
    }
    return OK;
}

static Status
make_scope(Task *task, Spool *group, Scope **scope, Error *err)
{
    Step *step = task->step;
    const CallConfig *config = step->config;
    Batch *first = NULL;
    TRY(spool_get(group, 0, task->arena, &first, err));
    first = batch_slice(first, 0, 1);
    *scope =
        scope_new(task->arena, call_scope(run_call(step->run), task->arena, (Scope *)step->scope));
    (*scope)->overriding = config->inherit ? OVERRIDE_FILLED : OVERRIDE_OWN;
    const PairList *listed = &((const CallState *)step->state)->listed;
    for (int i = 0; i < listed->count; i++)
        *LIST_ADD(task->arena, &(*scope)->variables) = listed->items[i];
    for (int i = 0; i < config->params.count; i++) {
        const char *name = config->params.items[i].name, *text = NULL;
        TRY(expr_text_of(((const CallState *)step->state)->params[i], first, name, &text, err));
        scope_set(*scope, name, text);
    }
    return OK;
}

static void
call_close_local(void *argument)
{
    CallLocal *local = argument;
    result_free(&local->group);
    result_free(&local->result);
}

static Status
run_child(Task *task, Scope *scope, Error *err)
{
    Step *step = task->step;
    const CallConfig *config = step->config;
    CallLocal *local = task->local;
    const char *path = call_find_file(task->arena, step->plan->node->file, config->file);
    Callee callee = {step->settings, run_call(step->run), scope,
                     config->keep_going ? NULL : step->run};
    int64_t start_ns = process_clock_ns();
    local->result = result_copy(&local->group);
    Status st = call_file(&callee, path, &local->result, err);
    local->duration_ms = (process_clock_ns() - start_ns) / 1000000;
    step->counters.rows_read += local->result.rows_read;
    step->counters.rows_written += local->result.rows_written;
    step->counters.rows_rejected += local->result.rows_rejected;
    if (st == OK && local->result.failed)
        st = error_set(err, ERR_RUN, "%s ended on a test that was false", path);
    local->error = st == OK ? NULL : arena_text(task->arena, str_of(err->message));
    if (st == OK || st == ERR_CANCELLED)
        return st;
    if (config->keep_going)
        log_line("step '%s': %s", step->name, err->message);
    return config->keep_going ? OK : ERR_RUN;
}

static Status
call_claim(Task *task, bool *claimed, Error *err)
{
    Step *step = task->step;
    CallState *state = step->state;
    CallLocal *local = task->local;
    call_close_local(local);
    TRY(find_next_row(state, err));
    *claimed = state->batch != NULL;
    if (!*claimed)
        return OK;
    local->group.rows = result_rows_new(step->inputs.items[0], step->settings->budget);
    Scope *scope = NULL;
    TRY(take_group(task, local->group.rows->spool, err));
    TRY(make_scope(task, local->group.rows->spool, &scope, err));
    return run_child(task, scope, err);
}

static Status
emit_rows(Task *task, int port, const ResultRows *rows, Error *err)
{
    for (size_t i = 0; i < spool_batch_count(rows->spool); i++) {
        ArenaMark mark = arena_mark(task->arena);
        Batch *batch = NULL;
        TRY(spool_get(rows->spool, i, task->arena, &batch, err));
        batch->order = NULL;
        if (port != PORT_MAIN)
            batch->origin = (Slot){0};
        task_emit(task, port, batch);
        TRY(task_flush(task, mark, err));
    }
    return OK;
}

static void
emit_outcome(Task *task)
{
    const CallLocal *local = task->local;
    const Result *result = &local->result;
    const Value values[] = {
        {.boolean = !local->error},        {.text = str_of(local->error), .null = !local->error},
        {.integer = local->duration_ms},   {.integer = result->exit_status},
        {.integer = result->rows_read},    {.integer = result->rows_written},
        {.integer = result->rows_rejected}};
    const Schema *schema = &task->step->ports.items[PORT_OUTCOME]->schema;
    Batch *batch = batch_new(task->arena, 1, schema->count);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        batch_set(batch, (int)i,
                  column_new_constant(task->arena, schema->items[i].type, 1, values[i]));
    task_emit(task, PORT_OUTCOME, batch);
}

static Status
call_produce(Task *task, Error *err)
{
    const Step *step = task->step;
    const CallLocal *local = task->local;
    const Result *result = &local->result;
    TRY(emit_rows(task, PORT_MAIN, local->group.rows, err));
    if (step_port_is_used(step, PORT_ROWS) && result->rows != local->group.rows &&
        result_row_count(result)) {
        TRY(result_rows_match(&step->ports.items[PORT_ROWS]->schema, result->rows, err));
        TRY(emit_rows(task, PORT_ROWS, result->rows, err));
    }
    task_emit(task, PORT_FILES, result_files_batch(task->arena, result));
    emit_outcome(task);
    return OK;
}

static void
call_close(Step *step)
{
    CallState *state = step->state;
    spool_free(state->input);
    arena_free(&state->arena);
    arena_free(&state->listed_arena);
}

const StepType step_type_call = {
    .name = "call",
    .help = "Runs another file for each row or group of rows, and passes the rows on. The ports "
            "`rows`, `files` and `outcome` give what each run left.",
    .options = call_options,
    .config_size = sizeof(CallConfig),
    .state_size = sizeof(CallState),
    .local_size = sizeof(CallLocal),
    .ordered = true,
    .writes = true,
    .previews = true,
    .bind = call_bind,
    .push = call_push,
    .claim = call_claim,
    .produce = call_produce,
    .close_local = call_close_local,
    .close = call_close,
};
