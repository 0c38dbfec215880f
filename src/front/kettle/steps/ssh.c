/* SSH: one command, or one for each row. A proxy's host stays unread, and so refuses the file. */
#include "front/kettle/compute.h"
#include "front/kettle/password.h"

static void
add_login(KettleStep *step, Node *added)
{
    const Setting *settings = step->settings;
    bool has_key = setting_is_on(settings, "usePrivateKey");
    setting_ignore(settings,
                   "password passPhrase keyFileName proxyPort proxyUsername proxyPassword");
    node_add_text(added, "host", kettle_get_template(step, settings, "servername"));
    node_add_text(added, "port", kettle_get_template(step, settings, "port"));
    node_add_text(added, "user", kettle_get_template(step, settings, "userName"));
    node_add_text(added, "key", has_key ? kettle_get_path(step, settings, "keyFileName") : NULL);
    node_add_text(added, "password",
                  kettle_secret(step->file, step->name,
                                setting_text(settings, has_key ? "passPhrase" : "password")));
    int64_t seconds = kettle_number(step->file, settings, "timeOut", 0);
    if (seconds > 0)
        node_add_int(added, "timeout", seconds);
}

/* The first field gets both outputs, and the second says whether there was any on standard error.
 */
void
kettle_lower_ssh(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *command = kettle_quote(step, kettle_get_template(step, settings, "command"));
    if (setting_is_on(settings, "dynamicCommandField"))
        command = kettle_column_at(step, settings, "commandfieldname");
    else
        kettle_add(step, "values", NULL);
    setting_ignore(settings, "commandfieldname");
    TextList own = {0};
    const char *output = kettle_private_column(step, &own, "output");
    const char *errors = kettle_private_column(step, &own, "errors");
    Node *added = kettle_add(step, "ssh", command);
    add_login(step, added);
    node_add_text(added, "output", output);
    node_add_text(added, "errors", errors);
    kettle_errors_from(step, added, "SSH001");
    const char *text = kettle_get_template(step, settings, "stdOutFieldName");
    const char *flag = kettle_get_template(step, settings, "stdErrFieldName");
    if (!text)
        kettle_refuse(step, "its field for the answer has no name");
    Node *columns = kettle_add_entries(step);
    kettle_append(
        columns, text,
        KETTLE_FILL(step, "$1 || $2", kettle_column(step, output), kettle_column(step, errors)));
    if (flag)
        kettle_append(columns, flag, KETTLE_FILL(step, "$1 <> ''", kettle_column(step, errors)));
    kettle_add_drop(step, &own);
}
