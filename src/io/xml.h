/* XML documents and XPath, through libxml2. Nothing but the given text is ever read: no DTD, no
 * external entity, no network. What is made lasts as long as the arena given. */
#pragma once

#include "base/budget.h"
#include "io/libxml.h"
#include "io/stream.h"

/* Loads the library. Call it before the others. */
MUST_USE Status xml_start(Error *err);

typedef struct {
    Str text;
    const char *encoding; /* NULL: the text says which it has */
    Budget *budget;       /* charged for the tree; may be NULL */
    ByteSource *rest;     /* what follows the text; may be NULL */
} XmlText;

typedef struct XmlParse XmlParse;

typedef struct {
    const char *name, *prefix;
    int space_count, attribute_count;
    const xmlChar **spaces;     /* a prefix and a URI for each */
    const xmlChar **attributes; /* a name, prefix, URI, start and end for each */
    xmlNode *node;              /* if a tree is built */
} XmlElement;

/* Hears of elements as they are read. With `text`, it takes the place of the tree. A failure ends
 * the parse. `parser` tells the line and column. */
typedef struct XmlListener XmlListener;
struct XmlListener {
    Status (*start)(XmlListener *listener, const XmlElement *element, Error *err);
    Status (*end)(XmlListener *listener, xmlNode *node, Error *err);
    void (*text)(XmlListener *listener, Str text);
    /* Set by the parse. */
    const xmlParserCtxt *parser;
    XmlParse *parse;
};

/* ERR_ROW, with the line, if it is malformed or past a limit. `listener` may be NULL. */
MUST_USE Status xml_parse(Arena *arena, XmlText text, XmlListener *listener, xmlDoc **document,
                          Error *err);
/* In `end`: whether xml_prune may be called. The tree of a document with a DTD must stay whole. */
bool xml_can_prune(const xmlNode *node);
/* Frees the element that has ended, with what came before it in its parent. */
void xml_prune(XmlListener *listener, xmlNode *node);

/* Makes the element's prefixes known. If `plain_names`, it loses its default namespace. */
void xpath_learn_prefixes(xmlXPathContext *context, xmlNode *element, bool plain_names);
/* In it, the document's own prefixes are known. If `plain_names`, the document loses its default
 * namespaces, so that names without a prefix match. `document` may be NULL. */
xmlXPathContext *xpath_context(Arena *arena, xmlDoc *document, bool plain_names);
/* ERR_USAGE if it is not XPath 1.0. */
MUST_USE Status xpath_compile(Arena *arena, xmlXPathContext *context, const char *path,
                              xmlXPathCompExpr **compiled, Error *err);
/* NULL if it cannot be evaluated, as with an unknown prefix or function. */
xmlXPathObject *xpath_eval(Arena *arena, xmlXPathContext *context, xmlXPathCompExpr *path,
                           xmlNode *at);
int xpath_node_count(const xmlXPathObject *found);
Str xpath_text(Arena *arena, xmlXPathObject *found);

Str xml_markup(Arena *arena, xmlNode *node);
/* Frees what the library allocated. */
void xml_free(void *memory);
