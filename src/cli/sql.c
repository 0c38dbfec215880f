/* samovar sql and samovar check-keys: Snowflake SQL on the warehouse. */
#include "base/file.h"
#include "cli/prompt.h"
#include "cli/result.h"
#include "front/snowflake/check_keys.h"

#include <unistd.h>

typedef struct {
    Cli *cli;
    Plan *plan;
} Printing;

static Status
print_rows(void *context, DbQuery *query, const SfFields *fields, Error *err)
{
    const Printing *printing = context;
    Arena arena = {0};
    const char **names = NEW_ARRAY(&arena, const char *, fields->count);
    for (int i = 0; i < fields->count; i++)
        names[i] = fields->items[i].name;
    Status st = result_print(printing->cli, printing->plan, query, names, err);
    arena_free(&arena);
    return st;
}

static Status
read_source(Cli *cli, SfSource *source, Error *err)
{
    const char *command = cli_flag(cli, "command"),
               *path = cli->operands.count ? cli->operands.items[0] : NULL;
    if (command && path)
        return error_set(err, ERR_USAGE, "give a file or -c, not both");
    *source = (SfSource){path, arena_str(cli->arena, str_of(command))};
    if (command)
        return OK;
    if (path && strchr(path, ' ') && access(path, F_OK) != 0)
        return error_set(err, ERR_USAGE,
                         "there is no such file; to run SQL itself, put -c before it");
    return file_slurp(cli->arena, !path || text_equal(path, "-") ? "/dev/stdin" : path,
                      &source->text, err) == OK
               ? OK
               : ERR_USAGE;
}

static Status
open_session(Cli *cli, SfSession **session, Error *err)
{
    Printing *printing = NEW(cli->arena, Printing);
    printing->cli = cli;
    TRY(result_plan_new(cli, &printing->plan, err));
    TRY(sf_session_open(&cli->settings, session, err));
    (*session)->print = print_rows;
    (*session)->print_context = printing;
    return OK;
}

static Status
run_sql(Cli *cli, Error *err)
{
    bool prompts = !cli->operands.count && !cli_flag(cli, "command") && isatty(STDIN_FILENO);
    SfSource source;
    SfSession *session;
    if (!prompts)
        TRY(read_source(cli, &source, err));
    TRY(open_session(cli, &session, err));
    Status st = prompts ? sql_prompt(session, err) : sf_run_script(session, &source, err);
    if (st == OK && session->in_transaction && !prompts)
        st =
            error_set(err, ERR_RUN, "the script ends inside a transaction; add COMMIT or ROLLBACK");
    sf_session_close(session);
    return st;
}

static Status
run_check_keys(Cli *cli, Error *err)
{
    SfSession *session;
    int64_t broken;
    if (access(cli->settings.warehouse, F_OK) != 0)
        return error_system(err, "cannot open the warehouse %s", cli->settings.warehouse);
    TRY(open_session(cli, &session, err));
    Status st = sf_check_keys(session, &cli->operands, &broken, err);
    sf_session_close(session);
    return st == OK && broken
               ? error_set(err, ERR_RUN, "%lld value(s) break a declared key", (long long)broken)
               : st;
}

const Command command_sql = {
    .name = "sql",
    .usage = "[FILE]",
    .help = "Runs Snowflake SQL on the warehouse, and prints the results; a prompt with no FILE.",
    .max_operands = 1,
    .flags = (const Flag[]){{"command", 'c', "SQL", "the statements, in place of a file"},
                            FLAG_FORMAT,
                            {0}},
    .run = run_sql,
};

const Command command_check_keys = {
    .name = "check-keys",
    .usage = "[TABLE...]",
    .help = "Lists the values that break the keys declared in Snowflake SQL.",
    .max_operands = -1,
    .flags = (const Flag[]){FLAG_FORMAT, {0}},
    .run = run_check_keys,
};
