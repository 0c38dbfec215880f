/* Reads .xls as Excel 97 and later save it. A sheet's cells may come in any order, so they are all
 * read, and sorted, when it is selected. */
#include "data/utf16.h"
#include "io/excel/biff.h"
#include "io/excel/compound.h"
#include "io/excel/workbook.h"

#include <stdlib.h>
#include <utf8proc.h>

typedef struct {
    int64_t row;
    int order;
    SheetCell cell;
} PlacedCell;

typedef struct {
    Str stream;
    LIST(size_t) starts; /* of the sheets */
    LIST(PlacedCell) cells;
    int next_cell;
} Xls;

/* Reads records. Past the end of one it goes on in a continuation, or else gives zeros. */
typedef struct {
    Str rest, data;
    int kind;
    bool overran;
} Records;

static bool
next_record(Records *in)
{
    size_t size = in->rest.len >= 4 ? little_get(in->rest.ptr + 2, 2) + 4 : SIZE_MAX;
    if (size > in->rest.len)
        return false;
    in->kind = (int)little_get(in->rest.ptr, 2);
    in->data = str_slice(in->rest, 4, size);
    in->rest = str_slice(in->rest, size, in->rest.len);
    return true;
}

static bool
continues(const Records *in)
{
    return in->rest.len >= 4 && little_get(in->rest.ptr, 2) == BIFF_CONTINUE;
}

static uint64_t
take(Records *in, int size)
{
    uint64_t value = 0;
    for (int i = 0; i < size && !in->overran; i++) {
        while (!in->data.len && !in->overran)
            in->overran = !continues(in) || !next_record(in);
        if (in->overran)
            break;
        value |= (uint64_t)(unsigned char)*in->data.ptr << (i % 8 * 8);
        in->data = str_slice(in->data, 1, in->data.len);
    }
    return value;
}

/* Each continuation says anew whether characters take one byte or two. */
static Str
take_text(Workbook *book, Records *in, int length_bytes)
{
    uint64_t length = take(in, length_bytes);
    uint64_t flags = length || in->data.len ? take(in, 1) : 0;
    uint64_t extra = flags & 8 ? take(in, 2) * 4 : 0;
    extra += flags & 4 ? take(in, 4) : 0;
    book->text.len = 0;
    for (int32_t high = 0; length && !in->overran; length--) {
        flags = in->data.len ? flags : take(in, 1);
        int32_t code = (int32_t)take(in, flags & 1 ? 2 : 1);
        if (utf16_is_high(code) && length > 1) {
            high = code;
            continue;
        }
        if (utf16_is_low(code) && high)
            code = utf16_join(high, code);
        high = 0;
        buf_add_code_point(&book->text, utf8proc_codepoint_valid(code) ? code : 0xfffd);
    }
    take(in, (int)MIN(extra, INT32_MAX));
    return arena_str(&book->arena, buf_str(&book->text));
}

static double
double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double
take_short_number(Records *in)
{
    uint64_t bits = take(in, 4);
    double value = bits & 2 ? (int32_t)(uint32_t)bits >> 2 : double_of((bits & ~3U) << 32);
    return bits & 1 ? value / 100 : value;
}

static SheetCell
bool_or_error(int column, uint64_t value, bool is_error)
{
    if (!is_error)
        return (SheetCell){SHEET_BOOL, column, value != 0};
    static const char *const names[] = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!",
                                        "#NAME?", "#NUM!",   "#N/A"};
    return (SheetCell){SHEET_ERROR, column, .text = str_of(names[MIN(value / 7, 6)])};
}

static void
read_formula(Workbook *book, Records *in, int column, int64_t style)
{
    uint64_t bits = take(in, 8), kind = bits & 0xff;
    if (bits >> 48 != 0xffff) {
        workbook_add_number(book, column, double_of(bits), style);
    } else if (kind == 1 || kind == 2) {
        workbook_add_cell(book, bool_or_error(column, bits >> 16 & 0xff, kind == 2));
    } else if (kind == 0) {
        for (int i = 0; i < 2 && in->kind != BIFF_FORMULA_TEXT && next_record(in);)
            i += in->kind != BIFF_CONTINUE;
        in->overran |= in->kind != BIFF_FORMULA_TEXT;
        workbook_add_cell(book, (SheetCell){SHEET_TEXT, column, .text = take_text(book, in, 2)});
    }
}

/* Adds the cells of a record, if it has any, and gives their row. */
static int64_t
read_cells(Workbook *book, Records *in)
{
    if (in->data.len < 8)
        return 0;
    int64_t row = (int64_t)take(in, 2) + 1;
    int column = (int)take(in, 2) % SHEET_MOST_COLUMNS;
    int64_t style = (int64_t)take(in, 2);
    if (in->kind == BIFF_NUMBER) {
        workbook_add_number(book, column, double_of(take(in, 8)), style);
    } else if (in->kind == BIFF_SHORT_NUMBER || in->kind == BIFF_SHORT_NUMBERS) {
        workbook_add_number(book, column, take_short_number(in), style);
        while (in->data.len >= 6 && ++column < SHEET_MOST_COLUMNS) {
            style = (int64_t)take(in, 2);
            workbook_add_number(book, column, take_short_number(in), style);
        }
    } else if (in->kind == BIFF_SHARED_LABEL) {
        uint64_t index = take(in, 4);
        in->overran |= index >= (uint64_t)book->strings.count;
        if (!in->overran)
            workbook_add_cell(book, (SheetCell){SHEET_TEXT, column, 0, book->strings.items[index]});
    } else if (in->kind == BIFF_LABEL || in->kind == BIFF_RICH_LABEL) {
        workbook_add_cell(book, (SheetCell){SHEET_TEXT, column, .text = take_text(book, in, 2)});
    } else if (in->kind == BIFF_BOOL_OR_ERROR) {
        uint64_t both = take(in, 2);
        workbook_add_cell(book, bool_or_error(column, both & 0xff, both >> 8));
    } else if (in->kind == BIFF_FORMULA) {
        read_formula(book, in, column, style);
    }
    return row;
}

static int
compare_cells(const void *left, const void *right)
{
    const PlacedCell *a = left, *b = right;
    return a->row != b->row ? (int)(a->row - b->row) : a->order - b->order;
}

static Status
select_sheet(Workbook *book, int sheet, Error *err)
{
    Xls *xls = book->reader;
    Records in = {str_slice(xls->stream, xls->starts.items[sheet], xls->stream.len)};
    memset(&xls->cells, 0, sizeof xls->cells);
    xls->next_cell = 0;
    int depth = 0; /* charts nest */
    do {
        if (!next_record(&in) || in.overran)
            return workbook_damaged(book, "a sheet cannot be read", err);
        depth += (in.kind == BIFF_BOF) - (in.kind == BIFF_EOF);
        book->cells.len = 0;
        int64_t row = depth == 1 ? read_cells(book, &in) : 0;
        for (size_t at = 0; at < book->cells.len; at += sizeof(SheetCell)) {
            PlacedCell placed = {row, xls->cells.count};
            memcpy(&placed.cell, book->cells.data + at, sizeof placed.cell);
            *LIST_ADD(&book->arena, &xls->cells) = placed;
        }
    } while (depth > 0);
    if (xls->cells.count)
        qsort(xls->cells.items, (size_t)xls->cells.count, sizeof(PlacedCell), compare_cells);
    return OK;
}

static Status
next_row(Workbook *book, Arena *arena, int64_t *number, Error *err)
{
    Xls *xls = book->reader;
    for (; xls->next_cell < xls->cells.count; xls->next_cell++) {
        PlacedCell placed = xls->cells.items[xls->next_cell];
        if (*number && placed.row != *number)
            break;
        *number = placed.row;
        placed.cell.text = arena_str(arena, placed.cell.text);
        workbook_add_cell(book, placed.cell);
    }
    return OK;
}

static Status
refuse_encrypted(const Workbook *book, Error *err)
{
    return error_set(err, ERR_RUN, "%s is encrypted; save it without a password", book->name);
}

static Status
read_globals(Workbook *book, Records *in, Error *err)
{
    Arena *arena = &book->arena;
    Xls *xls = book->reader;
    LIST(Str) codes = {0};
    while (!in->overran && next_record(in) && in->kind != BIFF_EOF) {
        if (in->kind == BIFF_ENCRYPTED)
            return refuse_encrypted(book, err);
        if (in->kind == BIFF_DATE_MODE) {
            book->from_1904 = take(in, 2);
        } else if (in->kind == BIFF_FORMAT) {
            int format = (int)take(in, 2);
            while (codes.count <= format)
                *LIST_ADD(arena, &codes) = (Str){0};
            codes.items[format] = take_text(book, in, 2);
        } else if (in->kind == BIFF_STYLE) {
            int format = (int)(take(in, 4) >> 16);
            workbook_add_style(book, format, format < codes.count ? codes.items[format] : STR(""));
        } else if (in->kind == BIFF_SHEET) {
            size_t start = take(in, 4);
            if (take(in, 2) >> 8)
                continue; /* a chart, or macros */
            *LIST_ADD(arena, &xls->starts) = MIN(start, xls->stream.len);
            *LIST_ADD(arena, &book->sheets) = arena_text(arena, take_text(book, in, 1));
        } else if (in->kind == BIFF_STRINGS) {
            for (uint64_t left = take(in, 8) >> 32;
                 left && !in->overran && (in->data.len || continues(in)); left--)
                *LIST_ADD(arena, &book->strings) = take_text(book, in, 2);
        }
    }
    bool is_good = !in->overran && in->kind == BIFF_EOF && book->sheets.count;
    return is_good ? OK : workbook_damaged(book, "its list of sheets cannot be read", err);
}

Status
xls_open(Workbook *book, Error *err)
{
    Xls *xls = book->reader = NEW(&book->arena, Xls);
    book->select = select_sheet;
    book->next = next_row;
    Str secret = {0};
    if (!compound_read(&book->arena, book->bytes, "Workbook", &xls->stream) ||
        !compound_read(&book->arena, book->bytes, "EncryptionInfo", &secret))
        return workbook_damaged(book, "its sectors do not add up", err);
    if (secret.ptr)
        return refuse_encrypted(book, err);
    Records in = {xls->stream};
    if (!next_record(&in) || in.kind != BIFF_BOF || take(&in, 2) != BIFF_VERSION)
        return error_set(err, ERR_RUN,
                         "%s is not a workbook of Excel 97 or later; save it as .xlsx", book->name);
    return read_globals(book, &in, err);
}
