/* Finds the type and format of a column from its values as text, and loses nothing: 007, +15551234
 * and 20-digit ids are not numbers to be rounded or respelt, and decimals stay exact.
 *
 * A zeroed Inference has seen nothing. It is a plain value that owns nothing. Merging gives the
 * same result in any grouping, so blocks may be observed in parallel; merge them in order. */
#pragma once

#include "data/schema.h"

enum { INFER_EXAMPLE_BYTES = 48 };

/* What the values have in common, if they are read as numbers with one choice of marks. */
typedef struct {
    bool refused, exponent, past_int64, past_double;
    char group_mark; /* or NUL */
    int whole_digits, scale;
} InferNumbers;

typedef struct {
    int64_t count;                     /* of values that were not blank */
    uint32_t refused;                  /* a bit for each reading that some value ruled out */
    uint32_t seen;                     /* a bit for each feature that some value had */
    InferNumbers point, comma;         /* 1,234.5 and 1.234,5 */
    char example[INFER_EXAMPLE_BYTES]; /* the first value that can be read in two ways */
} Inference;

/* Blank text says nothing, and is skipped. The text need not be padded. */
void infer_observe(Inference *inference, Str text);
/* Stops at the value that leaves only text, and gives its index; or else `count`. */
size_t infer_observe_all(Inference *inference, const Str *texts, size_t count);
void infer_merge(Inference *into, const Inference *other);
/* True once only text is left, so that more values change nothing. */
bool infer_is_text(const Inference *inference);

typedef struct {
    Type type;     /* text if nothing was seen */
    Format format; /* its strings are static */
    /* If the values can be read in two ways (01/02/2024, 1,234), the type is text and this says why
     * and what to declare. Otherwise it is NULL. */
    const char *doubt;
    Type doubted; /* of the family that both ways would give */
} Inferred;

/* `separator` is that of the file's fields, or 0: with ';', 1,234 has a decimal comma. If the
 * values were only a sample, convert with CastRules.inferred. */
Inferred infer_result(Arena *arena, const Inference *inference, char separator);

/* The same, but a `preferred` mark ('.' or ',', or 0) is the decimal one wherever it can be. */
Inferred infer_result_marked(Arena *arena, const Inference *inference, char separator,
                             char preferred);

/* A column of several files, where each file may spell it in its own way. It starts zeroed. */
typedef struct {
    Inference plain; /* as if every file had our plain spelling */
    char separator;
    bool several_separators;
    bool in_doubt; /* some file, taken alone, can be read in two ways: see plain.example */
} InferFiles;

/* `own` is the result for that file alone. */
void infer_files_add(InferFiles *files, const Inference *file, const Inferred *own, char separator);
/* Whether each file needs its own spelling: they have different separators, and so come from
 * different programs, or nothing but text fits them `together`. */
bool infer_files_differ(Arena *arena, const InferFiles *files, const Inferred *together);
/* The result where they do. Its format is plain. */
Inferred infer_files_result(Arena *arena, const InferFiles *files);

/* Whether both are numbers, or both dates or times, so that one format suits both. */
bool infer_is_same_family(Type a, Type b);
