/* Starts libxml2, and wraps XPath. */
#include "io/xml.h"

#include "base/mem.h"

#include <pthread.h>

static void
start_once(void)
{
    libxml.xmlInitParser();
    libxml.xmlSetExternalEntityLoader(libxml.xmlNoNetExternalEntityLoader);
}

Status
xml_start(Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TRY(libxml_load(err));
    pthread_once(&once, start_once);
    return OK;
}

void
xml_free(void *memory)
{
    xmlFreeFunc release = NULL;
    libxml.xmlMemGet(&release, NULL, NULL, NULL);
    release(memory);
}

static void *
required(void *made)
{
    if (!made)
        mem_exhausted();
    return made;
}

static void
ignore_error(void *context, xmlError *error)
{
}

static void
free_context(void *context)
{
    libxml.xmlXPathFreeContext(context);
}

void
xpath_learn_prefixes(xmlXPathContext *context, xmlNode *element, bool plain_names)
{
    for (const xmlNs *space = element->nsDef; space; space = space->next)
        if (space->prefix)
            libxml.xmlXPathRegisterNs(context, space->prefix, space->href);
    if (plain_names && element->ns && !element->ns->prefix)
        element->ns = NULL;
}

static void
learn_prefixes(xmlXPathContext *context, xmlNode *node, bool plain_names)
{
    for (; node; node = node->next) {
        if (node->type != XML_ELEMENT_NODE)
            continue;
        xpath_learn_prefixes(context, node, plain_names);
        learn_prefixes(context, node->children, plain_names);
    }
}

xmlXPathContext *
xpath_context(Arena *arena, xmlDoc *document, bool plain_names)
{
    xmlXPathContext *context = required(libxml.xmlXPathNewContext(document));
    arena_defer(arena, free_context, context);
    context->error = ignore_error;
    learn_prefixes(context, document ? document->children : NULL, plain_names);
    return context;
}

static void
free_compiled(void *compiled)
{
    libxml.xmlXPathFreeCompExpr(compiled);
}

Status
xpath_compile(Arena *arena, xmlXPathContext *context, const char *path, xmlXPathCompExpr **compiled,
              Error *err)
{
    *compiled = libxml.xmlXPathCtxtCompile(context, (const xmlChar *)path);
    if (!*compiled)
        return error_set(err, ERR_USAGE, "'%s' is not XPath 1.0", path);
    arena_defer(arena, free_compiled, *compiled);
    return OK;
}

static void
free_object(void *found)
{
    libxml.xmlXPathFreeObject(found);
}

xmlXPathObject *
xpath_eval(Arena *arena, xmlXPathContext *context, xmlXPathCompExpr *path, xmlNode *at)
{
    context->node = at;
    context->contextSize = context->proximityPosition = 1;
    xmlXPathObject *found = libxml.xmlXPathCompiledEval(path, context);
    arena_defer(arena, free_object, found);
    return found;
}

int
xpath_node_count(const xmlXPathObject *found)
{
    return found && found->type == XPATH_NODESET && found->nodesetval ? found->nodesetval->nodeNr
                                                                      : 0;
}

Str
xpath_text(Arena *arena, xmlXPathObject *found)
{
    char *text = required(libxml.xmlXPathCastToString(found));
    Str copy = arena_str(arena, str_of(text));
    xml_free(text);
    return copy;
}

Str
xml_markup(Arena *arena, xmlNode *node)
{
    if (node->type == XML_NAMESPACE_DECL)
        return STR("");
    if (!node->doc->encoding) /* or attributes would be spelt in references */
        node->doc->encoding = libxml.xmlStrdup((const xmlChar *)"UTF-8");
    xmlBuffer *buffer = required(libxml.xmlBufferCreate());
    libxml.xmlNodeDump(buffer, node->doc, node, 0, 0);
    Str text = arena_str(arena, (Str){(const char *)buffer->content, buffer->use});
    libxml.xmlBufferFree(buffer);
    return node->type == XML_ATTRIBUTE_NODE ? str_trim(text) : text;
}
