/* Reads and rewrites the history of a reader's files. */
#include "steps/common/file_history.h"

#include "base/key_table.h"
#include "steps/common/state_file.h"

#include <stdlib.h>

#define FORMAT_VERSION "1"

const Option file_history_options[] = {
    {OPTION(FileHistoryConfig, last_path, OPT_TEXT),
     .help =
         "Passes over the files whose paths sort up to this one, unless `history` has its own."},
    {OPTION(FileHistoryConfig, history, OPT_PATH),
     .help = "A YAML file that remembers which files were read, so that each is read once."},
    {OPTION(FileHistoryConfig, history_key, OPT_TEXT),
     .help = "The key under which that file holds it, if it holds other things too."},
    {OPTION(FileHistoryConfig, path_root, OPT_PATH),
     .help = "A start of the paths that `last_path`, `history` and `path_match` leave out."},
    {0},
};

static Str
plain_path(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return str_of(path);
}

static int
compare_paths(const void *a, const void *b)
{
    return str_compare(plain_path((*(Node *const *)a)->text),
                       plain_path((*(Node *const *)b)->text));
}

/* Adds every file to `listed`, and keeps in `files` those that are new. */
static void
keep_new_files(Str root, const char *last_path, Node *listed, FileList *files)
{
    bool complete = listed->child.count;
    if (!complete)
        node_add_text(listed, NULL, last_path);
    KeyTable known = {0};
    for (int i = 0; i < listed->child.count; i++)
        key_table_insert_one(&known, plain_path(listed->child.items[i]->text));
    int kept = 0;
    for (int i = 0; i < files->count; i++) {
        const char *name = files->items[i].path;
        name += str_starts_with(str_of(name), root) ? root.len : 0;
        Str path = plain_path(name);
        if (key_table_find_one(&known, path) != KEY_MISSING)
            continue;
        node_add_text(listed, NULL, name);
        if (complete || !last_path || str_compare(path, plain_path(last_path)) > 0)
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
    key_table_free(&known);
    if (listed->child.count)
        qsort((void *)listed->child.items, (size_t)listed->child.count, sizeof(Node *),
              compare_paths);
}

Status
file_history_apply(Step *step, const FileHistoryConfig *config, FileList *files, Error *err)
{
    if (!config->history && !config->last_path)
        return OK;
    StateFile file;
    TRY(state_file_read(step->arena, config->history, &file, err));
    Node *document = file.document;
    Node *own = config->history_key ? state_file_section(document, config->history_key) : document;
    const char *last_path = node_get_text(own, "last_path");
    node_remove(own, "last_path");
    const Node *old = node_remove(own, "history"), *old_files = node_get(old, "files");
    if (old && !text_equal(node_get_text(old, "format_version"), FORMAT_VERSION))
        return node_error(old, err, "a newer Samovar wrote this history; upgrade to use it");

    Node *listed = node_new(step->arena, NODE_LIST, config->history, 0);
    int count = old_files ? old_files->child.count : 0;
    if (count && last_path && text_equal(old_files->child.items[count - 1]->text, last_path))
        for (int i = 0; i < count; i++)
            node_add_text(listed, NULL, old_files->child.items[i]->text);
    keep_new_files(str_of(config->path_root), last_path ? last_path : config->last_path, listed,
                   files);
    if (!config->history || step->settings->mode != MODE_RUN)
        return OK;

    if (listed->child.count)
        node_add_text(own, "last_path", listed->child.items[listed->child.count - 1]->text);
    Node *history = node_add(own, "history", NODE_MAP);
    node_add_text(history, "format_version", FORMAT_VERSION);
    node_add_copy(history, "files", listed);
    return state_file_stage(step, &file, err);
}
