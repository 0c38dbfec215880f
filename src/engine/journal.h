/* The journal that lets the next run finish or undo a commit of several things.
 *
 * It lists the staged files, and is written before any target changes. Every file's ticket
 * (base/scratch.h) names it, so it is found from the folder of any. One act decides the commit: the
 * database's commit; without a database, the first bookmark's rename; without either, the journal's
 * removal. Before that act a commit is undone, and after it finished. */
#pragma once

#include "io/output.h"

typedef struct {
    StagedFile file;
    bool is_bookmark;
    int64_t size_before; /* of the target; -1 if there was none */
    int64_t inode, size; /* of the staged file */
} JournalEntry;

typedef struct {
    Arena *arena;
    Scratch scratch;
    const char *pipeline;
    const char *database; /* as shown; or "" */
    bool has_receipt;     /* the database can say whether it committed */
    bool committed;       /* it is known to have */
    LIST(JournalEntry) entries;
} Journal;

/* Gives the journal its name, once it has its entries. */
MUST_USE Status journal_open(Journal *journal, Error *err);
/* What the database's receipt is called. */
const char *journal_id(const Journal *journal);
/* Writes it. With `durable`, it and the staged files are then on the disk. */
MUST_USE Status journal_write(Journal *journal, bool durable, Error *err);
MUST_USE Status journal_note_committed(Journal *journal, Error *err);
/* Whether the deciding act is known to have happened. */
bool journal_is_decided(const Journal *journal);

/* These may be repeated. The first can leave the bookmarks as they are. */
MUST_USE Status journal_finish(const Journal *journal, bool with_bookmarks, Error *err);
MUST_USE Status journal_undo(const Journal *journal, Error *err);
/* Waits until the targets are on the disk. */
MUST_USE Status journal_sync_targets(const Journal *journal, Error *err);
/* Removes it, and then the tickets that nobody holds. */
MUST_USE Status journal_remove(Journal *journal, Error *err);
/* Leaves it and its files for the next run. */
void journal_abandon(Journal *journal);

/* Reads and locks the journal that an abandoned ticket is or names. If there is none, or it was
 * never completed, the ticket is removed and `journal->scratch` stays empty. */
MUST_USE Status journal_find(Arena *arena, const char *ticket, Journal *journal, Error *err);
