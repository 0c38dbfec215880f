/* The participants of one commit, and the order in which they act. */
#include "engine/commit.h"

#include "base/file.h"
#include "base/mem.h"
#include "engine/recovery.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    Participant is;
    bool committed;
} Member;

struct Commit {
    pthread_mutex_t lock;
    Arena arena;
    LIST(Member) members;
    TextList published; /* files that appeared early, and may not be on the disk */
    const char *pipeline;
    atomic_bool *has_committed;
};

Commit *
commit_new(const char *pipeline, atomic_bool *has_committed)
{
    Commit *commit = mem_alloc(sizeof *commit);
    *commit = (Commit){.lock = PTHREAD_MUTEX_INITIALIZER, .has_committed = has_committed};
    commit->pipeline = pipeline ? file_absolute_path(&commit->arena, str_of(pipeline)) : "";
    return commit;
}

void
commit_free(Commit *commit)
{
    for (int i = commit->members.count - 1; i >= 0; i--)
        if (commit->members.items[i].is.close)
            commit->members.items[i].is.close(commit->members.items[i].is.state);
    arena_free(&commit->arena);
    free(commit);
}

void
commit_join(Commit *commit, const Participant *participant)
{
    pthread_mutex_lock(&commit->lock);
    Participant copy = *participant;
    copy.key = copy.key ? arena_text(&commit->arena, str_of(copy.key)) : NULL;
    copy.label = arena_text(&commit->arena, str_of(copy.label));
    LIST_ADD(&commit->arena, &commit->members)->is = copy;
    pthread_mutex_unlock(&commit->lock);
}

void *
commit_find(Commit *commit, const char *key)
{
    void *state = NULL;
    pthread_mutex_lock(&commit->lock);
    for (int i = commit->members.count - 1; i >= 0 && !state; i--)
        if (text_equal(commit->members.items[i].is.key, key))
            state = commit->members.items[i].is.state;
    pthread_mutex_unlock(&commit->lock);
    return state;
}

static bool
is_due(const Member *member, const void *owner)
{
    return !member->committed && (!owner || member->is.owner == owner);
}

bool
commit_has_files(Commit *commit, const void *owner)
{
    bool found = false;
    pthread_mutex_lock(&commit->lock);
    for (int i = 0; i < commit->members.count; i++)
        found |= is_due(&commit->members.items[i], owner) && commit->members.items[i].is.is_file;
    pthread_mutex_unlock(&commit->lock);
    return found;
}

void
commit_move(Commit *commit, const void *owner, Commit *to)
{
    pthread_mutex_lock(&commit->lock);
    int kept = 0;
    for (int i = 0; i < commit->members.count; i++) {
        Member member = commit->members.items[i];
        if (member.is.owner != owner) {
            commit->members.items[kept++] = member;
            continue;
        }
        *LIST_ADD(&to->arena, &to->members) = member;
        if (member.is.target)
            *LIST_ADD(&commit->arena, &commit->published) =
                arena_text(&commit->arena, str_of(member.is.target));
    }
    commit->members.count = kept;
    pthread_mutex_unlock(&commit->lock);
}

Status
commit_recover(Commit *commit, const char *target, Error *err)
{
    if (*target != '/') /* a URL */
        return OK;
    Arena arena = {0};
    TextList tickets = {0};
    scratch_sweep(&arena, file_folder(&arena, target), &tickets);
    Recovery recovery = {.arena = &arena, .pipeline = commit->pipeline, .target = target};
    pthread_mutex_lock(&commit->lock);
    for (int i = 0; tickets.count && i < commit->members.count; i++)
        if (commit->members.items[i].is.receipts)
            *LIST_ADD(&arena, &recovery.databases) = commit->members.items[i].is;
    pthread_mutex_unlock(&commit->lock);
    Status st = OK;
    for (int i = 0; st == OK && i < tickets.count; i++)
        st = recovery_settle(&recovery, tickets.items[i], err);
    arena_free(&arena);
    return st;
}

Status
commit_recover_bookmarks(Commit *commit, Error *err)
{
    for (int i = 0; i < commit->members.count; i++)
        if (commit->members.items[i].is.is_bookmark && commit->members.items[i].is.target)
            TRY(commit_recover(commit, commit->members.items[i].is.target, err));
    return OK;
}

/* ---- Publishing ---- */

/* Looking again from each of very many files would take time that grows with their square. */
enum { MAX_RECHECKED = 16 };

typedef enum { PHASE_DATABASES, PHASE_FILES, PHASE_BOOKMARKS } Phase;

typedef struct {
    Commit *commit;
    const void *owner;
    Arena arena;
    Journal journal;             /* it has entries if it is needed */
    const Participant *database; /* the last that was written to */
    bool has_bookmark, has_append, has_upload;
    TextList unsynced; /* what must be on the disk before a database or bookmark says it is */
} Publishing;

static Phase
phase_of(const Participant *participant)
{
    if (participant->is_bookmark)
        return PHASE_BOOKMARKS;
    return participant->is_file ? PHASE_FILES : PHASE_DATABASES;
}

static void
add_files(Publishing *work, Phase phase)
{
    for (int i = 0; i < work->commit->members.count; i++) {
        const Member *member = &work->commit->members.items[i];
        if (phase_of(&member->is) != phase || !member->is.output)
            continue;
        Output *output = member->is.output(member->is.state);
        StagedFile file;
        if (member->committed && member->is.target)
            *LIST_ADD(&work->arena, &work->unsynced) = member->is.target;
        if (!output || !is_due(member, work->owner))
            continue;
        if (!output_staged_file(output, &file)) {
            work->has_upload |= output_target(output) != NULL;
            continue;
        }
        *LIST_ADD(&work->arena, &work->journal.entries) =
            (JournalEntry){.file = file, .is_bookmark = member->is.is_bookmark};
        work->has_bookmark |= member->is.is_bookmark;
        work->has_append |= file.append;
    }
}

static void
survey(Publishing *work)
{
    const Commit *commit = work->commit;
    for (int i = 0; i < commit->members.count; i++) {
        const Participant *is = &commit->members.items[i].is;
        if (is_due(&commit->members.items[i], work->owner) && is->receipts &&
            is->receipts->has_written(is->state))
            work->database = is;
    }
    work->journal = (Journal){.arena = &work->arena,
                              .pipeline = commit->pipeline,
                              .database = work->database ? work->database->label : ""};
    for (int i = 0; i < commit->published.count; i++)
        *LIST_ADD(&work->arena, &work->unsynced) = commit->published.items[i];
    add_files(work, PHASE_FILES);
    add_files(work, PHASE_BOOKMARKS);
}

static bool
is_durable(const Publishing *work)
{
    return work->database || work->has_bookmark;
}

/* Files that are only replaced need none: a rerun replaces them again. Nor could a journal finish
 * an upload, and so it must not move a bookmark past one. */
static bool
needs_journal(const Publishing *work)
{
    return work->journal.entries.count && !work->has_upload &&
           (is_durable(work) || work->has_append);
}

static int
compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void
unlock_folder(void *fd)
{
    close(*(int *)fd);
}

/* Runs that append to a file or move a bookmark commit in turn, and each first settles what one
 * that died meanwhile has left. The locks are taken in one order, and go with the arena. */
static Status
take_turn(Publishing *work, Error *err)
{
    Arena *arena = &work->arena;
    TextList folders = {0}, targets = {0};
    for (int i = 0; i < work->journal.entries.count; i++) {
        const JournalEntry *entry = &work->journal.entries.items[i];
        if (entry->is_bookmark || entry->file.append) {
            *LIST_ADD(arena, &folders) = file_folder(arena, entry->file.ticket);
            *LIST_ADD(arena, &targets) = entry->file.target;
        }
    }
    if (folders.count)
        qsort((void *)folders.items, (size_t)folders.count, sizeof(char *), compare_texts);
    for (int i = 0; i < folders.count; i++) {
        if (i && text_equal(folders.items[i], folders.items[i - 1]))
            continue;
        int *fd = NEW(arena, int);
        if ((*fd = open(folders.items[i], O_RDONLY | O_CLOEXEC)) < 0)
            return error_system(err, "cannot lock %s", folders.items[i]);
        arena_defer(arena, unlock_folder, fd);
        (void)flock(*fd, LOCK_EX);
    }
    for (int i = 0; i < targets.count; i++)
        if (targets.count <= MAX_RECHECKED || i == 0 || i == targets.count - 1)
            TRY(commit_recover(work->commit, targets.items[i], err));
    for (int i = 0; i < work->commit->members.count; i++) {
        const Member *member = &work->commit->members.items[i];
        if (is_due(member, work->owner) && member->is.check)
            TRY(member->is.check(member->is.state, err));
    }
    return OK;
}

static Status
begin(Publishing *work, Error *err)
{
    Journal *journal = &work->journal;
    if (is_durable(work))
        TRY(file_sync_all(&work->unsynced, err));
    if (!needs_journal(work))
        return take_turn(work, err);
    TRY(journal_open(journal, err));
    if (work->database)
        TRY(work->database->receipts->write(work->database->state, journal_id(journal),
                                            work->has_bookmark || work->has_append,
                                            &journal->has_receipt, err));
    TRY(take_turn(work, err));
    return journal_write(journal, is_durable(work), err);
}

static Status
commit_all(Publishing *work, Phase phase, Error *err)
{
    Commit *commit = work->commit;
    for (int i = 0; i < commit->members.count; i++) {
        Member *member = &commit->members.items[i];
        if (!is_due(member, work->owner) || phase_of(&member->is) != phase)
            continue;
        Status st = member->is.commit ? member->is.commit(member->is.state, err) : OK;
        TRY(error_context(err, st, "cannot commit %s", member->is.label));
        member->committed = true;
        if (work->journal.scratch.ticket && &member->is == work->database)
            TRY(journal_note_committed(&work->journal, err));
    }
    return OK;
}

static Status
commit_in_order(Publishing *work, Error *err)
{
    TRY(commit_all(work, PHASE_DATABASES, err));
    TRY(commit_all(work, PHASE_FILES, err));
    if (work->has_bookmark)
        TRY(journal_sync_targets(&work->journal, err));
    TRY(commit_all(work, PHASE_BOOKMARKS, err));
    if (is_durable(work))
        TRY(journal_sync_targets(&work->journal, err));
    if (work->journal.has_receipt)
        work->database->receipts->forget(work->database->state, journal_id(&work->journal));
    return journal_remove(&work->journal, err);
}

/* After a failure: takes the files back, or else leaves them to the next run. */
static void
give_up(Publishing *work, bool has_begun, Error *err)
{
    Journal *journal = &work->journal;
    const Participant *database = work->database;
    bool is_decided = has_begun && (journal_is_decided(journal) ||
                                    (database && database->receipts->in_doubt(database->state)));
    Error failure;
    if (is_decided || (has_begun && journal_undo(journal, &failure) != OK) ||
        journal_remove(journal, &failure) != OK) {
        journal_abandon(journal);
        error_append(err, ". The next run will %s", is_decided ? "settle the files" : "clear up");
        return;
    }
    for (int i = 0; i < journal->entries.count; i++)
        for (int j = 0; j < work->commit->members.count; j++)
            if (work->commit->members.items[j].is.target == journal->entries.items[i].file.target)
                work->commit->members.items[j].committed = false;
}

static void
note_committed(const Commit *commit, Status st, Error *err)
{
    const char *lead = ". Already committed: ";
    for (int i = 0; i < commit->members.count; i++) {
        if (!commit->members.items[i].committed)
            continue;
        if (commit->has_committed)
            *commit->has_committed = true;
        if (st == OK)
            return;
        error_append(err, "%s%s", lead, commit->members.items[i].is.label);
        lead = ", ";
    }
}

Status
commit_publish(Commit *commit, const void *owner, Error *err)
{
    for (int i = 0; i < commit->members.count; i++) {
        Member member = commit->members.items[i];
        if (is_due(&member, owner) && member.is.prepare)
            TRY(member.is.prepare(member.is.state, err));
    }
    Publishing work = {.commit = commit, .owner = owner};
    survey(&work);
    Status st = begin(&work, err);
    bool has_begun = st == OK;
    if (has_begun)
        st = commit_in_order(&work, err);
    if (st != OK && work.journal.scratch.ticket)
        give_up(&work, has_begun, err);
    note_committed(commit, st, err);
    arena_free(&work.arena);
    return st;
}
