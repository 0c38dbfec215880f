/* Listing the files that an entry names, and what the actions on files share. */
#include "actions/selection.h"

#include "io/remote.h"

#include <sys/stat.h>

static const Option source_options[] = {
    {OPTION(Source, path, OPT_PATH), .help = "A file, a folder or a glob."},
    {OPTION(Source, to, OPT_PATH), .help = "Where they go, for actions that put them somewhere."},
    {OPTION(Source, match, OPT_TEXT), .help = "A regular expression for whole names in a folder."},
    {OPTION(Source, exclude, OPT_TEXT), .help = "One for the names to leave out."},
    {0},
};

const Option selection_options[] = {
    {OPTION(Selection, files, OPT_STRUCT), .list = true, .members = source_options,
     .size = sizeof(Source), .help = "The files."},
    {OPTION(Selection, subfolders, OPT_BOOL), .help = "A folder includes those under it."},
    {OPTION(Selection, literal, OPT_BOOL), .help = "No path is a glob."},
    {OPTION(Selection, listed, OPT_BOOL),
     .help = "Takes the files that earlier entries listed, in place of each `path`."},
    {OPTION(Selection, skip_empty, OPT_BOOL), .help = "Passes over a blank `path` or `to`."},
    {0},
};

bool
path_exists(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0;
}

bool
path_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static Status
add_listed(Action *action, const Source *source, SelectedList *files, Error *err)
{
    ResultFileList listed = result_files(action->result);
    for (int i = 0; i < listed.count; i++) {
        const char *path = arena_text(action->arena, str_of(listed.items[i].path));
        bool wanted = false;
        TRY(name_is_wanted(basename(path), source->match, source->exclude, &wanted, err));
        if (wanted && !path_is_folder(path))
            *LIST_ADD(action->arena, files) = (Selected){path, basename(path), source, true};
    }
    return OK;
}

static Status
add_source(Arena *arena, const Selection *selection, const Source *source, bool required,
           SelectedList *files, Error *err)
{
    const char *path = source->path;
    if (!path || !*path) /* an unset variable must not mean the current folder */
        return error_set(err, ERR_RUN, "a path is empty");
    PathKind kind = PATH_ABSENT;
    TRY(path_kind(path, &kind, err));
    bool is_folder = kind == PATH_FOLDER, exists = kind != PATH_ABSENT;
    FileList found = {0};
    FileQuery query = {path, source->match && *source->match ? source->match : "(?s).*",
                       source->exclude, selection->subfolders};
    if (is_folder)
        TRY(file_list_add_matching(arena, &found, &query, err));
    else if (exists)
        LIST_ADD(arena, &found)->path = path;
    else if (!selection->literal && strpbrk(path, "*?[{"))
        TRY(file_list_add(arena, &found, path, err));
    else if (required)
        return error_set(err, ERR_RUN, "%s does not exist", path);
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    for (int i = 0; i < found.count; i++) {
        const char *each = found.items[i].path;
        const char *name = is_folder ? each + length + strspn(each + length, "/") : basename(each);
        if (path_is_remote(each) && strstr(arena_printf(arena, "/%s/", name), "/../"))
            return error_set(err, ERR_RUN, "the name of %s leads out of its folder", each);
        *LIST_ADD(arena, files) = (Selected){each, name, source, is_folder || !exists};
    }
    return OK;
}

bool
selection_skips(const Selection *selection, const Source *source)
{
    return selection->skip_empty &&
           (!str_trim(str_of(source->path)).len || (source->to && !*source->to));
}

Status
selection_list(Action *action, const Selection *selection, bool required, SelectedList *files,
               Error *err)
{
    static const Source everything = {0};
    if (selection->listed && !selection->files.count)
        return add_listed(action, &everything, files, err);
    for (int i = 0; i < selection->files.count; i++) {
        const Source *source = &selection->files.items[i];
        if (selection_skips(selection, source))
            continue;
        TRY(selection->listed ? add_listed(action, source, files, err)
                              : add_source(action->arena, selection, source, required, files, err));
    }
    return OK;
}

const char *
path_insert_suffix(Arena *arena, const char *path, const char *suffix)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? arena_printf(arena, "%.*s%s%s", (int)(dot - path), path, suffix, dot)
               : arena_printf(arena, "%s%s", path, suffix);
}

Status
target_settle(Arena *arena, int if_exists, const char **target, Error *err)
{
    const char *wanted = *target;
    PathKind kind = PATH_ABSENT;
    if (if_exists != EXISTS_REPLACE)
        TRY(path_kind(wanted, &kind, err));
    if (kind == PATH_ABSENT)
        return OK;
    if (if_exists == EXISTS_FAIL)
        return error_set(err, ERR_RUN, "%s exists already", wanted);
    if (if_exists == EXISTS_SKIP)
        *target = NULL;
    for (int number = 1; if_exists == EXISTS_RENAME && kind != PATH_ABSENT; number++) {
        *target = path_insert_suffix(arena, wanted, arena_printf(arena, "_%d", number));
        TRY(path_kind(*target, &kind, err));
    }
    return OK;
}

void
selection_unlist(Action *action, const SelectedList *files)
{
    Result dropped = {0}, before = result_copy(action->result);
    for (int i = 0; i < files->count; i++)
        result_add_file(&dropped, files->items[i].path, NULL, NULL);
    result_clear_files(action->result);
    ResultFileList listed = result_files(&before);
    for (int i = 0; i < listed.count; i++)
        if (!result_has_file(&dropped, listed.items[i].path))
            result_add_file(action->result, listed.items[i].path, listed.items[i].kind,
                            listed.items[i].origin);
    result_free(&before);
    result_free(&dropped);
}
