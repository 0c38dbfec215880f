/* SystemInfo: times, arguments and facts about the run. Weeks start on Sunday, as in en_US. */
#include "front/kettle/compute.h"
#include "front/kettle/log_tables.h"

#include <limits.h>
#include <unistd.h>

typedef struct {
    const char *code;
    JavaType type;
    const char *expr;
} Fact;

static const Fact facts[] = {
    {"system date (variable)", JAVA_DATE, KETTLE_NOW},
    {"system date (fixed)", JAVA_DATE, KETTLE_NOW},
    {"start date range", JAVA_DATE, LOG_EPOCH},
    {"end date range", JAVA_DATE, KETTLE_NOW},
    {"copy of step", JAVA_INTEGER, "${Internal.Step.CopyNr}"},
    {"batch ID", JAVA_INTEGER, "0"},
    {"transformation name", JAVA_STRING, "'${Internal.Transformation.Name}'"},
    {"transformation file name", JAVA_STRING,
     "'${Internal.Transformation.Filename.Directory}/${Internal.Transformation.Filename.Name}'"},
    {"kettle version", JAVA_STRING, "'${Internal.Kettle.Version}'"},
    {"previous result is stopped", JAVA_BOOLEAN, "false"},
    /* Kettle clears them before it starts a child. */
    {"previous result nr errors", JAVA_INTEGER, "0"},
};

/* What a log table gives in their place. */
static const Fact logged[] = {{"start date range", JAVA_DATE, LOG_TIME(LOG_FROM)},
                              {"end date range", JAVA_DATE, LOG_TIME(LOG_UNTIL)},
                              {"batch ID", JAVA_INTEGER, "${" LOG_BATCH "}"}};

static const Pair previous[] = {{"previous result result", "previous.ok"},
                                {"previous result exist status", "previous.exit_status"},
                                {"previous result entry nr", "previous.entries"},
                                {"previous result nr rows", "previous.rows"},
                                {"previous result nr files", "previous.files"}};

/* For "yesterday end", "this month start", "last week open end" and the like; else NULL. */
static const char *
period_bound(Arena *arena, const char *code)
{
    static const char *const units[] = {"week", "month", "quarter", "year"};
    const char *unit = strstr(code, "day ") || strstr(code, "tomorrow") ? "day" : NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        unit = strstr(code, units[i]) ? units[i] : unit;
    bool is_end = strstr(code, " end");
    if (!unit || !(is_end || strstr(code, " start")))
        return NULL;
    int shift = is_end + (strstr(code, "next") || strstr(code, "tomorrow")) -
                (strstr(code, "last") || strstr(code, "prev") || strstr(code, "yesterday"));
    const char *today = "to_local(now(), 'local')";
    const char *bound =
        *unit == 'w'
            ? arena_printf(arena, "date_add('day', %d, date_trunc('week', date_add('day', 1, %s)))",
                           7 * shift - 1 - (strstr(code, "open") != NULL), today)
            : arena_printf(arena, "date_add('%s', %d, date_trunc('%s', %s))", unit, shift, unit,
                           today);
    bound = arena_printf(arena, "to_instant(%s, 'local')", bound);
    return is_end ? arena_printf(arena, "from_epoch_ms(epoch_ms(%s) - 1)", bound) : bound;
}

/* The text of a variable that a job or the command line may give. */
static const char *
given(KettleStep *step, const char *name, const char *fallback)
{
    Node *params = kettle_section(step->file, "params");
    if (!node_get(params, name))
        node_add_text(params, name, fallback);
    return arena_printf(step->arena, "nullif('${%s}', '')", name);
}

static Fact
find_fact(KettleStep *step, const char *code)
{
    static const char argument_prefix[] = "command line argument ";
    char host[HOST_NAME_MAX + 1] = "";
    for (size_t i = 0; i < COUNT_OF(logged); i++)
        if (node_get(step->file->document, "on_start") && text_equal_nocase(logged[i].code, code))
            return logged[i];
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (text_equal_nocase(facts[i].code, code))
            return facts[i];
    if (str_starts_with(str_of(code), str_of(argument_prefix)))
        return (Fact){
            code, JAVA_STRING,
            given(step, arena_printf(step->arena, "arg.%s", code + strlen(argument_prefix)), "")};
    const char *variable = KETTLE_LOOK_UP(previous, code);
    if (variable)
        return (Fact){code, variable == previous[0].value ? JAVA_BOOLEAN : JAVA_INTEGER,
                      given(step, variable, "0")};
    if (str_starts_with(str_of(code), STR("Hostname")) && gethostname(host, sizeof host) == 0)
        return (Fact){code, JAVA_STRING, kettle_quote(step, host)};
    return (Fact){code, JAVA_DATE, period_bound(step->arena, code)};
}

void
kettle_lower_system_info(KettleStep *step)
{
    enum { INTEGER_LENGTH = 10 };
    kettle_start_with_one_row(step);
    Node *entries = kettle_add_entries(step);
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const char *code = setting_text_or(fields.items[i], "type", "(none)");
        Fact fact = find_fact(step, code);
        KettleField field = {.name = kettle_get(step, fields.items[i], "name"),
                             .type = fact.type,
                             .length = fact.type == JAVA_INTEGER ? INTEGER_LENGTH : -1};
        if (fact.expr)
            node_add_bool(kettle_field_compute(entries, &field, fact.expr), "beside", true);
        else
            kettle_refuse(step, "'%s' is not supported", code);
    }
}
