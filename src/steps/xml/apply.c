/* check_xml and transform_xml: apply a schema or a stylesheet to each row's document. */
#include "base/file.h"
#include "base/mem.h"
#include "base/utf8.h"
#include "io/xml.h"
#include "steps/common/step_expr.h"

#include <inttypes.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>

/* clang-format off */
#define LIBXSLT_FUNCTIONS(X)                                                                       \
    X(xsltParseStylesheetDoc) X(xsltFreeStylesheet) X(xsltNewTransformContext)                     \
    X(xsltFreeTransformContext) X(xsltApplyStylesheetUser) X(xsltSaveResultToString)               \
    X(xsltNewSecurityPrefs) X(xsltFreeSecurityPrefs) X(xsltSetSecurityPrefs) X(xsltSecurityForbid) \
    X(xsltSetCtxtSecurityPrefs)
/* clang-format on */
DYNLIB_DECLARE(libxslt, LIBXSLT_FUNCTIONS)
DYNLIB_DEFINE(libxslt, "libxslt.so.1", LIBXSLT_FUNCTIONS)

typedef struct {
    const char *xml, *file, *as;
    bool binary;
    int64_t work_limit;
} ApplyConfig;

typedef struct {
    const Expr *xml;
    xmlSchema *schema;
    xsltStylesheet *stylesheet;
    xsltSecurityPrefs *rules;
} Apply;

static const Option check_options[] = {
    {OPTION(ApplyConfig, xml, OPT_EXPR), .required = true,
     .help = "The document, as text or bytes."},
    {.name = "schema",
     .kind = OPT_PATH,
     .offset = offsetof(ApplyConfig, file),
     .required = true,
     .help = "The XSD file."},
    {OPTION(ApplyConfig, as, OPT_TEXT), .fallback = "problem",
     .help = "The column to add: the first fault, or NULL."},
    {0},
};

static const Option transform_options[] = {
    {OPTION(ApplyConfig, xml, OPT_EXPR), .required = true,
     .help = "The document, as text or bytes."},
    {.name = "stylesheet",
     .kind = OPT_PATH,
     .offset = offsetof(ApplyConfig, file),
     .required = true,
     .help = "The XSLT 1.0 file."},
    {OPTION(ApplyConfig, as, OPT_TEXT), .fallback = "result", .help = "The column to add."},
    {OPTION(ApplyConfig, binary, OPT_BOOL),
     .help = "Keeps the result as bytes, in the stylesheet's encoding."},
    {OPTION(ApplyConfig, work_limit, OPT_INT), .fallback = "1000", .min = 1, .max = INT32_MAX,
     .help = "Millions of XSLT or XPath operations that one document may take."},
    {0},
};

static Status
apply_bind(Step *step, Error *err)
{
    const ApplyConfig *config = step->config;
    Apply *state = step->state;
    TRY(step_expr(step, NULL, config->xml, &state->xml, err));
    if (!type_is_stored_as_text(expr_field(state->xml)->type))
        return error_set(err, ERR_USAGE, "the document must be text or bytes");
    step_pass_through(step);
    step_add_column(step, config->as, TYPE_OF(config->binary ? TYPE_BINARY : TYPE_TEXT));
    return OK;
}

static void
note_first(void *context, xmlError *error)
{
    Error *err = context;
    if (!*err->message && error->level >= XML_ERR_ERROR)
        error_format(err, "line %d: %s", error->line, SHOW(str_trim(str_of(error->message))));
}

static Status
parse_own_file(Step *step, xmlDoc **document, Error *err)
{
    const char *file = ((const ApplyConfig *)step->config)->file;
    Str text;
    TRY(xml_start(err));
    TRY(file_slurp(step->arena, file, &text, err));
    if (xml_parse(step->arena, (XmlText){text}, NULL, document, err) != OK)
        return error_context(err, ERR_RUN, "%s", file);
    return OK;
}

static Status
check_open(Step *step, Error *err)
{
    const ApplyConfig *config = step->config;
    Apply *state = step->state;
    TRY(parse_own_file(step, &(xmlDoc *){NULL}, err)); /* for the limits */
    *err->message = 0;
    xmlSchemaParserCtxt *parser = libxml.xmlSchemaNewParserCtxt(config->file);
    libxml.xmlSchemaSetParserStructuredErrors(parser, note_first, err);
    state->schema = libxml.xmlSchemaParse(parser);
    libxml.xmlSchemaFreeParserCtxt(parser);
    return error_context(err, state->schema ? OK : ERR_RUN, "%s is not a schema", config->file);
}

static Status
validate(const Apply *state, xmlDoc *document, Error *err)
{
    *err->message = 0;
    xmlSchemaValidCtxt *checker = libxml.xmlSchemaNewValidCtxt(state->schema);
    libxml.xmlSchemaSetValidStructuredErrors(checker, note_first, err);
    int faults = libxml.xmlSchemaValidateDoc(checker, document);
    libxml.xmlSchemaFreeValidCtxt(checker);
    return faults ? ERR_ROW : OK;
}

static Status
transform_open(Step *step, Error *err)
{
    const ApplyConfig *config = step->config;
    Apply *state = step->state;
    xmlDoc *document = NULL;
    TRY(parse_own_file(step, &document, err));
    TRY(libxslt_load(err));
    xmlChar *version =
        libxml.xmlGetProp(libxml.xmlDocGetRootElement(document), (const xmlChar *)"version");
    bool is_newer = version && *version > '1';
    xml_free(version);
    if (is_newer)
        return error_set(err, ERR_RUN, "%s needs a later XSLT than 1.0, the one supported",
                         config->file);
    document = libxml.xmlCopyDoc(document, 1);
    document->URL = libxml.xmlStrdup((const xmlChar *)config->file);
    state->stylesheet = libxslt.xsltParseStylesheetDoc(document);
    if (!state->stylesheet)
        libxml.xmlFreeDoc(document);
    if (!state->stylesheet || state->stylesheet->errors)
        return error_set(err, ERR_RUN, "%s is not a stylesheet", config->file);
    state->rules = libxslt.xsltNewSecurityPrefs();
    for (xsltSecurityOption rule = XSLT_SECPREF_READ_FILE; rule <= XSLT_SECPREF_WRITE_NETWORK;
         rule++)
        libxslt.xsltSetSecurityPrefs(state->rules, rule, libxslt.xsltSecurityForbid);
    return OK;
}

static Status
transform(Task *task, xmlDoc *document, Str *result, Error *err)
{
    const ApplyConfig *config = task->step->config;
    const Apply *state = task->step->state;
    xsltTransformContext *context = libxslt.xsltNewTransformContext(state->stylesheet, document);
    if (!context || libxslt.xsltSetCtxtSecurityPrefs(state->rules, context) != 0)
        mem_exhausted();
    unsigned long limit = (unsigned long)config->work_limit * 1000000;
    context->opLimit = context->xpathCtxt->opLimit = limit;
    xmlDoc *made =
        libxslt.xsltApplyStylesheetUser(state->stylesheet, document, NULL, NULL, NULL, context);
    xmlChar *bytes = NULL;
    int size = 0;
    bool is_done = made && context->state == XSLT_STATE_OK &&
                   libxslt.xsltSaveResultToString(&bytes, &size, made, state->stylesheet) == 0;
    *result = arena_str(task->arena, (Str){(const char *)bytes, (size_t)size});
    xml_free(bytes);
    libxml.xmlFreeDoc(made);
    bool is_spent = context->opCount >= limit || context->xpathCtxt->opCount >= limit;
    libxslt.xsltFreeTransformContext(context);
    if (is_spent)
        return error_set(err, ERR_RUN,
                         "%s took more than its work_limit of %" PRId64
                         " million operations on one document",
                         config->file, config->work_limit);
    if (is_done && !config->binary && !utf8_is_valid(result->ptr, result->len))
        return error_set(err, ERR_ROW, "the result is not UTF-8; let %s write that", config->file);
    return is_done ? OK : error_set(err, ERR_ROW, "%s fails on the document", config->file);
}

static Status
apply_push(Task *task, Batch *batch, Error *err)
{
    const Apply *state = task->step->state;
    const Column *texts = expr_eval(state->xml, batch, NULL, &task->errors);
    Column *results = column_new_null(
        task->arena, step_output(task->step)->items[batch->count].type, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        Arena scratch = {0};
        xmlDoc *document = NULL;
        Value result = {.null = state->schema != NULL};
        XmlText text = {texts->texts[row], texts->type.kind == TYPE_BINARY ? NULL : "UTF-8",
                        task->step->settings->budget};
        Status st = xml_parse(&scratch, text, NULL, &document, err);
        if (st == OK)
            st = state->schema ? validate(state, document, err)
                               : transform(task, document, &result.text, err);
        arena_free(&scratch);
        if (st == ERR_RUN)
            return st;
        if (st != OK && state->schema)
            result = (Value){.text = arena_str(task->arena, str_of(err->message))};
        else if (st != OK)
            row_errors_add(&task->errors, row, NULL, "%s", err->message);
        column_put(results, row, result);
    }
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, results);
    return task_emit_valid(task, batch, out, err);
}

static void
apply_close(Step *step)
{
    Apply *state = step->state;
    if (state->schema)
        libxml.xmlSchemaFree(state->schema);
    if (state->stylesheet)
        libxslt.xsltFreeStylesheet(state->stylesheet);
    if (state->rules)
        libxslt.xsltFreeSecurityPrefs(state->rules);
}

#define APPLY_STEP                                                                                 \
    .config_size = sizeof(ApplyConfig), .state_size = sizeof(Apply), .bind = apply_bind,           \
    .push = apply_push, .close = apply_close

const StepType step_type_check_xml = {
    .name = "check_xml",
    .help = "Checks each row's XML against an XSD schema.",
    .options = check_options,
    .open = check_open,
    APPLY_STEP,
};

const StepType step_type_transform_xml = {
    .name = "transform_xml",
    .help = "Applies an XSLT 1.0 stylesheet to each row's XML. It can read and write no other "
            "document.",
    .options = transform_options,
    .open = transform_open,
    APPLY_STEP,
};
