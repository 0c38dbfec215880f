/* has_table and list_tables: what a database holds. A batch asks about each name once. */
#include "base/key_table.h"
#include "db/objects.h"
#include "steps/db/load_sink.h"
#include "steps/db/statement.h"

typedef struct {
    const char *table, *column, *schema, *as, *kind_as, *connection;
    bool qualified, tables, views, routines;
} CatalogConfig;

typedef struct {
    Session *session;
    Parameters names;
} CatalogState;

static const Option has_table_options[] = {
    {OPTION(CatalogConfig, table, OPT_EXPR), .required = true, .help = "Gives the table's name."},
    {OPTION(CatalogConfig, column, OPT_EXPR), .help = "Gives a column that it must have."},
    {OPTION(CatalogConfig, schema, OPT_TEXT), .help = "The schema, if the name has none."},
    {OPTION(CatalogConfig, as, OPT_TEXT), .fallback = "found", .help = "The new column."},
    {OPTION_CONNECTION(CatalogConfig)},
    {0},
};

static const Option list_tables_options[] = {
    {OPTION(CatalogConfig, schema, OPT_EXPR), .fallback = "''",
     .help = "Gives the schema; the connection's own if it is empty."},
    {OPTION(CatalogConfig, as, OPT_TEXT), .fallback = "table", .help = "The new column."},
    {OPTION(CatalogConfig, qualified, OPT_BOOL), .help = "Put the given schema before each name."},
    {OPTION(CatalogConfig, tables, OPT_BOOL), .fallback = "true", .help = "List the tables."},
    {OPTION(CatalogConfig, views, OPT_BOOL), .help = "Then list the views."},
    {OPTION(CatalogConfig, routines, OPT_BOOL),
     .help =
         "Then list procedures and functions: the user's on PostgreSQL, the database's on MySQL."},
    {OPTION(CatalogConfig, kind_as, OPT_TEXT),
     .help = "Adds a column with TABLE, VIEW or PROCEDURE."},
    {OPTION_CONNECTION(CatalogConfig)},
    {0},
};

static Status
bind_names(Step *step, const char *first, const char *second, TypeKind added, Error *err)
{
    const CatalogConfig *config = step->config;
    CatalogState *state = step->state;
    Schema *output = step_pass_through(step);
    schema_add(step->arena, output, schema_free_name(step->arena, output, config->as),
               TYPE_OF(added));
    const char *names[] = {first, second};
    TRY(parameters_bind(step, &(Access){0}, &(TextList){names, second ? 2 : 1}, &state->names,
                        err));
    for (int i = 0; i < state->names.count; i++)
        if (state->names.types[i].kind != TYPE_TEXT)
            return error_set(err, ERR_USAGE, "%s is not text", names[i]);
    return session_bind(step, config->connection, false, &state->session, err);
}

static Status
has_table_bind(Step *step, Error *err)
{
    const CatalogConfig *config = step->config;
    return bind_names(step, config->table, config->column, TYPE_BOOL, err);
}

static Status
list_tables_bind(Step *step, Error *err)
{
    const CatalogConfig *config = step->config;
    TRY(bind_names(step, config->schema, NULL, TYPE_TEXT, err));
    Schema *output = step_output(step);
    if (config->kind_as)
        schema_add(step->arena, output, schema_free_name(step->arena, output, config->kind_as),
                   TYPE_OF(TYPE_TEXT));
    return OK;
}

static Status
begin_push(Task *task, Batch **batch, Batch **names, Db **db, Error *err)
{
    const CatalogState *state = task->step->state;
    *names = fits_apply(state->names.fits, state->names.count, *batch, &task->errors);
    TRY(reject_from_both(task, batch, names, err));
    return session_db(state->session, db, err);
}

/* Numbers the distinct names of the first column, in order of first appearance. */
static const uint32_t *
number_names(Batch *names)
{
    KeyTable seen = {0};
    uint32_t *ids = RAW_ARRAY(names->arena, uint32_t, names->rows);
    key_table_insert(&seen, batch_column(names, 0)->texts, names->rows, ids);
    key_table_free(&seen);
    return ids;
}

static Status
find_table(Task *task, Db *db, Str text, DbTable **table, Error *err)
{
    const CatalogConfig *config = task->step->config;
    DbName name;
    *table = NULL;
    if (db_name_parse(task->arena, arena_text(task->arena, text), &name, err) != OK)
        return OK;
    if (!name.schema && config->schema && *config->schema)
        name.schema = config->schema;
    return db_describe(db, task->arena, name, table, err);
}

static Status
has_table_push(Task *task, Batch *batch, Error *err)
{
    const CatalogConfig *config = task->step->config;
    Batch *names;
    Db *db = NULL;
    TRY(begin_push(task, &batch, &names, &db, err));
    const uint32_t *ids = number_names(names);
    Column *found = column_new(task->arena, TYPE_OF(TYPE_BOOL), batch->rows);
    LIST(DbTable *) tables = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        if (ids[row] == (uint32_t)tables.count)
            TRY(find_table(task, db, batch_column(names, 0)->texts[row],
                           LIST_ADD(task->arena, &tables), err));
        const DbTable *table = tables.items[ids[row]];
        const char *column = config->column ? db_result_text(names, 1, row) : NULL;
        found->bools[row] =
            table && (!config->column || (column && db_table_find(table, column) >= 0));
    }
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, found);
    task_emit(task, PORT_MAIN, out);
    return OK;
}

/* Adds each object's name and kind. */
static Status
list_objects(Task *task, Db *db, const char *schema, PairList *objects, Error *err)
{
    const CatalogConfig *config = task->step->config;
    DbNameList tables = {0}, views = {0}, routines = {0};
    if (config->tables)
        TRY(db_list_tables(db, task->arena, schema, &tables, err));
    if (config->views)
        TRY(db_list_views(db, task->arena, schema, &views, err));
    if (config->routines)
        TRY(db_list_routines(db, task->arena, &routines, err));
    for (int i = 0; i < tables.count + views.count; i++) {
        bool is_table = i < tables.count;
        DbName name = is_table ? tables.items[i] : views.items[i - tables.count];
        name.schema = config->qualified ? schema : NULL;
        *LIST_ADD(task->arena, objects) =
            (Pair){db_name_shown(task->arena, name), is_table ? "TABLE" : "VIEW"};
    }
    for (int i = 0; i < routines.count; i++)
        *LIST_ADD(task->arena, objects) =
            (Pair){db_name_shown(task->arena, routines.items[i]), "PROCEDURE"};
    return OK;
}

/* Gives the `count` rows that the input's rows from `first` on make with their lists. */
static void
emit_listed(Task *task, Batch *batch, const PairList *lists, const uint32_t *ids, size_t first,
            size_t count)
{
    const CatalogConfig *config = task->step->config;
    uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, count);
    Column *listed = column_new(task->arena, TYPE_OF(TYPE_TEXT), count);
    Column *kinds = column_new(task->arena, TYPE_OF(TYPE_TEXT), count);
    for (size_t at = 0, row = first; at < count; row++) {
        const PairList *objects = &lists[ids[row]];
        for (int i = 0; i < objects->count; i++, at++) {
            listed->texts[at] = arena_str(task->arena, str_of(objects->items[i].name));
            kinds->texts[at] = arena_str(task->arena, str_of(objects->items[i].value));
            pick[at] = (uint32_t)row;
        }
    }
    Batch *out = batch_extend(batch_pick(batch, pick, count), config->kind_as ? 2 : 1);
    batch_set(out, batch->count, listed);
    if (config->kind_as)
        batch_set(out, batch->count + 1, kinds);
    task_emit(task, PORT_MAIN, out);
}

static Status
list_tables_push(Task *task, Batch *batch, Error *err)
{
    Batch *names;
    Db *db = NULL;
    TRY(begin_push(task, &batch, &names, &db, err));
    const uint32_t *ids = number_names(names);
    PairList *lists = NEW_ARRAY(task->arena, PairList, batch->rows);
    for (size_t row = 0, distinct = 0; row < batch->rows; row++) {
        if (ids[row] < distinct)
            continue;
        const char *schema = db_result_text(names, 0, row);
        TRY(list_objects(task, db, schema && *schema ? schema : NULL, &lists[distinct++], err));
    }
    for (size_t row = 0; row < batch->rows;) {
        size_t first = row, count = 0;
        while (row < batch->rows && count < task->step->settings->block_rows)
            count += (size_t)lists[ids[row++]].count;
        ArenaMark mark = arena_mark(task->arena);
        emit_listed(task, batch_extend(batch, 0), lists, ids, first, count);
        if (row < batch->rows)
            TRY(task_flush(task, mark, err));
    }
    return OK;
}

const StepType step_type_has_table = {
    .name = "has_table",
    .help = "Adds to each row whether the database has the table, or the column, that it names.",
    .options = has_table_options,
    .config_size = sizeof(CatalogConfig),
    .state_size = sizeof(CatalogState),
    .bind = has_table_bind,
    .push = has_table_push,
};

const StepType step_type_list_tables = {
    .name = "list_tables",
    .help = "Gives each row once for each table of a schema, with the table's name.",
    .options = list_tables_options,
    .config_size = sizeof(CatalogConfig),
    .state_size = sizeof(CatalogState),
    .bind = list_tables_bind,
    .push = list_tables_push,
};
