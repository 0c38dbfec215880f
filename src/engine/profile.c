/* Sums times by file and name, so that a loop of any length has a short profile. */
#include "engine/profile.h"

#include "base/buf.h"
#include "base/mem.h"

Profile *
profile_new(void)
{
    Profile *profile = mem_alloc(sizeof *profile);
    *profile = (Profile){.lock = PTHREAD_MUTEX_INITIALIZER};
    return profile;
}

void
profile_add(Profile *profile, ProfileLine run)
{
    Buf place = {0};
    buf_printf(&place, "%s\n%s", run.file ? run.file : "", run.name);
    pthread_mutex_lock(&profile->lock);
    Arena *arena = &profile->arena;
    uint32_t id = key_table_insert_one(&profile->places, buf_str(&place));
    if (id == (uint32_t)profile->lines.count)
        *LIST_ADD(arena, &profile->lines) =
            (ProfileLine){.file = run.file ? arena_text(arena, str_of(run.file)) : NULL,
                          .name = arena_text(arena, str_of(run.name)),
                          .has_rows = run.has_rows};
    ProfileLine *line = &profile->lines.items[id];
    line->rows_in += run.rows_in;
    line->rows_out += run.rows_out;
    line->busy_ns += run.busy_ns;
    line->runs++;
    pthread_mutex_unlock(&profile->lock);
    buf_free(&place);
}

void
profile_free(Profile *profile)
{
    key_table_free(&profile->places);
    arena_free(&profile->arena);
    free(profile);
}
