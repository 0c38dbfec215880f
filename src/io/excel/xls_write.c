/* Writes .xls. It has at most 65,536 rows, so it is built in memory. */
#include "base/key_table.h"
#include "data/utf16.h"
#include "io/excel/biff.h"
#include "io/excel/compound.h"
#include "io/excel/sheet_write.h"

/* Fifteen styles and the default come first. There is no font number 4. */
enum { PLAIN_STYLE = 15, TITLE_STYLE, FIRST_COLUMN_STYLE, BOLD_FONT = 5, FIRST_FORMAT = 164 };

typedef struct {
    const SheetSpec *spec;
    Buf globals, sheet, units;
    KeyTable strings;
    size_t string_uses;
} Writer;

/* Starts a record, and gives what end_record needs. */
static size_t
begin_record(Buf *out, int kind)
{
    little_add(out, (uint64_t)kind, 4);
    return out->len;
}

static void
end_record(Buf *out, size_t start)
{
    uint16_t size = (uint16_t)(out->len - start);
    memcpy(out->data + start - 2, &size, 2);
}

static void
add_words(Buf *out, int kind, const unsigned *words, size_t count)
{
    size_t start = begin_record(out, kind);
    for (size_t i = 0; i < count; i++)
        little_add(out, words[i], 2);
    end_record(out, start);
}
#define ADD_WORDS(out, kind, ...)                                                                  \
    add_words(out, kind, (unsigned[]){__VA_ARGS__}, sizeof((unsigned[]){__VA_ARGS__}) / 4)

static Str
utf16_of(Writer *writer, Str text)
{
    char *units = buf_reserve(&writer->units, 2 * text.len);
    return (Str){units, 2 * utf16_encode(text, (uint16_t *)units)};
}

/* Adds text to the record at `*start`, and to continuations if it is long. */
static void
add_text(Writer *writer, size_t *start, Str text, size_t length_bytes)
{
    Buf *out = &writer->globals;
    Str units = utf16_of(writer, text);
    for (bool is_first = true; is_first || units.len; is_first = false) {
        if (!is_first || out->len - *start + 16 > BIFF_MOST_RECORD_BYTES) {
            end_record(out, *start);
            *start = begin_record(out, BIFF_CONTINUE);
        }
        little_add(out, units.len / 2, is_first ? length_bytes : 0);
        buf_add_char(out, 1);
        size_t size = MIN(units.len, (BIFF_MOST_RECORD_BYTES - (out->len - *start)) & ~(size_t)1);
        if (size < units.len && (units.ptr[size - 1] & 0xfc) == 0xd8)
            size -= 2; /* a surrogate pair stays together */
        buf_add(out, units.ptr, size);
        units = str_slice(units, size, units.len);
    }
}

static void
add_style(Buf *out, unsigned font, unsigned format, bool is_cells)
{
    ADD_WORDS(out, BIFF_STYLE, font, format, is_cells ? 1 : 0xfff5, 0x20, is_cells ? 0x0c00 : 0, 0,
              0, 0, 0, 0x20c0);
}

static void
add_styles(Writer *writer)
{
    const SheetSpec *spec = writer->spec;
    Buf *out = &writer->globals;
    for (int i = 0; i < BOLD_FONT; i++)
        ADD_WORDS(out, BIFF_FONT, 200, 0, 0x7fff, i == BOLD_FONT - 1 ? 700 : 400, 0, 0, 0, 0x105,
                  'A', 'r', 'i', 'a', 'l');
    unsigned formats[XLS_MOST_COLUMNS] = {0}, next = FIRST_FORMAT;
    for (int i = 0; i < spec->count; i++) {
        for (int earlier = 0; earlier < i; earlier++)
            if (text_equal(spec->columns[earlier].format, spec->columns[i].format))
                formats[i] = formats[earlier];
        if (formats[i] || !spec->columns[i].format)
            continue;
        size_t start = begin_record(out, BIFF_FORMAT);
        little_add(out, formats[i] = next++, 2);
        add_text(writer, &start, str_of(spec->columns[i].format), 2);
        end_record(out, start);
    }
    for (int i = 0; i <= PLAIN_STYLE; i++)
        add_style(out, 0, 0, i == PLAIN_STYLE);
    add_style(out, spec->bold_titles ? BOLD_FONT : 0, 0, true);
    for (int i = 0; i < spec->count; i++)
        add_style(out, 0, formats[i], true);
    ADD_WORDS(out, BIFF_NAMED_STYLE, 0x8000, 0xff00);
}

static void
add_globals(Writer *writer)
{
    Buf *out = &writer->globals;
    ADD_WORDS(out, BIFF_BOF, BIFF_VERSION, 5, 0xdbb, 1996, 0, 0, 6, 0);
    ADD_WORDS(out, BIFF_CODE_PAGE, 1200);
    ADD_WORDS(out, BIFF_BOOK_WINDOW, 360, 270, 14940, 9150, 0x38, 0, 0, 1, 600);
    add_styles(writer);
    size_t sheet = begin_record(out, BIFF_SHEET), start = sheet;
    little_add(out, 0, 6);
    add_text(writer, &start, str_of(writer->spec->name), 1);
    end_record(out, start);
    start = begin_record(out, BIFF_STRINGS);
    little_add(out, writer->string_uses | writer->strings.count << 32, 8);
    for (uint32_t i = 0; i < writer->strings.count; i++)
        add_text(writer, &start, key_table_key(&writer->strings, i), 2);
    end_record(out, start);
    begin_record(out, BIFF_EOF);
    uint32_t sheet_start = (uint32_t)out->len;
    memcpy(out->data + sheet, &sheet_start, 4);
}

static void
add_cell(Writer *writer, const SheetCell *cell, uint64_t place, int style)
{
    Buf *out = &writer->sheet;
    size_t start = begin_record(out, cell->kind == SHEET_TEXT   ? BIFF_SHARED_LABEL
                                     : cell->kind == SHEET_BOOL ? BIFF_BOOL_OR_ERROR
                                                                : BIFF_NUMBER);
    little_add(out, place | (uint64_t)style << 32, 6);
    writer->string_uses += cell->kind == SHEET_TEXT;
    if (cell->kind == SHEET_TEXT)
        little_add(out, key_table_insert_one(&writer->strings, cell->text), 4);
    else if (cell->kind == SHEET_BOOL)
        little_add(out, cell->number != 0, 2);
    else
        buf_add(out, &(double){sheet_stored_number(cell, false)}, 8);
    end_record(out, start);
}

static Status
add_sheet(Writer *writer, Error *err)
{
    const SheetSpec *spec = writer->spec;
    Buf *out = &writer->sheet;
    ADD_WORDS(out, BIFF_BOF, BIFF_VERSION, 0x10, 0xdbb, 1996, 0, 0, 6, 0);
    if (spec->is_protected)
        ADD_WORDS(out, BIFF_PROTECT, 1);
    if (spec->is_protected && spec->password)
        ADD_WORDS(out, BIFF_PASSWORD, sheet_password_check(spec->password));
    unsigned left = (unsigned)spec->first_column, end = (unsigned)(spec->first_row + spec->rows);
    for (unsigned i = 0; i < (unsigned)spec->count; i++)
        if (spec->columns[i].width)
            ADD_WORDS(out, BIFF_COLUMN, left + i, left + i, (unsigned)spec->columns[i].width * 256,
                      PLAIN_STYLE, 2, 0);
    ADD_WORDS(out, BIFF_DIMENSIONS, 0, 0, end & 0xffff, end >> 16, 0, left + (unsigned)spec->count,
              0);
    for (uint64_t row = (uint64_t)spec->first_row; row < end; row++) {
        const SheetCell *cells = NULL;
        bool is_titles = false;
        TRY(spec->next(spec->context, &cells, &is_titles, err));
        for (int i = 0; i < spec->count; i++)
            if (cells[i].kind != SHEET_EMPTY)
                add_cell(writer, &cells[i], row | (uint64_t)(spec->first_column + i) << 16,
                         is_titles ? TITLE_STYLE : FIRST_COLUMN_STYLE + i);
    }
    ADD_WORDS(out, BIFF_SHEET_WINDOW, 0x6b6, 0, 0, 64, 0, 0, 0, 0, 0);
    begin_record(out, BIFF_EOF);
    return OK;
}

Status
xls_write(const SheetSpec *spec, ByteSink *to, Error *err)
{
    if (spec->first_row + spec->rows > XLS_MOST_ROWS ||
        spec->first_column + spec->count > XLS_MOST_COLUMNS)
        return error_set(err, ERR_RUN,
                         "%s: an .xls sheet holds at most %d rows and %d columns; write .xlsx",
                         spec->file, XLS_MOST_ROWS, XLS_MOST_COLUMNS);
    Writer writer = {spec};
    Status st = add_sheet(&writer, err);
    if (st == OK) {
        add_globals(&writer);
        buf_add_str(&writer.globals, buf_str(&writer.sheet));
        st = compound_write(to, "Workbook", buf_str(&writer.globals), err);
    }
    buf_free(&writer.globals);
    buf_free(&writer.sheet);
    buf_free(&writer.units);
    key_table_free(&writer.strings);
    return st;
}
