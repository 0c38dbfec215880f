/* Walks valid JSON text, and writes it out compactly. */
#include "json/value.h"

#include "base/buf.h"
#include "data/json_skim.h"
#include "data/number.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *
json_kind_name(JsonKind kind)
{
    static const char *const names[] = {"missing",  "null",     "a boolean", "a number",
                                        "a string", "an array", "an object"};
    return names[kind];
}

JsonWalk
json_walk(Str container)
{
    JsonKind kind = json_kind(container);
    if (kind != JSON_ARRAY && kind != JSON_OBJECT)
        return (JsonWalk){0};
    return (JsonWalk){.next = container.ptr + 1,
                      .end = container.ptr + container.len - 1,
                      .is_object = kind == JSON_OBJECT};
}

static const char *
value_end(const char *at, const char *end)
{
    JsonFault never;
    bool unused;
    if (*at == '"')
        return json_scan_string(at, end, &unused, &never);
    int64_t open = 1;
    size_t skimmed =
        (*at | 0x20) == '{' ? json_skim((Str){at + 1, (size_t)(end - at - 1)}, &open, &unused) : 0;
    return open ? json_scan_value(at, end, 0, &never) : at + 1 + skimmed;
}

bool
json_next(JsonWalk *walk)
{
    const char *at = json_skip_space(walk->next, walk->end);
    if (at == walk->end)
        return false;
    JsonFault never;
    bool escaped;
    at += *at == ',';
    if (walk->is_object)
        at = json_scan_key(at, walk->end, &walk->key, &escaped, &never);
    at = json_skip_space(at, walk->end);
    walk->next = value_end(at, walk->end);
    walk->value = (Str){at, (size_t)(walk->next - at)};
    return true;
}

JsonKeySet
json_key_set(Arena *arena, size_t count)
{
    size_t slots = 4;
    while (slots < 2 * count)
        slots *= 2;
    return (JsonKeySet){NEW_ARRAY(arena, Str, slots), slots - 1};
}

bool
json_key_set_add(JsonKeySet *set, Str key)
{
    for (size_t at = XXH3_64bits_withSeed(key.ptr, key.len, (uintptr_t)set->slots);; at++) {
        Str *slot = &set->slots[at & set->mask];
        if (!slot->ptr) {
            *slot = key;
            return true;
        }
        if (str_equal(*slot, key))
            return false;
    }
}

JsonMembers
json_members(Arena *arena, Str container)
{
    JsonMembers members = {0};
    for (JsonWalk walk = json_walk(container); json_next(&walk);) {
        Str key = walk.is_object ? json_unquote(arena, walk.key) : walk.key;
        *LIST_ADD(arena, &members) = (JsonMember){key, walk.value};
    }
    if (json_kind(container) != JSON_OBJECT || members.count < 2)
        return members;
    JsonKeySet seen = json_key_set(arena, (size_t)members.count);
    int first = members.count;
    for (int i = members.count - 1; i >= 0; i--) {
        if (json_key_set_add(&seen, members.items[i].key))
            members.items[--first] = members.items[i];
    }
    members.count -= first;
    memmove(members.items, members.items + first, (size_t)members.count * sizeof(JsonMember));
    return members;
}

size_t
json_count(Str container)
{
    size_t count = 0;
    for (JsonWalk walk = json_walk(container); json_next(&walk);)
        count++;
    return count;
}

Str
json_member(Arena *arena, Str object, Str name)
{
    Str found = {0};
    for (JsonWalk walk = json_walk(object); walk.is_object && json_next(&walk);) {
        /* An escape only makes a key longer. */
        if (walk.key.len >= name.len + 2 && str_equal(json_unquote(arena, walk.key), name))
            found = walk.value;
    }
    return found;
}

Str
json_element(Str array, int64_t index)
{
    if (json_kind(array) != JSON_ARRAY)
        return (Str){0};
    if (index < 0)
        index += (int64_t)json_count(array);
    for (JsonWalk walk = json_walk(array); index >= 0 && json_next(&walk); index--) {
        if (!index)
            return walk.value;
    }
    return (Str){0};
}

/* The token at `at`, in valid text. */
static Str
token_at(const char *at, const char *end)
{
    JsonFault never;
    bool escaped;
    const char *after = at + 1;
    if (*at == '"')
        after = json_scan_string(at, end, &escaped, &never);
    else if (*at == '-' || char_is_digit(*at))
        after = json_scan_number(at, end, &never);
    else if (char_is_alpha(*at))
        after = json_scan_word(at, end, &never);
    return (Str){at, (size_t)(after - at)};
}

/* The first space outside a string, or the end. */
static const char *
next_space(const char *at, const char *end)
{
    JsonFault never;
    bool escaped;
    while (at<end && * at> ' ')
        at = *at == '"' ? json_scan_string(at, end, &escaped, &never) : at + 1;
    return at;
}

/* Gives the length written. `to` may be the value itself. */
static size_t
copy_tokens(char *to, Str value, const char *first_space)
{
    const char *at = value.ptr, *end = at + value.len;
    size_t length = 0;
    for (const char *space = first_space; at < end; space = next_space(at, end)) {
        memmove(to + length, at, (size_t)(space - at));
        length += (size_t)(space - at);
        at = json_skip_space(space, end);
    }
    return length;
}

Str
json_compact_in_place(char *value, size_t length)
{
    return (Str){value,
                 copy_tokens(value, (Str){value, length}, next_space(value, value + length))};
}

Str
json_compact(Arena *arena, Str value)
{
    if (json_kind(value) < JSON_ARRAY || json_is_surely_compact(value))
        return value;
    const char *end = value.ptr + value.len, *space = next_space(value.ptr, end);
    if (space == end)
        return value;
    return arena_text_end(arena, copy_tokens(arena_text_begin(arena, value.len), value, space));
}

/* Java's JSON readers keep whole numbers, and decimals too long for a double, as they are. */
static Str
java_number(Arena *arena, Str number)
{
    enum { LONGEST_DOUBLE_BYTES = 18 };
    bool whole = true;
    for (size_t i = 1; i < number.len; i++)
        whole &= char_is_digit(number.ptr[i]);
    double value;
    if (whole || number.len > LONGEST_DOUBLE_BYTES || !double_parse(number, &value))
        return str_equal(number, STR("-0")) ? str_slice(number, 1, 2) : number;
    char *start = arena_text_begin(arena, NUMBER_TEXT_BYTES);
    return arena_text_end(arena, (size_t)(double_print_java(start, value) - start));
}

static Str
java_token(Arena *arena, Str token)
{
    if (*token.ptr == '"' && memchr(token.ptr, '\\', token.len))
        return json_quote(arena, json_unquote(arena, token));
    return *token.ptr == '-' || char_is_digit(*token.ptr) ? java_number(arena, token) : token;
}

Str
json_compact_java(Arena *arena, Str value)
{
    if (json_kind(value) < JSON_ARRAY)
        return value.len ? java_token(arena, value) : value;
    const char *at = value.ptr, *end = at + value.len;
    Buf out = {0};
    while ((at = json_skip_space(at, end)) < end) {
        Str token = token_at(at, end);
        buf_add_str(&out, java_token(arena, token));
        at += token.len;
    }
    return buf_finish_str(&out, arena);
}
