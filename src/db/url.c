/* Parses database URLs, and finds the driver of each. */
#include "base/obfuscated.h"
#include "base/percent.h"
#include "base/suggest.h"
#include "data/number.h"
#include "db/driver.h"

#include <limits.h>
#include <stdlib.h>

#define DRIVER(name) extern const DbDriver db_driver_##name;
#include "db/drivers.def"
#undef DRIVER

static const DbDriver *const drivers[] = {
#define DRIVER(name) &db_driver_##name,
#include "db/drivers.def"
#undef DRIVER
};

/* The driver with that scheme, or NULL. */
static const DbDriver *
db_driver_find(Str scheme)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (str_is_among_nocase(scheme, drivers[i]->schemes))
            return drivers[i];
    return NULL;
}

static const char *
usual_scheme(Arena *arena, const DbDriver *driver)
{
    return arena_text(arena, (Str){driver->schemes, strcspn(driver->schemes, " ")});
}

/* Empty if the text starts with none. */
static Str
scheme_of(const char *text)
{
    size_t len = 0;
    while (char_is_alnum(text[len]) || text[len] == '+')
        len++;
    return (Str){text, text[len] == ':' ? len : 0};
}

bool
db_url_is_known(const char *text)
{
    return db_driver_find(scheme_of(text));
}

/* NULL for empty text. */
static const char *
url_part(Arena *arena, Str text)
{
    return text.len ? percent_decode(arena, text) : NULL;
}

/* One spelling of a path, whether or not the file exists yet. */
static const char *
canonical_path(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return arena_text(arena, str_of(resolved));
    const char *slash = strrchr(path, '/');
    const char *folder = slash ? arena_text(arena, (Str){path, (size_t)(slash - path) + 1}) : ".";
    if (!realpath(folder, resolved))
        return path;
    return arena_printf(arena, "%s/%s", resolved[1] ? resolved : "", slash ? slash + 1 : path);
}

static Status
parse_file(Arena *arena, const char *rest, DbUrl *url, Error *err)
{
    const char *scheme = usual_scheme(arena, url->driver);
    if (str_starts_with(str_of(rest), STR("//")))
        rest += 2;
    if (!*rest)
        return error_set(err, ERR_USAGE, "the URL names no file; write %s:FILE", scheme);
    url->database = url->shown = arena_text(arena, str_of(rest));
    url->identity = arena_printf(arena, "%s:%s", scheme, canonical_path(arena, rest));
    return OK;
}

static void
parse_options(Arena *arena, Str rest, DbUrl *url)
{
    for (Str value, name; str_split(&rest, '&', &value);) {
        if (!str_split(&value, '=', &name) || !name.len)
            continue;
        DbUrlOption option = {url_part(arena, name), url_part(arena, value)};
        if (text_equal_nocase(option.name, "password"))
            url->password = option.value;
        else if (text_equal_nocase(option.name, "on_connect"))
            url->on_connect = option.value;
        else if (text_equal_nocase(option.name, "user"))
            url->user = option.value;
        else
            *LIST_ADD(arena, &url->options) =
                (DbUrlOption){option.name, option.value ? option.value : ""};
    }
}

/* The @ that ends the user and password, or NULL. People leave passwords unescaped, so it is the
 * last one that is not within the value of an option. */
static const char *
end_of_login(const char *text)
{
    const char *slash = strchr(text, '/'), *question = slash ? strchr(slash, '?') : NULL;
    const char *equals = question ? strchr(question, '=') : NULL;
    return memrchr(text, '@', equals ? (size_t)(equals - text) : strlen(text));
}

static bool
parse_address(Arena *arena, Str address, DbUrl *url)
{
    const char *colon = memrchr(address.ptr, ':', address.len);
    if (colon && !str_ends_with(address, STR("]"))) {
        size_t at = (size_t)(colon - address.ptr);
        int64_t port;
        if (!int_parse(str_slice(address, at + 1, address.len), &port) || port < 1 || port > 65535)
            return false;
        url->port = (int)port;
        address.len = at;
    }
    if (str_starts_with(address, STR("[")) && str_ends_with(address, STR("]")))
        address = str_slice(address, 1, address.len - 1);
    url->host = url_part(arena, address);
    return true;
}

static Status
parse_server(Arena *arena, const char *text, DbUrl *url, Error *err)
{
    const char *scheme = usual_scheme(arena, url->driver);
    bool valid = str_starts_with(str_of(text), STR("//"));
    text += valid ? 2 : 0;
    const char *at = end_of_login(text);
    Str login = {text, at ? (size_t)(at - text) : 0}, user = {0};
    Str options = str_of(at ? at + 1 : text), path = {0}, address = {0};
    str_split(&login, ':', &user);
    str_split(&options, '?', &path);
    str_split(&path, '/', &address);
    if (!valid || !parse_address(arena, address, url))
        return error_set(err, ERR_USAGE,
                         "malformed URL; write %s://user:password@host:port/database", scheme);
    url->user = url_part(arena, user);
    url->password = url_part(arena, login);
    url->database = url_part(arena, path);
    parse_options(arena, options, url);
    url->password = obfuscated_decode(arena, url->password);

    const char *name = url->user ? url->user : "", *database = url->database ? url->database : "";
    url->shown = arena_printf(arena, "%s://%s%s%.*s/%s", scheme, name, url->user ? "@" : "",
                              STR_ARG(address), database);
    bool local = !url->host || text_equal_nocase(url->host, "localhost");
    char *host = arena_text(arena, str_of(local ? "127.0.0.1" : url->host));
    for (char *c = host; *c; c++)
        *c = char_lower(*c);
    url->identity = arena_printf(arena, "%s://%s@%s:%d/%s", scheme, name, host,
                                 url->port ? url->port : url->driver->default_port, database);
    for (int i = 0; i < url->options.count; i++) { /* some lead to another server or schema */
        const DbUrlOption *option = &url->options.items[i];
        if (strstr(" host hostaddr port socket dbname service options ",
                   arena_printf(arena, " %s ", option->name)))
            url->identity =
                arena_printf(arena, "%s&%s=%s", url->identity, option->name, option->value);
    }
    return OK;
}

/* Only the first setting is shown, and only if it names the source: any other may be secret. */
static void
parse_opaque(Arena *arena, const char *rest, DbUrl *url)
{
    const char *scheme = usual_scheme(arena, url->driver);
    Str first = {rest, strcspn(rest, ";")}, value = first, name = {0};
    str_split(&value, '=', &name);
    bool harmless = str_equal_nocase(name, STR("dsn")) || str_equal_nocase(name, STR("driver"));
    url->database = arena_text(arena, str_of(rest));
    url->shown = arena_printf(arena, "%s:%.*s", scheme, STR_ARG(harmless ? first : STR("...")));
    url->identity = arena_printf(arena, "%s:%s", scheme, rest);
}

static Status
refuse_scheme(Arena *arena, Str scheme, Error *err)
{
    const char *typed = arena_text(arena, scheme);
    Suggestion guess = suggest_for(typed);
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        suggest_offer(&guess, usual_scheme(arena, drivers[i]));
    if (!scheme.len)
        return error_set(err, ERR_USAGE,
                         "a database is named by a URL such as sqlite:FILE, duckdb:FILE or "
                         "postgresql://USER@HOST/DATABASE, or by a connection "
                         "that --connection NAME=URL defines");
    error_format(err, "no database driver '%s'", SHOW(scheme));
    suggest_append(&guess, err);
    return ERR_USAGE;
}

Status
db_url_parse_for(const DbDriver *driver, Arena *arena, const char *rest, DbUrl *url, Error *err)
{
    *url = (DbUrl){.driver = driver};
    if (driver->url_form == DB_URL_FILE)
        return parse_file(arena, rest, url, err);
    if (driver->url_form == DB_URL_SERVER)
        return parse_server(arena, rest, url, err);
    parse_opaque(arena, rest, url);
    return OK;
}

Status
db_url_parse(Arena *arena, const char *text, DbUrl *url, Error *err)
{
    Str scheme = scheme_of(text);
    const DbDriver *driver = db_driver_find(scheme);
    return driver ? db_url_parse_for(driver, arena, text + scheme.len + 1, url, err)
                  : refuse_scheme(arena, scheme, err);
}

const char *
db_url_option(const DbUrl *url, const char *name)
{
    for (int i = url->options.count; i-- > 0;)
        if (text_equal_nocase(url->options.items[i].name, name))
            return url->options.items[i].value;
    return NULL;
}

const char *
db_url_of_warehouse(Arena *arena, const char *path)
{
    return db_url_is_known(path) ? path : arena_printf(arena, "duckdb://%s", path);
}
