/* A batch's way through a star. Values are cast, checked and encoded a column at a time on any
 * worker. In the batch's turn its members and facts are looked up a column at a time too, and only
 * the choice of versions goes row by row, so that ids do not depend on where batches are cut. */
#include "steps/star/split.h"

/* ---- In parallel ---- */

static Batch *
working_batch(const StarModel *model, Batch *input, RowErrors *errors)
{
    Batch *work = batch_extend(input, model->schema.count - model->input_count);
    for (int i = 0; i < model->roles.count; i++) {
        const Role *role = &model->roles.items[i];
        if (!role->calendar)
            continue;
        const Column *dates = batch_column(work, role->calendar_input);
        if (role->calendar_cast)
            dates = cast_apply(role->calendar_cast, work->arena, dates, work->rows,
                               model->schema.items[role->calendar_input].name, errors);
        batch_set(work, model->input_count + i,
                  calendar_table_keys(work->arena, dates, work->rows));
    }
    if (model->uses_feed_date)
        batch_set(work, work->count - 1,
                  column_new_constant(work->arena, TYPE_OF(TYPE_TIMESTAMP), work->rows,
                                      model->feed_date));
    return work;
}

/* Notes what the database would refuse, except in the rows that `skipped` marks. */
static void
check_rows(const StarTable *table, Batch *rows, const uint8_t *skipped, RowErrors *errors)
{
    if (!table->load)
        return;
    int kept = errors->list.count;
    db_load_check(table->load, rows, errors);
    for (int i = kept; i < errors->list.count; i++)
        if (!skipped || !skipped[errors->list.items[i].row])
            errors->list.items[kept++] = errors->list.items[i];
    errors->list.count = kept;
}

/* Notes the marked rows, unless they are NULL only because a cast has refused their value. */
static void
refuse_nulls(const uint8_t *nulls, size_t rows, const char *column, const char *message,
             RowErrors *errors)
{
    if (!nulls || !memchr(nulls, 1, rows))
        return;
    uint8_t *is_noted = arena_zalloc(errors->arena, rows);
    for (int i = 0; i < errors->list.count; i++)
        is_noted[errors->list.items[i].row] = true;
    for (size_t row = 0; row < rows; row++)
        if (nulls[row] && !is_noted[row])
            row_errors_add(errors, row, column, "%s", message);
}

static void
fill_role(const StarModel *model, Split *split, int index, const Column *zeros, RowErrors *errors)
{
    const Role *role = &model->roles.items[index];
    const StarTable *table = &role->dimension->table;
    Arena *arena = split->work->arena;
    RoleRows *rows = &split->roles[index];
    rows->dimension = role->dimension;
    rows->rows = star_table_fill(table, role->sources, &model->schema, split->work, zeros, errors);
    rows->keyless = star_table_keyless(table, rows->rows);
    rows->parents = NEW_ARRAY(arena, RoleRows *, table->columns.count);
    for (int i = 0; i < table->references.count; i++) {
        int column = table->references.items[i];
        rows->parents[column] = &split->roles[role->sources[column].role];
    }
    int valid_from = role->dimension->valid_from;
    if (valid_from >= 0) {
        rows->dates = batch_column(rows->rows, valid_from);
        refuse_nulls(rows->dates->nulls, rows->rows->rows,
                     model->schema.items[role->sources[valid_from].input].name,
                     "the date is missing, so the row has no place in the history", errors);
    }
    check_rows(table, rows->rows, rows->keyless, errors);
    /* Until the keys are known, all that matters is which are NULL. */
    Column *stand_in = NEW(arena, Column);
    *stand_in = *zeros;
    stand_in->nulls = (uint8_t *)rows->keyless;
    batch_set(split->work, model->input_count + index, stand_in);
}

static void
fill_facts(const StarModel *model, Split *split, const Column *zeros, RowErrors *errors)
{
    const Facts *facts = model->facts;
    const StarTable *table = &facts->table;
    Batch *rows = split->facts.rows =
        star_table_fill(table, facts->sources, &model->schema, split->work, zeros, errors);
    split->facts.roles = NEW_ARRAY(rows->arena, RoleRows *, table->references.count);
    for (int i = 0; i < table->references.count; i++)
        split->facts.roles[i] = &split->roles[facts->sources[table->references.items[i]].role];
    if (!facts->is_counted)
        refuse_nulls(star_table_keyless(table, rows), rows->rows,
                     model->schema.items[facts->sources[table->key.items[0]].input].name,
                     "the fact's key is missing, so it cannot be told from others", errors);
    check_rows(table, rows, NULL, errors);
}

Split *
split_new(const StarModel *model, Batch *input, RowErrors *errors)
{
    Arena *arena = input->arena;
    Split *split = NEW(arena, Split);
    split->input = input;
    split->work = working_batch(model, input, errors);
    split->roles = NEW_ARRAY(arena, RoleRows, model->roles.count);
    const Column *zeros = column_new_constant(arena, TYPE_OF(TYPE_INT), input->rows, (Value){0});
    for (int i = 0; i < model->order.count; i++)
        fill_role(model, split, model->order.items[i], zeros, errors);
    if (model->facts)
        fill_facts(model, split, zeros, errors);
    return split;
}

void
split_encode(const StarModel *model, Split *split)
{
    for (int i = 0; i < model->order.count; i++) {
        RoleRows *role = &split->roles[model->order.items[i]];
        const StarTable *table = &role->dimension->table;
        if (!star_table_key_has_references(table))
            role->keys = star_table_keys(table, role->rows);
        role->tracked = star_table_tracked(table, role->rows);
    }
    if (model->facts)
        facts_prepare(model->facts, &split->facts);
}

/* ---- In turn ---- */

void
split_plan(const StarModel *model, Split *split)
{
    for (int i = 0; i < model->order.count; i++)
        dimension_find_members(&split->roles[model->order.items[i]]);
    if (model->facts)
        facts_plan(model->facts, &split->facts);
}

/* The versions that a known fact was loaded with: its own, and through them their parents'. */
static void
find_hints(const StarModel *model, const Split *split, size_t row, uint32_t *hints)
{
    for (int i = 0; i < model->roles.count; i++)
        hints[i] = NO_VERSION;
    const KnownFact *fact = facts_known(model->facts, &split->facts, row);
    if (!fact)
        return;
    for (int i = 0; i < model->facts->table.references.count; i++)
        hints[split->facts.roles[i] - split->roles] = fact->versions[i];
    for (int i = model->order.count - 1; i > 0; i--) {
        const Role *child = &model->roles.items[model->order.items[i]];
        const StarTable *table = &child->dimension->table;
        uint32_t version = hints[model->order.items[i]];
        for (int j = 0; version != NO_VERSION && j < table->references.count; j++) {
            int column = table->references.items[j], parent = child->sources[column].role;
            if (hints[parent] == NO_VERSION)
                hints[parent] = dimension_find(table->columns.items[column].parent,
                                               &child->dimension->values[column], version);
        }
    }
}

/* Sees the row's member again, at the end of the run that the row starts. */
static void
end_run(const RoleRows *role, size_t row, Stamp end, Column *dates)
{
    if (end == STAMP_MAX)
        return;
    column_put(dates, row, stamp_value(dates->type, end));
    RoleRows later = *role;
    later.dates = dates;
    dimension_resolve(&later, row, NO_VERSION);
}

static void
resolve_runs(const StarModel *model, Split *split)
{
    Batch *work = split->work;
    Column **dates = NEW_ARRAY(work->arena, Column *, model->roles.count);
    for (int i = 0; i < model->roles.count; i++)
        if (split->roles[i].dates)
            dates[i] = column_new_null(work->arena, split->roles[i].dates->type, work->rows);
    const Stamp *end = split->run_ends;
    for (size_t row = 0; row < work->rows; row++) {
        for (int i = 0; i < model->order.count; i++) {
            int index = model->order.items[i];
            dimension_resolve(&split->roles[index], row, NO_VERSION);
            end_run(&split->roles[index], row, *end++, dates[index]);
        }
    }
}

static void
resolve_rows(const StarModel *model, Split *split)
{
    uint32_t *hints = RAW_ARRAY(split->work->arena, uint32_t, model->roles.count);
    memset(hints, 0xff, (size_t)model->roles.count * sizeof *hints);
    bool looks_up = split->facts.needs_lookup;
    for (size_t row = 0, rows = split->work->rows; row < rows; row++) {
        if (looks_up)
            find_hints(model, split, row, hints);
        for (int i = 0; i < model->order.count; i++) {
            int index = model->order.items[i];
            dimension_resolve(&split->roles[index], row, hints[index]);
        }
        if (looks_up)
            facts_record(model->facts, &split->facts, row);
    }
}

Status
split_load(const StarModel *model, Split *split, Error *err)
{
    Batch *work = split->work;
    if (model->facts)
        TRY(facts_identify(model->facts, &split->facts, err));
    if (split->run_ends)
        resolve_runs(model, split);
    else
        resolve_rows(model, split);
    for (int i = 0; i < model->roles.count; i++) {
        const Role *role = &model->roles.items[i];
        int key = model->input_count + i;
        if (role->calendar)
            calendar_table_cover(role->calendar, batch_column(work, key), work->rows);
        else
            batch_set(
                work, key,
                dimension_keys(role->dimension, work->arena, split->roles[i].versions, work->rows));
    }
    for (int i = 0; i < model->dimensions.count; i++)
        TRY(dimension_end_batch(model->dimensions.items[i], work->arena, err));
    if (!model->facts)
        return OK;
    split_facts(model, split);
    return facts_send(model->facts, &split->facts, err);
}

Batch *
split_facts(const StarModel *model, Split *split)
{
    const IntList *references = &model->facts->table.references;
    for (int i = 0; i < references->count; i++)
        split->facts.rows->slots[references->items[i]] =
            split->work->slots[model->facts->sources[references->items[i]].input];
    return split->facts.rows;
}

Batch *
split_output(const StarModel *model, const Split *split, int count)
{
    Batch *out = batch_extend(split->input, count - split->input->count);
    for (int i = 0; i < model->roles.count; i++)
        out->slots[model->roles.items[i].output] = split->work->slots[model->input_count + i];
    if (model->fact_output >= 0)
        batch_set(out, model->fact_output, split->facts.ids);
    return out;
}
