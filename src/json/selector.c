/* Each wildcard of a path is a level of the shredder, and the steps after the last are a field.
 * Paths share the levels and fields that they have in common, as a second would be read again. */
#include "json/selector.h"

enum { NONE = -1 };

/* A level if its path ends in a wildcard, and else a field. */
typedef struct {
    int from_level;
    JsonPath path;
    int number;
} Part;

typedef struct {
    int level, field; /* NONE: the shredder cannot follow the path */
    int holder;       /* the field in which the last key is looked for, if its lack counts */
} Selection;

struct JsonSelector {
    Arena *arena;
    JsonPlan *plan;
    const JsonPath *paths;
    bool keep_missing;
    Selection *selections;
    LIST(Part) parts;
    LIST(int) parents; /* of the levels */
    Str null;
};

static bool
is_wildcard(const JsonStep *step)
{
    return step->kind >= PATH_ELEMENTS && step->kind <= PATH_WILDCARD;
}

static bool
same_steps(const JsonPath *a, const JsonPath *b)
{
    bool same = a->steps.count == b->steps.count;
    for (int i = 0; same && i < a->steps.count; i++) {
        const JsonStep *x = &a->steps.items[i], *y = &b->steps.items[i];
        same = x->kind == y->kind && x->index == y->index && str_equal(x->key, y->key);
    }
    return same;
}

static int
part_number(JsonSelector *selector, int level, JsonPath path)
{
    for (int i = 0; i < selector->parts.count; i++) {
        const Part *part = &selector->parts.items[i];
        if (part->from_level == level && same_steps(&part->path, &path))
            return part->number;
    }
    int definite = json_path_definite_steps(&path), number;
    JsonPath start = json_path_slice(&path, 0, definite);
    if (definite < path.steps.count) {
        number =
            json_plan_add_level(selector->plan, level, &start, path.steps.items[definite].kind);
        *LIST_ADD(selector->arena, &selector->parents) = level;
    } else {
        number = json_plan_add_field(selector->plan, level, &start);
    }
    *LIST_ADD(selector->arena, &selector->parts) = (Part){level, path, number};
    return number;
}

static Selection
plan_path(JsonSelector *selector, const JsonPath *path)
{
    int count = path->steps.count, level = 0, start = 0;
    for (int i = 0; i < count; i++)
        if (path->steps.items[i].kind > PATH_WILDCARD)
            return (Selection){NONE, NONE, NONE};
    for (int i = 0; i < count; i++) {
        if (is_wildcard(&path->steps.items[i])) {
            level = part_number(selector, level, json_path_slice(path, start, i + 1));
            start = i + 1;
        }
    }
    Selection selection = {level, part_number(selector, level, json_path_slice(path, start, count)),
                           NONE};
    if (selector->keep_missing && start < count && path->steps.items[count - 1].kind != PATH_INDEX)
        selection.holder = part_number(selector, level, json_path_slice(path, start, count - 1));
    return selection;
}

const JsonSelector *
json_selector_new(Arena *arena, const JsonPath *paths, int count, bool keep_missing)
{
    JsonSelector *selector = NEW(arena, JsonSelector);
    *selector = (JsonSelector){arena,
                               json_plan_new(arena),
                               paths,
                               keep_missing,
                               NEW_ARRAY(arena, Selection, count),
                               .null = arena_str(arena, STR("null"))};
    *LIST_ADD(arena, &selector->parents) = NONE;
    for (int i = 0; i < count; i++)
        selector->selections[i] = plan_path(selector, &paths[i]);
    return selector;
}

const JsonPlan *
json_selector_plan(const JsonSelector *selector)
{
    return selector->plan;
}

/* Whether the row, or one that it lies in, is a member whose key comes again. */
static bool
is_replaced(const JsonSelector *selector, const JsonShredder *shredder, int level,
            const JsonRow *row)
{
    while (row->index != JSON_ROW_REPLACED && (level = selector->parents.items[level]) > 0)
        row = json_table_row(json_shredder_table(shredder, level), row->parent);
    return row->index == JSON_ROW_REPLACED;
}

JsonValues
json_selector_values(const JsonSelector *selector, int index, const JsonShredder *shredder,
                     Str document, Arena *arena)
{
    const Selection *selection = &selector->selections[index];
    JsonValues found = {0};
    if (selection->level == NONE) {
        json_path_select(&selector->paths[index], arena, document, selector->keep_missing, &found);
        return found;
    }
    const JsonTable *table = json_shredder_table(shredder, selection->level);
    found.items = RAW_ARRAY(arena, Str, table->count);
    for (size_t i = 0; i < table->count; i++) {
        const JsonRow *row = json_table_row(table, i);
        Str value = json_cell_text(row->cells[selection->field]);
        if (!value.len && selection->holder != NONE &&
            json_kind(json_cell_text(row->cells[selection->holder])) == JSON_OBJECT)
            value = selector->null;
        if (value.len && !is_replaced(selector, shredder, selection->level, row))
            found.items[found.count++] = value;
    }
    return found;
}
