/* Reading a sorter from one thread. Once the input proves long, other threads order the coming
 * slices meanwhile; the reader joins in whenever it would have to wait for one. */
#include "base/mem.h"
#include "steps/relational/sorter.h"

#include <pthread.h>

enum { MOST_SLICES = 8, MOST_HELPERS = 3, SLICES_READ_ALONE = 4, SPARE_BUDGET_BYTES = 128 << 20 };

typedef struct {
    Arena arena;
    Slice slice;
    Rows rows;
    bool is_ready;
    Status status;
} Ordered;

struct ReadAhead {
    Sorter *sorter;
    bool stays_packed;
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_slice;
    Ordered slices[MOST_SLICES]; /* a ring, of which `depth` are used */
    size_t depth;
    size_t reading, begun; /* numbers of slices */
    bool ended;            /* none is to be begun */
    Error error;
    pthread_t helpers[MOST_HELPERS];
    int helper_count;
};

/* Call it with the lock, which it gives up for a while. False if no slice can be begun. */
static bool
order_next(ReadAhead *ahead)
{
    if (ahead->ended || ahead->begun == ahead->reading + ahead->depth)
        return false;
    Ordered *ordered = &ahead->slices[ahead->begun++ % ahead->depth];
    arena_reset(&ordered->arena);
    ordered->status = sorter_take(ahead->sorter, &ordered->arena, &ordered->slice, &ahead->error);
    ahead->ended = ordered->status != OK || !ordered->slice.count;
    pthread_mutex_unlock(&ahead->lock);
    if (ordered->status == OK && ahead->stays_packed)
        records_sort(ordered->slice.records, ordered->slice.count);
    else if (ordered->status == OK)
        ordered->rows = sorter_order(ahead->sorter, &ordered->arena, ordered->slice);
    pthread_mutex_lock(&ahead->lock);
    ordered->is_ready = true;
    pthread_cond_signal(&ahead->has_slice);
    return true;
}

static void *
help(void *argument)
{
    ReadAhead *ahead = argument;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->ended)
        if (!order_next(ahead))
            pthread_cond_wait(&ahead->has_room, &ahead->lock);
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

/* The ring must be empty. */
static void
start_helpers(ReadAhead *ahead)
{
    const Settings *settings = sorter_settings(ahead->sorter);
    if (settings->threads == 1 || settings->budget->limit_bytes < SPARE_BUDGET_BYTES)
        return;
    ahead->depth = MOST_SLICES;
    while (ahead->helper_count < MIN(settings->threads - 1, MOST_HELPERS) &&
           pthread_create(&ahead->helpers[ahead->helper_count], NULL, help, ahead) == 0)
        ahead->helper_count++;
}

static const Ordered *
next_slice(ReadAhead *ahead, bool has_read_one)
{
    pthread_mutex_lock(&ahead->lock);
    if (has_read_one) {
        ahead->slices[ahead->reading++ % ahead->depth].is_ready = false;
        if (ahead->reading == SLICES_READ_ALONE)
            start_helpers(ahead);
        if (ahead->begun - ahead->reading <= ahead->depth / 2)
            pthread_cond_broadcast(&ahead->has_room);
    }
    const Ordered *ordered = &ahead->slices[ahead->reading % ahead->depth];
    while (!ordered->is_ready)
        if (!order_next(ahead))
            pthread_cond_wait(&ahead->has_slice, &ahead->lock);
    pthread_mutex_unlock(&ahead->lock);
    return ordered;
}

Status
sort_cursor_advance(SortCursor *cursor, Error *err)
{
    if (!cursor->ahead) {
        cursor->ahead = mem_alloc(sizeof *cursor->ahead);
        *cursor->ahead = (ReadAhead){cursor->sorter,
                                     cursor->stays_packed,
                                     PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                                     PTHREAD_COND_INITIALIZER,
                                     PTHREAD_COND_INITIALIZER,
                                     .depth = 1};
    }
    const Ordered *ordered = next_slice(cursor->ahead, cursor->count > 0);
    arena_reset(&cursor->arena);
    cursor->at = cursor->count = 0;
    if (ordered->status != OK) {
        *err = cursor->ahead->error;
        return ordered->status;
    }
    cursor->rows = ordered->rows;
    cursor->slice = ordered->slice;
    cursor->count = ordered->slice.count;
    return OK;
}

static void
read_ahead_free(ReadAhead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->ended = true;
    pthread_cond_broadcast(&ahead->has_room);
    pthread_mutex_unlock(&ahead->lock);
    for (int i = 0; i < ahead->helper_count; i++)
        pthread_join(ahead->helpers[i], NULL);
    for (int i = 0; i < MOST_SLICES; i++)
        arena_free(&ahead->slices[i].arena);
    pthread_cond_destroy(&ahead->has_room);
    pthread_cond_destroy(&ahead->has_slice);
    free(ahead);
}

void
sort_cursor_free(SortCursor *cursor)
{
    if (cursor->ahead)
        read_ahead_free(cursor->ahead);
    sorter_free(cursor->sorter);
    arena_free(&cursor->arena);
    *cursor = (SortCursor){0};
}
