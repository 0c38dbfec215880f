/* Rhino in a child JVM, for scripts that need real Java. runtime/rhino.js and the java step's
 * runtime/Rhino.java talk through it, a line of JSON at a time. */
#pragma once

#include "base/budget.h"
#include "base/buf.h"

#include <sys/types.h>

/* Starts zeroed. */
typedef struct {
    bool started;
    pid_t pid;
    int channel, source, errors;
    Status status; /* once it is not OK, every exchange gives `failure` */
    Error failure;
    const Budget *budget; /* set before the first exchange */
} Rhino;

/* Sends a line and gives the next that comes. The first starts the JVM, and gives ERR_OFFLINE if
 * Java or Rhino is not installed. */
MUST_USE Status rhino_exchange(Rhino *rhino, Arena *arena, const char *line, const char **answer,
                               Error *err);
void rhino_close(Rhino *rhino);
