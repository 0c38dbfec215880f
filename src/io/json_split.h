/* Cuts a stream of JSON into blocks of whole records, without validating it. A record is a
 * top-level value, or the value at `root` in one, or an element of that if it is an array. */
#pragma once

#include "json/path.h"

enum { JSON_ROOT_MAX_STEPS = 32 };

typedef enum { ESCAPES_REFUSE, ESCAPES_DROP, ESCAPES_UNESCAPE } BadEscapes;

typedef struct {
    JsonPath root; /* definite, with no negative index */
    bool split_arrays;
    bool lines; /* declared to be JSON Lines */
    BadEscapes bad_escapes;
    size_t least_bytes; /* that a block must have before it is cut inside an array */
} JsonLayout;

typedef enum { JSON_LINES_UNKNOWN, JSON_LINES_YES, JSON_LINES_NO } JsonLines;

/* Whether an input that starts so has a value on each line. More text never changes an answer. */
JsonLines json_sniff_lines(const JsonLayout *layout, Str head, bool whole);

/* Where a block starts. All zero is between top-level values, at the start of a line. */
typedef struct {
    bool in_array;    /* after a comma of the array that is being split */
    uint64_t objects; /* then, a bit for each container around that array: set for an object */
    int64_t index;    /* and the place in it of the next element */
    int64_t column;   /* characters before it on its line */
} JsonCut;

/* Zeroed for each input. */
typedef struct {
    JsonCut cut; /* the last one made */
    JsonLines lines;
    size_t scanned, string_start;
    int64_t depth, index;
    int on_path; /* how many of the open containers lead to the root */
    uint64_t objects;
    bool skimming, in_string, key_matches;
} JsonSplitter;

/* The size of the whole records at the start of `text`, or 0. `text` is padded, starts at the last
 * cut and goes at least as far as it did in the last call. */
size_t json_split(const JsonLayout *layout, JsonSplitter *splitter, Str text);

/* From `at` on, the position after the first closing brace that an opening one follows, with either
 * at the start of a line; or NULL. In valid text that is always the end of a top-level value. */
const char *json_find_document_end(const char *start, const char *at, const char *end);

/* Characters between the last line break in `text` and its end, plus `before` if it has none. */
int64_t json_column_after(Str text, int64_t before);
