/* Arena chunks. They double from 4 KiB to 1 MiB, so small arenas stay small and large ones make few
 * calls to the heap. A released chunk is kept, so a batch arena stops allocating after warm-up. */
#include "base/arena.h"

#include "base/mem.h"

#include <stdio.h>

enum { FIRST_CHUNK = 4 << 10, FULL_CHUNK = 1 << 20 };

struct ArenaChunk {
    ArenaChunk *older;
    size_t size_bytes;
    char data[];
};

struct ArenaCleanup {
    ArenaCleanup *older;
    void (*release)(void *);
    void *object;
};

static void
free_chunks(ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

static ArenaChunk *
take_spare(Arena *arena, size_t size_bytes)
{
    for (ArenaChunk **link = &arena->spare; *link; link = &(*link)->older) {
        ArenaChunk *chunk = *link;
        if (chunk->size_bytes > size_bytes) {
            *link = chunk->older;
            return chunk;
        }
    }
    /* None fits. Dropping them keeps ever larger requests from piling up chunks. */
    free_chunks(arena->spare);
    arena->spare = NULL;
    return NULL;
}

void
arena_grow(Arena *arena, size_t size_bytes)
{
    ArenaChunk *chunk = take_spare(arena, size_bytes);
    if (!chunk) {
        size_t usual = MIN(MAX(arena->size_bytes, (size_t)FIRST_CHUNK), (size_t)FULL_CHUNK);
        size_t size = MAX(usual, size_bytes + size_bytes / 8 + 16);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
        size = size_bytes + 1; /* so that running past an allocation's padding is caught */
#endif
        chunk = mem_alloc(sizeof *chunk + size + TEXT_PADDING);
        chunk->size_bytes = size;
    }
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->size_bytes += chunk->size_bytes;
    arena->next = chunk->data;
    arena->end = chunk->data + chunk->size_bytes;
}

char *
arena_text(Arena *arena, Str text)
{
    char *copy = arena_text_begin(arena, text.len + 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    arena_text_end(arena, text.len + 1);
    return copy;
}

char *
arena_vprintf(Arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_text_begin(arena, size);
    (void)vsnprintf(text, size, format, args);
    arena_text_end(arena, size);
    return text;
}

char *
arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void
arena_defer(Arena *arena, void (*release)(void *), void *object)
{
    ArenaCleanup *cleanup = NEW(arena, ArenaCleanup);
    *cleanup = (ArenaCleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

ArenaMark
arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->next, arena->chunks, arena->cleanups};
}

void
arena_release(Arena *arena, ArenaMark mark)
{
    while (arena->cleanups != mark.cleanups) {
        ArenaCleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->older;
        cleanup->release(cleanup->object);
    }
    while (arena->chunks != mark.chunk) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        arena->size_bytes -= chunk->size_bytes;
#ifdef __SANITIZE_ADDRESS__
        free(chunk); /* so that a view kept too long is caught */
#else
        chunk->older = arena->spare;
        arena->spare = chunk;
#endif
    }
    arena->next = mark.next;
    arena->end = mark.chunk ? mark.chunk->data + mark.chunk->size_bytes : NULL;
}

void
arena_reset(Arena *arena)
{
    arena_release(arena, (ArenaMark){0});
}

void
arena_free(Arena *arena)
{
    arena_reset(arena);
    free_chunks(arena->spare);
    arena->spare = NULL;
}

void *
list_grow(Arena *arena, void *items, int count, size_t item_bytes)
{
    /* The capacity is implied: 4, then each power of two. */
    size_t used = (size_t)count * item_bytes;
    if (count == 0 || (count >= 4 && (count & (count - 1)) == 0)) {
        void *larger = arena_alloc(arena, count ? 2 * used : 4 * item_bytes);
        items = count ? memcpy(larger, items, used) : larger;
    }
    memset((char *)items + used, 0, item_bytes);
    return items;
}
