/* Reads the values of a workbook (.xlsx, .xls or .ods, told by content), a row at a time. A formula
 * gives the value that was saved with it. For one thread at a time. */
#pragma once

#include "base/buf.h"

typedef enum {
    SHEET_EMPTY,
    SHEET_TEXT,
    SHEET_NUMBER,
    SHEET_BOOL,  /* `number` is 0 or 1 */
    SHEET_DATE,  /* `number` is a wall-clock time, in whole milliseconds since 1970 */
    SHEET_ERROR, /* `text` is such as #N/A */
    SHEET_KIND_COUNT
} SheetKind;

typedef struct {
    SheetKind kind;
    int column; /* from 0 */
    double number;
    Str text;   /* valid UTF-8 */
    int digits; /* of a number whose format is such as 00000: the fewest that it shows */
} SheetCell;

typedef struct {
    int64_t number;         /* from 1; 0 after the last row */
    const SheetCell *cells; /* those that are not empty */
    int count;
} SheetRow;

enum { SHEET_MOST_ROWS = 1 << 20, SHEET_MOST_COLUMNS = 1 << 14 };
/* A time with no date lies on this day, 1899-12-31. */
enum { SHEET_DAY_ZERO = -25568, SHEET_DAY_MS = 86400000 };

typedef struct {
    bool is_date;
    int digits;
} SheetStyle;

typedef struct Workbook Workbook;
struct Workbook {
    const char *name;
    TextList sheets;

    /* The rest is for the readers of the formats. */
    Str bytes;
    Arena arena;
    bool from_1904;
    LIST(Str) strings;
    LIST(SheetStyle) styles;
    Buf cells, text; /* of the row, and of the cell, that is being read */
    void *reader;
    Status (*select)(Workbook *book, int sheet, Error *err);
    /* Adds a row's cells. It leaves `*number` 0 at the end. */
    Status (*next)(Workbook *book, Arena *arena, int64_t *number, Error *err);
};

/* Borrows `bytes` and `name`. Close it even if this fails; closing a zeroed one is fine. */
MUST_USE Status workbook_open(Workbook *book, Str bytes, const char *name, Error *err);
MUST_USE Status workbook_select(Workbook *book, int sheet, Error *err);
/* The selected sheet's next row that holds anything, all of it in `arena`. */
MUST_USE Status workbook_next(Workbook *book, Arena *arena, SheetRow *row, Error *err);
void workbook_close(Workbook *book);

/* Reads a place such as B7, both parts from 0. `*row` is -1 if there are only letters. */
bool sheet_place_parse(Str text, int *column, int64_t *row);
/* Writes a column's letters, at most three, and returns their end. */
char *sheet_column_print(char *to, int column);

/* ---- For the readers ---- */

MUST_USE Status xlsx_open(Workbook *book, Error *err);
MUST_USE Status xls_open(Workbook *book, Error *err);
MUST_USE Status ods_open(Workbook *book, Error *err);

MUST_USE Status workbook_damaged(const Workbook *book, const char *cause, Error *err);
void workbook_add_cell(Workbook *book, SheetCell cell);
/* Adds a number, which is a date if its style says so. */
void workbook_add_number(Workbook *book, int column, double number, int64_t style);
/* Notes the next style, given its format's number and, unless that is built in, its code. */
void workbook_add_style(Workbook *book, int64_t format, Str code);
/* Adds an ISO 8601 date or time. False if it is neither. */
MUST_USE bool workbook_add_iso_date(Workbook *book, Arena *arena, int column, Str text);
