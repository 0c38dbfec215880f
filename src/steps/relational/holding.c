/* A distinct value counts for the first worker that has it. A percentile is found by selection,
 * once each group's values lie side by side. */
#include "steps/relational/holding.h"

#include "base/mem.h"
#include "base/parallel.h"
#include "base/process.h"

#include <math.h>

enum { PAIRS_AT_ONCE = 16 << 10, GROUPS_AT_ONCE = 64, RUN = 512, AHEAD = 16 };

static uint32_t *
ids_of(const Holding *holding)
{
    return (uint32_t *)(void *)holding->ids.data;
}

static double *
reals_of(const Holding *holding)
{
    return (double *)(void *)holding->reals.data;
}

bool
aggregate_can_be_held(const Aggregate *aggregate)
{
    return aggregate->state == STATE_PERCENTILE ||
           (aggregate->state == STATE_COUNT && aggregate->distinct);
}

size_t
holding_count(const Holding *holding)
{
    return holding->ids.len / sizeof(uint32_t);
}

size_t
holding_size_bytes(const Holding *holding)
{
    return holding->ids.len + holding->reals.len + key_table_size_bytes(&holding->pairs);
}

void
holding_free(Holding *holding)
{
    buf_free(&holding->ids);
    buf_free(&holding->reals);
    key_table_free(&holding->pairs);
}

/* ---- Adding ---- */

static void
add_pairs(Holding *holding, const Aggregate *aggregate, Rows rows, const uint32_t *groups)
{
    Arena *arena = rows.batch->arena;
    size_t count = rows.batch->rows, held = holding->pairs.count;
    Batch *pair = batch_extend(rows.batch, 1);
    batch_set(pair, 1, &(Column){.type = TYPE_OF(TYPE_BINARY), .texts = (Str *)rows.keys});
    KeyPart parts[] = {{.column = 0, .ignore_case = aggregate->ignore_case}, {.column = 1}};
    uint32_t *numbers = RAW_ARRAY(arena, uint32_t, count);
    key_table_insert(&holding->pairs, key_encode(arena, pair, parts, 2), count, numbers);
    buf_reserve(&holding->ids, count * sizeof *groups);
    for (size_t row = 0; row < count; row++) {
        ids_of(holding)[held] = groups[row];
        held += numbers[row] == held;
    }
    holding->ids.len = held * sizeof *groups;
}

void
holding_add(Holding *holding, const Aggregate *aggregate, Rows rows, const uint32_t *ids,
            const uint8_t *skips)
{
    if (skips) {
        uint32_t *kept = RAW_ARRAY(rows.batch->arena, uint32_t, rows.batch->rows);
        for (size_t row = 0, count = 0; row < rows.batch->rows; count += !skips[row++])
            kept[count] = ids[row];
        ids = kept;
        rows = rows_filter(rows, skips, 0);
    }
    if (aggregate->distinct) {
        add_pairs(holding, aggregate, rows, ids);
        return;
    }
    buf_add(&holding->ids, ids, rows.batch->rows * sizeof *ids);
    buf_add(&holding->reals, batch_column(rows.batch, 0)->doubles,
            rows.batch->rows * sizeof(double));
}

Rows
holding_rows(const Holding *holding, const Aggregate *aggregate, const KeyTable *keys, size_t first,
             size_t count, Arena *arena)
{
    Batch *batch = batch_new(arena, count, aggregate->distinct ? 0 : 1);
    Str *groups = RAW_ARRAY(arena, Str, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = key_table_key(keys, ids_of(holding)[first + i]);
    const Str *tails;
    if (aggregate->distinct) {
        Str *pairs = RAW_ARRAY(arena, Str, count);
        for (size_t i = 0; i < count; i++)
            pairs[i] = key_table_key(&holding->pairs, (uint32_t)(first + i));
        tails = keys_framed(arena, pairs, NULL, count);
    } else {
        Column *reals = NEW(arena, Column);
        *reals = (Column){.type = aggregate->input, .doubles = reals_of(holding) + first};
        batch_set(batch, 0, reals);
        tails = key_encode_ordered(arena, batch, &(KeyPart){0}, 1);
    }
    return (Rows){batch, keys_framed(arena, groups, tails, count),
                  positions_from(arena, 0, 0, count)};
}

/* ---- Finishing ---- */

typedef struct {
    Holding *holdings;
    const Aggregate *aggregate;
    const GroupTables *tables;
    int worker;     /* whose pairs or groups are being done */
    double *values; /* of a percentile, with each group's side by side */
    size_t **ends;  /* by worker and id: where its next value goes */
} Finish;

static Status
for_each_holding(Finish *finish, ParallelWork work, Error *err)
{
    int threads = finish->tables->count;
    bool is_large = holding_count(finish->holdings) > PAIRS_AT_ONCE;
    return parallel_for((size_t)threads, is_large ? threads : 1, work, finish, err);
}

/* ---- Distinct values ---- */

/* Takes the group from each of some pairs that an earlier holding has too. */
static Status
drop_repeats(void *context, size_t piece, int thread, Error *err)
{
    const Finish *finish = context;
    const Holding *own = &finish->holdings[finish->worker];
    size_t end = MIN((piece + 1) * PAIRS_AT_ONCE, own->pairs.count);
    for (size_t first = piece * PAIRS_AT_ONCE; first < end; first += RUN) {
        Str keys[RUN];
        uint32_t places[RUN], found[RUN];
        size_t count = MIN(end - first, RUN);
        for (size_t i = 0; i < count; i++) {
            places[i] = (uint32_t)(first + i);
            keys[i] = key_table_key(&own->pairs, places[i]);
        }
        for (const Holding *other = finish->holdings; other < own; other++) {
            key_table_find(&other->pairs, keys, count, found);
            size_t left = 0;
            for (size_t i = 0; i < count; i++) {
                bool is_new = found[i] == KEY_MISSING;
                ids_of(own)[places[i]] |= is_new ? 0 : NO_ROW;
                keys[left] = keys[i];
                places[left] = places[i];
                left += is_new;
            }
            count = left;
        }
    }
    return process_check_stop(err);
}

static Status
count_pairs(void *context, size_t worker, int thread, Error *err)
{
    const Finish *finish = context;
    Holding *holding = &finish->holdings[worker];
    const Groups *groups = &finish->tables->items[worker].groups;
    const uint32_t *ids = ids_of(holding);
    for (size_t i = 0, count = holding_count(holding); i < count; i++) {
        bool counts = ids[i] != NO_ROW;
        *aggregate_count(finish->aggregate, groups_at(groups, counts ? ids[i] : 0)) += counts;
    }
    holding_free(holding);
    return OK;
}

static Status
count_distinct(Finish *finish, Error *err)
{
    int threads = finish->tables->count;
    for (finish->worker = 1; finish->worker < threads; finish->worker++) {
        size_t count = holding_count(&finish->holdings[finish->worker]);
        TRY(parallel_for((count + PAIRS_AT_ONCE - 1) / PAIRS_AT_ONCE, threads, drop_repeats, finish,
                         err));
    }
    return for_each_holding(finish, count_pairs, err);
}

/* ---- Percentiles ---- */

/* Moves to the front the values below `bound`, or those up to it, and says how many they are. NaN
 * is never among them. */
static size_t
partition(double *values, size_t count, double bound, bool inclusive)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += (size_t)(value < bound) | (size_t)(inclusive & (value == bound));
    }
    return front;
}

/* Puts at `rank` the value that sorting would, with none smaller after it. NaN is the greatest. */
static void
select_rank(double *values, size_t count, size_t rank)
{
    for (uint64_t dice = count; count > 1;) {
        dice = dice * 6364136223846793005U + 1442695040888963407U;
        double pivot = values[(dice >> 16) % count];
        size_t below = isnan(pivot) ? partition(values, count, INFINITY, true)
                                    : partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t passed = below + partition(values + below, count - below, pivot, true);
        if (rank < passed || isnan(pivot))
            return;
        values += passed;
        count -= passed;
        rank -= passed;
    }
}

/* Gives each group a stretch of `values`, and each worker a part of it: the home's comes last, so
 * that it ends where the stretch does. Returns how many values there are. */
static size_t
share_out(const Finish *finish)
{
    const Aggregate *aggregate = finish->aggregate;
    const GroupTables *tables = finish->tables;
    int64_t total = 0;
    for (int worker = 0; worker < tables->count; worker++) {
        const GroupTable *table = &tables->items[worker];
        for (size_t id = 0; id < table->groups.count; id++) {
            char *group = groups_at(&table->groups, id), *home = table->homes[id];
            int64_t *next = home ? percentile_scratch(aggregate, home) : &total;
            *percentile_scratch(aggregate, group) = *next;
            *next += *aggregate_count(aggregate, group);
        }
    }
    return (size_t)total;
}

static Status
deal_values(void *context, size_t worker, int thread, Error *err)
{
    const Finish *finish = context;
    Holding *holding = &finish->holdings[worker];
    const Groups *groups = &finish->tables->items[worker].groups;
    size_t *ends = finish->ends[worker] = mem_alloc(groups->count * sizeof *ends);
    for (size_t id = 0; id < groups->count; id++)
        ends[id] = (size_t)*percentile_scratch(finish->aggregate, groups_at(groups, id));
    const uint32_t *ids = ids_of(holding);
    const double *reals = reals_of(holding);
    double *values = finish->values;
    for (size_t i = 0, count = holding_count(holding); i < count; i++) {
        __builtin_prefetch(&values[ends[ids[MIN(i + AHEAD, count - 1)]]], 1);
        values[ends[ids[i]]++] = reals[i];
    }
    holding_free(holding);
    return OK;
}

static Status
select_in_groups(void *context, size_t piece, int thread, Error *err)
{
    const Finish *finish = context;
    const GroupTable *table = &finish->tables->items[finish->worker];
    size_t end = MIN((piece + 1) * GROUPS_AT_ONCE, table->groups.count);
    for (size_t id = piece * GROUPS_AT_ONCE; id < end; id++) {
        char *group = groups_at(&table->groups, id);
        size_t count = table->homes[id] ? 0 : (size_t)*aggregate_count(finish->aggregate, group);
        if (!count)
            continue;
        double *values = finish->values + finish->ends[finish->worker][id] - count;
        size_t rank = percentile_rank(finish->aggregate, group);
        select_rank(values, count, rank);
        double next = values[MIN(rank + 1, count - 1)];
        for (size_t i = rank + 2; i < count; i++)
            next = values[i] < next || isnan(next) ? values[i] : next;
        percentile_set(finish->aggregate, group, values[rank], next);
    }
    return process_check_stop(err);
}

static Status
select_percentiles(Finish *finish, Error *err)
{
    int threads = finish->tables->count;
    finish->values = mem_alloc(share_out(finish) * sizeof *finish->values);
    mem_expect_random_access(finish->values);
    finish->ends = mem_zalloc((size_t)threads * sizeof *finish->ends);
    Status st = for_each_holding(finish, deal_values, err);
    for (; finish->worker < threads; finish->worker++) {
        size_t count = finish->tables->items[finish->worker].groups.count;
        if (st == OK)
            st = parallel_for((count + GROUPS_AT_ONCE - 1) / GROUPS_AT_ONCE, threads,
                              select_in_groups, finish, err);
        free(finish->ends[finish->worker]);
    }
    free(finish->ends);
    free(finish->values);
    return st;
}

Status
holdings_finish(Holding *holdings, const Aggregate *aggregate, const GroupTables *tables,
                Error *err)
{
    Finish finish = {holdings, aggregate, tables};
    return aggregate->distinct ? count_distinct(&finish, err) : select_percentiles(&finish, err);
}
