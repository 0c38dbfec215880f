/* The ODBC driver: connections, transactions and diagnostics. */
#include "base/log.h"
#include "base/process.h"
#include "db/insert_load.h"
#include "db/odbc/odbc.h"
#include "db/server/fit.h"

DYNLIB_DEFINE(libodbc, "libodbc.so.2", ODBC_FUNCTIONS)

enum { LOGIN_TIMEOUT_SECONDS = 30 };

/* These two warnings say that a value was cut. */
static bool
says_cut(const SQLCHAR *state)
{
    return text_is_among((const char *)state, "01004 01S07");
}

Status
odbc_check(SQLRETURN code, SQLSMALLINT kind, SQLHANDLE handle, Error *err)
{
    if (code == SQL_SUCCESS || code == SQL_NO_DATA)
        return OK;
    SQLCHAR state[6] = "", message[1024] = "the ODBC driver gave no reason";
    SQLINTEGER native = 0;
    SQLSMALLINT length = 0;
    /* The first record is the gravest error, but warnings come in no order. */
    for (SQLSMALLINT record = 1; record < INT16_MAX; record++)
        if (!SQL_SUCCEEDED(libodbc.SQLGetDiagRec(kind, handle, record, state, &native, message,
                                                 sizeof message, &length)) ||
            code != SQL_SUCCESS_WITH_INFO || says_cut(state))
            break;
    bool cut = says_cut(state);
    if (code == SQL_SUCCESS_WITH_INFO && (!cut || kind != SQL_HANDLE_STMT))
        return OK;
    return error_set(err, cut ? ERR_ROW : db_status_of_sqlstate((const char *)state), "%.*s (%s)",
                     STR_ARG(str_trim(str_of((const char *)message))), (const char *)state);
}

static Status
check_connection(const Db *db, SQLRETURN code, Error *err)
{
    return odbc_check(code, SQL_HANDLE_DBC, ((const OdbcState *)db->state)->connection, err);
}

static void
set_running(OdbcState *state, SQLHSTMT statement)
{
    pthread_mutex_lock(&state->running_lock);
    state->running = statement;
    pthread_mutex_unlock(&state->running_lock);
}

void
odbc_running_begin(const DbQuery *query)
{
    set_running(query->db->state, ((const OdbcQuery *)query->state)->statement);
}

Status
odbc_running_end(const DbQuery *query, Status st, Error *err)
{
    set_running(query->db->state, NULL);
    if (st != OK)
        TRY(process_check_stop(err));
    return st;
}

static void
cancel_running(void *context)
{
    OdbcState *state = context;
    pthread_mutex_lock(&state->running_lock);
    if (state->running)
        libodbc.SQLCancel(state->running);
    pthread_mutex_unlock(&state->running_lock);
}

/* A driver that does not answer keeps the values given here. */
static void
learn_abilities(OdbcState *state)
{
    SQLUINTEGER arrays = SQL_PARC_NO_BATCH;
    SQLUSMALLINT transactions = SQL_TC_ALL;
    libodbc.SQLGetInfo(state->connection, SQL_PARAM_ARRAY_ROW_COUNTS, &arrays, sizeof arrays, NULL);
    libodbc.SQLGetInfo(state->connection, SQL_TXN_CAPABLE, &transactions, sizeof transactions,
                       NULL);
    state->blames_in_arrays = arrays == SQL_PARC_BATCH;
    state->lacks_transactions = transactions == SQL_TC_NONE;
}

static Status
learn_server(Db *db, Error *err)
{
    OdbcState *state = db->state;
    char name[128] = "", quote[8] = "";
    TRY(check_connection(
        db, libodbc.SQLGetInfo(state->connection, SQL_DBMS_NAME, name, sizeof name, NULL), err));
    TRY(check_connection(
        db,
        libodbc.SQLGetInfo(state->connection, SQL_IDENTIFIER_QUOTE_CHAR, quote, sizeof quote, NULL),
        err));
    const OdbcServer *server = state->server = odbc_server_named(name);
    state->driver = *db->driver;
    state->driver.dialect.identifier_quote = quote[0] == '`' ? '`' : '"';
    state->driver.dialect.type_name = server->type_name;
    state->driver.dialect.has_savepoints = server->has_savepoints;
    state->driver.dialect.key_return = server->key_return;
    state->driver.dialect.counts_met_rows = server->counts_met_rows;
    db->driver = &state->driver;
    learn_abilities(state);
    if (server->on_connect)
        TRY(db_execute(db, server->on_connect, NULL, NULL, err));
    Batch *schema = NULL;
    if (server->schema_query)
        TRY(db_query_all(db, &db->arena, server->schema_query, NULL, NULL, &schema, err));
    state->default_schema = schema && schema->rows ? db_result_text(schema, 0, 0) : NULL;
    return OK;
}

static Status
odbc_open(Db *db, Error *err)
{
    OdbcState *state = db->state;
    TRY(libodbc_load(err));
    if (!SQL_SUCCEEDED(libodbc.SQLAllocHandle(SQL_HANDLE_ENV, NULL, &state->environment)) ||
        !SQL_SUCCEEDED(libodbc.SQLSetEnvAttr(state->environment, SQL_ATTR_ODBC_VERSION,
                                             AS_ATTRIBUTE(SQL_OV_ODBC3), 0)) ||
        !SQL_SUCCEEDED(
            libodbc.SQLAllocHandle(SQL_HANDLE_DBC, state->environment, &state->connection)))
        return error_set(err, ERR_RUN, "the ODBC driver manager does not start");
    libodbc.SQLSetConnectAttr(state->connection, SQL_ATTR_LOGIN_TIMEOUT,
                              AS_ATTRIBUTE(LOGIN_TIMEOUT_SECONDS), 0);
    const char *settings = db->url->database;
    if (!strchr(settings, '='))
        settings = arena_printf(&db->arena, "DSN=%s", settings);
    TRY(check_connection(db,
                         libodbc.SQLDriverConnect(state->connection, NULL, (SQLCHAR *)settings,
                                                  SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT),
                         err));
    state->running_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    db_watch_start(&state->watch, cancel_running, state);
    return learn_server(db, err);
}

static void
odbc_close(Db *db)
{
    OdbcState *state = db->state;
    db_watch_end(&state->watch);
    if (state->connection) {
        /* Some drivers commit on disconnecting. */
        libodbc.SQLEndTran(SQL_HANDLE_DBC, state->connection, SQL_ROLLBACK);
        libodbc.SQLDisconnect(state->connection);
        libodbc.SQLFreeHandle(SQL_HANDLE_DBC, state->connection);
    }
    if (state->environment)
        libodbc.SQLFreeHandle(SQL_HANDLE_ENV, state->environment);
}

static Status
set_autocommit(Db *db, unsigned mode, Error *err)
{
    SQLHDBC connection = ((OdbcState *)db->state)->connection;
    return check_connection(
        db, libodbc.SQLSetConnectAttr(connection, SQL_ATTR_AUTOCOMMIT, AS_ATTRIBUTE(mode), 0), err);
}

static Status
odbc_begin(Db *db, Error *err)
{
    if (((OdbcState *)db->state)->lacks_transactions && !db->options.read_only)
        log_line("%s has no transactions, so it keeps the rows of a run that fails",
                 db->url->shown);
    return set_autocommit(db, SQL_AUTOCOMMIT_OFF, err);
}

static Status
odbc_commit(Db *db, Error *err)
{
    SQLHDBC connection = ((OdbcState *)db->state)->connection;
    TRY(check_connection(db, libodbc.SQLEndTran(SQL_HANDLE_DBC, connection, SQL_COMMIT), err));
    return set_autocommit(db, SQL_AUTOCOMMIT_ON, err);
}

/* Where DDL would commit the run's rows, it goes through a connection of its own. */
static Status
odbc_define(Db *db, const char *sql, Error *err)
{
    if (!db->in_transaction || ((OdbcState *)db->state)->server->has_transactional_ddl)
        return db_execute(db, sql, NULL, NULL, err);
    Db *own = NULL;
    Status st = db_open(db->url, &db->options, &own, err);
    if (st == OK)
        st = db_execute(own, sql, NULL, NULL, err);
    db_close(own);
    return st;
}

/* Renaming has no portable form, so the rows are copied. */
static Status
odbc_swap_tables(Db *db, DbName loaded, DbName name, Error *err)
{
    if (!((OdbcState *)db->state)->server->has_transactional_ddl)
        return error_set(
            err, ERR_USAGE,
            "this server cannot replace a table within a transaction; use 'mode: truncate'");
    DbTable *shape = NULL, *table = NULL;
    const char *from = db_quoted_table(db, &db->arena, loaded);
    TRY(db_describe(db, &db->arena, name, &table, err));
    if (table)
        TRY(db_executef(db, err, "DROP TABLE %s", db_quoted_table(db, &db->arena, table->name)));
    TRY(db_describe(db, &db->arena, loaded, &shape, err));
    shape->name = name;
    TRY(db_ensure_table(db, &db->arena, shape, &table, NULL, err));
    TRY(db_executef(db, err, "INSERT INTO %s SELECT * FROM %s",
                    db_quoted_table(db, &db->arena, name), from));
    return db_executef(db, err, "DROP TABLE %s", from);
}

const DbDriver db_driver_odbc = {
    .name = "ODBC",
    .schemes = "odbc",
    .url_form = DB_URL_OPAQUE,
    .dialect = {.identifier_quote = '"', .has_transactional_ddl = true, .row_by_row = true},
    .state_size = sizeof(OdbcState),
    .query_size = sizeof(OdbcQuery),
    .open = odbc_open,
    .close = odbc_close,
    .begin = odbc_begin,
    .commit = odbc_commit,
    .query_open = odbc_query_open,
    .query_start = odbc_query_start,
    .query_fetch = odbc_query_fetch,
    .query_decode = odbc_query_decode,
    .query_close = odbc_query_close,
    .describe = odbc_describe,
    .list_tables = odbc_list_tables,
    .define = odbc_define,
    .swap_tables = odbc_swap_tables,
    .load_check = fit_check,
    .load_size = sizeof(InsertLoad),
    .load_open = insert_load_open,
    .load_encode = insert_load_encode,
    .load_send = odbc_load_send,
    .load_flush = insert_load_flush,
    .load_close = insert_load_close,
};
