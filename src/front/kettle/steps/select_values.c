/* SelectValues: its three tabs in turn, as select, drop, and compute with rename. */
#include "front/kettle/compute.h"

enum { SIZE_KEPT = -2 };

static const char *
name_of(KettleStep *step, const Setting *field)
{
    const char *name = kettle_get(step, field, "name");
    return name ? name : "";
}

static const char *
with_sizes(KettleStep *step, const char *expr, const Setting *field)
{
    static const char *const sizes[] = {"length", "precision"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int64_t size = setting_int(field, sizes[i], SIZE_KEPT);
        if (size != SIZE_KEPT)
            expr = arena_printf(step->arena, "java_%s(%s, %lld)", sizes[i], expr, (long long)size);
    }
    return expr;
}

static void
add_choice(Node *choices, const char *name, const char *as)
{
    if (!as) {
        node_add_text(choices, NULL, name);
        return;
    }
    Node *choice = node_add(choices, NULL, NODE_MAP);
    node_add_text(choice, "column", name);
    node_add_text(choice, "as", as);
}

static void
lower_select(KettleStep *step, SettingList fields, bool keeps_others)
{
    Node *choices = kettle_add_listing(step, "select"), *entries = NULL;
    if (keeps_others) {
        node_add_bool(step->tail, "others", true);
        node_add_bool(step->tail, "sort_others", true);
    }
    for (int i = 0; i < fields.count; i++) {
        const char *name = name_of(step, fields.items[i]);
        const char *as = kettle_get(step, fields.items[i], "rename");
        add_choice(choices, name, as);
        const char *column = kettle_column(step, as ? as : name);
        const char *sized = with_sizes(step, column, fields.items[i]);
        if (sized == column)
            continue;
        entries = entries ? entries : kettle_add_entries(step);
        kettle_set(entries, as ? as : name, sized);
    }
}

/* Sets what the conversion goes by. A zone holds for this step alone, so it is always set. */
static void
add_date_rules(KettleStep *step, Node *entries, const Setting *change, JavaType type)
{
    const char *zone = kettle_get(step, change, "date_format_timezone");
    const char *locale = kettle_get(step, change, "date_format_locale");
    if (!zone && !locale && type_is_number(java_type_stored(type)))
        return;
    Node *entry = node_add(entries, NULL, NODE_MAP);
    node_add_text(entry, "name", name_of(step, change));
    node_add_text(entry, "timezone", zone ? zone : "local");
    node_add_text(entry, "locale", locale);
}

static const char *
converted(KettleStep *step, const Setting *change, JavaType type)
{
    static const char *const tags[] = {"conversion_mask", "decimal_symbol", "grouping_symbol",
                                       "currency_symbol"};
    const char *expr = kettle_column(step, name_of(step, change)), *arguments = "", *needed = NULL;
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const char *text = kettle_get(step, change, tags[i]);
        arguments = arena_printf(step->arena, "%s, %s", arguments, kettle_quote(step, text));
        needed = text ? arguments : needed;
    }
    if (needed)
        expr = arena_printf(step->arena, "java_format(%s%s)", expr, needed);
    bool for_dates = setting_is_on(change, "date_format_lenient");
    bool for_numbers = setting_is_on(change, "lenient_string_to_number");
    Type stored = java_type_stored(type);
    if (type_is_number(stored) ? for_numbers : type_is_temporal(stored) && for_dates)
        expr = arena_printf(step->arena, "java_lenient(%s)", expr);
    return kettle_cast(step, expr, type);
}

static void
lower_changes(KettleStep *step, SettingList changes)
{
    Node *entries = kettle_add_entries(step), *renames = NULL;
    kettle_errors_from(step, step->tail, "SELECT001");
    for (int i = 0; i < changes.count; i++) {
        const Setting *change = changes.items[i];
        const char *name = name_of(step, change), *as = kettle_get(step, change, "rename");
        JavaType type = java_type_parse(setting_text(change, "type"));
        const char *encoding = setting_text_or(change, "encoding", "UTF-8");
        if (type == JAVA_BINARY && !text_equal_nocase(encoding, "UTF-8"))
            kettle_refuse(step,
                          "converting to Binary in another encoding than UTF-8 is not supported");
        setting_ignore(change, "storage_type");
        add_date_rules(step, entries, change, type);
        kettle_set(entries, name, with_sizes(step, converted(step, change, type), change));
        if (!as || text_equal(as, name))
            continue;
        renames = renames ? renames : kettle_add_listing(step, "rename");
        add_choice(renames, name, as);
    }
}

void
kettle_lower_select_values(KettleStep *step)
{
    SettingList selected = setting_list(step->settings, "fields/field");
    SettingList removed = setting_list(step->settings, "fields/remove");
    SettingList changed = setting_list(step->settings, "fields/meta");
    bool keeps_others = setting_is_on(step->settings, "fields/select_unspecified");
    if (!selected.count && !removed.count && !changed.count)
        kettle_refuse(step, "it selects, removes and changes nothing");
    if (selected.count)
        lower_select(step, selected, keeps_others);
    Node *names = removed.count ? kettle_add_listing(step, "drop") : NULL;
    for (int i = 0; i < removed.count; i++)
        node_add_text(names, NULL, name_of(step, removed.items[i]));
    if (changed.count)
        lower_changes(step, changed);
}
