/* Each expression becomes a method whose parameters are the columns that it names. */
#include "steps/java/formulas.h"

#include "data/java_value.h"
#include "steps/java/jvm.h"

static const char *const classes[] = {
    [JAVA_NONE] = "String",
    [JAVA_NUMBER] = "Double",
    [JAVA_STRING] = "String",
    [JAVA_DATE] = "java.util.Date",
    [JAVA_BOOLEAN] = "Boolean",
    [JAVA_INTEGER] = "Long",
    [JAVA_BIGNUMBER] = "java.math.BigDecimal",
    [JAVA_BINARY] = "byte[]",
    [JAVA_TIMESTAMP] = "java.sql.Timestamp",
};

/* Adds the method to `methods`, and a call of it to `calls`. */
static void
add_method(Buf *methods, Buf *calls, const Schema *schema, int number, const char *expr)
{
    const char *comma = "";
    buf_printf(methods, "static Object formula$%d(", number);
    buf_printf(calls, "formula$%d(", number);
    for (int i = 0; i < schema->count; i++) {
        const Field *field = &schema->items[i];
        if (!jvm_code_names(expr, field->name))
            continue;
        const char *type = classes[java_type_of(field)];
        buf_printf(methods, "%s%s %s", comma, type, field->name);
        buf_printf(calls, "%s(%s) row[%d]", comma, type, i);
        comma = ", ";
    }
    buf_printf(methods, ") throws Exception { return (%s\n); } ", expr);
    buf_add_char(calls, ')');
}

Status
formulas_class(Step *step, const JavaFormulas *formulas, const char *condition, int first_new,
               const char **code, Error *err)
{
    const Schema *output = step_output(step);
    int *places = NEW_ARRAY(step->arena, int, formulas->count);
    for (int i = 0; i < formulas->count; i++) {
        if (formulas->items[i].replaces)
            TRY(step_column_of(step, output, formulas->items[i].replaces, &places[i], err));
        else if ((places[i] = first_new++) >= output->count)
            return error_set(err, ERR_USAGE, "formula %d needs an entry in `columns`", i + 1);
    }
    Buf methods = {0}, calls = {0};
    for (int i = 0; i < formulas->count; i++) {
        buf_printf(&calls, "row[%d] = widened(", places[i]);
        add_method(&methods, &calls, output, i, formulas->items[i].expr);
        buf_add_text(&calls, "); ");
    }
    buf_add_text(&calls, "return ");
    if (condition)
        add_method(&methods, &calls, output, formulas->count, condition);
    else
        buf_add_text(&calls, "true");
    buf_printf(&methods,
               "public boolean processRow(StepMetaInterface m, StepDataInterface d) throws "
               "KettleException { return computeRow(row -> { %s; }); }",
               buf_finish(&calls, step->arena));
    *code = buf_finish(&methods, step->arena);
    return OK;
}
