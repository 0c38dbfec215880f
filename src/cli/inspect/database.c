/* Questions for a database: whether it answers, its tables and columns, and the worksheet's SQL. */
#include "cli/inspect/inspect.h"
#include "cli/query.h"
#include "db/table.h"
#include "front/snowflake/task.h"
#include "server/connections.h"
#include "steps/common/session.h"

enum { USUAL_ROWS = 1000, MOST_ROWS = 10000 };

/* `*on` is NULL for the warehouse. */
static Status
find_connection(const Inquiry *inquiry, const char **on, Error *err)
{
    *on = node_get_text(inquiry->request, "connection");
    if (*on && !**on)
        *on = NULL;
    if (*on && !scope_connection(inquiry->cli->settings.scope, *on))
        return error_set(err, ERR_USAGE, "there is no connection of that name");
    return OK;
}

typedef Status Question(Inquiry *inquiry, Db *db, Error *err);

static Status
ask(Inquiry *inquiry, const char *on, Question *question, Error *err)
{
    DbUrl url;
    Db *db = NULL;
    if (!on)
        TRY(find_connection(inquiry, &on, err));
    TRY(query_find_database(inquiry->cli, on, &url, err));
    DbOptions options = session_options(&inquiry->cli->settings);
    options.read_only = true;
    options.must_exist = on != NULL;
    TRY(db_open(&url, &options, &db, err));
    message_open(&inquiry->out, NULL, '{');
    Status st = question(inquiry, db, err);
    message_close(&inquiry->out, '}');
    db_close(db);
    return st;
}

static Status
say_ok(Inquiry *inquiry, Db *db, Error *err)
{
    message_bool(&inquiry->out, "ok", true);
    return db_list_tables(db, inquiry->arena, NULL, &(DbNameList){0}, err);
}

Status
inspect_test(Inquiry *inquiry, Error *err)
{
    const char *url = node_get_text(inquiry->request, "url");
    const char *password = node_get_text(inquiry->request, "password");
    return ask(inquiry, url ? connections_join(inquiry->arena, url, password) : NULL, say_ok, err);
}

static Status
list_tables(Inquiry *inquiry, Db *db, Error *err)
{
    DbNameList names = {0};
    TRY(db_list_all_tables(db, inquiry->arena, &names, err));
    message_open(&inquiry->out, "tables", '[');
    for (int i = 0; i < names.count; i++) {
        message_open(&inquiry->out, NULL, '{');
        message_text(&inquiry->out, "name", db_name_written(inquiry->arena, names.items[i]));
        message_close(&inquiry->out, '}');
    }
    message_close(&inquiry->out, ']');
    return OK;
}

Status
inspect_tables(Inquiry *inquiry, Error *err)
{
    return ask(inquiry, NULL, list_tables, err);
}

static Status
list_columns(Inquiry *inquiry, Db *db, Error *err)
{
    const char *written = NULL;
    DbName name = {0};
    DbTable *table = NULL;
    TRY(message_need(inquiry->request, "table", &written, err));
    TRY(db_name_parse(inquiry->arena, written, &name, err));
    TRY(db_describe(db, inquiry->arena, name, &table, err));
    if (!table)
        return db_refuse_table(db, inquiry->arena, name, err);
    Schema schema = db_table_schema(inquiry->arena, table);
    inquiry_add_columns(&inquiry->out, "columns", &schema);
    return OK;
}

Status
inspect_columns(Inquiry *inquiry, Error *err)
{
    return ask(inquiry, NULL, list_columns, err);
}

/* The last result is the one that is shown. */
static Status
keep_result(Cli *cli, DbQuery *query, void *context, Error *err)
{
    RowSample *sample = context;
    *sample = (RowSample){db_query_schema_copy(cli->arena, query), .limit = sample->limit};
    Arena arena = {0};
    Batch *batch = NULL;
    Status st = OK;
    while (sample->count <= sample->limit &&
           (st = db_query_next(query, &arena, &batch, err)) == OK && batch)
        rows_keep(cli->arena, sample, batch);
    arena_free(&arena);
    return st;
}

Status
inspect_query(Inquiry *inquiry, Error *err)
{
    const char *on = NULL, *sql = NULL;
    int64_t limit = message_count(node_get_text(inquiry->request, "limit"), USUAL_ROWS);
    RowSample sample = {.limit = (size_t)MIN(limit, MOST_ROWS)};
    TRY(find_connection(inquiry, &on, err));
    TRY(message_need(inquiry->request, "sql", &sql, err));
    TRY(connections_keep_private(sql, err));
    TRY(query_run_script(inquiry->cli, on, sql, &(ResultTaker){keep_result, &sample}, err));
    rows_write(inquiry->arena, &sample, false, &inquiry->out);
    return OK;
}

/* As a preview, so that the warehouse is only read. */
Status
inspect_tasks(Inquiry *inquiry, Error *err)
{
    SfSession *session = NULL;
    inquiry->cli->settings.mode = MODE_PREVIEW;
    TRY(sf_session_open(&inquiry->cli->settings, &session, err));
    SfSchedules tasks = sf_task_schedules(session, inquiry->arena);
    sf_session_close(session);
    message_open(&inquiry->out, NULL, '{');
    for (int i = 0; i < tasks.count; i++)
        message_text(&inquiry->out, tasks.items[i].name, tasks.items[i].schedule);
    message_close(&inquiry->out, '}');
    return OK;
}
