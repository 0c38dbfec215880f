/* HTTP and HTTPS requests. Certificates are verified, and connections are used again. */
#pragma once

#include "base/buf.h"

typedef struct {
    const char *user, *password; /* for basic authentication; may be NULL, as may the next two */
    const char *proxy, *ca_file;
    int64_t timeout_ms; /* for connecting, and for any silence */
} HttpOptions;

typedef struct {
    const char *method, *url;
    TextList headers; /* from http_add_header */
    Str body;         /* a NULL pointer for none */

    /* The answer, in the arena given to http_perform. */
    const char
        *failure;   /* NULL if there was an answer. It names the host, and no more of the URL */
    bool is_outage; /* the failure is the server's or the network's, not the request's */
    int64_t status, elapsed_ms;
    Str content, head; /* the second is the lines of the last answer's header */
} HttpExchange;

/* False, adding nothing, if the name is not one or the value has a line break. */
MUST_USE bool http_add_header(Arena *arena, HttpExchange *exchange, const char *name, Str value);

/* A zeroed client is ready. For one thread at a time. */
typedef struct {
    void *transfers;
} HttpClient;

/* Sends them all at once. GET and HEAD follow redirects. */
MUST_USE Status http_perform(HttpClient *client, const HttpOptions *options, Arena *arena,
                             HttpExchange *exchanges, size_t count, Error *err);
void http_client_close(HttpClient *client);
