/* TransExecutor and JobExecutor: a child for each row or group, whose results go to named steps. */
#include "front/kettle/compute.h"
#include "front/kettle/header.h"

static void
add_parameters(KettleStep *step, Node *call)
{
    SettingList all = setting_list(step->settings, "parameters/variablemapping");
    Node *params = all.count ? node_add(call, "params", NODE_MAP) : NULL;
    for (int i = 0; i < all.count; i++) {
        const char *name = setting_text(all.items[i], "variable");
        const char *field = kettle_get(step, all.items[i], "field");
        const char *fixed = kettle_get_template(step, all.items[i], "input");
        const char *value = kettle_quote(step, fixed);
        const char *text = kettle_cast(step, kettle_column(step, field), JAVA_STRING);
        if (field)
            value = fixed ? arena_printf(step->arena, "coalesce(nullif(%s, ''), %s)", text, value)
                          : text;
        if (name && !node_get(params, name))
            node_add_text(params, name, value);
    }
    if (!setting_is_on(step->settings, "parameters/inherit_all_vars"))
        node_add_bool(call, "inherit", false);
}

static void
add_grouping(KettleStep *step, Node *call)
{
    const char *size = kettle_get_template(step, step->settings, "group_size");
    const char *field = kettle_get_template(step, step->settings, "group_field");
    size = size && *size == '-' ? NULL : size;
    if (size && !text_equal(size, "0"))
        node_add_text(call, "group_rows", text_equal(size, "1") ? NULL : size);
    else if (!size && field)
        node_add_text(call, "group_by", field);
    else if (!size && setting_text(step->settings, "group_time"))
        kettle_refuse(step, "groups by time are not supported");
    else
        node_add_int(call, "group_rows", 0);
    setting_ignore(step->settings, "group_time");
}

static const char *
target(KettleStep *step, const char *tag)
{
    const char *name = setting_text(step->settings, tag);
    for (int i = 0; i < step->out.count; i++)
        if (text_equal_nocase(step->out.items[i]->to->name, name))
            return name;
    return NULL;
}

/* Sends the port's rows as the fields that the settings name. */
static void
send_fields(KettleStep *step, const char *port, const char *to, const Pair *fields, size_t count)
{
    Node *compute = to ? kettle_add_aside(step, "compute", NULL, port) : NULL;
    Node *select =
        to ? kettle_add_aside(step, "select", NULL, kettle_reference(step, compute, NULL)) : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = kettle_get(step, step->settings, fields[i].name);
        if (!to || !name)
            continue;
        node_add_text(kettle_main(compute, NODE_MAP), fields[i].name, fields[i].value);
        node_add_text(kettle_main(select, NODE_MAP), fields[i].name, name);
    }
    if (to)
        kettle_send_to(step, to, kettle_reference(step, select, NULL));
}

static void
lower_executor(KettleStep *step, const char *ending)
{
    static const Pair outcome[] = {{"execution_time_field", "milliseconds"},
                                   {"execution_result_field", "ok"},
                                   {"execution_errors_field", "if(ok, 0, 1)"},
                                   {"execution_lines_read_field", "cast(null as int)"},
                                   {"execution_lines_written_field", "cast(null as int)"},
                                   {"execution_lines_input_field", "rows_read"},
                                   {"execution_lines_output_field", "rows_written"},
                                   {"execution_lines_rejected_field", "rows_rejected"},
                                   {"execution_lines_updated_field", "cast(null as int)"},
                                   {"execution_lines_deleted_field", "cast(null as int)"},
                                   {"execution_files_retrieved_field", "0"},
                                   {"execution_exit_status_field", "exit_status"},
                                   {"execution_log_text_field", "\"error\""},
                                   {"execution_log_channelid_field", "cast(null as text)"}};
    static const Pair files[] = {{"result_files_file_name_field", "'file://' || path"}};
    const char *path = kettle_child_path(step->file, step->settings, ending);
    if (!path)
        kettle_refuse(step, "it names no file");
    Node *call = kettle_add(step, "call", path);
    add_parameters(step, call);
    add_grouping(step, call);
    const char *outcome_to = target(step, "execution_result_target_step");
    const char *rows_to = target(step, "result_rows_target_step");
    if (outcome_to)
        node_add_bool(call, "keep_going", true);
    SettingList fields = setting_list(step->settings, "result_rows_field");
    Node *columns = rows_to ? node_add(call, "columns", NODE_LIST) : NULL;
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        if (columns)
            kettle_field_add(columns, &field);
    }
    kettle_send_to(step, rows_to, kettle_reference(step, call, "rows"));
    kettle_send_to(step, target(step, "executors_output_step"), kettle_reference(step, call, NULL));
    send_fields(step, kettle_reference(step, call, "outcome"), outcome_to, outcome,
                COUNT_OF(outcome));
    send_fields(step, kettle_reference(step, call, "files"),
                target(step, "result_files_target_step"), files, COUNT_OF(files));
    for (int i = 0; i < step->out.count; i++) /* no other hop gets a row */
        step->out.items[i]->is_directed = true;
}

void
kettle_lower_trans_executor(KettleStep *step)
{
    lower_executor(step, ".ktr");
}

void
kettle_lower_job_executor(KettleStep *step)
{
    lower_executor(step, ".kjb");
}
