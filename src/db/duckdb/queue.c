/* A list of turns, each a list of parcels. The reader empties the first. */
#include "db/duckdb/queue.h"

#include "base/mem.h"

struct DuckTurn {
    DuckTurn *next;
    DuckParcel *first, *last;
    bool has_ended;
    Error *failure;
};

void
duck_queue_init(DuckQueue *queue, const DuckQueueSpec *spec)
{
    *queue = (DuckQueue){*spec, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                         PTHREAD_COND_INITIALIZER};
}

void
duck_parcels_free(DuckParcel *parcel)
{
    for (DuckParcel *next; parcel; parcel = next) {
        next = parcel->next;
        arena_free(&parcel->arena);
        free(parcel);
    }
}

void
duck_queue_clear(DuckQueue *queue)
{
    pthread_mutex_lock(&queue->lock); /* others may be taking blank parcels */
    for (DuckTurn *turn; (turn = queue->first); free(turn)) {
        queue->first = turn->next;
        duck_parcels_free(turn->first);
        free(turn->failure);
    }
    duck_parcels_free(queue->spare);
    duck_parcels_free(queue->reading);
    duck_parcels_free(queue->read);
    queue->spare = queue->reading = queue->read = NULL;
    queue->queued_bytes = queue->read_rows = 0;
    pthread_mutex_unlock(&queue->lock);
}

/* ---- Writing ---- */

DuckTurn *
duck_queue_begin_turn(DuckQueue *queue)
{
    DuckTurn *turn = mem_zalloc(sizeof *turn);
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = turn;
    queue->last = turn;
    pthread_mutex_unlock(&queue->lock);
    return turn;
}

void
duck_queue_end_turn(DuckQueue *queue, DuckTurn *turn, const Error *failure)
{
    pthread_mutex_lock(&queue->lock);
    turn->failure = failure ? memcpy(mem_alloc(sizeof *failure), failure, sizeof *failure) : NULL;
    turn->has_ended = true;
    pthread_cond_signal(&queue->has_rows);
    pthread_mutex_unlock(&queue->lock);
}

void
duck_queue_close(DuckQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_cond_signal(&queue->has_rows);
    pthread_mutex_unlock(&queue->lock);
}

void
duck_queue_stop(DuckQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_stopped = true;
    pthread_cond_signal(&queue->has_rows);
    pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
}

void
duck_queue_reopen(DuckQueue *queue)
{
    queue->is_closed = false;
    queue->is_stopped = false;
}

/* The turn that the reader waits for always has room. */
bool
duck_queue_wait_for_room(DuckQueue *queue, const DuckTurn *turn)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_stopped && queue->queued_bytes > queue->spec.most_queued_bytes &&
           (turn != queue->first || turn->first))
        pthread_cond_wait(&queue->has_room, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    return !queue->is_stopped;
}

DuckParcel *
duck_queue_blank(DuckQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    DuckParcel *parcel = queue->spare;
    if (parcel)
        queue->spare = parcel->next;
    pthread_mutex_unlock(&queue->lock);
    if (!parcel)
        return mem_zalloc(sizeof *parcel);
    arena_reset(&parcel->arena);
    *parcel = (DuckParcel){.arena = parcel->arena};
    return parcel;
}

size_t
duck_queue_put(DuckQueue *queue, DuckTurn *turn, DuckParcel *parcel, bool is_last)
{
    pthread_mutex_lock(&queue->lock);
    *(turn->first ? &turn->last->next : &turn->first) = parcel;
    turn->last = parcel;
    size_t queued_bytes = queue->queued_bytes += parcel->arena.size_bytes;
    if (!is_last)
        pthread_cond_signal(&queue->has_rows);
    pthread_mutex_unlock(&queue->lock);
    return queued_bytes;
}

/* ---- Reading ---- */

/* NULL at the end, when it is stopped, or with `*failure` set. */
static DuckParcel *
next_parcel(DuckQueue *queue, const Error **failure)
{
    DuckParcel *parcel = NULL;
    pthread_mutex_lock(&queue->lock);
    while (!parcel && !*failure && !queue->is_stopped && (queue->first || !queue->is_closed)) {
        DuckTurn *turn = queue->first;
        if (turn && (parcel = turn->first)) {
            turn->first = parcel->next;
            parcel->next = NULL;
            queue->queued_bytes -= parcel->arena.size_bytes;
        } else if (!turn || !turn->has_ended) {
            pthread_cond_broadcast(&queue->has_room);
            pthread_cond_wait(&queue->has_rows, &queue->lock);
        } else if (!(*failure = turn->failure)) {
            queue->first = turn->next;
            free(turn);
        }
    }
    if (queue->queued_bytes <= queue->spec.most_queued_bytes / 2)
        pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
    return parcel;
}

/* Moves each parcel of one list to the front of another. */
static void
move_parcels(DuckParcel **from, DuckParcel **to)
{
    for (DuckParcel *parcel; (parcel = *from); *to = parcel) {
        *from = parcel->next;
        parcel->next = *to;
    }
}

static void
recycle(DuckQueue *queue)
{
    if (!queue->read)
        return;
    pthread_mutex_lock(&queue->lock);
    move_parcels(&queue->read, &queue->spare);
    pthread_mutex_unlock(&queue->lock);
}

Status
duck_queue_fill(void *context, const duckdb_vector *vectors, size_t *rows, Error *err)
{
    DuckQueue *queue = context;
    const DuckQueueSpec *spec = &queue->spec;
    const Error *failure = NULL;
    size_t filled = 0, room = duck.duckdb_vector_size(), given_bytes = 0;
    recycle(queue);
    while (filled < room && (!spec->most_given_bytes || given_bytes < spec->most_given_bytes) &&
           (queue->reading || (queue->reading = next_parcel(queue, &failure)))) {
        DuckParcel *parcel = queue->reading;
        size_t count = MIN(room - filled, parcel->rows - queue->read_rows);
        spec->copy(spec->context, parcel, queue->read_rows, count, vectors, filled);
        filled += count;
        if ((queue->read_rows += count) < parcel->rows)
            break;
        move_parcels(&queue->reading, &queue->read);
        queue->read_rows = 0;
        if (filled)
            given_bytes += parcel->arena.size_bytes;
        else
            recycle(queue);
    }
    *rows = filled;
    if (failure && !filled) /* else at the next call, in case a LIMIT is met by then */
        return error_set(err, ERR_RUN, "%s", failure->message);
    return queue->is_stopped ? error_set(err, ERR_RUN, "the rows were abandoned") : OK;
}

void
duck_queue_rewind(DuckQueue *queue)
{
    DuckParcel *again = NULL;
    move_parcels(&queue->reading, &again);
    move_parcels(&queue->read, &again);
    duck_queue_clear(queue);
    duck_queue_reopen(queue);
    DuckTurn *turn = duck_queue_begin_turn(queue);
    for (DuckParcel *parcel; (parcel = again); duck_queue_put(queue, turn, parcel, true)) {
        again = parcel->next;
        parcel->next = NULL;
    }
    duck_queue_end_turn(queue, turn, NULL);
    duck_queue_close(queue);
}
