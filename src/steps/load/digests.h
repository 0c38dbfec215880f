/* Finds the digests of a load's files, on a thread of its own if they are large: one file can only
 * be hashed by one core, and the others have the target to open and the records to survey. */
#pragma once

#include "steps/load/source.h"

#include <pthread.h>

typedef struct {
    Sources sources;
    Arena arena; /* holds the digests */
    pthread_t thread;
    bool is_running;
    Status status;
    Error error;
} Digests;

/* The list must not change until digests_wait, after which each source has its `digest`. */
void digests_start(Digests *digests, Sources sources, int threads);
MUST_USE Status digests_wait(Digests *digests, Error *err);
/* Waits too. A zeroed one is fine. */
void digests_close(Digests *digests);
