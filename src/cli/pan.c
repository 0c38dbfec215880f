/* samovar pan and samovar kitchen: Kettle's two scripts, with their flags and exit codes. */
#include "base/file.h"
#include "base/log.h"
#include "cli/cli.h"
#include "cli/help.h"
#include "front/kettle/header.h"

#include <stdlib.h>

enum { EXIT_FAILED = 1, EXIT_NOT_STARTED = 3, EXIT_VERSION = 6, EXIT_NOT_LOADED = 7 };

typedef struct {
    Cli *cli;
    bool is_kitchen;
    PairList options, params;
    TextList arguments, ours;
    bool refused; /* the file was read, and holds something that we do not run */
} Invocation;

static const Flag kettle_flags[] = {
    {"once", 0, NULL, "start a job now, and once, whatever its schedule"},
    {0},
};

static bool
takes_value(const char *argument)
{
    for (const Flag *flag = common_flags; flag->name; flag++)
        if (text_equal(argument + 2, flag->name))
            return flag->value != NULL;
    return false;
}

static void
add_pair(Arena *arena, PairList *pairs, const char *text)
{
    size_t length = strcspn(text, "=");
    *LIST_ADD(arena, pairs) =
        (Pair){arena_text(arena, (Str){text, length}), text + length + (text[length] != '\0')};
}

/* Kettle takes -name=value, /name:value, -name value and any mixture of them. */
static void
read_arguments(Invocation *call)
{
    static const char valued[] = "file param level logfile log rep user pass dir trans job "
                                 "maxloglines maxlogtimeout initialDir";
    static const char switches[] = "version listparam norep safemode metrics";
    Arena *arena = call->cli->arena;
    const TextList *all = &call->cli->operands;
    for (int i = 0; i < all->count; i++) {
        const char *argument = all->items[i];
        const char *start = argument + strspn(argument, *argument == '/' ? "/" : "-");
        Str name = {start, start > argument ? strcspn(start, ":=") : 0};
        const char *value = start[name.len] ? start + name.len + 1 : NULL;
        if (str_is_among_nocase(name, valued) || str_is_among_nocase(name, switches)) {
            value = value                                                     ? value
                    : str_is_among_nocase(name, valued) && i + 1 < all->count ? all->items[++i]
                                                                              : "";
            char *key = arena_text(arena, name);
            for (char *at = key; *at; at++)
                *at = char_lower(*at);
            if (text_equal(key, "param"))
                add_pair(arena, &call->params, value);
            else
                *LIST_ADD(arena, &call->options) = (Pair){key, value};
        } else if (str_starts_with(str_of(argument), STR("--"))) {
            *LIST_ADD(arena, &call->ours) = argument;
            if (takes_value(argument) && i + 1 < all->count)
                *LIST_ADD(arena, &call->ours) = all->items[++i];
        } else {
            *LIST_ADD(arena, &call->arguments) = argument;
        }
    }
    *LIST_ADD(arena, &call->ours) = NULL;
}

static Status
find_repository(Arena *arena, const char *name, const char **folder, Error *err)
{
    const char *home = getenv("KETTLE_HOME") ? getenv("KETTLE_HOME") : getenv("HOME");
    const char *path = arena_printf(arena, "%s/.kettle/repositories.xml", home ? home : ".");
    Str text = {0};
    Setting *root = NULL;
    TRY(file_slurp(arena, path, &text, err));
    TRY(settings_parse(arena, path, text, &root, err));
    SettingList all = setting_list(root, "repository");
    for (int i = 0; i < all.count; i++)
        if (setting_is(all.items[i], "name", name) &&
            (*folder = setting_text(all.items[i], "base_directory")))
            return OK;
    return error_set(err, ERR_USAGE,
                     "%s has no file repository named '%s'; export a database repository to files",
                     path, name);
}

static Status
find_file(const Invocation *call, const char **path, Error *err)
{
    Arena *arena = call->cli->arena;
    Scope *scope = call->cli->settings.scope;
    const char *repository = pairs_get(&call->options, "rep"), *folder = NULL;
    const char *name = pairs_get(&call->options, call->is_kitchen ? "job" : "trans");
    const char *dir = pairs_get(&call->options, "dir");
    *path = pairs_get(&call->options, "file");
    if (repository && !pairs_get(&call->options, "norep")) {
        TRY(find_repository(arena, repository, &folder, err));
        scope_set(scope, KETTLE_REPOSITORY, scope_map_path(scope, arena, folder));
    }
    if (!*path && folder && name)
        *path = arena_printf(arena, "%s/%s/%s%s", folder, dir ? dir : "", name,
                             call->is_kitchen ? ".kjb" : ".ktr");
    if (!*path)
        return error_set(err, ERR_USAGE, "name a file with -file=FILE (see samovar help %s)",
                         call->is_kitchen ? "kitchen" : "pan");
    *path = scope_map_path(scope, arena, *path);
    return OK;
}

/* Positional arguments, and the -Dname=value that Kettle's scripts hand to Java. */
static void
set_variables(const Invocation *call)
{
    Arena *arena = call->cli->arena;
    Scope *scope = call->cli->settings.scope;
    scope->overriding = OVERRIDE_FILLED;
    for (int i = 0; i < call->arguments.count; i++)
        scope_set(scope, arena_printf(arena, "arg.%d", i + 1), call->arguments.items[i]);
    const char *options[] = {getenv("PENTAHO_DI_JAVA_OPTIONS"), getenv("OPT")};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        for (Str rest = str_of(options[i]), word; str_split(&rest, ' ', &word);)
            if (str_starts_with(word, STR("-D")))
                add_pair(arena, &scope->variables, arena_text(arena, str_slice(word, 2, word.len)));
}

static void
note_refusal(void *context, const char *step, Status status, const char *message)
{
    ((Invocation *)context)->refused = true;
}

static Status
load(Invocation *call, const char *path, Node **document, Error *err)
{
    Cli *cli = call->cli;
    FrontInput input = {.arena = cli->arena,
                        .settings = &cli->settings,
                        .scope = cli->settings.scope,
                        .path = path,
                        .arguments = &cli->flags,
                        .on_problem = note_refusal,
                        .context = call};
    return front_load(&input, NULL, document, err);
}

/* Only a parameter that the file declares can be given, so the file is read to learn them. */
static Status
load_with_parameters(Invocation *call, const char *path, Node **document, Error *err)
{
    Status st = load(call, path, document, err);
    bool given = false;
    for (int i = 0; i < call->params.count; i++) {
        Pair pair = call->params.items[i];
        bool declared = node_get(node_get(*document, "params"), pair.name);
        if (declared)
            scope_set(call->cli->settings.scope, pair.name, pair.value);
        else if (*document && !call->cli->settings.quiet)
            log_line("The file declares no parameter %s, so its value is not used.", pair.name);
        given |= declared;
    }
    return given ? load(call, path, document, err) : st;
}

static Status
list_parameters(const Invocation *call, const Node *document, Error *err)
{
    const Node *declared = node_get(document, "params");
    for (int i = 0; declared && i < declared->child.count; i++) {
        const Node *each = declared->child.items[i];
        const char *value = pairs_get(&call->params, each->key);
        const char *usual = each->text ? each->text : "";
        Str name = str_of(each->key);
        if (!each->key || str_starts_with(name, STR("arg.")) ||
            str_starts_with(name, STR("log.")) || str_starts_with(name, STR("previous.")))
            continue;
        if (name_is_secret(each->key)) {
            value = value ? "********" : NULL;
            usual = *usual ? "********" : usual;
        }
        TRY(cli_print(str_of(arena_printf(call->cli->arena, "Parameter: %s=%s, default=%s\n",
                                          each->key, value ? value : "", usual)),
                      err));
    }
    return OK;
}

static Status
load_and_run(Invocation *call, Error *err)
{
    Cli *cli = call->cli;
    const char *path = NULL;
    Node *document = NULL;
    TRY(find_file(call, &path, err));
    Status st = load_with_parameters(call, path, &document, err);
    if (document && pairs_get(&call->options, "listparam"))
        return list_parameters(call, document, err);
    if (!call->is_kitchen)
        cli->exit_status = call->refused ? EXIT_NOT_STARTED : EXIT_FAILED;
    TRY(st);
    cli->settings.lacked_database = NEW(cli->arena, atomic_bool);
    st = cli_run_document(cli, document, err);
    /* Kettle connects, and reads the values that a file spells out, while its steps start. */
    bool not_started = (!call->is_kitchen && *cli->settings.lacked_database) ||
                       (cli->unbound && text_equal(cli->unbound->name, "values"));
    cli->exit_status = st == OK ? 0 : not_started ? EXIT_NOT_STARTED : EXIT_FAILED;
    return st;
}

static Status
invoke(Cli *cli, const Command *command, bool is_kitchen, Error *err)
{
    Invocation call = {cli, is_kitchen};
    read_arguments(&call);
    Command parsed = *command;
    parsed.raw_arguments = false;
    cli->exit_status = EXIT_NOT_LOADED;
    TRY(cli_parse_arguments(cli, &parsed, (char **)call.ours.items, err));
    if (cli_flag(cli, "help")) {
        cli->exit_status = 0;
        return help_print_command(&parsed, err);
    }
    if (pairs_get(&call.options, "version")) {
        cli->exit_status = EXIT_VERSION;
        return cli_print(STR("samovar " SAMOVAR_VERSION "\n"), err);
    }
    cli->settings.quiet |=
        text_is_among_nocase(pairs_get(&call.options, "level"), "Nothing Error Minimal");
    set_variables(&call);
    const char *log = pairs_get(&call.options, "logfile");
    log = log ? log : pairs_get(&call.options, "log");
    if (log) /* it stays open, for the last message */
        TRY(log_copy_open(log, true, &cli->log, err));
    return load_and_run(&call, err);
}

extern const Command command_pan, command_kitchen;

static Status
pan(Cli *cli, Error *err)
{
    return invoke(cli, &command_pan, false, err);
}

static Status
kitchen(Cli *cli, Error *err)
{
    return invoke(cli, &command_kitchen, true, err);
}

#define KETTLE_USAGE(kind)                                                                         \
    "{-file=FILE | -rep=NAME -dir=FOLDER -" kind "=NAME}\n"                                        \
    "       [-param:NAME=VALUE]... [-level=LEVEL] [-logfile=FILE] [-listparam] [ARGUMENT]..."

const Command command_pan = {
    .name = "pan",
    .usage = KETTLE_USAGE("trans"),
    .help = "Runs a Kettle transformation, with Kettle's flags and exit codes.",
    .max_operands = -1,
    .raw_arguments = true,
    .run = pan,
};

const Command command_kitchen = {
    .name = "kitchen",
    .usage = KETTLE_USAGE("job"),
    .help = "Runs a Kettle job, with Kettle's flags and exit codes.",
    .max_operands = -1,
    .flags = kettle_flags,
    .raw_arguments = true,
    .run = kitchen,
};
