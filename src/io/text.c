/* Line counts and UTF-8 checks. Every byte that we read passes through both. */
#include "io/text.h"

#include "base/utf8.h"
#include "io/byte_masks.h"

#include <inttypes.h>
#include <utf8proc.h>

/* A line end is counted at its first byte. */
static int64_t
count_lines_portable(Str text)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] == '\r' || (text.ptr[i] == '\n' && (!i || text.ptr[i - 1] != '\r'));
    return count;
}

FOR_AVX2 ALWAYS_INLINE int64_t
count_lines_with(Str text, ByteMatcher match)
{
    int64_t count = 0;
    uint64_t carry = 0;
    for (size_t at = 0; at < text.len; at += WORD_BYTES) {
        uint64_t returns = match(text.ptr + at, '\r');
        uint64_t ends = returns | (match(text.ptr + at, '\n') & ~(returns << 1 | carry));
        count += __builtin_popcountll(ends & mask_first(text.len - at));
        carry = returns >> 63;
    }
    return count;
}

FOR_AVX2 static int64_t
count_lines_avx2(Str text)
{
    return count_lines_with(text, match_avx2);
}

FOR_AVX512 static int64_t
count_lines_avx512(Str text)
{
    return count_lines_with(text, match_avx512);
}

int64_t
text_count_lines(Str text, SimdLevel simd)
{
    if (simd == SIMD_NONE)
        return count_lines_portable(text);
    return simd == SIMD_AVX512 ? count_lines_avx512(text) : count_lines_avx2(text);
}

Str
text_whole_characters(Str text)
{
    for (size_t back = 1; back <= 3 && back <= text.len; back++) {
        size_t size = (size_t)utf8proc_utf8class[(uint8_t)text.ptr[text.len - back]];
        if (size)
            return size > back ? str_slice(text, 0, text.len - back) : text;
    }
    return text;
}

Status
text_bad_byte(TextPlace place, char byte, const char *encoding, Error *err)
{
    return error_set(err, ERR_RUN,
                     "%s, line %" PRId64 ": byte 0x%02X at offset %" PRId64
                     " is not valid %s; give the file's encoding with `encoding` or --encoding, "
                     "such as %s",
                     place.name, place.line, (uint8_t)byte, place.offset, encoding,
                     text_equal_nocase(encoding, "windows-1252")
                         ? "ISO-8859-1, which takes any byte"
                         : "windows-1252");
}

/* What a file that starts so is, and what to do with it; NULL if it may be text. */
static const char *
describe_binary(Str start)
{
    static const struct {
        size_t offset;
        const char *signature, *advice;
    } kinds[] = {
        {0, "SQLite format 3", "a SQLite database; copy it with `samovar sync --from sqlite:FILE`"},
        {8, "DUCK", "a DuckDB database; copy it with `samovar sync --from duckdb:FILE`"},
        {0, "PAR1", "Parquet; say `format: parquet`"},
        {0, "\xd0\xcf\x11\xe0", "an Office file; for a workbook, say `format: excel`"},
        {0, "%PDF-", "a PDF document, which cannot be read"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_starts_with(str_slice(start, MIN(kinds[i].offset, start.len), start.len),
                            str_of(kinds[i].signature)))
            return memchr(start.ptr, 0, start.len) ? kinds[i].advice : NULL;
    return NULL;
}

Status
text_check_utf8(Str text, TextPlace place, Error *err)
{
    if (!text.len || utf8_is_valid(text.ptr, text.len))
        return OK;
    const char *binary = place.offset ? NULL : describe_binary(text);
    if (binary)
        return error_set(err, ERR_RUN, "%s is not text but %s", place.name, binary);
    size_t at = 0;
    for (utf8proc_ssize_t size = 0; size >= 0 && at + (size_t)size < text.len;) {
        at += (size_t)size;
        utf8proc_int32_t character = 0;
        size = utf8proc_iterate((const uint8_t *)text.ptr + at, (utf8proc_ssize_t)(text.len - at),
                                &character);
    }
    place.line += count_lines_portable(str_slice(text, 0, at));
    place.offset += (int64_t)at;
    return text_bad_byte(place, text.ptr[at], "UTF-8", err);
}
