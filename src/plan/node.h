/* A document tree, as YAML or JSON gives it. Our pipeline files are parsed into one, and every
 * other front end lowers its dialect by building one, so any plan can be printed as our YAML. Nodes
 * live in an arena and remember where they were written. */
#pragma once

#include "base/budget.h"
#include "base/buf.h"

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    const char *key;    /* when it is a member of a map */
    const char *text;   /* NODE_TEXT: numbers and booleans too, as written */
    LIST(Node *) child; /* NODE_LIST and NODE_MAP, in the order written */
    const char *file;
    int line; /* from 1; 0 if unknown */
    Arena *arena;
};

/* Parses one YAML (or JSON) document, expanding aliases and `<<`. A repeated key is an error. */
MUST_USE Status node_parse_yaml(Arena *arena, const char *file, Str text, Node **root, Error *err);
/* The same for data, with YAML 1.1's words for true, false and NULL taken as such. Each document,
 * or each item of one that is a list, is a record. It goes to `take`, whose failure is returned,
 * and is then released with all that `take` put in the arena. What is held is charged to the
 * budget. Bad YAML is ERR_USAGE. */
typedef struct {
    Status (*take)(const void *context, const Node *record, Error *err);
    const void *context;
    Budget *budget;
} NodeRecords;
MUST_USE Status node_parse_yaml_records(Arena *arena, const char *file, Str text,
                                        const NodeRecords *records, Error *err);
/* Inside { } or [ ], a plain value for which this holds goes on past the next comma. */
bool node_text_has_open_bracket(const char *text);
/* Writes block YAML, with short lists and maps on one line. */
MUST_USE Status node_print_yaml(const Node *root, Buf *out, Error *err);

/* Reading. All take NULL for `map`, and give NULL when there is no such member. */
Node *node_get(const Node *map, const char *key);
const char *node_get_text(const Node *map, const char *key);

/* Building. Each adds a member to `parent` (`key` is NULL for a list) and returns it. Keys and text
 * are copied. The member takes its parent's file and line. */
Node *node_new(Arena *arena, NodeKind kind, const char *file, int line);
Node *node_add(Node *parent, const char *key, NodeKind kind);
/* Adds nothing, and returns NULL, when `text` is NULL. */
Node *node_add_text(Node *parent, const char *key, const char *text);
Node *node_add_printf(Node *parent, const char *key, const char *format, ...) PRINTF_LIKE(3);
Node *node_add_bool(Node *parent, const char *key, bool value);
Node *node_add_int(Node *parent, const char *key, int64_t value);
/* A deep copy, which keeps its own file and line. */
Node *node_add_copy(Node *parent, const char *key, const Node *from);
/* Takes the member out of the map, and returns it or NULL. */
Node *node_remove(Node *map, const char *key);

/* Puts "file:line: " before the message, unless `status` is OK, and returns `status`. */
MUST_USE Status node_blame(const Node *node, Status status, Error *err);
/* Sets a message with that prefix and gives ERR_USAGE. */
#define node_error(node, err, ...)                                                                 \
    (error_format(err, __VA_ARGS__), (void)!node_blame(node, ERR_USAGE, err), ERR_USAGE)
