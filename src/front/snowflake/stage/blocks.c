/* Cuts one staged file into blocks of whole records. */
#include "base/limits.h"
#include "base/mem.h"
#include "base/utf8.h"
#include "db/duckdb/duckdb_driver.h"
#include "front/snowflake/stage/scan.h"
#include "io/csv_field.h"
#include "io/text.h"

struct ScanReader {
    const SfScan *scan;
    int file;
    const char *name;
    Arena arena, *names;
    Input *input;
    ByteSource *text;
    Buf rest; /* read, and not yet in a block */
    bool ended;
    int64_t line;
    CsvDialect dialect;
    CsvState csv;
    JsonLayout layout;
    JsonSplitter json;
    Db *parquet;
    DbQuery *query;
};

CsvDialect
sf_csv_dialect(const SfFileFormat *format)
{
    /* No UTF-8 text holds this byte, so with no delimiter a line is one field. */
    return (CsvDialect){str_of(*format->field_delimiter ? format->field_delimiter : "\xff"),
                        .quote = *format->quote,
                        .escape = *format->quote ? *format->escape : 0,
                        .bare_escape = *format->unenclosed_escape,
                        .trim = format->trim_space,
                        .simd = process_simd_level()};
}

ScanReader *
scan_reader_new(const SfScan *scan, int file, Arena *names)
{
    ScanReader *reader = mem_alloc(sizeof *reader);
    *reader = (ScanReader){scan,
                           file,
                           scan->files.items[file].shown,
                           .names = names,
                           .line = 1,
                           .dialect = sf_csv_dialect(&scan->format),
                           .layout.split_arrays = scan->format.strip_outer_array};
    return reader;
}

void
scan_reader_free(ScanReader *reader)
{
    if (!reader)
        return;
    input_close(reader->input);
    db_query_close(reader->query);
    db_close(reader->parquet);
    buf_free(&reader->rest);
    arena_free(&reader->arena);
    free(reader);
}

/* ---- Parquet, which a DuckDB of the reader's own reads ---- */

static Status
open_parquet(ScanReader *reader, Error *err)
{
    const char *path;
    TRY(sf_staged_path(&reader->arena, &reader->scan->files.items[reader->file], &path, err));
    TRY(duck_open_scratch(&(DbOptions){.threads = 1}, &reader->parquet, err));
    TRY(db_query_open(reader->parquet,
                      arena_printf(&reader->arena, "FROM read_parquet('%s')", path), &reader->query,
                      err));
    const Schema *schema = db_query_schema(reader->query);
    TextList names = {0};
    for (int i = 0; i < schema->count; i++)
        *LIST_ADD(reader->names, &names) = arena_text(reader->names, str_of(schema->items[i].name));
    reader->scan->headers[reader->file] = names;
    return db_query_start(reader->query, NULL, err);
}

static Status
next_rows(ScanReader *reader, ScanBlock *block, Error *err)
{
    if (!reader->parquet)
        TRY(open_parquet(reader, err));
    Arena fetched = {0};
    Status st = db_query_next(reader->query, &fetched, &block->batch, err);
    if (st == OK && block->batch) {
        block->batch = batch_copy(&block->arena, block->batch);
        reader->line += (int64_t)block->batch->rows;
    }
    block->last = !block->batch;
    arena_free(&fetched);
    return st;
}

/* ---- Text ---- */

static Status
read_more(ScanReader *reader, Buf *text, size_t size_bytes, Error *err)
{
    if (text->len > LIMIT_RECORD_BYTES)
        return error_set(err, ERR_RUN,
                         "%s, line %lld: a record is larger than the limit of %zu MB%s",
                         reader->name, (long long)reader->line, LIMIT_RECORD_BYTES >> 20,
                         reader->scan->format.type == SF_JSON
                             ? "; read a large array with STRIP_OUTER_ARRAY = TRUE"
                             : "");
    return source_read(reader->text, text, size_bytes, &reader->ended, err);
}

static Status
read_header(ScanReader *reader, Str line, Error *err)
{
    if (!utf8_is_valid(line.ptr, line.len))
        return error_set(err, ERR_RUN, "%s: the header is not UTF-8; give the file's ENCODING",
                         reader->name);
    CsvTable table = csv_scan(&reader->arena, &reader->dialect, line);
    TextList names = {0};
    for (size_t i = 0; table.count && i < table.records->count; i++) {
        Str raw = csv_raw_field(&table, table.records, i);
        *LIST_ADD(reader->names, &names) =
            arena_text(reader->names, csv_field_value(&reader->arena, &reader->dialect, raw).text);
    }
    reader->scan->headers[reader->file] = names;
    return OK;
}

static Status
skip_header(ScanReader *reader, Error *err)
{
    enum { STEP_BYTES = 4096 };
    const SfFileFormat *format = &reader->scan->format;
    Buf *rest = &reader->rest;
    for (int64_t left = format->skip_header + format->parse_header;
         left && (rest->len || !reader->ended); left--) {
        size_t end = 0;
        for (;; end++) {
            while (end + 1 >= rest->len && !reader->ended)
                TRY(read_more(reader, rest, STEP_BYTES, err));
            if (end == rest->len || rest->data[end] == '\n' || rest->data[end] == '\r')
                break;
        }
        if (format->parse_header)
            TRY(read_header(reader, str_slice(buf_str(rest), 0, end), err));
        end = csv_next_line(buf_str(rest), end);
        memmove(rest->data, rest->data + end, rest->len -= end);
        reader->line++;
    }
    return OK;
}

static Status
open_text(ScanReader *reader, Error *err)
{
    const SfFileFormat *format = &reader->scan->format;
    InputOptions options = {format->compression, format->encoding};
    ByteSource *raw;
    const char *name;
    TRY(sf_staged_open(&reader->scan->files.items[reader->file], &raw, err));
    TRY(input_open(raw, reader->name, &options, &reader->input, err));
    TRY(input_next(reader->input, &reader->text, &name, err));
    if (!reader->text || !text_equal(name, reader->name))
        return error_set(err, ERR_RUN, "%s is a zip archive, which a stage cannot read; unpack it",
                         reader->name);
    return format->type == SF_CSV ? skip_header(reader, err) : OK;
}

static Status
next_text(ScanReader *reader, ScanBlock *block, Error *err)
{
    if (!reader->text)
        TRY(open_text(reader, err));
    bool is_json = reader->scan->format.type == SF_JSON;
    block->line = reader->line;
    block->cut = reader->json.cut;
    Buf *text = &block->text;
    buf_add_str(text, buf_str(&reader->rest));
    size_t cut = 0;
    while (!cut && !reader->ended) {
        TRY(read_more(reader, text,
                      MAX(reader->scan->session->settings->block_bytes, text->len / 2), err));
        if (!reader->ended)
            cut = is_json ? json_split(&reader->layout, &reader->json, buf_str(text))
                          : csv_split(&reader->dialect, &reader->csv, buf_str(text));
    }
    if (is_json && !reader->json.lines)
        reader->json.lines = json_sniff_lines(&reader->layout, buf_str(text), true);
    block->json_lines = reader->json.lines == JSON_LINES_YES;
    if ((block->last = reader->ended))
        return OK;
    reader->rest.len = 0;
    buf_add(&reader->rest, text->data + cut, text->len - cut);
    text->len = cut;
    reader->line += text_count_lines(buf_str(text), reader->dialect.simd);
    return OK;
}

Status
scan_reader_next(ScanReader *reader, ScanBlock *block, Error *err)
{
    arena_reset(&block->arena);
    *block = (ScanBlock){reader->file,
                         {block->text.data, 0, block->text.capacity},
                         reader->line,
                         .arena = block->arena};
    if (reader->scan->format.type == SF_PARQUET)
        return error_context(err, next_rows(reader, block, err), "%s", reader->name);
    return next_text(reader, block, err);
}
