/* How read_csv's files spell numbers and dates. Files mostly agree, and then each column has one
 * cast. A file gets its own if it has another delimiter, or if the sample showed that they differ.
 * The order of day and month is checked in each file, since a wrong one may well convert. */
#include "steps/csv/reader.h"

SampledFile
reader_sample_file(const CsvReader *reader, Arena *scratch, const FileShape *shape, Str text,
                   bool whole)
{
    if (!whole)
        text.len = csv_split(&shape->dialect, &(CsvState){0}, text);
    SampledFile file = {csv_scan(scratch, &shape->dialect, text), shape};
    SplitState split = {0};
    reader_choose_lines(reader, &(FileChunk){.state = &split, .last = whole}, &file.table);
    return file;
}

void
reader_keep_good_rows(const CsvReader *reader, Arena *scratch, SampledFile *file)
{
    RowErrors errors = {.arena = scratch};
    reader_check_rows(reader, file->shape, &file->table, 0, &errors);
    for (int bad = 0; bad < errors.list.count; bad++)
        file->table.records[errors.list.items[bad].row].count = 0;
}

const Column *
reader_sampled_values(Arena *scratch, const SampledFile *file, int index, const CsvNulls *nulls)
{
    size_t rows = file->table.count;
    CsvTarget target = {scratch, column_new(scratch, TYPE_OF(TYPE_TEXT), rows), rows,
                        .errors = &(RowErrors){.arena = scratch}};
    csv_fill_column(&file->table, file->shape->fields[index], nulls, &target);
    return target.column;
}

/* ---- Inference ---- */

static char
separator_of(const CsvDialect *dialect)
{
    return (char)(dialect->delimiter.len == 1 ? *dialect->delimiter.ptr : 0);
}

static bool
may_give(const Inferred *inferred, Type type)
{
    return infer_is_same_family(inferred->doubt ? inferred->doubted : inferred->type, type);
}

/* Whether the value, taken alone, could be of that kind of type. */
static bool
could_be(Arena *scratch, Str text, Type type)
{
    Inference alone = {0};
    infer_observe(&alone, text);
    Inferred inferred = infer_result(scratch, &alone, 0);
    return may_give(&inferred, type);
}

/* With a `wanted` type, values that are plainly something else are left out: they are bad rows. */
static Inference
observe_file(const CsvReader *reader, Arena *scratch, const SampledFile *file, int index,
             const Type *wanted)
{
    Inference inference = {0};
    ArenaMark mark = arena_mark(scratch);
    const Column *values =
        reader_sampled_values(scratch, file, index, &reader->columns.items[index].nulls);
    for (size_t row = 0; row < file->table.count && !infer_is_text(&inference); row++)
        if (!wanted || could_be(scratch, values->texts[row], *wanted))
            infer_observe(&inference, values->texts[row]);
    arena_release(scratch, mark);
    return inference;
}

static Inferred
infer_file(const CsvReader *reader, Arena *scratch, const SampledFile *file, int index,
           const Type *wanted, Inference *inference)
{
    char separator = separator_of(&file->shape->dialect);
    *inference = observe_file(reader, scratch, file, index, NULL);
    Inferred inferred = infer_result(scratch, inference, separator);
    if (!wanted || may_give(&inferred, *wanted))
        return inferred;
    *inference = observe_file(reader, scratch, file, index, wanted);
    return infer_result(scratch, inference, separator);
}

Inferred
reader_infer(CsvReader *reader, Arena *scratch, const SampledFiles *files, int index,
             const Type *wanted)
{
    Arena *arena = reader->step->arena;
    Inference together = {0}, inference;
    InferFiles apart = {0};
    for (int i = 0; i < files->count && !infer_is_text(&apart.plain); i++) {
        const SampledFile *file = &files->items[i];
        Inferred own = infer_file(reader, scratch, file, index, wanted, &inference);
        infer_files_add(&apart, &inference, &own, separator_of(&file->shape->dialect));
        infer_merge(&together, &inference);
    }
    Inferred inferred = infer_result(arena, &together, apart.separator);
    bool by_file = reader->config->sniff && infer_files_differ(scratch, &apart, &inferred);
    reader->columns.items[index].by_file = by_file;
    if (by_file)
        inferred = infer_files_result(arena, &apart);
    return !wanted || may_give(&inferred, *wanted) ? inferred : (Inferred){TYPE_OF(TYPE_TEXT)};
}

bool
reader_doubts_points(const Inferred *inferred, const Field *field, const CsvDialect *dialect)
{
    bool has_marks = inferred->format.decimal_mark || inferred->format.group_mark ||
                     inferred->type.scale || inferred->type.kind == TYPE_DOUBLE;
    return type_is_number(field->type) && separator_of(dialect) == ';' && !has_marks;
}

/* ---- A file's own spellings ---- */

/* Whether the usual spelling says nothing about this file. */
static bool
stands_alone(const CsvReader *reader, const ReaderColumn *column, const FileShape *shape)
{
    return column->by_file ||
           !str_equal(shape->dialect.delimiter, reader->layout.dialect.delimiter);
}

static bool
needs_spelling(const CsvReader *reader, const ReaderColumn *column, const FileShape *shape)
{
    return column->spelling_guessed &&
           (column->field.format.mask || stands_alone(reader, column, shape));
}

bool
reader_needs_spelling(const CsvReader *reader, const FileShape *shape)
{
    for (int i = 0; i < reader->columns.count; i++)
        if (needs_spelling(reader, &reader->columns.items[i], shape))
            return true;
    return false;
}

static Status
spell_column(const CsvReader *reader, Arena *arena, Arena *scratch, const SampledFile *file,
             int index, Spelling *spelling, Error *err)
{
    const ReaderColumn *column = &reader->columns.items[index];
    const Field *field = &column->field;
    Inference inference;
    Inferred own = infer_file(reader, scratch, file, index, &field->type, &inference);
    if (!stands_alone(reader, column, file->shape) &&
        (!own.format.mask || text_equal(own.format.mask, field->format.mask)))
        return OK;
    if (own.doubt)
        return error_set(err, ERR_RUN, "column '%s': %s", column->name, own.doubt);
    Format format = format_inherit(column->declared_format, &own.format);
    spelling->doubts_points = reader_doubts_points(&own, field, &file->shape->dialect);
    return cast_new_with(arena, TYPE_OF(TYPE_TEXT), field->type, &format,
                         (CastRules){.inferred = field->guessed}, &spelling->cast, err);
}

Status
reader_spell_file(const CsvReader *reader, Arena *arena, Arena *scratch, const FileHead *rest,
                  FileShape *shape, Error *err)
{
    SampledFile file = reader_sample_file(reader, scratch, shape, rest->text, rest->whole);
    reader_keep_good_rows(reader, scratch, &file);
    Spelling *spellings = RAW_ARRAY(arena, Spelling, reader->columns.count);
    for (int i = 0; i < reader->columns.count; i++) {
        spellings[i] = reader->columns.items[i].spelling;
        if (needs_spelling(reader, &reader->columns.items[i], shape))
            TRY(spell_column(reader, arena, scratch, &file, i, &spellings[i], err));
    }
    shape->spellings = spellings;
    return OK;
}

/* ---- Converting ---- */

static Spelling
spelling_in(const CsvReader *reader, int index, const FileChunk *chunk)
{
    const FileShape *shape = chunk->header;
    return shape->spellings ? shape->spellings[index] : reader->columns.items[index].spelling;
}

static void
refuse_doubtful_points(const CsvTarget *texts, size_t first_row, size_t rows)
{
    for (size_t row = first_row; row < first_row + rows; row++) {
        Str text = texts->column->texts[row];
        if (text.len < 5 || (text.ptr[text.len - 4] != '.' && text.ptr[text.len - 1] != ' '))
            continue;
        Inference alone = {0};
        infer_observe(&alone, text);
        const char *doubt = infer_result(texts->arena, &alone, ';').doubt;
        if (doubt)
            row_errors_add(texts->errors, row, texts->name, "%s", doubt);
    }
}

static void
convert_part(const Cast *cast, const CsvTarget *texts, size_t first_row, size_t rows, Column *all)
{
    Column part = *texts->column;
    part.texts += first_row;
    part.nulls = part.nulls ? part.nulls + first_row : NULL;
    RowErrors *errors = texts->errors;
    int known = errors->list.count;
    const Column *values = cast_apply(cast, texts->arena, &part, rows, texts->name, errors);
    for (int i = known; i < errors->list.count; i++)
        errors->list.items[i].row += (uint32_t)first_row;
    for (size_t row = 0; row < rows; row++)
        column_put(all, first_row + row, column_get(values, row));
}

const Column *
reader_convert(const CsvReader *reader, int index, FileBlock block, const CsvTable *tables,
               const CsvTarget *texts)
{
    const Cast *cast = spelling_in(reader, index, block.items).cast;
    size_t rows = 0;
    for (int i = 0; i < block.count; rows += tables[i++].count) {
        Spelling spelling = spelling_in(reader, index, &block.items[i]);
        cast = spelling.cast == cast ? cast : NULL;
        if (spelling.doubts_points)
            refuse_doubtful_points(texts, rows, tables[i].count);
    }
    if (cast)
        return cast_apply(cast, texts->arena, texts->column, rows, texts->name, texts->errors);
    Column *all = column_new_null(texts->arena, reader->columns.items[index].field.type, rows);
    rows = 0;
    for (int i = 0; i < block.count; rows += tables[i++].count)
        convert_part(spelling_in(reader, index, &block.items[i]).cast, texts, rows, tables[i].count,
                     all);
    return all;
}
