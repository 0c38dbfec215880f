/* zip_json: each column's path selects a list of values, and row n has the n-th of each list. */
#include "steps/common/extract.h"
#include "steps/json/documents.h"
#include "json/selector.h"

typedef struct {
    ExtractConfig extract;
    bool keep_missing, require_paths, java_numbers, skip_null_rows;
} ZipJsonConfig;

typedef struct {
    Extractor extractor;
    JsonPath *paths;
    const JsonSelector *selector;
} ZipJson;

static const Option zip_json_options[] = {
    {OPTION_GROUP(ZipJsonConfig, extract, extract_options)},
    {OPTION(ZipJsonConfig, keep_missing, OPT_BOOL), .fallback = "true",
     .help = "An object that lacks a path's last key counts, as NULL."},
    {OPTION(ZipJsonConfig, require_paths, OPT_BOOL),
     .help = "A path that finds no value is an error."},
    {OPTION(ZipJsonConfig, java_numbers, OPT_BOOL),
     .help = "Spells numbers as Java does: 2.50 as 2.5."},
    {OPTION(ZipJsonConfig, skip_null_rows, OPT_BOOL),
     .help = "Of several rows, drops those that are all NULL."},
    {0},
};

static bool
has_value(JsonValues values)
{
    for (int i = 0; i < values.count; i++)
        if (json_kind(values.items[i]) > JSON_NULL)
            return true;
    return false;
}

/* Replaces `*value` if it has to be repaired. */
static Status
shred(const Document *document, Str *value, Error *err)
{
    const ZipJsonConfig *config = document->step->config;
    const ZipJson *state = document->step->state;
    JsonShredder *shredder =
        json_worker_start(document->local, json_selector_plan(state->selector));
    JsonFault fault;
    if (json_shred(shredder, *value, &fault))
        return OK;
    json_fault_describe(&fault, *value, 0, 1, err);
    return config->java_numbers && json_repair(document->scratch, *value, value) &&
                   json_shred(shredder, *value, &fault)
               ? OK
               : ERR_ROW;
}

static Status
select_lists(const Document *document, Str value, JsonValues *lists, int *rows, Error *err)
{
    const ZipJsonConfig *config = document->step->config;
    const ZipJson *state = document->step->state;
    const JsonPath *paths = state->paths;
    const JsonWorker *worker = document->local;
    for (int i = 0, longest = 0; i < config->extract.columns.count; i++) {
        lists[i] =
            json_selector_values(state->selector, i, worker->shredder, value, document->scratch);
        if (config->require_paths && !has_value(lists[i]))
            return error_set(err, ERR_ROW, "the path %s finds no value", paths[i].text);
        if (!lists[i].count)
            continue;
        if (*rows && lists[i].count != *rows)
            return error_set(err, ERR_ROW, "the path %s finds %d values, but %s finds %d",
                             paths[i].text, lists[i].count, paths[longest].text, *rows);
        *rows = lists[i].count;
        longest = i;
    }
    return OK;
}

static Status
extract(const Document *document, Error *err)
{
    const ZipJsonConfig *config = document->step->config;
    Arena *scratch = document->scratch;
    Str value =
        str_trim(document->text).len ? str_trim(document->text) : arena_str(scratch, STR("{}"));
    TRY(shred(document, &value, err));
    int count = config->extract.columns.count, rows = 0;
    JsonValues *lists = NEW_ARRAY(scratch, JsonValues, count);
    TRY(select_lists(document, value, lists, &rows, err));
    for (int row = 0; row < MAX(rows, 1); row++) {
        bool is_dropped = config->skip_null_rows && rows > 1;
        for (int i = 0; is_dropped && i < count; i++)
            is_dropped = !lists[i].count || json_kind(lists[i].items[row]) <= JSON_NULL;
        if (is_dropped)
            continue;
        TRY(extract_add_row(document, 1, err));
        for (int i = 0; i < count; i++) {
            const ExtractColumn *column = &config->extract.columns.items[i];
            Str found = row < lists[i].count ? lists[i].items[row] : (Str){0};
            bool is_raw = column->markup || column->spec.type.kind == TYPE_JSON;
            bool is_exact = json_kind(found) == JSON_NUMBER && type_is_number(column->spec.type);
            if (json_kind(found) == JSON_STRING && !is_raw)
                extract_set(document, i, json_unquote(scratch, found));
            else if (json_kind(found) > JSON_NULL)
                extract_set(document, i,
                            (config->java_numbers && !is_exact ? json_compact_java
                                                               : json_compact)(scratch, found));
        }
    }
    return OK;
}

static Status
zip_json_bind(Step *step, Error *err)
{
    const ExtractConfig *config = step->config;
    ZipJson *state = step->state;
    state->paths = NEW_ARRAY(step->arena, JsonPath, config->columns.count);
    for (int i = 0; i < config->columns.count; i++) {
        const ExtractColumn *column = &config->columns.items[i];
        const char *path = column->path ? column->path : column->spec.name;
        TRY(step_blame(step, path, json_path_parse(step->arena, path, &state->paths[i], err), err));
    }
    state->selector = json_selector_new(step->arena, state->paths, config->columns.count,
                                        ((const ZipJsonConfig *)step->config)->keep_missing);
    state->extractor.extract = extract;
    return extract_bind(step, false, err);
}

const StepType step_type_zip_json = {
    .name = "zip_json",
    .help =
        "Gives a row for the first value that each column's JSONPath finds, one for the second, "
        "and so on; a row of NULLs if there are none. For nested arrays, see flatten.",
    .options = zip_json_options,
    .config_size = sizeof(ZipJsonConfig),
    .state_size = sizeof(ZipJson),
    .local_size = sizeof(JsonWorker),
    .bind = zip_json_bind,
    .close_local = json_worker_close,
    EXTRACT_STEP,
};
