/* The scope of a document: its parameters, variables and connections. */
#include "base/file.h"
#include "data/scan.h"
#include "plan/plan.h"
#include "plan/properties.h"

const Option plan_pair_options[] = {
    {OPTION(Pair, name, OPT_TEXT), .required = true, .help = "The name."},
    {OPTION(Pair, value, OPT_TEXT), .help = "Its value."},
    {0},
};

const Option plan_name_options[] = {
    {OPTION_PAIRS(PlanNames, params),
     .help = "Parameters, used as ${name}, with defaults that -p overrides."},
    {OPTION(PlanNames, params_file, OPT_PATH),
     .help = "A file of further defaults, as NAME=VALUE lines."},
    {OPTION_PAIRS(PlanNames, variables), .help = "Like parameters, but nothing overrides them."},
    {OPTION_PAIRS(PlanNames, connections),
     .help = "Names for database URLs, which --connection overrides."},
    {OPTION(PlanNames, on_start, OPT_NODE),
     .help = "Steps that run and commit first. What they `set` overrides parameters."},
    {OPTION(PlanNames, on_end, OPT_NODE),
     .help = "Steps that run and commit last, even after a failure. They see ${run.ok} and "
             "${run.error}, and `previous_rows` gives the counts of each step or entry."},
    {0},
};

static Status
expand(Scope *scope, const char **text, Error *err)
{
    return scope_expand(scope, scope->arena, *text, EXPAND_TEXT, text, err);
}

static bool
overrides(const Scope *outer, const char *name)
{
    const char *value = scope_get(outer, name);
    if (outer && outer->overriding == OVERRIDE_OWN)
        value = pairs_get(&outer->variables, name);
    return value && (*value || outer->overriding == OVERRIDE_ALL);
}

/* Sets those that `overriding` lacks. Plain values go first, so that any of them may be referred
 * to. */
static Status
define(Scope *scope, const PairList *pairs, const Scope *overriding, Error *err)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < pairs->count; i++) {
            Pair pair = pairs->items[i];
            if (!pair.value || overrides(overriding, pair.name))
                continue;
            if (pass == 0 && strstr(pair.value, "${"))
                continue;
            TRY(expand(scope, &pair.value, err));
            scope_set(scope, pair.name, pair.value);
        }
    }
    return OK;
}

/* Lets variables, which are defined first, refer to the plain defaults of parameters. */
static void
define_missing(Scope *scope, const PairList *params)
{
    for (int i = 0; i < params->count; i++) {
        Pair pair = params->items[i];
        if (pair.value && !strstr(pair.value, "${") && !scope_get(scope, pair.name))
            scope_set(scope, pair.name, pair.value);
    }
}

static Status
define_from_file(Scope *scope, const char *path, Error *err)
{
    Str text = {0};
    TRY(expand(scope, &path, err));
    TRY(file_slurp(scope->arena, path, &text, err));
    scan_str(&text, STR("\xef\xbb\xbf"));
    PairList pairs = properties_parse(scope->arena, text);
    for (int i = 0; i < pairs.count; i++) {
        const char *value = pairs.items[i].value;
        Error unknown; /* such a file is shared, so a line that this run cannot expand stays as it
                          is */
        if (expand(scope, &value, &unknown) != OK)
            value = pairs.items[i].value;
        if (!scope_get(scope->outer, pairs.items[i].name))
            scope_set(scope, pairs.items[i].name, value);
    }
    return OK;
}

static Status
define_connections(Scope *scope, const PairList *connections, Error *err)
{
    const Scope *outermost = scope;
    while (outermost->outer)
        outermost = outermost->outer;
    for (int i = 0; i < connections->count; i++) {
        Pair named = connections->items[i];
        if (!named.value || scope_connection(outermost, named.name))
            continue;
        TRY(expand(scope, &named.value, err));
        *LIST_ADD(scope->arena, &scope->connections) = named;
    }
    return OK;
}

static Status
read_names(Arena *arena, const Node *document, PlanNames *names, Error *err)
{
    OptionReader reader = {.arena = arena, .ignore_unknown = true};
    return options_parse(&reader, plan_name_options, document, names, err);
}

Status
plan_scope_define(Arena *arena, const Node *document, Scope *outer, Scope **out, Error *err)
{
    PlanNames names = {0};
    TRY(read_names(arena, document, &names, err));
    Scope *scope = *out = scope_new(arena, outer);
    if (names.params_file)
        TRY(node_blame(node_get(document, "params_file"),
                       define_from_file(scope, names.params_file, err), err));
    if (names.variables.count)
        define_missing(scope, &names.params);
    TRY(node_blame(node_get(document, "variables"), define(scope, &names.variables, NULL, err),
                   err));
    return node_blame(node_get(document, "params"), define(scope, &names.params, outer, err), err);
}

Status
plan_scope_connect(Scope *scope, const Node *document, Error *err)
{
    PlanNames names = {0};
    TRY(read_names(scope->arena, document, &names, err));
    return node_blame(node_get(document, "connections"),
                      define_connections(scope, &names.connections, err), err);
}

Status
plan_scope_new(Arena *arena, const Node *document, Scope *outer, Scope **scope, Error *err)
{
    TRY(plan_scope_define(arena, document, outer, scope, err));
    return plan_scope_connect(*scope, document, err);
}
