/* list_files and unlist_files: the list of files that a job hands from entry to entry. */
#include "actions/selection.h"

typedef struct {
    Selection selection;
    bool clear, required;
} ListConfig;

static const Option list_options[] = {
    {OPTION_GROUP(ListConfig, selection, selection_options)},
    {OPTION(ListConfig, clear, OPT_BOOL), .help = "Empties the list first."},
    {OPTION(ListConfig, required, OPT_BOOL), .help = "Fails for a path that does not exist."},
    {0},
};

static const Option unlist_options[] = {
    {OPTION(Source, match, OPT_TEXT),
     .help = "A regular expression for whole names; all by default."},
    {OPTION(Source, exclude, OPT_TEXT), .help = "One for the names that stay."},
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
    Selection listed = {.files = {(Source *)action->config, 1}, .listed = true};
    SelectedList files = {0};
    TRY(selection_list(action, &listed, false, &files, err));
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
    .config_size = sizeof(Source),
    .run = unlist_run,
};
