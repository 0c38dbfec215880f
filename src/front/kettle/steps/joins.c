/* The steps that combine streams: StreamLookup, MergeJoin, MultiwayMergeJoin, JoinRows, MergeRows,
 * Append and PrioritizeStreams. */
#include "data/number.h"
#include "front/kettle/compute.h"
#include "front/kettle/condition.h"

static const char *
input_at(KettleStep *step, const char *path)
{
    return kettle_info_input(step, setting_text(step->settings, path));
}

static void
add_key_pairs(KettleStep *step, Node *node, const TextList *own, const TextList *other)
{
    if (own->count != other->count)
        kettle_refuse(step, "each side needs the same number of keys");
    Node *on = node_add(node, "on", NODE_LIST);
    for (int i = 0; i < MIN(own->count, other->count); i++) {
        Node *pair = node_add(on, NULL, NODE_MAP);
        node_add_text(pair, "column", own->items[i]);
        node_add_text(pair, "other", other->items[i]);
    }
    node_add_bool(node, "nulls_match", true);
}

/* A default that cannot be read in its type is NULL. */
static const char *
lookup_default(KettleStep *step, const Setting *value)
{
    const char *text = kettle_get(step, value, "default"), *quoted = kettle_quote(step, text);
    JavaType type = java_type_parse(setting_text(value, "type"));
    int64_t number = 0;
    if (type == JAVA_BOOLEAN)
        return text_is_among_nocase(text, "Y true") ? "true" : "false";
    if (!text)
        return NULL;
    if (type == JAVA_INTEGER)
        return int_parse(str_of(text), &number) ? text : NULL;
    return KETTLE_FILL(step,
                       type == JAVA_NUMBER      ? "try_cast($1 as double format 'java-plain')"
                       : type == JAVA_BIGNUMBER ? "try_cast($1 as bigdecimal)"
                       : type == JAVA_DATE
                           ? "try(java_cast(java_format($1, 'M/d/yy h:mm a'), 'Date'))"
                           : "$1",
                       quoted);
}

void
kettle_lower_stream_lookup(KettleStep *step)
{
    setting_ignore(step->settings, "input_sorted preserve_memory sorted_list integer_pair");
    const char *stream = input_at(step, "from");
    TextList own = kettle_names(step, "lookup/key", "name"),
             other = kettle_names(step, "lookup/key", "field");
    SettingList values = setting_list(step->settings, "lookup/value");
    if (!values.count)
        return;
    Node *lookup = kettle_add(step, "lookup", stream);
    add_key_pairs(step, lookup, &own, &other);
    node_add_bool(lookup, "exact_case", true);
    node_add_text(lookup, "key_type", "other");
    node_add_text(lookup, "duplicates", "last");
    Node *take = node_add(lookup, "take", NODE_LIST);
    for (int i = 0; i < values.count; i++) {
        Node *taken = node_add(take, NULL, NODE_MAP);
        node_add_text(taken, "column", kettle_get(step, values.items[i], "name"));
        node_add_text(taken, "as", kettle_get(step, values.items[i], "rename"));
        node_add_text(taken, "otherwise", lookup_default(step, values.items[i]));
    }
}

static void
set_ordering(Node *node)
{
    node_add_text(node, "nulls", "smallest");
    node_add_bool(node, "utf16_order", true);
}

/* Our join would be right in any order, but an input that is plainly unsorted gave other rows in
 * Kettle, so it stops the run. */
static void
require_sorted(KettleStep *step, const char *input, const TextList *keys)
{
    if (!input || !keys->count)
        return;
    const char *before = kettle_private_name(step, "key before", 0),
               *key = kettle_column(step, keys->items[0]);
    Node *window = kettle_add_aside(step, "window", NULL, input);
    node_add_printf(node_add(window, "add", NODE_MAP), before, "lag(%s)", key);
    const char *test =
        KETTLE_FILL(step,
                    "java_in_order($1, $2) or error(concat('not sorted by ', $3, ': ', $2, "
                    "' comes after ', $1, '; sort this input first'))",
                    kettle_column(step, before), key, kettle_quote(step, keys->items[0]));
    kettle_add_aside(step, "assert", test, kettle_reference(step, window, NULL));
}

static void
add_merge(KettleStep *step, const char *right, const TextList *own, const TextList *other)
{
    const char *kind = setting_text_or(step->settings, "join_type", "INNER");
    const char *type = text_equal_nocase(kind, "INNER")         ? "inner"
                       : text_equal_nocase(kind, "LEFT OUTER")  ? "left"
                       : text_equal_nocase(kind, "RIGHT OUTER") ? "right"
                       : text_equal_nocase(kind, "FULL OUTER")  ? "full"
                                                                : NULL;
    if (!type)
        kettle_refuse(step, "there is no join type %s", kind);
    Node *join = kettle_add(step, "join", right);
    node_add_text(join, "type", type);
    add_key_pairs(step, join, own, other);
    node_add_text(join, "key_type", "own");
    node_add_text(join, "where", own->count ? NULL : "true");
    if (text_equal(type, "right") || text_equal(type, "full")) {
        node_add_bool(join, "sorted", true);
        set_ordering(join);
    }
}

void
kettle_lower_merge_join(KettleStep *step)
{
    const char *left = input_at(step, "step1"), *right = input_at(step, "step2");
    TextList own = kettle_names(step, "keys_1/key", ""),
             other = kettle_names(step, "keys_2/key", "");
    require_sorted(step, left, &own);
    require_sorted(step, right, &other);
    kettle_continue_from(step, left);
    kettle_mark_keys(step, &own);
    add_merge(step, right, &own, &other);
}

/* Continues from one input, with copies of its keys under names that no join changes. */
static TextList
copy_keys(KettleStep *step, int input, const char *list)
{
    const char *from = input_at(step, kettle_printf(step, "step%d", input));
    TextList keys = {0}, copies = {0};
    kettle_continue_from(step, from);
    Node *columns = kettle_add_entries(step);
    for (Str rest = str_of(list), name; str_split(&rest, ',', &name);) {
        const char *key = *LIST_ADD(step->arena, &keys) = arena_text(step->arena, str_trim(name));
        const char *copy =
            kettle_private_name(step, kettle_printf(step, "input %d key", input + 1), copies.count);
        *LIST_ADD(step->arena, &copies) = copy;
        kettle_set(columns, copy, KETTLE_FILL(step, "java_key($1)", kettle_column(step, key)));
    }
    require_sorted(step, from, &keys);
    return copies;
}

void
kettle_lower_multiway_merge_join(KettleStep *step)
{
    TextList lists = kettle_names(step, "keys/key", "");
    if (!lists.count || setting_int(step->settings, "number_input", 0) != lists.count) {
        kettle_refuse(step, "each input needs its keys");
        return;
    }
    setting_ignore(step->settings, "join_type");
    TextList own = copy_keys(step, 0, lists.items[0]);
    for (int input = 1; input < lists.count; input++) {
        const char *joined = kettle_reference(step, step->tail, NULL);
        TextList other = copy_keys(step, input, lists.items[input]);
        const char *right = kettle_reference(step, step->tail, NULL);
        kettle_continue_from(step, joined);
        add_merge(step, right, &own, &other);
        Node *columns = kettle_add_entries(step);
        for (int i = 0; i < MIN(own.count, other.count); i++)
            kettle_replace(step, columns, own.items[i],
                           KETTLE_FILL(step, "coalesce($1, java_cast_like($2, $1))",
                                       kettle_column(step, own.items[i]),
                                       kettle_column(step, other.items[i])));
        kettle_add_drop(step, &other);
    }
    kettle_add_drop(step, &own);
}

void
kettle_lower_join_rows(KettleStep *step)
{
    setting_ignore(step->settings, "directory prefix cache_size");
    const char *main = setting_text(step->settings, "main");
    const char *condition =
        kettle_condition(step, setting_find(step->settings, "compare/condition"));
    TextList inputs = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < step->in.count; i++) {
            KettleHop *hop = step->in.items[i]; /* each copy of a step is an input of its own */
            hop->is_taken = true;
            if (hop->reference && text_equal_nocase(hop->from->name, main) == !pass)
                *LIST_ADD(step->arena, &inputs) = hop->reference;
        }
    }
    kettle_continue_from(step, inputs.items[0]);
    for (int i = 1; i < inputs.count; i++)
        node_add_text(kettle_add(step, "join", inputs.items[i]), "type", "cross");
    if (condition && inputs.count > 1)
        node_add_text(step->tail, "where", condition);
    else if (condition)
        kettle_add(step, "filter", condition);
}

void
kettle_lower_merge_rows(KettleStep *step)
{
    kettle_refuse_switches(step,
                           "KETTLE_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL");
    const char *reference = input_at(step, "reference");
    TextList keys = kettle_names(step, "keys/key", ""),
             values = kettle_names(step, "values/value", "");
    TextList marked = {0};
    for (int i = 0; i < keys.count + values.count; i++)
        *LIST_ADD(step->arena, &marked) =
            i < keys.count ? keys.items[i] : values.items[i - keys.count];
    kettle_continue_from(step, input_at(step, "compare"));
    kettle_mark_keys(step, &marked);
    Node *diff = kettle_add(step, "diff", reference);
    kettle_add_list(diff, "on", &keys);
    kettle_add_list(diff, "compare", values.count ? &values : &keys);
    node_add_text(diff, "as", kettle_get(step, step->settings, "flag_field"));
    set_ordering(diff);
}

static void
add_in_sequence(KettleStep *step, const TextList *names)
{
    TextList inputs = {0};
    for (int i = 0; i < names->count; i++)
        *LIST_ADD(step->arena, &inputs) = kettle_info_input(step, names->items[i]);
    Node *all = kettle_add(step, "union", NULL);
    kettle_add_list(all, "from", &inputs);
    node_add_text(all, "by", "position");
    node_add_bool(all, "in_sequence", true);
    step->head = NULL;
}

void
kettle_lower_append(KettleStep *step)
{
    const char *names[] = {setting_text(step->settings, "head_name"),
                           setting_text(step->settings, "tail_name")};
    add_in_sequence(step, &(TextList){names, 2});
}

void
kettle_lower_prioritize_streams(KettleStep *step)
{
    TextList names = kettle_names(step, "steps/step", "name");
    add_in_sequence(step, &names);
}
