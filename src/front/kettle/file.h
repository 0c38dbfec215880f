/* A transformation or job that is being lowered, and the text of its settings.
 *
 * Every text that goes from a setting into the document passes through one of the functions
 * at the end, since our documents give `${` a meaning of their own. All take and give NULL. */
#pragma once

#include "front/front.h"
#include "front/kettle/settings.h"

typedef struct {
    const char *step; /* or NULL */
    int line;
    const char *message;
    bool deferred; /* something is missing here that may be there when the file runs */
} KettleProblem;

typedef struct KettleStep KettleStep;
typedef struct KettleMapping KettleMapping;

typedef struct {
    Arena *arena;
    const FrontInput *input;
    Setting *root;
    Node *document;
    Scope *scope; /* the variables as they will be when the document runs */
    LIST(KettleProblem) problems;

    /* For a transformation. */
    LIST(KettleStep *) steps;
    LIST(Node *) waits;           /* from kettle_wait */
    const KettleMapping *mapping; /* how its caller uses it, or NULL */
    const char *prefix;           /* of its steps' names in the caller's document, or NULL */
    bool runaway;                 /* a mapping calls itself */
} KettleFile;

/* Starts the document with the file's parameters and variables. `kind` is "Transformation" or
 * "Job", and `header` is the element that holds its name and parameters. */
MUST_USE Status kettle_file_begin(KettleFile *file, const char *kind, const Setting *header,
                                  Error *err);

/* Notes why the file cannot run. Lowering goes on, so that `check` can list every cause. Keep names
 * of the user's own out of the message where you can, since `check` groups files by it. */
void kettle_file_refuse(KettleFile *file, const char *step, int line, const char *format, ...)
    PRINTF_LIKE(4);
/* The same for what this machine lacks: `check` then says that it could not judge. */
void kettle_file_defer(KettleFile *file, const char *step, int line, const char *message);
/* Refuses each setting under `settings` that was not read. `what` is the step's or entry's type. */
void kettle_file_refuse_unread(KettleFile *file, const char *step, const char *what,
                               const Setting *settings);
/* ERR_USAGE, listing the problems, if there were any. */
MUST_USE Status kettle_file_end(const KettleFile *file, Error *err);

/* Makes the main option of a step or an action an empty list or map, and gives it. */
Node *kettle_main(Node *added, NodeKind kind);
/* The value of that name in an array of pairs, or NULL. */
#define KETTLE_LOOK_UP(pairs, name) pairs_get(&(PairList){(Pair *)(pairs), COUNT_OF(pairs)}, name)

/* A map at the top of the document, such as "params", which is made if need be. */
Node *kettle_section(KettleFile *file, const char *key);

/* Text in which Kettle replaces no variables. */
const char *kettle_literal(KettleFile *file, const char *text);
/* Text in which it does (${X}, %%X%% and $[41]), left for the plan to replace. Inside an
 * expression, pass the result through expr_quote_text. */
const char *kettle_template(KettleFile *file, const char *text);
/* The same for SQL, where values are pasted as they are. */
const char *kettle_sql_template(KettleFile *file, const char *text);
/* The same for a file's name, in which a backslash is a slash. `convert` leaves a URL's password to
 * the environment. */
const char *kettle_path(KettleFile *file, const char *text);
/* What kettle_template gave, percent-encoded, as its variables' values will be. NULL gives "". */
const char *kettle_url_part(KettleFile *file, const char *template);

/* The text with its variables replaced now, for when the lowering itself depends on it. */
const char *kettle_value(KettleFile *file, const char *text);
/* The same for a setting that holds a whole number; `fallback` if it holds none. */
int64_t kettle_number(KettleFile *file, const Setting *from, const char *path, int64_t fallback);
/* Whether a variable has a value other than N or false. */
bool kettle_switch_is_on(const KettleFile *file, const char *name);
