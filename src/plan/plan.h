/* A plan: steps and the hops between them, built from a document in our own format.
 *
 *     params: {status: shipped}
 *     connections: {shop: "mysql://..."}
 *     steps:
 *       - read: orders.csv            # the first key is the step's type, with its main option
 *         name: orders                # the others are its options, or those of every step (below)
 *       - filter: status = ${status}
 *       - write: out.csv
 *
 * A plan is read-only once built, and lives in the arena given. */
#pragma once

#include "plan/step_type.h"

typedef struct {
    int step;         /* index in the plan; -1 for an optional main input that is absent */
    const char *port; /* NULL for the main output; written `step.port` */
    const Node *node;
} PlanInput;

typedef enum { ON_ERROR_STOP, ON_ERROR_REJECT } OnError;

/* Names of the columns that the `errors` port adds to a bad row. NULL leaves one out. */
typedef struct {
    const char *message, *column, *count;
} ErrorColumns;

/* How many bad rows a step may set aside. 0 is no limit. */
typedef struct {
    int64_t rows, percent, min_rows;
} ErrorLimits;

typedef struct PlanStep {
    const char *name;
    const StepType *type;
    const void *config;
    const Node *node;
    LIST(PlanInput) inputs; /* the main input first, if the type takes any; then side inputs */
    IntList after;          /* steps that must finish, and publish their files, first */
    int on_error;           /* OnError */
    ErrorColumns error_columns;
    ErrorLimits max_errors;
    const Scope *scope; /* the plan's, or its own inside that */
    bool remember_files;
    bool row_by_row; /* each row goes through this step and all below it before the next does */
    OptionPlaces places;
    const struct PlanStep *fallback; /* or NULL. Only its type, config and places count */
    const char *fault;               /* in a draft: why it could not be read. It then never binds */
} PlanStep;

typedef struct {
    const char *file, *name;
    Scope *scope;         /* the parameters and connections in force */
    const char *rejects;  /* where skipped rows go unless --rejects says, or NULL */
    LIST(PlanStep) steps; /* as written */
    IntList order;        /* each step after those that it needs */
} Plan;

/* `types` ends with NULL. Values in `outer` override the document's `params` and `connections`.
 * Errors are ERR_USAGE and start with file:line. */
MUST_USE Status plan_build(Arena *arena, const Node *document, const StepType *const *types,
                           Scope *outer, Plan **plan, Error *err);

/* The same for a document that is being edited: a step that is wrong stays, with its `fault`. */
MUST_USE Status plan_build_draft(Arena *arena, const Node *document, const StepType *const *types,
                                 Scope *outer, Plan **plan, Error *err);

/* The keys of a document that define names, for OPTION_GROUP. */
typedef struct {
    PairList params, variables, connections;
    const char *params_file;
    const Node *on_start, *on_end; /* see engine/hooks.h */
} PlanNames;
extern const Option plan_name_options[];
/* The scope that those keys make inside `outer`. Other keys are not looked at. */
MUST_USE Status plan_scope_new(Arena *arena, const Node *document, Scope *outer, Scope **scope,
                               Error *err);

/* Its two halves: all but the connections, and then those. */
MUST_USE Status plan_scope_define(Arena *arena, const Node *document, Scope *outer, Scope **scope,
                                  Error *err);
MUST_USE Status plan_scope_connect(Scope *scope, const Node *document, Error *err);

/* A list of {name, value}, which may be written as a map. */
extern const Option plan_pair_options[];
#define OPTION_PAIRS(config, member)                                                               \
    OPTION(config, member, OPT_STRUCT), .list = true, .members = plan_pair_options,                \
                                        .size = sizeof(Pair)

/* The keys that every step takes, and those at the top of a document. */
extern const Option plan_step_options[], plan_document_options[];

/* The index of the step with that name, or ERR_USAGE with "did you mean". */
MUST_USE Status plan_find_step(const Plan *plan, const char *name, int *index, Error *err);

/* The type that `verb` ("read" or "write") means for a file with that ending; CSV by default. */
const StepType *plan_type_for_path(const StepType *const *types, const char *verb,
                                   const char *path);

/* For front ends: an empty document, and a new last step of it. `main` may be NULL. The step's
 * other options are then added to the returned map. */
Node *plan_document_new(Arena *arena, const char *file);
Node *plan_document_add_step(Node *document, const char *type, const char *main, int line);
