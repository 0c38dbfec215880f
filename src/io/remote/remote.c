/* Passes what is done to one remote file on to its protocol. */
#include "io/remote/place.h"

#include <sys/stat.h>

Status
remote_look(const char *url, PathKind *kind, FileEntry *entry, Error *err)
{
    Arena arena = {0};
    Place place;
    Listed found = {0};
    Status st = place_parse(&arena, url, &place, err);
    if (st == OK)
        st = place.protocol->look(&place, place.path, &found, err);
    *kind = found.kind;
    *entry = (FileEntry){.size_bytes = found.size_bytes, .modified_ns = found.modified_ns};
    arena_free(&arena);
    return st;
}

Status
remote_delete(const char *url, Error *err)
{
    Arena arena = {0};
    Place place;
    Status st = place_parse(&arena, url, &place, err);
    if (st == OK && !*basename(place.path))
        st =
            error_set(err, ERR_RUN, "cannot delete %s%s: it names no file", place.root, place.path);
    if (st == OK)
        st = place.protocol->remove(&place, place.path, err);
    arena_free(&arena);
    return st;
}

static Status
rename_within(Arena *arena, const char *from_url, const char *to_url, bool *done, Error *err)
{
    Place from, to;
    TRY(place_parse(arena, from_url, &from, err));
    TRY(place_parse(arena, to_url, &to, err));
    if (from.protocol != to.protocol || !text_equal(from.host, to.host) ||
        !text_equal(from.settings.endpoint, to.settings.endpoint) ||
        (from.protocol->rename && !text_equal(from.user, to.user)))
        return OK;
    bool is_same = text_equal(from.path, to.path);
    *done = is_same || from.protocol->rename;
    return *done && !is_same ? from.protocol->rename(&from, from.path, to.path, err) : OK;
}

Status
remote_rename(const char *from, const char *to, bool *done, Error *err)
{
    Arena arena = {0};
    *done = false;
    Status st = rename_within(&arena, from, to, done, err);
    arena_free(&arena);
    return st;
}

/* The arena is being released, so the request gets one of its own. */
static void
take_back(void *object)
{
    Upload *upload = object;
    Arena arena = {0};
    upload->place.arena = &arena;
    if (upload->pending)
        upload->place.protocol->discard(upload);
    arena_free(&arena);
}

Status
remote_upload_new(Arena *arena, const char *url, Upload **upload, Error *err)
{
    Place *place = &(*upload = NEW(arena, Upload))->place;
    TRY(place_parse(arena, url, place, err));
    if (!*basename(place->path))
        return error_set(err, ERR_RUN, "cannot write %s%s: it names no file", place->root,
                         place->path);
    arena_defer(arena, take_back, *upload);
    return OK;
}

Status
remote_upload_send(Upload *upload, int fd, Error *err)
{
    struct stat info;
    if (fstat(fd, &info) != 0)
        return error_system(err, "cannot read a temporary file");
    upload->fd = fd;
    upload->size_bytes = info.st_size;
    return upload->place.protocol->send ? upload->place.protocol->send(upload, err) : OK;
}

Status
remote_upload_publish(Upload *upload, Error *err)
{
    TRY(upload->place.protocol->publish(upload, err));
    upload->pending = NULL;
    return OK;
}
