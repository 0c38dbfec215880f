/* Fills a configuration from a Node, as its option table directs. */
#include "plan/option.h"

#include "base/suggest.h"
#include "data/number.h"

#include <inttypes.h>

/* An option of a table, with groups flattened, and where its value goes. */
typedef struct {
    const Option *option;
    size_t offset;
} Member;
typedef LIST(Member) Members;

typedef LIST(char) AnyList;

static void
flatten(Arena *arena, const Option *table, size_t base, Members *members)
{
    for (const Option *option = table; option && option_exists(option); option++) {
        if (option->kind == OPT_GROUP)
            flatten(arena, option->members, base + option->offset, members);
        else
            *LIST_ADD(arena, members) = (Member){option, base + option->offset};
    }
}

static Members
members_of(Arena *arena, const Option *table)
{
    Members members = {0};
    flatten(arena, table, 0, &members);
    return members;
}

OptionList
options_flatten(Arena *arena, const Option *table)
{
    Members members = members_of(arena, table);
    OptionList list = {0};
    for (int i = 0; i < members.count; i++)
        *LIST_ADD(arena, &list) = members.items[i].option;
    return list;
}

size_t
option_item_bytes(const Option *option)
{
    switch (option->kind) {
    case OPT_BOOL:
        return sizeof(bool);
    case OPT_INT:
        return sizeof(int64_t);
    case OPT_CHOICE:
    case OPT_STREAM:
        return sizeof(int);
    case OPT_TYPE:
        return sizeof(Type);
    case OPT_STRUCT:
        return option->size;
    default:
        return sizeof(void *);
    }
}

static Status
parse_bool(const char *text, bool *value, Error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *value = i % 2;
        if (text_equal_nocase(text, words[i]))
            return OK;
    }
    return error_set(err, ERR_USAGE, "'%s' is neither true nor false", text);
}

static Status
parse_int(const Option *option, const char *text, int64_t *value, Error *err)
{
    if (!int_parse(str_trim(str_of(text)), value))
        return error_set(err, ERR_USAGE, "'%s' is not a whole number", text);
    if ((option->min || option->max) && *value < option->min)
        return error_set(err, ERR_USAGE, "%s is less than %" PRId64, text, option->min);
    if (option->max && *value > option->max)
        return error_set(err, ERR_USAGE, "%s is more than %" PRId64, text, option->max);
    return OK;
}

static Status
parse_choice(const Option *option, const char *text, int *value, Error *err)
{
    Suggestion guess = suggest_for(text);
    for (*value = 0; option->choices[*value]; ++*value) {
        if (text_equal_nocase(text, option->choices[*value]))
            return OK;
        suggest_offer(&guess, option->choices[*value]);
    }
    error_format(err, "'%s' is not a choice", text);
    suggest_append(&guess, err);
    return ERR_USAGE;
}

static Status
resolve_connection(const Scope *scope, const char **text, Error *err)
{
    const char *url = scope_connection(scope, *text);
    if (url)
        *text = url;
    if (strchr(*text, ':'))
        return OK;
    Suggestion guess = suggest_for(*text);
    for (; scope; scope = scope->outer)
        for (int i = 0; i < scope->connections.count; i++)
            suggest_offer(&guess, scope->connections.items[i].name);
    if (strchr(*text, '.'))
        return error_set(err, ERR_USAGE,
                         "no connection '%s'; for a file, write duckdb:%s or sqlite:%s", *text,
                         *text, *text);
    error_format(err, "no connection '%s' (give it with --connection %s=URL)", *text, *text);
    suggest_append(&guess, err);
    return ERR_USAGE;
}

static Status
parse_text(OptionReader *reader, const Option *option, const char *text, const Node *node, void *to,
           Error *err)
{
    ExpandMode mode = option->kind == OPT_EXPR  ? EXPAND_CODE
                      : option->kind == OPT_SQL ? EXPAND_SQL
                                                : EXPAND_TEXT;
    if (reader->shape_only && (strstr(text, "${") || option->kind == OPT_CONNECTION))
        return OK;
    if (reader->scope && option->kind != OPT_STREAM) /* a step's name is plain text, as in `from` */
        TRY(scope_expand(reader->scope, reader->arena, text, mode, &text, err));
    switch (option->kind) {
    case OPT_BOOL:
        return parse_bool(text, to, err);
    case OPT_INT:
        return parse_int(option, text, to, err);
    case OPT_CHOICE:
        return parse_choice(option, text, to, err);
    case OPT_TYPE:
        return type_parse(str_of(text), to, err);
    case OPT_STREAM:
        *LIST_ADD(reader->arena, &reader->streams) = (OptionPlace){text, node};
        *(int *)to = reader->streams.count;
        return OK;
    case OPT_PATH:
        text = scope_map_path(reader->scope, reader->arena, text);
        break;
    case OPT_CONNECTION:
        TRY(resolve_connection(reader->scope, &text, err));
        break;
    default:
        break;
    }
    *(const char **)to = text;
    *LIST_ADD(reader->arena, &reader->places) = (OptionPlace){text, node};
    return OK;
}

/* A struct written in short: `first` sets its first member, and `rest` the second or the others. */
static Node *
spell_out(Arena *arena, const Option *option, const Node *first, const Node *rest)
{
    Members members = members_of(arena, option->members);
    Node *map = node_new(arena, NODE_MAP, first->file, first->line);
    node_add_copy(map, members.items[0].option->name, first);
    if (rest && rest->kind == NODE_MAP) {
        for (int i = 0; i < rest->child.count; i++)
            node_add_copy(map, rest->child.items[i]->key, rest->child.items[i]);
    } else if (rest && members.count > 1) {
        node_add_copy(map, members.items[1].option->name, rest);
    }
    return map;
}

static Status
parse_one(OptionReader *reader, const Option *option, const Node *node, void *to, Error *err)
{
    if (option->kind == OPT_NODE) {
        *(const Node **)to = node;
        return OK;
    }
    if (option->kind == OPT_STRUCT) {
        if (node->kind != NODE_MAP)
            node = spell_out(reader->arena, option, node, NULL);
        return options_parse(reader, option->members, node, to, err);
    }
    /* An unquoted null is that word where text is required: in a list, or as an expression. */
    if (node->kind != NODE_TEXT && node->kind != NODE_NULL)
        return node_error(node, err, "%s takes one value, not a %s", option->name,
                          node->kind == NODE_LIST ? "list" : "map");
    Status st = parse_text(reader, option, node->text ? node->text : "null", node, to, err);
    return node_blame(node, error_context(err, st, "%s", option->name), err);
}

/* Whether an item of a list is one member of the map form, as in `[id, {old: new}]`. */
static bool
is_short_pair(Arena *arena, const Option *option, const Node *item)
{
    if (option->kind != OPT_STRUCT || item->kind != NODE_MAP || item->child.count != 1)
        return false;
    Members members = members_of(arena, option->members);
    for (int i = 0; i < members.count; i++)
        if (text_equal(item->child.items[0]->key, members.items[i].option->name))
            return false;
    return members.count > 1;
}

static Status
parse_list(OptionReader *reader, const Option *option, const Node *node, AnyList *list, Error *err)
{
    bool keyed = node->kind == NODE_MAP && option->kind == OPT_STRUCT;
    bool many = keyed || node->kind == NODE_LIST;
    size_t size = option_item_bytes(option);
    for (int i = 0; i < (many ? node->child.count : 1); i++) {
        const Node *item = many ? node->child.items[i] : node;
        bool pair = !keyed && is_short_pair(reader->arena, option, item);
        item = pair ? item->child.items[0] : item;
        if (keyed || pair) {
            Node key = {
                .kind = NODE_TEXT, .text = item->key, .file = item->file, .line = item->line};
            item = spell_out(reader->arena, option, &key, item);
        }
        list->items = list_grow(reader->arena, list->items, list->count, size);
        TRY(parse_one(reader, option, item, list->items + size * (size_t)list->count++, err));
    }
    return OK;
}

static Status
refuse_unknown(const OptionReader *reader, const Members *members, const Node *map, Error *err)
{
    for (int i = 0; i < map->child.count; i++) {
        const Node *given = map->child.items[i];
        bool known = reader->ignore_unknown;
        for (int j = 0; !known && j < members->count; j++)
            known = text_equal(given->key, members->items[j].option->name);
        if (known && node_get(map, given->key) != given)
            return node_error(given, err, "'%s' is given twice", given->key);
        if (known)
            continue;
        Suggestion guess = suggest_for(given->key);
        for (int j = 0; j < members->count; j++)
            suggest_offer(&guess, members->items[j].option->name);
        for (const Option *also = reader->also_valid; also && also->name; also++)
            suggest_offer(&guess, also->name);
        error_format(err, "unknown option '%s'", given->key);
        suggest_append(&guess, err);
        return node_blame(given, ERR_USAGE, err);
    }
    return OK;
}

/* Whether an unquoted `null` or nothing after the key is a value, rather than an absence. */
static bool
takes_null(const Option *option)
{
    bool named = option->takes_null;
    for (int i = 0; option->kind == OPT_CHOICE && option->choices[i]; i++)
        named |= text_equal(option->choices[i], "null");
    return named;
}

/* In a `body` that stands beside `html: true`, the values of parameters stay text. */
static Status
expand_html_body(OptionReader *reader, const Node *map, const Node **body, Error *err)
{
    const char *flag = node_get_text(map, "html"), *text = (*body)->text;
    bool is_html = false;
    if (!flag || !text || !reader->scope || reader->shape_only)
        return OK;
    TRY(parse_one(reader, &(Option){"html", OPT_BOOL}, node_get(map, "html"), &is_html, err));
    if (!is_html)
        return OK;
    TRY(node_blame(*body, scope_expand(reader->scope, reader->arena, text, EXPAND_HTML, &text, err),
                   err));
    Node *expanded = node_new(reader->arena, NODE_TEXT, (*body)->file, (*body)->line);
    expanded->text = scope_escape(reader->arena, text);
    *body = expanded;
    return OK;
}

Status
options_parse(OptionReader *reader, const Option *table, const Node *map, void *config, Error *err)
{
    if (map->kind != NODE_MAP && map->kind != NODE_NULL)
        return node_error(map, err, "%s must be a map of options", map->key ? map->key : "this");
    Members members = members_of(reader->arena, table);
    TRY(refuse_unknown(reader, &members, map, err));
    for (int i = 0; i < members.count; i++) {
        const Option *option = members.items[i].option;
        void *to = (char *)config + members.items[i].offset;
        const Node *node = node_get(map, option->name);
        if (node && node->kind == NODE_NULL && !takes_null(option))
            node = NULL;
        if (!node && option->required)
            return node_error(map, err, "'%s' is missing. %s", option->name,
                              option->help ? option->help : "");
        if (!node && option->fallback) {
            Node *fallback = node_new(reader->arena, NODE_TEXT, map->file, map->line);
            fallback->text = option->fallback;
            node = fallback;
        }
        if (node && text_equal(option->name, "body"))
            TRY(expand_html_body(reader, map, &node, err));
        if (node)
            TRY(option->list ? parse_list(reader, option, node, to, err)
                             : parse_one(reader, option, node, to, err));
    }
    return OK;
}
