/* The declarations of the driver for MySQL and MariaDB. Connector/C is loaded on first use.
 *
 * On these servers DDL commits. So during a transaction we define and describe tables over a second
 * link, undo those definitions ourselves if the transaction fails, and put off the swap of a
 * replaced table until the commit. */
#pragma once

#include "base/dynlib.h"
#include "db/server/cells.h"
#include "db/server/fit.h"
#include "db/server/settings.h"
#include "db/watch.h"

#include <mysql.h>

/* clang-format off */
#define MY_FUNCTIONS(X)                                                                            \
    X(mariadb_connection) X(mariadb_field_attr) X(mysql_affected_rows) X(mysql_close)              \
    X(mysql_errno) X(mysql_error) X(mysql_fetch_fields) X(mysql_fetch_row) X(mysql_field_count)    \
    X(mysql_free_result) X(mysql_get_server_version) X(mysql_get_ssl_cipher) X(mysql_init)         \
    X(mysql_next_result) X(mysql_num_fields) X(mysql_options) X(mysql_real_connect)                \
    X(mysql_real_query) X(mysql_set_local_infile_handler) X(mysql_sqlstate)                        \
    X(mysql_stmt_affected_rows) X(mysql_stmt_bind_param) X(mysql_stmt_bind_result)                 \
    X(mysql_stmt_close) X(mysql_stmt_errno) X(mysql_stmt_error) X(mysql_stmt_execute)              \
    X(mysql_stmt_fetch) X(mysql_stmt_fetch_column)                                                 \
    X(mysql_stmt_free_result) X(mysql_stmt_init) X(mysql_stmt_more_results)                        \
    X(mysql_stmt_next_result) X(mysql_stmt_param_count) X(mysql_stmt_prepare)                      \
    X(mysql_stmt_result_metadata) X(mysql_stmt_sqlstate) X(mysql_store_result) X(mysql_thread_id)  \
    X(mysql_warning_count) X(mysql_more_results) X(mysql_get_option)
/* clang-format on */
DYNLIB_DECLARE(my, MY_FUNCTIONS)

/* The name in LOAD DATA LOCAL INFILE that stands for MyLink.infile. */
#define MY_INFILE "samovar rows"

/* One connection to the server. It must not move while it is open. */
typedef struct {
    Db *db;
    MYSQL *handle;
    atomic_ulong busy_id; /* the server's number for it, while a stop should interrupt it; else 0 */
    bool is_committing;   /* and so must not be interrupted */
    Str infile;           /* all that the server can ever ask us to send */
    bool in_server_zone;  /* not in UTC, so a TIMESTAMP is read as a wall-clock time */
} MyLink;

/* Takes back a definition, unless others have come to keep data in what it made. */
typedef struct {
    const char *sql;
    const char *table, *condition; /* no such row may exist; or NULL */
} MyUndo;

typedef struct {
    DbName loaded, name;
} MySwap;

typedef struct {
    MyLink main, side;
    ServerSettings settings;
    DbWatch watch;
    bool zero_dates_are_null, has_local_infile;
    size_t max_packet_bytes;
    const char *bytewise_collation;
    const char *use_sql;  /* the latest USE, for the side link to repeat */
    TextList temporaries; /* the statements that made temporary tables */
    DbQuery *streaming;   /* the query whose rows are still arriving */
    DbLoad *loading;      /* the load whose thread has the main link */
    /* Of the transaction. */
    bool has_written, has_locks;
    LIST(MyUndo) undos;
    LIST(MySwap) swaps;
    const char *dropped_list; /* the table that goes with the latest named lock: see dropped.c */
    TextList dropped_lists;   /* those that it has made */
} MyConnection;

/* ---- link.c ---- */

MUST_USE Status my_link_open(Db *db, MyLink *link, Error *err);
/* A zeroed link is fine. */
void my_link_close(MyLink *link);
/* Brackets a blocking call that a stop request should interrupt. */
void my_link_busy(MyLink *link, bool busy);
/* Ends the statement that the link with that number is running. */
void my_kill_query(Db *db, unsigned long id);
/* Never OK. */
MUST_USE Status my_error(const Db *db, unsigned number, const char *sqlstate, const char *message,
                         Error *err);
MUST_USE Status my_link_error(const MyLink *link, Error *err);
/* Runs a statement, and drops its rows. */
MUST_USE Status my_run(MyLink *link, Str sql, Error *err);

typedef struct {
    LIST(const char **) rows; /* of text, or NULL */
    Schema schema;
} MyAnswer;
/* A whole small result, in the arena. */
MUST_USE Status my_ask(MyLink *link, Arena *arena, const char *sql, MyAnswer *answer, Error *err);
/* Text as a literal. */
const char *my_quoted(const Db *db, Arena *arena, const char *text);

/* ---- transaction.c ---- */

/* Comes before each use of the main link: completes the loads and any query not read whole. */
MUST_USE Status my_ready(Db *db, Error *err);
/* A link on which a statement neither ends the transaction nor holds locks until its end. */
MUST_USE Status my_link_apart(Db *db, MyLink **link, Error *err);
/* The same for DDL, which does not wait long for a table that our transaction may be holding. */
MUST_USE Status my_link_to_define(Db *db, MyLink **link, bool *may_hold_table, Error *err);
/* Whether its last statement failed for want of a table. */
bool my_lacks_table(const MyLink *link);
/* Commits first if the statement names a table that is waiting to be swapped in. */
MUST_USE Status my_before_naming(Db *db, const char *sql, Error *err);
/* Keeps track of what a statement on the main link is about to do to the transaction. */
MUST_USE Status my_before_running(Db *db, const char *sql, Error *err);
Status my_begin(Db *db, Error *err);
Status my_commit(Db *db, Error *err);
void my_roll_back(Db *db);
Status my_take_named_lock(Db *db, const char *name, Error *err);
Status my_define(Db *db, const char *sql, Error *err);
Status my_swap_tables(Db *db, DbName loaded, DbName name, Error *err);

/* ---- dropped.c ---- */

Status my_drop_table(Db *db, DbName table, Error *err);
/* Once the lock is taken: settles the tables that an earlier holder left aside. */
MUST_USE Status my_dropped_recover(Db *db, const char *lock, Error *err);
/* Just before the commit. */
MUST_USE Status my_dropped_mark(Db *db, Error *err);
/* After the commit or the rollback. */
void my_dropped_end(Db *db, MyLink *link);

/* ---- type.c ---- */

typedef struct {
    ColumnFit fit;
    bool needs_number; /* text would be taken for its bits, or '0' for the year 2000 */
} MyColumn;

/* The name is put in the arena. */
Field my_field_of(const MyLink *link, Arena *arena, const MYSQL_FIELD *field);
/* From what SHOW COLUMNS says. `collation` may be NULL. */
MyColumn my_column_of(Type type, const char *native_type, const char *collation);
void my_type_name(Buf *sql, Type type, bool in_key);
void my_join_index(const Db *db, Buf *sql, const DbTable *table);
bool my_literal(Buf *sql, Type type, Value value);

/* ---- query.c, value.c ---- */

/* Where the library puts one column of the current row. */
typedef struct {
    unsigned long length;
    my_bool is_null;
    union {
        MYSQL_TIME time;
        char bytes[256]; /* longer values are fetched apart */
    };
} MySlot;

typedef struct {
    const char *sql;
    MYSQL_STMT *statement; /* NULL for the few that cannot be prepared */
    MySlot *slots;
    MYSQL_BIND *binds;
    bool interrupted;
    atomic_llong zero_dates; /* read as NULL */
    Buf packed;
} MyQuery;

Status my_query_open(DbQuery *query, const char *sql, Error *err);
Status my_query_start(DbQuery *query, const DbParams *params, Error *err);
Status my_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
                      Error *err);
/* Reads and drops the rows that are still to come. */
MUST_USE Status my_query_drain(DbQuery *query, Error *err);
void my_query_close(DbQuery *query);

MUST_USE Status my_bind_param(Arena *arena, const DbParam *param, MYSQL_BIND *bind, Error *err);
MYSQL_BIND my_bind_slot(const MYSQL_FIELD *field, Type type, MySlot *slot);
Batch *my_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count,
                       RowErrors *errors);

/* ---- catalog.c ---- */

Status my_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err);
Status my_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err);
Status my_widen_column(Db *db, DbName table, const DbColumn *column, Error *err);
Status my_has_schema(Db *db, Arena *arena, const char *schema, bool *found, Error *err);
/* The table's storage engine if that has no transactions, else NULL. */
MUST_USE Status my_engine_without_rollback(Db *db, Arena *arena, DbName name, const char **engine,
                                           Error *err);
/* Fails for a view, or a table that foreign keys refer to. */
MUST_USE Status my_check_replaceable(Db *db, DbName name, Error *err);

/* ---- load.c, segment.c ---- */

/* The rows of one statement, as the text of db/server/packet.h. */
typedef struct {
    Buf text, origins;
} MySegment;

typedef struct {
    const char *load_sql, *insert_sql;
    const char **conversions; /* for each column, the function that its text goes through, or "" */
    bool is_prepared, can_roll_back, gives_ids;
    size_t segment_bytes;
    MySegment filling, sending;
    pthread_t sender;
    Status sent; /* with `error`, the sender's outcome */
    Error error;
    int64_t refused_origin;
} MyLoad;

Status my_load_open(DbLoad *load, Error *err);
DbPacket *my_load_encode(const DbLoad *load, Batch *rows);
Status my_load_send(DbLoad *load, DbPacket *packet, Error *err);
Status my_load_flush(DbLoad *load, Error *err);
void my_load_close(DbLoad *load);
/* Waits until no load's thread has the main link. The load reports how it went. */
void my_load_wait(Db *db);
/* Stores every row of `sending` unchanged, or fails. */
MUST_USE Status my_segment_store(DbLoad *load, Error *err);
