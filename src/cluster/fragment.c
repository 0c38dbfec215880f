/* Builds fragments, and packs them. A configuration goes as its own bytes, followed by whatever its
 * option table says that it points to. */
#include "cluster/fragment.h"

#include "cluster/exchange.h"
#include "steps/star/share.h"

#include <assert.h>

typedef LIST(char) AnyList;

int
fragment_add_copy(Arena *arena, Fragment *fragment, const PlanStep *step, int origin)
{
    *LIST_ADD(arena, fragment) = (Piece){{.name = step->name,
                                          .type = step->type,
                                          .config = step->config,
                                          .node = step->node,
                                          .on_error = step->on_error,
                                          .error_columns = step->error_columns},
                                         origin};
    return fragment->count - 1;
}

int
fragment_add_new(Arena *arena, Fragment *fragment, const StepType *type, const void *config)
{
    PlanStep step = {type->name, type, config, node_new(arena, NODE_NULL, NULL, 0)};
    return fragment_add_copy(arena, fragment, &step, -1);
}

void
fragment_link(Arena *arena, Fragment *fragment, int to, int from, const char *port)
{
    PlanStep *step = &fragment->items[to].step;
    *LIST_ADD(arena, &step->inputs) = (PlanInput){from, port, step->node};
}

/* ---- Configurations ---- */

/* Packs when `out` is set, and otherwise mends the pointers of bytes that were unpacked. */
typedef struct {
    Buf *out;
    Parcel *in;
} Crossing;

static void
cross_text(const Crossing *crossing, const char **text)
{
    if (crossing->out)
        parcel_put_text(crossing->out, *text);
    else
        *text = parcel_take_text(crossing->in);
}

static void
cross_bytes(const Crossing *crossing, char **bytes, size_t size_bytes)
{
    if (crossing->out) {
        buf_add(crossing->out, *bytes, size_bytes);
        return;
    }
    *bytes = arena_alloc(crossing->in->arena, size_bytes);
    parcel_take_bytes(crossing->in, *bytes, size_bytes);
}

static void cross_options(const Crossing *crossing, const Option *table, char *config);

static void
cross_value(const Crossing *crossing, const Option *option, char *value)
{
    assert(option->kind != OPT_NODE);
    if (option->kind <= OPT_SQL)
        cross_text(crossing, (const char **)value);
    else if (option->members)
        cross_options(crossing, option->members, value);
}

static void
cross_options(const Crossing *crossing, const Option *table, char *config)
{
    for (const Option *option = table; option && option_exists(option); option++) {
        if (!option->list) {
            cross_value(crossing, option, config + option->offset);
            continue;
        }
        AnyList *list = (AnyList *)(config + option->offset);
        size_t size_bytes = option_item_bytes(option);
        cross_bytes(crossing, &list->items, size_bytes * (size_t)list->count);
        for (int i = 0; i < list->count; i++)
            cross_value(crossing, option, list->items + size_bytes * (size_t)i);
    }
}

/* All of a piece that its own bytes do not hold, but for its type and its node. */
static void
cross_piece(const Crossing *crossing, Piece *piece)
{
    PlanStep *step = &piece->step;
    const char **texts[] = {&step->name, &piece->columns, &step->error_columns.message,
                            &step->error_columns.column, &step->error_columns.count};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cross_text(crossing, texts[i]);
    cross_bytes(crossing, (char **)&piece->common.ptr, piece->common.len);
    cross_bytes(crossing, (char **)&piece->split.ptr, piece->split.len);
    cross_bytes(crossing, (char **)&step->inputs.items,
                sizeof(PlanInput) * (size_t)step->inputs.count);
    for (int i = 0; i < step->inputs.count; i++)
        cross_text(crossing, &step->inputs.items[i].port);
    cross_bytes(crossing, (char **)&step->config, step->type->config_size);
    cross_options(crossing, step->type->options, (char *)step->config);
}

void
fragment_put(Buf *out, const Fragment *fragment)
{
    parcel_put_int(out, fragment->count);
    for (int i = 0; i < fragment->count; i++) {
        Piece *piece = &fragment->items[i];
        PARCEL_PUT(out, *piece);
        parcel_put_text(out, piece->step.type->name);
        parcel_put_text(out, piece->step.node->file);
        parcel_put_int(out, piece->step.node->line);
        cross_piece(&(Crossing){.out = out}, piece);
    }
}

static const StepType *
find_type(const StepType *const *types, const char *name)
{
    while (*types && !text_equal((*types)->name, name))
        types++;
    return *types;
}

Fragment
fragment_take(Parcel *parcel, const StepType *const *types)
{
    const StepType *const edges[] = {&exchange_receive, &exchange_send, &exchange_unrank,
                                     &star_share_task, NULL};
    Fragment fragment = {0};
    for (int64_t left = parcel_take_int(parcel); left > 0; left--) {
        Piece *piece = LIST_ADD(parcel->arena, &fragment);
        PlanStep *step = &piece->step;
        PARCEL_TAKE(parcel, *piece);
        const char *type = parcel_take_text(parcel), *file = parcel_take_text(parcel);
        step->type = find_type(find_type(edges, type) ? edges : types, type);
        step->node = node_new(parcel->arena, NODE_NULL, file, (int)parcel_take_int(parcel));
        cross_piece(&(Crossing){.in = parcel}, piece);
        for (int i = 0; i < step->inputs.count; i++)
            step->inputs.items[i].node = step->node;
    }
    return fragment;
}

/* ---- Running ---- */

Run *
fragment_run_new(Arena *arena, const Fragment *fragment, const Settings *settings,
                 const char *rejects, Share **shares)
{
    Plan *plan = NEW(arena, Plan);
    *plan = (Plan){.scope = scope_new(arena, NULL), .rejects = rejects};
    for (int i = 0; i < fragment->count; i++) {
        *LIST_ADD(arena, &plan->order) = i;
        *LIST_ADD(arena, &plan->steps) = fragment->items[i].step;
        plan->steps.items[i].scope = plan->scope;
    }
    Run *run = run_new(plan, settings, NULL);
    *shares = NEW_ARRAY(arena, Share, fragment->count);
    for (int i = 0; i < fragment->count; i++) {
        const Piece *piece = &fragment->items[i];
        (*shares)[i] = (Share){piece->common, piece->split, .is_ranked = piece->is_ranked};
        run_step(run, i)->share = &(*shares)[i];
    }
    return run;
}

const char *
fragment_columns(Arena *arena, const Schema *schema)
{
    Buf text = {0};
    for (int i = 0; i < schema->count; i++)
        buf_printf(&text, "%s %s\n", schema->items[i].name, TYPE_NAME(schema->items[i].type));
    return buf_finish(&text, arena);
}
