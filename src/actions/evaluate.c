/* evaluate: a JavaScript test on what the entry before left. */
#include "data/json_text.h"
#include "engine/action.h"
#include "steps/script/crossing.h"
#include "steps/script/engine.h"

#include <inttypes.h>

typedef struct {
    const char *code;
    int64_t time_limit;
} EvaluateConfig;

static const Option evaluate_options[] = {
    {OPTION(EvaluateConfig, code, OPT_TEXT), .fallback = "false",
     .help = "JavaScript whose last value decides. It sees rows, errors, exit_status, lines_read "
             "and lines_written."},
    {OPTION_TIME_LIMIT(EvaluateConfig)},
    {0},
};

static Status
add_rows(Arena *arena, const ResultRows *rows, Buf *json, Error *err)
{
    LIST(Batch *) batches = {0};
    for (size_t i = 0; rows && i < spool_batch_count(rows->spool); i++)
        TRY(spool_get(rows->spool, i, arena, LIST_ADD(arena, &batches), err));
    Batch *all = batches.count ? batch_concat(arena, batches.items, (size_t)batches.count) : NULL;
    buf_add_text(json, "\"fields\":[");
    for (int i = 0; all && i < all->count; i++) {
        buf_add_text(json, i ? "," : "");
        crossing_describe(json, arena, &rows->schema.items[i]);
    }
    buf_add_text(json, "],\"columns\":[");
    for (int i = 0; all && i < all->count; i++) {
        Crossing crossing;
        TRY(crossing_init(&crossing, arena, &rows->schema.items[i], err));
        buf_add_text(json, i ? "," : "");
        crossing_send(&crossing, json, arena, batch_column(all, i), all->rows);
    }
    buf_add_char(json, ']');
    return OK;
}

static Status
evaluate(Action *action, const Result *result, bool only_check, Str *verdict, Error *err)
{
    const EvaluateConfig *config = action->config;
    Buf json = {0};
    buf_printf(&json,
               "{\"only_check\":%s,\"failed\":%s,\"errors\":%" PRId64
               ",\"exit_status\":%d,\"lines_read\":%" PRId64 ",\"lines_written\":%" PRId64
               ",\"lines_rejected\":%" PRId64 ",\"code\":",
               only_check ? "true" : "false", action->previous_failed ? "true" : "false",
               result->errors, result->exit_status, result->rows_read, result->rows_written,
               result->rows_rejected);
    json_add_text(&json, config->code);
    buf_printf(&json, ",\"time_limit\":%" PRId64 ",", config->time_limit);
    Status st =
        add_rows(action->arena, strcasestr(config->code, "rows") ? result->rows : NULL, &json, err);
    buf_add_char(&json, '}');
    ScriptHost host = {.name = action->name,
                       .settings = action->settings,
                       .scope = action->scope,
                       .call = action->call,
                       .time_limit_s = config->time_limit};
    ScriptEngine *engine = NULL;
    if (st == OK)
        st = script_engine_new(&host, &engine, err);
    if (st == OK)
        st = script_engine_call(engine, "evaluate", &json, action->arena, verdict, err);
    script_engine_free(engine);
    buf_free(&json);
    return st;
}

static Status
evaluate_run(Action *action, Error *err)
{
    Str verdict = {0};
    TRY(evaluate(action, action->result, false, &verdict, err));
    action->result->failed = !str_equal(verdict, STR("true"));
    return OK;
}

static Status
evaluate_check(Action *action, Error *err)
{
    Str unused = {0};
    Status st = evaluate(action, &(Result){0}, true, &unused, err);
    return st == OK || st == ERR_OFFLINE ? st : ERR_USAGE;
}

const ActionType action_type_evaluate = {
    .name = "evaluate",
    .help = "Succeeds if a piece of JavaScript gives true.",
    .options = evaluate_options,
    .config_size = sizeof(EvaluateConfig),
    .run = evaluate_run,
    .check = evaluate_check,
};
