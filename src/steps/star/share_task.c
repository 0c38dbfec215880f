/* A task's pass over its portion of a star's input. A task has one thread, so batches come in
 * order. Its tables are never opened: the driver says which types they store. */
#include "base/file.h"
#include "base/parcel.h"
#include "steps/star/runs.h"
#include "steps/star/share.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    StarModel model;
    StarPass pass;
    Stamp *stamps; /* by dimension: the latest dates in a survey, and otherwise the floors */
    Survey survey;
    int64_t rows;
    Runs runs;
    const char *runs_path, *keys_path;
    int runs_fd; /* open once `keys` has values */
    Column keys;
} Pass;

static void
take_orders(Pass *pass, Step *step)
{
    StarModel *model = &pass->model;
    Parcel orders = {step->arena, step->share->common};
    pass->pass = (StarPass)parcel_take_int(&orders);
    for (int i = 0; i < model->tables.count; i++) {
        StarTable *table = model->tables.items[i];
        table->step = step;
        for (int j = 0; j < table->columns.count; j++) {
            Type type;
            PARCEL_TAKE(&orders, type);
            schema_add(step->arena, &table->schema, table->columns.items[j].name, type);
        }
    }
    pass->stamps = RAW_ARRAY(step->arena, Stamp, model->dimensions.count);
    for (int i = 0; i < model->dimensions.count; i++)
        pass->stamps[i] = STAMP_MIN;
    for (int i = 0; pass->pass != PASS_SURVEY && i <= step->share->task_number; i++) {
        for (int j = 0; j < model->dimensions.count; j++)
            PARCEL_TAKE(&orders, pass->stamps[j]);
        pass->runs_path = parcel_take_text(&orders);
        pass->keys_path = parcel_take_text(&orders);
    }
}

static Status
pass_bind(Step *step, Error *err)
{
    Pass *pass = step->state;
    StarModel *model = &pass->model;
    TRY(star_model_bind(model, step, err));
    take_orders(pass, step);
    TRY(star_model_bind_sources(model, err));
    Schema *output = step_output(step);
    *output = (Schema){0};
    if (pass->pass == PASS_SURVEY) {
        schema_add(step->arena, output, "key", TYPE_OF(TYPE_TEXT));
        if (model->facts)
            window_choose_probe(model->facts);
    } else if (pass->pass == PASS_GATHER) {
        step_pass_through(step);
        model->facts = NULL;
        runs_init(&pass->runs, step->arena, model, pass->stamps);
    } else {
        *output = model->facts->table.schema;
    }
    return OK;
}

static Status
pass_open(Step *step, Error *err)
{
    Pass *pass = step->state;
    if (pass->pass != PASS_RESOLVE)
        return OK;
    Str keys;
    TRY(file_slurp(step->arena, pass->keys_path, &keys, err));
    if ((pass->runs_fd = open(pass->runs_path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_system(err, "cannot read %s", pass->runs_path);
    pass->keys = (Column){.type = TYPE_OF(TYPE_INT), .values = arena_alloc(step->arena, keys.len)};
    memcpy(pass->keys.values, keys.ptr, keys.len);
    return OK;
}

/* ---- The passes ---- */

static void
survey_facts(Task *task, Split *split)
{
    Pass *pass = task->step->state;
    FactRows *facts = &split->facts;
    Survey *survey = &pass->survey;
    facts_prepare(pass->model.facts, facts);
    if (!pass->rows)
        *survey = (Survey){false, facts->is_ranged, facts->rises, facts->low, facts->high};
    else
        *survey = (Survey){false, survey->is_ranged && facts->is_ranged,
                           survey->rises && facts->rises && facts->low > survey->high,
                           MIN(survey->low, facts->low), MAX(survey->high, facts->high)};
    if (!facts->keys)
        return;
    Column *keys = NEW(task->arena, Column);
    *keys = (Column){.type = TYPE_OF(TYPE_TEXT), .texts = (Str *)facts->keys};
    Batch *out = batch_new(task->arena, facts->rows->rows, 1);
    batch_set(out, 0, keys);
    task_emit(task, PORT_MAIN, out);
}

static void
survey(Task *task, Split *split)
{
    Pass *pass = task->step->state;
    const StarModel *model = &pass->model;
    size_t rows = split->work->rows;
    for (int i = 0; i < model->roles.count; i++) {
        const Role *role = &model->roles.items[i];
        const Column *dates = split->roles[i].dates;
        if (role->calendar)
            calendar_table_cover(role->calendar, batch_column(split->work, model->input_count + i),
                                 rows);
        Stamp *latest = dates ? &pass->stamps[star_dimension_index(model, role->dimension)] : NULL;
        for (size_t row = 0; dates && row < rows; row++)
            *latest = MAX(*latest, stamp_get(dates, row));
    }
    if (model->facts)
        survey_facts(task, split);
}

static Status
report(const Step *step, const void *bytes, size_t size_bytes, Error *err)
{
    return step->share->part->write(step->share->part, (Str){bytes, size_bytes}, err);
}

static Status
gather(Task *task, Split *split, Error *err)
{
    Pass *pass = task->step->state;
    split_encode(&pass->model, split);
    split_plan(&pass->model, split);
    size_t count = split->work->rows * (size_t)pass->model.order.count;
    uint32_t *numbers = RAW_ARRAY(task->arena, uint32_t, count);
    task_emit(task, PORT_MAIN, runs_add(&pass->runs, split, numbers));
    return report(task->step, numbers, count * sizeof *numbers, err);
}

static Status
resolve(Task *task, Split *split, Error *err)
{
    const Pass *pass = task->step->state;
    const StarModel *model = &pass->model;
    size_t rows = split->work->rows, roles = (size_t)model->order.count;
    uint32_t *numbers = RAW_ARRAY(task->arena, uint32_t, rows * roles);
    TRY(file_read_at(pass->runs_fd, pass->runs_path, numbers, rows * roles * sizeof *numbers,
                     pass->rows * (int64_t)(roles * sizeof *numbers), err));
    uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, rows);
    for (size_t i = 0; i < roles; i++) {
        for (size_t row = 0; row < rows; row++)
            pick[row] = numbers[row * roles + i];
        batch_set(split->work, model->input_count + model->order.items[i],
                  column_gather(task->arena, &pass->keys, pick, rows));
    }
    task_emit(task, PORT_MAIN, split_facts(model, split));
    return OK;
}

/* Only a survey can meet a bad row. It leaves that portion to the driver, which will name it. */
static Status
pass_push(Task *task, Batch *batch, Error *err)
{
    Pass *pass = task->step->state;
    RowErrors errors = {.arena = task->arena};
    Split *split = split_new(&pass->model, batch, &errors);
    pass->survey.has_fault |= errors.list.count > 0;
    if (pass->pass == PASS_GATHER)
        TRY(gather(task, split, err));
    else if (pass->pass == PASS_RESOLVE)
        TRY(resolve(task, split, err));
    else if (!pass->survey.has_fault)
        survey(task, split);
    pass->rows += (int64_t)batch->rows;
    return OK;
}

static Status
pass_finish(Step *step, Error *err)
{
    const Pass *pass = step->state;
    const StarModel *model = &pass->model;
    if (pass->pass == PASS_RESOLVE)
        return OK;
    Buf out = {0};
    if (pass->pass == PASS_GATHER) {
        TRY(report(step, pass->runs.ends.data, pass->runs.ends.len, err));
        parcel_put_int(&out, 0); /* an empty file would not be made */
    } else {
        PARCEL_PUT(&out, pass->survey);
        for (int i = 0; i < model->dimensions.count; i++)
            PARCEL_PUT(&out, pass->stamps[i]);
        for (int i = 0; i < model->calendars.count; i++) {
            parcel_put_int(&out, model->calendars.items[i]->first_day);
            parcel_put_int(&out, model->calendars.items[i]->last_day);
        }
    }
    Str bytes = buf_finish_str(&out, step->arena);
    return report(step, bytes.ptr, bytes.len, err);
}

static void
pass_close(Step *step)
{
    Pass *pass = step->state;
    if (pass->keys.values)
        close(pass->runs_fd);
    runs_free(&pass->runs);
    for (int i = 0; i < pass->model.dimensions.count; i++)
        dimension_release(pass->model.dimensions.items[i]);
}

const StepType star_share_task = {
    .name = "(star)",
    .options = star_options,
    .config_size = sizeof(StarConfig),
    .state_size = sizeof(Pass),
    .bind = pass_bind,
    .open = pass_open,
    .push = pass_push,
    .finish = pass_finish,
    .close = pass_close,
};
