/* zip and unzip. Only plain files come out of an archive, and only under the folder given. */
#include "actions/selection.h"
#include "base/file.h"
#include "base/key_table.h"
#include "base/limits.h"
#include "base/process.h"
#include "io/file_copy.h"
#include "io/output.h"
#include "io/zip.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Selection selection;
    const char *to, *match, *exclude, *move_to;
    int if_exists;
    bool delete_sources, list, own_folder;
} ArchiveConfig;

static const Option shared_options[] = {
    {OPTION(ArchiveConfig, delete_sources, OPT_BOOL), .help = "Deletes the sources afterwards."},
    {OPTION(ArchiveConfig, move_to, OPT_PATH), .help = "Moves them to this folder afterwards."},
    {OPTION(ArchiveConfig, list, OPT_BOOL), .help = "Lists what it made for later entries."},
    {0},
};

static const Option zip_options[] = {
    {OPTION_GROUP(ArchiveConfig, selection, selection_options)},
    {OPTION(ArchiveConfig, to, OPT_PATH), .required = true, .help = "The archive."},
    {OPTION_IF_EXISTS(ArchiveConfig, "replace", "rename", "append")},
    {.kind = OPT_GROUP, .members = shared_options},
    {0},
};

static const Option unzip_options[] = {
    {OPTION_GROUP(ArchiveConfig, selection, selection_options)},
    {OPTION(ArchiveConfig, to, OPT_PATH), .required = true, .help = "The folder."},
    {OPTION(ArchiveConfig, own_folder, OPT_BOOL),
     .help = "Each archive gets a subfolder of its name."},
    {OPTION(ArchiveConfig, match, OPT_TEXT),
     .help = "A regular expression for the members' paths."},
    {OPTION(ArchiveConfig, exclude, OPT_TEXT), .help = "One for the members to leave out."},
    {OPTION_IF_EXISTS(ArchiveConfig, "replace", "rename")},
    {.kind = OPT_GROUP, .members = shared_options},
    {0},
};

typedef Status (*MemberHandler)(void *context, const char *path, ByteSource *content, Error *err);

static Status
read_members(const char *archive, MemberHandler handle, void *context, Error *err)
{
    ByteSource *raw = NULL, *member = NULL;
    ZipReader *reader = NULL;
    const char *path = NULL;
    TRY(file_entry_open(&(FileEntry){archive}, &raw, err));
    Status st = zip_reader_open(raw, archive, &reader, err);
    while (st == OK && (st = zip_reader_next_any(reader, &member, &path, err)) == OK && member)
        st = handle(context, path, member, err);
    zip_reader_close(reader);
    source_close(raw);
    return st;
}

static Status
dispose_of_sources(Action *action, const SelectedList *files, Error *err)
{
    const ArchiveConfig *config = action->config;
    for (int i = 0; i < files->count; i++) {
        const Selected *file = &files->items[i];
        if (config->move_to)
            TRY(file_move(file->path,
                          arena_printf(action->arena, "%s/%s", config->move_to, file->name), err));
        else if (config->delete_sources)
            TRY(path_delete(file->path, err));
    }
    return OK;
}

typedef struct {
    Output *output;
    ZipWriter *writer;
    SelectedList files;
    KeyTable names; /* theirs, in order */
} Packer;

static Status
pack(Packer *packer, const char *name, ByteSource *content, Error *err)
{
    TRY(packer->writer ? zip_writer_next(packer->writer, name, err)
                       : zip_writer_open(output_sink(packer->output), name, &packer->writer, err));
    return stream_copy(content, zip_writer_sink(packer->writer), err);
}

static Status
pack_unless_replaced(void *context, const char *name, ByteSource *content, Error *err)
{
    Packer *packer = context;
    return key_table_find_one(&packer->names, str_of(name)) == KEY_MISSING
               ? pack(packer, name, content, err)
               : OK;
}

static Status
pack_all(Packer *packer, const char *archive, bool append, Error *err)
{
    TRY(output_open(archive, &(OutputOptions){.durable = true}, &packer->output, err));
    PathKind kind = PATH_ABSENT;
    if (append)
        TRY(path_kind(archive, &kind, err));
    if (kind != PATH_ABSENT)
        TRY(read_members(archive, pack_unless_replaced, packer, err));
    for (int i = 0; i < packer->files.count; i++) {
        ByteSource *content = NULL;
        TRY(file_entry_open(&(FileEntry){packer->files.items[i].path}, &content, err));
        Status st = pack(packer, packer->files.items[i].name, content, err);
        source_close(content);
        TRY(st);
    }
    TRY(zip_writer_finish(packer->writer, err));
    TRY(output_prepare(packer->output, err));
    return output_publish(packer->output, err);
}

/* A file that is named twice goes in once, and the archive does not go into itself. */
static Status
choose_members(Arena *arena, Packer *packer, const SelectedList *found, const char *archive,
               Error *err)
{
    for (int i = 0; i < found->count; i++) {
        const Selected *file = &found->items[i];
        if (file_is_same(file->path, archive))
            continue;
        uint32_t id = key_table_insert_one(&packer->names, str_of(file->name));
        if (id == (uint32_t)packer->files.count)
            *LIST_ADD(arena, &packer->files) = *file;
        const char *first = packer->files.items[id].path;
        if (!text_equal(first, file->path) && !file_is_same(first, file->path))
            return error_set(err, ERR_RUN,
                             "%s and %s would both be %s in the archive; name a folder above them, "
                             "with `subfolders: true`",
                             first, file->path, file->name);
    }
    return packer->files.count ? OK
                               : error_set(err, ERR_RUN, "there is no file to put in %s", archive);
}

static Status
zip_run(Action *action, Error *err)
{
    const ArchiveConfig *config = action->config;
    SelectedList found = {0};
    TRY(selection_list(action, &config->selection, true, &found, err));
    const char *archive = config->to;
    TRY(target_settle(action->arena, config->if_exists, &archive, err));
    Packer packer = {0};
    Status st = archive ? choose_members(action->arena, &packer, &found, archive, err) : OK;
    if (archive && st == OK)
        st = pack_all(&packer, archive, config->if_exists == EXISTS_APPEND, err);
    key_table_free(&packer.names);
    zip_writer_close(packer.writer);
    output_close(packer.output);
    TRY(st);
    if (config->list)
        result_add_file(action->result, archive ? archive : config->to, NULL, action->name);
    return dispose_of_sources(action, &packer.files, err);
}

typedef struct {
    Action *action;
    const char *folder;
    size_t room_bytes; /* that its members may still come to */
} Unpacker;

static Status
refuse_escape(void *context, const char *name, ByteSource *content, Error *err)
{
    const Unpacker *unpacker = context;
    Str rest = str_of(name), part;
    bool escapes = *name == '/';
    while (!escapes && str_split(&rest, '/', &part)) {
        struct stat info;
        const char *so_far = arena_printf(unpacker->action->arena, "%s/%.*s", unpacker->folder,
                                          (int)(part.ptr + part.len - name), name);
        escapes =
            str_equal(part, STR("..")) || (lstat(so_far, &info) == 0 && S_ISLNK(info.st_mode));
    }
    return escapes ? error_set(err, ERR_RUN, "its member '%s' would land outside %s",
                               SHOW(str_of(name)), unpacker->folder)
                   : OK;
}

static Status
vet_member(void *context, const char *name, ByteSource *content, Error *err)
{
    Unpacker *unpacker = context;
    TRY(refuse_escape(context, name, content, err));
    char bytes[32 << 10];
    for (size_t got = 1; got; unpacker->room_bytes -= got) {
        TRY(process_check_stop(err));
        TRY(content->read(content, bytes, sizeof bytes, &got, err));
        if (got > unpacker->room_bytes)
            return error_set(err, ERR_RUN, "it expands to more than the limit of %d times its size",
                             LIMIT_UNZIP_EXPANSION);
    }
    return OK;
}

static Status
unpack(void *context, const char *name, ByteSource *content, Error *err)
{
    const Unpacker *unpacker = context;
    Action *action = unpacker->action;
    const ArchiveConfig *config = action->config;
    bool wanted = false;
    TRY(name_is_wanted(name, config->match, config->exclude, &wanted, err));
    TRY(refuse_escape(context, name, content, err));
    const char *target = arena_printf(action->arena, "%s/%s", unpacker->folder, name);
    if (wanted)
        TRY(target_settle(action->arena, config->if_exists, &target, err));
    if (!wanted || !target)
        return OK;
    TRY(stream_save(content, target, err));
    if (config->list)
        result_add_file(action->result, target, NULL, action->name);
    return OK;
}

static Status
unzip_run(Action *action, Error *err)
{
    const ArchiveConfig *config = action->config;
    SelectedList archives = {0};
    TRY(selection_list(action, &config->selection, true, &archives, err));
    if (!*config->to)
        return error_set(err, ERR_RUN, "the folder's path is empty");
    for (int i = 0; i < archives.count; i++) {
        const char *path = archives.items[i].path, *name = basename(path),
                   *dot = strrchr(name, '.');
        struct stat info;
        Unpacker unpacker = {action, config->to, SIZE_MAX};
        if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
            unpacker.room_bytes =
                MAX(LIMIT_FREE_EXPANSION_BYTES, LIMIT_UNZIP_EXPANSION * (size_t)info.st_size);
        if (config->own_folder)
            unpacker.folder = arena_printf(action->arena, "%s/%.*s", config->to,
                                           (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
        /* A first pass, so that a damaged or hostile archive leaves nothing behind. */
        TRY(error_context(err, read_members(path, vet_member, &unpacker, err), "%s", path));
        TRY(read_members(path, unpack, &unpacker, err));
    }
    return dispose_of_sources(action, &archives, err);
}

const ActionType action_type_zip = {
    .name = "zip",
    .help = "Packs files into a zip archive.",
    .options = zip_options,
    .config_size = sizeof(ArchiveConfig),
    .run = zip_run,
};

const ActionType action_type_unzip = {
    .name = "unzip",
    .help = "Unpacks zip archives into a folder.",
    .options = unzip_options,
    .config_size = sizeof(ArchiveConfig),
    .run = unzip_run,
};
