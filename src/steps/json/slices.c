/* Mending never makes broken JSON valid: a comma with no element before or after it stays. */
#include "steps/json/slices.h"

#include "data/json_text.h"
#include "data/utf8.h"

bool
json_slice_mend(Arena *arena, const JsonPath *keys, FileChunk *chunk, JsonCut *cut,
                JsonSlice *slice)
{
    bool ends_inside = !chunk->last && str_ends_with(chunk->text, STR(","));
    if (!cut->in_array && !ends_inside)
        return false;
    Buf text = {0};
    for (int i = 0; cut->in_array && i < keys->steps.count; i++) {
        buf_add_char(&text, '{');
        json_add_string(&text, keys->steps.items[i].key);
        buf_add_char(&text, ':');
    }
    size_t bracket = text.len;
    if (cut->in_array)
        buf_add_text(&text, str_starts_with(str_trim(chunk->text), STR("]")) ? "[0," : "[");
    cut->column -= (int64_t)utf8_length(buf_str(&text));
    buf_add_str(&text, chunk->text);
    if (ends_inside) {
        text.len -= !str_ends_with(str_trim((Str){text.data, text.len - 1}), STR("["));
        buf_add_char(&text, ']');
        for (int i = 0; i < keys->steps.count; i++)
            buf_add_char(&text, '}');
    }
    chunk->text = arena_str(arena, buf_str(&text));
    buf_free(&text);
    if (cut->in_array)
        *slice = (JsonSlice){chunk->text.ptr + bracket, cut->index, chunk->name};
    cut->in_array = false;
    return true;
}

Status
json_slice_resume(const JsonSlice *slice, const JsonInput *input, const JsonShredder *shredder,
                  Error *err)
{
    const JsonRow *document = json_table_row(json_shredder_table(shredder, 0), 0);
    const JsonTable *elements = json_shredder_table(shredder, 1);
    if (slice->first_index + (int64_t)elements->count >= JSON_ROW_REPLACED)
        return error_set(err, ERR_RUN,
                         "%s: the array has more than 4 billion elements; name it with `root`",
                         slice->file);
    if (document->cells[input->array_field].ptr != slice->array)
        return error_set(err, ERR_RUN, "%s: a key on the way to the flattened array comes twice",
                         slice->file);
    for (size_t i = 0; i < elements->count && !json_table_row(elements, i)->parent; i++)
        json_table_row(elements, i)->index += (uint32_t)slice->first_index;
    return OK;
}
