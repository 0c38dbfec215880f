/* Reduces a feed to the runs of its members' values. */
#include "steps/star/runs.h"

typedef struct {
    Stamp start;
    Stamp latest; /* of the member, in this run or before it */
    Str values;
    uint32_t number; /* NO_ROW before the member's first */
    bool is_current;
} MemberRun;

int
star_dimension_index(const StarModel *model, const Dimension *dimension)
{
    int index = 0;
    while (model->dimensions.items[index] != dimension)
        index++;
    return index;
}

void
runs_init(Runs *runs, Arena *arena, const StarModel *model, const Stamp *floors)
{
    *runs = (Runs){model, arena, floors, NEW_ARRAY(arena, Buf, model->dimensions.count)};
}

/* All that decides a row's version, or overwrites one. A parent stands there as its run, which
 * `by_role` holds. The result lasts until the next call. */
static Str
deciding_values(Runs *runs, const Split *split, const RoleRows *role, size_t row,
                const uint32_t *by_role)
{
    const Dimension *dimension = role->dimension;
    const IntList *references = &dimension->table.references;
    if (!references->count && !dimension->overwrite.count)
        return role->tracked[row];
    Buf *out = &runs->values;
    out->len = 0;
    for (int i = 0; i < references->count; i++)
        buf_add(out, &by_role[role->parents[references->items[i]] - split->roles], sizeof *by_role);
    for (int i = 0; i < dimension->overwrite.count; i++) {
        const Column *column = batch_column(role->rows, dimension->overwrite.items[i]);
        Value value = column_get(column, row);
        buf_add_char(out, (char)value.null);
        if (type_is_stored_as_text(column->type)) {
            buf_add(out, &value.text.len, sizeof value.text.len);
            buf_add_str(out, value.text);
        } else {
            buf_add(out, &value.decimal, type_width(column->type));
        }
    }
    buf_add_str(out, role->tracked[row]);
    return buf_str(out);
}

/* Gives the row's run, which is `unused` if the row starts it. */
static uint32_t
join_run(Runs *runs, MemberRun *run, const RoleRows *role, size_t row, Str values, uint32_t unused)
{
    Stamp date = role->dates ? stamp_get(role->dates, row) : 0;
    bool is_same = run->number != NO_ROW && str_equal(run->values, values);
    if (!is_same || !role->dimension->reuse ||
        (run->is_current ? date < run->start : date != run->start)) {
        *run = (MemberRun){date, MAX(run->latest, date),
                           is_same ? run->values : arena_str(runs->arena, values), unused,
                           date > run->latest};
    } else if (date > run->latest) {
        run->latest = ((Stamp *)(void *)runs->ends.data)[run->number] = date;
    }
    return run->number;
}

static MemberRun *
runs_of_members(Runs *runs, const Dimension *dimension)
{
    int index = star_dimension_index(runs->model, dimension);
    Buf *members = &runs->members[index];
    MemberRun none = {.latest = runs->floors[index], .number = NO_ROW};
    while (members->len < dimension->keys.count * sizeof none)
        buf_add(members, &none, sizeof none);
    return (MemberRun *)(void *)members->data;
}

/* Asks for the runs of rows to come, and then for their values. See dimension.c on the inlining. */
static inline __attribute__((always_inline)) void
prefetch(const MemberRun *runs, const RoleRows *role, size_t row)
{
    enum { FAR = 24, NEAR = 8 };
    const uint32_t *ahead = role->members + row;
    if (row + FAR >= role->rows->rows || ahead[FAR] == NO_MEMBER || ahead[NEAR] == NO_MEMBER)
        return;
    __builtin_prefetch(&runs[ahead[FAR]]);
    __builtin_prefetch(&runs[ahead[FAR]].is_current);
    __builtin_prefetch(runs[ahead[NEAR]].values.ptr);
}

Batch *
runs_add(Runs *runs, const Split *split, uint32_t *numbers)
{
    const IntList *order = &runs->model->order;
    Arena *arena = split->work->arena;
    MemberRun **members = RAW_ARRAY(arena, MemberRun *, order->count);
    for (int i = 0; i < order->count; i++)
        members[i] = runs_of_members(runs, split->roles[order->items[i]].dimension);
    uint32_t *by_role = RAW_ARRAY(arena, uint32_t, runs->model->roles.count);
    uint32_t *kept = RAW_ARRAY(arena, uint32_t, split->work->rows);
    size_t count = 0;
    for (size_t row = 0; row < split->work->rows; row++) {
        uint32_t unused = runs->kept_count * (uint32_t)order->count;
        while (runs->ends.len < ((size_t)unused + (size_t)order->count) * sizeof(Stamp))
            buf_add(&runs->ends, &(Stamp){STAMP_MAX}, sizeof(Stamp));
        bool keeps = !runs->kept_count; /* so that there is always a row */
        for (int i = 0; i < order->count; i++, unused++) {
            const RoleRows *role = &split->roles[order->items[i]];
            uint32_t member = role->members[row], number = NO_ROW;
            prefetch(members[i], role, row);
            if (member != NO_MEMBER)
                number = join_run(runs, &members[i][member], role, row,
                                  deciding_values(runs, split, role, row, by_role), unused);
            *numbers++ = by_role[order->items[i]] = number;
            keeps |= number == unused;
        }
        kept[count] = (uint32_t)row;
        count += keeps;
        runs->kept_count += keeps;
    }
    return batch_pick(split->input, kept, count);
}

void
runs_free(Runs *runs)
{
    for (int i = 0; runs->model && i < runs->model->dimensions.count; i++)
        buf_free(&runs->members[i]);
    buf_free(&runs->ends);
    buf_free(&runs->values);
}
