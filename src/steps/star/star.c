/* The star step: splits each row into a fact and the members of its dimensions, and passes it on
 * with their keys. docs/star.md has the rules.
 *
 *     model.c       options to tables, at bind
 *     split.c       one batch
 *     dimension*.c  members, versions and their tables, with history.c
 *     fact*.c       new, changed and repeated facts
 *     share*.c      the same load on a cluster, with runs.c
 *
 * Dimensions are read when the step opens, under a lock that lasts until the commit, and written
 * when it finishes. A step that shares a table with an earlier one waits for it. */
#include "db/state.h"
#include "engine/run.h"
#include "steps/common/session.h"
#include "steps/star/share.h"
#include "steps/star/split.h"

typedef struct {
    StarModel model;
    Session *session; /* set once it is bound */
    Db *db;
    int output_count;
} Star;

StarModel *
star_bound_model(const Step *step)
{
    Star *star = step->state;
    return star && star->session ? &star->model : NULL;
}

StarModel *
star_open_model(const Step *step)
{
    Star *star = step->state;
    return star->db ? &star->model : NULL;
}

static bool
share_a_table(const StarModel *a, const StarModel *b)
{
    for (int i = 0; i < a->tables.count; i++)
        for (int j = 0; j < b->tables.count; j++)
            if (text_equal_nocase(a->tables.items[i]->name.name, b->tables.items[j]->name.name))
                return true;
    return false;
}

static Status
star_bind(Step *step, Error *err)
{
    Star *star = step->state;
    const StarConfig *config = step->config;
    TRY(star_model_bind(&star->model, step, err));
    star->output_count = step_output(step)->count;
    TRY(session_bind(step, config->connection, true, &star->session, err));
    for (int i = 0; i < run_step_count(step->run); i++) {
        const Step *other = run_step(step->run, i);
        const Star *earlier = other->plan->type == &step_type_star ? other->state : NULL;
        if (earlier && earlier != star && earlier->session == star->session &&
            share_a_table(&earlier->model, &star->model))
            step_wait_for(step, other);
    }
    return OK;
}

/* ---- Opening ---- */

static Status
open_tables(Step *step, StarModel *model, Db *db, Error *err)
{
    for (int i = 0; i < model->calendars.count; i++)
        TRY(star_table_open(&model->calendars.items[i]->table, step, db, err));
    for (int i = 0; i < model->dimensions.count; i++)
        TRY(dimension_open(model->dimensions.items[i], step, db, err));
    if (model->facts)
        TRY(star_table_open(&model->facts->table, step, db, err));
    return star_model_bind_sources(model, err);
}

/* The fact's column that is filled from that column of the working schema, or -1. */
static int
fact_column_from(const Facts *facts, int input)
{
    for (int i = 0; i < facts->table.columns.count; i++)
        if (facts->sources[i].input == input)
            return i;
    return -1;
}

static Status
recover_last_seen(const StarModel *model, Error *err)
{
    const Facts *facts = model->facts;
    for (int i = 0; facts && facts->stored_count && i < model->order.count; i++) {
        const Role *role = &model->roles.items[model->order.items[i]];
        if (!seen_is_incomplete(role->dimension))
            continue;
        int reference = fact_column_from(facts, model->input_count + model->order.items[i]);
        int date = fact_column_from(facts, role->sources[role->dimension->valid_from].input);
        if (reference >= 0 && date >= 0)
            TRY(seen_recover_from_facts(role->dimension, &facts->table, reference, date, err));
    }
    for (int i = model->dimensions.count - 1; i >= 0; i--)
        seen_recover_parents(model->dimensions.items[i]);
    return OK;
}

static Status
star_open(Step *step, Error *err)
{
    Star *star = step->state;
    StarModel *model = &star->model;
    TRY(session_db(star->session, &star->db, err));
    /* One lock for all stars of a database, so that two loads cannot wait for each other. */
    if (step->settings->mode == MODE_RUN)
        TRY(db_state_lock(star->db, step->arena, "samovar star", err));
    TRY(open_tables(step, model, star->db, err));
    for (int i = 0; i < model->dimensions.count; i++)
        TRY(dimension_read(model->dimensions.items[i], err));
    if (model->facts)
        TRY(facts_start(model->facts, err));
    return recover_last_seen(model, err);
}

/* ---- Loading ---- */

/* Parents before children, and all before the facts, as foreign keys need. */
static Status
write_tables(const StarModel *model, Error *err)
{
    for (int i = 0; i < model->calendars.count; i++)
        TRY(calendar_table_write(model->calendars.items[i], err));
    for (int i = 0; i < model->dimensions.count; i++)
        TRY(dimension_write(model->dimensions.items[i], err));
    return model->facts ? facts_write(model->facts, err) : OK;
}

static Status
star_push(Task *task, Batch *batch, Error *err)
{
    const Star *star = task->step->state;
    const StarModel *model = &star->model;
    Split *split = split_new(model, batch, &task->errors);
    if (task->errors.list.count) {
        Batch *good = batch_extend(batch, 0);
        TRY(task_reject(task, batch, &good, err));
        if (!good->rows)
            return OK;
        split = split_new(model, good, &task->errors);
    }
    split_encode(model, split);

    TRY(task_wait_turn(task, err));
    split_plan(model, split);
    if (split->facts.where)
        TRY(write_tables(model, err));
    TRY(split_load(model, split, err));
    task_end_turn(task);
    task_emit(task, PORT_MAIN, split_output(model, split, star->output_count));
    return OK;
}

/* ---- Finishing ---- */

static bool
run_has_rejected_rows(const Run *run)
{
    for (int i = 0; i < run_step_count(run); i++)
        if (run_step(run, i)->counters.rows_rejected)
            return true;
    return false;
}

/* The option, or else the latest date in the feed. */
static Status
date_of_feed(Step *step, const Dimension *dimension, Stamp *date, Error *err)
{
    const Star *star = step->state;
    const StarConfig *config = step->config;
    if (config->feed_date) {
        Type type = dimension->table.schema.items[dimension->valid_from].type;
        const Cast *cast = NULL;
        Value value = {0};
        TRY(cast_new(step->arena, TYPE_OF(TYPE_TIMESTAMP), type, NULL, &cast, err));
        TRY(error_context(err, cast_value(cast, step->arena, star->model.feed_date, &value, err),
                          "feed_date"));
        *date = stamp_get(column_new_constant(step->arena, type, 1, value), 0);
        return OK;
    }
    *date = dimension->feed_date;
    if (*date == STAMP_MIN && dimension->version_count)
        return error_set(err, ERR_RUN,
                         "the feed is empty, and would retire every member of %s; if that is "
                         "meant, give its date as feed_date",
                         dimension->table.shown);
    return OK;
}

static Status
retire_absent_members(Step *step, Dimension *dimension, Error *err)
{
    if (run_has_rejected_rows(step->run)) {
        step_note(step, "%s: nothing was retired, since rejected rows make the feed incomplete",
                  dimension->table.shown);
        return OK;
    }
    Stamp date = 0;
    TRY(date_of_feed(step, dimension, &date, err));
    dimension_retire_absent(dimension, date);
    return OK;
}

static void
release_memory(const StarModel *model)
{
    if (model->facts)
        facts_release(model->facts);
    for (int i = 0; i < model->dimensions.count; i++)
        dimension_release(model->dimensions.items[i]);
}

static Status
star_finish(Step *step, Error *err)
{
    const StarModel *model = &((Star *)step->state)->model;
    for (int i = 0; i < model->dimensions.count; i++)
        if (model->dimensions.items[i]->retire)
            TRY(retire_absent_members(step, model->dimensions.items[i], err));
    TRY(write_tables(model, err));
    int64_t written = 0;
    for (int i = 0; i < model->dimensions.count; i++) {
        Dimension *dimension = model->dimensions.items[i];
        TRY(seen_write(dimension, err));
        dimension_note(dimension);
        written += dimension->new_members + dimension->new_versions;
    }
    for (int i = 0; i < model->calendars.count; i++) {
        calendar_table_note(model->calendars.items[i]);
        written += model->calendars.items[i]->new_days;
    }
    if (model->facts) {
        facts_note(model->facts);
        written = model->facts->new_count + model->facts->updated_count;
    }
    if (step->settings->mode == MODE_RUN)
        step->counters.rows_written += written;
    release_memory(model);
    return OK;
}

static void
star_close(Step *step)
{
    const StarModel *model = &((Star *)step->state)->model;
    release_memory(model);
    for (int i = 0; i < model->dimensions.count; i++)
        star_table_close(&model->dimensions.items[i]->seen);
    for (int i = 0; i < model->tables.count; i++)
        star_table_close(model->tables.items[i]);
}

const StepType step_type_star = {
    .name = "star",
    .help = "Loads a fact table and its dimensions, with surrogate keys and history, and passes "
            "the rows on with their keys.",
    .options = star_options,
    .config_size = sizeof(StarConfig),
    .state_size = sizeof(Star),
    .ordered = true,
    .writes = true,
    .previews = true,
    .bind = star_bind,
    .open = star_open,
    .push = star_push,
    .finish = star_finish,
    .close = star_close,
};
