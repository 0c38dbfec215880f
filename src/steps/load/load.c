/* load: files into tables with no configuration. One pass finds the shape and the types of all the
 * records (survey.c), the tables are made to fit (tables.c), and a second pass fills them
 * (store.c).
 */
#include "db/sql.h"
#include "steps/common/session.h"
#include "steps/load/digests.h"
#include "steps/load/store.h"
#include "steps/load/survey.h"

#include <inttypes.h>

typedef struct {
    SourceConfig source;
    const char *table, *connection;
    bool replace, append_all;
} LoadConfig;

typedef struct {
    Session *session;
    DbName name;
    Digests digests;
    Store store;
} LoadState;

static const Option load_options[] = {
    {OPTION_GROUP(LoadConfig, source, source_options)},
    {OPTION(LoadConfig, table, OPT_TEXT), .help = "The table. Default: named after the files."},
    {OPTION_CONNECTION(LoadConfig)},
    {OPTION(LoadConfig, replace, OPT_BOOL),
     .help = "First drops the table, and the child tables that earlier loads made for it."},
    {OPTION(LoadConfig, append_all, OPT_BOOL),
     .help = "Takes every record of a file that has changed for a new one."},
    {0},
};

static Status
load_bind(Step *step, Error *err)
{
    const LoadConfig *config = step->config;
    LoadState *state = step->state;
    const char *table =
        config->table ? config->table : source_table_name(step->arena, &config->source);
    TRY(step_blame(step, table, db_name_parse(step->arena, table, &state->name, err), err));
    return session_bind(step, config->connection, true, &state->session, err);
}

static Status
has_rows(Db *db, Arena *arena, DbName name, bool *found, Error *err)
{
    DbTable *table = NULL;
    Batch *rows = NULL;
    TRY(db_describe(db, arena, name, &table, err));
    const char *sql =
        arena_printf(arena, "SELECT 1 FROM %s LIMIT 1", db_quoted_table(db, arena, name));
    if (table)
        TRY(db_query_all(db, arena, sql, NULL, NULL, &rows, err));
    *found = rows && rows->rows;
    return OK;
}

/* A table that has been dropped or emptied starts afresh, so its files load again. */
static Status
open_target(Step *step, Db *db, Error *err)
{
    const LoadConfig *config = step->config;
    LoadState *state = step->state;
    Catalog **catalog = &state->store.tables.catalog;
    TRY(db_take_named_lock(db, catalog_topic(step->arena, state->name, "into"), err));
    TRY(catalog_open(db, step->arena, state->name, false, catalog, err));
    DbNameList children = catalog_tables(*catalog);
    if (config->replace) {
        for (int i = 0; i < children.count; i++)
            TRY(db_drop_table(db, children.items[i], err));
        TRY(db_drop_table(db, state->name, err));
        TRY(catalog_open(db, step->arena, state->name, true, catalog, err));
    }
    bool filled = false, orphans = false;
    TRY(has_rows(db, step->arena, state->name, &filled, err));
    for (int i = 0; !filled && i < children.count; i++) {
        TRY(has_rows(db, step->arena, children.items[i], &orphans, err));
        if (orphans)
            return error_set(err, ERR_RUN,
                             "table %s is empty or gone, but its child %s still has rows; use "
                             "--replace to start afresh",
                             state->name.name, children.items[i].name);
    }
    state->store.history = (LoadHistory){step, db, state->name, config->append_all};
    return load_history_open(&state->store.history, !filled, err);
}

static Status
drop_known_sources(LoadState *state, Sources *sources, Error *err)
{
    TRY(digests_wait(&state->digests, err));
    load_history_choose(&state->store.history, sources);
    return OK;
}

static Status
load_sources(Step *step, Sources *sources, Error *err)
{
    const LoadConfig *config = step->config;
    LoadState *state = step->state;
    Store *store = &state->store;
    LoadTables *tables = &store->tables;
    bool is_surely_new = sources->count == 1 && !store->history.files.count;
    if (!is_surely_new)
        TRY(drop_known_sources(state, sources, err));
    if (!sources->count)
        return OK;
    tables->step = step;
    for (int i = 0; i < sources->count; i++) /* each is read twice */
        step->counters.work_total += 2 * sources->items[i].entry.size_bytes;
    tables->spellings = source_spellings(&config->source);
    TRY(survey_run(step, &config->source, sources, catalog_shape(tables->catalog), &tables->root,
                   err));
    if (is_surely_new)
        TRY(drop_known_sources(state, sources, err));
    TRY(load_tables_open(tables, err));
    TRY(load_history_begin(&store->history, err));
    Status st = store_run(store, &config->source, sources, err);
    if (st != ERR_CANCELLED) /* a change explains any failure */
        TRY(sources_check_unchanged(sources, err));
    TRY(st);
    TRY(catalog_save(tables->catalog, err));
    TRY(load_history_save(&store->history, err));
    for (int i = 0; i < tables->tables.count; i++) {
        const LoadTable *table = tables->tables.items[i];
        step_note(step, "%s: %" PRId64 " row%s, %d column%s",
                  db_name_shown(step->arena, table->name), table->rows, table->rows == 1 ? "" : "s",
                  table->columns.count, table->columns.count == 1 ? "" : "s");
    }
    if (!tables->tables.count)
        step_note(step, "there are no records to load");
    return OK;
}

static void
load_close(Step *step)
{
    LoadState *state = step->state;
    load_tables_close(&state->store.tables);
    load_history_close(&state->store.history);
    digests_close(&state->digests);
}

static Status
load_finish(Step *step, Error *err)
{
    const LoadConfig *config = step->config;
    LoadState *state = step->state;
    Sources sources = {0};
    Db *db = NULL;
    TRY(sources_find(step, &config->source, &sources, err));
    digests_start(&state->digests, sources, step->settings->threads);
    Status st = session_db(state->session, &db, err);
    if (st == OK)
        st = open_target(step, db, err);
    if (st == OK)
        st = load_sources(step, &sources, err);
    load_close(step);
    return st;
}

const StepType step_type_load = {
    .name = "load",
    .help = "Loads CSV, JSON or Parquet files into a table, with a child table for each nested "
            "array. Types come from all the values, and what was loaded before is skipped.",
    .options = load_options,
    .config_size = sizeof(LoadConfig),
    .state_size = sizeof(LoadState),
    .input = INPUT_NONE,
    .writes = true,
    .bind = load_bind,
    .finish = load_finish,
    .close = load_close,
};
