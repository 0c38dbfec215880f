/* Most fields are used where they lie. Of the others, those whose only special thing is doubled
 * quotes, such as JSON in a cell, are copied by vector code; unquote_portable defines the rest. */
#include "io/csv_field.h"

#include "data/utf8.h"
#include "io/byte_masks.h"

static Str
without_padding(Str text)
{
    while (text.len && csv_is_padding(*text.ptr))
        text = str_slice(text, 1, text.len);
    while (text.len && csv_is_padding(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

static CsvValue
unquote_portable(Arena *arena, const CsvDialect *dialect, Str raw)
{
    char *out = arena_text_begin(arena, raw.len);
    size_t size = 0;
    size_t at = 1;
    for (; at < raw.len; at++) {
        char c = raw.ptr[at];
        char next = (char)(at + 1 < raw.len ? raw.ptr[at + 1] : 0);
        if (c == dialect->quote && next != c)
            break;
        at += c == dialect->quote ||
              (c && c == dialect->escape && (next == c || next == dialect->quote));
        out[size++] = raw.ptr[at];
    }
    bool malformed = at >= raw.len || without_padding(str_slice(raw, at + 1, raw.len)).len;
    return (CsvValue){arena_text_end(arena, size), true, malformed};
}

/* Packers write the kept bytes of a word, and may scribble on 64. */
typedef void (*Packer)(char *to, const char *word, uint64_t keep);

FOR_AVX2 static inline void
pack_avx2(char *to, const char *word, uint64_t keep)
{
    for (int i = 0; i < WORD_BYTES; i += 8, keep >>= 8) {
        uint64_t bytes = 0;
        memcpy(&bytes, word + i, 8);
        bytes = _pext_u64(bytes, _pdep_u64(keep, 0x0101010101010101) * 0xff);
        memcpy(to, &bytes, 8);
        to += __builtin_popcountll(keep & 0xff);
    }
}

FOR_AVX512 static inline void
pack_avx512(char *to, const char *word, uint64_t keep)
{
    __m512i bytes = _mm512_loadu_si512(word);
    _mm512_storeu_si512(to, _mm512_mask_compress_epi8(bytes, keep, bytes));
}

/* Copies `body` without the second quote of each pair. Gives its new size, or SIZE_MAX if it has a
 * quote that is not doubled, or what may be an escape. */
FOR_AVX2 ALWAYS_INLINE size_t
undouble_with(char *to, Str body, char quote, char escape, ByteMatcher match, Packer pack)
{
    size_t size = 0;
    uint64_t carry = 0;
    uint64_t unusual = 0;
    for (size_t at = 0; at < body.len; at += WORD_BYTES) {
        uint64_t inside = mask_first(body.len - at);
        uint64_t quotes = match(body.ptr + at, quote) & inside;
        uint64_t firsts = quotes & (mask_parity(quotes) ^ -carry);
        uint64_t seconds = firsts << 1 | carry;
        unusual |= seconds ^ (quotes & ~firsts);
        if (escape)
            unusual |= match(body.ptr + at, escape) & inside;
        pack(to + size, body.ptr + at, inside & ~seconds);
        size += (size_t)__builtin_popcountll(inside & ~seconds);
        carry = firsts >> 63;
    }
    return unusual | carry ? SIZE_MAX : size;
}

FOR_AVX2 static size_t
undouble_avx2(char *to, Str body, char quote, char escape)
{
    return undouble_with(to, body, quote, escape, match_avx2, pack_avx2);
}

FOR_AVX512 static size_t
undouble_avx512(char *to, Str body, char quote, char escape)
{
    return undouble_with(to, body, quote, escape, match_avx512, pack_avx512);
}

static CsvValue
unquote(Arena *arena, const CsvDialect *dialect, Str raw)
{
    if (dialect->simd != SIMD_NONE && raw.len >= 2 && raw.ptr[raw.len - 1] == dialect->quote) {
        Str body = str_slice(raw, 1, raw.len - 1);
        size_t size = (dialect->simd == SIMD_AVX512 ? undouble_avx512 : undouble_avx2)(
            arena_text_begin(arena, body.len), body, dialect->quote, dialect->escape);
        if (size != SIZE_MAX)
            return (CsvValue){size == body.len ? body : arena_text_end(arena, size), true};
    }
    return unquote_portable(arena, dialect, raw);
}

static Str
unescape(Arena *arena, const CsvDialect *dialect, Str raw)
{
    char *out = arena_text_begin(arena, raw.len);
    size_t size = 0;
    for (size_t at = 0; at < raw.len; at++) {
        at += raw.ptr[at] == dialect->escape && at + 1 < raw.len &&
              csv_escapes_bare(dialect, raw.ptr[at + 1]);
        out[size++] = raw.ptr[at];
    }
    return arena_text_end(arena, size);
}

CsvValue
csv_field_value(Arena *arena, const CsvDialect *dialect, Str raw)
{
    if (dialect->trim)
        raw = without_padding(raw);
    if (raw.len && dialect->quote && *raw.ptr == dialect->quote)
        return unquote(arena, dialect, raw);
    if (dialect->escape_unquoted && memchr(raw.ptr, dialect->escape, raw.len))
        return (CsvValue){unescape(arena, dialect, raw)};
    return (CsvValue){raw};
}

bool
csv_record_is_empty(const CsvTable *table, const CsvRecord *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (without_padding(csv_raw_field(table, record, i)).len)
            return false;
    return true;
}

static bool
is_null(const CsvNulls *nulls, Str raw, CsvValue value)
{
    if (nulls->blank && !str_trim(value.text).len)
        return true;
    /* Unquoted, a NULL is known by how it is written, as \N is. */
    for (int i = 0; i < nulls->count && (nulls->quoted || !value.quoted); i++)
        if (str_equal(value.quoted ? value.text : raw, nulls->texts[i]))
            return true;
    return false;
}

static Str
without_ends(Str raw)
{
    size_t end = raw.len - 1;
    while (end > 1 && utf8_is_continuation(raw.ptr[end]))
        end--;
    return str_slice(raw, 1, MAX(end, 1));
}

static __attribute__((noinline)) void
put_special(const CsvDialect *dialect, Str raw, const CsvNulls *nulls, const CsvTarget *target,
            size_t row)
{
    CsvValue value = csv_field_value(target->arena, dialect, raw);
    if (target->strips_ends && value.quoted &&
        (value.malformed || csv_is_padding(raw.ptr[raw.len - 1])))
        value = (CsvValue){without_ends(raw), true};
    target->column->texts[row] = value.text;
    if (value.malformed)
        row_errors_add(target->errors, row, target->name,
                       "'%s' goes on after its closing quote; double a quote inside quotes, or "
                       "set `escape` or `quote`",
                       SHOW(raw));
    if (value.malformed || is_null(nulls, dialect->trim ? without_padding(raw) : raw, value))
        column_set_null(target->arena, target->column, target->rows, row);
}

void
csv_fill_column(const CsvTable *table, uint32_t index, const CsvNulls *nulls,
                const CsvTarget *target)
{
    const CsvDialect *dialect = table->dialect;
    /* The first bytes of the fields that are not just their own text. */
    bool special[256];
    memset(special, dialect->trim || dialect->escape_unquoted, sizeof special);
    special[(uint8_t)dialect->quote] = true;
    if (nulls->blank)
        memset(special, true, ' ' + 1);
    for (int i = 0; i < nulls->count; i++)
        special[nulls->texts[i].len ? (uint8_t)*nulls->texts[i].ptr : 0] = true;

    bool empty_is_null = is_null(nulls, STR(""), (CsvValue){STR("")});

    const CsvRecord *records = table->records;
    const uint32_t *ends = table->ends + (index == UINT32_MAX ? 0 : index);
    const char *text = table->text.ptr;
    const size_t delimiter_bytes = dialect->delimiter.len;
    Str *out = target->column->texts + target->at;
    for (size_t i = 0, count = table->count; i < count; i++) {
        if (__builtin_expect(index >= records[i].count, 0)) {
            column_set_null(target->arena, target->column, target->rows, target->at + i);
            continue;
        }
        const uint32_t *end = ends + records[i].first;
        size_t start = index ? end[-1] + delimiter_bytes : records[i].start;
        out[i] = (Str){text + start, *end - start};
        if (*end == start && empty_is_null && target->column->nulls) {
            out[i].ptr = NULL;
            target->column->nulls[target->at + i] = true;
        } else if (__builtin_expect(*end == start || special[(uint8_t)text[start]], 0)) {
            put_special(dialect, out[i], nulls, target, target->at + i);
        }
    }
}
