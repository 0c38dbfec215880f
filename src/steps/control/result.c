/* The rows and files that pass between the entries of a job, or between a caller and its child:
 * result_rows and result_files leave them, and previous_rows and previous_files read them. */
#include "steps/control/result.h"

#include "steps/common/column_spec.h"

typedef struct {
    ColumnSpecList columns;
} PreviousConfig;

typedef struct {
    const char *column, *kind;
} FilesConfig;

typedef struct {
    Result kept;
    size_t next;
    int column;
} ResultState;

static const Option previous_options[] = {
    {OPTION(PreviousConfig, columns, OPT_STRUCT), .list = true, .members = column_spec_options,
     .size = sizeof(ColumnSpec), .help = "The columns that it has when nothing left any rows."},
    {0},
};

static const Option files_options[] = {
    {OPTION(FilesConfig, column, OPT_COLUMN), .required = true, .help = "Holds the paths."},
    {OPTION(FilesConfig, kind, OPT_TEXT), .fallback = "general",
     .help = "A word by which later entries may choose them."},
    {0},
};

static void
result_close(Step *step)
{
    result_free(&((ResultState *)step->state)->kept);
}

static Status
rows_bind(Step *step, Error *err)
{
    ResultState *state = step->state;
    step->needs_all_rows = true;
    state->kept.rows = result_rows_new(step_pass_through(step), step->settings->budget);
    return OK;
}

static Status
rows_push(Task *task, Batch *batch, Error *err)
{
    const ResultState *state = task->step->state;
    TRY(task_wait_turn(task, err));
    task_emit(task, PORT_MAIN, batch);
    return spool_add(state->kept.rows->spool, batch, err);
}

Status
result_rows_match(const Schema *schema, const ResultRows *rows, Error *err)
{
    if (schema->count != rows->schema.count)
        return error_set(err, ERR_RUN, "the result rows have %d columns, where %d are expected",
                         rows->schema.count, schema->count);
    for (int i = 0; i < schema->count; i++)
        if (!type_equal(schema->items[i].type, rows->schema.items[i].type))
            return error_set(err, ERR_RUN,
                             "column '%s' of the result rows is %s, where %s is expected",
                             rows->schema.items[i].name, TYPE_NAME(rows->schema.items[i].type),
                             TYPE_NAME(schema->items[i].type));
    return OK;
}

/* Several such steps add up. */
static Status
rows_finish(Step *step, Error *err)
{
    const Result *own = &((ResultState *)step->state)->kept;
    Result *made = &run_call(step->run)->made;
    if (!result_row_count(made)) {
        result_share_rows(made, own);
        return OK;
    }
    Status st = result_row_count(own) ? result_rows_match(&made->rows->schema, own->rows, err) : OK;
    Arena arena = {0};
    for (size_t i = 0; st == OK && i < spool_batch_count(own->rows->spool); i++) {
        Batch *batch = NULL;
        st = spool_get(own->rows->spool, i, &arena, &batch, err);
        if (st == OK)
            st = spool_add(made->rows->spool, batch, err);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return st;
}

static Status
previous_bind(Step *step, Error *err)
{
    const PreviousConfig *config = step->config;
    const Result *given = &run_call(step->run)->given;
    if (step->settings->mode == MODE_CHECK)
        return error_set(err, ERR_OFFLINE, "its columns come from whatever runs before this file");
    result_share_rows(&((ResultState *)step->state)->kept, given);
    if (given->rows)
        *step_output(step) = schema_copy(step->arena, &given->rows->schema);
    for (int i = 0; !result_row_count(given) && i < config->columns.count; i++) {
        Field field = column_spec_typed_field(&config->columns.items[i]);
        if (schema_find(step_output(step), field.name) < 0)
            *LIST_ADD(step->arena, step_output(step)) = field;
    }
    return OK;
}

static Status
previous_claim(Task *task, bool *claimed, Error *err)
{
    ResultState *state = task->step->state;
    *claimed = state->kept.rows && state->next < spool_batch_count(state->kept.rows->spool);
    *(size_t *)task->local = state->next++;
    return OK;
}

static Status
previous_produce(Task *task, Error *err)
{
    const ResultState *state = task->step->state;
    Batch *batch = NULL;
    TRY(spool_get(state->kept.rows->spool, *(size_t *)task->local, task->arena, &batch, err));
    batch->origin = (Slot){0}; /* those of another run mean nothing here */
    batch->order = NULL;
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
files_bind(Step *step, Error *err)
{
    const FilesConfig *config = step->config;
    ResultState *state = step->state;
    step->needs_all_rows = true;
    step_pass_through(step);
    return step_text_column(step, 0, config->column, &state->column, err);
}

static Status
files_push(Task *task, Batch *batch, Error *err)
{
    const FilesConfig *config = task->step->config;
    const Column *paths = batch_column(batch, ((const ResultState *)task->step->state)->column);
    TRY(task_wait_turn(task, err));
    for (size_t row = 0; row < batch->rows; row++) {
        const char *path = arena_text(task->arena, paths->texts[row]);
        if (*path)
            step_add_result_file(task->step, scope_map_path(task->step->scope, task->arena, path),
                                 config->kind);
        else
            row_errors_add(&task->errors, row, config->column, "the path is empty");
    }
    return task_emit_valid(task, batch, batch, err);
}

Schema
result_files_schema(Arena *arena)
{
    static const char *const names[] = {"path", "kind", "origin"};
    Schema schema = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        schema_add(arena, &schema, names[i], TYPE_OF(TYPE_TEXT));
    return schema;
}

Batch *
result_files_batch(Arena *arena, const Result *result)
{
    ResultFileList files = result_files(result);
    Batch *batch = batch_new(arena, (size_t)files.count, 3);
    for (int i = 0; i < batch->count; i++) {
        Column *column = column_new(arena, TYPE_OF(TYPE_TEXT), batch->rows);
        for (int row = 0; row < files.count; row++) {
            const ResultFile *file = &files.items[row];
            column->texts[row] =
                arena_str(arena, str_of((const char *[]){file->path, file->kind, file->origin}[i]));
        }
        batch_set(batch, i, column);
    }
    return batch;
}

static Status
listed_bind(Step *step, Error *err)
{
    *step_output(step) = result_files_schema(step->arena);
    return OK;
}

static Status
listed_claim(Task *task, bool *claimed, Error *err)
{
    *claimed = !((ResultState *)task->step->state)->next++;
    return OK;
}

static Status
listed_produce(Task *task, Error *err)
{
    task_emit(task, PORT_MAIN, result_files_batch(task->arena, &run_call(task->step->run)->given));
    return OK;
}

const StepType step_type_result_rows = {
    .name = "result_rows",
    .help = "Leaves its rows for the next entries of a job, or for the step that called this file.",
    .state_size = sizeof(ResultState),
    .ordered = true,
    .bind = rows_bind,
    .push = rows_push,
    .finish = rows_finish,
    .close = result_close,
};

const StepType step_type_previous_rows = {
    .name = "previous_rows",
    .help = "Gives the rows that earlier entries of a job left, or that the calling step sent.",
    .options = previous_options,
    .config_size = sizeof(PreviousConfig),
    .state_size = sizeof(ResultState),
    .local_size = sizeof(size_t),
    .input = INPUT_NONE,
    .bind = previous_bind,
    .claim = previous_claim,
    .produce = previous_produce,
    .close = result_close,
};

const StepType step_type_result_files = {
    .name = "result_files",
    .help = "Lists files for the next entries of a job, and passes its rows on.",
    .options = files_options,
    .config_size = sizeof(FilesConfig),
    .state_size = sizeof(ResultState),
    .ordered = true,
    .bind = files_bind,
    .push = files_push,
};

const StepType step_type_previous_files = {
    .name = "previous_files",
    .help = "Gives the files that earlier entries of a job listed: `path`, `kind` and `origin`.",
    .state_size = sizeof(ResultState),
    .input = INPUT_NONE,
    .bind = listed_bind,
    .claim = listed_claim,
    .produce = listed_produce,
};
