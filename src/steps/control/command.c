/* command: runs a program for each row, in order. No shell reads the values. */
#include "base/program.h"
#include "base/utf8.h"
#include "engine/step.h"
#include "steps/common/step_expr.h"

enum { OUTPUT, ERRORS, STATUS, ADDED_COUNT };

typedef struct {
    TextList arguments;
    const char *added[ADDED_COUNT], *line_separator;
    bool split, keep_going;
} CommandConfig;

typedef struct {
    const Expr **arguments;
} CommandState;

#define ADDED(option, index) .name = (option), .offset = offsetof(CommandConfig, added[index])

static const Option command_options[] = {
    {OPTION(CommandConfig, arguments, OPT_EXPR), .list = true, .required = true,
     .help = "Expressions for the program and for each of its arguments."},
    {OPTION(CommandConfig, split, OPT_BOOL), .help = "Splits the first at spaces into several."},
    {ADDED("output", OUTPUT), .help = "A new column for what it prints."},
    {ADDED("errors", ERRORS), .help = "One for what it prints on standard error."},
    {ADDED("status", STATUS), .help = "One for its exit status."},
    {OPTION(CommandConfig, line_separator, OPT_TEXT), .fallback = "\n",
     .help = "What stands between the lines in those."},
    {OPTION(CommandConfig, keep_going, OPT_BOOL), .help = "A status other than 0 is no bad row."},
    {0},
};

static Type
added_type(int which)
{
    return which == STATUS ? TYPE_OF(TYPE_INT) : TYPE_OF(TYPE_TEXT);
}

static Status
command_bind(Step *step, Error *err)
{
    const CommandConfig *config = step->config;
    CommandState *state = step->state;
    state->arguments = NEW_ARRAY(step->arena, const Expr *, config->arguments.count);
    for (int i = 0; i < config->arguments.count; i++)
        TRY(step_expr(step, NULL, config->arguments.items[i], &state->arguments[i], err));
    step->commit_point = "what the program does is not undone";
    step_pass_through(step);
    for (int i = 0; i < ADDED_COUNT; i++)
        if (config->added[i])
            step_add_column(step, config->added[i], added_type(i));
    return OK;
}

static Status
add_arguments(Task *task, Batch *row, TextList *arguments, Error *err)
{
    const CommandConfig *config = task->step->config;
    const CommandState *state = task->step->state;
    for (int i = 0; i < config->arguments.count; i++) {
        const char *text = NULL;
        TRY(expr_text_of(state->arguments[i], row, "the command", &text, err));
        if (i || !config->split)
            *LIST_ADD(task->arena, arguments) = text;
        while (!i && config->split && *(text += strspn(text, " \t\r\n"))) {
            size_t length = strcspn(text, " \t\r\n");
            *LIST_ADD(task->arena, arguments) = arena_text(task->arena, (Str){text, length});
            text += length;
        }
    }
    return OK;
}

/* Frees `printed`. */
static Value
joined_lines(Task *task, Buf *printed, size_t row)
{
    const CommandConfig *config = task->step->config;
    Str rest = buf_str(printed), line;
    rest.len -= str_ends_with(rest, STR("\n"));
    Buf out = {0};
    while (str_split(&rest, '\n', &line)) {
        line.len -= str_ends_with(line, STR("\r"));
        buf_add_text(&out, out.len ? config->line_separator : "");
        buf_add_str(&out, line);
    }
    Value value = {.text = arena_str(task->arena, buf_str(&out))};
    if (!utf8_is_valid(value.text.ptr, value.text.len)) {
        row_errors_add(&task->errors, row, NULL, "what the program printed is not UTF-8");
        value.null = true;
    }
    buf_free(&out);
    buf_free(printed);
    return value;
}

static Status
run_for_row(Task *task, Batch *batch, size_t row, Column **columns, Error *err)
{
    const CommandConfig *config = task->step->config;
    Buf out = {0}, errors = {0};
    Program program = {.out = &out, .errors = &errors};
    TRY(add_arguments(task, batch_slice(batch, row, 1), &program.arguments, err));
    int status = 0;
    Status st = program_run(task->arena, &program, &status, err);
    if (st == ERR_RUN) {
        buf_add_text(&errors, err->message);
        status = 1;
    }
    column_put(columns[OUTPUT], row, joined_lines(task, &out, row));
    column_put(columns[ERRORS], row, joined_lines(task, &errors, row));
    column_put(columns[STATUS], row, (Value){.integer = status});
    if (st == ERR_RUN && !config->keep_going)
        return task_note_outage(task, batch, row, NULL, err->message, err);
    if (status && !config->keep_going)
        row_errors_add(&task->errors, row, NULL, "the program ended with status %d: %s", status,
                       SHOW(columns[ERRORS]->texts[row]));
    return st == ERR_RUN ? OK : st;
}

static Status
command_push(Task *task, Batch *batch, Error *err)
{
    const CommandConfig *config = task->step->config;
    Batch *out = batch_extend(batch, step_output(task->step)->count - batch->count);
    Column *columns[ADDED_COUNT];
    for (int i = 0, at = batch->count; i < ADDED_COUNT; i++) {
        columns[i] = column_new_null(task->arena, added_type(i), batch->rows);
        if (config->added[i])
            batch_set(out, at++, columns[i]);
    }
    TRY(task_wait_turn(task, err));
    bool tolerant = step_tolerates_errors(task->step);
    for (size_t row = 0; row < batch->rows && (tolerant || !task->errors.list.count); row++)
        TRY(run_for_row(task, batch, row, columns, err));
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_command = {
    .name = "command",
    .help = "Runs a program for each row. What the program changes is no part of the commit.",
    .options = command_options,
    .config_size = sizeof(CommandConfig),
    .state_size = sizeof(CommandState),
    .ordered = true,
    .writes = true,
    .bind = command_bind,
    .push = command_push,
};
