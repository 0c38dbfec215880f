/* What can be told of a file from its path. */
#include "base/file.h"
#include "expr/function.h"
#include "io/remote.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum {
    FACT_PATH,
    FACT_NAME,
    FACT_EXTENSION,
    FACT_FOLDER,
    FACT_URI,
    FACT_IS_HIDDEN,
    FACT_EXISTS,
    FACT_TYPE,
    FACT_SIZE,
    FACT_MODIFIED,
    FACT_ENTRIES,
    FACT_IS_READABLE,
    FACT_IS_WRITABLE
} Fact;

/* Rows of one file come together, so the last answer is kept. */
typedef struct {
    Str path;
    Value value;
} Answer;

/* The last answer of a server, which outlasts the batch. */
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    const char *url;
    PathKind kind;
    FileEntry entry;
} ServerAnswer;

static char *
local_path(Arena *arena, Str path)
{
    if (str_starts_with(path, STR("file:")))
        path = str_slice(path, 5, path.len);
    return (char *)file_absolute_path(arena, path);
}

/* A member of an archive, as source_file() names it, stands for the archive. */
static bool
find_file(char *path, bool may_be_member, struct stat *info)
{
    while (stat(path, info) != 0) {
        if (errno != ENOTDIR || !may_be_member)
            return false;
        *strrchr(path, '/') = 0;
    }
    return true;
}

static Value
named_fact(Arena *arena, Fact fact, const char *path)
{
    const char *name = strrchr(path, '/') + 1, *dot = strrchr(name, '.');
    switch (fact) {
    case FACT_NAME:
        return (Value){.text = str_of(name)};
    case FACT_EXTENSION:
        return (Value){.text = str_of(dot && dot != name ? dot + 1 : strchr(name, 0))};
    case FACT_FOLDER:
        return (Value){.text = {path, (size_t)MAX(name - path - 1, 1)}};
    case FACT_URI:
        return (Value){.text = str_of(arena_printf(arena, "file://%s", path))};
    case FACT_IS_HIDDEN:
        return (Value){.boolean = *name == '.'};
    default:
        return (Value){.text = str_of(path)};
    }
}

static Value
count_entries(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return (Value){.null = true};
    Value count = {0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        count.integer += !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..");
    closedir(folder);
    return count;
}

static Value
find_fact(Arena *arena, Fact fact, Str written)
{
    char *path = local_path(arena, written);
    struct stat info;
    bool exists = written.len && find_file(path, fact != FACT_EXISTS && fact != FACT_TYPE, &info);
    switch (fact) {
    case FACT_EXISTS:
        return (Value){.boolean = exists};
    case FACT_TYPE:
        if (!exists)
            return (Value){.null = true};
        return (Value){.text = arena_str(arena, str_of(S_ISDIR(info.st_mode) ? "folder" : "file"))};
    case FACT_SIZE:
        return exists && !S_ISDIR(info.st_mode) ? (Value){.integer = info.st_size}
                                                : (Value){.null = true};
    case FACT_ENTRIES:
        return count_entries(path);
    case FACT_MODIFIED:
        if (!exists)
            return (Value){.null = true};
        return (Value){.moment = {info.st_mtim.tv_sec, info.st_mtim.tv_nsec / 1000000 * 1000000}};
    case FACT_IS_READABLE:
    case FACT_IS_WRITABLE:
        return (Value){.boolean = access(path, fact == FACT_IS_READABLE ? R_OK : W_OK) == 0};
    default:
        return named_fact(arena, fact, path);
    }
}

static Status
ask_server(ServerAnswer *last, const char *url, PathKind *kind, FileEntry *entry, Error *err)
{
    pthread_mutex_lock(&last->lock);
    Status st = OK;
    if (!text_equal(last->url, url)) {
        arena_reset(&last->arena);
        st = remote_look(url, &last->kind, &last->entry, err);
        last->url = st == OK ? arena_text(&last->arena, str_of(url)) : NULL;
    }
    *kind = last->kind;
    *entry = last->entry;
    pthread_mutex_unlock(&last->lock);
    return st;
}

/* NULL for what a server does not tell. */
static Status
remote_fact(RowCall *call, const char *url, Value *out)
{
    Fact fact = (Fact)call->expr->variant;
    PathKind kind = PATH_ABSENT;
    FileEntry entry;
    out->null = fact > FACT_MODIFIED;
    if (out->null)
        return OK;
    TRY(ask_server((ServerAnswer *)call->expr->data, url, &kind, &entry, call->err));
    if (fact == FACT_EXISTS)
        out->boolean = kind != PATH_ABSENT;
    else if (kind == PATH_ABSENT)
        out->null = true;
    else if (fact == FACT_TYPE)
        out->text = arena_str(call->arena, str_of(kind == PATH_FOLDER ? "folder" : "file"));
    else if (fact == FACT_SIZE)
        *out = (Value){.integer = entry.size_bytes, .null = entry.size_bytes < 0};
    else
        *out = (Value){.moment = {entry.modified_ns / 1000000000}, .null = !entry.modified_ns};
    return OK;
}

static Status
file_fact(RowCall *call, const Value *args, Value *out)
{
    Answer *last = call->scratch;
    Fact fact = (Fact)call->expr->variant;
    if (last && str_equal(last->path, args[0].text)) {
        *out = last->value;
        return OK;
    }
    const char *path = local_path(call->arena, args[0].text);
    if (fact >= FACT_EXISTS && path_is_remote(path))
        TRY(remote_fact(call, path, out));
    else
        *out = find_fact(call->arena, fact, args[0].text);
    call->scratch = last = last ? last : NEW(call->arena, Answer);
    *last = (Answer){args[0].text, *out};
    return OK;
}

static void
release_answer(void *answer)
{
    arena_free(&((ServerAnswer *)answer)->arena);
}

static Status
bind_fact(Binder *binder, Expr *call, Error *err)
{
    ServerAnswer *answer = NEW(binder->arena, ServerAnswer);
    *answer = (ServerAnswer){PTHREAD_MUTEX_INITIALIZER};
    arena_defer(binder->arena, release_answer, answer);
    call->data = answer;
    if (call->variant == FACT_MODIFIED)
        call->field.format.timezone = "local";
    return OK;
}

static Status
file_bytes(RowCall *call, const Value *args, Value *out)
{
    const char *path = arena_text(call->arena, args[0].text);
    if (str_starts_with(args[0].text, STR("file:")))
        path = local_path(call->arena, args[0].text);
    if (path_is_remote(path))
        return error_set(call->err, ERR_ROW, "%s is on a server, and file_bytes needs a local path",
                         path);
    out->null = !args[1].boolean && access(path, F_OK) != 0;
    return out->null || file_slurp(call->arena, path, &out->text, call->err) == OK ? OK : ERR_ROW;
}

#define FACT(fact) .row = file_fact, .bind = bind_fact, .variant = FACT_##fact, .varies = true

static const Function functions[] = {
    {"file_path", "path text -> text", "Its path from the root.", FACT(PATH)},
    {"file_name", "path text -> text", "The last part of that.", FACT(NAME)},
    {"file_extension", "path text -> text", "What follows the name's last dot.", FACT(EXTENSION)},
    {"file_folder", "path text -> text", "The path of its folder.", FACT(FOLDER)},
    {"file_uri", "path text -> text", "Its path after `file://`.", FACT(URI)},
    {"file_exists", "path text -> bool", "Whether there is a file or folder.", FACT(EXISTS)},
    {"file_type", "path text -> text", "`file`, `folder` or NULL.", FACT(TYPE)},
    {"file_size", "path text -> int", "Its bytes; NULL for a folder.", FACT(SIZE)},
    {"folder_entries", "path text -> int", "How many files and folders it holds.", FACT(ENTRIES)},
    {"file_modified", "path text -> instant", "When it was last changed.", FACT(MODIFIED)},
    {"file_bytes", "path text, required bool = true -> binary",
     "Its content, up to 64 MB. NULL if it is missing and not required.", .row = file_bytes,
     .varies = true},
    {"file_is_hidden", "path text -> bool", "Whether its name starts with a dot.", FACT(IS_HIDDEN)},
    {"file_is_readable", "path text -> bool", "Whether it may be read.", FACT(IS_READABLE)},
    {"file_is_writable", "path text -> bool", "Whether it may be written.", FACT(IS_WRITABLE)},
    {0},
};

const FunctionFamily function_family_file = {"Files", functions};
