/* read_csv: scans a block, turns its fields into text columns that point into it, and casts those.
 */
#include "steps/csv/reader.h"

#include "io/encoding.h"

#include <inttypes.h>

#define READ_OPTION(member, kind) OPTION(ReadCsvConfig, member, kind)
#define FORMAT_OPTION(member)                                                                      \
    .name = #member, .kind = OPT_TEXT, .offset = offsetof(ReadCsvConfig, format.member)

static const Option declared_options[] = {
    {OPTION_GROUP(DeclaredColumn, spec, column_spec_options)},
    {OPTION(DeclaredColumn, trim, OPT_CHOICE), TRIM_CHOICES,
     .help = "Where its values lose their spaces, even inside quotes."},
    {OPTION(DeclaredColumn, null_if, OPT_TEXT),
     .help = "A value that is NULL. In another letter case, or with spaces after it, it is empty."},
    {.name = "default",
     .offset = offsetof(DeclaredColumn, fallback),
     .help = "The text that stands in for an empty or NULL value."},
    {OPTION(DeclaredColumn, start, OPT_INT), .max = INT32_MAX,
     .help = "With `fixed_width`, the character at which it starts, from 0."},
    {OPTION(DeclaredColumn, width, OPT_INT), .max = INT32_MAX,
     .help = "How many characters it has there."},
    {0},
};

static const Option filter_options[] = {
    {OPTION(LineFilter, text, OPT_TEXT), .required = true,
     .help = "What a line must hold to match."},
    {OPTION(LineFilter, at, OPT_INT), .fallback = "-1", .min = -1, .max = INT32_MAX,
     .help = "Where it must stand, from 0; letter case is then ignored. Default: anywhere."},
    {OPTION(LineFilter, keep, OPT_BOOL), .help = "Only lines that match such a filter are read."},
    {OPTION(LineFilter, stop, OPT_BOOL), .help = "A line that matches ends its file."},
    {0},
};

static const Option read_csv_options[] = {
    {OPTION_GROUP(ReadCsvConfig, files, file_feed_options)},
    {READ_OPTION(columns, OPT_STRUCT), .list = true, .members = declared_options,
     .size = sizeof(DeclaredColumn),
     .help = "Types and formats of columns; the others are inferred."},
    {READ_OPTION(only_declared, OPT_BOOL),
     .help = "Reads only the declared columns, in that order."},
    {READ_OPTION(infer, OPT_BOOL), .fallback = "true",
     .help = "If false, columns with no declared type are text."},
    {READ_OPTION(sniff, OPT_BOOL), .fallback = "true",
     .help = "If false, the delimiter, header, titles and spellings are not guessed."},
    {READ_OPTION(header, OPT_CHOICE), CHOICES("auto", "yes", "true", "no", "false"),
     .help = "Whether the first row names the columns."},
    {READ_OPTION(match, OPT_CHOICE), CHOICES("name", "position", "name-first"),
     .help = "How columns are found in a file that has a header. With name-first, those that it "
             "does not name go by position."},
    {READ_OPTION(skip_lines, OPT_INT), .max = INT32_MAX,
     .help = "Lines to pass over at the start of each file."},
    {OPTION_GROUP(ReadCsvConfig, marks, csv_mark_options)},
    {READ_OPTION(escape_unquoted, OPT_BOOL),
     .help = "Outside quotes, the escape makes any character ordinary."},
    {READ_OPTION(comment, OPT_TEXT), .help = "Lines that start so are passed over."},
    {READ_OPTION(trim, OPT_BOOL), .help = "Drops spaces and tabs around fields, outside quotes."},
    {READ_OPTION(null_text, OPT_TEXT), .list = true,
     .help = "The unquoted fields that are NULL. Default: the empty one."},
    {READ_OPTION(quoted_null, OPT_BOOL), .help = "Those are NULL in quotes too."},
    {READ_OPTION(allow_missing, OPT_BOOL), .help = "Fills a short row with NULL."},
    {READ_OPTION(allow_extra, OPT_BOOL), .help = "Drops the fields past the last column."},
    {READ_OPTION(keep_empty_rows, OPT_BOOL), .help = "Reads a line such as ,,, as a row of NULLs."},
    {READ_OPTION(totals, OPT_CHOICE), CHOICES("auto", "skip", "keep"),
     .help = "What becomes of a row such as Total,,12. By default it is a bad row, unless such "
             "rows stand among the data."},
    {READ_OPTION(skip_blank_lines, OPT_BOOL),
     .help = "Skips blank lines even in a file of one column, where they are NULLs."},
    {READ_OPTION(blank_lines, OPT_CHOICE), CHOICES("auto", "skip-empty", "keep"),
     .help = "Makes lines of spaces rows, or empty lines too."},
    {READ_OPTION(header_lines, OPT_INT), .max = INT32_MAX,
     .help = "Rows to pass over at the start of each file."},
    {READ_OPTION(footer_lines, OPT_INT), .max = 10000, .help = "Rows to pass over at its end."},
    {READ_OPTION(filters, OPT_STRUCT), .list = true, .members = filter_options,
     .size = sizeof(LineFilter), .help = "Lines to leave out, by what they hold."},
    {READ_OPTION(fixed_width, OPT_BOOL),
     .help = "Finds each declared column by its `start` and `width`."},
    {READ_OPTION(byte_widths, OPT_BOOL), .help = "Those count the file's bytes, not characters."},
    {READ_OPTION(after_quote, OPT_CHOICE), CHOICES("error", "strip", "split"),
     .help = "What text after a closing quote does: the field loses its first and last character, "
             "or a new field starts one character on."},
    {READ_OPTION(escape_marks_only, OPT_BOOL),
     .help = "Outside quotes, the escape acts only on the delimiter and on itself."},
    {READ_OPTION(blank_is_empty, OPT_BOOL), .help = "A field of only spaces is empty text."},
    {READ_OPTION(bad_values, OPT_CHOICE), CHOICES("reject", "null-them", "skip-row"),
     .help = "What becomes of a value that cannot be converted."},
    {READ_OPTION(bad_count_column, OPT_TEXT),
     .help = "Adds a column with their number in each row."},
    {READ_OPTION(bad_names_column, OPT_TEXT), .help = "Adds one with their columns' names."},
    {READ_OPTION(bad_text_column, OPT_TEXT), .help = "Adds one with their errors."},
    {READ_OPTION(lazy, OPT_BOOL),
     .help = "Leaves all values as text, for write_text to convert only where it must."},
    {FORMAT_OPTION(decimal_mark), .help = "The decimal mark of columns that declare none."},
    {FORMAT_OPTION(group_mark), .help = "The thousands mark of columns that declare none."},
    {FORMAT_OPTION(timezone), .help = "The time zone of columns that declare none."},
    {0},
};

static const Column *
make_origins(Arena *arena, FileBlock block, const CsvTable *tables, size_t rows)
{
    Column *origins = column_new(arena, TYPE_OF(TYPE_INT), rows);
    int64_t *out = origins->ints;
    for (int i = 0; i < block.count; i++) {
        int64_t first = origin_at(block.items[i].input, block.items[i].line);
        for (size_t row = 0, count = tables[i].count; row < count; row++)
            *out++ = first + tables[i].records[row].line;
    }
    return origins;
}

static const Column *
make_column(Task *task, FileBlock block, const CsvTable *tables, size_t rows, int index)
{
    const CsvReader *reader = task->step->state;
    const ReaderColumn *column = &reader->columns.items[index];
    CsvTarget target = {task->arena,
                        column_new(task->arena, TYPE_OF(TYPE_TEXT), rows),
                        rows,
                        .name = column->name,
                        .errors = &task->errors,
                        .strips_ends = reader->config->after_quote == AFTER_QUOTE_STRIP};
    for (int i = 0; i < block.count; i++) {
        const FileShape *shape = block.items[i].header;
        if (reader->config->fixed_width)
            reader_fill_fixed(reader, &tables[i], column, &target);
        else
            csv_fill_column(&tables[i], shape->fields[index], &column->nulls, &target);
        target.at += tables[i].count;
    }
    reader_tidy(reader, column, &target);
    return column->spelling.cast ? reader_convert(reader, index, block, tables, &target)
                                 : target.column;
}

static Batch *
raw_records(const Batch *batch, FileBlock block, const CsvTable *tables)
{
    Column *raw = column_new(batch->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    Str *out = raw->texts;
    for (int i = 0; i < block.count; i++)
        for (size_t row = 0; row < tables[i].count; row++)
            *out++ = csv_raw_record(&tables[i], &tables[i].records[row]);
    Batch *records = batch_derive(batch, 1);
    batch_set(records, 0, raw);
    return records;
}

static Status
emit_rows(Task *task, FileBlock block, const CsvTable *tables, size_t rows, Error *err)
{
    CsvReader *reader = task->step->state;
    Batch *batch = batch_new(task->arena, rows, step_output(task->step)->count);
    batch->origin.column = make_origins(task->arena, block, tables, rows);
    for (int i = 0; i < reader->columns.count; i++)
        batch_set(batch, i, make_column(task, block, tables, rows, i));
    const uint8_t *is_bad =
        reader->config->bad_values
            ? reader_take_bad_values(reader, batch, reader->columns.count, &task->errors)
            : NULL;
    file_feed_fill_columns(reader->feed, block, batch);
    task->step->counters.rows_read += (int64_t)rows;
    if (reader->config->bad_values == BAD_VALUES_SKIP)
        batch = batch_filter(batch, is_bad, false);
    if (task->errors.list.count)
        return task_emit_valid(task, raw_records(batch, block, tables), batch, err);
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
parse(Task *task, FileBlock block, Error *err)
{
    CsvReader *reader = task->step->state;
    CsvTable *tables = RAW_ARRAY(task->arena, CsvTable, block.count);
    size_t rows = 0;
    for (int i = 0; i < block.count; i++) {
        const FileChunk *chunk = &block.items[i];
        CsvTable *table = &tables[i];
        *table = csv_scan(task->arena, &((const FileShape *)chunk->header)->dialect, chunk->text);
        reader_choose_lines(reader, chunk, table);
        if (reader->config->after_quote == AFTER_QUOTE_SPLIT)
            reader_split_at_quotes(task->arena, table);
        if (reader_check_rows(reader, chunk->header, table, rows, &task->errors) &&
            !atomic_exchange(&reader->met_empty_row, true))
            step_note(task->step, "skipped rows with nothing but delimiters; `keep_empty_rows: "
                                  "true` would keep them");
        rows += table->count;
        if (table->unterminated) {
            block.count = i + 1; /* a bad row before it is still the first error */
            TRY(emit_rows(task, block, tables, rows, err));
            const CsvRecord *record = &table->records[table->count];
            return error_set(err, ERR_RUN,
                             "%s, line %" PRId64 ": a quote in '%s' is never closed; close it, or "
                             "say `quote: none`",
                             chunk->name, chunk->line + record->line,
                             SHOW(str_slice(chunk->text, record->start, chunk->text.len)));
        }
    }
    return rows ? emit_rows(task, block, tables, rows, err) : OK;
}

static const FileFormat csv_format = {
    .begin = reader_begin_file,
    .split = reader_split,
    .state_size = sizeof(SplitState),
    .parse = parse,
    .long_record_hint = "is a quote never closed?",
};

static Status
bind_layout(Step *step, const ReadCsvConfig *config, CsvLayout *layout, Error *err)
{
    *layout = (CsvLayout){.skip_lines = config->skip_lines,
                          .has_header = config->header < HEADER_NO,
                          .guess = config->sniff};
    CsvDialect *dialect = &layout->dialect;
    TRY(csv_marks_bind(step, &config->marks, dialect, err));
    if (!dialect->delimiter.len && !config->sniff && config->files.path.count)
        dialect->delimiter = csv_delimiter_of_path(config->files.path.items[0]);
    if (config->fixed_width && (!config->only_declared || config->sniff))
        return error_set(err, ERR_USAGE,
                         "`fixed_width` needs `only_declared: true` and `sniff: false`");
    const char *encoding = config->files.encoding;
    if (config->byte_widths && encoding && strcasestr(encoding, "UTF") &&
        !encoding_is_utf8(encoding))
        return error_set(err, ERR_USAGE, "widths in bytes are not supported in %s", encoding);
    if (config->fixed_width)
        *dialect = (CsvDialect){STR("\x01"), .simd = dialect->simd};
    if (!dialect->delimiter.len && !config->sniff)
        dialect->delimiter = STR(",");
    dialect->escape_marks_only = config->escape_marks_only;
    dialect->comment = str_of(config->comment);
    dialect->trim = config->trim;
    dialect->escape_unquoted = config->escape_unquoted;
    if (config->escape_unquoted && !dialect->escape)
        return error_set(err, ERR_USAGE, "`escape_unquoted` needs an `escape`, such as \\");
    if (config->only_declared && !config->columns.count)
        return error_set(err, ERR_USAGE, "`only_declared` needs `columns`");
    return OK;
}

/* The schema that the declarations fix, if they do. */
static bool
declared_schema(Step *step, const ReadCsvConfig *config, Schema *schema)
{
    for (int i = 0; i < config->columns.count; i++) {
        Field *field = LIST_ADD(step->arena, schema);
        *field = column_spec_field(&config->columns.items[i].spec);
        if (field->type.kind == TYPE_NULL && config->infer)
            return false;
        field->type = field->type.kind == TYPE_NULL ? TYPE_OF(TYPE_TEXT) : field->type;
        if (config->lazy && field->type.kind != TYPE_TEXT) {
            field->unparsed = field->type.kind;
            field->type = TYPE_OF(TYPE_TEXT);
        }
    }
    return config->only_declared;
}

static Status
read_csv_bind(Step *step, Error *err)
{
    const ReadCsvConfig *config = step->config;
    CsvReader *reader = step->state;
    reader->step = step;
    reader->config = config;
    TRY(bind_layout(step, config, &reader->layout, err));
    TRY(file_feed_bind(step, &config->files, &csv_format, &reader->feed, err));
    Schema declared = {0};
    bool is_fixed = declared_schema(step, config, &declared);
    /* A step that this one waits for may be about to write the files. */
    bool waits = is_fixed && step->plan->after.count;
    Status st = waits ? OK : reader_settle(reader, step_output(step), err);
    if (waits || (is_fixed && st == ERR_OFFLINE))
        *step_output(step) = declared;
    else
        TRY(st);
    reader_add_bad_columns(reader);
    return file_feed_add_columns(reader->feed, err);
}

static Status
read_csv_open(Step *step, Error *err)
{
    CsvReader *reader = step->state;
    if (!reader->settled)
        TRY(reader_settle(reader, &(Schema){0}, err));
    for (int i = 0; i < reader->notes.count; i++)
        step_note(step, "%s", reader->notes.items[i]);
    return OK;
}

const StepType step_type_read_csv = {
    .name = "read_csv",
    .help = "Reads delimited text files. What is not declared is guessed from their start.",
    .extensions = "csv tsv tab psv txt",
    .options = read_csv_options,
    .config_size = sizeof(ReadCsvConfig),
    .state_size = sizeof(CsvReader),
    .bind = read_csv_bind,
    .open = read_csv_open,
    FILE_FEED_STEP,
    .spread = file_feed_spread,
};
