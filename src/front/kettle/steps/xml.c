/* The XML steps, as read_xml, xml_events, write_xml, to_xml and join_xml. */
#include "front/kettle/extract.h"
#include "front/kettle/files.h"

static void
describe_xpath(KettleStep *step, const Setting *field, Node *column)
{
    const char *path = kettle_get_template(step, field, "xpath");
    path = path ? path : ".";
    if (setting_is(field, "element_type", "attribut") && !strchr(path, '@')) {
        const char *last = basename(path);
        path = kettle_printf(step, "%.*s@%s", (int)(last - path), path, last);
    }
    node_add_text(column, "path", path);
    if (setting_is(field, "result_type", "singlenode"))
        node_add_bool(column, "markup", true);
}

void
kettle_lower_get_xml_data(KettleStep *step)
{
    /* Pruning only saves memory, and a document names its own encoding. */
    setting_ignore(step->settings, "prunePath namespaceaware");
    Node *reader = kettle_add_document_reader(step, "read_xml", "XmlField");
    const char *encoding = kettle_get_template(step, step->settings, "encoding");
    if (!text_equal_nocase(encoding, "UTF-8"))
        node_add_text(reader, "encoding", encoding);
    const char *rows = kettle_get_template(step, step->settings, "loopxpath");
    if (!rows)
        kettle_refuse(step, "it has no loop XPath");
    node_add_printf(reader, "rows", "%s%s", rows && *rows != '/' && *rows != '$' ? "/" : "",
                    rows ? rows : "");
    node_add_bool(reader, "missing_is_empty", true);
    kettle_add_extracted(step, reader, describe_xpath);
    kettle_finish_documents(step, "XmlField");
}

static void
add_event_source(KettleStep *step, Node *reader)
{
    const Setting *settings = step->settings;
    const char *column = kettle_get(step, settings, "sourceFieldName");
    const char *path = kettle_get_path(step, settings, "filename");
    if (setting_is_on(settings, "sourceFromInput"))
        node_add_text(reader, "column", column ? column : "");
    else if (kettle_has_input(step))
        kettle_files_from_field(reader, path, true);
    else if (path)
        node_add_text(reader, "path", path);
    else
        kettle_refuse(step, "it names no file");
    const char *encoding = kettle_get_template(step, settings, "encoding");
    if (!text_equal_nocase(encoding, "UTF-8"))
        node_add_text(reader, "encoding", encoding);
}

static const char *
included_name(KettleStep *step, const char *tag)
{
    const char *name = kettle_get(step, step->settings, kettle_printf(step, "%sField", tag));
    return setting_is_on(step->settings, kettle_printf(step, "include%sField", tag)) ? name : NULL;
}

/* The reader gives the facts under private names, since the file and the row number go first. */
static void
add_event_facts(KettleStep *step, Node *reader, TextList *own)
{
    static const char *const facts[][3] = {{"DataTypeNumeric", "code", "int"},
                                           {"DataTypeDescription", "kind", "text"},
                                           {"XmlLocationLine", "line", "int"},
                                           {"XmlLocationColumn", "column", "int"},
                                           {"XmlElementID", "id", "int"},
                                           {"XmlParentElementID", "parent_id", "int"},
                                           {"XmlElementLevel", "level", "int"},
                                           {"XmlPath", "path", "text"},
                                           {"XmlParentPath", "parent_path", "text"},
                                           {"XmlDataName", "name", "text"},
                                           {"XmlDataValue", "value", "text"}};
    Node *columns = node_add(reader, "columns", NODE_LIST), *entries = kettle_add_entries(step);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *name = included_name(step, facts[i][0]);
        if (!name)
            continue;
        const char *read = kettle_private_column(step, own, "fact");
        Node *column = node_add(columns, NULL, NODE_MAP);
        node_add_text(column, "name", read);
        node_add_text(column, "type", facts[i][2]);
        node_add_text(column, "path", facts[i][1]);
        kettle_append(entries, name, kettle_column(step, read));
    }
}

static void
add_event_limit(KettleStep *step)
{
    int64_t skipped = kettle_number(step->file, step->settings, "nrRowsToSkip", 0);
    int64_t limit = kettle_number(step->file, step->settings, "rowLimit", 0);
    if (skipped <= 0 && limit <= 0)
        return;
    if (kettle_has_input(step))
        kettle_refuse(step, "skipping or limiting the rows of several documents is not supported");
    skipped = MAX(skipped, 0);
    int64_t rows = limit > 0 ? MAX(limit - skipped, 0) : INT64_MAX / 2;
    node_add_int(kettle_add(step, "limit", kettle_printf(step, "%lld", (long long)rows)), "skip",
                 skipped);
}

/* Each event follows the fields of the row that brought its document. */
void
kettle_lower_xml_input_stream(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "addResultFile defaultStringLen");
    const char *file = included_name(step, "Filename"), *number = included_name(step, "RowNumber");
    TextList own = {0};
    const char *document =
        number && kettle_has_input(step) ? kettle_private_column(step, &own, "document") : NULL;
    if (document)
        kettle_add_row_number(step, document, false);
    Node *reader = kettle_add(step, "xml_events", NULL);
    add_event_source(step, reader);
    node_add_bool(reader, "trim", setting_is_on(settings, "enableTrim"));
    node_add_bool(reader, "namespaces", setting_is_on(settings, "enableNamespaces"));
    if (file)
        kettle_add_file_column(step, file, 256);
    if (number)
        kettle_add_row_number(step, number, false);
    if (document) {
        node_add_text(step->tail, "by", document);
        node_add_bool(step->tail, "neighbours", true);
    }
    add_event_facts(step, reader, &own);
    kettle_add_drop(step, &own);
    add_event_limit(step);
}

void
kettle_lower_xml_output(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "file/add_to_result_filenames");
    Node *writer = kettle_add(step, "write_xml", kettle_markup_path(step, NULL));
    node_add_text(writer, "encoding", kettle_get_template(step, settings, "encoding"));
    node_add_text(writer, "root", kettle_get(step, settings, "xml_main_element"));
    node_add_text(writer, "row", kettle_get(step, settings, "xml_repeat_element"));
    node_add_text(writer, "namespace", kettle_get(step, settings, "name_space"));
    node_add_bool(writer, "spaced", true);
    node_add_bool(writer, "escape_names", true);
    if (setting_is_on(settings, "file/omit_null_values"))
        node_add_bool(writer, "omit_nulls", true);
    if (setting_is_on(settings, "file/do_not_open_newfile_init"))
        node_add_bool(writer, "needs_rows", true);
    kettle_add_spelt(step, writer);
}

static void
add_declaration(KettleStep *step, Node *added, const char *omission)
{
    const char *encoding = kettle_get(step, step->settings, "encoding");
    if (!setting_is_on(step->settings, omission))
        node_add_text(added, "declare", encoding ? encoding : "UTF-8");
}

void
kettle_lower_add_xml(KettleStep *step)
{
    const Setting *settings = step->settings;
    Node *added = kettle_add(step, "to_xml", kettle_get(step, settings, "valueName"));
    node_add_text(added, "row", kettle_get(step, settings, "xml_repeat_element"));
    node_add_bool(added, "sort_attributes", true);
    node_add_text(added, "number_format", "java:#,##0.###");
    if (setting_is_on(settings, "file/omitNullValues"))
        node_add_bool(added, "omit_nulls", true);
    add_declaration(step, added, "file/omitXMLheader");
    if (!kettle_add_spelt(step, added))
        node_add_bool(added, "only_declared", true);
}

/* Kettle pastes the value for each question mark. Here it stays a value. */
static const char *
keyed_path(KettleStep *step, const char *path)
{
    Buf out = {0};
    for (char quote = 0; path && *path; path++) {
        if (!quote && (*path == '\'' || *path == '"') && path[1] == '?' && path[2] == *path) {
            buf_add_text(&out, "$key");
            path += 2;
        } else if (*path == '?') {
            if (quote)
                kettle_refuse(step,
                              "a question mark inside a longer text of the XPath is not supported");
            buf_add_text(&out, "number($key)");
        } else {
            quote = (char)(*path == quote ? 0 : !quote && strchr("'\"", *path) ? *path : quote);
            buf_add_char(&out, *path);
        }
    }
    return buf_finish(&out, step->arena);
}

void
kettle_lower_xml_join(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "targetXMLstep");
    const char *elements = kettle_info_input(step, setting_text(settings, "sourceXMLstep"));
    const char *path = kettle_get(step, settings, "targetXPath"), *key = NULL;
    const char *compared = kettle_column_at(step, settings, "joinCompareField");
    if (setting_is_on(settings, "complexJoin")) {
        Node *keyed = kettle_add_aside(step, "compute", NULL, elements),
             *entries = kettle_main(keyed, NODE_LIST);
        key = kettle_private_name(step, "key", 0);
        kettle_set(entries, key, KETTLE_FILL(step, "java_string($1)", compared));
        elements = kettle_reference(step, keyed, NULL);
        path = text_equal(path, "?") ? NULL : keyed_path(step, path);
    }
    kettle_add(step, "limit", "1");
    Node *join = kettle_add(step, "join_xml", elements);
    node_add_text(join, "element_column", kettle_get(step, settings, "sourceXMLfield"));
    node_add_text(join, "column", kettle_get(step, settings, "targetXMLfield"));
    node_add_text(join, "into", path);
    node_add_text(join, "key", key);
    if (key && !path)
        node_add_bool(join, "key_is_path", true);
    node_add_text(join, "as", kettle_get(step, settings, "valueXMLField"));
    if (setting_is_on(settings, "omitNullValues"))
        node_add_bool(join, "drop_empty", true);
    add_declaration(step, join, "omitXMLHeader");
}

/* The text or the file's bytes that the field at `tag` gives. */
static const char *
document_at(KettleStep *step, const char *tag, bool is_file)
{
    if (!setting_text(step->settings, tag))
        kettle_refuse(step, "it names no field of XML");
    return KETTLE_FILL(step, is_file ? "file_bytes($1)" : "$1",
                       kettle_column_at(step, step->settings, tag));
}

void
kettle_lower_xsd_validator(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "xsddefinedfield allowExternalEntities");
    if (!text_equal(setting_text_or(settings, "xsdsource", "filename"), "filename"))
        kettle_refuse(step, "only a schema in a named file is supported");
    TextList own = {0};
    const char *problem = kettle_private_column(step, &own, "problem");
    Node *check =
        kettle_add(step, "check_xml",
                   document_at(step, "xmlstream", setting_is_on(settings, "xmlsourcefile")));
    node_add_text(check, "schema", kettle_get_path(step, settings, "xdsfilename"));
    node_add_text(check, "as", problem);
    Node *entries = kettle_add_entries(step);
    const char *valid = kettle_quote(step, kettle_get_template(step, settings, "ifxmlvalid"));
    const char *invalid = kettle_quote(step, kettle_get_template(step, settings, "ifxmlunvalid"));
    const char *message = kettle_get_template(step, settings, "validationmsgfield");
    kettle_append(entries, kettle_get_template(step, settings, "resultfieldname"),
                  KETTLE_FILL(step,
                              setting_is_on(settings, "outputstringfield")
                                  ? "if($1 is null, $2, $3)"
                                  : "$1 is null",
                              kettle_column(step, problem), valid, invalid));
    if (setting_is_on(settings, "addvalidationmsg") && message)
        kettle_append(entries, message, kettle_column(step, problem));
    kettle_add_drop(step, &own);
}

void
kettle_lower_xslt(KettleStep *step)
{
    setting_ignore(step->settings, "xslfactory xslfilefield xslfieldisafile");
    Node *added = kettle_add(step, "transform_xml", document_at(step, "fieldname", false));
    node_add_text(added, "stylesheet", kettle_get_path(step, step->settings, "xslfilename"));
    node_add_text(added, "as", kettle_get_template(step, step->settings, "resultfieldname"));
}

void
kettle_lower_html_to_xml(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *result = kettle_get(step, settings, "resultfieldname");
    if (!result)
        kettle_refuse(step, "its result has no name");
    if (!text_equal_nocase(setting_text_or(settings, "encoding", "UTF-8"), "UTF-8"))
        kettle_refuse(step, "encodings other than UTF-8 are not supported");
    TextList own = {0};
    const char *xml = kettle_private_column(step, &own, "xml");
    Node *added = kettle_add(step, "tidy_html", kettle_column_at(step, settings, "fieldname"));
    node_add_text(added, "as", xml);
    node_add_bool(added, "xhtml", setting_is_on(settings, "xhtml"));
    kettle_set(kettle_add_entries(step), result, kettle_column(step, xml));
    kettle_add_drop(step, &own);
}
