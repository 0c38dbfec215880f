/* Joins expressions to the run that they are part of. */
#include "steps/common/step_expr.h"

static const char *
input_name(void *run, int input)
{
    return run_input_name(run, input);
}

ExprEnv
step_expr_env(Step *step, const Schema *schema)
{
    if (!schema && step->inputs.count)
        schema = step->inputs.items[0];
    Str file = str_of(step->plan->node->file);
    bool is_typed =
        !file.len || str_ends_with(file, STR(".yml")) || str_ends_with(file, STR(".yaml"));
    return (ExprEnv){step->arena, schema,    run_started_at(step->run),
                     input_name,  step->run, !is_typed};
}

Status
step_expr(Step *step, const Schema *schema, const char *text, const Expr **expr, Error *err)
{
    ExprEnv env = step_expr_env(step, schema);
    return step_blame(step, text, expr_compile(&env, text, expr, err), err);
}

Status
step_condition(Step *step, const Schema *schema, const char *text, const Expr **expr, Error *err)
{
    ExprEnv env = step_expr_env(step, schema);
    return step_blame(step, text, expr_compile_condition(&env, text, expr, err), err);
}

Status
task_test(Task *task, const Expr *const *conditions, int count, Batch **batch,
          const uint8_t **flags, Error *err)
{
    Batch *in = *batch, *verdicts = batch_derive(in, count);
    for (int i = 0; i < count; i++)
        batch_set(verdicts, i, expr_eval(conditions[i], in, NULL, &task->errors));
    if (task->errors.list.count) {
        *batch = batch_extend(in, count);
        memcpy((*batch)->slots + in->count, verdicts->slots, (size_t)count * sizeof(Slot));
        TRY(task_reject(task, in, batch, err));
        (*batch)->count = in->count;
        verdicts->rows = (*batch)->rows;
        verdicts->slots = (*batch)->slots + in->count;
    }
    for (int i = 0; i < count; i++)
        flags[i] = batch_column(verdicts, i)->bools;
    return OK;
}

Status
expr_text_of(const Expr *expr, Batch *row, const char *name, const char **text, Error *err)
{
    RowErrors errors = {.arena = row->arena};
    Batch *value = batch_new(row->arena, 1, 1);
    batch_set(value, 0, expr_eval(expr, row, name, &errors));
    if (errors.list.count)
        return error_set(err, ERR_RUN, "%s: %s", name, errors.list.items[0].message);
    return result_cell_text(row->arena, expr_field(expr), value, 0, 0, text, err);
}
