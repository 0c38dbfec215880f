/* Steps that steer a transformation or look at it, rather than change its rows. */
#include "front/kettle/compute.h"
#include "front/kettle/files.h"

void
kettle_lower_block_until(KettleStep *step)
{
    Node *after = kettle_wait(step, kettle_add(step, "union", NULL));
    SettingList awaited = setting_list(step->settings, "steps/step");
    for (int i = 0; i < awaited.count; i++)
        node_add_text(after, NULL, setting_text(awaited.items[i], "name"));
    setting_ignore(step->settings, "steps");
}

static void
add_ancestors(const KettleStep *step, Node *names)
{
    for (int i = 0; i < step->in.count; i++) {
        const KettleStep *from = step->in.items[i]->from;
        bool known = false;
        for (int j = 0; j < names->child.count; j++)
            known |= text_equal(names->child.items[j]->text, from->name);
        if (known)
            continue;
        node_add_text(names, NULL, from->name);
        add_ancestors(from, names);
    }
}

void
kettle_lower_blocking_step(KettleStep *step)
{
    bool passes_all = setting_is_on(step->settings, "pass_all_rows");
    if (!passes_all)
        kettle_add(step, "last", NULL);
    add_ancestors(step, kettle_wait(step, kettle_add(step, "union", NULL)));
    setting_ignore(step->settings, "directory prefix cache_size compress");
}

static bool
discards_rows(const KettleStep *step)
{
    return text_equal_nocase(step->type, "Dummy") && !step->out.count;
}

/* Whether all the rows that the file keeps go one way, so that stopping here has one outcome. */
static bool
is_on_the_only_path(const KettleStep *step)
{
    int ends = 0;
    for (int i = 0; i < step->file->steps.count; i++) {
        const KettleStep *each = step->file->steps.items[i];
        int ways = 0;
        for (int j = 0; j < each->out.count; j++)
            ways += !discards_rows(each->out.items[j]->to);
        if (ways > 1)
            return false;
        ends += !ways && !discards_rows(each);
    }
    return ends == 1 && !step->file->mapping;
}

/* Whether the other branches may run to their end, as they do in Kettle if they are quick. Not if
 * one waits for others, or if rows are generated so that the file loops until it is stopped. */
static bool
others_may_finish(const KettleStep *step)
{
    for (int i = 0; i < step->file->steps.count; i++) {
        const KettleStep *each = step->file->steps.items[i];
        if (text_equal_nocase(each->type, "BlockUntilStepsFinish") ||
            (text_equal_nocase(each->type, "RowGenerator") &&
             kettle_number(step->file, each->settings, "limit", 0) != 1))
            return false;
    }
    return !step->file->mapping;
}

/* The row that passes the threshold still goes on. */
static void
add_quiet_stop(KettleStep *step, const char *message)
{
    int64_t threshold = kettle_number(step->file, step->settings, "row_threshold", 0);
    kettle_add_limit(step, MIN(MAX(threshold, 0), INT64_MAX - 1) + 1);
    const char *rows = kettle_reference(step, step->tail, NULL);
    Node *skip = kettle_add_aside(step, "limit", "1", rows);
    node_add_int(skip, "skip", MAX(threshold, 0));
    Node *log = kettle_add_aside(step, "log", message, kettle_reference(step, skip, NULL));
    node_add_bool(log, "important", true);
}

void
kettle_lower_abort(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *message = kettle_get_template(step, settings, "message");
    bool old_fails = setting_is_on_or(settings, "abort_with_error", true);
    const char *option = setting_text(settings, "abort_option");
    bool fails = option ? text_equal(option, "ABORT_WITH_ERROR") : old_fails;
    setting_ignore(settings, "always_log_rows");
    const char *said = message ? message : "Aborting";
    if (!fails && is_on_the_only_path(step)) {
        add_quiet_stop(step, said);
        return;
    }
    if (!fails && others_may_finish(step)) {
        add_quiet_stop(step, kettle_printf(step, "%s (the other branches run to their end)", said));
        return;
    }
    if (!fails)
        message = kettle_printf(step,
                                "%s (Kettle would keep whatever its other branches had "
                                "written by now, and report success; here nothing is kept)",
                                said);
    Node *added = kettle_add(step, "fail", message);
    const char *threshold = kettle_get_template(step, settings, "row_threshold");
    if (!text_equal(threshold, "0"))
        node_add_text(added, "allow", threshold);
}

void
kettle_lower_write_to_log(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *level = setting_text_or(settings, "loglevel", "log_level_basic");
    if (strstr(level, "basic") || strstr(level, "minimal") || strstr(level, "error")) {
        Node *added = kettle_add(step, "log", kettle_get_template(step, settings, "logmessage"));
        SettingList fields = setting_list(settings, "fields/field");
        Node *columns = fields.count ? node_add(added, "columns", NODE_LIST) : NULL;
        for (int i = 0; i < fields.count; i++)
            node_add_text(columns, NULL, kettle_get(step, fields.items[i], "name"));
        if (!strstr(level, "basic"))
            node_add_bool(added, "important", true);
        if (setting_is_on(settings, "limitRows"))
            node_add_int(added, "rows", MAX(setting_int(settings, "limitRowsNumber", 1), 1));
    }
    setting_ignore(settings, "displayHeader limitRows limitRowsNumber logmessage fields");
}

void
kettle_lower_delay(KettleStep *step)
{
    const char *amount = kettle_get_template(step, step->settings, "timeout");
    const char *scale = setting_text_or(step->settings, "scaletime", "seconds");
    int64_t seconds = text_equal(scale, "minutes") ? 60 : text_equal(scale, "hours") ? 3600 : 1;
    Node *added = kettle_add(step, "wait", text_equal(scale, "milliseconds") ? "1" : NULL);
    if (!text_equal(scale, "milliseconds"))
        node_add_int(added, "seconds", seconds);
    node_add_text(added, "times", amount ? amount : "0");
    node_add_bool(added, "row_by_row", true);
}

void
kettle_lower_exec_process(KettleStep *step)
{
    const Setting *settings = step->settings;
    Node *added = kettle_add(step, "command", NULL), *arguments = kettle_main(added, NODE_LIST);
    SettingList fields = setting_list(settings, "processfield");
    SettingList more = setting_list(settings, "argumentFields/argumentField");
    bool has_arguments = setting_is_on(settings, "argumentsInFields");
    for (int i = 0; has_arguments && i < more.count; i++)
        *LIST_ADD(step->arena, &fields) = setting_find(more.items[i], "argumentFieldName");
    for (int i = 0; i < fields.count; i++)
        node_add_text(arguments, NULL,
                      kettle_cast(step, kettle_column(step, kettle_get(step, fields.items[i], "")),
                                  JAVA_STRING));
    node_add_bool(added, "split", !has_arguments);
    node_add_text(added, "output", kettle_get_template(step, settings, "resultfieldname"));
    node_add_text(added, "errors", kettle_get_template(step, settings, "errorfieldname"));
    node_add_text(added, "status", kettle_get_template(step, settings, "exitvaluefieldname"));
    node_add_text(
        added, "line_separator",
        kettle_template(step->file, setting_text_or(settings, "outputlinedelimiter", "")));
    node_add_bool(added, "keep_going", !setting_is_on(settings, "failwhennotsuccess"));
    kettle_errors_from(step, added, "ExecProcess001");
    setting_ignore(settings, "argumentFields");
}

void
kettle_lower_step_metastructure(KettleStep *step)
{
    static const Pair computed[] = {
        {"Position", "\"position\""},
        {"Fieldname", "name"},
        {"Comments", "cast(null as text)"},
        {"Type", "\"type\""},
        {"Length", "coalesce(\"length\", -1)"},
        {"Precision",
         "case when \"type\" = 'Integer' then 0 when \"type\" in ('String', 'Boolean', "
         "'Date', 'Timestamp') then -1 else coalesce(\"precision\", -1) end"},
        {"Origin", "cast(null as text)"}};
    Node *added = kettle_add(step, "describe", NULL);
    node_add_bool(added, "java_types", true);
    node_add_bool(added, "needs_rows", true);
    Node *entries = kettle_add_entries(step),
         *names = kettle_main(kettle_add(step, "select", NULL), NODE_MAP);
    for (size_t i = 0; i < COUNT_OF(computed); i++) {
        const char *own = arena_printf(step->arena, "column %zu", i + 1);
        node_add_text(node_add(entries, NULL, NODE_MAP), own, computed[i].value);
        node_add_text(names, own, computed[i].name);
    }
    const char *count = kettle_get(step, step->settings, "rowcountField");
    if (setting_is_on(step->settings, "outputRowcount"))
        node_add_text(names, "rows", count ? count : "rows");
}
