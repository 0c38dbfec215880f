/* Inserts many rows with each call, as arrays of parameters, if the driver tells which row of an
 * array it refused. Some are out by a few rows, so where an array can be undone, one that fails is
 * sent again a row at a time. */
#include "base/process.h"
#include "db/insert_load.h"
#include "db/odbc/odbc.h"

enum { ARRAY_ROWS = 1000, ARRAY_VALUES = 16000 };

/* What the driver says of an array. */
typedef struct {
    SQLULEN processed;
    SQLUSMALLINT outcomes[ARRAY_ROWS];
} Report;

/* With no report, the statement takes single rows again. */
static bool
set_array(SQLHSTMT statement, size_t rows, Report *report)
{
    return libodbc.SQLSetStmtAttr(statement, SQL_ATTR_PARAMSET_SIZE, AS_ATTRIBUTE(rows), 0) ==
               SQL_SUCCESS &&
           libodbc.SQLSetStmtAttr(statement, SQL_ATTR_PARAM_STATUS_PTR,
                                  report ? report->outcomes : NULL, 0) == SQL_SUCCESS &&
           libodbc.SQLSetStmtAttr(statement, SQL_ATTR_PARAMS_PROCESSED_PTR,
                                  report ? &report->processed : NULL, 0) == SQL_SUCCESS;
}

static size_t
leading_successes(const Report *report, size_t rows)
{
    size_t row = 0;
    while (row < rows && (report->outcomes[row] == SQL_PARAM_SUCCESS ||
                          report->outcomes[row] == SQL_PARAM_SUCCESS_WITH_INFO))
        row++;
    return row;
}

static bool
tells_of_refusal(const Report *report, size_t rows)
{
    size_t row = leading_successes(report, rows);
    return row < rows && report->outcomes[row] == SQL_PARAM_ERROR;
}

/* A driver that goes on past a refused row reports the whole as a success with a warning. */
static Status
execute_array(DbQuery *insert, size_t rows, Report *report, Error *err)
{
    for (size_t row = 0; row < rows; row++)
        report->outcomes[row] = SQL_PARAM_UNUSED;
    odbc_running_begin(insert);
    SQLRETURN code = libodbc.SQLExecute(((OdbcQuery *)insert->state)->statement);
    Status st = odbc_query_began(insert, tells_of_refusal(report, rows) ? SQL_ERROR : code, err);
    TRY(odbc_running_end(insert, st, err));
    if (report->processed != rows || leading_successes(report, rows) != rows)
        return error_set(err, ERR_RUN, "the ODBC driver did not store each of %zu rows", rows);
    return OK;
}

/* `*is_done` stays false, with nothing written, if the rows are to be sent singly. */
static Status
send_array(DbLoad *load, Batch *rows, bool *is_done, Error *err)
{
    DbQuery *insert = ((InsertLoad *)load->state)->insert;
    SQLHSTMT statement = ((OdbcQuery *)insert->state)->statement;
    Report report = {0};
    bool can_undo = db_has_savepoints(load->db);
    if (can_undo)
        TRY(db_savepoint(load->db, err));
    libodbc.SQLFreeStmt(statement, SQL_CLOSE);
    bool is_bound = set_array(statement, rows->rows, &report) && odbc_bind_columns(insert, rows);
    Status st = is_bound ? execute_array(insert, rows->rows, &report, err) : OK;
    libodbc.SQLFreeStmt(statement, SQL_CLOSE);
    set_array(statement, 1, NULL);
    *is_done = is_bound && st == OK;
    Error undoing;
    if (can_undo && st == OK)
        return db_savepoint_end(load->db, true, err);
    if (can_undo)
        return db_savepoint_end(load->db, false, &undoing) == OK ? OK : st;
    if (tells_of_refusal(&report, rows->rows) && batch_origins(rows))
        load->failed_origin = batch_origins(rows)[leading_successes(&report, rows->rows)];
    return st;
}

Status
odbc_load_send(DbLoad *load, DbPacket *packet, Error *err)
{
    const OdbcState *connection = load->db->state;
    Batch *rows = (Batch *)packet;
    if (((InsertLoad *)load->state)->write || rows->rows == 1 || !load->db->in_transaction ||
        !connection->blames_in_arrays)
        return insert_load_send(load, packet, err);
    TRY(insert_load_prepare(load, err));
    size_t most = (size_t)MIN(ARRAY_ROWS, ARRAY_VALUES / MAX(rows->count, 1) + 1);
    for (size_t at = 0; at < rows->rows; at += most) {
        Batch *part = batch_slice(rows, at, MIN(most, rows->rows - at));
        bool is_done = false;
        TRY(process_check_stop(err));
        TRY(send_array(load, part, &is_done, err));
        if (!is_done)
            TRY(insert_load_send(load, insert_load_encode(load, part), err));
    }
    return OK;
}
