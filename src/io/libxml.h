/* libxml2, loaded on first use. */
#pragma once

#include "base/dynlib.h"

#include <libxml/parser.h>
#include <libxml/tree.h>
#include <libxml/xmlIO.h>
#include <libxml/xmlschemas.h>
#include <libxml/xpathInternals.h>

/* clang-format off */
#define LIBXML_FUNCTIONS(X)                                                                        \
    X(xmlXPathNewContext) X(xmlXPathFreeContext) X(xmlXPathCtxtCompile)                            \
    X(xmlXPathFreeCompExpr) X(xmlXPathCompiledEval) X(xmlXPathFreeObject) X(xmlXPathCastToString)  \
    X(xmlXPathRegisterNs) X(xmlXPathRegisterVariable) X(xmlXPathNewString) X(xmlBufferCreate)      \
    X(xmlBufferFree) X(xmlNodeDump) X(xmlDocCopyNode) X(xmlAddChild) X(xmlUnlinkNode)              \
    X(xmlFreeNode) X(xmlStrdup) X(xmlMemGet) X(xmlInitParser) X(xmlSetExternalEntityLoader)        \
    X(xmlNoNetExternalEntityLoader) X(xmlSchemaNewParserCtxt) X(xmlSchemaFreeParserCtxt)           \
    X(xmlSchemaParse) X(xmlSchemaFree) X(xmlSchemaSetParserStructuredErrors)                       \
    X(xmlSchemaNewValidCtxt) X(xmlSchemaFreeValidCtxt) X(xmlSchemaSetValidStructuredErrors)        \
    X(xmlSchemaValidateDoc) X(xmlCopyDoc) X(xmlGetProp) X(xmlNewParserCtxt) X(xmlFreeParserCtxt)   \
    X(xmlCtxtReadIO) X(xmlFreeDoc) X(xmlDocGetRootElement) X(xmlGetLineNo) X(xmlFreeNodeList)      \
    X(xmlXPathNsLookup)
/* clang-format on */
DYNLIB_DECLARE(libxml, LIBXML_FUNCTIONS)
