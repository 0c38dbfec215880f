/* Tasks: stored statements, which form graphs within a schema. A task's property "after" names its
 * predecessors, a line each. */
#include "front/snowflake/task.h"

#include "base/buf.h"
#include "front/snowflake/function.h"
#include "front/snowflake/stage/options.h"

typedef struct {
    const char *action; /* of ALTER TASK */
    SfOptions options;
    SfNames after;
    Str when, body;
} Definition;

static const SfSetting settings[] = {
    {"SCHEDULE WAREHOUSE COMMENT USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE "
     "ALLOW_OVERLAPPING_EXECUTION "
     "USER_TASK_TIMEOUT_MS SUSPEND_TASK_AFTER_NUM_FAILURES ERROR_INTEGRATION QUERY_TAG LOG_LEVEL",
     SETTING_IGNORED},
    {0},
};

static bool
is_resumed(const SfObject *task)
{
    return text_equal(sf_property(task, "state"), "started");
}

static bool
comes_after(const SfObject *task, const char *name)
{
    for (Str rest = str_of(sf_property(task, "after")), line; str_split(&rest, '\n', &line);)
        if (str_equal(line, str_of(name)))
            return true;
    return false;
}

static SfObjects
neighbours(SfSession *session, const SfObject *task)
{
    return sf_catalog_list(session, &sf_object_task, task->database, task->schema);
}

/* Which of the tasks are `root` or come after it, at any distance. */
static bool *
descendants(SfSession *session, const SfObjects *tasks, const SfObject *root)
{
    bool *found = NEW_ARRAY(session->statement, bool, tasks->count);
    TextList queue = {0};
    *LIST_ADD(session->statement, &queue) = root->name;
    for (int next = 0; next < queue.count; next++) {
        for (int i = 0; i < tasks->count; i++) {
            const SfObject *task = tasks->items[i];
            if (!found[i] &&
                (text_equal(task->name, root->name) || comes_after(task, queue.items[next]))) {
                found[i] = true;
                *LIST_ADD(session->statement, &queue) = task->name;
            }
        }
    }
    return found;
}

SfSchedules
sf_task_schedules(SfSession *session, Arena *arena)
{
    SfSchedules schedules = {0};
    SfObjects tasks = sf_catalog_list(session, &sf_object_task, NULL, NULL);
    for (int i = 0; i < tasks.count; i++) {
        const char *schedule = sf_property(tasks.items[i], "schedule");
        if (schedule && is_resumed(tasks.items[i]))
            *LIST_ADD(arena, &schedules) =
                (SfSchedule){arena_text(arena, str_of(sf_object_path(session, tasks.items[i]))),
                             arena_text(arena, str_of(schedule))};
    }
    return schedules;
}

/* ---- Defining ---- */

static void
parse_after(SfParser *p, Definition *definition)
{
    do
        *LIST_ADD(p->arena, &definition->after) = sf_parse_name(p);
    while (sf_accept(p, ","));
}

static void
parse_when_and_body(SfParser *p, Definition *definition)
{
    if (sf_accept(p, "WHEN"))
        definition->when = sf_parse_expr(p)->written;
    if (sf_accept(p, "AS")) {
        SfPlace start = sf_here(p);
        sf_parse_statement(p);
        definition->body = sf_written_since(p, start);
    }
}

static void
parse_create(SfParser *p, SfStatement *statement)
{
    Definition *definition = statement->body;
    sf_parse_target(p, statement);
    definition->options = sf_parse_options(p);
    if (sf_accept(p, "AFTER"))
        parse_after(p, definition);
    SfOptions more = sf_parse_options(p);
    for (int i = 0; i < more.count; i++)
        *LIST_ADD(p->arena, &definition->options) = more.items[i];
    parse_when_and_body(p, definition);
    if (!definition->body.len)
        sf_parse_expected(p, "AS and a statement");
}

static void
parse_alter(SfParser *p, SfStatement *statement)
{
    Definition *definition = statement->body;
    sf_parse_target(p, statement);
    const char *action = definition->action =
        sf_accept_any(p, "RESUME SUSPEND SET UNSET ADD REMOVE MODIFY");
    if (!action) {
        sf_parse_expected(p, "RESUME, SUSPEND, SET, UNSET, ADD AFTER, REMOVE AFTER or MODIFY");
    } else if (text_equal(action, "SET")) {
        definition->options = sf_parse_options(p);
    } else if (text_equal(action, "UNSET")) {
        do
            *LIST_ADD(p->arena, &definition->options) =
                (SfOption){sf_here(p), sf_parse_identifier(p)};
        while (sf_accept(p, ","));
    } else if (text_equal(action, "MODIFY")) {
        parse_when_and_body(p, definition);
    } else if (text_is_among(action, "ADD REMOVE")) {
        sf_expect(p, "AFTER");
        parse_after(p, definition);
    }
}

static Status
set_predecessors(SfSession *session, SfObject *task, const Definition *definition, Error *err)
{
    SfObjects tasks = neighbours(session, task);
    const bool *below = descendants(session, &tasks, task);
    bool removes = text_equal(definition->action, "REMOVE"),
         *named = NEW_ARRAY(session->statement, bool, tasks.count);
    for (int i = 0; i < definition->after.count; i++) {
        SfName name = definition->after.items[i];
        const SfObject *other = name.parts.count == 1
                                    ? sf_catalog_get(session, &sf_object_task, task->database,
                                                     task->schema, name.parts.items[0])
                                    : NULL;
        if (!other)
            TRY(sf_catalog_find(session, &sf_object_task, name, true, &other, err));
        int at = 0;
        while (at < tasks.count && tasks.items[at] != other)
            at++;
        if (at == tasks.count)
            return sf_error(name.at, err, "the tasks of a graph must be in one schema");
        if (below[at] && !removes)
            return sf_error(name.at, err, "%s would come after itself", task->name);
        named[at] = true;
    }
    Buf names = {0};
    for (int i = 0; i < tasks.count; i++)
        if (named[i] ? !removes : comes_after(task, tasks.items[i]->name))
            buf_printf(&names, "%s%s", names.len ? "\n" : "", tasks.items[i]->name);
    const char *text = buf_finish(&names, session->statement);
    sf_property_set(session, task, "after", *text ? text : NULL);
    return OK;
}

static bool
is_schedule(SfSession *session, const char *text)
{
    TextList words = {0};
    for (Str rest = str_of(sf_upper(session->statement, str_of(text))), word;
         str_split(&rest, ' ', &word);)
        if (word.len)
            *LIST_ADD(session->statement, &words) = arena_text(session->statement, word);
    if (words.count == 2)
        return !words.items[0][strspn(words.items[0], "0123456789")] &&
               text_is_among(words.items[1], "S SECOND SECONDS M MINUTE MINUTES H HOUR HOURS");
    return words.count == 8 && text_equal(words.items[0], "USING") &&
           text_equal(words.items[1], "CRON");
}

static Status
define(SfSession *session, SfObject *task, const SfStatement *statement, Error *err)
{
    const Definition *definition = statement->body;
    TRY(sf_settings_read(session->statement, settings, &definition->options, "a task", task, err));
    const SfOption *schedule = sf_option(&definition->options, "SCHEDULE"),
                   *comment = sf_option(&definition->options, "COMMENT");
    if (schedule && schedule->value && !is_schedule(session, schedule->value))
        return sf_error(schedule->at, err,
                        "a SCHEDULE is such as '5 MINUTES' or 'USING CRON 0 9 * * * UTC'");
    if (schedule)
        sf_property_set(session, task, "schedule", schedule->value);
    if (comment)
        sf_property_set(session, task, "comment", comment->value);
    if (definition->when.len)
        sf_property_set(session, task, "when", arena_text(session->statement, definition->when));
    if (definition->body.len)
        sf_property_set(session, task, "definition",
                        arena_text(session->statement, definition->body));
    TRY(set_predecessors(session, task, definition, err));
    if (sf_property(task, "schedule") && sf_property(task, "after"))
        return sf_error(statement->at, err,
                        "a task has a SCHEDULE or comes AFTER others, not both");
    return OK;
}

static Status
run_create(SfSession *session, const SfStatement *statement, Error *err)
{
    SfObject *task;
    TRY(sf_create_begin(session, statement, &sf_object_task, &task, err));
    if (!task)
        return OK;
    sf_property_set(session, task, "state", "suspended");
    sf_property_set(session, task, "ddl", sf_format(session, "%.*s;", STR_ARG(statement->written)));
    TRY(define(session, task, statement, err));
    return sf_create_end(session, task, err);
}

static Status
run_alter(SfSession *session, const SfStatement *statement, Error *err)
{
    const char *action = ((const Definition *)statement->body)->action;
    const SfObject *old;
    TRY(sf_find_target(session, statement, &sf_object_task, &old, err));
    if (!old)
        return OK;
    SfObject *task = sf_object_copy(session, old);
    if (text_is_among(action, "RESUME SUSPEND"))
        sf_property_set(session, task, "state",
                        text_equal(action, "RESUME") ? "started" : "suspended");
    TRY(define(session, task, statement, err));
    return sf_catalog_put(session, task, err);
}

static SfTerm
bind_enable(SfBinder *b, SfCall *call)
{
    const char *text = sf_constant_text(b, call->args[0], "the task's name");
    const SfObject *root;
    SfName name;
    Error err;
    if (!text || !sf_name_parse(b->arena, text, call->at, &name))
        return sf_fail(b, call->at, "%s takes the name of a task", call->name);
    if (!sf_keep(b, sf_catalog_find(b->session, &sf_object_task, name, true, &root, &err), &err))
        return sf_null(call->at);
    SfObjects tasks = neighbours(b->session, root);
    const bool *below = descendants(b->session, &tasks, root);
    for (int i = 0; i < tasks.count && b->status == OK; i++) {
        if (!below[i])
            continue;
        SfObject *task = sf_object_copy(b->session, tasks.items[i]);
        sf_property_set(b->session, task, "state", "started");
        sf_keep(b, sf_catalog_put(b->session, task, &err), &err);
    }
    return sf_text_term(b, call->at, "Statement executed successfully.");
}

/* ---- Running ---- */

typedef enum { WAITING, LEFT_OUT, SKIPPED, SUCCEEDED } Progress;

static Status
run_condition(SfSession *session, const SfStatement *statement, Error *err)
{
    SfParser p = sf_parser_of(session->statement, "WHEN", statement->phrase, err);
    const SfExpr *expr = sf_parse_expr(&p);
    TRY(p.status);
    SfBinder b = sf_binder(session, err);
    SfTerm holds = sf_bind_condition(&b, NULL, expr, "WHEN");
    Batch *rows;
    TRY(b.status);
    TRY(sf_fetch(session, sf_sql(&b, "SELECT %s", holds.sql), &rows, err));
    *(bool *)statement->body = batch_column(rows, 0)->bools[0];
    return OK;
}

/* In the task's own schema, and with its results dropped. */
static Status
run_task(SfSession *session, const SfObject *task, Progress *progress, Error *err)
{
    static const SfStatementKind condition = {.run = run_condition};
    const char *database = session->database, *schema = session->schema,
               *when = sf_property(task, "when");
    SfPrinter print = session->print;
    session->database = task->database;
    session->schema = task->schema;
    session->print = NULL;
    bool holds = true;
    Status st = when ? sf_run_statement(
                           session, &(SfStatement){&condition, .phrase = when, .body = &holds}, err)
                     : OK;
    SfSource source = {sf_format(session, "task %s", task->name),
                       arena_str(session->statement, str_of(sf_property(task, "definition")))};
    if (st == OK && holds)
        st = sf_run_script(session, &source, err);
    session->database = database;
    session->schema = schema;
    session->print = print;
    *progress = holds ? SUCCEEDED : SKIPPED;
    if (st == OK)
        sf_notice(session, "Task %s %s.", task->name,
                  holds ? "succeeded" : "was skipped: its WHEN is not true");
    return st == ERR_USAGE ? ERR_RUN : st;
}

/* A resumed task runs once all its resumed predecessors have succeeded, if there is one. Gives
 * SUCCEEDED for a task that is to run. */
static Progress
readiness(const SfObjects *tasks, const Progress *progress, int index)
{
    bool any = false, all = true;
    for (int i = 0; i < tasks->count; i++) {
        if (!comes_after(tasks->items[index], tasks->items[i]->name))
            continue;
        if (progress[i] == WAITING)
            return WAITING;
        any |= progress[i] == SUCCEEDED;
        all &= progress[i] != SKIPPED;
    }
    return !is_resumed(tasks->items[index]) ? LEFT_OUT : any && all ? SUCCEEDED : SKIPPED;
}

static Status
run_execute(SfSession *session, const SfStatement *statement, Error *err)
{
    const SfObject *root;
    TRY(sf_commit(session, err));
    TRY(sf_catalog_find(session, &sf_object_task, statement->name, true, &root, err));
    SfObjects tasks = neighbours(session, root);
    const bool *below = descendants(session, &tasks, root);
    Progress *progress = NEW_ARRAY(session->statement, Progress, tasks.count);
    for (int i = 0; i < tasks.count; i++) {
        progress[i] = below[i] ? WAITING : LEFT_OUT;
        if (tasks.items[i] == root)
            TRY(run_task(session, root, &progress[i], err));
    }
    for (int i = 0; i < tasks.count; i++) {
        if (progress[i] != WAITING || (progress[i] = readiness(&tasks, progress, i)) == WAITING)
            continue;
        if (progress[i] == SUCCEEDED)
            TRY(run_task(session, tasks.items[i], &progress[i], err));
        else if (progress[i] == LEFT_OUT)
            sf_notice(session, "Task %s is suspended, and did not run.", tasks.items[i]->name);
        i = -1;
    }
    return OK;
}

static Status
show(SfSession *session, const SfObject *task, SfListing *listing, Error *err)
{
    Buf names = {0};
    buf_add_char(&names, '[');
    for (Str rest = str_of(sf_property(task, "after")), name; str_split(&rest, '\n', &name);)
        buf_printf(&names, "%s\"%s.%s.%.*s\"", names.len > 1 ? "," : "", task->database,
                   task->schema, STR_ARG(name));
    buf_add_char(&names, ']');
    sf_listing_add(listing, sf_property(task, "created"), task->name, task->database, task->schema,
                   sf_property(task, "comment"), sf_property(task, "schedule"),
                   buf_finish(&names, session->statement), sf_property(task, "state"),
                   sf_property(task, "definition"), sf_property(task, "when"));
    return OK;
}

/* A clone is suspended. Others name a task, so it keeps its name. */
static Status
copy(SfSession *session, const SfObject *from, SfObject *to, bool move, Error *err)
{
    if (!move)
        sf_property_set(session, to, "state", "suspended");
    return move && !text_equal(from->name, to->name)
               ? error_set(err, ERR_USAGE, "a task cannot be renamed")
               : OK;
}

const SfObjectKind sf_object_task = {"TASK",
                                     "TASKS",
                                     3,
                                     .copy = copy,
                                     .show_columns =
                                         "created_on@,name,database_name,schema_name,comment,"
                                         "schedule,predecessors,state,definition,condition",
                                     .show = show};
const SfStatementKind sf_statement_create_task = {"CREATE TASK", SF_DDL, sizeof(Definition),
                                                  parse_create, run_create};
const SfStatementKind sf_statement_alter_task = {"ALTER TASK", SF_DDL, sizeof(Definition),
                                                 parse_alter, run_alter};
const SfStatementKind sf_statement_execute_task = {"EXECUTE TASK", SF_OWN_TRANSACTION | SF_OUTSIDE,
                                                   0, sf_parse_target, run_execute};
const SfFunction sf_functions_task[] = {
    {"SYSTEM$TASK_DEPENDENTS_ENABLE", "t", 't', .bind = bind_enable},
    {0},
};
