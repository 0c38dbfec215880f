/* Lines on standard error, and their copies in files. */
#include "base/log.h"

#include "base/file.h"
#include "base/keyring.h"
#include "base/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct LogCopy {
    FILE *file;
    LogCopy *next;
};

static LogCopy *copies; /* like standard error, they are the process's, and its lock guards them */

void
log_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Arena arena = {0};
    const char *line = keyring_hidden(&arena, str_of(arena_vprintf(&arena, format, args)));
    va_end(args);
    flockfile(stderr);
    (void)fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", line);
    for (const LogCopy *copy = copies; copy; copy = copy->next) {
        (void)fprintf(copy->file, "%s\n", line);
        (void)fflush(copy->file);
    }
    funlockfile(stderr);
    arena_free(&arena);
}

Status
log_copy_open(const char *path, bool append, LogCopy **copy, Error *err)
{
    TRY(file_make_parent(path, err));
    FILE *file = fopen(path, append ? "ae" : "we");
    if (!file)
        return error_system(err, "cannot write the log %s", path);
    *copy = mem_alloc(sizeof **copy);
    flockfile(stderr);
    **copy = (LogCopy){file, copies};
    copies = *copy;
    funlockfile(stderr);
    return OK;
}

void
log_copy_close(LogCopy *copy)
{
    if (!copy)
        return;
    flockfile(stderr);
    LogCopy **link = &copies;
    while (*link != copy)
        link = &(*link)->next;
    *link = copy->next;
    funlockfile(stderr);
    (void)fclose(copy->file);
    free(copy);
}
