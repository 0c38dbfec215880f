/* Splits URLs, and keeps their passwords. */
#include "base/keyring.h"

#include <pthread.h>

typedef struct Key {
    const struct Key *next;
    Str scheme, login, host;
    const char *password;
} Key;

enum { SHORTEST_NOTED = 6, MOST_NOTED = 256, LONGEST_LOGIN = 2000 };

/* Keys are only ever added, so what was found stays valid outside the lock. */
static struct {
    pthread_mutex_t lock;
    Arena arena;
    const Key *latest;
    const char *noted[MOST_NOTED];
    int noted_count;
} ring = {PTHREAD_MUTEX_INITIALIZER};

/* Whether it is host or host:port, and not the start of a login that a slash has cut short. */
static bool
is_host(Str scheme, Str text)
{
    const char *colon = memchr(text.ptr, ':', text.len);
    if (memchr(text.ptr, ';', text.len))
        return false;
    if (!colon || *text.ptr == '[')
        return true;
    size_t digits = strspn(colon + 1, "0123456789");
    return digits && colon + 1 + digits == text.ptr + text.len &&
           !str_starts_with(scheme, STR("s3"));
}

bool
url_split(const char *url, UrlParts *parts)
{
    size_t length = 0;
    while (char_is_alnum(url[length]))
        length++;
    if (length < 2 || strncmp(url + length, "://", 3) != 0)
        return false;
    *parts = (UrlParts){.scheme = {url, length}};
    const char *start = url + length + 3, *end = start + strcspn(start, "/?#");
    const char *at = strchr(start, '@');
    if (at && (at < end || !is_host(parts->scheme, (Str){start, (size_t)(end - start)}))) {
        at = memrchr(at, '@', strcspn(at, "/"));
        const char *colon = memchr(start, ':', (size_t)(at - start));
        parts->login = (Str){start, (size_t)((colon ? colon : at) - start)};
        if (colon)
            parts->password = (Str){colon + 1, (size_t)(at - colon - 1)};
        start = at + 1;
    }
    parts->host = (Str){start, strcspn(start, "/?#")};
    parts->rest = start + parts->host.len;
    return true;
}

const char *
keyring_find(const UrlParts *url)
{
    pthread_mutex_lock(&ring.lock);
    const Key *key = ring.latest;
    pthread_mutex_unlock(&ring.lock);
    for (; key && url->login.ptr; key = key->next)
        if (str_equal(key->scheme, url->scheme) && str_equal(key->login, url->login) &&
            str_equal(key->host, url->host))
            return key->password;
    return NULL;
}

const char *
keyring_take(Arena *arena, const char *path)
{
    UrlParts url;
    if (!url_split(path, &url) || !url.password.ptr)
        return path;
    if (!str_equal(str_of(keyring_find(&url)), url.password)) {
        pthread_mutex_lock(&ring.lock);
        Key *key = NEW(&ring.arena, Key);
        *key = (Key){ring.latest, arena_str(&ring.arena, url.scheme),
                     arena_str(&ring.arena, url.login), arena_str(&ring.arena, url.host),
                     arena_text(&ring.arena, url.password)};
        ring.latest = key;
        pthread_mutex_unlock(&ring.lock);
    }
    return arena_printf(arena, "%.*s%s", (int)(url.password.ptr - 1 - path), path,
                        url.password.ptr + url.password.len);
}

static bool
names_a_secret(Str name)
{
    static const char *const endings[] = {"sig", "signature", "token", "key", "secret", "password"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = strlen(endings[i]);
        if (name.len >= length &&
            str_equal_nocase((Str){name.ptr + name.len - length, length}, str_of(endings[i])))
            return true;
    }
    return false;
}

void
keyring_note(const char *secret)
{
    if (strlen(secret) < SHORTEST_NOTED)
        return;
    pthread_mutex_lock(&ring.lock);
    int at = 0;
    while (at < ring.noted_count && !text_equal(ring.noted[at], secret))
        at++;
    if (at == ring.noted_count && at < MOST_NOTED)
        ring.noted[ring.noted_count++] = arena_text(&ring.arena, str_of(secret));
    pthread_mutex_unlock(&ring.lock);
}

/* Spares what our own advice puts in a password's place. */
static void
hide(char *secret, size_t length)
{
    Str text = {secret, length};
    if (!str_equal_nocase(text, STR("password")) && !str_equal(text, STR("VALUE")) &&
        !str_starts_with(text, STR("${")))
        memset(secret, '*', length);
}

static void
hide_logins(char *text)
{
    for (char *at = strstr(text, "://"); at; at = strstr(at + 1, "://")) {
        char *start = at, *end = at;
        while (end - at < LONGEST_LOGIN && !strchr(" \n\"", *end))
            end++;
        while (start > text && char_is_alnum(start[-1]))
            start--;
        char after = *end;
        *end = 0;
        UrlParts url;
        if (url_split(start, &url) && url.password.ptr)
            hide(start + (url.password.ptr - start), url.password.len);
        *end = after;
    }
}

static void
hide_settings(char *text)
{
    for (char *at = strchr(text, '='); at; at = strchr(at + 1, '=')) {
        size_t before = (size_t)(at - text);
        if ((before < 8 || !str_equal_nocase((Str){at - 8, 8}, STR("password"))) &&
            (before < 3 || !str_equal_nocase((Str){at - 3, 3}, STR("pwd"))))
            continue;
        const char *ends = at[1] == '{' ? "}" : at[1] == '\'' ? "'" : at[1] == '"' ? "\"" : NULL;
        char *value = at + 1 + (ends != NULL);
        hide(value, strcspn(value, ends ? ends : ";& \n'\")"));
    }
}

void
keyring_hide_queries(char *text)
{
    hide_logins(text);
    hide_settings(text);
    for (char *at = strstr(text, "://"); at; at = strstr(at, "://")) {
        char *end = at + strcspn(at, " \n'\"");
        for (at += strcspn(at, "? \n'\""); at < end;) {
            Str name = {at + 1, strcspn(at + 1, "=& \n'\"")};
            char *value = at + 1 + name.len;
            at = value + strcspn(value, "& \n'\"");
            if (*value == '=' && names_a_secret(name))
                memset(value + 1, '*', (size_t)(at - value - 1));
        }
    }
}

const char *
keyring_hidden(Arena *arena, Str text)
{
    char *copy = (char *)arena_text(arena, text);
    pthread_mutex_lock(&ring.lock);
    int count = ring.noted_count;
    pthread_mutex_unlock(&ring.lock);
    for (int i = 0; i < count; i++)
        for (char *at = copy; (at = strstr(at, ring.noted[i])); at++)
            memset(at, '*', strlen(ring.noted[i]));
    keyring_hide_queries(copy);
    return copy;
}
