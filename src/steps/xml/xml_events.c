/* xml_events: a row for each start, attribute, text and end in a document, with no tree built. */
#include "data/number.h"
#include "io/xml.h"
#include "steps/common/extract.h"

/* The numbers are those of Java's StAX. */
enum {
    START = 1,
    END = 2,
    TEXT = 4,
    DOCUMENT_START = 7,
    DOCUMENT_END = 8,
    ATTRIBUTE = 10,
    NAMESPACE = 13
};
static const char *const kind_names[] = {
    [START] = "START_ELEMENT",       [END] = "END_ELEMENT",
    [TEXT] = "CHARACTERS",           [DOCUMENT_START] = "START_DOCUMENT",
    [DOCUMENT_END] = "END_DOCUMENT", [ATTRIBUTE] = "ATTRIBUTE",
    [NAMESPACE] = "NAMESPACE"};

enum { CODE, LINE, COLUMN, ID, LEVEL, PARENT_ID, KIND, PATH, PARENT_PATH, NAME, VALUE, FACT_COUNT };
static const char *const fact_names[FACT_COUNT] = {"code",        "line",      "column", "id",
                                                   "level",       "parent_id", "kind",   "path",
                                                   "parent_path", "name",      "value"};

typedef struct {
    ExtractConfig extract;
    bool trim, namespaces;
} EventsConfig;

typedef struct {
    Extractor extractor;
    int *facts;
} Events;

typedef struct {
    int64_t id;
    size_t path_end;
} Level;

typedef struct {
    XmlListener listener;
    const Document *document;
    LIST(Level) levels;
    Buf path, text, name;
    int64_t last_id, line, column;
    Status status;
    Error *err;
} Walk;

static const Option events_options[] = {
    {OPTION_GROUP(EventsConfig, extract, extract_options)},
    {OPTION(EventsConfig, namespaces, OPT_BOOL),
     .help = "Keeps prefixes in names, and gives a row for each declaration."},
    {OPTION(EventsConfig, trim, OPT_BOOL), .fallback = "true",
     .help = "Trims values, and skips blank text."},
    {0},
};

/* With no `name`, it is the element's. */
static void
add_event(Walk *walk, int kind, const char *name, Str value)
{
    const EventsConfig *config = walk->document->step->config;
    const int *facts = ((const Events *)walk->document->step->state)->facts;
    int depth = walk->levels.count - 1;
    const Level *level = &walk->levels.items[depth], *parent = depth ? level - 1 : level;
    Str path = buf_str(&walk->path);
    int64_t numbers[KIND] = {kind, walk->line, walk->column, level->id, depth, parent->id};
    Str texts[FACT_COUNT] = {[KIND] = str_of(kind_names[kind]),
                             [PATH] = path,
                             [PARENT_PATH] =
                                 depth ? str_slice(path, 0, parent->path_end) : (Str){0},
                             [NAME] = name    ? str_of(name)
                                      : depth ? str_slice(path, parent->path_end + 1, path.len)
                                              : (Str){0},
                             [VALUE] = config->trim && value.ptr ? str_trim(value) : value};
    if (walk->status != OK || (kind == TEXT && !texts[VALUE].len))
        return;
    walk->status = extract_add_row(walk->document, MAX(walk->line, 1), walk->err);
    for (int i = 0; walk->status == OK && i < config->extract.columns.count; i++) {
        char digits[NUMBER_TEXT_BYTES];
        if (facts[i] < KIND && (depth || facts[i] != PARENT_ID))
            extract_set(walk->document, i,
                        (Str){digits, (size_t)(int_print(digits, numbers[facts[i]]) - digits)});
        else if (texts[facts[i]].ptr)
            extract_set(walk->document, i, texts[facts[i]]);
    }
}

/* Gives the text before a tag, and moves on to where that tag ends. */
static Walk *
reach_tag(XmlListener *listener, int opening_bytes, int closing_bytes)
{
    Walk *walk = (Walk *)listener;
    walk->column += opening_bytes;
    add_event(walk, TEXT, NULL, buf_str(&walk->text));
    walk->text.len = 0;
    walk->line = listener->parser->input->line;
    walk->column = listener->parser->input->col + closing_bytes;
    return walk;
}

/* It lasts until the next call. */
static const char *
full_name(Walk *walk, const char *prefix, const char *name)
{
    if (!prefix || !((const EventsConfig *)walk->document->step->config)->namespaces)
        return name;
    walk->name.len = 0;
    buf_printf(&walk->name, "%s:%s", prefix, name);
    return buf_text(&walk->name);
}

static Status
on_start(XmlListener *listener, const XmlElement *element, Error *err)
{
    Walk *walk = reach_tag(listener, 1, *listener->parser->input->cur == '/' ? 2 : 1);
    buf_add_char(&walk->path, '/');
    buf_add_text(&walk->path, full_name(walk, element->prefix, element->name));
    *LIST_ADD(walk->document->scratch, &walk->levels) = (Level){++walk->last_id, walk->path.len};
    add_event(walk, START, NULL, (Str){0});
    const EventsConfig *config = walk->document->step->config;
    const char **each = (const char **)element->spaces;
    for (int i = 0; config->namespaces && i < element->space_count; i++, each += 2)
        add_event(walk, NAMESPACE, each[0] ? each[0] : "", str_of(each[1]));
    each = (const char **)element->attributes;
    for (int i = 0; i < element->attribute_count; i++, each += 5)
        add_event(walk, ATTRIBUTE, full_name(walk, each[1], each[0]),
                  (Str){each[3], (size_t)(each[4] - each[3])});
    return walk->status;
}

static Status
on_end(XmlListener *listener, xmlNode *node, Error *err)
{
    Walk *walk = reach_tag(listener, 2, 0);
    add_event(walk, END, NULL, (Str){0});
    walk->levels.count -= walk->levels.count > 1;
    walk->path.len = walk->levels.items[walk->levels.count - 1].path_end;
    return walk->status;
}

static void
on_text(XmlListener *listener, Str text)
{
    Walk *walk = (Walk *)listener;
    buf_add_str(&walk->text, text);
    walk->line = listener->parser->input->line;
    walk->column = listener->parser->input->col;
}

static Status
extract(const Document *document, Error *err)
{
    Str text = document->text;
    const char *end = str_starts_with(text, STR("<?xml")) ? memchr(text.ptr, '>', text.len) : NULL;
    Walk walk = {{on_start, on_end, on_text},
                 document,
                 .line = 1,
                 .column = end ? end - text.ptr + 2 : 1,
                 .err = err};
    *LIST_ADD(document->scratch, &walk.levels) = (Level){0};
    add_event(&walk, DOCUMENT_START, NULL, (Str){0});
    TRY(walk.status);
    xmlDoc *tree = NULL;
    Status st =
        xml_parse(document->scratch, extract_xml_text(document), &walk.listener, &tree, err);
    walk.line = walk.column = -1;
    if (st == OK)
        add_event(&walk, DOCUMENT_END, NULL, (Str){0});
    buf_free(&walk.path);
    buf_free(&walk.text);
    buf_free(&walk.name);
    return walk.status != OK ? walk.status : st == ERR_ROW && !document->is_file ? ERR_RUN : st;
}

static Status
events_bind(Step *step, Error *err)
{
    const ExtractConfig *config = step->config;
    Events *state = step->state;
    state->facts = NEW_ARRAY(step->arena, int, config->columns.count);
    for (int i = 0; i < config->columns.count; i++) {
        const ExtractColumn *column = &config->columns.items[i];
        const char *fact = column->path ? column->path : column->spec.name;
        while (!text_equal(fact_names[state->facts[i]], fact))
            if (++state->facts[i] == FACT_COUNT)
                return error_set(err, ERR_USAGE,
                                 "an event has no '%s'; see `samovar help xml_events`", fact);
    }
    TRY(xml_start(err));
    state->extractor.extract = extract;
    return extract_bind(step, true, err);
}

const StepType step_type_xml_events = {
    .name = "xml_events",
    .help = "Gives a row for each start, attribute, text and end in XML. A column's path is one of "
            "kind, code, name, value, path, parent_path, id, parent_id, level, line and column.",
    .options = events_options,
    .config_size = sizeof(EventsConfig),
    .state_size = sizeof(Events),
    .bind = events_bind,
    EXTRACT_STEP,
};
