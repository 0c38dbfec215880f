/* What the scalar values at one place have in common, and the column type that holds them all
 * exactly. A zeroed Scalars has seen nothing; merging gives the same result in any order. */
#pragma once

#include "data/column.h"
#include "data/infer.h"

/* A type, and how far its values reach. */
typedef struct {
    Type type; /* TYPE_NULL: there are no values */
    int whole_digits, scale;
    bool past_double; /* some would change as doubles */
} Extent;

typedef struct {
    Inference inference; /* of the text of flat files, and of JSON strings */
    InferFiles files;    /* of the text of flat files, each taken alone */
    Extent numbers;      /* JSON's */
    Extent typed;        /* from files that have types of their own, and JSON's booleans */
    bool has_text, has_strings, plain_strings;
    bool past_microseconds; /* which is as far as databases go */
    char separator;
    size_t longest_bytes;
    char amount[INFER_EXAMPLE_BYTES]; /* the value that made it text, if that is such as $7.25 */
} Scalars;

/* A JSON string's content, and any other JSON scalar but null, where it stands in padded text. */
void scalars_add_string(Scalars *scalars, Str content);
void scalars_add_token(Scalars *scalars, Str token);
/* A column of a file with types, or the untyped text of one with that `separator`. */
void scalars_add_typed(Scalars *scalars, const Column *column, size_t rows);
void scalars_add_text(Scalars *scalars, const Column *column, size_t rows, char separator);
/* Numbers whose type is only a reader's guess: they reach as far as their digits do. */
void scalars_add_numbers(Scalars *scalars, Arena *arena, const Column *column, size_t rows);
void scalars_merge(Scalars *into, const Scalars *other);

typedef struct {
    Extent extent;
    Format format;     /* of flat text */
    const char *doubt; /* as in Inferred; the type is then text */
    /* What settled, or would settle, such a doubt: "day-first", "month-first", "point" or "comma".
     */
    const char *spelling;
    const char *example; /* of a doubt */
    const char *amount;  /* or NULL: why a column of amounts is text, and what to do */
    bool by_file;        /* each file has its own format, which scalars_add_file gave */
} ScalarType;

/* What the user says of dates and of numbers, and what an earlier load showed. Each may be NULL. */
typedef struct {
    const char *date_order, *decimal_mark, *earlier;
} Spellings;

/* Adds the text of one whole flat file, and gives that file's own format. */
Format scalars_add_file(Arena *arena, Scalars *into, const Scalars *file, Spellings spellings);
ScalarType scalars_type(Arena *arena, const Scalars *scalars, Spellings spellings);

/* As far as the type allows. */
Extent extent_of(Type type);
/* Of one number in our plain spelling. */
Extent extent_of_number(Str text);
/* The narrowest that holds both exactly; text at the last. */
Extent extent_join(Extent a, Extent b);
bool extent_fits(Extent extent, Type type);
