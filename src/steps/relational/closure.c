/* closure: turns a tree of parents and children into every pair of an ancestor and a descendant. */
#include "base/buf.h"
#include "base/key_table.h"
#include "data/cast.h"
#include "steps/relational/rows.h"

enum { ROWS_AT_ONCE = 8192 };
enum { PARENT, CHILD };

typedef struct {
    const char *child, *parent, *distance_as;
} ClosureConfig;

static const Option closure_options[] = {
    {OPTION(ClosureConfig, child, OPT_COLUMN), .required = true,
     .help = "The column that names a member."},
    {OPTION(ClosureConfig, parent, OPT_COLUMN), .required = true,
     .help = "The column that names its parent, or is NULL. A member's last row counts."},
    {OPTION(ClosureConfig, distance_as, OPT_TEXT), .fallback = "distance",
     .help = "The name of the column of distances; a member is at 0 from itself."},
    {0},
};

typedef struct __attribute__((packed, aligned(8))) {
    int128 name; /* the bits of its Value */
    uint32_t parent;
    bool is_null, is_child;
} Member;

typedef struct {
    int columns[2];
    KeyTable ids;
    Arena texts;
    Buf members; /* by id */
    size_t charged_bytes;
    /* The next pair to give. */
    uint32_t member, ancestor;
    int64_t distance;
} Closure;

/* Those that a worker has claimed. */
typedef struct {
    uint32_t *ids[2];
    Column *distances;
    size_t count;
} Pairs;

static Status
closure_bind(Step *step, Error *err)
{
    const ClosureConfig *config = step->config;
    Closure *closure = step->state;
    Schema *output = step_output(step);
    for (int side = PARENT; side <= CHILD; side++) {
        TRY(step_column(step, side == CHILD ? config->child : config->parent,
                        &closure->columns[side], err));
        *LIST_ADD(step->arena, output) = step->inputs.items[0]->items[closure->columns[side]];
    }
    Type a = output->items[PARENT].type, b = output->items[CHILD].type;
    if (a.kind != b.kind || a.scale != b.scale)
        return error_set(err, ERR_USAGE, "the parent is %s, but the child %s; cast one of them",
                         TYPE_NAME(a), TYPE_NAME(b));
    schema_add(step->arena, output, schema_free_name(step->arena, output, config->distance_as),
               TYPE_OF(TYPE_INT));
    return OK;
}

static Member *
members_of(const Closure *closure)
{
    return (Member *)(void *)closure->members.data;
}

static Value
name_of(const Member *member)
{
    return (Value){.decimal = member->name, .null = member->is_null};
}

/* Adds the member if its id is the next. */
static uint32_t
meet(Closure *closure, uint32_t id, const Column *column, size_t row)
{
    if (id < closure->members.len / sizeof(Member))
        return id;
    Value name = column_get(column, row);
    if (type_is_stored_as_text(column->type))
        name.text = arena_str(&closure->texts, name.text);
    buf_add(&closure->members, &(Member){name.decimal, NO_ROW, name.null}, sizeof(Member));
    return id;
}

static Status
closure_push(Task *task, Batch *batch, Error *err)
{
    Closure *closure = task->step->state;
    const Column *columns[2];
    const Str *keys[2];
    for (int side = PARENT; side <= CHILD; side++) {
        columns[side] = batch_column(batch, closure->columns[side]);
        keys[side] = key_encode(task->arena, batch, &(KeyPart){closure->columns[side]}, 1);
    }
    Str *named = RAW_ARRAY(task->arena, Str, 2 * batch->rows); /* each child, then its parent */
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        named[count++] = keys[CHILD][row];
        if (!column_is_null(columns[PARENT], row))
            named[count++] = keys[PARENT][row];
    }
    uint32_t *ids = RAW_ARRAY(task->arena, uint32_t, count);
    TRY(task_wait_turn(task, err));
    key_table_insert(&closure->ids, named, count, ids);
    for (size_t row = 0; row < batch->rows; row++) {
        uint32_t child = meet(closure, *ids++, columns[CHILD], row), parent = NO_ROW;
        if (!column_is_null(columns[PARENT], row))
            parent = meet(closure, *ids++, columns[PARENT], row);
        members_of(closure)[child].parent = parent;
        members_of(closure)[child].is_child = true;
    }
    size_t held =
        closure->texts.size_bytes + closure->members.capacity + key_table_size_bytes(&closure->ids);
    size_t more = held - MIN(held, closure->charged_bytes);
    TRY(budget_charge(task->step->settings->budget, more, "the members of a tree", err));
    closure->charged_bytes += more;
    return OK;
}

static Status
closure_claim(Task *task, bool *claimed, Error *err)
{
    Closure *closure = task->step->state;
    const Member *members = members_of(closure);
    Pairs *pairs = task->local;
    *pairs = (Pairs){{RAW_ARRAY(task->arena, uint32_t, ROWS_AT_ONCE),
                      RAW_ARRAY(task->arena, uint32_t, ROWS_AT_ONCE)},
                     column_new(task->arena, TYPE_OF(TYPE_INT), ROWS_AT_ONCE)};
    while (closure->member < closure->ids.count && pairs->count < ROWS_AT_ONCE) {
        if (!members[closure->member].is_child || closure->ancestor == NO_ROW) {
            closure->ancestor = ++closure->member;
            closure->distance = 0;
            continue;
        }
        if (closure->distance == (int64_t)closure->ids.count)
            return error_set(err, ERR_RUN, "'%s' is its own ancestor",
                             SHOW(value_to_text(task->arena, step_output(task->step)->items[0].type,
                                                name_of(&members[closure->ancestor]))));
        pairs->ids[PARENT][pairs->count] = closure->ancestor;
        pairs->ids[CHILD][pairs->count] = closure->member;
        pairs->distances->ints[pairs->count++] = closure->distance++;
        closure->ancestor = members[closure->ancestor].parent;
    }
    *claimed = pairs->count;
    return OK;
}

static Status
closure_produce(Task *task, Error *err)
{
    const Member *members = members_of(task->step->state);
    const Pairs *pairs = task->local;
    Batch *out = batch_new(task->arena, pairs->count, 3);
    for (int side = PARENT; side <= CHILD; side++) {
        Column *names =
            column_new_null(task->arena, step_output(task->step)->items[side].type, out->rows);
        for (size_t row = 0; row < out->rows; row++)
            column_put(names, row, name_of(&members[pairs->ids[side][row]]));
        batch_set(out, side, names);
    }
    batch_set(out, 2, pairs->distances);
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static void
closure_close(Step *step)
{
    Closure *closure = step->state;
    budget_refund(step->settings->budget, closure->charged_bytes);
    key_table_free(&closure->ids);
    arena_free(&closure->texts);
    buf_free(&closure->members);
}

const StepType step_type_closure = {
    .name = "closure",
    .help = "Gives each member of a tree with itself and with each of its ancestors, and their "
            "distance.",
    .options = closure_options,
    .config_size = sizeof(ClosureConfig),
    .state_size = sizeof(Closure),
    .local_size = sizeof(Pairs),
    .ordered = true,
    .bind = closure_bind,
    .push = closure_push,
    .claim = closure_claim,
    .produce = closure_produce,
    .close = closure_close,
};
