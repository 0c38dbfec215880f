/* copy_files and move_files. */
#include "actions/selection.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "io/file_copy.h"
#include "io/remote.h"

#include <fts.h>

typedef struct {
    Selection selection;
    int if_exists;
    const char *suffix, *then_move_to;
    bool to_file, flatten, empty_folders, suffix_last, list, unlist, list_sources, needs_files;
    bool make_target, one_by_one;
} TransferConfig;

typedef Status (*Put)(const char *from, const char *to, Error *err);

static const Option transfer_options[] = {
    {OPTION_GROUP(TransferConfig, selection, selection_options)},
    {OPTION(TransferConfig, to_file, OPT_BOOL), .help = "`to` names a file, not a folder."},
    {OPTION_IF_EXISTS(TransferConfig, "replace", "rename")},
    {OPTION(TransferConfig, flatten, OPT_BOOL),
     .help = "Files from subfolders go straight into `to`."},
    {OPTION(TransferConfig, empty_folders, OPT_BOOL), .help = "Makes empty subfolders there too."},
    {OPTION(TransferConfig, suffix, OPT_TEXT), .help = "Added to each name, before its extension."},
    {OPTION(TransferConfig, suffix_last, OPT_BOOL), .help = "Puts it after the extension."},
    {OPTION(TransferConfig, list, OPT_BOOL), .help = "Lists the new files for later entries."},
    {OPTION(TransferConfig, unlist, OPT_BOOL), .help = "Takes the sources off that list."},
    {OPTION(TransferConfig, list_sources, OPT_BOOL), .help = "Puts the sources on that list."},
    {OPTION(TransferConfig, then_move_to, OPT_PATH),
     .help = "A folder to which each source goes once it is copied."},
    {OPTION(TransferConfig, needs_files, OPT_BOOL),
     .help = "Fails if there are no files at all, matching or not."},
    {OPTION(TransferConfig, make_target, OPT_BOOL),
     .help = "Makes a local folder `to` even if no file goes there."},
    {OPTION(TransferConfig, one_by_one, OPT_BOOL),
     .help = "Finishes each `path` before it looks at the next, and goes on after one that fails."},
    {0},
};

static const char *
in_folder(Arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, *basename(folder) ? "/" : "", name);
}

static const char *
target_of(Arena *arena, const TransferConfig *config, const Selected *file)
{
    const char *to = file->source->to;
    if (!config->to_file || file->in_folder || path_is_folder(to))
        to = in_folder(arena, to, config->flatten ? basename(file->name) : file->name);
    if (!config->suffix)
        return to;
    return config->suffix_last ? arena_printf(arena, "%s%s", to, config->suffix)
                               : path_insert_suffix(arena, to, config->suffix);
}

/* The folders are listed first, since the target may lie among them. */
static Status
mirror_folders(Arena *arena, const Source *source, Error *err)
{
    FTS *walk = fts_open((char *[]){(char *)source->path, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_system(err, "cannot read %s", source->path);
    TextList folders = {0};
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            *LIST_ADD(arena, &folders) =
                arena_printf(arena, "%s/%s/", source->to, entry->fts_path + strlen(source->path));
    fts_close(walk);
    for (int i = 0; i < folders.count; i++)
        TRY(file_make_parent(folders.items[i], err));
    return OK;
}

static Status
require_files(Action *action, Selection all, Error *err)
{
    const Source *sources = all.files.items;
    all.files.items = NEW_ARRAY(action->arena, Source, all.files.count);
    for (int i = 0; i < all.files.count; i++)
        all.files.items[i].path = sources[i].path;
    SelectedList files = {0};
    TRY(selection_list(action, &all, true, &files, err));
    return files.count ? OK : error_set(err, ERR_RUN, "there are no files");
}

static Status
transfer_selection(Action *action, const Selection *selection, Put put, Error *err)
{
    const TransferConfig *config = action->config;
    SelectedList files = {0};
    TRY(selection_list(action, selection, true, &files, err));
    for (int i = 0; i < MAX(selection->files.count, 1); i++) {
        const Source *source = selection->files.count ? &selection->files.items[i] : &(Source){0};
        if (selection_skips(selection, source))
            continue;
        if (!source->to || !*source->to)
            return error_set(err, ERR_USAGE, "say where the files go, as in {in.csv: done/}");
        if (config->make_target && !config->to_file && !path_is_remote(source->to))
            TRY(file_make_parent(in_folder(action->arena, source->to, ""), err));
        if (config->empty_folders && selection->subfolders && !str_of(source->match).len &&
            !selection->listed)
            TRY(mirror_folders(action->arena, source, err));
    }
    if (config->needs_files && !files.count)
        TRY(require_files(action, *selection, err));
    if (config->unlist)
        selection_unlist(action, &files);
    for (int i = 0; i < files.count; i++) {
        const char *target = target_of(action->arena, config, &files.items[i]);
        TRY(target_settle(action->arena, config->if_exists, &target, err));
        if (!target)
            continue;
        const Selected *file = &files.items[i];
        TRY(put(file->path, target, err));
        if (config->then_move_to)
            TRY(file_move(file->path, in_folder(action->arena, config->then_move_to, file->name),
                          err));
        if (config->list_sources)
            result_add_file(action->result, file->path, NULL, action->name);
        if (config->list)
            result_add_file(action->result, target, NULL, action->name);
    }
    return OK;
}

static Status
transfer(Action *action, Put put, Error *err)
{
    const TransferConfig *config = action->config;
    if (!config->one_by_one || config->selection.listed)
        return transfer_selection(action, &config->selection, put, err);
    Status first = OK;
    for (int i = 0; i < config->selection.files.count; i++) {
        TRY(process_check_stop(err));
        Selection one = config->selection;
        one.files.items += i;
        one.files.count = 1;
        Error later;
        Status st = transfer_selection(action, &one, put, first == OK ? err : &later);
        if (st != OK && first != OK)
            log_line("%s: %s", action->name, later.message);
        first = first == OK ? st : first;
    }
    return first;
}

static Status
copy_run(Action *action, Error *err)
{
    return transfer(action, file_copy, err);
}

static Status
move_run(Action *action, Error *err)
{
    return transfer(action, file_move, err);
}

const ActionType action_type_copy_files = {
    .name = "copy_files",
    .help = "Copies files into folders: `copy_files: {in/*.csv: backup}`.",
    .options = transfer_options,
    .config_size = sizeof(TransferConfig),
    .run = copy_run,
};

const ActionType action_type_move_files = {
    .name = "move_files",
    .help = "Moves files into folders: `move_files: {in/*.csv: done}`.",
    .options = transfer_options,
    .config_size = sizeof(TransferConfig),
    .run = move_run,
};
