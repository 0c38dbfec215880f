/* Describes tables through ODBC's catalogue functions. Their name arguments are patterns, in the
 * server's own letter case, so the answers are matched again here. */
#include "data/number.h"
#include "db/odbc/odbc.h"
#include "db/server/fit.h"

/* Positions in the results of SQLTables, SQLColumns and SQLPrimaryKeys. */
enum {
    TABLE_CATALOG,
    TABLE_SCHEMA,
    TABLE_NAME,
    COLUMN_NAME,
    SQL_TYPE,
    TYPE_NAME_,
    COLUMN_SIZE,
    DIGITS = 8,
    NULLABLE = 10
};

typedef enum { ASK_TABLES, ASK_TABLES_AND_VIEWS, ASK_COLUMNS, ASK_PRIMARY_KEY } Question;

/* A pattern that matches the name, and perhaps others. A backslash would escape what follows. */
static SQLCHAR *
pattern_of(Arena *arena, const char *name)
{
    char *pattern = name ? arena_text(arena, str_of(name)) : NULL;
    for (char *at = pattern; at && (at = strchr(at, '\\'));)
        *at = '_';
    return (SQLCHAR *)pattern;
}

/* NULL if the server has no catalogues. Without one, a driver may answer for all its databases. */
static const char *
current_catalog(const Db *db, Arena *arena)
{
    SQLHDBC connection = ((const OdbcState *)db->state)->connection;
    char has_names[8] = "", name[1024] = "";
    libodbc.SQLGetInfo(connection, SQL_CATALOG_NAME, has_names, sizeof has_names, NULL);
    if (*has_names == 'Y')
        libodbc.SQLGetInfo(connection, SQL_DATABASE_NAME, name, sizeof name, NULL);
    return *name ? arena_text(arena, str_of(name)) : NULL;
}

static SQLRETURN
put_question(SQLHSTMT statement, Arena *arena, Question question, const char *catalog, DbName name)
{
    SQLSMALLINT catalog_length = catalog ? SQL_NTS : 0, length = name.schema ? SQL_NTS : 0;
    if (question == ASK_PRIMARY_KEY)
        return libodbc.SQLPrimaryKeys(statement, (SQLCHAR *)catalog, catalog_length,
                                      (SQLCHAR *)name.schema, length, (SQLCHAR *)name.name,
                                      SQL_NTS);
    SQLCHAR *schema = pattern_of(arena, name.schema);
    if (question == ASK_COLUMNS)
        return libodbc.SQLColumns(statement, (SQLCHAR *)catalog, catalog_length, schema, length,
                                  pattern_of(arena, name.name), SQL_NTS, NULL, 0);
    SQLCHAR *kinds = (SQLCHAR *)(question == ASK_TABLES ? "TABLE" : "TABLE,VIEW,SYNONYM");
    return libodbc.SQLTables(statement, pattern_of(arena, catalog), catalog_length, schema, length,
                             (SQLCHAR *)"%", SQL_NTS, kinds, SQL_NTS);
}

static Batch *
rows_in_catalog(Batch *answer, const char *catalog)
{
    uint8_t *is_ours = arena_zalloc(answer->arena, answer->rows);
    for (size_t row = 0; row < answer->rows; row++) {
        const char *found = db_result_text(answer, TABLE_CATALOG, row);
        is_ours[row] = !catalog || !found || !*found || text_equal_nocase(found, catalog);
    }
    return batch_filter(answer, is_ours, true);
}

/* The answer has every column as text. */
static Status
ask(Db *db, Arena *arena, Question question, DbName name, Batch **answer, Error *err)
{
    DbQuery *query = NULL;
    const char *catalog = current_catalog(db, arena);
    TRY(db_query_open(db, NULL, &query, err));
    SQLHSTMT statement = ((OdbcQuery *)query->state)->statement;
    Status st =
        odbc_query_began(query, put_question(statement, arena, question, catalog, name), err);
    LIST(Batch *) parts = {0};
    for (size_t count = 1; st == OK && count;) {
        DbRows *rows = NULL;
        st = db_query_fetch(query, arena, 256, &rows, &count, err);
        *LIST_ADD(arena, &parts) = (Batch *)rows;
    }
    if (st == OK)
        *answer = rows_in_catalog(batch_concat(arena, parts.items, (size_t)parts.count), catalog);
    db_query_close(query);
    return st;
}

static DbName
in_default_schema(const Db *db, DbName name)
{
    if (!name.schema)
        name.schema = ((const OdbcState *)db->state)->default_schema;
    return name;
}

static bool
is_in_schema(Batch *answer, size_t row, const char *schema)
{
    return !schema || text_equal_nocase(db_result_text(answer, TABLE_SCHEMA, row), schema);
}

/* The row about that table: the one spelt exactly so, else the last in another case, else -1. */
static int64_t
find_table(Batch *answer, DbName name)
{
    int64_t found = -1;
    for (size_t row = 0; row < answer->rows; row++) {
        const char *table = db_result_text(answer, TABLE_NAME, row);
        if (!is_in_schema(answer, row, name.schema))
            continue;
        if (text_equal(table, name.name))
            return (int64_t)row;
        found = text_equal_nocase(table, name.name) ? (int64_t)row : found;
    }
    return found;
}

static int64_t
number_at(Batch *answer, int column, size_t row)
{
    int64_t number = 0;
    return int_parse(batch_column(answer, column)->texts[row], &number) ? number : -1;
}

/* Servers round all these without a word. */
static ColumnFit
fit_of(Type type, int sql_type, int64_t size, int digits)
{
    ColumnFit fit = {.single_precision = sql_type == SQL_REAL};
    if (type_is_temporal(type) && digits >= 0 && digits < 9)
        fit.tick_nanos = fit_tick_nanos(digits);
    if (type.kind == TYPE_BIGDEC && (sql_type == SQL_DECIMAL || sql_type == SQL_NUMERIC) &&
        digits >= 0 && size >= MAX(digits, 1))
        fit = (ColumnFit){.has_scale = true, .scale = digits, .whole_digits = (int)size - digits};
    return fit;
}

static void
add_column(Db *db, Arena *arena, DbTable *table, Batch *answer, size_t row)
{
    const char *native = db_result_text(answer, TYPE_NAME_, row) ?: "";
    int sql_type = (int)number_at(answer, SQL_TYPE, row),
        digits = (int)number_at(answer, DIGITS, row);
    int64_t size = number_at(answer, COLUMN_SIZE, row);
    ColumnFit *fit = NEW(arena, ColumnFit);
    DbColumn column = {
        .name = db_result_text(answer, COLUMN_NAME, row),
        .type = odbc_type_of(((OdbcState *)db->state)->server, sql_type, size, digits, native),
        .not_null = number_at(answer, NULLABLE, row) == SQL_NO_NULLS,
        .details = fit};
    *fit = fit_of(column.type, sql_type, size, digits);
    fit->type_name = native;
    /* ODBC does not tell how text compares, so only the server may match it. */
    column.collation = column.type.kind == TYPE_TEXT ? "" : NULL;
    *LIST_ADD(arena, &table->columns) = column;
}

static Status
add_primary_key(Db *db, Arena *arena, DbName name, DbTable *table, Error *err)
{
    Batch *answer = NULL;
    Status st = ask(db, arena, ASK_PRIMARY_KEY, name, &answer, err);
    if (st != OK) /* drivers need not have that function */
        return strstr(err->message, "(IM001)") || strstr(err->message, "(HYC00)") ? OK : st;
    for (size_t row = 0; row < answer->rows; row++) {
        int column = db_table_find(table, db_result_text(answer, COLUMN_NAME, row));
        if (column < 0) { /* one that we may not see */
            table->primary_key.count = 0;
            break;
        }
        *LIST_ADD(arena, &table->primary_key) = column;
    }
    return OK;
}

Status
odbc_describe(Db *db, Arena *arena, DbName name, DbTable **table, Error *err)
{
    Batch *answer = NULL;
    DbName full = in_default_schema(db, name);
    if (name.temporary)
        return OK;
    TRY(ask(db, arena, ASK_TABLES_AND_VIEWS, full, &answer, err));
    if (name.schema && !answer->rows) /* it may be spelt in another case */
        TRY(ask(db, arena, ASK_TABLES_AND_VIEWS, (DbName){.schema = "%"}, &answer, err));
    int64_t found = find_table(answer, full);
    if (found < 0)
        return OK;
    full.name = db_result_text(answer, TABLE_NAME, (size_t)found);
    full.schema = full.schema ? db_result_text(answer, TABLE_SCHEMA, (size_t)found) : NULL;
    *table = NEW(arena, DbTable);
    (*table)->name = (DbName){.schema = name.schema ? full.schema : NULL, .name = full.name};
    TRY(ask(db, arena, ASK_COLUMNS, full, &answer, err));
    for (size_t row = 0; row < answer->rows; row++)
        if (find_table(batch_slice(answer, row, 1), full) == 0)
            add_column(db, arena, *table, answer, row);
    if (!(*table)->columns.count)
        return error_set(err, ERR_RUN, "the ODBC driver lists no columns of %s", full.name);
    return add_primary_key(db, arena, full, *table, err);
}

Status
odbc_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err)
{
    Batch *answer = NULL;
    DbName all = in_default_schema(db, (DbName){.schema = schema});
    TRY(ask(db, arena, ASK_TABLES, all, &answer, err));
    for (size_t row = 0; row < answer->rows; row++)
        if (is_in_schema(answer, row, all.schema))
            *LIST_ADD(arena, names) =
                (DbName){.schema = schema, .name = db_result_text(answer, TABLE_NAME, row)};
    return OK;
}
