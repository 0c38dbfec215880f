/* lookup_table: adds to each row columns of the table row that matches it. */
#include "data/java_value.h"
#include "steps/common/column_spec.h"
#include "steps/db/inserter.h"
#include "steps/db/load_sink.h"
#include "steps/db/matcher.h"

enum { MISS_KEEP, MISS_DROP, MISS_FAIL };

typedef struct {
    const char *name, *column, *otherwise;
    Type type;
    Format format;
    int64_t length;
} LookupColumn;

typedef struct {
    TableAccess target;
    KeyOptions key;
    LIST(LookupColumn) columns;
    const char *order_by;
    int on_miss;
    bool unique, load_all, one_by_one;
} LookupTableConfig;

typedef struct {
    const Cast *cast; /* to a declared type, or NULL */
    const Expr *otherwise;
} Returned;

typedef struct {
    Session *session;
    Db *db;
    DbName name;
    DbTable *table;
    Conditions conditions;
    Shape shape;
    Returned *returned;
    Matcher matcher;
} LookupTableState;

static const Option column_options[] = {
    {OPTION(LookupColumn, name, OPT_TEXT), .required = true, .help = "The new column."},
    {OPTION(LookupColumn, column, OPT_TEXT), .help = "The table's column, if its name differs."},
    {.name = "default",
     .kind = OPT_EXPR,
     .offset = offsetof(LookupColumn, otherwise),
     .help = "The value for a row that matches nothing."},
    {OPTION(LookupColumn, type, OPT_TYPE), .help = "A type to convert it to."},
    {OPTION(LookupColumn, length, OPT_INT), .help = "With `type`, its length as displayed."},
    {OPTION_GROUP(LookupColumn, format, format_options)},
    {0},
};

static const Option lookup_table_options[] = {
    {OPTION_GROUP(LookupTableConfig, target, table_access_options)},
    {OPTION(LookupTableConfig, key, OPT_STRUCT), .list = true, .members = key_options,
     .size = sizeof(KeyOption),
     .help = "The conditions that find a row's match; NULL matches nothing by default."},
    {OPTION(LookupTableConfig, columns, OPT_STRUCT), .list = true, .members = column_options,
     .size = sizeof(LookupColumn), .help = "The columns to add."},
    {OPTION(LookupTableConfig, order_by, OPT_SQL),
     .help = "SQL that says which of several matches is first, and wins; the primary key."},
    {OPTION(LookupTableConfig, unique, OPT_BOOL), .help = "Several matches make a bad row."},
    {OPTION(LookupTableConfig, on_miss, OPT_CHOICE), CHOICES("keep", "drop", "fail"),
     .help = "What becomes of a row that matches nothing."},
    {OPTION(LookupTableConfig, load_all, OPT_BOOL),
     .help = "Read the whole table first, and compare text exactly, whatever its collation."},
    {OPTION(LookupTableConfig, one_by_one, OPT_BOOL), .help = "Send a query for each key."},
    {0},
};

static const char *
source_name(const LookupColumn *column)
{
    return column->column ? column->column : column->name;
}

static Status
describe_to_bind(Step *step, const DbTable **table, Schema *found, Error *err)
{
    LookupTableState *state = step->state;
    PlannedTables planned = session_planned_tables(state->session);
    Db *db;
    DbTable *described;
    DbQuery *query = NULL;
    TRY(session_borrow_to_bind(state->session, &db, err));
    Status st = db_describe(db, step->arena, state->name, &described, err);
    *table = described;
    for (int i = 0; i < planned.count; i++)
        if (text_equal_nocase(planned.items[i].table->name.name, state->name.name) &&
            (!*table || planned.items[i].replaces))
            *table = planned.items[i].table;
    if (st == OK && !*table)
        st = db_refuse_table(db, step->arena, state->name, err);
    else if (st == OK && *table == described)
        st = db_query_open(db,
                           arena_printf(step->arena, "SELECT * FROM %s",
                                        db_quoted_table(db, step->arena, described->name)),
                           &query, err);
    if (st == OK)
        *found =
            query ? db_query_schema_copy(step->arena, query) : db_table_schema(step->arena, *table);
    db_query_close(query);
    session_give_back(state->session, db);
    return st;
}

static Status
declare_column(Step *step, int index, Error *err)
{
    const LookupTableConfig *config = step->config;
    LookupTableState *state = step->state;
    const LookupColumn *column = &config->columns.items[index];
    Returned *returned = &state->returned[index];
    Field found = state->shape.fields.items[index], field = found;
    if (column->type.kind) {
        field =
            (Field){.type = column->type, .format = column->format, .length = (int)column->length};
        TRY(config->target.access.jdbc
                ? java_cast_new(step->arena, &found, java_type_of(&field), &returned->cast, err)
                : cast_new(step->arena, found.type, field.type, &field.format, &returned->cast,
                           err));
    }
    field.name = schema_free_name(step->arena, step_output(step), column->name);
    *LIST_ADD(step->arena, step_output(step)) = field;
    if (!column->otherwise)
        return OK;
    ExprEnv env = step_expr_env(step, NULL);
    TRY(step_expr(step, NULL, column->otherwise, &returned->otherwise, err));
    return expr_convert(&env, &returned->otherwise, field.type, NULL, err);
}

static Status
bind_columns(Step *step, Error *err)
{
    const LookupTableConfig *config = step->config;
    LookupTableState *state = step->state;
    const DbTable *table;
    Schema all, wanted = {0};
    TRY(describe_to_bind(step, &table, &all, err));
    for (int i = 0, index; i < config->columns.count; i++) {
        TRY(table_column(step, table, source_name(&config->columns.items[i]), &index, err));
        const DbColumn *column = &table->columns.items[index];
        index = schema_find(&all, column->name);
        *LIST_ADD(step->arena, &wanted) =
            index < 0 ? (Field){.name = column->name, .type = column->type} : all.items[index];
    }
    TRY(shape_bind(step->arena, &config->target.access, session_url(state->session), &wanted,
                   &state->shape, err));
    state->returned = NEW_ARRAY(step->arena, Returned, wanted.count);
    for (int i = 0; i < wanted.count; i++)
        TRY(error_context(err, declare_column(step, i, err), "column %s", wanted.items[i].name));
    return OK;
}

static Status
lookup_table_bind(Step *step, Error *err)
{
    const LookupTableConfig *config = step->config;
    LookupTableState *state = step->state;
    step_pass_through(step);
    TRY(conditions_bind(step, &config->key, COMPARE_EQUAL, &state->conditions, err));
    TRY(table_access_name(step, &config->target, &state->name, err));
    TRY(session_bind(step, config->target.access.connection, false, &state->session, err));
    TableReach reach = {.table = state->name};
    for (int i = 0; !config->order_by && i < config->key.count; i++)
        *LIST_ADD(step->arena, &reach.columns) = config->key.items[i].column;
    for (int i = 0; !config->order_by && i < config->columns.count; i++)
        *LIST_ADD(step->arena, &reach.columns) = source_name(&config->columns.items[i]);
    if (!config->load_all)
        table_use_declare(step, reach);
    return bind_columns(step, err);
}

static Status
lookup_table_open(Step *step, Error *err)
{
    const LookupTableConfig *config = step->config;
    LookupTableState *state = step->state;
    TRY(session_db(state->session, &state->db, err));
    TRY(table_require(state->db, step->arena, state->name, &state->table, err));
    TRY(conditions_open(step, &config->target.access, state->db, state->table, FIT_EQUAL,
                        &state->conditions, err));
    MatcherSpec spec = {state->db,
                        state->table,
                        &state->conditions,
                        .order_by = config->order_by,
                        .enough = config->unique ? 2 : 1,
                        .one_by_one = config->one_by_one,
                        .load_all = config->load_all,
                        .budget = step->settings->budget};
    for (int i = 0; i < config->columns.count; i++)
        TRY(table_column(step, state->table, source_name(&config->columns.items[i]),
                         LIST_ADD(step->arena, &spec.columns), err));
    db_lock(state->db);
    Status st = matcher_open(&state->matcher, &spec, err);
    db_unlock(state->db);
    return st;
}

/* Fills `*rows` with each row's match, in the table's types, and notes which have none. */
static Status
find_rows(Task *task, Batch *probe, Batch **rows, uint8_t *missed, Error *err)
{
    const LookupTableConfig *config = task->step->config;
    LookupTableState *state = task->step->state;
    Matcher *matcher = &state->matcher;
    const IntList *columns = &matcher->spec.columns;
    Matches **found;
    if (table_use_is_volatile(task->step))
        matcher_forget(matcher);
    TRY(matcher_find(matcher, probe, &found, err));
    Value *nulls = NEW_ARRAY(task->arena, Value, columns->count);
    for (int i = 0; i < columns->count; i++)
        nulls[i].null = true;
    const Value **values = RAW_ARRAY(task->arena, const Value *, probe->rows);
    for (size_t row = 0; row < probe->rows; row++) {
        matcher_look_ahead(found, row, probe->rows);
        const Stored *match = matcher_next(matcher, found[row]->first, probe, row);
        values[row] = match ? match->values : nulls;
        missed[row] = !match;
        if (match ? config->unique && matcher_next(matcher, match->next, probe, row)
                  : config->on_miss == MISS_FAIL)
            row_errors_add(&task->errors, row, NULL, "table %s has %s with %s",
                           state->table->name.name, match ? "several rows" : "no row",
                           conditions_describe(&state->conditions, probe, row));
    }
    *rows = batch_of_values(task->arena, state->table, columns, values, probe->rows);
    if (matcher->method != MATCH_IN_MEMORY)
        *rows = batch_copy(task->arena, *rows);
    return OK;
}

static const Column *
with_defaults(Task *task, const Expr *otherwise, Batch *batch, const Column *found,
              const uint8_t *missed)
{
    const Column *defaults = expr_eval(otherwise, batch, NULL, &task->errors);
    Column *merged = column_new_null(task->arena, found->type, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        column_put(merged, row, column_get(missed[row] ? defaults : found, row));
    return merged;
}

static Status
lookup_table_push(Task *task, Batch *batch, Error *err)
{
    const LookupTableConfig *config = task->step->config;
    LookupTableState *state = task->step->state;
    Batch *probe = conditions_probe(&state->conditions, batch, &task->errors), *rows = NULL;
    TRY(reject_from_both(task, &batch, &probe, err));
    Column *missed = column_new(task->arena, TYPE_OF(TYPE_BOOL), batch->rows);
    TRY(task_wait_turn(task, err));
    db_lock(state->db);
    Status st = find_rows(task, probe, &rows, missed->bools, err);
    db_unlock(state->db);
    TRY(st);
    task_end_turn(task);
    TRY(shape_apply(&state->shape, rows, &rows, err));
    Batch *out = batch_extend(batch, rows->count + 1);
    for (int i = 0; i < rows->count; i++) {
        const Returned *returned = &state->returned[i];
        const Column *values = cast_apply(returned->cast, task->arena, batch_column(rows, i),
                                          rows->rows, config->columns.items[i].name, &task->errors);
        if (returned->otherwise && memchr(missed->bools, 1, rows->rows))
            values = with_defaults(task, returned->otherwise, batch, values, missed->bools);
        batch_set(out, batch->count + i, values);
    }
    batch_set(out, out->count - 1, missed);
    TRY(task_reject(task, batch, &out, err));
    if (config->on_miss == MISS_DROP)
        out = batch_filter(out, batch_column(out, out->count - 1)->bools, false);
    out->count--;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static void
lookup_table_close(Step *step)
{
    matcher_close(&((LookupTableState *)step->state)->matcher);
}

const StepType step_type_lookup_table = {
    .name = "lookup_table",
    .help = "Adds to each row columns of the row that matches it in a database table.",
    .options = lookup_table_options,
    .config_size = sizeof(LookupTableConfig),
    .state_size = sizeof(LookupTableState),
    .ordered = true,
    .bind = lookup_table_bind,
    .open = lookup_table_open,
    .push = lookup_table_push,
    .close = lookup_table_close,
};
