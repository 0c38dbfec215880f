/* samovar(1), in the man macros. */
#include "cli/manual.h"

#include "cli/help.h"

static void
add_roff(Buf *out, const char *text)
{
    buf_add_text(out, "\\&"); /* a line that starts with a dot is otherwise a request */
    for (const char *at = text; *at; at++) {
        if (*at == '\\')
            buf_add_text(out, "\\e");
        else if (*at == '-')
            buf_add_text(out, "\\-");
        else if (*at != ' ' || at[1] != ' ')
            buf_add_char(out, *at == '\n' ? ' ' : *at);
    }
}

static void
add_flags(Buf *out, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        buf_add_text(out, ".TP\n\\fB");
        if (flag->letter)
            buf_printf(out, "\\-%c, ", flag->letter);
        buf_add_text(out, "\\-\\-");
        add_roff(out, flag->name);
        buf_add_text(out, "\\fR \\fI");
        add_roff(out, flag->value ? flag->value : "");
        buf_add_text(out, "\\fR\n");
        add_roff(out, flag->help);
        buf_add_char(out, '\n');
    }
}

void
manual_add_page(Buf *out)
{
    buf_add_text(out, ".TH SAMOVAR 1 \"\" \"Samovar " SAMOVAR_VERSION "\"\n.nh\n.ad l\n"
                      ".SH NAME\nsamovar, pan.sh, kitchen.sh \\- run ETL pipelines and jobs\n"
                      ".SH SYNOPSIS\n.B samovar\n.I COMMAND\n.RI [ OPTIONS ]\n.br\n"
                      ".B samovar \\-\\-version\n"
                      ".SH DESCRIPTION\n" HELP_PURPOSE "\n.PP\n"
                      ".BR pan.sh \" and \" kitchen.sh\nare the commands\n"
                      ".BR pan \" and \" kitchen .\n.SH COMMANDS\n");
    for (const Command *const *each = commands; *each; each++) {
        buf_add_text(out, ".PP\n\\fBsamovar ");
        add_roff(out, (*each)->name);
        buf_add_text(out, "\\fR ");
        add_roff(out, (*each)->usage);
        buf_add_text(out, "\n.RS\n");
        add_roff(out, (*each)->help);
        buf_add_char(out, '\n');
        add_flags(out, (*each)->flags);
        buf_add_text(out, ".RE\n");
    }
    buf_add_text(out, ".SH OPTIONS\nEvery command takes these.\n");
    add_flags(out, common_flags);
    buf_add_text(out, ".SH EXIT STATUS\n0 when done, 1 when the run failed, and 2 for a bad "
                      "command line or pipeline.\n.BR pan \" and \" kitchen\nuse Kettle's.\n"
                      ".SH SEE ALSO\nThe manual is in\n.I share/doc/samovar\n"
                      "under the prefix of the installation.\n");
}
