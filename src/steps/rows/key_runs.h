/* Remembers integer keys that count up line by line, as the ids of an exported table do, in a few
 * bytes for each unbroken run. Keys are those of key_encode. */
#pragma once

#include "base/buf.h"

/* Zeroed at first; release `runs` with buf_free. */
typedef struct {
    Buf runs;
    size_t key_count;
    bool is_closed;
} KeyRuns;

/* Takes the key, which is then sure to be new. False, from then on, once keys stop rising or their
 * runs prove short. */
bool key_runs_add(KeyRuns *runs, Str key, int64_t origin);
/* Whether it was taken. If so, sets its origin. */
bool key_runs_find(const KeyRuns *runs, Str key, int64_t *origin);
