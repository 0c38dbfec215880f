/* group: one row for each key, in the order of the rows that are kept. */
#include "steps/relational/group.h"

enum { EMPTY_AS_SQL, EMPTY_ROW, EMPTY_NOTHING };
enum { KEEP_KEY, KEEP_FIRST_ROW, KEEP_LAST_ROW };

typedef struct {
    TextList by;
    CallConfigs aggregate;
    GroupingConfig grouping;
    int when_empty, keep;
} GroupConfig;

const Option grouping_options[] = {
    {OPTION(GroupingConfig, neighbours, OPT_BOOL),
     .help = "Starts a new group whenever the key differs from that of the row before."},
    {OPTION(GroupingConfig, ignore_case, OPT_BOOL), .help = "Ignores letter case in the key."},
    {OPTION_GROUP(GroupingConfig, aggregates, aggregate_options)},
    {0},
};

static const Option group_options[] = {
    {OPTION(GroupConfig, by, OPT_COLUMN), .list = true,
     .help = "The key columns. With none, all rows are one group."},
    {OPTION(GroupConfig, aggregate, OPT_STRUCT), .list = true, .members = call_options,
     .size = sizeof(CallConfig),
     .help = "The columns to compute, as in {n: count(*), total: sum(quantity * price)}."},
    {OPTION_GROUP(GroupConfig, grouping, grouping_options)},
    {OPTION(GroupConfig, when_empty, OPT_CHOICE), CHOICES("auto", "row", "nothing"),
     .help = "What no input gives. By default a row of zero counts and NULLs if there is no key."},
    {OPTION(GroupConfig, keep, OPT_CHOICE), CHOICES("key", "first", "last"),
     .help = "What stands before the aggregates: the key, or the group's whole first or last row."},
    {0},
};

static Status
add_output(Step *step, Error *err)
{
    const Aggregates *aggregates = &((Group *)step->state)->aggregates;
    const Field *field = &aggregates->list.items[aggregates->list.count - 1].output;
    Schema *output = step_output(step);
    int same = schema_find(output, field->name);
    if (same >= 0 && text_equal(output->items[same].name, field->name))
        return error_set(err, ERR_USAGE, "two output columns are named '%s'", field->name);
    *LIST_ADD(step->arena, output) = *field;
    return OK;
}

static Status
begin_keeping(Step *step, const TextList *keys, const GroupingConfig *config, int keep, Error *err)
{
    Group *group = step->state;
    group->config = config;
    group->arguments = arguments_new(step);
    TRY(key_parts_bind(step, keys, config->ignore_case, &group->parts, err));
    for (int i = 0; i < (keep ? step_input_width(step, 0) : group->parts.count); i++) {
        aggregates_add_column(step, &group->aggregates, keep ? i : group->parts.items[i].column,
                              keep == KEEP_LAST_ROW ? AGGREGATE_LAST : AGGREGATE_FIRST);
        TRY(add_output(step, err));
    }
    return OK;
}

Status
group_begin(Step *step, const TextList *keys, const GroupingConfig *config, Error *err)
{
    return begin_keeping(step, keys, config, KEEP_KEY, err);
}

Status
group_add_call(Step *step, const Call *call, Error *err)
{
    Group *group = step->state;
    TRY(aggregates_add_call(step, &group->aggregates, &group->arguments, call,
                            &group->config->aggregates, NULL, err));
    return add_output(step, err);
}

Status
group_end(Step *step, Error *err)
{
    Group *group = step->state;
    if (!group->aggregates.list.count)
        return error_set(err, ERR_USAGE, "give key columns, or `aggregate: {n: count(*)}`");
    if (step->share && step->share->is_ranked) {
        /* A group stands where the row of its first column does. */
        aggregates_add_column(step, &group->aggregates, step_input_width(step, 0),
                              group->aggregates.list.items[0].kind);
        TRY(add_output(step, err));
    }
    bool streams = group->config->neighbours;
    for (int i = 0; i < group->aggregates.list.count; i++)
        streams &= group->aggregates.list.items[i].feed != FEED_SORTED;
    if (!group->config->neighbours)
        step_always_holds(step);
    group->open.aggregates = &group->aggregates;
    if (!streams)
        group->grouper = grouper_new(step->settings, &group->aggregates, group->parts.count);
    return OK;
}

static Status
group_bind(Step *step, Error *err)
{
    const GroupConfig *config = step->config;
    TRY(begin_keeping(step, &config->by, &config->grouping, config->keep, err));
    for (int i = 0; i < config->aggregate.count; i++) {
        Call call;
        TRY(call_parse(step, &config->aggregate.items[i], &call, err));
        TRY(group_add_call(step, &call, err));
    }
    ((Group *)step->state)->row_when_empty =
        config->when_empty == EMPTY_AS_SQL ? !config->by.count : config->when_empty == EMPTY_ROW;
    return group_end(step, err);
}

/* Emits each group as soon as a row starts the next, and with the rank of that row. */
static Status
stream_groups(Task *task, Rows rows, Error *err)
{
    Group *group = task->step->state;
    Batch *batch = rows.batch;
    const uint8_t *starts =
        neighbours_mark(&group->neighbours, task->arena, rows.keys, batch->rows);
    uint32_t *ids = RAW_ARRAY(task->arena, uint32_t, batch->rows);
    uint32_t *ranks = RAW_ARRAY(task->arena, uint32_t, batch->rows);
    size_t count = group->open.count;
    for (size_t row = 0; row < batch->rows; row++) {
        if (starts[row] && count)
            ranks[count - 1] = batch->order ? batch->order[row] : (uint32_t)row;
        count += starts[row];
        ids[row] = (uint32_t)count - 1;
    }
    groups_update(&group->open, ids, batch, rows.positions, true);
    if (count < 2)
        return OK;
    Batch *out;
    TRY(groups_results(&group->aggregates, groups_list(&group->open, count - 1, task->arena),
                       count - 1, task->arena, &out, err));
    groups_keep_last(&group->open);
    out->order = ranks;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static Status
push_rows(Task *task, Batch *batch, Error *err)
{
    Group *group = task->step->state;
    GroupLocal *local = task->local;
    TRY(arguments_compute(task, &group->arguments, &batch, err));
    Rows rows = {batch, key_encode(task->arena, batch, group->parts.items, group->parts.count),
                 positions_next(task, &local->sorter.numbering, batch->rows)};
    if (group->config->neighbours) {
        TRY(task_wait_turn(task, err));
        if (!group->grouper)
            return stream_groups(task, rows, err);
        rows.keys = neighbours_number(&group->neighbours, task->arena, rows.keys, batch->rows);
        task_end_turn(task);
    }
    return grouper_add(group->grouper, task->worker_index, rows, err);
}

/* Each aggregate may compute a column, and a pivot may have thousands. */
Status
group_push(Task *task, Batch *batch, Error *err)
{
    enum { MOST_CELLS = 4 << 20 };
    const Group *group = task->step->state;
    size_t most_rows = MOST_CELLS / (size_t)(group->aggregates.list.count + 1) + 1;
    if (batch->rows <= most_rows || group->config->neighbours)
        return push_rows(task, batch, err);
    ArenaMark mark = arena_mark(task->arena);
    for (size_t start = 0; start < batch->rows; start += most_rows) {
        TRY(push_rows(task, batch_slice(batch, start, MIN(most_rows, batch->rows - start)), err));
        TRY(task_flush(task, mark, err));
    }
    return OK;
}

static Status
sort_results(Group *group, Arena *arena, bool *any, Error *err)
{
    TRY(grouper_seal(group->grouper, err));
    for (;; arena_reset(arena)) {
        const Groups *groups;
        TRY(grouper_next(group->grouper, &groups, err));
        if (!groups->count)
            return sorter_seal(group->sorter, err);
        const char **list = groups_list(groups, groups->count, arena);
        int64_t *positions = RAW_ARRAY(arena, int64_t, groups->count);
        for (size_t id = 0; id < groups->count; id++)
            positions[id] = group->parts.count ? group_position(list[id]) : 1;
        Rows rows = {.positions = positions};
        TRY(groups_results(&group->aggregates, list, groups->count, arena, &rows.batch, err));
        TRY(sorter_add(group->sorter, 0, rows, err));
        *any = true;
    }
}

Status
group_finish(Step *step, Error *err)
{
    Group *group = step->state;
    if (group->grouper)
        TRY(grouper_in_memory(group->grouper, &group->tables, err));
    bool any = group->open.count;
    for (int i = 0; group->tables && i < group->tables->count; i++)
        any |= group->tables->items[i].groups.count > 0;
    if (group->grouper && !group->tables) {
        Arena arena = {0};
        group->sorter = sorter_new(step->settings, step_output(step));
        Status st = sort_results(group, &arena, &any, err);
        arena_free(&arena);
        TRY(st);
        grouper_free(group->grouper);
        group->grouper = NULL;
    }
    if (!any && group->row_when_empty)
        groups_grow(&group->open, 1);
    return OK;
}

Status
group_claim(Task *task, bool *claimed, Error *err)
{
    Group *group = task->step->state;
    GroupLocal *local = task->local;
    local->groups = NULL;
    if (group->open.count) {
        local->count = group->open.count;
        local->groups = groups_list(&group->open, local->count, task->arena);
        group->open.count = 0;
    } else if (group->tables) {
        size_t most = task->step->settings->block_rows;
        local->groups = RAW_ARRAY(task->arena, const char *, most);
        local->count = group_tables_take(group->tables, local->groups, most);
    } else {
        return sorter_claim(group->sorter, task, claimed, err);
    }
    *claimed = local->count;
    return OK;
}

Status
group_produce(Task *task, Error *err)
{
    const Group *group = task->step->state;
    const GroupLocal *local = task->local;
    Batch *out;
    if (local->groups)
        TRY(groups_results(&group->aggregates, local->groups, local->count, task->arena, &out,
                           err));
    else
        out = sorter_claimed(group->sorter, task).batch;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

void
group_close(Step *step)
{
    Group *group = step->state;
    neighbours_free(&group->neighbours);
    groups_free(&group->open);
    grouper_free(group->grouper);
    sorter_free(group->sorter);
}

static const Str *
group_keys(const Step *step, int input, Batch *batch)
{
    const KeyParts *parts = &((const Group *)step->state)->parts;
    return key_encode(batch->arena, batch, parts->items, parts->count);
}

static Spread
group_spread(const Step *step)
{
    const GroupConfig *config = step->config;
    if (config->when_empty == EMPTY_ROW)
        return spread_none("it must know whether any row came at all");
    Spread spread = spread_by_key(config->by.count, config->grouping.neighbours, group_keys);
    spread.takes_first_only = !config->aggregate.count && config->keep != KEEP_LAST_ROW;
    return spread;
}

const StepType step_type_group = {
    .name = "group",
    .help = "Gives one row for each key, with aggregates, in the order of the groups' first rows, "
            "or with `keep: last` of their last.",
    .options = group_options,
    .config_size = sizeof(GroupConfig),
    .bind = group_bind,
    GROUP_CALLBACKS,
    .spread = group_spread,
};
