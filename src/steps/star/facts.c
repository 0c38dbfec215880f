/* Telling new facts from known ones, and writing them. A known fact that comes again with other
 * measures or other members is updated, unless its stored sync date is later; otherwise it keeps
 * the versions that it was loaded with. */
#include "steps/star/facts.h"

#include "db/sql.h"

#include <inttypes.h>
#include <stdalign.h>

static const char *
max_of(const StarTable *table, Arena *arena, int column)
{
    return column < 0 ? "0"
                      : arena_printf(arena, "MAX(%s)", star_table_quoted(table, arena, column));
}

static Status
read_extent(Facts *facts, Arena *arena, Error *err)
{
    const StarTable *table = &facts->table;
    int probe = facts->probe_is_integer ? facts->probe : -1;
    Schema schema = {0};
    schema_add(arena, &schema, "count", TYPE_OF(TYPE_INT));
    schema_add(arena, &schema, "id", TYPE_OF(TYPE_INT));
    schema_add(arena, &schema, "key",
               probe < 0 ? TYPE_OF(TYPE_INT) : table->schema.items[probe].type);
    const char *sql = arena_printf(arena, "SELECT COUNT(*), %s, %s FROM %s",
                                   max_of(table, arena, table->id), max_of(table, arena, probe),
                                   db_quoted_table(table->db, arena, table->stored->name));
    Value extent[3] = {0};
    TRY(star_query_row(table->db, sql, &schema, extent, err));
    if (extent[1].integer > INT64_MAX / 2)
        return error_set(err, ERR_RUN, "its ids are too large to be continued");
    facts->stored_count = extent[0].integer;
    facts->last_id = MAX(extent[1].integer, 0);
    if (!extent[2].null)
        facts->highest = extent[2].integer;
    return OK;
}

Status
facts_start(Facts *facts, Error *err)
{
    size_t bytes =
        offsetof(KnownFact, versions) + (size_t)facts->table.references.count * sizeof(uint32_t);
    facts->fact_bytes = (bytes + alignof(KnownFact) - 1) / alignof(KnownFact) * alignof(KnownFact);
    facts->highest = INT64_MIN;
    window_choose_probe(facts);
    Arena arena = {0};
    Status status = facts->table.stored ? read_extent(facts, &arena, err) : OK;
    arena_free(&arena);
    facts->is_all_new = facts->is_counted && !facts->stored_count;
    if (!facts->stored_count && !facts->probe_is_integer)
        facts->window.kind = WINDOW_WHOLE;
    return error_context(err, status, "reading %s", facts->table.shown);
}

void
facts_prepare(const Facts *facts, FactRows *batch)
{
    size_t rows = batch->rows->rows;
    if (facts->probe_is_integer) {
        const Column *probe = batch_column(batch->rows, facts->probe);
        const int64_t *values = probe->ints;
        int64_t low = values[0], high = values[0];
        bool rises = facts->table.key.count == 1;
        for (size_t row = 1; row < rows; row++) {
            rises &= values[row] > high;
            low = MIN(low, values[row]);
            high = MAX(high, values[row]);
        }
        bool has_null = probe->nulls && memchr(probe->nulls, 1, rows);
        batch->low = low;
        batch->high = high;
        batch->rises = rises && !has_null;
        batch->is_ranged = !has_null;
    }
    if (facts->is_counted)
        return;
    if (!star_table_key_has_references(&facts->table))
        batch->keys = star_table_keys(&facts->table, batch->rows);
    batch->measures = star_table_tracked(&facts->table, batch->rows);
}

Status
facts_identify(Facts *facts, FactRows *batch, Error *err)
{
    const StarTable *table = &facts->table;
    Arena *arena = batch->rows->arena;
    size_t rows = batch->rows->rows;
    batch->ids = column_new(arena, TYPE_OF(TYPE_INT), rows);
    if (!batch->needs_lookup) {
        for (size_t row = 0; row < rows; row++)
            batch->ids->ints[row] = facts->last_id + 1 + (int64_t)row;
        facts->last_id += (int64_t)rows;
        return OK;
    }
    if (batch->where)
        TRY(window_read(facts, batch->where, err));
    if (!batch->keys) {
        Batch *keyed = batch_extend(batch->rows, 0);
        for (int i = 0; i < table->references.count; i++)
            batch_set(keyed, table->references.items[i],
                      member_column(arena, batch->roles[i]->members, rows));
        batch->keys = star_table_keys(table, keyed);
    }
    if (facts->is_counted) {
        batch->keys = occurrences_number(&facts->occurrences, arena, batch->keys, rows);
        batch->measures = NEW_ARRAY(arena, Str, rows);
    }
    batch->numbers = RAW_ARRAY(arena, uint32_t, rows);
    batch->outcomes = RAW_ARRAY(arena, uint8_t, rows);
    key_table_insert(&facts->window.keys, batch->keys, rows, batch->numbers);
    return OK;
}

static bool
is_unchanged(const Facts *facts, const FactRows *batch, size_t row, const KnownFact *fact)
{
    if (!star_keys_equal((Str){fact->measures, fact->measure_bytes}, batch->measures[row]))
        return false;
    const StarTable *table = &facts->table;
    for (int i = 0; i < table->references.count; i++) {
        const RoleRows *role = batch->roles[i];
        if (fact->versions[i] != role->versions[row] &&
            table->columns.items[table->references.items[i]].use == USE_TRACKED &&
            dimension_member_of(role->dimension, fact->versions[i]) != role->members[row])
            return false;
    }
    return true;
}

/* With no id, an update finds its row by the key, whose references must then stay as they are. */
static bool
reference_is_fixed(const StarTable *table, int reference)
{
    return table->id < 0 && table->columns.items[table->references.items[reference]].use == USE_KEY;
}

int64_t
facts_sync_date(const Facts *facts, Batch *rows, size_t row)
{
    if (facts->sync_column < 0)
        return INT64_MIN;
    const Column *dates = batch_column(rows, facts->sync_column);
    if (column_is_null(dates, row))
        return INT64_MIN;
    if (dates->type.kind == TYPE_INT || dates->type.kind == TYPE_DATE)
        return dates->ints[row];
    if (dates->type.kind != TYPE_TIMESTAMP && dates->type.kind != TYPE_INSTANT)
        return INT64_MIN;
    Moment moment = column_get(dates, row).moment;
    return moment.seconds * 1000000 + moment.nanos / 1000;
}

void
facts_record(Facts *facts, FactRows *batch, size_t row)
{
    KnownFact *fact = facts_known(facts, batch, row);
    FactOutcome outcome = !fact                                   ? FACT_NEW
                          : is_unchanged(facts, batch, row, fact) ? FACT_UNCHANGED
                                                                  : FACT_UPDATED;
    int64_t synced = outcome == FACT_UNCHANGED ? 0 : facts_sync_date(facts, batch->rows, row);
    if (outcome == FACT_NEW) {
        fact = window_add(facts, ++facts->last_id, batch->measures[row], synced);
    } else if (outcome == FACT_UPDATED && synced != INT64_MIN && synced < fact->synced) {
        outcome = FACT_UNCHANGED;
        facts->outdated_count++;
    } else if (outcome == FACT_UPDATED) {
        fact->synced = synced;
        fact->measures = arena_str(&facts->window.arena, batch->measures[row]).ptr;
        fact->measure_bytes = (uint32_t)batch->measures[row].len;
    }
    for (int i = 0; i < facts->table.references.count; i++) {
        uint32_t *version = &batch->roles[i]->versions[row];
        if (outcome == FACT_NEW ||
            (outcome == FACT_UPDATED && !reference_is_fixed(&facts->table, i)))
            fact->versions[i] = *version;
        else
            *version = fact->versions[i]; /* the row goes on with the keys that its fact has */
    }
    batch->outcomes[row] = (uint8_t)outcome;
    batch->ids->ints[row] = fact->id;
}

static Batch *
rows_with(const FactRows *batch, FactOutcome outcome)
{
    uint32_t *pick = RAW_ARRAY(batch->rows->arena, uint32_t, batch->rows->rows);
    size_t count = 0;
    for (size_t row = 0; row < batch->rows->rows; row++)
        if (batch->outcomes[row] == outcome)
            pick[count++] = (uint32_t)row;
    return batch_pick(batch->rows, pick, count);
}

static Status
hold(const Facts *facts, Spool **spool, Batch *rows, Error *err)
{
    if (!rows->rows || !facts->table.load)
        return OK;
    if (!*spool)
        *spool = spool_new(facts->table.step->settings->budget);
    /* Beyond a few batches they go to disk: memory would save little, and a feed has no bound. */
    enum { HELD_ROWS = 1 << 17 };
    return spool_row_count(*spool) < HELD_ROWS ? spool_add(*spool, rows, err)
                                               : spool_spill(*spool, rows, NULL, err);
}

Status
facts_send(Facts *facts, FactRows *batch, Error *err)
{
    if (facts->table.id >= 0)
        batch_set(batch->rows, facts->table.id, batch->ids);
    Batch *added = batch->rows;
    if (batch->needs_lookup) {
        Batch *updated = rows_with(batch, FACT_UPDATED);
        added = rows_with(batch, FACT_NEW);
        facts->updated_count += (int64_t)updated->rows;
        facts->unchanged_count += (int64_t)(batch->rows->rows - added->rows - updated->rows);
        TRY(hold(facts, &facts->updates, updated, err));
    }
    facts->new_count += (int64_t)added->rows;
    TRY(window_charge(facts, err));
    /* A table that was there before may have foreign keys, so its rows wait for their members. */
    if (facts->table.created)
        return star_table_append(&facts->table, added, err);
    return hold(facts, &facts->appends, added, err);
}

typedef struct {
    Spool *spool;
    size_t next;
} SpoolCursor;

static Status
next_held(void *context, Arena *arena, Batch **rows, Error *err)
{
    SpoolCursor *cursor = context;
    *rows = NULL;
    if (cursor->next == spool_batch_count(cursor->spool))
        return OK;
    return spool_get(cursor->spool, cursor->next++, arena, rows, err);
}

static Status
write_appends(const Facts *facts, Arena *arena, Error *err)
{
    for (size_t i = 0; facts->appends && i < spool_batch_count(facts->appends); i++) {
        Batch *rows = NULL;
        TRY(spool_get(facts->appends, i, arena, &rows, err));
        TRY(star_table_append(&facts->table, rows, err));
        arena_reset(arena);
    }
    return error_context(err, db_load_finish(facts->table.load, err), "writing %s",
                         facts->table.shown);
}

static Status
write_updates(const Facts *facts, Arena *arena, Error *err)
{
    const StarTable *table = &facts->table;
    IntList by = {0}, changed = {0};
    for (int i = 0; i < table->columns.count; i++) {
        const StarColumn *column = &table->columns.items[i];
        if (column->use == (table->id < 0 ? USE_KEY : USE_ID))
            *LIST_ADD(arena, &by) = i;
        else if (column->use != USE_KEY || column->parent)
            *LIST_ADD(arena, &changed) = i;
    }
    SpoolCursor cursor = {facts->updates, 0};
    return star_table_merge(table, &by, &changed, false, next_held, &cursor, err);
}

static void
drop_held(Facts *facts)
{
    spool_free(facts->appends);
    spool_free(facts->updates);
    facts->appends = facts->updates = NULL;
}

Status
facts_write(Facts *facts, Error *err)
{
    if (!facts->table.load)
        return OK;
    Arena arena = {0};
    Status status = write_appends(facts, &arena, err);
    if (status == OK && facts->updates)
        status = write_updates(facts, &arena, err);
    arena_free(&arena);
    drop_held(facts);
    return status;
}

void
facts_note(const Facts *facts)
{
    step_note(facts->table.step,
              "%s: %" PRId64 " new fact%s, %" PRId64 " updated, %" PRId64 " unchanged",
              facts->table.shown, facts->new_count, facts->new_count == 1 ? "" : "s",
              facts->updated_count, facts->unchanged_count);
    if (facts->updated_count > facts->stored_count)
        step_note(facts->table.step,
                  "%s: rows of this feed share a key, so later ones replaced earlier ones; if each "
                  "row is a fact, add columns to the key",
                  facts->table.shown);
    if (facts->outdated_count)
        step_note(facts->table.step,
                  "%s: passed over %" PRId64 " older row%s for facts with a later %s",
                  facts->table.shown, facts->outdated_count, facts->outdated_count == 1 ? "" : "s",
                  facts->table.columns.items[facts->sync_column].name);
}

void
facts_release(Facts *facts)
{
    drop_held(facts);
    window_clear(&facts->window);
    occurrences_free(&facts->occurrences);
    if (facts->charged_bytes)
        budget_refund(facts->table.step->settings->budget, facts->charged_bytes);
    facts->charged_bytes = 0;
}
