/* One column as text in a file: in its own format, trimmed and at its length. */
#pragma once

#include "data/java_value.h"
#include "steps/common/column_spec.h"

typedef enum { TRIM_NONE, TRIM_LEFT, TRIM_RIGHT, TRIM_BOTH } Trim;
#define TRIM_CHOICES CHOICES("none", "left", "right", "both")

typedef struct {
    const char *name;
    Format format;
    int64_t length, precision;
    int trim;
    const char *null_text;
} CellSpec;

typedef LIST(CellSpec) CellSpecs;
extern const Option cell_options[];

typedef struct {
    int source;
    Field field;
    JavaType type;
    const Cast *parse, *cast; /* NULL: the values need none */
    Trim trim;
    Str null_text;
    size_t width; /* 0: any */
    bool pads_nulls, is_dump;
} Cell;

typedef LIST(Cell) Cells;

/* A cell for each spec or, if there are none, for each column of the main input. With `is_dump`,
 * values are spelt as Java's toString does, whatever their formats. */
MUST_USE Status cells_bind(Step *step, const CellSpecs *specs, bool is_dump, Cells *cells,
                           Error *err);
/* Text, or ints that are in their plain spelling. */
const Column *cell_spell(const Cell *cell, Batch *batch, RowErrors *errors);

/* Without the spaces, tabs and line ends at those sides. */
Str trim_text(Str text, Trim trim);
