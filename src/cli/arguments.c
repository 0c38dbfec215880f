/* Turns the command line into flags, operands and the settings of a run. */
#include "actions/registry.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/events.h"
#include "data/number.h"
#include "server/connections.h"
#include "steps/registry.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 256 << 10, BLOCK_ROWS = 4096 };

const Flag common_flags[] = {
    {"param", 'p', "NAME=VALUE", "set a parameter"},
    {"warehouse", 0, "FILE", "the embedded warehouse; warehouse.duckdb by default"},
    {"connection", 0, "NAME=URL", "point a named connection elsewhere"},
    {"map-path", 0, "FROM=TO", "read and write paths that start with FROM under TO"},
    {"encoding", 0, "NAME", "of files whose pipeline declares none; UTF-8 by default"},
    {"threads", 0, "N", "how many to use; all cores by default"},
    {"memory", 0, "SIZE", "the budget before spilling to disk, such as 2G; half of RAM by default"},
    {"rejects", 0, "FILE", "set bad rows aside there, with their reasons, and go on"},
    {"report", 0, "FILE", "write each step's counters there, as JSON"},
    {"events", 0, "FD", "write live counters to that descriptor, as lines of JSON"},
    {"profile", 0, NULL, "show each step's rows and time"},
    {"quiet", 'q', NULL, "no progress bar and no summary"},
    {"help", 'h', NULL, "describe the command"},
    {0},
};

const char *
cli_flag(const Cli *cli, const char *name)
{
    return pairs_get(&cli->flags, name);
}

static Status
parse_count(const char *what, const char *text, int64_t *value, Error *err)
{
    if (text && (!char_is_digit(*text) || !int_parse(str_of(text), value)))
        return error_set(err, ERR_USAGE, "%s takes a whole number, not '%s'", what, text);
    return OK;
}

Status
cli_flag_count(const Cli *cli, const char *name, int64_t *value, Error *err)
{
    return parse_count(arena_printf(cli->arena, "--%s", name), cli_flag(cli, name), value, err);
}

/* 0 if it is not a size. */
static size_t
parse_size(const char *text)
{
    static const char units[] = "kmgt";
    const char *end = text + strspn(text, "0123456789.");
    double amount = 0;
    bool is_number = double_parse((Str){text, (size_t)(end - text)}, &amount);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, char_lower(*end)) : NULL;
    for (const char *each = units; unit && each <= unit; each++)
        amount *= 1024;
    const char *rest = unit ? end + 1 : end;
    bool known = !*rest || text_equal_nocase(rest, "b") || text_equal_nocase(rest, "ib");
    return is_number && known && amount < 1e18 ? (size_t)amount : 0;
}

Status
cli_flag_size(const Cli *cli, const char *name, const char *least, size_t *size_bytes, Error *err)
{
    const char *text = cli_flag(cli, name);
    if (text && (*size_bytes = parse_size(text)) < parse_size(least))
        return error_set(err, ERR_USAGE,
                         "--%s takes a size of at least %s, such as 512M or 2G, not '%s'", name,
                         least, text);
    return OK;
}

static Status
find_flag(const Command *command, const char *typed, const Flag **flag, Error *err)
{
    bool is_long = typed[1] == '-';
    Suggestion guess = suggest_for(typed + 1 + is_long);
    const Flag *tables[] = {command->flags, common_flags};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (*flag = tables[i]; *flag && (*flag)->name; ++*flag) {
            if (is_long ? text_equal((*flag)->name, typed + 2)
                        : (*flag)->letter == typed[1] && !typed[2])
                return OK;
            suggest_offer(&guess, (*flag)->name);
        }
    }
    error_format(err, "%s has no option %s", command->name, typed);
    if (guess.best)
        error_append(err, "; did you mean --%s?", guess.best);
    return ERR_USAGE;
}

/* "-" is standard input, and SQL may start with a comment. */
static bool
is_flag(const char *argument)
{
    const char *name = argument + (argument[0] == '-' && argument[1] == '-' ? 2 : 1);
    return argument[0] == '-' && char_is_alpha(*name) &&
           strcspn(argument, " \n") >= strcspn(argument, "=");
}

static Status
split_arguments(Cli *cli, const Command *command, char **arguments, Error *err)
{
    for (bool plain = command->raw_arguments; *arguments; arguments++) {
        const char *argument = *arguments;
        if (!plain && text_equal(argument, "--")) {
            plain = true;
            continue;
        }
        if (plain || !is_flag(argument)) {
            *LIST_ADD(cli->arena, &cli->operands) = argument;
            continue;
        }
        size_t length = strcspn(argument, "=");
        const char *value = argument[length] ? argument + length + 1 : NULL;
        const Flag *flag = NULL;
        TRY(find_flag(command, arena_text(cli->arena, (Str){argument, length}), &flag, err));
        if (!flag->value && value)
            return error_set(err, ERR_USAGE, "--%s takes no value", flag->name);
        if (flag->value && !value && !arguments[1])
            return error_set(err, ERR_USAGE, "--%s needs %s", flag->name, flag->value);
        if (!value)
            value = flag->value ? *++arguments : "true";
        *LIST_ADD(cli->arena, &cli->flags) = (Pair){flag->name, value};
    }
    return OK;
}

static Status
collect_pairs(Cli *cli, const char *name, PairList *pairs, Error *err)
{
    for (int i = 0; i < cli->flags.count; i++) {
        const char *text = cli->flags.items[i].value;
        if (!text_equal(cli->flags.items[i].name, name))
            continue;
        size_t length = strcspn(text, "=");
        const char *value = text[length]                ? text + length + 1
                            : text_equal(name, "param") ? getenv(text)
                                                        : NULL;
        if (!length || !value) /* the text is not shown: it may be a URL with a password */
            return error_set(err, ERR_USAGE, "--%s takes a name, '=' and a value", name);
        *LIST_ADD(cli->arena, pairs) = (Pair){arena_text(cli->arena, (Str){text, length}), value};
    }
    return OK;
}

/* The variables other than SAMOVAR_THREADS are for tests, which replay cases under them. */
static Status
size_the_engine(Cli *cli, Error *err)
{
    Settings *settings = &cli->settings;
    Budget *budget = settings->budget = NEW(cli->arena, Budget);
    budget->force_spill = text_equal(getenv("SAMOVAR_FORCE_SPILL"), "1");
    if (cli_flag(cli, "memory"))
        TRY(cli_flag_size(cli, "memory", "1M", &budget->limit_bytes, err));
    else
        budget->limit_bytes = budget_default_bytes();

    /* The budget does not count the block that a thread has in hand. */
    enum { THREAD_BYTES = 32 << 20 };
    int64_t threads =
        MIN(process_core_count(), MAX((int64_t)(budget->limit_bytes / THREAD_BYTES), 2));
    int64_t block_bytes = BLOCK_BYTES;
    TRY(parse_count("SAMOVAR_THREADS", getenv("SAMOVAR_THREADS"), &threads, err));
    TRY(cli_flag_count(cli, "threads", &threads, err));
    if (threads < 1 || threads > LIMIT_THREADS)
        return error_set(err, ERR_USAGE, "--threads takes 1 to %d", LIMIT_THREADS);
    TRY(parse_count("SAMOVAR_BLOCK_SIZE", getenv("SAMOVAR_BLOCK_SIZE"), &block_bytes, err));
    settings->threads = (int)threads;
    settings->block_bytes = (size_t)MAX(block_bytes, 1);
    settings->block_rows = MIN(settings->block_bytes, (size_t)BLOCK_ROWS);
    settings->has_committed = NEW(cli->arena, atomic_bool);
    return OK;
}

static Status
load_child(Arena *arena, const Settings *settings, const char *path, Scope *scope, Node **document,
           Error *err)
{
    FrontInput input = {.arena = arena, .settings = settings, .scope = scope, .path = path};
    const Front *front = NULL;
    TRY(front_detect(&input, &front, err));
    return front->run && settings->mode == MODE_RUN ? front->run(&input, err)
                                                    : front->lower(&input, document, err);
}

Status
cli_parse_arguments(Cli *cli, const Command *command, char **arguments, Error *err)
{
    TRY(split_arguments(cli, command, arguments, err));
    int count = cli->operands.count;
    bool too_many = command->max_operands >= 0 && count > command->max_operands;
    if ((count < command->min_operands || too_many) && !cli_flag(cli, "help"))
        return error_set(err, ERR_USAGE, "usage: samovar %s %s (see samovar help %s)",
                         command->name, command->usage, command->name);

    const char *warehouse = cli_flag(cli, "warehouse");
    Scope *scope = scope_new(cli->arena, NULL);
    cli->report = cli_flag(cli, "report");
    cli->settings = (Settings){.scope = scope,
                               .warehouse = warehouse ? warehouse : "warehouse.duckdb",
                               .encoding = cli_flag(cli, "encoding"),
                               .rejects = cli_flag(cli, "rejects"),
                               .profile = cli_flag(cli, "profile") ? profile_new() : NULL,
                               .quiet = cli_flag(cli, "quiet") != NULL,
                               .run_once = cli_flag(cli, "once") != NULL,
                               .step_types = step_types,
                               .action_types = action_types,
                               .load = load_child};
    TRY(collect_pairs(cli, "param", &scope->variables, err));
    TRY(connections_read(cli->arena, &scope->connections, err));
    TRY(events_open(cli, err));
    TRY(collect_pairs(cli, "connection", &scope->connections, err));
    TRY(collect_pairs(cli, "map-path", &scope->path_maps, err));
    return size_the_engine(cli, err);
}
