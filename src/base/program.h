/* Running another program. Arguments reach it as they are: no shell reads them. */
#pragma once

#include "base/buf.h"

#include <sys/types.h>

typedef struct {
    TextList arguments;   /* the first is the program, which is looked for on the PATH */
    TextList environment; /* NAME=VALUE, in addition to the process's own */
    const char *folder;   /* to run in, or NULL */
    /* What it writes is added to these. With neither, each line goes to the log. */
    Buf *out, *errors;
} Program;

/* Waits for its end. `*exit_status` is 128 plus the number of a signal that ended it. Fails if it
 * cannot start, or writes more than LIMIT_RECORD_BYTES. A request to stop is passed on to it. */
MUST_USE Status program_run(Arena *arena, const Program *program, int *exit_status, Error *err);

/* Starts one to talk to: `channel` is its input and its output. program_wait must follow, and gives
 * the exit status. */
MUST_USE Status program_start(Arena *arena, const Program *program, int channel, int errors,
                              pid_t *pid, Error *err);
int program_wait(pid_t pid);
