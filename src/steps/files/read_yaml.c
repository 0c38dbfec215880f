/* read_yaml: rows from the top-level keys of YAML documents. */
#include "plan/node.h"
#include "steps/common/extract.h"

static Status
set_value(const Document *document, int index, const Node *value, Error *err)
{
    const ExtractColumn *column =
        &((const ExtractConfig *)document->step->config)->columns.items[index];
    if (!value || value->kind == NODE_NULL)
        return OK;
    if (value->kind == NODE_TEXT) {
        extract_set(document, index, str_of(value->text));
        return OK;
    }
    if (!column->markup)
        return error_set(err, ERR_ROW, "line %d: '%s' is a list or a map; only `markup` takes that",
                         value->line, column->spec.name);
    Buf printed = {0};
    Status st = node_print_yaml(value, &printed, err);
    extract_set(document, index, str_of(buf_finish(&printed, document->scratch)));
    return st;
}

static Status
add_row(const void *context, const Node *record, Error *err)
{
    const Document *document = context;
    const ExtractConfig *config = document->step->config;
    TRY(extract_add_row(document, record->line, err));
    if (record->kind != NODE_MAP)
        return set_value(document, 0, record, err);
    for (int i = 0; i < config->columns.count; i++) {
        const ExtractColumn *column = &config->columns.items[i];
        TRY(set_value(document, i,
                      node_get(record, column->path ? column->path : column->spec.name), err));
    }
    return OK;
}

static Status
extract(const Document *document, Error *err)
{
    NodeRecords records = {add_row, document, document->step->settings->budget};
    Status st =
        node_parse_yaml_records(document->scratch, "the document", document->text, &records, err);
    return st == ERR_USAGE ? ERR_ROW : st;
}

static Status
read_yaml_bind(Step *step, Error *err)
{
    ((Extractor *)step->state)->extract = extract;
    return extract_bind(step, false, err);
}

const StepType step_type_read_yaml = {
    .name = "read_yaml",
    .help = "Gives a row for each YAML document, or for each item of one that is a list. A "
            "column's path is a key; an item that is no map goes into the first column.",
    .options = extract_options,
    .config_size = sizeof(ExtractConfig),
    .state_size = sizeof(Extractor),
    .bind = read_yaml_bind,
    EXTRACT_STEP,
};
