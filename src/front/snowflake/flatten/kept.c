/* Makes the rows of kept documents, a block at a time, into a ring. */
#include "front/snowflake/flatten/kept.h"

#include "base/mem.h"

#include <pthread.h>

enum {
    BLOCK_ROWS = 2048,
    RING_BLOCKS = 32,
    AHEAD_BYTES = 16 << 20,
    THREAD_FROM_ROWS = 16 * BLOCK_ROWS
};

typedef struct {
    KeptRows rows;
    Arena arena;
    Status status;
} Block;

struct Kept {
    const NestPlan *plan;
    Arena arena, document;
    const Str *roots;
    size_t count, started; /* documents: all, and those that the walk has begun */
    uint64_t total_rows;
    NestWalk *walk;
    Error failure;

    bool may_use_thread, has_thread;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Block ring[RING_BLOCKS];
    uint64_t made, released; /* blocks */
    size_t ahead_bytes;
    bool stopping;
};

Kept *
kept_new(const NestPlan *plan, Arena *arena, const Str *roots, size_t count, bool may_use_thread)
{
    Kept *kept = mem_alloc(sizeof *kept);
    *kept = (Kept){plan,
                   *arena,
                   .roots = roots,
                   .count = count,
                   .walk = nest_walk_new(plan),
                   .may_use_thread = may_use_thread,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    *arena = (Arena){0};
    return kept;
}

void
kept_free(Kept *kept)
{
    if (!kept)
        return;
    pthread_mutex_lock(&kept->lock);
    kept->stopping = true;
    pthread_cond_broadcast(&kept->changed);
    pthread_mutex_unlock(&kept->lock);
    if (kept->has_thread)
        pthread_join(kept->thread, NULL);
    for (int i = 0; i < RING_BLOCKS; i++)
        arena_free(&kept->ring[i].arena);
    nest_walk_free(kept->walk);
    arena_free(&kept->arena);
    arena_free(&kept->document);
    free(kept);
}

/* With no `outputs`, enough for counting rows. */
static Status
start_document(Kept *kept, size_t index, Arena *outputs, Error *err)
{
    const NestPlan *plan = kept->plan;
    arena_reset(&kept->document);
    Variant *roots = NEW_ARRAY(&kept->document, Variant, plan->root_count);
    const Str *stored = kept->roots + index * (size_t)plan->root_count;
    for (int i = 0; i < plan->root_count; i++)
        if (stored[i].len && (outputs || i == plan->levels[0].input.root))
            TRY(variant_open(&kept->document, stored[i], &roots[i], err));
    nest_walk_start(kept->walk, roots, outputs, (NestPlace){0});
    return OK;
}

Status
kept_count(Kept *kept, size_t document, size_t *rows, Error *err)
{
    TRY(start_document(kept, document, NULL, err));
    kept->total_rows += *rows = nest_walk_count(kept->walk);
    return OK;
}

void
kept_skip_counting(Kept *kept)
{
    kept->total_rows = UINT64_MAX;
}

static Status
make_block(Kept *kept, uint64_t number, Block *block)
{
    uint64_t first = number * BLOCK_ROWS;
    size_t count = MIN(kept->total_rows - first, BLOCK_ROWS);
    arena_reset(&block->arena);
    block->rows = (KeptRows){nest_columns(kept->plan, &block->arena, count), first, count,
                             first + count == kept->total_rows};
    nest_walk_move(kept->walk, &block->arena);
    for (size_t row = 0; row < count; row++) {
        while (!kept->started || !nest_walk_next(kept->walk)) {
            if (kept->started == kept->count) {
                block->rows.count = row;
                block->rows.last = true;
                return OK;
            }
            TRY(start_document(kept, kept->started++, &block->arena, &kept->failure));
        }
        nest_walk_put(kept->walk, block->rows.columns, row);
    }
    return OK;
}

/* Called with the lock, which it lets go of while it works. False after the last, or a failure. */
static bool
add_block(Kept *kept)
{
    uint64_t number = kept->made;
    Block *block = &kept->ring[kept->has_thread ? number % RING_BLOCKS : 0];
    pthread_mutex_unlock(&kept->lock);
    block->status = make_block(kept, number, block);
    pthread_mutex_lock(&kept->lock);
    kept->made++;
    kept->ahead_bytes += block->arena.size_bytes;
    pthread_cond_broadcast(&kept->changed);
    return block->status == OK && !block->rows.last;
}

static bool
is_far_ahead(const Kept *kept, size_t share)
{
    return kept->made - kept->released >= RING_BLOCKS / share ||
           kept->ahead_bytes > AHEAD_BYTES / share;
}

static void *
work_ahead(void *object)
{
    Kept *kept = object;
    pthread_mutex_lock(&kept->lock);
    do {
        while (!kept->stopping && is_far_ahead(kept, 1))
            pthread_cond_wait(&kept->changed, &kept->lock);
    } while (!kept->stopping && add_block(kept));
    pthread_mutex_unlock(&kept->lock);
    return NULL;
}

Status
kept_rows(Kept *kept, uint64_t row, const KeptRows **rows, Error *err)
{
    Block *block;
    pthread_mutex_lock(&kept->lock);
    if (kept->may_use_thread && kept->total_rows >= THREAD_FROM_ROWS)
        kept->has_thread = pthread_create(&kept->thread, NULL, work_ahead, kept) == 0;
    kept->may_use_thread = false;
    for (;; kept->released++) {
        if (!kept->has_thread && kept->made == kept->released)
            add_block(kept);
        if (kept->has_thread && !is_far_ahead(kept, 2))
            pthread_cond_broadcast(&kept->changed);
        while (kept->made == kept->released)
            pthread_cond_wait(&kept->changed, &kept->lock);
        block = &kept->ring[kept->has_thread ? kept->released % RING_BLOCKS : 0];
        if (block->status != OK || kept->released >= row / BLOCK_ROWS)
            break;
        kept->ahead_bytes -= block->arena.size_bytes;
        if (block->arena.size_bytes > AHEAD_BYTES / 8)
            arena_free(&block->arena);
    }
    pthread_mutex_unlock(&kept->lock);
    *rows = &block->rows;
    if (block->status != OK)
        *err = kept->failure;
    return block->status;
}
