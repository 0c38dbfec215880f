/* Rows into and out of a task. */
#include "cluster/exchange.h"

#include "cluster/parts.h"

/* The control character keeps it apart from the names of real columns. */
#define RANKS_NAME "\x01rank "

void
schema_add_ranks(Arena *arena, Schema *schema, int input)
{
    schema_add(arena, schema, arena_printf(arena, RANKS_NAME "%d", input), TYPE_OF(TYPE_INT));
}

bool
field_holds_ranks(const Field *field)
{
    return str_starts_with(str_of(field->name), STR(RANKS_NAME));
}

enum { FIELD_TEXTS = 8 };

/* Every pointer that a field has. */
static const char **
field_text(Field *field, int index)
{
    _Static_assert(offsetof(Format, lenient) == (FIELD_TEXTS - 1) * sizeof(char *),
                   "list the format's new text below");
    Format *format = &field->format;
    const char **texts[FIELD_TEXTS] = {
        &field->name,          &format->mask,       &format->timezone, &format->locale,
        &format->decimal_mark, &format->group_mark, &format->currency, &format->default_date};
    return texts[index];
}

Str
schema_pack(Arena *arena, const Schema *schema)
{
    Buf out = {0};
    for (int i = 0; i < schema->count; i++) {
        PARCEL_PUT(&out, schema->items[i]);
        for (int j = 0; j < FIELD_TEXTS; j++)
            parcel_put_text(&out, *field_text(&schema->items[i], j));
    }
    return buf_finish_str(&out, arena);
}

Schema
schema_unpack(Arena *arena, Str packed)
{
    Schema schema = {0};
    for (Parcel parcel = {arena, packed}; parcel.rest.len;) {
        Field *field = LIST_ADD(arena, &schema);
        PARCEL_TAKE(&parcel, *field);
        for (int j = 0; j < FIELD_TEXTS; j++)
            *field_text(field, j) = parcel_take_text(&parcel);
    }
    return schema;
}

/* ---- receive ---- */

static Status
receive_bind(Step *step, Error *err)
{
    *step_output(step) = schema_unpack(step->arena, step->share->common);
    ((PartReader *)step->state)->parts = parts_take(&(Parcel){step->arena, step->share->split});
    return OK;
}

static Status
receive_claim(Task *task, bool *claimed, Error *err)
{
    Frame *frame = task->local;
    TRY(part_reader_next(task->step->state, task->arena, 0, frame, err));
    *claimed = frame->bytes != NULL;
    return OK;
}

static Status
receive_produce(Task *task, Error *err)
{
    task_emit(task, PORT_MAIN, frame_batch(task->arena, task->local));
    return OK;
}

static void
receive_close(Step *step)
{
    part_reader_close(step->state);
}

const StepType exchange_receive = {
    .name = "(receive)",
    .state_size = sizeof(PartReader),
    .local_size = sizeof(Frame),
    .input = INPUT_NONE,
    .bind = receive_bind,
    .claim = receive_claim,
    .produce = receive_produce,
    .close = receive_close,
};

/* ---- send ---- */

Status
exchange_write(Task *task, ByteSink *part, Batch *batch, Error *err)
{
    Buf frame = {0};
    part_add_frame(&frame, batch);
    Status st = task_wait_turn(task, err);
    if (st == OK)
        st = part->write(part, buf_str(&frame), err);
    buf_free(&frame);
    return st;
}

static Status
send_bind(Step *step, Error *err)
{
    return OK;
}

static Status
send_push(Task *task, Batch *batch, Error *err)
{
    return exchange_write(task, task->step->share->part, batch, err);
}

const StepType exchange_send = {
    .name = "(send)",
    .ordered = true,
    .writes = true,
    .bind = send_bind,
    .push = send_push,
};

/* ---- unrank ---- */

static Status
unrank_bind(Step *step, Error *err)
{
    const Schema *input = step->inputs.items[0];
    for (int i = 0; i < input->count; i++) {
        if (field_holds_ranks(&input->items[i]))
            continue;
        *LIST_ADD(step->arena, (IntList *)step->state) = i;
        *LIST_ADD(step->arena, step_output(step)) = input->items[i];
    }
    return OK;
}

static Status
unrank_push(Task *task, Batch *batch, Error *err)
{
    const IntList *kept = task->step->state;
    task_emit(task, PORT_MAIN, batch_project(batch, kept->items, kept->count));
    return OK;
}

const StepType exchange_unrank = {
    .name = "(unrank)",
    .state_size = sizeof(IntList),
    .bind = unrank_bind,
    .push = unrank_push,
};
