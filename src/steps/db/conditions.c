/* Key conditions, as SQL and as tests on values. */
#include "steps/db/conditions.h"

#include "data/cast.h"
#include "expr/eval.h"

static const char *const comparators[] = {"default", "=",  "same", "<",       "<=",          ">",
                                          ">=",      "<>", "like", "is null", "is not null", NULL};

const Option key_options[] = {
    {OPTION(KeyOption, column, OPT_TEXT), .required = true, .help = "The table's column."},
    {OPTION(KeyOption, value, OPT_EXPR),
     .help = "What it is compared with; the input column of that name."},
    {OPTION(KeyOption, compare, OPT_CHOICE), .choices = comparators,
     .help = "How the column relates to the value. Under `same` NULL matches NULL; under `=` it "
             "matches nothing."},
    {OPTION(KeyOption, or_null, OPT_BOOL),
     .help = "A NULL in the table matches too, as the open end of a range."},
    {0},
};

bool
condition_is_equality(const Condition *condition)
{
    return condition->option.compare <= COMPARE_SAME && !condition->option.or_null;
}

static bool
condition_takes_value(const Condition *condition)
{
    return condition->option.compare < COMPARE_IS_NULL;
}

bool
conditions_are_equalities(const Conditions *conditions)
{
    for (int i = 0; i < conditions->count; i++)
        if (!condition_is_equality(&conditions->items[i]))
            return false;
    return conditions->count > 0;
}

Status
conditions_bind(Step *step, const KeyOptions *options, Comparator usual, Conditions *conditions,
                Error *err)
{
    for (int i = 0; i < options->count; i++) {
        Condition *condition = LIST_ADD(step->arena, conditions);
        *condition = (Condition){.option = options->items[i], .slot = i};
        if (condition->option.compare == COMPARE_DEFAULT)
            condition->option.compare = (int)usual;
        if (condition_takes_value(condition))
            TRY(source_bind(step, condition->option.column, condition->option.value,
                            &condition->source, err));
    }
    return OK;
}

Status
conditions_open(Step *step, const Access *access, const Db *db, const DbTable *table,
                FitPurpose purpose, Conditions *conditions, Error *err)
{
    for (int i = 0; i < conditions->count; i++) {
        Condition *condition = &conditions->items[i];
        TRY(table_column(step, table, condition->option.column, &condition->column, err));
        DbColumn column = table->columns.items[condition->column];
        condition->fit = (Fit){.name = column.name, .type = column.type};
        if (condition->option.compare == COMPARE_LIKE)
            column.type = TYPE_OF(TYPE_TEXT);
        if (condition->source)
            TRY(fit_to_column(step, access, db, condition->source, &column,
                              condition_is_equality(condition) ? purpose : FIT_ORDERED,
                              &condition->fit, err));
    }
    return OK;
}

Batch *
conditions_probe(const Conditions *conditions, Batch *batch, RowErrors *errors)
{
    Arena *arena = batch->arena;
    Batch *probe = batch_derive(batch, conditions->count + 1);
    Column *hopeless = column_new_constant(arena, TYPE_OF(TYPE_BOOL), batch->rows, (Value){0});
    RowErrors misfits = {.arena = arena}; /* what no value of a column could equal */
    for (int i = 0; i < conditions->count; i++) {
        const Condition *condition = &conditions->items[i];
        if (!condition->source) {
            batch_set(probe, i, column_new_null(arena, TYPE_OF(TYPE_NULL), batch->rows));
            continue;
        }
        const Column *values = fit_apply(&condition->fit, batch, errors,
                                         condition_is_equality(condition) ? &misfits : errors);
        batch_set(probe, i, values);
        if (values->nulls && condition->option.compare != COMPARE_SAME &&
            !condition->option.or_null)
            for (size_t row = 0; row < batch->rows; row++)
                hopeless->bools[row] |= values->nulls[row];
    }
    for (int i = 0; i < misfits.list.count; i++)
        hopeless->bools[misfits.list.items[i].row] = 1;
    batch_set(probe, conditions->count, hopeless);
    return probe;
}

void
conditions_add_sql(const Conditions *conditions, const Db *db, Buf *sql)
{
    Arena arena = {0};
    buf_add_text(sql, "1 = 1");
    for (int i = 0; i < conditions->count; i++) {
        const Condition *condition = &conditions->items[i];
        const char *name = db_quoted(db, &arena, condition->fit.name);
        if (condition->option.compare == COMPARE_SAME)
            buf_printf(sql, " AND (%s = ? OR (%s IS NULL AND 1 = 0 + ?)", name, name);
        else
            buf_printf(sql, " AND (%s %s%s", name, comparators[condition->option.compare],
                       condition->source ? " ?" : "");
        if (condition->option.or_null)
            buf_printf(sql, " OR %s IS NULL", name);
        buf_add_char(sql, ')');
    }
    arena_free(&arena);
}

void
conditions_add_params(const Conditions *conditions, Batch *probe, size_t row, Arena *arena,
                      DbParams *params)
{
    for (int i = 0; i < conditions->count; i++) {
        const Condition *condition = &conditions->items[i];
        if (!condition->source)
            continue;
        Value value = column_get(batch_column(probe, condition->slot), row);
        *LIST_ADD(arena, params) = (DbParam){condition->fit.type, value};
        if (condition->option.compare == COMPARE_SAME)
            *LIST_ADD(arena, params) = db_param_int(value.null);
    }
}

bool
condition_holds(const Condition *condition, Value stored, Value probed)
{
    Comparator compare = (Comparator)condition->option.compare;
    if (stored.null || probed.null)
        return stored.null &&
               (condition->option.or_null || (compare == COMPARE_SAME && probed.null));
    int order = expr_compare_values(condition->fit.type, stored, probed);
    switch (compare) {
    case COMPARE_LESS:
        return order < 0;
    case COMPARE_AT_MOST:
        return order <= 0;
    case COMPARE_GREATER:
        return order > 0;
    case COMPARE_AT_LEAST:
        return order >= 0;
    case COMPARE_UNEQUAL:
        return order != 0;
    default:
        return order == 0;
    }
}

const char *
conditions_describe(const Conditions *conditions, Batch *probe, size_t row)
{
    Buf text = {0};
    for (int i = 0; i < conditions->count; i++) {
        const Condition *condition = &conditions->items[i];
        int compare = condition->option.compare;
        buf_printf(&text, "%s%s %s", i ? ", " : "", condition->fit.name,
                   comparators[compare == COMPARE_SAME ? COMPARE_EQUAL : compare]);
        if (!condition->source)
            continue;
        Value value = column_get(batch_column(probe, condition->slot), row);
        const char *quote = value.null || type_is_number(condition->fit.type) ? "" : "'";
        Str shown =
            value.null ? STR("NULL") : value_to_text(probe->arena, condition->fit.type, value);
        buf_printf(&text, " %s%s%s", quote, SHOW(shown), quote);
    }
    return buf_finish(&text, probe->arena);
}
