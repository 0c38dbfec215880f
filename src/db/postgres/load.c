/* Loads rows into PostgreSQL. One COPY stays open from batch to batch, so that the server works
 * while the next rows are made. It is binary unless a column's type is one we only know as text.
 * The few tables that COPY does not suit get an INSERT for each row. */
#include "db/postgres/connection.h"
#include "db/server/packet.h"

/* libpq tells of a refused row only when the COPY ends, and until then we keep each row's origin.
 */
enum { COPY_ROWS = 1 << 18, MESSAGE_BYTES = 1 << 20 };

Status
pg_load_open(DbLoad *load, Error *err)
{
    PgLoad *state = load->state;
    state->binary = true;
    for (int i = 0; i < load->columns.count; i++)
        state->binary &=
            ((const PgType *)load->table->columns.items[load->columns.items[i]].details)->binary;
    state->id_column = -1;
    for (int i = load->columns.count; i-- > 0;) {
        const DbColumn *column = &load->table->columns.items[load->columns.items[i]];
        if (column->auto_increment && column->type.kind == TYPE_INT)
            state->id_column = i;
    }
    state->by_insert = ((const PgType *)load->table->columns.items[0].details)->needs_insert;
    if (state->by_insert)
        return insert_load_open(load, err);
    Buf sql = {0};
    buf_add_text(&sql, "COPY ");
    db_sql_table(load->db, &sql, load->table->name);
    buf_add_text(&sql, " (");
    db_sql_columns(load->db, &sql, NULL, load->table, &load->columns);
    buf_printf(&sql, ") FROM STDIN (FORMAT %s)", state->binary ? "binary" : "text");
    state->copy_sql = buf_finish(&sql, &load->arena);
    return OK;
}

static PGconn *
conn_of(const DbLoad *load)
{
    return ((PgConnection *)load->db->state)->conn;
}

static Status
put(DbLoad *load, Str bytes, Error *err)
{
    for (size_t at = 0; at < bytes.len; at += MESSAGE_BYTES) {
        int size = (int)MIN(bytes.len - at, (size_t)MESSAGE_BYTES);
        TRY(pg_sent(load->db, pq.PQputCopyData(conn_of(load), bytes.ptr + at, size), err));
    }
    return OK;
}

static Status
begin_copy(DbLoad *load, Error *err)
{
    PgLoad *state = load->state;
    PGresult *result;
    TRY(packet_take_turn(load, err));
    TRY(pg_ready(load->db, err));
    TRY(pg_sent(load->db, pq.PQsendQuery(conn_of(load), state->copy_sql), err));
    TRY(pg_next_result(load->db, &result, err));
    Status st = pg_result_status(load->db, result, err);
    pq.PQclear(result);
    if (st != OK) {
        Error later;
        return pg_finish(load->db, NULL, &later) == ERR_CANCELLED ? ERR_CANCELLED : st;
    }
    state->in_copy = true;
    state->origins.len = 0;
    return state->binary ? put(load, PG_COPY_HEADER, err) : OK;
}

Status
pg_load_send(DbLoad *load, DbPacket *packet, Error *err)
{
    PgLoad *state = load->state;
    if (state->by_insert) {
        TRY(packet_take_turn(load, err));
        return insert_load_send(load, packet, err);
    }
    if (!state->in_copy)
        TRY(begin_copy(load, err));
    packet_add_origins(packet, &state->origins);
    TRY(put(load, packet->bytes, err));
    return state->origins.len / sizeof(int64_t) < COPY_ROWS ? OK : pg_load_flush(load, err);
}

/* From an error's context, such as "COPY orders, line 7, column id". In any language the line is
 * the first number after the table's name. 0 if there is none, as for a foreign key. */
static int64_t
refused_line(const char *context, const char *table)
{
    for (Str rest = str_of(context), line; str_split(&rest, '\n', &line);) {
        const char *at = memmem(line.ptr, line.len, table, strlen(table));
        if (!at || !memmem(line.ptr, line.len, "COPY", 4))
            continue;
        int64_t number = 0;
        at += strlen(table);
        for (at += strcspn(at, "0123456789\n"); char_is_digit(*at) && number < INT32_MAX; at++)
            number = number * 10 + *at - '0';
        return number;
    }
    return 0;
}

/* So that the ids which the sequence gives later do not clash with those that were loaded. */
static Status
advance_sequence(DbLoad *load, Error *err)
{
    PgLoad *state = load->state;
    long long highest = atomic_exchange(&state->highest_id, 0);
    if (!highest)
        return OK;
    const char *column = load->table->columns.items[load->columns.items[state->id_column]].name;
    Arena arena = {0};
    Buf sql = {0};
    buf_printf(&sql,
               "SELECT setval(seqrelid, %lld) FROM pg_sequence WHERE CASE WHEN seqrelid = "
               "pg_get_serial_sequence(",
               highest);
    db_sql_literal(load->db, &sql, TYPE_OF(TYPE_TEXT),
                   db_param_text(db_quoted_table(load->db, &arena, load->table->name)).value);
    buf_add_text(&sql, ", ");
    db_sql_literal(load->db, &sql, TYPE_OF(TYPE_TEXT), db_param_text(column).value);
    buf_printf(&sql,
               ")::regclass AND seqincrement > 0 AND seqmax > %lld THEN CASE WHEN "
               "has_sequence_privilege(seqrelid, 'UPDATE') THEN nextval(seqrelid) <= %lld END END",
               highest, highest);
    Status st = pg_run(load->db, buf_finish(&sql, &arena), err);
    arena_free(&arena);
    return st;
}

Status
pg_load_flush(DbLoad *load, Error *err)
{
    PgLoad *state = load->state;
    if (state->by_insert)
        return advance_sequence(load, err);
    if (!state->in_copy)
        return OK;
    state->in_copy = false;
    if (state->binary)
        TRY(put(load, STR("\377\377"), err));
    TRY(pg_sent(load->db, pq.PQputCopyEnd(conn_of(load), NULL), err));
    PGresult *result;
    Status st = pg_finish(load->db, &result, err);
    if (st != OK && result) {
        int64_t line =
            refused_line(pq.PQresultErrorField(result, PG_DIAG_CONTEXT), load->table->name.name);
        load->failed_origin = packet_origin(&state->origins, line - 1);
        if (text_equal(pq.PQresultErrorField(result, PG_DIAG_SQLSTATE), "54000"))
            st = ERR_ROW; /* too large for the table or for an index */
    }
    pq.PQclear(result);
    return st == OK ? advance_sequence(load, err) : st;
}

void
pg_load_close(DbLoad *load)
{
    PgLoad *state = load->state;
    PgConnection *connection = load->db->state;
    Error ignored;
    if (state->in_copy && !connection->abandoned &&
        pg_sent(load->db, pq.PQputCopyEnd(connection->conn, "the load was given up"), &ignored) ==
            OK)
        state->in_copy = pg_finish(load->db, NULL, &ignored) == OK;
    insert_load_close(load);
    buf_free(&state->origins);
}
