/* Walks the rows of a nest, like an odometer. A level's outputs are computed when it has moved, and
 * serve every row below it. */
#include "base/mem.h"
#include "front/snowflake/flatten/nest.h"

/* A container that is being walked. A recursive level has a stack of them. */
typedef struct {
    Variant container;
    VariantView view;
    size_t next;
    VariantEntry entry;
} Frame;

typedef struct {
    Frame *frames;
    int depth, capacity;
    Variant container;
    bool has_rows, first;
    bool empty; /* the one row of an outer FLATTEN with nothing to give */
} Level;

struct NestWalk {
    const NestPlan *plan;
    const Variant *roots;
    Arena own, *arena;
    NestPlace place;
    Level *levels;    /* from 1 */
    int open;         /* the deepest level that is on a row, or -1 before the first */
    int stale;        /* the outputs of this level and those below are out of date */
    bool *is_sibling; /* of each output: its path and the one before differ only in the last step */
    Variant parent;   /* where the last output's last step began */
    const char **problems; /* of each output */
    int problem_count;
    Buf text;
};

static bool
are_siblings(NestOrigin a, NestOrigin b)
{
    return a.path.count-- && b.path.count-- && nest_origins_equal(&a, &b);
}

NestWalk *
nest_walk_new(const NestPlan *plan)
{
    NestWalk *walk = mem_zalloc(sizeof *walk);
    walk->plan = plan;
    walk->levels = NEW_ARRAY(&walk->own, Level, plan->level_count + 1);
    walk->problems = NEW_ARRAY(&walk->own, const char *, plan->outputs.count);
    walk->is_sibling = NEW_ARRAY(&walk->own, bool, plan->outputs.count);
    for (int i = 1; i < plan->outputs.count; i++)
        walk->is_sibling[i] =
            are_siblings(plan->outputs.items[i - 1].from, plan->outputs.items[i].from);
    return walk;
}

void
nest_walk_free(NestWalk *walk)
{
    if (!walk)
        return;
    arena_free(&walk->own);
    buf_free(&walk->text);
    free(walk);
}

void
nest_walk_start(NestWalk *walk, const Variant *roots, Arena *arena, NestPlace place)
{
    walk->roots = roots;
    walk->arena = arena;
    walk->place = place;
    walk->open = -1;
    walk->stale = 0;
}

void
nest_walk_move(NestWalk *walk, Arena *arena)
{
    walk->arena = arena;
    walk->stale = 0;
}

Column **
nest_columns(const NestPlan *plan, Arena *arena, size_t rows)
{
    Column **columns = NEW_ARRAY(arena, Column *, plan->outputs.count + 1);
    for (int i = 0; i <= plan->outputs.count; i++) {
        columns[i] = column_new(arena, plan->types[i], rows);
        columns[i]->nulls = arena_alloc(arena, rows);
    }
    return columns;
}

/* ---- Moving ---- */

static void
enter(NestWalk *walk, Level *level, const NestLevel *plan, Variant container)
{
    VariantView view = variant_view(container);
    if (!view.count || !(view.is_object ? plan->objects : plan->arrays))
        return;
    if (level->depth == level->capacity) {
        Frame *frames = RAW_ARRAY(&walk->own, Frame, level->capacity = 2 * level->capacity + 1);
        for (int i = 0; i < level->depth; i++)
            frames[i] = level->frames[i];
        level->frames = frames;
    }
    level->frames[level->depth++] = (Frame){container, view};
}

/* Follows the first `steps` of the origin's path. */
static inline Variant
value_at(const NestWalk *walk, const NestOrigin *origin, int steps)
{
    const Level *level = &walk->levels[origin->level];
    Variant value;
    if (!origin->level)
        value = walk->roots[origin->root];
    else if (level->empty)
        value = origin->part == NEST_THIS ? level->container : VARIANT_NONE;
    else if (origin->part == NEST_THIS)
        value = level->frames[level->depth - 1].container;
    else
        value = level->frames[level->depth - 1].entry.value;
    for (int i = 0; i < steps; i++)
        value = variant_step(value, &origin->path.items[i]);
    return value;
}

static void
open_level(NestWalk *walk, int number)
{
    const NestLevel *plan = &walk->plan->levels[number - 1];
    Level *level = &walk->levels[number];
    level->depth = 0;
    level->has_rows = level->empty = false;
    level->first = true;
    level->container =
        variant_follow(value_at(walk, &plan->input, plan->input.path.count), &plan->path);
    enter(walk, level, plan, level->container);
}

static bool
advance(NestWalk *walk, int number)
{
    const NestLevel *plan = &walk->plan->levels[number - 1];
    Level *level = &walk->levels[number];
    walk->stale = MIN(walk->stale, number);
    if (plan->recursive && level->has_rows && level->depth)
        enter(walk, level, plan, level->frames[level->depth - 1].entry.value);
    while (level->depth) {
        Frame *frame = &level->frames[level->depth - 1];
        if (frame->next == frame->view.count)
            level->depth--;
        else if ((frame->entry = variant_entry(&frame->view, frame->next++)).value.len)
            return level->has_rows = true;
    }
    level->empty = plan->outer && !level->has_rows;
    level->has_rows = true;
    return level->empty;
}

bool
nest_walk_next(NestWalk *walk)
{
    int last = walk->plan->level_count, at = walk->open;
    for (bool on_row = at < 0 ? (at = 0, true) : false;;) {
        if (on_row && at == last)
            break;
        if (on_row)
            open_level(walk, ++at);
        if (!at) {
            walk->open = 0;
            return false;
        }
        if (!(on_row = advance(walk, at)))
            at--;
    }
    walk->open = at;
    return true;
}

size_t
nest_walk_count(NestWalk *walk)
{
    size_t count = 0;
    int last = walk->plan->level_count;
    Level *level = &walk->levels[last];
    while (nest_walk_next(walk)) {
        count++;
        if (!last || level->empty || walk->plan->levels[last - 1].recursive)
            continue;
        for (Frame *frame = level->frames; frame->next < frame->view.count;)
            count += variant_entry(&frame->view, frame->next++).value.len > 0;
    }
    return count;
}

/* ---- Outputs ---- */

static Str
path_text(NestWalk *walk, int number)
{
    const Level *level = &walk->levels[number];
    const VariantPath *prefix = &walk->plan->levels[number - 1].path;
    walk->text.len = 0;
    for (int i = 0; i < prefix->count; i++)
        variant_step_print(&walk->text, &prefix->items[i]);
    for (const Frame *frame = level->frames; level->depth && frame < level->frames + level->depth;
         frame++)
        variant_step_print(&walk->text, &(VariantStep){frame->entry.key, (int64_t)frame->next - 1});
    return arena_str(walk->arena, buf_str(&walk->text));
}

static inline Value
position_value(NestWalk *walk, const NestOrigin *from)
{
    const Level *level = &walk->levels[from->level];
    if (from->part == NEST_FIRST)
        return (Value){.integer = level->first};
    if (from->part == NEST_PATH)
        return (Value){.text = path_text(walk, from->level)};
    const Frame *frame = level->empty ? NULL : &level->frames[level->depth - 1];
    if (!frame || frame->view.is_object != (from->part == NEST_KEY))
        return (Value){.null = true};
    return from->part == NEST_KEY ? (Value){.text = arena_str(walk->arena, frame->entry.key)}
                                  : (Value){.integer = (int64_t)frame->next - 1};
}

static inline Variant
output_value(NestWalk *walk, int index)
{
    const NestOrigin *from = &walk->plan->outputs.items[index].from;
    int last = from->path.count - 1;
    if (!walk->is_sibling[index])
        walk->parent = value_at(walk, from, last);
    return last < 0 || !walk->parent.len ? walk->parent
                                         : variant_step(walk->parent, &from->path.items[last]);
}

static void
note_problem(NestWalk *walk, int index, const Error *err)
{
    const char *place =
        walk->place.file
            ? arena_printf(walk->arena, "%s, line %lld: ", SHOW(str_of(walk->place.file)),
                           (long long)walk->place.line)
            : "";
    walk->problems[index] = arena_printf(
        walk->arena, "%d %s%s\n", walk->plan->outputs.items[index].number, place, err->message);
    walk->problem_count++;
}

static Value
problems(NestWalk *walk)
{
    walk->text.len = 0;
    for (int i = 0; i < walk->plan->outputs.count; i++)
        buf_add_text(&walk->text, walk->problems[i]);
    return (Value){.text = arena_str(walk->arena, buf_str(&walk->text))};
}

static inline void
repeat_row(Column *column, size_t row)
{
    size_t width = type_width(column->type);
    column->nulls[row] = column->nulls[row - 1];
    if (width == sizeof(Str))
        memcpy(&column->texts[row], &column->texts[row - 1], sizeof(Str));
    else if (width == sizeof(int64_t))
        memcpy(&column->ints[row], &column->ints[row - 1], sizeof(int64_t));
    else
        column->bools[row] = column->bools[row - 1];
}

void
nest_walk_put(NestWalk *walk, Column *const *columns, size_t row)
{
    const NestPlan *plan = walk->plan;
    const NestOutput *outputs = plan->outputs.items;
    int count = plan->outputs.count, first_stale = plan->level_starts[walk->stale];
    for (int i = 0; i < first_stale; i++) {
        repeat_row(columns[i], row);
        if (outputs[i].from.part == NEST_FIRST)
            columns[i]->ints[row] = 0;
    }
    for (int i = first_stale; walk->problem_count && i < count; i++) {
        walk->problem_count -= walk->problems[i] != NULL;
        walk->problems[i] = NULL;
    }
    Error err;
    for (int i = first_stale; i < count; i++) {
        if (outputs[i].from.part > NEST_THIS)
            column_put(columns[i], row, position_value(walk, &outputs[i].from));
        else if (sf_variant_put(walk->arena, output_value(walk, i), &outputs[i].to, columns[i], row,
                                &err) != OK)
            note_problem(walk, i, &err);
    }
    column_put(columns[count], row, walk->problem_count ? problems(walk) : (Value){.null = true});
    for (int i = walk->stale; i <= plan->level_count; i++)
        walk->levels[i].first = false;
    walk->stale = plan->level_count + 1;
}
