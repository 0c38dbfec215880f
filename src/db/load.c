/* The part of bulk loading that is the same for every driver: matching columns and casting. */
#include "base/mem.h"
#include "data/cast.h"
#include "db/driver.h"

/* Where a guess disagrees with the table, 0100 must not become 100, nor 1.5 the text 1.50. */
static Status
cast_to_column(Arena *arena, const Field *field, Type to, const Cast **cast, Error *err)
{
    TypeKind from = field->type.kind;
    if (field->guessed && to.kind == TYPE_TEXT && (from == TYPE_DECIMAL || from == TYPE_DOUBLE))
        return error_set(err, ERR_USAGE,
                         "it holds text, but the input was guessed to be %s, which would respell "
                         "its values; declare the type in the reader's `columns`",
                         TYPE_NAME(field->type));
    CastRules rules = {.inferred = field->guessed && from == TYPE_TEXT && type_is_number(to)};
    return cast_new_with(arena, field->type, to, &field->format, rules, cast, err);
}

static Status
match_columns(DbLoad *load, Error *err)
{
    Arena *arena = &load->arena;
    const char **taken_by = NEW_ARRAY(arena, const char *, load->table->columns.count);
    load->casts = NEW_ARRAY(arena, const Cast *, load->from->count);
    for (int i = 0; i < load->from->count; i++) {
        const Field *field = &load->from->items[i];
        int index = db_table_find(load->table, field->name);
        if (index < 0) {
            db_table_refuse_column(arena, load->table, field->name, err);
            return ERR_USAGE;
        }
        const DbColumn *column = &load->table->columns.items[index];
        if (taken_by[index])
            return error_set(err, ERR_USAGE, "'%s' and '%s' would both go to column %s; rename one",
                             taken_by[index], field->name, column->name);
        taken_by[index] = field->name;
        *LIST_ADD(arena, &load->columns) = index;
        if (type_equal(field->type, column->type))
            continue;
        TRY(error_context(err, cast_to_column(arena, field, column->type, &load->casts[i], err),
                          "column %s", column->name));
    }
    return OK;
}

Status
db_load_open(Db *db, const DbTable *table, const Schema *from, DbLoad **opened, Error *err)
{
    *opened = NULL;
    DbLoad *load = mem_alloc(sizeof *load);
    *load = (DbLoad){.db = db, .table = table, .from = from};
    load->state = arena_zalloc(&load->arena, db->driver->load_size);
    Status st = match_columns(load, err);
    if (st != OK) {
        arena_free(&load->arena);
        free(load);
        return st;
    }
    db_lock(db);
    DbLoad **last = &db->loads;
    while (*last)
        last = &(*last)->next;
    *last = load;
    st = db->driver->load_open(load, err);
    if (st != OK)
        db_load_close(load);
    db_unlock(db);
    *opened = st == OK ? load : NULL;
    return st;
}

void
db_load_close(DbLoad *load)
{
    if (!load)
        return;
    Db *db = load->db;
    db_lock(db);
    db->driver->load_close(load);
    DbLoad **link = &db->loads;
    while (*link != load)
        link = &(*link)->next;
    *link = load->next;
    db_unlock(db);
    arena_free(&load->arena);
    free(load);
}

static void
check_not_null(const DbColumn *column, const Column *values, size_t rows, RowErrors *errors)
{
    for (size_t row = 0; values->nulls && row < rows; row++)
        if (values->nulls[row])
            row_errors_add(errors, row, column->name,
                           "the value is NULL, but the column is NOT NULL");
}

Batch *
db_load_check(const DbLoad *load, Batch *batch, RowErrors *errors)
{
    Batch *rows = batch_extend(batch, 0);
    for (int i = 0; i < load->columns.count; i++) {
        const DbColumn *column = &load->table->columns.items[load->columns.items[i]];
        if (column->not_null)
            check_not_null(column, batch_column(rows, i), rows->rows, errors);
        if (load->casts[i])
            batch_set(rows, i,
                      cast_apply(load->casts[i], rows->arena, batch_column(rows, i), rows->rows,
                                 column->name, errors));
    }
    if (load->db->driver->load_check)
        load->db->driver->load_check(load, rows, errors);
    return rows;
}

DbPacket *
db_load_encode(const DbLoad *load, Batch *rows)
{
    if (!rows->rows)
        return NULL;
    return (load->diversion.encode ? load->diversion.encode : load->db->driver->load_encode)(load,
                                                                                             rows);
}

/* Keeps a failure, which the load's owner must hear of even if another caller met it first. */
static Status
remember(DbLoad *load, Status st, Error *err)
{
    if (st != OK && load->failure == OK) {
        load->failure = st;
        load->error = *err;
    }
    if (load->failure != OK)
        *err = load->error;
    return load->failure;
}

Status
db_load_send(DbLoad *load, DbPacket *packet, Error *err)
{
    db_lock(load->db);
    Status st = OK;
    if (packet && load->failure == OK && load->diversion.send) {
        st = load->diversion.send(load, packet, err);
    } else if (packet && load->failure == OK) {
        st = load->db->driver->load_send(load, packet, err);
        load->unflushed = true;
    }
    st = remember(load, st, err);
    db_unlock(load->db);
    return st;
}

Status
db_load_batch(DbLoad *load, Batch *batch, Error *err)
{
    RowErrors errors = {.arena = batch->arena};
    Batch *rows = db_load_check(load, batch, &errors);
    TRY(db_first_row_error(&errors, err));
    return db_load_send(load, db_load_encode(load, rows), err);
}

Status
db_load_finish(DbLoad *load, Error *err)
{
    Db *db = load->db;
    db_lock(db);
    Status st = OK;
    if (load->unflushed && load->failure == OK) {
        load->unflushed = false;
        st = db->driver->load_flush(load, err);
        db->has_committed |= st == OK && !db->in_transaction;
    }
    st = remember(load, st, err);
    db_unlock(db);
    return st;
}

int64_t
db_load_failed_origin(const DbLoad *load)
{
    return load->failed_origin;
}
