/* Staged files as a source of rows.
 *
 * A scan is a nest (flatten/nest.h) whose roots are the parts of a record, so the FLATTENs, paths
 * and casts of a query are computed as the files are read. Threads of its own cut the files into
 * blocks (blocks.c) and turn those into rows (records.c); a table function hands the rows to DuckDB
 * in order (scan.c). */
#pragma once

#include "data/digits.h"
#include "data/number.h"
#include "front/snowflake/flatten/nest.h"
#include "front/snowflake/stage/stage.h"
#include "io/csv_scan.h"
#include "io/input.h"
#include "io/json_split.h"

/* The roots. */
typedef enum {
    SCAN_FILENAME,
    SCAN_ROW_NUMBER,
    SCAN_CONTENT_KEY,
    SCAN_LAST_MODIFIED,
    SCAN_START_TIME,
    SCAN_FILE_INDEX,
    SCAN_LINE,
    SCAN_RECORD,   /* its text */
    SCAN_PROBLEM,  /* why the record is broken */
    SCAN_HOPELESS, /* and whether the rest of its file is lost with it */
    SCAN_FIELDS    /* $1, $2... */
} ScanRoot;

typedef struct {
    SfLocation location;
    SfFileFormat format;
    SfStagedFiles files;
    bool fetched;
    bool tolerant;       /* a broken record is a row with a problem, and not an error */
    bool as_objects;     /* a CSV record is $1, an object with the header's names, or c1, c2... */
    int expected_fields; /* of a CSV record; 0 for any number */
    /* Filled while it runs: the records of each file, and the names of its columns. */
    int64_t *record_counts;
    TextList *headers;
    /* Set when it is bound. */
    SfSession *session;
    SfNest *nest;
} SfScan;

/* source.c: makes the scan a relation, with $1 to $field_count and the METADATA$ columns. */
void sf_scan_bind(SfBinder *b, SfScan *scan, int field_count, SfRelation *relation);
SfTerm sf_scan_term(SfBinder *b, const SfScan *scan, int root, SfKind kind);
/* scan.c: its nest's `emit`. */
const char *sf_scan_emit(SfBinder *b, SfNest *nest, const NestPlan *plan, const char *users);

/* ---- blocks.c ---- */

/* Whole records of one file: text, or rows of a Parquet file. */
typedef struct {
    int file;
    Buf text;
    int64_t line;
    JsonCut cut;
    bool json_lines, last;
    Arena arena;
    Batch *batch;
} ScanBlock;

typedef struct ScanReader ScanReader;

CsvDialect sf_csv_dialect(const SfFileFormat *format);
/* `names` is where the file's header goes. */
ScanReader *scan_reader_new(const SfScan *scan, int file, Arena *names);
/* Fills the block, whose buffers are used again. There is always one that is `last`. */
MUST_USE Status scan_reader_next(ScanReader *reader, ScanBlock *block, Error *err);
/* NULL is fine. */
void scan_reader_free(ScanReader *reader);

/* ---- records.c ---- */

/* The rows of one block. Row numbers count from its start. */
typedef struct {
    Arena arena;
    Column **columns;
    size_t count, capacity;
    int64_t records;
} ScanRows;

typedef struct ScanParser ScanParser;

ScanParser *scan_parser_new(const SfScan *scan, const NestPlan *plan);
MUST_USE Status scan_parse(ScanParser *parser, ScanBlock *block, ScanRows *rows, Error *err);
void scan_parser_free(ScanParser *parser);

/* ---- shredded.c: JSON straight to columns, where no VARIANT is needed ---- */

/* These convert one value into a column that has NULL flags, all clear. False if they cannot. */
bool scan_put_variant(Arena *arena, Variant variant, const SfTarget *to, Column *column,
                      size_t row);

/* The text is padded. */
static inline bool
scan_put_integer(Str text, const SfTarget *to, Column *column, size_t row)
{
    return column->type.kind == TYPE_INT && !to->format && text.len <= (size_t)to->type.size &&
           (digits_read(text.ptr, text.len, (uint64_t *)&column->ints[row]) ||
            int_parse(text, &column->ints[row]));
}

typedef struct ScanShredder ScanShredder;

/* NULL if the plan needs more than the shredder gives. */
ScanShredder *scan_shredder_new(const SfScan *scan, const NestPlan *plan);
/* NULL is fine. */
void scan_shredder_free(ScanShredder *shredder);
void scan_shredder_reset(ScanShredder *shredder);
/* Takes the value at the start of `text`, and gives its length. 0 if it is not plain JSON. */
size_t scan_shredder_add(ScanShredder *shredder, Str text);
/* `roots` has SCAN_FIELDS for each value taken. False if the block needs the general route. */
bool scan_shredder_rows(ScanShredder *shredder, const Variant *roots, ScanRows *rows);
