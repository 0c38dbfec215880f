/* Finds a file's header, and keeps its names apart and quick to find. */
#include "io/csv_header.h"

#include "base/limits.h"
#include "io/text.h"

#include <stdlib.h>
#include <utf8proc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct CsvNameSlot {
    Str key; /* NULL while the slot is free */
    int position, repeats;
};

/* The slot that has the name, or the free one for it. With an arena, that one is given the name. */
static CsvNameSlot *
find_slot(const CsvNames *names, const char *name, Arena *arena, int position)
{
    char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name);
    Str key = str_trim(str_of(folded ? folded : name));
    size_t at = XXH64(key.ptr, key.len, 0) % names->slot_count;
    while (names->slots[at].key.ptr && !str_equal(names->slots[at].key, key))
        at = (at + 1) % names->slot_count;
    if (arena && !names->slots[at].key.ptr)
        names->slots[at] = (CsvNameSlot){arena_str(arena, key), position};
    free(folded);
    return &names->slots[at];
}

CsvNames
csv_names_new(Arena *arena, const Str *names, int count)
{
    CsvNames made = {.slot_count = 2 * (size_t)count + 1};
    made.slots = NEW_ARRAY(arena, CsvNameSlot, made.slot_count);
    /* Names as written come first, so that no made-up name takes one of theirs. */
    bool *settled = NEW_ARRAY(arena, bool, count);
    for (int i = 0; i < count; i++) {
        const char *name =
            names[i].len ? arena_text(arena, names[i]) : arena_printf(arena, "column_%d", i + 1);
        *LIST_ADD(arena, &made.list) = name;
        settled[i] = names[i].len && find_slot(&made, name, arena, i)->position == i;
    }
    for (int i = 0; i < count; i++) {
        if (settled[i])
            continue;
        const char *base = made.list.items[i];
        CsvNameSlot *first = find_slot(&made, base, arena, i);
        for (CsvNameSlot *slot = first; slot->position != i;) {
            made.list.items[i] = arena_printf(arena, "%s_%d", base, ++first->repeats);
            slot = find_slot(&made, made.list.items[i], arena, i);
        }
    }
    return made;
}

int
csv_names_find(const CsvNames *names, const char *name)
{
    const CsvNameSlot *slot = names->slots ? find_slot(names, name, NULL, 0) : NULL;
    return slot && slot->key.ptr ? slot->position : -1;
}

int
csv_names_shared(const CsvNames *names, const CsvNames *others)
{
    int shared = 0;
    for (int i = 0; i < names->list.count; i++) {
        const char *name = names->list.items[i];
        shared += (i < others->list.count && text_equal(name, others->list.items[i])) ||
                  csv_names_find(others, name) >= 0;
    }
    return shared;
}

/* Where the line after the one at `start` starts, or SIZE_MAX if more text is needed. */
static size_t
skip_line(Str text, size_t start, bool whole)
{
    size_t end = start;
    while (end < text.len && text.ptr[end] != '\n' && text.ptr[end] != '\r')
        end++;
    return end + 1 >= text.len && !whole ? SIZE_MAX : csv_next_line(text, end);
}

size_t
csv_preamble_bytes(const CsvLayout *layout, Str text, bool whole, Str *separator)
{
    size_t at = 0;
    for (int64_t i = 0; i < layout->skip_lines && at != SIZE_MAX && (at < text.len || !whole); i++)
        at = skip_line(text, at, whole);
    size_t next = layout->guess && at != SIZE_MAX ? skip_line(text, at, whole) : at;
    if (next == at || next == SIZE_MAX)
        return next;
    Str line = str_slice(text, at, next);
    while (str_ends_with(line, STR("\n")) || str_ends_with(line, STR("\r")))
        line.len--;
    if (line.len == 7 && line.ptr[0] == '"' && line.ptr[6] == '"')
        line = str_slice(line, 1, 6);
    if (line.len != 5 || !str_equal_nocase(str_slice(line, 0, 4), STR("sep=")))
        return at;
    *separator = str_slice(line, 4, 5);
    return next;
}

CsvTable
csv_scan_start(Arena *arena, const CsvDialect *dialect, Str text, bool whole)
{
    if (!whole)
        text.len = csv_split(dialect, &(CsvState){0}, text);
    CsvTable table = csv_scan(arena, dialect, text);
    size_t kept = 0;
    for (size_t i = 0; i < table.count; i++)
        if (!csv_record_is_empty(&table, &table.records[i]))
            table.records[kept++] = table.records[i];
    table.records[kept] = table.records[table.count];
    table.count = kept;
    return table;
}

Str
csv_cell(Arena *arena, const CsvTable *table, const CsvRecord *record, size_t index)
{
    Str raw = str_trim(csv_raw_field(table, record, index));
    CsvValue value = csv_field_value(arena, table->dialect, raw);
    return value.malformed ? raw : str_trim(value.text);
}

bool
csv_cell_is_filled(const CsvTable *table, const CsvRecord *record, size_t index)
{
    Str raw = str_trim(csv_raw_field(table, record, index));
    char quote = table->dialect->quote;
    return raw.len && !str_equal(raw, (Str){(char[]){quote, quote}, 2});
}

bool
csv_is_totals_label(Str cell)
{
    static const char *const labels[] = {"total",    "totals", "grand total",
                                         "subtotal", "summe",  "gesamt"};
    while (cell.len && strchr("\" :", cell.ptr[cell.len - 1]))
        cell.len--;
    if (cell.len && *cell.ptr == '"')
        cell = str_slice(cell, 1, cell.len);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (str_equal_nocase(cell, str_of(labels[i])))
            return true;
    return false;
}

bool
csv_record_is_sparse(const CsvTable *table, const CsvRecord *record, size_t width)
{
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++)
        filled += csv_cell_is_filled(table, record, i);
    if (width < 3)
        return width == 2 && filled == 1 && csv_cell_is_filled(table, record, 0);
    return 2 * filled <= width || (filled == 2 && record->count == 2);
}

CsvNames
csv_record_names(Arena *arena, const CsvTable *table, const CsvRecord *record)
{
    /* One past the limit is enough for the caller to refuse it. */
    int count = (int)MIN(record->count, LIMIT_COLUMNS + 1);
    while (count > 1 && count <= LIMIT_COLUMNS &&
           !csv_cell_is_filled(table, record, (size_t)count - 1))
        count--;
    Str *cells = NEW_ARRAY(arena, Str, count);
    for (int i = 0; i < count; i++)
        cells[i] = csv_cell(arena, table, record, (size_t)i);
    return csv_names_new(arena, cells, count);
}

static bool
is_title(Arena *arena, const CsvLayout *layout, const CsvTable *table, const CsvRecord *record)
{
    int known = layout->names.list.count;
    if (!layout->guess || !csv_record_is_sparse(table, record, (size_t)known))
        return false;
    CsvNames names = csv_record_names(arena, table, record);
    return 2 * csv_names_shared(&names, &layout->names) <= known;
}

static bool
is_usual(const CsvLayout *layout, const CsvTable *table, size_t at, const CsvNames *names)
{
    const CsvRecord *record = &table->records[at];
    bool is_spaced = record->count > 1 && !layout->dialect.trim &&
                     str_starts_with(csv_raw_field(table, record, 1), STR(" "));
    return !is_spaced && csv_names_shared(names, &layout->names) == layout->names.list.count &&
           (at + 1 == table->count || record[1].count == record->count);
}

/* False if more text is needed. */
static bool
find_header(Arena *arena, const CsvLayout *layout, Str text, bool whole, CsvHeader *header)
{
    CsvTable table = csv_scan_start(arena, &layout->dialect, text, whole);
    size_t at = 0;
    while (at < MIN(table.count, CSV_MAX_TITLE_LINES + 1) &&
           is_title(arena, layout, &table, &table.records[at]))
        at++;
    if (at == table.count && at <= CSV_MAX_TITLE_LINES && !whole)
        return false;
    if (at == table.count || at > CSV_MAX_TITLE_LINES)
        at = 0;
    if (layout->guess && at + 1 == table.count && !whole)
        return false;
    const CsvRecord *record = &table.records[at];
    *header = (CsvHeader){.size_bytes = text.len,
                          .found = table.count > 0,
                          .unterminated = !table.count && table.unterminated,
                          .line = record->line,
                          .title_lines = (int)at};
    if (header->found) {
        header->size_bytes = csv_next_line(text, table.ends[record->first + record->count - 1]);
        header->names = csv_record_names(arena, &table, record);
        header->width = (int)record->count;
        header->is_usual = layout->guess && is_usual(layout, &table, at, &header->names);
    }
    return true;
}

CsvHeader
csv_read_header(Arena *arena, const CsvLayout *layout, Str text, bool whole)
{
    Str separator = {0};
    size_t start = csv_preamble_bytes(layout, text, whole, &separator);
    CsvHeader header = {.size_bytes = start};
    if (start == SIZE_MAX || !layout->has_header)
        return header;
    Str rest = str_slice(text, start, text.len);
    for (size_t size = 512;; size *= 8) {
        bool all = size >= rest.len;
        if (find_header(arena, layout, all ? rest : (Str){rest.ptr, size}, all && whole, &header))
            break;
        if (all)
            return (CsvHeader){.size_bytes = SIZE_MAX};
    }
    header.size_bytes += start;
    header.line += 1 + text_count_lines((Str){text.ptr, start}, layout->dialect.simd);
    return header;
}
