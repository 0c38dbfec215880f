/* samovar help. Everything it says comes from the tables of commands, options and functions. What
 * it prints for all of a kind is Markdown, and is the reference in docs/. */
#include "cli/help.h"

#include "base/suggest.h"
#include "cli/catalog.h"
#include "cli/manual.h"
#include "expr/expr.h"
#include "front/kettle/types.h"

static Status
print_and_free(Buf *out, Error *err)
{
    Status st = cli_print(buf_str(out), err);
    buf_free(out);
    return st;
}

static void
add_flags(Buf *out, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        size_t start = out->len;
        buf_add_text(out, "  ");
        if (flag->letter)
            buf_printf(out, "-%c, ", flag->letter);
        buf_printf(out, "--%s %s", flag->name, flag->value ? flag->value : "");
        buf_printf(out, "%*s %s\n", MAX(26 - (int)(out->len - start), 0), "", flag->help);
    }
}

Status
help_print_overview(Error *err)
{
    Buf out = {0};
    buf_add_text(&out,
                 HELP_PURPOSE "\n\nusage: samovar COMMAND [OPTIONS]\n       samovar --version\n\n");
    for (const Command *const *command = commands; *command; command++)
        buf_printf(&out, "  %-10s %s\n", (*command)->name, (*command)->help);
    buf_add_text(&out, "\nOptions of every command:\n");
    add_flags(&out, common_flags);
    return print_and_free(&out, err);
}

Status
help_print_command(const Command *command, Error *err)
{
    Buf out = {0};
    buf_printf(&out, "usage: samovar %s %s [OPTIONS]\n\n%s\n\n", command->name, command->usage,
               command->help);
    add_flags(&out, command->flags);
    if (!command->raw_arguments)
        add_flags(&out, common_flags);
    return print_and_free(&out, err);
}

static void
add_kind(Buf *out, const Option *option)
{
    static const char *const kinds[] = {
        [OPT_TEXT] = "text",        [OPT_COLUMN] = "column",
        [OPT_PATH] = "path",        [OPT_CONNECTION] = "URL or name",
        [OPT_EXPR] = "expression",  [OPT_SQL] = "SQL",
        [OPT_BOOL] = "true, false", [OPT_INT] = "number",
        [OPT_CHOICE] = "",          [OPT_TYPE] = "type",
        [OPT_STREAM] = "step",      [OPT_STRUCT] = "map",
        [OPT_GROUP] = "",           [OPT_NODE] = "YAML"};
    buf_printf(out, "%s%s", option->list ? "list: " : "", kinds[option->kind]);
    for (int i = 0; option->kind == OPT_CHOICE && option->choices[i]; i++)
        buf_printf(out, "%s%s", i ? ", " : "", option->choices[i]);
}

/* `text` may be NULL. */
static void
add_cell_text(Buf *out, const char *text)
{
    for (const char *at = text; at && *at; at++)
        buf_printf(out, *at == '|' ? "\\%c" : "%c", *at);
}

static void
add_option_rows(Arena *arena, Buf *out, const Option *table, const char *prefix)
{
    OptionList options = options_flatten(arena, table);
    for (int i = 0; i < options.count; i++) {
        const Option *option = options.items[i];
        buf_printf(out, "| `%s%s` | ", prefix, option->name);
        add_kind(out, option);
        buf_add_text(out, " | ");
        add_cell_text(out, option->help);
        if (option->fallback && *option->fallback)
            buf_printf(out, " Default: `%s`.", SHOW(str_of(option->fallback)));
        buf_add_text(out, option->required ? " Required. |\n" : " |\n");
        /* Two levels are enough to read, and a table may contain itself. */
        if (option->kind == OPT_STRUCT && strchr(prefix, '.') == strrchr(prefix, '.'))
            add_option_rows(arena, out, option->members,
                            arena_printf(arena, "%s%s.", prefix, option->name));
    }
}

static void
add_section(Arena *arena, Buf *out, const char *title, const char *help, const Option *table)
{
    buf_printf(out, "## %s\n\n%s\n", title, help);
    if (!table)
        return;
    buf_add_text(out, "\n| option | takes | meaning |\n|---|---|---|\n");
    add_option_rows(arena, out, table, "");
}

static void
add_step_reference(const Cli *cli, Buf *out)
{
    buf_add_text(out,
                 "# Steps\n\nThe output of `samovar help steps`. The value after a step's name "
                 "sets its first option.\n\n");
    add_section(cli->arena, out, "The top of a file", "A pipeline has these keys.",
                plan_document_options);
    buf_add_char(out, '\n');
    add_section(cli->arena, out, "Every step", "Any step may have these keys.", plan_step_options);
    for (const StepType *const *type = cli->settings.step_types; *type; type++) {
        buf_add_char(out, '\n');
        add_section(cli->arena, out, (*type)->name, (*type)->help, (*type)->options);
    }
}

static void
add_action_reference(const Cli *cli, Buf *out)
{
    buf_add_text(out, "# Actions\n\nThe output of `samovar help actions`. The value after an "
                      "action's name sets its first option.\n\n");
    add_section(cli->arena, out, "The top of a file", "A job has these keys.",
                job_document_options);
    buf_add_char(out, '\n');
    add_section(cli->arena, out, "Every entry", "Any entry may have these keys.",
                job_entry_options);
    for (const ActionType *const *type = cli->settings.action_types; *type; type++) {
        buf_add_char(out, '\n');
        add_section(cli->arena, out, (*type)->name, (*type)->help, (*type)->options);
    }
}

static void
add_flag_table(Buf *out, const Flag *flags)
{
    if (flags && flags->name)
        buf_add_text(out, "\n| option | meaning |\n|---|---|\n");
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        buf_add_text(out, "| `");
        if (flag->letter)
            buf_printf(out, "-%c`, `", flag->letter);
        buf_printf(out, "--%s%s", flag->name, flag->value ? " " : "");
        add_cell_text(out, flag->value);
        buf_add_text(out, "` | ");
        add_cell_text(out, flag->help);
        buf_add_text(out, " |\n");
    }
}

static void
add_command_reference(Buf *out)
{
    buf_add_text(out, "# Commands\n\nThe output of `samovar help commands`.\n\n"
                      "## Every command\n");
    add_flag_table(out, common_flags);
    for (const Command *const *each = commands; *each; each++) {
        const Command *command = *each;
        buf_printf(out, "\n## %s\n\n%s\n\n    samovar %s %s\n", command->name, command->help,
                   command->name, command->usage);
        add_flag_table(out, command->flags);
    }
}

static void
add_action(const Cli *cli, const char *topic, Suggestion *guess, Buf *out)
{
    for (const ActionType *const *type = cli->settings.action_types; *type; type++) {
        suggest_offer(guess, (*type)->name);
        if (!text_equal((*type)->name, topic))
            continue;
        buf_add_text(out, out->len ? "\n" : "");
        add_section(cli->arena, out, arena_printf(cli->arena, "%s, in a job", topic), (*type)->help,
                    (*type)->options);
    }
}

/* Whether it is either half of the name of a step such as read_csv. */
static bool
is_verb_or_format(const StepType *type, const char *topic)
{
    Str format = str_of(type->name), verb;
    return type->extensions && str_split(&format, '_', &verb) &&
           (str_equal(verb, str_of(topic)) || str_equal(format, str_of(topic)));
}

/* Adds the steps that the topic names; `read`, `write` and a format stand for several. */
static void
add_steps(const Cli *cli, const char *topic, Suggestion *guess, Buf *out)
{
    for (const StepType *const *type = cli->settings.step_types; *type; type++) {
        const char *name = (*type)->name;
        suggest_offer(guess, name);
        if (!text_equal(name, topic) && !is_verb_or_format(*type, topic))
            continue;
        buf_add_text(out, out->len ? "\n" : "");
        add_section(cli->arena, out, name, (*type)->help, (*type)->options);
    }
}

static Status
help(Cli *cli, Error *err)
{
    if (!cli->operands.count)
        return help_print_overview(err);
    const char *topic = cli->operands.items[0];
    Suggestion guess = suggest_for(topic);
    suggest_offer(&guess, "steps");
    suggest_offer(&guess, "actions");
    suggest_offer(&guess, "functions");
    suggest_offer(&guess, "commands");
    Buf out = {0};
    if (text_equal(topic, "commands"))
        add_command_reference(&out);
    else if (text_equal(topic, "steps"))
        add_step_reference(cli, &out);
    else if (text_equal(topic, "actions"))
        add_action_reference(cli, &out);
    else if (text_equal(topic, "kettle"))
        kettle_print_types(&out);
    else if (text_equal(topic, "schema"))
        catalog_add_schema(cli->arena, &cli->settings, &out);
    else if (text_equal(topic, "functions"))
        expr_print_functions(&out);
    else if (text_equal(topic, "man"))
        manual_add_page(&out);
    else if (text_equal(topic, "bash"))
        manual_add_bash(&out);
    else if (text_equal(topic, "zsh"))
        manual_add_zsh(&out);
    else if (text_equal(topic, "fish"))
        manual_add_fish(&out);
    else
        add_steps(cli, topic, &guess, &out);
    add_action(cli, topic, &guess, &out);
    for (const Command *const *command = commands; *command; command++) {
        suggest_offer(&guess, (*command)->name);
        if (!text_equal((*command)->name, topic))
            continue;
        buf_add_text(&out, out.len ? "\n" : ""); /* a step may have the same name */
        TRY(print_and_free(&out, err));
        return help_print_command(*command, err);
    }
    if (out.len)
        return print_and_free(&out, err);
    error_format(err, "no help on '%s'", topic);
    suggest_append(&guess, err);
    return ERR_USAGE;
}

const Command command_help = {
    .name = "help",
    .usage = "[COMMAND | STEP | ACTION | commands | steps | actions | functions |\n"
             "       schema | kettle | man | bash | zsh | fish]",
    .help = "Describes a command, a step or an action, or prints a part of the reference.",
    .max_operands = 1,
    .run = help,
};
