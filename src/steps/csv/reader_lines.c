/* Which lines of a file read_csv reads: headers and footers of several lines, and filters. */
#include "steps/csv/reader.h"

#include "data/utf8.h"

typedef enum { LINE_KEPT, LINE_DROPPED, LINE_STOPS } Verdict;

static bool
filter_matches(const LineFilter *filter, Str line)
{
    Str text = str_of(filter->text);
    if (filter->at < 0)
        return text.len && memmem(line.ptr, line.len, text.ptr, text.len);
    size_t start = utf8_skip(line, (size_t)filter->at);
    return text.len && line.len - start >= text.len &&
           str_equal_nocase(str_slice(line, start, start + text.len), text);
}

static Verdict
judge(const ReadCsvConfig *config, Str line)
{
    if (!line.len && config->blank_lines != BLANK_LINES_KEEP)
        return config->blank_lines || config->footer_lines ? LINE_DROPPED : LINE_KEPT;
    bool needs_match = false, has_match = false;
    for (int i = 0; i < config->filters.count; i++) {
        const LineFilter *filter = &config->filters.items[i];
        bool matches = filter_matches(filter, line);
        if (matches && !filter->keep)
            return filter->stop ? LINE_STOPS : LINE_DROPPED;
        needs_match |= filter->keep;
        has_match |= matches;
    }
    return needs_match && !has_match ? LINE_DROPPED : LINE_KEPT;
}

/* The line that ends at `*end`, which moves to the end of the one before. */
static Str
line_before(Str text, size_t *end)
{
    size_t start = *end;
    while (start && text.ptr[start - 1] != '\n' && text.ptr[start - 1] != '\r')
        start--;
    Str line = str_slice(text, start, *end);
    bool is_crlf = start > 1 && text.ptr[start - 1] == '\n' && text.ptr[start - 2] == '\r';
    *end = start - (start > 0) - is_crlf;
    return line;
}

/* Where the text ends if it is known to be followed by more than so many lines. */
static size_t
before_lines(const ReadCsvConfig *config, Str text, int64_t count)
{
    size_t end = text.len;
    line_before(text, &end); /* it may not be whole */
    for (int64_t kept = 0; end && kept < count;)
        kept += judge(config, line_before(text, &end)) == LINE_KEPT;
    return end;
}

/* Whether as many whole rows as the footer has are in the text, which starts with a record. */
static bool
holds_footer(const ReadCsvConfig *config, const CsvDialect *dialect, Str text)
{
    Arena scratch = {0};
    text.len = csv_split(dialect, &(CsvState){0}, text);
    CsvTable table = csv_scan(&scratch, dialect, text);
    int64_t kept = 0;
    for (size_t i = 0; i < table.count; i++)
        kept += judge(config, csv_raw_record(&table, &table.records[i])) == LINE_KEPT;
    arena_free(&scratch);
    return kept >= config->footer_lines;
}

/* A cut that leaves the footer after it, however many lines each of its rows has. */
static size_t
cut_before_footer(const ReadCsvConfig *config, const CsvDialect *dialect, Str text)
{
    for (int64_t lines = config->footer_lines;; lines *= 2) {
        size_t cut =
            csv_split(dialect, &(CsvState){0}, (Str){text.ptr, before_lines(config, text, lines)});
        if (!cut || holds_footer(config, dialect, str_slice(text, cut, text.len)))
            return cut;
    }
}

static bool
has_stop(const CsvReader *reader, const CsvDialect *dialect, Str text)
{
    bool may_stop = false, stops = false;
    for (int i = 0; i < reader->config->filters.count; i++)
        may_stop |= reader->config->filters.items[i].stop;
    if (!may_stop)
        return false;
    Arena scratch = {0};
    CsvTable table = csv_scan(&scratch, dialect, text);
    for (size_t i = 0; i < table.count && !stops; i++)
        stops = judge(reader->config, csv_raw_record(&table, &table.records[i])) == LINE_STOPS;
    arena_free(&scratch);
    return stops;
}

size_t
reader_split(const Step *step, const void *header, void *state, Str text, size_t seen_bytes)
{
    const CsvReader *reader = step->state;
    const CsvDialect *dialect = &((const FileShape *)header)->dialect;
    SplitState *split = state;
    size_t cut = reader->config->footer_lines ? cut_before_footer(reader->config, dialect, text)
                                              : csv_split(dialect, &split->csv, text);
    split->stopped = split->stopped || (cut && has_stop(reader, dialect, (Str){text.ptr, cut}));
    return cut;
}

size_t
reader_header_lines_bytes(const CsvReader *reader, const CsvDialect *dialect, Arena *scratch,
                          const FileHead *head)
{
    for (size_t size_bytes = 4096;; size_bytes *= 8) {
        Str text = {head->text.ptr, MIN(size_bytes, head->text.len)};
        bool is_all = text.len == head->text.len;
        if (!is_all || !head->whole)
            text.len = csv_split(dialect, &(CsvState){0}, text);
        CsvTable table = csv_scan(scratch, dialect, text);
        int64_t left = reader->config->header_lines;
        for (size_t i = 0; i < table.count; i++) {
            Str line = csv_raw_record(&table, &table.records[i]);
            left -= line.len || reader->config->blank_lines == BLANK_LINES_KEEP;
            if (!left)
                return csv_next_line(head->text, (size_t)(line.ptr - text.ptr) + line.len);
        }
        if (is_all) /* a quote that is never closed is left to be reported */
            return !head->whole         ? FILE_NEEDS_MORE
                   : table.unterminated ? table.records[table.count].start
                                        : text.len;
    }
}

void
reader_choose_lines(const CsvReader *reader, const FileChunk *chunk, CsvTable *table)
{
    const ReadCsvConfig *config = reader->config;
    if (!config->filters.count && !config->footer_lines &&
        config->blank_lines != BLANK_LINES_SKIP_EMPTY)
        return;
    bool stopped = ((const SplitState *)chunk->state)->stopped;
    size_t kept = 0;
    for (size_t i = 0; i < table->count && !stopped; i++) {
        const CsvRecord *record = &table->records[i];
        bool is_plain = record->count > 1 && !config->filters.count;
        Verdict verdict = is_plain ? LINE_KEPT : judge(config, csv_raw_record(table, record));
        if (kept != i)
            table->records[kept] = *record;
        kept += verdict == LINE_KEPT;
        stopped = verdict == LINE_STOPS;
    }
    if (chunk->last && !stopped)
        kept -= MIN(kept, (size_t)config->footer_lines);
    table->records[kept] = table->records[table->count];
    table->count = kept;
    table->unterminated &= !stopped;
}

/* Where the field from `start` to `end` should end; `end` if it is fine. */
static uint32_t
early_end(const CsvTable *table, uint32_t start, uint32_t end)
{
    const CsvDialect *dialect = table->dialect;
    const char *text = table->text.ptr;
    if (start >= end || text[start] != dialect->quote || text[end - 1] == dialect->quote)
        return end;
    uint32_t at = start + 1;
    for (; at < end && (text[at] != dialect->quote || text[at + 1] == dialect->quote); at++)
        at += text[at] == dialect->quote || (dialect->escape && text[at] == dialect->escape);
    size_t next = at + 1 + dialect->delimiter.len;
    return next <= end && !utf8_is_continuation(text[next]) ? at + 1 : end;
}

/* Gives the number of fields that end early. With `to`, also lists all ends there. */
static size_t
list_ends(CsvTable *table, uint32_t *to)
{
    size_t early = 0;
    uint32_t count = 0, gap = (uint32_t)table->dialect->delimiter.len;
    for (CsvRecord *record = table->records; record < table->records + table->count; record++) {
        uint32_t first = count, start = record->start;
        for (uint32_t i = 0; i < record->count; count++) {
            uint32_t whole = table->ends[record->first + i], end = early_end(table, start, whole);
            if (to)
                to[count] = end;
            start = end + gap;
            early += end != whole;
            i += end == whole;
        }
        if (to)
            *record = (CsvRecord){record->start, first, count - first, record->line};
    }
    return early;
}

void
reader_split_at_quotes(Arena *arena, CsvTable *table)
{
    char quote = table->dialect->quote;
    if (!quote || !table->count || !memchr(table->text.ptr, quote, table->text.len))
        return;
    size_t early = list_ends(table, NULL);
    if (!early)
        return;
    const CsvRecord *last = &table->records[table->count - 1];
    uint32_t *ends = RAW_ARRAY(arena, uint32_t, last->first + last->count + early);
    list_ends(table, ends);
    table->ends = ends;
}
