/* Steps through JSON text that is known to be valid and padded, passing over each byte once. */
#pragma once

#include "data/json_scan.h"
#include "steps/load/shape.h"

typedef struct {
    const char *at, *end;
    Arena *arena; /* for strings that have escapes */
} Tokens;

/* The first byte of the next value. */
JSON_INLINE char
tokens_peek(Tokens *tokens)
{
    tokens->at = json_skip_space(tokens->at, tokens->end);
    return *tokens->at;
}

/* The content of the string that tokens_peek has found. */
JSON_INLINE Str
tokens_string(Tokens *tokens)
{
    const char *start = tokens->at;
    bool escaped = false;
    JsonFault unused;
    tokens->at = json_scan_string(start, tokens->end, &escaped, &unused);
    Str quoted = {start, (size_t)(tokens->at - start)};
    return escaped ? json_unquote(tokens->arena, quoted) : (Str){start + 1, quoted.len - 2};
}

/* How many of the next 16 bytes come before a space, a comma or a closing bracket. */
JSON_INLINE unsigned
tokens_word_bytes(const char *at)
{
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const __m128i *)at), space = _mm_set1_epi8(' ');
    __m128i stops = _mm_or_si128(_mm_cmpeq_epi8(_mm_min_epu8(bytes, space), bytes),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8(',')));
    stops = _mm_or_si128(stops, _mm_cmpeq_epi8(_mm_or_si128(bytes, space), _mm_set1_epi8('}')));
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8(stops) | 0x10000);
#else
    unsigned count = 0;
    while (count < 16 && at[count] > ' ' && at[count] != ',' && (at[count] | ' ') != '}')
        count++;
    return count;
#endif
}

/* The number, true, false or null that tokens_peek has found. */
JSON_INLINE Str
tokens_word(Tokens *tokens)
{
    const char *start = tokens->at, *at = start;
    unsigned bytes;
    while ((bytes = tokens_word_bytes(at)) == 16 && at + 16 < tokens->end)
        at += 16;
    tokens->at = MIN(at + bytes, tokens->end);
    return (Str){start, (size_t)(tokens->at - start)};
}

/* Passes over `text`, which is padded and starts a token, if just that comes next. */
JSON_INLINE bool
tokens_take(Tokens *tokens, Str text)
{
    for (size_t at = 0; at < text.len; at += sizeof(uint64_t)) {
        uint64_t given, wanted;
        memcpy(&given, tokens->at + at, sizeof given);
        memcpy(&wanted, text.ptr + at, sizeof wanted);
        size_t spare_bytes = sizeof given - MIN(text.len - at, sizeof given);
        if ((given ^ wanted) << 8 * spare_bytes)
            return false;
    }
    tokens->at += text.len;
    return true;
}

/* At a container's opening bracket, or after one of its items: moves to the next item, or else
 * past the closing bracket and gives false. */
JSON_INLINE bool
tokens_next_item(Tokens *tokens)
{
    char mark = tokens_peek(tokens);
    tokens->at++;
    if ((mark | 0x20) != '{')
        return mark == ',';
    bool empty = (tokens_peek(tokens) | 0x20) == '}';
    tokens->at += empty;
    return !empty;
}

/* Takes a member's key and colon, and is then as shape_find. `*key` is set if that gives NULL. */
JSON_INLINE Shape *
tokens_member(Tokens *tokens, const Shape *object, int *next, Str *key)
{
    tokens_peek(tokens);
    if (*next < object->members.count && tokens_take(tokens, object->members.items[*next]->label))
        return object->members.items[(*next)++];
    *key = tokens_string(tokens);
    tokens_peek(tokens);
    tokens->at++;
    return shape_find(object, *key, next);
}
