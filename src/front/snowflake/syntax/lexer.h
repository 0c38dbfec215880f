/* Cuts Snowflake SQL into tokens, one at a time, and words errors that point into it. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name; /* a file, "view V", or NULL for the command line */
    Str text;
} SfSource;

/* A place in a source. With no source, errors just lack the place. */
typedef struct {
    const SfSource *source;
    size_t offset;
} SfPlace;
size_t sf_place_line(SfPlace at);

typedef enum {
    SF_TOKEN_END,
    SF_TOKEN_WORD,   /* `text` is in upper case */
    SF_TOKEN_QUOTED, /* "name" */
    SF_TOKEN_STRING, /* 'text' or $$text$$, with its escapes resolved */
    SF_TOKEN_HEX,    /* x'ff' */
    SF_TOKEN_NUMBER,
    SF_TOKEN_POSITION, /* $1; `text` is the digits */
    SF_TOKEN_VARIABLE, /* $name; `text` is the name in upper case */
    SF_TOKEN_LOCATION, /* @stage/path or file://path, as written */
    SF_TOKEN_SYMBOL,
    SF_TOKEN_BAD /* `text` says what is wrong */
} SfTokenKind;

typedef struct {
    SfTokenKind kind;
    const char *text;
    size_t start, end; /* in the source */
} SfToken;

/* The first token at or after `offset`. */
SfToken sf_lex(Arena *arena, Str text, size_t offset);

/* Puts "file:line:column: " before the message and the source's line after it. Gives `status`. */
MUST_USE Status sf_place_error(SfPlace at, Status status, Error *err);

/* A name or a text as Snowflake SQL spells it; a name is quoted only if it must be. */
const char *sf_spell_name(Arena *arena, const char *name);
const char *sf_spell_text(Arena *arena, const char *text);
const char *sf_upper(Arena *arena, Str text);
bool sf_is_reserved(const char *word);
/* The pattern of SHOW ... LIKE: % and _, in any letter case. */
bool sf_like(const char *pattern, const char *text);
