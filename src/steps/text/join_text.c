/* join_text: adds a column that holds others as write_text would spell them on a line. */
#include "base/buf.h"
#include "engine/spread.h"
#include "steps/common/cell.h"

typedef struct {
    const char *as, *delimiter, *quote;
    CellSpecs columns;
    int64_t length;
    bool quote_all, dump, drop;
} JoinTextConfig;

typedef struct {
    Cells cells;
    IntList kept;
} JoinText;

static const Option join_text_options[] = {
    {OPTION(JoinTextConfig, as, OPT_TEXT), .required = true, .help = "The new column."},
    {OPTION(JoinTextConfig, columns, OPT_STRUCT), .list = true, .members = cell_options,
     .size = sizeof(CellSpec), .help = "The columns to join, and how. Default: all, as they are."},
    {OPTION(JoinTextConfig, delimiter, OPT_TEXT), .help = "What separates them. Default: nothing."},
    {OPTION(JoinTextConfig, quote, OPT_TEXT),
     .help = "The character around text that holds the delimiter or itself."},
    {OPTION(JoinTextConfig, quote_all, OPT_BOOL), .help = "Puts it around all text."},
    {OPTION(JoinTextConfig, dump, OPT_BOOL),
     .help = "Ignores formats and lengths, and spells as Java does."},
    {OPTION(JoinTextConfig, drop, OPT_BOOL), .help = "Leaves out the columns that were joined."},
    {OPTION(JoinTextConfig, length, OPT_INT), .max = INT32_MAX,
     .help = "The new column's width when displayed."},
    {0},
};

static Status
join_text_bind(Step *step, Error *err)
{
    const JoinTextConfig *config = step->config;
    JoinText *state = step->state;
    const Schema *input = step->inputs.items[0];
    if (str_of(config->quote).len > 1)
        return error_set(err, ERR_USAGE, "`quote` must be one ASCII character");
    TRY(cells_bind(step, &config->columns, config->dump, &state->cells, err));
    bool *is_dropped = NEW_ARRAY(step->arena, bool, input->count);
    for (int i = 0; i < state->cells.count; i++)
        is_dropped[state->cells.items[i].source] = config->drop;
    Schema *output = step_output(step);
    for (int i = 0; i < input->count; i++) {
        if (is_dropped[i])
            continue;
        *LIST_ADD(step->arena, &state->kept) = i;
        *LIST_ADD(step->arena, output) = input->items[i];
    }
    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT))->length = (int)config->length;
    return OK;
}

static void
add_text(const JoinTextConfig *config, Str delimiter, Str text, Buf *line)
{
    char quote = (char)(config->quote ? *config->quote : 0);
    if (quote && text.len &&
        (config->quote_all || memchr(text.ptr, quote, text.len) ||
         (delimiter.len && memmem(text.ptr, text.len, delimiter.ptr, delimiter.len))))
        buf_add_quoted(line, text, quote);
    else
        buf_add_str(line, text);
}

static Status
join_text_push(Task *task, Batch *batch, Error *err)
{
    const JoinTextConfig *config = task->step->config;
    const JoinText *state = task->step->state;
    const Column **columns = RAW_ARRAY(task->arena, const Column *, state->cells.count);
    for (int i = 0; i < state->cells.count; i++)
        columns[i] = cell_spell(&state->cells.items[i], batch, &task->errors);
    Column *joined = column_new(task->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    Str delimiter = str_of(config->delimiter);
    Buf line = {0};
    for (size_t row = 0; row < batch->rows; row++, line.len = 0) {
        for (int i = 0; i < state->cells.count; i++) {
            const Column *column = columns[i];
            buf_add_str(&line, i ? delimiter : STR(""));
            if (state->cells.items[i].type == JAVA_STRING)
                add_text(config, delimiter, column->texts[row], &line);
            else if (!column_is_null(column, row))
                buf_add_str(&line,
                            value_to_text(task->arena, column->type, column_get(column, row)));
        }
        joined->texts[row] = arena_str(task->arena, buf_str(&line));
    }
    buf_free(&line);
    Batch *out = batch_extend(batch_project(batch, state->kept.items, state->kept.count), 1);
    batch_set(out, state->kept.count, joined);
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_join_text = {
    .name = "join_text",
    .help = "Adds a column that joins others, each in its own format and length.",
    .options = join_text_options,
    .config_size = sizeof(JoinTextConfig),
    .state_size = sizeof(JoinText),
    .bind = join_text_bind,
    .push = join_text_push,
    .spread = spread_rows,
};
