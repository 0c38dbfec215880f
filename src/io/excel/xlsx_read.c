/* Reads .xlsx. Styles and shared strings are held in memory; a sheet is streamed. */
#include "base/utf8.h"
#include "data/number.h"
#include "data/scan.h"
#include "io/excel/package.h"

#include <utf8proc.h>

typedef struct {
    XlsxLayout layout;
    Part part;
    int64_t row;
    bool done;
} Xlsx;

/* Replaces each _x000D_ by its character. */
static void
decode_escapes(Buf *text)
{
    size_t to = 0;
    for (size_t at = 0; at < text->len;) {
        const char *from = text->data + at;
        bool is_escape = *from == '_' && at + 7 <= text->len && from[1] == 'x' && from[6] == '_';
        Str digits = {from + 2, 4};
        int32_t code = is_escape ? scan_digits_in_base(&digits, 16, 4) : 0;
        if (!digits.len && utf8proc_codepoint_valid(code)) {
            to += (size_t)utf8proc_encode_char(code, (uint8_t *)text->data + to);
            at += 7;
        } else {
            text->data[to++] = text->data[at++];
        }
    }
    text->len = to;
}

static Str
take_text(Workbook *book, Arena *arena)
{
    if (book->text.len && memchr(book->text.data, '_', book->text.len))
        decode_escapes(&book->text);
    return arena_str(arena, buf_str(&book->text));
}

/* Reads up to the end of the element `name`: its runs of text go to book->text, without their
 * phonetic readings. False if `*rest` ends first. */
static bool
read_content(Workbook *book, Str *rest, Str name, Str *value, bool *has_formula)
{
    bool is_reading = false;
    for (XmlTag tag; xml_next_tag(rest, &tag);) {
        if (xml_tag_is(&tag, "rPh"))
            is_reading = !tag.closes && !tag.is_empty;
        else if (xml_tag_is(&tag, "f"))
            *has_formula = true;
        else if (!tag.closes)
            continue;
        else if (xml_tag_is(&tag, "v"))
            *value = tag.before;
        else if (xml_tag_is(&tag, "t") && !is_reading)
            xml_unescape(&book->text, tag.before);
        else if (str_equal(tag.name, name))
            return true;
    }
    return false;
}

static Status
read_strings(Workbook *book, const char *path, Error *err)
{
    Str rest, value;
    TRY(part_read_all(book, path, &rest, err));
    for (XmlTag tag; xml_find_tag(&rest, "si", &tag);) {
        book->text.len = 0;
        if (!tag.is_empty && !read_content(book, &rest, tag.name, &value, &(bool){false}))
            return workbook_damaged(book, "a text has no end", err);
        Str text = take_text(book, &book->arena);
        *LIST_ADD(&book->arena, &book->strings) = text;
    }
    return OK;
}

static Status
read_styles(Workbook *book, const char *path, Error *err)
{
    enum { MOST_FORMATS = 1 << 16 };
    Str rest;
    TRY(part_read_all(book, path, &rest, err));
    LIST(const char *) codes = {0};
    bool in_cells = false;
    for (XmlTag tag; xml_next_tag(&rest, &tag);) {
        int64_t format = xml_attribute_int(&tag, "numFmtId", 0);
        format = format >= 0 && format < MOST_FORMATS ? format : 0;
        if (xml_tag_is(&tag, "cellXfs")) {
            in_cells = !tag.closes && !tag.is_empty;
        } else if (!tag.closes && xml_tag_is(&tag, "numFmt")) {
            while (codes.count <= format)
                *LIST_ADD(&book->arena, &codes) = NULL;
            codes.items[format] = xml_attribute_text(&book->arena, &tag, "formatCode");
        } else if (in_cells && !tag.closes && xml_tag_is(&tag, "xf")) {
            workbook_add_style(book, format,
                               str_of(format < codes.count ? codes.items[format] : NULL));
        }
    }
    return OK;
}

typedef struct {
    int column;
    int64_t style;
    Str type, value;
    bool has_formula;
} RawCell;

/* False if its value cannot be read. */
static bool
add_cell(Workbook *book, Arena *arena, const RawCell *raw)
{
    SheetCell cell = {SHEET_TEXT, raw->column};
    int64_t whole = 0;
    if (str_equal(raw->type, STR("str")) || str_equal(raw->type, STR("inlineStr")) ||
        str_equal(raw->type, STR("e"))) {
        xml_unescape(&book->text, raw->value);
        cell.kind = *raw->type.ptr == 'e' ? SHEET_ERROR : SHEET_TEXT;
        cell.text = take_text(book, arena);
        if (!utf8_is_valid(cell.text.ptr, cell.text.len))
            return false;
    } else if (!raw->value.len) {
        if (!raw->has_formula)
            return true;
        cell = (SheetCell){SHEET_ERROR, raw->column, .text = arena_str(arena, STR("#UNCOMPUTED"))};
    } else if (str_equal(raw->type, STR("s"))) {
        if (!int_parse(raw->value, &whole) || whole < 0 || whole >= book->strings.count)
            return false;
        cell.text = arena_str(arena, book->strings.items[whole]);
    } else if (str_equal(raw->type, STR("b"))) {
        cell =
            (SheetCell){SHEET_BOOL, raw->column, *raw->value.ptr == '1' || *raw->value.ptr == 't'};
    } else if (str_equal(raw->type, STR("d"))) {
        return workbook_add_iso_date(book, arena, raw->column, raw->value);
    } else {
        if (!double_parse(str_trim(raw->value), &cell.number))
            return false;
        workbook_add_number(book, raw->column, cell.number, raw->style);
        return true;
    }
    workbook_add_cell(book, cell);
    return true;
}

/* Reads up to the row's end. `*is_whole` stays false if `*rest` ends first. */
static Status
read_cells(Workbook *book, Arena *arena, Str *rest, bool *is_whole, Error *err)
{
    int column = -1;
    book->cells.len = 0;
    for (XmlTag tag; !*is_whole && xml_next_tag(rest, &tag);) {
        *is_whole = tag.closes && xml_tag_is(&tag, "row");
        if (tag.closes || !xml_tag_is(&tag, "c"))
            continue;
        RawCell raw = {.column = column + 1};
        bool is_good = true;
        for (Str name, value; xml_next_attribute(&tag.attributes, &name, &value);) {
            if (str_equal(name, STR("r")))
                is_good &= sheet_place_parse(value, &raw.column, &(int64_t){0});
            else if (str_equal(name, STR("s")))
                is_good &= int_parse(value, &raw.style);
            else if (str_equal(name, STR("t")))
                raw.type = value;
        }
        column = raw.column;
        book->text.len = 0;
        if (!tag.is_empty && !read_content(book, rest, STR("c"), &raw.value, &raw.has_formula))
            return OK;
        if (!is_good || column >= SHEET_MOST_COLUMNS || !add_cell(book, arena, &raw))
            return workbook_damaged(book, "a cell cannot be read", err);
    }
    return OK;
}

static Status
next_row(Workbook *book, Arena *arena, int64_t *number, Error *err)
{
    Xlsx *xlsx = book->reader;
    Part *part = &xlsx->part;
    XmlTag tag;
    do {
        if (xlsx->done)
            return OK;
        TRY(part_next_tag(part, &tag, err));
        xlsx->done = (tag.closes || tag.is_empty) &&
                     (xml_tag_is(&tag, "worksheet") || xml_tag_is(&tag, "chartsheet") ||
                      xml_tag_is(&tag, "dialogsheet") || xml_tag_is(&tag, "macrosheet"));
    } while (tag.closes || !xml_tag_is(&tag, "row"));
    *number = xlsx->row = xml_attribute_int(&tag, "r", xlsx->row + 1);
    if (*number < 1 || *number > INT32_MAX)
        return workbook_damaged(book, "a row's number is out of range", err);
    for (bool is_whole = tag.is_empty; !is_whole;) {
        Str rest = part->rest;
        TRY(read_cells(book, arena, &rest, &is_whole, err));
        if (is_whole)
            part->rest = rest;
        else
            TRY(part_read_more(part, err));
    }
    return OK;
}

static Status
select_sheet(Workbook *book, int sheet, Error *err)
{
    Xlsx *xlsx = book->reader;
    xlsx->row = 0;
    xlsx->done = false;
    return part_open(&xlsx->part, book, xlsx->layout.sheets.items[sheet], err);
}

static void
release(void *xlsx)
{
    part_close(&((Xlsx *)xlsx)->part);
}

Status
xlsx_open(Workbook *book, Error *err)
{
    Xlsx *xlsx = book->reader = NEW(&book->arena, Xlsx);
    arena_defer(&book->arena, release, xlsx);
    TRY(xlsx_read_layout(book, &xlsx->layout, err));
    if (!xlsx->layout.workbook)
        return ods_open(book, err);
    book->select = select_sheet;
    book->next = next_row;
    TRY(read_styles(book, xlsx->layout.styles, err));
    return read_strings(book, xlsx->layout.strings, err);
}
