/* diff: compares the main input with a reference, by key. Both are sorted here, so their order does
 * not matter. NULL keys match, and rows that share a key pair up in their order of arrival. */
#include "data/cast.h"
#include "steps/relational/ordering.h"
#include "steps/relational/sorter.h"

enum { CURRENT, REFERENCE };
enum { CHANGE_IDENTICAL, CHANGE_CHANGED, CHANGE_NEW, CHANGE_DELETED, CHANGE_KINDS };

typedef struct {
    int reference;
    TextList on, compare;
    const char *as;
    Ordering ordering;
} DiffConfig;

static const Option diff_options[] = {
    {OPTION(DiffConfig, reference, OPT_STREAM), .required = true,
     .help = "The step with the earlier rows."},
    {OPTION(DiffConfig, on, OPT_COLUMN), .required = true, .list = true,
     .help = "The key columns."},
    {OPTION(DiffConfig, compare, OPT_COLUMN), .list = true,
     .help = "The columns in which a difference is a change. By default, all."},
    {OPTION(DiffConfig, as, OPT_TEXT), .fallback = "change",
     .help = "The name of the column that says new, changed, deleted or identical."},
    {OPTION_GROUP(DiffConfig, ordering, ordering_options)},
    {0},
};

/* How one input gives one of the common columns. */
typedef struct {
    int column; /* -1: it has none */
    const Cast *cast;
} Source;

typedef struct {
    Source *sources;
    SortCursor cursor;
} Side;

typedef struct {
    Schema common;
    KeyParts key, compared;
    Side sides[2];
    Column *words;
} Diff;

typedef struct {
    Numbering numbering;
    /* What it has claimed: a record for each row of the output, and then the reference's for each
     * of those that pair up, which count as identical so far. */
    const Record **records;
    uint32_t *changes;
    size_t rows, pairs;
} DiffLocal;

static Status
require_in_reference(Step *step, const KeyParts *parts, Error *err)
{
    const Diff *diff = step->state;
    for (int i = 0; i < parts->count; i++)
        if (diff->sides[REFERENCE].sources[parts->items[i].column].column < 0)
            return error_set(err, ERR_USAGE,
                             "the reference has no column '%s'; rename one, or list the columns "
                             "to `compare`",
                             diff->common.items[parts->items[i].column].name);
    return OK;
}

static Status
bind_column(Step *step, int index, Error *err)
{
    Diff *diff = step->state;
    Field *field = &diff->common.items[index];
    const Schema *reference = step->inputs.items[REFERENCE];
    int columns[2] = {index, schema_find(reference, field->name)};
    if (columns[REFERENCE] >= 0) {
        Type other = reference->items[columns[REFERENCE]].type;
        if (!type_common(field->type, other, &field->type))
            return error_set(err, ERR_USAGE,
                             "column '%s' is %s, but %s in the reference; cast one of them",
                             field->name, TYPE_NAME(field->type), TYPE_NAME(other));
    }
    for (int side = 0; side < 2; side++) {
        Source *source = &diff->sides[side].sources[index];
        source->column = columns[side];
        Type type =
            columns[side] < 0 ? field->type : step->inputs.items[side]->items[columns[side]].type;
        if (!type_equal(type, field->type))
            TRY(cast_new(step->arena, type, field->type, NULL, &source->cast, err));
    }
    return OK;
}

static Status
diff_bind(Step *step, Error *err)
{
    const DiffConfig *config = step->config;
    Diff *diff = step->state;
    step_always_holds(step);
    diff->common = schema_copy(step->arena, step->inputs.items[CURRENT]);
    for (int side = 0; side < 2; side++) {
        diff->sides[side].sources = NEW_ARRAY(step->arena, Source, diff->common.count);
        diff->sides[side].cursor.sorter = sorter_new(step->settings, &diff->common);
        diff->sides[side].cursor.stays_packed = true;
    }
    for (int i = 0; i < diff->common.count; i++) {
        TRY(bind_column(step, i, err));
        if (!config->compare.count)
            *LIST_ADD(step->arena, &diff->compared) = key_part_of(&diff->common, i);
    }
    TRY(key_parts_bind(step, &config->on, false, &diff->key, err));
    TRY(key_parts_bind(step, &config->compare, false, &diff->compared, err));
    TRY(require_in_reference(step, &diff->key, err));
    TRY(require_in_reference(step, &diff->compared, err));
    for (int i = 0; i < diff->key.count; i++) {
        KeyPart *part = &diff->key.items[i];
        part->descending = diff->common.items[part->column].descending;
        ordering_apply(&config->ordering, part);
    }

    static const char *const words[] = {"identical", "changed", "new", "deleted"};
    diff->words = column_new(step->arena, TYPE_OF(TYPE_TEXT), CHANGE_KINDS);
    for (int i = 0; i < CHANGE_KINDS; i++)
        diff->words->texts[i] = arena_str(step->arena, str_of(words[i]));
    Schema *output = step_output(step);
    *output = schema_copy(step->arena, &diff->common);
    schema_add(step->arena, output, schema_free_name(step->arena, output, config->as),
               TYPE_OF(TYPE_TEXT));
    return OK;
}

static Status
diff_push(Task *task, Batch *batch, Error *err)
{
    const Diff *diff = task->step->state;
    const Side *side = &diff->sides[task->input];
    Batch *common = batch_derive(batch, diff->common.count);
    for (int i = 0; i < common->count; i++) {
        const Field *field = &diff->common.items[i];
        const Source *source = &side->sources[i];
        const Column *column = source->column < 0
                                   ? column_new_null(task->arena, field->type, batch->rows)
                                   : batch_column(batch, source->column);
        if (source->cast)
            column = cast_apply(source->cast, task->arena, column, batch->rows, field->name,
                                &task->errors);
        batch_set(common, i, column);
    }
    TRY(task_reject(task, batch, &common, err));
    Rows rows = {common, key_encode_ordered(task->arena, common, diff->key.items, diff->key.count),
                 positions_next(task, &((DiffLocal *)task->local)->numbering, common->rows)};
    return sorter_add(side->cursor.sorter, task->worker_index, rows, err);
}

static Status
diff_input_done(Step *step, int input, Error *err)
{
    return sorter_seal(((Diff *)step->state)->sides[input].cursor.sorter, err);
}

static const Record *
take_record(SortCursor *cursor, Arena *arena)
{
    const Record *record = cursor->slice.records[cursor->at++];
    return cursor->slice.has_copies ? (const Record *)arena_str(arena, record_bytes(record)).ptr
                                    : record;
}

/* Merges until either side needs its next slice. */
static void
merge_sides(SortCursor *now, SortCursor *then, Arena *arena, DiffLocal *local)
{
    size_t most = now->count - now->at + then->count - then->at, rows = 0, pairs = 0;
    const Record **records = RAW_ARRAY(arena, const Record *, most);
    const Record **earlier = RAW_ARRAY(arena, const Record *, then->count - then->at);
    uint32_t *changes = RAW_ARRAY(arena, uint32_t, most);
    for (; rows < most && (now->at < now->count || !now->count) &&
           (then->at < then->count || !then->count);
         rows++) {
        int order = !then->count  ? -1
                    : !now->count ? 1
                                  : str_compare(record_key(now->slice.records[now->at]),
                                                record_key(then->slice.records[then->at]));
        changes[rows] = !order ? CHANGE_IDENTICAL : order < 0 ? CHANGE_NEW : CHANGE_DELETED;
        records[rows] = take_record(order <= 0 ? now : then, arena);
        if (!order)
            earlier[pairs++] = take_record(then, arena);
    }
    memcpy(records + rows, earlier, pairs * sizeof *earlier);
    *local = (DiffLocal){local->numbering, records, changes, rows, pairs};
}

static Status
diff_claim(Task *task, bool *claimed, Error *err)
{
    Side *sides = ((Diff *)task->step->state)->sides;
    DiffLocal *local = task->local;
    for (int side = 0; side < 2; side++)
        TRY(sort_cursor_fill(&sides[side].cursor, err));
    merge_sides(&sides[CURRENT].cursor, &sides[REFERENCE].cursor, task->arena, local);
    *claimed = local->rows;
    return OK;
}

static Status
diff_produce(Task *task, Error *err)
{
    const Diff *diff = task->step->state;
    const DiffLocal *local = task->local;
    Batch *all =
        records_unpack(task->arena, &diff->common, local->records, local->rows + local->pairs)
            .batch;
    if (local->pairs) {
        const Str *values =
            key_encode(task->arena, all, diff->compared.items, diff->compared.count);
        for (size_t row = 0, earlier = local->rows; row < local->rows; row++)
            if (local->changes[row] == CHANGE_IDENTICAL &&
                !str_equal(values[row], values[earlier++]))
                local->changes[row] = CHANGE_CHANGED;
    }
    all->rows = local->rows;
    Batch *out = batch_extend(all, 1);
    out->slots[all->count] = (Slot){diff->words, local->changes};
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static void
diff_close(Step *step)
{
    for (int side = 0; side < 2; side++)
        sort_cursor_free(&((Diff *)step->state)->sides[side].cursor);
}

const StepType step_type_diff = {
    .name = "diff",
    .help = "Marks each row new, changed or identical against a reference, and adds the deleted "
            "ones. The output is in key order.",
    .options = diff_options,
    .config_size = sizeof(DiffConfig),
    .state_size = sizeof(Diff),
    .local_size = sizeof(DiffLocal),
    .bind = diff_bind,
    .push = diff_push,
    .input_done = diff_input_done,
    .claim = diff_claim,
    .produce = diff_produce,
    .close = diff_close,
};
