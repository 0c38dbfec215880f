/* Settles read_csv's columns. What is declared is obeyed; the rest comes from a sample. */
#include "steps/csv/reader.h"

#include "base/limits.h"
#include "data/scan.h"

#include <inttypes.h>

enum { LONG_SAMPLE_BYTES = 16 << 20 };

/* Whether nothing at all depends on what the files hold. */
static bool
is_all_declared(const ReadCsvConfig *config)
{
    for (int i = 0; i < config->columns.count; i++)
        if (config->columns.items[i].spec.type.kind == TYPE_NULL && config->infer)
            return false;
    return config->only_declared && !config->sniff;
}

/* Whether it starts as {" or [{ do, with any spaces between. */
static bool
looks_like_json(Str text)
{
    text = str_trim(text);
    char next = text.len > 2 ? *str_trim(str_slice(text, 1, text.len)).ptr : '\0';
    return (next == '"' && *text.ptr == '{') || (next == '{' && *text.ptr == '[');
}

static Status
find_layout(CsvReader *reader, Arena *scratch, FileSample *sample, Error *err)
{
    const ReadCsvConfig *config = reader->config;
    CsvHints hints = {.header_declared = config->header != HEADER_AUTO};
    for (int i = 0; i < config->columns.count; i++)
        *LIST_ADD(scratch, &hints.names) = config->columns.items[i].spec.name;
    const CsvLayout declared = reader->layout;
    for (size_t size_bytes = CSV_SAMPLE_BYTES;; size_bytes *= 16) {
        if (!is_all_declared(config))
            TRY(file_feed_sample(reader->feed, size_bytes, sample, err));
        FileHead head = {.text = arena_str(scratch, STR("")), .whole = true};
        bool done = true;
        /* The first file that has a row, if only a header, decides. */
        for (int i = 0; done && !reader->layout.names.list.count && i < MAX(sample->count, 1);
             i++) {
            head = sample->count ? sample->items[i] : head;
            reader->layout = declared;
            done = csv_sniff(reader->step->arena, head.text, head.whole, &hints, &reader->layout);
        }
        if (config->sniff && !declared.dialect.delimiter.len && looks_like_json(head.text))
            return error_set(err, ERR_RUN,
                             "%s looks like JSON; say `format: json`, or give its `delimiter` if "
                             "it is CSV",
                             head.name);
        if (reader->layout.names.list.count > LIMIT_COLUMNS)
            return error_set(err, ERR_RUN, "%s has more columns than the limit of %d", head.name,
                             LIMIT_COLUMNS);
        if (done)
            return OK;
        if (size_bytes >= LIMIT_RECORD_BYTES)
            return error_set(err, ERR_RUN,
                             "%s: the first record is longer than the limit of %zu MB; is a quote "
                             "never closed?",
                             head.name, LIMIT_RECORD_BYTES >> 20);
    }
}

static void
add_column(CsvReader *reader, const DeclaredColumn *declared, const char *name)
{
    *LIST_ADD(reader->step->arena, &reader->columns) =
        (ReaderColumn){declared, declared ? declared->spec.name : name};
}

/* In the file's order. A declared column that the file lacks goes last, to be reported. */
static void
list_columns(CsvReader *reader)
{
    const DeclaredColumn *declared = reader->config->columns.items;
    const CsvNames *names = &reader->layout.names;
    for (int i = 0; i < names->list.count && !reader->config->only_declared; i++)
        add_column(reader, NULL, names->list.items[i]);
    int in_file = reader->columns.count;
    for (int i = 0; i < reader->config->columns.count; i++) {
        int at = reader->by_name ? csv_names_find(names, declared[i].spec.name) : i;
        if (at >= 0 && at < in_file && !reader->columns.items[at].declared)
            reader->columns.items[at] = (ReaderColumn){&declared[i], declared[i].spec.name};
        else
            add_column(reader, &declared[i], NULL);
    }
}

static void
note_guesses(CsvReader *reader, Arena *scratch, const FileHead *head)
{
    Arena *arena = reader->step->arena;
    CsvHeader header = csv_read_header(scratch, &reader->layout, head->text, head->whole);
    if (header.title_lines)
        *LIST_ADD(arena, &reader->notes) = arena_printf(
            arena, "%s: took line %" PRId64 " for the header, and what is above it for a title",
            head->name, header.line);
    if (!reader->layout.has_header && reader->config->header == HEADER_AUTO)
        *LIST_ADD(arena, &reader->notes) = arena_printf(
            arena, "%s: took the first line for data; if it is a header, say `header: true`",
            head->name);
}

static Status
scan_sample(CsvReader *reader, Arena *scratch, const FileSample *sample, SampledFiles *files,
            Error *err)
{
    for (int i = 0; i < sample->count; i++) {
        const FileHead *head = &sample->items[i];
        size_t used_bytes = 0;
        const void *shape = NULL;
        TRY(reader_begin_file(reader->step, scratch, head, &used_bytes, &shape, err));
        if (used_bytes == FILE_NEEDS_MORE)
            break;
        if (i == 0)
            note_guesses(reader, scratch, head);
        Str text = str_slice(head->text, used_bytes, head->text.len);
        *LIST_ADD(scratch, files) = reader_sample_file(reader, scratch, shape, text, head->whole);
    }
    return OK;
}

/* As in statistics, where Total is one category among others. */
static bool
has_totals_among_data(const SampledFiles *files)
{
    for (int i = 0; i < files->count; i++) {
        const CsvTable *table = &files->items[i].table;
        bool met_totals = false;
        for (const CsvRecord *record = table->records; record < table->records + table->count;
             record++) {
            if (reader_is_totals_row(table, record))
                met_totals = true;
            else if (met_totals && record->count > 1 && !csv_record_is_empty(table, record))
                return true;
        }
    }
    return false;
}

static void
keep_good_rows(CsvReader *reader, Arena *scratch, SampledFiles *files)
{
    const ReadCsvConfig *config = reader->config;
    reader->minds_totals =
        config->totals == TOTALS_SKIP ||
        (config->totals == TOTALS_AUTO && config->sniff && !has_totals_among_data(files));
    for (int i = 0; i < files->count; i++)
        reader_keep_good_rows(reader, scratch, &files->items[i]);
}

static bool
is_spelling_declared(const Field *field)
{
    const Format *format = &field->format;
    if (type_is_number(field->type))
        return format->mask || format->decimal_mark || format->group_mark || format->locale;
    return format->mask || !type_is_temporal(field->type);
}

/* Gives a declared number or date the sample's spelling. */
static Status
guess_spelling(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index,
               Field *field, Error *err)
{
    Inferred inferred = reader_infer(reader, scratch, files, index, &field->type);
    if (inferred.doubt) {
        error_format(err, "column '%s': %s", field->name, inferred.doubt);
        return step_blame(reader->step, field->name, ERR_RUN, err);
    }
    reader->columns.items[index].spelling.doubts_points =
        reader_doubts_points(&inferred, field, &reader->layout.dialect);
    field->format = format_inherit(field->format, &inferred.format);
    return OK;
}

/* Whether every sampled value of the column can be read so. */
static bool
sample_fits(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index,
            const Field *field)
{
    ArenaMark mark = arena_mark(scratch);
    const Cast *cast = NULL;
    Error ignored;
    RowErrors errors = {.arena = scratch};
    CsvNulls nulls = reader->columns.items[index].nulls;
    nulls.blank = true;
    bool fits =
        cast_new(scratch, TYPE_OF(TYPE_TEXT), field->type, &field->format, &cast, &ignored) == OK;
    size_t values = 0;
    for (int i = 0; fits && i < files->count; i++) {
        const SampledFile *file = &files->items[i];
        size_t rows = file->table.count;
        const Column *texts = reader_sampled_values(scratch, file, index, &nulls);
        cast_apply(cast, scratch, texts, rows, field->name, &errors);
        fits = !errors.list.count;
        for (size_t row = 0; row < rows; row++)
            values += !column_is_null(texts, row);
    }
    arena_release(scratch, mark);
    return fits && values;
}

/* Such as n/a or (7.25), but not a code such as 007. */
static bool
is_stray(Str text)
{
    Inference alone = {0};
    infer_observe(&alone, text);
    return infer_is_text(&alone) &&
           scan_while(&(Str){text.ptr, text.len}, char_is_digit).len < text.len;
}

/* Says why, if only a few words keep the column from being numbers or dates. */
static const char *
stray_word_doubt(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index)
{
    ArenaMark mark = arena_mark(scratch);
    enum { MOST_SURPLUS_WORDS = 1000 };
    Inference others = {0};
    Str word = {0};
    int64_t words = 0;
    for (int i = 0; i < files->count && !infer_is_text(&others); i++) {
        const Column *values = reader_sampled_values(scratch, &files->items[i], index,
                                                     &reader->columns.items[index].nulls);
        for (size_t row = 0;
             row < files->items[i].table.count && words < others.count + MOST_SURPLUS_WORDS;
             row++) {
            Str text = str_trim(values->texts[row]);
            if (!is_stray(text))
                infer_observe(&others, text);
            else if (!words++)
                word = text;
        }
    }
    const char *doubt = NULL;
    if (words && words < others.count && infer_result(scratch, &others, 0).type.kind != TYPE_TEXT)
        doubt = arena_printf(reader->step->arena,
                             "it holds '%s'; list that in `null_text` if it means no value, give "
                             "the column a `format` if it is one, or say "
                             "`header_lines: 1` if it is in a row of units",
                             SHOW(word));
    arena_release(scratch, mark);
    return doubt;
}

static void
guess_type(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index, Field *field)
{
    Arena *arena = reader->step->arena;
    Inferred inferred = reader_infer(reader, scratch, files, index, NULL);
    Field guess = {field->name, inferred.type, format_inherit(field->format, &inferred.format)};
    /* Declared marks say how numbers are spelt, so they settle what 1,234 means. */
    const char *mark = field->format.decimal_mark;
    const char *seen = inferred.format.decimal_mark ? inferred.format.decimal_mark : ".";
    bool disputed = mark && inferred.type.kind != TYPE_INT && !text_equal(mark, seen);
    if ((mark && inferred.doubt) || (disputed && type_is_number(inferred.type))) {
        guess = (Field){field->name, TYPE_OF(TYPE_BIGDEC), field->format};
        if (sample_fits(reader, scratch, files, index, &guess))
            inferred.doubt = NULL;
        else
            guess.type = TYPE_OF(TYPE_TEXT);
    }
    if (inferred.type.kind == TYPE_TEXT && guess.type.kind == TYPE_TEXT && !inferred.doubt)
        inferred.doubt = stray_word_doubt(reader, scratch, files, index);
    field->type = guess.type;
    field->format = guess.format;
    field->guessed = true;
    reader->columns.items[index].spelling.doubts_points =
        reader_doubts_points(&inferred, field, &reader->layout.dialect);
    if (inferred.doubt)
        *LIST_ADD(arena, &reader->notes) =
            arena_printf(arena, "column '%s' is read as text: %s", field->name, inferred.doubt);
}

static Status
settle_column(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index, Field *field,
              Error *err)
{
    const ReadCsvConfig *config = reader->config;
    ReaderColumn *column = &reader->columns.items[index];
    *field = column->declared ? column_spec_field(&column->declared->spec) : (Field){column->name};
    field->format = format_inherit(field->format, &config->format);
    column->declared_format = field->format;
    CastRules rules = {.inferred = field->type.kind == TYPE_NULL};
    if (rules.inferred && config->infer)
        guess_type(reader, scratch, files, index, field);
    else if (rules.inferred)
        field->type = TYPE_OF(TYPE_TEXT);
    else if (config->sniff && !is_spelling_declared(field))
        TRY(guess_spelling(reader, scratch, files, index, field, err));
    if (config->lazy && field->type.kind != TYPE_TEXT) {
        field->unparsed = field->type.kind;
        field->type = TYPE_OF(TYPE_TEXT);
    }
    if (type_equal(field->type, TYPE_OF(TYPE_TEXT)))
        return OK;
    column->field = *field;
    column->spelling_guessed =
        config->sniff &&
        !is_spelling_declared(&(Field){.type = field->type, .format = column->declared_format});
    column->spelling.doubts_points &= column->spelling_guessed;
    column->nulls.blank = field->type.kind != TYPE_TEXT && field->type.kind != TYPE_BINARY;
    Status st = cast_new_with(reader->step->arena, TYPE_OF(TYPE_TEXT), field->type, &field->format,
                              rules, &column->spelling.cast, err);
    st = error_context(err, st, "column '%s'", field->name);
    return step_blame(reader->step, field->name, st, err);
}

static CsvNulls
declared_nulls(Arena *arena, const ReadCsvConfig *config)
{
    int count = MAX(config->null_text.count, 1);
    Str *texts = NEW_ARRAY(arena, Str, count);
    for (int i = 0; i < config->null_text.count; i++)
        texts[i] = str_of(config->null_text.items[i]);
    return (CsvNulls){texts, count, config->quoted_null};
}

/* Whether it holds guessed fractions with as many places as each needs, such as 1.5 and 2.25. */
static bool
has_uneven_places(const CsvReader *reader, Arena *scratch, const SampledFile *file, int index)
{
    const ReaderColumn *column = &reader->columns.items[index];
    size_t places = (size_t)column->field.type.scale;
    if (!column->field.guessed || !places)
        return column->field.guessed && column->field.type.kind == TYPE_DOUBLE;
    const Column *values = reader_sampled_values(scratch, file, index, &column->nulls);
    for (size_t row = 0; row < file->table.count; row++) {
        Str text = str_trim(values->texts[row]);
        if (text.len && (text.len <= places || char_is_digit(text.ptr[text.len - places - 1])))
            return true;
    }
    return false;
}

/* A program that writes numbers so may give any of them more places further down. */
static bool
needs_long_sample(const CsvReader *reader, Arena *scratch, const SampledFiles *sampled)
{
    FileList files = {0};
    Error ignored; /* the sample found them */
    if (!sampled->count || file_feed_files(reader->feed, &files, &ignored) != OK)
        return false;
    int64_t total_bytes = 0;
    for (int i = 0; i < files.count; i++)
        total_bytes += files.items[i].size_bytes < 0 ? INT32_MAX : files.items[i].size_bytes;
    bool is_uneven = false;
    for (int i = 0; i < reader->columns.count && total_bytes <= LONG_SAMPLE_BYTES; i++)
        is_uneven = is_uneven || has_uneven_places(reader, scratch, sampled->items, i);
    return is_uneven;
}

static bool
is_cut_short(const FileSample *sample)
{
    size_t size_bytes = 0;
    for (int i = 0; i < sample->count; i++)
        size_bytes += sample->items[i].text.len;
    return size_bytes >= CSV_SAMPLE_BYTES ||
           (size_bytes && !sample->items[sample->count - 1].whole);
}

static Status
settle_columns(CsvReader *reader, Arena *scratch, const FileSample *sample, SampledFiles *files,
               Schema *schema, Error *err)
{
    Arena *arena = reader->step->arena;
    list_columns(reader);
    TRY(scan_sample(reader, scratch, sample, files, err));
    keep_good_rows(reader, scratch, files);
    CsvNulls nulls = declared_nulls(arena, reader->config);
    for (int i = 0; i < reader->columns.count; i++) {
        reader->columns.items[i].nulls = nulls;
        TRY(settle_column(reader, scratch, files, i, LIST_ADD(arena, schema), err));
    }
    return OK;
}

static Status
settle(CsvReader *reader, Arena *scratch, Schema *schema, Error *err)
{
    FileSample sample = {0};
    TRY(find_layout(reader, scratch, &sample, err));
    reader->by_name = reader->layout.has_header && reader->config->match != MATCH_POSITION;
    /* Its names would not be used, so a row that was taken for a header would just vanish. */
    if (!reader->by_name && reader->layout.header_in_doubt)
        return error_set(err, ERR_RUN,
                         "cannot tell whether the first line of %s is a header; say `header: true` "
                         "or `header: false`",
                         sample.items[0].name);
    SampledFiles files = {0};
    TRY(settle_columns(reader, scratch, &sample, &files, schema, err));
    if (is_cut_short(&sample) && needs_long_sample(reader, scratch, &files)) {
        schema->count -= reader->columns.count;
        reader->columns.count = reader->notes.count = files.count = 0;
        TRY(file_feed_sample(reader->feed, LONG_SAMPLE_BYTES, &sample, err));
        TRY(settle_columns(reader, scratch, &sample, &files, schema, err));
    }
    reader->settled = true;
    return OK;
}

Status
reader_settle(CsvReader *reader, Schema *schema, Error *err)
{
    Arena scratch = {0};
    Status st = settle(reader, &scratch, schema, err);
    arena_free(&scratch);
    return st;
}
