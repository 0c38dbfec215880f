/* The driver's side of a shared star load. It comes before any row has been pushed to the step. */
#include "steps/star/share.h"

#include "base/parcel.h"
#include "steps/star/runs.h"

enum { BUDGET_SHARE = 3 }; /* the facts' keys may take a third of the budget */

const char *
star_share_obstacle(const Step *step)
{
    if (step_tolerates_errors(step))
        return "only the database can say which rows to set aside";
    const StarModel *model = star_bound_model(step);
    const Facts *facts = model ? model->facts : NULL;
    if (facts && !facts->is_counted && star_table_key_has_references(&facts->table))
        return "its facts are known by their members";
    return NULL;
}

bool
star_share_begin(StarShare *share, Arena *arena, Step *step)
{
    *share = (StarShare){arena, step, star_open_model(step)};
    if (!share->model)
        return false;
    const Facts *facts = share->model->facts;
    return !facts || !facts->stored_count || facts->probe_is_integer;
}

const void *
star_share_config(const StarShare *share)
{
    StarConfig *config = NEW(share->arena, StarConfig);
    *config = *(const StarConfig *)share->step->config;
    config->connection = NULL;
    return config;
}

Str
star_share_orders(const StarShare *share, StarPass pass)
{
    const StarModel *model = share->model;
    Buf out = {0};
    parcel_put_int(&out, pass);
    for (int i = 0; i < model->tables.count; i++)
        for (int j = 0; j < model->tables.items[i]->columns.count; j++)
            PARCEL_PUT(&out, model->tables.items[i]->schema.items[j].type);
    for (int i = 0; i < share->portions.count; i++) {
        const Portion *portion = &share->portions.items[i];
        for (int j = 0; j < model->dimensions.count; j++)
            PARCEL_PUT(&out, portion->floors[j]);
        parcel_put_text(&out, portion->runs_path);
        parcel_put_text(&out, portion->keys_path);
    }
    return buf_finish_str(&out, share->arena);
}

/* ---- Choosing the portions ---- */

void
star_share_add_survey(StarShare *share, int64_t rows, Str report)
{
    Parcel parcel = {share->arena, report};
    Portion *portion = LIST_ADD(share->arena, &share->portions);
    *portion = (Portion){rows};
    PARCEL_TAKE(&parcel, portion->survey);
    /* Runs are numbered in 32 bits. */
    portion->survey.has_fault |= (rows + 1) * share->model->order.count >= NO_ROW;
    *LIST_ADD(share->arena, &share->reports) = parcel.rest;
}

int
star_share_count_rising(const StarShare *share)
{
    const Facts *facts = share->model->facts;
    int64_t highest = facts ? facts->highest : 0;
    for (int i = 0; i < share->portions.count; i++) {
        const Survey *survey = &share->portions.items[i].survey;
        bool is_new = !facts || facts->is_all_new || (survey->rises && survey->low > highest);
        if (survey->has_fault || !is_new)
            return i;
        highest = survey->high;
    }
    return share->portions.count;
}

bool
star_share_keys_are_new(StarShare *share, int portion, Batch *keys)
{
    const Facts *facts = share->model->facts;
    const Survey *survey = &share->portions.items[portion].survey;
    if (survey->has_fault ||
        (facts->stored_count && (!survey->is_ranged || survey->low <= facts->highest)))
        return false;
    KeyTable *known = &share->fact_keys;
    size_t before = known->count;
    key_table_insert(known, batch_column(keys, 0)->texts, keys->rows,
                     RAW_ARRAY(keys->arena, uint32_t, keys->rows));
    return known->count == before + keys->rows &&
           key_table_size_bytes(known) < share->step->settings->budget->limit_bytes / BUDGET_SHARE;
}

void
star_share_keep(StarShare *share, int count)
{
    const StarModel *model = share->model;
    key_table_free(&share->fact_keys);
    share->portions.count = count;
    Stamp *latest = RAW_ARRAY(share->arena, Stamp, model->dimensions.count);
    for (int i = 0; i < model->dimensions.count; i++)
        latest[i] = dimension_latest(model->dimensions.items[i]);
    for (int i = 0; i < count; i++) {
        Portion *portion = &share->portions.items[i];
        Parcel report = {share->arena, share->reports.items[i]};
        portion->floors = latest;
        latest = RAW_ARRAY(share->arena, Stamp, model->dimensions.count);
        for (int j = 0; j < model->dimensions.count; j++) {
            PARCEL_TAKE(&report, latest[j]);
            latest[j] = MAX(latest[j], portion->floors[j]);
        }
        for (int j = 0; j < model->calendars.count; j++) {
            CalendarTable *calendar = model->calendars.items[j];
            int64_t first_day = parcel_take_int(&report), last_day = parcel_take_int(&report);
            calendar->first_day = MIN(calendar->first_day, first_day);
            calendar->last_day = MAX(calendar->last_day, last_day);
        }
        if (model->facts)
            facts_skip_past(model->facts, portion->survey.high);
    }
}

/* ---- Loading ---- */

/* What the database would refuse, no task could know. */
static Status
refuse_first(const StarShare *share, Batch *rows, const RowErrors *errors, Error *err)
{
    if (!errors->list.count)
        return OK;
    const RowError *first = errors->list.items;
    for (int i = 1; i < errors->list.count; i++)
        if (errors->list.items[i].row < first->row)
            first = &errors->list.items[i];
    const int64_t *origins = batch_origins(rows);
    const char *origin =
        run_describe_origin(share->step->run, rows->arena, origins ? origins[first->row] : 0);
    return error_set(err, ERR_ROW, "%s%scolumn '%s': %s", origin, *origin ? ", " : "",
                     first->column, first->message);
}

Status
star_share_load_members(StarShare *share, Batch *rows, const Stamp *ends, int64_t *keys, Error *err)
{
    StarModel model = *share->model;
    model.facts = NULL;
    RowErrors errors = {.arena = rows->arena};
    Split *split = split_new(&model, rows, &errors);
    TRY(refuse_first(share, rows, &errors, err));
    split->run_ends = ends;
    split_encode(&model, split);
    split_plan(&model, split);
    TRY(split_load(&model, split, err));
    size_t roles = (size_t)model.order.count;
    for (size_t i = 0; i < roles; i++) {
        const int64_t *ids =
            batch_column(split->work, model.input_count + model.order.items[i])->ints;
        for (size_t row = 0; row < rows->rows; row++)
            keys[row * roles + i] = ids[row];
    }
    return OK;
}

Status
star_share_load_facts(StarShare *share, Batch *rows, Error *err)
{
    Facts *facts = share->model->facts;
    RowErrors errors = {.arena = rows->arena};
    db_load_check(facts->table.load, rows, &errors);
    TRY(refuse_first(share, rows, &errors, err));
    FactRows batch = {rows};
    TRY(facts_identify(facts, &batch, err));
    return facts_send(facts, &batch, err);
}
