/* The front end for transformations (.ktr): finds the steps that would start, and lowers them in
 * the order of their hops. */
#include "front/kettle/header.h"
#include "front/kettle/inject.h"
#include "front/kettle/log_tables.h"
#include "front/kettle/wiring.h"

static KettleStep *
find_step(const KettleFile *file, const char *name)
{
    for (int i = 0; i < file->steps.count; i++)
        if (text_equal_nocase(file->steps.items[i]->name, name))
            return file->steps.items[i];
    return NULL;
}

static void
read_steps(KettleFile *file)
{
    SettingList all = setting_list(file->root, "step");
    for (int i = 0; i < all.count; i++) {
        KettleStep read = {.file = file,
                           .arena = file->arena,
                           .settings = all.items[i],
                           .name = setting_text_or(all.items[i], "name", "unnamed"),
                           .type = setting_text_or(all.items[i], "type", "(none)")};
        KettleStep *step = find_step(file, read.name); /* the later of two replaces the earlier */
        if (!step)
            step = *LIST_ADD(file->arena, &file->steps) = NEW(file->arena, KettleStep);
        *step = read;
        step->label =
            arena_printf(file->arena, "%s%s", file->prefix ? file->prefix : "", read.name);
    }
    SettingList handlers = setting_list(file->root, "step_error_handling/error");
    for (int i = 0; i < handlers.count; i++) {
        KettleStep *step = find_step(file, setting_text(handlers.items[i], "source_step"));
        if (step && setting_is_on(handlers.items[i], "is_enabled"))
            step->error_handling = handlers.items[i];
    }
}

void
kettle_link(KettleStep *from, KettleStep *to)
{
    for (int i = 0; i < from->out.count; i++)
        if (from->out.items[i]->to == to)
            return;
    KettleHop *hop = NEW(from->arena, KettleHop);
    *hop = (KettleHop){.from = from,
                       .to = to,
                       .is_error = setting_is(from->error_handling, "target_step", to->name)};
    *LIST_ADD(from->arena, &from->out) = hop;
    *LIST_ADD(from->arena, &to->in) = hop;
}

/* A step starts if it is on an enabled hop, or is drawn with no hop at all. */
static bool
would_start(const KettleStep *step, const SettingList *hops)
{
    if (step->in.count || step->out.count)
        return true;
    for (int i = 0; i < hops->count; i++)
        if (setting_is(hops->items[i], "from", step->name) ||
            setting_is(hops->items[i], "to", step->name))
            return false;
    return setting_is_on(step->settings, "GUI/draw");
}

static bool
is_ready(const KettleStep *step)
{
    for (int i = 0; i < step->in.count; i++)
        if (!step->in.items[i]->from->lowered)
            return false;
    SettingList watched =
        setting_list(text_equal(step->type, "StepsMetrics") ? step->settings : NULL, "steps/step");
    for (int i = 0; i < watched.count; i++)
        for (int j = 0; j < step->file->steps.count; j++)
            if (setting_is(watched.items[i], "name", step->file->steps.items[j]->name) &&
                !step->file->steps.items[j]->lowered)
                return false;
    return !step->lowered;
}

/* Depth first, so that a converted file reads from top to bottom. */
static void
lower_from(KettleStep *step)
{
    if (!is_ready(step))
        return;
    kettle_lower_step(step);
    step->lowered = true;
    for (int i = 0; i < step->out.count; i++)
        lower_from(step->out.items[i]->to);
}

/* Replaces the names of Kettle steps by those of all the steps that they became. */
static void
resolve_wait(KettleFile *file, Node *after)
{
    Node names = *after;
    after->child.items = NULL;
    after->child.count = 0;
    for (int i = 0; i < file->steps.count; i++) {
        const KettleStep *step = file->steps.items[i];
        const Node *chain = node_get(step->chain, "steps");
        for (int j = 0; j < names.child.count; j++)
            for (int k = 0; chain && k < chain->child.count; k++)
                if (text_equal_nocase(names.child.items[j]->text, step->name))
                    node_add_text(after, NULL, node_get_text(chain->child.items[k], "name"));
    }
}

/* Steps that never start are left out first, since nothing in them matters. */
static void
keep_starting(KettleFile *file, const SettingList *hops)
{
    int kept = 0;
    for (int i = 0; i < file->steps.count; i++)
        if (would_start(file->steps.items[i], hops))
            file->steps.items[kept++] = file->steps.items[i];
    file->steps.count = kept;
}

static void
lower_steps(KettleFile *file)
{
    read_steps(file);
    SettingList hops = setting_list(file->root, "order/hop");
    for (int i = 0; i < hops.count; i++) {
        KettleStep *from = find_step(file, setting_text(hops.items[i], "from"));
        KettleStep *to = find_step(file, setting_text(hops.items[i], "to"));
        if (from && to && setting_is_on_or(hops.items[i], "enabled", true))
            kettle_link(from, to);
    }
    keep_starting(file, &hops);
    kettle_make_copies(file);
    node_add(file->document, "steps", NODE_LIST);
    for (bool progress = true; progress;) { /* again, for steps that watch others */
        progress = false;
        for (int i = 0; i < file->steps.count; i++) {
            progress |= is_ready(file->steps.items[i]);
            lower_from(file->steps.items[i]);
        }
    }
    for (int i = 0; i < file->waits.count; i++)
        resolve_wait(file, file->waits.items[i]);
    for (int i = 0; i < file->steps.count; i++) {
        if (!file->steps.items[i]->lowered) {
            kettle_refuse(file->steps.items[i], "the hops form a loop");
            return;
        }
    }
}

static bool
detect(const FrontInput *input)
{
    return kettle_detect(input, "transformation", ".ktr");
}

/* Variables that change how every step treats its values. */
static void
refuse_switches(KettleFile *file)
{
    static const char *const names[] = {
        "EMPTY_STRING_DIFFERS_FROM_NULL",
        "LENIENT_STRING_TO_NUMBER_CONVERSION",
        "COMPATIBILITY_DB_IGNORE_TIMEZONE",
        "COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER",
        "COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS",
        "COMPATIBILITY_XML_OUTPUT_NULL_VALUES",
        "DO_NOT_NORMALIZE_NULL_STRING_TO_EMPTY",
        "DO_NOT_NORMALIZE_SPACES_ONLY_STRING_TO_EMPTY",
        "DEFAULT_NUMBER_FORMAT",
        "DEFAULT_BIGNUMBER_FORMAT",
        "DEFAULT_INTEGER_FORMAT",
        "DEFAULT_DATE_FORMAT",
        "DEFAULT_TIMESTAMP_FORMAT"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = arena_printf(file->arena, "KETTLE_%s", names[i]);
        if (kettle_switch_is_on(file, name))
            kettle_file_refuse(file, NULL, file->root->line, "the variable %s is not supported",
                               name);
    }
}

static void
check_header(KettleFile *file, const Setting *header)
{
    refuse_switches(file);
    kettle_log_start(file, setting_find(header, "log"));
    if (setting_text(header, "maxdate/connection") && setting_text(header, "maxdate/table"))
        kettle_file_refuse(file, NULL, header->line, "a date range from a table is not supported");
}

Status
kettle_lower_transformation(KettleFile *file, Error *err)
{
    const FrontInput *input = file->input;
    TRY(settings_parse(input->arena, input->path, input->text, &file->root, err));
    if (!text_equal_nocase(file->root->tag, "transformation"))
        return error_set(err, ERR_USAGE, "%s is not a transformation", input->path);
    const Setting *header = setting_find(file->root, "info");
    TRY(kettle_file_begin(file, "Transformation", header, err));
    check_header(file, header);
    kettle_inject(file);
    lower_steps(file);
    kettle_log_end(file, setting_find(header, "log"));
    return kettle_file_end(file, err);
}

static Status
lower(const FrontInput *input, Node **document, Error *err)
{
    KettleFile *file = NEW(input->arena, KettleFile);
    *file = (KettleFile){.arena = input->arena, .input = input};
    Status st = kettle_lower_transformation(file, err);
    *document = file->document;
    return st;
}

const Front front_kettle_transformation = {
    .name = "Kettle transformation", .detect = detect, .lower = lower};
