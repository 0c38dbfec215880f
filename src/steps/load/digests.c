/* Hashes each file whole. */
#include "steps/load/digests.h"

#include "io/file_copy.h"

enum { THREAD_FROM_BYTES = 1 << 20 };

static Status
digest_source(Arena *arena, Source *source, Error *err)
{
    ByteSource *bytes = NULL;
    TRY(file_entry_open(&source->entry, &bytes, err));
    TRY(stream_drain_to_digest(arena, bytes, &source->digest, err));
    if (source->sheet)
        source->digest = arena_printf(arena, "%s#%s", source->digest, source->sheet);
    return OK;
}

static void *
digest_all(void *object)
{
    Digests *digests = object;
    for (int i = 0; digests->status == OK && i < digests->sources.count; i++)
        digests->status =
            digest_source(&digests->arena, &digests->sources.items[i], &digests->error);
    return NULL;
}

void
digests_start(Digests *digests, Sources sources, int threads)
{
    int64_t size_bytes = 0;
    for (int i = 0; i < sources.count; i++)
        size_bytes += sources.items[i].entry.size_bytes;
    digests->sources = sources;
    digests->is_running = threads > 1 && size_bytes >= THREAD_FROM_BYTES &&
                          pthread_create(&digests->thread, NULL, digest_all, digests) == 0;
    if (!digests->is_running)
        digest_all(digests);
}

static void
join(Digests *digests)
{
    if (digests->is_running)
        pthread_join(digests->thread, NULL);
    digests->is_running = false;
}

Status
digests_wait(Digests *digests, Error *err)
{
    join(digests);
    if (digests->status != OK)
        *err = digests->error;
    return digests->status;
}

void
digests_close(Digests *digests)
{
    join(digests);
    arena_free(&digests->arena);
}
