/* Conditions have two values, not three, and AND and OR apply from left to right.
 * See tests/kettle/conditions.test. */
#include "front/kettle/condition.h"

#include "front/kettle/compute.h"

static const struct {
    const char *function, *pattern;
} tests[] = {
    {"=", "java_compare($1, '=', $2)"},
    {"<>", "java_compare($1, '<>', $2)"},
    {"<", "java_compare($1, '<', $2)"},
    {"<=", "java_compare($1, '<=', $2)"},
    {">", "java_compare($1, '>', $2)"},
    {">=", "java_compare($1, '>=', $2)"},
    {"IS NULL", "java_is_null($1)"},
    {"IS NOT NULL", "not java_is_null($1)"},
    {"TRUE", "true"},
    {"REGEXP", "java_matches(java_or_null(java_plain($1)), java_plain($2)) is true"},
    {"LIKE", "java_matches(java_or_null(java_plain($1)), "
             "replace(replace(java_plain($2), '%', '.*'), '?', '.')) is true"},
    {"CONTAINS", "contains(java_plain($1), java_plain($2)) is true"},
    {"STARTS WITH", "starts_with(java_plain($1), java_plain($2)) is true"},
    {"ENDS WITH", "ends_with(java_or_null(java_plain($1)), java_plain($2)) is true"},
    {"IN LIST", "java_in_list(java_plain($1), java_text($2)) is true"},
};

static const char *
test(KettleStep *step, const char *left, const char *function, const char *right)
{
    size_t index = COUNT_OF(tests) - 1;
    while (index && !str_equal_nocase(str_trim(str_of(function)), str_of(tests[index].function)))
        index--;
    if (!left && !text_equal(tests[index].function, "TRUE"))
        return NULL;
    return KETTLE_FILL(step, tests[index].pattern, kettle_column(step, left), right);
}

const char *
kettle_test(KettleStep *step, const char *left, const char *function, const char *right,
            const char *text)
{
    return test(step, left, function,
                right && !text ? kettle_column(step, right) : kettle_quote(step, text));
}

/* A constant is stored in a fixed spelling. Its own mask only says how it becomes text. */
static const char *
constant(KettleStep *step, const Setting *value)
{
    const char *text = kettle_get(step, value, "text"), *mask = kettle_get(step, value, "mask");
    JavaType type = java_type_parse(setting_text(value, "type"));
    bool is_null = setting_is_on(value, "isnull");
    setting_ignore(value, "name length precision");
    if (!text || is_null)
        return NULL;
    if (type == JAVA_STRING || type == JAVA_NONE)
        return kettle_quote(step, text);
    const char *trimmed = kettle_quote(step, arena_text(step->arena, str_trim(str_of(text))));
    const char *typed = kettle_cast(step, trimmed, type);
    return mask ? KETTLE_FILL(step, "java_format($1, $2)", typed, kettle_quote(step, mask)) : typed;
}

static const char *
single_test(KettleStep *step, const Setting *condition)
{
    const char *other = kettle_get(step, condition, "rightvalue");
    const char *right = constant(step, setting_find(condition, "value"));
    return test(step, kettle_get(step, condition, "leftvalue"), setting_text(condition, "function"),
                right || !other ? right : kettle_column(step, other));
}

static const char *
combined(KettleStep *step, const SettingList *parts)
{
    static const struct {
        const char *word, *sign, *negation;
    } operators[] = {{"OR", "or", ""},
                     {"AND", "and", ""},
                     {"OR NOT", "or", "not "},
                     {"AND NOT", "and", "not "},
                     {"XOR", "<>", ""}};
    Buf text = {0};
    const char *last_sign = NULL;
    size_t opened = 0;
    for (int i = 0; i < parts->count; i++) {
        const char *part = kettle_condition(step, parts->items[i]);
        part = part ? part : "false";
        if (!i)
            buf_printf(&text, "(%s)", part);
        for (size_t j = 0; i && j < COUNT_OF(operators); j++) {
            if (!setting_is(parts->items[i], "operator", operators[j].word))
                continue;
            bool closes =
                last_sign && (!text_equal(last_sign, operators[j].sign) || *last_sign == '<');
            opened += closes;
            last_sign = operators[j].sign;
            buf_printf(&text, "%s %s %s(%s)", closes ? ")" : "", last_sign, operators[j].negation,
                       part);
        }
    }
    char *brackets = memset(arena_zalloc(step->arena, opened + 1), '(', opened);
    return kettle_printf(step, "%s%s", brackets, buf_finish(&text, step->arena));
}

const char *
kettle_condition(KettleStep *step, const Setting *condition)
{
    SettingList parts = setting_list(condition, "conditions/condition");
    const char *text = parts.count ? combined(step, &parts) : single_test(step, condition);
    bool negated = setting_is_on(condition, "negated");
    setting_ignore(condition, "operator leftvalue function rightvalue value");
    return text && negated ? kettle_printf(step, "not (%s)", text) : text;
}

void
kettle_filter(KettleStep *step, const char *condition)
{
    kettle_branch(step, kettle_add(step, "filter", condition ? condition : "false"));
}

void
kettle_branch(KettleStep *step, Node *filter)
{
    const char *kept = setting_text(step->settings, "send_true_to");
    const char *others = setting_text(step->settings, "send_false_to");
    if (!kept && !others)
        return;
    node_get(filter, "name")->text = step->label;
    kettle_send_to(step, kept, kettle_reference(step, filter, NULL));
    kettle_send_to(step, others, kettle_reference(step, filter, "else"));
}
