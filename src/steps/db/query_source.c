/* The part that read_table, read_parquet and sql share: turning a query into blocks. */
#include "steps/db/query_source.h"

void
query_source_declare(Step *step, const DbQuery *query)
{
    Schema columns = db_query_schema_copy(step->arena, query), *output = step_output(step);
    for (int i = 0; i < columns.count; i++)
        schema_add(step->arena, output,
                   schema_free_name(step->arena, output, columns.items[i].name),
                   columns.items[i].type);
}

Status
query_source_bind(Step *step, Db *db, const char *sql, Error *err)
{
    DbQuery *query;
    TRY(db_query_open(db, sql, &query, err));
    query_source_declare(step, query);
    db_query_close(query);
    return step_output(step)->count
               ? OK
               : error_set(err, ERR_USAGE,
                           "the statement gives no rows; run it with the step 'execute'");
}

/* Fails unless a started query has the columns that the step was bound with. */
static Status
query_source_check(Step *step, const DbQuery *query, Error *err)
{
    const Schema *bound = step_output(step), *found = db_query_schema(query);
    bool same = bound->count == found->count;
    for (int i = 0; same && i < bound->count; i++)
        same = type_equal(bound->items[i].type, found->items[i].type) &&
               str_starts_with(str_of(bound->items[i].name), str_of(found->items[i].name));
    return same ? OK : error_set(err, ERR_RUN, "the query's columns changed after the run began");
}

Status
query_source_start(Step *step, const char *sql, const DbParams *params, const char *name,
                   Error *err)
{
    QuerySource *source = step->state;
    source->input = run_add_input(step->run, name, "row");
    TRY(db_query_open(source->db, sql, &source->query, err));
    TRY(db_query_start(source->query, params, err));
    return query_source_check(step, source->query, err);
}

Status
query_source_claim(Task *task, bool *claimed, Error *err)
{
    QuerySource *source = task->step->state;
    QueryBlock *block = task->local;
    TRY(db_query_fetch(source->query, task->arena, task->step->settings->block_rows, &block->rows,
                       &block->count, err));
    block->first_row = source->rows + 1;
    source->rows += (int64_t)block->count;
    *claimed = block->count > 0;
    return OK;
}

Status
query_source_decode(Task *task, Batch **batch, Error *err)
{
    const QuerySource *source = task->step->state;
    const QueryBlock *block = task->local;
    *batch = db_query_decode(source->query, task->arena, block->rows, block->count, &task->errors);
    batch_set_origins(*batch, origin_at(source->input, block->first_row));
    if (!task->step->inputs.count || !task->step->inputs.items[0])
        task->step->counters.rows_read += (int64_t)block->count;
    return task_reject_as(task, step_output(task->step), *batch, batch, err);
}

Status
query_source_produce(Task *task, Error *err)
{
    Batch *batch = NULL;
    TRY(query_source_decode(task, &batch, err));
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

void
query_source_close(Step *step)
{
    QuerySource *source = step->state;
    db_query_close(source->query);
    db_close(source->db);
    *source = (QuerySource){0};
}
