/* Counting, decoding and changing the case of characters. */
#include "data/utf8.h"

#include "data/digits.h"

#include <utf8proc.h>

/* How many of the first `limit` bytes are known to be ASCII, looking at eight at a time. */
static size_t
ascii_prefix(Str text, size_t limit)
{
    size_t at = 0;
    for (uint64_t word; at + 8 <= limit; at += 8) {
        memcpy(&word, text.ptr + at, 8);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    return at;
}

size_t
utf8_length(Str text)
{
    const uint64_t lows = UINT64_C(0x0101010101010101);
    size_t at = ascii_prefix(text, text.len), count = at;
    for (uint64_t word; at + 8 <= text.len; at += 8) {
        memcpy(&word, text.ptr + at, 8);
        count += ((~word >> 7 | word >> 6) & lows) * lows >> 56;
    }
    for (; at < text.len; at++)
        count += !utf8_is_continuation(text.ptr[at]);
    return count;
}

size_t
utf8_skip(Str text, size_t count)
{
    if (count >= text.len)
        return text.len;
    size_t at = ascii_prefix(text, count);
    for (count -= at; at < text.len; at++)
        if (!utf8_is_continuation(text.ptr[at]) && !count--)
            return at;
    return text.len;
}

int32_t
utf8_next(Str text, size_t *at)
{
    const utf8proc_uint8_t *from = (const utf8proc_uint8_t *)text.ptr + *at;
    utf8proc_int32_t code = *from;
    if (code >= 0xC2 && code < 0xE0 && *at + 1 < text.len && utf8_is_continuation((char)from[1])) {
        *at += 2;
        return (code & 0x1F) << 6 | (from[1] & 0x3F);
    }
    utf8proc_ssize_t size =
        code < 0x80 ? 1 : utf8proc_iterate(from, (utf8proc_ssize_t)(text.len - *at), &code);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? code : -1;
}

/* Flips the letters from `first` on. False, with the work to be done again, if some byte is not
 * ASCII. */
static bool
change_ascii(char *to, Str text, char first)
{
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + 8 <= text.len; at += 8) {
        uint64_t word = word_load(text.ptr + at);
        uint64_t letters =
            (word + EACH_BYTE(0x80 - first)) & ~(word + EACH_BYTE(0x80 - first - 26));
        seen |= word;
        word_store(to + at, word ^ (letters & EACH_BYTE(0x80)) >> 2);
    }
    for (; at < text.len; at++) {
        uint8_t byte = (uint8_t)text.ptr[at];
        seen |= byte;
        to[at] = (char)(byte ^ ((uint8_t)(byte - first) < 26) << 5);
    }
    return !(seen & EACH_BYTE(0x80));
}

static bool
is_word_part(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

/* Whether the three bytes at `at` are one of U+3000 to U+9FFF: Chinese and Japanese have no case.
 */
static inline bool
is_caseless(Str text, size_t at)
{
    return (uint8_t)(text.ptr[at] - 0xE3) <= 0xE9 - 0xE3 && at + 2 < text.len &&
           utf8_is_continuation(text.ptr[at + 1]) && utf8_is_continuation(text.ptr[at + 2]);
}

Str
utf8_change_case(Arena *arena, Str text, LetterCase to)
{
    char *out = arena_text_begin(arena, 2 * text.len);
    char first = to == CASE_UPPER ? 'a' : 'A';
    if (to != CASE_TITLE && change_ascii(out, text, first))
        return arena_text_end(arena, text.len);
    size_t used = 0;
    bool in_word = false;
    for (size_t at = 0; at < text.len;) {
        if (to != CASE_TITLE && change_ascii(out + used, (Str){text.ptr + at, 1}, first)) {
            used++, at++;
            continue;
        }
        if (to != CASE_TITLE && is_caseless(text, at)) {
            memcpy(out + used, text.ptr + at, 3);
            used += 3, at += 3;
            continue;
        }
        int32_t code = utf8_next(text, &at);
        if (code < 0) {
            out[used++] = text.ptr[at - 1];
            continue;
        }
        int32_t changed = to == CASE_UPPER               ? utf8proc_toupper(code)
                          : to == CASE_FOLD              ? utf8proc_tolower(utf8proc_toupper(code))
                          : to == CASE_TITLE && !in_word ? utf8proc_totitle(code)
                                                         : utf8proc_tolower(code);
        in_word = to == CASE_TITLE && is_word_part(code);
        used += (size_t)utf8proc_encode_char(changed, (utf8proc_uint8_t *)out + used);
    }
    return arena_text_end(arena, used);
}
