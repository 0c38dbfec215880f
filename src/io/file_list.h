/* Finding input files, and opening them as raw bytes. Any path may be a URL (remote.h). */
#pragma once

#include "io/stream.h"

typedef struct {
    const char *path;   /* "-" is standard input */
    int64_t size_bytes; /* -1 for what can be read only once: standard input, a pipe, a device */
    int64_t modified_ns;
} FileEntry;

typedef LIST(FileEntry) FileList;

/* PATH_FILE is anything but a folder. Links are followed. Only a server can make this fail. */
typedef enum { PATH_ABSENT, PATH_FILE, PATH_FOLDER } PathKind;
MUST_USE Status path_kind(const char *path, PathKind *kind, Error *err);

/* Adds the files that `pattern` names, sorted by path. It may be "-"; a path that exists, taken
 * literally; a folder, which means the files under it; or a glob with * ? [a-z] {a,b} and **.
 * Folders and wildcards pass over names that start with a dot. No match adds nothing, and is OK. */
MUST_USE Status file_list_add(Arena *arena, FileList *files, const char *pattern, Error *err);
/* Adds every file, at any depth, whose path starts with `prefix`, sorted by path. */
MUST_USE Status file_list_add_prefix(Arena *arena, FileList *files, const char *prefix, Error *err);

typedef enum { FIND_FILES, FIND_FOLDERS, FIND_BOTH } FindKind;

typedef struct {
    const char *path;
    const char *match, *exclude; /* regular expressions for a whole name; may be NULL */
    bool subfolders;
    FindKind kind;
} FileQuery;

/* With a `match`, adds what the folder `path` holds under such names, hidden ones included, and
 * then sorts the whole list. Without, adds `path` itself, taken literally, if it exists. */
MUST_USE Status file_list_add_matching(Arena *arena, FileList *files, const FileQuery *query,
                                       Error *err);

/* Whether the whole name fits `match` and not `exclude`; either may be NULL or empty. */
MUST_USE Status name_is_wanted(const char *name, const char *match, const char *exclude,
                               bool *wanted, Error *err);

/* The source borrows the entry's path. */
MUST_USE Status file_entry_open(const FileEntry *entry, ByteSource **source, Error *err);
/* The same for a local file that can seek, from that byte on. */
MUST_USE Status file_entry_open_at(const FileEntry *entry, int64_t offset, ByteSource **source,
                                   Error *err);
/* Adds all of its bytes to `to`; ERR_RUN if they are more than `limit_bytes`. */
MUST_USE Status file_entry_read(const FileEntry *entry, size_t limit_bytes, Buf *to, Error *err);
/* The file's name in messages. */
const char *file_entry_name(const FileEntry *entry);
