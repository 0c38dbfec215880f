/* Entries that steer a job, or set its variables. */
#include "front/kettle/entry.h"
#include "front/kettle/reach.h"

enum { SCHEDULE_NONE, SCHEDULE_INTERVAL, SCHEDULE_DAILY, SCHEDULE_WEEKLY, SCHEDULE_MONTHLY };

static void
add_schedule(KettleEntry *entry)
{
    static const char *const weekdays[] = {"sunday",   "monday", "tuesday", "wednesday",
                                           "thursday", "friday", "saturday"};
    const Setting *settings = entry->settings;
    int64_t kind = setting_int(settings, "schedulerType", SCHEDULE_NONE);
    bool repeat = setting_is_on(settings, "repeat");
    if (!repeat && kind == SCHEDULE_NONE)
        return;
    Node *schedule = node_add(entry->file->document, "schedule", NODE_MAP);
    if (kind == SCHEDULE_INTERVAL)
        node_add_int(schedule, "every_seconds",
                     (int)setting_int(settings, "intervalSeconds", 0) +
                         (int64_t)60 * (int)setting_int(settings, "intervalMinutes", 0));
    if (kind >= SCHEDULE_DAILY)
        node_add_printf(schedule, "at", "%02d:%02d", (int)setting_int(settings, "hour", 0),
                        (int)setting_int(settings, "minutes", 0));
    if (kind == SCHEDULE_WEEKLY)
        node_add_text(schedule, "weekday",
                      weekdays[(uint64_t)setting_int(settings, "weekDay", 0) % 7]);
    if (kind == SCHEDULE_MONTHLY)
        node_add_int(schedule, "day", setting_int(settings, "DayOfMonth", 1));
    node_add_bool(schedule, "repeat", repeat);
}

void
kettle_entry_special(KettleEntry *entry)
{
    bool is_start = setting_is_on(entry->settings, "start");
    kettle_action(entry, is_start ? "succeed" : "pass", NULL);
    if (is_start && !node_get(entry->file->document, "schedule"))
        add_schedule(entry);
    setting_ignore(entry->settings, "dummy repeat schedulerType intervalSeconds intervalMinutes "
                                    "hour minutes weekDay DayOfMonth");
}

void
kettle_entry_success(KettleEntry *entry)
{
    kettle_action(entry, "succeed", NULL);
}

void
kettle_entry_abort(KettleEntry *entry)
{
    kettle_action(entry, "fail", kettle_entry_template(entry, "message"));
}

static void
add_log(KettleEntry *entry, const char *title_tag, const char *message_tag)
{
    const char *title = kettle_entry_template(entry, title_tag);
    const char *message = kettle_entry_template(entry, message_tag);
    if (title && message)
        message = arena_printf(entry->arena, "%s: %s", title, message);
    kettle_action(entry, "log", message ? message : title);
}

void
kettle_entry_write_to_log(KettleEntry *entry)
{
    const char *level = setting_text_or(entry->settings, "loglevel", "Basic");
    add_log(entry, "logsubject", "logmessage");
    if (text_is_among(level, "Detailed Debug Rowlevel Nothing"))
        node_get(entry->node, "log")->kind = NODE_NULL;
    if (text_is_among(level, "Error Minimal"))
        node_add_bool(entry->node, "important", true);
}

void
kettle_entry_message_box(KettleEntry *entry)
{
    add_log(entry, "titremessage", "bodymessage");
}

void
kettle_entry_delay(KettleEntry *entry)
{
    const char *amount = kettle_entry_template(entry, "maximumTimeout");
    int64_t scale = setting_int(entry->settings, "scaletime", 0);
    Node *node = kettle_action(entry, "wait", amount ? amount : "0");
    node_add_bool(node, "whole_or_none", true);
    if (scale)
        node_add_text(node, "unit", scale == 1 ? "minutes" : "hours");
}

void
kettle_entry_set_variables(KettleEntry *entry)
{
    bool replaces = setting_is_on(entry->settings, "replacevars");
    const char *(*text_of)(KettleFile *, const char *) =
        replaces ? kettle_template : kettle_literal;
    Node *node = kettle_action(entry, "set", NULL), *list = kettle_main(node, NODE_LIST);
    const char *file_reach =
        kettle_reach(setting_text(entry->settings, "file_variable_type"), true);
    bool has_file = node_add_text(node, "file", kettle_entry_path(entry, "filename"));
    if (has_file && !replaces)
        node_add_bool(node, "expand_file", false);
    if (has_file)
        node_add_text(node, "file_reach", file_reach);
    SettingList fields = setting_list(entry->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const char *name = setting_text(fields.items[i], "variable_name");
        const char *value = setting_text_or(fields.items[i], "variable_value", "");
        const char *reach = kettle_reach(setting_text(fields.items[i], "variable_type"), true);
        if (!name)
            continue;
        Node *variable = node_add(list, NULL, NODE_MAP);
        node_add_text(variable, "name", text_of(entry->file, name));
        node_add_text(variable, "value", text_of(entry->file, value));
        node_add_text(variable, "reach", reach);
    }
}
