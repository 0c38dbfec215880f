/* The shape of records: a tree with a node for each place at which they hold something. One place
 * may hold scalars, objects and arrays in different records, and its node then describes all three.
 *
 * An object whose keys are data, such as people by name, is a *map*: its members share the one node
 * `entries`, as an array's share `elements`. Shapes live in an arena; one that is no longer growing
 * may be read by any number of threads. */
#pragma once

#include "base/key_table.h"
#include "steps/load/scalars.h"
#include "json/value.h"

/* Where something was first seen, which orders columns the same way on any number of threads. */
typedef struct {
    int source;
    uint64_t block, serial;
} Sighting;

typedef struct Shape Shape;
struct Shape {
    Str key, label; /* the second as compact JSON has it: "key": */
    LIST(Shape *) members;
    KeyTable *index; /* of `members`, once there are many */
    Shape *elements, *entries;
    int64_t count, objects; /* of all values here, and of the objects among them */
    unsigned kinds;         /* a bit for each JsonKind; a flat file's field is a JSON_STRING */
    bool pinned;            /* it stays a member, even of a map */
    int column;             /* of its scalars, among all the load's columns; or -1 */
    int table;              /* for `elements` and `entries`: of which it makes the rows */
    Sighting first;
    Scalars scalars;
};

/* For adding to shapes. `now.serial` counts first sightings. */
typedef struct {
    Arena arena;
    Sighting now;
} ShapeMaker;

#define SHAPE_KIND(kind) (1U << (kind))

Shape *shape_new(ShapeMaker *maker);
Shape *shape_find_slowly(const Shape *shape, Str key, int *next);

/* The member with that key, or NULL. `*next` is where to look first, and starts at 0: objects
 * mostly repeat the order of their keys. */
static inline Shape *
shape_find(const Shape *shape, Str key, int *next)
{
    if (*next < shape->members.count && str_equal(shape->members.items[*next]->key, key))
        return shape->members.items[(*next)++];
    return shape_find_slowly(shape, key, next);
}

/* The member with that key, which is added if need be; for a map, its entries. */
Shape *shape_add_member(ShapeMaker *maker, Shape *shape, Str key);
/* The same, but never the entries. */
Shape *shape_pin_member(ShapeMaker *maker, Shape *shape, Str key);
Shape *shape_add_elements(ShapeMaker *maker, Shape *shape);
Shape *shape_add_entries(ShapeMaker *maker, Shape *shape);

/* Counts one value of that kind. */
static inline void
shape_count(ShapeMaker *maker, Shape *shape, JsonKind kind)
{
    if (!shape->count++) {
        shape->first = maker->now;
        maker->now.serial++;
    }
    shape->kinds |= SHAPE_KIND(kind);
}

void shape_merge(ShapeMaker *maker, Shape *into, const Shape *from);
/* Once all is merged: finds the maps, and puts members in the order of their first sighting. The
 * keys of a row, as opposed to those of an object in it, are fields unless they are countless. */
void shape_settle(ShapeMaker *maker, Shape *shape, bool is_row);

/* Whether it needs a column: it has had scalars, or nothing but nulls. */
bool shape_has_scalars(const Shape *shape);
