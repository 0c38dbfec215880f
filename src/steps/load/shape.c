/* Grows and merges shapes, and tells maps from objects with fields. */
#include "steps/load/shape.h"

#include <stdlib.h>

/* An object with more keys than MOST_FIELDS is a map, whatever else is true of it. That is decided
 * while records are still being read, which keeps shapes small. */
enum { INDEXED_FROM = 12, MOST_FIELDS = 1000 };

static const unsigned containers = SHAPE_KIND(JSON_ARRAY) | SHAPE_KIND(JSON_OBJECT);

Shape *
shape_new(ShapeMaker *maker)
{
    Shape *shape = NEW(&maker->arena, Shape);
    shape->column = -1;
    return shape;
}

Shape *
shape_find_slowly(const Shape *shape, Str key, int *next)
{
    uint32_t at = 0, count = (uint32_t)shape->members.count;
    if (shape->index)
        at = key_table_find_one(shape->index, key);
    while (!shape->index && at < count && !str_equal(shape->members.items[at]->key, key))
        at++;
    if (at >= count)
        return NULL;
    *next = (int)at + 1;
    return shape->members.items[at];
}

static void
free_index(void *index)
{
    key_table_free(index);
}

static void
index_members(ShapeMaker *maker, Shape *shape)
{
    if (!shape->index && shape->members.count >= INDEXED_FROM) {
        shape->index = NEW(&maker->arena, KeyTable);
        arena_defer(&maker->arena, free_index, shape->index);
    }
    while (shape->index && shape->index->count < (size_t)shape->members.count)
        key_table_insert_one(shape->index, shape->members.items[shape->index->count]->key);
}

static void
reindex(ShapeMaker *maker, Shape *shape)
{
    if (shape->index)
        key_table_free(shape->index);
    index_members(maker, shape);
}

Shape *
shape_add_elements(ShapeMaker *maker, Shape *shape)
{
    return shape->elements = shape->elements ? shape->elements : shape_new(maker);
}

Shape *
shape_add_entries(ShapeMaker *maker, Shape *shape)
{
    if (shape->entries)
        return shape->entries;
    shape->entries = shape_new(maker);
    int kept = 0;
    for (int i = 0; i < shape->members.count; i++) {
        Shape *member = shape->members.items[i];
        if (member->pinned)
            shape->members.items[kept++] = member;
        else
            shape_merge(maker, shape->entries, member);
    }
    shape->members.count = kept;
    reindex(maker, shape);
    return shape->entries;
}

static Shape *
append_member(ShapeMaker *maker, Shape *shape, Str key)
{
    Shape *member = *LIST_ADD(&maker->arena, &shape->members) = shape_new(maker);
    member->key = (Str){arena_text(&maker->arena, key), key.len};
    Str quoted = json_quote(&maker->arena, arena_str(&maker->arena, key));
    char *label = arena_text_begin(&maker->arena, quoted.len + 1);
    *(char *)mempcpy(label, quoted.ptr, quoted.len) = ':';
    member->label = arena_text_end(&maker->arena, quoted.len + 1);
    index_members(maker, shape);
    return member;
}

Shape *
shape_add_member(ShapeMaker *maker, Shape *shape, Str key)
{
    Shape *member = shape_find_slowly(shape, key, &(int){0});
    if (member)
        return member;
    if (shape->entries || shape->members.count >= MOST_FIELDS)
        return shape_add_entries(maker, shape);
    return append_member(maker, shape, key);
}

Shape *
shape_pin_member(ShapeMaker *maker, Shape *shape, Str key)
{
    Shape *member = shape_find_slowly(shape, key, &(int){0});
    member = member ? member : append_member(maker, shape, key);
    member->pinned = true;
    return member;
}

static int
compare_sightings(const Shape *a, const Shape *b)
{
    if (!a->count || !b->count)
        return !a->count - !b->count;
    if (a->first.source != b->first.source)
        return a->first.source - b->first.source;
    if (a->first.block != b->first.block)
        return a->first.block < b->first.block ? -1 : 1;
    return (a->first.serial > b->first.serial) - (a->first.serial < b->first.serial);
}

void
shape_merge(ShapeMaker *maker, Shape *into, const Shape *from)
{
    if (compare_sightings(from, into) < 0)
        into->first = from->first;
    into->count += from->count;
    into->objects += from->objects;
    into->kinds |= from->kinds;
    scalars_merge(&into->scalars, &from->scalars);
    if (from->elements)
        shape_merge(maker, shape_add_elements(maker, into), from->elements);
    if (from->entries)
        shape_merge(maker, shape_add_entries(maker, into), from->entries);
    for (int i = 0; i < from->members.count; i++) {
        const Shape *member = from->members.items[i];
        shape_merge(
            maker, (member->pinned ? shape_pin_member : shape_add_member)(maker, into, member->key),
            member);
    }
}

/* Keys are data when there are many that come and go, or when they read like names or ids and all
 * hold the same kind of value. */
static bool
looks_like_a_map(const Shape *shape)
{
    enum { SEVERAL = 8, MANY = 16, MANY_CONTAINERS = 50, VERY_MANY = 100 };
    int64_t keys = 0, uses = 0, unlike_fields = 0, like_values = 0;
    unsigned kinds = 0;
    for (int i = 0; i < shape->members.count; i++) {
        const Shape *member = shape->members.items[i];
        if (member->pinned)
            continue;
        char first = *member->key.ptr;
        keys++;
        uses += member->count;
        kinds |= member->kinds & ~SHAPE_KIND(JSON_NULL);
        unlike_fields += first != '_' && (first < 'a' || first > 'z');
        like_values += char_is_digit(first) || strchr(member->key.ptr, ' ');
    }
    if (keys >= VERY_MANY && uses * 10 <= keys * shape->objects)
        return true;
    if (kinds & (kinds - 1) || keys < shape->members.count)
        return false;
    return (keys >= SEVERAL && uses * 4 <= keys * shape->objects && unlike_fields * 2 > keys) ||
           (keys >= MANY && like_values * 4 > keys * 3) ||
           (keys >= MANY_CONTAINERS && kinds & containers);
}

static int
compare_members(const void *a, const void *b)
{
    const Shape *x = *(Shape *const *)a, *y = *(Shape *const *)b;
    int order = compare_sightings(x, y);
    return order ? order : str_compare(x->key, y->key);
}

void
shape_settle(ShapeMaker *maker, Shape *shape, bool is_row)
{
    if (!is_row && looks_like_a_map(shape))
        shape_add_entries(maker, shape);
    if (shape->members.count)
        qsort((void *)shape->members.items, (size_t)shape->members.count, sizeof(Shape *),
              compare_members);
    reindex(maker, shape);
    for (int i = 0; i < shape->members.count; i++)
        shape_settle(maker, shape->members.items[i], false);
    if (shape->elements)
        shape_settle(maker, shape->elements, true);
    if (shape->entries)
        shape_settle(maker, shape->entries, true);
}

bool
shape_has_scalars(const Shape *shape)
{
    unsigned nulls = SHAPE_KIND(JSON_NULL);
    return shape->kinds == nulls || shape->kinds & ~(containers | nulls);
}
