/* Where a command's time went, summed over every pipeline, job entry and statement that it ran. */
#pragma once

#include "base/key_table.h"

#include <pthread.h>

typedef struct {
    const char *file; /* or NULL */
    const char *name;
    bool has_rows;
    int64_t rows_in, rows_out;
    int64_t busy_ns; /* on all threads */
    int64_t runs;
} ProfileLine;

typedef struct {
    LIST(ProfileLine) lines; /* in order of first appearance */
    KeyTable places;
    Arena arena;
    pthread_mutex_t lock;
} Profile;

Profile *profile_new(void);
/* Adds one run to the line with the same file and name, whose text is copied. Thread-safe. */
void profile_add(Profile *profile, ProfileLine run);
void profile_free(Profile *profile);
