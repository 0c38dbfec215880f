/* Files are entries of samovar_state, whose format version also covers the table of hashes. That
 * has a row for each batch: the table, the file, and the records' hashes end to end. */
#define XXH_INLINE_ALL

#include "steps/load/history.h"

#include "base/mem.h"
#include "db/sql.h"
#include "steps/load/catalog.h"

#include <xxhash.h>

#define HASHES "samovar_loaded_rows"

/* ---- Files ---- */

static const char *
where(const LoadHistory *history, const char *verb, const char *file, DbParams *params)
{
    Arena *arena = history->step->arena;
    Buf sql = {0};
    buf_printf(&sql, "%s FROM " HASHES " WHERE topic = ", verb);
    db_sql_placeholder(history->db, &sql, 1);
    *LIST_ADD(arena, params) = db_param_text(catalog_topic(arena, history->root, "files"));
    if (file) {
        buf_add_text(&sql, " AND file = ");
        db_sql_placeholder(history->db, &sql, 2);
        *LIST_ADD(arena, params) = db_param_text(file);
    }
    return buf_finish(&sql, arena);
}

Status
load_history_open(LoadHistory *history, bool forget, Error *err)
{
    Arena *arena = history->step->arena;
    TRY(db_state_list(history->db, arena, catalog_topic(arena, history->root, "files"),
                      &history->files, err));
    DbTable *table = NULL;
    if (forget && history->files.count)
        TRY(db_describe(history->db, arena, (DbName){.name = HASHES}, &table, err));
    if (forget)
        history->files = (DbStateList){0};
    DbParams params = {0};
    const char *sql = where(history, "DELETE", NULL, &params);
    return table ? db_execute(history->db, sql, &params, NULL, err) : OK;
}

/* A path need not be valid UTF-8, but what is stored must. */
static const char *
stored_path(Arena *arena, const Source *source)
{
    Buf text = {0};
    for (const char *at = source->identity; at && *at; at++)
        buf_printf(&text, *at & 0x80 || *at == '%' ? "%%%02X" : "%c", (uint8_t)*at);
    return buf_finish(&text, arena);
}

void
load_history_choose(LoadHistory *history, Sources *sources)
{
    Arena *arena = history->step->arena;
    KeyTable digests = {0}, paths = {0};
    for (int i = 0; i < history->files.count; i++) {
        key_table_insert_one(&digests, str_of(history->files.items[i].name));
        key_table_insert_one(&paths, str_of(history->files.items[i].value));
    }
    int kept = 0;
    const char *skipped = NULL;
    for (int i = 0; i < sources->count; i++) {
        Source source = sources->items[i];
        size_t before = digests.count;
        if (key_table_insert_one(&digests, str_of(source.digest)) < before) {
            skipped = skipped ? skipped : source.identity ? source.entry.path : "the input";
            continue;
        }
        const char *path = stored_path(arena, &source);
        source.changed = *path && key_table_find_one(&paths, str_of(path)) != KEY_MISSING;
        *LIST_ADD(arena, &history->files) = (DbStateEntry){source.digest, path};
        sources->items[kept++] = source;
    }
    if (sources->count - kept == 1)
        step_note(history->step, "skipped %s, whose content is already loaded", skipped);
    else if (skipped)
        step_note(history->step, "skipped %d files whose content is already loaded, such as %s",
                  sources->count - kept, skipped);
    sources->count = kept;
    key_table_free(&digests);
    key_table_free(&paths);
}

Status
load_history_begin(LoadHistory *history, Error *err)
{
    Arena *arena = history->step->arena;
    schema_add(arena, &history->schema, "topic", TYPE_OF(TYPE_TEXT));
    schema_add(arena, &history->schema, "file", TYPE_OF(TYPE_TEXT));
    schema_add(arena, &history->schema, "hashes", TYPE_OF(TYPE_BINARY));
    DbTable *table = db_table_from_schema(arena, (DbName){.name = HASHES}, &history->schema);
    if (db_is_columnar(history->db)) /* which would be slow to find that hashes do not shrink */
        table->columns.items[2].native_type = "BLOB USING COMPRESSION uncompressed";
    TRY(db_ensure_table(history->db, arena, table, &table, NULL, err));
    return db_load_open(history->db, table, &history->schema, &history->hashes, err);
}

Status
load_history_save(LoadHistory *history, Error *err)
{
    TRY(db_load_finish(history->hashes, err));
    return db_state_replace(history->db,
                            catalog_topic(history->step->arena, history->root, "files"),
                            &history->files, err);
}

static void
forget_known(LoadHistory *history)
{
    budget_refund(history->step->settings->budget,
                  history->known_count * (sizeof *history->known + sizeof *history->met));
    free(history->known);
    free(history->met);
    history->known = NULL;
    history->met = NULL;
    history->known_count = history->met_count = 0;
}

void
load_history_close(LoadHistory *history)
{
    db_load_close(history->hashes);
    history->hashes = NULL;
}

/* ---- Records ---- */

typedef struct {
    Str topic;
    KeyTable files; /* the pass's, as the reader names them */
    Str *paths;     /* and as they are stored */
    uint64_t *seeds;
} HistoryState;

static int
compare_hashes(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static Status
read_known(LoadHistory *history, Arena *arena, const char *file, Error *err)
{
    DbParams params = {0};
    const char *sql = where(history, "SELECT hashes", file, &params);
    Batch *rows = NULL;
    TRY(db_query_all(history->db, arena, sql, &params, NULL, &rows, err));
    const Str *pieces = batch_column(rows, 0)->texts;
    size_t count = 0;
    for (size_t row = 0; row < rows->rows; row++)
        count += pieces[row].len / sizeof(uint64_t);
    TRY(budget_charge(history->step->settings->budget,
                      count * (sizeof *history->known + sizeof *history->met),
                      "the records that the file had before", err));
    history->known = mem_alloc(count * sizeof *history->known + 1);
    history->met = mem_zalloc(count * sizeof *history->met + 1);
    for (size_t row = 0; row < rows->rows; row++)
        for (size_t at = 0; at + sizeof(uint64_t) <= pieces[row].len; at += sizeof(uint64_t))
            memcpy(&history->known[history->known_count++], pieces[row].ptr + at, sizeof(uint64_t));
    qsort(history->known, count, sizeof *history->known, compare_hashes);
    return OK;
}

static Status
history_bind(Step *step, Error *err)
{
    const SourcePass *pass = step->config;
    LoadHistory *history = pass->context;
    HistoryState *state = step->state;
    const Schema *schema = step_pass_through(step);
    state->topic = str_of(catalog_topic(step->arena, history->root, "files"));
    state->paths = NEW_ARRAY(step->arena, Str, pass->count);
    for (int i = 0; i < pass->count; i++) {
        key_table_insert_one(&state->files, str_of(pass->first[i].entry.path));
        state->paths[i] = str_of(stored_path(step->arena, &pass->first[i]));
    }
    state->seeds = NEW_ARRAY(step->arena, uint64_t, schema->count);
    for (int i = 0; i < schema->count; i++)
        state->seeds[i] = XXH3_64bits(schema->items[i].name, strlen(schema->items[i].name));
    if (!pass->first->changed || history->append_all)
        return OK;
    Arena scratch = {0};
    Status st = read_known(history, &scratch, state->paths[0].ptr, err);
    arena_free(&scratch);
    return st;
}

/* A sum over the fields that have a value, so that their order and empty new ones do not count. */
static uint64_t *
hash_records(const HistoryState *state, Batch *batch)
{
    uint64_t *hashes = NEW_ARRAY(batch->arena, uint64_t, batch->rows);
    for (int i = 0; i < batch->count; i++) {
        const Column *column = batch_column(batch, i);
        size_t width = type_width(column->type);
        bool is_text = type_is_stored_as_text(column->type);
        for (size_t row = 0; row < batch->rows; row++) {
            Str value =
                is_text ? column->texts[row] : (Str){(char *)column->values + row * width, width};
            if (!column_is_null(column, row))
                hashes[row] += XXH3_64bits_withSeed(value.ptr, value.len, state->seeds[i]);
        }
    }
    return hashes;
}

/* Each earlier record accounts for one record of the same content. */
static bool
meet(LoadHistory *history, uint64_t hash)
{
    size_t low = 0;
    for (size_t high = history->known_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (history->known[middle] < hash)
            low = middle + 1;
        else
            high = middle;
    }
    size_t next = low < history->known_count ? low + history->met[low] : low;
    if (next >= history->known_count || history->known[next] != hash)
        return false;
    history->met[low]++;
    history->met_count++;
    return true;
}

/* The member of an archive has a name that starts with the archive's. */
static Str
path_of(const Step *step, int input)
{
    const SourcePass *pass = step->config;
    const HistoryState *state = step->state;
    uint32_t id = pass->count == 1 ? 0 : KEY_MISSING;
    for (Str name = str_of(run_input_name(step->run, input)); id == KEY_MISSING && name.len;
         name.len--)
        id = key_table_find_one(&state->files, name);
    return state->paths[id == KEY_MISSING ? 0 : id];
}

static Status
keep_hashes(Task *task, Batch *batch, const uint64_t *hashes, Error *err)
{
    const SourcePass *pass = task->step->config;
    const LoadHistory *history = pass->context;
    const HistoryState *state = task->step->state;
    const int64_t *origins = batch_origins(batch);
    for (size_t start = 0, end = 0; start < batch->rows; start = end) {
        int input = origins ? origin_input(origins[start]) : 0;
        while (end < batch->rows && (!origins || origin_input(origins[end]) == input))
            end++;
        Str values[] = {state->topic,
                        path_of(task->step, input),
                        {(const char *)(hashes + start), (end - start) * sizeof *hashes}};
        Batch *row = batch_new(task->arena, 1, COUNT_OF(values));
        for (int i = 0; i < row->count; i++)
            batch_set(row, i,
                      column_new_constant(task->arena, history->schema.items[i].type, 1,
                                          (Value){.text = values[i]}));
        if (values[1].len)
            TRY(db_load_batch(history->hashes, row, err));
    }
    return OK;
}

static Status
history_push(Task *task, Batch *batch, Error *err)
{
    const SourcePass *pass = task->step->config;
    LoadHistory *history = pass->context;
    uint64_t *hashes = hash_records(task->step->state, batch);
    if (history->known_count) {
        TRY(task_wait_turn(task, err));
        uint32_t *pick = RAW_ARRAY(task->arena, uint32_t, batch->rows), kept = 0;
        for (uint32_t row = 0; row < batch->rows; row++) {
            if (meet(history, hashes[row]))
                continue;
            hashes[kept] = hashes[row];
            pick[kept++] = row;
        }
        task_end_turn(task);
        batch = batch_pick(batch, pick, kept);
    }
    task_emit(task, PORT_MAIN, batch);
    return keep_hashes(task, batch, hashes, err);
}

static Status
history_finish(Step *step, Error *err)
{
    const SourcePass *pass = step->config;
    const LoadHistory *history = pass->context;
    if (history->known_count)
        step_note(history->step,
                  "%s has changed. Records added: %lld; skipped as loaded before: %zu; gone from "
                  "the file, but kept: %zu",
                  pass->first->entry.path, (long long)step->counters.rows_out, history->met_count,
                  history->known_count - history->met_count);
    return OK;
}

static void
history_close(Step *step)
{
    key_table_free(&((HistoryState *)step->state)->files);
    forget_known(((const SourcePass *)step->config)->context);
}

const StepType history_step_type = {.name = "new_records",
                                    .state_size = sizeof(HistoryState),
                                    .ordered = true,
                                    .bind = history_bind,
                                    .push = history_push,
                                    .finish = history_finish,
                                    .close = history_close};
