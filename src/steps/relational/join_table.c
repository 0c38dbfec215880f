/* Rows are spooled as they come, each with its key. Sealing then indexes them in one of two ways.
 */
#include "steps/relational/join_table.h"

#include "base/mem.h"
#include "base/parallel.h"
#include "base/process.h"
#include "steps/relational/row_index.h"
#include "steps/relational/sorter.h"

#include <pthread.h>

enum { INDEX_PAGE_BYTES = 3 << 10, MATCHES_BYTES = 4 << 20, STRETCH_BATCHES = 16 };

typedef struct {
    int64_t position;
    size_t number; /* in the spool */
    size_t rows, first_row;
} Arrival;

struct JoinTable {
    const Settings *settings;
    const KeySide *sides;
    const IntList *columns;
    Keep keep;
    Schema schema; /* of the stored columns */
    Arena arena;
    size_t charged_bytes;

    /* The stored columns, then the key, which is NULL if it can match nothing. */
    Spool *spool;
    pthread_mutex_t lock;
    LIST(Arrival) arrivals;
    size_t input_bytes;
    KeyRange range;
    bool *has_nulls; /* by stored column */
    Numbering *numberings;

    /* In memory. */
    Batch *rows;
    RowIndex index;
    Arena *texts; /* by thread: of batches that the spool does not hold in memory */

    /* On disk. */
    Sorter *sorter; /* while they are written */
    Spool *pages;
    LIST(Str) last_keys; /* of each page */
};

JoinTable *
join_table_new(Step *step, const KeySide sides[2], const IntList *columns, Keep keep)
{
    JoinTable *table = mem_alloc(sizeof *table);
    *table = (JoinTable){.settings = step->settings,
                         .sides = sides,
                         .columns = columns,
                         .keep = keep,
                         .spool = spool_new(step->settings->budget),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    table->numberings = NEW_ARRAY(&table->arena, Numbering, step->settings->threads);
    table->texts = NEW_ARRAY(&table->arena, Arena, step->settings->threads);
    table->has_nulls = NEW_ARRAY(&table->arena, bool, columns->count);
    for (int i = 0; i < columns->count; i++)
        *LIST_ADD(&table->arena, &table->schema) =
            sides[SIDE_OTHER].schema->items[columns->items[i]];
    return table;
}

void
join_table_free(JoinTable *table)
{
    if (!table)
        return;
    budget_track(table->settings->budget, &table->charged_bytes, 0);
    row_index_free(&table->index);
    for (int i = 0; table->rows && i < table->rows->count; i++)
        free(table->rows->slots[i].column->values);
    for (int i = 0; i < table->settings->threads; i++)
        arena_free(&table->texts[i]);
    spool_free(table->spool);
    spool_free(table->pages);
    arena_free(&table->arena);
    free(table);
}

static Column
encode_keys(const KeySide *side, Batch *batch, RowErrors *errors)
{
    Batch *cast = key_side_cast(side, batch, errors);
    const KeyParts *parts = &side->cast_parts;
    const Str *keys = key_encode(batch->arena, cast, parts->items, parts->count);
    const uint8_t *nulls =
        side->nulls_match ? NULL : key_nulls(batch->arena, cast, parts->items, parts->count);
    return (Column){.type = TYPE_OF(TYPE_BINARY), .texts = (Str *)keys, .nulls = (uint8_t *)nulls};
}

Status
join_table_add(JoinTable *table, Task *task, Batch *batch, Error *err)
{
    Column keys = encode_keys(&table->sides[SIDE_OTHER], batch, &task->errors);
    Batch *stored =
        batch_extend(batch_project(batch, table->columns->items, table->columns->count), 1);
    batch_set(stored, stored->count - 1, &keys);
    TRY(task_reject(task, batch, &stored, err));
    if (!stored->rows)
        return OK;
    Arrival arrival = {*positions_next(task, &table->numberings[task->worker_index], 1),
                       .rows = stored->rows};
    const Budget *budget = table->settings->budget;
    TRY(budget->used_bytes < budget->limit_bytes / 2
            ? spool_keep(table->spool, stored, &arrival.number, err)
            : spool_spill(table->spool, stored, &arrival.number, err));
    size_t size_bytes = batch_size_bytes(stored);
    KeyRange range = key_range_of(batch_column(stored, stored->count - 1), stored->rows);

    pthread_mutex_lock(&table->lock);
    *LIST_ADD(&table->arena, &table->arrivals) = arrival;
    table->input_bytes += size_bytes;
    key_range_extend(&table->range, range);
    for (int i = 0; i < table->schema.count; i++)
        table->has_nulls[i] |= batch_column(stored, i)->nulls != NULL;
    pthread_mutex_unlock(&table->lock);
    return OK;
}

size_t
join_table_row_count(const JoinTable *table)
{
    return spool_row_count(table->spool);
}

size_t
join_table_batch_count(const JoinTable *table)
{
    return (size_t)table->arrivals.count;
}

/* Takes the keys off the batch. */
static Status
read_arrival(const JoinTable *table, size_t index, Arena *arena, Batch **batch, const Column **keys,
             Error *err)
{
    TRY(spool_get(table->spool, table->arrivals.items[index].number, arena, batch, err));
    *keys = batch_column(*batch, --(*batch)->count);
    return process_check_stop(err);
}

Status
join_table_batch(const JoinTable *table, size_t index, Arena *arena, Batch **batch, size_t *first,
                 Error *err)
{
    const Column *keys;
    *first = table->arrivals.items[index].first_row;
    return read_arrival(table, index, arena, batch, &keys, err);
}

typedef struct {
    JoinTable *table;
    Status (*visit)(JoinTable *table, size_t index, int thread, Arena *scratch, Error *err);
} Visit;

static Status
visit_stretch(void *context, size_t stretch, int thread, Error *err)
{
    const Visit *visit = context;
    size_t end = MIN((stretch + 1) * STRETCH_BATCHES, join_table_batch_count(visit->table));
    Arena scratch = {0};
    Status st = OK;
    for (size_t i = stretch * STRETCH_BATCHES; st == OK && i < end; i++, arena_reset(&scratch))
        st = visit->visit(visit->table, i, thread, &scratch, err);
    arena_free(&scratch);
    return st;
}

/* Threads take long stretches, so that they seldom fault in the same page. */
static Status
visit_arrivals(Visit visit, Error *err)
{
    size_t count = (join_table_batch_count(visit.table) + STRETCH_BATCHES - 1) / STRETCH_BATCHES;
    return parallel_for(count, visit.table->settings->threads, visit_stretch, &visit, err);
}

/* ---- Indexing in memory ---- */

static Status
load_arrival(JoinTable *table, size_t index, int thread, Arena *scratch, Error *err)
{
    const Arrival *arrival = &table->arrivals.items[index];
    Arena *home = &table->texts[thread];
    Batch *batch;
    const Column *stored_keys;
    TRY(read_arrival(table, index, scratch, &batch, &stored_keys, err));
    bool owns_text = !spool_is_in_memory(table->spool, arrival->number);
    for (int i = 0; i < batch->count; i++) {
        Column *all = (Column *)table->rows->slots[i].column, part = *batch_column(batch, i);
        if (owns_text)
            column_own_text(home, &part, batch->rows);
        column_paste(home, all, table->rows->rows, arrival->first_row, &part, batch->rows);
    }
    Column keys = *stored_keys;
    if (owns_text && !table->index.places)
        column_own_text(home, &keys, batch->rows);
    row_index_add(&table->index, &keys, arrival->first_row, batch->rows);
    return OK;
}

static Status
index_in_memory(JoinTable *table, Error *err)
{
    size_t rows = join_table_row_count(table);
    table->rows = batch_new(&table->arena, rows, table->schema.count);
    for (int i = 0; i < table->schema.count; i++) {
        Column *column = NEW(&table->arena, Column);
        column->type = table->schema.items[i].type;
        column->values = mem_alloc(rows * type_width(column->type) + TEXT_PADDING);
        column->nulls = table->has_nulls[i] ? RAW_ARRAY(&table->arena, uint8_t, rows) : NULL;
        batch_set(table->rows, i, column);
    }
    row_index_open(&table->index, rows, table->range);
    TRY(visit_arrivals((Visit){table, load_arrival}, err));
    row_index_seal(&table->index, table->keep == KEEP_LAST);
    return OK;
}

/* ---- Indexing on disk ---- */

static bool
has_lone_word(const JoinTable *table)
{
    return !table->range.is_mixed && table->sides[SIDE_OTHER].parts.count == 1;
}

/* Keys in which integers that lie close together sort close together, so that a main input that is
 * roughly in order finds row after row in the same page. */
static const Str *
disk_keys(const JoinTable *table, Arena *arena, const Str *keys, size_t rows)
{
    const Str *framed = keys_framed(arena, keys, NULL, rows);
    for (size_t row = 0; has_lone_word(table) && row < rows; row++) {
        uint64_t word;
        if (keys[row].len != sizeof word)
            continue;
        memcpy(&word, keys[row].ptr, sizeof word);
        word = __builtin_bswap64(word);
        memcpy((char *)framed[row].ptr + framed[row].len - sizeof word, &word, sizeof word);
    }
    return framed;
}

static Status
sort_arrival(JoinTable *table, size_t index, int thread, Arena *scratch, Error *err)
{
    int64_t first = (int64_t)table->arrivals.items[index].first_row;
    Batch *batch;
    const Column *keys;
    TRY(read_arrival(table, index, scratch, &batch, &keys, err));
    Rows rows = {batch, disk_keys(table, scratch, keys->texts, batch->rows),
                 table->keep == KEEP_LAST
                     ? positions_from(scratch, INT64_MAX - first, -1, batch->rows)
                     : positions_from(scratch, first, 1, batch->rows)};
    return sorter_add(table->sorter, thread, keys->nulls ? rows_filter(rows, keys->nulls, 0) : rows,
                      err);
}

/* Leaves two records of a key: the wanted one, and one to show that it is not alone. */
static void
drop_surplus(Slice *slice, size_t *seen)
{
    const Record *before = slice->before;
    size_t kept = 0;
    for (size_t i = 0; i < slice->count; i++) {
        const Record *record = slice->records[i];
        *seen = before && str_equal(record_key(before), record_key(record)) ? *seen + 1 : 1;
        if (*seen <= 2)
            slice->records[kept++] = record;
        before = record;
    }
    slice->count = kept;
}

static Status
write_pages(JoinTable *table, Arena *scratch, Error *err)
{
    TRY(sorter_seal(table->sorter, err));
    /* Larger pages for a huge input, so that their keys and offsets keep to the budget. */
    size_t most_pages = table->settings->budget->limit_bytes / 1024 + 1;
    size_t page_bytes = MAX(INDEX_PAGE_BYTES, table->input_bytes / most_pages), seen = 0;
    for (;; arena_reset(scratch)) {
        Slice slice;
        TRY(sorter_take(table->sorter, scratch, &slice, err));
        if (!slice.count)
            return OK;
        records_sort(slice.records, slice.count);
        if (table->keep != KEEP_ALL)
            drop_surplus(&slice, &seen);
        for (size_t at = 0, count; at < slice.count; at += count) {
            count = slice.count - at;
            TRY(page_write(table->pages, slice.records + at, &count, page_bytes, false, NULL, err));
            Str last_key = arena_str(&table->arena, record_key(slice.records[at + count - 1]));
            *LIST_ADD(&table->arena, &table->last_keys) = last_key;
        }
    }
}

static Status
index_on_disk(JoinTable *table, Error *err)
{
    Arena scratch = {0};
    table->pages = spool_new(table->settings->budget);
    table->sorter = sorter_new(table->settings, &table->schema);
    Status st = visit_arrivals((Visit){table, sort_arrival}, err);
    if (st == OK)
        st = write_pages(table, &scratch, err);
    sorter_free(table->sorter);
    arena_free(&scratch);
    return st;
}

static int
compare_arrivals(const void *a, const void *b)
{
    int64_t first = ((const Arrival *)a)->position, second = ((const Arrival *)b)->position;
    return (first > second) - (first < second);
}

Status
join_table_seal(JoinTable *table, Error *err)
{
    if (table->arrivals.count)
        qsort(table->arrivals.items, (size_t)table->arrivals.count, sizeof(Arrival),
              compare_arrivals);
    size_t rows = 0;
    for (int i = 0; i < table->arrivals.count; rows += table->arrivals.items[i++].rows)
        table->arrivals.items[i].first_row = rows;
    size_t size_bytes = table->input_bytes + row_index_size_bytes(rows, table->range);
    bool fits = rows < INT32_MAX &&
                budget_track(table->settings->budget, &table->charged_bytes, size_bytes);
    return fits ? index_in_memory(table, err) : index_on_disk(table, err);
}

/* ---- Searching ---- */

Search
join_table_search(const JoinTable *table, Task *task, Batch *batch)
{
    Column keys = encode_keys(&table->sides[SIDE_MAIN], batch, &task->errors);
    Search search = {table, batch->rows, keys.texts, keys.nulls};
    if (table->pages) {
        search.keys = disk_keys(table, task->arena, keys.texts, batch->rows);
        return search;
    }
    search.heads = RAW_ARRAY(task->arena, uint32_t, batch->rows);
    row_index_find(&table->index, &keys, batch->rows, search.heads);
    return search;
}

/* Records copied out of pages. */
typedef struct {
    Arena *arena;
    const Record **records;
    size_t count, limit, size_bytes;
    Arena page_arena;
    Page page;
    size_t page_number;
} Fetch;

/* The first page whose last key is not below `key`. It is often the `likely` one. */
static size_t
first_page_for(const JoinTable *table, Str key, size_t likely)
{
    const Str *last_keys = table->last_keys.items;
    size_t low = 0, high = (size_t)table->last_keys.count;
    if (likely && likely < high && str_compare(last_keys[likely - 1], key) < 0 &&
        str_compare(last_keys[likely], key) >= 0)
        return likely;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (str_compare(last_keys[middle], key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t
first_record_for(Page page, Str key)
{
    size_t low = 0, high = page.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (str_compare(record_key(page_record(page, middle)), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Fetches the matches of search->row. If the limit stops it, search->within_row stays set. */
static Status
fetch_row(Search *search, Fetch *fetch, Error *err)
{
    const JoinTable *table = search->table;
    Str key = search->keys[search->row];
    if (search->unmatchable && search->unmatchable[search->row])
        return OK;
    if (!search->within_row) {
        search->page = first_page_for(table, key, search->page);
        search->record = 0;
    }
    for (; search->page < (size_t)table->last_keys.count; search->page++, search->record = 0) {
        if (!fetch->page.count || fetch->page_number != search->page) {
            arena_reset(&fetch->page_arena);
            fetch->page_number = search->page;
            TRY(page_read(table->pages, search->page, &fetch->page_arena, &fetch->page, err));
        }
        if (!search->record)
            search->record = first_record_for(fetch->page, key);
        for (; search->record < fetch->page.count; search->record++) {
            const Record *record = page_record(fetch->page, search->record);
            if (!str_equal(record_key(record), key))
                break;
            search->within_row = fetch->count == fetch->limit || fetch->size_bytes > MATCHES_BYTES;
            if (search->within_row)
                return OK;
            fetch->size_bytes += record->size_bytes;
            fetch->records[fetch->count++] =
                (const Record *)arena_str(fetch->arena, record_bytes(record)).ptr;
        }
        if (!str_equal(table->last_keys.items[search->page], key))
            break;
    }
    search->within_row = false;
    return OK;
}

static Fetch
fetch_begin(Arena *arena, size_t limit)
{
    return (Fetch){arena, RAW_ARRAY(arena, const Record *, limit), .limit = limit};
}

static void
fetch_end(Fetch *fetch, const JoinTable *table, Matches *matches)
{
    arena_free(&fetch->page_arena);
    Rows rows = records_unpack(fetch->arena, &table->schema, fetch->records, fetch->count);
    matches->stored = rows.batch;
    matches->numbers = rows.positions;
}

static Status
single_from_disk(Search *search, Arena *arena, Matches *matches, Error *err)
{
    Fetch fetch = fetch_begin(arena, search->rows);
    matches->other = RAW_ARRAY(arena, uint32_t, search->rows);
    matches->repeated = RAW_ARRAY(arena, uint8_t, search->rows);
    Status st = OK;
    for (; st == OK && search->row < search->rows; search->row++) {
        size_t before = fetch.count;
        fetch.limit = before + 1;
        fetch.size_bytes = 0;
        search->within_row = false;
        st = fetch_row(search, &fetch, err);
        matches->other[search->row] = fetch.count > before ? (uint32_t)before : NO_ROW;
        matches->repeated[search->row] = search->within_row;
    }
    fetch_end(&fetch, search->table, matches);
    return st;
}

Status
join_table_single(Search *search, Arena *arena, Matches *matches, Error *err)
{
    const JoinTable *table = search->table;
    *matches = (Matches){.count = search->rows, .other = search->heads, .stored = table->rows};
    if (table->pages)
        return single_from_disk(search, arena, matches, err);
    if (!table->index.members)
        return OK;
    matches->other = RAW_ARRAY(arena, uint32_t, search->rows);
    matches->repeated = RAW_ARRAY(arena, uint8_t, search->rows);
    for (size_t row = 0; row < search->rows; row++) {
        uint32_t match = search->heads[row];
        matches->other[row] = match == NO_ROW ? NO_ROW : row_index_follow(&table->index, &match);
        matches->repeated[row] = match != NO_ROW;
    }
    return OK;
}

static Status
pairs_from_disk(Search *search, Arena *arena, size_t limit, Matches *matches, Error *err)
{
    Fetch fetch = fetch_begin(arena, limit);
    Status st = OK;
    for (; st == OK && search->row < search->rows; search->row++) {
        st = fetch_row(search, &fetch, err);
        for (; matches->count < fetch.count; matches->count++) {
            matches->own[matches->count] = (uint32_t)search->row;
            matches->other[matches->count] = (uint32_t)matches->count;
        }
        if (search->within_row)
            break;
    }
    fetch_end(&fetch, search->table, matches);
    return st;
}

Status
join_table_pairs(Search *search, Arena *arena, size_t limit, Matches *matches, Error *err)
{
    const JoinTable *table = search->table;
    *matches = (Matches){.own = RAW_ARRAY(arena, uint32_t, limit),
                         .other = RAW_ARRAY(arena, uint32_t, limit),
                         .stored = table->rows};
    if (table->pages)
        return pairs_from_disk(search, arena, limit, matches, err);
    size_t count = 0, row = search->row;
    for (; row < search->rows; row++) {
        uint32_t match = search->heads[row], later = search->heads[MIN(row + 16, search->rows - 1)];
        if (table->index.members)
            __builtin_prefetch(&table->index.members[later == NO_ROW ? 0 : later]);
        for (; match != NO_ROW && count < limit; count++) {
            matches->own[count] = (uint32_t)row;
            matches->other[count] = row_index_follow(&table->index, &match);
        }
        search->heads[row] = match;
        if (match != NO_ROW)
            break;
    }
    search->row = row;
    matches->count = count;
    return OK;
}
