/* The driver's side of the messages in task.h; task.c takes them apart in the same order. */
#include "base/file.h"
#include "cluster/task.h"
#include "data/zone.h"

#include <unistd.h>

static void
put_environment(Buf *out, Arena *arena, const TextList *prefixes)
{
    for (char **each = environ; *each; each++)
        for (int i = 0; i < prefixes->count; i++)
            if (str_starts_with(str_of(*each), str_of(prefixes->items[i])))
                parcel_put_text(out, *each);
    const char *zone = zone_local_name(arena);
    if (!text_equal(zone, "local"))
        parcel_put_text(out, arena_printf(arena, "TZ=%s", zone));
    parcel_put_text(out, NULL);
}

Str
task_job(Arena *arena, const JobContext *context, const Fragment *fragment)
{
    const Settings *settings = run_step(context->run, 0)->settings;
    Moment started_at = run_started_at(context->run);
    Buf out = {0};
    parcel_put_text(&out, file_absolute_path(arena, STR(".")));
    put_environment(&out, arena, &context->environment);
    parcel_put_text(&out, arena_printf(arena, "%s/%d", context->folder, context->stage));
    parcel_put_int(&out, (int64_t)settings->block_bytes);
    parcel_put_int(&out, (int64_t)settings->block_rows);
    parcel_put_int(&out, context->has_memory_limit ? (int64_t)settings->budget->limit_bytes : 0);
    parcel_put_int(&out, settings->budget->force_spill);
    parcel_put_text(&out, settings->encoding);
    parcel_put_text(&out, settings->rejects);
    parcel_put_text(&out, run_plan(context->run)->rejects);
    PARCEL_PUT(&out, started_at);
    fragment_put(&out, fragment);
    for (int i = 1; i <= context->known_inputs; i++) {
        parcel_put_text(&out, run_input_name(context->run, i));
        parcel_put_text(&out, run_input_unit(context->run, i));
    }
    return buf_finish_str(&out, arena);
}

static Buf
begin_orders(int number, int piece, Str split)
{
    Buf out = {0};
    parcel_put_int(&out, number);
    parcel_put_int(&out, piece);
    parcel_put_str(&out, split);
    return out;
}

Str
task_orders(Arena *arena, int number, int piece, Str split)
{
    Buf out = begin_orders(number, piece, split);
    return buf_finish_str(&out, arena);
}

Str
task_dealing_orders(Arena *arena, int number, int input, const Part *part,
                    const Partitions *partitions)
{
    Buf split = {0};
    parts_put(&split, part, 1);
    Buf out = begin_orders(number, input, buf_finish_str(&split, arena));
    parcel_put_int(&out, partitions->count);
    parcel_put_int(&out, partitions->by_range);
    for (int i = 0; i < partitions->bounds.count; i++)
        parcel_put_str(&out, partitions->bounds.items[i]);
    return buf_finish_str(&out, arena);
}

const char *
task_part_path(Arena *arena, const char *stem, int piece)
{
    return arena_printf(arena, "%s.%d", stem, piece);
}

TaskResult
task_result_take(Arena *arena, Str bytes, int piece_count)
{
    Parcel parcel = {arena, bytes};
    TaskResult result = {.counters = NEW_ARRAY(arena, Counters, piece_count),
                         .part_bytes = NEW_ARRAY(arena, int64_t, piece_count + 1)};
    result.status = (Status)parcel_take_int(&parcel);
    result.message = parcel_take_text(&parcel);
    result.stem = parcel_take_text(&parcel);
    for (int i = 0; i < piece_count; i++)
        PARCEL_TAKE(&parcel, result.counters[i]);
    for (int i = 0; i <= piece_count; i++)
        result.part_bytes[i] = parcel_take_int(&parcel);
    for (const char *name; (name = parcel_take_text(&parcel));) {
        *LIST_ADD(arena, &result.input_names) = name;
        *LIST_ADD(arena, &result.input_units) = parcel_take_text(&parcel);
    }
    for (const char *note; (note = parcel_take_text(&parcel));)
        *LIST_ADD(arena, &result.notes) = note;
    if (parcel.cut_short)
        result =
            (TaskResult){ERR_RUN, "a task's result was cut short", .part_bytes = result.part_bytes};
    return result;
}
