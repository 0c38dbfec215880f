/* Collects the wanted paths in a plan, and builds a worker's trie from them. */
#include "json/shred_trie.h"

#include "base/mem.h"

/* ---- The plan ---- */

JsonPlan *
json_plan_new(Arena *arena)
{
    JsonPlan *plan = NEW(arena, JsonPlan);
    plan->arena = arena;
    plan->others_field = NONE;
    LIST_ADD(arena, &plan->levels)->parent = NONE;
    return plan;
}

static int
plan_add(JsonPlan *plan, Wanted wanted)
{
    *LIST_ADD(plan->arena, &plan->wanted) = wanted;
    plan->step_count += (size_t)wanted.path.steps.count;
    return wanted.number;
}

int
json_plan_add_level(JsonPlan *plan, int level, const JsonPath *path, JsonStepKind each)
{
    LIST_ADD(plan->arena, &plan->levels)->parent = level;
    return plan_add(plan, (Wanted){level, plan->levels.count - 1, *path, true, each});
}

int
json_plan_add_field(JsonPlan *plan, int level, const JsonPath *path)
{
    return plan_add(plan, (Wanted){level, plan->levels.items[level].field_count++, *path});
}

int
json_plan_add_others(JsonPlan *plan)
{
    return plan->others_field = plan->levels.items[0].field_count++;
}

void
json_plan_note_doubts(JsonPlan *plan)
{
    plan->notes_doubts = true;
}

/* ---- The trie ---- */

Shape *
shred_shape_new(JsonShredder *shredder)
{
    Shape *shape = NEW(&shredder->arena, Shape);
    shape->field = shape->level = NONE;
    for (int i = 0; i < GAPS_REMEMBERED; i++)
        shape->following[i].len = shape->opening[i].len = SIZE_MAX;
    return shape;
}

Shape *
shred_member_new(JsonShredder *shredder, const Shape *parent, Str key)
{
    Shape *member = shred_shape_new(shredder);
    member->parent = parent;
    member->key = arena_str(&shredder->arena, key);
    return member;
}

static Shape *
want_member(JsonShredder *shredder, Shape *shape, Str key)
{
    Shape **slot = member_slot(shredder, shape, key);
    if (!*slot)
        *LIST_ADD(&shredder->arena, &shape->members) = *slot =
            shred_member_new(shredder, shape, key);
    return *slot;
}

static Shape *
want_element(JsonShredder *shredder, Shape *shape, int64_t index, Shape *fresh)
{
    int at = 0;
    while (at < shape->elements.count && shape->elements.items[at].index < index)
        at++;
    if (at == shape->elements.count || shape->elements.items[at].index != index) {
        LIST_ADD(&shredder->arena, &shape->elements);
        Element *items = shape->elements.items;
        memmove(&items[at + 1], &items[at],
                (size_t)(shape->elements.count - 1 - at) * sizeof *items);
        items[at] = (Element){index, fresh ? fresh : shred_shape_new(shredder)};
    }
    return shape->elements.items[at].shape;
}

static Shape *
shape_add_reading(JsonShredder *shredder, Shape *shape)
{
    Shape *reading = shred_shape_new(shredder);
    reading->also = shape->also;
    shape->has_parts = true;
    return shape->also = reading;
}

static Shape *
shape_descend(JsonShredder *shredder, Shape *shape, const JsonStep *step)
{
    if (step->kind == PATH_TOKEN || shape->level != NONE)
        shape = shape_add_reading(shredder, shape);
    shape->has_parts = true;
    if (step->kind == PATH_INDEX)
        return want_element(shredder, shape, step->index, NULL);
    Shape *member = want_member(shredder, shape, step->key);
    return step->kind == PATH_KEY ? member : want_element(shredder, shape, step->index, member);
}

static void
trie_add(JsonShredder *shredder, const Wanted *wanted)
{
    Shape *shape = shredder->levels[wanted->level].shape;
    for (int i = 0; i < wanted->path.steps.count; i++)
        shape = shape_descend(shredder, shape, &wanted->path.steps.items[i]);
    if (wanted->is_level ? shape->has_parts : shape->field != NONE)
        shape = shape_add_reading(shredder, shape);
    if (!wanted->is_level) {
        shape->field = wanted->number;
        return;
    }
    shape->has_parts = true;
    shape->level = wanted->number;
    shape->each = wanted->each;
    shredder->levels[wanted->number].shape = shape->rest = shred_shape_new(shredder);
}

JsonShredder *
json_shredder_new(const JsonPlan *plan)
{
    JsonShredder *shredder = mem_zalloc(sizeof *shredder);
    shredder->plan = plan;
    size_t slots = LEARNT_SHAPES_MAX;
    while (slots < 2 * (plan->step_count + LEARNT_SHAPES_MAX))
        slots *= 2;
    shredder->members = NEW_ARRAY(&shredder->arena, Shape *, slots);
    shredder->member_mask = slots - 1;
    shredder->levels = NEW_ARRAY(&shredder->arena, Level, plan->levels.count);
    for (int i = 0; i < plan->levels.count; i++) {
        size_t fields = (size_t)plan->levels.items[i].field_count;
        shredder->levels[i].table.row_bytes = sizeof(JsonRow) + fields * sizeof(JsonCell);
    }
    shredder->stranger = shred_shape_new(shredder);
    shredder->levels[0].shape = shred_shape_new(shredder);
    for (int i = 0; i < plan->wanted.count; i++)
        trie_add(shredder, &plan->wanted.items[i]);
    if (plan->others_field != NONE) {
        shredder->levels[0].shape->others = shred_shape_new(shredder);
        shredder->levels[0].shape->others->field = plan->others_field;
    }
    return shredder;
}

void
json_shredder_free(JsonShredder *shredder)
{
    if (!shredder)
        return;
    for (int i = 0; i < shredder->plan->levels.count; i++)
        free(shredder->levels[i].table.rows);
    arena_free(&shredder->arena);
    arena_free(&shredder->scratch);
    buf_free(&shredder->doubts);
    free(shredder);
}
