/* Text to VARIANT, as tolerant as Snowflake's PARSE_JSON. Values are written as they are read; an
 * object is rewritten only if its keys did not come in order. */
#include "base/limits.h"
#include "data/json_text.h"
#include "data/number.h"
#include "data/numeral.h"
#include "json/variant.h"

#include <math.h>
#include <stdlib.h>

const char variant_duplicate_key[] = "this object has a duplicate key";

static const char *parse_value(VariantParser *parser, const char *at, int depth);

static void
end_at(Buf *buf, const char *end)
{
    buf->len = (size_t)(end - buf->data);
}

static const char *
skip_word(const char *at, const char *end)
{
    while (at < end && (char_is_alnum(*at) || *at == '_' || *at == '$' || *at == '-' ||
                        *at == '+' || *at == '.' || *at & 0x80))
        at++;
    return at;
}

/* Respells a string that has single quotes, or \' in it, and reads that. */
static const char *
parse_loose_string(VariantParser *parser, const char *start, Str *content)
{
    Buf *strict = &parser->spare;
    strict->len = 0;
    buf_add_char(strict, '"');
    const char *at = start + 1;
    for (; at < parser->end && *at != *start && *at != '\n'; at++) {
        bool escaped = *at == '\\' && at + 1 < parser->end;
        at += escaped;
        if (*at == '\t')
            buf_add_text(strict, "\\t");
        else if (escaped ? *at != '\'' : *at == '"')
            buf_printf(strict, "\\%c", *at);
        else
            buf_add_char(strict, *at);
    }
    if (at == parser->end || *at != *start)
        return json_fail(parser->fault, at, "expected the closing quote on the same line");
    buf_add_char(strict, '"');
    bool escaped;
    if (!json_scan_string(strict->data, strict->data + strict->len, &escaped, parser->fault))
        return json_fail(parser->fault, start, parser->fault->problem);
    *content = json_unquote(&parser->scratch, buf_str(strict));
    return at + 1;
}

JSON_INLINE const char *
parse_string(VariantParser *parser, const char *at, Str *content)
{
    bool escaped = false;
    const char *after =
        *at == '"' ? json_scan_string(at, parser->end, &escaped, parser->fault) : NULL;
    if (!after)
        return parse_loose_string(parser, at, content);
    Str quoted = {at, (size_t)(after - at)};
    *content = escaped ? json_unquote(&parser->scratch, quoted) : (Str){at + 1, quoted.len - 2};
    return after;
}

/* An exponent, or more digits than a decimal holds, makes a double. */
static char *
put_numeral(char *to, Str word)
{
    Numeral numeral;
    int128 digits;
    double real;
    if (!numeral_scan(word, &numeral))
        return NULL;
    int64_t scale = MAX(numeral_significant_end(&numeral) - numeral_point(&numeral), 0);
    if (!numeral.has_exponent && scale < DECIMAL_MAX_DIGITS &&
        decimal_parse(word, (int)scale, ROUND_NEVER, &digits))
        return variant_put_number(to, digits, (int)scale);
    return double_parse(word, &real) ? variant_put_double(to, real) : NULL;
}

static char *
put_word(const VariantParser *parser, char *to, Str word)
{
    int64_t integer;
    if (int_parse(word, &integer))
        return variant_put_number(to, integer, 0);
    bool truth = str_equal_nocase(word, STR("true"));
    if (truth || str_equal_nocase(word, STR("false")))
        return mempcpy(to, (char[]){VARIANT_VERSION | VARIANT_BOOL, (char)truth}, 2);
    if (str_equal_nocase(word, STR("null")))
        return mempcpy(to, VARIANT_JSON_NULL.ptr, !parser->strip_nulls);
    if (str_equal_nocase(word, STR("undefined")))
        return to;
    if (str_equal_nocase(word, STR("NaN")))
        return variant_put_double(to, NAN);
    bool negative = str_starts_with(word, STR("-"));
    Str name = str_slice(word, negative, word.len);
    if (str_equal_nocase(name, STR("Infinity")) || str_equal_nocase(name, STR("inf")))
        return variant_put_double(to, negative ? -INFINITY : INFINITY);
    return put_numeral(to, word);
}

static const char *
parse_word(VariantParser *parser, const char *at)
{
    const char *after = skip_word(at, parser->end);
    char *to = put_word(parser, buf_reserve(&parser->bytes, VARIANT_SCALAR_BYTES),
                        (Str){at, (size_t)(after - at)});
    if (!to)
        return json_fail(parser->fault, at, "expected a value");
    end_at(&parser->bytes, to);
    return after;
}

/* A container being read. Where its entries start is on the parser's stack, from `first` on. */
typedef struct {
    size_t start, first;
} Open;

static Open
open_container(VariantParser *parser)
{
    buf_add_char(&parser->bytes, 0);
    return (Open){parser->bytes.len - 1, parser->entries.len};
}

JSON_INLINE void
note_entry(VariantParser *parser, Open open, size_t start)
{
    buf_add(&parser->entries, &(uint32_t){(uint32_t)(start - open.start)}, sizeof(uint32_t));
}

static uint32_t *
entry_starts(VariantParser *parser, Open open, size_t *count)
{
    *count = (parser->entries.len - open.first) / sizeof(uint32_t);
    return *count ? (uint32_t *)(parser->entries.data + open.first) : NULL;
}

static void
close_container(VariantParser *parser, Open open, VariantKind kind)
{
    size_t count;
    const uint32_t *starts = entry_starts(parser, open, &count);
    char *to = buf_reserve(&parser->bytes, 4 * (count + 1));
    end_at(&parser->bytes,
           variant_put_ends(parser->bytes.data + open.start, to, kind, starts, count));
    parser->entries.len = open.first;
}

static const char *
parse_array(VariantParser *parser, const char *at, int depth)
{
    const char *end = parser->end;
    Open open = open_container(parser);
    at = json_skip_space(at + 1, end);
    for (bool more = at == end || *at != ']'; more;) {
        note_entry(parser, open, parser->bytes.len);
        if ((at == end || (*at != ',' && *at != ']')) && !(at = parse_value(parser, at, depth)))
            return NULL;
        at = json_skip_space(at, end);
        if (at == end || (*at != ',' && *at != ']'))
            return json_fail(parser->fault, at, json_after_element);
        if ((more = *at == ','))
            at = json_skip_space(at + 1, end);
    }
    close_container(parser, open, VARIANT_ARRAY);
    return at + 1;
}

typedef struct {
    Str key, bytes;
} Member;

static int
compare_members(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    int order = str_compare(a->key, b->key);
    return order ? order : a->bytes.ptr < b->bytes.ptr ? -1 : 1;
}

/* False if a key comes twice and may not. */
static bool
sort_members(VariantParser *parser, Open open)
{
    size_t count, size_bytes = parser->bytes.len - open.start;
    uint32_t *starts = entry_starts(parser, open, &count);
    ArenaMark mark = arena_mark(&parser->scratch);
    Member *members = RAW_ARRAY(&parser->scratch, Member, count);
    parser->spare.len = 0;
    buf_add(&parser->spare, parser->bytes.data + open.start, size_bytes);
    for (size_t i = 0; i < count; i++) {
        Str bytes = str_slice(buf_str(&parser->spare), starts[i],
                              i + 1 < count ? starts[i + 1] : size_bytes);
        members[i] = (Member){variant_split_entry(bytes).key, bytes};
    }
    qsort(members, count, sizeof *members, compare_members);
    parser->bytes.len = open.start + 1;
    parser->entries.len = open.first;
    bool repeats = false;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && str_equal(members[i].key, members[i + 1].key)) {
            repeats = true;
            continue;
        }
        note_entry(parser, open, parser->bytes.len);
        buf_add_str(&parser->bytes, members[i].bytes);
    }
    arena_release(&parser->scratch, mark);
    return !repeats || parser->allow_duplicates;
}

/* A key and its colon. The key that is given is the copy in the value. */
JSON_INLINE const char *
parse_key(VariantParser *parser, const char *at, Str *key)
{
    const char *start = at, *end = parser->end;
    if (at < end && (*at == '"' || *at == '\'')) {
        if (!(at = parse_string(parser, at, key)))
            return NULL;
    } else if ((at = skip_word(at, end)) > start) {
        *key = (Str){start, (size_t)(at - start)};
    } else {
        return json_fail(parser->fault, at, "expected a key");
    }
    char *to =
        variant_put_key(buf_reserve(&parser->bytes, VARIANT_KEY_LENGTH_BYTES + key->len), *key);
    end_at(&parser->bytes, to);
    key->ptr = to - key->len;
    at = json_skip_space(at, end);
    if (at == end || *at != ':')
        return json_fail(parser->fault, at, "expected ':'");
    return at + 1 + (at + 1 < end && at[1] == ' ');
}

static const char *
parse_object(VariantParser *parser, const char *start, int depth)
{
    const char *end = parser->end, *at = json_skip_space(start + 1, end);
    Open open = open_container(parser);
    bool in_order = true;
    size_t last_at = 0, last_len = 0;
    while (at == end || *at != '}') {
        size_t entry = parser->bytes.len;
        Str key;
        if (!(at = parse_key(parser, at, &key)))
            return NULL;
        if (last_at && in_order)
            in_order = str_compare((Str){parser->bytes.data + last_at, last_len}, key) < 0;
        size_t value = parser->bytes.len;
        if (!(at = parse_value(parser, at, depth)))
            return NULL;
        if (parser->bytes.len > value) {
            note_entry(parser, open, entry);
            last_len = key.len;
            last_at = value - key.len;
        } else {
            parser->bytes.len = entry;
        }
        at = json_skip_space(at, end);
        if (at < end && *at == ',')
            at = json_skip_space(at + 1, end);
        else if (at == end || *at != '}')
            return json_fail(parser->fault, at, json_after_member);
    }
    if (!in_order && !sort_members(parser, open))
        return json_fail(parser->fault, start, variant_duplicate_key);
    close_container(parser, open, VARIANT_OBJECT);
    return at + 1;
}

static const char *
parse_value(VariantParser *parser, const char *at, int depth)
{
    if ((at = json_skip_space(at, parser->end)) == parser->end)
        return json_fail(parser->fault, at, "expected a value");
    if (*at == '"' || *at == '\'') {
        Str content;
        if (!(at = parse_string(parser, at, &content)))
            return NULL;
        buf_add_char(&parser->bytes, VARIANT_VERSION | VARIANT_TEXT);
        buf_add_str(&parser->bytes, content);
        return at;
    }
    if (*at != '{' && *at != '[')
        return parse_word(parser, at);
    if (depth >= LIMIT_NESTING)
        return json_fail(parser->fault, at, json_too_deep);
    return *at == '{' ? parse_object(parser, at, depth + 1) : parse_array(parser, at, depth + 1);
}

const char *
variant_parse_first(VariantParser *parser, const char *at, const char *end, Variant *value,
                    JsonFault *fault)
{
    parser->bytes.len = parser->entries.len = 0;
    parser->end = end;
    parser->fault = fault;
    arena_reset(&parser->scratch);
    at = parse_value(parser, at, 0);
    *value = buf_str(&parser->bytes);
    return at;
}

void
variant_parser_free(VariantParser *parser)
{
    buf_free(&parser->bytes);
    buf_free(&parser->entries);
    buf_free(&parser->spare);
    arena_free(&parser->scratch);
}

Status
variant_parse(Arena *arena, Str text, bool allow_duplicates, Variant *value, Error *err)
{
    *value = VARIANT_NONE;
    if (!str_trim(text).len)
        return OK;
    text = arena_str(arena, text);
    VariantParser parser = {.allow_duplicates = allow_duplicates};
    JsonFault fault;
    const char *end = text.ptr + text.len;
    bool parsed =
        json_scan_end(variant_parse_first(&parser, text.ptr, end, value, &fault), end, &fault);
    *value = parsed ? arena_str(arena, *value) : VARIANT_NONE;
    variant_parser_free(&parser);
    if (parsed)
        return OK;
    json_fault_describe(&fault, text, 0, 1, err);
    return ERR_ROW;
}
