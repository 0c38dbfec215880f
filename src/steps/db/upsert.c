/* upsert, update and delete: change the rows of a table that match each input row. The result is
 * that of taking the rows one by one, so each sees what those before it did. */
#include "steps/db/upsert.h"

#include "steps/db/isolate.h"

static const Option column_options[] = {
    {OPTION_GROUP(UpsertColumn, assignment, assignment_options)},
    {OPTION(UpsertColumn, keep, OPT_BOOL), .help = "Inserted, but never updated."},
    {0},
};

#define KEYED_OPTIONS                                                                              \
    {OPTION_GROUP(UpsertConfig, target, table_access_options)},                                    \
        {OPTION(UpsertConfig, key, OPT_STRUCT),                                                    \
         .list = true,                                                                             \
         .required = true,                                                                         \
         .members = key_options,                                                                   \
         .size = sizeof(KeyOption),                                                                \
         .help = "The conditions that find a row's matches; NULL matches NULL by default."},       \
        {OPTION(UpsertConfig, must_match, OPT_BOOL),                                               \
         .help = "A row that is to update or delete, and matches nothing, is a bad row."},         \
        {OPTION(UpsertConfig, found_as, OPT_TEXT),                                                 \
         .help = "A new column that says whether the row matched."},                               \
    {                                                                                              \
        OPTION(UpsertConfig, one_by_one, OPT_BOOL), .help = "Send statements for each row."        \
    }

static const Option setting_options[] = {
    KEYED_OPTIONS,
    {OPTION(UpsertConfig, columns, OPT_STRUCT), .list = true, .members = column_options,
     .size = sizeof(UpsertColumn),
     .help = "The columns to set; all those of the input by default."},
    {OPTION(UpsertConfig, compare_first, OPT_BOOL),
     .help = "Of several matches, only the first decides whether they all need the update."},
    {0},
};

static const Option upsert_options[] = {
    {.kind = OPT_GROUP, .members = setting_options},
    {OPTION(UpsertConfig, no_update, OPT_BOOL), .help = "Only insert the rows that are missing."},
    {OPTION(UpsertConfig, action, OPT_EXPR),
     .help = "Gives 'insert', 'update', 'delete' or 'upsert' for each row, or NULL to skip it."},
    {0},
};

static const Option delete_options[] = {KEYED_OPTIONS, {0}};

static bool
is_key(const UpsertConfig *config, const char *column)
{
    for (int i = 0; i < config->key.count; i++)
        if (text_equal_nocase(config->key.items[i].column, column))
            return true;
    return false;
}

static Status
bind_columns(Step *step, bool kept, Error *err)
{
    const UpsertConfig *config = step->config;
    UpsertState *state = step->state;
    const Schema *input = step->inputs.items[0];
    for (int i = 0; i < (config->columns.count ? config->columns.count : input->count); i++) {
        UpsertColumn column = config->columns.count
                                  ? config->columns.items[i]
                                  : (UpsertColumn){{.column = input->items[i].name},
                                                   is_key(config, input->items[i].name)};
        if ((column.keep || config->no_update) != kept)
            continue;
        *LIST_ADD(step->arena, &state->names) = column.assignment.column;
        TRY(source_bind(step, column.assignment.column, column.assignment.value,
                        LIST_ADD(step->arena, &state->sources), err));
    }
    return OK;
}

static Status
bind_keyed(Step *step, RowAction usual, Error *err)
{
    const UpsertConfig *config = step->config;
    UpsertState *state = step->state;
    state->usual = usual;
    Schema *output = step_pass_through(step);
    if (config->found_as)
        schema_add(step->arena, output, schema_free_name(step->arena, output, config->found_as),
                   TYPE_OF(TYPE_BOOL));
    TRY(conditions_bind(step, &config->key, COMPARE_SAME, &state->conditions, err));
    if (usual != DO_DELETE)
        TRY(bind_columns(step, false, err));
    state->updated_count = state->names.count;
    if (usual == DO_UPSERT)
        TRY(bind_columns(step, true, err));
    if (config->action) {
        ExprEnv env = step_expr_env(step, NULL);
        TRY(step_expr(step, NULL, config->action, &state->action, err));
        TRY(expr_convert(&env, &state->action, TYPE_OF(TYPE_TEXT), NULL, err));
    }
    TRY(table_access_name(step, &config->target, &state->name, err));
    TRY(session_bind(step, config->target.access.connection, true, &state->session, err));
    table_use_declare(step, (TableReach){.table = state->name,
                                         .only_updates = usual == DO_UPDATE,
                                         .columns = state->names});
    return OK;
}

static Status
upsert_bind(Step *step, Error *err)
{
    return bind_keyed(step, DO_UPSERT, err);
}

static Status
update_bind(Step *step, Error *err)
{
    return bind_keyed(step, DO_UPDATE, err);
}

static Status
delete_bind(Step *step, Error *err)
{
    return bind_keyed(step, DO_DELETE, err);
}

static const Condition *
condition_on(const UpsertState *state, int column)
{
    for (int i = 0; i < state->conditions.count; i++)
        if (state->conditions.items[i].column == column)
            return &state->conditions.items[i];
    return NULL;
}

static bool
is_same_column(const Expr *a, const Expr *b)
{
    return a && b && expr_column_index(a) >= 0 && expr_column_index(a) == expr_column_index(b);
}

/* Whether a row that was written has just the key that it was looked for by. Only then can we tell
 * what later rows will find without asking the database. */
static bool
keys_stay(const UpsertState *state)
{
    int written = 0;
    for (int i = 0; i < state->columns.count; i++) {
        const Condition *condition = condition_on(state, state->columns.items[i]);
        if (condition && !is_same_column(condition->source, state->sources.items[i]))
            return false;
        written += condition != NULL;
    }
    return state->usual != DO_UPSERT || written == state->conditions.count;
}

/* Setting a key to the value that it was found by changes nothing, unless the database overlooks
 * some differences. */
static void
spare_keys(UpsertState *state)
{
    for (int i = state->updated_count; i-- > 0;) {
        int column = state->columns.items[i];
        const Condition *condition = condition_on(state, column);
        const Expr *source = state->sources.items[i];
        if (!condition || !condition_is_equality(condition) ||
            !is_same_column(condition->source, source) ||
            !db_column_is_exact(state->db, &state->table->columns.items[column]))
            continue;
        int last = --state->updated_count;
        state->columns.items[i] = state->columns.items[last];
        state->sources.items[i] = state->sources.items[last];
        state->columns.items[last] = column;
        state->sources.items[last] = source;
    }
}

static Status
open_columns(Step *step, Error *err)
{
    const Access *access = &((const UpsertConfig *)step->config)->target.access;
    UpsertState *state = step->state;
    TRY(conditions_open(step, access, state->db, state->table,
                        state->usual == DO_UPSERT ? FIT_STORE : FIT_EQUAL, &state->conditions,
                        err));
    for (int i = 0; i < state->names.count; i++)
        TRY(table_column(step, state->table, state->names.items[i],
                         LIST_ADD(step->arena, &state->columns), err));
    spare_keys(state);
    state->fits = NEW_ARRAY(step->arena, Fit, state->columns.count);
    for (int i = 0; i < state->columns.count; i++)
        TRY(fit_to_column(step, access, state->db, state->sources.items[i],
                          &state->table->columns.items[state->columns.items[i]], FIT_STORE,
                          &state->fits[i], err));
    return OK;
}

static Status
upsert_open(Step *step, Error *err)
{
    const UpsertConfig *config = step->config;
    UpsertState *state = step->state;
    TRY(session_db(state->session, &state->db, err));
    TRY(table_require(state->db, step->arena, state->name, &state->table, err));
    TRY(open_columns(step, err));
    state->one_by_one = config->one_by_one || !keys_stay(state);
    ChangerSpec changes = {state->db, state->table, &state->conditions, {0}, state->one_by_one};
    changer_open(&state->deleter, &changes);
    changes.columns = (IntList){state->columns.items, state->updated_count};
    changer_open(&state->updater, &changes);
    if (state->columns.count)
        TRY(inserter_open(&state->inserter,
                          &(InserterSpec){state->db, state->table, state->columns, KEYS_NONE,
                                          .one_by_one = state->one_by_one},
                          err));
    return matcher_open(&state->matcher,
                        &(MatcherSpec){state->db, state->table, &state->conditions, changes.columns,
                                       .enough = config->compare_first, .writes = true,
                                       .one_by_one = state->one_by_one,
                                       .budget = step->settings->budget},
                        err);
}

static Status
upsert_finish(Step *step, Error *err)
{
    const UpsertState *state = step->state;
    if (state->defers)
        TRY(isolate_finish(state->db, err));
    step_note(step, "%s: %lld inserted, %lld updated, %lld deleted",
              db_name_shown(step->arena, state->name), (long long)state->inserted,
              (long long)state->updated, (long long)state->deleted);
    return OK;
}

static void
upsert_close(Step *step)
{
    UpsertState *state = step->state;
    matcher_close(&state->matcher);
    inserter_close(&state->inserter);
    changer_close(&state->updater);
    changer_close(&state->deleter);
}

#define KEYED_STEP(verb, table)                                                                    \
    .name = #verb, .options = (table), .config_size = sizeof(UpsertConfig),                        \
    .state_size = sizeof(UpsertState), .ordered = true, .writes = true, .bind = verb##_bind,       \
    .open = upsert_open, .push = upsert_push, .finish = upsert_finish, .close = upsert_close

const StepType step_type_upsert = {
    KEYED_STEP(upsert, upsert_options),
    .help = "Updates the rows of a table that match each row, if they differ, or else inserts it."};

const StepType step_type_update = {
    KEYED_STEP(update, setting_options),
    .help = "Updates the rows of a table that match each row, if they differ."};

const StepType step_type_delete = {KEYED_STEP(delete, delete_options),
                                   .help = "Deletes the rows of a table that match each row."};
