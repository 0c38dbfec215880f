/* Option tables. One table per step fills its configuration from a Node, refuses unknown keys, and
 * supplies the help text, the reference page and the designer's form. A table ends with {0}.
 *
 * The first option of a table is its *main* one: `filter: x > 1` sets the first option of `filter`.
 *
 * A `list` option fills a LIST(...) of its kind, and takes a single value as a list of one. A list
 * of OPT_STRUCT may also be written as a map, whose keys set the first member and whose values set
 * the second or, if they are maps, the others. These are the same:
 *
 *     columns: [{name: id, type: int}, {name: day, type: date, format: "%d.%m.%Y"}]
 *     columns: {id: int, day: {type: date, format: "%d.%m.%Y"}}
 *
 * A bare value in place of a struct sets its first member: `columns: [id, day]`. */
#pragma once

#include "plan/node.h"
#include "plan/scope.h"

#include <stddef.h>

typedef enum {
    OPT_TEXT,       /* const char *, NULL when absent; so are the next five */
    OPT_COLUMN,     /* the name of an input column */
    OPT_PATH,       /* a file, folder or glob, after --map-path */
    OPT_CONNECTION, /* a URL, or the name of one, which is replaced by it */
    OPT_EXPR,       /* an expression; parameters become values (EXPAND_CODE) */
    OPT_SQL,        /* SQL; likewise */
    OPT_BOOL,       /* bool */
    OPT_INT,        /* int64_t, within min and max unless both are 0 */
    OPT_CHOICE,     /* int: the index in `choices`, 0 when absent */
    OPT_TYPE,       /* Type, TYPE_NULL when absent */
    OPT_STREAM,     /* int: names another step, and gives its index in the step's inputs, or 0 */
    OPT_STRUCT,     /* a nested struct of `size` bytes, described by `members` */
    OPT_GROUP,      /* the same, but its keys stand among this table's own; it has no name */
    OPT_NODE        /* const Node *, as written, with no parameters replaced */
} OptionKind;

typedef struct Option Option;
struct Option {
    const char *name;
    OptionKind kind;
    size_t offset;
    bool required, list;
    bool takes_null;      /* an unquoted null is the text "null", not an absence */
    const char *fallback; /* parsed when the key is absent */
    int64_t min, max;
    const char *const *choices; /* ends with NULL */
    const Option *members;
    size_t size;
    const char *help;
};

/* The usual start of an entry: {OPTION(LimitConfig, rows, OPT_INT), .help = "..."}. */
#define OPTION(config, member, option_kind)                                                        \
    .name = #member, .kind = (option_kind), .offset = offsetof(config, member)
#define OPTION_GROUP(config, member, table)                                                        \
    .kind = OPT_GROUP, .offset = offsetof(config, member), .members = (table)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* Where a text value of a configuration was written. */
typedef struct {
    const char *value;
    const Node *node;
} OptionPlace;
typedef LIST(OptionPlace) OptionPlaces;

typedef struct {
    Arena *arena;
    const Scope *scope;       /* NULL: no parameters are replaced */
    bool ignore_unknown;      /* for other tools' files */
    bool shape_only;          /* passes over values that depend on a scope */
    const Option *also_valid; /* keys that were taken out beforehand, for "did you mean" */
    /* Filled while parsing. The stream at position i is given the index i + 1. */
    OptionPlaces streams;
    OptionPlaces places;
} OptionReader;

/* Fills the zeroed `config` from a map. Errors are ERR_USAGE and start with file:line. */
MUST_USE Status options_parse(OptionReader *reader, const Option *table, const Node *map,
                              void *config, Error *err);

/* True for an entry that is not the {0} at a table's end. */
static inline bool
option_exists(const Option *option)
{
    return option->name || option->members;
}

/* The size of its value or, for a list, of each item. */
size_t option_item_bytes(const Option *option);

/* The table's options, with those of its groups in their places. */
typedef LIST(const Option *) OptionList;
OptionList options_flatten(Arena *arena, const Option *table);
