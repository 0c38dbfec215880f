/* bookmark: keeps some values of the last row in a YAML file, for the next run to start after. The
 * file is published after everything else in the commit, so it never runs ahead of the data. */
#include "data/cast.h"
#include "steps/common/column_spec.h"
#include "steps/common/state_file.h"

typedef struct {
    const char *path;
    ColumnSpecList columns;
    TextList key;
} BookmarkConfig;

typedef struct {
    IntList columns;
    const Cast **to_text;
    Arena arena;
    Batch *last;
    StateFile file;
} BookmarkState;

static const char version_key[] = "format_version", format_version[] = "1";

static const Option bookmark_options[] = {
    {OPTION(BookmarkConfig, path, OPT_PATH), .required = true,
     .help = "The file. Its other keys are kept."},
    {OPTION(BookmarkConfig, columns, OPT_STRUCT), .list = true, .required = true,
     .members = column_spec_options, .size = sizeof(ColumnSpec),
     .help = "The columns whose values are kept, as a list."},
    {OPTION(BookmarkConfig, key, OPT_TEXT), .list = true, .fallback = "last_row",
     .help = "The keys that lead to that list."},
    {0},
};

static Status
bookmark_bind(Step *step, Error *err)
{
    const BookmarkConfig *config = step->config;
    BookmarkState *state = step->state;
    const Schema *schema = step_pass_through(step);
    if (!config->key.count)
        return error_set(err, ERR_USAGE, "'key' cannot be empty");
    state->to_text = NEW_ARRAY(step->arena, const Cast *, config->columns.count);
    for (int i = 0; i < config->columns.count; i++) {
        int *index = LIST_ADD(step->arena, &state->columns);
        TRY(step_column(step, config->columns.items[i].name, index, err));
        TRY(cast_new(step->arena, schema->items[*index].type, TYPE_OF(TYPE_TEXT),
                     &config->columns.items[i].format, &state->to_text[i], err));
    }
    if (step->settings->mode != MODE_RUN)
        return OK;
    TRY(state_file_read(step->arena, config->path, &state->file, err));
    /* Other tools write the same list with no version. */
    const Node *version = node_remove(state->file.document, version_key);
    if (version && !text_equal(version->text, format_version))
        return node_error(version, err, "a newer Samovar wrote this bookmark; upgrade to use it");
    node_add_text(state->file.document, version_key, format_version);
    return OK;
}

static Status
bookmark_open(Step *step, Error *err)
{
    const BookmarkState *state = step->state;
    return state->file.document ? state_file_recover(step, state->file.path, err) : OK;
}

static Status
bookmark_push(Task *task, Batch *batch, Error *err)
{
    BookmarkState *state = task->step->state;
    Batch *marked = batch_project(batch, state->columns.items, state->columns.count);
    for (int i = 0; i < marked->count; i++) {
        const Column *column = batch_column(marked, i);
        const char *name = step_output(task->step)->items[state->columns.items[i]].name;
        for (size_t row = 0; column->nulls && row < batch->rows; row++)
            if (column->nulls[row])
                row_errors_add(&task->errors, row, name,
                               "the value is NULL, so no later run could start after it");
    }
    TRY(task_reject(task, batch, &batch, err));
    TRY(task_wait_turn(task, err));
    if (batch->rows) {
        arena_reset(&state->arena);
        state->last =
            batch_copy(&state->arena, batch_project(batch_slice(batch, batch->rows - 1, 1),
                                                    state->columns.items, state->columns.count));
    }
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
bookmark_finish(Step *step, Error *err)
{
    const BookmarkConfig *config = step->config;
    const BookmarkState *state = step->state;
    if (!state->last || !state->file.document)
        return OK;
    Node *node = state->file.document;
    for (int i = 0; i < config->key.count - 1; i++)
        node = state_file_section(node, config->key.items[i]);
    node_remove(node, config->key.items[config->key.count - 1]);
    node = node_add(node, config->key.items[config->key.count - 1], NODE_LIST);
    for (int i = 0; i < state->last->count; i++) {
        Value text;
        TRY(cast_value(state->to_text[i], step->arena, column_get(batch_column(state->last, i), 0),
                       &text, err));
        node_add_text(node, NULL, arena_text(step->arena, text.text));
    }
    return state_file_stage(step, &state->file, err);
}

static void
bookmark_close(Step *step)
{
    arena_free(&((BookmarkState *)step->state)->arena);
}

const StepType step_type_bookmark = {
    .name = "bookmark",
    .help = "Keeps values of the last row in a YAML file once the run has committed, and passes "
            "the rows on.",
    .options = bookmark_options,
    .config_size = sizeof(BookmarkConfig),
    .state_size = sizeof(BookmarkState),
    .ordered = true,
    .writes = true,
    .bind = bookmark_bind,
    .open = bookmark_open,
    .push = bookmark_push,
    .finish = bookmark_finish,
    .close = bookmark_close,
};
