/* GroupBy, which merges only neighbouring rows, and MemoryGroupBy. */
#include "front/kettle/compute.h"

/* $1 is the subject, and $2 the value: a separator or a percentage. */
static const struct {
    const char *name, *call;
} aggregates[] = {
    {"SUM", "sum(java_number($1))"},
    {"AVERAGE", "avg(java_number($1))"},
    {"MIN", "min($1)"},
    {"MAX", "max($1)"},
    {"FIRST", "first($1 ignore nulls)"},
    {"LAST", "last($1 ignore nulls)"},
    {"FIRST_INCL_NULL", "first($1)"},
    {"LAST_INCL_NULL", "last($1)"},
    {"COUNT_ANY", "count(*)"},
    {"COUNT_ALL", "count(java_or_null($1))"},
    {"COUNT_DISTINCT", "count(distinct java_or_null(java_bare($1)))"},
    {"CONCAT_COMMA", "string_agg(java_text($1), ', ')"},
    {"CONCAT_STRING", "string_agg(java_text($1), $2)"},
    {"MEDIAN", "median(java_number($1))"},
    {"PERCENTILE", "percentile_exclusive(java_number($1), $2::double / 100)"},
    {"PERCENTILE_NEAREST_RANK", "percentile_nearest(java_number($1), $2::double / 100)"},
    {"STD_DEV", "stddev_pop(java_number($1))"},
    {"STD_DEV_SAMPLE", "stddev(java_number($1))"},
    {"CUM_SUM", "running_sum(java_number($1))"},
    {"CUM_AVG", "running_avg(java_cast($1, 'Number'))"},
};

typedef struct {
    KettleStep *step;
    bool in_memory, all_rows;
    Schema output; /* its names, so far */
    Node *calls, *finishes;
} Grouping;

static const char *
free_name(Grouping *grouping, const char *wanted)
{
    Arena *arena = grouping->step->arena;
    const char *name = schema_free_name(arena, &grouping->output, wanted ? wanted : "");
    schema_add(arena, &grouping->output, name, TYPE_OF(TYPE_NULL));
    return name;
}

static bool
starts(const char *text, const char *prefix)
{
    return str_starts_with(str_of(text), str_of(prefix));
}

/* Beside all rows a result has its subject's mask, and in memory a sum has its whole format. */
static void
add_finish(Grouping *grouping, const char *type, const char *name, const char *subject)
{
    KettleStep *step = grouping->step;
    const char *column = kettle_column(step, name), *value = column;
    if (starts(type, "CONCAT"))
        value = KETTLE_FILL(step, "or_empty($1)", value);
    if (text_equal(type, "COUNT_DISTINCT") && !grouping->in_memory)
        value = KETTLE_FILL(step, "nullif($1, 0)", value);
    if (subject)
        value = KETTLE_FILL(
            step, grouping->in_memory ? "java_as($1, java_number($2))" : "java_mask_of($1, $2)",
            value, subject);
    if (value != column)
        kettle_set(grouping->finishes, name, value);
}

static void
add_aggregate(Grouping *grouping, const Setting *field, TextList *samples)
{
    KettleStep *step = grouping->step;
    const char *type = setting_text_or(field, "type", "-"),
               *subject = kettle_get(step, field, "subject");
    const char *value = kettle_get_template(step, field, "valuefield"),
               *wanted = kettle_get(step, field, "aggregate");
    size_t index = 0;
    while (index < COUNT_OF(aggregates) && !text_equal_nocase(type, aggregates[index].name))
        index++;
    if (index == COUNT_OF(aggregates) ||
        (starts(aggregates[index].name, "CUM") && !grouping->all_rows)) {
        kettle_refuse(step, "the aggregate %s is not supported here", type);
        return;
    }
    type = aggregates[index].name;
    const char *name = free_name(grouping, wanted), *column = kettle_column(step, subject);
    node_add_text(grouping->calls, name,
                  KETTLE_FILL(step, aggregates[index].call, column, kettle_quote(step, value)));
    bool adds = text_equal(type, "SUM") || text_equal(type, "AVERAGE");
    bool inherits =
        grouping->in_memory ? adds : grouping->all_rows && !text_equal(type, "COUNT_ANY");
    if (inherits && grouping->in_memory) { /* the subject itself is gone by then */
        const char *sample = kettle_private_column(step, samples, "subject");
        node_add_printf(grouping->calls, sample, "first(%s) filter (where false)", column);
        column = kettle_column(step, sample);
    }
    add_finish(grouping, type, name, inherits ? column : NULL);
}

static void
lower(KettleStep *step, bool in_memory)
{
    kettle_refuse_switches(
        step, "KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO KETTLE_AGGREGATION_MIN_NULL_IS_VALUED");
    Grouping grouping = {step, in_memory, !in_memory && setting_is_on(step->settings, "all_rows")};
    TextList keys = kettle_names(step, "group/field", "name");
    Node *marks = kettle_add_entries(step);
    for (int i = 0; i < keys.count; i++) {
        kettle_mark_key(step, marks, keys.items[i], in_memory ? ", false" : "");
        schema_add(step->arena, &grouping.output, keys.items[i], TYPE_OF(TYPE_NULL));
    }
    const char *type = grouping.all_rows ? "window" : "group";
    Node *group = kettle_add(step, type, NULL);
    kettle_add_list(group, type, &keys);
    node_add_bool(group, "neighbours", !in_memory);
    node_add_bool(group, "sum_in_order", true);
    node_add_bool(group, "truncate_average", true);
    grouping.calls = node_add(group, grouping.all_rows ? "add" : "aggregate", NODE_MAP);
    grouping.finishes = kettle_add_entries(step);

    SettingList fields = setting_list(step->settings, "fields/field");
    TextList samples = {0};
    bool counts = false;
    for (int i = 0; i < fields.count; i++) {
        add_aggregate(&grouping, fields.items[i], &samples);
        counts |= starts(setting_text(fields.items[i], "type"), "COUNT");
    }
    const char *line = kettle_get(step, step->settings, "linenr_fieldname");
    if (setting_is_on(step->settings, "add_linenr") && line && grouping.all_rows)
        node_add_text(grouping.calls, free_name(&grouping, line), "row_number()");
    bool gives_row = setting_is_on_or(step->settings, "give_back_row", counts);
    if (!grouping.all_rows)
        node_add_text(group, "when_empty", gives_row ? "row" : "nothing");
    kettle_add_drop(step, &samples);
}

void
kettle_lower_group_by(KettleStep *step)
{
    setting_ignore(step->settings, "directory prefix ignore_aggregate field_ignore");
    lower(step, false);
}

void
kettle_lower_memory_group_by(KettleStep *step)
{
    kettle_refuse_switches(step,
                           "KETTLE_COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE");
    lower(step, true);
}
