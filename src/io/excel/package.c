/* Finds and reads the parts of a zipped workbook. */
#include "io/excel/package.h"

#include "base/limits.h"
#include "base/process.h"
#include "base/utf8.h"

enum { WINDOW_BYTES = 256 << 10 };

void
part_close(Part *part)
{
    zip_reader_close(part->zip);
    buf_free(&part->window);
    *part = (Part){0};
}

Status
part_open(Part *part, const Workbook *book, const char *path, Error *err)
{
    part_close(part);
    part->book = book;
    TRY(zip_reader_open_bytes(book->bytes, book->name, &part->zip, err));
    const char *found = NULL;
    do
        TRY(zip_reader_next_any(part->zip, &part->source, &found, err));
    while (part->source && !text_equal_nocase(found, path));
    part->ended = !part->source;
    return OK;
}

Status
part_read_more(Part *part, Error *err)
{
    if (part->ended)
        return workbook_damaged(part->book, "a sheet has no end", err);
    TRY(process_check_stop(err));
    size_t held = part->rest.len;
    if (held)
        memmove(part->window.data, part->rest.ptr, held);
    part->window.len = held;
    TRY(source_read(part->source, &part->window, MAX(held / 2, WINDOW_BYTES), &part->ended, err));
    part->rest = buf_str(&part->window);
    part->total_bytes += part->rest.len - held;
    if (part->total_bytes > LIMIT_FREE_EXPANSION_BYTES &&
        part->total_bytes / LIMIT_WORKBOOK_EXPANSION > part->book->bytes.len)
        return error_set(err, ERR_RUN, "%s expands to more than the limit of %d times its size",
                         part->book->name, LIMIT_WORKBOOK_EXPANSION);
    if (part->rest.len > 4 * LIMIT_RECORD_BYTES)
        return error_set(err, ERR_RUN, "%s has a part that is larger than the limit of %zu MB",
                         part->book->name, LIMIT_RECORD_BYTES >> 18);
    return OK;
}

Status
part_next_tag(Part *part, XmlTag *tag, Error *err)
{
    while (!xml_next_tag(&part->rest, tag))
        TRY(part_read_more(part, err));
    return OK;
}

Status
part_read_all(Workbook *book, const char *path, Str *text, Error *err)
{
    Part part = {0};
    Status st = path ? part_open(&part, book, path, err) : OK;
    while (st == OK && part.source && !part.ended)
        st = part_read_more(&part, err);
    *text = st == OK && part.source ? arena_str(&book->arena, part.rest) : (Str){0};
    part_close(&part);
    if (text->len && !utf8_is_valid(text->ptr, text->len))
        return workbook_damaged(book, "a part is not UTF-8", err);
    return st;
}

/* The path of the first relation whose `attribute` ends so, or is so if it is the Id. */
static const char *
find_target(Arena *arena, Str relations, const char *folder, const char *attribute, Str wanted)
{
    for (XmlTag tag; xml_find_tag(&relations, "Relationship", &tag);) {
        Str value = xml_attribute(&tag, attribute);
        if (text_equal(attribute, "Id") ? !str_equal(value, wanted) : !str_ends_with(value, wanted))
            continue;
        const char *target = xml_attribute_text(arena, &tag, "Target");
        return *target == '/' ? target + 1 : arena_printf(arena, "%s%s", folder, target);
    }
    return NULL;
}

Status
xlsx_read_layout(Workbook *book, XlsxLayout *layout, Error *err)
{
    Arena *arena = &book->arena;
    Str relations, text;
    TRY(part_read_all(book, "_rels/.rels", &relations, err));
    layout->workbook = find_target(arena, relations, "", "Type", STR("/officeDocument"));
    if (!layout->workbook)
        return OK;
    if (str_ends_with(str_of(layout->workbook), STR(".bin")))
        return error_set(err, ERR_RUN, "%s is a binary workbook; save it as .xlsx", book->name);
    const char *file = basename(layout->workbook);
    const char *folder = layout->folder =
        arena_text(arena, (Str){layout->workbook, (size_t)(file - layout->workbook)});
    layout->relations = arena_printf(arena, "%s_rels/%s.rels", folder, file);
    TRY(part_read_all(book, layout->relations, &relations, err));
    layout->styles = find_target(arena, relations, folder, "Type", STR("/styles"));
    layout->strings = find_target(arena, relations, folder, "Type", STR("/sharedStrings"));
    TRY(part_read_all(book, layout->workbook, &text, err));
    for (XmlTag tag; xml_next_tag(&text, &tag);) {
        if (xml_tag_is(&tag, "workbookPr"))
            book->from_1904 |= text_is_among(xml_attribute_text(arena, &tag, "date1904"), "1 true");
        if (tag.closes || !xml_tag_is(&tag, "sheet"))
            continue;
        const char *path = find_target(arena, relations, folder, "Id", xml_attribute(&tag, "id"));
        if (!path)
            continue; /* a module of macros */
        *LIST_ADD(arena, &layout->sheets) = path;
        *LIST_ADD(arena, &book->sheets) = xml_attribute_text(arena, &tag, "name");
    }
    return book->sheets.count ? OK : workbook_damaged(book, "it has no sheet", err);
}
