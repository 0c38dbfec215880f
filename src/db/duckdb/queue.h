/* Carries rows from our threads to a statement of DuckDB's, in order.
 *
 * Rows travel in *parcels*, which are used again once DuckDB has done with them. A writer puts its
 * parcels in a *turn*, and turns are read in the order in which they began. Any thread may write;
 * one at a time reads. */
#pragma once

#include "base/arena.h"
#include "db/duckdb/library.h"

#include <pthread.h>

typedef struct DuckParcel DuckParcel;
struct DuckParcel {
    DuckParcel *next;
    Arena arena;
    size_t rows;
    void *contents; /* the writer's own, in the arena */
};

typedef struct DuckTurn DuckTurn;

typedef struct {
    /* Puts `count` rows, from row `first` on, in the vectors from row `at` on. It sees each parcel
     * in order, even an empty one. Text may be left in the parcel. */
    void (*copy)(void *context, const DuckParcel *parcel, size_t first, size_t count,
                 const duckdb_vector *vectors, size_t at);
    void *context;
    size_t most_queued_bytes;
    size_t most_given_bytes; /* of parcels behind one chunk; with 0, chunks are always full */
} DuckQueueSpec;

typedef struct {
    DuckQueueSpec spec;
    pthread_mutex_t lock;
    pthread_cond_t has_rows, has_room;
    DuckTurn *first, *last;
    DuckParcel *spare;
    size_t queued_bytes;
    bool is_closed;
    atomic_bool is_stopped;

    /* Only the reader uses these. DuckDB may point into those read, until it asks for more. */
    DuckParcel *reading, *read;
    size_t read_rows;
} DuckQueue;

void duck_queue_init(DuckQueue *queue, const DuckQueueSpec *spec);
/* Frees every turn and parcel, once nobody writes or reads. It may be called again. */
void duck_queue_clear(DuckQueue *queue);

DuckTurn *duck_queue_begin_turn(DuckQueue *queue);
/* The reader meets `failure`, which may be NULL and is copied, after the turn's rows. */
void duck_queue_end_turn(DuckQueue *queue, DuckTurn *turn, const Error *failure);
/* Says that no more turns will begin. */
void duck_queue_close(DuckQueue *queue);
/* Ends every wait, and fails the reader. */
void duck_queue_stop(DuckQueue *queue);
/* Undoes those two, for another statement. */
void duck_queue_reopen(DuckQueue *queue);

/* False once the queue is stopped. */
bool duck_queue_wait_for_room(DuckQueue *queue, const DuckTurn *turn);
/* An empty parcel, to be put or freed. */
DuckParcel *duck_queue_blank(DuckQueue *queue);
/* Gives the bytes that wait now. With `is_last` the turn is about to end, which wakes the reader.
 */
size_t duck_queue_put(DuckQueue *queue, DuckTurn *turn, DuckParcel *parcel, bool is_last);
/* Frees it and those after it. NULL is fine. */
void duck_parcels_free(DuckParcel *parcel);

/* A DuckSource's `fill` (relay.h), whose context is the queue. */
MUST_USE Status duck_queue_fill(void *context, const duckdb_vector *vectors, size_t *rows,
                                Error *err);
/* Once nobody writes or reads: leaves a closed queue of just the parcels behind the last chunk. */
void duck_queue_rewind(DuckQueue *queue);
