/* handle_files: copies, moves or deletes the file that each row names, at once and in order. */
#include "base/file.h"
#include "engine/step.h"
#include "io/file_copy.h"
#include "io/file_list.h"

#include <sys/stat.h>

enum { ACTION_COPY, ACTION_MOVE, ACTION_DELETE, ACTION_CHECK };

typedef struct {
    int action;
    const char *source, *target, *under;
    bool overwrite;
} HandleConfig;

typedef struct {
    int source, target;
} Handle;

static const Option handle_files_options[] = {
    {OPTION(HandleConfig, action, OPT_CHOICE), .required = true,
     CHOICES("copy", "move", "delete", "check"),
     .help = "What to do; check only requires the file to be there."},
    {OPTION(HandleConfig, source, OPT_COLUMN), .required = true, .help = "The column of files."},
    {OPTION(HandleConfig, target, OPT_COLUMN), .help = "The column of their new paths."},
    {OPTION(HandleConfig, under, OPT_PATH),
     .help = "A folder or a server's URL to put before those."},
    {OPTION(HandleConfig, overwrite, OPT_BOOL),
     .help = "Replaces a target that exists. Default: leaves both files as they are."},
    {0},
};

static Status
handle_files_bind(Step *step, Error *err)
{
    const HandleConfig *config = step->config;
    Handle *state = step->state;
    step_pass_through(step);
    TRY(step_text_column(step, 0, config->source, &state->source, err));
    if (config->action > ACTION_MOVE)
        return OK;
    if (!config->target)
        return error_set(err, ERR_USAGE, "copying and moving need a `target`");
    return step_text_column(step, 0, config->target, &state->target, err);
}

static const char *
path_at(Task *task, Batch *batch, int index, size_t row, const char *under)
{
    const char *path = arena_text(task->arena, batch_column(batch, index)->texts[row]);
    if (under && *path)
        path = arena_printf(task->arena, "%s%s%s", under, *basename(under) ? "/" : "", path);
    return *path ? file_absolute_path(task->arena,
                                      str_of(scope_map_path(task->step->scope, task->arena, path)))
                 : path;
}

static Status
handle_row(Task *task, Batch *batch, size_t row, Error *err)
{
    const HandleConfig *config = task->step->config;
    const Handle *state = task->step->state;
    const char *from = path_at(task, batch, state->source, row, NULL);
    PathKind kind = PATH_ABSENT;
    TRY(path_kind(from, &kind, err));
    if (kind != PATH_FILE)
        return error_set(err, ERR_ROW, "there is no file at '%s'", from);
    if (config->action > ACTION_MOVE)
        return config->action == ACTION_CHECK ? OK : path_delete(from, err);
    const char *to = path_at(task, batch, state->target, row, config->under);
    TRY(path_kind(to, &kind, err));
    if (!*to || kind == PATH_FOLDER)
        return error_set(err, ERR_ROW, "'%s' is not the path of a file", to);
    if (kind == PATH_FILE && (!config->overwrite || file_is_same(from, to)))
        return OK;
    return config->action == ACTION_MOVE ? file_move(from, to, err) : file_copy(from, to, err);
}

static Status
handle_files_push(Task *task, Batch *batch, Error *err)
{
    TRY(task_wait_turn(task, err));
    for (size_t row = 0; row < batch->rows; row++) {
        Error cause;
        Status st = handle_row(task, batch, row, &cause);
        if (st == OK)
            continue;
        if (st == ERR_ROW)
            row_errors_add(&task->errors, row, NULL, "%s", cause.message);
        else
            TRY(task_note_outage(task, batch, row, NULL, cause.message, err));
        if (!step_tolerates_errors(task->step))
            break;
    }
    return task_emit_valid(task, batch, batch, err);
}

const StepType step_type_handle_files = {
    .name = "handle_files",
    .help = "Copies, moves or deletes the file that each row names. A failed run does not undo it.",
    .options = handle_files_options,
    .config_size = sizeof(HandleConfig),
    .state_size = sizeof(Handle),
    .ordered = true,
    .writes = true,
    .bind = handle_files_bind,
    .push = handle_files_push,
};
