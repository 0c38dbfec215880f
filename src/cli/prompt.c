/* Line editing and history come from libedit, which is loaded on first use. */
#include "cli/prompt.h"

#include "base/buf.h"
#include "base/dynlib.h"
#include "base/log.h"
#include "base/process.h"

#include <editline/readline.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define EDIT_FUNCTIONS(X)                                                                          \
    X(readline) X(using_history) X(stifle_history) X(add_history) X(read_history) X(write_history)
DYNLIB_DECLARE(libedit, EDIT_FUNCTIONS)
DYNLIB_DEFINE(libedit, "libedit.so.2", EDIT_FUNCTIONS)

enum { HISTORY_ENTRIES = 1000 };

typedef enum { ENTRY_BLANK, ENTRY_OPEN, ENTRY_COMPLETE, ENTRY_QUIT } EntryState;

/* An entry is complete at a semicolon. `secret` says whether it should stay out of the history. */
static EntryState
examine(Str text, bool *secret)
{
    Arena arena = {0};
    EntryState state = ENTRY_BLANK;
    *secret = false;
    for (SfToken token = {0}; (token = sf_lex(&arena, text, token.end)).kind != SF_TOKEN_END;) {
        bool is_word = token.kind == SF_TOKEN_WORD,
             ends = token.kind == SF_TOKEN_SYMBOL && *token.text == ';';
        *secret |= is_word && text_is_among(token.text, "CREDENTIALS ENCRYPTION PASSWORD");
        if (token.kind == SF_TOKEN_BAD) { /* a quote that is still open, or a mistake */
            state = str_ends_with(text, STR(";\n\n")) ? ENTRY_COMPLETE : ENTRY_OPEN;
            break;
        }
        if (state == ENTRY_BLANK && is_word && text_is_among(token.text, "EXIT QUIT"))
            state = ENTRY_QUIT;
        else if (state != ENTRY_QUIT)
            state = ends ? ENTRY_COMPLETE : ENTRY_OPEN;
    }
    arena_free(&arena);
    return state;
}

/* A file that only the user can read; NULL if there can be none. */
static const char *
open_history(Arena *arena)
{
    libedit.using_history();
    libedit.stifle_history(HISTORY_ENTRIES);
    const char *home = getenv("HOME"),
               *path = home ? arena_printf(arena, "%s/.samovar_history", home) : NULL;
    int fd = path ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd < 0)
        return NULL;
    close(fd);
    libedit.read_history(path);
    return path;
}

/* False at the end of the input. Ctrl-C drops what was typed. */
static bool
read_line(const SfSession *session, locale_t utf8, Buf *entry)
{
    Buf prompt = {0};
    if (!entry->len && session->database)
        buf_printf(&prompt, "%s%s%s", session->database, session->schema ? "." : "",
                   session->schema ? session->schema : "");
    buf_add_text(&prompt, entry->len ? "...> " : session->in_transaction ? "*> " : "> ");
    locale_t before = uselocale(utf8);
    char *line = libedit.readline(buf_text(&prompt));
    uselocale(before);
    buf_free(&prompt);
    if (line)
        buf_printf(entry, "%s\n", line);
    else
        log_line("%s", "");
    bool more = line != NULL;
    free(line);
    if (!process_forgive_interrupt())
        return more && !process_stop_requested();
    entry->len = 0;
    return true;
}

Status
sql_prompt(SfSession *session, Error *err)
{
    TRY(libedit_load(err));
    log_line("Snowflake SQL on %s. End a statement with ; and leave with exit.",
             session->settings->warehouse);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(utf8);
    const char *history = open_history(&session->arena);
    uselocale(before);
    Buf entry = {0};
    for (EntryState state = ENTRY_BLANK; state != ENTRY_QUIT && read_line(session, utf8, &entry);) {
        bool secret;
        if ((state = examine(buf_str(&entry), &secret)) == ENTRY_COMPLETE) {
            entry.len = (size_t)(str_trim(buf_str(&entry)).ptr - entry.data) +
                        str_trim(buf_str(&entry)).len;
            before = uselocale(utf8);
            if (!secret)
                libedit.add_history(buf_text(&entry));
            if (history)
                libedit.write_history(history);
            uselocale(before);
            if (sf_run_script(session, &(SfSource){NULL, buf_str(&entry)}, err) != OK)
                log_line("error: %s", err->message);
            if (!process_forgive_interrupt() && process_stop_requested())
                break;
        }
        entry.len = state == ENTRY_OPEN ? entry.len : 0;
    }
    buf_free(&entry);
    if (utf8)
        freelocale(utf8);
    return process_check_stop(err);
}
