/* Lets flatten read a document such as {"data": [millions]} in little memory. When it needs nothing
 * but that array, the input is cut between elements, and each slice is made a document of its own
 * by adding the brackets and keys that it lacks. */
#pragma once

#include "steps/json/documents.h"
#include "steps/json/records.h"

/* A smaller document is seldom cut. */
enum { JSON_SLICE_BYTES = 256 << 10 };

/* A slice that goes on from an earlier one. */
typedef struct {
    const char *array; /* its opening bracket; NULL if there is no such slice */
    int64_t first_index;
    const char *file;
} JsonSlice;

/* Gives the chunk whole documents, and moves `cut` to match. Sets `slice` if it starts in an array.
 * True if its text is now a copy in `arena`. */
bool json_slice_mend(Arena *arena, const JsonPath *keys, FileChunk *chunk, JsonCut *cut,
                     JsonSlice *slice);
/* Once the slice is the shredder's first document: gives its elements their true positions. */
MUST_USE Status json_slice_resume(const JsonSlice *slice, const JsonInput *input,
                                  const JsonShredder *shredder, Error *err);
