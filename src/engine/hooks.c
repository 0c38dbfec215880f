/* Runs `on_start` and `on_end`, and gathers the rows that the latter is given. */
#include "engine/hooks.h"

#include "base/log.h"
#include "engine/run.h"

static Status
run_hook(Hooks *hooks, const char *key, Result *result, Error *err)
{
    static const char *const shared_keys[] = {"params", "params_file", "variables", "connections"};
    Node *document = plan_document_new(hooks->arena, hooks->document->file);
    for (size_t i = 0; i < COUNT_OF(shared_keys); i++)
        if (node_get(hooks->document, shared_keys[i]))
            node_add_copy(document, shared_keys[i], node_get(hooks->document, shared_keys[i]));
    node_add_copy(document, "steps", node_get(hooks->document, key));
    Settings settings = *hooks->callee.settings;
    settings.observer = NULL;
    settings.rejects = NULL;
    settings.has_committed = NULL;
    CallFrame frame;
    TRY(call_init(&frame, NULL, true, err));
    Callee callee = {&settings, &frame, hooks->callee.scope, hooks->callee.commits_with};
    Status st = call_document(&callee, document, result, err);
    for (int i = 0; i < frame.variables.count; i++)
        scope_set(callee.scope, frame.variables.items[i].name, frame.variables.items[i].value);
    call_free(&frame);
    result_free(result);
    return error_context(err, st, "%s", key);
}

static bool
has_hook(const Hooks *hooks, const char *key)
{
    return hooks->callee.settings->mode == MODE_RUN && node_get(hooks->document, key);
}

Status
hooks_begin(Hooks *hooks, Arena *arena, const Callee *callee, const Node *document, Error *err)
{
    *hooks = (Hooks){arena, document, *callee, PTHREAD_MUTEX_INITIALIZER};
    hooks->callee.hooks = hooks;
    if (!has_hook(hooks, "on_start") && !has_hook(hooks, "on_end"))
        return OK;
    /* A copy rather than an inner scope, so that the same values override the defaults. */
    Scope *scope = hooks->callee.scope = NEW(arena, Scope);
    *scope = *callee->scope;
    scope->arena = arena;
    scope->variables = (PairList){0};
    for (int i = 0; i < callee->scope->variables.count; i++)
        *LIST_ADD(arena, &scope->variables) = callee->scope->variables.items[i];
    return has_hook(hooks, "on_start") ? run_hook(hooks, "on_start", &(Result){0}, err) : OK;
}

void
hooks_add_part(Hooks *hooks, RunPart part)
{
    if (!has_hook(hooks, "on_end"))
        return;
    pthread_mutex_lock(&hooks->lock);
    *LIST_ADD(hooks->arena, &hooks->parts) = part;
    pthread_mutex_unlock(&hooks->lock);
}

void
hooks_add_steps(Hooks *hooks, const Run *run)
{
    for (int i = 0; i < run_step_count(run); i++) {
        const Step *step = run_step(run, i);
        const Counters *counted = &step->counters;
        RunPart part = {.name = arena_text(hooks->arena, str_of(step->name)),
                        .rows_in = counted->rows_in,
                        .rows_read = counted->rows_read,
                        .rows_written = counted->rows_written,
                        .bad_rows = counted->rows_diverted + counted->rows_rejected};
        for (int port = 0; port < step->ports.count; port++)
            part.rows_out += port == PORT_ERRORS ? 0 : step->ports.items[port]->rows;
        hooks_add_part(hooks, part);
    }
}

static Status
give_parts(const Hooks *hooks, Result *result, Error *err)
{
    static const char *const names[] = {"name",      "rows_in",      "rows_out",
                                        "rows_read", "rows_written", "bad_rows",
                                        "errors",    "files",        "failed"};
    enum { COLUMNS = COUNT_OF(names) };
    size_t rows = (size_t)hooks->parts.count;
    Schema schema = {0};
    Batch *batch = batch_new(hooks->arena, rows, COLUMNS);
    Column *columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        Type type = TYPE_OF(i == 0 ? TYPE_TEXT : i == COLUMNS - 1 ? TYPE_BOOL : TYPE_INT);
        schema_add(hooks->arena, &schema, names[i], type);
        batch_set(batch, i, columns[i] = column_new_null(hooks->arena, type, rows));
    }
    for (size_t row = 0; row < rows; row++) {
        const RunPart *part = &hooks->parts.items[row];
        const Value values[COLUMNS] = {{.text = arena_str(hooks->arena, str_of(part->name))},
                                       {.integer = part->rows_in},
                                       {.integer = part->rows_out},
                                       {.integer = part->rows_read},
                                       {.integer = part->rows_written},
                                       {.integer = part->bad_rows},
                                       {.integer = part->errors},
                                       {.integer = part->files},
                                       {.boolean = part->failed}};
        for (int i = 0; i < COLUMNS; i++)
            column_put(columns[i], row, values[i]);
    }
    result_set_rows(result, result_rows_new(&schema, hooks->callee.settings->budget));
    return rows ? spool_add(result->rows->spool, batch, err) : OK;
}

Status
hooks_end(Hooks *hooks, Status status, bool ended_false, Error *err)
{
    if (!has_hook(hooks, "on_end") || status == ERR_CANCELLED)
        return status;
    scope_set(hooks->callee.scope, "run.ok", status == OK && !ended_false ? "true" : "false");
    scope_set(hooks->callee.scope, "run.error", status == OK ? "" : err->message);
    Error failure;
    Result result = {0};
    Status st = give_parts(hooks, &result, &failure);
    if (st == OK)
        st = run_hook(hooks, "on_end", &result, &failure);
    result_free(&result);
    if (st != OK && status == OK)
        return error_set(err, ERR_RUN, "the run succeeded, but: %s", failure.message);
    if (st != OK)
        log_line("%s", failure.message);
    return status;
}
