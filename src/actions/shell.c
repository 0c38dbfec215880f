/* shell: runs a script or a program. A variable's value never becomes part of the script's code:
 * unless it is plainly a word, the script gets a reference to it in the environment. */
#include "actions/arguments.h"
#include "base/file.h"
#include "base/program.h"
#include "base/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const Node *script;
    const char *program, *folder;
    Arguments arguments;
} ShellConfig;

static const Option shell_options[] = {
    {OPTION(ShellConfig, script, OPT_NODE),
     .help = "Commands for sh, or for the program on a first #! line. ${name} is one word, and "
             "${name!raw} is split into words; write $${name} for the shell's own."},
    {OPTION(ShellConfig, program, OPT_PATH), .help = "Instead of a script: the file to run."},
    {OPTION_GROUP(ShellConfig, arguments, argument_options)},
    {OPTION(ShellConfig, folder, OPT_PATH), .help = "The folder to run in."},
    {0},
};

typedef struct {
    Action *action;
    Program *program;
    bool for_shell;
    char quote;         /* the one that is open, '#' in a comment, or 0 */
    uint64_t in_quotes; /* a bit for each open bracket, set if it interrupts double quotes */
    Buf code;
} Script;

static bool
is_for_shell(const char *script)
{
    Str line = {script, strcspn(script, "\n")}, word;
    bool found = !str_starts_with(line, STR("#!"));
    while (str_split(&line, ' ', &word))
        found |= str_ends_with(word, STR("sh"));
    return found;
}

static bool
is_plain_word(const char *value)
{
    for (const char *at = value; *at; at++)
        if (!char_is_alnum(*at) && !strchr("_./:,@%+-", *at))
            return false;
    return *value;
}

static Status
add_value(Script *script, Str reference, Error *err)
{
    Arena *arena = script->action->arena;
    const char *value = NULL;
    TRY(scope_expand(script->action->scope, arena, arena_text(arena, reference), EXPAND_TEXT,
                     &value, err));
    Str name = {reference.ptr + 2, strcspn(reference.ptr + 2, "?!}")};
    bool splits = str_ends_with(reference, STR("!raw}"));
    if (is_plain_word(value) || text_equal(value, arena_printf(arena, "${%.*s}", STR_ARG(name))) ||
        (splits && !*value)) {
        buf_add_text(&script->code, value);
        return OK;
    }
    if (!script->for_shell)
        return error_set(err, ERR_RUN,
                         "the value of %.*s would become code in this script; pass it in `args`, "
                         "or read it from the environment",
                         STR_ARG(name));
    int number = script->program->environment.count;
    *LIST_ADD(arena, &script->program->environment) =
        arena_printf(arena, "SAMOVAR_VALUE_%d=%s", number, value);
    /* ${a+"$a"} is one word wherever it stands, and adds no quotes to a here-document. */
    buf_printf(&script->code,
               script->quote == '\'' ? "'\"${SAMOVAR_VALUE_%d}\"'"
               : splits              ? "${SAMOVAR_VALUE_%d}"
                                     : "${SAMOVAR_VALUE_%d+\"$SAMOVAR_VALUE_%d\"}",
               number, number);
    return OK;
}

/* Copies one character, or an escaped pair, and gives its length. */
static size_t
add_code(Script *script, const char *at)
{
    bool starts_word = !script->code.len || char_is_space(script->code.data[script->code.len - 1]);
    bool escapes = *at == '\\' && at[1] && at[1] != '$' && (!script->quote || script->quote == '"');
    bool after_dollar = str_ends_with(buf_str(&script->code), STR("$")) &&
                        !str_ends_with(buf_str(&script->code), STR("\\$"));
    if (*at == '(' && (!script->quote || (script->quote == '"' && after_dollar))) {
        script->in_quotes = script->in_quotes << 1 | (script->quote == '"');
        script->quote = 0;
    } else if (*at == ')' && !script->quote) {
        script->quote = script->in_quotes & 1 ? '"' : 0;
        script->in_quotes >>= 1;
    } else if (script->quote && *at == (script->quote == '#' ? '\n' : script->quote)) {
        script->quote = 0;
    } else if (!script->quote && (*at == '\'' || *at == '"' || (*at == '#' && starts_word))) {
        script->quote = *at;
    }
    buf_add(&script->code, at, 1 + escapes);
    return 1 + escapes;
}

static Status
expand_script(Script *script, const char *text, Error *err)
{
    script->for_shell = is_for_shell(text);
    for (const char *at = text; *at;) {
        const char *end = at[0] == '$' && at[1] == '{' ? strchr(at, '}') : NULL;
        if (at[0] == '$' && at[1] == '$' && at[2] == '{') {
            buf_add_text(&script->code, "${");
            at += 3;
        } else if (end) {
            TRY(add_value(script, (Str){at, (size_t)(end + 1 - at)}, err));
            at = end + 1;
        } else {
            at += add_code(script, at);
        }
    }
    return OK;
}

/* The file goes when the entry's arena does. It is read by its interpreter rather than executed,
 * since a temporary folder may forbid that. */
static Status
add_script(Action *action, const char *text, Program *program, Error *err)
{
    Arena *arena = action->arena;
    Script script = {action, program};
    Status st = expand_script(&script, text, err);
    const char *code = buf_finish(&script.code, arena);
    TRY(st);
    Str line = STR("/bin/sh"), word;
    if (str_starts_with(str_of(code), STR("#!")))
        line = (Str){code + 2, strcspn(code + 2, "\n")};
    while (str_split(&line, ' ', &word))
        if (word.len)
            *LIST_ADD(arena, &program->arguments) = arena_text(arena, word);
    const char *path = NULL;
    TRY(scratch_open_temp(arena, &path, err));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(err, "cannot write a script in %s", file_temp_folder());
    *LIST_ADD(arena, &program->arguments) = path;
    st = file_write(fd, path, str_of(code), err);
    close(fd);
    return st;
}

static void
export_variables(Action *action, Program *program)
{
    for (const Scope *scope = action->scope; scope; scope = scope->outer) {
        for (int i = 0; i < scope->variables.count; i++) {
            Pair pair = scope->variables.items[i];
            if (scope_get(action->scope, pair.name) == pair.value && !strchr(pair.name, '='))
                *LIST_ADD(action->arena, &program->environment) =
                    arena_printf(action->arena, "%s=%s", pair.name, pair.value);
        }
    }
}

static Status
shell_check(Action *action, Error *err)
{
    const ShellConfig *config = action->config;
    if (!config->program == !(config->script && config->script->text))
        return error_set(err, ERR_USAGE, "give either a script or a program");
    return OK;
}

static Status
shell_run(Action *action, Error *err)
{
    const ShellConfig *config = action->config;
    TRY(shell_check(action, err));
    Program program = {.folder = config->folder};
    export_variables(action, &program);
    if (config->program) {
        char *full = realpath(call_find_file(action->arena, action->file, config->program), NULL);
        *LIST_ADD(action->arena, &program.arguments) =
            full ? arena_text(action->arena, str_of(full)) : config->program;
        free(full);
    } else {
        TRY(add_script(action, config->script->text, &program, err));
    }
    TRY(action_arguments(action, &config->arguments, &program.arguments, err));
    TRY(program_run(action->arena, &program, &action->result->exit_status, err));
    if (action->result->exit_status)
        return error_set(err, ERR_RUN, "%s ended with status %d",
                         config->program ? config->program : "the script",
                         action->result->exit_status);
    return OK;
}

const ActionType action_type_shell = {
    .name = "shell",
    .help = "Runs a script or a program, with the variables in its environment. It fails unless "
            "that ends with status 0.",
    .options = shell_options,
    .config_size = sizeof(ShellConfig),
    .run = shell_run,
    .check = shell_check,
};
