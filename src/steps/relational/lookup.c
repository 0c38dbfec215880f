/* lookup: adds columns from the one row of another stream that has the same key. */
#include "engine/spread.h"
#include "steps/common/step_expr.h"
#include "steps/relational/join_table.h"

typedef struct {
    const char *column, *as, *fallback, *otherwise;
    Type type;
} TakeConfig;

enum { MISSING_NULL, MISSING_DROP, MISSING_ERROR };
enum { DUPLICATES_ERROR, DUPLICATES_FIRST, DUPLICATES_LAST };

typedef struct {
    int stream;
    MatchConfig match;
    LIST(TakeConfig) take;
    int missing, duplicates;
} LookupConfig;

static const Option take_options[] = {
    {OPTION(TakeConfig, column, OPT_TEXT), .required = true,
     .help = "A column of the other stream."},
    {OPTION(TakeConfig, as, OPT_TEXT), .help = "Its name in the output."},
    {.name = "default",
     .kind = OPT_TEXT,
     .offset = offsetof(TakeConfig, fallback),
     .help = "Its value when no row matches. A NULL that is found stays NULL."},
    {OPTION(TakeConfig, otherwise, OPT_EXPR), .help = "The same, as a constant expression."},
    {OPTION(TakeConfig, type, OPT_TYPE), .help = "A type to convert it to."},
    {0},
};

static const Option lookup_options[] = {
    {OPTION(LookupConfig, stream, OPT_STREAM), .required = true,
     .help = "The step whose rows are searched."},
    {OPTION_GROUP(LookupConfig, match, match_options)},
    {OPTION(LookupConfig, take, OPT_STRUCT), .list = true, .members = take_options,
     .size = sizeof(TakeConfig),
     .help = "The columns to add, or a map from them to new names. By default, all but the key."},
    {OPTION(LookupConfig, missing, OPT_CHOICE), CHOICES("null", "drop", "error"),
     .help = "What a row with no match gets: NULLs or defaults, dropped, or an error."},
    {OPTION(LookupConfig, duplicates, OPT_CHOICE), CHOICES("error", "first", "last"),
     .help = "What a row with several matches gets: an error, or the first or last of them."},
    {0},
};

typedef struct {
    const Cast *cast; /* or NULL */
    Value fallback;
} Taken;

typedef struct {
    KeySide sides[2];
    IntList columns;
    LIST(Taken) taken;
    JoinTable *table;
} Lookup;

static Status
bind_otherwise(Step *step, const char *text, Type type, Value *value, Error *err)
{
    ExprEnv env = step_expr_env(step, step->inputs.items[0]);
    const Expr *expr = NULL;
    TRY(step_expr(step, NULL, text, &expr, err));
    TRY(step_blame(step, text, expr_convert(&env, &expr, type, NULL, err), err));
    if (expr_is_constant(expr, value))
        return OK;
    error_format(err, "the default %s is not a constant %s", text, TYPE_NAME(type));
    return step_blame(step, text, ERR_USAGE, err);
}

static Status
bind_taken(Step *step, const TakeConfig *take, int column, Error *err)
{
    Lookup *lookup = step->state;
    Schema *output = step_output(step);
    Field field = lookup->sides[SIDE_OTHER].schema->items[column];
    Taken *taken = LIST_ADD(step->arena, &lookup->taken);
    *LIST_ADD(step->arena, &lookup->columns) = column;
    if (take->type.kind != TYPE_NULL && !type_equal(take->type, field.type)) {
        TRY(cast_new(step->arena, field.type, take->type, &field.format, &taken->cast, err));
        field.type = take->type;
    }
    taken->fallback.null = true;
    if (take->fallback) {
        const Cast *cast;
        Value text = {.text = arena_str(step->arena, str_of(take->fallback))};
        TRY(cast_new(step->arena, TYPE_OF(TYPE_TEXT), field.type, &field.format, &cast, err));
        if (cast_value(cast, step->arena, text, &taken->fallback, err) != OK)
            return step_blame(step, take->fallback, ERR_USAGE, err);
    }
    if (take->otherwise)
        TRY(bind_otherwise(step, take->otherwise, field.type, &taken->fallback, err));
    field.name = schema_free_name(step->arena, output, take->as ? take->as : field.name);
    *LIST_ADD(step->arena, output) = field;
    return OK;
}

static Status
lookup_bind(Step *step, Error *err)
{
    const LookupConfig *config = step->config;
    Lookup *lookup = step->state;
    const Schema *other = step->inputs.items[config->stream];
    if (!config->match.on.count)
        return error_set(err, ERR_USAGE, "say which columns must match, as in `on: id`");
    TRY(key_sides_bind(step, &config->match, other, lookup->sides, err));
    step_pass_through(step);
    for (int i = 0; i < config->take.count; i++) {
        int column;
        TRY(step_column_of(step, other, config->take.items[i].column, &column, err));
        TRY(bind_taken(step, &config->take.items[i], column, err));
    }
    for (int column = 0; !config->take.count && column < other->count; column++)
        if (!key_side_has(&lookup->sides[SIDE_OTHER], column))
            TRY(bind_taken(step, &(TakeConfig){0}, column, err));
    lookup->table = join_table_new(step, lookup->sides, &lookup->columns,
                                   config->duplicates == DUPLICATES_LAST ? KEEP_LAST : KEEP_FIRST);
    return OK;
}

static Slot
taken_slot(Task *task, const Matches *matches, int index, const char *name)
{
    const Taken *taken = &((const Lookup *)task->step->state)->taken.items[index];
    const Column *stored = matches->stored->slots[index].column;
    if (!taken->cast && taken->fallback.null)
        return (Slot){stored, matches->other};
    size_t rows = matches->count;
    const Column *found = column_gather(task->arena, stored, matches->other, rows);
    if (taken->cast)
        found = cast_apply(taken->cast, task->arena, found, rows, name, &task->errors);
    Column *column = column_new_null(task->arena, found->type, rows);
    column_paste(task->arena, column, rows, 0, found, rows);
    for (size_t row = 0; row < rows; row++)
        if (matches->other[row] == NO_ROW)
            column_put(column, row, taken->fallback);
    return (Slot){.column = column};
}

static void
note_bad_rows(Task *task, Batch *batch, const Matches *matches)
{
    const LookupConfig *config = task->step->config;
    const KeySide *side = &((const Lookup *)task->step->state)->sides[SIDE_MAIN];
    const char *name = side->schema->items[side->parts.items[0].column].name;
    bool check_repeats = matches->repeated && config->duplicates == DUPLICATES_ERROR;
    for (size_t row = 0; check_repeats && row < batch->rows; row++)
        if (matches->repeated[row])
            row_errors_add(&task->errors, row, name,
                           "several rows match %s; set `duplicates` to first or last, or use join",
                           key_describe(batch, side->schema, &side->parts, row));
    for (size_t row = 0; config->missing == MISSING_ERROR && row < batch->rows; row++)
        if (matches->other[row] == NO_ROW)
            row_errors_add(&task->errors, row, name, "no row matches %s",
                           key_describe(batch, side->schema, &side->parts, row));
}

static Status
lookup_push(Task *task, Batch *batch, Error *err)
{
    const LookupConfig *config = task->step->config;
    const Lookup *lookup = task->step->state;
    if (task->input == config->stream)
        return join_table_add(lookup->table, task, batch, err);

    Search search = join_table_search(lookup->table, task, batch);
    Matches matches;
    TRY(join_table_single(&search, task->arena, &matches, err));
    note_bad_rows(task, batch, &matches);
    const Field *fields = step_output(task->step)->items + batch->count;
    Batch *out = batch_extend(batch, lookup->taken.count + 1);
    for (int i = 0; i < lookup->taken.count; i++)
        out->slots[batch->count + i] = taken_slot(task, &matches, i, fields[i].name);

    /* Whether a row was found travels as a last column while bad rows are taken out. */
    Column *found = column_new(task->arena, TYPE_OF(TYPE_BOOL), batch->rows);
    for (size_t row = 0; config->missing == MISSING_DROP && row < batch->rows; row++)
        found->bools[row] = matches.other[row] != NO_ROW;
    batch_set(out, out->count - 1, found);
    TRY(task_reject(task, batch, &out, err));
    if (config->missing == MISSING_DROP)
        out = batch_filter(out, batch_column(out, out->count - 1)->bools, true);
    out->count--;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static Status
lookup_input_done(Step *step, int input, Error *err)
{
    return input ? join_table_seal(((Lookup *)step->state)->table, err) : OK;
}

static void
lookup_close(Step *step)
{
    join_table_free(((Lookup *)step->state)->table);
}

const StepType step_type_lookup = {
    .name = "lookup",
    .help = "Adds columns from the row of another stream that has the same key.",
    .options = lookup_options,
    .config_size = sizeof(LookupConfig),
    .state_size = sizeof(Lookup),
    .bind = lookup_bind,
    .push = lookup_push,
    .input_done = lookup_input_done,
    .close = lookup_close,
    .spread = spread_rows,
};
