/* Loops over read and write, which may do less than they were asked. */
#include "base/file.h"

#include "base/buf.h"
#include "base/keyring.h"
#include "base/limits.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AT_CURSOR = -1 };

/* After a call that returned -1: OK means try again. */
static Status
retry_or_fail(const char *verb, const char *name, Error *err)
{
    return errno == EINTR ? process_check_stop(err) : error_system(err, "cannot %s %s", verb, name);
}

Status
file_write_at(int fd, const char *name, Str bytes, off_t offset, Error *err)
{
    for (size_t done = 0; done < bytes.len;) {
        ssize_t size = offset == AT_CURSOR
                           ? write(fd, bytes.ptr + done, bytes.len - done)
                           : pwrite(fd, bytes.ptr + done, bytes.len - done, offset + (off_t)done);
        if (size < 0)
            TRY(retry_or_fail("write", name, err));
        else
            done += (size_t)size;
    }
    return OK;
}

Status
file_write(int fd, const char *name, Str bytes, Error *err)
{
    return file_write_at(fd, name, bytes, AT_CURSOR, err);
}

/* A signal reaches one thread only, so a wait on a pipe must look for the stop request. */
static Status
wait_for_input(int fd, Error *err)
{
    enum { CHECK_EVERY_MS = 100 };
    for (;;) {
        int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, CHECK_EVERY_MS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return OK; /* the read reports any fault */
        TRY(process_check_stop(err));
    }
}

static Status
read_up_to(int fd, const char *name, char *to, size_t size_bytes, off_t offset, size_t *got,
           Error *err)
{
    for (*got = 0; *got < size_bytes;) {
        if (offset == AT_CURSOR)
            TRY(wait_for_input(fd, err));
        ssize_t size = offset == AT_CURSOR
                           ? read(fd, to + *got, size_bytes - *got)
                           : pread(fd, to + *got, size_bytes - *got, offset + (off_t)*got);
        if (size == 0)
            break;
        if (size < 0)
            TRY(retry_or_fail("read", name, err));
        else
            *got += (size_t)size;
    }
    return OK;
}

Status
file_read(int fd, const char *name, void *to, size_t size_bytes, size_t *got, Error *err)
{
    return read_up_to(fd, name, to, size_bytes, AT_CURSOR, got, err);
}

Status
file_read_at(int fd, const char *name, void *to, size_t size_bytes, off_t offset, Error *err)
{
    size_t got = 0;
    TRY(read_up_to(fd, name, to, size_bytes, offset, &got, err));
    return got == size_bytes ? OK : error_set(err, ERR_RUN, "%s ends too early", name);
}

Status
file_slurp(Arena *arena, const char *path, Str *content, Error *err)
{
    enum { PIECE = 64 << 10 };
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "cannot open %s", path);
    Buf buf = {0};
    Status st = OK;
    for (size_t got = PIECE; st == OK && got == PIECE;) {
        st = file_read(fd, path, buf_reserve(&buf, PIECE), PIECE, &got, err);
        buf.len += got;
        if (buf.len > LIMIT_PIPELINE_BYTES)
            st = error_set(err, ERR_RUN, "%s is larger than the limit of %zu MB", path,
                           LIMIT_PIPELINE_BYTES >> 20);
    }
    close(fd);
    content->len = buf.len;
    content->ptr = buf_finish(&buf, arena);
    return st;
}

const char *
file_temp_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

Status
file_open_temp(int *fd, Error *err)
{
    *fd = open(file_temp_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*fd >= 0)
        return OK;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/samovar-XXXXXX", file_temp_folder());
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return error_system(err, "cannot make a temporary file in %s", file_temp_folder());
    unlink(path);
    return OK;
}

const char *
file_absolute_path(Arena *arena, Str path)
{
    const char *text = arena_text(arena, path);
    if (url_split(text, &(UrlParts){0}))
        return text;
    char here[PATH_MAX];
    Buf full = {0};
    if (!str_starts_with(path, STR("/")) && getcwd(here, sizeof here) && here[1])
        buf_add_text(&full, here);
    for (Str name; str_split(&path, '/', &name);) {
        if (str_equal(name, STR("..")))
            while (full.len && full.data[--full.len] != '/')
                ;
        else if (name.len && !str_equal(name, STR(".")))
            buf_printf(&full, "/%.*s", STR_ARG(name));
    }
    buf_add_text(&full, full.len ? "" : "/");
    return buf_finish(&full, arena);
}

Status
file_make_parent(const char *path, Error *err)
{
    if (url_split(path, &(UrlParts){0}))
        return error_set(err, ERR_RUN, "%s is on a server, and this needs a local path", path);
    Arena arena = {0};
    Status st = OK;
    for (const char *slash = path; st == OK && *slash && (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_text(&arena, (Str){path, (size_t)(slash - path)});
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            st = error_system(err, "cannot make the folder %s", folder);
    }
    arena_free(&arena);
    return st;
}

static int
remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    return remove(path);
}

Status
file_remove_folder(const char *path, Error *err)
{
    enum { OPEN_FOLDERS = 32 };
    if (nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0)
        return error_system(err, "cannot delete all of %s", path);
    return OK;
}

const char *
file_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_text(arena, (Str){path, (size_t)(slash - path)});
}

/* Some file systems cannot sync a folder, and we may write in folders that we cannot read. */
static Status
sync_one(const char *path, int (*sync)(int), Error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool done = fd >= 0 ? sync(fd) == 0 || errno == EINVAL : errno == ENOENT || errno == EACCES;
    Status st = done ? OK : error_system(err, "cannot write %s to the disk", path);
    if (fd >= 0)
        close(fd);
    return st;
}

Status
file_sync_all(const TextList *paths, Error *err)
{
    enum { MANY_FILES = 100 }; /* past which it is quicker to sync their whole file systems */
    Arena arena = {0};
    Status st = OK;
    const char *synced_folder = NULL;
    dev_t synced_device = 0;
    for (int i = 0; st == OK && i < paths->count; i++) {
        const char *path = paths->items[i], *folder = file_folder(&arena, path);
        struct stat info;
        if (stat(path, &info) != 0 || info.st_dev == synced_device)
            continue;
        if (paths->count > MANY_FILES) {
            synced_device = info.st_dev;
            st = sync_one(path, syncfs, err);
            continue;
        }
        st = sync_one(path, fsync, err);
        if (st == OK && !text_equal(folder, synced_folder))
            st = sync_one(synced_folder = folder, fsync, err);
    }
    arena_free(&arena);
    return st;
}

bool
file_is_same(const char *a, const char *b)
{
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

const char *
file_with_slash(Arena *arena, const char *folder)
{
    return !*folder || str_ends_with(str_of(folder), STR("/")) ? folder
                                                               : arena_printf(arena, "%s/", folder);
}
