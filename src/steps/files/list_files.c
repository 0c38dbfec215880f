/* list_files: a row for each file or folder. The file_* functions tell more about them. */
#include "steps/common/file_feed.h"

#include "base/file.h"
#include "base/utf8.h"

enum { PATH_COLUMN, MATCH_COLUMN, EXCLUDE_COLUMN, COLUMN_COUNT };

typedef struct {
    FileChoices files;
    const char *as, *match, *columns[COLUMN_COUNT];
    int kind;
    bool subfolders;
} ListFilesConfig;

typedef struct {
    int indexes[COLUMN_COUNT];
    FileList files;
    bool listed;
} ListFiles;

#define COLUMN_OPTION(option, which)                                                               \
    .name = (option), .kind = OPT_COLUMN, .offset = offsetof(ListFilesConfig, columns[which])

static const Option list_files_options[] = {
    {OPTION(ListFilesConfig, files, OPT_STRUCT), .list = true, .members = file_choice_options,
     .size = sizeof(FileChoice), .help = "What to list."},
    {OPTION(ListFilesConfig, as, OPT_TEXT), .fallback = "path",
     .help = "The column of full paths."},
    {OPTION(ListFilesConfig, kind, OPT_CHOICE), CHOICES("files", "folders", "both"),
     .help = "What a `match` finds."},
    {COLUMN_OPTION("path_column", PATH_COLUMN),
     .help = "Lists what this column of the step `from` names, after that row's columns."},
    {OPTION(ListFilesConfig, match, OPT_TEXT), .help = "The `match` of all rows."},
    {COLUMN_OPTION("match_column", MATCH_COLUMN), .help = "The column with each row's `match`."},
    {COLUMN_OPTION("exclude_column", EXCLUDE_COLUMN), .help = "The column with its `exclude`."},
    {OPTION(ListFilesConfig, subfolders, OPT_BOOL), .help = "Looks below those folders too."},
    {0},
};

static Status
list_files_bind(Step *step, Error *err)
{
    const ListFilesConfig *config = step->config;
    ListFiles *state = step->state;
    if (config->columns[PATH_COLUMN] && !step->inputs.items[0])
        return error_set(err, ERR_USAGE, "`path_column` needs rows; name their step with `from`");
    if (config->columns[PATH_COLUMN])
        step_pass_through(step);
    for (int i = 0; i < COLUMN_COUNT && config->columns[PATH_COLUMN]; i++)
        if (config->columns[i])
            TRY(step_text_column(step, 0, config->columns[i], &state->indexes[i], err));
    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT));
    return OK;
}

/* Sets the batch's last column, and emits it. */
static Status
emit_paths(Task *task, Batch *out, const FileEntry *files, Error *err)
{
    Column *paths = column_new(task->arena, TYPE_OF(TYPE_TEXT), out->rows);
    for (size_t row = 0; row < out->rows; row++) {
        Str path = paths->texts[row] =
            str_of(file_absolute_path(task->arena, str_of(files[row].path)));
        if (!utf8_is_valid(path.ptr, path.len))
            return error_set(err, ERR_RUN, "the name of '%s' is not UTF-8; rename it", SHOW(path));
        step_remember_file(task->step, path.ptr);
    }
    batch_set(out, out->count - 1, paths);
    task->step->counters.rows_read += (int64_t)out->rows;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static const char *
text_at(Task *task, Batch *batch, int which, size_t row)
{
    const ListFilesConfig *config = task->step->config;
    const ListFiles *state = task->step->state;
    if (!config->columns[which])
        return which == MATCH_COLUMN ? config->match : NULL;
    return arena_text(task->arena, batch_column(batch, state->indexes[which])->texts[row]);
}

static Status
list_files_push(Task *task, Batch *batch, Error *err)
{
    const ListFilesConfig *config = task->step->config;
    FileList all = {0};
    LIST(uint32_t) pick = {0};
    for (size_t row = 0; row < batch->rows && config->columns[PATH_COLUMN]; row++) {
        const char *path = text_at(task, batch, PATH_COLUMN, row);
        FileQuery query = {scope_map_path(task->step->scope, task->arena, path),
                           text_at(task, batch, MATCH_COLUMN, row),
                           text_at(task, batch, EXCLUDE_COLUMN, row), config->subfolders,
                           (FindKind)config->kind};
        FileList found = {0};
        TRY(*path ? file_list_add_matching(task->arena, &found, &query, err) : OK);
        for (int i = 0; i < found.count; i++) {
            *LIST_ADD(task->arena, &all) = found.items[i];
            *LIST_ADD(task->arena, &pick) = (uint32_t)row;
        }
    }
    if (!all.count)
        return OK;
    return emit_paths(task, batch_extend(batch_pick(batch, pick.items, (size_t)pick.count), 1),
                      all.items, err);
}

static Status
list_files_claim(Task *task, bool *claimed, Error *err)
{
    const ListFilesConfig *config = task->step->config;
    ListFiles *state = task->step->state;
    *claimed = !state->listed && !config->columns[PATH_COLUMN];
    state->listed = true;
    return *claimed ? file_choices_list(task->step, &config->files, (FindKind)config->kind,
                                        &state->files, err)
                    : OK;
}

static Status
list_files_produce(Task *task, Error *err)
{
    const FileList *files = &((const ListFiles *)task->step->state)->files;
    return files->count ? emit_paths(task, batch_new(task->arena, (size_t)files->count, 1),
                                     files->items, err)
                        : OK;
}

const StepType step_type_list_files = {
    .name = "list_files",
    .help = "Gives a row for each file or folder that is found, with its full path.",
    .options = list_files_options,
    .config_size = sizeof(ListFilesConfig),
    .state_size = sizeof(ListFiles),
    .input = INPUT_OPTIONAL,
    .bind = list_files_bind,
    .push = list_files_push,
    .claim = list_files_claim,
    .produce = list_files_produce,
};
