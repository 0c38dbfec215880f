/* Names that a pipeline's text may refer to: parameters, named connections and path mappings.
 * Scopes nest; a name is looked for from the innermost outwards. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name, *value;
} Pair;
typedef LIST(Pair) PairList;

/* The value of the last pair with that name, or NULL. */
const char *pairs_get(const PairList *pairs, const char *name);
/* Whether a name such as DB_PASSWORD says that its value is not to be shown. */
bool name_is_secret(const char *name);

/* Which values override the defaults of a document whose scope is made directly inside this one. */
typedef enum {
    OVERRIDE_ALL,
    OVERRIDE_FILLED, /* those that are not empty */
    OVERRIDE_OWN     /* those that are not empty, and are this scope's own */
} Overriding;

typedef struct Scope Scope;
struct Scope {
    Scope *outer;
    Arena *arena;
    Overriding overriding;
    PairList variables;
    PairList connections; /* name to URL */
    PairList path_maps;   /* prefix to its replacement */
};

Scope *scope_new(Arena *arena, Scope *outer);
/* Copies both. */
void scope_set(Scope *scope, const char *name, const char *value);
/* NULL if it is not set. "env.NAME" reads the environment. */
const char *scope_get(const Scope *scope, const char *name);
/* The URL of a named connection, or NULL. */
const char *scope_connection(const Scope *scope, const char *name);
/* A path or a file: URL as a path, with the longest mapped prefix replaced. */
const char *scope_map_path(const Scope *scope, Arena *arena, const char *path);

/* Replaces each ${name}; `$${` gives a plain `${`. An unknown name is ERR_USAGE, but ${name?} then
 * stays as the text ${name}, and has known names within its value replaced too. In expressions
 * (EXPAND_CODE) and in SQL a value must stay a value: it becomes a number or a quoted literal, or
 * is escaped when it stands inside quotes. In HTML it stays text. ${name!raw} is pasted as it is,
 * and ${name!url} is percent-encoded. ${now:MASK} is the local time in that format. */
typedef enum { EXPAND_TEXT, EXPAND_CODE, EXPAND_SQL, EXPAND_HTML } ExpandMode;
MUST_USE Status scope_expand(const Scope *scope, Arena *arena, const char *text, ExpandMode mode,
                             const char **out, Error *err);
/* Text that scope_expand gives back unchanged. */
const char *scope_escape(Arena *arena, const char *text);
/* "env.NAME", for the environment variable that stands for `name`: my-db gives env.MY_DB. */
const char *scope_env_name(Arena *arena, const char *name);
