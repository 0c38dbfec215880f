/* Packs large VARIANTs, since DuckDB batches by rows and not by bytes.
 *
 * DuckDB compares the stored bytes, so the same value must pack to the same bytes for as long as a
 * warehouse lives. No compression library promises that from one release to the next; hence this
 * plain LZ77, every choice of which is part of the format. After the kind and the unpacked size
 * come, in turn, a count of bytes and those bytes, then the length and distance of a repeat. */
#include "base/limits.h"
#include "data/digits.h"
#include "json/variant.h"

enum { PACK_FROM_BYTES = 2048, SHORTEST_REPEAT = 8, TABLE_BITS = 12, STRIDE = 32 };

static char *
put_count(char *to, size_t count)
{
    for (; count > 127; count >>= 7)
        *to++ = (char)(count | 128);
    *to++ = (char)count;
    return to;
}

static inline size_t
take_count(const char **at, const char *end)
{
    size_t count = 0;
    for (int shift = 0; *at < end && shift < 35; shift += 7) {
        char byte = *(*at)++;
        count |= (size_t)(byte & 127) << shift;
        if (!(byte & 128))
            return count;
    }
    return SIZE_MAX;
}

static size_t
repeat_length(const char *earlier, const char *at, const char *end)
{
    size_t length = 0;
    for (; at + length + 8 <= end; length += 8) {
        uint64_t differing = word_load(earlier + length) ^ word_load(at + length);
        if (differing)
            return length + (size_t)__builtin_ctzll(differing) / 8;
    }
    return length;
}

static char *
pack(char *to, Variant value)
{
    uint32_t last_seen[1 << TABLE_BITS] = {0};
    const char *plain = value.ptr, *end = value.ptr + value.len;
    for (const char *at = plain + 1; at + SHORTEST_REPEAT <= end;) {
        uint64_t word = word_load(at);
        uint32_t *slot = &last_seen[word * UINT64_C(0x9E3779B97F4A7C15) >> (64 - TABLE_BITS)];
        const char *earlier = value.ptr + *slot;
        *slot = (uint32_t)(at - value.ptr);
        if (word_load(earlier) != word) {
            at++;
            continue;
        }
        while (at > plain && earlier > value.ptr && at[-1] == earlier[-1])
            at--, earlier--;
        size_t length = repeat_length(earlier, at, end);
        to = mempcpy(put_count(to, (size_t)(at - plain)), plain, (size_t)(at - plain));
        to = put_count(put_count(to, length), (size_t)(at - earlier));
        plain = at += MAX(length, 1);
    }
    return mempcpy(put_count(to, (size_t)(end - plain)), plain, (size_t)(end - plain));
}

Status
variant_seal(Arena *arena, Variant value, Str *stored, Error *err)
{
    *stored = value;
    if (value.len < PACK_FROM_BYTES)
        return OK;
    if (value.len > LIMIT_RECORD_BYTES)
        return error_set(err, ERR_ROW, "a VARIANT cannot be larger than %zu MB",
                         LIMIT_RECORD_BYTES >> 20);
    char *start = arena_text_begin(arena, value.len + value.len / 16 + STRIDE);
    *start = VARIANT_VERSION | VARIANT_PACKED;
    size_t size_bytes = (size_t)(pack(put_count(start + 1, value.len), value) - start);
    if (size_bytes < value.len)
        *stored = arena_text_end(arena, size_bytes);
    return OK;
}

/* May write a stride past the end, which the arena allows. */
static bool
unpack(const char *at, const char *end, char *start, size_t size_bytes)
{
    for (char *to = start, *full = start + size_bytes;;) {
        size_t count = take_count(&at, end);
        if (count > (size_t)(end - at) || count > (size_t)(full - to))
            return false;
        if (count <= STRIDE && end - at >= STRIDE)
            memcpy(to, at, STRIDE);
        else
            memcpy(to, at, count);
        to += count;
        if ((at += count) == end)
            return to == full;
        size_t length = take_count(&at, end), distance = take_count(&at, end);
        if (length > (size_t)(full - to) || distance - 1 >= (size_t)(to - start))
            return false;
        const char *from = to - distance;
        if (distance >= STRIDE) {
            for (size_t i = 0; i < length; i += STRIDE)
                memcpy(to + i, from + i, STRIDE);
        } else {
            for (size_t i = 0; i < length; i++)
                to[i] = from[i];
        }
        to += length;
    }
}

Status
variant_open(Arena *arena, Str stored, Variant *value, Error *err)
{
    *value = stored;
    if (!stored.len || (stored.ptr[0] & 0xC0) != VARIANT_VERSION)
        return error_set(err, ERR_RUN,
                         "a value is not a VARIANT, or was stored by a newer version of Samovar");
    if (variant_kind(stored) != VARIANT_PACKED)
        return OK;
    const char *at = stored.ptr + 1, *end = stored.ptr + stored.len;
    size_t size_bytes = take_count(&at, end);
    if (size_bytes > LIMIT_RECORD_BYTES ||
        !unpack(at, end, arena_text_begin(arena, size_bytes), size_bytes))
        return error_set(err, ERR_RUN, "a stored VARIANT is damaged");
    *value = arena_text_end(arena, size_bytes);
    return OK;
}
