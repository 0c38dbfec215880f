/* Reads scheme://user;name=value:password@host/path. */
#include "io/remote/place.h"

#include "base/keyring.h"
#include "base/percent.h"
#include "data/number.h"

#include <stdlib.h>

enum { DEFAULT_RETRIES = 5, DEFAULT_TIMEOUT_SECONDS = 60, LARGEST_SETTING = 86400 };

static const Protocol *
protocol_of(Str scheme)
{
    static const Protocol *const all[] = {&protocol_s3, &protocol_http, &protocol_ftp,
                                          &protocol_sftp};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (str_is_among(scheme, all[i]->schemes))
            return all[i];
    return NULL;
}

bool
path_is_remote(const char *path)
{
    return url_split(path, &(UrlParts){0});
}

bool
remote_knows_scheme(Str scheme)
{
    return protocol_of(scheme);
}

static Status
read_setting(Place *place, Str text, Error *err)
{
#define SETTING(name)                                                                              \
    {                                                                                              \
#name, &place->settings.name                                                               \
    }
    const struct {
        const char *name, **value;
    } all[] = {SETTING(retries), SETTING(timeout),     SETTING(ca_file), SETTING(endpoint),
               SETTING(region),  SETTING(profile),     SETTING(acl),     SETTING(encryption),
               SETTING(key),     SETTING(known_hosts), SETTING(tls),     SETTING(active),
               SETTING(ascii)};
#undef SETTING
    Str raw = {0};
    str_split(&text, '=', &raw);
    const char *name = arena_text(place->arena, raw);
    const char *value = text.ptr ? percent_decode(place->arena, text) : "true";
    if (strpbrk(value, "\r\n"))
        return error_set(err, ERR_RUN, "a setting has a line break");
    if (text_is_among(name, "tls active ascii") && !text_is_among(value, "true false"))
        return error_set(err, ERR_RUN, "%s is true or false", name);
    const char *known = arena_printf(place->arena, "%s retries timeout", place->protocol->settings);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (text_equal(all[i].name, name) && text_is_among(name, known)) {
            *all[i].value = *value ? value : NULL;
            return OK;
        }
    }
    return error_set(err, ERR_RUN, "'%s' is no setting; these are: %s", name, known);
}

static Status
read_number(const char *name, const char *text, int64_t *number, Error *err)
{
    if (text && (!int_parse(str_of(text), number) || *number < 0 || *number > LARGEST_SETTING))
        return error_set(err, ERR_RUN, "%s is a number from 0 to %d", name, LARGEST_SETTING);
    return OK;
}

static Status
read_login(Place *place, const UrlParts *url, Error *err)
{
    Arena *arena = place->arena;
    Str rest = url->login, piece = {0}, password = str_of(keyring_find(url));
    if (str_split(&rest, ';', &piece) && piece.len)
        place->user = percent_decode(arena, piece);
    while (str_split(&rest, ';', &piece))
        TRY(read_setting(place, piece, err));
    if (place->protocol == &protocol_s3 && str_split(&password, ':', &piece)) {
        place->token = password.len ? percent_decode(arena, password) : NULL;
        password = piece;
    }
    place->password = password.len ? percent_decode(arena, password) : NULL;
    int64_t seconds = DEFAULT_TIMEOUT_SECONDS;
    TRY(read_number("timeout", place->settings.timeout, &seconds, err));
    place->timeout_ms = seconds * 1000;
    return read_number("retries", place->settings.retries, &place->retries, err);
}

static Status
parse(Place *place, const char *text, Error *err)
{
    Arena *arena = place->arena;
    UrlParts url;
    if (!url_split(text, &url) || !(place->protocol = protocol_of(url.scheme)))
        return error_set(err, ERR_RUN,
                         "files can be on s3://, http(s)://, ftp(s):// or sftp:// servers; "
                         "--map-path points any other URL at a folder");
    place->scheme = arena_text(arena, url.scheme);
    place->path = url.rest + (*url.rest == '/');
    Str host = url.host;
    /* Kettle writes s3://s3/bucket/key. */
    if (place->protocol == &protocol_s3 && str_equal(host, url.scheme)) {
        host = (Str){place->path, strcspn(place->path, "/")};
        place->path += host.len + (place->path[host.len] == '/');
    }
    place->host = arena_text(arena, host);
    if (!host.len || strpbrk(place->host, "@;\\ %"))
        return error_set(err, ERR_RUN, "it names no server");
    place->root = arena_printf(arena, "%.*s%s", (int)(place->path - text), text,
                               place->path[-1] == '/' ? "" : "/");
    TRY(read_login(place, &url, err));
    return place->protocol->settle ? place->protocol->settle(place, err) : OK;
}

Status
place_parse(Arena *arena, const char *url, Place *place, Error *err)
{
    *place = (Place){.arena = arena, .retries = DEFAULT_RETRIES};
    url = arena_text(arena, str_of(keyring_take(arena, url)));
    return error_context(err, parse(place, url, err), "cannot use %s", url);
}

const char *
place_encode(const Place *place, const char *path)
{
    Buf out = {0};
    for (Str rest = str_of(path), name; str_split(&rest, '/', &name);)
        buf_printf(&out, "%s%s", percent_encode(place->arena, arena_text(place->arena, name)),
                   rest.ptr ? "/" : "");
    return buf_finish(&out, place->arena);
}

const char *
place_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *
place_home_file(const Place *place, const char *name)
{
    const char *home = place_variable("HOME");
    return arena_printf(place->arena, "%s/%s", home ? home : "", name);
}
