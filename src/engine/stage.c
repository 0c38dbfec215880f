/* Runs one stage on all cores. The calling thread is the first worker, and each worker that finds a
 * block starts the next, so a small input starts few threads.
 *
 * When a block fails, later blocks are abandoned but earlier ones run to their end. So the error
 * that is reported is the first in the input, whichever thread met it. */
#include "base/process.h"
#include "engine/internal.h"

enum { SPINS_BEFORE_SLEEP = 400 };

void
stage_end_after(Stage *stage, uint64_t block, Status status, const Error *err)
{
    if (block > stage->last_block || (block == stage->last_block && stage->status != OK))
        return;
    stage->last_block = block;
    stage->status = status;
    if (status != OK)
        stage->error = *err;
    pthread_cond_broadcast(&stage->turned);
}

static Status
check_wanted(const Worker *worker, Error *err)
{
    if (worker->block > worker->stage->last_block)
        return error_set(err, ERR_CANCELLED, "abandoned");
    return process_check_stop(err);
}

Status
turn_wait(Worker *worker, Turn *turn, Error *err)
{
    Stage *stage = worker->stage;
    if (turn->block >= worker->block)
        return check_wanted(worker, err);
    int64_t start_ns = process_clock_ns();
    for (int i = 0; i < SPINS_BEFORE_SLEEP && turn->block < worker->block; i++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    if (turn->block < worker->block) {
        pthread_mutex_lock(&stage->lock);
        stage->sleepers++;
        while (turn->block < worker->block && worker->block <= stage->last_block)
            pthread_cond_wait(&stage->turned, &stage->lock);
        stage->sleepers--;
        pthread_mutex_unlock(&stage->lock);
    }
    worker->excluded_ns += process_clock_ns() - start_ns;
    return check_wanted(worker, err);
}

void
turn_pass(Worker *worker, Turn *turn)
{
    Stage *stage = worker->stage;
    if (turn->block != worker->block)
        return;
    turn->block = worker->block + 1;
    if (stage->sleepers) {
        pthread_mutex_lock(&stage->lock);
        pthread_cond_broadcast(&stage->turned);
        pthread_mutex_unlock(&stage->lock);
    }
}

static Status
take_turn(Worker *worker, Turn *turn, Error *err)
{
    TRY(turn_wait(worker, turn, err));
    turn_pass(worker, turn);
    return OK;
}

/* Calls push, or produce when there is no batch, and keeps the step's own time. */
static Status
call_step(Worker *worker, Vertex *vertex, Batch *batch, Error *err)
{
    Task *task = vertex->tasks[worker->index];
    int64_t start_ns = process_clock_ns() - worker->excluded_ns;
    task->block = worker->block;
    task->errors.list.count = 0;
    Status st = batch ? vertex->type->push(task, batch, err) : vertex->type->produce(task, err);
    if (st == OK && task->errors.list.count)
        st = task_fail_on_errors(task, batch, err);
    int64_t own_ns = process_clock_ns() - worker->excluded_ns - start_ns;
    vertex->step.counters.busy_ns += own_ns;
    worker->excluded_ns += own_ns;
    if (st != OK && !worker->blamed) {
        worker->blamed = true; /* not again for each step that is flushing above this one */
        return vertex_blame(vertex, st, err);
    }
    return st;
}

static Status
push_row_by_row(Worker *worker, Vertex *vertex, Batch *batch, Error *err)
{
    int position = worker->position;
    for (size_t row = 0; row < batch->rows; row++) {
        ArenaMark mark = arena_mark(&worker->arena);
        worker->position = position;
        worker->last_push = false;
        TRY(call_step(worker, vertex, batch_slice(batch, row, 1), err));
        TRY(worker_drain(worker, position + 1, false, err));
        arena_release(&worker->arena, mark);
    }
    return OK;
}

static Status
visit_step(Worker *worker, int position, bool block_ends, Error *err)
{
    Stop *stop = &worker->stage->stops[position];
    Vertex *vertex = stop->vertex;
    size_t waiting = 0;
    for (int i = 0; i < vertex->in.count; i++)
        waiting += worker->queues[vertex->in.items[i]->number].len / sizeof(Batch *);
    for (int i = 0; i < vertex->in.count; i++) {
        const Hop *hop = vertex->in.items[i];
        Buf *queue = &worker->queues[hop->number];
        for (size_t j = 0; j < queue->len / sizeof(Batch *); j++) {
            Batch *batch = ((Batch **)queue->data)[j];
            worker->position = position;
            worker->last_push = --waiting == 0 && block_ends;
            vertex->tasks[worker->index]->input = hop->input;
            if (!vertex_leaves_input(vertex, hop->input))
                vertex->step.counters.rows_in += (int64_t)batch->rows;
            if (vertex->step.row_by_row && !stop->rejoins)
                TRY(push_row_by_row(worker, vertex, batch, err));
            else if (vertex->type->push)
                TRY(call_step(worker, vertex, batch, err));
        }
        queue->len = 0;
    }
    if (stop->rejoins)
        task_emit_rejoined(vertex->tasks[worker->index]);
    return block_ends && vertex->type->ordered && !stop->skips_turn
               ? take_turn(worker, &stop->turn, err)
               : OK;
}

static Status
visit_holder(Worker *worker, Stop *stop, bool block_ends, Error *err)
{
    Buf *queue = &worker->queues[stop->holder->number];
    if (stop->skips_turn || (!queue->len && !block_ends))
        return OK;
    TRY(turn_wait(worker, &stop->turn, err));
    for (size_t i = 0; i < queue->len / sizeof(Batch *); i++)
        TRY(spool_add(stop->holder->held, ((Batch **)queue->data)[i], err));
    queue->len = 0;
    if (block_ends)
        turn_pass(worker, &stop->turn);
    return OK;
}

Status
worker_drain(Worker *worker, int position, bool block_ends, Error *err)
{
    Stage *stage = worker->stage;
    TRY(check_wanted(worker, err));
    for (; position < stage->stop_count; position++) {
        Stop *stop = &stage->stops[position];
        TRY(stop->holder ? visit_holder(worker, stop, block_ends, err)
                         : visit_step(worker, position, block_ends, err));
    }
    return OK;
}

/* Takes each row that the producer gave down all its hops before the next. */
static Status
deal_row_by_row(Worker *worker, Error *err)
{
    const Hops *out = &worker->stage->producer->out;
    LIST(Batch *) produced = {0};
    for (int i = 0; i < out->count; i++) {
        Buf *queue = &worker->queues[out->items[i]->number];
        if (out->items[i]->port != PORT_MAIN)
            continue;
        for (size_t j = (size_t)produced.count; j < queue->len / sizeof(Batch *); j++)
            *LIST_ADD(&worker->arena, &produced) = ((Batch **)queue->data)[j];
        queue->len = 0;
    }
    for (int i = 0; i < produced.count; i++) {
        for (size_t row = 0; row < produced.items[i]->rows; row++) {
            ArenaMark mark = arena_mark(&worker->arena);
            for (int j = 0; j < out->count; j++)
                if (out->items[j]->port == PORT_MAIN)
                    worker_enqueue(worker, out->items[j], batch_slice(produced.items[i], row, 1));
            TRY(worker_drain(worker, 1, false, err));
            arena_release(&worker->arena, mark);
        }
    }
    return OK;
}

static Status
run_block(Worker *worker, size_t held_number, Error *err)
{
    Stage *stage = worker->stage;
    worker->position = 0;
    worker->last_push = true;
    worker->next_order = 0;
    if (stage->producer) {
        TRY(call_step(worker, stage->producer, NULL, err));
        if (stage->producer->type->ordered)
            TRY(take_turn(worker, &stage->stops[0].turn, err));
        if (stage->producer->step.row_by_row)
            TRY(deal_row_by_row(worker, err));
    } else {
        Batch *batch = NULL;
        TRY(spool_get(stage->replayed->held, held_number, &worker->arena, &batch, err));
        worker_enqueue(worker, stage->replayed, batch);
    }
    TRY(worker_drain(worker, 1, true, err));
    if (!stage->may_reject)
        return OK;
    TRY(worker_write_rejects(worker, err));
    return take_turn(worker, &stage->rejects_turn, err);
}

static void *work(void *argument);

/* Called with the claim lock held. A thread that cannot be had is done without. */
static void
start_next_worker(Stage *stage)
{
    if (stage->one_thread || stage->started == stage->run->settings->threads)
        return;
    Worker *worker = &stage->run->workers[stage->started];
    worker->stage = stage;
    stage->started += pthread_create(&worker->thread, NULL, work, worker) == 0;
}

static Status
claim_block(Worker *worker, bool *claimed, size_t *held_number, Error *err)
{
    Stage *stage = worker->stage;
    worker->block = stage->run->next_block;
    TRY(check_wanted(worker, err));
    if (stage->producer) {
        Task *task = stage->producer->tasks[worker->index];
        int64_t start_ns = process_clock_ns();
        task->block = worker->block;
        TRY(vertex_blame(stage->producer, stage->producer->type->claim(task, claimed, err), err));
        task->step->counters.busy_ns += process_clock_ns() - start_ns;
    } else {
        *held_number = stage->next_held++;
        *claimed = *held_number < spool_batch_count(stage->replayed->held);
    }
    if (!*claimed)
        return OK;
    stage->run->next_block++;
    /* A pipeline that is called in a loop mostly has one block, which costs less than a thread. */
    if (stage->has_claimed || !stage->run->call.parent)
        start_next_worker(stage);
    stage->has_claimed = true;
    return OK;
}

static void
reset_worker(Worker *worker)
{
    for (int i = 0; i < worker->stage->run->hop_count; i++)
        worker->queues[i].len = 0;
    worker->rejoined.len = worker->rejected.len = worker->rejected_text.len = 0;
    worker->blamed = false;
    arena_reset(&worker->arena);
}

static void *
work(void *argument)
{
    Worker *worker = argument;
    Stage *stage = worker->stage;
    Error err;
    Status st = OK;
    for (bool claimed = true; st == OK && claimed; reset_worker(worker)) {
        size_t held_number = 0;
        claimed = false;
        pthread_mutex_lock(&stage->claim_lock);
        if (!stage->exhausted)
            st = claim_block(worker, &claimed, &held_number, &err);
        stage->exhausted = st != OK || !claimed;
        pthread_mutex_unlock(&stage->claim_lock);
        if (st == OK && claimed)
            st = run_block(worker, held_number, &err);
    }
    if (st != OK) {
        pthread_mutex_lock(&stage->lock);
        stage_end_after(stage, worker->block, st, &err);
        pthread_mutex_unlock(&stage->lock);
    }
    return NULL;
}

Status
stage_run(Stage *stage, Error *err)
{
    Run *run = stage->run;
    stage->claim_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    stage->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stage->turned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    stage->last_block = UINT64_MAX;
    stage->rejects_turn.block = run->next_block;
    for (int i = 0; i < stage->stop_count; i++)
        stage->stops[i].turn.block = run->next_block;

    stage->started = 1;
    run->workers[0].stage = stage;
    work(&run->workers[0]);
    pthread_mutex_lock(&stage->claim_lock);
    stage->exhausted = true; /* so no more workers start */
    pthread_mutex_unlock(&stage->claim_lock);
    for (int i = 1; i < stage->started; i++)
        pthread_join(run->workers[i].thread, NULL);
    pthread_cond_destroy(&stage->turned);
    if (stage->status != OK)
        *err = stage->error;
    return stage->status;
}
