/* read_dbf: dBase tables. A header of 32-byte field descriptions is followed by records of one
 * size, each a mark for deleted ones and then its fields as padded text. */
#include "data/decimal.h"
#include "steps/common/file_feed.h"

#include "base/utf8.h"
#include "data/cast.h"

#include <inttypes.h>
#include <math.h>

enum { DESCRIPTION_BYTES = 32, NAME_BYTES = 11, MOST_HEADER_BYTES = 1 << 16 };
enum { DOUBLE_DIGITS = 15, END_MARK = 0x1A };

typedef struct {
    FileFeedConfig files;
    bool utf8, doubles;
} DbfConfig;

typedef struct {
    char kind;
    size_t start, size_bytes;
    int decimals;
    const char *name;
    const Cast *cast;
} DbfField;

typedef struct {
    int64_t size_bytes, record_count;
} DbfHeader;

typedef struct {
    FileFeed *feed;
    Str descriptions; /* the first file's, which the others must share */
    LIST(DbfField) fields;
    size_t record_bytes;
} Dbf;

static const Option read_dbf_options[] = {
    {OPTION_GROUP(DbfConfig, files, file_feed_options)},
    {OPTION(DbfConfig, utf8, OPT_BOOL), .help = "Its text is UTF-8. Default: ISO-8859-1."},
    {OPTION(DbfConfig, doubles, OPT_BOOL),
     .help = "Reads numbers wider than 15 characters as doubles too, not as big decimals."},
    {0},
};

static size_t
two_bytes(Str text, size_t at)
{
    return text.len < at + 2 ? 0 : (uint8_t)text.ptr[at] | (size_t)(uint8_t)text.ptr[at + 1] << 8;
}

static Str
from_latin1(Arena *arena, Str bytes)
{
    char *start = arena_text_begin(arena, 2 * bytes.len), *to = start;
    for (size_t i = 0; i < bytes.len; i++) {
        uint8_t byte = (uint8_t)bytes.ptr[i];
        if (byte >= 0x80)
            *to++ = (char)(0xC0 | byte >> 6);
        *to++ = (char)(byte >= 0x80 ? 0x80 | (byte & 0x3F) : byte);
    }
    return arena_text_end(arena, (size_t)(to - start));
}

static Status
find_descriptions(const FileHead *head, Str *descriptions, Error *err)
{
    size_t end = DESCRIPTION_BYTES, header_bytes = two_bytes(head->text, 8);
    while (end < MIN(header_bytes, head->text.len) && head->text.ptr[end] != '\r')
        end += DESCRIPTION_BYTES;
    if (end >= header_bytes || header_bytes > head->text.len || end == DESCRIPTION_BYTES)
        return error_set(err, ERR_RUN, "%s is not a dBase table, or is cut short", head->name);
    *descriptions = str_slice(head->text, DESCRIPTION_BYTES, end);
    return OK;
}

static Status
add_field(Step *step, const char *description, Error *err)
{
    Dbf *dbf = step->state;
    DbfField field = {description[11], dbf->record_bytes, (uint8_t)description[16],
                      (uint8_t)description[17]};
    dbf->record_bytes += field.size_bytes;
    const char *name =
        arena_text(step->arena,
                   from_latin1(step->arena, (Str){description, strnlen(description, NAME_BYTES)}));
    if (!field.kind || !strchr("CNFILD", field.kind) ||
        (field.kind == 'I' && field.size_bytes != 4))
        return error_set(err, ERR_RUN, "the field '%s' is of the type '%s', which is not supported",
                         name, SHOW(((Str){&field.kind, 1})));
    bool is_wide = field.kind == 'N' && field.size_bytes > DOUBLE_DIGITS &&
                   !((const DbfConfig *)step->config)->doubles;
    TypeKind kind = field.kind == 'C'   ? TYPE_TEXT
                    : field.kind == 'L' ? TYPE_BOOL
                    : field.kind == 'D' ? TYPE_DATE
                    : is_wide           ? TYPE_BIGDEC
                                        : TYPE_DOUBLE;
    Field *column = step_add_column(step, name, TYPE_OF(kind));
    if (kind == TYPE_TEXT || type_is_number(column->type)) {
        column->length = (int)field.size_bytes;
        column->precision = field.decimals;
    }
    field.name = column->name;
    TRY(cast_new(step->arena, TYPE_OF(TYPE_TEXT), column->type, NULL, &field.cast, err));
    *LIST_ADD(step->arena, &dbf->fields) = field;
    return OK;
}

static Status
begin(const Step *step, Arena *arena, const FileHead *head, size_t *used_bytes, const void **header,
      Error *err)
{
    const Dbf *dbf = step->state;
    *used_bytes = two_bytes(head->text, 8);
    if (!head->whole && head->text.len < MAX(*used_bytes, DESCRIPTION_BYTES)) {
        *used_bytes = FILE_NEEDS_MORE;
        return OK;
    }
    Str descriptions = {0};
    TRY(find_descriptions(head, &descriptions, err));
    DbfHeader *found = NEW(arena, DbfHeader);
    *found = (DbfHeader){(int64_t)*used_bytes,
                         (int64_t)(two_bytes(head->text, 4) | two_bytes(head->text, 6) << 16)};
    *header = found;
    bool is_same =
        descriptions.len == dbf->descriptions.len && two_bytes(head->text, 10) == dbf->record_bytes;
    for (size_t at = 0; is_same && at < descriptions.len; at += DESCRIPTION_BYTES) {
        const char *own = descriptions.ptr + at, *first = dbf->descriptions.ptr + at;
        is_same = !strncmp(own, first, NAME_BYTES) && own[11] == first[11] && own[16] == first[16];
    }
    return is_same ? OK
                   : error_set(err, ERR_RUN,
                               "%s has other fields than the first file, or records of another "
                               "size than its fields",
                               head->name);
}

/* Never cuts after the end mark, so that what follows it cannot start a block of its own. */
static size_t
split(const Step *step, const void *header, void *state, Str text, size_t seen_bytes)
{
    size_t at = 0, size = ((const Dbf *)step->state)->record_bytes;
    while (at + size <= text.len && text.ptr[at] != END_MARK)
        at += size;
    return at;
}

static Value
field_text(Task *task, const DbfField *field, const char *record)
{
    const DbfConfig *config = task->step->config;
    Str text = {record + field->start, field->size_bytes};
    if (field->kind == 'I') {
        int32_t number = 0;
        memcpy(&number, text.ptr, sizeof number);
        return (Value){
            .text = value_to_text(task->arena, TYPE_OF(TYPE_INT), (Value){.integer = number})};
    }
    while (text.len && (text.ptr[text.len - 1] == ' ' || !text.ptr[text.len - 1]))
        text.len--;
    if (field->kind == 'C')
        return (Value){.text = config->utf8 ? text : from_latin1(task->arena, text)};
    text = str_trim(text);
    return (Value){.text = text,
                   .null = !text.len || *text.ptr == '?' ||
                           (field->kind == 'D' && str_equal(text, STR("00000000")))};
}

typedef struct {
    LIST(const char *) starts;
    LIST(int64_t) origins; /* a record's number stands for its line */
} Records;

static Status
find_records(Task *task, const FileChunk *chunk, Records *records, Error *err)
{
    const DbfHeader *header = chunk->header;
    size_t at = 0, size = ((const Dbf *)task->step->state)->record_bytes;
    int64_t number = (chunk->offset - header->size_bytes) / (int64_t)size;
    for (; at + size <= chunk->text.len && chunk->text.ptr[at] != END_MARK; at += size) {
        number++;
        if (chunk->text.ptr[at] == '*')
            continue;
        *LIST_ADD(task->arena, &records->starts) = chunk->text.ptr + at;
        *LIST_ADD(task->arena, &records->origins) = origin_at(chunk->input, number);
    }
    if (at < chunk->text.len && chunk->text.ptr[at] != END_MARK && chunk->text.ptr[at])
        return error_set(err, ERR_RUN, "%s is cut short", chunk->name);
    if (chunk->last && number < header->record_count)
        return error_set(err, ERR_RUN,
                         "%s is cut short: it has %" PRId64 " of its %" PRId64 " records",
                         chunk->name, number, header->record_count);
    return OK;
}

/* Whole numbers as long as that are keys, and two of them could become one. */
static void
refuse_rounded(Task *task, const char *name, const Column *texts, const Column *numbers,
               size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        int128 exact = 0;
        if (fabs(numbers->doubles[row]) >= 0x1p53 &&
            decimal_parse(texts->texts[row], 0, ROUND_NEVER, &exact) &&
            exact != (int128)numbers->doubles[row])
            row_errors_add(&task->errors, row, name, "'%s' has more digits than a double holds",
                           SHOW(texts->texts[row]));
    }
}

static Status
read_column(Task *task, const Records *records, int index, Batch *batch, Error *err)
{
    const DbfField *field = &((const Dbf *)task->step->state)->fields.items[index];
    Column *texts = column_new_null(task->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        Value value = field_text(task, field, records->starts.items[row]);
        if (!utf8_is_valid(value.text.ptr, value.text.len))
            return error_set(err, ERR_RUN, "column '%s': '%s' is not UTF-8", field->name,
                             SHOW(value.text));
        column_put(texts, row, value);
    }
    const Column *values =
        cast_apply(field->cast, task->arena, texts, batch->rows, field->name, &task->errors);
    if (field->kind == 'N' && values->type.kind == TYPE_DOUBLE &&
        field->size_bytes > DOUBLE_DIGITS && !field->decimals)
        refuse_rounded(task, field->name, texts, values, batch->rows);
    batch_set(batch, index, values);
    return OK;
}

static Status
parse(Task *task, FileBlock block, Error *err)
{
    const Dbf *dbf = task->step->state;
    Records records = {0};
    for (int i = 0; i < block.count; i++)
        TRY(find_records(task, &block.items[i], &records, err));
    size_t rows = (size_t)records.starts.count;
    if (!rows)
        return OK;
    Batch *batch = batch_new(task->arena, rows, step_output(task->step)->count);
    Column *places = NEW(task->arena, Column);
    *places = (Column){TYPE_OF(TYPE_INT), .ints = records.origins.items};
    batch->origin.column = places;
    for (int i = 0; i < dbf->fields.count; i++)
        TRY(read_column(task, &records, i, batch, err));
    file_feed_fill_columns(dbf->feed, block, batch);
    task->step->counters.rows_read += (int64_t)rows;
    Batch *raw = batch_derive(batch, 1); /* its bytes are not text */
    batch_set(raw, 0, column_new_null(task->arena, TYPE_OF(TYPE_TEXT), rows));
    return task_emit_valid(task, raw, batch, err);
}

static Status
read_dbf_bind(Step *step, Error *err)
{
    static const FileFormat format = {
        .begin = begin, .split = split, .parse = parse, .binary = true};
    const DbfConfig *config = step->config;
    Dbf *dbf = step->state;
    FileSample sample = {0};
    if (config->files.encoding)
        return error_set(err, ERR_USAGE,
                         "a dBase table is read as ISO-8859-1, or with `utf8: true`");
    TRY(file_feed_bind(step, &config->files, &format, &dbf->feed, err));
    TRY(file_feed_sample_named(dbf->feed, MOST_HEADER_BYTES, &sample, err));
    if (!sample.count)
        return error_set(err, ERR_RUN, "the file is empty, so it is not a dBase table");
    TRY(find_descriptions(&sample.items[0], &dbf->descriptions, err));
    dbf->record_bytes = 1;
    for (size_t at = 0; at < dbf->descriptions.len; at += DESCRIPTION_BYTES)
        TRY(error_context(err, add_field(step, dbf->descriptions.ptr + at, err), "%s",
                          sample.items[0].name));
    return file_feed_add_columns(dbf->feed, err);
}

const StepType step_type_read_dbf = {
    .name = "read_dbf",
    .help = "Reads dBase tables that have no memo fields.",
    .extensions = "dbf",
    .options = read_dbf_options,
    .config_size = sizeof(DbfConfig),
    .state_size = sizeof(Dbf),
    .bind = read_dbf_bind,
    FILE_FEED_STEP,
};
