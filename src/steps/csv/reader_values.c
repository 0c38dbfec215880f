/* What read_csv does to a column's fields before it converts them, and with those that it cannot.
 */
#include "steps/csv/reader.h"

#include "data/utf8.h"
#include "io/encoding.h"

/* The size of the characters that start within the first `count` bytes of the encoded text. */
static size_t
skip_encoded(Encoder *encoder, Buf *encoded, Str text, size_t count)
{
    Error ignored; /* the text was decoded from this encoding */
    size_t at = 0;
    for (encoded->len = 0; at < text.len && encoded->len < count;) {
        size_t from = at;
        if (utf8_next(text, &at) < 0x80 ||
            encoder_add(encoder, str_slice(text, from, at), encoded, &ignored))
            buf_add_char(encoded, ' ');
    }
    return at;
}

void
reader_fill_fixed(const CsvReader *reader, const CsvTable *table, const ReaderColumn *column,
                  const CsvTarget *target)
{
    const DeclaredColumn *declared = column->declared;
    size_t start = (size_t)declared->start, length = (size_t)declared->width;
    bool is_ascii = utf8_length(table->text) == table->text.len;
    Error ignored; /* the decoder has checked the name */
    const char *encoding = reader->config->files.encoding;
    Encoder *encoder = NULL;
    Buf encoded = {0};
    bool encodes = !is_ascii && reader->config->byte_widths &&
                   !encoder_new(encoding ? encoding : "UTF-8", &encoder, &ignored);
    for (size_t i = 0; i < table->count; i++) {
        Str text = csv_raw_record(table, &table->records[i]);
        if (encodes) {
            text = str_slice(text, skip_encoded(encoder, &encoded, text, start),
                             skip_encoded(encoder, &encoded, text, start + length));
        } else {
            size_t from = is_ascii ? MIN(start, text.len) : utf8_skip(text, start);
            text = str_slice(text, from, text.len);
            text.len = is_ascii ? MIN(length, text.len) : utf8_skip(text, length);
        }
        target->column->texts[target->at + i] = text;
        if (!text.len || (column->nulls.blank && !str_trim(text).len))
            column_set_null(target->arena, target->column, target->rows, target->at + i);
    }
    encoder_free(encoder);
    buf_free(&encoded);
}

static bool
resembles(Str text, Str word)
{
    return text.len >= word.len && str_equal_nocase((Str){text.ptr, word.len}, word) &&
           !trim_text(str_slice(text, word.len, text.len), TRIM_LEFT).len;
}

void
reader_tidy(const CsvReader *reader, const ReaderColumn *column, const CsvTarget *target)
{
    const DeclaredColumn *declared = column->declared ? column->declared : &(DeclaredColumn){0};
    Str null_if = str_of(declared->null_if);
    Str fallback = arena_str(target->arena, str_of(declared->fallback));
    bool has_word =
        null_if.len || (reader->config->blank_is_empty && !column->spelling.cast) || fallback.len;
    if (!has_word && !declared->trim)
        return;
    Column *values = target->column;
    const char first = char_lower((char)(null_if.len ? *null_if.ptr : ' '));
    for (size_t row = 0; row < target->rows; row++) {
        Str *text = &values->texts[row];
        bool may_match =
            has_word && (!text->len || char_lower(*text->ptr) == first || *text->ptr == '\t');
        if (may_match && (!text->len || resembles(*text, null_if))) {
            bool is_null =
                column_is_null(values, row) || column->spelling.cast || str_equal(*text, null_if);
            *text = fallback;
            if (fallback.len && values->nulls)
                values->nulls[row] = 0;
            else if (!fallback.len && is_null)
                column_set_null(target->arena, values, target->rows, row);
        }
        if (declared->trim)
            *text = trim_text(*text, (Trim)declared->trim);
    }
}

void
reader_add_bad_columns(const CsvReader *reader)
{
    const ReadCsvConfig *config = reader->config;
    const char *names[] = {config->bad_count_column, config->bad_names_column,
                           config->bad_text_column};

    for (size_t i = 0; config->bad_values && i < COUNT_OF(names); i++)
        if (names[i])
            step_add_column(reader->step, names[i], TYPE_OF(i ? TYPE_TEXT : TYPE_INT));
}

static void
append(Arena *arena, Str *list, const char *separator, const char *item)
{
    *list = str_of(arena_printf(arena, "%.*s%s%s", STR_ARG(*list), list->len ? separator : "",
                                item ? item : ""));
}

const uint8_t *
reader_take_bad_values(CsvReader *reader, Batch *batch, int slot, RowErrors *errors)
{
    const ReadCsvConfig *config = reader->config;
    Arena *arena = batch->arena;
    uint8_t *is_bad = NEW_ARRAY(arena, uint8_t, batch->rows);
    Column *counts = NULL, *names = NULL, *texts = NULL;
    if (config->bad_count_column)
        batch_set(batch, slot++,
                  counts = column_new_constant(arena, TYPE_OF(TYPE_INT), batch->rows, (Value){0}));
    if (config->bad_names_column)
        batch_set(batch, slot++,
                  names = column_new_constant(arena, TYPE_OF(TYPE_TEXT), batch->rows, (Value){0}));
    if (config->bad_text_column)
        batch_set(batch, slot,
                  texts = column_new_constant(arena, TYPE_OF(TYPE_TEXT), batch->rows, (Value){0}));
    for (int i = 0; i < errors->list.count; i++) {
        const RowError *error = &errors->list.items[i];
        is_bad[error->row] = 1;
        if (counts)
            counts->ints[error->row]++;
        if (names)
            append(arena, &names->texts[error->row], "\t", error->column);
        if (texts)
            append(arena, &texts->texts[error->row], "\n", error->message);
    }
    if (errors->list.count && !atomic_exchange(&reader->met_bad_value, true))
        step_note(reader->step, "passed over bad values, as asked; for example, %s",
                  errors->list.items[0].message);
    memset(&errors->list, 0, sizeof errors->list);
    return is_bad;
}
