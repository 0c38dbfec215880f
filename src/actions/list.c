/* list_files and unlist_files: the list of files that a job hands from entry to entry. */
#include "actions/selection.h"

#include "io/remote.h"

typedef struct {
    Selection selection;
    bool clear, required;
} ListConfig;

typedef struct {
    const char *match, *exclude;
    bool keep_missing;
} UnlistConfig;

static const Option list_options[] = {
    {OPTION_GROUP(ListConfig, selection, selection_options)},
    {OPTION(ListConfig, clear, OPT_BOOL), .help = "Empties the list first."},
    {OPTION(ListConfig, required, OPT_BOOL), .help = "Fails for a path that does not exist."},
    {0},
};

static const Option unlist_options[] = {
    {OPTION(UnlistConfig, match, OPT_TEXT),
     .help = "A regular expression for whole names; all by default."},
    {OPTION(UnlistConfig, exclude, OPT_TEXT), .help = "One for the names that stay."},
    {OPTION(UnlistConfig, keep_missing, OPT_BOOL), .help = "Files that no longer exist stay too."},
    {0},
};

static Status
list_run(Action *action, Error *err)
{
    const ListConfig *config = action->config;
    SelectedList files = {0};
    TRY(selection_list(action, &config->selection, config->required, &files, err));
    if (config->clear)
        result_clear_files(action->result);
    for (int i = 0; i < files.count; i++)
        result_add_file(action->result, files.items[i].path, NULL, action->name);
    return OK;
}

static Status
unlist_run(Action *action, Error *err)
{
    const UnlistConfig *config = action->config;
    ResultFileList listed = result_files(action->result);
    SelectedList files = {0};
    for (int i = 0; i < listed.count; i++) {
        const char *path = arena_text(action->arena, str_of(listed.items[i].path));
        bool wanted = false;
        PathKind kind = PATH_ABSENT;
        TRY(name_is_wanted(basename(path), config->match, config->exclude, &wanted, err));
        if (wanted && config->keep_missing)
            TRY(path_kind(path, &kind, err));
        if (wanted && (!config->keep_missing || kind != PATH_ABSENT))
            LIST_ADD(action->arena, &files)->path = path;
    }
    selection_unlist(action, &files);
    return OK;
}

const ActionType action_type_list_files = {
    .name = "list_files",
    .help = "Lists files for later entries, and for the step `previous_files`.",
    .options = list_options,
    .config_size = sizeof(ListConfig),
    .run = list_run,
};

const ActionType action_type_unlist_files = {
    .name = "unlist_files",
    .help = "Takes files off that list.",
    .options = unlist_options,
    .config_size = sizeof(UnlistConfig),
    .run = unlist_run,
};
