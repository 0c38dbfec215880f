/* What a step may do while it has a batch: emit, flush, and take its turn. */
#include "base/process.h"
#include "engine/internal.h"

#include <assert.h>

void
worker_enqueue(Worker *worker, const Hop *hop, const Batch *batch)
{
    assert(hop->flow != FLOW_NONE);
    /* Each reader gets slots of its own, since gathering changes them. */
    Batch borrowed = *batch;
    borrowed.arena = &worker->arena;
    Batch *own = batch_extend(&borrowed, 0);
    buf_add(&worker->queues[hop->number], (const void *)&own, sizeof(Batch *));
}

static void
send_on(Task *task, int port, const Batch *batch)
{
    const Hops *out = &vertex_of(task->step)->out;
    for (int i = 0; i < out->count; i++)
        if (out->items[i]->port == port)
            worker_enqueue(task->worker, out->items[i], batch);
}

/* Ranks a producer's rows after all that it has already made of this block. */
static Batch
rank_rows(Worker *worker, const Batch *batch)
{
    Batch ranked = *batch;
    uint32_t *order = RAW_ARRAY(&worker->arena, uint32_t, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        order[row] = worker->next_order++;
    ranked.order = order;
    return ranked;
}

void
task_emit(Task *task, int port, Batch *batch)
{
    Worker *worker = task->worker;
    const Stage *stage = worker->stage;
    if (!batch->rows)
        return;
    assert(batch->count == task->step->ports.items[port]->schema.count);
    int64_t counted = vertex_of(task->step)->stand_in ? 0 : (int64_t)batch->rows;
    task->step->ports.items[port]->rows += counted;
    if (port != PORT_ERRORS && (port == PORT_MAIN || step_port_is_used(task->step, port)))
        task->step->counters.rows_out += counted;
    if (port == PORT_MAIN && stage->stops[worker->position].rejoins) {
        buf_add(&worker->rejoined, (const void *)&batch, sizeof(Batch *));
    } else if (worker->position == 0 && (stage->last_rejoin >= 0 || stage->may_reject)) {
        Batch ranked = rank_rows(worker, batch);
        send_on(task, port, &ranked);
    } else {
        send_on(task, port, batch);
    }
}

/* Merges what a rejoining step emitted for this block, by a stable counting sort on rank. */
void
task_emit_rejoined(Task *task)
{
    Buf *rejoined = &task->worker->rejoined;
    Batch **parts = (Batch **)rejoined->data;
    size_t count = rejoined->len / sizeof(Batch *);
    rejoined->len = 0;
    if (count == 1)
        send_on(task, PORT_MAIN, parts[0]);
    if (count <= 1)
        return;
    Batch *all = batch_concat(task->arena, parts, count);
    uint32_t *order = RAW_ARRAY(task->arena, uint32_t, all->rows), highest = 0;
    for (size_t i = 0, at = 0; i < count; i++) {
        for (size_t row = 0; row < parts[i]->rows; row++, at++) {
            order[at] = parts[i]->order ? parts[i]->order[row] : (uint32_t)row;
            highest = MAX(highest, order[at]);
        }
    }
    uint32_t *starts = NEW_ARRAY(task->arena, uint32_t, (size_t)highest + 2);
    for (size_t row = 0; row < all->rows; row++)
        starts[order[row] + 1]++;
    for (size_t rank = 1; rank <= highest; rank++)
        starts[rank] += starts[rank - 1];
    uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, all->rows);
    for (size_t row = 0; row < all->rows; row++)
        pick[starts[order[row]]++] = (uint32_t)row;
    all->order = order;
    send_on(task, PORT_MAIN, batch_pick(all, pick, all->rows));
}

Status
task_flush(Task *task, ArenaMark mark, Error *err)
{
    Worker *worker = task->worker;
    int position = worker->position;
    bool last_push = worker->last_push;
    /* Branches that rejoin below must see the block whole, to put it back in order. */
    if (worker->stage->last_rejoin >= position)
        return process_check_stop(err);
    TRY(worker_drain(worker, position + 1, false, err));
    worker->position = position;
    worker->last_push = last_push;
    arena_release(task->arena, mark);
    return OK;
}

Status
task_wait_turn(Task *task, Error *err)
{
    Worker *worker = task->worker;
    assert(vertex_of(task->step)->type->ordered);
    return turn_wait(worker, &worker->stage->stops[worker->position].turn, err);
}

void
task_end_turn(Task *task)
{
    Worker *worker = task->worker;
    if (worker->last_push)
        turn_pass(worker, &worker->stage->stops[worker->position].turn);
}

void
task_enough(Task *task)
{
    Stage *stage = task->worker->stage;
    Vertex *vertex = vertex_of(task->step);
    if (vertex->enough)
        return;
    pthread_mutex_lock(&stage->lock);
    vertex->enough = true;
    stage->enough_block = MAX(stage->enough_block, task->block);
    schedule_mark_wanted(stage->run);
    if (!(stage->producer ? stage->producer->wanted : stage->replayed->to->wanted))
        stage_end_after(stage, stage->enough_block, OK, NULL);
    pthread_mutex_unlock(&stage->lock);
}
