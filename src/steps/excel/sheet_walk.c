/* Goes through the chosen sheets of each file, and finds where each one's table starts. */
#include "steps/excel/reader.h"

#include "base/limits.h"
#include "data/calendar.h"
#include "data/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static char *
print_number(char *to, double number)
{
    if (number == trunc(number) && fabs(number) < 9e15)
        return int_print(to, (int64_t)number);
    char digits[NUMBER_TEXT_BYTES];
    if (isfinite(number) && double_shortest(number).digits >= 1000000000000000) {
        (void)snprintf(digits, sizeof digits, "%.14e", number);
        double shown = 0;
        number = double_parse(str_of(digits), &shown) ? shown : number;
    }
    return double_print(to, number);
}

Str
sheet_cell_text(Arena *arena, const SheetCell *cell)
{
    if (cell->kind == SHEET_TEXT || cell->kind == SHEET_ERROR)
        return cell->text;
    if (cell->kind == SHEET_BOOL)
        return arena_str(arena, cell->number != 0 ? STR("true") : STR("false"));
    char *start = arena_text_begin(arena, VALUE_TEXT_BYTES);
    if (cell->kind == SHEET_NUMBER)
        return arena_text_end(arena, (size_t)(print_number(start, cell->number) - start));
    int64_t millis = (int64_t)cell->number, day = floor_div(millis, SHEET_DAY_MS);
    int64_t time = floor_mod(millis, SHEET_DAY_MS);
    char *end = day == SHEET_DAY_ZERO ? time_print(start, time * 1000000)
                : time                ? timestamp_print(start, moment_from_units(millis, 1000))
                                      : date_print(start, day);
    return arena_text_end(arena, (size_t)(end - start));
}

Str
sheet_cell_padded(Arena *arena, const SheetCell *cell)
{
    Str text = sheet_cell_text(arena, cell);
    int zeros = cell->digits - (int)text.len;
    if (zeros <= 0 || cell->number < 0 || cell->number != trunc(cell->number))
        return text;
    return str_of(arena_printf(arena, "%0*d%.*s", zeros, 0, STR_ARG(text)));
}

bool
sheet_row_is_totals(const SheetRow *row)
{
    for (int i = 1; i < row->count; i++)
        if (row->cells[i].kind != SHEET_NUMBER)
            return false;
    return row->count > 1 && csv_is_totals_label(row->cells->text);
}

bool
sheet_cell_is_null(const ReadExcelConfig *config, const SheetCell *cell)
{
    for (int i = 0; cell->text.len && i < config->null_text.count; i++)
        if (str_equal(cell->text, str_of(config->null_text.items[i])))
            return true;
    return cell->kind == SHEET_ERROR && config->null_errors;
}

static void
note(SheetWalk *walk, const char *text)
{
    Arena *arena = walk->step->arena;
    if (walk->next_file == 1)
        *LIST_ADD(arena, &walk->notes) = arena_printf(arena, "%s: %s", walk->place, text);
}

/* Whether a row is set apart from the one below it, as a header is. */
static bool
looks_like_header(const SheetRow *row, const SheetRow *below)
{
    int texts = 0;
    bool differs = !below || below->count != row->count;
    for (int i = 0; i < row->count; i++) {
        texts += row->cells[i].kind == SHEET_TEXT;
        differs = differs || below->cells[i].kind != row->cells[i].kind;
    }
    return texts == row->count || (texts && differs);
}

/* Passes over a title: rows at the top with far fewer cells than those below. */
static void
skip_title(SheetWalk *walk)
{
    const SheetRow *rows = walk->ahead.items;
    int width = 0, first = 0;
    for (int i = 0; i < walk->ahead.count; i++)
        width = MAX(width, rows[i].count);
    while (rows[first].count * 2 <= width)
        first++;
    bool is_header = true;
    for (int i = 0; i < rows[first].count; i++)
        is_header &= rows[first].cells[i].kind == SHEET_TEXT;
    if (first && is_header) {
        walk->taken = first;
        note(walk, arena_printf(&walk->arena,
                                "took row %" PRId64 " for the header, and what is "
                                "above it for a title",
                                rows[first].number));
    }
}

static void
read_names(SheetWalk *walk, const SheetRow *row)
{
    Str *names = NEW_ARRAY(&walk->arena, Str, SHEET_MOST_COLUMNS);
    int count = 0;
    for (int i = 0; i < row->count; i++) {
        int at = row->cells[i].column - walk->first_column;
        if (at >= 0)
            names[at] = str_trim(sheet_cell_text(&walk->arena, &row->cells[i]));
        count = MAX(count, at + 1);
    }
    walk->names = csv_names_new(&walk->arena, names, count);
}

static Status
begin_sheet(SheetWalk *walk, int index, const char *start, Error *err)
{
    const ReadExcelConfig *config = walk->step->config;
    arena_reset(&walk->arena);
    memset(&walk->ahead, 0, sizeof walk->ahead);
    walk->names = (CsvNames){0};
    walk->taken = 0;
    walk->sheet = walk->book.sheets.items[index];
    walk->place = arena_printf(&walk->arena, "%s, sheet '%s'", walk->book.name, walk->sheet);
    int64_t top = 0;
    if (start && (!sheet_place_parse(str_of(start), &walk->first_column, &top) || top < 0))
        return error_set(err, ERR_USAGE, "`start` must be a cell such as B3, not '%s'", start);
    TRY(workbook_select(&walk->book, index, err));
    for (SheetRow row = {1}; row.number && walk->ahead.count < CSV_MAX_TITLE_LINES;) {
        TRY(workbook_next(&walk->book, &walk->arena, &row, err));
        if (row.number > top)
            *LIST_ADD(&walk->arena, &walk->ahead) = row;
    }
    walk->in_sheet = walk->ahead.count;
    if (!walk->in_sheet)
        return OK;
    if (!start && config->header < EXCEL_HEADER_NO)
        skip_title(walk);
    const SheetRow *row = &walk->ahead.items[walk->taken],
                   *end = walk->ahead.items + walk->ahead.count;
    for (const SheetRow *other = row; !start && other < end; other++)
        walk->first_column =
            MIN(other == row ? INT32_MAX : walk->first_column, other->cells->column);
    walk->next_number = start ? top + 1 : row->number;
    if (config->header == EXCEL_HEADER_AUTO &&
        !looks_like_header(row, row + 1 < end ? row + 1 : NULL))
        note(walk, "took the first row for data; if it is a header, say `header: true`");
    else if (config->header < EXCEL_HEADER_NO && walk->next_number++ == row->number)
        read_names(walk, &walk->ahead.items[walk->taken++]);
    return OK;
}

static Status
open_next_file(SheetWalk *walk, Error *err)
{
    const FileEntry *file = &walk->files.items[walk->next_file++];
    workbook_close(&walk->book);
    walk->bytes.len = 0;
    walk->next_choice = walk->next_sheet = 0;
    Status st = file_entry_read(file, 8 * LIMIT_RECORD_BYTES, &walk->bytes, err);
    if (st == ERR_RUN && ((const ReadExcelConfig *)walk->step->config)->files.skip_unreadable) {
        *LIST_ADD(walk->step->arena, &walk->notes) =
            arena_printf(walk->step->arena, "a file was passed over: %s", err->message);
        return OK;
    }
    TRY(st);
    return workbook_open(&walk->book, buf_str(&walk->bytes), file_entry_name(file), err);
}

/* A few lines in one column may be the table, or a cover for the table on a later sheet. */
static Status
refuse_cover(SheetWalk *walk, const char *start, Error *err)
{
    for (int i = 0; i < walk->ahead.count; i++)
        if (walk->ahead.items[i].count > 1 || walk->ahead.count == CSV_MAX_TITLE_LINES)
            return OK;
    for (int i = walk->next_sheet; i < walk->book.sheets.count; i++) {
        SheetRow row;
        TRY(workbook_select(&walk->book, i, err));
        TRY(workbook_next(&walk->book, &walk->arena, &row, err));
        if (row.number)
            return error_set(err, ERR_RUN,
                             "%s looks like a cover; name the sheet to read, such as `sheets: %s`",
                             walk->place, walk->book.sheets.items[i]);
    }
    return begin_sheet(walk, walk->next_sheet - 1, start, err);
}

/* Takes one step through the open book's choices. */
static Status
try_next_sheet(SheetWalk *walk, Error *err)
{
    const ReadExcelConfig *config = walk->step->config;
    const TextList *sheets = &walk->book.sheets;
    SheetChoice choice =
        config->sheets.count ? config->sheets.items[walk->next_choice] : (SheetChoice){0};
    const char *start = choice.start ? choice.start : config->start;
    if (!choice.name || text_equal(choice.name, "*")) {
        TRY(begin_sheet(walk, walk->next_sheet++, start, err));
        bool is_last = walk->next_sheet == sheets->count;
        if (!choice.name && walk->in_sheet && !is_last) {
            TRY(refuse_cover(walk, start, err));
            note(walk, "read this sheet only; `sheets` or --sheet names others, or all with '*'");
        }
        if (is_last || (!choice.name && walk->in_sheet)) {
            walk->next_choice++;
            walk->next_sheet = 0;
        }
        return OK;
    }
    walk->next_choice++;
    for (int i = 0; i < sheets->count; i++)
        if (text_equal_nocase(sheets->items[i], choice.name))
            return begin_sheet(walk, i, start, err);
    error_format(err, "%s has no sheet '%s'; it has", walk->book.name, choice.name);
    for (int i = 0; i < sheets->count; i++)
        error_append(err, "%s '%s'", i ? "," : "", sheets->items[i]);
    if (choice.optional)
        *LIST_ADD(walk->step->arena, &walk->notes) =
            arena_text(walk->step->arena, str_of(err->message));
    return choice.optional ? OK : ERR_RUN;
}

Status
sheet_walk_next_sheet(SheetWalk *walk, Error *err)
{
    const ReadExcelConfig *config = walk->step->config;
    for (walk->in_sheet = false; !walk->in_sheet;) {
        if (walk->book.name && walk->next_choice < MAX(config->sheets.count, 1))
            TRY(try_next_sheet(walk, err));
        else if (walk->next_file < walk->files.count)
            TRY(open_next_file(walk, err));
        else
            break;
    }
    return OK;
}

static SheetRow
copy_row(Arena *arena, SheetRow row)
{
    SheetCell *cells = RAW_ARRAY(arena, SheetCell, row.count);
    for (int i = 0; i < row.count; i++) {
        cells[i] = row.cells[i];
        cells[i].text = arena_str(arena, cells[i].text);
    }
    return (SheetRow){row.number, cells, row.count};
}

Status
sheet_walk_next_row(SheetWalk *walk, Arena *arena, SheetRow *row, Error *err)
{
    const ReadExcelConfig *config = walk->step->config;
    bool was_ahead = walk->taken < walk->ahead.count;
    if (was_ahead)
        *row = walk->ahead.items[walk->taken];
    else
        TRY(workbook_next(&walk->book, arena, row, err));
    if (row->number > walk->next_number && config->stop_at_empty_row) {
        *row = (SheetRow){0};
    } else if (row->number > walk->next_number && config->keep_empty_rows) {
        if (!was_ahead)
            *LIST_ADD(&walk->arena, &walk->ahead) = copy_row(&walk->arena, *row);
        *row = (SheetRow){walk->next_number};
    } else if (was_ahead) {
        *row = copy_row(arena, walk->ahead.items[walk->taken++]);
    }
    walk->next_number = row->number + 1;
    walk->in_sheet = row->number;
    return OK;
}

void
sheet_walk_close(SheetWalk *walk)
{
    workbook_close(&walk->book);
    buf_free(&walk->bytes);
    arena_free(&walk->arena);
}
