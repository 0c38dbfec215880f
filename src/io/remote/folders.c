/* Making and deleting folders on servers. */
#include "io/remote/place.h"

enum { DEEPEST = 512 };

/* Takes any slashes off the end of the path, and finds what is there. */
static Status
find_folder(Arena *arena, const char *url, Place *place, PathKind *kind, Error *err)
{
    TRY(place_parse(arena, url, place, err));
    if (!place->protocol->list)
        return error_set(err, ERR_RUN, "%s has no folders", place->root);
    Str path = str_of(place->path);
    while (str_ends_with(path, STR("/")))
        path.len--;
    place->path = arena_text(arena, path);
    Listed found;
    TRY(place->protocol->look(place, place->path, &found, err));
    *kind = found.kind;
    return found.kind == PATH_FILE
               ? error_set(err, ERR_RUN, "%s%s is not a folder", place->root, place->path)
               : OK;
}

Status
remote_make_folder(const char *url, bool must_be_new, Error *err)
{
    Arena arena = {0};
    Place place;
    PathKind kind = PATH_ABSENT;
    Status st = find_folder(&arena, url, &place, &kind, err);
    if (st == OK && kind == PATH_ABSENT)
        st = place.protocol->make_folder(&place, place.path, err);
    else if (st == OK && must_be_new)
        st = error_set(err, ERR_RUN, "%s%s exists already", place.root, place.path);
    arena_free(&arena);
    return st;
}

static Status
delete_tree(Place *place, const char *path, int depth, Error *err)
{
    if (depth > DEEPEST)
        return error_set(err, ERR_RUN, "%s has folders more than %d deep", place->root, DEEPEST);
    Listing listing = {0};
    ListQuery query = {arena_printf(place->arena, "%s/", path), "", .links_are_files = true};
    TRY(place->protocol->list(place, query, &listing, err));
    for (int i = 0; i < listing.count; i++) {
        const Listed *entry = &listing.items[i];
        TRY(entry->kind == PATH_FOLDER ? delete_tree(place, entry->path, depth + 1, err)
                                       : place->protocol->remove(place, entry->path, err));
    }
    return place->protocol->remove_folder(place, path, err);
}

static Status
delete_folder(Arena *arena, const char *url, Error *err)
{
    Place place;
    PathKind kind = PATH_ABSENT;
    TRY(find_folder(arena, url, &place, &kind, err));
    /* An empty variable easily turns s3://bucket/${folder} into all there is. */
    const char *name = basename(place.path);
    if (!*name || text_is_among(name, ". ..") || text_equal(place.path, "~"))
        return error_set(err, ERR_RUN, "will not delete all of %s%s; name a folder in it",
                         place.root, place.path);
    /* Only a link to a folder can be removed as a file is, and S3 has no links. */
    Error is_no_link;
    if (kind == PATH_ABSENT || (place.protocol != &protocol_s3 &&
                                place.protocol->remove(&place, place.path, &is_no_link) == OK))
        return OK;
    return delete_tree(&place, place.path, 0, err);
}

Status
remote_delete_folder(const char *url, Error *err)
{
    Arena arena = {0};
    Status st = delete_folder(&arena, url, err);
    arena_free(&arena);
    return st;
}
