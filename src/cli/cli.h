/* What commands share. A command is one file with a `const Command command_NAME`, and one line in
 * commands.def. Most build a document (plan/plan.h) and hand it to cli_run_document. */
#pragma once

#include "base/log.h"
#include "engine/run.h"
#include "front/front.h"

/* A command's own option. Those of every command (--threads, -p...) are in cli/arguments.c. */
typedef struct {
    const char *name;  /* without the dashes */
    char letter;       /* its short form, or 0 */
    const char *value; /* what its value is called in help; NULL for a switch */
    const char *help;
} Flag;

typedef struct {
    Arena *arena;
    Settings settings;
    TextList operands;
    PairList flags;     /* all that were given, in order; a switch has the value "true" */
    const char *report; /* --report */
    bool converting;
    const StepType *unbound; /* the type of the step that failed to bind, if one did */
    LogCopy *log;            /* closed after the last message */
    int exit_status; /* set by a command that has its own statuses; else made from its result */
} Cli;

typedef struct {
    const char *name;
    const char *usage; /* its operands, such as "FILE" */
    const char *help;
    int min_operands, max_operands; /* -1: any number */
    const Flag *flags;              /* ends with {0}; may be NULL */
    bool raw_arguments;             /* everything arrives in `operands`, unparsed */
    Status (*run)(Cli *cli, Error *err);
} Command;

/* The commands, and the options that all of them take. Both end with a zero entry. */
extern const Command *const commands[];
extern const Flag common_flags[];
/* `run` hands SQL files to it. */
extern const Command command_sql;
/* The options that say what a star model or an imported file reads and writes. */
/* clang-format off */
#define FLAGS_OF_DIALECTS \
    {"from", 0, "SOURCE", "for a star model: the file, glob or database to load"}, \
    {"table", 0, "T", "for a star model: the source's table"}, \
    {"query", 0, "SQL", "for a star model: the source's query"}, \
    {"incremental", 0, "COL", "for a star model: read only rows whose COL is recent"}, \
    {"overlap", 0, "N", "with --incremental: seconds, days or numbers to read again"}, \
    {"to", 0, "URL", "for a star model: the target; the warehouse by default"}, \
    {"config-diff", 'c', "FILE", "for an Embulk file: where its incremental state is kept"}
#define FLAG_FORMAT {"format", 0, "F", "table (the default), csv or jsonl"}
/* clang-format on */

/* The value of a flag, or NULL. */
const char *cli_flag(const Cli *cli, const char *name);
/* A flag that holds a whole number of at least 0; `*value` is left alone when it is absent. */
MUST_USE Status cli_flag_count(const Cli *cli, const char *name, int64_t *value, Error *err);
/* The same for a size such as 2G, which must be at least `least`. */
MUST_USE Status cli_flag_size(const Cli *cli, const char *name, const char *least,
                              size_t *size_bytes, Error *err);

/* Reads and lowers a pipeline file of any dialect. `front` may be NULL. */
MUST_USE Status cli_load(Cli *cli, const char *path, const Front **front, Node **document,
                         Error *err);
/* Lets documents name a step that is in no registry. */
void cli_add_step_type(Cli *cli, const StepType *type);
/* Writes to standard output. */
MUST_USE Status cli_print(Str text, Error *err);

/* Adds a last step that prints the rows to standard output in the form that --format names. */
MUST_USE Status cli_add_print_step(const Cli *cli, Node *document, Error *err);

/* Builds, binds and runs the document, with the progress bar, the summary and --report. */
MUST_USE Status cli_run_document(Cli *cli, const Node *document, Error *err);
/* The same for a plan. With `last` not negative, only that step and those that feed it run. */
MUST_USE Status cli_run_plan(Cli *cli, const Plan *plan, int last, Error *err);

/* Fills `cli` from the arguments after the command's name. */
MUST_USE Status cli_parse_arguments(Cli *cli, const Command *command, char **arguments, Error *err);
