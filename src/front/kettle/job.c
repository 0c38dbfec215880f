/* The front end for jobs (.kjb): lowers the entries that can be reached from the start. */
#include "front/kettle/entry.h"
#include "front/kettle/header.h"
#include "front/kettle/log_tables.h"
#include "front/kettle/types.h"

typedef struct {
    KettleEntry entry;
    int64_t copy;
    const char *label;
    bool reached;
} Vertex;

typedef struct {
    KettleFile *file;
    LIST(Vertex) vertices;
    SettingList hops;
    LIST(Vertex *) order;
} Graph;

typedef struct {
    const Vertex *to;
    const char *when;
} Hop;
typedef LIST(Hop) Hops;

static const struct {
    const char *id;
    void (*lower)(KettleEntry *entry);
} types[] = {
#define KETTLE_ENTRY(type, function) {type, kettle_entry_##function},
#include "front/kettle/entries.def"
#undef KETTLE_ENTRY
};

Node *
kettle_action(KettleEntry *entry, const char *type, const char *main)
{
    if (!node_add_text(entry->node, type, main))
        node_add(entry->node, type, NODE_NULL);
    return entry->node;
}

Node *
kettle_list_action(KettleEntry *entry, const char *type)
{
    return kettle_main(kettle_action(entry, type, NULL), NODE_LIST);
}

Node *
kettle_pipeline(KettleEntry *entry)
{
    Node *pipeline = kettle_action(entry, "pipeline", NULL);
    node_add_bool(pipeline, "strict", true); /* its rows are the entry's work, not data */
    return pipeline;
}

Node *
kettle_pipeline_add(KettleEntry *entry, Node *pipeline, const char *type, const char *main)
{
    return plan_document_add_step(pipeline, type, main, entry->settings->line);
}

void
kettle_entry_refuse(KettleEntry *entry, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(entry->arena, format, args);
    va_end(args);
    kettle_file_refuse(entry->file, entry->name, entry->settings->line, "%s: %s", entry->type,
                       message);
}

bool
kettle_entry_is_on(const KettleEntry *entry, const char *path)
{
    return setting_is_on(entry->settings, path);
}

const char *
kettle_entry_template(KettleEntry *entry, const char *path)
{
    return kettle_template(entry->file, setting_text(entry->settings, path));
}

const char *
kettle_entry_path(KettleEntry *entry, const char *path)
{
    return kettle_path(entry->file, setting_text(entry->settings, path));
}

static Vertex *
find_vertex(const Graph *graph, const char *name, int64_t copy)
{
    for (int i = 0; i < graph->vertices.count; i++) {
        Vertex *vertex = &graph->vertices.items[i];
        if (text_equal_nocase(vertex->entry.name, name) && vertex->copy == copy)
            return vertex;
    }
    return NULL;
}

static void
read_entries(Graph *graph)
{
    KettleFile *file = graph->file;
    SettingList all = setting_list(file->root, "entries/entry");
    for (int i = 0; i < all.count; i++) {
        Setting *settings = all.items[i];
        const char *name = setting_text_or(settings, "name", "unnamed");
        int64_t copy = setting_int(settings, "nr", 0);
        if (find_vertex(graph, name, copy))
            continue;
        *LIST_ADD(file->arena, &graph->vertices) = (Vertex){
            {file, file->arena, name, setting_text_or(settings, "type", "(none)"), settings},
            copy,
            copy ? arena_printf(file->arena, "%s #%d", name, (int)copy + 1) : name};
    }
}

/* Kettle follows no conditional hop from an entry that has no outcome of its own. */
static Hops
hops_from(const Graph *graph, const Vertex *from)
{
    Hops hops = {0};
    for (int i = 0; i < graph->hops.count; i++) {
        const Setting *hop = graph->hops.items[i];
        if (!setting_is(hop, "from", from->entry.name) ||
            setting_int(hop, "from_nr", 0) != from->copy || !setting_is_on_or(hop, "enabled", true))
            continue;
        const Vertex *to =
            find_vertex(graph, setting_text(hop, "to"), setting_int(hop, "to_nr", 0));
        bool always = setting_is_on(hop, "unconditional"), known = false;
        for (int j = 0; j < hops.count; j++)
            known |= hops.items[j].to == to;
        if (to && !known && (always || !text_equal(from->entry.type, "SPECIAL")))
            *LIST_ADD(graph->file->arena, &hops) =
                (Hop){to, always                                      ? "always"
                          : setting_is_on_or(hop, "evaluation", true) ? "success"
                                                                      : "failure"};
    }
    return hops;
}

/* Depth first, failures last, so that a converted job reads from top to bottom. */
static void
put_in_order(Graph *graph, Vertex *start)
{
    Arena *arena = graph->file->arena;
    LIST(Vertex *) stack = {0};
    *LIST_ADD(arena, &stack) = start;
    LIST(Vertex *) failures = {0};
    for (int next_failure = 0; stack.count || next_failure < failures.count;) {
        Vertex *vertex = stack.count ? stack.items[--stack.count] : failures.items[next_failure++];
        if (vertex->reached)
            continue;
        vertex->reached = true;
        *LIST_ADD(arena, &graph->order) = vertex;
        Hops hops = hops_from(graph, vertex);
        for (int i = hops.count - 1; i >= 0; i--) {
            if (text_equal(hops.items[i].when, "failure"))
                *LIST_ADD(arena, &failures) = (Vertex *)hops.items[i].to;
            else
                *LIST_ADD(arena, &stack) = (Vertex *)hops.items[i].to;
        }
    }
}

static void
add_hops(Node *node, const Hops *hops, const Vertex *below, bool is_start)
{
    int onward = 0;
    bool to_below = false, repeats = false;
    for (int i = 0; i < hops->count; i++) {
        const Hop *hop = &hops->items[i];
        onward += !text_equal(hop->when, "failure");
        to_below |= hop->to == below && (is_start || text_equal(hop->when, "success"));
        for (int j = 0; j < i; j++)
            repeats |= text_equal(hops->items[j].when, hop->when);
    }
    Node *all = repeats ? node_add(node, "hops", NODE_MAP) : NULL;
    for (int i = 0; i < hops->count; i++) {
        const Hop *hop = &hops->items[i];
        if (all)
            node_add_text(all, hop->to->label, hop->when);
        else if (text_equal(hop->when, "failure"))
            node_add_text(node, "on_failure", hop->to->label);
        else if (onward > 1 || !to_below)
            node_add_text(node, text_equal(hop->when, "always") ? "always" : "on_success",
                          hop->to->label);
    }
    if (!onward && !all && below)
        node_add_bool(node, "end", true);
}

static void
lower_entry(KettleEntry *entry)
{
    KettleFile *file = entry->file;
    int problems = file->problems.count;
    size_t type = 0;
    while (type < COUNT_OF(types) && !text_equal_nocase(types[type].id, entry->type))
        type++;
    if (type == COUNT_OF(types)) {
        kettle_file_refuse(file, entry->name, entry->settings->line,
                           "the job entry type %s is not supported%s", entry->type,
                           kettle_type_excuse(entry->arena, entry->type));
        return;
    }
    types[type].lower(entry);
    setting_ignore(entry->settings,
                   "description attributes attributes_kjc draw xloc yloc parallel");
    if (file->problems.count == problems)
        kettle_file_refuse_unread(file, entry->name, entry->type, entry->settings);
}

static void
lower_entries(KettleFile *file)
{
    Graph graph = {.file = file, .hops = setting_list(file->root, "hops/hop")};
    read_entries(&graph);
    for (int i = 0; !graph.order.count && i < graph.vertices.count; i++)
        if (setting_is_on(graph.vertices.items[i].entry.settings, "start"))
            put_in_order(&graph, &graph.vertices.items[i]);
    if (!graph.order.count)
        kettle_file_refuse(file, NULL, file->root->line, "the job has no START entry");
    Node *list = node_add(file->document, "job", NODE_LIST);
    for (int i = 0; i < graph.order.count; i++) {
        Vertex *vertex = graph.order.items[i];
        const Setting *settings = vertex->entry.settings;
        Node *node = vertex->entry.node = node_add(list, NULL, NODE_MAP);
        node->line = settings->line;
        lower_entry(&vertex->entry);
        node_add_text(node, "name", vertex->label);
        Hops hops = hops_from(&graph, vertex);
        if (hops.count > 1 && setting_is_on(settings, "parallel"))
            node_add_bool(node, "parallel", true);
        add_hops(node, &hops, i + 1 < graph.order.count ? graph.order.items[i + 1] : NULL, i == 0);
        Node *at = node_add(node, "at", NODE_LIST);
        node_add_int(at, NULL, setting_int(settings, "xloc", 0));
        node_add_int(at, NULL, setting_int(settings, "yloc", 0));
    }
}

static bool
detect(const FrontInput *input)
{
    return kettle_detect(input, "job", ".kjb");
}

static Status
lower(const FrontInput *input, Node **document, Error *err)
{
    KettleFile file = {.arena = input->arena, .input = input};
    TRY(settings_parse(input->arena, input->path, input->text, &file.root, err));
    if (!text_equal_nocase(file.root->tag, "job"))
        return error_set(err, ERR_USAGE, "%s is not a job", input->path);
    TRY(kettle_file_begin(&file, "Job", file.root, err));
    kettle_log_start(&file, file.root);
    lower_entries(&file);
    kettle_log_end(&file, file.root);
    *document = file.document;
    return kettle_file_end(&file, err);
}

const Front front_kettle_job = {.name = "Kettle job", .detect = detect, .lower = lower};
