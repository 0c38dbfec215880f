/* Packs batches for the JVM, and unpacks its answers. */
#include "steps/java/wire.h"

#include "base/utf8.h"
#include "data/java_value.h"

static bool
has_length(Type type)
{
    return type.kind == TYPE_TEXT || type.kind == TYPE_BINARY || type.kind == TYPE_BIGDEC;
}

void
wire_add_count(Buf *out, size_t count)
{
    buf_add(out, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

static void
add_value(Buf *out, Type type, Value value)
{
    buf_add_char(out, (char)!value.null);
    if (value.null)
        return;
    if (has_length(type)) {
        wire_add_count(out, value.text.len);
        buf_add_str(out, value.text);
    } else {
        buf_add(out, &value.decimal, type_width(type));
    }
}

void
wire_add_text(Buf *out, const char *text)
{
    add_value(out, TYPE_OF(TYPE_TEXT), (Value){.text = str_of(text ? text : ""), .null = !text});
}

void
wire_add_schema(Buf *out, Arena *arena, const Schema *schema)
{
    wire_add_count(out, (size_t)schema->count);
    for (int i = 0; i < schema->count; i++) {
        const Field *field = &schema->items[i];
        Format format = java_format(arena, field, JAVA_STRING);
        const char *pattern = format.mask ? strchr(format.mask, ':') : NULL;
        wire_add_text(out, field->name);
        wire_add_count(out, java_type_of(field));
        wire_add_count(out, (size_t)(field->length ? field->length : -1));
        wire_add_count(out, (size_t)(field->length ? field->precision : -1));
        wire_add_text(out, pattern ? pattern + 1 : NULL);
        wire_add_text(out, format.decimal_mark);
        wire_add_text(out, format.group_mark);
    }
}

void
wire_add_rows(Buf *out, const Column *const *columns, int count, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        buf_add_char(out, 1);
        for (int i = 0; i < count; i++)
            add_value(out, columns[i]->type, column_get(columns[i], row));
    }
}

static bool
take(Str *rest, void *to, size_t size_bytes)
{
    if (rest->len < size_bytes)
        return false;
    if (to)
        memcpy(to, rest->ptr, size_bytes);
    *rest = (Str){rest->ptr + size_bytes, rest->len - size_bytes};
    return true;
}

static bool
take_value(Str *rest, Column *column, size_t row)
{
    uint8_t present = 0;
    uint32_t length = 0;
    Value value = {.decimal = 0};
    if (!take(rest, &present, 1))
        return false;
    if (!present)
        return true;
    if (has_length(column->type)) {
        if (!take(rest, &length, sizeof length))
            return false;
        value.text = (Str){rest->ptr, length};
        if (!take(rest, NULL, length) ||
            (column->type.kind != TYPE_BINARY && !utf8_is_valid(value.text.ptr, length)))
            return false;
    } else if (!take(rest, &value.decimal, type_width(column->type))) {
        return false;
    }
    column_put(column, row, value);
    return true;
}

Batch *
wire_read_rows(Arena *arena, const Schema *schema, Str bytes, size_t rows)
{
    Batch *batch = batch_new(arena, rows, schema->count);
    Column **columns = NEW_ARRAY(arena, Column *, schema->count);
    for (int i = 0; i < schema->count; i++) {
        columns[i] = column_new_null(arena, schema->items[i].type, rows);
        batch_set(batch, i, columns[i]);
    }
    for (size_t row = 0; row < rows; row++)
        for (int i = 0; i < schema->count; i++)
            if (!take_value(&bytes, columns[i], row))
                return NULL;
    return bytes.len ? NULL : batch;
}
