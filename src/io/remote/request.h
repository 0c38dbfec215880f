/* One exchange with a file server, which is tried again while its failure is one that may pass. */
#pragma once

#include "io/libcurl.h"
#include "io/remote/place.h"

struct Request {
    Place *place;
    const char *doing;          /* for messages: "cannot DOING url" */
    const char *path;           /* as a Place's; a folder's ends in a slash */
    const char *method, *query; /* HTTP and S3; optional */
    TextList headers;
    const char *text;     /* to post */
    const char *ending;   /* optional: an answer without this text was cut short */
    const Upload *upload; /* to send a part of */
    int64_t offset, size_bytes;
    const char *commands[2]; /* FTP and SFTP: run in place of a transfer, and never twice */
    bool no_body;
    bool tidying; /* runs even when the process was asked to stop */

    /* The outcome. */
    Str content;
    const char *etag;
    int64_t length_bytes, modified_seconds; /* -1 if unknown */
    long status;
    CURLcode code;
    bool absent; /* it failed because there is no such file */

    /* The attempt that is under way. */
    Arena scratch;
    CURL *handle;
    CURLM *connections;
    const char *cause, *region;
    Buf body;
    int64_t sent_bytes;
    int failures;
};

/* Its outcome is in the place's arena, and is set on failure too. */
MUST_USE Status request_run(Request *request, Error *err);
/* An HTTP DELETE. A file that is absent already is no failure. */
MUST_USE Status request_delete(Place *place, const char *path, Error *err);
/* The same for a file's size and time, where no such file is no failure. */
MUST_USE Status request_look(Place *place, const char *path, Listed *found, Error *err);
/* For Protocol.aim: the URL with that path, and the password or else ~/.netrc. */
void request_aim_plainly(Request *request, const char *encoded_path);

/* The parts of request_run, for a download that is taken a piece at a time. */
MUST_USE Status request_begin(Request *request, Error *err);
/* Moves what can be moved, after waiting for it if `wait`. True once the attempt is over. */
bool request_advance(Request *request, bool wait);
/* Whether the bytes that come are the file's, and not an error page. Fills in the outcome. */
bool request_is_delivering(Request *request);
/* Ends the attempt. If it failed but may be repeated, this waits and gives OK with `*again`. */
MUST_USE Status request_conclude(Request *request, bool *again, Error *err);
/* Drops an attempt that is under way, if there is one. */
void request_abandon(Request *request);
