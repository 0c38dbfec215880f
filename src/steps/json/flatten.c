/* flatten: a row for each element of nested arrays, or member of objects.
 *
 * Each level's values are converted once, however many output rows repeat them; an output column is
 * that column with a pick. A bad value anywhere makes its whole input row bad. */
#include "engine/spread.h"
#include "steps/json/documents.h"
#include "steps/json/levels.h"
#include "steps/json/unmatched.h"

typedef enum { SIBLINGS_CROSS, SIBLINGS_ZIP } Siblings;

typedef struct {
    TextList levels, outer;
    const char *column;
    JsonColumnSpecList columns;
    int siblings;
    bool keep, lenient_syntax;
    JsonValueConfig values;
} FlattenConfig;

typedef struct {
    JsonInput input;
    FlatLevels levels;
    JsonColumn *columns; /* one that gives a position or a key has only a name, level and cast */
    PathUse *column_uses, *level_uses;
} FlattenState;

static const Option flat_column_options[] = {
    {OPTION_GROUP(JsonColumnSpec, spec, column_spec_options)},
    {OPTION(JsonColumnSpec, path, OPT_TEXT),
     .help = "Where the value is in its level, or with $ in the document. Default: the name."},
    {OPTION(JsonColumnSpec, of, OPT_TEXT), .help = "The level to read. Default: the last."},
    {OPTION(JsonColumnSpec, index, OPT_TEXT), .help = "Gives the position in this level, from 0."},
    {OPTION(JsonColumnSpec, number, OPT_TEXT), .help = "Gives the position in this level, from 1."},
    {OPTION(JsonColumnSpec, key, OPT_TEXT), .help = "Gives the member's name in this level."},
    {0},
};

static const Option flatten_options[] = {
    {OPTION(FlattenConfig, levels, OPT_TEXT), .list = true, .required = true,
     .help = "What becomes rows, such as orders[].items[]; {} takes an object's members."},
    {OPTION(FlattenConfig, columns, OPT_STRUCT), .list = true, .required = true,
     .members = flat_column_options, .size = sizeof(JsonColumnSpec),
     .help = "The new columns, which take the JSON column's place."},
    {OPTION(FlattenConfig, column, OPT_COLUMN),
     .help = "The text or json column to read. Default: the only json column."},
    {OPTION(FlattenConfig, outer, OPT_TEXT), .list = true,
     .help = "Levels that give a row of NULLs where they are empty or missing; true means all."},
    {OPTION(FlattenConfig, siblings, OPT_CHOICE), CHOICES("cross", "zip"),
     .help = "Whether levels with one parent give every combination, or are paired by position."},
    {OPTION(FlattenConfig, keep, OPT_BOOL), .help = "Keeps the JSON column too."},
    {OPTION(FlattenConfig, lenient_syntax, OPT_BOOL),
     .help = "Accepts unquoted words, single quotes, surplus commas and text after the value."},
    {OPTION_GROUP(FlattenConfig, values, json_value_options)},
    {0},
};

static Status
find_level(Step *step, const char *name, int *level, Error *err)
{
    const FlattenState *state = step->state;
    Status status = levels_find(&state->levels, name, level, err);
    return status == OK ? OK : step_blame(step, name, status, err);
}

static Status
bind_levels(Step *step, Error *err)
{
    const FlattenConfig *config = step->config;
    FlattenState *state = step->state;
    if (!config->levels.count)
        return error_set(err, ERR_USAGE, "say what to flatten, such as items[]");
    for (int i = 0; i < config->levels.count; i++) {
        const char *chain = config->levels.items[i];
        if (levels_add_chain(step->arena, &state->levels, state->input.plan, chain, err) != OK)
            return step_blame(step, chain, ERR_USAGE, err);
    }
    for (int i = 0; i < config->outer.count; i++) {
        const char *name = config->outer.items[i];
        bool all = text_equal(name, "true");
        int named = 0;
        if (!all && !text_equal(name, "false"))
            TRY(find_level(step, name, &named, err));
        for (int level = 1; level < state->levels.count; level++)
            state->levels.items[level].outer |= all || level == named;
    }
    return OK;
}

/* The level whose position or key the column gives, or NULL for a column of values. */
static const char *
marked_level(const JsonColumnSpec *spec)
{
    return spec->key ? spec->key : spec->index ? spec->index : spec->number;
}

static Status
bind_column(Step *step, const JsonColumnSpec *spec, JsonColumn *column, Error *err)
{
    const FlattenConfig *config = step->config;
    FlattenState *state = step->state;
    const char *name = spec->spec.name;
    if (!!spec->index + !!spec->number + !!spec->key + (spec->path || spec->of) > 1) {
        error_format(err, "column '%s' takes only one of `path`, `index`, `number` and `key`",
                     name);
        return step_blame(step, name, ERR_USAGE, err);
    }
    if (marked_level(spec)) {
        Field field = json_spec_field(spec, &config->values);
        column->name = name;
        TRY(find_level(step, marked_level(spec), &column->level, err));
        if (!column->level)
            return error_set(err, ERR_USAGE, "column '%s': the document has no position", name);
        return cast_new(step->arena, TYPE_OF(spec->key ? TYPE_TEXT : TYPE_INT), field.type,
                        &field.format, &column->cast, err);
    }
    JsonPath path;
    TRY(json_spec_path(step, spec, &path, err));
    int level = path.from_root ? 0 : state->levels.count - 1;
    if (spec->of)
        TRY(find_level(step, spec->of, &level, err));
    if (level && (path.from_root || path.uses_root)) {
        error_format(err, "column '%s' mixes $, which is the document, with a level", name);
        return step_blame(step, name, ERR_USAGE, err);
    }
    return json_spec_bind(step, spec, &config->values, state->input.plan, level, &path, column,
                          err);
}

static void
note_only_array(Step *step)
{
    const FlattenConfig *config = step->config;
    FlattenState *state = step->state;
    const FlatLevel *first = &state->levels.items[1];
    bool is_only = !config->keep && first->each != PATH_MEMBERS && first->path.steps.count;
    for (int i = 0; i < first->path.steps.count; i++)
        is_only &= first->path.steps.items[i].kind == PATH_KEY;
    for (int i = 2; i < state->levels.count; i++)
        is_only &= state->levels.items[i].parent > 0;
    for (int i = 0; i < config->columns.count; i++)
        is_only &= state->columns[i].level > 0;
    state->input.only_array = is_only ? &first->path : NULL;
    state->input.array_field = first->container_field;
}

static void
name_uses(Step *step)
{
    const FlattenConfig *config = step->config;
    FlattenState *state = step->state;
    state->column_uses = NEW_ARRAY(step->arena, PathUse, config->columns.count);
    for (int i = 0; i < config->columns.count; i++)
        if (!marked_level(&config->columns.items[i]))
            state->column_uses[i].name = state->columns[i].name;
    state->level_uses = NEW_ARRAY(step->arena, PathUse, state->levels.count);
    for (int i = 1; i < state->levels.count; i++)
        if (*state->levels.items[i].name)
            state->level_uses[i].name = state->levels.items[i].name;
}

static Status
flatten_bind(Step *step, Error *err)
{
    const FlattenConfig *config = step->config;
    FlattenState *state = step->state;
    state->input = (JsonInput){.keep = config->keep, .lenient_syntax = config->lenient_syntax};
    TRY(json_input_bind(step, config->column, &config->columns, &config->values, &state->input,
                        err));
    TRY(bind_levels(step, err));
    state->columns = NEW_ARRAY(step->arena, JsonColumn, config->columns.count);
    for (int i = 0; i < config->columns.count; i++)
        TRY(bind_column(step, &config->columns.items[i], &state->columns[i], err));
    note_only_array(step);
    name_uses(step);
    return OK;
}

/* Moves errors about rows of a level to their documents. */
static void
blame_documents(Task *task, const JsonShredder *shredder, int level, const RowErrors *errors)
{
    const FlattenState *state = task->step->state;
    Buf place = {0};
    for (int i = 0; i < errors->list.count; i++) {
        const RowError *error = &errors->list.items[i];
        uint32_t document;
        place.len = 0;
        if (levels_locate(&state->levels, shredder, level, error->row, &place, &document))
            row_errors_add(&task->errors, document, error->column, "%s%s%s",
                           level ? buf_text(&place) : "", level ? ": " : "", error->message);
    }
    buf_free(&place);
}

/* A value of another kind where a level's container belongs would lose its rows unnoticed. */
static void
check_containers(Task *task, const JsonShredder *shredder, const FlatLevel *level)
{
    const JsonTable *parents = json_shredder_table(shredder, level->parent);
    JsonKind wanted = level->each == PATH_ELEMENTS ? JSON_ARRAY : JSON_OBJECT;
    RowErrors errors = {.arena = task->arena};
    for (size_t row = 0; level->each != PATH_WILDCARD && row < parents->count; row++) {
        Str value = json_cell_text(json_table_row(parents, row)->cells[level->container_field]);
        JsonKind kind = json_kind(value);
        if (kind > JSON_NULL && kind != wanted)
            row_errors_add(&errors, row, NULL,
                           "'%s' is %s, not %s: %s; [] takes an array, {} an object, and [*] "
                           "whichever is there",
                           *level->name ? level->name : "the value", json_kind_name(kind),
                           json_kind_name(wanted), SHOW(value));
    }
    blame_documents(task, shredder, level->parent, &errors);
}

static const Column *
read_marks(Arena *arena, const JsonColumnSpec *spec, const JsonTable *table)
{
    Column *marks = column_new(arena, TYPE_OF(spec->key ? TYPE_TEXT : TYPE_INT), table->count);
    for (size_t i = 0; i < table->count; i++) {
        const JsonRow *row = json_table_row(table, i);
        if (!spec->key)
            marks->ints[i] = (int64_t)row->index + (spec->number != NULL);
        else if (row->key.len)
            marks->texts[i] = json_unquote(arena, json_cell_text(row->key));
        else
            column_set_null(arena, marks, table->count, i);
    }
    return marks;
}

static const Column *
read_column(Task *task, const JsonShredder *shredder, int index)
{
    const FlattenConfig *config = task->step->config;
    const JsonColumnSpec *spec = &config->columns.items[index];
    const FlattenState *state = task->step->state;
    const JsonColumn *column = &state->columns[index];
    const JsonTable *table = json_shredder_table(shredder, column->level);
    RowErrors errors = {.arena = task->arena};
    const Column *values =
        marked_level(spec)
            ? cast_apply(column->cast, task->arena, read_marks(task->arena, spec, table),
                         table->count, column->name, &errors)
            : json_column_read(column, task->arena, shredder, &errors);
    path_use_add_column(&state->column_uses[index], values, table->count, &errors);
    blame_documents(task, shredder, column->level, &errors);
    return values;
}

static bool
is_identity(const uint32_t *pick, size_t rows)
{
    size_t same = 0;
    while (same < rows && pick[same] == same)
        same++;
    return same == rows;
}

static void
emit_rows(Task *task, Batch *batch, const Column *const *values, LevelCursor *cursor)
{
    const FlattenConfig *config = task->step->config;
    const FlattenState *state = task->step->state;
    size_t limit = task->step->settings->block_rows;
    uint32_t **picks = RAW_ARRAY(task->arena, uint32_t *, state->levels.count);
    for (int i = 0; i < state->levels.count; i++)
        picks[i] = RAW_ARRAY(task->arena, uint32_t, limit);
    size_t rows = level_cursor_take(cursor, picks, limit);
    Slot *added;
    Batch *out = json_input_widen(&state->input, batch_pick(batch, picks[0], rows),
                                  config->columns.count, &added);
    for (int i = 1; i < state->levels.count; i++)
        picks[i] = is_identity(picks[i], rows) ? NULL : picks[i];
    for (int i = 0; i < config->columns.count; i++)
        added[i] = (Slot){values[i], picks[state->columns[i].level]};
    task_emit(task, PORT_MAIN, out);
}

static Status
flatten_push(Task *task, Batch *batch, Error *err)
{
    const FlattenConfig *config = task->step->config;
    const FlattenState *state = task->step->state;
    const JsonShredder *shredder = json_input_shred(task, &state->input, batch);
    for (int i = 1; i < state->levels.count; i++) {
        const FlatLevel *level = &state->levels.items[i];
        check_containers(task, shredder, level);
        path_use_add(&state->level_uses[i], json_shredder_table(shredder, level->parent)->count,
                     json_shredder_table(shredder, i)->count);
    }
    const Column **values = RAW_ARRAY(task->arena, const Column *, config->columns.count);
    for (int i = 0; i < config->columns.count; i++)
        values[i] = read_column(task, shredder, i);

    uint8_t *bad = NEW_ARRAY(task->arena, uint8_t, batch->rows);
    for (int i = 0; i < task->errors.list.count; i++)
        bad[task->errors.list.items[i].row] = 1;
    Batch *none = NULL;
    TRY(task_reject(task, batch, &none, err));

    LevelCursor *cursor = level_cursor_new(task->arena, &state->levels, shredder, bad,
                                           config->siblings == SIBLINGS_ZIP);
    ArenaMark mark = arena_mark(task->arena);
    while (!level_cursor_done(cursor)) {
        emit_rows(task, batch, values, cursor);
        if (!level_cursor_done(cursor))
            TRY(task_flush(task, mark, err));
    }
    return OK;
}

static Status
flatten_finish(Step *step, Error *err)
{
    const FlattenConfig *config = step->config;
    const FlattenState *state = step->state;
    path_uses_note(step, "level", state->level_uses, state->levels.count);
    path_uses_note(step, "column", state->column_uses, config->columns.count);
    return OK;
}

const StepType step_type_flatten = {
    .name = "flatten",
    .help = "Makes a row of each element of nested arrays, or member of objects, with values from "
            "any level above it.",
    .options = flatten_options,
    .config_size = sizeof(FlattenConfig),
    .state_size = sizeof(FlattenState),
    .local_size = sizeof(JsonWorker),
    .bind = flatten_bind,
    .push = flatten_push,
    .finish = flatten_finish,
    .close_local = json_worker_close,
    .spread = spread_rows,
};
