/* Spells rows as CSV. */
#pragma once

#include "base/buf.h"
#include "base/process.h"
#include "data/column.h"

typedef enum { QUOTING_MINIMAL, QUOTING_ALL, QUOTING_NONE, QUOTING_RAW } CsvQuoting;

typedef struct {
    Str delimiter, newline, null_text;
    Str newline_in_field; /* what each line end in a value becomes; NULL keeps it */
    char quote;
    char escape; /* 0: quotes are doubled */
    CsvQuoting quoting;
    bool quote_empty; /* so that empty text differs from NULL */
    const bool *bare; /* optional, for each column: it is never quoted */
    SimdLevel simd;
} CsvStyle;

/* Whether values that are not text can be written in their plain spelling, without a look at
 * whether they need quotes. Otherwise they must be cast to text first. */
bool csv_style_takes_plain_values(const CsvStyle *style);

/* A text value that cannot be written: it needs quotes, but there are none and no escape. */
typedef struct {
    size_t row;
    int column;
} CsvUnwritable;

/* Adds the rows, each with its line end. False, with `*bad` set, at a value that it cannot write.
 */
MUST_USE bool csv_write_rows(const CsvStyle *style, const Column *const *columns, int count,
                             size_t rows, Buf *to, CsvUnwritable *bad);
