/* The steps that number rows or look at their neighbours: Sequence, FieldsChangeSequence,
 * AnalyticQuery, GetPreviousRowField, DetectLastRow, DetectEmptyStream and SampleRows. */
#include "data/number.h"
#include "front/kettle/compute.h"
#include "front/kettle/connection.h"

/* Gives the map of columns to add. */
static Node *
add_window(KettleStep *step, const TextList *keys)
{
    Node *window = kettle_add(step, "window", NULL);
    kettle_add_list(window, "window", keys ? keys : &(TextList){0});
    if (keys)
        node_add_bool(window, "neighbours", true);
    return node_add(window, "add", NODE_LIST);
}

static const char *
counter_setting(KettleStep *step, const char *path)
{
    const char *text = kettle_get_template(step, step->settings, path);
    int64_t number = 0;
    const char *value = kettle_value(step->file, setting_text(step->settings, path));
    if (value && strstr(value, "${") && step->file->input->settings->mode == MODE_CHECK) {
        kettle_file_defer(step->file, step->name, step->settings->line,
                          "a variable of its counter is not set");
        return "1";
    }
    return int_parse(str_of(text), &number)
               ? text
               : KETTLE_FILL(step, "$1::int", kettle_quote(step, text));
}

static const char *
counter_of(const Setting *sequence)
{
    return setting_text_or(sequence, "counter_name", setting_text(sequence, "valuename"));
}

/* Kettle's threads would take turns at such a counter, in an order that differs from run to run. */
static bool
shares_counter(KettleStep *step)
{
    SettingList steps = setting_list(step->file->root, "step");
    SettingList hops = setting_list(step->file->root, "order/hop");
    for (int i = 0; i < steps.count; i++) {
        const Setting *other = steps.items[i];
        if (other == step->settings || !setting_is(other, "type", "Sequence") ||
            setting_is(other, "name", step->name) || !setting_is_on(other, "use_counter") ||
            !text_equal(counter_of(other), counter_of(step->settings)))
            continue;
        for (int hop = 0; hop < hops.count; hop++)
            if (setting_is(hops.items[hop], "to", setting_text(other, "name")) &&
                setting_is_on_or(hops.items[hop], "enabled", true))
                return true;
    }
    return false;
}

void
kettle_lower_sequence(KettleStep *step)
{
    if (setting_is_on(step->settings, "use_database") &&
        !setting_is_on(step->settings, "use_counter")) {
        kettle_lower_database_sequence(step);
        return;
    }
    if (shares_counter(step))
        kettle_refuse(
            step, "another Sequence uses the same counter; give each a counter name of its own");
    setting_ignore(step->settings,
                   "use_database use_counter connection schema seqname counter_name");
    kettle_add_named(add_window(step, NULL), kettle_get(step, step->settings, "valuename"),
                     KETTLE_FILL(step, "row_number($1, $2, $3)", counter_setting(step, "start_at"),
                                 counter_setting(step, "increment_by"),
                                 counter_setting(step, "max_value")));
}

void
kettle_lower_fields_change_sequence(KettleStep *step)
{
    TextList keys = kettle_names(step, "fields/field", "name");
    kettle_mark_keys(step, &keys);
    if (!keys.count)
        *LIST_ADD(step->arena, &keys) = "*";
    kettle_add_named(add_window(step, &keys), kettle_get(step, step->settings, "resultfieldName"),
                     KETTLE_FILL(step, "row_number($1, $2)",
                                 kettle_integer_at(step, step->settings, "start", "1"),
                                 kettle_integer_at(step, step->settings, "increment", "1")));
}

void
kettle_lower_analytic_query(KettleStep *step)
{
    TextList keys = kettle_names(step, "group/field", "name");
    SettingList fields = setting_list(step->settings, "fields/field");
    kettle_mark_keys(step, &keys);
    Node *calls = add_window(step, &keys);
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        kettle_add_named(
            calls, kettle_get(step, field, "aggregate"),
            KETTLE_FILL(step, setting_is(field, "type", "LAG") ? "lag($1, $2)" : "lead($1, $2)",
                        kettle_column_at(step, field, "subject"),
                        kettle_integer_at(step, field, "valuefield", "1")));
    }
}

void
kettle_lower_get_previous_row_field(KettleStep *step)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    Node *calls = add_window(step, NULL);
    for (int i = 0; i < fields.count; i++)
        kettle_add_named(calls, kettle_get_template(step, fields.items[i], "out_stream_name"),
                         KETTLE_FILL(step, "lag($1)",
                                     kettle_column_at(step, fields.items[i], "in_stream_name")));
}

void
kettle_lower_detect_last_row(KettleStep *step)
{
    kettle_add_named(add_window(step, NULL),
                     kettle_get_template(step, step->settings, "resultfieldname"), "is_last()");
}

void
kettle_lower_detect_empty_stream(KettleStep *step)
{
    const char *count = kettle_private_name(step, "rows", 0);
    kettle_add_listing(step, "group");
    node_add_text(step->tail, "keep", "first");
    kettle_add_named(node_add(step->tail, "aggregate", NODE_LIST), count, "count(*)");
    kettle_add(step, "filter", KETTLE_FILL(step, "$1 = 0", kettle_column(step, count)));
    kettle_add(step, "drop", count);
}

/* The ranges are such as "1,5..9". Kettle passes over any that it cannot read; we refuse them. */
void
kettle_lower_sample_rows(KettleStep *step)
{
    const char *line = kettle_private_name(step, "line", 0), *column = kettle_column(step, line);
    const char *ranges = kettle_value(step->file, setting_text(step->settings, "linesrange"));
    TextList tests = {0};
    for (Str rest = str_of(ranges), range; str_split(&rest, ',', &range);) {
        const char *dots = range.len ? memmem(range.ptr, range.len, "..", 2) : NULL;
        size_t cut = dots ? (size_t)(dots - range.ptr) : range.len;
        int64_t first = 0, last = 0;
        if (!int_parse(str_trim(str_slice(range, 0, cut)), &first) ||
            !int_parse(str_trim(str_slice(range, dots ? cut + 2 : 0, range.len)), &last))
            kettle_refuse(step, "write the lines as in 1,5..9");
        *LIST_ADD(step->arena, &tests) = kettle_printf(step, "%s between %lld and %lld", column,
                                                       (long long)first, (long long)last);
    }
    kettle_add_named(add_window(step, NULL), line, "row_number()");
    kettle_add(step, "filter", tests.count ? kettle_join(step, &tests, " or ") : "false");
    const char *name = kettle_get_template(step, step->settings, "linenumfield");
    if (name)
        kettle_append(kettle_add_entries(step), name, column);
    kettle_add(step, "drop", line);
}
