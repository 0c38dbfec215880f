/* Reading JSON text that is known to be valid, such as a TYPE_JSON value. A value is a view of its
 * text with no space around it, followed by TEXT_PADDING readable bytes. Nothing is built or
 * copied, so each walk costs the length of what it passes: to read the same paths from many
 * documents, use json/shred.h. Validation, quoting and unescaping are in data/json_text.h. */
#pragma once

#include "data/json_text.h"

typedef enum {
    JSON_MISSING, /* the empty view: no value at all */
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
} JsonKind;

static inline JsonKind
json_kind(Str value)
{
    switch (value.len ? value.ptr[0] : 0) {
    case 0:
        return JSON_MISSING;
    case 'n':
        return JSON_NULL;
    case 't':
    case 'f':
        return JSON_BOOL;
    case '"':
        return JSON_STRING;
    case '[':
        return JSON_ARRAY;
    case '{':
        return JSON_OBJECT;
    default:
        return JSON_NUMBER;
    }
}

/* "a number", "an object"... for messages. */
const char *json_kind_name(JsonKind kind);

/*     for (JsonWalk walk = json_walk(value); json_next(&walk);)
 *         use(json_unquote(arena, walk.key), walk.value);
 *
 * Visits an array's elements or an object's members, as written: a repeated key comes twice. A
 * scalar has none. */
typedef struct {
    Str key; /* still quoted; empty for an element */
    Str value;
    const char *next, *end;
    bool is_object;
} JsonWalk;

JsonWalk json_walk(Str container);
bool json_next(JsonWalk *walk);

typedef struct {
    Str key; /* unquoted; empty for an element */
    Str value;
} JsonMember;
typedef LIST(JsonMember) JsonMembers;

/* An array's elements, or an object's members with only the last of those that share a key. */
JsonMembers json_members(Arena *arena, Str container);

/* A set of keys with room for `count`, for finding repeats. */
typedef struct {
    Str *slots;
    size_t mask;
} JsonKeySet;
JsonKeySet json_key_set(Arena *arena, size_t count);
/* False if the key, which is borrowed and has a pointer, was there already. */
bool json_key_set_add(JsonKeySet *set, Str key);

size_t json_count(Str container);
/* The last member of that name, or the empty view. */
Str json_member(Arena *arena, Str object, Str name);
/* A negative index counts from the end. The empty view when there is no such element. */
Str json_element(Str array, int64_t index);

/* The value with no space between its tokens; itself when it has none. */
Str json_compact(Arena *arena, Str value);
/* The same, written over the value. */
Str json_compact_in_place(char *value, size_t length);
/* The same, with numbers spelt as Java prints them (2.50 as 2.5, 1e3 as 1000.0) and strings with
 * only the escapes that they need. */
Str json_compact_java(Arena *arena, Str value);

/* Rewrites text that has unquoted or single-quoted words, surplus commas or something after the
 * value as strict JSON. False if it is broken in any other way. */
bool json_repair(Arena *arena, Str text, Str *value);
