/* What the plugins share: Embulk's columns, and the steps that they add. */
#include "base/suggest.h"
#include "expr/expr.h"
#include "front/embulk/plugin.h"

const char *const embulk_type_names[] = {"",       "boolean",   "long", "double",
                                         "string", "timestamp", "json"};
const char *const embulk_our_types[] = {"", "bool", "int", "double", "text", "instant", "json"};

const Option embulk_time_options[] = {
    {OPTION(EmbulkTime, format, OPT_TEXT)},
    {OPTION(EmbulkTime, timezone, OPT_TEXT)},
    {OPTION(EmbulkTime, date, OPT_TEXT)},
    {0},
};

const Option embulk_default_time_options[] = {
    {.name = "default_timestamp_format", .offset = offsetof(EmbulkTime, format)},
    {.name = "default_timezone", .offset = offsetof(EmbulkTime, timezone)},
    {.name = "default_date", .offset = offsetof(EmbulkTime, date)},
    {0},
};

const Option embulk_spec_options[] = {
    {OPTION(EmbulkSpec, name, OPT_TEXT), .required = true},
    {OPTION(EmbulkSpec, type, OPT_TEXT), .required = true},
    {OPTION_GROUP(EmbulkSpec, time, embulk_time_options)},
    {OPTION(EmbulkSpec, element_at, OPT_TEXT)},
    {OPTION(EmbulkSpec, index, OPT_INT)},
    {0},
};

const Node *
embulk_entry(const Lowering *lowering, const char *key, int index)
{
    const Node *list = embulk_place(lowering->config, key);
    return index < list->child.count ? list->child.items[index] : list;
}

Status
embulk_type(const Node *entry, const char *name, EmbulkType *type, Error *err)
{
    Suggestion guess = suggest_for(name);
    for (*type = EMBULK_BOOLEAN; *type <= EMBULK_JSON; ++*type) {
        if (text_equal(embulk_type_names[*type], name))
            return OK;
        suggest_offer(&guess, embulk_type_names[*type]);
    }
    error_format(err, "'%s' is not one of Embulk's types", name);
    suggest_append(&guess, err);
    return node_blame(embulk_place(entry, "type"), ERR_USAGE, err);
}

EmbulkTime
embulk_time_inherit(EmbulkTime own, EmbulkTime defaults, const char *format)
{
    format = defaults.format ? defaults.format : format;
    return (EmbulkTime){own.format ? own.format : format,
                        own.timezone ? own.timezone : defaults.timezone,
                        own.date ? own.date : defaults.date};
}

static bool
has_parser_prefix(const char *format)
{
    return str_starts_with(str_of(format), STR("java:")) ||
           str_starts_with(str_of(format), STR("ruby:"));
}

const char *
embulk_time_mask(Arena *arena, const char *format)
{
    bool java = str_starts_with(str_of(format), STR("java:"));
    if (has_parser_prefix(format))
        format = strchr(format, ':') + 1;
    return scope_escape(arena, arena_printf(arena, "%s:%s", java ? "java-nanos" : "ruby", format));
}

void
embulk_add_time_format(Node *column, EmbulkTime time)
{
    node_add_text(column, "format", embulk_time_mask(column->arena, time.format));
    if (!has_parser_prefix(time.format))
        node_add_bool(column, "lenient", true); /* the default parser ignores leftover text */
    embulk_add_text(column, "timezone", time.timezone);
    embulk_add_text(column, "default_date", time.date);
}

static bool
has_field(const EmbulkColumns *columns, const char *field)
{
    for (int i = 0; columns && i < columns->count; i++)
        if (text_equal(columns->items[i].field, field))
            return true;
    return false;
}

EmbulkColumn *
embulk_add_column(Arena *arena, EmbulkColumns *columns, const EmbulkColumns *others,
                  const char *name, EmbulkType type)
{
    const char *plain = scope_escape(arena, name), *field = plain;
    for (int i = columns->count; has_field(columns, field) || has_field(others, field); i++)
        field = arena_printf(arena, "%s_%d", plain, i + 1);
    EmbulkColumn *column = LIST_ADD(arena, columns);
    *column = (EmbulkColumn){name, field, type};
    return column;
}

Node *
embulk_declare(Node *map, const Node *entry, const EmbulkColumn *column, EmbulkTime time)
{
    Node *declared = node_add(map, column->field, NODE_MAP);
    declared->file = entry->file;
    declared->line = entry->line;
    node_add_text(declared, "type", embulk_our_types[column->type]);
    if (column->type == EMBULK_TIMESTAMP)
        embulk_add_time_format(declared, time);
    if (column->type == EMBULK_DOUBLE)
        node_add_text(declared, "format", EMBULK_DOUBLE_MASK);
    return declared;
}

Status
embulk_declare_parsed(Lowering *lowering, Node *map, const EmbulkSpecs *specs, int index,
                      EmbulkTime defaults, Node **declared, Error *err)
{
    const EmbulkSpec *spec = &specs->items[index];
    const Node *entry = embulk_entry(lowering, "columns", index);
    EmbulkType type;
    TRY(embulk_type(entry, spec->type, &type, err));
    EmbulkColumn *column =
        embulk_add_column(lowering->arena, &lowering->columns, NULL, spec->name, type);
    column->parsed_format = spec->time.format;
    *declared = embulk_declare(map, entry, column,
                               embulk_time_inherit(spec->time, defaults, EMBULK_PARSED_TIME));
    return OK;
}

EmbulkColumn *
embulk_find(const EmbulkColumns *columns, const char *name)
{
    for (int i = 0; i < columns->count; i++)
        if (text_equal(columns->items[i].name, name))
            return &columns->items[i];
    return NULL;
}

Status
embulk_require(const Lowering *lowering, const Node *place, const char *name, EmbulkColumn **column,
               Error *err)
{
    if ((*column = embulk_find(&lowering->columns, name)))
        return OK;
    Suggestion guess = suggest_for(name);
    for (int i = 0; i < lowering->columns.count; i++)
        suggest_offer(&guess, lowering->columns.items[i].name);
    error_format(err, "there is no column '%s'", name);
    suggest_append(&guess, err);
    (void)!node_blame(place, ERR_USAGE, err);
    return ERR_USAGE;
}

Node *
embulk_add_step(Lowering *lowering, const char *type, const char *main)
{
    Node *step = plan_document_add_step(lowering->document, type, main, lowering->config->line);
    step->file = step->child.items[0]->file = lowering->config->file;
    return step;
}

Node *
embulk_add_map_step(Lowering *lowering, const char *type, Node **step)
{
    Node *added = embulk_add_step(lowering, type, NULL);
    if (step)
        *step = added;
    added->child.items[0]->kind = NODE_MAP;
    return added->child.items[0];
}

Node *
embulk_add_file_step(Lowering *lowering, const char *type)
{
    const Node *files = lowering->files;
    Node *step = embulk_add_step(lowering, type, node_get_text(files, "path"));
    for (int i = 0; i < files->child.count; i++)
        if (!text_equal(files->child.items[i]->key, "path"))
            node_add_copy(step, files->child.items[i]->key, files->child.items[i]);
    return step;
}

void
embulk_add_text(Node *map, const char *key, const char *text)
{
    node_add_text(map, key, text ? scope_escape(map->arena, text) : NULL);
}

void
embulk_on_invalid_record(Node *step, bool stop)
{
    if (!stop)
        node_add_text(step, "on_error", "reject");
}

void
embulk_select(Lowering *lowering, const EmbulkColumns *wanted)
{
    Node *list = embulk_add_map_step(lowering, "select", NULL);
    EmbulkColumns columns = {0};
    list->kind = NODE_LIST;
    for (int i = 0; i < wanted->count; i++) {
        const EmbulkColumn *from = &wanted->items[i];
        EmbulkColumn *to =
            embulk_add_column(lowering->arena, &columns, NULL, from->name, from->type);
        to->as_written = from->as_written;
        to->parsed_format = from->parsed_format;
        if (text_equal(from->field, to->field)) {
            node_add_text(list, NULL, to->field);
            continue;
        }
        Node *renamed = node_add(list, NULL, NODE_MAP);
        node_add_text(renamed, "column", from->field);
        node_add_text(renamed, "as", to->field);
    }
    lowering->columns = columns;
}

void
embulk_respell_json(Lowering *lowering)
{
    for (int i = 0; i < lowering->columns.count; i++) {
        EmbulkColumn *column = &lowering->columns.items[i];
        if (!column->as_written)
            continue;
        Node *step = embulk_add_step(lowering, "expand_json", column->field);
        Node *whole = embulk_declare(node_add(step, "columns", NODE_MAP), lowering->config, column,
                                     (EmbulkTime){0});
        node_add_text(whole, "path", "$");
        node_add_bool(step, "java_numbers", true);
        column->as_written = false;
    }
}

const char *
embulk_reference(const Lowering *lowering, const EmbulkColumn *column)
{
    return expr_quote_name(lowering->arena, column->field);
}

const char *
embulk_literal(const Lowering *lowering, const char *text)
{
    return scope_escape(lowering->arena, expr_quote_text(lowering->arena, text));
}

const char *
embulk_expression(const Lowering *lowering, const char *pattern, const EmbulkColumn *column)
{
    Buf text = {0};
    for (const char *at = pattern; *at; at++)
        buf_add_str(&text, *at == '@' ? str_of(embulk_reference(lowering, column)) : (Str){at, 1});
    return buf_finish(&text, lowering->arena);
}
