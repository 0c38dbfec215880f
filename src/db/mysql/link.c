/* One connection to MySQL or MariaDB: opening it, plain statements, and its errors. */
#include "base/mem.h"
#include "base/process.h"
#include "db/mysql/connection.h"

#include <dlfcn.h>
#include <errmsg.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <unistd.h>

DYNLIB_DEFINE(my, "libmariadb.so.3", MY_FUNCTIONS)

/* In UTC, a TIMESTAMP arrives as its instant. The server waits for as long as the pipeline needs.
 * Settings that would change our literals, or the rows that we get, are taken out. */
#define SESSION_SQL                                                                                \
    "SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, sql_notes = 1, "                     \
    "net_read_timeout = 604800, net_write_timeout = 604800, wait_timeout = 604800, "               \
    "sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, completion_type = 0, "         \
    "sql_mode = CONCAT(REPLACE(REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), "          \
    "'EMPTY_STRING_IS_NULL', ''), 'PAD_CHAR_TO_FULL_LENGTH', ''), "                                \
    "',STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION')"

enum { MYSQL_CHECK_FAILED = 3819 };

Status
my_error(const Db *db, unsigned number, const char *sqlstate, const char *message, Error *err)
{
    TRY(process_check_stop(err));
    switch (number) {
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR:
    case ER_CONNECTION_KILLED:
    case ER_SERVER_SHUTDOWN:
        return error_set(err, ERR_RUN, "lost the connection to %s: %s", db->url->shown, message);
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
        return error_set(err, ERR_RUN, "%s", message);
    case ER_NON_UNIQ_ERROR: /* an ambiguous name, though its SQLSTATE is that of a constraint */
    case ER_NO_DB_ERROR:
        return error_set(err, ERR_USAGE, "%s", message);
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_INVALID_CHARACTER_STRING:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_NO_PARTITION_FOR_GIVEN_VALUE:
    case ER_SIGNAL_EXCEPTION:
    case WARN_DATA_TRUNCATED:
    case MYSQL_CHECK_FAILED:
        return error_set(err, ERR_ROW, "%s", message);
    default:
        error_format(err, "%s", message);
        return db_status_of_sqlstate(sqlstate);
    }
}

Status
my_link_error(const MyLink *link, Error *err)
{
    return my_error(link->db, my.mysql_errno(link->handle), my.mysql_sqlstate(link->handle),
                    my.mysql_error(link->handle), err);
}

void
my_link_busy(MyLink *link, bool busy)
{
    link->busy_id = busy && !link->is_committing ? my.mysql_thread_id(link->handle) : 0;
}

static Status
send_statement(MyLink *link, Str sql, MYSQL_RES **result, Error *err)
{
    my_link_busy(link, true);
    bool failed = my.mysql_real_query(link->handle, sql.ptr, sql.len) != 0;
    *result = failed ? NULL : my.mysql_store_result(link->handle);
    my_link_busy(link, false);
    failed = failed || (!*result && my.mysql_field_count(link->handle));
    return failed ? my_link_error(link, err) : OK;
}

Status
my_run(MyLink *link, Str sql, Error *err)
{
    MYSQL_RES *result;
    TRY(send_statement(link, sql, &result, err));
    my.mysql_free_result(result);
    while (my.mysql_more_results(link->handle)) {
        if (my.mysql_next_result(link->handle) > 0)
            return my_link_error(link, err);
        my.mysql_free_result(my.mysql_store_result(link->handle));
        if (my.mysql_errno(link->handle))
            return my_link_error(link, err);
    }
    return OK;
}

Status
my_ask(MyLink *link, Arena *arena, const char *sql, MyAnswer *answer, Error *err)
{
    MYSQL_RES *result;
    *answer = (MyAnswer){0};
    TRY(send_statement(link, str_of(sql), &result, err));
    unsigned count = my.mysql_num_fields(result);
    for (unsigned i = 0; i < count; i++)
        *LIST_ADD(arena, &answer->schema) =
            my_field_of(link, arena, &my.mysql_fetch_fields(result)[i]);
    for (MYSQL_ROW row; (row = my.mysql_fetch_row(result));) {
        const char **copy = NEW_ARRAY(arena, const char *, count);
        for (unsigned i = 0; i < count; i++)
            copy[i] = row[i] ? arena_text(arena, str_of(row[i])) : NULL;
        *LIST_ADD(arena, &answer->rows) = copy;
    }
    my.mysql_free_result(result);
    return OK;
}

const char *
my_quoted(const Db *db, Arena *arena, const char *text)
{
    Buf sql = {0};
    db_sql_literal(db, &sql, TYPE_OF(TYPE_TEXT), db_param_text(text).value);
    return buf_finish(&sql, arena);
}

/* A server may ask for any file at any time. These four stand in for the library's own, which would
 * open it. */
static int
infile_open(void **state, const char *name, void *argument)
{
    MyLink *link = *state = argument;
    return !link->infile.ptr || !text_equal(name, MY_INFILE);
}

static int
infile_read(void *state, char *to, unsigned size_bytes)
{
    Str *rest = &((MyLink *)state)->infile;
    size_t taken = MIN(rest->len, size_bytes);
    memcpy(to, rest->ptr, taken);
    *rest = (Str){rest->ptr + taken, rest->len - taken};
    return (int)taken;
}

static void
infile_close(void *state)
{
    ((MyLink *)state)->infile = (Str){0};
}

static int
infile_explain(void *state, char *to, unsigned size_bytes)
{
    snprintf(to, size_bytes, "no file is sent to the server; use the steps read and write_table");
    return CR_UNKNOWN_ERROR;
}

/* MySQL 8 logs in through a plugin. The library looks only where Debian installs them, but an
 * installation that carries the library has them beside it. */
static void
find_plugins(MYSQL *handle, Arena *arena)
{
    Dl_info library;
    if (getenv("MARIADB_PLUGIN_DIR") || !dladdr((void *)my.mysql_init, &library))
        return;
    const char *path = library.dli_fname;
    const char *folder =
        arena_printf(arena, "%.*slibmariadb3/plugin", (int)(basename(path) - path), path);
    if (access(folder, X_OK) == 0)
        my.mysql_options(handle, MYSQL_PLUGIN_DIR, folder);
}

static void
set_options(MyLink *link, Arena *arena, TlsMode tls)
{
    const ServerSettings *settings = &((MyConnection *)link->db->state)->settings;
    MYSQL *handle = link->handle;
    find_plugins(handle, arena);
    const char *home = getenv("HOME");
    const char *usual_file = arena_printf(arena, "%s/.my.cnf", home ? home : "");
    if (access(usual_file, R_OK) == 0)
        my.mysql_options(handle, MYSQL_READ_DEFAULT_FILE, usual_file);
    const DbUrl *url = link->db->url;
    unsigned protocol =
        url->host && !db_url_option(url, "socket") ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    my.mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
    my.mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    my.mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &settings->connect_timeout_s);
    my.mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &settings->read_timeout_s);
    my.mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &settings->read_timeout_s);
    my.mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){1});
    my.mysql_set_local_infile_handler(handle, infile_open, infile_read, infile_close,
                                      infile_explain, link);
    /* The library cannot check the signer without the name, so verify-ca checks both. */
    my.mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){tls >= TLS_VERIFY_CA});
    my.mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){tls != TLS_DISABLE});
    if (tls == TLS_DISABLE)
        return;
    my.mysql_options(handle, MYSQL_OPT_SSL_CA, settings->root_certificate);
    my.mysql_options(handle, MYSQL_OPT_SSL_CERT, settings->certificate);
    my.mysql_options(handle, MYSQL_OPT_SSL_KEY, settings->key);
}

static Status
connect_link(Db *db, MyLink *link, Error *err)
{
    const ServerSettings *settings = &((MyConnection *)db->state)->settings;
    const DbUrl *url = db->url;
    static pthread_mutex_t first_use = PTHREAD_MUTEX_INITIALIZER; /* sets up the library */
    pthread_mutex_lock(&first_use);
    link->handle = my.mysql_init(NULL);
    pthread_mutex_unlock(&first_use);
    if (!link->handle)
        mem_exhausted();
    link->db = db;
    Arena arena = {0};
    set_options(link, &arena, settings->tls);
    arena_free(&arena);
    const char *socket = db_url_option(url, "socket");
    if (!my.mysql_real_connect(link->handle, url->host && !socket ? url->host : "localhost",
                               url->user, url->password, url->database,
                               (unsigned)(url->port ? url->port : db->driver->default_port), socket,
                               CLIENT_MULTI_RESULTS | CLIENT_PS_MULTI_RESULTS)) {
        error_format(err, "%s", my.mysql_error(link->handle));
        server_settings_advise(settings, err);
        return ERR_RUN;
    }
    if (settings->tls >= TLS_REQUIRE && !my.mysql_get_ssl_cipher(link->handle))
        return error_set(err, ERR_RUN, "the server does not offer TLS, which sslmode demands");
    my_bool verified = false;
    my.mysql_get_option(link->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verified);
    if (settings->tls >= TLS_VERIFY_CA && !verified)
        return error_set(err, ERR_RUN, "~/.my.cnf turns off the check that sslmode demands");
    /* ~/.my.cnf may have turned it on, and a new connection would go on without the transaction. */
    my.mysql_options(link->handle, MYSQL_OPT_RECONNECT, &(my_bool){0});
    return OK;
}

Status
my_link_open(Db *db, MyLink *link, Error *err)
{
    Status st = connect_link(db, link, err);
    if (st == OK)
        st = my_run(link, STR(SESSION_SQL), err);
    link->in_server_zone = db_url_option(db->url, "timezone");
    if (st == OK && link->in_server_zone)
        st = my_run(link, STR("SET time_zone = @@global.time_zone"), err);
    /* Some servers refuse these. Without the first, a plain TIMESTAMP column turns NULL into the
     * time; without the second, a warning that matters can hide behind 64 that do not. */
    static const char *const wishes[] = {"SET explicit_defaults_for_timestamp = 1",
                                         "SET max_error_count = 65535"};
    for (size_t i = 0; st == OK && i < COUNT_OF(wishes); i++)
        my.mysql_real_query(link->handle, wishes[i], strlen(wishes[i]));
    if (st != OK)
        my_link_close(link);
    return st;
}

void
my_link_close(MyLink *link)
{
    if (link->handle)
        my.mysql_close(link->handle);
    link->handle = NULL;
}

void
my_kill_query(Db *db, unsigned long id)
{
    MyLink killer = {0};
    Error ignored;
    char sql[64];
    int len = snprintf(sql, sizeof sql, "KILL QUERY %lu", id);
    if (connect_link(db, &killer, &ignored) == OK)
        my.mysql_real_query(killer.handle, sql, (unsigned long)len);
    my_link_close(&killer);
}
