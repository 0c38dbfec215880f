/* Sorting and removing repeats: SortRows, SortedMerge, Unique and UniqueRowsByHashSet. A key's case
 * rule and direction stay with its field. */
#include "front/kettle/compute.h"

static void
add_sort(KettleStep *step, bool sets_case)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    Node *columns = kettle_add_entries(step), *keys = kettle_add_listing(step, "sort");
    node_add_text(step->tail, "nulls", "smallest");
    node_add_bool(step->tail, "utf16_order", true);
    if (sets_case && setting_is_on(step->settings, "unique_rows"))
        node_add_bool(step->tail, "unique", true);
    TextList collated = {0};
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        const char *name = kettle_get(step, field, "name");
        bool ascending = setting_is_on(field, "ascending"),
             collates = setting_is_on(field, "collator_enabled");
        bool minds_case = setting_is_on_or(field, "case_sensitive", true) && !collates;
        setting_ignore(field, "collator_strength presorted");
        kettle_mark_key(step, columns, name,
                        !sets_case ? ""
                                   : kettle_printf(step, ", %s, %s", minds_case ? "false" : "true",
                                                   ascending ? "false" : "true"));
        if (collates) {
            const char *key = KETTLE_FILL(step, "java_sort_key($1)", kettle_column(step, name));
            name = *LIST_ADD(step->arena, &collated) = kettle_private_name(step, "collated", i);
            kettle_set(columns, name, key);
        }
        Node *key = node_add(keys, NULL, NODE_MAP);
        node_add_text(key, "column", name);
        node_add_text(key, "order", ascending ? NULL : "desc");
    }
    kettle_add_drop(step, &collated);
}

void
kettle_lower_sort_rows(KettleStep *step)
{
    setting_ignore(step->settings,
                   "directory prefix sort_size free_memory compress compress_variable");
    add_sort(step, true);
}

/* It starts from its last input, whose names the rows therefore take. */
void
kettle_lower_sorted_merge(KettleStep *step)
{
    step->named_by_last = true;
    add_sort(step, false);
}

static void
add_distinct(KettleStep *step, const TextList *keys, bool neighbours)
{
    Node *distinct = kettle_add(step, "distinct", NULL);
    kettle_add_list(distinct, "distinct", keys);
    if (neighbours)
        node_add_bool(distinct, "neighbours", true);
    const char *message = kettle_get_template(step, step->settings, "error_description");
    if (!setting_is_on(step->settings, "reject_duplicate_row") || !kettle_has_error_hop(step))
        return;
    const char *fields = keys->count ? kettle_quote(step, kettle_join(step, keys, ",")) : NULL;
    kettle_send_faults(step, kettle_reference(step, distinct, "duplicates"),
                       (KettleFault){"1", message ? kettle_quote(step, message) : NULL, fields,
                                     neighbours ? "'UNR001'" : "'UNRH001'"});
}

void
kettle_lower_unique(KettleStep *step)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    TextList keys = kettle_names(step, "fields/field", "name");
    Node *columns = kettle_add_entries(step);
    if (!keys.count)
        node_add_bool(kettle_set(columns, "value", "java_key(value)"), "each", true);
    for (int i = 0; i < fields.count; i++)
        kettle_mark_key(step, columns, kettle_get(step, fields.items[i], "name"),
                        setting_is(fields.items[i], "case_insensitive", "N") ? ", false"
                                                                             : ", true");
    const char *count = kettle_get(step, step->settings, "count_field");
    if (setting_is_on(step->settings, "count_rows")) {
        Node *window = kettle_add(step, "window", NULL);
        kettle_add_list(window, "window",
                        keys.count ? &keys : &(TextList){(const char *[]){"*"}, 1});
        node_add_bool(window, "neighbours", true);
        node_add_text(node_add(window, "add", NODE_MAP), count ? count : "", "count(*)");
    }
    add_distinct(step, &keys, true);
}

void
kettle_lower_unique_by_hash_set(KettleStep *step)
{
    setting_ignore(step->settings, "store_values");
    TextList keys = kettle_names(step, "fields/field", "name");
    Node *columns = kettle_add_entries(step);
    if (!keys.count)
        node_add_bool(kettle_set(columns, "value", "java_key(value, false)"), "each", true);
    for (int i = 0; i < keys.count; i++)
        kettle_mark_key(step, columns, keys.items[i], ", false");
    add_distinct(step, &keys, false);
}
