/* YAML text to a Node tree, from libyaml's events. */
#include "base/limits.h"
#include "base/mem.h"
#include "data/json_text.h"
#include "data/scan.h"
#include "data/utf8.h"
#include "plan/node.h"
#include "plan/scope.h"

#include <yaml.h>

/* Data may be of any length, so its aliases may also expand to so many times the values written. */
enum { DATA_EXPANSION = 20 };

typedef struct {
    const char *name;
    Node *node;
    size_t size, size_bytes;
} Anchor;

typedef struct {
    Arena *arena;
    const char *file;
    Str text;
    yaml_parser_t yaml;
    yaml_event_t event;
    size_t scalar_end; /* in characters, of the last scalar before `event` that was not empty */
    LIST(Anchor) anchors;
    size_t node_count;          /* with aliases expanded */
    size_t written_count;       /* without */
    const NodeRecords *records; /* NULL unless it is data */
    size_t charged_bytes;
} Parser;

static Status parse_value(Parser *parser, int depth, Node **out, Error *err);

static Status
advance(Parser *parser, Error *err)
{
    if (parser->event.type == YAML_SCALAR_EVENT && parser->event.data.scalar.length)
        parser->scalar_end = parser->event.end_mark.index;
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return OK;
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml->error == YAML_MEMORY_ERROR)
        mem_exhausted();
    if (yaml->error == YAML_READER_ERROR)
        return error_set(err, ERR_USAGE, "%s: %s at byte %zu; save the file as UTF-8", parser->file,
                         yaml->problem, yaml->problem_offset);
    error_format(err, "%s:%zu: bad YAML at column %zu: %s", parser->file,
                 yaml->problem_mark.line + 1, yaml->problem_mark.column + 1, yaml->problem);
    if (yaml->context)
        error_append(err, " (%s from line %zu)", yaml->context, yaml->context_mark.line + 1);
    error_append(err, ". Indent with spaces, and put double quotes around a value that starts with "
                      "a quote or %%, holds ': ', or holds [ ] { } inside { } or [ ]");
    return ERR_USAGE;
}

static Node *
node_here(Parser *parser, NodeKind kind)
{
    parser->node_count++;
    parser->written_count++;
    return node_new(parser->arena, kind, parser->file, (int)parser->event.start_mark.line + 1);
}

/* The one spelling of a plain word that has several. */
static Str
canonical(Str text)
{
    static const Pair words[] = {{" yes Yes YES on On ON True TRUE ", "true"},
                                 {" no No NO off Off OFF False FALSE ", "false"},
                                 {" Null NULL ", "null"}};
    for (size_t i = 0; text.len && text.len <= strlen("false") && i < COUNT_OF(words); i++) {
        const char *at = memmem(words[i].name + 1, strlen(words[i].name + 1), text.ptr, text.len);
        if (at && at[-1] == ' ' && strcspn(at, " ") == text.len)
            return str_of(words[i].value);
    }
    return text;
}

static Status
parse_scalar(Parser *parser, Node **out, Error *err)
{
    Str text = {(const char *)parser->event.data.scalar.value, parser->event.data.scalar.length};
    bool plain = parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    text = plain && parser->records && !parser->event.data.scalar.tag ? canonical(text) : text;
    bool null = plain && (!text.len || str_equal(text, STR("~")) || str_equal(text, STR("null")));
    *out = node_here(parser, null ? NODE_NULL : NODE_TEXT);
    if (memchr(text.ptr, '\0', text.len))
        return node_error(*out, err, "a value cannot hold the character NUL");
    if (!null)
        (*out)->text = arena_text(parser->arena, text);
    return OK;
}

bool
node_text_has_open_bracket(const char *text)
{
    int depth = 0;
    bool quoted = false;
    for (const char *at = text; at && *at; at++) {
        quoted ^= *at == '\'';
        depth += quoted ? 0 : (*at == '(') - (*at == ')');
    }
    return depth > 0;
}

static bool
at_scalar(const Parser *parser, yaml_scalar_style_t style)
{
    return parser->event.type == YAML_SCALAR_EVENT && parser->event.data.scalar.style == style;
}

/* What joins the scalar in hand to `before`. Between quotes, the spaces around the comma count, so
 * it is the text as written; or NULL if that is more than a comma and spaces. */
static const char *
comma_before_scalar(Parser *parser, const char *before)
{
    bool quoted = false;
    for (; *before; before++)
        quoted ^= *before == '\'';
    if (!quoted)
        return ", ";
    Str text = parser->text;
    scan_str(&text, STR("\xef\xbb\xbf"));
    scan_skip(&text, utf8_skip(text, parser->scalar_end));
    text.len = MIN(text.len, parser->event.start_mark.index - parser->scalar_end);
    const char *comma = arena_text(parser->arena, text);
    return str_equal(str_trim(text), STR(",")) && !strpbrk(comma, "\r\n") ? comma : NULL;
}

/* YAML ends a plain value at a comma inside { } or [ ], which cuts `decimal(8,2)` and `round(a, 2)`
 * in two. While a bracket is open, the pieces that follow are joined back on. */
static Status
rejoin_call(Parser *parser, Node *value, bool in_map, Error *err)
{
    while (node_text_has_open_bracket(value->text) && at_scalar(parser, YAML_PLAIN_SCALAR_STYLE)) {
        const char *comma = comma_before_scalar(parser, value->text);
        if (!comma)
            return node_error(value, err, "put double quotes around the value that starts %s",
                              value->text);
        value->text = arena_printf(parser->arena, "%s%s%s", value->text, comma,
                                   (const char *)parser->event.data.scalar.value);
        TRY(advance(parser, err));
        if (!in_map)
            continue;
        if (!at_scalar(parser, YAML_PLAIN_SCALAR_STYLE) || parser->event.data.scalar.length)
            return node_error(value, err, "a bracket is not closed in '%s'", value->text);
        TRY(advance(parser, err));
    }
    return OK;
}

static Status
parse_member_value(Parser *parser, const Node *parent, bool flow, int depth, Node **out, Error *err)
{
    bool plain = at_scalar(parser, YAML_PLAIN_SCALAR_STYLE);
    TRY(parse_value(parser, depth + 1, out, err));
    return flow && plain && !parser->records
               ? rejoin_call(parser, *out, parent->kind == NODE_MAP, err)
               : OK;
}

static Status
parse_list(Parser *parser, int depth, Node *list, Error *err)
{
    bool flow = parser->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    TRY(advance(parser, err));
    while (parser->event.type != YAML_SEQUENCE_END_EVENT) {
        Node *item = NULL;
        TRY(parse_member_value(parser, list, flow, depth, &item, err));
        *LIST_ADD(parser->arena, &list->child) = item;
    }
    return OK;
}

/* Adds the members that `map` lacks from a map, or from each of a list of maps. */
static Status
merge_into(Node *map, const Node *from, Error *err)
{
    if (from->kind == NODE_TEXT)
        return node_error(from, err, "<< merges maps; for a key of that name, write \"<<\"");
    for (int i = 0; i < from->child.count; i++) {
        Node *member = from->child.items[i];
        if (from->kind == NODE_LIST)
            TRY(merge_into(map, member, err));
        else if (!node_get(map, member->key))
            *LIST_ADD(map->arena, &map->child) = member;
    }
    return OK;
}

static Status
parse_map(Parser *parser, int depth, Node *map, Error *err)
{
    bool flow = parser->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    bool merges = false;
    TRY(advance(parser, err));
    while (parser->event.type != YAML_MAPPING_END_EVENT) {
        Node *place = node_here(parser, NODE_NULL), *value = NULL;
        if (parser->event.type != YAML_SCALAR_EVENT)
            return node_error(place, err, "a key must be plain text");
        if (map->child.count >= LIMIT_COLUMNS)
            return node_error(place, err, "more than the limit of %d keys", LIMIT_COLUMNS);
        const char *key =
            arena_text(parser->arena, str_of((const char *)parser->event.data.scalar.value));
        merges |= text_equal(key, "<<") && at_scalar(parser, YAML_PLAIN_SCALAR_STYLE);
        const Node *earlier = node_get(map, key);
        if (earlier)
            return node_error(place, err, "'%s' is given twice (first on line %d)", key,
                              earlier->line);
        TRY(advance(parser, err));
        TRY(parse_member_value(parser, map, flow, depth, &value, err));
        value->key = key;
        value->line = place->line;
        *LIST_ADD(parser->arena, &map->child) = value;
    }
    return merges ? merge_into(map, node_remove(map, "<<"), err) : OK;
}

/* For the tree so far, and `coming_bytes` more. */
static Status
charge(Parser *parser, size_t coming_bytes, Error *err)
{
    enum { STEP_BYTES = 1 << 20 };
    size_t size_bytes = parser->arena->size_bytes + coming_bytes;
    if (!parser->records || size_bytes < parser->charged_bytes + STEP_BYTES)
        return OK;
    TRY(budget_charge(parser->records->budget, size_bytes - parser->charged_bytes,
                      "one record of the YAML, with the anchors before it", err));
    parser->charged_bytes = size_bytes;
    return OK;
}

static Status
parse_alias(Parser *parser, Node **out, Error *err)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    Node *holder = node_here(parser, NODE_LIST);
    for (int i = parser->anchors.count - 1; i >= 0; i--) {
        const Anchor *anchor = &parser->anchors.items[i];
        if (!text_equal(anchor->name, name))
            continue;
        parser->node_count += anchor->size;
        size_t most =
            MAX(LIMIT_PIPELINE_NODES, parser->records ? parser->written_count * DATA_EXPANSION : 0);
        if (parser->node_count > most)
            return node_error(holder, err, "aliases expand past the limit of %zu values", most);
        TRY(charge(parser, anchor->size_bytes, err));
        *out = node_add_copy(holder, NULL, anchor->node);
        return OK;
    }
    return node_error(holder, err, "no such anchor; quote a value that starts with *");
}

/* Parses the value that starts at the current event, and moves past it. */
static Status
parse_value(Parser *parser, int depth, Node **out, Error *err)
{
    const yaml_event_t *event = &parser->event;
    if (depth > LIMIT_NESTING)
        return node_error(node_here(parser, NODE_NULL), err,
                          "nested deeper than the limit of %d levels", LIMIT_NESTING);
    if (event->type == YAML_ALIAS_EVENT) {
        TRY(parse_alias(parser, out, err));
        return advance(parser, err);
    }
    /* Every other kind of value has its anchor in the same place. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    anchor = anchor ? arena_text(parser->arena, str_of(anchor)) : NULL;
    size_t count_before = parser->node_count, bytes_before = parser->arena->size_bytes;
    TRY(charge(parser, 0, err));
    if (event->type == YAML_SCALAR_EVENT)
        TRY(parse_scalar(parser, out, err));
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        TRY(parse_list(parser, depth, *out = node_here(parser, NODE_LIST), err));
    else
        TRY(parse_map(parser, depth, *out = node_here(parser, NODE_MAP), err));
    if (anchor)
        *LIST_ADD(parser->arena, &parser->anchors) =
            (Anchor){anchor, *out, parser->node_count - count_before,
                     parser->arena->size_bytes - bytes_before};
    return advance(parser, err);
}

static Status
parse_document(Parser *parser, Node **root, Error *err)
{
    TRY(advance(parser, err));
    TRY(advance(parser, err));
    *root = node_here(parser, NODE_NULL);
    if (parser->event.type == YAML_STREAM_END_EVENT)
        return OK;
    TRY(advance(parser, err));
    TRY(parse_value(parser, 0, root, err));
    TRY(advance(parser, err));
    if (parser->event.type != YAML_STREAM_END_EVENT)
        return node_error(node_here(parser, NODE_NULL), err, "a file holds only one document");
    return OK;
}

/* One that has an anchor stays until its document ends. */
static Status
parse_record(Parser *parser, int depth, Error *err)
{
    ArenaMark mark = arena_mark(parser->arena);
    int anchors_before = parser->anchors.count;
    Node *record = NULL;
    TRY(parse_value(parser, depth, &record, err));
    if (depth || record->kind != NODE_NULL)
        TRY(parser->records->take(parser->records->context, record, err));
    if (parser->anchors.count == anchors_before)
        arena_release(parser->arena, mark);
    return OK;
}

static Status
parse_records(Parser *parser, Error *err)
{
    TRY(advance(parser, err));
    TRY(advance(parser, err));
    for (ArenaMark mark = arena_mark(parser->arena); parser->event.type != YAML_STREAM_END_EVENT;) {
        TRY(advance(parser, err));
        if (parser->event.type == YAML_SEQUENCE_START_EVENT) {
            TRY(advance(parser, err));
            while (parser->event.type != YAML_SEQUENCE_END_EVENT)
                TRY(parse_record(parser, 1, err));
            TRY(advance(parser, err));
        } else {
            TRY(parse_record(parser, 0, err));
        }
        TRY(advance(parser, err));
        memset(&parser->anchors, 0, sizeof parser->anchors);
        arena_release(parser->arena, mark);
    }
    return OK;
}

/* JSON spells a character past U+FFFF as a pair of escapes, which YAML refuses. Gives valid JSON
 * with those characters written out, and any other text as it is. */
static Str
join_surrogate_pairs(Arena *arena, Str text)
{
    enum { PAIR_BYTES = 12 };
    Error ignored;
    if (!text.len || !memmem(text.ptr, text.len, "\\u", 2) ||
        json_validate(arena_str(arena, text), &ignored) != OK)
        return text;
    Buf joined = {0};
    for (size_t at = 0; at < text.len;) {
        const char *next = text.ptr + at;
        bool is_pair = at + PAIR_BYTES < text.len && next[0] == '\\' && next[1] == 'u' &&
                       char_lower(next[2]) == 'd' && strchr("89ab", char_lower(next[3])) &&
                       next[6] == '\\' && next[7] == 'u' && char_lower(next[8]) == 'd';
        Str piece = {next, is_pair ? PAIR_BYTES : *next == '\\' ? 2 : 1};
        at += piece.len;
        if (is_pair)
            piece = json_unquote(arena, str_of(arena_printf(arena, "\"%.*s\"", STR_ARG(piece))));
        buf_add_str(&joined, piece);
    }
    return str_of(buf_finish(&joined, arena));
}

static Status
parse_text(Parser parser, Str text, Node **root, Error *err)
{
    if (!yaml_parser_initialize(&parser.yaml))
        mem_exhausted();
    text = join_surrogate_pairs(parser.arena, text);
    parser.text = text;
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text.ptr, text.len);
    Status st = parser.records ? parse_records(&parser, err) : parse_document(&parser, root, err);
    if (parser.charged_bytes)
        budget_refund(parser.records->budget, parser.charged_bytes);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return st;
}

Status
node_parse_yaml(Arena *arena, const char *file, Str text, Node **root, Error *err)
{
    return parse_text((Parser){.arena = arena, .file = file}, text, root, err);
}

Status
node_parse_yaml_records(Arena *arena, const char *file, Str text, const NodeRecords *records,
                        Error *err)
{
    return parse_text((Parser){.arena = arena, .file = file, .records = records}, text, NULL, err);
}
