/* Files on S3, HTTP, FTP and SFTP servers (docs/remote.md). remote/ holds the code. Steps do not
 * call these: file_list.h, output.h and file_copy.h pass on any path that is a URL. Failures that
 * may pass are tried again. No message holds a password. */
#pragma once

#include "io/file_list.h"

/* Whether the path is a URL, of any scheme; and whether that is a scheme that works here. */
bool path_is_remote(const char *path);
bool remote_knows_scheme(Str scheme);

/* From now on, whatever would reach a server gives ERR_OFFLINE. */
void remote_stay_offline(void);

/* Fills `entry` but for its path. An unknown size is -1, and an unknown time 0. */
MUST_USE Status remote_look(const char *url, PathKind *kind, FileEntry *entry, Error *err);
/* As the functions of file_list.h, but unsorted. */
MUST_USE Status remote_add(Arena *arena, FileList *files, const char *pattern, Error *err);
MUST_USE Status remote_add_prefix(Arena *arena, FileList *files, const char *prefix, Error *err);
MUST_USE Status remote_add_matching(Arena *arena, FileList *files, const FileQuery *query,
                                    Error *err);

/* A download. After a dropped connection it goes on where it was, unless the file has changed. */
MUST_USE Status remote_open(const char *url, ByteSource **source, Error *err);
MUST_USE Status remote_delete(const char *url, Error *err);
/* With any folders above it. */
MUST_USE Status remote_make_folder(const char *url, bool must_be_new, Error *err);
/* With all that is in it, following no link. One that is absent is no failure. */
MUST_USE Status remote_delete_folder(const char *url, Error *err);
/* Sets `*done` if the two are one file, or if their server could rename the one to the other. */
MUST_USE Status remote_rename(const char *from, const char *to, bool *done, Error *err);

/* An upload, which nobody sees before it is published. Releasing the arena takes back one that was
 * not. `remote_upload_new` checks the URL and sends nothing. `fd` is borrowed until publishing. */
typedef struct Upload Upload;
MUST_USE Status remote_upload_new(Arena *arena, const char *url, Upload **upload, Error *err);
MUST_USE Status remote_upload_send(Upload *upload, int fd, Error *err);
MUST_USE Status remote_upload_publish(Upload *upload, Error *err);

/* For front ends. Any but `bucket` may be NULL. */
typedef struct {
    const char *bucket, *key_id, *secret, *token, *endpoint, *region, *profile, *acl, *encryption;
} S3Address;
/* s3://...@bucket/, with the secret in it. */
const char *remote_s3_url(Arena *arena, const S3Address *address);
