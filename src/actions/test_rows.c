/* test_rows: counts the rows of a table or a query, once or until there are as many as wanted. */
#include "base/process.h"
#include "db/phrase.h"
#include "engine/action.h"
#include "steps/db/access.h"

typedef struct {
    const char *table, *query, *connection;
    int compare;
    int64_t rows, every_seconds, timeout_seconds;
    bool wait, succeed_on_timeout, clear_rows;
    const Node *then;
} TestRowsConfig;

static const Option test_rows_options[] = {
    {OPTION(TestRowsConfig, table, OPT_TEXT), .help = "The table, or schema.table."},
    {OPTION(TestRowsConfig, query, OPT_SQL), .help = "A query, in place of a table."},
    {OPTION_CONNECTION(TestRowsConfig)},
    {OPTION(TestRowsConfig, compare, OPT_CHOICE), CHOICES(">", ">=", "=", "<>", "<", "<="),
     .help = "How the number of its rows must relate to `rows`."},
    {OPTION(TestRowsConfig, rows, OPT_INT), .help = "That number; 0 by default."},
    {OPTION(TestRowsConfig, wait, OPT_BOOL), .help = "Count again until the test is true."},
    {OPTION(TestRowsConfig, every_seconds, OPT_INT), .fallback = "1", .max = INT32_MAX,
     .help = "How often."},
    {OPTION(TestRowsConfig, timeout_seconds, OPT_INT), .max = INT32_MAX,
     .help = "For how long; for ever by default."},
    {OPTION(TestRowsConfig, succeed_on_timeout, OPT_BOOL), .help = "Succeeds even after that."},
    {OPTION(TestRowsConfig, clear_rows, OPT_BOOL),
     .help = "Drops the rows that earlier entries left."},
    {OPTION(TestRowsConfig, then, OPT_NODE),
     .help = "Steps to run after counting, as to leave the rows for later entries."},
    {0},
};

static Status
count_query(Db *db, Arena *arena, const char *sql, int64_t *count, Error *err)
{
    DbQuery *query;
    TRY(db_query_open(db, sql, &query, err));
    Status st = db_query_start(query, NULL, err);
    for (size_t fetched = 1; st == OK && fetched; *count += (int64_t)fetched) {
        ArenaMark mark = arena_mark(arena);
        DbRows *rows;
        st = db_query_fetch(query, arena, 8192, &rows, &fetched, err);
        arena_release(arena, mark);
    }
    db_query_close(query);
    return st;
}

static Status
count_table(Db *db, Arena *arena, const char *text, int64_t *count, Error *err)
{
    DbName name;
    DbTable *table;
    TRY(db_name_parse(arena, text, &name, err));
    TRY(table_require(db, arena, name, &table, err));
    return db_query_ints(
        db, arena,
        arena_printf(arena, "SELECT count(*) FROM %s", db_quoted_table(db, arena, table->name)), 1,
        count, err);
}

/* Each count has a connection of its own, so that nothing is held while waiting. */
static Status
test_once(const Action *action, Arena *arena, bool *holds, Error *err)
{
    const TestRowsConfig *config = action->config;
    DbUrl url;
    Db *db;
    DbOptions options = session_options(action->settings);
    options.read_only = true;
    TRY(db_url_parse(arena,
                     config->connection ? config->connection
                                        : db_url_of_warehouse(arena, action->settings->warehouse),
                     &url, err));
    TRY(db_open(&url, &options, &db, err));
    int64_t count = 0, wanted = config->rows;
    Status st = config->query ? count_query(db, arena, config->query, &count, err)
                              : count_table(db, arena, config->table, &count, err);
    db_close(db);
    const bool outcomes[] = {count > wanted,  count >= wanted, count == wanted,
                             count != wanted, count < wanted,  count <= wanted};
    *holds = outcomes[config->compare];
    return st;
}

static Status
test_rows_check(Action *action, Error *err)
{
    const TestRowsConfig *config = action->config;
    return !config->table == !config->query
               ? error_set(err, ERR_USAGE, "give either 'table' or 'query'")
               : OK;
}

static Status
test_rows_run(Action *action, Error *err)
{
    const TestRowsConfig *config = action->config;
    TRY(test_rows_check(action, err));
    if (config->clear_rows)
        result_set_rows(action->result, NULL);
    int64_t every_ms = MAX(config->every_seconds, 1) * 1000;
    int64_t left_ms = config->timeout_seconds ? config->timeout_seconds * 1000 : INT64_MAX;
    bool holds = false;
    for (;; left_ms -= every_ms) {
        Arena arena = {0};
        Status st = test_once(action, &arena, &holds, err);
        arena_free(&arena);
        TRY(st);
        if (holds || !config->wait || left_ms <= 0)
            break;
        TRY(process_sleep_ms(MIN(every_ms, left_ms), err));
    }
    if (config->then) {
        Node *document = plan_document_new(action->arena, action->file);
        node_add_copy(document, "steps", config->then);
        Settings settings = *action->settings;
        settings.rejects = NULL;
        TRY(call_document(&(Callee){&settings, action->call, action->scope}, document,
                          action->result, err));
    }
    action->result->failed = !holds && !(config->wait && config->succeed_on_timeout);
    return OK;
}

const ActionType action_type_test_rows = {
    .name = "test_rows",
    .help = "Succeeds if a table or a query has enough rows, or waits until it has.",
    .options = test_rows_options,
    .config_size = sizeof(TestRowsConfig),
    .run = test_rows_run,
    .check = test_rows_check,
};
