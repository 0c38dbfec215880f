/* What a run does about a commit that an earlier one did not complete. */
#pragma once

#include "engine/commit.h"
#include "engine/journal.h"

typedef struct {
    Arena *arena;
    const char *pipeline, *target; /* of the run that has found it */
    LIST(Participant) databases;
} Recovery;

/* Settles the journal of an abandoned ticket, if it has that pipeline or that target. Undoing it
 * gives OK. Finishing it stops the run, which has read bookmarks that are now behind, and might
 * replace files that nobody has seen yet. */
MUST_USE Status recovery_settle(const Recovery *recovery, const char *ticket, Error *err);
