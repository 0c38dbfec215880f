/* Tickets: making, finding and removing them. */
#include "base/scratch.h"

#include "base/file.h"
#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A run may hold thousands of tickets, and must not try them all for each new one. */
enum { MAX_IN_USE = 64, MAX_ATTEMPTS = 100 };

static const char *
private_folder(Arena *arena, Str folder)
{
    return arena_printf(arena, "%.*s/.samovar-%u", STR_ARG(folder), (unsigned)geteuid());
}

static bool
is_ours(const struct stat *info)
{
    return S_ISDIR(info->st_mode) && info->st_uid == geteuid();
}

/* If the usual name is another user's, or the file system gives our files to one, the folder gets a
 * name that no sweep finds. */
static const char *
make_private_folder(Arena *arena, const char *folder)
{
    const char *usual = private_folder(arena, str_of(folder));
    bool made = mkdir(usual, 0700) == 0;
    if (!made && errno != EEXIST)
        return NULL;
    struct stat info;
    if (lstat(usual, &info) != 0 || is_ours(&info))
        return usual;
    if (made)
        rmdir(usual);
    return mkdtemp(arena_printf(arena, "%s-XXXXXX", usual));
}

/* Takes the descriptor. A sweep may have removed the ticket before it was locked. */
static bool
hold(Arena *arena, const char *ticket, int fd, Scratch *scratch)
{
    struct stat info;
    if (fstat(fd, &info) == 0 && !info.st_nlink) {
        close(fd);
        errno = ENOENT;
        return false;
    }
    *scratch = (Scratch){ticket, arena_printf(arena, "%s" SCRATCH_NEW, ticket), fd};
    return true;
}

bool
scratch_open(Arena *arena, const char *folder, Scratch *scratch)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const char *private = make_private_folder(arena, folder);
        if (!private)
            return false;
        const char *ticket = arena_printf(arena, "%s/%d-%" PRIx64 "-%x", private, (int)getpid(),
                                          (uint64_t)process_clock_ns(), arc4random());
        int fd = open(ticket, O_CREAT | O_EXCL | O_RDWR | O_APPEND | O_CLOEXEC, 0600);
        if (fd >= 0) {
            (void)flock(fd, LOCK_EX);
            if (hold(arena, ticket, fd, scratch))
                return true;
        } else if (errno != ENOENT) { /* which means that another process removed the folder */
            int cause = errno;
            rmdir(private);
            errno = cause;
            return false;
        }
    }
    return false;
}

static void
close_deferred(void *scratch)
{
    scratch_close(scratch);
}

Status
scratch_open_temp(Arena *arena, const char **path, Error *err)
{
    const char *folder = file_absolute_path(arena, str_of(file_temp_folder()));
    scratch_sweep(arena, folder, NULL);
    Scratch *scratch = NEW(arena, Scratch);
    if (!scratch_open(arena, folder, scratch))
        return error_system(err, "cannot make a temporary file in %s", file_temp_folder());
    arena_defer(arena, close_deferred, scratch);
    *path = scratch->path;
    return OK;
}

static bool
remove_tree(const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    Error ignored;
    return file_remove_folder(path, &ignored) == OK;
}

void
scratch_close(Scratch *scratch)
{
    if (!scratch->ticket)
        return;
    char old[PATH_MAX], folder[PATH_MAX];
    (void)snprintf(old, sizeof old, "%s" SCRATCH_OLD, scratch->ticket);
    (void)snprintf(folder, sizeof folder, "%.*s",
                   (int)(basename(scratch->ticket) - scratch->ticket), scratch->ticket);
    if (remove_tree(scratch->path) && remove_tree(old))
        unlink(scratch->ticket);
    scratch_abandon(scratch);
    rmdir(folder);
}

void
scratch_abandon(Scratch *scratch)
{
    if (scratch->ticket)
        close(scratch->fd);
    *scratch = (Scratch){0};
}

bool
scratch_take(Arena *arena, const char *ticket, bool wait, Scratch *scratch)
{
    int fd = open(ticket, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    if (flock(fd, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0)
        return hold(arena, ticket, fd, scratch);
    close(fd);
    errno = EBUSY;
    return false;
}

static void
sweep_one(Arena *arena, const char *private, TextList *kept)
{
    struct stat info;
    DIR *entries = lstat(private, &info) == 0 && is_ours(&info) ? opendir(private) : NULL;
    if (!entries)
        return;
    int in_use = 0;
    for (struct dirent *entry; (kept || in_use < MAX_IN_USE) && (entry = readdir(entries));) {
        Scratch found;
        if (strchr(entry->d_name, '.'))
            continue;
        if (!scratch_take(arena, arena_printf(arena, "%s/%s", private, entry->d_name), false,
                          &found)) {
            in_use++;
            continue;
        }
        if (fstat(found.fd, &info) == 0 && !info.st_size)
            scratch_close(&found);
        else if (kept)
            *LIST_ADD(arena, kept) = found.ticket;
        scratch_abandon(&found);
    }
    closedir(entries);
    rmdir(private);
}

void
scratch_sweep(Arena *arena, const char *folder, TextList *kept)
{
    for (const char *end = folder + strlen(folder); end;
         end = memrchr(folder, '/', (size_t)(end - folder)))
        sweep_one(arena, private_folder(arena, (Str){folder, (size_t)(end - folder)}), kept);
}
