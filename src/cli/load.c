/* samovar load and samovar guess: each is a pipeline of one step, whose options are its flags. */
#include "cli/cli.h"
#include "steps/load/guess.h"

#define FLAGS_OF_SOURCES                                                                           \
    {"format", 0, "F", "csv, json, jsonl, parquet...; by default each file's ending or content"},  \
        {"root", 0, "PATH", "where in each JSON document the records are"},                        \
        {"sheet", 0, "NAME", "a workbook's sheet, or * for all; by default the first"},            \
        {"delimiter", 0, "TEXT", "what separates CSV fields, if not guessed"},                     \
        {"header", 0, "true|false", "whether a CSV file's first row names its columns"},           \
        {"totals", 0, "skip|keep", "what becomes of a CSV row such as Total,,12"},                 \
        {"date-order", 0, "day-first|month-first", "how to read 01/02/2024"},                      \
    {                                                                                              \
        "decimal-mark", 0, "point|comma", "how to read 1,234"                                      \
    }

static Status
run_step_of(Cli *cli, const Command *command, Error *err)
{
    Node *document = plan_document_new(cli->arena, NULL);
    Node *step = plan_document_add_step(document, command->name, NULL, 0);
    Node *paths = step->child.items[0];
    paths->kind = NODE_LIST;
    for (int i = 0; i < cli->operands.count; i++)
        node_add_text(paths, NULL, scope_escape(cli->arena, cli->operands.items[i]));
    node_add_text(step, "encoding", cli->settings.encoding);
    for (const Flag *flag = command->flags; flag->name; flag++) {
        const char *value = cli_flag(cli, flag->name);
        char *option = arena_text(cli->arena,
                                  str_of(text_equal(flag->name, "to") ? "connection" : flag->name));
        for (char *dash = option; (dash = strchr(dash, '-'));)
            *dash = '_';
        node_add_text(step, option, value ? scope_escape(cli->arena, value) : NULL);
    }
    return cli_run_document(cli, document, err);
}

extern const Command command_load, command_guess;

static Status
load_files(Cli *cli, Error *err)
{
    return run_step_of(cli, &command_load, err);
}

const Command command_load = {
    .name = "load",
    .usage = "GLOB...",
    .help = "Loads CSV, JSON, Parquet or Excel files into tables, with no configuration.",
    .min_operands = 1,
    .max_operands = -1,
    .flags = (const Flag[]){{"table", 0, "T", "the table; by default named after the files"},
                            {"to", 0, "URL", "the database; the warehouse by default"},
                            {"replace", 0, NULL, "first drop the table and its child tables"},
                            {"append-all", 0, NULL, "take every record of a changed file for new"},
                            FLAGS_OF_SOURCES,
                            {0}},
    .run = load_files,
};

static Status
guess_files(Cli *cli, Error *err)
{
    cli_add_step_type(cli, &guess_step_type);
    cli->settings.mode = MODE_PREVIEW;
    cli->settings.quiet = true;
    return run_step_of(cli, &command_guess, err);
}

const Command command_guess = {
    .name = "guess",
    .usage = "SOURCE...",
    .help = "Prints a pipeline that reads the files, or a star model of a flat file.",
    .min_operands = 1,
    .max_operands = -1,
    .flags = (const Flag[]){{"star", 0, NULL, "propose dimensions and a fact table"},
                            FLAGS_OF_SOURCES,
                            {0}},
    .run = guess_files,
};
