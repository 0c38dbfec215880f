/* The parts of read_excel: sheet_walk.c goes through files, sheets and rows, sheet_columns.c
 * settles the columns from a sample, and read_excel.c makes batches. */
#pragma once

#include "io/csv_header.h"
#include "io/excel/workbook.h"
#include "steps/common/cell.h"
#include "steps/common/file_feed.h"

enum { EXCEL_HEADER_AUTO, EXCEL_HEADER_NO = 3 };
enum { EXCEL_TOTALS_AUTO, EXCEL_TOTALS_SKIP, EXCEL_TOTALS_KEEP };

typedef struct {
    const char *name, *start;
    bool optional;
} SheetChoice;

typedef struct {
    ColumnSpec spec;
    int trim;
} ExcelColumnSpec;

typedef struct {
    FileFeedConfig files;
    LIST(SheetChoice) sheets;
    LIST(ExcelColumnSpec) columns;
    TextList null_text;
    const char *start, *sheet_column;
    int64_t sample_rows;
    int header, by_position, totals;
    bool only_declared, infer, keep_empty_rows, stop_at_empty_row, null_errors;
} ReadExcelConfig;

/* The rows below the header of each chosen sheet. Close it with sheet_walk_close. */
typedef struct {
    Step *step;
    FileList files;
    int next_file, next_choice, next_sheet;
    Buf bytes;
    Workbook book;

    /* The current sheet. */
    bool in_sheet;
    const char *sheet, *place; /* the second names the file too */
    Arena arena;
    LIST(SheetRow) ahead;
    int taken, first_column;
    int64_t next_number;
    CsvNames names; /* of its columns; none if it has no header */
    TextList notes; /* in the step's arena */
} SheetWalk;

/* Leaves `in_sheet` false after the last. */
MUST_USE Status sheet_walk_next_sheet(SheetWalk *walk, Error *err);
/* The row's number is 0 at the sheet's end. It lasts as long as `arena`. */
MUST_USE Status sheet_walk_next_row(SheetWalk *walk, Arena *arena, SheetRow *row, Error *err);
void sheet_walk_close(SheetWalk *walk);

/* A cell in our plain spelling; numbers have the 15 digits that Excel shows. */
Str sheet_cell_text(Arena *arena, const SheetCell *cell);
bool sheet_cell_is_null(const ReadExcelConfig *config, const SheetCell *cell);
/* The same text, with the leading zeros that the cell's format shows. */
Str sheet_cell_padded(Arena *arena, const SheetCell *cell);
/* Whether the row is a word such as Total, followed by nothing but numbers. */
bool sheet_row_is_totals(const SheetRow *row);

/* How cells of one kind become a column's values. */
typedef struct {
    TypeKind from;
    const Cast *cast;
    /* For numbers that spell a date, such as 1022024 for ddMMyyyy: how many digits the mask has. */
    int digits;
} CellRoute;

typedef struct {
    Field field;
    Trim trim;
    Format declared_format;
    bool inferred;
    CellRoute routes[SHEET_KIND_COUNT];
} ExcelColumn;

typedef LIST(ExcelColumn) ExcelColumns;

/* What the sample showed, besides the columns. */
typedef struct {
    bool minds_totals; /* rows of totals are skipped, or else bad */
    TextList notes;
} SheetFindings;

MUST_USE Status sheet_columns_settle(Step *step, FileFeed *feed, ExcelColumns *columns,
                                     SheetFindings *findings, Error *err);
/* The cast for the text cells at `position` of the walk's new sheet, whose first rows may show
 * another spelling than the first sheet's. */
MUST_USE Status sheet_text_cast(const SheetWalk *walk, const ExcelColumn *column, int position,
                                const Cast **cast, Error *err);
