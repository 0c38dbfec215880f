/* What steps share that turn whole documents into rows by paths. The documents are files, or the
 * values of a column, whose row is then repeated before each of theirs. The step's configuration
 * starts with an ExtractConfig, and its state with an Extractor. */
#pragma once

#include "data/cast.h"
#include "io/xml.h"
#include "steps/common/column_spec.h"
#include "steps/common/file_feed.h"

typedef struct {
    ColumnSpec spec;
    const char *path;
    int trim;
    bool markup;
} ExtractColumn;

typedef struct {
    FileFeedConfig files;
    const char *column;
    LIST(ExtractColumn) columns;
    bool skip_empty;
} ExtractConfig;

/* For an OPTION_GROUP, first in the step's table. */
extern const Option extract_options[];

typedef struct Extraction Extraction;

typedef struct {
    const Step *step;
    Str text;
    bool is_file;   /* its bytes are as they were, if the format is binary */
    Arena *scratch; /* lasts for this document */
    Extraction *rows;
    ByteSource *rest; /* what follows the text of a long file, if the format is binary */
    void *local;      /* the worker's own state */
} Document;

typedef struct {
    FileFeed *feed;
    /* Adds a document's rows. ERR_ROW if it is a bad one. */
    Status (*extract)(const Document *document, Error *err);
    int source;
    const Cast **casts;
} Extractor;

/* Call it with `extract` set. A binary format reads long files itself: see `rest`. */
MUST_USE Status extract_bind(Step *step, bool is_binary, Error *err);

/* Starts a row of NULLs. `line` is 1 if it is not known. */
MUST_USE Status extract_add_row(const Document *document, int64_t line, Error *err);
/* Sets a column of that row. The text is copied. */
void extract_set(const Document *document, int column, Str text);

/* For a step that reads XML. */
XmlText extract_xml_text(const Document *document);

MUST_USE Status extract_push(Task *task, Batch *batch, Error *err);
MUST_USE Status extract_claim(Task *task, bool *claimed, Error *err);
Spread extract_spread(const Step *step);
#define EXTRACT_STEP                                                                               \
    .input = INPUT_OPTIONAL, .ordered = true, .push = extract_push, .claim = extract_claim,        \
    .produce = file_feed_step_produce, .spread = extract_spread
