/* The json parser and the expand_json filter. When the filter follows the parser, the two steps
 * read each document once between them (steps/json/documents.h). */
#include "front/embulk/plugin.h"

/* ---- The parser ---- */

typedef struct {
    EmbulkSpecs columns;
    const char *root, *old_root;
    bool flatten_json_array, old_flatten, stop_on_invalid_record;
    int invalid_string_escapes;
    EmbulkTime time;
    const char *charset, *newline; /* written by Embulk's guess, and unused by its parser */
} ParserConfig;

static const Option parser_options[] = {
    {EMBULK_SPECS(ParserConfig, columns)},
    {OPTION(ParserConfig, root, OPT_TEXT)},
    {.name = "__experimental__json_pointer_to_root", .offset = offsetof(ParserConfig, old_root)},
    {OPTION(ParserConfig, flatten_json_array, OPT_BOOL)},
    {.name = "__experimental__flatten_json_array",
     .kind = OPT_BOOL,
     .offset = offsetof(ParserConfig, old_flatten)},
    {OPTION(ParserConfig, stop_on_invalid_record, OPT_BOOL)},
    {OPTION(ParserConfig, invalid_string_escapes, OPT_CHOICE),
     CHOICES("PASSTHROUGH", "SKIP", "UNESCAPE")},
    {OPTION_GROUP(ParserConfig, time, embulk_default_time_options)},
    {OPTION(ParserConfig, charset, OPT_TEXT)},
    {OPTION(ParserConfig, newline, OPT_TEXT)},
    {0},
};

/* Whether a name means the same as a path of ours. */
static bool
is_plain(const char *name, const char *also)
{
    for (const char *at = name; *at; at++)
        if (!char_is_alpha(*at) && (at == name || (!char_is_digit(*at) && !strchr(also, *at))))
            return false;
    return *name;
}

static const char *
pointer_to_key(Arena *arena, const char *key)
{
    Buf pointer = {0};
    buf_add_char(&pointer, '/');
    for (; *key; key++) {
        if (*key == '~' || *key == '/')
            buf_add_text(&pointer, *key == '~' ? "~0" : "~1");
        else
            buf_add_char(&pointer, *key);
    }
    return buf_finish(&pointer, arena);
}

static Status
add_pointer(Node *to, const char *key, const Node *place, const char *pointer, Error *err)
{
    if (pointer && *pointer && *pointer != '/')
        return node_error(place, err, "'%s' is not a JSON Pointer, such as /results/0", pointer);
    embulk_add_text(to, key, pointer && !*pointer ? "$" : pointer);
    return OK;
}

static Status
declare_columns(Lowering *lowering, const ParserConfig *config, Node *step, Error *err)
{
    Node *map = node_add(step, "columns", NODE_MAP);
    for (int i = 0; i < config->columns.count; i++) {
        const EmbulkSpec *spec = &config->columns.items[i];
        Node *declared = NULL;
        TRY(embulk_declare_parsed(lowering, map, &config->columns, i, config->time, &declared,
                                  err));
        const char *pointer = spec->element_at;
        if (!pointer && (!is_plain(spec->name, "_") || !text_equal(declared->key, spec->name)))
            pointer = pointer_to_key(lowering->arena, spec->name);
        TRY(add_pointer(declared, "path", embulk_entry(lowering, "columns", i), pointer, err));
    }
    node_add_bool(step, "java_numbers", true);
    return OK;
}

static Status
lower_parser(Lowering *lowering, const void *options, Error *err)
{
    static const char *const escapes[] = {NULL, "drop", "unescape"};
    const ParserConfig *config = options;
    Node *step = embulk_add_file_step(lowering, "read_json");
    TRY(add_pointer(step, "root", embulk_place(lowering->config, "root"),
                    config->root ? config->root : config->old_root, err));
    node_add_bool(step, "split_arrays", config->flatten_json_array || config->old_flatten);
    node_add_bool(step, "objects_only", true);
    node_add_bool(step, "stop_on_broken", true);
    node_add_text(step, "bad_escapes", escapes[config->invalid_string_escapes]);
    embulk_on_invalid_record(step, config->stop_on_invalid_record);
    if (config->columns.count)
        return declare_columns(lowering, config, step, err);
    node_add_text(step, "as", "record");
    embulk_add_column(lowering->arena, &lowering->columns, NULL, "record", EMBULK_JSON)
        ->as_written = true;
    return OK;
}

const EmbulkPlugin embulk_json_parser = {ROLE_PARSER, "json", parser_options, sizeof(ParserConfig),
                                         lower_parser};

/* ---- expand_json ---- */

typedef struct {
    const char *json_column_name, *root, *time_zone;
    EmbulkSpecs expanded_columns;
    bool keep_expanding_json_column, stop_on_invalid_record;
    EmbulkTime time;
    const char *cache_provider;
} ExpandConfig;

static const Option expand_options[] = {
    {OPTION(ExpandConfig, json_column_name, OPT_TEXT), .required = true},
    {EMBULK_SPECS(ExpandConfig, expanded_columns), .required = true},
    {OPTION(ExpandConfig, root, OPT_TEXT), .fallback = "$."},
    {OPTION(ExpandConfig, keep_expanding_json_column, OPT_BOOL)},
    {OPTION(ExpandConfig, stop_on_invalid_record, OPT_BOOL)},
    {OPTION_GROUP(ExpandConfig, time, embulk_default_time_options)},
    {OPTION(ExpandConfig, time_zone, OPT_TEXT)},
    {OPTION(ExpandConfig, cache_provider, OPT_TEXT)},
    {0},
};

static Status
add_expanded(Lowering *lowering, const ExpandConfig *config, const EmbulkColumns *after, Node *map,
             EmbulkColumns *columns, Error *err)
{
    for (int i = 0; i < config->expanded_columns.count; i++) {
        const EmbulkSpec *spec = &config->expanded_columns.items[i];
        const Node *entry = embulk_entry(lowering, "expanded_columns", i);
        EmbulkType type;
        TRY(embulk_type(entry, spec->type, &type, err));
        if (embulk_find(columns, spec->name) || embulk_find(after, spec->name))
            return node_error(entry, err, "two columns would be named '%s'; rename the other first",
                              spec->name);
        const EmbulkColumn *column =
            embulk_add_column(lowering->arena, columns, after, spec->name, type);
        Node *declared = embulk_declare(
            map, entry, column, embulk_time_inherit(spec->time, config->time, EMBULK_PARSED_TIME));
        if (type == EMBULK_LONG)
            node_add_text(declared, "format", "truncate");
        /* The root and the name are joined as text, so `$.a` and `b` read `$.ab`. */
        if (!text_equal(config->root, "$.") || !is_plain(spec->name, "_.[]") ||
            !text_equal(column->field, spec->name))
            embulk_add_text(declared, "path",
                            arena_printf(lowering->arena, "%s%s", config->root, spec->name));
    }
    return OK;
}

static Status
lower_expand(Lowering *lowering, const void *options, Error *err)
{
    const ExpandConfig *config = options;
    EmbulkColumn *source;
    if (config->time_zone)
        return embulk_error(lowering, "time_zone", err, "write default_timezone, not time_zone");
    TRY(embulk_require(lowering, embulk_place(lowering->config, "json_column_name"),
                       config->json_column_name, &source, err));
    if (source->type != EMBULK_STRING && source->type != EMBULK_JSON)
        return embulk_error(lowering, "json_column_name", err, "'%s' is %s, not string or json",
                            source->name, embulk_type_names[source->type]);
    Node *step = embulk_add_step(lowering, "expand_json", source->field);
    int place = (int)(source - lowering->columns.items);
    EmbulkColumns columns = {0}, after = {source + 1, lowering->columns.count - place - 1};
    for (int i = 0; i < place + config->keep_expanding_json_column; i++)
        *LIST_ADD(lowering->arena, &columns) = lowering->columns.items[i];
    TRY(add_expanded(lowering, config, &after, node_add(step, "columns", NODE_MAP), &columns, err));
    for (int i = 0; i < after.count; i++)
        *LIST_ADD(lowering->arena, &columns) = after.items[i];
    lowering->columns = columns;
    if (config->keep_expanding_json_column)
        node_add_bool(step, "keep", true);
    static const char *const conventions[] = {"lenient_syntax", "java_numbers", "parse_strings",
                                              "keep_missing"};
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        node_add_bool(step, conventions[i], true);
    embulk_on_invalid_record(step, config->stop_on_invalid_record);
    return OK;
}

const EmbulkPlugin embulk_expand_json = {ROLE_FILTER, "expand_json", expand_options,
                                         sizeof(ExpandConfig), lower_expand};
