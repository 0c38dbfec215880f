/* Open DuckDB databases. A process may open a file only once, so its connections share one
 * instance; each `:memory:` connection has its own. */
#pragma once

#include "db/driver.h"
#include "db/duckdb/library.h"

typedef struct DuckFeed DuckFeed;
typedef struct DuckInstance DuckInstance;

struct DuckInstance {
    duckdb_database database;
    Arena arena;
    const char *path;    /* NULL for one in memory */
    const char *catalog; /* its name in SQL */
    const char *spill_folder;
    bool read_only;
    bool stands_in; /* for a file that does not exist */
    bool created, has_committed;
    int users;
    pthread_mutex_t feeds_lock;
    LIST(DuckFeed *) feeds; /* those being read, by number; NULL where free */
    DuckInstance *next;
};

/* Waits while another process holds the file. */
MUST_USE Status duck_instance_acquire(const DbUrl *url, const DbOptions *options,
                                      DuckInstance **instance, Error *err);
/* The last release closes it, and removes a file that was created and never committed to. */
void duck_instance_release(DuckInstance *instance, bool has_committed);
