/* Places the steps. Whatever could come out differently from one machine stays on the driver, and
 * so does all that it feeds, since rows that have been through one task gain nothing from many. */
#include "cluster/layout.h"

#include "steps/star/share.h"

static const PlanStep *
planned(const Layout *layout, int step)
{
    return run_step(layout->run, step)->plan;
}

static bool
on_driver(const Layout *layout, int step)
{
    return layout->places[step].spread.kind == SPREAD_NONE;
}

static bool *
new_marks(const Layout *layout)
{
    return NEW_ARRAY(layout->arena, bool, run_step_count(layout->run));
}

bool
layout_is_side(const PlanStep *step, int input)
{
    return input > 0 && step->type->input != INPUT_MANY;
}

/* Marks the step and all whose rows reach it. */
static bool *
mark_above(const Layout *layout, int step, bool with_sides, bool *marks)
{
    if (step < 0 || marks[step])
        return marks;
    marks[step] = true;
    const PlanStep *plan = planned(layout, step);
    for (int i = 0; i < plan->inputs.count; i++)
        if (with_sides || !layout_is_side(plan, i))
            mark_above(layout, plan->inputs.items[i].step, with_sides, marks);
    return marks;
}

/* How many hops leave the step; with `named_only`, by another port than the main one. */
static int
count_readers(const Layout *layout, int step, bool named_only)
{
    int count = 0;
    for (int i = 0; i < run_step_count(layout->run); i++) {
        const PlanStep *plan = planned(layout, i);
        for (int j = 0; j < plan->inputs.count; j++)
            count +=
                plan->inputs.items[j].step == step && (!named_only || plan->inputs.items[j].port);
    }
    return count;
}

/* ---- What stays on the driver ---- */

/* Whether each task can afford to read the step's rows whole. */
static bool
is_small(const Layout *layout, int step, int64_t split_bytes)
{
    const bool *above = mark_above(layout, step, false, new_marks(layout));
    for (int i = 0; i < run_step_count(layout->run); i++) {
        const Spread *spread = &layout->places[i].spread;
        if (above[i] && spread->kind == SPREAD_SOURCE)
            split_bytes -= spread->size_bytes < 0 ? split_bytes + 1 : spread->size_bytes;
        if (split_bytes < 0)
            return false;
    }
    return true;
}

static Spread
own_spread(const Layout *layout, int index, int64_t split_bytes)
{
    const Step *step = run_step(layout->run, index);
    if (!step->plan->type->spread)
        return spread_none(step->plan->type->writes ? "it writes within the run's one commit"
                                                    : "this kind of step does not split");
    if (step->plan->after.count)
        return spread_none("it waits for another step");
    if (step->row_by_row)
        return spread_none("its rows must go through the steps below one by one");
    Spread spread = step->plan->type->spread(step);
    if (spread.takes_side_whole && is_small(layout, step->plan->inputs.items[1].step, split_bytes))
        spread.kind = SPREAD_ROWS;
    if (spread.kind >= SPREAD_BY_KEY && count_readers(layout, index, true))
        return spread_none("it would have to keep the order of a second output");
    return spread;
}

static bool
follows_driver_writes(const Layout *layout, int step)
{
    const bool *above = mark_above(layout, step, true, new_marks(layout));
    for (int i = 0; i < run_step_count(layout->run); i++)
        if (above[i] && on_driver(layout, i) &&
            (planned(layout, i)->type->writes || planned(layout, i)->after.count))
            return true;
    return false;
}

static const char *
obstacle_above(const Layout *layout, int step)
{
    const PlanStep *plan = planned(layout, step);
    for (int i = 0; i < plan->inputs.count; i++) {
        int from = plan->inputs.items[i].step;
        if (from < 0 || !on_driver(layout, from))
            continue;
        if (!layout_is_side(plan, i))
            return arena_printf(layout->arena, "its rows come from '%s'",
                                planned(layout, from)->name);
        if (follows_driver_writes(layout, from))
            return arena_printf(layout->arena, "the rows of '%s' wait for other work",
                                planned(layout, from)->name);
    }
    return NULL;
}

static bool
keep_on_driver(Layout *layout, int step, const char *format, int cause)
{
    if (on_driver(layout, step))
        return false;
    layout->places[step].spread =
        spread_none(arena_printf(layout->arena, format, planned(layout, cause)->name));
    return true;
}

/* One machine would read only the start of the source, and meet none of its later faults. */
static void
spare_source(Layout *layout, int stopper)
{
    int step = planned(layout, stopper)->inputs.items[0].step;
    while (count_readers(layout, step, false) == 1 &&
           layout->places[step].spread.kind == SPREAD_ROWS)
        step = planned(layout, step)->inputs.items[0].step;
    if (count_readers(layout, step, false) == 1 &&
        layout->places[step].spread.kind == SPREAD_SOURCE)
        keep_on_driver(layout, step, "'%s' wants only its first rows", stopper);
}

/* ---- Stages ---- */

static bool
needs_stage(const Layout *layout, int step, int stage, bool *seen)
{
    if (step < 0 || seen[step])
        return false;
    seen[step] = true;
    int own = layout->places[step].stage;
    bool needs = own == stage;
    const PlanStep *plan = planned(layout, step);
    for (int i = 0; i < plan->inputs.count; i++)
        needs |= needs_stage(layout, plan->inputs.items[i].step, stage, seen);
    for (int i = 0; own != ON_DRIVER && i < layout->stages.items[own].count; i++)
        needs |= needs_stage(layout, layout->stages.items[own].items[i], stage, seen);
    return needs;
}

/* Branches rejoin block by block, and only there are a task's blocks those of one machine. */
static bool
keeps_blocks(const Layout *layout, int stage)
{
    const IntList *steps = &layout->stages.items[stage];
    bool keeps = layout->places[steps->items[0]].spread.kind == SPREAD_SOURCE;
    for (int i = 1; i < steps->count; i++)
        keeps &= !planned(layout, steps->items[i])->type->claim;
    return keeps;
}

static bool
can_follow(const Layout *layout, int step, int stage)
{
    const PlanStep *plan = planned(layout, step);
    bool can = true;
    for (int i = 1; i < plan->inputs.count; i++) {
        int from = plan->inputs.items[i].step;
        can &= layout_is_side(plan, i)
                   ? !needs_stage(layout, from, stage, new_marks(layout))
                   : layout->places[from].stage == stage && keeps_blocks(layout, stage) &&
                         !run_step(layout->run, step)->inputs_in_sequence;
    }
    return can;
}

/* Gives whether the step starts a stage, or is in none. */
static bool
place(Layout *layout, int step)
{
    Placement *placement = &layout->places[step];
    const char *obstacle = on_driver(layout, step) ? NULL : obstacle_above(layout, step);
    if (obstacle)
        placement->spread = spread_none(obstacle);
    SpreadKind kind = placement->spread.kind;
    if (kind == SPREAD_NONE)
        return true;
    int above = kind == SPREAD_ROWS || kind == SPREAD_FILE
                    ? layout->places[planned(layout, step)->inputs.items[0].step].stage
                    : ON_DRIVER;
    bool follows = above != ON_DRIVER && can_follow(layout, step, above);
    placement->stage = follows ? above : layout->stages.count;
    IntList *steps =
        follows ? &layout->stages.items[above] : LIST_ADD(layout->arena, &layout->stages);
    *LIST_ADD(layout->arena, steps) = step;
    return !follows;
}

/* For a step that takes its inputs from parts or on the driver: rows that would rejoin there must
 * not have parted in a task. Gives whether that moved any step. */
static bool
keep_branches_together(Layout *layout, int step)
{
    const PlanStep *plan = planned(layout, step);
    if (plan->type->input != INPUT_MANY || run_step(layout->run, step)->inputs_in_sequence)
        return false;
    bool moved = false, *earlier = new_marks(layout);
    for (int i = 0; i < plan->inputs.count; i++) {
        const bool *above =
            mark_above(layout, plan->inputs.items[i].step, false, new_marks(layout));
        for (int j = 0; j < run_step_count(layout->run); j++) {
            if (above[j] && earlier[j])
                moved |= keep_on_driver(layout, j,
                                        "its rows part, and must rejoin in order at '%s'", step);
            earlier[j] |= above[j];
        }
    }
    return moved;
}

static bool
try_to_place(Layout *layout)
{
    const IntList *order = &run_plan(layout->run)->order;
    memset(&layout->stages, 0, sizeof layout->stages);
    for (int i = 0; i < order->count; i++)
        layout->places[i].stage = ON_DRIVER;
    for (int i = 0; i < order->count; i++)
        if (place(layout, order->items[i]) && keep_branches_together(layout, order->items[i]))
            return false;
    return true;
}

/* The rows that tasks load for a star never come to the driver, so no other step may need them. */
static const char *
obstacle_to_sharing(const Layout *layout, int star)
{
    const Step *step = run_step(layout->run, star);
    const PlanInput *hop = step->plan->inputs.items;
    if (on_driver(layout, hop->step))
        return obstacle_above(layout, star);
    const char *own = star_share_obstacle(step);
    if (own)
        return own;
    if (step->row_by_row || count_readers(layout, star, false))
        return "other steps take its rows";
    for (int i = 0; i < run_step_count(layout->run); i++) {
        const PlanStep *other = planned(layout, i);
        for (int j = 0; i != star && on_driver(layout, i) && j < other->inputs.count; j++)
            if (other->inputs.items[j].step == hop->step &&
                text_equal(other->inputs.items[j].port, hop->port))
                return arena_printf(layout->arena, "'%s' needs the same rows there", other->name);
    }
    return NULL;
}

Layout
layout_of(Arena *arena, const Run *run, int64_t split_bytes)
{
    const IntList *order = &run_plan(run)->order;
    Layout layout = {arena, run, NEW_ARRAY(arena, Placement, order->count)};
    for (int i = 0; i < order->count; i++) {
        int step = order->items[i];
        layout.places[step].spread = own_spread(&layout, step, split_bytes);
        if (layout.places[step].spread.stops_early)
            spare_source(&layout, step);
    }
    while (!try_to_place(&layout))
        continue;
    for (int i = 0; i < order->count; i++) {
        if (planned(&layout, i)->type != &step_type_star)
            continue;
        layout.places[i].spread.how = obstacle_to_sharing(&layout, i);
        layout.places[i].is_shared = !layout.places[i].spread.how;
    }
    return layout;
}

const char *
layout_describe(const Layout *layout, int step)
{
    const Placement *placement = &layout->places[step];
    const char *how = placement->spread.how;
    if (placement->is_shared)
        return "members gathered and new facts resolved in each split; keys from the driver";
    if (placement->stage == ON_DRIVER)
        return arena_printf(layout->arena, "one task, on the driver: %s", how);
    const PlanStep *plan = planned(layout, step);
    const char *const manners[] = {
        [SPREAD_SOURCE] = arena_printf(layout->arena, "split %s", how ? how : ""),
        [SPREAD_ROWS] = plan->inputs.count > 1 && layout_is_side(plan, 1)
                            ? "in each split, which reads the other side whole"
                            : "in each split",
        [SPREAD_FILE] = "in each split, to parts that the driver joins",
        [SPREAD_BY_KEY] = "shuffled by key, and back into order",
        [SPREAD_BY_ORDER] = "shuffled by range of keys",
    };
    return arena_printf(layout->arena, "stage %d: %s", placement->stage + 1,
                        manners[placement->spread.kind]);
}
