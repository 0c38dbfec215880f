/* Completion scripts. Each offers the commands, then the command's options, and else files. */
#include "cli/manual.h"

typedef void FlagWriter(Buf *out, const Command *command, const Flag *flag);

static void
add_each_flag(Buf *out, const Command *command, FlagWriter *add)
{
    const Flag *tables[] = {command->flags, common_flags};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Flag *flag = tables[i]; flag && flag->name; flag++)
            add(out, command, flag);
}

/* For use between single quotes. Each character of `special` gets a backslash. */
static void
add_escaped(Buf *out, const char *text, const char *special)
{
    for (const char *at = text; *at; at++) {
        if (*at == '\'')
            buf_add_text(out, "'\\''");
        else
            buf_printf(out, strchr(special, *at) ? "\\%c" : "%c", *at);
    }
}

static void
add_bash_flag(Buf *out, const Command *command, const Flag *flag)
{
    buf_printf(out, " --%s", flag->name);
}

void
manual_add_bash(Buf *out)
{
    buf_add_text(out, "# The output of `samovar help bash`.\n_samovar() {\n"
                      "    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
                      "    if ((COMP_CWORD == 1)); then\n        words='--help --version");
    for (const Command *const *each = commands; *each; each++)
        buf_printf(out, " %s", (*each)->name);
    buf_add_text(out, "'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in\n");
    for (const Command *const *each = commands; *each; each++) {
        buf_printf(out, "        %s) words='", (*each)->name);
        add_each_flag(out, *each, add_bash_flag);
        buf_add_text(out, "' ;;\n");
    }
    buf_add_text(out, "        esac\n    fi\n"
                      "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
                      "complete -o default -F _samovar samovar\n");
}

static void
add_zsh_flag(Buf *out, const Command *command, const Flag *flag)
{
    if (flag->letter)
        buf_printf(out, " \\\n        '*'{-%c,--%s%s}'[", flag->letter, flag->name,
                   flag->value ? "=" : "");
    else
        buf_printf(out, " \\\n        '*--%s%s[", flag->name, flag->value ? "=" : "");
    add_escaped(out, flag->help, "[]:\\");
    buf_add_char(out, ']');
    if (flag->value) {
        buf_add_char(out, ':');
        add_escaped(out, flag->value, ":\\");
        buf_add_text(out, ":_files");
    }
    buf_add_char(out, '\'');
}

void
manual_add_zsh(Buf *out)
{
    buf_add_text(out, "#compdef samovar\n# The output of `samovar help zsh`.\n"
                      "if ((CURRENT == 2)); then\n    local -a described=(\n");
    for (const Command *const *each = commands; *each; each++) {
        buf_printf(out, "        '%s:", (*each)->name);
        add_escaped(out, (*each)->help, "\\");
        buf_add_text(out, "'\n");
    }
    buf_add_text(out, "    )\n    _describe command described\n    return\nfi\n"
                      "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const Command *const *each = commands; *each; each++) {
        buf_printf(out, "%s)\n    _arguments '*:file:_files'", (*each)->name);
        add_each_flag(out, *each, add_zsh_flag);
        buf_add_text(out, " ;;\n");
    }
    buf_add_text(out, "esac\n");
}

static void
add_fish_description(Buf *out, const char *help)
{
    buf_add_text(out, " -d '");
    add_escaped(out, help, "\\");
    buf_add_text(out, "'\n");
}

static void
add_fish_flag(Buf *out, const Command *command, const Flag *flag)
{
    buf_printf(out, "complete -c samovar -n '__fish_seen_subcommand_from %s' -l %s%s",
               command->name, flag->name, flag->value ? " -r" : "");
    if (flag->letter)
        buf_printf(out, " -s %c", flag->letter);
    add_fish_description(out, flag->help);
}

void
manual_add_fish(Buf *out)
{
    buf_add_text(out, "# The output of `samovar help fish`.\n");
    for (const Command *const *each = commands; *each; each++) {
        buf_printf(out, "complete -c samovar -n __fish_use_subcommand -f -a %s", (*each)->name);
        add_fish_description(out, (*each)->help);
        add_each_flag(out, *each, add_fish_flag);
    }
}
