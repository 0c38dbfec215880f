/* read_xml: a row for each node that an XPath selects, with a column for each further path.
 *
 * Plain paths are matched as the text goes by (plain_rows.h). For others a tree is built, and is
 * pruned at the end of each unit (path_reach.h): the paths are evaluated on what is there then,
 * which is that unit and its ancestors. Where no unit can be found, the tree stays whole. */
#include "steps/xml/path_reach.h"
#include "steps/xml/plain_rows.h"

typedef struct {
    ExtractConfig extract;
    const char *rows;
    bool missing_is_empty;
} ReadXmlConfig;

typedef struct {
    Extractor extractor;
    const PlainRows *plain;
    PathReach reach;
} ReadXml;

/* One document's tree. */
typedef struct {
    XmlListener listener;
    const Document *document;
    xmlXPathContext *context;
    xmlXPathCompExpr **paths;
    int depth, unit_depth; /* the second is 0 between units */
    bool has_rows;
} Tree;

static const xmlChar UNDECLARED[] = " ";

static const Option read_xml_options[] = {
    {OPTION_GROUP(ReadXmlConfig, extract, extract_options)},
    {OPTION(ReadXmlConfig, rows, OPT_TEXT), .fallback = "/*/*",
     .help = "The XPath of the rows. The columns' paths start at each of them."},
    {OPTION(ReadXmlConfig, missing_is_empty, OPT_BOOL),
     .help = "A path that finds nothing gives empty text, not NULL."},
    {0},
};

static const char *
path_at(const ReadXmlConfig *config, int index)
{
    if (index == config->extract.columns.count)
        return config->rows;
    const ExtractColumn *column = &config->extract.columns.items[index];
    return column->path ? column->path : column->spec.name;
}

/* The columns' paths, and then that of the rows. Evaluating writes to them, so threads share none.
 */
static Status
compile(Arena *arena, const ReadXmlConfig *config, xmlXPathContext *context,
        xmlXPathCompExpr ***paths, Error *err)
{
    *paths = NEW_ARRAY(arena, xmlXPathCompExpr *, config->extract.columns.count + 1);
    for (int i = 0; i <= config->extract.columns.count; i++)
        TRY(xpath_compile(arena, context, path_at(config, i), &(*paths)[i], err));
    return OK;
}

static Status
cannot_evaluate(const char *path, Error *err)
{
    return error_set(err, ERR_RUN, "the XPath %s has a prefix or a function that is not known",
                     path);
}

static Status
add_row(const Document *document, xmlXPathContext *context, xmlXPathCompExpr **paths, xmlNode *node,
        Error *err)
{
    const ReadXmlConfig *config = document->step->config;
    Arena *scratch = document->scratch;
    long line = node->type == XML_NAMESPACE_DECL ? 1 : libxml.xmlGetLineNo(node);
    TRY(extract_add_row(document, MAX(line, 1), err));
    ArenaMark mark = arena_mark(scratch);
    for (int i = 0; i < config->extract.columns.count; i++) {
        xmlXPathObject *found = xpath_eval(scratch, context, paths[i], node);
        if (!found)
            return cannot_evaluate(path_at(config, i), err);
        if (config->extract.columns.items[i].markup && xpath_node_count(found))
            extract_set(document, i, xml_markup(scratch, found->nodesetval->nodeTab[0]));
        else if (found->type != XPATH_NODESET || xpath_node_count(found) ||
                 config->missing_is_empty)
            extract_set(document, i, xpath_text(scratch, found));
    }
    arena_release(scratch, mark);
    return OK;
}

static Status
add_rows(Tree *tree, xmlDoc *nodes, Error *err)
{
    const ReadXmlConfig *config = tree->document->step->config;
    Arena *scratch = tree->document->scratch;
    ArenaMark mark = arena_mark(scratch);
    tree->context->doc = nodes;
    xmlXPathObject *rows = xpath_eval(scratch, tree->context,
                                      tree->paths[config->extract.columns.count], (xmlNode *)nodes);
    if (!rows)
        return cannot_evaluate(config->rows, err);
    tree->has_rows |= xpath_node_count(rows) > 0;
    for (int i = 0; i < xpath_node_count(rows); i++)
        TRY(add_row(tree->document, tree->context, tree->paths, rows->nodesetval->nodeTab[i], err));
    arena_release(scratch, mark);
    return OK;
}

static const PathReach *
reach_of(const Tree *tree)
{
    return &((const ReadXml *)tree->document->step->state)->reach;
}

static Status
on_start(XmlListener *listener, const XmlElement *element, Error *err)
{
    Tree *tree = (Tree *)listener;
    const PathReach *reach = reach_of(tree);
    xpath_learn_prefixes(tree->context, element->node, true);
    tree->depth++;
    if (!tree->unit_depth && (reach->unit_name ? text_equal(element->name, reach->unit_name)
                                               : tree->depth == reach->unit_depth))
        tree->unit_depth = tree->depth;
    return OK;
}

static Status
on_end(XmlListener *listener, xmlNode *node, Error *err)
{
    Tree *tree = (Tree *)listener;
    bool is_unit = tree->depth-- == tree->unit_depth;
    if (!tree->depth || (tree->unit_depth && !is_unit) || !xml_can_prune(node))
        return OK;
    tree->unit_depth = 0;
    if (is_unit)
        TRY(add_rows(tree, node->doc, err));
    xml_prune(listener, node);
    return OK;
}

static Status
extract_by_tree(const Document *document, Error *err)
{
    Arena *scratch = document->scratch;
    Tree tree = {{on_start, on_end}, document, xpath_context(scratch, NULL, false)};
    const PathReach *reach = reach_of(&tree);
    TRY(compile(scratch, document->step->config, tree.context, &tree.paths, err));
    /* A prefix may be declared after the first unit. Until then it matches nothing. */
    for (int i = 0; i < reach->prefixes.count; i++)
        libxml.xmlXPathRegisterNs(tree.context, (const xmlChar *)reach->prefixes.items[i].prefix,
                                  UNDECLARED);
    bool prunes = reach->unit_depth || reach->unit_name;
    xmlDoc *nodes = NULL;
    TRY(xml_parse(scratch, extract_xml_text(document), prunes ? &tree.listener : NULL, &nodes,
                  err));
    if (!prunes || !xml_can_prune(libxml.xmlDocGetRootElement(nodes)))
        tree.context = xpath_context(scratch, nodes, true);
    TRY(add_rows(&tree, nodes, err));
    for (int i = 0; i < reach->prefixes.count; i++) {
        const PathPrefix *used = &reach->prefixes.items[i];
        const xmlChar *uri = libxml.xmlXPathNsLookup(tree.context, (const xmlChar *)used->prefix);
        if ((tree.has_rows || used->is_of_rows) &&
            text_equal((const char *)uri, (const char *)UNDECLARED))
            return cannot_evaluate(used->path, err);
    }
    return OK;
}

static Status
extract(const Document *document, Error *err)
{
    const PlainRows *plain = ((const ReadXml *)document->step->state)->plain;
    return plain ? plain_rows_extract(plain, document, err) : extract_by_tree(document, err);
}

static Status
read_xml_bind(Step *step, Error *err)
{
    const ReadXmlConfig *config = step->config;
    ReadXml *state = step->state;
    xmlXPathCompExpr **compiled = NULL;
    TRY(xml_start(err));
    TRY(compile(step->arena, config, xpath_context(step->arena, NULL, false), &compiled, err));
    TextList paths = {0};
    bool has_markup = false;
    for (int i = 0; i < config->extract.columns.count; i++) {
        *LIST_ADD(step->arena, &paths) = path_at(config, i);
        has_markup |= config->extract.columns.items[i].markup;
    }
    if (!has_markup)
        state->plain = plain_rows_new(step->arena, config->rows, &paths, config->missing_is_empty);
    state->reach = path_reach(step->arena, config->rows, &paths);
    state->extractor.extract = extract;
    return extract_bind(step, true, err);
}

const StepType step_type_read_xml = {
    .name = "read_xml",
    .help = "Reads rows from XML files, or from the XML in a column, by XPath.",
    .extensions = "xml",
    .options = read_xml_options,
    .config_size = sizeof(ReadXmlConfig),
    .state_size = sizeof(ReadXml),
    .bind = read_xml_bind,
    EXTRACT_STEP,
};
