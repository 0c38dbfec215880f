/* Finds the command, runs it, and turns its result into a message and an exit status. */
#include "base/log.h"
#include "base/process.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/help.h"
#include "cli/report.h"
#include "cli/spark.h"

#include <unistd.h>

static Status
find_command(const char *name, const Command **command, Error *err)
{
    *command = &command_task;
    if (text_equal(command_task.name, name))
        return OK;
    Suggestion guess = suggest_for(name);
    for (const Command *const *each = commands; *each; each++) {
        *command = *each;
        if (text_equal((*each)->name, name))
            return OK;
        suggest_offer(&guess, (*each)->name);
    }
    error_format(err, "unknown command '%s'", name);
    if (strchr(name, '.') && access(name, F_OK) == 0)
        error_append(err, "; put `run` before a pipeline's file, or `load` before a data file");
    else
        suggest_append(&guess, err);
    return ERR_USAGE;
}

static Status
dispatch(Cli *cli, char **arguments, Error *err)
{
    const char *name = arguments[0];
    if (text_equal(name, "--version"))
        return cli_print(STR("samovar " SAMOVAR_VERSION "\n"), err);
    if (!name || text_equal(name, "--help") || text_equal(name, "-h")) {
        cli->exit_status = name ? 0 : 2;
        return help_print_overview(err);
    }
    const Command *command = NULL;
    TRY(find_command(name, &command, err));
    TRY(cli_parse_arguments(cli, command, arguments + 1, err));
    return cli_flag(cli, "help") ? help_print_command(command, err) : command->run(cli, err);
}

int
main(int argc, char **argv)
{
    process_catch_signals();
    Arena arena = {0};
    Cli cli = {.arena = &arena};
    Error err;
    /* Through a link named pan.sh or kitchen.sh, the link's name is the command. */
    const char *own = basename(argv[0]);
    bool is_script = text_equal(own, "pan.sh") || text_equal(own, "kitchen.sh");
    if (is_script)
        argv[0] = arena_text(&arena, (Str){own, strcspn(own, ".")});
    Status st = dispatch(&cli, argv + !is_script, &err);
    if (cli.settings.profile) {
        report_profile(cli.settings.profile);
        profile_free(cli.settings.profile);
    }
    if (st == ERR_ROW)
        error_append(&err, "\n%s. Mend the input%s.",
                     cli.settings.has_committed && *cli.settings.has_committed
                         ? "What had been committed before stays"
                         : "Nothing was committed",
                     cli.settings.rejects ? "; this step cannot set that row aside"
                                          : ", or set bad rows aside with --rejects FILE");
    if (st != OK)
        log_line("samovar: %s", err.message);
    log_copy_close(cli.log);
    arena_free(&arena);
    if (cli.exit_status || st == OK)
        return cli.exit_status;
    return st == ERR_USAGE ? 2 : 1;
}
