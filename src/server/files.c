/* The project's files. Nothing outside the folder is read or written, and nothing hidden, which
 * covers the server's own state. A file's version is a hash of its content. */
#define XXH_INLINE_ALL
#include "base/file.h"
#include "base/keyring.h"
#include "base/utf8.h"
#include "io/file_list.h"
#include "io/output.h"
#include "server/child.h"
#include "server/imported.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_LISTED = 5000, LARGEST_TEXT_BYTES = 8 << 20, OPENING_BYTES = 16 << 10 };

static bool
is_plain_path(const char *path)
{
    return *path && *path != '/' && *path != '.' && !strstr(path, "/.");
}

/* The real path of the longest start of `path` that exists, or NULL. The caller frees it. */
static char *
resolve_start(Arena *arena, const char *path)
{
    char *start = arena_printf(arena, "./%s", path);
    struct stat info;
    while (lstat(start, &info) != 0 && strchr(start, '/'))
        *strrchr(start, '/') = '\0';
    return realpath(start, NULL);
}

static bool
is_served(const Server *server, Arena *arena, const char *path)
{
    char *real = is_plain_path(path) ? resolve_start(arena, path) : NULL;
    size_t length = strlen(server->root);
    length -= length == 1;
    bool served = real && strncmp(real, server->root, length) == 0 &&
                  (!real[length] || real[length] == '/') && !strstr(real + length, "/.") &&
                  !text_equal(real, server->certificate);
    free(real);
    return served;
}

/* Refuses (403) a path that leads out of the folder or to anything hidden. It need not exist. */
static Status
request_check_path(Request *request, const char *path, Error *err)
{
    if (strstr(path, ":/") || str_starts_with(str_of(path), STR("file:")) ||
        !is_served(request->server, request->arena, path))
        return request_refuse(request, 403, err, "'%s' is hidden, or outside the served folder",
                              SHOW(str_of(path)));
    return OK;
}

Status
request_path(Request *request, const char *key, const char **path, Error *err)
{
    TRY(message_need(request->body, key, path, err));
    return request_check_path(request, *path, err);
}

Status
request_check_glob(Request *request, const char *glob, Error *err)
{
    FileList files = {0};
    TRY(request_check_path(request, glob, err));
    TRY(file_list_add(request->arena, &files, glob, err));
    for (int i = 0; i < files.count; i++)
        TRY(request_check_path(request, files.items[i].path, err));
    return OK;
}

static bool
opening_has(Arena *arena, const char *path, const char *words)
{
    char *opening = arena_zalloc(arena, OPENING_BYTES + 2);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    opening[0] = '\n';
    bool found = read(fd, opening + 1, OPENING_BYTES) > 0 && strstr(opening, words);
    close(fd);
    return found;
}

static const char *
kind_of(Arena *arena, const char *path)
{
    char *ending = arena_text(arena, str_of(strrchr(path, '.')));
    for (char *at = ending; *at; at++)
        *at = char_lower(*at);
    if (text_is_among(ending, ".yml .yaml"))
        return opening_has(arena, path, "\njob:") ? "job" : "pipeline";
    if (text_equal(ending, ".json") &&
        (opening_has(arena, path, "\"fact_table\"") || opening_has(arena, path, "\"dim_tables\"")))
        return "model";
    static const Pair kinds[] = {
        {"pipeline", ".ktr .liquid"},
        {"job", ".kjb"},
        {"sql", ".sql"},
        {"data",
         ".csv .tsv .txt .json .jsonl .ndjson .parquet .xml .xlsx .xls .gz .zst .bz2 .zip"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_is_among(ending, kinds[i].value))
            return kinds[i].name;
    return "other";
}

static bool
list_file(Request *request, const char *path, bool is_late)
{
    struct stat info;
    if (!is_served(request->server, request->arena, path) || stat(path, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return true;
    const char *kind = kind_of(request->arena, path);
    if (is_late && text_is_among(kind, "data other"))
        return false;
    Buf *out = &request->out;
    message_open(out, NULL, '{');
    message_text(out, "path", path);
    message_int(out, "size", info.st_size);
    message_int(out, "modified", info.st_mtim.tv_sec * 1000 + info.st_mtim.tv_nsec / 1000000);
    message_text(out, "kind", kind);
    message_close(out, '}');
    return true;
}

static int
by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Past MOST_LISTED files, only those that can be run are listed, and those only so far. */
Status
files_list(Request *request, Error *err)
{
    FTS *walk = fts_open((char *[]){".", NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return error_system(err, "cannot list the folder");
    message_open(&request->out, NULL, '{');
    message_open(&request->out, "files", '[');
    int seen = 0;
    bool complete = true;
    for (FTSENT *entry; seen < 20 * MOST_LISTED && (entry = fts_read(walk));) {
        ArenaMark mark = arena_mark(request->arena);
        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            complete &= list_file(request, entry->fts_path + 2, ++seen > MOST_LISTED);
        arena_release(request->arena, mark);
    }
    fts_close(walk);
    message_close(&request->out, ']');
    message_bool(&request->out, "truncated", !complete || seen == 20 * MOST_LISTED);
    message_close(&request->out, '}');
    return OK;
}

static const char *
version_of(Arena *arena, Str text)
{
    XXH128_hash_t hash = XXH3_128bits(text.ptr, text.len);
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

/* `*version` is NULL when there is no such file. */
static Status
read_file(Request *request, const char *path, Str *text, const char **version, Error *err)
{
    struct stat info;
    *version = NULL;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? OK : request_refuse(request, 422, err, "cannot open %s", path);
    if (!S_ISREG(info.st_mode))
        return request_refuse(request, 422, err, "%s is not a file", path);
    if (info.st_size > LARGEST_TEXT_BYTES)
        return request_refuse(request, 413, err, "%s is over %d MiB, too large to edit here", path,
                              LARGEST_TEXT_BYTES >> 20);
    TRY(file_slurp(request->arena, path, text, err));
    *version = version_of(request->arena, *text);
    return OK;
}

static void
describe(Request *request, const char *path, Str text, const Str *shown)
{
    message_open(&request->out, NULL, '{');
    message_text(&request->out, "path", path);
    if (shown)
        message_str(&request->out, "text", shown->len ? *shown : STR(""));
    message_text(&request->out, "version", version_of(request->arena, text));
    message_close(&request->out, '}');
}

Status
file_get(Request *request, Error *err)
{
    const char *path = NULL, *version = NULL;
    Str text = {0};
    TRY(request_path(request, "path", &path, err));
    TRY(read_file(request, path, &text, &version, err));
    if (!version)
        return request_refuse(request, 404, err, "there is no file %s", path);
    Str shown = text;
    if (imported_is_kettle(path))
        imported_show(request->arena, path, &shown);
    else if (!utf8_is_valid(text.ptr, text.len))
        return request_refuse(request, 422, err, "%s is not UTF-8 text", path);
    describe(request, path, text, &shown);
    return OK;
}

/* Answers 409, and still gives OK, unless the file on disk has that version. */
static Status
compare(Request *request, const char *path, const char *expected, Error *err)
{
    const char *version = NULL;
    TRY(read_file(request, path, &(Str){0}, &version, err));
    if (text_equal(version, expected))
        return OK;
    request->status = 409;
    message_open(&request->out, NULL, '{');
    message_text(&request->out, "error",
                 arena_printf(request->arena, "%s %s", path,
                              !expected ? "exists already"
                              : version ? "has changed on disk since it was read"
                                        : "has been removed since it was read"));
    message_text(&request->out, "version", version);
    message_close(&request->out, '}');
    return OK;
}

/* The comparison comes last, just before the rename. */
static Status
save(Request *request, const char *path, Str text, const char *expected, Error *err)
{
    Output *output = NULL;
    const char *version = NULL;
    TRY(read_file(request, path, &(Str){0}, &version, err)); /* refuses a pipe or a folder */
    pthread_mutex_lock(&request->server->files_lock);
    Status st = output_open(arena_printf(request->arena, "./%s", path),
                            &(OutputOptions){.durable = true}, &output, err);
    if (st == OK)
        st = output_write(output, text, err);
    if (st == OK)
        st = output_prepare(output, err);
    if (st == OK)
        st = compare(request, path, expected, err);
    if (st == OK && request->status == 200)
        st = output_publish(output, err);
    output_close(output);
    pthread_mutex_unlock(&request->server->files_lock);
    return st;
}

/* A password that a parameter gives, as in ${env.NAME!url}, is not in the file. */
static Status
refuse_passwords(Arena *arena, const char *text, Error *err)
{
    for (const char *at = strstr(text, "://"); at; at = strstr(at + 1, "://")) {
        const char *start = at;
        while (start > text && char_is_alpha(start[-1]))
            start--;
        UrlParts url;
        if (url_split(arena_text(arena, (Str){start, strcspn(start, " \r\n'\"")}), &url) &&
            url.password.len && !memmem(url.password.ptr, url.password.len, "${", 2))
            return error_set(err, ERR_USAGE,
                             "the URL of %s holds a password, which must stay out of the file: "
                             "name a saved connection, or write ${env.NAME!url}",
                             SHOW(url.host));
    }
    return OK;
}

Status
file_put(Request *request, Error *err)
{
    const char *path = NULL, *text = node_get_text(request->body, "text");
    TRY(request_path(request, "path", &path, err));
    if (!text)
        return error_set(err, ERR_USAGE, "'text' is missing");
    if (imported_is_kettle(path) && node_get_text(request->body, "version"))
        return request_refuse(request, 403, err,
                              "Kettle's files are left as they are; save %s as YAML", path);
    if (str_ends_with(str_of(path), STR(".yml")) || str_ends_with(str_of(path), STR(".yaml")))
        TRY(refuse_passwords(request->arena, text, err));
    TRY(save(request, path, str_of(text), node_get_text(request->body, "version"), err));
    if (request->status == 200)
        describe(request, path, str_of(text), NULL);
    return OK;
}

Status
file_delete(Request *request, Error *err)
{
    const char *path = NULL, *version = NULL;
    TRY(request_path(request, "path", &path, err));
    TRY(message_need(request->body, "version", &version, err));
    pthread_mutex_lock(&request->server->files_lock);
    Status st = compare(request, path, version, err);
    if (st == OK && request->status == 200 && unlink(path) != 0)
        st = error_system(err, "cannot remove %s", path);
    pthread_mutex_unlock(&request->server->files_lock);
    return st;
}

Status
file_convert(Request *request, Error *err)
{
    const char *original = NULL;
    Str text = {0};
    TRY(request_path(request, "path", &original, err));
    TRY(request_check_source(request, err));
    TextList arguments = {0};
    *LIST_ADD(request->arena, &arguments) = "convert";
    server_add_options(request->arena, request->body, &arguments);
    *LIST_ADD(request->arena, &arguments) = "--";
    *LIST_ADD(request->arena, &arguments) = original;
    *LIST_ADD(request->arena, &arguments) = NULL;
    TRY(request_ask(request, arguments.items, &text, err));
    const char *name = basename(original), *dot = strrchr(name, '.');
    Str stem = {original, dot ? (size_t)(dot - original) : strlen(original)};
    const char *path = arena_printf(request->arena, "%.*s.yml", STR_ARG(stem));
    struct stat info;
    for (int number = 2; lstat(path, &info) == 0; number++)
        path = arena_printf(request->arena, "%.*s_%d.yml", STR_ARG(stem), number);
    TRY(request_check_path(request, path, err));
    TRY(save(request, path, text, NULL, err));
    if (request->status == 200)
        describe(request, path, text, &text);
    return OK;
}
