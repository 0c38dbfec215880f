/* Steps that Kettle starts several times: as copies, as partitions, or on a cluster. Where one
 * gives the same rows there is one. Otherwise each copy becomes a step, with the hops of the
 * original. */
#include "base/limits.h"
#include "front/kettle/wiring.h"

static bool
settings_mention(const Setting *settings, const char *text)
{
    bool found = settings->text && strstr(settings->text, text);
    for (int i = 0; i < settings->children.count; i++)
        found |= settings_mention(settings->children.items[i], text);
    return found;
}

static bool
is_key(const KettleStep *step, const char *field)
{
    static const Pair keys[] = {{"MemoryGroupBy", "group/field"},
                                {"GroupBy", "group/field"},
                                {"Unique", "fields/field"},
                                {"UniqueRowsByHashSet", "fields/field"}};
    const char *path = KETTLE_LOOK_UP(keys, step->type);
    SettingList fields = setting_list(path ? step->settings : NULL, path);
    for (int i = 0; i < fields.count; i++)
        if (setting_is(fields.items[i], "name", field))
            return true;
    return false;
}

static bool
is_partitioned(const KettleStep *step)
{
    return !text_equal_nocase(setting_text_or(step->settings, "partitioning/method", "none"),
                              "none");
}

/* A mirror runs once for each partition, and each time on all the rows. */
static void
make_mirror(KettleStep *step)
{
    const char *name = setting_text(step->settings, "partitioning/schema_name");
    SettingList schemas = setting_list(step->file->root, "info/partitionschemas/partitionschema");
    int count = 0;
    for (int i = 0; i < schemas.count; i++)
        if (setting_is(schemas.items[i], "name", name) &&
            !setting_is_on(schemas.items[i], "dynamic"))
            count = setting_list(schemas.items[i], "partition").count;
    bool meets_partitions = settings_mention(step->settings, "Internal.Step.Partition") ||
                            setting_is_on(step->settings, "file/haspartno");
    for (int i = 0; i < step->in.count; i++)
        meets_partitions |= is_partitioned(step->in.items[i]->from);
    for (int i = 0; i < step->out.count; i++)
        meets_partitions |= is_partitioned(step->out.items[i]->to);
    if (!count || count > LIMIT_STEP_COPIES)
        kettle_refuse(step, "its partition schema must list 1 to %d partitions", LIMIT_STEP_COPIES);
    else if (meets_partitions || setting_text(step->settings, "connection"))
        kettle_refuse(step, "a mirror that uses a database or its partition's name, or that is "
                            "next to another partitioned step, is not supported");
    else
        step->copies = count;
    step->is_mirror = true;
}

/* Rows with one value of the field all go to one partition, so a step that keeps nothing across
 * values of it gives the same rows undivided. */
static void
check_partitioning(KettleStep *step, bool rowwise)
{
    const char *field = setting_text(step->settings, "partitioning/field_name");
    bool is_divided = is_partitioned(step);
    if (is_divided)
        step->copies = 1;
    if (setting_is(step->settings, "partitioning/method", "Mirror"))
        make_mirror(step);
    else if (is_divided && !rowwise && !is_key(step, field))
        kettle_refuse(step, "partitions by a field that is not one of its keys are not supported");
    setting_ignore(step->settings, "partitioning cluster_schema");
}

static bool
gets_each_row_once(const KettleStep *step)
{
    for (int i = 0; i < step->in.count; i++) {
        const KettleStep *from = step->in.items[i]->from;
        if (from->copies != step->copies && !setting_is_on_or(from->settings, "distribute", true))
            return false;
    }
    return step->in.count > 0;
}

static bool
one_will_do(const KettleStep *step)
{
    bool shares_a_file = setting_is_on(step->settings, "parallel") ||
                         setting_is_on(step->settings, "running_in_parallel");
    if (step->is_mirror)
        return false;
    return shares_a_file ||
           ((kettle_traits(step->type) & KETTLE_ROWWISE) && gets_each_row_once(step) &&
            !settings_mention(step->settings, "Internal.Step."));
}

static void
drop_hop(KettleHops *hops, const KettleHop *hop)
{
    int kept = 0;
    for (int i = 0; i < hops->count; i++)
        if (hops->items[i] != hop)
            hops->items[kept++] = hops->items[i];
    hops->count = kept;
}

/* With as many copies on both sides, each feeds only its own. */
static bool
are_linked(const KettleStep *from, const KettleStep *to)
{
    return to->is_mirror || from->copies != to->copies || !from->is_copy || !to->is_copy ||
           from->copy == to->copy;
}

static void
duplicate(KettleStep *step)
{
    KettleFile *file = step->file;
    KettleHops in = step->in, out = step->out;
    for (int i = 0; i < in.count; i++)
        drop_hop(&in.items[i]->from->out, in.items[i]);
    for (int i = 0; i < out.count; i++)
        drop_hop(&out.items[i]->to->in, out.items[i]);
    step->in = step->out = (KettleHops){0};
    step->is_copy = true;
    const KettleStep original = *step;
    for (int number = 0; number < original.copies; number++) {
        KettleStep *copy = step;
        if (number)
            copy = *LIST_ADD(file->arena, &file->steps) = NEW(file->arena, KettleStep);
        *copy = original;
        copy->copy = number;
        copy->label = number ? arena_printf(file->arena, "%s #%d", original.label, number + 1)
                             : original.label;
        for (int i = 0; i < in.count; i++)
            if (are_linked(in.items[i]->from, copy))
                kettle_link(in.items[i]->from, copy);
        for (int i = 0; i < out.count; i++)
            if (are_linked(copy, out.items[i]->to))
                kettle_link(copy, out.items[i]->to);
    }
}

void
kettle_make_copies(KettleFile *file)
{
    int count = file->steps.count;
    for (int i = 0; i < count; i++) {
        KettleStep *step = file->steps.items[i];
        int64_t copies = kettle_number(file, step->settings, "copies", 1);
        step->copies = copies >= 1 && copies <= LIMIT_STEP_COPIES ? (int)copies : 1;
        if (copies > LIMIT_STEP_COPIES)
            kettle_refuse(step, "it has more than the limit of %d copies", LIMIT_STEP_COPIES);
        check_partitioning(step, kettle_traits(step->type) & KETTLE_ROWWISE);
    }
    for (int i = 0; i < count; i++)
        if (file->steps.items[i]->copies > 1 && !one_will_do(file->steps.items[i]))
            duplicate(file->steps.items[i]);
}
