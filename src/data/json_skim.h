/* Looks over padded JSON text 64 bytes at a time, following only strings and brackets. */
#pragma once

#include "data/json_scan.h"

#ifdef __SSE2__
/* A bit for each of 64 bytes that, with `fold` set in it, is `wanted`. */
JSON_INLINE uint64_t
find_bytes(const char *at, char fold, char wanted)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
        __m128i bytes =
            _mm_or_si128(_mm_loadu_si128((const __m128i *)(at + i)), _mm_set1_epi8(fold));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))) << i;
    }
    return bits;
}

/* Which of 64 bytes that have no backslash are in a string, given that of the 64 before. */
JSON_INLINE uint64_t
find_quoted(const char *at, uint64_t before)
{
    uint64_t quoted = (before >> 63) ^ find_bytes(at, 0, '"');
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        quoted ^= quoted << shift;
    return quoted;
}

/* True only if valid text has no space outside its strings. With a backslash it may not tell. */
JSON_INLINE bool
json_is_surely_compact(Str text)
{
    uint64_t quoted = 0, doubts = 0;
    for (size_t at = 0; at < text.len && !doubts; at += 64) {
        const char *word = text.ptr + at;
        quoted = find_quoted(word, quoted);
        doubts = find_bytes(word, 0, '\\') | find_bytes(word, 7, 15) |
                 (find_bytes(word, 0, ' ') & ~quoted);
        doubts <<= 64 - MIN(text.len - at, 64);
    }
    return !doubts;
}

/* Starts outside any string, within `*open` containers, and gives how far it went: past the last of
 * them to close, to the 64 bytes that have a backslash, or to the first multiple of 64 that is not
 * within the text. */
JSON_INLINE size_t
json_skim(Str text, int64_t *open, bool *in_string)
{
    uint64_t quoted = 0;
    size_t at = 0;
    *in_string = false;
    for (; *open && at < text.len && !find_bytes(text.ptr + at, 0, '\\'); at += 64) {
        quoted = find_quoted(text.ptr + at, quoted);
        uint64_t openers = find_bytes(text.ptr + at, 0x20, '{');
        uint64_t brackets = (openers | find_bytes(text.ptr + at, 0x20, '}')) & ~quoted;
        for (; brackets; brackets &= brackets - 1) {
            int bit = __builtin_ctzll(brackets);
            *open += (int64_t)(openers >> bit & 1) * 2 - 1;
            if (!*open)
                return at + (size_t)bit + 1;
        }
    }
    *in_string = quoted >> 63;
    return at;
}
#else
JSON_INLINE bool
json_is_surely_compact(Str text)
{
    return false;
}

JSON_INLINE size_t
json_skim(Str text, int64_t *open, bool *in_string)
{
    return 0;
}
#endif
