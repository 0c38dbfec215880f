/* What stands before the rows of a CSV file: lines to skip, a title, the header and its names. */
#pragma once

#include "io/csv_field.h"

/* Column names, found whatever their letter case and the spaces around them. */
typedef struct CsvNameSlot CsvNameSlot;
typedef struct {
    TextList list;
    CsvNameSlot *slots;
    size_t slot_count;
} CsvNames;

/* An empty name becomes column_N, after its position, and a repeated one name_1, name_2... */
CsvNames csv_names_new(Arena *arena, const Str *names, int count);
/* The name's position, or -1. */
int csv_names_find(const CsvNames *names, const char *name);
/* How many of `names` are among `others`. */
int csv_names_shared(const CsvNames *names, const CsvNames *others);

/* How the files of one input are laid out. */
typedef struct {
    CsvDialect dialect;
    int64_t skip_lines;
    bool has_header;
    bool header_in_doubt;    /* nothing sets the first row apart from the others */
    bool guess;              /* a `sep=;` line and a title above the header are passed over */
    bool trailing_delimiter; /* rows end with one, though the header does not */
    CsvNames names;          /* the first file's; with no header, column_1, column_2... */
} CsvLayout;

typedef struct {
    size_t size_bytes; /* up to the first row; SIZE_MAX if more text is needed to tell */
    bool found;        /* false for a file with no header, or nothing in it */
    bool unterminated; /* the header has a quote that never closes */
    int64_t line;      /* of the header, from 1 */
    int title_lines;
    CsvNames names;
    int width;     /* the header's fields: its names, then any empty ones at its end */
    bool is_usual; /* with `guess`: it has the layout's names, no spaces that the layout would keep,
                      and the first row's width */
} CsvHeader;

/* Reads the start of a file, which is `whole` or may end in the middle of a record. The result
 * does not depend on how much text it is given. */
CsvHeader csv_read_header(Arena *arena, const CsvLayout *layout, Str text, bool whole);

/* False for a field that is blank, or just a pair of quotes. */
bool csv_cell_is_filled(const CsvTable *table, const CsvRecord *record, size_t index);

/* Whether it is a word such as Total, in quotes or not. */
bool csv_is_totals_label(Str cell);

/* ---- Shared with the sniffer ---- */

enum { CSV_MAX_TITLE_LINES = 30 };

/* The size of the skipped lines and the `sep=` line, whose separator goes to `*separator`; or
 * SIZE_MAX if more text is needed. */
size_t csv_preamble_bytes(const CsvLayout *layout, Str text, bool whole, Str *separator);
/* Scans the whole records at the start of `text`, and leaves out the empty ones. */
CsvTable csv_scan_start(Arena *arena, const CsvDialect *dialect, Str text, bool whole);
/* A field's value without the spaces around it. */
Str csv_cell(Arena *arena, const CsvTable *table, const CsvRecord *record, size_t index);
/* Whether it has so few of `width` cells filled that it may be a title. */
bool csv_record_is_sparse(const CsvTable *table, const CsvRecord *record, size_t width);
/* Its cells as names, without the empty ones at its end. */
CsvNames csv_record_names(Arena *arena, const CsvTable *table, const CsvRecord *record);
