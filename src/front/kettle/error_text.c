/* Kettle's words for a date that SelectValues cannot read, which flows store and search for. Its
 * offset is given only where we know it: when the text does not even start as the mask does. */
#include "expr/expr.h"
#include "front/kettle/wiring.h"

static bool
gets_lazy_text(const KettleStep *step)
{
    while (step->in.count == 1 && !setting_is_on(step->settings, "lazy_conversion"))
        step = step->in.items[0]->from;
    return setting_is_on(step->settings, "lazy_conversion");
}

const char *
kettle_reword_errors(KettleStep *step, const char *errors, Node *columns)
{
    static const char ours[] = "^'(.*)' is not a timestamp in the format 'java:(.*)'$";
    static const char own_column[] = "(bad field)";
    Arena *arena = step->arena;
    const char *message = node_get_text(columns, "message");
    if (!message || !text_equal(step->type, "SelectValues") ||
        !setting_find(step->settings, "fields/meta"))
        return errors;
    if (!node_get(columns, "column"))
        node_add_text(columns, "column", own_column);
    const char *column = node_get_text(columns, "column"), *text = expr_quote_name(arena, message);
    const char *pattern = expr_quote_text(arena, ours);
    Node *added = kettle_add_aside(step, "compute", NULL, errors);
    node_add_printf(
        kettle_main(added, NODE_MAP), message,
        "if(regexp_matches(%s, %s), '\n\n' || %s || regexp_replace(%s, %s, ' String%s : "
        "couldn''t convert string [\\1] to a date using format [\\2]') || "
        "if(regexp_matches(%s, '^''[^-0-9 ].*''java:(y|d|H|MM?[^M])'), ' on offset location 0', "
        "'') || "
        "regexp_replace(%s, %s, '\n\\1\n\n'), %s)",
        text, pattern, expr_quote_name(arena, column), text, pattern,
        gets_lazy_text(step) ? "<binary-string>" : "", text, text, pattern, text);
    if (text_equal(column, own_column))
        added = kettle_add_aside(step, "drop", own_column, kettle_reference(step, added, NULL));
    return kettle_reference(step, added, NULL);
}
