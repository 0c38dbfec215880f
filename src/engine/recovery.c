/* Decides whether an interrupted commit is finished or undone. */
#include "engine/recovery.h"

#include "base/log.h"

static bool
concerns_us(const Recovery *recovery, const Journal *journal)
{
    for (int i = 0; i < journal->entries.count; i++)
        if (text_equal(journal->entries.items[i].file.target, recovery->target))
            return true;
    return *journal->pipeline && text_equal(journal->pipeline, recovery->pipeline);
}

/* The journal holds no password, so the database must be one of this run's. */
static Status
ask_database(const Recovery *recovery, const Journal *journal, bool *committed, Error *err)
{
    for (int i = 0; i < recovery->databases.count; i++) {
        const Participant *database = &recovery->databases.items[i];
        if (text_equal(database->label, journal->database))
            return database->receipts->find(database->state, journal_id(journal), committed, err);
    }
    return error_set(err, ERR_RUN,
                     "a run was interrupted while it committed to %s and %s; run %s again, or "
                     "remove %s to discard its files",
                     journal->database, journal->entries.items[0].file.target,
                     *journal->pipeline ? journal->pipeline : "it", journal->scratch.ticket);
}

static Status
settle(const Recovery *recovery, Journal *journal, Error *err)
{
    bool committed = journal_is_decided(journal);
    if (!committed && journal->has_receipt)
        TRY(ask_database(recovery, journal, &committed, err));
    /* With no way to know, the rows are kept and the bookmarks stay behind, which loses nothing. */
    bool in_doubt = !committed && *journal->database && !journal->has_receipt;
    TRY(committed || in_doubt ? journal_finish(journal, committed, err)
                              : journal_undo(journal, err));
    TRY(journal_sync_targets(journal, err));
    TRY(journal_remove(journal, err));
    const char *first = journal->entries.items[0].file.target;
    if (in_doubt)
        return error_set(err, ERR_RUN,
                         "an interrupted run may or may not have committed to %s. Its files, such "
                         "as %s, are now in place, and this run did nothing else; run again to go "
                         "on",
                         journal->database, first);
    if (committed)
        return error_set(err, ERR_RUN,
                         "an interrupted run had committed, and is now complete: its files, such "
                         "as %s, are in place. This run did nothing else. Use those files before "
                         "you run again for newer rows, which may replace them",
                         first);
    log_line("undid what an interrupted run had begun to commit, in %s", first);
    return OK;
}

Status
recovery_settle(const Recovery *recovery, const char *ticket, Error *err)
{
    Journal journal;
    TRY(journal_find(recovery->arena, ticket, &journal, err));
    Status st = journal.scratch.ticket && concerns_us(recovery, &journal)
                    ? settle(recovery, &journal, err)
                    : OK;
    journal_abandon(&journal);
    return st;
}
