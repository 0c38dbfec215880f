/* Parses XML with everything outside the text shut off, and within our limits.
 *
 * libxml2 calls back with the main parser or, inside an entity, with another that shares its
 * `_private`. After a failure the callbacks do nothing and the input ends, which stops them all. */
#include "base/limits.h"
#include "base/mem.h"
#include "base/process.h"
#include "io/xml.h"

enum {
    NODE_BYTES = 144, /* with malloc's share; an attribute is two nodes */
    CHARGE_BYTES = 256 << 10,
    READ_BYTES = 64 << 10,
    ENTITY_DEPTH = 40,
};

struct XmlParse {
    XmlText input;
    Buf window;
    XmlListener *listener;
    xmlParserCtxt *parser;
    xmlSAXHandler builder; /* libxml2's own callbacks */
    xmlDoc *document;
    size_t read_bytes, tag_offset, entity_bytes;
    size_t tree_bytes, charged_bytes;
    int depth;
    size_t *kept_bytes; /* for each open element, the tree's size just after its start */
    Status status;
    Error *err;
};

static XmlParse *
parse_of(void *parser)
{
    return ((xmlParserCtxt *)parser)->_private;
}

static void refuse(XmlParse *parse, const char *format, ...) PRINTF_LIKE(2);

static void
refuse(XmlParse *parse, const char *format, ...)
{
    if (parse->status != OK)
        return;
    Arena scratch = {0};
    va_list args;
    va_start(args, format);
    parse->status = error_set(parse->err, ERR_ROW, "line %d of the XML: %s",
                              parse->parser->inputNr ? parse->parser->inputTab[0]->line : 1,
                              arena_vprintf(&scratch, format, args));
    va_end(args);
    arena_free(&scratch);
}

static void
refuse_entities(XmlParse *parse)
{
    refuse(parse,
           "its entities are circular, or expand past the limit of %zu MB and %d times its size",
           LIMIT_ENTITY_BYTES >> 20, LIMIT_ENTITY_EXPANSION);
}

static void
note_error(void *parser, xmlError *error)
{
    if (error->code == XML_ERR_ENTITY_LOOP)
        refuse_entities(parse_of(parser));
    else if (error->level >= XML_ERR_ERROR && error->domain != XML_FROM_NAMESPACE)
        refuse(parse_of(parser), "%s", SHOW(str_trim(str_of(error->message))));
}

static void
check_attributes(XmlParse *parse, int count)
{
    if (count > LIMIT_XML_ATTRIBUTES)
        refuse(parse, "an element has more than the limit of %d attributes", LIMIT_XML_ATTRIBUTES);
}

static int
read_input(void *context, char *to, int size_bytes)
{
    XmlParse *parse = context;
    XmlText *input = &parse->input;
    if (parse->read_bytes - parse->tag_offset > LIMIT_XML_TEXT_BYTES)
        refuse(parse, "a tag, text or comment is longer than the limit of %zu MB",
               LIMIT_XML_TEXT_BYTES >> 20);
    /* libxml2 compares each pair before it calls back. It keeps five slots for each, and doubles.
     */
    check_attributes(parse, parse->parser->maxatts / 12);
    size_t done = 0;
    while (parse->status == OK && done < (size_t)size_bytes && (input->text.len || input->rest)) {
        if (!input->text.len) {
            bool ended = false;
            parse->window.len = 0;
            parse->status = process_check_stop(parse->err);
            if (parse->status == OK)
                parse->status =
                    source_read(input->rest, &parse->window, READ_BYTES, &ended, parse->err);
            input->text = buf_str(&parse->window);
            input->rest = ended ? NULL : input->rest;
        }
        size_t piece = MIN(input->text.len, (size_t)size_bytes - done);
        if (piece)
            memcpy(to + done, input->text.ptr, piece);
        input->text = str_slice(input->text, piece, input->text.len);
        done += piece;
    }
    parse->read_bytes += done;
    return (int)done;
}

static void
grow_tree(XmlParse *parse, size_t size_bytes)
{
    parse->tree_bytes += size_bytes;
    if (!parse->input.budget || parse->status != OK ||
        parse->tree_bytes < parse->charged_bytes + CHARGE_BYTES)
        return;
    parse->status = budget_charge(parse->input.budget, parse->tree_bytes - parse->charged_bytes,
                                  "the part of the XML that must be held as a tree", parse->err);
    if (parse->status == OK)
        parse->charged_bytes = parse->tree_bytes;
}

/* ---- Entities ---- */

static void
declare_entity(void *parser, const xmlChar *name, int type, const xmlChar *public_id,
               const xmlChar *system_id, xmlChar *content)
{
    XmlParse *parse = parse_of(parser);
    if (system_id || public_id)
        refuse(parse, "it declares the external entity '%s', and those are never read", name);
    else
        parse->builder.entityDecl(parser, name, type, public_id, system_id, content);
}

/* Each reference that is followed has been counted, so the limit bounds this work too. */
static void
count_expansion(XmlParse *parse, const xmlEntity *entity, int depth)
{
    if (!entity || !entity->content || entity->etype == XML_INTERNAL_PREDEFINED_ENTITY)
        return;
    parse->entity_bytes += (size_t)entity->length;
    if (depth > ENTITY_DEPTH ||
        parse->entity_bytes > LIMIT_ENTITY_BYTES + LIMIT_ENTITY_EXPANSION * parse->read_bytes)
        refuse_entities(parse);
    if (!parse->listener || !parse->listener->text)
        grow_tree(parse, (size_t)entity->length);
    Buf name = {0};
    const char *at = (const char *)entity->content;
    while (parse->status == OK && (at = strchr(at, '&'))) {
        at++;
        name.len = 0;
        buf_add(&name, at, strcspn(at, ";&"));
        count_expansion(parse,
                        parse->builder.getEntity(parse->parser, (const xmlChar *)buf_text(&name)),
                        depth + 1);
    }
    buf_free(&name);
}

static xmlEntity *
find_entity(void *context, const xmlChar *name)
{
    xmlParserCtxt *parser = context;
    XmlParse *parse = parse_of(context);
    xmlEntity *entity = parse->builder.getEntity(context, name);
    if (!parser->inSubset && !parser->depth)
        count_expansion(parse, entity, 0);
    if (parse->status == OK)
        return entity;
    parser->wellFormed = 0; /* or libxml2 would look it up by itself */
    return NULL;
}

/* ---- Content ---- */

static bool
builds_tree(const XmlParse *parse)
{
    return !parse->listener || !parse->listener->text;
}

static void
on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
         int space_count, const xmlChar **spaces, int count, int defaulted,
         const xmlChar **attributes)
{
    xmlParserCtxt *parser = context;
    XmlParse *parse = parse_of(parser);
    if (parse->depth >= LIMIT_NESTING)
        refuse(parse, "it is nested deeper than the limit of %d levels", LIMIT_NESTING);
    check_attributes(parse, count);
    if (parse->status != OK)
        return;
    parse->tag_offset = parse->read_bytes;
    /* Our limits replace libxml2's from here on. Its checks of the DTD have been made. */
    parser->options |= XML_PARSE_HUGE;
    if (builds_tree(parse)) {
        parse->builder.startElementNs(parser, name, prefix, uri, space_count, spaces, count,
                                      defaulted, attributes);
        size_t size_bytes = NODE_BYTES * (size_t)(1 + 2 * count + space_count);
        for (const xmlChar **each = attributes; each < attributes + 5 * (size_t)count; each += 5)
            size_bytes += (size_t)(each[4] - each[3]);
        grow_tree(parse, size_bytes);
    }
    parse->kept_bytes[parse->depth++] = parse->tree_bytes;
    if (!parse->listener || parse->status != OK)
        return;
    XmlElement element = {(const char *)name, (const char *)prefix, space_count, count, spaces,
                          attributes,         parser->node};
    parse->listener->parser = parser;
    parse->status = parse->listener->start(parse->listener, &element, parse->err);
}

static void
on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    xmlParserCtxt *parser = context;
    XmlParse *parse = parse_of(parser);
    if (parse->status != OK)
        return;
    xmlNode *node = parser->node;
    parse->tag_offset = parse->read_bytes;
    parse->depth--;
    if (builds_tree(parse))
        parse->builder.endElementNs(parser, name, prefix, uri);
    if (!parse->listener)
        return;
    parse->listener->parser = parser;
    parse->status = parse->listener->end(parse->listener, node, parse->err);
}

/* False if the tree does not take it. */
static bool
hear_text(void *parser, const xmlChar *text, int size)
{
    XmlParse *parse = parse_of(parser);
    if (builds_tree(parse)) {
        grow_tree(parse, NODE_BYTES + (size_t)size);
        return parse->status == OK;
    }
    parse->listener->parser = parser;
    if (parse->status == OK)
        parse->listener->text(parse->listener, (Str){(const char *)text, (size_t)size});
    return false;
}

static void
on_text(void *parser, const xmlChar *text, int size)
{
    if (hear_text(parser, text, size))
        parse_of(parser)->builder.characters(parser, text, size);
}

static void
on_cdata(void *parser, const xmlChar *text, int size)
{
    if (hear_text(parser, text, size))
        parse_of(parser)->builder.cdataBlock(parser, text, size);
}

bool
xml_can_prune(const xmlNode *node)
{
    return !node->doc->intSubset || !node->doc->intSubset->children;
}

void
xml_prune(XmlListener *listener, xmlNode *node)
{
    xmlNode *parent = node->parent, *first = parent->children;
    parent->children = parent->last = NULL;
    libxml.xmlFreeNodeList(first);
    listener->parse->tree_bytes = listener->parse->kept_bytes[listener->parse->depth - 1];
}

static void
release(void *context)
{
    XmlParse *parse = context;
    libxml.xmlFreeDoc(parse->document);
    if (parse->charged_bytes)
        budget_refund(parse->input.budget, parse->charged_bytes);
}

static void
take_callbacks(XmlParse *parse, xmlSAXHandler *sax)
{
    parse->builder = *sax;
    sax->serror = note_error;
    sax->entityDecl = declare_entity;
    sax->getEntity = find_entity;
    sax->startElementNs = on_start;
    sax->endElementNs = on_end;
    sax->characters = sax->ignorableWhitespace = on_text;
    sax->cdataBlock = on_cdata;
    if (!builds_tree(parse)) {
        sax->comment = NULL;
        sax->processingInstruction = NULL;
    }
}

Status
xml_parse(Arena *arena, XmlText text, XmlListener *listener, xmlDoc **document, Error *err)
{
    if (!text.text.len)
        return error_set(err, ERR_ROW, "the XML is empty");
    size_t kept_bytes[LIMIT_NESTING];
    XmlParse *parse = NEW(arena, XmlParse);
    *parse = (XmlParse){text, .listener = listener, .parser = libxml.xmlNewParserCtxt(),
                        .kept_bytes = kept_bytes, .err = err};
    if (!parse->parser)
        mem_exhausted();
    if (listener)
        listener->parse = parse;
    parse->parser->_private = parse;
    take_callbacks(parse, parse->parser->sax);
    int options = XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_BIG_LINES | XML_PARSE_COMPACT |
                  (text.encoding ? XML_PARSE_IGNORE_ENC : 0);
    *document = parse->document =
        libxml.xmlCtxtReadIO(parse->parser, read_input, NULL, parse, NULL, text.encoding, options);
    libxml.xmlFreeParserCtxt(parse->parser);
    buf_free(&parse->window);
    parse->kept_bytes = NULL;
    arena_defer(arena, release, parse);
    if (!*document && parse->status == OK)
        return error_set(err, ERR_ROW, "the XML is malformed");
    return parse->status;
}
