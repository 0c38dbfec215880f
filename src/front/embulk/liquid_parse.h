/* A Liquid template as a tree of pieces. */
#pragma once

#include "base/arena.h"

enum { MAX_DEPTH = 100 }; /* of tags and includes */

typedef struct {
    const char *file;
    int line;
} Place;

typedef struct Piece Piece;
struct Piece {
    const char *tag;  /* NULL for plain text, and empty for {{ output }} */
    const char *text; /* or what follows the tag's name */
    Place place;
    LIST(Piece *) body;
    Piece *branch; /* the elsif, when or else that follows */
};

/* Puts the pieces of `text`, the content of `file`, in the body of `whole`, which is zeroed. */
MUST_USE Status liquid_parse(Arena *arena, const char *file, const char *text, Piece *whole,
                             Error *err);
/* Makes the error point at that place. */
MUST_USE Status liquid_blame(Place place, Status status, Error *err);
