/* Merges one row at a time, with statements that every SQL database takes. */
#include "db/merge_rows.h"

#include "db/insert_load.h"

enum { FETCH_ROWS = 4 };

/* Its text changes only with which key parts are NULL. */
typedef struct {
    Buf sql;
    DbQuery *query;
} Prepared;

typedef struct {
    const DbMergeSpec *spec;
    const IntList *updated;
    DbMergeCounts *counts;
    Buf sql;         /* of the statement being written */
    DbParams params; /* and its values */
    Prepared change, search;
    Arena fetched;
} RowMerge;

static void
row_merge_free(void *object)
{
    RowMerge *merge = object;
    db_query_close(merge->change.query);
    db_query_close(merge->search.query);
    buf_free(&merge->change.sql);
    buf_free(&merge->search.sql);
    buf_free(&merge->sql);
    arena_free(&merge->fetched);
}

static void
begin_statement(DbLoad *load, RowMerge *merge, const char *verb)
{
    merge->sql.len = 0;
    merge->params.count = 0;
    buf_add_text(&merge->sql, verb);
    db_sql_table(load->db, &merge->sql, load->table->name);
}

static void
add_term(DbLoad *load, RowMerge *merge, const char *lead, int field, bool compares)
{
    DbParam param = ((const InsertLoad *)load->state)->row.items[field];
    bool seeks_null = compares && param.value.null;
    buf_add_text(&merge->sql, lead);
    db_sql_identifier(load->db, &merge->sql,
                      load->table->columns.items[load->columns.items[field]].name);
    buf_add_text(&merge->sql, seeks_null ? " IS NULL" : " = ?");
    if (!seeks_null)
        merge->params.items[merge->params.count++] = param;
}

/* Ends the statement with the row's key, and starts it. */
static Status
start_on_key(DbLoad *load, RowMerge *merge, Prepared *prepared, Error *err)
{
    for (int i = 0; i < merge->spec->key.count; i++)
        add_term(load, merge, i ? " AND " : " WHERE ", merge->spec->key.items[i], true);
    if (!str_equal(buf_str(&merge->sql), buf_str(&prepared->sql))) {
        db_query_close(prepared->query);
        prepared->sql.len = 0;
        TRY(db_query_open(load->db, buf_text(&merge->sql), &prepared->query, err));
        buf_add_str(&prepared->sql, buf_str(&merge->sql));
    }
    return db_query_start(prepared->query, &merge->params, err);
}

static Status
count_matches(DbLoad *load, RowMerge *merge, int64_t *met, Error *err)
{
    begin_statement(load, merge, "SELECT 1 FROM ");
    TRY(start_on_key(load, merge, &merge->search, err));
    DbRows *rows;
    for (size_t count = 1; count; *met += (int64_t)count) {
        arena_reset(&merge->fetched);
        TRY(db_query_fetch(merge->search.query, &merge->fetched, FETCH_ROWS, &rows, &count, err));
    }
    return OK;
}

/* Where an UPDATE counts only the rows that it changed, or none at all, 0 proves nothing. */
static Status
update_matches(DbLoad *load, RowMerge *merge, int64_t *met, Error *err)
{
    begin_statement(load, merge, "UPDATE ");
    for (int i = 0; i < merge->updated->count; i++)
        add_term(load, merge, i ? ", " : " SET ", merge->updated->items[i], false);
    TRY(start_on_key(load, merge, &merge->change, err));
    *met = db_query_changed_rows(merge->change.query);
    if (!*met && !load->db->driver->dialect.counts_met_rows)
        TRY(count_matches(load, merge, met, err));
    merge->counts->updated += *met;
    return OK;
}

static Status
merge_row(DbLoad *load, void *context, Error *err)
{
    RowMerge *merge = context;
    const DbMergeSpec *spec = merge->spec;
    if (spec->delete_matching) {
        begin_statement(load, merge, "DELETE FROM ");
        TRY(start_on_key(load, merge, &merge->change, err));
        merge->counts->deleted += db_query_changed_rows(merge->change.query);
        return OK;
    }
    int64_t met = 0;
    bool updates = !spec->no_update && merge->updated->count;
    TRY((updates ? update_matches : count_matches)(load, merge, &met, err));
    if (met || spec->no_insert)
        return OK;
    TRY(insert_load_row(load, err));
    merge->counts->inserted++;
    return OK;
}

Status
row_merge_open(Db *db, Arena *arena, const DbMergeSpec *spec, const IntList *updated,
               DbMergeCounts *counts, DbLoad **load, Error *err)
{
    if (spec->delete_missing)
        return error_set(err, ERR_USAGE, "%s cannot delete the rows that a merge did not meet",
                         db->driver->name);
    TRY(db_load_open(db, spec->target, spec->from, load, err));
    RowMerge *merge = NEW(arena, RowMerge);
    *merge =
        (RowMerge){.spec = spec,
                   .updated = updated,
                   .counts = counts,
                   .params.items = NEW_ARRAY(arena, DbParam, spec->from->count + spec->key.count)};
    InsertLoad *inserts = (*load)->state;
    inserts->write = merge_row;
    inserts->context = merge;
    inserts->release = row_merge_free;
    return OK;
}
