/* FTP and SFTP: servers with folders. An upload goes to a hidden name, and is then renamed. */
#include "base/process.h"
#include "data/number.h"
#include "io/remote/request.h"

#include <inttypes.h>
#include <unistd.h>

static bool
is_sftp(const Place *place)
{
    return place->protocol == &protocol_sftp;
}

static Status
sftp_settle(Place *place, Error *err)
{
    static const char *const keys[] = {".ssh/id_ed25519", ".ssh/id_ecdsa", ".ssh/id_rsa"};
    PlaceSettings *settings = &place->settings;
    if (str_starts_with(str_of(place->path), STR("~//"))) { /* an absolute path after the home */
        place->root = arena_printf(place->arena, "%s~//", place->root);
        place->path += strlen("~//");
    }
    if (!settings->known_hosts)
        settings->known_hosts = place_home_file(place, ".ssh/known_hosts");
    if (settings->key && access(settings->key, R_OK) != 0)
        return error_system(err, "cannot read the key %s", settings->key);
    for (size_t i = 0; i < COUNT_OF(keys) && !settings->key && !place->password; i++)
        if (access(place_home_file(place, keys[i]), R_OK) == 0)
            settings->key = place_home_file(place, keys[i]);
    return OK;
}

static void
aim(Request *request)
{
    const Place *place = request->place;
    const PlaceSettings *settings = &place->settings;
    CURL *handle = request->handle;
    TextList commands = {request->commands, !!request->commands[0] + !!request->commands[1]};
    const char *path = commands.count ? "" : place_encode(place, request->path);
    /* A second slash after the host starts from the root, and not from the login's folder. */
    if (*path == '/')
        path = arena_printf(&request->scratch, "%s%s", is_sftp(place) ? "" : "%2F", path + 1);
    request_aim_plainly(request, path);
    CURL_SET(handle, FTP_CREATE_MISSING_DIRS,
             (long)(request->upload ? CURLFTP_CREATE_DIR_RETRY : CURLFTP_CREATE_DIR_NONE));
    struct curl_slist *list = curl_list_of(&request->scratch, &commands);
    if (!is_sftp(place)) {
        /* Unless told, libcurl lets an ftps:// server send the files themselves in the clear. */
        bool wants_tls = text_equal(settings->tls, "true") || text_equal(place->scheme, "ftps");
        CURL_SET(handle, POSTQUOTE, list); /* by then a reused connection is back in its folder */
        CURL_SET(handle, SERVER_RESPONSE_TIMEOUT, (long)(place->timeout_ms / 1000));
        CURL_SET(handle, USE_SSL, (long)(wants_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
        CURL_SET(handle, FTPPORT, text_equal(settings->active, "true") ? "-" : NULL);
        CURL_SET(handle, TRANSFERTEXT,
                 (long)(text_equal(settings->ascii, "true") && !request->no_body));
        return;
    }
    CURL_SET(handle, QUOTE, list);
    CURL_SET(handle, SSH_KNOWNHOSTS, settings->known_hosts);
    CURL_SET(handle, SSH_PRIVATE_KEYFILE, settings->key);
    CURL_SET(handle, KEYPASSWD, settings->key ? place->password : NULL);
    /* A key's passphrase is never sent to the server. */
    long by_password = CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD;
    long by_key = settings->key ? CURLSSH_AUTH_PUBLICKEY : 0;
    CURL_SET(handle, SSH_AUTH_TYPES,
             !place->password ? by_key | CURLSSH_AUTH_AGENT | by_password
             : by_key         ? by_key
                              : by_password);
}

/* ---- Listing ---- */

static Str
take_word(Str *line)
{
    while (line->len && *line->ptr == ' ')
        *line = str_slice(*line, 1, line->len);
    Str word = {0};
    str_split(line, ' ', &word);
    return word;
}

/* A line of `ls -l`, whose owner and group may be missing or hold spaces, or one of Windows's
 * `dir`. What is left in `line` is the name. A link comes back as PATH_ABSENT. */
static bool
read_line(Arena *arena, Str *line, Listed *entry)
{
    Str first = take_word(line), words[4] = {0};
    if (first.len && char_is_digit(*first.ptr)) {
        take_word(line);
        Str size = take_word(line);
        *line = str_trim(*line);
        entry->kind = str_equal(size, STR("<DIR>")) ? PATH_FOLDER : PATH_FILE;
        return line->len && (entry->kind == PATH_FOLDER || int_parse(size, &entry->size_bytes));
    }
    while (first.len && line->len) {
        memmove(words, words + 1, 3 * sizeof *words);
        words[3] = take_word(line);
        if (!text_is_among(arena_text(arena, words[1]),
                           "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec") ||
            !int_parse(words[0], &entry->size_bytes))
            continue;
        entry->kind = *first.ptr == 'd' ? PATH_FOLDER : *first.ptr == 'l' ? PATH_ABSENT : PATH_FILE;
        const char *arrow =
            *first.ptr == 'l' && line->len ? memmem(line->ptr, line->len, " -> ", 4) : NULL;
        line->len = arrow ? (size_t)(arrow - line->ptr) : line->len;
        return line->len;
    }
    return false;
}

static Status
is_folder(Place *place, const char *path, bool *answer, Error *err)
{
    Request request = {place, "open",
                       arena_printf(place->arena, "%s%s", path,
                                    !*path || str_ends_with(str_of(path), STR("/")) ? "" : "/"),
                       .no_body = !is_sftp(place)};
    Status st = request_run(&request, err);
    *answer = st == OK;
    return request.absent ? OK : st;
}

static Status
look(Place *place, const char *path, Listed *found, Error *err)
{
    bool folder = false;
    TRY(is_folder(place, path, &folder, err));
    *found = (Listed){path, folder ? PATH_FOLDER : PATH_ABSENT, -1};
    return folder || !*basename(path) ? OK : request_look(place, path, found, err);
}

static Status
list(Place *place, ListQuery query, Listing *listing, Error *err)
{
    const char *folder = query.folder;
    Arena *arena = place->arena;
    Request request = {place, "list", folder};
    Status st = request_run(&request, err);
    if (st != OK)
        return request.absent && !query.must_exist ? OK : st;
    for (Str rest = request.content, line; str_split(&rest, '\n', &line);) {
        line.len -= str_ends_with(line, STR("\r"));
        if (!line.len || str_starts_with(line, STR("total ")))
            continue;
        Listed entry = {.size_bytes = -1};
        Str name = line;
        if (!read_line(arena, &name, &entry) || memchr(name.ptr, '/', name.len) ||
            memchr(name.ptr, 0, name.len))
            return error_set(err, ERR_RUN, "cannot list %s%s: the line '%s' is not understood",
                             place->root, folder, SHOW(line));
        if (str_equal(name, STR(".")) || str_equal(name, STR("..")) ||
            !str_starts_with(name, str_of(query.prefix)))
            continue;
        entry.path = arena_printf(arena, "%s%.*s", folder, STR_ARG(name));
        if (query.links_are_files && entry.kind == PATH_ABSENT)
            entry.kind = PATH_FILE;
        bool is_link = entry.kind == PATH_ABSENT;
        if (is_link)
            TRY(look(place, entry.path, &entry, err));
        if (!is_link || entry.kind == PATH_FILE) /* a link to a folder may lead in a circle */
            *LIST_ADD(arena, listing) = entry;
    }
    return OK;
}

/* ---- Changing ---- */

/* The path as an argument of a command. */
static const char *
argument(const Place *place, const char *path)
{
    if (!is_sftp(place))
        return path;
    bool at_home = str_starts_with(str_of(path), STR("~/"));
    Buf quoted = {0};
    buf_add_text(&quoted, at_home ? "\"./" : "\"/");
    for (path += at_home ? 2 : 0; *path; path++)
        buf_printf(&quoted, strchr("\"\\", *path) ? "\\%c" : "%c", *path);
    buf_add_char(&quoted, '"');
    return buf_finish(&quoted, place->arena);
}

static Status
delete_file(Place *place, const char *path, bool tidying, Error *err)
{
    const char *command =
        arena_printf(place->arena, "%s %s", is_sftp(place) ? "rm" : "DELE", argument(place, path));
    return request_run(&(Request){place, "delete", path, .commands = {command}, .no_body = true,
                                  .tidying = tidying},
                       err);
}

static Status
remove_file(Place *place, const char *path, Error *err)
{
    return delete_file(place, path, false, err);
}

/* `shown` is the one of the two that a message names. */
static Status
rename_plainly(Place *place, const char *from, const char *to, const char *shown, Error *err)
{
    Arena *arena = place->arena;
    if (strpbrk(from, "\r\n") || strpbrk(to, "\r\n"))
        return error_set(err, ERR_RUN, "a name on %s has a line break", place->root);
    Request request = {place, "write", shown, .no_body = true, .tidying = true};
    from = argument(place, from);
    to = argument(place, to);
    request.commands[0] = is_sftp(place) ? arena_printf(arena, "rename %s %s", from, to)
                                         : arena_printf(arena, "RNFR %s", from);
    request.commands[1] = is_sftp(place) ? NULL : arena_printf(arena, "RNTO %s", to);
    return request_run(&request, err);
}

static const char *
hidden_beside(const Place *place, const char *path)
{
    return arena_printf(place->arena, "%.*s.samovar-%d-%" PRIx64, (int)(basename(path) - path),
                        path, (int)getpid(), (uint64_t)process_clock_ns());
}

/* Most SFTP servers will not rename onto a file, so the old one steps aside, and comes back if the
 * new one cannot take its place. */
static Status
replace(Place *place, const char *from, const char *to, Error *err)
{
    Status st = rename_plainly(place, from, to, to, err);
    Error later;
    Listed old;
    if (st == OK || look(place, to, &old, &later) != OK || old.kind != PATH_FILE)
        return st;
    const char *aside = hidden_beside(place, to);
    TRY(rename_plainly(place, to, aside, to, err));
    st = rename_plainly(place, from, to, to, err);
    if (st == OK)
        (void)!delete_file(place, aside, true, &later);
    else if (rename_plainly(place, aside, to, to, &later) != OK)
        error_append(err, "; the old file is now %s%s", place->root, aside);
    return st;
}

static Status
make_parents(Place *place, const char *to, Error *err)
{
    /* The * lets the command fail, as it does for a folder that is there. */
    for (const char *slash = to; *to && (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_text(place->arena, (Str){to, (size_t)(slash - to)});
        const char *command = arena_printf(place->arena, "*%s %s", is_sftp(place) ? "mkdir" : "MKD",
                                           argument(place, folder));
        TRY(request_run(&(Request){place, "write", to, .commands = {command}, .no_body = true},
                        err));
    }
    return OK;
}

static Status
rename_file(Place *place, const char *from, const char *to, Error *err)
{
    TRY(make_parents(place, to, err));
    return replace(place, from, to, err);
}

static Status
make_folder(Place *place, const char *path, Error *err)
{
    TRY(make_parents(place, path, err));
    const char *command = arena_printf(place->arena, "%s %s", is_sftp(place) ? "mkdir" : "MKD",
                                       argument(place, path));
    return request_run(&(Request){place, "create", path, .commands = {command}, .no_body = true},
                       err);
}

static Status
remove_folder(Place *place, const char *path, Error *err)
{
    const char *command = arena_printf(place->arena, "%s %s", is_sftp(place) ? "rmdir" : "RMD",
                                       argument(place, path));
    return request_run(&(Request){place, "delete", path, .commands = {command}, .no_body = true},
                       err);
}

static Status
send_hidden(Upload *upload, Error *err)
{
    Place *place = &upload->place;
    upload->pending = hidden_beside(place, place->path);
    Status st = request_run(&(Request){place, "upload to", upload->pending, .upload = upload,
                                       .size_bytes = upload->size_bytes},
                            err);
    return error_context(err, st, "cannot write %s%s", place->root, place->path);
}

static Status
publish(Upload *upload, Error *err)
{
    return replace(&upload->place, upload->pending, upload->place.path, err);
}

static void
discard(Upload *upload)
{
    Error unused; /* the run has failed already, and the file is hidden */
    (void)!delete_file(&upload->place, upload->pending, true, &unused);
}

const Protocol protocol_ftp = {"ftp ftps",   "tls active ascii ca_file",
                               NULL,         aim,
                               look,         list,
                               remove_file,  rename_file,
                               send_hidden,  publish,
                               discard,      make_folder,
                               remove_folder};
const Protocol protocol_sftp = {"sftp",  "key known_hosts", sftp_settle,  aim,         look,
                                list,    remove_file,       rename_file,  send_hidden, publish,
                                discard, make_folder,       remove_folder};
