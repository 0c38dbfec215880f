/* Stages and their files. An internal stage keeps its files in the warehouse, so they change in the
 * statement's transaction. An external one is a folder: a file:// or s3:// URL, or another
 * cloud's URL that --map-path points at one. */
#pragma once

#include "front/snowflake/stage/file_format.h"
#include "io/compression.h"

/* @stage/path, resolved. */
typedef struct {
    const SfObject *owner; /* a stage or a table; NULL for the user's stage and for a bare URL */
    const char *folder;    /* of an external stage, ending in a slash; else NULL */
    const char *shown;     /* what LIST puts before a path */
    const char *within;    /* and what METADATA$FILENAME does: a cloud URL's path in its bucket */
    const char *path;      /* a prefix of the paths that are meant */
    SfOptions options;     /* of the stage */
} SfLocation;

typedef struct {
    const char *path;  /* in the stage */
    const char *shown; /* as LIST names it */
    int64_t size_bytes, modified_ns;
    const char *checksum; /* NULL for an external file, until sf_stage_checksum */
    /* Where its bytes are: a file, or after sf_stage_fetch a part of a temporary one. */
    const char *local;
    int spool;
    int64_t offset;
} SfStagedFile;
typedef LIST(SfStagedFile) SfStagedFiles;

/* Takes @stage/path, with or without quotes, or a URL. */
const char *sf_parse_location(SfParser *p);
MUST_USE Status sf_location_find(SfSession *session, const char *text, SfPlace at,
                                 SfLocation *location, Error *err);
/* Gives a bare S3 URL the CREDENTIALS among a COPY's options. */
void sf_location_sign_in(SfSession *session, SfLocation *location, const SfOptions *options);
/* The format that `option` gives or, if that is NULL, the stage's. */
MUST_USE Status sf_location_format(SfSession *session, const SfLocation *location,
                                   const SfOption *option, SfFileFormat *format, Error *err);
/* The location's path as a folder, followed by `name`. */
const char *sf_location_join(SfSession *session, const SfLocation *location, const char *name);

/* ---- Files (files.c) ---- */

/* In order of path. `pattern`, a regular expression for the whole of it, may be NULL. */
MUST_USE Status sf_stage_list(SfSession *session, const SfLocation *location, const char *pattern,
                              SfStagedFiles *files, Error *err);
/* NULL if there is none. */
SfStagedFile *sf_staged_find(const SfStagedFiles *files, Str path);
/* Makes listed files readable, on any thread, until the statement ends. */
MUST_USE Status sf_stage_fetch(SfSession *session, const SfLocation *location,
                               const SfStagedFiles *files, Error *err);
MUST_USE Status sf_staged_open(const SfStagedFile *file, ByteSource **source, Error *err);
MUST_USE Status sf_stage_checksum(SfSession *session, SfStagedFile *file, Error *err);

typedef struct {
    const char *local, *path; /* from and to */
    Compression compression;  /* to apply */
    int64_t stored_bytes;     /* filled in */
} SfUpload;
typedef LIST(SfUpload) SfUploads;

/* Adds files, none of which is in an internal stage yet. */
MUST_USE Status sf_stage_upload(SfSession *session, const SfLocation *location,
                                const SfUploads *uploads, Error *err);
/* External files are deleted only after the commit. */
MUST_USE Status sf_stage_remove(SfSession *session, const SfLocation *location,
                                const SfStagedFiles *files, Error *err);

/* Copies a fetched file to a local one, which appears whole or not at all. */
MUST_USE Status sf_staged_save(const SfStagedFile *file, const char *path, Error *err);
/* A plain path to a fetched file's bytes, which lasts as long as the arena. */
MUST_USE Status sf_staged_path(Arena *arena, const SfStagedFile *file, const char **path,
                               Error *err);
/* A file with no name, closed with the arena, and a path by which to open it again. */
MUST_USE Status sf_temporary_file(Arena *arena, int *fd, const char **path, Error *err);
