/* Loads rows one INSERT at a time. A packet is just the batch. */
#include "db/insert_load.h"

#include "base/process.h"

Status
insert_load_open(DbLoad *load, Error *err)
{
    InsertLoad *state = load->state;
    for (int i = 0; i < load->columns.count; i++)
        LIST_ADD(&load->arena, &state->row)->type =
            load->table->columns.items[load->columns.items[i]].type;
    return OK;
}

Status
insert_load_prepare(DbLoad *load, Error *err)
{
    InsertLoad *state = load->state;
    if (state->insert)
        return OK;
    Buf sql = {0};
    buf_add_text(&sql, "INSERT INTO ");
    db_sql_table(load->db, &sql, load->table->name);
    buf_add_text(&sql, " (");
    db_sql_columns(load->db, &sql, NULL, load->table, &load->columns);
    for (int i = 0; i < load->columns.count; i++) {
        buf_add_text(&sql, i ? ", " : ") VALUES (");
        db_sql_placeholder(load->db, &sql, i + 1);
    }
    buf_add_char(&sql, ')');
    Status st = db_query_open(load->db, buf_text(&sql), &state->insert, err);
    buf_free(&sql);
    return st;
}

Status
insert_load_row(DbLoad *load, Error *err)
{
    InsertLoad *state = load->state;
    TRY(insert_load_prepare(load, err));
    return load->db->driver->query_start(state->insert, &state->row, err);
}

DbPacket *
insert_load_encode(const DbLoad *load, Batch *rows)
{
    for (int i = 0; i < load->columns.count; i++)
        batch_column(rows, i);
    return (DbPacket *)rows;
}

Status
insert_load_send(DbLoad *load, DbPacket *packet, Error *err)
{
    InsertLoad *state = load->state;
    Batch *rows = (Batch *)packet;
    for (size_t row = 0; row < rows->rows; row++) {
        TRY(process_check_stop(err));
        for (int i = 0; i < state->row.count; i++)
            state->row.items[i].value = column_get(rows->slots[i].column, row);
        Status st =
            state->write ? state->write(load, state->context, err) : insert_load_row(load, err);
        if (st != OK) {
            load->failed_origin = batch_origins(rows) ? batch_origins(rows)[row] : 0;
            return st;
        }
    }
    return OK;
}

Status
insert_load_flush(DbLoad *load, Error *err)
{
    return OK; /* nothing is held back */
}

void
insert_load_close(DbLoad *load)
{
    InsertLoad *state = load->state;
    if (state->release)
        state->release(state->context);
    db_query_close(state->insert);
}
