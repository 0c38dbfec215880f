/* One commit. Whatever a run changes outside joins its Commit as a participant: a database session,
 * a staged output file. When the run has succeeded all are prepared, and then all are committed,
 * databases first. A child pipeline shares its parent's Commit. Joining is thread-safe. */
#pragma once

#include "base/arena.h"

#include <stdatomic.h>

/* How a database tells a later run whether it committed: see engine/journal.h. */
typedef struct {
    bool (*has_written)(void *state);
    /* Adds a receipt to the transaction, if it can. It makes a table for that only if `needed`. */
    Status (*write)(void *state, const char *id, bool needed, bool *written, Error *err);
    Status (*find)(void *state, const char *id, bool *found, Error *err);
    void (*forget)(void *state, const char *id);
    bool (*in_doubt)(void *state); /* its commit failed, but may have taken effect */
} Receipts;

typedef struct {
    const char *key;   /* for commit_find, or NULL. Never printed */
    const char *label; /* names it in messages; holds no password */
    void *state;
    bool is_file;      /* published after the databases */
    bool is_bookmark;  /* says what was read: published last, so that a crash loses no rows */
    const void *owner; /* a Step: committed early when another step waits for that one */
    Status (*prepare)(void *state,
                      Error *err); /* optional: all that can fail short of the commit */
    /* Optional, for a file: fails if another run, whose turn came first, has made it unfit. */
    Status (*check)(void *state, Error *err);
    struct Output *(*output)(void *state); /* of a file; it gives NULL if that is discarded */
    const char *target;                    /* that output's output_target */
    const Receipts *receipts;              /* of a database */
    Status (*commit)(void *state, Error *err);
    void (*close)(void *state); /* always called, last; undoes whatever was not committed */
} Participant;

typedef struct Commit Commit;

/* `*has_committed` is set when a participant commits. Both may be NULL. */
Commit *commit_new(const char *pipeline, atomic_bool *has_committed);
/* Closes every participant, latest first. */
void commit_free(Commit *commit);

/* The participant is copied, with its key and label; its state must last until commit_free. */
void commit_join(Commit *commit, const Participant *participant);
/* The state of the participant with that key, or NULL. */
void *commit_find(Commit *commit, const char *key);

/* Settles what an interrupted run has left at an output_target. Call it once every step is bound,
 * and before the file is looked at. It fails if that run had committed: see engine/recovery.h. */
MUST_USE Status commit_recover(Commit *commit, const char *target, Error *err);
/* The same for every bookmark that has joined. */
MUST_USE Status commit_recover_bookmarks(Commit *commit, Error *err);

/* Commits the participants of `owner`, or all that are left when it is NULL. If one fails after
 * another has committed, the message says which did. */
MUST_USE Status commit_publish(Commit *commit, const void *owner, Error *err);

/* Whether `owner` has files that are not published yet. */
bool commit_has_files(Commit *commit, const void *owner);
/* Hands the participants of `owner` to another commit, which no other thread uses. */
void commit_move(Commit *commit, const void *owner, Commit *to);
