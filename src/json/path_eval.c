/* Evaluates any path on valid JSON text. It walks the text again for each step, so the shredder
 * takes a path's definite steps and leaves only the rest to this. */
#include "json/path_parser.h"

#include "base/buf.h"
#include "data/number.h"

#include <math.h>

typedef struct {
    Arena *arena;
    const JsonStep *end;
    Str root;
    bool keep_missing;
    JsonValues *found;
} Search;

static void follow(const Search *search, const JsonStep *step, Str value);

static JsonValues
children(Arena *arena, Str container)
{
    JsonValues values = {0};
    for (JsonWalk walk = json_walk(container); json_next(&walk);)
        *LIST_ADD(arena, &values) = walk.value;
    return values;
}

static Str
list_finish(Arena *arena, Buf *list, char opener, char closer)
{
    if (list->len)
        list->data[0] = opener;
    else
        buf_add_char(list, opener);
    buf_add_char(list, closer);
    return buf_finish_str(list, arena);
}

static Str
array_of(Arena *arena, JsonValues values)
{
    Buf list = {0};
    for (int i = 0; i < values.count; i++) {
        buf_add_char(&list, ',');
        buf_add_str(&list, values.items[i]);
    }
    return list_finish(arena, &list, '[', ']');
}

static Str
member_or_null(const Search *search, const JsonStep *step, Str object, Str key)
{
    Str member = json_member(search->arena, object, key);
    bool fill = !member.len && search->keep_missing && step + 1 == search->end &&
                json_kind(object) == JSON_OBJECT;
    return fill ? arena_str(search->arena, STR("null")) : member;
}

/* At the end of a path, several names make one object of just those members. */
static void
follow_keys(const Search *search, const JsonStep *step, Str object)
{
    if (json_kind(object) != JSON_OBJECT)
        return;
    Buf list = {0};
    for (int i = 0; i < step->keys.count; i++) {
        Str member = member_or_null(search, step, object, step->keys.items[i]);
        if (step + 1 < search->end) {
            follow(search, step + 1, member);
        } else if (member.len) {
            buf_add_char(&list, ',');
            buf_add_str(&list, json_quote(search->arena, step->keys.items[i]));
            buf_add_char(&list, ':');
            buf_add_str(&list, member);
        }
    }
    if (step + 1 == search->end)
        follow(search, step + 1, list_finish(search->arena, &list, '{', '}'));
}

static void
follow_slice(const Search *search, const JsonStep *step, Str array)
{
    JsonValues elements = children(search->arena, array);
    int64_t start = step->index < 0 ? MAX(step->index + elements.count, 0) : step->index;
    int64_t end = step->end < 0 ? step->end + elements.count : MIN(step->end, elements.count);
    for (int64_t i = start; i < end; i += step->stride)
        follow(search, step + 1, elements.items[i]);
}

static void
follow_children(const Search *search, const JsonStep *step, const JsonStep *next, Str container)
{
    JsonMembers members = json_members(search->arena, container);
    for (int i = 0; i < members.count; i++) {
        Str child = members.items[i].value;
        if (step->kind != PATH_FILTER ||
            filter_accepts(step->filter, search->arena, child, search->root))
            follow(search, next, child);
    }
}

/* An array's elements are filtered; an object is tested itself, as in Jayway's library. */
static void
follow_filter(const Search *search, const JsonStep *step, Str value)
{
    if (json_kind(value) == JSON_ARRAY)
        follow_children(search, step, step + 1, value);
    else if (json_kind(value) == JSON_OBJECT &&
             filter_accepts(step->filter, search->arena, value, search->root))
        follow(search, step + 1, value);
}

static void
follow_descend(const Search *search, const JsonStep *step, Str value)
{
    JsonKind kind = json_kind(value);
    if (kind < JSON_ARRAY)
        return;
    /* An object in an array is met twice, and must pass a filter only once. */
    if (step[1].kind != PATH_FILTER || kind == JSON_OBJECT)
        follow(search, step + 1, value);
    follow_children(search, step, step, value);
}

static void
follow(const Search *search, const JsonStep *step, Str value)
{
    JsonKind kind = json_kind(value);
    if (kind == JSON_MISSING)
        return;
    if (step == search->end) {
        *LIST_ADD(search->arena, search->found) = value;
        return;
    }
    switch (step->kind) {
    case PATH_KEY:
    case PATH_INDEX:
    case PATH_TOKEN:
        if (step->kind == PATH_INDEX || (step->kind == PATH_TOKEN && kind == JSON_ARRAY))
            follow(search, step + 1, json_element(value, step->index));
        else
            follow(search, step + 1, member_or_null(search, step, value, step->key));
        break;
    case PATH_ELEMENTS:
    case PATH_MEMBERS:
    case PATH_WILDCARD:
        if (step->kind != (kind == JSON_ARRAY ? PATH_MEMBERS : PATH_ELEMENTS))
            follow_children(search, step, step + 1, value);
        break;
    case PATH_KEYS:
        follow_keys(search, step, value);
        break;
    case PATH_INDEXES:
        for (int i = 0; i < step->indexes.count; i++)
            follow(search, step + 1, json_element(value, step->indexes.items[i]));
        break;
    case PATH_SLICE:
        if (kind == JSON_ARRAY)
            follow_slice(search, step, value);
        break;
    case PATH_FILTER:
        follow_filter(search, step, value);
        break;
    case PATH_DESCEND:
        follow_descend(search, step, value);
        break;
    case PATH_FUNCTION: /* applied by path_get_within */
        break;
    }
}

/* Over the numbers among `values`; nothing if there are none. */
static Str
statistic(Arena *arena, JsonFunction function, JsonValues values)
{
    double count = 0, sum = 0, mean = 0, spread = 0, low = INFINITY, high = -INFINITY;
    for (int i = 0; i < values.count; i++) {
        double number;
        if (json_kind(values.items[i]) != JSON_NUMBER)
            continue;
        if (!double_parse(values.items[i], &number))
            return (Str){0};
        double distance = number - mean;
        mean += distance / ++count;
        spread += distance * (number - mean);
        sum += number;
        low = MIN(low, number);
        high = MAX(high, number);
    }
    if (count == 0)
        return (Str){0};
    const double results[] = {[FN_SUM] = sum,
                              [FN_MIN] = low,
                              [FN_MAX] = high,
                              [FN_AVG] = sum / count,
                              [FN_STDDEV] = sqrt(spread / count)};
    if (!isfinite(results[function]))
        return (Str){0};
    char *text = arena_text_begin(arena, NUMBER_TEXT_BYTES);
    return arena_text_end(arena, (size_t)(double_print(text, results[function]) - text));
}

static Str
apply_function(Arena *arena, JsonFunction function, Str value)
{
    JsonKind kind = json_kind(value);
    if (kind < JSON_ARRAY || (function == FN_KEYS && kind != JSON_OBJECT))
        return (Str){0};
    JsonMembers members = json_members(arena, value);
    if (function == FN_LENGTH)
        return str_of(arena_printf(arena, "%d", members.count));
    JsonValues values = {0};
    for (int i = 0; i < members.count; i++)
        *LIST_ADD(arena, &values) =
            function == FN_KEYS ? json_quote(arena, members.items[i].key) : members.items[i].value;
    return function == FN_KEYS ? array_of(arena, values) : statistic(arena, function, values);
}

static void
select_within(const JsonPath *path, Arena *arena, Str value, Str root, bool keep_missing,
              JsonValues *found)
{
    const JsonStep *first = path->steps.items;
    Search search = {arena, first ? first + path->steps.count : NULL, root, keep_missing, found};
    follow(&search, first, value);
}

static bool
ends_with(const JsonPath *path, JsonStepKind kind)
{
    return path->steps.count && path->steps.items[path->steps.count - 1].kind == kind;
}

Str
path_get_within(const JsonPath *path, Arena *arena, Str value, Str root, bool keep_missing)
{
    int count = path->steps.count;
    if (ends_with(path, PATH_FUNCTION)) {
        JsonPath argument = json_path_slice(path, 0, count - 1);
        return apply_function(arena, path->steps.items[count - 1].function,
                              path_get_within(&argument, arena, value, root, false));
    }
    int definite = json_path_definite_steps(path);
    JsonValues found = {0};
    select_within(path, arena, value, root, keep_missing && definite < count, &found);
    if (definite < count - ends_with(path, PATH_KEYS))
        return array_of(arena, found);
    return found.count ? found.items[0] : (Str){0};
}

Str
json_path_get(const JsonPath *path, Arena *arena, Str value, bool keep_missing)
{
    return path_get_within(path, arena, value, value, keep_missing);
}

void
json_path_select(const JsonPath *path, Arena *arena, Str value, bool keep_missing,
                 JsonValues *found)
{
    if (!ends_with(path, PATH_FUNCTION)) {
        select_within(path, arena, value, value, keep_missing, found);
        return;
    }
    Str result = json_path_get(path, arena, value, false);
    if (result.len)
        *LIST_ADD(arena, found) = result;
}
