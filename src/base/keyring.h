/* The passwords of remote files. A path such as sftp://ann:secret@host/a.csv is copied into
 * messages, columns, histories and lists of files, so its password is taken out as soon as it is
 * read, and is kept here for the life of the process. Any thread may call these. */
#pragma once

#include "base/arena.h"

/* scheme://login:password@host/path, still percent-encoded. What is absent has a NULL pointer. */
typedef struct {
    Str scheme, login, password, host;
    const char *rest; /* from the slash on, or empty */
} UrlParts;

/* False unless it starts with a scheme and ://. A password may hold a bare / or @. */
MUST_USE bool url_split(const char *url, UrlParts *parts);

/* The path without its password, which is kept. Any other path is given back as it is. */
const char *keyring_take(Arena *arena, const char *path);
/* The latest password taken for that login and host, as it was written; or NULL. */
const char *keyring_find(const UrlParts *url);

/* Keeps a password that messages must not show, unless it is too short to tell from other words. */
void keyring_note(const char *secret);

/* In a message, overwrites with stars whatever is spelt as a secret: the passwords of URLs, the
 * signatures, tokens and keys in their queries, and settings such as PWD=x. */
void keyring_hide_queries(char *text);
/* That and the noted passwords, in a copy. For text on its way out. */
const char *keyring_hidden(Arena *arena, Str text);
