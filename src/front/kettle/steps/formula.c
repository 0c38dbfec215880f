/* The steps that hold expressions: Formula, Janino and JavaFilter. */
#include "front/kettle/condition.h"
#include "front/kettle/source.h"

KettleField
kettle_formula_field(KettleStep *step, const Setting *formula)
{
    return (KettleField){.name = kettle_get(step, formula, "field_name"),
                         .type = java_type_parse(setting_text(formula, "value_type")),
                         .length = kettle_size_read(formula, "value_length"),
                         .precision = kettle_size_read(formula, "value_precision")};
}

void
kettle_formula_size(Node *entry, const KettleField *field)
{
    node_add_int(entry, "length", MAX(field->length, 0));
    node_add_int(entry, "precision", field->precision);
}

static void
add_results(KettleStep *step, bool is_java)
{
    Node *columns = kettle_add_entries(step);
    kettle_errors_from(step, step->tail, "UJE001");
    SettingList formulas = setting_list(step->settings, "formula");
    for (int i = 0; i < formulas.count; i++) {
        const Setting *formula = formulas.items[i];
        KettleField field = kettle_formula_field(step, formula);
        const char *text = setting_text(formula, "formula_string"),
                   *replaced = kettle_get(step, formula, "replace_field");
        const char *value =
            is_java ? kettle_java(step, text) : kettle_formula(step, text, field.type);
        value = KETTLE_FILL(step, "java_bare($1)", value);
        Node *entry = replaced ? kettle_replace(step, columns, replaced, value)
                               : kettle_append(columns, field.name,
                                               KETTLE_FILL(step, "java_bare($1)",
                                                           kettle_cast(step, value, field.type)));
        kettle_formula_size(entry, &field);
    }
}

void
kettle_lower_formula(KettleStep *step)
{
    add_results(step, false);
}

void
kettle_lower_janino(KettleStep *step)
{
    SettingList formulas = setting_list(step->settings, "formula");
    for (int i = 0; i < formulas.count; i++) {
        if (!kettle_java(step, setting_text(formulas.items[i], "formula_string"))) {
            kettle_janino_in_jvm(step, NULL);
            return;
        }
    }
    add_results(step, true);
    if (formulas.count && !kettle_has_error_hop(step))
        kettle_janino_in_jvm(step, step->tail);
}

void
kettle_lower_java_filter(KettleStep *step)
{
    const char *text = kettle_value(step->file, setting_text(step->settings, "condition"));
    const char *condition = kettle_java(step, text);
    if (!condition) {
        kettle_java_filter_in_jvm(step, text);
        return;
    }
    Node *filter = kettle_add(step, "filter", KETTLE_FILL(step, "java_unbox($1)", condition));
    node_add_text(kettle_add_java_fallback(filter), "condition", kettle_literal(step->file, text));
    kettle_branch(step, filter);
}
