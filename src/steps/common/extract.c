/* Collects the texts that a step finds in documents, and converts them a column at a time. */
#include "steps/common/extract.h"

#include "steps/common/cell.h"

static const Option column_options[] = {
    {.name = "name",
     .offset = offsetof(ExtractColumn, spec.name),
     .required = true,
     .help = "The column's name."},
    {OPTION_GROUP(ExtractColumn, spec, column_spec_options + 1)},
    {OPTION(ExtractColumn, path, OPT_TEXT), .help = "Where its value is. Default: its name."},
    {OPTION(ExtractColumn, trim, OPT_CHOICE), TRIM_CHOICES, .help = "Where it loses its spaces."},
    {OPTION(ExtractColumn, markup, OPT_BOOL),
     .help = "Gives the value as it is written, not its text."},
    {0},
};

const Option extract_options[] = {
    {OPTION_GROUP(ExtractConfig, files, file_feed_options)},
    {OPTION(ExtractConfig, column, OPT_COLUMN),
     .help = "Reads the documents in this column, not files."},
    {OPTION(ExtractConfig, columns, OPT_STRUCT), .list = true, .required = true,
     .members = column_options, .size = sizeof(ExtractColumn),
     .help = "The columns to add, with their types (default: text)."},
    {OPTION(ExtractConfig, skip_empty, OPT_BOOL), .help = "Passes over empty documents."},
    {0},
};

struct Extraction {
    Task *task;
    const ExtractConfig *config;
    ArenaMark mark;
    const FileChunk *chunk; /* or else */
    Batch *input;
    uint32_t input_row;
    Buf cells, places; /* a Str for each value; each row's line, or its row of the input */
    size_t rows;
};

static const Column *
make_column(const Extraction *found, int index)
{
    Task *task = found->task;
    const ExtractColumn *spec = &found->config->columns.items[index];
    const Cast *cast = ((const Extractor *)task->step->state)->casts[index];
    Column *column = column_new_null(task->arena, TYPE_OF(TYPE_TEXT), found->rows);
    const Str *cells = (const Str *)(void *)found->cells.data + index;
    bool is_text = spec->spec.type.kind == TYPE_TEXT || spec->spec.type.kind == TYPE_NULL;
    for (size_t row = 0; row < found->rows; row++, cells += found->config->columns.count)
        if (cells->ptr && (is_text || str_trim(*cells).len))
            column_put(column, row, (Value){.text = trim_text(*cells, (Trim)spec->trim)});
    return cast_apply(cast, task->arena, column, found->rows, spec->spec.name, &task->errors);
}

static Status
emit_found(Extraction *found, Error *err)
{
    Task *task = found->task;
    size_t rows = found->rows;
    if (!rows)
        return OK;
    const int64_t *places = (const int64_t *)(void *)found->places.data;
    Batch *in = NULL, *out = NULL;
    int count = found->config->columns.count;
    if (found->chunk) {
        out = batch_new(task->arena, rows, step_output(task->step)->count);
        Column *origins = column_new(task->arena, TYPE_OF(TYPE_INT), rows);
        for (size_t row = 0; row < rows; row++)
            origins->ints[row] = origin_at(found->chunk->input, places[row]);
        out->origin.column = origins;
        task->step->counters.rows_read += (int64_t)rows;
    } else {
        uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, rows);
        for (size_t row = 0; row < rows; row++)
            pick[row] = (uint32_t)places[row];
        in = batch_pick(found->input, pick, rows);
        out = batch_extend(in, count);
    }
    for (int i = 0; i < count; i++)
        batch_set(out, (in ? in->count : 0) + i, make_column(found, i));
    found->rows = found->cells.len = found->places.len = 0;
    if (in)
        return task_emit_valid(task, in, out, err);
    file_feed_fill_columns(((const Extractor *)task->step->state)->feed,
                           (FileBlock){found->chunk, 1}, out);
    TRY(task_reject_as(task, step_output(task->step), out, &out, err));
    task_emit(task, PORT_MAIN, out);
    return OK;
}

Status
extract_add_row(const Document *document, int64_t line, Error *err)
{
    Extraction *found = document->rows;
    if (found->chunk && found->rows >= document->step->settings->block_rows) {
        Status st = emit_found(found, err);
        TRY(st == ERR_ROW ? ERR_RUN : st); /* it is not the document that is bad */
        TRY(task_flush(found->task, found->mark, err));
    }
    size_t size_bytes = sizeof(Str) * (size_t)found->config->columns.count;
    memset(buf_reserve(&found->cells, size_bytes), 0, size_bytes);
    found->cells.len += size_bytes;
    buf_add(&found->places, &(int64_t){found->chunk ? line : found->input_row}, sizeof(int64_t));
    found->rows++;
    return OK;
}

void
extract_set(const Document *document, int column, Str text)
{
    Extraction *found = document->rows;
    Str *end = (Str *)(void *)(found->cells.data + found->cells.len);
    end[column - found->config->columns.count] = arena_str(found->task->arena, text);
}

XmlText
extract_xml_text(const Document *document)
{
    const char *encoding = document->is_file ? document->rows->config->files.encoding : "UTF-8";
    return (XmlText){document->text, encoding, document->step->settings->budget, document->rest};
}

static Status
extract_document(Extraction *found, Arena *scratch, Str text, Error *err)
{
    const Step *step = found->task->step;
    ByteSource *rest = found->chunk ? found->chunk->rest : NULL;
    if (found->config->skip_empty && !rest && !str_trim(text).len)
        return OK;
    arena_reset(scratch);
    Document document = {step,  text, found->chunk != NULL, scratch,
                         found, rest, found->task->local};
    return ((const Extractor *)step->state)->extract(&document, err);
}

static void
release(Extraction *found, Arena *scratch)
{
    buf_free(&found->cells);
    buf_free(&found->places);
    arena_free(scratch);
}

static Status
parse_files(Task *task, FileBlock block, Error *err)
{
    Extraction found = {task, task->step->config, arena_mark(task->arena)};
    Arena scratch = {0};
    Status st = OK;
    for (int i = 0; st == OK && i < block.count; i++) {
        found.chunk = &block.items[i];
        st = extract_document(&found, &scratch, found.chunk->text, err);
        if (st == ERR_ROW)
            st = error_context(err, ERR_RUN, "%s", found.chunk->name);
        if (st == OK)
            st = emit_found(&found, err);
    }
    release(&found, &scratch);
    return st;
}

Status
extract_push(Task *task, Batch *batch, Error *err)
{
    const ExtractConfig *config = task->step->config;
    const Extractor *extractor = task->step->state;
    if (!config->column)
        return file_feed_step_push(task, batch, err);
    const Column *texts = batch_column(batch, extractor->source);
    Extraction found = {task, config, .input = batch};
    Arena scratch = {0};
    Status st = OK;
    for (; st == OK && found.input_row < batch->rows; found.input_row++) {
        size_t rows_before = found.rows;
        st = extract_document(&found, &scratch, texts->texts[found.input_row], err);
        if (st != ERR_ROW)
            continue;
        found.rows = rows_before; /* a bad document gives none of its rows */
        const char *message = arena_text(task->arena, str_of(err->message));
        st = emit_found(&found, err);
        if (st == OK) {
            row_errors_add(&task->errors, found.input_row, config->column, "%s", message);
            st = task_reject(task, batch, NULL, err);
        }
    }
    if (st == OK)
        st = emit_found(&found, err);
    release(&found, &scratch);
    return st;
}

Status
extract_claim(Task *task, bool *claimed, Error *err)
{
    *claimed = false;
    return ((const ExtractConfig *)task->step->config)->column
               ? OK
               : file_feed_step_claim(task, claimed, err);
}

Status
extract_bind(Step *step, bool is_binary, Error *err)
{
    static const FileFormat formats[] = {{.parse = parse_files},
                                         {.parse = parse_files, .binary = true, .streams = true}};
    const ExtractConfig *config = step->config;
    Extractor *extractor = step->state;
    if (config->column && !(step->inputs.count && step->inputs.items[0]))
        return error_set(err, ERR_USAGE, "`column` needs `from`, to name the step that has it");
    if (config->column) {
        TRY(step_column(step, config->column, &extractor->source, err));
        if (!type_is_stored_as_text(step_pass_through(step)->items[extractor->source].type))
            return error_set(err, ERR_USAGE, "the column '%s' does not hold text", config->column);
    } else {
        TRY(file_feed_bind(step, &config->files, &formats[is_binary], &extractor->feed, err));
    }
    extractor->casts = NEW_ARRAY(step->arena, const Cast *, config->columns.count);
    for (int i = 0; i < config->columns.count; i++) {
        Field field = column_spec_typed_field(&config->columns.items[i].spec);
        Status st = cast_new(step->arena, TYPE_OF(TYPE_TEXT), field.type, &field.format,
                             &extractor->casts[i], err);
        TRY(step_blame(step, field.name, st, err));
        field.name = schema_free_name(step->arena, step_output(step), field.name);
        *LIST_ADD(step->arena, step_output(step)) = field;
    }
    return config->column ? OK : file_feed_add_columns(extractor->feed, err);
}

Spread
extract_spread(const Step *step)
{
    return ((const ExtractConfig *)step->config)->column ? spread_rows(step)
                                                         : file_feed_spread(step);
}
