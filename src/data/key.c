/* Both forms go the same way: give equal values equal bytes, add up each row's length, then append
 * one column at a time to every key. */
#include "data/key.h"

#include "data/utf8.h"

#include <math.h>

/* ---- Equal values, equal bytes ---- */

static Str
fold_case(Arena *arena, Str text)
{
    return utf8_change_case(arena, text, CASE_FOLD);
}

/* A sign, the position of the first significant digit, and the significant digits. All of it is
 * inverted for a negative number, so that byte order is numeric order. */
static Str
rank_big_decimal(Arena *arena, Str text)
{
    enum { HEAD_BYTES = 5 };
    char *to = arena_text_begin(arena, text.len + HEAD_BYTES + 1);
    size_t used = HEAD_BYTES;
    uint32_t exponent = 1U << 31;
    bool in_fraction = false;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        in_fraction |= c == '.';
        if (c == '0' && used == HEAD_BYTES) {
            exponent -= in_fraction;
        } else if (char_is_digit(c)) {
            to[used++] = c;
            exponent += !in_fraction;
        }
    }
    if (used == HEAD_BYTES) {
        to[0] = (char)0x80;
        return arena_text_end(arena, 1);
    }
    while (to[used - 1] == '0')
        used--;
    to[used++] = ' ';
    to[0] = (char)0x90;
    exponent = __builtin_bswap32(exponent);
    memcpy(to + 1, &exponent, sizeof exponent);
    for (size_t at = 0; text.ptr[0] == '-' && at < used; at++)
        to[at] = (char)~to[at];
    return arena_text_end(arena, used);
}

/* UTF-16 puts U+E000 to U+FFFF after the code points that need a surrogate pair. */
static Str
rank_utf16(Arena *arena, Str text)
{
    char *copy = NULL;
    for (size_t at = 0; at < text.len; at++) {
        if (((uint8_t)text.ptr[at] | 1) != 0xef)
            continue;
        if (!copy)
            copy = memcpy(arena_alloc(arena, text.len), text.ptr, text.len);
        copy[at] = (char)(copy[at] + 7);
    }
    return copy ? (Str){copy, text.len} : text;
}

static const Column *
map_texts(Arena *arena, const Column *from, size_t rows, Str (*map)(Arena *, Str))
{
    Column *to = column_new(arena, from->type, rows);
    to->nulls = from->nulls;
    for (size_t row = 0; row < rows; row++)
        to->texts[row] = column_is_null(from, row) ? (Str){0} : map(arena, from->texts[row]);
    return to;
}

static const Column *
normal_column(Arena *arena, Batch *batch, const KeyPart *part)
{
    const Column *from = batch_column(batch, part->column);
    if (from->type.kind == TYPE_TEXT && part->empty_is_null)
        from = column_empty_as_null(arena, from, batch->rows);
    if (from->type.kind == TYPE_TEXT && part->ignore_case)
        return map_texts(arena, from, batch->rows, fold_case);
    if (from->type.kind == TYPE_BIGDEC)
        return map_texts(arena, from, batch->rows, rank_big_decimal);
    if (from->type.kind != TYPE_DOUBLE)
        return from;
    Column *to = column_new(arena, from->type, batch->rows);
    to->nulls = from->nulls;
    for (size_t row = 0; row < batch->rows; row++)
        to->doubles[row] = isnan(from->doubles[row]) ? NAN : from->doubles[row] + 0.0;
    return to;
}

/* ---- Keys under construction ---- */

/* Gives each key the room that its `len` plus `fixed_bytes` asks for, and empties it. */
static void
allocate_keys(Arena *arena, Str *keys, size_t rows, size_t fixed_bytes)
{
    size_t total = fixed_bytes * rows;
    for (size_t row = 0; row < rows; row++)
        total += keys[row].len;
    char *next = arena_alloc(arena, total);
    for (size_t row = 0; row < rows; row++) {
        size_t size = keys[row].len + fixed_bytes;
        keys[row] = (Str){next, 0};
        next += size;
    }
}

static inline uint8_t *
extend(Str *key, size_t size_bytes)
{
    uint8_t *end = (uint8_t *)key->ptr + key->len;
    key->len += size_bytes;
    return end;
}

/* ---- The equality form ---- */

/* Text starts with its length, or with one of these. */
enum { MARK_LONG = 254, MARK_NULL = 255 };

static void
append_texts(Str *keys, const Column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        Str text = column->texts[row];
        *extend(&keys[row], 1) =
            column_is_null(column, row) ? MARK_NULL : (uint8_t)MIN(text.len, MARK_LONG);
        if (text.len >= MARK_LONG)
            memcpy(extend(&keys[row], sizeof text.len), &text.len, sizeof text.len);
        if (text.len)
            memcpy(extend(&keys[row], text.len), text.ptr, text.len);
    }
}

static void
append_fixed(Str *keys, const Column *column, size_t rows)
{
    size_t width = type_width(column->type);
    for (size_t row = 0; row < rows; row++) {
        uint8_t *to = extend(&keys[row], 1 + width);
        to[0] = column_is_null(column, row);
        if (width == 1)
            to[1] = column->bools[row];
        else
            memcpy(to + 1, &column->decimals[row], 16);
    }
}

/* A length, and only the bytes that are not zero at the top: a hash table holds short keys in
 * place. The sign goes to the lowest bit, so that small negative numbers are short too. The
 * highest byte comes first, so that near numbers stay near when keys are sorted on disk. */
static void
append_words(Str *keys, const Column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        uint64_t word;
        memcpy(&word, &column->ints[row], sizeof word);
        word = word << 1 ^ -(word >> 63);
        size_t length = (size_t)(71 - __builtin_clzll(word | 1)) / 8;
        uint8_t *to = extend(&keys[row], 1 + length);
        to[0] = column_is_null(column, row) ? MARK_NULL : (uint8_t)length;
        word = __builtin_bswap64(word << (64 - 8 * length));
        memcpy(to + 1, &word, sizeof word);
    }
}

/* A lone value is its own key. NULL is a key that no value has: 0xff is not UTF-8. */
static const Str *
encode_lone(Arena *arena, const Column *column, size_t rows)
{
    bool is_text = type_is_stored_as_text(column->type);
    if (is_text && !column->nulls)
        return column->texts;
    Str *keys = RAW_ARRAY(arena, Str, rows);
    if (is_text) {
        Str null_key = arena_str(arena, STR("\xff"));
        for (size_t row = 0; row < rows; row++)
            keys[row] = column->nulls[row] ? null_key : column->texts[row];
        return keys;
    }
    size_t width = type_width(column->type);
    Str padded = arena_str(arena, (Str){column->values, rows * width});
    for (size_t row = 0; row < rows; row++)
        keys[row] = (Str){padded.ptr + row * width, column_is_null(column, row) ? 0 : width};
    return keys;
}

const Str *
key_encode(Arena *arena, Batch *batch, const KeyPart *parts, int count)
{
    size_t rows = batch->rows, fixed_bytes = 0;
    const Column **columns = RAW_ARRAY(arena, const Column *, count);
    for (int i = 0; i < count; i++)
        columns[i] = normal_column(arena, batch, &parts[i]);
    if (count == 1 && columns[0]->type.kind != TYPE_BINARY)
        return encode_lone(arena, columns[0], rows);

    Str *keys = NEW_ARRAY(arena, Str, rows);
    for (int i = 0; i < count; i++) {
        bool is_text = type_is_stored_as_text(columns[i]->type);
        fixed_bytes += 1 + (is_text ? 0 : type_width(columns[i]->type));
        for (size_t row = 0; is_text && row < rows; row++) {
            size_t len = columns[i]->texts[row].len;
            keys[row].len += len + (len >= MARK_LONG ? sizeof len : 0);
        }
    }
    allocate_keys(arena, keys, rows, fixed_bytes);
    for (int i = 0; i < count; i++) {
        if (type_is_stored_as_text(columns[i]->type))
            append_texts(keys, columns[i], rows);
        else if (type_width(columns[i]->type) == 8)
            append_words(keys, columns[i], rows);
        else
            append_fixed(keys, columns[i], rows);
    }
    return keys;
}

/* ---- The ordered form ---- */

#define SIGN_BIT ((uint64_t)1 << 63)

/* Each part starts with a byte that places NULL. */
static inline uint8_t
null_rank(const Column *column, size_t row, const KeyPart *part)
{
    return column_is_null(column, row) != part->nulls_first;
}

/* Text ends with 0, so the bytes 0 and 1 within it are written as 1 1 and 1 2. */
static size_t
escape_count(Str text)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t found = 0;
    for (size_t at = 0; at < text.len; at += 8) {
        uint64_t word;
        memcpy(&word, text.ptr + at, 8);
        if (text.len - at < 8)
            word |= UINT64_MAX << 8 * (text.len - at);
        found |= (word - 2 * ones) & ~word & 0x80 * ones;
    }
    size_t count = 0;
    for (size_t at = 0; found && at < text.len; at++)
        count += (uint8_t)text.ptr[at] < 2;
    return count;
}

static void
append_ordered_texts(Str *keys, const Column *column, size_t rows, const KeyPart *part,
                     bool has_escapes)
{
    for (size_t row = 0; row < rows; row++) {
        Str text = column->texts[row], *key = &keys[row];
        *extend(key, 1) = null_rank(column, row, part);
        uint8_t *start = extend(key, 0);
        if (!has_escapes && text.len)
            memcpy(extend(key, text.len), text.ptr, text.len);
        for (size_t at = 0; has_escapes && at < text.len; at++) {
            uint8_t byte = (uint8_t)text.ptr[at];
            if (byte < 2)
                *extend(key, 1) = 1;
            *extend(key, 1) = byte + (byte < 2);
        }
        uint8_t *last = extend(key, 1);
        *last = 0;
        for (; part->descending && start <= last; start++)
            *start = (uint8_t) ~*start;
    }
}

static inline void
put_big_endian(uint8_t *to, uint64_t word)
{
    word = __builtin_bswap64(word);
    memcpy(to, &word, sizeof word);
}

static void
append_ordered_fixed(Str *keys, const Column *column, size_t rows, const KeyPart *part)
{
    size_t width = type_width(column->type);
    uint64_t flip = part->descending ? UINT64_MAX : 0;
    bool is_double = column->type.kind == TYPE_DOUBLE;
    size_t high = column->type.kind == TYPE_DECIMAL; /* which word of two weighs more */
    for (size_t row = 0; row < rows; row++) {
        uint8_t *to = extend(&keys[row], 1 + width);
        uint64_t words[2];
        to[0] = null_rank(column, row, part);
        if (width == 8) {
            memcpy(words, &column->ints[row], 8);
            uint64_t sign = is_double && words[0] & SIGN_BIT ? UINT64_MAX : SIGN_BIT;
            put_big_endian(to + 1, words[0] ^ sign ^ flip);
        } else if (width == 16) {
            memcpy(words, &column->decimals[row], 16);
            put_big_endian(to + 1, words[high] ^ SIGN_BIT ^ flip);
            put_big_endian(to + 9, words[!high] ^ flip);
        } else {
            to[1] = column->bools[row] ^ (uint8_t)flip;
        }
    }
}

const Str *
key_encode_ordered(Arena *arena, Batch *batch, const KeyPart *parts, int count)
{
    size_t rows = batch->rows, fixed_bytes = 0, escapes = 0;
    const Column **columns = RAW_ARRAY(arena, const Column *, count);
    Str *keys = NEW_ARRAY(arena, Str, rows);
    for (int i = 0; i < count; i++) {
        columns[i] = normal_column(arena, batch, &parts[i]);
        if (parts[i].utf16_order && columns[i]->type.kind == TYPE_TEXT)
            columns[i] = map_texts(arena, columns[i], rows, rank_utf16);
        bool is_text = type_is_stored_as_text(columns[i]->type);
        fixed_bytes += 1 + (is_text ? 1 : type_width(columns[i]->type));
        for (size_t row = 0; is_text && row < rows; row++) {
            size_t extra = escape_count(columns[i]->texts[row]);
            keys[row].len += columns[i]->texts[row].len + extra;
            escapes += extra;
        }
    }
    allocate_keys(arena, keys, rows, fixed_bytes);
    for (int i = 0; i < count; i++) {
        if (type_is_stored_as_text(columns[i]->type))
            append_ordered_texts(keys, columns[i], rows, &parts[i], escapes > 0);
        else
            append_ordered_fixed(keys, columns[i], rows, &parts[i]);
    }
    return keys;
}

const uint8_t *
key_nulls(Arena *arena, Batch *batch, const KeyPart *parts, int count)
{
    uint8_t *any = NULL;
    for (int i = 0; i < count; i++) {
        const uint8_t *nulls = batch_column(batch, parts[i].column)->nulls;
        if (nulls && !any)
            any = NEW_ARRAY(arena, uint8_t, batch->rows);
        for (size_t row = 0; nulls && row < batch->rows; row++)
            any[row] |= nulls[row];
    }
    return any;
}

const Str *
key_encode_first(Batch *batch, int count)
{
    KeyPart *parts = NEW_ARRAY(batch->arena, KeyPart, count);
    for (int i = 0; i < count; i++)
        parts[i].column = i;
    return key_encode(batch->arena, batch, parts, count);
}
