/* insert: adds rows to a table that exists, or to the table that each row names. Rows that the
 * database refuses can be set aside, and the keys that it makes can be passed on. */
#include "base/key_table.h"
#include "steps/db/inserter.h"
#include "steps/db/isolate.h"
#include "steps/db/load_sink.h"

typedef struct {
    TableAccess target;
    AssignmentList columns;
    TextList except;
    const char *table_from, *key_as;
    bool truncate, restart_keys, one_by_one, require_empty, needs_rows;
} InsertConfig;

typedef struct {
    DbTable *table;
    Fit *fits;
    Inserter inserter;
} Target;

typedef struct {
    Session *session;
    Db *db;
    DbName name;
    TextList names; /* of the table's columns */
    LIST(const Expr *) sources;
    const Expr *table_from;
    Arena arena;   /* for targets that are opened on the way */
    KeyTable seen; /* their names */
    LIST(Target *) targets;
    DbLoad *stream; /* when nothing has to be known about a row before the next is sent */
} InsertState;

static const Option insert_options[] = {
    {OPTION_GROUP(InsertConfig, target, table_access_options)},
    {OPTION(InsertConfig, columns, OPT_STRUCT), .list = true, .members = assignment_options,
     .size = sizeof(Assignment), .help = "The columns to fill; all those of the input by default."},
    {OPTION(InsertConfig, except, OPT_COLUMN), .list = true,
     .help = "Input columns that are left out, when `columns` is not given."},
    {OPTION(InsertConfig, table_from, OPT_EXPR), .help = "Gives each row's table."},
    {OPTION(InsertConfig, key_as, OPT_TEXT),
     .help = "A new column for the key that the database gave each row."},
    {OPTION(InsertConfig, truncate, OPT_BOOL), .help = "Empty the table first."},
    {OPTION(InsertConfig, restart_keys, OPT_BOOL),
     .help = "With `truncate` on MySQL, number the rows from 1, as its TRUNCATE would."},
    {OPTION(InsertConfig, require_empty, OPT_BOOL), .help = "Fail if the table has rows already."},
    {OPTION(InsertConfig, needs_rows, OPT_BOOL), .help = "Leave the table alone if no row comes."},
    {OPTION(InsertConfig, one_by_one, OPT_BOOL), .help = "Send a statement for each row."},
    {0},
};

static Status
bind_columns(Step *step, Error *err)
{
    const InsertConfig *config = step->config;
    InsertState *state = step->state;
    const Schema *input = step->inputs.items[0];
    AssignmentList columns = config->columns;
    bool *left_out = NEW_ARRAY(step->arena, bool, input->count);
    for (int i = 0, index; i < config->except.count; i++) {
        TRY(step_column(step, config->except.items[i], &index, err));
        left_out[index] = true;
    }
    for (int i = 0; !config->columns.count && i < input->count; i++)
        if (!left_out[i])
            LIST_ADD(step->arena, &columns)->column = input->items[i].name;
    for (int i = 0; i < columns.count; i++) {
        *LIST_ADD(step->arena, &state->names) = columns.items[i].column;
        TRY(source_bind(step, columns.items[i].column, columns.items[i].value,
                        LIST_ADD(step->arena, &state->sources), err));
    }
    return OK;
}

static Status
insert_bind(Step *step, Error *err)
{
    const InsertConfig *config = step->config;
    InsertState *state = step->state;
    Schema *output = step_pass_through(step);
    if (config->key_as)
        schema_add(step->arena, output, schema_free_name(step->arena, output, config->key_as),
                   TYPE_OF(TYPE_INT));
    TRY(bind_columns(step, err));
    if (config->table_from) {
        ExprEnv env = step_expr_env(step, NULL);
        TRY(step_expr(step, NULL, config->table_from, &state->table_from, err));
        TRY(expr_convert(&env, &state->table_from, TYPE_OF(TYPE_TEXT), NULL, err));
    } else {
        TRY(table_access_name(step, &config->target, &state->name, err));
    }
    TRY(session_bind(step, config->target.access.connection, true, &state->session, err));
    table_use_declare(step, (TableReach){.table = state->name, .only_inserts = true});
    return OK;
}

static Status
choose_key_source(const InsertConfig *config, InserterSpec *spec, Error *err)
{
    spec->key_column = table_free_auto_column(spec->table, &spec->columns);
    if (spec->key_column >= 0 && config->truncate && config->restart_keys &&
        db_is(spec->db, DB_MYSQL))
        spec->keys = KEYS_MAX;
    if (!config->key_as || spec->keys == KEYS_MAX)
        return OK;
    spec->keys = KEYS_AUTO;
    if (spec->key_column < 0)
        spec->key_column = table_free_auto_column(spec->table, &(IntList){0});
    if (spec->key_column < 0 && spec->table->primary_key.count == 1 && !db_is(spec->db, DB_MYSQL))
        spec->key_column = spec->table->primary_key.items[0];
    return spec->key_column >= 0
               ? OK
               : error_set(err, ERR_RUN, "table %s makes no keys", spec->table->name.name);
}

static Status
require_empty(Db *db, Arena *arena, DbName name, Error *err)
{
    int64_t rows = 0;
    const char *sql =
        arena_printf(arena, "SELECT COUNT(*) FROM %s", db_quoted_table(db, arena, name));
    TRY(db_query_ints(db, arena, sql, 1, &rows, err));
    return rows ? error_set(err, ERR_RUN, "table %s must be empty for this load, but has rows",
                            name.name)
                : OK;
}

/* `step` may be a copy that has another arena. */
static Status
open_target(Step *step, DbName name, Error *err)
{
    const InsertConfig *config = step->config;
    InsertState *state = step->state;
    Target *target = *LIST_ADD(step->arena, &state->targets) = NEW(step->arena, Target);
    TRY(table_require(state->db, step->arena, name, &target->table, err));
    if (config->truncate)
        TRY(db_truncate(state->db, target->table->name, err));
    if (config->require_empty)
        TRY(require_empty(state->db, step->arena, target->table->name, err));
    InserterSpec spec = {.db = state->db,
                         .table = target->table,
                         .keys = KEYS_NONE,
                         .one_by_one = config->one_by_one};
    target->fits = NEW_ARRAY(step->arena, Fit, state->names.count);
    for (int i = 0; i < state->names.count; i++) {
        int *column = LIST_ADD(step->arena, &spec.columns);
        *column = db_table_find(target->table, state->names.items[i]);
        if (*column < 0) {
            db_table_refuse_column(step->arena, target->table, state->names.items[i], err);
            return ERR_RUN;
        }
        TRY(fit_to_column(step, &config->target.access, state->db, state->sources.items[i],
                          &target->table->columns.items[*column], FIT_STORE, &target->fits[i],
                          err));
    }
    TRY(choose_key_source(config, &spec, err));
    return inserter_open(&target->inserter, &spec, err);
}

static Status
insert_open(Step *step, Error *err)
{
    const InsertConfig *config = step->config;
    InsertState *state = step->state;
    TRY(session_db(state->session, &state->db, err));
    if (state->table_from || config->needs_rows)
        return OK;
    TRY(open_target(step, state->name, err));
    const Inserter *inserter = &state->targets.items[0]->inserter;
    bool has_auto = table_free_auto_column(inserter->spec.table, &(IntList){0}) >= 0;
    if (config->one_by_one || config->key_as || step_tolerates_errors(step) ||
        step->table_uses->shared || (has_auto && !db_is(state->db, DB_POSTGRES)))
        return OK;
    return db_load_open(state->db, inserter->spec.table, &inserter->schema, &state->stream, err);
}

typedef struct {
    Inserter *inserter;
    Batch *rows;
    int64_t *keys;
} Sending;

static Status
send_rows(void *context, size_t start, size_t count, Error *err)
{
    const Sending *sending = context;
    return inserter_run(sending->inserter, batch_slice(sending->rows, start, count),
                        sending->keys ? sending->keys + start : NULL, err);
}

static void
forget_keys(void *context)
{
    inserter_forget(((Sending *)context)->inserter);
}

static Status
insert_into(Task *task, Target *target, Batch *batch, Error *err)
{
    const InsertConfig *config = task->step->config;
    const InsertState *state = task->step->state;
    Batch *rows = fits_apply(target->fits, state->names.count, batch, &task->errors);
    inserter_check(&target->inserter, rows, &task->errors);
    TRY(reject_from_both(task, &batch, &rows, err));
    Batch *out = batch_extend(batch, config->key_as != NULL);
    Sending sending = {&target->inserter, rows, NULL};
    if (config->key_as) {
        Column *keys = column_new(task->arena, TYPE_OF(TYPE_INT), batch->rows);
        batch_set(out, batch->count, keys);
        sending.keys = keys->ints;
    }
    TRY(task_wait_turn(task, err));
    if (table_use_is_volatile(task->step))
        inserter_forget(&target->inserter);
    TRY(isolate(task,
                &(Isolation){state->db, &sending, send_rows, forget_keys,
                             .one_by_one = config->one_by_one,
                             .cannot_undo = target->table->not_atomic},
                rows->rows, err));
    TRY(task_reject(task, batch, &out, err));
    task->step->counters.rows_written += (int64_t)out->rows;
    task_emit(task, PORT_MAIN, out);
    return OK;
}

static Status
find_target(Step *step, Str table, Target **target, Error *err)
{
    InsertState *state = step->state;
    uint32_t id = key_table_insert_one(&state->seen, table);
    if (id == (uint32_t)state->targets.count) {
        Step apart = {.config = step->config, .state = state, .arena = &state->arena};
        TableAccess access = ((const InsertConfig *)step->config)->target;
        DbName name;
        TRY(db_name_parse(apart.arena, arena_text(apart.arena, table), &name, err));
        if (!name.schema && access.schema && *access.schema)
            name.schema = access.schema;
        TRY(open_target(&apart, name, err));
    }
    *target = state->targets.items[id];
    return OK;
}

/* Each run of rows with one table goes in as a batch. */
static Status
insert_by_name(Task *task, Batch *batch, Error *err)
{
    const InsertState *state = task->step->state;
    Batch *named = batch_derive(batch, 1);
    const Column *names = expr_eval(state->table_from, batch, NULL, &task->errors);
    for (size_t row = 0; row < batch->rows; row++)
        if (!names->texts[row].len)
            row_errors_add(&task->errors, row, NULL, "the row names no table");
    batch_set(named, 0, names);
    TRY(reject_from_both(task, &batch, &named, err));
    TRY(task_wait_turn(task, err));
    const Str *tables = batch_column(named, 0)->texts;
    for (size_t start = 0, end = 0; start < batch->rows; start = end) {
        while (end < batch->rows && str_equal(tables[end], tables[start]))
            end++;
        Target *target;
        TRY(find_target(task->step, tables[start], &target, err));
        TRY(insert_into(task, target, batch_slice(batch, start, end - start), err));
    }
    return OK;
}

static Status
insert_push(Task *task, Batch *batch, Error *err)
{
    const InsertConfig *config = task->step->config;
    InsertState *state = task->step->state;
    if (state->table_from)
        return insert_by_name(task, batch, err);
    if (config->needs_rows) {
        TRY(task_wait_turn(task, err));
        if (!batch->rows)
            return OK;
        Step apart = {.config = task->step->config, .state = state, .arena = &state->arena};
        if (!state->targets.count)
            TRY(open_target(&apart, state->name, err));
    }
    Target *target = state->targets.items[0];
    if (!state->stream)
        return insert_into(task, target, batch, err);
    Batch *rows = fits_apply(target->fits, state->names.count, batch, &task->errors);
    TRY(reject_from_both(task, &batch, &rows, err));
    TRY(load_sink_push(task, state->stream, rows, &batch, err));
    task->step->counters.rows_written += (int64_t)batch->rows;
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

static Status
insert_finish(Step *step, Error *err)
{
    const InsertState *state = step->state;
    return state->stream ? load_sink_finish(step, state->stream, err) : OK;
}

static void
insert_close(Step *step)
{
    InsertState *state = step->state;
    db_load_close(state->stream);
    for (int i = 0; i < state->targets.count; i++)
        inserter_close(&state->targets.items[i]->inserter);
    key_table_free(&state->seen);
    arena_free(&state->arena);
}

const StepType step_type_insert = {
    .name = "insert",
    .help = "Inserts the rows into a table that exists, and passes them on. Rows that the database "
            "refuses are bad rows.",
    .options = insert_options,
    .config_size = sizeof(InsertConfig),
    .state_size = sizeof(InsertState),
    .ordered = true,
    .writes = true,
    .bind = insert_bind,
    .open = insert_open,
    .push = insert_push,
    .finish = insert_finish,
    .close = insert_close,
};
