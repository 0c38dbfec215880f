/* The inside of the shredder: shred_trie.c builds the trie, and shred.c walks it. */
#pragma once

#include "base/buf.h"
#include "json/shred.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    GAP_BYTES = TEXT_PADDING,
    GAPS_REMEMBERED = 3,
    LEARNT_SHAPES_MAX = 1024,
    LEARNT_MEMBERS_MAX = 64, /* of one object, since its keys may be data */
    NONE = -1
};

/* A field, or with `each` a level. */
typedef struct {
    int level, number;
    JsonPath path;
    bool is_level;
    JsonStepKind each;
} Wanted;

typedef struct {
    int parent, field_count;
} LevelPlan;

struct JsonPlan {
    Arena *arena;
    LIST(LevelPlan) levels;
    LIST(Wanted) wanted;
    size_t step_count;
    int others_field;
    bool notes_doubts;
};

typedef struct Shape Shape;

typedef struct {
    char text[GAP_BYTES];
    uint64_t mask; /* a bit for each byte of the text */
    size_t len;    /* SIZE_MAX until one is learnt */
    Shape *member; /* NULL: the gap closes the object */
} Gap;

typedef struct {
    int64_t index;
    Shape *shape;
} Element;

struct Shape {
    int field, level; /* or NONE */
    bool has_parts;   /* a path goes on below it */
    uint64_t object;  /* the object in which it was last met, to notice a repeated key */
    Shape *also;      /* reads the same value again, for a path that cannot share this one */
    Gap following[GAPS_REMEMBERED], opening[GAPS_REMEMBERED];
    JsonStepKind each;
    Shape *rest;            /* a level's rows, or else the elements that are not listed */
    LIST(Element) elements; /* by rising index */
    LIST(Shape *) members;  /* those that are wanted */
    Shape *others;          /* stands for the rest of them, if that is wanted */
    int learnt_members;
    const Shape *parent;
    Str key;
};

typedef struct {
    JsonTable table;
    size_t capacity;
    Shape *shape;
} Level;

struct JsonShredder {
    const JsonPlan *plan;
    Arena arena, scratch;
    Level *levels;
    Shape **members; /* a hash table of them all, by parent and key */
    size_t member_mask;
    int learnt_shapes;
    Shape *stranger; /* stands for every place past the limits */
    const char *end;
    JsonFault *fault;
    uint64_t objects; /* counts them */
    Buf doubts;       /* of Str */
};

/* Both are in the shredder's arena. */
Shape *shred_shape_new(JsonShredder *shredder);
Shape *shred_member_new(JsonShredder *shredder, const Shape *parent, Str key);

/* Where the hash table has that member, or would have it. */
static inline Shape **
member_slot(JsonShredder *shredder, const Shape *parent, Str key)
{
    for (size_t at = XXH3_64bits_withSeed(key.ptr, key.len, (uintptr_t)parent);; at++) {
        Shape **slot = &shredder->members[at & shredder->member_mask];
        if (!*slot || ((*slot)->parent == parent && str_equal((*slot)->key, key)))
            return slot;
    }
}
