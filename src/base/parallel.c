/* Threads take the next index from a counter. One that cannot be started is done without. */
#include "base/parallel.h"

#include "base/mem.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    size_t count;
    ParallelWork work;
    void *context;
    atomic_size_t next;
} Loop;

typedef struct {
    Loop *loop;
    int number;
    pthread_t thread;
    size_t index; /* the last that it took */
    Status status;
    Error error;
} Runner;

static void *
take_pieces(void *argument)
{
    Runner *runner = argument;
    Loop *loop = runner->loop;
    while (runner->status == OK && (runner->index = loop->next++) < loop->count)
        runner->status = loop->work(loop->context, runner->index, runner->number, &runner->error);
    loop->next = loop->count;
    return NULL;
}

Status
parallel_for(size_t count, int threads, ParallelWork work, void *context, Error *err)
{
    Loop loop = {count, work, context};
    Runner *runners = mem_zalloc((size_t)threads * sizeof *runners);
    int started = 1;
    for (; started < threads && (size_t)started < count; started++) {
        runners[started] = (Runner){&loop, started};
        if (pthread_create(&runners[started].thread, NULL, take_pieces, &runners[started]) != 0)
            break;
    }
    runners[0].loop = &loop;
    take_pieces(&runners[0]);
    const Runner *failed = &runners[0];
    for (int i = 1; i < started; i++) {
        pthread_join(runners[i].thread, NULL);
        if (runners[i].status != OK && (failed->status == OK || runners[i].index < failed->index))
            failed = &runners[i];
    }
    Status status = failed->status;
    if (status != OK)
        *err = failed->error;
    free(runners);
    return status;
}
