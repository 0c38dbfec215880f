/* Bad rows: stops the run at the first, or sends them down an error hop or to the rejects file. */
#include "engine/internal.h"

#include <stdlib.h>

/* One entry of the rejects file, waiting in its worker until the block ends. */
typedef struct {
    int64_t rank;
    size_t start, size_bytes;
} Rejected;

static const Schema *
input_schema(const Task *task)
{
    static const Field record = {.name = "record", .type.kind = TYPE_TEXT};
    static const Schema raw = {(Field *)&record, 1};
    const Schema *schema = task->step->inputs.items[task->input];
    return schema && !task->step->rejects_records ? schema : &raw;
}

Schema
reject_schema(Step *step)
{
    Schema schema = schema_copy(step->arena, input_schema(&(Task){.step = step}));
    const ErrorColumns *names = &step->plan->error_columns;
    const char *wanted[] = {names->count, names->message, names->column};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (wanted[i])
            schema_add(step->arena, &schema, schema_free_name(step->arena, &schema, wanted[i]),
                       TYPE_OF(i ? TYPE_TEXT : TYPE_INT));
    return schema;
}

Status
task_fail_on_errors(Task *task, Batch *in, Error *err)
{
    const RowError *first = &task->errors.list.items[0];
    for (int i = 1; i < task->errors.list.count; i++)
        if (task->errors.list.items[i].row < first->row)
            first = &task->errors.list.items[i];
    const int64_t *origins = in && first->row < in->rows ? batch_origins(in) : NULL;
    const char *place =
        origins ? run_describe_origin(task->step->run, task->arena, origins[first->row]) : "";
    error_format(err, "%s", place);
    if (first->column)
        error_append(err, "%scolumn '%s'", *place ? ", " : "", first->column);
    error_append(err, "%s%s", *place || first->column ? ": " : "", first->message);
    return ERR_ROW;
}

Status
task_note_outage(Task *task, Batch *in, size_t row, const char *column, const char *message,
                 Error *err)
{
    const Step *step = task->step;
    bool is_handled =
        step->plan->on_error == ON_ERROR_REJECT || step_port_is_used(step, PORT_ERRORS);
    if (!is_handled && step->settings->rejects)
        task->errors.list.count = 0; /* earlier rows would not have stopped the run */
    row_errors_add(&task->errors, row, column, "%s", message);
    return is_handled || task_fail_on_errors(task, in, err) == OK ? OK : ERR_RUN;
}

/* The distinct bad rows in order, each with its faults joined. */
typedef struct {
    size_t count;
    uint32_t *rows;
    uint8_t *flags; /* by row of the batch */
    Column *faults, *messages, *columns;
} BadRows;

/* One text for each bad row: the messages of its faults or, `by_column`, their columns. `places`
 * gives a row's number among the bad ones. */
static Column *
join_faults(Task *task, const uint32_t *places, size_t count, bool by_column)
{
    const RowErrors *errors = &task->errors;
    Column *joined = column_new_null(task->arena, TYPE_OF(TYPE_TEXT), count);
    Buf *texts = NEW_ARRAY(task->arena, Buf, count);
    for (int i = 0; i < errors->list.count; i++) {
        const RowError *error = &errors->list.items[i];
        const char *text = by_column ? error->column : error->message;
        Buf *to = &texts[places[error->row]];
        if (text && to->data)
            buf_add_text(to, by_column ? ", " : "; ");
        if (text)
            buf_add_text(to, text);
    }
    for (size_t row = 0; row < count; row++)
        if (texts[row].data)
            column_put(joined, row, (Value){.text = buf_finish_str(&texts[row], task->arena)});
    return joined;
}

static BadRows
collect_bad_rows(Task *task, size_t rows)
{
    Arena *arena = task->arena;
    const RowErrors *errors = &task->errors;
    BadRows bad = {.flags = arena_zalloc(arena, rows), .rows = RAW_ARRAY(arena, uint32_t, rows)};
    uint32_t *places = RAW_ARRAY(arena, uint32_t, rows);
    for (int i = 0; i < errors->list.count; i++)
        bad.flags[errors->list.items[i].row] = 1;
    for (size_t row = 0; row < rows; row++) {
        places[row] = (uint32_t)bad.count;
        if (bad.flags[row])
            bad.rows[bad.count++] = (uint32_t)row;
    }
    bad.faults = column_new_constant(arena, TYPE_OF(TYPE_INT), bad.count, (Value){0});
    for (int i = 0; i < errors->list.count; i++)
        bad.faults->ints[places[errors->list.items[i].row]]++;
    bad.messages = join_faults(task, places, bad.count, false);
    bad.columns = join_faults(task, places, bad.count, true);
    return bad;
}

static void
send_to_error_port(Task *task, const Batch *rows, const BadRows *bad)
{
    const ErrorColumns *names = &task->step->plan->error_columns;
    Batch *out = batch_extend(rows, !!names->count + !!names->message + !!names->column);
    int next = rows->count;
    if (names->count)
        batch_set(out, next++, bad->faults);
    if (names->message)
        batch_set(out, next++, bad->messages);
    if (names->column)
        batch_set(out, next, bad->columns);
    task_emit(task, PORT_ERRORS, out);
}

static void
queue_for_file(Task *task, const Schema *schema, Batch *rows, const BadRows *bad)
{
    Worker *worker = task->worker;
    Run *run = task->step->run;
    const Vertex *producer = worker->stage->producer;
    const int64_t *origins = batch_origins(rows);
    /* A source's bad records have no rank, but its origins rise just as ranks do. */
    bool by_origin = origins && producer && !producer->in.count;
    for (size_t row = 0; row < rows->rows; row++) {
        RejectedRow entry = {.step = task->step->name,
                             .input =
                                 origins ? run_input_name(run, origin_input(origins[row])) : NULL,
                             .line = origins ? origin_line(origins[row]) : 0,
                             .column = bad->columns->texts[row],
                             .reason = bad->messages->texts[row],
                             .schema = schema,
                             .batch = rows,
                             .row = row};
        Rejected rejected = {by_origin ? origins[row] : rows->order[row], worker->rejected_text.len,
                             0};
        rejects_format(run->rejects, &entry, &worker->rejected_text);
        rejected.size_bytes = worker->rejected_text.len - rejected.start;
        buf_add(&worker->rejected, &rejected, sizeof rejected);
    }
}

Status
task_reject(Task *task, Batch *in, Batch **out, Error *err)
{
    return task_reject_as(task, input_schema(task), in, out, err);
}

Status
task_reject_as(Task *task, const Schema *schema, Batch *in, Batch **out, Error *err)
{
    Step *step = task->step;
    if (!task->errors.list.count)
        return OK;
    bool to_port = task->input == 0 && step_port_is_used(step, PORT_ERRORS) &&
                   schema == input_schema(task) && in->count == schema->count;
    if (!to_port && !step->settings->rejects && step->plan->on_error != ON_ERROR_REJECT)
        return task_fail_on_errors(task, in, err);

    BadRows bad = collect_bad_rows(task, in->rows);
    task->errors.list.count = 0;
    Batch *rows = batch_pick(in, bad.rows, bad.count);
    if (to_port) {
        step->counters.rows_diverted += (int64_t)bad.count;
        send_to_error_port(task, rows, &bad);
    } else if (!vertex_leaves_input(vertex_of(step), task->input)) {
        Schema shown = *schema;
        if (step->share && step->share->is_ranked)
            rows->count = shown.count = step_input_width(step, task->input);
        step->counters.rows_rejected += (int64_t)bad.count;
        queue_for_file(task, &shown, rows, &bad);
    }
    if (out && *out)
        *out = batch_filter(*out, bad.flags, false);
    return OK;
}

Status
task_emit_valid(Task *task, Batch *in, Batch *out, Error *err)
{
    TRY(task_reject(task, in, &out, err));
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static int
compare_rejected(const void *left, const void *right)
{
    const Rejected *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->start < b->start ? -1 : 1;
}

Status
worker_write_rejects(Worker *worker, Error *err)
{
    Rejected *entries = (Rejected *)worker->rejected.data;
    size_t count = worker->rejected.len / sizeof *entries;
    if (!count)
        return OK;
    qsort(entries, count, sizeof *entries, compare_rejected);
    char *text = arena_alloc(&worker->arena, worker->rejected_text.len);
    for (size_t i = 0, at = 0; i < count; at += entries[i++].size_bytes)
        memcpy(text + at, worker->rejected_text.data + entries[i].start, entries[i].size_bytes);
    TRY(turn_wait(worker, &worker->stage->rejects_turn, err));
    return rejects_write(worker->stage->run->rejects, (Str){text, worker->rejected_text.len}, err);
}
