/* dimension and combination: give each row the surrogate key of its member in a table, and add or
 * change members as the rows require. A combination is a dimension that has only a key. */
#include "data/number.h"
#include "steps/db/isolate.h"
#include "steps/db/versions.h"

static const Option attribute_options[] = {
    {OPTION_GROUP(Attribute, assignment, assignment_options)},
    {OPTION(Attribute, change, OPT_CHOICE), CHOICES("version", "overwrite", "everywhere"),
     .help = "A change opens a version (type 2), overwrites the row's version (type 1), or "
             "overwrites all versions."},
    {0},
};

static const Option combination_options[] = {
    {OPTION_GROUP(DimensionConfig, target, table_access_options)},
    {OPTION(DimensionConfig, key, OPT_STRUCT), .list = true, .required = true,
     .members = key_options, .size = sizeof(KeyOption),
     .help = "The natural key; NULL matches NULL by default."},
    {OPTION(DimensionConfig, surrogate, OPT_TEXT), .required = true,
     .help = "The table's column for the surrogate key."},
    {OPTION(DimensionConfig, as, OPT_TEXT), .help = "The new column, if it is named otherwise."},
    {OPTION(DimensionConfig, length, OPT_INT), .help = "Its length, as displayed."},
    {OPTION(DimensionConfig, keys, OPT_CHOICE), CHOICES("default", "max", "auto"),
     .help = "New keys follow the table's greatest, or the database makes them, as by default it "
             "does where it can."},
    {OPTION(DimensionConfig, sequence, OPT_TEXT), .help = "A sequence that gives new keys."},
    {OPTION(DimensionConfig, inserted_at, OPT_TEXT), .list = true,
     .help = "Columns for the time at which a row was inserted."},
    {OPTION(DimensionConfig, one_by_one, OPT_BOOL), .help = "Send statements for each row."},
    {0},
};

static const Option dimension_options[] = {
    {.kind = OPT_GROUP, .members = combination_options},
    {OPTION(DimensionConfig, columns, OPT_STRUCT), .list = true, .members = attribute_options,
     .size = sizeof(Attribute), .help = "The attributes."},
    {OPTION(DimensionConfig, date, OPT_EXPR), .fallback = "now()",
     .help = "The time at which a row's values held."},
    {OPTION(DimensionConfig, valid_from, OPT_TEXT), .help = "The column for a version's start."},
    {OPTION(DimensionConfig, valid_to, OPT_TEXT),
     .help = "The column for its end, which is not part of it."},
    {OPTION(DimensionConfig, version, OPT_TEXT), .help = "The column that numbers versions."},
    {OPTION(DimensionConfig, current, OPT_TEXT), .help = "The column that marks the latest one."},
    {OPTION(DimensionConfig, first_from, OPT_EXPR),
     .help = "The start of a member's first version, in place of the row's date."},
    {OPTION(DimensionConfig, open_until, OPT_EXPR),
     .help = "The end of the latest version, in place of NULL."},
    {OPTION(DimensionConfig, starts, OPT_EXPR),
     .help = "The start of a new version and the end of the old one, in place of the row's date."},
    {OPTION(DimensionConfig, deleted, OPT_EXPR),
     .help = "True for a row that only ends its member's version."},
    {OPTION(DimensionConfig, updated_at, OPT_TEXT), .list = true,
     .help = "Columns for the time at which a row was last updated."},
    {OPTION(DimensionConfig, written_at, OPT_TEXT), .list = true,
     .help = "Columns for the time at which it was inserted or last updated."},
    {OPTION(DimensionConfig, unknown_key, OPT_TEXT),
     .help = "The key of an empty row for unknown members, which is added if it is missing."},
    {0},
};

static Status
add_column(Step *step, const char *name, Role role, const char *value, Error *err)
{
    DimensionState *state = step->state;
    if (!name)
        return OK;
    state->at[role] = state->columns.count;
    if (role == ROLE_OVERWRITTEN || role == ROLE_EVERYWHERE || role == ROLE_TO ||
        role == ROLE_CURRENT || role == ROLE_UPDATED_AT || role == ROLE_WRITTEN_AT)
        *LIST_ADD(step->arena, &state->changing) = state->columns.count;
    DimensionColumn *column = LIST_ADD(step->arena, &state->columns);
    *column = (DimensionColumn){name, role, NULL};
    return source_bind(step, name, value, &column->source, err);
}

static Status
add_stamps(Step *step, const TextList *names, Role role, Error *err)
{
    for (int i = 0; i < names->count; i++)
        TRY(add_column(step, names->items[i], role, "now()", err));
    return OK;
}

static Status
bind_columns(Step *step, Error *err)
{
    const DimensionConfig *config = step->config;
    DimensionState *state = step->state;
    memset(state->at, -1, sizeof state->at);
    for (int i = 0; i < config->columns.count; i++) {
        const Attribute *attribute = &config->columns.items[i];
        TRY(add_column(step, attribute->assignment.column, (Role)attribute->change,
                       attribute->assignment.value, err));
    }
    TRY(add_column(step, config->valid_from, ROLE_FROM,
                   config->starts ? config->starts : config->date, err));
    TRY(add_column(step, config->valid_to, ROLE_TO,
                   config->open_until ? config->open_until : "null", err));
    TRY(add_column(step, config->version, ROLE_VERSION, "1", err));
    TRY(add_column(step, config->current, ROLE_CURRENT, "true", err));
    TRY(add_stamps(step, &config->inserted_at, ROLE_INSERTED_AT, err));
    TRY(add_stamps(step, &config->updated_at, ROLE_UPDATED_AT, err));
    TRY(add_stamps(step, &config->written_at, ROLE_WRITTEN_AT, err));
    for (int i = 0; i < config->key.count; i++)
        TRY(add_column(step, config->key.items[i].column, ROLE_NATURAL_KEY,
                       config->key.items[i].value, err));
    const char *extras[EXTRA_COUNT] = {config->valid_from ? config->date : NULL, config->first_from,
                                       config->current ? "false" : NULL};
    for (int i = 0; i < EXTRA_DELETED; i++)
        TRY(step_expr(step, NULL, extras[i] ? extras[i] : "null", &state->extras[i], err));
    return step_condition(step, NULL, config->deleted ? config->deleted : "false",
                          &state->extras[EXTRA_DELETED], err);
}

static Status
dimension_bind(Step *step, Error *err)
{
    const DimensionConfig *config = step->config;
    DimensionState *state = step->state;
    Schema *output = step_pass_through(step);
    const char *name = config->as ? config->as : config->surrogate;
    schema_add(step->arena, output, schema_free_name(step->arena, output, name), TYPE_OF(TYPE_INT))
        ->length = (int)config->length;
    TRY(conditions_bind(step, &config->key, COMPARE_SAME, &state->conditions, err));
    if (!conditions_are_equalities(&state->conditions))
        return error_set(err, ERR_USAGE, "a natural key is compared with '=' or 'same'");
    TRY(bind_columns(step, err));
    if (!config->valid_from != !config->valid_to ||
        (!config->valid_from && (state->at[ROLE_VERSIONED] >= 0 || config->deleted)))
        return error_set(err, ERR_USAGE,
                         "versions need both 'valid_from' and 'valid_to'; to keep none, give each "
                         "column 'change: overwrite'");
    if (config->unknown_key && !int_parse(str_of(config->unknown_key), &state->unknown_key))
        return error_set(err, ERR_USAGE, "'unknown_key' must be an integer");
    TRY(table_access_name(step, &config->target, &state->name, err));
    TRY(session_bind(step, config->target.access.connection, true, &state->session, err));
    table_use_declare(step, (TableReach){.table = state->name});
    return OK;
}

static Status
open_fits(Step *step, IntList *columns, Error *err)
{
    const Access *access = &((const DimensionConfig *)step->config)->target.access;
    DimensionState *state = step->state;
    int count = state->columns.count;
    state->fits = NEW_ARRAY(step->arena, Fit, count + EXTRA_COUNT);
    for (int i = 0; i < count; i++) {
        const DimensionColumn *column = &state->columns.items[i];
        TRY(table_column(step, state->table, column->name, LIST_ADD(step->arena, columns), err));
        TRY(fit_to_column(step, access, state->db, column->source,
                          &state->table->columns.items[columns->items[i]],
                          column->role > ROLE_NATURAL_KEY ? FIT_ROUNDED : FIT_STORE,
                          &state->fits[i], err));
    }
    int like[EXTRA_COUNT] = {state->at[ROLE_FROM], state->at[ROLE_FROM], state->at[ROLE_CURRENT],
                             -1};
    for (int i = 0; i < EXTRA_COUNT; i++)
        TRY(like[i] < 0 ? fit_to_parameter(step, &(Access){0}, state->extras[i],
                                           &state->fits[count + i], err)
                        : fit_to_column(step, access, state->db, state->extras[i],
                                        &state->table->columns.items[columns->items[like[i]]],
                                        FIT_ROUNDED, &state->fits[count + i], err));
    if (like[0] >= 0 && state->fits[like[0]].type.kind != state->fits[state->at[ROLE_TO]].type.kind)
        return error_set(err, ERR_RUN, "the columns for a version's start and end differ in type");
    return OK;
}

static Status
dimension_open(Step *step, Error *err)
{
    const DimensionConfig *config = step->config;
    DimensionState *state = step->state;
    Arena *arena = step->arena;
    TRY(session_db(state->session, &state->db, err));
    TRY(table_require(state->db, arena, state->name, &state->table, err));
    TRY(db_take_named_lock(state->db, arena_printf(arena, "dimension %s", state->table->name.name),
                           err));
    TRY(conditions_open(step, &config->target.access, state->db, state->table, FIT_STORE,
                        &state->conditions, err));
    IntList columns = {0};
    int surrogate;
    TRY(open_fits(step, &columns, err));
    TRY(table_column(step, state->table, config->surrogate, &surrogate, err));
    const DbColumn *key = &state->table->columns.items[surrogate];
    if (!type_is_number(key->type))
        return error_set(err, ERR_RUN, "the surrogate key %s is not a number", key->name);
    TRY(inserter_open(&state->inserter,
                      &(InserterSpec){state->db, state->table, columns,
                                      config->sequence ? KEYS_BY_TABLE : (KeySource)config->keys,
                                      surrogate, config->sequence, config->one_by_one},
                      err));
    *LIST_ADD(arena, &state->by_surrogate) = (Condition){.option.compare = COMPARE_EQUAL,
                                                         .source = state->extras[0],
                                                         .column = surrogate,
                                                         .fit = {key->name, .type = key->type}};
    ChangerSpec updates = {state->db, state->table, &state->by_surrogate, {0}, config->one_by_one};
    for (int i = 0; i < state->changing.count; i++)
        *LIST_ADD(arena, &updates.columns) = columns.items[state->changing.items[i]];
    changer_open(&state->updater, &updates);
    IntList stored = {0};
    for (int i = 0; i <= columns.count; i++)
        *LIST_ADD(arena, &stored) = i < columns.count ? columns.items[i] : surrogate;
    return matcher_open(&state->matcher,
                        &(MatcherSpec){state->db, state->table, &state->conditions, stored,
                                       db_quoted(state->db, arena, key->name),
                                       .ordered_by_last = true, .writes = true,
                                       .one_by_one = config->one_by_one,
                                       .budget = step->settings->budget},
                        err);
}

static Status
dimension_finish(Step *step, Error *err)
{
    const DimensionState *state = step->state;
    return state->inserter.defers ? isolate_finish(state->db, err) : OK;
}

static void
dimension_close(Step *step)
{
    DimensionState *state = step->state;
    matcher_close(&state->matcher);
    inserter_close(&state->inserter);
    changer_close(&state->updater);
}

#define DIMENSION_STEP(kind)                                                                       \
    .name = #kind, .options = kind##_options, .config_size = sizeof(DimensionConfig),              \
    .state_size = sizeof(DimensionState), .ordered = true, .writes = true, .bind = dimension_bind, \
    .open = dimension_open, .push = dimension_push, .finish = dimension_finish,                    \
    .close = dimension_close

const StepType step_type_dimension = {
    DIMENSION_STEP(dimension),
    .help = "Keeps a slowly changing dimension, and gives each row the key of its version."};

const StepType step_type_combination = {
    DIMENSION_STEP(combination),
    .help = "Gives each row the key of its combination of values in a table, adding new ones."};
