/* join_xml: puts the elements of a side input into each document of the main one. */
#include "engine/step.h"
#include "io/xml.h"

typedef struct {
    int elements;
    const char *element_column, *key, *column, *into, *as, *declare;
    bool drop_empty, key_is_path;
} JoinXmlConfig;

typedef struct {
    Str xml;
    const char *key;
} Element;

typedef struct {
    int column, element_column, key;
    Arena kept;
    size_t charged_bytes;
    LIST(Element) elements;
} JoinXml;

static const Option join_xml_options[] = {
    {OPTION(JoinXmlConfig, elements, OPT_STREAM), .required = true,
     .help = "The step that gives the elements."},
    {OPTION(JoinXmlConfig, element_column, OPT_TEXT), .fallback = "xml",
     .help = "Its column that holds them."},
    {OPTION(JoinXmlConfig, column, OPT_COLUMN), .fallback = "xml",
     .help = "The column of documents."},
    {OPTION(JoinXmlConfig, into, OPT_TEXT), .fallback = "/*",
     .help = "The XPath of the element that takes them."},
    {OPTION(JoinXmlConfig, key, OPT_TEXT),
     .help = "A text column of the elements, which is $key in that path."},
    {OPTION(JoinXmlConfig, key_is_path, OPT_BOOL), .help = "The key is itself the XPath."},
    {OPTION(JoinXmlConfig, as, OPT_TEXT), .fallback = "joined", .help = "The column to add."},
    {OPTION(JoinXmlConfig, declare, OPT_TEXT),
     .help = "Starts with an XML declaration that names this encoding."},
    {OPTION(JoinXmlConfig, drop_empty, OPT_BOOL),
     .help = "Removes elements with no content and no attributes."},
    {0},
};

static Status
join_xml_bind(Step *step, Error *err)
{
    const JoinXmlConfig *config = step->config;
    JoinXml *state = step->state;
    TRY(step_text_column(step, 0, config->column, &state->column, err));
    TRY(step_text_column(step, config->elements, config->element_column, &state->element_column,
                         err));
    if (config->key)
        TRY(step_text_column(step, config->elements, config->key, &state->key, err));
    step_pass_through(step);
    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT));
    xmlXPathCompExpr *path = NULL;
    TRY(xml_start(err));
    return xpath_compile(step->arena, xpath_context(step->arena, NULL, false), config->into, &path,
                         err);
}

static Status
keep_elements(Task *task, Batch *batch, Error *err)
{
    const JoinXmlConfig *config = task->step->config;
    JoinXml *state = task->step->state;
    TRY(task_wait_turn(task, err));
    const Str *texts = batch_column(batch, state->element_column)->texts;
    for (size_t row = 0; row < batch->rows; row++) {
        Str key = config->key ? batch_column(batch, state->key)->texts[row] : STR("");
        Element element = {arena_str(&state->kept, texts[row]), arena_text(&state->kept, key)};
        *LIST_ADD(&state->kept, &state->elements) = element;
    }
    TRY(budget_charge(task->step->settings->budget, state->kept.size_bytes - state->charged_bytes,
                      "the XML elements", err));
    state->charged_bytes = state->kept.size_bytes;
    return OK;
}

static void
drop_empty_children(xmlNode *parent)
{
    for (xmlNode *node = parent->children, *next; node; node = next) {
        next = node->next;
        if (node->type != XML_ELEMENT_NODE)
            continue;
        drop_empty_children(node);
        if (!node->children && !node->properties && !node->nsDef) {
            libxml.xmlUnlinkNode(node);
            libxml.xmlFreeNode(node);
        }
    }
}

/* Whether adding an element may change what the path finds for the same key. */
static bool
looks_at_contents(const char *path)
{
    return strstr(path, "last(") || strstr(path, "not(") || strstr(path, "count(");
}

static Status
find_parent(const JoinXmlConfig *config, Arena *scratch, xmlXPathContext *context,
            xmlXPathCompExpr *path, const char *key, xmlNode **parent, Error *err)
{
    libxml.xmlXPathRegisterVariable(context, (const xmlChar *)"key",
                                    libxml.xmlXPathNewString((const xmlChar *)key));
    if (config->key_is_path)
        TRY(xpath_compile(scratch, context, key, &path, err));
    xmlXPathObject *found = xpath_eval(scratch, context, path, (xmlNode *)context->doc);
    *parent = xpath_node_count(found) ? found->nodesetval->nodeTab[0] : NULL;
    if (*parent && (*parent)->type == XML_ELEMENT_NODE)
        return OK;
    return error_set(err, ERR_ROW, "%s finds no element (the key is '%s')",
                     config->key_is_path ? "the key" : config->into, key);
}

static Status
join(Task *task, Arena *scratch, Str text, Str *joined, Error *err)
{
    const JoinXmlConfig *config = task->step->config;
    const JoinXml *state = task->step->state;
    xmlDoc *document = NULL, *part = NULL;
    xmlXPathCompExpr *path = NULL;
    xmlNode *parent = NULL;
    Budget *budget = task->step->settings->budget;
    TRY(xml_parse(scratch, (XmlText){text, "UTF-8", budget}, NULL, &document, err));
    xmlXPathContext *context = xpath_context(scratch, document, true);
    TRY(xpath_compile(scratch, context, config->into, &path, err));
    if (!config->key)
        TRY(find_parent(config, scratch, context, path, "", &parent, err));
    for (int i = 0; i < state->elements.count; i++) {
        const Element *element = &state->elements.items[i];
        ArenaMark mark = arena_mark(scratch);
        bool may_move =
            config->key && looks_at_contents(config->key_is_path ? element->key : config->into);
        if (!parent || may_move || (i && !text_equal(element->key, element[-1].key)))
            TRY(find_parent(config, scratch, context, path, element->key, &parent, err));
        TRY(xml_parse(scratch, (XmlText){element->xml, "UTF-8", budget}, NULL, &part, err));
        libxml.xmlAddChild(parent,
                           libxml.xmlDocCopyNode(libxml.xmlDocGetRootElement(part), document, 1));
        arena_release(scratch, mark);
    }
    xmlNode *root = libxml.xmlDocGetRootElement(document);
    if (config->drop_empty)
        drop_empty_children(root);
    Buf out = {0};
    if (config->declare)
        buf_printf(&out, "<?xml version=\"1.0\" encoding=\"%s\"?>", config->declare);
    for (xmlNode *node = document->children; node; node = node->next)
        if (node->type != XML_DTD_NODE)
            buf_add_str(&out, xml_markup(scratch, node));
    *joined = str_of(buf_finish(&out, task->arena));
    return OK;
}

static Status
join_xml_push(Task *task, Batch *batch, Error *err)
{
    if (task->input)
        return keep_elements(task, batch, err);
    const Str *texts = batch_column(batch, ((const JoinXml *)task->step->state)->column)->texts;
    Column *joined = column_new_constant(task->arena, TYPE_OF(TYPE_TEXT), batch->rows, (Value){0});
    for (size_t row = 0; row < batch->rows; row++) {
        Arena scratch = {0};
        Status st = join(task, &scratch, texts[row], &joined->texts[row], err);
        arena_free(&scratch);
        if (st == ERR_RUN || st == ERR_CANCELLED) /* it is not the row that is bad */
            return st;
        if (st != OK)
            row_errors_add(&task->errors, row, NULL, "%s", err->message);
    }
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, joined);
    return task_emit_valid(task, batch, out, err);
}

static void
join_xml_close(Step *step)
{
    JoinXml *state = step->state;
    budget_refund(step->settings->budget, state->charged_bytes);
    arena_free(&state->kept);
}

const StepType step_type_join_xml = {
    .name = "join_xml",
    .help = "Puts another step's XML elements into each row's document.",
    .options = join_xml_options,
    .config_size = sizeof(JoinXmlConfig),
    .state_size = sizeof(JoinXml),
    .ordered = true,
    .bind = join_xml_bind,
    .push = join_xml_push,
    .close = join_xml_close,
};
