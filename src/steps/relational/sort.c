/* sort: a stable sort. With several inputs it is also their sorted merge. */
#include "steps/relational/ordering.h"
#include "steps/relational/sorter.h"

typedef struct {
    const char *column;
    int order, nulls;
    bool ignore_case;
} SortKey;

typedef struct {
    LIST(SortKey) by;
    Ordering ordering;
    bool ignore_case, unique;
} SortConfig;

static const Option key_options[] = {
    {OPTION(SortKey, column, OPT_COLUMN), .required = true,
     .help = "A column, which `asc` or `desc` and then `nulls first` or `nulls last` may follow."},
    {OPTION(SortKey, order, OPT_CHOICE), CHOICES("asc", "desc"), .help = "The direction."},
    {OPTION(SortKey, nulls, OPT_CHOICE), CHOICES("default", "last", "first"),
     .help = "Where NULL sorts in this column."},
    {OPTION(SortKey, ignore_case, OPT_BOOL), .help = "Ignores letter case in this column."},
    {0},
};

static const Option sort_options[] = {
    {OPTION(SortConfig, by, OPT_STRUCT), .required = true, .list = true, .members = key_options,
     .size = sizeof(SortKey), .help = "The columns to sort by, as in [country, total desc]."},
    {OPTION_GROUP(SortConfig, ordering, ordering_options)},
    {OPTION(SortConfig, ignore_case, OPT_BOOL), .help = "Ignores letter case in every column."},
    {OPTION(SortConfig, unique, OPT_BOOL), .help = "Keeps only the first row of each key."},
    {0},
};

typedef struct {
    KeyParts parts;
    Sorter *sorter;
} Sort;

static bool
cut_suffix(Str *text, Str suffix)
{
    if (text->len <= suffix.len ||
        !str_equal_nocase(str_slice(*text, text->len - suffix.len, text->len), suffix))
        return false;
    *text = str_trim(str_slice(*text, 0, text->len - suffix.len));
    return true;
}

static Status
bind_key(Step *step, const SortKey *key, KeyPart *part, Error *err)
{
    const SortConfig *config = step->config;
    const Schema *input = step->inputs.items[0];
    Ordering ordering = config->ordering;
    if (key->nulls)
        ordering.nulls = key->nulls - 1;
    bool descending = key->order;
    Str name = str_of(key->column);
    if (schema_find(input, key->column) < 0) {
        if (cut_suffix(&name, STR(" nulls first")))
            ordering.nulls = NULLS_FIRST;
        else if (cut_suffix(&name, STR(" nulls last")))
            ordering.nulls = NULLS_LAST;
        if (cut_suffix(&name, STR(" desc")))
            descending = true;
        else
            cut_suffix(&name, STR(" asc"));
    }
    int column;
    if (schema_require(input, arena_text(step->arena, name), &column, err) != OK)
        return step_blame(step, key->column, ERR_USAGE, err);
    *part = key_part_of(input, column);
    part->descending = descending;
    part->ignore_case |= key->ignore_case || config->ignore_case;
    ordering_apply(&ordering, part);
    return OK;
}

static Status
sort_bind(Step *step, Error *err)
{
    const SortConfig *config = step->config;
    Sort *sort = step->state;
    for (int i = 0; i < config->by.count; i++)
        TRY(bind_key(step, &config->by.items[i], LIST_ADD(step->arena, &sort->parts), err));
    sort->sorter = sorter_new(step->settings, step_pass_through(step));
    step_always_holds(step);
    return OK;
}

static Status
sort_open(Step *step, Error *err)
{
    if (!((const SortConfig *)step->config)->unique)
        sorter_want_first(((Sort *)step->state)->sorter, (size_t)step_rows_wanted(step));
    return OK;
}

static Status
sort_push(Task *task, Batch *batch, Error *err)
{
    const Sort *sort = task->step->state;
    SorterLocal *local = task->local;
    Rows rows = {batch,
                 key_encode_ordered(task->arena, batch, sort->parts.items, sort->parts.count),
                 positions_next(task, &local->numbering, batch->rows)};
    return sorter_add(sort->sorter, task->worker_index, rows, err);
}

static Status
sort_finish(Step *step, Error *err)
{
    return sorter_seal(((Sort *)step->state)->sorter, err);
}

static Status
sort_claim(Task *task, bool *claimed, Error *err)
{
    return sorter_claim(((Sort *)task->step->state)->sorter, task, claimed, err);
}

static Status
sort_produce(Task *task, Error *err)
{
    Rows rows = sorter_claimed(((Sort *)task->step->state)->sorter, task);
    if (((const SortConfig *)task->step->config)->unique)
        rows = rows_filter(rows, slice_starts(((SorterLocal *)task->local)->slice, rows), 1);
    task_emit(task, PORT_MAIN, rows.batch);
    return OK;
}

static void
sort_close(Step *step)
{
    sorter_free(((Sort *)step->state)->sorter);
}

static const Str *
sort_keys(const Step *step, int input, Batch *batch)
{
    const KeyParts *parts = &((const Sort *)step->state)->parts;
    return key_encode_ordered(batch->arena, batch, parts->items, parts->count);
}

static Spread
sort_spread(const Step *step)
{
    return (Spread){SPREAD_BY_ORDER, .keys = sort_keys};
}

const StepType step_type_sort = {
    .name = "sort",
    .help = "Sorts rows. Those with equal keys keep their order.",
    .options = sort_options,
    .config_size = sizeof(SortConfig),
    .state_size = sizeof(Sort),
    .local_size = sizeof(SorterLocal),
    .bind = sort_bind,
    .open = sort_open,
    .push = sort_push,
    .finish = sort_finish,
    .claim = sort_claim,
    .produce = sort_produce,
    .close = sort_close,
    .spread = sort_spread,
};
