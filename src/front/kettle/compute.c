/* Writes expression text and the entries of compute steps. */
#include "front/kettle/compute.h"

#include "data/number.h"
#include "expr/expr.h"

const char *
kettle_printf(KettleStep *step, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(step->arena, format, args);
    va_end(args);
    return text;
}

const char *
kettle_fill(KettleStep *step, const char *pattern, const char *const *texts, int count)
{
    Buf out = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at != '$' || at[1] < '1' || at[1] > '9') {
            buf_add_char(&out, *at);
            continue;
        }
        int index = *++at - '1';
        const char *text = index < count && texts[index] ? texts[index] : "null";
        /* Our language refuses the bare word beside a comparison, where there are spaces. */
        bool is_operand = at[1] == ' ' || (out.len > 1 && strchr("=<>", out.data[out.len - 2]));
        buf_add_text(&out, is_operand && text_equal(text, "null") ? "(null)" : text);
    }
    return buf_finish(&out, step->arena);
}

const char *
kettle_join(KettleStep *step, const TextList *texts, const char *separator)
{
    Buf out = {0};
    for (int i = 0; i < texts->count; i++)
        buf_printf(&out, "%s%s", i ? separator : "", texts->items[i]);
    return buf_finish(&out, step->arena);
}

const char *
kettle_quote(KettleStep *step, const char *text)
{
    return expr_quote_text(step->arena, text ? text : "");
}

const char *
kettle_column_at(KettleStep *step, const Setting *from, const char *path)
{
    return kettle_column(step, kettle_get(step, from, path));
}

const char *
kettle_integer_at(KettleStep *step, const Setting *from, const char *path, const char *fallback)
{
    const char *text = kettle_get_template(step, from, path);
    int64_t number = 0;
    if (text && strstr(text, "${"))
        return kettle_printf(step, "coalesce(try_cast(%s as int), %s)", kettle_quote(step, text),
                             fallback);
    return int_parse(str_of(text), &number) ? text : fallback;
}

TextList
kettle_names(KettleStep *step, const char *list, const char *path)
{
    SettingList elements = setting_list(step->settings, list);
    TextList names = {0};
    for (int i = 0; i < elements.count; i++) {
        const char *name = kettle_get(step, elements.items[i], path);
        if (name)
            *LIST_ADD(step->arena, &names) = name;
    }
    return names;
}

void
kettle_add_list(Node *map, const char *key, const TextList *texts)
{
    Node *list = node_get(map, key) ? node_get(map, key) : node_add(map, key, NODE_LIST);
    list->kind = NODE_LIST;
    for (int i = 0; i < texts->count; i++)
        node_add_text(list, NULL, texts->items[i]);
}

const char *
kettle_private_name(KettleStep *step, const char *purpose, int number)
{
    return kettle_printf(step, "(%s %d)", purpose, number + 1);
}

const char *
kettle_private_column(KettleStep *step, TextList *names, const char *purpose)
{
    const char *name = kettle_private_name(step, purpose, names->count);
    return *LIST_ADD(step->arena, names) = name;
}

void
kettle_add_drop(KettleStep *step, const TextList *names)
{
    if (names->count)
        kettle_add_list(kettle_add(step, "drop", NULL), "drop", names);
}

Node *
kettle_add_listing(KettleStep *step, const char *type)
{
    return kettle_main(kettle_add(step, type, NULL), NODE_LIST);
}

Node *
kettle_add_entries(KettleStep *step)
{
    return kettle_add_listing(step, "compute");
}

Node *
kettle_add_independent_entries(KettleStep *step)
{
    Node *columns = kettle_add_entries(step);
    node_add_bool(step->tail, "independent", true);
    return columns;
}

Node *
kettle_set(Node *columns, const char *name, const char *expr)
{
    Node *entry = node_add(columns, NULL, NODE_MAP);
    node_add_text(entry, "name", name ? name : "");
    node_add_text(entry, "expr", expr);
    return entry;
}

Node *
kettle_append(Node *columns, const char *name, const char *expr)
{
    Node *entry = kettle_set(columns, name, expr);
    node_add_bool(entry, "beside", true);
    return entry;
}

Node *
kettle_temporary(Node *columns, const char *name, const char *expr)
{
    Node *entry = kettle_set(columns, name, expr);
    node_add_bool(entry, "temporary", true);
    return entry;
}

Node *
kettle_append_field(KettleStep *step, Node *columns, const KettleField *field, const char *expr)
{
    Node *entry =
        kettle_append(columns, field->name,
                      kettle_printf(step, "java_bare(%s)", kettle_cast(step, expr, field->type)));
    kettle_field_describe(entry, field);
    return entry;
}

Node *
kettle_append_text(Node *columns, const char *name, const char *expr, int length)
{
    Node *entry = kettle_append(columns, name, arena_printf(columns->arena, "java_bare(%s)", expr));
    if (length > 0) {
        node_add_int(entry, "length", length);
        node_add_int(entry, "precision", -1);
    }
    return entry;
}

Node *
kettle_replace(KettleStep *step, Node *columns, const char *name, const char *expr)
{
    return kettle_set(columns, name,
                      kettle_printf(step, "java_as(%s, %s)", expr, kettle_column(step, name)));
}

void
kettle_mark_key(KettleStep *step, Node *columns, const char *name, const char *marks)
{
    kettle_set(columns, name,
               kettle_printf(step, "java_key(%s%s)", kettle_column(step, name), marks));
}

void
kettle_mark_keys(KettleStep *step, const TextList *names)
{
    Node *columns = names->count ? kettle_add_entries(step) : NULL;
    for (int i = 0; i < names->count; i++)
        kettle_mark_key(step, columns, names->items[i], "");
}

void
kettle_refuse_switches(KettleStep *step, const char *names)
{
    for (Str rest = str_of(names), name; str_split(&rest, ' ', &name);) {
        if (kettle_switch_is_on(step->file, arena_text(step->arena, name)))
            kettle_refuse(step, "the variable %.*s is not supported", STR_ARG(name));
    }
}

Node *
kettle_send_faults(KettleStep *step, const char *reference, KettleFault fault)
{
    const char *const parts[][2] = {{"nr_valuename", fault.count},
                                    {"descriptions_valuename", fault.message},
                                    {"fields_valuename", fault.fields},
                                    {"codes_valuename", fault.code}};
    Node *compute = kettle_add_aside(step, "compute", NULL, reference),
         *columns = kettle_main(compute, NODE_LIST);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *name = kettle_get_template(step, step->error_handling, parts[i][0]);
        if (name)
            kettle_append(columns, name, parts[i][1] ? parts[i][1] : "null::text");
    }
    step->faults = kettle_reference(step, compute, NULL);
    return compute;
}

void
kettle_add_named(Node *list, const char *name, const char *value)
{
    Node *item = node_add(list, NULL, NODE_MAP);
    node_add_text(item, "name", name ? name : "");
    node_add_text(item, "value", value);
}
