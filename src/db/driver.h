/* What a database driver provides. A driver is `const DbDriver db_driver_NAME` and a line in
 * db/drivers.def. Only src/db includes this file.
 *
 * The common code takes the connection's lock, flushes loads before any other use of it, casts
 * values and writes standard SQL. A hook marked optional may be NULL. `close` hooks are called even
 * when their `open` failed. No message may hold a password. */
#pragma once

#include "base/budget.h"
#include "db/load.h"
#include "db/phrase.h"
#include "db/sql.h"

#include <pthread.h>

struct Db {
    bool commit_in_doubt;
    bool commits_in_parts; /* so a row that is committed does not prove that all was */
    const DbDriver *driver;
    const DbUrl *url;
    DbOptions options;
    void *state;               /* zeroed, of the driver's state_size */
    Arena arena;               /* lasts as long as the connection */
    const char *catalog;       /* the driver may set it, to stand before every schema's name */
    const char *table_options; /* and this, to follow the columns of every CREATE TABLE */
    pthread_mutex_t lock;
    DbLoad *loads;      /* those that are open */
    Budget held_budget; /* for the rows that merges hold outside the database */
    bool in_transaction;
    bool has_committed; /* a transaction, or a statement outside one */
    int savepoint_depth, staging_count;
};

struct DbQuery {
    Db *db;
    void *state; /* zeroed, of the driver's query_size */
    Arena arena;
    Schema schema;        /* the driver fills it, in `arena` */
    int64_t changed_rows; /* and this */
};

/* Takes a load's rows in place of its driver, with hooks like the driver's. */
typedef struct {
    DbPacket *(*encode)(const DbLoad *load, Batch *rows);
    Status (*send)(DbLoad *load, DbPacket *packet, Error *err);
    void *context;
} DbDiversion;

struct DbLoad {
    Db *db;
    void *state; /* zeroed, of the driver's load_size, or whatever its load_open puts here */
    Arena arena;
    const DbTable *table;
    const Schema *from;
    IntList columns;       /* of the table, one for each column of a batch */
    int64_t failed_origin; /* the driver sets it when it knows */
    int64_t changed_rows;  /* by the statements of a redirected load */
    const struct Cast **casts;
    DbDiversion diversion;
    bool unflushed;
    Status failure; /* once rows are lost, every later call fails with `error` */
    Error error;
    DbLoad *next;
};

typedef enum {
    DB_URL_FILE,   /* scheme:FILE */
    DB_URL_SERVER, /* scheme://user:password@host:port/database */
    DB_URL_OPAQUE  /* scheme:name=value;name=value */
} DbUrlForm;

typedef struct {
    char identifier_quote;
    KeyReturn key_return;
    bool backslash_escapes;     /* within quoted text */
    bool hash_comments;         /* as in MySQL: # starts one, and -- only before a space */
    bool dollar_quotes;         /* $tag$text$tag$ */
    bool nested_comments;       /* a block comment may hold another */
    bool numbered_placeholders; /* $1 rather than ? */
    bool has_schemas;           /* CREATE SCHEMA makes one within the database */
    bool has_savepoints;
    bool is_columnar;     /* joins by hashing, so an index only slows a load */
    bool row_by_row;      /* only the plainest SQL is sure to work: no temporary tables, no LIMIT */
    bool counts_met_rows; /* with row_by_row: an UPDATE surely counts each row that it meets */
    bool has_transactional_ddl;
    bool update_by_join;          /* UPDATE t JOIN s SET, rather than UPDATE t SET FROM s */
    const char *temporary_schema; /* where temporary tables are, if that has a name */
    const char *null_safe_equal;  /* an operator */
    bool is_one_database;         /* information_schema.tables holds only this database's own */
    /* Optional: stands around text, or a value that travels as text, to compare it by its bytes. */
    const char *before_exact, *after_exact;
    bool joins_nulls_by_array;  /* ARRAY[a] = ARRAY[b] is null-safe and, unlike the operator, hashed
                                 */
    const char *auto_increment; /* follows a column's type; NULL if there is none */
    /* The type of a new column. `in_key` matters where unbounded text cannot be indexed. */
    void (*type_name)(Buf *sql, Type type, bool in_key);
    /* Optional: adds ", " and an index on `table->joined_on` to the columns of a CREATE TABLE. */
    void (*join_index)(const Db *db, Buf *sql, const DbTable *table);
    /* Optional: false leaves the value to the standard spelling. It is never NULL. */
    bool (*literal)(Buf *sql, Type type, Value value);
} DbDialect;

struct DbDriver {
    const char *name;    /* for messages */
    const char *schemes; /* with spaces between; the first is the usual one */
    DbUrlForm url_form;
    int default_port;
    DbDialect dialect;
    size_t state_size, query_size, load_size;

    Status (*open)(Db *db, Error *err);
    void (*close)(Db *db);
    /* Optional, in place of BEGIN and COMMIT. Closing rolls back. */
    Status (*begin)(Db *db, Error *err);
    Status (*commit)(Db *db, Error *err);
    /* Optional, where a transaction does not already keep other writers out. */
    Status (*take_named_lock)(Db *db, const char *name, Error *err);

    /* As in db/db.h. `params` is never NULL. A stop request must interrupt a running statement. */
    Status (*query_open)(DbQuery *query, const char *sql, Error *err);
    Status (*query_start)(DbQuery *query, const DbParams *params, Error *err);
    Status (*query_fetch)(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
                          Error *err);
    Batch *(*query_decode)(const DbQuery *query, Arena *arena, DbRows *rows, size_t count,
                           RowErrors *errors);
    void (*query_close)(DbQuery *query);

    /* As in db/table.h. */
    Status (*describe)(Db *db, Arena *arena, DbName name, DbTable **table, Error *err);
    Status (*list_tables)(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err);
    /* Optional, where CREATE SCHEMA IF NOT EXISTS takes a privilege even if it does exist. */
    Status (*has_schema)(Db *db, Arena *arena, const char *schema, bool *found, Error *err);
    /* Optional, in place of ALTER COLUMN ... TYPE. */
    Status (*widen_column)(Db *db, DbName table, const DbColumn *column, Error *err);
    /* Optional: runs a statement that defines a lasting table, where that would commit. */
    Status (*define)(Db *db, const char *sql, Error *err);
    /* Needed without transactional DDL: drops a lasting table, if any, as part of the commit. */
    Status (*drop_table)(Db *db, DbName table, Error *err);
    /* Needed without transactional DDL: puts `loaded` in place of `name` as part of the commit. */
    Status (*swap_tables)(Db *db, DbName loaded, DbName name, Error *err);

    /* As in db/load.h. Batches have been cast to the types of `load->columns`. */
    Status (*load_open)(DbLoad *load, Error *err);
    /* Optional: notes the values that fit their Type and still do not fit the column. */
    void (*load_check)(const DbLoad *load, Batch *rows, RowErrors *errors);
    DbPacket *(*load_encode)(const DbLoad *load, Batch *rows);
    /* Other loads of the connection may be unflushed. */
    Status (*load_send)(DbLoad *load, DbPacket *packet, Error *err);
    /* Only with `is_columnar`: the rows become the SELECT between `before` and `after`. */
    void (*load_redirect)(DbLoad *load, const char *before, const char *after);
    Status (*load_flush)(DbLoad *load, Error *err);
    void (*load_close)(DbLoad *load);
};

/* A column as CREATE TABLE defines it. */
void db_sql_definition(const Db *db, Buf *sql, const DbColumn *column, bool in_key);
/* Whom a failure with that standard five-character code blames. Never OK. */
Status db_status_of_sqlstate(const char *code);
/* ERR_ROW with the first of the errors, if there is any. */
MUST_USE Status db_first_row_error(const RowErrors *errors, Error *err);
