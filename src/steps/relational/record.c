/* Packing and unpacking records. A value is a length byte, or a mark in its place, and its bytes.
 * A fixed-width one leaves out the zero bytes at its top. */
#include "steps/relational/record.h"

enum { MARK_LONG = 254, MARK_NULL = 255, FLAG_NULL = 128, PAGE_MAX_RECORDS = 8192 };

/* May write 16 bytes whatever the length. */
static inline char *
put_bytes(char *to, Str text)
{
    if (text.len > 16)
        memcpy(to, text.ptr, text.len);
    else if (text.len)
        memcpy(to, text.ptr, 16);
    return to + text.len;
}

static inline char *
put_value(char *to, const Column *column, size_t width, size_t row)
{
    bool null = column_is_null(column, row);
    if (width) {
        uint64_t words[2] = {0};
        if (width == 8)
            memcpy(words, &column->ints[row], 8);
        else if (width == 16)
            memcpy(words, &column->decimals[row], 16);
        else
            words[0] = column->bools[row];
        size_t length = words[1] ? 16 : (size_t)(71 - __builtin_clzll(words[0] | 1)) / 8;
        *to++ = (char)(length | (null ? FLAG_NULL : 0));
        memcpy(to, words, 16);
        return to + length;
    }
    Str text = column->texts[row];
    *to++ = (char)(null ? MARK_NULL : MIN(text.len, MARK_LONG));
    if (text.len >= MARK_LONG)
        to = mempcpy(to, &text.len, sizeof text.len);
    return put_bytes(to, text);
}

void
records_pack(Arena *home, Rows rows, const Record **records)
{
    Batch *batch = rows.batch;
    int count = batch->count;
    Column *columns = RAW_ARRAY(batch->arena, Column, count);
    size_t *widths = RAW_ARRAY(batch->arena, size_t, count); /* 0 for text */
    size_t room = batch_size_bytes(batch) + batch->rows * (sizeof(Record) + 8 + (size_t)count);
    for (int i = 0; i < count; i++) {
        columns[i] = *batch_column(batch, i);
        widths[i] = type_is_stored_as_text(columns[i].type) ? 0 : type_width(columns[i].type);
    }
    for (size_t row = 0; rows.keys && row < batch->rows; row++)
        room += rows.keys[row].len;
    const int64_t *origins = batch_origins(batch);

    char *start = arena_text_begin(home, room), *to = start;
    for (size_t row = 0, end = batch->rows; row < end; row++) {
        Record *record = (Record *)to;
        Str key = rows.keys ? rows.keys[row] : (Str){0};
        uint64_t place[2] = {__builtin_bswap64((uint64_t)rows.positions[row]),
                             origins ? (uint64_t)origins[row] : 0};
        to = mempcpy(put_bytes(to + sizeof *record, key), place, sizeof place);
        for (int i = 0; i < count; i++)
            to = put_value(to, &columns[i], widths[i], row);
        *record = (Record){(uint32_t)(to - (char *)record), (uint32_t)key.len};
        records[row] = record;
    }
    arena_text_end(home, (size_t)(to - start));
}

static inline __attribute__((always_inline)) void
unpack_fixed(char *values, uint8_t *nulls, const char **cursors, size_t count, size_t width)
{
    for (size_t row = 0; row < count; row++) {
        const char *from = cursors[row];
        size_t length = (uint8_t)*from % FLAG_NULL;
        nulls[row] = (uint8_t)*from / FLAG_NULL;
        uint64_t words[2];
        memcpy(words, from + 1, sizeof words);
        words[0] &= UINT64_MAX >> (-8 * length & 63);
        words[1] = length == 16 ? words[1] : 0;
        memcpy(values + row * width, words, width);
        cursors[row] = from + 1 + length;
    }
}

static void
unpack_texts(Str *texts, uint8_t *nulls, const char **cursors, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        const char *from = cursors[row];
        size_t len = (uint8_t)*from++;
        nulls[row] = len == MARK_NULL;
        if (len == MARK_NULL) {
            len = 0;
        } else if (len == MARK_LONG) {
            memcpy(&len, from, sizeof len);
            from += sizeof len;
        }
        texts[row] = (Str){len ? from : NULL, len};
        cursors[row] = from + len;
    }
}

static Column *
unpack_column(Arena *arena, Type type, const char **cursors, size_t count)
{
    Column *column = column_new(arena, type, count);
    uint8_t *nulls = RAW_ARRAY(arena, uint8_t, count);
    if (type_is_stored_as_text(type))
        unpack_texts(column->texts, nulls, cursors, count);
    else if (type_width(type) == 8)
        unpack_fixed(column->values, nulls, cursors, count, 8);
    else if (type_width(type) == 16)
        unpack_fixed(column->values, nulls, cursors, count, 16);
    else
        unpack_fixed(column->values, nulls, cursors, count, 1);
    column->nulls = memchr(nulls, 1, count) ? nulls : NULL;
    return column;
}

Rows
records_unpack(Arena *arena, const Schema *schema, const Record *const *records, size_t count)
{
    Batch *batch = batch_new(arena, count, schema->count);
    Str *keys = RAW_ARRAY(arena, Str, count);
    int64_t *positions = RAW_ARRAY(arena, int64_t, count);
    Column *origins = column_new(arena, TYPE_OF(TYPE_INT), count);
    const char **cursors = RAW_ARRAY(arena, const char *, count);
    for (size_t row = 0; row < count; row++) {
        uint64_t place[2];
        keys[row] = record_key(records[row]);
        memcpy(place, keys[row].ptr + keys[row].len, sizeof place);
        positions[row] = (int64_t)__builtin_bswap64(place[0]);
        origins->ints[row] = (int64_t)place[1];
        cursors[row] = keys[row].ptr + keys[row].len + sizeof place;
    }
    batch->origin.column = origins;
    for (int i = 0; i < schema->count; i++)
        batch_set(batch, i, unpack_column(arena, schema->items[i].type, cursors, count));
    return (Rows){batch, keys, positions};
}

Status
page_write(Spool *spool, const Record *const *records, size_t *count, size_t size_bytes,
           bool may_keep, size_t *number, Error *err)
{
    enum { AHEAD = 16 };
    Str texts[PAGE_MAX_RECORDS];
    size_t used = 0;
    for (size_t bytes = 0; used < MIN(*count, PAGE_MAX_RECORDS) && bytes < size_bytes; used++) {
        const char *later = (const char *)records[MIN(used + AHEAD, *count - 1)];
        __builtin_prefetch(later);
        __builtin_prefetch(later + 64);
        texts[used] = record_bytes(records[used]);
        bytes += texts[used].len;
    }
    *count = used;
    Column column = {.type = TYPE_OF(TYPE_BINARY), .texts = texts};
    Batch batch = {.rows = used, .count = 1, .slots = &(Slot){.column = &column}};
    return may_keep ? spool_keep(spool, &batch, number, err)
                    : spool_spill(spool, &batch, number, err);
}

Status
page_read(Spool *spool, size_t number, Arena *arena, Page *page, Error *err)
{
    Batch *batch;
    TRY(spool_get(spool, number, arena, &batch, err));
    *page = (Page){batch_column(batch, 0)->texts, batch->rows};
    return OK;
}
