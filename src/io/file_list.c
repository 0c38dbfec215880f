/* Local files. The C library's glob does the matching, except that `**` walks the folders here. */
#include "io/file_list.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/process.h"
#include "io/remote.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct {
    Arena *arena;
    FileList *files;
    Error *err;
    bool hidden;            /* names that start with a dot count too */
    const FileQuery *query; /* optional */
    pcre2_code *match, *exclude;
} Search;

/* The folders that a walk is inside, so that a link back to one is not followed for ever. */
typedef struct Trail {
    const struct Trail *outer;
    dev_t device;
    ino_t inode;
} Trail;

static Status add_matches(const Search *search, const char *pattern);

static void
add_entry(const Search *search, const char *path, const struct stat *info)
{
    *LIST_ADD(search->arena, search->files) = (FileEntry){
        .path = arena_text(search->arena, str_of(path)),
        .size_bytes = S_ISREG(info->st_mode) ? info->st_size : -1,
        .modified_ns = (int64_t)((uint64_t)info->st_mtim.tv_sec * 1000000000U +
                                 (uint64_t)info->st_mtim.tv_nsec),
    };
}

static const char *
escape_wildcards(Arena *arena, const char *path)
{
    Buf escaped = {0};
    for (; *path; path++) {
        if (strchr("*?[]{}\\", *path))
            buf_add_char(&escaped, '\\');
        buf_add_char(&escaped, *path);
    }
    return buf_finish(&escaped, arena);
}

static bool
is_passed_over(const Search *search, const char *name, const char *prefix)
{
    return text_equal(name, ".") || text_equal(name, "..") || (*name == '.' && !search->hidden) ||
           !str_starts_with(str_of(name), str_of(prefix));
}

static bool
name_matches(const pcre2_code *code, const char *name)
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    int found = pcre2_match(code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, data, NULL);
    pcre2_match_data_free(data);
    return found >= 0;
}

static bool
is_wanted(const Search *search, const char *name, bool is_folder)
{
    if (!search->query)
        return !is_folder;
    return search->query->kind != (is_folder ? FIND_FILES : FIND_FOLDERS) &&
           name_matches(search->match, name) &&
           !(search->exclude && name_matches(search->exclude, name));
}

/* NULL at the end, or with `*st` set. */
static struct dirent *
next_entry(const Search *search, DIR *dir, const char *folder, Status *st)
{
    errno = 0;
    struct dirent *entry = readdir(dir);
    if (!entry && errno)
        *st = error_system(search->err, "cannot list the folder %s", folder);
    return entry;
}

/* Visits the entries of `folder` (empty, or ending in a slash) whose names start with `prefix`, and
 * all below them. It adds each file or, given a `pattern`, that pattern's matches in each folder.
 */
static Status
walk(const Search *search, const char *folder, const char *prefix, const char *pattern,
     const Trail *outer)
{
    TRY(process_check_stop(search->err));
    struct stat info;
    const char *here = *folder ? folder : ".";
    if (stat(here, &info) != 0 || !S_ISDIR(info.st_mode))
        return OK;
    Trail trail = {outer, info.st_dev, info.st_ino};
    for (; outer; outer = outer->outer)
        if (outer->device == trail.device && outer->inode == trail.inode)
            return OK;
    Arena *arena = search->arena;
    if (pattern)
        TRY(add_matches(search,
                        arena_printf(arena, "%s%s", escape_wildcards(arena, folder), pattern)));
    DIR *dir = opendir(here);
    if (!dir)
        return error_system(search->err, "cannot list the folder %s", here);
    Buf path = {0};
    Status st = OK;
    for (struct dirent *entry = NULL; st == OK && (entry = next_entry(search, dir, here, &st));) {
        if (is_passed_over(search, entry->d_name, prefix) || (pattern && entry->d_type == DT_REG))
            continue;
        path.len = 0;
        buf_printf(&path, "%s%s", folder, entry->d_name);
        if (stat(buf_text(&path), &info) != 0) {
            if (!pattern && is_wanted(search, entry->d_name, false))
                st = error_system(search->err, "cannot open %s", path.data);
            continue;
        }
        bool is_folder = S_ISDIR(info.st_mode);
        if (!pattern && (is_folder || S_ISREG(info.st_mode)) &&
            is_wanted(search, entry->d_name, is_folder))
            add_entry(search, path.data, &info);
        if (is_folder && (!search->query || search->query->subfolders))
            st = walk(search, file_with_slash(arena, path.data), "", pattern, &trail);
    }
    buf_free(&path);
    closedir(dir);
    return st;
}

static int
stop_unless_absent(const char *path, int error)
{
    return error != ENOENT && error != ENOTDIR;
}

/* With `below`, the matches are folders to be searched, at any depth, for that pattern. */
static Status
add_glob(const Search *search, const char *pattern, const char *below)
{
    glob_t found = {0};
    int result = glob(pattern, GLOB_NOSORT | GLOB_BRACE, stop_unless_absent, &found);
    if (result == GLOB_NOSPACE)
        mem_exhausted();
    Status st = result == GLOB_ABORTED ? error_system(search->err, "cannot list %s", pattern) : OK;
    for (size_t i = 0; st == OK && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        struct stat info;
        if (below)
            st = walk(search, file_with_slash(search->arena, path), "", below, NULL);
        else if (stat(path, &info) != 0)
            st = error_system(search->err, "cannot open %s", path);
        else if (!S_ISDIR(info.st_mode))
            add_entry(search, path, &info);
    }
    globfree(&found);
    return st;
}

static Status
add_matches(const Search *search, const char *pattern)
{
    const char *stars = str_starts_with(str_of(pattern), STR("**")) ? pattern : NULL;
    if (!stars && (stars = strstr(pattern, "/**")))
        stars++;
    if (!stars)
        return add_glob(search, pattern, NULL);
    const char *below = stars[2] != '/' ? stars + 1 : stars[3] ? stars + 3 : "*";
    if (stars == pattern)
        return walk(search, "", "", below, NULL);
    return add_glob(search, arena_text(search->arena, (Str){pattern, (size_t)(stars - pattern)}),
                    below);
}

static int
compare_paths(const void *a, const void *b)
{
    return strcmp(((const FileEntry *)a)->path, ((const FileEntry *)b)->path);
}

/* Sorts the entries from `first` on. A file that two branches of a pattern matched is kept once. */
static void
sort_from(FileList *files, int first)
{
    if (files->count - first < 2)
        return;
    qsort(files->items + first, (size_t)(files->count - first), sizeof(FileEntry), compare_paths);
    int kept = first + 1;
    for (int i = kept; i < files->count; i++)
        if (compare_paths(&files->items[i], &files->items[kept - 1]) != 0)
            files->items[kept++] = files->items[i];
    files->count = kept;
}

Status
path_kind(const char *path, PathKind *kind, Error *err)
{
    if (path_is_remote(path))
        return remote_look(path, kind, &(FileEntry){0}, err);
    struct stat info;
    *kind = stat(path, &info) != 0 ? PATH_ABSENT : S_ISDIR(info.st_mode) ? PATH_FOLDER : PATH_FILE;
    return OK;
}

Status
file_list_add(Arena *arena, FileList *files, const char *pattern, Error *err)
{
    Search search = {arena, files, err};
    int first = files->count;
    struct stat info = {0};
    if (path_is_remote(pattern)) {
        TRY(remote_add(arena, files, pattern, err));
    } else if (!text_equal(pattern, "-") && stat(pattern, &info) != 0) {
        if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
            return error_system(err, "cannot open %s", pattern);
        TRY(add_matches(&search, pattern));
    } else if (S_ISDIR(info.st_mode)) {
        TRY(walk(&search, file_with_slash(arena, pattern), "", NULL, NULL));
    } else {
        add_entry(&search, pattern, &info);
    }
    sort_from(files, first);
    return OK;
}

Status
file_list_add_prefix(Arena *arena, FileList *files, const char *prefix, Error *err)
{
    const char *slash = strrchr(prefix, '/');
    const char *name = slash ? slash + 1 : prefix;
    Search search = {arena, files, err, .hidden = *name == '.'};
    int first = files->count;
    if (path_is_remote(prefix))
        TRY(remote_add_prefix(arena, files, prefix, err));
    else
        TRY(walk(&search, arena_text(arena, (Str){prefix, (size_t)(name - prefix)}), name, NULL,
                 NULL));
    sort_from(files, first);
    return OK;
}

static Status
compile_name_pattern(const char *pattern, pcre2_code **code, Error *err)
{
    int fault = 0;
    PCRE2_SIZE offset = 0;
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    if (!pattern || !*pattern ||
        (*code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &fault, &offset,
                               NULL)))
        return OK;
    return error_set(err, ERR_RUN, "'%s' is not a regular expression, as .*\\.csv is",
                     SHOW(str_of(pattern)));
}

Status
name_is_wanted(const char *name, const char *match, const char *exclude, bool *wanted, Error *err)
{
    pcre2_code *fits = NULL, *excluded = NULL;
    Status st = compile_name_pattern(match, &fits, err);
    if (st == OK)
        st = compile_name_pattern(exclude, &excluded, err);
    *wanted = (!fits || name_matches(fits, name)) && !(excluded && name_matches(excluded, name));
    pcre2_code_free(fits);
    pcre2_code_free(excluded);
    return st;
}

Status
file_list_add_matching(Arena *arena, FileList *files, const FileQuery *query, Error *err)
{
    Search search = {arena, files, err, .hidden = true, .query = query};
    bool is_remote = path_is_remote(query->path);
    if (!query->match || !*query->match) {
        if (is_remote)
            return remote_add_matching(arena, files, query, err);
        struct stat info;
        if (stat(query->path, &info) == 0)
            add_entry(&search, query->path, &info);
        else if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
            return error_system(err, "cannot open %s", query->path);
        return OK;
    }
    Status st = compile_name_pattern(query->match, &search.match, err);
    if (st == OK)
        st = compile_name_pattern(query->exclude, &search.exclude, err);
    if (st == OK)
        st = is_remote ? remote_add_matching(arena, files, query, err)
                       : walk(&search, file_with_slash(arena, query->path), "", NULL, NULL);
    pcre2_code_free(search.match);
    pcre2_code_free(search.exclude);
    if (files->count > 1)
        qsort(files->items, (size_t)files->count, sizeof(FileEntry), compare_paths);
    return st;
}

typedef struct {
    ByteSource source;
    int fd;
    const char *name;
} LocalFile;

static Status
local_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    LocalFile *file = (LocalFile *)source;
    return file_read(file->fd, file->name, to, size_bytes, got, err);
}

static void
local_close(ByteSource *source)
{
    close(((LocalFile *)source)->fd);
    free(source);
}

Status
file_entry_open(const FileEntry *entry, ByteSource **source, Error *err)
{
    if (path_is_remote(entry->path))
        return remote_open(entry->path, source, err);
    int fd = text_equal(entry->path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(entry->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "cannot open %s", file_entry_name(entry));
    LocalFile *file = mem_alloc(sizeof *file);
    *file = (LocalFile){{local_read, local_close}, fd, file_entry_name(entry)};
    *source = &file->source;
    return OK;
}

Status
file_entry_open_at(const FileEntry *entry, int64_t offset, ByteSource **source, Error *err)
{
    TRY(file_entry_open(entry, source, err));
    if (lseek(((LocalFile *)*source)->fd, offset, SEEK_SET) == offset)
        return OK;
    Status st = error_system(err, "cannot seek in %s", entry->path);
    source_close(*source);
    return st;
}

Status
file_entry_read(const FileEntry *entry, size_t limit_bytes, Buf *to, Error *err)
{
    ByteSource *source = NULL;
    Status st = file_entry_open(entry, &source, err);
    size_t start = to->len;
    for (bool ended = false; st == OK && !ended;) {
        st = source_read(source, to, 1 << 20, &ended, err);
        if (st == OK && to->len - start > limit_bytes)
            st = error_set(err, ERR_RUN, "%s is larger than the limit of %zu MB",
                           file_entry_name(entry), limit_bytes >> 20);
    }
    source_close(source);
    return st;
}

const char *
file_entry_name(const FileEntry *entry)
{
    return text_equal(entry->path, "-") ? "standard input" : entry->path;
}
