/* Whole reads and writes on local files. `name` is only for messages. */
#pragma once

#include "base/arena.h"

#include <sys/types.h>

MUST_USE Status file_write(int fd, const char *name, Str bytes, Error *err);
MUST_USE Status file_write_at(int fd, const char *name, Str bytes, off_t offset, Error *err);
/* Fills `to` unless the file ends first; `*got` says how far it came. */
MUST_USE Status file_read(int fd, const char *name, void *to, size_t size_bytes, size_t *got,
                          Error *err);
/* Fails unless all `size_bytes` are there. */
MUST_USE Status file_read_at(int fd, const char *name, void *to, size_t size_bytes, off_t offset,
                             Error *err);

/* A small file, such as a pipeline, with a NUL after it. Fails past LIMIT_PIPELINE_BYTES. */
MUST_USE Status file_slurp(Arena *arena, const char *path, Str *content, Error *err);

/* Makes the folders up to the path's last slash. */
MUST_USE Status file_make_parent(const char *path, Error *err);
/* Removes a folder with all that it holds. Links are not followed. */
MUST_USE Status file_remove_folder(const char *path, Error *err);

/* The folder that holds it: "." if it names none. */
const char *file_folder(Arena *arena, const char *path);
/* The folder with a slash at its end, so that a name can follow. "" stays as it is. */
const char *file_with_slash(Arena *arena, const char *folder);
/* Whether both exist and are one file, through links or not. */
bool file_is_same(const char *a, const char *b);
/* Waits until the files, and their names, are on the disk. Missing ones are passed over. */
MUST_USE Status file_sync_all(const TextList *paths, Error *err);

/* $TMPDIR, or /tmp. */
const char *file_temp_folder(void);
/* A private file in that folder with no name, so it cannot outlive the process. */
MUST_USE Status file_open_temp(int *fd, Error *err);

/* The path from the root, without . and .. or a slash at its end. Links are not followed,
 * and a URL stays as it is. */
const char *file_absolute_path(Arena *arena, Str path);
