/* Temporary files that need a name, and so could outlive a killed process.
 *
 * Each belongs to a *ticket*: a file in the private folder FOLDER/.samovar-UID, which its owner
 * keeps locked. A ticket that can be locked is abandoned, and whoever next works in FOLDER or below
 * removes it with its files. A ticket with something written in it is part of a commit, and is left
 * for engine/journal.h. The private folder goes with its last ticket. */
#pragma once

#include "base/arena.h"

/* A zeroed one holds nothing. */
typedef struct {
    const char *ticket;
    const char *path; /* for the owner to make a file or a folder at */
    int fd;           /* of the ticket */
} Scratch;

/* Names are put in the arena. On failure only errno is set. */
MUST_USE bool scratch_open(Arena *arena, const char *folder, Scratch *scratch);
/* The same in the temporary folder, after a sweep. It is closed with the arena. */
MUST_USE Status scratch_open_temp(Arena *arena, const char **path, Error *err);
/* Removes the ticket and its files. */
void scratch_close(Scratch *scratch);
/* Lets go of the ticket, and removes nothing. */
void scratch_abandon(Scratch *scratch);

/* A ticket's files: its `path`, and a second name for a file that is being replaced. */
#define SCRATCH_NEW ".new"
#define SCRATCH_OLD ".old"

/* Locks an abandoned ticket. False if it is gone (ENOENT), or in use and `wait` is not set. */
bool scratch_take(Arena *arena, const char *ticket, bool wait, Scratch *scratch);
/* Removes what is abandoned in an absolute folder and those above it. Tickets that are part of a
 * commit are added to `kept`, which may be NULL. */
void scratch_sweep(Arena *arena, const char *folder, TextList *kept);
