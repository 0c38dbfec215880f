/* The parts of read_csv: read_csv.c has the options and makes rows, reader_file.c matches each
 * file's fields to the columns, reader_columns.c settles the columns from a sample,
 * reader_spelling.c finds how numbers and dates are spelt, reader_lines.c chooses among lines, and
 * reader_values.c tidies fields before they are converted. */
#pragma once

#include "data/cast.h"
#include "data/infer.h"
#include "io/csv_sniff.h"
#include "steps/common/cell.h"
#include "steps/common/column_spec.h"
#include "steps/common/file_feed.h"
#include "steps/csv/csv_options.h"

enum { HEADER_AUTO, HEADER_YES, HEADER_TRUE, HEADER_NO, HEADER_FALSE };
enum { MATCH_NAME, MATCH_POSITION, MATCH_NAME_FIRST };
enum { AFTER_QUOTE_ERROR, AFTER_QUOTE_STRIP, AFTER_QUOTE_SPLIT };
enum { BLANK_LINES_AUTO, BLANK_LINES_SKIP_EMPTY, BLANK_LINES_KEEP };
enum { TOTALS_AUTO, TOTALS_SKIP, TOTALS_KEEP };
enum { BAD_VALUES_REJECT, BAD_VALUES_NULL, BAD_VALUES_SKIP };

typedef struct {
    ColumnSpec spec;
    const char *null_if, *fallback;
    int64_t start, width;
    int trim;
} DeclaredColumn;

typedef struct {
    const char *text;
    int64_t at;
    bool keep, stop;
} LineFilter;

typedef struct {
    FileFeedConfig files;
    LIST(DeclaredColumn) columns;
    LIST(LineFilter) filters;
    const char *bad_count_column, *bad_names_column, *bad_text_column;
    int64_t header_lines, footer_lines;
    int after_quote, blank_lines, bad_values, totals;
    bool fixed_width, byte_widths, blank_is_empty, escape_marks_only, lazy;
    CsvMarks marks;
    Format format;
    const char *comment;
    TextList null_text;
    int64_t skip_lines;
    int header, match;
    bool only_declared, infer, sniff, trim, escape_unquoted, quoted_null;
    bool allow_missing, allow_extra, keep_empty_rows, skip_blank_lines;
} ReadCsvConfig;

/* How a column's text becomes its values. */
typedef struct {
    const Cast *cast;   /* NULL for text */
    bool doubts_points; /* nothing has shown whether 1.000 is one or a thousand */
} Spelling;

typedef struct {
    const DeclaredColumn *declared; /* NULL if it is not declared */
    const char *name;
    CsvNulls nulls;
    Spelling spelling;
    Field field;
    Format declared_format;
    bool spelling_guessed;
    bool by_file; /* the sampled files spell it in different ways */
} ReaderColumn;

#define NO_FIELD UINT32_MAX

/* Where one file has each column. */
typedef struct {
    const uint32_t *fields; /* for each column; NO_FIELD if the file lacks it */
    uint32_t width;         /* the fields that a row must have */
    uint32_t full_width;    /* and may have, if those past `width` are empty */
    CsvDialect dialect;
    const Spelling *spellings; /* for each column; NULL if the file has the usual ones */
} FileShape;

typedef struct {
    FileFeed *feed;
    Step *step;
    const ReadCsvConfig *config;
    CsvLayout layout;
    LIST(ReaderColumn) columns;
    bool by_name, settled;
    bool minds_totals; /* rows of totals are skipped, or else bad */
    TextList notes;    /* from bind, for the summary */
    atomic_bool met_empty_row, met_bad_value;
} CsvReader;

/* Finds the layout, the columns and their types, and adds them to `schema`. */
MUST_USE Status reader_settle(CsvReader *reader, Schema *schema, Error *err);

/* A FileFormat's `begin`; the header that it gives is a FileShape. */
MUST_USE Status reader_begin_file(const Step *step, Arena *arena, const FileHead *head,
                                  size_t *used_bytes, const void **header, Error *err);

/* Whether the row is a word such as Total, followed by nothing but numbers. */
bool reader_is_totals_row(const CsvTable *table, const CsvRecord *record);

/* Takes blank lines and empty rows out of the table, and gives the number of the latter. Rows of
 * the wrong width are noted in `errors`, numbered from `first_row`. */
int64_t reader_check_rows(const CsvReader *reader, const FileShape *shape, CsvTable *table,
                          size_t first_row, RowErrors *errors);

/* ---- reader_spelling.c ---- */

typedef struct {
    CsvTable table;
    const FileShape *shape;
} SampledFile;

typedef LIST(SampledFile) SampledFiles;

/* The whole records of `text`, which follows a file's header, less the lines that are left out. */
SampledFile reader_sample_file(const CsvReader *reader, Arena *scratch, const FileShape *shape,
                               Str text, bool whole);
/* Empties the records that are no rows, or bad ones: they say nothing about the types. */
void reader_keep_good_rows(const CsvReader *reader, Arena *scratch, SampledFile *file);
const Column *reader_sampled_values(Arena *scratch, const SampledFile *file, int index,
                                    const CsvNulls *nulls);
/* The column's type and spelling; it sets the column's `by_file`. With a `wanted` type, a doubt or
 * a type of its family is found if the values that are plainly something else allow it. */
Inferred reader_infer(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index,
                      const Type *wanted);
/* Whether, after values that gave this, 1.000 could still be a thousand. */
bool reader_doubts_points(const Inferred *inferred, const Field *field, const CsvDialect *dialect);
/* Whether reader_spell_file has anything to find in a file of that shape. */
bool reader_needs_spelling(const CsvReader *reader, const FileShape *shape);
/* Gives the shape its own spellings, in `arena`, from the text after its file's header. */
MUST_USE Status reader_spell_file(const CsvReader *reader, Arena *arena, Arena *scratch,
                                  const FileHead *rest, FileShape *shape, Error *err);
/* Converts a column of a block's rows, each table's in the spelling of its file. */
const Column *reader_convert(const CsvReader *reader, int index, FileBlock block,
                             const CsvTable *tables, const CsvTarget *texts);

/* ---- reader_lines.c ---- */

typedef struct {
    CsvState csv;
    bool stopped; /* a filter with `stop` has matched in this file */
} SplitState;

/* A FileFormat's `split`. It leaves the footer to the last chunk. */
size_t reader_split(const Step *step, const void *header, void *state, Str text, size_t seen_bytes);
/* The size of `header_lines` and what is before them, or FILE_NEEDS_MORE. */
size_t reader_header_lines_bytes(const CsvReader *reader, const CsvDialect *dialect, Arena *scratch,
                                 const FileHead *head);
/* Takes out the empty, filtered and footer lines that the options ask for. */
void reader_choose_lines(const CsvReader *reader, const FileChunk *chunk, CsvTable *table);
/* Ends each field at its closing quote, and takes the next byte for a delimiter. */
void reader_split_at_quotes(Arena *arena, CsvTable *table);

/* ---- reader_values.c ---- */

void reader_fill_fixed(const CsvReader *reader, const CsvTable *table, const ReaderColumn *column,
                       const CsvTarget *target);
/* Applies a column's `null_if`, `default` and `trim`, and `blank_is_empty`. */
void reader_tidy(const CsvReader *reader, const ReaderColumn *column, const CsvTarget *target);
/* Adds the columns about bad values to the step's output. */
void reader_add_bad_columns(const CsvReader *reader);
/* Fills those from `slot` on, and empties `errors`. Gives 1 for each row that had any. */
const uint8_t *reader_take_bad_values(CsvReader *reader, Batch *batch, int slot, RowErrors *errors);
