/* Writes and reads messages. They are not read as YAML, which would fold some line breaks. */
#include "server/message.h"

#include "base/utf8.h"
#include "data/json_scan.h"
#include "data/json_text.h"
#include "data/number.h"
#include "data/utf8.h"

#include <inttypes.h>

enum { DEEPEST = 32, MOST_KEYS = 1000 };

static void
add_string(Buf *out, Str text)
{
    Buf mended = {0};
    if (text.len && !utf8_is_valid(text.ptr, text.len)) {
        for (size_t at = 0; at < text.len;) {
            size_t start = at;
            bool is_valid = utf8_next(text, &at) >= 0;
            buf_add_str(&mended, is_valid ? str_slice(text, start, at) : STR("\xEF\xBF\xBD"));
        }
        text = buf_str(&mended);
    }
    json_add_string(out, text);
    buf_free(&mended);
}

static void
add_key(Buf *out, const char *key)
{
    if (out->len && !strchr("{[\n", out->data[out->len - 1]))
        buf_add_char(out, ',');
    if (key) {
        add_string(out, str_of(key));
        buf_add_char(out, ':');
    }
}

void
message_open(Buf *out, const char *key, char bracket)
{
    add_key(out, key);
    buf_add_char(out, bracket);
}

void
message_close(Buf *out, char bracket)
{
    buf_add_char(out, bracket);
}

void
message_raw(Buf *out, const char *key, const char *json)
{
    add_key(out, key);
    buf_add_text(out, json ? json : "null");
}

void
message_str(Buf *out, const char *key, Str text)
{
    add_key(out, key);
    if (text.ptr)
        add_string(out, text);
    else
        buf_add_text(out, "null");
}

void
message_text(Buf *out, const char *key, const char *text)
{
    message_str(out, key, str_of(text));
}

void
message_int(Buf *out, const char *key, int64_t value)
{
    add_key(out, key);
    buf_printf(out, "%" PRId64, value);
}

void
message_bool(Buf *out, const char *key, bool value)
{
    message_raw(out, key, value ? "true" : "false");
}

void
message_node(Buf *out, const char *key, const Node *node)
{
    if (!node || node->kind == NODE_NULL || node->kind == NODE_TEXT) {
        message_text(out, key, node ? node->text : NULL);
        return;
    }
    bool is_map = node->kind == NODE_MAP;
    message_open(out, key, is_map ? '{' : '[');
    for (int i = 0; i < node->child.count; i++)
        message_node(out, is_map ? node->child.items[i]->key : NULL, node->child.items[i]);
    message_close(out, is_map ? '}' : ']');
}

void
message_pairs(Buf *out, const char *key, const PairList *pairs)
{
    message_open(out, key, '{');
    for (int i = 0; i < pairs->count; i++)
        message_text(out, pairs->items[i].name, pairs->items[i].value);
    message_close(out, '}');
}

/* A place in text that is known to be valid JSON. */
typedef struct {
    Arena *arena;
    const char *at, *end;
} Reader;

static char
peek(Reader *reader)
{
    reader->at += strspn(reader->at, " \t\r\n,:");
    return *reader->at;
}

static Status
read_string(Reader *reader, const char **out, Error *err)
{
    const char *start = reader->at;
    bool escaped = false;
    reader->at = json_scan_string(start, reader->end, &escaped, &(JsonFault){0});
    Str text = json_unquote(reader->arena, (Str){start, (size_t)(reader->at - start)});
    if (text.len && memchr(text.ptr, '\0', text.len))
        return error_set(err, ERR_USAGE, "a value cannot hold the character NUL");
    *out = arena_text(reader->arena, text);
    return OK;
}

static Status
read_value(Reader *reader, int depth, Node *node, Error *err)
{
    char first = peek(reader);
    node->kind = first == '{' ? NODE_MAP : first == '[' ? NODE_LIST : NODE_TEXT;
    if (first == '"')
        return read_string(reader, &node->text, err);
    if (node->kind == NODE_TEXT) {
        Str word = {reader->at, strcspn(reader->at, " \t\r\n,]}")};
        reader->at += word.len;
        node->kind = first == 'n' ? NODE_NULL : NODE_TEXT;
        node->text = first == 'n' ? NULL : arena_text(reader->arena, word);
        return OK;
    }
    for (reader->at++; !strchr("]}", peek(reader));) {
        if (depth > DEEPEST || node->child.count >= MOST_KEYS)
            return error_set(err, ERR_USAGE, "the JSON has more than %d levels or %d members",
                             DEEPEST, MOST_KEYS);
        const char *key = NULL;
        if (node->kind == NODE_MAP)
            TRY(read_string(reader, &key, err));
        TRY(read_value(reader, depth + 1, node_add(node, key, NODE_NULL), err));
    }
    reader->at++;
    return OK;
}

Status
message_parse(Arena *arena, Str text, Node **object, Error *err)
{
    text.ptr = arena_text(arena, text);
    if (!utf8_is_valid(text.ptr, text.len))
        return error_set(err, ERR_USAGE, "the JSON is not UTF-8");
    if (json_validate(text, err) != OK)
        return ERR_USAGE;
    *object = node_new(arena, NODE_NULL, NULL, 0);
    TRY(read_value(&(Reader){arena, text.ptr, text.ptr + text.len}, 0, *object, err));
    return (*object)->kind == NODE_MAP ? OK : error_set(err, ERR_USAGE, "expected a JSON object");
}

Status
message_need(const Node *object, const char *key, const char **text, Error *err)
{
    *text = node_get_text(object, key);
    return *text && **text ? OK : error_set(err, ERR_USAGE, "'%s' is missing", key);
}

int64_t
message_count(const char *text, int64_t fallback)
{
    int64_t value = 0;
    return text && int_parse(str_of(text), &value) && value >= 0 ? value : fallback;
}
