/* What the readers of the workbook formats share: rows, dates and places. */
#include "io/excel/workbook.h"

#include "data/reading.h"

#include <math.h>

Status
workbook_damaged(const Workbook *book, const char *cause, Error *err)
{
    return error_set(err, ERR_RUN, "%s is damaged or cut short: %s", book->name, cause);
}

Status
workbook_open(Workbook *book, Str bytes, const char *name, Error *err)
{
    *book = (Workbook){.name = name, .bytes = bytes};
    if (str_starts_with(bytes, STR("\xd0\xcf\x11\xe0")))
        return xls_open(book, err);
    if (!str_starts_with(bytes, STR("PK")))
        return error_set(err, ERR_RUN,
                         "%s is not a workbook: it starts with '%s'. If it is text, say `format: "
                         "csv`",
                         name, SHOW(str_slice(bytes, 0, MIN(bytes.len, 20))));
    return xlsx_open(book, err);
}

Status
workbook_select(Workbook *book, int sheet, Error *err)
{
    return book->select(book, sheet, err);
}

Status
workbook_next(Workbook *book, Arena *arena, SheetRow *row, Error *err)
{
    do {
        *row = (SheetRow){0};
        book->cells.len = 0;
        TRY(book->next(book, arena, &row->number, err));
    } while (row->number && !book->cells.len);
    if (row->number) {
        row->cells = memcpy(arena_alloc(arena, book->cells.len), book->cells.data, book->cells.len);
        row->count = (int)(book->cells.len / sizeof(SheetCell));
    }
    return OK;
}

void
workbook_close(Workbook *book)
{
    buf_free(&book->cells);
    buf_free(&book->text);
    arena_free(&book->arena);
    *book = (Workbook){0};
}

void
workbook_add_cell(Workbook *book, SheetCell cell)
{
    if (cell.kind != SHEET_TEXT || cell.text.len)
        buf_add(&book->cells, &cell, sizeof cell);
}

void
workbook_add_number(Workbook *book, int column, double number, int64_t style)
{
    SheetStyle shown =
        style >= 0 && style < book->styles.count ? book->styles.items[style] : (SheetStyle){0};
    SheetCell cell = {SHEET_NUMBER, column, number, .digits = shown.digits};
    if (shown.is_date && number >= 0) {
        /* The 1900 system counts a 29 February 1900, which never was. */
        int first_day = book->from_1904 && number >= 1 ? -24107 : SHEET_DAY_ZERO - (number >= 61);
        if (number + first_day < LAST_DAY + 1) {
            cell.kind = SHEET_DATE;
            cell.number = round(number * SHEET_DAY_MS) + (double)first_day * SHEET_DAY_MS;
        }
    }
    workbook_add_cell(book, cell);
}

/* A duration, such as [h]:mm, is not one. */
static bool
code_is_date(Str code)
{
    for (size_t at = 0; at < code.len; at++) {
        char c = char_lower(code.ptr[at]);
        if (c == '[' && at + 2 < code.len && strchr("hms", char_lower(code.ptr[at + 1])) &&
            (code.ptr[at + 2] == ']' || code.ptr[at + 2] == code.ptr[at + 1]))
            return false;
        if (c == '"' || c == '[') {
            for (at++; at < code.len && code.ptr[at] != (c == '"' ? '"' : ']');)
                at++;
        } else if (c == '\\' || c == '_' || c == '*') {
            at++;
        } else if (c && strchr("ymdhs", c)) {
            return true;
        }
    }
    return false;
}

enum { MOST_PADDING = 30 };

void
workbook_add_style(Workbook *book, int64_t format, Str code)
{
    bool is_date = (format >= 14 && format <= 22) || (format >= 27 && format <= 36) ||
                   format == 45 || format == 47 || (format >= 50 && format <= 58);
    size_t zeros = 0;
    while (zeros < code.len && code.ptr[zeros] == '0')
        zeros++;
    *LIST_ADD(&book->arena, &book->styles) =
        (SheetStyle){code.len ? code_is_date(code) : is_date,
                     zeros == code.len && zeros <= MOST_PADDING ? (int)zeros : 0};
}

bool
workbook_add_iso_date(Workbook *book, Arena *arena, int column, Str text)
{
    if (text.len > 2 && text.ptr[2] == ':')
        text = str_of(arena_printf(arena, "1899-12-31 %.*s", STR_ARG(text)));
    text.len -= str_ends_with(text, STR("Z"));
    Reading time;
    if (reading_parse(text, ORDER_UNKNOWN, false, zone_utc(), &time) || !time.has_date ||
        !seconds_in_range(time.local.seconds - time.offset))
        return false;
    double millis =
        (double)(time.local.seconds - time.offset) * 1000 + round((double)time.local.nanos / 1e6);
    workbook_add_cell(book, (SheetCell){SHEET_DATE, column, millis});
    return true;
}

bool
sheet_place_parse(Str text, int *column, int64_t *row)
{
    size_t at = 0;
    *column = 0;
    *row = 0;
    for (; at < text.len && at < 3 && char_is_alpha(text.ptr[at]); at++)
        *column = *column * 26 + char_lower(text.ptr[at]) - 'a' + 1;
    for (; at < text.len && at < 12 && char_is_digit(text.ptr[at]); at++)
        *row = *row * 10 + text.ptr[at] - '0';
    --*column;
    --*row;
    return at == text.len && *column >= 0 && *column < SHEET_MOST_COLUMNS;
}

char *
sheet_column_print(char *to, int column)
{
    if (column >= 26)
        to = sheet_column_print(to, column / 26 - 1);
    *to = (char)('A' + column % 26);
    return to + 1;
}
