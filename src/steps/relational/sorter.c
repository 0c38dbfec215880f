/* Forming runs, and merging them. */
#include "steps/relational/sorter.h"

#include "base/mem.h"
#include "base/parallel.h"
#include "base/process.h"

#include <malloc.h>

enum {
    SMALLEST_PAGE_BYTES = 64 << 10,
    LARGEST_PAGE_BYTES = 256 << 10,
    SLICE_ROWS = 4096,
    SLICE_BYTES = 384 << 10,
    SMALLEST_RUN_BYTES = 256 << 10,
    USUAL_RUN_BYTES = 4 << 20,
    MAX_FAN_IN = 256,
    BYTES_PER_RECORD = 48 /* to list and sort it */
};

typedef struct {
    Buf pages; /* their numbers */
    /* While it is read. */
    size_t next_page, at;
    size_t low, high; /* where in the page the records to take may end */
    Page page;
    bool page_lasts; /* the spool has it in memory */
    Arena arena;
} SortedRun;

/* A worker's run in the making. */
typedef struct {
    Arena arena;
    Buf records;
    size_t charged_bytes;
    Buf runs;
    Buf cutoff; /* as many records as are wanted come no later than this one */
} Gatherer;

struct Sorter {
    const Settings *settings;
    const Schema *schema;
    Spool *spool;
    Gatherer *gatherers;
    size_t wanted_rows;
    atomic_size_t stored_bytes;
    Buf runs;
    size_t first_run; /* those before it have been merged into later ones */
    Buf last;         /* the greatest record taken */
    Buf taken;        /* the records of the slice being taken */
    size_t quota;     /* how far to look ahead in each run */
};

#define BUF_ITEMS(buf, type) ((type *)(void *)(buf).data)
#define BUF_COUNT(buf, type) ((buf).len / sizeof(type))

Sorter *
sorter_new(const Settings *settings, const Schema *schema)
{
    Sorter *sorter = mem_zalloc(sizeof *sorter);
    sorter->settings = settings;
    sorter->schema = schema;
    sorter->wanted_rows = SIZE_MAX;
    sorter->spool = spool_new(settings->budget);
    sorter->gatherers = mem_zalloc((size_t)settings->threads * sizeof(Gatherer));
    return sorter;
}

const Settings *
sorter_settings(const Sorter *sorter)
{
    return sorter->settings;
}

void
sorter_want_first(Sorter *sorter, size_t rows)
{
    sorter->wanted_rows = MAX(rows, 1);
}

static void
run_release(SortedRun *run)
{
    buf_free(&run->pages);
    arena_free(&run->arena);
    *run = (SortedRun){0};
}

static void
free_runs(Buf *runs)
{
    for (size_t i = 0; i < BUF_COUNT(*runs, SortedRun); i++)
        run_release(&BUF_ITEMS(*runs, SortedRun)[i]);
    buf_free(runs);
}

static void
empty_gatherer(Sorter *sorter, Gatherer *gatherer)
{
    arena_free(&gatherer->arena);
    buf_free(&gatherer->records);
    buf_free(&gatherer->cutoff);
    budget_track(sorter->settings->budget, &gatherer->charged_bytes, 0);
}

void
sorter_free(Sorter *sorter)
{
    if (!sorter)
        return;
    for (int i = 0; i < sorter->settings->threads; i++) {
        empty_gatherer(sorter, &sorter->gatherers[i]);
        free_runs(&sorter->gatherers[i].runs);
    }
    free_runs(&sorter->runs);
    buf_free(&sorter->last);
    buf_free(&sorter->taken);
    spool_free(sorter->spool);
    free(sorter->gatherers);
    free(sorter);
}

/* Reading holds a page of each run, in an eighth of the budget. */
static size_t
page_bytes(const Budget *budget)
{
    return MAX(MIN(budget->limit_bytes / 8 / MAX_FAN_IN, LARGEST_PAGE_BYTES), SMALLEST_PAGE_BYTES);
}

/* Pages stay in memory only while half of the budget is left for those who need it more. */
static Status
extend_run(Sorter *sorter, SortedRun *run, const Record *const *records, size_t count, Error *err)
{
    const Budget *budget = sorter->settings->budget;
    while (count) {
        size_t written = count, number;
        TRY(page_write(sorter->spool, records, &written, page_bytes(budget),
                       budget->used_bytes < budget->limit_bytes / 2, &number, err));
        buf_add(&run->pages, &number, sizeof number);
        records += written;
        count -= written;
    }
    return OK;
}

static Status
store_run(Sorter *sorter, Gatherer *gatherer, Error *err)
{
    const Record **records = BUF_ITEMS(gatherer->records, const Record *);
    size_t count = BUF_COUNT(gatherer->records, const Record *);
    if (!count)
        return OK;
    records_sort(records, count);
    if (count >= sorter->wanted_rows) {
        count = sorter->wanted_rows;
        gatherer->cutoff.len = 0;
        buf_add_str(&gatherer->cutoff, record_bytes(records[count - 1]));
    }
    SortedRun run = {0};
    Status st = extend_run(sorter, &run, records, count, err);
    buf_add(&gatherer->runs, &run, sizeof run);
    sorter->stored_bytes += gatherer->arena.size_bytes;
    arena_reset(&gatherer->arena);
    gatherer->records.len = 0;
    return st;
}

static Rows
rows_up_to(Rows rows, const Record *cutoff)
{
    uint8_t *within = RAW_ARRAY(rows.batch->arena, uint8_t, rows.batch->rows);
    for (size_t row = 0; row < rows.batch->rows; row++)
        within[row] = str_compare(rows.keys[row], record_key(cutoff)) <= 0;
    return rows_filter(rows, within, true);
}

Status
sorter_add(Sorter *sorter, int worker, Rows rows, Error *err)
{
    Gatherer *gatherer = &sorter->gatherers[worker];
    Budget *budget = sorter->settings->budget;
    if (gatherer->cutoff.len && rows.keys)
        rows = rows_up_to(rows, (const Record *)gatherer->cutoff.data);
    size_t list_bytes = rows.batch->rows * sizeof(Record *);
    records_pack(&gatherer->arena, rows, (void *)buf_reserve(&gatherer->records, list_bytes));
    gatherer->records.len += list_bytes;

    /* Short runs sort within the cache. They lengthen with the input, so that they stay few. */
    size_t run_bytes = MIN(MAX(sorter->stored_bytes / 32, USUAL_RUN_BYTES),
                           budget->limit_bytes / 8 / (size_t)sorter->settings->threads);
    size_t size_bytes =
        gatherer->arena.size_bytes + BUF_COUNT(gatherer->records, Record *) * BYTES_PER_RECORD;
    bool fits =
        budget_track(budget, &gatherer->charged_bytes, MAX(size_bytes, gatherer->charged_bytes));
    if (budget->force_spill ||
        (size_bytes >= SMALLEST_RUN_BYTES && (!fits || size_bytes >= run_bytes)))
        return store_run(sorter, gatherer, err);
    return OK;
}

static int
compare_records(const Record *a, const Record *b)
{
    return str_compare(record_rank(a), record_rank(b));
}

/* Reads the next page of each run that needs it, and limits its range to `quota` records. */
static Status
open_ranges(Sorter *sorter, SortedRun *runs, size_t count, size_t quota, Error *err)
{
    for (SortedRun *run = runs; run < runs + count; run++) {
        if (run->at == run->page.count && run->next_page < BUF_COUNT(run->pages, size_t)) {
            arena_reset(&run->arena);
            run->at = 0;
            size_t number = BUF_ITEMS(run->pages, size_t)[run->next_page++];
            TRY(page_read(sorter->spool, number, &run->arena, &run->page, err));
            run->page_lasts = spool_is_in_memory(sorter->spool, number);
        }
        run->low = run->at;
        run->high = MIN(run->at + quota, run->page.count);
        if (run->low < run->high)
            __builtin_prefetch(page_record(run->page, run->high - 1));
    }
    return OK;
}

/* The least of the last records of the ranges. All up to that one are therefore in memory. NULL
 * when the runs are used up. */
static const Record *
find_bound(const SortedRun *runs, size_t count)
{
    const Record *bound = NULL;
    for (const SortedRun *run = runs; run < runs + count; run++) {
        const Record *last = run->low < run->high ? page_record(run->page, run->high - 1) : NULL;
        if (last && (!bound || compare_records(last, bound) < 0))
            bound = last;
    }
    return bound;
}

/* Narrows each range to the place after `bound`. The searches keep in step, so that their cache
 * misses overlap. They try the first record first, since sorted input leaves most runs out. */
static void
close_ranges(SortedRun *runs, size_t count, const Record *bound)
{
    for (bool is_first = true, any_open = true; any_open; is_first = false) {
        any_open = false;
        for (SortedRun *run = runs; run < runs + count; run++) {
            if (run->low == run->high)
                continue;
            size_t middle = is_first ? run->low : (run->low + run->high) / 2;
            if (compare_records(page_record(run->page, middle), bound) <= 0)
                run->low = middle + 1;
            else
                run->high = middle;
            if (run->low < run->high) {
                __builtin_prefetch(page_record(run->page, (run->low + run->high) / 2));
                any_open = true;
            }
        }
    }
}

/* The run's records before its closed range, which lie side by side. */
static Str
bytes_to_take(const SortedRun *run)
{
    if (run->low == run->at)
        return (Str){0};
    Str first = run->page.records[run->at], last = run->page.records[run->low - 1];
    return (Str){first.ptr, (size_t)(last.ptr - first.ptr) + last.len};
}

/* How much those are in all runs, in rows. Long rows count as several. */
static size_t
load_to_take(const SortedRun *runs, size_t count, size_t wanted)
{
    size_t rows = 0, size_bytes = 0;
    for (const SortedRun *run = runs; run < runs + count; run++) {
        rows += run->low - run->at;
        size_bytes += bytes_to_take(run).len;
    }
    return MAX(rows, size_bytes * wanted / (2 * SLICE_BYTES));
}

/* Closes the ranges on the records of one round, which end at `*bound`. Each round looks at every
 * run, so it should take many records, even if few runs give. But a quota that grew while few gave
 * could take a whole page of each, so a round that is too large is chosen again. */
static Status
choose_round(Sorter *sorter, SortedRun *runs, size_t count, size_t wanted, const Record **bound,
             Error *err)
{
    for (;;) {
        size_t quota = sorter->quota ? sorter->quota : wanted / count + 1;
        TRY(open_ranges(sorter, runs, count, quota, err));
        if (!(*bound = find_bound(runs, count)))
            return OK;
        close_ranges(runs, count, *bound);
        size_t load = load_to_take(runs, count, wanted);
        if (load > 2 * wanted && quota > 1) {
            sorter->quota = MAX(quota * wanted / load, 1);
            continue;
        }
        sorter->quota = load < wanted / 2 ? MIN(quota + quota / 2 + 1, wanted)
                        : load > wanted   ? quota - quota / 4
                                          : quota;
        return OK;
    }
}

/* Lists the run's records of this round, and returns their size. */
static size_t
take_from_run(SortedRun *run, Arena *arena, Buf *taken)
{
    Str bytes = bytes_to_take(run);
    if (!bytes.len)
        return 0;
    const char *home = run->page_lasts ? bytes.ptr : arena_str(arena, bytes).ptr;
    size_t list_bytes = (run->low - run->at) * sizeof(Record *);
    for (const char **list = (void *)buf_reserve(taken, list_bytes); run->at < run->low; run->at++)
        *list++ = home + (run->page.records[run->at].ptr - bytes.ptr);
    taken->len += list_bytes;
    return bytes.len;
}

static Status
take(Sorter *sorter, size_t run_count, Arena *arena, Slice *slice, Error *err)
{
    *slice = (Slice){0};
    if (!run_count)
        return OK;
    SortedRun *runs = BUF_ITEMS(sorter->runs, SortedRun) + sorter->first_run;
    size_t wanted = MIN(sorter->settings->block_rows, SLICE_ROWS);
    if (sorter->last.len)
        slice->before = (const Record *)arena_str(arena, buf_str(&sorter->last)).ptr;
    Buf *taken = &sorter->taken;
    taken->len = 0;
    for (size_t size_bytes = 0; slice->count < wanted && size_bytes < SLICE_BYTES;) {
        const Record *bound;
        TRY(choose_round(sorter, runs, run_count, wanted, &bound, err));
        if (!bound)
            break;
        for (size_t i = 0; i < run_count; i++) {
            size_bytes += take_from_run(&runs[i], arena, taken);
            slice->has_copies |= !runs[i].page_lasts;
        }
        sorter->last.len = 0;
        buf_add_str(&sorter->last, record_bytes(bound));
        slice->count = BUF_COUNT(*taken, Record *);
    }
    slice->records = memcpy(arena_alloc(arena, taken->len), buf_str(taken).ptr, taken->len);
    return process_check_stop(err);
}

static size_t
live_runs(const Sorter *sorter)
{
    return BUF_COUNT(sorter->runs, SortedRun) - sorter->first_run;
}

/* Replaces the first `count` runs by one at the end. */
static Status
merge_runs(Sorter *sorter, size_t count, Error *err)
{
    Arena arena = {0};
    SortedRun merged = {0};
    Slice slice;
    Status st;
    while ((st = take(sorter, count, &arena, &slice, err)) == OK && slice.count) {
        records_sort(slice.records, slice.count);
        if ((st = extend_run(sorter, &merged, slice.records, slice.count, err)) != OK)
            break;
        arena_reset(&arena);
    }
    arena_free(&arena);
    for (size_t i = 0; i < count; i++)
        run_release(&BUF_ITEMS(sorter->runs, SortedRun)[sorter->first_run++]);
    buf_add(&sorter->runs, &merged, sizeof merged);
    sorter->last.len = 0;
    return st;
}

static Status
store_last_run(void *context, size_t worker, int thread, Error *err)
{
    Sorter *sorter = context;
    TRY(store_run(sorter, &sorter->gatherers[worker], err));
    empty_gatherer(sorter, &sorter->gatherers[worker]);
    return OK;
}

Status
sorter_seal(Sorter *sorter, Error *err)
{
    return sorter_seal_among(sorter, 1, err);
}

Status
sorter_seal_among(Sorter *sorter, size_t sorters, Error *err)
{
    int threads = sorter->settings->threads;
    bool is_large = sorter->stored_bytes >= USUAL_RUN_BYTES;
    TRY(parallel_for((size_t)threads, is_large ? threads : 1, store_last_run, sorter, err));
    for (int i = 0; i < threads; i++) {
        Gatherer *gatherer = &sorter->gatherers[i];
        buf_add_str(&sorter->runs, buf_str(&gatherer->runs));
        gatherer->runs.len = 0;
    }
    const Budget *budget = sorter->settings->budget;
    /* The heap would keep what the workers freed for them alone, while this thread took more. */
    if (sorter->stored_bytes > budget->limit_bytes / 4)
        malloc_trim(0);
    size_t share_bytes = budget->force_spill ? 0 : budget->limit_bytes / 8 / sorters;
    size_t fan_in = share_bytes / page_bytes(budget);
    fan_in = MAX(MIN(fan_in, MAX_FAN_IN), 8);
    while (live_runs(sorter) > fan_in)
        TRY(merge_runs(sorter, MIN(fan_in, live_runs(sorter) - fan_in + 1), err));
    return OK;
}

Status
sorter_take(Sorter *sorter, Arena *arena, Slice *slice, Error *err)
{
    return take(sorter, live_runs(sorter), arena, slice, err);
}

Rows
sorter_order(const Sorter *sorter, Arena *arena, Slice slice)
{
    records_sort(slice.records, slice.count);
    return records_unpack(arena, sorter->schema, slice.records, slice.count);
}

uint8_t *
slice_starts(Slice slice, Rows rows)
{
    uint8_t *starts = RAW_ARRAY(rows.batch->arena, uint8_t, slice.count);
    for (size_t row = 0; row < slice.count; row++) {
        const Record *before = row ? slice.records[row - 1] : slice.before;
        starts[row] = !before || !str_equal(record_key(before), rows.keys[row]);
    }
    return starts;
}

Status
sorter_claim(Sorter *sorter, Task *task, bool *claimed, Error *err)
{
    SorterLocal *local = task->local;
    if (sorter)
        TRY(sorter_take(sorter, task->arena, &local->slice, err));
    *claimed = sorter && local->slice.count;
    return OK;
}

Rows
sorter_claimed(const Sorter *sorter, Task *task)
{
    return sorter_order(sorter, task->arena, ((SorterLocal *)task->local)->slice);
}
