/* The load hooks of a driver with no bulk path: one prepared INSERT, run for each row. The
 * load's state is an InsertLoad, or starts with one. */
#pragma once

#include "db/driver.h"

typedef struct InsertLoad InsertLoad;
struct InsertLoad {
    DbQuery *insert;
    DbParams row; /* the values of the row being written */
    /* If set, writes each row in place of insert_load_row. */
    Status (*write)(DbLoad *load, void *context, Error *err);
    void (*release)(void *context); /* at the load's close */
    void *context;
};

MUST_USE Status insert_load_open(DbLoad *load, Error *err);
DbPacket *insert_load_encode(const DbLoad *load, Batch *rows);
MUST_USE Status insert_load_send(DbLoad *load, DbPacket *packet, Error *err);
MUST_USE Status insert_load_flush(DbLoad *load, Error *err);
void insert_load_close(DbLoad *load);
/* Makes `insert`, unless it is there. */
MUST_USE Status insert_load_prepare(DbLoad *load, Error *err);
MUST_USE Status insert_load_row(DbLoad *load, Error *err);
