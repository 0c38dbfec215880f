/* One file of read_csv: which of its fields is which column, and which of its records are rows. */
#include "steps/csv/reader.h"

#include "base/limits.h"
#include "base/suggest.h"

#include <inttypes.h>

static Status
missing_column(const CsvHeader *header, const ReaderColumn *column, Error *err)
{
    Suggestion guess = suggest_for(column->name);
    for (int i = 0; i < header->names.list.count; i++)
        suggest_offer(&guess, header->names.list.items[i]);
    error_format(err, "the header has no column '%s'", column->name);
    if (!column->declared)
        error_append(err, ", as the first file has (`allow_missing: true` would make it NULL)");
    suggest_append(&guess, err);
    return ERR_RUN;
}

static Status
refuse_other_delimiter(const CsvReader *reader, const CsvHeader *header, Error *err)
{
    if (header->names.list.count != 1 || reader->layout.names.list.count < 2)
        return OK;
    const char *other = strpbrk(header->names.list.items[0], ",;\t|");
    if (!other || !reader->config->sniff)
        return OK;
    return error_set(err, ERR_RUN,
                     "the delimiter here is '%s', not '%s'; leave out `delimiter`, or read this "
                     "file in a step of its own",
                     SHOW(((Str){other, 1})), SHOW(reader->layout.dialect.delimiter));
}

static Status
match_names(const CsvReader *reader, Arena *arena, const CsvHeader *header, uint32_t *fields,
            Error *err)
{
    const ReadCsvConfig *config = reader->config;
    const TextList *names = &header->names.list;
    bool *used = NEW_ARRAY(arena, bool, names->count);
    for (int i = 0; i < reader->columns.count; i++) {
        const ReaderColumn *column = &reader->columns.items[i];
        bool in_place = i < names->count && text_equal(names->items[i], column->name);
        int field = in_place ? i : csv_names_find(&header->names, column->name);
        if (field < 0 && (column->declared || !config->allow_missing))
            return missing_column(header, column, err);
        fields[i] = field < 0 ? NO_FIELD : (uint32_t)field;
        if (field >= 0)
            used[field] = true;
    }
    for (int i = 0; i < names->count && !config->only_declared && !config->allow_extra; i++)
        if (!used[i])
            return error_set(err, ERR_RUN,
                             "the header has a column '%s' that the first file lacks; leave it out "
                             "with `allow_extra: true`, or read this file in a step of its own",
                             SHOW(str_of(names->items[i])));
    return OK;
}

/* The columns that the header does not name get, in order, the fields that name no column. */
static void
match_names_first(const CsvReader *reader, Arena *arena, const CsvHeader *header, uint32_t *fields)
{
    bool *used = NEW_ARRAY(arena, bool, MAX(header->width, header->names.list.count));
    for (int i = 0; i < reader->columns.count; i++) {
        const char *name = reader->columns.items[i].name;
        const TextList *names = &header->names.list;
        int field = csv_names_find(&header->names, name);
        bool is_exact = field >= 0 && !used[field] &&
                        str_equal(str_trim(str_of(name)), str_of(names->items[field]));
        fields[i] = is_exact ? (uint32_t)field : NO_FIELD;
        if (is_exact)
            used[field] = true;
    }
    for (int i = 0, field = 0; i < reader->columns.count; i++) {
        while (field < header->width && used[field])
            field++;
        if (fields[i] == NO_FIELD && field < header->width)
            fields[i] = (uint32_t)field++;
    }
}

static Status
shape_file(const CsvReader *reader, Arena *arena, const CsvLayout *layout, const CsvHeader *header,
           FileShape *shape, Error *err)
{
    if (header->unterminated)
        return error_set(err, ERR_RUN, "a quote in the header is never closed");
    if (header->names.list.count > LIMIT_COLUMNS)
        return error_set(err, ERR_RUN, "more columns than the limit of %d", LIMIT_COLUMNS);
    TRY(refuse_other_delimiter(reader, header, err));
    uint32_t count = (uint32_t)reader->columns.count;
    uint32_t *fields = RAW_ARRAY(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = i;
    *shape = (FileShape){fields, count, MAX(count, (uint32_t)header->width), layout->dialect};
    shape->dialect.delimiter = arena_str(arena, layout->dialect.delimiter);
    if (reader->by_name && header->found) {
        if (reader->config->match == MATCH_NAME_FIRST)
            match_names_first(reader, arena, header, fields);
        else
            TRY(match_names(reader, arena, header, fields, err));
        shape->width = (uint32_t)header->names.list.count;
        shape->full_width = (uint32_t)header->width;
    }
    shape->full_width += layout->trailing_delimiter;
    return OK;
}

/* The part of a file that decides what is guessed about it. False if more is needed. */
static bool
sample_of(const CsvReader *reader, const FileHead *head, FileHead *sample)
{
    *sample = *head;
    if (head->text.len >= CSV_SAMPLE_BYTES)
        *sample = (FileHead){head->name, {head->text.ptr, CSV_SAMPLE_BYTES}};
    return head->whole || head->text.len >= CSV_SAMPLE_BYTES || !reader->settled;
}

/* Finds the header; and for a file that does not start as the first one does, its own layout. */
static CsvHeader
find_own_header(const CsvReader *reader, Arena *scratch, const FileHead *head, CsvLayout *layout)
{
    CsvHeader header = csv_read_header(scratch, layout, head->text, head->whole);
    FileHead sample;
    if (header.size_bytes == FILE_NEEDS_MORE || !header.found || !layout->guess || header.is_usual)
        return header;
    if (!sample_of(reader, head, &sample))
        return (CsvHeader){.size_bytes = FILE_NEEDS_MORE};
    CsvLayout own = *layout;
    if (!reader->config->marks.delimiter && layout->names.list.count > 1)
        own.dialect.delimiter = (Str){0};
    CsvHints hints = {.header_declared = true, .names = layout->names.list};
    if (!csv_sniff(scratch, sample.text, sample.whole, &hints, &own))
        return header;
    if (csv_names_shared(&own.names, &layout->names) <
        MAX(csv_names_shared(&header.names, &layout->names), 1))
        return header;
    layout->dialect = own.dialect;
    layout->trailing_delimiter = own.trailing_delimiter;
    return csv_read_header(scratch, layout, head->text, head->whole);
}

static Status
begin_file(const CsvReader *reader, Arena *arena, Arena *scratch, const FileHead *head,
           CsvHeader *header, FileShape *shape, Error *err)
{
    CsvLayout layout = reader->layout;
    *header = find_own_header(reader, scratch, head, &layout);
    if (reader->config->header_lines && header->size_bytes != FILE_NEEDS_MORE) {
        FileHead rest = {head->name, str_slice(head->text, header->size_bytes, head->text.len),
                         head->whole};
        size_t size_bytes = reader_header_lines_bytes(reader, &layout.dialect, scratch, &rest);
        header->size_bytes =
            size_bytes == FILE_NEEDS_MORE ? size_bytes : header->size_bytes + size_bytes;
    }
    if (header->size_bytes == FILE_NEEDS_MORE)
        return OK;
    TRY(shape_file(reader, arena, &layout, header, shape, err));
    if (!reader->settled || !reader_needs_spelling(reader, shape))
        return OK;
    FileHead rest = {head->name, str_slice(head->text, header->size_bytes, head->text.len),
                     head->whole},
             sample;
    if (sample_of(reader, &rest, &sample))
        return reader_spell_file(reader, arena, scratch, &sample, shape, err);
    header->size_bytes = FILE_NEEDS_MORE;
    return OK;
}

Status
reader_begin_file(const Step *step, Arena *arena, const FileHead *head, size_t *used_bytes,
                  const void **header, Error *err)
{
    Arena scratch = {0};
    CsvHeader found;
    FileShape *shape = NEW(arena, FileShape);
    Status st = begin_file(step->state, arena, &scratch, head, &found, shape, err);
    *used_bytes = found.size_bytes;
    *header = shape;
    arena_free(&scratch);
    return error_context(err, st, "%s, line %" PRId64, head->name, found.line);
}

static bool
has_empty_end(const CsvTable *table, const CsvRecord *record, uint32_t width)
{
    for (uint32_t i = width; i < record->count; i++)
        if (csv_cell_is_filled(table, record, i))
            return false;
    return true;
}

static void
check_width(const CsvReader *reader, const FileShape *shape, const CsvTable *table,
            const CsvRecord *record, size_t row, RowErrors *errors)
{
    bool is_short = record->count < shape->width;
    if (is_short ? reader->config->allow_missing
                 : reader->config->allow_extra || (record->count <= shape->full_width &&
                                                   has_empty_end(table, record, shape->width)))
        return;
    row_errors_add(errors, row, NULL, "'%s' has %u field%s, not %u, with the delimiter '%s'; %s",
                   SHOW(csv_raw_record(table, record)), record->count,
                   record->count == 1 ? "" : "s", shape->width, SHOW(table->dialect->delimiter),
                   is_short
                       ? "`allow_missing: true` would make the rest NULL"
                       : "quote a value that holds it, or drop the rest with `allow_extra: true`");
}

/* The quick test, on a padded record's first two letters. */
static inline bool
may_be_totals(const char *record)
{
    record += *record == '"';
    int first = record[0] | ' ', second = record[1] | ' ';
    return (first == 't' && second == 'o') || (first == 's' && second == 'u') ||
           (first == 'g' && (second == 'r' || second == 'e'));
}

bool
reader_is_totals_row(const CsvTable *table, const CsvRecord *record)
{
    if (!may_be_totals(table->text.ptr + record->start) || record->count < 2 ||
        !csv_is_totals_label(csv_raw_field(table, record, 0)))
        return false;
    bool has_digit = false;
    for (size_t i = 1; i < record->count; i++) {
        Str cell = csv_raw_field(table, record, i);
        for (size_t at = 0; at < cell.len; at++) {
            bool is_date = at && char_is_digit(cell.ptr[at - 1]) && strchr("-/:", cell.ptr[at]);
            if (is_date || char_is_alpha(cell.ptr[at]))
                return false;
            has_digit |= char_is_digit(cell.ptr[at]);
        }
    }
    return has_digit;
}

int64_t
reader_check_rows(const CsvReader *reader, const FileShape *shape, CsvTable *table,
                  size_t first_row, RowErrors *errors)
{
    const ReadCsvConfig *config = reader->config;
    const bool minds_totals = reader->minds_totals;
    if (!minds_totals && config->blank_lines && config->keep_empty_rows && config->allow_missing &&
        config->allow_extra)
        return 0;
    const char delimiter = *table->dialect->delimiter.ptr;
    const uint32_t width = shape->width;
    CsvRecord *records = table->records;
    int64_t empty_rows = 0;
    size_t kept = 0;
    for (size_t i = 0, count = table->count; i < count; i++) {
        const CsvRecord *record = &records[i];
        char first = table->text.ptr[record->start];
        /* With one column, a blank line is how a NULL is written. */
        bool may_be_empty =
            ((uint8_t)first <= ' ' || first == delimiter) &&
            (record->count > 1 ? !reader->config->keep_empty_rows
                               : !config->blank_lines && (width != 1 || config->skip_blank_lines));
        if (__builtin_expect(may_be_empty, 0) && csv_record_is_empty(table, record)) {
            empty_rows += record->count > 1;
            continue;
        }
        if (minds_totals && __builtin_expect(may_be_totals(table->text.ptr + record->start), 0) &&
            reader_is_totals_row(table, record)) {
            if (config->totals == TOTALS_SKIP)
                continue;
            row_errors_add(errors, first_row + kept, NULL,
                           "'%s' looks like a row of totals, which would count everything twice; "
                           "say `totals: skip` or `totals: keep` (for load, --totals)",
                           SHOW(csv_raw_record(table, record)));
        } else if (__builtin_expect(record->count != width, 0) && !config->fixed_width) {
            check_width(reader, shape, table, record, first_row + kept, errors);
        }
        if (kept != i)
            records[kept] = *record;
        kept++;
    }
    records[kept] = records[table->count];
    table->count = kept;
    return empty_rows;
}
