/* Rows of XML with no tree and no XPath, for the usual paths: rows such as /a/b, and columns such
 * as c, c/d, @e, c/@e, . and ../@e. The rows are those that XPath gives. */
#pragma once

#include "steps/common/extract.h"

typedef struct PlainRows PlainRows;

/* NULL unless every path is plain. The paths must be valid XPath. */
const PlainRows *plain_rows_new(Arena *arena, const char *rows, const TextList *columns,
                                bool missing_is_empty);
MUST_USE Status plain_rows_extract(const PlainRows *plain, const Document *document, Error *err);
