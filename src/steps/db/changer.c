/* UPDATE and DELETE for a batch of keys. */
#include "steps/db/changer.h"

void
changer_open(Changer *changer, const ChangerSpec *spec)
{
    *changer = (Changer){.spec = *spec, .staging.db = spec->db};
    changer->table_sql = db_quoted_table(spec->db, &changer->arena, spec->table->name);
    const DbColumn *columns = spec->table->columns.items;
    for (int i = 0; i < spec->conditions->count; i++)
        staging_add_key(&changer->staging, &columns[spec->conditions->items[i].column]);
    for (int i = 0; i < spec->columns.count; i++)
        staging_add(&changer->staging, &columns[spec->columns.items[i]]);
}

static void
add_assignments(const Changer *changer, Buf *sql, bool staged)
{
    const ChangerSpec *spec = &changer->spec;
    for (int i = 0; i < spec->columns.count; i++) {
        buf_add_text(sql, i ? ", " : " SET ");
        db_sql_identifier(spec->db, sql, spec->table->columns.items[spec->columns.items[i]].name);
        if (staged)
            buf_printf(sql, " = samovar_%d", spec->conditions->count + i);
        else
            buf_add_text(sql, " = ?");
    }
}

static Status
prepare_by_row(Changer *changer, int param_count, Error *err)
{
    const ChangerSpec *spec = &changer->spec;
    Buf sql = {0};
    buf_printf(&sql, "%s %s", spec->columns.count ? "UPDATE" : "DELETE FROM", changer->table_sql);
    add_assignments(changer, &sql, false);
    buf_add_text(&sql, " WHERE ");
    conditions_add_sql(spec->conditions, spec->db, &sql);
    const char *text = buf_finish(&sql, &changer->arena);
    return db_query_open(
        spec->db, db_sql_with_placeholders(spec->db, &changer->arena, text, NULL, param_count),
        &changer->by_row, err);
}

static Status
change_each(Changer *changer, Batch *probe, Batch *values, Error *err)
{
    for (size_t row = 0; row < probe->rows; row++) {
        DbParams params = {0};
        params_add_row(probe->arena, &params, values, row);
        conditions_add_params(changer->spec.conditions, probe, row, probe->arena, &params);
        if (!changer->by_row)
            TRY(prepare_by_row(changer, params.count, err));
        TRY(db_query_start(changer->by_row, &params, err));
    }
    return OK;
}

static const char *
join_sql(Changer *changer, Batch *staged)
{
    const char *table = changer->table_sql, *staging = changer->staging.name;
    bool mysql = db_is(changer->spec.db, DB_MYSQL), deletes = !changer->spec.columns.count;
    Buf sql = {0};
    if (deletes && mysql)
        buf_printf(&sql, "DELETE %s FROM %s, %s", table, staging, table);
    else if (deletes)
        buf_printf(&sql, "DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s", table, staging);
    else
        buf_printf(&sql, "UPDATE %s%s%s", mysql ? staging : "", mysql ? ", " : "", table);
    add_assignments(changer, &sql, true);
    if (!deletes && !mysql)
        buf_printf(&sql, " FROM %s", staging);
    buf_add_text(&sql, " WHERE ");
    staging_add_join(&changer->staging, changer->spec.conditions, staged, &sql);
    buf_add_text(&sql, deletes && !mysql ? ")" : "");
    return buf_finish(&sql, staged->arena);
}

static Status
stream_changes(Changer *changer, Batch *staged, Error *err)
{
    bool deletes = !changer->spec.columns.count;
    Buf before = {0}, after = {0};
    buf_printf(&before, "%s %s", deletes ? "DELETE FROM" : "UPDATE", changer->table_sql);
    add_assignments(changer, &before, true);
    buf_add_text(&before, deletes ? " USING (" : " FROM (");
    buf_add_text(&after, ") AS samovar_staged WHERE ");
    staging_add_join(&changer->staging, changer->spec.conditions, staged, &after);
    TRY(staging_stream(&changer->staging, buf_finish(&before, staged->arena),
                       buf_finish(&after, staged->arena), staged, err));
    return changer->defers ? OK : db_load_finish(changer->staging.stream, err);
}

Status
changer_run(Changer *changer, Batch *probe, Batch *values, Error *err)
{
    const ChangerSpec *spec = &changer->spec;
    /* SQLite would scan the staging table again for each row that it might delete. */
    bool joins = !spec->one_by_one && probe->rows >= STAGING_LEAST_ROWS &&
                 conditions_are_equalities(spec->conditions) && !db_is(spec->db, DB_SQLITE);
    int keys = spec->conditions->count;
    Batch *staged = batch_derive(probe, keys + values->count);
    memcpy(staged->slots, probe->slots, sizeof(Slot) * (size_t)keys);
    memcpy(staged->slots + keys, values->slots, sizeof(Slot) * (size_t)values->count);
    if (joins && staging_can_stream(&changer->staging, staged, keys))
        return stream_changes(changer, staged, err);
    if (joins)
        TRY(staging_prepare(&changer->staging, &joins, err));
    if (!joins)
        return change_each(changer, probe, values, err);
    TRY(staging_fill(&changer->staging, staged, err));
    return db_execute(spec->db, join_sql(changer, staged), NULL, NULL, err);
}

void
changer_undo(Changer *changer)
{
    staging_forget(&changer->staging);
}

void
changer_close(Changer *changer)
{
    db_query_close(changer->by_row);
    staging_close(&changer->staging);
    arena_free(&changer->arena);
}
