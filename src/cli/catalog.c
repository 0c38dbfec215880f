/* Walks the tables of steps, actions and functions. */
#include "cli/catalog.h"

#include "expr/expr.h"
#include "server/message.h"

enum { DEEPEST = 3 }; /* a table may contain itself */

static void
add_choices(Buf *out, const char *key, const Option *option)
{
    message_open(out, key, '[');
    for (const char *const *choice = option->choices; *choice; choice++)
        message_text(out, NULL, *choice);
    message_close(out, ']');
}

static void
add_options(Arena *arena, Buf *out, const char *key, const Option *table, int depth)
{
    static const char *const kinds[] = {
        [OPT_TEXT] = "text", [OPT_COLUMN] = "column", [OPT_PATH] = "path",
        [OPT_EXPR] = "expr", [OPT_SQL] = "sql",       [OPT_CONNECTION] = "connection",
        [OPT_BOOL] = "bool", [OPT_INT] = "int",       [OPT_CHOICE] = "choice",
        [OPT_TYPE] = "type", [OPT_STREAM] = "stream", [OPT_STRUCT] = "struct",
        [OPT_NODE] = "node"};
    OptionList options = table ? options_flatten(arena, table) : (OptionList){0};
    message_open(out, key, '[');
    for (int i = 0; i < options.count; i++) {
        const Option *option = options.items[i];
        OptionKind kind = option->kind == OPT_STRUCT && depth == DEEPEST ? OPT_NODE : option->kind;
        message_open(out, NULL, '{');
        message_text(out, "name", option->name);
        message_text(out, "kind", kinds[kind]);
        message_text(out, "help", option->help ? option->help : "");
        if (option->required)
            message_bool(out, "required", true);
        if (option->list)
            message_bool(out, "list", true);
        if (option->fallback)
            message_text(out, "default", option->fallback);
        if (option->min || option->max) {
            message_int(out, "min", option->min);
            message_int(out, "max", option->max);
        }
        if (kind == OPT_CHOICE)
            add_choices(out, "choices", option);
        if (kind == OPT_STRUCT)
            add_options(arena, out, "members", option->members, depth + 1);
        message_close(out, '}');
    }
    message_close(out, ']');
}

/* Leaves its object open. */
static void
begin_kind(Buf *out, const char *name, const char *help, const char *family)
{
    message_open(out, NULL, '{');
    message_text(out, "name", name);
    message_text(out, "help", help);
    message_text(out, "family", family);
}

static void
add_step(Arena *arena, Buf *out, const StepType *type)
{
    static const char *const inputs[] = {"one", "none", "optional", "many"};
    bool is_source = type->input == INPUT_NONE || type->input == INPUT_OPTIONAL;
    begin_kind(out, type->name, type->help,
               type->writes ? "output"
               : is_source  ? "input"
                            : "transform");
    message_text(out, "input", inputs[type->input]);
    message_bool(out, "writes", type->writes);
    if (type->extensions) {
        message_open(out, "extensions", '[');
        for (Str rest = str_of(type->extensions), each; str_split(&rest, ' ', &each);)
            message_str(out, NULL, each);
        message_close(out, ']');
    }
    add_options(arena, out, "options", type->options, 0);
    message_close(out, '}');
}

void
catalog_add(Arena *arena, const Settings *settings, Buf *out)
{
    buf_add_text(out, "{\"steps\":[");
    for (const StepType *const *type = settings->step_types; *type; type++)
        add_step(arena, out, *type);
    buf_add_text(out, "],\"actions\":[");
    for (const ActionType *const *type = settings->action_types; *type; type++) {
        begin_kind(out, (*type)->name, (*type)->help, "action");
        add_options(arena, out, "options", (*type)->options, 0);
        message_close(out, '}');
    }
    buf_add_text(out, "],\"functions\":[");
    FunctionHelpList functions = expr_list_functions(arena);
    for (int i = 0; i < functions.count; i++) {
        const FunctionHelp *function = &functions.items[i];
        begin_kind(out, function->name, function->help, function->family);
        message_text(out, "usage", function->usage);
        message_close(out, '}');
    }
    message_close(out, ']');
    add_options(arena, out, "step_options", plan_step_options, 0);
    add_options(arena, out, "entry_options", job_entry_options, 0);
    add_options(arena, out, "pipeline_options", plan_document_options, 0);
    add_options(arena, out, "job_options", job_document_options, 0);
    message_close(out, '}');
}

/* Any value may be a ${parameter}, and lists and maps have short forms, so values are described
 * and suggested rather than constrained. Keys are constrained. */
static void
add_properties(Arena *arena, Buf *out, const Option *table, const char *but)
{
    OptionList options = table ? options_flatten(arena, table) : (OptionList){0};
    for (int i = 0; i < options.count; i++) {
        const Option *option = options.items[i];
        if (text_equal(option->name, but))
            continue;
        message_open(out, option->name, '{');
        message_text(out, "description", option->help ? option->help : "");
        if (option->kind == OPT_CHOICE)
            add_choices(out, "examples", option);
        if (option->kind == OPT_BOOL)
            message_raw(out, "examples", "[true,false]");
        message_close(out, '}');
    }
}

static void
add_variant(Arena *arena, Buf *out, const char *key, const char *help, const Option *own,
            const Option *shared)
{
    message_open(out, NULL, '{');
    buf_printf(out, "\"type\":\"object\",\"required\":[\"%s\"],\"additionalProperties\":false",
               key);
    message_open(out, "properties", '{');
    message_open(out, key, '{');
    message_text(out, "description", help);
    message_close(out, '}');
    if (text_is_among(key, "read write"))
        message_raw(out, "format", "{}");
    add_properties(arena, out, own, key);
    add_properties(arena, out, shared, key);
    buf_add_text(out, "}}");
}

static void
begin_document(Arena *arena, Buf *out, const char *key, const Option *table)
{
    message_open(out, NULL, '{');
    buf_printf(out, "\"required\":[\"%s\"],\"additionalProperties\":false,\"properties\":{", key);
    add_properties(arena, out, table, key);
    buf_printf(out, ",\"%s\":{\"type\":\"array\",\"items\":{\"anyOf\":[{\"type\":\"string\"}", key);
}

void
catalog_add_schema(Arena *arena, const Settings *settings, Buf *out)
{
    buf_add_text(out, "{\"$schema\":\"http://json-schema.org/draft-07/schema#\","
                      "\"title\":\"A Samovar pipeline or job\",\"type\":\"object\",\"anyOf\":[");
    begin_document(arena, out, "steps", plan_document_options);
    for (const StepType *const *each = settings->step_types; *each; each++) {
        const StepType *type = *each;
        const char *verb = arena_text(arena, (Str){type->name, strcspn(type->name, "_")});
        add_variant(arena, out, type->name, type->help, type->options, plan_step_options);
        if (text_is_among(verb, "read write"))
            add_variant(arena, out, verb, type->help, type->options, plan_step_options);
    }
    buf_add_text(out, "]}}}}");
    begin_document(arena, out, "job", job_document_options);
    for (const ActionType *const *type = settings->action_types; *type; type++)
        add_variant(arena, out, (*type)->name, (*type)->help, (*type)->options, job_entry_options);
    buf_add_text(out, "]}}}}]}\n");
}
