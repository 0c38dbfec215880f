/* ODBC statements. Text crosses as UTF-16, since a narrow string's encoding is up to the driver and
 * its locale; numbers and times cross as text, so that nothing is rounded on the way. */
#include "base/process.h"
#include "data/utf16.h"
#include "db/odbc/odbc.h"
#include "db/server/fit.h"

#include <utf8proc.h>

enum { PIECE_BYTES = 8192 };

static Status
check(const DbQuery *query, SQLRETURN code, Error *err)
{
    SQLHSTMT statement = ((const OdbcQuery *)query->state)->statement;
    const OdbcServer *server = ((const OdbcState *)query->db->state)->server;
    Status st = odbc_check(code, SQL_HANDLE_STMT, statement, err);
    if (st != ERR_RUN || !server->blames_row)
        return st;
    SQLCHAR state[6], message[1024];
    SQLINTEGER native = 0;
    SQLSMALLINT length = 0;
    libodbc.SQLGetDiagRec(SQL_HANDLE_STMT, statement, 1, state, &native, message, sizeof message,
                          &length);
    return server->blames_row(native) ? ERR_ROW : st;
}

static Status
read_schema(DbQuery *query, Error *err)
{
    OdbcQuery *state = query->state;
    SQLSMALLINT count = 0;
    TRY(check(query, libodbc.SQLNumResultCols(state->statement, &count), err));
    if (count == query->schema.count)
        return OK;
    query->schema = (Schema){0};
    state->is_single = NEW_ARRAY(&query->arena, bool, count);
    for (SQLUSMALLINT i = 1; i <= count; i++) {
        char name[512] = "", native[128] = "";
        SQLSMALLINT sql_type = 0, digits = 0, nullable = 0;
        SQLULEN size = 0;
        TRY(check(query,
                  libodbc.SQLDescribeCol(state->statement, i, (SQLCHAR *)name, sizeof name, NULL,
                                         &sql_type, &size, &digits, &nullable),
                  err));
        TRY(check(query,
                  libodbc.SQLColAttribute(state->statement, i, SQL_DESC_TYPE_NAME, native,
                                          sizeof native, NULL, NULL),
                  err));
        state->is_single[i - 1] = sql_type == SQL_REAL;
        const OdbcServer *server = ((const OdbcState *)query->db->state)->server;
        schema_add(&query->arena, &query->schema, arena_text(&query->arena, str_of(name)),
                   odbc_type_of(server, sql_type, (int64_t)size, digits, native));
    }
    return text_decoder_init(&state->decoder, query, NULL, err);
}

Status
odbc_query_open(DbQuery *query, const char *sql, Error *err)
{
    OdbcQuery *state = query->state;
    SQLHDBC connection = ((OdbcState *)query->db->state)->connection;
    TRY(odbc_check(libodbc.SQLAllocHandle(SQL_HANDLE_STMT, connection, &state->statement),
                   SQL_HANDLE_DBC, connection, err));
    if (!sql)
        return OK;
    /* psqlODBC loses track of its own savepoints if ours are prepared. */
    if (db_sql_starts_with(query->db->driver, sql, "savepoint release " DB_TRANSACTION_WORDS)) {
        state->direct_sql = arena_text(&query->arena, str_of(sql));
        return OK;
    }
    state->only_changes = db_sql_starts_with(query->db->driver, sql, "insert update delete merge");
    odbc_running_begin(query);
    Status st = check(query, libodbc.SQLPrepare(state->statement, (SQLCHAR *)sql, SQL_NTS), err);
    /* Asking for the columns makes some drivers run the statement. */
    if (st == OK && db_sql_starts_with(query->db->driver, sql, DB_QUERY_WORDS))
        st = read_schema(query, err);
    return odbc_running_end(query, st, err);
}

/* A lone surrogate gives bytes that are not UTF-8, which decoding then refuses. */
static Str
from_utf16(Arena *arena, const SQLWCHAR *units, size_t count)
{
    char *start = arena_text_begin(arena, 3 * count), *next = start;
    for (size_t i = 0; i < count; i++) {
        int32_t code = units[i];
        if (utf16_is_high(code) && i + 1 < count && utf16_is_low(units[i + 1]))
            code = utf16_join(code, units[++i]);
        next += utf8proc_encode_char(code, (uint8_t *)next);
    }
    return arena_text_end(arena, (size_t)(next - start));
}

/* The later statements of a batch or a procedure report their errors only with their results. */
static Status
drop_later_results(DbQuery *query, Error *err)
{
    SQLHSTMT statement = ((OdbcQuery *)query->state)->statement;
    for (SQLRETURN code; (code = libodbc.SQLMoreResults(statement)) != SQL_NO_DATA;)
        TRY(check(query, code, err));
    return OK;
}

Status
odbc_query_began(DbQuery *query, SQLRETURN code, Error *err)
{
    OdbcQuery *state = query->state;
    state->has_rows = false;
    query->changed_rows = 0;
    TRY(check(query, code, err));
    /* SQL_NO_DATA is at first an UPDATE or DELETE that met no row, and later the end. */
    if (code == SQL_NO_DATA)
        return drop_later_results(query, err);
    while (code != SQL_NO_DATA) { /* a procedure's rows may come after counts */
        SQLLEN changed = 0;
        TRY(read_schema(query, err));
        state->has_rows = query->schema.count > 0;
        if (state->has_rows)
            return OK;
        TRY(check(query, libodbc.SQLRowCount(state->statement, &changed), err));
        query->changed_rows += MAX(changed, 0);
        if (state->only_changes)
            return drop_later_results(query, err);
        code = libodbc.SQLMoreResults(state->statement);
        TRY(check(query, code, err));
    }
    return OK;
}

Status
odbc_query_start(DbQuery *query, const DbParams *params, Error *err)
{
    OdbcQuery *state = query->state;
    libodbc.SQLFreeStmt(state->statement, SQL_CLOSE);
    state->has_rows = false;
    TRY(odbc_bind_values(query, params, err));
    if (!state->direct_sql) /* a commit is never interrupted */
        odbc_running_begin(query);
    SQLRETURN code =
        state->direct_sql
            ? libodbc.SQLExecDirect(state->statement, (SQLCHAR *)state->direct_sql, SQL_NTS)
            : libodbc.SQLExecute(state->statement);
    return odbc_running_end(query, odbc_query_began(query, code, err), err);
}

/* Reads a value of any length into `bytes`, piece by piece. */
static Status
read_bytes(DbQuery *query, int column, SQLSMALLINT c_type, Buf *bytes, bool *null, Error *err)
{
    SQLHSTMT statement = ((OdbcQuery *)query->state)->statement;
    size_t terminator = c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : c_type == SQL_C_CHAR;
    for (bytes->len = 0;;) {
        SQLLEN left = 0;
        SQLRETURN code = libodbc.SQLGetData(statement, (SQLUSMALLINT)(column + 1), c_type,
                                            buf_reserve(bytes, PIECE_BYTES + terminator),
                                            (SQLLEN)(PIECE_BYTES + terminator), &left);
        *null = left == SQL_NULL_DATA;
        bool more = code == SQL_SUCCESS_WITH_INFO && (left == SQL_NO_TOTAL || left > PIECE_BYTES);
        if (!more) {
            bytes->len +=
                code == SQL_NO_DATA || left < 0 ? 0 : MIN((size_t)left, (size_t)PIECE_BYTES);
            return check(query, code, err);
        }
        bytes->len += PIECE_BYTES;
    }
}

static Str
double_text(const DbQuery *query, Arena *arena, int column, double real)
{
    if (((const OdbcQuery *)query->state)->is_single[column] && (float)real == real)
        real = fit_widen_float((float)real);
    return value_to_text(arena, TYPE_OF(TYPE_DOUBLE), (Value){.real = real});
}

static Status
read_cell(DbQuery *query, Batch *cells, int column, size_t row, Buf *bytes, Error *err)
{
    TypeKind kind = query->schema.items[column].type.kind;
    SQLSMALLINT c_type = kind == TYPE_TEXT || kind == TYPE_JSON ? SQL_C_WCHAR
                         : kind == TYPE_BINARY                  ? SQL_C_BINARY
                         : kind == TYPE_DOUBLE                  ? SQL_C_DOUBLE
                                                                : SQL_C_CHAR;
    bool null = false;
    TRY(read_bytes(query, column, c_type, bytes, &null, err));
    if (null)
        return OK;
    Str cell;
    if (c_type == SQL_C_WCHAR)
        cell =
            from_utf16(cells->arena, (const SQLWCHAR *)bytes->data, bytes->len / sizeof(SQLWCHAR));
    else if (c_type == SQL_C_DOUBLE)
        cell = double_text(query, cells->arena, column, *(double *)bytes->data);
    else
        cell = arena_str(cells->arena, buf_str(bytes));
    text_rows_put(cells, column, row, cell);
    return OK;
}

static Status
read_rows(DbQuery *query, Batch *cells, Buf *bytes, Error *err)
{
    OdbcQuery *state = query->state;
    size_t row = 0, size_bytes = 0;
    for (; row < cells->rows && size_bytes < TEXT_ROWS_BYTES; row++) {
        SQLRETURN code = libodbc.SQLFetch(state->statement);
        TRY(process_check_stop(err)); /* a cancel may look like the end of the rows */
        TRY(check(query, code, err));
        if (code == SQL_NO_DATA) {
            state->has_rows = false;
            TRY(drop_later_results(query, err));
            libodbc.SQLFreeStmt(state->statement, SQL_CLOSE);
            break;
        }
        for (int i = 0; i < cells->count; i++, size_bytes += bytes->len)
            TRY(read_cell(query, cells, i, row, bytes, err));
    }
    cells->rows = row;
    return OK;
}

Status
odbc_query_fetch(DbQuery *query, Arena *arena, size_t wanted, DbRows **rows, size_t *count,
                 Error *err)
{
    Batch *cells = text_rows_new(arena, query, ((OdbcQuery *)query->state)->has_rows ? wanted : 0);
    Buf bytes = {0};
    odbc_running_begin(query);
    Status st = odbc_running_end(query, read_rows(query, cells, &bytes, err), err);
    buf_free(&bytes);
    *rows = (DbRows *)cells;
    *count = cells->rows;
    return st == ERR_ROW ? ERR_RUN : st;
}

Batch *
odbc_query_decode(const DbQuery *query, Arena *arena, DbRows *rows, size_t count, RowErrors *errors)
{
    return text_rows_decode(&((const OdbcQuery *)query->state)->decoder, query, (Batch *)rows,
                            errors);
}

void
odbc_query_close(DbQuery *query)
{
    OdbcQuery *state = query->state;
    if (state->statement) {
        /* Only this makes psqlODBC free the columns of a statement that never ran. */
        libodbc.SQLFreeStmt(state->statement, SQL_CLOSE);
        libodbc.SQLFreeHandle(SQL_HANDLE_STMT, state->statement);
    }
    arena_free(&state->parameters);
}
