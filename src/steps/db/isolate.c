/* Savepoints and replays. */
#include "steps/db/isolate.h"

#include "base/process.h"
#include "db/phrase.h"
#include "steps/common/table_use.h"

static Status
try_rows(Task *task, const Isolation *isolation, size_t start, size_t count, Error *err)
{
    Db *db = isolation->db;
    bool tolerant = step_tolerates_errors(task->step);
    if (task->errors.list.count && !tolerant)
        return OK;
    TRY(process_check_stop(err));
    bool guarded = db_has_savepoints(db) && !isolation->cannot_undo && (tolerant || count > 1);
    if (guarded)
        TRY(db_savepoint(db, err));
    Status st = isolation->attempt(isolation->context, start, count, err);
    if (st != ERR_ROW)
        return st == OK && guarded ? db_savepoint_end(db, true, err) : st;
    if (!guarded && (count > 1 || (tolerant && db_is(db, DB_DUCKDB))))
        return error_context(err, ERR_RUN, "the database refused a row%s",
                             tolerant ? ", and cannot go on without it" : "");
    if (count == 1)
        row_errors_add(&task->errors, start, NULL, "%s", err->message);
    if (isolation->undo)
        isolation->undo(isolation->context);
    if (guarded)
        TRY(db_savepoint_end(db, false, err));
    if (count == 1)
        return OK;
    TRY(try_rows(task, isolation, start, count / 2, err));
    return try_rows(task, isolation, start + count / 2, count - count / 2, err);
}

static Status
try_all(Task *task, const Isolation *isolation, size_t rows, Error *err)
{
    Db *db = isolation->db;
    /* Without a way back, only a single statement fails without leaving a part behind. */
    bool no_way_back = isolation->cannot_undo || (!db_has_savepoints(db) && !db_is(db, DB_DUCKDB));
    bool singly = isolation->one_by_one || (no_way_back && step_tolerates_errors(task->step));
    if (!isolation->defers) /* so that another step's bad row is not taken for ours */
        TRY(db_flush(db, err));
    else if (singly || rows == 1) /* nor one of an earlier batch for this row */
        TRY(isolate_finish(db, err));
    for (size_t start = 0, count = singly ? 1 : rows; start < rows; start += count)
        TRY(try_rows(task, isolation, isolation->first_row + start, count, err));
    return OK;
}

Status
isolate(Task *task, const Isolation *isolation, size_t rows, Error *err)
{
    db_lock(isolation->db);
    Status st = try_all(task, isolation, rows, err);
    db_unlock(isolation->db);
    return st;
}

bool
isolate_may_defer(const Step *step, Db *db, const DbTable *table, const IntList *updated)
{
    for (int i = 0; i < updated->count; i++)
        for (int j = 0; j < table->primary_key.count; j++)
            if (updated->items[i] == table->primary_key.items[j])
                return false;
    /* Another writer's rows might refer to ours. */
    return db_is_columnar(db) && !table->unique_keys.count && !step_tolerates_errors(step) &&
           session_writer_count(step->table_uses->session) == 1 && !table_use_is_volatile(step);
}

bool
isolate_is_alone(const Step *step)
{
    return !call_has_peers(run_call(step->run));
}

Status
isolate_finish(Db *db, Error *err)
{
    Status st = db_flush(db, err);
    return st == ERR_ROW ? error_context(err, ERR_RUN, "the database refused a row") : st;
}
