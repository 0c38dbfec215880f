/* Room for the worst case is reserved once for a slice of rows, so the loop over values checks no
 * bounds. Text is copied a vector at a time while it is searched for what would need quotes. */
#include "io/csv_write.h"

#include "base/mem.h"
#include "data/cast.h"
#include "data/decimal.h"
#include "data/digits.h"
#include "io/text.h"

#include <immintrin.h>
#include <stdlib.h>

enum { SLICE_ROWS = 256 };

/* The bytes that make a value need more than copying. */
typedef struct {
    __m128i delimiter, quote, escape;
} Specials;

static inline unsigned
specials_in(__m128i bytes, const Specials *specials)
{
    __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, specials->delimiter),
                                 _mm_cmpeq_epi8(bytes, specials->quote));
    __m128i ends = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')),
                                _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r')));
    __m128i escapes = _mm_cmpeq_epi8(bytes, specials->escape);
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_or_si128(marks, ends), escapes));
}

/* Copies text up to its first special byte, and gives that one's position, or more than the text
 * has. It scribbles on up to 16 bytes more. */
static inline size_t
copy_ordinary(char *to, Str text, const Specials *specials)
{
    size_t at = 0;
    do {
        __m128i bytes = _mm_loadu_si128((const void *)(text.ptr + at));
        _mm_storeu_si128((void *)(to + at), bytes);
        unsigned found = specials_in(bytes, specials);
        size_t next = at + (size_t)__builtin_ctz(found | 1U << 16);
        if (next < MIN(at + 16, text.len))
            return next;
        at += 16;
    } while (at < text.len);
    return at;
}

static inline char *
put_mark(char *to, Str mark)
{
    if (mark.len == 1)
        *to = *mark.ptr;
    else if (mark.len)
        memcpy(to, mark.ptr, mark.len);
    return to + mark.len;
}

static char *
put_escaped(char *to, const CsvStyle *style, char c)
{
    bool escaped = style->quoting == QUOTING_NONE
                       ? c == *style->delimiter.ptr || c == '\n' || c == '\r'
                       : c == style->quote;
    if (escaped || (c && c == style->escape)) {
        if (style->quoting == QUOTING_NONE && !style->escape)
            return NULL;
        *to++ = (char)(style->escape ? style->escape : style->quote);
    }
    *to++ = c;
    return to;
}

/* Whether a reader would end the field inside the text, or where it meets the next delimiter. */
static bool
holds_delimiter(const CsvStyle *style, Str text)
{
    Str delimiter = style->delimiter;
    for (size_t size = 1; size < delimiter.len; size++)
        if (str_ends_with(text, str_slice(delimiter, 0, size)))
            return true;
    return memmem(text.ptr, text.len, delimiter.ptr, delimiter.len) != NULL;
}

/* Whether text that has the first byte of a longer delimiter, or of none, needs no quotes. */
static bool
only_resembles_delimiter(const CsvStyle *style, Str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == '\n' || text.ptr[i] == '\r' || text.ptr[i] == style->quote ||
            text.ptr[i] == style->escape)
            return false;
    return text.len && !str_equal(text, style->null_text) &&
           !(style->delimiter.len && holds_delimiter(style, text));
}

/* Quoted text in which only quotes and escapes change, as JSON in a cell. It is taken 16 bytes at a
 * time, so that finding one quote does not wait for the copy before it. */
static char *
put_quoted(char *to, const CsvStyle *style, Str text, const Specials *specials)
{
    const char quote = style->quote, escape = (char)(style->escape ? style->escape : quote);
    const __m128i quotes = specials->quote, escapes = style->escape ? specials->escape : quotes;
    *to++ = quote;
    for (size_t at = 0; at < text.len; at += 16) {
        size_t size = MIN(text.len - at, 16);
        __m128i bytes = _mm_loadu_si128((const void *)(text.ptr + at));
        unsigned found = (unsigned)_mm_movemask_epi8(
            _mm_or_si128(_mm_cmpeq_epi8(bytes, quotes), _mm_cmpeq_epi8(bytes, escapes)));
        _mm_storeu_si128((void *)to, bytes);
        for (found &= (1U << size) - 1; found; found &= found - 1) {
            size_t place = (size_t)__builtin_ctz(found);
            (to++)[place] = escape;
            memcpy(to + place, text.ptr + at + place, 16);
        }
        to += size;
    }
    *to = quote;
    return to + 1;
}

static __attribute__((noinline)) char *
put_special(char *to, const CsvStyle *style, Str text, const Specials *specials)
{
    if (style->quoting == QUOTING_RAW ||
        (style->quoting == QUOTING_MINIMAL && style->delimiter.len != 1 &&
         only_resembles_delimiter(style, text)))
        return put_mark(to, text);
    bool quoted = style->quoting != QUOTING_NONE;
    bool keeps_delimiter = !quoted && text.len && !holds_delimiter(style, text);
    if (quoted && !text.len && style->quoting == QUOTING_MINIMAL && !style->quote_empty)
        return to;
    bool changes_lines = style->newline_in_field.ptr && text.len &&
                         (memchr(text.ptr, '\n', text.len) || memchr(text.ptr, '\r', text.len));
    if (quoted && style->quote && !changes_lines)
        return put_quoted(to, style, text, specials);
    if (quoted)
        *to++ = style->quote;
    while (text.len && to) {
        size_t size = copy_ordinary(to, text, specials);
        if (size >= text.len) {
            to += text.len;
            break;
        }
        to += size;
        char c = text.ptr[size];
        text = str_slice(text, size + 1, text.len);
        if (style->newline_in_field.ptr && (c == '\n' || c == '\r')) {
            text = str_slice(text, c == '\r' && str_starts_with(text, STR("\n")), text.len);
            for (size_t i = 0; to && i < style->newline_in_field.len; i++)
                to = put_escaped(to, style, style->newline_in_field.ptr[i]);
        } else if (keeps_delimiter && c == *style->delimiter.ptr) {
            *to++ = c;
        } else {
            to = put_escaped(to, style, c);
        }
    }
    if (quoted && to)
        *to++ = style->quote;
    return to;
}

/* Copiers give whether the text, which is not empty, has no special byte. They may scribble on 32
 * bytes more. */
typedef bool (*Copier)(char *to, Str text, const Specials *specials);

static inline bool
copy_sse2(char *to, Str text, const Specials *specials)
{
    return copy_ordinary(to, text, specials) >= text.len;
}

static inline __attribute__((target(TARGET_AVX2))) bool
copy_avx2(char *to, Str text, const Specials *specials)
{
    const __m128i *const marks[] = {&specials->delimiter, &specials->quote, &specials->escape};
    for (size_t at = 0;; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text.ptr + at));
        _mm256_storeu_si256((void *)(to + at), bytes);
        __m256i same = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')),
                                       _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r')));
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++)
            same |= _mm256_cmpeq_epi8(bytes, _mm256_broadcastsi128_si256(*marks[i]));
        uint32_t found = (uint32_t)_mm256_movemask_epi8(same);
        if (__builtin_expect(at + _tzcnt_u32(found) >= text.len, 1))
            return true;
        if (found)
            return false;
    }
}

static ALWAYS_INLINE char *
put_int(char *to, int64_t value)
{
    uint64_t magnitude = digits_write_sign(&to, value);
    return digits_write(to, magnitude);
}

static size_t
room_needed(const CsvStyle *style, const Column *const *columns, int count, size_t start,
            size_t end)
{
    size_t each = VALUE_TEXT_BYTES + style->delimiter.len + style->null_text.len;
    size_t text_bytes = 0;
    for (int i = 0; i < count; i++)
        if (type_is_stored_as_text(columns[i]->type))
            for (size_t row = start; row < end; row++) {
                Str text = columns[i]->texts[row];
                text_bytes += text.len;
                /* Looked-up text lies anywhere, and its last 16 bytes may be on the next line. */
                __builtin_prefetch(text.ptr);
                __builtin_prefetch((const void *)((uintptr_t)text.ptr + (text.len | 15)));
            }
    return (end - start) * (each * (size_t)count + style->newline.len) +
           2 * text_bytes * MAX(style->newline_in_field.len, 1);
}

/* How a column's values are written, settled before the loop over rows. */
typedef enum { AS_TEXT, AS_INT, AS_DECIMAL, AS_BARE, AS_QUOTED, AS_VALUE } Way;

typedef struct {
    Column column;
    Way way;
} Source;

static Way
way_of(const CsvStyle *style, const Column *column, int index)
{
    if (!type_is_stored_as_text(column->type))
        return column->type.kind == TYPE_INT       ? AS_INT
               : column->type.kind == TYPE_DECIMAL ? AS_DECIMAL
                                                   : AS_VALUE;
    if (style->bare && style->bare[index])
        return AS_BARE;
    return style->quoting == QUOTING_ALL ? AS_QUOTED : AS_TEXT;
}

/* Some rows, for which there is room. */
typedef struct {
    const CsvStyle *style;
    const Source *sources;
    int count;
    size_t start, end;
    CsvUnwritable *bad;
} Slice;

static ALWAYS_INLINE char *
put_rows(char *out, Slice slice, Copier copy)
{
    const CsvStyle style = *slice.style;
    const char delimiter = *style.delimiter.ptr;
    const Specials specials = {_mm_set1_epi8(delimiter),
                               _mm_set1_epi8((char)(style.quote ? style.quote : '\n')),
                               _mm_set1_epi8((char)(style.escape ? style.escape : '\n'))};
    const Specials lent = specials; /* so that the first can stay in registers */
    const Source *const end = slice.sources + slice.count;
    for (size_t row = slice.start; row < slice.end; row++) {
        for (const Source *source = slice.sources; source < end; source++) {
            const Column *column = &source->column;
            if (__builtin_expect(column_is_null(column, row), 0)) {
                out = put_mark(out, style.null_text);
            } else if (source->way == AS_INT) {
                out = put_int(out, column->ints[row]);
            } else if (source->way == AS_TEXT || source->way == AS_QUOTED) {
                Str text = column->texts[row];
                if (source->way == AS_TEXT && text.len && copy(out, text, &specials) &&
                    !str_equal(text, style.null_text)) {
                    out += text.len;
                } else if (!(out = put_special(out, slice.style, text, &lent))) {
                    *slice.bad = (CsvUnwritable){row, (int)(source - slice.sources)};
                    return NULL;
                }
            } else if (source->way == AS_DECIMAL) {
                out = decimal_print(out, column->decimals[row], column->type.scale);
            } else if (source->way == AS_BARE) {
                out = text_put_padded(out, column->texts[row]);
            } else {
                out = value_print(out, column->type, column_get(column, row));
            }
            if (__builtin_expect(style.delimiter.len == 1, 1))
                *out++ = delimiter;
            else
                out = put_mark(out, style.delimiter);
        }
        out = put_mark(out - style.delimiter.len, style.newline);
    }
    return out;
}

static char *
put_rows_sse2(char *out, Slice slice)
{
    return put_rows(out, slice, copy_sse2);
}

static __attribute__((target(TARGET_AVX2))) char *
put_rows_avx2(char *out, Slice slice)
{
    return put_rows(out, slice, copy_avx2);
}

bool
csv_write_rows(const CsvStyle *style, const Column *const *columns, int count, size_t rows, Buf *to,
               CsvUnwritable *bad)
{
    Source *sources = mem_alloc((size_t)count * sizeof *sources);
    for (int i = 0; i < count; i++)
        sources[i] = (Source){*columns[i], way_of(style, columns[i], i)};
    bool is_written = true;
    for (size_t start = 0; is_written && start < rows && count; start += SLICE_ROWS) {
        Slice slice = {style, sources, count, start, MIN(start + SLICE_ROWS, rows), bad};
        char *out = buf_reserve(to, room_needed(style, columns, count, start, slice.end));
        out = (style->simd == SIMD_NONE ? put_rows_sse2 : put_rows_avx2)(out, slice);
        if ((is_written = out))
            to->len = (size_t)(out - to->data);
    }
    free(sources);
    return is_written;
}

static bool
may_be_in_plain_value(char c)
{
    return c && (char_is_alnum(c) || strchr(" +-.:", c));
}

bool
csv_style_takes_plain_values(const CsvStyle *style)
{
    return style->quoting != QUOTING_ALL && !may_be_in_plain_value(*style->delimiter.ptr) &&
           !may_be_in_plain_value(style->quote) && !may_be_in_plain_value(style->escape) &&
           !(style->null_text.len && may_be_in_plain_value(*style->null_text.ptr));
}
