/* delete_files and delete_folders. Neither follows a link out of a folder. */
#include "actions/selection.h"

#include "base/file.h"
#include "base/log.h"
#include "io/file_copy.h"
#include "io/remote.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Selection selection;
    int64_t min_columns;
    bool required;
} FilesConfig;

typedef struct {
    TextList paths;
} FoldersConfig;

static const Option files_options[] = {
    {OPTION_GROUP(FilesConfig, selection, selection_options)},
    {OPTION(FilesConfig, required, OPT_BOOL), .help = "Fails for a path that does not exist."},
    {OPTION(FilesConfig, min_columns, OPT_INT), .max = INT32_MAX,
     .help = "With `for_each_row`, passes over rows that have fewer columns."},
    {0},
};

static const Option folders_options[] = {
    {OPTION(FoldersConfig, paths, OPT_PATH), .list = true, .help = "The folders."},
    {0},
};

static Status
delete_files(Action *action, Error *err)
{
    const FilesConfig *config = action->config;
    const ResultRows *rows = action->result->rows;
    if (rows && rows->schema.count < config->min_columns) {
        log_line("%s: nothing is deleted, since the row has too few columns", action->name);
        return OK;
    }
    SelectedList files = {0};
    TRY(selection_list(action, &config->selection, config->required, &files, err));
    for (int i = 0; i < files.count; i++)
        TRY(path_delete(files.items[i].path, err));
    if (config->selection.listed)
        selection_unlist(action, &files);
    return OK;
}

/* An empty variable easily turns ${base}/ into the root. */
static bool
holds_current_folder(const char *path)
{
    char *full = realpath(path, NULL), *current = getcwd(NULL, 0);
    size_t length = full ? strlen(full) : 0;
    bool holds = full && current && strncmp(full, current, length) == 0 &&
                 (length == 1 || !current[length] || current[length] == '/');
    free(full);
    free(current);
    return holds;
}

static Status
delete_folders(Action *action, Error *err)
{
    const FoldersConfig *config = action->config;
    for (int i = 0; i < config->paths.count; i++) {
        const char *path = config->paths.items[i];
        if (path_is_remote(path))
            TRY(remote_delete_folder(path, err));
        if (path_is_remote(path) || !path_exists(path))
            continue;
        if (!path_is_folder(path))
            return error_set(err, ERR_RUN, "%s is not a folder", path);
        if (holds_current_folder(path))
            return error_set(err, ERR_RUN, "will not delete %s, since the job is running in it",
                             path);
        TRY(file_remove_folder(path, err));
    }
    return OK;
}

const ActionType action_type_delete_files = {
    .name = "delete_files",
    .help = "Deletes files.",
    .options = files_options,
    .config_size = sizeof(FilesConfig),
    .run = delete_files,
};

const ActionType action_type_delete_folders = {
    .name = "delete_folders",
    .help = "Deletes folders, with all that is in them.",
    .options = folders_options,
    .config_size = sizeof(FoldersConfig),
    .run = delete_folders,
};
