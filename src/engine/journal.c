/* A journal is fields that each end in a NUL, as a path can hold any other byte:
 *
 *     journal VERSION PIPELINE DATABASE HAS_RECEIPT
 *     file TICKET TARGET APPEND IS_BOOKMARK SIZE_BEFORE INODE SIZE    for each file
 *     end
 *     committed                                                       added once the database has
 *
 * and a file's ticket is: member VERSION JOURNAL */
#include "engine/journal.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, COMPARE_BYTES = 16 << 10 };

static const char *
ticket_file(const Journal *journal, const JournalEntry *entry, const char *ending)
{
    return arena_printf(journal->arena, "%s%s", entry->file.ticket, ending);
}

static bool
is_staged(const Journal *journal, const JournalEntry *entry)
{
    return access(ticket_file(journal, entry, SCRATCH_NEW), F_OK) == 0;
}

/* An append to a file that is missing is a rename. */
static bool
extends(const JournalEntry *entry)
{
    return entry->file.append && entry->size_before >= 0;
}

/* ---- Writing ---- */

Status
journal_open(Journal *journal, Error *err)
{
    const StagedFile *first = &journal->entries.items[0].file;
    const char *folder = file_folder(journal->arena, file_folder(journal->arena, first->ticket));
    return scratch_open(journal->arena, folder, &journal->scratch)
               ? OK
               : error_system(err, "cannot write %s", first->target);
}

const char *
journal_id(const Journal *journal)
{
    return basename(journal->scratch.ticket);
}

static Status
write_fields(int fd, const char *name, Buf *fields, Error *err)
{
    Status st = file_write(fd, name, buf_str(fields), err);
    buf_free(fields);
    return st;
}

static Status
enlist(Journal *journal, JournalEntry *entry, Error *err)
{
    const StagedFile *file = &entry->file;
    struct stat info;
    if (stat(ticket_file(journal, entry, SCRATCH_NEW), &info) != 0)
        return error_system(err, "cannot write %s", file->target);
    entry->inode = (int64_t)info.st_ino;
    entry->size = info.st_size;
    entry->size_before = stat(file->target, &info) == 0 ? info.st_size : -1;
    bool may_go_back = !*journal->database && !entry->is_bookmark && !file->append;
    /* On a file system without links, the file stays new until the rerun replaces it. */
    if (may_go_back && entry->size_before >= 0 &&
        link(file->target, ticket_file(journal, entry, SCRATCH_OLD)) != 0 && errno != EPERM &&
        errno != ENOTSUP && errno != ENOSYS)
        return error_system(err, "cannot write %s", file->target);
    Buf out = {0};
    buf_printf(&out, "member%c%d%c%s%c", 0, FORMAT_VERSION, 0, journal->scratch.ticket, 0);
    return write_fields(file->scratch->fd, file->target, &out, err);
}

static Status
sync_staged(const Journal *journal, Error *err)
{
    TextList paths = {0};
    *LIST_ADD(journal->arena, &paths) = journal->scratch.ticket;
    for (int i = 0; i < journal->entries.count; i++) {
        const JournalEntry *entry = &journal->entries.items[i];
        *LIST_ADD(journal->arena, &paths) = ticket_file(journal, entry, SCRATCH_NEW);
        *LIST_ADD(journal->arena, &paths) = entry->file.ticket;
    }
    return file_sync_all(&paths, err);
}

Status
journal_write(Journal *journal, bool durable, Error *err)
{
    for (int i = 0; i < journal->entries.count; i++)
        TRY(enlist(journal, &journal->entries.items[i], err));
    Buf out = {0};
    buf_printf(&out, "journal%c%d%c%s%c%s%c%d%c", 0, FORMAT_VERSION, 0, journal->pipeline, 0,
               journal->database, 0, journal->has_receipt, 0);
    for (int i = 0; i < journal->entries.count; i++) {
        const JournalEntry *entry = &journal->entries.items[i];
        buf_printf(&out, "file%c%s%c%s%c%d%c%d%c%" PRId64 "%c%" PRId64 "%c", 0, entry->file.ticket,
                   0, entry->file.target, 0, entry->file.append, 0, entry->is_bookmark, 0,
                   entry->size_before, 0, entry->inode, 0);
        buf_printf(&out, "%" PRId64 "%c", entry->size, 0);
    }
    buf_add(&out, "end", sizeof "end");
    TRY(write_fields(journal->scratch.fd, journal->scratch.ticket, &out, err));
    return durable ? sync_staged(journal, err) : OK;
}

Status
journal_note_committed(Journal *journal, Error *err)
{
    const Scratch *own = &journal->scratch;
    journal->committed = true;
    TRY(file_write(own->fd, own->ticket, (Str){"committed", sizeof "committed"}, err));
    return fdatasync(own->fd) == 0 ? OK : error_system(err, "cannot write %s", own->ticket);
}

bool
journal_is_decided(const Journal *journal)
{
    for (int i = 0; i < journal->entries.count; i++)
        if (journal->entries.items[i].is_bookmark &&
            !is_staged(journal, &journal->entries.items[i]))
            return true;
    return journal->committed;
}

/* ---- Finishing and undoing ---- */

typedef struct {
    bool is_whole; /* all the staged bytes are where the append began */
    bool is_last;  /* nothing but staged bytes is there */
} Appended;

static Status
compare_ends(const JournalEntry *entry, int staged, int target, Appended *found, Error *err)
{
    char ours[COMPARE_BYTES], theirs[COMPARE_BYTES];
    off_t wanted = lseek(staged, 0, SEEK_END);
    off_t added = lseek(target, 0, SEEK_END) - entry->size_before;
    bool same = added >= 0;
    for (off_t at = 0; same && at < MIN(wanted, added); at += COMPARE_BYTES) {
        size_t size = (size_t)MIN(MIN(wanted, added) - at, COMPARE_BYTES);
        TRY(file_read_at(staged, entry->file.target, ours, size, at, err));
        TRY(file_read_at(target, entry->file.target, theirs, size, entry->size_before + at, err));
        same = memcmp(ours, theirs, size) == 0;
    }
    *found = (Appended){same && added >= wanted, same && added <= wanted};
    return OK;
}

static void
warn_changed(const char *target, int64_t start)
{
    log_line("%s has changed since a run was interrupted, and may hold some of that run's rows "
             "after byte %" PRId64,
             target, start);
}

/* Cuts off what was appended, unless others have written since, or it is whole and may stay. */
static Status
cut_back(const Journal *journal, const JournalEntry *entry, bool keep_whole, Appended *found,
         Error *err)
{
    const char *name = entry->file.target;
    int staged = open(ticket_file(journal, entry, SCRATCH_NEW), O_RDONLY | O_CLOEXEC);
    int target = staged < 0 ? -1 : open(name, O_RDWR | O_CLOEXEC);
    Status st = target >= 0       ? compare_ends(entry, staged, target, found, err)
                : errno == ENOENT ? OK
                                  : error_system(err, "cannot mend %s", name);
    if (st == OK && found->is_last && !(keep_whole && found->is_whole) &&
        ftruncate(target, entry->size_before) != 0)
        st = error_system(err, "cannot mend %s", name);
    if (st == OK && target >= 0 && !found->is_last && !(keep_whole && found->is_whole))
        warn_changed(name, entry->size_before);
    if (staged >= 0)
        close(staged);
    if (target >= 0)
        close(target);
    return st;
}

static Status
finish_entry(const Journal *journal, const JournalEntry *entry, Error *err)
{
    Appended found = {0};
    if (extends(entry))
        TRY(cut_back(journal, entry, true, &found, err));
    if (found.is_whole || !is_staged(journal, entry))
        return OK;
    TRY(file_make_parent(entry->file.target, err));
    return output_place(ticket_file(journal, entry, SCRATCH_NEW), entry->file.target,
                        entry->file.append, err);
}

Status
journal_finish(const Journal *journal, bool with_bookmarks, Error *err)
{
    for (int i = 0; i < journal->entries.count; i++)
        if (with_bookmarks || !journal->entries.items[i].is_bookmark)
            TRY(finish_entry(journal, &journal->entries.items[i], err));
    return OK;
}

static Status
undo_entry(const Journal *journal, const JournalEntry *entry, Error *err)
{
    const char *target = entry->file.target;
    if (extends(entry))
        return cut_back(journal, entry, false, &(Appended){0}, err);
    struct stat info;
    if (stat(target, &info) != 0 || (int64_t)info.st_ino != entry->inode)
        return OK;
    if (info.st_size != entry->size) { /* others have written to it, or have its inode now */
        warn_changed(target, 0);
        return OK;
    }
    int result = entry->size_before < 0 ? unlink(target)
                                        : rename(ticket_file(journal, entry, SCRATCH_OLD), target);
    return result == 0 || errno == ENOENT ? OK : error_system(err, "cannot put back %s", target);
}

Status
journal_undo(const Journal *journal, Error *err)
{
    for (int i = 0; !*journal->database && i < journal->entries.count; i++)
        TRY(undo_entry(journal, &journal->entries.items[i], err));
    return OK;
}

Status
journal_sync_targets(const Journal *journal, Error *err)
{
    TextList paths = {0};
    for (int i = 0; i < journal->entries.count; i++)
        *LIST_ADD(journal->arena, &paths) = journal->entries.items[i].file.target;
    return file_sync_all(&paths, err);
}

static void
remove_ticket(Arena *arena, const char *ticket)
{
    Scratch scratch;
    if (scratch_take(arena, ticket, false, &scratch))
        scratch_close(&scratch);
}

Status
journal_remove(Journal *journal, Error *err)
{
    if (journal->scratch.ticket && unlink(journal->scratch.ticket) != 0)
        return error_system(err, "cannot remove %s", journal->scratch.ticket);
    scratch_close(&journal->scratch);
    for (int i = 0; i < journal->entries.count; i++)
        if (!journal->entries.items[i].file.scratch)
            remove_ticket(journal->arena, journal->entries.items[i].file.ticket);
    return OK;
}

void
journal_abandon(Journal *journal)
{
    for (int i = 0; i < journal->entries.count; i++)
        if (journal->entries.items[i].file.scratch)
            scratch_abandon(journal->entries.items[i].file.scratch);
    scratch_abandon(&journal->scratch);
}

/* ---- Reading ---- */

/* "" if the field was not written whole. */
static const char *
take_text(Str *rest)
{
    const char *field = rest->ptr, *end = memchr(field, 0, rest->len);
    *rest = str_slice(*rest, end ? (size_t)(end + 1 - field) : rest->len, rest->len);
    return end ? field : "";
}

static int64_t
take_number(Str *rest)
{
    return strtoll(take_text(rest), NULL, 10);
}

static Status
read_ticket(Arena *arena, const Scratch *scratch, const char **kind, Str *rest, Error *err)
{
    size_t size = (size_t)MAX(lseek(scratch->fd, 0, SEEK_END), 0);
    char *bytes = arena_alloc(arena, size);
    TRY(file_read_at(scratch->fd, scratch->ticket, bytes, size, 0, err));
    *rest = (Str){bytes, size};
    *kind = take_text(rest);
    if (take_number(rest) > FORMAT_VERSION)
        return error_set(err, ERR_RUN,
                         "a newer Samovar was interrupted while it committed; run that one again, "
                         "to settle %s",
                         scratch->ticket);
    return OK;
}

/* Whether it is complete. */
static bool
parse(Str rest, Journal *journal)
{
    journal->pipeline = take_text(&rest);
    journal->database = take_text(&rest);
    journal->has_receipt = take_number(&rest);
    const char *word;
    while (text_equal(word = take_text(&rest), "file")) {
        JournalEntry *entry = LIST_ADD(journal->arena, &journal->entries);
        entry->file.ticket = take_text(&rest);
        entry->file.target = take_text(&rest);
        entry->file.append = take_number(&rest);
        entry->is_bookmark = take_number(&rest);
        entry->size_before = take_number(&rest);
        entry->inode = take_number(&rest);
        entry->size = take_number(&rest);
    }
    journal->committed = text_equal(take_text(&rest), "committed");
    return text_equal(word, "end");
}

Status
journal_find(Arena *arena, const char *ticket, Journal *journal, Error *err)
{
    *journal = (Journal){.arena = arena};
    const char *path = ticket;
    for (int hops = 0; hops < 2; hops++) {
        const char *kind = NULL;
        Str rest = {0};
        if (!scratch_take(arena, path, true, &journal->scratch)) {
            if (errno != ENOENT)
                return error_system(err, "cannot read %s, which an interrupted run left", path);
            break;
        }
        Status st = read_ticket(arena, &journal->scratch, &kind, &rest, err);
        if (st == OK && text_equal(kind, "journal") && parse(rest, journal))
            return OK;
        if (st == OK && !text_equal(kind, "member"))
            scratch_close(&journal->scratch);
        scratch_abandon(&journal->scratch);
        TRY(st);
        path = text_equal(kind, "member") ? take_text(&rest) : "";
    }
    remove_ticket(arena, ticket);
    return OK;
}
