/* write_csv: casts the columns that have a format to text, and spells each batch as CSV. */
#include "data/cast.h"
#include "data/number.h"
#include "io/csv_header.h"
#include "io/csv_write.h"
#include "steps/common/column_spec.h"
#include "steps/common/file_sink.h"
#include "steps/csv/csv_options.h"

enum { DOUBLES_PLAIN, DOUBLES_JAVA };

typedef struct {
    const char *name;
    Format format;
} ColumnFormat;

typedef struct {
    Type type;
    Format format;
} TypeFormat;

typedef struct {
    FileSinkConfig file;
    CsvMarks marks;
    LIST(ColumnFormat) columns;
    LIST(TypeFormat) types;
    const char *null_text;
    int quoting, newline, newline_in_field, doubles;
    bool header, quote_empty, own_formats, guard_formulas;
} WriteCsvConfig;

static const Option column_format_options[] = {
    {OPTION(ColumnFormat, name, OPT_COLUMN), .required = true, .help = "The column."},
    {OPTION_GROUP(ColumnFormat, format, format_options)},
    {0},
};

static const Option type_format_options[] = {
    {OPTION(TypeFormat, type, OPT_TYPE), .required = true, .help = "The type."},
    {OPTION_GROUP(TypeFormat, format, format_options)},
    {0},
};

#define WRITE_OPTION(member, kind) OPTION(WriteCsvConfig, member, kind)

static const Option write_csv_options[] = {
    {OPTION_GROUP(WriteCsvConfig, file, file_sink_options)},
    {WRITE_OPTION(header, OPT_BOOL), .fallback = "true", .help = "Starts with the columns' names."},
    {OPTION_GROUP(WriteCsvConfig, marks, csv_mark_options)},
    {WRITE_OPTION(quoting, OPT_CHOICE), CHOICES("minimal", "all", "none", "raw"),
     .help = "Which values get quotes: those that need them, all but NULL, or none; raw "
             "also escapes nothing."},
    {WRITE_OPTION(quote_empty, OPT_BOOL), .fallback = "true",
     .help = "Writes empty text as a pair of quotes, so that it differs from NULL."},
    {WRITE_OPTION(null_text, OPT_TEXT), .help = "What stands for NULL. Default: nothing."},
    {WRITE_OPTION(newline, OPT_CHOICE), CHOICES("lf", "crlf", "cr"), .help = "What ends a row."},
    {WRITE_OPTION(newline_in_field, OPT_CHOICE), CHOICES("keep", "lf", "crlf", "cr"),
     .help = "What a line end inside a value becomes."},
    {WRITE_OPTION(columns, OPT_STRUCT), .list = true, .members = column_format_options,
     .size = sizeof(ColumnFormat), .help = "The formats of some columns."},
    {WRITE_OPTION(types, OPT_STRUCT), .list = true, .members = type_format_options,
     .size = sizeof(TypeFormat), .help = "The formats of all other columns of some types."},
    {WRITE_OPTION(own_formats, OPT_BOOL),
     .help = "Writes each column in the format that it was read or declared with."},
    {WRITE_OPTION(doubles, OPT_CHOICE), CHOICES("plain", "java"),
     .help = "How doubles with no format are spelt: 10000000.0 or 1.0E7."},
    {WRITE_OPTION(guard_formulas, OPT_BOOL),
     .help = "Puts ' before text that a spreadsheet would take for a formula."},
    {0},
};

typedef struct {
    const Cast *cast; /* NULL: written as it is */
    bool java_double, guarded;
} Spelling;

typedef struct {
    FileSink *sink;
    CsvStyle style;
    Spelling *spellings;
} WriteCsv;

static Status
bind_style(Step *step, const WriteCsvConfig *config, CsvStyle *style, Error *err)
{
    static const char *const newlines[] = {NULL, "\n", "\r\n", "\r"};
    CsvDialect dialect;
    TRY(csv_marks_bind(step, &config->marks, &dialect, err));
    *style = (CsvStyle){
        .delimiter =
            dialect.delimiter.len ? dialect.delimiter : csv_delimiter_of_path(config->file.path),
        .newline = str_of(newlines[config->newline + 1]),
        .null_text = str_of(config->null_text),
        .newline_in_field = str_of(newlines[config->newline_in_field]),
        .quote = dialect.quote,
        .escape = dialect.escape,
        .quoting = dialect.quote || config->quoting == QUOTING_RAW ? (CsvQuoting)config->quoting
                                                                   : QUOTING_NONE,
        .quote_empty = config->quote_empty,
        .simd = dialect.simd,
    };
    return OK;
}

static bool
format_is_plain(const Format *format)
{
    return !format->mask && !format->timezone && !format->locale && !format->decimal_mark &&
           !format->group_mark;
}

static Status
bind_spelling(Step *step, const Field *field, Format format, Spelling *spelling, Error *err)
{
    const WriteCsvConfig *config = step->config;
    const WriteCsv *state = step->state;
    TypeKind kind = field->type.kind;
    if (config->own_formats)
        format = format_inherit(format, &field->format);
    for (int i = 0; i < config->types.count; i++) {
        /* A bare `decimal` is a big decimal, but here it means those of every size. */
        TypeKind named = config->types.items[i].type.kind;
        if (named == kind || (named == TYPE_BIGDEC && kind == TYPE_DECIMAL))
            format = format_inherit(format, &config->types.items[i].format);
    }
    bool is_plain = format_is_plain(&format);
    spelling->guarded = config->guard_formulas && kind == TYPE_TEXT;
    spelling->java_double = is_plain && kind == TYPE_DOUBLE && config->doubles == DOUBLES_JAVA;
    if (kind == TYPE_TEXT || kind == TYPE_NULL || spelling->java_double ||
        (is_plain && kind != TYPE_BINARY && csv_style_takes_plain_values(&state->style)))
        return OK;
    Status st =
        cast_new(step->arena, field->type, TYPE_OF(TYPE_TEXT), &format, &spelling->cast, err);
    return error_context(err, st, "column '%s'", field->name);
}

static Status
write_csv_bind(Step *step, Error *err)
{
    const WriteCsvConfig *config = step->config;
    WriteCsv *state = step->state;
    const Schema *schema = step_pass_through(step);
    TRY(bind_style(step, config, &state->style, err));
    Format *formats = NEW_ARRAY(step->arena, Format, schema->count);
    for (int i = 0; i < config->columns.count; i++) {
        int index = 0;
        TRY(step_column(step, config->columns.items[i].name, &index, err));
        formats[index] = config->columns.items[i].format;
    }
    state->spellings = NEW_ARRAY(step->arena, Spelling, schema->count);
    for (int i = 0; i < schema->count; i++)
        TRY(bind_spelling(step, &schema->items[i], formats[i], &state->spellings[i], err));
    return file_sink_bind(step, &config->file, &state->sink, err);
}

static const Column *
with_guards(Arena *arena, const Column *from, size_t rows)
{
    Column *column = column_new(arena, from->type, rows);
    column->nulls = from->nulls;
    for (size_t row = 0; row < rows; row++) {
        Str text = column->texts[row] = from->texts[row];
        if (!text.len || !*text.ptr || !strchr("=+-@\t\r", *text.ptr))
            continue;
        char *out = arena_text_begin(arena, text.len + 1);
        *out = '\'';
        memcpy(out + 1, text.ptr, text.len);
        column->texts[row] = arena_text_end(arena, text.len + 1);
    }
    return column;
}

static const Column *
java_doubles(Arena *arena, const Column *from, size_t rows)
{
    Column *column = column_new(arena, TYPE_OF(TYPE_TEXT), rows);
    column->nulls = from->nulls;
    for (size_t row = 0; row < rows; row++) {
        char *out = arena_text_begin(arena, NUMBER_TEXT_BYTES);
        size_t size = (size_t)(double_print_java(out, from->doubles[row]) - out);
        column->texts[row] = column_is_null(from, row) ? (Str){0} : arena_text_end(arena, size);
    }
    return column;
}

static Status
unwritable(const char *name, Str value, Error *err)
{
    return error_set(err, ERR_RUN,
                     "column '%s': '%s' holds the delimiter or a line end, so it needs quotes or "
                     "an `escape`",
                     name, SHOW(value));
}

/* A column of one row. */
static const Column *
header_name(const Step *step, Arena *arena, int index)
{
    const WriteCsvConfig *config = step->config;
    Value name = {.text = arena_str(arena, str_of(step->inputs.items[0]->items[index].name))};
    const Column *column = column_new_constant(arena, TYPE_OF(TYPE_TEXT), 1, name);
    return config->guard_formulas ? with_guards(arena, column, 1) : column;
}

static Status
write_header(Step *step, Error *err)
{
    const WriteCsv *state = step->state;
    const Schema *schema = step->inputs.items[0];
    const Column **names = NEW_ARRAY(step->arena, const Column *, schema->count);
    for (int i = 0; i < schema->count; i++)
        names[i] = header_name(step, step->arena, i);
    Buf text = {0};
    CsvUnwritable bad = {0};
    Status st = csv_write_rows(&state->style, names, schema->count, 1, &text, &bad)
                    ? file_sink_put(state->sink, buf_str(&text), err)
                    : unwritable(schema->items[bad.column].name, names[bad.column]->texts[0], err);
    buf_free(&text);
    return st;
}

/* Rows that are appended under another header would land in the wrong columns. */
static Status
check_header(Step *step, Error *err)
{
    enum { HEADER_BYTES = 1 << 20 };
    const WriteCsvConfig *config = step->config;
    const WriteCsv *state = step->state;
    const Schema *schema = step->inputs.items[0];
    CsvLayout layout = {.dialect = {.delimiter = state->style.delimiter,
                                    .quote = state->style.quote,
                                    .escape = state->style.escape},
                        .has_header = true};
    Buf text = {0};
    Arena scratch = {0};
    Status st = file_sink_read_start(state->sink, HEADER_BYTES, &text, err);
    CsvHeader found = {0};
    if (st == OK && text.len)
        found = csv_read_header(&scratch, &layout, buf_str(&text), text.len < HEADER_BYTES);
    Str *names = NEW_ARRAY(&scratch, Str, schema->count);
    for (int i = 0; i < schema->count; i++)
        names[i] = header_name(step, &scratch, i)->texts[0];
    CsvNames ours = csv_names_new(&scratch, names, schema->count);
    for (int i = 0; found.found && st == OK && i < MAX(schema->count, found.names.list.count); i++)
        if (i == schema->count || csv_names_find(&found.names, ours.list.items[i]) != i)
            st = error_set(err, ERR_RUN,
                           "cannot append to %s: its column %d is '%s', not '%s'; select its "
                           "columns in its order, or say `header: false`",
                           config->file.path, i + 1,
                           i < found.names.list.count ? found.names.list.items[i] : "",
                           i < schema->count ? schema->items[i].name : "");
    arena_free(&scratch);
    buf_free(&text);
    return st;
}

static Status
write_csv_open(Step *step, Error *err)
{
    const WriteCsvConfig *config = step->config;
    WriteCsv *state = step->state;
    TRY(file_sink_open(state->sink, err));
    TRY(file_sink_start_line(state->sink, state->style.newline, err));
    if (!config->header)
        return OK;
    if (file_sink_is_empty(state->sink))
        return write_header(step, err);
    if (check_header(step, err) != OK)
        file_sink_refuse_rows(state->sink, err); /* a run with no input may lack columns */
    return OK;
}

static const Column *
spell_column(Task *task, Batch *batch, int index)
{
    const WriteCsv *state = task->step->state;
    const Spelling *spelling = &state->spellings[index];
    const Column *column = batch_column(batch, index);
    if (spelling->cast)
        return cast_apply(spelling->cast, task->arena, column, batch->rows,
                          task->step->inputs.items[0]->items[index].name, &task->errors);
    if (spelling->java_double)
        return java_doubles(task->arena, column, batch->rows);
    return spelling->guarded ? with_guards(task->arena, column, batch->rows) : column;
}

static Status
write_csv_push(Task *task, Batch *batch, Error *err)
{
    WriteCsv *state = task->step->state;
    const Column **columns = RAW_ARRAY(task->arena, const Column *, batch->count);
    for (int i = 0; i < batch->count; i++)
        columns[i] = spell_column(task, batch, i);
    if (task->errors.list.count) {
        TRY(task_reject(task, batch, &batch, err));
        for (int i = 0; i < batch->count; i++)
            columns[i] = spell_column(task, batch, i);
    }
    CsvUnwritable bad = {0};
    Buf *text = file_sink_buffer(state->sink, task);
    if (csv_write_rows(&state->style, columns, batch->count, batch->rows, text, &bad))
        return file_sink_write(state->sink, task, batch, STR(""), err);
    Status st = unwritable(task->step->inputs.items[0]->items[bad.column].name,
                           columns[bad.column]->texts[bad.row], err);
    const int64_t *origins = batch_origins(batch);
    const char *origin =
        origins ? run_describe_origin(task->step->run, task->arena, origins[bad.row]) : "";
    return *origin ? error_context(err, st, "%s", origin) : st;
}

static Status
write_csv_finish(Step *step, Error *err)
{
    const WriteCsv *state = step->state;
    return file_sink_finish(state->sink, err);
}

static Spread
write_csv_spread(const Step *step)
{
    return file_sink_spread(step->state ? ((WriteCsv *)step->state)->sink : NULL);
}

const StepType step_type_write_csv = {
    .name = "write_csv",
    .help = "Writes rows to a delimited text file, and passes them on.",
    .extensions = "csv tsv tab txt",
    .options = write_csv_options,
    .config_size = sizeof(WriteCsvConfig),
    .state_size = sizeof(WriteCsv),
    .ordered = true,
    .writes = true,
    .bind = write_csv_bind,
    .open = write_csv_open,
    .push = write_csv_push,
    .finish = write_csv_finish,
    .spread = write_csv_spread,
};
