/* The server. It works in the served folder, which is the process's own.
 *
 * It only checks requests, keeps files and history, and keeps time. Whatever reads a pipeline, a
 * data file or a database happens in a child process of the same program (child.h).
 *
 * Call server_open, http_start, scheduler_start; and in the end set `stopping` and call
 * scheduler_stop, http_stop, runs_wait_for_all, server_close. */
#pragma once

#include "db/db.h"
#include "server/message.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ActiveRun ActiveRun;

typedef struct {
    /* Set before server_open, and then only read. */
    const char *address, *token, *certificate;
    int64_t port;
    bool behind_proxy;
    TextList host_names;   /* further names that the Host header may hold */
    TextList shared_flags; /* for every child, such as --warehouse */
    const char *warehouse;

    Arena arena;
    const char *root; /* with links resolved */
    int64_t started_ms;
    int lock_fd;
    DbUrl store_url;
    Db *store;
    struct mg_context *http;
    atomic_bool stopping;
    atomic_int_fast64_t requests, refusals;
    pthread_mutex_t files_lock; /* held from comparing a file's version to replacing it */
    pthread_mutex_t runs_lock;  /* for what follows */
    pthread_cond_t run_ended;
    ActiveRun *runs;
    pthread_t threads[3]; /* the scheduler's */
    int thread_count;
    int64_t warehouse_stamp; /* of the file when its tasks were read; 0 before */
} Server;

/* Enters the folder, takes its lock and opens its history. Call server_close even if it fails. */
MUST_USE Status server_open(Server *server, const char *folder, Error *err);
void server_close(Server *server);
/* Milliseconds since 1970. */
int64_t server_now_ms(void);

/* Listens, and sets `port` to the one that it got. */
MUST_USE Status http_start(Server *server, Error *err);
void http_stop(Server *server);

typedef struct {
    Server *server;
    Arena *arena;
    const char *name; /* the part of the URL's path that stands for the route's star */
    const Node *body; /* for GET and DELETE, the query's parameters */
    Str raw_body;
    Buf out;
    int status;
    const char *content_type; /* JSON unless set */
} Request;

/* Writes the answer to `out`. A failure is sent with `status` if it was set; else ERR_USAGE is 400
 * and all others are 500. */
typedef Status Handler(Request *request, Error *err);
#define request_refuse(request, code, err, ...)                                                    \
    ((request)->status = (code), error_set(err, ERR_USAGE, __VA_ARGS__))

#define ROUTE(method, path, handler) Handler handler;
#include "server/routes.def"
#undef ROUTE

/* Gives the member `key`, and refuses (403) a path that leads out of the folder or to anything
 * hidden. It need not exist. */
MUST_USE Status request_path(Request *request, const char *key, const char **path, Error *err);
/* The same for a glob and all that it matches. */
MUST_USE Status request_check_glob(Request *request, const char *glob, Error *err);
/* Checks the members of a pipeline to look at or run: `path`, `params` and `options`. */
MUST_USE Status request_check_source(Request *request, Error *err);
/* Adds the `options` of a source that passed that check to a child's arguments. */
void server_add_options(Arena *arena, const Node *source, TextList *arguments);
/* Runs `samovar ARGUMENTS` on the request's body, and gives what it prints. Its failure is 422. */
MUST_USE Status request_ask(Request *request, const char *const *arguments, Str *answer,
                            Error *err);
