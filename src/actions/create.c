/* create_file and create_folder. */
#include "actions/selection.h"
#include "base/file.h"
#include "io/output.h"
#include "io/remote.h"

typedef struct {
    const char *path, *text;
    int if_exists;
    bool list;
} CreateConfig;

static const Option file_options[] = {
    {OPTION(CreateConfig, path, OPT_PATH), .required = true, .help = "The file."},
    {OPTION(CreateConfig, text, OPT_TEXT), .help = "What it holds; nothing by default."},
    {OPTION_IF_EXISTS(CreateConfig, "replace", "rename", "append")},
    {OPTION(CreateConfig, list, OPT_BOOL), .help = "Lists the file for later entries."},
    {0},
};

static const Option folder_options[] = {
    {OPTION(CreateConfig, path, OPT_PATH), .required = true, .help = "The folder."},
    {OPTION(CreateConfig, if_exists, OPT_CHOICE), CHOICES("fail", "skip"), .fallback = "skip",
     .help = "What to do if it exists."},
    {0},
};

static Status
write_text(const char *path, const CreateConfig *config, Error *err)
{
    Output *output = NULL;
    Status st = output_open(path, &(OutputOptions){.append = config->if_exists == EXISTS_APPEND},
                            &output, err);
    if (st == OK)
        st = output_write(output, str_of(config->text), err);
    return output_end(output, st, err);
}

static Status
create_file(Action *action, Error *err)
{
    const CreateConfig *config = action->config;
    const char *path = config->path;
    TRY(target_settle(action->arena, config->if_exists, &path, err));
    if (path)
        TRY(write_text(path, config, err));
    if (config->list)
        result_add_file(action->result, path ? path : config->path, NULL, action->name);
    return OK;
}

static Status
create_folder(Action *action, Error *err)
{
    const CreateConfig *config = action->config;
    const char *path = config->path;
    if (path_is_remote(path))
        return remote_make_folder(path, config->if_exists == EXISTS_FAIL, err);
    TRY(target_settle(action->arena, config->if_exists, &path, err));
    TRY(file_make_parent(arena_printf(action->arena, "%s/", config->path), err));
    return path_is_folder(config->path)
               ? OK
               : error_set(err, ERR_RUN, "'%s' is not a folder", config->path);
}

const ActionType action_type_create_file = {
    .name = "create_file",
    .help = "Makes a file, and any folders above it.",
    .options = file_options,
    .config_size = sizeof(CreateConfig),
    .run = create_file,
};

const ActionType action_type_create_folder = {
    .name = "create_folder",
    .help = "Makes a folder, and any above it.",
    .options = folder_options,
    .config_size = sizeof(CreateConfig),
    .run = create_folder,
};
