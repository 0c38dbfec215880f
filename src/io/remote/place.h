/* A remote file's URL taken apart, and what each kind of server can do with one. */
#pragma once

#include "io/remote.h"

typedef struct Protocol Protocol;

/* The ;name=value settings after the user's name. */
typedef struct {
    const char *retries, *timeout, *ca_file;
    const char *endpoint, *region, *profile, *acl, *encryption; /* S3 */
    const char *key, *known_hosts;                              /* SFTP */
    const char *tls, *active, *ascii;                           /* FTP: "true" or "false" */
} PlaceSettings;

typedef struct {
    Arena *arena;
    const Protocol *protocol;
    const char *scheme, *host; /* the host has its port; on S3 it is the bucket */
    const char *root;          /* the URL without its password, up to `path` */
    const char *path;          /* literal, but for HTTP */
    const char *user, *password, *token;
    PlaceSettings settings;
    int64_t retries, timeout_ms;
} Place;

typedef struct {
    const char *path; /* as a Place's */
    PathKind kind;
    int64_t size_bytes, modified_ns;
} Listed;
typedef LIST(Listed) Listing;

typedef struct {
    const char *folder;   /* empty, or ending in a slash */
    const char *prefix;   /* of the names in it */
    bool deep;            /* all files below may be given in place of its folders */
    bool must_exist;      /* FTP answers alike for a folder that is missing and one that is shut */
    bool links_are_files; /* and are not followed */
} ListQuery;

struct Upload {
    Place place;
    int fd;
    int64_t size_bytes;
    const char *pending; /* what `discard` must take back: an upload's id, or a hidden file */
    const char *receipt; /* for `publish` */
};

typedef struct Request Request;

struct Protocol {
    const char *schemes, *settings; /* with spaces between */
    /* Optional. Completes a place, as with credentials from files. */
    Status (*settle)(Place *place, Error *err);
    /* Gives the request's handle its URL and its credentials. */
    void (*aim)(Request *request);
    /* Fills all but the path. */
    Status (*look)(Place *place, const char *path, Listed *found, Error *err);
    Status (*list)(Place *place, ListQuery query, Listing *listing, Error *err); /* optional */
    Status (*remove)(Place *place, const char *path, Error *err);
    Status (*rename)(Place *place, const char *from, const char *to, Error *err); /* optional */
    Status (*send)(Upload *upload, Error *err);                                   /* optional */
    Status (*publish)(Upload *upload, Error *err);
    void (*discard)(Upload *upload);
    /* With `list`. Paths end in no slash. The first also makes the folders above; the second
     * removes one that is empty. */
    Status (*make_folder)(Place *place, const char *path, Error *err);
    Status (*remove_folder)(Place *place, const char *path, Error *err);
};

extern const Protocol protocol_s3, protocol_http, protocol_ftp, protocol_sftp;

MUST_USE Status place_parse(Arena *arena, const char *url, Place *place, Error *err);
/* Percent-encodes all but the slashes. */
const char *place_encode(const Place *place, const char *path);
/* $HOME/name. */
const char *place_home_file(const Place *place, const char *name);
/* NULL if the variable is unset or empty. */
const char *place_variable(const char *name);

/* Finds an S3 place's keys, region and endpoint (aws.c). */
MUST_USE Status aws_settle(Place *place, Error *err);
